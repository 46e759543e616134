"""Solve E[g(T)] = target for the function g of a sufficient statistic, or show that nothing is unbiased."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from itertools import permutations

from sympy import Expr, Mul, Piecewise, S, Symbol, degree, erf, erfc, exp, gamma, sqrt

from symlik.algebra.analysis.asymptotics import UnknownLimit, known_limit, limit
from symlik.algebra.analysis.scope import Scope
from symlik.algebra.calculus import derivative
from symlik.algebra.logs import log_of
from symlik.algebra.monotone import slope_direction
from symlik.algebra.rational import as_line, collect_weights, expanded, factorise, is_zero, shortest, split_factors
from symlik.algebra.signs import Facts, facts_of, interior
from symlik.algebra.simplify import join_powers, simplify
from symlik.algebra.sums import shortest_form
from symlik.inference import maximum
from symlik.inference.best_estimators.completeness import monomials
from symlik.inference.best_estimators.dependence import (
    cite_combination,
    holds_for_all_parameters,
    is_analytic,
    is_function_of,
    parameter_terms,
    vanishing_combinations,
)
from symlik.inference.best_estimators.moving_ends import parameter_bounds
from symlik.inference.distributions.conditioning import conditional_mean
from symlik.inference.distributions.rules import exact_law
from symlik.inference.joint import entries
from symlik.inference.properties.estimator_moments import exact_moment
from symlik.inference.sufficiency import separate_log_density, sufficient
from symlik.moments.partial_proof import PartialProof, ProofBuilder
from symlik.moments.statistic import moment_proof
from symlik.numeric.nonzero import is_somewhere_nonzero
from symlik.numeric.trial_points import ClaimCase
from symlik.proof.attempt import by_first_rule
from symlik.proof.claims import NotIdenticallyZero, Relation, Tends
from symlik.proof.declaration import Declaration, once
from symlik.proof.derived_models import copy_model
from symlik.proof.domain import Domain
from symlik.proof.nodes import Expect, Indicator, Largest, Nth, Partial, Smallest, Total, mentions, symbols_in
from symlik.proof.steps import Chain, Proof, Step, Undecided, say

_MOST_CANDIDATES = 8
_HIGHEST_DEGREE = 12
# The laws of sums whose formula is a density for any positive number of terms, if a count's ends stay whole.
_DIVISIBLE = ("gamma", "chi-squared", "normal", "Poisson", "binomial", "Pascal", "negative binomial")


@once
def unbiased_function(model: Declaration, target: Expr) -> PartialProof:
    """A function of the sufficient statistic whose mean is the target. Raises `Undecided`."""
    rules = [_by_moving_end, _by_coefficients, _term_by_term]
    if _is_high_power(model, target) or any(map(model.depends_on_parameters, target.atoms(exp, erf, erfc))):
        rules = [_by_moving_end, _term_by_term, _by_coefficients]
    elif target in model.params and not model.discrete:  # correcting the MLE's bias is the shorter proof
        rules = [_by_coefficients, _by_moving_end, _term_by_term]
    if found := by_first_rule(rules, model, target):
        return found
    raise Undecided("best.no_solution", target=target)


def _is_high_power(model: Declaration, target: Expr) -> bool:
    """Of a count's parameter. The moments that would match it fill a page."""
    if not model.discrete or len(model.params) != 1 or target.is_Add or not target.is_polynomial(*model.params):
        return False
    return bool(degree(target, *model.params) > 2)


def _statistics(model: Declaration) -> tuple[Expr, ...]:
    return entries(S(sufficient(model).value))


def _by_coefficients(model: Declaration, target: Expr) -> PartialProof | None:
    """Candidates are the MLE of each term of the target, then of each term that their means bring in."""
    means: dict[Expr, Proof] = {}
    for candidate in _candidates(model, target, means):
        with suppress(Undecided):
            if candidate in means or not holds_for_all_parameters(lemma := exact_moment(model, Expect, candidate)):
                continue
            means[candidate] = lemma
            functions = [S.One, *(mean.value for mean in means.values()), -target]
            for *weights, last in vanishing_combinations(model, _over_one_denominator(model, functions)):
                if last == 1:
                    return _combination(model, target, means, weights)
    return None


