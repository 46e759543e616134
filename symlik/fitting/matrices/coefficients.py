"""A regression that was typed with scalar coefficients, with those of each linear predictor gathered in a vector."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from sympy import Expr, S, Symbol

from symlik.algebra.linear_predictor import linear_parts, linear_predictors, with_predictor
from symlik.fitting.formulas import frequency_parameters, is_mixture, nonsmooth_parameters, phase_parameters
from symlik.fitting.matrices.entries import Entries
from symlik.fitting.matrices.predictors import PredictorForm, PredictorSurface, predictor_form
from symlik.fitting.matrices.search import by_newton
from symlik.fitting.maximum_result import FitStatus, MaximumResult
from symlik.numeric.array_evaluator import ArrayEvaluator
from symlik.numeric.data_columns import Sample
from symlik.proof.declaration import Declaration, once
from symlik.proof.derived_models import copy_model
from symlik.proof.domain import REALS
from symlik.proof.matrices import MatrixLetter, Tr, Transposed
from symlik.proof.nodes import mentions, symbols_in


class _VectorForm(NamedTuple):
    form: PredictorForm
    columns: dict[Symbol, list[Expr]]
    """The entries of each vector of covariates."""
    order: list[Symbol]
    """The scalar parameter that each entry stands for."""


@once
def _vector_form(model: Declaration) -> _VectorForm | None:
    """None unless the likelihood is smooth, and each coefficient is unrestricted and stands in one predictor alone."""
    if model.support_parameters or any(domain.discrete for domain in model.params.values()):
        return None
    density, columns, vectors = model.density, dict[Symbol, list[Expr]](), dict[Symbol, list[Symbol]]()
    for predictor in dict.fromkeys(linear_predictors(model, model.density)):
        parts = linear_parts(predictor, model.params) or {}
        own = [p for p in model.params if p in parts]
        if len(own) > 1 and all(model.params[p] == REALS and p in symbols_in(density) for p in own):
            row, vector = (MatrixLetter(f"{name} {len(vectors)}", len(own)) for name in ("covariates", "coefficients"))
            name = Symbol("the predictor")
            named = with_predictor(density, predictor - parts.get(S.One, S.Zero), own, name)
            if not mentions(named, own):
                density = named.xreplace({name: Tr(Transposed(row) * vector)})
                columns[row], vectors[vector] = [parts[p] for p in own], own
    taken = [p for own in vectors.values() for p in own]
    if not taken or any(domain.symbols.intersection(taken) for domain in model.params.values()):
        return None
    others = {p: domain for p, domain in model.params.items() if p not in taken}
    params, covariates = dict.fromkeys(vectors, REALS) | others, model.covariates | dict.fromkeys(columns, REALS)
    found = copy_model(model, density=density, params=params, covariates=covariates)
    if any(test(found) for test in (nonsmooth_parameters, is_mixture, frequency_parameters, phase_parameters)):
        return None
    form = predictor_form(found, ())
    return _VectorForm(form, columns, [*taken, *others]) if form else None


class VectorisedRegression:
    """Its Hessian is X'WX, where the general search would add up each entry apart."""

    def __init__(self, model: Declaration, vectors: _VectorForm, sample: Sample) -> None:
        self.form, self._vectors, self._sample = vectors.form, vectors, sample
        self.positions = [vectors.order.index(p) for p in model.params]
        """That of each parameter among the entries."""

    @staticmethod
    def of(model: Declaration, sample: Sample) -> VectorisedRegression | None:
        vectors = _vector_form(model)
        return vectors and VectorisedRegression(model, vectors, sample)

    @property
    def is_quadratic(self) -> bool:
        """In its predictors. Otherwise there are no sufficient statistics, and so no formula for the estimates."""
        names = [name for predictor, name in self.form.predictors.items() if name != predictor.letter]
        places = [k for k, name in enumerate(self.form.predictors.values()) if name in names]
        return not any(mentions(self.form.curvatures.get((k, k), S.Zero), names) for k in places)

    def surface(self) -> PredictorSurface:
        model, sample = self.form.model, self._sample
        arrays, point = ArrayEvaluator(model), sample.point({})
        used = model.distribution_symbols.union(model.support)
        columns = {symbol: column for symbol, column in sample.columns.items() if symbol in used}
        for row, formulas in self._vectors.columns.items():
            design = np.empty((len(formulas), sample.rows))
            for column, formula in zip(design, formulas, strict=True):
                column[:] = arrays.value(formula, point)
            columns[row] = design.T[:, :, None]
        entries = Entries(model, sample.constants)
        entries.symbols = self._vectors.order
        return PredictorSurface(self.form, entries, replace(sample, columns=columns))

    def maximum(self) -> MaximumResult | None:
        """None where the general search must decide: at an edge, or among several peaks."""
        try:
            found, alone = by_newton(self.surface())
        except np.linalg.LinAlgError:  # a function of a covariate is not finite
            return None
        if found.status is FitStatus.NOT_REACHED or not alone:
            return None
        covariance = None if found.covariance is None else found.covariance[np.ix_(self.positions, self.positions)]
        return replace(found, theta=found.theta[self.positions], covariance=covariance)
