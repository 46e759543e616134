"""From one start to the top of its hill, or as far up as the hill goes."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.optimize import minimize

from symlik.fitting.landscape import Landscape, Slopes
from symlik.fitting.sample import Vector

# Distances are in standard errors: Newton's decrement is the distance to the top of the local parabola.
_NEAR = 1e-2
_ARRIVED = 1e-11
_CLOSE_ENOUGH = 1e-7
_ROUNDS, _STEPS_IN_A_ROUND, _POLISHING_STEPS = 25, 20, 12
_SIMPLEX_RESTARTS = 8
# A distance of e to this power from an end, or of its inverse, is the scale of no data.
_FAR = 160
# An eigenvalue of the curvature, scaled to a unit diagonal, that rounding cannot tell from 0.
_SINGULAR = 1e-14
TIE = 1e-9
"""Log-likelihoods closer than this, and than their rounding errors, are equal."""


@dataclass(frozen=True, eq=False)
class Peak:
    u: Vector
    value: float
    error: float
    covariance: Vector | None = None
    """The inverse curvature, with zeros for coordinates that stood still. None unless the top was reached."""
    kinks: tuple[int, ...] = ()
    """The coordinates in which the top is a corner."""
    heading: Vector | None = None
    """Where the climb was going when it gave up."""

    @property
    def reached(self) -> bool:
        return self.covariance is not None

    @property
    def sure_value(self) -> float:
        return self.value - self.error

    def margin(self, other: Peak) -> float:
        return TIE + 4 * (self.error + other.error)


def climb(land: Landscape, start: Vector, still: Any = False) -> Peak:
    """Move the coordinates that are neither `still` nor on an edge. One that runs towards an edge is put on it."""
    moving = np.isfinite(start) & ~np.asarray(still)
    rough = moving & land.rough
    peak = smooth_climb(land, start, moving, rounds=2 if rough.any() else _ROUNDS)
    if peak.reached or not np.isfinite(peak.value):
        return peak
    if rough.any():
        peak = _simplex_climb(land, peak, moving)
    on_edge = _onto_an_edge(land, peak, moving)
    return peak if on_edge is None else climb(land, on_edge, still)


def smooth_climb(land: Landscape, start: Vector, moving: Any, rounds: int = _ROUNDS) -> Peak:
    """SciPy's trust-region method, in units that are renewed as the curvature changes, and then Newton's."""
    here = Peak(start, *land.height(start))
    if not moving.any() or not np.isfinite(here.value):
        return replace(here, covariance=np.zeros((land.size, land.size))) if np.isfinite(here.value) else here
    slopes = land.slopes(start, moving)
    for _ in range(rounds):
        if slopes is None or _newton(slopes)[1] < _NEAR or np.any(np.abs(here.u[moving & land.space.curved]) > _FAR):
            break
        u, there = _trust_region(land, here.u, slopes, moving)
        higher = Peak(u, *land.height(u))
        if not higher.sure_value > here.sure_value:
            break
        here, slopes = higher, there
    return here if slopes is None else _polished(land, here, slopes, moving)


def _whitening(curvature: Vector) -> tuple[Vector, float]:
    """Axes along which the curvature is 1 in size, and its least eigenvalue at a unit diagonal."""
    scale = np.sqrt(np.abs(curvature.diagonal()))
    scale[scale == 0] = 1.0
    values, vectors = np.linalg.eigh(np.clip(curvature / scale / scale[:, None], -1e100, 1e100))
    return vectors / np.sqrt(np.maximum(np.abs(values), _SINGULAR)) / scale[:, None], values[0]


def _newton(slopes: Slopes) -> tuple[Vector, float]:
    """The step, turned uphill where the curvature has the wrong sign, and the decrement."""
    axes = _whitening(slopes.curvature)[0]
    pull = slopes.gradient @ axes
    return axes @ pull, float(np.sqrt(pull @ pull))


def _trust_region(land: Landscape, start: Vector, slopes: Slopes, moving: Any) -> tuple[Vector, Slopes | None]:
    # On a straight slope, a logarithm must not leap to where all is flat.
    caution = np.abs(slopes.gradient) / np.where(land.space.curved, 8.0, 1e6 * (np.abs(start) + 1))[moving]
    axes = _whitening(slopes.curvature + np.diag(np.copysign(caution, slopes.curvature.diagonal())))[0]
    origin = np.zeros(len(axes))
    seen: dict[bytes, Slopes | None] = {origin.tobytes(): slopes}

    def moved(shift: Vector) -> Vector:
        u = start.copy()
        u[moving] += axes @ shift
        return u

    def at(shift: Vector) -> Slopes | None:
        if shift.tobytes() not in seen:
            seen[shift.tobytes()] = land.slopes(moved(shift), moving)
        return seen[shift.tobytes()]

    def loss(shift: Vector) -> tuple[float, Vector]:
        found = at(shift)
        return (slopes.value - found.value, -found.gradient @ axes) if found else (np.inf, origin)

    def curvature(shift: Vector) -> Vector:
        found = at(shift)
        return np.clip(axes.T @ found.curvature @ axes, -1e100, 1e100) if found else np.eye(len(axes))

    def stop_when_near(shift: Vector) -> None:
        found = at(shift)
        if found and _newton(found)[1] < _NEAR:
            raise StopIteration

    radius = float(np.clip(np.linalg.norm(slopes.gradient @ axes), 1e-6, 1e100))
    options = {"initial_trust_radius": radius, "max_trust_radius": 1e3 * radius, "maxiter": _STEPS_IN_A_ROUND}
    try:
        shift = minimize(
            loss, origin, jac=True, hess=curvature, method="trust-exact", callback=stop_when_near, options=options
        ).x
    except (ValueError, UnboundLocalError):  # SciPy's subproblem fails thus on a matrix that it cannot factorise
        shift = np.frombuffer(min(seen, key=lambda key: loss(np.frombuffer(key))[0]))
    return moved(shift), at(shift)


def _polished(land: Landscape, start: Peak, slopes: Slopes, moving: Any) -> Peak:
    """Newton's steps shrink fast at a maximum. Where they do not, the start is returned, with their direction."""
    u, heading = start.u.copy(), np.zeros(land.size)
    step, distance = _newton(slopes)
    heading[moving] = step
    for _ in range(_POLISHING_STEPS):
        blur = 4 * float(slopes.grain @ np.sqrt(np.abs(slopes.curvature.diagonal())))
        if distance <= _ARRIVED + blur:
            break
        trial = u.copy()
        trial[moving] += step
        there = land.slopes(trial, moving)
        if there is None or there.value < slopes.value - TIE - 4 * start.error:
            break
        next_step, next_distance = _newton(there)
        if next_distance >= distance and distance < _CLOSE_ENOUGH:
            break
        u, slopes, step, distance = trial, there, next_step, next_distance
    axes, least = _whitening(slopes.curvature)
    if least > _SINGULAR and distance <= _CLOSE_ENOUGH + blur + 10 * start.error:
        top = _confirmed(land, u, axes, moving, start.error)
        if top is not None:
            return top
    further = Peak(u, *land.height(u))
    return replace(further if further.sure_value > start.sure_value else start, u=start.u, heading=heading)


