"""Means and variances in a model with families: group by group, or for a polynomial in sums by joint cumulants."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations, product
from math import factorial
from typing import NamedTuple

from sympy import Add, And, Basic, Expr, Mul, S, Sum, Symbol
from sympy.utilities.iterables import multiset_partitions

from symlik.algebra.family_sums import (
    index_sum,
    nested_sum,
    normalise_sums,
    sample_sum,
    selectors_of,
    simplify_families,
    simplify_through_names,
    with_fresh_indices,
    without_indicator_powers,
    without_primes,
)
from symlik.algebra.group_sample import GroupSample
from symlik.algebra.rational import expanded, factorise, split_factors
from symlik.laws.table import FAMILIES
from symlik.moments.family_observation import has_classes, mean_by_terms, observation_mean
from symlik.moments.partial_proof import PartialProof, ProofBuilder, opaque
from symlik.moments.standard_facts import in_place_of, observation_claim
from symlik.moments.statistic.aggregates import is_random, split_random, split_random_matrices
from symlik.moments.statistic.rule_types import MomentKind, Prover
from symlik.proof.attempt import unless_undecided
from symlik.proof.claims import AllOf, Claim, HasDistribution, Relation
from symlik.proof.declaration import Declaration, once
from symlik.proof.family_formulas import (
    Limits,
    Subsample,
    equals,
    over_range,
    reindexed,
    split_selectors,
    unbound_symbols,
)
from symlik.proof.matrices import RankOf, Stacked, has_matrices
from symlik.proof.nodes import (
    Aggregate,
    Expect,
    Mean,
    Named,
    Total,
    Var,
    contains_node,
    expand_names,
    mentions,
    outermost,
)
from symlik.proof.steps import Chain, Proof, Step, Undecided, cite, phrase, say

_MOST_FACTORS = 4


def needs_family_rules(model: Declaration, statistic: Expr) -> bool:
    """Otherwise each member is like a covariate, and the scalar rules serve."""
    return has_classes(model) or (bool(selectors_of(model)) and contains_node(statistic, (Aggregate, Sum)))


def family_moment(model: Declaration, kind: MomentKind, statistic: Expr, prove: Prover) -> PartialProof:
    if model.previous:
        raise Undecided("families.chain_moment")
    if model.varies(statistic) and not contains_node(statistic, Aggregate):
        return _of_one_observation(model, kind, statistic)
    if model.varies(statistic):
        raise Undecided("statistic.loose", statistic=statistic)
    return unless_undecided(_by_groups, model, kind, statistic, prove) or _by_cumulants(model, kind, statistic)


def moment_with_matrices(model: Declaration, kind: MomentKind, statistic: Expr, prove: Prover) -> PartialProof | None:
    """Of a statistic of the labels alone, or of one that is a sum over the groups."""
    if not has_matrices(statistic) and has_classes(model):
        return family_moment(model, kind, statistic, prove)
    by_groups = not (model.previous or model.varies(statistic)) and selectors_of(model)
    return _by_groups(model, kind, statistic, prove) if by_groups else None


def _of_one_observation(model: Declaration, kind: MomentKind, term: Expr) -> PartialProof:
    work, chain, plain = ProofBuilder(model), Chain(kind(term)), normalise_sums(model, term)
    mean = partial(mean_by_terms, work)
    value = mean(plain) if kind is Expect else mean(plain**2) - mean(plain) ** 2
    if kind is Var:
        chain.then("statistic.variance_formula", Expect(term**2) - Expect(term) ** 2)
    chain.then("families.over_classes", without_primes(model, value))
    return work.conclude(chain.then("statistic.simplify", simplify_families(model, value)))


class GroupPart(NamedTuple):
    """A statistic of one group, or the sum over the limits of one of each."""

    group: GroupSample
    statistic: Expr
    limits: tuple[Limits, ...]

    def in_scalars(self) -> tuple[Declaration, Expr]:
        group, scalar = self.group, self.group.to_scalars(self.statistic)
        return group.sampling_model(scalar), scalar


def group_parts(model: Declaration, statistic: Expr) -> tuple[Expr, list[GroupPart], list[Relation]]:
    """A constant, independent parts that add up to the rest, and the conditions that keep their groups apart."""
    selectors, stuck = selectors_of(model), Undecided("families.not_separable")
    if has_classes(model):
        raise stuck
    constant, terms = S.Zero, dict[tuple[tuple[Expr, ...], tuple[Limits, ...]], Expr]()
    for front, term, limits in _additive_parts(model, normalise_sums(model, statistic), S.One, ()):
        if not is_random(model, term):
            constant += index_sum(model, front * term, limits)
            continue
        chosen = {tuple(found.get(s) for s in selectors) for found in _groups_in(model, term)}
        if (
            len(chosen) != 1
            or None in (indices := chosen.pop())
            or (limits and set(indices) != {own[0] for own in limits})
        ):
            raise stuck
        terms[indices, limits] = terms.get((indices, limits), S.Zero) + front * term
    if len(terms) > 1 and any(limits for _, limits in terms):
        raise stuck
    apart = [_different(first, second) for (first, _), (second, _) in combinations(terms, 2)]
    parts = [
        GroupPart(GroupSample(model, Mul(*map(equals, selectors, indices)), indices), term, limits)
        for (indices, limits), term in terms.items()
    ]
    return constant, parts, [condition for condition in apart if condition.symbols]


def _different(first: Sequence[Expr], second: Sequence[Expr]) -> Relation:
    pairs = sorted(
        ((a, b) for a, b in zip(first, second, strict=True) if a != b), key=lambda p: not (p[0] - p[1]).is_number
    )
    return Relation(pairs[0][0], "!=", pairs[0][1])


def _additive_parts(
    model: Declaration, expr: Expr, front: Expr, limits: tuple[Limits, ...]
) -> Iterator[tuple[Expr, Expr, tuple[Limits, ...]]]:
    for term in Add.make_args(expr):
        weight, own = split_random_matrices(model, term)
        if isinstance(own, Named):
            yield from _additive_parts(model, own.body, front * weight, limits)
        elif own.is_Add:
            yield from _additive_parts(model, own, front * weight, limits)
        elif isinstance(own, Sum):
            body, inner = with_fresh_indices(own, unbound_symbols(front * weight))
            yield from _additive_parts(model, body, front * weight, (*map(tuple, inner), *limits))
        else:
            yield front * weight, own, limits


def _groups_in(model: Declaration, term: Basic) -> Iterator[dict[Expr, Expr]]:
    for node in outermost(term, Aggregate):
        if isinstance(node, Subsample):
            yield {test.lhs: test.rhs for test in And.make_args(node.event)}
        elif is_random(model, node):
            yield split_selectors(model, node.body)[0] if isinstance(node, Total | Stacked) else {}


def _as_typical(model: Declaration, part: GroupPart) -> tuple[GroupPart, dict[Symbol, Expr]]:
    """Group k in place of a numbered one, so that one lemma serves all, and the numbers to put back."""
    group, indices = part.group, tuple(model.over)
    if len(indices) != 1 or len(group.indices) != 1 or not group.indices[0].is_Integer:
        return part, {}
    scalar = group.to_scalars(part.statistic)
    if group.symbols or mentions(scalar, indices):
        return part, {}
    other = GroupSample(model, Mul(*map(equals, group.selectors, indices)), indices)
    statistic = other.from_scalars(scalar.xreplace({group.n: other.n}))
    return GroupPart(other, statistic, ()), {indices[0]: group.indices[0]}


def group_lemma(work: ProofBuilder, group: GroupSample, lemma: Proof, numbers: Mapping[Symbol, Expr] = {}) -> Proof:
    """Cite a result about the group as a sample of its own, and take over its conditions."""
    own = _about_a_group(lemma.model, lemma)
    work.uses.append(own)
    needed = [Relation(group.size, ">", S.Zero), *(c.mapped(group.from_scalars) for c in lemma.conditions)]
    work.conditions += (c.mapped(lambda side: reindexed(side, numbers)) for c in needed)
    return own


def in_the_group(group: GroupSample, claim: Claim, lemma: Proof) -> Step:
    """The step that reads a claim off the group's lemma, given that the group is not empty."""
    return say("families.in_the_group", claim, Relation(group.size, ">", S.Zero), size=group.size, lemma=lemma)


