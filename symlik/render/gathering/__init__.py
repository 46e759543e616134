"""Gather related results into one proposition with parts. Every formula in a part comes from a verified claim."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from symlik.proof.samples import own_size
from symlik.proof.steps import Outcome, Phrase, Proof, phrase
from symlik.render.document import Style
from symlik.render.gathering import information, moments, posterior, sufficiency
from symlik.render.gathering.parts import Part, in_order_of_proof, part_of, stated, steps_of

_MOST_RESULTS = 26
_EXACT = ("region", "p_value", "power", "exact_interval")


class ResultGroup(NamedTuple):
    """Results that belong together. A new kind of proposition is an entry in `RESULT_GROUPS`."""

    includes: Callable[[Proof], bool]
    parts: Callable[[Sequence[Proof], Style], list[Part]]


def _is_score(proof: Proof) -> bool:
    return proof.kind == "score" and len(proof.steps) > 1 and all(step.in_chain for step in proof.steps[1:])


def _one_part_each(proofs: Sequence[Proof], style: Style) -> list[Part]:
    return [part_of(proof) for proof in proofs]


def _large_sample_intervals(proofs: Sequence[Proof], style: Style) -> list[Part]:
    """The first part defines the quantile, and says what the limit takes for granted."""
    first, *others = map(part_of, proofs)
    again = (Phrase(f"{proof.statement.key}_same_quantile", proof.statement.terms) for proof in proofs[1:])
    return [first, *(one._replace(statements=(stated(one.results, w),)) for one, w in zip(others, again, strict=True))]


def _moment_estimators(proofs: Sequence[Proof], style: Style) -> list[Part]:
    """The same equations give them all."""
    each = [proof for proof in proofs if proof.steps]
    if len(each) < 2:
        return []
    words = phrase("gathered.by_moments", display=tuple(proof.conclusion for proof in each))
    return [Part(tuple(proofs), (stated(each, words),), steps_of(each[0]))]


SCORES = ResultGroup(_is_score, _one_part_each)
LEMMAS = ResultGroup(lambda proof: proof.kind == "lemma" and bool(proof.steps), _one_part_each)
RESULT_GROUPS = (
    SCORES,
    ResultGroup(lambda proof: proof.kind == "method_of_moments", _moment_estimators),
    ResultGroup(moments.includes, moments.parts),
    ResultGroup(information.includes, information.parts),
    ResultGroup(lambda proof: proof.kind in ("score_mean", "score_variance", "score_law"), _one_part_each),
    ResultGroup(lambda proof: proof.kind == "limit_law", _one_part_each),
    ResultGroup(lambda proof: proof.kind in _EXACT or proof.statement.key.startswith("tests."), _one_part_each),
    ResultGroup(lambda proof: proof.kind in ("wald_interval", "profile_interval"), _large_sample_intervals),
    ResultGroup(sufficiency.includes, sufficiency.parts),
    ResultGroup(lambda proof: proof.kind in ("wald_test", "score_test", "likelihood_ratio_test"), _one_part_each),
    ResultGroup(posterior.includes, posterior.parts),
    LEMMAS,
)


class Group(NamedTuple):
    family: ResultGroup | None
    proofs: list[Proof]

    def parts(self, style: Style) -> list[Part]:
        """One part for each result, where the family's own order would use a result before its proof."""
        parts = self.family.parts(self.proofs, style) if self.family else []
        return parts if parts and in_order_of_proof(parts) else _one_part_each(self.proofs, style)


def groups_of(proofs: Sequence[Proof], asked: Sequence[Proof]) -> list[Group]:
    """Split results, which come after their lemmas, into groups. A lemma moves ahead of a group that it interrupts."""
    groups: list[Group] = []
    ahead: list[Proof] = []
    current = Group(None, [])
    since: list[Proof] = []  # lemmas after the group's latest member, which move ahead only if another follows
    for position, proof in enumerate(proofs):
        family = _family_of(proof)
        is_open = current.family is not None and len(current.proofs) < _MOST_RESULTS
        if is_open and family is current.family and _go_together(proof, current.proofs[0]):
            current.proofs.append(proof)
            ahead, since = [*ahead, *since], []
        elif (
            is_open
            and (current.family is not LEMMAS or family is None)
            and proof not in asked
            and not any(lemma in current.proofs for lemma in proof.with_lemmas())
        ):
            since.append(proof)
        elif since and current.family is not LEMMAS:
            since += proofs[position:]
            break
        elif current.family is LEMMAS and family is not None and family is not LEMMAS:
            ahead, since, current = [*ahead, *since, *current.proofs], [], Group(family, [proof])
        else:
            groups += [*groups_of([*ahead, *since], asked), current]
            ahead, since, current = [], [], Group(family, [proof])
    last = [*groups_of(ahead, asked), current, *groups_of(since, asked)] if proofs else []
    return [group for group in (*groups, *last) if group.proofs]


def _family_of(proof: Proof) -> ResultGroup | None:
    closed = proof.outcome is Outcome.CLOSED
    return next((family for family in RESULT_GROUPS if closed and family.includes(proof)), None)


def _go_together(first: Proof, second: Proof) -> bool:
    """A model that only adds a known symbol, such as a quantile, is about the same sample.

    So are the lemmas on each of several samples, which all have the parameters of the whole.
    """
    joined = all(one.kind == "lemma" and any(map(own_size, one.model.support)) for one in (first, second))
    return first.model.params == second.model.params and (joined or first.model.density == second.model.density)
