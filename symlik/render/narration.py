"""From a proof's steps to paragraphs, with every sign explained before it is used."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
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
from symlik.render.phrases import Cite, Phraser, terms_in

_SENTENCE_ENDS = (".", "。", "?", "!")


class Narrator:
    """Tells of one model, and remembers which signs the reader knows by now."""

    def __init__(
        self,
        model: Declaration,
        style: Style,
        cite: Cite | None = None,
        known: dict[str, Any] | None = None,
    ) -> None:
        self.style, self.words = style, style.words
        self.phraser = Phraser(model, style, cite)
        self._known = {} if known is None else known
        self._model_key = ("mle", model.density)
        self._told: dict[Step, Proof | None] = {}
        """The steps so far, each with the proof that first had it."""
        self._formulas: list[Sides] = []
        self._glosses: list[list[Piece]] = []
        """With `_formulas`, what is yet to be explained."""

    def paragraph(self, *sentences: Phrase) -> Paragraph:
        """Sentences, and then the meaning of what is new in them."""
        return self.joined([*map(self.phraser.sentence, sentences), *self._explained("notes.here")])

    def working(self, sentences: Iterable[Phrase]) -> Paragraph:
        """Sentences, each after the meaning of what is new in it. They are drawn one by one."""
        parts: list[list[Piece]] = []
        for words in sentences:
            sentence = self.phraser.sentence(words)
            parts += [*self._preface(), sentence]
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
        self._collect_signs()
        parts.append(self.phraser.sentence(proof.statement, proof.conclusion, conditions=proof.conditions))
        return self.joined(self._preface()), self.joined(parts)

    def argument(self, steps: Sequence[Step], source: Proof | None = None) -> list[Paragraph]:
        paragraphs: list[list[list[Piece]]] = [[]]
        open_sentence: list[list[Piece]] = []
        steps = self._fresh(self._shown(steps), source)
        runs = [(chain, list(run)) for chain, run in groupby(steps, self._is_row)]
        if len(steps) == 1 and runs[0][0] and self.phraser.is_brief(steps[0].claim):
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
                    paragraphs[-1] += [*self._preface(), *open_sentence]
                    open_sentence = []
                    paragraphs += [[]] * self.words[step.reason.key].endswith("@par")
        paragraphs[-1] = [*paragraphs[-1], *self._preface(), *open_sentence]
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

    def _preface(self) -> list[list[Piece]]:
        return self._explained("notes.write")

    def _explained(self, key: str) -> list[list[Piece]]:
        """Sentences that explain the signs which were printed since the last call and are new to the reader."""
        self._collect_signs()
        self.phraser.stated.clear()
        runs = groupby(self._formulas, lambda formula: self.phraser.is_wide(str(formula)))
        sentences = [*self._glosses, *(self.phraser.sentence(phrase(key, names=tuple(run))) for _, run in runs)]
        self._formulas, self._glosses = [], []
        return sentences

    def _collect_signs(self) -> None:
        """Define each new sign, after those that its definition uses."""
        printer = self.phraser.printer
        for sign in printer.take_signs():
            if not self._is_new(sign):
                continue
            if sign.node is None:
                self._glosses.append(self.phraser.sentence(phrase(f"glossary.{sign.key}", sign=Math(sign.latex))))
                continue
            formula = Sides(sign.latex, "=", printer.definition(sign))
            if self.phraser.is_wide(str(formula)):
                formula = formula._replace(right=printer.definition(sign, self.style.slashes))
            self._collect_signs()
            self._formulas.append(formula)

    def _is_new(self, sign: Sign) -> bool:
        node = sign.node
        # The capital of a bar or an order statistic needs no second definition, but the Q of a q does.
        name = sign.latex if isinstance(node, Named) or node is None else sign.latex.lower()
        meaning = sign.key or (self._model_key if isinstance(node, Estimate) and node.mark == "hat" else node)
        if isinstance(node, Estimate) and (isinstance(node.body, Maximiser) or node.body.is_Symbol):
            return False
        new = self._known.get(name) != meaning and node not in self.phraser.stated
        self._known[name] = meaning
        return new

    def _shown(self, steps: Sequence[Step]) -> list[Step]:
        """Without the minor steps, unless all are wanted. The next row takes over a dropped row's left side."""
        if self.style.detail == "full":
            return list(steps)
        shown: list[Step] = []
        for step in steps:
            if shown and shown[-1].minor and _continues(shown[-1], step):
                shown[-1] = _joined_rows(shown[-1], step)
            elif step.in_chain or not step.minor:
                shown.append(step)
        return shown

    def _fresh(self, steps: Sequence[Step], source: Proof | None) -> list[Step]:
        """Sentences or rows that an earlier proof had word for word shrink to a reminder of what they showed."""
        runs: list[list[Step]] = []
        for step in steps:
            if runs and self._are_retold(runs[-1][-1], step):
                runs[-1].append(step)
            else:
                runs.append([step])
        fresh = [self._again(run[0]) if len(run) == 1 else self._reminder(run) for run in runs]
        self._told = dict.fromkeys(steps, source) | self._told
        return fresh

    def _again(self, step: Step) -> Step:
        """A signpost that the reader has met gives way to its entry `KEY_again`, if it has one."""
        key = f"{step.reason.key}_again"
        met = step.claim is None and step in self._told and self.words.get(key)
        return replace(step, reason=Phrase(key, step.reason.terms)) if met else step

    def _are_retold(self, first: Step, second: Step) -> bool:
        """A reminder cannot say which case a step was about, so such a step is told again."""
        if any(step not in self._told or step.given for step in (first, second)):
            return False
        if first.in_chain and second.in_chain:
            same_source = self._told[first] is self._told[second] is not None
            return same_source and self.style.detail != "full" and _continues(first, second, "=")
        return self._is_whole_sentence(first) and self._is_whole_sentence(second)

    def _is_whole_sentence(self, step: Step) -> bool:
        whole = not step.in_chain and self.words[step.reason.key].endswith(_SENTENCE_ENDS)
        return whole and isinstance(step.claim, Relation | AllOf)

    def _reminder(self, run: Sequence[Step]) -> Step:
        first, last = run[0], run[-1]
        if not last.in_chain:
            return replace(last, reason=phrase("notes.as_before"))
        return replace(_joined_rows(first, last), reason=phrase("notes.as_in", result=self._told[last]))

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


def _continues(first: Step, second: Step, *signs: str) -> bool:
    """Whether two rows are a = b and b ? c, with one of these signs if any are named."""
    one, other = first.claim, second.claim
    if not (first.in_chain and second.in_chain and isinstance(one, Relation) and isinstance(other, Relation)):
        return False
    return one.op == "=" and one.right == other.left and (not signs or other.op in signs)


def _joined_rows(first: Any, last: Any) -> Step:
    return replace(last, claim=replace(last.claim, left=first.claim.left))


def _ends(step: Step) -> tuple[Any, Any]:
    match step.claim:
        case Relation(left, _, right) | Equivalent(left, right, _):
            return left, right
    return None, None
