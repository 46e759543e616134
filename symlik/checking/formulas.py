"""Check one formula against a derivation."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from sympy import Basic, Expr, ImmutableMatrix, Max, Min, Or, Piecewise, S, Tuple

from symlik.algebra.rational import factorise
from symlik.algebra.sums import expand_sums
from symlik.checking.assumptions import Assumptions
from symlik.checking.compare import compare
from symlik.checking.explanations import explained_on_demand
from symlik.checking.intervals import check_interval, relative_precision
from symlik.checking.kernels import compare_proportional, compare_up_to_constant, compare_with_constant, has_constant
from symlik.checking.named_quantities import has_named_quantity, resolve_named, try_symbolic
from symlik.checking.side_conditions import unless_conditional
from symlik.checking.supports import check_beyond_support, check_off_support
from symlik.checking.user_claims import UserClaim, read_claim
from symlik.checking.verdict import Status, Verdict, plain_text, undecided, undecided_on_error, weakest
from symlik.errors import SymlikError
from symlik.proof.claims import Covers, ManyMaxima, as_relation
from symlik.proof.distribution_functions import QuantileFunction
from symlik.proof.named_functions import UNKNOWN
from symlik.proof.nodes import (
    Estimate,
    Indicator,
    InverseCdf,
    Lik,
    LogLik,
    Maximiser,
    expand_names,
    outermost,
    symbols_in,
)
from symlik.proof.steps import Outcome, Proof
from symlik.reader import ReadError
from symlik.reader.ambiguous_readings import Reading
from symlik.time_limits import OutOfTimeError, bounded


def check_formula(claim: Any, proof: Proof, kernel: bool, notation: Mapping[str, str] | None, at: Any) -> Verdict:
    def work() -> Verdict:
        if proof.kind == "exact_interval" and proof.value is None:
            return undecided(proof.model, "symlik has derived no interval to compare it with")
        if isinstance(claim, str) and isinstance(proof.conclusion, Covers):
            return check_interval(claim, proof, proof.conclusion, Assumptions.of(proof.model, at), notation)
        claims, assumed = read_claim(claim, proof, Assumptions.of(proof.model, at), notation, usual := Reading())
        verdict = _check_claims(claims, proof, assumed.assuming(*proof.conditions), kernel)
        if not verdict and any(each.kind == "quantile" for each in usual.offered):
            others = (read_claim(claim, proof, assumed, notation, reading)[0] for reading in usual.others())
            verdicts = (_check_claims(other, proof, assumed.assuming(*proof.conditions), kernel) for other in others)
            verdict = next(filter(None, verdicts), verdict)
        if verdict.status is Status.REFUTED and isinstance(claim, str):
            verdict = _as_tabulated(claim, claims, proof, assumed) or verdict
        if verdict.status is Status.REFUTED:
            verdict = _within_the_support(claims, proof, assumed, verdict)
        likelihoods = claims[0].formulas if verdict and proof.kind == "likelihood" else []
        checks = (check_off_support, check_beyond_support)
        outside = (check(assumed, formula, proof.model.lik) for formula in likelihoods for check in checks)
        return unless_conditional(assumed, next((refuted for refuted in outside if refuted is not None), verdict))

    try:
        return explained_on_demand(bounded(lambda: undecided_on_error(proof.model, work)))
    except OutOfTimeError as late:
        return undecided(proof.model, str(late))


def _as_tabulated(text: str, claims: list[UserClaim], proof: Proof, assumed: Assumptions) -> Verdict | None:
    """A quantile with no elementary formula is written as a table gives it, as 1.96 is."""
    if (
        proof.value is None
        or not proof.value.has(QuantileFunction, InverseCdf)
        or not (error := relative_precision(text))
    ):
        return None
    verdict = _check_claims(claims, proof, replace(assumed.assuming(*proof.conditions), rounding=error), False)
    return replace(verdict, status=Status.AGREES, reason="to the digits that are written") if verdict else None


def _within_the_support(claims: list[UserClaim], proof: Proof, assumed: Assumptions, refuted: Verdict) -> Verdict:
    """A law's formula that is given with no range is meant for the support."""
    cases = expand_names(proof.value) if proof.kind in ("law_cdf", "law_density") and proof.value is not None else None
    is_ranged = assumed.stated or any(each.has(Piecewise, Indicator, Min, Max) for each in claims[0].formulas)
    if not isinstance(cases, Piecewise) or is_ranged:
        return refuted
    outside = [r for value, where in cases.args[:-1] if value in (0, 1) for r in Or.make_args(where) if r.is_Relational]
    inside = [as_relation(r) for r in (where.negated for where in outside)]
    if not inside or any(each.op == "=" for each in inside):
        return refuted
    verdict = _check_claims(claims, proof, assumed.assuming(*proof.conditions, *inside), False)
    return verdict.noting("within the support")


