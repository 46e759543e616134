"""Equations in one unknown that are polynomial in some monotone function of it."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from typing import NamedTuple

from sympy import (
    Abs,
    Add,
    Expr,
    Mul,
    Pow,
    Rational,
    S,
    Symbol,
    asinh,
    atan,
    atanh,
    erf,
    erfc,
    erfcinv,
    erfinv,
    exp,
    log,
    sign,
    sinh,
    tan,
    tanh,
)

from symlik.algebra.calculus import derivative
from symlik.algebra.field import terms_of
from symlik.algebra.logs import split_powers
from symlik.algebra.rational import coefficients, split_factors, split_terms, tidy
from symlik.algebra.signs import Facts, Sign
from symlik.proof.claims import Relation
from symlik.proof.nodes import is_buried, symbols_in

_INVERSES: dict[type, Callable[[Expr], Expr]] = {
    exp: log,
    log: exp,
    tanh: atanh,
    sinh: asinh,
    atan: tan,
    erf: erfinv,
    erfc: erfcinv,
}
_RANGES = {tanh: (-S.One, S.One), erf: (-S.One, S.One), erfc: (S.Zero, S(2)), atan: (-S.Pi / 2, S.Pi / 2)}


class Polynomial(NamedTuple):
    """c_0 + c_1 y + ..., in a function y of the unknown that rises (direction 1) or falls (-1) strictly."""

    variable: Expr
    direction: int
    terms: list[Expr]

    @property
    def degree(self) -> int:
        return len(self.terms) - 1

    def at(self, value: Expr) -> Expr:
        return Add(*(c * value**k for k, c in enumerate(self.terms)))


def as_polynomial(expr: Expr, unknown: Symbol, facts: Facts) -> Polynomial | None:
    """A polynomial of the lowest degree that has the sign of `expr`, or None."""
    if is_buried(unknown, expr):
        return None
    plain = coefficients(expr, [unknown], lambda part: unknown in symbols_in(part))
    if plain is not None:
        base, powers = unknown, {S(k): c for (k,), c in plain.items()}
    elif found := _powers_of_one_base(expr, unknown):
        base, powers = found
    else:
        return None
    exponents = [k for k in powers if k != 0]
    ratios = [tidy(k / exponents[0]) for k in exponents]
    if not exponents or not all(ratio.is_Rational for ratio in ratios):
        return None
    unit = exponents[0] * reduce(Rational.gcd, ratios)
    if unit.could_extract_minus_sign():
        unit = -unit
    if unit.is_Integer and unit % 2 == 0 and not facts.sign(base).one_sided:
        unit = S.One
    variable = Pow(base, unit)
    by_degree = {int(tidy(k / unit)): c for k, c in powers.items()}
    lowest = min(0, *by_degree)
    rate = Sign.POSITIVE if variable == unknown else facts.sign(derivative(variable, unknown))
    if base == unknown and unit.is_Integer and unit % 2:
        rate = Sign.POSITIVE
    if not rate.strict or (lowest and not facts.positive(variable)):
        return None
    terms = [by_degree.get(k, S.Zero) for k in range(lowest, max(by_degree) + 1)]
    return Polynomial(variable, 1 if rate is Sign.POSITIVE else -1, terms)


def _powers_of_one_base(expr: Expr, unknown: Symbol) -> tuple[Expr, dict[Expr, Expr]] | None:
    bases, powers = set(), dict[Expr, Expr]()
    for term in terms_of(expr):
        constant, moving = split_factors(term, lambda factor: unknown in symbols_in(factor))
        base, exponent = moving.as_base_exp() if not moving.is_Pow else moving.args
        if moving == 1:
            exponent = S.Zero
        else:
            bases.add(base)
        if unknown in symbols_in(exponent):
            fixed, exponent = split_terms(exponent, lambda part: unknown in symbols_in(part))
            constant *= Pow(base, fixed)
        powers[exponent] = powers.get(exponent, S.Zero) + constant
    return (bases.pop(), powers) if len(bases) == 1 else None


def inverse(
    function: Expr, value: Expr, unknown: Symbol, facts: Facts, needs: list[Relation] | None = None
) -> Expr | None:
    """The unknown at which a strictly monotone function takes a value that it does take.

    A caller who cannot vouch for the value passes `needs`, which gets what is not known of it: a root is never -1.
    """

    def moves(part: Expr) -> bool:
        return unknown in symbols_in(part)

    while function != unknown:
        moving = [part for part in function.args if moves(part)]
        if needs is not None:
            needs += [need for need in _within_reach(function, value, unknown, facts) if not facts.proves(need)]
        if len(moving) != 1:
            return _of_a_fraction(function, value, unknown)
        if function.is_Add:
            value -= function - moving[0]
        elif function.is_Mul:
            value /= Mul(*(part for part in function.args if not moves(part)))
        elif function.is_Pow and moves(function.exp):
            value = log(value) / log(function.base)
        elif function.is_Pow and function.exp == -1:
            value = 1 / value
        elif function.is_Pow and (known := facts.sign(function.base)).one_sided:
            side = -1 if Sign.NEGATIVE in known else 1
            size = value * side**function.exp
            value = side * (
                split_powers(Pow(size, 1 / function.exp), facts) if size.is_Pow else Pow(size, 1 / function.exp)
            )
        elif function.is_Pow and function.exp.is_Integer and function.exp % 2:
            value = sign(value) * Abs(value) ** (1 / function.exp)
        elif type(function) in _INVERSES:
            value = _INVERSES[type(function)](value)
        else:
            return None
        function = moving[0]
    return value


def _within_reach(function: Expr, value: Expr, unknown: Symbol, facts: Facts) -> list[Relation]:
    """What the outermost operation asks of its value, on the branch where the unknown lies."""
    if function.is_Add or function.is_Mul:
        if sum(unknown in symbols_in(part) for part in function.args) == 1:
            return []
        below, root = tidy(function).as_numer_denom()[1], _of_a_fraction(function, value, unknown)
        if root is None or unknown not in symbols_in(below):
            return []
        return [Relation(tidy(below.xreplace({unknown: root})), "<" if facts.positive(-below) else ">", S.Zero)]
    if isinstance(function, exp) or (function.is_Pow and unknown in symbols_in(function.exp)):
        return [Relation(value, ">", S.Zero)]
    if function.is_Pow:
        known = facts.sign(function)
        if not known.one_sided or (function.exp.is_Integer and function.exp > 0 and function.exp % 2):
            return []
        size = value if known in Sign.NONNEGATIVE else -value
        return [Relation(size, ">=" if facts.positive(function.exp) else ">", S.Zero)]
    ends = _RANGES.get(type(function))
    return [Relation(value, ">", ends[0]), Relation(value, "<", ends[1])] if ends else []


def _of_a_fraction(function: Expr, value: Expr, unknown: Symbol) -> Expr | None:
    line = coefficients(tidy(function - value).as_numer_denom()[0], [unknown])
    return -line.get((0,), S.Zero) / line[1,] if line and {(1,)} <= line.keys() <= {(0,), (1,)} else None


def solve_monotone(
    gap: Expr, unknown: Symbol, facts: Facts, needs: list[Relation] | None = None
) -> tuple[Expr, int] | None:
    """The root of an expression that is strictly monotone in the unknown, and 1 if it rises or -1 if it falls."""
    rate = facts.sign(tidy(derivative(gap, unknown)))
    poles = (node.base for node in gap.atoms(Pow) if node.exp.is_negative and unknown in symbols_in(node.base))
    # Across a pole, as with 1/t on the whole line, a slope of one sign does not make a function monotone.
    if not rate.strict or not all(facts.sign(pole).one_sided for pole in poles):
        return None
    root = inverse(gap, S.Zero, unknown, facts, needs)
    return None if root is None else (root, 1 if rate is Sign.POSITIVE else -1)
