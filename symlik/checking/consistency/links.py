"""Judge one link of a chain, such as `a = b`, by the formulas that the text has given for its names.

Agreement at several points is no accident, so any reading may verify a link. A link is refuted only if every reading
fails, and one small repair makes it true: that tells a slip from a new meaning or an equation to solve.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice, product
from typing import NamedTuple

from symlik.checking.consistency.comparison import Comparison
from symlik.checking.consistency.quantities import GIVEN_THE_DATA, LIKELIHOOD, LOG_LIKELIHOOD, points_of
from symlik.checking.consistency.repairs import repairs_of
from symlik.checking.consistency.sides import Side
from symlik.checking.consistency.stated import Expansion, Letters, Place, Stated, StatedFormulas, key_of
from symlik.checking.consistency.terms import (
    CONSTANT,
    DATA,
    INFINITY,
    ZERO,
    Term,
    add,
    at,
    free_letters,
    function,
    has,
    is_parameter,
    names_of,
    negative,
    number,
    rewritten,
    walk,
)
from symlik.checking.consistency.values import Budget
from symlik.checking.verdict import Counterexample
from symlik.numeric.errors import NotEvaluable
from symlik.reader.ambiguous_readings import Reading

_MOST_INSTANCES = 48
_OLDEST = 8
"""In displays, the age up to which a formula can refute."""
_MAY_BE_BINARY = ("x", "y", "z", "t", "delta")


class Instance(NamedTuple):
    """A link under one reading, with its names replaced."""

    written: tuple[Term, Term]
    left: Term
    right: Term
    reading: Reading
    letters: Letters
    used: dict[Term, Stated]


class Finding(NamedTuple):
    holds: bool
    reason: str
    instance: Instance | None = None
    """None unless it was judged as an identity in the text's formulas."""
    example: Counterexample | None = None
    slip: str = ""