def _check_claims(claims: list[UserClaim], proof: Proof, assumed: Assumptions, kernel: bool) -> Verdict:
    model, shown = proof.model, claims[0].formulas[-1]
    unknown = proof.value is None and proof.outcome is not Outcome.INFINITE and proof.quantity.has(UNKNOWN)
    if proof.outcome in (Outcome.NONEXISTENT, Outcome.IRREGULAR):
        from symlik.inference.abbreviations import prepare_for_display
        from symlik.render.text import statement

        status = Status.REFUTED if proof.outcome is Outcome.NONEXISTENT else Status.UNDECIDED
        return Verdict(
            status, model, shown, reason=f"no formula is right here. {statement(prepare_for_display(proof))}"
        )
    if unknown and proof.outcome is not Outcome.NOT_UNIQUE:
        return undecided(model, "symlik has derived no value to compare it with", shown)
    if proof.outcome is Outcome.NOT_UNIQUE:
        return _check_nonunique_mle(assumed, shown, proof)
    truth = S.Infinity if proof.outcome is Outcome.INFINITE else proof.quantity if proof.value is None else proof.value
    if not all(isinstance(entry, Expr) for entry in entries_of(truth)):
        raise SymlikError(f"the result of {proof.kind} is not a formula, so no claim can be checked against it")
    wanted, named = entries_of(truth), entries_of(proof.quantity)
    if len(claims) > 1:
        return _check_components(claims, assumed, wanted, named)
    verdicts = []
    for formula in claims[0].formulas:
        given = entries_of(formula)
        if len(given) != len(wanted):
            counts = f"{len(given)} entries, and the answer has {len(wanted)}"
            raise ReadError(f"the claim has {counts}" if len(given) > 1 else f"one formula has {counts}")
        loose = kernel or claims[0].proportional or proof.kind in ("kernel", "jeffreys")
        verdict = weakest(_check_entry(assumed, *pair, proof, loose) for pair in zip(given, wanted, strict=True))
        verdicts.append(verdict if len(given) == 1 or not verdict else replace(verdict, reading=formula))
    verdict = weakest(reversed(verdicts))
    return _check_left_side(verdict, claims[0], proof, assumed, truth) if len(wanted) == 1 else verdict


def entries_of(value: Basic) -> list[Expr]:
    return list(value) if isinstance(value, ImmutableMatrix | Tuple) else [value]


def _check_entry(assumed: Assumptions, claim: Expr, truth: Expr, proof: Proof, loose: bool) -> Verdict:
    if has_constant(claim):
        if not any(word in proof.kind for word in ("likelihood", "kernel", "density", "jeffreys")):
            raise ReadError("an unnamed constant may stand only in a likelihood, its logarithm or a density")
        return compare_with_constant(assumed, claim, truth)
    if proof.kind in ("sufficient", "minimal_sufficient"):
        return _check_sufficient(assumed, claim, truth)
    if not loose:
        return compare(assumed, claim, truth)
    if proof.kind in ("likelihood", "posterior_density", "jeffreys"):
        return compare_proportional(assumed, claim, truth)
    return compare_up_to_constant(assumed, claim, truth, factor=proof.kind not in ("log_likelihood", "kernel"))


