"""The named laws. To add one, write a function here and mark it `@_entry`; the tests then check each of its facts.

An entry is built when it is first asked for, and so is each fact written as `lambda:`, since most are never used.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial
from typing import Any

from sympy import (
    Abs,
    E,
    Expr,
    FiniteSet,
    Interval,
    Piecewise,
    Pow,
    Range,
    Rational,
    S,
    atan,
    beta,
    betainc_regularized,
    binomial,
    erf,
    exp,
    factorial,
    gamma,
    log,
    lowergamma,
    oo,
    pi,
    sign,
    sqrt,
    tan,
    uppergamma,
)  # fmt: skip

from symlik.construct import divide, exponential, multiply, negative, raise_to, subtract
from symlik.errors import ModelError
from symlik.laws.family import COPIES, FACTOR, LEVEL, POINT, SHIFT, Convention, Family, T, parameter
from symlik.laws.kernel import KernelForm

x = POINT
a, b, p, df, df1, df2 = map(parameter, ["a", "b", "p", "df", "df1", "df2"])
mean, variance, sd, precision = map(parameter, ["mean", "variance", "sd", "precision"])
location, scale, shape, rate = map(parameter, ["location", "scale", "shape", "rate"])
low, high, trials, successes = map(parameter, ["low", "high", "trials", "successes"])

REAL, POSITIVE, NONNEGATIVE = S.Reals, Interval.open(0, oo), Interval(0, oo)
_BY_SD = Convention(sd, POSITIVE, variance, sd**2)
_BY_SCALE = Convention(scale, POSITIVE, rate, 1 / scale)

_Facts = partial[Family]
"""A family that lacks only its names."""
_Builder = Callable[[], _Facts]
_ENTRIES: dict[str, tuple[str, tuple[str, ...], _Builder]] = {}
KERNEL_FORMS: dict[str, KernelForm] = {}
"""Kept apart from the families, so that recognising a law builds only those that pass the screen."""
_COUNTS, _LINE, _HALF_LINE = (True, 0, oo), (False, -oo, oo), (False, 0, oo)


def _entry(
    name: str, notation: str, *spellings: str, kernel: KernelForm | None = None
) -> Callable[[_Builder], _Builder]:
    def register(facts: _Builder) -> _Builder:
        _ENTRIES[name] = notation, spellings, facts
        if kernel is not None:
            KERNEL_FORMS[name] = kernel
        return facts

    return register


def _location_scale(name: str) -> dict[str, Any]:
    """The relatives of a symmetric location-scale family."""
    return {
        "scaled": (name, (FACTOR * location, FACTOR * scale)),
        "shifted": (name, (location + SHIFT, scale)),
        "negated": (name, (-location, scale)),
    }


def _completed_square(linear: Expr, quadratic: Expr) -> tuple[Expr, Expr]:
    """The mean and variance of a normal kernel, from the coefficients of its exponent."""
    return divide(negative(linear), multiply(2, quadratic)), divide(-1, multiply(2, quadratic))


def _powers(*pairs: tuple[Any, Any]) -> Expr:
    """The product of these bases to these exponents. SymPy's operators would take longer than a short derivation."""
    return multiply(*(exponential(power) if base is E else raise_to(base, power) for base, power in pairs))


def _normal_density(value: Expr, centre: Expr) -> Expr:
    """The normal density."""
    exponent = _powers((subtract(value, centre), 2), (-2, -1), (variance, -1))
    return _powers((E, exponent), (2, -S.Half), (pi, -S.Half), (variance, -S.Half))


def _root(radicand: Expr, order: Any = 2) -> Expr:
    """Left for the engine to simplify, which knows the signs of the symbols. SymPy would be slow to do nothing."""
    exponent = 1 / S(order)
    is_quick = radicand.is_number or exponent.is_Integer or radicand.has(S.ComplexInfinity)
    return Pow(radicand, exponent, evaluate=bool(is_quick))


def _complex_root(linear: Expr, constant: Expr) -> tuple[Expr, Expr]:
    """The real and imaginary parts of a monic quadratic's root."""
    return -linear / 2, _root((constant - linear**2 / 4).expand())


