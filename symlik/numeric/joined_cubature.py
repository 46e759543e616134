"""Cubature over several independent samples, as the product of each sample's own rule."""

from __future__ import annotations

import math
from collections.abc import Iterable
from functools import cached_property

import numpy as np

from symlik.numeric.array_evaluator import ArrayEvaluator
from symlik.numeric.cubature import SampleCubature, WeightedSamples
from symlik.numeric.point import Point
from symlik.numeric.polynomial_quadrature import MonomialBasis
from symlik.numeric.quadrature import QuadratureRule
from symlik.numeric.samples import padded, point_of_sample
from symlik.proof.declaration import Declaration

_MOST_SAMPLES = 200_000


class JoinedCubature(SampleCubature):
    """A lattice is laid over all the rows, and those that a sample does not read integrate out."""

    @cached_property
    def _parts(self) -> list[SampleCubature]:
        return [SampleCubature.at(one, point_of_sample(one, self.point), self.effort) for one in self.model.samples]

    def is_representable(self) -> bool:
        return all(part.is_representable() for part in self._parts)

    def polynomial(self, arrays: ArrayEvaluator, span: MonomialBasis) -> WeightedSamples | None:
        return self._exact(arrays, span, None)

    def by_counts(self, arrays: ArrayEvaluator, span: MonomialBasis | None, degree: int) -> WeightedSamples | None:
        return self._exact(arrays, span, degree) if span else None

    def _exact(self, arrays: ArrayEvaluator, span: MonomialBasis, degree: int | None) -> WeightedSamples | None:
        """If the statistic has a `degree` in the counts of values, a sample's rule need only count them."""
        model = self.model
        if any(model.sample_of(atom) is None for powers in span for atom, _ in powers):
            return None

        def rule(part: SampleCubature) -> WeightedSamples | None:
            own = frozenset(frozenset(p for p in powers if model.sample_of(p[0]) is part.model) for powers in span)
            floats = arrays.of(part.model)
            counted = None if degree is None or not part.model.identical else part.by_counts(floats, own, degree)
            return counted or part.polynomial(floats, own)

        return self._together(map(rule, self._parts))

    @cached_property
    def enumerated(self) -> WeightedSamples | None:
        return self._together(part.enumerated for part in self._parts)

    def _together(self, rules: Iterable[WeightedSamples | None]) -> WeightedSamples | None:
        parts = []
        for part in rules:
            if part is None:
                return None
            parts.append(part)
        counts = [len(part.weights) for part in parts]
        if math.prod(counts) > _MOST_SAMPLES:
            return None
        columns = dict(self.point.sample)
        rule = QuadratureRule.complete(np.ones((1, 1)))
        picks = np.indices(counts).reshape(len(counts), -1)
        for sample, part, chosen in zip(self.model.samples, parts, picks, strict=True):
            assert part.rule is not None
            rule = rule.tensor_product(part.rule.mapped(lambda entries, chosen=chosen: entries[chosen]))  # type: ignore[misc]
            columns |= {x: padded(part.samples.sample[x][chosen], self.size) for x in sample.support}
        samples = Point(self.point.values, columns, self.size)
        return WeightedSamples(samples, rule.integrate, rule.weights, exact=True)


def cubature_at(model: Declaration, point: Point, effort: int) -> SampleCubature:
    return (JoinedCubature if model.samples else SampleCubature).at(model, point, effort)
