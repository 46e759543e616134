"""One definite integral or series."""

from __future__ import annotations

from sympy import Expr, S, Symbol

from symlik.algebra.signs import Facts
from symlik.moments.found import Found
from symlik.moments.observation.divergence import divergence
from symlik.moments.observation.scope import Scope, Unbounded, finished, merged
from symlik.moments.observation.search import Search, is_undefined
from symlik.moments.observation.working import Working
from symlik.proof.domain import Domain
from symlik.proof.steps import Chain, Undecided, phrase


def integral(integrand: Expr, variable: Symbol, domain: Domain, facts: Facts) -> Found:
    """The integral over the domain, or the sum over a discrete one. It has a value only if it converges absolutely."""
    integrand, scope = S(integrand), Scope(variable, domain, facts)
    try:
        working = worked_out(integrand, scope)
    except Undecided:
        if steps := divergence(integrand, scope):
            return Found(None, (), steps)
        raise
    return Found(working.value, working.conditions, tuple(working.onto(Chain(scope.node(integrand))).steps))


def worked_out(integrand: Expr, scope: Scope) -> Working:
    """Raises `Undecided`, also where there is no finite value."""
    try:
        working = Search().solve(integrand, scope)
        conditions = merged(working.conditions, scope.outer)
    except Unbounded:
        raise scope.no_rule(integrand) from None
    value = finished(working.value, scope.outer.assuming(*conditions))
    if is_undefined(value) or value.has(S.ImaginaryUnit):
        raise scope.no_rule(integrand)
    return Working((*working.rows, (phrase("integral.simplify"), value)), conditions)
