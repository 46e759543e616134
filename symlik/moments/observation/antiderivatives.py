"""Integrate between any limits by antiderivatives, integration by parts and reduction formulas."""

from __future__ import annotations

from functools import cache
from math import comb, perm

from sympy import Add, Expr, S, asinh, atan, erf, exp, log, pi, sqrt

from symlik.algebra.analysis.scope import Scope
from symlik.algebra.conditions import Conditions, Unsatisfiable
from symlik.algebra.rational import factorise
from symlik.algebra.simplify import canonical, power_of
from symlik.moments.observation.calculation import Calculation, by_rule
from symlik.moments.observation.integrand import NO_SINUSOID, Integrand, LinearFactor


def power_rule(shape: Integrand, scope: Scope) -> Calculation:
    """Integrate a power of x or of a linear factor, times powers of its logarithm and, for a factor, a polynomial."""
    if not shape.brackets:
        value, conditions = _integrate_power(LinearFactor(S.Zero, S.One, shape.power, shape.logs), scope)
        return by_rule("integral.power_logs" if shape.logs else "integral.power", value, conditions)
    (bracket,) = shape.brackets.values()
    degree, parts, conditions = int(shape.power), [], scope.needs_nonzero(bracket.slope)
    for k in range(degree + 1):
        value, needed = _integrate_power(
            LinearFactor(bracket.intercept, bracket.slope, bracket.power + k, bracket.logs), scope
        )
        parts.append(comb(degree, k) * (-bracket.intercept) ** (degree - k) * value)
        conditions += needed
    value = Add(*parts) / bracket.slope**degree
    return by_rule("integral.bracket_powers" if degree or bracket.logs else "integral.power", value, conditions)


def _integrate_power(bracket: LinearFactor, scope: Scope) -> tuple[Expr, Conditions]:
    raised, logs = canonical(bracket.power + 1), bracket.logs
    conditions: Conditions = ()
    ends = []
    for side, end in ((1, scope.high), (-1, scope.low)):
        if end.is_infinite:
            conditions += scope.needs_positive(-raised)
        elif (base := bracket.at(end)) == 0:
            conditions += scope.needs_positive(raised)
        else:
            ends.append((side, base))
    if raised == 0:
        parts = [side * log(base) ** (logs + 1) / (logs + 1) for side, base in ends]
        return Add(*parts) / bracket.slope, conditions
    if len(ends) == 2:
        conditions += scope.needs_nonzero(raised)
    parts = []
    for side, base in ends:
        for k in range(logs + 1):
            logarithm = log(base) ** (logs - k) if logs > k else 1
            parts.append(side * base**raised * (-1) ** k * perm(logs, k) * logarithm / raised ** (k + 1))
    return Add(*parts) / bracket.slope, conditions


def by_parts(shape: Integrand, scope: Scope) -> Calculation:
    """Integrate a whole power of x times an exponential, a sinusoid or both."""
    rate, wave = shape.exponent.get(scope.x, S.Zero), shape.wave
    size = rate**2 + wave.frequency**2
    conditions: Conditions = ()
    if scope.high is S.Infinity:
        conditions += scope.needs_positive(-rate)
    if scope.low is S.NegativeInfinity:
        conditions += scope.needs_positive(rate)
    if scope.whole_line:
        raise Unsatisfiable
    if scope.finite:
        conditions += scope.needs_nonzero(rate if wave is NO_SINUSOID else size if rate else wave.frequency)

    @cache
    def primitive(degree: int, turns: int, point: Expr) -> Expr:
        """Without the exponential."""
        if wave is NO_SINUSOID:
            return (point**degree - (degree * primitive(degree - 1, 0, point) if degree else 0)) / rate
        own = point**degree * (rate * wave.at(point, turns) - wave.frequency * wave.at(point, turns + 1))
        if degree:
            lower = [primitive(degree - 1, turns + k, point) for k in (0, 1)]
            own -= degree * (rate * lower[0] - wave.frequency * lower[1])
        return own / size

    ends = [(side, end) for side, end in ((1, scope.high), (-1, scope.low)) if not end.is_infinite]
    value = Add(*(side * exp(rate * end) * primitive(int(shape.power), 0, end) for side, end in ends))
    parts = shape.power or (rate and wave is not NO_SINUSOID)
    return by_rule("integral.by_parts" if parts else "integral.antiderivative", value, conditions)


