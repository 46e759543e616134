"""The maximum of a normal likelihood under linear equations, by restricted least squares."""

from __future__ import annotations

from sympy import Add, Expr, ImmutableMatrix, S, Symbol

from symlik.algebra.matrix.normal_form import in_matrix_notation, normal_form, simplify_matrix
from symlik.algebra.matrix.products import rows_in
from symlik.algebra.rational import shortest
from symlik.inference.normal_theory.linear_model import (
    Contrast,
    closed_fit,
    contrast,
    linear_model_of,
    residuals,
    scale_estimate,
    squared_distance,
    with_scale,
)
from symlik.moments.matrix.isserlis import mean_of_polynomial
from symlik.moments.matrix.rules import as_polynomial, moment_for_display
from symlik.moments.partial_proof import ProofBuilder
from symlik.proof.claims import AllOf, Assignment, Relation
from symlik.proof.declaration import Declaration, once
from symlik.proof.derived_models import base_model
from symlik.proof.matrices import (
    MatrixLetter,
    UnitVector,
    inverse,
    is_matrix,
    scalar_and_factors,
    scalar_of,
    substitute_matrices,
    transpose,
)
from symlik.proof.nodes import Estimate, LogLik, Partial, Total, evaluated_at
from symlik.proof.steps import Proof, Undecided, definition, phrase, say


def tested_contrast(model: Declaration, null: Assignment) -> tuple[Contrast, Expr]:
    """One contrast and its value under the null. Several equations between scalars make a column."""
    pairs = [(p - value, S.Zero) if model.depends_on_parameters(value) else (p, value) for p, value in null]
    if len(pairs) == 1:
        return contrast(model, pairs[0][0]), pairs[0][1]
    if any(is_matrix(target) for target, _ in pairs):
        raise Undecided("vectors.several_blocks")
    target, value = (
        Add(*(part * UnitVector(k, len(pairs)) for k, part in enumerate(side))) for side in zip(*pairs, strict=True)
    )
    return contrast(model, target), value


def _moved(model: Declaration, estimate: Expr, found: Contrast, weights: Expr) -> Expr:
    """The estimate, less its covariance with the contrast's estimate times the weights."""
    own, other = (as_polynomial(model, part) for part in (estimate, found.estimate))
    letter = MatrixLetter("the weights", rows_in(weights)) if is_matrix(weights) else Symbol("the weights")
    product = normal_form(model, own.parts[1] * scalar_of(transpose(letter) * other.parts[1]))
    move = moment_for_display(model, mean_of_polynomial(model, own.errors, product), estimate)
    whole = simplify_matrix(model, estimate - substitute_matrices(move, {letter: weights}))
    if linear_model_of(base_model(model)).spread is not None and model.depends_on_parameters(whole):
        whole = simplify_matrix(model, substitute_matrices(whole, closed_fit(model)[1]))
    return shortest(whole, normal_form(model, whole))


@once
def restricted_fit(model: Declaration, null: Assignment) -> Proof:
    whole = base_model(model)
    (response, locations, spread, scale), (fit, best) = linear_model_of(whole), closed_fit(model)
    found, value = tested_contrast(model, null)
    work, gap = ProofBuilder(model, fit), found.estimate - value
    work.conditions += found.conditions
    weights = inverse(found.variance) * gap
    point: dict[Symbol, Expr] = {
        p: Estimate(p.name, _moved(model, best[p], found, weights), "tilde") for p in locations
    }
    mean = substitute_matrices(response.mean, point)
    equations = tuple(Relation(p, "=", own) for p, own in null)
    met = AllOf(
        tuple(Relation(evaluated_at(p, point), "=", own if own == 0 else evaluated_at(own, point)) for p, own in null)
    )
    held = {spread: best[spread]} if spread is not None and is_matrix(spread) else {}
    drop = (
        Total(
            squared_distance(response.mean - mean, simplify_matrix(model, substitute_matrices(response.variance, held)))
        )
        / 2
    )
    here, there = (LogLik(*((at | held).get(p, p) for p in model.params)) for at in ({}, point))
    square = Relation(here, "=", there - in_matrix_notation(model, drop))
    work.add(
        say("vectors.project", met, estimator=tuple(definition(point[p]) for p in locations)),
        say("vectors.pythagoras", square, null=equations).assuming(*equations),
    )
    if spread is not None:
        if is_matrix(spread):
            residual = response.term - mean
            scatter = Total(residual * transpose(residual) / scalar_and_factors(response.variance)[0])
            estimate = in_matrix_notation(model, scatter) / model.n
            estimate = estimate if scale == spread else inverse(estimate)
        else:
            rise = squared_distance(gap, with_scale(model, found.variance, S.One)) / residuals(whole).size
            estimate = (scale_estimate(whole) + rise) ** (1 / scale.as_base_exp()[1])
        point[spread] = Estimate(spread.name, estimate, "tilde")
        top = Relation(model.log_lik, "<=", LogLik(*map(point.get, model.params)))
        flat = Relation(evaluated_at(Partial(model.log_lik, spread), point), "=", S.Zero)
        key = "vectors.restricted_covariance" if is_matrix(spread) else "vectors.restricted_scale"
        work.add(say(key, top, flat, estimator=definition(point[spread])).assuming(*equations))
    column = ImmutableMatrix([point[p] for p in model.params])
    statement = phrase("hypotheses.restricted", null=equations, estimator=tuple(map(definition, column)))
    return work.proof("restricted_mle", column, statement, met, column)
