"""Try a display again with what the text around it may mean. A guess refutes nothing until it is confirmed."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from itertools import islice, repeat
from typing import Any, NamedTuple

from sympy import Expr, S, Tuple

from symlik.checking.algebra_steps import NO_SUCH_RANGE, free_letters_in
from symlik.checking.arbitrary_laws import arbitrary_laws, bivariate_normal, moment_letters
from symlik.checking.assumptions import Assumptions
from symlik.checking.divergences import divergence_in
from symlik.checking.named_quantities import NAMED_QUANTITIES, has_named_quantity
from symlik.checking.numerical_steps import is_numerical, is_one_operand
from symlik.checking.prose import formulas_in, sentences
from symlik.checking.relations import check_equal
from symlik.checking.scopes.chains import chains_in, definitions_for, letters_in, sides_of, unspaced
from symlik.checking.scopes.conventions import later_formulas
from symlik.checking.scopes.qualifications import rewordings
from symlik.checking.scopes.quantity_words import spelled_out
from symlik.checking.scopes.scope import ModelBuilder, Reading, Scope, trial_copy
from symlik.checking.scopes.specification import Specification
from symlik.checking.scopes.usual_laws import any_sample
from symlik.checking.scopes.usual_letters import (
    fitted_values,
    usual_meanings,
    usual_statistics,
    with_a_new_observation,
    with_a_normaliser,
    without_labels,
)
from symlik.checking.scopes.worked_examples import samples_for
from symlik.checking.sign_slips import with_a_wrong_sign
from symlik.checking.sources import Fragment
from symlik.checking.step_checker import StepResult
from symlik.checking.substitution import impose_definitions
from symlik.checking.trials import Trial, result_of
from symlik.checking.verdict import Status, Verdict
from symlik.errors import DataError
from symlik.proof.claims import Relation
from symlik.proof.nodes import expand_names, symbols_in
from symlik.reader import ReadError
from symlik.reader.commands import VECTOR_NOTATION
from symlik.reader.errors import UnknownNameError
from symlik.reader.free_letters import impose_definition
from symlik.reader.parsed_text import ParsedText
from symlik.reader.vocabulary import FreeLetter, NameKey, Vocabulary
from symlik.time_limits import allowed_seconds, time_limit

_MOMENT = re.compile(
    r"(?<![A-Za-z\\])(?:E|V|[Vv]ar|[Cc]ov|[Cc]orr|MSE|Bias)\}?\s*(?:_\S+?)?\s*(?:\\[a-zA-Z]+)?\s*(?:[(\[]|\\\{)"
)
_PRIMED = re.compile(r"(\\[A-Za-z]+|[A-Za-z])(_\w)?'+(_\w)?\(")
_GIVEN_A_VALUE = re.compile(
    r"(?:\||\\mid)\s*(\\(?:sum|bar|overline)(?:[^|=()]|=1){1,40})=\s*([a-z])(?=\s*(?:\\right)?[)\]])"
)
_ALL_PARAMETERS = re.compile(r"(?:;|\||\\mid)\s*\\theta\s*(?=\))")
_SAMPLE_VARIANCE = re.compile(r"(?i)sample (?:variance|standard deviation)|不偏分散|標本分散")
_SPEAKS_OF_MATRICES = re.compile(r"(?i)matri[xc]|vector|operator\b|行列|ベクトル")
_ORDER = re.compile(r"(?:d|\\partial)\}?\^\{?([knrm])(?![A-Za-z])|\^\{\(([knrm])\)\}(?:_\w)?\s*\(")
_AT_A_FREQUENCY = re.compile(
    r"\\(?:var)?p[hs]i(?:_\{[^=]*?\}|_\w)?\s*(?:\\left)?\(([tsu]|\\omega)\W*(?:right)?\)|(?<![A-Za-z\\_])i\}?\s*([tsu]|\\omega)"
)
_MOST_NAMES, _MOST_READINGS = 2, 4
_LONGEST_LEAD = 600
_SHARE = 0.2
_UNDER_THE_NULL = re.compile(r"[^.]{0,120}\bunder the \W?null hypothesis[^.$]{0,20}")
_NULL = re.compile(r"H_\{?0\}?\s*:(?:\s|\\[;,])*([^=]+=[^=]+?)(?:\s|\\[;,]|[.,])*$")
_LONGEST_EARLIER = 12_000
_INTRODUCES = re.compile(r"(?i)\W*(?:where|with|and the|in which|here)\b[^.]{0,200}")


class EarlierText:
    """What the retries need of the document so far."""

    def __init__(self) -> None:
        self.letters: set[str] = set()
        """Those that the prose has mentioned."""
        self.latest = ""
        self.inequalities: deque[str] = deque(maxlen=4)
        """The latest of those in the prose."""
        self.guessed: set[tuple[Scope, str]] = set()
        """The names for which a guess has made a display true."""

    def add(self, prose: str, display: str) -> None:
        self.letters |= letters_in(prose)
        self.inequalities.extend(each for each in formulas_in(prose) if re.search(r"[<>]|\\[lg]eq?\b", each))
        self.latest = f"{self.latest} {prose} ${display}$"[-_LONGEST_EARLIER:]


class Context(NamedTuple):
    values: dict[str, list[Fraction]]
    """The data of the worked example at hand."""
    letters: dict[NameKey, Expr]
    """The latest meaning of each letter that the text has defined, under whatever model."""
    later: list[Fragment]
    """The next displays."""
    following: str
    """The prose after the display."""
    last_display: str
    formulas: Sequence[str]
    """The latest statements, displayed or not, the latest first."""
    unread: Sequence[list[str]]
    """The sides of those displayed equations whose left sides had no meaning."""
    builder: ModelBuilder
    others: Callable[[str], Iterable[Specification]]
    """The other models that a display may be about."""
    earlier: EarlierText
    null: Specification | None
    """The model under the null hypothesis, if the display is said to hold under it."""


def as_qualified(trial: Trial) -> Trial:
    """A false display, as words such as "dropping constants" change it."""
    for text, excuse in rewordings(trial.fragment.text, trial.scope):
        again = trial.again(text)
        if excuse and not again.count("refuted"):
            return trial.excused(excuse)
        if again.holds:
            return again
    text = trial.fragment.text
    for own in (x.name.upper() for x in trial.start.model.support if trial.start.model.n.is_Symbol):
        has_both = re.search(rf"[(\[]\s*{own}\s*[)\]]", text) and f"{own}_" in text
        if has_both and (again := _with_a_total(trial, own)).holds:
            return again
    return trial


def _with_a_total(trial: Trial, letter: str) -> Trial:
    """Beside the terms of a sample, their bare letter may be their sum."""
    return trial.again(start=_learn(trial_copy(trial.start), [rf"{letter} = \sum_i {letter}_i"]))


def unless_about_one_sample(trial: Trial, builder: ModelBuilder) -> Trial:
    """Among several samples, L and a hat may be those of one alone."""
    stated = trial.scope.stated
    for sample in stated.samples if stated and stated.earlier else ():
        for reading in builder.readings(sample)[0]:
            if Trial.of(trial.scope, reading, trial.fragment, trial.start.conventions, trial.start.premises).holds:
                return trial.excused(f"it holds for the sample of {sample.variable.upper()} alone")
    return trial


def with_more_context(trial: Trial, context: Context) -> Trial:
    """The outcomes are those of the first guess that holds. What the guess defines is not kept."""
    tried: list[Trial] = []
    found = (
        _as_a_divergence(trial, context)
        or _as_a_characteristic_function(trial, context)
        or _by_guessing(trial, context, tried)
    )
    if found is None and _lacks_a_name(trial):
        found = _as_defined_next(trial, context)
        found = found if found.count("refuted") else _with_a_stray_letter(trial, context)
    if found is None or not (found.holds or found.count("refuted")):
        found = _with_a_wrong_sign([trial, *tried]) or found
    return replace(trial, outcomes=(found or trial).outcomes)


def _with_a_wrong_sign(trials: list[Trial]) -> Trial | None:
    """Under the first reading that knows all the display's names. Where the model is in doubt, only algebra counts."""
    for trial in islice(filter(_is_readable, trials), _MOST_READINGS):
        is_sure = not trial.scope.doubt or trial.start.model is not trial.reading.vocabulary.model
        outcomes = list(trial.outcomes)
        for place, (*_, found) in enumerate(trial.outcomes):
            if isinstance(found, Verdict) and not found:
                is_judged = (is_sure or not has_named_quantity(Tuple(*_sides(found)))) and trial.at is None
                slip = with_a_wrong_sign(found, sentences(trial.fragment.prose)[-1].text) if is_judged else None
                undecided = replace(
                    found, status=Status.UNDECIDED, reason=found.reason or "it may follow from the slip"
                )
                outcomes[place] = outcomes[place]._replace(found=undecided if slip is None else slip)
        if (judged := replace(trial, outcomes=outcomes)).count("refuted"):
            return judged
    return None


