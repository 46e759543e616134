"""Read the bounds of censoring or truncation, and place them in the support."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, Literal

from sympy import Expr, S, Symbol, ceiling, floor

from symlik.algebra.signs import facts_with_ends
from symlik.errors import ModelError
from symlik.numeric.user_values import describe_domain
from symlik.proof.claims import Relation
from symlik.proof.declaration import Declaration
from symlik.proof.derived_models import copy_model
from symlik.proof.domain import INWARD, Domain, Side
from symlik.proof.matrices import shape_of
from symlik.proof.nodes import Aggregate, contains_node, mentions, symbols_in
from symlik.proof.translate import symbol_table, to_exact, to_internal, to_public

Bounds = dict[Side, Expr]
Method = Literal["censored", "truncated"]

KEYWORDS: dict[Side, str] = {"low": "below", "high": "above"}
OPPOSITE: dict[Side, Side] = {"low": "high", "high": "low"}


def read_bounds(model: Declaration, method: Method, below: Any, above: Any) -> Bounds:
    """Without an infinite one, which bounds nothing."""
    if model.samples:
        raise ModelError(f"`{method}` applies to one sample: call it on each model, and then join them")
    if model.previous:
        raise ModelError(f"`{method}` needs independent observations, and this model has `previous`")
    y, *others = model.support
    if others or shape_of(y):
        raise ModelError(f"`{method}` needs one observed variable, a scalar, so that it is clear what a bound limits")
    given: dict[Side, Any] = {"low": below, "high": above}
    if below is None and above is None:
        raise ModelError(f"`{method}` needs a bound: give `below`, `above` or both")
    read = {side: _read(model, KEYWORDS[side], value) for side, value in given.items() if value is not None}
    return {side: bound for side, bound in read.items() if bound != -INWARD[side] * S.Infinity}


def _read(model: Declaration, keyword: str, given: Any) -> Expr:
    advice = f"`{keyword}` must be a number, a known constant or a covariate"
    if isinstance(given, str | bool) or hasattr(given, "__len__"):
        raise ModelError(f"{advice}, not {given!r:.60}. For a bound that differs by observation, declare a covariate")
    bound = to_exact(given)
    if not isinstance(bound, Expr) or bound.has(S.NaN, S.ComplexInfinity) or (bound.is_number and not _is_real(bound)):
        raise ModelError(f"{advice}, not {given!r:.60}")
    if bound.is_number:
        return bound
    if isinstance(bound, Symbol) and bound.name not in symbol_table(model):
        raise ModelError(f"{advice}, and {bound} is not declared: list it under `known` or `covariates`")
    bound = to_internal(model, bound)
    if mentions(bound, {*model.params, *model.random, model.n}) or contains_node(bound, Aggregate) or shape_of(bound):
        raise ModelError(f"{advice}, or a formula in those, and {given} is not")
    return bound


def _is_real(number: Expr) -> bool:
    return bool(number.is_extended_real)


def proves_order(model: Declaration, side: Side, outer: Expr, inner: Expr, strictly: bool = False) -> bool:
    """Whether `inner` lies on the inner side of `outer` throughout the declared sets, at their closed ends too."""
    if outer.is_infinite or inner.is_infinite:
        return outer == -INWARD[side] * S.Infinity or inner == INWARD[side] * S.Infinity
    gap = INWARD[side] * (inner - outer)
    return facts_with_ends(model).proves(Relation(gap, ">" if strictly else ">=", S.Zero))


def place_in_support(model: Declaration, method: Method, bounds: Bounds) -> tuple[Declaration, Bounds]:
    """The bounds that cut something off, and the model with its sets narrowed to where they lie in the support."""
    ((y, support),), kept = model.support.items(), Bounds()
    described = f"the support of {y}, {describe_domain(model, support)}"
    if len(bounds) == 2 and proves_order(model, "low", bounds["high"], bounds["low"]):
        low, high = (to_public(model, bounds[side]) for side in KEYWORDS)
        raise ModelError(f"`below` must be less than `above`, and they are {low} and {high}")
    for side, bound in bounds.items():
        own, far = support.end(side), support.end(OPPOSITE[side])
        named = f"`{KEYWORDS[side]}` = {to_public(model, bound)}"
        if proves_order(model, side, bound, own):
            continue
        if support.discrete and not proves_order(model, side, far, bound):
            model, bound = _among_the_values(model, method, side, bound, named)
        if proves_order(model, side, far, bound):
            raise ModelError(f"{named} leaves at most one value of {described}")
        # A bound at its own end of the support cuts off nothing, but there a censored density would hold 0^0.
        strictly = method == "censored" and not support.discrete
        narrowed = _ordered(model, side, own, bound, strictly)
        # A truncated law exists only where the bounds leave it some mass, so that may narrow a parameter's set too.
        narrowed = narrowed and _ordered(narrowed, side, bound, far, not support.discrete, method == "truncated")
        if narrowed is None:
            raise ModelError(f"{named} is not seen to lie inside {described}: declare sets under which it does")
        model, kept[side] = narrowed, bound
    if len(kept) < 2:
        return model, kept
    if (narrowed := _ordered(model, "low", kept["low"], kept["high"], strictly=True)) is None:
        raise ModelError(
            f"`below` is not seen to be less than `above` within {described}: declare sets under which it is"
        )
    return narrowed, kept


def _among_the_values(
    model: Declaration, method: Method, side: Side, bound: Expr, named: str
) -> tuple[Declaration, Expr]:
    """Truncation between two values of a discrete variable is truncation at the inner one."""
    ((y, support),) = model.support.items()
    if bound.is_number:
        inner = [value for value in support.values or () if INWARD[side] * (value - bound) >= 0][:: INWARD[side]]
        nearest = inner[0] if inner else (ceiling if side == "low" else floor)(bound)
        if nearest == bound or method == "truncated":
            return model, nearest
    elif support.integer and facts_with_ends(model).is_whole(bound):
        return model, bound
    elif support.integer and bound in model.domains and not (own := model.domains[bound]).discrete and not own.symbols:
        low, high = (floor(own.low) + 1 if own.low_open else ceiling(own.low)), floor(own.high)
        return _with_set(model, bound, Domain.whole(low, high - int(own.high_open and high == own.high))), bound
    raise ModelError(f"{named} must be one of the values of {y}, which are {describe_domain(model, support)}")


def _ordered(
    model: Declaration, side: Side, outer: Expr, inner: Expr, strictly: bool, parameters: bool = False
) -> Declaration | None:
    """The model in which `inner` lies on the inner side of `outer`, if narrowing one symbol's set gives that."""
    if proves_order(model, side, outer, inner, strictly):
        return model
    constants = {*model.known}
    roles = [(model.covariates, constants | model.varying - model.random), (model.known, constants)]
    for sets, may_mention in [*roles, *([(model.params, constants)] if parameters else [])]:
        for symbol, end, at in ((inner, outer, side), (outer, inner, OPPOSITE[side])):
            movable = symbol in sets and symbols_in(end) <= may_mention and not _rests_on(model, end, symbol)
            if movable and (domain := _narrowed(model, sets[symbol], at, end, strictly)) is not None:
                return _with_set(model, symbol, domain)
    return None


