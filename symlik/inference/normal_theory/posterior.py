"""Laws, moments, predictions and Bayes rules under a normal posterior, whose scale may be unknown."""

from __future__ import annotations

from typing import NamedTuple

from sympy import Expr, MatrixSymbol, S, Symbol, log, sqrt

from symlik.algebra.matrix.differentials import hessian, jacobian
from symlik.algebra.matrix.normal_form import simplify_matrix
from symlik.algebra.matrix.products import columns_in, rows_in
from symlik.algebra.matrix.quadratics import Quadratic, as_quadratic
from symlik.algebra.matrix.schur import block_product
from symlik.algebra.rational import factorise, shortest, split_terms
from symlik.algebra.smoothness import is_smooth_in
from symlik.inference.bayes.prior import PriorSpecification
from symlik.inference.distributions.exact_law import ExactLaw, Transformation
from symlik.inference.normal_theory.conjugate import (
    Conjugate,
    conjugate_update,
    expanded_logarithm,
    factor_normal_kernel,
    is_density,
    kernel_integral,
)
from symlik.inference.normal_theory.forms import require_positive
from symlik.inference.normal_theory.linear_model import is_affine, linear_model_of, squared_distance, with_scale
from symlik.laws import FAMILIES, Distribution
from symlik.moments.matrix.rules import entries_exist
from symlik.moments.partial_proof import ProofBuilder, as_proof
from symlik.proof.claims import Claim, FreeOf, Relation
from symlik.proof.declaration import Declaration, once
from symlik.proof.derived_models import base_model, with_known
from symlik.proof.domain import POSITIVE, REALS
from symlik.proof.matrices import (
    MatrixLetter,
    inverse,
    is_matrix,
    scalar_and_factors,
    scalar_of,
    substitute_matrices,
    transpose,
)
from symlik.proof.named_functions import FunctionRole, named_function
from symlik.proof.nodes import (
    Estimate,
    Named,
    Nth,
    Partial,
    contains_node,
    evaluated_at,
    expand_names,
    mentions,
    outermost,
)
from symlik.proof.normal_theory_laws import MULTIVARIATE_T, density_of
from symlik.proof.steps import Proof, Undecided, cite, definition, phrase, say
from symlik.proof.translate import to_public


class MarginalPosterior(NamedTuple):
    """The law of one quantity given the sample. A scalar's t law is among the multivariate ones."""

    law: Distribution
    lemma: Proof


def _begin(model: Declaration, source: PriorSpecification) -> tuple[ProofBuilder, Conjugate]:
    update = conjugate_update(model, source)
    return ProofBuilder(model, update.lemma), update.law


def _averaged(model: Declaration, found: Conjugate, centre: Expr, covariance: Expr) -> Distribution:
    """A normal law whose covariance is proportional to the scale, averaged over that."""
    if found.scale == 1:
        return FAMILIES["normal"](centre, covariance)
    return MULTIVARIATE_T(found.t_degrees, centre, with_scale(model, covariance, found.scatter / found.t_degrees))


@once
def _of_last_block(model: Declaration, source: PriorSpecification) -> MarginalPosterior:
    work, found = _begin(model, source)
    (*earlier, (location, centre, covariance)), joint = found.blocks, work.uses[0]
    law, gap = _averaged(model, found, centre, covariance), location - centre
    if found.scale == 1:
        return MarginalPosterior(law, joint)
    if is_matrix(found.scale):
        count, added = 1, gap * transpose(gap) / scalar_and_factors(covariance)[0]
    else:
        count, added = rows_in(gap), squared_distance(gap, with_scale(model, covariance, S.One))
    given = found._replace(blocks=tuple(earlier), degrees=found.degrees + count, scatter=found.scatter + added)
    name = named_function(FunctionRole.POSTERIOR, density_of(law, location), location)
    product, terms = Relation(joint.quantity, "=", name * given.density), {"parameter": location, "law": law}
    work.add(say("vectors.integrate_scale", product, is_density(law, location), scale=found.stated[1], **terms))
    return MarginalPosterior(
        law, work.proof("posterior_density", name, phrase("vectors.marginal", **terms), product, name.body)
    )


