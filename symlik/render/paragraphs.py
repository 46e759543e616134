"""Turn a proof's steps into paragraphs, with every symbol defined before it is used."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from string import ascii_lowercase
from typing import Any

from symlik.proof.claims import Equivalent, Relation
from symlik.proof.declaration import Declaration
from symlik.proof.steps import Phrase, Proof, Step, phrase
from symlik.render.document import Display, Paragraph, Piece, Row, Style
from symlik.render.exact_laws import in_means
from symlik.render.formula.relations import Sides, is_about_random
from symlik.render.glossary import Glossary
from symlik.render.interval_ends import with_plain_ends
from symlik.render.layout import packed
from symlik.render.phrases import SENTENCE_ENDS, Cite, PhraseFormatter, terms_in
from symlik.render.repeated_steps import ProofShortener
from symlik.render.suppositions import supposition

RUNNING = ("likelihood", "log_likelihood", "kernel", "score", "marginal", "e_step", "em_q")
"""These read as running text, and all else as propositions."""
# A reader needs no reason for these steps, if the result stands beside what it came from.
_ROUTINE = (
    "statistic.simplify", "statistic.equal_terms", "statistic.from_above", "statistic.constants_outside",
    "integral.simplify", "integral.power", "information.add_up", "information.insert",
)  # fmt: skip
# In ems. Plain text has no width of its own, and the mark that ends a proof takes room from its last display.
_WIDEST_LINE, _END_MARK, _SLACK = 46.0, 3.0, 0.3


class ParagraphWriter:
    """Writes the paragraphs about one model."""

    def __init__(
        self,
        model: Declaration,
        style: Style,
        cite: Cite | None = None,
        known: dict[Any, Any] | None = None,
        compact: bool = False,
        earlier: ParagraphWriter | None = None,
    ) -> None:
        """`earlier` writes about the same sample, so that what it has explained is not explained again."""
        self._compact = compact
        self._theorems: set[Phrase] = earlier._theorems if earlier else set()
        self.words, self.formatter = style.words, PhraseFormatter(model, style, cite, known)
        self.glossary = Glossary(self.formatter)
        self._abridger: ProofShortener = earlier._abridger if earlier else ProofShortener(style)

    def without_definitions(self, words: Phrase) -> Paragraph:
        """With no names defined, as where a definition would give a result away."""
        paragraph = self.joined([self.formatter.sentence(words)])
        self.glossary.skip()
        return paragraph

    def without_collecting(self, words: Phrase) -> Paragraph:
        """What is new in the words is defined with whatever is written next."""
        return self.joined([self.formatter.sentence(words)])

    def paragraph(self, *sentences: Phrase) -> Paragraph:
        """Sentences, and then the meaning of what is new in them."""
        return self.joined([*map(self.formatter.sentence, sentences), *self.glossary.after()])

    def calculation(self, sentences: Iterable[Phrase]) -> Paragraph:
        """Sentences, each after the meaning of what is new in it. They are drawn one by one."""
        parts: list[list[Piece]] = []
        for words in sentences:
            sentence = self.formatter.sentence(words)
            parts += [*self.glossary.before(), sentence]
        return self.joined(parts)

    def statement(self, proof: Proof) -> Paragraph:
        return self.joined(part.pieces for part in self.definitions_and_statement(proof))

    def definitions_and_statement(self, proof: Proof) -> tuple[Paragraph, Paragraph]:
        """The definitions that a statement needs, if any, and the statement with its conditions."""
        # A condition among the terms is one that the words already state.
        mentioned = [term for term in terms_in(proof.statement) if isinstance(term, Relation)]
        unsaid = tuple(condition for condition in proof.conditions if condition not in mentioned)
        parts = []
        if unsaid and "@conditions" not in self.words[proof.statement.key]:
            words = phrase("notes.suppose", conditions=unsaid)
            parts.append(self.formatter.sentence(supposition(proof.model, unsaid) if _is_an_mle(proof) else words))
        self.glossary.collect()
        parts.append(
            self.formatter.sentence(
                with_plain_ends(proof.statement, self.words), proof.conclusion, conditions=proof.conditions
            )
        )
        return self.joined(self.glossary.before()), self.joined(parts)

    def argument(
        self, steps: Sequence[Step], source: Proof | None = None, ends_proof: bool = True, is_stated: bool = True
    ) -> Paragraph:
        """`source` is what later proofs cite, where they have the same rows.

        Unless it `is_stated` beside them, the steps give its conclusion in full.
        """
        model = self.formatter.printer.model
        steps = [in_means(model, step) for step in self._abridger.abridge(steps, source)]
        theorems = tuple(dict.fromkeys(step.theorem for step in steps if step.theorem))
        room = min(self.formatter.style.width, _WIDEST_LINE) - (_END_MARK if ends_proof else _SLACK)
        if self._compact and is_stated and source is not None and source.kind not in RUNNING:
            steps = [self._without_result(step, source) for step in steps]
        written = self._format_steps(steps, room).pieces
        if self._compact:
            reasons = (self.words[step.reason.key] for step in steps)
            named = " ".join([*reasons, "".join(piece for piece in written if isinstance(piece, str))])
            named = named.replace("*", "").lower()
            new = (theorem for theorem in theorems if theorem not in self._theorems)
            theorems = tuple(theorem for theorem in new if self.words[theorem.key].lower() not in named)
            self._theorems.update(theorems)
        cited = self.formatter.sentence(phrase("notes.cited", theorems=theorems)) if theorems else []
        return self.joined([written, cited])

    def _without_result(self, step: Step, source: Proof) -> Step:
        """A sentence that would print the statement's formula again uses the entry `KEY_stated`, if there is one."""
        key = f"{step.reason.key}_stated"
        repeats = step.claim == source.conclusion and self.words.get(key)
        return replace(step, reason=Phrase(key, step.reason.terms)) if repeats else step

    def _format_steps(self, steps: Sequence[Step], room: float) -> Paragraph:
        if len(steps) == 1 and self._is_row(steps[0]) and self.formatter.is_brief(steps[0].claim):
            return self.paragraph(phrase("notes.in_one_step", claim=steps[0].claim, reason=steps[0].reason))
        # Each unit is one step in words, or all the rows of a chain.
        units = [
            unit
            for rows, run in groupby(steps, self._is_row)
            for unit in ([list(run)] if rows else [[step] for step in run])
        ]
        sentences: list[list[Piece]] = []
        open_sentence: list[list[Piece]] = []
        for unit, following in pairwise([*units, []]):
            if not self._is_row(unit[0]):
                open_sentence.append(self._sentence(unit[0]))
            else:
                if not open_sentence:
                    open_sentence.append(
                        self.formatter.sentence(phrase("notes.then" if sentences else "notes.we_have"))
                    )
                continues = following and self.words[following[0].reason.key][:1].islower()
                open_sentence.append([self._chain(unit, "," if continues else ".", room)])
            if _is_complete(open_sentence[-1]):
                sentences += [*self.glossary.before(), *open_sentence]
                open_sentence = []
        return self.joined([*sentences, *self.glossary.before(), *open_sentence])

    def joined(self, sentences: Iterable[Sequence[Piece]]) -> Paragraph:
        pieces: list[Piece] = []
        for sentence in filter(None, sentences):
            if pieces and not isinstance(pieces[-1], Display):
                # The author's words may be in a script that needs a space where the language does not.
                latin = isinstance(pieces[-1], str) and pieces[-1].endswith((".", "?", "!"))
                pieces.append(" " if latin else self.words["language.space"])
            pieces += sentence
        return Paragraph(tuple(piece for piece in pieces if piece))

    def _is_row(self, step: Step) -> bool:
        return step.in_chain and not self.words.get(f"claim.{type(step.claim).__name__}")

    def _sentence(self, step: Step) -> list[Piece]:
        words = phrase("notes.because", reason=step.reason) if step.in_chain else step.reason
        return self.formatter.sentence(words, step.claim)

    def _chain(self, steps: Sequence[Step], end: str, room: float) -> Display:
        rows: list[Row] = []
        routine: list[bool] = []
        at, before = self.formatter.shown, None
        for step in steps:
            left, right = _ends(step)
            continues = bool(rows) and left is not None and left == before
            at = at._replace(random=(continues and at.random) or is_about_random(step.claim))
            before = right
            if step.reason.key.startswith("large_samples.definition"):
                self.formatter.stated.append(left)
            sides = self.formatter.sides(step.claim, at)
            if sides is None:
                members = getattr(step.claim, "claims", ())
                sides = Sides("", "", r", \quad ".join(str(self.formatter.sides(member, at)) for member in members))
            continues = continues or (bool(rows) and sides.left == rows[-1].right)
            if sides.left == sides.right and sides.sign in ("=", r"\iff") and (continues or step is not steps[-1]):
                before = before if continues else None
                continue
            if rows and not continues:
                rows[-1] = rows[-1]._replace(punctuation=",")
            reason = self.formatter.line(step.reason, step.claim)
            rows.append(Row("" if continues else sides.left, sides.sign, sides.right, reason))
            routine.append(step.reason.key in _ROUTINE)
        rows[-1] = rows[-1]._replace(punctuation=end)
        if self._compact:
            rows = packed(rows, routine, self.words["language.semicolon"], room)
        return Display(tuple(rows))


def lettered(parts: Sequence[Sequence[Paragraph]]) -> list[Paragraph]:
    """The paragraphs of several parts, with (a), (b) and so on before the first of each."""
    if len(parts) == 1:
        return list(parts[0])
    return [
        paragraph if position else Paragraph((f"({letter}) ", *paragraph.pieces))
        for letter, part in zip(ascii_lowercase, parts, strict=False)
        for position, paragraph in enumerate(part)
    ]


def _is_an_mle(proof: Proof) -> bool:
    return proof.statement.key in ("maximum.one", "maximum.several")


def _is_complete(pieces: Sequence[Piece]) -> bool:
    last = pieces[-1] if pieces else "."
    if isinstance(last, Display):
        return last.rows[-1].punctuation == "."
    return isinstance(last, str) and last.rstrip().endswith(SENTENCE_ENDS)


def _ends(step: Step) -> tuple[Any, Any]:
    match step.claim:
        case Relation(left, _, right) | Equivalent(left, right, _):
            return left, right
    return None, None