def _over_one_denominator(model: Declaration, functions: list[Expr]) -> list[Expr]:
    """Cleared of divisors such as an + 1, which an extreme's moments have, and which hide a linear relation."""
    if not model.support_parameters:
        return functions
    highest: dict[Expr, Expr] = {}
    for function in functions:
        for base, power in (factor.as_base_exp() for factor in Mul.make_args(factorise(function))):
            if base.is_Add and power.is_Integer and power < 0 and model.depends_on_parameters(base):
                highest[base] = max(highest.get(base, S.Zero), -power)
    common = Mul(*(base**power for base, power in highest.items()))
    return [factorise(function * common) for function in functions] if highest else functions


def _candidates(model: Declaration, target: Expr, means: dict[Expr, Proof]) -> Iterator[Expr]:
    statistics = _statistics(model)
    estimates: dict[Symbol, Expr] = {}
    for parameter in model.params:
        with suppress(Undecided):
            value = maximum.mle(model, parameter).value
            if value is not None and not value.has(Piecewise) and is_function_of(model, value, statistics):
                estimates[parameter] = value
    tried = {S.One}
    for _ in range(_MOST_CANDIDATES):
        functions = [target, *(mean.value for mean in means.values())]
        terms = (term for function in functions for term in parameter_terms(model, function))
        usable = (term for term in terms if term not in tried and not mentions(term, [model.n]))
        term = next((term for term in usable if symbols_in(term) & model.params.keys() <= estimates.keys()), None)
        if term is None:
            break
        tried.add(term)
        yield term.xreplace(estimates)
    yield from monomials(statistics, 2 if len(statistics) < 3 else 1)
    if len(model.support) == 1 and symbols_in(target) & model.params.keys() <= estimates.keys():
        # The bias of an extreme may be a multiple of it, by a factor that the distances from it estimate.
        (x,), estimate = model.support, target.xreplace(estimates)
        for extreme in (s for s in (Smallest(x), Largest(x)) if s in statistics):
            for term in separate_log_density(model).weights:
                yield estimate * Total(term - term.xreplace({x: extreme}))


def _combination(model: Declaration, target: Expr, means: dict[Expr, Proof], weights: list[Expr]) -> PartialProof:
    work = ProofBuilder(model)
    formula = cite_combination(work, means, weights)
    divisors = (factor for weight in weights for factor in Mul.make_args(weight.as_numer_denom()[1]))
    for divisor in (factor.as_base_exp()[0] for factor in divisors if not factor.is_Function):
        if divisor.free_symbols == {model.n} and divisor.is_polynomial(model.n):
            sizes = [root for root in divisor.as_poly(model.n).ground_roots() if root.is_Integer and root > 0]
            work.conditions += [Relation(model.n, ">", max(sizes))] if sizes else []
            continue
        op = ">" if work.facts.nonnegative(divisor) else "!="
        work.conditions += work.facts.unproved([Relation(divisor, op, S.Zero)])  # type: ignore[arg-type]
    formula = shortest(formula, shortest_form(model, formula))
    key = "best.by_lemma" if [weight for weight in weights if weight != 0] == [1] else "best.combine"
    work.add(say(key, Relation(Expect(formula), "=", target), lemmas=tuple(work.uses)))
    return work.result(formula)


