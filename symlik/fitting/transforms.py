"""Map the parameter set onto R^k by log and logit transforms. An infinite coordinate is an edge of the set."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from sympy import Symbol

from symlik.fitting.constraints import Bound, Constraint, constraints, ordered_bounds, solve_constraint
from symlik.fitting.sample_evaluator import CachingEvaluator
from symlik.numeric.data_columns import Vector
from symlik.numeric.error_bounds import EPSILON
from symlik.numeric.special import expit

_DIFFERENCE = 1e-5


@dataclass(frozen=True)
class IntervalTransform:
    """The values left to one parameter, as an increasing function of its coordinate."""

    low: Any
    high: Any

    @cached_property
    def ends(self) -> tuple[bool, bool]:
        """Whether each end is finite."""
        return bool(np.count_nonzero(np.isfinite(self.low))), bool(np.count_nonzero(np.isfinite(self.high)))

    def value_at(self, u: Any, ends: tuple[bool, bool] | None = None) -> Any:
        """Where its limits move with other parameters, `ends` says which are finite as a rule."""
        ends = ends or self.ends
        if ends == (True, True):
            width = np.where(self.low <= self.high, self.high - self.low, np.nan)
            return np.where(u < 0, self.low + width * expit(u), self.high - width * expit(-u))
        return self.low + np.exp(u) if ends[0] else self.high - np.exp(-u) if ends[1] else u

    def rates(self, u: Any, ends: tuple[bool, bool] | None = None) -> tuple[Any, Any]:
        """The first two derivatives of `value_at`."""
        ends = ends or self.ends
        if ends == (True, True):
            rate = (self.high - self.low) * expit(u) * expit(-u)
            return rate, -rate * np.tanh(u / 2)
        return (rate := np.exp(u), rate) if ends[0] else (rate := np.exp(-u), -rate) if ends[1] else (1.0, 0.0)

    def coordinate(self, value: Any) -> Any:
        """NaN outside the span. A value within rounding of an end is that end."""
        if self.ends == (False, False):
            return value
        if self.low == self.high:
            return np.where(value == self.low, -np.inf, np.nan)
        rounding = 2 * EPSILON * abs(value)
        above, below = (
            np.log(np.where(abs(gap) <= rounding, 0.0, gap)) if finite else 0.0
            for gap, finite in zip((value - self.low, self.high - value), self.ends, strict=True)
        )
        return above - below


class ParameterTransform:
    """The continuous parameters that are not `held`. `data` evaluates on the whole sample."""

    def __init__(self, data: CachingEvaluator, held: Mapping[Symbol, float]) -> None:
        model = self.model = data.model
        self.data, self.held = data, {symbol: np.float64(value) for symbol, value in held.items()}
        self.bounds = ordered_bounds(model, tuple(p for p in model.params if p not in held))
        self.free = tuple(self.bounds)
        self.positions = [list(model.params).index(p) for p in self.free]
        """Where each coordinate's parameter stands in a full vector."""
        moving = {p: [b for b in self.bounds[p] if len(b.constraint.symbols & set(self.free)) > 1] for p in self.free}
        self._fixed = {p: transform_within(self.data, self.bounds[p], self.held) for p in self.free if not moving[p]}
        self.tied = frozenset().union(*(b.constraint.symbols for bounds in moving.values() for b in bounds))
        """The symbols of constraints that join parameters."""
        several = (b for b in moving.values() if len(b) > 1 or any(model.varies(bound.root) for bound in b))
        self.nonsmooth_bounds = frozenset().union(*(bound.constraint.symbols for bounds in several for bound in bounds))
        """Those of them where the nearest of several limits decides, so that the edge has corners."""
        self._solved = {bound.constraint: bound for bounds in self.bounds.values() for bound in bounds}
        self._checked = [c for c in constraints(model) if c not in self._solved or not self._solved[c].slope.is_number]
        self.ends: list[tuple[bool, bool]] = []
        self._walk(np.zeros(len(self.free)))
        self.transformed = np.array([any(ends) for ends in self.ends], dtype=bool)
        """Which coordinates are logarithms of a distance to an end, and so have a natural unit."""

    def thetas(self, us: Vector) -> Vector:
        """The full parameter vector for each row of coordinates, or NaN where there is none."""
        values = self._walk(us.T[:, :, None])[0]
        found = np.empty((len(us), len(values), 1))
        for position, parameter in enumerate(self.model.params):
            found[:, position] = values[parameter]
        if not self._checked and math.isfinite(np.add.reduce(found, None)):
            return found[:, :, 0]
        allowed: Any = np.isfinite(found).all(axis=1)
        for constraint in self._checked:
            allowed = allowed & satisfies_constraint(self.data, constraint, values, loosely=constraint in self._solved)
        return np.where(allowed, found[:, :, 0], np.nan)

    def theta(self, u: Vector) -> Vector:
        return self.thetas(u[None])[0]

    def spans(self, u: Vector) -> list[IntervalTransform]:
        return self._walk(u)[1] if self.tied else list(self._fixed.values())

    def coordinates(self, theta: Vector) -> Vector:
        """NaN for a parameter outside its span."""
        values = dict(zip(self.model.params, theta, strict=True))
        spans = [transform_within(self.data, self.bounds[p], values) for p in self.free]
        return np.array([float(span.coordinate(values[p])) for p, span in zip(self.free, spans, strict=True)])

    def derivatives(self, u: Vector) -> tuple[Vector, Vector]:
        """Of the free parameters by the coordinates: `first[p, i]` and `second[p, i, j]`."""
        size = len(u)
        first, second = self._by_differences(u) if self.tied else (np.zeros((size, size)), np.zeros((size,) * 3))
        for k, span in enumerate(self.spans(u)):
            first[k, k], second[k, k, k] = span.rates(u[k], self.ends[k])
        return first, second

    def active_constraints(self, theta: Vector, parameter: Symbol) -> list[Constraint]:
        """The constraints that a parameter on an edge meets with equality."""
        values = dict(zip(self.model.params, theta, strict=True))
        point = self.data.at(values)
        bounds = self.bounds[parameter]
        return [b.constraint for b in bounds if np.any(self.data.value(b.root, point) == values[parameter])]

    def _walk(self, u: Any) -> tuple[dict[Symbol, Any], list[IntervalTransform]]:
        values: dict[Symbol, Any] = dict(self.held)
        spans = []
        for k, parameter in enumerate(self.free):
            span = self._fixed.get(parameter) or transform_within(self.data, self.bounds[parameter], values)
            if k == len(self.ends):
                self.ends.append(span.ends)
            values[parameter] = span.value_at(u[k], self.ends[k])
            spans.append(span)
        return values, spans

    def _by_differences(self, u: Vector) -> tuple[Vector, Vector]:
        size = len(u)
        steps = _DIFFERENCE * np.where(self.transformed, 1.0, np.abs(u) + _DIFFERENCE)
        moves = np.diag(steps)

        def at(shifts: Vector) -> Vector:
            values = self._walk((u + shifts.reshape(-1, size)).T[:, :, None])[0]
            return np.stack([values[p] for p in self.free]).reshape(size, *shifts.shape[:-1])

        sums, gaps = 10 * (moves[:, None] + moves[None]), 10 * (moves[:, None] - moves[None])
        second = (at(sums) + at(-sums) - at(gaps) - at(-gaps)) / (400 * np.outer(steps, steps))
        return (at(moves) - at(-moves)) / (2 * steps), second


