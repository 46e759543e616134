"""Starting values for the local searches, from the data's quantiles and scales."""

from __future__ import annotations

from collections.abc import Collection
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from symlik.fitting.formulas import phase_parameters
from symlik.fitting.grids import follows_covariate
from symlik.fitting.objective import ObjectiveFunction
from symlik.numeric.data_columns import Sample, Vector
from symlik.proof.declaration import Declaration

_DECADES = 10.0 ** np.array([-3, -2, -1, -0.5, -0.2, 0, 0.2, 0.5, 1, 1.5, 2, 3])
_LOGITS = np.array([-7, -4, -2.5, -1.5, -0.7, 0, 0.7, 1.5, 2.5, 4, 7])
_ANGLES = np.pi * np.arange(-4, 8) / 4
_MOST_PLACES, _MOST_MODES = 33, 3
_ON_THE_WAY = np.array([0, 0.05, 0.15, 0.3, 0.5, 0.7, 0.9, 1])[:, None]


class StartingValues:
    def __init__(self, objective: ObjectiveFunction, thorough: bool) -> None:
        self.objective, self._random = objective, np.random.default_rng(0)
        space = objective.space
        sample = space.data.sample.thinned(1000)
        count = _MOST_PLACES if thorough else 9
        self.observations = np.concatenate([spaced_quantiles(sample.columns[x], count) for x in space.model.support])
        places, sizes = _typical_values(space.model, sample, space.data.sample.rows)
        places = np.concatenate([self.observations, places])
        signed = np.concatenate([[0], sizes, -sizes])
        self.axes: list[Vector] = []
        """The values to try for each coordinate."""
        for parameter, span, (low, high) in zip(
            space.free, space.spans(np.zeros(objective.size)), space.ends, strict=True
        ):
            own = _LOGITS if low and high else np.log(sizes) * (low - high) if low or high else signed
            values = np.concatenate([own, span.coordinate(np.r_[places, sizes] if low and high else places)])
            if parameter in phase_parameters(space.model):
                values = np.r_[values, span.coordinate(_ANGLES)]
            self.axes.append(_distinct(values[np.isfinite(values)]))

    def random_points(self, count: int) -> Vector:
        """The centre, and random combinations."""
        points = np.zeros((count + 1, self.objective.size))
        for k, axis in enumerate(self.axes):
            points[1:, k] = axis[self._random.integers(len(axis), size=count)]
        return points

    def for_mixture(self, count: int) -> Vector:
        """For a mixture: even weights, centres on observations, and scales that the data's own spread sets."""
        spread = self.observations.std() * np.array([0.15, 0.3, 0.6, 1, 2])
        sizes = np.r_[np.tile(spread, 1 + len(self.observations) // 3), self.observations[self.observations > 0]]
        choices = [
            np.zeros(1) if low and high else (low - high) * np.log(sizes) if low or high else self.observations
            for low, high in self.objective.space.ends
        ]
        return np.stack([self._random.choice(values, count) for values in choices], axis=1)

    def neighbours(self, u: Vector, count: int, kept: int, sure: bool) -> Vector:
        """The best of the points that differ from this in one coordinate, or in two or three that are drawn at random.

        The highest local maxima of each coordinate come first, since a subsample may put them in the wrong order.
        """
        lines = [self.objective.along(u, k, axis) for k, axis in enumerate(self.axes)]
        changed = self._random.random((count + 1, self.objective.size)) < min(0.8, 2.5 / self.objective.size)
        changed |= np.isinf(u)
        drawn = np.where(changed, self.random_points(count), u)[changed.any(axis=1) & (self.objective.size > 1)]
        us = np.concatenate([*lines, drawn])
        values = self.objective.fast_values(us)
        by_line = (values[start:end] for start, end in pairwise([0, *accumulate(map(len, lines))]))
        modes = [
            line[tops] for line, heights in zip(lines, by_line, strict=False) if len(tops := _local_maxima(heights)) > 1
        ]
        return np.concatenate([*modes, self._highest(us, values, kept, sure)])

    def best(self, us: Vector, count: int, sure: bool = True) -> Vector:
        """The highest of the points, highest first, without those at which there is no value."""
        return self._highest(us, self.objective.fast_values(us), count, sure)

    def _highest(self, us: Vector, values: Vector, count: int, sure: bool) -> Vector:
        if sure:
            us = us[np.argsort(-values, kind="stable")[: 2 * count + 8]]
            values = self.objective.lower_bounds(us)
        return us[(-values).argsort(kind="stable")[: min(count, np.count_nonzero(np.isfinite(values)))]]

    def coordinate_search(
        self, u: Vector, rounds: int, objective: ObjectiveFunction | None = None, held: Collection[int] = ()
    ) -> Vector:
        """Set each coordinate in turn to its best value, which finds the scale of badly scaled data."""
        objective = objective or self.objective
        for k in [k for k in range(objective.size) if k not in held] * rounds:
            line = objective.along(u, k, np.concatenate([u[k : k + 1], self.axes[k]]))
            u = line[objective.fast_values(line).argmax()]
        return u

    def in_other_basins(self, us: Vector, top: Vector) -> Vector:
        """The points from which the line segment to a maximum passes through a local minimum."""
        starts, end = (np.where(np.isinf(v), 12 * np.sign(v), v) for v in (us[:, None], top))
        ways = (starts + _ON_THE_WAY * (end - starts)).reshape(-1, self.objective.size)
        values = self.objective.fast_values(ways).reshape(len(us), len(_ON_THE_WAY))
        before, after = np.maximum.accumulate(values, axis=1), np.maximum.accumulate(values[:, ::-1], axis=1)[:, ::-1]
        return us[(values < np.minimum(before, after) - 1e-6).any(axis=1)]


def _local_maxima(heights: Vector) -> Any:
    tops = 1 + (heights[1:-1] > np.maximum(heights[:-2], heights[2:]) + 1e-3).nonzero()[0]
    return tops[np.argsort(-heights[tops], kind="stable")[:_MOST_MODES]] if len(tops) > 1 else tops


def _design(model: Declaration, sample: Sample) -> list[Vector]:
    return [sample.columns[z] for z in (*model.covariates, model.index) if z in model.distribution_symbols]


def spaced_quantiles(column: Vector, count: int) -> Vector:
    """Evenly spaced order statistics: of a small sample, all of them."""
    step = (len(column) - 1) / max(count - 1, 1)
    return _distinct(np.sort(column).take([round(k * step) for k in range(count)]))


def _distinct(values: Vector) -> Vector:
    """`np.unique`, which for a few values takes several times as long."""
    return np.array(sorted(set(values.tolist())))


def _typical_values(model: Declaration, sample: Sample, rows: int) -> tuple[Vector, Vector]:
    """Values that a location might take, and positive ones for a scale, a rate, a shape or a slope."""
    places, sizes, spreads = [], [_DECADES], [1.0]
    for x in model.support:
        column = np.sort(sample.columns[x])
        mean = column.sum() / len(column)
        spread = np.sqrt(np.square(column - mean).sum() / len(column))
        middle = column[3 * len(column) // 4] - column[len(column) // 4]
        places.append(np.array([mean, np.log(abs(mean)), -np.log(abs(mean)), np.log(spread)]))
        natural = np.abs([mean, spread, spread / 4, middle / 2, spread**2, mean / spread, mean / spread**2])
        sizes += [natural, 1 / natural, natural[5:6] ** 2]
        spreads.append(spread)
    for column in _design(model, sample):
        places.append(np.quantile(column, [0.1, 0.3, 0.5, 0.7, 0.9]))
        sizes += [np.outer(spreads, [0.3, 1]).ravel() / column.std(), np.abs([column.mean()])]
        if any(follows_covariate(model, parameter) for parameter in model.params):
            widths = np.ptp(column) / rows * np.array([1, 3, 10, 30])
            sizes += [widths, widths**2, 1 / widths, widths**-2]
    found = np.concatenate(sizes)
    # Sizes within a fifth of each other are as good as one.
    rounded = np.exp(_distinct(np.rint(np.log(found[np.isfinite(found) & (found > 0)]) * 3)) / 3)
    every = np.concatenate(places)
    return every[np.isfinite(every)], rounded
