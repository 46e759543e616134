"""Locate the maximum where the score has the sign of a linear or quadratic polynomial in a monotone function."""

from __future__ import annotations

from dataclasses import replace

from sympy import Add, Expr, Max, Min, Mul, S, sqrt

from symlik.algebra.conditions import as_inequality
from symlik.algebra.logs import split_powers
from symlik.algebra.monotone import MonotonePolynomial, invert
from symlik.algebra.rational import factorise, split_factors
from symlik.algebra.signs import Sign, interior
from symlik.construct import divide, multiply, negative, subtract
from symlik.inference.maximum.coordinate import CoordinateProblem, RuleNotApplicable
from symlik.inference.maximum.problem import PartialMaximum, StageResult
from symlik.inference.maximum.sum_forms import display_form
from symlik.proof.claims import BetweenEnds, Equivalent, Relation, SameSign, bound_relations
from symlik.proof.nodes import mentions
from symlik.proof.steps import row, say, signpost


def by_roots(section: CoordinateProblem, core: Expr, polynomial: MonotonePolynomial) -> StageResult:
    first, last = _at_end(section, polynomial, upper=False), _at_end(section, polynomial, upper=True)
    at_first, at_last = section.facts.sign(first), section.facts.sign(last)
    lead = polynomial.terms[-1]
    if polynomial.degree == 1:
        if at_first.strict and at_first is at_last:
            return section.monotone(at_first)
        if section.facts.positive(rise := multiply(lead, polynomial.direction)):
            return _maximum_at_end(section, core, rise)
        section.require(negative(rise))
        root = display_form(section.problem.model, divide(negative(polynomial.terms[0]), lead), section.facts)
    else:
        # A parabola that opens downwards and starts above 0, or opens upwards and ends below, falls through 0 once.
        downwards = section.facts.sign(lead) in Sign.NONPOSITIVE
        if not (at_first in Sign.NONNEGATIVE if downwards else at_last in Sign.NONPOSITIVE):
            raise RuleNotApplicable
        section.require(-lead if downwards else lead)
        root = _downcrossing_root(section, polynomial)
        change = _changes_sign(core, polynomial, root)
        section.steps.append(say("maximum.quadratic", change, variable=polynomial.variable))
    return _clip_root(section, core, polynomial, root, {False: first, True: negative(last)})


def _changes_sign(expr: Expr, polynomial: MonotonePolynomial, root: Expr) -> SameSign:
    """From + to -, as the parameter grows and the polynomial's variable passes the root."""
    ahead, behind = (root, polynomial.variable) if polynomial.direction > 0 else (polynomial.variable, root)
    return SameSign(expr, Add(ahead, Mul(-1, behind, evaluate=False), evaluate=False))


def _variable_at_end(section: CoordinateProblem, polynomial: MonotonePolynomial, upper: bool) -> Expr:
    if polynomial.variable == section.parameter:
        return section.end(upper)
    if (found := section.problem.limit(polynomial.variable, section.parameter, section.span, upper)) is None:
        raise RuleNotApplicable
    return found


def _at_end(section: CoordinateProblem, polynomial: MonotonePolynomial, upper: bool) -> Expr:
    """Something with the sign that the polynomial has at an end of the span."""
    end = _variable_at_end(section, polynomial, upper)
    if end.is_infinite:
        return multiply(polynomial.terms[-1], (1 if end is S.Infinity else -1) ** polynomial.degree)
    return factorise(polynomial.at(end))


def _downcrossing_root(section: CoordinateProblem, polynomial: MonotonePolynomial) -> Expr:
    c, b, a = polynomial.terms
    radical = split_powers(sqrt(section.facts.orient_signs(factorise(b**2 - 4 * a * c))), section.facts)
    scale, radical = split_factors(radical, lambda factor: not section.facts.positive(factor) or _is_root(factor))
    above = factorise(-b / scale) - polynomial.direction * radical
    below = display_form(section.problem.model, 2 * a / scale, section.facts)
    return -above / -below if below.could_extract_minus_sign() else above / below


def _is_root(factor: Expr) -> bool:
    return factor.is_Pow and not factor.exp.is_Integer


