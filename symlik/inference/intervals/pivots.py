"""Find a pivot: a function of a statistic and of the target, whose law involves no parameter."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from sympy import Expr, Mul, Piecewise, S, Symbol, log, sqrt

from symlik.algebra.logs import combine_logs, expand_logs, split_powers
from symlik.algebra.monotone import solve_monotone
from symlik.algebra.rational import expanded, factorise, is_zero, split_factors
from symlik.algebra.signs import Facts, facts_of, interior
from symlik.algebra.simplify import simplify
from symlik.inference.distributions.exact_law import ExactLaw, conclude_named
from symlik.inference.distributions.formulas import cdf_on_support
from symlik.inference.distributions.rules import exact_law
from symlik.inference.joint import entries
from symlik.inference.maximum import mle
from symlik.inference.sufficiency import sufficient
from symlik.laws import FAMILIES
from symlik.moments.partial_proof import ProofBuilder
from symlik.proof.attempt import unless_undecided
from symlik.proof.declaration import Declaration, once
from symlik.proof.derived_models import base_model
from symlik.proof.domain import POSITIVE, REALS
from symlik.proof.matrices import has_matrices
from symlik.proof.nodes import Named, Square, expand_names, mentions, mle_of
from symlik.proof.steps import Undecided

OBSERVED, TARGET, NUISANCE = (Symbol(f"pivot {name}") for name in ("statistic", "target", "nuisance"))


class Pivot(NamedTuple):
    """`law.statistic` is the pivot itself."""

    law: ExactLaw
    form: Expr
    """The pivot in the symbols `OBSERVED` and `unknown`, and if it is studentised in `NUISANCE`."""
    unknown: Symbol
    """The target if that is a parameter, and else `TARGET`."""
    source: ExactLaw
    """The law of the statistic for which `OBSERVED` stands."""
    nuisance: Expr = S.One
    """The positive statistic for which `NUISANCE` stands."""

    @property
    def facts(self) -> Facts:
        return self.facts_in(self.law.lemma.model)

    def facts_in(self, model: Declaration) -> Facts:
        """In the pivot's own model, or in one with further constants."""
        facts = facts_of(model).assuming(*self.law.lemma.conditions)
        facts = facts.within(OBSERVED, interior(self.source.support)).within(NUISANCE, POSITIVE)
        return facts.within(TARGET, REALS if self.source.name == "normal" else POSITIVE)

    def in_data(self, formula: Expr) -> Expr:
        return formula.xreplace({OBSERVED: self.source.statistic, NUISANCE: self.nuisance})

    def at(self, value: Expr) -> Expr:
        """The pivot where the target has this value: the test statistic for that null hypothesis."""
        return self.in_data(self.form.xreplace({self.unknown: value}))


def pivots(model: Declaration, target: Expr) -> Iterator[Pivot]:
    """For a parameter, a linear function of normal means, or a ratio of scales. The best statistic comes first."""
    for source in statistic_laws(model, target):
        yield from pivots_from(model, source, target)


def statistic_laws(model: Declaration, target: Expr) -> Iterator[ExactLaw]:
    """The laws of statistics that bear on the target, each traced back to the sum or extreme that it comes from."""
    informative = [
        sample for sample in model.samples if mentions(target, sample.distribution_symbols & {*model.params})
    ]
    for statistic in _statistics(model, target):
        if not all(mentions(statistic, sample.support) for sample in informative):
            continue  # an interval that left a sample out would be valid, but not the one that was wanted
        law = unless_undecided(exact_law, model, statistic)
        while law and law.transformation and not (law.name == "normal" or law.as_gamma):
            law = law.transformation.source
        if law and model.depends_on_parameters(law.statistic):
            law = unless_undecided(exact_law, model, statistic)
        if law and not law.is_free_of(target.free_symbols):
            yield law


def _statistics(model: Declaration, target: Expr) -> Iterator[Expr]:
    """A sufficient statistic, then the MLE, and last the parts of a sufficient statistic of several."""
    parts: list[Expr] = []
    with suppress(Undecided):
        value = sufficient(base_model(model)).value
        parts = [] if value is None else list(entries(value))
    first = unless_undecided(exact_law, model, parts[0]) if len(parts) == 1 else None
    if first and first.name != "normal":
        yield parts.pop()
    if (estimate := _estimate(model, target)) is not None:
        yield estimate
    yield from parts


def _estimate(model: Declaration, target: Expr) -> Expr | None:
    # A ratio of two samples' scales reads best in their sums.
    values, named = {}, not (model.samples and target.is_Mul)
    for p in model.parameters_in(target):
        if (proof := unless_undecided(mle, model, p)) is None or (value := proof.value) is None:
            return None
        is_long = has_matrices(value) or (value.args and len(expand_names(value).args) > 1)
        values[p] = mle_of(p, value) if named and is_long else value
    return target.xreplace(values)


