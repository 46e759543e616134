"""Fit a model to data."""

from __future__ import annotations

from os import PathLike
from typing import Any

import numpy as np
from sympy import Symbol

from symlik.errors import DataError
from symlik.fitting.arithmetic import Quick
from symlik.fitting.closed import by_formula
from symlik.fitting.discrete import maximise
from symlik.fitting.finding import Finding, Status
from symlik.fitting.result import Fit, checked_level, computed
from symlik.fitting.sample import Sample, read_sample
from symlik.fitting.search import as_local
from symlik.fitting.surface import Surface
from symlik.numeric.arrays import Arrays
from symlik.proof.declaration import Declaration

__all__ = ["Fit", "Status", "fit"]

_TRIALS, _ROWS_AT_A_TIME = 256, 1024


def fit(
    model: Declaration,
    data: Any,
    *,
    known: Any = None,
    level: float = 0.95,
    local: bool = False,
    decimal: str | None = None,
    encoding: str | None = None,
) -> Fit:
    """The maximum-likelihood fit to a mapping, a data frame or the path of a CSV file.

    `known` gives known constants apart from the data, and `level` is that of the intervals. With `local`, the highest
    local maximum is accepted where there is no global one. `decimal` and `encoding` are those of a file.
    """
    level, empty_rows = checked_level(level), list[int]()
    if isinstance(data, str | PathLike):
        from symlik.fitting.files import read_table

        data, empty_rows = read_table(model, data, decimal, encoding)

    def work() -> Fit:
        sample = read_sample(model, data, known)
        return Fit(model, sample, _finding(model, sample, local), level, tuple(empty_rows))

    return computed(work)


def _finding(model: Declaration, sample: Sample, local: bool) -> Finding:
    surface, data = Surface.of(model, sample), Quick(model, sample)
    derived = by_formula(surface, data)
    if derived and (derived.status.has_estimates or not local):
        return derived
    found = maximise(surface, data, {}, local=local)
    if found.value == -np.inf:
        _blame_a_row(model, sample)
    if derived and found.status is not Status.LOCAL:
        return as_local(found, derived) if found.status.has_estimates else derived
    return found


def _blame_a_row(model: Declaration, sample: Sample) -> None:
    """Where no parameters give the sample a likelihood, name an observation that has none for any of them."""
    random = np.random.default_rng(0)
    tried: dict[Symbol, Any] = {}
    for parameter in (symbol for symbol in model.domains if symbol in model.params):
        values = random.choice([-1, 1, 1], (_TRIALS, 1)) * np.exp(
            np.clip(2 * random.standard_cauchy((_TRIALS, 1)), -99, 99)
        )
        domain, point = model.params[parameter], sample.point(tried)
        low, high = (Arrays(model).value(end, point) for end in (domain.low, domain.high))
        tried[parameter] = np.clip(values.round() if domain.integer else values, low, high)
    for start in range(0, sample.rows, _ROWS_AT_A_TIME):
        part = sample.part(slice(start, start + _ROWS_AT_A_TIME))
        heights = Arrays(model).density(part.point(tried), logarithm=True)
        possible = np.isfinite(np.broadcast_to(heights, (_TRIALS, part.rows))).any(axis=0)
        if not possible.all():
            position = start + int(possible.argmin())
            observed = ", ".join(f"{x} = {sample.columns[x][position]:.15g}" for x in model.support)
            raise DataError(
                f"{observed} in {sample.row_name(position + bool(model.previous))} seems impossible for all "
                "parameters: it lies outside the support, or the density there is 0 or not finite"
            )
