"""Normal observations whose mean is affine in some parameters, and whose covariance is known up to one other."""

from __future__ import annotations

from typing import NamedTuple

from sympy import Expr, S, Symbol

from symlik.algebra.matrix.normal_form import matrices_equal, simplify_matrix
from symlik.algebra.matrix.products import columns_in, rows_in
from symlik.algebra.rational import factorise, split_factors
from symlik.inference.distributions.exact_law import ExactLaw
from symlik.inference.normal_theory.forms import Form, linear_form, require_positive, split_affine, wishart_form
from symlik.inference.normal_theory.laws import in_forms
from symlik.inference.plug_in import Values, mle_values, unique_mle
from symlik.moments.matrix.errors import Response, response_of
from symlik.moments.partial_proof import ProofBuilder
from symlik.proof.claims import Relation
from symlik.proof.declaration import Declaration, once
from symlik.proof.derived_models import base_model
from symlik.proof.domain import POSITIVE, REALS
from symlik.proof.matrices import Inverted, MatrixLetter, inverse, is_matrix, scalar_of, substitute_matrices, transpose
from symlik.proof.nodes import Named, mentions
from symlik.proof.steps import Outcome, Proof, Undecided


class LinearModel(NamedTuple):
    response: Response
    locations: tuple[Symbol, ...]
    spread: Symbol | None
    """The one parameter of the covariance."""
    scale: Expr
    """The covariance's unknown factor: a power of the spread, a matrix or its inverse, or 1."""


class Residuals(NamedTuple):
    """What estimates the scale."""

    law: ExactLaw
    """That of the sum of squares over the scale, or the Wishart law of the unbiased estimator."""
    degrees: Expr
    size: Expr
    """The sum of squares over the scale's MLE."""
    squares: Expr
    unbiased: Named


class Contrast(NamedTuple):
    """A scalar or a column that is affine in the locations."""

    target: Expr
    estimate: Expr
    variance: Expr
    law: ExactLaw
    """That of the estimate's random part."""
    conditions: tuple[Relation, ...]


def is_affine(model: Declaration, formula: Expr, unknowns: tuple[Symbol, ...]) -> bool:
    """Whether it changes in proportion along every line."""
    step = Symbol("the step")
    moves = {
        p: MatrixLetter(f"move {p.name}", rows_in(p), columns_in(p)) if is_matrix(p) else Symbol(f"move {p.name}")
        for p in unknowns
    }
    far, near = (formula.xreplace({p: p + size * move for p, move in moves.items()}) for size in (step, 1))
    return matrices_equal(model, far - formula, step * (near - formula))


@once
def linear_model_of(model: Declaration) -> LinearModel:
    stuck = Undecided("vectors.not_linear_model")
    try:
        response = response_of(model, True)
    except Undecided:
        raise stuck from None
    locations = tuple(p for p in model.params if mentions(response.mean, [p]))
    spread, *others = [p for p in model.params if p not in locations] or [None]
    scale = split_factors(response.variance, model.depends_on_parameters)[1]
    if spread is None:
        fits = scale == 1
    elif is_matrix(spread):
        fits = scale in (spread, Inverted(spread)) and model.params[spread].constraint == "positive_definite"
    else:
        base, power = scale.as_base_exp()
        fits = base == spread and power.is_Rational and model.params[spread] == POSITIVE
    free = all(model.params[p] == REALS for p in locations)
    if others or response.law is None or not (fits and free and is_affine(model, response.mean, locations)):
        raise stuck
    return LinearModel(response, locations, spread, scale)


def closed_fit(model: Declaration) -> tuple[Proof, Values]:
    if (fit := unique_mle(model)).outcome is not Outcome.CLOSED:
        raise Undecided("large_samples.no_unique_maximum")
    return fit, mle_values(base_model(model))


def scale_estimate(model: Declaration) -> Expr:
    return simplify_matrix(model, substitute_matrices(linear_model_of(model).scale, closed_fit(model)[1]))


@once
def residuals(model: Declaration) -> Residuals:
    scale, estimate = linear_model_of(model).scale, scale_estimate(model)
    letter = model.unused("S", "V", "W").name
    if is_matrix(scale):
        degrees = Form(wishart_form(model, estimate)).arguments[0]
        unbiased = Named(letter, model.n * estimate / degrees)
        return Residuals(wishart_form(model, unbiased), degrees, model.n, model.n * estimate, unbiased)
    formula, forms = in_forms(model, estimate)
    (symbol, form), *others = forms.items()
    size = factorise(symbol * scale / formula)
    if others or form.law.name != "chi-squared" or mentions(size, [symbol, *model.params]):
        raise Undecided("vectors.not_linear_model")
    squares, (degrees,) = form.law.statistic * scale, form.arguments
    return Residuals(form.law, degrees, size, squares, Named(f"{letter}^2", squares / degrees))


@once
def contrast(model: Declaration, target: Expr) -> Contrast:
    own = linear_model_of(base_model(model))
    linear = not mentions(target, model.params.keys() - {*own.locations}) and is_affine(model, target, own.locations)
    if not linear or columns_in(target) != 1:
        raise Undecided("vectors.not_contrast", target=target)
    fit, best = closed_fit(model)
    estimate = substitute_matrices(target, best)
    _, factor, core = split_affine(model, estimate)
    law = linear_form(model, core)
    work, variance = ProofBuilder(model, fit, law.lemma), factor**2 * Form(law).arguments[1]
    require_positive(work, variance)
    return Contrast(target, estimate, variance, law, work.result(None).conditions)


def with_scale(model: Declaration, formula: Expr, value: Expr) -> Expr:
    """A multiple of the scale, or a formula in a covariance matrix, at this value of it."""
    _, _, spread, scale = linear_model_of(base_model(model))
    if spread is None:
        return formula
    if is_matrix(spread):
        return simplify_matrix(
            model, substitute_matrices(formula, {spread: value if scale == spread else inverse(value)})
        )
    if model.depends_on_parameters(unit := formula / scale):
        unit = simplify_matrix(model, unit) if is_matrix(unit) else factorise(unit)
    return value * unit


def squared_distance(gap: Expr, variance: Expr) -> Expr:
    return scalar_of(transpose(gap) * inverse(variance) * gap)


def studentised(model: Declaration, found: Contrast) -> tuple[Expr, Expr | None]:
    """The unbiased estimate of a contrast's variance, and the degrees of freedom below the line of its t or F law."""
    whole = base_model(model)
    if linear_model_of(whole).spread is None:
        return found.variance, None
    _, degrees, _, _, unbiased = residuals(whole)
    lost = rows_in(found.target) - 1 if is_matrix(unbiased) else S.Zero
    return with_scale(model, found.variance, unbiased), degrees - lost
