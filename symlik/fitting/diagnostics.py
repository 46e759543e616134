"""Diagnose a search's best point by profile likelihood: a maximum, one of many, or an unattained supremum."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from symlik.fitting.flat_likelihoods import find_ridge
from symlik.fitting.high_precision import DerivativeSigns
from symlik.fitting.maximum_result import FitStatus, MaximumResult
from symlik.fitting.objective import ObjectiveFunction
from symlik.fitting.optimize import TIE, LocalOptimum, maximise_locally, profile_at
from symlik.numeric.data_columns import Vector
from symlik.numeric.float_helpers import finite_or_zero, float_to_term
from symlik.proof.claims import Relation
from symlik.proof.steps import Phrase, phrase

_RESTARTS, _STRIDES = 6, 14
# A local search that found no maximum knows its value only so well.
_UNFINISHED = 1e-6
# With such a rounding error for each observation, a slope may well look flat.
_TOO_NOISY = 1e-10
_LEVELLED_OFF = 1e-4
_FAR_LOGARITHM, _FAR_STEPS = 40, np.array([0, 1e2, 1e4, 1e6, 1e9])
_AHEAD = np.array([0, 1, 3, 8, 20, 50, 200, 1000])
_OFF_THE_EDGE = np.arange(-70.0, 70.0, 2.0)


@dataclass(frozen=True)
class ProfileTrace:
    """The profile likelihood at doubling steps of one coordinate in one direction."""

    stops: list[LocalOptimum]
    fell: bool

    @property
    def top(self) -> LocalOptimum:
        return max(self.stops, key=lambda stop: stop.lower_bound)

    @property
    def rose(self) -> bool:
        return self.top.value > self.stops[0].value + self.top.margin(self.stops[0])

    @property
    def flat(self) -> bool:
        """Whether the first stride changed nothing."""
        first, *later = self.stops
        return bool(later) and abs(later[0].value - first.value) <= first.margin(later[0])

    @property
    def monotone(self) -> bool:
        return not self.fell and len(self.stops) > 2

    @property
    def levelled(self) -> bool:
        return self.stops[-1].value - self.stops[-2].value < _LEVELLED_OFF


def diagnose(objective: ObjectiveFunction, peak: LocalOptimum, others: Sequence[LocalOptimum] = ()) -> MaximumResult:
    """Classify the point. If the checks find a higher one, maximise again from there."""
    for attempt in range(_RESTARTS):
        if peak.converged:
            outcome = _diagnose_converged(objective, peak, others)
        else:
            outcome = _diagnose_unconverged(objective, peak, retreat=attempt == 0)
        if isinstance(outcome, MaximumResult):
            found = (outcome.status is FitStatus.NOT_REACHED and _towards_a_limit(objective, peak)) or outcome
            return _unless_attained(objective, found)
        peak = maximise_locally(objective, outcome)
    return _stalled(objective, peak)


def _stalled(objective: ObjectiveFunction, peak: LocalOptimum, key: str = "fit.stalled") -> MaximumResult:
    return result_at_peak(objective, peak, FitStatus.NOT_REACHED, phrase(key))


def _unless_attained(objective: ObjectiveFunction, found: MaximumResult) -> MaximumResult:
    if found.limit is None:
        return found
    u, directions = found.limit
    pair = find_ridge(objective, LocalOptimum(u, found.value, found.error), directions)
    if pair is not None:
        return _not_unique(objective, *pair)
    if _falls_towards_the_end(objective, u, directions):
        return replace(found, status=FitStatus.NOT_REACHED, remarks=(phrase("fit.blurred"),), limit=None)
    return found


def _is_level(objective: ObjectiveFunction, peak: LocalOptimum, tie: LocalOptimum) -> bool:
    """Whether a tie in floating point stands in high precision."""
    space = objective.space
    inside = np.zeros(len(space.model.params), dtype=bool)
    inside[space.positions] = np.isfinite(peak.u) & np.isfinite(tie.u)
    return not DerivativeSigns(objective.surface).is_nowhere_level(space.theta(peak.u), space.theta(tie.u), inside)


def _falls_towards_the_end(objective: ObjectiveFunction, u: Vector, directions: Vector) -> bool:
    """Whether, with one free parameter, the likelihood is seen to fall on the way to the supposed supremum."""
    space = objective.space
    if objective.size != 1:
        return False
    if not space.transformed[0]:
        return _falls_far_out(objective, u, directions * (np.abs(u) + 1))
    outwards = np.zeros(len(space.model.params))
    outwards[space.positions] = directions
    # Floats come no nearer to an end other than 0 than its last digits.
    places = np.clip(u, -_FAR_LOGARITHM, _FAR_LOGARITHM) + np.outer([0, 5, 10, 20], directions)
    thetas = [space.theta(place) for place in places]
    inner = [theta for theta in thetas if np.isfinite(space.coordinates(theta)).all()]
    return bool(inner) and DerivativeSigns(objective.surface).at(inner[-1], outwards) == -1


def _diagnose_converged(
    objective: ObjectiveFunction, peak: LocalOptimum, others: Sequence[LocalOptimum]
) -> MaximumResult | Vector:
    tie = next((other for other in others if _is_tie(objective, peak, other)), None)
    for neighbour in _neighbours(objective, peak):
        if neighbour.value > peak.value + peak.margin(neighbour):
            return neighbour.u
        if neighbour.value >= peak.value - peak.margin(neighbour) and not _coincide(objective, peak, neighbour):
            tie = tie or neighbour
    if tie and tie not in others and peak.kinks:
        peak, tie = _middle_and_end(objective, peak, tie)
    finding = _with_covariance(objective, peak)
    if tie is None or (_on_an_open_edge(objective, tie) and finding.status.has_estimates):
        return finding
    if not finding.status.has_estimates:
        return finding if _on_an_open_edge(objective, tie) else _not_unique(objective, tie, peak)
    many = _not_unique(objective, peak, tie)
    if many.status is FitStatus.NOT_REACHED:
        return many
    with_errors = replace(finding, status=many.status, remarks=many.remarks + finding.remarks)
    return with_errors if tie in others or peak.kinks else many


def _middle_and_end(
    objective: ObjectiveFunction, peak: LocalOptimum, tie: LocalOptimum
) -> tuple[LocalOptimum, LocalOptimum]:
    """The middle and one end of the flat interval through two equal kinks, as for a median."""
    way = finite_or_zero(tie.u - peak.u) * objective.nonsmooth

    def falls(steps: float) -> bool:
        return objective.value(peak.u + steps * way)[0] < peak.value - peak.margin(peak)

    def last_level(side: int) -> float:
        level, fallen = 0.0, side * 1e6
        for _ in range(60):
            level, fallen = (level, middle) if falls(middle := (level + fallen) / 2) else (middle, fallen)
        return level

    if falls(1) or not (falls(1e6) and falls(-1e6)):
        return peak, tie
    low, high = last_level(-1), last_level(1)
    return replace(peak, u=peak.u + (low + high) / 2 * way), replace(peak, u=peak.u + high * way)


def _coincide(objective: ObjectiveFunction, peak: LocalOptimum, other: LocalOptimum) -> bool:
    return np.allclose(objective.space.theta(peak.u), objective.space.theta(other.u), rtol=1e-14, atol=0)


def _is_tie(objective: ObjectiveFunction, peak: LocalOptimum, other: LocalOptimum) -> bool:
    if not other.converged or _coincide(objective, peak, other) or abs(other.value - peak.value) > peak.margin(other):
        return False
    first, second = objective.space.theta(peak.u), objective.space.theta(other.u)
    value, error = (found[0] for found in objective.surface.values((first + second)[None] / 2))
    return bool(value < peak.value - 100 * (peak.margin(other) + error))


def _neighbours(objective: ObjectiveFunction, peak: LocalOptimum) -> Iterator[LocalOptimum]:
    """The profile just beside a corner or an edge, where the curvature says nothing."""
    for axis in range(objective.size):
        places: Sequence[float] = ()
        if axis in peak.kinks:
            places = [peak.u[axis] + 1e-4 * way * objective.width(peak.u, axis, ways=[way]) for way in (-1, 1)]
        elif np.isinf(peak.u[axis]):
            inwards = -np.sign(peak.u[axis]) * _OFF_THE_EDGE
            changed = (
                np.abs(objective.values(objective.along(peak.u, axis, inwards))[0] - peak.value)
                > 1e-4 + 100 * peak.error
            )
            span = objective.space.spans(peak.u)[axis]
            places = [inwards[changed.argmax()] if changed.any() else 0.0] if span.low < span.high else []
            if objective.nonsmooth[axis] and changed.argmax() > 1:
                # The likelihood may be level between the edge and the first corner, as it is for a median.
                places = [*places, inwards[changed.argmax()] + 3 * np.sign(peak.u[axis])]
        for u in objective.along(peak.u, axis, np.array(places)):
            yield profile_at(objective, u, axis)


def _diagnose_unconverged(objective: ObjectiveFunction, peak: LocalOptimum, retreat: bool) -> MaximumResult | Vector:
    direction = np.zeros(objective.size) if peak.direction is None else peak.direction
    pace = finite_or_zero(direction / (np.abs(peak.u) + objective.space.transformed))
    if _is_separated(objective, peak):
        moves = np.sign(peak.u) * (np.abs(peak.u) > 1e-3 * np.abs(peak.u).max())
        # A smooth probability that is below 1 anywhere along a line is nowhere level at 1, so no ridge is looked for.
        return replace(_diverging(objective, peak, moves, levelled=True), limit=None)
    if _increases_to_limit(objective, peak, direction):
        pace = np.where(_needed_for_ascent(objective, peak, direction), pace, 0.0)
        moves = np.where(np.abs(pace) > 0.3 * np.abs(pace).max(), np.sign(pace), 0.0)
        return _diverging(objective, peak, moves, levelled=True)
    level: ProfileTrace | None = None
    for axis in map(int, np.argsort(-np.abs(pace), kind="stable")):
        if np.isinf(peak.u[axis]):
            continue
        start = profile_at(objective, peak.u, axis)
        step = float(np.copysign(objective.width(start.u, axis, 0.05), pace[axis]))
        forward, back = _trace_profile(objective, start, axis, step), _trace_profile(objective, start, axis, -step)
        for walk, opposite, side in ((forward, back, np.sign(step)), (back, forward, -np.sign(step))):
            if walk.rose and walk.fell:
                return walk.top.u
            blind = not walk.fell and not walk.monotone and opposite.fell and not (opposite.flat and retreat)
            if blind or (walk.monotone and (walk.rose or (opposite.fell and not opposite.flat))):
                moves = np.where(np.abs(pace) > 0.3 * abs(pace[axis]), np.sign(pace) * side * np.sign(step), 0.0)
                moves[axis] = side
                return _diverging(objective, walk.top, moves, levelled=not blind and walk.levelled)
        flat = next((walk for walk in (forward, back) if walk.flat), None)
        fallen = next((walk for walk in (forward, back) if walk.fell), None)
        if flat and fallen and retreat:
            # So far out that the rest of the ascent is lost in rounding, perhaps: come back up from lower down.
            return fallen.stops[-1].u
        if flat and start.error > _TOO_NOISY * objective.space.data.sample.size:
            return _stalled(objective, peak, "fit.blurred")
        if flat and objective.value(start.u)[0] >= max(start.value, peak.value) - start.margin(peak):
            level = level or flat
    if level:
        return _not_unique(objective, *level.stops[:2])
    return _on_a_short_ridge(objective, peak) or _stalled(objective, peak)


def _on_a_short_ridge(objective: ObjectiveFunction, peak: LocalOptimum) -> MaximumResult | None:
    """One so short that a walk's first stride leaves it. On both sides, the other coordinates make up for a step."""
    if peak.error > _TOO_NOISY * objective.space.data.sample.size:
        return None
    for axis in map(int, np.flatnonzero(np.isfinite(peak.u))):
        places = objective.along(
            peak.u, axis, peak.u[axis] + objective.width(peak.u, axis, 0.05) * np.array([-1, 1]) / 8
        )
        if np.all(objective.values(places)[0] < peak.value - 1000 * peak.margin(peak)):
            sides = [profile_at(objective, u, axis) for u in places]
            if all(side.converged and abs(side.value - peak.value) <= peak.margin(side) for side in sides):
                return _not_unique(objective, *sides)
    return None


