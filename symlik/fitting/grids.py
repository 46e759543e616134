"""Grids of candidate values for location and frequency parameters, read from the form of the density."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from sympy import Add, Basic, Dummy, Expr, S, Symbol, cos, preorder_traversal, sin

from symlik.algebra.rational import split_factors, split_terms
from symlik.fitting.constraints import Constraint, solve_constraint
from symlik.fitting.formulas import frequency_parameters, stable_log_density
from symlik.fitting.sample_evaluator import CachingEvaluator
from symlik.numeric.data_columns import Vector
from symlik.proof.declaration import Declaration, once
from symlik.proof.nodes import mentions, symbols_in

_RATE = Dummy("rate")
_MOST_FREQUENCIES = 50_000
# Uneven times can show frequencies far above the Nyquist frequency of their mean spacing.
_BEYOND_NYQUIST, _FEWEST_UNEVEN = 10, 10_000


@once
def locations(model: Declaration, parameter: Symbol) -> tuple[Expr, ...]:
    """The values at which the parameter meets a row's covariate or observation, as in z - a, z/a - 1 or z < a.

    A coefficient among several in a linear predictor has none.
    """

    def each() -> Iterator[Expr]:
        for node in preorder_traversal(stable_log_density(model)):
            gap = node.lhs - node.rhs if node.is_Relational else node
            if not gap.is_Add or parameter not in symbols_in(gap):
                continue
            varying = split_terms(gap, model.varies)[1]
            is_alone = symbols_in(gap).intersection(model.params) == {parameter}
            root = _root(model, gap, parameter) if is_alone or not model.depends_on_parameters(varying) else None
            if root is not None and model.varies(root):
                yield root

    return tuple(dict.fromkeys(each()))


def follows_covariate(model: Declaration, parameter: Symbol) -> bool:
    """Whether it is a place among the covariates, such as a line's centre or a change point."""
    return any(not mentions(root, model.random) for root in locations(model, parameter))


@once
def scales_of(model: Declaration, parameter: Symbol) -> frozenset[Symbol]:
    """The parameters that set the width of a line at this location: c in (z - a)/c, and in c**2 + (z - a)**2."""

    def holds_a_power(node: Basic) -> bool:
        bases = (part.as_base_exp()[0] for part in node.args if node.is_Mul or part.is_Pow)
        return any(base.is_Add and parameter in base.args + tuple(-term for term in base.args) for base in bases)

    nodes = (node for node in preorder_traversal(stable_log_density(model)) if node.is_Mul or node.is_Add)
    beside = (part for node in nodes if holds_a_power(node) for part in node.args if not model.varies(part))
    return frozenset().union(*map(symbols_in, beside)).intersection(model.params) - {parameter}


def location_columns(data: CachingEvaluator, parameter: Symbol, values: Mapping[Symbol, Any]) -> list[Vector]:
    """Each location, row by row. One that needs a parameter with no value is left out."""
    absent, point = data.model.params.keys() - values.keys(), data.at(values)
    roots = (root for root in locations(data.model, parameter) if not mentions(root, absent))
    return [np.broadcast_to(data.value(root, point), data.sample.rows) for root in roots]


def frequency_grid(
    data: CachingEvaluator, parameter: Symbol, values: Mapping[Symbol, Any], ends: tuple[float, float]
) -> Vector:
    """Values so close together that no peak of a periodogram lies between them, and closer still at the present one."""
    grids = [np.empty(0)]
    for rate, inverse, times in _waves(data.model, parameter) if parameter in frequency_parameters(data.model) else ():
        column = np.unique(data.value(times, data.at(values)))
        if len(column) < 2:
            continue
        gaps, step = np.diff(column), 1 / np.ptp(column)
        evenly_spaced = np.allclose(gaps / gaps.min(), (gaps / gaps.min()).round(), rtol=0, atol=1e-6)
        highest = (
            np.pi / gaps.min() if evenly_spaced else max(_BEYOND_NYQUIST * np.pi / gaps.mean(), _FEWEST_UNEVEN * step)
        )
        at_ends = [float(data.value(rate, data.at({**values, parameter: np.float64(end)}))) for end in ends]
        low, high = np.sort(at_ends)
        if not np.isfinite(high - low):
            low, high = np.nan_to_num([low, high], nan=0.0, posinf=max(low, 0) + highest, neginf=min(high, 0) - highest)
        rates = np.linspace(low, high, int(min((high - low) / step, _MOST_FREQUENCIES)) + 2)
        # With times far from 0 and no free phase, each peak splits into fringes.
        fringes = np.linspace(-3, 3, int(min(12 * step * np.abs(column).max(), 1000))) * step
        rates = np.r_[rates, data.value(rate, data.at(values)) + fringes]
        grids.append(CachingEvaluator(data.model, data.sample).value(inverse, data.at({**values, _RATE: rates})))
    return np.concatenate(grids)


@once
def _waves(model: Declaration, parameter: Symbol) -> tuple[tuple[Expr, Expr, Expr], ...]:
    """For each sine that the parameter speeds up: the angular frequency, the parameter in terms of it, and the time."""
    found = []
    for wave in sorted(stable_log_density(model).atoms(sin, cos), key=str):
        for term in Add.make_args(wave.args[0].expand()):
            rate, times = split_factors(term, model.varies)
            if times != 1 and parameter in symbols_in(rate) and parameter not in symbols_in(times):
                inverse = _root(model, rate - _RATE, parameter)
                found += [] if inverse is None else [(rate, inverse, times)]
    return tuple(dict.fromkeys(found))


def _root(model: Declaration, gap: Expr, parameter: Symbol) -> Expr | None:
    if parameter not in symbols_in(gap):
        return None
    bound = solve_constraint(model, Constraint(S.Zero, gap, strict=False, from_data=False), parameter)
    is_real = bound is not None and not bound.root.has(S.ImaginaryUnit, S.ComplexInfinity, S.NaN)
    return bound.root if bound and is_real and parameter not in symbols_in(bound.root) else None
