"""Set results out in order: lemmas first and once, propositions numbered, and nothing that failed its check."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from symlik.errors import OutputError
from symlik.proof.attempt import why_undecided
from symlik.proof.declaration import Declaration
from symlik.proof.exhibits import Figure, Table
from symlik.proof.nodes import Estimate, Partial, outermost, symbols_in
from symlik.proof.steps import Outcome, Phrase, Proof, Step, phrase
from symlik.render.document import Block, Emphasis, Grid, Paragraph, Passage, Picture, Reference, Style
from symlik.render.formula import latex
from symlik.render.narration import Narrator
from symlik.render.opening import opening

# These read as running text, and all else as propositions.
_RUNNING = ("likelihood", "log_likelihood", "kernel", "score")
_COROLLARIES = ("bias", "efficiency", "mse")


class Audit(NamedTuple):
    """What the verifier made of one proof, its lemmas included."""

    objection: Phrase | None = None
    """Why the result must be left out, as a clause."""
    unchecked: tuple[Step, ...] = ()
    unconfirmed: tuple[Proof, ...] = ()
    """Lemmas whose own conclusions could not be checked."""


class Exposition:
    def __init__(self, style: Style, audit: Callable[[Proof], Audit] = lambda proof: Audit()) -> None:
        self.style, self.audit = style, audit
        self.blocks: list[Block] = []
        self.prefix = "symlik"
        """What labels start with. The caller changes it from model to model."""
        self._citations: dict[Proof, Phrase] = {}
        self._left_out: set[Proof] = set()
        self._findings: dict[Any, Proof] = {}
        self._last_undecided: tuple[int, Phrase | None] | None = None
        self._narrators: dict[Declaration, Narrator] = {}
        self._known: dict[str, Any] = {}
        self._counts: Counter[str] = Counter()

    def narrator(self, model: Declaration) -> Narrator:
        if model not in self._narrators:
            self._narrators[model] = Narrator(model, self.style, self._cite, self._known)
        return self._narrators[model]

    def introduce(self, model: Declaration) -> None:
        self.blocks.append(opening(model, self.narrator(model)))

    def say(self, model: Declaration, *sentences: Phrase) -> None:
        self.blocks.append(self.narrator(model).paragraph(*sentences))

    def passage(self, kind: str, paragraphs: Sequence[Paragraph]) -> None:
        number = self._next(kind) if kind == "exercise" else ""
        self.blocks.append(Passage(kind, tuple(paragraphs), number))

    def result(self, proof: Proof) -> bool:
        """Give the proof after those of its lemmas that are new. False if it had to be left out."""
        if proof in self._citations or proof in self._left_out:
            return proof in self._citations
        if proof.outcome is Outcome.UNDECIDED:
            self._undecided(proof)
            return False
        if objection := self.audit(proof).objection:
            self._leave_out(proof, objection)
            return False
        for earlier in proof.with_lemmas():
            needed = earlier is proof or self.style.detail != "results"
            if needed and earlier not in self._citations and earlier in self.audit(proof).unconfirmed:
                self._leave_out(earlier, phrase("notes.not_checked"))
            elif needed and earlier not in self._citations:
                self._give(earlier, asked=earlier is proof, unchecked=self.audit(proof).unchecked)
        return True

    def question(self, model: Declaration, words: Phrase) -> Paragraph:
        """With no names defined, since a definition would give the answer away."""
        narrator = self.narrator(model)
        question = narrator.joined([narrator.phraser.sentence(words)])
        narrator.phraser.printer.met.clear()
        return question

    def solution(self, proof: Proof) -> None:
        """The proof and its new lemmas as one passage."""
        audit = self.audit(proof)
        if objection := audit.objection or (audit.unconfirmed and phrase("notes.not_checked")):
            raise OutputError(
                f"the {proof.kind} cannot be set as an exercise, because {self.style.words[objection.key]}"
            )
        paragraphs: list[Paragraph] = []
        number = str(self._counts["exercise"])
        for earlier in proof.with_lemmas():
            narrator, new = self.narrator(earlier.model), earlier not in self._citations
            if earlier is proof or (new and earlier.steps and self.style.detail != "results"):
                steps = earlier.steps if new and self.style.detail != "results" else ()
                running = earlier.kind in _RUNNING and earlier.kind != "kernel" and any(s.in_chain for s in steps)
                paragraphs += [] if running else [narrator.statement(earlier)]
                argument = narrator.argument(steps)
                if argument and not running:
                    head = Emphasis(self.style.words["notes.proof"] + ".")
                    argument[0] = Paragraph((head, " ", *argument[0].pieces))
                paragraphs += argument + narrator.argument(earlier.remarks)
            self._citations.setdefault(earlier, self._citation("exercise", number))
        self.passage("solution", paragraphs)

    def exhibit(self, exhibit: Table | Figure) -> None:
        narrator = self.narrator(exhibit.model)
        if isinstance(exhibit, Figure):
            self.blocks.append(Picture(exhibit.image, narrator.phraser.line(exhibit.caption)))
            return
        self.say(exhibit.model, exhibit.caption)
        if exhibit.rows:
            rows = (exhibit.headings, *exhibit.rows)
            self.blocks.append(Grid(tuple(tuple(map(narrator.phraser.line, row)) for row in rows)))
        if exhibit.remarks:
            self.say(exhibit.model, *exhibit.remarks)

    def _subject(self, proof: Proof) -> Any:
        key = f"notes.about_{proof.kind}"
        return (
            phrase(key, quantity=proof.quantity, statistic=proof.quantity)
            if self.style.words.get(key)
            else proof.quantity
        )

    def _undecided(self, proof: Proof) -> None:
        self._left_out.add(proof)
        reason = why_undecided(proof)
        repeated = self._last_undecided == (len(self.blocks), reason)
        key = "notes.same_reason" if repeated else proof.statement.key
        self.say(proof.model, phrase(key, quantity=self._subject(proof), reason=reason))
        self._last_undecided = (len(self.blocks), reason)

    def _leave_out(self, proof: Proof, objection: Phrase) -> None:
        if proof not in self._left_out:
            self._left_out.add(proof)
            words = phrase("notes.left_out", quantity=self._subject(proof), reason=objection)
            self.blocks.append(self.question(proof.model, words))

    def _cite(self, proof: Proof) -> Phrase:
        return self._citations.get(proof) or phrase("notes.result_above")

    def _cite_all(self, proofs: Sequence[Proof]) -> tuple[Phrase, ...]:
        """In the document's order, and each once."""
        given = [proof for proof in self._citations if proof in proofs]
        return tuple(dict.fromkeys(map(self._cite, given or proofs)))

    def _citation(self, kind: str, number: Reference | str) -> Phrase:
        return phrase("notes.cite", name=self.style.words[f"notes.{kind}"], number=number)

    def _next(self, counter: str) -> str:
        self._counts[counter] += 1
        return str(self._counts[counter])

    def _give(self, proof: Proof, asked: bool, unchecked: Sequence[Step]) -> None:
        narrator, proved = self.narrator(proof.model), self.style.detail != "results"
        twin = self._findings.setdefault((proof.model, proof.conclusion, proof.conditions), proof)
        if twin is not proof and proof.kind == "lemma" and not asked and twin in self._citations:
            self._citations[proof] = self._citations[twin]
            return
        if not proof.steps:
            restates = proof.kind == "mle" and len(proof.uses) == 1
            self._citations[proof] = self._cite(proof.uses[0]) if restates else phrase("notes.result_above")
            if asked or not restates:
                self.blocks.append(narrator.statement(proof))
        elif self._is_corollary(proof):
            self._citations[proof] = self._cite(proof.uses[0])
            source = (
                narrator.paragraph(phrase("notes.follows", results=self._cite_all(proof.uses))).pieces if proved else ()
            )
            self.blocks.append(narrator.joined([narrator.statement(proof).pieces, source]))
        elif proof.kind in _RUNNING and proof.outcome is Outcome.CLOSED:
            self._citations[proof] = phrase(f"notes.the_{proof.kind}")
            self.blocks += narrator.argument(proof.steps) if proved else []
            if not proved or proof.kind == "kernel" or not any(step.in_chain for step in proof.steps):
                self.blocks.append(narrator.statement(proof))
        else:
            kind, number = "lemma" if proof.kind == "lemma" else "proposition", self._next("result")
            label = self._label(proof)
            preface, statement = narrator.prefaced_statement(proof)
            self.blocks += [preface] * bool(preface.pieces) + [Passage(kind, (statement,), number, label)]
            self._citations[proof] = self._citation(kind, Reference(label, number))
            if proved:
                self.blocks.append(Passage("proof", tuple(narrator.argument(proof.steps))))
        if proof.remarks and (remarks := narrator.argument(proof.remarks)):
            self.passage("remark", remarks)
        doubtful = [step for step in (*proof.steps, *proof.remarks) if any(step is other for other in unchecked)]
        if doubtful and proved:
            claims = tuple(dict.fromkeys(step.claim for step in doubtful))
            self.say(proof.model, phrase("notes.unchecked", claims=claims))

    def _is_corollary(self, proof: Proof) -> bool:
        """Whether the proof is one row, whose reason only names earlier results."""
        (step, *others), terms = proof.steps, [term for _, term in proof.steps[0].reason.terms]
        cites = any(isinstance(part, Proof) for term in terms for part in (term if isinstance(term, tuple) else [term]))
        return not others and step.in_chain and cites and bool(proof.uses) and proof.kind in _COROLLARIES

    def _label(self, proof: Proof) -> str:
        label = f"{self.prefix}:{slug(proof)}"
        count = self._next(label)
        return label if count == "1" else f"{label}-{count}"


def slug(proof: Proof) -> str:
    """A name for a result that depends neither on what else the document holds nor on its notation."""
    model, quantity = proof.model, proof.quantity
    estimates = [] if quantity.is_Matrix else list(outermost(quantity, Estimate))
    if proof.kind == "lemma":
        subject = [latex(model, quantity, inline=True).replace(r"\operatorname", "")]
    elif len(model.params) == 1 or quantity.is_Matrix or proof.kind in ("likelihood", "log_likelihood", "kernel"):
        subject = []
    elif estimates:
        subject = [estimate.label for estimate in estimates]
    else:
        about = quantity.args[1:] if isinstance(quantity, Partial) else [quantity]
        subject = [p.name for p in model.params if any(p in symbols_in(part) for part in about)]
    subject += ["tilde"] * any(estimate.mark != "hat" for estimate in estimates)
    words = re.findall("[A-Za-z0-9]+", " ".join(dict.fromkeys(subject)).replace("^", ""))
    return "-".join([proof.kind.replace("_", "-"), *words[:6]])
