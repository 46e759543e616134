"""Divide and factor sparse polynomials over the integers, and multiply their factored forms."""

from __future__ import annotations

from collections.abc import Iterable
from fractions import Fraction
from functools import lru_cache
from math import prod
from typing import NamedTuple

from sympy import ZZ, Rational, Symbol, factorrat
from sympy.polys.densebasic import dmp_from_dict, dmp_to_dict
from sympy.polys.euclidtools import dmp_gcd
from sympy.polys.factortools import dmp_factor_list
from sympy.polys.rings import PolyElement, PolyRing

# Beyond these a polynomial is left whole: factoring takes long, and a reader would gain little.
_MOST_TERMS = 80
_MOST_VARIABLES = 8
_HIGHEST_DEGREE = 24
_LONGEST_DIVIDEND = 600
# The value at a point is one long multiplication, which no time limit can interrupt.
_HIGHEST_DIVIDED_DEGREE = 10_000


@lru_cache
def integer_ring(size: int) -> PolyRing:
    return PolyRing([Symbol(f"g{k}") for k in range(size)], ZZ)


FIRST_RING_SIZE = 10
integer_ring(FIRST_RING_SIZE)  # SymPy compiles a ring's functions, which no call's time limit should pay for


def integer_terms(polynomial: PolyElement) -> list[tuple[tuple[int, ...], int]]:
    """Each monomial with its coefficient as an `int`: SymPy keeps python-flint's or gmpy2's, if one is installed."""
    return [(monomial, int(number)) for monomial, number in polynomial.items()]


def split_monomial(polynomial: PolyElement) -> tuple[tuple[int, ...], PolyElement]:
    """The exponents of the largest monomial that divides, and the quotient."""
    least = tuple(map(min, zip(*polynomial, strict=True)))
    if not any(least):
        return least, polynomial
    lower = polynomial.ring.monomial_ldiv
    return least, polynomial.new([(lower(monomial, least), number) for monomial, number in polynomial.items()])


def _value_at_test_point(polynomial: PolyElement) -> int:
    return sum(
        number * prod((101 + 37 * k * k) ** power for k, power in enumerate(monomial) if power)
        for monomial, number in integer_terms(polynomial)
    )


def quotient(polynomial: PolyElement, divisor: PolyElement) -> PolyElement | None:
    """The exact quotient, if one is cheaply found. Most divisors already fail on the values at one point."""
    if polynomial == divisor:
        return polynomial.ring.one
    if len(polynomial) > _LONGEST_DIVIDEND or max(map(max, (*polynomial, *divisor))) > _HIGHEST_DIVIDED_DEGREE:
        return None
    below = _value_at_test_point(divisor)
    if below and _value_at_test_point(polynomial) % below:
        return None
    whole, rest = polynomial.div(divisor)
    return None if rest else whole


@lru_cache(maxsize=1 << 10)
def irreducible_factors(polynomial: PolyElement) -> tuple[tuple[PolyElement, int], ...]:
    """Factor a primitive polynomial that no generator divides; each factor has a positive leading coefficient."""
    degrees = polynomial.degrees()
    used = [k for k, degree in enumerate(degrees) if degree]
    linear = [k for k in used if degrees[k] == 1]
    # In a*g + b, a common factor of a and b is the only kind there can be, and a monomial has none.
    if any(sum(monomial[k] for monomial in polynomial) in (1, len(polynomial) - 1) for k in linear):
        return ((polynomial, 1),)
    if len(polynomial) > _MOST_TERMS or len(used) > _MOST_VARIABLES or max(degrees) > _HIGHEST_DEGREE:
        return ((polynomial, 1),)
    level = len(used) - 1

    def dense(sparse: dict[tuple[int, ...], int]) -> list[object]:
        return dmp_from_dict({tuple(m[k] for k in used): number for m, number in sparse.items()}, level, ZZ)

    def sparse(nested: list[object]) -> PolyElement:
        terms = []
        for short, number in dmp_to_dict(nested, level).items():
            placed = dict(zip(used, short, strict=True))
            terms.append((tuple(placed.get(k, 0) for k in range(len(degrees))), number))
        factor = polynomial.new(terms)
        return factor if factor.LC > 0 else -factor

    if not linear:
        return tuple((sparse(factor), power) for factor, power in dmp_factor_list(dense(polynomial), level, ZZ)[1])
    halves = [{m: number for m, number in polynomial.items() if m[linear[0]] == power} for power in (0, 1)]
    common = sparse(dmp_gcd(dense(halves[0]), dense(halves[1]), level, ZZ))
    if len(common) == 1:
        return ((polynomial, 1),)
    return (*irreducible_factors(common), (polynomial.exquo(common), 1))


class Factored(NamedTuple):
    """A number times powers of polynomials, each primitive and with a positive leading coefficient."""

    number: Fraction
    factors: dict[PolyElement, int]

    def times(self, other: Factored) -> Factored:
        return multiply_all((self, other))

    def raised(self, power: int) -> Factored:
        if power == 1:
            return self
        number = UNIT if self.number is UNIT else self.number**power
        return Factored(number, {f: k * power for f, k in self.factors.items() if power})


UNIT = Fraction(1)
"""Told by identity, since arithmetic on fractions is slow."""
ZERO = Factored(Fraction(0), {})


def multiply_all(parts: Iterable[Factored]) -> Factored:
    number, factors = UNIT, dict[PolyElement, int]()
    for part in parts:
        if part.number is not UNIT:
            number = part.number if number is UNIT else number * part.number
        for factor, power in part.factors.items():
            if total := factors.get(factor, 0) + power:
                factors[factor] = total
            else:
                factors.pop(factor, None)
    return Factored(number, factors if number else {})


def prime_powers(number: Rational) -> dict[int, int]:
    """The denominator's primes have negative powers, and a negative number has the factor -1."""
    return {int(prime): int(power) for prime, power in factorrat(number).items()}
