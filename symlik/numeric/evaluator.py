"""Evaluate a formula by walking its tree. A method `_Name` handles the nodes of the class `Name`.

Subclasses choose the arithmetic: `ExactEvaluator` (SymPy's numbers), `MpmathEvaluator` (mpmath) and
`ArrayEvaluator` (NumPy), to which `FloatEvaluator` adds quadrature, and `fitting/` a cache. A new node gets its method
here, and one in a subclass only where it needs quadrature or a faster way.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, cached_property, lru_cache, partial, reduce
from typing import TYPE_CHECKING, Any, NamedTuple

from sympy import Basic, Expr, Integer, Rational, S, Sum, Symbol, Tuple, log

from symlik.numeric.conjugates import by_conjugate
from symlik.numeric.errors import MissingValue, NotEvaluable, TooManyTerms
from symlik.numeric.point import REPEATS, Point
from symlik.numeric.quantiles import least_offset
from symlik.numeric.samples import within_sample
from symlik.numeric.tails import without_cancellation
from symlik.proof.claims import Relation
from symlik.proof.declaration import Declaration
from symlik.proof.domain import Domain
from symlik.proof.family_formulas import over_range
from symlik.proof.matrices import is_matrix
from symlik.proof.nodes import Aggregate, Named

if TYPE_CHECKING:
    from symlik.numeric.matrix.evaluator import MatrixEvaluator

__all__ = ["COMPARISONS", "Evaluator", "MissingValue", "NotEvaluable"]

COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "=": operator.eq,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


_MOST_PLANS = 1 << 14


class _Plan(NamedTuple):
    """How to evaluate a node. It is found by the node's identity, since SymPy's hashing and equality are slow."""

    original: Basic
    """Held so that no other object takes its identity."""
    node: Basic
    handler: Callable[[Any, Any, Point], Any]
    cacheable: bool


class Evaluator:
    """Works on one number at a time."""

    mp: Any = None
    """The mpmath context of an arithmetic that rounds to a chosen precision."""
    batched = False
    """Whether a value is an array of floats."""
    most_terms = 10_000
    """Of a sum or a product that is taken term by term."""

    def __init__(self, model: Declaration) -> None:
        self.model = model

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_plans"}

    @cached_property
    def _plans(self) -> dict[int, _Plan]:
        return _plans_of(type(self), self.model.varying)  # type: ignore[arg-type]

    @property
    def matrices(self) -> MatrixEvaluator:
        """What computes matrices in this arithmetic."""
        from symlik.numeric.matrix.evaluator import MatrixEvaluator

        return MatrixEvaluator(self)

    def number(self, constant: Expr) -> Any:
        """A SymPy rational, float or named constant, in this arithmetic."""
        raise NotImplementedError

    def function(self, node: Basic) -> Callable[..., Any]:
        """What computes a SymPy function's node from its arguments' values."""
        raise NotImplementedError

    def derivative(self, at_value: Callable[[Any], Any], body: Expr, symbol: Symbol, point: Point) -> Any:
        """Differentiate a function of the symbol's value, which is the body or one of its derivatives, at the point."""
        raise NotEvaluable("a derivative")

    def value(self, expr: Basic, point: Point) -> Any:
        if expr.is_Symbol:
            try:
                return point.values[expr]
            except KeyError:
                raise MissingValue(expr) from None
        if expr.is_Number or expr.is_NumberSymbol:
            return self.number(expr)
        _, expr, handler, cacheable = self._plans.get(id(expr)) or self._plan(expr)
        remembered = point.aggregates if cacheable else point.named if isinstance(expr, Named) else None
        if remembered is None:
            return handler(self, expr, point)
        found = remembered.get(expr)
        if found is None:
            here = within_sample(expr.body, point) if self.model.samples and isinstance(expr, Aggregate) else point
            found = remembered[expr] = handler(self, expr, here)
        return found

    def _plan(self, expr: Basic) -> _Plan:
        if len(self._plans) > _MOST_PLANS:
            self._plans.clear()
        node, handler = _first_equal(expr), _handler(type(self), type(expr))  # type: ignore[arg-type]
        if node.is_Add and ((stable := without_cancellation(node)) != node or (stable := by_conjugate(node)) != node):
            handler = partial(_evaluate_rewritten, stable)
        plan = self._plans[id(expr)] = _Plan(expr, node, handler, self.is_cacheable(node))
        return plan

    def is_cacheable(self, expr: Basic) -> bool:
        """Whether the point should remember this value. It must be one that is the same at every observation."""
        return isinstance(expr, Aggregate)

    def compare(self, left: Any, op: str, right: Any) -> Any:
        return COMPARISONS[op](left, right)

    def less(self, left: Any, right: Any) -> Any:
        """With no tolerance."""
        return left < right

    def parts(self, expr: Basic, point: Point) -> list[Any]:
        return [self.value(part, point) for part in expr.args]

    def holds(self, relation: Relation, point: Point) -> Any:
        return COMPARISONS[relation.op](self.value(relation.left, point), self.value(relation.right, point))

    def gap(self, relation: Relation, point: Point) -> Any:
        return self.value(relation.left, point) - self.value(relation.right, point)

    def ends(self, domain: Domain, point: Point) -> tuple[Any, Any]:
        return self.value(domain.low, point), self.value(domain.high, point)

    def with_value(self, point: Point, symbol: Symbol, value: Any) -> Point:
        """The aggregates that the point remembers stay valid if the symbol is one that they bind."""
        return (point.with_observation if symbol in self.model.varying else point.moved)({symbol: value})

    def terms(self, node: Any, point: Point, most: int | None = None) -> Iterator[tuple[Expr, Point]]:
        """The body of a finite sum or product, with the point at each value of its letter."""
        *inner, (letter, *ends) = node.limits
        low, high = (self.value(end, point) for end in ends)
        if (counts := self.counts_between(low, high)) is None or len(counts) > (most or self.most_terms):
            raise TooManyTerms("a sum with so many terms")
        body = over_range(type(node), node.function, inner)
        return ((body, self.with_value(point, letter, self.number(Integer(k)))) for k in counts)

    def counts_between(self, low: Any, high: Any) -> range | None:
        """None unless the limits are whole numbers, and near enough for the terms to be taken one by one."""
        is_short = high - low < self.most_terms and not (low % 1 or high % 1)
        return range(int(low), int(high) + 1) if is_short else None

    def term_by_term(self, node: Expr, point: Point, most: int | None = None) -> Any:
        """A finite sum or product."""
        values = [self.value(*term) for term in self.terms(node, point, most)]
        if isinstance(node, Sum):
            return self.add([self.number(S.Zero), *values])
        return self.multiply([self.number(S.One), *values])

    def contains(self, domain: Domain, number: Any, point: Point) -> Any:
        """Set membership. A closed end allows for rounding as `compare` does, and an open one does not."""
        if domain.values is not None:
            return reduce(operator.or_, (number == self.value(member, point) for member in domain.values))
        low, high = self.ends(domain, point)
        above = self.less(low, number) if domain.low_open else self.compare(number, ">=", low)
        below = self.less(number, high) if domain.high_open else self.compare(number, "<=", high)
        return above & below & self.is_whole(number) if domain.integer else above & below

    def is_whole(self, number: Any) -> Any:
        return number % 1 == 0

    def column(self, body: Expr, point: Point) -> Any:
        """The body's value at each observation."""
        return [self.value(body, point.row(position)) for position in range(point.size)]

    def add(self, terms: Sequence[Any]) -> Any:
        return reduce(operator.add, terms)

    def multiply(self, factors: Sequence[Any]) -> Any:
        return reduce(operator.mul, factors)

    def ranked(self, body: Expr, point: Point, position: int) -> Any:
        return sorted(self.column(body, point))[position]

    def position(self, node: Expr, point: Point) -> int:
        position = int(self.value(node.args[1], point))
        if not 1 <= position <= point.size:
            raise NotEvaluable(f"a sample of {point.size} has no observation {position}")
        return position - 1

    def with_parameters(self, values: Sequence[Expr], point: Point) -> Point:
        moved = self.assigned(
            (pair for pair in zip(self.model.params, values, strict=True) if pair[0] != pair[1]), point
        )
        return point.moved(moved) if moved else point

    def moved_by(self, node: Expr, point: Point) -> Point:
        """The point at which the body of an `At` is taken."""
        return point.moved(self.assigned(node.pairs, point))

    def assigned(self, pairs: Iterable[tuple[Expr, Expr]], point: Point) -> dict[Symbol, Any]:
        found: dict[Symbol, Any] = {}
        for letter, value in pairs:
            if is_matrix(letter):
                found |= self.matrices.assigned(letter, value, point)
            else:
                found[letter] = self.value(value, point)
        return found

    def density(self, point: Point, logarithm: bool = False) -> Any:
        """At the typical observation, and 0 outside the support."""
        if all(self.contains(domain, point.values[x], point) for x, domain in self.model.support.items()):
            return self.value(log(self.model.density, evaluate=False) if logarithm else self.model.density, point)
        return self.number(S.NegativeInfinity if logarithm else S.Zero)

    def densities(self, point: Point, logarithm: bool = False) -> Any:
        return [self.density(point.row(position), logarithm) for position in range(point.size)]

    def total(self, column: Any) -> Any:
        return self.add(column)

    def product(self, column: Any) -> Any:
        return self.multiply(column)

    def _call(self, node: Basic, point: Point) -> Any:
        if node.is_Relational:
            return self.compare(self.value(node.lhs, point), node.rel_op, self.value(node.rhs, point))
        return self.function(node)(*self.parts(node, point))

    def _Add(self, node: Expr, point: Point) -> Any:
        return self.add(self.parts(node, point))

    def _Mul(self, node: Expr, point: Point) -> Any:
        factors = self.parts(node, point)
        # 0 log 0 is 0, as its limit is.
        if log in map(type, node.args):
            for part, factor in zip(node.args, factors, strict=True):
                if factor == 0 and not isinstance(part, log):
                    return factor
        return self.multiply(factors)

    def _Pow(self, node: Expr, point: Point) -> Any:
        base, exponent = node.args
        return self.value(base, point) ** self.value(exponent, point)

    def _Piecewise(self, node: Expr, point: Point) -> Any:
        chosen = next((value for value, where in node.args if self.value(where, point)), S.Zero)
        return self.value(chosen, point)

    def _Tuple(self, node: Basic, point: Point) -> Any:
        return tuple(self.parts(node, point))

    _TupleArg = _Tuple

    def _BooleanTrue(self, node: Basic, point: Point) -> Any:
        return bool(node)

    _BooleanFalse = _BooleanTrue

    def _And(self, node: Basic, point: Point) -> Any:
        return reduce(operator.and_, self.parts(node, point))

    def _Or(self, node: Basic, point: Point) -> Any:
        return reduce(operator.or_, self.parts(node, point))

    def _Not(self, node: Basic, point: Point) -> Any:
        return self.value(node.args[0], point) ^ True

    def _Indicator(self, node: Expr, point: Point) -> Any:
        return self.number(S.One if self.value(node.body, point) else S.Zero)

    def _Total(self, node: Expr, point: Point) -> Any:
        return _repeated(self.total(self.column(node.body, point)), operator.mul, point)

    def _Mean(self, node: Expr, point: Point) -> Any:
        return _repeated(self._Total(node, point), operator.truediv, point) / point.size

    def _Prod(self, node: Expr, point: Point) -> Any:
        return _repeated(self.product(self.column(node.body, point)), operator.pow, point)

    def _Smallest(self, node: Expr, point: Point) -> Any:
        return self.ranked(node.body, point, 0)

    def _Largest(self, node: Expr, point: Point) -> Any:
        return self.ranked(node.body, point, point.size - 1)

    def _Median(self, node: Expr, point: Point) -> Any:
        middle = (point.size - 1) // 2, point.size // 2
        return (self.ranked(node.body, point, middle[0]) + self.ranked(node.body, point, middle[1])) / 2

    def _Ranked(self, node: Expr, point: Point) -> Any:
        return self.ranked(node.body, point, self.position(node, point))

    def _Subsample(self, node: Any, point: Point) -> Any:
        rows = [position for position, inside in enumerate(self.column(node.event, point)) if inside]
        if not rows:
            raise ValueError("the group is empty")
        sample = {symbol: [column[position] for position in rows] for symbol, column in point.sample.items()}
        return self.value(node.statistic, Point(point.values, sample, len(rows)))

    def _Nth(self, node: Expr, point: Point) -> Any:
        return self.value(node.body, point.row(self.position(node, point)))

    def _Named(self, node: Expr, point: Point) -> Any:
        return self.value(node.body, point)

    _Estimate = _Differential = _NamedMember = _Named

    def _At(self, node: Expr, point: Point) -> Any:
        return self.value(node.body, self.moved_by(node, point))

    def _Tr(self, node: Expr, point: Point) -> Any:
        return self.matrices.scalar(node, point)

    _DetOf = _RankOf = _LeastEigenvalue = _LeastEntry = _Tr

    def _InverseCdf(self, node: Expr, point: Point) -> Any:
        """The search is for the distance from a finite end, so that a point near that end keeps its digits."""
        cdf, variable, *others, whole = node.args
        level, low, high = (self.value(part, point) for part in others)
        start = next(
            (end for part, end in zip(others[1:], (low, high), strict=True) if not part.is_infinite),
            self.number(S.Zero),
        )

        def reaches(offset: Any) -> Any:
            here = start + offset
            return self.reaches(lambda: self.value(cdf, point.moved({variable: here})), level, here, low, high)

        return start + self.least_offset(reaches, bool(whole))

    def reaches(self, cdf: Callable[[], Any], level: Any, here: Any, low: Any, high: Any) -> Any:
        """Whether a distribution function, whose formula holds between two ends, is at least the level here."""
        if self.less(here, low) or not self.less(here, high):
            return not self.less(here, low)
        try:
            return bool(self.compare(cdf(), ">=", level))
        except (TypeError, ValueError, ZeroDivisionError):
            if here == low:  # a continuous law's formula may have only a limit there
                return False
            raise

    def least_offset(self, reaches: Callable[[Any], Any], whole: bool) -> Any:
        if not whole and self.mp is None:
            raise NotEvaluable("the root of a distribution function")
        bits = 0 if whole else self.mp.prec
        found = least_offset(lambda at: reaches(self.number(Rational(at.numerator, at.denominator))), whole, bits)
        return self.number(Rational(found.numerator, found.denominator))

    def _Density(self, node: Expr, point: Point) -> Any:
        count = len(self.model.support)
        observed = {x: self.value(value, point) for x, value in zip(self.model.support, node.args, strict=False)}
        return self.density(self.with_parameters(node.args[count:], point).with_observation(observed))

    def _Lik(self, node: Expr, point: Point) -> Any:
        if self.model.samples:
            return self.multiply(self._by_sample(self._Lik, node, point))
        return _repeated(self.product(self.densities(self.with_parameters(node.args, point))), operator.pow, point)

    def _LogLik(self, node: Expr, point: Point) -> Any:
        if self.model.samples:
            return self.add(self._by_sample(self._LogLik, node, point))
        total = self.total(self.densities(self.with_parameters(node.args, point), logarithm=True))
        return _repeated(total, operator.mul, point)

    def _by_sample(self, likelihood: Callable[[Expr, Point], Any], node: Expr, point: Point) -> list[Any]:
        """Each sample's own part of a likelihood. It is taken in this evaluator, which notes what rounding lost."""
        whole, there, parts = self.model, self.with_parameters(node.args, point), []
        try:
            for sample in whole.samples:
                self.model = sample
                parts.append(likelihood(sample.lik, within_sample(Tuple(*sample.support), there)))
        finally:
            self.model = whole
        return parts

    def _Partial(self, node: Expr, point: Point) -> Any:
        return self._difference(node.body, node.args[1:], point)

    def _difference(self, body: Expr, symbols: Sequence[Symbol], point: Point) -> Any:
        if not symbols:
            return self.value(body, point)
        symbol, *others = symbols
        if symbol not in point.values:
            raise MissingValue(symbol)
        return self.derivative(
            lambda at: self._difference(body, others, point.moved({symbol: at})), body, symbol, point
        )


def _repeated(value: Any, combine: Callable[[Any, Any], Any], point: Point) -> Any:
    return combine(value, point.values[REPEATS]) if REPEATS in point.values else value


@lru_cache(maxsize=16)
def _plans_of(evaluator: type[Evaluator], varying: frozenset[Symbol]) -> dict[int, _Plan]:
    return {}


@lru_cache(maxsize=_MOST_PLANS)
def _first_equal(expr: Basic) -> Basic:
    """One object for equal formulas, which a dict then finds without comparing their parts."""
    return expr


def _evaluate_rewritten(formula: Expr, evaluator: Evaluator, node: Expr, point: Point) -> Any:
    return evaluator.value(formula, point)


@cache
def _handler(evaluator: type[Evaluator], node: type[Basic]) -> Callable[[Any, Any, Point], Any]:
    return getattr(evaluator, f"_{node.__name__}", evaluator._call)
