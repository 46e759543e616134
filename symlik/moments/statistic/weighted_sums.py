"""Find moments of weighted sums of independent terms by linearity, and the mean of squared deviations."""

from __future__ import annotations

from typing import NamedTuple

from sympy import Add, Expr, S

from symlik.algebra.rational import coefficients, factorise, linear_weights, shortest, split_factors, split_terms
from symlik.algebra.signs import Sign, facts_of
from symlik.algebra.sums import split_monomials, total
from symlik.construct import add, multiply, raise_to
from symlik.moments.partial_proof import PartialProof, ProofBuilder
from symlik.moments.statistic.aggregates import (
    are_flat,
    collect_random,
    flatten_sums,
    has_design,
    is_random,
    random_parts,
    simplify_moment,
    split_random,
    unfold_random,
)
from symlik.moments.statistic.observation_lemmas import mean_lemma, observation_lemma, variance_lemma
from symlik.moments.statistic.rule_types import MomentKind
from symlik.proof.claims import Relation
from symlik.proof.declaration import Declaration, once
from symlik.proof.matrices import Inverted
from symlik.proof.nodes import Expect, Mean, Total, Var, contains_node, outermost
from symlik.proof.steps import Chain, say


class WeightedSum(NamedTuple):
    """shift + scale * Total(weight * (core + offset)), in which only the core is random."""

    shift: Expr
    scale: Expr
    weight: Expr
    core: Expr
    offset: Expr = S.Zero

    def term(self, value: Expr) -> Expr:
        return multiply(self.weight, add(value, self.offset))

    def of(self, value: Expr) -> Expr:
        return add(self.shift, multiply(self.scale, Total(self.term(value))))


@once
def as_weighted_sum(model: Declaration, statistic: Expr) -> WeightedSum | None:
    if model.samples:
        return None
    if any(is_random(model, part.body) for part in outermost(statistic, Total) if contains_node(part.body, Inverted)):
        return None
    flat = flatten_sums(model, statistic)
    sums = random_parts(model, flat)
    terms = linear_weights(flat, sums) if are_flat(model, sums, Total) else None
    if not terms or terms.keys() == {S.One}:
        return None
    shift = terms.pop(S.One, S.Zero)
    pairs = [(factor, part.body) for part, factor in terms.items()]
    weights = collect_random(model, pairs)
    if len(weights) > 1 or has_design(model, next(iter(weights))):
        apart = collect_random(
            model, [(factor * c, term) for factor, body in pairs for c, term in split_monomials(model, body)]
        )
        fixed = apart.pop(S.One, S.Zero)
        if len(apart) == 1:
            weights, shift = apart, shift + total(model, fixed)
    if len(weights) > 1:
        common, core = split_random(model, factorise(Add(*(weight * core for core, weight in weights.items()))))
        weights = {core: common}
    ((core, weight),) = weights.items()
    offset, core = split_terms(core, lambda part: is_random(model, part))
    return WeightedSum(shift, *split_factors(shortest(weight, factorise(weight)), model.varies), core, offset)


def by_linearity(model: Declaration, statistic: Expr, kind: MomentKind) -> PartialProof | None:
    """Means add, and so do the variances of independent terms, with each constant squared."""
    if (line := as_weighted_sum(model, statistic)) is None:
        return None
    work, chain = ProofBuilder(model), Chain(kind(statistic))
    if (moment := work.cite(observation_lemma(model, kind, line.core))) is None:
        return _with_an_infinite_term(work, line, kind(statistic))
    flat = flatten_sums(model, statistic)
    if len(random_parts(model, flat)) > 1 or flat != unfold_random(model, statistic):  # side by side, or nested
        chain.then("statistic.one_sum", kind(line.of(line.core)))
    if kind is Var:
        line = WeightedSum(S.Zero, raise_to(line.scale, 2), raise_to(line.weight, 2), line.core)
    chain.then("statistic.linearity" if kind is Expect else "statistic.independent_terms", line.of(kind(line.core)))
    return _sum_moments(work, chain, line, moment, statistic)


