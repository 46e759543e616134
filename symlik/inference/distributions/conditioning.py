"""Expectations, probabilities and variances given an event or a statistic."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from sympy import And, Basic, Eq, Expr, Piecewise, S, Symbol

from symlik.algebra.conditions import indicator
from symlik.algebra.monotone import solve_monotone
from symlik.algebra.rational import expanded, is_zero, linear_weights, shortest
from symlik.algebra.signs import facts_of
from symlik.algebra.simplify import simplify_if_shorter
from symlik.inference.distributions.conditional_models import (
    ConditionalModel,
    given_extreme,
    given_sum,
    given_variable,
    under_condition,
)
from symlik.inference.distributions.events import read_bound
from symlik.inference.distributions.formulas import cdf_on_support, density_at
from symlik.inference.distributions.observations import are_independent
from symlik.inference.distributions.rules import exact_law, find_law, probability, with_indicators
from symlik.moments.observation import expect, integral
from symlik.moments.partial_proof import ProofBuilder, as_proof
from symlik.moments.statistic import moment_proof
from symlik.moments.statistic.aggregates import (
    are_flat,
    has_design,
    in_monomials,
    is_random,
    random_parts,
    unfold_random,
)
from symlik.moments.statistic.laplace_transform import transform_variable
from symlik.proof.claims import Relation, substituted
from symlik.proof.declaration import Declaration, once
from symlik.proof.derived_models import copy_model
from symlik.proof.domain import Domain
from symlik.proof.named_functions import FunctionRole, named_function
from symlik.proof.nodes import (
    Expect,
    ExpectGiven,
    Indicator,
    Largest,
    Nth,
    Prob,
    Smallest,
    Total,
    at_observation,
    evaluated_at,
    mentions,
)
from symlik.proof.steps import Proof, Undecided, say


def conditional_proof(model: Declaration, kind: str, body: Expr, given: Basic) -> Proof:
    """The `expectation` or `variance` of a formula, or the `probability` that an indicator is 1."""
    if kind != "variance":
        return replace(conditional_mean(model, body, given), kind=kind)
    work, lemmas = ProofBuilder(model), tuple(conditional_mean(model, body**power, given) for power in (1, 2))
    mean, square = (S(work.cite(lemma)) for lemma in lemmas)
    value = simplify_if_shorter(square - mean**2, work.facts)
    variance = named_function(FunctionRole.CONDITIONAL_VARIANCE, square - mean**2, body, given)
    work.add(say("distribution.variance_formula", Relation(variance, "=", value), lemmas=lemmas))
    return as_proof(model, kind, variance, work.result(value))


@once
def conditional_mean(model: Declaration, body: Expr, given: Basic) -> Proof:
    """Given a statistic, the value is a function of that statistic. Raises `Undecided`."""
    if not is_random(model, given):
        raise Undecided("distribution.constant", statistic=given)
    if model.samples:
        raise Undecided("undecided.samples")
    if isinstance(given, Expr):
        return _given_statistic(model, body, given)
    if isinstance(given, Eq) and not model.previous:
        with suppress(Undecided):
            return _given_value(model, body, given)
    return _given_event(model, body, given)


def _mean(model: Declaration, body: Expr) -> Proof:
    """An indicator is left to the laws of statistics, which give a formula for every case."""
    step = with_indicators(model, body)
    step = step.base if step.is_Pow and step.exp.is_positive else step
    if isinstance(step, Indicator):
        return as_proof(model, "lemma", Prob(step.body), probability(model, step.body))
    proof = moment_proof(model, Expect, body)
    if proof.value is None:
        raise Undecided("distribution.infinite_part")
    return proof


def _given_event(model: Declaration, body: Expr, event: Basic) -> Proof:
    work = ProofBuilder(model)
    if model.n != 1 and model.varies(body) != model.varies(event) and is_random(model, body):
        raise Undecided("statistic.loose", statistic=body if model.varies(body) else event)
    chance = work.cite(_mean(model, Indicator(event)))
    if is_zero(chance):
        raise Undecided("distribution.impossible")
    both = indicator(And(body.body, event)) if isinstance(body, Indicator) else body * Indicator(event)
    value = _quotient(work.cite(_mean(model, both)), chance, work)
    work.conditions.append(Relation(chance, ">", S.Zero))
    quantity = ExpectGiven(body, event)
    work.add(say("distribution.ratio", Relation(quantity, "=", value)))
    return as_proof(model, "lemma", quantity, work.result(value))


def _quotient(above: Expr, below: Expr, work: ProofBuilder) -> Expr:
    """A case in which the denominator is 0 is excluded by a condition, so it is dropped."""
    if isinstance(below, Piecewise) and len(kept := [case for case in below.args if case.expr != 0]) < len(below.args):
        below = Piecewise(*kept[:-1], (kept[-1].expr, True))
    return simplify_if_shorter(above / below, work.facts)


def _given_value(model: Declaration, body: Expr, event: Basic) -> Proof:
    """Given that a statistic has a value, which for a continuous one is an event of no probability."""
    statistic, bound = read_bound(model, event)
    work, law, lemma = ProofBuilder(model), exact_law(model, statistic), conditional_mean(model, body, statistic)
    core, t = _conditioning_part(model, statistic), law.variable
    point = bound.value
    if core != statistic:
        law, point = exact_law(model, core), _solved(model, statistic, core, point)
    function = _in_value_of(model, lemma.value, core)
    if is_random(model, function):
        raise Undecided("distribution.no_conditional", statistic=body, given=event)
    possible = density_at(law, point, facts_of(model))
    if possible == 0:
        raise Undecided("distribution.impossible")
    work.uses.append(lemma)
    work.conditions += (
        c.mapped(lambda side: _in_value_of(model, side, core).xreplace({t: point})) for c in lemma.conditions
    )
    work.conditions += [*law.lemma.conditions, Relation(possible, ">", S.Zero)]
    value = simplify_if_shorter(function.xreplace({t: point}), work.facts)
    quantity = named_function(FunctionRole.CONDITIONAL_MEAN, evaluated_at(function, {t: point}), body, event)
    work.add(say("distribution.at_value", Relation(quantity, "=", value), lemma=lemma))
    return as_proof(model, "lemma", quantity, work.result(value))


def _in_value_of(model: Declaration, formula: Expr, core: Expr) -> Expr:
    return unfold_random(model, formula).xreplace({core: transform_variable(model)})


def _solved(model: Declaration, statistic: Expr, core: Expr, value: Expr) -> Expr:
    """The value of the core at which a strictly monotone function of it has this one."""
    t, facts = transform_variable(model), facts_of(model)
    span = facts.range_of(core) if (law := find_law(model, core)) is None else law.support
    root = solve_monotone(_in_value_of(model, statistic, core) - value, t, facts.within(t, Domain(span.low, span.high)))
    if root is None:
        raise Undecided("distribution.no_conditional", statistic=core, given=statistic)
    return root[0]


def _conditioning_part(model: Declaration, statistic: Expr) -> Expr:
    """The one aggregate or variable of which the statistic is a one-to-one function, or else the statistic itself."""
    flat = unfold_random(model, statistic)
    parts = [x for x in model.random if mentions(flat, [x])] if model.varies(flat) else random_parts(model, flat)
    if len(parts) == 1 and parts[0] != flat and not (model.varies(flat) and random_parts(model, flat)):
        with suppress(Undecided):
            _solved(model, flat, parts[0], Symbol("value"))
            return parts[0]
    return flat


def _given_statistic(model: Declaration, body: Expr, statistic: Expr) -> Proof:
    work, core, quantity = ProofBuilder(model), _conditioning_part(model, statistic), ExpectGiven(body, statistic)
    if model.previous:
        value = (
            work.take(expect(model, body))
            if [core] == list(model.previous.values()) and not random_parts(model, body)
            else None
        )
        key = "distribution.by_linearity"
    else:
        key, value = _function_of(work, with_indicators(model, unfold_random(model, body)), core)
    if value is None:
        raise Undecided("distribution.no_conditional", statistic=body, given=statistic)
    back = {transform_variable(model): core}
    value = simplify_if_shorter(
        value, work.facts.within(transform_variable(model), facts_of(model).range_of(core))
    ).xreplace(back)
    if isinstance(core, Largest | Smallest) and value.is_polynomial(core):
        value = shortest(expanded(value), value)
    work.conditions = [substituted(condition, back) for condition in work.conditions]
    work.add(say(key, Relation(quantity, "=", value), lemmas=tuple(dict.fromkeys(work.uses))))
    return as_proof(model, "lemma", quantity, work.result(value))


def _function_of(work: ProofBuilder, body: Expr, core: Expr) -> tuple[str, Expr | None]:
    """The conditional mean in the letter for the core's value, and the key of the step that concludes it."""
    model, t = work.model, transform_variable(work.model)
    held = at_observation(body, {core: t}) if core.is_Symbol else body.xreplace({core: t})
    if not is_random(model, held):
        return "distribution.determined", held
    if not mentions(held, [t]) and are_independent(model, body, core) and model.varies(body) == model.varies(core):
        return "distribution.irrelevant", work.cite(_mean(model, body))
    if core in model.support and not random_parts(model, body):
        return "distribution.under_conditional", _mean_under(work, given_variable(model, core), held)
    if core.is_Add and model.identical and len(model.support) == 1:
        return _given_partial_sum(work, held, core)
    if not (model.identical and len(model.support) == 1 and are_flat(model, [core], Total, Largest, Smallest)):
        return "", None
    if has_design(model, held) or has_design(model, core) or (model.varies(held) and random_parts(model, held)):
        return "", None
    parts = random_parts(model, held)
    if all(isinstance(part, Nth) for part in parts) and are_flat(model, parts, Nth):
        with suppress(Undecided):
            return _of_observations(work, held, core)
    # Each term of a sum has the conditional mean of any one.
    flat = in_monomials(model, body).xreplace({core: t})
    parts = random_parts(model, flat)
    terms = linear_weights(flat, parts) if are_flat(model, parts, Total, Nth) else None
    if not terms:
        return "", None
    value = terms.pop(S.One, S.Zero)
    for part, weight in terms.items():
        term, count = (part.body, model.n) if isinstance(part, Total) else (part, S.One)
        key, of_one = _of_observations(work, term, core)
        if key == "distribution.attains_extreme" and isinstance(part, Total):
            one = Relation(ExpectGiven(Nth(term, 1), core), "=", of_one.xreplace({t: core}))
            work.add(say("distribution.extreme_or_not", one))
        value += weight * of_one * count
    return "distribution.by_linearity", value


