"""Check one formula against a derivation that holds vectors or matrices."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from sympy import Basic, Eq, Expr, ImmutableMatrix, S, Tuple

from symlik.checking.assumptions import Assumptions
from symlik.checking.explanations import explained_on_demand
from symlik.checking.kernels import has_constant
from symlik.checking.matrices.compare import compare, compare_up_to_constant
from symlik.checking.matrices.data import assumed_at
from symlik.checking.named_quantities import has_named_quantity
from symlik.checking.side_conditions import attach_side_conditions
from symlik.checking.user_claims import float_tolerance
from symlik.checking.user_function import verdict_in_time
from symlik.checking.verdict import Status, Verdict, plain_text, strongest, undecided, weakest
from symlik.errors import ModelError, SymlikError
from symlik.proof.matrices import MatrixOf, is_matrix
from symlik.proof.named_functions import UNKNOWN
from symlik.proof.nodes import Estimate, Lik, LogLik
from symlik.proof.steps import Outcome, Proof
from symlik.proof.translate import to_exact, to_internal
from symlik.reader import ReadError
from symlik.reader.ambiguous_readings import Reading
from symlik.reader.matrices.shapes import Blocks
from symlik.reader.matrices.text import MatrixText, each_reading
from symlik.reader.matrices.vocabulary import MatrixIterationVocabulary, MatrixVocabulary
from symlik.reader.statements import Statement

_KERNELS = ("kernel", "jeffreys")
_LOGARITHMS = ("log_likelihood", "kernel")


def check_formula(claim: Any, proof: Proof, kernel: bool, notation: Mapping[str, str] | None, at: Any) -> Verdict:
    model = proof.model

    def work() -> Verdict:
        if (outcome := without_a_formula(proof)) is not None:
            return outcome
        assumed = assumed_at(model, at).assuming(*proof.conditions)
        if isinstance(claim, str):
            return _under_each_reading(claim, proof, assumed, kernel, notation)
        parts = claim if len(result_parts(proof)) > 1 and isinstance(claim, list | tuple | Tuple) else [claim]
        assumed = replace(assumed, rounding=float_tolerance(claim))
        pairs = zip(_counted(parts, proof), result_parts(proof), strict=True)
        return weakest(_check(assumed, _from_sympy(part, proof), truth, proof, kernel) for part, truth in pairs)

    return explained_on_demand(verdict_in_time(model, work))


def without_a_formula(proof: Proof) -> Verdict | None:
    """The verdict on any claim, where the derivation has nothing to compare it with."""
    is_unknown = proof.value is None and (proof.outcome is Outcome.UNDECIDED or proof.quantity.has(UNKNOWN))
    if is_unknown or proof.outcome in (Outcome.NONEXISTENT, Outcome.IRREGULAR, Outcome.NOT_UNIQUE, Outcome.INFINITE):
        status = Status.REFUTED if proof.outcome is Outcome.NONEXISTENT else Status.UNDECIDED
        return Verdict(status, proof.model, reason=f"the outcome is {proof.outcome}, with no formula to compare")
    if not all(isinstance(part, Expr) for part in result_parts(proof)):
        raise SymlikError(f"the result of {proof.kind} is not a formula, so no claim can be checked against it")
    return None


def result_parts(proof: Proof) -> list[Any]:
    """The result, or each of several, such as the MLEs of two parameters."""
    truth = proof.quantity if proof.value is None else proof.value
    return list(truth) if isinstance(truth, ImmutableMatrix | Tuple) else [truth]


def _counted(parts: Any, proof: Proof) -> Any:
    if len(parts) != len(result_parts(proof)):
        raise ReadError(f"the claim has {len(parts)} parts, and the answer has {len(result_parts(proof))}")
    return parts


def _from_sympy(claim: Any, proof: Proof) -> Expr:
    if isinstance(claim, list | tuple | np.ndarray):
        claim = ImmutableMatrix(np.asarray(claim).tolist())
        return MatrixOf(*claim.shape, *map(to_exact, claim))
    if not isinstance(claim, Basic | int | float) and not getattr(claim, "is_Matrix", False):
        raise ReadError(f"a claim is LaTeX, plain text or a SymPy expression, not {type(claim).__name__}")
    try:
        return to_internal(proof.model, claim.rhs if isinstance(claim, Eq) else claim)
    except ModelError as error:
        raise ReadError(str(error)) from None


def _under_each_reading(
    text: str, proof: Proof, assumed: Assumptions, kernel: bool, notation: Mapping[str, str] | None
) -> Verdict:
    """A bare letter may be one observation or all of them. Any reading that makes the claim true will do."""

    def attempt(reading: Reading) -> Verdict | ReadError:
        model = proof.model
        names = MatrixIterationVocabulary(proof, notation) if model.current else MatrixVocabulary(model, notation)
        parsed = MatrixText(names, text)
        parsed.reading = reading
        try:
            found = attach_side_conditions(parsed, assumed)
            if isinstance(proof.value, ImmutableMatrix) and len(found) == 1:
                whole = Blocks(*proof.value.shape, *proof.value)
                return _check_statement(parsed, found[0].statement, found[0].assumed, whole, proof, kernel)
            statements = _in_order(parsed, _counted([each.statement for each in found], proof), proof)
            pairs = zip(statements, result_parts(proof), strict=True)
            return weakest(
                _check_statement(parsed, each, found[0].assumed, truth, proof, kernel) for each, truth in pairs
            )
        except ReadError as error:
            return error

    results: list[Verdict | ReadError] = []
    for reading in each_reading():
        results.append(attempt(reading))
        if isinstance(results[-1], Verdict) and results[-1]:
            break
    verdicts = [each for each in results if isinstance(each, Verdict)]
    if not verdicts:
        raise results[0]  # type: ignore[misc]
    return strongest(sorted(verdicts, key=lambda each: each.counterexample is None))


def _in_order(parsed: MatrixText, statements: list[Statement], proof: Proof) -> list[Statement]:
    """Several estimates are matched by their left sides, if each has one."""
    labels = [getattr(part, "label", "").removesuffix("^2") for part in proof.quantity.args]
    names = [parsed.name(each.sides[0]) if each.signs else None for each in statements]
    by_letter = {name.letter: each for name, each in zip(names, statements, strict=True) if name}
    return [by_letter[label] for label in labels] if sorted(labels) == sorted(by_letter) and labels else statements


def _check_statement(
    parsed: MatrixText, statement: Statement, assumed: Assumptions, truth: Expr, proof: Proof, kernel: bool
) -> Verdict:
    for sign in statement.signs:
        if sign.text not in ("=", ":=", "∝") and (sign.text, proof.kind) != (">=", "cramer_rao"):
            raise ReadError("a claim needs an equals sign here", sign.start, text=parsed.text)
    first, *others = statement.sides
    formulas = [parsed.formula(side) for side in others or [first]]
    if proof.kind == "score" and len(formulas) > 1 and formulas[-1] == 0:
        formulas.pop()
    loose = kernel or any(sign.text == "∝" for sign in statement.signs)
    head = _left_side(parsed, statement) if first and others and proof.kind != "cramer_rao" else None
    if head is not None and not has_named_quantity(head):
        formulas, head = [head, *formulas], None
    verdict = weakest(_check(assumed, formula, truth, proof, loose) for formula in reversed(formulas))
    is_own_estimate = isinstance(head, Estimate) and proof.kind != "mle"
    if head is None or not verdict or is_own_estimate or not has_named_quantity(proof.quantity):
        return verdict
    if head.has(Estimate) and not proof.quantity.has(Estimate, Lik, LogLik):
        return verdict
    if proof.quantity.has(Estimate) and any(each.mark != "hat" for each in proof.quantity.atoms(Estimate)):
        return verdict
    as_written = _check(assumed, formulas[-1], head, proof, loose)
    slip = f"the left side names {plain_text(proof.model, head)}, which is not what the formula gives"
    return as_written.with_slip(slip) if as_written.status is Status.REFUTED else verdict


def _left_side(parsed: MatrixText, statement: Statement) -> Expr | None:
    """None for a mere label."""
    is_name = parsed.name(statement.sides[0]) is not None
    try:
        head = parsed.formula(statement.sides[0])
    except ReadError:
        if is_name:
            return None
        raise
    return None if is_name and not has_named_quantity(head) else head


def _check(assumed: Assumptions, claim: Expr, truth: Expr, proof: Proof, loose: bool) -> Verdict:
    model = assumed.model
    if isinstance(truth, Blocks) and isinstance(claim, MatrixOf):
        claim = Blocks(*claim.args)
    if has_constant(claim) and not any(word in proof.kind for word in ("likelihood", "density", *_KERNELS)):
        raise ReadError("an unnamed constant may stand only in a likelihood, its logarithm or a density")
    if has_constant(claim) or ((loose or proof.kind in _KERNELS) and not is_matrix(truth)):
        factor = proof.kind not in _LOGARITHMS
        verdict = compare_up_to_constant(assumed, claim, truth, list(model.params), factor)
        if verdict and factor and not has_constant(claim) and not compare(assumed, claim * truth, S.Zero, ">="):
            return undecided(model, "the factor may be negative", claim)
        return verdict
    verdict = compare(assumed, claim, truth)
    if verdict.status is Status.REFUTED and "sufficient" in proof.kind:
        return undecided(model, "it is not the derived statistic, but may be sufficient", claim)
    return verdict
