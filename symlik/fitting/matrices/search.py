"""Find the maximum of a likelihood with matrices, by its formulas or by Newton's method, and give its status."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
from sympy import Symbol

from symlik.errors import DataError
from symlik.fitting.closed_form import proofs_of_estimates
from symlik.fitting.discrete import maximise
from symlik.fitting.formulas import is_mixture, nonsmooth_parameters
from symlik.fitting.log_likelihood import SampleLogLikelihood
from symlik.fitting.matrices.entries import Entries
from symlik.fitting.matrices.newton import NewtonResult, bfgs_steps, maximise_by_newton, rounding_error
from symlik.fitting.matrices.predictors import PredictorSurface, designs_of, predictor_form
from symlik.fitting.matrices.scalar_model import scalar_model
from symlik.fitting.matrices.starts import starting_point
from symlik.fitting.matrices.surface import Surface
from symlik.fitting.maximum_result import FitStatus, MaximumResult, first_few
from symlik.fitting.sample_evaluator import CachingEvaluator
from symlik.numeric.data_columns import Sample, Vector
from symlik.numeric.float_helpers import float_to_term
from symlik.numeric.matrix.result import ArrayResult
from symlik.numeric.normal_observations import is_normal
from symlik.proof.claims import Relation
from symlik.proof.declaration import Declaration
from symlik.proof.matrices import is_matrix
from symlik.proof.steps import Outcome, Phrase, phrase
from symlik.time_limits import OutOfTimeError, allowed_seconds, bounded

MOST_ENTRIES, MOST_IN_SCALARS = 2000, 40
_PILOT_ROWS, _RESTARTS, _MOST_NAMED = 3000, 4, 8


def surface_of(model: Declaration, sample: Sample) -> Surface:
    entries = Entries(model, sample.constants)
    form = predictor_form(model, tuple((s, int(sample.constants[s])) for s in model.dimensions))
    return PredictorSurface(form, entries, sample) if form else Surface(entries, sample)


def has_scalar_model(surface: Surface) -> bool:
    scalar_data = not any(map(is_matrix, surface.model.support))
    return isinstance(surface, PredictorSurface) and scalar_data and surface.entries.size <= MOST_IN_SCALARS


def find_maximum(surface: Surface, local: bool) -> MaximumResult:
    model = surface.model
    if found := _by_formulas(surface):
        return found
    if surface.entries.size > MOST_ENTRIES:
        raise DataError(
            f"the parameters have {surface.entries.size} entries, and a search takes {MOST_ENTRIES} at most"
        )
    if model.support_parameters or nonsmooth_parameters(model) or any(d.discrete for d in model.params.values()):
        if not has_scalar_model(surface):
            raise DataError(
                "a likelihood with a kink, a moving support or a discrete parameter is fitted only where a scalar "
                f"observation depends on linear predictors, with at most {MOST_IN_SCALARS} entries in the parameters"
            )
        return _in_scalars(surface, local)
    found, alone = by_newton(surface)
    if has_scalar_model(surface) and (found.status is FitStatus.NOT_REACHED or not alone or is_mixture(model)):
        with suppress(OutOfTimeError):
            return bounded(lambda: _in_scalars(surface, local), 0.6 * allowed_seconds())
    return found


def _in_scalars(surface: Any, local: bool) -> MaximumResult:
    model, sample = scalar_model(surface)
    return maximise(SampleLogLikelihood.of(model, sample), CachingEvaluator(model, sample), {}, local=local)


def _by_formulas(surface: Surface) -> MaximumResult | None:
    """Predictors inside anything but a normal density have no formula, and the engine is not asked."""
    model, sample, entries = surface.model, surface.sample, surface.entries
    if sample.counts is not None or (isinstance(surface, PredictorSurface) and not is_normal(model)):
        return None
    proofs = proofs_of_estimates(model)
    if proofs[-1].outcome is not Outcome.CLOSED:
        return None
    point, conditions = sample.point({}), [condition for proof in proofs for condition in proof.conditions]
    results = [ArrayResult(model, proof.value, conditions, proof.with_lemmas()) for proof in proofs]
    values = {parameter: result.roughly(point) for parameter, result in zip(model.params, results, strict=True)}
    if not all(np.isfinite(value).all() for value in values.values()):
        return None
    if not max(results, key=lambda result: len(result.needs)).is_valid_at(point):
        return _unbounded(surface, values)
    u = surface.coordinates(entries.joined(values))
    found = MaximumResult(FitStatus.MAXIMUM, surface.theta(u), surface.value(u))
    if isinstance(surface, PredictorSurface):
        # Newton's method wins back the digits that the normal equations lose.
        found = _as_result(surface, maximise_by_newton(surface, u), None)
    reached = found.status is FitStatus.MAXIMUM and found.value > -np.inf
    return replace(found, closed=True, proved=True) if reached else None


def _unbounded(surface: Surface, values: dict[Symbol, Any]) -> MaximumResult | None:
    """Where a formula gives a singular matrix or a variance of 0, follow the likelihood towards that point."""
    model = surface.model
    scales = [
        p for p, d in model.params.items() if d.constraint == "positive_definite" or (d.low == 0 and not is_matrix(p))
    ]
    unit = max(np.abs(surface.sample.columns[x]).max() for x in model.support) ** 2 or 1.0

    def beside(value: Any, share: float) -> Any:
        if not np.ndim(value):
            return abs(value) + share**2 * unit
        return value + share * np.diag(np.where(value.diagonal() > 1e-28 * unit, value.diagonal(), 1e-8 * unit))

    places = (values | {p: beside(values[p], share) for p in scales} for share in (1e-5, 1e-7, 1e-9, 1e-11))
    rises = np.diff([surface.value(surface.coordinates(surface.entries.joined(place))) for place in places])
    if not (rises.min() > 1 and rises[-1] > 0.9 * rises[0]):
        return None
    paths = (
        phrase("fit.singular", parameter=p) if is_matrix(p) else phrase("fit.tends", parameter=p, limit=0)
        for p in scales
    )
    remark = phrase("fit.unbounded", path=tuple(paths))
    return MaximumResult(FitStatus.NOT_ATTAINED, surface.entries.joined(values), np.inf, remarks=(remark,))


def by_newton(surface: Surface) -> tuple[MaximumResult, bool]:
    """The second result says that no other peak was seen."""
    pilot = surface.thinned(max(_PILOT_ROWS, 20 * surface.entries.size, surface.sample.rows // 12))
    start = starting_point(pilot.thinned(500))
    if pilot.value(start) == -np.inf:
        start = starting_point(pilot)
    peaks = [maximise_by_newton(pilot, start, roughly=pilot is not surface)]
    if not pilot.looks_concave(peaks[0].u):
        spread = peaks[0].scale * np.sqrt(pilot.sample.size)
        shifts = np.random.default_rng(0).normal(size=(_RESTARTS, len(start))) * spread
        peaks += [maximise_by_newton(pilot, u, roughly=pilot is not surface) for u in (-peaks[0].u, *(start + shifts))]
    top = max(peak.value for peak in peaks)
    best = next(
        peak
        for peak in peaks
        if peak.value >= top - 1e-3 * (pilot is not surface) - 1e3 * rounding_error(top) or top == -np.inf
    )
    others = [peak for peak in peaks if peak.end in ("maximum", "flat") and _are_apart(pilot, peak, best)]
    if pilot is not surface:
        if best.end == "maximum" and best.covariance is not None:
            best = maximise_by_newton(
                surface, bfgs_steps(surface, best.u, best.covariance * pilot.sample.size / surface.sample.size)
            )
        else:
            best = best._replace(end="stalled")
        if best.end in ("stalled", "flat"):
            best = maximise_by_newton(surface, start if surface.value(start) > -np.inf else starting_point(surface))
        others = [maximise_by_newton(surface, peak.u) for peak in others if peak.value > top - 1e-2][:1] or others
    tie = next((p.u for p in others if abs(p.value - best.value) < 1e3 * rounding_error(best.value)), None)
    return _as_result(surface, best, tie), not others


def _are_apart(surface: Surface, first: NewtonResult, second: NewtonResult) -> bool:
    """Whether the likelihood dips between them."""
    return surface.value((first.u + second.u) / 2) < min(first.value, second.value) - 1e-2


def _as_result(surface: Surface, peak: NewtonResult, tie: Vector | None) -> MaximumResult:
    theta = surface.theta(peak.u)

    def result(status: FitStatus, remark: Phrase) -> MaximumResult:
        return MaximumResult(status, theta, peak.value, remarks=(remark,))

    if peak.end == "divergent":
        way = surface.theta(peak.direction)
        path = [
            phrase("fit.tends", parameter=surface.entries.symbols[k], limit=float_to_term(np.inf * way[k]))
            for k in _moving(surface, peak, way)
        ]
        return result(FitStatus.NOT_ATTAINED, phrase("fit.supremum", path=first_few(path, _MOST_NAMED)))
    if peak.end == "stalled" or (peak.end == "flat" and tie is None):
        return result(FitStatus.NOT_REACHED, phrase("fit.stalled" if np.isfinite(peak.value) else "fit.nowhere"))
    if ridges := [*surface.null_directions, *map(surface.theta, peak.ridges)]:
        moving = sorted({k for ridge in ridges for k in _moving(surface, peak, ridge)})
        named = first_few([surface.entries.symbols[k] for k in moving], _MOST_NAMED)
        return result(
            FitStatus.NOT_UNIQUE, phrase("fit.collinear" if surface.null_directions else "fit.ridge", parameters=named)
        )
    if tie is not None:
        other = surface.theta(tie)
        elsewhere = [
            Relation(surface.entries.symbols[k], "=", float_to_term(other[k]))
            for k in _moving(surface, peak, other - theta)
        ]
        return result(FitStatus.NOT_UNIQUE, phrase("fit.not_unique", other=first_few(elsewhere, _MOST_NAMED)))
    covariance = peak.covariance if surface.basis is None else surface.basis @ peak.covariance @ surface.basis.T
    return MaximumResult(FitStatus.MAXIMUM, theta, peak.value, covariance=covariance)


def _moving(surface: Surface, peak: NewtonResult, direction: Vector) -> list[int]:
    """The entries that take part in a move, each judged on its own scale."""
    scale = peak.scale
    if isinstance(surface, PredictorSurface):
        scale = np.zeros(len(direction))
        for left, places, right in designs_of(surface.form, surface.entries, surface.sample):
            scale[places] = np.maximum(scale[places], np.outer(np.abs(left).max(axis=0), np.abs(right).max(axis=0)))
        scale = 1 / np.where(scale > 0, scale, 1.0)
    sizes = np.abs(direction) / scale
    return [int(k) for k in np.flatnonzero(sizes > 1e-4 * sizes.max())]
