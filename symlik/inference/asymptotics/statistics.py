"""The normal limit of any estimator that is a smooth function of sample means, or of a sample median."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from sympy import (
    Abs,
    Add,
    Basic,
    Expr,
    Max,
    Min,
    Mul,
    Piecewise,
    Pow,
    S,
    Symbol,
    asin,
    atan,
    cos,
    exp,
    gamma,
    log,
    preorder_traversal,
    sin,
    sqrt,
)

from symlik.algebra.calculus import derivative
from symlik.algebra.conditions import as_inequality
from symlik.algebra.logs import split_powers
from symlik.algebra.rational import as_line, factorise, is_zero
from symlik.algebra.signs import Facts, Sign
from symlik.algebra.simplify import factorise_deep, is_undefined, simplify
from symlik.algebra.smoothness import jumps_in
from symlik.algebra.sums import expand_sums, with_means
from symlik.inference import maximum
from symlik.inference.asymptotics.estimator import limit_law
from symlik.inference.distributions.exact_law import ExactLaw
from symlik.inference.distributions.formulas import at_most, quantile_at
from symlik.inference.distributions.rules import exact_law
from symlik.inference.information.regularity import interior_conditions
from symlik.inference.naming import name_result
from symlik.inference.properties.definition import EstimatorDefinition, require_formula
from symlik.moments.partial_proof import ProofBuilder
from symlik.moments.statistic.aggregates import (
    has_design,
    has_nested_parts,
    random_parts,
    unfold_random,
    unused_letters,
)
from symlik.moments.statistic.observation_lemmas import mean_lemma, variance_lemma
from symlik.proof.claims import Relation, TendsToNormal
from symlik.proof.declaration import Declaration, once
from symlik.proof.nodes import (
    Cov,
    Estimate,
    Expect,
    Mean,
    Median,
    Total,
    Var,
    evaluated_at,
    expand_names,
    map_args,
    mentions,
)
from symlik.proof.steps import Chain, Outcome, Proof, Step, Undecided, cite, phrase, say, signpost

_RECIPROCAL_SIZE = Symbol("reciprocal size")


class _Limit(NamedTuple):
    """The joint normal limit of several statistics, each scaled by the root of the sample's size."""

    centres: list[Expr]
    covariances: dict[tuple[int, int], tuple[Expr, Expr]]
    """On and above the diagonal: the definition, and its value."""


@once
def estimator_limit_law(model: Declaration, subject: EstimatorDefinition) -> Proof:
    """From the formula where that serves, and else, for an MLE, from the information."""
    try:
        return _by_delta_method(model, subject)
    except Undecided:
        if not _is_mle(model, subject):
            raise
    return limit_law(model, subject.target)


def _is_mle(model: Declaration, subject: EstimatorDefinition) -> bool:
    origin, target = subject.origin, subject.target
    if origin is None or origin.kind != "mle" or origin.outcome is Outcome.UNDECIDED:
        return False
    if target in model.params:
        return isinstance(origin.quantity, Estimate) and origin.quantity.label == target.name
    return origin is maximum.mle_of_function(origin.model, target)