def _standardised(slope: Expr, factor: Expr) -> tuple[Expr, Expr]:
    """The location and scale for which factor * exp(slope * x) is exp(-(x - location)/scale)."""
    return -log(factor) / slope, -1 / slope


# Counts.


@_entry("Bernoulli", "Bernoulli", "Bern", "Ber")
def _bernoulli() -> _Facts:
    return partial(
        Family,
        parameters={p: Interval(0, 1)},
        density=_powers((p, x), (1 - p, 1 - x)),
        support=FiniteSet(0, 1),
        mean=lambda: p,
        variance=lambda: p * (1 - p),
        cdf=lambda: 1 - p + p * x,
        mgf=lambda: 1 - p + p * exp(T),
        relatives=lambda: {"same": ("binomial", (1, p)), "complement": ("Bernoulli", (1 - p,))},
        in_sympy=("Bernoulli", (p, S.One, S.Zero)),
    )


@_entry(
    "binomial",
    "Bin",
    "Binom",
    kernel=KernelForm((True, 0, None), "rising falling", lambda k: (k.high, k.ratio / (1 + k.ratio))),
)
def _binomial() -> _Facts:
    return partial(
        Family,
        parameters={trials: S.Naturals, p: Interval(0, 1)},
        known=(trials,),
        density=_powers((binomial(trials, x, evaluate=False), 1), (p, x), (1 - p, trials - x)),
        support=Range(0, trials + 1),
        mean=lambda: trials * p,
        variance=lambda: trials * p * (1 - p),
        cdf=lambda: Piecewise((betainc_regularized(trials - x, x + 1, 0, 1 - p), x < trials), (1, True)),
        mgf=lambda: (1 - p + p * exp(T)) ** trials,
        adds=(trials,),
        in_sympy=("Binomial", (trials, p, S.One, S.Zero)),
    )


@_entry("Poisson", "Poisson", "Poiss", "Pois", "Poi", "Po", kernel=KernelForm(_COUNTS, "rising", lambda k: (k.ratio,)))
def _poisson() -> _Facts:
    return partial(
        Family,
        parameters={mean: POSITIVE},
        conventions=(Convention(rate, POSITIVE, mean, rate),),
        density=_powers((mean, x), (E, -mean), (factorial(x), -1)),
        support=S.Naturals0,
        mean=lambda: mean,
        variance=lambda: mean,
        cdf=lambda: uppergamma(x + 1, mean) / factorial(x),
        mgf=lambda: exp(mean * (exp(T) - 1)),
        adds=(mean,),
        in_sympy=("Poisson", (mean,)),
    )


@_entry("geometric", "Geometric", "Geom", "Geo", kernel=KernelForm((True, 1, oo), "", lambda k: (1 - k.ratio,)))
def _geometric() -> _Facts:
    """The number of trials up to the first success."""
    return partial(
        Family,
        parameters={p: Interval.Lopen(0, 1)},
        conventions=(Convention(mean, Interval(1, oo), p, 1 / mean),),
        density=p * (1 - p) ** (x - 1),
        support=S.Naturals,
        mean=lambda: 1 / p,
        variance=lambda: (1 - p) / p**2,
        cdf=lambda: 1 - (1 - p) ** x,
        mgf=lambda: p * exp(T) / (1 - (1 - p) * exp(T)),
        relatives=lambda: {"same": ("Pascal", (1, p)), "minimum": ("geometric", (1 - (1 - p) ** COPIES,))},
        in_sympy=("Geometric", (p,)),
    )


@_entry("geometric from 0", "Geometric_0", "Geom0", "Geo0", kernel=KernelForm(_COUNTS, "", lambda k: (1 - k.ratio,)))
def _geometric_from_zero() -> _Facts:
    """The number of failures before the first success."""
    return partial(
        Family,
        parameters={p: Interval.Lopen(0, 1)},
        conventions=(Convention(mean, NONNEGATIVE, p, 1 / (1 + mean)),),
        density=p * (1 - p) ** x,
        support=S.Naturals0,
        mean=lambda: (1 - p) / p,
        variance=lambda: (1 - p) / p**2,
        cdf=lambda: 1 - (1 - p) ** (x + 1),
        mgf=lambda: p / (1 - (1 - p) * exp(T)),
        relatives=lambda: {
            "same": ("negative binomial", (1, p)),
            "minimum": ("geometric from 0", (1 - (1 - p) ** COPIES,)),
        },
    )


