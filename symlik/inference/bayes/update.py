"""Bayes's theorem, as far as the kernel of the posterior and its integrals."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace

from sympy import Expr, Mul, S, Symbol, beta, exp, factor_terms, log

from symlik.algebra.analysis.scope import Scope
from symlik.algebra.conditions import as_inequality, merge_conditions
from symlik.algebra.rational import coefficients, expanded, factorise, shortest, split_factors
from symlik.algebra.signs import Facts, Sign, facts_of
from symlik.algebra.simplify import is_undefined, simplify
from symlik.inference.bayes.kernel import FactoredKernel, factor_kernel
from symlik.inference.bayes.prior import Prior, PriorSpecification, resolve_prior
from symlik.inference.likelihood import likelihood
from symlik.inference.maximum.problem import ProfileProblem
from symlik.inference.support_constraints import support_constraints_of
from symlik.moments.observation import integral
from symlik.moments.partial_proof import PartialProof, opaque
from symlik.moments.recognition import recognise
from symlik.moments.standard_facts import in_brief_only, in_full_only
from symlik.proof.claims import FreeOf, IsDensityOf, Relation
from symlik.proof.declaration import Declaration, once
from symlik.proof.derived_models import base_model
from symlik.proof.domain import Domain
from symlik.proof.named_functions import FunctionRole, named_function
from symlik.proof.nodes import mentions
from symlik.proof.steps import Chain, Outcome, Proof, Step, Undecided, cite, phrase, say, signpost, steps_shown


@dataclass(frozen=True, eq=False)
class ParameterRegion:
    """The domain of integration over the parameters, innermost first."""

    spans: dict[Symbol, Domain]
    facts: Facts

    @staticmethod
    def cut_by(model: Declaration, edges: tuple[Relation, ...]) -> ParameterRegion:
        problem = ProfileProblem(model, S.Zero, tuple(model.params), edges)
        spans: dict[Symbol, Domain] = {}
        for parameter in reversed([symbol for symbol in model.domains if symbol in model.params]):
            bounded = any(parameter in edge.symbols for edge in edges)
            span = problem.span(parameter) if bounded else model.params[parameter]
            if span is None or not span.symbols.isdisjoint(spans):
                raise Undecided("bayes.no_region")
            width = span.high - span.low
            if not is_undefined(width) and model.depends_on_parameters(width) and not problem.facts.nonnegative(width):
                raise Undecided("bayes.no_region")
            spans[parameter] = span
        return ParameterRegion(spans, problem.facts)

    def with_first(self, parameters: list[Symbol]) -> ParameterRegion:
        if any(not span.symbols.isdisjoint(self.spans) for span in self.spans.values()):
            return self
        return ParameterRegion({p: self.spans[p] for p in (*parameters, *self.spans)}, self.facts)

    def node(self, integrand: Expr, keeping: Collection[Symbol] = ()) -> Expr:
        for parameter, span in self.spans.items():
            integrand = integrand if parameter in keeping else Scope(parameter, span, self.facts).node(integrand)
        return integrand

    def integral(
        self, integrand: Expr, keeping: Collection[Symbol] = (), given: tuple[Relation, ...] = ()
    ) -> PartialProof:
        """One parameter at a time."""
        steps, conditions = list[Step](), list[Relation]()
        for parameter, span in self.spans.items():
            if parameter in keeping:
                if not span.symbols.isdisjoint(self.spans):
                    raise Undecided("bayes.no_region")
                continue
            scope = Scope(parameter, span, self.facts.assuming(*given, *conditions))
            found = integral(integrand, parameter, span, scope.outer)
            if any(mentions(c.left - c.right, self.spans) for c in found.conditions):
                raise scope.no_rule(integrand)
            if len(self.spans) > 1:
                steps.append(signpost("bayes.integrate", parameter=parameter))
            steps, conditions = [*steps, *found.steps], [*conditions, *found.conditions]
            if found.value is None:
                return PartialProof(None, tuple(conditions), tuple(steps))
            integrand = found.value
        return PartialProof(integrand, merge_conditions(conditions, self.facts), tuple(steps))

    def integrate_in_rows(self, chain: Chain, key: str, integrand: Expr, given: tuple[Relation, ...]) -> None:
        """Take the constants outside and apply the standard integral that is left, if one rule is enough."""
        if len(self.spans) > 1:
            return
        constant, kernel = split_factors(integrand, lambda factor: mentions(factor, self.spans))
        kernel = kernel.replace(exp, lambda exponent: exp(factor_terms(exponent)))
        found = self.integral(kernel, given=given)
        rules = [step for step in steps_shown(found.steps, in_full=False) if step.reason.key != "integral.simplify"]
        if len(rules) == 1 and isinstance(claim := rules[0].claim, Relation) and found.value is not None:
            chain.then(key, Mul(constant, self.node(kernel)))
            chain.then(rules[0].reason.key, constant * claim.right, **dict(rules[0].reason.terms))


@dataclass(frozen=True, eq=False)
class PosteriorKernel:
    prior: Prior
    region: ParameterRegion
    kernel: FactoredKernel
    edges: tuple[Relation, ...]
    product: Expr
    """The likelihood times the prior, by their names."""
    lemma: Proof


def _prior_by_name(model: Declaration, prior: Prior) -> IsDensityOf | None:
    """That the prior of the only parameter is the density of a named law, constant and all."""
    (parameter, span), *others = model.params.items()
    if others or prior.uses or span.values is not None:
        return None
    span = ParameterRegion.cut_by(model, prior.edges).spans[parameter] if prior.edges else span
    law = recognise(prior.formula, parameter, span, facts_of(model))
    if law is None or simplify(law.density(parameter) / prior.formula, facts_of(model)) != 1:
        return None
    return IsDensityOf(prior.formula, parameter, law)


def _with_prior_constant(model: Declaration, constant: Expr, prior: Expr, facts: Facts) -> Expr:
    """A beta function in the prior stays one, where the kernel's constant has it in gamma functions."""
    own = split_factors(prior, model.depends_on_parameters)[0]
    return shortest(constant, own * simplify(constant / own, facts)) if own.has(beta) else constant


