"""Exact F, t and chi-squared tests and intervals for normal groups with one variance, by Cochran's theorem."""

from __future__ import annotations

from typing import NamedTuple

from sympy import Expr, ImmutableMatrix, Mul, S, Symbol, sqrt

from symlik.algebra.conditions import as_inequality
from symlik.algebra.family_sums import free_label, normalise_sums, sample_sum, simplify_families
from symlik.algebra.rational import coefficients, expanded, factorise, linear_weights, shortest
from symlik.algebra.signs import facts_of
from symlik.inference.distributions.exact_law import chi_squared_or_f
from symlik.inference.distributions.formulas import named_cdf, named_quantile
from symlik.inference.families.likelihood import log_density
from symlik.inference.families.maximum import mle_of_function
from symlik.inference.families.null import (
    FamilyNull,
    degrees_of_freedom,
    is_about_whole_families,
    null_point,
    restricted_model,
)
from symlik.inference.families.statistics import mle_point, shortest_at
from symlik.inference.hypotheses.null import dimension
from symlik.inference.hypotheses.tails import TRIAL_LEVEL, compared
from symlik.inference.plug_in import expand_estimates
from symlik.inference.properties import moment
from symlik.laws import FAMILIES, Distribution
from symlik.moments.family_observation import has_classes
from symlik.moments.partial_proof import PartialProof, ProofBuilder
from symlik.moments.standard_facts import in_place_of
from symlik.moments.statistic.aggregates import is_random
from symlik.proof.claims import Covers, HasDistribution, HasSize, Relation
from symlik.proof.declaration import Declaration, once
from symlik.proof.derived_models import base_model
from symlik.proof.distribution_functions import ChiSquaredQuantile
from symlik.proof.domain import POSITIVE, REALS
from symlik.proof.families import Member
from symlik.proof.family_formulas import (
    NamedMember,
    free_indices,
    has_member_per_observation,
    is_count,
    parameter_key,
    with_members,
)
from symlik.proof.nodes import Named, Prob, Var, expand_names, mentions, outermost, symbols_in
from symlik.proof.steps import Proof, Undecided, cite, definition, phrase, say

_COCHRAN = "families.theorem_cochran"


class NormalGroups(NamedTuple):
    mean: Expr
    variance: Expr
    degrees: Expr | None
    """Those of the residuals. None where the variance is known."""


def _is_linear(model: Declaration, formula: Expr) -> bool:
    unknowns = [p for p in dict.fromkeys(outermost(formula, (Member, Symbol))) if parameter_key(p) in model.params]
    holds = model.depends_on_parameters
    return not holds(formula) or linear_weights(formula, unknowns, holds) is not None


@once
def normal_groups(model: Declaration) -> NormalGroups:
    (y, support), *others = model.support.items()
    stuck = Undecided("families.not_normal")
    if others or support != REALS or model.previous or has_classes(model):
        raise stuck
    powers = coefficients(log_density(model), [y], lambda part: mentions(part, [y]))
    if powers is None or (2,) not in powers or not powers.keys() <= {(0,), (1,), (2,)}:
        raise stuck
    variance = factorise(-1 / (2 * powers[2,]))
    mean, spread = factorise(powers.get((1,), S.Zero) * variance), model.parameters_in(variance)
    centres = [p for p in model.params if p not in spread]
    if (
        model.varies(variance)
        or variance.has(Member)
        or len(spread) > 1
        or mentions(mean, spread)
        or not _is_linear(model, mean)
    ):
        raise stuck
    if any(
        model.params[p] != (POSITIVE if p in spread else REALS) or has_member_per_observation(model, p)
        for p in model.params
    ):
        raise stuck
    return NormalGroups(mean, variance, model.n - dimension(model, centres) if spread else None)


def _unbiased_variance(work: ProofBuilder) -> tuple[Expr, list[Relation | HasDistribution]]:
    """The variance if it is known, and else the residual sum of squares over its degrees of freedom."""
    model, (best, joint) = work.model, mle_point(work.model)
    normal = normal_groups(base_model(model))
    work.cite(joint)
    if normal.degrees is None:
        return normal.variance, []
    work.conditions.append(as_inequality(normal.degrees, ">", facts_of(model)))
    residual = factorise(model.n * expand_estimates(with_members(normal.variance, best)))
    residual = residual if isinstance(residual, Named) else Named(free_label(model, "S", "T", "U"), residual)
    law = HasDistribution(residual / normal.variance, FAMILIES["chi-squared"](normal.degrees))
    return Named(free_label(model, "MS", "V"), residual / normal.degrees), [law]