@_entry(
    "negative binomial",
    "NB",
    "NegBin",
    "NBin",
    "NBinom",
    "NegBinom",
    kernel=KernelForm(_COUNTS, "rising", lambda k: (k.gamma_above("rising", S.One), 1 - k.ratio)),
)
def _negative_binomial() -> _Facts:
    """The number of failures before the given number of successes."""
    return partial(
        Family,
        parameters={successes: POSITIVE, p: Interval.Lopen(0, 1)},
        known=(successes,),
        conventions=(Convention(mean, NONNEGATIVE, p, successes / (successes + mean)),),
        density=gamma(x + successes) / (gamma(successes) * factorial(x)) * p**successes * (1 - p) ** x,
        support=S.Naturals0,
        mean=lambda: successes * (1 - p) / p,
        variance=lambda: successes * (1 - p) / p**2,
        cdf=lambda: betainc_regularized(successes, x + 1, 0, p),
        mgf=lambda: (p / (1 - (1 - p) * exp(T))) ** successes,
        adds=(successes,),
        in_sympy=("NegativeBinomial", (successes, p)),
    )


@_entry("Pascal", "Pascal", kernel=KernelForm((True, None, oo), "rising", lambda k: (k.low, 1 - k.ratio)))
def _pascal() -> _Facts:
    """The number of trials up to the given number of successes."""
    return partial(
        Family,
        parameters={successes: S.Naturals, p: Interval.Lopen(0, 1)},
        known=(successes,),
        density=_powers((binomial(x - 1, successes - 1, evaluate=False), 1), (p, successes), (1 - p, x - successes)),
        support=Range(successes, oo),
        mean=lambda: successes / p,
        variance=lambda: successes * (1 - p) / p**2,
        cdf=lambda: betainc_regularized(successes, x - successes + 1, 0, p),
        mgf=lambda: (p * exp(T) / (1 - (1 - p) * exp(T))) ** successes,
        adds=(successes,),
    )


@_entry(
    "beta-binomial",
    "BetaBin",
    "BetaBinom",
    kernel=KernelForm(
        (True, 0, None),
        "rising falling",
        lambda k: (k.high, k.gamma_above("rising", S.One), k.gamma_above("falling", k.high + 1) - k.high),
    ),
)
def _beta_binomial() -> _Facts:
    return partial(
        Family,
        parameters={trials: S.Naturals, a: POSITIVE, b: POSITIVE},
        known=(trials,),
        density=binomial(trials, x) * beta(x + a, trials - x + b) / beta(a, b),
        support=Range(0, trials + 1),
        mean=lambda: trials * a / (a + b),
        variance=lambda: trials * a * b * (a + b + trials) / ((a + b) ** 2 * (a + b + 1)),
        in_sympy=("BetaBinomial", (trials, a, b)),
    )


@_entry(
    "discrete uniform",
    "DU",
    "DUnif",
    "DiscreteUniform",
    kernel=KernelForm((True, None, None), "", lambda k: (k.low, k.high)),
)
def _discrete_uniform() -> _Facts:
    return partial(
        Family,
        parameters={low: Range(-oo, high + 1), high: Range(low, oo)},
        density=1 / (high - low + 1),
        support=Range(low, high + 1),
        mean=lambda: (low + high) / 2,
        variance=lambda: ((high - low + 1) ** 2 - 1) / 12,
        cdf=lambda: (x - low + 1) / (high - low + 1),
    )


# On the whole line.


