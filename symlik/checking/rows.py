"""Walk a derivation link by link, and tell an identity from an equation that is being solved."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, cast

from sympy import Expr

from symlik.checking import links
from symlik.checking.asides import INEQUALITIES, without_asides
from symlik.checking.points import Setting
from symlik.checking.resolve import resolved
from symlik.checking.solving import (
    Equation,
    could_be_solved,
    follows,
    is_named,
    likelihood_equation,
    parameters_in,
    unhatted,
)
from symlik.checking.verdict import Status, Verdict
from symlik.proof.claims import Operator, Relation
from symlik.proof.nodes import Moment, Named, outermost, symbols_in
from symlik.reader import ReadError
from symlik.reader.layout import Statement
from symlik.reader.reading import Reading
from symlik.reader.scan import Tok


class Outcome(NamedTuple):
    row: int
    position: int
    found: Verdict | ReadError | None
    """None for a definition."""


@dataclass(frozen=True)
class Link:
    left: Expr
    sign: str
    right: Expr
    head: Expr | None
    """The first formula of its statement."""
    statement: Statement
    place: int
    following: Statement | None


class Walk:
    """In a document, `wary` is set: its prose may make a display hold only in some case, or for some data."""

    def __init__(self, reading: Reading, setting: Setting, wary: bool = False) -> None:
        self.reading, self.model, self.wary = reading, setting.model, wary
        self.statements, self.setting = without_asides(reading, setting)
        self.equation: Equation | None = None
        self.inequality: Relation | None = None

    def outcomes(self) -> Iterator[Outcome]:
        last: Any = ReadError("nothing stands before this sign", 0, text=self.reading.text)
        for statement, following in zip(self.statements, [*self.statements[1:], None], strict=True):
            sides = [self._read(side) if side else last for side in statement.sides[:1]]
            sides += [self._read(side) for side in statement.sides[1:]]
            if not statement.signs and not (following and not following.sides[0]):
                lone = ReadError("a formula with no relation asserts nothing", statement.start, text=self.reading.text)
                yield Outcome(0, statement.start, lone)
            for place, (sign, row) in enumerate(zip(statement.signs, statement.rows, strict=True)):
                left, right = sides[place : place + 2]
                if not place and self._defines(statement, left, right):
                    yield Outcome(row, sign.start, None)
                elif isinstance(left, ReadError) or isinstance(right, ReadError):
                    yield Outcome(row, sign.start, right if isinstance(right, ReadError) else left)
                else:
                    head = None if isinstance(sides[0], ReadError) else sides[0]
                    link = Link(left, sign.text, right, head, statement, place, following)
                    yield Outcome(row, sign.start, self._link(link))
            last = sides[-1]

    def _read(self, side: list[Tok]) -> Any:
        try:
            return self.reading.formula(side)
        except ReadError as error:
            return error

    def _defines(self, statement: Statement, left: Any, right: Any) -> bool:
        if statement.signs[0].text not in ("=", ":=") or isinstance(right, ReadError) or not symbols_in(right):
            return False
        return self.reading.define(statement.sides[0], right, again=statement.signs[0].text == ":=")

    def _link(self, link: Link) -> Verdict | None:
        if link.left.is_Matrix or link.right.is_Matrix:
            return links.matrices(self.setting, link.left, link.sign, link.right)
        if link.sign in INEQUALITIES:
            return self._inequality(link)
        if link.sign not in ("=", ":="):
            return links.loosely(self.setting, link.left, link.sign, link.right, link.statement.sides[link.place + 1])
        if self.equation and could_be_solved(self.model, link.left, link.right):
            return self._while_solving(link, self.equation)
        if self.equation and link.statement.arrow and not link.place and not is_named(link.left - link.right):
            return follows(self.setting, Equation(link.left, link.right, self.equation.unknown), self.equation)
        return self._afresh(link)

    def _while_solving(self, link: Link, old: Equation) -> Verdict:
        new = Equation(link.left, link.right, old.unknown)
        if link.place:
            same = links.equal(self.setting, *(unhatted(self.model, side) for side in (link.left, link.right)))
            if same:
                return replace(same, reading=Relation(link.left, "=", link.right))
        verdict = follows(self.setting, new, old)
        if not verdict and link.place and link.head is not None:
            verdict = follows(self.setting, new := replace(new, left=link.head), old)
        if verdict:
            self.equation = new
            return verdict
        # Without an arrow, or about a named quantity, the row may start something else that is true.
        if not link.statement.arrow or len(link.statement.signs) > 1 or is_named(link.left - link.right):
            fresh = self._afresh(link)
            if fresh or old.unknown not in parameters_in(self.model, new.gap):
                return fresh
            if link.place:
                verdict = same if verdict.status is Status.REFUTED else verdict
        self.equation = new
        return verdict

    def _afresh(self, link: Link) -> Verdict:
        left, right, following = link.left, link.right, link.following
        solvable = could_be_solved(self.model, left, right)
        leads_on = following is not None and bool(following.signs) and not following.aside
        alone = len(link.statement.signs) == 1
        if solvable and 0 in (left, right):
            as_equation, equation = likelihood_equation(self.setting, left, right, self._goal())
            same_row = link.statement.rows[link.place] == link.statement.rows[0] or len(self.statements) == 1
            if as_equation and (leads_on or self.wary or not link.place or (same_row and self._on_one_line(link))):
                self.equation = equation
                return as_equation
            identity = links.equal(self.setting, left, right)
            if identity:
                return identity
            if as_equation:
                return self._unsure(link, "the score is not always 0, so this holds only as an equation to solve")
            if link.place and not leads_on:
                return self._in_context(link, identity)
            self.equation = equation
            if self.wary and as_equation.counterexample and not is_named(left - right):
                return self._unsure(link, "it is not the likelihood equation, so it is taken as given")
            return as_equation
        identity = links.equal(self.setting, left, right)
        if identity or not (solvable and alone and (leads_on or self.wary)):
            if identity and solvable and alone and leads_on and following and following.arrow:
                as_equation, equation = likelihood_equation(self.setting, left, right, self._goal())
                self.equation = equation if as_equation else self.equation
            return self._in_context(link, identity)
        as_equation, equation = likelihood_equation(self.setting, left, right, self._goal())
        named = is_named(left - right)
        if as_equation or (following and following.arrow and not named):
            self.equation = equation
            return as_equation or self._unsure(link, "it is not the likelihood equation, so it is taken as given")
        return self._in_context(link, identity)

    def _on_one_line(self, link: Link) -> bool:
        signs = link.statement.signs
        return "\\\\" not in self.reading.text[signs[link.place - 1].start : signs[link.place].start]

    def _goal(self) -> Expr | None:
        """The left side of the last equation."""
        side = self._read(self.statements[-1].sides[0]) if len(self.statements) > 1 else None
        return side if isinstance(side, Expr) and not side.is_Matrix else None

    def _inequality(self, link: Link) -> Verdict | None:
        relation = Relation(link.left, cast(Operator, link.sign), link.right)
        before, self.inequality = self.inequality, relation
        if before and link.statement.arrow and not link.place:
            return links.implied(self.setting, before, link.statement.arrow, relation)
        if link.following and link.following.arrow and len(link.statement.signs) == 1:
            return None
        verdict = links.ordered(self.setting, relation)
        if self.wary and verdict.status is Status.REFUTED and not any(outermost(link.left - link.right, Moment)):
            opposite = links.ordered(self.setting, links.negated(relation))
            if not opposite or not is_named(link.head if link.head is not None else link.left):
                return self._unsure(
                    link, f"it does not always hold, so it may be a condition: {verdict.counterexample}"
                )
        return verdict

    def _in_context(self, link: Link, verdict: Verdict) -> Verdict:
        """In a document, set aside a false identity that prose could make true."""
        if not self.wary or verdict.status is not Status.REFUTED or self.setting.fixed:
            return verdict
        model, alone = self.model, len(link.statement.signs) == 1
        left, right = (symbols_in(resolved(model, side).expr) for side in (link.left, link.right))
        sample = {*model.random, *model.covariates}
        if (left & sample and not right & {*sample, model.n}) or (left and not right and link.right != 0):
            return self._unsure(link, "it seems to be about particular data, which a `symlik: at` comment can give")
        if alone and isinstance(link.left.as_base_exp()[0], Named) and not is_named(link.left):
            with suppress(ReadError):
                if self.reading.define(link.statement.sides[0], link.right, again=True):
                    return self._unsure(link, "it gives a letter a new meaning")
        if (
            alone
            and not is_named(link.left - link.right)
            and not links.differ_as_identities(model, link.left, link.right)
        ):
            return self._unsure(link, f"it is not an identity, so it may be a condition: {verdict.counterexample}")
        return verdict

    def _unsure(self, link: Link, reason: str) -> Verdict:
        op = cast(Operator, link.sign.replace(":=", "="))
        return Verdict(Status.UNDECIDED, self.model, Relation(link.left, op, link.right), reason=reason)
