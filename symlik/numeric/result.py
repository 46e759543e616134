"""A result's value at the values that a user gives."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from numbers import Integral
from typing import Any

from sympy import Basic, S, Symbol

from symlik.errors import DataError
from symlik.numeric.evaluator import MissingValue
from symlik.numeric.exact import Exact, Rounded, TooLong, truly_holds
from symlik.numeric.given import by_name, entries_of, exact_point, look_up
from symlik.numeric.point import Point
from symlik.proof.claims import Relation
from symlik.proof.declaration import Declaration
from symlik.proof.nodes import Aggregate, holds_node, symbols_in
from symlik.proof.translate import public_relation, to_public


def value_at(model: Declaration, formula: Basic, conditions: Iterable[Relation], values: Any) -> Any:
    """Exact where the values are; a float among those that the formula uses makes the result a float."""
    conditions, named = tuple(conditions), by_name(values)
    used = symbols_in(formula).union(*(condition.symbols for condition in conditions))
    point = exact_point(model, named, used)
    if not point.size and holds_node(formula, Aggregate):
        raise DataError(f"no sample is given: the result needs values of {', '.join(map(str, model.support))}")
    for condition in conditions:
        if _is_broken(model, condition, point):
            raise DataError(f"the result needs {public_relation(model, condition)}, which these values break")
    try:
        result = _evaluated(model, formula, point, any(_given_as_float(model, named, symbol) for symbol in used))
    except MissingValue as missing:
        raise DataError(f"no value is given for {to_public(model, missing.args[0])}") from None
    if result.has(S.NaN, S.ComplexInfinity, S.ImaginaryUnit):
        raise DataError(f"{to_public(model, formula)} is not defined at these values")
    return result


def _evaluated(model: Declaration, formula: Basic, point: Point, inexact: bool) -> Any:
    if not inexact:
        with suppress(TooLong):
            return Exact(model).value(formula, point)
    result = Rounded(model, 50).value(formula, point)
    return result.evalf(17) if hasattr(result, "evalf") else result


def _is_broken(model: Declaration, condition: Relation, point: Point) -> bool:
    try:
        return not truly_holds(model, condition, point)
    except MissingValue:
        # A formula free of the data is stated for the samples that meet the condition.
        return False
    except TypeError:
        return True


def _given_as_float(model: Declaration, named: dict[str, Any], symbol: Symbol) -> bool:
    # Previous observations come in the observed variable's column.
    symbol = next((x for x, before in model.previous.items() if before == symbol), symbol)
    found = look_up(named, symbol)
    return found is not None and any(map(_is_float, entries_of(found[0], symbol)))


def _is_float(number: Any) -> bool:
    number = number.item() if getattr(number, "ndim", None) == 0 else number
    return number.is_Float if isinstance(number, Basic) else not isinstance(number, Integral | Fraction | Decimal)
