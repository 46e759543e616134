"""Profile intervals of a likelihood that is nearly quadratic, by the method of Venzon and Moolgavkar."""

from __future__ import annotations

import numpy as np

from symlik.fitting.estimates import Interval
from symlik.fitting.matrices.newton import maximise_by_newton
from symlik.fitting.matrices.surface import Surface
from symlik.numeric.data_columns import Vector

_ROUNDS = 25
# Squared lengths of steps, in standard errors: the one that ends the search, and the most that a correction may have.
_CLOSE, _FAR = 1e-8, 1.0


class QuadraticProfile:
    """Each end solves the equations of a maximum on a contour, with the Hessian held at that of the estimate."""

    def __init__(self, surface: Surface, theta: Vector) -> None:
        self.surface, self.peak = surface, maximise_by_newton(surface, surface.coordinates(theta), roughly=True)

    def interval(self, position: int, drop: float) -> Interval | None:
        """None if the likelihood is too far from a quadratic for the steps to settle."""
        if (
            self.peak.end != "maximum"
            or self.peak.covariance is None
            or self.peak.ridges
            or self.surface.null_directions
        ):
            return None
        entry = np.eye(1, len(self.peak.u), position)[0] if self.surface.basis is None else self.surface.basis[position]
        low = self._end(entry, drop, -1)
        high = None if low is None else self._end(entry, drop, 1)
        return None if low is None or high is None else (low, high)

    def _end(self, entry: Vector, drop: float, side: int) -> float | None:
        covariance, contour = self.peak.covariance, self.peak.value - drop
        variance = entry @ covariance @ entry
        u = self.peak.u + side * np.sqrt(2 * drop / variance) * (covariance @ entry)
        for _ in range(_ROUNDS):
            value, score = self.surface.value(u), self.surface.score(u)
            room = 2 * (value - contour) + score @ covariance @ score
            if not 0 < room < np.inf:
                break
            pull = score + side * np.sqrt(room / variance) * entry
            step = covariance @ pull
            if step @ pull > _FAR:
                break
            u = u + step
            if step @ pull < _CLOSE:
                return float(entry @ u)
        return None
