"""The quadratic model of the log-likelihood at a point, with its Newton step and Newton decrement."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from symlik.numeric.data_columns import Vector

# An eigenvalue of the curvature, scaled to a unit diagonal, that rounding cannot tell from 0.
_SINGULAR = 1e-14


class QuadraticModel:
    """`curvature` is the negated Hessian, and `spacing` the least change of each coordinate that floating point allows.

    Distances are in standard errors.
    """

    def __init__(self, value: float, gradient: Vector, curvature: Vector, spacing: Any = 0.0) -> None:
        self.value, self.gradient, self.curvature = value, gradient, curvature
        self.axes, eigenvalues = whitening(curvature)
        self.least, self.concave = eigenvalues[0], bool(eigenvalues[0] > _SINGULAR)
        """The least is the curvature along the first axis, on the scale of a unit diagonal."""
        pull = gradient @ self.axes
        self.step = self.axes @ pull
        """Newton's, turned uphill where the curvature has the wrong sign."""
        self.decrement = math.sqrt(pull @ pull)
        """The Newton decrement: the distance to the maximum of the quadratic model."""
        self.noise = 4 * float(np.add.reduce(spacing * np.sqrt(np.abs(curvature.diagonal()))))
        """The least decrement that floating point can be sure to reach."""


def diagonal_scale(curvature: Vector) -> Vector:
    """The standard error of each coordinate, with the others held."""
    diagonal = np.abs(curvature.diagonal(0, -2, -1))
    return np.where(diagonal > 0, diagonal, 1.0) ** -0.5


def whitening(curvature: Vector, floor: float = _SINGULAR) -> tuple[Vector, Vector]:
    """Axes along which a curvature, or each of a batch, is 1 in size, and its eigenvalues at a unit diagonal."""
    scale = diagonal_scale(curvature)[..., None]
    values, vectors = np.linalg.eigh(np.fmax(np.fmin(curvature * scale * scale.swapaxes(-1, -2), 1e100), -1e100))
    return scale * vectors / np.sqrt(np.maximum(np.abs(values), floor))[..., None, :], values
