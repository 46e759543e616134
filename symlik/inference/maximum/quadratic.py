"""The maximum of an objective that is a concave quadratic in several parameters, such as a ridge regression's."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations

from sympy import Add, Expr, Mul, S, Symbol

from symlik.algebra.calculus import derivative
from symlik.algebra.determinants import determinant
from symlik.algebra.rational import coefficients, factorise, is_zero, linear_weights, split_factors, split_terms
from symlik.algebra.signs import Facts, as_one_sum, facts_of, facts_with_ends
from symlik.algebra.smoothness import is_smooth_in
from symlik.construct import add, multiply
from symlik.inference.maximum.multiparameter import named_estimates
from symlik.inference.maximum.normal_equations import LinearFit, as_sum_of_squares, penalised_fit, solve_equations
from symlik.inference.maximum.problem import PartialMaximum, ProfileProblem
from symlik.inference.maximum.sum_forms import extract_parameter
from symlik.proof.claims import Concave, Maximum
from symlik.proof.declaration import Declaration
from symlik.proof.domain import REALS
from symlik.proof.explicit_matrices import Rows
from symlik.proof.nodes import Aggregate, Total, contains_node, is_inside_aggregate, mentions
from symlik.proof.steps import say

_MOST_FOR_MINORS = 3


def by_quadratic(problem: ProfileProblem) -> PartialMaximum | None:
    """Solve the normal equations, for parameters that covariates couple. Others are taken one at a time."""
    model, facts = problem.model, problem.facts
    unknowns = problem.unconstrained()
    if len(unknowns) < 2 or not all(problem.span(p) == REALS and is_smooth_in(problem.objective, p) for p in unknowns):
        return None
    if model.samples and all(len(sample.distribution_symbols & {*unknowns}) <= 2 for sample in model.samples):
        return None  # centring each sample at its means reads better
    _, moving = split_terms(problem.objective, lambda term: mentions(term, unknowns))
    terms = Add.make_args(moving)
    shared = set.intersection(*(set(Mul.make_args(term)) for term in terms))
    scale = multiply(*(factor for factor in shared if not mentions(factor, unknowns)))
    body = add(*(term / scale for term in terms))
    if isinstance(body, Total) and body.body.is_Pow:
        return None  # a plain sum of squares has rules of its own
    if not _is_concave(moving, unknowns, facts):
        return None
    body = body * (1 if facts.positive(scale) else -1) if facts.sign(scale).strict else moving
    penalty, sums = split_terms(body, lambda term: contains_node(term, Aggregate))
    if (fit := _penalised_squares(model, sums, penalty, unknowns)) is None:
        equations = _normal_equations(problem, body, unknowns)
        if equations is None or not any(contains_node(equations[0][j][k], Aggregate) for j, k in _pairs(unknowns)):
            return None
        fit = solve_equations(model, *equations, unknowns)
    # The sums are concave, so a penalty that is strictly concave makes the whole so.
    apart = all(_is_concave(part, unknowns, facts) for part in (penalty, sums))
    curvature = _negative_hessian(penalty, unknowns) if apart else None
    declared = facts_with_ends(model)  # a weight may be 0, where its set allows that
    conditions = (
        () if curvature and declared.positive(factorise(determinant(curvature))) else declared.unproved([fit.regular])
    )
    if not fit.point or (conditions and model.depends_on_parameters(fit.regular.left)):
        return None
    estimates = named_estimates(fit.point)
    steps = (
        say("maximum.concave_quadratic", Concave(problem.head, tuple(unknowns)), unknowns=tuple(unknowns)),
        *fit.steps(dict(estimates)),
        say("maximum.concave_peak", Maximum(problem.head, estimates)),
    )
    return PartialMaximum(fit.point, steps, conditions, shown=estimates)


def _penalised_squares(model: Declaration, sums: Expr, penalty: Expr, unknowns: Sequence[Symbol]) -> LinearFit | None:
    """For one sum of squares and a quadratic penalty, in three coefficients or more."""
    scale, whole = split_factors(sums, lambda factor: isinstance(factor, Total))
    if len(unknowns) < 3 or model.samples or not isinstance(whole, Total) or not facts_of(model).positive(-scale):
        return None
    weight, square = split_factors(whole.body, lambda factor: mentions(factor, unknowns))
    if not (square.is_Pow and square.exp == 2) or mentions(scale, unknowns) or penalty == 0:
        return None
    squares = as_sum_of_squares(model, square.base, weight, unknowns)
    if squares is None or (curvature := _negative_hessian(half := penalty / (-2 * scale), unknowns)) is None:
        return None
    shift = [factorise(derivative(half, p).xreplace(dict.fromkeys(unknowns, S.Zero))) for p in unknowns]
    return penalised_fit(model, squares, curvature, shift, unknowns)


def _pairs(unknowns: Sequence[Symbol]) -> list[tuple[int, int]]:
    return list(combinations(range(len(unknowns)), 2))


def _normal_equations(
    problem: ProfileProblem, body: Expr, unknowns: Sequence[Symbol]
) -> tuple[Rows, list[Expr]] | None:
    """Half the gradient is the sides less the matrix times the unknowns."""
    gram, sides = [], []
    for unknown in unknowns:
        rate = derivative(body, unknown) / 2
        for other in unknowns:
            rate = extract_parameter(problem.model, rate, other, problem.facts)
        if any(is_inside_aggregate(other, rate) for other in unknowns):
            return None
        if (line := linear_weights(rate, unknowns)) is None:
            return None
        gram.append([factorise(-line.get(other, S.Zero)) for other in unknowns])
        sides.append(factorise(line.get(S.One, S.Zero)))
    return gram, sides


def _negative_hessian(expr: Expr, unknowns: Sequence[Symbol]) -> Rows | None:
    """Minus the Hessian, if it is constant."""
    rows = [[factorise(-derivative(derivative(expr, p), q)) for q in unknowns] for p in unknowns]
    return None if any(mentions(entry, unknowns) for row in rows for entry in row) else rows


def _is_concave(expr: Expr, unknowns: Sequence[Symbol], facts: Facts, sign: int = 1) -> bool:
    """Whether `sign` times the expression is seen to be a concave quadratic: term by term, or by principal minors."""
    if not mentions(expr, unknowns):
        return True
    scale, body = split_factors(expr, lambda factor: mentions(factor, unknowns))
    if scale != 1 and (body.is_Add or isinstance(body, Total)) and facts.sign(scale).one_sided:
        return _is_concave(body, unknowns, facts, sign if facts.nonnegative(scale) else -sign)
    if isinstance(expr, Total):
        return _is_concave(expr.body, unknowns, facts, sign)
    if expr.is_Add and all(_is_concave(term, unknowns, facts, sign) for term in expr.args):
        return True
    if expr.is_Add and contains_node(expr, Aggregate):
        penalty, sums = split_terms(expr, lambda term: contains_node(term, Aggregate))
        if penalty != 0 and all(_is_concave(part, unknowns, facts, sign) for part in (penalty, sums)):
            return True
        share = as_one_sum(facts.model, expr)
        if share is not None and not contains_node(share, Aggregate):
            return _is_concave(share, unknowns, facts, sign)
    if body.is_Pow and body.exp == 2:
        return linear_weights(body.base, unknowns) is not None and facts.nonnegative(-sign * scale)
    powers = coefficients(expr, unknowns) if not isinstance(body, Total) else {}
    rows = None if powers is None else _negative_hessian(sign * expr, unknowns)
    if rows is None:
        return False
    curved = [k for k, row in enumerate(rows) if not all(map(is_zero, row))]
    subsets = (chosen for size in range(1, len(curved) + 1) for chosen in combinations(curved, size))
    minors = (determinant([[rows[j][k] for k in chosen] for j in chosen]) for chosen in subsets)
    return len(curved) <= _MOST_FOR_MINORS and all(facts.nonnegative(factorise(minor)) for minor in minors)
