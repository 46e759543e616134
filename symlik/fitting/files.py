"""Read a data file, as spreadsheets and people write them."""

from __future__ import annotations

import csv
import io
import re
from itertools import islice
from os import PathLike
from pathlib import Path

import pandas as pd

from symlik.errors import DataError
from symlik.fitting.sample import matched, spellings
from symlik.proof.declaration import Declaration

# With one column and no separator in the header, the first is taken, so that a decimal comma stays in its cell.
_SEPARATORS = (";", "\t", ",", "|", " ")
_MOST_TITLE_ROWS = 100
_MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none", "-", ".", "?")
_TRUTH = {"true": "1", "false": "0"}
_OTHER_MARK = {".": ",", ",": "."}
_SUMMARY = r"(?i)(grand |sub-?)?(totals?|sum|mean|average):?"


def read_table(
    model: Declaration, path: str | PathLike[str], decimal: str | None, encoding: str | None
) -> tuple[pd.DataFrame, list[int]]:
    """The model's columns, labelled by their rows' numbers in the file, and the empty rows that were passed over."""
    if decimal not in (None, *_OTHER_MARK):
        raise DataError(f"the decimal mark must be '.' or ',', not {decimal!r}")
    text = _text(Path(path), encoding)
    try:
        above, separator, headings = _header(model, text)
        cells = _cells(text, above, separator, len(headings))
        cells, empty_rows = _without_empty_rows(cells, single=sum(map(bool, headings)) == 1)
        used = [k for k, heading in enumerate(headings) if matched(model, heading)]
        _refuse_summary_row(cells)
        columns = cells[used].set_axis([headings[k] for k in used], axis=1)
        mark = decimal or _decimal_mark([column for _, column in columns.items()], separator)
        return pd.concat([_numbers(column, mark) for _, column in columns.items()], axis=1), empty_rows
    except DataError as error:
        raise DataError(f"{path}: {error}") from None


def _text(path: Path, encoding: str | None) -> str:
    try:
        return path.read_text(encoding or "utf-8").removeprefix("\ufeff")
    except OSError as error:
        raise DataError(f"{path} cannot be read: {error.strerror}") from None
    except LookupError:
        raise DataError(f"there is no encoding called {encoding!r}") from None
    except UnicodeError:
        raise DataError(
            f"{path} is not {encoding or 'UTF-8'} text: save it as CSV in UTF-8, "
            "or name its encoding (--encoding cp1252, --encoding utf-16)"
        ) from None


def _header(model: Declaration, text: str) -> tuple[int, str, list[str]]:
    """The first row that names every column of the model: the rows above it, its separator and its headings."""
    wanted = (*model.support, *model.covariates)
    lines = [line[:100_000].rstrip("\n") for line in islice(io.StringIO(text), _MOST_TITLE_ROWS)]
    fewest, nearest = list(wanted), next((line for line in lines if line.strip()), "")
    # A title may well hold the names as words, so spaces are tried last.
    for separators in (_SEPARATORS[:-1], _SEPARATORS[-1:]):
        for above, line in enumerate(lines):
            for separator in separators:
                row = next(csv.reader([line.strip(" ")], delimiter=separator, skipinitialspace=True), [])
                names = {matched(model, heading) for heading in row}
                absent = [symbol for symbol in wanted if names.isdisjoint(spellings(symbol))]
                if separator == " " and any(mark in line for mark in _SEPARATORS[:-1]):
                    continue
                if not absent:
                    return above, separator, [heading.strip() for heading in row]
                if len(absent) < len(fewest):
                    fewest, nearest = absent, line
    seen = f"the header seems to be {nearest[:200]!r}" if nearest else "the file is empty"
    raise DataError(f"no column is headed {', '.join(map(str, fewest))}: {seen}")


