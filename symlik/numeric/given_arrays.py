"""Turn what a user gives into arrays of floats, and check that they are finite and in their sets."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from sympy import MatrixBase, Symbol

from symlik.errors import DataError
from symlik.numeric.array_evaluator import ArrayEvaluator, are_all_inside
from symlik.numeric.point import Point
from symlik.numeric.user_values import describe_domain
from symlik.proof.declaration import Declaration
from symlik.proof.domain import REALS, Domain
from symlik.proof.matrices import is_matrix

_ROUNDING = 1e-10


@dataclass(frozen=True)
class RowLabeller:
    """What a message calls each row: a data frame's own label, or else the observation's number."""

    labels: Any = None
    first: int = 1
    positions: Any = None
    """Where each row stood, if some were left out."""

    def __call__(self, position: int) -> str:
        position = position if self.positions is None else self.positions[position]
        return f"observation {self.first + position}" if self.labels is None else f"row {self.labels[position]}"


def float_array(given: Any, owner: Symbol, rows: RowLabeller | None = None) -> Any:
    """With NaN for a value that is missing. An array of floats is not copied."""
    if isinstance(given, Mapping | set | frozenset):
        raise DataError(f"the values of {owner} must come in order, as a list or an array")
    given = given.toarray() if hasattr(given, "toarray") else given.tolist() if isinstance(given, MatrixBase) else given
    if isinstance(given, Iterable) and not isinstance(given, str | list) and not hasattr(given, "__array__"):
        given = list(given)
    try:
        entries = np.asarray(given)
    except ValueError:
        raise DataError(f"the rows of {owner} differ in length") from None
    if entries.dtype.kind in "biuf":
        entries = entries.astype(float, copy=False)
        return np.where(np.ma.getmaskarray(given), np.nan, entries) if hasattr(given, "filled") else entries
    if entries.dtype.kind in "mM":
        raise DataError(f"{owner} holds dates or durations: turn them into numbers, in a unit of your choice")
    table = np.atleast_1d(np.asarray(given, dtype=object))
    rows = rows or RowLabeller(range(1, len(table) + 1))
    return np.reshape([_number(entry, owner, rows, place[0]) for place, entry in np.ndenumerate(table)], entries.shape)


def float_column(given: Any, owner: Symbol, rows: RowLabeller | None = None) -> Any:
    """A copy of the values, as one column."""
    entries = float_array(given, owner, rows or RowLabeller())
    if entries.shape[1:] not in ((), (1,)):
        shape = " × ".join(map(str, entries.shape))
        raise DataError(f"the values of {owner} must be one column of numbers, and are a {shape} array")
    return entries.flatten()


def _number(entry: Any, owner: Symbol, row_name: RowLabeller, position: int) -> float:
    if entry is None or type(entry).__name__ == "NAType":
        return np.nan
    try:
        if isinstance(entry, complex) or (isinstance(entry, str) and "_" in entry):
            raise ValueError(entry)  # `float` would drop a NumPy number's imaginary part, and read 1_5 as 15
        return float(entry)
    except (TypeError, ValueError, OverflowError):
        raise DataError(f"{owner} = {entry!r:.60} in {row_name(position)} is not a finite real number") from None


def require_finite(
    model: Declaration, point: Point, symbols: Collection[Symbol] | None = None, rows: RowLabeller | None = None
) -> None:
    for symbol, values in point.values.items():
        if (symbols is None or symbol in symbols) and not (finite := np.isfinite(values)).all():
            fault = "missing" if np.isnan(np.ravel(values)[finite.argmin()]) else "infinite"
            name, row = _place(model, symbol, finite, rows)
            raise DataError(f"{name} is {fault}{row}{': mend that row, or remove it' if row else ''}")


def require_in_sets(
    model: Declaration, point: Point, symbols: Collection[Symbol] | None = None, rows: RowLabeller | None = None
) -> None:
    """Of a chain's lag, only the start is tried. An end that mentions a symbol with no value is passed over."""
    wanted = point.values.keys() & {*(model.domains if symbols is None else symbols)} - {model.index, model.n}
    for symbol, domain in model.domains.items():
        if symbol in wanted and domain != REALS:
            values = point.values[symbol][:1] if symbol in model.lagged else point.values[symbol]
            is_plain = not domain.symbols and are_all_inside(domain, values)
            if not is_plain and not (inside := entries_inside(model, symbol, values, point)).all():
                require_finite(model, point, [symbol], rows)
                name, row = _place(model, symbol, inside, rows)
                value = np.broadcast_to(values, inside.shape).flat[inside.argmin()]
                raise DataError(f"{name} = {value:.15g}{row} lies outside {describe_domain(model, domain)}")
            if fault := joint_fault(domain, values):
                raise DataError(f"{symbol} {fault}")


def entries_inside(model: Declaration, symbol: Symbol, values: Any, point: Point) -> Any:
    domain = model.domains[symbol]
    domain = domain.settled_by(point.values)
    if is_matrix(symbol) and symbol in model.varying:
        return np.moveaxis(ArrayEvaluator(model).contains(domain, np.moveaxis(values, 0, -1), point), -1, 0)
    return np.asarray(ArrayEvaluator(model).contains(domain, values, point))


def joint_fault(domain: Domain, matrix: Any) -> str | None:
    """In words, how a matrix breaks what its set asks of all its entries together."""
    if domain.constraint == "simplex":
        totals = matrix.sum(axis=-2 if matrix.shape[-1] == 1 else -1)
        worst = np.ravel(totals)[np.abs(totals - 1).argmax()]
        return f"lies on a simplex, and its entries add up to {worst:.12g}" if abs(worst - 1) > _ROUNDING else None
    if domain.constraint == "positive_definite":
        from symlik.numeric.matrix.linear_algebra import is_positive_definite

        roots = np.sqrt(np.abs(np.diagonal(matrix, axis1=-2, axis2=-1)))
        if (np.abs(matrix - matrix.swapaxes(-1, -2)) > _ROUNDING * roots[..., None] * roots[..., None, :]).any():
            return "must be positive definite, and is not symmetric"
        return None if is_positive_definite(matrix) else "must be positive definite, and is not"
    return None


def _place(model: Declaration, symbol: Symbol, fine: Any, rows: RowLabeller | None) -> tuple[str, str]:
    """The name and the row of the first entry that is not fine."""
    place = [int(k) for k in np.unravel_index(fine.argmin(), fine.shape)]
    name, lag = model.lagged.get(symbol, (symbol, 0))
    rows = rows or RowLabeller(first=1 - model.order)
    row = f" in {rows(place.pop(0) + model.order - lag)}" if symbol in model.varying else ""
    if not is_matrix(symbol):
        return str(name), row
    indices = [k + 1 for k, size in zip(place, symbol.shape, strict=True) if size != 1] or [1]
    return f"entry {indices[0] if len(indices) == 1 else tuple(indices)} of {name}", row
