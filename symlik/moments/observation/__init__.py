"""Moments of one observation, and the integrals and series that give them."""

from __future__ import annotations

from typing import Any

from sympy import Expr, Symbol

from symlik.moments.found import Found
from symlik.proof.declaration import Declaration
from symlik.proof.domain import Domain
from symlik.proof.steps import Undecided


def expect(model: Declaration, g: Expr, facts: Any = None) -> Found:
    """E[g] for a function of the typical observation, given the past. `facts` may know of further symbols in g."""
    raise Undecided("integral.no_rule", integral=g)


def integral(integrand: Expr, variable: Symbol, domain: Domain, facts: Any) -> Found:
    """The integral over the domain, or the sum over a discrete one."""
    raise Undecided("integral.no_rule", integral=integrand)


def distribution_function(model: Declaration, t: Symbol) -> Found:
    """P(X <= t) for t in the support of the one observed variable."""
    raise Undecided("integral.no_rule", integral=t)
