"""Tell when two small sizes are too few to test a formula in a dimension or in a number of classes."""

from __future__ import annotations

from collections.abc import Collection

from sympy import Basic, Function, Max, Min, Product, Sum, Symbol
from sympy.core.relational import Rel

from symlik.proof.families import Member
from symlik.proof.matrices import Eye, UnitVector
from symlik.proof.nodes import Indicator, Named

FURTHER_SIZE = 5


def is_nonlinear_in(sizes: Collection[Symbol], *formulas: Basic) -> bool:
    """Two values settle a line, but d(d - 1)/2 and 2d - 3 agree at 2 and at 3, and so do min(d, 4) and d."""
    return any(_degree(formula, frozenset(sizes)) > 1 for formula in formulas)


def _stops_at_a_number(node: Sum | Product) -> bool:
    """Three terms are all the terms at size 3."""
    tests = (test for test in node.function.atoms(Rel) if not test.is_Equality and test.has(*node.variables))
    ends = (*(high for *_, high in node.limits), *(side for test in tests for side in test.args))
    return any(end.is_Integer and end > 1 for end in ends)


def _degree(expr: Basic, sizes: frozenset[Symbol]) -> int:
    """1/d and c^d count as lines, and any other function as a curve. A subscript or a limit does not count."""
    if isinstance(expr, Sum | Product) and _stops_at_a_number(expr):
        return 2
    if not expr.args or isinstance(expr, Member | Indicator | Eye | UnitVector):
        return int(expr in sizes)
    if isinstance(expr, Named):
        return _degree(expr.body, sizes)
    if isinstance(expr, Sum | Product):
        return _degree(expr.function, sizes - set(expr.variables))
    parts = [_degree(part, sizes) for part in expr.args]
    if expr.is_Mul or expr.is_Pow:
        return sum(parts) * (abs(int(expr.exp)) if expr.is_Pow and expr.exp.is_Integer else 1)
    return max(parts) * (2 if isinstance(expr, Function | Min | Max) else 1)
