"""Build a document: derive, verify and arrange what `Notes` lists, within a time limit."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple, TypeVar

from sympy import Basic

from symlik.derivation import Derivation, audit
from symlik.errors import IncompleteError, OutputError
from symlik.notes.estimator_numbers import EstimatorNumbers
from symlik.notes.named_sums import NamedSum
from symlik.proof.declaration import Declaration
from symlik.proof.steps import Outcome, Proof, phrase
from symlik.proof.translate import to_internal
from symlik.proof.unfinished import require_finished, why_unfinished
from symlik.render.arrangement import Audit
from symlik.render.document import Heading, Inline, Latex, Paragraph, Style
from symlik.render.formula.printer import Printer
from symlik.render.gathering.moments import KINDS as MOMENTS
from symlik.render.labels import slug
from symlik.render.solutions import SolutionArranger
from symlik.time_limits import OutOfTimeError, bounded, cpu_time, time_limit
from symlik.verify import verify

T = TypeVar("T")

Progress = Callable[[str], None]
# In notes that may be incomplete, one question has this share of its model's time, so that later ones get their turn.
_SHARE = 0.35


class FragmentEnd(NamedTuple):
    """The end of something that the author asked for, where the notes can be cut into files."""

    name: str
    """The model's."""
    what: str
    model: Declaration | None
    end: int
    """How many blocks there are up to here."""
    proof: Proof | None = None


class LastExample(NamedTuple):
    sample: Any
    statistics: set[Any]
    """What has been worked from the sample."""
    constants: set[Any]


