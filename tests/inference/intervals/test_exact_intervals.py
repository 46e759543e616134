"""Exact intervals against SciPy, and against the definition of their tails."""

import numpy as np
import pytest
from scipy import stats
from sympy import Interval, Range, Reals, S, exp, log, oo, pi, sqrt, symbols

from symlik import Model, ModelError

x, y, z, a, b, m, p, lam, mu, sigma, theta, alpha = symbols("x y z a b m p lambda mu sigma theta alpha")
POSITIVE, UNIT = Interval.open(0, oo), Interval.open(0, 1)
TAILS = np.array([0.05, 0.95])
SMALL, LARGE = np.array([0.4, 0.3, 0.9, 0.7, 0.1]), np.array([1.4, 2.3, 1.9, 3.7, 1.1])
GAMMA, ROOTS = stats.gamma(5).ppf(TAILS), TAILS ** (1 / 5)
T_ENDS = stats.t(4, SMALL.mean(), stats.sem(SMALL)).ppf(TAILS)


def nameless(density, support, params=None, **options):
    return Model(density, support={x: support}, params=params or {theta: POSITIVE}, **options)


def two_parameter_exponential():
    return nameless(exp(-(x - mu) / theta) / theta, Interval(mu, oo), {mu: Reals, theta: POSITIVE})


def ends(interval, values):
    return [float(end) for end in interval.at(values)]


CONTINUOUS = {
    "t": (lambda: Model("X ~ N(mu, sigma^2)"), mu, SMALL, T_ENDS),
    "t, with sigma as the parameter": (
        lambda: nameless(
            exp(-((x - mu) ** 2) / 2 / sigma**2) / sigma / sqrt(2 * pi), Reals, {mu: Reals, sigma: POSITIVE}
        ),
        mu,
        SMALL,
        T_ENDS,
    ),
    "sigma": (lambda: Model("X ~ N(mu, sigma^2)"), sigma, SMALL, (5 * SMALL.var() / stats.chi2(4).isf(TAILS)) ** 0.5),
    "survival": (lambda: Model("X ~ Exp(lambda)"), exp(-2 * lam), SMALL, np.exp(-2 * GAMMA[::-1] / SMALL.sum())),
    "power": (lambda: nameless(theta * x ** (theta - 1), UNIT), theta, SMALL, GAMMA / -np.log(SMALL).sum()),
    "upper end": (
        lambda: nameless(3 * x**2 / theta**3, Interval(0, theta)),
        theta,
        SMALL,
        0.9 / ROOTS[::-1] ** (1 / 3),
    ),
    "both ends": (lambda: nameless(1 / (2 * theta), Interval(-theta, theta)), theta, -SMALL, 0.9 / ROOTS[::-1]),
    "lower end": (lambda: nameless(theta / x**2, Interval(theta, oo)), theta, LARGE, 1.1 * ROOTS),
    "shift": (lambda: nameless(exp(theta - x), Interval(theta, oo), {theta: Reals}), theta, SMALL, 0.1 + np.log(ROOTS)),
    "Rayleigh": (
        lambda: nameless(x / theta**2 * exp(-(x**2) / 2 / theta**2), POSITIVE),
        theta,
        SMALL,
        ((SMALL**2).sum() / 2 / GAMMA[::-1]) ** 0.5,
    ),
    "studentised shift": (two_parameter_exponential, mu, SMALL, 0.1 - stats.f(2, 8).isf(TAILS) * 1.9 / 20),
    "scale beside a shift": (two_parameter_exponential, theta, SMALL, 1.9 / stats.gamma(4).isf(TAILS)),
}


@pytest.mark.parametrize(("build", "target", "data", "expected"), CONTINUOUS.values(), ids=CONTINUOUS)
def test_a_pivot_is_inverted(build, target, data, expected):
    interval = build().exact_interval(target, 0.9)
    assert ends(interval, {x: data}) == pytest.approx(expected)
    report = interval.verify()
    assert report
    assert not report.unchecked


def test_a_mean_response_in_a_regression():
    params = {a: Reals, b: Reals, sigma**2: POSITIVE}
    model = Model("Y ~ N(m, sigma^2)", where={m: a + b * z}, params=params, covariates={z: Reals})
    line = stats.linregress(LARGE - 3, SMALL)
    expected = stats.t(3, line.intercept, line.intercept_stderr).ppf(TAILS)
    assert ends(model.exact_interval(a + 3 * b, 0.9), {z: LARGE, y: SMALL}) == pytest.approx(expected)
    assert model.fit({z: LARGE - 3, y: SMALL}).exact_interval(a, 0.9) == pytest.approx(expected)


