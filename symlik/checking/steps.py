"""Check a derivation within the time limit, and report a verdict for each row."""

from __future__ import annotations

from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any, NamedTuple

from symlik.checking.assumptions import Assumptions
from symlik.checking.explanations import explained
from symlik.checking.side_conditions import with_premises
from symlik.checking.step_checker import StepChecker, StepResult, announces_a_definition
from symlik.checking.verdict import Status, Verdict, undecided, weakest
from symlik.reader import ReadError
from symlik.reader.free_letters import parse_with_free_letters
from symlik.reader.parsed_text import ParsedText
from symlik.reader.vocabulary import Vocabulary
from symlik.time_limits import OutOfTimeError, bounded


class Row(NamedTuple):
    number: int
    """From 1."""
    verdict: Verdict


@dataclass(frozen=True, repr=False)
class StepsReport:
    """True if there is a row, and every row holds. A row that only defines a letter is not listed."""

    rows: tuple[Row, ...]

    def __bool__(self) -> bool:
        return bool(self.rows) and all(row.verdict for row in self.rows)

    @property
    def first_wrong(self) -> int | None:
        """The number of the first refuted row."""
        return next((row.number for row in self.rows if row.verdict.status is Status.REFUTED), None)

    def __str__(self) -> str:
        lines = [
            f"row {number}: {verdict.status}: {verdict.read_as}" if verdict else f"row {number}: {verdict}"
            for number, verdict in self.rows
        ]
        return "\n".join(lines) or "there is no row to check"

    __repr__ = __str__


def check_each_step(
    vocabulary: Vocabulary, text: str, at: Any = None, in_document: bool = False, prose: str = ""
) -> list[StepResult]:
    """Each step's result. If time runs out, the next step says so and ends the list."""
    model, done, signs = vocabulary.model, list[StepResult](), list[tuple[int, int]]()

    def work() -> None:
        parsed = ParsedText(vocabulary, text)
        if in_document:
            parsed = parse_with_free_letters(vocabulary, text, vocabulary.has_model or announces_a_definition(prose))
        assumed = replace(Assumptions.of(model, at), model=parsed.vocabulary.model)
        checker = StepChecker(parsed, with_premises(parsed, assumed), in_document, prose)
        signs.extend((row, sign.start) for s in checker.statements for row, sign in zip(s.rows, s.signs, strict=True))
        for outcome in checker.results():
            done.append(outcome)

    try:
        bounded(work)
    except OutOfTimeError as late:
        row, position = next(iter(signs[sum(bool(outcome.row) for outcome in done) :]), (1, 0))
        done.append(StepResult(row, position, undecided(model, str(late))))
    return done


def _results(vocabulary: Vocabulary, text: str, at: Any) -> list[StepResult]:
    if "matrices" not in vocabulary.model.structure:
        return check_each_step(vocabulary, text, at)
    from symlik.checking.matrices.steps import MatrixStepChecker
    from symlik.reader.matrices.vocabulary import MatrixVocabulary

    return MatrixStepChecker(MatrixVocabulary.like(vocabulary), text, at).results()


def check_rows(text: str, vocabulary: Vocabulary, at: Any) -> StepsReport:
    """A row that cannot be read is an error, unless a refuted row has already answered the question."""
    verdicts: list[Row] = []
    for row, _, found in _results(vocabulary, text, at):
        if isinstance(found, ReadError):
            if not StepsReport(tuple(verdicts)).first_wrong:
                raise found
            found = undecided(vocabulary.model, found.summary)
        if found is not None:
            verdicts.append(Row(row or verdicts[-1].number + 1, explained(found)))
    grouped = groupby(verdicts, lambda row: row.number)
    return StepsReport(tuple(Row(number, weakest(row.verdict for row in rows)) for number, rows in grouped))
