"""Steps and proofs: plain, immutable records of what the engine did."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Any, Self

from sympy import Expr, S, Symbol

from symlik.proof.claims import Claim, Operator, Relation
from symlik.proof.declaration import DeadEnd, Declaration
from symlik.proof.domain import Domain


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


@dataclass(frozen=True)
class Step:
    reason: Phrase
    claim: Claim | None
    """None only for words that assert no mathematics of this model: a definition, a signpost, a cited theorem."""
    in_chain: bool
    """A row of an aligned chain, with a short reason beside it; otherwise the reason is a sentence."""
    given: tuple[Relation, ...] = ()
    """The case under discussion."""
    over: tuple[tuple[Symbol, Domain], ...] = ()
    """The sets of the proof's own symbols, such as the t in P(max <= t)."""
    minor: bool = False
    """Shown only where every step is asked for."""

    def assuming(self, *given: Relation) -> Step:
        return replace(self, given=(*self.given, *given))

    def ranging(self, symbol: Symbol, domain: Domain) -> Step:
        return replace(self, over=(*self.over, (symbol, domain)))


def row(key: str, claim: Claim, /, **terms: Any) -> Step:
    """A row of a chain. It continues the row before if its left side is that row's right side."""
    return Step(phrase(key, **terms), claim, in_chain=True)


def say(key: str, claim: Claim | None = None, /, **terms: Any) -> Step:
    """A sentence. In its catalogue entry, `@claim` sets the claim in the line and `@display` on a line of its own."""
    return Step(phrase(key, **terms), claim, in_chain=False)


class Chain:
    """Builds the rows a = b = c, and leaves out a row that changes nothing."""

    def __init__(self, head: Expr) -> None:
        self.last = head
        self.steps: list[Step] = []

    def then(self, key: str, value: Expr, op: Operator = "=", /, *, minor: bool = False, **terms: Any) -> Self:
        if value != self.last:
            self.steps.append(replace(row(key, Relation(self.last, op, value), **terms), minor=minor))
            self.last = value
        return self


@dataclass(frozen=True, eq=False)
class Proof:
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