def _by_guessing(trial: Trial, context: Context, tried: list[Trial]) -> Trial | None:
    """A guess at what a name means refutes a row, if no other holds and it has made another row true."""
    names, refuted = {(trial.scope, name) for name in _unknown_names(trial)}, []
    for again, is_a_meaning in _guesses(trial, context):
        if again.holds:
            context.earlier.guessed |= names if is_a_meaning else set()
            return again
        tried += [again] if is_a_meaning or {"E", "arbitrary"} & again.start.conventions.keys() else []
        is_same = again.fragment.text == trial.fragment.text and again.start.model is trial.start.model
        if is_same and again.count("defined") == len(again.outcomes) and _has_earlier_letters(again, context):
            return again  # It is a definition, in the letters of an earlier model.
        if is_a_meaning and again.count("refuted") and not again.count("skipped"):
            refuted.append(again)
    said = {name for name in "sS" if _SAMPLE_VARIANCE.search(context.earlier.latest)}
    is_settled = bool(names) and all(each in context.earlier.guessed or each[1] in said for each in names)
    best = min(refuted, key=lambda each: each.count("refuted"), default=None)
    if best is None or trial.scope.doubt or not (is_settled or best.count("verified") > trial.count("verified")):
        return None
    return best


def _unknown_names(trial: Trial) -> set[str]:
    errors = (each.found for each in trial.outcomes if isinstance(each.found, UnknownNameError))
    written = (re.match(r"\\?[A-Za-z]*", error.text[error.position :]) for error in errors)
    return _free_letters(trial) | {found[0] for found in written if found}


