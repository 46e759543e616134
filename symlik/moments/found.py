"""The result of one piece of work inside a proof."""

from __future__ import annotations

from dataclasses import dataclass

from sympy import Expr

from symlik.proof.claims import Relation
from symlik.proof.steps import Step


@dataclass(frozen=True)
class Found:
    value: Expr | None
    """None where the steps prove that there is no finite value."""
    conditions: tuple[Relation, ...] = ()
    """What the value needs beyond the declared sets, such as a convergence condition."""
    steps: tuple[Step, ...] = ()
