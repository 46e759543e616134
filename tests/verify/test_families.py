"""The verifier rejects corrupted steps about families, and slips that a single size would hide."""

from dataclasses import replace

import pytest
from corruption import corruptions_of, survivors
from family_models import K, P, anova, categorical, chain, j, k, m, p, pairs
from sympy import S, Symbol

from symlik import Model
from symlik.proof.claims import NoMaximum, Relation
from symlik.verify import ClaimStatus, verify
from symlik.verify.proofs import check_claim


@pytest.mark.parametrize("model", [categorical, anova, chain, pairs])
def test_every_corrupted_formula_is_rejected(model):
    proof = model().mle().shown
    assert verify(proof)
    tried = [corruption for lemma in proof.with_lemmas() for corruption in corruptions_of(lemma)]
    assert len(tried) > 10
    assert survivors(tried) == []


def _with_value(proof, value):
    return replace(proof, value=value, conclusion=Relation(proof.quantity, "=", value))


def test_swapped_indices_are_rejected():
    proof = chain().score(P[j, k]).proof
    assert verify(_with_value(proof, proof.value))
    assert verify(_with_value(proof, proof.value.xreplace({j: k, k: j}))).failed


@pytest.mark.parametrize("size", [2, 3])
def test_a_formula_that_is_true_at_one_size_is_rejected(size):
    proof = anova().score(m[k]).proof
    assert verify(_with_value(proof, proof.value * Symbol("K") / S(size))).failed


def _status(model, claim, *conditions):
    return check_claim(model, claim, conditions).status


@pytest.mark.parametrize(
    ("share", "status"),
    [(1 / K, ClaimStatus.PASSED), (1 / K - S(1) / 1000, ClaimStatus.FAILED)],
    ids=["sum 1", "sum below 1"],
)
def test_a_null_is_tested_at_the_last_member_of_a_simplex(share, status):
    proof = categorical().test({p[k]: 1 / K}).score().proof
    (limit,) = proof.remarks
    null = tuple((member, share) for member, _ in limit.claim.null)
    assert _status(proof.model, replace(limit.claim, null=null), *limit.given) is status


def test_a_wrong_limit_law_is_refuted_where_labels_pick_the_groups():
    proof = anova().test({m[k]: Symbol("c")}, free={Symbol("c"): S.Reals}).likelihood_ratio().proof
    (limit,) = proof.remarks
    assert _status(proof.model, limit.claim, *limit.given) is ClaimStatus.PASSED
    wrong = replace(limit.claim, degrees=limit.claim.degrees + 1)
    assert _status(proof.model, wrong, *limit.given) is ClaimStatus.FAILED


def test_a_coordinate_that_stays_at_0_does_not_excuse_a_path_that_is_not_allowed():
    model = Model("X ~ N(mu, v)").mle().proof.model
    (mu, v), t = model.params, Symbol("t")
    paths = [NoMaximum(1 / v**2, ((mu, S.Zero), (v, side * t)), t, S.Zero, 1, True) for side in (1, -1)]
    assert [_status(model, path) for path in paths] == [ClaimStatus.PASSED, ClaimStatus.FAILED]
