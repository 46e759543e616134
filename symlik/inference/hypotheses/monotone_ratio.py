"""Find a statistic in which the likelihood ratio is monotone, for the Neyman-Pearson and Karlin-Rubin tests."""

from __future__ import annotations

from typing import NamedTuple

from sympy import Add, Expr, S, Symbol

from symlik.algebra.calculus import derivative
from symlik.algebra.monotone import slope_direction
from symlik.algebra.rational import factorise, is_zero
from symlik.algebra.signs import Facts, Sign, facts_of
from symlik.algebra.simplify import is_undefined
from symlik.algebra.smoothness import jumps_in
from symlik.algebra.sums import over_sample
from symlik.inference.hypotheses.alternatives import Hypotheses
from symlik.inference.hypotheses.likelihood_ratio import Ratio, TwoValues, likelihood_ratio
from symlik.inference.likelihood import log_density, positivity_conditions
from symlik.inference.sufficiency import separate_log_density
from symlik.inference.support_constraints import one_edge, support_constraints_of
from symlik.proof.attempt import by_first_rule
from symlik.proof.claims import Claim, InSupportWhen, Relation, substituted
from symlik.proof.declaration import Declaration, once
from symlik.proof.domain import REALS
from symlik.proof.nodes import Mean, Named, Partial, Total, mentions
from symlik.proof.steps import Outcome, Proof, Step, Undecided, definition, phrase, say


class MonotoneRatio(NamedTuple):
    statistic: Named
    direction: int
    """1 if large values favour the larger parameter, or else the simple alternative, and -1 if small ones do."""
    lemma: Proof


def statistic_named(model: Declaration, body: Expr, letters: tuple[str, ...] = ("T", "U", "V")) -> Named:
    return Named(model.unused(*letters).name, body)


def strict_slope(function: Expr, symbol: Symbol, facts: Facts) -> tuple[int, Relation] | None:
    """1 if it rises throughout and -1 if it falls, with the claim that shows it."""
    if not (side := slope_direction(function, symbol, facts)) or jumps_in(function, symbol):
        return None
    return side, Relation(Partial(function, symbol), ">" if side > 0 else "<", S.Zero)


def _ratio(model: Declaration, statistic: Named, direction: int, key: str, claim: Claim, *steps: Step) -> MonotoneRatio:
    order = phrase("tests.rises" if direction > 0 else "tests.falls")
    statement = phrase(key, statistic=statistic, order=order, parameter=tuple(model.params))
    lemma = Proof(model, "lemma", statistic, Outcome.CLOSED, statement, claim, steps=steps)
    return MonotoneRatio(statistic, direction, lemma)


def _summed(model: Declaration, term: Expr) -> tuple[Named, Expr, int]:
    """The sum as a statistic, the term that it adds, and -1 if that is the given one's negative."""
    turn = -1 if facts_of(model).nonnegative(-term) else 1
    kind = Mean if model.support.get(term) == REALS else Total
    statistic = statistic_named(model, over_sample(model, kind, turn * term))
    return statistic, statistic if model.samples else turn * term, turn


@once
def monotone_ratio(model: Declaration) -> MonotoneRatio:
    """In a model with one parameter. Raises `Undecided`."""
    rules = (_exponential_family, _moving_support, _one_observation)
    if found := by_first_rule(rules, model, next(iter(model.params))):
        return found
    raise Undecided("tests.no_monotone_ratio")


def _has_plain_ratio(model: Declaration) -> bool:
    return not (model.structure or model.previous)


def _weight_of(model: Declaration, statistic: Named, of_one_term: Expr) -> Expr:
    return model.n * of_one_term if isinstance(statistic.body, Mean) else of_one_term


def _growth(ratio: Ratio, statistic: Named, direction: int, *grounds: Claim) -> Step:
    key = "tests.ratio_rises" if direction > 0 else "tests.ratio_falls"
    key = f"{key}_because" if ratio.growth else key
    return say(key, ratio.growth or ratio.equation, ratio.equation, *grounds, statistic=statistic)


def _exponential_family(model: Declaration, parameter: Symbol) -> MonotoneRatio | None:
    parts = separate_log_density(model)
    if model.support_parameters or len(parts.weights) != 1:
        return None
    ((term, weight),) = parts.weights.items()
    statistic, term, turn = _summed(model, term)
    if (slope := strict_slope(turn * weight, parameter, facts_of(model))) is None:
        return None
    split = Relation(model.log_density_node, "=", parts.exponent + parts.carrier)
    defined = Relation(statistic, "=", statistic.body)
    steps: tuple[Step, ...] = (
        say("sufficiency.separate", split),
        say("tests.weight_is_monotone", slope[1], defined, term=term, statistic=statistic, parameter=parameter),
    )
    if _has_plain_ratio(model) and (pair := TwoValues.of(model, parameter)):
        points = {parameter: pair.first}, {parameter: pair.second}
        facts, scaled = pair.facts(facts_of(model)), _weight_of(model, statistic, turn * weight)
        ratio = likelihood_ratio(model, *points, facts, statistic, scaled, slope[0] > 0)
        opening = say("tests.ratio_at_two_values", ratio.equation, order=pair.order)
        steps = tuple(map(pair.ranged, (opening, _growth(ratio, statistic, slope[0], slope[1]))))
    return _ratio(model, statistic, slope[0], "tests.monotone_ratio", slope[1], *steps)


