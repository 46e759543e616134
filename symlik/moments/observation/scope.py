"""A variable of integration with its range, and the conditions that a result may need."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any

from sympy import (
    Add,
    Basic,
    Expr,
    FallingFactorial,
    Integral,
    Mul,
    Pow,
    RisingFactorial,
    S,
    Sum,
    Symbol,
    Tuple,
    beta,
    binomial,
    exp,
    factorial,
    gamma,
)

from symlik.algebra.field import terms_of
from symlik.algebra.logs import expand_logs, split_powers
from symlik.algebra.rational import expanded, length, shortest, split_terms, tidy
from symlik.algebra.signs import Facts, Sign, interior
from symlik.proof.claims import Operator, Relation
from symlik.proof.domain import Domain
from symlik.proof.nodes import Aggregate, Named, loose_symbols, outermost, rebuilt, symbols_in
from symlik.proof.steps import Undecided

Conditions = tuple[Relation, ...]

_LONGEST_TO_EXPAND = 400

IN_GAMMAS: dict[type, Callable[..., list[tuple[Expr, int]]]] = {
    gamma: lambda a: [(a, 1)],
    factorial: lambda a: [(a + 1, 1)],
    binomial: lambda a, b: [(a + 1, 1), (b + 1, -1), (a - b + 1, -1)],
    beta: lambda a, b: [(a, 1), (b, 1), (a + b, -1)],
    RisingFactorial: lambda a, k: [(a + k, 1), (a, -1)],
    FallingFactorial: lambda a, k: [(a + 1, 1), (a - k + 1, -1)],
}
"""The arguments of the gamma functions that make up each function, with their powers."""


class BoundSymbol(Symbol):
    """Prints as the letter that it is named by, with no index."""


class Unbounded(Undecided):
    """A rule's convergence condition is false, so no other rule is worth trying."""

    def __init__(self) -> None:
        super().__init__("integral.unbounded_part")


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

    def varies(self, expr: Basic) -> bool:
        return self.x in loose_symbols(expr)

    def side(self, expr: Expr) -> int:
        """+1 or -1 where the expression keeps that sign on the range, and else 0."""
        known = self.facts.sign(expr) if self.varies(expr) else self.outer.sign(expr)
        return 1 if known is Sign.POSITIVE else -1 if known is Sign.NEGATIVE else 0

    def precedes(self, first: Expr, second: Expr) -> bool:
        """Whether the first point, which may be infinite, is known to lie below the second."""
        if first.is_infinite or second.is_infinite:
            return first != second and (first is S.NegativeInfinity or second is S.Infinity)
        return self.outer.positive(second - first)

    def reaches(self, point: Expr) -> bool:
        """Whether a finite point is known to lie in the range, ends included."""
        gaps = [point - self.low] * (not self.low.is_infinite) + [self.high - point] * (not self.high.is_infinite)
        return all(map(self.outer.nonnegative, gaps))

    def remembered(self, key: Hashable, compute: Callable[[], Any]) -> Any:
        if key not in self.memo:
            self.memo[key] = compute()
        return self.memo[key]

    def part(self, low: Expr, high: Expr, *given: Relation) -> Scope:
        domain = Domain.whole(low, high) if self.domain.integer else Domain(low, high)
        return self.remembered(
            (Scope.part, domain, given),
            lambda: Scope(self.x, domain, self.outer.assuming(*given) if given else self.outer, self.earlier),
        )

    def moved(self, variable: Symbol, low: Expr, high: Expr) -> Scope:
        return self.remembered(
            (Scope.moved, variable, low, high),
            lambda: Scope(variable, Domain(low, high), self.outer, self.earlier | {self.x.name}),
        )

    def fresh(self, integrand: Expr, *wanted: str) -> Symbol:
        used = symbols_in(integrand) | self.domain.symbols | {self.x}
        used = used.union(*map(symbols_in, self.outer.ranges))
        return self.outer.model.unused(*wanted, besides=self.earlier | {symbol.name for symbol in used})

    def node(self, integrand: Expr) -> Expr:
        """The integral or sum as it is written. SymPy's constructors would rework the integrand, slowly."""
        if self.domain.values is not None and not self.domain.integer:
            return Add(*(integrand.xreplace({self.x: value}) for value in self.domain.values))
        kind = Sum if self.domain.integer else Integral
        node = Expr.__new__(kind, integrand, Tuple(self.x, self.low, self.high, sympify=False))
        node.is_commutative = True
        return node

    def bound(self, expr: Expr) -> Expr:
        """For a reason's terms, in which the variable is that of the integral and not an observation."""
        return expr.xreplace({self.x: BoundSymbol(self.x.name)})

    def no_rule(self, integrand: Expr) -> Undecided:
        return Undecided("integral.no_rule", integral=self.node(integrand))

    def needs_positive(self, *quantities: Expr) -> Conditions:
        """What makes each positive. Raises `Unbounded` if one never is."""
        conditions = []
        for quantity in quantities:
            known = self.outer.sign(quantity)
            if known in Sign.NONPOSITIVE:
                raise Unbounded
            if known is not Sign.POSITIVE:
                conditions.append(condition(quantity, ">", self.outer))
        return tuple(conditions)

    def needs_nonzero(self, quantity: Expr) -> Conditions:
        return (condition(quantity, "!=", self.outer),) if Sign.ZERO in self.outer.sign(quantity) else ()


