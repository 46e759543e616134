"""Check every display of a document, and account for those that could not be checked."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Iterator, Mapping
from dataclasses import replace
from fractions import Fraction
from textwrap import shorten
from typing import Any

from sympy import Expr

from symlik.checking import prose, retries
from symlik.checking.consistency.documents import ModelInForce, OwnFormulas, Shown
from symlik.checking.document_report import Display, DocumentReport, RowFinding
from symlik.checking.explanations import explained
from symlik.checking.indexed.documents import IndexNotation
from symlik.checking.matrices.documents import MatrixDisplays
from symlik.checking.parametrisations import Ballot
from symlik.checking.scopes.chains import chains_in, last_side, opens_with_a_sign, sides_of
from symlik.checking.scopes.conventions import Conventions, definitions_after, premises_in
from symlik.checking.scopes.declarations import DeclarationReader
from symlik.checking.scopes.evidence import (
    confirms_the_likelihood,
    confirms_the_model,
    holds_for_many_models,
    is_a_proportion,
    is_a_wrong_solution,
    needs_the_model,
)
from symlik.checking.scopes.qualifications import excuse_in_the_lead, note_qualifications, with_minus_l
from symlik.checking.scopes.scope import Scope
from symlik.checking.scopes.stack import MOVED_ON, NEW_DENSITY, PARTIAL, PASSING_DOUBTS, ScopeStack
from symlik.checking.scopes.statements import states_the_density
from symlik.checking.scopes.units import of_one_unit
from symlik.checking.scopes.worked_examples import note_values, parse_values
from symlik.checking.sources import Fragment, Includes, find_fragments
from symlik.checking.step_checker import StepResult
from symlik.checking.trials import Trial, result_of
from symlik.checking.verdict import Status, Verdict
from symlik.errors import DataError
from symlik.proof.nodes import Maximiser
from symlik.reader import ReadError
from symlik.reader.macros import Macros
from symlik.reader.vocabulary import FreeLetter, HeldEquation, NameKey

_SWAPPED = "it holds if L is the logarithm and ℓ the likelihood, which the text or --map can say"
_OTHER_HAT = "it is false for the MLE, but the hat may mark the text's other estimator"
_DENSITY_OR_MOMENT = re.compile(r"\W*(?:(?:math[a-z]+|operatorname|text)\W+)?(?:[fpPEV]|Var|Pr|pi)(?![A-Za-z])")
_PLAIN_HAT = re.compile(r"\\(?:wide)?hat(?!.{0,12}_\{?\W*(?:\w+\W)?(?:ML|ml|MAP))")
_MOST_FORMULAS = 40
_SYSTEM = re.compile(r"(?s)\A(\s*\\begin\{)cases(\}(?:(?!cases).)*\\end\{)cases(\}[\s.,]*)\Z")
"""A brace that only gathers several equations."""
_REASON = re.compile(r"(?s)\\because(?:(?![=<>()&]|\\(?:\\|end|[lg]eq?|sim)).){1,200}(?=\\\\|\\end|\Z)")
"""One that ends a row and asserts nothing, whose letters would be read as factors."""
_LOOK_AHEAD = 4
"""The number of later displays that may define a display's letters."""
_PREMISE = [StepResult(1, 0, None)]