def _with_square_completed(rows: list[Step], product: Expr, kernel: FactoredKernel) -> tuple[Step, ...]:
    """For a normal kernel, the quadratic and its completed square stand for the row that carries every constant."""
    params = tuple(kernel.model.params)
    if len(params) > 1 or not (kernel.squared and isinstance(kernel.formula, exp) and len(rows) == 2):
        return tuple(rows)
    square, (parameter,) = kernel.formula.args[0], params
    spelled = square.xreplace({name: name.body for name in kernel.names})
    weights = coefficients(spelled, [parameter], lambda part: mentions(part, params))
    if not weights or not {(1,), (2,)} <= weights.keys() <= {(0,), (1,), (2,)}:
        return tuple(rows)
    precision, slope = (kernel.plain(factorise(weight)) for weight in (-2 * weights[2,], weights[1,]))
    quadratic = Mul(expanded(precision), parameter**2, -S.Half) + expanded(slope) * parameter
    gathered = FreeOf(quadratic - log(product, evaluate=False), params)
    completed = Relation(quadratic, "=", square - square.xreplace({parameter: S.Zero}))
    brief = in_brief_only(
        say("bayes.quadratic", completed, gathered, parameter=parameter),
        say("bayes.completed", FreeOf(square - quadratic, params), square=square),
    )
    return (rows[0], *in_full_only(rows[1:]), *brief)


