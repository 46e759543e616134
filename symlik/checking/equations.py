"""Whether two equations have the same solutions: each root of one, found at sample data, must satisfy the other."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np
from sympy import Expr, S, Symbol

from symlik.checking.numbers import Numbers, Undefined
from symlik.checking.points import Setting, converted, named_values
from symlik.checking.resolve import resolved
from symlik.checking.verdict import Counterexample, Status, Verdict, printed
from symlik.numeric.arrays import Arrays, in_floats
from symlik.numeric.draws import place_in
from symlik.numeric.evaluator import NotEvaluable
from symlik.numeric.point import Point
from symlik.proof.domain import REALS, Domain
from symlik.proof.nodes import symbols_in
from symlik.reader.meaning import PLUS_OR_MINUS

_SIZES = (5, 4, 7, 6)
_ENOUGH, _FEWEST, _MOST_POINTS, _MOST_ROOTS = 8, 3, 32, 8
_SHARES = (np.arange(1500)[:, None] + 0.377) / 1500
_REACH = 9.0


class _Equation:
    """`gap = 0` at one point, as a function of the unknown."""

    def __init__(self, numbers: Numbers, gap: Expr, unknown: Symbol, point: Point) -> None:
        self.numbers, self.gap, self.unknown = numbers, gap, unknown
        self.place = numbers.placed(point)
        self.floats = in_floats(self.place)

    def __call__(self, value: Any) -> Any:
        return self.numbers.real(self.gap, self.place.moved({self.unknown: value}))

    def holds(self, value: Any) -> bool:
        """The gap is measured against its size nearby. A pole counts as having no value."""
        here, nearby = abs(self(value)), abs(self(value * (1 + 2**-12) + 2**-40))
        if here > 1e20 * nearby:
            raise Undefined
        return here <= 1e-25 * nearby or (max(here, nearby) < 1e-70 and self._vanishes(value))

    def _vanishes(self, value: Any) -> bool:
        """Rounding shrinks with more digits, and a tiny likelihood does not."""
        finer = Numbers(self.numbers.model, 2 * self.numbers.digits)
        again = converted(self.place.moved({self.unknown: value}), finer.mp.mpf)
        return abs(finer.real(self.gap, again)) <= 1e-20 * abs(self(value))

    def roots(self, domain: Domain, besides: Sequence[Any] = ()) -> Iterator[Any]:
        arrays = Arrays(self.numbers.model)
        with np.errstate(all="ignore"):
            grid = np.sort(place_in(arrays, domain, _SHARES, self.floats, _REACH), axis=0)
            cells = self._crossings(arrays, grid)
            for low, high, size in cells if len(cells) <= _MOST_ROOTS else ():
                closer = self._crossings(arrays, np.linspace(low, high, 256)[:, None])
                # Towards a pole the values grow.
                for start, end, _ in (cell for cell in closer[:2] if cell[2] < size / 4):
                    if not any(start <= known <= end for known in besides):
                        yield from self._root(start, end, size)

    def _root(self, start: float, end: float, size: float) -> Iterator[Any]:
        with suppress(Undefined, ArithmeticError, ValueError):
            find = self.numbers.mp.findroot
            root = find(lambda value: self(value) / size, (start, end), solver="anderson", tol=1e-50, verify=False)
            if start <= root <= end and abs(self(root)) < 1e-40 * size:
                yield root

    def _crossings(self, arrays: Arrays, grid: Any) -> list[tuple[float, float, float]]:
        """Neighbours between which the sign changes, with the larger of the two values."""
        values = np.broadcast_to(arrays.value(self.gap, self.floats.moved({self.unknown: grid})), grid.shape)[:, 0]
        live = np.isfinite(values) & (values != 0)
        places, values = grid[live, 0].tolist(), values[live]
        changes = np.flatnonzero(np.sign(values[:-1]) != np.sign(values[1:]))
        return [(places[k], places[k + 1], max(abs(values[k]), abs(values[k + 1]))) for k in changes]


def same_solutions(setting: Setting, new: Expr, old: Expr, unknown: Symbol, old_name: str) -> Verdict:
    """Compare `new = 0` with `old = 0`, inside the parameter set."""
    model = setting.model
    (new, first), (old, second) = (resolved(model, _both_signs(gap)) for gap in (new, old))
    setting = setting.assuming(*first, *second)
    if new in (old, -old):
        return Verdict(Status.PROVED, model)
    domain = replace(model.params[unknown], integer=False, values=None)
    try:
        verdict = _search(setting, new, old, unknown, old_name, domain)
        if verdict.status is Status.UNDECIDED and domain != REALS:
            verdict = _search(setting, new, old, unknown, old_name, None)
    except NotEvaluable as stuck:
        return Verdict(Status.UNDECIDED, model, reason=f"symlik cannot solve an equation that holds {stuck}")
    return verdict


def _both_signs(gap: Expr) -> Expr:
    if not gap.has(PLUS_OR_MINUS):
        return gap
    return gap.xreplace({PLUS_OR_MINUS: S.One}) * gap.xreplace({PLUS_OR_MINUS: S.NegativeOne})


def _search(setting: Setting, new: Expr, old: Expr, unknown: Symbol, old_name: str, domain: Domain | None) -> Verdict:
    """With no domain, where the set holds no roots, look everywhere, but only for roots that are lost."""
    model, matched = setting.model, 0
    numbers = Numbers(model)
    for point in islice(setting.points(_SIZES), _MOST_POINTS):
        before, after = (_Equation(numbers, gap, unknown, point) for gap in (old, new))
        if not numbers.meets_all(setting.conditions, before.place):
            continue
        candidates = list(before.roots(domain or REALS))
        if domain:
            candidates += [*after.roots(domain, candidates), *[before.place.values[unknown]] * bool(candidates)]
        agreed = False
        for value in candidates:
            place = before.place.moved({unknown: value})
            if domain and not all(
                numbers.contains(d, place.values[p], place) for p, d in model.params.items() if not d.discrete
            ):
                continue
            with suppress(Undefined, OverflowError):
                was, now = before.holds(value), after.holds(value)
                if was != now:
                    used = (symbols_in(new) | symbols_in(old)) - {unknown}
                    solved, unsolved = (old_name, "this one") if was else ("this equation", old_name)
                    finding = f"{printed(model, unknown)} = {{right}} solves {solved} and not {unsolved}"
                    found = numbers.as_sympy(value)
                    example = Counterexample(named_values(model, point, used), found, found, finding)
                    return Verdict(Status.REFUTED, model, counterexample=example, reason="the solutions differ")
                agreed |= was
        matched += agreed
        if matched == _ENOUGH:
            break
    if matched >= _FEWEST:
        return Verdict(Status.AGREES, model, reason=f"the same solutions for {matched} samples")
    return Verdict(Status.UNDECIDED, model, reason="too few samples were found at which the equations have a solution")