def _as_defined_next(trial: Trial, context: Context) -> Trial:
    """What "where" and the next display define is no guess, and so can refute."""
    if trial.scope.doubt or not (context.later and trial.reading.name and _INTRODUCES.fullmatch(context.following)):
        return trial
    definitions = definitions_for(trial.fragment.text, chains_in(context.later[0].text))
    return trial.again(start=_learn(trial_copy(trial.start), definitions)) if definitions else trial


def _with_a_stray_letter(trial: Trial, context: Context) -> Trial:
    """A letter that the text never introduces is a slip, if the display holds with one of its own in that place."""
    text, start = trial.fragment.text, trial_copy(trial.start)
    nearby = [*later_formulas(context.following, context.later), *context.formulas]
    _learn(start, definitions_for(text, nearby))
    named = {sides[0] for sides in map(sides_of, nearby) if len(sides) > 1}
    mentioned = context.earlier.letters.union(
        letters_in(context.following), *(letters_in(each.prose) for each in context.later)
    )
    plain = trial.again(start=start) if start.defined != trial.start.defined else trial
    failed = [outcome for outcome in plain.outcomes if result_of(outcome) == "skipped"]
    strays = _free_letters(plain)
    if len(strays) != 1 or (stray := strays.pop()) in mentioned | named or not re.fullmatch("[a-z]", stray):
        return trial
    model, written = start.model, letters_in(f"${text}$")
    for own in (
        s.name for s in (*model.support, *model.known, model.n) if s.is_Symbol and s.name in written & mentioned
    ):
        renamed = trial_copy(start)
        renamed.rename({stray: f"{own}_i" if f"{own}_i" in text else own})
        if plain.again(start=renamed).holds:
            outcomes = [_as_a_slip(each, stray, own) if each in failed else each for each in plain.outcomes]
            return replace(plain, outcomes=outcomes)
    return trial


def _free_letters(trial: Trial) -> set[str]:
    """Those of its skipped rows."""
    failed = (each.found for each in trial.outcomes if result_of(each) == "skipped" and isinstance(each.found, Verdict))
    return {letter.name for found in failed for letter in free_letters_in(*_sides(found))}


