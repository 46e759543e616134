"""A density that is a product over the coordinates of its vectors, and one coordinate as a scalar model."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from typing import Any, NamedTuple

from sympy import Add, Basic, Expr, Mul, Product, S, Sum, Symbol, exp

from symlik.algebra.matrix.products import columns_in, rows_in
from symlik.algebra.rational import factorise, split_factors
from symlik.algebra.signs import facts_of
from symlik.proof.claims import Relation
from symlik.proof.declaration import Declaration, once
from symlik.proof.domain import Domain
from symlik.proof.matrices import (
    DetOf,
    Eye,
    Inverted,
    Tr,
    Transposed,
    UnitVector,
    entry_of,
    has_matrices,
    is_matrix,
    scalar_and_factors,
    transpose,
)
from symlik.proof.matrix_entries import contracted, linear_in_unit
from symlik.proof.nodes import (
    Mean,
    Named,
    Total,
    contains_node,
    expand_names,
    map_args,
    mentions,
    outermost,
    symbols_in,
)
from symlik.proof.steps import Proof, closed, phrase


class Coordinates(NamedTuple):
    """The coordinates are independent, and number `index` has the law of the model `one`."""

    one: Declaration
    index: Symbol
    size: Expr
    letters: dict[Symbol, Symbol]
    """The scalar that stands for an entry of each vector."""

    @property
    def limits(self) -> tuple[Expr, Expr, Expr]:
        return self.index, S.Zero, self.size - 1

    @property
    def unit(self) -> UnitVector:
        return UnitVector(self.index, self.size)

    def to_scalars(self, expr: Expr, position: Expr | None = None) -> Expr | None:
        """In the scalars, if the formula holds no other entries."""
        found = _to_scalars(expr, self.letters, UnitVector(self.index if position is None else position, self.size))
        return None if has_matrices(found) or self.index in symbols_in(found) else found

    def from_scalars(self, expr: Expr, position: Expr | None = None) -> Expr:
        place = self.index if position is None else position
        entries = {scalar: entry_of(vector, place) for vector, scalar in self.letters.items()}
        means = {Mean(scalar): entry_of(Mean(vector), place) for vector, scalar in self.letters.items()}
        return expand_names(expr).xreplace(means | entries)

    def column(self, expr: Expr) -> Expr:
        """The column whose entries are this formula in the scalars."""
        entry = self.from_scalars(expr)
        found = linear_in_unit(entry, self.unit) if entry != 0 else entry
        return Sum(entry * self.unit, self.limits) if found is None else found

    def diagonal(self, expr: Expr) -> Expr:
        if not mentions(entry := self.from_scalars(expr), [self.index]):
            return entry * Eye(self.size) if entry != 0 else entry
        scale, entry = split_factors(entry, lambda factor: mentions(factor, [self.index]))
        return scale * Sum(entry * self.unit * Transposed(self.unit), self.limits)

    def summed(self, term: Expr) -> Expr:
        """The sum over the coordinates: in products of vectors, if that leaves no sum."""
        parts = [split_factors(t, lambda f: mentions(f, [self.index])) for t in Add.make_args(self.from_scalars(term))]
        constant = Add(*(self.size * weight for weight, own in parts if own == 1))
        moving = [weight * own for weight, own in parts if own != 1]
        whole = [contracted(part, self.index, self.size) for part in moving]
        return constant + (Sum(Add(*moving), self.limits) if None in whole else Add(*whole))

    def everywhere(self, conditions: Iterable[Relation]) -> tuple[Relation, ...]:
        """That each holds in every coordinate. An inequality between columns is meant entry by entry."""
        found = []
        for condition in conditions:
            gap = condition.left - condition.right
            if not mentions(gap, self.letters.values()):
                found.append(condition)
            elif condition.op == "!=":
                found.append(Relation(Product(self.from_scalars(gap), self.limits), "!=", S.Zero))
            else:
                found.append(Relation(self.column(gap), condition.op, S.Zero))
        return tuple(found)


def _to_scalars(expr: Basic, letters: dict[Symbol, Symbol], unit: UnitVector) -> Any:
    if isinstance(expr, Named):
        return _to_scalars(expr.body, letters, unit)
    word = scalar_and_factors(expr.body)[1] if isinstance(expr, Tr) else []
    if len(word) > 1 and (word[0] == Transposed(unit) or word[-1] == unit):
        column = Mul(*word[1:]) if word[0] == Transposed(unit) else transpose(Mul(*word[:-1]))
        if (own := entry_in(column, unit.args[0])) != expr:
            return _to_scalars(own, letters, unit)
        return letters.get(column, expr)
    return map_args(expr, lambda part: _to_scalars(part, letters, unit))


def entry_in(column: Expr, position: Expr) -> Expr:
    """One entry, taken inside brackets, names and sums."""
    if column.is_Add:
        return Add(*(entry_in(term, position) for term in column.args))
    weight, (first, *others) = scalar_and_factors(column)
    if others:
        scale = _diagonal_entry(first, position)
        return entry_of(column, position) if scale is None else weight * scale * entry_in(Mul(*others), position)
    if first.is_Add or isinstance(first, Named):
        return weight * entry_in(first if first.is_Add else first.body, position)
    if isinstance(first, Total | Mean):
        return weight * type(first)(entry_in(first.body, position))
    own = _typical_weight(first, position, square=False)
    return entry_of(column, position) if own is None else weight * own


def _typical_weight(matrix: Expr, position: Expr, square: bool) -> Expr | None:
    """The c_k of a sum of c_k e_k, or of c_k e_k e_k'."""
    if not isinstance(matrix, Sum) or len(matrix.limits) != 1:
        return None
    (index, *ends), (weight, word) = matrix.limits[0], scalar_and_factors(matrix.function)
    unit = UnitVector(index, rows_in(matrix))
    if word != ([unit, Transposed(unit)] if square else [unit]) or ends != [0, rows_in(matrix) - 1]:
        return None
    return weight.xreplace({index: position})