def _scale_of_variance(work: ProofBuilder, target: Expr) -> tuple[Expr, Expr]:
    """The MLE of a linear function of the means, and its variance over that of an observation."""
    whole = base_model(work.model)
    normal = normal_groups(whole)
    if not _is_linear(whole, target) or mentions(target, symbols_in(normal.variance) & whole.params.keys()):
        raise Undecided("families.not_normal")
    model = work.model if mentions(target, work.model.known.keys() - whole.known.keys()) else whole
    estimate = work.cite(fitted := mle_of_function(model, target))
    before = list(work.conditions)
    spread = work.cite(lemma := moment(model, "variance", estimate))
    scale = factorise(spread / normal.variance)
    scale = shortest(expanded(scale), scale)
    claim = Relation(Var(estimate), "=", Mul(normal.variance, scale))
    work.add(
        *in_place_of(
            say("families.estimate_cited", claim, lemmas=(fitted, lemma)),
            say("families.linear_estimate", claim, estimate=estimate),
        )
    )
    # That a numbered group is not empty has been said of every group.
    work.conditions[:] = (c for c in work.conditions if c in before or not is_count(model, c.left) or c.right != 0)
    return estimate, scale


class _ExactTest(NamedTuple):
    statistic: Named
    law: Distribution
    proof: PartialProof
    between: Named
    """What the null adds to the residual sum of squares."""


@once
def _exact_test(model: Declaration, null: FamilyNull) -> _ExactTest:
    work, normal, degrees = ProofBuilder(model), normal_groups(base_model(model)), degrees_of_freedom(model, null)
    if any(mentions(normal.variance, [parameter_key(p)]) for p, _ in null.values):
        raise Undecided("families.not_normal")
    variance, laws = _unbiased_variance(work)
    label = free_label(model, "B", "H", "A")
    if is_about_whole_families(model, null):
        restricted = restricted_model(model, null)
        if restricted.params and normal_groups(restricted).variance != normal.variance:
            raise Undecided("families.not_normal")
        point, best = null_point(model, null), mle_point(model)[0]
        work.uses += point.uses
        work.conditions += (c for c in point.conditions if not is_random(model, c.left - c.right))
        (y,) = model.support
        residual = sample_sum(model, (y - normal.mean) ** 2)
        squares = [shortest_at(model, residual, values) for values in (point.values, best)]
        if any(free_indices(model, *value.atoms(NamedMember)) for value in point.values.values()):
            between = Named(label, squares[0] - squares[1])
        else:
            gaps = sample_sum(model, (normal.mean - expand_estimates(with_members(normal.mean, point.values))) ** 2)
            between = Named(label, simplify_families(model, expand_estimates(with_members(gaps, best))))
        if point.uses:
            least = Relation(squares[0], "<=", with_members(residual, dict(null.values)))
            work.add(
                *in_place_of(
                    say("families.null_fit_cited", least, lemmas=point.uses, least=squares[0]),
                    say("families.null_fit", least, least=squares[0]),
                )
            )
        work.add(say("families.pythagoras", Relation(squares[0], "=", squares[1] + between), definition(between)))
    elif len(null.values) == 1 and degrees == 1:
        ((first, value),) = null.values
        gap, scale = _scale_of_variance(work, first - value)
        between = Named(label, gap**2 / scale)
        work.add(say("families.contrast", definition(between)))
    else:
        raise Undecided("families.single_members")
    work.conditions += facts_of(model).unproved([as_inequality(degrees, ">", facts_of(model))])
    statistic, key = Named(free_label(model, "T", "U"), between / variance), "known"
    if normal.degrees is not None:
        statistic, key = Named(free_label(model, "F", "T"), between / (degrees * variance)), "unknown"
        laws = [HasDistribution(between / normal.variance, FAMILIES["chi-squared"](degrees)), *laws]
    law = chi_squared_or_f(model, degrees, S.Zero, normal.degrees)
    claim, terms = HasDistribution(statistic, law), {"laws": tuple(laws), "null": null.equations}
    step = cite(f"families.cochran_{key}", claim, theorem=_COCHRAN, hypotheses=[*laws, *null.equations], **terms)
    work.add(say(f"families.ratio_grows_{key}", definition(statistic)), step.assuming(*null.equations))
    return _ExactTest(statistic, law, work.result(None), between)


