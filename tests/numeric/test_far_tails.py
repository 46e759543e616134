"""Results whose terms cancel, or whose floats fall beside a step, are still judged and computed rightly."""

import numpy as np
import pytest
from scipy import stats
from sympy import (
    Eq,
    IndexedBase,
    Integral,
    Interval,
    Naturals,
    Range,
    Rational,
    Reals,
    S,
    beta,
    cosh,
    erfc,
    exp,
    oo,
    sin,
    sqrt,
    symbols,
    tanh,
)

from symlik import Model, check
from symlik.numeric.decide_relation import decide
from symlik.numeric.trial_points import ClaimCase
from symlik.proof.claims import Relation
from symlik.proof.nodes import Expect, Indicator, Mean, Prob, Var

x, a, b, c, t, m = symbols("x a b c t m")
normal = Model("X ~ N(mu, sigma^2)")


def truncated_mean(mu, sigma, c):
    z = (c - mu) / sigma
    return mu + sigma * np.exp(stats.norm.logpdf(z) - stats.norm.logsf(z))


def test_a_function_is_compared_with_the_true_value_in_a_far_tail():
    mean = normal.expectation(x, given=x > c, known={c: Reals})
    assert check(truncated_mean, mean).status == "agrees"
    verdict = check(lambda mu, sigma, c: truncated_mean(mu, sigma, c) + (c > mu + 20 * sigma), mean)
    assert verdict.status == "refuted"
    assert float(verdict.counterexample.claimed - verdict.counterexample.right) == pytest.approx(1)


@pytest.mark.parametrize(
    "question",
    [
        lambda: normal.expectation(x, given=x > 10),
        lambda: normal.expectation(x, given=x < -22),
        lambda: normal.expectation(x, given=x < -30),
        lambda: normal.expectation(IndexedBase("x")[1], given=Eq(normal.max(x), 1)),
        lambda: Model("X ~ Poisson(lambda)").posterior("lambda ~ U(1, 2)").mean(),
    ],
)
def test_a_result_with_a_difference_of_tails_is_verified(question):
    assert question().verify()


def test_a_density_with_a_root_that_cancels_is_verified():
    ratio, half, positive = x / sqrt(a + b + x**2), Rational(1, 2), Interval.open(0, oo)
    kernel = (1 + ratio) ** (a + half) * (1 - ratio) ** (b + half)
    density = kernel / (2 ** (a + b - 1) * beta(a, b) * sqrt(a + b))
    mean = Model(density, support={x: Reals}, params={a: positive, b: positive}).expectation(x)
    assert float(mean.at({a: 5, b: 3})) == pytest.approx(stats.jf_skew_t.mean(5, 3))
    assert mean.verify()


@pytest.mark.parametrize("n", [49, 100])
def test_a_function_takes_a_float_on_a_step_as_typed(n):
    coin, counts = Model("X ~ Bernoulli(p)"), np.arange(n + 1)
    law = coin.law(coin.mean(x))
    assert law.cdf(t).function()(t=counts / n, n=n, p=0.4) == pytest.approx(stats.binom.cdf(counts, n, 0.4))
    assert law.density(t).function()(t=counts / n, n=n, p=0.4) == pytest.approx(stats.binom.pmf(counts, n, 0.4))


@pytest.mark.parametrize("n", [1, 3])
def test_a_density_has_a_value_at_zero(n):
    uniform, points = Model("X ~ U(0, theta)"), np.linspace(0, 2, 5)
    density = uniform.law(uniform.max(x)).density(t).function()
    assert density(t=points, n=n, theta=2) == pytest.approx(n * points ** (n - 1) / 2**n)


@pytest.mark.parametrize("observed", [-0.13, 2, 20.5, 45])
def test_a_ratio_of_two_differences_that_round_to_zero(observed):
    mean = Model("X ~ N(mu, 1)").posterior("mu ~ U(20, 21)").mean()
    expected = stats.truncnorm.mean(20 - observed, 21 - observed, loc=observed)
    assert float(mean.at({x: [observed]})) == pytest.approx(expected)
    assert mean.function()(x=[observed]) == pytest.approx(expected)


def test_a_posterior_on_a_far_interval_is_verified():
    assert Model("X ~ N(mu, 1)").posterior("mu ~ U(20, 21)").mean().verify()


def test_a_far_tail_is_not_zero():
    tail = Model("X ~ Poisson(lambda)").probability(x > c, known={c: Naturals})
    verdict = check("0", tail, at={"c": 100, "lambda": 1})
    assert float(verdict.counterexample.right) / stats.poisson.sf(100, 1) == pytest.approx(1)


@pytest.mark.parametrize(
    ("law", "at"),
    [
        ("Poisson(lambda)", {"c": 300, "lambda": 1}),
        ("Gamma(a, b)", {"c": 900, "a": 2, "b": 3}),
        ("Bin(1000, p)", {"c": 900, "p": Rational(1, 10)}),
    ],
)
def test_a_tail_beyond_every_precision_does_not_pass_as_zero(law, at):
    tail = Model(f"X ~ {law}").probability(x > c, known={c: Range(1, 1000)})
    assert check("0", tail, at=at).status in ("refuted", "undecided")


@pytest.mark.parametrize(("shift", "holds"), [(60, False), (600, None)])
def test_the_verifier_does_not_take_a_rounded_tail_for_zero(shift, holds):
    case, (mu, _) = ClaimCase(normal.declaration), normal.declaration.params
    assert decide(Relation(1 - tanh(shift + sin(mu)), "=", S.Zero), case).holds is holds
    assert decide(Relation(tanh(mu) ** 2 + cosh(mu) ** -2 - 1, "=", S.Zero), case).holds


@pytest.mark.parametrize(
    ("law", "left", "right", "holds"),
    [
        ("N(m, 1)", Prob(x > m + 15), 0, False),
        ("N(m, 1)", Prob(x > m + 5), erfc(5 / sqrt(2)), False),
        ("N(m, 1)", Prob(x > m + 15), erfc(15 / sqrt(2)) / 2, True),
        ("N(m, 1)", Prob(x > m + 30), erfc(30 / sqrt(2)) / 2, True),
        ("N(m, 1)", Prob(x < m + 15), 1, False),
        ("N(m, 1)", Prob(Mean(x) > m + 15), 0, False),
        ("N(m, 1)", Prob(x > m + 60), 0, None),
        ("N(m, 1)", Expect(x * Indicator(x > m + 45)), 0, None),
        ("N(m, 1)", Var(Indicator(x > m + 45)), 0, None),
        ("N(m, 1)", Expect(exp(-(x**2) - 900)), 0, None),
        ("N(m, 1)", Integral(exp(-(t**2)), (t, 45, oo)), 0, None),
        ("N(m, 1)", Prob(Eq(x, m)), 0, True),
        ("N(m, 1)", Prob(Eq(x, 0)), 0, True),
        ("Poisson(m)", Prob(x > 6000 + 10 * m), 0, None),
        ("Poisson(m)", Prob(x < 0), 0, True),
        ("U(0, m)", Prob(x >= m), 0, True),
        ("U(0, m)", Prob(x < m), 1, True),
    ],
)
def test_quadrature_compares_a_small_value_relatively(law, left, right, holds):
    assert decide(Relation(left, "=", S(right)), ClaimCase(Model(f"X ~ {law}").declaration)).holds is holds