def _diagonal_entry(matrix: Expr, position: Expr) -> Expr | None:
    """None unless the matrix is diagonal."""
    weight, word = scalar_and_factors(matrix)
    if matrix.is_Add or word != [matrix]:
        parts = [_diagonal_entry(part, position) for part in (matrix.args if matrix.is_Add else word)]
        return None if None in parts else Add(*parts) if matrix.is_Add else Mul(weight, *parts)
    if isinstance(matrix, Inverted | Transposed):
        own = _diagonal_entry(matrix.body, position)
        return 1 / own if own is not None and isinstance(matrix, Inverted) else own
    return S.One if isinstance(matrix, Eye) else _typical_weight(matrix, position, square=True)


def _term_of(expr: Expr, index: Symbol, size: Expr) -> Expr | None:
    """The h_k of a scalar that is the sum of h_k over the coordinates."""
    if expr.is_Add:
        terms = [_term_of(term, index, size) for term in expr.args]
        return None if None in terms else Add(*terms)
    weight, whole = split_factors(expr, has_matrices)
    if whole == 1:
        return factorise(weight / size)
    if whole.is_Add:
        term = _term_of(whole, index, size)
    elif isinstance(whole, Sum):
        term = _body_of(whole, index, size)
    elif isinstance(whole, Tr) and rows_in(whole.body) == 1:
        first, *others = scalar_and_factors(whole.body)[1]
        if columns_in(first) != size or not others:
            return None
        term = entry_in(transpose(first), index) * entry_in(Mul(*others), index)
    else:
        return None
    return None if term is None else weight * term


def _body_of(whole: Sum | Product, index: Symbol, size: Expr) -> Expr | None:
    (own, *ends), *others = whole.limits
    return None if others or ends != [0, size - 1] else whole.function.xreplace({own: index})


def _factor_of(expr: Expr, index: Symbol, size: Expr, bases: list[Expr]) -> Expr | None:
    """The g_k of a product of g_k over the coordinates, provided that what is added to `bases` is not negative."""
    if expr.is_Mul:
        factors = [_factor_of(factor, index, size, bases) for factor in expr.args]
        return None if None in factors else Mul(*factors)
    if isinstance(expr, Product | DetOf):
        return _body_of(expr, index, size) if isinstance(expr, Product) else _diagonal_entry(expr.body, index)
    if isinstance(expr, exp):
        term = _term_of(expr.args[0], index, size)
        return None if term is None else exp(term)
    base, power = expr.as_base_exp()
    if not has_matrices(base) and not (expr.is_Pow and size.is_Symbol and mentions(base, [size])):
        own, power = base, _term_of(power, index, size)
    else:
        own = _factor_of(base, index, size, bases) if expr.is_Pow and not has_matrices(power) else None
    if own is None or power is None:
        return None
    bases += [] if power.is_Integer else [own]
    return own**power


@once
def coordinates_of(model: Declaration) -> Coordinates | None:
    """Only where a parameter stands in a sum or a product over an index, which the rules for matrices cannot open."""
    indexed = outermost(model.density, (Sum, Product)) if contains_node(model.density, (Sum, Product)) else ()
    if model.structure != {"matrices"} or model.previous or not any(map(model.depends_on_parameters, indexed)):
        return None
    size, index = rows_in(next(iter(model.support))), model.unused("k", "j", "l")
    vectors = [s for s in model.domains if is_matrix(s) and (s in model.support or mentions(model.density, [s]))]
    if not set(model.support) <= set(vectors) or any(
        s.shape != (size, 1) or model.domains[s].constraint for s in vectors
    ):
        return None
    letters = {s: model.unused(f"{s.name}{',' if '_' in s.name else '_'}{index}") for s in vectors}
    bases = list[Expr]()
    if (factor := _factor_of(model.density, index, size, bases)) is None:
        return None
    whole = Coordinates(model, index, size, letters)
    density, bases = whole.to_scalars(factor), [whole.to_scalars(base) for base in bases]
    if density is None or None in bases or mentions(density, symbols_in(size)):
        return None

    def sets(role: dict[Symbol, Domain]) -> dict[Symbol, Domain]:
        return {letters.get(s, s): own for s, own in role.items() if s in letters or not is_matrix(s)}

    support, params, known, covariates = map(sets, (model.support, model.params, model.known, model.covariates))
    originals = model.originals | {scalar: scalar for scalar in letters.values()}
    lemma = partial(independence_lemma, model)
    one = Declaration(
        density, support, params, known, covariates, {}, model.index, model.n, originals, density_lemma=lemma
    )
    if any(has_matrices(end) for own in one.domains.values() for end in (own.low, own.high)):
        return None
    return whole._replace(one=one) if all(map(facts_of(one).nonnegative, bases)) else None


def independence_lemma(model: Declaration, _: Declaration | None = None) -> Proof:
    """It comes before any result about one coordinate, and says what the letters of that result mean."""
    return _independence(model)


@once
def _independence(model: Declaration) -> Proof:
    found = coordinates_of(model)
    assert found is not None
    whole, density = (
        Product(found.from_scalars(found.one.density), found.limits),
        model.density_node,
    )
    letters = {"scalars": tuple(found.letters.values()), "vectors": tuple(found.letters)}
    return closed(model, "lemma", density, whole, phrase("matrix.coordinates", index=found.index, **letters))
