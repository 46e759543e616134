"""Recognise totals, means and other summary rows among the observations, whatever the language of their labels.

Such a row holds a statistic of the rows beside it, under a label unlike theirs. The more a label stands out, the less
exact the agreement need be.
"""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from enum import IntEnum
from typing import Any

import numpy as np

from symlik.numeric.data_columns import Vector, accepted_names, match_heading
from symlik.proof.declaration import Declaration

_MOST_SUMMARY_ROWS = 16
_LABELS_COMPARED = 200
_FEWEST_UNLABELLED = 5
_MARKED = re.compile(r"(?i)\s*(grand |sub-?)?(totals?|sum|mean|average):?\s*")
_DIGITS = re.compile(r"\d+")
_WORD = re.compile(r"[^\W\d]+")
_FIRST_IDEOGRAPH = "\u4e00"
_NUMBER = re.compile(r"[-+−]?[\d.,'’ ]*\d([eE][-+]?\d+)?%?")

Labels = Sequence[Any]
"""The columns that the fit does not use."""


class LabelDifference(IntEnum):
    """How a row's label differs from those of the observations."""

    NONE = 0
    NEW_WORD = 1
    """As any name in a list of names does."""
    BREAKS_PATTERN = 2
    """It follows repeated categories, single letters, blanks or an empty row."""
    WORD_AMONG_NUMBERS = 3


def summary_row(
    model: Declaration, columns: Mapping[str, Vector], labels: Labels, after_gap: int | None = None
) -> tuple[int, str] | None:
    """The position of such a row, and what shows it. `after_gap` is the position that follows the last empty row."""
    for column in labels:
        for position in range(max(len(column) - _MOST_SUMMARY_ROWS, 0), len(column)):
            label = str(column[position])
            if _MARKED.fullmatch(label) and list(column).count(label) == 1:
                return position, f"is marked {label.strip()!r}"
    constants = {name for symbol in model.known for name in accepted_names(symbol)}
    for heading, values in columns.items():
        if match_heading(model, heading) in constants or len(values) < 3:
            continue
        found = (
            _at_the_end(values, labels, after_gap)
            or _at_the_start(values, labels)
            or _between_groups(values, labels, "total")
            or _between_groups(values, labels, "mean")
        )
        if found:
            return found[0], f"holds, under {heading}, the {found[1]} of other rows"
    return None


def _at_the_end(values: Vector, labels: Labels, after_gap: int | None) -> tuple[int, str] | None:
    size = len(values)
    for cut in range(max(size - _MOST_SUMMARY_ROWS, 2), size):
        least = LabelDifference.BREAKS_PATTERN if cut == after_gap else LabelDifference.NONE
        contrast = max(least, _contrast(labels, cut, range(max(cut - _LABELS_COMPARED, 0), cut)))
        agreements = _agreements(values[:cut], values[cut:]) if contrast else [{}]
        first = next((k for k, row in enumerate(agreements) if row), None)
        if first is None or (first > 0 and contrast < LabelDifference.WORD_AMONG_NUMBERS):
            continue
        if _are_telling(agreements, contrast):
            return cut + first, next(iter(agreements[first]))
    above = values[:-1]
    stands_out = len(above) >= _FEWEST_UNLABELLED and abs(values[-1]) > 2 * np.abs(above).max()
    if not labels and stands_out and "total" in _agreements(above, values[-1:])[0]:
        return size - 1, "total"
    return None


def _are_telling(agreements: list[dict[str, LabelDifference]], contrast: LabelDifference) -> bool:
    """Whether the last rows of a table agree with more statistics than chance would bring about."""
    needed = sorted(min(row.values()) for row in agreements if row)
    if len(agreements) == 1 or contrast is LabelDifference.WORD_AMONG_NUMBERS:
        return needed[0] <= contrast
    if len(needed) < 2 or 3 * len(needed) < 2 * len(agreements):
        return False
    # Several different statistics make up for a plainer label.
    statistics = {next(iter(row)) for row in agreements if row}
    return len(statistics) >= max(2, len(needed) - 1) and needed[1] <= contrast + 1


def _at_the_start(values: Vector, labels: Labels) -> tuple[int, str] | None:
    contrast = _contrast(labels, 0, range(1, min(len(values), _LABELS_COMPARED)))
    if contrast is LabelDifference.NONE:
        return None
    found = _agreements(values[1:], values[:1])[0]
    return next(((0, name) for name in ("total", "mean") if name in found and contrast >= found[name]), None)


