"""Find a mean under a censored law: a term for each bound, and an integral or a sum over what lies between."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from sympy import Add, And, Basic, Expr, S

from symlik.algebra.analysis.scope import Scope
from symlik.algebra.signs import Facts, facts_of
from symlik.algebra.simplify import is_undefined, simplify
from symlik.algebra.tail_terms import in_tail_terms
from symlik.moments.observation.integration import calculate
from symlik.moments.partial_proof import PartialProof
from symlik.proof.claims import Operator, Relation, as_relation
from symlik.proof.declaration import Declaration
from symlik.proof.domain import Domain, Side
from symlik.proof.nodes import Expect, Indicator, map_args
from symlik.proof.steps import Chain, Undecided

_WITHIN: dict[Side, Operator] = {"low": ">", "high": "<"}


def mean_with_censoring(model: Declaration, g: Expr, facts: Facts) -> PartialProof:
    ((y, support),) = model.support.items()
    scope = Scope(y, _uncensored(support), facts)
    ends = [_decided(scope.at(g * model.density, support.end(side)), facts) for side in support.censored]
    within = scope.facts.assuming(*(Relation(y, _WITHIN[side], support.end(side)) for side in support.censored))
    integrand = _decided(g, within) * _decided(model.density, within)
    if any(is_undefined(term) for term in ends):
        raise Undecided("expectation.no_one_formula", quantity=Expect(g))
    chain = Chain(Expect(g)).then("censoring.mean", Add(*ends, scope.node(integrand) if integrand != 0 else 0))
    if integrand == 0:
        return PartialProof(chain.last, (), tuple(chain.steps))
    try:
        calculation = calculate(integrand, scope, Expect(g))
    except Undecided:
        if not (support.integer and scope.finite) or is_undefined(scope.at(integrand, scope.low)):
            raise
        return PartialProof(chain.last, (), tuple(chain.steps))  # a finite sum is a formula as it stands
    if isinstance(calculation, PartialProof):
        return calculation
    calculation._replace(rows=calculation.rows[:-1] or calculation.rows).mapped(partial(Add, *ends)).append_to(chain)
    simple = simplify(Add(*ends, calculation.value), facts.assuming(*calculation.conditions))
    chain.then("integral.simplify", in_tail_terms(simple, model.density, facts))
    return PartialProof(chain.last, calculation.conditions, tuple(chain.steps))


def in_tail_probabilities(model: Declaration, quantity: Expr, found: PartialProof) -> PartialProof:
    """The moment of a censored or truncated law in its tail probabilities, in place of the last row's one fraction."""
    if not model.is_limited or found.value is None or not found.steps:
        return found
    value, (*steps, last) = in_tail_terms(found.value, model.density, facts_of(model)), found.steps
    if value == found.value:
        return found
    if last.reason.key == "integral.simplify" and isinstance(last.claim, Relation):
        return found._replace(value=value, steps=(*steps, replace(last, claim=replace(last.claim, right=value))))
    start = found.value if last.in_chain else quantity
    return found._replace(value=value, steps=(*found.steps, *Chain(start).then("integral.simplify", value).steps))


def _uncensored(support: Domain) -> Domain:
    low, high = (int(side in support.censored) for side in ("low", "high"))
    if support.integer:
        return Domain.whole(support.low + low, support.high - high)
    return replace(support, low_open=True, high_open=True, censored=())


def _decided(formula: Basic, facts: Facts) -> Expr:
    """With 0 or 1 for each indicator that the facts settle."""
    if not isinstance(formula, Indicator) or not all(test.is_Relational for test in And.make_args(formula.body)):
        return map_args(formula, lambda part: _decided(part, facts))
    tests = list(map(as_relation, And.make_args(formula.body)))
    return S.One if all(map(facts.proves, tests)) else S.Zero if any(map(facts.refutes, tests)) else formula
