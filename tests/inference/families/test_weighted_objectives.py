"""Maxima of sums with general weights, such as the Q function of EM."""

import numpy as np
import pytest
from family_models import YIELDS, K, bell, classes, gives, k, m, p, positive, r, s, sigma, y
from sympy import Reals, Sum, exp

from symlik import Model, Simplex
from symlik.derivation import Derivation
from symlik.inference.families.likelihood import log_of_product
from symlik.inference.families.objective import maximise_over_families
from symlik.proof.family_formulas import named_member, sum_over, typical_member, with_members
from symlik.proof.named_functions import FunctionRole, named_function
from symlik.proof.nodes import Total
from symlik.proof.steps import Outcome, Proof, phrase
from symlik.proof.translate import to_internal


@pytest.mark.parametrize("shared", [False, True], ids=["own variances", "one variance"])
def test_normal_components(shared):
    part = p[k] * bell(y, m[k], sigma if shared else s[k])
    params = {p[k]: Simplex, m[k]: Reals, (sigma if shared else s[k]) ** 2: positive}
    sets = {"support": {y: Reals}, "params": params, "known": {r[k]: Reals}, "over": {k: classes}}
    model = Model(Sum(part, (k, 1, K)), **sets).declaration
    closeness = to_internal(model, exp(-((y - r[k]) ** 2)))
    weight = named_member("w", closeness / sum_over(model, closeness, [k]), [k])
    objective = sum_over(model, Total(weight * log_of_product(model, to_internal(model, part))), [k])

    def head(*values):
        moved = {typical_member(model, key): v for key, v in zip(model.params, values, strict=True) if key != v}
        return named_function(FunctionRole.OBJECTIVE, with_members(objective, moved), *values)

    found = maximise_over_families(model, objective, head)
    weights = np.exp(-((YIELDS[:, None] - [0, 1, 2]) ** 2))
    weights /= weights.sum(axis=1, keepdims=True)
    means = YIELDS @ weights / weights.sum(axis=0)
    squares = (weights * (YIELDS[:, None] - means) ** 2).sum(axis=0)
    spread = squares.sum() / 20 if shared else squares / weights.sum(axis=0)
    for (_, value), expected in zip(found.point, (weights.mean(axis=0), means, spread), strict=True):
        parts = (found.conclusion, value, tuple(found.conditions), tuple(found.steps))
        proof = Proof(model, "lemma", value, Outcome.CLOSED, phrase("families.no_maximum"), *parts)
        gives(Derivation(proof), {y: YIELDS, r: [0, 1, 2]}, expected)
