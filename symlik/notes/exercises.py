"""Exercise sheets: questions and solutions from one source, in as many variants as are wanted."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, Self

from symlik.derivation import Derivation, run_derivation
from symlik.errors import OutputError
from symlik.inference.likelihood import likelihood
from symlik.model import Model
from symlik.notes.builder import DocumentBuilder
from symlik.notes.notes import Notes, Words, as_path, check_parts, example_of
from symlik.notes.worked_examples import USUAL_PARTS
from symlik.numeric.user_values import by_name
from symlik.proof.declaration import Declaration
from symlik.proof.derived_models import base_model
from symlik.proof.steps import Outcome, Phrase, Proof, phrase
from symlik.proof.unfinished import require_finished
from symlik.render.document import Paragraph
from symlik.render.files import check_destination, write_files

MOST_VARIANTS = 200
MOST_PARTS = 26


class _Edition(NamedTuple):
    notes: Notes
    solved: bool
    variant: int


class _Question(NamedTuple):
    model: Declaration
    ask: Callable[[DocumentBuilder, int], Sequence[Paragraph]]
    solve: Callable[[DocumentBuilder, int], Sequence[Paragraph]]
    """Both take the draft and the variant's number."""


class Exercises:
    """The options are those of `Notes`. The same seed gives the same data."""

    def __init__(self, title: Words | None = None, *, seed: int = 0, **options: Any) -> None:
        if not isinstance(seed, int) or seed < 0:
            raise OutputError(f"`seed` must be a whole number that is not negative, not {seed!r}")
        self.seed, self._blank = seed, Notes(title, **options)
        self._parts: list[Callable[[_Edition], object]] = []
        self._open: list[_Question] | None = None
        """The parts of the exercise that the next question may join."""
        self._on_model = [-2]
        """The places in `_parts` of the latest model, and of each exercise since. No exercise adjoins place -2."""
        self._entries = 0
        """How many things the author has added. A question's place among them seeds its data."""

    def section(self, title: Words) -> Self:
        return self._both(lambda notes: notes.section(title))

    def text(self, *parts: Any) -> Self:
        return self._both(lambda notes: notes.text(*parts))

    def model(self, model: Model, *, name: str | None = None) -> Self:
        """State the model that the next exercises are about."""
        self._both(lambda notes: notes.model(model, (), name=name))
        self._on_model = [len(self._parts) - 1]
        return self

    def exercise(self, *parts: Any) -> Self:
        """Start a new exercise, whose parts are the next questions. `parts` are its opening words."""
        check_parts(parts)
        questions = self._open = []
        place, places = len(self._parts), self._on_model
        places.append(place)

        def write(edition: _Edition) -> None:
            owns_model = places == [place - 1, place]
            edition.notes.then(lambda draft: _write_exercise(draft, edition, parts, questions, owns_model))

        self._parts.append(write)
        return self

    def ask(self, derivation: Derivation, *parts: Any) -> Self:
        """A question whose solution is the derivation. `parts` word the question, as in `Notes.text`."""
        if not isinstance(derivation, Derivation):
            advice = 'write ask(model.mle(), "Your words."), or text("Your words.") for a question with no solution'
            raise OutputError(f"an exercise asks for a Derivation, not {type(derivation).__name__}: {advice}")
        require_finished(derivation.proof)
        if derivation.outcome is Outcome.UNDECIDED:
            raise OutputError(f"this exercise would have no solution. {derivation.reason}")
        check_parts(parts)
        proof = derivation.shown

        def ask(draft: DocumentBuilder, variant: int) -> Sequence[Paragraph]:
            draft.number_estimators(proof)
            writer, narrator = draft.exposition.questions, draft.exposition.narrator(proof.model)
            writer.note_asked(proof)
            if words := draft.words(parts):
                return words
            return [narrator.joined([writer.prior(narrator, proof).pieces, writer.question(narrator, proof).pieces])]

        def solve(draft: DocumentBuilder, variant: int) -> Sequence[Paragraph]:
            proofs = [*draft.computed(lambda: _where_likelihood_vanishes(proof), "a solution"), proof]
            draft.name_sum(proof)
            return draft.exposition.solution(
                proofs, lambda one: draft.computed(lambda: draft.audit(one), "checking a solution")
            )

        return self._add_question(_Question(proof.model, ask, solve))

    def ask_numbers(self, model: Model, values: Any, *parts: Any, show: Sequence[str] = USUAL_PARTS) -> Self:
        """A question on a sample drawn at these parameters, size, constants and covariates: one for each variant."""
        from symlik.notes.exercise_data import draw_exercise_sample, true_point

        if not isinstance(model, Model):
            raise OutputError(f"data are drawn from a Model, not from {type(model).__name__}")
        check_parts(parts)
        if not show:
            raise OutputError("`show` must list something to ask for")
        if not model.declaration.structure - {"samples"}:
            true_point(model.declaration, by_name(values))  # so that a mistake is reported at its own line
        position, examples = self._entries, list[Any]()

        def ask(draft: DocumentBuilder, variant: int) -> Sequence[Paragraph]:
            # A variant avoids the samples of those before it, which are therefore drawn first, asked for or not.
            for number in range(len(examples) + 1, variant + 1):
                used = [example.given.sample for example in examples]
                draft.restart_clock()
                drawing = partial(draw_exercise_sample, model, values, (self.seed, position, number), used)
                if "families" in model.declaration.structure:
                    from symlik.notes.exercise_arrays import draw_family_sample

                    drawing = partial(draw_family_sample, model, values, (self.seed, position, number))
                elif "matrices" in model.declaration.structure:
                    from symlik.notes.exercise_arrays import draw_matrix_sample

                    drawing = partial(draw_matrix_sample, model, values, (self.seed, position, number))
                data = draft.computed(drawing, "drawing a sample")
                examples.append(example_of(model, data, show))
            example = examples[variant - 1]
            narrator = draft.exposition.narrator(example.model)
            asking = draft.words(parts) or [narrator.paragraph(*(_task(example.model, part) for part in example.show))]
            return [narrator.joined([example.data(draft).pieces, asking[0].pieces]), *asking[1:]]

        def solve(draft: DocumentBuilder, variant: int) -> Sequence[Paragraph]:
            return [examples[variant - 1].solution(draft, with_data=False)]

        return self._add_question(_Question(model.declaration, ask, solve))

    def questions(self, variant: int | None = None) -> Notes:
        """The sheet alone. A variant's number, if one is given, is printed under the title."""
        return self._edition(False, variant)

    def solutions(self, variant: int | None = None) -> Notes:
        return self._edition(True, variant)

    def save(
        self,
        questions: str | os.PathLike[str],
        solutions: str | os.PathLike[str],
        *,
        variants: int = 1,
        overwrite: bool = False,
        **options: Any,
    ) -> list[Path]:
        """Write both documents, as `Notes.save` does. With variants, sheet.pdf becomes sheet-1.pdf and so on."""
        if not isinstance(variants, int) or not 1 <= variants <= MOST_VARIANTS:
            raise OutputError(f"`variants` must be a whole number from 1 to {MOST_VARIANTS}, not {variants!r}")
        sheet, answers = as_path(questions), as_path(solutions)
        if sheet.resolve() == answers.resolve():
            raise OutputError("the questions and the solutions need two different files")
        editions = {
            path.with_stem(f"{path.stem}-{variant}") if variant else path: self._edition(path is answers, variant)
            for variant in (range(1, variants + 1) if variants > 1 else [None])
            for path in (sheet, answers)
        }
        for path in editions:
            check_destination(path, overwrite=overwrite)
        files: dict[Path, bytes] = {}
        for path, notes in editions.items():
            files |= notes.files(path, **options)
        write_files(files, overwrite=overwrite)
        return list(files)

    def _repr_markdown_(self) -> str:
        return self.questions().as_text("markdown")

    def _both(self, add: Callable[[Notes], object]) -> Self:
        add(self._blank.restyled())  # so that a mistake is reported at its own line
        self._parts.append(lambda edition: add(edition.notes))
        self._open, self._entries = None, self._entries + 1
        return self

    def _add_question(self, question: _Question) -> Self:
        """Questions that follow one another on one model are the parts of one exercise."""
        same_model = all(other.model.density == question.model.density for other in self._open or ())
        if self._open is None or not same_model or len(self._open) == MOST_PARTS:
            self.exercise()
        assert self._open is not None
        self._open.append(question)
        self._entries += 1
        return self

    def _edition(self, solved: bool, variant: int | None) -> Notes:
        if variant is not None and not (isinstance(variant, int) and 1 <= variant <= MOST_VARIANTS):
            raise OutputError(f"variants are numbered from 1 to {MOST_VARIANTS}, and {variant!r} is not one")
        notes = self._blank.restyled()
        words = notes.style.words
        labels = ([words["exercise.solutions"]] if solved else []) + (
            [f"{words['exercise.variant']} {variant}"] if variant else []
        )
        if labels:
            notes.then(lambda draft: draft.byline.append((words["language.comma"].join(labels),)))
        notes.then(lambda draft: setattr(draft, "omits_solutions", not solved))
        for part in self._parts:
            part(_Edition(notes, solved, variant or 1))
        return notes


