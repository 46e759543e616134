"""Tail probabilities and partial means, by integration, the distribution function or the score."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from sympy import Add, Expr, S, Sum, betainc_regularized, erf, gamma, lowergamma, uppergamma

from symlik.algebra.analysis.scope import Scope
from symlik.algebra.calculus import derivative
from symlik.algebra.conditions import first_case
from symlik.algebra.rational import expanded, factorise, shortest
from symlik.algebra.signs import facts_of, facts_with_ends
from symlik.algebra.simplify import simplify
from symlik.algebra.tail_terms import in_tail_terms
from symlik.inference.distributions.formulas import cdf_on_support
from symlik.inference.distributions.observations import law_of_variable
from symlik.moments.observation import integral
from symlik.moments.observation.score_identity import exponential_families
from symlik.moments.partial_proof import PartialProof
from symlik.moments.recognition import observation_law
from symlik.proof.attempt import unless_undecided
from symlik.proof.claims import Relation
from symlik.proof.declaration import Declaration, once
from symlik.proof.derived_models import copy_model
from symlik.proof.distribution_functions import ChiSquaredCdf
from symlik.proof.domain import Domain
from symlik.proof.family_formulas import over_range
from symlik.proof.nodes import at_observation, mentions
from symlik.proof.steps import Chain, Undecided

_MOST_TERMS = 5


def at_observed_value(model: Declaration, formula: Expr, point: Expr) -> Expr:
    return at_observation(formula, dict.fromkeys(model.support, point))


def over_part(model: Declaration, integrand: Expr, part: Domain) -> Expr:
    """The integral or the sum of a formula in the observed variable, as it is written."""
    t = model.point_letter
    return Scope(t, part, facts_of(model)).node(at_observed_value(model, integrand, t))


@once
def mass_of(model: Declaration, part: Domain) -> PartialProof:
    """By integrating the density, or from the distribution function. Failing both, the value is the integral itself."""
    written = over_part(model, model.density, part)
    found = _integrated(model, S.One, part)
    if (found is None or _is_long_sum(part, found)) and (value := unless_undecided(_by_cdf, model, part)) is not None:
        return _in_one_row(written, "censoring.by_cdf", value)
    if found is None:
        return PartialProof(written)
    chain = Chain(found.value)
    if part.integer:  # 1 - exp(-m), and not (exp(m) - 1) exp(-m)
        chain.then("integral.simplify", shortest(expanded(found.value), found.value))
    return found._replace(value=chain.last, steps=(*found.steps, *chain.steps))


@once
def partial_mean(model: Declaration, function: Expr, part: Domain) -> PartialProof:
    """E[g(Y); Y in the part]. Where no rule applies, the value is the integral itself."""
    found, written = _integrated(model, function, part), over_part(model, function * model.density, part)
    if found is None or _is_long_sum(part, found):
        found = unless_undecided(_by_the_score, model, function, part) or found
    return found or PartialProof(written)


def _integrated(model: Declaration, function: Expr, part: Domain) -> PartialProof | None:
    t, facts = model.point_letter, facts_of(model)
    if isinstance(mixture := model.density, Sum) and set(mixture.variables) <= model.over.keys():
        one = _integrated(copy_model(model, density=mixture.function), function, part)
        if one is None or one.value is None:
            return None
        written = over_part(model, function * mixture, part)
        return _in_one_row(written, "censoring.by_component", over_range(Sum, one.value, mixture.limits))
    found = unless_undecided(integral, at_observed_value(model, function * model.density, t), t, part, facts)
    return None if found is None or facts.unproved(found.conditions) else found._replace(conditions=())


def _is_long_sum(part: Domain, found: PartialProof) -> bool:
    """The terms of a count's tail, written out with both signs, cancel to no digit in floats."""
    sums = found.value.atoms(Add) if part.integer and found.value is not None else ()
    return any(len(node.args) > _MOST_TERMS and any(t.as_coeff_Mul()[0] < 0 for t in node.args) for node in sums)


def _in_one_row(start: Expr, key: str, value: Expr, **terms: Expr) -> PartialProof:
    return PartialProof(value, (), tuple(Chain(start).then(key, value, **terms).steps))


def _by_the_score(model: Declaration, function: Expr, part: Domain) -> PartialProof | None:
    """Where the score is a T + b, the derivative of the part's probability is the partial mean of a T + b."""
    mass = mass_of(model, part).value
    for parameter, statistic, scale, offset in exponential_families(model):
        if not mentions(weight := factorise(function / statistic), model.support) and parameter not in part.symbols:
            terms = (derivative(mass, parameter), -offset * mass)
            value = Add(*(simplify(weight / scale, facts_of(model)) * term for term in terms))
            written = over_part(model, function * model.density, part)
            return _in_one_row(written, "censoring.by_score", value, parameter=parameter)
    return None


def _by_cdf(model: Declaration, part: Domain) -> Expr | None:
    (support,) = model.support.values()
    if part.discrete and not part.integer:
        return None
    upper = S.One if part.high == support.high else _cdf(model, part.high)
    if part.low == support.low:
        return upper
    before, facts = part.low - int(part.integer), facts_with_ends(model)

    def mass() -> Expr:
        return _as_upper_tail(upper - _cdf(model, before))

    return first_case([(Relation(before, "<", support.low), upper)] if part.integer else [], mass, facts)


def _cdf(model: Declaration, point: Expr) -> Expr:
    """At a point of the support, short of its upper end if that is a number."""
    (y,), law = model.support, observation_law(model)
    if law and law.name == "Poisson" and point.is_Integer:  # SymPy would write out the incomplete gamma function
        return 1 - ChiSquaredCdf(2 * law.arguments[0], 2 * point + 2)
    if law and (value := law.cdf(point)) is not None:
        return value
    own = law_of_variable(model, y)
    return own.at(cdf_on_support(own), point)


def _as_upper_tail(mass: Expr) -> Expr:
    """One less an incomplete gamma or beta function is another, which keeps its digits in the tail."""
    if isinstance(node := 1 - mass, betainc_regularized) and node.args[2] == 0:
        return betainc_regularized(node.args[1], node.args[0], 0, 1 - node.args[3])
    for node in mass.atoms(lowergamma, uppergamma) if mass.is_Add else ():
        other = uppergamma if isinstance(node, lowergamma) else lowergamma
        if ((1 - mass) / node * gamma(node.args[0])).rewrite(gamma) == 1:
            return other(*node.args) / gamma(node.args[0])
    return mass


def censored_tail(support: Domain, side: str, bound: Expr) -> Domain:
    """The values that censoring records as this bound."""
    low, high = (support.low, bound) if side == "low" else (bound, support.high)
    return between(support, low, high)


def between(support: Domain, low: Expr, high: Expr) -> Domain:
    """The part of the support from one point to another, with each new end in it."""
    if support.values is not None and not support.integer:
        return Domain.listed([value for value in support.values if low <= value <= high])
    if support.integer:
        return Domain.whole(low, high)
    low_open, high_open = support.low_open and low == support.low, support.high_open and high == support.high
    return replace(support, low=low, high=high, low_open=low_open, high_open=high_open)


def moments_given(model: Declaration, mass: Expr, first: Expr, second: Expr | None = None) -> Expr:
    """A partial mean over the mass. With the partial mean of the square too, the conditional variance."""
    value = first / mass if second is None else second / mass - (first / mass) ** 2
    with suppress(Undecided):
        if mass.has(erf):
            return in_tail_terms(value, 1 / mass, facts_of(model))
        simple = simplify(value, facts_of(model))
        return shortest(expanded(simple), simple, value)
    return value
