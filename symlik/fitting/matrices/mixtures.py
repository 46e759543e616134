"""Fit a mixture with vectors by Newton's method, from the complete data's estimates at several partitions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np
from sympy import Symbol

from symlik.fitting.matrices.newton import RestrictedSurface, maximise_by_newton
from symlik.fitting.matrices.surface import Surface
from symlik.fitting.maximum_result import FitStatus, MaximumResult, collapsed_component
from symlik.fitting.multistart import as_local
from symlik.fitting.starting_partitions import starting_partitions
from symlik.numeric.data_columns import Sample, Vector
from symlik.proof.domain import POSITIVE, REALS
from symlik.proof.steps import phrase

_PILOT_ROWS, _PARTITIONS, _STARTS = 1500, 8, 3

Complete = Callable[[Sample, Vector], tuple[Surface, Callable[[], Vector | None]]]
"""For rows and their components, counted from 0: the complete data's surface, and what finds its maximiser."""


def fit_vector_mixture(
    surface: Surface, complete: Complete, count: int, first: Sequence[Symbol], alike: bool, local: bool
) -> MaximumResult:
    """`first` lists the first component's own parameters, and `alike` says that labels can be swapped."""
    pilot = surface.thinned(max(_PILOT_ROWS, 20 * surface.entries.size))
    sample = replace(pilot.sample, counts=None)
    data = np.vstack([sample.columns[x].reshape(sample.rows, -1).T for x in surface.model.support])
    found = (complete(sample, labels)[1]() for labels in islice(starting_partitions(data, count, None), _PARTITIONS))
    starts = {pilot.value(theta): theta for theta in found if theta is not None}
    ranked = [starts[height] for height in sorted(starts, reverse=True) if height > -np.inf]
    stalled = MaximumResult(FitStatus.NOT_REACHED, np.empty(0), np.nan, remarks=(phrase("fit.stalled"),))
    if not ranked:
        return stalled
    unbounded = None
    if count > 1 and _has_collapsing_component(pilot, complete(sample.part([0]), np.zeros(1))[0], ranked[0], first):
        unbounded = collapsed_component()
        if not local:
            return unbounded.with_remarks(phrase("fit.try_local"))
    peaks = [
        peak for start in ranked[:_STARTS] if (peak := maximise_by_newton(pilot, start, roughly=True)).end == "maximum"
    ]
    best = maximise_by_newton(surface, max(peaks, key=lambda peak: peak.value).u) if peaks else None
    if best is None or best.end != "maximum" or best.ridges:
        return unbounded.with_remarks(phrase("fit.no_local")) if unbounded else stalled
    top = MaximumResult(FitStatus.MAXIMUM, best.u, best.value, covariance=best.covariance)
    top = replace(top, status=FitStatus.NOT_UNIQUE, remarks=(phrase("fit.any_labels"),)) if alike and count > 1 else top
    return as_local(top, unbounded) if unbounded else top


def _has_collapsing_component(surface: Surface, one_row: Surface, theta: Vector, first: Sequence[Symbol]) -> bool:
    """Centre the first component on one observation, and see the likelihood rise steadily as its spread shrinks."""
    sets, places = surface.model.params, surface.entries.places
    centre = [int(k) for p in first if sets[p] == REALS for k in places[p].flat]
    theta = theta.copy()
    if centre:
        theta[centre] = maximise_by_newton(RestrictedSurface(one_row, theta, centre), theta[centre]).u
    spreads = [p for p in first if sets[p].constraint == "positive_definite" or sets[p] == POSITIVE]
    for p in spreads:
        for way in (1, -1):  # a variance, or a precision
            points = np.tile(theta, (3, 1))
            points[:, np.unique(places[p])] *= 10.0 ** (-way * np.array([[8], [10], [12]]))
            rises = np.diff([surface.value(point) for point in points])
            if rises.min() > 1 and rises[1] > 0.9 * rises[0]:
                return True
    return False