def _task(model: Declaration, part: str) -> Phrase:
    one = part == "error" and len(model.params) == 1 and not model.structure - {"samples"}
    return phrase(f"exercise.at_{part}{'_one' if one else ''}", parameters=tuple(model.params))


def _write_exercise(
    draft: DocumentBuilder, edition: _Edition, opening: Sequence[Any], questions: Sequence[_Question], owns_model: bool
) -> None:
    """With `owns_model`, the paragraph before it states a model that no other exercise has, and becomes its opening."""
    if not questions:
        raise OutputError("an exercise has no question: follow `exercise` by `ask` or `ask_numbers`")

    def written(question: _Question, solved: bool) -> Sequence[Paragraph]:
        draft.restart_clock()
        draft.set_model(question.model)
        return (question.solve if solved else question.ask)(draft, edition.variant)

    draft.set_model(questions[0].model)
    blocks = draft.exposition.blocks
    stem = [last] if owns_model and draft.gathers and isinstance(last := blocks[-1], Paragraph) else []
    del blocks[len(blocks) - len(stem) :]
    draft.exposition.exercise([*stem, *draft.words(opening)], [written(question, False) for question in questions])
    if edition.solved:
        draft.exposition.solutions([partial(written, question, True) for question in questions])


def _where_likelihood_vanishes(proof: Proof) -> list[Proof]:
    """The likelihood, if the support moves. An argument from its logarithm does not say where it is 0."""
    model = base_model(proof.model)
    from_logarithm = any(lemma.kind in ("log_likelihood", "score", "mle") for lemma in proof.with_lemmas())
    if not (model.support_parameters and from_logarithm):
        return []
    found = run_derivation(model, "likelihood", model.lik, likelihood)
    require_finished(found.proof)
    return [found.shown] if found.outcome is Outcome.CLOSED else []