def _as_a_slip(outcome: StepResult, stray: str, own: str) -> StepResult:
    found = outcome.found
    if not isinstance(found, Verdict) or len(sides := _sides(found)) != 2:
        return outcome
    verdict = check_equal(Assumptions(found.model), *sides)
    if verdict.status is not Status.REFUTED or len({len(free_letters_in(side)) for side in sides}) == 1:
        return outcome
    return outcome._replace(found=verdict.with_slip(f"{stray} stands for {own}, and the text does not introduce it"))


def is_an_unread_divergence(display: str, outcomes: list[StepResult], earlier: EarlierText) -> bool:
    """The double bar of a divergence looks like a norm, so a display of scalars may have been taken for matrices."""
    return all(result_of(each) == "skipped" for each in outcomes) and divergence_in(display, earlier.latest) is not None


def _as_a_divergence(trial: Trial, context: Context) -> Trial | None:
    """The text states both laws, so the display is refuted if it is false however they are parametrised."""
    found = divergence_in(trial.fragment.text, context.earlier.latest)
    if found is None:
        return None
    trials = []
    for reading in context.builder.readings(found.first)[0]:
        vars(reading.vocabulary).update(in_document=True, premises=[*trial.start.premises, *found.premises])
        trials.append(trial.again(found.text, start=reading.vocabulary))
    return min(trials, key=lambda each: (each.count("refuted"), each.count("skipped")), default=None)


def as_labelled(trial: Trial) -> Trial:
    """A chain may open with a name that it only defines: any name of a worked number, or a letter with no model."""
    first, others = trial.outcomes[0], trial.outcomes[1:]
    if result_of(first) != "skipped" or not replace(trial, outcomes=others).holds:
        return trial
    with suppress(ReadError):
        statement = ParsedText(trial.start, trial.fragment.text).statements[0]
        name, is_worked = statement.sides[0], is_numerical(statement.sides[-1])
        has_meaning = isinstance(first.found, Verdict) and has_named_quantity(Tuple(*_sides(first.found)[:1]))
        is_free = not (trial.reading.name or trial.scope.family or trial.scope.stated) and len(name) < 6
        second = others[0].found
        is_a_name = isinstance(first.found, UnknownNameError) and name[0].kind == "NAME" and len(name[0].text) > 1
        is_a_name &= (
            name[0].text.isupper() and isinstance(second, Verdict) and has_named_quantity(Tuple(*_sides(second)[:1]))
        )
        if is_a_name and len(statement.signs) > 1:
            # An abbreviation of the author's own, for one of the model's quantities.
            return replace(trial, outcomes=[first._replace(found=None), *others])
        if len(statement.signs) > 1 and statement.signs[0].text == "=" and is_one_operand(name) and not has_meaning:
            is_a_claim = trial.reading.name and any(token.kind in ("ACCENT", "OPERATOR") for token in name)
            if (is_worked and not is_a_claim) or (is_free and name[0].kind == "NAME" and name[-1].text not in ")]"):
                return replace(trial, outcomes=[first._replace(found=None), *others])
    return trial


def _sides(verdict: Verdict) -> list[Expr]:
    return [verdict.reading.left, verdict.reading.right] if isinstance(verdict.reading, Relation) else []


def _guesses(trial: Trial, context: Context) -> Iterator[tuple[Trial, bool]]:
    """Each with whether it only gives a meaning to a name, under the same model and for all data."""
    original = trial
    start, text, lacks_a_name = trial_copy(trial.start), trial.fragment.text, _lacks_a_name(trial)
    nearby = [*later_formulas(context.following, context.later), *context.formulas] if lacks_a_name else []
    needed = definitions_for(text, nearby)
    start.defined |= _earlier_letters(start, " ".join([text, *needed]), context.letters)
    if needed and start.defined != trial.start.defined:
        yield trial.again(start=start), False
    _learn(start, needed)
    renamed = _in_the_models_letter(start, text, context) if lacks_a_name else None
    if renamed is not None or start.defined != trial.start.defined:
        yield (trial := trial.again(renamed or text, start=start)), renamed is None
    yield from zip(_other_cases(trial, context), repeat(False))
    if lacks_a_name:
        yield from zip(_usual_names(trial, nearby), repeat(True))
        yield from zip(_other_subjects(trial, context, nearby), repeat(False))
        yield from zip(_as_plain_algebra(original, context), repeat(True))


