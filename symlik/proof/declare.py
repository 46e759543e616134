"""Check what the user declared, and put it in plain symbols."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from itertools import pairwise
from numbers import Integral
from typing import Any

from sympy import Basic, Expr, Indexed, IndexedBase, Integer, MatrixSymbol, Pow, S, Symbol, Tuple, Xor
from sympy.core.function import AppliedUndef

from symlik.errors import ModelError
from symlik.proof.declaration import Declaration
from symlik.proof.domain import Domain, PositiveDefinite, Simplex, domain_of
from symlik.proof.families import FamilyLetter
from symlik.proof.matrices import shape_of, shape_text
from symlik.proof.named_quantities import resolve_names
from symlik.proof.nodes import Square, contains_node, expand_names
from symlik.proof.piecewise_support import move_zeros_to_support
from symlik.proof.size_limits import DENSITY_LIMITS, LARGEST_SIZE, require_within_limits
from symlik.proof.translate import name_table, named_table, to_exact, to_plain_symbols

MOST_SYMBOLS = 64

Sets = Mapping[Any, Any]


def declare(
    density: Any,
    support: Sets,
    params: Sets,
    known: Sets | None,
    covariates: Sets | None,
    index: Any,
    previous: Sets | None,
    size: Any,
    where: Sets | None = None,
    over: Sets | None = None,
) -> Declaration:
    roles = {"support": support, "params": params, "known": known or {}, "covariates": covariates or {}}
    roles["over"] = over or {}
    _check_roles(roles, previous or {})
    roles["known"] = {**implied_dimensions(roles, [index, size]), **roles["known"]}
    where = _keyed_by_symbols({} if where is None else where)
    density = to_exact(density)
    _check_density(density)
    lags = lags_of(previous)
    extra = [*(u for own in lags.values() for u in own), *([] if index is None else [index])]
    position = None if index is None else internal_symbol(_bare(index))
    declared = [key for sets in roles.values() for key in sets] + [
        u if isinstance(u, MatrixSymbol) else _bare(u) for u in extra
    ]
    taken = {declared_name(key) for key in (*declared, *where)}
    position = position or _free_letter("ijklr", taken)
    n = _size(size, taken | {position.name})
    ranges = {internal_symbol(k): _index_range(k, values) for k, values in roles["over"].items()}
    indices = ranges | {position: Domain.whole(S.One, n)}
    symbols = {
        key: internal_symbol(key, given, ranges if isinstance(key, MatrixSymbol) else indices)
        for sets in roles.values()
        for key, given in sets.items()
    }
    _require_distinct([_member_key(k) if getattr(symbols.get(k), "member_shape", None) else k for k in declared])
    originals = {symbols.get(key) or internal_symbol(key): key for key in declared}
    originals |= {s: _member_key(key) for s, key in originals.items() if getattr(s, "member_shape", None)}
    table = name_table(originals)
    names = resolve_names(where, table, [density, *(given for sets in roles.values() for given in sets.values())])
    with_names = to_plain_symbols(density, table | named_table(names)) if names else None
    table |= {letter: expand_names(value) for letter, value in named_table(names).items()}
    if with_names is not None:
        require_within_limits(expand_names(with_names), "the density", DENSITY_LIMITS)

    def domains(role: str) -> dict[Symbol, Domain]:
        return {symbols[key]: declared_domain(key, given, table) for key, given in roles[role].items()}

    observed = domains("support")
    if stray := set(map(internal_symbol, lags)) - observed.keys():
        raise ModelError(f"`previous` names {_listed(stray)}, which is not in `support`")
    before = {x: u for key, own in lags.items() for x, u in pairwise(map(internal_symbol, (key, *own)))}
    for x, u in before.items():
        if shape_of(x) != shape_of(u):
            raise ModelError(
                f"{x} is {shape_text(shape_of(x))}, and the observation before it is {shape_text(shape_of(u))}"
            )
    whole = to_plain_symbols(density, table)
    if shape := shape_of(whole):
        raise ModelError(f"the density must be a scalar, and it is {shape_text(shape)}")
    density, observed = move_zeros_to_support(whole, observed)
    sets = domains("params"), domains("known"), domains("covariates")
    written = with_names if density == whole else None
    model = Declaration(density, observed, *sets, before, position, n, originals, names, written, over=ranges)
    _check_symbols(model)
    if "matrices" in model.structure:
        from symlik.proof.matrix_families import with_rows_as_families

        return with_rows_as_families(model)
    return model


def _member_key(key: MatrixSymbol) -> Indexed:
    name, _, index = key.name.rpartition("_")
    return IndexedBase(name)[Symbol(index)]


def lags_of(previous: Any) -> dict[Any, tuple[Any, ...]]:
    """Each variable's earlier observations, the nearest first."""
    require_mapping("previous", previous or {})
    lags = {x: tuple(own) if isinstance(own, tuple | list | Tuple) else (own,) for x, own in (previous or {}).items()}
    if any(not 0 < len(own) <= MOST_SYMBOLS for own in lags.values()):
        raise ModelError(f"`previous` must give each of its variables from 1 to {MOST_SYMBOLS} earlier observations")
    return lags