class DocumentBuilder:
    def __init__(
        self,
        style: Style,
        seconds: float,
        progress: Progress | None = None,
        *,
        strict: bool = False,
        gathers: bool = True,
    ) -> None:
        """With `strict`, a missing part raises `IncompleteError`. Otherwise the text says what is missing.

        With `gathers`, related results form one proposition, unless every step is asked for.
        """
        self.strict, self.gathers = strict, gathers and style.detail != "full"
        self.omits_solutions = False
        """Whether solutions are left out on purpose, and their symbols with them."""
        self.incomplete: IncompleteError | None = None
        """For the first thing that the time limit or an internal error kept out."""
        self.style, self.seconds, self.progress = style, seconds, progress or (lambda doing: None)
        self.exposition = SolutionArranger(style, compact=True, gathers=self.gathers)
        self.model: Declaration | None = None
        """The model last spoken of, in whose notation the author's formulas are printed."""
        self.byline: list[tuple[Inline, ...]] = []
        """Lines under the title, after the author and the date."""
        self.level = 0
        """That of the author's latest heading."""
        self.marks: list[FragmentEnd] = []
        self.last_example = LastExample(None, set(), set())
        self._audits: dict[Proof, Audit] = {}
        self._names: dict[Any, str] = {}
        self._estimators: dict[str, EstimatorNumbers] = {}
        self._sums: dict[Any, NamedSum] = {}
        self._printers: dict[Declaration, Printer] = {}
        self._waiting: list[Proof] = []
        """Results that are verified, and wait for the rest of their proposition."""
        self._deadline = 0.0

    def restart_clock(self) -> None:
        self._deadline = cpu_time() + self.seconds

    def set_model(self, model: Declaration, name: str | None = None) -> None:
        """Labels and files take the model's name. A model derived from another has its density, and so its name."""
        self.model, key = model, (model.density, *model.params)
        self._names[key] = name or self._names.get(key) or f"model{len(self._names) + 1}"
        self.exposition.name = self._names[key]
        self._printer(model)

    def mark(self, what: str, proof: Proof | None = None) -> None:
        self.marks.append(FragmentEnd(self.exposition.name, what, self.model, len(self.exposition.blocks), proof))

    def heading(self, words: Sequence[Inline], level: int) -> None:
        self.exposition.blocks.append(Heading(tuple(words), level))

    def topics(self, topics: Sequence[tuple[str, str, Iterator[Derivation]]], headings: bool) -> None:
        """Write each topic, given as its name, the key of its heading and its derivations."""
        blocks, out_of_time = self.exposition.blocks, False
        for key, section in groupby(topics, lambda topic: topic[1]):
            start, members, answered = len(blocks), list(section), []
            for topic, _, derivations in members:
                self.progress(topic.replace("_", " "))
                answered += [topic] * self._derive(derivations, f"the topic {topic}")
                if out_of_time := bool(self.incomplete and cpu_time() >= self._deadline):
                    break
            self._write_waiting()
            # A heading promises no more than its section holds.
            held = answered or [topic for topic, *_ in members]
            if len(held) == 1 and self.style.words.get(f"heading.only_{held[0]}"):
                key = f"only_{held[0]}"
            if headings and len(blocks) > start:
                blocks.insert(start, Heading((self.style.words[f"heading.{key}"],), min(self.level + 1, 3)))
                self.marks = [mark._replace(end=mark.end + (mark.end > start)) for mark in self.marks]
            if out_of_time:
                if topic != topics[-1][0]:
                    blocks.append(Paragraph((self.style.words["notes.no_time"],)))
                return

    def results(self, derivations: Iterator[Derivation], what: str) -> None:
        self._derive(derivations, what)
        self._write_waiting()

    def add(self, derivations: Sequence[Derivation]) -> None:
        """Results in the author's order, each with its own time. A moment asked for alone has its own proposition."""
        for _, run in groupby(derivations, lambda found: (found.proof.model.density, *found.proof.model.params)):
            for derivation in run:
                self.restart_clock()
                self.set_model(derivation.proof.model)
                proof = derivation.shown
                alone = proof.outcome is Outcome.UNDECIDED or (len(derivations) == 1 and proof.kind in MOMENTS)
                if alone:
                    self._write_waiting()
                self._take(proof, self.gathers and not alone)
            self._write_waiting()

    def _derive(self, derivations: Iterator[Derivation], what: str) -> bool:
        """Whether any of them was decided."""
        is_decided = False
        while True:
            try:
                proof = self._run_with_limit(
                    lambda: next((found.shown for found in derivations), None), self._seconds_left()
                )
            except OutOfTimeError:
                self._report_incomplete(self._timeout_error(what))
                self._write_waiting()
                self.exposition.blocks.append(Paragraph((self.style.words["notes.cut_short"],)))
                return is_decided
            if proof is None:
                return is_decided
            is_decided |= proof.outcome is not Outcome.UNDECIDED
            self._take(proof, self.gathers)

    def _take(self, proof: Proof, waits: bool) -> None:
        if error := why_unfinished(proof):
            self._report_incomplete(error)
        self._estimators.setdefault(self.exposition.name, EstimatorNumbers()).share_symbol(proof)
        self.name_sum(proof)
        self.number_estimators(proof)
        if not waits:
            given = self.exposition.result(proof, self.audit)
            self.mark(slug(proof), proof if given else None)
            return
        if proof.outcome is not Outcome.UNDECIDED:
            self.audit(proof)  # now, so that a later question cannot use up its time
        self._waiting.append(proof)

    def _write_waiting(self) -> None:
        waiting, self._waiting = self._waiting, []
        self.exposition.gathered(waiting, self.audit)

    def number_estimators(self, proof: Proof) -> None:
        """Before a result is printed, give its estimators symbols that no others of this model have."""
        estimators = self._estimators.setdefault(self.exposition.name, EstimatorNumbers())
        estimators.number_estimators(proof)
        for model in {lemma.model for lemma in proof.with_lemmas()}:
            printer = self._printer(model)
            printer.estimator_numbers, printer.same_as = estimators.numbers, estimators.same_as

    def name_sum(self, proof: Proof) -> None:
        """Before a result is printed, give a letter to the sum that it is about."""
        if self.gathers and proof.outcome is Outcome.CLOSED:
            self._named_sum(proof.model).look_in(proof)

    def _named_sum(self, model: Declaration) -> NamedSum:
        """Models that only add a constant, such as a null value, share it."""
        key = (model.density, *model.params, model.n, model.given)
        if key not in self._sums:
            self._sums[key] = NamedSum(model, besides=self.exposition.narrator(model).formatter.printer.lettered_total)
        return self._sums[key]

    def check_names(self) -> None:
        """Raise if the notation renames a letter that stands nowhere in the notes."""
        if self.incomplete or self.omits_solutions or self.model is None:
            return
        used = {name for printer in self._printers.values() for name in printer.letters.renamed}
        if unused := [name for name in self.style.notation.names if name not in used]:
            raise OutputError(f"the notation renames {', '.join(unused)}, but these notes have no such symbol")

    def _printer(self, model: Declaration) -> Printer:
        if model not in self._printers:
            self._printers[model] = self.exposition.narrator(model).formatter.printer
            self._printers[model].with_named_sum = self._named_sum(model)
        return self._printers[model]

    def audit(self, proof: Proof) -> Audit:
        if proof not in self._audits:
            try:
                self._audits[proof] = self._run_with_limit(lambda: self._run_audit(proof), self._seconds_left())
            except OutOfTimeError:
                self._report_incomplete(self._timeout_error(f"the check of the {_subject(proof)}"))
                self._audits[proof] = Audit(phrase("notes.not_checked_in_time"))
        return self._audits[proof]

    def computed(self, work: Callable[[], T], what: str) -> T:
        """Work of which no part can be left out, such as a worked example or the table of a fit."""
        strict, self.strict = self.strict, True
        try:
            return self._run_with_limit(work, self._seconds_left())
        except OutOfTimeError:
            raise self._timeout_error(what) from None
        finally:
            self.strict = strict

    def _run_audit(self, proof: Proof) -> Audit:
        found = audit(proof)
        if not (found.objection or found.unchecked or found.unconfirmed):
            return found
        for check in verify(proof).unchecked:
            if check.crashed:
                self._report_incomplete(
                    IncompleteError(f"checking the {_subject(proof)} met an internal error: {check.detail}")
                )
        return found

    def _seconds_left(self) -> float:
        left = self._deadline - cpu_time()
        return left if self.strict else min(left, _SHARE * self.seconds)

    def _run_with_limit(self, work: Callable[[], T], seconds: float) -> T:
        """The calls inside have no limits of their own, so none of them can settle for less without its being known."""
        if seconds <= 0:
            raise OutOfTimeError(self.seconds)
        with time_limit(math.inf):
            return bounded(work, seconds)

    def _timeout_error(self, what: str) -> IncompleteError:
        return IncompleteError(
            f"the time limit ran out in {what} for {self.exposition.name}; "
            f"raise `seconds` (--seconds) from {self.seconds:g}, or ask for less"
        )

    def _report_incomplete(self, error: IncompleteError) -> None:
        if self.strict:
            raise error from None
        self.incomplete = self.incomplete or error

    def verified_proof(self, derivation: Derivation) -> Proof:
        """A formula that is quoted or put to numbers must have passed its check too."""
        proof = derivation.shown
        require_finished(proof)
        if proof.outcome is not Outcome.CLOSED:
            raise OutputError(f"the notes quote a result that has no formula. {derivation.reason}")
        if objection := self.audit(proof).objection:
            raise OutputError(f"the notes quote the {proof.kind}, but {self.style.words[objection.key]}")
        return proof

    def words(self, parts: Sequence[Any]) -> list[Paragraph]:
        """The author's text, in which a blank line starts a paragraph."""
        paragraphs: list[list[Any]] = [[]]
        for part in parts:
            if isinstance(part, str):
                first, *others = (re.sub(r"\s+", " ", text) for text in re.split(r"\n\s*\n", part))
                paragraphs[-1].append(first)
                paragraphs += [[text] for text in others]
            else:
                paragraphs[-1] += [part] if isinstance(part, Latex) else self._formula(part)
        return [Paragraph(tuple(pieces)) for pieces in paragraphs if any(p not in ("", " ") for p in pieces)]

    def _formula(self, part: Basic | Derivation) -> list[Any]:
        if isinstance(part, Derivation):
            model, formula = part.proof.model, self.verified_proof(part).value
        elif self.model is None:
            raise OutputError(f"the formula {part} comes before any model: add the model first, or use Latex(...)")
        else:
            model, formula = self.model, to_internal(self.model, part)
        return list(
            self.exposition.narrator(model).without_definitions(phrase("notes.formula", formula=formula)).pieces
        )


def _subject(proof: Proof) -> str:
    return proof.kind.replace("_", " ")
