"""From a proof's steps to paragraphs, with every sign explained before it is used."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from symlik.proof.claims import AllOf, Equivalent, Relation
from symlik.proof.declaration import Declaration
from symlik.proof.nodes import Estimate, Maximiser, Named
from symlik.proof.steps import Phrase, Proof, Step, phrase
from symlik.render.document import Display, Math, Paragraph, Piece, Row, Style
from symlik.render.formula.functions import Sign
from symlik.render.formula.relations import Sides, is_about_random
from symlik.render.phrases import Phraser, terms_in

_MOST_DEFINED_INLINE = 4
_SENTENCE_ENDS = (".", "。", "?", "!")


class Narrator:
    """Tells of one model, and remembers which signs the reader knows by now."""

    def __init__(
        self,
        model: Declaration,
        style: Style,
        cite: Callable[[Proof], Phrase] | None = None,
        known: dict[str, Any] | None = None,
    ) -> None:
        self.style, self.words = style, style.words
        self.phraser = Phraser(model, style, cite)
        self.known = {} if known is None else known
        self._told: set[Step] = set()

    def paragraph(self, *sentences: Phrase) -> Paragraph:
        """Sentences, and then the meaning of what is new in them."""
        return self.joined([*map(self.phraser.sentence, sentences), *self.explained()])

    def working(self, sentences: Iterable[Phrase]) -> Paragraph:
        """Sentences, each after the meaning of what is new in it. They are drawn one by one."""
        parts: list[list[Piece]] = []
        for words in sentences:
            sentence = self.phraser.sentence(words)
            parts += [*self.explained("notes.write"), sentence]
        return self.joined(parts)

    def statement(self, proof: Proof) -> Paragraph:
        return self.joined(part.pieces for part in self.prefaced_statement(proof))

    def prefaced_statement(self, proof: Proof) -> tuple[Paragraph, Paragraph]:
        """The definitions that a statement needs, if any, and the statement with its conditions."""
        mentioned = [term for term in terms_in(proof.statement) if isinstance(term, Relation)]
        unsaid = tuple(condition for condition in proof.conditions if condition not in mentioned)
        parts = []
        if unsaid and "@conditions" not in self.words[proof.statement.key]:
            parts.append(self.phraser.sentence(phrase("notes.suppose", conditions=unsaid)))
        preface = self.explained("notes.write")
        parts.append(self.phraser.sentence(proof.statement, proof.conclusion, conditions=proof.conditions))
        return self.joined([*preface, *self.explained("notes.write")]), self.joined(parts)

    def argument(self, steps: Sequence[Step]) -> list[Paragraph]:
        paragraphs: list[list[list[Piece]]] = [[]]
        open_sentence: list[list[Piece]] = []
        runs = [(chain, list(run)) for chain, run in groupby(self._fresh(self._shown(steps)), self._is_row)]
        if len(steps) == 1 and runs and runs[0][0] and self.phraser.is_brief(steps[0].claim):
            return [self.paragraph(phrase("notes.in_one_step", claim=steps[0].claim, reason=steps[0].reason))]
        for position, (chain, run) in enumerate(runs):
            for step in run[:1] if chain else run:
                if not chain:
                    open_sentence.append(self._sentence(step))
                else:
                    if not open_sentence:
                        lead = "notes.then" if paragraphs[-1] else "notes.we_have"
                        open_sentence.append(self.phraser.sentence(phrase(lead)))
                    following = self.words[runs[position + 1][1][0].reason.key] if position + 1 < len(runs) else ""
                    open_sentence.append([self._chain(run, "," if following[:1].islower() else ".")])
                if self._is_complete(open_sentence[-1]):
                    paragraphs[-1] += [*self.explained("notes.write"), *open_sentence]
                    open_sentence = []
                    paragraphs += [[]] * self.words[step.reason.key].endswith("@par")
        paragraphs[-1] = [*paragraphs[-1], *self.explained("notes.write"), *open_sentence]
        return [self.joined(parts) for parts in paragraphs if parts]

    def joined(self, sentences: Iterable[Sequence[Piece]]) -> Paragraph:
        pieces: list[Piece] = []
        for sentence in filter(None, sentences):
            if pieces and not isinstance(pieces[-1], Display):
                # The author's words may be in a script that needs a space where the language does not.
                latin = isinstance(pieces[-1], str) and pieces[-1].endswith(".")
                pieces.append(" " if latin else self.words["language.space"])
            pieces += sentence
        return Paragraph(tuple(piece for piece in pieces if piece))

    def explained(self, key: str = "notes.here") -> list[list[Piece]]:
        """Sentences that explain the signs which were printed since the last call and are new to the reader."""
        met, formulas, sentences = self.phraser.printer.met, list[Any](), []

        def explain(sign: Sign) -> None:
            if not self._is_new(sign):
                return
            if sign.node is None:
                sentences.append(self.phraser.sentence(phrase(f"glossary.{sign.key}", sign=Math(sign.latex))))
                return
            inline = self.phraser.printer.definition(sign)
            formula = Sides(sign.latex, "=", inline)
            if self.phraser.is_wide(str(formula)):
                formula = formula._replace(right=self.phraser.printer.definition(sign, self.style.slashes))
            explain_all()
            formulas.append(formula)

        def explain_all() -> None:
            signs = list(met.values())
            met.clear()
            for sign in signs:
                explain(sign)

        explain_all()
        self.phraser.stated.clear()
        many = len(formulas) > _MOST_DEFINED_INLINE
        words = phrase(f"{key}_many", display=tuple(formulas)) if many else phrase(key, names=tuple(formulas))
        return [self.phraser.sentence(words)] * bool(formulas) + sentences

    def _is_new(self, sign: Sign) -> bool:
        node = sign.node
        # The capital of a bar or an order statistic needs no second definition, but the Q of a q does.
        name = sign.latex if isinstance(node, Named) or node is None else sign.latex.lower()
        meaning = sign.key or ("mle" if isinstance(node, Estimate) and node.mark == "hat" else node)
        if isinstance(node, Estimate) and (isinstance(node.body, Maximiser) or node.body.is_Symbol):
            return False
        new = self.known.get(name) != meaning and node not in self.phraser.stated
        self.known[name] = meaning
        return new

    def _shown(self, steps: Sequence[Step]) -> list[Step]:
        """Without the minor steps, unless all are wanted. The next row takes over a dropped row's left side."""
        if self.style.detail == "full":
            return list(steps)
        shown: list[Step] = []
        for step in steps:
            if shown and (merged := _merged(shown[-1], step)):
                shown[-1] = merged
            elif step.in_chain or not step.minor:
                shown.append(step)
        return shown

    def _fresh(self, steps: Sequence[Step]) -> list[Step]:
        """Sentences that an earlier proof had word for word shrink to a reminder of what they showed."""
        fresh: list[Step] = []
        for told, run in groupby(steps, self._is_retold):
            group = list(run)
            fresh += [replace(group[-1], reason=phrase("notes.as_before"))] if told and len(group) > 1 else group
        self._told.update(steps)
        return fresh

    def _is_retold(self, step: Step) -> bool:
        whole = not step.in_chain and self.words[step.reason.key].endswith(_SENTENCE_ENDS)
        return whole and isinstance(step.claim, Relation | AllOf) and step in self._told

    def _is_row(self, step: Step) -> bool:
        return step.in_chain and not self.words.get(f"claim.{type(step.claim).__name__}")

    def _sentence(self, step: Step) -> list[Piece]:
        words = phrase("notes.because", reason=step.reason) if step.in_chain else step.reason
        return self.phraser.sentence(words, step.claim)

    def _is_complete(self, pieces: Sequence[Piece]) -> bool:
        last = pieces[-1] if pieces else "."
        if isinstance(last, Display):
            return last.rows[-1].punctuation == "."
        return isinstance(last, str) and last.rstrip().endswith(_SENTENCE_ENDS)

    def _chain(self, steps: Sequence[Step], end: str) -> Display:
        rows: list[Row] = []
        at, before = self.phraser.shown, None
        for step in steps:
            left, right = _ends(step)
            goes_on = bool(rows) and left is not None and left == before
            at = at._replace(random=(goes_on and at.random) or is_about_random(step.claim))
            before = right
            sides = self.phraser.sides(step.claim, at)
            if sides is None:
                members = getattr(step.claim, "claims", ())
                sides = Sides("", "", r", \quad ".join(str(self.phraser.sides(member, at)) for member in members))
            goes_on = goes_on or (bool(rows) and sides.left == rows[-1].right)
            if sides.left == sides.right and sides.sign in ("=", r"\iff") and (goes_on or step is not steps[-1]):
                before = before if goes_on else None
                continue
            if rows and not goes_on:
                rows[-1] = rows[-1]._replace(punctuation=",")
            reason = self.phraser.line(step.reason, step.claim)
            rows.append(Row("" if goes_on else sides.left, sides.sign, sides.right, reason))
        return Display((*rows[:-1], rows[-1]._replace(punctuation=end)))


def _merged(minor: Step, step: Step) -> Step | None:
    first, second = minor.claim, step.claim
    if not (minor.minor and minor.in_chain and step.in_chain):
        return None
    if isinstance(first, Relation) and isinstance(second, Relation) and first.op == "=" and first.right == second.left:
        return replace(step, claim=replace(second, left=first.left))
    return None


def _ends(step: Step) -> tuple[Any, Any]:
    match step.claim:
        case Relation(left, _, right) | Equivalent(left, right, _):
            return left, right
    return None, None