@once
def _about_a_group(model: Declaration, lemma: Proof) -> Proof:
    return replace(lemma, kind="lemma", statement=phrase("families.group_lemma"))


def _by_groups(model: Declaration, kind: MomentKind, statistic: Expr, prove: Prover) -> PartialProof:
    constant, parts, apart = group_parts(model, statistic)
    work, named, values = ProofBuilder(model), list[Expr](), list[Expr]()
    work.conditions += apart
    for part in parts:
        front, own = split_random_matrices(model, part.statistic)
        typical, numbers = _as_typical(model, part._replace(statistic=own))
        sample, scalar = typical.in_scalars()
        lemma = prove(sample, kind, scalar)
        if lemma.value is None:
            raise Undecided("families.no_moment", statistic=statistic)
        ranks = (c.right for c in lemma.conditions if isinstance(c.left, RankOf))
        # A perfect fit leaves 0, which floats cannot tell from a small number.
        exact = [rank for rank in ranks if lemma.value.xreplace({sample.n: rank}) == 0]
        work.conditions += (Relation(part.group.size, ">", rank) for rank in exact)
        value = reindexed(typical.group.from_scalars(lemma.value), numbers)
        cited = group_lemma(work, typical.group, lemma, numbers)
        claim = Relation(kind(own), "=", value)
        step = in_the_group(part.group, claim, cited)
        brief = _standard_moment(part.group, claim, lemma, scalar)
        work.add(*(in_place_of(step, *brief) if brief else [step]))
        scale = front if kind is Expect else front**2
        named.append(
            scale * over_range(Sum, kind(own), part.limits)
            if unbound_symbols(scale).isdisjoint(part.group.indices)
            else over_range(Sum, scale * kind(own), part.limits)
        )
        values.append(index_sum(model, scale * value, part.limits))
    shift = constant if kind is Expect else S.Zero
    scaling = "families.independent_groups" if len(parts) != 1 or parts[0].limits else "statistic.constants_squared"
    chain = Chain(kind(statistic)).then("statistic.linearity" if kind is Expect else scaling, Add(shift, *named))
    return work.conclude(chain.then("families.insert", simplify_through_names(model, Add(shift, *values))))


