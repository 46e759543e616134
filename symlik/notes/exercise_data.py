"""Simulate seeded samples for exercises, chosen so that the estimates are round numbers."""

from __future__ import annotations

import math
import random
from collections.abc import Mapping, Sequence
from fractions import Fraction
from itertools import product
from typing import Any

import numpy as np
from sympy import Expr, Symbol

from symlik.errors import DataError
from symlik.model import Model
from symlik.notes.worked_examples import Example, is_on_boundary
from symlik.numeric.exact_evaluator import ExactEvaluator
from symlik.numeric.point import Point
from symlik.numeric.samples import size_at
from symlik.numeric.simulation import simulate
from symlik.numeric.user_values import by_name, column_values, exact_point
from symlik.proof.declaration import Declaration
from symlik.proof.steps import Outcome

LARGEST_SAMPLE = 200
_OBSERVATIONS_DRAWN = 2000
_ACCEPTABLE_PENALTY = 2.0
_IRRATIONAL = 20.0


def draw_exercise_sample(
    model: Model, values: Any, seed: tuple[int, ...], used: Sequence[Mapping[Symbol, Any]]
) -> dict[str, Any]:
    """Of many rounded samples from the model, the first with tidy estimates, or else the tidiest."""
    declared, values, state = model.declaration, by_name(values), random.Random(str(seed)).getrandbits(32)
    truth = true_point(declared, values)
    drawn = simulate(declared, truth, min(_OBSERVATIONS_DRAWN // truth.size, 300), state).sample
    columns = {
        x: rounded(drawn[x][:, : size_at(declared.size_of(x), truth)], d.discrete) for x, d in declared.support.items()
    }
    for x in (x for x, domain in declared.support.items() if domain.atoms):
        _restore_bounds(declared, values, x, drawn[x], columns[x])
    hidden = {name for p in declared.params for name in (p.name, p.name.removesuffix("^2"))}
    shown = {name: value for name, value in values.items() if name not in hidden}
    best, least = None, math.inf
    for row in zip(*columns.values(), strict=True):
        data = shown | {
            x.name: [*initial_value(declared, x, values), *column] for x, column in zip(columns, row, strict=True)
        }
        penalty = _penalty(model, data, used)
        if penalty < least:
            best, least = data, penalty
        if least <= _ACCEPTABLE_PENALTY:
            break
    if best is None:
        raise DataError("no sample that was drawn at these values has an estimate")
    return best


def _restore_bounds(
    model: Declaration, values: Mapping[str, Any], x: Symbol, drawn: Any, rows: list[list[Any]]
) -> None:
    """Rounding would move a censored value off its bound, and so make it an exact one."""
    point = exact_point(model, {name: value for name, value in values.items() if name not in map(str, model.support)})
    domain = model.support[x]
    for side, position in product(domain.atoms, range(len(rows[0]))):
        bound = ExactEvaluator(model).value(domain.end(side), point.row(position))
        for number in np.flatnonzero(np.isclose(drawn[:, position], float(bound), rtol=1e-14, atol=0)):
            rows[number][position] = bound


def initial_value(model: Declaration, observed: Symbol, values: Mapping[str, Any]) -> list[Any]:
    if observed not in model.previous:
        return []
    if observed.name not in values:
        raise DataError(f"no starting value is given for {observed}")
    start = column_values(values[observed.name], observed)
    if len(start) != model.order:
        raise DataError(f"{observed} needs {model.order} starting values, the earliest first, and has {len(start)}")
    return start


def true_point(model: Declaration, values: Mapping[str, Any]) -> Point:
    exact = exact_point(model, {name: value for name, value in values.items() if name not in map(str, model.support)})
    missing = [s for s in (*model.params, *model.known) if s not in exact.values]
    missing += [z for z in model.covariates if z not in exact.sample] + (
        [model.n] if not (exact.size or model.samples) else []
    )
    if missing:
        raise DataError(f"to draw a sample, values are needed for {', '.join(map(str, missing))}")
    if exact.size > LARGEST_SAMPLE:
        raise DataError(f"a sample for an exercise has at most {LARGEST_SAMPLE} observations")
    columns = {z: np.array(exact.sample[z], dtype=float) for z in model.covariates}
    columns |= {
        u: np.array([initial_value(model, x, values)[-lag]], dtype=float) for u, (x, lag) in model.lagged.items()
    }
    constants = {s: np.float64(exact.values[s]) for s in (*model.params, *model.known)} | {
        model.n: np.float64(exact.size)
    }
    return Point(constants, columns | {model.index: np.arange(1.0, exact.size + 1)}, exact.size)


def rounded(samples: Any, discrete: bool) -> list[list[Fraction]]:
    """To a power of ten that the spread of the observations exceeds a few times over."""
    low, high = np.nanquantile(samples, [0.25, 0.75])
    step = (
        Fraction(1, 10**6) if discrete or not high > low else Fraction(10) ** math.floor(math.log10((high - low) / 2.5))
    )
    return [[round(value / float(step)) * step for value in row] for row in np.nan_to_num(samples).tolist()]


def _penalty(model: Model, data: dict[str, Any], used: Sequence[Mapping[Symbol, Any]]) -> float:
    """Roughly the digits that the estimates take. Rounding can spoil a sample, which then counts as infinite."""
    try:
        example = Example(model, data, ())
        mles = {p: model.mle(p.name) for p in example.model.params}
        estimates = {p: mle.at(data) for p, mle in mles.items() if mle.outcome is Outcome.CLOSED}
    except DataError:
        return math.inf
    repeated = any(
        all(sorted(other[x]) == sorted(example.given.sample[x]) for x in example.model.support) for other in used
    )
    return (
        max(map(_digits, estimates.values()), default=0)
        + 100 * is_on_boundary(example.model, estimates)
        + 50 * repeated
    )


def _digits(number: Expr) -> float:
    if not number.is_Rational:
        return _IRRATIONAL
    places = next((k for k in range(5) if 10**k % number.q == 0), None)
    return 1 + places if places is not None else 4 + math.log10(number.q)
