"""A proof as it is shown: the same steps, in the model's shorthand."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from symlik.algebra.shorthand import shortened, shorthand_of
from symlik.inference.records import in_proof
from symlik.proof.claims import Relation
from symlik.proof.declaration import Declaration, once
from symlik.proof.steps import Proof, Step


def as_shown(proof: Proof) -> Proof:
    return proof if shorthand_of(proof.model) is None else _shortened(proof.model, proof)


@once
def _shortened(model: Declaration, proof: Proof) -> Proof:
    shown = in_proof(in_proof(proof, partial(shortened, model)), as_shown, Proof)
    return replace(shown, steps=tuple(step for step in shown.steps if not _says_nothing(step)))


def _says_nothing(step: Step) -> bool:
    return step.in_chain and isinstance(step.claim, Relation) and step.claim.left == step.claim.right
