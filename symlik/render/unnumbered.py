"""Results that read as running text: which lemmas do, and how a later proof refers to them."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace

from sympy import Add, S, Symbol

from symlik.laws import FAMILIES
from symlik.proof.claims import AllOf, HasDistribution, Independent, Relation, TendsToChiSquare
from symlik.proof.nodes import (
    Aggregate,
    Expect,
    ExpectGiven,
    Largest,
    Mean,
    Moment,
    Named,
    Smallest,
    Var,
    contains_node,
    outermost,
    symbols_in,
)
from symlik.proof.steps import Phrase, Proof, Step, phrase, signpost
from symlik.render.catalogue import Catalogue
from symlik.render.paragraphs import RUNNING

_MOMENTS = ("expectation", "bias", "variance", "mse")
# A moment that takes no more rows than these is worked where it is needed.
_MOST_ROWS = 4
_FOUND_UNBIASED = (["correction"], ["umvue"])
_AROUND_EXTREME = ("towards_extreme", "density")
_CALCULATED = ("lemma", "information", "cramer_rao", "posterior_mean", "posterior_variance")
_DENSITIES = ("bayes.predictive", "bayes.predictive_mass")
_ROUTINE = {
    f"maximum.{key}" for key in ("recall_score", "the_score", "derivative", "score_rewritten", "hold", "expand_sums")
}


def needs_no_statement(lemma: Proof, steps: Sequence[Step]) -> bool:
    """Whether the steps end in the lemma, so that a statement would only repeat it."""
    if _is_density_of_extreme(lemma) or _is_short_moment(lemma, steps) or _is_moment_in_group(lemma, steps):
        return True
    if lemma.statement.key == "statistic.has_density" and [step.claim for step in steps] == [lemma.conclusion]:
        return steps[0].reason.key.startswith("distribution.") and not steps[0].given
    if not steps or steps[-1].given or not (_is_plain(lemma) or lemma.statement.key == "statistic.transform"):
        return False
    last = steps[-1]
    if last.in_chain and isinstance(last.claim, Relation):
        heads = [step.claim.left for step in steps if isinstance(step.claim, Relation)]
        return last.claim.right == lemma.value and lemma.quantity in heads
    if isinstance(last.claim, Independent) and len(steps) > 1 and steps[-2].claim == lemma.conclusion:
        return not steps[-2].given
    return lemma.conclusion in (last.claim, *(last.claim.claims if isinstance(last.claim, AllOf) else ()))


def _is_short_moment(lemma: Proof, steps: Sequence[Step]) -> bool:
    """A few rows on a statistic that is written with names and means, and so is short enough to be quoted."""
    # The text has just supposed what the lemmas before it need.
    supposed = {condition for used in lemma.uses for condition in used.conditions}
    rows = [replace(step, given=()) if supposed.issuperset(step.given) else step for step in steps]
    if not (isinstance(lemma.quantity, Expect | Var) and 0 < len(rows) <= _MOST_ROWS) or lemma.model.given:
        return False
    parts = list(outermost(lemma.quantity.body, (Aggregate, Named)))
    named = bool(parts) and all(isinstance(part, Mean | Named | Largest | Smallest) for part in parts)
    return (
        named
        and not lemma.model.structure - {"samples"}
        and all(row.in_chain for row in rows)
        and is_calculation(lemma, rows)
    )


def _is_moment_in_group(lemma: Proof, steps: Sequence[Step]) -> bool:
    rows = [replace(step, given=()) for step in steps]
    is_short = 0 < len(rows) <= _MOST_ROWS and all(row.in_chain for row in rows)
    return lemma.statement.key == "families.group_lemma" and is_short and is_calculation(lemma, rows)


def is_calculation(proof: Proof, steps: Sequence[Step]) -> bool:
    """Whether it is a calculation whose last row reaches the result, so that a solution need not announce it."""
    last = steps[-1]
    if last.reason.key == "bayes.proportional":
        return True
    reaches = last.in_chain and not last.given and isinstance(last.claim, Relation) and last.claim.right == proof.value
    heads = [step.claim.left for step in steps if isinstance(step.claim, Relation)]
    return proof.kind in (*_MOMENTS, *_CALCULATED) and reaches and proof.quantity in heads


def as_running_text(lemma: Proof, steps: Sequence[Step]) -> list[Step]:
    """With whatever only the lemma's statement would have said."""
    terms = dict(lemma.statement.terms)
    if steps and _is_density_of_extreme(lemma):
        opening, closing = (replace(steps[-1], reason=phrase(f"gathered.{key}", **terms)) for key in _AROUND_EXTREME)
        return [*[opening] * steps[0].in_chain, *steps[:-1], closing]
    if steps and steps[0].in_chain and steps[-1].reason.key == "statistic.exponential_tail":
        extreme = next(outermost(lemma.quantity, (Largest, Smallest)), lemma.quantity)
        return [replace(steps[-1], reason=phrase("gathered.towards_extreme", statistic=extreme)), *steps]
    if lemma.statement.key == "statistic.transform":
        return [Step(phrase("gathered.transform", **terms), lemma.conclusion, in_chain=False), *steps]
    if _is_moment_in_group(lemma, steps):
        return [signpost("gathered.one_group"), *steps]
    if lemma.kind in _MOMENTS and steps and steps[0].in_chain:
        return [signpost(f"gathered.towards_{lemma.kind}"), *steps]
    if lemma.kind == "lemma" and _is_short_moment(lemma, steps):
        return [
            signpost(f"gathered.towards_{'variance' if isinstance(lemma.quantity, Var) else 'expectation'}"),
            *steps,
        ]
    return list(steps)


