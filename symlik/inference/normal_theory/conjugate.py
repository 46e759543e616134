"""Complete the square in the logarithm of a prior or a posterior, and read off what is left for the variance.

A scalar variance is treated as a covariance matrix of one row: its inverse gamma law is then the inverse Wishart.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from sympy import Add, Expr, Mul, S, Symbol, exp, gamma, log, pi, sqrt

from symlik.algebra.calculus import derivative
from symlik.algebra.logs import expand_logs, log_of
from symlik.algebra.matrix.differentials import gradient
from symlik.algebra.matrix.normal_form import collect_by_unknown, in_matrix_notation, matrix_terms, simplify_matrix
from symlik.algebra.matrix.products import columns_in, rows_in
from symlik.algebra.matrix.quadratics import as_quadratic
from symlik.algebra.rational import expanded, factorise, shortest, split_terms
from symlik.algebra.signs import facts_of
from symlik.algebra.smoothness import is_smooth_in
from symlik.inference.bayes.prior import PriorSpecification, resolve_prior
from symlik.inference.likelihood import log_likelihood
from symlik.inference.normal_theory.forms import require_positive
from symlik.inference.normal_theory.linear_model import linear_model_of, squared_distance, with_scale
from symlik.laws import FAMILIES, Distribution
from symlik.moments.partial_proof import ProofBuilder
from symlik.proof.claims import FreeOf, IsDensityOf, Relation
from symlik.proof.declaration import Declaration, once
from symlik.proof.derived_models import base_model
from symlik.proof.matrices import DetOf, Inverted, inverse, is_matrix, scalar_and_factors, substitute_matrices
from symlik.proof.named_functions import FunctionRole, named_function
from symlik.proof.nodes import Named, mentions
from symlik.proof.normal_theory_laws import INVERSE_WISHART, WISHART, density_of
from symlik.proof.steps import Phrase, Proof, Undecided, cite, phrase, say


class Block(NamedTuple):
    """The normal law of one parameter of the mean, given the later ones and the scale."""

    parameter: Symbol
    centre: Expr
    covariance: Expr

    @property
    def law(self) -> Distribution:
        return FAMILIES["normal"](self.centre, self.covariance)

    @property
    def density(self) -> Expr:
        return density_of(self.law, self.parameter)


class Conjugate(NamedTuple):
    """The scale has the inverse Wishart law with `degrees` and `scatter`, unless it is known and so 1."""

    blocks: tuple[Block, ...]
    scale: Expr = S.One
    degrees: Expr = S.Zero
    scatter: Expr = S.Zero
    jacobian: Expr = S.One
    """The size of the scale's derivative by its parameter."""

    @property
    def of_scale(self) -> Distribution:
        if is_matrix(self.scale):
            return INVERSE_WISHART(self.degrees, self.scatter)
        return FAMILIES["inverse gamma"](self.degrees / 2, self.scatter / 2)

    @property
    def of_precision(self) -> Distribution:
        if is_matrix(self.scale):
            return WISHART(self.degrees, inverse(self.scatter))
        return FAMILIES["gamma"](*self.of_scale.arguments)

    @property
    def stated(self) -> tuple[Distribution, Expr]:
        """The law of the scale, and the scale. A precision matrix that is the parameter stands in its place."""
        return (self.of_precision, self.scale.body) if isinstance(self.scale, Inverted) else (self.of_scale, self.scale)

    @property
    def density(self) -> Expr:
        own = 1 if self.scale == 1 else density_of(*self.stated) * self.jacobian
        return Mul(own, *(block.density for block in self.blocks))

    @property
    def t_degrees(self) -> Expr:
        return self.degrees + 1 - rows_in(self.scale)


def expanded_logarithm(model: Declaration, formula: Expr) -> Expr:
    facts = facts_of(model)
    return expand_logs(log_of(simplify_matrix(model, formula), facts), facts)


def _named(model: Declaration, value: Expr, letter: str, named: bool) -> Expr:
    return Named(model.unused(letter, f"{letter}_n").name, value) if named else value


