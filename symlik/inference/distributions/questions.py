"""The proofs of a law's density, distribution function and quantiles, and of a probability."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from sympy import Basic, Expr, Piecewise, Rel, S

from symlik.algebra.signs import interior
from symlik.inference.distributions.exact_law import ExactLaw
from symlik.inference.distributions.formulas import at_most, cdf_on_support, chance_below, density_at, quantile_at
from symlik.inference.distributions.rules import exact_law, probability
from symlik.inference.properties.definition import EstimatorDefinition, conditions_for_every_sample, require_formula
from symlik.moments.partial_proof import ProofBuilder, as_proof
from symlik.moments.statistic.aggregates import is_random
from symlik.proof.claims import Relation
from symlik.proof.declaration import Declaration, once
from symlik.proof.named_functions import FunctionRole, named_function
from symlik.proof.nodes import InverseCdf, Named, Partial, Prob, contains_node, evaluated_at
from symlik.proof.steps import Proof, phrase, say


@once
def statistic_law(model: Declaration, statistic: Expr) -> ExactLaw:
    """As the answer to a question, and not as a lemma."""
    law = exact_law(model, statistic)
    return replace(law, lemma=replace(law.lemma, kind="law"))


@once
def estimator_law(
    model: Declaration, subject: EstimatorDefinition, law_of: Callable[..., ExactLaw] = statistic_law
) -> ExactLaw:
    """The law of its formula. It cites the proof that found that, whose conditions on the design carry over."""
    require_formula(subject)
    law = law_of(model, subject.statistic)
    if (origin := subject.origin) is None:
        return law
    more = conditions_for_every_sample(model, subject)
    fixed = [c for c in origin.conditions if not is_random(model, c.left - c.right)]
    conditions = tuple(dict.fromkeys((*fixed, *more, *law.lemma.conditions)))
    return replace(law, lemma=replace(law.lemma, conditions=conditions, uses=(origin, *law.lemma.uses)))


def density_proof(model: Declaration, law: ExactLaw, point: Expr) -> Proof:
    work = ProofBuilder(model, law.lemma)
    value = density_at(law, point, work.facts)
    if law.discrete:
        quantity = Prob(Rel(law.statistic, point, "==", evaluate=False))
    else:
        t = model.point_letter
        everywhere = density_at(law, t, work.facts)
        quantity = named_function(FunctionRole.DENSITY, evaluated_at(everywhere, {t: point}), point)
    work.add(say("distribution.read_off", Relation(quantity, "=", value), lemma=law.lemma))
    statement = phrase("statistic.equals" if law.discrete else "distribution.density_is", statistic=law.statistic)
    return as_proof(model, "law_density", quantity, work.result(value), statement)


def _justify_cdf(work: ProofBuilder, law: ExactLaw) -> None:
    """The table's own distribution functions are standard facts. Any other has the density as its slope."""
    if law.named is None and not law.discrete and not contains_node(law.density, Piecewise):
        t = work.model.point_letter
        slope = Relation(Partial(law.at(cdf_on_support(law), t), t), "=", law.at(law.density, t))
        work.add(say("distribution.antiderivative", slope, lemma=law.lemma).ranging(t, interior(law.support)))


def cdf_proof(model: Declaration, law: ExactLaw, point: Expr) -> Proof:
    work, quantity = ProofBuilder(model, law.lemma), at_most(law.statistic, point)
    value = chance_below(law, point, work.facts)
    _justify_cdf(work, law)
    work.add(say("distribution.read_off", Relation(quantity, "=", value), lemma=law.lemma))
    return as_proof(model, "law_cdf", quantity, work.result(value))


def quantile_proof(model: Declaration, law: ExactLaw, level: Expr) -> Proof:
    work = ProofBuilder(model, law.lemma)
    work.conditions += [Relation(level, ">", S.Zero), Relation(level, "<", S.One)]
    value = quantile_at(law, level, work.facts)
    name = Named(model.unused("q", "c", "k").name, value)
    t = model.point_letter
    if law.discrete:
        facts = work.facts.within(t, law.support)
        below, short = (evaluated_at(chance_below(law, t, facts, strictly), {t: name}) for strictly in (False, True))
        reaches, first = Relation(below, ">=", level), Relation(short, "<", level)
        work.add(say("distribution.least_value", reaches, first, before=first, name=name, lemma=law.lemma))
    else:
        _justify_cdf(work, law)
        cdf = law.at(cdf_on_support(law), t)
        solved = Relation(evaluated_at(cdf, {t: name}) if cdf.has(Piecewise) else cdf.xreplace({t: name}), "=", level)
        simulated = () if contains_node(value, InverseCdf) else (Relation(at_most(law.statistic, name), "=", level),)
        work.add(say("distribution.solves", solved, *simulated, name=name, lemma=law.lemma))
    statement = phrase("distribution.quantile_is", statistic=law.statistic, level=level)
    return as_proof(model, "law_quantile", name, work.result(value), statement)


def probability_proof(model: Declaration, event: Basic) -> Proof:
    return as_proof(model, "probability", Prob(event), probability(model, event))