def _is_density_of_extreme(lemma: Proof) -> bool:
    return lemma.statement.key == "statistic.has_density" and lemma.steps[-1].reason.key == "statistic.differentiate"


def is_standard_fact(proof: Proof, steps: Sequence[Step]) -> bool:
    """Whether its whole proof quotes it from a named law."""
    quoted = [step.reason.key.startswith("law.") and not step.in_chain for step in steps]
    return quoted == [True] and steps[0].claim == proof.conclusion and not proof.conditions


def is_the_model(lemma: Proof) -> bool:
    return lemma.kind == "lemma" and [step.reason.key for step in lemma.steps] == ["distribution.given"]


def restates_its_lemma(lemma: Proof, users: Sequence[Proof]) -> bool:
    """Whether it only respells a named law, or passes on a result that a later proof prints."""
    if lemma.kind != "lemma" or len(lemma.steps) != 1 or len(lemma.uses) != 1:
        return False
    key = lemma.steps[0].reason.key
    if key == "distribution.by_lemma":
        return _is_law(lemma.uses[0]) or (_is_density_of_extreme(lemma.uses[0]) and not _is_law(lemma))
    later = (step for user in users if lemma in user.uses for step in user.steps)
    return key == "distribution.under_conditional" and any(step.reason.key == "best.condition" for step in later)


def already_stated(needed: Sequence[Proof], asked: Sequence[Proof]) -> dict[Proof, Proof]:
    """Results that would only repeat another's statement, each with that other.

    They are the mean and the bias of an estimator that was found as unbiased, and a density that is copied.
    """
    sources: dict[Proof, Proof] = {}
    for proof in (proof for proof in needed if len(proof.uses) == 1):
        origin = proof.uses[0]
        is_copy = origin in needed and origin.statement.key in _DENSITIES and proof.kind == "law_density"
        if is_copy and not symbols_in(proof.quantity.args[2]) <= origin.model.domains.keys():
            sources[proof] = origin
        elif _is_unbiased_by_origin(mean := origin if proof.kind == "bias" else proof) and list(asked) != [proof]:
            sources[proof] = mean.uses[0]
        elif proof.kind == "bias" and proof.value == 0 and proof not in asked:
            sources[proof] = origin
    return sources


def _is_unbiased_by_origin(mean: Proof) -> bool:
    return mean.kind == "expectation" and not mean.steps and [one.kind for one in mean.uses] in _FOUND_UNBIASED


def with_one_limit(remarks: Sequence[Step]) -> tuple[Step, ...]:
    """One sentence for test statistics that have the same limit."""
    limits = [step.claim for step in remarks if step.reason.key == "hypotheses.chi_square"]
    laws = {(limit.degrees, limit.null) for limit in limits if isinstance(limit, TendsToChiSquare)}
    if not 1 < len(limits) == len(remarks) or len(laws) != 1:
        return tuple(remarks)
    terms = [dict(step.reason.terms) for step in remarks]
    statistics, law = tuple(own["statistic"] for own in terms), FAMILIES["chi-squared"](S(laws.pop()[0]))
    words = phrase("gathered.chi_square_all", supposing=terms[0]["supposing"], statistics=statistics, law=law)
    return (replace(remarks[0], reason=words),)


