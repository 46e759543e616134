"""Evaluation in mpmath, to a chosen number of digits."""

from __future__ import annotations

import threading
from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any

import mpmath
from sympy import Basic, Expr, S

from symlik.numeric.evaluator import Evaluator, NotEvaluable
from symlik.proof.declaration import Declaration

_MPMATH_NAMES = {
    "Abs": "fabs",
    "ceiling": "ceil",
    "LambertW": "lambertw",
    "RisingFactorial": "rf",
    "FallingFactorial": "ff",
    "Mod": "fmod",
}
_CONSTANTS = {S.Pi: "pi", S.Exp1: "e", S.EulerGamma: "euler", S.Catalan: "catalan", S.GoldenRatio: "phi"}


@lru_cache(maxsize=32)
def _context(digits: int, thread: int) -> Any:
    """mpmath changes its precision as it works, so no two threads may share a context."""
    context = mpmath.MPContext()
    context.dps = digits
    return context


def upper_gamma(mp: Any, order: Any, x: Any) -> Any:
    """mpmath's `gammainc` loses every digit at orders such as -59, where Tricomi's function keeps them."""
    return mp.gammainc(order, x) if order > 0 or not x > 0 else mp.exp(-x) * mp.hyperu(1 - order, 1 - order, x)


class Precise(Evaluator):
    """A formula off its domain gives a complex number, or raises `ZeroDivisionError` or `ValueError`."""

    def __init__(self, model: Declaration, digits: int = 40) -> None:
        super().__init__(model)
        self.mp = mp = _context(digits, threading.get_ident())
        self.functions: dict[str, Callable[..., Any]] = {
            "Max": max,
            "Min": min,
            "lowergamma": lambda a, x: mp.gammainc(a, 0, x),
            "uppergamma": partial(upper_gamma, mp),
            "polygamma": lambda order, x: mp.polygamma(int(order), x),
            "Heaviside": lambda x, at_zero: at_zero if x == 0 else mp.mpf(x > 0),
            "KroneckerDelta": lambda a, b: mp.mpf(a == b),
        }

    def number(self, constant: Expr) -> Any:
        if constant.is_Rational:
            return self.mp.mpf(constant.p) if constant.q == 1 else self.mp.mpf(constant.p) / constant.q
        if constant in _CONSTANTS:
            return +getattr(self.mp, _CONSTANTS[constant])
        return self.mp.mpf(float(constant))

    def function(self, node: Basic) -> Callable[..., Any]:
        name = type(node).__name__
        found = self.functions.get(name) or (node.is_Function and getattr(self.mp, _MPMATH_NAMES.get(name, name), None))
        if not found:
            raise NotEvaluable(name)
        return found

    def determinant(self, rows: list[list[Any]]) -> Any:
        # Of a singular matrix, mpmath gives the int 0.
        return self.mp.convert(self.mp.det(self.mp.matrix(rows)))
