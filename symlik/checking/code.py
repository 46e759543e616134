"""Check a Python function against a derivation, by calling it at the points where formulas are tried."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np
from sympy import Expr, Float, S, Symbol

from symlik.checking.assumptions import DIGITS, Assumptions, named_values
from symlik.checking.common_mistakes import ValuesAtPoint, diagnose_function
from symlik.checking.user_function import CallError, UserFunction, verdict_in_time
from symlik.checking.verdict import Counterexample, Status, Verdict, undecided
from symlik.errors import SymlikError
from symlik.numeric.argument_names import argument_names
from symlik.numeric.array_evaluator import ArrayEvaluator, point_in_floats
from symlik.numeric.boundary_points import FLOAT_ERRORS, BoundaryPoints, relation_breakpoints
from symlik.numeric.error_bounds import EPSILON, ErrorAnalysis
from symlik.numeric.evaluator import NotEvaluable
from symlik.numeric.lags import whole_series
from symlik.numeric.point import REPEATS, Point
from symlik.numeric.random_points import point_at
from symlik.numeric.trial_points import MPMATH_ERRORS, Inconclusive, TrialPoint
from symlik.proof.claims import Relation
from symlik.proof.nodes import mentions, symbols_in
from symlik.proof.steps import Proof

_ORDINARY_POINTS, _BOUNDARY_POINTS, _LEAST_POINTS = 48, 60, 3
_LONG_SAMPLES = (30, 200)
# Past these, a plain implementation overflows or rounds a probability to 1, and may still be right.
_LEAST_LOG_DENSITY, _LEAST_PROBABILITY, _LARGEST_VALUE = -600, 1e-6, 1e3
_CLEARLY = 100
"""A gap refutes if it is this many times the allowance for rounding."""


class _Comparison(NamedTuple):
    trial: TrialPoint
    claimed: Any
    right: Any
    excess: Any
    """For each entry, the gap over the allowance for rounding."""


def check_function(function: Callable[..., Any], proof: Proof, kernel: bool, at: Any) -> Verdict:
    if proof.value is None:
        return undecided(proof.model, f"the outcome is {proof.outcome}, with no formula to compare")
    if not all(isinstance(entry, Expr) for entry in (proof.value if proof.value.is_Matrix else [proof.value])):
        raise SymlikError(f"the result of {proof.kind} is not a formula, so no function can be checked against it")
    checker = _FunctionChecker(function, proof, kernel, Assumptions.of(proof.model, at).assuming(*proof.conditions))
    return verdict_in_time(proof.model, checker.verdict)


class _FunctionChecker:
    def __init__(self, function: Callable[..., Any], proof: Proof, kernel: bool, assumed: Assumptions) -> None:
        assert proof.value is not None
        self.proof, self.model, self.case = proof, proof.model, assumed.case
        self.truth = proof.value
        self.entries: list[Expr] = list(self.truth) if self.truth.is_Matrix else [self.truth]
        self.up_to_a_constant = kernel or proof.kind in ("kernel", "jeffreys")
        incidental = {self.model.n, self.model.index} - symbols_in(self.truth)
        self.function = UserFunction(function, self.model, argument_names(self.model), incidental)
        self.epsilon = EPSILON

    def verdict(self) -> Verdict:
        passed, excused, doubtful, raised = 0, 0, None, None
        with suppress(Inconclusive):
            for trial in self._trials():
                try:
                    found = self._compare(trial)
                    if found is not None and not np.all(found.excess <= 1):
                        found = self._compare(trial, settled=True)
                except CallError as error:
                    # Many sound functions refuse the very smallest samples.
                    small = trial.found.batch.size <= len(self.model.params) + 1 and self.case.size.is_Symbol
                    if not (passed and (small or self._is_extreme(trial))):
                        raised = raised if raised and (small or not raised[1]) else (str(error), small)
                    continue
                if found is None:
                    continue
                if np.all(found.excess <= 1):
                    passed += 1
                elif self._is_extreme(trial):
                    excused += 1
                elif np.all(found.excess <= _CLEARLY):
                    doubtful = doubtful or found
                else:
                    return self._refuted(found)
        if raised and not (raised[1] and passed >= _LEAST_POINTS):
            return undecided(self.model, raised[0])
        if doubtful:
            reason = f"it is close, but not to floating-point accuracy: {self._counterexample(doubtful)}"
            return undecided(self.model, reason)
        if passed < _LEAST_POINTS or (excused > passed and not self.case.fixed):
            return undecided(self.model, "too few points were found at which it can be compared")
        left_out = f"; it loses accuracy at {excused} extreme ones" if excused else ""
        return Verdict(Status.AGREES, self.model, reason=f"at {passed} points, to floating-point accuracy{left_out}")

    def _trials(self) -> Iterator[TrialPoint]:
        """Ordinary points, long samples, and moderate points near the ends of the sets and beside kinks."""
        case, relation = self.case, Relation(self.truth if not self.truth.is_Matrix else sum(self.entries), "=", S.Zero)
        yield from islice(case.all_points(), _ORDINARY_POINTS)
        if case.size.is_Symbol:
            with suppress(Inconclusive):
                yield from case.first_points(2, _LONG_SAMPLES)
        with suppress(*FLOAT_ERRORS):
            boundaries, first = BoundaryPoints(relation, case), case.batches()[0]
            for found in (
                boundaries.ends(first),
                boundaries.around(first, relation_breakpoints(relation, case), (1e-3,)),
            ):
                rows = [row for row in range(found.batch.count) if self._is_moderate(point_at(found.batch, row))]
                yield from (TrialPoint(case, found, row) for row in rows[:: len(rows) // _BOUNDARY_POINTS + 1])

    def _is_moderate(self, point: Point) -> bool:
        """A continuous value on the very end of its set has probability 0, and code need not allow for it."""
        if point.values.get(REPEATS, 1) != 1:
            return False
        arrays, point = ArrayEvaluator(self.model), point_in_floats(point)
        for symbol, domain in self.model.domains.items():
            values = point.sample.get(symbol, point.values.get(symbol, 0))
            ends = () if domain.discrete else (domain.low, domain.high)
            gaps = (np.abs(values - arrays.value(end, point.with_observation(point.sample))) for end in ends)
            if np.any(np.abs(values) > _LARGEST_VALUE) or any(np.any(gap < 1 / _LARGEST_VALUE) for gap in gaps):
                return False
        return True

    def _is_extreme(self, trial: TrialPoint) -> bool:
        """Whether the density underflows or cancels here, or a probability is within rounding of 0 or 1."""
        model = self.model
        if self.case.fixed or not model.depends_on_parameters(self.truth):
            return False
        point = point_in_floats(point_at(trial.found.batch, trial.row))
        point, arrays = point.with_observation(point.sample), ArrayEvaluator(model)
        if mentions(self.truth, model.support):
            with suppress(NotEvaluable):
                if not np.all(ErrorAnalysis(model, point).of(model.density).within(1e-11)):
                    return True
            if not np.sum(arrays.densities(point, logarithm=True)) > _LEAST_LOG_DENSITY:
                return True
        if len(model.support) > 1 or (values := next(iter(model.support.values())).values) is None or len(values) > 3:
            return False
        each = (point.with_observation(dict.fromkeys(model.support, np.float64(value))) for value in values)
        return any(np.any(arrays.density(at) < _LEAST_PROBABILITY) for at in each)

    def _compare(self, trial: TrialPoint, settled: bool = False) -> _Comparison | None:
        """None where the result itself has no value. With `settled`, more digits must confirm that value."""
        point = trial.precise(DIGITS)[1]
        try:
            if not trial.in_case():
                return None
            points = [point, self._other_parameters(point)] if self.up_to_a_constant else [point]
            right = [
                np.array([self._right(trial, entry, at is not point, settled) for entry in self.entries])
                for at in points
            ]
            if not np.isfinite(np.array(right)).all():
                return None
        except (*MPMATH_ERRORS, NotEvaluable):
            return None
        claimed = [self._call(at) for at in points]
        allowance = self.epsilon**0.6 * (np.abs(right[0]) + self._term_sizes(point, right[0])) + 1e-300
        if self.up_to_a_constant and self.proof.kind in ("log_likelihood", "kernel"):
            allowance = allowance + self.epsilon**0.6 * np.nan_to_num(np.abs(claimed[0]))
            claimed[0] = claimed[0] - claimed[1] + right[1]
        elif self.up_to_a_constant:
            if not np.all(right[1]) or not np.all(right[0]):
                return None
            claimed[0] = claimed[0] / claimed[1] * right[1]
        return _Comparison(
            trial, claimed[0], right[0], np.nan_to_num(np.abs(claimed[0] - right[0]) / allowance, nan=np.inf)
        )

    def _right(self, trial: TrialPoint, entry: Expr, moved: bool, settled: bool) -> Any:
        """One number, or one for each observation if the result is about a typical one."""

        def value(row: int | None, numbers: Any, point: Point) -> Any:
            point = self._other_parameters(point) if moved else point
            return numbers.real(entry, point if row is None else point.row(row))

        numbers, point = trial.precise(DIGITS)
        rows = range(point.size) if self.model.varies(self.truth) else [None]
        values = {row: value(row, numbers, point) for row in rows}
        return [float(trial.settled(partial(value, row), first) if settled else first) for row, first in values.items()]

    def _other_parameters(self, point: Point) -> Point:
        """A little way off, so that a term or a factor with no parameter cancels between the two."""
        model = self.model
        for share in (1 / 16, -1 / 16, 1 / 1024, -1 / 1024):
            steps = {p: share / (k + 1) for k, p in enumerate(model.params) if not model.params[p].discrete}
            other = point.moved({p: point.values[p] * (1 + step) for p, step in steps.items()})
            floats = point_in_floats(other)
            floats = floats.with_observation(floats.sample)
            sets = {**model.params, **model.support}.items()
            if steps and all(np.all(ArrayEvaluator(model).contains(d, floats.values[s], floats)) for s, d in sets):
                return other
        raise ValueError("the parameters cannot move")

    def _term_sizes(self, point: Point, right: Any) -> Any:
        """Where terms cancel, rounding is relative to them. An entry that is 0 is compared with the others."""
        floats = point_in_floats(point)
        analysis = ErrorAnalysis(self.model, floats.with_observation(floats.sample), typed=True)
        sizes = np.where(right == 0, np.abs(right).max() or 1.0, 0.0)
        with suppress(NotEvaluable):
            errors = [np.broadcast_to(analysis.of(entry).error, right.shape[1:]) for entry in self.entries]
            sizes = sizes + np.minimum(np.nan_to_num(np.array(errors) / EPSILON / 64), 1e3 * (1 + np.abs(right)))
        return sizes

    def _call(self, point: Point) -> Any:
        """An array with a row for each entry of the result."""
        values = self.function.call(partial(self._argument, point), self._in_floats)
        width = point.size if self.model.varies(self.truth) else 1
        if values.size != len(self.entries) * width:
            raise SymlikError(
                f"the function returns {values.size} numbers, and the result has {len(self.entries) * width}"
            )
        return values.reshape(len(self.entries), width)

    def _in_floats(self, returned: Any) -> Any:
        returned = np.asarray(returned)
        if returned.dtype.kind == "f":
            self.epsilon = max(EPSILON, float(np.finfo(returned.dtype).eps))
        if returned.dtype.kind in "SU" or returned[()] is None:
            raise TypeError(f"it returned {returned[()]!r:.40}, which is no number")
        return np.where(returned.imag == 0, returned.real, np.nan).astype(float)

    def _argument(self, point: Point, symbol: Symbol, key: str) -> Any:
        model = self.model
        power = 1 if key == symbol.name else 0.5
        if symbol in model.varying:
            column = np.array([float(value**power) for value in whole_series(model, point, symbol)])
            return column.astype(int) if model.domains[symbol].integer and power == 1 else column
        value = float(point.values[symbol] ** power)
        return int(value) if model.domains[symbol].integer and value.is_integer() else value

    def _counterexample(self, found: _Comparison) -> Counterexample:
        entry, row = np.unravel_index(np.argmax(found.excess), found.excess.shape)
        used = symbols_in(self.truth).union(self.function.symbols)
        values = named_values(self.model, found.trial.exact(), used)
        place = f"entry {entry + 1}" if len(self.entries) > 1 else f"value {row + 1}" if found.excess.size > 1 else ""
        if self.truth.is_Matrix and min(self.truth.shape) > 1:
            place = f"entry ({entry // self.truth.cols + 1}, {entry % self.truth.cols + 1})"
        finding = f"its {place} is {{claimed}}, and the right value is {{right}}" if place else Counterexample.finding
        return Counterexample(values, Float(found.claimed[entry, row]), Float(found.right[entry, row]), finding)

    def _refuted(self, found: _Comparison) -> Verdict:
        if self.proof.kind in ("sufficient", "minimal_sufficient"):
            return undecided(self.model, "it is not the derived statistic, though it may be sufficient too")
        entry = int(np.argmax(found.excess.max(axis=1)))
        slip = "" if self.up_to_a_constant or self.model.varies(self.truth) else self._slip(found, entry)
        return Verdict(Status.REFUTED, self.model, None, self.entries[entry], self._counterexample(found), slip)

    def _slip(self, failure: _Comparison, entry: int) -> str:
        numbers = failure.trial.precise(DIGITS)[0]
        value = partial(self._entry_value, numbers, entry)
        values = []
        for trial in chain([failure.trial], islice(self.case.all_points(), 18)):
            with suppress(CallError):
                if not self._is_extreme(trial) and (found := self._compare(trial)) and np.isfinite(found.claimed).all():
                    pair = (numbers.mp.mpf(side[entry, 0]) for side in (found.claimed, found.right))
                    values.append(ValuesAtPoint(trial.precise(DIGITS)[1], *pair))
        enough = len(values) >= _LEAST_POINTS and np.isfinite(failure.claimed).all()
        return diagnose_function(numbers, value, self.entries[entry], values) if enough else ""

    def _entry_value(self, numbers: Any, entry: int, point: Point) -> Any:
        try:
            return numbers.mp.mpf(self._call(point)[entry, 0])
        except (CallError, TypeError) as error:  # the root of a negative number is no float
            raise ValueError(str(error)) from error
