"""Completeness of a statistic: by a theorem, or refuted by a function of it whose mean is always 0."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations, combinations_with_replacement

from sympy import Expr, Mul, S, exp, expand_power_exp

from symlik.algebra.logs import split_powers
from symlik.algebra.rational import expanded, factorise, split_factors
from symlik.algebra.signs import interior
from symlik.inference.best_estimators.dependence import (
    cite_combination,
    holds_for_all_parameters,
    is_function_of,
    nonzero_minor,
    vanishing_combinations,
)
from symlik.inference.best_estimators.moving_ends import parameter_bounds
from symlik.inference.distributions.rules import exact_law, probability
from symlik.inference.joint import as_column, entries
from symlik.inference.sufficiency import separate_log_density, sufficient
from symlik.moments.partial_proof import ProofBuilder, as_proof
from symlik.moments.statistic import moment_proof
from symlik.numeric.nonzero import is_somewhere_nonzero
from symlik.numeric.trial_points import ClaimCase, Inconclusive
from symlik.proof.attempt import by_first_rule, unless_undecided
from symlik.proof.claims import AllOf, Claim, FreeOf, FunctionOf, HasDensity, NotIdenticallyZero, Relation
from symlik.proof.declaration import Declaration, once
from symlik.proof.derived_models import copy_model
from symlik.proof.domain import Domain
from symlik.proof.nodes import Expect, Indicator, Prob, evaluated_at, expand_names, mentions
from symlik.proof.steps import Proof, Step, Undecided, cite, phrase, say

_LARGEST_LEAST_SIZE = 4


@once
def complete_sufficient(model: Declaration) -> Proof:
    """That the statistic which factorisation gives is complete. Raises `Undecided`."""
    work, factorised = ProofBuilder(model), sufficient(model)
    work.cite(factorised)
    weights, bounds = tuple(separate_log_density(model).weights.values()), parameter_bounds(model)
    names, moving = entries(factorised.quantity), tuple(bound.parameter for bound in bounds)
    grounds: list[Claim] = [factorised.conclusion, *(claim for bound in bounds for claim in bound.claims)]  # type: ignore[list-item]
    if len(set(moving)) < len(moving) or not all(bound.always_binds for bound in bounds):
        raise Undecided("best.no_complete")
    if bounds and (model.previous or any(mentions(weight, moving) for weight in weights)):
        raise Undecided("best.no_complete")
    ends = (values.symbols for p, values in model.params.items() if p not in moving)
    if any(not symbols.isdisjoint(moving) for symbols in ends):
        raise Undecided("best.no_complete")
    if bounds:
        key = "best.by_differences" if model.discrete else "best.by_differentiation"
        edges, extremes = tuple(bound.edge for bound in bounds), names[len(weights) :]
        terms = {"edges": edges, "statistics": extremes, "parameters": moving, "letter": model.unused("g", "h")}
        step = say(key + ("_given" if weights else ""), AllOf(tuple(grounds)), **terms)
        in_full = unless_undecided(_with_the_integral, work, names[0], step) if len(names) == 1 else None
        work.add(in_full or step)
        grounds += [FreeOf(weight, moving) for weight in weights]
    if weights:
        if len(weights) > len(model.params) or (minor := nonzero_minor(work, weights, 1)) is None:
            raise Undecided("best.no_complete")
        grounds.append(minor)
        key = "best.full_rank_one" if len(weights) == 1 else "best.full_rank_several"
        terms = {"weights": weights, "statistics": names[: len(weights)]}
        work.add(cite(key, None, theorem="best.theorem_full_rank", hypotheses=grounds, **terms))
    return _verdict(work, names, AllOf(tuple(grounds)))


def _with_the_integral(work: ProofBuilder, extreme: Expr, in_words: Step) -> Step | None:
    """The argument for one continuous extreme, with the integral that is differentiated."""
    model, law = work.model, exact_law(work.model, extreme.body)
    t, support = law.variable, law.support
    ends = [end for end in (support.low, support.high) if model.depends_on_parameters(end)]
    density = expand_power_exp(split_powers(law.density, law.facts).replace(exp, lambda power: exp(expanded(power))))
    factor, weight = split_factors(density, lambda part: part.has(t))
    if law.discrete or law.lemma.conditions or len(ends) != 1 or model.depends_on_parameters(weight):
        return None
    work.cite(law.lemma)
    at_end = weight.xreplace({t: ends[0]})
    split = Relation(law.density, "=", Mul(factor, weight, evaluate=False))
    grounds = (
        split,
        Relation(evaluated_at(weight, {t: ends[0]}), "=", at_end),
        HasDensity(law.statistic, t, law.density, support),
    )
    terms = {"t": t, "low": support.low, "high": support.high, "end": ends[0], "weight": weight, "at_end": at_end}
    words = phrase("best.by_integral", **dict(in_words.reason.terms), **terms, factor=factor, lemma=law.lemma)
    return replace(in_words, reason=words, grounds=grounds).ranging(t, interior(support))


def _verdict(work: ProofBuilder, statistics: Sequence[Expr], conclusion: Claim, witness: Expr | None = None) -> Proof:
    key = ("best.complete" if witness is None else "best.incomplete") + ("_one" if len(statistics) == 1 else "_several")
    terms = {} if witness is None else {"estimator": witness}
    statement = phrase(key, statistics=tuple(statistics), **terms)
    return work.proof("complete", as_column(statistics), statement, conclusion, S(witness is None))


@once
def completeness(model: Declaration, statistics: tuple[Expr, ...]) -> Proof:
    if proof := by_first_rule((_function_of_complete, _by_a_witness, _by_its_law, _by_an_ancillary), model, statistics):
        return proof
    raise Undecided("best.completeness_unknown")


@once
def completeness_of_sufficient(model: Declaration) -> Proof:
    return unless_undecided(complete_sufficient, model) or completeness(model, entries(S(sufficient(model).value)))


def _function_of_complete(model: Declaration, statistics: tuple[Expr, ...]) -> Proof | None:
    lemma = complete_sufficient(model)
    names = entries(lemma.quantity)
    own = tuple(map(expand_names, names))
    if set(statistics) == set(own):
        return lemma
    if not all(is_function_of(model, statistic, own) for statistic in statistics):
        return None
    work, claim = ProofBuilder(model, lemma), FunctionOf(statistics, names)
    work.add(say("best.function_of_complete", claim, statistics=names, lemma=lemma))
    return _verdict(work, statistics, claim)


def _by_its_law(model: Declaration, statistics: tuple[Expr, ...]) -> Proof | None:
    """The statistic is the one observation of a model of its own."""
    if len(statistics) > 1 or (law := exact_law(model, statistics[0])).discrete != law.support.discrete:
        return None
    t = law.variable
    if mentions(law.density, model.varying) or law.is_free_of(model.params):
        return None
    known = {**model.known, **({model.n: Domain.whole(S.One, S.Infinity)} if model.n.is_Symbol else {})}
    if law.lemma.conditions and mentions(law.density, [model.n]):
        return None
    fields = {"support": {t: law.support}, "known": known, "originals": {**model.originals, t: t}}
    lemma = complete_sufficient(copy_model(model, density=law.density, n=S.One, covariates={}, samples=(), **fields))
    if t not in map(expand_names, entries(lemma.quantity)) or law.lemma.conclusion is None:
        return None
    work = ProofBuilder(model, law.lemma)
    work.cite(inner := replace(lemma, kind="lemma"))
    work.add(say("best.by_its_law", law.lemma.conclusion, statistic=statistics[0], law=law.lemma, lemma=inner))
    return _verdict(work, statistics, law.lemma.conclusion)


def monomials(statistics: Sequence[Expr], degree: int) -> Iterator[Expr]:
    for k in range(1, degree + 1):
        yield from (Mul(*factors) for factors in combinations_with_replacement(statistics, k))


def _by_a_witness(model: Declaration, statistics: tuple[Expr, ...]) -> Proof | None:
    """A polynomial in the statistics, by undetermined coefficients."""
    means: dict[Expr, Proof] = {}
    for candidate in monomials(statistics, 2):
        with suppress(Undecided):
            lemma = moment_proof(model, Expect, candidate)
            if not holds_for_all_parameters(lemma):
                continue
            means[candidate] = lemma
            for weights in vanishing_combinations(model, [S.One, *(mean.value for mean in means.values())]):
                if weights[-1] != 0 and (proof := _refuted(model, statistics, means, weights)):
                    return proof
    return None


def _by_an_ancillary(model: Declaration, statistics: tuple[Expr, ...]) -> Proof | None:
    """An event in the statistics whose chance is constant. It needs no moments."""
    pairs = list(combinations(statistics, 2))
    events = [*(first <= second for first, second in pairs), *(s <= cut for s in statistics for cut in (0, 1))]
    for event in events:
        with suppress(Undecided):
            lemma = as_proof(model, "lemma", Prob(event), probability(model, event))
            if not holds_for_all_parameters(lemma) or model.depends_on_parameters(lemma.value):
                continue
            if proof := _refuted(model, statistics, {Indicator(event): lemma}, [-S(lemma.value), S.One]):
                return proof
    return None


def _refuted(
    model: Declaration, statistics: tuple[Expr, ...], means: dict[Expr, Proof], weights: list[Expr]
) -> Proof | None:
    for k in range(len(weights)):
        below = weights[k].as_numer_denom()[1]
        weights = [factorise(weight * below) for weight in weights]
    work = ProofBuilder(model)
    witness = cite_combination(work, means, weights)
    vanishing = []
    for size in range(1, _LARGEST_LEAST_SIZE + 1) if model.n.is_Symbol else [int(model.n)]:
        with suppress(Inconclusive):
            if not is_somewhere_nonzero(witness, ClaimCase(model, tuple(work.conditions)), [size]):
                vanishing.append(size)
    if vanishing and (not model.n.is_Symbol or _LARGEST_LEAST_SIZE in vanishing):
        return None
    work.conditions += [Relation(model.n, ">", S(size)) for size in vanishing[-1:]]
    centred, varies = Relation(Expect(witness), "=", S.Zero), NotIdenticallyZero(witness)
    work.add(say("best.witness", centred, varies, lemmas=tuple(work.uses)))
    return _verdict(work, statistics, AllOf((centred, varies)), witness)
