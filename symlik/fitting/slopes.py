"""The parabola that touches the log-likelihood at a point."""

from __future__ import annotations

import math

import numpy as np

from symlik.numeric.data import Vector

# An eigenvalue of the curvature, scaled to a unit diagonal, that rounding cannot tell from 0.
_SINGULAR = 1e-14


class Slopes:
    """`curvature` is the negated Hessian, and `grain` the least change of each coordinate that floating point allows.

    Distances are in standard errors.
    """

    def __init__(self, value: float, gradient: Vector, curvature: Vector, grain: Vector) -> None:
        self.value, self.gradient, self.curvature = value, gradient, curvature
        self.axes, self.concave = whitening(curvature)
        pull = gradient @ self.axes
        self.step = self.axes @ pull
        """Newton's, turned uphill where the curvature has the wrong sign."""
        self.distance = math.sqrt(pull @ pull)
        """To the top of the parabola."""
        self.blur = 4 * float(grain @ np.sqrt(np.abs(curvature.diagonal())))
        """How near to the top floating point can be sure to come."""


def whitening(curvature: Vector) -> tuple[Vector, bool]:
    """Axes along which the curvature is 1 in size, and whether it is positive along all."""
    scale = np.sqrt(np.abs(curvature.diagonal()))
    scale[scale == 0] = 1.0
    values, vectors = np.linalg.eigh(np.fmax(np.fmin(curvature / scale / scale[:, None], 1e100), -1e100))
    return vectors / np.sqrt(np.maximum(np.abs(values), _SINGULAR)) / scale[:, None], bool(values[0] > _SINGULAR)
