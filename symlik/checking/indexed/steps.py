"""Give a step in index notation its verdict, from trials under each reading and from what the passage has said."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from itertools import product
from typing import Literal

from sympy import Mul, Tuple, factorial, gamma, pi

from symlik.checking.indexed.passage import LeftName, Passage, side_from_latex
from symlik.checking.indexed.trials import (
    SizedTrial,
    WrittenEquation,
    entry_letters,
    multipliers_in,
)
from symlik.checking.indexed.values import PROBABILITIES
from symlik.checking.matrices.displays import DROPS_CONSTANTS
from symlik.checking.matrices.statements import spelling_of
from symlik.checking.matrices.steps import Found
from symlik.checking.prose import words_of
from symlik.checking.verdict import Status, TrialResult, Verdict, undecided
from symlik.numeric.errors import NotEvaluable
from symlik.proof.nodes import Partial
from symlik.reader import ReadError
from symlik.reader.formula_reader import CONSTANT
from symlik.reader.indexed.notation import (
    members_in,
)
from symlik.reader.indexed.reader import scalar_entries
from symlik.reader.matrices.shapes import ShapeError
from symlik.reader.matrices.text import each_reading
from symlik.reader.matrices.vocabulary import NO_MODEL
from symlik.reader.statements import Statement
from symlik.reader.tokens import Token

_DEFINING = re.compile(r"(?i)\b(?:define[sd]?|let|denote[sd]?|consider|instead|now|lagrang\w+|regulari\w+|penal\w+)\b")
_HEDGED = re.compile(
    r"(?i)\b(?:if|when|unless|suppos\w+|assum\w+|such that|subject to|constraints?|null|hypothes\w+|approx\w*|balanced"
    r"|not|wrong|equal (?:\w+ )?sizes?|smooth\w*|MAP|unbiased|pooled|shared|tied)\b|ならば|とき|制約"
)
_LETTER_O = re.compile(r"_\s*(?:o|\{[a-z, ]{0,2}o[a-z, ]{0,2}\})")
_FROM_ZERO = re.compile(r"_\{\s*[a-z]\s*=\s*0\s*\}\^\{\s*[A-Za-z]\s*-\s*1\s*\}")
_MOST_READINGS = 8


class IndexedStep:
    def __init__(
        self,
        passage: Passage,
        sides: WrittenEquation,
        sign: str,
        statement: Statement,
        place: int,
        name: LeftName | None,
    ) -> None:
        self.passage, self.known, self.sides, self.sign = passage, passage.known, sides, sign
        self.statement, self.name = statement, name
        self.alone = len(statement.signs) == 1 and bool(statement.sides[0])
        self.opens = not place and bool(statement.sides[0])

    def check(self) -> Found:
        if self.sign not in ("=", "∝"):
            return undecided_because(f"symlik cannot confirm this use of {self.sign} in index notation")
        try:
            readings = self._readings()
        except ReadError as error:
            self._note_unread()
            has_covariance = any(member.letter == "Sigma" for member in members_in(self.sides.right.tree))
            if isinstance(error, ShapeError) and has_covariance and self.passage.has_read_vectors:
                return Verdict(
                    Status.REFUTED, NO_MODEL, reason=f"the shapes do not fit in two dimensions: {error.problem}"
                )
            raise
        first = readings[0][0]
        self._note_derivative(first)
        self.passage.has_read_vectors |= "Sigma" in first.letters
        try:
            return self._decide(readings, first)
        except NotEvaluable as obstacle:
            return undecided_because(f"symlik cannot compute {obstacle}")

    def _readings(self) -> list[list[SizedTrial]]:
        """For each reading, the trials at two sets of sizes, with the free indices different and equal."""
        found, errors = [], []
        for _, reading in zip(range(_MOST_READINGS), each_reading(), strict=False):
            try:
                trials = [SizedTrial(self.known, self.sides, reading, number, False) for number in (0, 1)]
                if len(trials[0].reader.free) > 1:
                    equal = [SizedTrial(self.known, self.sides, reading, number, True) for number in (0, 1)]
                    trials = {"=": equal, "!": trials}.get(self.passage.case, [*trials, *equal])
                if not all(trial.fits for trial in trials):
                    shapes = [trials[0].reader.shapes.text(side) for side in (trials[0].left, trials[0].right)]
                    raise ReadError(f"at small sizes, one side is {shapes[0]} and the other is {shapes[1]}")
                found.append(trials)
            except ReadError as error:
                errors.append(error)
        if not found:
            raise min(errors, key=lambda error: isinstance(error, ShapeError))
        return found

    def _note_unread(self) -> None:
        """The formula for a derivative of something unread may still be set to 0."""
        self.passage.differentiated_by = (
            differentiated_letter(self.statement.sides[0]) if self.opens else ""
        ) or self.passage.differentiated_by
        for side in self.sides if self.passage.differentiated_by else ():
            if side.tree.label() != "0" and self.passage.is_readable(side):
                self.passage.derivatives_at_zero[self.passage.differentiated_by] = WrittenEquation(
                    side, side_from_latex("0")
                )

    def _note_derivative(self, trial: SizedTrial) -> None:
        derivatives = [part for part in Tuple(trial.left).atoms(Partial) if not part.body.has(Partial)]
        if (
            (self.opens or not self.passage.differentiated_by)
            and len(derivatives) == 1
            and not isinstance(trial.left.args[0] if trial.left.args else None, Partial)
        ):
            self.passage.differentiated_by = next(iter(entry_letters(scalar_entries(derivatives[0].args[1])[0])), "")
        if self.passage.differentiated_by and trial.right != 0:
            self.passage.derivatives_at_zero.pop(self.passage.differentiated_by, None)
            self.passage.derivatives_at_zero[self.passage.differentiated_by] = WrittenEquation(
                self.sides.right, side_from_latex("0")
            )
            self.known.conditions.pop(self.passage.differentiated_by, None)

    def _decide(self, readings: list[list[SizedTrial]], first: SizedTrial) -> Found:
        passage = self.passage
        if self.sign == "∝" or first.has_constant:
            return self._up_to_a_constant(readings, first)
        if self._best(readings, lambda trial: [trial.compare({})]).holds:
            return _agrees()
        if passage.differentiated_by and first.right == 0:
            self.known.conditions[passage.differentiated_by] = self.sides
            return None
        if self.alone and passage.take_constraint(self.statement, self.sides):
            return None
        constrained = self._best(readings, lambda trial: [trial.compare(trial.constrained_point())])
        if constrained.holds:
            return _agrees("where the letters add up as the text says, or as is customary")
        if first.new_indices and self._best(readings, lambda trial: [trial.compare(trial.one_hot_point())]).holds:
            return _agrees("for a one-hot label")
        if (shortened := self._without_constants(readings, first)) is not None:
            return shortened
        is_defined = self.name and self.name.key in self.known.notation.definitions and not self.name.is_estimate
        if (
            is_defined
            and not first.reader.estimated
            and (renamed := self._as_new_meaning(readings, first)) is not False
        ):
            return renamed
        unknowns = self._unknowns(first)
        if not unknowns or Tuple(first.left, first.right).has(Partial) or passage.differentiated_by:
            return self._failure(constrained, first, set())
        derivatives_at_zero = {
            letter: passage.derivatives_at_zero[letter] for letter in unknowns & passage.derivatives_at_zero.keys()
        }
        self.known.conditions = derivatives_at_zero | self.known.conditions
        if self.alone and (letter := self._restated(readings, unknowns)):
            self.known.conditions[letter] = self.sides
            return _agrees("it has the solutions of the equation before it")
        # The weights of EM are held fixed while its equations are solved.
        fixed = [trials for trials in readings if "defined" not in trials[0].reading.taken.values()]
        solved = self._best(fixed or readings, lambda trial: map(trial.compare, trial.solutions(unknowns)))
        if solved.holds:
            return _agrees("it holds where the derivative is 0")
        if self.opens and 0 in (first.left, first.right) and not unknowns & self.known.conditions.keys():
            return undecided_because("it may be an equation to solve")
        is_solving = self.opens or first.reader.estimated
        return self._failure(solved, first, unknowns) if is_solving else self._failure(constrained, first, set())

    def _without_constants(self, readings: list[list[SizedTrial]], first: SizedTrial) -> Verdict | None:
        """A likelihood often loses its normalising constant."""
        kinds, moving = (factorial, gamma, pi), self._moving(first)
        if not (moving and first.left.has(*kinds)) or first.right.has(*kinds) or first.left.has(Partial):
            return None
        if not self._best(readings, lambda trial: (trial.compare({}, moving, kind) for kind in (True, False))).holds:
            return None
        if self.name:
            self.passage.define(self.name, [self.sides.right])
        if DROPS_CONSTANTS.search(self.passage.lead):
            return _agrees("up to the constant that the text drops")
        return undecided_because("it holds only up to a constant")

    def _unknowns(self, first: SizedTrial) -> set[str]:
        """The letters for which the step may be an equation."""
        if first.reader.has_moment:
            return set()
        if self.name and self.passage.is_sought(self.name, self.sides.right):
            return (
                {self.name.letter}
                if self.name.letter not in ("lambda", "nu")
                else set([*self.passage.derivatives_at_zero][-1:])
            )
        stated = self.passage.unknowns() & (first.letters | first.on_the_left | first.on_the_right)
        latest = [*self.passage.derivatives_at_zero][-1:]
        has_multiplier = latest and first.letters & multipliers_in(
            first.instances(self.passage.derivatives_at_zero[latest[0]])
        )
        return set(latest) if has_multiplier else first.reader.estimated or stated

    def _restated(self, readings: list[list[SizedTrial]], unknowns: set[str]) -> str:
        """The letter whose first-order condition the step is, up to a factor."""
        for letter, trials in product(sorted(unknowns & self.known.conditions.keys()), readings):
            with suppress(ReadError):
                if all(trial.restates(self.known.conditions[letter], letter) for trial in trials[:2]):
                    return letter
        return ""

    def _best(
        self, readings: list[list[SizedTrial]], outcomes: Callable[[SizedTrial], Iterable[TrialResult]]
    ) -> TrialResult:
        """True if it is so in every trial of some reading, and false only if some trial of every reading fails."""
        results = []
        for trials in readings:
            own = []
            for trial in trials:
                tried = []
                for outcome in outcomes(trial):
                    tried.append(outcome)
                    if outcome.holds:
                        break
                own.append(
                    min(tried, key=lambda each: (not each.holds, each.holds is False), default=TrialResult(None))
                )
            if all(each.holds for each in own):
                return TrialResult(True)
            in_one_case = len(own) > 2 and any(all(each.holds for each in pair) for pair in (own[:2], own[2:]))
            if in_one_case and self.passage.case == "!=":
                return TrialResult(True)
            results.append(
                TrialResult(None) if in_one_case else next((e for e in own if e.holds is False), TrialResult(None))
            )
        return TrialResult(None) if any(each.holds is None for each in results) else results[0]

    def _moving(self, first: SizedTrial) -> set[str]:
        both = entry_letters(first.left) & entry_letters(first.right)
        return both & (PROBABILITIES - {"alpha"} | {"Sigma", "sigma", "w", "beta"})

    def _up_to_a_constant(self, readings: list[list[SizedTrial]], first: SizedTrial) -> Found:
        moving = self._moving(first)
        if not moving:
            return undecided_because("symlik cannot tell what the constant is free of")
        is_factor = any(CONSTANT in Mul.make_args(side) for side in (first.left, first.right))
        kinds = (True,) if is_factor else (True, False) if self.sign == "∝" else (False,)
        groups = [moving, *({letter} for letter in sorted(moving) if len(moving) > 1)]
        for group in groups:
            outcome = self._best(readings, lambda trial: (trial.compare({}, group, kind) for kind in kinds))  # noqa: B023
            if outcome.holds:
                return _agrees(f"up to a constant that holds no {', '.join(sorted(group))}")
        return self._failure(outcome, first, entry_letters(first.left, first.right))

    def _as_new_meaning(self, readings: list[list[SizedTrial]], first: SizedTrial) -> Found | Literal[False]:
        """False if the row is a claim about the name's old meaning."""
        assert self.name is not None
        is_same = entry_letters(first.left) == entry_letters(first.right)
        moving = self._moving(first) or first.letters
        is_close = self._best(readings, lambda trial: (trial.compare({}, moving, kind) for kind in (True, False))).holds
        is_logarithm = (
            self.name.key[0] in ("L", "calL") and first.right.is_Add != getattr(first.left, "body", first.left).is_Add
        )
        old = self.known.notation.definitions[self.name.key]
        # A section may use a name again, and a subscript that its formula lacks is a label, as in R_p beside R_g.
        used = {name for member in members_in(old.value.tree) for name in (member.letter, *member.indices)}
        is_free = self.passage.inherited.get(self.name.key) is old or (
            old.indices != self.name.definition.indices and used.isdisjoint(old.indices)
        )
        if is_same and not (is_close or is_logarithm or is_free or _DEFINING.search(words_of(self.passage.lead))):
            return False
        del self.known.notation.definitions[self.name.key]
        try:
            self.passage.define(self.name, [self.sides.right])
        except ReadError:
            self.known.notation.definitions[self.name.key] = old
            return False
        return undecided_because("it gives the name a new meaning") if is_same or is_close else None

    def _failure(self, outcome: TrialResult, first: SizedTrial, explained: set[str]) -> Found:
        passage = self.passage
        if first.reader.has_moment and outcome.holds is False:
            is_exact = self.known.notation.counts and not _HEDGED.search(words_of(passage.lead))
            if is_exact and first.letters <= {*(self.known.notation.counts or ())} and not passage.has_prior:
                return Verdict(Status.REFUTED, NO_MODEL, counterexample=outcome.example)
            return undecided_because("it is false for the law that symlik took, but the text may mean another")
        if outcome.holds is None:
            return undecided_because("it holds in some cases only, or symlik finds no point at which to test it")
        left, right = entry_letters(first.left) | first.on_the_left, entry_letters(first.right) | first.on_the_right
        if self.opens and self.name and not (left or right or explained):
            return undecided_because("it gives a letter a new value")
        known = entry_letters(*first.constraints())
        for unknown in explained if self.sign == "=" and not first.has_constant else ():
            known |= entry_letters(*first.conditions(unknown))
        if self.name and self.name.letter in explained:
            left = set()
        if not first.letters.isdisjoint(passage.unread - self.known.on_simplex) or (first.new_indices and left):
            return undecided_because("it does not always hold, and the text says more of its letters than symlik reads")
        if _FROM_ZERO.search(self.sides.right.source):
            return undecided_because("it counts its classes from 0, and symlik counts a vector's entries from 1")
        if _LETTER_O.search(self.sides.right.source):
            return undecided_because("it is false if the subscript o marks a total, but it may be an index")
        free = entry_letters(first.left, first.right)
        if any(letter in free and others & free for letter, others in passage.tied):
            return undecided_because("it does not always hold, and symlik cannot read how the text ties its letters")
        has_derivative = Tuple(first.left, first.right).has(Partial)
        is_condition = (
            self.opens
            and not (explained or has_derivative or self.name)
            and ((self.alone and left != right) or not right)
        )
        if not right <= left | known or (not has_derivative and not left <= right | known) or is_condition:
            passage.unread |= right ^ left if self.alone else set()
            return undecided_because("it does not always hold, and may be a condition or a definition")
        if self.opens and not has_derivative and _HEDGED.search(words_of(passage.lead)):
            return undecided_because("it does not always hold, but the text may mean a special case")
        reason = "it does not hold where the derivative is 0" if explained & first.letters and self.sign == "=" else ""
        return Verdict(Status.REFUTED, NO_MODEL, counterexample=outcome.example, reason=reason)


def differentiated_letter(side: list[Token]) -> str:
    """The letter by which a side that opens with a derivative takes it."""
    found = re.match(
        r"nabla _ (\w+)|frac (?:partial|d) (?!\^)(?:.*? )??(?:partial|d) (?:hat )?(\w+)", spelling_of(side)
    )
    return found[1] or found[2] if found else ""


def _agrees(reason: str = "") -> Verdict:
    return Verdict(Status.AGREES, NO_MODEL, reason=reason or "at two sets of small sizes, to 6 digits")


def undecided_because(reason: str) -> Verdict:
    return undecided(NO_MODEL, reason)