def _with_an_infinite_term(work: ProofBuilder, line: WeightedSum, quantity: Expr) -> PartialProof | None:
    # A term of weight 0 does no harm, so some weight must be known, or supposed, not to vanish.
    known = facts_of(work.model).sign(line.scale * line.weight)
    if Sign.ZERO in known and not work.model.varies(line.weight):
        return None
    if Sign.ZERO in known:
        work.conditions.append(Relation(Total(line.weight**2), ">", S.Zero))
    return work.infinite("statistic.infinite_term", quantity)


def _sum_moments(work: ProofBuilder, chain: Chain, line: WeightedSum, moment: Expr, statistic: Expr) -> PartialProof:
    model, term = work.model, line.term(moment)
    if model.varies(term):
        chain.then("statistic.by_lemma", line.of(moment), lemma=work.uses[-1])
        forms = [split_factors(form, model.varies) for form in (term, factorise(term))]
        constant, varying = next((parts for parts in forms if not model.depends_on_parameters(parts[1])), forms[0])
        whole = add(line.shift, multiply(multiply(line.scale, constant), Total(varying)))
        if model.depends_on_parameters(constant) and not model.depends_on_parameters(varying):
            chain.then("statistic.constants_outside", whole)
        chain.then("statistic.simplify", shortest(simplify_moment(model, whole, statistic), chain.last))
    else:
        value = simplify_moment(model, add(line.shift, multiply(multiply(line.scale, model.n), term)), statistic)
        chain.then("statistic.equal_terms", value, lemma=work.uses[-1])
    return work.conclude(chain)


def squared_deviations(model: Declaration, statistic: Expr) -> PartialProof | None:
    """E[a + b Q] for Q = sum of (g - mean of g)^2, through the identity that centres at the true mean."""
    flat = unfold_random(model, statistic)
    sums = random_parts(model, flat)
    if len(sums) != 1 or not model.identical or not isinstance(sums[0], Total):
        return None
    square, inner = sums[0].body, random_parts(model, sums[0].body)
    if not (square.is_Pow and square.exp == 2 and len(inner) == 1 and isinstance(inner[0], Total)):
        return None
    g, terms = inner[0].body, coefficients(flat, sums)
    if square.base != g - inner[0] / model.n or has_design(model, g) or not terms or terms.keys() - {(0,), (1,)}:
        return None
    work, lemma = ProofBuilder(model), variance_lemma(model, g)
    variance, mean = work.cite(lemma), mean_lemma(model, g).value
    if variance is None:
        return None
    deviations = Total((g - Mean(g)) ** 2)
    identity = Relation(deviations, "=", Total((g - mean) ** 2) - model.n * (Mean(g) - mean) ** 2)
    work.add(say("statistic.cross_term", identity, deviation=g - Mean(g), gap=Mean(g) - mean))
    chain, centred = Chain(Expect(deviations)), Relation(Expect(g), "=", mean)
    chain.then("statistic.linearity", Total(Expect((g - mean) ** 2)) - model.n * Expect((Mean(g) - mean) ** 2))
    chain.then("statistic.same_mean", Total(Var(g)) - model.n * Var(Mean(g)), "=", centred, mean=mean)
    of_mean = Relation(Var(Mean(g)), "=", Var(g) / model.n)
    chain.then("statistic.variance_of_mean", (model.n - 1) * Var(g), fact=of_mean)
    chain.then("statistic.by_lemma", simplify_moment(model, (model.n - 1) * variance), lemma=lemma)
    value = simplify_moment(model, flat.xreplace({sums[0]: chain.last}))
    work.add(*chain.steps)
    if statistic != deviations:
        work.add(say("statistic.hence", Relation(Expect(statistic), "=", value)))
    return work.result(value)
