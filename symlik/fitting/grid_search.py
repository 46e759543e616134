"""Grid search of the profile likelihood in each location and frequency, for peaks too narrow for a start to hit."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from sympy import Symbol

from symlik.fitting.formulas import frequency_parameters, is_mixture, phase_parameters, stable_log_density
from symlik.fitting.grids import follows_covariate, frequency_grid, location_columns, locations, scales_of
from symlik.fitting.log_likelihood import SampleLogLikelihood
from symlik.fitting.objective import ObjectiveFunction
from symlik.fitting.optimize import LocalOptimum, maximise_locally
from symlik.fitting.quadratic import whitening
from symlik.fitting.sample_evaluator import CachingEvaluator
from symlik.fitting.starting_values import StartingValues, spaced_quantiles
from symlik.fitting.transforms import off_the_edges
from symlik.numeric.data_columns import Vector
from symlik.numeric.float_helpers import finite_or_zero
from symlik.proof.declaration import Declaration
from symlik.proof.nodes import symbols_in

# Work is counted in rows times points: for the values along one grid, and for the points that get Newton's steps.
_GRID_WORK, _NEWTON_WORK = 6_000_000, 300_000
# A subsample keeps a frequency or a cluster of observations, but may lose a narrow line.
_ROWS, _ROWS_FOR_A_LINE, _FEWEST_ROWS = 2000, 10_000, 150
_MOST_PLACES_AMONG_OBSERVATIONS = 400
_ROUNDS, _NEWTON_STEPS, _LOCAL_SEARCHES, _SEEDS = 3, 5, 3, 2
_NEIGHBOURS = 30
_WINDOWS = (1, 5, 25)
# In units of the spacing of the covariate.
_LINE_WIDTH, _FAR_AWAY = 2, 1e6
_PROMISING = 1.0
_COARSE_GRID = 33
# Differences of log-likelihood: one worth another round, and one that noise does not make.
_GAIN, _STRONG = 1e-3, 20


def grid_search(
    objective: ObjectiveFunction, starts: StartingValues, best: LocalOptimum, among_observations: bool
) -> list[LocalOptimum]:
    """More peaks. A location among the observations is scanned only if asked, since most models have one."""
    model = objective.model
    axes = [
        axis
        for axis, parameter in enumerate(objective.space.free)
        if parameter in frequency_parameters(model)
        or follows_covariate(model, parameter)
        or (among_observations and locations(model, parameter))
        or (is_mixture(model) and not all(objective.space.ends[axis]))
    ]
    found: list[LocalOptimum] = []
    unchanged = 0
    for axis in axes * _ROUNDS:
        peaks = _Scan(objective, starts, best, axis).peaks(objective)
        found += peaks
        highest = max([best, *peaks], key=lambda peak: peak.lower_bound)
        best, unchanged = (highest, 0) if highest.lower_bound > best.lower_bound + _GAIN else (best, unchanged + 1)
        if unchanged == len(axes):
            break
    return found


def periodic_maxima(objective: ObjectiveFunction, best: LocalOptimum) -> list[LocalOptimum]:
    """Equal peaks a whole turn of a phase apart, the one nearest to 0 first. Empty if the set holds only one."""
    for parameter, position in zip(objective.space.free, objective.space.positions, strict=True):
        if parameter not in phase_parameters(objective.model) or not best.converged:
            continue
        theta, turn = objective.space.theta(best.u), 2 * np.pi
        nearest = np.round(theta[position] / turn)
        turns = sorted({0, 1, -1, nearest, nearest - 1}, key=lambda k: abs(k - nearest))
        shifts = turn * np.outer(turns, np.eye(len(theta))[position])
        us = np.array([objective.space.coordinates(theta - shift) for shift in shifts])
        equal = us[np.abs(objective.values(us)[0] - best.value) < _GAIN]
        peaks = [maximise_locally(objective, u) for u in equal[:2]] if len(equal) > 1 else []
        if peaks and all(peak.converged and abs(peak.value - best.value) <= peak.margin(best) for peak in peaks):
            return peaks
    return []


class _Scan:
    def __init__(self, objective: ObjectiveFunction, starts: StartingValues, best: LocalOptimum, axis: int) -> None:
        self.starts, self.axis, self.best = starts, axis, best
        self.model, self.parameter = objective.model, objective.space.free[axis]
        self.is_line = follows_covariate(self.model, self.parameter)
        # A component whose weight is on an edge would show nothing.
        self.base = off_the_edges(best.u)
        self.spans = objective.space.spans(self.base)
        self.span = self.spans[axis]
        self.values = dict(zip(self.model.params, objective.space.theta(self.base), strict=True))
        sample = objective.space.data.sample
        self.data = CachingEvaluator(self.model, sample if self.is_line else sample.thinned(_ROWS))
        self.columns = location_columns(self.data, self.parameter, self.values)
        self.objective = objective if self.is_line else objective.thinned(_ROWS)
        if self.is_line and sample.rows > _ROWS_FOR_A_LINE:
            self.data = CachingEvaluator(self.model, sample.part(self._rows_that_matter()))
            self.columns = location_columns(self.data, self.parameter, self.values)
            self.objective = objective.on(SampleLogLikelihood(objective.surface.formulas, self.data.sample))

    def peaks(self, whole: ObjectiveFunction) -> list[LocalOptimum]:
        """A peak of a subsample is refined on the whole sample only if it is higher than the present one."""
        found = [maximise_locally(self.objective, u) for u in self._candidates()]
        if self.objective is whole or not found:
            return found
        highest = max(found, key=lambda peak: peak.lower_bound)
        present = maximise_locally(self.objective, self.best.u, self.objective.nonsmooth)
        return [maximise_locally(whole, highest.u)] if highest.lower_bound > present.value + _GAIN else []

    def _rows_that_matter(self) -> Any:
        """A random subsample, with the neighbours of the present location and of the rows that fit worst."""
        column = self.columns[0]
        order = np.argsort(column, kind="stable")
        places = [self.values[self.parameter], *column[self._worst_fitted(column, 4 * _SEEDS)]]
        present, *worst = np.searchsorted(column[order], places)
        near = [present + np.arange(-10 * _NEIGHBOURS, 10 * _NEIGHBOURS)]
        near += [rank + np.arange(-_NEIGHBOURS, _NEIGHBOURS) for rank in worst]
        drawn = np.random.default_rng(0).choice(len(column), _ROWS, replace=False)
        return np.union1d(drawn, order[np.clip(np.concatenate(near), 0, len(column) - 1)])

    def _candidates(self) -> Vector:
        """Starts on the highest local maxima of the profile."""
        objective, grid = self.objective, self._grid()
        is_wave = self.parameter in frequency_parameters(self.model)
        if len(grid) < 3 or not (is_wave or is_mixture(self.model) or self._may_be_multimodal(grid)):
            return np.empty((0, objective.size))
        seeds = self._seeds() if self.is_line and objective.size > 1 else np.empty((0, objective.size))
        settings = [self.base, *seeds[:2], *(self._other_phases() if is_wave else ())]
        rows = max(_GRID_WORK // len(grid), _FEWEST_ROWS)
        coarse = objective if self.is_line else objective.thinned(rows)
        count = max(_NEWTON_WORK // objective.surface.cost // len(settings), 4)
        lines = [objective.along(u, self.axis, grid) for u in settings]
        pool = np.vstack([seeds, *(line[_extremes(coarse.fast_values(line), count)] for line in lines)])
        pool, heights = _newton_steps(objective, pool, ~objective.nonsmooth)
        if not (self.is_line or is_wave):
            # The starts have covered the observations, so a slow search is spent only on a point that shows promise.
            slack = -_GAIN if objective.nonsmooth.any() else _PROMISING
            heights = np.where(heights > objective.value(self.best.u)[0] - slack, heights, -np.inf)
        chosen: list[int] = []
        for k in np.argsort(-heights, kind="stable")[: int(np.isfinite(heights).sum())].tolist():
            if all(abs(np.diff(np.searchsorted(grid, pool[[k, j], self.axis]))[0]) > 1 for j in chosen):
                chosen.append(k)
            if len(chosen) == _LOCAL_SEARCHES:
                break
        # A search with no derivatives is slow, and these points already have the best of the other coordinates.
        return pool[chosen[:1] if objective.nonsmooth.sum() == 1 and objective.nonsmooth[self.axis] else chosen]

    def _grid(self) -> Vector:
        places = [frequency_grid(self.data, self.parameter, self.values, (self.span.low, self.span.high))]
        most = max(_GRID_WORK // self.objective.surface.cost, 50) if self.is_line else _MOST_PLACES_AMONG_OBSERVATIONS
        for column in self.columns:
            distinct = np.unique(column)
            if len(distinct) > most:
                places += [spaced_quantiles(distinct, most), column[self._worst_fitted(column, most // 8)]]
                present = int(np.searchsorted(distinct, self.values[self.parameter]))
                places.append(distinct[max(present - most // 16, 0) : present + most // 16])
            else:
                places += [distinct, (distinct[1:] + distinct[:-1]) / 2]
        grid = self.span.coordinate(np.concatenate(places))
        if is_mixture(self.model):
            extremes = np.abs(self.starts.observations[[0, -1]])
            grid = np.r_[grid, self.starts.axes[self.axis], self.span.coordinate(np.r_[extremes, 1 / extremes])]
        return np.unique(grid[np.isfinite(grid)])

    def _may_be_multimodal(self, grid: Vector) -> bool:
        """Whether the log-likelihood has a second maximum along the grid, or could hide one from a coarse grid."""
        places = spaced_quantiles(grid, _COARSE_GRID) if self.is_line else grid
        rises = np.diff(self.objective.fast_values(self.objective.along(self.base, self.axis, places)))
        if np.any(np.diff(np.sign(rises[np.abs(rises) > 1e-9])) > 0):
            return True
        if not self.is_line or self._is_smooth_step():
            return False
        slopes = rises / np.diff(self.span.value_at(places))
        return bool(scales_of(self.model, self.parameter)) or not np.all(np.diff(slopes) < -1e-9)

    def _is_smooth_step(self) -> bool:
        """As a growth curve is. Far from the data, a line leaves the same background on either side."""
        thetas = np.tile(list(self.values.values()), (2, 1))
        position = self.objective.space.positions[self.axis]
        thetas[:, position] += np.array([-1, 1]) * _FAR_AWAY * np.ptp(self.columns[0])
        heights = self.objective.surface.values(thetas, bounded=False)[0]
        is_strong = self.best.converged and self.objective.value(self.base)[0] - heights.max() > _STRONG
        return bool(is_strong and not self.objective.nonsmooth[self.axis] and _GAIN < np.ptp(heights) < np.inf)

    def _worst_fitted(self, column: Vector, count: int) -> Any:
        """The rows, and the middles of runs along the column, to which the present fit gives the least density."""
        order = np.argsort(column, kind="stable")
        values = dict(zip(self.model.params, self.objective.space.theta(self.best.u), strict=True))
        heights = np.broadcast_to(self.data.value(stable_log_density(self.model), self.data.at(values)), column.shape)[
            order
        ]
        heights = np.nan_to_num(heights - np.median(heights), nan=0.0, posinf=0.0, neginf=-1e6)
        widths = (width for width in _WINDOWS if width + 2 <= len(column))
        sums = (np.convolve(heights, np.hanning(width + 2), "same") for width in widths)
        return np.concatenate([order[:0], *(order[_local_maxima(-each)[:count]] for each in sums)])

    def _seeds(self) -> Vector:
        """Fits of the other coordinates at the worst fitted rows, which suggest a line's height and width."""
        objective, rows = self.objective, self._worst_fitted(self.columns[0], _SEEDS)
        places = np.full((len(rows), objective.size), np.nan)
        for axis, (parameter, span) in enumerate(zip(objective.space.free, self.spans, strict=True)):
            # A spot in a plane needs both of its coordinates at once.
            is_across = _covariates(self.model, parameter).isdisjoint(_covariates(self.model, self.parameter))
            if axis == self.axis or (is_across and follows_covariate(self.model, parameter)):
                places[:, axis] = span.coordinate(location_columns(self.data, parameter, self.values)[0][rows])
        places = places[np.isfinite(places[:, self.axis])]
        if not len(places):
            return places
        us = [np.where(np.isfinite(places), places, u) for u in (self.base, *self._narrow_lines(places[0, self.axis]))]
        pool, heights = _newton_steps(objective, np.unique(np.vstack(us), axis=0), ~objective.nonsmooth)
        return pool[np.argsort(-heights, kind="stable")]

    def _narrow_lines(self, place: float) -> Iterator[Vector]:
        """The present fit may spend its line on the background, so that is fitted anew, with the line far away."""
        objective, free = self.objective, self.objective.space.free
        scales = [k for k, p in enumerate(free) if p in scales_of(self.model, self.parameter)]
        held = [self.axis, *scales]
        spacing = _LINE_WIDTH * np.ptp(self.columns[0]) / len(np.unique(self.columns[0]))
        # The parameter may be a width, a variance, a rate or a precision.
        for power in (1, 2, -1, -2) if scales else (1,):
            u = np.zeros(objective.size)
            u[scales] = off_the_edges([self.spans[k].coordinate(spacing**power) for k in scales])
            u[self.axis] = place
            others = objective.thinned(_FEWEST_ROWS)
            away = u.copy()
            away[self.axis] += 0 if objective.space.transformed[self.axis] else _FAR_AWAY * spacing
            background = self.starts.coordinate_search(away, rounds=2, objective=others, held=held)
            background[self.axis] = place
            yield self.starts.coordinate_search(background, rounds=1, objective=objective, held=held)

    def _other_phases(self) -> Iterator[Vector]:
        """A wave in quadrature with the present one leaves no trace along the grid, so other settings are tried."""
        if self.objective.size > 1:
            shifted = np.array([p in phase_parameters(self.model) for p in self.objective.space.free])
            if shifted.any():
                yield self.base + shifted * np.pi / 2
            yield from self.starts.best(self.starts.random_points(64), 1, sure=False)


