"""Fit by the closed-form MLE, where one is derived and the data meet its conditions."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import combinations_with_replacement
from typing import Any

import numpy as np

from symlik.fitting.diagnostics import diagnose
from symlik.fitting.discrete import add_discrete_remarks
from symlik.fitting.formulas import (
    has_uncancelled_gamma,
    is_mixture,
    nonsmooth_parameters,
    sufficient_formulas,
    termwise_formulas,
)
from symlik.fitting.frequency_weights import weighted, with_counts
from symlik.fitting.log_likelihood import SampleLogLikelihood
from symlik.fitting.maximum_result import FitStatus, MaximumResult, proved_not_attained
from symlik.fitting.objective import ObjectiveFunction
from symlik.fitting.optimize import maximise_smooth
from symlik.fitting.sample_evaluator import CachingEvaluator
from symlik.fitting.stacked_samples import deriving_model
from symlik.fitting.transforms import ParameterTransform
from symlik.inference.maximum import mle
from symlik.numeric.array_evaluator import ArrayEvaluator
from symlik.numeric.data_columns import Sample
from symlik.numeric.evaluator import Evaluator, NotEvaluable
from symlik.numeric.mpmath_evaluator import MpmathEvaluator
from symlik.numeric.point import Point
from symlik.proof.attempt import attempt
from symlik.proof.claims import Relation
from symlik.proof.declaration import Declaration, once
from symlik.proof.nodes import mle_of
from symlik.proof.steps import Outcome, Proof, phrase
from symlik.time_limits import allowed_seconds, bounded

# The search needs no formula, so most of the call's time is left for it.
_SHARE_OF_TIME = 0.4
_DIGITS, _MOST_PRECISE_ROWS = 80, 20_000
# A relative difference that the rounding of the data may cause.
_ROUNDING = 1e-13


@once
def proofs_of_estimates(model: Declaration) -> tuple[Proof, ...]:
    """Of each parameter's estimate, up to the first that has no formula."""
    found: list[Proof] = []
    for parameter in model.params:
        found.append(attempt(model, "mle", mle_of(parameter), lambda p=parameter: mle(model, p)))  # type: ignore[misc]
        if found[-1].outcome is not Outcome.CLOSED:
            break
    return tuple(found)


def _may_have_closed_form(model: Declaration) -> bool:
    """A smooth likelihood has no closed form without sufficient statistics, nor with a digamma in its score.

    It takes the engine long to say so.
    """
    if model.support_parameters or nonsmooth_parameters(model) or is_mixture(model) or not model.n.is_Symbol:
        return True
    return not has_uncancelled_gamma(model) and (
        termwise_formulas(model).sufficient or sufficient_formulas(model) is not None
    )


def fit_closed_form(surface: SampleLogLikelihood, data: CachingEvaluator) -> MaximumResult | None:
    """None where the search must decide. Raises `OutOfTimeError` if the derivation outlasts its share of the limit."""
    model = surface.model
    if deriving_model(model) is model and not _may_have_closed_form(model):
        return None
    proofs = bounded(lambda: proofs_of_estimates(deriving_model(model)), _SHARE_OF_TIME * allowed_seconds())
    last = proofs[-1]
    with suppress(NotEvaluable):
        if last.outcome is Outcome.NONEXISTENT and conditions_hold(proofs, data.sample, ArrayEvaluator(model)):
            return proved_not_attained(last.statement)
        if last.outcome is Outcome.CLOSED:
            found = _in_floats(proofs, surface, data) or _in_high_precision(proofs, surface, data)
            return found and replace(found, proved=found.closed)
    return None


def conditions_hold(proofs: Sequence[Proof], sample: Sample, arithmetic: Evaluator, point: Point | None = None) -> bool:
    point, for_rows = point or with_counts(sample), partial(weighted, arithmetic.model, sample)
    conditions = (c.mapped(for_rows) for p in proofs for c in p.conditions)
    return all(np.all(_holds(condition, arithmetic, point)) for condition in conditions)


def _holds(condition: Relation, arithmetic: Evaluator, point: Point) -> Any:
    """Sides that differ only by rounding count as equal, so that a tie between two estimates is not missed."""
    if condition.op != "!=":
        return arithmetic.holds(condition, point)
    left, right = arithmetic.value(condition.left, point), arithmetic.value(condition.right, point)
    return abs(left - right) > _ROUNDING * abs(left)


