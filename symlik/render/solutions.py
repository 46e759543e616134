"""Arrange exercises and their solutions, in which results have no numbers and cite one another by part."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from string import ascii_lowercase

from symlik.errors import OutputError
from symlik.proof.steps import Proof, phrase
from symlik.render.arrangement import MOST_STEPS_RUN_ON, Audit, ResultArranger, ends_in_its_result, is_corollary
from symlik.render.document import Emphasis, Paragraph, Style
from symlik.render.paragraphs import lettered
from symlik.render.questions import QuestionWriter
from symlik.render.unnumbered import as_running_text, citation_in_words, following_on, is_calculation

# The statement says all that these one-step proofs would.
_RESTATING = (["distribution.same"], ["distribution.by_lemma"], ["distribution.read_off"], ["bayes.known_kernel"])


class SolutionArranger(ResultArranger):
    def __init__(self, style: Style, *, compact: bool = False, gathers: bool = False) -> None:
        super().__init__(style, compact=compact, gathers=gathers)
        self.questions = QuestionWriter()

    def exercise(self, stem: Sequence[Paragraph], questions: Sequence[Sequence[Paragraph]]) -> None:
        self.passage("exercise", [*stem, *lettered(questions)])

    def solutions(self, parts: Sequence[Callable[[], Sequence[Paragraph]]]) -> None:
        """The solution of the latest exercise. Its parts cite one another by letter."""
        self._supposed.clear()
        exercise, written = self._citation("exercise", str(self._counts["exercise"])), []
        for letter, write in zip(ascii_lowercase, parts, strict=False):
            before = set(self._citations)
            written.append(write())
            for proof in [proof for proof in self._citations if proof not in before]:
                self._cite_as_part(proof, exercise, letter if len(parts) > 1 else "")
        self._parts = {}
        self.passage("solution", lettered(written))

    def solution(self, proofs: Sequence[Proof], audit: Callable[[Proof], Audit]) -> list[Paragraph]:
        """The last proof, after the others and the lemmas that no earlier solution has."""
        asked = proofs[-1]
        for proof in proofs:
            found = audit(proof)
            if objection := found.objection or (found.unconfirmed and phrase("notes.not_checked")):
                raise OutputError(
                    f"the {asked.kind} cannot be set as an exercise, because {self.style.words[objection.key]}"
                )
        needed = self._without_restatements(self._needed(proofs), proofs)
        paragraphs: list[Paragraph] = []
        before: Proof | None = None  # a short lemma, from which the next words run on
        for proof in needed:
            narrator = self.narrator(proof.model)
            if self._shows_proofs and proof.steps and self._needs_no_statement(proof):
                is_announced = not ends_in_its_result(proof) or self._is_running_lemma(proof)
                steps = (
                    [*self._supposing(proof), *as_running_text(proof, self._steps(proof))]
                    if is_announced
                    else proof.steps
                )
                steps = [following_on(step, before, self.style.words) for step in steps]
                argument = narrator.argument(steps, proof, is_stated=False)
                paragraphs.append(narrator.joined([paragraphs.pop().pieces, argument.pieces]) if before else argument)
                is_short = proof.kind == "lemma" and len(steps) <= MOST_STEPS_RUN_ON
                before = proof if is_short and not proof.remarks else None
            elif proof is asked or (self._shows_proofs and proof.steps):
                paragraphs, before = [*paragraphs, *self._stated_and_proved(proof)], None
            if proof.remarks and (proof is asked or (self._shows_proofs and proof.steps)):
                paragraphs.append(narrator.argument(proof.remarks))
            self._citations[proof] = citation_in_words(proof)
        if asked not in needed:
            narrator = self.narrator(asked.model)
            source = narrator.paragraph(phrase("notes.follows", results=(asked,)))
            paragraphs.append(narrator.joined([narrator.statement(asked).pieces, source.pieces]))
        return [paragraph for paragraph in paragraphs if paragraph.pieces]

    def _needs_no_statement(self, proof: Proof) -> bool:
        is_worked = self._compact and is_calculation(proof, self._steps(proof))
        return is_worked or ends_in_its_result(proof) or self._is_running_lemma(proof)

    def _stated_and_proved(self, proof: Proof) -> list[Paragraph]:
        narrator, steps = self.narrator(proof.model), self._steps(proof) if self._shows_proofs else []
        if proof.kind == "efficiency" and steps and is_corollary(proof):
            source = narrator.paragraph(phrase("gathered.compare_with_bound", results=proof.uses[-1:]))
            return [narrator.joined([source.pieces, narrator.statement(proof).pieces])]
        statement = narrator.statement(proof)
        if self._compact and [step.reason.key for step in steps] in _RESTATING:
            return [statement]
        argument = narrator.argument(steps, proof).pieces
        heading = Emphasis(self.style.words["notes.proof"] + ".")
        return [statement, *([Paragraph((heading, " ", *argument))] if argument else [])]
