"""Maximise over several parameters at once: least squares, and multinomial proportions."""

from __future__ import annotations

from sympy import Add, Expr, Matrix, S, log

from symlik.algebra.conditions import as_inequality
from symlik.algebra.rational import factorise, linear_weights, split_factors, split_terms
from symlik.algebra.signs import Facts
from symlik.algebra.sums import expand_sums
from symlik.inference.maximum.normal_equations import as_sum_of_squares, linear_fit
from symlik.inference.maximum.problem import PartialMaximum, ProfileProblem
from symlik.inference.maximum.sum_forms import display_form
from symlik.proof.claims import AllOf, Assignment, FreeOf, Maximum, Relation, bounds_at
from symlik.proof.declaration import Declaration
from symlik.proof.domain import REALS
from symlik.proof.nodes import Named, Total, mentions, mle_of
from symlik.proof.steps import Step, Undecided, say


def by_least_squares(problem: ProfileProblem) -> PartialMaximum | None:
    """Weighted least squares, for two or more coefficients that have covariates."""
    model, facts = problem.model, problem.facts
    unknowns = problem.unconstrained()
    if len(unknowns) < 2 or any(problem.span(p) != REALS for p in unknowns):
        return None
    _, moving = split_terms(problem.objective, lambda term: mentions(term, unknowns))
    scale, whole = split_factors(moving, lambda factor: mentions(factor, unknowns))
    if not isinstance(whole, Total) or not facts.positive(-scale):
        return None
    weight, square = split_factors(whole.body, lambda factor: mentions(factor, unknowns))
    if not (square.is_Pow and square.exp == 2 and facts.positive(weight)):
        return None
    has_intercept = any(term.as_coeff_Mul()[1] in unknowns for term in Add.make_args(square.base))
    if len(unknowns) == 2 and has_intercept and weight == 1:
        return None  # centring at the means reads better
    squares = as_sum_of_squares(model, square.base, weight, unknowns)
    fit = linear_fit(model, squares, unknowns) if squares else None
    if fit is not None and not fit.point and len(unknowns) > 2:
        # One by one, the last of them would come out as 0/0.
        raise Undecided("least_squares.confounded", unknowns=tuple(unknowns))
    if (
        fit is None
        or not fit.point
        or any(model.depends_on_parameters(value) for value in fit.regular.sides)
        or model.depends_on_parameters(weight)
    ):
        return None
    point = tuple(
        (p, factorise(value) if not mentions(value, model.covariates) and len(unknowns) == 2 else value)
        for p, value in fit.point
    )
    rest = FreeOf(problem.head - scale * whole, tuple(unknowns))
    steps = (
        say("maximum.sum_of_squares", rest, Relation(scale, "<", S.Zero), whole=whole, unknowns=tuple(unknowns)),
        *fit.steps(dict(named_estimates(point))),
        say("matrix.entries" if fit.in_matrices else "maximum.convex", Maximum(problem.head, named_estimates(point))),
    )
    return PartialMaximum(point, steps, facts.unproved([fit.regular]), shown=named_estimates(point))


def named_estimates(point: Assignment) -> Assignment:
    return tuple((p, value if isinstance(value, Named) else mle_of(p, value)) for p, value in point)


def by_cell_counts(problem: ProfileProblem) -> PartialMaximum | None:
    """The multinomial MLE: by Gibbs's inequality each free cell probability equals its observed proportion."""
    model, free = problem.model, problem.free
    if len(free) < 2 or problem.edges or problem.solved or any(model.params[p].discrete for p in free):
        return None
    counts: dict[Expr, Expr] = {}
    for term in Add.make_args(split_terms(problem.objective, model.depends_on_parameters)[1]):
        count, logarithm = split_factors(term, model.depends_on_parameters)
        if not isinstance(logarithm, log):
            return None
        counts[logarithm.args[0]] = counts.get(logarithm.args[0], S.Zero) + count
    if len(counts) != len(free) + 1 or Add(*counts) != 1 or not all(map(problem.facts.nonnegative, counts.values())):
        return None
    lines = {cell: line for cell in counts if (line := linear_weights(cell, free)) is not None}
    if len(lines) < len(counts):
        return None
    cells = sorted(counts, key=lambda cell: len(cell.args))[:-1]
    slopes = Matrix([[lines[cell].get(p, 0) for p in free] for cell in cells])
    if slopes.free_symbols or slopes.det() == 0:
        return None
    size = display_form(model, factorise(expand_sums(model, Add(*counts.values()))), problem.facts)
    solver, origin = slopes.inv(), dict.fromkeys(free, 0)

    def shares(whole: Expr) -> Assignment:
        return tuple(zip(free, solver * Matrix([counts[c] / whole - c.xreplace(origin) for c in cells]), strict=True))

    # Over the sum of the counts, a share's distance from an end is plainly a sum of counts.
    point, conditions = shares(size), _positive_count_conditions(model, shares(Add(*counts.values())), problem.facts)
    if conditions is None:
        return None
    if not problem.facts.positive(size):
        conditions.append(Relation(size, ">", S.Zero))
    at_point = AllOf(
        tuple(Relation(cell.xreplace(dict(named_estimates(point))), "=", counts[cell] / size) for cell in counts)
    )
    rest = FreeOf(problem.head - Add(*(count * log(cell) for cell, count in counts.items())), free)
    steps: tuple[Step, ...] = (
        say("maximum.cells", Relation(Add(*counts.values()), "=", size), rest, cells=tuple(counts)),
        say("maximum.gibbs", at_point),
        say("maximum.shares", Maximum(problem.head, point)),
    )
    return PartialMaximum(point, steps, tuple(conditions))


def _positive_count_conditions(model: Declaration, point: Assignment, facts: Facts) -> list[Relation] | None:
    """The counts that must be positive to keep the point off open ends; None if it may lie beyond an end."""
    sums: list[Expr] = []
    for bound in bounds_at({p: model.params[p] for p, _ in point}, dict(point)):
        gap = factorise((bound.left - bound.right) * (1 if bound.op in (">", ">=") else -1))
        if not facts.nonnegative(gap):
            return None
        if bound.op in (">", "<"):
            sums.append(facts.orient_signs(gap).as_numer_denom()[0])
    terms = {whole: set(Add.make_args(whole)) for whole in sums}
    implied = {a for a in terms for b in terms if terms[b] < terms[a] and facts.nonnegative(a - b)}
    return [as_inequality(whole, ">", facts) for whole in terms if whole not in implied]
