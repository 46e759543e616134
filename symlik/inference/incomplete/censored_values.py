"""The E-step under censoring: a true value is known, or else has the model's law given that it lies past a bound."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from sympy import Add, Dummy, Expr, Piecewise, S, erf, exp, pi, sqrt

from symlik.algebra.analysis.scope import Scope
from symlik.algebra.names import with_names
from symlik.algebra.rational import factorise
from symlik.algebra.regression import regression_of
from symlik.algebra.signs import facts_of
from symlik.algebra.simplify import with_one_exponential
from symlik.inference.distributions.exact_law import ExactLaw
from symlik.inference.incomplete.censoring import at_bound, bounds_of, censoring_lemma, is_exact
from symlik.inference.incomplete.conditional_moments import ConditionalMoments
from symlik.inference.incomplete.e_step import EStep
from symlik.inference.incomplete.tails import (
    at_observed_value,
    censored_tail,
    mass_of,
    moments_given,
    over_part,
    partial_mean,
)
from symlik.inference.likelihood import log_density, positivity_conditions
from symlik.proof.claims import AllOf, Relation
from symlik.proof.declaration import Declaration
from symlik.proof.domain import Domain, Side
from symlik.proof.latent import Unobserved, latent_density
from symlik.proof.named_functions import FunctionRole
from symlik.proof.nodes import Named, expand_names
from symlik.proof.steps import Outcome, Proof, Step, Undecided, cite, definition, phrase, say

# A longer integration would hide the point of the E-step, and is shown only where every step is asked for.
_MOST_ROWS = 2


def by_tail_moments(model: Declaration) -> EStep:
    whole = _whole(model)
    if positivity_conditions(whole):
        raise Undecided("incomplete.moving_support")
    ((y, support),), integrals = whole.support.items(), list[Step]()

    def over_tail(function: Expr, tail: Domain) -> Expr:
        found = partial_mean(whole, function, tail)
        if found.value is None:
            raise Undecided("integral.no_rule", integral=over_part(whole, function * whole.density, tail))
        shown = (replace(step, only="full") if len(found.steps) > _MOST_ROWS else step for step in found.steps)
        integrals.extend(step for step in shown if step not in integrals)
        return found.value

    def moment(known: Expr, *functions: Expr) -> Expr:
        given = {
            side: moments_given(whole, mass_of(whole, tail).value, *(over_tail(g, tail) for g in functions))
            for side, tail in _tails(model).items()
        }
        return _by_cases(model, {side: _in_names(model, side, value) for side, value in given.items()}, known)

    scope, mean_of = Scope(y, support, facts_of(whole)), partial(_mean_of, model)
    moments = ConditionalMoments(model, scope, lambda function: moment(function, function), mean_of)
    moments.variance, moments.may_be_known = lambda: moment(S.Zero, y, y**2), True
    term = moments.average(log_density(whole))
    law = _law(model)
    found = sorted(moments.found, key=lambda moment: moment.left.label == FunctionRole.VARIANCE_GIVEN_OBSERVED)
    definitions, claim = tuple(definition(relation.right) for relation in found), AllOf(tuple(found))
    steps = (
        *law.lemma.steps,
        *integrals,
        say("censoring.moments", claim, definitions=definitions),
    )
    statement = phrase("incomplete.e_step_listed", definitions=definitions)
    lemma = replace(law.lemma, statement=statement, conclusion=claim, conditions=(), steps=steps)
    return EStep(lemma, law, moments.weights, term, mean_of, (Unobserved(y.name),))


def _in_names(model: Declaration, side: Side, moment: Expr) -> Expr:
    """With a letter for the hazard of the standard normal law at the bound, the inverse of Mills's ratio."""
    mass: Expr = mass_of(_whole(model), _tails(model)[side]).value
    if mass.is_Add and len(nodes := mass.atoms(erf)) == 1 and moment.has(1 / mass):
        bell, share = exp(factorise(-(nodes.pop().args[0] ** 2))) / sqrt(2 * pi), Dummy("h")
        letter = model.unused(*(("h", "r") if side == next(iter(bounds_of(model))) else ("k", "s")))
        terms = Add(*(with_one_exponential(term.xreplace({mass: bell / share})) for term in Add.make_args(moment)))
        if not terms.has(exp):
            hazard = Named(letter.name, _with_predictor(model, bell / mass))
            return _with_predictor(model, terms).xreplace({share: hazard})
    return _with_predictor(model, moment)


def _with_predictor(model: Declaration, formula: Expr) -> Expr:
    """With a name for a regression's linear predictor at the current parameters."""
    if (regression := regression_of(_whole(model))) is None or not regression.linear or model.structure:
        return formula
    name = Named(f"{regression.predictor.label}_old", expand_names(regression.predictor))
    return with_names(_whole(model), formula, (name,))


def _whole(model: Declaration) -> Declaration:
    assert model.complete is not None
    return model.complete


def _tails(model: Declaration) -> dict[Side, Domain]:
    (support,) = _whole(model).support.values()
    return {side: censored_tail(support, side, bound) for side, bound in bounds_of(model).items()}


def _by_cases(model: Declaration, censored: dict[Side, Expr], otherwise: Expr) -> Expr:
    (y,) = model.support
    cases = ((censored[side], at_bound(y, side, bound)) for side, bound in bounds_of(model).items())
    return Piecewise(*cases, (otherwise, True), evaluate=False)


def _mean_of(model: Declaration, formula: Expr) -> Expr:
    whole = _whole(model)
    means = {
        side: over_part(whole, formula * whole.density / mass_of(whole, tail).value, tail)
        for side, tail in _tails(model).items()
    }
    return _by_cases(model, means, formula)


def _law(model: Declaration) -> ExactLaw:
    """That of a censored observation's true value. Any other is the value itself, which has no density."""
    whole, tails, bounds = _whole(model), _tails(model), bounds_of(model)
    ((y, support),), t = whole.support.items(), whole.point_letter
    variable, true = Unobserved(y.name), at_observed_value(whole, whole.density, t)
    densities, steps = {side: true / mass_of(whole, tail).value for side, tail in tails.items()}, []
    quantity = latent_density(true / model.density, t, variable)
    for side, tail in tails.items():
        claim = Relation(quantity, "=", _with_predictor(model, densities[side]))
        there = Relation(y, "<=" if side == "low" else ">=", bounds[side])
        hypotheses = [Relation(model.density, ">", S.Zero)]
        terms = {"latent": variable, "bound": bounds[side], "range": (t, tail)}
        step = cite(f"censoring.law_{side}", claim, theorem="bayes.theorem_bayes", hypotheses=hypotheses, **terms)
        steps.append(step.ranging(t, tail).assuming(there))
    if len(tails) == 1:
        (density,), (support,) = densities.values(), tails.values()
    else:
        inside = {side: Piecewise((densities[side], at_bound(t, side, bounds[side])), (0, True)) for side in tails}
        density = Piecewise((inside["low"], at_bound(y, "low", bounds["low"])), (inside["high"], True))
    censored = Relation(is_exact(y, bounds), "=", S.Zero) if len(tails) == 2 else there
    statement, total = (
        phrase("censoring.law", latent=variable, density=density, range=(t, support)),
        support.integral(density, t),
    )
    lemma = Proof(
        model, "e_step", quantity, Outcome.CLOSED, statement, Relation(total, "=", S.One), None, (censored,),
        tuple(steps), (censoring_lemma(model),),
    )  # fmt: skip
    return ExactLaw(variable, t, density, support, lemma)
