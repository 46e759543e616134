"""Tests of claims about a statistic's law, at a finite size and in the limit."""

from __future__ import annotations

import math
from contextlib import suppress
from itertools import combinations
from typing import Any

import numpy as np
from sympy import Expr

from symlik.numeric.draws import single
from symlik.numeric.landmarks import Stretch, switches
from symlik.numeric.law import TooLarge, simulate
from symlik.numeric.point import Point
from symlik.numeric.quadrature import STEP, Integrated, lay_grid, listed_grid
from symlik.proof.claims import (
    AllOf,
    Assignment,
    HasDensity,
    Independent,
    TendsInProbability,
    TendsToChiSquare,
    TendsToNormal,
)
from symlik.proof.nodes import Maximiser, holds_node, symbols_in
from symlik.verify.experiment import Ensemble, Experiment
from symlik.verify.floats import Floats
from symlik.verify.trials import Inconclusive, Trial, Trials, conclude, test

_SLOW = "a simulation of feasible length does not settle it"


@test.register
def _has_density(claim: HasDensity, trials: Trials) -> None:
    conclude(
        _twice(lambda effort, t=trial: _fits_density(claim, t, effort), trial, claim.statistic)
        for trial in trials.few()
    )


@test.register
def _independent(claim: Independent, trials: Trials) -> None:
    conclude(
        _twice(lambda effort, t=trial: _uncorrelated(claim, t, effort), trial, claim.first)
        for trial in [*trials.few()][-2:]
    )


def _twice(look: Any, trial: Trial, statistic: Expr) -> bool:
    """`look` gives True, None or a fault in words. A fault counts once a finer look has found one too."""
    with suppress(TooLarge):
        found = look(1)
        if isinstance(found, str) and isinstance(found := look(2), str):
            raise trial.refutation(found, *trial.trials.model.params, statistic)
        return bool(found)
    return False


def _sampled(trial: Trial, effort: int, *statistics: Expr) -> tuple[Ensemble, list[Any], Point]:
    model, point = trial.trials.model, single(trial.found.cloud, trial.row)
    experiment = Experiment.at(model, point, effort)
    ensemble = (model.discrete and experiment.enumerated) or experiment.lattice(*statistics)
    position = int(point.values[model.index]) - 1
    typical = {s: column[..., position : position + 1] for s, column in ensemble.samples.sample.items()}
    samples = ensemble.samples.moved({**point.values, **typical})
    return ensemble, [Floats(model).value(s, samples) + 0 * ensemble.weights for s in statistics], point


def _probes(values: Any, weights: Any) -> list[Any]:
    """Smooth steps at the quartiles. Being bounded, they have honest error bars whatever the tails."""
    order = np.argsort(values[:, 0])
    low, middle, high = values[order, 0][
        np.searchsorted(np.cumsum(weights[order, 0]), np.array([0.2, 0.5, 0.8]) * weights.sum())
    ]
    width = (high - low) / 2 if high - low > 1e-9 * (1 + abs(middle)) else 1.0
    return [lambda t, centre=centre: 1 / (1 + np.exp(2 * (centre - t) / width)) for centre in (low, middle, high)]


def _fits_density(claim: HasDensity, trial: Trial, effort: int) -> bool | str | None:
    ensemble, (values,), point = _sampled(trial, effort, claim.statistic)
    floats, support = Floats(trial.trials.model), claim.support
    move = point.observing if claim.variable in floats.model.varying else point.moved

    def log_size(t: Any) -> Any:
        return floats.log_and_sign(claim.density, move({claim.variable: t}))[0]

    stretch = Stretch(floats.value(support.low, point), floats.value(support.high, point), (1,))
    corners = [corner for corner in switches(claim.density) if claim.variable in symbols_in(corner)]
    kinks = [lambda t, corner=corner: floats.value(corner, move({claim.variable: t})) for corner in corners]
    if support.values is not None:
        grid = listed_grid(log_size, stretch.upright([float(value) for value in support.values]))
    else:
        grid = lay_grid(log_size, stretch, support.integer, kinks=kinks, step=STEP / 2)
    if np.isnan(values).any():
        return None
    for probe in [np.ones_like, *_probes(values, ensemble.weights)]:
        claimed = grid.rule.integrate(np.exp(grid.log_sizes) * probe(grid.nodes))
        found = ensemble.integrate(probe(values)) if probe is not np.ones_like else Integrated(1.0, 0.0, 1.0, False)
        gap, error = np.ravel(abs(found.value - claimed.value))[0], np.ravel(found.error + claimed.error)[0]
        if gap > 3 * error + 1e-7:
            means = f"{np.ravel(found.value)[0]:.6g}, and the density gives {claimed.value[0]:.6g}"
            return f"a bounded function of the statistic has the mean {means}"
        if not error < 0.02:
            return None
    return True


