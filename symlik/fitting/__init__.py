"""Fit a model to data."""

from __future__ import annotations

from os import PathLike
from typing import Any

import numpy as np

from symlik.fitting.arithmetic import Quick
from symlik.fitting.closed import by_formula
from symlik.fitting.discrete import maximise
from symlik.fitting.files import read_table
from symlik.fitting.finding import Finding, Status
from symlik.fitting.impossible import blame_a_row
from symlik.fitting.result import Fit, checked_level
from symlik.fitting.search import as_local
from symlik.fitting.surface import Surface
from symlik.numeric.data import Sample, read_sample
from symlik.numeric.floating import computed
from symlik.proof.declaration import Declaration

__all__ = ["Fit", "Status", "fit"]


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
    level, labels, empty_rows = checked_level(level), None, list[int]()
    if isinstance(data, str | PathLike):
        data, labels, empty_rows = read_table(model, data, decimal, encoding)

    def work() -> Fit:
        sample = read_sample(model, data, known, labels)
        return Fit(model, sample, _finding(model, sample, local), level, tuple(empty_rows))

    return computed(work)


def _finding(model: Declaration, sample: Sample, local: bool) -> Finding:
    surface, data = Surface.of(model, sample), Quick(model, sample)
    derived = by_formula(surface, data)
    if derived and (derived.status.has_estimates or not local):
        return derived
    found = maximise(surface, data, {}, local=local)
    if found.value == -np.inf:
        blame_a_row(model, sample)
    if derived and found.status is not Status.LOCAL:
        return as_local(found, derived) if found.status.has_estimates else derived
    return found
