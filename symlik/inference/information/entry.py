"""One entry of the expected Fisher information."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from sympy import Add, Expr, Mul, Pow, Symbol, exp

from symlik.algebra.calculus import derivative
from symlik.algebra.conditions import merge_conditions
from symlik.algebra.rational import factorise, length, shortest
from symlik.algebra.signs import eval_indicators, facts_of
from symlik.algebra.simplify import simplify
from symlik.algebra.sums import expand_sums, over_sample, total
from symlik.algebra.tail_terms import in_tail_terms
from symlik.construct import add, multiply, negative
from symlik.inference.information.regularity import (
    Regularity,
    cite_information_identity,
    observation_score,
    regular_in,
    regularity,
    smooth_params,
)
from symlik.inference.information.samples import information_of_samples
from symlik.inference.irregularity import Irregularity
from symlik.inference.regression_chain_rule import information_in_names
from symlik.moments.observation import expect, expected_total
from symlik.moments.observation.randomness import holds_observation, mean_node
from symlik.moments.partial_proof import PartialProof
from symlik.proof.claims import Relation
from symlik.proof.declaration import Declaration, once
from symlik.proof.matrices import has_matrices
from symlik.proof.nodes import Expect, Info, Moment, Partial, Total, symbols_outside_aggregates
from symlik.proof.steps import Chain, Phrase, Proof, Step, Undecided, closed, phrase, say, signpost, steps_shown


@once
def information(model: Declaration, first: Symbol, second: Symbol) -> Proof:
    """One entry of the whole sample's information matrix."""
    quantity, regularities = Info(first, second), [regularity(model, p) for p in dict.fromkeys((first, second))]
    for checked in regularities:
        if checked.obstacle:
            return checked.obstacle.refusal(model, "information", quantity, "information.no_information")
    p, q = sorted((first, second), key=list(model.params).index)
    needed = tuple(dict.fromkeys(c for checked in regularities for c in checked.conditions))
    if model.samples:
        value, own, steps, uses = information_of_samples(model, quantity)
        statement = information_statement(first, second)
        return closed(model, "information", quantity, value, statement, conditions=needed + own, steps=steps, uses=uses)
    if named := information_in_names(model, first, second, regular_in(dict.fromkeys((p, q))), needed):
        return named
    if has_matrices(model.density):
        from symlik.inference.information.blocks import information_block

        return information_block(
            model, first, second, needed, any(checked.has_kink for checked in regularities), information
        )
    mean, one = _of_one_observation(model, p, q, regularities)
    if one.value is None:
        # The opening step says that the scores have mean 0, and they may have no mean.
        obstacle = Irregularity(
            phrase("information.infinite_variance"), (signpost("information.try_scores"), *one.steps[1:])
        )
        return obstacle.refusal(model, "information", quantity, "information.no_information")
    if any(symbols_outside_aggregates(c.left - c.right) & model.random for c in one.conditions):
        raise Undecided("integral.no_rule", integral=mean)
    whole = _of_the_sample(model, quantity, mean, one.value)
    conditions = [*(c for checked in regularities for c in checked.conditions), *one.conditions, *whole.conditions]
    statement = information_statement(first, second)
    steps = (*one.steps, signpost("information.whole_sample"), *whole.steps)
    needs = merge_conditions(conditions, facts_of(model))
    return closed(model, "information", quantity, whole.value, statement, conditions=needs, steps=steps)


def _of_one_observation(
    model: Declaration, p: Symbol, q: Symbol, regularities: list[Regularity]
) -> tuple[Expr, PartialProof]:
    """One observation's share, as an expectation and as a value."""
    named = tuple(dict.fromkeys((p, q)))
    if all(_divides_by_mixture(model, observation_score(model, r)) for r in named):
        raise Undecided("information.mixture")
    if any(checked.has_kink for checked in regularities):
        return _by_the_scores(model, p, q, say("information.cornered", regular_in(named), parameters=named))
    sizes = [len(domain.values or ()) for domain in model.support.values()]
    if sizes == [2] and not model.identical and not model.previous:
        return _of_two_values(model, p, q, say("information.two_values", regular_in(named), parameters=named))
    if {p, q} <= set(smooth_params(model)):
        opening = cite_information_identity(model)
        with suppress(Undecided):
            mean, found = _by_second_derivative(model, p, q, opening)
            if found.value is not None:
                return mean, found
    return _by_the_scores(model, p, q, say("information.by_scores", regular_in(named), parameters=named))


def _divides_by_mixture(model: Declaration, score: Expr) -> bool:
    """Whether it divides by a sum of unrelated exponentials. Every rule would be tried at length, and none applies."""
    if any(domain.values for domain in model.support.values()):
        return False
    for power in score.atoms(Pow):
        if power.base.is_Add and power.exp.is_negative:
            rates = [part.args[0] for part in power.base.atoms(exp) if holds_observation(model, part)]
            if any(not factorise(rate / rates[0]).is_number for rate in rates[1:]):
                return True
    return False


