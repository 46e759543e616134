"""Test a model with families, and its claims, on the scalar models that it gives at small sizes."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from symlik.errors import ModelError
from symlik.numeric.constrained_points import ExtraDomains
from symlik.numeric.evaluator import NotEvaluable
from symlik.numeric.family_cases import lowered_claims, small_lowerings
from symlik.proof.claims import Claim, Relation
from symlik.proof.declaration import Declaration
from symlik.proof.steps import Proof
from symlik.verify.report import ClaimResult, ClaimStatus


def check_at_small_sizes(
    check: Callable[..., ClaimResult],
    model: Declaration,
    claim: Claim,
    conditions: tuple[Relation, ...],
    over: ExtraDomains,
) -> ClaimResult:
    """A claim passes if it fails nowhere, and at one of the sizes passes for each member that is tried."""
    doubt, confirmed = ClaimResult(ClaimStatus.UNCHECKED, "its conditions rule out the small sizes"), False
    try:
        for lowering, instances in lowered_claims(model, claim, conditions, over):
            passed = True
            for at, instance in instances:
                result = check(*instance)
                if result.status is ClaimStatus.FAILED:
                    return result._replace(detail=", ".join(filter(None, (result.detail, lowering.describe(at)))))
                if result.status is not ClaimStatus.PASSED:
                    doubt, passed = result, False
            confirmed |= passed
    except NotEvaluable as obstacle:
        doubt = ClaimResult(ClaimStatus.UNCHECKED, f"there is no way to compute {obstacle}")
    return ClaimResult(ClaimStatus.PASSED) if confirmed else doubt


def scalar_result(proof: Proof) -> Proof | None:
    """The result and its conditions at the smallest size, for one member."""
    if proof.value is None or proof.value.is_Boolean or proof.value.is_Relational:
        return None
    with suppress(NotEvaluable):
        for _, instances in lowered_claims(proof.model, Relation(proof.value, "=", proof.value), proof.conditions):
            model, claim, conditions, _ = instances[0][1]
            return replace(proof, model=model, value=claim.left, conclusion=None, conditions=conditions)  # type: ignore[attr-defined]
    return None


def check_family_density(check: Callable[[Declaration], None], model: Declaration) -> None:
    for lowering in small_lowerings(model, any_size=True):
        lowering.require_members_exist()
        try:
            check(lowering.model)
        except ModelError as fault:
            sizes = lowering.describe({})
            raise ModelError(f"with {sizes}, {fault}" if sizes else str(fault)) from None
