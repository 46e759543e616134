"""Models made from a model: with further known constants, or with some parameters fixed."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from sympy import Expr, Symbol

from symlik.errors import ModelError
from symlik.proof.declaration import Declaration, once
from symlik.proof.declare import Sets
from symlik.proof.domain import Domain, domain_of
from symlik.proof.nodes import Square, mentions
from symlik.proof.translate import name_table, parameter_named, plain, to_internal

Constant = tuple[Symbol, Domain, Expr]
"""A symbol, its set, and the way that the user wrote it."""


def changed(model: Declaration, **fields: Any) -> Declaration:
    """A copy that remembers none of the original's results."""
    return replace(model, memo={}, **fields)


@once
def with_known(model: Declaration, constants: tuple[Constant, ...]) -> Declaration:
    if not constants:
        return model
    known = model.known | {symbol: domain for symbol, domain, _ in constants}
    originals = model.originals | {symbol: written for symbol, _, written in constants}
    wider = changed(model, known=known, originals=originals)
    wider.memo[declared] = declared(model)
    return wider


def declared(model: Declaration) -> Declaration:
    """The model before constants were added. Its proofs hold here too, and a document gives each only once."""
    return model.memo.get(declared, model)


def read_constants(model: Declaration, sets: Sets | None, role: str = "known") -> tuple[Constant, ...]:
    """Further symbols, declared as `Model` takes them."""
    if not isinstance(sets or {}, Mapping):
        raise ModelError(f"`{role}` must be a dict whose keys are symbols, not {type(sets).__name__}")
    table, symbols = name_table(model.domains), {}
    for written in sets or {}:
        base, power = written.as_base_exp() if isinstance(written, Expr) else (written, 1)
        if not isinstance(base, Symbol) or power not in (1, 2):
            raise ModelError(f"{written!r} cannot be declared: a key must be a SymPy symbol or its square")
        if base.name in table:
            raise ModelError(f"{base} already has a role in the model, so `{role}` needs another letter for it")
        symbol = Square.of(base.name) if power == 2 else Symbol(base.name)
        symbols[symbol] = written
        table |= name_table({symbol: None})
    constants = tuple(
        (symbol, domain_of((sets or {})[written], written, lambda end: plain(end, table)), written)
        for symbol, written in symbols.items()
    )
    for symbol, domain, written in constants:
        if stray := domain.symbols - {*model.known, *symbols} | domain.symbols & {symbol}:
            raise ModelError(f"the set of {written} cannot depend on {', '.join(sorted(map(str, stray)))}")
        if isinstance(symbol, Square) and domain.low.is_extended_negative:
            raise ModelError(f"{written} is a square, but its set holds negative numbers")
    return constants


def read_target(model: Declaration, given: Any) -> Expr:
    """A function of the parameters, or one of them by name. None stands for the only one."""
    target = to_internal(model, given) if isinstance(given, Expr) else parameter_named(model, given)
    if not model.has_params(target) or mentions(target, {*model.varying, model.n}):
        raise ModelError(f"the target must be a function of the parameters, and {given} is not")
    return target


def with_fixed(model: Declaration, values: Mapping[Symbol, Expr]) -> Declaration:
    """The model in the remaining parameters."""

    def fixed(sets: Mapping[Symbol, Domain]) -> dict[Symbol, Domain]:
        return {s: domain.mapped(lambda end: end.xreplace(values)) for s, domain in sets.items() if s not in values}

    density = model.density.xreplace(values)
    return changed(model, density=density, support=fixed(model.support), params=fixed(model.params))
