"""A document that an author composes from models, derivations and their own words."""

from __future__ import annotations

import os
import re
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial, reduce
from itertools import chain, groupby
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from sympy import Basic

from symlik.derivation import Derivation
from symlik.errors import IncompleteError, OutputError
from symlik.estimator import Estimator
from symlik.model import Model
from symlik.moments.recognition import stated_law
from symlik.notes.builder import DocumentBuilder, Progress
from symlik.notes.fragments import Fragments, fragments
from symlik.notes.topics import TOPICS, USUAL, USUAL_WITH_CENSORING, USUAL_WITH_LATENT, consistency_of, moments_of
from symlik.notes.worked_examples import USUAL_PARTS, Example
from symlik.numeric.user_values import name_lone_sample, with_fixed_constants
from symlik.proof.steps import Outcome
from symlik.proof.tables_and_figures import Figure, Table
from symlik.proof.unfinished import require_finished, why_unfinished
from symlik.render.catalogue import Catalogue
from symlik.render.document import PASSAGES, Document, Inline, Latex, Paragraph, Passage, Style
from symlik.render.files import check_destination, check_folder, write_files
from symlik.render.formats import FORMATS, Format, Target, format_for
from symlik.render.notation import STANDARD, Notation, check_choice

if TYPE_CHECKING:
    from symlik.notes.worked_matrices import MatrixExample
    from symlik.posterior import Posterior

Words = str | Latex
DETAILS = ("full", "usual", "results")
SECONDS_PER_MODEL = 15.0
NARROWEST = 20