def require_mapping(role: str, sets: Any) -> None:
    if not isinstance(sets, dict | Mapping):
        raise ModelError(f"`{role}` must be a dict whose keys are symbols, not {type(sets).__name__}")


def with_latent(support: Sets, latent: Sets) -> Sets:
    """The sets of the complete data."""
    require_mapping("support", support)
    require_mapping("latent", latent)
    _require_distinct([*support, *latent])
    return {**support, **latent}


def _keyed_by_symbols(where: Any) -> dict[Symbol, Any]:
    require_mapping("where", where)
    if len(where) > MOST_SYMBOLS:
        raise ModelError(f"`where` defines {len(where)} names, and the limit is {MOST_SYMBOLS}")
    _require_distinct(list(where))
    return {internal_symbol(key): definition for key, definition in where.items()}


def implied_dimensions(roles: dict[str, Sets], others: list[Any]) -> dict[Symbol, Any]:
    """The letters in the shapes of matrices and the ranges of indices, which need no declaring."""
    keys = [key for sets in roles.values() for key in sets]
    taken = {declared_name(key) for key in (*keys, *others) if isinstance(key, Expr) and not key.is_number}
    sizes = [size for key in keys if isinstance(key, MatrixSymbol) for size in key.shape]
    sizes += [values for values in roles["over"].values() if isinstance(values, Basic)]
    found = {s.name: s for size in sizes for s in sorted(size.free_symbols, key=str) if s.name not in taken}
    return dict.fromkeys(found.values(), S.Naturals)


def _index_range(index: Any, values: Any) -> Domain:
    domain = domain_of(values, _bare(index), lambda end: to_plain_symbols(end, {}))
    if not domain.integer or domain.low.is_infinite or domain.high.is_infinite:
        raise ModelError(f"`over` must give {index} a finite run of whole numbers, such as Range(1, K + 1)")
    return domain


def _check_roles(roles: dict[str, Sets], previous: Sets) -> None:
    for role, sets in {**roles, "previous": previous}.items():
        require_mapping(role, sets)
    for role in ("support", "params"):
        if not roles[role]:
            raise ModelError(f"`{role}` is empty: it needs at least one symbol, with its set")
    declared = sum(map(len, roles.values()))
    if declared > MOST_SYMBOLS:
        raise ModelError(f"the model declares {declared} symbols, and the limit is {MOST_SYMBOLS}")


def _check_density(density: Basic) -> None:
    if isinstance(density, Expr):
        require_within_limits(density, "the density", DENSITY_LIMITS)
    if contains_node(density, Xor):
        raise ModelError("the density holds ^, which Python reads as exclusive or: write a power with **")
    if not isinstance(density, Expr):
        raise ModelError(f"the density must be a SymPy expression, not {type(density).__name__}")
    if contains_node(density, AppliedUndef):
        undefined = density.atoms(AppliedUndef)
        raise ModelError(f"the density calls {_listed(call.func for call in undefined)}, a function with no definition")


def _bare(symbol: Any) -> Symbol:
    if not isinstance(symbol, Symbol):
        raise ModelError(f"`index`, the keys of `over` and the values of `previous` must be symbols, not {symbol!r}")
    return symbol


def declared_name(key: Any) -> str:
    """The name in a declared key: `sigma` for `sigma**2`, and `p` for `p[k]`."""
    base = key.base if isinstance(key, Pow) and key.exp == 2 else key
    if isinstance(base, Indexed | Symbol) or isinstance(key, MatrixSymbol):
        return base.base.name if isinstance(base, Indexed) else base.name
    raise ModelError(
        f"{key!r} cannot be declared: a key must be a SymPy symbol or its square, "
        "a MatrixSymbol, or a family's member such as p[k]"
    )