def _clip_root(
    section: CoordinateProblem, core: Expr, polynomial: MonotonePolynomial, root: Expr, inward: dict[bool, Expr]
) -> PartialMaximum:
    """The root if it lies in the span. Beyond a closed end that end is best; beyond an open one nothing is.

    `inward` has, for the upper and the lower end, what is positive when the root lies on the inner side of it.
    """
    earlier = tuple(section.conditions)
    facts, clipped, touched = section.facts.assuming(*earlier), root, []
    for upper, inward_sign in inward.items():
        known, reach = facts.sign(inward_sign), _variable_at_end(section, polynomial, upper)
        inward_side = -polynomial.direction if upper else polynomial.direction
        if known is Sign.POSITIVE or (reach.is_infinite and polynomial.degree == 1):
            continue
        if section.is_open(upper) or section.binding_end(upper) != section.end(upper):
            needed = section.require(inward_sign)
            # A parabola that is 0 at the end may have its other root inside, and then there is still a maximum.
            if polynomial.degree == 1 or (reach == 0 and facts.nonnegative(Mul(*polynomial.terms[1:]) * inward_side)):
                _remark_on_nonexistence(section, needed, upper, earlier)
        elif known in Sign.NONNEGATIVE:
            touched.append(upper)
        else:
            # Before inverting, since the parameter need not have a value for a root beyond the end.
            clipped = (Min if upper == (polynomial.direction > 0) else Max)(clipped, reach, evaluate=False)
    value = invert(polynomial.variable, clipped, section.parameter, section.facts)
    if value is None:
        raise RuleNotApplicable
    if clipped != root:
        change = _changes_sign(section.score, polynomial, root)
        section.steps.append(say("maximum.changes_at", change, variable=polynomial.variable, root=root))
        return section.peak(
            "maximum.clipped", value, BetweenEnds(value, section.span), span=(section.parameter, section.span)
        )
    solved = polynomial.degree == 1 and core not in (gap := subtract(value, section.parameter), negative(gap))
    if solved:
        _solve(section, core, value, minor=polynomial.variable == section.parameter)
    shown = solved and polynomial.variable != section.parameter
    key = "maximum.rises_to_root" if shown or polynomial.degree > 1 else "maximum.rises_then_falls"
    change = SameSign(section.score, Add(value, -section.parameter, evaluate=False))
    section.steps.append(say(key, change, parameter=section.parameter, root=value))
    for upper in touched:
        end = section.end(upper)
        case = replace(as_inequality(inward[upper], ">=", facts), op="=")
        section.steps.append(say("maximum.touches", section.maximum(end), case=case, end=end).assuming(case))
    return section.peak("maximum.at_root" if touched or polynomial.degree > 1 else "maximum.at_that_root", value)


def _solve(section: CoordinateProblem, core: Expr, value: Expr, minor: bool) -> None:
    parameter, zero = section.parameter, Relation(core, "=", S.Zero)
    steps = [
        signpost("maximum.stationary"),
        row("maximum.drop_weight", Equivalent(Relation(section.score, "=", S.Zero), zero, parameter)),
        row("maximum.solve_for", Equivalent(zero, Relation(parameter, "=", value), parameter), parameter=parameter),
    ]
    section.steps += [replace(step, only="full") for step in steps] if minor else steps


def _remark_on_nonexistence(
    section: CoordinateProblem, needed: Relation | None, upper: bool, earlier: tuple[Relation, ...]
) -> None:
    """What happens where one condition fails, and the `earlier` ones hold."""
    if needed is None or mentions(needed.left - needed.right, section.problem.free) or not section.is_open(upper):
        return
    if isinstance(section.end(upper), Min | Max):  # the tighter of the two may be a closed end
        return
    is_nonnegative = section.facts.nonnegative((needed.left - needed.right) * (1 if needed.op == ">" else -1))
    broken = replace(needed, op="=" if is_nonnegative else "<=" if needed.op == ">" else ">=")
    key = "maximum.escapes_when" if section.end(upper).is_infinite else "maximum.excluded_end_when"
    monotone = Relation(section.score, ">" if upper else "<", S.Zero)
    towards = BetweenEnds(section.parameter, section.span)
    grounds = () if section.span == section.problem.model.params[section.parameter] else (towards,)
    remark = say(
        key,
        monotone,
        *grounds,
        case=(*earlier, broken) if earlier else broken,
        parameter=section.parameter,
        end=section.end(upper),
    )
    # Like the rest of the proof, it is about constants and covariates inside their sets.
    model = section.problem.model
    closed = {s: d for s, d in {**model.known, **model.covariates}.items() if d != interior(d)}
    inside = [bound for s, domain in closed.items() for bound in bound_relations(s, interior(domain))]
    section.remarks.append(remark.assuming(*section.problem.assumed, *section.problem.edges, *inside, *earlier, broken))


def _maximum_at_end(section: CoordinateProblem, core: Expr, rise: Expr) -> StageResult:
    """The score goes from - to +, so its root is a minimum and the maximum is at an end."""
    section.steps.append(
        say("maximum.valley", SameSign(section.score, core), Relation(rise, ">", S.Zero), parameter=section.parameter)
    )
    for upper in (False, True):
        if section.is_open(upper) and (escape := section.escape(upper)).unbounded:
            return escape
    if section.span.low_open or section.span.high_open:
        raise RuleNotApplicable
    return section.peak("maximum.better_end", section.argmax(section.binding_end(False), section.binding_end(True)))
