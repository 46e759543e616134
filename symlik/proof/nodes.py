"""The nodes that statistics adds to SymPy's expressions. They store their parts and compute nothing.

Inside symlik every symbol is plain, with no assumptions, and no index is written. A variable that differs by
observation (observed, covariate, index, previous) is bound by the nearest `Aggregate` around it, so the sum of
squares about the mean is `Total((x - Mean(x))**2)`. Outside any aggregate it is the typical observation x_i, or the
only one in a model of size 1. Inside a `Moment`, observed variables are random.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Mapping
from functools import lru_cache
from itertools import repeat
from operator import is_
from typing import Any, Self, TypeGuard

from sympy import Basic, Expr, S, Symbol
from sympy.core.symbol import Str

from symlik.construct import rebuild


class Square(Symbol):
    """A quantity declared as a square, such as `sigma^2`: one positive symbol, whose root stands for sigma."""

    @classmethod
    def of(cls, name: str) -> Self:
        return cls(f"{name}^2")

    @property
    def root_name(self) -> str:
        return self.name.removesuffix("^2")


def root_name(symbol: Symbol) -> str:
    """sigma for a declared sigma^2, or for a family of them. Any other symbol has its own name."""
    return getattr(symbol, "root_name", symbol.name)


def _as_part(given: Any) -> Basic:
    return Str(given) if isinstance(given, str) else S(given)


class Node(Expr):
    is_commutative = True
    is_number = False
    # SymPy asks these whenever it builds a sum, a product or a power, and would search long to find nothing.
    is_zero = is_finite = is_infinite = is_integer = is_rational = is_real = is_extended_real = is_imaginary = None
    is_positive = is_negative = is_extended_positive = is_extended_negative = is_extended_nonnegative = None
    shaped_by = slice(0)
    """The parts that make the node a matrix, if one of them is."""

    def __new__(cls, *parts: Any) -> Self:
        node = Expr.__new__(cls, *[part if isinstance(part, Basic) else _as_part(part) for part in parts])
        for part in node._args[cls.shaped_by]:
            if part.is_commutative is False:
                node.is_commutative = False
        return node

    @property
    def body(self) -> Expr:
        return self.args[0]


class Aggregate(Node):
    """A function of the whole sample, made from its body's value at each observation."""

    def _latex(self, printer: Any) -> str:
        """For `sympy.latex`, and so for Jupyter: the extremes and the median stay as nodes in a public result."""
        name = {"Largest": "max", "Smallest": "min"}.get(type(self).__name__, type(self).__name__.lower())
        return rf"\operatorname{{{name}}}\left({', '.join(map(printer._print, self.args))}\right)"


class Total(Aggregate):
    """The sum over the sample."""

    shaped_by = slice(1)


class Mean(Aggregate):
    """The sum over the sample, divided by its size."""

    shaped_by = slice(1)


class Prod(Aggregate):
    """The product over the sample."""


class Largest(Aggregate):
    """The sample maximum."""


class Smallest(Aggregate):
    """The sample minimum."""


class Median(Aggregate):
    """The middle value, or the midpoint of the two middle values."""


class Ranked(Aggregate):
    """`Ranked(body, k)`: the k-th smallest value."""


class OrderStatistics(Aggregate):
    """The column of all the values, from the smallest to the largest."""


class Nth(Aggregate):
    """`Nth(body, k)`: the value at observation k. The start x_0 of a chain is `Nth(previous, 1)`."""

    shaped_by = slice(1)


class Indicator(Node):
    """1 where a SymPy relation holds, and 0 elsewhere."""


class InverseCdf(Node):
    """`InverseCdf(cdf, variable, level, low, high, whole)`: the least point, or whole number, at which cdf >= level."""


class Moment(Node):
    """Taken under the model at the true parameters. Covariates and the start of a chain are fixed."""


class Expect(Moment):
    """E[body]."""

    shaped_by = slice(1)


class Var(Moment):
    """Var(body)."""

    shaped_by = slice(1)


class Cov(Moment):
    """`Cov(first, second)`."""

    shaped_by = slice(2)


class Prob(Moment):
    """The probability of a SymPy relation."""


class ExpectGiven(Moment):
    """`ExpectGiven(body, given)`: E[body | an event or a statistic]. With no second part, given the past of a chain."""

    shaped_by = slice(1)


class Density(Node):
    """`Density(*observed, *parameters)`: f(x; theta) at these values."""


class Lik(Node):
    """`Lik(*parameters)`: L at these values, in the declared order."""


class LogLik(Node):
    """`LogLik(*parameters)`: log L at these values, in the declared order."""


class Partial(Node):
    """`Partial(body, *symbols)`: the derivative by each in turn. The body may be a profile, `LogLik(xbar, v)`."""

    shaped_by = slice(None)


class At(Node):
    """`At(body, symbol, value, ...)`: the body with each symbol set to its value afterwards, as in l'(theta_0)."""

    shaped_by = slice(1)

    @property
    def pairs(self) -> list[tuple[Expr, Expr]]:
        return list(zip(self.args[1::2], self.args[2::2], strict=True))


