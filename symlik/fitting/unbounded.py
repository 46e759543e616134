"""Detect a likelihood that grows without bound at an end of the parameter set.

No local search finds this: a mixture's spike needs its mean exactly on an observation.
"""

from __future__ import annotations

import numpy as np

from symlik.fitting.diagnostics import limit_phrases
from symlik.fitting.maximum_result import FitStatus, MaximumResult
from symlik.fitting.objective import ObjectiveFunction
from symlik.fitting.optimize import LocalOptimum
from symlik.fitting.starting_values import StartingValues
from symlik.numeric.float_helpers import float_to_term
from symlik.proof.claims import Relation
from symlik.proof.steps import phrase

# The three distances from an end at 0, and, as shares of its size, from any other.
_NEAR_ZERO, _NEAR_NUMBER = np.log([1e-30, 1e-60, 1e-90]), np.log([1e-8, 10**-9.5, 1e-11])
# The other parameters keep to likely values. At extreme ones, a rise can be steady this far and still end.
_MODERATE = np.array([-2.5, -1, 0, 1])
_TINY_SPREAD = 1e-20


def detect_unbounded(objective: ObjectiveFunction, starts: StartingValues, peak: LocalOptimum) -> MaximumResult | None:
    """The sign is a steady rise over the last powers of ten that floating point can put between a value and its end."""
    space = objective.space
    base = np.where(np.isinf(peak.u), 0.0, peak.u)
    spans = space.spans(base)
    lines = [
        objective.along(base, k, np.concatenate([span.coordinate(starts.observations), _MODERATE]))
        for k, span in enumerate(spans)
    ]
    # In tiny units, a scale or a variance must be followed that much further.
    spread = np.ptp(starts.observations) if len(starts.observations) else 0.0
    near_zero = _NEAR_ZERO + (2 * np.log(spread) if 0 < spread < _TINY_SPREAD else 0)
    for axis, span in enumerate(spans):
        for side, end, finite in zip((-1, 1), (span.low, span.high), space.ends[axis], strict=True):
            if not finite:
                continue
            gaps = _NEAR_NUMBER + np.log(abs(end)) if end else near_zero
            stages = np.repeat(np.vstack([base, *lines[:axis], *lines[axis + 1 :]])[:, None], len(gaps), axis=1)
            stages[:, :, axis] = -side * (gaps - (np.log(span.high - span.low) if all(space.ends[axis]) else 0))
            screened = starts.objective.fast_values(stages.reshape(-1, objective.size)).reshape(-1, len(gaps))
            for stage in stages[_rise_steadily(screened)][:4]:
                values, errors = objective.values(stage)
                if _rise_steadily(values[None])[0] and errors.max() < 1e-3:
                    return _as_result(objective, stage[-1], axis, side)
    return None


def _as_result(objective: ObjectiveFunction, u: np.ndarray, axis: int, side: int) -> MaximumResult:
    theta = objective.space.theta(u)
    others = zip(objective.model.params, theta, strict=True)
    at = tuple(Relation(p, "=", float_to_term(value)) for p, value in others if p != objective.space.free[axis])
    towards = limit_phrases(objective, u, side * np.eye(objective.size)[axis])
    why = phrase("fit.unbounded_at" if at else "fit.unbounded", path=towards, at=at)
    return MaximumResult(FitStatus.NOT_ATTAINED, theta, np.inf, remarks=(why,))


def _rise_steadily(values: np.ndarray) -> np.ndarray:
    first, second = np.diff(values, axis=1).T
    return (first > 0.01) & (np.abs(second - first) < 1e-3)
