"""Turn the values that a user gives into an exact point."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Set
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from numbers import Integral, Real
from typing import Any

from sympy import Basic, Expr, Float, Integer, MatrixBase, S, Symbol, Tuple

from symlik.errors import DataError
from symlik.numeric.exact_evaluator import ExactEvaluator
from symlik.numeric.lags import split_series
from symlik.numeric.point import Point
from symlik.numeric.samples import padded
from symlik.proof.declaration import Declaration
from symlik.proof.domain import Domain
from symlik.proof.nodes import Square
from symlik.proof.translate import LARGEST_EXPONENT, to_exact, to_public

# Exact arithmetic takes some tens of microseconds for each value.
MOST_ROWS = 100_000


def by_name(values: Any) -> dict[str, Any]:
    """Key a mapping or data frame by name. `sigma**2`, as an expression or as text, is named `sigma^2`."""
    if not hasattr(values, "items"):
        raise DataError(f"expected a mapping from symbols or their names to values, not {type(values).__name__}")
    # An iterator can be read only once.
    return {str(key).replace("**", "^"): list(v) if isinstance(v, Iterator) else v for key, v in values.items()}


def name_lone_sample(model: Declaration, values: Any) -> Any:
    """A list, an array or a series stands for the sample of a model's only observed variable."""
    dtype = getattr(values, "dtype", None)
    is_array = isinstance(values, list | tuple | range) or (dtype is not None and not getattr(dtype, "names", None))
    is_record = hasattr(values, "iloc") and any(str(s) in map(str, values.index[:99]) for s in model.domains)
    if is_array and not is_record and len(model.support) == 1 and not model.covariates:
        return {next(iter(model.support)).name: values}
    return values


def with_fixed_constants(model: Declaration, values: Any) -> Any:
    """A known constant whose set has one member need not be given."""
    fixed = {s: own.low for s, own in model.known.items() if own.low == own.high and type(s) in (Symbol, Square)}
    if not fixed or not isinstance(values, Mapping):
        return values
    named = by_name(values)
    return named | {s.name: value for s, value in fixed.items() if value.is_number and not look_up_value(named, s)}


def look_up_value(named: Mapping[str, Any], symbol: Symbol) -> tuple[Any, int] | None:
    """What was given for a symbol, and the power to raise it to: sigma may be given for sigma^2."""
    if symbol.name in named:
        return named[symbol.name], 1
    if isinstance(symbol, Square) and symbol.root_name in named:
        return named[symbol.root_name], 2
    return None


def describe_domain(model: Declaration, domain: Domain) -> str:
    if domain.values is not None:
        return "{" + ", ".join(map(str, domain.values)) + "}"
    low, high = to_public(model, domain.low), to_public(model, domain.high)
    if domain.integer:
        return f"the whole numbers from {low} to {high}"
    return f"{'(' if domain.low_open else '['}{low}, {high}{')' if domain.high_open else ']'}"


def exact_point(model: Declaration, values: Any, wanted: Iterable[Symbol] | None = None) -> Point:
    """Read and check the values of the model's symbols: of all that are given, or of the `wanted` ones alone."""
    named = by_name(values)
    wanted = set(model.domains if wanted is None else wanted)
    wanted |= set(map(model.observed, wanted))
    columns: dict[Symbol, list[Expr]] = {}
    for symbol in (*model.support, *model.covariates):
        if found := look_up_value(named, symbol):
            entries = column_values(found[0], symbol)
            if len(entries) > MOST_ROWS:
                raise DataError(f"{symbol} has more than {MOST_ROWS} values, the limit here; `fit` takes any number")
            columns[symbol] = [number_to_power(entry, found[1], symbol) for entry in entries]
    columns, sizes = aligned_columns(model, columns, named)
    size = max(sizes.values(), default=None)
    numbers = {n: Integer(rows) for n, rows in sizes.items()}
    for symbol in wanted - model.varying - {*model.sizes}:
        if found := look_up_value(named, symbol):
            numbers[symbol] = number_to_power(*found, symbol)
    sample: dict[Symbol, Any] = {**columns, model.index: _Positions()}
    point = Point(numbers, sample, size or 0)
    _check_sets(model, point, wanted)
    return point.row(0) if model.n == 1 else point


def given_numbers(named: Mapping[str, Any], symbols: Iterable[Symbol]) -> dict[Symbol, Expr]:
    """The values of those symbols for which one number is given. Anything else is a spare key."""
    numbers = {}
    for symbol in symbols:
        with suppress(DataError):
            if found := look_up_value(named, symbol):
                numbers[symbol] = number_to_power(*found, symbol)
    return numbers


class _Positions:
    """The column 1, 2, 3, ..., which a large n should not have to build."""

    def __getitem__(self, position: int) -> Expr:
        return Integer(position + 1)