def _falls_far_out(objective: ObjectiveFunction, u: Vector, step: Vector) -> bool:
    """Whether a level stretch comes to an end, as one between two distant covariates does."""
    (start, *further), errors = objective.values(u + np.outer(_FAR_STEPS, step))
    return bool(np.any(np.isfinite(further) & (further < start - 1 - 4 * (errors[0] + errors[1:]))))


def _is_separated(objective: ObjectiveFunction, peak: LocalOptimum) -> bool:
    """Whether every observation's probability goes to 1 as the point is scaled up: the data are separated."""
    if not objective.model.discrete or peak.value < -0.5 or (objective.nonsmooth | objective.space.transformed).any():
        return False
    (start, *further), errors = objective.values(np.outer([0, 4, 16], peak.u))
    certain = start < -0.6 and np.all(np.abs(further) < _UNFINISHED + 4 * errors[1:]) and errors.max() < 0.1
    return bool(certain) and not _falls_far_out(objective, peak.u, peak.u)


def _increases_to_limit(objective: ObjectiveFunction, peak: LocalOptimum, direction: Vector) -> bool:
    """Whether the log-likelihood increases to a finite limit along the direction."""
    values, errors = objective.values(peak.u + np.outer(_AHEAD, direction))
    margin = TIE + 4 * (errors + peak.error)
    if not np.isfinite(values).all() or errors.max() > _UNFINISHED + 10 * peak.error:
        return False
    rises = np.diff(values)
    steady = np.all(rises > -margin[1:]) and rises[-1] < _UNFINISHED
    return bool(steady and rises[0] > margin[1] and values[-1] >= peak.value - margin[-1])


