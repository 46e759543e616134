"""Find the mean of a function of a statistic by integrating against its sampling distribution."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from sympy import Add, Expr, Mul, Pow, S, Symbol, gamma

from symlik.algebra.analysis.scope import Scope
from symlik.algebra.logs import split_powers
from symlik.algebra.rational import as_line, coefficients, expanded, factorise, shortest, split_factors, split_terms
from symlik.algebra.signs import Facts, Sign, facts_of, interior
from symlik.algebra.simplify import factorise_deep, join_powers
from symlik.algebra.sums import expand_sums, total
from symlik.laws import FAMILIES, Distribution, relative
from symlik.moments.observation import integral
from symlik.moments.observation.real_values import real_conditions
from symlik.moments.partial_proof import PartialProof, ProofBuilder
from symlik.moments.standard_facts import in_brief_only, in_full_only, observation_claim, relative_fact
from symlik.moments.statistic.aggregates import (
    are_flat,
    dummy_variable,
    expand_random,
    is_random,
    random_parts,
    simplify_moment,
    unfold_random,
)
from symlik.moments.statistic.laplace_transform import TermLaw, law_of_term
from symlik.moments.statistic.rule_types import NoClosedForm, Solver
from symlik.moments.statistic.weighted_sums import as_weighted_sum
from symlik.proof.claims import HasDensity, HasDistribution, Relation
from symlik.proof.declaration import Declaration, once
from symlik.proof.domain import Domain, support_of
from symlik.proof.nodes import Aggregate, At, Expect, Named, Prod, Total, Var, mentions, outermost
from symlik.proof.steps import Chain, Proof, Step, Undecided, phrase, say

_GAMMA_MOMENTS = {"gamma": "law.gamma_moments", "chi-squared": "law.chi_squared_moments"}


class SamplingLaw(NamedTuple):
    statistic: Expr
    variable: Symbol
    density: Expr
    support: Domain
    lemma: Proof
    law: Distribution | None = None
    """Of the statistic over `unit`, if that has a name."""
    unit: Expr = S.One


def conclude_law(
    work: ProofBuilder, key: str, statistic: Expr, variable: Symbol, density: Expr, support: Domain
) -> SamplingLaw:
    """Conclude with the step `key`, which gives the statistic's density."""
    claim = HasDensity(statistic, variable, density, support)
    work.add(say(key, claim, statistic=statistic, density=density, range=(variable, support)))
    kind = "statistic.has_mass" if support.discrete else "statistic.has_density"
    statement = phrase(kind, statistic=statistic, density=density, range=(variable, support))
    return SamplingLaw(statistic, variable, density, support, work.lemma(statistic, statement, claim))


def integrable_density(law: Distribution, variable: Symbol, facts: Facts) -> Expr:
    """With its powers split, as the rules of integration read them."""
    return split_powers(law.density(variable), facts.within(variable, interior(support_of(law))))


def conclude_named_law(work: ProofBuilder, statistic: Expr, law: Distribution) -> SamplingLaw:
    """From steps that end in the statistic's named law."""
    s, lemma = (
        dummy_variable(work.model),
        work.lemma(statistic, phrase("law.statistic"), HasDistribution(statistic, law)),
    )
    return SamplingLaw(statistic, s, integrable_density(law, s, facts_of(work.model)), support_of(law), lemma, law)


def _read_off_mean(law: SamplingLaw, function: Expr) -> tuple[str, Expr] | None:
    """The mean of a quadratic in the statistic, from its law's mean and variance, with the reason."""
    weights = coefficients(function, [law.variable])
    if law.law is None or law.law.moments_below is not S.Infinity or not weights or weights.keys() - {(0,), (1,), (2,)}:
        return None
    mean = S(law.law.mean)
    moments = (S.One, mean, law.law.variance + mean**2)
    value = Add(*(weight * law.unit**k * moments[k] for (k,), weight in weights.items()))
    return "law.moments_of" if (2,) in weights else "law.mean_of", value


def variance_under(model: Declaration, statistic: Expr, law: SamplingLaw, form: Expr) -> PartialProof | None:
    """The variance of `form`, if it is linear in the law's variable and holds nothing else that is random."""
    line = None if is_random(model, form) else as_line(form, law.variable)
    if line is None or law.law is None or law.law.moments_below is not S.Infinity:
        return None
    work, factor, standard = ProofBuilder(model, law.lemma), factorise(line.slope * law.unit), law.statistic / law.unit
    key = "statistic.shift_ignored" if factor**2 == 1 else "statistic.constants_squared"
    chain = Chain(Var(statistic)).then(key, factor**2 * Var(standard))
    value = simplify_moment(model, factor**2 * law.law.variance, statistic)
    return work.conclude(chain.then("law.variance_of", value, "=", HasDistribution(standard, law.law), law=law.law))