def _uncorrelated(claim: Independent, trial: Trial, effort: int) -> bool | str | None:
    ensemble, both, _ = _sampled(trial, effort, claim.first, claim.second)
    if np.isnan(both).any():
        return None
    if min(np.ptp(values) for values in both) < 1e-9:
        return None
    steps = [[probe(values) for probe in _probes(values, ensemble.weights)] for values in both]
    first, second = ([s - ensemble.integrate(s).value for s in (a, c, b * (1 - b))] for a, b, c in steps)
    for found in (ensemble.integrate(f * g) for f in first for g in second):
        if np.all(np.abs(found.value) > 3 * found.error + 1e-3 * found.size):
            return f"bounded functions of the two have the covariance {np.ravel(found.value)[0]:.3g}"
    return True


def _simulated(
    statistic: Expr, trials: Trials, size: int, count: int, null: Assignment = ()
) -> tuple[Any, Point, Trial]:
    """The statistic over many long samples, at the constants of one moderate point."""
    model, floats = trials.model, Floats(trials.model)
    if not model.n.is_Symbol:
        raise Inconclusive("the sample has a fixed size")
    trial = Trial(trials, trials.clouds()[-1], 0)
    constants = {s: value for s, value in single(trial.found.cloud, 0).values.items() if s not in model.varying}
    long = single(Trials(model).clouds([size])[0].cloud, 0)
    point = Point({**constants, model.n: np.float64(size)}, long.sample, size)
    point = point.moved({symbol: floats.value(value, point) for symbol, value in null})
    if not Experiment.at(model, point, 1).within_reach():
        raise Inconclusive("the law has mass where floats cannot go")
    samples = simulate(model, point, count, seed=size)
    return np.ravel(floats.value(statistic, samples) + np.zeros((count, 1))), point, trial


def _length(trials: Trials, statistic: Expr) -> int:
    """As long a sample as is quick to draw and to fit."""
    costly = trials.model.previous or len(trials.model.support) > 1 or holds_node(statistic, (Maximiser,))
    return 128 if costly else 512


@test.register
def _in_probability(claim: TendsInProbability, trials: Trials) -> None:
    longest, misses = 512, []
    for size in (longest // 32, longest):
        values, point, trial = _simulated(claim.statistic, trials, size, 40)
        limit = np.ravel(Floats(trials.model).value(claim.limit, point))[0]
        misses.append(np.quantile(np.nan_to_num(np.abs(values - limit), nan=1e300, posinf=1e300), 0.7))
    if misses[1] <= 0.6 * misses[0] < 1e299 or misses[1] < 1e-12 * abs(limit):
        return
    low, middle, high = np.quantile(values, [0.1, 0.5, 0.9])
    if misses[1] > 0.85 * misses[0] and abs(middle - limit) > 1.5 * (high - low):
        raise trial.refutation(
            f"in samples of {longest} it lies near {middle:.6g}, not {limit:.6g}", *trials.model.params
        )
    raise Inconclusive(_SLOW)


@test.register
def _to_normal(claim: TendsToNormal, trials: Trials) -> None:
    statistic, variance = claim.statistic, claim.variance
    if statistic.is_Matrix:
        parts = [TendsToNormal(statistic[j], variance[j, j]) for j in range(len(statistic))]
        for j, k in combinations(range(len(statistic)), 2):
            parts.append(
                TendsToNormal(statistic[j] + statistic[k], variance[j, j] + variance[k, k] + 2 * variance[j, k])
            )
        return test(AllOf(tuple(parts)), trials)

    def distribution(values: Any, point: Point) -> Any:
        spread = np.sqrt(2 * np.ravel(Floats(trials.model).value(variance, point))[0])
        return np.array([1 + math.erf(value / spread) for value in values]) / 2

    return _follows(statistic, distribution, trials)


@test.register
def _to_chi_square(claim: TendsToChiSquare, trials: Trials) -> None:
    def distribution(values: Any, point: Point) -> Any:
        from scipy.special import gammainc

        return gammainc(float(claim.degrees) / 2, np.maximum(values, 0) / 2)

    _follows(claim.statistic, distribution, trials, claim.null)


def _follows(statistic: Expr, distribution: Any, trials: Trials, null: Assignment = ()) -> None:
    """A wrong limit is as far off in long samples as in shorter ones, while a slow approach gains ground."""
    longest, distances = _length(trials, statistic), []
    count = 400 if longest < 512 else 1500
    for size in (longest, longest // 8):
        values, point, trial = _simulated(statistic, trials, size, count, null)
        shares = np.sort(distribution(values[np.isfinite(values)], point))
        if len(shares) < 0.9 * count or np.isnan(shares).any():
            raise Inconclusive(_SLOW)
        distances.append(np.abs(shares - (np.arange(len(shares)) + 0.5) / len(shares)).max())
        # Kolmogorov's distance, with room for the steps of a discrete statistic.
        steps = np.unique(np.round(shares, 9), return_counts=True)[1].max() / len(shares)
        if size == longest and distances[0] < 2 / np.sqrt(count) + min(steps, 0.1) / 2:
            return
    if distances[0] > 0.85 * distances[1] and distances[0] > 2.7 / np.sqrt(count) and trials.model.identical:
        raise trial.refutation(
            f"in samples of {longest} its law is {distances[0]:.2f} from the limit", *trials.model.params
        )
    if distances[0] > 0.6 * distances[1]:
        raise Inconclusive(_SLOW)