@_entry(
    "normal",
    "N",
    "Norm",
    "Gaussian",
    "Gauss",
    kernel=KernelForm(_LINE, "x x^2", lambda k: _completed_square(k.weight("x"), k.weight("x^2"))),
)
def _normal() -> _Facts:
    return partial(
        Family,
        parameters={mean: REAL, variance: POSITIVE},
        conventions=(_BY_SD, Convention(precision, POSITIVE, variance, 1 / precision)),
        density=_normal_density(x, mean),
        support=REAL,
        mean=lambda: mean,
        variance=lambda: variance,
        cdf=lambda: (1 + erf((x - mean) / sqrt(2 * variance))) / 2,
        mgf=lambda: exp(mean * T + variance * T**2 / 2),
        adds=(mean, variance),
        relatives=lambda: {
            "scaled": ("normal", (FACTOR * mean, FACTOR**2 * variance)),
            "shifted": ("normal", (mean + SHIFT, variance)),
            "negated": ("normal", (-mean, variance)),
            "exp": ("lognormal", (mean, variance)),
        },
        in_sympy=("Normal", (mean, sd)),
    )


@_entry(
    "t",
    "t",
    "Student",
    "StudentT",
    "Student's t",
    kernel=KernelForm(_LINE, "quadratic", lambda k: (-2 * k.weight("quadratic") - 1,)),
)
def _student() -> _Facts:
    return partial(
        Family,
        parameters={df: POSITIVE},
        known=(df,),
        density=gamma((df + 1) / 2) / (sqrt(pi * df) * gamma(df / 2)) * (1 + x**2 / df) ** (-(df + 1) / 2),
        support=REAL,
        mean=lambda: S.Zero,
        variance=lambda: df / (df - 2),
        moments_below=df,
        cdf=lambda: (1 + sign(x) * betainc_regularized(S.Half, df / 2, 0, x**2 / (df + x**2))) / 2,
        relatives=lambda: {"negated": ("t", (df,)), "square": ("F", (1, df))},
        in_sympy=("StudentT", (df,)),
    )


@_entry("Cauchy", "Cauchy", kernel=KernelForm(_LINE, "quadratic", lambda k: _complex_root(*k.constants("quadratic"))))
def _cauchy() -> _Facts:
    return partial(
        Family,
        parameters={location: REAL, scale: POSITIVE},
        density=scale / (pi * (scale**2 + (x - location) ** 2)),
        support=REAL,
        moments_below=S.One,
        cdf=lambda: S.Half + atan((x - location) / scale) / pi,
        quantile=lambda: location + scale * tan(pi * (LEVEL - S.Half)),
        adds=(location, scale),
        relatives=lambda: _location_scale("Cauchy"),
        in_sympy=("Cauchy", (location, scale)),
    )


@_entry(
    "Laplace",
    "Laplace",
    "Lap",
    "double exponential",
    "DE",
    kernel=KernelForm(_LINE, "abs", lambda k: (*k.constants("abs"), -1 / k.weight("abs"))),
)
def _laplace() -> _Facts:
    return partial(
        Family,
        parameters={location: REAL, scale: POSITIVE},
        conventions=(Convention(rate, POSITIVE, scale, 1 / rate),),
        density=_powers((E, divide(-Abs(location - x, evaluate=False), scale)), (2 * scale, -1)),
        support=REAL,
        mean=lambda: location,
        variance=lambda: 2 * scale**2,
        cdf=lambda: (1 + sign(x - location) * (1 - exp(-Abs(x - location) / scale))) / 2,
        quantile=lambda: location - scale * sign(2 * LEVEL - 1) * log(1 - Abs(2 * LEVEL - 1)),
        relatives=lambda: _location_scale("Laplace"),
        in_sympy=("Laplace", (location, scale)),
    )


@_entry(
    "logistic", "Logistic", kernel=KernelForm(_LINE, "x softplus", lambda k: _standardised(*k.constants("softplus")))
)
def _logistic() -> _Facts:
    return partial(
        Family,
        parameters={location: REAL, scale: POSITIVE},
        density=exp(-(x - location) / scale) / (scale * (1 + exp(-(x - location) / scale)) ** 2),
        support=REAL,
        mean=lambda: location,
        variance=lambda: pi**2 * scale**2 / 3,
        cdf=lambda: 1 / (1 + exp(-(x - location) / scale)),
        quantile=lambda: location + scale * log(LEVEL / (1 - LEVEL)),
        relatives=lambda: _location_scale("logistic"),
        in_sympy=("Logistic", (location, scale)),
    )


