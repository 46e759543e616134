"""Maximise over one parameter by the first-derivative test on the factored score."""

from __future__ import annotations

from sympy import Add, Expr, Mul, Piecewise, S, factor_terms

from symlik.algebra.logs import expand_logs
from symlik.algebra.monotone import as_monotone_polynomial, may_have_a_pole
from symlik.algebra.rational import coefficients, factorise, length, shortest
from symlik.algebra.signs import Sign
from symlik.algebra.smoothness import jumps_in
from symlik.construct import add, multiply, raise_to, substitute
from symlik.inference.derivatives import differentiate_sums
from symlik.inference.likelihood import score
from symlik.inference.maximum.coordinate import CoordinateProblem, RuleNotApplicable
from symlik.inference.maximum.problem import Plateau, StageResult
from symlik.inference.maximum.score_roots import by_roots
from symlik.inference.maximum.sum_forms import abbreviate_means, extract_parameter, means_to_sums
from symlik.proof.claims import FreeOf, Relation, SameSign
from symlik.proof.nodes import Aggregate, contains_node, is_inside_aggregate, outermost
from symlik.proof.steps import Chain, say, signpost


def by_score(section: CoordinateProblem) -> StageResult:
    problem, parameter, facts = section.problem, section.parameter, section.facts
    if jumps_in(problem.objective, parameter) or may_have_a_pole(problem.objective, parameter, facts):
        raise RuleNotApplicable
    by_terms = differentiate_sums(problem.model, problem.objective, parameter)
    apart = extract_parameter(problem.model, by_terms, parameter, facts)
    if is_inside_aggregate(parameter, apart):
        known = facts.sign(by_terms)
        if known.strict:
            _show_score(section, by_terms, by_terms, by_terms)
        return section.monotone(known)
    factored = factorise(means_to_sums(problem.model, apart))
    if factored == 0:
        return Plateau(
            parameter, section.span, (say("maximum.flat", FreeOf(problem.head, (parameter,)), parameter=parameter),)
        )
    factored = facts.orient_signs(abbreviate_means(problem.model, factored, parameter))
    factored = _with_terms_grouped(section, factored)
    core = _sign_factors(section, factored)
    _show_score(section, by_terms, apart, factored)
    if not section.depends_on_parameter(core):
        return _constant_sign(section, core)
    polynomial = as_monotone_polynomial(core, parameter, facts)
    if polynomial is None or polynomial.degree > 2:
        return section.monotone(facts.sign(expand_logs(core, facts)))
    if length(core) < length(factored):
        weight = facts.orient_signs(factorise(multiply(factored, raise_to(core, S.NegativeOne))))
        split = Relation(factored, "=", Mul(weight, core, evaluate=False))
        section.steps.append(say("maximum.same_sign", SameSign(section.score, core), split, core=core, weight=weight))
    return by_roots(section, core, polynomial)


def _show_score(section: CoordinateProblem, by_terms: Expr, apart: Expr, factored: Expr) -> None:
    problem, chain = section.problem, Chain(section.score)
    opening = signpost("maximum.derivative", parameter=section.parameter)
    if not problem.solved and not problem.model.params[section.parameter].discrete:
        known = score(problem.model, section.parameter)
        section.uses = (known,)
        if known.value == factored:
            section.steps.append(say("maximum.recall_score", Relation(section.score, "=", factored)))
            return
        chain.then("maximum.the_score", known.value)
        opening = signpost("maximum.score_rewritten") if len(problem.model.params) == 1 else opening
    else:
        chain.then("likelihood.differentiate", by_terms)
    if apart != by_terms:
        chain.then("maximum.expand_sums", apart, parameter=section.parameter)
    chain.then(
        "likelihood.common_denominator"
        if chain.last.is_Add and (_is_fraction(factored) or factored.as_numer_denom()[1] != 1)
        else "maximum.factorise",
        factored,
    )
    section.steps += [opening, *chain.steps]


def _is_fraction(product: Expr) -> bool:
    return any(f.is_Pow and f.exp.is_Integer and f.exp.p < 0 and f.base.is_Symbol for f in Mul.make_args(product))


def _with_terms_grouped(section: CoordinateProblem, factored: Expr) -> Expr:
    """Collect a long bracket by the parameter or by a sum, where that is shorter: r - p(xbar + r)."""

    def grouped(bracket: Expr) -> Expr:
        forms = [bracket]
        for atom in dict.fromkeys((section.parameter, *outermost(bracket, Aggregate))):
            if powers := coefficients(bracket, [atom]):
                weights = {k: factor_terms(w) if contains_node(w, Add) else w for (k,), w in powers.items()}
                forms.append(add(*(multiply(weight, raise_to(atom, k)) for k, weight in weights.items())))
        return shortest(*forms)

    long = [factor for factor in Mul.make_args(factored) if factor.is_Add and len(factor.args) > 2]
    if long and not section.problem.solved and score(section.problem.model, section.parameter).value == factored:
        return factored  # a further row would only regroup the displayed score
    return substitute(factored, {bracket: grouped(bracket) for bracket in long}) if long else factored


def _sign_factors(section: CoordinateProblem, factored: Expr) -> Expr:
    """The factors that decide the sign."""
    factors = Mul.make_args(factored)
    signs = {factor: section.facts.quick_sign(factor) for factor in factors}
    unclear = [factor for factor in factors if not signs[factor].strict]
    for factor in unclear if len(unclear) > 1 else ():
        signs[factor] = section.facts.sign(factor)
    core = []
    for factor, known in signs.items():
        base, power = factor.args if factor.is_Pow else (factor, S.One)
        turn = S.One if known in Sign.NONNEGATIVE else S.NegativeOne
        if power.is_negative and not known.one_sided and section.depends_on_parameter(factor):
            raise RuleNotApplicable
        # An even power of the parameter vanishes at one point only, and does not change sign there.
        if known.strict or (base == section.parameter and known.one_sided and power.is_positive):
            core.append(turn)
        elif known.one_sided and len(unclear) > 1 and not section.depends_on_parameter(factor):
            section.require(turn * (base if power.is_Integer and power % 2 else factor))
            core.append(turn)
        else:
            core.append(factor)
    return multiply(*core)


def _constant_sign(section: CoordinateProblem, core: Expr) -> StageResult:
    """Maximise where the score has a constant sign, which may depend on the data."""
    known = section.facts.sign(core)
    if known.one_sided:
        side = 1 if known in Sign.NONNEGATIVE else -1
        section.require(side * core)
        return section.monotone(Sign.of(side))
    if section.span.low_open or section.span.high_open:
        raise RuleNotApplicable
    section.conditions.append(Relation(core, "!=", S.Zero))
    section.steps.append(
        say("maximum.sign_from_data", SameSign(section.score, core), core=core, parameter=section.parameter)
    )
    return section.peak(
        "maximum.at_root", Piecewise((section.binding_end(True), core > 0), (section.binding_end(False), True))
    )
