"""Models made from a model: with further known constants, or with some parameters fixed."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from sympy import Expr, MatrixSymbol, Symbol

from symlik.errors import ModelError
from symlik.proof.declaration import Declaration, once
from symlik.proof.declare import (
    Sets,
    declared_domain,
    declared_name,
    implied_dimensions,
    internal_symbol,
    require_mapping,
)
from symlik.proof.domain import Domain
from symlik.proof.matrices import substitute_matrices
from symlik.proof.nodes import mentions
from symlik.proof.translate import name_table, parameter_named, symbol_table, to_internal

Constant = tuple[Symbol, Domain, Expr]
"""A symbol, its set, and the way that the user wrote it."""


def copy_model(model: Declaration, **fields: Any) -> Declaration:
    """A copy with these fields replaced, and an empty cache."""
    fields.setdefault("base", None)
    if model.samples and "samples" not in fields:
        if fields.keys() - {"base", "params", "known", "originals"}:
            raise ModelError("this applies to a model of one sample, and not to several that are joined")
        fields["samples"] = tuple(_with_fields_of_all(sample, fields) for sample in model.samples)
    if "density" in fields:
        fields = {"where": {}, "written": None, "complete": None, "source": None, "density_lemma": None, **fields}
    return replace(model, **fields)


def _with_fields_of_all(sample: Declaration, fields: dict[str, Any]) -> Declaration:
    known = {s: domain for s, domain in fields.get("known", sample.known).items() if s != sample.n}
    own: dict[str, Any] = {**fields, "known": known, "base": None}
    return replace(sample, **own)


@once
def with_known(model: Declaration, constants: tuple[Constant, ...]) -> Declaration:
    if not constants:
        return model
    known = model.known | {symbol: domain for symbol, domain, _ in constants}
    originals = model.originals | {symbol: written for symbol, _, written in constants}
    samples = tuple(with_known(sample, constants) for sample in model.samples)
    return copy_model(model, known=known, originals=originals, base=base_model(model), samples=samples)


def base_model(model: Declaration) -> Declaration:
    """The model before constants were added. Its proofs hold here too, and a document gives each only once."""
    return model.base or model


def with_fewest_constants(model: Declaration, formula: Expr) -> Declaration:
    """The model without the question's constants, if the formula has none, so that a document proves a law once."""
    whole = base_model(model)
    return model if mentions(formula, model.known.keys() - whole.known.keys()) else whole


def read_constants(model: Declaration, sets: Sets | None, role: str = "known") -> tuple[Constant, ...]:
    """Further symbols, declared as `Model` takes them."""
    sets = sets or {}
    require_mapping(role, sets)
    table, symbols = symbol_table(model), {}
    sets = {**implied_dimensions({role: sets, "over": {}}, [*model.originals.values(), model.n]), **sets}
    for written, values in sets.items():
        indices = {} if isinstance(written, MatrixSymbol) else model.over | {model.index: model.domains[model.index]}
        symbol = internal_symbol(written, values, indices)
        letter = declared_name(written)
        if letter in table:
            raise ModelError(f"{letter} already has a role in the model, so `{role}` needs another letter for it")
        symbols[symbol] = written
        table |= name_table({symbol: None})
    constants = tuple((s, declared_domain(written, sets[written], table), written) for s, written in symbols.items())
    for symbol, domain, written in constants:
        if stray := domain.symbols - {*model.known, *symbols} | domain.symbols & {symbol}:
            raise ModelError(f"the set of {written} cannot depend on {', '.join(sorted(map(str, stray)))}")
    return constants


def read_target(model: Declaration, given: Any) -> Expr:
    """A function of the parameters, or one of them by name. None stands for the only one."""
    target = to_internal(model, given) if isinstance(given, Expr) else parameter_named(model, given)
    if not model.depends_on_parameters(target) or mentions(target, {*model.varying, *model.sizes}):
        raise ModelError(f"the target must be a function of the parameters, and {given} is not")
    return target


def with_fixed(model: Declaration, values: Mapping[Symbol, Expr]) -> Declaration:
    """The model in the remaining parameters."""

    def fixed(sets: Mapping[Symbol, Domain]) -> dict[Symbol, Domain]:
        return {s: domain.mapped(lambda end: end.xreplace(values)) for s, domain in sets.items() if s not in values}

    density = (
        substitute_matrices(model.density, values) if model.structure - {"samples"} else model.density.xreplace(values)
    )
    samples = tuple(with_fixed(sample, values) for sample in model.samples)
    return copy_model(model, density=density, support=fixed(model.support), params=fixed(model.params), samples=samples)
