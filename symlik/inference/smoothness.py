"""Where a function of the parameters has a value, and where it has a derivative."""

from __future__ import annotations

from sympy import Abs, Expr, Heaviside, KroneckerDelta, Max, Min, Mod, Piecewise, Symbol, ceiling, floor, sign

from symlik.algebra.analysis.pieces import switches
from symlik.algebra.calculus import derivative
from symlik.algebra.rational import tidy
from symlik.algebra.signs import facts_of
from symlik.inference.formulas import nonzero
from symlik.proof.claims import Relation
from symlik.proof.declaration import Declaration
from symlik.proof.nodes import Indicator, outermost, symbols_in
from symlik.proof.steps import Undecided


def jumps_in(expr: Expr, parameter: Symbol) -> bool:
    """Whether it may jump as the parameter moves, so that no derivative tells where it is largest."""
    steps = outermost(expr, (Indicator, Heaviside, KroneckerDelta, Mod, ceiling, floor, sign))
    cuts = [where for part in outermost(expr, Piecewise) for _, where in part.args]
    return any(parameter in symbols_in(part) for part in (*steps, *cuts))


def is_smooth_in(expr: Expr, parameter: Symbol) -> bool:
    """Whether it has neither a jump nor a corner."""
    corners = outermost(expr, (Abs, Max, Min))
    return not jumps_in(expr, parameter) and not any(parameter in symbols_in(corner) for corner in corners)


def smooth_where(model: Declaration, target: Expr) -> list[Relation]:
    """The conditions that keep the true value off the target's corners and poles."""
    if target in model.params:
        return []
    if any(jumps_in(target, p) for p in model.params):
        raise Undecided("large_samples.target_jumps", target=target)
    facts = facts_of(model)
    corners = [*switches(target), *(tidy(derivative(target, p)).as_numer_denom()[1] for p in model.params)]
    return [needed for corner in corners for needed in nonzero(corner, facts)]
