"""Settle a law's parametrisation by the weight of the displays, so that one slip does not refute those after it."""

from __future__ import annotations

from collections import deque
from dataclasses import replace

from symlik.checking.scopes.scope import Reading, trial_copy
from symlik.checking.scopes.stack import ScopeStack
from symlik.checking.scopes.statements import states_the_density
from symlik.checking.trials import Trial

_MOST_DISPLAYS = 16


class Ballot:
    """The first display that tells two readings apart binds the next ones, until more of them hold under the other."""

    def __init__(self, stack: ScopeStack) -> None:
        self.stack = stack
        self.judged: deque[tuple[int, Trial]] = deque(maxlen=_MOST_DISPLAYS)
        """Each with its display's place in the report."""

    def recount(self, place: int, trial: Trial | None) -> list[tuple[int, Trial]]:
        """The displays whose verdicts change, if this one overturns the parametrisation."""
        if trial is None:
            return []
        scope = trial.scope
        self.judged.append((place, trial))
        if not (scope.settled_by and trial.count("refuted")):
            return []
        own = [(k, each) for k, each in self.judged if each.scope is scope and each.reading in scope.open]
        if any(each.holds and states_the_density(each.fragment.text) for _, each in own):
            return []  # The density is the law's definition.
        for rival in (each for each in scope.readings if each not in scope.open and _under(each, trial).holds):
            pairs = [(k, old, _under(rival, old)) for k, old in own]
            won = [(k, new) for k, old, new in pairs if new.holds and old.count("refuted")]
            lost = [(k, new) for k, old, new in pairs if old.holds and new.count("refuted")]
            if len(won) > len(lost):
                self._adopt(rival, won)
                self.judged = deque(((k, new) for k, _, new in pairs), _MOST_DISPLAYS)
                return [*won, *lost]
        return []

    def _adopt(self, rival: Reading, won: list[tuple[int, Trial]]) -> None:
        last = won[-1][1]
        scope, lines = last.scope, " and ".join(str(each.fragment.line()) for _, each in won[-2:])
        self.stack.rejected = (self.stack.rejected | {law for each in scope.open for law in each.laws}) - {*rival.laws}
        scope.open, scope.settled_by = [rival], f"lines {lines} show the parametrisation"
        rival.vocabulary.defined, rival.vocabulary.equations = last.vocabulary.defined, last.vocabulary.equations


def _under(reading: Reading, trial: Trial) -> Trial:
    start, old = trial_copy(reading.vocabulary), trial.start
    start.defined = old.defined | start.defined
    start.conventions, start.premises, start.in_document = old.conventions, old.premises, True
    return replace(trial, reading=reading).again(start=start)