class DocumentChecker:
    """Macros, notation, models and defined letters carry over from one file to the next."""

    def __init__(self, models: Mapping[str, Any], notation: Mapping[str, str] | None = None) -> None:
        self.macros = Macros()
        self.stack = ScopeStack(models, notation)
        self.declarations = DeclarationReader(self.stack)
        self.conventions = Conventions()
        self.matrices = MatrixDisplays(self.stack)
        self.indexed = IndexNotation()
        self.own_formulas = OwnFormulas()
        self.switched_off = False
        self.for_next: dict[str, Any] = {}
        self.values: dict[str, list[Fraction]] = {}
        """The data of the worked example at hand."""
        self.letters: dict[NameKey, Expr] = {}
        """The latest meaning of each letter that the text has defined, under whatever model."""
        self.formulas: deque[str] = deque(maxlen=_MOST_FORMULAS)
        self.unread_names: deque[list[str]] = deque(maxlen=_LOOK_AHEAD)
        self.doubted: Trial | None = None
        """The present display's refutation, if it is held back only until another display confirms the model."""
        self.judged: Trial | None = None
        """The present display's last trial, if it is about scalars."""
        self.earlier = retries.EarlierText()
        self.last_display = ""
        self.unread = ""
        """The prose after the last display of the file before."""

    def check(self, source: str, format: str, includes: Includes | None = None) -> DocumentReport:
        displays: list[Display] = []
        if self.last_display:
            self.stack.start_file()
            self.declarations.recent = []
            self.own_formulas = OwnFormulas()

        fragments = list(self._with_prose_after(list(find_fragments(source, format, self.macros, includes))))
        shown = [fragment for fragment, _ in fragments if fragment.kind == "display"]
        self.matrices.start_file(shown)
        done, held_back, ballot = 0, list[tuple[int, Trial]](), Ballot(self.stack)
        for fragment, after in fragments:
            line = fragment.line()
            if fragment.kind == "display":
                done += 1
                self.doubted = self.judged = None
                name, outcomes = self._display(fragment, after, shown[done : done + _LOOK_AHEAD])
                self.last_display = fragment.text
                held_back = self._refute_earlier(displays, [] if prose.may_start_a_topic(fragment.prose) else held_back)
                held_back += [(len(displays), self.doubted)] if self.doubted else []
                if findings := tuple(_finding(outcome, fragment) for outcome in outcomes):
                    displays.append(Display(line, findings, name, fragment.cell, fragment.file))
                    for place, trial in ballot.recount(len(displays) - 1, self.judged):
                        findings = tuple(_finding(_explained(each, trial), trial.fragment) for each in trial.outcomes)
                        displays[place] = replace(displays[place], findings=findings, model=trial.reading.name)
            elif fragment.kind == "unchecked":
                displays.append(
                    Display(line, (RowFinding(line, "skipped", fragment.text),), cell=fragment.cell, file=fragment.file)
                )
            elif fragment.kind == "directive":
                self._apply_directive(fragment.text, line)
        return DocumentReport(tuple(displays))

    def _refute_earlier(self, displays: list[Display], held_back: list[tuple[int, Trial]]) -> list[tuple[int, Trial]]:
        """A display that confirms the model refutes the false ones just before it. Return those still in doubt."""
        for place, trial in held_back:
            if trial.scope is self.stack.top and not trial.scope.doubt and trial.reading in trial.scope.open:
                findings = tuple(_finding(outcome, trial.fragment) for outcome in trial.outcomes)
                displays[place] = replace(displays[place], findings=findings)
        return [(place, trial) for place, trial in held_back if trial.scope.doubt in PASSING_DOUBTS][-_LOOK_AHEAD:]

    def _with_prose_after(self, fragments: list[Fragment]) -> Iterator[tuple[Fragment, str]]:
        """The prose that ends a cell or a file is joined to that before the next display."""
        for place, fragment in enumerate(fragments):
            if fragment.kind == "prose":
                self.unread += fragment.text + "\n"
            elif fragment.kind == "display":
                text = _SYSTEM.sub(r"\1split\2split\3", _REASON.sub(lambda said: " " * len(said[0]), fragment.text))
                fragments[place], self.unread = replace(fragment, text=text, prose=self.unread + fragment.prose), ""
        afters, after = [], self.unread
        for fragment in reversed(fragments):
            afters.append(after)
            after = fragment.prose if fragment.kind == "display" else after
        return zip(fragments, reversed(afters), strict=True)

    def _display(self, fragment: Fragment, following: str, later: list[Fragment]) -> tuple[str, list[StepResult]]:
        """The model that the display is taken to be about, and the outcomes under it."""
        options, self.for_next = self.for_next, {}
        fragment = replace(fragment, text=self.conventions.with_ell(fragment.prose, fragment.text))
        before, after = prose.sentences(fragment.prose), prose.sentences(following)
        is_on = not self.switched_off and "skip" not in options
        claims = self.declarations.read(before, fragment.text if is_on else "", after)
        self.conventions.read(before)
        note_values(self.values, before)
        self.earlier.add(fragment.prose, fragment.text)
        formulas = [*chains_in(self.last_display), *prose.formulas_in(fragment.prose)]
        self.formulas.extendleft(formula for formula in formulas if re.search("=|approx|coloneq", formula))
        if not is_on:
            return "", [StepResult(0, 0, ReadError("a comment asks for that"))]
        first = self._under_a_model(fragment, before, after, following, later, claims, options)
        name, outcomes = self.indexed.revised(first, fragment, before, after, later)
        if outcomes is first[1] and (borrowed := len(self._continued(fragment).text) - len(fragment.text)):
            outcomes = [each._replace(position=max(0, each.position - borrowed)) for each in outcomes]
        top = self.stack.top
        model = ModelInForce(top.named_laws, not top.doubt, top.doubt in ("", PARTIAL))
        shown = Shown(fragment, before, after, later, outcomes, model if top.has_a_law or self.stack.given else None)
        return name, self.own_formulas.revised(shown)

    def _under_a_model(
        self, fragment: Fragment, before: list[prose.Sentence], after: list[prose.Sentence], following: str,
        later: list[Fragment], claims: str | None, options: dict[str, Any],
    ) -> tuple[str, list[StepResult]]:  # fmt: skip
        if prose.may_start_a_topic(fragment.prose):
            for scope in (each for each in self.stack.scopes if not each.readings or not each.readings[0].laws):
                scope.open += [reading for reading in scope.readings if reading not in scope.open]
        inline = list(self.stack.top.definitions)
        scopes = self.stack.in_play()
        in_matrices = self.matrices.check(fragment, before, after, later, options.get("at"))
        if in_matrices and not self._is_of_scalars(fragment, in_matrices[1], scopes):
            return in_matrices
        self._settle_by_the_text(scopes[0], inline, fragment)
        note_qualifications(before, scopes[0])
        if claims == "":
            if not scopes[0].open[0].name:
                self._note_unread_name(fragment.text)
            return self._premise(scopes[0])
        for reading in (reading for scope in scopes for reading in scope.readings):
            reading.vocabulary.formulas = self.formulas
            for formula in definitions_after(after):
                reading.learn(formula)
        text, premises = claims or fragment.text, premises_in(before, fragment.text, after, scopes[0])
        shown = self._continued(replace(fragment, text=text))
        text = shown.text
        trial = self._best_trial(scopes, shown, before, premises, options.get("at"))
        if not trial.count("refuted") and trial.count("skipped") and "kernel" in trial.scope.qualifications:
            trial = retries.as_qualified(trial)
        if trial.count("refuted"):
            trial = retries.as_qualified(trial)
            trial = trial.excused(excuse_in_the_lead(text, before[-1], scopes[0]))
            trial = retries.unless_about_one_sample(trial, self.stack.builder)
        if trial.count("skipped") and not trial.count("refuted"):
            has_no_meaning = isinstance(trial.outcomes[0].found, ReadError) or not trial.reading.name
            context = self.values, self.letters, later, following, self.last_display, self.formulas, self.unread_names
            others, null = self.declarations.other_models, self.declarations.null_model_after(before[-1].text)
            trial = retries.with_more_context(
                trial, retries.Context(*context, self.stack.builder, others, self.earlier, null)
            )
            trial = retries.as_labelled(trial)
            if has_no_meaning:
                self._note_unread_name(text)
        is_unexplained = not trial.reading.name or (
            trial.scope.doubt and not any(map(confirms_the_model, trial.outcomes))
        )
        is_logarithm = self.conventions.stated.get("L") == "log"
        if is_unexplained and not trial.holds and self.declarations.take_likelihood(text, is_logarithm):
            scope = self.stack.in_play()[0]
            trial = _as_given(Trial.of(scope, scope.open[0], shown, self.conventions.stated, premises))
            scope.open[0].vocabulary.defined = trial.vocabulary.defined
        self.letters |= trial.vocabulary.defined
        if trial.count("skipped") and not trial.count("verified") and states_the_density(text):
            # A density that could not be compared with the model's may be that of a new one.
            trial.scope.doubt = trial.scope.doubt or (NEW_DENSITY if trial.scope.stated else "")
        if (
            scopes[0].has_other_estimator
            and _PLAIN_HAT.search(text)
            and not trial.reading.hats <= trial.start.defined.keys()
            and not any(map(is_a_wrong_solution, trial.outcomes))
        ):
            trial = trial.excused(_OTHER_HAT, lambda read: read.has(Maximiser))
        if self.doubted:
            self.doubted = self._unless_excused(self.doubted, trial, before[-1])
        self.judged = trial
        return trial.reading.name, [_explained(outcome, trial) for outcome in trial.outcomes]

    def _is_of_scalars(self, fragment: Fragment, as_matrices: list[StepResult], scopes: list[Scope]) -> bool:
        """A power T looks like a transpose. Scalars commute, so only a true formula of their model shows them."""
        if retries.is_an_unread_divergence(fragment.text, as_matrices, self.earlier):
            return True
        trials = (
            Trial.of(each, each.open[0], fragment, self.conventions.stated) for each in scopes if each.open[0].name
        )
        return all(result_of(outcome) == "skipped" for outcome in as_matrices) and any(
            trial.holds and any(map(confirms_the_model, trial.outcomes)) for trial in trials
        )

    @staticmethod
    def _unless_excused(doubted: Trial, final: Trial, lead: prose.Sentence) -> Trial | None:
        """The refutation, if nothing but the doubt about the model stands in its way."""
        scope, text = doubted.scope, doubted.fragment.text
        if final.holds or excuse_in_the_lead(text, lead, scope):
            return None
        doubted = retries.as_qualified(doubted)
        return doubted if doubted.count("refuted") and not scope.has_other_estimator else None

    def _note_unread_name(self, display: str) -> None:
        for chain in chains_in(display)[:1] if "propto" not in display else ():
            if len(sides := sides_of(chain)) > 1 and not opens_with_a_sign(chain):
                self.unread_names.appendleft(sides)

    def _continued(self, fragment: Fragment) -> Fragment:
        """A display that opens with a sign goes on from the last side of the one before."""
        if not opens_with_a_sign(fragment.text) or not (side := last_side(self.last_display)):
            return fragment
        offsets = (0, *(offset + len(side) + 1 for offset in fragment.offsets[1:]))
        return replace(fragment, text=f"{side} {fragment.text}", offsets=offsets, continues=True)

    def _best_trial(
        self, scopes: list[Scope], shown: Fragment, before: list[prose.Sentence], premises: list[str], at: Any
    ) -> Trial:
        conventions = self.conventions.open_for(shown.text, before, scopes[0])
        texts = dict.fromkeys([with_minus_l(shown.text)] * ("sign" in self.conventions.stated) + [shown.text])
        trials = [
            Trial.of(scope, reading, replace(shown, text=text), convention, premises, at)
            for scope in scopes
            for text in (map(of_one_unit, texts) if scope.stated and scope.stated.is_unit else texts)
            for reading in dict.fromkeys([*scope.open, *(r for r in scope.readings if not r.laws)])
            for convention in conventions
            if not self.conventions.is_unusual(convention)
        ]
        return self._decide(trials, [each for each in conventions if self.conventions.is_unusual(each)])

    def _settle_by_the_text(self, scope: Scope, inline: list[str], fragment: Fragment) -> None:
        """A density or a moment in the running text is not reported on, but it shows the parametrisation."""
        for formula in [each for each in inline if _DENSITY_OR_MOMENT.match(each)][:3]:
            if len(scope.open) > 1 and scope.open[0].laws:
                stated = replace(fragment, text=formula, prose="")
                trials = [Trial.of(scope, reading, stated) for reading in scope.open]
                if any(trial.count("verified") and not trial.count("refuted") for trial in trials):
                    scope.open = [trial.reading for trial in trials if not trial.count("refuted")]

    def _premise(self, scope: Scope) -> tuple[str, list[StepResult]]:
        """A density that makes no model may be a slip, so it does not pass as a premise."""
        reading = scope.open[0]
        if (
            scope.stated
            and not scope.family
            and (not reading.name or (self.stack.given and not reading.laws and scope.obstacle))
        ):
            return "", [StepResult(0, 0, ReadError(f"it makes no model: {scope.obstacle}"))]
        return reading.name, _PREMISE

    def _decide(self, usual: list[Trial], unusual: list[dict[str, str]]) -> Trial:
        """A display is refuted only if it is false under every open reading that knows its letters."""
        judged = any(not trial.count("defined") + trial.count("skipped") for trial in usual)
        fragment = usual[0].fragment

        def rank(trial: Trial) -> tuple[int, ...]:
            read = sum(_share_read(outcome) for outcome in trial.outcomes)
            return -read, trial.count("defined") * judged, trial.count("refuted"), trial.count("skipped")

        best, own = min(usual, key=rank), min((t for t in usual if t.reading in t.scope.open), key=rank)
        for trial in sorted(usual, key=rank, reverse=True):
            kept = trial.reading.vocabulary
            kept.defined, kept.equations = trial.vocabulary.defined, [*map(_aged, trial.vocabulary.equations)]
        swapped = (trial.again(conventions=convention) for convention in unusual for trial in usual)
        if best.count("refuted") and rank(min([*usual, *swapped], key=rank))[2:] == (0, 0):
            return best.excused(_SWAPPED)
        if rank(own)[:2] == rank(best)[:2] and rank(own)[2] > rank(best)[2]:
            if prose.continues_a_sentence(self.last_display, fragment.prose):
                return own.excused(own.scope.doubt)
            best.scope.open.append(best.reading)
            names = f"it is false for the model {own.reading.name} and true for {best.reading.name}"
            return own.excused(f"{names}: a `symlik: model` comment can say which")
        if not best.count("refuted") or any(map(confirms_the_model, best.outcomes)):
            self._settle(best, [trial for trial in usual if rank(trial)[:3] == rank(best)[:3]], fragment)
        if best.count("refuted") and best.scope.doubt in PASSING_DOUBTS:
            self.doubted = best
        return best.excused(best.scope.doubt, needs_the_model)

    def _settle(self, best: Trial, holding: list[Trial], fragment: Fragment) -> None:
        """The readings under which a display holds are the only ones open for the next."""
        scope, confirms = best.scope, any(map(confirms_the_model, best.outcomes))
        own = [trial for trial in holding if trial.scope is scope]
        if best.count("verified") or not best.reading.laws:
            fitting = list(dict.fromkeys(trial.reading for trial in own))
            fitting = [reading for reading in fitting if reading in scope.open] or fitting
            if len(fitting) < len(scope.open) and best.reading.laws:
                scope.settled_by = f"line {fragment.line()} shows the parametrisation"
                kept = {law for reading in fitting for law in reading.laws}
                self.stack.rejected |= {law for reading in scope.open for law in reading.laws} - kept
            scope.open = fitting
        if not confirms:
            return
        meanings = {trial.vocabulary.conventions.get("I", "") for trial in own}
        if len(meanings) == 1 and best.holds:
            scope.information = scope.information or meanings.pop()
        is_weak = scope.doubt and all(map(holds_for_many_models, filter(confirms_the_model, best.outcomes)))
        is_weak = is_weak or (scope.doubt == PARTIAL and not any(map(confirms_the_likelihood, best.outcomes)))
        if len(own) == len(holding) and not is_weak:
            self.stack.return_to(scope)

    def _apply_directive(self, directive: str, line: int) -> None:
        word, _, rest = directive.partition(" ")
        given = {reading.name: reading for reading in self.stack.given}
        if word in ("on", "off"):
            self.switched_off = word == "off"
        elif word == "skip":
            self.for_next["skip"] = True
        elif word == "model" and (rest.strip() in given or len(given) == 1):
            self.switched_off = rest.strip() not in given
            self.stack.pin([given.get(rest.strip(), self.stack.given[0])])
        elif word == "model" and not given:
            pass  # It names a model of a file, and without the file the text declares its own.
        elif word == "at":
            self.for_next["at"] = parse_values(rest, line)
        elif word == "notation" and all("=" in pair for pair in rest.split(";")):
            self.stack.rename(dict(pair.split("=", 1) for pair in rest.split(";")))
        else:
            model = f"model with one of {', '.join(given)}" if given else "model NAME"
            raise DataError(
                f"line {line}: a symlik comment takes skip, off, on, at VALUES, notation THEIRS=OURS, or {model}"
            )


