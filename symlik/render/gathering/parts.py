"""One lettered part of a proposition."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any, NamedTuple

from symlik.proof.claims import Relation
from symlik.proof.steps import Phrase, Proof, Step, phrase, signpost, steps_shown
from symlik.render.phrases import terms_in


class Part(NamedTuple):
    results: tuple[Proof, ...]
    """What a reference to this part stands for."""
    statements: tuple[Proof, ...]
    """Only their statements and conclusions are printed."""
    steps: tuple[Step, ...]

    @property
    def paragraphs(self) -> list[tuple[Step, ...]]:
        """The steps, cut where the proof turns to a further property, or to the next family of parameters."""
        keys = [step.reason.key for step in self.steps]
        turns = ("gathered.now_", "families.separable", *["maximum.profile"] * ("families.separable" in keys))
        cuts = [k for k, key in enumerate(keys) if key.startswith(turns) and (k or key.startswith("gathered"))]
        return [self.steps[start:end] for start, end in pairwise([0, *cuts, len(self.steps)])]

    @property
    def conditions(self) -> tuple[Relation, ...]:
        """Without those that a statement has in its own words."""
        unsaid = (c for proof in self.statements for c in proof.conditions if c not in terms_in(proof.statement))
        found = dict.fromkeys(unsaid)
        return tuple(one for one in found if not any(is_stronger(other, one) for other in found))


def part_of(proof: Proof) -> Part:
    return Part((proof,), (proof,), steps_of(proof))


def steps_of(proof: Proof) -> tuple[Step, ...]:
    return tuple(steps_shown(proof.steps, in_full=False)) or (
        (signpost("notes.follows", results=proof.uses),) if proof.uses else ()
    )


def stated(proofs: Sequence[Proof], words: Phrase) -> Proof:
    """One statement for several results, under the conditions of them all."""
    conditions = dict.fromkeys(condition for proof in proofs for condition in proof.conditions)
    return replace(proofs[0], statement=words, conditions=tuple(conditions))


def counted(key: str, members: Sequence[Any], /, **terms: Any) -> Phrase:
    """The catalogue's entry for one, or its entry `KEY_several`."""
    return phrase(key if len(members) == 1 else f"{key}_several", **terms)


def term_of(proof: Proof, name: str) -> Any:
    return dict(proof.statement.terms).get(name)


def of_kind(proofs: Iterable[Proof], kind: str) -> list[Proof]:
    return [proof for proof in proofs if proof.kind == kind]


def is_stronger(first: Relation, second: Relation) -> bool:
    """As n > 2 is than n > 1."""
    alike = (first.left, first.op) == (second.left, second.op) and first.op in (">", ">=")
    return alike and first.right.is_Rational and second.right.is_Rational and bool(first.right > second.right)


def in_order_of_proof(parts: Sequence[Part]) -> bool:
    """Whether no part rests on a later one."""
    later: set[Proof] = set()
    for part in reversed(parts):
        if any(lemma in later for proof in part.results for lemma in proof.with_lemmas()):
            return False
        later.update(part.results)
    return True


def shared_conditions(parts: Sequence[Part]) -> tuple[Relation, ...]:
    """Those that each part with any conditions needs. They are stated once, before the parts."""
    needs = [part.conditions for part in parts if part.conditions and part.results[0].kind != "consistency"]
    if len(parts) == 1 or not needs:
        return ()
    return tuple(condition for condition in needs[0] if len(needs) > 1 and all(condition in own for own in needs))