def _in_floats(proofs: Sequence[Proof], surface: SampleLogLikelihood, data: CachingEvaluator) -> MaximumResult | None:
    arithmetic, point = ArrayEvaluator(data.model), with_counts(data.sample)
    if not conditions_hold(proofs, data.sample, arithmetic, point):
        return None
    formulas = [weighted(data.model, data.sample, proof.value) for proof in proofs]
    theta = np.array([np.asarray(arithmetic.value(formula, point), dtype=float).item() for formula in formulas])
    return _refine(surface, data, theta) if np.isfinite(theta).all() else None


def _in_high_precision(
    proofs: Sequence[Proof], surface: SampleLogLikelihood, data: CachingEvaluator
) -> MaximumResult | None:
    """For data such as a time stamp among the covariates, where floats lose every digit of the information."""
    model, sample, formulas = data.model, data.sample, sufficient_formulas(data.model)
    irregular = model.support_parameters or nonsmooth_parameters(model)
    if not formulas or len(formulas.continuous) != len(model.params) or irregular or sample.rows > _MOST_PRECISE_ROWS:
        return None
    arithmetic = MpmathEvaluator(model, _DIGITS)
    mp, for_rows = arithmetic.mp, partial(weighted, model, sample)
    point = arithmetic.converted(with_counts(sample), typed=False)
    try:
        if not conditions_hold(proofs, sample, arithmetic, point):
            return None
        estimates = [arithmetic.value(for_rows(proof.value), point) for proof in proofs]
        point = point.moved(dict(zip(model.params, estimates, strict=True)))
        information, upper = mp.matrix(len(estimates)), combinations_with_replacement(range(len(estimates)), 2)
        for (row, column), entry in zip(upper, formulas.hessian, strict=True):
            information[row, column] = information[column, row] = -arithmetic.value(for_rows(entry), point)
        theta, covariance = np.array(estimates, dtype=float), np.array(mp.inverse(information).tolist(), dtype=float)
        inflation = covariance.diagonal() * [float(information[k, k]) for k in range(len(theta))]
        value = float(arithmetic.value(for_rows(formulas.log_likelihood), point))
    except (ArithmeticError, TypeError, ValueError):  # off a formula's domain
        return None
    # Columns that differ, or residuals that are left, only by the rounding of the data are no ground for an estimate.
    # The first-order bound misses a residual that rounds to 0, so it is also taken at the neighbouring floats.
    noise = surface.values(theta + np.outer([0, -4, 4], np.spacing(theta)))[1].max()
    space, margin = ParameterTransform(data, {}), _ROUNDING * np.sqrt(np.abs(covariance.diagonal()))
    inside = np.isfinite([value, *space.coordinates(theta - margin), *space.coordinates(theta + margin)]).all()
    if not (inside and np.all((inflation > 0) & (inflation < 1e26)) and noise < 1e-3 * sample.size):
        return None
    remarks = (phrase("fit.ill_conditioned"),)
    return MaximumResult(
        FitStatus.MAXIMUM, theta, value, remarks=remarks, covariance=covariance, closed=True, ill_conditioned=True
    )


def _refine(surface: SampleLogLikelihood, data: CachingEvaluator, theta: np.ndarray) -> MaximumResult | None:
    """Find the standard errors. Newton's method also wins back any digits that the formula lost to cancellation."""
    held = {p: value for (p, domain), value in zip(data.model.params.items(), theta, strict=True) if domain.discrete}
    objective = ObjectiveFunction(surface.reduced_near(theta), ParameterTransform(data, held))
    start = objective.space.coordinates(theta)
    if np.isnan(start).any():
        return None
    peak = maximise_smooth(objective, start, np.isfinite(start) & ~objective.nonsmooth, rounds=3)
    if not (peak.converged and np.isfinite(peak.value)):
        return None
    kinks = np.flatnonzero(np.isfinite(start) & objective.nonsmooth)
    found = diagnose(objective, replace(peak, kinks=tuple(kinks.tolist())))
    if not found.status.has_estimates:
        return found
    spread = np.nan if found.covariance is None else np.sqrt(found.covariance.diagonal())
    agrees = np.abs(found.theta - theta) <= np.where(spread > 0, 1e-10 * spread, 1e-10 * np.abs(theta))
    closed = bool(np.allclose(found.theta, theta, rtol=1e-4, atol=1e-12))
    for parameter in held:
        found = add_discrete_remarks(found, data.model, parameter)
    return replace(found, theta=np.where(agrees, theta, found.theta), closed=closed)
