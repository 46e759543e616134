"""A result of a model with matrices at a user's arrays, for `.at` and `function()`.

The error of a value is estimated by computing it again with each input moved in its last digits. Where floats leave
too few digits, a job that is small enough is done again in mpmath.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from sympy import (
    Basic,
    Dummy,
    Expr,
    Float,
    Function,
    ImmutableMatrix,
    KroneckerDelta,
    Pow,
    Product,
    Rational,
    Rel,
    S,
    Sum,
    Symbol,
    ceiling,
    floor,
    log,
    sign,
)

from symlik.errors import DataError
from symlik.numeric.adaptive_precision import SHOWN_DIGITS, evaluate_accurately
from symlik.numeric.error_bounds import EPSILON
from symlik.numeric.evaluator import COMPARISONS, Evaluator, MissingValue, NotEvaluable
from symlik.numeric.exact_evaluator import ExactEvaluator
from symlik.numeric.given_arrays import require_finite, require_in_sets
from symlik.numeric.lags import split_series
from symlik.numeric.matrix.linear_algebra import least_eigenvalue
from symlik.numeric.matrix.sample_evaluator import SampleEvaluator
from symlik.numeric.matrix.user_arrays import array_point
from symlik.numeric.maximum_attained import bounds_on_estimates, maxima_among
from symlik.numeric.mpmath_evaluator import MpmathEvaluator
from symlik.numeric.point import Point
from symlik.numeric.result_errors import as_data_errors, require_sample, unmet_condition
from symlik.numeric.user_values import look_up_value
from symlik.proof.claims import Relation
from symlik.proof.declaration import Declaration
from symlik.proof.matrices import DetOf, Inverted, RankOf, Tr, has_matrices, is_matrix
from symlik.proof.nodes import Aggregate, Indicator, InverseCdf, contains_node, mentions, outermost, symbols_in
from symlik.proof.steps import Proof
from symlik.proof.translate import to_exact

_DIGITS, _SURE, _LAST_DIGITS, _NEGLIGIBLE = 60, 1e-9, 1e-15, 1e-15
# In multiplications, of which mpmath makes about a million a second.
_QUICK_JOB, _LONGEST_JOB = 3_000, 1_000_000


class _Measured(NamedTuple):
    value: Any
    error: Any


class ArrayResult:
    """One closed result. Each estimate among the `lemmas` must be a maximum at the values that are given."""

    repeats = 1
    """How many times the formula goes over the sample, where that is far more than usual."""

    def __init__(
        self, model: Declaration, formula: Basic, conditions: Iterable[Relation], lemmas: Iterable[Proof] = ()
    ) -> None:
        self.model, self.formula = model, formula
        self.is_event = bool(formula.is_Relational or formula.is_Boolean)
        self._special = not (self.is_event or formula.is_Matrix) and _has_special_function(formula)
        self.needs: dict[Relation, str | None] = dict.fromkeys(conditions)
        """The conditions, and then the bounds on estimates, each of which has its own message."""
        for own, claim in maxima_among(lemmas) if mentions(formula, model.varying) else ():
            self.needs |= {
                bound: fault for bound, fault in bounds_on_estimates(own, claim).items() if bound not in self.needs
            }
        self.used = symbols_in(formula).union(*(need.symbols for need in self.needs), model.dimensions)
        formulas = (formula, *(side for need in self.needs for side in need.sides))
        jumps = (node for part in formulas for node in part.atoms(Rel, KroneckerDelta, floor, ceiling, sign))
        self._compared = {s for node in jumps if not has_matrices(node) for s in symbols_in(node)}

    def at(self, named: Mapping[str, Any], exactly: bool = True) -> Any:
        """In SymPy's numbers: exact where the values are and the job is small, and else to the sure digits."""
        with np.errstate(all="ignore"):
            point = self._point(named)
            quick = self.repeats * _cost(point) <= _QUICK_JOB
            exact = self._exact_point(named, point) if quick and exactly else None
            found = self._measured(point, quick, exact)
        if self.is_event:
            return bool(found.value)
        value = self._exactly(exact) if exact else None
        if value is None:
            scale = np.max(np.abs(found.value))
            value = np.frompyfunc(lambda entry, error: _with_sure_digits(entry, error, scale), 2, 1)(*found)
        return ImmutableMatrix(value) if np.ndim(value) else np.asarray(value).item()

    def in_floats(self, named: Mapping[str, Any]) -> Any:
        """A formula of sums and products alone is computed once: a value that is not finite shows in its result."""
        with np.errstate(all="ignore"):
            value: Any = np.nan
            if not (self.needs or self._special or contains_node(self.formula, (Inverted, DetOf))):
                point = self._point(named, finite=False)
                with suppress(NotEvaluable):
                    value = self.roughly(point)
            if not np.isfinite(value).all() or self.is_event or self.formula.has(Indicator):
                value = np.asarray(self._measured(self._point(named), False, None).value, dtype=float)
        return bool(value) if self.is_event else np.array(value) if np.ndim(value) else float(value)

    def roughly(self, point: Point) -> Any:
        """Once, in floats, with nothing checked."""
        return self._value(SampleEvaluator(self.model), point)

    def is_valid_at(self, point: Point) -> bool:
        """Whether floats are enough to show that the conditions hold."""
        trials = _Trials([(SampleEvaluator(self.model), each) for each in self._nudged(point, _LAST_DIGITS, 1)])
        with suppress(DataError):
            return all(map(trials.holds, self._unmet_by_rank(point)))
        return False

    def _point(self, named: Mapping[str, Any], finite: bool = True) -> Point:
        model, point = self.model, array_point(self.model, named)
        require_sample(model, self.formula, point)
        if model.varies(self.formula) and point.size > 1:
            raise DataError(f"the result differs by observation, so it takes one, and {point.size} are given")
        require_finite(model, point, [s for s in self.used if finite or s not in point.sample or not is_matrix(s)])
        require_in_sets(model, point, {*self.used, *(point.sample if mentions(self.formula, model.varying) else ())})
        return point

    def _measured(self, point: Point, quick: bool, exact: Point | None) -> _Measured:
        """Raises unless the conditions hold and the value is real."""
        model, affordable = self.model, self.repeats * _cost(point) <= _LONGEST_JOB
        with as_data_errors(model):
            needs = self._unmet_by_rank(point)
            if not quick:
                floats = _Trials([(SampleEvaluator(model), each) for each in self._nudged(point, _LAST_DIGITS)])
                broken = next((need for need in needs if not floats.holds(need)), None)
                found = floats.measured(self._value)
                if not affordable or (broken is None and np.all(found.error <= _SURE * np.abs(found.value))):
                    return self._accepted(found, broken)
            precise = MpmathEvaluator(model, _DIGITS)
            start = precise.converted(exact or point)
            trials = _Trials([(precise, each) for each in self._nudged(start, precise.mp.mpf(10) ** (10 - _DIGITS), 1)])
            # Floats are known only to their last digits, and a condition must not rest on those.
            typed = trials if exact else _Trials([trials.points[0], (precise, self._nudged(start, _LAST_DIGITS, 1)[1])])
            broken = next((need for need in needs if not typed.holds(need)), None)
            return self._accepted(_Measured(np.nan, np.nan) if broken else trials.measured(self._value), broken)

    def _nudged(self, point: Point, share: Any, count: int = 2) -> list[Point]:
        """A value that equals a bound, as a censored one does, must not be moved off it."""
        return _nudged(self.model, point, share, count, self._compared)

    def _unmet_by_rank(self, point: Point) -> list[Relation]:
        """Check the conditions on ranks, which floats decide, and return the others."""
        ranks = [need for need in self.needs if need.contains_node(RankOf)]
        for need in ranks:
            arrays = SampleEvaluator(self.model)
            with suppress(MissingValue):
                if not np.all(arrays.holds(need, point)):
                    rank = arrays.scalar(next(node for side in need.sides for node in outermost(side, RankOf)), point)
                    raise DataError(f"{self._fault(need)}: the rank is {rank:g}")
        return [need for need in self.needs if need not in ranks]

    def _fault(self, need: Relation) -> str:
        return self.needs[need] or unmet_condition(self.model, need)

    def _accepted(self, found: _Measured, broken: Relation | None) -> _Measured:
        if broken is not None:
            raise DataError(self._fault(broken))
        if not all(value == value and not value.imag for value in np.ravel(found.value)):
            raise DataError("the result is not defined at these values, or floats cannot compute it: rescale the data")
        return found

    def _value(self, numbers: Evaluator, point: Point) -> Any:
        if self._special and not isinstance(numbers, ExactEvaluator):
            return self._through_special_functions(numbers, point)
        if not self.formula.is_Matrix:
            return _value(numbers, Indicator(self.formula) if self.is_event else self.formula, point)
        formulas = self.formula.tolist()
        blocks = [[np.atleast_2d(_value(numbers, block, point)) for block in row] for row in formulas]
        heights = [max(block.shape[0] for block in row) for row in blocks]
        widths = [max(block.shape[1] for block in column) for column in zip(*blocks, strict=True)]
        for j, k in np.ndindex(self.formula.shape):
            if formulas[j][k] != 0 and blocks[j][k].shape != (heights[j], widths[k]):
                raise DataError("the parts of this result have shapes that form no one matrix: ask for each by name")
            blocks[j][k] = np.broadcast_to(blocks[j][k], (heights[j], widths[k]))
        return np.block(blocks)

    def _through_special_functions(self, numbers: Evaluator, point: Point) -> Any:
        """A tail such as 1 - F(t) needs far more digits than t does, so it is computed apart from the matrices."""
        parts = {part: _value(numbers, part, point) for part in _arguments_of_special_functions(self.formula)}
        if not all(abs(value) < np.inf and not value.imag for value in parts.values()):
            return np.float64(np.nan)
        letters = {part: Dummy() for part in parts}
        values = {letters[part]: Rational(Float(value, _DIGITS)) for part, value in parts.items()}
        found = evaluate_accurately(self.model, self.formula.xreplace(letters), Point(values, {}, 1), False)
        if not found.is_extended_real:
            return np.float64(np.nan)
        return numbers.mp.convert(found) if numbers.mp else np.float64(found)

    def _exact_point(self, named: Mapping[str, Any], point: Point) -> Point | None:
        """None if a float is among the values that are used."""
        model, given = self.model, dict[Symbol, Any]()
        for symbol in {*map(model.observed, self.used)} & point.values.keys() - {model.n, model.index}:
            if found := look_up_value(named, symbol):
                entries = np.array(found[0].tolist() if hasattr(found[0], "tolist") else found[0], dtype=object)
                if not all(isinstance(entry, Integral | Fraction | Decimal | Basic) for entry in entries.flat):
                    return None
                numbers = [to_exact(Fraction(e) if isinstance(e, Decimal) else e) ** found[1] for e in entries.flat]
                if any(isinstance(entry, Basic) and entry.has(Float) for entry in entries.flat):
                    return None
                shape = np.shape(point.values[symbol])
                given[symbol] = np.array(numbers).reshape((-1, *shape[1:]) if symbol in model.varying else shape)[()]
        columns = split_series(model, {s: column for s, column in given.items() if s in model.varying})
        columns[model.index] = np.array([S(k + 1) for k in range(point.size if point.sample else 1)])
        sizes = {s: S(int(point.values[s])) for s in (*model.dimensions, model.n) if s in point.values}
        return Point({**sizes, **given, **{s: column[0] for s, column in columns.items()}}, columns, point.size)

    def _exactly(self, point: Point) -> Any:
        """An inverse of numbers that are not fractions would be too long to be of use."""
        inverted = [part for node in self.formula.atoms(Inverted, DetOf) for part in node.atoms(Function, Pow)]
        entries = (entry for value in (*point.values.values(), *point.sample.values()) for entry in np.ravel(value))
        if all(part.is_Pow and part.exp.is_Integer for part in inverted) and all(e.is_Rational for e in entries):
            with suppress(NotEvaluable, TypeError, ValueError, ZeroDivisionError):
                return self._value(ExactEvaluator(self.model), point)
        return None


