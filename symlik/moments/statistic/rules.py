"""Find a statistic's exact mean or variance by trying each rule in order."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial

from sympy import Expr, Max, Min, Pow, S, log

from symlik.algebra.rational import factorise, shortest
from symlik.algebra.signs import facts_of
from symlik.algebra.sums import expand_sums
from symlik.moments.partial_proof import PartialProof, ProofBuilder, as_proof
from symlik.moments.recognition import observation_law
from symlik.moments.standard_facts import in_brief_only, in_full_only
from symlik.moments.statistic.aggregates import (
    divides_by_data,
    estimate_body,
    has_nested_parts,
    in_monomials,
    is_random,
    random_parts,
    simplify_moment,
    unfold_random,
)
from symlik.moments.statistic.change_of_variable import by_change_of_variable
from symlik.moments.statistic.coefficients import coefficient_mean, coefficient_variance, in_fitted_residuals
from symlik.moments.statistic.conditioning import by_conditioning, by_marginal
from symlik.moments.statistic.degenerate_samples import infinite_somewhere, undefined_somewhere
from symlik.moments.statistic.groups import by_group
from symlik.moments.statistic.markov_chains import by_conditioning_on_past
from symlik.moments.statistic.observation_lemmas import observation_lemma
from symlik.moments.statistic.order_statistics import (
    by_symmetry,
    combine_extremes,
    extreme_of_two_values,
    in_one_rank,
    in_spacings,
    of_two_ranks,
)
from symlik.moments.statistic.polynomial import polynomial_mean
from symlik.moments.statistic.products import by_factors, term_by_term
from symlik.moments.statistic.residuals import in_residuals
from symlik.moments.statistic.rule_types import MomentKind, NoClosedForm, Rule
from symlik.moments.statistic.samples import by_independent_factors, by_independent_terms, within_one_sample
from symlik.moments.statistic.sampling_distribution import (
    SamplingLaw,
    as_function_of_sum,
    in_one_sum,
    law_of_sum,
    variance_under,
    with_independent_part,
)
from symlik.moments.statistic.single_observations import by_subsample, of_one_observation
from symlik.moments.statistic.tilted_sums import in_remainder, negative_power
from symlik.moments.statistic.weighted_sums import by_linearity, squared_deviations
from symlik.proof.attempt import unless_undecided
from symlik.proof.claims import Relation
from symlik.proof.declaration import Declaration, once
from symlik.proof.matrices import DetOf, Inverted, Tr, is_matrix
from symlik.proof.nodes import (
    Expect,
    Largest,
    Median,
    Nth,
    Ranked,
    Smallest,
    Var,
    at_observation,
    contains_node,
    expand_names,
    outermost,
    symbols_outside_aggregates,
)
from symlik.proof.steps import Chain, Proof, Undecided, phrase, row, say

_INTRODUCTIONS = {"statistic.in_the_variable", "law.gamma_moments", "law.chi_squared_moments"}
"""Sentences that the mean's proof has, and that the second moment's would only say again."""


PartFinder = Callable[[Declaration, Expr], tuple[SamplingLaw, Expr] | None]
"""Gives the law of a part of the statistic, and the statistic in that law's variable."""


@once
def expectation(model: Declaration, statistic: Expr) -> PartialProof:
    """The exact mean at every sample size. Raises `Undecided`."""
    return _apply_rules(model, Expect, statistic)


@once
def variance(model: Declaration, statistic: Expr) -> PartialProof:
    return _apply_rules(model, Var, statistic)


