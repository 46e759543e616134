"""Tell what depends on the current observation, and write its mean and log-density."""

from __future__ import annotations

from sympy import Basic, Expr, Symbol

from symlik.algebra.analysis.scope import Scope
from symlik.algebra.rational import split_factors
from symlik.algebra.signs import Facts
from symlik.proof.declaration import Declaration, once
from symlik.proof.nodes import Expect, ExpectGiven, Moment, symbols_outside_aggregates


def mean_node(model: Declaration) -> type[Moment]:
    return ExpectGiven if model.previous else Expect


def holds_observation(model: Declaration, expr: Basic) -> bool:
    """Whether it is random given the past."""
    return not symbols_outside_aggregates(expr).isdisjoint(model.support)


def split_observed(model: Declaration, term: Expr) -> tuple[Expr, Expr]:
    return split_factors(term, lambda factor: holds_observation(model, factor))


@once
def scope_of(model: Declaration, x: Symbol, facts: Facts) -> Scope:
    """One for all moments, so that the density is read once."""
    return Scope(x, model.support[x], facts)
