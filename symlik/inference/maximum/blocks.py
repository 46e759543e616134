"""Rules that settle several parameters at a time, where one by one the formulas would double at each turn."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from sympy import Add, Expr, Matrix, Mul, S, Symbol, log

from symlik.algebra.rational import coefficients, is_zero, split_factors, split_terms, tidy
from symlik.algebra.signs import Facts
from symlik.algebra.sums import normal
from symlik.inference.maximum.forms import presented, summed
from symlik.inference.maximum.problem import Peak, Problem
from symlik.proof.claims import AllOf, Assignment, Maximum, Relation
from symlik.proof.declaration import Declaration
from symlik.proof.domain import REALS
from symlik.proof.nodes import Det, Named, Total, mentions, mle_of
from symlik.proof.steps import Step, say


class LinearFit(NamedTuple):
    point: Assignment
    equations: tuple[Relation, ...]
    determinant: Expr


def linear_fit(model: Declaration, residual: Expr, weight: Expr, unknowns: Sequence[Symbol]) -> LinearFit | None:
    """Minimise the sum of weight * residual^2, for a residual that is linear in the unknowns, by Cramer's rule."""
    line = coefficients(residual, unknowns, lambda part: mentions(part, unknowns))
    if line is None or any(min(powers) < 0 or sum(powers) > 1 for powers in line):
        return None
    size = len(unknowns)
    response = line.get((0,) * size, S.Zero)
    columns = [-line.get(tuple(int(j == k) for j in range(size)), S.Zero) for k in range(size)]
    gram = [[summed(model, weight * first * second) for second in columns] for first in columns]
    sides = [summed(model, Mul(weight, column, response)) for column in columns]
    equations = tuple(
        Relation(Add(*(entry * unknown for entry, unknown in zip(row, unknowns, strict=True))), "=", side)
        for row, side in zip(gram, sides, strict=True)
    )

    def determinant(replaced: int | None = None) -> Expr:
        rows = [
            [side if k == replaced else e for k, e in enumerate(row)] for row, side in zip(gram, sides, strict=True)
        ]
        if size > 2:
            return Det(*(entry for row in rows for entry in row))
        return rows[0][0] if size == 1 else rows[0][0] * rows[1][1] - rows[0][1] * rows[1][0]

    below = determinant()
    if size > 2:
        below = Named(model.unused("D", "G", "Delta").name, below)
    return LinearFit(tuple((unknown, determinant(k) / below) for k, unknown in enumerate(unknowns)), equations, below)


def by_least_squares(problem: Problem) -> Peak | None:
    """The coefficients of a residual that is squared and summed, when two or more of them have covariates."""
    model, facts = problem.model, problem.facts
    unknowns = [p for p in problem.free if model.params[p] == REALS and p not in model.edge_params]
    if len(unknowns) < 2:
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
    fit = linear_fit(model, square.base, weight, unknowns)
    if fit is None or is_zero(fit.determinant) or model.has_params(fit.determinant):
        return None
    point = tuple(
        (p, tidy(value) if not mentions(value, model.covariates) and len(unknowns) == 2 else value)
        for p, value in fit.point
    )
    nonsingular = () if facts.positive(fit.determinant) else (Relation(fit.determinant, ">", S.Zero),)
    at_fit = AllOf(tuple(Relation(e.left.xreplace(dict(_estimates(point))), "=", e.right) for e in fit.equations))
    steps = (
        say("maximum.sum_of_squares", whole=whole, unknowns=tuple(unknowns)),
        say("maximum.normal_equations", at_fit),
        say(
            "maximum.cramer",
            AllOf(tuple(Relation(e, "=", e.body) for _, e in _estimates(point))),
            determinant=fit.determinant,
        ),
        say("maximum.convex", Maximum(problem.head, _estimates(point))),
    )
    return Peak(point, steps, nonsingular, shown=_estimates(point))


def _estimates(point: Assignment) -> Assignment:
    return tuple((p, value if isinstance(value, Named) else mle_of(p, value)) for p, value in point)


def by_cell_counts(problem: Problem) -> Peak | None:
    """Counts times logarithms of probabilities that can be set freely: each probability is best at its share."""
    model, free = problem.model, problem.free
    if len(free) < 2 or problem.edges or problem.solved:
        return None
    counts: dict[Expr, Expr] = {}
    for term in Add.make_args(split_terms(problem.objective, model.has_params)[1]):
        count, logarithm = split_factors(term, model.has_params)
        if not isinstance(logarithm, log):
            return None
        counts[logarithm.args[0]] = counts.get(logarithm.args[0], S.Zero) + count
    if len(counts) != len(free) + 1 or Add(*counts) != 1 or not all(map(problem.facts.nonnegative, counts.values())):
        return None
    lines = [coefficients(cell, free) for cell in counts]
    units = [tuple(int(j == k) for j in range(len(free))) for k in range(len(free))]
    if any(line is None or not line.keys() <= {*units, (0,) * len(free)} for line in lines):
        return None
    cells = sorted(counts, key=lambda cell: len(cell.args))[:-1]
    slopes = Matrix([[(coefficients(cell, free) or {}).get(unit, 0) for unit in units] for cell in cells])
    if slopes.free_symbols or slopes.det() == 0:
        return None
    size = presented(model, tidy(normal(model, Add(*counts.values()))), problem.facts)
    solver, origin = slopes.inv(), dict.fromkeys(free, 0)

    def shares(whole: Expr) -> Assignment:
        return tuple(zip(free, solver * Matrix([counts[c] / whole - c.xreplace(origin) for c in cells]), strict=True))

    # Over the sum of the counts, a share's distance from an end is plainly a sum of counts.
    point, conditions = shares(size), _inside_sets(model, shares(size), shares(Add(*counts.values())), problem.facts)
    if conditions is None:
        return None
    if not problem.facts.positive(size):
        conditions.append(Relation(size, ">", S.Zero))
    at_point = AllOf(
        tuple(Relation(cell.xreplace(dict(_estimates(point))), "=", counts[cell] / size) for cell in counts)
    )
    steps: tuple[Step, ...] = (
        say("maximum.cells", Relation(Add(*counts.values()), "=", size), cells=tuple(counts)),
        say("maximum.gibbs", at_point),
        say("maximum.shares", Maximum(problem.head, point)),
    )
    return Peak(point, steps, tuple(conditions))


def _inside_sets(model: Declaration, point: Assignment, spelt_out: Assignment, facts: Facts) -> list[Relation] | None:
    """What keeps the point off the open ends of the sets; None if it may lie beyond one."""
    conditions = []
    for parameter, value in point:
        domain = model.params[parameter]
        for end, is_open, inward in ((domain.low, domain.low_open, 1), (domain.high, domain.high_open, -1)):
            if end.is_infinite:
                continue
            if not facts.nonnegative(tidy(inward * (parameter - end).xreplace(dict(spelt_out)))):
                return None
            if is_open:
                conditions.append(Relation(value, ">" if inward > 0 else "<", end.xreplace(dict(point))))
    return conditions