def _other_cases(trial: Trial, context: Context) -> Iterator[Trial]:
    start, text = trial.start, trial.fragment.text
    yield from map(trial.again, spelled_out(text, context.last_display, start))
    if _is_about_one_observation(start, text, context.last_display):
        yield trial.again(at={str(start.model.n): 1})
    for x in (x.name for x in start.model.support if start.model.discrete and start.model.n.is_Symbol):
        if {str(start.model.n), x} <= letters_in(f"${text}$") and re.search(rf"(?<![A-Za-z\\]){x}(?![A-Za-z_])", text):
            yield _with_a_total(trial, x)
    yield from _at_the_data(trial, context)
    yield from (trial.again(own) for own, excuse in rewordings(text, trial.scope) if trial.scope.case and not excuse)
    yield from _beyond_the_support(trial)
    yield from _with_an_earlier_function(trial, context)
    yield from _in_an_earlier_range(trial, context)
    yield from _at_low_orders(trial)
    if context.later and _UNDER_THE_NULL.fullmatch(context.following) and (null := _NULL.search(context.later[0].text)):
        yield trial.again(rf"{text.rstrip().rstrip('.,')} \quad \text{{if }} {null[1]}")
    if context.null:
        yield from _under(context.null, trial, context, definitions_for(trial.fragment.text, context.formulas))


def _usual_names(trial: Trial, nearby: list[str]) -> Iterator[Trial]:
    start, text = trial.start, trial.fragment.text
    if fitted := fitted_values(start, trial.scope.stated, text):
        yield trial.again(
            start=_learn(trial_copy(start), [*fitted[:1], *definitions_for(text, [*nearby, *fitted[1:]])])
        )
    for definitions in usual_statistics(start, text):
        yield trial.again(start=_learn(trial_copy(start), definitions_for(text, definitions)))
    if start.has_model and re.search(r"(?<![A-Za-z\\])[MGSHh](?:_\S+?|'+)?\s*(?:\\left)?\(", text):
        yield trial.again(conventions=dict.fromkeys(("generating", "survival", "entropy"), "named") | start.conventions)
    if given := _GIVEN_A_VALUE.search(text):
        held = f"{text[: given.end(1)]}{text[given.end() :]}"
        yield trial.again(held, start=_learn(trial_copy(start), [f"{given[2]} = {given[1]}"]))
    if (normalised := with_a_normaliser(text, _free_letters(trial))) is not None:
        yield trial.again(normalised)
    if start.has_model and start.find("theta") is None and _ALL_PARAMETERS.search(text):
        yield trial.again(_ALL_PARAMETERS.sub("", text))
    if start.posterior and re.search(r"(?<![A-Za-z\\])(?:[EVPf]|Var|Pr)(?![A-Za-z])", text):
        yield _retry_with_less_time(trial, conventions={**start.conventions, "marginal": "law"})
    if start.has_model and start.find("Z") is None and re.search(r"(?<![A-Za-z\\])Z(?![A-Za-z_])", text):
        for own in (x.name.upper() for x in start.model.support if start.model.n == 1 == len(start.model.support)):
            standard = rf"Z = \frac{{{own} - E[{own}]}}{{\sqrt{{\mathrm{{Var}}({own})}}}}"
            yield trial.again(start=_learn(trial_copy(start), [standard]))
    if start.posterior and (plain := without_labels(text)) != text:
        yield trial.again(plain)
    if (ahead := with_a_new_observation(start, text)) is not None:
        yield trial.again(ahead, conventions={**start.conventions, "predictive": "next"})


