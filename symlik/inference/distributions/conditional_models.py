"""The law of a few observations given a sum or an extreme, and of one observed variable given another."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

from sympy import Add, Eq, Expr, Mul, Ne, S, Symbol

from symlik.algebra.monotone import solve_monotone
from symlik.algebra.signs import facts_of, interior
from symlik.algebra.simplify import simplify
from symlik.inference.distributions.exact_law import ExactLaw
from symlik.inference.distributions.formulas import cdf_on_support
from symlik.inference.distributions.rules import exact_law
from symlik.moments.partial_proof import ProofBuilder
from symlik.moments.statistic.aggregates import has_design, unused_letters
from symlik.moments.statistic.laplace_transform import transform_variable
from symlik.proof.claims import Relation
from symlik.proof.declaration import Declaration, once
from symlik.proof.derived_models import copy_model
from symlik.proof.domain import Domain
from symlik.proof.nodes import Largest, Total
from symlik.proof.steps import Phrase, Proof, Undecided, phrase, say


class ConditionalModel(NamedTuple):
    """A model of one observation, in which the sample size and the statistic's value are known constants."""

    model: Declaration
    lemma: Proof


def under_condition(conditional: ConditionalModel, result: Proof) -> Proof:
    """One proof, from the conditional density to the result, so that no step is printed apart from its condition."""
    inner = [conditional.lemma, *(lemma for lemma in result.with_lemmas() if lemma.model is conditional.model)]

    def without_references(term: Any) -> Any:
        if isinstance(term, Phrase):
            key = "distribution.given_condition" if term.key == "distribution.given" else term.key
            return Phrase(key, tuple((name, without_references(part)) for name, part in term.terms))
        if type(term) is tuple and term and all(isinstance(part, Proof) and part in inner for part in term):
            return phrase("notes.result_above")
        if type(term) is tuple and any(isinstance(part, Proof) for part in term):
            return tuple(dict.fromkeys(map(without_references, term)))
        return phrase("notes.result_above") if isinstance(term, Proof) and term in inner else term

    steps = [
        replace(step, reason=without_references(step.reason)).assuming(
            *(condition for condition in lemma.conditions if condition not in result.conditions)
        )
        for lemma in inner
        for step in lemma.steps
    ]
    uses = dict.fromkeys(used for lemma in inner for used in lemma.uses if used not in inner)
    return replace(result, kind="lemma", steps=tuple(steps), uses=tuple(uses))


def _conditional(
    model: Declaration,
    statistic: Expr,
    law: ExactLaw,
    density: Expr,
    support: dict[Symbol, Domain],
    least: int,
    key: str,
) -> ConditionalModel:
    t = law.variable
    known = {**model.known, **({model.n: Domain.whole(S(least), S.Infinity)} if model.n.is_Symbol else {})}
    known[t] = interior(law.support)
    originals = {
        **model.originals,
        **{symbol: symbol for symbol in (*known, *support) if symbol not in model.originals},
    }
    short = Ne(next(iter(support)), t) if key == "distribution.truncated_density" else S.true
    given = (model, Eq(statistic, t, evaluate=False), short)
    inner = copy_model(model, density=density, support=support, known=known, n=S.One, originals=originals, given=given)
    simple = simplify(density, facts_of(inner))
    inner = copy_model(inner, density=simple)
    work, claim = ProofBuilder(inner), Relation(density, "=", simple)
    work.uses.append(law.lemma)
    work.add(say(key, claim, variables=tuple(support)))
    statement = phrase("distribution.conditional_model", density=simple)
    return ConditionalModel(inner, work.lemma(t, statement, claim))


@once
def given_sum(model: Declaration, term: Expr, count: int) -> ConditionalModel:
    """Of `count` observations: their joint density, times that of the other terms' sum, over that of the whole sum."""
    ((x, own),) = model.support.items()
    law, t = exact_law(model, Total(term)), transform_variable(model)
    if model.n.is_Symbol:
        density = law.density.xreplace({model.n: model.n - count})
        ends = law.support.mapped(lambda end: end.xreplace({model.n: model.n - count}))
    elif model.n > count:
        rest = exact_law(smaller := copy_model(model, n=model.n - count), Total(term) if smaller.n != 1 else term)
        density, ends = rest.density, rest.support
    else:
        raise Undecided("distribution.no_conditional", statistic=x, given=Total(term))
    if (law.discrete and not law.support.integer) or (count > 1 and term != x) or (own.discrete != law.discrete):
        raise Undecided("distribution.no_conditional", statistic=x, given=Total(term))
    variables = [x, *unused_letters(model, count - 1, "y", "z", "u")]
    facts, support = facts_of(model).within(t, interior(law.support)), {}
    for k, variable in enumerate(variables):
        # The terms still to come leave this one only so much. Past the end of a binomial sum the mass is 0 by itself.
        span, to_come = own, count - 1 - k
        binomial = law.name in ("binomial", "Bernoulli")
        for end, side in ((ends.low, -1), (ends.high, 1)):
            if end.is_infinite or binomial:
                continue
            later = to_come * (own.low if side < 0 else own.high) if to_come else S.Zero
            root = solve_monotone(
                t - Add(*variables[:k]) - later - end - term.xreplace({x: variable}),
                variable,
                facts.within(variable, Domain(own.low, own.high)),
            )
            if root is None:
                raise Undecided("distribution.no_conditional", statistic=x, given=Total(term))
            outwards = root[1] * side
            name, outer = ("high", own.high) if outwards > 0 else ("low", own.low)
            if not (outer.is_infinite or facts.nonnegative(outwards * (outer - root[0]))):
                raise Undecided("distribution.no_conditional", statistic=x, given=Total(term))
            span = replace(span, values=None, **{name: root[0], f"{name}_open": not own.discrete})
        support[variable] = span
    joint = Mul(*(model.density.xreplace({x: variable}) for variable in variables))
    remainder = t - Add(*(term.xreplace({x: variable}) for variable in variables))
    whole = joint * density.xreplace({t: remainder}) / law.density
    key = "distribution.one_given_sum" if count == 1 else "distribution.several_given_sum"
    return _conditional(model, Total(term), law, whole, support, count + 1, key)


@once
def given_extreme(model: Declaration, extreme: Expr) -> ConditionalModel:
    """Of a continuous observation that is not the extreme one."""
    ((x, own),) = model.support.items()
    law = exact_law(model, extreme)
    below, t = cdf_on_support(exact_law(model, x)), law.variable
    span, chance = (
        (replace(own, high=t, high_open=True), below)
        if isinstance(extreme, Largest)
        else (replace(own, low=t, low_open=True), 1 - below)
    )
    return _conditional(model, extreme, law, model.density / chance, {x: span}, 1, "distribution.truncated_density")


@once
def given_variable(model: Declaration, x: Symbol) -> ConditionalModel:
    """Of the other variables of the same observation."""
    law = exact_law(model, x)
    held = {x: law.variable}
    if has_design(model, model.density):
        raise Undecided("distribution.no_conditional", statistic=model.density, given=x)
    support = {y: own.mapped(lambda end: end.xreplace(held)) for y, own in model.support.items() if y != x}
    return _conditional(
        model, x, law, model.density.xreplace(held) / law.density, support, 1, "distribution.conditional_density"
    )
