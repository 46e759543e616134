"""Evaluation in SymPy's exact numbers. A symbol may stand for itself, which gives a formula at data."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from sympy import (
    Add,
    Basic,
    Expr,
    Float,
    ImmutableMatrix,
    Matrix,
    Mul,
    Rational,
    S,
    beta,
    cos,
    exp,
    factorial,
    gamma,
    log,
    loggamma,
    sin,
)

from symlik.numeric.evaluator import COMPARISONS, Evaluator, NotEvaluable
from symlik.numeric.point import Point
from symlik.numeric.precise import Precise
from symlik.proof.claims import Relation
from symlik.proof.declaration import Declaration
from symlik.proof.nodes import Node

# About 300,000 digits. Longer numbers are computed in single calls, which no time limit can stop.
_MOST_BITS = 10**6
_LARGEST_FACTORIAL = 50_000


class TooLong(NotEvaluable):
    """An exact value would have too many digits."""


class Exact(Evaluator):
    def number(self, constant: Expr) -> Expr:
        return constant

    def function(self, node: Basic) -> Callable[..., Any]:
        if isinstance(node, Node):
            raise NotEvaluable(type(node).__name__)
        if isinstance(node, gamma | factorial | loggamma | beta):
            return lambda *values: node.func(*(self.shortened(v) if _is_large(v) else v for v in values))
        return node.func

    def shortened(self, number: Expr) -> Expr:
        """What stands for a number whose exact power or factorial would be too long."""
        raise TooLong("a number with so many digits")

    def compare(self, left: Any, op: str, right: Any) -> Any:
        # SymPy's own comparison of two fractions takes fifty times as long.
        if left.is_Rational and right.is_Rational:
            return COMPARISONS[op](left.p * right.q, right.p * left.q)
        if left.is_Rational and (right is S.Infinity or right is S.NegativeInfinity):
            return COMPARISONS[op](0, float(right))
        return super().compare(left, op, right)

    def determinant(self, rows: list[list[Any]]) -> Expr:
        return Matrix(rows).det(method="bareiss")

    def add(self, terms: Sequence[Any]) -> Expr:
        # Between numbers, the operators skip the search for assumptions that `Add` and `Mul` begin with.
        return super().add(terms) if all(term.is_Number for term in terms) else Add(*terms)

    def multiply(self, factors: Sequence[Any]) -> Expr:
        return super().multiply(factors) if all(factor.is_Number for factor in factors) else Mul(*factors)

    def _Pow(self, node: Expr, point: Point) -> Any:
        base, exponent = self.parts(node, point)
        if exponent.is_Rational and abs(exponent.p) * _bits(base) > _MOST_BITS * exponent.q:
            base = self.shortened(base)
        return base**exponent

    def _ImmutableDenseMatrix(self, node: ImmutableMatrix, point: Point) -> ImmutableMatrix:
        return node.applyfunc(lambda entry: self.value(entry, point))


class Rounded(Exact):
    """Exact while the numbers are rational. Others are rounded, since sums of logarithms are slow to compare."""

    def __init__(self, model: Declaration, digits: int) -> None:
        super().__init__(model)
        self.digits, self.precise = digits, Precise(model, digits)

    def function(self, node: Basic) -> Callable[..., Any]:
        exactly = super().function(node)
        if not isinstance(node, log | exp | sin | cos):
            return exactly

        # SymPy would first search each argument for a special value, which takes a hundred times as long.
        def quickly(argument: Expr) -> Expr:
            if not argument.is_Number or argument.is_Integer or argument.is_infinite or argument is S.NaN:
                return exactly(argument)
            found = self.precise.function(node)(self.precise.mp.convert(argument))
            return (
                Float(found, self.digits) if not found.imag and self.precise.mp.isfinite(found) else exactly(argument)
            )

        return quickly

    def shortened(self, number: Expr) -> Expr:
        return number.evalf(self.digits)

    def _Pow(self, node: Expr, point: Point) -> Any:
        if node.exp == 2:
            return self.multiply([self.value(node.base, point)] * 2)
        return super()._Pow(node, point)

    def value(self, expr: Basic, point: Point) -> Any:
        found = super().value(expr, point)
        irrational = isinstance(found, Expr) and found.is_number and not found.is_Number
        return found.evalf(self.digits) if irrational and not found.is_Matrix else found


def _bits(number: Expr) -> int:
    """About how many a unit of its exponent adds."""
    parts = [number] if number.is_Rational else number.atoms(Rational) if number.is_number else []
    return max((max(abs(part.p), part.q).bit_length() - 1 for part in parts), default=0)


def _is_large(number: Expr) -> bool:
    return number.is_Rational and abs(number.p) > _LARGEST_FACTORIAL * number.q


def truly_holds(model: Declaration, relation: Relation, point: Point) -> bool:
    """A gap that changes with the precision is rounding, and so 0. Raises `TypeError` if a side is not real."""
    gap = Add(relation.left, Mul(-1, relation.right, evaluate=False), evaluate=False)
    rough = Rounded(model, 30).value(gap, point.moved({}))
    if rough.is_Float:
        fine = Rounded(model, 60).value(gap, point.moved({}))
        rough = fine if abs(fine - rough) < abs(fine) / 10**6 else S.Zero
    return bool(COMPARISONS[relation.op](rough, S.Zero))