def _other_subjects(trial: Trial, context: Context, nearby: list[str]) -> Iterator[Trial]:
    start, text = trial.start, trial.fragment.text
    if isinstance(trial.outcomes[0].found, ReadError):
        yield from map(trial.again, usual_meanings(start, text))
    yield from _with_earlier_sides(trial, context)
    is_left = trial.scope.is_carried_over and trial.scope.doubt
    if (is_left or not (start.has_model or trial.scope.family or trial.scope.stated)) and _MOMENT.search(text):
        yield from _for_any_law(trial, context, definitions_for(text, nearby))
    if _MOMENT.search(text) or re.search(r"(?<![A-Za-z\\])[fFpPMHhI]\}?(?:_\S+?)?\s*(?:\\left)?\(", text):
        yield from _under_an_arbitrary_law(trial, context, definitions_for(text, nearby))
    for stated in (each for each in context.others(text) if each != trial.scope.stated):
        if not (trial.reading.name and _is_readable(trial)) or stated.indicator or stated.earlier:
            yield from _under(stated, trial, context, definitions_for(text, nearby))


def _as_plain_algebra(trial: Trial, context: Context) -> Iterator[Trial]:
    """Every letter is a number and every unknown function arbitrary, or else is what the text has equated it to."""
    if _SPEAKS_OF_MATRICES.search(context.earlier.latest) or VECTOR_NOTATION.search(context.earlier.latest):
        return
    yield _retry_with_less_time(trial, conventions={**trial.start.conventions, "algebra": "plain"})
    start, later = trial_copy(trial.start), later_formulas(context.following, context.later)
    has_a_subject = impose_definitions(start, trial.fragment.text, context.formulas, later)
    if start.defined != trial.start.defined:
        again = _retry_with_less_time(trial, start=start)
        yield from [] if has_a_subject and _repeats_itself(again) else [again]


def _in_an_earlier_range(trial: Trial, context: Context) -> Iterator[Trial]:
    """A row that needs a range may have been given one some sentences before."""
    if any(isinstance(each.found, Verdict) and NO_SUCH_RANGE in each.found.reason for each in trial.outcomes):
        said = reversed(context.earlier.inequalities)
        yield from (trial.again(premises=[*trial.start.premises, each]) for each in dict.fromkeys(said))


def _at_low_orders(trial: Trial) -> Iterator[Trial]:
    """A derivative whose order is a letter is tried at the first few orders."""
    if found := _ORDER.search(trial.fragment.text):
        trials = []
        for order in "123":
            (start := trial_copy(trial.start)).rename({found[1] or found[2]: order})
            trials.append(trial.again(start=start))
        yield from trials[-1:] if all(each.holds for each in trials) else []


def _as_a_characteristic_function(trial: Trial, context: Context) -> Trial | None:
    """With t for it, a formula that is analytic in t is one about the moment generating function."""
    text = trial.fragment.text
    found = _AT_A_FREQUENCY.search(text)
    if not (found and trial.reading.name and re.search(r"(?i)characteristic|特性関数", context.earlier.latest)):
        return None
    start, letter = trial_copy(trial.start), (found[1] or found[2]).lstrip("\\")
    if start.find(letter) is not None or re.search(r"\||\\(?:[lr]?vert|sin|cos)", text):
        return None
    start.defined |= {("i", ""): S.ImaginaryUnit, (letter, ""): -S.ImaginaryUnit * FreeLetter(letter)}
    again = trial.again(start=start, conventions={**start.conventions, "characteristic": "named"})
    has_another_sign = re.search(r"\^\{\s*-\s*(?:2\s*\\pi\s*)?i|Fourier", context.earlier.latest)
    is_judged = again.holds or (again.count("refuted") and not trial.scope.doubt and not has_another_sign)
    outcomes = [
        each._replace(found=replace(each.found, reason=f"with {letter} written for i{letter}"))
        if result_of(each) in ("verified", "refuted") and isinstance(each.found, Verdict)
        else each
        for each in again.outcomes
    ]
    return replace(again, outcomes=outcomes) if is_judged else None


def _under(stated: Specification, trial: Trial, context: Context, definitions: list[str]) -> Iterator[Trial]:
    for vocabulary in (reading.vocabulary for reading in context.builder.readings(stated)[0]):
        vars(vocabulary).update(in_document=True, conventions=trial.start.conventions, premises=trial.start.premises)
        yield trial.again(start=_learn(vocabulary, definitions))


def _has_earlier_letters(trial: Trial, context: Context) -> bool:
    return all(
        context.letters.get(key) == value
        for key, value in trial.start.defined.items()
        if key not in trial.reading.vocabulary.defined
    )


def _is_readable(trial: Trial) -> bool:
    return not any(isinstance(outcome.found, ReadError) for outcome in trial.outcomes)


