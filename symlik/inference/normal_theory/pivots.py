"""The z, t, chi-squared and F pivots of a normal linear model, and the likelihood-ratio tests that reduce to them."""

from __future__ import annotations

from dataclasses import replace

from sympy import Add, Expr, ImmutableMatrix, S, log, sqrt

from symlik.algebra.matrix.normal_form import in_matrix_notation
from symlik.algebra.matrix.products import columns_in, rows_in
from symlik.inference.hypotheses.alternatives import Hypotheses
from symlik.inference.hypotheses.monotone_ratio import statistic_named
from symlik.inference.hypotheses.null import restricted_mle
from symlik.inference.hypotheses.tails import (
    LETTERS,
    GammaTails,
    OneTail,
    Reduction,
    SymmetricTails,
    Tails,
    ratio_from_f,
)
from symlik.inference.intervals.pivots import NUISANCE, OBSERVED, TARGET, Pivot
from symlik.inference.normal_theory.laws import normal_theory_law
from symlik.inference.normal_theory.linear_model import (
    Contrast,
    closed_fit,
    contrast,
    linear_model_of,
    residuals,
    squared_distance,
    studentised,
    with_scale,
)
from symlik.inference.normal_theory.restricted import tested_contrast
from symlik.inference.plug_in import Values
from symlik.moments.partial_proof import ProofBuilder
from symlik.proof.claims import Relation
from symlik.proof.declaration import Declaration
from symlik.proof.derived_models import base_model
from symlik.proof.matrices import is_matrix, substitute_matrices
from symlik.proof.nodes import LogLik, Total, expand_names, mentions
from symlik.proof.steps import Undecided, definition, phrase, say


def standardised_contrast(model: Declaration, found: Contrast, value: Expr) -> Expr:
    """How far the estimate lies from a value. With the target itself for the value, it is a pivot."""
    gap, (variance, below) = found.estimate - value, studentised(model, found)
    if not is_matrix(gap):
        return gap / sqrt(variance)
    if below is None:
        return squared_distance(gap, variance)
    return below / (rows_in(gap) * residuals(base_model(model)).degrees) * squared_distance(gap, variance)


def linear_test(model: Declaration, hypotheses: Hypotheses) -> Reduction:
    boundary, spread = hypotheses.boundary, linear_model_of(base_model(model)).spread
    if any(part.op == "=" or part.right != dict(boundary)[part.left] for part in hypotheses.alternative):
        raise Undecided("tests.nuisance_at_a_point")
    is_about_scale = len(boundary) == 1 and boundary[0][0] == spread and not is_matrix(boundary[0][0])
    work = ProofBuilder(model)
    tails, ratio = (_of_scale if is_about_scale else _of_contrast)(work, hypotheses)
    statistic, (fit, best), restricted = tails.statistic, closed_fit(model), restricted_mle(model, boundary)
    work.cite(fit)
    work.uses += [restricted] if restricted.steps else []
    gain = Relation(2 * (LogLik(*best.values()) - LogLik(*ImmutableMatrix(restricted.value))), "=", ratio)
    work.add(say("vectors.ratio" if restricted.steps else "vectors.ratio_simple", gain, lemma=restricted))
    if hypotheses.side and isinstance(tails, OneTail):
        values = phrase("tests.large" if tails.upper else "tests.small")
        work.add(say("vectors.one_sided", definition(statistic), statistic=statistic, values=values))
    else:
        key = {SymmetricTails: "tests.grows_with_size", GammaTails: "tests.grows_both_ways"}.get(type(tails))
        work.add(say(key or "samples.grows", definition(statistic), statistic=statistic))
    work.cite(tails.law.lemma)
    work.conditions += hypotheses.conditions
    _, conditions, steps, uses = work.result(None)
    return Reduction("signed_ratio" if hypotheses.side else "likelihood_ratio", tails, steps, uses, conditions)


