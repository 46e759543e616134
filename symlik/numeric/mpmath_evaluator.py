"""Evaluate any node at one point in mpmath, to a chosen number of digits."""

from __future__ import annotations

import random
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache, partial, reduce
from typing import Any

import numpy as np
from sympy import Abs, Basic, Expr, Integral, S, Sum, Symbol, factorial, gamma

from symlik.numeric.array_evaluator import point_in_floats
from symlik.numeric.errors import TooManyTerms
from symlik.numeric.evaluator import COMPARISONS, Evaluator
from symlik.numeric.float_evaluator import FloatEvaluator, central_difference, derivative_order
from symlik.numeric.moments import ACCEPTED_RELATIVE_ERROR, LEAST_MOMENT, beyond_the_nodes, clearly_diverges
from symlik.numeric.observation_distribution import TooManyNodes
from symlik.numeric.point import APPROXIMATE_NODES, Point, is_same_for_all_observations
from symlik.numeric.quadrature import QuadratureResult
from symlik.numeric.special import context, precise_function
from symlik.proof.declaration import Declaration
from symlik.proof.domain import REALS, Domain
from symlik.proof.nodes import Cov, Expect, Maximiser, Prob, Var, contains_node

ClosedFormLookup = Callable[["MpmathEvaluator", Expr, Point], Any]
"""A caller's formula for one of the `APPROXIMATE_NODES`. It gives an exact number, a `QuadratureResult`, or None."""

_CONSTANTS = {S.Pi: "pi", S.Exp1: "e", S.EulerGamma: "euler", S.Catalan: "catalan", S.GoldenRatio: "phi"}

# Below this, the products inside a quadrature may have underflowed, so floats cannot tell a value from 0.
_UNDERFLOW = 1e-250
# The bits of the largest argument. mpmath would spend for ever on a tower of exponentials.
_MOST_BITS = 333
_ANY_ARGUMENT = ("log", "Abs", "sign", "Max", "Min", "Heaviside", "KroneckerDelta")
_JUMPS: dict[str, Callable[..., Any]] = {
    "sign": lambda x: x,
    "Heaviside": lambda x, *_: x,
    "KroneckerDelta": lambda x, y: x - y,
    "floor": lambda x: x - x.context.nint(x),
    "ceiling": lambda x: x - x.context.nint(x),
    "Mod": lambda x, y: x / y - x.context.nint(x / y),
}
"""The distance from a function's arguments to its nearest jump."""


class Imprecise(ArithmeticError):
    """A node could not be measured closely enough at this point."""


class Divergent(Imprecise):
    """A node has no finite value at this point."""


