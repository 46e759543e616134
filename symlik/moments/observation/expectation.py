"""Find E[g(X)] for one observation, by Stein's lemma, the score identity, linearity or integration."""

from __future__ import annotations

from contextlib import suppress
from functools import partial
from itertools import islice

from sympy import Abs, Add, Expr, Mul, S, Symbol, log

from symlik.algebra.analysis.scope import Scope
from symlik.algebra.conditions import Conditions, merge_conditions
from symlik.algebra.rational import as_line, coefficients, collect_weights
from symlik.algebra.signs import Facts, facts_of
from symlik.algebra.simplify import simplify
from symlik.construct import logarithm
from symlik.moments.observation.censored import in_tail_probabilities, mean_with_censoring
from symlik.moments.observation.finite_support import mean_on_finite_support
from symlik.moments.observation.integration import as_partial_proof, calculate
from symlik.moments.observation.multiple_integrals import (
    by_divergence_theorem,
    in_polar_coordinates,
    integration_orders,
    iterated_mean,
)
from symlik.moments.observation.randomness import holds_observation, mean_node, scope_of, split_observed
from symlik.moments.observation.real_values import real_conditions
from symlik.moments.observation.score_identity import by_score_identity
from symlik.moments.observation.stein import by_steins_lemma
from symlik.moments.partial_proof import PartialProof
from symlik.moments.standard_facts import cited, relative_fact, with_citation
from symlik.proof.attempt import unless_undecided
from symlik.proof.claims import AllOf, Diverges, Relation
from symlik.proof.declaration import Declaration, once
from symlik.proof.nodes import Expect, at_observation, mentions, symbols_outside_aggregates
from symlik.proof.steps import Chain, Undecided, row, say

_MOST_ORDERS = 6
_PART = Symbol("random part")


def expect(model: Declaration, g: Expr, facts: Facts | None = None) -> PartialProof:
    """E[g] for a function of the typical observation, given the past. `facts` may know of further symbols in g."""
    return _expect(model, S(g), facts or facts_of(model))


@once
def _expect(model: Declaration, g: Expr, facts: Facts) -> PartialProof:
    if not holds_observation(model, g):
        return PartialProof(g)
    scopes = [scope_of(model, x, facts) for x in next(integration_orders(model), model.support)]
    real = real_conditions(g, model.density, scopes)
    try:
        return _expect_assuming(real, model, g, facts)
    except Undecided:
        # A pole that may or may not lie in the support stops every rule, so suppose that it does not.
        with suppress(Undecided):
            if (clear := real_conditions(g, model.density, scopes, strictly=True)) != real:
                return _expect_assuming(clear, model, g, facts)
        raise


def _expect_assuming(conditions: Conditions, model: Declaration, g: Expr, facts: Facts) -> PartialProof:
    found = _cited_if_in_logarithm(model, g, _derived(model, g, facts.assuming(*conditions)))
    found = in_tail_probabilities(model, Expect(g), found)
    if not conditions:
        return found
    return found._replace(conditions=merge_conditions((*conditions, *found.conditions), facts))


def _cited_if_in_logarithm(model: Declaration, g: Expr, found: PartialProof) -> PartialProof:
    """A quadratic in the logarithm needs only the mean and variance of that, if its law has a name."""
    term = logarithm(next(iter(model.support)))
    if found.value is None or not g.has(term) or (fact := relative_fact(model, term)) is None:
        return found
    weights = coefficients(g, [term])
    if not weights or weights.keys() - {(0,), (1,), (2,)} or any(holds_observation(model, w) for w in weights.values()):
        return found
    read_off = row("law.moments_of_relative", Relation(mean_node(model)(g), "=", found.value), *fact.claims, term=term)
    return with_citation(found, fact, read_off)


