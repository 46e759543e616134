"""A proof as it is shown: the same steps, in the model's shorthand."""

from __future__ import annotations

from dataclasses import fields, replace
from typing import Any

from sympy import Basic

from symlik.algebra.shorthand import shortened, shorthand_of
from symlik.proof.claims import Claim, Relation
from symlik.proof.declaration import Declaration, once
from symlik.proof.steps import Phrase, Proof, Step


def as_shown(proof: Proof) -> Proof:
    return proof if shorthand_of(proof.model) is None else _shortened(proof.model, proof)


@once
def _shortened(model: Declaration, proof: Proof) -> Proof:
    def walk(part: Any) -> Any:
        if isinstance(part, Basic):
            return shortened(model, part)
        if isinstance(part, Proof):
            return as_shown(part)
        if isinstance(part, Claim | Phrase | Step):
            return replace(part, **{field.name: walk(getattr(part, field.name)) for field in fields(part)})  # type: ignore[arg-type, type-var]
        return tuple(map(walk, part)) if isinstance(part, tuple) else part

    shown = replace(proof, **{field.name: walk(getattr(proof, field.name)) for field in fields(proof)})
    return replace(shown, steps=tuple(step for step in shown.steps if not _says_nothing(step)))


def _says_nothing(step: Step) -> bool:
    return step.in_chain and isinstance(step.claim, Relation) and step.claim.left == step.claim.right