def _by_second_derivative(model: Declaration, p: Symbol, q: Symbol, opening: Step) -> tuple[Expr, PartialProof]:
    score = observation_score(model, p)
    curvature = derivative(score, q)
    if len(Add.make_args(curvature)) > 1 and 2 * length(lowest := factorise(curvature)) <= length(curvature):
        curvature = lowest
    curvature = add(*(_with_brackets_joined(term) for term in Add.make_args(curvature)))
    chain = Chain(Partial(model.log_density_node, p, q))
    chain.then("information.differentiate", Partial(score, q), parameter=p)
    chain.then("information.differentiate_again" if p == q else "information.differentiate", curvature, parameter=q)
    found = expect(model, curvature)
    value = None if found.value is None else facts_of(model).orient_signs(factorise(negative(found.value)))
    if value is not None and model.is_limited:
        value = in_tail_terms(value, model.density, facts_of(model))
    lead = [signpost("information.its_mean")] if found.steps and found.steps[0].in_chain else []
    if lead and not all(step.in_chain for step in steps_shown(found.steps, in_full=False)[:1]):
        lead = [replace(lead[0], only="full")]
    mean = mean_node(model)(curvature) if found.steps else curvature
    return negative(mean), PartialProof(value, found.conditions, (opening, *chain.steps, *lead, *found.steps))


def _with_brackets_joined(term: Expr) -> Expr:
    """With 2(x - a)^2 for (x - a)(2x - 2a)."""
    brackets = [factor.primitive() for factor in Mul.make_args(term) if factor.is_Add]
    if len({bracket for _, bracket in brackets}) == len(brackets):
        return term
    return Mul(
        *(part for factor in Mul.make_args(term) for part in (factor.primitive() if factor.is_Add else [factor]))
    )


def _by_the_scores(model: Declaration, p: Symbol, q: Symbol, opening: Step) -> tuple[Expr, PartialProof]:
    scores = {
        r: shortest(observation_score(model, r), simplify(observation_score(model, r), facts_of(model))) for r in (p, q)
    }
    stated = (
        say("information.one_score", Relation(Partial(model.log_density_node, r), "=", score), parameter=r)
        for r, score in scores.items()
    )
    product = scores[p] * scores[q]
    found = expect(model, product)
    return mean_node(model)(product), PartialProof(found.value, found.conditions, (opening, *stated, *found.steps))


def _of_two_values(model: Declaration, p: Symbol, q: Symbol, opening: Step) -> tuple[Expr, PartialProof]:
    """The information of a binary observation, with the probability kept in the form that the user gave it."""
    ((x, domain),) = model.support.items()
    masses = [eval_indicators(model.density.xreplace({x: value})) for value in domain.values or ()]
    derivatives = [shortest(slope := derivative(masses[1], r), simplify(slope, facts_of(model))) for r in (p, q)]
    mean = mean_node(model)(Partial(model.log_density_node, p) * Partial(model.log_density_node, q))
    chain = Chain(mean)
    chain.then("expectation.weighted_values", Add(*(Mul(*derivatives) / mass for mass in masses)))
    value = chain.then("information.opposite", Mul(*derivatives) / Mul(*masses)).last
    if 3 * length(lowest := simplify(value, facts_of(model))) < 2 * length(value):
        chain.then("integral.simplify", lowest)
    return mean, PartialProof(chain.last, (), (opening, *chain.steps))


def _of_the_sample(model: Declaration, quantity: Expr, mean: Expr, share: Expr) -> PartialProof:
    chain, insert = Chain(quantity), "information.insert" if mean.has(Moment) else "integral.simplify"
    if model.identical:
        chain.then("likelihood.single" if model.n == 1 else "likelihood.equal_terms", multiply(model.n, mean))
        return PartialProof(chain.then(insert, multiply(model.n, share)).last, (), tuple(chain.steps))
    if model.previous:
        chain.then("information.given_past", Expect(Total(mean)))
    else:
        chain.then("likelihood.independence", over_sample(model, Total, mean))
    if symbols_outside_aggregates(share) & model.random:
        found = expected_total(model, share)
        chain.then(insert, Expect(Total(share)))
        return PartialProof(found.value, found.conditions, (*chain.steps, *found.steps))
    chain.then(insert, over_sample(model, Total, share))
    whole = total(model, share)
    if any(domain.values is not None for domain in model.covariates.values()):
        whole = shortest(whole, simplify(expand_sums(model, whole), facts_of(model)))
    return PartialProof(chain.then("information.add_up", whole).last, (), tuple(chain.steps))


def information_statement(first: Expr, second: Expr) -> Phrase:
    return phrase("information.statement" if first == second else "information.cross", first=first, second=second)