def _mean_rules(model: Declaration) -> Iterable[Rule]:
    if model.samples:
        yield partial(by_independent_terms, kind=Expect, prove=moment_proof)
        yield partial(by_independent_factors, prove=moment_proof)
        yield partial(_mean_by_law, find=in_residuals)
        return
    if model.has_atoms:  # these need only the moments of one observation, and the others its density
        yield from (partial(by_linearity, kind=Expect), _mean_of_squared_deviations)
        yield from (partial(of_one_observation, kind=Expect), polynomial_mean)
        return
    if model.previous:
        yield partial(by_change_of_variable, kind=Expect, prove=moment_proof)
        yield partial(by_conditioning_on_past, kind=Expect)
        return
    yield coefficient_mean
    yield partial(_mean_by_law, find=in_fitted_residuals)
    yield partial(by_linearity, kind=Expect)
    yield _mean_of_squared_deviations
    yield partial(_mean_by_law, find=in_residuals)
    yield partial(of_one_observation, kind=Expect)
    yield polynomial_mean
    yield partial(by_subsample, kind=Expect, prove=moment_proof)
    yield infinite_somewhere
    yield by_factors
    yield partial(_mean_by_law, find=in_one_sum)
    yield by_symmetry
    yield _by_the_middle_pair
    yield partial(_mean_by_law, find=in_one_rank)
    yield of_two_ranks
    yield partial(_mean_by_law, find=in_spacings)
    yield partial(by_change_of_variable, kind=Expect, prove=moment_proof)
    yield partial(by_marginal, kind=Expect, prove=moment_proof)
    yield partial(by_group, kind=Expect, prove=moment_proof)
    yield partial(by_conditioning, kind=Expect, prove=moment_proof)
    yield negative_power
    yield partial(_mean_by_law, find=in_remainder)
    yield partial(term_by_term, solve=expectation)


def _variance_rules(model: Declaration) -> Iterable[Rule]:
    if model.samples:
        yield partial(by_independent_terms, kind=Var, prove=moment_proof)
        yield _from_two_moments
        return
    if model.has_atoms:
        yield from (partial(by_linearity, kind=Var), partial(of_one_observation, kind=Var), _from_two_moments)
        return
    if model.previous:
        yield partial(by_change_of_variable, kind=Var, prove=moment_proof)
        yield partial(by_conditioning_on_past, kind=Var)
        return
    yield coefficient_variance
    yield partial(by_linearity, kind=Var)
    yield partial(_variance_by_law, find=in_fitted_residuals)
    yield partial(_variance_by_law, find=in_residuals)
    yield partial(of_one_observation, kind=Var)
    yield _variance_under_law_of_sum
    yield partial(by_change_of_variable, kind=Var, prove=moment_proof)
    yield partial(by_conditioning, kind=Var, prove=moment_proof)
    yield partial(_variance_by_law, find=_above_the_least)
    yield _from_two_moments


def _mean_by_law(model: Declaration, statistic: Expr, find: PartFinder) -> PartialProof | None:
    """Of a function of a part whose law is known, and of other parts that are independent of it."""
    found = find(model, statistic)
    return None if found is None else with_independent_part(model, statistic, *found, expectation)


def _variance_by_law(model: Declaration, statistic: Expr, find: PartFinder) -> PartialProof | None:
    found = find(model, statistic)
    return None if found is None else variance_under(model, statistic, *found)


def _above_the_least(model: Declaration, statistic: Expr) -> tuple[SamplingLaw, Expr] | None:
    """In an exponential sample the least term, and the total excess over it, have named laws."""
    return (
        in_one_rank(model, statistic) or in_spacings(model, statistic) if contains_node(statistic, Smallest) else None
    )


def _apply_rules(model: Declaration, kind: MomentKind, statistic: Expr) -> PartialProof:
    if not is_random(model, statistic):
        value = expand_names(statistic) if kind is Expect else S.Zero
        return PartialProof(value, (), (row("statistic.constant", Relation(kind(statistic), "=", value)),))
    if "matrices" in model.structure and _needs_matrix_rules(model, statistic):
        from symlik.moments.matrix.rules import matrix_moment, moment_by_coordinates

        if "families" in model.structure:
            from symlik.moments.statistic.families import moment_with_matrices

            if found := unless_undecided(moment_with_matrices, model, kind, statistic, moment_proof):
                return found
        return moment_by_coordinates(model, statistic, kind, moment_proof) or matrix_moment(model, statistic, kind)
    if found := within_one_sample(model, statistic, kind, moment_proof):
        return found
    if "families" in model.structure:
        from symlik.moments.statistic.families import family_moment, needs_family_rules

        if needs_family_rules(model, statistic):
            return family_moment(model, kind, statistic, moment_proof)
    if not model.previous and (model.n == 1 or not random_parts(model, statistic)):
        return _of_one_observation(model, kind, statistic)
    if model.varies(statistic):
        raise Undecided("statistic.loose", statistic=statistic)
    for place in (part.args[1] for part in expand_names(statistic).atoms(Nth)):
        if not model.samples and not _may_be_in_the_sample(model, place):
            raise Undecided("statistic.outside", position=place)
    if _is_never_real(model, expand_names(statistic)):
        raise Undecided("statistic.no_rule", statistic=statistic)
    if not model.samples and (rewritten := _rewrite_statistic(model, statistic)) != statistic:
        return _moment_of_rewritten(model, kind, statistic, rewritten)
    reasons = []
    for rule in (_mean_rules if kind is Expect else _variance_rules)(model):
        try:
            if (result := rule(model, statistic)) and _holds_for_a_sample(model, result):
                return result
        except Undecided as failure:
            reasons.append(failure.reason)
            if isinstance(failure, NoClosedForm):
                break
    raise Undecided.because(reasons[0] if reasons else phrase("statistic.no_rule", statistic=statistic))


