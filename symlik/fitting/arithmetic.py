"""Evaluate formulas again and again on the same rows, and bound the rounding error."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import reduce
from typing import Any

import mpmath
import numpy as np
from scipy import special
from sympy import Basic, Expr, S, Symbol, besseli, besselk, erfc, exp, log

from symlik.fitting.sample import Sample
from symlik.numeric.arrays import Arrays
from symlik.numeric.evaluator import NotEvaluable
from symlik.numeric.point import Point
from symlik.proof.declaration import Declaration
from symlik.proof.nodes import Total

EPSILON = float(np.finfo(float).eps)
# Five-point differences, by the order of the derivative. This step balances their error against rounding.
_STENCILS = {1: np.array([1, -8, 0, 8, -1]) / 12, 2: np.array([-1, 16, -30, 16, -1]) / 12}
_STEP = 2e-4


class Quick(Arrays):
    """What holds no parameter is computed one time, and a repeated part once at each point."""

    def __init__(self, model: Declaration, sample: Sample) -> None:
        super().__init__(model)
        self.sample = sample
        self._fixed: dict[Expr, Any] = {}
        self._functions: dict[type, Callable[..., Any]] = {}

    def at(self, parameters: Mapping[Symbol, Any]) -> Point:
        point = self.sample.point(parameters)
        point.aggregates.update(self._fixed)
        return point

    def value(self, expr: Basic, point: Point) -> Any:
        found = point.aggregates.get(expr)
        if found is None:
            found = point.aggregates[expr] = super().value(expr, point)
            if not self.model.has_params(expr):
                self._fixed[expr] = found
        return found

    def function(self, node: Basic) -> Callable[..., Any]:
        if type(node) not in self._functions:
            try:
                self._functions[type(node)] = super().function(node)
            except NotEvaluable:
                self._functions[type(node)] = _through_mpmath(type(node).__name__)
        return self._functions[type(node)]

    def summed(self, column: Any) -> Any:
        counts = self.sample.counts
        if np.shape(column)[-1:] in ((), (1,)):
            return np.squeeze(column * self._size()) if np.ndim(column) == 1 else column * self._size()
        return (column if counts is None else column * counts).sum(axis=-1, keepdims=column.ndim > 1)

    def _size(self) -> Any:
        return np.float64(self.sample.rows) if self.sample.counts is None else self.sample.counts.sum()

    def _Total(self, node: Expr, point: Point) -> Any:
        return self.summed(self.value(node.body, point))

    def _Mul(self, node: Expr, point: Point) -> Any:
        return self.multiply(self.parts(node, point))

    def _log(self, node: Expr, point: Point) -> Any:
        return np.log(self.value(node.args[0], point))

    def _loggamma(self, node: Expr, point: Point) -> Any:
        return special.gammaln(self.value(node.args[0], point))

    def _polygamma(self, node: Expr, point: Point) -> Any:
        order, argument = self.parts(node, point)
        if order == 0:
            return special.digamma(argument)
        return (-1) ** (order + 1) * special.gamma(order + 1) * special.zeta(order + 1, argument)

    def _Differenced(self, node: Expr, point: Point) -> Any:
        import sympy

        name, orders, *arguments = node.args
        function = self.function(getattr(sympy, name.name)(*arguments, evaluate=False))
        return _differences(function, [self.value(part, point) for part in arguments], list(map(int, orders.name)))


class Careful(Quick):
    """Slower, for where a part overflows or underflows though the whole does not."""

    def log_and_sign(self, expr: Expr, point: Point) -> tuple[Any, Any]:
        if isinstance(expr, besseli | besselk):
            order, argument = self.parts(expr, point)
            scaled, growth = (special.ive, argument) if isinstance(expr, besseli) else (special.kve, -argument)
            return np.log(scaled(order, argument)) + growth, 1.0
        if isinstance(expr, erfc):
            return np.log(2) + special.log_ndtr(-np.sqrt(2) * self.value(expr.args[0], point)), 1.0
        return super().log_and_sign(expr, point)

    def _direct(self, expr: Expr, point: Point) -> tuple[Any, Any]:
        if not expr.is_Add:
            return super()._direct(expr, point)
        value = self.value(expr, point)
        size, sign = np.log(np.abs(value)), np.where(value < 0, -1.0, 1.0)
        if np.all(np.abs(size) < 700):
            return size, sign
        return tuple(np.where(np.abs(size) < 700, (size, sign), np.broadcast_arrays(*self.log_and_sign(expr, point))))

    def _log(self, node: Expr, point: Point) -> Any:
        return Arrays._log(self, node, point)

    def _Mul(self, node: Expr, point: Point) -> Any:
        factors = self.parts(node, point)
        product = self.multiply(factors)
        if np.isfinite(product).all() and np.all(product != 0):
            return product
        size, sign = self.log_and_sign(node, point)
        product = np.where(np.isfinite(product) & (product != 0), product, sign * np.exp(size))
        for part, factor in zip(node.args, factors, strict=True):
            # A count of 0 removes its term, even where the term is infinite: 0 log 0 is 0.
            if not self.model.has_params(part):
                product = np.where(factor == 0, 0.0, product)
        return product


class Rounding:
    """A first-order bound on the error with which an arithmetic computed a formula at one point.

    It tells a real rise of the likelihood from noise: near 0, 1 - exp(-t) is mostly noise.
    """

    def __init__(self, arithmetic: Quick, point: Point) -> None:
        self.arithmetic, self.point = arithmetic, point
        self._known: dict[Expr, Any] = {}

    def absolute(self, expr: Expr) -> Any:
        if self._is_exact(expr):
            return 0.0
        if expr not in self._known:
            self._known[expr] = np.fmax(self._bound(expr), 0.0)
        return self._known[expr]

    def _is_exact(self, expr: Expr) -> bool:
        """What is rounded alike at every point cannot make one point look better than another."""
        negated = expr.is_Mul and len(expr.args) == 2 and expr.args[0] is S.NegativeOne
        return self._is_exact(expr.args[1]) if negated else expr.is_Symbol or not self.arithmetic.model.has_params(expr)

    def _size(self, expr: Expr) -> Any:
        return np.abs(self.arithmetic.value(expr, self.point))

    def _relative(self, expr: Expr) -> Any:
        return 0.0 if self._is_exact(expr) else np.fmax(self.absolute(expr) / self._size(expr), 0.0)

    def _bound(self, expr: Expr) -> Any:
        if isinstance(expr, Total):
            return self.arithmetic.summed(self.absolute(expr.body))
        size = self._size(expr)
        if expr.is_Add:
            partial = size if len(expr.args) == 2 else reduce(np.add, map(self._size, expr.args))
            return reduce(np.add, map(self.absolute, expr.args), EPSILON * partial)
        if expr.is_Mul:
            return size * reduce(np.add, map(self._relative, expr.args), EPSILON)
        if expr.is_Pow:
            relative = EPSILON + self._size(expr.exp) * self._relative(expr.base)
            if not self._is_exact(expr.exp):
                relative = relative + np.abs(np.log(self._size(expr.base))) * self.absolute(expr.exp)
            return size * relative
        if isinstance(expr, exp):
            return size * (EPSILON + self.absolute(expr.args[0]))
        if isinstance(expr, log):
            return EPSILON * size + self._relative(expr.args[0])
        return 4 * EPSILON * size


def _differences(function: Callable[..., Any], arguments: Sequence[Any], orders: Sequence[int]) -> Any:
    moving = next((k for k, order in enumerate(orders) if order), None)
    if moving is None:
        return function(*arguments)
    step, rest = _STEP * (np.abs(arguments[moving]) + 1e-2), [*orders[:moving], 0, *orders[moving + 1 :]]
    heights = (
        _differences(function, [*arguments[:moving], arguments[moving] + k * step, *arguments[moving + 1 :]], rest)
        for k in range(-2, 3)
    )
    return (
        sum(w * height for w, height in zip(_STENCILS[orders[moving]], heights, strict=True)) / step ** orders[moving]
    )


def _through_mpmath(name: str) -> Callable[..., Any]:
    function = getattr(mpmath.fp, name, None)
    if function is None:
        raise NotEvaluable(name)

    def real_value(*arguments: float) -> float:
        try:
            value = complex(function(*map(float, arguments)))
        except (ArithmeticError, ValueError, mpmath.libmp.NoConvergence):
            return np.nan
        return value.real if abs(value.imag) <= 1e-12 * abs(value) else np.nan

    return np.vectorize(real_value, otypes=[float])