def _confirmed(land: Landscape, u: Vector, axes: Vector, moving: Any, error: float) -> Peak | None:
    """A small score proves nothing on a plateau: the values themselves must fall as the curvature says."""
    fall = max(1e-7, 30 * error)
    spokes = np.zeros((len(axes), land.size))
    spokes[:, moving] = axes.T
    reach = np.sqrt(2 * fall) * spokes
    values, errors = land.heights(u + np.concatenate([np.zeros((1, land.size)), reach, -reach]))
    falls = (values[0] - values[1:]) / fall
    return Peak(u, values[0], errors[0], spokes.T @ spokes) if np.all((falls > 0.4) & (falls < 2.5)) else None


def _onto_an_edge(land: Landscape, peak: Peak, moving: Any) -> Vector | None:
    edges = [
        land.along(peak.u, axis, np.array([end]))[0]
        for axis in map(int, np.flatnonzero(moving))
        for end, finite in zip((-np.inf, np.inf), land.space.ends[axis], strict=True)
        if finite
    ]
    if not edges:
        return None
    values = land.sure_heights(np.array(edges))
    # The others have yet to adjust to the edge, which is worth up to half the square of the distance left.
    return edges[int(values.argmax())] if values.max() >= peak.sure_value - _NEAR**2 else None


def _simplex_climb(land: Landscape, peak: Peak, moving: Any) -> Peak:
    """Nelder and Mead's method needs no derivative, but can stall on a ridge, so it starts again until it rests."""
    axes = [int(axis) for axis in np.flatnonzero(moving)]
    turns = np.random.default_rng(0)
    rested = False
    for _ in range(_SIMPLEX_RESTARTS):
        start, frame = peak.u, np.zeros((len(axes), land.size))
        frame[:, axes] = np.linalg.qr(turns.normal(size=(len(axes),) * 2))[0] * [land.width(start, k) for k in axes]
        corners = np.vstack([np.zeros(len(axes)), np.eye(len(axes))])
        found = minimize(
            lambda shift, start=start, frame=frame: -land.heights((start + shift @ frame)[None], roughly=True)[0][0],
            corners[0],
            method="Nelder-Mead",
            options={"initial_simplex": corners, "xatol": 1e-11, "fatol": np.inf, "maxfev": 250 * len(axes)},
        )
        u = start + found.x @ frame
        higher = Peak(u, *land.height(u))
        rested = higher.value <= peak.value + peak.margin(higher)
        peak = higher if higher.sure_value > peak.sure_value else replace(higher, u=start, value=peak.value)
        if rested:
            break
    top = smooth_climb(land, peak.u, moving & ~land.rough)
    kinks = tuple(axis for axis in axes if land.rough[axis])
    return replace(top, kinks=kinks, covariance=top.covariance if rested else None)
