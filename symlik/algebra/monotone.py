"""Invert monotone functions one operation at a time, and read equations as polynomials in such a function."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from typing import NamedTuple

from sympy import (
    Abs,
    Expr,
    Pow,
    Rational,
    S,
    Symbol,
    acos,
    asin,
    asinh,
    atan,
    atanh,
    cos,
    cot,
    erf,
    erfc,
    erfcinv,
    erfinv,
    exp,
    log,
    pi,
    sign,
    sin,
    sinh,
    tan,
    tanh,
)

from symlik.algebra.calculus import derivative
from symlik.algebra.function_field import base_and_exponent, terms_of
from symlik.algebra.logs import log_of
from symlik.algebra.rational import coefficients, factorise, split_factors, split_terms
from symlik.algebra.signs import Facts, Sign
from symlik.algebra.simplify import power_of
from symlik.construct import add, multiply, raise_to
from symlik.proof.claims import Relation
from symlik.proof.nodes import is_inside_aggregate, symbols_in

_INVERSES: dict[type, tuple[Callable[[Expr], Expr], int]] = {
    exp: (log, 1),
    log: (exp, 1),
    tanh: (atanh, 1),
    sinh: (asinh, 1),
    atan: (tan, 1),
    erf: (erfinv, 1),
    erfc: (erfcinv, -1),
    sin: (asin, 1),
    cos: (acos, -1),
}
"""Each function's inverse, and whether it rises or falls."""
_RANGES = {**dict.fromkeys((tanh, erf, sin, cos), (-S.One, S.One)), erfc: (S.Zero, S(2)), atan: (-pi / 2, pi / 2)}


class MonotonePolynomial(NamedTuple):
    """c_0 + c_1 y + ..., in a function y of the unknown that rises (direction 1) or falls (-1) strictly."""

    variable: Expr
    direction: int
    terms: list[Expr]

    @property
    def degree(self) -> int:
        return len(self.terms) - 1

    def at(self, value: Expr) -> Expr:
        return add(*(multiply(S(c), raise_to(S(value), S(k))) for k, c in enumerate(self.terms)))


def as_monotone_polynomial(expr: Expr, unknown: Symbol, facts: Facts) -> MonotonePolynomial | None:
    """A polynomial of the lowest degree that has the sign of `expr`, or None."""
    if is_inside_aggregate(unknown, expr):
        return None
    plain = coefficients(expr, [unknown])
    if plain is not None:
        base, powers = unknown, {S(k): c for (k,), c in plain.items()}
    elif found := _powers_of_one_base(expr, unknown):
        base, powers = found
    else:
        return None
    exponents = [k for k in powers if k != 0]
    ratios = [factorise(k / exponents[0]) for k in exponents]
    if not exponents or not all(ratio.is_Rational for ratio in ratios):
        return None
    unit = exponents[0] * reduce(Rational.gcd, ratios)
    if unit.could_extract_minus_sign():
        unit = -unit
    if unit.is_Integer and unit % 2 == 0 and not facts.sign(base).one_sided:
        unit = S.One
    variable = raise_to(base, unit)
    by_degree = {int(factorise(k / unit)): c for k, c in powers.items()}
    lowest = min(0, *by_degree)
    rate = Sign.POSITIVE if variable == unknown else facts.sign(derivative(variable, unknown))
    if base == unknown and unit.is_Integer and unit % 2:
        rate = Sign.POSITIVE
    if not rate.strict or may_have_a_pole(variable, unknown, facts) or (lowest and not facts.positive(variable)):
        return None
    terms = [by_degree.get(k, S.Zero) for k in range(lowest, max(by_degree) + 1)]
    return MonotonePolynomial(variable, rate.direction, terms)


