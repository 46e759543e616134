"""Evaluate a term in floats, at a seeded point. Where it has no real value, or none that is sure, the result is NaN."""

from __future__ import annotations

import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache, reduce
from itertools import pairwise
from typing import Any

import numpy as np

from symlik.checking.consistency.terms import (
    INFINITY,
    ONE,
    TWO,
    ZERO,
    Term,
    free_letters,
    letter,
    multiply,
    negative,
    walk,
    without_hat,
)
from symlik.numeric.errors import NotEvaluable

Key = tuple[str, tuple[int, ...]]
"""A letter's name, and the values of its indices."""
Values = dict[Key, Any]

_SHAPES = frozenset(["alpha", "beta", "a", "b", "c", "k", "r", "m", "nu"])
_CHANCES = frozenset(["p", "q", "P", "pi", "t"])
_OBSERVED = frozenset("xyzuw")
_FREE_INDICES = {"i": 2, "j": 1}
_STEP, _LEAST_ROOM = 1e-3, 0.02
_STENCIL = ((-2, 1 / 12), (-1, -2 / 3), (1, 2 / 3), (2, -1 / 12))
_SERIES_TERMS, _LONGEST_SUM, _MOST_AXES = 150, 400, 2
_NODES = np.arange(-4.5, 4.51, 1 / 24)
"""Of the double exponential rule."""
_SUPPORTS = (
    ("integral", negative(INFINITY), INFINITY), ("integral", ZERO, INFINITY), ("integral", ZERO, ONE),
    ("sum", ZERO, ONE), ("sum", ZERO, INFINITY), ("sum", ONE, INFINITY), ("sum", ZERO, letter("n")),
)  # fmt: skip
GRID = np.concatenate(
    [-np.geomspace(200, 1e-3, 60), np.geomspace(1e-3, 0.5, 50), 1 - np.geomspace(0.49, 1e-3, 40),
     1 + np.geomspace(1e-3, 500, 70)]
)  # fmt: skip
"""Where roots and maxima are sought. It is close near 0 and 1."""
_NUMPY = ("exp", "log", "sqrt", "abs", "sign", "floor")
_KINKS = ("abs", "max", "min", "<", "<=", ">", ">=")


@lru_cache(maxsize=1)
def _functions() -> dict[str, Callable[..., Any]]:
    from scipy import special

    return {
        **{name: getattr(np, name) for name in (*_NUMPY, "sin", "cos", "tan", "sinh", "cosh", "tanh")},
        **{name: getattr(special, name) for name in ("gamma", "beta", "erf", "erfc", "logit", "expit", "digamma")},
        "asin": np.arcsin, "acos": np.arccos, "atan": np.arctan, "atanh": np.arctanh, "ceiling": np.ceil,
        "loggamma": special.gammaln, "binomial": special.binom, "Phi": special.ndtr,
        "factorial": lambda x: special.gamma(x + 1.0),
        "trigamma": lambda x: special.polygamma(1, x),
        "max": lambda *values: reduce(np.maximum, values),
        "min": lambda *values: reduce(np.minimum, values),
        "<": np.less, "<=": np.less_equal, ">": np.greater, ">=": np.greater_equal, "=": np.equal, "!=": np.not_equal,
        "indicator": lambda *conditions: reduce(np.logical_and, conditions) * 1.0,
        "cases": lambda *parts: np.select([np.asarray(each) > 0 for each in parts[1::2]], parts[::2], np.nan),
    }  # fmt: skip


