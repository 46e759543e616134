"""The E-step for a latent variable with a range of values: its conditional law, and the moments that Q needs."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from sympy import Add, Expr, Integral, S, Sum, Symbol

from symlik.algebra.analysis.scope import Scope
from symlik.algebra.rational import coefficients, split_factors, split_terms
from symlik.algebra.signs import Facts, Sign, facts_of, interior
from symlik.algebra.simplify import join_powers, simplify
from symlik.algebra.sums import split_monomials
from symlik.inference.bayes.kernel import combine_exponentials
from symlik.inference.distributions.exact_law import ExactLaw
from symlik.inference.incomplete.e_step import EStep, Weights
from symlik.inference.incomplete.marginal import (
    joint_of,
    marginal_lemma,
    outside_traces,
    over_latent,
    with_squares_as_symbols,
)
from symlik.inference.likelihood import log_density, positivity_conditions
from symlik.inference.traversal import map_record
from symlik.laws import Distribution
from symlik.moments.observation import integral
from symlik.moments.recognition import recognise
from symlik.proof.claims import AllOf, Claim, IsDensityOf, Relation
from symlik.proof.declaration import Declaration
from symlik.proof.derived_models import copy_model
from symlik.proof.domain import POSITIVE, REALS, Domain
from symlik.proof.latent import Unobserved, given_observed, latent_density
from symlik.proof.nodes import mentions
from symlik.proof.steps import Outcome, Proof, Step, Undecided, cite, definition, phrase, say


class ConditionalMoments:
    """Averages formulas over one unobserved variable, and names each moment that this takes."""

    def __init__(self, model: Declaration, scope: Scope, mean: Callable[[Expr], Expr], mean_of: Callable[[Expr], Expr]):
        """`mean` gives a function's conditional mean as a formula, and `mean_of` by its definition."""
        self.model, self.scope, self._mean, self._mean_of = model, scope, mean, mean_of
        self.weights = Weights(model)
        self.found: list[Relation] = []
        self.variance: Callable[[], Expr] | None = None
        """Where it is known, it need not come from the first two moments."""
        self.may_be_known = False
        """Whether an observation may give the variable's value, so that its variance is 0."""
        self._symbols: dict[Expr, Symbol] = {}

    def average(self, log_joint: Expr) -> Expr:
        """What holds no parameter is averaged as a whole, since the M-step does not look into it."""
        z, model = self.scope.x, self.model
        plain, latent = split_terms(log_joint, lambda term: mentions(term, [z]))
        constant, moving = split_terms(latent, model.depends_on_parameters)
        terms = [self._average(term, self._named) for term in Add.make_args(moving)]
        if constant != 0:
            value = self._mean_of(constant)
            with suppress(Undecided):
                value = Add(*(self._average(term, self._value) for term in Add.make_args(constant)))
            terms.append(self.weights.add(given_observed(value, self.printed(constant)), REALS, "c", "d", "e"))
        return Add(plain, *terms)

    def printed(self, formula: Expr) -> Expr:
        return formula.xreplace({self.scope.x: Unobserved(self.scope.x.name)})

    def _average(self, term: Expr, moment: Callable[[Expr | None], Expr]) -> Expr:
        """`moment(None)` is the variance. A quadratic keeps its form: E g(Z) = g(E Z) + g'' Var(Z)/2."""
        z = self.scope.x
        factor, body = split_factors(term, lambda part: mentions(part, [z]))
        powers = coefficients(outside_traces(self.model, body, [z]), [z], lambda part: mentions(part, [z]))
        if powers is not None and powers.keys() <= {(0,), (1,), (2,)}:
            spread = factor * powers[2,] * moment(None) if (2,) in powers else S.Zero
            return factor * body.xreplace({z: moment(z)}) + spread
        others = {s: domain for s, domain in self.model.domains.items() if s != z and s not in self.model.params}
        alone = copy_model(self.model, support={z: self.scope.domain}, covariates={}, known=others, n=S.One)
        monomials = split_monomials(alone, body)
        if stuck := [part for _, part in monomials if self.model.depends_on_parameters(part)]:
            raise Undecided("incomplete.entangled", term=self.printed(stuck[0]))
        return Add(*(factor * weight * (moment(part) if part != 1 else 1) for weight, part in monomials))

    def _value(self, function: Expr | None) -> Expr:
        z = self.scope.x
        if function is not None:
            return self._mean(function)
        return self._mean(z**2) - self._mean(z) ** 2 if self.variance is None else self.variance()

    def _named(self, function: Expr | None) -> Symbol:
        if function not in self._symbols:
            z, value = self.scope.x, self._value(function)
            if function is None:
                spread = self._mean_of(z**2) - self._mean_of(z) ** 2
                quantity = given_observed(spread, self.printed(z), variance=True)
                symbol = self.weights.add(value, replace(POSITIVE, low_open=not self.may_be_known), "v", "u", "h")
            else:
                quantity = given_observed(self._mean_of(function), self.printed(function))
                symbol = self.weights.add(value, self._range(function), "m", "u", "h", "l")
            self._symbols[function] = symbol
            self.found.append(Relation(quantity, "=", self.weights.names[symbol]))
        return self._symbols[function]

    def _range(self, function: Expr) -> Domain:
        domain = self.scope.domain
        if function == self.scope.x and not domain.discrete:
            return interior(domain).without(self.model.params)
        if function == self.scope.x:
            return Domain(domain.low, domain.high, domain.low_open, domain.high_open).without(self.model.params)
        return POSITIVE if self.scope.facts.sign(function) is Sign.POSITIVE else REALS


