"""The points at which formulas are compared: short decimals inside every set, the same at each run."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any, NamedTuple

import numpy as np
from sympy import Expr, Rational, S, Symbol

from symlik.numeric.arrays import Arrays
from symlik.numeric.draws import Uniforms, count_of, draw_cloud, rows, single
from symlik.numeric.given import exact_point
from symlik.numeric.point import Point
from symlik.numeric.steering import Over, admissible, mismatched
from symlik.proof.claims import Relation
from symlik.proof.declaration import Declaration, once
from symlik.proof.domain import Domain
from symlik.reader.names import EPSILON

SIZES = (3, 2, 5, 4, 1, 8)
_FAR_SIZES = (1, 2, 3, 30, 200)
_EACH = 8
_EPSILONS: Over = ((EPSILON, Domain(S.Zero, S.One)),)


class _Spread(NamedTuple):
    steps: int
    """Values are multiples of its inverse, where their sets leave room."""
    reach: float
    """That of the last point, as `place_in` takes it. The first has 1."""


# Three decimals make ties and lucky agreements rare; halves and tenths make counterexamples easy to work by hand.
_USUAL, _FAR, _TIDY = _Spread(1000, 2.5), _Spread(1000, 8), (_Spread(2, 1), _Spread(10, 1))
Fixed = tuple[tuple[Symbol, Any], ...]


@dataclass(frozen=True)
class Setting:
    """Where a claim is to hold."""

    model: Declaration
    conditions: tuple[Relation, ...] = ()
    fixed: Fixed = ()
    """Values that the user gave: a number, or a tuple for a column."""
    put: tuple[Expr, ...] = ()
    """Symbols and the formulas to put for them, in turn, as `At` takes them."""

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

    def in_the_case(self, *equations: Relation) -> Setting:
        """Chance never meets an equation, so one that gives the size, a parameter or a constant is put in."""
        model, setting = self.model, self
        for equation in equations:
            left, right = equation.left, equation.right
            if left == model.n and right.is_Integer and 0 < right <= _FAR_SIZES[-1] and not self.fixed:
                setting = replace(setting, fixed=((left, right),))
            elif (left in model.params or left in model.known) and not model.varies(right):
                setting = replace(setting, put=(*setting.put, left, right))
            else:
                setting = setting.assuming(equation)
        return setting

    def points(self, sizes: tuple[int, ...] = SIZES) -> Iterator[Point]:
        """Sizes in turn, so that the first few points already have several. They may break the conditions."""
        sizes = self._sizes(sizes)
        count = _EACH * (len(SIZES) // len(sizes))
        for row in range(count):
            for size in sizes:
                yield from _drawn(self.model, size, _USUAL, count, self.fixed)[row : row + 1]

    def tidy_points(self) -> Iterator[Point]:
        for size in self._sizes((2, 3)):
            for spread in _TIDY:
                yield from _drawn(self.model, size, spread, _EACH // 2, self.fixed)[:]

    def far_points(self) -> Iterator[Point]:
        """Near the ends of the sets, and with long samples: an inequality or a kinked formula may fail only there."""
        for size in self._sizes(_FAR_SIZES):
            yield from _drawn(self.model, size, _FAR, 2 * _EACH if size < _EACH else 3, self.fixed)[:]

    def mismatched_points(self) -> Iterator[Point]:
        """Each sample with the parameters of another, under which it may lie outside the support."""
        for size in self._sizes((2, 3, 5)):
            cloud = _drawn(self.model, size, _USUAL, 3 * _EACH, self.fixed).cloud
            yield from _Points(mismatched(self.model, cloud), dict(self.fixed))[:]

    def steered_points(self) -> Iterator[Point]:
        """For conditions that chance seldom meets."""
        conditions = [c for c in self.conditions if c.symbols <= {*self.model.domains, EPSILON}]
        for size in self._sizes((*SIZES[:4], 13, 40)) if conditions and not self.fixed else ():
            cloud = admissible(Arrays(self.model), size, conditions, _EPSILONS).cloud
            yield from (single(cloud, row, Rational) for row in range(min(_EACH // 2, count_of(cloud))))

    def _sizes(self, wanted: tuple[int, ...]) -> tuple[int, ...]:
        size = dict(self.fixed).get(self.model.n, self.model.n)
        return wanted if size.is_Symbol else (int(size),)


class _Points:
    """A cloud's points in exact numbers, made only when they are asked for."""

    def __init__(self, cloud: Point, fixed: dict[Symbol, Any]) -> None:
        self.cloud, self.fixed = cloud, fixed
        self.made: dict[int, Point] = {}

    def __getitem__(self, which: slice) -> Iterator[Point]:
        for row in range(count_of(self.cloud))[which]:
            if row not in self.made:
                self.made.setdefault(row, self._exact(row))
            yield self.made[row]

    def _exact(self, row: int) -> Point:
        point = single(self.cloud, row, lambda number: Rational(*Decimal(repr(number)).as_integer_ratio()))
        sample = {s: list(self.fixed.get(s, column)) for s, column in point.sample.items()}
        values = {s: self.fixed.get(s, value) for s, value in point.values.items() if s not in sample}
        return Point(values, sample, point.size).row(row % point.size)


