"""Fit a mixture of K components: from several partitions of the data, by an M step and then Newton's method."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np

from symlik.errors import DataError
from symlik.fitting.components import MixtureSurface, component_of
from symlik.fitting.matrices.newton import NewtonResult, RestrictedSurface, maximise_by_newton, rounding_error
from symlik.fitting.maximum_result import FitStatus, MaximumResult, collapsed_component
from symlik.fitting.multistart import as_local
from symlik.fitting.starting_partitions import starting_partitions
from symlik.numeric.data_columns import Sample, Vector
from symlik.numeric.float_helpers import float_to_term
from symlik.proof.declaration import Declaration
from symlik.proof.families import FamilyLetter, Member
from symlik.proof.nodes import symbols_in
from symlik.proof.steps import phrase

MOST_COMPONENTS = 50
_PILOT_ROWS = 1500
# What the density of one component must gain at one observation, with no sign of an end, to count as unbounded.
_SPIKE = 8.0


def fit_mixture(model: Declaration, sample: Sample, local: bool, derived: MaximumResult | None) -> MaximumResult | None:
    """None where the general search must decide. `derived` says that there is no maximum, if that is proved."""
    if (component := component_of(model)) is None:
        return None
    surface = MixtureSurface(model, component, sample.tabulated(model, model.distribution_symbols))
    if len(surface.labels) > MOST_COMPONENTS:
        raise DataError(
            f"the mixture has {len(surface.labels)} components, and a search takes {MOST_COMPONENTS} at most"
        )
    rows = max(_PILOT_ROWS, 150 * len(surface.labels))
    pilot = surface if surface.sample.rows <= rows else surface.on(surface.sample.thinned(rows))
    unbounded = derived or _unbounded(surface)
    if unbounded and not local:
        return unbounded.with_remarks(phrase("fit.try_local"))
    peaks = [maximise_by_newton(pilot, _m_step(pilot, shares), roughly=True) for shares in _memberships(pilot)]
    best = _best(surface, peaks, regular=unbounded is not None)
    if unbounded and best is None:
        return unbounded.with_remarks(phrase("fit.no_local"))
    found = best and _as_result(surface, best)
    return as_local(found, unbounded) if found and unbounded else found


def _observations(surface: MixtureSurface) -> Vector:
    return np.array([surface.sample.columns[x] for x in surface.model.support if x in surface.sample.columns])


def _memberships(surface: MixtureSurface) -> Iterator[Vector]:
    """A little of every observation keeps a small cluster's spread above 0."""
    count = len(surface.labels)
    for labels in starting_partitions(_observations(surface), count, surface.sample.counts):
        yield (labels == np.arange(count)[:, None]) * (1 - 1e-3) + 1e-3 / count


def _m_step(surface: MixtureSurface, shares: Vector) -> Vector:
    """Each parameter in turn takes the best of a few moments, and Newton's method goes on from there."""
    complete, u = surface.on(surface.sample, shares), np.zeros(surface.size)
    mass = shares * (1.0 if surface.sample.counts is None else surface.sample.counts)
    guesses = []
    for column in _observations(surface):
        mean = mass @ column / mass.sum(axis=1)
        variance = (mass * (column - mean[:, None]) ** 2).sum(axis=1) / mass.sum(axis=1)
        guesses += [mean, variance, variance**0.5, 1 / mean, 1 / variance, np.log(mean)]
    for p in [*surface.spans] * 2:
        options = [u, *(u.copy() for _ in guesses)]
        for option, guess in zip(options[1:], guesses, strict=True):
            option[surface.places[p]] = surface.spans[p].coordinate(guess)
        u = max(options, key=complete.value)
    return maximise_by_newton(complete, u, roughly=True).u


def _best(surface: MixtureSurface, peaks: list[NewtonResult], regular: bool) -> NewtonResult | None:
    """The highest few on all the rows. Beside a spike, only a `regular` maximum counts."""
    peaks = [peak for peak in peaks if np.isfinite(peak.value) and (peak.end == "maximum" or not regular)]
    distinct = {round(peak.value, 1): peak for peak in sorted(peaks, key=lambda peak: peak.value)}
    ranked = sorted(distinct.values(), key=lambda peak: -surface.value(peak.u))
    finished = [
        maximise_by_newton(surface, peak.u)
        for peak in ranked[:3]
        if surface.value(peak.u) > surface.value(ranked[0].u) - 30
    ]
    finished = [peak for peak in finished if np.isfinite(peak.value) and (peak.end == "maximum" or not regular)]
    return max(
        finished, key=lambda peak: peak.value + 1e3 * rounding_error(peak.value) * (peak.end == "maximum"), default=None
    )


