"""A result at a user's values in floats: quick, and taken only where its error bound is small."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any

import numpy as np
from sympy import Basic, Expr, Float, ImmutableMatrix, Symbol

from symlik.errors import DataError
from symlik.numeric.array_evaluator import ArrayEvaluator
from symlik.numeric.cross_products import Places, cross_products, sums_by_weight
from symlik.numeric.error_bounds import ACCURACY, BACKWARD_ULPS, EPSILON, ErrorAnalysis, Rounded
from symlik.numeric.evaluator import MissingValue, NotEvaluable
from symlik.numeric.given_arrays import float_column
from symlik.numeric.maximum_attained import bounds_on_estimates, maxima_among
from symlik.numeric.point import Point
from symlik.numeric.user_values import aligned_columns, look_up_value, require_root
from symlik.proof.nodes import evaluated_at, mentions, symbols_in
from symlik.proof.steps import Proof
from symlik.proof.translate import to_public

_SURE = 1e-10
_PERTURBATION = 1e-8


class FloatResult:
    """One closed result, to be evaluated many times."""

    def __init__(self, proof: Proof, formula: Basic) -> None:
        self.model, self.formula, self.conditions = proof.model, formula, proof.conditions
        self.entries = list(formula) if formula.is_Matrix else [formula]
        self.used = symbols_in(formula).union(*(condition.symbols for condition in self.conditions))
        self.maxima = maxima_among(proof.with_lemmas()) if mentions(formula, self.model.varying) else []

    def point(self, named: Mapping[str, Any]) -> Point:
        """Read and check the values. An array for a constant gives a batch, along new leading axes."""
        model, columns = self.model, {}
        for symbol in (*model.support, *model.covariates):
            if found := look_up_value(named, symbol):
                columns[symbol] = _finite(float_column(found[0], symbol), symbol) ** found[1]
        columns, sizes = aligned_columns(model, columns, named)
        size = max(sizes.values(), default=None)
        constants: dict[Symbol, Any] = {n: np.float64(rows) for n, rows in sizes.items() if n.is_Symbol}
        for symbol in (self.used | model.known.keys()) - model.varying - {*model.sizes}:
            if found := look_up_value(named, symbol):
                values = _finite(float_column(np.ravel(found[0]), symbol), symbol).reshape(np.shape(found[0]))
                require_root(symbol, found[1], values.min(initial=0))
                constants[symbol] = (values[..., None] if values.ndim else values[()]) ** found[1]
        if size and (columns or model.index in self.used):
            columns[model.index] = np.arange(1.0, size + 1)
        if absent := symbols_in(self.formula) - {*constants, *columns}:
            name = min(str(to_public(model, s).as_base_exp()[0]) if s not in model.varying else s.name for s in absent)
            raise DataError(f"no value is given for {name}")
        return Point({**constants, **columns}, columns, size or 0)

    def values(self, point: Point, typed: bool = False) -> tuple[list[Rounded], Any]:
        """Each entry, and where the result is sure to hold: in its sets, under its conditions and at a true maximum."""
        analysis, arrays, valid = ErrorAnalysis(self.model, point, typed), ArrayEvaluator(self.model), np.True_
        for symbol, domain in self.model.domains.items():
            if symbol in point.values and symbol != self.model.index:
                known = domain.settled_by(point.values)
                valid = valid & _throughout(arrays.contains(known, point.values[symbol], point))
        conditions = list(self.conditions)
        for model, maximum in self.maxima:
            at = dict(maximum.point)
            conditions += bounds_on_estimates(model, maximum)
            with suppress(MissingValue):
                valid = valid & np.isfinite(ArrayEvaluator(model).value(evaluated_at(maximum.objective, at), point))
        for condition in conditions:
            # A formula free of the data is stated for the samples that meet the condition.
            with suppress(MissingValue):
                holds = analysis.holds(condition)
                valid = valid & _throughout(holds.value & (holds.error == 0))
        for weight, places in () if typed or self.model.samples else self._sums_by_weight.items():
            for total, found in cross_products(analysis, weight, places):
                if np.all(found.within(ACCURACY / 2)):
                    analysis.remember(total, found)
        return [analysis.of(entry) for entry in self.entries], valid

    @cached_property
    def _sums_by_weight(self) -> dict[Expr, Places]:
        return sums_by_weight(self.model, self.entries)

    def is_backward_stable(self, point: Point, entries: list[Rounded]) -> bool:
        """Whether each error is no more than the last digits of the inputs would cause, as for a score at its root."""
        arrays, shifts = ArrayEvaluator(self.model), [0.0] * len(entries)
        movable = [s for s in self.used & point.values.keys() if not self.model.domains[s].discrete]
        moves: list[tuple[Symbol, Any]] = [(symbol, 1.0) for symbol in movable]
        # Observations also move each its own way, since a result may not change when all are shifted.
        moves += [(s, np.sign(np.sin(np.arange(1.0, point.size + 1) ** 2))) for s in movable if s in point.sample]
        for symbol, signs in moves:
            moved = point.values[symbol] + _PERTURBATION * signs * np.abs(point.values[symbol])
            sample = {**point.sample, symbol: moved} if symbol in point.sample else point.sample
            near = Point({**point.values, symbol: moved}, sample, point.size)
            pairs = zip(shifts, self.entries, entries, strict=True)
            shifts = [shift + np.abs(arrays.value(entry, near) - here.value) for shift, entry, here in pairs]
        allowed = (BACKWARD_ULPS * EPSILON / _PERTURBATION * shift for shift in shifts)
        return all(
            np.all(e.within(ACCURACY) | ((e.error <= most) & (most < np.inf)))
            for e, most in zip(entries, allowed, strict=True)
        )

    def to_sure_digits(self, named: Mapping[str, Any]) -> Any:
        """As `.at` returns it, or None if the values need checking or computing exactly."""
        with suppress(DataError, NotEvaluable), np.errstate(all="ignore"):
            entries, valid = self.values(self.point(named), typed=True)
            numbers = [_with_sure_digits(entry) for entry in entries if np.size(entry.value) == 1]
            if np.all(valid) and len(numbers) == len(entries) and all(number is not None for number in numbers):
                return ImmutableMatrix(*self.formula.shape, numbers) if self.formula.is_Matrix else numbers[0]
        return None


def _with_sure_digits(entry: Rounded) -> Float | None:
    value, error = (np.ravel(part)[0] for part in entry)
    if np.asarray(value).dtype == bool or not (np.isfinite(value) and error <= _SURE * abs(value)):
        return None
    return Float(float(value), min(15, int(np.log10(abs(value) / error))) if error else 15)


def _throughout(holds: Any) -> Any:
    return np.all(holds, axis=-1, keepdims=True) if np.ndim(holds) else holds


def _finite(values: Any, owner: Symbol) -> Any:
    if not np.isfinite(values).all():
        raise DataError(f"{owner} must be finite, and its value {int(np.argmin(np.isfinite(values))) + 1} is not")
    return values
