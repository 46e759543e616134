"""The objective function: the log-likelihood and its derivatives in unconstrained coordinates."""

from __future__ import annotations

import math
from bisect import bisect_left
from collections.abc import Sequence
from typing import Any

import numpy as np

from symlik.fitting.formulas import nonsmooth_parameters
from symlik.fitting.log_likelihood import SampleLogLikelihood
from symlik.fitting.quadratic import QuadraticModel
from symlik.fitting.transforms import ParameterTransform
from symlik.numeric.data_columns import Vector

_LADDER = 4.0 ** np.arange(-22, 14)


class ObjectiveFunction:
    def __init__(self, surface: SampleLogLikelihood, space: ParameterTransform) -> None:
        self.surface, self.space, self.model = surface, space, space.model
        self.size = len(space.free)
        self._among_continuous = np.array([surface.formulas.continuous.index(p) for p in space.free], dtype=int)
        bends = nonsmooth_parameters(space.model) | space.nonsmooth_bounds
        self.nonsmooth = np.array([p in bends for p in space.free], dtype=bool)
        """The coordinates in which there may be no derivative."""

    def on(self, surface: SampleLogLikelihood) -> ObjectiveFunction:
        return self if surface is self.surface else ObjectiveFunction(surface, self.space)

    def thinned(self, rows: int) -> ObjectiveFunction:
        return self.on(self.surface.thinned(rows))

    def values(self, us: Vector, *, bounded: bool = True) -> tuple[Vector, Vector]:
        return self.surface.values(self.space.thetas(us), bounded=bounded)

    def fast_values(self, us: Vector) -> Vector:
        return self.surface.values(self.space.thetas(us), careful=False, bounded=False)[0]

    def value(self, u: Vector) -> tuple[float, float]:
        values, errors = self.values(u[None])
        return values[0], errors[0]

    def lower_bounds(self, us: Vector) -> Vector:
        """The values less their bounds on rounding error."""
        values, errors = self.values(us)
        return values - errors

    def quadratic(self, u: Vector, moving: Any) -> QuadraticModel | None:
        theta = self.space.theta(u)
        if math.isnan(theta[0]):
            return None
        value, score, hessian = [part[0] for part in self.surface.derivatives(theta[None], careful=True)]
        first, second = self.space.derivatives(u)
        spacing = np.abs(np.spacing(theta.take(self.space.positions))) / first.diagonal() + np.abs(np.spacing(u))
        chosen = self._among_continuous
        if min(np.count_nonzero(moving), np.count_nonzero(first.diagonal())) < self.size:
            first, second, spacing = first[:, moving], second[:, moving][:, :, moving], spacing[moving]
            # The score of a parameter that stays on its edge may be infinite.
            carried = first.any(axis=1)
            first, second, chosen = first[carried], second[carried], chosen[carried]
        score, hessian = score.take(chosen), hessian.take(chosen, 0).take(chosen, 1)
        curvature = -(first.T @ hessian @ first + second.T @ score)
        if not math.isfinite(value + np.add.reduce(score) + np.add.reduce(curvature, None)):
            return None
        return QuadraticModel(value, score @ first, curvature, spacing)

    def batch_derivatives(self, us: Vector) -> tuple[Vector, Vector]:
        """The gradient and curvature at each point. Where one parameter's set depends on another, they are rough."""
        _, scores, hessians = self.surface.derivatives(self.space.thetas(us), careful=False)
        chosen = self._among_continuous
        scores, hessians = scores[:, chosen], hessians[:, chosen][:, :, chosen]
        first, second = np.empty((2, *us.shape))
        for k, span in enumerate(self.space.spans(us[0])):
            first[:, k], second[:, k] = span.rates(us[:, k], self.space.ends[k])
        bending = (second * scores)[:, :, None] * np.eye(self.size)
        return scores * first, -(hessians * first[:, None] * first[:, :, None] + bending)

    def open_edges(self, u: Vector) -> Any:
        """Which coordinates lie on an edge that the set leaves out."""
        theta, pairs = self.space.theta(u), zip(self.space.free, np.isinf(u), strict=True)
        return np.array(
            [edge and any(c.strict for c in self.space.active_constraints(theta, p)) for p, edge in pairs], dtype=bool
        )

    def along(self, u: Vector, axis: int, values: Vector) -> Vector:
        """The point with one coordinate set to each of the values."""
        us = u[None].repeat(len(values), 0)
        us[:, axis] = values
        return us

    def unit(self, u: Vector, axis: int) -> float:
        """A step that changes the parameter, or its distance from an end, by about its own size."""
        return 1.0 if self.space.transformed[axis] else abs(u[axis]) or 1.0

    def width(self, u: Vector, axis: int, change: float = 0.5, ways: Sequence[int] = (-1, 1)) -> float:
        """About how far one coordinate must move to change the log-likelihood by so much. If nothing does, its unit."""
        unit = self.unit(u, axis)
        steps = unit * _LADDER[_LADDER <= 1 if self.space.transformed[axis] else slice(None)]
        value = self.value(u)[0]

        def changes(step: float) -> bool:
            sides = self.values(self.along(u, axis, u[axis] + step * np.array(ways)))[0]
            return bool(np.abs(sides - value).max() >= change)

        first = bisect_left(steps.tolist(), True, key=changes)
        return float(steps[first]) if first < len(steps) else unit
