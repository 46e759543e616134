"""Compute with rational functions as products of sparse polynomials, many times faster than with SymPy's expressions.

Whatever is not a sum, a product or a whole power is an atom, and gets one generator of a polynomial ring.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import lru_cache
from math import gcd, lcm, prod
from operator import floordiv
from typing import Any, Self, TypeVar

from sympy import ZZ, Add, Expr, Integer, Mul, Pow, Rational, S, exp, factorial, gamma, polygamma
from sympy.polys.rings import PolyElement

from symlik.algebra.polynomials import (
    FIRST_RING_SIZE,
    UNIT,
    ZERO,
    Factored,
    integer_ring,
    integer_terms,
    irreducible_factors,
    multiply_all,
    prime_powers,
    quotient,
    split_monomial,
)
from symlik.construct import add, exponential, multiply, raise_to
from symlik.proof.steps import Undecided

T = TypeVar("T")

MOST_TERMS = 20_000
LARGEST_POWER = 200
_LARGEST_SHIFT = 30


class _Restart(Exception):
    """The ring was too small, or an atom turned out to need a finer root."""


class FunctionField:
    """Use through `solve`, since reading an expression may show that the generators must be chosen anew."""

    def __init__(self) -> None:
        self.size = FIRST_RING_SIZE
        self.roots: dict[Expr, int] = {}
        self.reset()

    def reset(self) -> None:
        self.ring = integer_ring(self.size)
        self.atoms: list[Any] = []
        self.generators: dict[Any, PolyElement] = {}
        self.shifted: dict[tuple[Any, ...], tuple[Expr, Expr]] = {}
        self.cache: dict[Expr, Factored] = {}
        self.seen_factors: dict[PolyElement, None] = {}
        self.reducible = False
        """Whether a written polynomial held a power of a radical, such as sqrt(a + b)**2, that reading would lower."""

    @property
    def has_radicals(self) -> bool:
        """Whether some atom obeys a relation that the ring does not know, as sqrt(2) and (-1)^t do."""
        return any(atom.is_Pow and (atom.exp.is_Rational or atom.base == -1) for atom in self.atoms)

    def solve(self, task: Callable[[Self], T]) -> T:
        while True:
            try:
                return task(self)
            except _Restart:
                self.reset()

    def generator(self, atom: Any) -> Factored:
        if atom not in self.generators:
            if len(self.atoms) == self.size:
                self.size *= 3
                raise _Restart
            self.generators[atom] = self.ring.gens[len(self.atoms)]
            self.atoms.append(atom)
        return Factored(UNIT, {self.generators[atom]: 1})

    def atom(self, atom: Expr, power: Fraction = UNIT) -> Factored:
        """The generator stands for the finest root of the atom that has been met."""
        root = self.roots.get(atom, 1)
        if root % power.denominator:
            root = self.roots[atom] = lcm(root, power.denominator)
            if atom in self.generators:
                raise _Restart
        return self.generator(atom).raised(power.numerator * root // power.denominator)

    def read(self, expr: Expr) -> Factored:
        if expr.is_Rational:
            return Factored(_fraction(expr.p, expr.q), {})
        if (found := self.cache.get(expr)) is None:
            found = self.cache[expr] = self._read(expr)
        return found

    def _read(self, expr: Expr) -> Factored:
        if expr.is_commutative is False:
            raise Undecided("undecided.matrices")
        if expr.is_Add:
            return self.add([self.read(term) for term in expr.args])
        if expr.is_Mul:
            return multiply_all(map(self.read, expr.args))
        if expr.is_Pow and expr.exp.is_Rational:
            return self._rational_power(expr.base, _fraction(expr.exp.p, expr.exp.q))
        if expr.is_Pow or isinstance(expr, exp):
            return self._symbolic_power(*base_and_exponent(expr))
        if isinstance(expr, gamma | factorial | polygamma):
            return self._by_recurrence(expr)
        return self.atom(expr)

    def _rational_power(self, base: Expr, power: Fraction) -> Factored:
        if (base.is_Add or base.is_Number) and abs(power.numerator) > LARGEST_POWER * power.denominator:
            return self.atom(Pow(base, Rational(power), evaluate=False))
        if power.denominator == 1:
            return self.read(base).raised(power.numerator)
        if not (base.is_Add or base.is_Mul or base.is_Pow or base.is_Number or isinstance(base, gamma | factorial)):
            return self.atom(base, power)
        whole, rest = divmod(power.numerator, power.denominator)
        radical = self.atom(Pow(base, Rational(1, power.denominator), evaluate=False))
        return self.read(base).raised(whole).times(radical.raised(rest))

    def _symbolic_power(self, base: Expr, exponent: Expr) -> Factored:
        if base == 0:  # 0^(1 - x) is not 0 times 0^(-x)
            return self.atom(Pow(base, exponent, evaluate=False))
        if base.is_Rational and base != -1 and max(abs(base.p), base.q) < 10**6:
            primes = prime_powers(base)
            if primes != {base: 1}:
                return multiply_all(
                    self._symbolic_power(Integer(prime), exponent).raised(k) for prime, k in primes.items()
                )
        parts = []
        for term in terms_of(exponent):
            number, rest = term.as_coeff_Mul(rational=True)
            power = _fraction(number.p, number.q)
            if rest is S.One:
                parts.append(self._rational_power(base, power))
            else:
                parts.append(self.atom(Pow(base, rest, evaluate=False), power))
        return multiply_all(parts)

    def _by_recurrence(self, expr: Expr) -> Factored:
        """Write gamma(a + k) or polygamma(m, a + k) by the first one met whose argument differs by a whole number."""
        argument = expr.args[-1] + int(isinstance(expr, factorial))
        terms = terms_of(argument)
        offset = add(*(term for term in terms if term.is_Rational))
        family = (expr.args[:-1], frozenset(term for term in terms if not term.is_Rational), offset % 1)
        first, first_offset = self.shifted.setdefault(family, (expr, offset))
        shift = int(offset - first_offset)
        if abs(shift) > _LARGEST_SHIFT or not all(order.is_Integer for order in expr.args[:-1]):
            return self.atom(expr)
        between = [self.read(argument - k) for k in (range(1, shift + 1) if shift > 0 else range(shift + 1, 1))]
        side = 1 if shift > 0 else -1
        if not isinstance(expr, polygamma):
            return self.atom(first).times(multiply_all(between).raised(side))
        order = int(expr.args[0])
        weight = Factored(Fraction(side * (-1) ** order * prod(range(1, order + 1))), {})
        return self.add([self.atom(first), *(weight.times(part.raised(-order - 1)) for part in between)])

    def add(self, parts: list[Factored]) -> Factored:
        parts = [part for part in parts if part.number]
        if len(parts) < 2:
            return parts[0] if parts else ZERO
        present = {factor: None for part in parts for factor in part.factors}
        common = {factor: min(part.factors.get(factor, 0) for part in parts) for factor in present}
        denominator = lcm(*(part.number.denominator for part in parts))
        whole = self.ring.zero
        for part in parts:
            rest = {factor: part.factors.get(factor, 0) - least for factor, least in common.items()}
            whole += self.multiplied_out(rest, part.number.numerator * denominator // part.number.denominator)
        below = [factor for factor, power in common.items() if power < 0 and len(factor) > 1]
        return Factored(_fraction(1, denominator), common).times(self._split(whole, below))

    def multiplied_out(self, factors: dict[PolyElement, int], number: int = 1) -> PolyElement:
        powers, sums = self._monomial_and_sums(factors)
        whole = self.ring.dtype({tuple(powers): ZZ(number)})
        for factor, power in sums.items():
            for _ in range(power):
                if len(whole) * len(factor) > 20 * MOST_TERMS or len(whole) > MOST_TERMS:
                    raise Undecided("algebra.too_large", most=str(MOST_TERMS))
                whole = whole * factor
        return whole

    def _split(self, polynomial: PolyElement, likely: Iterable[PolyElement]) -> Factored:
        """Take out the content, single generators, and whichever of the likely factors divide."""
        if not polynomial:
            return ZERO
        content = gcd(*polynomial.values()) * (1 if polynomial.LC > 0 else -1)
        powers, rest = split_monomial(polynomial.quo_ground(content) if content != 1 else polynomial)
        factors = {self.ring.gens[k]: power for k, power in enumerate(powers) if power}
        for factor in likely:
            while len(rest) > 1 and (smaller := quotient(rest, factor)) is not None:
                rest, factors[factor] = smaller, factors.get(factor, 0) + 1
        if len(rest) > 1:
            factors[rest] = factors.get(rest, 0) + 1
            self.seen_factors[rest] = None
        return Factored(_fraction(int(content), 1), factors)

    def factor(self, fraction: Factored) -> Factored:
        """Factor each polynomial as far as is cheap, which also cancels."""
        parts = [Factored(fraction.number, {})]
        short = [factor for factor in self.seen_factors if len(factor) <= 3 and max(map(sum, factor)) == 1]
        for polynomial, power in fraction.factors.items():
            # Nobody wants 36^n - 1 as (6^n - 1)(6^n + 1).
            if len(polynomial) == 1 or (len(polynomial) == 2 and self._is_exponential_polynomial(polynomial)):
                parts.append(Factored(UNIT, {polynomial: power}))
                continue
            for piece, times in self._split(polynomial, short).factors.items():
                parts += [Factored(UNIT, {f: k * times * power}) for f, k in self._factors_of(piece)]
        return multiply_all(parts)

    def _factors_of(self, polynomial: PolyElement) -> list[tuple[PolyElement, int]]:
        """Factor in whole atoms where their roots are not needed: 1 - t is not (1 - sqrt t)(1 + sqrt t)."""
        if not self.roots:
            return list(irreducible_factors(polynomial))
        roots = [self.roots.get(atom, 1) for atom in self.atoms] + [1] * (self.size - len(self.atoms))
        steps = [gcd(root, *column) for root, column in zip(roots, zip(*polynomial, strict=True), strict=True)]
        if max(steps) == 1:
            return list(irreducible_factors(polynomial))
        coarse = polynomial.new([(tuple(map(floordiv, powers, steps)), c) for powers, c in polynomial.items()])
        return [(factor.inflate(steps), power) for factor, power in irreducible_factors(coarse)]

    def _is_exponential_polynomial(self, polynomial: PolyElement) -> bool:
        used = (atom for atom, degree in zip(self.atoms, polynomial.degrees(), strict=False) if degree)
        return all(atom.is_Pow and atom.base.is_Integer for atom in used)

    def write(self, fraction: Factored) -> Expr:
        powers, sums = self._monomial_and_sums(fraction.factors)
        written = [raise_to(add(*(self.write_term(*t) for t in integer_terms(s))), Integer(k)) for s, k in sums.items()]
        return self.write_term(powers, fraction.number, written)

    def write_terms(self, fraction: Factored) -> list[Expr]:
        """With the numerator multiplied out."""
        powers, sums = self._monomial_and_sums(fraction.factors)
        below = [self.write(Factored(UNIT, {s: k})) for s, k in sums.items() if k < 0]
        above = self.multiplied_out({s: k for s, k in sums.items() if k > 0})
        return [
            self.write_term([a + b for a, b in zip(powers, monomial, strict=True)], fraction.number * number, below)
            for monomial, number in integer_terms(above)
            if fraction.number
        ]

    def _monomial_and_sums(self, factors: dict[PolyElement, int]) -> tuple[list[int], dict[PolyElement, int]]:
        powers, sums = [0] * self.size, {}
        for factor, power in factors.items():
            if len(factor) == 1:
                powers[next(iter(factor)).index(1)] = power
            else:
                sums[factor] = power
        return powers, sums

    def write_term(self, powers: Iterable[int], number: Fraction | int, others: Iterable[Expr] = ()) -> Expr:
        factors, exponents = [Rational(number.numerator, number.denominator), *others], dict[Expr, list[Expr]]()
        for atom, power in zip(self.atoms, powers, strict=False):
            if not power:
                continue
            degree = Rational(power, self.roots.get(atom, 1))
            if not atom.is_Pow:
                factors.append(raise_to(atom, degree))
            elif atom.base is S.NegativeOne and not atom.exp.is_Rational and degree.is_Integer:
                # A real power of -1 has a whole exponent.
                self.reducible |= degree != 1
                exponents.setdefault(atom.base, []).append(atom.exp * (degree % 2))
            else:
                self.reducible |= atom.exp.is_Rational and abs(degree) >= atom.exp.q > 1
                exponents.setdefault(atom.base, []).append(multiply(atom.exp, degree))
        factors += [
            exponential(add(*own)) if base is S.Exp1 else raise_to(base, add(*own)) for base, own in exponents.items()
        ]
        return multiply(*factors)


@lru_cache(maxsize=1 << 10)
def _fraction(above: int, below: int) -> Fraction:
    return UNIT if above == below else Fraction(above, below)


def base_and_exponent(expr: Expr) -> tuple[Expr, Expr]:
    """As written: SymPy's `as_base_exp` turns (1/2)^t into 2^(-t)."""
    return expr.args if expr.is_Pow else (S.Exp1, expr.args[0]) if isinstance(expr, exp) else (expr, S.One)


def _is_monomial(expr: Expr) -> bool:
    return not any(
        factor.is_Add or (factor.is_Pow and factor.base.is_Add and factor.exp.is_Rational and factor.exp > 1)
        for factor in Mul.make_args(expr)
    )


@lru_cache(maxsize=1 << 12)
def terms_of(expr: Expr) -> tuple[Expr, ...]:
    """The terms after multiplying out. Fractions are not put over one denominator."""
    if all(map(_is_monomial, Add.make_args(expr))):
        return Add.make_args(expr)
    return Add.make_args(add(*(part for term in Add.make_args(expr) for part in _multiplied_out(term))))


def _multiplied_out(term: Expr) -> list[Expr]:
    if _is_monomial(term):
        return [term]
    field = FunctionField()
    terms = field.solve(lambda field: field.write_terms(field.read(term)))
    return list(terms_of(add(*terms))) if field.reducible else terms
