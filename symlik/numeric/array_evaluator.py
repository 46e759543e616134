"""Evaluation in NumPy floats, over a long sample or over many samples at a time."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import lru_cache, reduce
from typing import Any, Self

import numpy as np
from sympy import Abs, Basic, Expr, S, Symbol, exp, gamma, log

from symlik.numeric.evaluator import Evaluator, NotEvaluable
from symlik.numeric.point import Point
from symlik.numeric.quadrature import QuadratureResult
from symlik.numeric.quantiles import least_offsets
from symlik.numeric.samples import within_sample
from symlik.numeric.special import PLUS, float_function, log_function, log_gamma, log_of_sum, to_logarithm
from symlik.numeric.tails import without_cancellation
from symlik.proof.declaration import Declaration
from symlik.proof.domain import Domain
from symlik.proof.matrices import DetOf
from symlik.proof.nodes import Largest, Named, Node, Smallest, contains_node, symbols_in

# NumPy reduces many short rows slowly, and multiplies them fast.
_SHORT = 16
_LOG_TINY = math.log(np.finfo(float).tiny)


@lru_cache(maxsize=1 << 10)
def _as_float(constant: Expr) -> Any:
    return np.float64(float(constant))


class ArrayEvaluator(Evaluator):
    """Observations run along the last axis, which aggregates keep with length 1. Callers set `numpy.errstate`."""

    batched = True
    effort = 1
    slack = 0.0
    """Numbers that differ by less than this share count as equal."""
    inner_error = 0.0
    """The worst relative error of the integrals that were taken on the way to a value."""

    def of(self, model: Declaration) -> Self:
        """The same arithmetic for another model."""
        other = type(self)(model)
        other.effort = self.effort
        return other

    def number(self, constant: Expr) -> Any:
        return np.float64(constant.p / constant.q) if constant.is_Rational else _as_float(constant)

    def function(self, node: Basic) -> Callable[..., Any]:
        return float_function(node)

    def is_whole(self, number: Any) -> Any:
        return (np.floor(number) == number) & (np.abs(number) < np.inf)  # far quicker than a remainder

    def counts_between(self, low: Any, high: Any) -> range | None:
        """The limits must also be the same at every point."""
        low, high = np.unique(low), np.unique(high)
        return super().counts_between(low[0], high[0]) if len(low) == len(high) == 1 else None

    def contains_sample(self, domain: Domain, symbol: Symbol, point: Point) -> Any:
        """Whether the symbol lies in the set at every observation."""
        whole = point.all_rows()
        inside = self.contains(domain, whole.values[symbol], whole)
        if self.model.samples:
            inside = inside[..., : within_sample(symbol, point).size]
        return inside.all(axis=-1, keepdims=True)

    def scalar(self, expr: Expr, point: Point) -> Any:
        """The value at a point that is no batch."""
        return np.ravel(self.value(expr, point))[0]

    def column(self, body: Expr, point: Point) -> Any:
        return self._as_column(self.value(body, point.all_rows()), point)

    def total(self, column: Any) -> Any:
        if column.shape[-1] <= _SHORT:
            return column @ np.ones((column.shape[-1], 1))
        return np.add.reduce(column, axis=-1, keepdims=True)

    def product(self, column: Any) -> Any:
        return np.prod(column, axis=-1, keepdims=True)

    def ranked(self, body: Expr, point: Point, position: int) -> Any:
        return np.partition(self.column(body, point), position, axis=-1)[..., position : position + 1]

    def density(self, point: Point, logarithm: bool = False) -> Any:
        inside = reduce(
            np.logical_and, (self.contains(d, point.values[x], point) for x, d in self.model.support.items())
        )
        size, sign = self.log_and_sign(self.model.density, point)
        if logarithm:
            return np.where(inside, _nan_if_negative(size, sign), -np.inf)
        return np.where(inside, sign * np.exp(size), 0.0)

    def densities(self, point: Point, logarithm: bool = False) -> Any:
        return self._as_column(self.density(point.all_rows(), logarithm), point)

    def measure(self, node: Expr, point: Point) -> QuadratureResult:
        raise NotEvaluable(type(node).__name__)

    def step_scale(self, symbol: Symbol, point: Point) -> Any:
        """The scale on which a symbol may be moved: 1, or the distance to an end of its set if that is less."""
        room: Any = 1.0
        domain = self.model.domains.get(symbol, Domain())
        for end in (domain.low, domain.high):
            if not end.is_infinite:
                distance = np.abs(point.values[symbol] - self.value(end, point))
                room = np.minimum(room, np.where(distance > 0, distance, 1.0))
        return room

    def log_and_sign(self, expr: Expr, point: Point) -> tuple[Any, Any]:
        """log|value| and the sign, factor by factor: a density's parts overflow long before it does."""
        if expr.is_Rational and expr.p:
            # A factorial in a long sample's law is past a float's range.
            return np.float64(math.log(abs(expr.p)) - math.log(expr.q)), PLUS if expr.p > 0 else -1.0
        if expr.is_Mul:
            constant, factors = _split_constant_factors(expr)
            size, sign = self._log_of_constant(constant, point)
            for factor in factors:
                its_size, its_sign = self.log_and_sign(factor, point)
                size, sign = size + its_size, sign if its_sign is PLUS else sign * its_sign
            return size, sign
        if expr.is_Add and (tail := without_cancellation(expr)) != expr:
            return self.log_and_sign(tail, point)
        if expr.is_Add:
            return log_of_sum([self.log_and_sign(term, point) for term in expr.args])
        if expr.is_Pow:
            base, exponent = expr.args
            power = self.value(exponent, point)
            size, sign = self._log_of_part(base, point)
            size = power * size if exponent.is_Number and power else np.where(power == 0, 0.0, power * size)
            return size, sign if sign is PLUS else np.power(sign, power)
        if isinstance(expr, Named):
            return self.log_and_sign(expr.body, point)
        if isinstance(expr, Abs):
            return self._log_of_part(expr.args[0], point)[0], PLUS
        if isinstance(expr, DetOf):
            return self.matrices.log_determinant(expr.body, point)
        if isinstance(expr, exp):
            return self.value(expr.args[0], point), PLUS
        if in_logarithms := log_function(expr):
            return in_logarithms(*self.parts(expr, point))
        return self._direct(expr, point)

    def _log_of_part(self, expr: Expr, point: Point) -> tuple[Any, Any]:
        """A bracket inside a formula seldom overflows, and keeps more digits when it is added up as it stands."""
        is_plain = expr.is_Add and without_cancellation(expr) == expr
        return self._direct(expr, point) if is_plain else self.log_and_sign(expr, point)

    def _direct(self, expr: Expr, point: Point) -> tuple[Any, Any]:
        size, sign = to_logarithm(self.value(expr, point))
        if expr.is_Add and (size == np.inf).any():
            return self.log_and_sign(expr, point)
        if expr.is_Add and (small := size < _LOG_TINY).any():
            # Terms that all underflow, as a mixture's do far out, have not cancelled.
            terms = [self.log_and_sign(term, point) for term in expr.args]
            small &= reduce(np.maximum, (own for own, _ in terms)) < _LOG_TINY
            in_logarithms = log_of_sum(terms)
            return np.where(small, in_logarithms[0], size), np.where(small, in_logarithms[1], sign)
        return size, sign

    def _log_of_constant(self, factors: tuple[Expr, ...], point: Point) -> tuple[Any, Any]:
        key = ArrayEvaluator._log_of_constant, factors
        if key not in self.model.memo:
            sizes, signs = zip((0.0, PLUS), *(self.log_and_sign(factor, point) for factor in factors), strict=True)
            sign = self.multiply(signs)
            self.model.memo[key] = self.add(sizes), PLUS if sign == 1 else sign
        return self.model.memo[key]

    def _as_column(self, values: Any, point: Point) -> Any:
        shape = np.shape(values)
        if shape and shape[-1] > point.size:  # the rows of a longer sample
            return values[..., : point.size]
        return values if shape[-1:] == (point.size,) else np.broadcast_to(values, (*shape[:-1], point.size))

    def _log(self, node: Expr, point: Point) -> Any:
        inside = node.args[0]
        if inside.is_Symbol:
            return np.log(self.value(inside, point))
        size, sign = self._log_of_part(inside, point)
        return _nan_if_negative(size, sign)

    def _loggamma(self, node: Expr, point: Point) -> Any:
        return log_gamma(self.value(node.args[0], point))

    def _Mul(self, node: Expr, point: Point) -> Any:
        factors = self.parts(node, point)
        product = self.multiply(factors)
        if log in map(type, node.args) and np.isnan(product).any():
            for part, factor in zip(node.args, factors, strict=True):
                if not isinstance(part, log):
                    product = np.where(factor == 0, 0.0, product)
        if gamma in map(type, node.args) and not (finite := np.isfinite(product)).all():
            size, sign = self.log_and_sign(node, point)  # in a ratio of gamma functions, each may overflow
            return np.where(finite, product, sign * np.exp(size))
        return product

    def _Piecewise(self, node: Expr, point: Point) -> Any:
        chosen = self.number(S.Zero)
        for value, where in reversed(node.args):
            chosen = np.where(self.value(where, point), self.value(value, point), chosen)
        return chosen

    def reaches(self, cdf: Callable[[], Any], level: Any, here: Any, low: Any, high: Any) -> Any:
        return (here >= low) & ((here >= high) | (cdf() >= level))

    def least_offset(self, reaches: Callable[[Any], Any], whole: bool) -> Any:
        return least_offsets(reaches, whole)

    def _Indicator(self, node: Expr, point: Point) -> Any:
        return 1.0 * self.value(node.body, point)

    def _Subsample(self, node: Any, point: Point) -> Any:
        values = np.where(self.column(node.event, point), self.column(node.statistic.body, point), np.nan)
        last = np.maximum(np.sum(~np.isnan(values), axis=-1, keepdims=True) - 1, 0)
        ranks = {Smallest: (0 * last,), Largest: (last,)}.get(type(node.statistic), (last // 2, (last + 1) // 2))
        return np.mean([np.take_along_axis(np.sort(values), rank, axis=-1) for rank in ranks], axis=0)

    def _Nth(self, node: Expr, point: Point) -> Any:
        position = self.position(node, point)
        return self.column(node.body, point)[..., position : position + 1]


def _nan_if_negative(size: Any, sign: Any) -> Any:
    return size if sign is PLUS else np.where(sign < 0, np.nan, size)


@lru_cache(maxsize=1 << 10)
def _split_constant_factors(product: Expr) -> tuple[tuple[Expr, ...], tuple[Expr, ...]]:
    constant = tuple(factor for factor in product.args if not symbols_in(factor) and not contains_node(factor, Node))
    return constant, tuple(factor for factor in product.args if factor not in constant)


def point_in_floats(point: Point) -> Point:
    sample = {s: np.array(column, dtype=float) for s, column in point.sample.items()}
    return Point({s: np.float64(value) for s, value in point.values.items()}, sample, point.size)


def are_all_inside(domain: Domain, values: Any) -> bool:
    """Whether floats are finite members of a set that holds no symbol. Its ends need only be tried on the extremes."""
    if domain.values is not None:
        return bool(sum([np.count_nonzero(values == _as_float(member)) for member in domain.values]) == values.size)
    low, high = _as_float(domain.low), _as_float(domain.high)
    least, most = (values.min(), values.max()) if values.ndim else (values, values)
    above, below = low < least if domain.low_open else low <= least, most < high if domain.high_open else most <= high
    finite = -np.inf < least and most < np.inf
    return bool(finite and above and below and not (domain.integer and np.count_nonzero(np.floor(values) != values)))