@_entry(
    "Gumbel",
    "Gumbel",
    kernel=KernelForm(_LINE, "x exp", lambda k: _standardised(k.constants("exp")[0], -k.weight("exp"))),
)
def _gumbel() -> _Facts:
    return partial(
        Family,
        parameters={location: REAL, scale: POSITIVE},
        density=exp(-(x - location) / scale - exp(-(x - location) / scale)) / scale,
        support=REAL,
        mean=lambda: location + S.EulerGamma * scale,
        variance=lambda: pi**2 * scale**2 / 6,
        cdf=lambda: exp(-exp(-(x - location) / scale)),
        quantile=lambda: location - scale * log(-log(LEVEL)),
        relatives=lambda: {key: member for key, member in _location_scale("Gumbel").items() if key != "negated"},
        in_sympy=("Gumbel", (scale, location, S.false)),
    )


# On a half-line.


@_entry("exponential", "Exp", "Expo", "Expon", kernel=KernelForm(_HALF_LINE, "x", lambda k: (-k.weight("x"),)))
def _exponential() -> _Facts:
    return partial(
        Family,
        parameters={rate: POSITIVE},
        conventions=(Convention(mean, POSITIVE, rate, 1 / mean), _BY_SCALE),
        density=rate * exp(-rate * x),
        support=NONNEGATIVE,
        mean=lambda: 1 / rate,
        variance=lambda: 1 / rate**2,
        cdf=lambda: 1 - exp(-rate * x),
        quantile=lambda: -log(1 - LEVEL) / rate,
        mgf=lambda: rate / (rate - T),
        relatives=lambda: {
            "same": ("gamma", (1, rate)),
            "scaled": ("exponential", (rate / FACTOR,)),
            "minimum": ("exponential", (COPIES * rate,)),
            "exp": ("Pareto", (rate, 1)),
        },
        in_sympy=("Exponential", (rate,)),
    )


@_entry(
    "gamma",
    "Gamma",
    "Ga",
    "Gam",
    "Erlang",
    kernel=KernelForm(_HALF_LINE, "log x", lambda k: (k.weight("log") + 1, -k.weight("x"))),
)
def _gamma() -> _Facts:
    return partial(
        Family,
        parameters={shape: POSITIVE, rate: POSITIVE},
        conventions=(_BY_SCALE, Convention(mean, POSITIVE, rate, shape / mean)),
        density=_powers((rate, shape), (x, shape - 1), (E, -rate * x), (gamma(shape), -1)),
        support=POSITIVE,
        mean=lambda: shape / rate,
        variance=lambda: shape / rate**2,
        cdf=lambda: lowergamma(shape, rate * x) / gamma(shape),
        mgf=lambda: (rate / (rate - T)) ** shape,
        adds=(shape,),
        relatives=lambda: {"scaled": ("gamma", (shape, rate / FACTOR)), "reciprocal": ("inverse gamma", (shape, rate))},
        in_sympy=("Gamma", (shape, scale)),
    )


@_entry(
    "chi-squared",
    "chi^2",
    "chi-square",
    "ChiSq",
    "Chi2",
    "χ²",
    kernel=KernelForm(_HALF_LINE, "log x", lambda k: (2 * k.having("x", -S.Half).weight("log") + 2,)),
)
def _chi_squared() -> _Facts:
    return partial(
        Family,
        parameters={df: POSITIVE},
        known=(df,),
        density=_powers((x, df / 2 - 1), (E, -x / 2), (gamma(df / 2), -1), (2, -df / 2)),
        support=POSITIVE,
        mean=lambda: df,
        variance=lambda: 2 * df,
        cdf=lambda: lowergamma(df / 2, x / 2) / gamma(df / 2),
        mgf=lambda: (1 - 2 * T) ** (-df / 2),
        adds=(df,),
        relatives=lambda: {"same": ("gamma", (df / 2, S.Half))},
        in_sympy=("ChiSquared", (df,)),
    )


