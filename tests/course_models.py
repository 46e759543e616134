"""The models that the tests of large samples, hypotheses, pseudo-likelihoods and posteriors share."""

from functools import cache

from sympy import (
    Abs,
    FiniteSet,
    Interval,
    Naturals,
    Naturals0,
    Range,
    Rational,
    Reals,
    binomial,
    exp,
    factorial,
    gamma,
    oo,
    pi,
    sqrt,
    symbols,
)

from symlik import Model

a, b, c, m, p, q, t, u, w, x, y = symbols("a b c m p q t u w x y")
alpha, beta, lam, mu, sigma, tau, theta = symbols("alpha beta lam mu sigma tau theta")
n = symbols("n")
POSITIVE, UNIT, COIN = Interval.open(0, oo), Interval(0, 1), FiniteSet(0, 1)
SUNNY = Rational(4, 7) + (theta - Rational(4, 7)) * Rational(-1, 6) ** t


def normal(value, mean, deviation=1):
    return exp(-((value - mean) ** 2) / (2 * deviation**2)) / sqrt(2 * pi * deviation**2)


def poisson(mean):
    return mean**x * exp(-mean) / factorial(x)


_DECLARED = {
    "bernoulli": (p**x * (1 - p) ** (1 - x), COIN, {p: UNIT}, {}),
    "binomial": (binomial(m, x) * p**x * (1 - p) ** (m - x), Range(m + 1), {p: UNIT}, {"known": {m: Naturals}}),
    "poisson": (poisson(lam), Naturals0, {lam: POSITIVE}, {}),
    "exposure": (poisson(lam * w), Naturals0, {lam: POSITIVE}, {"covariates": {w: POSITIVE}}),
    "growing": (poisson(lam * t), Naturals0, {lam: POSITIVE}, {"index": t}),
    "fading": (poisson(lam / t**2), Naturals0, {lam: POSITIVE}, {"index": t}),
    "geometric": (p * (1 - p) ** (x - 1), Naturals, {p: Interval.Lopen(0, 1)}, {}),
    "exponential": (lam * exp(-lam * x), POSITIVE, {lam: POSITIVE}, {}),
    "gamma": (b**a * x ** (a - 1) * exp(-b * x) / gamma(a), POSITIVE, {a: POSITIVE, b: POSITIVE}, {}),
    "mean": (normal(x, mu, sigma), Reals, {mu: Reals}, {"known": {sigma: POSITIVE}}),
    "nonnegative": (normal(x, mu), Reals, {mu: Interval(0, oo)}, {}),
    "normal": (normal(x, mu, sigma), Reals, {mu: Reals, sigma**2: POSITIVE}, {}),
    "line": (normal(x, a + b * w, sigma), Reals, {a: Reals, b: Reals, sigma**2: POSITIVE}, {"covariates": {w: Reals}}),
    "laplace": (exp(-Abs(x - mu)) / 2, Reals, {mu: Reals}, {}),
    "cauchy": (1 / (pi * (1 + (x - mu) ** 2)), Reals, {mu: Reals}, {}),
    "uniform": (1 / theta, Interval(0, theta), {theta: POSITIVE}, {}),
    "shifted": (lam * exp(-lam * (x - mu)), Interval(mu, oo), {mu: Reals, lam: POSITIVE}, {}),
    "nameless": (2 * theta * x * (1 + x**2) ** (-theta - 1), POSITIVE, {theta: POSITIVE}, {}),
    "weather": (SUNNY**x * (1 - SUNNY) ** (1 - x), COIN, {theta: UNIT}, {"index": t}),
    "walk": (normal(x, u + mu), Reals, {mu: Reals}, {"previous": {x: u}}),
    "autoregression": (normal(x, a * u), Reals, {a: Reals}, {"previous": {x: u}}),
}


@cache
def model(name):
    if name == "two_samples":
        sets = {"support": {x: POSITIVE, y: POSITIVE}, "params": {a: POSITIVE, b: POSITIVE}}
        return Model(a * b * exp(-a * x - b * y), **sets)
    density, support, params, options = _DECLARED[name]
    return Model(density, support={x: support}, params=params, **options)


def verified(derivation):
    """The derivation, once every step has passed and it has been printed."""
    report = derivation.verify()
    assert report, str(report)
    assert not report.unchecked, str(report)
    assert "@" not in str(derivation)
    return derivation