def by_conditional_moments(model: Declaration) -> EStep:
    (z, domain), *others = model.latent.items()
    assert model.complete is not None
    if others:
        raise Undecided("incomplete.several")
    if positivity_conditions(model.complete):
        raise Undecided("incomplete.moving_support")
    if model.density.has(Integral, Sum):
        raise Undecided("integral.no_rule", integral=model.density)
    joint, facts, squares = with_squares_as_symbols(joint_of(model), [z], facts_of(model))
    scope, steps = Scope(z, domain, facts), list[Step]()
    if law := recognise(joint, z, domain, facts):
        density = law.density(z)
    else:
        whole = model.density.xreplace({square: symbol for symbol, square in squares.items()})
        density = combine_exponentials(model, simplify(joint / whole, scope.facts))

    def mean(function: Expr, density: Expr = density, law: Distribution | None = law) -> Expr:
        return _mean(scope, density, law, steps, function).xreplace(squares)

    density = density.xreplace(squares)
    law = law and law.family(*(argument.xreplace(squares) for argument in law.arguments))
    moments = ConditionalMoments(model, scope, mean, partial(_mean_of, model))
    if law and (variance := law.variance) is not None:
        moments.variance = lambda: variance
    term = moments.average(log_density(model.complete))
    integrals = list(map_record(tuple(steps), lambda formula: formula.xreplace(squares)))
    lemma = _lemma(model, scope, density, law, integrals, moments)
    t = model.point_letter
    found = ExactLaw(Unobserved(z.name), t, density.xreplace({z: t}), domain, lemma, law)
    return EStep(lemma, found, moments.weights, term, partial(_mean_of, model), (Unobserved(z.name),))


def _mean_of(model: Declaration, formula: Expr) -> Expr:
    return over_latent(model, formula * joint_of(model) / model.density)


def _mean(scope: Scope, density: Expr, law: Distribution | None, steps: list[Step], function: Expr) -> Expr:
    """The table has the mean of a named law. Any other moment is integrated, and the steps are kept."""
    facts: Facts = scope.outer
    if law is not None and function == scope.x and law.mean is not None and not law.mean.has(S.NaN, S.Infinity):
        return simplify(law.mean, facts)
    constant, kernel = split_factors(density, scope.varies)
    found = integral(join_powers(function, kernel), scope.x, scope.domain, facts)
    if found.value is None or facts.unproved(found.conditions):
        raise scope.no_rule(function * density)
    steps += [replace(step, only="full") if law else step for step in found.steps if step not in steps]
    return simplify(constant * found.value, facts)


def _lemma(
    model: Declaration,
    scope: Scope,
    density: Expr,
    law: Distribution | None,
    integrals: list[Step],
    moments: ConditionalMoments,
) -> Proof:
    z, variable = scope.x, Unobserved(scope.x.name)
    quantity = latent_density(joint_of(model) / model.density, z, variable)
    by_bayes, possible = Relation(quantity, "=", density), Relation(model.density, ">", S.Zero)
    claim: Claim = IsDensityOf(quantity, z, law) if law else by_bayes
    terms = {"latent": variable, "point": z} | ({"law": law} if law else {})
    key = "incomplete.conditional_named" if law else "incomplete.conditional_density"
    first = cite(key, claim, theorem="bayes.theorem_bayes", hypotheses=[possible, by_bayes], **terms)
    steps = [first.ranging(z, scope.domain), *integrals]
    definitions = tuple(definition(relation.right) for relation in moments.found)
    if moments.found:
        steps.append(say("incomplete.moments", AllOf(tuple(moments.found)), definitions=definitions))
    statement = phrase("incomplete.e_step_named" if law else "incomplete.e_step_density", **terms)
    uses = (marginal_lemma(model),)
    return Proof(model, "e_step", quantity, Outcome.CLOSED, statement, claim, None, (), tuple(steps), uses)
