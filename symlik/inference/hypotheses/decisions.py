"""The proofs of a test's rejection region, its p-value and its power."""

from __future__ import annotations

from collections.abc import Iterator

from sympy import Expr, Mul, Piecewise, S, Symbol, erf, erfc, sqrt

from symlik.algebra.logs import split_powers
from symlik.algebra.rational import as_line, expanded, factorise, shortest, split_terms
from symlik.algebra.signs import Facts, facts_of, interior
from symlik.algebra.simplify import simplify, simplify_if_shorter
from symlik.inference.abbreviations import with_statistic_names
from symlik.inference.distributions.exact_law import ExactLaw
from symlik.inference.distributions.formulas import chance_below
from symlik.inference.hypotheses.alternatives import Hypotheses
from symlik.inference.hypotheses.reduction import reduce_test, shared_law
from symlik.inference.hypotheses.statistics import drop_implied_conditions
from symlik.inference.hypotheses.tails import TRIAL_LEVEL, CriticalValues, GammaTails, OneTail, Tails, compared
from symlik.proof.claims import AllOf, Relation
from symlik.proof.declaration import Declaration, once
from symlik.proof.distribution_functions import DistributionFunction, QuantileFunction, TabulatedFunction
from symlik.proof.nodes import InverseCdf, Named, Prob, contains_node, evaluated_at, outermost
from symlik.proof.steps import Chain, Outcome, Proof, Step, Undecided, closed, phrase, say, signpost


def _defined(value: Expr) -> Expr:
    if value.has(S.NaN, S.ComplexInfinity):
        raise Undecided("hypotheses.on_the_edge")
    return value


@once
def rejection_region(model: Declaration, tested: Declaration, hypotheses: Hypotheses, level: Expr) -> Proof:
    """`tested` is the model before a symbol for the level was added, so that all levels share their lemmas."""
    kind, tails, steps, uses, conditions = reduce_test(tested, hypotheses)
    critical, discrete = tails.critical_values(level), tails.law.discrete
    for end in critical:
        _defined(end)
    region, null = tails.region(critical), hypotheses.on_boundary
    size = Relation(Prob(region), "<=" if discrete else "=", level)
    key = "tests.discrete_size" if discrete else "tests.size"
    at_null = say(key, size, null=null, lemma=tails.law.lemma).assuming(*null)
    working = _chance_of_tail(tails, tails.law, critical, level, at_null=True)
    conclusion = hypotheses.size(region, level, attained=not discrete)
    statement = phrase(
        f"tests.{kind}_discrete" if discrete else f"tests.{kind}",
        hypotheses=hypotheses.in_words,
        level=level,
        region=region,
        test=phrase(f"tests.the_{kind}"),
    )
    if isinstance(tails, GammaTails) and all(isinstance(end, Named) for end in critical):
        (equal,) = tails.justification(critical)
        statement = phrase(
            "tests.with_two_critical_values", statement=statement, values=tuple(critical), size=size, null=null,
            equal=equal.claim, defined=tuple(critical), **dict(statement.terms),
        )  # fmt: skip
        working = (say("tests.by_both_equations", equal.claim, size, lemma=tails.law.lemma).assuming(*null),)  # type: ignore[arg-type]
    if searched := [end for end in critical if discrete and isinstance(end, Named)]:
        statement = phrase(
            "tests.with_critical_value", statement=statement, value=searched[0], size=size, null=null,
            extreme=phrase("tests.least" if critical.low.is_infinite else "tests.greatest"), defined=tuple(searched),
            **dict(statement.terms),
        )  # fmt: skip
        at_null = say("tests.size_by_choice", size, null=null, lemma=tails.law.lemma).assuming(*null)
    proof = Proof(
        model, "region", tails.statistic, Outcome.CLOSED, statement, conclusion, region,
        drop_implied_conditions(model, [*conditions, Relation(level, ">", S.Zero), Relation(level, "<", S.One)]),
        (*steps, *(working or [*tails.justification(critical), at_null])), uses,
        tuple(step.assuming(*conditions, *null) for step in _randomised(model, tails, critical, level)),
    )  # fmt: skip
    return with_statistic_names(proof, tails.statistic.body)


