"""A fit as a table."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from sympy import Symbol

from symlik.fitting.data_used import Source
from symlik.fitting.estimates import Estimates, Interval
from symlik.fitting.maximum_result import FitStatus, first_few
from symlik.proof.steps import Phrase, phrase
from symlik.proof.tables_and_figures import Table
from symlik.time_limits import OutOfTimeError, allowed_seconds, bounded

_NONE = "–"
_SHARE_OF_TIME, _MOST_WITH_EXACT = 0.4, 8
_MOST_ROWS_NAMED, _MOST_COLUMNS_NAMED = 8, 40


def table_of(fit: Estimates) -> Table:
    if not fit.status.has_estimates:
        return wald_table(fit, ())
    remarks, exact = _remarks(fit), _exact_intervals(fit)
    rows = [_row(fit, parameter, remarks) for parameter in fit.model.params]
    if exact:
        rows = [(*row, interval_text(exact.get(row[0]))) for row in rows]
    return _table(fit, ("wald", "profile", "exact") if exact else ("wald", "profile"), rows, remarks)


def wald_table(fit: Estimates, entries: Iterable[tuple[Any, float, float]], *more: Phrase) -> Table:
    """For many parameters, each given as its name, its estimate and its error, which may be NaN."""
    rows = []
    for name, value, error in entries:
        scale, shown_error = (error, format_estimate(error, error)) if error > 0 else (math.inf, _NONE)
        rows.append(
            (name, format_estimate(value, scale), shown_error, interval_text(fit.wald_ends(value, error), scale))
        )
    return _table(fit, ["wald"], rows, [*_remarks(fit), *more])


def _table(fit: Estimates, kinds: Iterable[str], rows: Sequence[Any], remarks: Iterable[Phrase]) -> Table:
    headings = [phrase(f"fit.heading_{name}") for name in ("parameter", "estimate", "error")]
    headings += [phrase(f"fit.heading_{name}", level=percent(fit.level)) for name in kinds]
    remarks = (*remarks, *source_remarks(fit.source))
    return Table(fit.model, _caption(fit), tuple(headings) if rows else (), tuple(rows), remarks)


def _remarks(fit: Estimates) -> list[Phrase]:
    remarks = list(fit.finding.remarks)
    if not fit.proved and fit.status not in (FitStatus.LOCAL, FitStatus.NOT_REACHED):
        remarks.append(phrase("fit.best_found" if fit.status.has_estimates else "fit.not_proved"))
    return remarks


def _caption(fit: Estimates) -> Phrase:
    size = phrase("fit.one_observation") if fit.sample.size == 1 else phrase("fit.size", count=f"{fit.sample.size:,}")
    if not fit.status.has_estimates:
        return phrase("fit.no_estimates", size=size)
    height = _signed(f"{fit.log_likelihood + 0.0:.4f}")
    return phrase("fit.by_formula" if fit.closed_form else "fit.by_search", size=size, height=height)


def _exact_intervals(fit: Estimates) -> dict[Symbol, Interval]:
    """A model with many parameters or no formula for them seldom has one, and the engine takes long to say so."""
    found: dict[Symbol, Interval] = {}

    def derive() -> None:
        for parameter in fit.model.params:
            if ends := fit.exact_interval(parameter):
                found[parameter] = ends

    if fit.closed_form and len(fit.model.params) <= _MOST_WITH_EXACT:
        with suppress(OutOfTimeError):
            bounded(derive, _SHARE_OF_TIME * allowed_seconds())
    return found


def interval_text(ends: Interval | None, scale: float | None = None) -> str:
    """Without a scale, to the digits that its width calls for, and that tell each end from 0."""
    if ends is None:
        return _NONE
    if scale is None:
        whole = all(float(end).is_integer() for end in ends)
        scale = math.inf if whole else min(filter(None, [(ends[1] - ends[0]) / 4, *(10 * abs(end) for end in ends)]))
    return f"({format_estimate(ends[0], scale)}, {format_estimate(ends[1], scale)})"


def source_remarks(source: Source) -> Iterator[Phrase]:
    """What was read and what was not. Of a mapping that was used whole there is nothing to say."""
    if source.sheet is not None:
        yield phrase("fit.sheet", sheet=source.sheet)
    if source.rows or source.ignored_columns or source.frequencies:
        yield phrase("fit.columns", columns=source.columns)
    if source.frequencies:
        yield phrase("fit.frequencies", column=source.frequencies)
    if source.ignored_columns:
        yield phrase("fit.ignored_columns", columns=_listed(source.ignored_columns, _MOST_COLUMNS_NAMED))
    if source.rows:
        yield phrase("fit.rows", rows="–".join(map(str, sorted(set(source.rows)))))
    if source.ignored_rows:
        yield phrase("fit.ignored_rows", rows=_listed(source.ignored_rows, _MOST_ROWS_NAMED))
    if source.empty_rows:
        yield phrase("fit.empty_rows", rows=_listed(source.empty_rows, _MOST_ROWS_NAMED))


def _listed(names: Sequence[object], most: int) -> tuple[Any, ...]:
    return first_few([*map(str, names)], most)


def percent(level: float) -> str:
    return f"{100 * level:.10g}%"


def _row(fit: Estimates, parameter: Symbol, remarks: list[Phrase]) -> tuple[Any, ...]:
    estimate, error = fit.value_of(parameter), fit.standard_errors[fit.model.originals[parameter]]
    try:
        profile = fit.profile_interval(parameter)
    except OutOfTimeError:
        profile = None
    if profile is None and parameter not in fit.optimum.at_data and not fit.optimum.ill_conditioned:
        remarks.append(phrase("fit.no_profile", parameter=parameter))
    scale = error or (profile and profile[1] - profile[0]) or math.inf
    if fit.model.params[parameter].discrete:
        scale = math.inf

    shown_error = _NONE if error is None else format_estimate(error, scale)
    intervals = (interval_text(ends, scale) for ends in (fit.wald_interval(parameter), profile))
    return parameter, format_estimate(estimate, scale), shown_error, *intervals


def format_estimate(value: float, scale: float) -> str:
    """To the third digit of `scale`, the value's uncertainty; with none, to ten digits."""
    if math.isinf(value):
        return "∞" if value > 0 else "−∞"
    if math.isinf(scale):
        return _signed(f"{value + 0.0:.10g}")
    last = math.floor(math.log10(scale)) - 2
    if -8 <= last <= 4:
        return _signed(f"{round(value, max(-last, 0)) + 0.0:.{max(-last, 0)}f}")
    if value == 0:
        return "0"
    return _signed(f"{value:.{min(max(math.floor(math.log10(abs(value))) - last, 0), 16)}e}")


def _signed(number: str) -> str:
    return number.replace("-", "−")