def _by_moving_end(model: Declaration, target: Expr) -> PartialProof | None:
    """Differentiate the equation with respect to the end, or take differences where that is a whole number."""
    bounds = parameter_bounds(model)
    if len(model.params) != 1 or len(bounds) != 1 or len(model.support) != 1 or not model.identical:
        return None
    (bound,), (x,), t = bounds, model.support, model.unused("t", "s")
    if separate_log_density(model).weights or bound.extreme.args[:1] != (x,):
        return None
    work, side = ProofBuilder(model), 1 if isinstance(bound.extreme, Largest) else -1
    at_end = {bound.parameter: bound.value.xreplace({bound.extreme: t}), x: t}
    wanted, density = target.xreplace(at_end), model.density.xreplace(at_end)
    facts = work.facts.within(t, model.support[x].without(model.params))
    if model.discrete:
        if not target.is_polynomial(bound.parameter):
            return None
        inside = factorise(1 - density) ** model.n
        formula = ((wanted - wanted.xreplace({t: t - side}) * inside) / (1 - inside)).xreplace({t: bound.extreme})
    else:
        formula = simplify(wanted + side * derivative(wanted, t) / (model.n * density), facts)
        formula = formula.xreplace({t: bound.extreme})
        # The equation was only necessary: a term at the far end of the support may spoil it.
        if not _far_end_vanishes(model, target, bound.parameter, bound.side, facts):
            lemma = moment_proof(model, Expect, formula)
            if not holds_for_all_parameters(lemma) or not is_zero(simplify(lemma.value - target, work.facts)):
                return None
            work.cite(lemma)
    key = "best.solve_by_differences" if model.discrete else "best.solve_by_differentiation"
    work.add(say(key, Relation(Expect(formula), "=", target), parameter=bound.parameter))
    return work.result(formula)


def _far_end_vanishes(model: Declaration, target: Expr, parameter: Symbol, side: int, facts: Facts) -> bool:
    """A smooth monotone target with a finite limit there is outweighed by the vanishing chance of such an extreme."""
    if not slope_direction(target, parameter, facts) or not is_analytic(model, target):
        return False
    end = known_limit(target, Scope(parameter, model.params[parameter], facts), side < 0)
    return end is not None and end.is_finite is True


def _term_by_term(model: Declaration, target: Expr) -> PartialProof | None:
    if len(_statistics(model)) != 1 or not model.identical or len(model.params) != 1:
        return None
    with suppress(Undecided):
        if found := _by_conditioning(model, target) or _by_shifting(model, target):
            return found
    work, formula = ProofBuilder(model), S.Zero
    for term, constant in parameter_terms(model, target).items():
        found = PartialProof(S.One) if term == 1 else _by_shifting(model, term) or _by_coefficients(model, term)
        if found is None:
            return None
        formula += constant * work.take(found)
    work.add(say("best.add_terms", Relation(Expect(formula), "=", target)))
    return work.result(formula)


def _by_conditioning(model: Declaration, target: Expr) -> PartialProof | None:
    """A normal probability is the mean of an indicator, whose cut-off is where the target is one half."""
    (parameter,), (statistic,), x = model.params, _statistics(model), next(iter(model.support))
    if len(tails := target.atoms(erf, erfc)) != 1 or not (line := as_line(tails.pop().args[0], parameter)):
        return None
    law, work = exact_law(model, x), ProofBuilder(model)
    if law.named is None or law.name != "normal" or law.named.arguments[0] != parameter:
        return None
    crude = Indicator(Nth(x, 1) <= factorise(line.root))
    chance = (1 + erf((factorise(line.root) - parameter) / sqrt(2 * law.named.arguments[1]))) / 2
    plain = [_with_plain_arguments(part.rewrite(erf), work.facts) for part in (chance, -target)]
    for constant, weight, last in vanishing_combinations(model, [S.One, *plain]):
        if last == 1:
            lemma = conditional_mean(model, crude, statistic)
            formula = constant + weight * work.cite(lemma)
            unbiased = Relation(Expect(constant + weight * crude), "=", target)
            work.add(say("best.condition_crude", unbiased, Relation(Expect(formula), "=", target), lemma=lemma))
            return work.result(formula)
    return None


def _with_plain_arguments(function: Expr, facts: Facts) -> Expr:
    return function.replace(erf, lambda inner: erf(simplify(inner, facts).expand()))


