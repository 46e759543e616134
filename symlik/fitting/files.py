"""Read a data file, as spreadsheets and people write them."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from os import PathLike
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from symlik.errors import DataError
from symlik.numeric.data import Vector, matched, spellings
from symlik.proof.declaration import Declaration

# With one column and no separator in the header, the first is taken, so that a decimal comma stays in its cell.
_SEPARATORS = ";\t,|"
_MOST_TITLE_ROWS = 100
_WORDS = {"true": 1.0, "false": 0.0, "yes": 1.0, "no": 0.0} | dict.fromkeys(
    ["", "na", "n/a", "#n/a", "nan", "null", "none", "-", ".", "?"], np.nan
)
_OTHER_MARK = {".": ",", ",": "."}
_SUMMARY = re.compile(r"(?i)\s*(grand |sub-?)?(totals?|sum|mean|average):?\s*")
# By the decimal mark: a number whose thousands are set off, and one that can only have this mark.
_GROUPED = {
    mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}([{other} '’])\d{{3}}(\1\d{{3}})*([{mark}]\d*)?")
    for mark, other in _OTHER_MARK.items()
}
_DOUBTFUL = re.compile(r"[-+−]?[1-9]\d{0,2}[.,]\d{3}")
_FRACTION = re.compile(r"[-+−]?[\d.,'’ ]*([.,])\d+([eE][-+]?\d+)?")


class Table(NamedTuple):
    columns: dict[str, Vector]
    """Those that the model names, with NaN for a missing value."""
    rows: list[int]
    """Their numbers in the file."""
    empty_rows: list[int]


def read_table(model: Declaration, path: str | PathLike[str], decimal: str | None, encoding: str | None) -> Table:
    if decimal not in (None, *_OTHER_MARK):
        raise DataError(f"the decimal mark must be '.' or ',', not {decimal!r}")
    try:
        text = Path(path).read_text(encoding or "utf-8-sig")
    except OSError as error:
        raise DataError(f"{path} cannot be read: {error.strerror}") from None
    except LookupError:
        raise DataError(f"there is no encoding called {encoding!r}") from None
    except UnicodeError:
        advice = "save it as CSV in UTF-8, or name its encoding (--encoding cp1252, --encoding utf-16)"
        raise DataError(f"{path} is not {encoding or 'UTF-8'} text: {advice}") from None
    try:
        return _table(model, text.split("\n"), decimal)
    except DataError as error:
        raise DataError(f"{path}: {error}") from None


def _table(model: Declaration, lines: list[str], decimal: str | None) -> Table:
    header, separator, headings = _header(model, lines)
    rows = dict(_rows(lines[header:], header + 1, separator, len(headings)))
    empty_rows = [number for number in range(header + 1, max(rows, default=0)) if number not in rows]
    single = sum(map(bool, headings)) == 1
    if single and empty_rows:
        raise DataError(f"row {empty_rows[0]} is empty, which in one column is a missing value: fill or remove it")
    _refuse_summary_row(rows)
    used = {k: [row[k] for row in rows.values()] for k, heading in enumerate(headings) if matched(model, heading)}
    for heading in (headings[k] for k in used if headings.count(headings[k]) > 1):
        raise DataError(f"the data hold {headings.count(heading)} columns named {heading}")
    mark = decimal or _decimal_mark(rows, list(used), "" if single else separator)
    return Table({headings[k]: _numbers(headings[k], used[k], rows, mark) for k in used}, list(rows), empty_rows)


def _split(lines: Iterable[str], separator: str, strict: bool = False) -> Iterator[list[str]]:
    return csv.reader((line.strip(" ") for line in lines), delimiter=separator, skipinitialspace=True, strict=strict)


def _header(model: Declaration, lines: list[str]) -> tuple[int, str, list[str]]:
    """The first row that names every column of the model: its number, its separator and its headings."""
    wanted = (*model.support, *model.covariates)
    top = list(enumerate((line[:100_000] for line in lines[:_MOST_TITLE_ROWS]), 1))
    # A title may well hold the names as words, so spaces are tried last.
    tries = [(number, line, separator) for number, line in top for separator in _SEPARATORS]
    tries += [(number, line, " ") for number, line in top if set(line).isdisjoint(_SEPARATORS)]
    fewest, nearest = list(wanted), next((line for _, line in top if line.strip()), "")
    for number, line, separator in tries:
        headings = [heading.strip() for heading in next(_split([line], separator))]
        names = {matched(model, heading) for heading in headings}
        absent = [symbol for symbol in wanted if names.isdisjoint(spellings(symbol))]
        if not absent:
            return number, separator, headings
        if len(absent) < len(fewest):
            fewest, nearest = absent, line
    seen = f"the header seems to be {nearest[:200]!r}" if nearest else "the file is empty"
    raise DataError(f"no column is headed {', '.join(map(str, fewest))}: {seen}")


def _rows(lines: list[str], first: int, separator: str, width: int) -> Iterator[tuple[int, list[str]]]:
    """Those that are not empty, each with its number and with a cell for every heading."""
    number = first - 1
    try:
        for number, row in enumerate(_split(lines, separator, strict=True), first):
            if not "".join(row).strip():
                continue
            if len(row) > width and "".join(row[width:]).strip():
                advice = "if commas mark decimals, separate the columns by semicolons"
                raise DataError(f"row {number} has more cells than the header: {advice}")
            if len(row) < width and separator == " ":
                raise DataError(f"row {number} has fewer cells than the header, and spaces do not show which is empty")
            yield number, row if len(row) >= width else row + [""] * (width - len(row))
    except csv.Error:
        raise DataError(f"a quotation mark in row {number + 1} is not closed at the end of its cell") from None


def _refuse_summary_row(rows: dict[int, list[str]]) -> None:
    for number in list(rows)[-3:]:
        for cell in filter(_SUMMARY.fullmatch, rows[number]):
            if sum(cell in row for row in rows.values()) == 1:
                raise DataError(f"row {number} is marked {cell.strip()!r}, so it seems to be no observation: remove it")


def _decimal_mark(rows: dict[int, list[str]], used: Sequence[int], separator: str) -> str:
    """The first cell of the model's columns that can be read only one way decides. 1,234 can be read in two."""
    doubtful: dict[str, tuple[int, str]] = {}
    for number, cell in ((n, row[k].strip()) for n, row in rows.items() for k in used if not row[k].isdigit()):
        if _DOUBTFUL.fullmatch(cell):
            doubtful.setdefault(cell[-4], (number, cell))
        elif found := _FRACTION.fullmatch(cell):
            return found[1] if cell.count(found[1]) == 1 else _OTHER_MARK[found[1]]
    # A point is the decimal mark unless the file has other signs of a decimal comma.
    elsewhere = (re.fullmatch(r"\s*-?\d+,\d+\s*", cell) for row in rows.values() for cell in row)
    if "," in doubtful or (doubtful and (separator == ";" or (separator != "," and any(elsewhere)))):
        number, cell = min(doubtful.values())
        raise DataError(f"{cell} in row {number} may hold decimals or thousands: give the mark (--decimal . or ,)")
    return "."


def _numbers(heading: str, cells: list[str], rows: Iterable[int], mark: str) -> Vector:
    numbers = np.empty(len(cells))
    for place, (row, cell) in enumerate(zip(rows, cells, strict=True)):
        try:
            numbers[place] = _number(cell, mark)
        except ValueError:
            fault = f"is not a number with the decimal mark '{mark}'"
            raise DataError(f"{heading} = {cell.strip()!r:.60} in row {row} {fault}") from None
    return numbers


def _number(cell: str, mark: str) -> float:
    if _OTHER_MARK[mark] not in cell:
        try:
            return float(cell.replace(mark, "."))
        except ValueError:
            pass
    text = normalize("NFKC", cell).strip().replace("−", "-").lower()
    if text in _WORDS:
        return _WORDS[text]
    if grouped := _GROUPED[mark].fullmatch(text):
        text = text.replace(grouped[1], "")
    if _OTHER_MARK[mark] in text:
        raise ValueError(cell)
    return float(text.replace(mark, "."))
