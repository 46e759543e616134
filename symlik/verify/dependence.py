"""Tests that a formula does not vanish, and that some statistics are functions of others."""

from __future__ import annotations

import numpy as np
from sympy import Expr

from symlik.numeric.float_evaluator import FloatEvaluator
from symlik.numeric.lags import with_lags
from symlik.numeric.nonzero import is_somewhere_nonzero
from symlik.numeric.point import Point
from symlik.numeric.trial_points import ClaimCase, TrialPoint
from symlik.proof.claims import FunctionOf, NotIdenticallyZero
from symlik.verify.registry import Refuted, require_a_pass, test

_SAMPLES = 400
_STEP = 1e-6


@test.register
def _not_identically_zero(claim: NotIdenticallyZero, case: ClaimCase) -> None:
    if not is_somewhere_nonzero(claim.expr, case):
        raise Refuted("it is 0 at every point that was tried")


@test.register
def _function_of(claim: FunctionOf, case: ClaimCase) -> None:
    if any(map(case.model.depends_on_parameters, claim.formulas)):
        raise Refuted("a statistic depends on a parameter")
    require_a_pass(_is_constant_on_level_set(claim, trial) for trial in [*case.first_points(4)][-4:])


def _is_constant_on_level_set(claim: FunctionOf, trial: TrialPoint) -> bool | None:
    """Counts are traded between observations, and other values moved along the statistics' level set."""
    model, base = trial.model, trial.found.batch.select([trial.row])
    columns = np.concatenate([base.sample[x][0] for x in model.support]).astype(float)

    def values(samples: np.ndarray, formulas: tuple[Expr, ...]) -> np.ndarray:
        held = base.select([0] * len(samples))
        moved = dict(zip(model.support, np.split(samples, len(model.support), axis=1), strict=True))
        typical = {x: column[:, :1] for x, column in moved.items()}
        point, floats = (
            Point({**held.values, **typical}, {**held.sample, **with_lags(model, held.sample, moved)}, held.size),
            FloatEvaluator(model),
        )
        return np.hstack([floats.value(formula, point) + np.zeros((len(samples), 1)) for formula in formulas])

    if any(domain.discrete for domain in model.support.values()):
        random = np.random.default_rng(0)
        blocks = np.split(columns, len(model.support))
        samples = np.hstack([random.choice(block, (_SAMPLES, len(block))) for block in blocks])
        given, found = values(samples, claim.statistics), values(samples, claim.formulas)
        _, first, group = np.unique(given.round(9), axis=0, return_index=True, return_inverse=True)
        differs = not np.allclose(found, found[first[np.ravel(group)]], rtol=1e-6, atol=1e-9, equal_nan=True)
    else:
        steps = np.diag(_STEP * (np.abs(columns) + _STEP))
        given, found = (
            values(columns + steps, part) - values(columns - steps, part) for part in (claim.statistics, claim.formulas)
        )
        if not (np.isfinite(given).all() and np.isfinite(found).all()):
            return None
        given = given / np.maximum(np.abs(given).max(axis=0), np.finfo(float).tiny)
        left = found - given @ np.linalg.lstsq(given, found, rcond=None)[0]
        rounding = 1e-12 * (1 + np.abs(values(columns[None], claim.formulas)))
        differs = bool((np.abs(left) > 1e-3 * np.abs(found).max(axis=0) + rounding).any())
    if differs:
        raise trial.refutation("it changes while the statistics stay the same", *claim.formulas)
    return True
