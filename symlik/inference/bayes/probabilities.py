"""Probabilities, quantiles and credible intervals of a law that is conditional on the sample."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from sympy import Expr, ImmutableMatrix, Rel, S, Symbol

from symlik.algebra.analysis.scope import Scope
from symlik.algebra.signs import Facts, interior
from symlik.algebra.smoothness import is_real_throughout
from symlik.inference.bayes.laws import conditions_on_data, parameter_law
from symlik.inference.bayes.prior import PriorSpecification
from symlik.inference.distributions.exact_law import ExactLaw
from symlik.inference.distributions.formulas import chance_below, density_at, quantile_at
from symlik.inference.intervals.inversion import direction
from symlik.moments.partial_proof import ProofBuilder, as_proof
from symlik.proof.claims import AllOf, Relation
from symlik.proof.declaration import Declaration, once
from symlik.proof.distribution_functions import QuantileFunction
from symlik.proof.matrices import is_matrix
from symlik.proof.named_functions import FunctionRole, named_function
from symlik.proof.nodes import Indicator, Named, evaluated_at, symbols_in
from symlik.proof.steps import Proof, Undecided, phrase, say


def cite_posterior(work: ProofBuilder, lemma: Proof) -> ProofBuilder:
    work.uses.append(lemma)
    work.conditions += conditions_on_data(lemma)
    return work


def _chance(law: ExactLaw, op: str, point: Expr, facts: Facts, inside: bool = False) -> Expr:
    """A probability given the sample, defined by the integral of the density. `inside` says that the point is."""
    u = facts.model.unused("u", "v", "w", "r", besides=frozenset(s.name for s in symbols_in(point)))
    density, span = law.at(law.density, u), law.support
    if inside and not law.discrete:
        span = replace(span, high=point) if "<" in op else replace(span, low=point)
    else:
        density *= Indicator(Rel(u, point, op, evaluate=False))
    event = Rel(law.statistic, point, op, evaluate=False)
    return named_function(FunctionRole.POSTERIOR_PROBABILITY, Scope(u, span, facts).node(density), event)


def density_proof(model: Declaration, law: ExactLaw, point: Expr) -> Proof:
    work, t = cite_posterior(ProofBuilder(model), law.lemma), model.point_letter
    value = density_at(law, point, work.facts)
    quantity = named_function(FunctionRole.POSTERIOR, evaluated_at(density_at(law, t, work.facts), {t: point}), point)
    work.add(say("distribution.read_off", Relation(quantity, "=", value), lemma=law.lemma))
    return as_proof(model, "law_density", quantity, work.result(value))


def cdf_proof(model: Declaration, law: ExactLaw, point: Expr) -> Proof:
    work = cite_posterior(ProofBuilder(model), law.lemma)
    quantity, value = _chance(law, "<=", point, work.facts), chance_below(law, point, work.facts)
    work.add(say("distribution.read_off", Relation(quantity, "=", value), lemma=law.lemma))
    return as_proof(model, "law_cdf", quantity, work.result(value))


def is_quantile(law: ExactLaw, point: Expr, level: Expr, facts: Facts) -> tuple[Relation, ...]:
    below = _chance(law, "<=", point, facts, inside=True)
    if not law.discrete:
        return (Relation(below, "=", level),)
    return Relation(below, ">=", level), Relation(_chance(law, "<", point, facts), "<=", level)


def quantile_proof(model: Declaration, law: ExactLaw, level: Expr) -> Proof:
    work = cite_posterior(ProofBuilder(model), law.lemma)
    work.conditions += [Relation(level, ">", S.Zero), Relation(level, "<", S.One)]
    value = quantile_at(law, level, work.facts)
    name = Named(model.unused("q", "c", "k").name, value)
    first, *others = is_quantile(law, name, level, work.facts)
    work.add(say("distribution.read_off", first, *others, lemma=law.lemma))
    return as_proof(model, "law_quantile", name, work.result(value), phrase("bayes.quantile", level=level))


def monotone_in(model: Declaration, source: PriorSpecification, target: Expr) -> tuple[ExactLaw | Proof, Symbol, int]:
    """The law of the one parameter in the target, that parameter, and 1 if the target rises with it or else -1."""
    parameter, *others = model.parameters_in(target)
    if others and "matrices" not in model.structure:
        raise Undecided("bayes.not_monotone", target=target)
    find: Callable[..., ExactLaw | Proof] = parameter_law
    if "matrices" in model.structure:
        from symlik.inference.normal_theory.posterior import parameter_law as find

        if is_matrix(target):
            raise Undecided("vectors.one_entry", target=target)
        parameter = target if others or is_matrix(parameter) else parameter
    law = find(model, source, parameter)
    if isinstance(law, Proof) or target == parameter:
        return law, parameter, 1
    facts = law.facts.within(parameter, interior(law.support))
    if not is_real_throughout(target, [parameter], facts):
        raise Undecided("interval.not_real", target=target)
    if (side := direction(target, parameter, facts)) is None:
        raise Undecided("bayes.not_monotone", target=target)
    return law, parameter, side


@once
def credible_interval(model: Declaration, source: PriorSpecification, target: Expr, level: Expr) -> Proof:
    """With equal tails. For a discrete parameter, each tail is at most its share."""
    law, parameter, side = monotone_in(model, source, target)
    return law if isinstance(law, Proof) else interval_of_law(model, law, target, parameter, side, level)


def interval_of_law(model: Declaration, law: ExactLaw, target: Expr, parameter: Expr, side: int, level: Expr) -> Proof:
    """The target rises (side 1) or falls (-1) with the parameter whose law this is."""
    work, tail = cite_posterior(ProofBuilder(model), law.lemma), (1 - level) / 2
    work.conditions += [Relation(level, ">", S.Zero), Relation(level, "<", S.One)]
    low, high = (quantile_at(law, share, work.facts) for share in (tail, (1 + level) / 2))
    if law.name in ("normal", "t"):
        low = 2 * _centre(law) - high
    tails = (_chance(law, op, end, work.facts, inside=True) for op, end in (("<", low), (">", high)))
    below, above = (Relation(chance, "<=" if law.discrete else "=", tail) for chance in tails)
    key, terms = "bayes.tails", {"above": above, "lemma": law.lemma}
    if not law.discrete and all(end.has(QuantileFunction) for end in (low, high)):
        key, terms = "bayes.tabulated_tails", {"tail": tail, "level": level, "lemma": law.lemma}
    share = Relation(1 - 2 * tail, "=", level)
    work.add(say(key, below, above, share, **terms))
    ends = [target.xreplace({parameter: end}) for end in (low, high)][::side]
    if target != parameter:
        carried = (evaluated_at(target, {parameter: end}) for end in (low, high)[::side])
        same = (Relation(end, "=", image) for end, image in zip(ends, carried, strict=True))
        work.add(say("bayes.carry", Relation(ends[0], "<=", ends[1]), *same, target=target, parameter=parameter))
    letter = model.unused("C", "K").name
    names = ImmutableMatrix([Named(f"{letter}_{k}", end) for k, end in enumerate(ends, 1)])
    key = "bayes.credible_quantiles" if all(isinstance(end, QuantileFunction) for end in ends) else "bayes.credible"
    statement = phrase(key, target=target, level=level, low=ends[0], high=ends[1], tail=tail, complement=1 - tail)
    return work.proof("posterior_interval", names, statement, AllOf((below, above, share)), ImmutableMatrix(ends))


def _centre(law: ExactLaw) -> Expr:
    """The point about which a normal or a t law is symmetric."""
    return law.named.mean if law.named else law.at(law.transformation.forward, S.Zero)  # type: ignore[union-attr]