def _rests_on(model: Declaration, end: Expr, symbol: Symbol) -> bool:
    """Whether the symbol is in the formula, or in the sets of those that are."""
    ends = (own for s in symbols_in(end) for own in (model.domains[s].low, model.domains[s].high))
    return symbol in symbols_in(end) or any(_rests_on(model, own, symbol) for own in ends)


def _narrowed(model: Declaration, domain: Domain, side: Side, end: Expr, strictly: bool) -> Domain | None:
    if domain.values is not None and end.is_number:
        left = [value for value in domain.values if proves_order(model, side, end, value, strictly)]
        return Domain.listed(left) if left else None
    if domain.discrete and end.is_number:
        end = INWARD[side] * (floor(INWARD[side] * end) + 1 if strictly else ceiling(INWARD[side] * end))
    elif domain.discrete and domain.integer and facts_with_ends(model).is_whole(end):
        end = end + INWARD[side] * strictly
    elif domain.discrete:
        return None
    is_open = strictly and not domain.discrete
    own_open = domain.low_open if side == "low" else domain.high_open
    if not proves_order(model, side, domain.end(side), end, strictly=own_open and not is_open):
        return None
    if proves_order(model, side, domain.end(OPPOSITE[side]), end, strictly=domain.discrete):
        return None
    changed: dict[str, Any] = {side: end, f"{side}_open": is_open}
    return replace(domain, values=None, **changed)


def _with_set(model: Declaration, symbol: Symbol, domain: Domain) -> Declaration:
    role = next(role for role in ("covariates", "known", "params") if symbol in getattr(model, role))
    return copy_model(model, **{role: getattr(model, role) | {symbol: domain}})
