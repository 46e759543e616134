"""A variable of integration or summation, with its range and the facts about the other symbols."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any

from sympy import Add, Basic, Expr, S, Symbol

from symlik.algebra.conditions import Conditions, Unsatisfiable, as_inequality, nonzero_conditions
from symlik.algebra.rational import Line, as_line, is_zero
from symlik.algebra.signs import Facts, Sign, eval_indicators, interior
from symlik.construct import substitute
from symlik.proof.claims import Relation
from symlik.proof.domain import Domain
from symlik.proof.nodes import Aggregate, Square, at_observation, outermost, symbols_in, symbols_outside_aggregates
from symlik.proof.steps import Undecided


class BoundSymbol(Symbol):
    """Prints as the letter that it is named by, with no index."""


class BoundSquare(BoundSymbol, Square):
    """The same for a quantity declared as a square."""


@dataclass(frozen=True, eq=False)
class Scope:
    x: Symbol
    domain: Domain
    outer: Facts
    """What is known of the other symbols."""
    earlier: frozenset[str] = frozenset()
    """The names of the variables that substitutions have replaced."""
    memo: dict[Hashable, Any] = field(default_factory=dict, repr=False)

    @cached_property
    def facts(self) -> Facts:
        return self.outer.within(self.x, interior(self.domain))

    @property
    def low(self) -> Expr:
        return self.domain.low

    @property
    def high(self) -> Expr:
        return self.domain.high

    @property
    def finite(self) -> bool:
        return self.low is not S.NegativeInfinity and self.high is not S.Infinity

    @property
    def half_line(self) -> bool:
        return self.low == 0 and self.high is S.Infinity

    @property
    def whole_line(self) -> bool:
        return self.low is S.NegativeInfinity and self.high is S.Infinity

    def is_symmetric_about(self, point: Expr) -> bool:
        return self.whole_line or (self.finite and is_zero(self.low + self.high - 2 * point))

    def varies(self, expr: Basic) -> bool:
        return self.x in (symbols_outside_aggregates if self._is_observed else symbols_in)(expr)

    @cached_property
    def _is_observed(self) -> bool:
        """Whether a sum over the sample binds the variable. Any other, such as a parameter, moves the sum."""
        return self.x in self.outer.model.varying

    def is_inside_an_aggregate(self, expr: Basic) -> bool:
        return any(map(self.varies, outermost(expr, Aggregate)))

    def strict_sign(self, expr: Expr) -> int:
        """+1 or -1 where the expression keeps that sign on the range, and else 0."""
        return (self.facts if self.varies(expr) else self.outer).sign(expr).direction

    def as_line(self, expr: Expr) -> Line | None:
        """The intercept and the slope, if the expression is linear in the variable."""
        return self.cached((Line, expr), lambda: as_line(expr, self.x) if _may_be_linear(expr, self) else None)

    def at(self, expr: Expr, point: Expr) -> Expr:
        try:
            return _at(expr, self.x, point, self._is_observed)
        except (TypeError, ValueError):  # SymPy refuses to order an infinite value, as in Max
            return S.NaN

    def precedes(self, first: Expr, second: Expr) -> bool:
        """Whether the first point, which may be infinite, is known to lie below the second."""
        if first.is_infinite or second.is_infinite:
            return first != second and (first is S.NegativeInfinity or second is S.Infinity)
        return self.outer.positive(second - first)

    def cached(self, key: Hashable, compute: Callable[[], Any]) -> Any:
        if key not in self.memo:
            self.memo[key] = compute()
        return self.memo[key]

    def part(self, low: Expr, high: Expr, *given: Relation) -> Scope:
        domain = self.domain.between(low, high)
        return self.cached(
            (Scope.part, domain, given),
            lambda: Scope(self.x, domain, self.outer.assuming(*given) if given else self.outer, self.earlier),
        )

    def with_variable(self, variable: Symbol, low: Expr, high: Expr) -> Scope:
        return self.cached(
            (Scope.with_variable, variable, low, high),
            lambda: Scope(variable, Domain(low, high), self.outer, self.earlier | {self.x.name}),
        )

    def fresh_symbol(self, integrand: Expr, *wanted: str) -> Symbol:
        used = symbols_in(integrand) | self.domain.symbols | {self.x}
        used = used.union(*map(symbols_in, self.outer.ranges))
        return self.outer.model.unused(*wanted, besides=self.earlier | {symbol.name for symbol in used})

    def node(self, integrand: Expr) -> Expr:
        """The integral or sum as it is written."""
        if self.domain.values is not None and not self.domain.integer:
            return Add(*(integrand.xreplace({self.x: value}) for value in self.domain.values))
        return self.domain.integral(integrand, self.x)

    def bind(self, expr: Expr) -> Expr:
        """Mark the variable as bound by the integral, so that a reason does not print it as an observation."""
        kind = BoundSquare if isinstance(self.x, Square) else BoundSymbol
        return substitute(expr, {self.x: kind(self.x.name)})

    def no_rule(self, integrand: Expr) -> Undecided:
        return Undecided("integral.no_rule", integral=self.node(integrand))

    def needs_positive(self, *quantities: Expr) -> Conditions:
        """The conditions for each to be positive. Raises `Unsatisfiable` if one never is."""
        conditions = []
        for quantity in quantities:
            known = self.outer.sign(quantity)
            if known in Sign.NONPOSITIVE:
                raise Unsatisfiable
            if known is not Sign.POSITIVE:
                conditions.append(as_inequality(quantity, ">", self.outer))
        return tuple(conditions)

    def needs_nonzero(self, quantity: Expr) -> Conditions:
        return nonzero_conditions(quantity, self.outer)


def _may_be_linear(expr: Expr, scope: Scope) -> bool:
    """A quick structural test, which saves multiplying out a power or a product of sums."""
    varying = [part for part in expr.args if scope.varies(part)]
    arithmetic = expr.is_Add or (expr.is_Mul and len(varying) == 1)
    return expr == scope.x or (arithmetic and all(_may_be_linear(part, scope) for part in varying))


@lru_cache(maxsize=1 << 12)
def _at(expr: Expr, x: Symbol, point: Expr, is_observed: bool) -> Expr:
    """Every moment on a finite support needs the same masses."""
    return eval_indicators(at_observation(expr, {x: point}) if is_observed else expr.xreplace({x: point}))
