"""Turn a law that is given by name, as text or by `sympy.stats`, into a density with its sets."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from sympy import (
    Basic,
    Expr,
    FiniteSet,
    Indexed,
    IndexedBase,
    Interval,
    MatrixSymbol,
    Mul,
    Range,
    Symbol,
)

from symlik.errors import ModelError
from symlik.laws.statement import LawStatement, from_sympy, implied_sets, names_in
from symlik.proof.declare import Sets, declared_name, require_mapping

_MULTIVARIATE = re.compile(r"Sigma|Omega|Lambda|Psi|[ΣΩΛΨ]|I\b|I_|N\}?_|(?i:mvn|multi|cat|dir)")
_SIGMA_AS_VARIANCE = re.compile(r"\b(?i:(?:log)?n(?:ormal)?)\}?\([^;~]*,\s*(?:\\?sigma|σ|sd)\s*\)")


class NamedModel(NamedTuple):
    density: Expr
    support: Sets
    params: Sets
    known: Sets
    size: Any
    over: Sets


def is_named_law(given: Any) -> bool:
    return isinstance(given, str) or hasattr(given, "pspace")


def warn_of_standard_deviation(given: Any) -> None:
    """R and SciPy give a normal law by its standard deviation."""
    if isinstance(given, str) and _SIGMA_AS_VARIANCE.search(given[:1000]):
        advice = "for a standard deviation write N(mu, sigma^2), and to keep it write variance=sigma"
        warnings.warn(f"the second argument of a normal law is its variance: {advice}", stacklevel=4)


def named_model(
    given: Any, roles: Mapping[str, Sets], others: Iterable[Any], size: Any, where: Sets | None = None
) -> NamedModel:
    """`roles` has the sets that the user gave, and `others` their further symbols, such as the index."""
    where = {} if where is None else where
    for role, sets in {**roles, "where": where}.items():
        require_mapping(role, sets)
    declared = letters_of_keys([*(key for sets in roles.values() for key in sets), *others, size, *where])
    if _may_be_multivariate(given, [key for sets in roles.values() for key in sets], roles):
        return _multivariate_model(given, roles, declared, size)
    statements = statements_of(given, declared, lower_case=True)
    return _from_statements(statements, roles, declared, size) if statements else _unlisted_law(given, roles, size)


def _may_be_multivariate(given: Any, keys: Iterable[Any], roles: Mapping[str, Sets] | None = None) -> bool:
    """A quick test, since the reader of matrices is slow to load."""
    sets = (roles or {}).get("covariates", {}).values()
    has_groups = any(isinstance(values, Range) and values.free_symbols for values in sets)
    has_arrays = any(isinstance(key, Basic) and key.has(MatrixSymbol, Indexed) for key in keys)
    return isinstance(given, str) and bool(has_groups or has_arrays or _MULTIVARIATE.search(given))


def _multivariate_model(text: str, roles: Mapping[str, Sets], declared: set[str], size: Any) -> NamedModel:
    from symlik.named_vector_laws import LawLetters, vector_law
    from symlik.reader.law_statements import law_statement, written_laws

    given = roles["params"]
    letters = LawLetters((sets for role, sets in roles.items() if role != "over"), roles["over"])
    written = written_laws(text)
    found = [vector_law(one, letters) for one in written]
    laws = [law for law in found if law]
    support = {
        law.variable: law.values for law in laws if declared_name(law.variable) not in letters_of_keys(roles["support"])
    }
    over = {**{k: values for law in laws for k, values in law.over.items()}, **roles["over"]}
    roles = {**roles, "support": {**support, **roles["support"]}, "params": {**letters.implied, **roles["params"]}}
    declared = declared | letters_of_keys([*support, *letters.implied])
    rest = [
        law_statement(one, declared, True, letters.scalar) for one, law in zip(written, found, strict=True) if not law
    ]
    size = next((one.size for one in written if one.size is not None), None) if size is None else size
    density, sets, params, known, size, _ = _from_statements(rest, roles, declared, size)
    labels = {}
    for label, values in {**roles["covariates"], **sets}.items():
        if isinstance(values, Range) and values.free_symbols and not over and label not in sets:
            over[Symbol("k" if "k" not in declared else "j")] = values
        if values in over.values():
            labels[label] = next(index for index, classes in over.items() if classes == values)
    ends = (symbol for values in sets.values() for symbol in getattr(values, "free_symbols", ()))
    members = as_members({*density.atoms(Symbol), *ends}, labels)
    keys = {symbol: key for symbol, (_, key) in members.items()}
    # The law implies a set for m_g, but one that was declared for the family m stands.
    params, known = (
        {
            key if key in roles[role] else key.xreplace(keys): values
            for key, values in found_sets.items()
            if key in roles[role] or declared.isdisjoint({declared_name(key), declared_name(key.xreplace(keys))})
        }
        for role, found_sets in (("params", params), ("known", known))
    )
    picked = {symbol: member for symbol, (member, _) in members.items()}
    sets = {
        x: values.xreplace(picked) if isinstance(values, Interval | Range) else values for x, values in sets.items()
    }
    density = Mul(density.xreplace(picked), *(law.density for law in laws))
    # In N(mu_Y, Sigma_Y), the vector and the matrix are members of families too.
    for symbol, (member, key) in as_members(density.atoms(MatrixSymbol), labels).items():
        used, whole = (MatrixSymbol(f"{own.base}_{own.indices[0]}", *symbol.shape) for own in (member, key))
        density = density.xreplace({symbol: used})
        params = {whole if own == symbol else own: values for own, values in params.items()}
        params = {own: values for own, values in params.items() if own not in roles["known"]} | dict(given)
    ranges = over if members or laws else roles["over"]
    return NamedModel(density, sets, params, known, size, ranges)


def _from_statements(
    statements: list[LawStatement], roles: Mapping[str, Sets], declared: set[str], size: Any
) -> NamedModel:
    observed = [statement.variable for statement in statements]
    if len(set(observed)) < len(observed) or not all(variable.is_Symbol for variable in observed):
        raise ModelError("each law must be that of its own observed variable")
    # In "X ~ ...; Y ~ N(X, 1)", the capital is the observed variable.
    capitals = {Symbol(x.name.upper()): x for x in observed if len(observed) > 1}
    statements = [replace(s, given={k: v.xreplace(capitals) for k, v in s.given.items()}) for s in statements]
    params, known = implied_sets(statements, declared | letters_of_keys(observed))
    laws = {statement.variable: statement.distribution for statement in statements}
    own_support = {x: law.support for x, law in laws.items() if x.name not in letters_of_keys(roles["support"])}
    if not params and not roles["params"]:
        raise ModelError(
            "the law has no unknown parameter: a letter is one if it stands alone or squared as an argument, "
            "and is no number of trials or degrees of freedom. List any other under `params` (--param), "
            "and one that differs by observation under `covariates` (--covariate)"
        )
    order = [names_in(argument) for statement in statements for argument in statement.given.values()]

    def place(pair: tuple[Any, Any]) -> int:
        return next((k for k, names in enumerate(order) if letters_of_keys([pair[0]]) & names), 0)

    every = {**roles["params"], **params}
    stated = next((statement.size for statement in statements if statement.size is not None), None)
    return NamedModel(
        Mul(*(law.density(x) for x, law in laws.items())),
        {**own_support, **roles["support"]},
        dict(sorted(every.items(), key=place)) if params else every,
        {**roles["known"], **known},
        stated if size is None else size,
        roles["over"],
    )


def statements_of(given: Any, declared: set[str], lower_case: bool) -> list[LawStatement]:
    """Empty for a law of `sympy.stats` that the table lacks."""
    if not isinstance(given, str):
        if not hasattr(given.pspace, "distribution"):
            raise ModelError(f"{given} has no law of its own")
        statement = from_sympy(given)
        return [] if statement is None else [statement]
    from symlik.reader.law_statements import law_statements

    return law_statements(given, declared, lower_case)


def _unlisted_law(variable: Any, roles: Mapping[str, Sets], size: Any) -> NamedModel:
    """SymPy gives the density and the support, but not the parameters' sets."""
    distribution, x = variable.pspace.distribution, variable.symbol
    if not roles["params"]:
        name = type(distribution).__name__.removesuffix("Distribution")
        raise ModelError(f"symlik does not know the sets of the {name} law's parameters: give them under `params`")
    support = distribution.set
    if isinstance(support, set):
        support = FiniteSet(*support)
    density = distribution.pmf(x) if hasattr(distribution, "pmf") else distribution.pdf(x)
    return NamedModel(density, roles["support"] or {x: support}, roles["params"], roles["known"], size, roles["over"])


def letters_of_keys(keys: Iterable[Any]) -> set[str]:
    symbols = (symbol for key in keys for symbol in getattr(key, "free_symbols", ()))
    return {symbol.name for symbol in symbols if not isinstance(symbol, Indexed)}


def as_members(symbols: Iterable[Symbol], labels: Mapping[Symbol, Symbol]) -> dict[Symbol, tuple[Indexed, Indexed]]:
    """For each symbol such as mu_z, whose subscript is a label: that member, and the family's key, mu[k]."""
    by_name = {label.name.lower(): label for label in labels}
    parts = {symbol: symbol.name.rpartition("_") for symbol in symbols}
    return {
        symbol: (IndexedBase(base)[label], IndexedBase(base)[labels[label]])
        for symbol, (base, _, sub) in parts.items()
        if base and (label := by_name.get(sub.lower())) is not None
    }