def _needed_for_ascent(objective: ObjectiveFunction, peak: LocalOptimum, direction: Vector) -> Any:
    """The coordinates that must move for the limit to be reached. One that settles near 0 only seems to move fast."""
    needed = direction != 0
    limit, error = objective.value(peak.u + _AHEAD[-1] * direction)
    for axis in np.flatnonzero(needed):
        others = needed & (np.arange(objective.size) != axis)
        if others.any() and objective.value(peak.u + _AHEAD[-1] * direction * others)[0] >= limit - TIE - 4 * error:
            needed = others
    return needed


def _towards_a_limit(objective: ObjectiveFunction, peak: LocalOptimum) -> MaximumResult | None:
    """Where rounding hides the end of an ascent, step back until the profile can be resolved.

    If its fall then doubles whenever the parameter is halved, it is c - d/parameter, and so rises for ever to c.
    """
    remoteness = np.where(objective.space.transformed & np.isfinite(peak.u), np.abs(peak.u), 0.0)
    axis, stops = int(remoteness.argmax()), [peak]
    step = -np.sign(peak.u[axis]) * np.log(2) * (np.arange(objective.size) == axis)
    while len(stops) * np.log(2) < min(remoteness[axis], 40) and np.isfinite(stops[-1].value):
        drift = step if len(stops) < 3 else finite_or_zero(stops[-1].u - stops[-2].u)
        stops.append(profile_at(objective, stops[-1].u + drift, axis))
        if len(stops) > 3 and (fall := stops[-3].value - stops[-2].value) > 3 * stops[-3].margin(stops[-2]):
            pace = finite_or_zero(stops[-3].u - stops[-2].u)
            moves = np.where(objective.space.transformed & (np.abs(pace) > 0.2), np.sign(pace), 0.0)
            doubles = 1.7 < (stops[-2].value - stops[-1].value) / fall < 2.4
            return _diverging(objective, peak, moves, levelled=True) if doubles else None
    return None


