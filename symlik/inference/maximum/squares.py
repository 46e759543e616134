"""Show that a least-squares value is best by completing the square."""

from __future__ import annotations

from collections.abc import Callable

from sympy import Add, Expr, Mul, S

from symlik.algebra.rational import as_line, split_factors, split_terms
from symlik.construct import multiply, raise_to
from symlik.inference.derivatives import orient_brackets
from symlik.inference.maximum.problem import PartialMaximum, ProfileProblem
from symlik.inference.maximum.sum_forms import named_total
from symlik.proof.claims import FreeOf, Maximum, Relation
from symlik.proof.domain import REALS
from symlik.proof.nodes import Named, Total, symbols_in
from symlik.proof.steps import Step, say


def completed_square(
    problem: ProfileProblem, peak: PartialMaximum, at_peak: Callable[[Expr], Expr]
) -> tuple[Step, ...]:
    """Steps to stand for the peak's own, where one of several parameters is a coefficient in one sum of squares."""
    model, ((parameter, value), *others) = problem.model, peak.point
    if others or len(model.params) == 1 or peak.remarks or problem.span(parameter) != REALS:
        return ()

    def moves(part: Expr) -> bool:
        return parameter in symbols_in(part)

    scale, whole = split_factors(split_terms(problem.objective, moves)[1], moves)
    if not isinstance(whole, Total) or not problem.facts.positive(-scale):
        return ()
    weight, square = split_factors(whole.body, moves)
    line = as_line(square.base, parameter) if square.is_Pow and square.exp == 2 else None
    if line is None or not problem.facts.positive(weight):
        return ()
    best, least = dict(peak.shown).get(parameter, value), at_peak(whole)
    if (residual := _residual(least)) is None:
        return ()
    slope = orient_brackets(model, line.slope)[1].as_coeff_Mul()[1]
    orthogonal = Relation(Total(weight * slope * residual), "=", S.Zero)
    excess = multiply(
        named_total(model, weight * line.slope**2, model.size_of(whole.body)), raise_to(best - parameter, 2)
    )
    identity = Relation(whole, "=", Add(least, excess, evaluate=False))
    only = FreeOf(problem.head - scale * whole, (parameter,))
    return (
        say(
            "maximum.square",
            identity,
            orthogonal,
            only,
            Relation(scale, "<", S.Zero),
            parameter=parameter,
            orthogonal=orthogonal,
        ),
        say("maximum.square_least", Maximum(problem.head, ((parameter, best),)), parameter=parameter, value=best),
    )


def _residual(whole: Expr) -> Expr | None:
    """What is squared in a sum of squares, which may have a name."""
    whole = whole.body if isinstance(whole, Named) else whole
    factors = Mul.make_args(whole.body) if isinstance(whole, Total) else ()
    brackets = [factor.base for factor in factors if factor.is_Pow and factor.exp == 2 and factor.base.is_Add]
    return brackets[0] if len(brackets) == 1 else None
