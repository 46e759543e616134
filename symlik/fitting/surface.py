"""The log-likelihood of one sample, as a function of a vector of parameters."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from symlik.fitting.arithmetic import Careful, Quick, Rounding
from symlik.fitting.formulas import Formulas, reduced, termwise
from symlik.fitting.sample import Sample, Vector
from symlik.numeric.point import Point
from symlik.proof.declaration import Declaration
from symlik.proof.nodes import symbols_in

# Rows are taken a block at a time, and points in batches, so that no intermediate array is longer than this.
_BLOCK = 1 << 15
# The error in the log-likelihood, for each observation, that a faster form may cost.
_AFFORDABLE_ERROR = 1e-12
_WORTH_REDUCING = 2000


class Surface:
    def __init__(self, formulas: Formulas, sample: Sample) -> None:
        self.formulas, self.sample, self.model = formulas, sample, formulas.model
        whole = formulas.sufficient or sample.rows <= _BLOCK
        parts = [sample] if whole else [sample.part(slice(k, k + _BLOCK)) for k in range(0, sample.rows, _BLOCK)]
        self._blocks = [(Quick(self.model, part), Careful(self.model, part)) for part in parts]
        self.cost = 1 if formulas.sufficient else sample.rows
        """The rows that one evaluation goes through."""

    @staticmethod
    def of(model: Declaration, sample: Sample) -> Surface:
        formulas = termwise(model)
        return Surface(formulas, sample if formulas.sufficient else _tallied(formulas, sample))

    def thinned(self, rows: int) -> Surface:
        return self if self.cost <= rows or self.sample.counts is not None else self._on(self.sample.thinned(rows))

    def reduced_near(self, theta: Vector) -> Surface:
        """The same function of sufficient statistics alone, unless cancellation would spoil it around `theta`."""
        formulas = reduced(self.model) if self.cost > _WORTH_REDUCING and self.sample.counts is None else None
        if formulas is None:
            return self
        faster = Surface(formulas, self.sample)
        value, error = faster.heights(theta[None])
        return faster if np.isfinite(value[0]) and error[0] <= _AFFORDABLE_ERROR * self.sample.rows else self

    def heights(self, thetas: Vector, *, roughly: bool = False) -> tuple[Vector, Vector]:
        """The value at each row of `thetas`, and a bound on its error. What cannot be computed is -inf.

        `roughly` does without the bound, and without a second try where a part overflows.
        """
        formula = self.formulas.log_likelihood

        def measure(arithmetic: Quick, point: Point) -> list[Any]:
            value = arithmetic.value(formula, point)
            return [value, 0.0 if roughly else Rounding(arithmetic, point).absolute(formula)]

        found = np.full((2, len(thetas)), np.nan)
        usable = np.flatnonzero(~np.isnan(thetas).any(axis=1))
        batch = max(1, _BLOCK // min(self.cost, _BLOCK))
        for chosen in (usable[start : start + batch] for start in range(0, len(usable), batch)):
            found[:, chosen] = self._summed(measure, thetas[chosen], careful=not roughly)
        computed = np.isfinite(found).all(axis=0)
        return np.where(computed, found[0], -np.inf), np.where(computed, found[1], 0.0)

    def slopes(self, theta: Vector) -> tuple[float, Vector, Vector]:
        """The value, and the score and Hessian in the continuous parameters."""
        formulas, size = self.formulas, len(self.formulas.continuous)
        wanted = (formulas.log_likelihood, *formulas.score, *formulas.hessian)
        found = self._summed(lambda arithmetic, point: [arithmetic.value(e, point) for e in wanted], theta[None])[:, 0]
        hessian, upper = np.empty((size, size)), ~np.tri(size, k=-1, dtype=bool)
        hessian[upper] = hessian.T[upper] = found[1 + size :]
        return found[0], found[1 : 1 + size], hessian

    def _on(self, sample: Sample) -> Surface:
        return Surface(self.formulas, sample)

    def _summed(self, measure: Callable[[Quick, Point], list[Any]], thetas: Vector, careful: bool = True) -> Vector:
        """Each measured quantity at each point. The formulas are sums over the rows, so the blocks add up."""
        single = len(thetas) == 1
        parameters = dict(zip(self.model.params, thetas[0] if single else thetas.T[:, :, None], strict=True))

        def of_block(arithmetic: Quick) -> Vector:
            measured = measure(arithmetic, arithmetic.at(parameters))
            table = np.empty((len(measured), len(thetas), 1))
            for row, values in enumerate(measured):
                table[row] = values
            return table[:, :, 0]

        total: Any = 0.0
        for quick, slow in self._blocks:
            found = of_block(quick)
            total = total + (of_block(slow) if careful and not np.isfinite(found).all() else found)
        return total


def _tallied(formulas: Formulas, sample: Sample) -> Sample:
    """For one discrete variable, the count of each value is a sufficient statistic."""
    model = formulas.model
    used = [symbol for symbol in sample.columns if symbol in symbols_in(formulas.log_likelihood)]
    if len(used) != 1 or used[0] == model.index or not model.domains[used[0]].discrete:
        return sample
    values, counts = np.unique(sample.columns[used[0]], return_counts=True)
    return replace(sample, columns={used[0]: values}, counts=counts.astype(float))
