"""The maximum where the score has the sign of a line or a parabola in some monotone function of the parameter."""

from __future__ import annotations

from dataclasses import replace

from sympy import Expr, Max, Min, S, sqrt

from symlik.algebra.logs import split_powers
from symlik.algebra.monotone import Polynomial, inverse
from symlik.algebra.rational import length, split_factors, tidy
from symlik.algebra.signs import Sign
from symlik.inference.maximum.forms import presented
from symlik.inference.maximum.line import Line, Stuck
from symlik.inference.maximum.problem import Finding, Peak
from symlik.proof.claims import Equivalent, Maximum, Relation, SameSign
from symlik.proof.nodes import mentions
from symlik.proof.steps import row, say

_LONGEST_REPEATED = 10


def by_roots(line: Line, core: Expr, polynomial: Polynomial) -> Finding:
    first, last = _at_end(line, polynomial, upper=False), _at_end(line, polynomial, upper=True)
    at_first, at_last = line.facts.sign(first), line.facts.sign(last)
    lead = polynomial.terms[-1]
    if polynomial.degree == 1:
        if at_first.strict and at_first is at_last:
            return line.monotone(at_first)
        if line.facts.positive(lead * polynomial.direction):
            return _valley(line)
        line.require(-lead * polynomial.direction)
        root = presented(line.problem.model, -polynomial.terms[0] / lead, line.facts)
    else:
        # A parabola that opens downwards and starts above 0, or opens upwards and ends below, falls through 0 once.
        downwards = line.facts.sign(lead) in Sign.NONPOSITIVE
        if not (at_first in Sign.NONNEGATIVE if downwards else at_last in Sign.NONPOSITIVE):
            raise Stuck
        line.require(-lead if downwards else lead)
        root = _falling_root(line, polynomial)
        line.steps.append(say("maximum.quadratic", variable=polynomial.variable, core=core))
    return _placed(line, core, polynomial, root, {False: first, True: -last})


def _variable_at_end(line: Line, polynomial: Polynomial, upper: bool) -> Expr:
    if polynomial.variable == line.parameter:
        return line.end(upper)
    if (found := line.problem.limit(polynomial.variable, line.parameter, line.span, upper)) is None:
        raise Stuck
    return found


def _at_end(line: Line, polynomial: Polynomial, upper: bool) -> Expr:
    """Something with the sign that the polynomial has at an end of the span."""
    end = _variable_at_end(line, polynomial, upper)
    if end.is_infinite:
        return polynomial.terms[-1] * (1 if end is S.Infinity else -1) ** polynomial.degree
    return tidy(polynomial.at(end))


def _falling_root(line: Line, polynomial: Polynomial) -> Expr:
    c, b, a = polynomial.terms
    radical = split_powers(sqrt(line.facts.oriented(tidy(b**2 - 4 * a * c))), line.facts)
    scale, radical = split_factors(radical, lambda factor: not line.facts.positive(factor) or _is_root(factor))
    above = tidy(-b / scale) - polynomial.direction * radical
    below = presented(line.problem.model, 2 * a / scale, line.facts)
    return -above / -below if below.could_extract_minus_sign() else above / below


def _is_root(factor: Expr) -> bool:
    return factor.is_Pow and not factor.exp.is_Integer


def _placed(line: Line, core: Expr, polynomial: Polynomial, root: Expr, inward: dict[bool, Expr]) -> Peak:
    """The root if it lies in the span. Beyond a closed end that end is best; beyond an open one nothing is.

    `inward` has, for the upper and the lower end, what is positive when the root lies on the inner side of it.
    """
    facts, clipped, touched = line.facts.assuming(*line.conditions), root, []
    for upper, pull in inward.items():
        known, reach = facts.sign(pull), _variable_at_end(line, polynomial, upper)
        if known is Sign.POSITIVE or (reach.is_infinite and polynomial.degree == 1):
            continue
        if line.is_open(upper) or line.reached(upper) != line.end(upper):
            _remark_on_escape(line, line.require(pull), upper)
        elif known in Sign.NONNEGATIVE:
            touched.append(upper)
        else:
            # Before inverting, since the parameter need not have a value for a root beyond the end.
            clipped = (Min if upper == (polynomial.direction > 0) else Max)(clipped, reach, evaluate=False)
    value = inverse(polynomial.variable, clipped, line.parameter, line.facts)
    if value is None:
        raise Stuck
    if clipped != root:
        change = SameSign(line.rate, polynomial.direction * (root - polynomial.variable))
        line.steps.append(say("maximum.changes_at", change, variable=polynomial.variable, root=root))
        return line.peak("maximum.clipped", value, span=(line.parameter, line.span))
    solved = polynomial.degree == 1 and core not in (value - line.parameter, line.parameter - value)
    if solved:
        _solve(line, core, value)
    key = "maximum.rises_to_root" if solved or length(value) > _LONGEST_REPEATED else "maximum.rises_then_falls"
    line.steps.append(say(key, SameSign(line.rate, value - line.parameter), root=value))
    for upper in touched:
        case = Relation(value, "=", line.end(upper))
        best = Maximum(line.problem.head, ((line.parameter, line.end(upper)),))
        key = "maximum.touches_high" if upper else "maximum.touches_low"
        line.steps.append(say(key, best, case=case, end=line.end(upper)).assuming(case))
    return line.peak("maximum.at_root", value)


def _solve(line: Line, core: Expr, value: Expr) -> None:
    parameter, zero = line.parameter, Relation(core, "=", S.Zero)
    line.steps += [
        say("maximum.stationary"),
        row("maximum.drop_weight", Equivalent(Relation(line.rate, "=", S.Zero), zero, parameter)),
        row("maximum.solve_for", Equivalent(zero, Relation(parameter, "=", value), parameter), parameter=parameter),
    ]


def _remark_on_escape(line: Line, needed: Relation | None, upper: bool) -> None:
    if needed is None or mentions(needed.left - needed.right, line.problem.free) or not line.is_open(upper):
        return
    never_worse = line.facts.nonnegative((needed.left - needed.right) * (1 if needed.op == ">" else -1))
    broken = replace(needed, op="=" if never_worse else "<=" if needed.op == ">" else ">=")
    key = "maximum.escapes_when" if line.end(upper).is_infinite else "maximum.excluded_end_when"
    line.remarks.append(say(key, case=broken, parameter=line.parameter, end=line.end(upper)))


def _valley(line: Line) -> Finding:
    """The score goes from - to +, so its root is a minimum and the maximum is at an end."""
    line.steps.append(say("maximum.valley", parameter=line.parameter))
    for upper in (False, True):
        if line.is_open(upper) and (escape := line.escape(upper)).unbounded:
            return escape
    if line.span.low_open or line.span.high_open:
        raise Stuck
    return line.peak("maximum.better_end", line.better_of(line.reached(False), line.reached(True)))