def _given_partial_sum(work: ProofBuilder, body: Expr, core: Expr) -> tuple[str, Expr | None]:
    """The observations in a sum such as X_1 + X_2 are a sample of their own."""
    model, terms, parts = work.model, core.args, random_parts(work.model, body)
    if model.varies(body) or has_design(model, body + core) or not are_flat(model, [*terms, *parts], Nth):
        return "", None
    places = {term.args[1]: S(k) for k, term in enumerate(terms, 1)}
    alike = len({term.body for term in terms}) == 1 and all(place.is_Integer for place in places)
    if not alike or any(part.args[1] not in places for part in parts) or mentions(body + core, [model.n]):
        return "", None
    smaller = ProofBuilder(copy_model(model, n=S(len(terms))))
    renumbered = body.xreplace({part: Nth(part.body, places[part.args[1]]) for part in parts})
    key, value = _of_observations(smaller, renumbered, Total(terms[0].body))
    work.conditions.append(Relation(model.n, ">=", max(places)))
    return key, work.take(smaller.result(value))


def _of_observations(work: ProofBuilder, body: Expr, core: Expr) -> tuple[str, Expr]:
    """Of a function of the typical observation, or of a few named ones."""
    model, t = work.model, transform_variable(work.model)
    (x,) = model.support
    parts = random_parts(model, body)
    places = sorted({part.args[1] for part in parts}, key=str)
    if len(places) > 1 and not (all(place.is_Integer for place in places) and isinstance(core, Total)):
        raise Undecided("distribution.no_conditional", statistic=body, given=core)
    work.conditions += [Relation(model.n, ">=", place) for place in places]
    g = body.xreplace({part: part.body for part in parts})
    if isinstance(core, Total):
        line = linear_weights(g, [core.body]) if len(places) < 2 else None
        if line and not any(is_random(model, weight) for weight in line.values()):
            return "distribution.exchangeable", line.get(S.One, S.Zero) + line.get(core.body, S.Zero) * t / model.n
        count = max(len(places), 1)
        conditional = given_sum(model, core.body, count)
        variables = dict(zip(places, conditional.model.support, strict=False))
        g = body.xreplace({part: part.body.xreplace({x: variables[part.args[1]]}) for part in parts})
        work.conditions.append(Relation(model.n, ">", S(count)))
        return "distribution.under_conditional", _mean_under(work, conditional, g)
    if core.body != x:
        raise Undecided("distribution.no_conditional", statistic=body, given=core)
    if model.discrete:
        return "distribution.under_conditional", _given_discrete_extreme(work, g, core)
    others = _mean_under(work, given_extreme(model, core), g)
    return "distribution.attains_extreme", (g.xreplace({x: t}) + (model.n - 1) * others) / model.n


