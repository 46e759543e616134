"""One stretch of a document, with the readings of its model that are still open."""

from __future__ import annotations

import re
from collections.abc import Mapping
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import islice, product
from typing import Any

from symlik.checking.assumptions import Assumptions
from symlik.checking.compare import compare
from symlik.checking.document_steps import hold_implicit_definition
from symlik.checking.posteriors import vocabulary_of
from symlik.checking.scopes.censoring import censored, functions_of_true_values
from symlik.checking.scopes.formulas import as_latex
from symlik.checking.scopes.law_mentions import Parametrisation
from symlik.checking.scopes.likelihoods import Likelihood
from symlik.checking.scopes.members import build_with_members, members_of
from symlik.checking.scopes.partial_models import meaningful_formulas
from symlik.checking.scopes.specification import (
    Density,
    Law,
    Specification,
    build_model,
    build_posterior,
)
from symlik.errors import ModelError, SymlikError, internal_error
from symlik.moments.recognition import observation_law
from symlik.proof.declaration import Declaration
from symlik.proof.join import join
from symlik.proof.translate import to_internal, to_public
from symlik.reader import ReadError
from symlik.reader.free_letters import learn_definitions
from symlik.reader.vocabulary import NameKey, Vocabulary, name_key
from symlik.time_limits import OutOfTimeError, bounded

NamedLaws = tuple[tuple[str, tuple[Parametrisation, ...]], ...]
"""The observation and each parameter with a prior, with the parametrisations of its law that are still open."""


@dataclass(eq=False)
class Reading:
    """A model, under one parametrisation of each law."""

    name: str
    vocabulary: Vocabulary
    laws: tuple[Law, ...] = ()

    def learn(self, formula: str, only_defines: bool = False) -> None:
        """Mathematics in the running text is not checked, but it may define a letter."""

        with suppress(ReadError, OutOfTimeError):
            known = dict(self.vocabulary.defined)
            bounded(lambda: learn_definitions(self.vocabulary, formula))
            if known == self.vocabulary.defined and not only_defines:
                bounded(lambda: hold_implicit_definition(self.vocabulary, formula))

    def learn_all(self, formulas: list[str]) -> None:
        """A definition may use a letter that a later one gives."""
        idle, again = list[str](), list[str]()
        for formula in formulas:
            known = dict(self.vocabulary.defined)
            self.learn(formula)
            if new := {letter for letter, _ in self.vocabulary.defined.keys() - known.keys()}:
                again += [each for each in idle if not new.isdisjoint(re.findall("[A-Za-z]+", each.partition("=")[2]))]
            elif known == self.vocabulary.defined:
                idle.append(formula)
        for formula in dict.fromkeys(again):
            known = dict(self.vocabulary.defined)
            self.learn(formula, only_defines=True)
            self.vocabulary.defined |= known

    def take_estimator(self, is_another: bool, matches_moments: bool) -> None:
        """Once the text is back with the MLE, a hat loses the meaning that it was given."""
        vocabulary = self.vocabulary
        if vocabulary.has_other_estimator and not is_another:
            vocabulary.defined = {key: value for key, value in vocabulary.defined.items() if key not in self.hats}
            vocabulary.equations = []
        vocabulary.has_other_estimator, vocabulary.matches_moments = is_another, matches_moments

    @property
    def hats(self) -> set[NameKey]:
        """The names of the parameters' estimates."""
        return {name_key(f"hat {p.name.removesuffix('^2')}") for p in self.vocabulary.model.params}

    @property
    def family(self) -> str:
        model = self.vocabulary.model
        with suppress(OutOfTimeError):
            if len(model.support) == 1 and (law := bounded(lambda: observation_law(model))):
                return law.name
        return ""


@dataclass(eq=False)
class Scope:
    level: int
    """That of the heading under which it began."""
    stated: Specification | None = None
    family: str = ""
    """The law that the text names, even where it gives too little to make a model."""
    mentioned: str = ""
    """The latest law that the text has only spoken of."""
    obstacle: str = ""
    """Why there is no model."""
    doubt: str = ""
    """Why a false display is not refuted, until a true one shows that the text is about this model."""
    readings: list[Reading] = field(default_factory=list)
    open: list[Reading] = field(default_factory=list)
    """Those under which the displays so far have held."""
    settled_by: str = ""
    """The display that ruled out a parametrisation."""
    definitions: list[str] = field(default_factory=list)
    """Inline formulas that the readings have yet to learn."""
    premises: list[str] = field(default_factory=list)
    supposed: list[str] = field(default_factory=list)
    """Premises that hold until the next item or the end of a proof."""
    information: str = ""
    """`one` or `sample`, once it is settled what a bare I means."""
    has_other_estimator: bool = False
    """Whether the text has last spoken of an estimator other than the MLE, which a hat may then mark."""
    qualifications: set[str] = field(default_factory=set)
    case: list[str] = field(default_factory=list)
    """The equations, such as `n = 2`, that the words leading to the present display suppose."""
    hypothesis: str = ""
    """The equation that the text tests."""
    turn: str = ""
    """The sentence at which the text seemed to turn to another model."""
    has_own_letter: bool = True
    """False while the observation has only the usual letter, since the text has shown none."""
    is_aside: bool = False
    is_carried_over: bool = False
    """Whether it has outlasted its own section, and no display has yet shown that it holds in this one."""
    list_depth: int = 0
    """The number of numbered lists around its declaration."""
    built_from: Specification | None = None

    @property
    def has_a_law(self) -> bool:
        """Whether the text has given one, whether or not it made a model, and has not plainly left it."""
        is_stated = self.stated and not (isinstance(self.stated.laws[0], Likelihood) or self.stated.population)
        return bool(is_stated or self.family) and not (self.is_carried_over and self.doubt)

    @property
    def named_laws(self) -> NamedLaws:
        stated = self.stated
        if stated is None or stated.population or stated.is_censored or stated.earlier:
            return ()
        kept = {law for reading in self.open for law in reading.laws}
        subjects = [(as_latex(stated.variable), stated.laws), *stated.priors]
        named = [(name, [law for law in laws if isinstance(law, Parametrisation)]) for name, laws in subjects if name]
        return tuple((name, tuple([law for law in laws if law in kept] or laws)) for name, laws in named if laws)


