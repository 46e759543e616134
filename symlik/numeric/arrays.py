"""Evaluation in NumPy floats, over a long sample or over many samples at a time."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import cache, lru_cache, reduce
from typing import Any

import mpmath
import numpy as np
from sympy import Abs, Basic, Expr, S, beta, binomial, exp, factorial, gamma, log

from symlik.numeric.evaluator import Evaluator, NotEvaluable
from symlik.numeric.point import Point
from symlik.numeric.precise import upper_gamma
from symlik.proof.nodes import Node, holds_node, symbols_in

_NUMPY: dict[str, Callable[..., Any]] = {
    **{name: getattr(np, name) for name in ("exp", "sign", "floor", "sin", "cos", "tan", "sinh", "cosh", "tanh")},
    **{f"a{name}": getattr(np, f"arc{name}") for name in ("sin", "cos", "tan", "tan2", "sinh", "cosh", "tanh")},
    "Abs": np.abs,
    "ceiling": np.ceil,
    "Mod": np.mod,
    "sech": lambda x: 1 / np.cosh(x),
    "Max": lambda *values: reduce(np.maximum, values),
    "Min": lambda *values: reduce(np.minimum, values),
    "Heaviside": np.heaviside,
    "KroneckerDelta": lambda a, b: 1.0 * (a == b),
}
# Importing SciPy costs more than a short derivation, so a few values go through the standard library.
_FEW = 50_000
# NumPy reduces many short rows slowly, and multiplies them fast.
_SHORT = 16
# The sign of what is positive throughout. It is told by identity, which saves most of the work on signs.
_PLUS = 1.0


@cache
def _scipy_functions() -> dict[str, Callable[..., Any]]:
    from scipy import special

    def upper(a: Any, x: Any) -> Any:
        # SciPy's is regularised, and so is not defined for a <= 0.
        if np.all(a > 0):
            return special.gammaincc(a, x) * special.gamma(a)
        return np.vectorize(lambda s, z: float(upper_gamma(mpmath.mp, s, z)) if z > 0 else np.nan, "d")(a, x)

    same_name = ("gamma", "beta", "erf", "erfc", "erfi", "erfinv", "zeta")
    return {name: getattr(special, name) for name in same_name} | {
        "loggamma": special.gammaln,
        "factorial": lambda x: special.gamma(x + 1),
        "binomial": special.binom,
        "RisingFactorial": special.poch,
        "polygamma": lambda order, x: special.polygamma(int(order), x),
        "besseli": special.iv,
        "besselk": special.kv,
        "besselj": special.jv,
        "Ei": special.expi,
        "LambertW": lambda x, branch=0: special.lambertw(x, int(branch)).real,
        "lowergamma": lambda a, x: special.gammainc(a, x) * special.gamma(a),
        "uppergamma": upper,
    }


def log_gamma(x: Any) -> Any:
    """log|gamma(x)|, which is infinite at the poles."""
    if np.size(x) > _FEW:
        return _scipy_functions()["loggamma"](x)
    regular = (np.abs(x) < 1e300) & ((x > 0) | (x != np.floor(x)))
    values = np.fromiter(map(math.lgamma, np.where(regular, x, 1.0).ravel().tolist()), float, np.size(x))
    return np.where(regular, values.reshape(np.shape(x)), np.where(np.isnan(x), np.nan, np.inf))


def _gamma_sign(x: Any) -> Any:
    return np.where((x < 0) & (np.floor(x) % 2 == 1), -1.0, 1.0) if np.less(x, 0).any() else _PLUS


def _gamma(x: Any) -> Any:
    return _gamma_sign(x) * np.exp(log_gamma(x)) if np.size(x) <= _FEW else _scipy_functions()["gamma"](x)


def _elementwise(name: str) -> Callable[[Any], Any]:
    few = np.vectorize(getattr(math, name), otypes=[float])
    return lambda x: few(x) if np.size(x) <= _FEW else _scipy_functions()[name](x)


_WITHOUT_SCIPY = {
    "gamma": _gamma,
    "factorial": lambda x: _gamma(x + 1),
    "erf": _elementwise("erf"),
    "erfc": _elementwise("erfc"),
}


@lru_cache(maxsize=1 << 10)
def _as_float(constant: Expr) -> Any:
    return np.float64(float(constant))


class Arrays(Evaluator):
    """Observations run along the last axis, which aggregates keep with length 1. Callers set `numpy.errstate`."""

    def number(self, constant: Expr) -> Any:
        return np.float64(constant.p / constant.q) if constant.is_Rational else _as_float(constant)

    def function(self, node: Basic) -> Callable[..., Any]:
        name = type(node).__name__
        found = _NUMPY.get(name) or _WITHOUT_SCIPY.get(name) or (node.is_Function and _scipy_functions().get(name))
        if not found:
            raise NotEvaluable(name)
        return found

    def determinant(self, rows: list[list[Any]]) -> Any:
        sizes = [max(map(np.size, column)) for column in zip(*rows, strict=True)]
        k = int(np.argmax(sizes))
        if len(rows) > 2 and sorted(sizes)[-2] * len(rows) < sizes[k]:
            # In Cramer's rule one column differs from sample to sample, and its cofactors serve them all.
            def cofactor(j: int) -> Any:
                return self.determinant([[*row[:k], float(i == j), *row[k + 1 :]] for i, row in enumerate(rows)])

            return self.add([row[k] * cofactor(j) for j, row in enumerate(rows)])
        entries = np.stack(np.broadcast_arrays(*(entry for row in rows for entry in row)), axis=-1)
        return np.linalg.det(entries.reshape(*entries.shape[:-1], len(rows), len(rows)))

    def column(self, body: Expr, point: Point) -> Any:
        return self._full(self.value(body, point.observing(point.sample)), point)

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
            return np.where(inside, _unless_negative(size, sign), -np.inf)
        return np.where(inside, sign * np.exp(size), 0.0)

    def densities(self, point: Point, logarithm: bool = False) -> Any:
        return self._full(self.density(point.observing(point.sample), logarithm), point)

    def log_and_sign(self, expr: Expr, point: Point) -> tuple[Any, Any]:
        """log|value| and the sign, factor by factor: a density's parts overflow long before it does."""
        if expr.is_Mul:
            constant, factors = _constant_apart(expr)
            size, sign = self._of_constant(constant, point)
            for factor in factors:
                its_size, its_sign = self.log_and_sign(factor, point)
                size, sign = size + its_size, sign if its_sign is _PLUS else sign * its_sign
            return size, sign
        if expr.is_Add:
            sizes, signs = zip(*(self.log_and_sign(term, point) for term in expr.args), strict=True)
            scale = np.nan_to_num(reduce(np.maximum, sizes), neginf=0.0)
            scaled = self.add([sign * np.exp(size - scale) for size, sign in zip(sizes, signs, strict=True)])
            return scale + np.log(np.abs(scaled)), np.where(scaled < 0, -1.0, 1.0)
        if expr.is_Pow:
            base, exponent = expr.args
            power = self.value(exponent, point)
            size, sign = self._of_part(base, point)
            size = power * size if exponent.is_Number and power else np.where(power == 0, 0.0, power * size)
            return size, sign if sign is _PLUS else np.power(sign, power)
        if isinstance(expr, Abs):
            return self._of_part(expr.args[0], point)[0], _PLUS
        if isinstance(expr, exp):
            return self.value(expr.args[0], point), _PLUS
        if isinstance(expr, gamma | factorial):
            argument = self.value(expr.args[0], point) + isinstance(expr, factorial)
            return log_gamma(argument), _gamma_sign(argument)
        if isinstance(expr, beta):
            a, b = self.parts(expr, point)
            return log_gamma(a) + log_gamma(b) - log_gamma(a + b), _PLUS
        if isinstance(expr, binomial):
            whole, part = self.parts(expr, point)
            if np.all(whole > -1):
                return log_gamma(whole + 1) - log_gamma(part + 1) - log_gamma(whole - part + 1), _PLUS
        return self._direct(expr, point)

    def _of_part(self, expr: Expr, point: Point) -> tuple[Any, Any]:
        """A bracket inside a formula seldom overflows, and keeps more digits when it is added up as it stands."""
        return self._direct(expr, point) if expr.is_Add else self.log_and_sign(expr, point)

    def _direct(self, expr: Expr, point: Point) -> tuple[Any, Any]:
        value = self.value(expr, point)
        negative = np.less(value, 0)
        size, sign = (np.log(np.abs(value)), 1.0 - 2 * negative) if negative.any() else (np.log(value), _PLUS)
        return self.log_and_sign(expr, point) if expr.is_Add and (size == np.inf).any() else (size, sign)

    def _of_constant(self, factors: tuple[Expr, ...], point: Point) -> tuple[Any, Any]:
        key = Arrays._of_constant, factors
        if key not in self.model.memo:
            sizes, signs = zip((0.0, _PLUS), *(self.log_and_sign(factor, point) for factor in factors), strict=True)
            sign = self.multiply(signs)
            self.model.memo[key] = self.add(sizes), _PLUS if sign == 1 else sign
        return self.model.memo[key]

    def _full(self, values: Any, point: Point) -> Any:
        shape = np.shape(values)
        return values if shape[-1:] == (point.size,) else np.broadcast_to(values, (*shape[:-1], point.size))

    def _log(self, node: Expr, point: Point) -> Any:
        inside = node.args[0]
        if inside.is_Symbol:
            return np.log(self.value(inside, point))
        size, sign = self._of_part(inside, point)
        return _unless_negative(size, sign)

    def _loggamma(self, node: Expr, point: Point) -> Any:
        return log_gamma(self.value(node.args[0], point))

    def _Mul(self, node: Expr, point: Point) -> Any:
        factors = self.parts(node, point)
        product = self.multiply(factors)
        if log in map(type, node.args) and np.isnan(product).any():
            for part, factor in zip(node.args, factors, strict=True):
                if not isinstance(part, log):
                    product = np.where(factor == 0, 0.0, product)
        return product

    def _Piecewise(self, node: Expr, point: Point) -> Any:
        chosen = self.number(S.Zero)
        for value, where in reversed(node.args):
            chosen = np.where(self.value(where, point), self.value(value, point), chosen)
        return chosen

    def _Indicator(self, node: Expr, point: Point) -> Any:
        return 1.0 * self.value(node.body, point)

    def _Nth(self, node: Expr, point: Point) -> Any:
        position = self.position(node, point)
        return self.column(node.body, point)[..., position : position + 1]


def _unless_negative(size: Any, sign: Any) -> Any:
    return size if sign is _PLUS else np.where(sign < 0, np.nan, size)


@lru_cache(maxsize=1 << 10)
def _constant_apart(product: Expr) -> tuple[tuple[Expr, ...], tuple[Expr, ...]]:
    constant = tuple(factor for factor in product.args if not symbols_in(factor) and not holds_node(factor, Node))
    return constant, tuple(factor for factor in product.args if factor not in constant)


def in_floats(point: Point) -> Point:
    sample = {s: np.array(column, dtype=float) for s, column in point.sample.items()}
    return Point({s: np.float64(value) for s, value in point.values.items()}, sample, point.size)
