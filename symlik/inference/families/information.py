"""The expected information of a family's members, and the bounds and limits that rest on its inverse."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from itertools import combinations_with_replacement

from sympy import Add, Expr, Mul, S, Sum, sqrt

from symlik.algebra.conditions import as_inequality
from symlik.algebra.family_sums import (
    free_label,
    partial_derivative,
    same_index,
    sample_sum,
    selectors_of,
    simplify_families,
    without_primes,
)
from symlik.algebra.group_sample import GroupSample
from symlik.algebra.rational import expanded
from symlik.algebra.signs import facts_of, interior
from symlik.algebra.smoothness import require_no_jumps
from symlik.inference.families.likelihood import observed_information, require_smooth
from symlik.inference.families.maximum import mle_of_function
from symlik.inference.information import information as information_of_a_sample
from symlik.inference.information.entry import information_statement
from symlik.moments.family_observation import has_classes, mean_by_terms
from symlik.moments.partial_proof import ProofBuilder, as_proof
from symlik.moments.statistic.families import group_lemma, in_the_group
from symlik.proof.claims import Relation, TendsToNormal, bound_relations
from symlik.proof.declaration import Declaration, once
from symlik.proof.families import Member
from symlik.proof.family_formulas import (
    equals,
    has_member_per_observation,
    index_limits,
    is_simplex,
    named_member,
    over_range,
    parameter_key,
    primed,
    rebuilt,
    reindexed,
    typical_member,
    unbound_symbols,
)
from symlik.proof.nodes import Aggregate, Expect, Info, Named, Partial, Total, contains_node, mentions
from symlik.proof.steps import Chain, Proof, Undecided, cite, phrase


def inside_sets(model: Declaration, *parameters: Expr) -> list[Relation]:
    """What keeps them off the closed ends of their sets. On a simplex, p_k > 0 for all k is enough."""
    found = []
    for p in parameters:
        domain = model.params[parameter_key(p)]
        strict = zip(bound_relations(p, interior(domain)), bound_relations(p, domain), strict=True)
        found += [new for new, old in strict if new != old and not (domain.constraint and new.op == "<")]
    return found


def _mean_given_past(work: ProofBuilder, expr: Expr) -> Expr:
    """Of a formula that is linear in sums over the sample, or is one in the typical observation."""
    model = work.model
    if not mentions(expr, model.support):
        return expr
    if isinstance(expr, Named):
        return _mean_given_past(work, expr.body)
    if isinstance(expr, Total) and not contains_node(expr.body, Aggregate):
        return sample_sum(model, expanded(mean_by_terms(work, expr.body)))
    if not contains_node(expr, Aggregate):
        return mean_by_terms(work, expr)
    if (
        expr.is_Add
        or isinstance(expr, Sum)
        or (expr.is_Mul and sum(mentions(f, model.support) for f in expr.args) == 1)
    ):
        return rebuilt(expr, lambda part: _mean_given_past(work, part))
    raise Undecided("families.no_moment", statistic=expr)


@once
def information(model: Declaration, first: Expr, second: Expr) -> Proof:
    if model.previous:
        raise Undecided("families.chain_moment")
    first, second = typical_member(model, first), typical_member(model, second)
    if "matrices" in model.structure:
        return _of_one_group(model, first, second)
    observed, work = observed_information(model, first, second), ProofBuilder(model)
    curvature = S(observed.value)
    work.uses += observed.uses
    work.conditions += observed.conditions
    work.conditions += inside_sets(model, first, second)
    chain = Chain(Info(first, second)).then("families.mean_curvature", Expect(observed.quantity))
    mean = Expect(curvature) if mentions(curvature, model.random) else curvature
    chain.then("large_samples.differentiate_score", mean, parameter=second)
    chain.then("families.sum_of_means", simplify_families(model, _mean_given_past(work, curvature)))
    statement = information_statement(first, second)
    return as_proof(model, "information", Info(first, second), work.conclude(chain), statement)


def _of_one_group(model: Declaration, first: Expr, second: Expr) -> Proof:
    """Only its own group says anything about a member, so the rules for one sample of vectors serve."""
    selectors, indices = selectors_of(model), getattr(first, "indices", None)
    if has_classes(model) or indices != getattr(second, "indices", ()) or len(indices) != len(selectors):
        raise Undecided("undecided.families")
    work, group = ProofBuilder(model), GroupSample(model, Mul(*map(equals, selectors, indices)), indices)
    letters = group.to_scalars(first), group.to_scalars(second)
    lemma = information_of_a_sample(group.sampling_model(*letters), *letters)
    if lemma.value is None:
        raise Undecided("undecided.families")
    claim = Relation(Info(first, second), "=", group.from_scalars(lemma.value))
    work.add(in_the_group(group, claim, group_lemma(work, group, lemma)))
    statement = information_statement(first, second)
    return work.proof("information", claim.left, statement, claim, claim.right)


@once
def diagonal_information(model: Declaration) -> dict[Expr, Expr]:
    """Each parameter's own entry, if all others are 0. In a chain, each step's share is taken given the past."""
    members, work = [typical_member(model, p) for p in model.params], ProofBuilder(model)
    if any(has_member_per_observation(model, p) for p in model.params):
        raise Undecided("families.growing")
    found = {
        p: simplify_families(model, _mean_given_past(work, observed_information(model, p, p).value)) for p in members
    }
    for p, q in combinations_with_replacement(members, 2):
        other = Member(q.letter, *(primed(k, [k]) for k in q.indices)) if isinstance(q, Member) else q
        entry = _mean_given_past(work, observed_information(model, p, other).value)
        own = found[p] if p == q else S.Zero
        for pair in zip(getattr(p, "indices", ()), getattr(other, "indices", ()), strict=False):
            own *= same_index(*pair)
        # A simplex's own sum does not move, so an entry that is the same for all its members does not count.
        idle = any(
            is_simplex(model, parameter_key(r)) and r.indices[-1] not in unbound_symbols(entry) for r in (p, other)
        )
        if not idle and simplify_families(model, entry - own) != 0:
            raise Undecided("families.not_orthogonal")
    if work.conditions or 0 in found.values():
        raise Undecided("families.not_orthogonal")
    return found


def inverse_form(
    model: Declaration,
    vector: Mapping[Expr, Expr],
    weights: Mapping[Expr, Expr],
    simplifier: Callable[[Expr], Expr] | None = None,
    label: str = "",
) -> Expr:
    """v' I^-1 v for a diagonal I. On a simplex, v is first measured from its mean with the weights 1/I.

    `label` names that mean.
    """
    terms = []
    for p, v in vector.items():
        limits = [index_limits(model, k) for k in reversed(getattr(p, "indices", ()))]
        if is_simplex(model, parameter_key(p)):
            centre = over_range(Sum, v / weights[p], limits[:1]) / over_range(Sum, 1 / weights[p], limits[:1])
            centre = named_member(label, without_primes(model, centre), p.indices[:-1]) if label else centre
            v -= simplifier(centre) if simplifier else centre
        terms.append(
            over_range(Sum, simplifier(v**2 / weights[p]) if simplifier else v**2 / weights[p], limits) if v != 0 else v
        )
    return Add(*terms)


def _gradient(model: Declaration, target: Expr) -> tuple[dict[Expr, Expr], dict[Expr, Expr]]:
    """The target's derivatives and the information, at members whose indices the target does not use."""
    require_no_jumps(model, target)
    slopes, weights = {}, {}
    for p, weight in diagonal_information(model).items():
        if mentions(target, [parameter_key(p)]):
            new = {k: primed(k, unbound_symbols(target)) for k in getattr(p, "indices", ())}
            member = reindexed(p, new)
            slopes[member], weights[member] = partial_derivative(model, target, member), reindexed(weight, new)
    return slopes, weights


