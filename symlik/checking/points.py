"""The points at which formulas are compared: short decimals inside every set, the same at each run."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sympy import Expr, Rational, S, Symbol

from symlik.numeric.arrays import Arrays
from symlik.numeric.draws import Uniforms, count_of, draw_cloud, rows, single
from symlik.numeric.given import exact_point
from symlik.numeric.point import Point
from symlik.numeric.steering import Over, admissible
from symlik.proof.claims import Relation
from symlik.proof.declaration import Declaration, once
from symlik.proof.domain import Domain
from symlik.proof.nodes import symbols_in
from symlik.reader.names import EPSILON

SIZES = (3, 2, 5, 4, 1, 8)
# Three decimals make ties and lucky agreements rare; halves and tenths make counterexamples easy to work by hand.
_FINE, _COARSE = 1000, (2, 10)
_EACH = 8
_EPSILONS: Over = ((EPSILON, Domain(S.Zero, S.One)),)


@dataclass(frozen=True)
class Setting:
    """Where a claim is to hold."""

    model: Declaration
    conditions: tuple[Relation, ...] = ()
    fixed: tuple[tuple[Symbol, Any], ...] = ()
    """Values that the user gave: a number, or a tuple for a column."""

    @staticmethod
    def of(model: Declaration, at: Any) -> Setting:
        if at is None:
            return Setting(model)
        point = exact_point(model, at)
        columns = {s: tuple(column) for s, column in point.sample.items() if s != model.index}
        numbers = {s: value for s, value in point.values.items() if s.is_Symbol and s not in model.varying}
        return Setting(model, (), tuple(sorted((numbers | columns).items(), key=lambda pair: pair[0].name)))

    def assuming(self, *conditions: Relation) -> Setting:
        return replace(self, conditions=tuple(dict.fromkeys((*self.conditions, *conditions))))

    def sizes(self, wanted: tuple[int, ...]) -> tuple[int, ...]:
        size = dict(self.fixed).get(self.model.n, self.model.n)
        return wanted if size.is_Symbol else (int(size),)

    def points(self, sizes: tuple[int, ...] = SIZES) -> Iterator[Point]:
        """Sizes in turn, so that the first few points already have several. They may break the conditions."""
        sizes = self.sizes(sizes)
        count = _EACH * (len(SIZES) // len(sizes))
        for row in range(count):
            for size in sizes:
                yield from _drawn(self.model, size, _FINE, count, self.fixed)[row : row + 1]

    def tidy_points(self) -> Iterator[Point]:
        for size in self.sizes((2, 3)):
            for steps in _COARSE:
                yield from _drawn(self.model, size, steps, _EACH // 2, self.fixed)[:]

    def steered_points(self) -> Iterator[Point]:
        """For conditions that chance seldom meets."""
        known = {*self.model.domains, EPSILON}
        conditions = [c for c in self.conditions if symbols_in(c.left) | symbols_in(c.right) <= known]
        for size in self.sizes((*SIZES[:4], 13, 40)) if conditions and not self.fixed else ():
            cloud = admissible(Arrays(self.model), size, conditions, _EPSILONS).cloud
            yield from (single(cloud, row, Rational) for row in range(min(_EACH // 2, count_of(cloud))))


class _Points:
    """A cloud's points in exact numbers, made only when they are asked for."""

    def __init__(self, cloud: Point, steps: int, fixed: dict[Symbol, Any]) -> None:
        self.cloud, self.steps, self.fixed = cloud, steps, fixed
        self.made: dict[int, Point] = {}

    def __getitem__(self, which: slice) -> Iterator[Point]:
        for row in range(count_of(self.cloud))[which]:
            if row not in self.made:
                self.made.setdefault(row, self._exact(row))
            yield self.made[row]

    def _exact(self, row: int) -> Point:
        point = single(self.cloud, row, lambda number: Rational(round(number * self.steps * 100), self.steps * 100))
        sample = {s: list(self.fixed.get(s, column)) for s, column in point.sample.items()}
        values = {s: self.fixed.get(s, value) for s, value in point.values.items() if s not in sample}
        return Point(values, sample, point.size).row(row % point.size)


@once
def _drawn(model: Declaration, size: int, steps: int, count: int, fixed: tuple[tuple[Symbol, Any], ...]) -> _Points:
    given, arrays = dict(fixed), Arrays(model)

    def adjust(symbol: Symbol, domain: Domain, drawn: Any, point: Point) -> Any:
        if symbol in given:
            value = np.array(given[symbol], dtype=float).reshape(1, -1)
            return np.broadcast_to(value[:, : drawn.shape[1]], drawn.shape)
        if domain.discrete:
            return drawn
        low, high = arrays.value(domain.low, point), arrays.value(domain.high, point)
        for grid in (steps * 100, steps * 10, steps):
            rounded = np.round(drawn * grid) / grid
            drawn = np.where((low < rounded) & (rounded < high), rounded, drawn)
        return drawn

    uniforms = Uniforms(1000 * size + steps)
    reach = 1 + (steps == _FINE) * 1.5 * (np.arange(2 * count) % count / count)[:, None] ** 2
    cloud = draw_cloud(model, size, 2 * count, uniforms, dict(_EPSILONS), reach, adjust)
    if count_of(cloud) < count // 2:
        cloud = draw_cloud(model, size, 64 * count, uniforms, dict(_EPSILONS), 2.0, adjust)
    return _Points(rows(cloud, slice(count)), steps, given)


def named_values(model: Declaration, point: Point, used: frozenset[Symbol]) -> dict[str, Any]:
    """What a reader needs to repeat a calculation, as `Derivation.at` takes it."""
    wanted = set(used) | {x for x, before in model.previous.items() if before in used}
    values: dict[str, Expr | list[Expr]] = {}
    if model.n.is_Symbol and not wanted.isdisjoint({model.n, *model.varying}):
        values[model.n.name] = S(point.size)
    for symbol in (*model.support, *model.covariates, *model.known, *model.params, EPSILON):
        if symbol in wanted and symbol in model.varying:
            start = point.sample[model.previous[symbol]][:1] if symbol in model.previous else []
            column = [*start, *point.sample[symbol]]
            values[symbol.name] = column[0] if model.n == 1 and not start else column
        elif symbol in wanted:
            values[symbol.name] = point.values[symbol]
    return values
