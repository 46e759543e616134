"""Integrate the density to get the cumulative distribution function of one observation."""

from __future__ import annotations

from sympy import Piecewise, Rel, Symbol

from symlik.algebra.rational import expanded, shortest
from symlik.algebra.signs import Facts, facts_of
from symlik.moments.observation.integration import integral
from symlik.moments.partial_proof import PartialProof
from symlik.moments.standard_facts import cited, observation_claim
from symlik.proof.claims import Relation
from symlik.proof.declaration import Declaration, once
from symlik.proof.domain import Domain
from symlik.proof.nodes import Prob
from symlik.proof.steps import Chain, Undecided, say


@once
def distribution_function(model: Declaration, t: Symbol) -> PartialProof:
    """P(X <= t) for t in the support of the one observed variable."""
    found, named = _from_the_density(model, t), observation_claim(model)
    if named is None or named.law.family.cdf is None:
        return found
    if found.value is not None and found.value.is_rational_function(t):
        found = found._replace(value=shortest(found.value, expanded(found.value)))
    found = cited(model, "law.cdf", Prob(named.statistic <= t), found)
    return found._replace(steps=(*found.steps[:-1], found.steps[-1].ranging(t, model.support[named.statistic])))


def _from_the_density(model: Declaration, t: Symbol) -> PartialProof:
    (x, support), *others = model.support.items()
    quantity = Prob(x <= t)
    if others or (support.values is not None and not support.integer):
        raise Undecided("expectation.no_one_formula", quantity=quantity)
    facts = facts_of(model).within(t, facts_of(model).range_of(x))
    found = _integrate_up_to(model, t, facts)
    on_t = [c for c in found.conditions if t in c.symbols]
    if not on_t:
        return found
    # The formula holds beyond a kink of the density. Before the kink there is another.
    beyond = on_t[0]
    before = Relation(beyond.right, beyond.op, beyond.left)
    one_kink = len(found.conditions) == 1 and beyond.op in ("<", ">")
    if not one_kink or (first := _integrate_up_to(model, t, facts.assuming(before))).conditions:
        raise Undecided("expectation.no_one_formula", quantity=quantity)
    value = Piecewise((first.value, Rel(before.left, before.right, before.op)), (found.value, True))
    steps = []
    for case, own in ((before, first), (beyond, found)):
        opening = say("expectation.in_the_case", Relation(quantity, "=", own.value), case=case).ranging(t, support)
        steps += [step.assuming(case) for step in (opening, *own.steps)]
    return PartialProof(value, (), tuple(steps))


def _integrate_up_to(model: Declaration, t: Symbol, facts: Facts) -> PartialProof:
    ((x, support),) = model.support.items()
    below = Domain(support.low, t, support.low_open, False, support.integer)
    found = integral(model.density, x, below, facts)
    chain = Chain(Prob(x <= t)).then("expectation.up_to", below.integral(model.density, x), point=t)
    return found._replace(steps=tuple(step.ranging(t, support) for step in (*chain.steps, *found.steps)))
