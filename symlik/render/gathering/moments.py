"""The means, the variances and the consistency of several estimators, as three parts."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from symlik.proof.claims import AllOf, Relation
from symlik.proof.nodes import Expect, Var, outermost
from symlik.proof.steps import Proof, Step, phrase, say
from symlik.render.document import Style
from symlik.render.gathering.parts import Part, counted, of_kind, stated, steps_of, term_of
from symlik.render.repeated_steps import merge_rows

KINDS = ("expectation", "bias", "variance", "mse", "consistency")
_LONG_INTEGRALS = {"integral.gamma", "integral.beta", "integral.bracket_powers"}
_SPELLED_OUT = ("estimator.decompose", "statistic.variance_formula")


def includes(proof: Proof) -> bool:
    return proof.kind in KINDS and _estimator(proof) is not None


def parts(proofs: Sequence[Proof], style: Style) -> list[Part]:
    means, biases, variances, errors, limits = (of_kind(proofs, kind) for kind in KINDS)
    found = [_means(means, biases), _variances(variances, errors, means), _consistency(limits)]
    return [part for part in found if part.results]


def _estimator(proof: Proof) -> Any:
    return (
        proof.quantity.body
        if proof.kind in ("expectation", "variance") and isinstance(proof.quantity, Expect | Var)
        else term_of(proof, "estimator")
    )


def _means(means: Sequence[Proof], biases: Sequence[Proof]) -> Part:
    """A bias is the mean less the target, and needs no proof beside that of the mean."""
    bias_of = {mean: bias for bias in biases for mean in means if mean in bias.uses}
    unbiased = [mean for mean, bias in bias_of.items() if bias.value == 0]
    statements = []
    if unbiased:
        terms = {"statistics": tuple(map(_estimator, unbiased)), "means": tuple(mean.conclusion for mean in unbiased)}
        statements.append(stated(unbiased, counted("gathered.unbiased", unbiased, **terms)))
    for mean in means:
        if (bias := bias_of.get(mean)) is None:
            statements.append(mean)
        elif bias.value != 0:
            key = bias.statement.key.replace("estimator.", "gathered.")
            words = phrase(key, estimator=_estimator(mean), mean=mean.conclusion, bias=bias.value)
            statements.append(stated([mean, bias], words))
    alone = [bias for bias in biases if bias not in bias_of.values()]
    return Part((*means, *biases), (*statements, *alone), tuple(_without_repeats([*means, *alone])))


def _variances(variances: Sequence[Proof], errors: Sequence[Proof], means: Sequence[Proof]) -> Part:
    kinds = {"variance": variances, "mse": errors}
    if len(variances) == len(errors) == 1:
        kinds = {"variance_and_mse": [*variances, *errors]}
    statements = []
    for kind, own in kinds.items():
        shown = tuple(proof.conclusion for proof in own)
        if own:
            statements.append(stated(own, counted(f"gathered.{kind}", errors if "mse" in kind else own, moments=shown)))
    integrals = {step.reason.key for mean in means for step in steps_of(mean)} & _LONG_INTEGRALS
    steps: list[Step] = []
    for step in _without_repeats([*variances, *errors]):
        if step.reason.key in integrals and steps and _is_one_equation([steps[-1], step]):
            steps[-1] = replace(merge_rows(steps[-1], step), reason=phrase("gathered.as_for_the_mean"))
        else:
            steps.append(step)
    return Part((*variances, *errors), tuple(statements), tuple(steps))


def _without_repeats(proofs: Sequence[Proof]) -> Iterator[Step]:
    """A calculation by the same rules as an earlier one keeps only its last two members, or only its result."""
    methods: list[set[str]] = []
    for proof in proofs:
        steps = _with_values_inserted(steps_of(proof))
        method = {step.reason.key for step in steps}
        last = _start_of_last_equation(steps)
        if (
            method in methods
            and len(steps) > 1
            and steps[-1].in_chain
            and (proof.kind == "mse" or method & _LONG_INTEGRALS)
        ):
            yield replace(merge_rows(steps[last], steps[-1]), reason=phrase("gathered.same_way"))
        elif len(steps) > 2 and _is_one_equation(steps) and any(method <= earlier for earlier in methods):
            yield replace(merge_rows(steps[0], steps[-2]), reason=phrase("gathered.same_way"))
            yield replace(steps[-1], reason=phrase("statistic.simplify"))
        elif method in methods and last > 2 and _is_one_equation(steps[:last]):
            yield replace(merge_rows(steps[0], steps[last - 1]), reason=phrase("gathered.same_way"))
            yield from steps[last:]
        else:
            yield from steps
        methods.append(method)


def _start_of_last_equation(steps: Sequence[Step]) -> int:
    return next((k for k in range(len(steps)) if _is_one_equation(steps[k:])), 0)


def _with_values_inserted(steps: Sequence[Step]) -> list[Step]:
    """A row whose reason spells out its formula is joined to the next, which only puts in the values."""
    for position, (formula, values) in enumerate(pairwise(steps)):
        if formula.reason.key in _SPELLED_OUT and _is_one_equation([formula, values]):
            return [
                *steps[:position],
                replace(merge_rows(formula, values), reason=formula.reason),
                *steps[position + 2 :],
            ]
    return list(steps)


def _is_one_equation(steps: Sequence[Step]) -> bool:
    claims = [step.claim for step in steps if step.in_chain and not step.given and isinstance(step.claim, Relation)]
    continued = all(one.right == other.left for one, other in pairwise(claims))
    return len(claims) == len(steps) and continued and all(claim.op == "=" for claim in claims)


def _consistency(limits: Sequence[Proof]) -> Part:
    """Chebyshev's inequality is written out for the first estimator that needs it."""
    if not limits:
        return Part((), (), ())
    steps: list[Step] = []
    by_chebyshev = [proof for proof in limits if _has_bound_in_one_row(proof)]
    for proof in limits:
        if proof not in by_chebyshev:
            steps += proof.steps
        elif proof is by_chebyshev[0]:
            opening, inequality, value, closing = proof.steps
            terms = {"inequality": inequality.reason, "source": value.reason, "error": _error_in(inequality)}
            words = phrase("gathered.bound_is", **terms, **dict(opening.reason.terms))
            steps.append(Step(words, inequality.claim, in_chain=False, grounds=(*value.claims, *closing.claims)))
            if others := by_chebyshev[1:]:
                bounds = AllOf(tuple(claim for other in others for claim in other.steps[-1].claims))
                steps.append(say("gathered.same_bound", bounds, statistics=tuple(map(_estimator, others))))
    names = {"statistics": tuple(map(_estimator, limits)), "targets": tuple(term_of(one, "target") for one in limits)}
    return Part(tuple(limits), (stated(limits, counted("gathered.consistent", limits, **names)),), tuple(steps))


def _error_in(bound: Step) -> Any:
    """The variance or the mean squared error that bounds a probability."""
    return next(outermost(bound.claim.right, (Expect, Var)))  # type: ignore[union-attr]


def _has_bound_in_one_row(proof: Proof) -> bool:
    keys = [step.reason.key for step in proof.steps]
    return keys[:1] + keys[2:] == ["estimator.for_every", "statistic.by_lemma", "estimator.bound_vanishes"]
