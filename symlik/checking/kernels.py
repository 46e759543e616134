"""Equality up to a term or a factor that holds no parameter: the slopes in every parameter must agree."""

from __future__ import annotations

from dataclasses import replace

from sympy import Expr, S

from symlik.checking.compare import compare
from symlik.checking.points import Setting
from symlik.checking.resolve import resolved
from symlik.checking.verdict import Status, Verdict, printed, weakest
from symlik.proof.nodes import Partial
from symlik.reader.names import CONSTANT


def up_to_constant(setting: Setting, claim: Expr, truth: Expr, factor: bool = False) -> Verdict:
    model = setting.model
    plain = [side.xreplace({CONSTANT: S.One}) for side in (claim, truth)]
    if not any(model.has_params(resolved(model, side).expr) for side in plain):
        return Verdict(
            Status.UNDECIDED, model, claim, reason="neither side holds a parameter, so any constant would do"
        )
    verdicts = []
    for p in model.params:
        claimed, right = (Partial(side, p) / (side if factor else 1) for side in plain)
        verdict = compare(setting, claimed, right)
        if verdict.counterexample:
            slope = f"{'relative ' * factor}slope in {printed(model, p)}"
            finding = f"its {slope} is {{claimed}}, and the right one is {{right}}"
            verdict = replace(verdict, counterexample=replace(verdict.counterexample, finding=finding))
        verdicts.append(verdict)
    found = weakest(verdicts)
    allowance = f"up to a {'factor' if factor else 'term'} that holds no parameter"
    reason = ", ".join(filter(None, [allowance if found else "", found.reason]))
    return replace(found, reading=claim, expected=resolved(model, truth).expr, slip="", reason=reason)


def has_constant(expr: Expr) -> bool:
    return expr.has(CONSTANT)


def with_constant(setting: Setting, claim: Expr, truth: Expr) -> Verdict:
    """For a formula with a C in it, which is either added or multiplies the rest."""
    added = any(CONSTANT in side.args or -CONSTANT in side.args for side in (claim, truth) if side.is_Add)
    return up_to_constant(setting, claim, truth, factor=not added)