def closing_a_proof(step: Step, words: Catalogue) -> Step:
    """After its lemmas, the step that reaches the statement uses the entry `KEY_closing`, if there is one."""
    key = f"{step.reason.key}_closing"
    return replace(step, reason=Phrase(key, step.reason.terms)) if words.get(key) else step


def by_same_argument(proof: Proof, written: Iterable[Proof]) -> Phrase | None:
    """One sentence for a restricted MLE whose proof uses only the rules of an MLE's proof above."""
    if proof.kind != "restricted_mle":
        return None
    rules = {step.reason.key for step in proof.steps if step.reason.key.startswith("maximum.")} - _ROUTINE
    for earlier in written:
        same_model = earlier.kind == "mle" and earlier.model.density == proof.model.density
        if same_model and rules <= {step.reason.key for step in earlier.steps}:
            terms = dict(proof.statement.terms)
            names = {one.right: one.left for one in terms["estimator"]}
            provided = tuple(replace(one, left=names.get(one.left, one.left)) for one in proof.conditions)
            key = "gathered.same_argument_if" if provided else "gathered.same_argument"
            return phrase(key, result=earlier, provided=provided, **terms)
    return None


def following_on(step: Step, before: Proof | None, words: Catalogue) -> Step:
    """A sentence whose one source is the lemma just before it uses the entry `KEY_next`, if there is one.

    One whose source is the model itself uses `KEY_observations`.
    """
    key, terms = f"{step.reason.key}_next", dict(step.reason.terms)
    if "lemma" in terms and is_the_model(terms["lemma"]) and words.get(own := f"{step.reason.key}_observations"):
        return replace(step, reason=Phrase(own, step.reason.terms))
    if before is None or step.in_chain or not words.get(key):
        return step
    law = dict(before.steps[-1].reason.terms).get("law")
    follows = terms["lemma"] is before if "lemma" in terms else terms.get("law") == law
    return replace(step, reason=Phrase(key, step.reason.terms)) if follows else step


def _is_law(proof: Proof) -> bool:
    claims = proof.conclusion.claims if isinstance(proof.conclusion, AllOf) else [proof.conclusion]
    return any(isinstance(claim, HasDistribution) for claim in claims)


def _is_plain(proof: Proof) -> bool:
    """Whether it is a named law, or one observation's moment with no symbol of its own, such as a transform has."""
    if not isinstance(proof.quantity, Moment) or _is_law(proof):
        return _is_law(proof) and proof.statement.key != "vectors.has_law"
    keys = [step.reason.key for step in proof.steps if step.reason.key != "distribution.extreme_or_not"]
    if isinstance(proof.quantity, ExpectGiven) and len(keys) == 1:
        return True
    own_symbols = not symbols_in(proof.quantity) <= proof.model.domains.keys()
    return proof.value is not None and not (own_symbols or contains_node(proof.quantity, Aggregate))


def citation_in_words(proof: Proof) -> Phrase:
    """For a result that has no number."""
    if proof.kind in RUNNING:
        return phrase(f"notes.the_{proof.kind}")
    if proof.model.given or isinstance(proof.quantity, ExpectGiven):
        return phrase("notes.result_above")
    if proof.kind == "bias":
        return phrase("notes.the_bias")
    if proof.statement.key == "statistic.has_density":
        return phrase("notes.the_density", statistic=dict(proof.statement.terms)["statistic"])
    if proof.statement.key == "statistic.transform":
        return phrase("notes.the_transform")
    if _is_law(proof) or proof.statement.key == "law.with_independence":
        return phrase("notes.the_law")
    is_plain = isinstance(proof.quantity, Expect | Var) and isinstance(
        proof.quantity.body, Symbol | Mean | Add | Largest | Smallest
    )
    if is_plain or (proof.statement.key == "families.group_lemma" and isinstance(proof.quantity, Expect | Var)):
        return phrase("notes.the_mean" if isinstance(proof.quantity, Expect) else "notes.the_variance")
    if isinstance(proof.quantity, Moment):
        return phrase("notes.the_value", quantity=proof.quantity)
    return phrase("notes.result_above")
