"""Read the data of a model with matrices. In a table, a vector is a group of columns."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sympy import Symbol

from symlik.errors import DataError
from symlik.fitting.data_used import Headings, Source, chosen_headings, source_of
from symlik.fitting.files import FileOptions, opened, possible_headers, table_in
from symlik.numeric.data_columns import (
    Sample,
    frequency_counts,
    headings_of,
    known_values,
    row_labels,
    used_headings,
)
from symlik.numeric.family_values import dimensions_from_labels
from symlik.numeric.given_arrays import RowLabeller, float_array, require_finite, require_in_sets
from symlik.numeric.matrix.user_arrays import array_point
from symlik.numeric.user_values import by_name
from symlik.proof.declaration import Declaration
from symlik.proof.derived_models import copy_model
from symlik.proof.domain import REALS
from symlik.proof.matrices import is_matrix
from symlik.proof.steps import Phrase, phrase

ONES = "1"
"""In the option `columns`, a column of ones."""


class ArrayData(NamedTuple):
    sample: Sample
    source: Source
    headings: Headings
    """Those of each vector's entries, where they have any."""
    remarks: tuple[Phrase, ...]


Reader = Callable[[Declaration, Any, Any], ArrayData]
"""Takes a model, the data and the known constants."""


@np.errstate(all="ignore")
def read_arrays(
    model: Declaration, data: Any, known: Any, columns: Any, frequencies: str | None, options: FileOptions
) -> ArrayData:
    chosen, labels = chosen_headings(model, columns), row_labels(data)
    if isinstance(data, str | PathLike):
        with opened(Path(data), options) as sheets:
            header = max(possible_headers(sheets), key=lambda row: _header_score(model, row, chosen), default=[])
            table = _table_model(model, groups := _groups(model, header, chosen, True))
            data, labels, source = table_in(table, sheets, options, frequencies)
    else:
        groups = _groups(model, headings_of(data), chosen, False)
        table = _table_model(model, groups)
        source = source_of(table, data, frequencies)
    given = by_name({heading: data[heading] for heading in data.columns} if hasattr(data, "columns") else data)
    named = {name: given[heading] for heading, name in used_headings(table, headings_of(data)).items()}
    rows = RowLabeller(labels, first=1 - model.order)
    headings = {x: [*map(str, named[x.name].columns)] for x in model.varying if hasattr(named.get(x.name), "columns")}
    values = {symbol.name: value for symbol, value in known_values(model, named, known, rows).items()}
    values |= _variables(model, named, groups, rows, [*given])
    sample, remarks = _sample(model, values, rows)
    if source.frequencies:
        lengths = {x: len(sample.columns[x]) for x in model.support}
        counts = frequency_counts(model, given[source.frequencies], Symbol(source.frequencies), lengths, rows)
        sample = replace(sample, counts=counts, constants=sample.constants | {model.n: counts.sum()}).part(counts > 0)
    return ArrayData(sample, source, headings | groups, remarks)


def _numbered(letter: Symbol, headings: Sequence[str]) -> list[tuple[int, str]]:
    """Such as x1, x_1, x.1 and x[1], in the order of their numbers."""
    pattern = re.compile(rf"\s*{re.escape(letter.name)}[ _.]?[\[({{]?(\d{{1,6}})[\])}}]?\s*", re.IGNORECASE)
    return sorted((int(found[1]), heading) for heading in headings if (found := pattern.fullmatch(heading)))


def _header_score(model: Declaration, row: Sequence[str], chosen: Headings) -> int:
    """How much a row of a file looks like the header."""
    cells = {cell.strip().casefold() for cell in row}
    variables = [x for x in (*model.support, *model.covariates) if x not in chosen]
    found = sum(x.name.casefold() in cells or (is_matrix(x) and bool(_numbered(x, row))) for x in variables)
    return found + sum(heading.casefold() in cells for group in chosen.values() for heading in group if heading != ONES)


