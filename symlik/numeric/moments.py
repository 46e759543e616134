"""Expectations, variances and information by quadrature, each with an error bound. Callers set `numpy.errstate`."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import partial, reduce
from typing import Any

import numpy as np
from sympy import Expr, Mul, Pow, exp

from symlik.numeric.array_evaluator import ArrayEvaluator
from symlik.numeric.cubature import WeightedSamples, drop_tail_overflow
from symlik.numeric.errors import NotEvaluable
from symlik.numeric.float_helpers import finite_or_zero
from symlik.numeric.joined_cubature import cubature_at
from symlik.numeric.lags import with_lags
from symlik.numeric.marginals import moment_along_chain, moment_of_one_aggregate
from symlik.numeric.normal_observations import degree, is_normal, is_normal_in_matrices
from symlik.numeric.observation_distribution import TooManyNodes
from symlik.numeric.point import APPROXIMATE_NODES, Point
from symlik.numeric.polynomial_quadrature import (
    MonomialBasis,
    degree_in_counts,
    has_free_data,
    monomial_basis,
    multiply_bases,
    uses_sample,
)
from symlik.numeric.quadrature import QuadratureResult
from symlik.numeric.roots_and_modes import Function, IntervalBatch, breakpoints, find_roots
from symlik.numeric.samples import all_samples, point_of_sample
from symlik.proof.declaration import Declaration, once
from symlik.proof.nodes import (
    Cov,
    Density,
    Expect,
    Indicator,
    Info,
    Lik,
    LogLik,
    Maximiser,
    Node,
    Nth,
    Partial,
    Prob,
    Total,
    Var,
    contains_node,
    mentions,
    symbols_in,
)

ACCEPTED_RELATIVE_ERROR = 0.02
"""A measurement counts if its error is below this share of its size."""
LEAST_MOMENT = 1e-90
"""A rule has no nodes where the density is below 1e-100 of its peak, so it misses a smaller tail."""
_PRUNED = 1e-15
_FEW_PARAMETERS = 5
# Up to this size a lattice over the whole sample is sharp.
_SHORT = 8
_INFINITE = QuadratureResult(np.inf, np.inf, np.inf, True)
_UNMEASURED = QuadratureResult(np.nan, np.inf, 1.0, False)
_OUTWARDS = np.sinh(np.linspace(-6, 6, 120))
_BESIDE = 1e-9


def numerical_moment(floats: ArrayEvaluator, node: Expr, point: Point) -> QuadratureResult:
    """A `Moment` or `Info` at one point, whose columns have the shape `(size,)`."""
    model, point = floats.model, all_samples(floats.model, point)
    if samples := _samples_that_add(model, node):
        parts = [numerical_moment(floats.of(one), node, point_of_sample(one, point)) for one in samples]
        return QuadratureResult(*(sum(column) for column in zip(*parts, strict=True)))
    if isinstance(node, Info) and (entry := _from_shared_scores(floats, node, point)):
        return entry
    moment = _MomentQuadrature(floats, node, point)
    key = numerical_moment, moment.cubature.key, moment.factors, moment.position, *moment.own.values()
    if key not in model.memo:
        found = moment.measure().scalar()
        model.memo[key] = found._replace(error=found.error + floats.inner_error * found.size)
    return model.memo[key]


def beyond_the_nodes(floats: ArrayEvaluator, node: Expr, point: Point) -> QuadratureResult | None:
    """For a moment whose integrand is 0 at every node: what lies farther out, if anything, or a bound on it."""
    model, point = floats.model, all_samples(floats.model, point)
    if len(samples := _samples_that_add(model, node)) == 1:
        return beyond_the_nodes(floats.of(samples[0]), node, point_of_sample(samples[0], point))
    moment = _MomentQuadrature(floats, node, point)
    if not moment.lies_beyond_the_nodes():
        return None
    found = None if moment.whole else moment.on_integrand_grid()
    return found or QuadratureResult(0.0, _PRUNED if moment.whole else LEAST_MOMENT, 0.0, False)


def _from_shared_scores(floats: ArrayEvaluator, node: Info, point: Point) -> QuadratureResult | None:
    """With many coefficients, the entries share one rule for all rows, and the scores at its nodes."""
    model = floats.model
    if min(len(model.params), len(model.covariates)) <= _FEW_PARAMETERS or len(model.support) > 1 or model.previous:
        return None
    cubature = cubature_at(model, point, floats.effort)
    with suppress(TooManyNodes):
        at_nodes, rule = cubature.each_row
        for p in set(node.args) - cubature.scores.keys():
            score = floats.value(Partial(model.log_density_node, p), at_nodes) + 0 * rule.weights
            cubature.scores[p] = drop_tail_overflow(score, rule.weights, model.discrete)
        rows = rule.integrate(cubature.scores[node.args[0]] * cubature.scores[node.args[1]])
        found = QuadratureResult(*map(np.sum, rows))
        if found.error <= 1e-6 * found.size < np.inf and np.all(np.abs(rule.weights.sum(axis=0) - 1) < 1e-8):
            return found
    return None


def _samples_that_add(model: Declaration, node: Expr) -> tuple[Declaration, ...]:
    """Informations add over several samples, and a moment of one sample needs that one alone."""
    if isinstance(node, Info):
        return model.samples
    sample = model.sample_of(node)
    return () if sample is None or contains_node(node, (Lik, LogLik, Density, Maximiser, Info)) else (sample,)


def shows_divergence(floats: ArrayEvaluator, node: Expr, point: Point) -> bool | None:
    """True if a moment is seen to diverge, False if it is seen to be finite, and None if neither."""
    if len(samples := _samples_that_add(floats.model, node)) == 1:
        return shows_divergence(floats.of(samples[0]), node, point_of_sample(samples[0], point))
    moment = _MomentQuadrature(floats, node, point)
    found = numerical_moment(floats, node, point)
    if found.diverges or found.size > 1e40:
        return True
    if moment.whole:
        full = moment.cubature.enumerated
        if moment.infinite_at_an_end() or any(
            moment.over(e).diverges for e in (moment.along_one_observation(), full) if e
        ):
            return True
    # A pole may lie too far out in the tail for any node to come near it.
    bounded_below = all(domain.low.is_number and domain.low.is_finite for domain in floats.model.support.values())
    poles = not bounded_below and any(_divides_by_data(floats.model, factor) for factor in moment.factors)
    return False if found.error < 0.1 * ACCEPTED_RELATIVE_ERROR * found.size and not poles else None


@once
def factors_of(model: Declaration, node: Expr) -> tuple[Expr, ...]:
    """The one expression whose mean the node is, or the two whose covariance it is."""
    if isinstance(node, Info):
        first, second = (Partial(model.log_density_node, p) for p in node.args)
        return (Total(first * second),)
    if isinstance(node, Prob):
        return (Indicator(node.body),)
    return node.args[:2] if isinstance(node, Cov) else (node.body,) * (2 if isinstance(node, Var) else 1)


class _MomentQuadrature:
    """Chooses the set of samples over which one moment is taken."""

    def __init__(self, floats: ArrayEvaluator, node: Expr, point: Point) -> None:
        model = self.model = floats.model
        factors = factors_of(model, node)
        self.floats, self.factors, self.point = floats, factors, point
        self.cubature = cubature_at(model, point, floats.effort)
        mentioned = frozenset().union(*map(symbols_in, factors))
        self.own = {
            s: float(point.values[s]) for s in sorted(mentioned - model.domains.keys(), key=str) if s in point.values
        }
        loose = any(model.varies(factor) for factor in factors)
        self.whole = point.size > 1 and (bool(model.previous) or any(uses_sample(model, f) for f in factors))
        alike = model.identical and not self.whole and mentioned & model.varying <= model.random
        self.position = int(point.values[model.index]) - 1 if loose and not alike else 0

    def measure(self) -> QuadratureResult:
        model, body = self.model, self.factors[0]
        is_total = len(self.factors) == 1 and isinstance(body, Total)
        by_rows = (
            self.whole and is_total and not (model.previous or model.samples) and not uses_sample(model, body.body)
        )
        countable = model.n.is_Integer and self.symmetric()
        has_own_rule = is_normal_in_matrices(model) or (
            self.whole and not (model.samples or countable) and is_normal(model)
        )
        if has_own_rule and not by_rows and (normal := self.normal_samples()):
            return self.over(normal)
        if not self.whole:
            found = self.over(self.along_one_observation() or self.cubature.lattice(*self.factors))
            # The integrand's own grid would skip an infinite term of a series, such as log 0.
            if np.all(found.error <= 1e-6 * found.size) or (model.discrete and np.all(found.size == np.inf)):
                return found
            return self.on_integrand_grid() or found
        if by_rows:
            parts = [
                numerical_moment(self.floats, Expect(body.body), self.point.row(k)) for k in range(self.point.size)
            ]
            return QuadratureResult(*(sum(column) for column in zip(*parts, strict=True)))
        span = None if model.previous else reduce(multiply_bases, (monomial_basis(model, f) for f in self.factors))
        with suppress(TooManyNodes):
            if span and model.samples and not self._is_ordered() and (exact := self._by_counts(span)):
                return self.over(exact)
            if span and (exact := self.cubature.polynomial(self.floats, span)):
                return self.over(exact)
            if countable and (exact := self._by_counts(span)):
                return self.over(exact)
        if not all(isinstance(factor, Indicator) for factor in self.factors) and self.diverges_along_one_observation():
            return _INFINITE
        if by_marginal := self.over_a_marginal():
            return by_marginal
        if (self.model.discrete or model.previous) and (full := self.cubature.enumerated):
            return self.over(full)
        return self.over(self.cubature.lattice(*self.factors))

    def _by_counts(self, span: MonomialBasis | None) -> WeightedSamples | None:
        most = sum(degree_in_counts(self.model, factor) for factor in self.factors) if span else 0
        return self.cubature.by_counts(self.floats, span, most)

    def normal_samples(self) -> WeightedSamples | None:
        """An exact rule for a polynomial of normal observations. For anything else of a normal vector, a lattice."""
        degrees = [found for factor in self.factors if (found := degree(self.model, factor)) is not None]
        if len(degrees) == len(self.factors) and not self.model.previous:
            with suppress(NotEvaluable):
                return self.cubature.normal(sum(degrees), None if self.whole else self.position)
        is_vector = len(self.model.support) > 1 and is_normal_in_matrices(self.model)
        return self.cubature.lattice(*self.factors) if is_vector else None

    def over_a_marginal(self) -> QuadratureResult | None:
        point = self._typical(self.cubature.point, self.position)
        if self.model.previous and len(self.factors) == 1:
            return moment_along_chain(self.floats, self.cubature, self.factors[0], point)
        if self.point.size > _SHORT and self.symmetric():
            return moment_of_one_aggregate(self.floats, self.cubature, self.factors, point)
        return None

    def on_integrand_grid(self) -> QuadratureResult | None:
        """With nodes laid for the whole integrand, as a factor like exp(x^2) moves its area far from the density's."""
        model = self.model
        (x, domain), *others = model.support.items()
        nodes = [node for factor in self.factors for node in factor.atoms(Node) if not isinstance(node, Indicator)]
        if others or nodes or domain.atoms or domain.values is not None or not has_free_data(model, self.factors[0]):
            return None

        def mean(*factors: Expr) -> QuadratureResult:
            integrand = Mul(*(f for part in (model.density, *factors) for f in Mul.make_args(part)), evaluate=False)
            return self.floats.measure(domain.integral(integrand, x), self.point).scalar()

        found = mean(*self.factors)
        if len(self.factors) == 2:
            first, second = map(mean, self.factors)
            error = found.error + first.error * second.size + second.error * first.size
            value = found.value - first.value * second.value
            found = QuadratureResult(value, error, abs(value), found.diverges or first.diverges or second.diverges)
        return found if not found.diverges and found.error < 1e-4 * found.size < np.inf else None

    def diverges_along_one_observation(self) -> bool:
        """A statistic with no mean over one observation, the others held, has none over the sample."""
        return self.infinite_at_an_end() or bool(
            (line := self.along_one_observation()) and clearly_diverges(self.over(line))
        )

    def over(self, weighted: WeightedSamples) -> QuadratureResult:
        found = weighted.integrate(self._values(weighted, weighted.samples))
        lost = abs(weighted.weights.sum() - 1) if weighted.exact else 0.0
        if not lost < 1e-5:
            return _UNMEASURED
        found = found._replace(error=found.error + 100 * lost * found.size)
        if self.floats.effort == 1:
            return found
        # A statistic that cancels to 0 leaves only rounding, which a nudge to the data reveals.
        samples = weighted.samples
        nudge = 1 + 7e-15 * (1 + np.arange(samples.size) % 7)  # less than what `FloatEvaluator` takes for a tie
        moved = {*self.model.random, *(_design(self.model) if is_normal_in_matrices(self.model) else ())}
        nudged = {s: c * nudge if s in moved else c for s, c in samples.sample.items()}
        other = self._values(weighted, Point(samples.values, nudged, samples.size))
        values = self._values(weighted, samples)
        noise = weighted.integrate(np.abs(other - values)).size
        if not self.model.discrete and np.all(found.size < 1e-9):  # what was taken for a tie may be all of an event
            strict = self.floats.of(self.model)
            strict.slack = 0.0
            noise += weighted.integrate(np.abs(self._values(weighted, samples.moved({}), strict) - values)).size
        if np.all(noise > 0.01 * found.size) and np.all(found.size < 1e-9):
            return QuadratureResult(0.0, 1e3 * (noise + found.size), 1e11 * (noise + found.size), False)
        return found._replace(error=found.error + np.nan_to_num(noise))

    def lies_beyond_the_nodes(self) -> bool:
        """For an integrand that is 0 at every node: whether it has only underflowed, or is not 0 farther out."""
        if not any(breakpoints(factor, False) or contains_node(factor, exp) for factor in self.factors):
            return False
        for samples in self._far_samples():
            point = self._typical(samples, self.position)
            possible = np.isfinite(self.floats.densities(point, logarithm=True)).all(axis=-1, keepdims=True)
            sizes = [(self.floats.log_and_sign(f, point)[0] + 0 * possible)[possible] for f in self.factors]
            sizes = [size[~np.isnan(size)] for size in sizes]
            if np.isfinite(sizes[0]).any() and (len(sizes) == 1 or all(len(np.unique(size)) > 1 for size in sizes)):
                return True
        return False

    def _far_samples(self) -> Iterator[Point]:
        """With one observation, and then all, moved towards the ends of the support and beside each kink."""
        model, point, here = self.model, self.cubature.point, np.arange(self.point.size) == self.position
        corners = dict.fromkeys(c for factor in self.factors for c in breakpoints(factor, False))
        for x, domain in model.support.items():
            line = IntervalBatch(*self.floats.ends(domain, self.point.row(self.position)), (1,))
            kinks = [partial(lambda x, c, v: self._corner(c, self.position, {x: v}), x, c) for c in corners]
            roots = [root[None] for kink in kinks for root in find_roots(kink, line)]
            beside = [root + way * _BESIDE * (np.abs(root) + _BESIDE) for root in roots for way in (-1, 1)]
            places = np.concatenate([line.points_at(_OUTWARDS), *beside])
            if domain.discrete:
                listed = line.along_first_axis(domain.float_values)
                places = listed if len(listed) else np.concatenate([np.floor(places), np.ceil(places)])
            else:  # an end has no probability, and nor has a tie
                ends = (np.isclose(places, end, rtol=_BESIDE, atol=0) for end in line[:2])
                places = places[~np.logical_or(*ends)][:, None] * (1 + _BESIDE / 9 * np.linspace(0, 1, point.size))
            for moved in (here, here | True) if self.whole else (here,):
                columns = {y: np.where(moved & (y == x), places, self.point.sample[y]) for y in model.support}
                yield Point(point.values, {**point.sample, **with_lags(model, point.sample, columns)}, point.size)

    def symmetric(self) -> bool:
        """Whether reordering the sample changes nothing."""
        return self.model.identical and not self._is_ordered()

    def _is_ordered(self) -> bool:
        model, fixed = self.model, self.model.varying - self.model.random
        return any(model.varies(f) or f.has(Nth) or mentions(f, fixed) for f in self.factors)

    def along_one_observation(self) -> WeightedSamples | None:
        """A fine rule for one observation, with the others as the point has them."""
        position = self.point.size - 1 if self.model.previous else self.position
        try:
            nodes, rule = self.cubature.atoms(position, self.kinks(position))
        except TooManyNodes:
            return None
        return WeightedSamples(self._replaced(position, nodes), rule.integrate, rule.weights, exact=True)

    def kinks(self, position: int) -> list[Function]:
        model, known = self.model, {*self.model.domains, *self.own}
        at_end = {x for x, domain in model.support.items() if domain.low.is_nonnegative}
        corners = dict.fromkeys(c for factor in self.factors for c in breakpoints(factor))
        usable = [c for c in corners if has_free_data(model, c) and c not in at_end and symbols_in(c) <= known]
        usable = [c for c in usable if not isinstance(c, Density) and c not in breakpoints(model.density)]
        return [] if self.model.discrete else [partial(self._corner, corner, position) for corner in usable]

    def infinite_at_an_end(self) -> bool:
        """Whether a discrete model has a constant sample, however unlikely, at which the statistic is infinite."""
        if not self.model.discrete:
            return False
        point = self.cubature.point
        for side in ("low", "high"):
            ends = {
                x: self.floats.value(getattr(d, side), point.all_rows())
                for x, d in self.model.support.items()
                if d.symbols.isdisjoint(self.model.random)
            }
            columns = with_lags(self.model, point.sample, {x: end + np.zeros(point.size) for x, end in ends.items()})
            constant = self._typical(Point(point.values, {**point.sample, **columns}, point.size), self.position)
            possible = np.isfinite(self.floats.densities(constant, logarithm=True)).all()
            if possible and any(np.isinf(self.floats.value(f, constant)).any() for f in self.factors):
                return True
        return False

    def _corner(self, corner: Expr, position: int, nodes: dict[Any, Any]) -> Any:
        return self.floats.value(corner, self._typical(self._replaced(position, nodes), position))

    def _replaced(self, position: int, nodes: dict[Any, Any]) -> Point:
        point, here = self.cubature.point, np.arange(self.point.size) == position
        columns = {x: np.where(here, values, self.point.sample[x]) for x, values in nodes.items()}
        return Point(point.values, {**self.point.sample, **columns}, point.size)

    def _typical(self, samples: Point, position: int) -> Point:
        return samples.moved({**self.own, **samples.column_at(position)})

    def _values(self, weighted: WeightedSamples, samples: Point, floats: ArrayEvaluator | None = None) -> Any:
        point = self._typical(samples, self.position)
        values = {}
        for f in dict.fromkeys(self.factors):
            # The entries of a covariance matrix share their factors. One that is measured must add its error each time.
            kept = {} if contains_node(f, APPROXIMATE_NODES) else samples.aggregates
            key = (f, self.position, *self.own.items())
            if key not in kept:
                value = (floats or self.floats).value(f, point) + 0 * weighted.weights
                kept[key] = drop_tail_overflow(value, weighted.weights, self.model.discrete)
            values[f] = kept[key]
        if len(self.factors) == 1:
            return values[self.factors[0]]
        mass = weighted.weights.sum()
        means = {f: finite_or_zero(weighted.integrate(v).value / mass) for f, v in values.items()}
        first, second = (values[f] - means[f] * (np.abs(means[f]) < 1e30) for f in self.factors)
        return first * second


def _design(model: Declaration) -> list[Expr]:
    """A projection such as I - H is all rounding for a square design, and only a nudge to that shows it."""
    return [s for s, domain in model.covariates.items() if not domain.discrete]


def clearly_diverges(found: QuadratureResult) -> bool:
    """Growth at the rim that is also large enough to matter."""
    return bool(np.all(found.diverges) and not np.all(found.error < 1e-6 * found.size))


def _divides_by_data(model: Declaration, expr: Expr) -> bool:
    return any(not power.exp.is_positive and has_free_data(model, power.base) for power in expr.atoms(Pow))
