"""Prove that an integral or series converges or diverges, by continuity, the comparison test or the ratio test."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from sympy import Abs, Add, Expr, Mul, S, log

from symlik.algebra.analysis.asymptotics import Asymptotics, LeadingTerm, UnknownLimit
from symlik.algebra.analysis.expansion import expand_terms
from symlik.algebra.analysis.piecewise import Piece, split_at_breakpoint
from symlik.algebra.analysis.scope import Scope
from symlik.algebra.monotone import monotone_inverse
from symlik.algebra.signs import Sign
from symlik.algebra.simplify import canonical, is_infinite, is_undefined, simplify
from symlik.algebra.smoothness import is_continuous
from symlik.moments.observation.calculation import Identity
from symlik.moments.observation.summand import Summand, summands
from symlik.moments.partial_proof import opaque
from symlik.proof.claims import Diverges, InfiniteAt, Relation, Tends
from symlik.proof.domain import Domain
from symlik.proof.nodes import Moment
from symlik.proof.steps import Step, Undecided, say

_FIRST_TERMS = 4


def prove_divergence(integrand: Expr, scope: Scope, quantity: Expr) -> tuple[Step, ...] | None:
    """The steps of the proof, or None. A value needs absolute convergence, so divergence at one end is enough."""
    claim, node = Diverges(quantity), scope.node(integrand)
    stated = not isinstance(quantity, Moment) or len(scope.outer.model.support) > 1 or scope.domain.values is not None
    opening = () if stated else (_state_the_integral(quantity, node, scope),)
    with suppress(Undecided):
        for piece, part in _smooth_pieces(integrand, scope):
            if step := _series_divergence(piece, part) if scope.domain.discrete else _divergence_at_an_end(piece, part):
                ending = step, say("integral.diverges", claim, quantity=quantity)
                return ending if isinstance(step.claim, InfiniteAt) else (*opening, *ending)
    return None


def _state_the_integral(quantity: Moment, node: Expr, scope: Scope) -> Step:
    model = scope.outer.model
    weighted = Relation(node.function, "=", quantity.body * model.density_node)
    return say("integral.in_question", weighted, Diverges(node), Diverges(quantity), quantity=quantity, integral=node)


def _comparison_step(integrand: Expr, other: Expr, ratio: Tends, scope: Scope) -> Step:
    step = say("integral.comparison", ratio, other=scope.bind(other), point=ratio.to)
    return Identity.on(scope, integrand, ratio.expr * opaque(other)).add_to_grounds(step)


def _smooth_pieces(integrand: Expr, scope: Scope) -> Iterator[Piece]:
    split = None if scope.domain.values is not None else split_at_breakpoint(integrand, scope)
    if split is None:
        yield integrand, scope
        if not scope.domain.discrete:
            yield from _beside_poles(integrand, scope)
    elif not split[1]:
        for piece in split[0]:
            yield from _smooth_pieces(*piece)


def _beside_poles(integrand: Expr, scope: Scope) -> Iterator[Piece]:
    for base in dict.fromkeys(
        base for term in expand_terms(integrand, scope) for base, e in term.powers.items() if scope.strict_sign(e) < 0
    ):
        root = None if scope.strict_sign(base) else monotone_inverse(base, S.Zero, scope.x, scope.facts)
        if root and scope.precedes(scope.low, root[0]) and scope.precedes(root[0], scope.high):
            yield integrand, scope.part(root[0], scope.high)


def _divergence_at_an_end(integrand: Expr, scope: Scope, ends: tuple[bool, ...] = (True, False)) -> Step | None:
    for upper in ends:
        approach = Asymptotics(scope, upper)
        try:
            growth = approach.growth(integrand)
            approach.strict_sign(growth.constant)
            if step := _limit_comparison(integrand, scope, growth, approach, -1 if upper else 1):
                return step
        except UnknownLimit:
            continue
    return None


def _limit_comparison(
    integrand: Expr, scope: Scope, growth: LeadingTerm, approach: Asymptotics, side: int
) -> Step | None:
    """Compare with the reciprocal of the distance, whose integral is infinite both at a point and at infinity."""
    x, end, facts = approach.x, approach.end, approach.far.outer
    distance = -side * x if end.is_infinite else side * (x - end)
    scaled = growth.times(LeadingTerm(S.One, S.One if end.is_infinite else S.NegativeOne))
    if growth.rapid == 0 and facts.sign(scaled.power) is Sign.NONNEGATIVE and growth.logs == 0:
        power = growth.power if end.is_infinite else -growth.power
        claim = Tends(integrand / distance**power, x, end, side, simplify(growth.constant, facts))
        return _comparison_step(integrand, distance**power, claim, scope)
    trend = approach.trend(scaled)
    if trend < 0 and scaled.power == 0 and growth.rapid == 0 and growth.logs == -1:
        distance, trend = distance * Abs(log(distance)), 0
    if trend < 0:
        return None
    value = approach.strict_sign(growth.constant) * S.Infinity if trend else simplify(growth.constant, facts)
    claim = Tends(distance * integrand, x, end, side, value)
    return _comparison_step(integrand, 1 / distance, claim, scope)


def _series_divergence(summand: Expr, scope: Scope) -> Step | None:
    first = [] if scope.low.is_infinite else [scope.low + k for k in range(_FIRST_TERMS)]
    for point in scope.domain.values or [k for k in first if scope.precedes(k - 1, scope.high)]:
        if _is_infinite_at(summand, scope, point):
            return say(
                "integral.infinite_term", InfiniteAt(summand, ((scope.x, point),)), variable=scope.x, point=point
            )
    if scope.high is not S.Infinity:
        return None
    found = summands(expand_terms(summand, scope), scope)
    if found is not None and len(found) == 1 and (found[0].above or found[0].below):
        return _by_ratio_or_stirling(summand, found[0], scope)
    # Terms that are eventually monotone converge with their integral.
    return _divergence_at_an_end(summand, Scope(scope.x, Domain(scope.low), scope.outer), (True,))


def _is_infinite_at(summand: Expr, scope: Scope, point: Expr) -> bool:
    """Whether some factor is infinite at the point, and none of the others is 0."""
    values = [scope.at(factor, point) for factor in Mul.make_args(summand)]
    others = [value for value in values if not is_infinite(value, scope.outer)]
    return len(others) < len(values) and all(not is_undefined(value) and scope.strict_sign(value) for value in others)


def _by_ratio_or_stirling(summand: Expr, found: Summand, scope: Scope) -> Step | None:
    k, weights = scope.x, found.by_degree(scope.x)
    surplus = len(found.above) - len(found.below)
    if any(slope < 0 for slope, _ in found.above + found.below) or not scope.strict_sign(found.constant * weights[-1]):
        return None
    if (surplus > 0 and scope.strict_sign(found.ratio)) or (surplus == 0 and scope.strict_sign(found.ratio - 1) > 0):
        ratio = summand.xreplace({k: k + 1}) / summand
        claim = Tends(
            ratio, k, S.Infinity, -1, found.ratio if surplus == 0 else scope.strict_sign(found.ratio) * S.Infinity
        )
        return say("integral.ratio_test", claim)
    offsets = Add(*(offset for _, offset in found.above), *(-offset for _, offset in found.below))
    power = canonical(offsets + Add(*found.powers.values()) + len(weights) - 1)
    if surplus or found.ratio != 1 or not scope.outer.nonnegative(power + 1):
        return None
    claim = Tends(summand / k**power, k, S.Infinity, -1, simplify(found.constant * weights[-1], scope.outer))
    return _comparison_step(summand, k**power, claim, scope)


def converges(integrand: Expr, scope: Scope) -> bool:
    """Whether it is continuous up to each finite end, and falls faster than a power below -1 at each infinite one."""
    closed = Domain(scope.low, scope.high, bool(scope.low.is_infinite), bool(scope.high.is_infinite))
    if not is_continuous(integrand, scope.varies, scope.outer.within(scope.x, closed).sign):
        return False
    ends = ((False, scope.low), (True, scope.high))
    return all(_falls_fast(integrand, scope, upper) for upper, end in ends if end.is_infinite)


def _falls_fast(integrand: Expr, scope: Scope, upper: bool) -> bool:
    approach = Asymptotics(scope, upper)
    try:
        growth = approach.growth(integrand)
        if growth.rapid != 0:
            return approach.trend(growth.times(LeadingTerm(S.One, S(2)))) < 0
    except UnknownLimit:
        return False
    return scope.outer.positive(-growth.power - 1)
