"""Where a function of the parameters has the derivative that a bound or the delta method needs."""

from __future__ import annotations

from sympy import Expr, S

from symlik.algebra.analysis.pieces import switches
from symlik.algebra.calculus import derivative
from symlik.algebra.conditions import condition
from symlik.algebra.rational import tidy
from symlik.algebra.signs import facts_of
from symlik.inference.maximum.problem import jumps_in
from symlik.proof.claims import Relation
from symlik.proof.declaration import Declaration
from symlik.proof.steps import Undecided


def smooth_where(model: Declaration, target: Expr) -> list[Relation]:
    """The conditions that keep the true value off the target's corners and poles."""
    if target in model.params:
        return []
    if any(jumps_in(target, p) for p in model.params):
        raise Undecided("large_samples.target_jumps", target=target)
    facts = facts_of(model)
    corners = [*switches(target), *(tidy(derivative(target, p)).as_numer_denom()[1] for p in model.params)]
    return [condition(c, "!=", facts) for c in corners if not facts.proves(Relation(c, "!=", S.Zero))]