@_entry(
    "inverse gamma",
    "InvGamma",
    "IGa",
    kernel=KernelForm(_HALF_LINE, "log 1/x", lambda k: (-k.weight("log") - 1, -k.weight("1/x"))),
)
def _inverse_gamma() -> _Facts:
    return partial(
        Family,
        parameters={shape: POSITIVE, scale: POSITIVE},
        density=scale**shape * x ** (-shape - 1) * exp(-scale / x) / gamma(shape),
        support=POSITIVE,
        mean=lambda: scale / (shape - 1),
        variance=lambda: scale**2 / ((shape - 1) ** 2 * (shape - 2)),
        moments_below=shape,
        cdf=lambda: uppergamma(shape, scale / x) / gamma(shape),
        relatives=lambda: {
            "scaled": ("inverse gamma", (shape, FACTOR * scale)),
            "reciprocal": ("gamma", (shape, scale)),
        },
        in_sympy=("GammaInverse", (shape, scale)),
    )


@_entry(
    "F",
    "F",
    "Fisher",
    "Snedecor",
    "FDistribution",
    kernel=KernelForm(
        _HALF_LINE, "log linear", lambda k: (2 * k.weight("log") + 2, -2 * (k.weight("linear") + k.weight("log") + 1))
    ),
)
def _snedecor() -> _Facts:
    constant = (df1 / df2) ** (df1 / 2) / beta(df1 / 2, df2 / 2)
    return partial(
        Family,
        parameters={df1: POSITIVE, df2: POSITIVE},
        known=(df1, df2),
        density=constant * x ** (df1 / 2 - 1) * (1 + df1 * x / df2) ** (-(df1 + df2) / 2),
        support=POSITIVE,
        mean=lambda: df2 / (df2 - 2),
        variance=lambda: 2 * df2**2 * (df1 + df2 - 2) / (df1 * (df2 - 2) ** 2 * (df2 - 4)),
        moments_below=df2 / 2,
        cdf=lambda: betainc_regularized(df1 / 2, df2 / 2, 0, df1 * x / (df1 * x + df2)),
        relatives=lambda: {"reciprocal": ("F", (df2, df1))},
        in_sympy=("FDistribution", (df1, df2)),
    )


@_entry(
    "lognormal",
    "LogN",
    "LN",
    "LogNorm",
    kernel=KernelForm(_HALF_LINE, "log log^2", lambda k: _completed_square(k.weight("log") + 1, k.weight("log^2"))),
)
def _lognormal() -> _Facts:
    """Its arguments are the mean and the variance of the logarithm."""
    return partial(
        Family,
        parameters={location: REAL, variance: POSITIVE},
        conventions=(_BY_SD,),
        density=_normal_density(log(x), location) / x,
        support=POSITIVE,
        mean=lambda: exp(location + variance / 2),
        variance=lambda: (exp(variance) - 1) * exp(2 * location + variance),
        cdf=lambda: (1 + erf((log(x) - location) / sqrt(2 * variance))) / 2,
        relatives=lambda: {
            "scaled": ("lognormal", (location + log(FACTOR), variance)),
            "reciprocal": ("lognormal", (-location, variance)),
            "log": ("normal", (location, variance)),
        },
        in_sympy=("LogNormal", (location, sd)),
    )


@_entry(
    "Weibull",
    "Weibull",
    "Weib",
    kernel=KernelForm(
        _HALF_LINE,
        "log x^2 x^p",
        lambda k: (power := k.constants("x^2", "x^p")[0], _root(-k.weight("x^2") - k.weight("x^p"), -power)),
    ),
)
def _weibull() -> _Facts:
    return partial(
        Family,
        parameters={shape: POSITIVE, scale: POSITIVE},
        density=_powers((shape, 1), (x, shape - 1), (E, -Pow(x / scale, shape, evaluate=False)), (scale, -shape)),
        support=POSITIVE,
        mean=lambda: scale * gamma(1 + 1 / shape),
        variance=lambda: scale**2 * (gamma(1 + 2 / shape) - gamma(1 + 1 / shape) ** 2),
        cdf=lambda: 1 - exp(-((x / scale) ** shape)),
        quantile=lambda: scale * (-log(1 - LEVEL)) ** (1 / shape),
        relatives=lambda: {
            "scaled": ("Weibull", (shape, FACTOR * scale)),
            "minimum": ("Weibull", (shape, scale / COPIES ** (1 / shape))),
        },
        in_sympy=("Weibull", (scale, shape)),
    )


