"""A value with the steps, lemmas and conditions that prove it, and the builder in which a rule collects them."""

from __future__ import annotations

from typing import Any, NamedTuple

from sympy import Expr

from symlik.algebra.conditions import merge_conditions
from symlik.algebra.signs import Facts, facts_of
from symlik.proof.claims import Claim, Diverges, Relation
from symlik.proof.declaration import Declaration
from symlik.proof.nodes import Named
from symlik.proof.steps import Chain, Outcome, Phrase, Proof, Step, closed, phrase, say


def opaque(formula: Expr) -> Named:
    """Wrap a formula so that SymPy does not merge it with its surroundings, and a claim tests it as printed."""
    return Named("c", formula)


class PartialProof(NamedTuple):
    value: Expr | None
    """None where the steps prove that there is no finite value."""
    conditions: tuple[Relation, ...] = ()
    """What the value needs beyond the declared sets, such as a convergence condition."""
    steps: tuple[Step, ...] = ()
    uses: tuple[Proof, ...] = ()
    """The lemmas on which the steps rest."""


class ProofBuilder:
    """Collects steps, lemmas and conditions in order, without repeats. It starts by citing the `lemmas`."""

    def __init__(self, model: Declaration, *lemmas: Proof) -> None:
        self.model = model
        self.steps: list[Step] = []
        self.uses = list(lemmas)
        self.conditions = [condition for lemma in lemmas for condition in lemma.conditions]

    @property
    def facts(self) -> Facts:
        return facts_of(self.model).assuming(*self.conditions)

    def add(self, *steps: Step) -> None:
        self.steps += steps

    def take(self, found: PartialProof) -> Expr | None:
        is_new = False
        for step in found.steps:
            # A row that has stood before is repeated if it ends a new chain.
            if is_new := step not in self.steps or (is_new and step.reason.key == "integral.simplify"):
                self.steps.append(step)
        self.conditions += found.conditions
        self.uses += found.uses
        return found.value

    def cite(self, lemma: Proof) -> Expr | None:
        self.uses.append(lemma)
        self.conditions += lemma.conditions
        return lemma.value

    def result(self, value: Expr | None) -> PartialProof:
        facts = facts_of(self.model)
        needed = merge_conditions((c for c in self.conditions if not facts.proves(c)), facts)
        return PartialProof(value, needed, tuple(self.steps), tuple(dict.fromkeys(self.uses)))

    def conclude(self, chain: Chain) -> PartialProof:
        self.add(*chain.steps)
        return self.result(chain.last)

    def infinite(self, key: str, quantity: Expr) -> PartialProof:
        self.add(say(key, Diverges(quantity), quantity=quantity))
        return self.result(None)

    def lemma(self, quantity: Expr, statement: Phrase, conclusion: Claim) -> Proof:
        """A result that is not a formula, such as a law."""
        return self.proof("lemma", quantity, statement, conclusion)

    def proof(self, kind: str, quantity: Expr, statement: Phrase, conclusion: Claim, value: Any = None) -> Proof:
        """A closed result whose conclusion is not just that the quantity equals the value."""
        _, conditions, steps, uses = self.result(None)
        return Proof(self.model, kind, quantity, Outcome.CLOSED, statement, conclusion, value, conditions, steps, uses)


def as_proof(
    model: Declaration, kind: str, quantity: Expr, found: PartialProof, statement: Phrase | None = None
) -> Proof:
    if found.value is None:
        infinite = phrase("statistic.infinite", quantity=quantity)
        parts = (found.conditions, found.steps, found.uses)
        return Proof(model, kind, quantity, Outcome.INFINITE, infinite, Diverges(quantity), None, *parts)
    rest = {"conditions": found.conditions, "steps": found.steps, "uses": found.uses}
    return closed(model, kind, quantity, found.value, statement or phrase("statistic.equals"), **rest)
