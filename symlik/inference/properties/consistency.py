"""Convergence in probability: by Chebyshev's inequality, or by the law of large numbers and continuity."""

from __future__ import annotations

from functools import partial
from operator import le

from sympy import Abs, Add, Basic, Dummy, Expr, Ge, S, gamma, sqrt

from symlik.algebra.analysis.asymptotics import limit_at_infinity
from symlik.algebra.logs import split_powers
from symlik.algebra.rational import as_line, coefficients, expanded, factorise, is_zero, split_factors
from symlik.algebra.signs import Sign, facts_of
from symlik.algebra.simplify import factorise_deep, is_undefined, simplify
from symlik.algebra.smoothness import is_continuous
from symlik.algebra.sums import expand_sums, with_means
from symlik.inference.properties.bias_and_mse import bias, mse, mse_of
from symlik.inference.properties.definition import EstimatorDefinition, require_formula
from symlik.inference.properties.estimator_moments import estimator_moment
from symlik.moments.partial_proof import ProofBuilder
from symlik.moments.statistic.aggregates import are_flat, has_design, has_nested_parts, random_parts, unfold_random
from symlik.moments.statistic.observation_lemmas import mean_lemma
from symlik.proof.claims import Relation, Tends, TendsInProbability
from symlik.proof.declaration import Declaration, once
from symlik.proof.domain import COUNTING, POSITIVE
from symlik.proof.matrices import has_matrices, is_matrix, squared_norm
from symlik.proof.nodes import Aggregate, Mean, Prob, Total, Var, contains_node, mentions
from symlik.proof.steps import Chain, Outcome, Proof, Undecided, cite, phrase, say

_SHIFT = 8


@once
def consistency(model: Declaration, subject: EstimatorDefinition) -> Proof:
    require_formula(subject)
    if not model.grows:
        raise Undecided("estimator.fixed_size")
    try:
        work = _by_chebyshev(model, subject)
    except Undecided:
        if "matrices" in model.structure or (found := _by_large_numbers(model, subject)) is None:
            raise
        work = found
    claim, done = TendsInProbability(subject.statistic, subject.target), work.result(None)
    # A lower bound on the sample size, or a demand on the design, holds from some point on.
    lasting = tuple(c for c in done.conditions if not _holds_eventually(model, c))
    statement = phrase("estimator.consistent", estimator=subject.statistic, target=subject.target)
    steps = tuple(step.assuming(*(c for c in done.conditions if c not in lasting)) for step in done.steps)
    parts = (S.true, lasting, steps, done.uses)
    return Proof(model, "consistency", subject.statistic, Outcome.CLOSED, statement, claim, *parts)


def _holds_eventually(model: Declaration, condition: Relation) -> bool:
    return condition.op in (">", ">=") and _in_the_limit(model, condition.left - condition.right) is S.Infinity


def _in_the_limit(model: Declaration, expr: Expr) -> Expr | None:
    """As the sample grows. A sum of covariates has no known limit."""
    if contains_node(expr := expr if has_matrices(expr) else expand_sums(model, expr), Aggregate):
        return None
    if model.samples:
        return _as_all_samples_grow(model, expr)
    if any(mentions(call, [model.n]) for call in expr.atoms(gamma)):
        return _with_ratios_of_gammas(model, expr)
    # The even sizes and the odd ones must agree.
    swings = S.NegativeOne**model.n
    forms = [factorise(expr).xreplace({swings: side}) for side in (1, -1)] if _alternates(expr) else [expr]
    limits = {limit_at_infinity(model, form, model.n) for form in forms}
    return limits.pop() if len(limits) == 1 else None


def _with_ratios_of_gammas(model: Declaration, expr: Expr) -> Expr | None:
    """Gamma(kn + a) is Gamma(kn) (kn)^a times a factor that tends to 1, in which each term must be continuous."""
    n, parts, factors = model.n, {}, dict[Expr, Expr]()
    for call in (call for call in expr.atoms(gamma) if mentions(call, [n])):
        if (line := as_line(call.args[0], n)) is None or not (line.slope.is_Rational and line.slope > 0):
            return limit_at_infinity(model, expr, n)
        factors[factor := Dummy()] = S.One
        parts[call] = gamma(line.slope * n) * (line.slope * n) ** line.intercept * factor
    limits = []
    for term in Add.make_args(expanded(split_powers(expr.xreplace(parts), facts_of(model)))):
        rest, vanishing = split_factors(term, lambda part: mentions(part, factors))
        end = None if mentions(vanishing, [n]) else limit_at_infinity(model, rest, n)
        if end is None or is_undefined(end := end * vanishing.xreplace(factors)) or end.is_infinite:
            return limit_at_infinity(model, expr, n)
        limits.append(end)
    return Add(*limits)


