"""Move the zero branch of a `Piecewise` or `Heaviside` density into the bounds of its support."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace

from sympy import And, Basic, Expr, Heaviside, Mul, Piecewise, Symbol
from sympy.core.relational import Ge, Gt, Le, Lt

from symlik.proof.domain import Domain
from symlik.proof.nodes import symbols_in


def move_zeros_to_support(density: Expr, support: dict[Symbol, Domain]) -> tuple[Expr, dict[Symbol, Domain]]:
    return _trim_support(_heaviside_to_piecewise(density, support), support)


def _heaviside_to_piecewise(density: Expr, support: dict[Symbol, Domain]) -> Expr:
    """Write a factor Heaviside(theta - x) as the `Piecewise` that it means, with the edge included."""
    steps = {}
    for factor in Mul.make_args(density):
        for x in support if isinstance(factor, Heaviside) else ():
            rest, own = factor.args[0].as_independent(x, as_Add=True)
            if own in (x, -x):
                steps[factor] = Piecewise((1, x >= -rest if own == x else x <= rest), (0, True))
    return density.xreplace(steps)


def _trim_support(density: Expr, support: dict[Symbol, Domain]) -> tuple[Expr, dict[Symbol, Domain]]:
    """Each `Piecewise` factor with one branch that is not 0 becomes bounds on the support."""
    for factor in Mul.make_args(density):
        if (branch := only_branch(factor)) and (trimmed := _intersect_bounds(support, branch[1])) is not None:
            return _trim_support(density.xreplace({factor: branch[0]}), trimmed)
    return density, support


def only_branch(factor: Expr) -> tuple[Expr, Iterable[Basic]] | None:
    """The value and the conditions of a `Piecewise` that is 0 in every other branch."""
    live = [k for k, (value, _) in enumerate(factor.args) if value != 0] if isinstance(factor, Piecewise) else []
    if len(live) != 1:
        return None
    value, holds = factor.args[live[0]]
    return value, And.make_args(And(holds, *(~earlier for _, earlier in factor.args[: live[0]])).to_nnf())


def _intersect_bounds(support: dict[Symbol, Domain], bounds: Iterable[Basic]) -> dict[Symbol, Domain] | None:
    support = dict(support)
    for bound in bounds:
        if not isinstance(bound, Lt | Le | Gt | Ge):
            return None
        strict = isinstance(bound, Lt | Gt)
        x, end, side = (bound.gts, bound.lts, "low") if bound.gts in support else (bound.lts, bound.gts, "high")
        if x not in support or x in symbols_in(end) or support[x].values is not None:
            return None
        domain, inward = support[x], 1 if side == "low" else -1
        if domain.integer:
            end, strict = end + inward * strict, False
        old = getattr(domain, side)
        if old == end:
            strict = strict or getattr(domain, f"{side}_open")
        elif not old.is_infinite:
            if not (end - old).is_number:
                return None
            if inward * (end - old) < 0:
                continue
        support[x] = replace(domain, **{side: end, f"{side}_open": strict})
    return support