@_entry(
    "Rayleigh", "Rayleigh", kernel=KernelForm(_HALF_LINE, "log x^2", lambda k: (_root(-1 / (2 * k.weight("x^2"))),))
)
def _rayleigh() -> _Facts:
    return partial(
        Family,
        parameters={scale: POSITIVE},
        density=_powers((x, 1), (E, _powers((x, 2), (-2, -1), (scale, -2))), (scale, -2)),
        support=POSITIVE,
        mean=lambda: scale * sqrt(pi / 2),
        variance=lambda: (4 - pi) * scale**2 / 2,
        cdf=lambda: 1 - exp(-(x**2) / (2 * scale**2)),
        quantile=lambda: scale * sqrt(-2 * log(1 - LEVEL)),
        relatives=lambda: {
            "same": ("Weibull", (2, sqrt(2) * scale)),
            "scaled": ("Rayleigh", (FACTOR * scale,)),
            "square": ("exponential", (1 / (2 * scale**2),)),
        },
        in_sympy=("Rayleigh", (scale,)),
    )


@_entry(
    "inverse Gaussian",
    "InvGaussian",
    "Wald",
    "InvGauss",
    "GaussianInverse",
    kernel=KernelForm(
        _HALF_LINE, "log x 1/x", lambda k: (_root(k.weight("1/x") / k.weight("x")), -2 * k.weight("1/x"))
    ),
)
def _inverse_gaussian() -> _Facts:
    root = sqrt(shape / (2 * x))
    return partial(
        Family,
        parameters={mean: POSITIVE, shape: POSITIVE},
        density=sqrt(shape / (2 * pi)) * x ** Rational(-3, 2) * exp(-shape * (x - mean) ** 2 / (2 * mean**2 * x)),
        support=POSITIVE,
        mean=lambda: mean,
        variance=lambda: mean**3 / shape,
        cdf=lambda: (1 + erf(root * (x / mean - 1)) + exp(2 * shape / mean) * (1 - erf(root * (x / mean + 1)))) / 2,
        mgf=lambda: exp(shape / mean * (1 - sqrt(1 - 2 * mean**2 * T / shape))),
        relatives=lambda: {
            "sum": ("inverse Gaussian", (COPIES * mean, COPIES**2 * shape)),
            "scaled": ("inverse Gaussian", (FACTOR * mean, FACTOR * shape)),
        },
        in_sympy=("GaussianInverse", (mean, shape)),
    )


@_entry(
    "Pareto",
    "Pareto",
    "Par",
    "Pa",
    kernel=KernelForm((False, None, oo), "log", lambda k: (-k.weight("log") - 1, k.low)),
)
def _pareto() -> _Facts:
    return partial(
        Family,
        parameters={shape: POSITIVE, scale: POSITIVE},
        density=shape * scale**shape / x ** (shape + 1),
        support=Interval(scale, oo),
        mean=lambda: shape * scale / (shape - 1),
        variance=lambda: shape * scale**2 / ((shape - 1) ** 2 * (shape - 2)),
        moments_below=shape,
        cdf=lambda: 1 - (scale / x) ** shape,
        quantile=lambda: scale * (1 - LEVEL) ** (-1 / shape),
        relatives=lambda: {
            "scaled": ("Pareto", (shape, FACTOR * scale)),
            "minimum": ("Pareto", (COPIES * shape, scale)),
        },
        in_sympy=("Pareto", (scale, shape)),
    )