def internal_symbol(key: Any, values: Any = None, indices: Mapping[Symbol, Domain] | None = None) -> Symbol:
    """`values` is the key's set, and `indices` has the range of each index that a family may have."""
    name = declared_name(key)
    if isinstance(key, MatrixSymbol):
        from symlik.proof.translate_matrices import matrix_letter

        letter, (stem, _, index) = matrix_letter(key, symmetric=values is PositiveDefinite), name.rpartition("_")
        own = (indices or {}).get(Symbol(index)) if stem else None
        if own is None or values is Simplex:
            return letter
        return FamilyLetter(stem, [(own.low, own.high)], letter.shape, letter.symmetric)
    base, power = key.as_base_exp()
    if not isinstance(base, Indexed):
        return Symbol(name) if power == 1 else Square.of(name)
    ranges = [(indices or {}).get(Symbol(str(index))) for index in base.indices]
    if len(set(base.indices)) < len(ranges) or None in ranges:
        raise ModelError(f"each index of {base} must be a letter of its own, with its range under `over`")
    return FamilyLetter(name if power == 1 else f"{name}^2", [(own.low, own.high) for own in ranges if own])


def _require_distinct(keys: list[Any]) -> None:
    names = [declared_name(key) for key in keys]
    if repeated := {name for name in names if names.count(name) > 1}:
        raise ModelError(f"{_listed(repeated)} is declared more than once")


def declared_domain(key: Any, given: Any, table: dict[str, Expr]) -> Domain:
    if isinstance(given, Basic):
        require_within_limits(given, f"the set of {declared_name(key) if key.is_Symbol else key}")
    domain = domain_of(given, key, lambda end: to_plain_symbols(end, table))
    if given is PositiveDefinite and not (isinstance(key, MatrixSymbol) and key.rows == key.cols):
        shape = shape_text(key.shape if isinstance(key, MatrixSymbol) else None)
        raise ModelError(f"only a square matrix can be positive definite, and {key} is {shape}")
    if given is Simplex and not isinstance(key, Indexed | MatrixSymbol):
        raise ModelError(f"only a family such as p[k], or a vector, can lie on a simplex, and {key} is neither")
    if key.is_Pow and domain.low.is_extended_negative:
        raise ModelError(f"{key} is a square, but its set {given} holds negative numbers")
    return domain


def _free_letter(letters: Iterable[str], taken: Iterable[str]) -> Symbol:
    free = [letter for letter in letters if letter not in taken]
    if not free:
        raise ModelError(f"the model uses all of {_listed(letters)}, and symlik needs one of them for itself")
    return Symbol(free[0])


def _size(size: Any, taken: set[str]) -> Expr:
    if size is None:
        return _free_letter("nmNkK", taken)
    if isinstance(size, Symbol) and size.name not in taken:
        return Symbol(size.name)
    if isinstance(size, Integral) and not isinstance(size, bool) and int(size) >= 1:
        if int(size) > LARGEST_SIZE:
            raise ModelError(f"`size` is beyond {LARGEST_SIZE}, which is the limit: leave it out, and give n to .at()")
        return Integer(int(size))
    raise ModelError(f"`size` must be a positive whole number, or a symbol with no other role, not {size!r}")


def _check_symbols(model: Declaration) -> None:
    in_sets = frozenset().union(*(domain.symbols for domain in model.domains.values()))
    used = model.distribution_symbols
    if model.structure:
        used &= model.density.free_symbols.union(*(domain.symbols for domain in model.support.values()))
        if loose := used & model.over.keys():
            raise ModelError(f"the index {_listed(loose)} stands in the density outside any Sum or Product over it")
    if families := [s for s in (*model.support, *model.covariates) if isinstance(s, FamilyLetter)]:
        raise ModelError(f"{_listed(families)} is a family, so it belongs under `params` or `known`: use a vector")
    if undeclared := (used | in_sets - {model.n}) - model.originals.keys():
        raise ModelError(
            f"{_listed(undeclared)} is not declared: list it under `support`, `params`, `known` or `covariates`, "
            "or give it as `index`"
        )
    if absent := model.params.keys() - model.distribution_symbols:
        raise ModelError(f"the parameter {_listed(absent)} appears in neither the density nor the support")
    for role, allowed in (("params", {*model.params, *model.known}), ("known", set(model.known))):
        for symbol, domain in getattr(model, role).items():
            if stray := domain.symbols - allowed:
                raise ModelError(f"the set of {symbol} cannot depend on {_listed(stray)}")
    for symbol, domain in model.domains.items():
        if symbol in domain.symbols:
            raise ModelError(f"the set of {symbol} mentions {symbol} itself")


def _listed(symbols: Iterable[Any]) -> str:
    return ", ".join(sorted(map(str, symbols)))
