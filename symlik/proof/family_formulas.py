"""Formulas about families: names with subscripts, sums over an index, and sums over one group of the sample.

An index that no `Sum` or `Product` binds is free, and the formula then speaks of every member. In a likelihood, a
family's place holds its letter, or a formula in its declared indices.
"""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any

from sympy import And, Basic, Eq, Expr, MatrixSymbol, Mul, Product, S, Sum, Symbol, Tuple

from symlik.proof.declaration import Declaration
from symlik.proof.families import FamilyLetter, Member
from symlik.proof.matrices import shape_of
from symlik.proof.nodes import (
    Aggregate,
    At,
    Density,
    Estimate,
    Indicator,
    Lik,
    LogLik,
    Maximiser,
    Named,
    Node,
    Total,
    map_args,
    symbols_in,
)

Limits = tuple[Symbol, Expr, Expr]


class NamedMember(Named):
    """`NamedMember(label, definition, accent, indices, arguments)`: a name with subscripts, such as N_k or l_k(m_k).

    The accent is "bar" or empty.
    """

    @property
    def accent(self) -> str:
        return self.args[2].name

    @property
    def indices(self) -> tuple[Expr, ...]:
        return self.args[3].args

    @property
    def arguments(self) -> tuple[Expr, ...]:
        return self.args[4].args


class Subsample(Aggregate):
    """`Subsample(Tuple(statistic, event))`: an extreme or the median of the observations at which the event holds."""

    @property
    def statistic(self) -> Aggregate:
        return self.args[0][0]

    @property
    def event(self) -> Basic:
        return self.args[0][1]


class FamilyIntegral(Node):
    """`FamilyIntegral(body, over)`: over a family, one member or a scalar. On a simplex, over that member's row."""


def named_member(
    label: str, definition: Expr, indices: Iterable[Expr], accent: str = "", arguments: Iterable[Expr] = ()
) -> NamedMember:
    return NamedMember(label, definition, accent, Tuple(*indices), Tuple(*arguments))


def declared_indices(model: Declaration, letter: FamilyLetter) -> tuple[Symbol, ...]:
    return tuple(Symbol(index.name) for index in model.originals[letter].as_base_exp()[0].indices)


def public_key(model: Declaration, symbol: Symbol) -> Expr:
    """Under which a parameter's estimates are returned: a family's base, or the matrix that declared it."""
    if not isinstance(symbol, FamilyLetter):
        return model.originals[symbol]
    member, power = model.originals[symbol].as_base_exp()
    if symbol.stacked:
        from symlik.proof.matrix_families import stacked_letter

        name, shape = symbol.name, stacked_letter(symbol).shape
    elif symbol.member_shape:
        name, shape = f"{symbol.name}_{member.indices[0]}", symbol.member_shape
    else:
        return member.base**power
    return MatrixSymbol(name, *(size.xreplace(model.originals) for size in shape))


def typical_member(model: Declaration, symbol: Symbol) -> Expr:
    """p_k for the family p. Any other symbol stands for itself."""
    return Member(symbol, *declared_indices(model, symbol)) if isinstance(symbol, FamilyLetter) else symbol


def parameter_key(parameter: Expr) -> Symbol:
    """The key in `params`: p for p_k. A scalar stands for itself."""
    return parameter.letter if isinstance(parameter, Member) else parameter


def estimate_of(parameter: Expr, formula: Expr | None = None, mark: str = "hat") -> Estimate:
    """An estimator, by default the MLE, of a scalar or of a member, whose indices follow the mark."""
    name, indices = parameter_key(parameter).name, parameter.indices if isinstance(parameter, Member) else ()
    return Estimate(name, Maximiser(name, *shape_of(parameter) or ()) if formula is None else formula, mark, *indices)


def with_mark(expr: Basic, mark: str) -> Any:
    """With this mark on every estimate, as where a maximum is not that of the likelihood."""
    expr = rebuilt(expr, lambda part: with_mark(part, mark))
    return Estimate(*expr.args[:2], mark, *expr.args[3:]) if isinstance(expr, Estimate) else expr


def primed(index: Symbol, taken: Collection[Symbol]) -> Symbol:
    """The first of k, k', k'' that is not taken."""
    while index in taken:
        index = Symbol(f"{index.name}'")
    return index


def index_limits(model: Declaration, index: Symbol) -> Limits:
    domain = model.domains[Symbol(index.name.rstrip("'"))]
    return index, domain.low, domain.high


def has_member_per_observation(model: Declaration, symbol: Symbol) -> bool:
    return isinstance(symbol, FamilyLetter) and model.index in declared_indices(model, symbol)


def is_simplex(model: Declaration, symbol: Symbol) -> bool:
    return isinstance(symbol, FamilyLetter) and model.domains[symbol].constraint == "simplex"


def over_range(kind: type[Sum | Product], body: Expr, limits: Iterable[tuple[Expr, Expr, Expr]]) -> Expr:
    """The innermost limits come first. SymPy's constructors would rework the body, slowly."""
    limits = [Tuple(*own, sympify=False) for own in limits]
    if not limits:
        return body
    if type(body) is kind:
        body, limits = body.function, [*body.limits, *limits]
    node = Expr.__new__(kind, body, *limits)
    node.is_commutative = body.is_commutative
    return node