def _groups(model: Declaration, headings: Sequence[str], chosen: Headings, in_file: bool) -> Headings:
    """The headings of each variable that does not come whole under its own name."""
    found, cells = dict(chosen), {heading.strip().casefold() for heading in headings}
    taken = [h for h in headings if h.strip() not in {s.name for s in model.domains}.union(*chosen.values())]
    for letter in (x for x in (*model.support, *model.covariates) if is_matrix(x) and x not in chosen):
        numbered = _numbered(letter, taken)
        numbers = [number for number, _ in numbered]
        advice = f"list its columns with --columns {letter}=... (columns=)"
        if letter.name.casefold() in cells and not (numbered and in_file):
            continue
        if not numbered:
            seen = ", ".join(filter(None, headings)) or "nothing"
            raise DataError(f"no columns are headed {letter}1, {letter}2, ...: {advice}. The data hold {seen:.200}")
        if numbers[0] > 1 or numbers != [*range(numbers[0], numbers[0] + len(numbers))] or letter.name in cells:
            listed = ", ".join(
                ([letter.name] if letter.name in cells else []) + [heading.strip() for _, heading in numbered]
            )
            raise DataError(f"the columns {listed:.200} are not numbered in one run from 0 or 1: {advice}")
        found[letter] = [" ".join(heading.split()) for _, heading in numbered]
    return found


def _table_model(model: Declaration, groups: Headings) -> Declaration:
    """One whose variables are the table's columns, which is all that the readers of tables ask of a model."""
    variables = [Symbol(h) for group in groups.values() for h in group if h != ONES]
    variables += [x for x in (*model.support, *model.covariates) if x not in groups]
    return copy_model(model, support=dict.fromkeys(variables, REALS), covariates={})


def _variables(
    model: Declaration, named: dict[str, Any], groups: Headings, rows: RowLabeller, held: list[str]
) -> dict[str, Any]:
    def column(name: str) -> Any:
        if name not in named:
            raise DataError(f"no values are given for {name}: the data hold {', '.join(held) or 'nothing':.200}")
        given = named[name].toarray() if hasattr(named[name], "toarray") else named[name]
        is_nested = getattr(given, "dtype", None) == np.dtype(object) and np.ndim(given) == 1
        return list(given) if is_nested else given

    found = {x.name: column(x.name) for x in (*model.support, *model.covariates) if x not in groups}
    parts = {h: float_array(column(h), Symbol(h), rows) for group in groups.values() for h in group if h != ONES}
    lengths = {name: len(part) for name, part in (found | parts).items() if np.ndim(part)}
    if any(part.ndim != 1 for part in parts.values()) or len({lengths[name] for name in parts}) > 1 or not lengths:
        raise DataError(
            "the columns must be lists of one length: "
            + ", ".join(f"{h} has the shape {p.shape}" for h, p in parts.items())[:200]
        )
    for heading, part in parts.items():
        if not np.isfinite(part[model.order :]).all():
            position = model.order + int(np.isfinite(part[model.order :]).argmin())
            fault = "missing" if np.isnan(part[position]) else "infinite"
            raise DataError(f"{heading} is {fault} in {rows(position)}: mend that row, or remove it")
    ones = np.ones([*lengths.values()][-1])
    return found | {x.name: np.array([parts.get(h, ones) for h in group]).T for x, group in groups.items()}


def _sample(model: Declaration, values: dict[str, Any], rows: RowLabeller) -> tuple[Sample, tuple[Phrase, ...]]:
    """A dimension that no array shows may be the number of classes, which the highest label then gives."""
    point, remarks = array_point(model, values, rows), []
    require_finite(model, point, model.domains, rows)
    for size in (size for size in model.dimensions if size not in point.values):
        labels = {x.name: [column.max()] for x, column in point.sample.items()}
        if (count := dimensions_from_labels(model, labels).get(size)) is None:
            raise DataError(f"no array shows the dimension {size}: give it with --known (known=)")
        point = point.moved({size: np.float64(count)})
        remarks.append(phrase("families.size_from_labels", size=size, value=int(count)))
    require_in_sets(model, point, model.domains, rows)
    constants = {symbol: value for symbol, value in point.values.items() if symbol not in point.sample}
    return Sample(constants, dict(point.sample), rows), tuple(remarks)
