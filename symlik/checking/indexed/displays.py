"""Check a display in index notation row by row, with no model but the passage's own formulas."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from itertools import zip_longest

from symlik.checking.indexed.passage import Passage
from symlik.checking.indexed.steps import IndexedStep, differentiated_letter, undecided_because
from symlik.checking.indexed.trials import (
    WrittenEquation,
)
from symlik.checking.matrices.statements import spelling_of
from symlik.checking.matrices.steps import Found
from symlik.checking.prose import Sentence
from symlik.checking.step_checker import StepResult
from symlik.checking.verdict import undecided_on_error
from symlik.reader import ReadError
from symlik.reader.indexed.notation import (
    Side,
    side_of,
    statements_in,
)
from symlik.reader.indexed.reader import DATA
from symlik.reader.matrices.vocabulary import NO_MODEL
from symlik.reader.statements import Statement
from symlik.reader.tokens import Token
from symlik.time_limits import OutOfTimeError, bounded


class IndexedDisplays(Passage):
    last: Side | None = None
    """The side from which a row that opens with a sign goes on."""

    def check(
        self, text: str, before: Sequence[Sentence], after: Sequence[Sentence], later: Sequence[str]
    ) -> list[StepResult]:
        done: list[StepResult] = []

        def work() -> None:
            self._read_around(text, before, after, later)
            self._check_statements(text, done)

        try:
            failure = bounded(lambda: undecided_on_error(NO_MODEL, work))
        except (OutOfTimeError, ReadError) as error:
            failure = undecided_because(str(error).partition("\n")[0])
        return done if failure is None else [*done, StepResult(0, 0, failure)]

    def _check_statements(self, text: str, done: list[StepResult]) -> None:
        found = [
            each
            for each in _without_ranges(statements_in(text))
            if not (each.sides[0] and self._is_about_indices(each) and (each.signs or each.is_side_remark))
        ]
        for statement in found:
            if statement.is_side_remark and re.search(r"where|with", statement.words):
                self._learn_statement(statement, text)
        for statement, following in zip_longest(found, found[1:]):
            sides: list[Side | ReadError] = [_parsed(side, text) for side in statement.sides]
            if not statement.sides[0] and self.last:
                sides[0] = self.last
            else:
                self.differentiated_by = ""
            if not statement.signs and (letter := differentiated_letter(statement.sides[0])):
                self.differentiated_by = letter
            if not statement.signs and not (following and not following.sides[0]):
                done.append(StepResult(0, statement.start, ReadError("a formula with no relation asserts nothing")))
            results = self._check_chain(statement, sides)
            done += [
                StepResult(row, sign.start, each)
                for row, sign, each in zip(statement.rows, statement.signs, results, strict=True)
            ]
            readable = [side for side in sides if isinstance(side, Side) and side.tree.label() != "0"]
            self.last = readable[-1] if readable else None

    def _check_chain(self, statement: Statement, sides: list[Side | ReadError]) -> list[Found]:
        signs, first = [sign.text.replace(":=", "=") for sign in statement.signs], sides[0]
        name = self._name(first) if isinstance(first, Side) and statement.sides[0] else None
        results: list[Found] = []
        if signs[:1] == ["="] and isinstance(sides[1], Side):
            self._note_estimate(name, sides[1])
        if signs in (["="], ["≈"]) and re.fullmatch(
            r"(?:\(|matrix) (?:[-\d.,&;]+ |row )+(?:\)|matrix)", spelling_of(statement.sides[1])
        ):
            return [ReadError("symlik does not check the numbers of an example in index notation")]
        if (
            name
            and signs == ["="]
            and re.fullmatch(r"[(\[] [\w_ ,]*… [\w_ ,]*[)\]](?: ')?", spelling_of(statement.sides[1]))
        ):
            return [None]
        if signs[:1] in (["~"], ["in"]):
            is_premise = signs == ["in"] or (name and name.key[0] in ("epsilon", "e", *DATA, "z", "Z"))
            return [None if is_premise else ReadError("symlik does not check laws in index notation")] * len(signs)
        readable = [side for side in sides[1:] if isinstance(side, Side)]
        if name and signs[:1] in (["="], ["∝"]) and readable and self._is_new(name, readable[0]):
            try:
                place = sides.index(readable[self.define(name, readable)])
                results = [None, *[ReadError("a side of it has no formula in the text")] * (place - 1)]
            except ReadError as error:
                return [error] * len(signs)
        for place in range(len(results), len(signs)):
            left = next((side for side in sides[place::-1] if isinstance(side, Side)), sides[place])
            right = sides[place + 1]
            if isinstance(left, ReadError) or isinstance(right, ReadError):
                results.append(right if isinstance(right, ReadError) else left)  # type: ignore[arg-type]
                continue
            step = IndexedStep(
                self, WrittenEquation(left, right), signs[place], statement, place, name if left is first else None
            )
            try:
                results.append(undecided_on_error(NO_MODEL, step.check))
            except ReadError as error:
                results.append(error)
                sides[place + 1] = right if self.is_readable(right) else error
        return results


def _without_ranges(statements: Sequence[Statement]) -> Iterator[Statement]:
    """The `t = 1` of `t = 1, ..., n` opens a list, and is no equation."""
    for statement, following in zip_longest(statements, statements[1:]):
        opens_a_list = following and following.is_side_remark and not following.signs
        if not (opens_a_list and statement.is_side_remark and len(statement.sides[0]) == 1):
            yield statement


def _parsed(tokens: list[Token], text: str) -> Side | ReadError:
    try:
        return side_of(tokens, text)
    except ReadError as error:
        return error
