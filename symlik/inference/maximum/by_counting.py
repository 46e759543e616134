"""The maximum over a parameter that takes separate values."""

from __future__ import annotations

from dataclasses import replace

from sympy import And, Max, Min, Piecewise, S, floor

from symlik.algebra.gammas import in_gammas
from symlik.algebra.monotone import as_polynomial
from symlik.algebra.rational import split_factors, split_terms, tidy
from symlik.algebra.signs import Sign
from symlik.inference.likelihood import likelihood
from symlik.inference.maximum.by_score import by_score
from symlik.inference.maximum.line import Line, Stuck
from symlik.inference.maximum.problem import Finding, Flat, Peak
from symlik.proof.claims import Relation, SameSign
from symlik.proof.nodes import Lik
from symlik.proof.steps import say

_MOST_COMPARED = 4


def by_comparison(line: Line) -> Finding:
    """Among a few listed values, compare them all."""
    values = line.span.values
    if values is None or not 1 < len(values) <= _MOST_COMPARED:
        raise Stuck
    _, moving = split_terms(line.problem.objective, line.moves)
    heights = {value: moving.xreplace({line.parameter: value}) for value in values}
    if any(height.has(S.NaN, S.ComplexInfinity) for height in heights.values()):
        raise Stuck
    line.conditions += [Relation(heights[v], "!=", heights[w]) for v in values for w in values if v < w]
    wins = [(v, And(*(heights[v] > heights[w] for w in values if w > v))) for v in values]
    return line.peak("maximum.compared", Piecewise(*wins))


def by_rounding(line: Line) -> Finding:
    """Let the parameter vary continuously: the best allowed value is next to the peak."""
    span = line.span
    between = replace(span, integer=False, values=None)
    smooth = Line(line.problem, line.parameter, between, line.facts.within(line.parameter, between))
    smooth.steps.append(say("maximum.extend", parameter=line.parameter))
    found = by_score(smooth)
    if not isinstance(found, Peak):
        return replace(found, span=span) if isinstance(found, Flat) else found
    root = found.point[0][1]
    if root in (span.low, span.high):
        return found
    if not span.integer:
        raise Stuck
    line.steps, line.conditions = smooth.steps, smooth.conditions
    value = line.better_of(floor(root), floor(root) + 1)
    return line.peak(
        "maximum.at_neighbour", value if span.high is S.Infinity else Min(value, span.high, evaluate=False)
    )


def by_ratio(line: Line) -> Finding:
    """For a whole number k, the likelihood rises as long as L(k)/L(k - 1) exceeds 1."""
    problem, parameter, span = line.problem, line.parameter, line.span
    if not span.integer or problem.solved or span.high is not S.Infinity:
        raise Stuck
    whole, back = in_gammas(likelihood(problem.model).value), {parameter: parameter - 1}
    # The number below must be allowed too.
    facts = line.facts.within(parameter, replace(span, low=span.low + 1))
    ratio = facts.oriented(tidy(whole / whole.xreplace(back)))
    _, core = split_factors(facts.oriented(tidy(ratio - 1)), lambda factor: not facts.positive(factor))
    polynomial = as_polynomial(core, parameter, facts)
    if polynomial is None or polynomial.degree != 1 or polynomial.variable != parameter:
        raise Stuck
    if facts.sign(polynomial.terms[1]) not in Sign.NONPOSITIVE:
        raise Stuck
    line.require(-polynomial.terms[1])
    root = facts.oriented(tidy(-polynomial.terms[0] / polynomial.terms[1]))
    step = problem.model.lik / Lik(*(p.xreplace(back) for p in problem.model.params))
    allowed = Relation(parameter, ">", span.low)
    line.steps += [
        say("maximum.ratio", Relation(step, "=", ratio), parameter=parameter).assuming(allowed),
        say("maximum.ratio_sign", SameSign(step - 1, root - parameter), parameter=parameter, root=root).assuming(
            allowed
        ),
    ]
    line.remarks.append(say("maximum.floor_tie", root=root))
    floors = [end for end in Max.make_args(span.low) if not line.facts.nonnegative(root - end)]
    value = Max(floor(root), *floors, evaluate=False)
    line.conditions.append(Relation(value, "!=", root))
    return line.peak("maximum.at_floor", value)