def mean_under(work: ProofBuilder, law: SamplingLaw, function: Expr, quantity: Expr) -> Expr | None:
    """Integrate a function against the law. The steps name the result `quantity`."""
    work.cite(law.lemma)
    if law.law is not None and (standard := _read_off_mean(law, function)):
        value, named = simplify_moment(work.model, standard[1]), HasDistribution(law.statistic / law.unit, law.law)
        value = shortest(value, standard[1])
        chain = Chain(quantity)
        if line := as_line(function, law.variable):
            chain.then(
                "statistic.linearity", line.intercept + factorise(line.slope * law.unit) * Expect(named.statistic)
            )
        work.add(*chain.then(standard[0], value, "=", named, law=law.law).steps)
        return value
    work.conditions += real_conditions(function, law.density, [Scope(law.variable, law.support, work.facts)])
    facts, integrand = work.facts, join_powers(function * law.density, exponentials=True)
    chain = Chain(quantity)
    chain.then("statistic.by_lemma", Scope(law.variable, law.support, facts).node(integrand), lemma=law.lemma)
    found = integral(integrand, law.variable, law.support, facts)
    if found.value is not None:
        steps = (*chain.steps, *found.steps)
        if brief := _by_gamma_moments(work.model, law, function, quantity, found.value):
            steps = (*in_full_only(steps), *in_brief_only(*brief))
        work.add(*steps)
        found = found._replace(steps=())
    if (value := work.take(found)) is None:
        work.infinite("statistic.so_infinite", quantity)
    return value


def _by_gamma_moments(model: Declaration, law: SamplingLaw, function: Expr, quantity: Expr, value: Expr) -> list[Step]:
    """The mean of a constant plus a power of a gamma variable, from that law's moments."""
    if law.law is None or law.law.name not in _GAMMA_MOMENTS or not isinstance(quantity, Expect):
        return []
    s, facts = law.variable, facts_of(model).within(law.variable, interior(law.support))
    constant, term = split_terms(expanded(split_powers(function, facts)), lambda part: mentions(part, [s]))
    weight, power = split_factors(term, lambda factor: mentions(factor, [s]))
    base, order = power.as_base_exp()
    if base != s or not order.is_Rational:
        return []
    statistic, weight = law.statistic / law.unit, factorise(weight * law.unit**order)
    name = Named(model.unused(*("TSU" if isinstance(statistic, Total) else "GW")).name, statistic)
    shape, rate = (law.law if law.law.name == "gamma" else relative(law.law, "same") or law.law).arguments
    moment = gamma(shape + order, evaluate=False) * split_powers(rate**-order, facts) / gamma(shape, evaluate=False)
    chain = Chain(quantity).then("statistic.linearity", constant + weight * Expect(name**order))
    chain.then("law.moment_of", constant + weight * moment, "=", HasDistribution(name, law.law), law=law.law)
    in_name = Relation(quantity.body, "=", constant + weight * name**order)
    return [say(_GAMMA_MOMENTS[law.law.name], in_name), *chain.then("statistic.simplify", value).steps]


def _under_the_law(work: ProofBuilder, statistic: Expr, law: SamplingLaw, function: Expr) -> PartialProof:
    forms = [function, factorise(function)]
    if len(set(outermost(function, Aggregate))) > 1:  # a fixed shift may be written as a sum and again as a mean
        forms.append(factorise_deep(expand_sums(work.model, function)))
    function, opening = shortest(*forms), []
    if law.law is not None and function != law.variable and not _read_off_mean(law, function):
        same = Relation(statistic, "=", At(function, law.variable, law.statistic))
        terms = {"variable": law.variable, "statistic": law.statistic, "estimator": statistic, "function": function}
        opening = [say("statistic.in_the_variable", same, **terms)]
    try:
        found = work.result(mean_under(work, law, function, Expect(statistic)))
    except Undecided as failure:
        raise NoClosedForm.because(failure.reason) from None
    is_cited = any(step.reason.key == "law.moment_of" for step in found.steps)
    return found._replace(steps=(*(in_full_only(opening) if is_cited else opening), *found.steps))


