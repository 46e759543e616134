"""Look for the narrow places, at an end of the parameter set, where the likelihood grows without bound.

No climb finds them: a mixture's spike needs its mean exactly on an observation.
"""

from __future__ import annotations

import numpy as np

from symlik.fitting.climb import Peak
from symlik.fitting.finding import Finding, Status
from symlik.fitting.landscape import Landscape
from symlik.fitting.starts import Starts
from symlik.fitting.verdict import number, path
from symlik.proof.claims import Relation
from symlik.proof.steps import phrase

_LEAST_GAP = 1e-60
_STAGE = np.log(30)


def unbounded(land: Landscape, starts: Starts, peak: Peak) -> Finding | None:
    """The sign is a steady rise over the last powers of ten that floating point can put between a value and its end."""
    base = np.where(np.isinf(peak.u), 0.0, peak.u)
    spans = land.space.spans(base)
    for axis, span in enumerate(spans):
        for side, end, finite in zip((-1, 1), (span.low, span.high), land.space.ends[axis], strict=True):
            if not finite:
                continue
            width = span.high - span.low if all(land.space.ends[axis]) else 1.0
            depths = -side * (np.log(max(1e-11 * abs(end), _LEAST_GAP) / width) + _STAGE * np.array([2, 1, 0]))
            lines = [land.along(base, k, values) for k, values in enumerate(starts.axes) if k != axis]
            stages = np.repeat(np.vstack([base, *lines])[:, None], len(depths), axis=1)
            stages[:, :, axis] = depths
            screened = starts.land.heights(stages.reshape(-1, land.size), roughly=True)[0].reshape(-1, len(depths))
            for stage in stages[_rise_steadily(screened)][:4]:
                if _rise_steadily(land.sure_heights(stage)[None])[0]:
                    theta = land.space.theta(stage[-1])
                    towards = path(land, stage[-1], side * (np.arange(land.size) == axis))
                    others = zip(land.space.model.params, theta, strict=True)
                    at = tuple(Relation(p, "=", number(v)) for p, v in others if p != land.space.free[axis])
                    why = phrase("fit.unbounded_at" if at else "fit.unbounded", path=towards, at=at)
                    return Finding(Status.NOT_ATTAINED, theta, np.inf, remarks=(why,))
    return None


def _rise_steadily(values: np.ndarray) -> np.ndarray:
    first, second = np.diff(values, axis=1).T
    return (first > 0.01) & (np.abs(second - first) < 1e-3)
