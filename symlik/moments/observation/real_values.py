"""Find the conditions under which a function's roots and logarithms are real throughout a range."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from sympy import Expr, Piecewise, S

from symlik.algebra.analysis.asymptotics import UnknownLimit, limit
from symlik.algebra.analysis.piecewise import branch_tests, select_branch, split_at_breakpoint
from symlik.algebra.analysis.scope import Scope
from symlik.algebra.calculus import derivative
from symlik.algebra.conditions import Conditions, as_inequality
from symlik.algebra.monotone import may_have_a_pole
from symlik.algebra.rational import coefficients, factorise
from symlik.algebra.signs import Facts
from symlik.algebra.simplify import is_undefined
from symlik.algebra.smoothness import domain_conditions
from symlik.proof.claims import Relation
from symlik.proof.domain import Domain
from symlik.proof.nodes import at_observation, contains_node, symbols_outside_aggregates
from symlik.proof.steps import Undecided


def real_conditions(function: Expr, density: Expr, scopes: Sequence[Scope], strictly: bool = False) -> Conditions:
    """The conditions for the function to be real wherever the density is positive. Scopes come innermost first.

    With `strictly`, each argument and each denominator is also kept off 0. Raises `Undecided` if the function is never
    real, or if no condition is found.
    """
    scope, variables = scopes[0], {scope.x for scope in scopes}

    def needed(expr: Expr, facts: Facts) -> Iterator[Relation]:
        """A denominator of known sign needs nothing."""
        for condition in domain_conditions(expr, facts):
            if condition.op != "!=":
                yield replace(condition, op=">") if strictly else condition
            elif strictly and not facts.sign(condition.left).one_sided:
                yield condition

    declared = {condition.left for condition in needed(density, scope.outer)}

    def doubtful(expr: Expr, facts: Facts) -> list[Relation]:
        own = (c for c in dict.fromkeys(needed(expr, facts)) if symbols_outside_aggregates(c.left) & variables)
        return [c for c in own if c.left not in declared and not facts.nonnegative(c.left)]

    if not doubtful(function, scope.facts):
        return ()
    conditions: list[Relation] = []
    try:
        for piece, part in _smooth_pieces(function * density if contains_node(density, Piecewise) else function, scope):
            for condition in doubtful(piece, part.facts):
                conditions += _one_sided_where(condition, [part, *scopes[1:]], scope.outer)
    except (Undecided, UnknownLimit):
        raise Undecided("expectation.not_real", function=function) from None
    return tuple(dict.fromkeys(conditions))


def _smooth_pieces(expr: Expr, scope: Scope) -> Iterator[tuple[Expr, Scope]]:
    """Each formula with its range. Each of a list of values is a range of its own."""
    if scope.domain.values is not None:
        for point in scope.domain.values:
            piece = expr
            for test in filter(scope.varies, branch_tests(expr)):
                there = scope.at(test, point)
                if (side := scope.strict_sign(there)) or there == 0:
                    piece = select_branch(piece, test, side)
            yield piece, Scope(scope.x, Domain.whole(point, point), scope.outer)
    elif (split := split_at_breakpoint(expr, scope)) is None:
        yield expr, scope
    else:
        for part in split[0]:
            yield from _smooth_pieces(*part)


def _one_sided_where(condition: Relation, scopes: Sequence[Scope], facts: Facts) -> list[Relation]:
    try:
        return _nonnegative_where(condition, scopes, facts)
    except UnknownLimit:
        if condition.op != "!=":
            raise
    return _nonnegative_where(replace(condition, left=-condition.left), scopes, facts)


def _nonnegative_where(condition: Relation, scopes: Sequence[Scope], facts: Facts) -> list[Relation]:
    """Bound the left side from below, one variable at a time, and require each bound to be nonnegative."""
    least = [condition.left]
    for scope in scopes:
        least = [low for value in least for low in _least_values(value, scope)]
    # A pole that always lies at an end is left to the integral. One that may lie there is kept off it.
    needed = [
        Relation(low, ">=" if condition.op == ">=" else ">", S.Zero) for low in least if not facts.nonnegative(low)
    ]
    if any(facts.refutes(relation) for relation in needed):
        raise UnknownLimit
    return [as_inequality(relation.left, relation.op, facts) for relation in needed]


def _least_values(value: Expr, scope: Scope) -> list[Expr]:
    """The least of these is a lower bound: an end if it is monotone, both if concave, or a parabola's vertex."""
    if scope.facts.positive(value):
        return []
    if not scope.varies(value) or scope.low == scope.high:
        return [at_observation(value, {scope.x: scope.low})]
    if branch_tests(value) or may_have_a_pole(value, scope.x, scope.facts):
        raise UnknownLimit
    slope = derivative(value, scope.x)
    if side := scope.strict_sign(slope):
        ends = [side < 0]
    elif scope.facts.nonnegative(-derivative(slope, scope.x)):
        ends = [False, True]
    else:
        return [_vertex(value, scope)]
    limits = [limit(value, scope, upper) for upper in ends]
    if any(is_undefined(end) for end in limits):
        raise UnknownLimit
    return limits


def _vertex(value: Expr, scope: Scope) -> Expr:
    parabola = coefficients(value, [scope.x]) or {}
    if not {(2,)} <= parabola.keys() <= {(0,), (1,), (2,)} or scope.strict_sign(parabola[2,]) <= 0:
        raise UnknownLimit
    return factorise(parabola.get((0,), S.Zero) - parabola.get((1,), S.Zero) ** 2 / (4 * parabola[2,]))
