"""Check a Python function on arrays against a derivation, by calling it at small and unequal dimensions."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from sympy import Expr, Float, S, Symbol

from symlik.checking.assumptions import Assumptions
from symlik.checking.matrices.compare import EntryCounterexample, entry_name, values_at
from symlik.checking.matrices.data import assumed_at
from symlik.checking.matrices.formulas import result_parts, without_a_formula
from symlik.checking.sizes import FURTHER_SIZE
from symlik.checking.user_function import CallError, UserFunction, verdict_in_time
from symlik.checking.verdict import Counterexample, Status, Verdict, undecided
from symlik.errors import SymlikError
from symlik.numeric.argument_names import argument_names
from symlik.numeric.evaluator import NotEvaluable
from symlik.numeric.matrix.cases import lowered_cases
from symlik.numeric.trial_points import MPMATH_ERRORS, ClaimCase, Inconclusive, SearchPolicy, TrialPoint
from symlik.proof.matrices import is_matrix
from symlik.proof.nodes import expand_names, symbols_in
from symlik.proof.steps import Proof

_DIGITS = 40
_POINTS, _LEAST_POINTS = 12, 4
_CLEARLY = 1000
"""A gap refutes if it is this many times the allowance for rounding."""


class _Values(NamedTuple):
    trial: TrialPoint
    claimed: Any
    right: Any
    excess: float
    """The largest gap, over the allowance for rounding."""


def check_function(function: Callable[..., Any], proof: Proof, kernel: bool, at: Any) -> Verdict:
    if (outcome := without_a_formula(proof)) is not None:
        return outcome
    if proof.value is None:
        return undecided(proof.model, "the result has no formula to compare")
    checker = _FunctionChecker(function, proof, kernel, assumed_at(proof.model, at))
    return verdict_in_time(proof.model, checker.verdict)


class _FunctionChecker:
    def __init__(self, function: Callable[..., Any], proof: Proof, kernel: bool, assumed: Assumptions) -> None:
        self.proof, self.model = proof, proof.model
        self.parts: list[Expr] = [expand_names(part) for part in result_parts(proof)]
        self.up_to_a_constant = (kernel or proof.kind == "kernel") and not any(map(is_matrix, self.parts))
        policy = SearchPolicy(steps=100, real=True)
        self.case = ClaimCase(self.model, proof.conditions, (), assumed.fixed, policy=policy)
        names = {name: meant for name, meant in argument_names(self.model).items() if meant[0] != self.model.index}
        # A variable's capital names its array too.
        names = {name.upper(): meant for name, meant in names.items() if meant[0] in self.model.varying} | names
        self.function = UserFunction(function, self.model, names, (self.model.n, *self.model.dimensions))

    def verdict(self) -> Verdict:
        found, raised = list[_Values](), ""
        with suppress(Inconclusive):
            for trial in self._trials():
                try:
                    found += filter(None, [self._values(trial)])
                except CallError as error:
                    raised = raised or str(error)
        wrong = [each for each in found if each.excess > _CLEARLY]
        # One point may be ill-conditioned, or so far out that a plain implementation overflows.
        if len(wrong) > len(found) // 8:
            return self._refuted(min(wrong, key=lambda each: each.trial.found.batch.size), found)
        passed = sum(each.excess <= 1 for each in found)
        if raised or passed < max(_LEAST_POINTS * (not self.case.fixed), 0.8 * len(found), 1):
            few = "too few points were found at which it agrees to floating-point accuracy"
            return undecided(self.model, raised or few)
        if wrong and np.isfinite(wrong[0].claimed).all() and wrong[0].excess > _CLEARLY**2:
            return self._refuted(wrong[0], found)
        return Verdict(Status.AGREES, self.model, reason=f"at {passed} points, to floating-point accuracy")

    def _trials(self) -> Iterator[TrialPoint]:
        """Samples longer than a vector, since many sound functions refuse shorter ones."""
        for lowered in lowered_cases(self.case, self.parts):
            sizes = lowered.case.policy.sizes
            yield from islice(lowered.case.all_points(sizes[-2:]), _POINTS)
        # Code has no formula to read, so it may differ only in higher dimensions.
        for size in self.model.dimensions if not self.case.fixed else ():
            further = self.case._replace(fixed=((size, S(FURTHER_SIZE)),))
            for lowered in lowered_cases(further, self.parts)[:1]:
                yield from islice(lowered.case.all_points(lowered.case.policy.sizes[-1:]), _LEAST_POINTS)

    def _values(self, trial: TrialPoint) -> _Values | None:
        """None where the result itself has no value."""
        other = trial._replace(row=(trial.row + 1) % trial.found.batch.count)
        try:
            if not trial.in_case():
                return None
            right = self._right(trial)
            moved = self._right(trial, other) if self.up_to_a_constant else None
        except (*MPMATH_ERRORS, NotEvaluable):
            return None
        if not np.isfinite(right).all():
            return None
        claimed, epsilon = self._call(trial, right)
        allowance = epsilon**0.6 * (np.abs(right).max() or 1.0)
        if moved is not None:
            there, is_logarithm = self._call(trial, right, other)[0], self.proof.kind in ("log_likelihood", "kernel")
            allowance += epsilon**0.6 * np.abs(moved).max() * is_logarithm
            claimed = claimed - there + moved if is_logarithm else claimed / there * moved
        return _Values(
            trial, claimed, right, float(np.nan_to_num(np.abs(claimed - right) / allowance, nan=np.inf).max())
        )

    def _evaluated(self, formula: Expr, trial: TrialPoint, parameters: TrialPoint | None) -> Any:
        """In floats. A formula about one observation gives a row for each, and a column is a flat array."""
        lowering, (numbers, point) = trial.case.policy.lowering, trial.precise(_DIGITS)
        assert lowering is not None
        if parameters:
            point = point.moved({p: parameters.precise(_DIGITS)[1].values[p] for p in lowering.model.params})
        each = self.model.varies(formula) and self.model.n != 1
        places = [point.row(k) for k in range(point.size)] if each else [point]
        found = np.array([lowering.value(formula, numbers, place) for place in places], dtype=float)
        found = found[..., 0] if is_matrix(formula) and found.shape[-1] == 1 else found
        return found if each else found[0]

    def _right(self, trial: TrialPoint, parameters: TrialPoint | None = None) -> Any:
        values = [self._evaluated(part, trial, parameters) for part in self.parts]
        return np.asarray(values[0]) if len(values) == 1 else np.concatenate([np.ravel(value) for value in values])

    def _call(self, trial: TrialPoint, right: Any, parameters: TrialPoint | None = None) -> tuple[Any, float]:
        """What it returns, in the shape of the right value, and the precision of its floats."""
        returned = self.function.call(lambda symbol, key: self._argument(trial, symbol, key, parameters), self._array)
        if returned.squeeze().shape != right.squeeze().shape:
            shapes = (" × ".join(map(str, each.shape)) or "a scalar" for each in (returned, right))
            raise SymlikError("the function returns an array that is {}, and the result is {}".format(*shapes))
        epsilon = np.finfo(returned.dtype if returned.dtype.kind == "f" else float).eps
        return returned.astype(float).reshape(right.shape), max(float(epsilon), float(np.finfo(float).eps))

    def _array(self, returned: Any) -> Any:
        if len(self.parts) > 1 and isinstance(returned, list | tuple):
            returned = np.concatenate([np.ravel(part) for part in returned])
        returned = np.asarray(returned)
        if returned.dtype.kind not in "fiub":
            raise TypeError(f"it returned {returned[()]!r:.40}, which is no real number or array")
        return returned

    def _argument(self, trial: TrialPoint, symbol: Symbol, key: str, parameters: TrialPoint | None) -> Any:
        value = self._evaluated(symbol, trial, parameters) ** (1 if key == symbol.name else 0.5)
        value = value.astype(int) if self.model.domains[symbol].integer and key == symbol.name else value
        return value if np.ndim(value) else value.item()

    def _refuted(self, failure: _Values, found: list[_Values]) -> Verdict:
        if "sufficient" in self.proof.kind:
            return undecided(self.model, "it is not the derived statistic, but may be sufficient")
        claimed, right = failure.claimed, failure.right
        place = np.unravel_index(np.nan_to_num(np.abs(claimed - right), nan=np.inf).argmax(), right.shape)
        used = frozenset().union(*map(symbols_in, self.parts), self.function.symbols)
        values, pair = values_at(failure.trial, used), (Float(claimed[place]), Float(right[place]))
        example = Counterexample(values, *pair)
        example = EntryCounterexample(values, *pair, entry=entry_name(place, right.shape)) if right.ndim else example
        slip = "" if self.up_to_a_constant else self._slip(failure, found)
        return Verdict(Status.REFUTED, self.model, None, self.proof.value, example, slip)

    def _slip(self, failure: _Values, found: list[_Values]) -> str:
        n = self.model.n
        ratio = np.nan_to_num(failure.claimed.flat[0] / failure.right.flat[0], posinf=0, neginf=0)
        factor = Fraction(float(ratio)).limit_denominator(16)
        slips: dict[str, Callable[[Any, int], Any]] = {
            "the sign is wrong": lambda value, size: -value,
            "it is the transpose of the right value": lambda value, size: value.T,
            f"a factor {n} is missing, as if for one observation": lambda value, size: value * size,
            f"it is {n} times too large": lambda value, size: value / size,
            f"{n} − 1 stands for {n}": lambda value, size: value * (size - 1) / size,
            f"{n} stands for {n} − 1": lambda value, size: value * size / (size - 1),
            f"a constant factor: it is {factor} times the right value": lambda value, size: value / float(factor),
            "it is the inverse of the right value": lambda value, size: np.linalg.inv(np.atleast_2d(value)),
        }
        for slip, undo in slips.items():
            with suppress(ValueError, ZeroDivisionError):
                if all(np.allclose(undo(v.claimed, v.trial.found.batch.size), v.right, 1e-6, 1e-12) for v in found):
                    return slip
        return ""