@once
def update(model: Declaration, source: PriorSpecification) -> PosteriorKernel:
    prior = resolve_prior(model, source)
    edges = (*support_constraints_of(model), *prior.edges)
    region = ParameterRegion.cut_by(model, edges)
    if region.facts.sign(prior.formula) not in Sign.NONNEGATIVE:
        raise Undecided("bayes.prior_sign", prior=prior.formula)
    kernel, whole = factor_kernel(model, prior.formula, region.facts), likelihood(base_model(model))
    named_prior = named_function(FunctionRole.PRIOR, prior.everywhere, *model.params)
    product = model.lik * named_prior
    chain = Chain(product).then("bayes.insert", whole.value * prior.formula)
    constant = _with_prior_constant(model, kernel.constant, prior.formula, region.facts)
    chain.then("bayes.complete_square" if kernel.squared else "bayes.collect", constant * kernel.formula)
    definitions = tuple(Relation(name, "=", name.body) for name in kernel.names)
    claim = FreeOf(product / kernel.formula, tuple(model.params))
    key, given = "bayes.opening_on" if edges else "bayes.opening", Relation(named_prior, "=", prior.formula)
    nonnegative = Relation(prior.formula, ">=", S.Zero)
    rest = Relation(product / kernel.constant, "=", kernel.formula)
    named = _prior_by_name(model, prior)
    key = "bayes.opening_named" if named and not edges else key
    hypotheses = [nonnegative, *([named] if named else [])]
    steps: tuple[Step, ...] = (
        cite(key, given, theorem="bayes.theorem_bayes", hypotheses=hypotheses, prior=given, edges=edges),
        *_with_square_completed(chain.steps, product, kernel),
        say("bayes.kernel_is_rest", claim, rest, parameters=tuple(model.params)),
    )
    posterior = named_function(FunctionRole.POSTERIOR, product / region.node(product), *model.params)
    before, data = (split_factors(part, model.depends_on_parameters)[1] for part in (prior.formula, whole.value))
    squaring = [step for step in steps if step.only == "brief"]
    if not (edges or (kernel.squared and not squaring) or S.One in (before, data) or before.is_Add or data.is_Add):
        params = tuple(model.params)
        parts = FreeOf(prior.formula / opaque(before), params), FreeOf(whole.value / opaque(data), params)
        terms = {"posterior": posterior, "before": before, "data": data, "kernel": kernel.formula}
        words = phrase("bayes.proportional_product" if squaring else "bayes.proportional", parameters=params, **terms)
        brief = replace(steps[0], reason=words, claim=claim, grounds=(*hypotheses, *parts, rest))
        steps = (*in_full_only(steps), *in_brief_only(brief), *squaring)
    statement = phrase(
        "bayes.kernel_named" if definitions else "bayes.kernel", posterior=posterior, kernel=kernel.formula,
        prior=prior.formula, definitions=definitions,
    )  # fmt: skip
    if named:
        statement = phrase(
            "bayes.kernel_named_by_law" if definitions else "bayes.kernel_by_law", posterior=posterior,
            kernel=kernel.formula, law=named.law, definitions=definitions,
        )  # fmt: skip
    conditions = (*edges, *(c for proof in prior.uses for c in proof.conditions))
    lemma = Proof(
        model, "lemma", posterior, Outcome.CLOSED, statement, claim, None, conditions, steps,
        (whole, *prior.uses),
    )  # fmt: skip
    return PosteriorKernel(prior, region.with_first(kernel.squared), kernel, edges, product, lemma)


@once
def normalising_constant(model: Declaration, source: PriorSpecification) -> PartialProof:
    """The integral of the kernel."""
    state = update(model, source)
    found = state.region.integral(state.kernel.formula)
    # The integrator does not see that a degenerate sample, such as one of equal values, can leave 0 below the line.
    facts = state.region.facts.assuming(*found.conditions)
    powers = (factor for factor in Mul.make_args(found.value or S.One) if factor.is_Pow and factor.base.is_Add)
    below = (p.base for p in powers if facts.positive(-p.exp) and facts.sign(p.base) is Sign.NONNEGATIVE)
    return found._replace(conditions=(*found.conditions, *(as_inequality(base, ">", facts) for base in below)))


def propriety_conditions(model: Declaration, source: PriorSpecification) -> tuple[Relation, ...]:
    """The conditions for a proper posterior: a nonempty region, and a finite normalising constant."""
    state = update(model, source)
    ends = (span for span in state.region.spans.values() if not span.low.is_infinite and not span.high.is_infinite)
    nonempty = [
        Relation(s.low, "<=" if s.discrete else "<", s.high)
        for s in ends
        if not model.depends_on_parameters(s.high - s.low)
    ]
    of_prior = (c for c in state.lemma.conditions if not model.depends_on_parameters(c.left - c.right))
    return (
        *of_prior,
        *(r for r in nonempty if not state.region.facts.proves(r)),
        *normalising_constant(model, source).conditions,
    )