def _chance_of_tail(
    tails: Tails, law: ExactLaw, critical: CriticalValues, chance: Expr, at_null: bool
) -> tuple[Step, ...]:
    """Of one tail of a continuous statistic: by standardising it, or from its distribution function."""
    if type(tails) is not OneTail or law.discrete or contains_node(chance, InverseCdf):
        return ()
    t, statistic = law.variable, tails.statistic
    null = tuple(Relation(p, "=", value) for p, value in tails.boundary if at_null)
    facts, there = law.facts.within(t, interior(law.support)), tails.at_null if at_null else S
    below, region = chance_below(law, t, facts), tails.region(critical)
    end, key = critical.high if tails.upper else critical.low, "tests.size" if at_null else "tests.power"
    if (standard := _standard_form(below, t, facts)) is None:
        if contains_node(below, (TabulatedFunction, Piecewise)) or contains_node(end, InverseCdf):
            return ()
        known = Relation(Prob(compared(statistic, "<=", t)), "=", split_powers(below, facts))
        inserted = say(f"{key}_from_cdf", Relation(Prob(region), "=", chance), null=null, letter=t)
        return say("tests.cdf", known, lemma=law.lemma).ranging(t, interior(law.support)), inserted.assuming(*null)
    if there(standard) == t:
        return ()
    point = _in_two_parts(there(standard).xreplace({t: end}))
    event = compared(there(standard).xreplace({t: statistic}), ">" if tails.upper else "<", point)
    chain = Chain(Prob(region)).then("tests.standardise", Prob(event))
    chain.then("statistic.by_lemma", chance, lemma=law.lemma)
    opening = say("tests.at_null", AllOf(null), null=null) if at_null else signpost("tests.at_any_value")
    return tuple(step.assuming(*null) for step in (opening, *chain.steps))


def _in_two_parts(point: Expr) -> Expr:
    """The tabulated point, and apart from it what the parameter adds."""
    shift, tabulated = split_terms(expanded(point), lambda term: term.has(QuantileFunction))
    return factorise(tabulated) + factorise(shift)


def _with_plain_argument(chance: Expr, facts: Facts) -> Expr:
    def plain(call: Expr) -> Expr:
        return call.func(Mul(_in_two_parts(simplify(sqrt(2) * call.args[0], facts)), 1 / sqrt(2)), evaluate=False)

    return chance.xreplace({call: plain(call) for call in outermost(chance, (erf, erfc)) if call.has(QuantileFunction)})


def _standard_form(below: Expr, t: Symbol, facts: Facts) -> Expr | None:
    """The increasing line in t at which a distribution function is that of a standard law."""
    calls = [call for call in outermost(below, (DistributionFunction, erf, erfc)) if call.has(t)]
    if len(calls) != 1 or any(part.has(t) for part in calls[0].args[1:]) or not (line := as_line(calls[0].args[0], t)):
        return None
    side, is_normal = facts.sign(line.slope).direction, isinstance(calls[0], erf | erfc)
    scale = simplify(side * line.slope * (sqrt(2) if is_normal else 1), facts)
    return scale * (t - factorise(line.root)) if side else None


def randomisation(model: Declaration, tails: Tails, critical: CriticalValues, level: Expr) -> tuple[Expr, Expr, Named]:
    """For a count: the critical value, the test's size, and the chance of rejecting there that fills the level."""
    whole = tails.law.support
    if critical.low.is_infinite:
        edge, size = critical.high, 1 - tails.below(critical.high, whole)
    else:
        edge, size = critical.low, tails.below(critical.low, whole, strictly=True)
    return edge, size, Named(model.unused("gamma", "rho", "kappa").name, (level - size) / tails.mass(edge))


