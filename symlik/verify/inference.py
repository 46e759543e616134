"""Tests of what inference claims of a model: regularity, sufficiency, coverage, and the solution of equations."""

from __future__ import annotations

from contextlib import suppress
from itertools import islice

from sympy import Abs, Dummy, Expr, Heaviside, Mul, Rational, Rel, S, Symbol, sign

from symlik.numeric.roots_and_modes import breakpoints
from symlik.numeric.trial_points import ClaimCase
from symlik.proof.claims import (
    AllOf,
    FreeOf,
    IntervalCovers,
    RegionCovers,
    Regular,
    Relation,
    Solves,
    Sufficient,
    TendsToChiSquare,
)
from symlik.proof.nodes import (
    Expect,
    ExpectGiven,
    Named,
    Partial,
    evaluated_at,
    mentions,
    outermost,
    symbols_in,
)
from symlik.verify.registry import Inconclusive, Refuted, test

_STEP = Rational(1, 10**12)
_LEAST_JUMP = Rational(1, 10**4)


@test.register
def _regular(claim: Regular, case: ClaimCase) -> None:
    model, parameter = case.model, claim.parameter
    if parameter in model.support_parameters:
        raise Refuted(f"the support depends on {parameter}")
    if model.params[parameter].discrete:
        raise Refuted(f"{parameter} takes only separate values")
    _is_continuous(parameter, case)
    score = Partial(model.log_density_node, parameter)
    mean = ExpectGiven if model.previous else Expect
    centred = Relation(mean(score), "=", S.Zero)
    # The mean is of one observation, so short samples serve. The full test is for a mean that is hard to measure.
    if not all([trial.require(centred) for trial in islice(case.first_points(2), 2)]):  # noqa: C419 (each may refute)
        test(centred, case)


def _is_continuous(parameter: Symbol, case: ClaimCase) -> None:
    """Differences smear a jump that moves with the parameter, so the mean of the score would not show it."""
    model = case.model
    jumps = [switch for jump in model.density.atoms(Rel, Heaviside, sign) for switch in breakpoints(jump)]
    if not jumps:
        return
    below, above = (evaluated_at(model.density, {parameter: parameter + side * _STEP}) for side in (-1, 1))
    meets = Relation(Abs(above - below), "<=", _LEAST_JUMP * (1 + above + below))
    for switch in sorted(set(jumps), key=str):
        if parameter in symbols_in(switch) and mentions(switch, model.support):
            with suppress(Inconclusive):  # the switch may lie outside the support
                test(meets, ClaimCase(model, (*case.conditions, Relation(switch, "=", S.Zero)), case.over))


@test.register
def _sufficient(claim: Sufficient, case: ClaimCase) -> None:
    """The factor is computed from the statistics alone, and must still give the likelihood."""
    model = case.model
    by_label = {statistic.label: statistic for statistic in claim.statistics if isinstance(statistic, Named)}
    factor = claim.factor.xreplace({name: by_label.get(name.label, name) for name in outermost(claim.factor, Named)})
    if left := symbols_in(factor.xreplace({statistic: Dummy() for statistic in claim.statistics})) & model.random:
        raise Refuted(f"the factor depends on {min(left, key=str)} other than through the statistics")
    if any(map(model.depends_on_parameters, claim.statistics)):
        raise Refuted("a statistic depends on a parameter")
    test(Relation(model.lik, "=", Mul(factor, claim.rest)), case)
    if model.depends_on_parameters(claim.rest):
        test(FreeOf(claim.rest, tuple(model.params)), case)


@test.register
def _interval_covers(claim: IntervalCovers, case: ClaimCase) -> None:
    inside = Relation((claim.centre - claim.target) ** 2, "<=", claim.margin**2)
    test(AllOf((Relation(claim.margin, ">=", S.Zero), RegionCovers(inside, claim.quantile, ()))), case)


@test.register
def _region_covers(claim: RegionCovers, case: ClaimCase) -> None:
    """The level is right at every quantile z if the region is a pivot <= z^2, whose limit is chi-squared."""
    region, z = claim.region, claim.quantile
    if region.op not in ("<", "<=") or z in symbols_in(region.left):
        raise Refuted(f"the region is not of the form statistic <= bound({z})")
    unit: Expr = region.right.xreplace({z: S.One})
    test(Relation(region.right, "=", z**2 * unit), case)
    test(TendsToChiSquare(region.left / unit, 1, claim.null), case)


@test.register
def _solves(claim: Solves, case: ClaimCase) -> None:
    point = dict(claim.point)
    there = (Relation(evaluated_at(one.left, point), one.op, evaluated_at(one.right, point)) for one in claim.equations)
    test(AllOf(tuple(there)), case)
