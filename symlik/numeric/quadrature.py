"""Integrals and series in floats, by double-exponential rules laid where the integrand's mass is.

Nodes run along the first axis, before the axes of a batch. Callers set `numpy.errstate`.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from symlik.numeric.roots_and_modes import Function, IntervalBatch, find_roots, locate_mode, take_along_first_axis

STEP = 1 / 16
# Terms below exp(-230), about 1e-100, of the largest are dropped: what multiplies them later cannot overflow.
_LEAST_LOG = -230.0
# A series is summed term by term about its peak, and its tails are integrated, as far as log-gamma keeps its digits.
_WINDOW = 192
_END_RUN = 24
_LONGEST_SERIES = 1e10
INTERIOR_DEPTH = 4
_ROUNDING = 1e-13


class QuadratureResult(NamedTuple):
    value: Any
    error: Any
    size: Any
    """The same integral of the absolute value."""
    diverges: Any

    def scalar(self) -> QuadratureResult:
        """For a batch of one."""
        return QuadratureResult(*(np.ravel(part)[0] for part in self))


class QuadratureRule(NamedTuple):
    """Weights for the nodes of a rule, with what it takes to judge its error."""

    weights: Any
    coarse: Any
    """The weights at twice the step, on the same nodes."""
    depth: Any
    """How many nodes lie between this one and a place where the rule is cut off, up to `INTERIOR_DEPTH`."""

    def scaled(self, factor: Any) -> QuadratureRule:
        live = self.weights != 0
        return QuadratureRule(
            np.where(live, self.weights * factor, 0.0), np.where(live, self.coarse * factor, 0.0), self.depth
        )

    @staticmethod
    def complete(weights: Any, coarse: Any = None) -> QuadratureRule:
        """A rule that is cut off nowhere. With no coarse weights it is exact."""
        return QuadratureRule(weights, weights if coarse is None else coarse, np.full(weights.shape, INTERIOR_DEPTH))

    def tensor_product(self, inner: QuadratureRule) -> QuadratureRule:
        """The rule for two variables, the inner one's nodes on an axis before this one's."""
        return QuadratureRule(
            self.weights * inner.weights, self.coarse * inner.coarse, np.minimum(self.depth, inner.depth)
        )

    def mapped(self, change: Function) -> QuadratureRule:
        return QuadratureRule(*map(change, np.broadcast_arrays(self.weights, self.coarse, self.depth)))

    def integrate(self, values: Any) -> QuadratureResult:
        terms = self.scaled(values)
        sizes = np.abs(terms.weights)
        value, size = terms.weights.sum(axis=0), sizes.sum(axis=0)
        rim, inside = ((sizes * (self.depth == depth)).sum(axis=0) for depth in (0, INTERIOR_DEPTH - 1))
        # The terms past the cut fall at least as fast as a geometric series that goes on from the last few.
        ratio = (np.where(rim < inside, rim, 0.0) / np.where(rim < inside, inside, 1.0)) ** (1 / (INTERIOR_DEPTH - 1))
        lost = rim * np.clip(2 / (1 - ratio), 8, 200)
        error = np.abs(value - terms.coarse.sum(axis=0)) + lost + _ROUNDING * size
        # Quadrature cannot prove divergence, but terms that still grow where the rule is cut off show it.
        return QuadratureResult(value, error, size, (size == np.inf) | ((rim > 0) & (inside > 0) & (rim >= inside)))


class Grid(NamedTuple):
    nodes: Any
    rule: QuadratureRule
    """For the plain integral or sum: the integrand is not in the weights."""
    log_sizes: Any


def quadrature_grid(
    log_size: Function,
    interval: IntervalBatch,
    integer: bool = False,
    *,
    listed: Sequence[float] = (),
    kinks: Sequence[Function] = (),
    bumps: Sequence[Function] = (),
    step: float = STEP,
) -> Grid:
    """Nodes that suit an integrand, given the logarithm of its size. On an interval of reals they increase.

    The interval is split at the integrand's peak, at the peak of each of `bumps` (the logarithms of its terms) and
    where any of `kinks` changes sign. With `listed` values, the rule is the sum over those.
    """
    if listed:
        return _summation_grid(log_size, interval.broadcast(interval.along_first_axis(listed)))
    if integer:
        return _series(log_size, interval, step)
    centre, width = locate_mode(log_size, interval)
    width = _beyond_a_jump(log_size, interval, centre, width)
    marks = [
        *(locate_mode(bump, interval)[0] for bump in bumps),
        *(root for kink in kinks for root in find_roots(kink, interval)),
    ]
    # A piece that ends very far away would have no nodes near the peak.
    cuts = [centre, *(np.where(np.abs(mark - centre) < 1e8 * width, mark, centre) for mark in marks)]
    ends = [interval.low, *(np.sort(cuts, axis=0) if len(cuts) > 1 else cuts), interval.high]
    pieces = [
        _subinterval_rule(interval, low, high, width, step, (k == 0, k == len(cuts)))
        for k, (low, high) in enumerate(pairwise(ends))
    ]
    nodes, weights, coarse = (np.concatenate(parts) for parts in zip(*pieces, strict=True))
    return _drop_negligible_nodes(log_size, nodes, weights, coarse, weights == 0)


def grid_with_atoms(log_size: Function, interval: IntervalBatch, sides: Sequence[str], **options: Any) -> Grid:
    """For a measure that also gives the weight 1 to these ends, "low" or "high". The nodes still increase."""
    low, high = np.nextafter(interval.low, np.inf), np.nextafter(interval.high, -np.inf)
    inner = quadrature_grid(lambda values: log_size(np.clip(values, low, high)), interval, **options)
    first = inner.nodes[:1]
    ends = {side: _summation_grid(log_size, np.zeros(first.shape) + getattr(interval, side)) for side in sides}
    grids = [
        grid
        for grid in (ends.get("low"), inner._replace(nodes=np.clip(inner.nodes, low, high)), ends.get("high"))
        if grid
    ]
    nodes, log_sizes, *rule = (
        np.concatenate(parts) for parts in zip(*((g.nodes, g.log_sizes, *g.rule) for g in grids), strict=True)
    )
    return Grid(nodes, QuadratureRule(*rule), log_sizes)


def _beyond_a_jump(log_size: Function, interval: IntervalBatch, centre: Any, width: Any) -> Any:
    """A peak at a jump or a pole has no width of its own, so take the distance at which most of the area lies."""
    narrow = width < 1e-6 * (1 + np.abs(centre))
    if not narrow.any():
        return width
    gaps = width * interval.along_first_axis(4.0 ** np.arange(48))
    areas = np.full(gaps.shape, -np.inf)
    for places in (centre - gaps, centre + gaps):
        inside = (interval.low < places) & (places < interval.high)
        areas = np.fmax(areas, np.where(inside, log_size(np.where(inside, places, centre)) + np.log(gaps), -np.inf))
    best = areas.argmax(axis=0)
    return np.where(narrow & (best < len(gaps) - 1), take_along_first_axis(gaps, best), width)


def _summation_grid(log_size: Function, nodes: Any) -> Grid:
    """For a sum over the given nodes."""
    log_sizes = np.broadcast_to(log_size(nodes), nodes.shape)
    weights = 1.0 * (log_sizes != -np.inf)
    return Grid(nodes, QuadratureRule.complete(weights), log_sizes)


@lru_cache(maxsize=64)
def abscissas(step: float, first: float, last: float) -> tuple[Any, Any, Any]:
    """(pi/2) sinh t, its increments, and their factor in the coarse rule. The two outermost nodes only mark the cut."""
    counts = np.arange(round(first / step), round(last / step) + 1)
    increments = np.pi / 2 * np.cosh(counts * step) * step
    increments[[0, -1]] = 0
    return np.pi / 2 * np.sinh(counts * step), increments, 2.0 * (counts % 2 == 0)


def _subinterval_rule(
    interval: IntervalBatch, low: Any, high: Any, width: Any, step: float, outer: tuple[bool, bool]
) -> list[Any]:
    """Nodes, weights and coarse weights. At an outer end, where a density may be singular, the nodes come closer."""
    bounded = IntervalBatch(low, high).bounded
    if all(bounded):
        reach = [5.0 if is_outer else 3.3 for is_outer in outer]
        s, increments, doubling = map(interval.along_first_axis, abscissas(step, -reach[0], reach[1]))
        gap, end = (high - low) / (1 + np.exp(2 * np.abs(s))), np.where(s < 0, low, high)
        nodes, weights = end - np.copysign(gap, s + 1e-300), (high - low) * increments / (2 * np.cosh(s) ** 2)
    else:
        end, way = (low, 1) if bounded[0] else (high, -1)
        s, increments, doubling = (interval.along_first_axis(part[::way]) for part in abscissas(step, -4.0, 5.7))
        gap = width * np.exp(s)
        nodes, weights = end + way * gap, gap * increments
    weights = np.where(gap > 2e-15 * np.abs(end), weights, 0.0)
    return [interval.broadcast(part) for part in (nodes, weights, weights * doubling)]


def _series(log_size: Function, interval: IntervalBatch, step: float) -> Grid:
    low, high = np.ceil(interval.low - 1e-9), np.floor(interval.high + 1e-9)
    longest = np.nanmax(high - low, initial=0)
    if longest < 2 * _WINDOW:
        nodes = interval.broadcast(low + interval.along_first_axis(np.arange(longest + 1)))
        return _summation_grid(lambda k: np.where(k <= high, log_size(np.minimum(k, high)), -np.inf), nodes)
    centre, width = locate_mode(
        lambda x: log_size(np.round(x)), IntervalBatch(low - 0.49, high + 0.49, interval.batch_shape)
    )
    # Terms that never fall have their peak past every node, and must still be seen to grow up to the cut.
    far = np.abs(centre) > _LONGEST_SERIES / 10
    centre, width = np.where(far, np.clip(0.0, low, high), centre), np.where(far, 1.0, width)
    first = np.maximum(low, np.minimum(np.round(centre) - _WINDOW // 2, high - _WINDOW + 1))
    window = interval.broadcast(first + interval.along_first_axis(np.arange(_WINDOW)))
    runs, tails = [(window, 1.0 * (window <= high))], []
    corrections = [np.zeros(window.shape)]
    for way, end in ((-1, low), (1, high)):
        edge = 0 if way < 0 else -1
        if np.isfinite(end).any():
            # The terms at a finite end may change fast, so they are summed too.
            run = interval.broadcast(end - way * interval.along_first_axis(np.arange(_END_RUN)))
            runs.append((run, 1.0 * (way * (run - window[edge]) > 0)))
            corrections.append(np.zeros(run.shape))
        stop = end - way * _END_RUN
        goes_on = way * (stop - window[edge]) > 0
        if goes_on.any():
            # Euler and Maclaurin's first correction to the midpoint rule; the coarse rule goes without it.
            joins = [(corrections[0], edge, edge - way)]
            if np.isfinite(end).any():
                joins.append((corrections[-1], -1, -2))
            for correction, outer, inner in joins:
                correction[outer] += goes_on / 24
                correction[inner] -= goes_on / 24
            ends = (window[edge] + way / 2, np.where(goes_on, stop, window[edge]) + way / 2)[::way]
            tail = _subinterval_rule(interval, ends[0], ends[1], np.fmax(width, _WINDOW / 8), step, (False, False))
            tails.append([_where_terms_extend(log_size, tail[0]), *tail[1:]])
    parts = [[run, counted + extra, counted] for (run, counted), extra in zip(runs, corrections, strict=True)]
    # Idle nodes keep the last terms of a run from counting as the rim of a tail.
    parts.append([window[:INTERIOR_DEPTH], 0 * window[:INTERIOR_DEPTH], 0 * window[:INTERIOR_DEPTH]])
    summed = sum(len(part[0]) for part in parts)
    nodes, weights, coarse = (np.concatenate(columns) for columns in zip(*parts, *tails, strict=True))
    weights = np.where(np.abs(nodes) < _LONGEST_SERIES, weights, 0.0)
    cut = interval.along_first_axis(np.arange(len(nodes)) >= summed) & (weights == 0)
    return _drop_negligible_nodes(log_size, np.clip(nodes, -_LONGEST_SERIES, _LONGEST_SERIES), weights, coarse, cut)


def _where_terms_extend(log_size: Function, nodes: Any) -> Any:
    """A tail's nodes, or the nearest integers if the formula between them is unlike its terms, as I(-x, z) is."""
    between = np.clip(nodes, -_LONGEST_SERIES, _LONGEST_SERIES)
    sizes, below, above = log_size(between), log_size(np.floor(between)), log_size(np.ceil(between))
    # Far out, neighbouring terms differ manyfold, so the formula need only lie about between them.
    smooth = np.all((np.minimum(below, above) - 0.5 <= sizes) & (sizes <= np.maximum(below, above) + 0.5), axis=0)
    return np.where(smooth, nodes, np.round(nodes))


def _drop_negligible_nodes(log_size: Function, nodes: Any, weights: Any, coarse: Any, cut: Any) -> Grid:
    """Drop the nodes that add nothing, and mark how near each of the others is to one that was dropped."""
    log_sizes = np.broadcast_to(log_size(nodes), nodes.shape)
    terms = np.where(weights > 0, log_sizes + np.log(np.where(weights > 0, weights, 1)), -np.inf)
    terms = np.where(terms < np.inf, terms, -np.inf)
    live = (terms >= terms.max(axis=0) + _LEAST_LOG) & (terms > -np.inf)
    near = cut | (~live & (weights > 0) & (log_sizes != -np.inf))
    depth = np.full(nodes.shape, INTERIOR_DEPTH)
    for _ in range(INTERIOR_DEPTH):
        before = near.copy()
        near[1:] |= before[:-1]
        near[:-1] |= before[1:]
        depth -= near
    kept = live.reshape(len(live), -1).any(axis=1)
    kept[0] |= not kept.any()
    rule = QuadratureRule((weights * live)[kept], (coarse * live)[kept], depth[kept])
    return Grid(nodes[kept], rule, np.where(live, log_sizes, -np.inf)[kept])