@_entry("Lévy", "Levy", kernel=KernelForm(_HALF_LINE, "log 1/x", lambda k: (-2 * k.weight("1/x"),)))
def _levy() -> _Facts:
    """The inverse Gaussian's limit as its mean grows."""
    return partial(
        Family,
        parameters={scale: POSITIVE},
        density=sqrt(scale / (2 * pi)) * x ** Rational(-3, 2) * exp(-scale / (2 * x)),
        support=POSITIVE,
        moments_below=S.Half,
        cdf=lambda: 1 - erf(sqrt(scale / (2 * x))),
        mgf=lambda: exp(-sqrt(-2 * scale * T)),
        relatives=lambda: {
            "same": ("inverse gamma", (S.Half, scale / 2)),
            "sum": ("Lévy", (COPIES**2 * scale,)),
            "scaled": ("Lévy", (FACTOR * scale,)),
            "reciprocal": ("gamma", (S.Half, scale / 2)),
        },
        in_sympy=("Levy", (S.Zero, scale)),
    )


# On an interval.


@_entry("uniform", "U", "Unif", "Uni", kernel=KernelForm((False, None, None), "", lambda k: (k.low, k.high)))
def _uniform() -> _Facts:
    return partial(
        Family,
        parameters={low: Interval.open(-oo, high), high: Interval.open(low, oo)},
        density=1 / (high - low),
        support=Interval(low, high),
        mean=lambda: (low + high) / 2,
        variance=lambda: (high - low) ** 2 / 12,
        cdf=lambda: (x - low) / (high - low),
        quantile=lambda: low + (high - low) * LEVEL,
        relatives=lambda: {
            "scaled": ("uniform", (FACTOR * low, FACTOR * high)),
            "shifted": ("uniform", (low + SHIFT, high + SHIFT)),
            "negated": ("uniform", (-high, -low)),
        },
        in_sympy=("Uniform", (low, high)),
    )


@_entry(
    "beta",
    "Beta",
    "Bet",
    kernel=KernelForm((False, 0, 1), "log linear", lambda k: (k.weight("log") + 1, k.weight("linear") + 1)),
)
def _beta() -> _Facts:
    return partial(
        Family,
        parameters={a: POSITIVE, b: POSITIVE},
        density=x ** (a - 1) * (1 - x) ** (b - 1) / beta(a, b),
        support=Interval.open(0, 1),
        mean=lambda: a / (a + b),
        variance=lambda: a * b / ((a + b) ** 2 * (a + b + 1)),
        cdf=lambda: betainc_regularized(a, b, 0, x),
        relatives=lambda: {"complement": ("beta", (b, a))},
        in_sympy=("Beta", (a, b)),
    )


# Looking up.

AMBIGUOUS = {"b": ("Bin", "Beta", "Bernoulli"), "be": ("Beta", "Bernoulli"), "ig": ("InvGamma", "InvGaussian")}
"""Abbreviations that authors use for different laws."""


def _key(spelling: str) -> str:
    return re.sub(r"[\s_\-–^{}\\]", "", spelling).lower()


@cache
def _spellings() -> dict[str, tuple[str, str]]:
    """For each key, the spelling as it is written and the family's name."""
    return {
        _key(spelling): (spelling, name)
        for name, (notation, spellings, _) in _ENTRIES.items()
        for spelling in (name, notation, *spellings)
    }


@cache
def _family(name: str) -> Family:
    notation, spellings, facts = _ENTRIES[name]
    return facts()(name, notation, spellings)


def is_a_law(spelling: str) -> bool:
    return _key(spelling) in _spellings()


def family_named(spelling: str) -> Family:
    key = _key(spelling)
    if key in AMBIGUOUS:
        raise ModelError(f"{spelling} names several laws: write {' or '.join(AMBIGUOUS[key])}")
    if key not in _spellings():
        from difflib import get_close_matches

        near = get_close_matches(key, _spellings(), n=1)
        hint = f"did you mean {_spellings()[near[0]][0]}?" if near else f"the laws are {', '.join(_ENTRIES)}"
        raise ModelError(f"symlik knows no law called {spelling:.40}: {hint}")
    return _family(_spellings()[key][1])


class _Families(Mapping[str, Family]):
    def __getitem__(self, name: str) -> Family:
        return _family(name)

    def __iter__(self) -> Iterator[str]:
        return iter(_ENTRIES)

    def __len__(self) -> int:
        return len(_ENTRIES)


FAMILIES: Mapping[str, Family] = _Families()