def _derived(model: Declaration, g: Expr, facts: Facts) -> PartialProof:
    if found := by_steins_lemma(model, g):
        return found
    # The identity spares a substitution. A polynomial needs none, and its own sum is the more familiar proof.
    listed = all(domain.values is not None for domain in model.support.values())
    if not listed and _degree(model, g) is None and (found := by_score_identity(model, g)):
        return found
    weights = _linear_parts(model, g)
    if list(weights.values()) == [1]:
        return _of_product(model, next(iter(weights)), facts)
    parts = [part for part in weights if part != 1]
    if len(parts) < 2:
        return _by_linearity(model, g, weights, facts)
    # Powers of the observation are shared between many questions. Anything else is best kept in one integral,
    # in which one substitution serves every term.
    ways = [partial(_by_linearity, model, g, weights, facts), partial(_of_product, model, g, facts)]
    first, second = ways if all(map(_is_monomial_in_logs, parts)) else reversed(ways)
    return unless_undecided(first) or second()


def _is_monomial_in_logs(product: Expr) -> bool:
    bases = (factor.base if factor.is_Pow and factor.exp.is_Integer else factor for factor in Mul.make_args(product))
    return all(base.is_Symbol or (isinstance(base, log) and base.args[0].is_Symbol) for base in bases)


def _by_linearity(model: Declaration, g: Expr, weights: dict[Expr, Expr], facts: Facts) -> PartialProof:
    found = {part: _of_product(model, part, facts) for part in weights if part != 1}
    mean, steps = mean_node(model), [step for part in found.values() for step in part.steps]
    conditions = merge_conditions((c for part in found.values() for c in part.conditions), facts)
    infinite = [part for part in found if found[part].value is None]
    if len(infinite) == 1 and facts.sign(weights[infinite[0]]).strict and not conditions:
        steps.append(say("expectation.one_infinite_part", Diverges(mean(g)), quantity=mean(g)))
        return PartialProof(None, (), tuple(steps))
    if infinite:
        raise Undecided("integral.no_rule", integral=mean(g))
    chain = Chain(mean(g))

    def with_means(means: dict[Expr, Expr]) -> Expr:
        """A linear function keeps the form that it was given in."""
        if means and all(part.is_Symbol for part in means) and _degree(model, g) == 1:
            return at_observation(g, means)
        if len(means) == 1 and not holds_observation(model, line := g.xreplace(dict.fromkeys(means, _PART))):
            return line.xreplace({_PART: next(iter(means.values()))}) if as_line(line, _PART) else by_weights(means)
        return by_weights(means)

    def by_weights(means: dict[Expr, Expr]) -> Expr:
        return Add(*(weight * means.get(part, 1) for part, weight in weights.items()))

    chain.then("expectation.linearity", with_means({part: mean(part) for part in found}))
    inserted = with_means({part: found[part].value for part in found})
    key = "expectation.insert_one" if len(found) == 1 else "expectation.insert"
    chain.then(key, inserted).then("integral.simplify", simplify(inserted, facts))
    return PartialProof(chain.last, conditions, (*steps, *chain.steps))


def _linear_parts(model: Declaration, g: Expr) -> dict[Expr, Expr]:
    """Each random product, with its constant weight. Powers of sums stay whole, as a substitution may want them."""
    pairs = []
    for term in Add.make_args(g):
        constant, random = split_observed(model, term)
        inner = _linear_parts(model, random) if random.is_Add else {random: S.One}
        pairs += [(constant * weight, part) for part, weight in inner.items()]
    return {part: weight for part, weight in collect_weights(pairs).items() if weight != 0} or {S.One: S.Zero}


@once
def _of_product(model: Declaration, g: Expr, facts: Facts) -> PartialProof:
    try:
        if len(model.support) == 1:
            return _cited_if_standard(model, g, _of_one_variable(model, g, facts))
        return _of_several_variables(model, g, facts)
    except Undecided:
        if found := by_score_identity(model, g):
            return found
        raise


def _cited_if_standard(model: Declaration, g: Expr, found: PartialProof) -> PartialProof:
    base, power = g.as_base_exp()
    if base not in model.support or not (power.is_Integer and power > 0):
        return found
    return cited(model, "law.mean" if power == 1 else "law.moment", mean_node(model)(g), found)


