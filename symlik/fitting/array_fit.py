"""The estimates and standard errors of a fit whose parameters are arrays: families, vectors or matrices."""

from __future__ import annotations

from abc import abstractmethod
from functools import cached_property
from typing import Any

import numpy as np
from sympy import Expr, Symbol

from symlik.errors import NoResultError
from symlik.fitting.estimates import ByParameter
from symlik.fitting.result import Fit
from symlik.numeric.data_columns import Vector
from symlik.numeric.float_helpers import run_in_floats

MOST_ROWS_SHOWN, MOST_WITH_ERRORS = 60, 2000


class ArrayFit(Fit):
    @property
    def estimates(self) -> dict[Expr, Any]:
        return ByParameter(self._keyed(self._split(self._reported_theta())))

    @property
    def log_likelihood(self) -> float:
        return float(self.optimum.value)

    @property
    def covariance(self) -> Vector:
        """With a row for each member or free entry, row by row: of a symmetric matrix, those of its upper triangle."""
        return self._covariance.copy()

    @property
    def standard_errors(self) -> dict[Expr, Any]:
        """NaN for a member or an entry that has none."""
        errors = self._keyed(self._errors())
        return ByParameter({key: None if np.ndim(e) == 0 and np.isnan(e) else e for key, e in errors.items()})

    def __repr__(self) -> str:
        shown = self._keyed(self._split(self.finding.theta)) if self.status.has_estimates else {}
        texts = (f", {key} = {np.array2string(np.array(v), precision=6, threshold=8)}" for key, v in shown.items())
        return f"<Fit {self.status}{''.join(texts)}>"

    @cached_property
    def _covariance(self) -> Vector:
        """That of estimates by formula is computed when it is wanted, since there may be many."""
        size, found = len(self.optimum.theta), self.optimum.covariance
        if size > MOST_WITH_ERRORS:
            raise NoResultError(f"there are {size} parameters, and the limit for standard errors is {MOST_WITH_ERRORS}")
        if self.closed_form and found is None:
            found = run_in_floats(self._inverse_information)
        return np.full((size, size), np.nan) if found is None else found

    @abstractmethod
    def _inverse_information(self) -> Vector | None: ...

    @abstractmethod
    def _split(self, theta: Vector) -> dict[Symbol, Any]:
        """Each parameter's array."""

    @abstractmethod
    def _errors(self) -> dict[Symbol, Any]:
        """Each parameter's array of standard errors."""

    @abstractmethod
    def _keyed(self, values: dict[Symbol, Any]) -> dict[Expr, Any]:
        """Under the keys, and in the shapes, that declared the parameters."""
