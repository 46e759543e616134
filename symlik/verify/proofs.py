"""Test each claim of a proof and of its lemmas."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import suppress

import numpy as np
from sympy import Expr

from symlik.errors import internal_error
from symlik.numeric.constrained_points import ExtraDomains
from symlik.numeric.evaluator import MissingValue, NotEvaluable
from symlik.numeric.trial_points import ClaimCase
from symlik.proof.claims import AllOf, Claim, Maximum, Minimum, Relation
from symlik.proof.declaration import Declaration, once
from symlik.proof.nodes import Estimate, Node
from symlik.proof.printed_formulas import statement_claims, step_claims, unclaimed_formulas
from symlik.proof.steps import Outcome, Proof, Step
from symlik.time_limits import OutOfTimeError, bounded
from symlik.verify import (  # noqa: F401 (each registers its tests)
    asymptotics,
    coverage,
    dependence,
    distributions,
    inference,
    limits,
    optima,
    parameter_sets,
    relations,
    roots,
    size,
)
from symlik.verify.exchangeable import symmetry_of
from symlik.verify.large_dimensions import NotGeneral, generalisation
from symlik.verify.matrices import test_in_scalars
from symlik.verify.missing_conditions import missing_condition
from symlik.verify.registry import Inconclusive, Refuted
from symlik.verify.report import Check, ClaimResult, ClaimStatus, Report

_OUT_OF_TIME = ClaimResult(ClaimStatus.UNCHECKED, "the time limit ran out; symlik.time_limit(seconds) raises it")


def verify(proof: Proof) -> Report:
    """Check a proof numerically. What the time limit cuts off is left unchecked, so the conclusion goes first."""
    places = [(lemma, number) for lemma in proof.with_lemmas() for number in range(len(_steps_with_claims(lemma)))]
    done: dict[tuple[Proof, int], Check] = {}

    def work() -> None:
        for lemma, number in [places[-1], *places[:-1]]:
            done[lemma, number] = _check(lemma.model, lemma, number)

    with suppress(OutOfTimeError):
        bounded(work)
    checks = (done.get((lemma, k)) or Check(lemma, _steps_with_claims(lemma)[k], *_OUT_OF_TIME) for lemma, k in places)
    return Report(proof, tuple(checks))


@once
def _check(model: Declaration, proof: Proof, number: int) -> Check:
    """A lemma serves many proofs, and is checked for the first."""
    step = _steps_with_claims(proof)[number]
    return Check(proof, step, *_step_result(proof, step))


@once
def check_claim(
    model: Declaration, claim: Claim, conditions: tuple[Relation, ...] = (), over: ExtraDomains = ()
) -> ClaimResult:
    """Test one claim, in the case that the conditions describe."""
    needed = _relevant_conditions(model, claim, conditions)
    if needed != conditions and check_claim(model, claim, needed, over).status is ClaimStatus.PASSED:
        return ClaimResult(ClaimStatus.PASSED)
    if "families" in model.structure:
        from symlik.verify.families import check_at_small_sizes

        return check_at_small_sizes(check_claim, model, claim, conditions, over)
    if not over and (symmetry := symmetry_of(model)):
        if parts := _parts_of(claim):
            return _worst(check_claim(model, part, conditions, over) for part in parts)
        image, its_conditions = symmetry.representative((claim, conditions))
        if _check_image(model, image, its_conditions, over).status is ClaimStatus.PASSED:
            return ClaimResult(ClaimStatus.PASSED)
        return _check_image(model, claim, conditions, over)
    return _check_as_given(model, claim, conditions, over)


def _parts_of(claim: Claim) -> tuple[Claim, ...]:
    """Of several claims, or of a relation between the entries of two matrices."""
    if isinstance(claim, Relation) and claim.left.is_Matrix and claim.right.is_Matrix:
        pairs = zip(claim.left, claim.right, strict=True) if claim.left.shape == claim.right.shape else ()
        return tuple(Relation(first, claim.op, second) for first, second in pairs)
    return claim.claims if isinstance(claim, AllOf) else ()


def _relevant_conditions(model: Declaration, claim: Claim, conditions: tuple[Relation, ...]) -> tuple[Relation, ...]:
    """A relation among constants is tried first without the conditions on the data alone, which are costly to meet."""
    data = {*model.varying, *model.sizes}
    if not isinstance(claim, Relation) or claim.contains_node(Node) or claim.symbols & data:
        return conditions
    return tuple(c for c in conditions if not (c.symbols & model.varying and c.symbols <= data))


def _check_as_given(
    model: Declaration, claim: Claim, conditions: tuple[Relation, ...], over: ExtraDomains
) -> ClaimResult:
    if general := generalisation(model):
        with suppress(NotGeneral):
            found = check_claim(general.model, general.of(claim), general.conditions(conditions), general.of(over))
            if found.status is ClaimStatus.PASSED:
                return found
    try:
        with np.errstate(all="ignore"):
            test_in_scalars(claim, ClaimCase(model, tuple(dict.fromkeys(conditions)), over))
    except Refuted as refuted:
        return ClaimResult(ClaimStatus.FAILED, str(refuted))
    except Inconclusive as doubt:
        return ClaimResult(ClaimStatus.UNCHECKED, str(doubt))
    except MissingValue as missing:
        return ClaimResult(ClaimStatus.UNCHECKED, f"no set is given for {missing.args[0]}")
    except NotEvaluable as obstacle:
        return ClaimResult(ClaimStatus.UNCHECKED, f"there is no way to compute {obstacle}")
    except MemoryError:
        raise  # no fault of the test, and not to be remembered
    except Exception as error:  # a fault in one test says nothing of the claim, and should not stop the others
        return ClaimResult(ClaimStatus.UNCHECKED, f"its test broke down ({internal_error(error)})", crashed=True)
    return ClaimResult(ClaimStatus.PASSED)


_check_image = once(_check_as_given)


def _steps_with_claims(proof: Proof) -> list[Step | None]:
    """The steps that assert something, and then None for the conclusion."""
    return [*(step for step in (*proof.steps, *proof.remarks) if step.claims), None]


def _step_result(proof: Proof, step: Step | None) -> ClaimResult:
    if proof.outcome is not Outcome.UNDECIDED and (missing := unclaimed_formulas(proof, step)):
        return ClaimResult(ClaimStatus.FAILED, f"it prints {missing[0]}, which is part of no claim"[:200])
    if step is not None:
        assumed = proof.conditions if any(step is own for own in proof.steps) else ()
        claims = step_claims(proof, step)
        return _worst(check_claim(proof.model, claim, (*assumed, *step.given), step.over) for claim in claims)
    if proof.outcome is Outcome.UNDECIDED or proof.conclusion is None:
        return ClaimResult(ClaimStatus.UNCHECKED, "nothing is concluded that could be tested")
    # A conclusion has no sets of its own, and may use a symbol that the steps range over.
    over = tuple({symbol: domain for own in proof.steps for symbol, domain in own.over}.items())
    result = check_claim(proof.model, proof.conclusion, proof.conditions, ())  # as a step asks, to share its test
    if over and result.detail.startswith("no set"):
        result = check_claim(proof.model, proof.conclusion, proof.conditions, over)
    said = statement_claims(proof)
    result = _worst([result, *(check_claim(proof.model, claim, proof.conditions, over) for claim in said)])
    if result.status is ClaimStatus.PASSED and (lacking := missing_condition(proof)):
        return ClaimResult(ClaimStatus.FAILED, lacking)
    for stated, value in _stated_values(proof) if result.status is ClaimStatus.PASSED else ():
        agreement = (
            check_claim(proof.model, Relation(stated, "=", value), proof.conditions) if stated != value else result
        )
        if agreement.status is not ClaimStatus.PASSED:
            return agreement._replace(detail=f"the result against what the conclusion says: {agreement.detail}")
    return result


def _worst(results: Iterable[ClaimResult]) -> ClaimResult:
    worst = ClaimResult(ClaimStatus.PASSED)
    for result in results:
        if result.status is ClaimStatus.FAILED:
            return result
        worst = result if worst.status is ClaimStatus.PASSED else worst
    return worst


def _stated_values(proof: Proof) -> Iterator[tuple[Expr, Expr]]:
    """Each entry of the result, beside what the conclusion makes of that entry of the quantity."""
    if proof.value is None or not (isinstance(proof.value, Expr) or proof.value.is_Matrix):
        return
    stated = dict(_statements(proof.conclusion))
    if proof.quantity in stated or not (proof.quantity.is_Matrix and proof.value.is_Matrix):
        pairs = [(proof.quantity, proof.value)]
    else:
        pairs = list(zip(proof.quantity, proof.value, strict=True))
    for quantity, value in pairs:
        key = quantity.label if isinstance(quantity, Estimate) and quantity not in stated else quantity
        yield stated.get(key, quantity), value


def _statements(claim: Claim | None) -> Iterator[tuple[Expr | str, Expr]]:
    if isinstance(claim, Relation) and claim.op == "=":
        yield claim.left, claim.right
    elif isinstance(claim, Maximum | Minimum):
        yield from ((getattr(key, "letter", key).name, value) for key, value in claim.point)
    elif isinstance(claim, AllOf):
        for part in claim.claims:
            yield from _statements(part)