def _powers_of_one_base(expr: Expr, unknown: Symbol) -> tuple[Expr, dict[Expr, Expr]] | None:
    bases, powers = set(), dict[Expr, Expr]()
    for term in terms_of(expr):
        constant, moving = split_factors(term, lambda factor: unknown in symbols_in(factor))
        base, exponent = base_and_exponent(moving)
        if moving == 1:
            exponent = S.Zero
        else:
            bases.add(base)
        if unknown in symbols_in(exponent):
            fixed, exponent = split_terms(exponent, lambda part: unknown in symbols_in(part))
            constant *= raise_to(base, fixed)
        powers[exponent] = powers.get(exponent, S.Zero) + constant
    return (bases.pop(), powers) if len(bases) == 1 else None


class _Inversion(NamedTuple):
    """One inversion step: the outermost operation's argument, the value it must have, and the derivative's sign."""

    inner: Expr
    value: Expr
    slope: Sign


def invert(
    function: Expr, value: Expr, unknown: Symbol, facts: Facts, needs: list[Relation] | None = None
) -> Expr | None:
    """The unknown at which a strictly monotone function takes a value that it does take.

    A caller who cannot vouch for the value passes `needs`, which gets what is not known of it: a root is never -1.
    """
    while function != unknown:
        if needs is not None:
            needs += [need for need in _range_conditions(function, value, unknown, facts) if not facts.proves(need)]
        if (step := _invert_outermost(function, value, unknown, facts)) is None:
            return None
        function, value, _ = step
    return value


def monotone_inverse(function: Expr, value: Expr, unknown: Symbol, facts: Facts) -> tuple[Expr, int] | None:
    """Like `invert`, with 1 if the function rises or -1 if it falls; None unless each operation is monotone."""
    slope = Sign.POSITIVE
    while function != unknown:
        if (step := _invert_outermost(function, value, unknown, facts)) is None or not step.slope.strict:
            return None
        function, value, slope = step.inner, step.value, slope * step.slope
    return value, slope.direction


def _invert_outermost(function: Expr, value: Expr, unknown: Symbol, facts: Facts) -> _Inversion | None:
    def moves(part: Expr) -> bool:
        return unknown in symbols_in(part)

    if function.is_Add:
        constant, rest = split_terms(function, moves)
        if constant != 0:
            return _Inversion(rest, value - constant, Sign.POSITIVE)
        return _invert_logarithms(function, value, unknown, facts) or _invert_fraction(function, value, unknown, facts)
    if function.is_Mul:
        constant, rest = split_factors(function, moves)
        if constant != 1:
            return _Inversion(rest, value / constant, facts.sign(constant))
        return _invert_fraction(function, value, unknown, facts)
    if sum(map(moves, function.args)) != 1:
        return None
    if function.is_Pow and moves(function.exp):
        return _Inversion(function.exp, log(value) / log_of(function.base, facts), facts.sign(function.base - 1))
    if function.is_Pow:
        return _invert_power(function.base, function.exp, value, facts)
    if type(function) not in _INVERSES:
        return None
    (inner,), (undo, direction) = function.args, _INVERSES[type(function)]
    if isinstance(function, sin | cos) and not _in_half_period(type(function), inner, facts):
        return None
    return _Inversion(inner, undo(value), Sign.of(direction))


def _invert_power(base: Expr, power: Expr, value: Expr, facts: Facts) -> _Inversion | None:
    known = facts.sign(base) if facts.may_be_whole(power) else Sign.POSITIVE
    if known.one_sided:
        side = S.NegativeOne if Sign.NEGATIVE in known else S.One
        size = side**power * value
        root = power_of(size, 1 / power, facts) if size.is_Pow else raise_to(size, 1 / power)
        return _Inversion(base, side * root, facts.sign(multiply(raise_to(side, add(power, 1)), power)))
    if power == -1:
        return _Inversion(base, 1 / value, Sign.UNKNOWN)
    if power.is_Integer and power % 2:
        return _Inversion(base, sign(value) * Abs(value) ** (1 / power), Sign.POSITIVE if power > 0 else Sign.UNKNOWN)
    return None