class MpmathEvaluator(Evaluator):
    """Integrals and moments come from floats. With a `perturbation`, each is moved by a random multiple of its error.

    With `sticky`, a term that rounding would drop moves the last bits instead, as a sticky bit does. A value that
    rests on such a term, as 1 - (1 - exp(-10^6)) does, then changes with the precision and is not mistaken for exact.
    """

    def __init__(
        self,
        model: Declaration,
        digits: int = 40,
        effort: int = 1,
        formulas: ClosedFormLookup | None = None,
        sticky: bool = False,
        real_only: bool = False,
    ) -> None:
        super().__init__(model)
        self.mp = context(digits)
        self.effort, self.formulas, self.sticky, self.real_only = effort, formulas, sticky, real_only
        self.reset()
        self._slack = power_of_ten(self.mp, 4 - digits)
        self._measured: dict[Any, Any] = {}
        self._converted: tuple[Any, Any] | None = None

    def reset(self) -> None:
        """Forget what was noted during the last evaluation."""
        self.perturbation: random.Random | None = None
        self.largest = 0.0
        """The size of the largest node that was measured."""
        self.rough = False
        """Whether any node was."""
        self.unresolved = False
        """Whether one of them was too small to be told from 0."""
        self.absorbed = False
        """With `sticky`, whether a term was too small to count."""

    def is_cacheable(self, expr: Basic) -> bool:
        return is_same_for_all_observations(expr, self.model.varying)

    def real(self, expr: Basic, point: Point) -> Any:
        """Raises `ValueError` unless the value is a real number, or an infinity that the formula itself holds."""
        value = self.value(expr, point)
        infinite = self.mp.isinf(value) and not expr.has(S.Infinity, S.NegativeInfinity)
        if value.imag or value != value or infinite:
            raise ValueError("the formula has no real value")
        return value.real

    def compare(self, left: Any, op: str, right: Any) -> bool:
        if abs(left - right) < self._slack * abs(right):
            return COMPARISONS[op](0, 0)
        self._require_clear_of_jump(left - right)
        if op not in ("=", "==", "!="):
            self.require_real(left, right)
        return COMPARISONS[op](left, right)

    def least_offset(self, reaches: Callable[[Any], Any], whole: bool) -> Any:
        """A search for a continuous root ends on the jump of its test, and there either side will do."""
        sticky, self.sticky = self.sticky, self.sticky and whole
        try:
            return super().least_offset(reaches, whole)
        finally:
            self.sticky = sticky

    def less(self, left: Any, right: Any) -> Any:
        self.require_real(left, right)
        return left < right

    def ranked(self, body: Expr, point: Point, position: int) -> Any:
        column = self.column(body, point)
        self.require_real(*column)
        return sorted(column)[position]

    def require_real(self, *values: Any) -> None:
        """mpmath would raise a `TypeError`, which could not be told from a bug."""
        if any(isinstance(value, self.mp.mpc) for value in values):
            raise ValueError("a value is not real")

    def number(self, constant: Expr) -> Any:
        if constant.is_Integer:
            return _convert_integer(self.mp, constant.p)
        if constant.is_Rational:
            return self.mp.mpf(constant.p) / constant.q
        if constant in _CONSTANTS:
            return +getattr(self.mp, _CONSTANTS[constant])
        return self.mp.mpf(float(constant))

    def converted(self, point: Point, typed: bool = True) -> Point:
        """A point of floats or of SymPy's numbers, in these. With `typed`, a float stands for its shortest decimal."""

        def number(value: Any) -> Any:
            if isinstance(value, Basic):
                return self.value(value, point)
            return self.mp.mpf(repr(float(value)) if typed else float(value))

        each = np.frompyfunc(number, 1, 1)
        sample = {symbol: each(column) for symbol, column in point.sample.items()}
        values = {symbol: each(value) for symbol, value in point.values.items() if symbol not in sample}
        return Point(values | {symbol: column[0] for symbol, column in sample.items()}, sample, point.size)

    def snap_to_listed_values(self, point: Point) -> Point:
        """The float that was drawn for 1/10 is not 1/10, and so not in its set, or not at its censoring bound."""
        values, sample = dict(point.values), dict(point.sample)
        for symbol, domain in self.model.domains.items():
            if domain.values is not None and not domain.integer:
                members = {float(value): self.value(value, point) for value in domain.values}
                values[symbol] = members.get(float(values[symbol]), values[symbol])
                if symbol in sample:
                    sample[symbol] = [members.get(float(entry), entry) for entry in sample[symbol]]
            for end in map(domain.end, domain.atoms):
                here = Point(values, sample, point.size)
                if symbol in values:
                    values[symbol] = _snapped(values[symbol], self.value(end, here))
                if symbol in sample:
                    sample[symbol] = list(map(_snapped, sample[symbol], self.column(end, here)))
        return Point(values, sample, point.size)

    def densities(self, point: Point, logarithm: bool = False) -> Any:
        """mpmath's exponents do not overflow, so one logarithm serves a whole sample."""
        values = super().densities(point)
        if logarithm and all(not value.imag and value > 0 for value in values):
            return [self.mp.log(self.product(values))]
        return [self.mp.log(value) for value in values] if logarithm else values

    def contains(self, domain: Domain, number: Any, point: Point) -> Any:
        return not number.imag if domain == REALS else super().contains(domain, number, point)

    def add(self, terms: Sequence[Any]) -> Any:
        return reduce(self._sticky_sum, terms) if self.sticky else super().add(terms)

    def function(self, node: Basic) -> Callable[..., Any]:
        name, compute = type(node).__name__, precise_function(node, self.mp)
        if self.sticky and name in _JUMPS:
            return partial(self._step_function, name, compute)
        return compute if name in _ANY_ARGUMENT else partial(self._with_range_check, name, compute)

    def position(self, node: Expr, point: Point) -> int:
        position = self.value(node.args[1], point)
        self.require_real(position)
        if position % 1 or not 1 <= position <= point.size:
            raise ValueError("the sample has no such observation")
        return int(position) - 1

    def _sticky_sum(self, first: Any, second: Any) -> Any:
        total = first + second
        if first and second and self.mp.isfinite(total) and total in (first, second):
            self.absorbed = True
            return total + 4 * self.mp.eps * abs(total) * self.mp.sign(second if total == first else first)
        return total

    def _step_function(self, name: str, compute: Callable[..., Any], *values: Any) -> Any:
        self._require_clear_of_jump(_JUMPS[name](*values))
        return compute(*values)

    def _require_clear_of_jump(self, distance: Any) -> None:
        """Rounding can put a point that lies on a jump to the same side of it at every precision."""
        if self.sticky and distance and self.mp.mag(distance) < -0.7 * self.mp.prec:
            raise Imprecise("the side of a jump")

    def _with_range_check(self, name: str, compute: Callable[..., Any], *values: Any) -> Any:
        if any(self._is_huge(value) for value in values if not isinstance(value, tuple)):
            if name == "exp" and not self.sticky:
                return self.mp.inf if values[0] > 0 else self.mp.zero
            raise OverflowError
        result = compute(*values)
        if self.sticky and self._is_saturated(name, values, result):
            self.absorbed = True
            return result * (1 - 4 * self.mp.eps)
        return result

    def _is_saturated(self, name: str, values: Sequence[Any], result: Any) -> bool:
        """Whether a function such as erf, tanh or an incomplete gamma has been rounded to its limit."""
        mp = self.mp
        if len(values) == 1:
            return bool(values[0] and abs(result) in (1, 2) and not (values[0] % 1 == 0 and abs(values[0]) < 4))
        if name in ("uppergamma", "lowergamma") and mp.re(values[0]) > 0 and values[1] and mp.isfinite(values[1]):
            return bool(abs(result / mp.gamma(values[0]) - 1) < 4 * mp.eps)
        is_inside = mp.isfinite(values[0]) if name.endswith("Cdf") else name == "betainc_regularized" and values[3] != 1
        return bool(is_inside and result == 1)

    def _is_huge(self, value: Any) -> bool:
        return _MOST_BITS < self.mp.mag(value) < self.mp.inf

    def _call(self, node: Basic, point: Point) -> Any:
        try:
            return super()._call(node, point)
        except (TypeError, AttributeError, RecursionError):
            # Max, atan2 and Mod take real arguments only, and each fails in its own way.
            self.require_real(*self.parts(node, point))
            raise

    def _log(self, node: Expr, point: Point) -> Any:
        value = self.mp.log(self.value(node.args[0], point))
        # Two logarithms of negative numbers can cancel, and the formula still has no real value.
        if self.real_only and value.imag:
            raise ValueError("the logarithm of a negative number")
        return value

    def _Nth(self, node: Expr, point: Point) -> Any:
        if node.body in self.model.previous and self.value(node.args[1], point) == 0:
            return point.sample[self.model.previous[node.body]][0]
        return super()._Nth(node, point)

    def counts_between(self, low: Any, high: Any) -> range | None:
        self.require_real(low, high)
        if high - low < self.most_terms and (low % 1 or high % 1 or high < low - 1):
            raise ValueError("these are not the limits of a sum")
        return super().counts_between(low, high)

    def _Sum(self, node: Expr, point: Point) -> Any:
        with suppress(TooManyTerms):
            return self.term_by_term(node, point)
        return self._Expect(node, point)

    _Product = Evaluator.term_by_term

    def _Pow(self, node: Expr, point: Point) -> Any:
        if type(node.base) in (gamma, factorial) and node.exp.is_Integer and node.exp.p < 0:
            return (
                self.mp.rgamma(self.value(node.base.args[0], point) + isinstance(node.base, factorial)) ** -node.exp.p
            )
        base, exponent = self.parts(node, point)
        if not node.exp.is_Number and self._is_huge(exponent):
            raise OverflowError
        return base**exponent

    def derivative(self, at_value: Callable[[Any], Any], body: Expr, symbol: Symbol, point: Point) -> Any:
        at, mp = point.values[symbol], self.mp
        across = partial(central_difference, at_value, at)
        if contains_node(body, APPROXIMATE_NODES) and self._is_rough(at_value, at):
            step = 4e-3 * float(FloatEvaluator(self.model).step_scale(symbol, self._point_in_floats(point)))
            return (4 * across(mp.mpf(step)) - across(mp.mpf(2 * step))) / 3
        half = mp.prec // 2
        with mp.extraprec(half + 10):
            return across(mp.ldexp(min(abs(at), 1) or 1, -half))

    def _point_in_floats(self, point: Point) -> Point:
        """The terms of a sum share one sample, which is converted once."""
        if self._converted is None or self._converted[0] is not point.sample:
            self._converted = point.sample, point_in_floats(point).sample
        return Point({s: np.float64(value) for s, value in point.values.items()}, self._converted[1], point.size)

    def _is_rough(self, function: Callable[[Any], Any], at: Any) -> bool:
        """A finite sum, or a node with a formula, has every digit, and its differences must not lose them."""
        if not self.rough:
            function(at)
        return self.rough

    def _Expect(self, node: Expr, point: Point) -> Any:
        key = (node, *(value.real._mpf_ for value in point.values.values()))
        self.require_real(*point.values.values())
        if key not in self._measured:
            found = self.formulas(self, node, point) if self.formulas else None
            self._measured[key] = self._measure(node, self._point_in_floats(point)) if found is None else found
        found = self._measured[key]
        if not isinstance(found, QuadratureResult):
            return found
        self.rough, self.largest = True, max(self.largest, found.size)
        self.unresolved |= not found.size and found.error > 0
        source = self.perturbation
        error = max(found.error, _UNDERFLOW if isinstance(node, Integral | Sum) else LEAST_MOMENT)
        shift = source.choice((-1, 1)) * source.uniform(1, 2) * error if source else 0.0
        return self.mp.mpf(found.value + shift)

    _Var = _Cov = _Prob = _Info = _ExpectGiven = _Integral = _Maximiser = _Expect

    def _measure(self, node: Expr, point: Point) -> QuadratureResult:
        found = self._in_floats(node, point, self.effort)
        if self.effort > 1 and isinstance(node, Integral | Sum):
            found = self._unless_cancelled(node, point, found)
        if clearly_diverges(found):
            raise Divergent(node)
        if not found.size and found.error < 1e-12 and not derivative_order(node):
            return found
        # Beside a singularity like 1/sqrt(x), rounding alone costs half of a float's digits.
        error, order = found.error + (1e-10 if self.effort == 1 else 2e-7) * found.size, derivative_order(node)
        if order or contains_node(node, (Maximiser,)):
            error += found.size * (1e-6 if order < 2 else 1e-5 if order == 2 else 1e-3)
        if order and self.effort > 1:
            # The two efforts take differences over different steps, which matters near a kink.
            error += 3 * abs(found.value - self._in_floats(node, point, 1).value)
        # A small probability that is known only to within a share of 1 confirms no equation, but it may refute one.
        size = max(found.size, 0.5) if isinstance(node, Prob) else found.size
        if not error <= ACCEPTED_RELATIVE_ERROR * self.effort * size < np.inf or (order and 0 < size < 1e-12):
            raise Imprecise(node)
        return found._replace(error=error)

    def _unless_cancelled(self, node: Expr, point: Point, found: QuadratureResult) -> QuadratureResult:
        """An integrand whose terms cancel leaves only rounding, which has no size or trend worth measuring."""
        with suppress(Imprecise):
            whole = self._in_floats(_absolute_integrand(node), point, 1)
            if whole.error < ACCEPTED_RELATIVE_ERROR * whole.size and found.size < 1e-11 * whole.size < np.inf:
                return QuadratureResult(0.0, 1e-11 * whole.size, whole.size, False)
        return found

    def _in_floats(self, node: Expr, point: Point, effort: int) -> QuadratureResult:
        floats = FloatEvaluator(self.model, effort)
        try:
            found = floats.measure(node, point).scalar()
            if not (found.size or found.error) and isinstance(node, Prob | Expect | Var | Cov):
                found = beyond_the_nodes(floats, node, point) or found
            found = QuadratureResult(*map(float, found))
        except TooManyNodes:
            raise Imprecise(node) from None
        return found._replace(error=found.error + floats.inner_error * found.size)


def _absolute_integrand(expr: Expr) -> Expr:
    if isinstance(expr, Integral | Sum):
        return expr.func(_absolute_integrand(expr.function), *expr.limits)
    if expr.is_Add or expr.is_Mul:
        return expr.func(*map(_absolute_integrand, expr.args), evaluate=False)
    return Abs(expr, evaluate=False)


@lru_cache(maxsize=256)
def _convert_integer(context: Any, number: int) -> Any:
    return context.convert(number)


@lru_cache(maxsize=256)
def power_of_ten(context: Any, exponent: int) -> Any:
    return context.mpf(10) ** exponent


def _snapped(value: Any, bound: Any) -> Any:
    return bound if abs(value - bound) <= 1e-15 * abs(bound) else value
