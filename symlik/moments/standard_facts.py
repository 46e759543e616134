"""Cite a named law's standard facts. The derivation from the density stays, for when every step is asked for."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from sympy import Expr, S

from symlik.construct import logarithm, raise_to
from symlik.laws import relative
from symlik.moments.partial_proof import PartialProof
from symlik.moments.recognition import observation_law
from symlik.proof.claims import HasDistribution, Relation
from symlik.proof.declaration import Declaration
from symlik.proof.steps import Step, say


def in_full_only(steps: Iterable[Step]) -> tuple[Step, ...]:
    """A derivation that a citation stands for. Citations inside it are then never shown."""
    return tuple(replace(step, only="full") for step in steps if step.only != "brief")


def in_brief_only(*steps: Step) -> tuple[Step, ...]:
    return tuple(replace(step, only="brief") for step in steps)


def with_citation(derived: PartialProof, *brief: Step) -> PartialProof:
    return derived._replace(steps=(*in_full_only(derived.steps), *in_brief_only(*brief)))


def in_place_of(citation: Step, *brief: Step) -> tuple[Step, ...]:
    """Sentences that stand for a step and the lemmas that it cites, unless every step is asked for."""
    return (replace(citation, only="full", hides_lemmas=True), *in_brief_only(*brief))


def observation_claim(model: Declaration) -> HasDistribution | None:
    """That each observation has its named law. In a chain that would hold only given the past."""
    law = None if model.previous else observation_law(model)
    return None if law is None else HasDistribution(next(iter(model.support)), law)


def relative_fact(model: Declaration, term: Expr) -> Step | None:
    """The sentence that gives the law of a logarithm, square or reciprocal of the observation, if the table has it."""
    if (named := observation_claim(model)) is None:
        return None
    x = named.statistic
    operation = {logarithm(x): "log", raise_to(x, S(2)): "square", raise_to(x, S.NegativeOne): "reciprocal"}.get(
        term, ""
    )
    if operation not in named.law.family.relatives or (law := relative(named.law, operation)) is None:
        return None
    return say("law.relative", HasDistribution(term, law), named, law=named.law)


def cited_for_relative(model: Declaration, key: str, quantity: Expr, derived: PartialProof) -> PartialProof:
    """A moment of such a function, read off its law."""
    fact = relative_fact(model, quantity.body)
    if derived.value is None or fact is None or not isinstance(fact.claim, HasDistribution):
        return derived
    sentence = say(key, Relation(quantity, "=", derived.value), fact.claim, law=fact.claim.law)
    return with_citation(derived, fact, sentence)


def cited(model: Declaration, key: str, quantity: Expr, derived: PartialProof, **terms: Any) -> PartialProof:
    """With the sentence `key` in place of the steps, if the law has a name."""
    if derived.value is None or (named := observation_claim(model)) is None:
        return derived
    sentence = say(key, Relation(quantity, "=", derived.value), named, law=named.law, **terms)
    return with_citation(derived, sentence)
