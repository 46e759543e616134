"""Find moments by exponential tilting: negative powers of a sum, and a remainder independent of a second sum."""

from __future__ import annotations

from dataclasses import replace
from math import factorial

from sympy import Add, Expr, S, exp

from symlik.algebra.analysis.asymptotics import known_limit
from symlik.algebra.analysis.scope import Scope
from symlik.algebra.calculus import derivative
from symlik.algebra.logs import expand_logs, log_of
from symlik.algebra.rational import coefficients, factorise
from symlik.algebra.signs import facts_of
from symlik.algebra.simplify import exp_of, factorise_deep, power_of, simplify
from symlik.algebra.sums import expand_sums, total
from symlik.moments.observation import integral
from symlik.moments.partial_proof import PartialProof, ProofBuilder, as_proof, opaque
from symlik.moments.statistic.aggregates import are_flat, dummy_variable, random_parts, unfold_random
from symlik.moments.statistic.exponential_tilting import (
    Tilt,
    exponential_family_of,
    log_density_terms,
    tilt,
    tilting_identity,
)
from symlik.moments.statistic.laplace_transform import identify_law, transform_facts, transform_variable
from symlik.moments.statistic.sampling_distribution import SamplingLaw, conclude_named_law, law_of_sum
from symlik.proof.claims import HasDistribution, Independent, Relation
from symlik.proof.declaration import Declaration, once
from symlik.proof.domain import POSITIVE, Domain
from symlik.proof.nodes import Expect, Total, outermost
from symlik.proof.steps import Chain, Proof, phrase, say


def negative_power(model: Declaration, statistic: Expr) -> PartialProof | None:
    """E[S^-k] as an integral of the transform of S, with the tilted parameter as the variable."""
    whole, power = unfold_random(model, statistic).as_base_exp()
    facts = facts_of(model)
    if not (isinstance(whole, Total) and power.is_Integer and power < 0 and model.identical):
        return None
    if random_parts(model, whole.body) or not facts.positive(whole.body):
        return None
    if (family := exponential_family_of(model, whole.body)) is None:
        return None
    p, w, k = family.parameter, dummy_variable(model), int(-power)
    own, slope = Scope(p, model.params[p], facts), factorise(derivative(family.natural, p))
    if not (side := own.strict_sign(slope)) or known_limit(family.natural, own, side < 0) is not S.NegativeInfinity:
        return None
    span = Domain(own.low, p) if side > 0 else Domain(p, own.high)
    inside = facts.within(w, span)
    t = expand_logs(family.natural - family.natural.xreplace({p: w}), inside)
    transform = simplify(exp_of(family.cumulant.xreplace({p: w}) - family.cumulant, inside), inside)
    integrand = t ** (k - 1) * power_of(transform, model.n, inside) * side * slope.xreplace({p: w}) / factorial(k - 1)
    work, letter = ProofBuilder(model), transform_variable(model)
    work.cite(lemma := _tilt_lemma(model, whole.body, t, Tilt(p, w, transform), span))
    chain = Chain(Expect(statistic)).then("statistic.substitute_tilt", span.integral(integrand, w), variable=w)
    weight = letter ** (k - 1) * exp(-letter * whole) / factorial(k - 1)
    as_integral = Relation(whole**power, "=", POSITIVE.integral(weight, letter))
    work.add(say("statistic.laplace_integral", as_integral, lemma=lemma), *chain.steps)
    value = work.take(integral(integrand, w, span, facts))
    return work.infinite("statistic.so_infinite", Expect(statistic)) if value is None else work.result(value)


@once
def _tilt_lemma(model: Declaration, term: Expr, gap: Expr, tilted: Tilt, span: Domain) -> Proof:
    work, w = ProofBuilder(model), dummy_variable(model)
    claim = Relation(Expect(exp(-gap * term)), "=", tilted.transform)
    identity = tilting_identity(model, exp(-opaque(gap) * term), tilted)
    work.add(say("statistic.tilt_to", claim, identity, parameter=tilted.parameter, variable=w).ranging(w, span))
    terms = {"letter": transform_variable(model), "gap": gap, "range": (w, span)}
    return work.lemma(claim.left, phrase("statistic.tilted_to", **terms), claim)


@once
def _law_of_remainder(model: Declaration, first: Total, second: Total, rest: Expr) -> SamplingLaw | None:
    """The law of R = first + rest, where `rest` is a function of the second sum that leaves R independent of it."""
    terms, t, s = log_density_terms(model), transform_variable(model), dummy_variable(model)
    if first.body not in terms or second.body not in terms or (known := law_of_sum(model, second.body)) is None:
        return None
    term = first.body + factorise(terms[second.body] / terms[first.body]) * second.body
    (law, whole), tilted = known, tilt(model, term, t)
    if tilted is None:
        return None
    facts = transform_facts(model).within(s, law.support)
    gap = (total(model, term) - first - rest).xreplace({second: whole})
    ratio = exp(t * gap) * law.density.xreplace({tilted.parameter: tilted.moved}) / law.density
    exponent = factorise(log_of(ratio, facts) + model.n * log_of(tilted.transform, facts))
    if factorise(derivative(exponent, s)) != 0:
        return None
    value = simplify(exp_of(exponent.xreplace({s: S.One}), facts), facts)
    work, remainder = ProofBuilder(model, law.lemma), first + rest
    claim = Relation(Expect(exp(-t * remainder)), "=", value)
    words = {"factor": exp(-t * term), "parameter": tilted.parameter, "moved": tilted.moved, "lemma": law.lemma}
    identity = tilting_identity(model, exp(-t * term), tilted)
    work.add(say("statistic.tilt_given_sum", claim, identity, sum=second, variable=t, **words).ranging(t, POSITIVE))
    term_law = identify_law(model, remainder, as_proof(model, "lemma", claim.left, work.result(value)))
    if term_law is None or term_law.shift != 0:
        return None
    work.conditions.append(Relation(model.n, ">", S.One))
    named = term_law.member(term_law.size)
    transform = Relation(value, "=", term_law.transform(named, S.Zero))
    work.add(
        say("statistic.transform_fixes_law", HasDistribution(remainder, named), transform, law=named).ranging(
            t, POSITIVE
        )
    )
    work.add(say("statistic.free_of_sum", Independent(remainder, second), statistic=remainder, sum=second))
    # The calculation is beyond a first course, so the usual notes only name its method.
    *_, found, independent = work.steps
    work.steps = [replace(step, only="full") for step in work.steps]
    brief = say("statistic.by_conditional_transform", found.claims[0], independent.claims[0], sum=second)
    work.add(replace(brief, only="brief"))
    return conclude_named_law(work, remainder, named)


def in_remainder(model: Declaration, statistic: Expr) -> tuple[SamplingLaw, Expr] | None:
    """A function of two sums in which one enters only less a function of the other, as 1/x - 1/mean(x) does."""
    flat = factorise_deep(expand_sums(model, statistic))
    sums = random_parts(model, flat)
    if len(sums) != 2 or not (model.identical and are_flat(model, sums, Total)):
        return None
    for bracket in outermost(flat, Add):
        for first, second in (sums, sums[::-1]):
            line = coefficients(bracket, [first])
            if not line or line.keys() != {(0,), (1,)}:
                continue
            rest = factorise(line[0,] / line[1,])
            if not model.depends_on_parameters(rest) and (law := _law_of_remainder(model, first, second, rest)):
                return law, factorise_deep(flat.xreplace({first: law.variable - rest}))
    return None