def with_independent_part(
    model: Declaration, statistic: Expr, law: SamplingLaw, form: Expr, solve: Solver
) -> PartialProof | None:
    """The mean of `form`: the statistic in the law's variable and in statistics that are independent of it."""
    work, s = ProofBuilder(model), law.variable
    facts = facts_of(model).within(s, interior(law.support))
    if not is_random(model, form):
        return _under_the_law(work, statistic, law, form)
    groups = expand_random(model, form, facts)
    if any(mentions(other, [s]) for other in groups):
        return None
    apart, values = [], []
    for other, function in groups.items():
        constant, function = split_factors(function, lambda factor: mentions(factor, [s]))
        node = Expect(function.xreplace({s: law.statistic})) if function != 1 else S.One
        first = mean_under(work, law, function, node) if function != 1 else S.One
        second = work.take(solve(model, other)) if other != 1 else S.One
        apart.append(constant * node * (Expect(other) if other != 1 else 1))
        values.append((constant, first, second))
    work.steps = list(dict.fromkeys(work.steps))
    if infinite := [parts for parts in values if None in parts]:
        alone = len(infinite) == 1 and Sign.ZERO not in facts.sign(infinite[0][0])
        return work.infinite("statistic.infinite_factor", Expect(statistic)) if alone else None
    chain = Chain(Expect(statistic)).then("statistic.independent_factors", Add(*apart))
    value = simplify_moment(model, Add(*(Mul(*parts) for parts in values)), statistic)
    return work.conclude(chain.then("statistic.insert_and_collect", value))


def _by_substitution(model: Declaration, found: TermLaw) -> Step | None:
    """The sentence for a function of one continuous observation that has a gamma law."""
    if found.family != "gamma" or model.discrete or len(model.support) != 1 or model.n == 1:
        return None
    law = FAMILIES["exponential"](found.rate) if found.size == 1 else found.member(found.size)
    return say("law.by_substitution", HasDistribution(found.term - found.shift, law))


@once
def law_of_sum(model: Declaration, term: Expr) -> tuple[SamplingLaw, Expr] | None:
    """The law of the sum of the term, shifted or with its sign changed, and the sum itself in the law's variable."""
    term_law = law_of_term(model, term)
    if term_law is None or model.varies(term_law.rate):
        return None
    size, shift = (simplify_moment(model, total(model, part)) for part in (term_law.size, term_law.shift))
    law = term_law.member(size)
    if term_law.family == "normal":
        law, shift = law.family(shift, size), S.Zero
    work, lemma, side = ProofBuilder(model), term_law.lemma, 1 if term_law.term == term else -1
    statistic, each = side * Total(term) - shift, observation_claim(model)
    claim = HasDistribution(statistic, law)
    product = term_law.naming_step("statistic.transforms_multiply", Prod(lemma.value), law, shift)
    if model.identical and model.n != 1 and not model.varies(lemma.value):
        power = Pow(lemma.value, model.n, evaluate=False)
        shown = (Relation(Prod(lemma.value), "=", power),)
        product = replace(product, reason=phrase("statistic.transforms_power", power=power), grounds=shown)
    steps = (
        product,
        say("statistic.transform_fixes_law" if shift == 0 else "statistic.transform_fixes_shifted_law", claim, law=law),
    )
    if each is not None and statistic == Total(each.statistic):
        work.conditions += lemma.conditions
        work.add(*in_full_only((*lemma.steps, *steps)), *in_brief_only(say("law.sum", claim, each, term=each.law)))
    elif fact := (statistic == Total(term) and relative_fact(model, term)) or _by_substitution(model, term_law):
        work.conditions += lemma.conditions
        brief = in_brief_only(fact, say("law.sum_of_those", claim, *fact.claims))
        work.add(*in_full_only((*lemma.steps, *steps)), *brief)
    else:
        work.cite(lemma)
        work.add(*steps)
    found = conclude_named_law(work, statistic, law)
    return found, side * (found.variable + shift)


def in_one_sum(model: Declaration, statistic: Expr) -> tuple[SamplingLaw, Expr] | None:
    """The law of the one sum of which it is a function, and the statistic in that law's variable."""
    found = as_function_of_sum(model, statistic)
    if found is None or (known := law_of_sum(model, found[0])) is None:
        return None
    return known[0], found[1].xreplace({Total(found[0]): known[1]})


def as_function_of_sum(model: Declaration, statistic: Expr) -> tuple[Expr, Expr] | None:
    """A term, and the statistic as a function of that term's sum alone."""
    flat = unfold_random(model, statistic)
    sums = random_parts(model, flat)
    if len(sums) == 1 and are_flat(model, sums, Total):
        return sums[0].body, flat
    # Several sums may enter through one linear combination, the smallest part that holds them all.
    part = flat
    while len(holders := [inner for inner in part.args if is_random(model, inner)]) == 1 and part not in sums:
        part = holders[0]
    if not isinstance(part, Expr) or (line := as_weighted_sum(model, part)) is None:
        return None
    return line.term(line.core), flat.xreplace({part: line.of(line.core)})