def may_have_a_pole(function: Expr, unknown: Symbol, facts: Facts) -> bool:
    """Across a pole, as with 1/t on the whole line, a slope of one sign does not make a function monotone."""
    powers = (node for node in function.atoms(Pow) if facts.may_be_whole(node.exp))
    below = [node.base for node in powers if not facts.nonnegative(node.exp)]
    below += [(cos if isinstance(node, tan) else sin)(node.args[0]) for node in function.atoms(tan, cot)]
    return not all(_keeps_its_sign(part, facts) for part in below if unknown in symbols_in(part))


def _keeps_its_sign(expr: Expr, facts: Facts) -> bool:
    if not isinstance(expr, sin | cos):
        return facts.sign(expr).one_sided
    return _in_half_period(cos if isinstance(expr, sin) else sin, expr.args[0], facts)


def _in_half_period(wave: type, angle: Expr, facts: Facts) -> bool:
    """Where the sine rises, or the cosine falls."""
    start = -pi / 2 if wave is sin else S.Zero
    return facts.nonnegative(angle - start) and facts.nonnegative(start + pi - angle)


def _invert_logarithms(function: Expr, value: Expr, unknown: Symbol, facts: Facts) -> _Inversion | None:
    """c log x - c log(1 - x) is c times the logarithm of a ratio."""
    pairs = (split_factors(term, lambda part: unknown in symbols_in(part)) for term in function.args)
    weights, logs = zip(*pairs, strict=True)
    if not all(isinstance(part, log) for part in logs):
        return None
    scale = next((weight for weight in weights if facts.positive(weight)), weights[0])
    ratio = multiply(*(part.args[0] ** factorise(weight / scale) for weight, part in zip(weights, logs, strict=True)))
    return _Inversion(ratio, exp(value / scale), facts.sign(scale)) if unknown in symbols_in(ratio) else None


def _range_conditions(function: Expr, value: Expr, unknown: Symbol, facts: Facts) -> list[Relation]:
    """The conditions for the value to lie in the range of the outermost operation, on the unknown's branch."""
    if function.is_Add or function.is_Mul:
        if not all(unknown in symbols_in(part) for part in function.args):
            return []
        below, root = factorise(function).as_numer_denom()[1], _invert_fraction(function, value, unknown, facts)
        if root is None or unknown not in symbols_in(below):
            return []
        return [
            Relation(factorise(below.xreplace({unknown: root.value})), "<" if facts.positive(-below) else ">", S.Zero)
        ]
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


def _invert_fraction(function: Expr, value: Expr, unknown: Symbol, facts: Facts) -> _Inversion | None:
    """(a + bx)/(c + dx) is monotone on each side of its pole."""
    parts = factorise(function).as_numer_denom()
    above, below = (coefficients(part, [unknown]) for part in parts)
    if not above or not below or not {*above, *below} <= {(0,), (1,)}:
        return None
    a, b, c, d = (line.get((k,), S.Zero) for line in (above, below) for k in (0, 1))
    slope = facts.sign(b * c - a * d) if facts.sign(parts[1]).strict else Sign.UNKNOWN
    return _Inversion(unknown, (c * value - a) / (b - d * value), slope) if b * c != a * d else None


def solve_monotone(
    gap: Expr, unknown: Symbol, facts: Facts, needs: list[Relation] | None = None
) -> tuple[Expr, int] | None:
    """The root of an expression that is strictly monotone in the unknown, and 1 if it rises or -1 if it falls."""
    side = slope_direction(gap, unknown, facts)
    root = invert(gap, S.Zero, unknown, facts, needs) if side else None
    return None if root is None else (root, side)


def slope_direction(function: Expr, unknown: Symbol, facts: Facts) -> int:
    """1 or -1 if the derivative has that sign throughout and there is no pole, and else 0. Jumps are not seen."""
    side = facts.sign(factorise(derivative(function, unknown))).direction
    return side if side and not may_have_a_pole(function, unknown, facts) else 0
