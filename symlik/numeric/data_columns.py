"""Turn the data that a user gives into checked columns of floats."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sympy import Symbol

from symlik.errors import DataError
from symlik.numeric.given_arrays import RowLabeller, float_array, float_column, require_finite, require_in_sets
from symlik.numeric.lags import split_series
from symlik.numeric.point import Point
from symlik.numeric.user_values import by_name, common_sample_size, look_up_value, require_root
from symlik.proof.declaration import Declaration
from symlik.proof.matrices import is_matrix
from symlik.proof.nodes import Square

Vector = NDArray[np.float64]

# With more, the rounding error of a log-likelihood would show in its intervals.
_MOST_OBSERVATIONS = 10**12


@dataclass(frozen=True)
class Sample:
    constants: dict[Symbol, Any]
    """The known constants and the sample size."""
    columns: dict[Symbol, Vector]
    row_name: RowLabeller
    """By position in the data as given, where a chain's start comes first."""
    counts: Vector | None = None
    """How many observations each row stands for, where that is not always one. None of them is 0."""

    @property
    def rows(self) -> int:
        return len(next(iter(self.columns.values())))

    @property
    def size(self) -> int:
        """The number of observations."""
        return self.rows if self.counts is None else int(self.counts.sum())

    def point(self, parameters: Mapping[Symbol, Any]) -> Point:
        return Point({**self.constants, **self.columns, **parameters}, self.columns, self.rows)

    def part(self, chosen: Any) -> Sample:
        columns = {symbol: column[chosen] for symbol, column in self.columns.items()}
        return replace(self, columns=columns, counts=None if self.counts is None else self.counts[chosen])

    def tabulated(self, model: Declaration, used: Collection[Symbol]) -> Sample:
        """If only one discrete column is used, the count of each value is a sufficient statistic."""
        own = [symbol for symbol in self.columns if symbol in used]
        if len(own) != 1 or own[0] == model.index or not model.domains[own[0]].discrete:
            return self
        counts: Any
        if self.counts is None:
            values, counts = np.unique(self.columns[own[0]], return_counts=True)
        else:
            values, places = np.unique(self.columns[own[0]], return_inverse=True)
            counts = np.bincount(places, self.counts)
        return replace(self, columns={own[0]: values}, counts=counts.astype(float))

    def thinned(self, rows: int) -> Sample:
        """The same random observations at every call, one to a row."""
        if self.counts is not None:
            drawn = np.random.default_rng(0).choice(self.size, min(rows, self.size), replace=False, shuffle=False)
            return replace(self.part(np.searchsorted(np.cumsum(self.counts), drawn, side="right")), counts=None)
        if self.rows <= rows:
            return self
        return self.part(np.random.default_rng(0).choice(self.rows, rows, replace=False, shuffle=False))


def read_sample(
    model: Declaration, data: Any, known: Any = None, labels: Any = None, frequencies: str | None = None
) -> Sample:
    """`labels` names the rows in messages, as a data frame's index does. `frequencies` is a column's heading."""
    named, row_name = (
        named_columns(model, data),
        RowLabeller(row_labels(data) if labels is None else labels, first=1 - model.order),
    )
    columns = _columns(model, named, row_name)
    lengths = {symbol: len(columns[symbol]) for symbol in (*model.support, *model.covariates)}
    constants, counts = known_values(model, named, known, row_name), None
    if frequencies is None:
        size = common_sample_size(model, lengths) or 0
    else:
        counts = frequency_counts(model, named[frequencies.replace("**", "^")], Symbol(frequencies), lengths, row_name)
        size, observed = int(counts.sum()), np.flatnonzero(counts)
        columns, counts = {symbol: column[observed] for symbol, column in columns.items()}, counts[observed]
        row_name = replace(row_name, positions=observed)
    if model.n.is_Symbol:
        constants[model.n] = np.float64(size)
    columns[model.index] = np.arange(1.0, (size if counts is None else len(counts)) + 1)
    require_in_sets(model, Point(constants | columns, columns, size), rows=row_name)
    return Sample(constants, columns, row_name, counts)


def row_labels(data: Any) -> Any:
    """Those of a data frame."""
    return getattr(data, "index", None) if hasattr(data, "columns") else None


def frequency_heading(model: Declaration, headings: Sequence[str], name: str) -> str:
    """The heading of the column that the option `frequencies` names."""
    if model.previous or model.index in model.distribution_symbols:
        raise DataError("frequencies cannot apply: in this model the order of the observations matters")
    if match_heading(model, name):
        raise DataError(f"{name} is a variable of the model, so it cannot also hold the frequencies")
    alike = [heading for heading in headings if heading == name] or [
        heading for heading in headings if heading.strip().casefold() == name.strip().casefold()
    ]
    if len(alike) != 1 or not name:
        listed = ", ".join(filter(None, headings))
        raise DataError(f"the frequencies need one column headed {name!r}, and the data hold {listed:.200}")
    return alike[0]


def frequency_counts(
    model: Declaration, given: Any, owner: Symbol, lengths: Mapping[Symbol, int], row_name: RowLabeller
) -> Vector:
    counts = float_column(given, owner, row_name)
    for symbol, length in lengths.items():
        if length != len(counts):
            raise DataError(f"the sizes disagree: the length of {symbol} is {length}, that of {owner} is {len(counts)}")
    whole = (counts >= 0) & (counts % 1 == 0)
    if not whole.all():
        position = int(whole.argmin())
        value = "is missing" if np.isnan(counts[position]) else f"= {counts[position]:.15g}"
        raise DataError(f"{owner} {value} in {row_name(position)}, but a frequency is a whole number from 0 up")
    if not 0 < counts.sum() <= _MOST_OBSERVATIONS:
        raise DataError(f"the frequencies add up to {counts.sum():g}, and a sample has from 1 to 10^12 observations")
    if not model.n.is_Symbol and counts.sum() != int(model.n):
        raise DataError(
            f"the sizes disagree: the frequencies add up to {counts.sum():g}, the model's size is {model.n}"
        )
    return counts


