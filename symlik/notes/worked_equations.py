"""The equations of a worked example: a formula, the same with the numbers put in, and its value."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

from sympy import Expr, Rational

from symlik.errors import DataError
from symlik.proof.nodes import Named, Total
from symlik.render.formula.algebra import PrintContext
from symlik.render.formula.numbers import WORKING_DIGITS, with_decimal
from symlik.render.formula.printer import Printer
from symlik.render.formula.relations import Sides
from symlik.render.formula.substitution import with_numbers
from symlik.render.formula.width import TEXT, is_wider
from symlik.render.interval_ends import centre_and_margin

_INLINE = PrintContext(inline=True)
_APPROX = r"\approx"
_WIDEST_REPEATED = 12.0


class Arithmetic(NamedTuple):
    printer: Printer
    value: Callable[[Any], Any]
    """A formula's, at the data."""
    exact_too: bool = False
    """Whether a fraction stands before its decimal."""

    def equation(self, left: Expr, formula: Expr, *, repeats: bool = False, digits: int = 3) -> Sides:
        """With `repeats`, a short formula is printed again before the numbers are put in."""
        members, value = list[tuple[str, str]](), self.value(formula)
        exact_too = self.exact_too
        found = self.substituted(formula, exact_too and isinstance(value, Rational))
        if found and not found[1] and exact_too and isinstance(value, Rational):
            found = None  # rounded figures cannot lead to the exact fraction
        if repeats and (found or self._is_sum(formula)):
            written = self.printer.meaning(left, formula, _INLINE)
            members += [] if is_wider(written, _WIDEST_REPEATED, TEXT) else [("=", written)]
        if found:
            members.append(("=" if found[1] else _APPROX, found[0]))
            exact_too &= found[1] and isinstance(value, Rational)
        result = with_decimal(self.printer, value, _INLINE, exact_too, digits)
        is_rounded = result.startswith(_APPROX) or (found is not None and not found[1])
        result = result.removeprefix(f"{_APPROX} ")
        if found and f"{result} ".startswith(f"{found[0]} "):
            members.pop()
        (sign, first), *others = (*members, (_APPROX if is_rounded else "=", result))
        return Sides(self.printer.formula(left, _INLINE), sign, " ".join([first, *map(" ".join, others)]))

    def _is_sum(self, formula: Expr) -> bool:
        return type(self.printer.with_named_sum(formula)) is Named is not type(formula) or isinstance(formula, Total)

    def substituted(self, formula: Expr, fractions: bool = False) -> tuple[str, bool] | None:
        try:
            return with_numbers(self.printer, formula, self.value, fractions)
        except DataError:  # a letter with no value, which the formula's own value does not need
            return None

    def interval(self, low: Expr, high: Expr) -> Sides | None:
        """Its ends with the numbers put in, if they can be."""
        if symmetric := centre_and_margin(low, high):
            return self.give_or_take(*symmetric)
        ends = [self.substituted(end) for end in (low, high)]
        if not any(ends):
            return None
        first, second = (found[0] if found else self._figure(end) for found, end in zip(ends, (low, high), strict=True))
        return Sides("", "", rf"[{first},\ {second}]")

    def give_or_take(self, centre: Expr, margin: Expr) -> Sides | None:
        found = self.substituted(margin)
        return found and Sides("", "", rf"{self._figure(centre)} \pm {found[0]}")

    def _figure(self, formula: Expr) -> str:
        return with_decimal(self.printer, self.value(formula), _INLINE, False, WORKING_DIGITS).removeprefix(
            f"{_APPROX} "
        )
