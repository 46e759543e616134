"""Check what the user declared, and put it in plain symbols."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from numbers import Integral
from typing import Any

from sympy import And, Basic, Expr, Heaviside, Integer, Mul, Piecewise, S, Symbol
from sympy.core.function import AppliedUndef
from sympy.core.relational import Ge, Gt, Le, Lt

from symlik.errors import ModelError
from symlik.proof.declaration import Declaration
from symlik.proof.domain import Domain, domain_of
from symlik.proof.nodes import Square, symbols_in
from symlik.proof.translate import exact, name_table, plain

MOST_SYMBOLS = 64
MOST_NODES = 5000
MOST_DEPTH = 40
LARGEST_EXPONENT = 1000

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
) -> Declaration:
    roles = {"support": support, "params": params, "known": known or {}, "covariates": covariates or {}}
    _check_roles(roles, previous or {})
    density = exact(density)
    _check_density(density)
    extra = [*(previous or {}).values(), *([] if index is None else [index])]
    written = [key for sets in roles.values() for key in sets] + [_bare(symbol) for symbol in extra]
    originals = _originals(written)
    table = name_table(originals)

    def domains(role: str) -> dict[Symbol, Domain]:
        return {_internal(key): _domain(key, given, table) for key, given in roles[role].items()}

    observed = domains("support")
    before = {_internal(x): _internal(u) for x, u in (previous or {}).items()}
    if not before.keys() <= observed.keys():
        raise ModelError(f"`previous` names {_listed(before.keys() - observed.keys())}, which is not in `support`")
    position = _internal(index) if index is not None else _free_letter("ijklr", table)
    n = _size(size, table.keys() | {position.name})
    density, observed = _trim_support(_without_steps(plain(density, table), observed), observed)
    model = Declaration(
        density, observed, domains("params"), domains("known"), domains("covariates"), before, position, n, originals
    )
    _check_symbols(model)
    return model


def _check_roles(roles: dict[str, Sets], previous: Sets) -> None:
    for role, sets in {**roles, "previous": previous}.items():
        if not isinstance(sets, Mapping):
            raise ModelError(f"`{role}` must be a dict whose keys are symbols, not {type(sets).__name__}")
    for role in ("support", "params"):
        if not roles[role]:
            raise ModelError(f"`{role}` is empty: it needs at least one symbol, with its set")
    declared = sum(map(len, roles.values()))
    if declared > MOST_SYMBOLS:
        raise ModelError(f"the model declares {declared} symbols, and the limit is {MOST_SYMBOLS}")


def _check_density(density: Basic) -> None:
    if not isinstance(density, Expr):
        raise ModelError(f"the density must be a SymPy expression, not {type(density).__name__}")
    pending, visited = [(density, 1)], 0
    while pending:
        node, depth = pending.pop()
        visited += 1
        if depth > MOST_DEPTH:
            raise ModelError(f"the density is nested more than {MOST_DEPTH} deep, which is the limit")
        if visited > MOST_NODES:
            raise ModelError(f"the density has more than {MOST_NODES} parts, which is the limit")
        if node.is_Pow and node.exp.is_Number and abs(node.exp) > LARGEST_EXPONENT:
            raise ModelError(f"the density has an exponent beyond {LARGEST_EXPONENT}, which is the limit")
        if node in (S.NaN, S.ComplexInfinity, S.ImaginaryUnit):
            raise ModelError(f"the density holds {node}, which is not a real number")
        if isinstance(node, AppliedUndef):
            raise ModelError(f"the density calls {node.func}, a function with no definition")
        pending += [(part, depth + 1) for part in node.args]


def _bare(symbol: Any) -> Symbol:
    if not isinstance(symbol, Symbol):
        raise ModelError(f"`index` and the values of `previous` must be SymPy symbols, not {symbol!r}")
    return symbol


def _internal(key: Any) -> Symbol:
    if isinstance(key, Symbol):
        return Symbol(key.name)
    if isinstance(key, Expr) and key.is_Pow and key.base.is_Symbol and key.exp == 2:
        return Square.of(key.base.name)
    raise ModelError(f"{key!r} cannot be declared: a key must be a SymPy symbol or its square")


def _originals(written: list[Any]) -> dict[Symbol, Expr]:
    originals = {_internal(key): key for key in written}
    names = [key.as_base_exp()[0].name for key in written]
    if repeated := {name for name in names if names.count(name) > 1}:
        raise ModelError(f"{_listed(repeated)} is declared more than once")
    return originals


def _domain(key: Any, given: Any, table: dict[str, Expr]) -> Domain:
    domain = domain_of(given, key, lambda end: plain(end, table))
    if isinstance(_internal(key), Square) and domain.low.is_extended_negative:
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
        return Integer(int(size))
    raise ModelError(f"`size` must be a positive whole number, or a symbol with no other role, not {size!r}")


def _without_steps(density: Expr, support: dict[Symbol, Domain]) -> Expr:
    """Write a factor Heaviside(theta - x) as the `Piecewise` that it means, with the edge included."""
    steps = {}
    for factor in Mul.make_args(density):
        for x in support if isinstance(factor, Heaviside) else ():
            rest, own = factor.args[0].as_independent(x, as_Add=True)
            if own in (x, -x):
                steps[factor] = Piecewise((1, x >= -rest if own == x else x <= rest), (0, True))
    return density.xreplace(steps)


def _trim_support(density: Expr, support: dict[Symbol, Domain]) -> tuple[Expr, dict[Symbol, Domain]]:
    """Move "and 0 otherwise" from a `Piecewise` factor into the support, where the likelihood can see it."""
    for factor in Mul.make_args(density):
        if not isinstance(factor, Piecewise):
            continue
        live = [k for k, (value, _) in enumerate(factor.args) if value != 0]
        if len(live) != 1:
            continue
        value, holds = factor.args[live[0]]
        where = And(holds, *(~earlier for _, earlier in factor.args[: live[0]])).to_nnf()
        trimmed = _narrowed(support, And.make_args(where))
        if trimmed is not None:
            return _trim_support(density.xreplace({factor: value}), trimmed)
    return density, support


def _narrowed(support: dict[Symbol, Domain], bounds: Iterable[Basic]) -> dict[Symbol, Domain] | None:
    support = dict(support)
    for bound in bounds:
        if not isinstance(bound, Lt | Le | Gt | Ge):
            return None
        strict = isinstance(bound, Lt | Gt)
        x, end, side = (bound.gts, bound.lts, "low") if bound.gts in support else (bound.lts, bound.gts, "high")
        if x not in support or x in symbols_in(end) or support[x].values is not None:
            return None
        domain, inward = support[x], 1 if side == "low" else -1
        if domain.integer:
            end, strict = end + inward * strict, False
        old = getattr(domain, side)
        if old == end:
            strict = strict or getattr(domain, f"{side}_open")
        elif not old.is_infinite:
            if not (end - old).is_number:
                return None
            if inward * (end - old) < 0:
                continue
        support[x] = replace(domain, **{side: end, f"{side}_open": strict})
    return support


def _check_symbols(model: Declaration) -> None:
    in_sets = frozenset().union(*(domain.symbols for domain in model.domains.values()))
    if undeclared := (model.law_symbols | in_sets - {model.n}) - model.originals.keys():
        raise ModelError(
            f"{_listed(undeclared)} is not declared: list it under `support`, `params`, `known` or `covariates`, "
            "or give it as `index`"
        )
    if absent := model.params.keys() - model.law_symbols:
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
