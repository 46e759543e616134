"""Choose the best test that can be had, and reduce it to the tails of a statistic with an exact law."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from sympy import Add, Expr, Mul, S, Symbol, log

from symlik.algebra.rational import expanded, factorise, is_zero, split_factors, split_terms
from symlik.algebra.signs import facts_of, interior
from symlik.algebra.sums import proved_equal
from symlik.inference.distributions.exact_law import ExactLaw
from symlik.inference.distributions.rules import exact_law
from symlik.inference.distributions.transformations import law_of_function
from symlik.inference.hypotheses.alternatives import Hypotheses
from symlik.inference.hypotheses.monotone_ratio import (
    MonotoneRatio,
    monotone_ratio,
    simple_ratio,
    statistic_named,
    strict_slope,
)
from symlik.inference.hypotheses.nested_normal import nested_models, nested_normal_test
from symlik.inference.hypotheses.statistics import likelihood_ratio_test
from symlik.inference.hypotheses.tails import (
    LETTERS,
    BeyondSupport,
    GammaTails,
    OneTail,
    RatioTails,
    Reduction,
    SymmetricTails,
    Tails,
    ratio_from_f,
)
from symlik.inference.intervals.pivots import Pivot, pivots
from symlik.inference.plug_in import expand_estimates, mle_values, unique_mle
from symlik.inference.support_constraints import one_edge
from symlik.proof.claims import Assignment, Relation, substituted
from symlik.proof.declaration import Declaration, once
from symlik.proof.derived_models import base_model, with_fewest_constants
from symlik.proof.matrices import has_matrices
from symlik.proof.nodes import Lik, Named, Partial
from symlik.proof.steps import Chain, Outcome, Proof, Undecided, cite, phrase, say


def shared_law(model: Declaration, statistic: Expr) -> ExactLaw:
    return exact_law(with_fewest_constants(model, statistic), statistic)


@once
def reduce_test(model: Declaration, hypotheses: Hypotheses) -> Reduction:
    """Raises `Undecided`, with a reason that points to the large-sample tests."""
    try:
        return _best_test(model, hypotheses)
    except Undecided as stuck:
        raise Undecided("tests.only_large_sample", reason=stuck.reason) from None


def _best_test(model: Declaration, hypotheses: Hypotheses) -> Reduction:
    if "matrices" in model.structure:
        from symlik.inference.normal_theory.pivots import linear_test

        return linear_test(model, hypotheses)
    if any(part.op in "<>" and model.params[part.left].discrete for part in hypotheses.null):
        raise Undecided("tests.strict_null")
    if len(hypotheses.alternative_point) == len(model.params) and hypotheses.has_equations:
        try:
            return _optimal(model, hypotheses, "most_powerful", simple_ratio(model, hypotheses), 1)
        except Undecided:
            if not hypotheses.side or len(model.params) > 1:
                raise
        return _optimal(model, hypotheses, "most_powerful", monotone_ratio(base_model(model)), hypotheses.side)
    if len(model.params) == 1 and hypotheses.side:
        return _optimal(
            model, hypotheses, "uniformly_most_powerful", monotone_ratio(base_model(model)), hypotheses.side
        )
    if len(model.params) == 1 and model.support_parameters:
        return _by_extreme(model, hypotheses)
    if any(part.op == "=" or part.right != dict(hypotheses.boundary)[part.left] for part in hypotheses.alternative):
        raise Undecided("tests.nuisance_at_a_point")
    return _by_likelihood_ratio(model, hypotheses)


def _one_tail(model: Declaration, statistic: Named, boundary: Assignment, upper: bool) -> OneTail:
    law = shared_law(model, statistic.body)
    # A function of a count gives way to the count, whose values are whole.
    while law.discrete and not law.support.integer and (change := law.transformation):
        law, upper = change.source, upper == change.rising
        statistic = statistic_named(model, law.statistic, ("K", "M", "J"))
    if law.discrete and not law.support.integer:
        raise Undecided("distribution.no_cdf", statistic=statistic.body)
    return OneTail(statistic, _with_chi_squared(law), boundary, upper)


def _with_chi_squared(law: ExactLaw) -> ExactLaw:
    """A gamma law's points are read from the chi-squared table, so its lemma goes on to that law."""
    if law.as_gamma is None or law.name == "chi-squared":
        return law
    factor = 2 * law.as_gamma.arguments[1]
    scaled = law_of_function(law, factor * law.variable, factor * law.statistic)
    return law if scaled is None else replace(law, lemma=scaled.lemma)


def _optimal(model: Declaration, hypotheses: Hypotheses, kind: str, ratio: MonotoneRatio, side: int) -> Reduction:
    """Reject in the tail that favours the alternative, which lies on this side in the ratio's order."""
    tails, lemma = _one_tail(model, ratio.statistic, hypotheses.boundary, ratio.direction == side), ratio.lemma
    assert lemma.conclusion is not None
    step = cite(
        f"tests.by_{kind}",
        None,
        theorem=f"tests.theorem_{kind}",
        hypotheses=[lemma.conclusion, Relation(tails.statistic, "=", tails.statistic.body)],
        lemma=lemma,
        statistic=tails.statistic,
        values=phrase("tests.large" if tails.upper else "tests.small"),
    )
    conditions = (*hypotheses.conditions, *_at(tails.law.lemma.conditions, hypotheses.boundary))
    return Reduction(kind, tails, (step,), (lemma, tails.law.lemma), conditions)