def _trace_profile(objective: ObjectiveFunction, start: LocalOptimum, axis: int, step: float) -> ProfileTrace:
    stops, drift = [start], np.zeros(objective.size)
    for stride in step * 2.0 ** np.arange(_STRIDES):
        last = stops[-1]
        if objective.space.transformed[axis] and abs(last.u[axis] + stride - start.u[axis]) > 40:
            break
        guesses = last.u + np.outer([1.0, 0.0], drift * stride)
        guesses[:, axis] = last.u[axis] + stride
        stop = profile_at(objective, guesses[objective.lower_bounds(guesses).argmax()], axis)
        if not np.isfinite(stop.value) or stop.error > _LEVELLED_OFF + 10 * start.error:
            break
        best = max(stops, key=lambda earlier: earlier.lower_bound)
        stops.append(stop)
        if stop.value < best.value - best.margin(stop) - (0 if stop.converged and best.converged else _UNFINISHED):
            return ProfileTrace(stops, fell=True)
        drift = finite_or_zero((stop.u - last.u) / stride)
    return ProfileTrace(stops, fell=False)


def _diverging(objective: ObjectiveFunction, peak: LocalOptimum, moves: Vector, levelled: bool) -> MaximumResult:
    status, key = (FitStatus.NOT_ATTAINED, "fit.supremum") if levelled else (FitStatus.NOT_REACHED, "fit.still_rising")
    found = result_at_peak(objective, peak, status, phrase(key, path=limit_phrases(objective, peak.u, moves)))
    return replace(found, limit=(peak.u, moves)) if levelled else found


