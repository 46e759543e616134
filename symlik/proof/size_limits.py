"""Refuse at once a formula that is too large to work on, or that is no real number."""

from __future__ import annotations

from typing import NamedTuple

from sympy import Basic, Number, S

from symlik.errors import ModelError

MOST_DEPTH = 40
# Powers and factorials of larger numbers are computed in single calls, which no time limit can stop.
LARGEST_SIZE = 10**6


class SizeLimits(NamedTuple):
    parts: int
    exponent: int


DENSITY_LIMITS = SizeLimits(parts=5000, exponent=1000)
FORMULA_LIMITS = SizeLimits(parts=100_000, exponent=LARGEST_SIZE)
"""A statistic may be a whole result, and a sample's size may be its exponent."""


def require_within_limits(formula: Basic, name: str = "the formula", limits: SizeLimits = FORMULA_LIMITS) -> None:
    pending, visited = [(formula, 1)], 0
    while pending:
        node, depth = pending.pop()
        visited += 1
        if depth > MOST_DEPTH:
            raise ModelError(f"{name} is nested more than {MOST_DEPTH} deep, which is the limit")
        if visited > limits.parts:
            raise ModelError(f"{name} has more than {limits.parts} parts, which is the limit")
        if node.is_Pow and node.exp.is_Number and _exceeds(node.exp, limits.exponent):
            raise ModelError(f"{name} has an exponent beyond {limits.exponent}, which is the limit")
        if node is S.NaN or node is S.ComplexInfinity or node is S.ImaginaryUnit:
            raise ModelError(f"{name} holds {node}, which is not a real number")
        pending += [(part, depth + 1) for part in node.args]


def _exceeds(number: Number, limit: int) -> bool:
    return bool(abs(number.p) > limit * number.q if number.is_Rational else abs(number) > limit)