def _between_groups(values: Vector, labels: Labels, statistic: str) -> tuple[int, str] | None:
    """The total or mean of the rows so far: with a label that stands out, or a label that recurs after each group."""
    found: list[int] = []
    while labels and len(found) < 2:
        start = found[-1] + 1 if found else 0
        group = values[start:]
        running = np.cumsum(group) / (np.arange(1, len(group) + 1) if statistic == "mean" else 1)
        agrees = np.isclose(group[1:], running[:-1], rtol=1e-9, atol=0) & (np.cumsum(group != 0)[:-1] > 1)
        for position in (start + 1 + np.flatnonzero(agrees)[:_MOST_SUMMARY_ROWS]).tolist():
            following = [position + 1] if position + 2 < len(values) else []
            neighbours = [*range(max(position - _LABELS_COMPARED, start), position), *following]
            contrast = _contrast(labels, position, neighbours)
            if contrast is LabelDifference.WORD_AMONG_NUMBERS:
                return position, statistic
            if contrast and (not found or _share_a_label(labels, found[0], position)):
                found.append(position)
                break
        else:
            return None
    return (found[0], statistic) if found else None


def _share_a_label(labels: Labels, first: int, second: int) -> bool:
    """Whether two rows have a word, or for scripts without spaces a last character, that the row before lacks."""

    def parts(label: Any) -> set[str]:
        text = str(label).strip()
        return set(_WORD.findall(text)) | ({text[-1]} if text[-1:] >= _FIRST_IDEOGRAPH else set())

    return any(parts(column[first]) & parts(column[second]) - parts(column[second - 1]) for column in labels)


def _agreements(observed: Vector, candidates: Vector) -> list[dict[str, LabelDifference]]:
    """For each candidate, the statistics that it equals, each with the contrast that would make that telling."""
    observed = observed[np.isfinite(observed)]
    if len(observed) < 2 or not observed.any():
        return [{} for _ in candidates]
    size, spread = len(observed), observed.std(ddof=1)
    unit = min(map(_last_place, observed[:_LABELS_COMPARED]))
    moments = {"total": observed.sum()}
    others = {"number": float(size)}
    if spread > 0:
        moments["mean"] = observed.mean()
        others |= {"minimum": observed.min(), "maximum": observed.max(), "median": np.median(observed)}
    spreads = [("standard deviation", spread), ("standard deviation", observed.std()), ("variance", spread**2)]
    spreads += [("variance", observed.var()), ("standard error", spread / np.sqrt(size))]
    distinct = len(np.unique(observed[:_LABELS_COMPARED])) > min(size, _LABELS_COMPARED) / 2

    def of(value: float) -> dict[str, LabelDifference]:
        place = _last_place(value)
        # Rounded as coarsely as the observations, a statistic is often matched by chance.
        fine = place < unit or place < spread / 10
        found = {}
        for name, statistic in (*moments.items(), *spreads):
            exact = np.isclose(value, statistic, rtol=1e-9, atol=0)
            # A spreadsheet adds up the digits that it does not show.
            hidden = unit * np.sqrt(size) if name == "total" and unit < 1 else 0.0
            beyond = name == "total" and abs(value) > 1.5 * np.abs(observed).max()
            if exact or (value and abs(value - statistic) <= max(0.51 * place, hidden * beyond)):
                sharp = (exact or fine or beyond) if name in moments else place < unit
                rough = (
                    LabelDifference.BREAKS_PATTERN
                    if name in moments and distinct
                    else LabelDifference.WORD_AMONG_NUMBERS
                )
                found[name] = LabelDifference.NEW_WORD if sharp else rough
        needed = LabelDifference.BREAKS_PATTERN if distinct and size > 2 else LabelDifference.WORD_AMONG_NUMBERS
        return found | {name: needed for name, other in others.items() if np.isclose(value, other, rtol=1e-9, atol=0)}

    return [of(value) if np.isfinite(value) else {} for value in candidates]


def _last_place(value: float) -> float:
    """The unit of the last decimal, and 1 for a whole number."""
    return 10.0 ** -len(np.format_float_positional(value, precision=12, fractional=False, trim=".").split(".")[1])


def _contrast(labels: Labels, position: int, others: Sequence[int]) -> LabelDifference:
    """The greatest in any column."""
    contrasts = (
        _contrast_in(str(column[position]).strip(), [str(column[k]).strip() for k in others]) for column in labels
    )
    return max(contrasts, default=LabelDifference.NONE)


def _contrast_in(label: str, others: list[str]) -> LabelDifference:
    forms = {_DIGITS.sub("0", other) for other in others}
    if _DIGITS.sub("0", label) in forms or _NUMBER.fullmatch(label):
        return LabelDifference.NONE
    if not label:
        return LabelDifference.NEW_WORD
    if all("0" in form for form in forms) and not _DIGITS.search(label):
        return LabelDifference.WORD_AMONG_NUMBERS
    if all(len(other) == 1 for other in others):
        in_sequence = len(label) == 1 and any(abs(ord(label) - ord(other)) == 1 for other in others)
        return LabelDifference.NONE if in_sequence else LabelDifference.BREAKS_PATTERN
    return LabelDifference.BREAKS_PATTERN if 2 * len(forms) <= len(others) else LabelDifference.NEW_WORD