def _by_shifting(model: Declaration, target: Expr) -> PartialProof | None:
    """The target times the density of a sum of n - m terms at t - c may be g(t) times that of n terms at t."""
    (parameter,), (statistic,), parts = model.params, _statistics(model), separate_log_density(model)
    if len(parts.weights) != 1 or model.support_parameters:
        return None
    work, ((term, weight),) = ProofBuilder(model), parts.weights.items()
    slopes = [
        derivative(weight, parameter),
        derivative(parts.level, parameter),
        -derivative(target, parameter) / target,
    ]
    common = Mul(*dict.fromkeys(factorise(slope).as_numer_denom()[1] for slope in slopes))
    found = next(vanishing_combinations(model, [factorise(slope * common) for slope in slopes]), None)
    if found is None or found[2] != 1:
        return None
    shift, fewer, _ = found
    n = model.n if model.n.is_Symbol else model.unused("n", "m")
    general = model if model.n.is_Symbol else copy_model(model, n=n)
    side = -1 if work.facts.nonnegative(-term) else 1
    law, shift = exact_law(general, side * Total(term)), side * shift
    t, support = law.variable, law.support
    family = law.name or (law.transformation.source.name if law.transformation else None)
    if family not in _DIVISIBLE:
        return None
    moved = support.mapped(lambda end: end if end.is_infinite else expanded(end.xreplace({n: n - fewer}) + shift))
    ends = (end for end in (moved.low, moved.high) if not end.is_infinite)
    if law.discrete and not (support.integer and all(map(facts_of(general).is_whole, ends))):
        return None
    gaps = [factorise(a - b) for a, b in ((moved.low, support.low), (support.high, moved.high)) if not b.is_infinite]
    if not all(map(work.facts.nonnegative, gaps)) or law.lemma.conditions:
        return None
    # A binomial law with no trials is still a law.
    enough = Relation(model.n, ">=" if family == "binomial" else ">", fewer)
    if family == "Poisson" and model.n.is_Integer and fewer.is_Rational and model.n < fewer:
        # The exponential series holds for a negative mean too.
        enough = Relation(model.n, "!=", fewer)
    if work.facts.refutes(enough) or model.depends_on_parameters(fewer):
        return None
    work.conditions += work.facts.unproved([enough])
    facts = (
        facts_of(general).assuming(Relation(n, ">=" if enough.op == ">=" else ">", fewer)).within(t, interior(moved))
    )
    smaller = law.density.xreplace({n: n - fewer, t: t - shift})
    if (ratio := _without_parameter(model, target * smaller / law.density, facts)) is None:
        return None
    if family in ("Pascal", "negative binomial"):
        ratio = shortest(ratio, simplify(ratio.rewrite(gamma), facts))
    ratio = with_powers_joined(ratio, facts)
    node = Scope(t, moved, facts).node
    rows = (node(ratio * law.density), Mul(target, node(join_powers(smaller))))
    if not support.high.is_infinite and not is_zero(support.high - moved.high):
        ratio = Piecewise((ratio, (t >= moved.low) & (t <= moved.high)), (0, True))
    elif not support.low.is_infinite and not _vanishes_between(ratio, t, support, moved.low):
        ratio = Piecewise((ratio, t >= moved.low if law.discrete else t > moved.low), (0, True))
    formula = ratio.xreplace({n: model.n}).xreplace({t: side * statistic})
    if general is model:
        work.cite(law.lemma)
    unbiased = Relation(Expect(formula), "=", target)
    if general is not model or fewer == shift == 0:
        work.add(say("best.shift_" + ("mass" if law.discrete else "density"), unbiased))
        return work.result(formula)
    chain = Chain(Expect(formula)).then("statistic.by_lemma", rows[0], lemma=law.lemma)
    chain.then("best.take_out_target", rows[1]).then("best.total_probability", target)
    work.add(*chain.steps)
    return work.result(formula)


def _vanishes_between(formula: Expr, t: Symbol, support: Domain, start: Expr) -> bool:
    """Whether it is 0 at all points of the support below `start`, as t(t - 1) is below 2."""
    gap = expanded(start - support.low)
    if not (support.discrete and gap.is_Integer and gap <= _HIGHEST_DEGREE and formula.is_polynomial(t)):
        return is_zero(gap)
    return all(is_zero(formula.xreplace({t: support.low + k})) for k in range(int(gap)))