def _check_sufficient(assumed: Assumptions, claim: Expr, truth: Expr) -> Verdict:
    """Any one-to-one function of a sufficient statistic is one too, so a different formula is never refuted."""
    model = assumed.model
    ratio = try_symbolic(lambda: factorise(expand_sums(model, resolve_named(model, claim).expr / truth)))
    if ratio is not None and ratio != 0 and symbols_in(ratio) <= {model.n, *model.known}:
        return Verdict(Status.PROVED, model, claim, truth)
    reason = "it is not a multiple of the derived statistic, though it may be sufficient too"
    return compare(assumed, claim, truth) or undecided(model, reason, claim)


def _check_components(claims: list[UserClaim], assumed: Assumptions, wanted: list[Expr], named: list[Expr]) -> Verdict:
    """`mu hat = ..., sigma hat = ...` for a vector: each by its left side, or else in order."""
    if len(claims) != len(wanted):
        raise ReadError(f"the text has {len(claims)} statements, and the answer has {len(wanted)} parts")
    values = dict(zip(map(_with_bare_hats, named), wanted, strict=True))
    heads = [claim.head for claim in claims if claim.head is not None]
    if len(heads) == len(claims) and all(any(head.has(place) for head in heads) for place in values):
        wanted = [head.xreplace(values) for head in heads]
    pairs = ((formula, truth) for claim, truth in zip(claims, wanted, strict=True) for formula in claim.formulas)
    verdict = weakest(compare(assumed, formula, truth) for formula, truth in pairs)
    return replace(verdict, reading=ImmutableMatrix([claim.formulas[-1] for claim in claims])) if verdict else verdict


def _with_bare_hats(quantity: Basic) -> Basic:
    """With each MLE as the reader gives it: a bare hat."""
    hats = [part for part in outermost(quantity, Estimate) if part.mark == "hat"]
    return quantity.xreplace({hat: Estimate(hat.label, Maximiser(hat.label), "hat", *hat.args[3:]) for hat in hats})


def _check_left_side(verdict: Verdict, claim: UserClaim, proof: Proof, assumed: Assumptions, truth: Expr) -> Verdict:
    """A left side that names another quantity, as L does for log L, makes the statement false."""
    model, head, asked = proof.model, claim.head, _with_bare_hats(proof.quantity)
    if head is None or head == asked or model.varies(head) or verdict.status is Status.UNDECIDED:
        return verdict
    # Only the model's own quantities have agreed names: a hat on another estimator, or a posterior mean, has none.
    own_estimator = any(estimate.mark != "hat" for estimate in outermost(asked, Estimate))
    if proof.kind == "kernel":
        asked = truth = model.log_lik
    if own_estimator or head == asked or not has_named_quantity(asked) or not _same_estimators(head, asked):
        return verdict
    other = compare(assumed, head, truth)
    if other.status is not Status.REFUTED:
        return verdict
    names = plain_text(model, head), plain_text(model, asked)
    if not verdict:
        true_of_it = compare(assumed, claim.formulas[-1], head)
        return replace(verdict, slip="that is {}, and {} was asked for".format(*names)) if true_of_it else verdict
    as_written = compare(assumed, claim.formulas[-1], head)
    slip = "the left side names {}, but the formula is {}".format(*names)
    return replace(as_written, status=Status.REFUTED, slip=slip, reason="")


def _same_estimators(head: Expr, asked: Basic) -> bool:
    return not head.has(Estimate) or asked.has(Estimate, Lik, LogLik)


def _check_nonunique_mle(assumed: Assumptions, claim: Expr, proof: Proof) -> Verdict:
    model = proof.model
    maxima = proof.conclusion
    if len(model.params) > 1 or claim.is_Matrix or not isinstance(maxima, ManyMaxima):
        return undecided(model, "the maximiser is not unique", claim)
    verdict = compare(assumed, Lik(claim), Lik(maxima.first[0][1]))
    verdict = verdict.with_finding("the likelihood there is {claimed}, and its maximum is {right}")
    reason = "it is one of many maximisers" if verdict else verdict.reason
    return replace(verdict.about(claim), reason=reason)