def _cells(text: str, above: int, separator: str, width: int) -> pd.DataFrame:
    """Every cell below the header as text, with one spare column for rows that end in a separator."""
    body = "\n" * above + text.split("\n", above)[-1]
    try:
        cells = pd.read_csv(
            io.StringIO(body),
            sep=r"\s+" if separator == " " else separator,
            names=range(width + 1),
            dtype=str,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except pd.errors.ParserError as error:
        longer = re.search(r"in line (\d+), saw", str(error))
        raise DataError(_too_long(longer[1]) if longer else "a quotation mark is never closed") from None
    cells = cells.set_axis(cells.index + 1).iloc[above + 1 :].apply(lambda column: column.str.strip())
    spare = cells.pop(width) != ""
    if spare.any():
        raise DataError(_too_long(spare.idxmax()))
    return cells


def _too_long(row: object) -> str:
    return f"row {row} has more cells than the header: if commas mark decimals, separate the columns by semicolons"


def _without_empty_rows(cells: pd.DataFrame, single: bool) -> tuple[pd.DataFrame, list[int]]:
    filled = (cells != "").any(axis=1)
    among_data = ~filled & filled[::-1].cummax()[::-1]
    if single and among_data.any():
        raise DataError(
            f"row {among_data.idxmax()} is empty, which in one column is a missing value: fill or remove it"
        )
    return cells[filled], cells.index[among_data].tolist()


def _refuse_summary_row(cells: pd.DataFrame) -> None:
    for row, entries in cells.tail(3).iterrows():
        for column, entry in entries.items():
            if re.fullmatch(_SUMMARY, entry) and (cells[column] == entry).sum() == 1:
                raise DataError(f"row {row} is marked {entry!r}, so it seems to be no observation: remove it")


def _grouped(mark: str) -> str:
    """A number whose thousands are set off by this mark."""
    return rf"[-+−]?[1-9]\d{{0,2}}(?:[{mark}]\d{{3}})+(?:[{_OTHER_MARK[mark]}]\d*)?"


def _decimal_mark(columns: list[pd.Series], separator: str) -> str:
    """Any cell that can be read only one way decides for the file. 1,234 can be read in two."""
    cells = pd.concat(columns)
    commas = cells[cells.str.contains(",", regex=False)]
    if commas.empty and (separator != ";" or len(columns) == 1):
        return "."
    doubtful = []
    for mark, marked in ((".", cells[cells.str.contains(".", regex=False)]), (",", commas)):
        numbers = marked[marked.str.fullmatch(rf"[-+−]?(?:\d[\d.,]*)?[{mark}]\d+(?:[eE][-+]?\d+)?")]
        if not numbers.str.fullmatch(_grouped(mark)).all():
            return mark
        doubtful += list(numbers.head(1).items())
    if not doubtful:
        return "."
    row, cell = doubtful[0]
    raise DataError(f"{cell} in row {row} may hold decimals or thousands: give the decimal mark (--decimal . or ,)")


def _numbers(cells: pd.Series, mark: str) -> pd.Series:
    """NaN for a missing value, which the fit names with its row."""
    numbers = pd.to_numeric(cells, errors="coerce") if mark == "." else pd.Series(float("nan"), cells.index)
    unread = cells[numbers.isna()]
    other = _OTHER_MARK[mark]
    plain = unread.where(~unread.str.fullmatch(_grouped(other)), unread.str.replace(other, "", regex=False))
    stray = plain.str.contains(other, regex=False)
    plain = plain.str.replace(mark, ".", regex=False).str.replace("−", "-", regex=False).str.lower().replace(_TRUTH)
    missing = unread.str.lower().isin(_MISSING)
    faulty = (stray | pd.to_numeric(plain, errors="coerce").isna()) & ~missing
    if faulty.any():
        row, cell = next(iter(unread[faulty].items()))
        raise DataError(f"{cells.name} = {cell!r:.60} in row {row} is not a number with the decimal mark '{mark}'")
    # Python's own conversion is correctly rounded, and that of pandas is not.
    texts = cells.astype(object).where(numbers.notna(), plain.astype(object).where(~missing, "nan"))
    return texts.astype(float)