def _image(work: ProofBuilder, found: Conjugate, target: Expr, noise: Expr, key: str) -> tuple[Distribution, Claim]:
    """The law of an affine function of the locations, plus independent normal noise with this covariance."""
    model, centre, covariance = work.model, target, S.Zero
    moments: list[Claim] = [*filter(None, [work.uses[0].conclusion])]
    for block, mean, spread in found.blocks:
        if mentions(centre, [block]):
            slope, rate = jacobian(model, centre, block), Partial(centre, block)
            rate = rate if is_matrix(centre) else transpose(rate)
            part = simplify_matrix(model, block_product(slope, spread, transpose(slope)))
            moved = simplify_matrix(model, substitute_matrices(centre, {block: mean}))
            moments += [
                Relation(block_product(rate, spread, transpose(rate)), "=", part),
                Relation(evaluated_at(centre, {block: mean}), "=", moved),
            ]
            centre, covariance = moved, covariance + part
    work.conditions += entries_exist(model, target)
    law, letter = _averaged(model, found, centre, covariance + noise), model.point_letter
    if noise == 0 and not is_matrix(target):
        require_positive(
            work, simplify_matrix(model, expand_names(law.arguments[-1] if is_matrix(found.scale) else covariance))
        )
    point = MatrixLetter(letter.name, rows_in(target)) if is_matrix(target) else letter
    key, terms = key + ("" if found.scale == 1 else "_t"), {"lemma": work.uses[0], "law": law}
    step = cite(key, is_density(law, point), theorem="vectors.theorem_affine", hypotheses=moments, **terms)
    work.add(step.ranging(point, REALS))
    return law, moments[-1]


@once
def marginal_posterior(model: Declaration, source: PriorSpecification, target: Expr) -> MarginalPosterior:
    work, found = _begin(model, source)
    if found.blocks and target == found.blocks[-1].parameter:
        return _of_last_block(model, source)
    if found.scale != 1 and target in (found.scale, inverse(found.scale)):
        return MarginalPosterior(found.of_scale if target == found.scale else found.of_precision, work.uses[0])
    locations = linear_model_of(base_model(model)).locations
    alone = not mentions(target, model.params.keys() - {*locations})
    if not (alone and columns_in(target) == 1 and is_affine(model, target, locations)):
        raise Undecided("vectors.not_contrast", target=target)
    law, claim = _image(work, found, target, S.Zero, "vectors.image")
    return MarginalPosterior(
        law, work.proof("posterior_law", target, phrase("vectors.marginal", parameter=target, law=law), claim)
    )


def _as_exact(model: Declaration, statistic: Expr, found: MarginalPosterior) -> ExactLaw:
    law, lemma, t = found.law, found.lemma, model.point_letter
    if is_matrix(law.arguments[-1]):
        return ExactLaw(statistic, t, S.NaN, REALS, lemma, law)
    if law.family != MULTIVARIATE_T:
        return ExactLaw(statistic, t, law.density(t), REALS if law.name == "normal" else POSITIVE, lemma, law)
    (_, centre, square), student = law.arguments, FAMILIES["t"](law.arguments[0])
    width = Named(model.unused("c", "k", "h").name, sqrt(square))
    standard = ExactLaw((statistic - centre) / width, t, student.density(t), REALS, lemma, student)
    change = Transformation(standard, centre + width * t, (t - centre) / width, rising=True)
    return ExactLaw(statistic, t, student.density(change.backward) / width, REALS, lemma, None, change, other_name="t")


@once
def parameter_law(model: Declaration, source: PriorSpecification, target: Expr) -> ExactLaw:
    return _as_exact(model, target, marginal_posterior(model, source, target))


def with_new_covariates(model: Declaration) -> tuple[Declaration, dict[Symbol, Symbol]]:
    """Those of a further observation are known constants, such as x_new."""
    letters, constants = {}, []
    for z, domain in model.covariates.items():
        name = model.unused(f"{z.name}_new").name
        letters[z] = MatrixLetter(name, rows_in(z), columns_in(z), z.symmetric) if is_matrix(z) else Symbol(name)
        written = MatrixSymbol(name, *to_public(model, z).shape) if is_matrix(z) else Symbol(name)
        constants.append((letters[z], domain, written))
    return with_known(model, tuple(constants)), letters


