"""The mean and variance of a function of one observation, as lemmas that many proofs share."""

from __future__ import annotations

from sympy import Expr, Mul, S

from symlik.algebra.rational import shortest, split_factors
from symlik.algebra.signs import eval_indicators
from symlik.algebra.simplify import simplify
from symlik.construct import raise_to, subtract
from symlik.moments.observation import expect
from symlik.moments.observation.censored import in_tail_probabilities
from symlik.moments.observation.stein import by_steins_lemma
from symlik.moments.partial_proof import PartialProof, ProofBuilder, as_proof
from symlik.moments.standard_facts import cited, cited_for_relative
from symlik.moments.statistic.rule_types import MomentKind
from symlik.proof.declaration import Declaration, once
from symlik.proof.nodes import Expect, Var
from symlik.proof.steps import Chain, Phrase, Proof, phrase


@once
def mean_lemma(model: Declaration, g: Expr) -> Proof:
    found = expect(model, g)
    found = found if g.is_Pow and g.exp == 2 else cited_for_relative(model, "law.mean", Expect(g), found)
    return as_proof(model, "lemma", Expect(g), found, _statement(model))


@once
def variance_lemma(model: Declaration, g: Expr) -> Proof:
    found = in_tail_probabilities(model, Var(g), _variance(model, g))
    found = (cited if g in model.support else cited_for_relative)(model, "law.variance", Var(g), found)
    return as_proof(model, "lemma", Var(g), found, _statement(model))


def observation_lemma(model: Declaration, kind: MomentKind, g: Expr) -> Proof:
    return (mean_lemma if kind is Expect else variance_lemma)(model, g)


def _statement(model: Declaration) -> Phrase:
    return phrase("statistic.for_the_one" if model.n == 1 else "statistic.for_each")


def _by_scaling(model: Declaration, g: Expr) -> PartialProof | None:
    """Of a multiple of the only observation, as a proportion is of a count."""
    scale, x = split_factors(g, lambda factor: factor in model.support)
    if model.n != 1 or scale == 1 or x not in model.support or model.varies(scale):
        return None
    work, lemma = ProofBuilder(model), variance_lemma(model, x)
    if (spread := work.cite(lemma)) is None:
        return None
    chain = Chain(Var(g)).then("estimator.scaled_variance", scale**2 * Var(x))
    return work.conclude(chain.then("statistic.by_lemma", simplify(scale**2 * spread, work.facts), lemma=lemma))


def _variance(model: Declaration, g: Expr) -> PartialProof:
    if scaled := _by_scaling(model, g):
        return scaled
    work, first = ProofBuilder(model), mean_lemma(model, g)
    mean = work.cite(first)
    if mean is None:
        return work.infinite("statistic.no_mean_no_variance", Var(g))
    squared_deviation = raise_to(subtract(g, mean), 2)
    if not (g.is_Pow and g.base in model.support) and (central := by_steins_lemma(model, squared_deviation)):
        work.conditions += central.conditions
        work.add(*(step for step in central.steps if step not in first.steps))
        chain = Chain(Var(g)).then("statistic.definition", Expect(squared_deviation))
        return work.conclude(chain.then("statistic.central_moment", central.value, lemma=first))
    work.take(square := expect(model, g**2))
    work.steps = [step for step in work.steps if step not in first.steps]
    if square.value is None:
        return work.infinite("statistic.no_square_no_variance", Var(g))
    chain = Chain(Var(g)).then("statistic.variance_formula", subtract(Expect(g**2), raise_to(Expect(g), 2)))
    forms = [simplify(chain.then("statistic.insert", subtract(square.value, raise_to(mean, 2))).last, work.facts)]
    if list(model.support) == [g] and model.support[g].values == (0, 1):
        # The product of the two masses keeps the form in which the density was declared.
        forms.append(Mul(*(eval_indicators(model.density.xreplace({g: value})) for value in (S.One, S.Zero))))
    chain.then("statistic.simplify", shortest(*forms))
    return work.conclude(chain)
