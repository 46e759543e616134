"""Test convergence in probability and in distribution, by simulation and Kolmogorov's distance."""

from __future__ import annotations

import math
from itertools import combinations
from typing import Any

import numpy as np
from sympy import Expr

from symlik.numeric.float_evaluator import FloatEvaluator
from symlik.numeric.joined_cubature import cubature_at
from symlik.numeric.point import Point
from symlik.numeric.random_points import point_at
from symlik.numeric.simulation import simulate
from symlik.numeric.trial_points import ClaimCase, TrialPoint
from symlik.proof.claims import AllOf, Assignment, TendsInProbability, TendsToChiSquare, TendsToNormal
from symlik.proof.declaration import Declaration
from symlik.proof.nodes import Maximiser, contains_node
from symlik.verify.registry import Inconclusive, test

_SLOW = "a simulation of feasible length does not settle it"


def _simulated(
    statistic: Expr, case: ClaimCase, size: int, count: int, null: Assignment = ()
) -> tuple[Any, Point, TrialPoint]:
    """The statistic over many long samples, at the constants of one moderate point."""
    model, floats = case.model, FloatEvaluator(case.model)
    if not model.grows:
        raise Inconclusive("the sample has a fixed size")
    found = case.batches()[-1]
    trial = TrialPoint(case, found, _row_inside_null(null, floats, found.batch))
    constants = {s: value for s, value in point_at(found.batch, trial.row).values.items() if s not in model.varying}
    long = point_at(ClaimCase(model).batches([size])[0].batch, 0)
    point = Point({**constants, **{n: long.values[n] for n in (model.n, *model.sizes)}}, long.sample, size)
    point = point.moved({symbol: floats.value(value, point) for symbol, value in null})
    if not cubature_at(model, point, 1).is_representable():
        raise Inconclusive("the law has mass where floats cannot go")
    samples = simulate(model, point, count, seed=size)
    return np.ravel(floats.value(statistic, samples) + np.zeros((count, 1))), point, trial


def _row_inside_null(null: Assignment, floats: FloatEvaluator, batch: Point) -> int:
    """The first point that the null leaves well inside the parameter set, or else the one that it leaves deepest."""
    if not null:
        return 0
    moved = batch.moved({symbol: floats.value(value, batch) for symbol, value in null})
    depth = np.full((batch.count, 1), 0.15)
    for symbol, domain in floats.model.params.items():
        inside = floats.contains(domain, moved.values[symbol], moved)
        depth = np.minimum(depth, np.where(inside, floats.step_scale(symbol, moved), 0.0))
    if not depth.any():
        raise Inconclusive("no point was found at which the null lies in the parameter set")
    return int(depth.argmax())


def _longest_sample(case: ClaimCase, statistic: Expr) -> int:
    """As long a sample as is quick to draw and to fit."""
    costly = case.model.previous or len(case.model.support) > 1 or contains_node(statistic, (Maximiser,))
    return 128 if costly else 512


@test.register
def _in_probability(claim: TendsInProbability, case: ClaimCase) -> None:
    longest, count, misses = 512, 40, []
    for size in (longest // 32, longest):
        values, point, trial = _simulated(claim.statistic, case, size, count)
        limit = FloatEvaluator(case.model).scalar(claim.limit, point)
        # Seven samples in ten miss by no more than this.
        distances = np.sort(np.nan_to_num(np.abs(values - limit), nan=1e300, posinf=1e300))
        misses.append(distances[7 * count // 10 - 1])
    if misses[1] <= 0.6 * misses[0] < 1e299 or misses[1] < 1e-12 * abs(limit):
        return
    low, middle, high = np.quantile(values, [0.1, 0.5, 0.9])
    if misses[1] > 0.85 * misses[0] and abs(middle - limit) > 1.5 * (high - low):
        raise trial.refutation(
            f"in samples of {longest} it lies near {middle:.6g}, not {limit:.6g}", *case.model.params
        )
    raise Inconclusive(_SLOW)


@test.register
def _to_normal(claim: TendsToNormal, case: ClaimCase) -> None:
    statistic, variance = claim.statistic, claim.variance
    if statistic.is_Matrix:
        parts = [TendsToNormal(statistic[j], variance[j, j]) for j in range(len(statistic))]
        for j, k in combinations(range(len(statistic)), 2):
            parts.append(
                TendsToNormal(statistic[j] + statistic[k], variance[j, j] + variance[k, k] + 2 * variance[j, k])
            )
        return test(AllOf(tuple(parts)), case)

    def distribution(values: Any, point: Point) -> Any:
        spread = np.sqrt(2 * FloatEvaluator(case.model).scalar(variance, point))
        return np.array([1 + math.erf(value / spread) for value in values]) / 2

    try:
        return _kolmogorov_test(statistic, distribution, case)
    except Inconclusive:
        # A wrong variance moves the law of the square twice as far, so that may still refute it.
        test(TendsToChiSquare(statistic**2 / variance, 1, ()), case)
        raise


@test.register
def _to_chi_square(claim: TendsToChiSquare, case: ClaimCase) -> None:
    def distribution(values: Any, point: Point) -> Any:
        from scipy.special import gammainc

        return gammainc(float(claim.degrees) / 2, np.maximum(values, 0) / 2)

    _kolmogorov_test(claim.statistic, distribution, case, claim.null)


def _kolmogorov_test(statistic: Expr, distribution: Any, case: ClaimCase, null: Assignment = ()) -> None:
    """A wrong limit is as far off in long samples as in shorter ones, while a slow approach gains ground."""
    longest, distances, beyond_steps = _longest_sample(case, statistic), [], []
    count = 400 if longest < 512 else 1500
    for size in (longest, longest // 8):
        values, point, trial = _simulated(statistic, case, size, count, null)
        shares = np.sort(distribution(values[np.isfinite(values)], point))
        if len(shares) < 0.9 * count or np.isnan(shares).any():
            raise Inconclusive(_SLOW)
        distances.append(np.abs(shares - (np.arange(len(shares)) + 0.5) / len(shares)).max())
        # Kolmogorov's distance, with room for the steps of a discrete statistic.
        steps = np.unique(np.round(shares, 9), return_counts=True)[1].max() / len(shares)
        beyond_steps.append(distances[-1] - steps / 2)
        if size == longest and distances[0] < 2 / np.sqrt(count) + min(steps, 0.1) / 2:
            return
    stays = distances[0] > 0.85 * distances[1] or beyond_steps[0] > max(0.85 * beyond_steps[1], 4 / np.sqrt(count))
    if stays and distances[0] > 2.7 / np.sqrt(count) and all(map(_has_iid_groups, case.model.samples or [case.model])):
        raise trial.refutation(
            f"in samples of {longest} its law is {distances[0]:.2f} from the limit", *case.model.params
        )
    if distances[0] > 0.6 * distances[1]:
        raise Inconclusive(_SLOW)


def _has_iid_groups(model: Declaration) -> bool:
    """Whether observations differ in law only by labels. Under any other design a limit may be slow to arrive."""
    labels = {x for x, domain in model.covariates.items() if domain.values is not None}
    return model.identical or model.distribution_symbols & model.varying <= {*model.support, *labels}
