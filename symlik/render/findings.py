"""Tell when two proofs are of one result, so that a document gives it once."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from symlik.proof.claims import AllOf, HasDistribution, Relation, TendsToNormal
from symlik.proof.derived_models import base_model
from symlik.proof.named_functions import FunctionRole, is_named_function
from symlik.proof.nodes import Estimate, Expect, Var, expand_names, outermost, symbols_in
from symlik.proof.steps import Proof

_MOMENTS = ("expectation", "bias", "variance", "mse")
GIVEN_ONCE = ("lemma", "limit_law", "posterior_density", *_MOMENTS)
"""The kinds of result that are cited, and not written again, where a later proof needs them."""


def finding_of(proof: Proof) -> tuple[Any, ...]:
    """The same for two proofs of one result."""
    claim, key = proof.conclusion, proof.statement.key
    if isinstance(claim, Relation) and (isinstance(claim.left, Expect | Var) or proof.kind in _MOMENTS):
        claim = replace(claim, left=claim.left.xreplace({name: name.body for name in outermost(claim.left, Estimate)}))
    claim = claim.claims[0] if isinstance(claim, AllOf) and key == "law.with_independence" else claim
    if isinstance(claim, HasDistribution):
        claim = replace(claim, statistic=expand_names(claim.statistic))
    conditions = () if isinstance(claim, TendsToNormal) else proof.conditions
    if is_named_function(proof.quantity, FunctionRole.POSTERIOR):
        # A level or a loss adds letters to the model, and leaves the posterior as it was.
        letters = frozenset(pair for pair in proof.model.known.items() if pair[0] in symbols_in(proof.quantity))
        return base_model(proof.model), letters, key, claim or proof, conditions
    return proof.model, key == "law.with_independence", claim or proof, conditions