def satisfies_constraint(
    data: CachingEvaluator, constraint: Constraint, values: Mapping[Symbol, Any], loosely: bool = False
) -> Any:
    """`loosely` lets a point lie on the edge, give or take rounding."""
    point = data.at(values)
    small, large = data.value(constraint.small, point), data.value(constraint.large, point)
    if loosely:
        holds = large - small >= -4 * EPSILON * (np.abs(small) + np.abs(large))
    else:
        holds = small < large if constraint.strict else small <= large
    return np.atleast_1d(holds).all(axis=-1, keepdims=True)


def transform_within(
    data: CachingEvaluator, bounds: Iterable[Bound], values: Mapping[Symbol, Any]
) -> IntervalTransform:
    point = data.at(values)
    low: Any = np.float64(-np.inf)
    high: Any = np.float64(np.inf)
    for bound in bounds:
        root, slope = np.atleast_1d(data.value(bound.root, point), data.value(bound.slope, point))
        lows: Any = np.where(slope > 0, root, -np.inf)
        highs: Any = np.where(slope < 0, root, np.inf)
        low = np.fmax(low, np.fmax.reduce(lows, axis=-1, keepdims=lows.ndim > 1, initial=-np.inf))
        high = np.fmin(high, np.fmin.reduce(highs, axis=-1, keepdims=highs.ndim > 1, initial=np.inf))
    return IntervalTransform(low, high)


def marginal_range(data: CachingEvaluator, parameter: Symbol, held: Mapping[Symbol, float]) -> IntervalTransform:
    """The values that a parameter may take, as far as no free parameter has a say."""
    model = data.model
    others = model.params.keys() - held.keys() - {parameter}
    alone = [c for c in constraints(model) if parameter in c.symbols and c.symbols.isdisjoint(others)]
    bounds = [bound for constraint in alone if (bound := solve_constraint(model, constraint, parameter))]
    return transform_within(data, bounds, {symbol: np.float64(value) for symbol, value in held.items()})


def off_the_edges(u: Any) -> Vector:
    """The coordinates as a start for a search: one that lies on an edge is moved inside."""
    return np.nan_to_num(u, posinf=3.0, neginf=-3.0)
