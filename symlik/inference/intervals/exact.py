"""The exact interval with equal tails, and its proof from a pivot."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from sympy import Expr, ImmutableMatrix, S, Symbol

from symlik.algebra.rational import as_line, split_factors
from symlik.algebra.signs import facts_of, interior
from symlik.algebra.smoothness import is_real_throughout
from symlik.inference.abbreviations import with_statistic_names
from symlik.inference.distributions.formulas import at_most, cdf_on_support, quantile_at
from symlik.inference.intervals.inversion import End, direction, solve_for, span_of, target_at_end
from symlik.inference.intervals.pivots import OBSERVED, Pivot, pivots_from, statistic_laws
from symlik.inference.intervals.tails import invert_tails
from symlik.moments.partial_proof import ProofBuilder
from symlik.proof.claims import Covers, Relation
from symlik.proof.declaration import Declaration, once
from symlik.proof.derived_models import with_fewest_constants
from symlik.proof.distribution_functions import QuantileFunction
from symlik.proof.domain import REALS
from symlik.proof.matrices import has_matrices
from symlik.proof.nodes import InverseCdf, Named, contains_node, mentions
from symlik.proof.steps import Proof, Undecided, phrase, say

_TABULATED = (QuantileFunction, InverseCdf)
_QUANTILE = Symbol("pivot quantile")


@once
def exact_interval(model: Declaration, target: Expr, level: Expr) -> Proof:
    """The value is the column of the two ends."""
    if model.previous:
        raise Undecided("interval.none", reason=phrase("distribution.dependent"))
    involved = model.parameters_in(target)
    if "matrices" in model.structure and (
        has_matrices(target) or len(involved) > 1 or model.params[involved[0]] == REALS
    ):
        return _by_linear_pivot(model, target, target, 1, level)
    if not _is_real(model, target, involved):
        raise Undecided("interval.not_real", target=target)
    inner = involved[0] if len(involved) == 1 else target
    side = 1 if inner == target else direction(target, inner, facts_of(model))
    if side is None:
        raise Undecided("interval.none", reason=phrase("interval.not_monotone", target=target, parameter=inner))
    if "matrices" in model.structure:
        return _by_linear_pivot(model, target, inner, side, level)
    for work, claim in _solutions(model, target, inner, side, level):
        return _proof(work, claim)
    raise Undecided("interval.none", reason=phrase("interval.no_pivot", target=target))


def _by_linear_pivot(model: Declaration, target: Expr, inner: Expr, side: int, level: Expr) -> Proof:
    from symlik.inference.normal_theory.pivots import linear_pivot

    pivot, conditions = linear_pivot(model, inner)
    work, claim = _invert_pivot(model, pivot, target, inner, side, level)
    work.conditions += conditions
    return _proof(work, claim)


def _is_real(model: Declaration, target: Expr, involved: list[Symbol]) -> bool:
    """Throughout the parameter set, since an end of the interval can lie anywhere in it."""
    facts = facts_of(model)
    for parameter in involved:
        facts = facts.within(parameter, span_of(parameter, facts))
    return is_real_throughout(target, involved, facts)


def _solutions(
    model: Declaration, target: Expr, inner: Expr, side: int, level: Expr
) -> Iterator[tuple[ProofBuilder, Covers]]:
    """The target is `inner`, or a function of that parameter which rises (side 1) or falls (-1)."""
    base = with_fewest_constants(model, inner)
    for source in statistic_laws(base, inner):
        for pivot in pivots_from(base, source, inner):
            with suppress(Undecided):
                yield _invert_pivot(model, pivot, target, inner, side, level)
        if inner in model.params and source.is_free_of(model.params.keys() - {inner}):
            with suppress(Undecided):
                yield invert_tails(model, source, target, inner, side, level)


def _invert_pivot(
    model: Declaration, pivot: Pivot, target: Expr, inner: Expr, side: int, level: Expr
) -> tuple[ProofBuilder, Covers]:
    law, unknown = pivot.law, pivot.unknown
    work = ProofBuilder(model, law.lemma)
    facts = pivot.facts_in(model).within(_QUANTILE, interior(law.support))
    if (slope := direction(pivot.form, unknown, facts)) is None:
        raise Undecided("interval.not_solved", parameter=unknown)
    outer = target if unknown == inner else unknown
    root = solve_for(pivot.form, _QUANTILE, unknown, slope, facts, inside=as_line(outer, unknown) is None)
    if root.formula.has(InverseCdf) and unknown in pivot.source.support.symbols:
        root = _on_the_support(root, pivot)
    low, high = (quantile_at(law, (1 + sign * level) / 2, work.facts) for sign in (-1, 1))
    if law.named and (law.name == "t" or (law.name == "normal" and law.named.mean == 0)):
        low = -high
    ends = [pivot.in_data(target_at_end(root.substituted({_QUANTILE: q}), outer, unknown, facts)) for q in (low, high)]
    lower, upper = ends[:: slope * side]
    if any(map(model.depends_on_parameters, ends)):
        raise Undecided("interval.not_solved", parameter=unknown)
    claim = Covers(lower, target, upper, level, exactly=True)
    roots = (pivot.at(root.formula).xreplace({_QUANTILE: q}) for q in (low, high))
    solved = [] if root.cases else [Relation(at, "=", q) for at, q in zip(roots, (low, high), strict=True)]
    between = Covers(low, law.statistic, high, level, exactly=True)
    key = "interval.rises" if slope * side > 0 else "interval.falls"
    opening = say("interval.pivot", between, pivot=law.statistic, lemma=law.lemma)
    if not any(contains_node(end, _TABULATED) for end in (low, high)):
        t = law.variable
        cdf = Relation(at_most(law.statistic, t), "=", cdf_on_support(law))
        opening = say("interval.pivot_with_cdf", between, cdf, cdf=cdf, pivot=law.statistic, lemma=law.lemma)
        opening = opening.ranging(t, interior(law.support))
    work.add(opening, say(key, claim, *solved, target=target))
    return work, claim


def _on_the_support(root: End, pivot: Pivot) -> End:
    """Search only among the parameters under which the statistic can occur: the pivot's formula holds for no others."""
    support, parameter = pivot.source.support, pivot.unknown
    moving = [end for end in (support.low, support.high) if mentions(end, [parameter])]
    if moving != [parameter] or not isinstance(root.formula, InverseCdf):
        raise Undecided("interval.not_solved", parameter=parameter)
    function, trial, value, low, high, whole = root.formula.args
    bounds_above = support.high == parameter
    ends = (OBSERVED, high) if bounds_above else (low, OBSERVED)
    cases = tuple((case, upper) for case, upper in root.cases if upper == bounds_above)
    return End(InverseCdf(function, trial, value, *ends, whole), cases)


def _without_positive_parameters(model: Declaration, condition: Relation) -> Relation:
    """So that the data alone settle whether a variance is positive."""
    rest, factor = split_factors(condition.left, model.depends_on_parameters)
    return replace(condition, left=rest) if condition.right == 0 and facts_of(model).positive(factor) else condition


def _proof(work: ProofBuilder, claim: Covers) -> Proof:
    model = work.model
    work.conditions = [_without_positive_parameters(model, condition) for condition in work.conditions]
    work.conditions += [Relation(claim.level, ">", S.Zero), Relation(claim.level, "<", S.One)]
    ends = ImmutableMatrix([claim.low, claim.high])
    letter = model.unused("C", "K").name
    names = ImmutableMatrix([Named(f"{letter}_1", claim.low), Named(f"{letter}_2", claim.high)])
    key = "interval.exact" if claim.exactly else "interval.conservative"
    statement = phrase(key, target=claim.target, level=claim.level, low=claim.low, high=claim.high)
    return with_statistic_names(work.proof("exact_interval", names, statement, claim, ends), ends)