def gaussian_integral(shape: Integrand, scope: Scope) -> Calculation:
    """A whole power of x times exp(-c x^2). By parts, the power falls by two."""
    c, wave = -shape.exponent[scope.x**2], shape.wave
    if scope.finite and scope.strict_sign(c) <= 0:
        raise scope.no_rule(scope.x**shape.power * exp(-c * scope.x**2))
    conditions = scope.needs_positive(c)
    root = power_of(c, S.Half, scope.outer)
    ends = [(1, scope.high), (-1, scope.low)]

    def error_function(end: Expr) -> Expr:
        return S(1 if end is S.Infinity else -1) if end.is_infinite else erf(root * end)

    @cache
    def moment(degree: int, turns: int) -> Expr:
        if degree == 0:
            area = sqrt(pi) / root * Add(*(side * error_function(end) for side, end in ends)) / 2
            return area if wave is NO_SINUSOID else area * exp(-(wave.frequency**2) / (4 * c)) * wave.at(S.Zero, turns)
        parts = [-side * end ** (degree - 1) * exp(-c * end**2) for side, end in ends if not end.is_infinite]
        if degree > 1:
            parts.append((degree - 1) * moment(degree - 2, turns))
        if wave is not NO_SINUSOID:
            parts.append(wave.frequency * moment(degree - 1, turns + 1))
        return Add(*parts) / (2 * c)

    if wave is not NO_SINUSOID:
        key = "integral.gaussian_wave"
    elif scope.whole_line and shape.power % 2:
        key = "integral.odd"
    elif all(end.is_infinite or end == 0 for _, end in ends):
        key = "integral.gaussian_moment" if shape.power else "integral.gaussian"
    else:
        key = "integral.error_function" if shape.power else "integral.normal_cdf"
    return by_rule(key, moment(int(shape.power), 0), conditions)


def power_of_quadratic(degree: int, intercept: Expr, curvature: Expr, power: Expr, scope: Scope) -> Calculation:
    """Integrate x^degree (intercept + curvature x^2)^power, with both positive, by reduction formulas.

    The power is a negative whole number or, on a finite range, half an odd one.
    """
    if not scope.finite and 2 * power + degree > -2:
        raise Unsatisfiable
    scale = power_of(factorise(curvature / intercept), S.Half, scope.outer)

    @cache
    def primitive(degree: int, power: Expr, end: Expr) -> Expr:
        if power == 0:
            return end ** (degree + 1) / (degree + 1)
        if degree > 1:
            return (primitive(degree - 2, power + 1, end) - intercept * primitive(degree - 2, power, end)) / curvature
        if end.is_infinite and (degree or power == -1):
            return S.Zero if degree else atan(end) / (intercept * scale)
        bracket = intercept + curvature * end**2
        bracket = bracket if power.is_Integer else factorise(bracket)
        if degree:
            return (log(bracket) if power == -1 else bracket ** (power + 1) / (power + 1)) / (2 * curvature)
        if power == -1:
            return atan(scale * end) / (intercept * scale)
        if power == -S.Half:
            side = scope.strict_sign(end) or 1  # SymPy writes asinh(-1) as another logarithm than asinh(1)
            return side * asinh(factorise(side * scale * end)) / power_of(curvature, S.Half, scope.outer)
        if power > 0:
            return (end * bracket**power + 2 * intercept * power * primitive(0, power - 1, end)) / (2 * power + 1)
        edge = S.Zero if end.is_infinite else end * bracket ** (power + 1)
        return (edge - (2 * power + 3) * primitive(0, power + 1, end)) / (-2 * intercept * (power + 1))

    return by_rule("integral.arctangent", primitive(degree, power, scope.high) - primitive(degree, power, scope.low))
