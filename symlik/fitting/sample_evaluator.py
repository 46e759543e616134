"""Evaluate formulas repeatedly on one sample, caching the parts that hold no parameter."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
from sympy import Basic, Expr, Symbol, log

from symlik.numeric.array_evaluator import ArrayEvaluator
from symlik.numeric.data_columns import Sample
from symlik.numeric.point import Point
from symlik.proof.declaration import Declaration
from symlik.proof.nodes import Total


class CachingEvaluator(ArrayEvaluator):
    """What holds no parameter is computed one time, and a repeated part once at each point.

    With `in_logs` it multiplies in logarithms, for where a part overflows or underflows though the whole does not.
    That is slower.
    """

    def __init__(self, model: Declaration, sample: Sample, in_logs: bool = False) -> None:
        super().__init__(model)
        self.sample, self.in_logs = sample, in_logs
        self._fixed: dict[Expr, Any] = {}
        self._shape = (sample.rows,)
        self._size = np.float64(sample.rows if sample.counts is None else sample.counts.sum())

    def at(self, parameters: Mapping[Symbol, Any]) -> Point:
        point = self.sample.point(parameters)
        point.aggregates.update(self._fixed)
        return point

    def value(self, expr: Basic, point: Point) -> Any:
        found = point.aggregates.get(expr)
        if found is None:
            found = point.aggregates[expr] = super().value(expr, point)
            if not self.model.depends_on_parameters(expr):
                self._fixed[expr] = found
        return found

    def summed(self, column: Any) -> Any:
        """Over the rows. A value that is the same in every row need not be a column."""
        if getattr(column, "shape", ())[-1:] != self._shape:
            return column * self._size
        counts = self.sample.counts
        return np.add.reduce(column if counts is None else column * counts, axis=-1, keepdims=column.ndim > 1)

    def _Total(self, node: Expr, point: Point) -> Any:
        return self.summed(self.value(node.body, point))

    def _loggamma(self, node: Expr, point: Point) -> Any:
        """By SciPy at any length: a search repeats the call often enough to pay for the import."""
        return self._call(node, point)

    def _direct(self, expr: Expr, point: Point) -> tuple[Any, Any]:
        if not (self.in_logs and expr.is_Add):
            return super()._direct(expr, point)
        value = self.value(expr, point)
        size, sign = np.log(np.abs(value)), np.where(value < 0, -1.0, 1.0)
        if np.all(np.abs(size) < 700):
            return size, sign
        return tuple(np.where(np.abs(size) < 700, (size, sign), np.broadcast_arrays(*self.log_and_sign(expr, point))))

    def _Mul(self, node: Expr, point: Point) -> Any:
        factors = self.parts(node, point)
        product = self.multiply(factors)
        if not self.in_logs or (np.isfinite(product).all() and np.all(product != 0)):
            return product
        size, sign = self.log_and_sign(node, point)
        product = np.where(np.isfinite(product) & (product != 0) | np.isnan(size), product, sign * np.exp(size))
        logs = [isinstance(part.args[0] if part.is_Pow or isinstance(part, Total) else part, log) for part in node.args]
        for part, factor, is_log in zip(node.args, factors, logs, strict=True):
            # An exponent of 0 removes its factor from the density, even where the base is 0.
            if (any(logs) and not is_log) or not self.model.depends_on_parameters(part):
                product = np.where(factor == 0, 0.0, product)
        return product
