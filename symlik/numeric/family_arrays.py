"""Formulas with families in NumPy floats, for `function()` and `fit`. A sum over each group takes one pass."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from sympy import Basic, Expr, Product, Sum, Symbol

from symlik.errors import DataError
from symlik.numeric.array_evaluator import ArrayEvaluator
from symlik.numeric.evaluator import MissingValue, NotEvaluable
from symlik.numeric.family_values import given_families, require_on_simplex, sizes_for
from symlik.numeric.given_arrays import require_in_sets
from symlik.numeric.matrix.user_arrays import array_point
from symlik.numeric.point import Point
from symlik.numeric.user_values import describe_domain
from symlik.proof.claims import Relation
from symlik.proof.declaration import Declaration
from symlik.proof.family_formulas import (
    free_indices,
    index_limits,
    over_range,
    split_selectors,
    unbound_symbols,
)
from symlik.proof.nodes import Aggregate
from symlik.proof.steps import Proof


class FamilyArrays(ArrayEvaluator):
    """At one point, whose families are arrays. Each running index has an axis of its own, before the observations'."""

    def __init__(self, model: Declaration, point: Point, counts: Any = None) -> None:
        """`counts` says how many observations each row stands for."""
        super().__init__(model)
        self.point, self.counts = point, counts
        self._tables: dict[Basic, Any] = {}

    def table(self, expr: Basic, indices: Sequence[Symbol]) -> Any:
        """The value for each member. A formula that differs by observation has one more axis, at the end."""
        grid = self._grid(indices)
        shape = [len(self.run(k)) for k in indices]
        if self.model.varies(expr):
            return np.broadcast_to(self.value(expr, grid.all_rows()), (*shape, grid.size))
        return np.broadcast_to(self.value(expr, grid), (*shape, 1))[..., 0]

    def broken_at(self, condition: Relation) -> dict[Symbol, int] | None:
        """The first member at which a condition fails."""
        indices = self.indices_in(condition.left, condition.right)
        holds = self.compare(self.table(condition.left, indices), condition.op, self.table(condition.right, indices))
        if np.all(holds):
            return None
        return {k: int(self.run(k)[place]) for k, place in zip(indices, np.argwhere(~holds)[0], strict=False)}

    def indices_in(self, *formulas: Basic) -> list[Symbol]:
        found = frozenset().union(*map(unbound_symbols, formulas))
        order = [k.name for k in self.model.over]
        own = [k for k in found if k.name.rstrip("'") in order]
        return sorted(own, key=lambda k: (k.name.count("'"), order.index(k.name.rstrip("'"))))

    def run(self, index: Symbol) -> Any:
        low, high = (int(self.scalar(end, self.point)) for end in index_limits(self.model, index)[1:])
        return np.arange(low, high + 1.0)

    def _grid(self, indices: Sequence[Symbol]) -> Point:
        axes = len(indices)
        return self.point.moved({k: self.run(k).reshape(-1, *[1] * (axes - j)) for j, k in enumerate(indices)})

    def is_cacheable(self, expr: Basic) -> bool:
        return False

    def value(self, expr: Basic, point: Point) -> Any:
        if not isinstance(expr, Aggregate | Sum | Product) or self.model.varies(expr):
            return super().value(expr, point)
        indices = self.indices_in(expr)
        if expr not in self._tables:
            table = self._by_group(expr, indices)
            shape = (*(len(self.run(k)) for k in indices), 1)
            self._tables[expr] = (
                np.broadcast_to(super().value(expr, self._grid(indices)), shape)[..., 0] if table is None else table
            )
        places = (self.value(k, point) - self.run(k)[0] for k in indices)
        return self._tables[expr][tuple(np.asarray(place, dtype=np.intp) for place in places)]

    def _by_group(self, node: Basic, indices: Sequence[Symbol]) -> Any:
        """A sum over each group, with every index set to the group of the observation at hand."""
        selectors, term = split_selectors(self.model, node.args[0]) if type(node).__name__ == "Total" else ({}, None)
        if not selectors or sorted(selectors.values(), key=str) != sorted(indices, key=str):
            return None
        labels = {k: self.column(selector, self.point) for selector, k in selectors.items()}
        shape = [len(self.run(k)) for k in indices]
        try:
            cells = np.ravel_multi_index([(labels[k] - self.run(k)[0]).astype(np.intp) for k in indices], shape)
        except ValueError:
            return None
        terms = self.column(term, self.point.moved(labels)) * (1.0 if self.counts is None else self.counts)
        return np.bincount(cells, terms, int(np.prod(shape))).reshape(shape)

    def total(self, column: Any) -> Any:
        return super().total(column if self.counts is None else column * self.counts)

    def _Mean(self, node: Expr, point: Point) -> Any:
        return self._Total(node, point) / (point.size if self.counts is None else self.counts.sum())

    def _Member(self, node: Any, point: Point) -> Any:
        family, *indices = self.parts(node, point)
        places = [k - self.scalar(low, point) for k, (low, _) in zip(indices, node.letter.ranges, strict=True)]
        if any(np.any((place < 0) | (place >= size)) for place, size in zip(places, family.shape, strict=True)):
            raise NotEvaluable(f"a member that {node.letter.root_name} lacks")
        return family[tuple(np.asarray(place, dtype=np.intp) for place in places)]

    def _Sum(self, node: Any, point: Point) -> Any:
        *inner, (index, low, high) = node.limits
        running = (value for symbol, value in point.values.items() if type(symbol) is Symbol)
        run = np.arange(self.scalar(low, point), self.scalar(high, point) + 1)
        run = run.reshape(-1, *[1] * max([1, *map(np.ndim, running)]))
        terms = self.value(over_range(type(node), node.function, inner), point.moved({index: run}))
        return (np.sum if isinstance(node, Sum) else np.prod)(terms + np.zeros_like(run), axis=0)

    _Product = _Sum