def _covariates(model: Declaration, parameter: Symbol) -> frozenset[Symbol]:
    return frozenset().union(*map(symbols_in, locations(model, parameter))) & model.varying


def _local_maxima(heights: Vector) -> Any:
    """The positions of the local maxima, highest first."""
    padded = np.r_[-np.inf, heights, -np.inf]
    tops = np.flatnonzero((heights > padded[:-2]) & (heights >= padded[2:]) & np.isfinite(heights))
    return tops[np.argsort(-heights[tops], kind="stable")]


def _extremes(heights: Vector, count: int) -> Any:
    """All positions, if so many can be afforded. A trough is a peak for an amplitude of the other sign."""
    if len(heights) <= count:
        return np.arange(len(heights))
    return np.r_[_local_maxima(heights)[: count - count // 3], _local_maxima(-heights)[: count // 3]]


def _newton_steps(objective: ObjectiveFunction, us: Vector, moving: Any) -> tuple[Vector, Vector]:
    """A few damped steps from many points at once, and the heights that they reach."""
    us, heights = us.copy(), objective.fast_values(us)
    if not moving.any() or not len(us):
        return us, heights
    curved = objective.space.transformed[moving]
    active = np.flatnonzero(np.isfinite(heights))
    for _ in range(_NEWTON_STEPS):
        if not len(active):
            break
        gradients, curvatures = (finite_or_zero(part) for part in objective.batch_derivatives(us[active]))
        gradients, curvatures = gradients[:, moving], curvatures[:, moving][:, :, moving]
        axes, steps = whitening(curvatures, 1e-6)[0], np.zeros((len(active), objective.size))
        steps[:, moving] = np.einsum("mij,mkj,mk->mi", axes, axes, gradients)
        steps /= np.maximum(np.abs(steps[:, moving][:, curved]).max(axis=1, initial=0) / 2, 1)[:, None]
        before, waiting = heights[active], np.ones(len(active), dtype=bool)
        for share in (1, 0.25, 0.05):
            trials = us[active[waiting]] + share * steps[waiting]
            reached = objective.fast_values(trials) if len(trials) else np.empty(0)
            higher = reached > before[waiting]
            us[active[waiting][higher]], heights[active[waiting][higher]] = trials[higher], reached[higher]
            waiting[waiting] = ~higher
        active = active[heights[active] > before + _GAIN]
    return us, heights
