"""Find an observation whose density is 0 for all parameters, by trying random parameter values."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

import numpy as np
from sympy import Symbol

from symlik.errors import DataError
from symlik.fitting.formulas import stable_log_density
from symlik.numeric.array_evaluator import ArrayEvaluator
from symlik.numeric.data_columns import Sample
from symlik.numeric.evaluator import NotEvaluable
from symlik.numeric.mpmath_evaluator import MpmathEvaluator
from symlik.proof.declaration import Declaration

_TRIALS, _ROWS_AT_A_TIME = 256, 1024


def refuse_impossible_row(model: Declaration, sample: Sample) -> None:
    """Raises for the first that has no density at any of many parameters, of all sizes."""
    random = np.random.default_rng(0)
    tried: dict[Symbol, Any] = {}
    for parameter in (symbol for symbol in model.domains if symbol in model.params):
        values = random.choice([-1, 1, 1], (_TRIALS, 1)) * np.exp(
            np.clip(2 * random.standard_cauchy((_TRIALS, 1)), -99, 99)
        )
        domain, point = model.params[parameter], sample.point(tried)
        low, high = (ArrayEvaluator(model).value(end, point) for end in (domain.low, domain.high))
        tried[parameter] = np.clip(values.round() if domain.integer else values, low, high)
    for start in range(0, sample.rows, _ROWS_AT_A_TIME):
        part = sample.part(slice(start, start + _ROWS_AT_A_TIME))
        heights = ArrayEvaluator(model).density(part.point(tried), logarithm=True)
        possible = np.isfinite(np.broadcast_to(heights, (_TRIALS, part.rows))).any(axis=0)
        if not possible.all():
            position = start + int(possible.argmin())
            observed = ", ".join(f"{x} = {sample.columns[x][position]:.15g}" for x in model.support)
            row = f"{observed} in {sample.row_name(position + model.order)}"
            if _possible_in_mpmath(model, sample.part(slice(position, position + 1)), tried):
                raise DataError(f"the density at {row} is beyond the range of floating point: rescale the data")
            raise DataError(
                f"{row} seems impossible for all parameters: it lies outside the support, "
                "or the density there is 0 or not finite"
            )


def _possible_in_mpmath(model: Declaration, row: Sample, tried: dict[Symbol, Any]) -> bool:
    """Whether the density only overflowed or underflowed, as mpmath's exponents do not."""
    arithmetic = MpmathEvaluator(model)
    for trial in range(_TRIALS):
        point = arithmetic.converted(
            row.point({symbol: values[trial].flat[0] for symbol, values in tried.items()}), False
        )
        with suppress(ArithmeticError, TypeError, ValueError, NotEvaluable):
            inside = all(arithmetic.contains(domain, point.values[x], point) for x, domain in model.support.items())
            if inside and -np.inf < arithmetic.value(stable_log_density(model), point) < np.inf:
                return True
    return False