class _Trials(NamedTuple):
    """A point and others beside it, each with its arithmetic."""

    points: list[tuple[Evaluator, Point]]

    def measured(self, compute: Any) -> _Measured:
        try:
            value, *others = (compute(*trial) for trial in self.points)
        except (ArithmeticError, ValueError):
            return _Measured(np.nan, np.nan)
        spread = np.max([np.where(other == value, 0, np.abs(other - value)) for other in others], axis=0)
        return _Measured(value, 4 * spread + (4 * EPSILON * np.abs(value) if self.points[0][0].batched else 0))

    def holds(self, relation: Relation) -> bool:
        """Sides that differ by no more than their error are equal. One whose symbols have no values is let pass."""

        def gaps(numbers: Evaluator, point: Point) -> Any:
            rows = range(point.size) if any(map(numbers.model.varies, relation.sides)) and numbers.mp else ()
            return np.concatenate([_gaps(numbers, relation, each) for each in [*map(point.row, rows)] or [point]])

        try:
            gap, error = self.measured(gaps)
        except MissingValue:
            return True
        met = COMPARISONS[relation.op](np.where(np.abs(gap) <= 4 * error, 0, gap), 0) & (gap == gap)
        return bool(np.any(met) if relation.op == "!=" and any(map(is_matrix, relation.sides)) else np.all(met))