def _mean_under(work: ProofBuilder, conditional: ConditionalModel, g: Expr) -> Expr:
    work.conditions += conditional.lemma.conditions
    work.conditions += [c for lemma in conditional.lemma.uses for c in lemma.conditions]
    return work.cite(under_condition(conditional, _mean(conditional.model, g)))


def _given_discrete_extreme(work: ProofBuilder, g: Expr, extreme: Expr) -> Expr:
    """An observation short of the extreme needs another to attain it. One at the extreme needs none to pass it."""
    model, largest = work.model, isinstance(extreme, Largest)
    ((x, support),) = model.support.items()
    law, n = exact_law(model, x), model.n
    t, mass = law.variable, law.density
    work.cite(law.lemma)
    if not support.integer:
        raise Undecided("distribution.no_conditional", statistic=g, given=extreme)
    within = cdf_on_support(law) if largest else 1 - cdf_on_support(law) + mass
    short = replace(support, values=None, **{"high": t - 1} if largest else {"low": t + 1})
    found = integral(g * model.density, x, short, work.facts.within(t, support))
    if found.value is None or found.conditions:
        raise Undecided("distribution.no_conditional", statistic=g, given=extreme)
    joint = found.value * (within ** (n - 1) - (within - mass) ** (n - 1)) + g.xreplace({x: t}) * mass * within ** (
        n - 1
    )
    work.conditions.append(Relation(n, ">", S.One))
    return joint / (within**n - (within - mass) ** n)