def column_values(given: Any, owner: Symbol) -> list[Any]:
    """The values of a column. One number is a column of one."""
    if isinstance(given, Mapping | Set):
        raise DataError(f"the values of {owner} must be a list or an array, not a {type(given).__name__}")
    if hasattr(given, "columns"):
        raise DataError(f"the values of {owner} must be one column of numbers, not a table")
    if isinstance(given, Tuple | MatrixBase):
        return list(given)
    several = (
        isinstance(given, Iterable) and not isinstance(given, str | bytes | Basic) and getattr(given, "ndim", 1) > 0
    )
    return list(given) if several else [given]


def _number(given: Any, owner: Symbol) -> Expr:
    if getattr(given, "ndim", None) == 0 and hasattr(given, "dtype"):
        if getattr(given, "mask", False):
            raise DataError(f"a value of {owner} is masked: mend that observation, or remove it")
        if given.dtype.kind in "mM":
            raise DataError(f"{owner} holds dates or durations: turn them into numbers, in a unit of your choice")
        given = given.item()
    if isinstance(given, Decimal) and given.is_finite():
        if abs(given.adjusted()) > LARGEST_EXPONENT:
            raise DataError(f"{owner} has an exponent beyond {LARGEST_EXPONENT}, which is the limit")
        given = Fraction(given)
    if isinstance(given, Expr):
        given = given.xreplace({part: to_exact(part) for part in given.atoms(Float)})
    number = to_exact(given) if isinstance(given, Real | Expr) else S.NaN
    if not (number.is_Rational or (number.is_number and number.is_real)):
        raise DataError(f"{owner} must be a finite number, not {given!r:.60}")
    return number


def number_to_power(given: Any, power: int, owner: Symbol) -> Expr:
    number = _number(given, owner)
    require_root(owner, power, number)
    return number if power == 1 else number**power


def require_root(owner: Symbol, power: int, number: Any) -> None:
    """That which is given for a declared square must not be negative."""
    if power == 2 and number < 0:
        shown = f"{number:g}" if isinstance(number, float) else number
        raise DataError(
            f"{getattr(owner, 'root_name', owner)} is the root of a declared square, so it cannot be {shown}"
        )


def aligned_columns(
    model: Declaration, given: Mapping[Symbol, Any], named: Mapping[str, Any]
) -> tuple[dict[Symbol, Any], dict[Expr, int]]:
    """The columns of a point, a chain's lags among them, and each sample size that the values settle."""
    columns, sizes = split_series(model, given), {}
    for sample in model.samples or (model,):
        lengths = {s: len(column) for s, column in columns.items() if model.size_of(s) == sample.n}
        if (size := common_sample_size(sample, lengths, named.get(str(sample.n)))) is not None:
            sizes[sample.n] = size
    if model.samples:
        columns = {s: padded(column, max(sizes.values())) for s, column in columns.items()}
    return columns, sizes


def common_sample_size(model: Declaration, lengths: Mapping[Symbol, int], stated: Any = None) -> int | None:
    """The one sample size that the columns, the model and a stated value of n all give, if any gives one."""
    sizes = {f"the length of {symbol.name}": size for symbol, size in lengths.items()}
    if 0 in sizes.values():
        raise DataError(
            "the sample is empty" + (f" after its starting value{'s' * (model.order > 1)}" if model.order else "")
        )
    if not model.n.is_Symbol:
        sizes["the model's size"] = int(model.n)
    elif stated is not None:
        stated = _number(stated, model.n)
        if not stated.is_Integer or stated < 1:
            raise DataError(f"{model.n} must be a positive whole number, not {stated}")
        sizes[model.n.name] = int(stated)
    if len(set(sizes.values())) > 1:
        raise DataError("the sizes disagree: " + ", ".join(f"{what} is {size}" for what, size in sizes.items()))
    return next(iter(sizes.values()), None)


def _check_sets(model: Declaration, point: Point, wanted: set[Symbol]) -> None:
    arithmetic = ExactEvaluator(model)
    observed = not wanted.isdisjoint(model.varying) or not wanted.isdisjoint(model.support_parameters)
    for symbol, domain in model.domains.items():
        if symbol in point.sample and symbol != model.index and observed:
            places = [point.row(position) for position in range(point.size)]
        else:
            places = [point] if symbol in point.values else []
        known_part = domain.settled_by(places[0].values) if places else domain
        for position, place in enumerate(places, 1):
            if not arithmetic.contains(known_part, place.values[symbol], place):
                name, lag = model.lagged.get(symbol, (symbol, 0))
                where = f" (observation {position - lag})" if symbol in model.varying else ""
                raise DataError(
                    f"{to_public(model, symbol) if not where else name} = {place.values[symbol]}{where} "
                    f"lies outside {describe_domain(model, domain)}"
                )


def given_as_float(model: Declaration, named: Mapping[str, Any], symbol: Symbol) -> bool:
    # Previous observations come in the observed variable's column.
    symbol = model.observed(symbol)
    found = look_up_value(named, symbol)
    return found is not None and any(map(is_float, column_values(found[0], symbol)))


def is_float(number: Any) -> bool:
    number = number.item() if getattr(number, "ndim", None) == 0 else number
    return number.has(Float) if isinstance(number, Basic) else not isinstance(number, Integral | Fraction | Decimal)
