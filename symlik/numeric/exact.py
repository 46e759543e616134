"""Evaluation in SymPy's exact numbers. A symbol may stand for itself, which gives a formula at data."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from sympy import Add, Basic, Expr, ImmutableMatrix, Matrix, Mul

from symlik.numeric.evaluator import Evaluator, NotEvaluable
from symlik.numeric.point import Point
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
        return Add(*terms)

    def multiply(self, factors: Sequence[Any]) -> Expr:
        return Mul(*factors)

    def _ImmutableDenseMatrix(self, node: ImmutableMatrix, point: Point) -> ImmutableMatrix:
        return node.applyfunc(lambda entry: self.value(entry, point))