def _learn(vocabulary: Vocabulary, formulas: list[str]) -> Vocabulary:
    """Only letters that have no meaning yet are given one."""
    known = dict(vocabulary.defined)
    for formula in formulas:
        Reading("", vocabulary).learn(formula, only_defines=True)
    vocabulary.defined |= known
    return vocabulary


def _retry_with_less_time(trial: Trial, **changes: Any) -> Trial:
    """Most displays that come this far stay skipped, and should not take long over it."""
    with time_limit(_SHARE * allowed_seconds()):
        return trial.again(**changes)


def _imposed(vocabulary: Vocabulary, letters: list[tuple[str, str]]) -> Vocabulary:
    for name, formula in sorted(letters, key=lambda pair: -len(pair[0])):
        with suppress(ReadError):
            impose_definition(vocabulary, name, formula)
    return vocabulary


def _lacks_a_name(trial: Trial) -> bool:
    failed = [outcome.found for outcome in trial.outcomes if result_of(outcome) == "skipped"]
    return any(
        not isinstance(found, Verdict) or any(isinstance(s, FreeLetter) for s in found.model.originals)
        for found in failed
    )


def _in_the_models_letter(vocabulary: Vocabulary, text: str, context: Context) -> str | None:
    """After X = k, k is the observation. And a text about y may quote a fact about the law in the letter X."""
    names = [x.name for x in vocabulary.model.support]
    if len(names) != 1 or len(own := names[0]) != 1:
        return None
    observed = rf"(?<![A-Za-z\\]){own.upper()}\s*=\s*([a-z])(?![A-Za-z_^])"
    letters = re.findall(observed, " ".join([text, *context.formulas])) if vocabulary.model.n == 1 else []
    if not letters and not re.search(rf"(?i)(?<![a-z\\]){own}(?![a-z])", text):
        letters = re.findall(r"(?<![A-Za-z\\])[xXyY](?![A-Za-z])", text)
    new = {letter.lower() for letter in letters if vocabulary.find(letter) is None}
    if len(new) != 1:
        return None
    vocabulary.rename({new.pop(): own})
    return re.sub(rf"(\||\\mid|\\vert)\s*{observed}", r"\1 \2", text)


def _with_earlier_sides(trial: Trial, context: Context) -> Iterator[Trial]:
    """A left side that symlik cannot read still names what an earlier display equated it to."""
    text = unspaced(trial.fragment.text)
    for name, *sides in islice((each for each in context.unread if unspaced(each[0]) in text), _MOST_NAMES):
        for side in (side for side in sides[:-3:-1] if f"={unspaced(side)}" not in text):
            with suppress(ReadError):
                start = trial_copy(trial.start)
                start.rename({name: side})
                again = trial.again(start=start)
                if not _repeats_itself(again):
                    yield again


def _with_an_earlier_function(trial: Trial, context: Context) -> Iterator[Trial]:
    """Whether or not the formula for M(t) could be checked, M'(t) is that formula's derivative."""
    for primed in list(_PRIMED.finditer(unspaced(trial.fragment.text)))[:1]:
        call = re.compile(rf"{re.escape(primed[1] + (primed[2] or primed[3] or ''))}\(\\?[a-z]+\)")
        chains = (sides for sides in map(sides_of, context.formulas) if len(sides) > 1)
        for name, *_, formula in islice((sides for sides in chains if call.fullmatch(unspaced(sides[0]))), 1):
            with suppress(ReadError):
                impose_definition(start := trial_copy(trial.start), name, formula, redefine=True)
                yield trial.again(start=start)


def _repeats_itself(trial: Trial) -> bool:
    """To say the same thing twice proves nothing."""
    rows = (_sides(each.found) if isinstance(each.found, Verdict) else [] for each in trial.outcomes)
    return all(len({*map(expand_names, sides)}) == 1 for sides in rows)


