"""Test one step in index notation: as an identity, under the text's constraints, or at its equations' solution."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from sympy import Add, Expr, Float, S, Tuple

from symlik.checking.indexed.values import FAILURES, Point, float_value, rescaled, solution
from symlik.checking.verdict import Counterexample, TrialResult
from symlik.proof.nodes import Partial
from symlik.reader.ambiguous_readings import Reading
from symlik.reader.errors import ReadError
from symlik.reader.formula_reader import CONSTANT
from symlik.reader.indexed.notation import IndexedNotation, Side
from symlik.reader.indexed.reader import Entry, IndexedReader

_AGREES, _DIFFERS = 1e-6, 1e-3
_MOST_UNKNOWNS = 80


class WrittenEquation(NamedTuple):
    left: Side
    right: Side


@dataclass
class Knowledge:
    notation: IndexedNotation = field(default_factory=IndexedNotation)
    constraints: dict[str, WrittenEquation] = field(default_factory=dict)
    """Such as that probabilities add to 1, by their spelling."""
    conditions: dict[str, WrittenEquation] = field(default_factory=dict)
    """The first-order condition that the text has stated for each letter."""
    objective: Side | None = None
    on_simplex: set[str] = field(default_factory=set)
    """The letters that add to 1 over their last index by custom."""


def entry_letters(*formulas: Expr) -> set[str]:
    return {entry.letter for entry in Tuple(*formulas).atoms(Entry)}


def multipliers_in(conditions: Sequence[Expr]) -> set[str]:
    """A Lagrange multiplier is lambda, or another Greek letter that is a term of its own."""
    terms = {term.as_coeff_Mul()[1] for gap in conditions for term in Add.make_args(gap)}
    alone = {term.letter for term in terms if isinstance(term, Entry)} & {"beta", "eta", "kappa"}
    return alone | (entry_letters(*conditions) & {"lambda", "nu"})


class SizedTrial:
    """The two sides of a step at one choice of sizes, and one reading."""

    def __init__(self, known: Knowledge, step: WrittenEquation, reading: Reading, number: int, are_equal: bool) -> None:
        self.known, self.step, self.reading, self.number = known, step, reading, number
        self.reader = reader = IndexedReader(known.notation, reading, number, are_equal)
        self.left, self.on_the_left = reader.read(step.left), reader.seen
        reader.seen, on_the_left = set(), set(reader.free)
        self.right, self.on_the_right = reader.read(step.right), reader.seen
        self.new_indices = [index for index in reader.free if index not in on_the_left]
        self.fits = reader.shapes.match(self.left, self.right)
        self.letters = entry_letters(self.left, self.right)

    def instances(self, equation: WrittenEquation) -> list[Expr]:
        """The difference of its sides, at every value of its free indices."""
        reader = IndexedReader(self.known.notation, self.reading, self.number)
        for side in equation:
            reader.read(side)
        gaps, free = [], dict(reader.free_ranges)
        for values in product(*(range(1, reader.size(last) + 1) for last in free.values())):
            reader.free = dict(zip(free, values, strict=True))
            gaps.append(reader.shapes.fitted(reader.read(equation.left) - reader.read(equation.right), 0))
        return gaps

    def constraints(self, *formulas: Expr) -> list[Expr]:
        """Those that the text states and, for letters with none, the customary ones."""
        gaps = []
        for equation in self.known.constraints.values():
            try:
                gaps += [gap for gap in self.instances(equation) if entry_letters(gap)]
            except ReadError:
                continue
        stated, used = entry_letters(*gaps), self.letters | entry_letters(*formulas)
        gaps = [gap for gap in gaps if entry_letters(gap) & used]
        entries = Tuple(self.left, self.right, *formulas).atoms(Entry)
        for letter, first in sorted({(e.letter, tuple(map(int, e.indices[:-1]))) for e in entries if e.indices}):
            if (letter in self.known.on_simplex or letter.startswith("[")) and letter not in stated:
                size = self.reader.size(self.known.notation.places.get((letter, len(first) + 1, len(first))))
                gaps.append(Add(*(Entry.of(letter, [*first, k + 1]) for k in range(size))) - 1)
        return list(dict.fromkeys(gaps))

    def constrained_point(self, *formulas: Expr) -> Point | None:
        gaps = self.constraints(*formulas)
        return self._solved(gaps, entry_letters(*gaps), rescaled(gaps, self.number)) if gaps else {}

    def one_hot_point(self) -> Point | None:
        """Where an index that only the right side has is that of the true class."""
        labels = [e for e in self.left.atoms(Entry) if e.letter in self.known.on_simplex & {"y", "t"} and e.indices]
        if len(self.new_indices) != 1 or not labels:
            return None
        return {entry: float(int(entry.indices[-1]) == self.reader.free[self.new_indices[0]]) for entry in labels}

    def _solved(self, gaps: Sequence[Expr], letters: set[str], start: Point) -> Point | None:
        unknowns = tuple(sorted((entry for entry in Tuple(*gaps).atoms(Entry) if entry.letter in letters), key=str))
        if not 0 < len(unknowns) <= _MOST_UNKNOWNS:
            return None
        return solution(tuple(gaps), unknowns, tuple(start.items()), self.number)

    def solutions(self, unknowns: set[str]) -> Iterator[Point | None]:
        """Of the stated conditions, or else of the objective's: for each letter alone, and then for all together."""
        groups = [{letter} for letter in sorted(unknowns)] + ([unknowns] if len(unknowns) > 1 else [])
        has_both = (
            self.known.objective and unknowns & self.known.conditions.keys() and not self.letters & {"lambda", "nu"}
        )
        for group, is_stated in product(
            groups, (True, False) if has_both and self.known.notation.may_be_fixed else (True,)
        ):
            gaps = [gap for letter in sorted(group) for gap in self.conditions(letter, is_stated)]
            start = self.constrained_point(*gaps)
            own = [gap for gap in self.constraints(*gaps) if entry_letters(gap) & group]
            bare = multipliers_in(gaps)
            if start is None or not gaps:
                yield None
                continue
            # The search is shortest from a point at which the claim itself holds.
            claimed = self._solved(self.instances(self.step), group, start) if len(group) == 1 else None
            sought = group | (bare if own else set())
            yield (claimed and self._solved([*gaps, *own], sought, claimed)) or self._solved(
                [*gaps, *own], sought, start
            )

    def restates(self, old: WrittenEquation, letter: str) -> bool:
        """Whether the step is the old equation times a number, or times a power of the unknown."""
        before = SizedTrial(self.known, old, self.reading, self.number, False)
        before.reader.free = dict(self.reader.free)
        pair, gap = copy(self), before.reader.read(old.left) - before.reader.read(old.right)
        pair.left, entries = self.left - self.right, [e for e in gap.atoms(Entry) if e.letter == letter]
        for factor in (S.One, *(e for e in entries if e.indices == [*map(str, self.reader.free.values())][:1])):
            pair.right = factor * gap
            is_alike = self.reader.shapes.match(pair.left, pair.right)
            if is_alike and pair.compare({}, entry_letters(pair.left, gap), is_factor=True).holds:
                return True
        return False

    def conditions(self, letter: str, is_stated: bool = True) -> list[Expr]:
        if is_stated and letter in self.known.conditions:
            return self.instances(self.known.conditions[letter])
        if self.known.objective is None:
            return []
        objective = IndexedReader(self.known.notation, self.reading, self.number).read(self.known.objective)
        entries = sorted((entry for entry in objective.atoms(Entry) if entry.letter == letter), key=str)
        # On a simplex, it is the differences of the partial derivatives that vanish.
        rows = [gap.atoms(Entry) for gap in self.constraints(objective) if entry_letters(gap) == {letter}]
        firsts = {entry: min(row, key=str) for row in rows for entry in row}
        derivatives = {entry: Partial(objective, entry) for entry in entries}
        return [derivatives[e] - derivatives.get(firsts.get(e), S.Zero) for e in entries if firsts.get(e) != e]

    def compare(self, point: Point | None, moving: set[str] = set(), is_factor: bool = False) -> TrialResult:  # noqa: B006
        """With letters that are `moving`, up to a term or a factor that is free of them."""
        if point is None:
            return TrialResult(None)
        try:
            left, right = (float_value(side, point, self.number) for side in (self.left, self.right))
            if moving:
                entries = [e for e in Tuple(self.left, self.right).atoms(Entry) if e.letter in moving]
                moved = point | {entry: float_value(entry, {}, self.number + 2) for entry in entries}
                changes = [float_value(side, moved, self.number) for side in (self.left, self.right)]
                with np.errstate(divide="raise", invalid="raise"):
                    left, right = (
                        new / old if is_factor else new - old for new, old in zip(changes, (left, right), strict=True)
                    )
        except FAILURES:
            return TrialResult(None)
        left, right = np.broadcast_arrays(np.atleast_2d(left), np.atleast_2d(right))
        gaps = np.abs(left - right)
        has_zero = 0 in (self.left, self.right) or Tuple(self.left, self.right).has(Partial, Add)
        is_small_product = self.left.is_Mul or self.right.is_Mul
        floor = 1e-2 if has_zero and (not is_small_product or 0 in (self.left, self.right)) else 0
        scale = max(np.abs(left).max(), np.abs(right).max(), floor, 1e-300)
        if gaps.max() <= _AGREES * scale:
            return TrialResult(True)
        if not gaps.max() > _DIFFERS * scale or (has_zero and gaps.max() < 1e-9):
            return TrialResult(None)
        place = np.unravel_index(gaps.argmax(), gaps.shape)
        shown = sorted(Tuple(self.left, self.right).atoms(Entry), key=str)
        values: dict[str, Any] = {name: S(value) for name, value in self.reader.free.items()}
        values |= {entry.name: Float(f"{float_value(entry, point, self.number):.6g}") for entry in shown}
        finding = "the right side is {claimed}, and the left side is {right}"
        finding = f"a change in {', '.join(sorted(moving))} is not matched: {finding}" if moving else finding
        return TrialResult(False, Counterexample(values, Float(right[place]), Float(left[place]), finding))

    @property
    def has_constant(self) -> bool:
        return bool(self.left.has(CONSTANT) or self.right.has(CONSTANT))