def _at(conditions: tuple[Relation, ...], boundary: Assignment) -> tuple[Relation, ...]:
    return tuple(substituted(condition, dict(boundary)) for condition in conditions)


def _by_extreme(model: Declaration, hypotheses: Hypotheses) -> Reduction:
    """Where the MLE puts an end of the support at an extreme, the likelihood ratio is that extreme's tail area."""
    whole, null = base_model(model), dict(hypotheses.boundary)
    statistic, edge = monotone_ratio(whole).statistic, one_edge(whole)
    joint, best, law = unique_mle(model), mle_values(whole), shared_law(model, statistic.body)
    if edge is None or law.discrete or not is_zero(expand_estimates((edge.left - edge.right).xreplace(best))):
        raise Undecided("tests.not_reduced")
    tails = BeyondSupport(statistic, law, hypotheses.boundary, upper=edge.right == statistic.body)
    below = tails.below(statistic, interior(law.support))
    ratio = Relation(Lik(*null.values()) / Lik(*best.values()), "=", 1 - below if tails.upper else below)
    possible = substituted(edge, null)
    values = phrase("tests.large" if tails.upper else "tests.small")
    step = say("tests.ratio_at_extreme", ratio, possible=possible, statistic=statistic, values=values)
    return Reduction("likelihood_ratio", tails, (step.assuming(possible),), (joint, law.lemma), joint.conditions)


def _by_likelihood_ratio(model: Declaration, hypotheses: Hypotheses) -> Reduction:
    if model.discrete:
        raise Undecided("tests.discrete_ratio")
    boundary, facts = hypotheses.boundary, facts_of(model)
    if len(boundary) > 1 and nested_models(model, hypotheses) is None:
        raise Undecided("tests.not_reduced")
    (parameter, value), *others = boundary
    if facts.contains(interior(model.params[parameter]), value) is False:
        raise Undecided("hypotheses.on_the_edge")
    ratio = likelihood_ratio_test(model, boundary)
    if ratio.outcome is not Outcome.CLOSED:
        raise Undecided("tests.not_reduced")
    for pivot, constant in () if others else _pivots_at_null(model, parameter, value):
        law = pivot.law
        statistic = statistic_named(model, pivot.at(constant), LETTERS.get(law.name, LETTERS["t"]))
        for form, tails in _ratio_forms(model, statistic, law, boundary):
            # Between nested linear models F is the square of t, which no algebra on a matrix's entries would show.
            is_square = has_matrices(ratio.value) and isinstance(tails, SymmetricTails)
            if (is_square and nested_models(model, hypotheses)) or _same_logarithms(
                model, ratio.value, form.xreplace({statistic: statistic.body})
            ):
                return _from_ratio(hypotheses, ratio, form, tails, pivot)
    if hypotheses.side or (nested := nested_models(model, hypotheses)) is None:
        raise Undecided("tests.not_reduced")
    statistic, form, law = nested_normal_test(model, hypotheses, nested, ratio)
    rows = Chain(ratio.value).then("tests.ratio_in_statistic", form, statistic=statistic).steps
    steps = (*ratio.steps, *rows, say("samples.grows", Relation(statistic, "=", statistic.body), statistic=statistic))
    conditions = (*hypotheses.conditions, *ratio.conditions, *_at(law.lemma.conditions, boundary))
    return Reduction(
        "likelihood_ratio", OneTail(statistic, law, boundary, upper=True), steps, (*ratio.uses, law.lemma), conditions
    )


def _pivots_at_null(model: Declaration, parameter: Symbol, value: Expr) -> Iterator[tuple[Pivot, Expr]]:
    """Those of a ratio of scales, and of a difference, each with the value that the null gives its target."""
    constant, moving = split_factors(value, model.depends_on_parameters)
    if moving != 1 and facts_of(model).positive(moving):
        yield from ((pivot, constant) for pivot in pivots(with_fewest_constants(model, moving), parameter / moving))
    constant, moving = split_terms(value, model.depends_on_parameters)
    yield from ((pivot, constant) for pivot in pivots(with_fewest_constants(model, moving), parameter - moving))


