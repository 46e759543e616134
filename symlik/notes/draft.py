"""One writing of a document: it derives, verifies and sets out what `Notes` lists, within a time limit."""

from __future__ import annotations

import re
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from typing import TYPE_CHECKING, Any, NamedTuple

from sympy import Basic

from symlik.derivation import Derivation, audit
from symlik.errors import OutputError
from symlik.limits import OutOfTimeError, bounded, time_limit
from symlik.notes.topics import TOPICS
from symlik.proof.declaration import Declaration
from symlik.proof.steps import Outcome, Proof, phrase
from symlik.proof.translate import to_internal
from symlik.render.document import Heading, Inline, Latex, Paragraph, Style
from symlik.render.exposition import Audit, Exposition
from symlik.render.labels import slug

if TYPE_CHECKING:
    from symlik.model import Model

Progress = Callable[[str], None]
# No one question may use more than this share of its model's time, so that later ones get their turn.
_SHARE = 0.35
_GRACE = 0.5


class Mark(NamedTuple):
    """The end of something that the author asked for, where the notes can be cut into files."""

    name: str
    end: int
    """How many blocks there are up to here."""
    proof: Proof | None = None


class Draft:
    def __init__(self, style: Style, seconds: float, progress: Progress | None = None) -> None:
        self.style, self.seconds, self.progress = style, seconds, progress or (lambda doing: None)
        self.exposition = Exposition(style)
        self.model: Declaration | None = None
        """The model last spoken of, in whose notation the author's formulas are printed."""
        self.byline: list[tuple[Inline, ...]] = []
        """Lines under the title, after the author and the date."""
        self.level = 0
        """That of the author's latest heading."""
        self.marks: list[Mark] = []
        self._audits: dict[Proof, Audit] = {}
        self._names: dict[Any, str] = {}
        self._deadline = 0.0

    def restart_clock(self) -> None:
        self._deadline = time.monotonic() + self.seconds

    def turn_to(self, model: Declaration, name: str | None = None) -> None:
        """Labels and files take the model's name. A model derived from another has its density, and so its name."""
        self.model, key = model, (model.density, *model.params)
        self._names[key] = name or self._names.get(key) or f"model{len(self._names) + 1}"
        self.exposition.name = self._names[key]

    def mark(self, what: str, proof: Proof | None = None) -> None:
        self.marks.append(Mark(f"{self.exposition.name}-{what}", len(self.exposition.blocks), proof))

    def heading(self, words: Sequence[Inline], level: int) -> None:
        self.exposition.blocks.append(Heading(tuple(words), level))

    def topics(self, model: Model, topics: Sequence[str], headings: bool) -> None:
        blocks, heading = self.exposition.blocks, None
        for topic in topics:
            key, derivations = TOPICS[topic]
            start = len(blocks)
            self.progress(topic.replace("_", " "))
            in_time = self.results(derivations(model))
            if headings and key != heading and len(blocks) > start:
                blocks.insert(start, Heading((self.style.words[f"heading.{key}"],), min(self.level + 1, 3)))
                self.marks = [mark._replace(end=mark.end + (mark.end > start)) for mark in self.marks]
                heading = key
            if not in_time:
                return

    def results(self, derivations: Iterator[Derivation]) -> bool:
        """False if the time ran out."""
        with suppress(OutOfTimeError):
            while (left := self._deadline - time.monotonic()) > 0:
                with self._limit():
                    derivation = bounded(lambda: next(derivations, None), left + _GRACE)
                if derivation is None:
                    return True
                self.result(derivation.shown)
        self.exposition.blocks.append(Paragraph((self.style.words["notes.no_time"],)))
        return False

    def result(self, proof: Proof) -> None:
        given = self.exposition.result(proof, self.audit)
        self.mark(slug(proof), proof if given else None)

    def audit(self, proof: Proof) -> Audit:
        if proof not in self._audits:
            with self._limit():
                self._audits[proof] = audit(proof)
        return self._audits[proof]

    def trusted(self, derivation: Derivation) -> Proof:
        """A formula that is quoted or put to numbers must have passed its check too."""
        proof = derivation.shown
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
            model, formula = part.proof.model, self.trusted(part).value
        elif self.model is None:
            raise OutputError(f"the formula {part} comes before any model: add the model first, or use Latex(...)")
        else:
            model, formula = self.model, to_internal(self.model, part)
        return list(self.exposition.narrator(model).unexplained(phrase("notes.formula", formula=formula)).pieces)

    def _limit(self) -> AbstractContextManager[None]:
        return time_limit(min(max(self._deadline - time.monotonic(), _GRACE), _SHARE * self.seconds))
