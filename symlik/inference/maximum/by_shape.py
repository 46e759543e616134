"""Maxima that the shape of the objective gives away: a sum of distances, a sinusoid, a few separate values."""

from __future__ import annotations

from dataclasses import replace

from sympy import (
    Abs,
    And,
    Basic,
    Expr,
    Max,
    Min,
    Mod,
    Piecewise,
    S,
    Symbol,
    atan2,
    cos,
    floor,
    pi,
    sin,
)  # fmt: skip

from symlik.algebra.monotone import as_polynomial, solve_monotone
from symlik.algebra.rational import coefficients, expanded, split_factors, split_terms, tidy
from symlik.algebra.signs import Sign
from symlik.algebra.sums import in_gammas, over_sample, total
from symlik.inference.likelihood import likelihood
from symlik.inference.maximum.by_score import better_of, by_score
from symlik.inference.maximum.problem import Finding, Flat, Peak, Problem
from symlik.proof.claims import Maximum, Relation, SameSign
from symlik.proof.domain import Domain
from symlik.proof.nodes import Lik, Median, Ranked, Total, rebuilt, symbols_in
from symlik.proof.steps import Step, say

_MOST_COMPARED = 4


def _peak(problem: Problem, parameter: Symbol, value: Expr, key: str, steps: list[Step], *conditions: Relation) -> Peak:
    point = ((parameter, value),)
    return Peak(point, (*steps, say(key, Maximum(problem.head, point), parameter=parameter, value=value)), conditions)


def by_median(problem: Problem, parameter: Symbol, span: Domain) -> Finding | None:
    """Minus a sum of distances |g(x) - h(parameter)| is largest where h is the median of g."""
    model, facts = problem.model, problem.facts

    def moves(part: Expr) -> bool:
        return parameter in symbols_in(part)

    rest, moving = split_terms(problem.objective, moves)
    weight, whole = split_factors(moving, moves)
    distance = whole.body if isinstance(whole, Total) else whole
    if not isinstance(distance, Abs) or not facts.positive(-weight) or span.discrete:
        return None
    observed, centre = split_terms(expanded(distance.args[0]), moves)
    if model.varies(centre):
        return None
    if observed.could_extract_minus_sign():
        observed, centre = -observed, -centre
    middle = over_sample(model, Median, observed)
    steps = [say("maximum.distances", Relation(problem.head, "=", rest + moving), whole=whole, parameter=parameter)]
    if model.n != 1:
        steps.append(say("maximum.count_sides", centre=-centre, observed=observed))
    if model.n.is_Integer and model.n % 2 == 0:
        ends = [solve_monotone(Ranked(observed, model.n / 2 + k) + centre, parameter, facts) for k in (0, 1)]
        if ends[0] is None or ends[1] is None or not (span.low.is_infinite and span.high.is_infinite):
            return None
        low, high = (ends[0][0], ends[1][0])[:: -ends[0][1]]
        return Flat(parameter, Domain(low, high, False, False), (*steps, say("maximum.even_middle")))
    if (found := solve_monotone(middle + centre, parameter, facts)) is None:
        return None
    value, conditions = found[0], [] if model.n.is_Integer else [Relation(Mod(model.n, 2), "=", S.One)]
    for end, is_open, clip, inward in ((span.low, span.low_open, Max, 1), (span.high, span.high_open, Min, -1)):
        if not end.is_infinite and not facts.positive(inward * (found[0] - end)):
            if is_open:
                conditions.append(Relation(found[0], ">" if inward > 0 else "<", end))
            else:
                value = clip(value, end, evaluate=False)
    peak = _peak(problem, parameter, value, "maximum.at_median", steps, *conditions)
    return peak if model.n.is_Integer else replace(peak, remarks=(say("maximum.even_remark"),))


