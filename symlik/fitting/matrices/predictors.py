"""The log-likelihood of a model whose parameters enter through linear predictors, such as x' beta, or as scalars.

The density is differentiated by the predictors, as scalars, and the chain rule gives X'r and X'WX.
"""

from __future__ import annotations

from copy import copy
from functools import cached_property, reduce
from typing import Any, NamedTuple

import numpy as np
from sympy import Add, Basic, Expr, Mul, Product, S, Sum, Symbol, erfc

from symlik.algebra.calculus import derivative
from symlik.fitting.formulas import stable_log_density
from symlik.fitting.matrices.entries import Entries
from symlik.fitting.matrices.surface import Surface
from symlik.numeric.data_columns import Sample, Vector
from symlik.numeric.matrix.linear_algebra import is_positive_definite, weighted_product
from symlik.numeric.matrix.lowering import Dimensions, written_out
from symlik.numeric.matrix.sample_evaluator import SampleEvaluator
from symlik.numeric.point import Point
from symlik.proof.declaration import Declaration, once
from symlik.proof.matrices import DetOf, Tr, Transposed, is_column, is_matrix, scalar_and_factors, shape_of
from symlik.proof.nodes import map_args

_MOST_TERMS = 64
_WELL_CONDITIONED, _COLLINEAR = 1e-6, 1e-12
_BLOCK = 4096


class Predictor(NamedTuple):
    """`left * letter * right`, for a row and a column that hold no parameter. Either may be 1."""

    left: Expr
    letter: Symbol
    right: Expr


class _NotLinear(Exception):
    pass


class PredictorForm:
    """A model's formulas with a symbol for each predictor, and with sums over an index written out."""

    def __init__(self, model: Declaration, dimensions: Dimensions) -> None:
        self.model, self._sizes = model, {symbol: S(size) for symbol, size in dimensions}
        self.predictors = {Predictor(S.One, p, S.One): p for p in model.params if not is_matrix(p)}
        self.log_density = self.in_predictors(stable_log_density(model))
        for domain in model.support.values():
            domain.mapped(self.in_predictors)

    def in_predictors(self, expr: Basic) -> Any:
        if isinstance(expr, Sum | Product) and not is_matrix(expr):
            if (terms := written_out(expr, lambda end: end.xreplace(self._sizes), _MOST_TERMS)) is None:
                raise _NotLinear
            return (Add if isinstance(expr, Sum) else Mul)(*map(self.in_predictors, terms))
        if isinstance(expr, Tr | DetOf) and not self.model.depends_on_parameters(expr):
            return expr
        if isinstance(expr, Tr):
            scale, factors = scalar_and_factors(expr.body)
            name = Symbol(f"predictor {len(self.predictors)}")
            return self.in_predictors(scale) * self.predictors.setdefault(self._predictor(factors), name)
        if is_matrix(expr):
            raise _NotLinear
        if isinstance(expr, erfc):  # SymPy would turn a tail erfc(-t) into 2 - erfc(t), which cancels
            return erfc(self.in_predictors(expr.args[0]), evaluate=False)
        return map_args(expr, self.in_predictors)

    def _predictor(self, factors: list[Expr]) -> Predictor:
        cut = next((k + 1 for k, factor in enumerate(factors) if is_column(factor)), None)
        factors = factors if shape_of(Mul(*factors, evaluate=False)) == (1, 1) else [*factors[cut:], *factors[:cut]]
        moving = [k for k, factor in enumerate(factors) if self.model.depends_on_parameters(factor)]
        if cut is None or len(moving) > 1:
            raise _NotLinear
        (k,) = moving
        left, letter, right = Mul(*factors[:k]), factors[k], Mul(*factors[k + 1 :])
        if isinstance(letter, Transposed):
            left, letter, right = Transposed(right), letter.body, Transposed(left)
        if letter not in self.model.params or self.model.params[letter].constraint:
            raise _NotLinear
        return Predictor(*(S.One if part == Transposed(1) else part for part in (left, letter, right)))

    @cached_property
    def slopes(self) -> list[Expr]:
        return [derivative(self.log_density, name) for name in self.predictors.values()]

    @cached_property
    def curvatures(self) -> dict[tuple[int, int], Expr]:
        """The upper triangle, but for its zeros."""
        names = list(self.predictors.values())
        pairs = ((j, k) for k in range(len(names)) for j in range(k + 1))
        return {(j, k): found for j, k in pairs if (found := derivative(self.slopes[j], names[k])) != 0}


