"""Steps and proofs: plain, immutable records of what the engine did."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import TYPE_CHECKING, Any, Literal, Self

from sympy import Basic, Expr, MatrixBase, S, Symbol

from symlik.laws.family import Distribution
from symlik.proof.claims import Claim, Operator, Relation
from symlik.proof.domain import Domain
from symlik.proof.families import Member
from symlik.proof.memo import ComparedByIdentity, DeadEnd
from symlik.proof.nodes import Named

if TYPE_CHECKING:
    from symlik.proof.declaration import Declaration


class Outcome(StrEnum):
    CLOSED = "closed"
    IMPLICIT = "implicit"
    NONEXISTENT = "nonexistent"
    NOT_UNIQUE = "not_unique"
    INFINITE = "infinite"
    IRREGULAR = "irregular"
    UNDECIDED = "undecided"


@dataclass(frozen=True)
class Phrase:
    """Words, in no language yet: a key such as `maximum.rises` in the prose catalogues, and what fills its gaps.

    A term is an expression, a claim, a phrase, a proof (a cross-reference), a `str` (plain text) or a tuple of these.
    """

    key: str
    terms: tuple[tuple[str, Any], ...] = ()


def phrase(key: str, /, **terms: Any) -> Phrase:
    return Phrase(key, tuple(terms.items()))


def flatten_terms(term: Any) -> Iterator[Any]:
    """The terms of a phrase one by one, with those of the lists and phrases inside it."""
    if isinstance(term, Phrase):
        yield from flatten_terms([inner for _, inner in term.terms])
    elif type(term) in (tuple, list):
        for member in term:
            yield from flatten_terms(member)
    else:
        yield term


def formulas_in(words: Phrase) -> list[Any]:
    """The mathematics among a phrase's terms. A single letter only names something, and raw text may hide anything."""
    found = [S(term) if type(term) is int else term for term in flatten_terms(words)]
    return [
        term
        for term in found
        if isinstance(term, Basic | MatrixBase | Claim | Domain | Distribution | str)
        and not isinstance(term, Symbol | Member)
    ]


@dataclass(frozen=True)
class Step:
    """A claim, a cited theorem whose hypotheses are claims, or a signpost without mathematics."""

    reason: Phrase
    claim: Claim | None
    """What the step shows. None for a signpost, and for a cited theorem whose conclusion is in words."""
    in_chain: bool
    """A row of an aligned chain, with a short reason beside it; otherwise the reason is a sentence."""
    given: tuple[Relation, ...] = ()
    """The case under discussion."""
    over: tuple[tuple[Symbol, Domain], ...] = ()
    """The sets of the proof's own symbols, such as the t in P(max <= t)."""
    minor: bool = False
    """Shown only where every step is asked for."""
    grounds: tuple[Claim, ...] = ()
    """Further claims on which the words rest, such as a theorem's hypotheses. They are tested like the claim."""
    theorem: Phrase | None = None
    """The name of the theorem that is cited without proof."""
    only: Literal["full", "brief"] | None = None
    """A named law's standard fact is derived where every step is asked for, and cited elsewhere. Both are tested."""
    hides_lemmas: bool = False
    """Where the step is not shown, nor are the lemmas that it alone cites."""

    def __post_init__(self) -> None:
        if self.theorem is not None and not self.grounds:
            raise TypeError(f"the step {self.reason.key} cites a theorem, and gives no hypothesis to test")
        if self.claim is None and self.in_chain:
            raise TypeError(f"the row {self.reason.key} has no claim")
        if not self.claims and (formulas := formulas_in(self.reason)):
            raise TypeError(f"the signpost {self.reason.key} holds the formula {formulas[0]}, which needs a claim")

    @property
    def claims(self) -> tuple[Claim, ...]:
        """Empty for a signpost."""
        return self.grounds if self.claim is None else (self.claim, *self.grounds)

    def assuming(self, *given: Relation) -> Step:
        return replace(self, given=(*self.given, *given))

    def ranging(self, symbol: Symbol, domain: Domain) -> Step:
        """A symbol comes before any whose set mentions it, since values are drawn in this order."""
        place = next((k for k, (_, own) in enumerate(self.over) if symbol in own.symbols), len(self.over))
        return replace(self, over=(*self.over[:place], (symbol, domain), *self.over[place:]))