def _aged(equation: HeldEquation) -> HeldEquation:
    return equation._replace(age=equation.age + 1)


def _as_given(trial: Trial) -> Trial:
    """The row from which the model was taken cannot be verified by it."""
    verified = [outcome for outcome in trial.outcomes if result_of(outcome) == "verified"]
    first = next((each for each in verified if confirms_the_model(each) or is_a_proportion(each)), None)
    given = ReadError("symlik finds no model for this likelihood, so it is taken as given")
    outcomes = [outcome._replace(found=given) if outcome is first else outcome for outcome in trial.outcomes]
    return replace(trial, outcomes=outcomes).excused(trial.scope.doubt)


def _share_read(outcome: StepResult) -> int:
    """A model that declares a row's letters fits it better than one that leaves them free."""
    if not isinstance(outcome.found, Verdict):
        return 2 if outcome.found is None else 0
    return 1 if any(isinstance(symbol, FreeLetter) for symbol in outcome.found.model.originals) else 2


def _explained(outcome: StepResult, trial: Trial) -> StepResult:
    """Say why there is no model, which words put it in doubt, or which display fixed the parametrisation."""
    found, scope = outcome.found, trial.scope
    if isinstance(found, ReadError) and not trial.reading.name and scope.obstacle:
        return outcome._replace(found=ReadError(f"{found.summary} (no model: {scope.obstacle})", found.position))
    if isinstance(found, Verdict) and found.reason == MOVED_ON and scope.turn:
        return outcome._replace(found=replace(found, reason=f'{MOVED_ON} at "{shorten(scope.turn, 80)}"'))
    if isinstance(found, Verdict) and found.status is Status.REFUTED and scope.settled_by and not found.reason:
        return outcome._replace(found=replace(found, reason=scope.settled_by))
    return outcome


def _finding(outcome: StepResult, fragment: Fragment) -> RowFinding:
    found = outcome.found
    if isinstance(found, ReadError):
        return RowFinding(fragment.line(found.position or outcome.position), "skipped", found.summary)
    found = None if found is None else explained(found)
    return RowFinding(fragment.line(outcome.position), result_of(outcome), "" if found is None else found.reason, found)
