"""The distribution function of one observation."""

from __future__ import annotations

from sympy import Symbol

from symlik.algebra.analysis.scope import Scope
from symlik.algebra.signs import facts_of
from symlik.moments.found import Found
from symlik.moments.observation.integration import integral
from symlik.proof.declaration import Declaration, once
from symlik.proof.domain import Domain
from symlik.proof.nodes import Prob
from symlik.proof.steps import Chain, Undecided


@once
def distribution_function(model: Declaration, t: Symbol) -> Found:
    """P(X <= t) for t in the support of the one observed variable."""
    (x, support), *others = model.support.items()
    quantity = Prob(x <= t)
    if others or (support.values is not None and not support.integer):
        raise Undecided("expectation.no_one_formula", quantity=quantity)
    below = Domain(support.low, t, support.low_open, False, support.integer)
    facts = facts_of(model).within(t, facts_of(model).range_of(x))
    found = integral(model.density, x, below, facts)
    if any(t in c.symbols for c in found.conditions):
        raise Undecided("expectation.no_one_formula", quantity=quantity)
    chain = Chain(quantity).then("expectation.up_to", Scope(x, below, facts).node(model.density), point=t)
    return Found(
        found.value, found.conditions, tuple(step.ranging(t, support) for step in (*chain.steps, *found.steps))
    )
