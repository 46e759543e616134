"""Check every display of a document, and account for those that could not be checked."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, Literal

from symlik.checking.posteriors import vocabulary_of
from symlik.checking.rows import Checked
from symlik.checking.sources import Piece, pieces
from symlik.checking.steps import walked
from symlik.checking.verdict import Status, Verdict
from symlik.errors import DataError
from symlik.limits import OutOfTimeError, bounded
from symlik.reader import ReadError
from symlik.reader.macros import Macros
from symlik.reader.reading import Reading
from symlik.reader.scan import scan

Result = Literal["verified", "defined", "skipped", "refuted"]
_ORDER: tuple[Result, ...] = ("defined", "verified", "skipped", "refuted")


@dataclass(frozen=True)
class Finding:
    """About one row of a display."""

    line: int
    result: Result
    message: str = ""
    verdict: Verdict | None = None


@dataclass(frozen=True)
class Display:
    line: int
    findings: tuple[Finding, ...]
    model: str = ""
    """The name of the model under which it was checked."""

    @property
    def result(self) -> Result:
        """`verified` only if every row that asserts something holds."""
        return max((finding.result for finding in self.findings), key=_ORDER.index)


@dataclass(frozen=True)
class DocumentReport:
    """True if some display was verified, and none was refuted or skipped."""

    displays: tuple[Display, ...]

    def count(self, result: Result) -> int:
        return sum(display.result == result for display in self.displays)

    def __bool__(self) -> bool:
        return self.count("verified") > 0 and not self.count("refuted") + self.count("skipped")

    @property
    def summary(self) -> str:
        counts = [f"{self.count(result)} {result}" for result in ("verified", "refuted", "skipped")]
        counts += [f"{self.count('defined')} with only a definition or premise"] * bool(self.count("defined"))
        return f"{len(self.displays)} display{'s' * (len(self.displays) != 1)}: {', '.join(counts)}"

    def lines(self, file: str) -> list[str]:
        """`file:line: message` for each row that was refuted or skipped."""
        lines = []
        for finding in (finding for display in self.displays for finding in display.findings):
            if finding.result == "refuted":
                lines.append(f"{file}:{finding.line}: {finding.verdict}")
            elif finding.result == "skipped":
                lines.append(f"{file}:{finding.line}: skipped: {finding.message}")
        return list(dict.fromkeys(lines))

    def __str__(self) -> str:
        return "\n".join([*(line.replace(":", " ", 1) for line in self.lines("line")), self.summary])


class DocumentChecker:
    """Macros, notation and defined letters carry over from one file to the next."""

    def __init__(self, models: Mapping[str, Any], notation: Mapping[str, str] | None = None) -> None:
        self.macros = Macros()
        self.vocabularies = {name: vocabulary_of(model, notation, self.macros) for name, model in models.items()}
        self.active = list(models)
        self.switched_off = False
        self.for_next: dict[str, Any] = {}

    def check(self, source: str, markdown: bool) -> DocumentReport:
        breaks = [found.start() for found in re.finditer("\n", source)]

        def line(position: int) -> int:
            return bisect_right(breaks, position - 1) + 1

        displays = []
        for piece in pieces(source, markdown):
            here = line(piece.start)
            if piece.kind == "display":
                name, outcomes = self._display(piece.text, here)
                findings = tuple(_finding(outcome, line, piece) for outcome in outcomes)
                displays += [Display(here, findings, name)] * bool(findings)
            elif piece.kind in ("file", "unclosed"):
                what = "is never closed" if piece.kind == "unclosed" else "is not followed: name it as a file to check"
                displays.append(Display(here, (Finding(here, "skipped", f"{piece.text} {what}"),)))
            elif piece.kind == "directive":
                self._obey(piece.text, here)
            else:
                with suppress(ReadError, OutOfTimeError):
                    self._learn(piece)
        return DocumentReport(tuple(displays))

    def _learn(self, piece: Piece) -> None:
        """Mathematics in the running text is not checked, but it may define a macro or a letter."""
        if piece.kind == "macro" or "command" in piece.text:
            self.macros.expanded(scan(piece.text))
        elif "=" in piece.text or r"\coloneqq" in piece.text:
            for name in self.active:
                with suppress(ReadError):
                    bounded(lambda: _define(Reading(self.vocabularies[name], piece.text)))  # noqa: B023

    def _display(self, text: str, line: int) -> tuple[str, list[Checked]]:
        """With several models, the outcomes under the one that the display fits best."""
        options, self.for_next = self.for_next, {}
        if self.switched_off or "skip" in options:
            return "", [Checked(0, 0, ReadError("a comment asks for that"))]
        tried = []
        for name in self.active:
            defined = dict(self.vocabularies[name].defined)
            try:
                outcomes = walked(self.vocabularies[name], text, options.get("at"), wary=True)
            except ReadError as error:
                outcomes = [Checked(0, error.position, error)]
            except DataError as error:
                raise DataError(f"line {line}: {error}") from None
            tried.append((name, outcomes))
            # The other models need see the display only if it fails here, or defines a letter.
            if set(map(_result, outcomes)) == {"verified"} and defined == self.vocabularies[name].defined:
                break
        best = min(tried, key=lambda trial: _misfit(trial[1]))
        self.active.sort(key=lambda name: name != best[0])
        return best

    def _obey(self, directive: str, line: int) -> None:
        word, _, rest = directive.partition(" ")
        if word in ("on", "off"):
            self.switched_off = word == "off"
        elif word == "skip":
            self.for_next["skip"] = True
        elif word == "model" and (rest.strip() in self.vocabularies or len(self.vocabularies) == 1):
            self.active = [rest.strip()] if rest.strip() in self.vocabularies else []
            self.switched_off = not self.active
        elif word == "at":
            self.for_next["at"] = _values(rest, line)
        elif word == "notation" and all("=" in pair for pair in rest.split(";")):
            for vocabulary in self.vocabularies.values():
                vocabulary.rename(dict(pair.split("=", 1) for pair in rest.split(";")))
        else:
            known = (
                f"skip, off, on, at VALUES, notation THEIRS=OURS, or model with one of {', '.join(self.vocabularies)}"
            )
            raise DataError(f"line {line}: a symlik comment takes {known}")


def _define(reading: Reading) -> None:
    for statement in reading.statements:
        if statement.signs and statement.signs[0].text in ("=", ":="):
            reading.define(statement.sides[0], reading.formula(statement.sides[1]), again=True)


def _values(text: str, line: int) -> dict[str, Any]:
    """`x = 1, 0, 1; p = 3/5`."""
    values: dict[str, Any] = {}
    for assignment in text.split(";"):
        name, _, given = assignment.partition("=")
        entries = [entry.strip() for entry in given.strip(" ()").split(",")]
        if not all(re.fullmatch(r"-?\d{1,30}(\.\d{1,30}|/[1-9]\d{0,29})?", entry) for entry in entries):
            raise DataError(f"line {line}: values are written as `at x = 1, 0, 1; p = 3/5`")
        numbers = list(map(Fraction, entries))
        values[name.strip()] = numbers if len(numbers) > 1 else numbers[0]
    return values


def _result(outcome: Checked) -> Result:
    found = outcome.found
    if not isinstance(found, Verdict):
        return "defined" if found is None else "skipped"
    return "verified" if found else "refuted" if found.status is Status.REFUTED else "skipped"


def _misfit(outcomes: list[Checked]) -> tuple[int, int, int]:
    """A model whose symbols the display uses comes first, and then one under which it holds."""
    results = list(map(_result, outcomes))
    unread = sum(isinstance(outcome.found, ReadError) for outcome in outcomes)
    return -len(outcomes) + unread, results.count("refuted"), results.count("skipped")


def _finding(outcome: Checked, line: Any, piece: Piece) -> Finding:
    found = outcome.found
    if isinstance(found, ReadError):
        return Finding(line(piece.start + (found.position or outcome.position)), "skipped", found.summary)
    return Finding(
        line(piece.start + outcome.position), _result(outcome), found.reason if found is not None else "", found
    )