def sum_over(model: Declaration, body: Expr, indices: Sequence[Symbol]) -> Expr:
    """Over the whole range of each index, of which the first is the outermost."""
    return over_range(Sum, body, [index_limits(model, k) for k in reversed(indices)])


def range_size(model: Declaration, indices: Iterable[Symbol]) -> Expr:
    return Mul(*(model.domains[k].high - model.domains[k].low + 1 for k in indices))


def equals(selector: Expr, index: Expr) -> Expr:
    """The indicator 1{selector = index}."""
    gap = selector - index
    return S(int(gap == 0)) if gap.is_number else Indicator(Eq(selector, index, evaluate=False))


def group_event(selectors: Mapping[Expr, Expr]) -> Basic:
    return And(*(Eq(selector, index, evaluate=False) for selector, index in selectors.items()))


def split_selectors(model: Declaration, term: Expr) -> tuple[dict[Expr, Expr], Expr]:
    """The factors 1{g = k} of a term, as a map from g to k, and the product of its other factors."""
    selectors: dict[Expr, Expr] = {}
    rest = []
    for factor in Mul.make_args(term):
        test = factor.body if isinstance(factor, Indicator) else S.true
        if test.is_Equality and model.varies(test.lhs) and not model.varies(test.rhs) and test.lhs not in selectors:
            selectors[test.lhs] = test.rhs
        else:
            rest.append(factor)
    return selectors, Mul(*rest) if selectors else term


def is_count(model: Declaration, expr: Expr) -> bool:
    """Whether it is the number of observations in a group."""
    expr = expr.body if isinstance(expr, Named) else expr
    return isinstance(expr, Total) and split_selectors(model, expr.body)[1] == 1


@lru_cache(maxsize=1 << 13)
def unbound_symbols(expr: Basic) -> frozenset[Symbol]:
    """Those that no sum, product or `At` binds, and that do not merely index a whole family in a likelihood."""
    if expr.is_Symbol:
        return frozenset([expr])
    if isinstance(expr, Estimate) and len(expr.args) > 3:
        return unbound_symbols(expr.body).union(*map(unbound_symbols, expr.args[3:]))
    found = frozenset().union(*map(unbound_symbols, expr.args))
    if isinstance(expr, Sum | Product):
        return found - {limits[0] for limits in expr.limits}
    if isinstance(expr, At):
        own = (unbound_symbols(value) for key, value in expr.pairs if not isinstance(key, FamilyLetter))
        return (unbound_symbols(expr.body) - {key for key, _ in expr.pairs if key.is_Symbol}).union(*own)
    return frozenset() if isinstance(expr, Lik | LogLik | Density) else found


def free_indices(model: Declaration, *formulas: Basic) -> tuple[Symbol, ...]:
    """In the order of `over`."""
    return tuple(k for k in model.over if any(k in unbound_symbols(formula) for formula in formulas))


def reindexed(expr: Basic, indices: Mapping[Symbol, Expr]) -> Any:
    """With other values for free indices. A sum that binds one of the new letters must be given another first."""
    if symbols_in(expr).isdisjoint(indices) or isinstance(expr, Lik | LogLik | Density):
        return expr
    if expr.is_Symbol:
        return indices[expr]
    if isinstance(expr, Sum | Product):
        bound = {limits[0] for limits in expr.limits}
        inner = {k: value for k, value in indices.items() if k not in bound and k in unbound_symbols(expr)}
        caught = bound.intersection(frozenset().union(*map(symbols_in, inner.values())))
        new = {k: primed(k, symbols_in(Tuple(expr, *inner.values()))) for k in caught}
        limits = [(new.get(k, k), low, high) for k, low, high in expr.limits]
        return over_range(type(expr), reindexed(expr.function, inner | new), limits)
    if isinstance(expr, Indicator) and expr.body.is_Equality:
        return equals(*(reindexed(side, indices) for side in expr.body.args))
    return rebuilt(expr, lambda part: reindexed(part, indices))


def with_members(expr: Basic, values: Mapping[Expr, Expr]) -> Any:
    """Substitute for scalars and for whole families: a key p_k, whose value is a formula in k, also replaces p_y."""
    families = {key.letter: key for key in values if isinstance(key, Member)}

    def put(part: Basic) -> Any:
        if isinstance(part, Member) and part.letter in families:
            key = families[part.letter]
            return reindexed(
                values[key], {k: own for k, own in zip(key.indices, part.indices, strict=True) if k != own}
            )
        return values.get(part, part) if part.is_Symbol else rebuilt(part, put)

    return put(expr)


def rebuilt(expr: Basic, change: Any) -> Any:
    """As `map_args`, without SymPy's search for something to simplify in a sum over an index or an equation."""
    if isinstance(expr, Sum | Product):
        body = change(expr.function)
        return expr if body is expr.function else over_range(type(expr), body, expr.limits)
    if expr.is_Relational:
        sides = [change(side) for side in expr.args]
        if all(new is old for new, old in zip(sides, expr.args, strict=True)):
            return expr
        return expr.func(*sides, evaluate=all(side.is_number for side in sides))
    return map_args(expr, change)
