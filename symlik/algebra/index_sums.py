"""Sum powers of the index times a geometric term in closed form, by telescoping."""

from __future__ import annotations

from math import comb

from sympy import Add, Expr, Mul, Pow, S, Symbol

from symlik.algebra.function_field import base_and_exponent
from symlik.algebra.rational import Line, as_line, factorise, shortest
from symlik.algebra.signs import Facts, Sign
from symlik.construct import add, multiply, negative, raise_to
from symlik.proof.nodes import symbols_in

_HIGHEST_POWER = 12


def power_sum(term: Expr, index: Symbol, n: Expr, facts: Facts) -> Expr | None:
    """The sum of c t^k r^t over t = 1, ..., n. None for other terms, or if r may or may not be 1."""
    scale, power, ratio = S.One, 0, S.One
    for factor in Mul.make_args(term):
        base, exponent = base_and_exponent(factor)
        line = as_line(exponent, index) if index in symbols_in(exponent) else Line(exponent, S.Zero)
        if base == index and exponent.is_Integer and 0 < exponent <= _HIGHEST_POWER:
            power += int(exponent)
        elif index not in symbols_in(base) and line is not None:
            scale, ratio = scale * Pow(base, line.intercept), ratio * Pow(base, line.slope)
        else:
            return None
    if ratio != 1 and Sign.ZERO in facts.sign(ratio - 1):
        return None
    return scale * _power_sums(power, ratio, n)[power]


def _power_sums(highest: int, ratio: Expr, n: Expr) -> list[Expr]:
    """The sums of t^k r^t for k up to `highest`, each from the ones before by telescoping."""
    sums: list[Expr] = []
    for k in range(highest + 1):
        if ratio == 1:
            earlier = Add(*(comb(k + 1, j) * sums[j] for j in range(k)))
            sums.append(factorise(multiply(add(raise_to(n + 1, k + 1), -1, negative(earlier)), raise_to(k + 1, -1))))
        else:
            earlier = Add(*(comb(k, j) * sums[j] for j in range(k)))
            whole = Mul(factorise(ratio / (1 - ratio)), 1 - (n + 1) ** k * ratio**n + earlier)
            sums.append(whole if k == 0 else shortest(whole, factorise(whole)))
    return sums