@once
def _drawn(model: Declaration, size: int, spread: _Spread, count: int, fixed: Fixed) -> _Points:
    given, arrays = dict(fixed), Arrays(model)

    def adjust(symbol: Symbol, domain: Domain, drawn: Any, point: Point) -> Any:
        if symbol in given:
            value = np.array(given[symbol], dtype=float).reshape(1, -1)
            return np.broadcast_to(value[:, : drawn.shape[1]], drawn.shape)
        if domain.discrete:
            return drawn
        low, high = arrays.value(domain.low, point), arrays.value(domain.high, point)
        for grid in (spread.steps * 100, spread.steps * 10, spread.steps):
            rounded = np.round(drawn * grid) / grid
            drawn = np.where((low < rounded) & (rounded < high), rounded, drawn)
        return drawn

    uniforms = Uniforms(1000 * size + spread.steps)
    reach = 1 + (spread.reach - 1) * (np.arange(2 * count) % count / count)[:, None] ** (1 if spread is _FAR else 2)
    cloud = draw_cloud(model, size, 2 * count, uniforms, dict(_EPSILONS), reach, adjust)
    if count_of(cloud) < count // 2:
        cloud = draw_cloud(model, size, 64 * count, uniforms, dict(_EPSILONS), 2.0, adjust)
    return _Points(rows(cloud, slice(count)), given)


def converted(point: Point, number: Callable[[Any], Any]) -> Point:
    sample = {symbol: list(map(number, column)) for symbol, column in point.sample.items()}
    return Point({symbol: number(value) for symbol, value in point.values.items()}, sample, point.size)


def column_of(model: Declaration, point: Point, symbol: Symbol) -> list[Any]:
    """As a user gives it, with a chain's start first."""
    start = point.sample[model.previous[symbol]][:1] if symbol in model.previous else []
    return [*start, *point.sample[symbol]]


def named_values(model: Declaration, point: Point, used: frozenset[Symbol]) -> dict[str, Any]:
    """What a reader needs to repeat a calculation, as `Derivation.at` takes it."""
    wanted = set(used) | {x for x, before in model.previous.items() if before in used}
    values: dict[str, Expr | list[Expr]] = {}
    if model.n.is_Symbol and not wanted.isdisjoint({model.n, *model.varying}):
        values[model.n.name] = S(point.size)
    for symbol in (*model.support, *model.covariates, *model.known, *model.params, EPSILON):
        if symbol in wanted and symbol in model.varying:
            column = column_of(model, point, symbol)
            values[symbol.name] = column[0] if model.n == 1 == len(column) else column
        elif symbol in wanted:
            values[symbol.name] = point.values[symbol]
    return values