def with_powers_joined(product: Expr, facts: Facts) -> Expr:
    """Write a^t b^(-t) as (a/b)^t, for positive a and b."""
    powers = collect_weights(factor.as_base_exp()[::-1] for factor in Mul.make_args(product))
    for (a, first), (b, second) in permutations(powers.items(), 2):
        if not first.is_number and is_zero(first + second) and facts.positive(a) and facts.positive(b):
            if first.could_extract_minus_sign() or (first.is_Add and facts.nonnegative(second)):
                continue
            rest = Mul(*(base**power for base, power in powers.items() if base not in (a, b)))
            return rest * (a / b).expand() ** first
    return product


def _without_parameter(model: Declaration, ratio: Expr, facts: Facts) -> Expr | None:
    """A ratio that is proved not to change with the parameter, written without it."""
    (parameter,) = model.params
    fixed, moving = split_factors(simplify(ratio, facts), model.depends_on_parameters)
    if moving == 1:
        return fixed
    if not is_zero(derivative(log_of(moving, facts), parameter)):
        return None
    values = interior(model.params[parameter])
    inside = (
        point for point in (S.Zero, S.One, S.Half) if facts.positive(point - values.low) or values.low.is_infinite
    )
    point = next((point for point in inside if values.high.is_infinite or facts.positive(values.high - point)), None)
    return None if point is None else simplify(fixed * moving.xreplace({parameter: point}), facts)


def obstacle_to_unbiasedness(model: Declaration, target: Expr) -> Step | None:
    """A property that the mean of every estimator has, and that the target lacks."""
    if len(model.params) != 1 or len(model.support) != 1 or not model.identical or model.support_parameters:
        return None
    ((parameter, values),), ((x, support),) = model.params.items(), model.support.items()
    if not support.discrete or values.discrete:
        return None
    finite = not (support.low.is_infinite or support.high.is_infinite)
    scope = Scope(parameter, interior(values), facts_of(model))
    for upper, end in ((False, values.low), (True, values.high)):
        with suppress(UnknownLimit, Undecided):
            if (value := limit(target, scope, upper)) not in (S.Infinity, S.NegativeInfinity):
                continue
            unbounded = Tends(target, parameter, end, -1 if upper else 1, value)
            if finite:
                return say("best.bounded_mean", unbounded)
            weights = separate_log_density(model).weights
            is_power_series = list(weights) == [x] and not support.low.is_infinite
            if is_power_series and limit(weights[x], scope, upper) is S.NegativeInfinity:
                concentrates = Tends(weights[x], parameter, end, unbounded.side, S.NegativeInfinity)
                return say("best.finite_limit", unbounded, concentrates, weight=weights[x])
    return _beyond_polynomials(model, target) if support.values and model.n.is_Integer else None


def _beyond_polynomials(model: Declaration, target: Expr) -> Step | None:
    (parameter,), ((x, support),) = model.params, model.support.items()
    masses = [factorise(model.density.xreplace({x: value})) for value in support.values or ()]
    if not all(mass.is_polynomial(parameter) for mass in masses) or not is_analytic(model, target):
        return None
    own = max(mass.as_poly(parameter).degree() for mass in masses)
    if (degree := own * int(model.n)) > _HIGHEST_DEGREE or symbols_in(target) != {parameter}:
        return None
    higher = target
    for _ in range(degree + 1):
        higher = factorise(derivative(higher, parameter))
    if is_zero(higher) or not is_somewhere_nonzero(higher, ClaimCase(model)):
        return None
    polynomials = [Relation(Partial(mass, *[parameter] * (own + 1)), "=", S.Zero) for mass in masses]
    beyond = NotIdenticallyZero(Partial(target, *[parameter] * (degree + 1)))
    return say("best.polynomial_mean", beyond, *polynomials, target=target, parameter=parameter)