def _by_delta_method(model: Declaration, subject: EstimatorDefinition) -> Proof:
    require_formula(subject)
    if not model.grows:
        raise Undecided("large_samples.fixed_size")
    flat = unfold_random(model, subject.statistic)
    if has_nested_parts(model, flat):
        flat = expand_sums(model, flat)
    if not all(sample.identical for sample in model.samples or [model]) or has_design(model, flat):
        raise Undecided("large_samples.not_identical")
    parts, work = random_parts(model, flat), ProofBuilder(model)
    work.conditions += interior_conditions(model)
    if subject.origin is not None:
        work.uses.append(subject.origin)
        work.conditions += (c for c in subject.origin.conditions if c.symbols.isdisjoint({*model.varying, model.n}))
    plain = parts and not any(random_parts(model, part.body) for part in parts)
    if plain and all(isinstance(part, Total) for part in parts) and not any(p.body.has(*model.sizes) for p in parts):
        parts = [Mean(part.body) for part in parts]
        limit = _limit_of_means(work, parts)
    elif plain and model.identical and len(parts) == 1 and isinstance(parts[0], Median) and not parts[0].has(model.n):
        limit = _limit_of_median(work, parts[0])
    else:
        raise Undecided("large_samples.not_of_means", estimator=subject.statistic)
    letters = unused_letters(model, len(parts), "u", "v", "w")
    point = dict(zip(letters, limit.centres, strict=True))
    whole = with_means(model, flat).xreplace(dict(zip(parts, letters, strict=True)))
    if model.samples and (whole.has(*model.sizes) or not all(map(model.sample_of, parts))):
        raise Undecided("undecided.samples")
    function = _in_the_limit(work, whole, point, subject.statistic)
    centre = simplify(function.xreplace(point), work.facts)
    slopes = [simplify(derivative(function, letter).xreplace(point), work.facts) for letter in letters]
    weights = {(j, k): (1 if j == k else 2) * slopes[j] * slopes[k] for j, k in limit.covariances}
    if model.samples:
        weights = {(j, k): weight / model.size_of(parts[j].body) for (j, k), weight in weights.items()}
    definition, inserted = (Add(*(w * limit.covariances[at][k] for at, w in weights.items())) for k in (0, 1))
    spread = simplify(inserted, work.facts)
    if is_zero(spread) or is_undefined(spread):
        raise Undecided("large_samples.no_variance")
    if not work.facts.positive(spread):
        work.conditions.append(as_inequality(spread, "!=", work.facts))
    consistent = is_zero(simplify(centre - subject.target, work.facts))
    centre = subject.target if consistent else centre
    # Several samples have no common size, so the variance holds each one's own.
    n, error = S.One if model.samples else model.n, subject.statistic - centre
    claim = TendsToNormal(error / sqrt(spread), S.One) if model.samples else TendsToNormal(sqrt(n) * error, spread)
    if whole not in letters:
        gradient = tuple(
            Relation(evaluated_at(derivative(function, letter), point), "=", slope)
            for letter, slope in zip(letters, slopes, strict=True)
        )
        in_parts = function.xreplace(dict(zip(letters, parts, strict=True)))
        hypotheses = [*gradient, Relation(evaluated_at(function, point), "=", centre)]
        hypotheses.append(Relation(in_parts, "=", evaluated_at(function, dict(zip(letters, parts, strict=True)))))
        unchanged = not whole.has(model.n) or is_zero(factorise(whole - function))
        key = "large_samples.smooth" if unchanged else "large_samples.nearly"
        terms = {"function": in_parts, "centre": centre, "slopes": tuple(slopes), "parts": tuple(parts)}
        if unchanged and len(letters) == 1:
            key, slope = "large_samples.smooth_in_one", factorise(derivative(function, *letters))
            hypotheses.append(Relation(evaluated_at(slope, point), "=", *slopes))
            terms |= {"g": model.unused("g", "h", "k"), "letter": letters[0], "formula": function, "slope": slope}
            terms["point"] = point[letters[0]]
        work.add(cite(key, None, theorem="large_samples.theorem_delta", hypotheses=hypotheses, **terms))
    by = "definition_by_theorem" if whole in letters else "definition_by_delta"
    chain = Chain(definition / n).then("large_samples.insert_variances", inserted / n)
    chain.then("integral.simplify", spread / n)
    result = name_result(model.unused("V", "W", "U").name, definition / n, chain, by)
    work.add(signpost("large_samples.so_variance"), *result.steps)
    key = "large_samples.estimator_law" if consistent else "large_samples.estimator_law_elsewhere"
    statement = phrase(key, estimator=subject.statistic, centre=centre, variance=result.display)
    return work.proof("limit_law", result.name, statement, claim, chain.last)


