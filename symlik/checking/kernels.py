"""Compare formulas up to a term or a factor free of the parameters, by comparing their derivatives."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from sympy import Expr, Integral, S, Sum

from symlik.algebra.calculus import derivative
from symlik.checking.assumptions import Assumptions
from symlik.checking.compare import compare
from symlik.checking.named_quantities import resolve_named, try_symbolic
from symlik.checking.verdict import Verdict, plain_text, undecided, weakest
from symlik.proof.nodes import Info, Moment, Partial, mentions, outermost
from symlik.reader.formula_reader import CONSTANT
from symlik.reader.names import EPSILON


def compare_up_to_constant(
    assumed: Assumptions, claim: Expr, truth: Expr, factor: bool = False, in_data: bool = False
) -> Verdict:
    if "families" in assumed.model.structure:
        from symlik.checking.families import compare_by_members

        return compare_by_members(
            partial(compare_up_to_constant, factor=factor, in_data=in_data), assumed, claim, truth
        )
    model = assumed.model
    plain = [side.xreplace({CONSTANT: S.One}) for side in (claim, truth)]
    symbols = list(model.support if in_data else model.params)
    kind = "observation" if in_data else "parameter"
    if not any(mentions(resolve_named(model, side).expr, symbols) for side in plain):
        reason = f"neither side holds {'an' if in_data else 'a'} {kind}, so any constant would do"
        return undecided(model, reason, claim)
    verdicts = []
    for p in symbols:
        claimed, right = (Partial(side, p) / (side if factor else 1) for side in plain)
        name = f"{'relative slope' if factor else 'slope'} in {plain_text(model, p)}"
        verdicts.append(
            compare(assumed, claimed, right).with_finding(f"its {name} is {{claimed}}, and the right one is {{right}}")
        )
    found = weakest(verdicts)
    allowance = f"up to a {'factor' if factor else 'term'} that holds no {kind}"
    reason = ", ".join(filter(None, [allowance if found else "", found.reason]))
    return replace(
        found, reading=claim, expected=resolve_named(model, truth).expr, slip="", diagnose=None, reason=reason
    )


def compare_proportional(assumed: Assumptions, claim: Expr, truth: Expr, in_data: bool = False) -> Verdict:
    """For a likelihood or a density, whose maximum a negative factor would turn into a minimum."""
    verdict = compare_up_to_constant(assumed, claim, truth, factor=True, in_data=in_data)
    sign = compare(assumed, claim.xreplace({CONSTANT: S.One}), S.Zero, ">=") if verdict else verdict
    if not (verdict and sign.counterexample):
        return verdict
    return replace(sign.with_finding("it gives {claimed}, which is negative"), reading=claim, expected=verdict.expected)


def has_constant(expr: Expr) -> bool:
    return expr.has(CONSTANT)


def compare_with_constant(assumed: Assumptions, claim: Expr, truth: Expr) -> Verdict:
    """For a formula with a C in it, which is either part of a term with no parameter or multiplies the rest."""
    if "families" in assumed.model.structure:
        from symlik.checking.families import compare_by_members

        return compare_by_members(compare_with_constant, assumed, claim, truth)
    model = assumed.model
    operators = [part for side in (claim, truth) for part in outermost(side, (Moment, Info, Partial, Integral, Sum))]
    if any(isinstance(part, Moment | Info) or part.has(CONSTANT) for part in operators):
        # Such a C is one number throughout.
        verdict = compare(assumed, *(side.xreplace({CONSTANT: EPSILON}) for side in (claim, truth)))
        reason = "it does not hold for every value of the constant"
        return replace(verdict, reading=claim) if verdict else undecided(model, reason, claim)
    weights = try_symbolic(lambda: [derivative(resolve_named(model, side).expr, CONSTANT) for side in (claim, truth)])
    return compare_up_to_constant(
        assumed, claim, truth, factor=weights is None or any(map(model.depends_on_parameters, weights))
    )
