"""A result that gets a letter of its own."""

from __future__ import annotations

from typing import NamedTuple

from sympy import Expr

from symlik.proof.claims import Relation
from symlik.proof.nodes import Named
from symlik.proof.steps import Chain, Step, row


class Lettered(NamedTuple):
    name: Named
    steps: tuple[Step, ...]
    conclusion: Relation
    """The definition against the formula. The letter would be equal to its formula whatever that was."""

    @property
    def display(self) -> Relation:
        return Relation(self.name, "=", self.name.body)


def lettered(label: str, definition: Expr, chain: Chain) -> Lettered:
    """For a chain that leads from the definition to the formula."""
    name = Named(label, chain.last)
    opening = row("large_samples.definition", Relation(name, "=", definition))
    return Lettered(name, (opening, *chain.steps), Relation(definition, "=", chain.last))
