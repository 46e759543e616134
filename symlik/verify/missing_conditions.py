"""Find a condition that a result lacks. Other tests skip the points at which its formula is undefined."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

import numpy as np
from sympy import Add, Expr, Pow, S

from symlik.numeric.boundary_points import FLOAT_ERRORS
from symlik.numeric.decide_relation import decide
from symlik.numeric.evaluator import NotEvaluable
from symlik.numeric.float_evaluator import FloatEvaluator
from symlik.numeric.point import APPROXIMATE_NODES, Point
from symlik.numeric.roots_and_modes import breakpoints
from symlik.numeric.trial_points import MPMATH_ERRORS, ClaimCase, Inconclusive, TrialPoint
from symlik.proof.claims import Maximum, Relation
from symlik.proof.distribution_functions import NoncentralTCdf
from symlik.proof.matrices import Inverted
from symlik.proof.nodes import Lik, LogLik, contains_node, evaluated_at
from symlik.proof.steps import Outcome, Proof
from symlik.verify.large_dimensions import NotGeneral, generalisation


def missing_condition(proof: Proof) -> str | None:
    """In words, a point that the conditions allow and at which the result divides by 0, or is off the support."""
    if proof.value is None or proof.outcome is not Outcome.CLOSED:
        return None
    if "families" in proof.model.structure:
        from symlik.verify.families import scalar_result

        return missing_condition(lowered) if (lowered := scalar_result(proof)) else None
    if general := generalisation(proof.model):
        with suppress(NotGeneral):
            parts = {"value": general.of(proof.value), "conditions": general.conditions(proof.conditions)}
            if not missing_condition(replace(proof, model=general.model, conclusion=None, **parts)):
                return None
    case = ClaimCase(proof.model, proof.conditions)
    with np.errstate(all="ignore"), suppress(Inconclusive, NotEvaluable):
        if case.needs_lowering([proof.value]):
            return _missing_for_matrices(proof.value, case)
        for value in proof.value if proof.value.is_Matrix else [proof.value]:
            if isinstance(value, Expr) and (trial := _at_a_pole(value, case)):
                return str(trial.refutation("a condition is missing: the result divides by 0", value))
        claim = proof.conclusion
        if isinstance(claim, Maximum) and proof.kind == "mle" and (trial := _at_a_zero_of_the_density(claim, case)):
            return str(trial.refutation("a condition is missing: the likelihood is 0 or infinite", claim.objective))
        if proof.model.support_parameters and isinstance(claim, Relation) and isinstance(claim.left, Lik | LogLik):
            failure = decide(claim, case._replace(off_support=True)).failure
            if failure:
                return str(failure.trial.refutation(f"a condition is missing: {failure.sides}", claim.left))
    return None


def _missing_for_matrices(result: Expr, case: ClaimCase) -> str | None:
    from symlik.numeric.matrix.cases import lowered_cases

    values = [value for value in (result if result.is_Matrix else [result]) if isinstance(value, Expr)]
    for each in lowered_cases(case, values):
        for value in map(each.lowering.projected, values):
            if trial := _at_a_pole(value, each.case):
                fault = "a condition is missing: the result divides by 0 or inverts a singular matrix"
                return each.describe(str(trial.refutation(fault, value)))
    return None


def _at_a_zero_of_the_density(claim: Maximum, case: ClaimCase) -> TrialPoint | None:
    """With one observation at 0 or on an end of its support, where no random point falls."""
    model, floats = case.model, FloatEvaluator(case.model)
    if claim.objective != model.log_lik or model.previous or len(claim.point) < len(model.params):
        return None
    batch, height = case.batches()[-1].batch.select(slice(4)), evaluated_at(claim.objective, dict(claim.point))
    for x, domain in model.support.items():
        for place in {float(end) for end in (domain.low, domain.high, S.Zero) if end.is_Integer}:
            column = np.where(np.arange(batch.size) == 0, place, batch.sample[x])
            values = {**batch.values, x: np.where(batch.values[model.index] == 1, place, batch.values[x])}
            moved = Point(values, {**batch.sample, x: column}, batch.size)
            with suppress(*FLOAT_ERRORS):
                suspect = ~np.isfinite(floats.value(model.log_lik, moved))[:, 0]
                suspect &= floats.contains_sample(domain, x, moved)[:, 0]
                found = case.meeting_conditions(moved.select(suspect)) if suspect.any() else None
                if found and found.batch.count and _is_infinite(height, trial := TrialPoint(case, found, 0)):
                    return trial if trial.in_case() else None
    return None


def _is_infinite(value: Expr, trial: TrialPoint) -> bool:
    numbers, point = trial.precise(70)
    try:
        return bool(numbers.mp.isinf(numbers.value(value, point)))
    except ZeroDivisionError:
        return True


def _at_a_pole(value: Expr, case: ClaimCase) -> TrialPoint | None:
    """Among ordinary points, which take in the smallest samples and the degenerate ones of a discrete law."""
    no_pole = all(pole.is_Symbol for pole in breakpoints(value)) and not contains_node(value, Inverted)
    if no_pole or contains_node(value, APPROXIMATE_NODES) or value.has(S.Infinity):
        return None
    # Floats often lose this function's far tail, and its series is very slow. Only its arguments can have a pole.
    tails = {node: Add(*node.args, evaluate=False) for node in value.atoms(NoncentralTCdf)}
    value = value.xreplace(tails) if tails and not any(power.has(*tails) for power in value.atoms(Pow)) else value
    for found in case.batches()[:2]:
        with suppress(*FLOAT_ERRORS):
            values = FloatEvaluator(case.model).value(value, found.batch) + np.zeros((found.batch.count, 1))
            for row in np.flatnonzero(~np.isfinite(values))[:2].tolist():
                if _divides_by_zero(value, trial := TrialPoint(case, found, row)) and trial.in_case():
                    return trial
    return None


def _divides_by_zero(value: Expr, trial: TrialPoint) -> bool:
    """At both precisions, since a difference of two tails can round to 0 at the first."""
    return all(_divides_by_zero_at(value, trial, digits) for digits in (70, 1000))


def _divides_by_zero_at(value: Expr, trial: TrialPoint, digits: int) -> bool:
    numbers, point = trial.precise(digits)
    try:
        numbers.value(value, point)
    except MPMATH_ERRORS as error:
        return isinstance(error, ZeroDivisionError)
    return False