def _limit_of_means(work: ProofBuilder, means: list[Expr]) -> _Limit:
    """The central limit theorem, whose hypothesis is that each term has a finite variance."""
    model, limit = work.model, _Limit([], {})
    for j, mean in enumerate(means):
        sample = model.sample_of(mean) or model
        first, second = mean_lemma(sample, mean.body), variance_lemma(sample, mean.body)
        if work.cite(first) is None or work.cite(second) is None:
            raise Undecided("large_samples.infinite_variance", term=mean.body)
        limit.centres.append(first.value)
        limit.covariances[j, j] = Var(mean.body), second.value
        for k, other in enumerate(means[:j]):
            if not sample.varies(other.body):
                continue
            if (product := work.cite(mean_lemma(sample, other.body * mean.body))) is None:
                raise Undecided("large_samples.infinite_variance", term=mean.body)
            value = simplify(product - limit.centres[k] * first.value, work.facts)
            limit.covariances[k, j] = Cov(other.body, mean.body), value
    moments = tuple(Relation(name, "=", value) for name, value in limit.covariances.values())
    centred = [Relation(Expect(m.body), "=", c) for m, c in zip(means, limit.centres, strict=True)]
    named = [Relation(Mean(m.body), "=", Total(m.body) / model.size_of(m.body)) for m in means]
    key = "large_samples.one_mean" if len(means) == 1 else "large_samples.several_means"
    terms = {"means": tuple(means), "centres": tuple(limit.centres), "moments": moments}
    theorem = "large_samples.theorem_central_limit"
    work.add(cite(key, None, theorem=theorem, hypotheses=[*moments, *centred, *named], **terms))
    return limit


def _limit_of_median(work: ProofBuilder, median: Median) -> _Limit:
    """Its hypothesis is a density that is continuous and positive at the law's median."""
    law = exact_law(work.model, median.body)
    work.cite(law.lemma)
    if law.discrete or jumps_in(law.density, law.variable) or law.density.has(Piecewise):
        raise Undecided("large_samples.median_needs_density")
    centre = None if law.named else _centre_of_symmetry(law)
    if centre is None:
        centre = quantile_at(law, S.Half, work.facts)
    with suppress(Undecided):
        centre = simplify(centre, work.facts)
    height = simplify(law.at(law.density, centre), work.facts)
    if is_undefined(height) or height.is_infinite or is_zero(height):
        raise Undecided("large_samples.median_needs_density")
    work.conditions += work.facts.unproved([Relation(height, ">", S.Zero)])
    spread, t = simplify(1 / (4 * height**2), work.facts), law.variable
    half = Relation(at_most(median.body, centre), "=", S.Half)
    hypotheses = [half, Relation(evaluated_at(law.density, {t: centre}), "=", height), Relation(height, ">", S.Zero)]
    claim = TendsToNormal(sqrt(work.model.n) * (median - centre), spread)
    theorem = "large_samples.theorem_median"
    work.add(cite("large_samples.median", claim, theorem=theorem, hypotheses=hypotheses, half=half, height=height))
    return _Limit([centre], {(0, 0): (spread, spread)})


def _centre_of_symmetry(law: ExactLaw) -> Expr | None:
    """The median of a symmetric law, which needs no distribution function."""
    t, support = law.variable, law.support
    if support.low.is_infinite != support.high.is_infinite:
        return None
    if support.low.is_infinite:
        # A symmetric density is built on a line that vanishes at the centre, or on a parabola with its vertex there.
        sums = [part for part in preorder_traversal(law.density) if part.is_Add and part.is_polynomial(t)]
        lines = (as_line(form, t) for part in sums for form in (part, derivative(part, t)) if form.has(t))
        candidates = [S.Zero, *(line.root for line in lines if line)]
    else:
        candidates = [(support.low + support.high) / 2]
    for centre in dict.fromkeys(map(factorise, candidates)):
        right, left = (factorise_deep(law.at(law.density, centre + side * t)) for side in (1, -1))
        if not is_undefined(right) and is_zero(right - left):
            return centre
    return None


def _in_the_limit(work: ProofBuilder, function: Expr, point: dict[Symbol, Expr], statistic: Expr) -> Expr:
    """The function with 1/n set to 0. It must be smooth in 1/n too, so that this changes it by less than its error."""
    facts, size = work.facts, work.model.n
    in_reciprocal = function.xreplace({size: 1 / _RECIPROCAL_SIZE})
    forms = [in_reciprocal, factorise_deep(in_reciprocal)]
    if function.has(size):
        apart = factorise(split_powers(factorise_deep(function), facts))
        forms.append(factorise_deep(apart.xreplace({size: 1 / _RECIPROCAL_SIZE})))
    for form in forms:
        needs: list[Relation] = []
        with suppress(Undecided):
            smooth = _smooth_near(form, {**point, _RECIPROCAL_SIZE: S.Zero}, work.facts, needs)
            work.conditions += needs
            return smooth.xreplace({_RECIPROCAL_SIZE: S.Zero})
    raise Undecided("large_samples.not_smooth", estimator=statistic)