def _needs_matrix_rules(model: Declaration, statistic: Expr) -> bool:
    """A scalar function of one scalar observation is an ordinary integral, whatever its parameters are."""
    is_scalar = not any(map(is_matrix, (statistic, *model.support)))
    fixed = not any(is_random(model, part) for part in outermost(statistic, (Tr, DetOf)))
    return not (is_scalar and fixed and not random_parts(model, statistic))


def _may_be_in_the_sample(model: Declaration, place: Expr) -> bool:
    """The rules count a single observation among the terms of each sum, so a future one is not for them."""
    facts = facts_of(model)
    if place.is_Integer:
        return bool(place >= 1) and not facts.positive(place - model.n)
    return facts.nonnegative(model.n - place) and not place.is_number


def _is_never_real(model: Declaration, statistic: Expr) -> bool:
    roots = [node.base for node in statistic.atoms(Pow) if node.exp.is_Rational and not node.exp.is_Integer]
    return any(facts_of(model).positive(-part) for part in roots + [node.args[0] for node in statistic.atoms(log)])


def _holds_for_a_sample(model: Declaration, result: PartialProof) -> bool:
    """The value must be defined, and a condition on the position must hold at every one: t > 1 never does."""
    if result.value is not None and S(result.value).has(S.NaN, S.ComplexInfinity):
        return False
    first = {model.index: S.One}
    indexed = (c for c in result.conditions if model.index in symbols_outside_aggregates(c.left - c.right))
    at_first = (c.mapped(lambda side: at_observation(side, first)) for c in indexed)
    return not any(map(facts_of(model).refutes, at_first))


def _rewrite_statistic(model: Declaration, statistic: Expr) -> Expr:
    """Combine extremes, write them as products or remove their shift, and cancel random denominators."""
    if (by_product := extreme_of_two_values(model, statistic)) is not None:
        return by_product
    if contains_node(statistic, (Max, Min)):
        return combine_extremes(model, statistic)
    if model.discrete and (shifted := [p for p in outermost(statistic, (Largest, Smallest)) if p.body.is_Add]):
        return statistic.xreplace({part: expand_sums(model, part) for part in shifted})
    if contains_node(statistic, Inverted):
        return statistic
    flat = unfold_random(model, statistic)
    if has_nested_parts(model, flat) or not divides_by_data(model, flat):
        return statistic
    lowest = factorise(in_monomials(model, flat))
    return statistic if divides_by_data(model, lowest) or undefined_somewhere(model, statistic) else lowest


def _moment_of_rewritten(model: Declaration, kind: MomentKind, statistic: Expr, rewritten: Expr) -> PartialProof:
    work = ProofBuilder(model)
    work.add(say("statistic.rewritten", Relation(statistic, "=", rewritten)))
    if (value := work.take((expectation if kind is Expect else variance)(model, rewritten))) is None:
        return work.infinite("statistic.so_infinite", kind(statistic))
    work.add(say("statistic.hence", Relation(kind(statistic), "=", value)))
    return work.result(value)


