"""Cubature over whole samples: product rules, enumeration, and randomly shifted lattices (quasi-Monte Carlo)."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property, lru_cache, partial
from itertools import combinations_with_replacement
from typing import Any, NamedTuple

import numpy as np
from sympy import Expr, Symbol

from symlik.numeric.array_evaluator import ArrayEvaluator
from symlik.numeric.errors import NotEvaluable
from symlik.numeric.float_helpers import finite_or_zero
from symlik.numeric.lags import with_lags
from symlik.numeric.normal_observations import is_normal_in_matrices, numeric_normal, standard_normal_rule
from symlik.numeric.observation_distribution import ObservationDistribution, TooManyNodes, WeightedNodes
from symlik.numeric.point import Point
from symlik.numeric.polynomial_quadrature import MonomialBasis, compress_rule, multinomial_weights
from symlik.numeric.quadrature import INTERIOR_DEPTH, STEP, QuadratureResult, QuadratureRule
from symlik.numeric.random_points import UniformGenerator
from symlik.numeric.roots_and_modes import Function
from symlik.numeric.simulation import can_share_tables, samples_from
from symlik.proof.declaration import Declaration
from symlik.proof.nodes import Lik, LogLik, Maximiser, symbols_in

# Korobov lattices, as (points, generator), from L'Ecuyer and Lemieux's tables and a smaller one for costly laws.
_LATTICES = ((251, 44), (1021, 76), (4093, 1516), (16381, 4026))
_SHIFTS = 8
# Over all models, since each cubature may hold megabytes of samples.
_MOST_KEPT = 32
_MOST_SMOOTHED = 8
_MOST_SAMPLES = 40_000
_MOST_ENTRIES = 2_000_000


class WeightedSamples(NamedTuple):
    samples: Point
    """Each column has the shape `(count, size)`."""
    integrate: Callable[[Any], QuadratureResult]
    weights: Any
    exact: bool
    rule: QuadratureRule | None = None


@dataclass(frozen=True)
class CubatureKey:
    """Two settings of a model are equal if their keys are."""

    model: Declaration
    key: tuple[Hashable, ...]
    point: Point = field(compare=False)
    effort: int = field(compare=False)


class SampleCubature:
    def __init__(self, setting: CubatureKey) -> None:
        model, point, effort = setting.model, setting.point, setting.effort
        self.key = setting.key
        """Tells it from the model's others, without keeping its arrays alive."""
        self.model, self.effort, self.size = model, effort, point.size
        constants = {s: np.reshape(point.values[s], 1) for s in (*model.params, *model.known)}
        self.point = Point({**constants, model.n: np.float64(point.size)}, point.sample, point.size)
        self._atoms: dict[int, WeightedNodes] = {}
        self._lattices: dict[tuple[bool, ...], WeightedSamples] = {}
        self._normal: dict[Hashable, WeightedSamples] = {}
        self._polynomial: dict[MonomialBasis, WeightedSamples | None] = {}
        self.scores: dict[Symbol, Any] = {}
        """At the nodes of `each_row`."""

    @classmethod
    def at(cls, model: Declaration, point: Point, effort: int) -> SampleCubature:
        """Shared by all the moments that are taken at one point, whose columns have the shape `(size,)`."""
        constants = [float(np.ravel(point.values[s])[0]) for s in (*model.params, *model.known)]
        fixed = [point.sample[z].tobytes() for z in model.covariates]
        key = effort, point.size, *constants, *fixed, *(point.sample[u][0] for u in model.previous.values())
        return _cached_cubature(cls, CubatureKey(model, key, point, effort))  # type: ignore[arg-type]

    def law(self, position: int, past: dict[Symbol, Any] | None = None) -> ObservationDistribution:
        values = {**self.point.values, **self.point.column_at(position), **(past or {})}
        # The last axis is for the sample, also where the density holds no constant to give it one.
        return ObservationDistribution(self.model, values, least_shape=(1,))

    def atoms(self, position: int, kinks: Sequence[Function] = ()) -> WeightedNodes:
        if kinks:
            return self.law(position).atoms(kinks, STEP / self.effort)
        position = 0 if self.model.identical else position
        if position not in self._atoms:
            # A second peak, which no cut marks, needs a finer step.
            for step in (STEP, STEP / 4) if len(self.model.support) == 1 else (STEP,):
                self._atoms[position] = self.law(position).atoms(step=step / self.effort)
                if self._atoms[position].rule.integrate(1.0).error < 1e-5:
                    break
        return self._atoms[position]

    @cached_property
    def each_row(self) -> tuple[Point, QuadratureRule]:
        """The nodes and the rules of independent observations, with a column for each."""
        values = {**self.point.values, **self.point.sample, self.model.index: np.arange(1.0, self.size + 1)}
        nodes, rule = ObservationDistribution(self.model, values, least_shape=(self.size,)).atoms(
            step=STEP / self.effort
        )
        return Point({**values, **nodes}, {}, 1), rule

    def is_representable(self) -> bool:
        """Whether next to none of the mass lies too far out, or too near an end, for floats to draw it."""
        if is_normal_in_matrices(self.model):
            return True
        with suppress(TooManyNodes):
            rule = self.atoms(0).rule
            return bool((rule.weights * (rule.depth == 0)).sum() < 1e-7)
        return True

    def polynomial(self, arrays: ArrayEvaluator, span: MonomialBasis) -> WeightedSamples | None:
        """Exact for statistics in the span, and None where no such rule is small enough."""
        if span not in self._polynomial:
            rules: list[WeightedNodes] = []
            while len(rules) < self.size:
                rule = rules[0] if rules and self._alike(span) else self._compressed(arrays, span, len(rules))
                if rule is None or len(rule.rule.weights) ** self.size > _MOST_SAMPLES:
                    break
                rules.append(rule)
            whole = len(rules) == self.size
            self._polynomial[span] = self._product(lambda position, _: rules[position]) if whole else None
        return self._polynomial[span]

    def normal(self, degree: int, position: int | None) -> WeightedSamples:
        """Exact for a polynomial of this degree in normal observations: in all, or in the one at a position."""
        model, count, key = self.model, len(self.model.support), (degree > 3, degree > 5, position)
        if key not in self._normal:
            nodes, weights = standard_normal_rule(count * (self.size if position is None else 1), degree)
            values = {
                **self.point.values,
                **(self.point.sample if position is None else self.point.column_at(position)),
            }
            law = numeric_normal(model, values)
            if not is_normal_in_matrices(model) and not np.all(np.abs(law.log_mass) < 1e-11):
                # The general rules find its peak.
                raise NotEvaluable("a normal law whose differences lose their digits")
            drawn = law.observations(model, np.moveaxis(nodes.reshape(len(nodes), count, -1), 1, 0))
            columns = {x: np.broadcast_to(column, (len(nodes), self.size)) for x, column in drawn.items()}
            rule = QuadratureRule.complete(weights)
            samples = Point(self.point.values, {**self.point.sample, **columns}, self.size)
            self._normal[key] = WeightedSamples(samples, rule.integrate, weights, exact=True)
        return self._normal[key]

    def by_counts(self, arrays: ArrayEvaluator, span: MonomialBasis | None, degree: int) -> WeightedSamples | None:
        """For a statistic that ignores the order of identical observations, only each value's count matters.

        One in the span is a polynomial of this degree in the counts, so a few of them do for a sample of any length.
        """
        if not span and not self.model.discrete:
            return None
        atoms = self._compressed(arrays, span, 0) if span else self.atoms(0)
        if atoms is None:
            return None
        kinds, blocks = len(atoms.rule.weights), self.size
        if span and 0 < degree < blocks and math.comb(blocks + kinds - 1, blocks) * blocks > _MOST_ENTRIES:
            blocks = degree  # only then, since weights of both signs cost digits
        rows = math.comb(blocks + kinds - 1, blocks)
        if rows * self.size > _MOST_ENTRIES or (blocks < self.size and rows**2 > _MOST_ENTRIES):
            return None
        picks = np.array(list(combinations_with_replacement(range(kinds), blocks)))
        counts = np.stack([(picks == k).sum(axis=1) for k in range(kinds)], axis=1)
        weights = multinomial_weights(counts, self.size, np.hstack(atoms.rule[:2]))
        rule = QuadratureRule.complete(weights[:, :1], weights[:, 1:])
        picks = np.pad(picks.repeat(self.size // blocks, axis=1), ((0, 0), (0, self.size % blocks)))
        columns = {x: nodes[picks, 0] for x, nodes in atoms.nodes.items()}
        samples = Point(self.point.values, {**self.point.sample, **columns}, self.size)
        return WeightedSamples(samples, rule.integrate, rule.weights, True, rule)

    @cached_property
    def enumerated(self) -> WeightedSamples | None:
        """Every sample of a discrete model that is not vanishingly rare, or a full rule for two observations."""
        if not self.model.discrete and self.size * len(self.model.support) > 2:
            return None
        try:
            return self._product(self._next_atoms, most=5 * _MOST_SAMPLES, prune=self.model.discrete)
        except TooManyNodes:
            return None

    def lattice(self, *statistics: Expr) -> WeightedSamples:
        """Quasi-Monte Carlo: the spread over random shifts of one lattice gives the error.

        Variables on which the statistics do not depend are held still, since fewer dimensions mean a smaller error.
        """
        law, used = self.law(0), frozenset().union(*map(symbols_in, statistics))
        implicit = self.model.previous or any(s.has(Lik, LogLik, Maximiser) for s in statistics)
        needed = {x for group in law.groups for x in group if implicit or not used.isdisjoint(group)}
        moving = tuple(x in needed or not needed for x in law.variables)
        if moving not in self._lattices:
            self._lattices[moving] = self._lattice(moving)
        return self._lattices[moving]

    def _lattice(self, moving: tuple[bool, ...]) -> WeightedSamples:
        model, dimension = self.model, self.size * sum(moving)
        if not self.is_representable():
            raise TooManyNodes("a law with mass where floats cannot go")
        costly = not is_normal_in_matrices(model) and (
            (self.size > 1 and bool(model.previous))
            or (len(self.law(0).groups) < len(model.support) and not can_share_tables(model))
        )
        wanted = (0 if costly else 1) + (self.effort > 1) * (1 if costly else 2)
        affordable = [lattice for lattice in _LATTICES[: wanted + 1] if lattice[0] * _SHIFTS * dimension <= 12_000_000]
        if not affordable:
            raise TooManyNodes("a simulation of so long a sample")
        points, generator = affordable[-1]
        powers = np.array([pow(generator, k, points) for k in range(dimension)])
        u = np.outer(np.arange(points), powers) / points + UniformGenerator(self.effort)(_SHIFTS, 1, dimension)
        weights = np.ones((_SHIFTS, points))
        for part, own in zip(u, weights, strict=True):  # shift by shift, so that the temporaries stay small
            part -= np.floor(part)
            if dimension <= _MOST_SMOOTHED:
                # This change of variable makes the integrand periodic, and damps it where a statistic blows up.
                part[:], own[:] = part**2 * (3 - 2 * part), np.prod(6 * part * (1 - part), axis=1)
            else:
                part[:] = 1 - np.abs(2 * part - 1)
        u, weights = u.reshape(-1, dimension), weights.reshape(-1, 1)
        shares = drawn = np.moveaxis(u.reshape(len(u), -1, self.size), 1, 0)
        if not all(moving):
            shares = np.full((len(moving), len(u), self.size), 0.5)
            shares[list(moving)] = drawn
        samples, log_ratios = samples_from(model, self.point, shares, weighted=True)
        weights = weights * np.where(np.abs(log_ratios) < np.inf, np.exp(log_ratios), 0.0)
        by_shift = weights.reshape(_SHIFTS, -1)
        weights = (by_shift / by_shift.mean(axis=1, keepdims=True)).reshape(-1, 1)
        return WeightedSamples(samples, partial(_shift_average, weights), weights / len(u), exact=False)

    def _alike(self, span: MonomialBasis) -> bool:
        fixed = {self.model.index, *self.model.covariates}
        return self.model.identical and not any(atom.free_symbols & fixed for powers in span for atom, _ in powers)

    def _next_atoms(self, position: int, past: dict[Symbol, Any]) -> WeightedNodes:
        return self.law(position, past).atoms(step=STEP / self.effort) if past else self.atoms(position)

    def _compressed(self, arrays: ArrayEvaluator, span: MonomialBasis, position: int) -> WeightedNodes | None:
        nodes, rule = self.atoms(position)
        point = self.point.row(position).with_observation(nodes)
        ordered = sorted(span, key=lambda powers: sorted((atom.sort_key(), k) for atom, k in powers))
        values = {atom: arrays.value(atom, point) for atom in {atom for powers in span for atom, _ in powers}}
        # The span holds the lower powers too, and far from 0 the plain ones differ only in their last digits.
        heaviest = rule.weights.argmax()
        values = {atom: value - finite_or_zero((value + 0 * rule.weights)[heaviest]) for atom, value in values.items()}
        columns = [arrays.multiply([np.ones_like(rule.weights), *(values[a] ** k for a, k in p)]) for p in ordered]
        found = compress_rule(rule, drop_tail_overflow(np.concatenate(columns, axis=1), rule.weights, discrete=False))
        return found and WeightedNodes({x: column[found[0]] for x, column in nodes.items()}, found[1])

    def _product(
        self,
        atoms_at: Callable[[int, dict[Symbol, Any]], WeightedNodes],
        most: int = _MOST_SAMPLES,
        prune: bool = False,
    ) -> WeightedSamples:
        model = self.model
        columns = {x: np.empty((1, 0)) for x in model.support}
        rule = QuadratureRule.complete(np.ones((1, 1)))
        for position in range(self.size):
            so_far = with_lags(model, self.point.sample, columns) if position else {}
            past = {u: so_far[x][:, -1:] for x, u in model.previous.items() if position}
            nodes, inner = atoms_at(position, past)
            shape = (len(inner.weights), len(rule.weights), 1)
            if shape[0] * shape[1] > most:
                raise TooManyNodes("so many samples")
            rule = rule.tensor_product(inner.mapped(_stacked)).mapped(lambda part: part.reshape(-1, 1))
            kept = np.flatnonzero(np.abs(rule.weights) > (1e-18 if prune else 0))
            rule = QuadratureRule(rule.weights[kept], rule.coarse[kept], rule.depth[kept])
            latest = {x: np.broadcast_to(_stacked(nodes[x]), shape).reshape(-1, 1)[kept] for x in columns}
            columns = {x: np.hstack([columns[x][kept % shape[1]], latest[x]]) for x in columns}
        if prune:
            rule = QuadratureRule(rule.weights, rule.coarse, np.where(rule.weights < 1e-15, 0, INTERIOR_DEPTH))
        columns = with_lags(model, self.point.sample, columns)
        samples = Point(self.point.values, {**self.point.sample, **columns}, self.size)
        return WeightedSamples(samples, rule.integrate, rule.weights, True, rule)


@lru_cache(maxsize=_MOST_KEPT)
def _cached_cubature(kind: type[SampleCubature], setting: CubatureKey) -> SampleCubature:
    return kind(setting)


def drop_tail_overflow(values: Any, weights: Any, discrete: bool) -> Any:
    """Drop what rounding and overflow make of a formula far out in the tails."""
    spoilt = np.isnan(values) if discrete else ~np.isfinite(values)
    return np.where(spoilt & (np.abs(weights) < 1e-13), 0.0, values) if spoilt.any() else values


def _stacked(values: Any) -> Any:
    return values.reshape(len(values), -1, 1)


def _shift_average(weights: Any, values: Any) -> QuadratureResult:
    terms = np.where(weights > 0, weights * values, 0.0).reshape(_SHIFTS, -1)
    sizes, means = np.abs(terms), terms.mean(axis=1)
    size = sizes.mean()
    # One sample that carries the estimate betrays a tail too heavy for a standard error, or a rare event.
    trusted = sizes.max() < 0.02 * size * sizes.size and (terms != terms[0, 0]).any()
    error = 4 * means.std(ddof=1) / np.sqrt(_SHIFTS) + 1e-5 * size if trusted else np.inf
    return QuadratureResult(means.mean(), error, size, False)