def family_floats(
    model: Declaration, named: Mapping[str, Any], wanted: Iterable[Symbol], point: Point
) -> dict[Symbol, Any]:
    """The arrays that are given for these families, checked against their sets."""
    found: dict[Symbol, Any] = {}
    for letter, (given, power) in given_families(model, named).items():
        if letter not in wanted:
            continue
        try:
            array = given.astype(float)
        except (TypeError, ValueError):
            raise DataError(f"the members of {letter.root_name} must be finite numbers") from None
        domain = model.domains[letter]
        inside = ArrayEvaluator(model).contains(domain.settled_by(point.values), array**power, point)
        if not np.all(fine := inside & np.isfinite(array) & ((array >= 0) | (power == 1))):
            fault = array[~fine].flat[0]
            raise DataError(
                f"a member of {letter.root_name} is {fault:g}, which lies outside {describe_domain(model, domain)}"
            )
        require_on_simplex(model, letter, array)
        found[letter] = array**power
    return found


def first_broken(arrays: FamilyArrays, conditions: Iterable[Relation]) -> tuple[Relation, dict[Symbol, int]] | None:
    """A formula free of the data is stated for the samples that meet a condition, so that one is passed over."""
    for condition in conditions:
        needed = condition.symbols & arrays.model.varying
        try:
            if needed <= arrays.point.sample.keys() and (member := arrays.broken_at(condition)) is not None:
                return condition, member
        except MissingValue:
            continue
    return None


def members_in_floats(proof: Proof, formula: Basic, named: Mapping[str, Any]) -> Any:
    """At the members that the values pick, or at all. None where exact arithmetic must decide."""
    model = proof.model
    point = array_point(model, {**named, **{s.name: int(size) for s, size in sizes_for(proof, formula, named).items()}})
    if formula.is_Matrix or model.index.name in named or not all(np.isfinite(v).all() for v in point.values.values()):
        return None
    require_in_sets(model, point)
    arrays = FamilyArrays(model, point.moved(family_floats(model, named, model.domains, point)))
    indices, given = free_indices(model, formula), point.values
    with suppress(NotEvaluable):
        if not first_broken(arrays, proof.conditions):
            picked = (int(given[k] - arrays.run(k)[0]) if k in given else slice(None) for k in indices)
            values = np.asarray(arrays.table(formula, indices)[tuple(picked)])
            return None if np.isnan(values).any() else values
    return None
