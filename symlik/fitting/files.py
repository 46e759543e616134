"""Find the model's columns in a data file, as spreadsheets and people write them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from symlik.errors import DataError
from symlik.fitting.cells import OTHER_MARK, StoredNumber, decimal_mark, numbers_in
from symlik.fitting.class_names import are_words, class_variables
from symlik.fitting.data_used import Source
from symlik.fitting.sheets import MISQUOTED, SEPARATORS, WORKBOOKS, Sheet, text_sheets, workbook_sheets
from symlik.fitting.summary_rows import Labels, summary_row
from symlik.numeric.data_columns import Vector, accepted_names, frequency_heading, match_heading, used_headings
from symlik.proof.declaration import Declaration

_MOST_TITLE_ROWS = 100

Rows = dict[int, list[str]]


class FileOptions(NamedTuple):
    decimal: str | None
    encoding: str | None
    sheet: str | None
    rows: Any


class DataTable(NamedTuple):
    columns: dict[str, Any]
    """Those that the fit uses: numbers with NaN for a missing value, or the names of classes."""
    rows: list[int]
    """Their numbers in the file."""
    source: Source


def read_table(model: Declaration, path: Path, options: FileOptions, frequencies: str | None) -> DataTable:
    with opened(path, options) as sheets:
        return table_in(model, sheets, options, frequencies)


def possible_headers(sheets: list[Sheet]) -> list[list[str]]:
    return [row for sheet in sheets for row in _top(sheet)]


@contextmanager
def opened(path: Path, options: FileOptions) -> Iterator[list[Sheet]]:
    """An error that is raised meanwhile names the file."""
    is_workbook = path.suffix.lower() in WORKBOOKS
    _check_options(options, is_workbook)
    try:
        yield workbook_sheets(path, options.sheet) if is_workbook else text_sheets(path, options.encoding)
    except OSError as error:
        raise DataError(f"{path} cannot be read: {error.strerror}") from None
    except DataError as error:
        raise DataError(f"{path}: {error}") from None


def _check_options(options: FileOptions, is_workbook: bool) -> None:
    if options.decimal not in (None, *OTHER_MARK):
        raise DataError(f"the decimal mark must be '.' or ',', not {options.decimal!r}")
    if is_workbook and options.encoding is not None:
        raise DataError("the option encoding applies to a text file, and not to a workbook")
    if not is_workbook and options.sheet is not None:
        raise DataError(f"the option sheet applies only to a workbook ({', '.join(WORKBOOKS)})")
    match options.rows:
        case None:
            pass
        case tuple([int(first), int(last)]) | list([int(first), int(last)]) if 1 <= first <= last:
            pass
        case other:
            raise DataError(f"the option rows takes the numbers of a first and a last row, as (2, 40), not {other!r}")


def _absent(model: Declaration, row: Sequence[str]) -> list[str]:
    """The model's columns that a row does not name."""
    names = {match_heading(model, heading) for heading in row}
    return [str(symbol) for symbol in (*model.support, *model.covariates) if names.isdisjoint(accepted_names(symbol))]


def _header(model: Declaration, sheets: list[Sheet]) -> tuple[Sheet, int]:
    """The first row that names every column of the model."""
    tops = [(sheet, number, row) for sheet in sheets for number, row in enumerate(_top(sheet), 1)]
    # A title may well hold the names as words, so spaces are tried last.
    tops.sort(key=lambda top: (top[0].separator == " ", top[1]))
    headers = [(sheet, number) for sheet, number, row in tops if not _absent(model, row)]
    names = list(dict.fromkeys(str(sheet.name) for sheet, _ in headers))
    if len(names) > 1:
        raise DataError(f"the sheets {', '.join(names)} all have the model's columns: choose one with --sheet (sheet=)")
    if headers:
        return headers[0]
    filled = [(sheet, row) for sheet, _, row in tops if "".join(row).strip()]
    if not filled:
        raise DataError(f"no column is headed {', '.join(_absent(model, []))}: the file is empty")
    sheet, row = min(filled, key=lambda top: (len(_absent(model, top[1])), not _heads_numbers(*top), _is_title(*top)))
    seen = (sheet.separator or ", ").join(row)
    if any(any(map(str.isalpha, cell)) for _, top in filled for cell in top):
        advice = f"the header seems to be {seen[:200]!r}. Say which column holds a variable with --columns NAME=HEADING"
    else:
        advice = "the file has no header. Add a first row with the variables' names, or with headings for --columns"
    raise DataError(f"no column is headed {', '.join(_absent(model, row))}: {advice} (columns=)")


def _heads_numbers(sheet: Sheet, row: list[str]) -> bool:
    """Whether its cells hold words, and the next row has as many, with a number among them."""
    below = next(iter((rows := _top(sheet))[rows.index(row) + 1 :]), [])
    is_wordy = all(any(map(str.isalpha, cell)) for cell in row)
    return is_wordy and len(below) == len(row) and _has_digits([c.replace(",", ".") for c in below], [*range(len(row))])


def _is_title(sheet: Sheet, row: list[str]) -> bool:
    """Whether it may be one: it has words in one cell at most, unless it is cut at spaces."""
    return sheet.separator == " " or sum(any(map(str.isalpha, cell)) for cell in row) < 2