def by_sinusoid(problem: Problem, parameter: Symbol, span: Domain) -> Finding | None:
    """a cos t + b sin t is largest where t is the angle of the point (a, b)."""
    if (
        not problem.objective.has(cos, sin)
        or span.high - span.low != 2 * pi
        or (span.low_open and span.high_open and span.low != -pi)
    ):
        return None
    model, waves = problem.model, [cos(parameter), sin(parameter)]

    def split_angles(expr: Basic) -> Expr:
        expr = rebuilt(expr, split_angles)
        if isinstance(expr, cos | sin) and parameter in symbols_in(expr):
            shift, turn = split_terms(expr.args[0], lambda term: parameter in symbols_in(term))
            if isinstance(expr, cos):
                return cos(turn) * cos(shift) - sin(turn) * sin(shift)
            return sin(turn) * cos(shift) + cos(turn) * sin(shift)
        return total(model, expanded(expr.body)) if isinstance(expr, Total) and parameter in symbols_in(expr) else expr

    split = split_angles(problem.objective)
    line = coefficients(split, waves, lambda part: parameter in symbols_in(part))
    if line is None or line.keys() - {(0, 0)} != {(1, 0), (0, 1)}:
        return None
    scale, ratio = split_factors(tidy(line[1, 0]), lambda factor: not problem.facts.positive(factor))
    a, b = ratio, tidy(line[0, 1] / scale)
    angle = atan2(b, a, evaluate=False)
    value = angle if span.low == -pi else span.low + Mod(angle - span.low, 2 * pi, evaluate=False)
    steps = [say("maximum.sinusoid", Relation(problem.head, "=", split), parameter=parameter, a=a, b=b)]
    return _peak(problem, parameter, value, "maximum.at_angle", steps, Relation(a**2 + b**2, ">", S.Zero))


def by_comparison(problem: Problem, parameter: Symbol, span: Domain) -> Finding | None:
    """Among a few listed values, compare them all."""
    if span.values is None or not 1 < len(span.values) <= _MOST_COMPARED:
        return None
    _, moving = split_terms(problem.objective, lambda term: parameter in symbols_in(term))
    heights = {value: moving.xreplace({parameter: value}) for value in span.values}
    if any(height.has(S.NaN, S.ComplexInfinity) for height in heights.values()):
        return None
    wins = [(v, And(*(heights[v] > heights[w] for w in span.values if w > v))) for v in span.values]
    ties = [Relation(heights[v], "!=", heights[w]) for v in span.values for w in span.values if v < w]
    return _peak(problem, parameter, Piecewise(*wins), "maximum.compared", [], *ties)


def by_ratio(problem: Problem, parameter: Symbol, span: Domain) -> Finding | None:
    """For a whole number k, the likelihood rises as long as L(k)/L(k - 1) exceeds 1."""
    model = problem.model
    if not span.integer or problem.solved or span.high is not S.Infinity:
        return None
    whole, back = in_gammas(likelihood(model).value), {parameter: parameter - 1}
    ratio = tidy(whole / whole.xreplace(back))
    facts = problem.facts.within(parameter, replace(span, low=span.low + 1))
    above, below = facts.oriented(tidy(ratio - 1)).as_numer_denom()
    _, core = split_factors(above, lambda factor: not facts.positive(factor))
    line = as_polynomial(core, parameter, facts)
    if line is None or line.degree != 1 or line.variable != parameter or not facts.positive(below):
        return None
    falling = facts.sign(line.terms[1])
    if falling not in Sign.NONPOSITIVE:
        return None
    root = facts.oriented(tidy(-line.terms[0] / line.terms[1]))
    step = model.lik / Lik(*(p.xreplace(back) for p in model.params))
    inside = Relation(parameter, ">", span.low)
    steps = [
        say("maximum.ratio", Relation(step, "=", facts.oriented(ratio)), parameter=parameter).assuming(inside),
        say("maximum.ratio_sign", SameSign(step - 1, root - parameter), parameter=parameter, root=root).assuming(
            inside
        ),
    ]
    value = floor(root) if facts.nonnegative(root - span.low) else Max(floor(root), span.low, evaluate=False)
    conditions = [] if falling.strict else [Relation(-line.terms[1], ">", S.Zero)]
    peak = _peak(problem, parameter, value, "maximum.at_floor", steps, *conditions, Relation(floor(root), "!=", root))
    return replace(peak, remarks=(say("maximum.floor_tie", root=root),))


def by_rounding(problem: Problem, parameter: Symbol, span: Domain) -> Finding | None:
    """Let a parameter of separate values vary continuously: the best allowed value is next to the peak."""
    if not span.discrete:
        return None
    found = by_score(problem, parameter, replace(span, integer=False, values=None))
    if found is None:
        return None
    # No derivative exists on separate values, so these steps speak of the continuous extension.
    steps = [say("maximum.extend", parameter=parameter), *found.steps]
    if not isinstance(found, Peak):
        return replace(found, steps=tuple(steps), **({"span": span} if isinstance(found, Flat) else {}))
    root = found.point[0][1]
    if root in (span.low, span.high):
        return replace(found, steps=tuple(steps))
    if not span.integer:
        return None
    conditions = list(found.conditions)
    value = better_of(problem, parameter, floor(root), floor(root) + 1, conditions)
    value = value if span.high is S.Infinity else Min(value, span.high, evaluate=False)
    return _peak(problem, parameter, value, "maximum.at_neighbour", steps[:-1], *conditions)
