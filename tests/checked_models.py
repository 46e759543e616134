"""The models that the tests of reading and checking write formulas about."""

from functools import cache

from sympy import (
    Abs,
    Eq,
    FiniteSet,
    Interval,
    Naturals,
    Naturals0,
    Piecewise,
    Range,
    Rational,
    Reals,
    binomial,
    exp,
    factorial,
    gamma,
    log,
    oo,
    pi,
    sqrt,
    symbols,
)

from symlik import Model

a, b, c, d, k, n, p, q, t, u, v, x, y = symbols("a b c d k n p q t u v x y")
beta0, beta1, lam, mu, phi, sigma, theta = symbols("beta0 beta1 lam mu phi sigma theta")
POSITIVE, UNIT, BINARY = Interval.open(0, oo), Interval(0, 1), FiniteSet(0, 1)


def normal(value, mean, variance):
    return exp(-((value - mean) ** 2) / (2 * variance)) / sqrt(2 * pi * variance)


_SUNNY = Rational(4, 7) + (theta - Rational(4, 7)) * Rational(-1, 6) ** t
_DECLARED = {
    "coin": (p**x * (1 - p) ** (1 - x), {x: BINARY}, {p: UNIT}, {}),
    "binomial": (
        binomial(n, t) * p**t * (1 - p) ** (n - t),
        {t: Range(0, n + 1)},
        {p: UNIT},
        {"known": {n: Naturals}, "size": 1},
    ),
    "poisson": (lam**x * exp(-lam) / factorial(x), {x: Naturals0}, {lam: POSITIVE}, {}),
    "weather": (_SUNNY**y * (1 - _SUNNY) ** (1 - y), {y: BINARY}, {theta: UNIT}, {"index": t}),
    "normal": (normal(x, mu, sigma**2), {x: Reals}, {mu: Reals, sigma**2: POSITIVE}, {}),
    "normal_sd": (normal(x, mu, sigma**2), {x: Reals}, {mu: Reals, sigma: POSITIVE}, {}),
    "one_normal": (normal(x, mu, sigma**2), {x: Reals}, {mu: Reals, sigma**2: POSITIVE}, {"size": 1}),
    "nonnegative_mean": (normal(x, mu, 1), {x: Reals}, {mu: Interval(0, oo)}, {}),
    "quadratic": (normal(x, theta, theta), {x: Reals}, {theta: POSITIVE}, {}),
    "log_normal": (normal(log(x), mu, sigma**2) / x, {x: POSITIVE}, {mu: Reals, sigma**2: POSITIVE}, {}),
    "exponential_mean": (exp(-x / theta) / theta, {x: POSITIVE}, {theta: POSITIVE}, {}),
    "exponential_rate": (lam * exp(-lam * x), {x: POSITIVE}, {lam: POSITIVE}, {}),
    "one_exponential": (lam * exp(-lam * x), {x: POSITIVE}, {lam: POSITIVE}, {"size": 1}),
    "gamma": (b**a * x ** (a - 1) * exp(-b * x) / gamma(a), {x: POSITIVE}, {a: POSITIVE, b: POSITIVE}, {}),
    "gamma_scale": (
        x ** (k - 1) * exp(-x / theta) / (gamma(k) * theta**k),
        {x: POSITIVE},
        {theta: POSITIVE},
        {"known": {k: POSITIVE}},
    ),
    "uniform": (1 / (b - a), {x: Interval(a, b)}, {a: Reals, b: Reals}, {}),
    "unit_width": (1, {x: Interval(theta, theta + 1)}, {theta: Reals}, {}),
    "symmetric": (1 / (2 * theta), {x: Interval(-theta, theta)}, {theta: POSITIVE}, {}),
    "shifted": (exp(theta - x), {x: Interval(theta, oo)}, {theta: Reals}, {}),
    "laplace": (exp(-Abs(x - mu) / b) / (2 * b), {x: Reals}, {mu: Reals, b: POSITIVE}, {}),
    "regression": (
        normal(y, beta0 + beta1 * x, sigma**2),
        {y: Reals},
        {beta0: Reals, beta1: Reals, sigma**2: POSITIVE},
        {"covariates": {x: Reals}},
    ),
    "weighted": (normal(x, mu, v), {x: Reals}, {mu: Reals}, {"covariates": {v: POSITIVE}}),
    "trend": (normal(x, theta * t, 1), {x: Reals}, {theta: Reals}, {"index": t}),
    "autoregression": (normal(x, phi * u, 1), {x: Reals}, {phi: Reals}, {"previous": {x: u}}),
    "censored": (
        lam**d * c ** (1 - d) * exp(-(lam + c) * t),
        {t: POSITIVE, d: BINARY},
        {lam: POSITIVE},
        {"known": {c: POSITIVE}},
    ),
    "cells": (
        Piecewise((p, Eq(x, 1)), (q, Eq(x, 2)), (1 - p - q, Eq(x, 3))),
        {x: FiniteSet(1, 2, 3)},
        {p: UNIT, q: Interval(0, 1 - p)},
        {},
    ),
}
NAMES = list(_DECLARED)


@cache
def model(name):
    density, support, params, options = _DECLARED[name]
    return Model(density, support=support, params=params, **options)


def asked(name, question):
    """The derivation for a question such as `information(mu, sigma**2)` or `variance(p)`."""
    kind, _, inside = question[:-1].partition("(")
    by_name = {str(key): key for key in _DECLARED[name][2]}
    params = [by_name[word] for word in inside.split(", ") if word]
    if kind in ("expectation", "variance"):
        return getattr(model(name).estimator(*params), kind)()
    return getattr(model(name), kind)(*params)