class Info(Node):
    """`Info(first, second)`: that entry of the whole sample's expected information."""

    shaped_by = slice(2)


class Named(Node):
    """`Named(label, definition)`: prints as its label, such as `q` or `S_xy`, and has its definition's value."""

    shaped_by = slice(1, 2)

    @property
    def label(self) -> str:
        return self.args[0].name

    @property
    def body(self) -> Expr:
        return self.args[1]


class Estimate(Named):
    """`Estimate(parameter's name, definition, mark)`: an estimator, marked "hat" for the MLE and else "tilde".

    With the mark "own", the label is the author's symbol for it. "other" tells a second tilde from the first.
    """

    @property
    def mark(self) -> str:
        return self.args[2].name


class Maximiser(Node):
    """`Maximiser(parameter's name)`: that part of the MLE, where no formula is at hand. A matrix adds its shape."""

    def __new__(cls, name: Any, *shape: Any) -> Self:
        node = super().__new__(cls, name, *shape)
        node.is_commutative = not shape
        return node


def evaluated_at(body: Expr, values: Mapping[Symbol, Expr]) -> Expr:
    return At(body, *(part for pair in values.items() for part in pair)) if values else body


def unbound_symbols(expr: Basic) -> frozenset[Symbol]:
    """Those to which no `At` gives a value."""
    if isinstance(expr, At):
        return (unbound_symbols(expr.body) - set(expr.args[1::2])).union(*map(unbound_symbols, expr.args[2::2]))
    return frozenset([expr]) if expr.is_Symbol else frozenset().union(*map(unbound_symbols, expr.args))


def mle_of(parameter: Symbol, formula: Expr | None = None) -> Estimate:
    if formula is None:
        formula = Maximiser(parameter.name, *getattr(parameter, "shape", ()))
    return Estimate(parameter.name, formula, "hat")


def is_one_formula(value: object) -> TypeGuard[Expr]:
    """Not a list, a law, a condition, or a SymPy matrix of formulas."""
    return isinstance(value, Expr) and not value.is_Matrix


@lru_cache(maxsize=1 << 14)
def symbols_in(expr: Basic) -> frozenset[Symbol]:
    """Every symbol, bound or not: SymPy's `free_symbols` and `has` walk the tree anew at each call."""
    if expr.is_Symbol:
        return frozenset([expr])
    return frozenset().union(*map(symbols_in, expr.args))


@lru_cache(maxsize=1 << 14)
def symbols_outside_aggregates(expr: Basic) -> frozenset[Symbol]:
    """The symbols that stand outside every aggregate."""
    if expr.is_Symbol:
        return frozenset([expr])
    if isinstance(expr, Aggregate):
        return frozenset().union(*map(symbols_outside_aggregates, expr.args[1:]))
    return frozenset().union(*map(symbols_outside_aggregates, expr.args))


def mentions(expr: Basic, symbols: Collection[Symbol]) -> bool:
    return not symbols_in(expr).isdisjoint(symbols)


@lru_cache(maxsize=1 << 13)
def _node_types(expr: Basic) -> frozenset[type]:
    return frozenset([type(expr)]).union(*map(_node_types, expr.args))


@lru_cache(maxsize=1 << 13)
def contains_node(expr: Basic, kind: type | tuple[type, ...]) -> bool:
    """Whether a node of this kind stands anywhere in the expression."""
    return any(map(issubclass, _node_types(expr), repeat(kind)))


def outermost(expr: Basic, kind: type | tuple[type, ...]) -> Iterator[Any]:
    """The nodes of a kind that lie inside no other of that kind, left to right, with repeats."""
    if isinstance(expr, kind):
        yield expr
    else:
        for part in expr.args:
            if not part.is_Atom:
                yield from outermost(part, kind)
            elif isinstance(part, kind):
                yield part


def is_inside_aggregate(symbol: Symbol, expr: Basic) -> bool:
    """Whether the symbol stands inside an aggregate, where algebra on the outside cannot reach it."""
    return any(symbol in symbols_in(node) for node in outermost(expr, Aggregate))


def map_args(expr: Basic, change: Callable[[Any], Any]) -> Any:
    """The same node over changed parts; untouched where no part changes, since building is what costs."""
    if not (old := expr.args):
        return expr
    parts = list(map(change, old))
    return expr if all(map(is_, parts, old)) else rebuild(expr, parts)


@lru_cache(maxsize=1 << 12)
def expand_names(expr: Basic) -> Any:
    """Replace each name by its definition."""
    return expand_names(expr.body) if isinstance(expr, Named) else map_args(expr, expand_names)


def at_observation(expr: Basic, values: dict[Symbol, Expr]) -> Any:
    """Substitute for the typical observation, leaving alone what aggregates, sums and integrals bind."""
    if symbols_outside_aggregates(expr).isdisjoint(values):
        return expr
    if bound := getattr(expr, "limits", None) and values.keys() & {limit[0] for limit in expr.limits}:
        return at_observation(expr, {symbol: value for symbol, value in values.items() if symbol not in bound})
    return values[expr] if expr.is_Symbol else map_args(expr, lambda part: at_observation(part, values))
