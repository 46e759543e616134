"""Reduce moments to the simplest ones, by linearity and, where the text says so, independence."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable

from symlik.checking.consistency.terms import (
    INDEX,
    ONE,
    TWO,
    ZERO,
    Term,
    add,
    free_letters,
    function,
    has,
    letter,
    multiply,
    negative,
    number,
    power,
    reciprocal,
    rewritten,
    walk,
)

_RANDOM = frozenset([*"xyzwuTUVWZS", "epsilon", "e"])


class Moments:
    def __init__(self, simplest: Callable[[str, Term], Term], is_independent: bool) -> None:
        self.simplest, self.is_independent = simplest, is_independent

    def of(self, name: str, parts: list[Term]) -> Term | None:
        """None if no rule applies. A moment of what seems constant is of a letter that is random after all."""
        parts = [_unfolded(each) for each in parts]
        if not all(map(_is_random, parts)):
            return None
        if name == "Cov" and len(parts) == 2:
            return add(self.mean(multiply(*parts)), negative(multiply(*map(self.mean, parts))))
        if name not in ("E", "Var", "SD") or len(parts) != 1:
            return None
        found = self.mean(parts[0]) if name == "E" else self.variance(parts[0])
        return function("sqrt", found) if name == "SD" else found

    def mean(self, term: Term) -> Term:
        constant, factors = _split(term)
        if not factors:
            return term
        for place, factor in enumerate(factors):
            others = factors[:place] + factors[place + 1 :]
            if factor.kind == "add" and len(factors) <= 4:
                return multiply(constant, add(*(self.mean(multiply(each, *others)) for each in factor.parts)))
        first = factors[0]
        if len(factors) == 1 and first.kind == "sum":
            return multiply(constant, first._replace(parts=(self.mean(first.parts[0]), *first.parts[1:])))
        if factors == [first, first] and first.kind in ("sum", "letter"):
            return multiply(constant, add(self.variance(first), power(self.mean(first), TWO)))
        powers = [
            each if count == 1 else power(each, number(count)) for each, count in sorted(Counter(factors).items())
        ]
        if len(powers) > 1 and self._are_independent(powers):
            return multiply(constant, *map(self.mean, powers))
        return multiply(constant, self._simplest("E", multiply(*powers)))

    def variance(self, term: Term) -> Term:
        constant, factors = _split(term)
        if not factors:
            return ZERO
        first, found = factors[0], None
        if len(factors) == 1 and first.kind == "add":
            terms = [each for each in first.parts if _is_random(each)]
            crossed = (self.of("Cov", [a, b]) or ZERO for k, a in enumerate(terms) for b in terms[:k])
            found = add(*map(self.variance, terms), *(multiply(TWO, each) for each in crossed))
        elif len(factors) == 1 and first.kind == "sum" and self.is_independent:
            body, index, *ends = first.parts
            if all(each.parts == (index,) for each in _variables(body)) and not has(body, "sum", "call"):
                found = Term("sum", "", (self.variance(body), index, *ends))
        return multiply(power(constant, TWO), found or self._simplest("Var", multiply(*factors)))

    def _are_independent(self, factors: list[Term]) -> bool:
        """Only observations of one letter whose indices are seen to differ, as 1 and 2 do."""
        variables = [each for factor in factors for each in _variables(factor)]
        is_numbered = all(each.parts and each.parts[0].kind == "number" for each in variables)
        is_plain = not any(has(each, "sum", "call") for each in factors)
        return self.is_independent and is_plain and is_numbered and len(set(variables)) == len(variables)

    def _simplest(self, name: str, term: Term) -> Term:
        variables = _variables(term)
        indices = {each.parts for each in variables}
        if (
            len(indices) == 1
            and not has(term, "sum", "product")
            and (self.is_independent or indices <= {(INDEX,), (ONE,)})
        ):
            term = rewritten(term, {each: letter(each.name, INDEX) for each in variables if each.parts}.get)
        return self.simplest(name, term)


def _variables(term: Term) -> set[Term]:
    return {each for each in free_letters(term) if each.name in _RANDOM or each.name.startswith(("hat ", "tilde "))}


def _is_random(term: Term) -> bool:
    unknowns = (each for each in walk(term) if each.kind == "unknown" and not each.name.startswith("Term("))
    return bool(_variables(term)) or any(unknowns)


def _unfolded(term: Term) -> Term:
    return rewritten(term, lambda each: _unfolded(each.parts[1]) if each.kind == "defined" else None)


def _split(term: Term) -> tuple[Term, list[Term]]:
    """Its constant factor and its random ones. A square gives its base twice."""
    if not _is_random(term):
        return term, []
    if term.kind == "negative":
        constant, factors = _split(term.parts[0])
        return negative(constant), factors
    if term.kind == "power" and term.parts[1] == TWO:
        term = multiply(term.parts[0], term.parts[0])
    if term.kind == "reciprocal" and term.parts[0].kind in ("multiply", "reciprocal"):
        inside = term.parts[0]
        term = multiply(*map(reciprocal, inside.parts)) if inside.kind == "multiply" else inside.parts[0]
        return _split(term)
    if term.kind == "add" and len(term.parts) == 1:
        return _split(term.parts[0])
    if term.kind != "multiply":
        return ONE, [term]
    pairs = [_split(each) for each in term.parts]
    return multiply(*(constant for constant, _ in pairs)), [each for _, factors in pairs for each in factors]