def _mean_of_squared_deviations(model: Declaration, statistic: Expr) -> PartialProof | None:
    """It holds for any law and at n = 1 too. In a normal sample it is read off from the chi-squared law."""
    general, law = squared_deviations(model, statistic), observation_law(model)
    if general is None or law is None or law.name not in ("normal", "lognormal") or model.n == 1:
        return general
    if (read_off := _mean_by_law(model, statistic, in_residuals)) is None or read_off.value != general.value:
        return general
    brief = in_brief_only(*(step.assuming(*read_off.conditions) for step in read_off.steps))
    return general._replace(steps=(*in_full_only(general.steps), *brief), uses=(*general.uses, *read_off.uses))


def _by_the_middle_pair(model: Declaration, statistic: Expr) -> PartialProof | None:
    """At a fixed even size, write each median as the midpoint of two order statistics."""
    flat, k = unfold_random(model, statistic), model.n / 2
    medians = [part for part in random_parts(model, flat) if isinstance(part, Median) and k.is_Integer]
    pairs = {median: (Ranked(median.body, k) + Ranked(median.body, k + 1)) / 2 for median in medians}
    return _moment_of_rewritten(model, Expect, statistic, flat.xreplace(pairs)) if pairs else None


def _of_one_observation(model: Declaration, kind: MomentKind, statistic: Expr) -> PartialProof:
    g = expand_sums(model, statistic) if random_parts(model, statistic) else expand_names(statistic)
    work, lemma = ProofBuilder(model), observation_lemma(model, kind, g)
    if g == statistic:
        return PartialProof(lemma.value, lemma.conditions, lemma.steps, lemma.uses)
    if (value := work.cite(lemma)) is None:
        return work.infinite("statistic.so_infinite", kind(statistic))
    chain = Chain(kind(statistic)).then("statistic.definition", kind(g)).then("statistic.by_lemma", value, lemma=lemma)
    if model.n == 1:
        chain.then("statistic.simplify", at_observation(value, {model.index: S.One}))
    return work.conclude(chain)


@once
def moment_proof(model: Declaration, kind: MomentKind, statistic: Expr) -> Proof:
    """The mean or the variance, as a lemma that later proofs cite."""
    name, solve = ("expectation", expectation) if kind is Expect else ("variance", variance)
    statement = phrase(f"statistic.{name}", statistic=statistic)
    return as_proof(model, "lemma", kind(statistic), solve(model, statistic), statement)


def _variance_under_law_of_sum(model: Declaration, statistic: Expr) -> PartialProof | None:
    """The mean came from the law of a sum, so a change of variable would only find that law and that mean again."""
    found = as_function_of_sum(model, statistic)
    if found is not None and not found[0].is_Symbol and law_of_sum(model, found[0]) is not None:
        with suppress(Undecided):
            return _from_two_moments(model, statistic)
    return None


def _from_two_moments(model: Declaration, statistic: Expr) -> PartialProof:
    work, first = ProofBuilder(model), moment_proof(model, Expect, statistic)
    if (mean := work.cite(first)) is None:
        return work.infinite("statistic.no_mean_no_variance", Var(statistic))
    shift = _constant_term(statistic)
    moved = statistic - shift
    square = work.take(expectation(model, moved**2))
    introduced = {step.reason.key for step in first.steps} & _INTRODUCTIONS
    work.steps = [step for step in work.steps if step not in first.steps and step.reason.key not in introduced]
    if square is None:
        return work.infinite("statistic.no_square_no_variance", Var(statistic))
    chain = Chain(Var(statistic)).then("statistic.shift_ignored", Var(moved))
    chain.then("statistic.variance_formula", Expect(moved**2) - Expect(moved) ** 2)
    mean = mean if shift == 0 else factorise(mean - shift)
    gap = chain.then("statistic.insert_mean", square - mean**2, lemma=first).last
    return work.conclude(
        chain.then("statistic.simplify", shortest(simplify_moment(model, gap, statistic, work.facts), gap))
    )


def _constant_term(statistic: Expr) -> Expr:
    """The number that is added to a statistic's one random term."""
    number, rest = estimate_body(statistic).as_coeff_Add()
    return S.Zero if rest.is_Add else number
