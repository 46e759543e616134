r"""Check a claim that a statistic has a named law, such as `\bar X \sim N(\mu, \sigma^2/n)`, against its exact law."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from sympy import Expr, Interval, S, Tuple, log

from symlik.checking.assumptions import Assumptions
from symlik.checking.compare import compare
from symlik.checking.limit_laws import check_approximate_law
from symlik.checking.named_quantities import has_named_quantity, resolve_named, try_symbolic
from symlik.checking.verdict import Status, Verdict, plain_text, strongest, undecided, weakest
from symlik.laws import Distribution
from symlik.proof.nodes import mentions
from symlik.reader.named_densities import UNSETTLED
from symlik.reader.names import EPSILON
from symlik.reader.vocabulary import FreeLetter

if TYPE_CHECKING:
    from symlik.inference.distributions.exact_law import ExactLaw

# Authors write ~ for these limiting laws as they do for exact ones.
_APPROXIMATIONS = ("normal", "chi-squared", "Poisson", "t")
_APPROXIMATE = re.compile(r"(?i)approx|asymptot|large|roughly|limit|\bCLT|近似|漸近|\\(overset|stackrel|dot)\b")
_NOT_EXACT = re.compile(rf"{_APPROXIMATE.pattern}|null|H_|hypothes|仮説")


def check_distribution(assumed: Assumptions, statistic: Expr, readings: Sequence[Distribution], words: str) -> Verdict:
    """`readings` has the law under each open parametrisation, and `words` is the text around the claim."""
    from symlik.inference.distributions.questions import statistic_law

    model = assumed.model
    formula, conditions = resolve_named(model, statistic)
    is_statistic = mentions(formula, model.random) and not has_named_quantity(formula)
    law = try_symbolic(lambda: statistic_law(model, formula)) if is_statistic else None
    is_approximate = is_statistic and _APPROXIMATE.search(words)
    if nearly := check_approximate_law(assumed, statistic, readings, words) if is_approximate else None:
        return nearly
    is_far = nearly is not None and nearly.status is Status.REFUTED
    if law is None:
        return (
            nearly
            if nearly is not None and is_far
            else undecided(model, "symlik cannot find the exact law of this", statistic)
        )
    assumed = assumed.assuming(*conditions, *law.lemma.conditions)
    verdicts = [_same_law(assumed, law, claimed) for claimed in readings]
    verdict = strongest(verdicts)
    claimed = readings[0]
    if nearly is not None and is_far and not verdict:
        return nearly
    if verdict.status is Status.REFUTED:
        approximate = claimed.name in _APPROXIMATIONS and claimed.name != law.name
        # A law free of the parameters may be that under a null hypothesis.
        is_a_test = not model.depends_on_parameters(Tuple(formula, *claimed.arguments))
        under_null = is_a_test and not law.is_free_of(model.params)
        particular = Tuple(formula, *claimed.arguments).has(FreeLetter) or mentions(
            Tuple(*claimed.arguments), model.random
        )
        if approximate or under_null or particular or claimed.name in UNSETTLED or _NOT_EXACT.search(words):
            reason = "it is not the exact law, but may be meant as an approximation or under a hypothesis"
            return undecided(model, reason, statistic)
        if _gives_the_deviation(assumed, law, claimed):
            reason = "it holds only if the second argument is the standard deviation, and not the variance"
            return undecided(model, reason, statistic)
        arguments = ", ".join(plain_text(model, part) for part in law.named.arguments) if law.named else ""
        reason = f"its law is {law.named.family.notation}({arguments})" if law.named else "it has another law"
        verdict = replace(verdict, reason=reason, slip="", diagnose=None)
    return replace(verdict, reading=statistic, expected=None)


def _gives_the_deviation(assumed: Assumptions, law: ExactLaw, claimed: Distribution) -> bool:
    """Authors who write N(m, v) for a sample also write N(m, s/sqrt(n)) for its mean."""
    if claimed.name != "normal":
        return False
    mean, spread = claimed.arguments
    return bool(_same_law(assumed, law, claimed.family(mean=mean, sd=spread)))


def _same_law(assumed: Assumptions, law: ExactLaw, claimed: Distribution) -> Verdict:
    if law.named is not None and law.named.family == claimed.family:
        pairs = zip(claimed.arguments, law.named.arguments, strict=True)
        verdict = weakest(compare(assumed, written, right) for written, right in pairs)
        return verdict.with_finding("an argument is {claimed}, and should be {right}")
    support, low, high = claimed.family.support, law.support.low, law.support.high
    if law.discrete or not isinstance(support, Interval):
        return undecided(assumed.model, "symlik compares discrete laws only within one family")
    # As epsilon runs over (0, 1), the point runs over the support.
    odds = EPSILON / (1 - EPSILON)
    if low.is_infinite:
        point = log(odds) if high.is_infinite else high - odds
    else:
        point = low + odds if high.is_infinite else low + (high - low) * EPSILON
    verdict = compare(assumed, claimed.density(point), law.at(law.density, point))
    ends = [(claimed.substituted(written), right) for written, right in ((support.start, low), (support.end, high))]
    if verdict and not all(a == b or (S(a).is_finite is not False and compare(assumed, a, b)) for a, b in ends):
        return undecided(assumed.model, "the supports seem to differ")
    return verdict.with_finding("the density is {claimed}, and should be {right}")