def _gaps(numbers: Evaluator, relation: Relation, point: Point) -> Any:
    """Of two square matrices, an inequality is about the least eigenvalue of the scaled difference."""
    if not any(map(is_matrix, relation.sides)):
        return np.ravel(numbers.gap(relation, point))
    left, right = (numbers.matrices.value(side, point) for side in relation.sides)
    gap, way = left - right, -1 if "<" in relation.op else 1
    if relation.op in ("=", "!=") or gap.shape[-1] != gap.shape[-2] or gap.shape[-1] == 1:
        return np.ravel(gap)
    roots = np.abs(np.diagonal(gap, axis1=-2, axis2=-1)) ** 0.5
    roots = np.where(roots > 0, roots, 1)
    least = np.ravel(least_eigenvalue(way * gap / roots[..., None] / roots[..., None, :]))
    # Too few observations leave a singular matrix at the nudged points too, so its 0 is rounding error at all of them.
    rounding = 64 * EPSILON if numbers.batched else 1e6 * numbers.mp.eps if numbers.mp else 0
    return way * np.where(np.abs(least) < rounding, 0 * least, least)


def _value(numbers: Evaluator, expr: Expr, point: Point) -> Any:
    """With no axis for the sample."""
    found = numbers.matrices.value(expr, point.moved({}))
    return found.reshape(found.shape[-2:] if is_matrix(expr) else ())[()]