def _size(null: FamilyNull, region: Expr, level: Expr) -> HasSize:
    return HasSize(region, null.values, null.equations, (), level, True)


@once
def p_value(model: Declaration, null: FamilyNull) -> Proof:
    test, work = _exact_test(model, null), ProofBuilder(model)
    work.take(test.proof)
    name = Named(model.unused("p", "P", "pi").name, 1 - S(named_cdf(test.law, test.statistic)))
    statement = phrase(
        "families.p_value",
        null=null.equations,
        statistic=definition(test.statistic),
        law=test.law,
        display=definition(name),
    )
    valid = _size(null, compared(name, "<=", TRIAL_LEVEL), TRIAL_LEVEL)
    return work.proof("p_value", name, statement, valid, name.body)


@once
def rejection_region(model: Declaration, tested: Declaration, null: FamilyNull, level: Expr) -> Proof:
    test, work = _exact_test(tested, null), ProofBuilder(model)
    work.take(test.proof)
    work.conditions += [Relation(level, ">", S.Zero), Relation(level, "<", S.One)]
    region = compared(test.statistic, ">", named_quantile(test.law, 1 - level))
    statement = phrase("families.region", null=null.equations, level=level, region=region)
    return work.proof("region", test.statistic, statement, _size(null, region, level), region)


@once
def power(model: Declaration, tested: Declaration, null: FamilyNull, level: Expr) -> Proof:
    """The noncentrality is the test's sum of squares with each observation at its mean, over the variance."""
    test, region, work = _exact_test(tested, null), rejection_region(model, tested, null, level), ProofBuilder(model)
    normal, (y,) = normal_groups(base_model(tested)), model.support
    work.uses.append(region)
    work.conditions += (c for c in region.conditions if not is_random(model, c.left - c.right))
    at_means = simplify_families(model, normalise_sums(model, expand_names(test.between).xreplace({y: normal.mean})))
    shift = Named(free_label(model, "lambda", "delta"), at_means / normal.variance)
    law = chi_squared_or_f(model, test.law.arguments[0], shift, normal.degrees)
    below = S(named_cdf(law, S(region.value).rhs))
    claim, quantity = HasDistribution(test.statistic, law), Prob(region.value)
    work.add(
        cite("families.noncentral", claim, theorem=_COCHRAN, hypotheses=[definition(shift)]),
        say("families.power_from_law", Relation(quantity, "=", 1 - below)),
    )
    statement = phrase("tests.power", region=region)
    return work.proof("power", quantity, statement, Relation(quantity, "=", 1 - below), 1 - below)


@once
def exact_interval(model: Declaration, target: Expr, level: Expr) -> Proof:
    work, normal = ProofBuilder(model), normal_groups(base_model(model))
    variance, laws = _unbiased_variance(work)
    upper = (1 + level) / 2
    if normal.degrees is not None and target in (normal.variance, sqrt(normal.variance)):
        pivot, residual = laws[0], variance.body * normal.degrees
        ends = [residual / ChiSquaredQuantile(share, normal.degrees) for share in (upper, 1 - upper)]
        ends = ends if target == normal.variance else [sqrt(end) for end in ends]
        work.add(cite("families.pivot", pivot, theorem=_COCHRAN, hypotheses=laws))
    else:
        estimate, scale = _scale_of_variance(work, target)
        error = sqrt(variance * scale)
        law = FAMILIES["normal"](S.Zero, S.One) if normal.degrees is None else FAMILIES["t"](normal.degrees)
        pivot = HasDistribution((estimate - target) / error, law)
        ends = [estimate + side * S(named_quantile(law, upper)) * error for side in (-1, 1)]
        work.add(cite("families.pivot", pivot, theorem=_COCHRAN, hypotheses=laws or [pivot]))
    work.conditions += [Relation(level, ">", S.Zero), Relation(level, "<", S.One)]
    claim, value = Covers(ends[0], target, ends[1], level, True), ImmutableMatrix(ends)
    work.add(say("families.invert", claim))
    return work.proof("exact_interval", value, phrase("families.interval", target=target), claim, value)