def _standard_moment(group: GroupSample, claim: Relation, lemma: Proof, scalar: Expr) -> list[Step]:
    """What a textbook says of a group's total or its sum of squares, in place of a lemma about that sample."""
    sample, kind = lemma.model, "mean" if isinstance(claim.left, Expect) else "variance"
    occupied = Relation(group.size, ">", S.Zero)
    if isinstance(scalar, Total) and scalar.body in sample.support and observation_claim(sample) and sample.identical:
        each = factorise(claim.right / group.size)
        terms = Relation(claim.right / opaque(group.size), "=", each)
        return [say(f"families.total_{kind}", claim, occupied, terms, size=group.size, each=each)]
    for earlier in (step for used in lemma.uses for step in used.steps if step.reason.key == "statistic.fisher"):
        fact = dict(earlier.reason.terms)["fact"]
        if not is_random(sample, scale := factorise(expand_names(fact.statistic) / expand_names(scalar))):
            law = HasDistribution(group.from_scalars(scale) * claim.left.body, FAMILIES["chi-squared"](group.size - 1))
            several = Relation(group.size, ">", S.One)
            fisher = cite("families.fisher", law, theorem="statistic.theorem_fisher", hypotheses=[several])
            return [fisher.assuming(several), say(f"families.chi_squared_{kind}", claim, occupied)]
    return []


class _Monomial(NamedTuple):
    """The sum over the limits of a fixed weight times the sums over the sample of these terms."""

    weight: Expr
    terms: tuple[Expr, ...] = ()
    limits: tuple[Limits, ...] = ()