@once
def predictor_form(model: Declaration, dimensions: Dimensions) -> PredictorForm | None:
    try:
        return PredictorForm(model, dimensions)
    except _NotLinear:
        return None


class PredictorDesign(NamedTuple):
    """A predictor at observation i is `left[i] @ U @ right[i]`, for the coordinates U at `places`.

    The side that holds the covariates is on the right. Either side may have one row for all the observations.
    """

    left: Any
    places: Any
    right: Any

    def times(self, u: Vector) -> Vector:
        if len(self.left) == 1:
            return self.right @ (self.left[0] @ u[self.places])
        return ((self.right @ u[self.places].T) * self.left).sum(axis=1)

    def transposed_times(self, column: Vector) -> Vector:
        if len(self.left) == 1:
            return np.outer(self.left, column @ self.right if len(self.right) > 1 else column.sum() * self.right)
        return (self.left.T * column) @ np.broadcast_to(self.right, (len(column), self.right.shape[1]))

    def rows(self, chosen: slice) -> Vector:
        left, right = (side if len(side) == 1 else side[chosen] for side in (self.left, self.right))
        return (left[:, :, None] * right[:, None, :]).reshape(-1, self.places.size)

    def gram(self, weights: Vector, other: PredictorDesign) -> Vector:
        if len(self.left) == len(other.left) == 1:
            sides = [np.broadcast_to(d.right, (len(weights), d.right.shape[1])) for d in (self, other)]
            return np.kron(np.outer(self.left, other.left), weighted_product(sides[0], weights, sides[1]))
        blocks = (slice(start, start + _BLOCK) for start in range(0, len(weights), _BLOCK))
        return reduce(np.add, (self._block(here, weights[here], other) for here in blocks))

    def _block(self, here: slice, weights: Vector, other: PredictorDesign) -> Vector:
        return (self.rows(here).T * weights) @ np.broadcast_to(other.rows(here), (len(weights), other.places.size))


def designs_of(form: PredictorForm, entries: Entries, sample: Sample) -> list[PredictorDesign]:
    """In the entries themselves."""
    arrays, point, found = SampleEvaluator(form.model).matrices, sample.point({}), []
    for left, letter, right in form.predictors:
        rows, cols = arrays.value(left, point), arrays.value(right, point)
        rows, cols, places = rows.reshape(-1, rows.shape[-1]), cols.reshape(-1, cols.shape[-2]), entries.places[letter]
        is_column = is_matrix(letter) and (places.shape[1] == 1 or len(rows) > len(cols))
        found.append(
            PredictorDesign(cols, places.T, rows) if is_column else PredictorDesign(rows, np.atleast_2d(places), cols)
        )
    return found


def _is_well_conditioned(sides: list[Vector], stride: int) -> bool:
    """Some of the rows may be enough to show it."""
    return is_positive_definite(
        sum(rows.T @ rows for rows in (np.ascontiguousarray(side[::stride]) for side in sides)), _WELL_CONDITIONED
    )