class ModelBuilder:
    """Builds each model once, however often a document states it."""

    def __init__(self, notation: Mapping[str, str] | None) -> None:
        self.notation = notation
        self.built: dict[tuple[Specification, tuple[Law, ...]], Any] = {}

    def readings(self, stated: Specification) -> tuple[list[Reading], str]:
        """With the reason, if there is none."""
        if stated.earlier:
            return self._joined(stated)
        found, obstacle = [], ""
        for laws in stated.choices():
            if (stated, laws) not in self.built:
                self.built[stated, laws] = self._subject(stated, laws)
            subject = self.built[stated, laws]
            if isinstance(subject, str):
                obstacle = obstacle or subject
                continue
            as_written = len(laws) == 2 and isinstance(laws[1], Density) and laws[1].is_exact
            vocabulary = vocabulary_of(subject, self.notation, normalise=not as_written)
            try:
                vocabulary.has_meaning = bounded(partial(meaningful_formulas, stated, vocabulary.model))
            except OutOfTimeError:
                continue
            named = [law for law in laws if isinstance(law, Parametrisation)]
            vocabulary.law_conventions = {law.family: tuple(dict(law.arguments)) for law in named}
            if stated.is_censored:
                with suppress(SymlikError, OutOfTimeError):
                    true = bounded(partial(build_model, stated, laws[0]))
                    vocabulary.defined |= bounded(
                        partial(functions_of_true_values, true, getattr(laws[0], "letter", "f"))
                    )
            found.append(Reading(stated.described(laws if vocabulary.posterior else laws[:1]), vocabulary, laws))
            for name, formula in reversed(stated.links):
                found[-1].learn(f"{as_latex(name)}_i = {formula}")
        return found, "" if found else obstacle

    def _joined(self, stated: Specification) -> tuple[list[Reading], str]:
        """An author gives a family one parametrisation in all the samples."""
        samples = [self.readings(replace(each, priors=())) for each in stated.samples]
        found, obstacle = [], max(reason for _, reason in samples)
        for parts in islice(product(*(readings for readings, _ in samples)), 8):
            conventions = {pair for part in parts for pair in part.vocabulary.law_conventions.items()}
            if len(conventions) > len(dict(conventions)):
                continue
            laws = tuple(part.laws[0] for part in parts)
            try:
                if (stated, laws) not in self.built:
                    self.built[stated, laws] = join([part.vocabulary.model for part in parts], [True] * len(parts))
            except ModelError as error:
                obstacle = str(error)
                continue
            vocabulary = vocabulary_of(self.built[stated, laws], self.notation)
            vocabulary.law_conventions = dict(conventions)
            found.append(Reading("; ".join(part.name for part in parts), vocabulary, laws))
        return found, "" if found else obstacle

    def without_model(self) -> Reading:
        return Reading("", Vocabulary.without_model(self.notation))

    @staticmethod
    def _subject(stated: Specification, laws: tuple[Law, ...]) -> Any:
        """A model, a posterior, or the reason why the statements make neither."""
        try:
            true = bounded(lambda: (build_with_members if members_of(stated) else build_model)(stated, laws[0]))
            model = bounded(lambda: censored(stated, true)) if stated.is_censored else true
            if stated.priors:
                with suppress(ModelError, ReadError):
                    return bounded(lambda: build_posterior(stated, model, laws[1:]))
            return model
        except (SymlikError, OutOfTimeError) as error:
            return error.summary if isinstance(error, ReadError) else str(error)
        except (ArithmeticError, AttributeError, NotImplementedError, TypeError, ValueError) as error:
            return f"symlik failed on it, with {internal_error(error)}"


def trial_copy(vocabulary: Vocabulary) -> Vocabulary:
    """What a display defines under one convention must not reach the trial of the next."""
    other = copy(vocabulary)
    other.defined, other.equations = dict(vocabulary.defined), list(vocabulary.equations)
    return other


def is_same_model(first: Declaration, second: Declaration) -> bool:
    """Whether they have one density in the same parameters, whatever they call the observation."""
    if len(first.support) != 1 or len(second.support) != 1:
        return False
    spellings = {name_key(s.name): s for written in second.originals.values() for s in written.free_symbols}
    ((x, own),), ((y, other),) = first.support.items(), second.support.items()
    with suppress(SymlikError, OutOfTimeError):
        density = to_public(first, first.density).xreplace({x: y})
        density = to_internal(
            second, density.xreplace({s: spellings.get(name_key(s.name), s) for s in density.free_symbols})
        )
        return own.discrete == other.discrete and bool(
            bounded(lambda: compare(Assumptions(second), density, second.density))
        )
    return False
