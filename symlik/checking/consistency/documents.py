"""A second opinion on the rows of a document that no model settles. The text is read only when one needs it."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from sympy import Tuple

from symlik.checking import prose
from symlik.checking.compare import STATED_RANGE
from symlik.checking.consistency.links import Finding
from symlik.checking.consistency.passage import Opinion, Passage
from symlik.checking.consistency.unusual_ranges import UnusualRanges
from symlik.checking.named_quantities import has_named_quantity
from symlik.checking.prose import Sentence
from symlik.checking.scopes.conventions import definitions_after
from symlik.checking.scopes.law_mentions import families_in
from symlik.checking.scopes.scope import NamedLaws
from symlik.checking.sources import Fragment
from symlik.checking.sources.docstrings import DOCSTRING
from symlik.checking.step_checker import StepResult, announces_a_definition
from symlik.checking.trials import result_of
from symlik.checking.verdict import Status, Verdict
from symlik.errors import ModelError, internal_error
from symlik.proof.claims import Relation
from symlik.reader import ReadError
from symlik.reader.matrices.vocabulary import NO_MODEL
from symlik.reader.vocabulary import FreeLetter
from symlik.time_limits import OutOfTimeError, bounded

_LOOK_BACK = 10
"""In displays."""
_STATES = re.compile(r"=|\\(?:propto|sim|coloneq)")
_NEW_TOPIC = re.compile(r"(?i)\b(?:suppos\w+|assum\w+|consider|example|instead|another|similarly)\b|とする|例")
_INDEPENDENT = re.compile(r"(?i)\bindependent|\bi\.?i\.?d\b|random sample|独立|無作為")
_DEPENDENT = re.compile(r"(?i)\bdependent|\bcorrelat|not (?:\w+ )?independent|without replacement|markov|time series")
_INTRODUCES = re.compile(r"(?i)\W*(?:where|with|in which|here|ただし|ここで)[^.]{0,200}")
_MATRICES = re.compile(
    r"(?i:matri[xc]|行列)|\\(?:top|intercal|det|Sigma)(?![A-Za-z])|[A-Z]\}?(?:\^\{?(?:T|-1)|'[A-Zy])"
)
_WARNS = re.compile(r"(?i)\b(?:mistake|wrong|incorrect|erroneous)|誤り|間違")
_GIVES_A_LAW = re.compile(r"(?i)\\sim|(?:densit|\bp\.?[dm]\.?f|distribut|分布|密度)[^$]*\$[^$]*=")


class ModelInForce(NamedTuple):
    laws: NamedLaws
    is_sure: bool
    """Whether the text is known to be about it."""
    is_binding: bool
    """Whether a row that is false under it cannot be about another."""


class Shown(NamedTuple):
    fragment: Fragment
    before: list[Sentence]
    after: list[Sentence]
    later: Sequence[Fragment]
    outcomes: list[StepResult]
    model: ModelInForce | None = None


class OwnFormulas:
    def __init__(self) -> None:
        self.passage = Passage()
        self.unread: deque[Shown] = deque(maxlen=_LOOK_BACK)
        self.laws: NamedLaws = ()
        self.speaks_of_a_law = False
        """Whether the text has, since the latest heading."""

    def revised(self, shown: Shown) -> list[StepResult]:
        for sentence in shown.before:
            self.speaks_of_a_law &= not sentence.level
            self.speaks_of_a_law |= bool(families_in(sentence.text) or _GIVES_A_LAW.search(sentence.text))
        if any(each.text == DOCSTRING for each in shown.before):
            self.passage, self.laws = Passage(), ()
            self.unread.clear()
        elif len(self.unread) == _LOOK_BACK:
            self.passage, self.laws = Passage(), ()
        self.unread.append(shown)
        results = [*map(result_of, shown.outcomes)]
        # Straight after other equations, what looks like a definition may be a letter's solution.
        may_solve = "defined" in results and ("verified" in results or not re.search(r"\w", shown.fragment.prose))
        is_warned_of = any(_WARNS.search(each.text) for each in shown.before[-1:])
        if "refuted" in results or is_warned_of or not ("skipped" in results or may_solve):
            return shown.outcomes
        opinions: list[Opinion] = []
        while self.unread:
            opinions = []
            try:
                opinions = bounded(partial(self._read, self.unread.popleft()))
            except (OutOfTimeError, RecursionError):
                self.passage, self.laws = Passage(), ()
            except (ArithmeticError, LookupError, TypeError, ValueError) as error:
                internal_error(error)
                self.passage, self.laws = Passage(), ()
        return _merged(shown, opinions, bool(shown.model or self.speaks_of_a_law))

    def _read(self, shown: Shown) -> list[Opinion]:
        passage, fragment = self.passage, shown.fragment
        passage.place = passage.place._replace(line=fragment.line())
        for sentence in shown.before:
            self._read_sentence(sentence)
        passage.sides.notation.has_matrices |= bool(_MATRICES.search(fragment.text))
        passage.stated.is_independent |= bool(_INDEPENDENT.search(fragment.text))
        here, laws = passage.place._replace(display=passage.place.display + 1), shown.model.laws if shown.model else ()
        # A law that the text may have left can verify a row, but refutes none.
        passage.place = here if shown.model and shown.model.is_sure else here._replace(topic=-1)
        for subject, parametrisations in laws:
            with suppress(ReadError, ModelError):
                passage.declare(subject, parametrisations, (subject, parametrisations) not in self.laws)
        passage.place, self.laws = here, laws
        for formula in dict.fromkeys(definitions_after(shown.after)):
            passage.learn(formula)
        for count, later in enumerate(shown.later):
            if not (_INTRODUCES.fullmatch(later.prose) or (count and later.prose.strip(" ,\n") in ("", "and"))):
                break
            passage.learn(later.text)
        for text in (f"${fragment.text.replace('$', ' ')}$", *(each.text for each in shown.after[:1])):
            passage.ranges.note(text)
        results = {each.position: result_of(each) for each in shown.outcomes if each.row}
        return passage.check(fragment.text, results, prose.words_of(" ".join(each.text for each in shown.before[-2:])))

    def _read_sentence(self, sentence: Sentence) -> None:
        passage, text, place = self.passage, sentence.text, self.passage.place
        is_new = sentence.level == prose.EXAMPLE_LEVEL or bool(sentence.level and families_in(text))
        is_new |= bool(_NEW_TOPIC.search(prose.words_of(text)))
        section = place.section + bool(sentence.level or sentence.environment)
        passage.place = place._replace(section=section, topic=place.topic + is_new)
        if sentence.level and is_new:
            passage.ranges = UnusualRanges()
        passage.ranges.note(text)
        passage.sides.notation.has_matrices &= not sentence.level
        passage.sides.notation.has_matrices |= bool(_MATRICES.search(text))
        passage.stated.is_independent |= bool(_INDEPENDENT.search(text))
        passage.stated.is_independent &= not _DEPENDENT.search(text)
        for formula in filter(_STATES.search, prose.formulas_in(text)):
            passage.learn(formula)


def _merged(shown: Shown, opinions: Sequence[Opinion], has_a_law: bool) -> list[StepResult]:
    """With a law to check it against, a quantity's formula is a claim. With none, it is a premise.

    A premise passes only beside a row that is verified, or after words that announce a definition.
    """
    first = shown.outcomes
    own, unread = {each.position: each for each in first if each.row}, next(filter(_is_skipped, first), None)
    judged = {each.position: each for each in opinions if isinstance(each.found, Finding)}
    if unread is None:
        return [_outcome(judged[each.position]) if each.position in judged else each for each in first]
    outcomes: list[StepResult] = []
    premises: list[int] = []
    for row, position, found in opinions:
        old = own.get(position)
        is_bound = old and shown.model and shown.model.is_binding and _is_about_the_model(old)
        if old and (is_bound or _holds_on_part_of_its_range(old) or not (_is_skipped(old) or position in judged)):
            outcomes.append(old)
        elif isinstance(found, Finding):
            outcomes.append(_outcome(Opinion(row, position, found)))
        elif old or not row or not (found == "condition" or position < max(own, default=0)):
            is_false = old and isinstance(old.found, Verdict) and old.found.counterexample
            if found and (not has_a_law or found == "law" or (found == "label" and not is_false)):
                premises.append(len(outcomes))
            outcomes.append(old or unread._replace(row=row))
    rest = [result_of(each) for place, each in enumerate(outcomes) if place not in premises]
    is_announced = premises and not has_a_law and announces_a_definition(shown.fragment.prose)
    if "skipped" not in rest and ("verified" in rest or is_announced):
        return [each._replace(found=None) if place in premises else each for place, each in enumerate(outcomes)]
    return outcomes if judged else first


def _outcome(opinion: Opinion) -> StepResult:
    row, position, found = opinion
    assert isinstance(found, Finding)
    status = Status.AGREES if found.holds else Status.REFUTED
    return StepResult(row, position, Verdict(status, NO_MODEL, None, None, found.example, found.slip, found.reason))


def _is_skipped(outcome: StepResult) -> bool:
    return result_of(outcome) == "skipped"


def _holds_on_part_of_its_range(outcome: StepResult) -> bool:
    """The points of the second opinion ignore a stated range, and would agree with such a row."""
    return isinstance(outcome.found, Verdict) and STATED_RANGE in outcome.found.reason


def _is_about_the_model(outcome: StepResult) -> bool:
    """Whether the model has judged the row, and something in the text has excused it."""
    found = outcome.found
    if not isinstance(found, Verdict) or not isinstance(found.reading, Relation):
        return isinstance(found, Verdict) and found.counterexample is not None
    sides = Tuple(found.reading.left, found.reading.right)
    return has_named_quantity(sides) and not sides.has(FreeLetter)