def condition(quantity: Expr, op: Operator, facts: Facts) -> Relation:
    """`quantity op 0` as one would write it: n > 2, and not (n - 2)/n > 0."""
    factors = Mul.make_args(tidy(quantity))
    rest = Mul(*(factor for factor in factors if not facts.sign(factor).strict))
    if op != "!=" and sum(facts.sign(factor) is Sign.NEGATIVE for factor in factors) % 2:
        rest = -rest
    left, below = split_terms(shortest(rest, expanded(rest)).primitive()[1], lambda term: term.as_coeff_Mul()[0] < 0)
    if below == 0 and left.is_Add and (number := left.as_coeff_Add()[0]):
        left, below = left - number, number
    if left.is_number:
        return Relation(-below, {">": "<", ">=": "<="}.get(op, op), left)  # type: ignore[arg-type]
    return Relation(left, op, -below)


def merged(conditions: Iterable[Relation], facts: Facts) -> Conditions:
    """Without those that another implies. Conditions that cannot hold together leave nothing to state."""
    kept = list(dict.fromkeys(conditions))
    for candidate in list(kept) if len(kept) > 1 else ():
        others = [facts.assuming(other) for other in kept if other != candidate]
        if any(known.refutes(candidate) for known in others):
            raise Unbounded
        if any(known.proves(candidate) for known in others):
            kept.remove(candidate)
    return tuple(kept)


def gamma_of(argument: Expr) -> Expr:
    return gamma(argument, evaluate=argument.is_Rational)


def _in_gammas(node: Expr) -> Expr:
    return Mul(*(gamma_of(argument) ** power for argument, power in IN_GAMMAS[type(node)](*node.args)))


def finished(value: Expr, facts: Facts) -> Expr:
    """A constant in lowest terms."""
    if _is_rational(value):
        return facts.oriented(tidy(value)) if value.args else value
    gammas = list(outermost(value, tuple(IN_GAMMAS)))
    if any(isinstance(node, gamma | factorial) for node in gammas):
        value = value.xreplace({node: _in_gammas(node) for node in gammas if not isinstance(node, gamma | factorial)})
    lowest = tidy(split_powers(expand_logs(_alike_inside(value), facts), facts))
    if not (exponentials := list(outermost(lowest, exp))):
        return facts.oriented(lowest)
    if len(exponentials) > 1 and length(lowest) < _LONGEST_TO_EXPAND:
        lowest = shortest(lowest, expanded(lowest))
    sums = (node for node in outermost(lowest, exp) if node.args[0].is_Add)
    joined = {node: exp(short) for node in sums if length(short := tidy(node.args[0])) < length(node.args[0])}
    return facts.oriented(lowest.xreplace(joined))


@lru_cache(maxsize=1 << 12)
def _is_rational(expr: Expr) -> bool:
    arithmetic = expr.is_Add or expr.is_Mul or (expr.is_Pow and expr.exp.is_Integer)
    return not expr.args or (bool(arithmetic) and all(map(_is_rational, expr.args)))


def power_of(base: Expr, exponent: Expr, facts: Facts) -> Expr:
    """SymPy's own power of a product asks much about each factor, and learns nothing from plain symbols."""
    if exponent.is_Integer or not base.args:
        return Pow(base, exponent)
    return split_powers(Pow(base, exponent, evaluate=False), facts)


@lru_cache(maxsize=1 << 12)
def _alike_inside(expr: Expr) -> Expr:
    """Put what stands under a root or in an exponential in one form, so that a normalising constant cancels."""
    if not expr.args or isinstance(expr, Aggregate | Named):
        return expr
    expr = rebuilt(expr, _alike_inside)
    if expr.is_Pow and expr.base.is_Add and not expr.exp.is_Integer:
        number, rest = tidy(expr.base).primitive()
        return Pow(number, expr.exp) * Pow(rest, expr.exp)
    if isinstance(expr, exp) and any(not power.exp.is_Integer for power in outermost(expr.args[0], Pow)):
        return exp(Add(*map(tidy, terms_of(expr.args[0]))))
    return expr
