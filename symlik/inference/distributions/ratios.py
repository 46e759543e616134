"""The law of a function of two independent statistics: a t, F or beta ratio, or their sum."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from operator import methodcaller
from typing import NamedTuple

from sympy import Add, Expr, Pow, S, Symbol, exp, gamma, sqrt

from symlik.algebra.rational import as_line, expanded, factorise, is_zero
from symlik.algebra.simplify import factorise_deep, simplify_argument, simplify_deep
from symlik.algebra.sums import expand_sums
from symlik.inference.distributions.exact_law import ExactLaw, conclude_density, conclude_named, from_lemma
from symlik.inference.distributions.observations import are_independent
from symlik.inference.distributions.sums import LawFinder, convolution
from symlik.inference.distributions.transformations import law_of_function
from symlik.laws import FAMILIES
from symlik.laws.family import LEVEL
from symlik.moments.partial_proof import ProofBuilder
from symlik.moments.statistic.aggregates import dummy_variable, is_random, random_parts, simplify_moment
from symlik.moments.statistic.coefficients import in_fitted_residuals
from symlik.moments.statistic.order_statistics import in_spacings
from symlik.moments.statistic.residuals import in_residuals
from symlik.proof.claims import Independent
from symlik.proof.declaration import Declaration
from symlik.proof.distribution_functions import NoncentralTCdf, NoncentralTQuantile
from symlik.proof.domain import POSITIVE, REALS
from symlik.proof.matrices import Tr, has_matrices
from symlik.proof.nodes import Aggregate, Nth, Total, mentions
from symlik.proof.special_functions import Hyper
from symlik.proof.steps import say


class Split(NamedTuple):
    """A statistic written in the dummy variable, which stands for `second`, and in statistics independent of that."""

    form: Expr
    second: ExactLaw


def inner_parts(expr: Expr, holds: Callable[[Expr], bool]) -> Iterator[Expr]:
    """The expression, and then each smaller part of it that still has all that `holds` picks out."""
    while True:
        yield expr
        if isinstance(expr, Aggregate | Tr) or not expr.args:
            return
        holders = [part for part in expr.args if holds(part)]
        if len(holders) == 1 and isinstance(holders[0], Expr):
            expr = holders[0]
        elif (expr.is_Add or expr.is_Mul) and 1 < len(holders) < len(expr.args):
            expr = expr.func(*holders)
        else:
            return


def replace_part(expr: Expr, part: Expr, value: Expr) -> Expr:
    """`xreplace`, where the part may also be some of the terms of a sum or of the factors of a product."""
    if expr == part:
        return value
    if isinstance(expr, Aggregate | Tr) or not expr.args:
        return expr
    if (part.is_Add or part.is_Mul) and expr.func is part.func and set(part.args) <= set(expr.args):
        return expr.func(value, *(replace_part(other, part, value) for other in expr.args if other not in part.args))
    return expr.func(*(replace_part(inner, part, value) for inner in expr.args))


def _cores(form: Expr, holds: Callable[[Expr], bool], others: Callable[[Expr], bool]) -> list[Expr]:
    """The parts that hold one of the two statistics and nothing of the other, the smallest first."""

    def largest(expr: Expr) -> Iterator[Expr]:
        if holds(expr) and not others(expr):
            yield expr
        elif holds(expr) and not isinstance(expr, Aggregate | Tr):
            alone = [part for part in expr.args if not others(part)]
            if (expr.is_Add or expr.is_Mul) and any(map(holds, alone)):
                yield expr.func(*alone)
                expr = expr.func(*(part for part in expr.args if others(part)))
                yield from largest(expr)
            else:
                yield from (found for part in expr.args for found in largest(part))

    found = (core for part in largest(form) for core in reversed([*inner_parts(part, holds)]))
    return [core for core in dict.fromkeys(found) if not holds(replace_part(form, core, Symbol("core")))]


def _splits(model: Declaration, statistic: Expr, find: LawFinder) -> Iterator[Split]:
    s = dummy_variable(model)
    if has_matrices(statistic):
        if not model.varies(statistic) and (found := in_fitted_residuals(model, statistic)):
            yield Split(found[1], from_lemma(found[0]))
        return
    for rewrite in (in_residuals, in_spacings) if not model.varies(statistic) else ():
        if (found := rewrite(model, statistic)) is not None:
            yield Split(found[1], from_lemma(found[0]))
    parts = model.observed_in(statistic) if model.varies(statistic) else random_parts(model, statistic)
    singles = [part for part in parts if isinstance(part, Nth)]
    one_term = singles and {*parts} == {*singles, whole := Total(singles[0].body)} and len({p.body for p in parts}) == 1
    if one_term and (rest := find(model, whole - Add(*singles))):
        yield Split(statistic.xreplace({whole: s + Add(*singles)}), rest)
    if model.samples:  # so that an F ratio comes out as it was written
        parts.sort(key=lambda part: any(p.exp.is_negative and p.base.has(part) for p in statistic.atoms(Pow)))
    for part in reversed(parts):
        group = [other for other in parts if other == part or not are_independent(model, part, other)]
        rest_of = [other for other in parts if other not in group]
        if rest_of and all(are_independent(model, one, other) for one in group for other in rest_of):
            for core in _cores(statistic, methodcaller("has", *group), methodcaller("has", *rest_of)):
                if (law := find(model, core)) is not None:
                    yield Split(replace_part(statistic, core, s), law)


def of_independent_pair(model: Declaration, statistic: Expr, find: LawFinder) -> ExactLaw | None:
    s = dummy_variable(model)
    for form, second in _splits(model, statistic, find):
        if not is_random(model, form):
            if found := law_of_function(second, form.xreplace({s: second.variable}), statistic):
                return found
            continue
        for spelling in dict.fromkeys((form, factorise_deep(form), factorise_deep(expand_sums(model, form)))):
            for core in _cores(spelling, lambda e: is_random(model, e), lambda e: mentions(e, [s])):
                if (first := find(model, core)) and (
                    found := _combined(statistic, replace_part(spelling, core, first.variable), first, second)
                ):
                    return found
    return None


def _combined(statistic: Expr, form: Expr, first: ExactLaw, second: ExactLaw) -> ExactLaw | None:
    """`form` is in the first law's variable, and in the dummy variable for the second."""
    model, t = first.lemma.model, first.variable
    work, s = ProofBuilder(model, first.lemma, second.lemma), dummy_variable(model)
    independent = Independent(first.statistic, second.statistic)
    work.add(say("distribution.independent", independent, statistic=first.statistic, estimator=second.statistic))
    above, below = first.as_gamma, second.as_gamma
    terms, unit, law = {"lemmas": (first.lemma, second.lemma)}, None, None
    if first.named and first.name == "normal" and below:
        mean, variance = first.named.arguments
        shape, rate = below.arguments
        unit, df = sqrt(variance) * sqrt(rate / shape) * sqrt(s), expanded(2 * shape)
        shift = simplify_moment(model, mean / sqrt(variance), facts=work.facts)
        law = FAMILIES["t"](df)
    elif above and below:
        (a, first_rate), (b, second_rate) = above.arguments, below.arguments
        unit, law = s * factorise(a * second_rate / (b * first_rate)), FAMILIES["F"](expanded(2 * a), expanded(2 * b))
    elif (
        first.named
        and second.named
        and all(one.name == "normal" and is_zero(one.mean) for one in (first.named, second.named))
    ):
        scale = sqrt(first.named.arguments[1] / second.named.arguments[1])
        unit, law = s, FAMILIES["Cauchy"](0, simplify_argument(scale, work.facts))
    if unit is not None and law is not None:
        facts = work.facts.within(s, REALS if law.name == "Cauchy" else POSITIVE).within(
            t, POSITIVE if law.name == "F" else REALS
        )
        if not mentions(g := simplify_deep(form.xreplace({t: t * unit}), facts), [s]):
            ratio = statistic if g == t else first.statistic / unit.xreplace({s: second.statistic})
            if law.name == "t" and shift != 0:
                source = noncentral_t(work, ratio, df, shift, first, second)
            else:
                by_gamma = law.name == "F" and {first.name, second.name} != {"chi-squared"}
                key = "distribution.ratio_gamma" if by_gamma else f"distribution.ratio_{law.name.lower()}"
                source = conclude_named(work, key, ratio, law, **terms)
            return law_of_function(source, g, statistic)
    line = as_line(form, s)
    own = line and as_line(line.intercept, t)
    if line is None or not own or mentions(line.slope, [t]):
        return None
    weighted = ((first, own.slope), (second, line.slope))
    left, right = (law_of_function(one, weight * t, weight * one.statistic) for one, weight in weighted)
    if left is None or right is None:
        return None
    work.cite(left.lemma)
    work.cite(right.lemma)
    whole = convolution(work, statistic - own.intercept, left, right)
    return whole and law_of_function(whole, t + own.intercept, statistic)


def noncentral_t(work: ProofBuilder, ratio: Expr, df: Expr, shift: Expr, *parts: ExactLaw) -> ExactLaw:
    t = parts[0].variable
    spread = df + t**2
    z = shift**2 * t**2 / (2 * spread)
    even = Hyper(1, (df + 1) / 2, S.Half, z) / (sqrt(spread) * gamma(df / 2 + 1))
    odd = sqrt(2) * shift * t * Hyper(1, df / 2 + 1, S(3) / 2, z) / (spread * gamma((df + 1) / 2))
    density = (df / spread) ** (df / 2) * gamma(df + 1) * exp(-(shift**2) / 2) * (even + odd) / (2**df * gamma(df / 2))
    lemmas = tuple(part.lemma for part in parts)
    law = conclude_density(work, "distribution.ratio_noncentral", ratio, density, REALS, lemmas=lemmas)
    return replace(
        law, cdf=NoncentralTCdf(t, df, shift), quantile=NoncentralTQuantile(LEVEL, df, shift), other_name="noncentral t"
    )