@dataclass
class Link:
    stated: StatedFormulas
    counts: frozenset[str]
    place: Place
    left: Side
    right: Side
    sign: str
    head: Term | None
    """The first side of its chain."""
    is_loose: bool = False
    """Whether the chain or the words before it have dropped a constant."""
    budget: Budget = field(default_factory=Budget)

    @property
    def plainly(self) -> Comparison:
        return Comparison(self.counts, self.budget, is_rounded=self.sign == "≈")

    @property
    def is_open(self) -> bool:
        """Whether a reading may have been missed."""
        return self.left.is_a_guess or self.right.is_a_guess or len(self.instances) > _MOST_INSTANCES

    def is_current(self, place: Place) -> bool:
        return place.topic == self.place.topic and self.place.display - place.display <= _OLDEST

    def identity(self) -> Finding | None:
        if (left := self.left.general) and (right := self.right.general):
            moving = frozenset(each.name for each in points_of(self.left.term) if self.sign == "∝")
            if replace(self.plainly, moving=moving, is_factor=True).outcome(left, right).holds:
                return Finding(True, "in floats, by the rules of probability")
        for instance in self.instances:
            for comparison in self._comparisons(instance):
                if comparison.outcome(instance.left, instance.right).holds:
                    source = f"given {lines}" if (lines := self._lines(instance)) else ""
                    return Finding(True, ", ".join(filter(None, ["in floats", comparison.allowance, source])), instance)
        return None

    def bound(self) -> Finding | None:
        """That a formula is finite or has one sign, as a second derivative is said to."""
        end = self.right.term
        for instance in self.instances if end == ZERO or (end == INFINITY and "<" in self.sign) else ():
            size = function("abs", instance.left)
            wanted = instance.left if end == INFINITY else negative(size) if "<" in self.sign else size
            if not has(instance.left, "unknown") and self.plainly.outcome(instance.left, wanted).holds:
                return Finding(True, "in floats, for the usual ranges of its letters")
        return None

    def refutation(self, may_scale: bool) -> Finding | None:
        """With `may_scale`, one side may be a multiple of the other."""
        suspects = [each for each in self.instances if self._can_refute(each)]
        if not suspects or self.is_open or self._is_excused(may_scale):
            return None
        for instance in suspects[:4]:
            comparisons = [each for each in self._comparisons(instance) if each.moving or self.sign != "∝"]
            outcomes = [each.outcome(instance.left, instance.right, is_thorough=True) for each in comparisons]
            if any(each.holds is not False for each in outcomes):
                continue
            for comparison, outcome in zip(comparisons[::-1], outcomes[::-1], strict=True):
                if slip := self._slip(instance, comparison):
                    reason = f"it does not agree with {lines}" if (lines := self._lines(instance)) else ""
                    return Finding(False, reason, instance, outcome.example, slip)
        return None

    def _lines(self, instance: Instance) -> str:
        lines = sorted({each.place.line for each in instance.used.values()} - {self.place.line})
        return f"line{'s' * (len(lines) > 1)} {', '.join(map(str, lines))}" if lines else ""

    @cached_property
    def instances(self) -> list[Instance]:
        found: dict[tuple[Term, Term], Instance] = {}
        for instance in islice(self._instances(), 4 * _MOST_INSTANCES):
            found.setdefault((instance.left, instance.right), instance)
            if len(found) > _MOST_INSTANCES:
                break
        return list(found.values())

    def _instances(self) -> Iterator[Instance]:
        # On the way to "= 0", a text may already write a derivative at the estimate.
        is_at_a_hat = has(self.left.term, "derivative") and any(
            each.name.startswith("hat ") for each in walk(add(self.left.term, self.right.term))
        )
        modes: tuple[Letters, ...] = ("defined", "free", "unhatted")
        for letters, written in product(modes[: 2 + is_at_a_hat], product(self.left.readings, self.right.readings)):
            pending = [Reading()]
            for reading in islice(pending, _MOST_INSTANCES):
                with suppress(NotEvaluable):
                    yield (instance := self._instance(written, reading, letters))
                    yield from self._in_numbers(instance)
                # A choice may open further ones, and each is varied once on any path.
                fixed = dict(reading.taken)
                for ambiguity, options in reading.offered.items():
                    if ambiguity not in fixed:
                        pending += [Reading(fixed | {ambiguity: option}) for option in options[1:]]
                        fixed[ambiguity] = options[0]

    def _instance(self, written: tuple[Term, Term], reading: Reading, letters: Letters) -> Instance:
        expansion = Expansion(self.stated, reading, letters)
        left, right = (expansion.of(side, is_head=letters != "unhatted") for side in written)
        return Instance(written, left, right, reading, letters, expansion.used)

    def _in_numbers(self, instance: Instance) -> Iterator[Instance]:
        """A letter that has left the formula may have taken the value that the text gives it."""
        kept = {*walk(instance.right)} if self.stated.numbers else set()
        gone = {name: value for name, value in self.stated.numbers.items() if name not in kept}
        if (left := _with_numbers(instance.left, gone)) != instance.left:
            yield instance._replace(left=left)

    def _comparisons(self, instance: Instance) -> Iterator[Comparison]:
        has_constant = CONSTANT in walk(add(instance.left, instance.right))
        if self.sign == "=" and points_of(instance.written[0]):
            has_constant = CONSTANT in walk(instance.written[1])  # A density is not its kernel.
        if self.sign != "∝" or not has_constant:
            yield self.plainly
        if self.sign == "∝" or has_constant or self.is_loose:
            is_logarithm = not (self.head and points_of(self.head)) and any(
                side.kind in ("add", "sum") or side.name in ("log", LOG_LIKELIHOOD) for side in instance.written
            )
            for moving, is_factor in product(self._moving(instance), (True, False)[: 1 + is_logarithm]):
                yield replace(self.plainly, moving=moving, is_factor=is_factor)

    def _moving(self, instance: Instance) -> list[frozenset[str]]:
        """The sets of letters that the chain may be a function of."""
        head = self.head.parts[0] if self.head and self.head.name == "log" else self.head
        greek = {each.name for each in free_letters(add(instance.left, instance.right)) if is_parameter(each)}
        usual = _names_in(*self.stated.parameters) & greek or greek
        if head is None or head.kind != "call":
            return [frozenset(usual)] if usual else []
        points = _names_in(*points_of(head))
        given = _names_in(*head.parts) - points - DATA - self.counts or (usual if points <= DATA else set())
        return [frozenset(each) for each in (points, given)[: 1 if GIVEN_THE_DATA in head.name else 2] if each]

    def _can_refute(self, instance: Instance) -> bool:
        sides = instance.left, instance.right
        unknown, other = ({each.name for each in walk(side) if each.kind == "unknown"} for side in sides)
        left, right = (names_of(side) - {"const", "i", "j", self.stated.size.name} for side in sides)
        may_lose = self.sign == "∝" or self.is_loose or has(sides[0], "derivative") or CONSTANT in walk(sides[0])
        return (
            unknown == other
            and not any(name.startswith(("density", "evidence")) for name in unknown)
            and (right == left or (may_lose and bool(right) and right < left))
            and not any((each.kind, each.name) == ("mean", "density") for each in walk(add(*sides)))
            and ZERO not in instance.written
            and all(self.is_current(each.place) for each in instance.used.values())
        )

    def _is_excused(self, may_scale: bool) -> bool:
        """Whether it holds with more brackets, for binary data, at an example's numbers, or up to a usual constant."""
        left, right = (Side((*side.readings, *side.excuses)) for side in (self.left, self.right))
        if (self.left.excuses or self.right.excuses) and replace(self, left=left, right=right).identity():
            return True
        of_a_likelihood = self.head and any(each.name in (LIKELIHOOD, LOG_LIKELIHOOD) for each in walk(self.head))
        may_drop = bool(self.head and (of_a_likelihood or has(self.head, "call")) and not has(self.head, "derivative"))
        for instance in self.instances[:8]:
            names, (before, after) = names_of(instance.left), (len([*walk(side)]) for side in instance.written)
            tests = [replace(self.plainly, binary=frozenset([name])) for name in _MAY_BE_BINARY if name in names]
            tests = [] if any(each.parts[1:] == (number(3),) for each in walk(instance.right)) else tests
            if may_scale:
                tests.append(replace(self.plainly, moving=frozenset(names - self.counts), is_factor=True))
            if may_drop and (key_of(instance.written[0]) or after < before - 2):
                kinds = product(self._moving(instance)[-1:], (True, False))
                tests += [replace(self.plainly, moving=moving, is_factor=kind) for moving, kind in kinds]
            numbers = [_with_numbers(side, self.stated.numbers) for side in (instance.left, instance.right)]
            if any(each.outcome(instance.left, instance.right).holds for each in tests) or (
                numbers[0] != instance.left and self.plainly.outcome(numbers[0], numbers[1]).holds
            ):
                return True
        return False

    def _slip(self, instance: Instance, comparison: Comparison) -> str:
        """The repair that makes it true. It may be one of the side before."""
        (left, right), size = instance.written, self.stated.size
        tries = [((left, each), slip) for each, slip in repairs_of(right, size, may_remove=True)]
        if not key_of(left):
            slip = "one sign, factor or power differs from the side before"
            tries += [((each, right), slip) for each, _ in repairs_of(left, size, may_remove=False)]
        for written, slip in tries:
            with suppress(NotEvaluable):
                mended = self._instance(written, Reading(dict(instance.reading.taken)), instance.letters)
                if comparison.outcome(mended.left, mended.right).holds:
                    return slip
            if self.budget.left < 0:
                break
        return ""


def _names_in(*terms: Term) -> set[str]:
    return {each.name for term in terms for each in free_letters(term)}


def _with_numbers(term: Term, numbers: dict[Term, Term]) -> Term:
    if not numbers:
        return term
    term = rewritten(term, {name: value for name, value in numbers.items() if name.kind != "letter"}.get)
    for name in sorted(free_letters(term) & numbers.keys()):
        term = at(term, name, numbers[name])
    return term