@lru_cache(maxsize=1 << 14)
def _share(*label: object) -> float:
    """A fixed number in [0, 1) for each label. The checksum is linear, so it is scrambled."""
    return (zlib.crc32(repr(label).encode()) ** 2 // 1009 % 1000) / 1000


@dataclass
class Budget:
    """The operations that are left for one link. Counting them, and not seconds, keeps verdicts repeatable."""

    left: int = 120_000


@dataclass
class Point:
    seed: int
    counts: frozenset[str] = frozenset()
    """The letters that are whole numbers."""
    binary: frozenset[str] = frozenset()
    drawn: Values = field(default_factory=dict)
    """The letters that have been asked for."""
    budget: Budget = field(default_factory=Budget)

    def usual(self, key: Key) -> Any:
        """The seeds take turns at the ranges in which a text's logarithms and integrals tend to exist."""
        if key not in self.drawn:
            name, kind, share = without_hat(key[0]), self.seed % 4, _share(key, self.seed)
            if name in self.binary:
                value = float(share < 0.5)
            elif name in _FREE_INDICES and not key[1]:
                value = _FREE_INDICES[name]
            elif name in self.counts:
                value = (4 if name in "nNT" and not key[1] else 2) + int(2 * share)
            else:
                is_large = (
                    name in _SHAPES,
                    name not in _CHANCES and name != "theta",
                    name not in _CHANCES | _OBSERVED,
                    name not in _CHANCES and _share(name, self.seed) < 0.5,
                )[kind]
                value = round(1.3 + 1.7 * share if is_large else 0.25 + 0.5 * share, 3)
                value *= -1 if kind == 3 and name in (*_OBSERVED, "mu") and _share(key, -self.seed) < 0.5 else 1
            self.drawn[key] = np.float64(value)
        return self.drawn[key]

    def value(self, term: Term, given: Values | None = None) -> Any:
        with np.errstate(all="ignore"):
            return self._value(term, given or {})

    def key(self, letter: Term, given: Values) -> Key:
        if letter.kind != "letter":
            raise NotEvaluable("a variable that is no letter")
        indices = [self._whole(index, given) for index in letter.parts]
        return letter.name, tuple(indices)

    def _whole(self, term: Term, given: Values) -> int:
        value = self._value(term, given)
        if np.ndim(value) or not abs(value) <= _LONGEST_SUM or value != round(value):
            raise NotEvaluable("an index that is no small whole number")
        return int(value)

    def _value(self, term: Term, given: Values) -> Any:
        kind, name, parts = term
        self.budget.left -= 1
        if self.budget.left < 0:
            raise NotEvaluable("so long a formula")
        if kind == "number":
            return np.float64(np.pi if name == "pi" else np.e if name == "e" else name)
        if kind == "letter":
            key = self.key(term, given)
            return given[key] if key in given else self.usual(key)
        if kind == "defined":
            key = self.key(parts[0], given)
            return given[key] if key in given else self._value(parts[1], given)
        if kind in ("sum", "product", "integral", "derivative", "at", "mean", "maximiser"):
            return getattr(self, f"_{kind}")(term, given)
        values = [self._value(part, given) for part in parts]
        if kind == "function":
            try:
                return _functions()[name](*values)
            except (KeyError, TypeError):
                raise NotEvaluable(name) from None
        if kind == "unknown":
            return self._unknown(name, values, given)
        if kind == "margin":
            return self._margin([part.name for part in parts], values)
        if kind == "add":
            return sum(values)
        if kind == "multiply":
            product = reduce(np.multiply, values)
            # Off its support, a formula need have no value.
            zeros = [value == 0 for part, value in zip(parts, values, strict=True) if part.name == "indicator"]
            return np.where(reduce(np.logical_or, zeros), 0.0, product) if zeros else product
        if kind == "power":
            return np.power(values[0], values[1])
        if kind in ("negative", "reciprocal"):
            return -values[0] if kind == "negative" else 1 / values[0]
        raise NotEvaluable(name or kind)

    def _unknown(self, name: str, arguments: list[Any], given: Values) -> Any:
        """A smooth positive function that its name picks. It may hold any letter that a derivative moves."""
        moved = [(key, shift) for key, shift in given.items() if key[0].startswith("moved ")]
        waves = sum(np.sin(each + 6 * _share(name, label)) for label, each in enumerate(arguments))
        waves += sum((0.5 + _share(name, key)) * (shift + shift**2) for key, shift in moved)
        return (0.5 + _share(name, self.seed)) * np.exp(waves / 2 - sum(each**2 for each in arguments) / 8)

    def _margin(self, names: list[str], values: list[Any]) -> Any:
        """Of normal variables that share one factor, so that no two are independent, even given others."""
        loadings = [0.4 + _share(name, self.seed) for name in names]
        spread = 1 + sum(each**2 for each in loadings)
        shared = sum(loading * value for loading, value in zip(loadings, values, strict=True))
        form = sum(value**2 for value in values) - shared**2 / spread
        return np.exp(-form / 2) / np.sqrt((2 * np.pi) ** len(names) * spread)

    def _with(self, given: Values, variable: Term, value: Any) -> Values:
        if variable.kind == "power":
            variable, value = variable.parts[0], value ** (1 / self._value(variable.parts[1], given))
        return given | {self.key(variable, given): value}

    def _at(self, term: Term, given: Values) -> Any:
        body, variable, place = term.parts
        value = self._value(place, given)
        if not term.name or np.ndim(value):
            return self._value(body, self._with(given, variable, value))
        near = [np.copysign(far, value) for far in (1e40, 1e8, 300.0)]
        found = np.float64("nan")
        for each in near if np.isinf(value) else (value, value + 1e-30, value + 1e-8, value - 1e-8):
            if not np.all(np.isfinite(found)):
                found = self._value(body, self._with(given, variable, np.float64(each)))
        return found

    def _derivative(self, term: Term, given: Values) -> Any:
        body, variable = term.parts
        here, mark = self._value(variable, given), (f"moved {variable}", ())
        variable = variable.parts[0] if variable.kind == "defined" else variable
        room = np.minimum(abs(here), abs(1 - here))
        if not np.ndim(room) and 0 < room < _LEAST_ROOM:
            return np.float64("nan")  # A logarithm may have its pole within the stencil.
        step, total = _STEP * np.maximum(room, _LEAST_ROOM), 0
        for offset, weight in _STENCIL:
            moved = self._with(given, variable, here + offset * step) | {mark: given.get(mark, 0) + offset * step}
            total = total + weight * self._value(body, moved)
        return total / step

    def _terms(self, term: Term, given: Values) -> list[Any]:
        body, index, low, high = term.parts
        places = range(self._whole(low, given), self._whole(high, given) + 1)
        return [self._value(body, self._with(given, index, np.float64(place))) for place in places]

    def _product(self, term: Term, given: Values) -> Any:
        return reduce(np.multiply, self._terms(term, given), np.float64(1))

    def _sum(self, term: Term, given: Values) -> Any:
        body, index, low, high = term.parts
        if high != INFINITY:
            return sum(self._terms(term, given), np.float64(0))
        places = _on_a_new_axis(np.arange(_SERIES_TERMS, dtype=float), given) + self._value(low, given)
        terms = self._value(body, self._with(given, index, places)) + 0 * places
        return np.where(abs(terms[-10:]).max(axis=0) <= 1e-12 * abs(terms).max(axis=0), terms.sum(axis=0), np.nan)

    def _integral(self, term: Term, given: Values) -> Any:
        body, variable, *ends = term.parts
        low, high = (self._value(end, given) for end in ends)
        if np.ndim(low) or np.ndim(high):
            return self._piece(body, variable, low, high, given)
        kinks = {Term("number", "0")} if np.isinf(low) and np.isinf(high) else set()
        for part in (each for each in walk(body) if each.kind == "function" and each.name in _KINKS):
            kinks |= {each for each in walk(part) if each.kind in ("letter", "number") or each in part.parts}
        places = (self._value(each, given) for each in kinks if variable not in free_letters(each))
        inside = {float(each) for each in places if not np.ndim(each) and min(low, high) < each < max(low, high)}
        cuts = [low, *sorted(inside, reverse=bool(high < low)), high]
        return sum(self._piece(body, variable, np.float64(a), np.float64(b), given) for a, b in pairwise(cuts))

    def _mean(self, term: Term, given: Values) -> Any:
        """Over the first usual set on which a density has mass 1, or in which a kernel is positive."""
        body, variable, weight = term.parts
        for kind, low, high in _SUPPORTS if term.name == "density" else _SUPPORTS[:3]:
            if term.name == "density":
                mass = self._value(Term(kind, "", (weight, variable, low, high)), given)
                fits = bool(np.all(abs(mass - 1) < 1e-7))
            else:
                fits = (low, high) == _natural_range(weight, variable)
            if fits:
                total = self._value(Term(kind, "", (multiply(body, weight), variable, low, high)), given)
                return (
                    total / self._value(Term(kind, "", (weight, variable, low, high)), given)
                    if term.name == "kernel"
                    else total
                )
        return np.float64("nan")

    def _maximiser(self, term: Term, given: Values) -> Any:
        """The best place on a grid, refined by finer ones. One at the grid's end is none."""
        body, variable = term.parts
        places = GRID
        if any(map(np.ndim, given.values())):
            raise NotEvaluable("a maximiser at many points at once")
        for _ in range(4):
            values = self._value(body, self._with(given, variable, places)) + 0 * places
            best = np.argmax(np.where(np.isfinite(values), values, -np.inf))
            if not (0 < best < len(places) - 1 and np.isfinite(values[best - 1 : best + 2]).all()):
                return np.float64("nan")
            places = np.linspace(places[best - 1], places[best + 1], 100)
        return places.mean()

    def _piece(self, body: Term, variable: Term, low: Any, high: Any, given: Values) -> Any:
        """By Takahasi and Mori's rule, which must agree with itself at twice the step."""
        if np.any(np.isinf(low)):
            return np.nan if np.any(np.isinf(high)) else -self._piece(body, variable, high, low, given)
        nodes = _on_a_new_axis(_NODES, given)
        self.budget.left -= 100 if nodes.ndim == 1 else 3000
        stretch, slope = np.exp(np.pi / 2 * np.sinh(nodes)), np.pi / 2 * np.cosh(nodes)
        if np.any(np.isinf(high)):
            places, weights = low + np.sign(high) * stretch, np.sign(high) * stretch * slope
        else:
            share = 1 / (1 + stretch**-2)
            places, weights = low + (high - low) * share, (high - low) * 2 * slope / (stretch + 1 / stretch) ** 2
        terms = self._value(body, self._with(given, variable, places)) * weights / 24
        # Far out, a product of a huge and a tiny factor overflows.
        is_far = np.broadcast_to(abs(nodes) > 1.7, terms.shape)
        is_lost = is_far & ~np.isfinite(terms)
        terms = np.where(is_lost, 0.0, terms)
        edges = np.roll(is_lost, 1, 0) | np.roll(is_lost, -1, 0) | np.broadcast_to(abs(nodes) > 4.45, terms.shape)
        fine, size = terms.sum(axis=0), abs(terms).sum(axis=0)
        error = abs(fine - 2 * terms[::2].sum(axis=0)) / 10 + (abs(terms) * edges).sum(axis=0)
        return np.where(error <= 1e-7 * (size + np.max(np.nan_to_num(size, posinf=0))), fine, np.nan)


def _natural_range(weight: Term, variable: Term) -> tuple[Term, Term]:
    parts = set(walk(weight))
    if any(
        each.kind == "add" and len(each.parts) == 2 and ONE in each.parts and variable in free_letters(each)
        for each in parts
    ):
        return ZERO, ONE
    bases = {
        each.parts[0] for each in parts if each.kind == "reciprocal" or (each.kind == "power" and each.parts[1] != TWO)
    }
    return (ZERO if variable in bases else negative(INFINITY)), INFINITY


def _on_a_new_axis(places: Any, given: Values) -> Any:
    axes = max(map(np.ndim, given.values()), default=0)
    if axes >= _MOST_AXES:
        raise NotEvaluable("so many integrals within each other")
    return places.reshape(-1, *[1] * axes)
