"""Numbers in worked examples: the exact value first, and three significant digits where it is rounded.

A mean such as 1000.3 keeps its first decimal place, without which it would say nothing.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from decimal import Decimal

from sympy import Expr, S

from symlik.render.formula.algebra import PrintContext
from symlik.render.formula.printer import Printer

WORKING_DIGITS = 4
"""For a number that goes into a later calculation, so that a reader can repeat it."""
_DECIMAL_PLACES = 6
_MOST_DIGITS = 6
_MOST_PLACES_PADDED = 3
_LONGEST_EXACT = 40


def _terminating(value: Expr) -> str | None:
    """The decimal, if it is short and exact."""
    if value in (S.Infinity, S.NegativeInfinity):
        return r"\infty" if value > 0 else r"-\infty"
    if not value.is_Rational or 10**_DECIMAL_PLACES % value.q or abs(value) >= 10**15:
        return None
    return f"{Decimal(value.p) / Decimal(value.q):f}"


def _short(value: Expr, most: int = _MOST_DIGITS) -> str | None:
    """The exact decimal of a result, unless it has so many digits that it reads as false precision."""
    text = _terminating(value)
    return (
        text
        if text and (not value.is_Rational or value.is_Integer or len(re.sub(r"\D", "", text).lstrip("0")) <= most)
        else None
    )


def _rounded(value: Expr, digits: int = 3) -> str:
    decimal = Decimal(str(value.evalf(digits + 12)))
    if digits - 1 <= decimal.adjusted() <= 8:
        return f"{decimal:.1f}"
    rounded = Decimal(f"{decimal:.{digits - 1}e}")
    if -4 <= rounded.adjusted() < digits:
        return f"{rounded:f}"
    return f"{rounded.scaleb(-rounded.adjusted()):f} \\times 10^{{{rounded.adjusted()}}}"


def decimals(values: Sequence[Expr], apart: bool = False, digits: int = 3) -> tuple[list[str], bool]:
    """The numbers as decimals, and whether all are exact. The ends of an interval are kept two digits `apart`."""
    if apart and not any(value.is_infinite for value in values) and (width := abs((values[1] - values[0]).evalf(15))):
        largest = max(Decimal(str(abs(value.evalf(15)))).adjusted() for value in values)
        digits = max(digits, largest - Decimal(str(width)).adjusted() + 2)
    exact = [_short(value) for value in values]
    return [text or _rounded(value, digits) for text, value in zip(exact, values, strict=True)], all(exact)


def number_latex(printer: Printer, value: Expr) -> str:
    """As it would be typed: 1.25 and not 5/4."""
    return _terminating(value) or printer.formula(value, PrintContext(inline=True))


def column_latex(printer: Printer, values: Sequence[Expr]) -> list[str]:
    """Measurements all have the same number of decimal places: 0.92 and 0.90."""
    written = [number_latex(printer, value) for value in values]
    if not all(value.is_Rational and _terminating(value) for value in values):
        return written
    places = max(len(text.partition(".")[2]) for text in written)
    return [f"{Decimal(text):.{places}f}" for text in written] if places <= _MOST_PLACES_PADDED else written


def with_decimal(printer: Printer, value: Expr, at: PrintContext, exact_too: bool = True, digits: int = 3) -> str:
    """An exact value that is too long to be read gives way to its rounding, which then starts with the sign."""
    if not value.is_number or value.is_infinite:
        return printer.formula(value, at)
    huge = value.is_Rational and max(abs(value.p), value.q) >= 10**15
    exact = "" if huge or not (exact_too or value.is_Integer) else printer.formula(value, at)
    if exact and value.is_Integer:
        return exact
    if not exact_too:
        # A final result is not given to more figures than the measurements can bear.
        return _short(value, _MOST_DIGITS if digits > 3 else WORKING_DIGITS) or f"\\approx {_rounded(value, digits)}"
    if decimal := _short(value):
        return f"{exact} = {decimal}" if value.q <= 1000 else decimal
    return f"{exact if len(exact) <= _LONGEST_EXACT else ''} \\approx {_rounded(value, digits)}".lstrip()
