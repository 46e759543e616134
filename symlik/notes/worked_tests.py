"""A worked test: the statistic, the critical values, the p-value and the decision."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from sympy import Expr

from symlik.errors import DataError
from symlik.inference.hypotheses.decisions import randomisation
from symlik.inference.hypotheses.reduction import reduce_test
from symlik.inference.hypotheses.tails import OneTail, SymmetricTails, Tails
from symlik.laws import Distribution
from symlik.notes.worked_equations import Arithmetic
from symlik.null_hypothesis import RejectionRegion
from symlik.numeric.adaptive_precision import evaluate_accurately
from symlik.numeric.evaluator import MissingValue
from symlik.numeric.point import Point
from symlik.proof.claims import Relation
from symlik.proof.declaration import Declaration
from symlik.proof.distribution_functions import ChiSquaredCdf, QuantileFunction
from symlik.proof.matrices import is_matrix
from symlik.proof.nodes import Prob, Total
from symlik.proof.steps import Phrase, phrase
from symlik.render.document import Math
from symlik.render.formula.algebra import OPERATORS, PrintContext
from symlik.render.formula.numbers import WORKING_DIGITS, decimals, number_latex
from symlik.render.formula.printer import Printer
from symlik.render.formula.product import Digits
from symlik.render.formula.relations import Sides

_USUAL_LEVEL = 0.05


def at_point(model: Declaration, point: Point, formula: Expr) -> Expr:
    try:
        return evaluate_accurately(model, formula, point, exactly=True)
    except MissingValue as missing:
        raise DataError(f"the example needs a value of {missing.args[0]}") from None


def large_sample_decision(model: Declaration, statistic: Expr, law: Distribution, again: bool) -> Phrase:
    """The p-value under a chi-squared limit, and the decision at the 5% level, which the words name."""
    chance = evaluate_accurately(model, 1 - ChiSquaredCdf(statistic, *law.arguments), Point({}, {}, 0), exactly=True)
    key = ("worked.significant" if float(chance) < _USUAL_LEVEL else "worked.not_significant") + "_again" * again
    return phrase(key, law=law, chance=Math(decimals([chance])[0][0]))


def _tail_area(printer: Printer, tails: Tails, p_value: Expr, value: Callable[[Expr], Any]) -> Sides | None:
    """The p-value as the chance of a statistic at least as extreme as the observed one."""
    if type(tails) not in (OneTail, SymmetricTails):
        return None
    area = tails.tail_area()
    observed = decimals([value(area.observed)], digits=WORKING_DIGITS)[0][0]
    event = area.event.func(area.event.lhs, Digits(observed), evaluate=False)
    return Arithmetic(printer, value).equation(Prob(event), p_value)


def worked_test(
    region: RejectionRegion, p_value: Expr, value: Callable[[Expr], Any], printer: Printer
) -> Iterator[Phrase]:
    """The region and the p-value have been verified. `value` gives a formula's, at data that meet their conditions."""
    model, hypothesis = region.proof.model, region.hypothesis

    def equation(left: Expr, formula: Expr) -> Sides:
        (digits,), exact = decimals([value(formula)])
        return Sides(printer.formula(left, PrintContext(inline=True)), "=" if exact else r"\approx", digits)

    def number(formula: Expr) -> Phrase:
        (digits,), exact = decimals([value(formula)])
        return phrase("tests.exactly" if exact else "tests.about", number=Math(digits))

    tails = reduce_test(hypothesis.model, hypothesis.hypotheses).tails
    critical = tails.critical_values(region.level)
    ends = [critical.high] if isinstance(tails, SymmetricTails) else [end for end in critical if not end.is_infinite]
    arithmetic = Arithmetic(printer, value)

    def worked(end: Expr) -> Phrase | Sides:
        if isinstance(end, QuantileFunction):
            return arithmetic.equation(end, end, digits=WORKING_DIGITS)
        return arithmetic.equation(end, end) if arithmetic.substituted(end) else number(end)

    def supposed(part: Relation) -> Sides:
        ties = model.depends_on_parameters(part.right) or is_matrix(part.right)
        right = printer.formula(part.right) if ties else number_latex(printer, value(part.right))
        return Sides(printer.formula(part.left), OPERATORS[part.op], right)

    null = tuple(map(supposed, hypothesis.hypotheses.null))
    is_sum = isinstance(tails.statistic.body.as_coeff_Mul()[1], Total)
    observed = arithmetic.equation(tails.statistic, tails.statistic.body, repeats=is_sum, digits=WORKING_DIGITS)
    yield phrase("tests.observed", value=observed, null=null)
    yield phrase("tests.critical_one" if len(ends) == 1 else "tests.critical_two", values=tuple(map(worked, ends)))
    if region.proof.remarks:
        _, size, chance = randomisation(model, tails, critical, region.level)
        yield phrase("tests.actual_size", size=number(size), chance=equation(chance, chance), defined=(chance,))

    yield phrase(
        "tests.rejected" if value(region.proof.value) else "tests.not_rejected",
        value=_tail_area(printer, tails, p_value, value) or number(p_value),
        level=Math(number_latex(printer, value(100 * region.level)) + r"\%"),
        null=null,
    )
