"""Test a claimed maximum or minimum, by a numerical search for a better point."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

import numpy as np
from sympy import Expr, Rational, S, Symbol

from symlik.numeric.batch_maximise import BatchMaximiser, ParameterValues, numerical_maximiser
from symlik.numeric.constrained_points import ConstrainedBatch
from symlik.numeric.float_evaluator import FloatEvaluator
from symlik.numeric.limits import values_towards_limit
from symlik.numeric.point import Point
from symlik.numeric.trial_points import MPMATH_ERRORS, ClaimCase, TrialPoint
from symlik.proof.claims import AllOf, Assignment, ManyMaxima, Maximum, Minimum, NoMaximum, Relation, Stationary, Tends
from symlik.proof.nodes import Lik, LogLik, Maximiser, Partial, evaluated_at, mentions
from symlik.verify.registry import Inconclusive, Refuted, require_a_pass, test

_SAMPLES = 10
_FEW = 5
_GAIN = 1e-10


@test.register
def _optimum(claim: Maximum | Minimum, case: ClaimCase) -> None:
    require_a_pass([_no_better_point(claim, case, found) for found in _batches(case)])


@test.register
def _many_maxima(claim: ManyMaxima, case: ClaimCase) -> None:
    for point in (claim.first, claim.second):
        test(Maximum(claim.objective, point), case)
    floats, batch = FloatEvaluator(case.model), case.batches()[-1].batch
    first, second = (_parameter_values(floats, point, batch) for point in (claim.first, claim.second))
    pairs = [(first.get(s, batch.values[s]), second.get(s, batch.values[s])) for s in {**first, **second}]
    if all(np.allclose(*pair, rtol=1e-11, atol=0) for pair in pairs):
        raise next(case.first_points()).refutation("the two points are the same", *dict(claim.first).values())


@test.register
def _no_maximum(claim: NoMaximum, case: ClaimCase) -> None:
    along = _at(claim.objective, claim.path)
    if claim.unbounded:
        test(Tends(along, claim.variable, claim.to, claim.side, S.Infinity), case)
    require_a_pass(_approaches_supremum(claim, along, trial) for trial in case.without(claim.variable).first_points(2))


@test.register
def _stationary(claim: Stationary, case: ClaimCase) -> None:
    slopes = [Partial(claim.objective, p) for p in case.model.params if claim.objective.has(p)]
    if len(slopes) == len(claim.equations) > _FEW:
        # The slopes are 0 at any inner maximum, and a search for one in many dimensions is slow.
        with suppress(Refuted, Inconclusive):
            pairs = zip(claim.equations, slopes, strict=True)
            test(AllOf(tuple(Relation(e.left - e.right, "=", slope) for e, slope in pairs)), case)
            return
    if any([_equations_hold_at_maximum(claim, case, found) for found in _batches(case)[-2:]]):  # noqa: C419 (each may refute)
        return
    # With no inner maximum to try them at, the equations stand if they say that the slopes are 0.
    for equation in claim.equations:
        sides = equation.left - equation.right
        if not any(all(t.judge(Relation(sides, "=", slope))[0] for t in case.first_points()) for slope in slopes):
            raise Inconclusive("no maximum inside the parameter set was found")


def _batches(case: ClaimCase) -> list[ConstrainedBatch]:
    return [found.select(slice(2 if case.is_wide else _SAMPLES)) for found in case.batches()]


def _at(objective: Expr, point: Any) -> Expr:
    """A value may mention the symbols that are set after it."""
    values = dict(point)
    if not any(mentions(value, values.keys() - {s}) for s, value in point if mentions(value, values)):
        return evaluated_at(objective, values)
    for _ in point:
        inner = {s: value for s, value in values.items() if not value.has(s)}
        values = {s: evaluated_at(v, inner) if v.has(*inner.keys() - {s}) else v for s, v in dict(point).items()}
    return evaluated_at(objective, values)


def _parameter_values(floats: FloatEvaluator, point: Assignment, batch: Point) -> ParameterValues:
    moved = floats.moved_by(_at(S.Zero, point), batch)
    return {s: moved.values[s] + 0 * batch.values[s] for s, _ in point}


def _as_rationals(place: ParameterValues, row: int) -> list[tuple[Symbol, Expr]]:
    return [(symbol, Rational(float(values[row, 0]))) for symbol, values in place.items()]


def _describe_values(place: ParameterValues, row: int) -> str:
    return ", ".join(f"{symbol} = {values[row, 0]:.9g}" for symbol, values in place.items())


def _no_better_point(claim: Maximum | Minimum, case: ClaimCase, found: ConstrainedBatch) -> bool:
    floats, batch, point = FloatEvaluator(case.model), found.batch, claim.point
    objective, bound = (-claim.objective, False) if isinstance(claim, Minimum) else (claim.objective, True)
    if isinstance(objective, Lik):
        objective = LogLik(*objective.args)
    search = BatchMaximiser(
        floats, objective, [s for s, _ in point], batch, case.plain_conditions if bound else (), bound
    )
    claimed = _parameter_values(floats, point, batch)
    defined = np.all([np.isfinite(values) for values in claimed.values()], axis=0)
    top = floats.value(objective, batch.moved(claimed)) + 0 * defined
    outside = defined & (~search.is_feasible(claimed) | (top == -np.inf))
    for row in np.flatnonzero(outside)[:2].tolist():
        trial = TrialPoint(case, found, row)
        if _outside_beyond_rounding(search, point, trial) and trial.in_case():
            raise trial.refutation(f"{_describe_values(claimed, row)} is not allowed", objective)
    defined &= np.isfinite(top) & ~outside
    for start, rounds in ((claimed, 1), (batch.values, 2)):
        best, height = search.random_search(dict(start), rounds)
        gains = np.where(defined, height - top - _GAIN * np.abs(top), -np.inf)[:, 0]
        for row in (row for row in np.argsort(-gains)[:2].tolist() if gains[row] > 0):
            trial = TrialPoint(case, found, row)
            holds, values = trial.judge(Relation(_at(objective, _as_rationals(best, row)), "<=", _at(objective, point)))
            if holds is False and trial.in_case():
                raise trial.refutation(
                    f"{_describe_values(best, row)} beats {_describe_values(claimed, row)}: {values}", objective
                )
    return bool(defined.any())


def _outside_beyond_rounding(search: BatchMaximiser, point: Assignment, trial: TrialPoint) -> bool:
    """Rounding alone can push a point that lies on an edge over it."""
    try:
        digits, place = trial.precise(40)
        moved = digits.moved_by(_at(S.Zero, point), place)
        place = place.moved({s: digits.mp.chop(moved.values[s], 1e-30) for s, _ in point})
        inside = [digits.contains(domain, place.values[s], place) for s, domain in search.sets.items()]
        observations = [place.row(position) for position in range(place.size)]
        inside += [digits.contains(d, o.values[x], o) for x, d in search.support.items() for o in observations]
        return not all(inside) or digits.value(search.objective, place) == -digits.mp.inf
    except MPMATH_ERRORS:
        return False


def _approaches_supremum(claim: NoMaximum, along: Expr, trial: TrialPoint) -> bool | None:
    """The path must keep to allowed points, and, short of infinity, end above all that a search finds."""
    floats = FloatEvaluator(trial.model)
    batch = trial.found.batch.select([trial.row])
    search = BatchMaximiser(floats, claim.objective, [s for s, _ in claim.path], batch)
    end = floats.value(claim.to, batch)
    near = batch.moved({claim.variable: np.sign(end) * 1e6 if claim.to.is_infinite else end + claim.side * 1e-6})
    place = {s: floats.value(_at(s, claim.path), near) + np.zeros((1, 1)) for s, _ in claim.path}
    moving = [s for s, value in claim.path if mentions(value, [claim.variable, *place])]
    rounded = any(place[s][0, 0] in (0, 1) for s in moving) or not np.isfinite(list(place.values())).all()
    if not search.is_feasible(place).all() and not rounded:
        raise trial.refutation(
            f"the path passes through {_describe_values(place, 0)}, which is not allowed", claim.objective
        )
    if claim.unbounded:
        return True
    heights = values_towards_limit(along, claim.variable, claim.to, claim.side, trial)
    if heights is None:
        return None
    best, top = search.random_search(dict(batch.values), 8)
    if top[0, 0] > heights[-1] + 1e-9 * (1 + abs(heights[-1])) + 4 * abs(heights[-1] - heights[-2]):
        raise trial.refutation(
            f"{_describe_values(best, 0)} beats the path: {top[0, 0]:.9g} to {float(heights[-1]):.9g}", along
        )
    if heights[-1] < heights[0] - 1e-20 * abs(heights[0]):
        raise trial.refutation("the objective falls along the path", along)
    return True


def _equations_hold_at_maximum(claim: Stationary, case: ClaimCase, found: ConstrainedBatch) -> bool:
    """At a maximum found numerically, an equation is off by no more than a small move would make it."""
    floats, checked = FloatEvaluator(case.model), False
    best = numerical_maximiser(floats, found.batch, claim.objective)
    top = found.batch.moved(best)
    for equation in claim.equations:
        gap = floats.gap(equation, top)
        moves = [top.moved({s: best[s] + 1e-4 * floats.step_scale(s, top)}) for s in best]
        size = np.abs(floats.value(equation.left, top))
        allowance = sum(np.abs(floats.gap(equation, moved) - gap) for moved in moves) + 1e-6 * (1 + size)
        if equation.contains_node(Maximiser):
            allowance = allowance + 1e-4 * (1 + size)
        off = np.abs(gap) > allowance
        # A search can settle on a lesser peak or a shallow ridge, but not for most samples.
        if off.sum() > max(1, 0.3 * np.isfinite(allowance).sum()):
            row = int(off.argmax())
            what = f"at the maximum {_describe_values(best, row)} an equation's sides differ by {gap[row, 0]:.6g}"
            raise TrialPoint(case, found, row).refutation(what, claim.objective)
        checked |= bool((np.abs(gap) <= allowance).any())
    return checked
