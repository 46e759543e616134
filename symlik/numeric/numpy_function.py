"""A result as a function of NumPy arrays, for `Derivation.function`."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from inspect import Parameter, Signature
from typing import Any

import numpy as np
from sympy import Basic, Mod, Rational, ceiling, floor, true

from symlik.errors import DataError
from symlik.numeric.argument_names import argument_names, preferred_names
from symlik.numeric.error_bounds import ACCURACY
from symlik.numeric.evaluator import NotEvaluable
from symlik.numeric.family_arrays import members_in_floats
from symlik.numeric.float_result import FloatResult
from symlik.numeric.given_arrays import require_in_sets
from symlik.numeric.matrix.families import members_at
from symlik.numeric.matrix.result import ArrayResult
from symlik.numeric.point import Point
from symlik.numeric.regression_sums import regression_sums
from symlik.numeric.result_value import result_at, value_at
from symlik.proof.declaration import Declaration
from symlik.proof.family_formulas import unbound_symbols
from symlik.proof.matrices import is_matrix, shape_of
from symlik.proof.nodes import Aggregate, contains_node, symbols_in
from symlik.proof.steps import Proof
from symlik.proof.translate import to_exact
from symlik.time_limits import bounded

_MOST_AT_ONCE = 4_000_000


class NumpyFunction:
    """Takes the result's symbols by name. Where floats would lose digits that the inputs hold, it uses more.

    A value of a family's index picks that member. Without one, the result is the array of all members.
    """

    def __init__(self, proof: Proof, formula: Basic) -> None:
        model = proof.model
        self._proof, self._formula, self._names = proof, formula, argument_names(model)
        self.__name__, self.__signature__ = proof.kind, _signature(model, formula)
        self._has_synonyms = len({symbol.name for symbol, _ in self._names.values()}) < len(self._names)
        self._has_families, self._sums, self._arrays = "families" in model.structure, None, None
        if self._has_families:
            return
        self._result = FloatResult(proof, formula)
        if not (proof.conditions or self._result.maxima):
            self._sums = regression_sums(model, formula)
        if "matrices" in model.structure:
            self._arrays = ArrayResult(model, formula, proof.conditions, proof.with_lemmas())

    def __repr__(self) -> str:
        return f"<function {self.__name__}{self.__signature__}>"

    def __call__(self, *positional: Any, **arguments: Any) -> Any:
        named, formula = self._named(positional, arguments), self._formula
        if self._has_families:
            return self._for_families(named)
        if self._sums and (values := self._sums(named)) is not None:
            return values if values.ndim else values.item()
        if self._arrays:
            values = self._arrays.in_floats(named)
            columns = formula.cols if formula.is_Matrix else (shape_of(formula) or (0, 0))[1]
            return values[:, 0] if columns == 1 and values.shape[1] == 1 else values
        with np.errstate(all="ignore"):
            values = self._values(named)
        shape = () if not formula.is_Matrix else formula.shape if formula.cols > 1 else (formula.rows,)
        values = values.reshape(*values.shape[:-1], *shape) if shape else values[..., 0]
        return values if values.ndim else values.item()

    def _named(self, positional: Sequence[Any], arguments: Mapping[str, Any]) -> dict[str, Any]:
        """Under the keys that `.at` takes."""
        if positional:
            raise DataError(f"give the arguments by name, as in {self.__name__}{self.__signature__}")
        if not arguments.keys() <= self._names.keys():
            stray = next(name for name in arguments if name not in self._names)
            raise DataError(f"{stray} is no symbol of the model: the function is {self.__name__}{self.__signature__}")
        if self._has_synonyms and len({self._names[name][0].name for name in arguments}) < len(arguments):
            raise DataError(f"one symbol is given under two names, among {', '.join(arguments)}")
        return {self._names[name][1]: value for name, value in arguments.items() if value is not None}

    def _for_families(self, named: dict[str, Any]) -> Any:
        proof, formula = self._proof, self._formula
        if "matrices" in proof.model.structure:
            return members_at(proof.model, formula, proof.conditions, named, exactly=False)
        with np.errstate(all="ignore"):
            values = members_in_floats(proof, formula, named)
        if values is None:
            # Exact arithmetic finds the value, or says what is wrong.
            exact = bounded(lambda: result_at(proof, formula, named))
            values = np.array(exact.tolist(), dtype=float).squeeze() if exact.is_Matrix else np.array(float(exact))
        return values.copy() if values.ndim else values.item()

    def _values(self, named: Mapping[str, Any]) -> Any:
        """The entries of the result run along the last axis."""
        point, model = self._result.point(named), self._proof.model
        arrays = {s: np.shape(value)[:-1] for s, value in point.values.items() if s not in point.sample}
        try:
            shape = np.broadcast_shapes(*arrays.values())
        except ValueError:
            shapes = ", ".join(f"{symbol} has {shape}" for symbol, shape in arrays.items() if shape)
            raise DataError(f"the shapes do not broadcast: {shapes}") from None
        if not shape:
            return self._at_one_point(point, named)
        values, accurate = np.empty((*shape, len(self._result.entries))), np.zeros(shape, dtype=bool)
        if math.prod(shape) * max(map(len, point.sample.values()), default=1) <= _MOST_AT_ONCE:
            with suppress(NotEvaluable):
                entries, valid = self._result.values(point)
                for entry in entries:
                    valid = valid & entry.within(ACCURACY)
                accurate = np.broadcast_to(valid, (*shape, 1))[..., 0]
                values = np.concatenate([np.broadcast_to(entry.value, (*shape, 1)) for entry in entries], axis=-1)
        varying = {key for symbol, key in self._names.values() if symbol in model.varying}
        grids = {key: np.broadcast_to(value, shape) for key, value in named.items() if key not in varying}
        for place in map(tuple, np.argwhere(~accurate)):
            here = {**named, **{key: grid[place] for key, grid in grids.items()}}
            values[place] = self._at_one_point(self._result.point(here), here)
        return values

    def _at_one_point(self, point: Point, named: Mapping[str, Any]) -> Any:
        with suppress(NotEvaluable):
            entries, valid = self._result.values(point)
            accurate = all(np.all(entry.within(ACCURACY)) for entry in entries)
            if np.all(valid) and (accurate or self._result.is_backward_stable(point, entries)):
                return np.concatenate([np.ravel(entry.value) for entry in entries])
        proof, formula = self._proof, self._formula
        require_in_sets(proof.model, point)
        # A float stands for itself, except in a step function: 0.29 is a mean of 100 counts, and its float is not.
        to_number = to_exact if formula.has(floor, ceiling, Mod) else Rational
        exact = {key: np.frompyfunc(to_number, 1, 1)(np.asarray(value, dtype=float)) for key, value in named.items()}
        value = bounded(lambda: value_at(proof.model, formula, proof.conditions, exact, proof.with_lemmas(), False))
        if isinstance(value, bool | np.bool_) or value.is_Boolean:
            return np.array([value in (True, true)])
        return np.array(list(value) if value.is_Matrix else [value], dtype=float)


def _signature(model: Declaration, formula: Basic) -> Signature:
    """A size that the data give is left out. With families, the indices and the dimensions are optional."""
    optional = {*model.over, *model.dimensions} if "families" in model.structure else set()
    needed = set(map(model.observed, unbound_symbols(formula) if optional else symbols_in(formula)))
    counted = {model.size_of(s) for s in needed & {*model.support, *model.covariates}}
    if not counted and contains_node(formula, Aggregate):
        needed.add(model.n)
    needed -= counted | {size for s in needed if is_matrix(s) for side in s.shape for size in symbols_in(side)}
    needed |= optional & {*model.dimensions}
    order = [*model.support, *model.covariates, *model.params, *model.known, model.n, *(model.over if optional else ())]
    names = preferred_names(model)
    return Signature([
        Parameter(names[s], Parameter.KEYWORD_ONLY, default=None if s in optional else Parameter.empty)
        for s in order if s in needed and s.is_Symbol
    ])  # fmt: skip
