"""Split a piecewise function at its kinks and jumps, into smooth formulas with their ranges."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import combinations

from sympy import Abs, Basic, Expr, Heaviside, KroneckerDelta, Max, Min, Piecewise, S, floor, sign

from symlik.algebra.analysis.asymptotics import UnknownLimit, limit
from symlik.algebra.analysis.scope import Scope
from symlik.algebra.calculus import derivative
from symlik.algebra.conditions import Conditions, as_inequality, nonzero_conditions
from symlik.algebra.monotone import monotone_inverse
from symlik.algebra.rational import factorise
from symlik.algebra.signs import Sign, eval_indicators, facts_of
from symlik.algebra.simplify import simplify
from symlik.algebra.smoothness import domain_conditions, is_real_throughout, require_no_jumps
from symlik.numeric.evaluator import COMPARISONS
from symlik.proof.claims import Relation
from symlik.proof.declaration import Declaration
from symlik.proof.nodes import Aggregate, Indicator, map_args

Piece = tuple[Expr, Scope]
Span = tuple[int, Expr, Expr]
"""A side of the root, with the first and the last point on it."""


def _own_branch_tests(node: Basic) -> list[Expr]:
    if isinstance(node, Abs | sign | Heaviside):
        return [node.args[0]]
    if node.is_Relational or isinstance(node, KroneckerDelta):
        return [node.args[0] - node.args[1]]
    if isinstance(node, Max | Min):
        return [first - second for first, second in combinations(node.args, 2)]
    return [node.exp] if node.is_Pow and node.base == 0 else []


@lru_cache(maxsize=1 << 12)
def branch_tests(expr: Basic) -> tuple[Expr, ...]:
    """The quantities whose signs select the branch of a formula, innermost first."""
    if not expr.args or isinstance(expr, Aggregate):
        return ()
    return tuple(
        dict.fromkeys([*(inner for part in expr.args for inner in branch_tests(part)), *_own_branch_tests(expr)])
    )


def select_branch(expr: Basic, test: Expr, side: int) -> Expr:
    """The branch on which the test quantity has this sign."""

    def side_of(quantity: Expr) -> int | None:
        return side if quantity == test else -side if quantity == -test else None

    return select_branches(expr, side_of)


def select_branches(expr: Basic, side_of: Callable[[Expr], int | None]) -> Expr:
    """Decide each branch test to which `side_of` gives a sign."""
    if not branch_tests(expr):
        return expr
    if isinstance(expr, Piecewise):
        return Piecewise(
            *((select_branches(value, side_of), select_branches(where, side_of)) for value, where in expr.args)
        )
    node = map_args(expr, lambda part: select_branches(part, side_of))
    if isinstance(node, Indicator):
        return eval_indicators(node)
    if isinstance(node, Max | Min):
        beaten = -1 if isinstance(node, Max) else 1
        losers = [a for a in node.args for b in node.args if a != b and side_of(a - b) == beaten]
        losers += [a for a, b in combinations(node.args, 2) if side_of(a - b) == 0]
        return node.func(*(part for part in node.args if part not in losers)) if losers else node
    own = _own_branch_tests(node)
    side = side_of(own[0]) if own else None
    if side is None:
        return node
    if node.is_Relational:
        return S(COMPARISONS[node.rel_op](side, 0))
    if isinstance(node, Abs):
        return side * node.args[0]
    return node.func(side, *node.args[1:]) if isinstance(node, sign | Heaviside) else S(int(side == 0))


def split_at_breakpoint(integrand: Expr, scope: Scope) -> tuple[list[Piece], Conditions] | None:
    """Split at the root of the innermost branch test; None if no test depends on the variable."""
    test = next((s for s in branch_tests(integrand) if scope.varies(s)), None)
    if test is None:
        return None
    if not is_real_throughout(test, [scope.x], scope.facts):  # a sign or an inverse holds only where it has a value
        raise scope.no_rule(integrand)
    known = scope.facts.sign(test)
    if known.strict or (known.one_sided and not scope.domain.discrete):
        return [(select_branch(integrand, test, 1 if Sign.POSITIVE in known else -1), scope)], ()
    found = monotone_inverse(test, S.Zero, scope.x, scope.facts)
    if found is None:
        raise scope.no_rule(integrand)
    root, direction = simplify(found[0], scope.outer), found[1]
    if scope.domain.discrete:
        spans, conditions = _integer_spans(test, root, integrand, scope)
    elif (needed := _root_inside(test, direction, root, integrand, scope)) is not None:
        spans, conditions = [(-1, scope.low, root), (1, root, scope.high)], needed
    else:
        return [(select_branch(integrand, test, _side_throughout(test, direction, scope)), scope)], ()
    pieces = [(select_branch(integrand, test, side * direction), scope.part(a, b, *conditions)) for side, a, b in spans]
    return pieces, conditions


def _end_signs(test: Expr, direction: int, scope: Scope) -> Iterator[Sign]:
    for upper in (False, True):
        yield scope.outer.sign(direction * limit(test, scope, upper))


def _side_throughout(test: Expr, direction: int, scope: Scope) -> int:
    return direction if next(_end_signs(test, direction, scope)) in Sign.NONNEGATIVE else -direction


def _root_inside(test: Expr, direction: int, root: Expr, integrand: Expr, scope: Scope) -> Conditions | None:
    """The conditions for the root to lie between the ends; None if it never does."""
    try:
        first, last = _end_signs(test, direction, scope)
    except UnknownLimit:
        raise scope.no_rule(integrand) from None
    if first in Sign.NONNEGATIVE or last in Sign.NONPOSITIVE:
        return None
    open_gaps = [(first, Sign.NONPOSITIVE, root - scope.low), (last, Sign.NONNEGATIVE, scope.high - root)]
    gaps = [gap for known, wanted, gap in open_gaps if known not in wanted]
    if gaps and not scope.as_line(test):
        raise scope.no_rule(integrand)
    return tuple(as_inequality(gap, ">", scope.outer) for gap in gaps)


def _integer_spans(test: Expr, root: Expr, integrand: Expr, scope: Scope) -> tuple[list[Span], Conditions]:
    """The whole numbers below the root, at it and above it, and what keeps these spans inside the range.

    A span may be empty, by ending one before its start.
    """
    facts = scope.outer
    if not scope.as_line(test) and simplify(test.xreplace({scope.x: root}), facts) != 0:
        raise scope.no_rule(integrand)
    if root.is_number and root.is_real and not root.is_Integer:
        spans = [(-1, scope.low, floor(root)), (1, floor(root) + 1, scope.high)]
    elif facts.is_whole(root):
        spans = [(-1, scope.low, root - 1), (0, root, root), (1, root + 1, scope.high)]
    else:
        raise scope.no_rule(integrand)
    counts = (b - a + 1 for _, a, b in spans if not (a.is_infinite or b.is_infinite))
    doubtful = [count for count in counts if not facts.nonnegative(count)]
    if any(facts.positive(-count) for count in doubtful):
        raise scope.no_rule(integrand)
    conditions = tuple(as_inequality(count, ">=", facts) for count in doubtful)
    return [(side, a, b) for side, a, b in spans if not scope.precedes(b, a)], conditions


def differentiability_conditions(model: Declaration, target: Expr) -> list[Relation]:
    """The conditions that keep the true value where the target is defined, and off its corners and poles."""
    if target in model.params:
        return []
    require_no_jumps(model, target)
    facts = facts_of(model)
    sided = facts.unproved(
        replace(c, op=">") for c in domain_conditions(target) if c.op != "!=" and model.depends_on_parameters(c.left)
    )
    scalars = [p for p in model.params if p.is_commutative]
    corners = [*branch_tests(target), *(factorise(derivative(target, p)).as_numer_denom()[1] for p in scalars)]
    corners += [c.left for c in domain_conditions(target) if c.op == "!=" and len(scalars) < len(model.params)]
    return [*sided, *(needed for corner in corners for needed in nonzero_conditions(corner, facts.assuming(*sided)))]
