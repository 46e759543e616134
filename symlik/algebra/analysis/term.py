"""A term: a constant, times powers of bases, times one exponential."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property

from sympy import Expr, S, exp

from symlik.algebra.rational import is_zero
from symlik.algebra.simplify import canonical
from symlik.construct import add, multiply, raise_to
from symlik.proof.steps import Undecided

MOST_TERMS = 400


@dataclass(frozen=True)
class Term:
    constant: Expr = S.One
    powers: dict[Expr, Expr] = field(default_factory=dict)
    """Each base that holds the variable, with its constant exponent."""
    exponent: dict[Expr, Expr] = field(default_factory=dict)
    """What the exponential holds: each function of the variable, with its coefficient."""

    @cached_property
    def shape(self) -> Expr:
        """The term without its constant."""
        factors = [raise_to(base, power) for base, power in self.powers.items()]
        if self.exponent:
            factors.append(exp(add(*(c * part for part, c in self.exponent.items())), evaluate=False))
        return multiply(*factors)

    @property
    def expr(self) -> Expr:
        return self.constant * self.shape

    @property
    def key(self) -> tuple[frozenset[tuple[Expr, Expr]], ...]:
        return frozenset(self.powers.items()), frozenset(self.exponent.items())

    @property
    def is_constant(self) -> bool:
        return not self.powers and not self.exponent

    def times(self, other: Term) -> Term:
        powers, exponent = _add_exponents(self.powers, other.powers), _add_exponents(self.exponent, other.exponent)
        return Term(multiply(self.constant, other.constant), powers, exponent)

    def scaled(self, factor: Expr) -> Term:
        return replace(self, constant=multiply(self.constant, factor))


def _add_exponents(first: dict[Expr, Expr], second: dict[Expr, Expr]) -> dict[Expr, Expr]:
    if not first or not second:
        return first or second
    both = {**first, **{key: canonical(first[key] + value) if key in first else value for key, value in second.items()}}
    return {key: value for key, value in both.items() if value != 0}


def is_natural(power: Expr) -> bool:
    """Whether it is one of 1, 2, 3, ..."""
    return bool(power.is_Integer and power.p > 0)


def collect_terms(parts: Iterable[Term]) -> list[Term]:
    groups: dict[object, list[Term]] = {}
    for term in parts:
        groups.setdefault(term.key, []).append(term)
    whole = []
    for group in groups.values():
        constant = add(*(term.constant for term in group))
        if constant != 0 and not (len(group) > 1 and constant.is_Add and is_zero(constant)):
            whole.append(group[0] if len(group) == 1 else replace(group[0], constant=constant))
    return whole


def multiply_out(core: Term, sums: list[list[Term]]) -> list[Term]:
    whole = [Term()]
    for parts in sums:
        whole = collect_terms(left.times(right) for left in whole for right in parts)
        check_term_count(len(whole))
    return [core.times(term) for term in whole]


def check_term_count(count: int) -> int:
    if count > MOST_TERMS:
        raise Undecided("integral.too_large", most=str(MOST_TERMS))
    return int(count)