def _smooth_near(expr: Basic, point: dict[Symbol, Expr], facts: Facts, needs: list[Relation]) -> Expr:
    """The formula that holds near the point, where it has continuous derivatives if the `needs` are met."""
    if expr in point or not mentions(expr, point):
        return expr
    if expr.is_Pow and expr.exp.has(_RECIPROCAL_SIZE):
        # As (1 + c/n)^n is e^c, apart from terms of the order 1/n.
        base = _smooth_near(factorise(expr.base), point, facts, needs)
        if is_zero(base.xreplace({_RECIPROCAL_SIZE: S.Zero}) - 1):
            rate = derivative(base, _RECIPROCAL_SIZE).xreplace({_RECIPROCAL_SIZE: S.Zero})
            return exp(rate * _smooth_near(factorise(expr.exp * _RECIPROCAL_SIZE), point, facts, needs))
    expr = map_args(expr, lambda part: _smooth_near(part, point, facts, needs))

    def require(part: Expr, op: str) -> None:
        there = simplify(part.xreplace(point), facts)
        if is_undefined(there) or there == 0 or facts.refutes(Relation(there, op, S.Zero)):  # type: ignore[arg-type]
            raise Undecided("large_samples.no_variance")
        needs.extend(facts.unproved([Relation(there, op, S.Zero)]))  # type: ignore[arg-type]

    if isinstance(expr, Abs | Max | Min) and len(expr.args) <= 2:
        first, second = (expr.args[0], -expr.args[0]) if isinstance(expr, Abs) else expr.args
        if (known := facts.sign(simplify((first - second).xreplace(point), facts))).strict:
            return first if (known is Sign.POSITIVE) != isinstance(expr, Min) else second
    elif expr.is_Pow:
        if not (expr.exp.is_Integer and expr.exp > 0):
            require(expr.base, "!=" if expr.exp.is_Integer else ">")
        return expr
    elif isinstance(expr, log | gamma | asin):
        require(1 - expr.args[0] ** 2 if isinstance(expr, asin) else expr.args[0], ">")
        return expr
    elif expr.is_Add or expr.is_Mul or isinstance(expr, exp | sin | cos | atan):
        return expr
    raise Undecided("large_samples.no_variance")


@once
def relative_efficiency(model: Declaration, first: EstimatorDefinition, second: EstimatorDefinition) -> Proof:
    """The ratio of the sample sizes at which two consistent estimators are equally precise."""
    work, variances = ProofBuilder(model), list[Expr]()
    for subject in (first, second):
        lemma = estimator_limit_law(model, subject)
        if work.cite(lemma) is None or lemma.statement.key == "large_samples.estimator_law_elsewhere":
            raise Undecided("large_samples.not_about_target", estimator=subject.statistic)
        variances.append(lemma.quantity)
    definition = Mul(variances[1], Pow(variances[0], -1, evaluate=False), evaluate=False)
    chain = Chain(definition).then("integral.simplify", simplify(expand_names(variances[1] / variances[0]), work.facts))
    result = name_result(model.unused("e", "r").name, definition, chain)
    work.add(signpost("large_samples.divide_variances", lemmas=tuple(work.uses)), *result.steps)
    remarks: tuple[Step, ...] = ()
    if (side := work.facts.sign(factorise(chain.last - 1))).strict:
        less = first.statistic if side is Sign.NEGATIVE else second.statistic
        compared = Relation(result.name, "<" if side is Sign.NEGATIVE else ">", S.One)
        remarks = (
            say("large_samples.needs_more", compared, Relation(less, "=", expand_names(less)), estimator=less).assuming(
                *work.conditions
            ),
        )
    statement = phrase("large_samples.relative", first=first.statistic, second=second.statistic, ratio=result.display)
    proof = work.proof("relative_efficiency", result.name, statement, result.conclusion, chain.last)
    return replace(proof, remarks=remarks)
