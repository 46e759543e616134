"""A density up to a constant factor, in the normal form from which the table reads a law's arguments."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from sympy import Expr, S

Term = tuple[str, tuple[Expr, ...]]
"""A kind of function of x, and the constants in it.

| Kind | Constants | Function |
| --- | --- | --- |
| `x`, `x^2`, `1/x`, `x^p` | the exponent | that power |
| `log`, `log^2` | | log x, and its square |
| `linear` | c | log abs(x + c) |
| `quadratic` | b, c | log abs(x^2 + bx + c) |
| `abs` | m | abs(x - m) |
| `exp` | r | exp(rx) |
| `softplus` | r, c | log(1 + c exp(rx)), where r < 0 |
| `rising`, `falling` | c | log Gamma(c + x), log Gamma(c - x) |
"""


class NoMatch(Exception):
    """The kernel lacks the form that is sought."""


class Kernel(NamedTuple):
    """`ratio**x` times the exponential of a weighted sum of terms, between two ends."""

    discrete: bool
    low: Expr
    high: Expr
    terms: Mapping[Term, Expr]
    ratio: Expr = S.One
    """On whole numbers it stands in for the term `x`. Elsewhere it is 1."""

    def weight(self, kind: str) -> Expr:
        return next((weight for (own, _), weight in self.terms.items() if own == kind), S.Zero)

    def constants(self, *kinds: str) -> tuple[Expr, ...]:
        """Those of the one term of these kinds."""
        found = [constants for kind, constants in self.terms if kind in kinds]
        if len(found) != 1:
            raise NoMatch
        return found[0]

    def having(self, kind: str, weight: Expr) -> Kernel:
        """Itself, if that is the weight of this kind of term. So a family that cannot match is not built."""
        if self.weight(kind) != weight:
            raise NoMatch
        return self

    def gamma_above(self, kind: str, cancelled: Expr) -> Expr:
        """The constant in the numerator's gamma function. If there is none, it has cancelled the denominator's."""
        return next((c[0] for (own, c), weight in self.terms.items() if own == kind and weight == 1), cancelled)


class KernelForm(NamedTuple):
    """How a family shows in a kernel. It only proposes arguments: the family's density then has to confirm them."""

    support: tuple[bool, Any, Any]
    """Whether it is discrete, and its two ends. None is any finite end."""
    kinds: str
    """The kinds of term that it may hold, separated by spaces."""
    arguments: Callable[[Kernel], tuple[Any, ...]]

    def may_hold(self, discrete: bool, low: Expr, high: Expr) -> bool:
        ends = zip(self.support[1:], (low, high), strict=True)
        return discrete == self.support[0] and all(
            not end.is_infinite if own is None else own == end for own, end in ends
        )
