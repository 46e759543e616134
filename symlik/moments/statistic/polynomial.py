"""Find the mean of a polynomial in sums over independent observations, by set partitions of the indices."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

from sympy import Add, Dummy, Expr, Mul, S

from symlik.algebra.rational import coefficients, factorise, is_zero, split_factors
from symlik.algebra.signs import Sign, facts_of
from symlik.algebra.sums import expand_sums
from symlik.moments.observation import expect
from symlik.moments.partial_proof import PartialProof, ProofBuilder
from symlik.moments.statistic.aggregates import (
    are_flat,
    at_one_position,
    in_monomials,
    random_parts,
    simplify_moment,
    split_random,
    unfold_random,
)
from symlik.proof.claims import Diverges, Relation
from symlik.proof.declaration import Declaration
from symlik.proof.nodes import Aggregate, Expect, Nth, Total, at_observation, contains_node
from symlik.proof.steps import Chain, Undecided, say, signpost

HIGHEST_DEGREE = 8
_MOST_PRODUCTS_SHOWN = 6

Counts = tuple[int, ...]


class IndexedFactor(NamedTuple):
    """What one index runs over: a function of the observation, at every position or at one."""

    body: Expr
    position: Expr | None

    def times(self, other: IndexedFactor) -> IndexedFactor | None:
        """None for two different positions, which one index cannot both take."""
        if None not in (self.position, other.position) and self.position != other.position:
            return None
        return IndexedFactor(self.body * other.body, other.position if self.position is None else self.position)


@cache
def partitions(powers: Counts) -> dict[tuple[Counts, ...], int]:
    """The ways to split a product's factors into blocks, counted by how many of each factor the blocks hold."""
    if not any(powers):
        return {(): 1}
    last = max(k for k, power in enumerate(powers) if power)
    unit = tuple(int(k == last) for k in range(len(powers)))
    found = Counter[tuple[Counts, ...]]()
    for blocks, ways in partitions(tuple(power - one for power, one in zip(powers, unit, strict=True))).items():
        found[tuple(sorted((*blocks, unit)))] += ways
        for k, block in enumerate(blocks):
            joined = tuple(map(sum, zip(block, unit, strict=True)))
            found[tuple(sorted((*blocks[:k], joined, *blocks[k + 1 :])))] += ways
    return dict(found)


def _over_distinct_indices(model: Declaration, terms: Sequence[IndexedFactor]) -> Expr:
    """The sum of the terms' product, no two of them at the same observation."""
    if not terms:
        return S.One
    *others, last = terms
    if all(term.position is None and not model.varies(term.body) for term in terms):
        return Mul(*((model.n - k) * term.body for k, term in enumerate(terms)))
    free = expand_sums(model, Total(last.body) if last.position is None else _at(model, last.body, last.position))
    clashes = [[*others[:k], both, *others[k + 1 :]] for k, other in enumerate(others) if (both := other.times(last))]
    return free * _over_distinct_indices(model, others) - Add(*(_over_distinct_indices(model, c) for c in clashes))


def _at(model: Declaration, body: Expr, position: Expr) -> Expr:
    body = at_observation(body, {model.index: position})
    return Nth(body, position) if model.varies(body) else body


def _blocks(sums: Sequence[Aggregate], blocks: Sequence[Counts]) -> list[IndexedFactor] | None:
    terms = []
    for block in blocks:
        places = {part.args[1] for part, power in zip(sums, block, strict=True) if power and isinstance(part, Nth)}
        if len(places) > 1:
            return None
        terms.append(IndexedFactor(Mul(*map(pow, (part.body for part in sums), block)), next(iter(places), None)))
    return terms


def product_mean(model: Declaration, sums: Sequence[Aggregate], powers: Counts, mean: Callable[[Expr], Expr]) -> Expr:
    """The mean of a product of powers of sums, from the `mean` of functions of one observation."""
    if sum(powers) > HIGHEST_DEGREE:
        raise Undecided("statistic.degree", most=str(HIGHEST_DEGREE))
    parts = []
    for blocks, ways in partitions(powers).items():
        if (terms := _blocks(sums, blocks)) is not None:
            split = [(*split_random(model, term.body), term.position) for term in terms]
            means = [IndexedFactor(weight * mean(core), position) for weight, core, position in split]
            parts.append(ways * _over_distinct_indices(model, means))
    return Add(*parts)