class Notes:
    """Each method adds to the end and returns the notes. Nothing is derived until they are written."""

    def __init__(
        self,
        title: Words | None = None,
        *,
        author: Words | None = None,
        date: Words | None = None,
        language: str | Path = "en",
        detail: str = "usual",
        notation: Notation = STANDARD,
        call: Mapping[str, str] | None = None,
        seconds: float = SECONDS_PER_MODEL,
        partial: bool = False,
    ) -> None:
        if not isinstance(notation, Notation):
            raise OutputError(f"`notation` must be a Notation, not {type(notation).__name__}")
        if not isinstance(seconds, int | float) or not seconds > 0:
            raise OutputError(f"`seconds` must be a positive number, not {seconds!r}")
        self.title = () if title is None else (_words(title),)
        self.byline = tuple((_words(line),) for line in (author, date) if line is not None)
        names = {f"notes.{check_choice('call', kind, PASSAGES)}": str(name) for kind, name in (call or {}).items()}
        self.style = Style(notation, Catalogue(language, names), check_choice("detail", detail, DETAILS))
        self.seconds, self.partial = seconds, partial
        self._options: dict[str, Any] = {
            "title": title, "author": author, "date": date, "language": language, "detail": detail,
            "notation": notation, "call": call, "seconds": seconds, "partial": partial,
        }  # fmt: skip
        self._parts: list[Callable[[DocumentBuilder], object]] = []

    def section(self, title: Words, *, level: int = 1) -> Self:
        if level not in (1, 2, 3):
            raise OutputError(f"`level` must be 1, 2 or 3, not {level!r}")
        words = _words(title)

        def write(draft: DocumentBuilder) -> None:
            draft.level = level
            draft.heading([words], level)

        return self.then(write)

    def text(self, *parts: Words | Basic | Derivation) -> Self:
        """Paragraphs of text, SymPy formulas about the latest model, derived formulas, and explicit `Latex`."""
        check_parts(parts)
        return self.then(lambda draft: draft.exposition.blocks.extend(draft.words(parts)))

    def remark(self, *parts: Words | Basic | Derivation) -> Self:
        check_parts(parts)
        return self.then(lambda draft: draft.exposition.passage("remark", draft.words(parts)))

    def model(
        self, model: Model, topics: Sequence[str] = USUAL, *, name: str | None = None, headings: bool = False
    ) -> Self:
        """State the model, and then derive these topics in this order. `name` goes into labels and file names."""
        if not isinstance(model, Model):
            raise OutputError(f"expected a Model, not {type(model).__name__}")
        if name is not None and not (isinstance(name, str) and re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]*", name)):
            raise OutputError(f"`name` may hold only letters, digits, - and _, not {name!r}")

        def introduce(draft: DocumentBuilder) -> None:
            draft.set_model(model.declaration, name)
            draft.exposition.introduce(
                model.declaration, [*map(stated_law, model.declaration.samples or [model.declaration])]
            )
            draft.mark("model")

        if topics is USUAL and model.declaration.latent and model.declaration.density_lemma:
            topics = USUAL_WITH_LATENT
        elif topics is USUAL and model.declaration.is_censored:
            topics = USUAL_WITH_CENSORING
        return self.then(introduce).topics(model, topics, headings=headings)

    def topics(self, model: Model, topics: Sequence[str], *, headings: bool = False) -> Self:
        """More topics on a model that has been stated."""
        if not isinstance(model, Model):
            raise OutputError(f"expected a Model, not {type(model).__name__}")
        wanted = [check_choice("topics", topic, TOPICS) for topic in ([topics] if isinstance(topics, str) else topics)]

        def write(draft: DocumentBuilder) -> None:
            draft.set_model(model.declaration)
            draft.topics([(topic, TOPICS[topic].heading, TOPICS[topic].derive(model)) for topic in wanted], headings)

        return self.then(write)

    def add(self, *items: Any) -> Self:
        """Derivations, estimators (with their moments and consistency), posteriors, models, fits and pictures."""
        for are_derivations, run in groupby(items, lambda item: isinstance(item, Derivation)):
            if are_derivations:
                self.then(partial(DocumentBuilder.add, derivations=list(run)))
                continue
            for item in run:
                if isinstance(item, Model):
                    self.model(item)
                elif isinstance(item, Estimator) or hasattr(type(item), "exhibit"):
                    self.then(partial(_add, item=item))
                else:
                    self.add(*_usual_results(item))
        return self

    def assume(self, *derivations: Derivation) -> Self:
        """From here on, state these results where they are needed, without their proofs. They are still verified."""
        for derivation in derivations:
            if not isinstance(derivation, Derivation):
                raise OutputError(f"only a Derivation can be assumed, not {type(derivation).__name__}")
            require_finished(derivation.proof)
            if derivation.outcome is Outcome.UNDECIDED:
                raise OutputError(f"there is no result to assume. {derivation.reason}")

        def write(draft: DocumentBuilder) -> None:
            for derivation in derivations:
                draft.exposition.assume(derivation.shown)

        return self.then(write)

    def example(
        self,
        subject: Model | Derivation | Estimator | Posterior,
        data: Any,
        *parts: Words | Basic | Derivation,
        show: Sequence[str] = USUAL_PARTS,
    ) -> Self:
        """A derivation at given values, or what `show` lists of a model, in exact arithmetic. `parts` open it."""
        check_parts(parts)
        subject = subject.derivation if isinstance(subject, Estimator) else subject
        if not isinstance(subject, Model | Derivation):
            first, *others = _worked_results(subject)
            self.example(first, data, *parts, show=show)
            return reduce(lambda notes, other: notes.example(other, data), others, self)
        example = example_of(subject, data, show)

        def write(draft: DocumentBuilder) -> None:
            draft.set_model(example.model)
            words = draft.words(parts)
            blocks = draft.exposition.blocks
            earlier = (
                blocks[-1] if blocks and isinstance(blocks[-1], Passage) and blocks[-1].kind == "example" else None
            )
            runs_on = bool(earlier and draft.gathers and len(words) < 2 and example.has_data_of_last(draft))
            if earlier and runs_on:
                # A posterior's summaries are a sentence each, and share a paragraph.
                is_summary = isinstance(subject, Derivation) and subject.proof.kind.startswith("posterior_")
                words = [*earlier.paragraphs, *(words or [Paragraph(())] * (not is_summary))]
                blocks.pop()
            run_on = [*words[-1:], example.solution(draft, with_data=True, runs_on=runs_on)]
            last = draft.exposition.narrator(example.model).joined(paragraph.pieces for paragraph in run_on)
            draft.exposition.passage("example", [*words[:-1], *[last] * bool(last.pieces)])
            draft.mark("example")

        return self.then(write)

    def save(
        self,
        path: str | os.PathLike[str],
        *,
        format: str | None = None,
        width: float | None = None,
        environments: Mapping[str, str] | None = None,
        overwrite: bool = False,
        progress: Progress | None = None,
    ) -> Path:
        """Write the notes, in the format that the suffix or `format` names. docs/output.md lists the options."""
        format_for(as_path(path), format)
        check_destination(Path(path), overwrite=overwrite)
        files = self.files(path, format=format, width=width, environments=environments, progress=progress)
        write_files(files, overwrite=overwrite)
        return Path(path)

    def save_fragments(
        self,
        folder: str | os.PathLike[str],
        *,
        format: str = "fragment",
        width: float | None = None,
        environments: Mapping[str, str] | None = None,
        overwrite: bool = False,
        progress: Progress | None = None,
        document: str | None = None,
    ) -> list[Path]:
        """Write each result to a file of its own, and return the files that changed.

        `document` tells these notes from others in the same folder. It is the title, unless it is given.
        """
        options: dict[str, Any] = {"format": format, "width": width, "environments": environments}
        return self.fragments(folder, progress=progress, document=document, **options).write(overwrite)

    def fragments(
        self,
        folder: str | os.PathLike[str],
        *,
        format: str = "fragment",
        width: float | None = None,
        environments: Mapping[str, str] | None = None,
        progress: Progress | None = None,
        document: str | None = None,
    ) -> Fragments:
        """What `save_fragments` would write."""
        chosen = FORMATS[check_choice("format", format, [name for name, kind in FORMATS.items() if kind.in_parts])]
        target = _target(folder, chosen, environments)
        check_folder(target.path)
        if document is None:
            document = "".join(words.source if isinstance(words, Latex) else str(words) for words in self.title)
        draft = self._draft(chosen, width, progress, strict=not self.partial, gathers=False)
        return fragments(draft, chosen, target, str(document))

    def files(
        self,
        path: str | os.PathLike[str],
        *,
        format: str | None = None,
        width: float | None = None,
        environments: Mapping[str, str] | None = None,
        progress: Progress | None = None,
    ) -> dict[Path, bytes]:
        """What `save` would write."""
        chosen = format_for(as_path(path), format)
        target = _target(path, chosen, environments)
        if target.is_pdf:
            from symlik.render.writers.pdf import program_for

            program_for(self.style.words["language.engine"])  # so that a missing TeX is reported before the work
        document = self._document(self._draft(chosen, width, progress, strict=not self.partial))
        if progress:
            progress(f"writing {target.path.name}")
        return chosen.write(document, target)

    def as_text(self, format: str = "text", progress: Progress | None = None) -> str:
        """What a file of that format would hold. Where the time limit cuts it short, the text says so."""
        return self.preview(format, progress)[0]

    def preview(self, format: str = "text", progress: Progress | None = None) -> tuple[str, IncompleteError | None]:
        """The text of `as_text`, and why it is incomplete, if it is."""
        chosen = FORMATS[check_choice("format", format, FORMATS)]
        draft = self._draft(chosen, None, progress, strict=False)
        return chosen.text(self._document(draft)), draft.incomplete

    def __str__(self) -> str:
        return self.as_text()

    def __repr__(self) -> str:
        return f"<Notes {self._options['title']!r}>" if self.title else "<Notes>"

    def _repr_markdown_(self) -> str:
        return self.as_text("markdown")

    def restyled(self, **options: Any) -> Notes:
        """A copy, with other values for some of the options that the notes were made with."""
        copy = Notes(**{**self._options, **options})
        copy._parts = list(self._parts)
        return copy

    def then(self, part: Callable[[DocumentBuilder], object]) -> Self:
        """Add whatever `part` writes into the draft."""
        self._parts.append(part)
        return self

    def _document(self, draft: DocumentBuilder) -> Document:
        return Document(draft.exposition.blocks, draft.style, self.title, (*self.byline, *draft.byline))

    def _draft(
        self, format: Format, width: float | None, progress: Progress | None, *, strict: bool, gathers: bool = True
    ) -> DocumentBuilder:
        if width is not None and format.width == inf:
            raise OutputError("`width` does not apply to plain text")
        if width is not None and not (isinstance(width, int | float) and NARROWEST <= width < inf):
            raise OutputError(f"`width` is the line's width in ems, at least {NARROWEST}, not {width!r}")
        draft = DocumentBuilder(
            format.fitted(self.style, width), self.seconds, progress, strict=strict, gathers=gathers
        )
        for part in self._parts:
            draft.restart_clock()
            part(draft)
        draft.check_names()
        return draft


