"""Maximise minus a sum of absolute deviations by the median, and a sinusoid by its phase."""

from __future__ import annotations

from sympy import Abs, Basic, Expr, Gt, Lt, Max, Min, Mod, S, atan2, cos, pi, sin

from symlik.algebra.monotone import solve_monotone
from symlik.algebra.rational import coefficients, expanded, factorise, split_factors, split_terms
from symlik.algebra.sums import over_sample, total
from symlik.inference.derivatives import orient_brackets
from symlik.inference.maximum.coordinate import CoordinateProblem, RuleNotApplicable
from symlik.inference.maximum.problem import Plateau, StageResult
from symlik.proof.claims import Relation, bound_relations
from symlik.proof.domain import Domain
from symlik.proof.nodes import Indicator, Median, Partial, Ranked, Total, contains_node, map_args
from symlik.proof.steps import Step, say


def by_median(section: CoordinateProblem) -> StageResult:
    """Minus a sum of distances |g(x) - h(parameter)| is largest where h is the median of g."""
    problem, model, facts = section.problem, section.problem.model, section.facts
    weight, whole = split_factors(
        split_terms(problem.objective, section.depends_on_parameter)[1], section.depends_on_parameter
    )
    distance = whole.body if isinstance(whole, Total) else whole
    if not isinstance(distance, Abs) or not facts.positive(-weight):
        raise RuleNotApplicable
    observed, centre = split_terms(expanded(distance.args[0]), section.depends_on_parameter)
    observed, centre = (
        (-observed, centre)
        if orient_brackets(model, observed)[0] < 0 or (not observed.is_Add and observed.could_extract_minus_sign())
        else (observed, -centre)
    )
    if model.varies(centre):
        raise RuleNotApplicable

    def meeting(statistic: Expr) -> tuple[Expr, int]:
        if (found := solve_monotone(centre - statistic, section.parameter, facts, section.conditions)) is None:
            raise RuleNotApplicable
        return found

    shown = Relation(problem.head, "=", problem.objective)
    section.steps.append(
        say("maximum.distances", shown, Relation(weight, "<", S.Zero), whole=whole, parameter=section.parameter)
    )
    if model.n != 1:
        left, right = (Indicator(side(observed, centre, evaluate=False)) for side in (Lt, Gt))
        counted = Relation(
            Partial(whole, section.parameter), "=", Partial(centre, section.parameter) * Total(left - right)
        )
        section.steps.append(say("maximum.count_sides", counted, centre=centre, observed=observed))
    n = model.size_of(observed)
    if n.is_Integer and n % 2 == 0:
        if not (section.span.low.is_infinite and section.span.high.is_infinite):
            raise RuleNotApplicable
        (low, direction), (high, _) = (meeting(Ranked(observed, n / 2 + k)) for k in (0, 1))
        if section.conditions:
            raise RuleNotApplicable
        interval = Domain(low, high, False, False) if direction > 0 else Domain(high, low, False, False)
        return Plateau(
            section.parameter,
            interval,
            (*section.steps, say("maximum.even_middle", section.maximum(low), section.maximum(high))),
        )
    if not n.is_Integer:
        section.conditions.append(Relation(Mod(n, 2), "=", S.One))
        section.remarks += _even_remark(section, centre, observed)
    value = middle = meeting(over_sample(model, Median, observed))[0]
    for upper, inward in ((False, 1), (True, -1)):
        if section.end(upper).is_infinite or facts.positive(inward * (middle - section.end(upper))):
            continue
        if section.is_open(upper):
            section.conditions.append(Relation(middle, "<" if upper else ">", section.end(upper)))
        else:
            value = (Min if upper else Max)(value, section.binding_end(upper), evaluate=False)
    return section.peak("maximum.at_median", value)


def _even_remark(section: CoordinateProblem, centre: Expr, observed: Expr) -> list[Step]:
    problem, n = section.problem, section.problem.model.size_of(observed)
    case, ends = [*problem.assumed, Relation(Mod(n, 2), "=", S.Zero)], []
    for k in (0, 1):
        found = solve_monotone(centre - Ranked(observed, n / 2 + k), section.parameter, section.facts, case)
        if found is None:
            return []
        ends.append(found[0])
        case += bound_relations(found[0], section.span)
    return [say("maximum.even_remark", *map(section.maximum, ends)).assuming(*case)]


def by_sinusoid(section: CoordinateProblem) -> StageResult:
    """a cos t + b sin t is largest where t is the angle of the point (a, b)."""
    problem, parameter, span = section.problem, section.parameter, section.span
    if not contains_node(problem.objective, (cos, sin)) or span.high - span.low != 2 * pi:
        raise RuleNotApplicable

    def split_angles(expr: Basic) -> Expr:
        expr = map_args(expr, split_angles)
        if isinstance(expr, cos | sin) and section.depends_on_parameter(expr):
            shift, turn = split_terms(expr.args[0], section.depends_on_parameter)
            if isinstance(expr, cos):
                return cos(turn) * cos(shift) - sin(turn) * sin(shift)
            return sin(turn) * cos(shift) + cos(turn) * sin(shift)
        return (
            total(problem.model, expanded(expr.body))
            if isinstance(expr, Total) and section.depends_on_parameter(expr)
            else expr
        )

    split = split_angles(problem.objective)
    waves = coefficients(split, [cos(parameter), sin(parameter)], section.depends_on_parameter)
    if waves is None or waves.keys() - {(0, 0)} != {(1, 0), (0, 1)}:
        raise RuleNotApplicable
    scale, a = split_factors(factorise(waves[1, 0]), lambda factor: not section.facts.positive(factor))
    b = factorise(waves[0, 1] / scale)
    angle = atan2(b, a, evaluate=False)
    value = angle if span.low == -pi else span.low + Mod(angle - span.low, 2 * pi, evaluate=False)
    section.conditions.append(Relation(a**2 + b**2, ">", S.Zero))
    seam = span.low == -pi  # the end at which the formula can lie
    if section.is_open(upper=seam):
        section.conditions.append(Relation(value, "!=", section.end(upper=seam)))
    expansion = Relation(problem.head, "=", split)
    section.steps.append(say("maximum.sinusoid", expansion, section.maximum(value), parameter=parameter, a=a, b=b))
    return section.peak("maximum.at_angle", value)
