"""The exact law of a count, which is binomial, or of a sum over independent groups, by adding their laws."""

from __future__ import annotations

from dataclasses import replace

from sympy import Expr

from symlik.algebra.family_sums import index_sum, normalise_sums, simplify_families
from symlik.inference.distributions.exact_law import ExactLaw, conclude_named
from symlik.inference.distributions.rules import exact_law
from symlik.inference.distributions.sums import law_of_independent_sum
from symlik.laws import FAMILIES, Distribution
from symlik.moments.family_observation import has_classes, observation_mean
from symlik.moments.partial_proof import ProofBuilder
from symlik.moments.statistic.families import group_lemma, group_parts, in_the_group, needs_family_rules
from symlik.proof.claims import HasDistribution, Relation
from symlik.proof.declaration import Declaration, once
from symlik.proof.family_formulas import is_count, unbound_symbols
from symlik.proof.nodes import Expect, expand_names
from symlik.proof.steps import Undecided, say


@once
def statistic_law(model: Declaration, statistic: Expr) -> ExactLaw:
    if model.previous:
        raise Undecided("families.no_law", statistic=statistic)
    if not needs_family_rules(model, statistic):
        law = exact_law(model, statistic)
    else:
        law = _of_a_count(model, statistic) if has_classes(model) else _of_groups(model, statistic)
    return replace(law, lemma=replace(law.lemma, kind="law"))


def _of_a_count(model: Declaration, statistic: Expr) -> ExactLaw:
    count, work = normalise_sums(model, expand_names(statistic)), ProofBuilder(model)
    if not is_count(model, count) or not model.identical:
        raise Undecided("families.no_law", statistic=statistic)
    mark = expand_names(count).body
    chance = simplify_families(model, work.take(observation_mean(model, mark)))
    work.add(say("families.one_observation", Relation(Expect(mark), "=", chance)))
    return conclude_named(work, "families.binomial", statistic, FAMILIES["binomial"](model.n, chance))


def _of_groups(model: Declaration, statistic: Expr) -> ExactLaw:
    constant, parts, apart = group_parts(model, statistic)
    work, stuck = ProofBuilder(model), Undecided("families.no_law", statistic=statistic)
    whole: Distribution | None = None
    work.conditions += apart
    for part in parts:
        own = exact_law(*part.in_scalars())
        named = own.as_gamma or own.named if len(parts) > 1 or part.limits else own.named
        if named is None:
            raise stuck
        law = Distribution(named.family, tuple(map(part.group.from_scalars, named.arguments)))
        cited = group_lemma(work, part.group, own.lemma)
        work.add(in_the_group(part.group, HasDistribution(part.statistic, law), cited))
        pairs, bound = list(zip(law.family.parameters, law.arguments, strict=True)), {k for k, *_ in part.limits}
        if any(p not in law.family.adds and bound & unbound_symbols(a) for p, a in pairs) or (
            bound and not law.family.adds
        ):
            raise stuck
        law = law.family(*(index_sum(model, a, part.limits) if p in law.family.adds else a for p, a in pairs))
        if (whole := law if whole is None else law_of_independent_sum(whole, law)) is None:
            raise stuck
    if whole is None or (constant != 0 and whole.name != "normal"):
        raise stuck
    first, *others = (simplify_families(model, argument) for argument in whole.arguments)
    return conclude_named(work, "families.laws_add", statistic, whole.family(first + constant, *others))
