"""Find the law of a normal model's residual sum of squares by Cochran's theorem."""

from __future__ import annotations

from typing import NamedTuple

from sympy import Add, Basic, Expr, Mul, S

from symlik.algebra.determinants import determinant
from symlik.algebra.function_field import terms_of
from symlik.algebra.rational import coefficients, collect_weights, factorise, is_zero, split_factors
from symlik.algebra.signs import facts_of
from symlik.algebra.simplify import simplify
from symlik.algebra.sums import expand_sums
from symlik.laws import FAMILIES
from symlik.moments.partial_proof import ProofBuilder, opaque
from symlik.moments.standard_facts import in_brief_only, in_full_only, observation_claim, relative_fact
from symlik.moments.statistic.aggregates import dummy_variable, in_monomials, is_random, random_parts, split_random
from symlik.moments.statistic.exponential_tilting import variables_are_independent
from symlik.moments.statistic.laplace_transform import law_of_term, transform_variable
from symlik.moments.statistic.sampling_distribution import SamplingLaw, integrable_density
from symlik.proof.claims import AllOf, HasDistribution, Independent, Relation
from symlik.proof.declaration import Declaration, once
from symlik.proof.domain import POSITIVE
from symlik.proof.nodes import Aggregate, Estimate, Mean, Named, Total, map_args, mentions
from symlik.proof.steps import cite, phrase, say

_MOST_EXPANDED = 6


class NormalFit(NamedTuple):
    """The least-squares fit of a normal term on the features in which its mean is linear."""

    term: Expr
    mean: Expr
    variance: Expr
    features: tuple[Expr, ...]
    scores: tuple[Expr, ...]
    """The weighted sum of each feature times the term. The fitted coefficients are functions of these."""
    offset: Expr
    """The part of the mean that holds no parameter."""
    scale: Expr
    """The variance at weight 1."""
    linear_mean: Relation


@once
def normal_fit(model: Declaration, y: Expr) -> NormalFit | None:
    model = model.sample_of(y) or model
    if (named := observation_claim(model)) and named.statistic == y and named.law.name == "normal":
        mean, whole = (simplify(argument, facts_of(model)) for argument in named.law.arguments)
    elif (shape := law_of_term(model, y)) and shape.family == "normal" and shape.term == y:
        mean, whole = shape.shift, shape.size
    else:
        return None
    scale, variance = split_factors(whole, model.varies)
    groups = collect_weights(split_factors(term, model.depends_on_parameters) for term in terms_of(mean))
    offset = groups.pop(S.One, S.Zero)
    parts = {coefficient: split_factors(factorise(feature), model.varies) for coefficient, feature in groups.items()}
    features = tuple(dict.fromkeys(feature for _, feature in parts.values()))
    if not features or any(map(model.varies, groups)):
        return None
    scores = tuple(expand_sums(model, Total(feature * (y - offset) / variance)) for feature in features)
    fitted = Add(offset, *(coefficient * unit * opaque(feature) for coefficient, (unit, feature) in parts.items()))
    return NormalFit(y, mean, whole, features, scores, offset, scale, Relation(mean, "=", fitted))


def _residual_sum(model: Declaration, fit: NormalFit) -> Expr | None:
    if len(fit.features) > _MOST_EXPANDED:
        return None
    model, weight = model.sample_of(fit.term) or model, fit.scale / fit.variance
    gram = [[expand_sums(model, Total(first * second * weight)) for second in fit.features] for first in fit.features]
    size = determinant(gram)
    if is_zero(size):
        return None
    # By the Schur complement, the bordered determinant over the Gram determinant is minus the explained part.
    bordered = [[*row, score] for row, score in zip(gram, fit.scores, strict=True)]
    squares = expand_sums(model, Total((fit.term - fit.offset) ** 2 * weight))
    return squares + determinant([*bordered, [*fit.scores, S.Zero]]) / size


@once
def residual_law(model: Declaration, ys: tuple[Expr, ...], statistic: Expr, multiple: Expr) -> SamplingLaw:
    """Of a multiple of the residual sum of squares, pooled over independent terms that share one scale."""
    work, s, fits = ProofBuilder(model), dummy_variable(model), [fit for y in ys if (fit := normal_fit(model, y))]
    normality = [_normality(work, y, fit) for y, fit in zip(ys, fits, strict=True)]
    enough = [Relation(model.size_of(fit.term), ">", S(len(fit.features))) for fit in fits]
    scores = sum((fit.scores for fit in fits), ())
    features, scale = fits[0].features, factorise(multiple * fits[0].scale)
    freedom = Add(*(bound.left - bound.right for bound in enough))
    if len(fits) > 1 and model.samples and all(fit.features == (1,) for fit in fits):
        # A sample of one adds no degree of freedom, and does no harm.
        enough = [Relation(freedom + len(fits), ">", S(len(fits)))]
    work.conditions += enough
    key = "pooled" if len(fits) > 1 else "fisher" if features == (1,) else "cochran"
    if key == "fisher" and scores == (Total(ys[0]),):
        scores = (Mean(ys[0]),)
    chi_squared = HasDistribution(statistic / scale, FAMILIES["chi-squared"](freedom))
    claim = AllOf((chi_squared, *(Independent(statistic, score) for score in scores)))
    terms = {"fact": chi_squared, "scores": scores}
    own = {"estimator": statistic / scale, "features": features} if key == "cochran" else {}
    theorem = "statistic.theorem_fisher" if key == "fisher" else "statistic.theorem_cochran"
    hypotheses = [*normality, *(fit.linear_mean for fit in fits)]
    work.add(cite(f"statistic.{key}", claim, theorem=theorem, hypotheses=hypotheses, **terms, **own))
    lemma = work.lemma(statistic, phrase("law.with_independence", **terms), claim)
    density = integrable_density(FAMILIES["gamma"](freedom / 2, 1 / (2 * scale)), s, facts_of(model))
    return SamplingLaw(statistic, s, density, POSITIVE, lemma, chi_squared.law, scale)


