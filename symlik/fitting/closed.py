"""Fit by the derived formulas, where there are any and the data meet their conditions."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from symlik.fitting.arithmetic import Quick
from symlik.fitting.climb import smooth_climb
from symlik.fitting.discrete import described_with_discrete
from symlik.fitting.finding import Finding, Status
from symlik.fitting.formulas import is_mixture, kinked, reduced, termwise
from symlik.fitting.landscape import Landscape
from symlik.fitting.space import Space
from symlik.fitting.surface import Surface
from symlik.fitting.verdict import judged
from symlik.inference.maximum import mle
from symlik.limits import OutOfTimeError, bounded
from symlik.numeric.arrays import Arrays
from symlik.numeric.evaluator import NotEvaluable
from symlik.proof.attempt import attempt
from symlik.proof.declaration import Declaration, once
from symlik.proof.nodes import mle_of
from symlik.proof.steps import Outcome, Proof, phrase

# The search needs no formula, so it does not wait long for one.
_PATIENCE = 3.0


@once
def _proofs(model: Declaration) -> tuple[Proof, ...]:
    """Of each parameter's estimate, up to the first that has no formula."""
    found: list[Proof] = []
    for parameter in model.params:
        found.append(attempt(model, "mle", mle_of(parameter), lambda p=parameter: mle(model, p)))  # type: ignore[misc]
        if found[-1].outcome is not Outcome.CLOSED:
            break
    return tuple(found)


def _may_be_settled(model: Declaration) -> bool:
    """A smooth likelihood with no sufficient statistics has no closed form, and it takes the engine long to say so."""
    irregular = bool(model.edge_params or kinked(model)) or is_mixture(model)
    return irregular or not model.n.is_Symbol or termwise(model).sufficient or reduced(model) is not None


def by_formula(surface: Surface, data: Quick) -> Finding | None:
    """None where the search must decide."""
    model = surface.model
    if not _may_be_settled(model):
        return None
    arithmetic, point = Arrays(model), data.sample.point({})
    try:
        proofs = bounded(lambda: _proofs(model), _PATIENCE)
        if proofs[-1].outcome not in (Outcome.CLOSED, Outcome.NONEXISTENT):
            return None
        if not all(np.all(arithmetic.holds(condition, point)) for proof in proofs for condition in proof.conditions):
            return None
        if proofs[-1].outcome is Outcome.NONEXISTENT:
            return Finding(
                Status.NOT_ATTAINED, np.empty(0), np.nan, remarks=(proofs[-1].statement, phrase("fit.try_local"))
            )
        theta = np.array([np.asarray(arithmetic.value(proof.value, point), dtype=float).item() for proof in proofs])
    except (OutOfTimeError, NotEvaluable):
        return None
    return _examined(surface, data, theta) if np.isfinite(theta).all() else None


def _examined(surface: Surface, data: Quick, theta: np.ndarray) -> Finding | None:
    """Find the standard errors. Newton's method also wins back any digits that the formula lost to cancellation."""
    held = {p: value for (p, domain), value in zip(data.model.params.items(), theta, strict=True) if domain.discrete}
    land = Landscape(surface.reduced_near(theta), Space(data, held))
    start = land.space.coordinates(theta)
    if np.isnan(start).any():
        return None
    peak = smooth_climb(land, start, np.isfinite(start) & ~land.rough)
    if not np.isfinite(peak.value):
        return None
    if not peak.reached:
        remarks = (phrase("fit.ill_conditioned"),)
        inside = peak.error < 1e-3 * data.sample.rows
        return Finding(Status.MAXIMUM, theta, peak.value, peak.error, remarks, closed=True) if inside else None
    found = judged(land, replace(peak, kinks=tuple(map(int, np.flatnonzero(np.isfinite(start) & land.rough)))))
    if not found.status.has_estimates:
        return found
    spread = np.nan if found.covariance is None else np.sqrt(found.covariance.diagonal())
    agrees = np.abs(found.theta - theta) <= np.where(spread > 0, 1e-10 * spread, 1e-10 * np.abs(theta))
    closed = bool(np.allclose(found.theta, theta, rtol=1e-4, atol=1e-12))
    for parameter in held:
        found = described_with_discrete(found, data.model, parameter)
    return replace(found, theta=np.where(agrees, theta, found.theta), closed=closed)