def _of_contrast(work: ProofBuilder, hypotheses: Hypotheses) -> tuple[Tails, Expr]:
    """The tails, and the likelihood-ratio statistic as a function of their statistic."""
    model = work.model
    null, locations = dict(hypotheses.boundary), linear_model_of(base_model(model)).locations
    if len(null) > 1 and null.keys() == {*locations} and not any(map(model.depends_on_parameters, null.values())):
        return _of_whole_mean(model, null)
    found, value = tested_contrast(model, hypotheses.boundary)
    work.conditions += found.conditions
    law, below = (
        normal_theory_law(model, standardised_contrast(model, found, found.target)),
        studentised(model, found)[1],
    )
    statistic = statistic_named(
        model, standardised_contrast(model, found, value), LETTERS.get(law.name, ("U", "T", "V"))
    )
    square = statistic if is_matrix(found.target) else statistic**2
    if below is not None:
        square = ratio_from_f(square, rows_in(found.target), below, residuals(base_model(model)).size)
    if is_matrix(found.target) or hypotheses.side:
        return OneTail(statistic, law, (), upper=hypotheses.side >= 0), square
    return SymmetricTails(statistic, law, ()), square


def _of_whole_mean(model: Declaration, null: Values) -> tuple[Tails, Expr]:
    """Where several blocks of coefficients are all given, by the distance between the two fitted means."""
    response, locations, spread, scale = linear_model_of(whole := base_model(model))
    if is_matrix(scale):
        raise Undecided("vectors.several_blocks")
    count, unit = Add(*(rows_in(p) * columns_in(p) for p in locations)), with_scale(model, response.variance, S.One)
    best = closed_fit(model)[1]

    def distance(values: Values) -> Expr:
        gap = substitute_matrices(expand_names(response.mean), {p: best[p] - values[p] for p in locations})
        origin = substitute_matrices(expand_names(response.mean), dict.fromkeys(locations, S.Zero))
        squares = in_matrix_notation(model, Total(squared_distance(gap - origin, unit)))
        return squares if spread is None else squares / (count * residuals(whole).unbiased)

    law = normal_theory_law(model, distance({p: p for p in locations}))
    statistic = statistic_named(model, distance(null), LETTERS.get(law.name, ("U", "T", "V")))
    below, size = (None, S.One) if spread is None else residuals(whole)[1:3]
    return OneTail(statistic, law, (), upper=True), ratio_from_f(statistic, count, below, size)


def _of_scale(work: ProofBuilder, hypotheses: Hypotheses) -> tuple[Tails, Expr]:
    model, ((spread, value),) = work.model, hypotheses.boundary
    if model.depends_on_parameters(value) or not work.facts.positive(value):
        raise Undecided("hypotheses.on_the_edge")
    scale, (law, _, size, squares, _) = linear_model_of(base_model(model)).scale, residuals(base_model(model))
    statistic = statistic_named(model, squares / scale.xreplace({spread: value}))
    ratio = size * (statistic / size - 1 - log(statistic / size))
    if hypotheses.side:
        return OneTail(statistic, law, (), upper=bool(hypotheses.side * scale.as_base_exp()[1] > 0)), ratio
    return GammaTails(statistic, law, (), size), ratio


def linear_pivot(model: Declaration, target: Expr) -> tuple[Pivot, tuple[Relation, ...]]:
    """For the spread, the variance of a linear combination or a contrast, with what its estimate needs."""
    whole = base_model(model)
    if is_matrix(target):
        raise Undecided("vectors.one_entry", target=target)
    if target == linear_model_of(whole).spread:
        law, _, _, squares, _ = residuals(whole)
        pivot = Pivot(law, OBSERVED / linear_model_of(whole).scale, target, replace(law, statistic=squares))
        return pivot, closed_fit(model)[0].conditions
    if not mentions(target, linear_model_of(whole).locations):
        fit, best = closed_fit(model)
        squares = model.n * substitute_matrices(target, best)
        if (law := normal_theory_law(model, squares / target)).name != "chi-squared":
            raise Undecided("interval.no_pivot", target=target)
        return Pivot(law, OBSERVED / TARGET, TARGET, replace(law, statistic=squares)), fit.conditions
    found = contrast(model, target)
    law, error = (
        normal_theory_law(model, standardised_contrast(model, found, target)),
        sqrt(studentised(model, found)[0]),
    )
    source = replace(found.law, statistic=found.estimate)
    return Pivot(law, (OBSERVED - TARGET) / NUISANCE, TARGET, source, error), found.conditions
