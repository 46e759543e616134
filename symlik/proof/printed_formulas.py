"""Check that each formula which a step prints is part of a claim that the verifier tests."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from sympy import Basic, MatrixBase, S, Symbol

from symlik.laws.family import Distribution
from symlik.proof.claims import AllOf, Claim, Relation, as_relation
from symlik.proof.domain import Domain
from symlik.proof.families import Member
from symlik.proof.nodes import Named
from symlik.proof.steps import Phrase, Proof, Step, flatten_terms, formulas_in


def step_claims(proof: Proof, step: Step) -> tuple[Claim, ...]:
    """All that a step asserts. A relation among its terms is an assertion, unless it is the case under discussion."""
    return (*step.claims, *_asserted(step.reason, _step_sources(proof, step)))


def statement_claims(proof: Proof) -> tuple[Claim, ...]:
    """What a statement asserts beyond the conclusion and the steps."""
    return _asserted(proof.statement, _statement_sources(proof))


def unclaimed_formulas(proof: Proof, step: Step | None) -> list[Any]:
    """The formulas that a step, or else the statement and the result, print although they are part of no claim."""
    words = proof.statement if step is None else step.reason
    sources = _statement_sources(proof) if step is None else _step_sources(proof, step)
    asserted = _asserted(words, sources)
    # A definition is true whatever it says, so its letter has to be one that a claim uses.
    letters = [claim.left for claim in asserted if _is_definition(claim)]  # type: ignore[attr-defined]
    printed = [*(formula for formula in formulas_in(words) if not isinstance(formula, Claim)), *letters]
    model = proof.model
    sources += [claim for claim in asserted if not _is_definition(claim)]
    missing = _missing(
        printed,
        [*sources, *(one.density for one in (model, *model.samples)), model.n, *model.sizes, *model.domains.values()],
    )
    if step is not None:
        return missing
    lemmas = [_claims_of(lemma) for lemma in proof.uses]
    named = [name for name in _named_results(proof) if len(_missing([name, name.body], _claims_of(proof))) == 2]
    return [*_missing(missing, lemmas), *(name for name in named if len(_missing([name, name.body], lemmas)) == 2)]


def _step_sources(proof: Proof, step: Step) -> list[Any]:
    cited = [(term.conclusion, term.conditions) for term in flatten_terms(step.reason) if isinstance(term, Proof)]
    return [*step.claims, step.given, step.over, proof.quantity, proof.conditions, *cited]


def _statement_sources(proof: Proof) -> list[Any]:
    return [
        proof.quantity,
        proof.value,
        *_claims_of(proof),
        *((lemma.conclusion, lemma.conditions) for lemma in proof.uses),
    ]


def _claims_of(proof: Proof) -> list[Any]:
    steps = ((step.claims, step.given, step.over) for step in (*proof.steps, *proof.remarks))
    return [proof.conclusion, proof.conditions, *steps]


def _named_results(proof: Proof) -> list[Named]:
    """The entries of the quantity that are defined as the result, so that comparing the two shows nothing."""
    quantities, values = (
        list(part) if isinstance(part, MatrixBase) else [part] for part in (proof.quantity, proof.value)
    )
    return [name for name in quantities if isinstance(name, Named) and name.body in values]


def _is_definition(claim: Claim) -> bool:
    return (
        isinstance(claim, Relation)
        and isinstance(claim.left, Named)
        and claim == Relation(claim.left, "=", claim.left.body)
    )


def _asserted(words: Phrase, sources: list[Any]) -> tuple[Claim, ...]:
    printed = [claim for term in flatten_terms(words) if isinstance(term, Claim) for claim in _members(term)]
    return tuple(dict.fromkeys(_missing(printed, sources)))


def _members(claim: Claim) -> Iterator[Claim]:
    if isinstance(claim, AllOf):
        for member in claim.claims:
            yield from _members(member)
    else:
        yield claim


def _missing(formulas: list[Any], sources: Iterable[Any]) -> list[Any]:
    known = parts_of(sources) if formulas else set()
    return [formula for formula in formulas if not _is_among(formula, known)]


def parts_of(sources: Iterable[Any]) -> set[Any]:
    """Every claim, set and subexpression in the sources. A symbol paired with its value counts as their equation."""
    found: set[Any] = set()
    pending = list(sources)
    while pending:
        part = pending.pop()
        if isinstance(part, tuple | list):
            pending += part
            if len(part) == 2 and isinstance(part[0], Symbol | Member) and isinstance(part[1], Basic):
                found.add(Relation(part[0], "=", part[1]))
        elif isinstance(part, MatrixBase):
            pending += list(part)
        elif type(part) is int:
            found.add(S(part))
        elif isinstance(part, Basic | Claim | Domain | Distribution) and part not in found:
            found.add(part)
            pending += part.args if isinstance(part, Basic) else vars(part).values()
            if isinstance(part, Basic) and part.is_Relational:
                found.add(as_relation(part))
    return found


def _is_among(formula: Any, known: set[Any]) -> bool:
    if isinstance(formula, MatrixBase):
        return all(_is_among(entry, known) for entry in formula)
    if formula in known:
        return True
    if not (isinstance(formula, Basic) and (formula.is_Add or formula.is_Mul)):
        return False
    # SymPy merges a sum into the sum around it, and a product into the product.
    own = set(formula.args)
    return any(type(part) is type(formula) and own <= set(part.args) for part in known)