def constant_values(
    symbols: Iterable[Symbol], named: Mapping[str, Any], row_name: RowLabeller | None = None
) -> dict[Symbol, Any]:
    """A constant is a number, or a column that holds no other number."""
    constants = {}
    for symbol in symbols:
        found = look_up_value(named, symbol)
        if found is None:
            raise DataError(f"no value is given for {symbol}")
        entries = float_column(found[0], symbol, row_name)
        values = np.unique(entries[~np.isnan(entries)])
        if len(values) != 1 or not np.isfinite(values[0]):
            shown = ", ".join(f"{value:g}" for value in values[:3]) or "none"
            advice = ". If it differs by row, list it under `covariates` (--covariate)" if len(values) > 1 else ""
            raise DataError(f"{symbol} is a constant, so it needs one finite value, and has {shown}{advice}")
        require_root(symbol, found[1], values[0])
        constants[symbol] = values[0] ** found[1]
    return constants


def known_values(model: Declaration, named: dict[str, Any], known: Any, row_name: RowLabeller) -> dict[Symbol, Any]:
    """The known constants, from the data or the option `known`. An array may give a dimension instead."""
    apart, found = {} if known is None else named_columns(model, known), {}
    names = [name for symbol in model.known for name in accepted_names(symbol)]
    if stray := next((name for name in apart if match_heading(model, name) not in names), None):
        raise DataError(f"{stray} is not a known constant of the model, which has {', '.join(names) or 'none'}")
    for symbol in model.known:
        values = [
            float_array(given[symbol.name], symbol)
            if is_matrix(symbol)
            else constant_values([symbol], given, rows)[symbol]
            for given, rows in ((named, row_name), (apart, None))
            if look_up_value(given, symbol)
        ]
        if not values and (domain := model.known[symbol]).low == domain.high and not is_matrix(symbol):
            values = [np.float64(domain.low)] if domain.low.is_number else []
        if not values and symbol in model.dimensions:
            continue
        if not values:
            advice = "add it to the data, or use --known (known=)"
            raise DataError(f"no value is given for the known constant {symbol}: {advice}")
        first, found[symbol] = values[0], values[-1]
        if is_matrix(symbol) and not np.array_equal(first, values[-1], equal_nan=True):
            raise DataError(f"{symbol} has one value in the data, and another in the option known")
        if not is_matrix(symbol) and not np.isclose(first, values[-1], rtol=1e-12, atol=0):
            raise DataError(f"{symbol} is {first:g} in the data, but {values[-1]:g} in the option known")
    return found


def accepted_names(symbol: Symbol) -> tuple[str, ...]:
    return (symbol.name, symbol.root_name) if isinstance(symbol, Square) else (symbol.name,)


def match_heading(model: Declaration, heading: str) -> str | None:
    """The name in the model for which a heading stands. Letter case counts only where it tells two names apart."""
    names = [name for symbol in (*model.support, *model.covariates, *model.known) for name in accepted_names(symbol)]
    heading = heading.strip().replace("**", "^")
    alike = [name for name in names if name.casefold() == heading.casefold()]
    return heading if heading in alike else alike[0] if len(alike) == 1 else None


def headings_of(data: Any) -> list[str]:
    """Of a data frame or a mapping, with any repeats."""
    if not hasattr(data, "columns") and not hasattr(data, "items"):
        raise DataError(f"expected a mapping, a data frame or the path of a file, not {type(data).__name__}")
    keys = data.columns if hasattr(data, "columns") else (key for key, _ in data.items())
    return [str(key).replace("**", "^") for key in keys]


def used_headings(model: Declaration, headings: Sequence[str]) -> dict[str, str]:
    """Each with its name in the model. A heading that is spelled as in the model wins over one in another case."""
    names = {h: name for h in headings if (name := match_heading(model, h)) and (name == h or name not in headings)}
    for name, times in Counter(names[heading] for heading in headings if heading in names).items():
        if times > 1:
            raise DataError(f"the data hold {times} columns named {name}")
    return names


def named_columns(model: Declaration, data: Any) -> dict[str, Any]:
    given = by_name({heading: data[heading] for heading in data.columns} if hasattr(data, "columns") else data)
    return given | {name: given[heading] for heading, name in used_headings(model, headings_of(data)).items()}


def _columns(model: Declaration, named: Mapping[str, Any], row_name: RowLabeller) -> dict[Symbol, Vector]:
    columns: dict[Symbol, Vector] = {}
    for symbol in (*model.support, *model.covariates):
        found = look_up_value(named, symbol)
        if found is None:
            advice = f'. Say which column holds it with columns={{"{symbol}": HEADING}}' if named else ""
            held = ", ".join(named) or "nothing"
            raise DataError(f"no values are given for {symbol}: the data hold {held:.200}{advice}")
        column = float_column(found[0], symbol, row_name)
        columns[symbol] = column if found[1] == 1 else column ** found[1]
    columns = split_series(model, columns)
    require_finite(model, Point(columns, columns, 0), rows=row_name)
    return columns