class PredictorSurface(Surface):
    """Nearly collinear columns are replaced by an orthogonal basis of their span, so that X'WX loses no digits."""

    def __init__(self, form: PredictorForm, entries: Entries, sample: Sample) -> None:
        super().__init__(entries, sample)
        self.form, self.designs = form, designs_of(form, entries, sample)
        self._changes: dict[int, Any] = {}
        for start in dict.fromkeys(int(design.places.min()) for design in self.designs):
            own = [design for design in self.designs if design.places.min() == start]
            sides = list({design.right.__array_interface__["data"]: design.right for design in own}.values())
            alike = all(np.array_equal(design.places, own[0].places) for design in own)
            if alike and not any(_is_well_conditioned(sides, stride) for stride in (16, 1)):
                self._orthogonalise(own[0].places, np.vstack(sides))
        if self._changes:
            kept = np.flatnonzero(np.abs(self.basis).sum(axis=0))
            self.basis, self._kept = self.basis[:, kept], kept
            self.designs = self._changed(self.designs)

    def _orthogonalise(self, places: Any, columns: Any) -> None:
        lengths = np.linalg.norm(columns, axis=0)
        lengths[lengths == 0] = 1
        _, sizes, axes = np.linalg.svd(np.linalg.qr(columns / lengths, mode="r"))
        rank, axes = int((sizes > _COLLINEAR * sizes[0]).sum()), axes.T / lengths[:, None]
        self._changes[int(places.min())] = change = axes[:, :rank] / sizes[:rank] * np.sqrt(len(columns))
        self.basis = np.eye(self.entries.size) if self.basis is None else self.basis
        for row in places:
            self.basis[np.ix_(row, row)] = np.hstack([change, 0 * axes[:, rank:]])
        for axis in axes.T[rank:]:
            self.null_directions += (np.eye(self.entries.size)[:, places[0]] @ axis,)

    def _changed(self, designs: list[PredictorDesign]) -> list[PredictorDesign]:
        found = []
        for left, places, right in designs:
            if (change := self._changes.get(int(places.min()))) is not None:
                places, right = places[:, : change.shape[1]], right @ change
            found.append(PredictorDesign(left, np.searchsorted(self._kept, places), right))
        return found

    def thinned(self, rows: int) -> Surface:
        if self.sample.rows <= rows:
            return self
        found = copy(self)
        found.sample, found._last = self.sample.thinned(rows), None
        vars(found).pop("_arrays", None)
        found.designs = designs_of(self.form, self.entries, found.sample)
        found.designs = self._changed(found.designs) if self._changes else found.designs
        return found

    def coordinates(self, theta: Vector) -> Vector:
        if self.basis is None:
            return theta
        scale = np.abs(self.basis).max(axis=1, initial=1e-300)
        return np.linalg.lstsq(self.basis / scale[:, None], theta / scale, rcond=1e-15)[0]

    def looks_concave(self, u: Vector) -> bool:
        """Whether some observations' terms are concave in the predictors, here and at a few other points."""
        few, count = self.thinned(50), len(self.designs)
        for scale in (1, 0.1, 4, -1):
            point, hessians = few.point(scale * u), np.zeros((few.sample.rows, count, count))
            for (j, k), curvature in self.form.curvatures.items():
                hessians[:, k, j] = few._arrays.value(curvature, point)
            values = np.linalg.eigvalsh(hessians[np.isfinite(hessians).all(axis=(1, 2))])
            if self.entries.are_in_their_sets(point) and np.any(values[:, -1] > 1e-9 * (1 + np.abs(values[:, 0]))):
                return False
        return True

    def score(self, u: Vector) -> Vector:
        point, score = self.point(u), np.zeros(len(u))
        for design, slope in zip(self.designs, self.form.slopes, strict=True):
            score[design.places] += design.transposed_times(self._column(slope, point))
        return score

    def derivatives(self, u: Vector) -> tuple[Vector, Vector]:
        point, hessian = self.point(u), np.zeros((len(u), len(u)))
        for (j, k), curvature in self.form.curvatures.items():
            first, second = self.designs[j], self.designs[k]
            block = first.gram(self._column(curvature, point), second)
            hessian[np.ix_(first.places.ravel(), second.places.ravel())] += block / 2 if j == k else block
        return self.score(u), hessian + hessian.T

    def _point(self, u: Vector, last: Point | None) -> Point:
        pairs = zip(self.form.predictors.items(), self.designs, strict=True)
        moved = {name: design.times(u) for (predictor, name), design in pairs if is_matrix(predictor.letter)}
        return super()._point(u, last).moved(moved)

    def _value(self, point: Point) -> float:
        return float(self._column(self.form.log_density, point).sum())

    def _column(self, term: Expr, point: Point) -> Vector:
        column = np.broadcast_to(self._arrays.value(term, point), self.sample.rows)
        return column if self.sample.counts is None else column * self.sample.counts
