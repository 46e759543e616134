"""The log-likelihood of a model with matrices, with its score and Hessian in the entries of the parameters."""

from __future__ import annotations

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from sympy import Expr

from symlik.algebra.matrix.differentials import gradient
from symlik.fitting.formulas import stable_log_density
from symlik.fitting.frequency_weights import COUNT, with_counts
from symlik.fitting.matrices.entries import Entries
from symlik.numeric.data_columns import Sample, Vector
from symlik.numeric.matrix.sample_evaluator import SampleEvaluator
from symlik.numeric.point import Point
from symlik.proof.declaration import Declaration, once
from symlik.proof.derived_models import copy_model
from symlik.proof.domain import POSITIVE
from symlik.proof.nodes import Total

_STEP = 1e-5


class Surface:
    """For any smooth density: the score is derived by differentials, and the Hessian is its central difference.

    Its coordinates `u` are the entries, unless a subclass gives a `basis`.
    """

    basis: Any = None
    """The entries are this matrix times the coordinates."""
    null_directions: tuple[Vector, ...] = ()
    """Directions among the entries that the basis leaves out, because the likelihood is the same along them."""

    def __init__(self, entries: Entries, sample: Sample) -> None:
        self.entries, self.sample, self.model = entries, sample, entries.model
        self._last: tuple[Any, Point] | None = None
        self._steps = np.zeros(entries.size)

    def thinned(self, rows: int) -> Surface:
        """The derived score counts its terms by n, which must then be the number that are kept."""
        n = self.model.n
        if self.sample.rows <= rows or not n.is_Symbol or n in self.model.distribution_symbols:
            return self
        few = self.sample.thinned(rows)
        return Surface(self.entries, replace(few, constants=few.constants | {n: np.float64(few.rows)}))

    def theta(self, u: Vector) -> Vector:
        return u if self.basis is None else self.basis @ u

    def coordinates(self, theta: Vector) -> Vector:
        return theta

    def looks_concave(self, u: Vector) -> bool:
        return False

    def value(self, u: Vector) -> float:
        """Minus infinity outside the sets, and where it cannot be computed."""
        point = self.point(u)
        value = self._value(point) if self.entries.are_in_their_sets(point) else np.nan
        return value if np.isfinite(value) else -np.inf

    def point(self, u: Vector) -> Point:
        if self._last is None or not np.array_equal(self._last[0], u):
            self._last = u.copy(), self._point(u, self._last[1] if self._last else None)
        return self._last[1]

    def derivatives(self, u: Vector) -> tuple[Vector, Vector]:
        hessian = np.array([self._difference(u, k) for k in range(len(u))])
        return self.score(u), (hessian + hessian.T) / 2

    def _point(self, u: Vector, last: Point | None) -> Point:
        """A parameter that has not moved keeps its array, so that what was computed from it stands."""
        values = self.entries.split(self.theta(u))
        values |= {p: last.values[p] for p in values if last and np.array_equal(last.values[p], values[p])}
        return with_counts(self.sample).moved(values)

    @cached_property
    def _arrays(self) -> SampleEvaluator:
        return SampleEvaluator(_objective(self.model, self.sample.counts is not None)[0])

    def _value(self, point: Point) -> float:
        return float(self._arrays.scalar(_objective(self.model, self.sample.counts is not None)[1], point))

    def score(self, u: Vector) -> Vector:
        model, objective = _objective(self.model, self.sample.counts is not None)
        point = self.point(u)
        found = {p: self._arrays.matrices.value(gradient(model, objective, p), point) for p in model.params}
        return self.entries.slopes({p: g.reshape(g.shape[-2:] if g.size > 1 else ()) for p, g in found.items()})

    def _difference(self, u: Vector, k: int) -> Vector:
        """The step is fitted to the curvature that it finds, and remembered."""
        for _ in range(6):
            step = self._steps[k] or _STEP * (abs(u[k]) or 1.0)
            above, below = u.copy(), u.copy()
            above[k], below[k] = u[k] + step, u[k] - step
            found = (self.score(above) - self.score(below)) / (above[k] - below[k])
            suited = _STEP * np.sqrt(self.sample.size / abs(found[k])) if found[k] else step
            self._steps[k] = max(suited, 1e-13 * abs(u[k])) if np.isfinite(found).all() else 1e-3 * step
            if 1 / 30 < self._steps[k] / step < 30:
                break
        return found


@once
def _objective(model: Declaration, counted: bool) -> tuple[Declaration, Expr]:
    if not counted:
        return model, Total(stable_log_density(model))
    return copy_model(model, covariates={**model.covariates, COUNT: POSITIVE}), Total(COUNT * stable_log_density(model))
