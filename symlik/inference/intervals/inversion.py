"""Solve for a parameter at the end of an interval, and carry that end to a monotone function of the parameter."""

from __future__ import annotations

from contextlib import suppress
from typing import NamedTuple

from sympy import Expr, Mul, Piecewise, Pow, S, Symbol

from symlik.algebra.analysis.asymptotics import known_limit
from symlik.algebra.analysis.scope import Scope
from symlik.algebra.monotone import invert, may_have_a_pole, monotone_inverse, slope_direction
from symlik.algebra.rational import as_line, shortest
from symlik.algebra.signs import Facts, interior
from symlik.algebra.simplify import power_of, simplify_if_shorter
from symlik.proof.claims import Relation, as_relational, substituted
from symlik.proof.domain import Domain
from symlik.proof.nodes import InverseCdf, mentions
from symlik.proof.steps import Undecided


class End(NamedTuple):
    """An end of an interval: a formula, except in the cases where it is an end of the parameter's set."""

    formula: Expr
    cases: tuple[tuple[Relation, bool], ...] = ()
    """Each with whether that is the upper end of the set."""

    def substituted(self, values: dict[Symbol, Expr]) -> End:
        cases = tuple((substituted(case, values), upper) for case, upper in self.cases)
        return End(self.formula.xreplace(values), cases)


def span_of(parameter: Symbol, facts: Facts) -> Domain:
    """The open interval between the ends of the parameter's set."""
    values = facts.range_of(parameter)
    return interior(Domain(values.low, values.high))


def direction(function: Expr, parameter: Symbol, facts: Facts) -> int | None:
    """1 if the function is proved to rise strictly with the parameter, and -1 if to fall."""
    facts = facts.within(parameter, span_of(parameter, facts))
    if function.has(Piecewise) or may_have_a_pole(function, parameter, facts):
        return None
    if found := monotone_inverse(function, Symbol("function value"), parameter, facts):
        return found[1]
    with suppress(Undecided):
        return slope_direction(function, parameter, facts) or None
    return None


def limit_at_end(function: Expr, parameter: Symbol, facts: Facts, upper: bool) -> Expr:
    if (value := known_limit(function, Scope(parameter, span_of(parameter, facts), facts), upper)) is None:
        raise Undecided("interval.not_solved", parameter=parameter)
    return value


def solve_for(function: Expr, value: Expr, parameter: Symbol, side: int, facts: Facts, inside: bool) -> End:
    """Where a function that rises (side 1) or falls (-1) takes the value, or else the nearer end of the set.

    Unless `inside` is asked for, a root that is always defined is left free to pass the ends of the set.
    """
    span, needs = span_of(parameter, facts), list[Relation]()
    facts = facts.within(parameter, span)
    root = invert(function, value, parameter, facts, needs)
    if root is not None and not mentions(root, [parameter]):
        root = (
            root
            if as_line(function, parameter) and root.is_Add
            else _with_positive_powers(simplify_if_shorter(root, facts), facts)
        )
        if not needs and (not inside or facts.contains(span, root)):
            return End(root)
    else:
        root = root_by_bisection(side * function, side * value, parameter, facts)
    cases = []
    for upper in (False, True):
        bound = limit_at_end(function, parameter, facts, upper)
        beyond = Relation(value, ">=" if upper == (side > 0) else "<=", bound)
        if not bound.is_infinite and not facts.refutes(beyond):
            cases.append((beyond, upper))
    return End(root, tuple(cases))


def _with_positive_powers(root: Expr, facts: Facts) -> Expr:
    """A root of a ratio as one root, and not as the reciprocal of the inverse ratio's."""
    powers = {factor.exp for factor in Mul.make_args(root) if factor.is_Pow and not factor.exp.is_Integer}
    if len({abs(power) for power in powers}) != 1 or not facts.positive(root):
        return root
    power = max(powers, key=facts.positive)
    power = power if facts.positive(power) else -power
    if not facts.positive(power):
        return root
    return shortest(Pow(simplify_if_shorter(power_of(root, 1 / power, facts), facts), power, evaluate=False), root)


def root_by_bisection(rising: Expr, value: Expr, parameter: Symbol, facts: Facts) -> Expr:
    """The least value of the parameter at which a rising function reaches the value, to be found numerically."""
    span, trial = span_of(parameter, facts), facts.model.unused("v", "w", "r")
    return InverseCdf(rising.xreplace({parameter: trial}), trial, value, span.low, span.high, 0)


def target_at_end(end: End, target: Expr, parameter: Symbol, facts: Facts) -> Expr:
    """The target's value at this end of the parameter's interval."""
    value = target.xreplace({parameter: end.formula})
    cases = [(limit_at_end(target, parameter, facts, upper), as_relational(case)) for case, upper in end.cases]
    return Piecewise(*cases, (value, S.true)) if cases else value