def pivots_from(model: Declaration, source: ExactLaw, target: Expr) -> Iterator[Pivot]:
    """Standardise the statistic, and put an estimator in the place of a nuisance parameter that is left."""
    if source.discrete:
        return
    unknown = target if target in model.params else TARGET
    for form in _standard_forms(source, target, unknown):
        others = [p for p in model.params if p != unknown and mentions(form, [p])]
        if len(others) > 1 or not mentions(form, [unknown]):
            continue
        nuisance = S.One
        if others:
            if (found := _nuisance_estimator(model, others[0])) is None:
                continue
            form, nuisance = form.xreplace({others[0]: found[0]}), found[1]
        written = form.xreplace({OBSERVED: source.statistic, NUISANCE: nuisance, unknown: target})
        if (law := unless_undecided(exact_law, model, written)) and law.is_free_of(model.params):
            yield Pivot(law, form, unknown, source, nuisance)
    if unknown == target and source.is_free_of(model.params.keys() - {target}):
        with suppress(Undecided):
            yield _probability_integral_transform(source, unknown)


def _standard_forms(source: ExactLaw, target: Expr, unknown: Symbol) -> Iterator[Expr]:
    model, facts = source.lemma.model, source.facts
    if source.named and source.name == "normal":
        mean, variance = source.named.arguments
        fixed, moving = split_factors(variance, model.depends_on_parameters)
        error = simplify(sqrt(moving), facts) * (simplify(sqrt(fixed), facts) if fixed.is_Pow else sqrt(fixed))
        if unknown == target or is_zero(mean - target):
            yield (OBSERVED - (mean if unknown == target else unknown)) / error
    elif unknown != target:
        if facts.positive(target):
            yield from _as_f_ratio(source, target)
            yield OBSERVED / unknown
    elif gamma := source.as_gamma:
        yield 2 * gamma.arguments[1] * OBSERVED
    else:
        yield from _location_and_scale_forms(source, unknown)


def _as_f_ratio(source: ExactLaw, target: Expr) -> Iterator[Expr]:
    """The variable with an F law of which the statistic is a function, if it has parameters only through the target."""
    model, change = source.lemma.model, source.transformation
    if change is None or change.source.name != "F":
        return
    facts = source.facts.within(TARGET, POSITIVE).within(OBSERVED, POSITIVE)
    parameter = next(p for p in model.params if mentions(target, [p]))
    if solved := solve_monotone(target - TARGET, parameter, facts, []):
        form = source.at(change.backward, OBSERVED).xreplace({parameter: solved[0]})
        if not model.depends_on_parameters(form := simplify(split_powers(form, facts), facts)):
            yield form if change.rising else 1 / form


def _location_and_scale_forms(source: ExactLaw, parameter: Symbol) -> Iterator[Expr]:
    """Measured from an end of the support, and on the scale where a tail of the law is exponential."""
    model, support = source.lemma.model, source.support
    moving = [end for end in (support.low, support.high) if mentions(end, [parameter])]
    if source.is_free_of(model.params.keys() - {parameter}):
        for end in moving[::-1] or [parameter]:
            yield OBSERVED - end
            if source.facts.positive(end):
                yield OBSERVED / end
    with suppress(Undecided):
        below = source.at(cdf_on_support(source), OBSERVED)
        facts = source.facts.within(OBSERVED, interior(support))
        for tail in (expanded(1 - below), below):
            if not tail.is_Add and not tail.has(Piecewise):
                yield combine_logs(factorise(-2 * expand_logs(log(tail), facts)))


@once
def _nuisance_estimator(model: Declaration, parameter: Symbol) -> tuple[Expr, Expr] | None:
    """The parameter's estimator in `NUISANCE`, and the statistic: a gamma variable, scaled to have no bias."""
    for law in statistic_laws(model, parameter):
        if (gamma := law.as_gamma) is None:
            continue
        constant, power = split_factors(factorise(gamma.mean), model.depends_on_parameters)
        base, exponent = power.as_base_exp()
        if base != parameter or not exponent.is_Rational or not law.facts.nonnegative(parameter):
            continue
        unbiased = Mul(1 / constant, law.statistic.body if isinstance(law.statistic, Named) else law.statistic)
        letter = model.unused("S", "V", "W").name
        is_variance = exponent * (1 + isinstance(parameter, Square)) == 2
        return NUISANCE ** (1 / exponent), Named(f"{letter}^2" if is_variance else letter, unbiased)
    return None


def _probability_integral_transform(source: ExactLaw, parameter: Symbol) -> Pivot:
    work = ProofBuilder(source.lemma.model, source.lemma)
    form = source.at(cdf_on_support(source), OBSERVED)
    statistic, uniform = form.xreplace({OBSERVED: source.statistic}), FAMILIES["uniform"](0, 1)
    law = conclude_named(work, "interval.transform", statistic, uniform, lemma=source.lemma)
    return Pivot(law, form, parameter, source)
