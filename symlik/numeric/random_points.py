"""Seeded random points at which a model's formulas make sense: every symbol in its set, the sample in the support.

The points are spread over moderate values and follow no distribution. `simulation.simulate` draws from the model, and
`constrained_points.draw_constrained` finds points that also meet conditions.

A *batch* is one `Point` that holds many, for `ArrayEvaluator`: each value has the shape `(count, 1)` and each
column of the sample `(count, size)`. The typical observation is among the values.
"""

from __future__ import annotations

import math
import random
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Any

import numpy as np
from sympy import Symbol

from symlik.numeric.array_evaluator import ArrayEvaluator
from symlik.numeric.lags import with_lags
from symlik.numeric.point import Point
from symlik.numeric.samples import trial_sizes
from symlik.proof.declaration import Declaration
from symlik.proof.domain import REALS, Domain
from symlik.proof.nodes import symbols_in

Adjust = Callable[[Symbol, Domain, Any, Point], Any]
"""Changes a symbol's drawn values, given its set and the symbols drawn before it."""

_REDRAWS = 8
_SHORT_SUM = 8
_CENSORED_SHARE = 0.3


class UniformGenerator:
    """Arrays of uniform numbers in (0, 1), the same for a seed on every machine and version of NumPy."""

    def __init__(self, seed: int = 0) -> None:
        self._source = random.Random(seed)

    def __call__(self, *shape: int) -> Any:
        whole = np.frombuffer(self._source.randbytes(4 * math.prod(shape)), dtype="<u4")
        return ((whole + 0.5) / 2**32).reshape(shape)


@dataclass(frozen=True)
class NarrowlyDrawn(Domain):
    """A set whose random members come from a part of it."""

    drawn_from: Domain = REALS


def uniform_to_domain(arrays: ArrayEvaluator, domain: Domain, u: Any, point: Point, reach: Any = 1.0) -> Any:
    """Turn uniform numbers into members of a set: of moderate size and off its ends, less so as `reach` grows."""
    domain = domain.drawn_from if isinstance(domain, NarrowlyDrawn) else domain
    if domain.values is not None:
        return np.array(domain.float_values)[(u * len(domain.values)).astype(int)]
    low, high = arrays.ends(domain, point)
    if domain.censored:
        at_low, at_high = (_CENSORED_SHARE * (side in domain.censored) for side in ("low", "high"))
        shares = np.clip((u - at_low) / (1 - at_low - at_high), 1e-9, 1 - 1e-9)
        inside = uniform_to_domain(arrays, replace(domain, censored=()), shares, point, reach)
        return np.where(u < at_low, low, np.where(u > 1 - at_high, high, inside))
    if domain.integer:
        low, high = np.ceil(low), np.floor(high)
    signed = reach * (2 * u - 1)
    if not (domain.low.is_infinite or domain.high.is_infinite):
        if domain.integer:
            return low + np.floor(u * (high - low + 1))
        return low + (high - low) / (1 + np.exp(-2.2 * signed))
    if domain.low.is_infinite and domain.high.is_infinite:
        return np.round(3 * np.sinh(signed)) if domain.integer else np.sinh(1.6 * signed)
    gap = np.floor(np.expm1(2.2 * reach * u)) if domain.integer else np.exp(1.5 * signed + 0.25)
    return low + gap if domain.high.is_infinite else high - gap