def variance_bound(model: Declaration, target: Expr) -> Expr:
    slopes, weights = _gradient(model, target)
    return simplify_families(model, inverse_form(model, slopes, weights, lambda part: simplify_families(model, part)))


@once
def cramer_rao(model: Declaration, target: Expr) -> Proof:
    require_smooth(model, *(typical_member(model, p) for p in model.params))
    slopes, value = _gradient(model, target)[0], variance_bound(model, target)
    work, members = ProofBuilder(model), [typical_member(model, parameter_key(p)) for p in slopes]
    for p in members:
        work.cite(information(model, p, p))
    work.conditions += facts_of(model).unproved(
        as_inequality(diagonal_information(model)[p], ">", facts_of(model)) for p in members
    )
    quantity = without_primes(
        model,
        inverse_form(
            model,
            {p: Partial(target, p) for p in slopes},
            {p: Info(p, p) for p in slopes},
            label=free_label(model, "c", "a"),
        ),
    )
    key = "families.bound_on_simplex" if any(is_simplex(model, parameter_key(p)) for p in slopes) else "families.bound"
    regular = [Relation(Expect(Partial(model.log_lik, p) - _common_score(model, p)), "=", S.Zero) for p in members]
    work.add(cite(key, Relation(quantity, "=", value), theorem="families.theorem_bound", hypotheses=regular))
    statement = phrase("families.bound_statement", target=target, bound=value)
    return as_proof(model, "cramer_rao", quantity, work.result(value), statement)


def _common_score(model: Declaration, p: Expr) -> Expr:
    """On a simplex, only the differences of the scores have mean 0."""
    if not is_simplex(model, parameter_key(p)):
        return S.Zero
    return Partial(model.log_lik, Member(p.letter, *p.indices[:-1], p.letter.ranges[-1][0]))


@once
def limit_law(model: Declaration, target: Expr) -> Proof:
    """The variance of the normal law that the MLE has in a large sample."""
    estimate, bound = mle_of_function(model, target), cramer_rao(model, target)
    if estimate.value is None or not model.n.is_Symbol:
        raise Undecided("maximum.no_invariance", estimator=estimate.quantity)
    work = ProofBuilder(model, bound)
    work.uses.append(estimate)
    work.conditions += facts_of(model).unproved([Relation(bound.value, ">", S.Zero)])
    claim = TendsToNormal((estimate.quantity - target) / sqrt(bound.value), S.One)
    key = "families.normal_limit" if model.identical else "families.normal_limit_of_groups"
    work.add(
        cite(
            key,
            claim,
            theorem="families.theorem_normal",
            hypotheses=[Relation(bound.quantity, "=", bound.value)],
            lemma=bound,
        )
    )
    statement = phrase("families.limit_law" if model.identical else "families.limit_law_of_groups")
    return work.proof("limit_law", bound.quantity, statement, claim, bound.value)
