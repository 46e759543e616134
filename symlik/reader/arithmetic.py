"""Build SymPy expressions, and refuse those whose numbers would take SymPy long to work out."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import sympy
from sympy import Basic, Expr, Rational, S, exp, log

from symlik.construct import multiply, raise_to, unevaluated
from symlik.proof.nodes import contains_node
from symlik.reader.errors import ReadError
from symlik.reader.size_limits import LARGEST_EXPONENT, LARGEST_FACTORIAL, MAX_NUMBER_BITS

_NOT_REAL: tuple[type, ...] = type(S.NaN), type(S.ComplexInfinity), type(S.ImaginaryUnit)


def power(base: Expr, exponent: Expr, at: int) -> Expr:
    if not (exponent.is_Integer and abs(exponent.p) <= 4 and (base.is_Symbol or base.is_Add)):
        largest = max((abs(number.p) / S(number.q) for number in exponent.atoms(Rational)), default=S.One)
        # SymPy turns exp(k log 9) into the whole number 9^k.
        bits = longest_number_bits(exponent) if base is S.Exp1 and exponent.has(log) else longest_number_bits(base)
        stays = base.is_Add or base.is_Symbol or bits <= 1
        if largest > LARGEST_EXPONENT or (not stays and largest * bits > MAX_NUMBER_BITS):
            limits = f"an exponent of {LARGEST_EXPONENT:,}, and {MAX_NUMBER_BITS:,} bits in a number"
            raise ReadError(f"this power is too large: the limits are {limits}", at)
    if base is S.Exp1:
        return exp(exponent) if exponent.is_Number else unevaluated(exp, exponent)
    if base is S.Zero and exponent.is_Number and exponent < 0:
        raise ReadError("this divides by zero", at)
    return raise_to(base, exponent)


def quotient(top: Expr, bottom: Expr, at: int) -> Expr:
    if bottom is S.Zero:
        raise ReadError("this divides by zero", at)
    return multiply(top, raise_to(bottom, S.NegativeOne))


def apply_function(name: str, arguments: list[Expr], at: int) -> Expr:
    """SymPy's function of that name. Its own simplifications are slow, so they run only on numbers."""
    function = getattr(sympy, name)
    if function in (log, exp) and len(arguments) == 1 and (arguments[0].is_Symbol or arguments[0].args):
        return unevaluated(function, arguments[0])
    numbers = [argument for argument in arguments if argument.is_Number]
    grows = name in ("factorial", "gamma", "loggamma", "binomial", "polygamma", "beta", "besseli", "besselk")
    if grows and any(not number.is_Rational or abs(number) > LARGEST_FACTORIAL for number in numbers):
        raise ReadError(f"the argument is too large: the limit is {LARGEST_FACTORIAL}", at)
    whole = len(numbers) == len(arguments) and (not grows or all(number.is_Integer for number in numbers))
    return function(*arguments, evaluate=(whole and name != "polygamma") or (name == "log" and arguments == [S.Exp1]))


def require_real(expr: Any, at: int) -> Any:
    """The expression, once it is seen to hold only real numbers of a workable size."""
    if contains_node(expr, _NOT_REAL):
        raise ReadError("the formula has no real value", at)
    if longest_number_bits(expr) > MAX_NUMBER_BITS:
        raise ReadError(f"the formula holds a number of more than {MAX_NUMBER_BITS:,} bits, which is the limit", at)
    return expr


@lru_cache(maxsize=1 << 12)
def longest_number_bits(expr: Basic) -> int:
    """The bit length of the longest numerator or denominator in the expression."""
    if isinstance(expr, Rational):
        return int(max(abs(expr.p), expr.q).bit_length())
    return max(map(longest_number_bits, expr.args), default=0)
