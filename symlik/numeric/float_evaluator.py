"""Evaluate any node in NumPy floats: moments and integrals by quadrature, derivatives by central differences."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from typing import Any

import numpy as np
from sympy import Basic, Expr, Integral, Sum, Symbol

from symlik.numeric.array_evaluator import ArrayEvaluator
from symlik.numeric.batch_maximise import numerical_maximiser
from symlik.numeric.errors import TooManyTerms
from symlik.numeric.evaluator import COMPARISONS, NotEvaluable
from symlik.numeric.float_helpers import finite_or_zero
from symlik.numeric.moments import numerical_moment
from symlik.numeric.observation_distribution import (
    MOST_NODES,
    ObservationDistribution,
    TooManyNodes,
    log_unless_cancelled,
)
from symlik.numeric.point import Point, is_same_for_all_observations
from symlik.numeric.quadrature import STEP, QuadratureResult, quadrature_grid
from symlik.numeric.roots_and_modes import IntervalBatch, breakpoints
from symlik.numeric.samples import all_samples
from symlik.proof.declaration import Declaration
from symlik.proof.domain import Domain
from symlik.proof.nodes import (
    ExpectGiven,
    Info,
    Lik,
    Maximiser,
    Partial,
    Prob,
    mentions,
    symbols_in,
)

_LEAST = np.finfo(float).tiny
_DIFFERENCE_STEPS = {1: 1e-5, 2: 1e-4}
_MOST_INNER_MOMENTS = 2000
_MOST_TERMS = 32


@lru_cache(maxsize=1 << 12)
def derivative_order(expr: Basic) -> int:
    own = len(expr.args) - 1 if isinstance(expr, Partial) else int(isinstance(expr, Info))
    return own + max(map(derivative_order, expr.args), default=0)


def central_difference(function: Callable[[Any], Any], at: Any, step: Any) -> Any:
    return (function(at + step) - function(at - step)) / (2 * step)


def value_shape(point: Point, symbols: Any = None) -> tuple[int, ...]:
    """The shape of a value at this point, or of one that uses only the given symbols."""
    shapes = [np.shape(value) for s, value in point.values.items() if symbols is None or s in symbols]
    return np.broadcast_shapes(*shapes, *((*np.shape(column)[:-1], 1) for column in point.sample.values()))


class FloatEvaluator(ArrayEvaluator):
    """Sides that differ only by rounding count as equal. A greater `effort` means more nodes, and other steps."""

    slack = 1e-13

    def __init__(self, model: Declaration, effort: int = 1) -> None:
        super().__init__(model)
        self.effort = effort
        self._order = 0
        self._integrals = 0

    def is_cacheable(self, expr: Basic) -> bool:
        return is_same_for_all_observations(expr, self.model.varying)

    def compare(self, left: Any, op: str, right: Any) -> Any:
        return COMPARISONS[op](_difference_beyond_rounding(left, right, self.slack), 0)

    def contains(self, domain: Domain, number: Any, point: Point) -> Any:
        if domain.discrete:
            whole = np.round(number)
            number = np.where(_difference_beyond_rounding(number, whole, self.slack), number, whole)
        return super().contains(domain, number, point)

    def density(self, point: Point, logarithm: bool = False) -> Any:
        if not (self._order or self._integrals):
            return super().density(point, logarithm)
        # A difference step may move an end of the support past a node, and a series' tail has fractional nodes.
        size, sign = self.log_and_sign(self.model.density, point)
        if not self._order:
            for x, domain in self.model.support.items():
                inside = self.contains(Domain(domain.low, domain.high, False, False), point.values[x], point)
                size = np.where(inside, size, -np.inf)
        return size if logarithm else sign * np.exp(size)

    def log_and_sign(self, expr: Expr, point: Point) -> tuple[Any, Any]:
        if isinstance(expr, Lik):
            return self._LogLik(expr, point), 1.0
        return super().log_and_sign(expr, point)

    def measure(self, node: Expr, point: Point) -> QuadratureResult:
        """One of the `APPROXIMATE_NODES`, with its error."""
        if isinstance(node, Integral | Sum):
            return self._integral(node.function, node.limits, isinstance(node, Sum), point)
        if isinstance(node, Maximiser):
            found = next(v for p, v in numerical_maximiser(self, point).items() if p.name == node.args[0].name)
            return QuadratureResult(found, 1e-7 * (1 + np.abs(found)), 1 + np.abs(found), False)
        if isinstance(node, ExpectGiven):
            if len(node.args) > 1:
                raise NotEvaluable("a conditional mean")  # it is tested through plain means
            now = point.with_observation(
                {s: v + np.zeros(value_shape(point)) for s, v in point.values.items() if s in self.model.varying}
            )
            atoms = ObservationDistribution(self.model, now.values).atoms(step=STEP / self.effort)
            nodes = {x: _padded(now, v) for x, v in atoms.nodes.items()}
            rule = atoms.rule.mapped(partial(_padded, now))
            return rule.integrate(finite_or_zero(self.value(node.body, point.with_observation(nodes))))
        return numerical_moment(type(self)(self.model, self.effort), node, point)

    def _Nth(self, node: Expr, point: Point) -> Any:
        """The position may differ from point to point."""
        here = np.arange(1, point.size + 1) == self.value(node.args[1], point)
        return np.where(
            here.any(axis=-1, keepdims=True), self.total(np.where(here, self.column(node.body, point), 0.0)), np.nan
        )

    def _Ranked(self, node: Expr, point: Point) -> Any:
        here = np.arange(1, point.size + 1) == self.value(node.args[1], point)
        return self.total(np.where(here, np.sort(self.column(node.body, point), axis=-1), 0.0))

    def _inner(self, found: QuadratureResult) -> Any:
        shares = np.ravel(found.error / (found.size + 1e-300))
        if measured := shares[~np.isnan(shares)].tolist():
            self.inner_error = max(self.inner_error, min(sorted(measured)[len(measured) // 2], 1e300))
        return found.value

    def _Integral(self, node: Expr, point: Point) -> Any:
        return self._inner(self.measure(node, point))

    _Maximiser = _ExpectGiven = _Integral

    def _Sum(self, node: Expr, point: Point) -> Any:
        with suppress(TooManyTerms):
            return self.term_by_term(node, point, _MOST_TERMS)
        return self._Integral(node, point)

    def _Product(self, node: Expr, point: Point) -> Any:
        return self.term_by_term(node, point, _MOST_TERMS)

    def _Expect(self, node: Expr, point: Point) -> Any:
        """Inside another moment or an integral: once for each position, and each value of the other symbols."""
        model = self.model
        wanted = {*model.params, *model.known, *(symbols_in(node) - model.varying)}
        if model.varies(node) and not (model.identical and symbols_in(node) & model.varying <= model.random):
            wanted.add(model.index)
        symbols = [s for s in point.values if s in wanted]
        combinations = np.broadcast(0, *(point.values[s] for s in symbols if np.size(point.values[s]) > 1))
        if combinations.size > _MOST_INNER_MOMENTS:
            raise TooManyNodes("a moment for each node of a rule")
        point = all_samples(model, point)
        sample = {s: np.reshape(column, (-1, point.size))[0] for s, column in point.sample.items()}
        results = np.empty(combinations.shape)
        for place in np.ndindex(results.shape):
            values = {s: _entry(point.values[s], results.shape, place) for s in symbols}
            found = self.measure(
                node, Point({model.index: 1.0, model.n: float(point.size), **values}, sample, point.size)
            )
            # Among other terms, a probability is wanted to within a share of 1, however small it is.
            found = found._replace(size=np.maximum(found.size, 0.5)) if isinstance(node, Prob) else found
            results[place] = np.nan if found.diverges else self._inner(found)
        return results

    _Var = _Cov = _Prob = _Info = _Expect

    def _integral(self, integrand: Expr, limits: Sequence[Any], series: bool, point: Point) -> QuadratureResult:
        if len(limits[-1]) != 3:
            raise NotEvaluable("an integral with no limits")
        if isinstance(integrand, Sum if series else Integral):
            return self._integral(integrand.function, (*integrand.limits, *limits), series, point)
        variable, low, high = limits[-1]
        low, high = self.value(low, point), self.value(high, point)
        way = np.where((low > high) & (not series), -1.0, 1.0)
        if not series:
            low, high = np.minimum(low, high), np.maximum(low, high)
        used = symbols_in(integrand) - {variable} | {*self.model.params, *self.model.known, *self.model.varying}
        batch_shape = np.broadcast_shapes(value_shape(point, used), np.shape(low), np.shape(high), (1,))
        if np.prod(batch_shape) * 200 > MOST_NODES:
            raise TooManyNodes("so many nested integrals")
        at = partial(self.with_value, point, variable)
        doubts: list[Any] = []

        def signed(values: Any) -> tuple[Any, Any]:
            if len(limits) == 1:
                return log_unless_cancelled(self, integrand, at(values))
            # The size is that of the absolute value, so an inner integral that cancels cannot hide a divergence.
            inner = self._integral(integrand, limits[:-1], series, at(values))
            # Near an end of the outer range the inner integral may converge too slowly for its nodes.
            doubts[:] = [np.nan_to_num(inner.error / inner.size) * np.where(inner.diverges, 16, 2)]
            return np.log(inner.size), np.nan_to_num(self._inner(inner) / inner.size)

        inside = {limit[0] for part in integrand.atoms(Integral, Sum) for limit in part.limits}
        inside |= {limit[0] for limit in limits[:-1]}
        own = breakpoints(self.model.density) if variable in self.model.support else ()
        corners = [c for c in breakpoints(integrand) + own if variable in symbols_in(c) and not mentions(c, inside)]
        kinks = [partial(lambda c, values: self.value(c, at(values)), c) for c in corners]
        self._integrals += 1
        try:
            interval = IntervalBatch(low, high, batch_shape)
            grid = quadrature_grid(
                lambda values: signed(values)[0], interval, series, kinks=kinks, step=STEP / self.effort
            )
            sizes = np.exp(grid.log_sizes)
            found, absolute = grid.rule.integrate(way * signed(grid.nodes)[1] * sizes), grid.rule.integrate(sizes)
            error = np.where(absolute.diverges | (len(limits) > 1), np.fmax(found.error, absolute.error), found.error)
            error = error + sum(grid.rule.integrate(doubt * sizes).size for doubt in doubts)
            # An integrand that has only underflowed is not 0.
            underflows = (absolute.size == 0) & np.isfinite(grid.log_sizes).any(axis=0) & (self._integrals == 1)
            return QuadratureResult(found.value, np.where(underflows, _LEAST, error), absolute.size, absolute.diverges)
        finally:
            self._integrals -= 1

    def _Partial(self, node: Expr, point: Point) -> Any:
        outer = self._order
        self._order = max(outer, derivative_order(node))
        try:
            return super()._Partial(node, point)
        finally:
            self._order = outer

    def derivative(self, at_value: Callable[[Any], Any], body: Expr, symbol: Symbol, point: Point) -> Any:
        step = _DIFFERENCE_STEPS.get(self._order, 2e-3) * self.step_scale(symbol, point) * 8 ** (self.effort - 1)
        return central_difference(at_value, point.values[symbol], step)


def _difference_beyond_rounding(left: Any, right: Any, slack: float) -> Any:
    return np.where((left == right) | (np.abs(left - right) < slack * np.abs(right)), 0.0, left - right)


def _padded(point: Point, nodes: Any) -> Any:
    """With as many axes after the first as a value at the point has."""
    return nodes.reshape(len(nodes), *(1,) * (len(value_shape(point)) + 1 - nodes.ndim), *nodes.shape[1:])


def _entry(values: Any, shape: tuple[int, ...], place: tuple[int, ...]) -> Any:
    return np.ravel(values)[0] if np.size(values) == 1 else np.broadcast_to(values, shape)[place]