def steps_shown(steps: Sequence[Step], in_full: bool) -> list[Step]:
    """Of a standard fact, either the derivation or the sentence that cites it."""
    return [step for step in steps if step.only in (None, "full" if in_full else "brief")]


def row(key: str, claim: Claim, /, *grounds: Claim, **terms: Any) -> Step:
    """A row of a chain. It continues the row before if its left side is that row's right side."""
    return Step(phrase(key, **terms), claim, in_chain=True, grounds=grounds)


def say(key: str, claim: Claim, /, *grounds: Claim, **terms: Any) -> Step:
    """A sentence. In its catalogue entry, `@claim` sets the claim in the line and `@display` on a line of its own.

    Each formula among the terms must be part of the claim or of its grounds, or the step fails its check.
    """
    if not isinstance(claim, Claim):
        raise TypeError(f"the step {key} has no claim; words without mathematics are a signpost")
    return Step(phrase(key, **terms), claim, in_chain=False, grounds=grounds)


def signpost(key: str, /, **terms: Any) -> Step:
    """Words that say what comes next and assert nothing. The terms may be letters and references, but no formulas."""
    return Step(phrase(key, **terms), None, in_chain=False)


def cite(key: str, claim: Claim | None, /, *, theorem: str, hypotheses: Sequence[Claim], **terms: Any) -> Step:
    """A sentence that applies a theorem without proving it. `theorem` is the catalogue's entry for its name."""
    return Step(phrase(key, **terms), claim, in_chain=False, grounds=tuple(hypotheses), theorem=phrase(theorem))


def definition(name: Named) -> Relation:
    """The claim of a step that introduces a letter."""
    return Relation(name, "=", name.body)


class Chain:
    """Builds the rows a = b = c, and leaves out a row that changes nothing."""

    def __init__(self, head: Expr) -> None:
        self.last = head
        self.steps: list[Step] = []

    def then(
        self, key: str, value: Expr, op: Operator = "=", /, *grounds: Claim, minor: bool = False, **terms: Any
    ) -> Self:
        if value != self.last:
            step = row(key, Relation(self.last, op, value), *grounds, **terms)
            self.steps.append(replace(step, minor=True) if minor else step)
            self.last = value
        return self


@dataclass(frozen=True, eq=False)
class Proof(ComparedByIdentity):
    model: Declaration
    kind: str
    """What was asked: the public method's name (`score`, `mle`, `variance`), or `lemma`."""
    quantity: Expr
    """What is derived, as it heads a formula: `Partial(LogLik(p), p)`, `Var(Estimate(...))`, or a matrix of such."""
    outcome: Outcome
    statement: Phrase
    """The finding, in sentences fit for a proposition; `@claim` and `@display` set the conclusion."""
    conclusion: Claim | None = None
    value: Expr | None = None
    """The formula, for a closed outcome."""
    conditions: tuple[Relation, ...] = ()
    steps: tuple[Step, ...] = ()
    uses: tuple[Proof, ...] = ()
    """Earlier results on which the steps rest. A document gives each one time."""
    remarks: tuple[Step, ...] = ()
    """What follows the proof, such as what happens to samples that break the conditions. These do not assume them."""

    def with_lemmas(self) -> Iterator[Proof]:
        """Every proof that this one needs, each once and before its first use, and then this one."""
        seen: set[Proof] = set()

        def visit(proof: Proof) -> Iterator[Proof]:
            if proof not in seen:
                seen.add(proof)
                for earlier in proof.uses:
                    yield from visit(earlier)
                yield proof

        return visit(self)


def closed(model: Declaration, kind: str, quantity: Expr, value: Expr, statement: Phrase, **rest: Any) -> Proof:
    """A proof that a quantity equals a formula."""
    return Proof(model, kind, quantity, Outcome.CLOSED, statement, Relation(quantity, "=", S(value)), S(value), **rest)


class Undecided(DeadEnd):
    """No rule applies. The public call turns this into the outcome `undecided`.

    The reason is a clause that can follow "undecided, because".
    """

    def __init__(self, key: str, /, **terms: Any) -> None:
        super().__init__(key)
        self.reason = phrase(key, **terms)

    @classmethod
    def because(cls, reason: Phrase) -> Self:
        return cls(reason.key, **dict(reason.terms))
