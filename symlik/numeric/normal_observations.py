"""Normal observations, whose mean and covariance are read from the density: exact cubature, and direct draws."""

from __future__ import annotations

from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from sympy import Basic, Expr, Mul, Piecewise, Sum, Symbol, exp, log
from sympy.functions.elementary.piecewise import ExprCondPair

from symlik.numeric.array_evaluator import ArrayEvaluator
from symlik.numeric.errors import NotEvaluable
from symlik.numeric.float_helpers import finite_or_zero
from symlik.numeric.matrix.linear_algebra import multiply
from symlik.numeric.point import Point
from symlik.numeric.polynomial_quadrature import LINEAR_NODES, has_free_data
from symlik.proof.declaration import Declaration, once
from symlik.proof.domain import REALS
from symlik.proof.matrices import MatrixOf, has_matrices
from symlik.proof.nodes import At, Density, LogLik, Partial, mentions

_MOST_ENTRIES = 4_000_000


class NumericNormal(NamedTuple):
    """The observed variables run along the last axis, or the last two."""

    mean: Any
    root: Any
    """The covariance's symmetric root, which mixes no independent variables. NaN where the density does not fall."""
    log_mass: Any
    sign: Any

    def observations(self, model: Declaration, normals: Any) -> dict[Symbol, Any]:
        """From standard normal numbers, whose first axis is for the observed variables."""
        drawn = self.mean + multiply(self.root, np.moveaxis(normals, 0, -1)[..., None])[..., 0]
        return {x: drawn[..., k] for k, x in enumerate(model.support)}


@once
def is_normal(model: Declaration) -> bool:
    """Whether the density is the exponential of a quadratic, on the whole space."""
    factors = [factor for factor in _factors(model.density) if mentions(factor, model.support)]
    quadratic = all(isinstance(f, exp) and (degree(model, f.args[0], False) or 3) <= 2 for f in factors)
    return bool(model.support) and quadratic and all(domain == REALS for domain in model.support.values())


@once
def is_normal_in_matrices(model: Declaration) -> bool:
    """These are drawn directly. The general tables would cost too much with three or more observed variables."""
    return has_matrices(model.density) and is_normal(model)


def _factors(product: Expr) -> list[Expr]:
    return [found for part in product.args for found in _factors(part)] if isinstance(product, Mul) else [product]


@once
def degree(model: Declaration, expr: Basic, likelihoods: bool = True) -> int | None:
    """As a polynomial in the observations of a normal model, and None if it is no polynomial."""
    if not has_free_data(model, expr):
        return 0
    if expr.is_Symbol:
        return int(expr in model.support)
    if isinstance(expr, log) and isinstance(expr.args[0], Density):
        plain = expr.args[0].args[: len(model.support)] == tuple(model.support)
        expr = LogLik(*expr.args[0].args[len(model.support) :]) if plain else expr
    if isinstance(expr, LogLik):
        return 2 if likelihoods and not any(has_free_data(model, part) for part in expr.args) else None
    if isinstance(expr, At | Partial):
        fixed = not any(has_free_data(model, part) for part in expr.args[1:])
        return degree(model, expr.body, likelihoods) if fixed else None
    parts = [found for part in expr.args if (found := degree(model, part, likelihoods)) is not None]
    if len(parts) < len(expr.args):
        return None
    if expr.is_Mul:
        return sum(parts)
    if expr.is_Pow:
        return parts[0] * int(expr.exp) if expr.exp.is_Integer and expr.exp > 0 else None
    if isinstance(expr, Sum):
        return None if any(has_free_data(model, limit) for limit in expr.limits) else degree(model, expr.function)
    return max(parts) if expr.is_Add or isinstance(expr, (MatrixOf, Piecewise, ExprCondPair, *LINEAR_NODES)) else None


def numeric_normal(model: Declaration, values: Mapping[Symbol, Any]) -> NumericNormal:
    """Differences of a quadratic are exact. The values, and so the law, may be a batch."""
    count, arrays = len(model.support), ArrayEvaluator(model)
    values = {s: value for s, value in values.items() if s in model.distribution_symbols and s not in model.support}
    shape = np.broadcast_shapes(*map(np.shape, values.values()))
    unit, (first, second) = np.eye(count), np.triu_indices(count)
    moves = np.vstack([np.zeros(count), unit, unit[first] + unit[second]]).reshape(-1, *(1,) * len(shape), count)
    point = Point({**values, **{x: moves[..., k] for k, x in enumerate(model.support)}}, {}, 1)
    heights = np.moveaxis(np.broadcast_to(arrays.log_and_sign(model.density, point)[0], (len(moves), *shape)), 0, -1)
    origin, single = heights[..., :1], heights[..., 1 : count + 1]
    precision = np.empty((*shape, count, count))
    curvatures = single[..., first] + single[..., second] - heights[..., count + 1 :] - origin
    precision[..., first, second] = precision[..., second, first] = finite_or_zero(curvatures)
    slope = single - origin + np.diagonal(precision, axis1=-2, axis2=-1) / 2
    sizes, axes = np.linalg.eigh(precision)
    sizes = np.where(sizes > 1e-12 * sizes[..., -1:], sizes, np.nan)
    root = axes / np.sqrt(sizes)[..., None, :] @ axes.swapaxes(-1, -2)
    mean = (root @ (root.swapaxes(-1, -2) @ slope[..., None]))[..., 0]
    top = Point({**values, **{x: mean[..., k] for k, x in enumerate(model.support)}}, {}, 1)
    height, sign = arrays.log_and_sign(model.density, top)
    return NumericNormal(mean, root, height + np.log(2 * np.pi / sizes).sum(axis=-1) / 2, sign)


@lru_cache(maxsize=8)
def standard_normal_rule(dimension: int, exact_to: int) -> tuple[Any, Any]:
    """Stroud's rules of degree 3 and 5: a node in each row, and a column of weights."""
    if exact_to > 5 or dimension**2 * 2 * (dimension if exact_to > 3 else 1) > _MOST_ENTRIES:
        raise NotEvaluable("a polynomial of so high a degree")
    unit = np.eye(dimension)
    if exact_to <= 3:
        return np.sqrt(dimension) * np.vstack([unit, -unit]), np.full((2 * dimension, 1), 1 / (2 * dimension))
    first, second = np.triu_indices(dimension, 1)
    pairs = np.vstack([unit[first] + unit[second], unit[first] - unit[second]])
    nodes = np.sqrt(3) * np.vstack([np.zeros(dimension), unit, -unit, pairs, -pairs])
    weights = [1 + (dimension**2 - 7 * dimension) / 18, (4 - dimension) / 18, 1 / 36]
    return nodes, np.repeat(weights, [1, 2 * dimension, 2 * len(pairs)])[:, None]
