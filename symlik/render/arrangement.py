"""Arrange results in a document: each lemma once and before its use, numbered, and none that failed its check."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import partial
from itertools import groupby
from string import ascii_lowercase
from typing import Any, NamedTuple

from symlik.laws import Distribution
from symlik.proof.attempt import why_undecided
from symlik.proof.claims import AllOf, HasDistribution
from symlik.proof.declaration import Declaration
from symlik.proof.nodes import Aggregate, Info, Named, contains_node
from symlik.proof.steps import Outcome, Phrase, Proof, Step, flatten_terms, phrase, say, signpost, steps_shown
from symlik.proof.tables_and_figures import Figure, Table
from symlik.render.document import Block, Grid, Paragraph, Passage, Picture, Piece, Reference, Style
from symlik.render.findings import GIVEN_ONCE, finding_of
from symlik.render.gathering import LEMMAS, SCORES, Group, groups_of
from symlik.render.gathering.parts import Part, counted, shared_conditions
from symlik.render.labels import slug, subject_phrase
from symlik.render.model_statement import state_model
from symlik.render.paragraphs import RUNNING, ParagraphWriter, lettered
from symlik.render.phrases import terms_in
from symlik.render.unnumbered import (
    already_stated,
    as_running_text,
    by_same_argument,
    citation_in_words,
    closing_a_proof,
    following_on,
    is_standard_fact,
    is_the_model,
    needs_no_statement,
    restates_its_lemma,
    with_one_limit,
)

_NO_FORMULA = ("statistic.no_rule", "integral.no_rule")
_RECIPROCAL = "information.bound_reciprocal"
_COROLLARIES = ("bias", "efficiency", "mse")
# A longer lemma in running text starts a paragraph of its own.
MOST_STEPS_RUN_ON = 2
# After more lemmas in one paragraph, the definitions for a statement start another.
_MOST_LEMMAS_RUN_ON = 4


class Audit(NamedTuple):
    """What the verifier made of one proof, its lemmas included."""

    objection: Phrase | None = None
    """Why the result must be left out, as a clause."""
    unchecked: tuple[Step, ...] = ()
    unconfirmed: tuple[Proof, ...] = ()
    """Lemmas whose own conclusions could not be checked."""


class ResultArranger:
    def __init__(self, style: Style, *, compact: bool = False, gathers: bool = False) -> None:
        """With `compact`, short rows share a line, and a theorem is marked as cited only once.

        With `gathers`, the blocks stay in one document, so a short lemma needs no number.
        """
        self._gathers = gathers
        self.style, self._compact = style, compact and style.detail != "full"
        self.blocks: list[Block] = []
        self._shows_proofs = style.detail != "results"
        self.name = ""
        """The model's name in labels. The caller changes it from model to model."""
        self._citations: dict[Proof, Phrase] = {}
        self._omitted: set[Proof] = set()
        self._assumed: set[Any] = set()
        self._parts: dict[Proof, str] = {}
        """The letters of the results in the proposition or the exercise that is being written."""
        self._by_conclusion: dict[Any, Proof] = {}
        self._undecided: list[Proof] = []
        """The latest undecided questions, which share one reason."""
        self._reason_given = Paragraph(())
        self._lemma_text = Paragraph(())
        """The latest short paragraph of lemmas in running text."""
        self._after_undecided = 0
        """How many blocks there were after the last of them."""
        self._narrators: dict[Declaration, ParagraphWriter] = {}
        self._known: dict[Any, Any] = {}
        self._counts: Counter[str] = Counter()
        self._stands_for: dict[Proof, Proof | Phrase] = {}
        """For a lemma that is not written, what is cited in its place."""
        self._laws: dict[Any, str] = {}
        """The name of each model that was stated by one, by its density."""
        self._stated: set[Any] = set()
        """The densities of the models that have been stated."""
        self._supposed: set[Any] = set()
        """The conditions that running text has assumed, each with its model's density."""

    def narrator(self, model: Declaration) -> ParagraphWriter:
        if model not in self._narrators:
            sample = (model.density, model.params, model.n, model.given)
            alike = (n for m, n in self._narrators.items() if (m.density, m.params, m.n, m.given) == sample)
            earlier = next(alike, None) if self._gathers else None
            self._narrators[model] = ParagraphWriter(
                model, self.style, self._cite_all, self._known, self._compact, earlier
            )
        return self._narrators[model]

    def introduce(self, model: Declaration, laws: Sequence[Distribution | None]) -> None:
        """With the named law, if there is one, of each sample."""
        law = laws[0]
        self.blocks.append(state_model(model, self.narrator, laws, self._laws.values() if self._gathers else ()))
        self._laws |= {model.density: law.name} if law else {}
        self._stated |= {one.density for one in (model, *model.samples)}

    def kinds_given(self, model: Declaration) -> set[str]:
        return {proof.kind for proof in self._citations if proof.model.density == model.density}

    def say(self, model: Declaration, *sentences: Phrase) -> None:
        self.blocks.append(self.narrator(model).paragraph(*sentences))

    def passage(self, kind: str, paragraphs: Sequence[Paragraph]) -> None:
        number = self._next_number(kind) if kind == "exercise" else ""
        self.blocks.append(Passage(kind, tuple(paragraphs), number))

    def assume(self, proof: Proof) -> None:
        """From here on the result is stated where it is first needed, without its proof and its lemmas."""
        self._assumed.add(finding_of(proof))
        if not proof.steps and (proof.kind == "mle" or proof.quantity.is_Matrix):
            # Later results cite the entries of a matrix, or the joint result of which this is a component.
            self._assumed.update(finding_of(used) for used in proof.uses if used.kind == proof.kind)

    def result(self, proof: Proof, audit: Callable[[Proof], Audit]) -> bool:
        """Write the proof after those of its lemmas that are new. False if it had to be left out."""
        if proof in self._citations or proof in self._omitted:
            return proof in self._citations
        if proof.outcome is Outcome.UNDECIDED:
            self._write_undecided(proof)
            return False
        found = audit(proof)
        if found.objection:
            self._omit(proof, found.objection)
            return False

        def runs_on(lemma: Proof) -> bool:
            plain = lemma is not proof and lemma not in found.unconfirmed and not self._is_assumed(lemma)
            return self._gathers and plain and self._is_running_lemma(lemma)

        for is_running, run in groupby(self._without_the_model(self._needed([proof]), proof), runs_on):
            if is_running:
                self._write_group(Group(LEMMAS, list(run)), (), found.unchecked)
                continue
            for earlier in run:
                if earlier in found.unconfirmed:
                    self._omit(earlier, phrase("notes.not_checked"))
                else:
                    self._write(earlier, asked=earlier is proof, unchecked=found.unchecked)
        return True

    def gathered(self, proofs: Sequence[Proof], audit: Callable[[Proof], Audit]) -> None:
        """Write the results with those that are related as one proposition, and then say what was left out."""
        audits = {proof: audit(proof) for proof in proofs if proof.outcome is not Outcome.UNDECIDED}
        sound = [proof for proof, found in audits.items() if not (found.objection or found.unconfirmed)]
        unchecked = [step for proof in sound for step in audits[proof].unchecked]
        needed = self._without_restatements(self._needed(sound), sound)
        for is_assumed, run in groupby(needed, self._is_assumed):
            members = list(run)
            groups = [Group(None, members)] if is_assumed else groups_of(members, sound)
            while groups:
                group = groups.pop(0)
                if groups and self._is_proof_of(group, groups[0], sound):
                    (law,) = groups.pop(0).proofs
                    self._citations[law] = self._write_numbered(law, lemmas=group.proofs)
                    self._write_afterwords([*group.proofs, law], unchecked)
                else:
                    self._write_group(group, sound, unchecked)
        self._citations |= {proof: self._cite(proof) for proof in sound if proof in self._stands_for}
        if by_design := [proof for proof in proofs if _rests_on_design(proof) and proof not in self._omitted]:
            self._omitted.update(by_design)
            errors = tuple(dict(reason.terms)["error"] for proof in by_design if (reason := why_undecided(proof)))
            estimators = tuple(proof.quantity for proof in by_design)
            self.say(by_design[0].model, counted("gathered.by_design", by_design, statistics=estimators, errors=errors))
        if self._compact:
            self._write_without_formula([proof for proof in proofs if proof not in self._omitted])
        # Questions that are undecided for one reason come together, so that it is given once.
        reasons = [why_undecided(proof) for proof in proofs]
        for proof in sorted(proofs, key=lambda proof: reasons.index(why_undecided(proof))):
            self.result(proof, audit)

    def _is_proof_of(self, lemmas: Group, group: Group, asked: Sequence[Proof]) -> bool:
        """Whether running text would derive a law or a conditional mean, and a proposition then only restate it."""
        law, *others = group.proofs
        if others or lemmas.family is not LEMMAS or law not in asked or not self._shows_proofs:
            return False
        own = set(law.with_lemmas())
        keys = [step.reason.key for step in self._steps(law)]
        restates = (law.kind == "law" and len(keys) == 1) or keys[:1] == ["best.condition"]
        return restates and all(one in own and self._is_running_lemma(one) for one in lemmas.proofs)

    def _without_the_model(self, needed: list[Proof], asked: Proof) -> list[Proof]:
        copies = (lemma for lemma in needed if lemma is not asked and is_the_model(lemma))
        return self._without_restated(copies, needed)

    def _without_restatements(self, needed: list[Proof], asked: Sequence[Proof]) -> list[Proof]:
        lemmas = (lemma for lemma in needed if self._compact and lemma not in asked)
        needed = self._without_restated(lemmas, needed)
        if self._compact and self._gathers:
            self._stands_for |= (copies := already_stated(needed, asked))
            needed = [proof for proof in needed if proof not in copies]
        return needed

    def _without_restated(self, lemmas: Iterable[Proof], needed: list[Proof]) -> list[Proof]:
        """Leave out those of the lemmas that only restate something, and cite that in their place."""
        sources = {lemma: source for lemma in lemmas if (source := self._restated(lemma, needed))}
        self._stands_for |= sources
        return [proof for proof in needed if proof not in sources]

    def _restated(self, lemma: Proof, needed: Sequence[Proof]) -> Proof | Phrase | None:
        """What a lemma says again in other words, if that is all that it does."""
        if is_the_model(lemma):
            is_named = isinstance(lemma.conclusion, HasDistribution)
            return phrase("notes.the_model") if lemma.model.density in self._stated or not is_named else None
        return lemma.uses[0] if restates_its_lemma(lemma, needed) else None

    def _needed(self, proofs: Sequence[Proof]) -> list[Proof]:
        """What is still to be written, each after its lemmas. A lemma that restates an earlier result is not."""
        needed: dict[Proof, None] = {}

        def visit(proof: Proof) -> None:
            if proof in needed or proof in self._citations:
                return
            first = self._by_conclusion.setdefault(finding_of(proof), proof)
            restates = (proof.kind in GIVEN_ONCE and proof not in proofs) or self._is_assumed(proof)
            if restates and (first in needed or first in self._citations):
                return
            for earlier in self._lemmas_of(proof) if self._shows_proofs and not self._is_assumed(proof) else ():
                visit(earlier)
            needed[proof] = None

        for proof in proofs:
            visit(proof)
        return list(needed)

    def _lemmas_of(self, proof: Proof) -> list[Proof]:
        """Without those that serve only a derivation which this level of detail replaces by a sentence."""
        if self.style.detail == "full":
            return list(proof.uses)
        cited = [*flatten_terms([step.reason for step in proof.steps if step.hides_lemmas])]
        needed = [*flatten_terms([step.reason for step in self._steps(proof)])]
        return [lemma for lemma in proof.uses if not _is_among(lemma, cited) or _is_among(lemma, needed)]

    def _is_assumed(self, proof: Proof) -> bool:
        return bool(self._assumed) and finding_of(proof) in self._assumed

    def exhibit(self, exhibit: Table | Figure) -> None:
        narrator = self.narrator(exhibit.model)
        if isinstance(exhibit, Figure):
            self.blocks.append(
                Picture(partial(exhibit.image, words=self.style.words), narrator.formatter.line(exhibit.caption))
            )
            return
        self.say(exhibit.model, exhibit.caption)
        if exhibit.rows:
            rows = (exhibit.headings, *exhibit.rows)
            self.blocks.append(Grid(tuple(tuple(map(narrator.formatter.line, row)) for row in rows)))
        if exhibit.remarks:
            self.say(exhibit.model, *exhibit.remarks)

    def _subject(self, proof: Proof) -> Any:
        return subject_phrase(self.style.words, f"notes.about_{proof.kind}", proof) or proof.quantity

    def _write_undecided(self, proof: Proof) -> None:
        """A reason is given once, and one more sentence lists the questions straight after that have it too."""
        self._omitted.add(proof)
        reason, run, narrator = why_undecided(proof), self._undecided, self.narrator(proof.model)
        follows = bool(run) and self._after_undecided == len(self.blocks)
        if follows and (run[0].model, why_undecided(run[0])) == (proof.model, reason):
            run.append(proof)
            others = narrator.without_definitions(
                phrase("notes.same_reason", quantities=tuple(map(self._subject, run[1:])))
            )
            self.blocks[-1] = narrator.joined([self._reason_given.pieces, others.pieces])
        else:
            self._undecided = [proof]
            words = phrase(proof.statement.key, quantity=self._subject(proof), reason=reason)
            self._reason_given = narrator.paragraph(words)
            self.blocks.append(self._reason_given)
        self._after_undecided = len(self.blocks)

    def _write_without_formula(self, proofs: Sequence[Proof]) -> None:
        """Name together the moments for which no formula was found. A reader has no use for the missing rule."""
        stuck = [proof for proof in proofs if (reason := why_undecided(proof)) and reason.key in _NO_FORMULA]
        moments = [proof for proof in stuck if proof.kind in ("expectation", "variance")]
        limits = [proof for proof in stuck if proof.kind == "consistency"]
        if not moments:
            return
        self._omitted.update([*moments, *limits])
        sentences = [counted("gathered.no_formula", moments, quantities=tuple(map(self._subject, moments)))]
        sentences += (
            [phrase("gathered.no_limit", statistics=tuple(proof.quantity for proof in limits))] if limits else []
        )
        self.say(moments[0].model, *sentences)

    def _omit(self, proof: Proof, objection: Phrase) -> None:
        if proof not in self._omitted:
            self._omitted.add(proof)
            words = phrase("notes.left_out", quantity=self._subject(proof), reason=objection)
            self.blocks.append(self.narrator(proof.model).without_definitions(words))

    def _cite(self, proof: Proof) -> Phrase:
        if proof not in self._citations and (source := self._stands_for.get(proof)):
            return source if isinstance(source, Phrase) else self._cite(source)
        if proof not in self._citations:
            proof = self._by_conclusion.get(finding_of(proof), proof)
        if letter := self._parts.get(proof):
            return phrase("gathered.part", letter=letter)
        return self._citations.get(proof) or phrase("notes.result_above")

    def _cite_as_part(self, proof: Proof, whole: Phrase, letter: str) -> None:
        self._citations[proof] = phrase("gathered.cite_part", whole=whole, letter=letter) if letter else whole
        self._parts[proof] = letter

    def _cite_all(self, proofs: Sequence[Proof]) -> tuple[Phrase, ...]:
        """In the document's order, and each once."""
        given = [proof for proof in self._citations if proof in proofs]
        cited = [self._cite(proof) for proof in dict.fromkeys([*given, *proofs])]
        law = phrase("notes.the_law")
        several = cited.count(law) > 1
        return tuple(dict.fromkeys(phrase("notes.the_laws") if several and one == law else one for one in cited))

    def _citation(self, kind: str, number: Reference | str) -> Phrase:
        return phrase("notes.cite", name=self.style.words[f"notes.{kind}"], number=number)

    def _next_number(self, counter: str) -> str:
        self._counts[counter] += 1
        return str(self._counts[counter])

    def _write(self, proof: Proof, asked: bool, unchecked: Sequence[Step]) -> None:
        if self._is_assumed(proof):
            self._citations[proof] = self._write_numbered(proof, assumed=True)
            return
        if not proof.steps:
            citation = self._write_statement(proof, asked)
        elif self._gathers and not asked and self._is_running_lemma(proof):
            self._write_running_lemmas([proof])
            citation = self._citations[proof]
        elif self._compact and self._gathers and not asked and (words := by_same_argument(proof, self._citations)):
            self.say(proof.model, words)
            citation = phrase("notes.result_above")
        elif self._gathers and is_standard_fact(proof, self._steps(proof)):
            self.blocks.append(self.narrator(proof.model).argument(proof.steps, proof, is_stated=False))
            citation = citation_in_words(proof)
        elif is_corollary(proof) or (proof.kind == "bias" and any(map(self._is_assumed, proof.uses))):
            citation = self._write_corollary(proof)
        elif proof.kind in RUNNING and proof.outcome is Outcome.CLOSED:
            citation = self._write_running_text(proof)
        else:
            citation = self._write_numbered(proof)
        self._citations[proof] = citation
        self._write_afterwords([proof], unchecked)

    def _write_afterwords(self, proofs: Sequence[Proof], unchecked: Sequence[Step]) -> None:
        """The remarks on these results, and which of their steps could not be checked."""
        runs = [(proof.model, proof.remarks) for proof in proofs if proof.remarks]
        if runs and all(proof.kind.endswith("_test") for proof in proofs):  # they share one limit law
            runs = [(runs[0][0], with_one_limit([step for _, steps in runs for step in steps]))]
        remarks = (self.narrator(model).argument(steps) for model, steps in runs)
        if paragraphs := [paragraph for paragraph in remarks if paragraph.pieces]:
            self.passage("remark", paragraphs)
        steps = (step for proof in proofs for step in (*proof.steps, *proof.remarks))
        doubtful = dict.fromkeys(step.claims[0] for step in steps if any(step is other for other in unchecked))
        if doubtful and self._shows_proofs:
            self.say(proofs[0].model, phrase("notes.unchecked", claims=tuple(doubtful)))

    def _write_group(self, group: Group, asked: Sequence[Proof], unchecked: Sequence[Step]) -> None:
        alone = len(group.proofs) == 1 and not isinstance(group.proofs[0].quantity, Info)
        if group.family is LEMMAS:
            for is_running, run in groupby(group.proofs, self._is_running_lemma):
                lemmas = list(run)
                if is_running:
                    self._write_running_lemmas(lemmas)
                else:
                    self._write_parts("lemma", Group(LEMMAS, lemmas).parts(self.style))
                self._write_afterwords(lemmas, unchecked)
        elif group.family is None or alone or (group.family is SCORES and not self._shows_proofs):
            for proof in group.proofs:
                self._write(proof, proof in asked, unchecked)
        else:
            if group.family is SCORES:
                self._write_scores(group.proofs)
            else:
                self._write_parts("proposition", group.parts(self.style))
            self._write_afterwords(group.proofs, unchecked)

    def _write_scores(self, scores: Sequence[Proof]) -> None:
        rows = [step for proof in scores for step in proof.steps if step.in_chain]
        steps, claims = [signpost("gathered.score"), *rows], tuple(row.claims[0] for row in rows)
        if len(rows) == len(scores):
            steps = [say("gathered.score_in_one_step", AllOf(claims), display=claims)]
        self.blocks.append(self.narrator(scores[0].model).argument(steps, scores[0]))
        self._citations |= dict.fromkeys(scores, phrase("notes.the_score"))

    def _steps(self, proof: Proof) -> list[Step]:
        return steps_shown(proof.steps, self.style.detail == "full")

    def _is_running_lemma(self, proof: Proof) -> bool:
        return proof.kind == "lemma" and needs_no_statement(proof, self._steps(proof))

    def _supposing(self, lemma: Proof) -> list[Step]:
        """The sentence that assumes those of its conditions that running text has not assumed yet."""
        densities = [model.density for model in (lemma.model, *lemma.model.samples)]
        new = tuple(one for one in lemma.conditions if self._supposed.isdisjoint((own, one) for own in densities))
        self._supposed.update((lemma.model.density, one) for one in new)
        return [say("notes.suppose", AllOf(new), conditions=new)] if new else []

    def _write_running_lemmas(self, lemmas: Sequence[Proof]) -> None:
        paragraphs, is_short = self._running_lemmas(lemmas)
        self.blocks += paragraphs
        if is_short:
            self._lemma_text = paragraphs[-1]

    def _running_lemmas(self, lemmas: Sequence[Proof]) -> tuple[list[Paragraph], bool]:
        """Their paragraphs, and whether more may run on from the last."""
        narrator, paragraphs = self.narrator(lemmas[0].model), []
        self._citations |= {lemma: citation_in_words(lemma) for lemma in lemmas}
        arguments, said = list[Sequence[Piece]](), set[Step]()
        before: Proof | None = None
        for lemma in lemmas:
            steps = [step for step in self._steps(lemma) if step.in_chain or step not in said]
            typical = lemma.model.n != 1 and not contains_node(lemma.quantity, (Aggregate, Named))
            opens = typical and steps and steps[0].in_chain
            opening = [signpost("gathered.next" if said else "gathered.one_observation")] if opens else []
            said.update(steps)
            steps[:1] = [following_on(step, before, self.style.words) for step in steps[:1]]
            before = lemma if steps else before
            size, steps = len(steps), [*self._supposing(lemma), *opening, *as_running_text(lemma, steps)]
            if arguments and size > MOST_STEPS_RUN_ON and not typical:
                paragraphs.append(narrator.joined(arguments))
                arguments = []
            arguments.append(self.narrator(lemma.model).argument(steps, lemma, is_stated=False).pieces)
        return [*paragraphs, narrator.joined(arguments)], len(arguments) <= _MOST_LEMMAS_RUN_ON

    def _write_preface(self, narrator: ParagraphWriter, definitions: Paragraph) -> None:
        """The definitions for a statement run on from its lemmas."""
        if self.blocks and self.blocks[-1] is self._lemma_text:
            self.blocks[-1] = narrator.joined([self._lemma_text.pieces, definitions.pieces])
        else:
            self.blocks.append(definitions)

    def _write_parts(self, kind: str, parts: Sequence[Part]) -> None:
        results = [proof for part in parts for proof in part.results]
        label, *aliases = map(self._label, results)
        reference = Reference(label, self._next_number("result"))
        for letter, part in zip(ascii_lowercase, parts, strict=False):
            for proof in part.results:
                self._cite_as_part(proof, self._citation(kind, reference), letter if len(parts) > 1 else "")
        narrator, shared = self.narrator(results[0].model), shared_conditions(parts)
        stem = [narrator.without_collecting(phrase("notes.suppose", conditions=shared))] if shared else []
        prefaces, statements = [], []
        for part in parts:
            own = tuple(condition for condition in part.conditions if condition not in shared)
            sentences = []
            for position, proof in enumerate(part.statements):
                in_words = "@conditions" in self.style.words[proof.statement.key]
                shown = proof if in_words else replace(proof, conditions=() if position else own)
                preface, statement = self.narrator(proof.model).definitions_and_statement(shown)
                prefaces.append(preface.pieces)
                sentences.append(statement.pieces)
            statements.append([narrator.joined(sentences)])
        if any(prefaces):
            self._write_preface(narrator, narrator.joined(prefaces))
        self.blocks.append(Passage(kind, (*stem, *lettered(statements)), reference.number, label, tuple(aliases)))
        if self._shows_proofs:
            proofs = [
                [
                    self.narrator(one.results[0].model).argument(steps, one.results[0], one is parts[-1])
                    for steps in one.paragraphs
                ]
                for one in parts
            ]
            again = [narrator.paragraph(phrase("gathered.likewise"))]
            proofs = [
                again if proof == before else proof for before, proof in zip([None, *proofs], proofs, strict=False)
            ]
            self.passage("proof", lettered(proofs))
        self._parts = {}

    def _write_statement(self, proof: Proof, asked: bool) -> Phrase:
        restates = len(proof.uses) == 1 and (proof.kind == "mle" or proof.outcome is Outcome.CLOSED)
        if asked or not (restates and proof.kind == "mle"):
            self.blocks.append(self.narrator(proof.model).statement(proof))
        return self._cite(proof.uses[0]) if restates else phrase("notes.result_above")

    def _write_corollary(self, proof: Proof) -> Phrase:
        narrator = self.narrator(proof.model)
        given = tuple(earlier for earlier in proof.uses if earlier in self._citations)
        source = narrator.paragraph(phrase("notes.follows", results=given or proof.uses))
        self.blocks.append(
            narrator.joined([narrator.statement(proof).pieces, source.pieces if self._shows_proofs else ()])
        )
        return self._cite(proof.uses[0])

    def _write_running_text(self, proof: Proof) -> Phrase:
        narrator = self.narrator(proof.model)
        self.blocks += [narrator.argument(proof.steps, proof)] if self._shows_proofs else []
        if not (self._shows_proofs and ends_in_its_result(proof)):
            self.blocks.append(narrator.statement(proof))
        return phrase(f"notes.the_{proof.kind}")

    def _write_numbered(self, proof: Proof, assumed: bool = False, lemmas: Sequence[Proof] = ()) -> Phrase:
        """The `lemmas` open its proof."""
        narrator, kind = self.narrator(proof.model), "lemma" if proof.kind == "lemma" else "proposition"
        reference = Reference(self._label(proof), self._next_number("result"))
        preface, statement = narrator.definitions_and_statement(proof)
        if preface.pieces:
            self._write_preface(narrator, preface)
        if assumed:
            statement = narrator.joined([statement.pieces, [self.style.words["notes.assumed"]]])
        self.blocks.append(Passage(kind, (statement,), reference.number, reference.label))
        if self._shows_proofs and not assumed:
            self._supposed.update((proof.model.density, one) for one in proof.conditions if lemmas)
            *before, last = self._running_lemmas(lemmas)[0] if lemmas else [Paragraph(())]
            steps = [closing_a_proof(step, self.style.words) for step in self._steps(proof)] if lemmas else proof.steps
            self.passage("proof", [*before, narrator.joined([last.pieces, narrator.argument(steps, proof).pieces])])
        return self._citation(kind, reference)

    def _label(self, proof: Proof) -> str:
        label = f"symlik:{self.name}:{slug(proof)}"
        count = self._next_number(label)
        return label if count == "1" else f"{label}-{count}"


def _is_among(proof: Proof, terms: Sequence[Any]) -> bool:
    return any(term is proof for term in terms)


def _rests_on_design(proof: Proof) -> bool:
    reason = why_undecided(proof)
    return reason is not None and reason.key == "estimator.limit_of_design"


def ends_in_its_result(proof: Proof) -> bool:
    """Whether the steps, as running text, need no statement beside them."""
    if proof.kind in ("marginal", "e_step") or [step.reason.key for step in proof.steps] == [_RECIPROCAL]:
        return True
    return proof.kind in RUNNING and proof.kind != "kernel" and any(step.in_chain for step in proof.steps)


def is_corollary(proof: Proof) -> bool:
    """Whether the proof is one row, whose reason only names earlier results."""
    step, *others = proof.steps
    cites = any(isinstance(term, Proof) for term in terms_in(step.reason))
    return not others and step.in_chain and cites and bool(proof.uses) and proof.kind in _COROLLARIES