def _randomised(model: Declaration, tails: Tails, critical: CriticalValues, level: Expr) -> Iterator[Step]:
    """Nothing where the statistic is continuous, or where the null is on an edge and may leave it no spread."""
    on_edge = any(value in (model.params[p].low, model.params[p].high) for p, value in tails.boundary)
    if not tails.law.discrete or on_edge:
        return
    edge, _, chance = randomisation(model, tails, critical, level)
    at_edge = compared(tails.statistic, "==", edge)
    filled = Relation(Prob(tails.region(critical)) + chance * Prob(at_edge), "=", level)
    is_a_chance = Relation(chance, ">=", S.Zero), Relation(chance, "<", S.One)
    yield say("tests.randomised", filled, *is_a_chance, chance=chance, edge=at_edge, level=level, defined=(chance,))


@once
def p_value(model: Declaration, hypotheses: Hypotheses) -> Proof:
    kind, tails, steps, uses, conditions = reduce_test(model, hypotheses)
    area, t, null = tails.tail_area(), tails.letter, hypotheses.on_boundary
    name = Named(model.unused("p", "P", "pi").name, _defined(area.chance).xreplace({t: area.observed}))
    tail = say("tests.tail_area", Relation(Prob(area.event), "=", area.chance), null=null, lemma=tails.law.lemma)
    observed = Relation(evaluated_at(area.chance, {t: area.observed}), "=", name.body)
    inserted = say("tests.at_observed", observed, letter=t, observed=area.observed)
    statement = phrase(
        "tests.p_value", hypotheses=hypotheses.in_words, test=phrase(f"tests.the_{kind}"),
        display=Relation(name, "=", name.body),
    )  # fmt: skip
    valid = hypotheses.size(compared(name, "<=", TRIAL_LEVEL), TRIAL_LEVEL, attained=not tails.law.discrete)
    proof = Proof(
        model, "p_value", name, Outcome.CLOSED, statement, valid, name.body,
        drop_implied_conditions(model, [*conditions]),
        (*steps, tail.assuming(*null).ranging(t, area.span), inserted), uses,
    )  # fmt: skip
    return with_statistic_names(proof, tails.statistic.body)


@once
def power(model: Declaration, tested: Declaration, hypotheses: Hypotheses, level: Expr) -> Proof:
    """At any values of the parameters."""
    region, tails = rejection_region(model, tested, hypotheses, level), reduce_test(tested, hypotheses).tails
    law = tails.law if tails.law.statistic == tails.statistic.body else shared_law(tested, tails.statistic.body)
    if not set(hypotheses.on_boundary).isdisjoint(law.lemma.conditions):
        raise Undecided("samples.only_under_null")
    needed = (*region.conditions, *law.lemma.conditions)
    conditions = [c for c in needed if c.symbols.isdisjoint(model.random)]
    facts = facts_of(model).assuming(*conditions)

    def below(point: Expr, strictly: bool) -> Expr:
        support, t = tails.support, law.variable
        if point.is_infinite or point in (support.low, support.high):
            return chance_below(law, point, facts, strictly)
        # A critical value lies inside the support under the null, which its formula may not show.
        return chance_below(law, t, facts.within(t, interior(support)), strictly).xreplace({t: point})

    low, high = tails.critical_values(level)
    value, quantity = simplify_if_shorter(below(low, True) + 1 - below(high, False), facts), Prob(region.value)
    value = _with_plain_argument(_by_cases(value, facts), facts)
    about = {name: term for name, term in region.statement.terms if name in ("hypotheses", "level", "test")}
    statement = phrase("tests.power", region=region, **about)
    step = say("tests.power_from_law", Relation(quantity, "=", value), lemma=law.lemma, region=region)
    steps = _chance_of_tail(tails, law, CriticalValues(low, high), value, at_null=False) or (step,)
    proof = closed(
        model, "power", quantity, value, statement,
        conditions=drop_implied_conditions(model, conditions), steps=steps, uses=(region, law.lemma),
    )  # fmt: skip
    return with_statistic_names(proof, tails.statistic.body)


def _by_cases(value: Expr, facts: Facts) -> Expr:
    """With the rest of a sum inside its one term that has cases."""
    cases = [term for term in value.atoms(Piecewise) if (value - term).is_number or (value + term).is_number]
    if len(cases) != 1:
        return value
    branches = ((value.xreplace({cases[0]: formula}), case) for formula, case in cases[0].args)
    return Piecewise(*((shortest(split_powers(formula, facts), formula), case) for formula, case in branches))