@once
def predictive_law(model: Declaration, source: PriorSpecification, narrower: Declaration) -> ExactLaw:
    """`model` is `narrower` with the new covariates."""
    response, letters = linear_model_of(base_model(model)).response, with_new_covariates(narrower)[1]
    mean, noise = (expand_names(part).xreplace(letters) for part in (response.mean, response.variance))
    if response.term not in model.support or mentions(mean, model.varying) or mentions(noise, model.varying):
        raise Undecided("bayes.no_predictive")
    if any(domain.symbols & model.varying for domain in model.covariates.values()):
        raise Undecided("bayes.no_predictive")
    update = conjugate_update(narrower, source)
    law, claim = _image(work := ProofBuilder(model, update.lemma), update.law, mean, noise, "vectors.further")
    words = phrase(
        "vectors.predictive_at" if letters else "vectors.predictive", law=law, covariates=(*letters.values(),)
    )
    further = Nth(response.term, model.n + 1)
    return _as_exact(model, further, MarginalPosterior(law, work.proof("posterior_predictive", further, words, claim)))


@once
def density(model: Declaration, source: PriorSpecification, parameter: Symbol | None = None) -> Proof:
    if parameter is None:
        return conjugate_update(model, source).lemma
    law, lemma = marginal_posterior(model, source, parameter)
    work, value = ProofBuilder(model, lemma), density_of(law, parameter)
    name, claim = named_function(FunctionRole.POSTERIOR, value, parameter), is_density(law, parameter)
    work.add(say("vectors.read_off", claim, lemma=lemma, law=law))
    statement = phrase("vectors.density_of", parameter=parameter, display=definition(name))
    return work.proof("posterior_density", name, statement, claim, value)


def _moment(work: ProofBuilder, law: Distribution, order: int) -> Expr:
    """A law's mean or variance, where it is finite."""
    value = law.mean if order == 1 else law.variance
    if value is None or (order == 2 and law.name == "inverse Wishart"):
        raise Undecided("undecided.matrices")
    if law.name == "inverse Wishart":
        degrees, scatter = law.arguments
        require_positive(work, degrees - rows_in(scatter) - 1)
        return scatter / (degrees - rows_in(scatter) - 1)
    if law.moments_below.is_finite is not False:
        require_positive(work, law.moments_below - order)
    return simplify_matrix(work.model, value) if is_matrix(value) else factorise(value)


def _moment_proof(work: ProofBuilder, role: FunctionRole, target: Expr, value: Expr) -> Proof:
    """The value is a standard fact about the law, and is then written out in the data."""
    quantity, kind = named_function(role, value, target), role.value.removeprefix("posterior_")
    plain, lemma = shortest(_in_data(value), simplify_matrix(work.model, _in_data(value))), work.uses[0]
    claim, law = Relation(quantity, "=", plain), [lemma.conclusion] if lemma.conclusion else []
    work.add(cite(f"vectors.{kind}_of_law", claim, theorem="vectors.theorem_moments", hypotheses=law, lemma=lemma))
    return as_proof(work.model, role.value, quantity, work.result(plain), phrase(f"bayes.{kind}", target=target))


def _in_data(value: Expr) -> Expr:
    """A scatter keeps its name, and that of the centre inside it."""
    names = outermost(value, Named)
    return value.xreplace({name: name.body for name in names if not contains_node(name.body, Named)})


@once
def mean(model: Declaration, source: PriorSpecification, target: Expr) -> Proof:
    last = tuple(block.parameter for block in conjugate_update(model, source).law.blocks[-1:])
    if not is_matrix(target) and mentions(target, last) and not is_affine(model, target, last):
        return _mean_of_quadratic(model, source, target)
    law, lemma = marginal_posterior(model, source, target)
    work = ProofBuilder(model, lemma)
    return _moment_proof(work, FunctionRole.POSTERIOR_MEAN, target, _moment(work, law, 1))


def _mean_of_quadratic(model: Declaration, source: PriorSpecification, target: Expr) -> Proof:
    (location, middle, _), (law, lemma) = conjugate_update(model, source).law.blocks[-1], _of_last_block(model, source)
    curvature, work = hessian(model, target, location, location), ProofBuilder(model, lemma)
    is_quadratic = is_smooth_in(target, location) and not model.depends_on_parameters(curvature)
    if not is_quadratic or mentions(target, model.params.keys() - {location}):
        raise Undecided("vectors.not_contrast", target=target)
    work.conditions += entries_exist(model, target)
    spread, centre = _moment(work, law, 2), {location: middle}
    formula = evaluated_at(target + scalar_of(Partial(target, location, location) * spread) / 2, centre)
    quantity = named_function(FunctionRole.POSTERIOR_MEAN, formula, target)
    value = simplify_matrix(model, substitute_matrices(target, centre) + scalar_of(curvature * spread) / 2)
    work.add(say("vectors.mean_of_quadratic", Relation(quantity, "=", value), lemma=lemma))
    return as_proof(model, "posterior_mean", quantity, work.result(value), phrase("bayes.mean", target=target))


