"""Test a conditional mean: what it leaves of the body must have mean 0 against bounded functions of what is given."""

from __future__ import annotations

import numpy as np
from sympy import Expr, Mul

from symlik.numeric.trial_points import ClaimCase, TrialPoint
from symlik.proof.claims import Relation, as_relational
from symlik.proof.nodes import Expect, ExpectGiven, Indicator, Prob, mentions
from symlik.verify.distributions import confirm, sampled, test_functions
from symlik.verify.registry import require_a_pass, test


def check_conditional_mean(node: ExpectGiven, value: Expr, case: ClaimCase) -> None:
    model, (body, given) = case.model, node.args
    if not isinstance(given, Expr):
        test(Relation(Expect(body * Indicator(given)), "=", value * Prob(given)), case)
    elif model.previous:
        test(Relation(ExpectGiven(body), "=", value), case)
    else:
        on_data = (c for c in case.conditions if mentions(c.left - c.right, model.random))
        allowed = Mul(*(Indicator(as_relational(c)) for c in on_data))
        parts = (body, value, given, allowed)
        require_a_pass(confirm(_residual_has_mean_zero, parts, trial, given) for trial in case.first_points())


def _residual_has_mean_zero(parts: tuple[Expr, ...], trial: TrialPoint, effort: int) -> bool | str | None:
    weighted, (body, value, given, allowed), _ = sampled(trial, effort, *parts)
    counted = (allowed > 0) & (weighted.weights > 1e-30)
    body, value = np.where(counted, body, 0.0), np.where(counted, value, 0.0)
    if not np.isfinite(body - value).all() or np.isnan(given).any():
        return None
    size = np.ravel(weighted.integrate(np.abs(body) + np.abs(value)).value)[0]
    for probe in [np.ones_like, *test_functions(given, weighted.weights)]:
        found = weighted.integrate((body - value) * probe(given))
        gap, error = np.ravel(abs(found.value))[0], np.ravel(found.error)[0]
        if gap > 3 * error + 1e-7 * size + (0 if weighted.exact else 1e-3):
            return f"its error has the mean {gap:.3g} against a bounded function of what is given"
        if not error <= 0.03 * size:
            return None
    return bool(size > 0) or None
