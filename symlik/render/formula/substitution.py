"""A formula with numbers written in place of its letters and statistics, as a worked example shows it."""

from __future__ import annotations

import re
from collections.abc import Callable

from sympy import Abs, Add, Basic, Expr, Max, Min, Mul, Number, NumberSymbol, Pow, S, exp, gamma, log

from symlik.proof.distribution_functions import QuantileFunction
from symlik.proof.nodes import Aggregate, Named, symbols_in
from symlik.render.formula.algebra import PrintContext
from symlik.render.formula.erf_as_phi import NormalCdf
from symlik.render.formula.numbers import WORKING_DIGITS, decimals
from symlik.render.formula.order import is_sample_variance
from symlik.render.formula.printer import Printer
from symlik.render.formula.product import Digits, Root
from symlik.render.formula.width import TEXT, is_wider

_ARITHMETIC = (Add, Mul, Pow, Number, NumberSymbol, Root, Digits, Abs, exp, log, gamma, NormalCdf)
_LOOKED_UP = (Named, Aggregate, Max, Min, QuantileFunction)
# In ems. A longer row of figures helps nobody.
_WIDEST = 30.0
_LARGEST_DENOMINATOR = 10**4
_FRACTION_AS_TERM = re.compile(r"(^| [+-] )\((\d+/\d+)\)(?=$| [+-] )")


class _NotArithmeticError(Exception):
    pass


def with_numbers(
    printer: Printer, formula: Expr, value: Callable[[Expr], Expr], fractions: bool
) -> tuple[str, bool] | None:
    """The LaTeX, and whether no number in it is rounded. None unless there is arithmetic to show, in one short row.

    With `fractions`, a short one is not rounded.
    """
    numerical = _SubstitutionPrinter(printer, value, fractions)
    formula = printer.in_notation(formula)
    if numerical.is_replaced(formula) or formula.is_Number:
        return None
    try:
        latex = numerical.formula(formula, PrintContext(inline=True))
    except _NotArithmeticError:
        return None
    if not numerical.has_replaced or is_wider(latex, _WIDEST, TEXT):
        return None
    for sign in numerical.take_symbols():
        printer.sign(sign.latex, sign.key)
    return latex, numerical.is_exact


class _SubstitutionPrinter(Printer):
    """Terms and factors keep the places that they have in the printed formula."""

    def __init__(self, printer: Printer, value: Callable[[Expr], Expr], fractions: bool) -> None:
        super().__init__(printer.model, printer.notation)
        self._value, self._fractions = value, fractions
        self.is_exact, self.has_replaced = True, False

    def is_replaced(self, expr: Basic) -> bool:
        """Sums such as n - 1 are worked at once, and so is the root of a sample variance."""
        if expr.is_Add:
            sizes = symbols_in(expr)
            return bool(sizes) and sizes <= {self.model.n, *self.model.sizes} and bool(expr.is_polynomial(*sizes))
        if expr.is_Pow:
            return expr.exp is S.Half and is_sample_variance(expr.base)
        return bool(expr.is_Symbol) or isinstance(expr, _LOOKED_UP)

    def is_letter(self, expr: Basic) -> bool:
        return self._is_figure(expr) or super().is_letter(expr)

    def _is_figure(self, expr: Basic) -> bool:
        """A level such as 39/40 is written as a decimal too."""
        return self.is_replaced(expr) or bool(expr.is_Rational and expr > 0 and expr.q % 5 == 0 == 1000 % expr.q)

    def is_sum(self, expr: Basic) -> bool:
        return not self.is_replaced(expr) and super().is_sum(expr)

    def print(self, expr: Basic, at: PrintContext) -> str:
        if isinstance(expr, NormalCdf) and symbols_in(expr):
            return super().print(expr.func(*map(self._as_figure, expr.args)), at)
        if not self._is_figure(expr):
            if not isinstance(expr, _ARITHMETIC):
                raise _NotArithmeticError
            return super().print(expr, at)
        number = self._value(expr)
        if not (number.is_number and number.is_finite):
            raise _NotArithmeticError
        (digits,), exact = decimals([number], digits=WORKING_DIGITS)
        if self._fractions and not exact and number.is_Rational and number.q <= _LARGEST_DENOMINATOR:
            digits, exact = f"{number.p}/{number.q}", True
        self.is_exact, self.has_replaced = self.is_exact and exact, self.has_replaced or not expr.is_number
        return f"({digits})" if number < 0 or r"\times" in digits or "/" in digits else digits

    def _as_figure(self, argument: Expr) -> Expr:
        """A table is entered at one number."""
        if not (number := self._value(argument)).is_number:
            raise _NotArithmeticError
        (digits,), exact = decimals([number], digits=WORKING_DIGITS)
        self.is_exact, self.has_replaced = self.is_exact and exact, True
        return Digits(digits)

    def _Add(self, node: Expr, at: PrintContext, keep_order: bool = False) -> str:
        return _FRACTION_AS_TERM.sub(r"\1\2", super()._Add(node, at, keep_order))

    def _is_compound(self, factor: Expr) -> bool:
        return not self._is_figure(factor) and super()._is_compound(factor)

    def _power(self, node: Expr, at: PrintContext) -> str:
        base, exponent = node.args
        if self.is_replaced(node):
            return self.print(node, at)
        if self.is_replaced(base) and exponent is not S.Half:  # the value is that of sigma^2, and not of sigma
            return self.raised(self.print(base, at), exponent, at)
        return self._Root(Root(base), at) if exponent is S.Half else super()._power(node, at)

    def raised(self, base: str, exponent: Expr, at: PrintContext) -> str:
        sizes = symbols_in(exponent) & {self.model.n, *self.model.sizes}
        return super().raised(base, exponent.xreplace({size: self._value(size) for size in sizes}), at)

    def _joined(self, pieces: list[str]) -> str:
        text = pieces[0]
        for piece in pieces[1:]:
            text += f" {piece}" if piece.startswith((r"\log", r"\ln")) else rf" \times {piece}"
        return text
