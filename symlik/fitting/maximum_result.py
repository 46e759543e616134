"""The result of maximising the likelihood, and its status."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any

import numpy as np
from sympy import Symbol

from symlik.numeric.data_columns import Vector
from symlik.proof.steps import Phrase, phrase


class FitStatus(StrEnum):
    MAXIMUM = "maximum"
    EDGE = "edge"
    """The maximum lies on an edge of the parameter set, or where an observation meets an end of the support."""
    LOCAL = "local"
    """A local maximum, as was asked for, of a likelihood that is higher elsewhere."""
    NOT_UNIQUE = "not_unique"
    NOT_ATTAINED = "not_attained"
    NOT_REACHED = "not_reached"

    @property
    def has_estimates(self) -> bool:
        return self not in (FitStatus.NOT_ATTAINED, FitStatus.NOT_REACHED)


@dataclass(frozen=True)
class MaximumResult:
    status: FitStatus
    theta: Vector
    """The maximiser; for a status with no estimates, only the highest point seen."""
    value: float
    error: float = 0.0
    remarks: tuple[Phrase, ...] = ()
    covariance: Vector | None = None
    """The inverse of the observed information, with NaN for a parameter that has no Wald error."""
    at_data: tuple[Symbol, ...] = ()
    """The parameters that rest against an observation, for which no chi-squared law holds."""
    closed: bool = False
    proved: bool = False
    """Whether the status rests on a derivation, and not on a search."""
    limit: tuple[Vector, Vector] | None = None
    """Of a finite supremum: the highest point's coordinates, and the direction in which each goes to its end."""
    ill_conditioned: bool = False
    """Whether floating point is too coarse to follow the likelihood around the maximum."""

    def with_remarks(self, *more: Phrase) -> MaximumResult:
        return replace(self, remarks=(*self.remarks, *more))


def collapsed_component() -> MaximumResult:
    """Of a mixture whose likelihood grows without bound as one component closes in on an observation."""
    return MaximumResult(FitStatus.NOT_ATTAINED, np.empty(0), np.inf, remarks=(phrase("fit.spike"),))


def proved_not_attained(statement: Phrase) -> MaximumResult:
    return MaximumResult(FitStatus.NOT_ATTAINED, np.empty(0), np.nan, remarks=(statement,), proved=True)


def first_few(terms: Sequence[Any], most: int) -> tuple[Any, ...]:
    """For a list in a remark, with a count of those that are left out."""
    return (*terms[:most], phrase("fit.more", count=str(len(terms) - most))) if len(terms) > most else tuple(terms)
