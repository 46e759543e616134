"""Two-level hierarchical models: the marginal density, empirical Bayes, and moments under a hyperprior."""

from __future__ import annotations

from dataclasses import dataclass, replace

from sympy import Expr, Integral, Mul, Pow, S, Sum, Symbol

from symlik.algebra.rational import coefficients
from symlik.algebra.signs import facts_of
from symlik.algebra.simplify import simplify
from symlik.errors import ModelError
from symlik.inference.bayes import posterior
from symlik.inference.bayes.prior import Prior, PriorSpecification
from symlik.inference.bayes.update import ParameterRegion, update
from symlik.inference.incomplete.marginal import joint_of, observed_model, over_latent
from symlik.inference.incomplete.marginal import marginal as integrated
from symlik.inference.plug_in import mle_values, simplify_estimate, substitute_estimates, unique_mle
from symlik.moments.partial_proof import PartialProof
from symlik.proof.claims import AllOf, IsDensityOf, Relation
from symlik.proof.declaration import Declaration, once
from symlik.proof.declare import declared_name
from symlik.proof.derived_models import Constant, copy_model, with_known
from symlik.proof.domain import Domain
from symlik.proof.named_functions import FunctionRole, named_function
from symlik.proof.nodes import Estimate, Nth, Square, at_observation, evaluated_at, expand_names, mentions
from symlik.proof.steps import Chain, Outcome, Proof, Undecided, closed, definition, phrase, say, signpost


@dataclass(frozen=True, eq=False)
class HierarchicalModel:
    whole: Declaration
    """The first level, with every symbol of the prior as a known constant."""
    unit: Declaration
    """The same for one observation."""
    prior: Prior
    hyper: tuple[Constant, ...]


def declare_hierarchy(model: Declaration, prior: PriorSpecification, hyper: tuple[Constant, ...]) -> HierarchicalModel:
    if not isinstance(prior, Prior) or not hyper:
        raise ModelError("a hierarchy needs a prior with at least one hyperparameter, listed under `params`")
    if model.previous or mentions(model.density, [model.index]):
        raise ModelError("a hierarchy needs observations that depend on neither their position nor one another")
    if absent := [str(written) for symbol, _, written in hyper if not mentions(prior.everywhere, [symbol])]:
        raise ModelError(f"the hyperparameter {', '.join(absent)} does not appear in the prior")
    if model.support_parameters:
        raise ModelError("a hierarchy needs a support that does not depend on the parameters")
    return HierarchicalModel(model, copy_model(model, n=S.One), prior, hyper)


@once
def _with_latent_parameters(unit: Declaration, levels: HierarchicalModel) -> tuple[Declaration, PartialProof]:
    """The model in which each observation's own parameter is latent, and the prior's integral."""
    model, region = levels.whole, ParameterRegion.cut_by(unit, levels.prior.edges)
    mass = region.integral(levels.prior.formula)
    if mass.value is None:
        raise Undecided("bayes.level_improper")
    proper, bounded = facts_of(unit).assuming(*mass.conditions), {s for c in mass.conditions for s in c.symbols}
    sets = {s: proper.range_of(s) if s in bounded else domain for s, domain in model.known.items()}
    params = {symbol: sets.pop(symbol) for symbol, _, _ in levels.hyper}
    joint = model.density * levels.prior.formula / mass.value
    complete = copy_model(model, density=joint, support=model.support | region.spans, params=params, known=sets)
    observed = observed_model(complete, {declared_name(model.originals[p]) for p in model.params})
    if observed.density.has(Integral, Sum):
        raise Undecided("integral.no_rule", integral=observed.density)
    return observed, mass


@once
def marginal_model(unit: Declaration, levels: HierarchicalModel) -> Declaration:
    """The law of the sample with each observation's own parameter integrated out."""
    model, mass = _with_latent_parameters(unit, levels)
    if mass.conditions:
        raise Undecided("bayes.level_conditions", conditions=mass.conditions)
    return copy_model(model, density_lemma=None)  # `marginal_density` proves it, in the terms of the prior


@once
def marginal_density(unit: Declaration, levels: HierarchicalModel) -> Proof:
    model, mass = _with_latent_parameters(unit, levels)
    region, found = ParameterRegion.cut_by(unit, levels.prior.edges), integrated(model)
    whole = region.node(unit.density * levels.prior.formula) / region.node(levels.prior.formula)
    quantity = named_function(FunctionRole.MARGINAL, whole)
    opening = say("bayes.prior_mass", definition(quantity))
    chain = Chain(quantity).then(
        "bayes.insert_integrals", over_latent(model, joint_of(model)) if found.steps else model.density
    )
    law = next((step.claim.law for step in found.steps if isinstance(step.claim, IsDensityOf)), None)
    statement = phrase("bayes.named_marginal" if law else "bayes.marginal_density", law=law, prior=levels.prior.formula)
    steps = (opening, *mass.steps, signpost("bayes.so"), *chain.steps, *found.steps)
    return closed(unit, "marginal_density", quantity, model.density, statement, conditions=mass.conditions, steps=steps)