def _unbounded(surface: MixtureSurface) -> MaximumResult | None:
    """Whether one component can close in on an observation, while another takes care of the rest."""
    own = [p for p in surface.spans if isinstance(p, FamilyLetter)]
    if surface.model.discrete or len(surface.labels) == 1 or not own:
        return None
    few = surface.on(surface.sample.thinned(_PILOT_ROWS))
    start = _m_step(few, np.full((len(surface.labels), few.sample.rows), 1 / len(surface.labels)))
    order = np.argsort(_observations(surface)[0])
    for row in order[[len(order) // 2, 0, -1]]:
        one = replace(surface.sample.part([row]), counts=None)
        alone = RestrictedSurface(
            surface.on(one, np.eye(len(surface.labels), 1)), start, [surface.places[p][0] for p in own]
        )
        found = maximise_by_newton(alone, start[alone.places])
        if (
            found.end == "stalled"
            and found.value > max(alone.value(start[alone.places]), -np.log(np.ptp(_observations(few)[0]))) + _SPIKE
        ):
            return collapsed_component()
    return None


def _as_result(surface: MixtureSurface, peak: NewtonResult) -> MaximumResult | None:
    component, count = surface.component, len(surface.labels)
    families = [p for p in surface.spans if isinstance(p, FamilyLetter)]
    alike = bool(families) and symbols_in(component.model.density).isdisjoint(
        {component.label, *(own for s, own in component.symbols.items() if s in surface.model.known)}
    )
    order = np.argsort(surface.member(families[0], peak.u)[0][:, 0]) if alike else np.arange(count)
    theta, slopes = _members(surface, peak.u, order)
    found = MaximumResult(FitStatus.NOT_UNIQUE, theta, peak.value)
    if _has_spare_component(surface, peak.u):
        return replace(found, remarks=(phrase("fit.spare_component"),))
    if peak.end == "maximum" and not peak.ridges:
        found = replace(found, covariance=slopes @ peak.covariance @ slopes.T)
        if alike and count > 1:
            return replace(found, remarks=(phrase("fit.labels", parameter=families[0]),))
        return replace(found, status=FitStatus.MAXIMUM)
    if peak.end != "divergent":
        return None
    path = []
    for p, span in surface.spans.items():
        for label, k in zip(surface.labels, order if p in families else [0], strict=False):
            if abs(way := peak.direction[surface.places[p][k]]) > 0.1 * np.abs(peak.direction).max():
                domain, member = surface.model.params[p], Member(p, int(label)) if p in families else p
                if not (domain.high_open if way > 0 else domain.low_open):
                    return None
                path.append(
                    phrase("fit.tends", parameter=member, limit=float_to_term(span.high if way > 0 else span.low))
                )
    remark = phrase("fit.supremum", path=tuple(path))
    return replace(found, status=FitStatus.NOT_ATTAINED, remarks=(remark,)) if path else None


def _has_spare_component(surface: MixtureSurface, u: Vector) -> bool:
    """Whether one has no weight, or two have the same density at the data."""
    if surface.component.weights is None:
        return False
    densities = surface.terms(u) - surface.log_weights(u)[:, None]
    empty = np.exp(surface.log_weights(u).min()) * surface.sample.size < 1e-4
    return bool(empty or any(np.abs(a - b).max() < 1e-3 for a, b in combinations(densities, 2)))


def _members(surface: MixtureSurface, u: Vector, order: Any) -> tuple[Vector, Vector]:
    """Every parameter's members with the components in this order, and their derivatives by the coordinates."""
    values, rows = [], []
    for p in surface.model.params:
        units = np.eye(surface.size + 1, surface.size)[surface.places[p]]
        if p == surface.component.weights:
            value = np.exp(surface.log_weights(u))
            slopes = (np.diag(value) - np.outer(value, value)) @ units
        else:
            column, slope, _ = surface.member(p, u)
            value, slopes = column[:, 0], slope * units
        chosen = order if isinstance(p, FamilyLetter) else [0]
        values.append(value[chosen])
        rows.append(slopes[chosen])
    return np.concatenate(values), np.vstack(rows)
