"""Consistency or its failure, intervals and sufficient statistics, in a model with families."""

from __future__ import annotations

from sympy import Basic, Expr, ImmutableMatrix, Mul, S, Sum, sqrt

from symlik.algebra.analysis.asymptotics import limit_at_infinity
from symlik.algebra.family_sums import expand_index_sums, free_label, sample_sum, selectors_of
from symlik.algebra.group_sample import GroupSample
from symlik.algebra.rational import expanded, factorise, split_terms
from symlik.algebra.signs import facts_of
from symlik.inference import properties
from symlik.inference.families import normal_groups
from symlik.inference.families.information import limit_law
from symlik.inference.families.likelihood import exp_of_sum, log_density
from symlik.inference.families.statistics import inside_at, mle_point, shortest_at
from symlik.inference.intervals import exact
from symlik.inference.joint import as_column
from symlik.inference.properties import EstimatorDefinition, estimator_moment, moment
from symlik.inference.traversal import map_record
from symlik.moments.family_observation import has_classes
from symlik.moments.partial_proof import ProofBuilder, as_proof
from symlik.moments.statistic.families import group_lemma, in_the_group
from symlik.proof.attempt import unless_undecided
from symlik.proof.claims import Covers, IntervalCovers, Relation, Sufficient, Tends, TendsInProbability
from symlik.proof.declaration import Declaration, once
from symlik.proof.derived_models import base_model, with_known
from symlik.proof.domain import POSITIVE
from symlik.proof.families import Member
from symlik.proof.family_formulas import equals, free_indices, is_count, named_member, with_members
from symlik.proof.nodes import Aggregate, Indicator, Named, Prob, contains_node, mentions, outermost
from symlik.proof.steps import Chain, Proof, Undecided, cite, definition, phrase, say


@once
def consistency(model: Declaration, subject: EstimatorDefinition) -> Proof:
    """False where the estimator is shown to tend to something other than its target."""
    try:
        return properties.consistency(model, subject)
    except Undecided:
        if not model.n.is_Symbol or (proof := _tends_elsewhere(model, subject)) is None:
            raise
        return proof


def _tends_elsewhere(model: Declaration, subject: EstimatorDefinition) -> Proof | None:
    work = ProofBuilder(model)
    mean, variance = (work.cite(estimator_moment(model, kind, subject)) for kind in ("expectation", "variance"))
    if mean is None or variance is None or contains_node(mean + variance, Aggregate) or model.varies(mean + variance):
        return None
    limit = limit_at_infinity(model, mean, model.n)
    if limit is None or limit_at_infinity(model, variance, model.n) != 0:
        return None
    if limit.is_infinite or not facts_of(model).proves(
        apart := Relation(factorise(limit - subject.target), "!=", S.Zero)
    ):
        return None
    limits = Tends(mean, model.n, S.Infinity, -1, limit), Tends(variance, model.n, S.Infinity, -1, S.Zero)
    claim, terms = TendsInProbability(subject.statistic, limit), {"limit": limit, "target": subject.target}
    work.add(
        cite(
            "families.settles_unmoved" if mean == limit else "families.settles",
            claim,
            theorem="families.theorem_chebyshev",
            hypotheses=limits,
            mean=mean,
            variance=variance,
            limit=limit,
        ),
        say("families.not_the_target", Relation(limit, "!=", subject.target), apart),
    )
    statement = phrase("families.inconsistent", estimator=subject.statistic, **terms)
    return work.proof("consistency", subject.statistic, statement, claim, S.false)