def factor_normal_kernel(work: ProofBuilder, kernel: Expr, named: bool = False) -> Conjugate:
    """From a log-density up to a constant. What makes it proper goes among the conditions."""
    model, blocks = work.model, []
    _, locations, spread, scale = linear_model_of(base_model(model))
    if any(columns_in(p) != 1 for p in locations):
        raise Undecided("vectors.one_location")
    if not all(is_smooth_in(kernel, p) for p in model.params):
        raise Undecided("vectors.not_conjugate")
    order = sorted(locations, key=is_matrix)
    for parameter in order:
        blocks.append(block := _completed_square(work, kernel, parameter, named and parameter == order[-1]))
        kernel = substitute_matrices(kernel, {parameter: block.centre})
        kernel = (
            kernel if parameter == order[-1] else collect_by_unknown(model, simplify_matrix(model, kernel), order[-1])
        )
    if spread is None:
        return Conjugate(tuple(blocks))
    degrees, scatter = (_of_matrix if is_matrix(spread) else _of_scalar)(model, kernel, spread)
    degrees = expanded(degrees - (len(blocks) if is_matrix(spread) else Add(*map(rows_in, locations))))
    if model.depends_on_parameters(scatter) or model.depends_on_parameters(degrees):
        raise Undecided("vectors.not_conjugate")
    require_positive(work, degrees + 1 - rows_in(scale))
    require_positive(work, scatter := _named(model, scatter, "Psi" if is_matrix(spread) else "s", named))
    jacobian = S.One if is_matrix(spread) else abs(scale.as_base_exp()[1]) * scale / spread
    return Conjugate(tuple(blocks), scale, degrees, scatter, jacobian)


def _completed_square(work: ProofBuilder, kernel: Expr, parameter: Symbol, named: bool) -> Block:
    """Its centre is free of the scale, and its covariance a multiple of that."""
    model, stuck = work.model, Undecided("vectors.not_conjugate")
    _, locations, _, scale = linear_model_of(base_model(model))
    if (form := as_quadratic(model, kernel, parameter)) is None:
        raise stuck
    require_positive(work, precision := simplify_matrix(model, form.scale * form.left))
    centre, covariance = form.solution(model) if form.side != 0 else S.Zero, simplify_matrix(model, inverse(precision))
    if form.left.is_Add and form.scale.has(model.n) and is_matrix(parameter):  # n stays with the data's precision
        summed = inverse(Add(*(form.scale * term for term in form.left.args)))
        side = Add(*(form.scale * term for term in Add.make_args(form.side)))
        covariance, centre = shortest(covariance, summed), shortest(centre, summed * side)
    if is_matrix(scale):
        unit, word = scalar_and_factors(covariance)
        if word != [scale] or len(locations) > 1:
            raise stuck
    else:
        unit = with_scale(model, covariance, S.One)
        covariance = scale * _named(model, unit, "V", named)
    if model.depends_on_parameters(unit) or mentions(centre, model.params.keys() - {*locations}):
        raise stuck
    return Block(parameter, _named(model, centre, "m", named), covariance)


def _of_matrix(model: Declaration, kernel: Expr, spread: Symbol) -> tuple[Expr, Expr]:
    """The degrees of freedom and the scatter, from the gradient."""
    scale, slope = linear_model_of(base_model(model)).scale, 2 * gradient(model, kernel, spread)
    # Either is the scatter less a multiple of the scale.
    slope = in_matrix_notation(model, spread * slope * spread if scale == spread else -slope, spread)
    scatter, falling = split_terms(slope, model.depends_on_parameters)
    terms = matrix_terms(model, falling)
    if terms.keys() != {(scale,)}:
        raise Undecided("vectors.not_conjugate")
    return -terms[scale,] + (1 + rows_in(spread)) * (-1 if scale == spread else 1), scatter


def _of_scalar(model: Declaration, kernel: Expr, spread: Symbol) -> tuple[Expr, Expr]:
    scale = linear_model_of(base_model(model)).scale
    power = scale.as_base_exp()[1]
    slope = Add(*(2 * spread * term / power for term in Add.make_args(derivative(kernel, spread))))
    falling, rising = split_terms(slope, model.depends_on_parameters)
    scatter = Add(*(Mul(scale, term) for term in Add.make_args(rising)))
    if model.depends_on_parameters(scatter):
        falling, rising = split_terms(expanded(slope), model.depends_on_parameters)
        scatter = factorise(scale * rising)
    return -falling - 2 / power, scatter