def _from_ratio(hypotheses: Hypotheses, ratio: Proof, form: Expr, tails: Tails, pivot: Pivot) -> Reduction:
    statistic, law, ((parameter, _),) = tails.statistic, tails.law, hypotheses.boundary
    conditions = (*hypotheses.conditions, *ratio.conditions, *_at(law.lemma.conditions, hypotheses.boundary))
    chain = Chain(ratio.value)
    if law.name == "t":
        chain.then("tests.split_squares", form.xreplace({statistic: statistic.body}))
    steps = [*ratio.steps, *chain.then("tests.ratio_in_statistic", form, statistic=statistic).steps]
    symmetric = isinstance(tails, SymmetricTails)
    if not hypotheses.side:
        defined = Relation(statistic, "=", statistic.body)
        steps.append(
            say("tests.grows_with_size" if symmetric else "tests.grows_both_ways", defined, statistic=statistic)
        )
    elif slope := strict_slope(pivot.form, pivot.unknown, pivot.facts):
        tails = OneTail(statistic, law, hypotheses.boundary, upper=slope[0] != hypotheses.side)
        values = phrase("tests.large" if tails.upper else "tests.small")
        monotone = replace(slope[1], left=Partial(law.statistic, parameter))
        step = say("tests.one_sided_ratio", monotone, statistic=statistic, values=values, parameter=parameter)
        steps.append(step.assuming(Relation(statistic, ">", S.Zero)) if law.name == "F" else step)
    else:
        raise Undecided("tests.not_reduced")
    # The plain ratio is 1 on the null's side of the estimate, so only its signed root serves at every level.
    kind = "signed_ratio" if hypotheses.side else "likelihood_ratio"
    return Reduction(kind, tails, tuple(steps), (*ratio.uses, law.lemma), conditions)


def _ratio_forms(model: Declaration, t: Named, law: ExactLaw, boundary: Assignment) -> Iterator[tuple[Expr, Tails]]:
    """The functions of a statistic with this law that the likelihood-ratio statistic may be, with their tails."""
    if law.named is None:
        return
    if law.name == "normal" and law.named.arguments == (0, 1):
        yield t**2, SymmetricTails(t, law, boundary)
    elif law.name == "t":
        for size in _sizes(model):
            yield ratio_from_f(t**2, S.One, law.named.arguments[0], size), SymmetricTails(t, law, boundary)
    elif gamma := law.as_gamma:
        shape, rate = gamma.arguments
        # Estimating other parameters takes from the law's shape, and leaves the likelihood's power as it was.
        for power in dict.fromkeys((shape, *(n / k for n in _sizes(model) for k in (2, 1)))):
            u = t * rate / power
            yield Mul(2 * power, u - 1 - log(u)), GammaTails(t, law, boundary, power / rate)
    elif law.name == "F":
        above, below = law.named.arguments
        sizes = product(_sizes(model), repeat=2)
        for p, q in dict.fromkeys([(above / 2, below / 2), *((a / k, b / k) for a, b in sizes for k in (2, 1))]):
            centre = factorise(p * below / (q * above))
            u, whole = t * factorise(1 / centre), expanded(2 * (p + q))
            form = whole * log((2 * p * u + 2 * q) / whole) - 2 * p * log(u)
            yield form, RatioTails(t, law, boundary, centre, factorise(p / (p + q)))


def _sizes(model: Declaration) -> list[Expr]:
    """How many observations may bear on one scale: all, or those of the samples that share some parameter."""
    sharing = ([one.n for one in model.samples if p in one.distribution_symbols] for p in model.params)
    return list(dict.fromkeys([Add(*model.sizes), *(Add(*own) for own in sharing if own)]))


def _same_logarithms(model: Declaration, first: Expr, second: Expr) -> bool:
    """Whether two sums of multiples of logarithms, and of other terms, are proved equal."""
    logarithms, rest = [], S.Zero
    for sign, whole in ((1, first), (-1, second)):
        for weight, part in _linear_terms(expand_estimates(whole)):
            if isinstance(part, log):
                logarithms.append((sign * weight, part.args[0]))
            else:
                rest += sign * weight * part
    by_factor: dict[Expr, list[tuple[Expr, Expr]]] = {}
    for weight, inside in logarithms:
        for number, factor in (term.as_coeff_Mul() for term in Add.make_args(expanded(weight))):
            by_factor.setdefault(factor, []).append((number, inside))
    # With several sizes in the weights, the logarithms that each size multiplies cancel among themselves.
    cancel = _cancel(model, logarithms) or (
        bool(model.samples) and all(_cancel(model, own) for own in by_factor.values())
    )
    return cancel and proved_equal(model, rest, S.Zero)


def _cancel(model: Declaration, logarithms: list[tuple[Expr, Expr]]) -> bool:
    powers = [(factorise(weight / logarithms[0][0]), inside) for weight, inside in logarithms]
    if not all(power.is_Rational for power, _ in powers):
        return False
    scale = Mul(*{power.q for power, _ in powers})
    whole = Mul(*(inside ** (scale * power) for power, inside in powers))
    return proved_equal(model, whole, S.One)


def _linear_terms(expr: Expr) -> Iterator[tuple[Expr, Expr]]:
    """Multiply out the brackets that have a logarithm among their terms."""
    for term in Add.make_args(expr):
        weight, part = split_factors(term, _is_linear_in_logarithms)
        if part.is_Add:
            yield from ((weight * inner, rest) for inner, rest in _linear_terms(part))
        else:
            yield weight, part


def _is_linear_in_logarithms(expr: Expr) -> bool:
    return any(isinstance(factor, log) for term in Add.make_args(expr) for factor in Mul.make_args(term))