def _of_one_variable(model: Declaration, g: Expr, facts: Facts) -> PartialProof:
    scope, integrand = scope_of(model, next(iter(model.support)), facts), g * model.density
    if scope.domain.censored and scope.domain.values is None:
        return mean_with_censoring(model, g, facts)
    chain = Chain(mean_node(model)(g))
    if scope.domain.values is not None and (found := mean_on_finite_support(model, g, scope, chain)):
        return found
    calculation = calculate(integrand, scope, chain.last)
    if isinstance(calculation, PartialProof):
        return calculation
    found = as_partial_proof(chain.then("expectation.definition", scope.node(integrand)), calculation)
    return found._replace(conditions=_drop_density_conditions(model, found.conditions, scope))


def _drop_density_conditions(model: Declaration, conditions: Conditions, scope: Scope) -> Conditions:
    """Drop the conditions on the previous observation that the density itself already needs."""
    on_the_past = [c for c in conditions if mentions(c.left - c.right, model.previous.values())]
    if not on_the_past:
        return conditions
    valid = scope.outer.assuming(*calculate(model.density, scope, S.One).conditions)
    return tuple(c for c in conditions if c not in on_the_past or not valid.proves(c))


def _of_several_variables(model: Declaration, g: Expr, facts: Facts) -> PartialProof:
    with suppress(Undecided):
        if of_distance := by_divergence_theorem(model, g, facts) or in_polar_coordinates(model, g, facts):
            return of_distance
    failure = Undecided("expectation.no_order", quantity=mean_node(model)(g))
    for order in islice(integration_orders(model), _MOST_ORDERS):
        if (found := unless_undecided(iterated_mean, model, g, order, facts)) is None:
            continue
        listed = all(domain.values is not None for domain in model.support.values())
        if found.value is None or listed or facts.sign(g).one_sided:
            return found
        return _if_absolutely_convergent(model, g, found, facts)
    raise failure


def _if_absolutely_convergent(model: Declaration, g: Expr, found: PartialProof, facts: Facts) -> PartialProof:
    """An inner integral can cancel to 0 although E|g| is infinite, so that must be ruled out."""
    if larger := _dominating_moments(model, g, facts):
        return found._replace(steps=(say("expectation.any_order", AllOf(larger)), *found.steps))
    mean, absolute = mean_node(model), Abs(g, evaluate=False)
    size = _of_product(model, absolute, facts)
    if size.value is None:
        infinite = say("expectation.not_absolutely", Diverges(mean(g)), quantity=mean(g))
        return PartialProof(None, (), (*size.steps, infinite))
    finite = say("expectation.any_order", Relation(mean(absolute), "=", size.value))
    conditions = merge_conditions((*found.conditions, *size.conditions), facts)
    return PartialProof(found.value, conditions, (finite, *found.steps))


def _dominating_moments(model: Declaration, g: Expr, facts: Facts) -> tuple[Relation, ...]:
    """Larger moments that show E|g| to be finite, if there are any. They are cheaper, as they have no kink."""
    degree = _degree(model, g)
    bounds = (
        [g**2]
        if degree is None
        else [x ** (degree + degree % 2) for x in model.support if x in symbols_outside_aggregates(g)]
    )
    finite = []
    for bound in bounds:
        moment = unless_undecided(_expect, model, bound, facts)
        if moment is None or moment.value is None or moment.conditions:
            return ()
        finite.append(Relation(mean_node(model)(bound), "=", moment.value))
    return tuple(finite)


def _degree(model: Declaration, expr: Expr) -> int | None:
    """The degree as a polynomial in the observed variables, or None."""
    if expr in model.support or not holds_observation(model, expr):
        return int(expr in model.support)
    power = expr.is_Pow and expr.exp.is_Integer and expr.exp > 0
    parts = [expr.base] * int(expr.exp) if power else expr.args if expr.is_Add or expr.is_Mul else [None]
    degrees = [degree for part in parts if part is not None and (degree := _degree(model, part)) is not None]
    return None if len(degrees) < len(parts) else max(degrees) if expr.is_Add else sum(degrees)