def _top(sheet: Sheet) -> list[list[str]]:
    """The rows that may be the header. Spaces separate its cells only where nothing else could."""
    rows = islice(sheet.rows(), _MOST_TITLE_ROWS)
    return [row if sheet.separator != " " or set("".join(row)).isdisjoint(SEPARATORS[:-1]) else [] for row in rows]


def table_in(model: Declaration, sheets: list[Sheet], options: FileOptions, frequencies: str | None) -> DataTable:
    sheet, header = _header(model, sheets)
    filled = {number: row for number, row in enumerate(sheet.rows(), 1) if "".join(row).strip()}
    first, last = options.rows or (header + 1, max(filled))
    if options.rows:
        if first <= header or last > max(filled):
            raise DataError(f"rows {first} to {last} are not all among the data, rows {header + 1} to {max(filled)}")
        # A file may hold several tables, one below another.
        header = max(number for number, row in filled.items() if number < first and not _absent(model, row))
    headings = [" ".join(heading.split()) for heading in filled.pop(header)]
    rows = {number: row for number, row in filled.items() if first <= number <= last}
    counted = None if frequencies is None else frequency_heading(model, headings, frequencies)
    named = used_headings(model, headings)
    used = [k for k, heading in enumerate(headings) if heading in named or heading == counted]
    _align(rows, headings, used, sheet.separator)

    empty_rows = tuple(number for number in range(first, last) if number not in rows)
    single = sum(map(bool, headings)) == 1
    if single and empty_rows:
        raise DataError(f"row {empty_rows[0]} is empty, which in one column is a missing value: fill or remove it")
    if options.decimal and rows and all(isinstance(row[k], StoredNumber) for row in rows.values() for k in used):
        raise DataError("the option decimal applies to text, and the workbook holds these columns as numbers")
    classes = {x.name for x in class_variables(model)}
    cells = {k: [row[k] for row in rows.values()] for k in used}
    words = {k: cells.pop(k) for k in used if named.get(headings[k]) in classes and are_words(cells[k])}
    mark = options.decimal or decimal_mark(rows, list(cells), "" if single else sheet.separator)
    columns: dict[str, Any] = {headings[k]: numbers_in(headings[k], cells[k], rows, mark) for k in cells}
    others = {
        k: [row[k] for row in rows.values()]
        for k, heading in enumerate(headings)
        if k not in used and (heading or any(row[k].strip() for row in rows.values()))
    }
    if not options.rows:
        _refuse_summary_row(model, columns, [*others.values(), *words.values()], list(rows), empty_rows)
    columns = {headings[k]: words[k] if k in words else columns[headings[k]] for k in used}
    source = Source(
        columns=tuple(heading for heading in columns if heading != counted),
        ignored_columns=tuple(headings[k] or f"#{k + 1}" for k in others),
        frequencies=counted,
        sheet=sheet.name,
        rows=(min(rows, default=first), max(rows, default=last)),
        ignored_rows=tuple(number for number in filled if number not in rows),
        empty_rows=empty_rows,
    )
    return DataTable(columns, list(rows), source)


def _align(rows: Rows, headings: list[str], used: list[int], separator: str) -> None:
    """Give each row a cell for every heading, and refuse one whose cells may stand under the wrong headings."""
    width = len(headings)
    # A comma inside a number pushes the rest of its row to the right, into columns that should be empty.
    spare = [k for k in range(used[0], width) if not headings[k] and any(headings[:k])] if separator == "," else []
    for number, row in rows.items():
        if row is MISQUOTED:
            raise DataError(f"a quotation mark in row {number} is not closed at the end of its cell")
        if len(row) < width:
            if separator == " ":
                raise DataError(f"row {number} has fewer cells than the header, and spaces do not show which is empty")
            row += [""] * (width - len(row))
        if (len(row) > width and "".join(row[width:]).strip()) or (spare and _has_digits(row, spare)):
            raise _too_many_cells(number)
    longer = [number for number, row in rows.items() if len(row) > width]
    if separator == "," and 0 < len(longer) < len(rows):
        regular = [row for row in rows.values() if len(row) == width]
        wordy = [k for k in range(used[0], width) if k not in used and not any(_has_digits(r, [k]) for r in regular)]
        for number in (number for number in longer if _has_digits(rows[number], wordy)):
            raise _too_many_cells(number)


def _has_digits(row: list[str], columns: list[int]) -> bool:
    return any(row[k].strip().replace(".", "", 1).removeprefix("-").isdigit() for k in columns)


def _too_many_cells(number: int) -> DataError:
    advice = "head every column, and if numbers hold commas, separate the columns by semicolons"
    return DataError(f"row {number} has more cells than the header has headings: {advice}")


def _refuse_summary_row(
    model: Declaration, columns: dict[str, Vector], labels: Labels, numbers: list[int], empty_rows: tuple[int, ...]
) -> None:
    after_gap = numbers.index(empty_rows[-1] + 1) if empty_rows else None
    if found := summary_row(model, columns, labels, after_gap):
        position, why = found
        above = f", as --rows {numbers[0]}-{numbers[-2]}" if 0 < position == len(numbers) - 1 else " with --rows"
        advice = f"remove it, or give the rows of the data{above} (rows=). "
        advice += f"Only if it is an observation after all, give the rows {numbers[0]}-{numbers[-1]}"
        raise DataError(f"row {numbers[position]} {why}, so it seems to be no observation: {advice}")