def _one_unit(levels: HierarchicalModel, parameter: Symbol) -> tuple[Declaration, Symbol, Symbol]:
    """The marginal model with the number of a unit as a known constant, that number, and the unit's own parameter."""
    marginal = marginal_model(levels.unit, levels)
    j = levels.whole.unused("j", "k", "g")
    own = Square.of(f"{parameter.root_name}_{j}") if isinstance(parameter, Square) else Symbol(f"{parameter}_{j}")
    return with_known(marginal, ((j, Domain.whole(S.One, marginal.n), j),)), j, own


def _of_unit(model: Declaration, formula: Expr, j: Symbol) -> Expr:
    return formula if model.n == 1 else at_observation(expand_names(formula), {s: Nth(s, j) for s in model.varying})


def _holds_for_unit(model: Declaration, lemma: Proof, j: Symbol) -> Relation:
    """That a unit's formula is the lemma's, at that unit's observation."""
    there = evaluated_at(lemma.value, {s: Nth(s, j) for s in model.domains if s in model.varying})
    return Relation(_of_unit(model, lemma.value, j), "=", there)


def _unconditional_value(proof: Proof) -> Expr:
    if proof.conditions:
        raise Undecided("bayes.level_moment", quantity=proof.quantity)
    return _value(proof)


@once
def empirical_bayes(unit: Declaration, levels: HierarchicalModel, parameter: Symbol) -> Proof:
    """The posterior mean of one unit's parameter, at the hyperparameters that maximise the marginal likelihood."""
    inner, marginal = posterior.mean(unit, levels.prior, parameter), marginal_model(unit, levels)
    model, j, own = _one_unit(levels, parameter)
    general, joint, best = _of_unit(model, _unconditional_value(inner), j), unique_mle(marginal), mle_values(marginal)
    quantity = Estimate(own.name, evaluated_at(general, best), "tilde")
    chain = Chain(quantity).then("hypotheses.insert_estimates", general.xreplace(best))
    chain.then("bayes.write_out", simplify_estimate(model, substitute_estimates(general, best), facts_of(model)))
    steps = (
        say("bayes.plug_in", _holds_for_unit(model, inner, j), hyper=tuple(best), position=j, general=general),
        *chain.steps,
    )
    proof = closed(
        model, "empirical_bayes", quantity, chain.last, phrase("bayes.empirical", own=own, position=j),
        conditions=joint.conditions, steps=steps, uses=(marginal_density(unit, levels), joint, inner),
    )  # fmt: skip
    return proof if joint.outcome is Outcome.CLOSED else replace(proof, outcome=Outcome.IMPLICIT, value=None)


@once
def hierarchical_moment(
    unit: Declaration, levels: HierarchicalModel, parameter: Symbol, hyperprior: PriorSpecification, is_variance: bool
) -> Proof:
    """A unit's posterior mean, or its variance, under a prior on the hyperparameters."""
    model, j, own = _one_unit(levels, parameter)
    marginal = marginal_model(unit, levels)
    kind = "posterior_variance" if is_variance else "posterior_mean"
    if refusal := posterior.improper_posterior_proof(marginal, hyperprior, kind):
        return refusal
    inner = [posterior.mean(unit, levels.prior, parameter)]
    if is_variance:
        inner.append(posterior.variance(unit, levels.prior, parameter))
    moments = [_of_unit(model, _unconditional_value(proof), j) for proof in inner]
    outer = list[Proof]()

    def average(formula: Expr) -> Expr:
        """By linearity, from the posterior moments of the hyperparameters."""
        hyper = list(model.params)
        powers = coefficients(formula, hyper)
        if powers is None:
            outer.append(posterior.mean(marginal, hyperprior, formula))
            return _value(outer[-1])
        whole = S.Zero
        for degrees, weight in powers.items():
            monomial = Mul(*map(Pow, hyper, degrees))
            if monomial != 1:
                outer.append(posterior.mean(marginal, hyperprior, monomial))
                weight *= _value(outer[-1])
            whole += weight
        return whole

    facts, density = facts_of(model), posterior.density(marginal, hyperprior)
    centre = average(moments[0])
    body = moments[1] + (moments[0] - simplify(centre, facts)) ** 2 if is_variance else moments[0]
    definition = update(marginal, hyperprior).region.node(
        body * named_function(FunctionRole.POSTERIOR, density.value, *model.params)
    )
    quantity = named_function(
        FunctionRole.POSTERIOR_VARIANCE if is_variance else FunctionRole.POSTERIOR_MEAN, definition, own
    )
    chain = Chain(quantity).then("bayes.total_variance" if is_variance else "bayes.tower", definition)
    value = average(body) if is_variance else centre
    chain.then("bayes.insert_moments", simplify_estimate(model, value, facts))
    conditional = AllOf(tuple(_holds_for_unit(model, lemma, j) for lemma in inner))
    steps = (say("bayes.given_hyper", conditional, own=own, position=j, hyper=tuple(model.params)), *chain.steps)
    conditions = tuple(dict.fromkeys(c for proof in outer for c in proof.conditions))
    uses = (marginal_density(unit, levels), *inner, density, *dict.fromkeys(outer))
    statement = phrase("bayes.variance" if is_variance else "bayes.mean", target=own)
    return closed(model, kind, quantity, chain.last, statement, conditions=conditions, steps=steps, uses=uses)


def _value(proof: Proof) -> Expr:
    if proof.value is None:
        raise Undecided("bayes.level_moment", quantity=proof.quantity)
    return proof.value