def _as_all_samples_grow(model: Declaration, expr: Expr) -> Expr | None:
    """The limit at whatever rates: of a ratio of polynomials in the sizes, 0 if higher powers stand below the line."""
    sizes = [size for size in dict.fromkeys(model.sizes) if mentions(expr, [size])]
    if len(sizes) < 2:
        return limit_at_infinity(model, expr, sizes[0]) if sizes else expr
    # After this shift, a factor such as n - 2 has positive coefficients, so that no terms cancel.
    shifted = factorise(expr).xreplace({size: size + _SHIFT for size in sizes})
    above, below = (coefficients(expanded(part), sizes) for part in shifted.as_numer_denom())
    if not (above and below and all(map(facts_of(model).positive, below.values()))):
        return None
    outgrown = (any(low != high and all(map(le, low, high)) for high in below) for low in above)
    return S.Zero if all(outgrown) else None


def _alternates(expr: Basic) -> bool:
    return bool(expr.is_Pow and expr.base.is_Rational and expr.base < 0) or any(map(_alternates, expr.args))


def _by_chebyshev(model: Declaration, subject: EstimatorDefinition) -> ProofBuilder:
    work, error = ProofBuilder(model), mse(model, subject)
    if error.value is None:
        raise Undecided("estimator.no_error", estimator=subject.statistic)
    final = _in_the_limit(model, error.value)
    if final is None:
        rests_on_design = model.covariates and contains_node(
            error.value if has_matrices(error.value) else expand_sums(model, error.value), Aggregate
        )
        key = "limit_of_design" if rests_on_design else "no_limit"
        raise Undecided(f"estimator.{key}", error=error.value)
    if not is_zero(final):
        raise Undecided("estimator.error_stays", limit=simplify(final, facts_of(model)))
    gap = subject.statistic - subject.target
    unbiased = not is_matrix(gap) and bias(model, subject).value == 0
    lemma = estimator_moment(model, "variance", subject) if unbiased else error
    if unbiased:
        work.uses.append(bias(model, subject))
    size, epsilon = work.cite(lemma), model.unused("varepsilon", "delta")
    distance = sqrt(squared_norm(gap)) if is_matrix(gap) else Abs(gap, evaluate=False)
    chain = Chain(Prob(Ge(distance, epsilon, evaluate=False)))
    key, moment = ("chebyshev", Var(subject.statistic)) if unbiased else ("markov", mse_of(subject))
    chain.then(f"estimator.{key}", moment / epsilon**2, "<=").then("statistic.by_lemma", size / epsilon**2, lemma=lemma)
    vanishes = say("estimator.bound_vanishes", Tends(chain.last, model.n, S.Infinity, -1, S.Zero))
    if model.samples:
        together = dict.fromkeys(model.sizes, model.unused("m", "t"))
        ray = Tends(chain.last.xreplace(together), together[model.sizes[0]], S.Infinity, -1, S.Zero)
        vanishes = say("estimator.bound_vanishes", ray).ranging(ray.variable, COUNTING)
    opening = say("estimator.for_every", Relation(epsilon, ">", S.Zero), epsilon=epsilon)
    work.add(*(step.ranging(epsilon, POSITIVE) for step in (opening, *chain.steps, vanishes)))
    return work


def _by_large_numbers(model: Declaration, subject: EstimatorDefinition) -> ProofBuilder | None:
    """For a continuous function of means of independent, identically distributed terms."""
    flat = unfold_random(model, subject.statistic)
    if has_nested_parts(model, flat):
        flat = expand_sums(model, flat)
    sums = random_parts(model, flat)
    if not (model.identical and sums and are_flat(model, sums, Total)) or has_design(model, flat):
        return None
    work, function, limits = ProofBuilder(model), with_means(model, flat), {}
    for part in sums:
        lemma = mean_lemma(model, part.body)
        if (mean := work.cite(lemma)) is None:
            return None
        limits[Mean(part.body)] = mean
        claim = TendsInProbability(Mean(part.body), mean)
        finite, theorem = Relation(lemma.quantity, "=", mean), "estimator.theorem_large_numbers"
        terms = {"statistic": Mean(part.body), "limit": mean, "lemma": lemma}
        work.add(cite("estimator.large_numbers", claim, theorem=theorem, hypotheses=[finite], **terms))
    function = _without_size(model, factorise(split_powers(factorise_deep(function), facts_of(model))))

    def sign_in_the_limit(part: Expr) -> Sign:
        return work.facts.sign(simplify(part.xreplace(limits), work.facts))

    if function is None or not is_continuous(function, partial(contains_node, kind=Mean), sign_in_the_limit):
        return None
    if not is_zero(simplify(function.xreplace(limits) - subject.target, work.facts)):
        return None
    claim = TendsInProbability(subject.statistic, subject.target)
    hypotheses = [
        *(TendsInProbability(*pair) for pair in limits.items()),
        Relation(function.xreplace(limits), "=", subject.target),
    ]
    terms = {"estimator": subject.statistic, "target": subject.target}
    key = "estimator.continuous" if len(limits) > 1 else "estimator.continuous_one"
    work.add(cite(key, claim, theorem="estimator.theorem_continuous", hypotheses=hypotheses, **terms))
    return work


def _without_size(model: Declaration, function: Expr) -> Expr | None:
    """Replace a factor such as n/(n - 1) by its limit."""
    moving, steady = function.as_independent(Mean, as_Add=False)
    factor = _in_the_limit(model, moving) if mentions(moving, [model.n]) else moving
    return None if factor is None or factor.is_infinite or mentions(steady, [model.n]) else factor * steady
