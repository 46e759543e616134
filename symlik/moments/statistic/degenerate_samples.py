"""Detect a statistic that is infinite or undefined on a constant sample at an end of a discrete support."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import product

from sympy import Basic, Expr, Mul, Piecewise, S, Sum, Symbol

from symlik.algebra.rational import factorise, is_arithmetic
from symlik.algebra.signs import eval_indicators, facts_of, facts_with_ends
from symlik.algebra.simplify import is_infinite
from symlik.algebra.sums import total
from symlik.moments.partial_proof import PartialProof, ProofBuilder
from symlik.moments.statistic.aggregates import in_monomials, is_random, unfold_random
from symlik.proof.claims import InfiniteAt, Relation
from symlik.proof.declaration import Declaration
from symlik.proof.matrices import has_matrices
from symlik.proof.nodes import (
    Aggregate,
    Expect,
    Indicator,
    Prod,
    Total,
    contains_node,
    evaluated_at,
    map_args,
    outermost,
)
from symlik.proof.steps import say

ConstantSample = dict[Symbol, Expr]


def _on_constant_samples(model: Declaration, statistic: Expr) -> Iterator[tuple[ConstantSample, Expr]]:
    discrete = {x: domain for x, domain in model.support.items() if domain.discrete}
    ends = [[end for end in (own.low, own.high) if not end.is_infinite] for own in discrete.values()]

    def value(node: Basic, sample: ConstantSample) -> Expr:
        if not is_random(model, node):
            return node
        if node.is_Symbol:
            return sample.get(node, node)
        node = map_args(node, lambda part: value(part, sample))
        if isinstance(node, Total):
            return total(model, eval_indicators(node.body))
        if isinstance(node, Aggregate) and not model.varies(node.body):
            return node.body**model.n if isinstance(node, Prod) else node.body
        return node

    for point in product(*ends) if discrete else ():
        sample = dict(zip(discrete, point, strict=True))
        try:
            yield sample, value(unfold_random(model, statistic), sample)
        except (TypeError, ValueError):  # SymPy refuses to order an infinite value, as in Max
            yield sample, S.NaN


def undefined_somewhere(model: Declaration, statistic: Expr) -> bool:
    return any(value.has(S.NaN, S.ComplexInfinity) for _, value in _on_constant_samples(model, statistic))


def cancels_a_zero(model: Declaration, statistic: Expr) -> bool:
    """Whether a denominator that cancels may be 0 with positive probability, as the S of (S^2 + S)/S may."""
    flat = unfold_random(model, statistic)
    if not model.discrete or has_matrices(flat) or contains_node(flat, (Indicator, Piecewise, Sum)):
        return False
    if any(cancels_a_zero(model, part.body) for part in outermost(flat, Aggregate)):
        return True
    if not (bases := [base for base in _denominators(flat) if is_random(model, base)]):
        return False

    def random_factors(part: Expr, side: int) -> set[Expr]:
        factors = Mul.make_args(factorise(in_monomials(model, part)).as_numer_denom()[side])
        return {factor.as_base_exp()[0] for factor in factors if is_random(model, factor)}

    facts, left = facts_with_ends(model), random_factors(flat, 1)
    return any(
        factor not in left and -factor not in left and not facts.sign(factor).strict
        for base in bases
        if not facts.sign(base).strict
        for factor in random_factors(base, 0)
    )


def _denominators(expr: Expr) -> Iterator[Expr]:
    """Those that a common denominator takes in: none inside a function or a sum over the sample."""
    if expr.is_Pow and expr.exp.is_Integer and expr.exp < 0:
        yield expr.base
    elif is_arithmetic(expr):
        yield from (base for part in expr.args for base in _denominators(part))


def infinite_somewhere(model: Declaration, statistic: Expr) -> PartialProof | None:
    facts = facts_of(model)
    for sample, value in _on_constant_samples(model, statistic):
        if is_infinite(value, facts) and facts.positive(eval_indicators(model.density.xreplace(sample))):
            work = ProofBuilder(model)
            values, possible = tuple(sample.items()), Relation(evaluated_at(model.density, sample), ">", S.Zero)
            claim = InfiniteAt(statistic, values)
            work.add(say("statistic.infinite_sample", claim, possible, statistic=statistic, values=values))
            return work.infinite("statistic.so_infinite", Expect(statistic))
    return None