def limit_phrases(objective: ObjectiveFunction, u: Vector, moves: Vector) -> tuple[Phrase, ...]:
    """The end towards which each moving parameter goes."""
    steps = zip(objective.space.free, objective.space.spans(u), moves, strict=True)
    return tuple(
        phrase("fit.tends", parameter=parameter, limit=float_to_term(span.high if move > 0 else span.low, digits=12))
        for parameter, span, move in steps
        if move
    )


def result_at_peak(
    objective: ObjectiveFunction, peak: LocalOptimum, status: FitStatus, *remarks: Phrase
) -> MaximumResult:
    return MaximumResult(status, objective.space.theta(peak.u), peak.value, peak.error, remarks)


def _not_unique(objective: ObjectiveFunction, peak: LocalOptimum, tie: LocalOptimum) -> MaximumResult:
    theta, other = objective.space.theta(peak.u), objective.space.theta(tie.u)
    if _on_an_open_edge(objective, peak):
        return _with_covariance(objective, replace(peak, covariance=np.zeros((objective.size, objective.size))))
    if not _is_level(objective, peak, tie):
        return result_at_peak(objective, peak, FitStatus.NOT_REACHED, phrase("fit.blurred"))
    moved = np.abs(other - theta) > 1e-7 * np.abs(other - theta).max()
    values = zip(objective.model.params, other, moved, strict=True)
    elsewhere = tuple(Relation(parameter, "=", float_to_term(value)) for parameter, value, differs in values if differs)
    return result_at_peak(objective, peak, FitStatus.NOT_UNIQUE, phrase("fit.not_unique", other=elsewhere))


def _on_an_open_edge(objective: ObjectiveFunction, peak: LocalOptimum) -> bool:
    return bool(np.isinf(peak.u).any() and objective.open_edges(peak.u).any())


def _with_covariance(objective: ObjectiveFunction, peak: LocalOptimum) -> MaximumResult:
    space, theta = objective.space, objective.space.theta(peak.u)
    if _on_an_open_edge(objective, peak):
        towards = limit_phrases(objective, peak.u, np.where(np.isinf(peak.u), np.sign(peak.u), 0.0))
        found = result_at_peak(objective, peak, FitStatus.NOT_ATTAINED, phrase("fit.open_edge", path=towards))
        return replace(found, limit=(peak.u, np.sign(peak.u) * objective.open_edges(peak.u)))
    on_edge = [space.free[k] for k in np.flatnonzero(np.isinf(peak.u))]
    met = {p: [c for c in space.active_constraints(theta, p) if c.from_data] for p in on_edge}
    at_data = tuple(p for p in space.free if any(p in c.symbols for touched in met.values() for c in touched))
    groups = {
        "fit.edge": tuple(p for p in on_edge if p not in at_data),
        "fit.at_data": at_data,
        "fit.kink": tuple(space.free[k] for k in peak.kinks if space.free[k] not in at_data),
    }
    irregular = {p for group in groups.values() for p in group}
    groups["fit.moving_support"] = tuple(
        p for p in space.free if p in space.model.support_parameters and p not in irregular
    )
    remarks = [phrase(key, parameters=group) for key, group in groups.items() if group]
    regular = [k for k, p in enumerate(space.free) if p not in irregular]
    if regular and irregular:
        remarks.append(phrase("fit.held_fixed"))
    first = space.derivatives(peak.u)[0][regular]
    first = first if np.isfinite(first).all() else np.nan_to_num(first)
    covariance = np.full((len(theta), len(theta)), np.nan)
    positions = np.array([space.positions[k] for k in regular], dtype=int)
    covariance[positions[:, None], positions] = first @ np.asarray(peak.covariance) @ first.T
    status = FitStatus.EDGE if on_edge else FitStatus.MAXIMUM
    return MaximumResult(status, theta, peak.value, peak.error, tuple(remarks), covariance, at_data)
