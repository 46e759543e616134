"""A formula's value at a point, to many digits, and whether two values truly differ."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from sympy import Basic, Expr, Float, S

from symlik.checking import expansion, rough
from symlik.checking.points import converted
from symlik.numeric.evaluator import COMPARISONS, NotEvaluable
from symlik.numeric.point import Point
from symlik.numeric.precise import Precise
from symlik.proof.claims import Relation
from symlik.proof.declaration import Declaration

DIGITS = 80
_GUARD_DIGITS = 15
# Beyond this, mpmath's time grows with the argument itself, inside calls that no time limit can stop.
_LARGEST_ARGUMENT = 1e15
_MOST_TERMS = 10_000
_SAFETY = 20


class Undefined(Exception):
    """The formula has no real value at the point."""


class Numbers(Precise):
    """Exact points go in. A node with no formula is computed in floats, and `shaken` then moves it by its error."""

    def __init__(self, model: Declaration, digits: int = DIGITS, shaken: bool = False, sharing: bool = False) -> None:
        super().__init__(model, digits)
        self.digits = digits
        self.shaken = shaken
        self.sharing = sharing
        self.rough = 0
        """How many values were known only roughly."""

    def placed(self, point: Point) -> Point:
        """The same points serve every claim. With `sharing`, they are converted once and keep their sums."""
        if not self.sharing:
            return converted(point, self.number)
        if self.mp not in point.aggregates:
            point.aggregates[self.mp] = converted(point, self.number)
        return point.aggregates[self.mp]

    def real(self, expr: Basic, point: Point) -> Any:
        try:
            value = self.value(expr, point)
        except (ZeroDivisionError, ValueError, TypeError):
            raise Undefined from None
        if value.imag or self.mp.isnan(value) or (self.mp.isinf(value) and not expr.has(S.Infinity, -S.Infinity)):
            raise Undefined
        return value.real

    def close(self, first: Any, second: Any) -> bool:
        if self.mp.isinf(first) or self.mp.isinf(second):
            return first == second
        return abs(first - second) <= self.mp.ldexp(abs(first), -int(3.32 * (self.digits - _GUARD_DIGITS)))

    def meets_all(self, conditions: Iterable[Relation], point: Point) -> bool:
        return all(self._meets(condition, point) for condition in conditions)

    def _meets(self, condition: Relation, point: Point) -> bool:
        """At every observation. Drawn values are of order 1, so a gap at the last digits is a tie."""
        varies = self.model.varies(condition.left) or self.model.varies(condition.right)
        for place in map(point.row, range(point.size)) if varies else [point]:
            try:
                left, right = self.real(condition.left, place), self.real(condition.right, place)
            except Undefined:
                return False
            tied = self.close(left, right) or self.close(1 + left, 1 + right)
            if not COMPARISONS[condition.op](right if tied else left, right):
                return False
        return True

    def as_sympy(self, value: Any) -> Expr:
        return Float(value._mpf_, self.digits - _GUARD_DIGITS) if self.mp.isfinite(value) else S(float(value))

    def function(self, node: Basic) -> Callable[..., Any]:
        compute = super().function(node)
        if type(node).__name__ in ("log", "Abs", "sign", "Max", "Min"):
            return compute
        return lambda *values: compute(*map(self._moderate, values))

    def position(self, node: Expr, point: Point) -> int:
        position = self.value(node.args[1], point)
        if position % 1 or not 1 <= position <= point.size:
            raise ValueError("the sample has no such observation")
        return int(position) - 1

    def counted(self, node: Expr, point: Point) -> Iterator[Point]:
        """The point at each value of a finite sum's letter."""
        letter, *ends = node.limits[-1]
        low, high = (self.value(end, point) for end in ends)
        if not high - low < _MOST_TERMS:
            raise NotEvaluable("a sum with so many terms")
        if low % 1 or high % 1 or high < low - 1:
            raise ValueError("these are not the limits of a sum")
        return (point.moved({letter: self.mp.mpf(k)}) for k in range(int(low), int(high) + 1))

    @staticmethod
    def summand(node: Expr) -> Expr:
        return node.func(node.function, *node.limits[:-1]) if len(node.limits) > 1 else node.function

    def _moderate(self, value: Any) -> Any:
        if abs(value) > _LARGEST_ARGUMENT and self.mp.isfinite(value):
            raise OverflowError
        return value

    def _Pow(self, node: Expr, point: Point) -> Any:
        return self.value(node.base, point) ** self._moderate(self.value(node.exp, point))

    def _log(self, node: Expr, point: Point) -> Any:
        # Two logarithms of negative numbers can cancel, and the formula still has no real value.
        inside = self.value(node.args[0], point)
        if inside < 0:
            raise ValueError("the logarithm of a negative number")
        return self.mp.log(inside)

    def _Nth(self, node: Expr, point: Point) -> Any:
        if node.body in self.model.previous and self.value(node.args[1], point) == 0:
            return point.sample[self.model.previous[node.body]][0]
        return super()._Nth(node, point)

    def _Sum(self, node: Expr, point: Point) -> Any:
        if any(end.is_infinite for end in node.limits[-1]):
            return self._roughly(node, point)
        body = self.summand(node)
        return self.mp.fsum(self.value(body, place) for place in self.counted(node, point))

    def _Product(self, node: Expr, point: Point) -> Any:
        body = self.summand(node)
        return self.mp.fprod(self.value(body, place) for place in self.counted(node, point))

    def _Partial(self, node: Expr, point: Point) -> Any:
        *inner, symbol = node.args
        body, before = node.func(*inner) if len(inner) > 1 else inner[0], self.rough
        if symbol in self.model.varying or symbol not in point.values:
            raise NotEvaluable("a derivative by the data")
        slope = self.mp.diff(lambda value: self.value(body, point.moved({symbol: value})), point.values[symbol])
        if self.rough > before:
            raise NotEvaluable("the derivative of a value that is known only roughly")
        return slope

    def _Expect(self, node: Expr, point: Point) -> Any:
        try:
            return expansion.moment(self, node, point)
        except NotEvaluable:
            return self._roughly(node, point)

    _Var = _Cov = _Expect

    def _roughly(self, node: Expr, point: Point) -> Any:
        value, error = rough.estimated(self, node, point)
        self.rough += 1
        # Errors of one sign and size would cancel in a difference.
        return self.mp.mpf(value) + self.shaken * error * (-2) ** (self.rough % 3)

    _Prob = _ExpectGivenPast = _Info = _Integral = _Maximiser = _roughly


def settled_gap(numbers: Numbers, first: Expr, second: Expr, point: Point, values: tuple[Any, Any]) -> int | None:
    """The sign of first - second, given values that are not close: 0 if the gap is rounding, None if unclear.

    There is no absolute tolerance: with twice the digits, a true gap stays and rounding shrinks.
    """
    if any(map(numbers.mp.isinf, values)):
        return 1 if values[0] > values[1] else -1
    finer = Numbers(numbers.model, 2 * numbers.digits, shaken=True)
    place, gap = finer.placed(point), values[0] - values[1]
    again = finer.real(first, place), finer.real(second, place)
    noise = abs(again[0] - values[0]) + abs(again[1] - values[1])
    if abs(gap) > _SAFETY * noise:
        return 1 if gap > 0 else -1
    if finer.rough:
        scale = max(abs(values[0]), abs(values[1]))
        return 0 if noise <= 1e-5 * scale or (0 in values and noise < 1e-9) else None
    return 0 if abs(again[0] - again[1]) <= abs(gap) * 1e-20 else None
