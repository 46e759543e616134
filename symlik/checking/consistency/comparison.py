"""Compare two terms at seeded points: as they are, up to a constant, or where an equation holds."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from sympy import Float, Integer

from symlik.checking.consistency.terms import ZERO, Term, free_letters, has, number, rewritten, walk
from symlik.checking.consistency.values import GRID, Budget, Point, Values
from symlik.checking.explanations import SIDES
from symlik.checking.verdict import Counterexample, TrialResult
from symlik.numeric.errors import NotEvaluable

_SEEDS, _ENOUGH, _FEWEST = 16, 6, 3
_DIFFERS = 1e-4
_MOVE = 0.83


@dataclass
class Comparison:
    counts: frozenset[str]
    budget: Budget
    moving: frozenset[str] = frozenset()
    """The letters that an ignored constant is free of. With none, nothing is ignored."""
    is_factor: bool = False
    binary: frozenset[str] = frozenset()
    equation: tuple[Term, Term] | None = None
    """A term that is 0, and the letter to solve it for."""
    is_rounded: bool = False
    _roots: dict[int, list[Values]] = field(default_factory=dict, init=False)

    @property
    def allowance(self) -> str:
        kind = "factor" if self.is_factor else "term"
        return f"up to a {kind} that holds no {', '.join(sorted(self.moving))}" if self.moving else ""

    def outcome(self, left: Term, right: Term, is_thorough: bool = False) -> TrialResult:
        """Unless it `is_thorough`, the first point at which they differ ends it."""
        left, right = _on_the_support(left, right)
        parts = [*walk(left), *walk(right)]
        is_rough = self.equation or any(
            each.kind in ("derivative", "integral", "mean", "maximiser") or each.name == "limit" for each in parts
        )
        has_cases = any(each.name in ("indicator", "cases", "abs", "max", "min") for each in parts)
        is_number = not free_letters(left) | free_letters(right) and not has(Term("add", "", (left, right)), "unknown")
        agreed, failed, example = 0, 0, None
        for seed in range(1 if is_number else _SEEDS):
            point = Point(seed, self.counts, self.binary, budget=self.budget)
            try:
                pairs = [(*self._sides(left, right, point, given), given) for given in self._places(point)]
                found = [(self._gap(left, right, point, *each), each) for each in pairs if np.isfinite(each[:2]).all()]
            except NotEvaluable:
                return TrialResult(None)
            if not found or (has_cases and not any(a or b for _, (a, b, _) in found)):
                continue
            gap, (first, second, given) = min(found, key=lambda each: each[0])
            agreed += gap <= (2e-6 if is_rough else 1e-9)
            if gap > _DIFFERS or (gap > 1e-7 and not is_rough):
                failed, example = failed + 1, example or self._example(point, given, first, second)
            if (failed and (agreed or not is_thorough)) or (agreed + failed >= _ENOUGH and not has_cases):
                break
        if failed:
            return TrialResult(
                None if agreed or (is_thorough and failed < _FEWEST and not is_number) else False, example
            )
        return TrialResult(True if agreed >= (1 if is_number else _FEWEST) else None)

    def _places(self, point: Point) -> list[Values]:
        if self.equation is None:
            return [{}]
        if point.seed not in self._roots:
            key = point.key(self.equation[1], {})
            self._roots[point.seed] = [{key: root} for root in _roots(self.equation[0], key, point)]
        return self._roots[point.seed]

    def _sides(self, left: Term, right: Term, point: Point, given: Values) -> tuple[float, float]:
        first, second = (float(point.value(side, given)) for side in (left, right))
        if not self.moving:
            return first, second
        moved = {
            key: value * _MOVE ** (1 + k / 3)
            for k, (key, value) in enumerate(point.drawn.items())
            if key[0] in self.moving
        }
        later = [np.float64(point.value(side, moved)) for side in (left, right)]
        with np.errstate(all="ignore"):
            if not self.is_factor:
                changes = later[0] - first, later[1] - second
            else:
                changes = np.log(later[0] / first), np.log(later[1] / abs(second) * np.sign(first))
        return (float(changes[0]), float(changes[1])) if max(map(abs, changes)) > 1e-9 else (np.nan, np.nan)

    def _gap(self, left: Term, right: Term, point: Point, first: float, second: float, given: Values) -> float:
        """Relative to the sides or, where they cancel, to their terms."""
        scale = max(abs(first), abs(second), 1e-300)
        if ZERO in (left, right) or (scale < 1e-7 and any(side.kind in ("add", "sum") for side in (left, right))):
            terms = [part for side in (left, right) if side.kind == "add" for part in side.parts]
            scale = max([scale, *(abs(float(point.value(part, given))) for part in terms)]) if terms else max(scale, 1)
        slack = sum(abs(float(point.value(side, given)) - (first, second)[k]) for k, side in self._nudged(left, right))
        return max(0.0, abs(first - second) - 1.0001 * (slack if np.isfinite(slack) else 0)) / (
            scale if np.isfinite(scale) else 1e-300
        )

    def _nudged(self, *sides: Term) -> Iterator[tuple[int, Term]]:
        """Each side with one rounded decimal moved by half its last place."""
        for k, side in enumerate(() if self.moving else sides):
            for decimal in {each for each in walk(side) if each.kind == "number" and "." in each.name}:
                places = len(decimal.name.partition(".")[2])
                is_alone = decimal in (side, *side.parts[:1]) and len(side.parts) < 2
                if len(decimal.name.replace(".", "").lstrip("0")) > 2 or (is_alone and (places > 1 or self.is_rounded)):
                    yield k, rewritten(side, {decimal: number(float(decimal.name) + 0.5 / 10**places)}.get)

    def _example(self, point: Point, given: Values, first: float, second: float) -> Counterexample:
        values = {
            name.replace("hat ", "hat_") + (f"_{','.join(map(str, indices))}" if indices else ""): _shown(value)
            for (name, indices), value in sorted((point.drawn | given).items())
            if name != "const"
        }
        finding = SIDES
        if self.moving:
            change = "the logarithm of the left side" if self.is_factor else "the left side"
            moving = ", ".join(sorted(self.moving))
            finding = f"a change in {moving} moves {change} by {{right}}, and the right by {{claimed}}"
        return Counterexample(values, Float(second), Float(first), finding)


def _shown(value: Any) -> Any:
    return Integer(int(value)) if value == round(value) else Float(f"{value:.6g}")


def _on_the_support(*sides: Term) -> Sequence[Term]:
    """An indicator that one side has and the other leaves understood is 1."""

    def dropped(term: Term) -> Term | None:
        return (
            number(1)
            if term.name == "indicator"
            else term
            if term.kind in ("integral", "sum") or term.name == "cases"
            else None
        )

    bare = [rewritten(side, dropped) for side in sides]
    return bare if (bare[0] == sides[0]) != (bare[1] == sides[1]) else sides


def _roots(gap: Term, key: tuple[str, tuple[int, ...]], point: Point) -> Iterator[np.float64]:
    """Where it changes sign on a grid, refined by finer grids. A pole is no root."""

    def crossings(places: Any) -> tuple[Any, Any]:
        values = point.value(gap, {key: places}) + 0 * places
        return values, np.flatnonzero(np.sign(values[:-1]) * np.sign(values[1:]) <= 0)

    coarse, found = crossings(GRID)
    for place in found[:4] if len(found) < 8 else ():
        low, high = GRID[place : place + 2]
        for _ in range(5):
            values, inner = crossings(places := np.linspace(low, high, 200))
            if not len(inner):
                break
            low, high = places[inner[0] : inner[0] + 2]
        else:
            if abs(values[inner[0]]) <= 1e-4 * abs(coarse[place : place + 2]).max():
                yield (low + high) / 2
