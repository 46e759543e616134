"""The sentence that states a result's conditions, and says so where they hold with probability 1."""

from __future__ import annotations

from collections.abc import Sequence

from sympy import S

from symlik.proof.claims import Relation
from symlik.proof.declaration import Declaration
from symlik.proof.nodes import Largest, Mean, Smallest, Total, expand_names
from symlik.proof.steps import Phrase, phrase


def supposition(model: Declaration, conditions: Sequence[Relation]) -> Phrase:
    key = "notes.suppose"
    if model.identical and not (model.structure or model.has_atoms or model.discrete) and len(model.support) == 1:
        if all(_excludes_an_end(model, condition) for condition in conditions):
            key = "notes.suppose_surely"
        elif model.n.is_Symbol and all(_excludes_ties(model, condition) for condition in conditions):
            key = "notes.suppose_no_ties"
    return phrase(key, conditions=tuple(conditions))


def _excludes_an_end(model: Declaration, condition: Relation) -> bool:
    """A continuous variable falls on an end of its support with probability 0."""
    ((x, support),) = model.support.items()
    end = {">": support.low, "<": support.high}.get(condition.op)
    return condition.right == end and condition.left in (Mean(x), Smallest(x), Largest(x))


def _excludes_ties(model: Declaration, condition: Relation) -> bool:
    (x,) = model.support
    return condition.mapped(expand_names) == Relation(Total((x - Mean(x)) ** 2), ">", S.Zero)