@pytest.mark.parametrize("heads", range(6))
def test_clopper_pearson_at_every_count(heads):
    expected = stats.binomtest(heads, 5).proportion_ci(0.9)
    interval = Model("X ~ Bernoulli(p)").exact_interval(p, 1 - alpha)
    assert ends(interval, {x: [1] * heads + [0] * (5 - heads), alpha: 0.1}) == pytest.approx(list(expected))


def test_an_end_may_be_infinite():
    odds = Model("X ~ Bernoulli(p)").exact_interval(p / (1 - p), 0.9)
    assert ends(odds, {x: [1] * 5}) == pytest.approx([ROOTS[0] / (1 - ROOTS[0]), np.inf])


def test_the_ends_for_a_count_stay_in_a_narrow_set():
    model = Model("X ~ Bernoulli(p)", params={p: Interval(S.Half, 1)})
    assert ends(model.exact_interval(p, 0.9), {x: [1, 1, 0, 1]}) == pytest.approx([0.5, 0.95**0.25])


COUNTS = {
    "Poisson": (lambda: Model("X ~ Poisson(theta)"), [2, 0, 3], lambda v: stats.poisson(3 * v), 1),
    "geometric": (
        lambda: nameless(theta * (1 - theta) ** x, S.Naturals0, {theta: UNIT}),
        [2, 0, 3],
        lambda v: stats.nbinom(3, v),
        -1,
    ),
    "trials": (lambda: Model("X ~ Geometric(theta)"), [2, 1, 3], lambda v: stats.nbinom(3, v, loc=3), -1),
    "power series": (
        lambda: nameless((x + 1) * theta**x * (1 - theta) ** 2, S.Naturals0, {theta: UNIT}),
        [2, 0, 3],
        lambda v: stats.nbinom(6, 1 - v),
        1,
    ),
    "by bisection": (
        lambda: nameless(theta**x / (1 + theta + theta**2), Range(3), size=1),
        [1],
        lambda v: stats.rv_discrete(values=(range(3), v ** np.arange(3) / (1 + v + v**2))),
        1,
    ),
}


@pytest.mark.parametrize(("build", "data", "law", "direction"), COUNTS.values(), ids=COUNTS)
def test_each_end_leaves_its_tail(build, data, law, direction):
    interval = build().exact_interval(theta, 0.9)
    first, second = ends(interval, {x: data})[::direction]
    assert [law(first).sf(sum(data) - 1), law(second).cdf(sum(data))] == pytest.approx([0.05, 0.05])
    assert interval.verify()


def test_no_event_at_all():
    assert ends(Model("X ~ Poisson(theta)").exact_interval(theta, 0.9), {x: [0, 0]}) == pytest.approx(
        [0, np.log(20) / 2]
    )


def test_serial_numbers():
    interval = nameless(1 / m, Range(1, m + 1), {m: S.Naturals}).exact_interval(m, 0.9)
    kept = [size for size in range(170, 999) if min((170 / size) ** 3, 1 - (169 / size) ** 3) >= 0.05]
    assert ends(interval, {x: [3, 170, 9]}) == [kept[0], kept[-1]]


def test_a_function_is_taken_only_inside_the_set():
    model = Model("X ~ N(theta, 1)", params={theta: POSITIVE})
    upper = stats.norm(0.1).ppf(0.95)
    assert ends(model.exact_interval(theta**2, 0.9), {x: [0.1]}) == pytest.approx([0, upper**2])
    assert ends(model.exact_interval(log(theta), 0.9), {x: [0.1]}) == pytest.approx([-np.inf, np.log(upper)])


@pytest.mark.parametrize(
    ("law", "target", "why"),
    [("X ~ N(mu, sigma^2)", mu**2, "monotone"), ("X ~ Gamma(a, b)", a, "no pivot"), ("X ~ Beta(a, b)", a, "no pivot")],
)
def test_without_an_exact_interval_the_large_sample_ones_are_named(law, target, why):
    interval = Model(law).exact_interval(target, 0.9)
    assert interval.outcome == "undecided"
    assert why in interval.reason
    assert "wald_interval" in interval.reason


@pytest.mark.parametrize("level", [0, 1, 95, -0.5, float("nan"), "high", None, lam, 1 + alpha])
def test_a_bad_level_is_refused(level):
    with pytest.raises(ModelError):
        Model("X ~ Exp(lambda)").exact_interval(lam, level)