def notes_of(model: Model, *, topics: Sequence[str] = USUAL, name: str | None = None, **options: Any) -> Notes:
    """The usual notes on one model. The options are those of `Notes`."""
    title = options.pop("title", None) or Catalogue(options.get("language", "en"))["notes.title"]
    return Notes(title, **options).model(model, topics, name=name, headings=True)


def example_of(subject: Model | Derivation, data: Any, show: Sequence[str]) -> Example | MatrixExample:
    model = subject.proof.model if isinstance(subject, Derivation) else getattr(subject, "declaration", None)
    data = data if model is None else with_fixed_constants(model, name_lone_sample(model, data))
    if model is not None and "families" in model.structure:
        from symlik.notes.worked_families import FamilyExample

        return FamilyExample(subject, data, show)
    if model is None or "matrices" not in model.structure:
        return Example(subject, data, show)
    from symlik.notes.worked_matrices import MatrixExample

    return MatrixExample(subject, data, show)


def _worked_results(posterior: Any) -> list[Derivation]:
    """Its density and its means."""
    from symlik.posterior import Posterior

    if not isinstance(posterior, Posterior):
        raise OutputError(
            f"an example is of a Model, a Derivation, an Estimator or a Posterior, not of {type(posterior).__name__}"
        )
    return [posterior.density(), *(posterior.mean(parameter.name) for parameter in posterior.model.params)]