def _has_special_function(expr: Basic) -> bool:
    """Outside the matrices and the sums."""
    if is_matrix(expr) or isinstance(expr, Aggregate | Tr | DetOf | RankOf | Sum | Product):
        return False
    own = isinstance(expr, Function | InverseCdf) and not isinstance(expr, log)
    return own or any(map(_has_special_function, expr.args))


def _arguments_of_special_functions(expr: Basic) -> list[Expr]:
    """The largest parts that hold none, apart from numbers. A quantile is taken whole."""
    if isinstance(expr, InverseCdf):
        return [expr]
    if isinstance(expr, Expr) and not _has_special_function(expr):
        return [expr] if symbols_in(expr) else []
    return [found for part in expr.args for found in _arguments_of_special_functions(part)]


def _cost(point: Point) -> int:
    widest = max((max(np.shape(value)[-2:]) for s, value in point.values.items() if is_matrix(s)), default=1)
    return int(widest**3 + (widest**2 + 20) * (point.size if point.sample else 0))


def _nudged(model: Declaration, point: Point, share: Any, count: int, held: set[Symbol]) -> list[Point]:
    """The point, and others in which each continuous value that is not held is moved by up to this share of itself."""
    source = np.random.default_rng(0)

    def moved(symbol: Symbol, values: Any) -> Any:
        if symbol in held or model.domains[symbol].discrete:
            return values
        shifts = source.uniform(-1, 1, np.shape(values))
        shifts = (shifts + np.swapaxes(shifts, -1, -2)) / 2 if getattr(symbol, "symmetric", False) else shifts
        return values + values * (np.asarray(shifts) * share)

    def another() -> Point:
        sample = {symbol: moved(symbol, column) for symbol, column in point.sample.items()}
        values = {s: moved(s, value) for s, value in point.values.items() if s not in sample}
        whole = Point(values, sample, point.size)
        in_objects = any(np.asarray(value).dtype == object for value in point.values.values())
        return whole.row(0) if in_objects else whole.all_rows()

    return [point, *(another() for _ in range(count))]


def _with_sure_digits(value: Any, error: Any, scale: Any) -> Expr:
    """An entry that is all rounding is 0, if that is as near as the largest entry is known."""
    if abs(value) == np.inf:
        return S.Infinity if value > 0 else S.NegativeInfinity
    precise = hasattr(value, "context")
    if not abs(value) > 10 * error:
        if error <= _SURE * scale or (precise and error <= _NEGLIGIBLE):
            return Float(0)
        if precise:
            raise DataError("the result jumps at these values, or its terms cancel, so no digit is sure")
        raise DataError("at these values the terms cancel, so floats leave no digit sure: centre or rescale the data")
    digits = min(SHOWN_DIGITS if precise else 15, int(np.log10(float(min(abs(value) / error, 1e20)))) if error else 20)
    return Float(value if precise else float(value), digits)
