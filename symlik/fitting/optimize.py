"""Local maximisation by Newton's method, with a dogleg trust region, and by Nelder-Mead at kinks."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import scipy

from symlik.fitting.objective import ObjectiveFunction
from symlik.fitting.quadratic import QuadraticModel, whitening
from symlik.numeric.data_columns import Vector

# Distances are in standard errors: Newton's decrement is the distance to the quadratic model's maximum.
_NEAR = 1e-2
_CONVERGED = 1e-11
_CLOSE_ENOUGH = 1e-7
_ROUNDS, _STEPS_IN_A_ROUND, _REFINING_STEPS = 25, 20, 12
_SIMPLEX_RESTARTS = 8
# A distance of e to this power from an end, or of its inverse, is the scale of no data.
_FAR = 160
TIE = 1e-9
"""Log-likelihoods closer than this, and than their rounding errors, are equal."""


@dataclass(frozen=True, eq=False)
class LocalOptimum:
    """Where a local maximisation ended, with the log-likelihood there and a bound on its rounding error."""

    u: Vector
    value: float
    error: float
    covariance: Vector | None = None
    """The inverse curvature, with zeros for fixed coordinates. None unless the iteration converged."""
    kinks: tuple[int, ...] = ()
    """The coordinates in which the maximum is at a kink."""
    direction: Vector | None = None
    """The last step of an iteration that did not converge."""

    @property
    def converged(self) -> bool:
        return self.covariance is not None

    @property
    def lower_bound(self) -> float:
        return self.value - self.error

    def margin(self, other: LocalOptimum) -> float:
        return TIE + 4 * (self.error + other.error)


def maximise_locally(objective: ObjectiveFunction, start: Vector, fixed: Any = False) -> LocalOptimum:
    """Maximise over the coordinates that are neither `fixed` nor on an edge. One that tends to an edge is set on it."""
    moving = np.isfinite(start) & ~np.asarray(fixed)
    rough = moving & objective.nonsmooth
    peak = maximise_smooth(objective, start, moving, rounds=2 if rough.any() else _ROUNDS)
    if peak.converged or not np.isfinite(peak.value):
        return peak
    if rough.any():
        peak = _nelder_mead(objective, peak, moving)
    on_edge = _project_to_edge(objective, peak, moving)
    return peak if on_edge is None else maximise_locally(objective, on_edge, fixed)


def profile_at(objective: ObjectiveFunction, start: Vector, axis: int) -> LocalOptimum:
    """Maximise over all coordinates but one."""
    return maximise_locally(objective, start, np.arange(objective.size) == axis)


def maximise_smooth(objective: ObjectiveFunction, start: Vector, moving: Any, rounds: int = _ROUNDS) -> LocalOptimum:
    """Newton's method where it is safe, and elsewhere SciPy's trust region, in units that follow the curvature."""
    here = LocalOptimum(start, *objective.value(start))
    if not moving.any() or not np.isfinite(here.value):
        return replace(here, covariance=np.zeros((objective.size, objective.size))) if np.isfinite(here.value) else here
    quadratic = objective.quadratic(start, moving)
    for _ in range(rounds):
        too_far = np.count_nonzero(np.abs(here.u[moving & objective.space.transformed]) > _FAR)
        if quadratic is None or quadratic.decrement < _NEAR or too_far:
            break
        u, stepped = _newton_steps(objective, here.u, quadratic, moving)
        u, there = (u, stepped) if stepped.decrement < _NEAR else _trust_region(objective, u, stepped, moving)
        higher = LocalOptimum(u, *objective.value(u))
        if not higher.lower_bound > here.lower_bound:
            break
        here, quadratic = higher, there
    return here if quadratic is None else _refine(objective, here, quadratic, moving)


def _shifted(u: Vector, moving: Any, step: Vector) -> Vector:
    moved = u.copy()
    moved[moving] += step
    return moved


def _newton_steps(
    objective: ObjectiveFunction, u: Vector, quadratic: QuadraticModel, moving: Any
) -> tuple[Vector, QuadraticModel]:
    """Take full Newton steps while they gain about what the quadratic model predicts."""
    for _ in range(_STEPS_IN_A_ROUND):
        too_far = np.count_nonzero(np.abs(quadratic.step[objective.space.transformed[moving]]) > 2)
        if quadratic.decrement < _NEAR or not quadratic.concave or too_far:
            break
        trial = _shifted(u, moving, quadratic.step)
        there = objective.quadratic(trial, moving)
        if there is None or not 0.1 < (there.value - quadratic.value) / quadratic.decrement**2 < 1:
            break
        u, quadratic = trial, there
    return u, quadratic


def _trust_region(
    objective: ObjectiveFunction, start: Vector, quadratic: QuadraticModel, moving: Any
) -> tuple[Vector, QuadraticModel | None]:
    # On a straight slope, a logarithm must not leap to where all is flat.
    damping = np.abs(quadratic.gradient) / np.where(objective.space.transformed, 8.0, 1e6 * (np.abs(start) + 1))[moving]
    axes = whitening(quadratic.curvature + np.diag(np.copysign(damping, quadratic.curvature.diagonal())))[0]
    origin = np.zeros(len(axes))
    seen: dict[bytes, QuadraticModel | None] = {origin.tobytes(): quadratic}

    def at(shift: Vector) -> QuadraticModel | None:
        if shift.tobytes() not in seen:
            seen[shift.tobytes()] = objective.quadratic(_shifted(start, moving, axes @ shift), moving)
        return seen[shift.tobytes()]

    def loss(shift: Vector) -> tuple[float, Vector]:
        found = at(shift)
        return (quadratic.value - found.value, -found.gradient @ axes) if found else (np.inf, origin)

    def curvature(shift: Vector) -> Vector:
        """With its eigenvalues made positive, as the dogleg needs."""
        found = at(shift)
        values, vectors = np.linalg.eigh(np.nan_to_num(axes.T @ found.curvature @ axes) if found else np.eye(len(axes)))
        sizes = np.clip(np.abs(values), 1e-100, 1e100)
        return vectors * np.maximum(sizes, 1e-13 * sizes.max()) @ vectors.T

    def stop_when_near(shift: Vector) -> None:
        found = at(shift)
        if found and found.decrement < _NEAR:
            raise StopIteration

    radius = float(np.clip(np.linalg.norm(quadratic.gradient @ axes), 1e-6, 1e100))
    options = {"initial_trust_radius": radius, "max_trust_radius": 1e3 * radius, "maxiter": _STEPS_IN_A_ROUND}
    try:
        shift = scipy.optimize.minimize(
            loss, origin, jac=True, hess=curvature, method="dogleg", callback=stop_when_near, options=options
        ).x
    except ValueError:  # SciPy's own arithmetic overflowed
        shift = min(map(np.frombuffer, seen), key=lambda tried: loss(tried)[0])
    return _shifted(start, moving, axes @ shift), at(shift)


def _refine(objective: ObjectiveFunction, start: LocalOptimum, quadratic: QuadraticModel, moving: Any) -> LocalOptimum:
    """Finish by Newton's method. If its steps do not shrink fast, the iteration is diverging.

    The value that it gained is then kept, but with the starting point and the direction of the steps.
    """
    u, direction = start.u.copy(), np.zeros(objective.size)
    direction[moving] = quadratic.step
    for _ in range(_REFINING_STEPS):
        if quadratic.decrement <= _CONVERGED + quadratic.noise:
            break
        trial = _shifted(u, moving, quadratic.step)
        there = objective.quadratic(trial, moving)
        # On a curved ridge a step may lose a little, which the next wins back.
        if there is None or there.value < start.value - _NEAR - 4 * start.error:
            break
        if quadratic.decrement <= there.decrement and quadratic.decrement < _CLOSE_ENOUGH:
            break
        u, quadratic = trial, there
        if quadratic.concave and quadratic.decrement < _CLOSE_ENOUGH:
            break
    if quadratic.concave and quadratic.decrement <= _CLOSE_ENOUGH + quadratic.noise + 10 * start.error:
        last = _shifted(u, moving, quadratic.step)
        stayed = ((last == start.u) | (np.abs(last - start.u) <= 0.01 * (1 + np.abs(start.u)))).all()
        top = _confirm_maximum(objective, last, quadratic, moving, start.error if stayed else objective.value(last)[1])
        if top and top.value >= start.value - top.margin(start):
            return top
    further = LocalOptimum(u, *objective.value(u), direction=direction)
    as_sure = further.error <= TIE + 10 * start.error and further.value >= start.value - further.margin(start)
    if quadratic.decrement <= _CONVERGED + quadratic.noise and as_sure:
        return further
    return replace(further if further.lower_bound > start.lower_bound else start, u=start.u, direction=direction)


def _confirm_maximum(
    objective: ObjectiveFunction, u: Vector, quadratic: QuadraticModel, moving: Any, error: float
) -> LocalOptimum | None:
    """Check the curvature against the values nearby, since a small score proves nothing on a plateau."""
    fall = max(1e-7, 30 * error)
    principal_axes = np.zeros((len(quadratic.axes), objective.size))
    principal_axes[:, moving] = quadratic.axes.T
    reach = np.sqrt(2 * fall) * principal_axes
    if np.count_nonzero((np.abs(reach) > 0.5) & objective.space.transformed):
        return None
    values = objective.values(u + np.concatenate([np.zeros((1, objective.size)), reach, -reach]), bounded=False)[0]
    falls = (values[0] - values[1:]) / fall
    # They fall faster beside a curved ridge. That is believed only where Newton's steps have all but vanished.
    at_rest = error < TIE and (np.abs(quadratic.step) < 1e-6 * (np.abs(u) + objective.space.transformed)[moving]).all()
    as_promised = all(0.4 < fell < (1e5 if at_rest and quadratic.decrement else 2.5) for fell in falls.tolist())
    return LocalOptimum(u, values[0], error, principal_axes.T @ principal_axes) if as_promised else None


def _project_to_edge(objective: ObjectiveFunction, peak: LocalOptimum, moving: Any) -> Vector | None:
    edges = [
        objective.along(peak.u, axis, np.array([end]))[0]
        for axis in map(int, np.flatnonzero(moving))
        for end, finite in zip((-np.inf, np.inf), objective.space.ends[axis], strict=True)
        if finite
    ]
    if not edges:
        return None
    values = objective.lower_bounds(np.array(edges))
    # The others have yet to adjust to the edge, which is worth up to half the square of the distance left.
    return edges[int(values.argmax())] if values.max() >= peak.lower_bound - _NEAR**2 else None


def _nelder_mead(objective: ObjectiveFunction, peak: LocalOptimum, moving: Any) -> LocalOptimum:
    """Nelder-Mead, which needs no derivative. It can stall on a ridge, so it restarts until it gains nothing."""
    axes = [int(axis) for axis in np.flatnonzero(moving)]
    turns = np.random.default_rng(0)
    no_gain = False
    for _ in range(_SIMPLEX_RESTARTS):
        start, frame = peak.u, np.zeros((len(axes), objective.size))
        frame[:, axes] = np.linalg.qr(turns.normal(size=(len(axes),) * 2))[0] * [
            objective.width(start, k) for k in axes
        ]
        corners = np.vstack([np.zeros(len(axes)), np.eye(len(axes))])
        found = scipy.optimize.minimize(
            lambda shift, start=start, frame=frame: -objective.fast_values((start + shift @ frame)[None])[0],
            corners[0],
            method="Nelder-Mead",
            options={"initial_simplex": corners, "xatol": 1e-11, "fatol": np.inf, "maxfev": 250 * len(axes)},
        )
        u = start + found.x @ frame
        higher = LocalOptimum(u, *objective.value(u))
        no_gain = higher.value <= peak.value + peak.margin(higher)
        peak = higher if higher.lower_bound > peak.lower_bound else replace(higher, u=start, value=peak.value)
        if no_gain:
            break
    top = maximise_smooth(objective, peak.u, moving & ~objective.nonsmooth)
    kinks = tuple(axis for axis in axes if objective.nonsmooth[axis])
    on_a_plateau = any(_on_a_plateau(objective, top, axis) for axis in kinks)
    return replace(top, kinks=kinks, covariance=top.covariance if no_gain and not on_a_plateau else None)


def _on_a_plateau(objective: ObjectiveFunction, top: LocalOptimum, axis: int) -> bool:
    """Whether the log-likelihood is level far along an axis. A median's interval that holds 0 only seems to be long."""
    width = objective.width(top.u, axis, 1e-4)
    if width < objective.unit(top.u, axis):
        return False
    sides = objective.along(top.u, axis, top.u[axis] + 1e4 * width * np.array([-1, 1]))
    values = objective.values(sides)[0]
    return objective.space.transformed[axis] or not np.all(np.isfinite(values) & (values < top.value - 1e-4))
