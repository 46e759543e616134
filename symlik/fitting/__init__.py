"""Fit a model to data."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from sympy import Symbol

from symlik.errors import DataError, SymlikError
from symlik.fitting.closed_form import fit_closed_form
from symlik.fitting.data_used import Headings, Source, chosen_headings, source_of
from symlik.fitting.discrete import maximise
from symlik.fitting.estimates import checked_level
from symlik.fitting.files import FileOptions, read_table
from symlik.fitting.impossible_rows import refuse_impossible_row
from symlik.fitting.log_likelihood import SampleLogLikelihood
from symlik.fitting.maximum_result import FitStatus, MaximumResult
from symlik.fitting.multistart import beside_derived
from symlik.fitting.result import Fit, vectorised_regression
from symlik.fitting.sample_evaluator import CachingEvaluator
from symlik.fitting.stacked_samples import read_stacked, stacked_model
from symlik.numeric.data_columns import Sample, match_heading, named_columns, read_sample, row_labels
from symlik.numeric.float_helpers import run_in_floats
from symlik.numeric.user_values import name_lone_sample
from symlik.proof.declaration import Declaration
from symlik.proof.steps import phrase
from symlik.time_limits import OutOfTimeError

__all__ = ["Fit", "FitStatus", "fit"]


def fit(
    model: Declaration,
    data: Any,
    *,
    known: Any = None,
    columns: Any = None,
    frequencies: Any = None,
    level: float = 0.95,
    local: bool = False,
    decimal: str | None = None,
    encoding: str | None = None,
    sheet: str | None = None,
    rows: tuple[int, int] | None = None,
) -> Fit:
    """The maximum-likelihood fit to a mapping, a data frame, or the path of a CSV file or a workbook.

    `known` gives known constants apart from the data, `frequencies` names a column that says how often each row was
    observed, and `level` is that of the intervals. With `local`, the highest local maximum is accepted where there is
    no global one. `decimal`, `encoding`, `sheet` and `rows` say how to read a file. `columns` gives a variable's
    heading, or for a vector the list of them, with "1" for a constant.
    """
    data = name_lone_sample(model, data)
    level, options = checked_level(level), FileOptions(decimal, encoding, sheet, rows)
    if local not in (True, False):
        raise SymlikError(f"the option local is True or False, not {local!r}")
    if not isinstance(frequencies, str | Symbol | None):
        raise DataError("the option frequencies takes the name of a column of the data")
    frequencies = None if frequencies is None else str(frequencies)
    given = (name for name, value in options._asdict().items() if value is not None)
    if not isinstance(data, str | PathLike) and (name := next(given, None)):
        raise DataError(f"the option {name} applies only where the data are the path of a file")
    if "matrices" in model.structure:
        from symlik.fitting.matrices.data import read_arrays
        from symlik.fitting.matrices.families import fit_vector_families
        from symlik.fitting.matrices.result import fit_matrices

        read = partial(read_arrays, columns=columns, frequencies=frequencies, options=options)
        return (fit_vector_families if "families" in model.structure else fit_matrices)(
            model, data, known, read, level, local
        )
    data, labels, source = _columns_of(model, data, chosen_headings(model, columns), options, frequencies)

    def work() -> Fit:
        if model.samples:
            if frequencies is not None:
                raise DataError("frequencies cannot apply to several samples: repeat the values")
            rows = read_stacked(model, data, known, labels)
            return Fit(stacked_model(model), rows, _maximum(stacked_model(model), rows, local), level, source)
        if "families" in model.structure:
            from symlik.fitting.families import fit_families

            return fit_families(model, data, known, labels, source, level, local, partial(_maximum, local=local))
        sample = read_sample(model, data, known, labels, source.frequencies)
        return Fit(model, sample, _maximum(model, sample, local), level, source)

    return run_in_floats(work)


def _columns_of(
    model: Declaration, data: Any, chosen: Headings, options: FileOptions, frequencies: str | None
) -> tuple[Any, Any, Source]:
    """The data under the model's names, what their rows are called, and where they came from."""
    table, labels = model, row_labels(data)
    headed = {x: Symbol(chosen[x][0]) if x in chosen else x for x in (*model.support, *model.covariates)}
    if chosen:
        table = replace(model, support={new: model.domains[x] for x, new in headed.items()}, covariates={}, samples=())
    if isinstance(data, str | PathLike):
        data, labels, source = read_table(table, Path(data), options, frequencies)
    else:
        source = source_of(table, data, frequencies)
    if not chosen:
        return data, labels, source
    named = named_columns(table, data)
    if absent := next((new for new in headed.values() if new.name not in named), None):
        raise DataError(f"no values are given for {absent}: the data hold {', '.join(named) or 'nothing':.200}")
    others = {name: column for name, column in named.items() if match_heading(model, name) not in [*map(str, headed)]}
    return others | {x.name: named[new.name] for x, new in headed.items()}, labels, source


def _maximum(model: Declaration, sample: Sample, local: bool) -> MaximumResult:
    regression = vectorised_regression(model, sample)
    if regression and not regression.is_quadratic and (found := regression.maximum()):
        return found
    surface, data = SampleLogLikelihood.of(model, sample), CachingEvaluator(model, sample)
    try:
        derived, cut_short = fit_closed_form(surface, data), False
    except OutOfTimeError:
        derived, cut_short = None, True
    if derived and derived.status.has_estimates:
        return derived
    if derived and not local:
        return derived.with_remarks(phrase("fit.try_local")) if derived.proved else derived
    found = regression.maximum() if regression and regression.is_quadratic and not derived else None
    found = found or maximise(surface, data, {}, local=local)
    if found.value == -np.inf:
        refuse_impossible_row(model, sample)
    found = beside_derived(found, derived)
    if local and found.status is FitStatus.NOT_ATTAINED:
        found = found.with_remarks(phrase("fit.no_local"))
    return found.with_remarks(phrase("fit.no_time_for_formula")) if cut_short else found
