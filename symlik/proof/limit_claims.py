"""What a step can assert about a test statistic."""

from __future__ import annotations

from dataclasses import dataclass

from sympy import Expr

from symlik.proof.claims import Assignment, Claim


@dataclass(frozen=True)
class TendsToChiSquare(Claim):
    """As the sample grows, where the parameters have the values of `null`, which may mention the other parameters."""

    statistic: Expr
    degrees: int
    null: Assignment
