"""The score's mean, variance and limiting distribution, and the observed information."""

from __future__ import annotations

from sympy import S, Symbol, sqrt

from symlik.algebra.conditions import as_inequality
from symlik.algebra.rational import factorise, shortest
from symlik.algebra.signs import facts_of
from symlik.algebra.sums import over_sample
from symlik.inference.asymptotics.normality import NOT_CLAIMED, normality
from symlik.inference.derivatives import differentiate_sums
from symlik.inference.information import information
from symlik.inference.information.regularity import interior_conditions, observation_score, regular_in, regularity
from symlik.inference.irregularity import Irregularity
from symlik.inference.likelihood import log_likelihood, score
from symlik.inference.regression_chain_rule import hessian_in_names, in_names
from symlik.moments.observation import expect
from symlik.moments.observation.randomness import mean_node
from symlik.proof.attempt import unless_undecided
from symlik.proof.claims import Relation, TendsToNormal
from symlik.proof.declaration import Declaration, once
from symlik.proof.matrices import has_matrices
from symlik.proof.nodes import Aggregate, Expect, Info, Partial, Total, Var, expand_names, outermost
from symlik.proof.steps import Chain, Outcome, Proof, Undecided, cite, closed, phrase, say, signpost

_NO_IDENTITY = "large_samples.no_identity"


@once
def score_mean(model: Declaration, parameter: Symbol) -> Proof:
    quantity = Expect(Partial(model.log_lik, parameter))
    if obstacle := regularity(model, parameter).obstacle:
        return obstacle.refusal(model, "score_mean", quantity, _NO_IDENTITY)
    own, term = Partial(model.log_density_node, parameter), observation_score(model, parameter)
    steps = [say("information.one_score", Relation(own, "=", term), parameter=parameter)]
    found = unless_undecided(expect, model, term)
    if found is not None and found.value is None:
        raise Undecided("large_samples.score_without_mean")
    if found is None or found.conditions or found.value != 0:
        centred, theorem = Relation(mean_node(model)(term), "=", S.Zero), "information.theorem_identity"
        steps.append(
            cite("large_samples.under_the_integral", centred, theorem=theorem, hypotheses=[regular_in([parameter])])
        )
    else:
        steps += [signpost("large_samples.its_mean"), *found.steps]
    if model.n != 1:
        key = "large_samples.means_add_given_past" if model.previous else "large_samples.means_add"
        steps.append(say(key, Relation(quantity if model.samples else Expect(Total(term)), "=", S.Zero)))
    statement = phrase("large_samples.score_mean", parameter=parameter)
    conditions = (*regularity(model, parameter).conditions, *interior_conditions(model))
    return closed(model, "score_mean", quantity, S.Zero, statement, conditions=conditions, steps=tuple(steps))


@once
def score_variance(model: Declaration, parameter: Symbol) -> Proof:
    quantity, entry = Var(Partial(model.log_lik, parameter)), information(model, parameter, parameter)
    if entry.value is None:
        return Irregularity.from_proof(entry).refusal(model, "score_variance", quantity, _NO_IDENTITY)
    squares = observation_score(model, parameter) ** 2
    chain = Chain(quantity)
    if model.previous:
        chain.then("large_samples.uncorrelated", Expect(over_sample(model, Total, squares)))
    elif model.identical:
        chain.then("large_samples.variances_add", model.n * Expect(squares))
    elif not model.samples:
        chain.then("large_samples.variances_add", over_sample(model, Total, Expect(squares)))
    chain.then("large_samples.is_information", entry.quantity).then("information.bound_insert", entry.value)
    steps = (say("large_samples.variance_opening", regular_in([parameter])), *chain.steps)
    statement = phrase("large_samples.score_variance", parameter=parameter)
    uses = (score_mean(model, parameter), entry)
    conditions = tuple(dict.fromkeys((*entry.conditions, *interior_conditions(model))))
    return closed(
        model, "score_variance", quantity, entry.value, statement, conditions=conditions, steps=steps, uses=uses
    )


@once
def score_law(model: Declaration, parameter: Symbol) -> Proof:
    """Asymptotic normality of the score. The value is its variance."""
    rate, quantity = Partial(model.log_lik, parameter), Info(parameter, parameter)
    found = normality(model, parameter)
    if found.obstacle:
        return found.obstacle.refusal(model, "score_law", quantity, NOT_CLAIMED)
    variance = score_variance(model, parameter)
    if variance.value == 0:
        raise Undecided("large_samples.no_variance")
    facts = facts_of(model)
    if model.identical:
        claim = TendsToNormal(rate / sqrt(model.n), facts.orient_signs(factorise(variance.value / model.n)))
    else:
        claim = TendsToNormal(rate / sqrt(variance.value), S.One)
    positive = () if model.identical or facts.positive(variance.value) else (as_inequality(variance.value, ">", facts),)
    key = "large_samples.score_law_assumed" if found.assumed else "large_samples.score_law"
    statement = phrase(key, parameter=parameter, variance=variance.value)
    conditions = (*variance.conditions, *positive)
    return Proof(
        model, "score_law", quantity, Outcome.CLOSED, statement, claim, variance.value, conditions, found.steps,
        (variance,),
    )  # fmt: skip


@once
def observed_information(model: Declaration, first: Symbol, second: Symbol) -> Proof:
    quantity = -Partial(model.log_lik, first, second)
    for parameter in (first, second):
        if obstacle := regularity(model, parameter).obstacle:
            return obstacle.refusal(model, "observed_information", quantity, _NO_IDENTITY)
        if regularity(model, parameter).has_kink:
            raise Undecided("large_samples.cornered", parameter=parameter)
    rate, facts = score(model, first), facts_of(model)
    whole = log_likelihood(model).value
    if has_matrices(whole):
        from symlik.inference.matrix_derivatives import negative_hessian

        by_terms = negative_hessian(model, whole, first, second)
    else:
        by_terms = differentiate_sums(model, -differentiate_sums(model, whole, first), second)
    chain = Chain(quantity).then("large_samples.differentiate_score", by_terms, parameter=second)
    if not has_matrices(whole) and not any(map(model.depends_on_parameters, outermost(by_terms, Aggregate))):
        chain.then("integral.simplify", shortest(by_terms, facts.orient_signs(factorise(by_terms))))
    key = "large_samples.observed" if first == second else "large_samples.observed_cross"
    conditions = (*rate.conditions, *(c for p in (first, second) for c in regularity(model, p).conditions))
    shown = hessian_in_names(model, first, second) or chain
    value = shortest(expand_names(shown.last), chain.last) if shown is not chain else chain.last
    return in_names(
        model, "observed_information", quantity, shown.last, value, phrase(key, first=first, second=second),
        (signpost("large_samples.observed_opening"), *shown.steps), conditions=tuple(dict.fromkeys(conditions)),
        uses=(rate,),
    )  # fmt: skip
