"""Check a claim that a statistic tends to a normal law, by the central limit theorem and the delta method."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from sympy import Add, Basic, Dummy, Expr, Function, Max, Min, S, Tuple, atan, exp, factor_terms, log, sqrt, together

from symlik.algebra.calculus import derivative
from symlik.algebra.sums import expand_sums
from symlik.checking.assumptions import Assumptions
from symlik.checking.compare import compare
from symlik.checking.named_quantities import has_named_quantity, resolve_named, try_symbolic
from symlik.checking.verdict import Status, Verdict, strongest, undecided, weakest
from symlik.laws import Distribution
from symlik.proof.claims import Relation
from symlik.proof.declaration import Declaration
from symlik.proof.nodes import Aggregate, Cov, Expect, Info, Mean, Total, Var, evaluated_at, mentions, mle_of, outermost
from symlik.reader.vocabulary import FreeLetter

_HYPOTHESIS = re.compile(r"(?i)null|H_|hypothes|仮説")
_NOT_FINITE = (S.NaN, S.ComplexInfinity, S.Infinity, S.NegativeInfinity)


class _Expansion(NamedTuple):
    """The statistic is `drift * sqrt(n)`, plus a term that tends to the normal law with this mean and variance."""

    drift: Expr
    mean: Expr
    variance: Expr


def check_limit_law(assumed: Assumptions, statistic: Expr, readings: Sequence[Distribution], words: str) -> Verdict:
    """`readings` has the law under each open parametrisation, and `words` is the text around the claim."""
    model, written = assumed.model, Tuple(*readings[0].arguments)

    if readings[0].name != "normal":
        return undecided(model, "symlik checks a limit law only if it is normal", statistic)
    if mentions(resolve_named(model, written).expr, model.random) or _moves_with_size(assumed, written):
        return undecided(
            model, "a limit law cannot depend on the sample or its size, so this may be an approximation", statistic
        )
    formula = resolve_named(model, statistic).expr
    found = try_symbolic(lambda: _expansion(model, formula))
    if found is None or not compare(assumed, found.variance, S.Zero, ">"):
        return undecided(model, "symlik cannot find the limit law of this", statistic)
    verdict = compare(assumed, found.drift, S.Zero)
    if verdict:
        verdicts = (_same_normal(assumed, found, claimed) for claimed in readings)
        verdict = strongest(verdicts)
    else:
        verdict = verdict.with_finding("divided by the root of the sample size, it tends to {claimed} and not to 0")
    is_particular = Tuple(formula, written).has(FreeLetter) or not model.depends_on_parameters(formula)
    if verdict.status is Status.REFUTED and (is_particular or _HYPOTHESIS.search(words)):
        return undecided(
            model, "it is not the limit law for all parameters, but may be meant under a hypothesis", statistic
        )
    return verdict.about(statistic)


def check_approximate_law(
    assumed: Assumptions, statistic: Expr, readings: Sequence[Distribution], words: str
) -> Verdict:
    """T is nearly N(m, v) if (T - m)/sqrt(v) tends to the standard normal law."""
    verdicts = []
    for law in readings if readings[0].name == "normal" else ():
        mean, variance = law.arguments
        found = check_limit_law(assumed, (statistic - mean) / sqrt(variance), [law.family(0, 1)], words)
        verdicts.append(
            replace(found, reading=statistic, reason=found.reason or "as the sample grows, once standardised")
        )
    unknown = undecided(assumed.model, "symlik checks only a normal approximation", statistic)
    return strongest(verdicts or [unknown])


def check_asymptotic_spread(assumed: Assumptions, spread: Expr, claimed: Expr) -> Verdict | None:
    """Whether a variance or its root is that of the statistic's limit law, at the parameters or at their MLEs."""
    model, (variance, power) = assumed.model, spread.as_base_exp()
    if not isinstance(variance, Var):
        return None
    found = _root_n_expansion(model, variance.body)
    limits = [] if found is None else [found.variance / model.n]
    limits += [1 / Info(p, p) for p in model.params if variance.body == mle_of(p) and len(model.params) == 1]
    for limit in limits[:1]:
        plugged_in = evaluated_at(limit, {p: mle_of(p) for p in model.params})
        verdict = compare(
            assumed,
            claimed,
            (plugged_in if mentions(resolve_named(model, claimed).expr, model.random) else limit) ** power,
        )
        if verdict:
            return replace(verdict, reading=Relation(spread, "=", claimed), reason="by the limit law")
    return None


def limit_in_probability(model: Declaration, statistic: Expr) -> Expr | None:
    """By the law of large numbers and the continuous mapping theorem."""
    found = _root_n_expansion(model, statistic)
    return None if found is None else found.drift


def _moves_with_size(assumed: Assumptions, arguments: Basic) -> bool:
    n, formulas = assumed.model.n, resolve_named(assumed.model, arguments).expr
    return any(part.has(n) and not compare(assumed, part.xreplace({n: n + 1}), part) for part in formulas)


def _same_normal(assumed: Assumptions, found: _Expansion, claimed: Distribution) -> Verdict:
    mean, variance = claimed.arguments
    finding = "the limit's {} is {{right}}, and not {{claimed}}"
    return weakest(
        [
            compare(assumed, mean, found.mean).with_finding(finding.format("mean")),
            compare(assumed, variance, found.variance).with_finding(finding.format("variance")),
        ]
    )


def _root_n_expansion(model: Declaration, statistic: Expr) -> _Expansion | None:
    return try_symbolic(lambda: _expansion(model, sqrt(model.n) * resolve_named(model, statistic).expr))


def _expansion(model: Declaration, formula: Expr) -> _Expansion | None:
    """With h = 1/sqrt(n), h times the statistic must be a smooth function of h and of some sample means."""
    if not (model.n.is_Symbol and model.identical) or has_named_quantity(formula):
        return None
    formula = expand_sums(model, formula)
    sums = list(dict.fromkeys(outermost(formula, Aggregate)))
    if not sums or not all(isinstance(part, Total | Mean) and not part.body.has(Aggregate, model.n) for part in sums):
        return None
    h, means = Dummy("h", positive=True), {part.body: Dummy("mean") for part in sums}
    scaled = h * formula.xreplace({s: means[s.body] * (model.n if isinstance(s, Total) else 1) for s in sums})
    bent = (f for f in scaled.atoms(Function, Max, Min) if f.has(model.n, *means.values()))
    if model.varies(scaled) or not all(isinstance(f, exp | log | atan) for f in bent):
        return None
    scaled = factor_terms(together(scaled.xreplace({model.n: h**-2}), deep=True))
    moments = {body: resolve_named(model, Tuple(Expect(body), Var(body))) for body in means}
    if any(needs or has_named_quantity(values) or values.has(*_NOT_FINITE) for values, needs in moments.values()):
        return None  # The theorem needs a finite variance at every parameter.
    centre = {means[body]: each.expr[0] for body, each in moments.items()}
    parts = Tuple(scaled, *(derivative(scaled, by) for by in (h, *means.values()))).xreplace({h: S.Zero})
    if parts.has(*_NOT_FINITE) or (parts := parts.xreplace(centre)).has(*_NOT_FINITE):
        return None
    drift, mean, *slopes = parts
    pairs = list(zip(means, slopes, strict=True))
    variance = Add(*(a * b * (Var(f) if f == g else Cov(f, g)) for f, a in pairs for g, b in pairs))
    return _Expansion(drift, mean, variance)