def _monomials(model: Declaration, expr: Expr, taken: set[Symbol]) -> list[_Monomial]:
    """`taken` gathers the indices in use, so that no two sums share one."""
    if not any(is_random(model, node) for node in outermost(expr, Aggregate)):
        return [_Monomial(expr)]
    if isinstance(expr, Named):
        return _monomials(model, expr.body, taken)
    if expr.is_Add:
        return [monomial for term in expr.args for monomial in _monomials(model, term, taken)]
    if expr.is_Mul or (expr.is_Pow and expr.exp.is_Integer and 0 < expr.exp <= _MOST_FACTORS):
        factors = expr.args if expr.is_Mul else [expr.base] * int(expr.exp)
        return [_times(own) for own in product(*[_monomials(model, factor, taken) for factor in factors])]
    if isinstance(expr, Sum):
        body, limits = with_fresh_indices(expr, frozenset(taken))
        taken.update(own[0] for own in limits)
        return [own._replace(limits=(*own.limits, *limits)) for own in _monomials(model, body, taken)]
    if not isinstance(expr, Total | Mean):
        raise Undecided("families.no_moment", statistic=expr)
    found, scale = [], 1 / model.n if isinstance(expr, Mean) else S.One
    for inner in _monomials(model, expr.body, taken):
        for term in Add.make_args(expanded(inner.weight)):
            weight, own = split_factors(term, model.varies)
            if is_random(model, own):
                found.append(inner._replace(weight=scale * weight, terms=(*inner.terms, own)))
            else:
                found.append(inner._replace(weight=scale * weight * sample_sum(model, own)))
    return found


def _times(factors: Sequence[_Monomial]) -> _Monomial:
    weights, terms, limits = zip(*factors, strict=True)
    return _Monomial(Mul(*weights), sum(terms, ()), sum(limits, ()))


def _by_cumulants(model: Declaration, kind: MomentKind, statistic: Expr) -> PartialProof:
    """The observations are independent, so a joint cumulant of sums is the sum of one observation's joint cumulants."""
    work, plain, used = ProofBuilder(model), normalise_sums(model, statistic), dict[Expr, Expr]()
    taken = set(unbound_symbols(plain))
    copies = [_monomials(model, plain, taken) for _ in range(1 if kind is Expect else 2)]

    def mean(term: Expr) -> Expr:
        term = without_indicator_powers(term)
        own = split_random(model, term)[1]
        used[own] = S(work.take(observation_mean(model, own)))
        return S(observation_mean(model, term).value)

    def cumulant(terms: Sequence[Expr]) -> Expr:
        parts = (
            (-1) ** (len(blocks) - 1)
            * factorial(len(blocks) - 1)
            * Mul(*(mean(Mul(*(terms[k] for k in b))) for b in blocks))
            for blocks in _partitions(len(terms))
        )
        return sample_sum(model, expanded(Add(*parts)))

    values = []
    for factors in product(*copies):
        whole, first = _times(factors), len(factors[0].terms)
        if len(whole.terms) > _MOST_FACTORS:
            raise Undecided("families.no_moment", statistic=statistic)
        for blocks in _partitions(len(whole.terms)):
            # In a variance, the partitions that do not link the two copies make up the square of the mean.
            if kind is Expect or any(min(block) < first <= max(block) for block in blocks):
                body = Mul(whole.weight, *(cumulant([whole.terms[k] for k in block]) for block in blocks))
                values.append(nested_sum(model, body, whole.limits))
    simple = [
        Relation(Expect(own), "=", simplify_families(model, value))
        for own, value in used.items()
        if not any(s.name.endswith("'") for s in unbound_symbols(own))
    ]
    if simple:
        work.add(say("families.one_observation", AllOf(tuple(simple)) if len(simple) > 1 else simple[0]))
    key = (
        "families.sum_of_means"
        if kind is Expect and max(len(own.terms) for own in copies[0]) < 2
        else "families.independent_terms"
    )
    chain, (one, *others) = Chain(kind(statistic)), copies[0]
    value = simplify_through_names(model, Add(*values))
    if kind is Var and not others and not one.limits and len(one.terms) == 1 and model.identical:
        (term,), scale = one.terms, model.n * one.weight**2
        chain.then(key, scale * Var(term))
        chain.then("statistic.variance_formula", scale * (Expect(term**2) - Expect(term) ** 2))
        key = "families.insert"
    return work.conclude(chain.then(key, value))


def _partitions(size: int) -> list[list[list[int]]]:
    return list(multiset_partitions(size)) if size else [[]]
