"""The probability of an event, from the laws of the statistics that it bounds."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

from sympy import Add, And, Basic, Expr, Max, Min, Mul, Ne, Or, Rel, S, to_dnf

from symlik.algebra.conditions import indicator
from symlik.algebra.rational import split_factors, split_terms
from symlik.algebra.signs import Facts, facts_of
from symlik.algebra.simplify import simplify_if_shorter
from symlik.inference.distributions.exact_law import ExactLaw
from symlik.inference.distributions.formulas import chance_below, density_at
from symlik.inference.distributions.observations import are_independent
from symlik.inference.distributions.sums import LawFinder
from symlik.moments.partial_proof import PartialProof, ProofBuilder
from symlik.moments.statistic import expectation
from symlik.moments.statistic.aggregates import is_random, unfold_random
from symlik.proof.claims import MIRRORED, Relation
from symlik.proof.declaration import Declaration
from symlik.proof.nodes import Expect, Indicator, Largest, Prob, Smallest, Total
from symlik.proof.steps import Undecided, say

_MOST_ALTERNATIVES = 6


class Bound(NamedTuple):
    """How a statistic compares with a number."""

    op: str
    value: Expr


def chance_of(model: Declaration, event: Basic, find: LawFinder) -> PartialProof:
    work = ProofBuilder(model)
    if (value := _by_laws(work, event, find)) is not None:
        key = "distribution.from_laws" if work.uses else "distribution.hence_chance"
        work.add(say(key, Relation(Prob(event), "=", value), lemmas=tuple(dict.fromkeys(work.uses))))
        return work.result(value)
    work = ProofBuilder(model)
    try:
        value = work.take(expectation(model, Indicator(event)))
    except Undecided:
        raise Undecided("distribution.no_chance", quantity=Prob(event)) from None
    work.add(
        say(
            "distribution.mean_of_indicator",
            Relation(Prob(event), "=", value),
            Relation(Expect(Indicator(event)), "=", value),
        )
    )
    return work.result(value)


def _by_laws(work: ProofBuilder, event: Basic, find: LawFinder) -> Expr | None:
    """By inclusion and exclusion over the event's alternatives."""
    if isinstance(event, Ne):
        equal = _of_conjunction(work, [event.negated], find)
        return None if equal is None else 1 - equal
    unequal = {part: Or(part.lhs < part.rhs, part.lhs > part.rhs) for part in event.to_nnf().atoms(Ne)}
    alternatives = sorted(Or.make_args(to_dnf(event.to_nnf().xreplace(unequal))), key=str)
    if len(alternatives) > _MOST_ALTERNATIVES:
        return None
    terms = []
    for count in range(1, len(alternatives) + 1):
        for chosen in combinations(alternatives, count):
            chance = _of_conjunction(work, sorted(And.make_args(And(*chosen)), key=str), find)
            if chance is None:
                return None
            terms.append((-1) ** (count + 1) * chance)
    return simplify_if_shorter(Add(*terms), work.facts)


def read_bound(model: Declaration, relation: Basic) -> tuple[Expr, Bound]:
    """The statistic that a relation bounds, without a constant term or a factor of known sign."""
    constant, random = split_terms(unfold_random(model, relation.lhs - relation.rhs), lambda e: is_random(model, e))
    if model.samples and constant == 0 and not model.discrete and random.has(Total):
        # Of two positive sums, the ratio has a law where the difference seldom has.
        above, below = split_terms(random, lambda term: facts_of(model).positive(-term))
        if below != 0 and model.sample_of(random) is None and facts_of(model).positive(above):
            return -above / below, Bound(relation.rel_op, S.One)
    scale, core = split_factors(random, lambda factor: is_random(model, factor))
    op, side = relation.rel_op, facts_of(model).sign(scale).direction
    if not side:
        return random, Bound(op, -constant)
    return core, Bound(op if side > 0 else MIRRORED.get(op, op), -constant / scale)


def _of_conjunction(work: ProofBuilder, relations: Sequence[Basic], find: LawFinder) -> Expr | None:
    model = work.model
    groups: dict[Expr, list[Bound]] = {}
    factors = [indicator(relation) for relation in relations if not is_random(model, relation)]
    for relation in relations:
        if is_random(model, relation):
            if not relation.is_Relational:
                return None
            core, bound = read_bound(model, relation)
            groups.setdefault(core, []).append(bound)
    if (term := _bounded_throughout(model, groups)) is not None:
        law = find(model, term)
        if law is None or model.varies(law.density):
            return None
        work.cite(law.lemma)
        return Mul(*factors) * _between(law, [b for bounds in groups.values() for b in bounds], work.facts) ** model.n
    if not all(are_independent(model, *pair) for pair in combinations(groups, 2)):
        return None
    for core, bounds in groups.items():
        if (law := find(model, core)) is None:
            return None
        work.cite(law.lemma)
        try:
            factors.append(_between(law, bounds, work.facts))
        except Undecided:
            return None
    return Mul(*factors)


def _bounded_throughout(model: Declaration, groups: dict[Expr, list[Bound]]) -> Expr | None:
    """The term, if the event bounds its least value from below and its greatest from above."""
    term = next((core.body for core in groups if isinstance(core, Smallest)), None)
    if term is None or not model.identical or groups.keys() != {Smallest(term), Largest(term)}:
        return None
    inward = all(">" in b.op for b in groups[Smallest(term)]) and all("<" in b.op for b in groups[Largest(term)])
    return term if inward and not any(model.varies(b.value) for bounds in groups.values() for b in bounds) else None


def _tightest(bounds: list[Bound], side: int, facts: Facts) -> list[Bound]:
    """Without those that another is proved to imply. `side` is 1 for upper bounds and -1 for lower ones."""
    kept: list[Bound] = []

    def implies(first: Bound, second: Bound) -> bool:
        gap = side * (second.value - first.value)
        return facts.positive(gap) or (facts.nonnegative(gap) and ("=" in second.op or "=" not in first.op))

    for bound in bounds:
        if not any(implies(other, bound) for other in kept):
            kept = [*(other for other in kept if not implies(bound, other)), bound]
    return kept


def _between(law: ExactLaw, bounds: list[Bound], facts: Facts) -> Expr:
    if (point := next((bound.value for bound in bounds if bound.op == "=="), None)) is not None:
        others = (indicator(Rel(point, bound.value, bound.op)) for bound in bounds)
        return density_at(law, point, facts) * Mul(*others) if law.discrete else S.Zero
    uppers = _tightest([bound for bound in bounds if "<" in bound.op], 1, facts)
    lowers = _tightest([bound for bound in bounds if ">" in bound.op], -1, facts)
    # The distribution function rises, so the tightest bound is the one with the extreme probability.
    high = _extreme(Min, [chance_below(law, b.value, facts, b.op == "<") for b in uppers], S.One)
    low = _extreme(Max, [chance_below(law, b.value, facts, b.op == ">=") for b in lowers], S.Zero)
    gaps = [(upper.value - lower.value, upper.op + lower.op) for upper in uppers for lower in lowers]
    if any(facts.nonnegative(-gap) and (ops != "<=>=" or facts.positive(-gap)) for gap, ops in gaps):
        return S.Zero
    return high - low if all(facts.positive(gap) for gap, _ in gaps) else Max(0, high - low, evaluate=False)


def _extreme(kind: type[Min | Max], chances: list[Expr], default: Expr) -> Expr:
    return kind(*chances, evaluate=False) if len(chances) > 1 else next(iter(chances), default)