@once
def variance(model: Declaration, source: PriorSpecification, target: Expr) -> Proof:
    law, lemma = marginal_posterior(model, source, target)
    work = ProofBuilder(model, lemma)
    return _moment_proof(work, FunctionRole.POSTERIOR_VARIANCE, target, _moment(work, law, 2))


@once
def mode(model: Declaration, source: PriorSpecification, parameter: Symbol) -> Proof:
    found, lemma = conjugate_update(model, source).law, density(model, source, *[parameter][: len(model.params) - 1])
    work = ProofBuilder(model, lemma)
    if parameter == found.scale:
        value = found.scatter / (found.degrees + rows_in(parameter) + 1)
    elif is_matrix(parameter) and parameter == found.stated[1]:
        require_positive(work, excess := found.degrees - rows_in(parameter) - 1)
        value = excess * inverse(found.scatter)
    elif not mentions(found.scale, [parameter]):
        value = marginal_posterior(model, source, parameter).law.arguments[-2]
    else:
        raise Undecided("bayes.no_mode", parameter=parameter)
    name = Estimate(parameter.name, _in_data(value), "tilde")
    flat = Relation(
        evaluated_at(Partial(log(lemma.quantity, evaluate=False), parameter), {parameter: name}), "=", S.Zero
    )
    top = Relation(lemma.quantity, "<=", evaluated_at(lemma.quantity, {parameter: name}))
    work.add(say("vectors.peak", flat, top, lemma=lemma, mode=name))
    return work.proof("posterior_mode", name, phrase("bayes.mode", mode=name, value=name.body), flat, name.body)


@once
def marginal_likelihood(model: Declaration, source: PriorSpecification) -> Proof:
    """A prior that does not involve the mean's parameters is improper, and is taken as it is written."""
    update = conjugate_update(model, source)
    work = ProofBuilder(model, update.lemma)
    prior, proper = update.prior, mentions(update.prior, linear_model_of(base_model(model)).locations or model.params)
    if proper:
        constant, kernel = split_terms(expanded_logarithm(model, prior), model.depends_on_parameters)
        before = factor_normal_kernel(work, kernel)
        prior, value = (
            before.density,
            kernel_integral(model, update.kernel - constant, update.law) / kernel_integral(model, kernel, before),
        )
        work.add(say("vectors.prior_mass", FreeOf(update.prior / prior, tuple(model.params))))
    else:
        value = kernel_integral(model, update.kernel, update.law)
    quantity = named_function(FunctionRole.MARGINAL, model.lik * prior / update.lemma.quantity)
    work.add(say("vectors.evidence", Relation(quantity, "=", value), lemma=update.lemma))
    statement = phrase("bayes.marginal" if proper else "bayes.marginal_improper")
    return as_proof(model, "marginal_likelihood", quantity, work.result(value), statement)


def _about_best_action(model: Declaration, loss: Expr, action: Symbol) -> tuple[Declaration, Quadratic]:
    wider = with_known(model, ((action, REALS, to_public(model, action)),))
    form = as_quadratic(wider, -loss, action) if columns_in(action) == 1 else None
    if form is None or model.depends_on_parameters(form.scale * form.left):
        raise Undecided("vectors.not_quadratic_loss")
    return wider, form


@once
def loss_target(model: Declaration, loss: Expr, action: Symbol) -> Expr:
    """The best action if the parameters were known."""
    wider, form = _about_best_action(model, loss, action)
    return form.solution(wider)


@once
def bayes_rule(model: Declaration, source: PriorSpecification, loss: Expr, action: Symbol) -> Proof:
    (wider, form), target = _about_best_action(model, loss, action), loss_target(model, loss, action)
    work = ProofBuilder(wider, lemma := mean(model, source, target))
    require_positive(work, form.scale * form.left)
    label = target.name if target in model.params else action.name
    rule, least = Estimate(label, S(lemma.value), "tilde"), substitute_matrices(loss, {action: target})
    square = Relation(loss, "=", least + form.drop(action - target))
    claim = Relation(rule, "=", lemma.quantity)
    work.add(say("vectors.quadratic_loss", square), say("vectors.least_at_mean", claim, lemma=lemma, target=target))
    return work.proof("bayes_rule", rule, phrase("bayes.rule", loss=loss, rule=definition(rule)), claim, rule.body)
