"""Evaluation in SymPy's exact numbers. A symbol may stand for itself, which gives a formula at data."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from sympy import Add, Basic, Expr, Float, ImmutableMatrix, Matrix, Mul, S, cos, exp, log, sin

from symlik.numeric.evaluator import COMPARISONS, Evaluator, NotEvaluable
from symlik.numeric.point import Point
from symlik.numeric.precise import Precise
from symlik.proof.claims import Relation
from symlik.proof.declaration import Declaration
from symlik.proof.nodes import Node


class Exact(Evaluator):
    def number(self, constant: Expr) -> Expr:
        return constant

    def function(self, node: Basic) -> Callable[..., Any]:
        if isinstance(node, Node):
            raise NotEvaluable(type(node).__name__)
        return node.func

    def determinant(self, rows: list[list[Any]]) -> Expr:
        return Matrix(rows).det(method="bareiss")

    def add(self, terms: Sequence[Any]) -> Expr:
        # Between numbers, the operators skip the search for assumptions that `Add` and `Mul` begin with.
        return super().add(terms) if all(term.is_Number for term in terms) else Add(*terms)

    def multiply(self, factors: Sequence[Any]) -> Expr:
        return super().multiply(factors) if all(factor.is_Number for factor in factors) else Mul(*factors)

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

    def _Pow(self, node: Expr, point: Point) -> Any:
        if node.exp == 2:
            return self.multiply([self.value(node.base, point)] * 2)
        return super()._Pow(node, point)

    def value(self, expr: Basic, point: Point) -> Any:
        found = super().value(expr, point)
        irrational = isinstance(found, Expr) and found.is_number and not found.is_Number
        return found.evalf(self.digits) if irrational and not found.is_Matrix else found


def truly_holds(model: Declaration, relation: Relation, point: Point) -> bool:
    """A gap that changes with the precision is rounding, and so 0. Raises `TypeError` if a side is not real."""
    gap = Add(relation.left, Mul(-1, relation.right, evaluate=False), evaluate=False)
    rough = Rounded(model, 30).value(gap, point.moved({}))
    if rough.is_Float:
        fine = Rounded(model, 60).value(gap, point.moved({}))
        rough = fine if abs(fine - rough) < abs(fine) / 10**6 else S.Zero
    return bool(COMPARISONS[relation.op](rough, S.Zero))
