"""Where a formula is real, and where it jumps or has a kink, so that its derivatives do not describe it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence

from sympy import (
    Abs,
    Add,
    Basic,
    Expr,
    Heaviside,
    KroneckerDelta,
    Max,
    Min,
    Mod,
    Mul,
    Piecewise,
    Pow,
    S,
    Symbol,
    acos,
    asin,
    asinh,
    atan,
    ceiling,
    cos,
    cosh,
    erf,
    erfc,
    exp,
    floor,
    log,
    preorder_traversal,
    sign,
    sin,
    sinh,
    tanh,
)

from symlik.algebra.signs import Facts, Sign
from symlik.proof.claims import Relation
from symlik.proof.declaration import Declaration
from symlik.proof.nodes import Aggregate, Indicator, Mean, contains_node, mentions, outermost, symbols_in
from symlik.proof.steps import Undecided

_STEPS = (Indicator, Heaviside, KroneckerDelta, Mod, ceiling, floor, sign)
JUMPS = (*_STEPS, Piecewise)
KINKS = (Abs, Max, Min)


_CONTINUOUS = (Add, Mul, Pow, exp, sin, cos, sinh, cosh, tanh, asinh, atan, erf, erfc, *KINKS)


def jumps_in(expr: Expr, parameter: Symbol) -> bool:
    """Whether it may jump as the parameter moves, so that no derivative tells where it is largest."""
    if not contains_node(expr, JUMPS):
        return False
    cuts = [where for part in expr.atoms(Piecewise) for _, where in part.args]
    return any(parameter in symbols_in(part) for part in (*outermost(expr, _STEPS), *cuts))


def is_smooth_in(expr: Expr, parameter: Symbol) -> bool:
    """Whether it has neither a jump nor a kink."""
    corners = outermost(expr, KINKS)
    return not jumps_in(expr, parameter) and not any(parameter in symbols_in(corner) for corner in corners)


def require_no_jumps(model: Declaration, target: Expr) -> None:
    if any(jumps_in(target, p) for p in model.params):
        raise Undecided("large_samples.target_jumps", target=target)


def is_continuous(expr: Basic, moves: Callable[[Basic], bool], sign_of: Callable[[Expr], Sign]) -> bool:
    """In the symbols or the means that move. `sign_of` gives the sign that a part has there."""
    if not moves(expr) or isinstance(expr, Symbol | Mean):
        return True
    if not all(is_continuous(part, moves, sign_of) for part in expr.args):
        return False
    if isinstance(expr, log) or (expr.is_Pow and not (expr.exp.is_Integer and expr.exp > 0)):
        known = sign_of(expr.args[0])
        return known is Sign.POSITIVE or (expr.is_Pow and expr.exp.is_Integer and Sign.ZERO not in known)
    return isinstance(expr, _CONTINUOUS)


def denominators(expr: Basic) -> list[Expr]:
    """The base of each negative power, at any depth."""
    return list(dict.fromkeys(node.base for node in preorder_traversal(expr) if node.is_Pow and node.exp.is_negative))


def domain_conditions(expr: Basic, facts: Facts | None = None) -> Iterator[Relation]:
    """The conditions for its logarithms, roots, arcsines and denominators to be real and finite, innermost first.

    With the `facts` of one observation, symbolic powers count too, and so do all cases, but no sums over the sample.
    """
    for part in () if isinstance(expr, Aggregate if facts else Piecewise) else expr.args:
        yield from domain_conditions(part, facts)
    if isinstance(expr, log):
        yield Relation(expr.args[0], ">", S.Zero)
    elif isinstance(expr, asin | acos):
        yield from (Relation(1 + side * expr.args[0], ">=", S.Zero) for side in (1, -1))
    elif expr.is_Pow and expr.exp.is_Integer:
        yield from [Relation(expr.base, "!=", S.Zero)] if expr.exp < 0 else ()
    elif expr.is_Pow and (not facts.is_whole(expr.exp) if facts else expr.exp.is_Rational):
        yield Relation(expr.base, ">=" if (facts.nonnegative(expr.exp) if facts else expr.exp > 0) else ">", S.Zero)


def is_real_throughout(expr: Basic, variables: Sequence[Symbol], facts: Facts) -> bool:
    """Whether its roots, logarithms and arcsines are seen to be real for all values of the variables."""
    arguments = (condition.left for condition in domain_conditions(expr, facts) if condition.op != "!=")
    return all(facts.nonnegative(argument) for argument in arguments if mentions(argument, variables))
