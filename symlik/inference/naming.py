"""Letters for results, and for particular values of a parameter."""

from __future__ import annotations

from typing import NamedTuple

from sympy import Expr, Symbol

from symlik.proof.claims import Relation
from symlik.proof.declaration import Declaration
from symlik.proof.nodes import Named, Square
from symlik.proof.steps import Chain, Step, row

SUM_LETTERS = ("q", "r", "w", "h")
"""For sums that hold other statistics, such as a sum of squares about the mean."""


class NamedResult(NamedTuple):
    name: Named
    steps: tuple[Step, ...]
    conclusion: Relation
    """The definition against the formula. The letter would be equal to its formula whatever that was."""

    @property
    def display(self) -> Relation:
        return Relation(self.name, "=", self.name.body)


def name_result(label: str, definition: Expr, chain: Chain, by: str = "definition") -> NamedResult:
    """Name the result of a chain that leads from its definition to its formula."""
    name = Named(label, chain.last)
    opening = row(f"large_samples.{by}", Relation(name, "=", definition))
    return NamedResult(name, (opening, *chain.steps), Relation(definition, "=", chain.last))


def numbered_labels(model: Declaration, letters: tuple[str, ...], count: int) -> list[str]:
    letter = model.unused(*letters).name
    return [letter] if count == 1 else [f"{letter}_{k + 1}" for k in range(count)]


def trial_letter(model: Declaration, parameter: Symbol, besides: frozenset[str] = frozenset()) -> Symbol:
    """A letter for a particular value of the parameter, or of its root if it is a square."""
    stem = parameter.root_name if isinstance(parameter, Square) else parameter.name
    return model.unused(*([f"{stem}_0"] if stem.isalpha() else []), "b", "t", "u", "w", besides=besides)