def as_polynomial_in_sums(model: Declaration, statistic: Expr) -> tuple[list[Aggregate], dict[Counts, Expr]] | None:
    named = at_one_position(model, unfold_random(model, statistic)) if contains_node(statistic, Nth) else statistic
    flat = in_monomials(model, named)
    sums = random_parts(model, flat)
    if not are_flat(model, sums, Total, Nth):
        return None
    terms = coefficients(flat, sums)
    if terms is None or any(min(powers, default=0) < 0 for powers in terms):
        return None
    return sums, {powers: factorise(factor) for powers, factor in terms.items() if not is_zero(factor)}


def polynomial_mean(model: Declaration, statistic: Expr) -> PartialProof | None:
    if (found := as_polynomial_in_sums(model, statistic)) is None:
        return None
    sums, terms = found
    work, needed = ProofBuilder(model), dict[Expr, Expr | None]()
    work.conditions += positions_exist(model, sums)

    def mean(core: Expr) -> Expr:
        if core not in needed:
            needed[core] = work.take(expect(model, core))
        return Expect(core) if needed[core] is None else needed[core]

    products = {powers: Mul(*map(pow, sums, powers)) for powers in terms}
    values = {powers: product_mean(model, sums, powers, mean) for powers in terms}
    if None in needed.values():
        return _if_the_top_power_diverges(work, statistic, sums, terms)
    chain = Chain(Expect(statistic))
    is_square = model.identical and len(sums) == 1 and isinstance(sums[0], Total) and max(terms) == (2,)
    work.add(*[signpost("statistic.coinciding_indices")] * (not is_square))
    if len(terms) <= _MOST_PRODUCTS_SHOWN:
        for powers in filter(any, terms):
            own = Chain(Expect(products[powers]))
            if is_square and powers == (2,):
                (square, mean_of_one), n = (Expect(sums[0].body ** k) for k in (2, 1)), model.n
                own.then("statistic.squares_and_pairs", n * square + n * (n - 1) * mean_of_one**2)
            elif model.identical:
                own.then("statistic.group_indices", product_mean(model, sums, powers, Expect), minor=sum(powers) > 2)
            values[powers] = simplify_moment(model, values[powers])
            work.add(*own.then("statistic.insert_moments", values[powers]).steps)
        apart = (factor * (Expect(products[powers]) if any(powers) else 1) for powers, factor in terms.items())
        chain.then("statistic.multiply_out", Add(*apart))
    value = simplify_moment(model, Add(*(factor * values[powers] for powers, factor in terms.items())), statistic)
    return work.conclude(chain.then("statistic.insert_and_collect", value))


def positions_exist(model: Declaration, sums: Sequence[Aggregate]) -> list[Relation]:
    """Each single observation is in the sample, and two that are written differently are different."""
    places = list(dict.fromkeys(part.args[1] for part in sums if isinstance(part, Nth)))
    inside = [Relation(model.n, ">=", p) if p.is_Integer else Relation(p, ">=", S.One) for p in places]
    pairs = [(first, second) for k, first in enumerate(places) for second in places[:k]]
    return inside + [Relation(first, "!=", second) for first, second in pairs]


def _if_the_top_power_diverges(
    work: ProofBuilder, statistic: Expr, sums: Sequence[Aggregate], terms: dict[Counts, Expr]
) -> PartialProof | None:
    """With the other observations held fixed, the statistic is a polynomial in one function of the first."""
    model = work.model
    bases = {part.body.as_base_exp()[0] for part in sums}
    whole = all(isinstance(part, Total) and part.body.as_base_exp()[1].is_Integer for part in sums)
    if len(bases) != 1 or not whole or not model.identical:
        return None
    first = Dummy()
    moved = [first ** part.body.as_base_exp()[1] + Dummy() for part in sums]
    in_first = coefficients(Add(*(c * Mul(*map(pow, moved, powers)) for powers, c in terms.items())), [first]) or {}
    degree = max((k for (k,), factor in in_first.items() if not is_zero(factor)), default=0)
    top = bases.pop() ** degree
    if degree <= 0 or min(in_first) < (0,) or expect(model, top).value is not None:
        return None
    leading = split_factors(factorise(in_first[degree,]), lambda factor: contains_node(factor, Dummy))
    if leading[1] != 1:
        return None
    work = ProofBuilder(model)
    work.take(expect(model, top))
    if Sign.ZERO in facts_of(model).sign(leading[0]):
        work.conditions.append(Relation(leading[0].as_numer_denom()[0], "!=", S.Zero))
    work.add(say("statistic.leading_power", Diverges(Expect(top)), power=top))
    return work.infinite("statistic.so_infinite", Expect(statistic))
