"""The set in which a symbol lies."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, replace
from enum import Enum
from typing import Any, Literal

from sympy import Expr, FiniteSet, Integral, Intersection, Interval, Range, S, Sum, Symbol, Tuple

from symlik.errors import ModelError
from symlik.laws.family import Distribution
from symlik.proof.nodes import mentions, symbols_in

# A longer run of whole numbers is treated by its ends, not value by value.
MOST_LISTED = 64

Side = Literal["low", "high"]
INWARD: dict[Side, int] = {"low": 1, "high": -1}


class JointSet(Enum):
    """A set that ties the entries of a matrix, or the members of a family, to one another."""

    PositiveDefinite = "positive_definite"
    Simplex = "simplex"

    def __repr__(self) -> str:
        return self.name


PositiveDefinite = JointSet.PositiveDefinite
"""The symmetric positive definite matrices."""
Simplex = JointSet.Simplex
"""Numbers of at least 0 that sum to 1 over the last index."""


@dataclass(frozen=True)
class Domain:
    """An interval of reals or of whole numbers, or a list of numbers. The ends may mention other symbols."""

    low: Expr = S.NegativeInfinity
    high: Expr = S.Infinity
    low_open: bool = True
    high_open: bool = True
    integer: bool = False
    values: tuple[Expr, ...] | None = None
    """Every member in increasing order, for a short list of numbers."""
    constraint: Literal["positive_definite", "simplex"] | None = None
    """What else holds of a whole matrix or family, whose entries each lie in the set."""
    censored: tuple[Side, ...] = ()
    """The ends at which values beyond them are recorded. At such an end a density's value is a probability."""

    def end(self, side: Side) -> Expr:
        return self.low if side == "low" else self.high

    @property
    def atoms(self) -> tuple[Side, ...]:
        """The ends of an interval of reals that have a probability of their own, which an integral would miss."""
        return () if self.discrete else self.censored

    @property
    def discrete(self) -> bool:
        return self.integer or self.values is not None

    @property
    def symbols(self) -> frozenset[Symbol]:
        return symbols_in(self.low) | symbols_in(self.high)

    @property
    def float_values(self) -> list[float]:
        """The listed members, if there is a list."""
        return [float(value) for value in self.values or ()]

    def integral(self, integrand: Expr, variable: Symbol) -> Expr:
        """From end to end, as a sum over whole numbers. SymPy's constructors would rework the integrand, slowly."""
        limits = Tuple(variable, self.low, self.high, sympify=False)
        node = Expr.__new__(Sum if self.integer else Integral, integrand, limits)
        node.is_commutative = True
        return node

    def mapped(self, change: Callable[[Expr], Expr]) -> Domain:
        return replace(self, low=change(self.low), high=change(self.high))

    def between(self, low: Expr, high: Expr) -> Domain:
        """The whole numbers between other ends if these are whole, and else the open interval."""
        return Domain.whole(low, high) if self.integer else Domain(low, high)

    def without(self, symbols: Collection[Symbol]) -> Domain:
        """The wider set that is left when each end that mentions one of these symbols is dropped."""
        wider = self
        if mentions(self.low, symbols):
            wider = replace(wider, low=S.NegativeInfinity, low_open=True)
        if mentions(self.high, symbols):
            wider = replace(wider, high=S.Infinity, high_open=True)
        return wider

    def settled_by(self, symbols: Iterable[Symbol]) -> Domain:
        """With only the ends that the values of these symbols settle."""
        return self.without(self.symbols.difference(symbols))

    @staticmethod
    def listed(values: list[Expr]) -> Domain:
        ordered = tuple(sorted(values))
        gapless = all(value.is_Integer for value in ordered) and ordered[-1] - ordered[0] == len(ordered) - 1
        return Domain(ordered[0], ordered[-1], False, False, gapless, ordered)

    @staticmethod
    def whole(low: Expr, high: Expr) -> Domain:
        if low.is_Integer and high.is_Integer and 0 <= high - low < MOST_LISTED:
            return Domain.listed([S(k) for k in range(low, high + 1)])
        return Domain(low, high, low is S.NegativeInfinity, high is S.Infinity, integer=True)


REALS = Domain()
POSITIVE = Domain(S.Zero)
COUNTING = Domain.whole(S.One, S.Infinity)


def support_of(law: Distribution) -> Domain:
    values = law.family.support
    if isinstance(values, Range):
        return Domain.whole(law.substituted(values.start), law.substituted(values.stop) - 1)
    return domain_of(values, law.name, law.substituted)


def domain_of(given: Any, owner: object, clean: Callable[[Any], Expr]) -> Domain:
    """Read the SymPy set that `owner` was declared in. `clean` brings each end or member into symlik's symbols."""
    if isinstance(given, range):
        given = Range(given.start, given.stop, given.step)
    if given is PositiveDefinite:
        return Domain(constraint="positive_definite")
    if given is Simplex:
        return Domain(S.Zero, S.One, False, False, constraint="simplex")
    if given is S.Reals:
        return REALS
    if given is S.Integers:
        return Domain(integer=True)
    if given is S.Naturals or given is S.Naturals0:
        return Domain.whole(given.inf, S.Infinity)
    if given is S.EmptySet or (isinstance(given, Range) and given.start == given.stop):
        raise ModelError(f"the set of {owner} is empty")
    if isinstance(given, Interval):
        return Domain(clean(given.start), clean(given.end), bool(given.left_open), bool(given.right_open))
    if isinstance(given, Range) and given.step == 1:
        return Domain.whole(clean(given.start), clean(given.stop) - 1)
    if isinstance(given, Range) and given.is_finite_set and not given.free_symbols and len(given) <= MOST_LISTED:
        return Domain.listed(list(given))
    if isinstance(given, FiniteSet | set | frozenset) and len(given):
        values = [clean(value) for value in given]
        if all(value.is_number and value.is_real for value in values):
            return Domain.listed(values)
    if isinstance(given, Intersection) and len(given.args) == 2 and S.Integers in given.args:
        span = next(part for part in given.args if part is not S.Integers)
        if isinstance(span, Interval):
            low, high = clean(span.start), clean(span.end)
            return Domain.whole(low + 1 if span.left_open else low, high - 1 if span.right_open else high)
    if isinstance(given, tuple | list) and len(given) == 2:
        ends = ", ".join(str(end).replace("inf", "oo") for end in given)
        whole = f"Range({given[0]}, oo)" if "oo" in ends else f"FiniteSet({ends})"
        raise ModelError(
            f"the set of {owner} is given as a pair, which could mean several sets: "
            f"write Interval.open({ends}), or Interval({ends}) to include the ends, or {whole} for whole numbers"
        )
    raise ModelError(
        f"the set of {owner}, {given!r}, is not one that symlik takes: "
        "use an Interval, a Range, a FiniteSet of numbers, Reals, Integers, Naturals or Naturals0"
    )