@dataclass
class PointSampler:
    """Draws `count` points with samples of this size."""

    model: Declaration
    size: int
    count: int
    uniforms: UniformGenerator
    reach: Any = 1.0
    adjust: Adjust | None = None
    fixed: Mapping[Symbol, Any] = field(default_factory=dict)
    """Of several samples, the sizes that are given."""

    def __post_init__(self) -> None:
        self._sizes = trial_sizes(self.model, self.size, self.fixed) if self.model.samples else {}
        self.size = max(self._sizes.values(), default=self.size)

    def constants(self) -> Point:
        """A batch of all that is not observed: knowns, parameters, covariates, the index and a chain's start."""
        model, size = self.model, self.size
        values: dict[Symbol, Any] = {model.n: np.float64(size), model.index: np.arange(1.0, size + 1)[None]}
        values |= {n: np.float64(rows) for n, rows in self._sizes.items() if n.is_Symbol}
        for symbol, domain in model.domains.items():
            if symbol not in values and symbol not in model.support:
                shares = self.uniforms(self.count, size if symbol in model.covariates else 1)
                values[symbol] = self._draw(symbol, domain, shares, Point(values, {}, size))
        return Point(values, {}, size)

    def batch(self, over: Mapping[Symbol, Domain]) -> Point:
        """Those of the points that lie in their sets. `over` gives further symbols, with their sets."""
        model, size, count, uniforms = self.model, self.size, self.count, self.uniforms
        arrays = ArrayEvaluator(model)
        with np.errstate(all="ignore"):
            constants = self.constants()
            shares = {x: uniforms(count, size) for x in model.support}
            for _ in range(_REDRAWS):
                values = self._with_observations(constants, shares)
                possible = np.isfinite(arrays.density(Point(values, {}, size), logarithm=True))
                if possible.all():
                    break
                shares = {x: np.where(possible, share, uniforms(count, size)) for x, share in shares.items()}
            sample = {s: np.broadcast_to(values[s], (count, size)) for s in values if s in model.varying}
            typical = (uniforms(count, 1) * min(self._sizes.values(), default=size)).astype(int)
            values |= {s: np.take_along_axis(column, typical, axis=1) for s, column in sample.items()}
            for symbol, domain in over.items():
                values[symbol] = self._draw(symbol, domain, uniforms(count, 1), Point(values, sample, size))
            batch = Point({s: np.broadcast_to(value, (count, 1)) for s, value in values.items()}, sample, size)
            return batch.select(in_domains(arrays, batch, over))

    def _draw(self, symbol: Symbol, domain: Domain, shares: Any, point: Point) -> Any:
        drawn = uniform_to_domain(ArrayEvaluator(self.model), domain, shares, point, self.reach)
        model = self.model
        if domain == REALS and symbol in model.params and min(len(model.params), len(model.covariates)) > _SHORT_SUM:
            drawn = drawn / math.sqrt(len(model.covariates))  # or a long linear predictor would overflow its link
        if symbol in model.params and len(model.params) > _SHORT_SUM and domain.low == 0 and not domain.discrete:
            # Chances that each take a share of what is left would leave the last ones less than a rounding error.
            later = sum(symbol in symbols_in(other.high) for other in model.params.values())
            drawn = drawn * 2 / (later + 2) if later > _SHORT_SUM / 2 else drawn
        return self.adjust(symbol, domain, drawn, point) if self.adjust else drawn

    def _with_observations(self, constants: Point, shares: dict[Symbol, Any]) -> dict[Symbol, Any]:
        """The constants, with the columns of the observed variables and of those before them."""
        model, values = self.model, dict(constants.values)
        starts = {before: values[before] for before in model.previous.values()}
        # Where a chain's support moves with it, each pass settles one more observation.
        moving = any(domain.symbols & starts.keys() for domain in model.support.values())
        for _ in range(self.size if moving else 1):
            for x in (symbol for symbol in model.domains if symbol in model.support):
                values[x] = self._draw(x, model.support[x], shares[x], Point(values, {}, self.size))
            values |= with_lags(model, starts, {x: values[x] for x in model.support})
        return values


def in_domains(arrays: ArrayEvaluator, batch: Point, over: Mapping[Symbol, Domain], in_support: bool = True) -> Any:
    """Which points have every symbol in its set and, unless that is waived, a positive density throughout."""
    model, whole = arrays.model, batch.all_rows()
    skipped = {*model.random, *over, model.n, model.index}
    tests = [arrays.contains(d, whole.values[s], whole) for s, d in model.domains.items() if s not in skipped]
    tests += [arrays.contains(domain, batch.values[symbol], batch) for symbol, domain in over.items()]
    if in_support:
        tests.append(np.isfinite(arrays.densities(batch, logarithm=True)))
    return np.broadcast_to(reduce(np.logical_and, tests, True), (batch.count, batch.size)).all(axis=1)


def concatenate_batches(batches: Sequence[Point]) -> Point:
    """The points of several batches with one sample size, in turn."""
    first = batches[0]
    values = {s: np.concatenate([batch.values[s] for batch in batches]) for s in first.values}
    return Point(values, {s: np.concatenate([batch.sample[s] for batch in batches]) for s in first.sample}, first.size)


def point_at(batch: Point, row: int, number: Callable[[float], Any] | None = None) -> Point:
    """One of the points: in NumPy floats, or in the numbers that `number` makes, such as `mp.mpf` or `to_exact`."""
    if number is None:
        return Point({s: v[row, 0] for s, v in batch.values.items()}, batch.select(row).sample, batch.size)
    sample = {s: [number(entry) for entry in column[row].tolist()] for s, column in batch.sample.items()}
    return Point({s: number(float(value[row, 0])) for s, value in batch.values.items()}, sample, batch.size)