def _usual_results(posterior: Any) -> list[Derivation]:
    from symlik.posterior import Posterior

    if not isinstance(posterior, Posterior):
        raise OutputError(f"notes cannot take {type(posterior).__name__}; words and formulas go in with .text()")
    names = [parameter.name for parameter in posterior.model.params]
    return [posterior.density(), *map(posterior.mean, names), *map(posterior.variance, names)]


def _add(draft: DocumentBuilder, item: Any) -> None:
    if isinstance(item, Estimator):
        draft.set_model(item.model)
        origin = [Derivation(item.origin)] if item.origin else []
        properties: Iterator[Derivation] = chain(moments_of(item), consistency_of(item))
        if item.origin and item.origin.kind in ("bayes_rule", "umvue", "rao_blackwell", "correction"):
            # The estimator is the result here, and a property with no formula needs no apology.
            properties = (
                one for one in properties if one.outcome is not Outcome.UNDECIDED or why_unfinished(one.proof)
            )
        draft.results(chain(origin, properties), "the properties of an estimator")
    else:
        exhibit: Table | Figure = draft.computed(lambda: item.exhibit, "a table or picture")
        draft.set_model(exhibit.model)
        draft.exposition.exhibit(exhibit)
        draft.mark(type(exhibit).__name__.lower())


def _words(given: Any) -> Inline:
    if not isinstance(given, str | Latex):
        raise OutputError(f"a title or name must be a str, or Latex(...), not {type(given).__name__}")
    return given


def check_parts(parts: Sequence[Any]) -> None:
    for part in parts:
        if not isinstance(part, str | Latex | Basic | Derivation):
            raise OutputError(f"text is made of str, Latex, SymPy formulas and derivations, not {type(part).__name__}")
        if isinstance(part, str) and re.search(r"\$[^$]{0,80}\\[A-Za-z][^$]{0,80}\$", part):
            warnings.warn("a str is printed as it is typed: wrap it in Latex(...) to typeset its $...$", stacklevel=3)


def as_path(path: Any) -> Path:
    if not isinstance(path, str | os.PathLike) or "\0" in str(path):
        raise OutputError(f"expected a path, not {path!r}")
    return Path(path)


def _target(path: Any, format: Format, environments: Mapping[str, str] | None) -> Target:
    if environments and format is not FORMATS["fragment"]:
        raise OutputError("`environments` applies only to the format fragment")
    for kind, name in (environments or {}).items():
        check_choice("environments", kind, PASSAGES)
        if not (isinstance(name, str) and re.fullmatch(r"[A-Za-z]+\*?", name)):
            raise OutputError(f"{name!r} is not the name of a LaTeX environment")
    return Target(as_path(path), environments or {})