def _for_any_law(trial: Trial, context: Context, definitions: list[str]) -> Iterator[Trial]:
    """With no model, a formula in moments may hold for every joint law, or for every random sample."""
    start = Vocabulary.without_model(context.builder.notation)
    start.conventions, start.in_document = {"E": "empirical"}, True
    yield trial.again(start=_learn(trial_copy(start), definitions))
    if letters := moment_letters("XY", trial.fragment.text):
        yield trial.again(start=_learn(_imposed(start, letters), definitions))
    letter = re.search(r"(?<![A-Za-z\\])[XYxy](?![A-Za-z])", " ".join([trial.fragment.text, *definitions]))
    size = "N" if re.search(r"\^\{?N\b|\{N\}", trial.fragment.text) else "n"
    for reading in context.builder.readings(any_sample(letter[0].lower() if letter else "x", size))[0]:
        reading.vocabulary.in_document = reading.vocabulary.has_other_estimator = True
        yield trial.again(start=_learn(reading.vocabulary, definitions))


def _under_an_arbitrary_law(trial: Trial, context: Context, definitions: list[str]) -> Iterator[Trial]:
    """One law can show an identity, but no inequality."""
    text, earlier = trial.fragment.text, context.earlier.latest
    is_general = not re.search(r"\\(?:approx|sim|propto|[lg]eq?|neq?)\b|[<>]", re.sub(r"\([^()]*\)", "", text))
    is_general &= not trial.reading.name or bool(trial.scope.doubt) or not _is_readable(trial)
    laws = [*arbitrary_laws(text, definitions, earlier[-len(text) - _LONGEST_LEAD :])] if is_general else []
    for law in filter(None, [*laws, None if trial.reading.name else bivariate_normal(earlier)]):
        start = Vocabulary(law, context.builder.notation)
        start.in_document, start.conventions = True, {"arbitrary": "law", "generating": "named", "algebra": "plain"}
        start.conventions |= {"entropy": "named"} if re.search("(?i)entropy|mutual information", earlier) else {}
        start.premises = trial.start.premises
        capitals = "".join(x.name.upper() for x in law.support) if law in laws else ""
        _imposed(start, moment_letters(capitals, " ".join([text, *definitions])))
        yield _retry_with_less_time(trial, start=_learn(start, definitions))


def _is_about_one_observation(vocabulary: Vocabulary, text: str, last_display: str) -> bool:
    """After the density of a plain X, the score and the information of a plain X are those of one observation."""
    size, letters = vocabulary.model.n, "".join(x.name + x.name.upper() for x in vocabulary.model.support)
    if not (size.is_Symbol and letters.isalpha()) or re.search(
        rf"\\(?:sum|prod|bar|overline)|[{letters}]_|\b{size}\b", text
    ):
        return False
    return (
        re.search(rf"(?<![A-Za-z])[fp](?:_\S+?)?\s*(?:\\left)?\(\s*[{letters}]\s*(?:[;|]|\\mid)", text + last_display)
        is not None
    )


def _beyond_the_support(trial: Trial) -> Iterator[Trial]:
    """After "if x > b", the x of F(x) is no observation."""
    start, text = trial.start, trial.fragment.text
    spare = next((s for s in "tuvw" if start.find(s) is None and s not in letters_in(f"${text}$")), None)
    for x in start.model.support if spare and re.match(r"[^=]*(?<![A-Za-z])[fF][_(]", text) else ():
        own = re.compile(rf"(?<![A-Za-z\\]){re.escape(x.name)}(?![A-Za-z_])")
        if any(map(own.search, start.premises)):
            yield trial.again(
                own.sub(f"{spare}", text), premises=[own.sub(f"{spare}", each) for each in start.premises]
            )


def _at_the_data(trial: Trial, context: Context) -> Iterator[Trial]:
    """A display that is no identity may hold at the data that the text gives."""
    with suppress(DataError):
        samples = samples_for(trial.vocabulary.model, context.values) if trial.at is None else ()
        again = [trial.again(at=at) for at in samples]
        yield from again[:1] if all(each.holds for each in again) else ()


def _earlier_letters(vocabulary: Vocabulary, text: str, letters: dict[NameKey, Expr]) -> dict[NameKey, Expr]:
    """A statistic's letter may outlast its model."""
    known = {*vocabulary.model.domains, vocabulary.model.n}
    return {
        key: value
        for key, value in letters.items()
        if re.search(rf"(?<![A-Za-z]){re.escape(key[0])}(?![A-Za-z])", text)
        and vocabulary.find(*key) is None
        and not value.has(*NAMED_QUANTITIES)
        and symbols_in(expand_names(value)) <= known
    }
