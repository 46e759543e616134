"""From one start to the top of its hill, or as far up as the hill goes."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import scipy

from symlik.fitting.landscape import Landscape
from symlik.fitting.slopes import Slopes, whitening
from symlik.numeric.data import Vector

# Distances are in standard errors: Newton's decrement is the distance to the top of the local parabola.
_NEAR = 1e-2
_ARRIVED = 1e-11
_CLOSE_ENOUGH = 1e-7
_ROUNDS, _STEPS_IN_A_ROUND, _POLISHING_STEPS = 25, 20, 12
_SIMPLEX_RESTARTS = 8
# A distance of e to this power from an end, or of its inverse, is the scale of no data.
_FAR = 160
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
    """Newton's method where it is safe, and elsewhere SciPy's trust region, in units that follow the curvature."""
    here = Peak(start, *land.height(start))
    if not moving.any() or not np.isfinite(here.value):
        return replace(here, covariance=np.zeros((land.size, land.size))) if np.isfinite(here.value) else here
    slopes = land.slopes(start, moving)
    for _ in range(rounds):
        if slopes is None or slopes.distance < _NEAR or np.any(np.abs(here.u[moving & land.space.curved]) > _FAR):
            break
        u, stepped = _newton_steps(land, here.u, slopes, moving)
        u, there = (u, stepped) if stepped.distance < _NEAR else _trust_region(land, u, stepped, moving)
        higher = Peak(u, *land.height(u))
        if not higher.sure_value > here.sure_value:
            break
        here, slopes = higher, there
    return here if slopes is None else _polished(land, here, slopes, moving)


def _newton_steps(land: Landscape, u: Vector, slopes: Slopes, moving: Any) -> tuple[Vector, Slopes]:
    """Whole steps, for as long as they gain about what the parabola promises."""
    for _ in range(_STEPS_IN_A_ROUND):
        too_far = np.abs(slopes.step[land.space.curved[moving]]).max(initial=0) > 2
        if slopes.distance < _NEAR or not slopes.concave or too_far:
            break
        trial = u.copy()
        trial[moving] += slopes.step
        there = land.slopes(trial, moving)
        if there is None or not 0.1 < (there.value - slopes.value) / slopes.distance**2 < 1:
            break
        u, slopes = trial, there
    return u, slopes


def _trust_region(land: Landscape, start: Vector, slopes: Slopes, moving: Any) -> tuple[Vector, Slopes | None]:
    # On a straight slope, a logarithm must not leap to where all is flat.
    caution = np.abs(slopes.gradient) / np.where(land.space.curved, 8.0, 1e6 * (np.abs(start) + 1))[moving]
    axes = whitening(slopes.curvature + np.diag(np.copysign(caution, slopes.curvature.diagonal())))[0]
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
        """With its eigenvalues made positive, as the dogleg needs."""
        found = at(shift)
        values, vectors = np.linalg.eigh(np.nan_to_num(axes.T @ found.curvature @ axes) if found else np.eye(len(axes)))
        sizes = np.clip(np.abs(values), 1e-100, 1e100)
        return vectors * np.maximum(sizes, 1e-13 * sizes.max()) @ vectors.T

    def stop_when_near(shift: Vector) -> None:
        found = at(shift)
        if found and found.distance < _NEAR:
            raise StopIteration

    radius = float(np.clip(np.linalg.norm(slopes.gradient @ axes), 1e-6, 1e100))
    options = {"initial_trust_radius": radius, "max_trust_radius": 1e3 * radius, "maxiter": _STEPS_IN_A_ROUND}
    try:
        shift = scipy.optimize.minimize(
            loss, origin, jac=True, hess=curvature, method="dogleg", callback=stop_when_near, options=options
        ).x
    except ValueError:  # SciPy's own arithmetic overflowed
        shift = min(map(np.frombuffer, seen), key=lambda tried: loss(tried)[0])
    return moved(shift), at(shift)


def _polished(land: Landscape, start: Peak, slopes: Slopes, moving: Any) -> Peak:
    """Newton's steps shrink fast at a maximum. Where they do not, they run out to where nothing can be seen.

    The height that they gained is then kept, but with the start's place and their direction.
    """
    u, heading = start.u.copy(), np.zeros(land.size)
    heading[moving] = slopes.step
    for _ in range(_POLISHING_STEPS):
        if slopes.distance <= _ARRIVED + slopes.blur:
            break
        trial = u.copy()
        trial[moving] += slopes.step
        there = land.slopes(trial, moving)
        # On a curved ridge a step may lose a little, which the next wins back.
        if there is None or there.value < start.value - _NEAR - 4 * start.error:
            break
        if slopes.distance <= there.distance and slopes.distance < _CLOSE_ENOUGH:
            break
        u, slopes = trial, there
        if slopes.concave and slopes.distance < _CLOSE_ENOUGH:
            break
    if slopes.concave and slopes.distance <= _CLOSE_ENOUGH + slopes.blur + 10 * start.error:
        last = u.copy()
        last[moving] += slopes.step
        stayed = np.allclose(last, start.u, rtol=0.01, atol=0.01)
        top = _confirmed(land, last, slopes, moving, start.error if stayed else land.height(last)[1])
        if top and top.value >= start.value - top.margin(start):
            return top
    further = Peak(u, *land.height(u), heading=heading)
    as_sure = further.error <= TIE + 10 * start.error and further.value >= start.value - further.margin(start)
    if slopes.distance <= _ARRIVED + slopes.blur and as_sure:
        return further
    return replace(further if further.sure_value > start.sure_value else start, u=start.u, heading=heading)


def _confirmed(land: Landscape, u: Vector, slopes: Slopes, moving: Any, error: float) -> Peak | None:
    """A small score proves nothing on a plateau: the values themselves must fall as the curvature says."""
    fall = max(1e-7, 30 * error)
    spokes = np.zeros((len(slopes.axes), land.size))
    spokes[:, moving] = slopes.axes.T
    reach = np.sqrt(2 * fall) * spokes
    if np.abs(reach[:, land.space.curved]).max(initial=0) > 0.5:
        return None
    values = land.heights(u + np.concatenate([np.zeros((1, land.size)), reach, -reach]), bounded=False)[0]
    falls = (values[0] - values[1:]) / fall
    # They fall faster beside a curved ridge. That is believed only where Newton's steps have all but vanished.
    at_rest = error < TIE and np.all(np.abs(slopes.step) < 1e-6 * (np.abs(u) + land.space.curved)[moving])
    as_promised = np.all((falls > 0.4) & (falls < (1e5 if at_rest and slopes.distance else 2.5)))
    return Peak(u, values[0], error, spokes.T @ spokes) if as_promised else None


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
        found = scipy.optimize.minimize(
            lambda shift, start=start, frame=frame: -land.rough_heights((start + shift @ frame)[None])[0],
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
    on_a_plateau = any(land.width(top.u, axis, 1e-4) >= land.unit(top.u, axis) for axis in kinks)
    return replace(top, kinks=kinks, covariance=top.covariance if rested and not on_a_plateau else None)