def kernel_integral(model: Declaration, kernel: Expr, found: Conjugate) -> Expr:
    """The integral of the exponential of the kernel, where the scale is a scalar."""
    if is_matrix(found.scale):
        raise Undecided("undecided.matrices")
    peak, width = kernel, S.One
    for block, centre, covariance in found.blocks:
        peak, unit = (
            simplify_matrix(model, substitute_matrices(peak, {block: centre})),
            2 * pi * with_scale(model, covariance, S.One),
        )
        width *= sqrt(DetOf(unit) if is_matrix(unit) else unit)
    if found.scale == 1:
        return exp(peak) * width
    constant, shape = (
        split_terms(expanded(expand_logs(peak, facts_of(model))), model.depends_on_parameters)[0],
        found.degrees / 2,
    )
    return exp(constant) * width * gamma(shape) / ((found.scatter / 2) ** shape * abs(found.scale.as_base_exp()[1]))


class Update(NamedTuple):
    law: Conjugate
    prior: Expr
    kernel: Expr
    """The logarithm of the likelihood times the prior."""
    lemma: Proof


@once
def conjugate_update(model: Declaration, source: PriorSpecification) -> Update:
    linear_model_of(base_model(model))
    if (source := resolve_prior(model, source)).edges:
        raise Undecided("vectors.not_conjugate")
    if not facts_of(model).positive(source.formula):
        raise Undecided("bayes.prior_sign", prior=source.formula)
    whole = log_likelihood(base_model(model))
    work, kernel = ProofBuilder(model, whole, *source.uses), whole.value + expanded_logarithm(model, source.formula)
    found, parameters = factor_normal_kernel(work, kernel, named=True), tuple(model.params)
    prior = named_function(FunctionRole.PRIOR, source.formula, *parameters)
    posterior = named_function(FunctionRole.POSTERIOR, found.density, *parameters)
    moving, given = split_terms(kernel, model.depends_on_parameters)[1], Relation(prior, "=", source.formula)
    logged = FreeOf(Add(moving, -model.log_lik, -log(prior, evaluate=False), evaluate=False), parameters)
    terms: dict[str, Any] = {"theorem": "bayes.theorem_bayes", "prior": given, "kernel": moving}
    work.add(cite("vectors.bayes", logged, hypotheses=[given], **terms))
    claim = FreeOf(model.lik * prior / posterior, parameters)
    statement = _recognise(work, found, moving, claim, source.formula)
    lemma = work.proof("posterior_density", posterior, statement, claim, found.density)
    return Update(found, source.formula, kernel, lemma)


def _recognise(work: ProofBuilder, found: Conjugate, kernel: Expr, claim: FreeOf, prior: Expr) -> Phrase:
    """Add the steps that name each factor's law, and return the statement."""
    marginal, scale = found.stated
    if not found.blocks:
        work.add(say("vectors.scale_alone", claim, is_density(marginal, scale), marginal=marginal))
        return phrase("vectors.posterior", prior=prior, parameter=scale, law=marginal)
    (*earlier, last), locations = found.blocks, tuple(block.parameter for block in found.blocks)
    square = Add(*(squared_distance(p - centre, spread) / 2 for p, centre, spread in found.blocks))
    rest = FreeOf(Add(kernel, square, evaluate=False), locations)
    work.add(say("vectors.complete_square", rest, parameter=locations, square=square))
    terms, normal = {"parameter": last.parameter, "law": last.law, "prior": prior}, is_density(last.law, last.parameter)
    if scale == 1:
        work.add(say("vectors.normal_kernel", claim, normal, law=last.law))
        statement = phrase("vectors.posterior", **terms)
    else:
        own = {"scale": scale, "marginal": marginal}
        work.add(say("vectors.scale_kernel", claim, normal, is_density(marginal, scale), law=last.law, **own))
        statement = phrase("vectors.posterior_with_scale", **terms, **own)
    for block in reversed(earlier):
        terms = {"parameter": block.parameter, "law": block.law}
        work.add(say("vectors.conditional", is_density(block.law, block.parameter), **terms))
        statement = phrase("vectors.and_conditional", statement=statement, **terms)
    return statement


def is_density(law: Distribution, point: Expr) -> IsDensityOf:
    return IsDensityOf(density_of(law, point), point, law)