def _moving_support(model: Declaration, parameter: Symbol) -> MonotoneRatio | None:
    parts, edges = separate_log_density(model), support_constraints_of(model)
    if parts.weights or (edge := one_edge(model)) is None:
        return None
    extreme, end = sorted(edge.sides, key=model.depends_on_parameters)
    if model.depends_on_parameters(extreme) or mentions(end, model.varying):
        return None
    if (slope := strict_slope(end, parameter, facts_of(model))) is None:
        return None
    statistic = statistic_named(model, extreme)
    steps: tuple[Step, ...] = (
        say("sufficiency.edges", InSupportWhen(edges), edges=edges),
        say("sufficiency.separate", Relation(model.log_density_node, "=", parts.exponent + parts.carrier)),
        say("tests.end_is_monotone", slope[1], statistic=statistic, parameter=parameter),
    )
    if _has_plain_ratio(model) and edge.op in ("<", "<=") and (pair := TwoValues.of(model, parameter)):
        points = {parameter: pair.first}, {parameter: pair.second}
        first_ends_sooner = (edge.left == extreme) == (slope[0] > 0)
        both = substituted(edge, points[not first_ends_sooner])
        ratio = likelihood_ratio(model, *points, pair.facts(facts_of(model)))
        key = "tests.then_infinite" if first_ends_sooner else "tests.then_zero"
        constant = say("tests.constant_ratio", ratio.equation, order=pair.order, both=both).assuming(both)
        steps = (pair.ranged(constant), say(key, slope[1], InSupportWhen(edges), statistic=statistic))
    return _ratio(model, statistic, slope[0], "tests.monotone_ratio", slope[1], *steps)


def _one_observation(model: Declaration, parameter: Symbol) -> MonotoneRatio | None:
    """The ratio is monotone in the observation if the score is, and any moving end of the support goes the same way."""
    if model.n != 1 or len(model.support) != 1 or positivity_conditions(model):
        return None
    (x,), logarithm = model.support, log_density(model)
    score = derivative(logarithm, parameter)
    if jumps_in(logarithm, parameter) or (slope := strict_slope(score, x, facts_of(model))) is None:
        return None
    ends = (end for end in (model.support[x].low, model.support[x].high) if mentions(end, [parameter]))
    moves = [strict_slope(end, parameter, facts_of(model)) for end in ends]
    if not all(move and move[0] == slope[0] for move in moves):
        return None
    is_score = Relation(Partial(model.log_lik, parameter), "=", score)
    steps = [say("tests.score_is_monotone", slope[1], is_score, score=is_score, parameter=parameter)]
    steps += [say("tests.end_agrees", move[1]) for move in moves if move]
    return _ratio(model, statistic_named(model, x), slope[0], "tests.monotone_ratio", slope[1], *steps)


@once
def simple_ratio(model: Declaration, hypotheses: Hypotheses) -> MonotoneRatio:
    """The statistic in the log-ratio of the likelihoods at two points."""
    if model.support_parameters:
        raise Undecided("tests.no_monotone_ratio")
    parts, facts = separate_log_density(model), facts_of(model).assuming(*hypotheses.conditions)
    first, second = dict(hypotheses.boundary), hypotheses.alternative_point
    gaps = {term: factorise(w.xreplace(second) - w.xreplace(first)) for term, w in parts.weights.items()}
    gaps = {term: gap for term, gap in gaps.items() if not is_zero(gap)}
    if not gaps or any(map(is_undefined, gaps.values())):
        raise Undecided("tests.no_monotone_ratio")
    term, weight = next(iter(gaps.items())) if len(gaps) == 1 else (Add(*(g * t for t, g in gaps.items())), S.One)
    if facts.sign(weight) not in (Sign.POSITIVE, Sign.NEGATIVE):
        raise Undecided("tests.no_monotone_ratio")
    statistic, summed, turn = _summed(model, term)
    density = model.log_density_node
    level = parts.level.xreplace(second) - parts.level.xreplace(first)
    claim = Relation(density.xreplace(second) - density.xreplace(first), "=", weight * term + level)
    steps = [say("tests.log_ratio", claim, definition(statistic), statistic=statistic, term=summed)]
    direction = turn if facts.positive(weight) else -turn
    if _has_plain_ratio(model) and len(parts.weights) == 1:
        scaled = _weight_of(model, statistic, turn * parts.weights[term])
        ratio = likelihood_ratio(model, first, second, facts, statistic, scaled, direction > 0)
        steps = [say("tests.ratio_is", ratio.equation), _growth(ratio, statistic, direction, claim)]
    steps = [step.assuming(*hypotheses.conditions) for step in steps]
    return _ratio(model, statistic, direction, "tests.simple_ratio", claim, *steps)