def _normality(work: ProofBuilder, y: Expr, fit: NormalFit) -> HasDistribution:
    """The model says so of an observation. Of any other term, its transform shows it."""
    sample = work.model.sample_of(y) or work.model
    if (named := observation_claim(sample)) is not None and named.statistic == y:
        return named
    shape, claim = law_of_term(sample, y), HasDistribution(y, FAMILIES["normal"](fit.mean, fit.variance))
    assert shape is not None
    transform = Relation(shape.lemma.value, "=", shape.transform(claim.law, S.Zero))
    step = say("statistic.normal_terms", claim, transform, lemma=shape.lemma)
    step = step.ranging(transform_variable(work.model), POSITIVE)
    if (fact := relative_fact(sample, y)) is None:
        work.cite(shape.lemma)
        work.add(step)
    else:
        work.conditions += shape.lemma.conditions
        work.add(*in_full_only((*shape.lemma.steps, step)), *in_brief_only(fact))
    return claim


class _Rewriter:
    """Puts the law's variable for each part of a statistic that holds the residual sum of squares."""

    def __init__(self, model: Declaration, squares: Expr, residual: Expr) -> None:
        self.model, self.squares, self.residual, self.variable = model, squares, residual, dummy_variable(model)
        self.first: tuple[Expr, Expr] | None = None
        """What the variable stands for, and what multiple of the residual sum that is."""

    def holds_squares(self, expr: Basic) -> bool:
        return is_random(self.model, expr) and self.squares in random_parts(self.model, expand_sums(self.model, expr))

    def rewritten(self, node: Basic) -> Expr:
        if not is_random(self.model, node):
            return node
        if isinstance(node, Estimate):
            return self.rewritten(node.body)
        if not isinstance(node, Aggregate | Named):
            inner = map_args(node, self.rewritten)
            if not node.is_Add or not self.holds_squares(inner):
                return inner
        line = coefficients(in_monomials(self.model, node), [self.squares])
        if not line or (1,) not in line or line.keys() - {(0,), (1,)} or is_random(self.model, line[1,]):
            return node if isinstance(node, Aggregate | Named) else inner
        unit = coefficients(self.residual, [self.squares]) or {}
        if (1,) not in unit:  # a sample of one leaves no residual
            return node if isinstance(node, Aggregate | Named) else inner
        multiple = factorise(line[1,] / unit[1,])
        rest = line.get((0,), S.Zero) - multiple * unit.get((0,), S.Zero)
        exact = is_zero(rest)
        if not exact and not node.is_Add:
            return node
        if self.first is None:
            named = exact and facts_of(self.model).positive(multiple)
            self.first = (node, multiple) if named else (self.residual, S.One)
        return multiple / self.first[1] * self.variable + (0 if exact else factorise(rest))


def _independent(model: Declaration, ys: tuple[Expr, ...]) -> bool:
    """Whether each term is a function of a variable of its own, and the density factors over the variables."""
    own = [model.observed_in(y) for y in ys]
    if any(len(variables) != 1 for variables in own) or len({variables[0] for variables in own}) < len(ys):
        return False
    return variables_are_independent(model)


@once
def in_residuals(model: Declaration, statistic: Expr) -> tuple[SamplingLaw, Expr] | None:
    """The residual sum's law, and the statistic in that law's variable and in sums that are independent of it."""
    written = random_parts(model, statistic)
    if len(written) == 1 and not random_parts(model, written[0].body):
        return None
    sums = random_parts(model, in_monomials(model, statistic))
    cores = list(dict.fromkeys(split_random(model, part.body)[1] for part in sums))
    ys = tuple(core for core in cores if core**2 in cores)
    # Whatever the other samples give is independent of these residuals.
    apart = [x for sample in model.samples if not any(mentions(y, sample.support) for y in ys) for x in sample.support]
    foreign = [part for part in sums if mentions(part, apart) and model.sample_of(part)]
    sums, cores = [s for s in sums if s not in foreign], [core for core in cores if not mentions(core, apart)]
    if not ys or len(cores) != 2 * len(ys) or not all(isinstance(part, Total) for part in sums):
        return None
    if len(ys) > 1 and not _independent(model, ys):
        return None
    fits = [fit for y in ys if (fit := normal_fit(model, y))]
    residuals = [residual for fit in fits if (residual := _residual_sum(model, fit)) is not None]
    shares = [factorise(fits[0].scale / fit.scale) for fit in fits]
    if len(residuals) < len(ys) or any(map(model.depends_on_parameters, shares)):
        return None
    squares = random_parts(model, expand_sums(model, Total(ys[0] ** 2 / fits[0].variance)))
    if len(squares) != 1:
        return None
    rewriter = _Rewriter(model, squares[0], Add(*map(Mul, shares, residuals)))
    form = rewriter.rewritten(statistic)
    # Only a score that is one sum is, by itself, independent of the residuals.
    fitted = [parts[0] for fit in fits for score in fit.scores if len(parts := random_parts(model, score)) == 1]
    if rewriter.first is None or not mentions(form, [rewriter.variable]):
        return None
    if any(part not in (*fitted, *foreign) for part in random_parts(model, in_monomials(model, form))):
        return None
    return residual_law(model, ys, *rewriter.first), form
