"""Evaluate a sample's log-likelihood, score and Hessian at vectors of parameters, with bounds on rounding error."""

from __future__ import annotations

import math
from functools import cache, cached_property
from typing import Any

import numpy as np

from symlik.fitting.compiled import BlockEvaluator, compile_formulas
from symlik.fitting.formulas import Formulas, sufficient_formulas, termwise_formulas
from symlik.fitting.sample_evaluator import CachingEvaluator
from symlik.numeric.data_columns import Sample, Vector
from symlik.proof.declaration import Declaration
from symlik.proof.nodes import symbols_in

# Rows are taken a block at a time, and points in batches, so that no intermediate array is longer than this.
_BLOCK = 1 << 15
# The error in the log-likelihood, for each observation, that a faster form may cost.
_AFFORDABLE_ERROR = 1e-12
_WORTH_REDUCING = 2000


class SampleLogLikelihood:
    def __init__(self, formulas: Formulas, sample: Sample) -> None:
        self.formulas, self.sample, self.model = formulas, sample, formulas.model
        whole = formulas.sufficient or sample.rows <= _BLOCK
        parts = [sample] if whole else [sample.part(slice(k, k + _BLOCK)) for k in range(0, sample.rows, _BLOCK)]
        self._blocks = [CachingEvaluator(self.model, part) for part in parts]
        self.cost = 1 if formulas.sufficient else sample.rows
        """The rows that one evaluation goes through."""

    @staticmethod
    def of(model: Declaration, sample: Sample) -> SampleLogLikelihood:
        formulas = termwise_formulas(model)
        if not formulas.sufficient and sample.counts is None:
            sample = sample.tabulated(model, symbols_in(formulas.log_likelihood))
        return SampleLogLikelihood(formulas, sample)

    def thinned(self, rows: int) -> SampleLogLikelihood:
        few = rows if self.sample.counts is None else max(rows, _WORTH_REDUCING)
        return self if self.cost <= few else SampleLogLikelihood(self.formulas, self.sample.thinned(rows))

    def reduced_near(self, theta: Vector) -> SampleLogLikelihood:
        """The same function of sufficient statistics alone, unless cancellation would spoil it around `theta`."""
        worthwhile = self.cost > _WORTH_REDUCING and self.sample.counts is None
        if not worthwhile or (formulas := sufficient_formulas(self.model)) is None:
            return self
        faster = SampleLogLikelihood(formulas, self.sample)
        value, error = faster.values(theta[None])
        return faster if np.isfinite(value[0]) and error[0] <= _AFFORDABLE_ERROR * self.sample.rows else self

    def values(self, thetas: Vector, *, careful: bool = True, bounded: bool = True) -> tuple[Vector, Vector]:
        """The value at each row of `thetas`, and a bound on its error. What cannot be computed is -inf.

        Unless `careful`, there is no second try where a part overflows. Unless `bounded`, the bound is 0.
        """
        found = self._in_batches(self._for_values, thetas, careful=careful, bounded=bounded)
        if math.isfinite(np.add.reduce(found, None) + np.add.reduce(thetas[:, 0])):
            return found[0], found[1]
        computed = np.isfinite(found).all(axis=0) & ~np.isnan(thetas[:, 0])
        return np.where(computed, found[0], -np.inf), np.where(computed, found[1], 0.0)

    def derivatives(self, thetas: Vector, *, careful: bool) -> tuple[Vector, Vector, Vector]:
        """At each row of `thetas`: the value, and the score and Hessian in the continuous parameters."""
        size = len(self.formulas.continuous)
        found = self._in_batches(self._for_derivatives, thetas, careful=careful, bounded=False)[:-1].T
        return found[:, 0], found[:, 1 : 1 + size], found[:, 1 + size :].take(_places_in_triangle(size), axis=1)

    def _in_batches(self, evaluators: list[BlockEvaluator], thetas: Vector, *, careful: bool, bounded: bool) -> Vector:
        batch = max(1, _BLOCK // min(self.cost, _BLOCK))
        if 0 < len(thetas) <= batch:
            return _summed(evaluators, thetas, careful=careful, bounded=bounded)
        found = np.empty((len(evaluators[0].tape.outputs) + 1, len(thetas)))
        for start in range(0, len(thetas), batch):
            chosen = slice(start, start + batch)
            found[:, chosen] = _summed(evaluators, thetas[chosen], careful=careful, bounded=bounded)
        return found

    @cached_property
    def _for_values(self) -> list[BlockEvaluator]:
        tape = compile_formulas(self.model, self.formulas.log_likelihood)
        return [BlockEvaluator(tape, block) for block in self._blocks]

    @cached_property
    def _for_derivatives(self) -> list[BlockEvaluator]:
        tape = compile_formulas(self.model, self.formulas.log_likelihood, *self.formulas.score, *self.formulas.hessian)
        return [BlockEvaluator(tape, block) for block in self._blocks]


@cache
def _places_in_triangle(size: int) -> Any:
    """For each entry of a symmetric matrix, its place in the upper triangle, row by row."""
    places, upper = np.empty((size, size), dtype=int), np.triu_indices(size)
    places[upper] = places.T[upper] = np.arange(len(upper[0]))
    return places


def _summed(evaluators: list[BlockEvaluator], thetas: Vector, *, careful: bool, bounded: bool) -> Vector:
    """Each formula at each point, and then the first one's error. They are sums over the rows, so the blocks add up."""
    tape = evaluators[0].tape
    parameters = list(thetas[0] if len(thetas) == 1 else thetas.T[:, :, None])

    def measured(evaluator: BlockEvaluator, values: list[Any]) -> Vector:
        table = np.zeros((len(tape.outputs) + 1, len(thetas), 1))
        for row, slot in enumerate(tape.outputs):
            table[row] = values[slot]
        if bounded:
            table[-1] = evaluator.rounding(values)
        return table[:, :, 0]

    total: Any = None
    for evaluator in evaluators:
        found = measured(evaluator, evaluator.values(parameters))
        doubtful = careful and not math.isfinite(np.add.reduce(found, None))
        if doubtful and not np.isfinite(found[:, ~np.isnan(thetas[:, 0])]).all():
            found = measured(evaluator, evaluator.careful_values(parameters))
        total = found if total is None else total + found
    return total