@once
def wald_interval(model: Declaration, target: Expr) -> Proof:
    law, (best, joint), z = limit_law(model, target), mle_point(model), model.unused("z", "c", "q")
    work = ProofBuilder(with_known(model, ((z, POSITIVE, z),)))
    work.uses += [law, joint]
    centre, variance = (shortest_at(model, part, best) for part in (target, law.value))
    fixed = (c for c in law.conditions if not model.depends_on_parameters(c.left - c.right))
    work.conditions += [*joint.conditions, *fixed, *inside_at(model, best)]
    error, estimate = Named(model.unused("s", "e", "d").name, sqrt(variance)), with_members(target, best)
    claim = IntervalCovers(centre, z * error.body, target, z)
    at_the_mle = Relation(with_members(law.value, best), "=", variance)
    work.add(
        say("hypotheses.standard_error", definition(error), at_the_mle, earlier=law),
        cite(
            "hypotheses.slutsky", claim, theorem="hypotheses.theorem_slutsky",
            hypotheses=[Relation(estimate, "=", centre), definition(error)],
            estimator=estimate, target=target, error=error, z=z,
        ),
    )  # fmt: skip
    key = "families.wald_interval" if model.identical else "families.wald_interval_of_groups"
    level = model.unused("alpha", "delta", "epsilon")
    statement = phrase(key, level=level, target=target, z=z, centre=centre, margin=claim.margin)
    value = ImmutableMatrix([centre - claim.margin, centre + claim.margin])
    return work.proof("wald_interval", value, statement, claim, value)


@once
def probability(model: Declaration, event: Basic) -> Proof:
    """Of an event about one observation, as the mean of its indicator."""
    work, lemma = ProofBuilder(model), moment(model, "expectation", Indicator(event))
    chain = Chain(Prob(event)).then("statistic.by_lemma", work.cite(lemma), lemma=lemma)
    return as_proof(model, "probability", Prob(event), work.conclude(chain))


@once
def sufficient(model: Declaration) -> Proof:
    """By factorisation. A statistic with an index stands for all its members."""
    if model.support_parameters:
        raise Undecided("sufficiency.entangled")
    free, moving = split_terms(expanded(log_density(model)), model.depends_on_parameters)
    exponent = expand_index_sums(model, sample_sum(model, moving))
    sums = [node for node in dict.fromkeys(outermost(exponent, (Named, Aggregate))) if mentions(node, model.random)]
    if not sums or any(map(model.depends_on_parameters, sums)):
        raise Undecided("sufficiency.entangled")
    labels = iter(dict.fromkeys(free_label(model, label, label + "'") for label in "TUVWAB"))
    names = {
        node: node if is_count(model, node) else named_member(next(labels, "T"), node, free_indices(model, node))
        for node in sorted(sums, key=lambda node: (not free_indices(model, node), len(str(node))))
    }
    through, rest = exp_of_sum(model, exponent.xreplace(names)), exp_of_sum(model, sample_sum(model, free))
    factored, claim = Relation(model.lik, "=", Mul(through, rest)), Sufficient(tuple(names.values()), through, rest)
    work, shown = ProofBuilder(model), tuple(map(definition, names.values()))
    work.add(
        say("families.factorise", factored),
        cite(
            "sufficiency.only_through" if rest == 1 else "sufficiency.factors", claim,
            theorem="sufficiency.theorem_factorization", hypotheses=[factored], free=rest, statistics=claim.statistics,
        ),
    )  # fmt: skip
    statement = phrase("families.sufficient", statistic=shown)
    return work.proof("sufficient", as_column(claim.statistics), statement, claim, as_column(list(names)))


@once
def exact_interval(model: Declaration, target: Expr, level: Expr) -> Proof:
    """Normal groups pool their variance. In any other law, a group's own parameter has the interval of that sample."""
    if unless_undecided(lambda: normal_groups.normal_groups(base_model(model))):
        return normal_groups.exact_interval(model, target, level)
    selectors, places = selectors_of(model), {member.indices for member in target.atoms(Member)}
    if has_classes(model) or model.previous or contains_node(target, Sum) or [*map(len, places)] != [len(selectors)]:
        raise Undecided("families.no_interval")
    (indices,), work = places, ProofBuilder(model)
    group = GroupSample(model, Mul(*map(equals, selectors, indices)), indices)
    scalar = group.to_scalars(target)
    lemma = exact.exact_interval(group.sampling_model(scalar, level), scalar, level)
    if not isinstance(own := lemma.conclusion, Covers):
        raise Undecided("families.no_interval")
    claim = map_record(own, group.from_scalars)
    work.add(in_the_group(group, claim, group_lemma(work, group, lemma)))
    value = S(lemma.value).applyfunc(group.from_scalars)
    return work.proof("exact_interval", value, phrase("families.interval", target=target), claim, value)
