"""The check on a declared density, and the law and samples that are computed from it."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats
from standard_models import new_model
from sympy import (
    Abs,
    FiniteSet,
    Interval,
    MatrixSymbol,
    Piecewise,
    Range,
    Rational,
    S,
    binomial,
    exp,
    factorial,
    log,
    oo,
    pi,
    sqrt,
    symbols,
    zeta,
)

from symlik import Model, ModelError
from symlik.numeric.observation_distribution import ObservationDistribution
from symlik.numeric.point import Point
from symlik.numeric.simulation import simulate

x, y, u, a, b = symbols("x y u a b")
R, P, UNIT = S.Reals, Interval.open(0, oo), Interval.open(0, 1)


def gauss(at, mean, sd):
    return exp(-((at - mean) ** 2) / (2 * sd**2)) / (sd * sqrt(2 * pi))


@pytest.mark.parametrize(
    ("density", "support", "within", "words"),
    [
        (exp(-a * x), P, P, "integrates to"),
        (a * exp(-a * x) * Rational(1001, 1000), P, P, "integrates to 1.001"),
        (exp(-((x - a) ** 2) / 2), R, R, "integrates to 2.50663"),
        (a**x * exp(-a) / factorial(x), S.Naturals, P, "sums to"),
        (a * exp(a * x), P, P, "integrates to infinity"),
        (a / x, Interval(1, oo), P, "integrates to infinity"),
        ((1 + a * x) / 2, Interval(-1, 1), R, "is negative at x = .*wider"),
        (a**x * (1 - a) ** (1 - x), FiniteSet(0, 1), P, "is negative at x = 0.*wider"),
        (a * exp(-a * x), P, R, "wider"),
        (a * x ** (a - 1), Interval(-1, 1), P, "not a real number"),
        # An antiderivative that ignored the pole, or the divergence, would give these a mass of 1.
        (a / x**2, Interval(a, oo), R, "wider"),
        (-a / x**2, Interval(0, a), P, "negative"),
        (-a * exp(a * x), P, P, "negative"),
        (3 * x / a**2, Interval(0, a), P, "integrates to 1.5"),
        # The first few hundred terms of this series add up to 1.
        (a**x * exp(-a) / factorial(x) + exp(-((x - 3000) ** 2) / 10**5) / 1000, S.Naturals0, P, "sums to"),
    ],
)
def test_what_is_not_a_density_is_refused_with_the_cause(density, support, within, words):
    with pytest.raises(ModelError, match=words):
        Model(density, support={x: support}, params={a: within})


def test_a_joint_density_is_checked():
    with pytest.raises(ModelError, match="integrates to 2 "):
        Model(2 * a * exp(-a * x - y), support={x: P, y: P}, params={a: P})


@pytest.mark.parametrize(
    ("density", "support", "within"),
    [
        (gauss(x, a + 10**6, Rational(1, 1000)), R, R),
        ((gauss(x, a, Rational(1, 100)) + gauss(x, 500, Rational(1, 100))) / 2, R, R),
        (a / (x * log(x) ** (a + 1)), Interval(exp(1), oo), P),
        (a * (1 - x) ** (a / 50 - 1) / 50, UNIT, P),
        (x ** (-a - 1) / zeta(a + 1), S.Naturals, P),
        ((1000 * a) ** x * exp(-1000 * a) / factorial(x), S.Naturals0, P),
        (binomial(5000, x) * a**x * (1 - a) ** (5000 - x), Range(5001), UNIT),
        (Piecewise((2 * x / a, x < a), (2 * (1 - x) / (1 - a), True)), UNIT, UNIT),
        (exp(-Abs(x - a)) / (2 * sqrt(pi * Abs(x - a))), R, R),
        (a**3 * (1 + x**2) * exp(-a * x) / (a**2 + 2), P, P),
    ],
    ids=["far", "mixed", "log tail", "end", "zeta", "large mean", "many trials", "corner", "cusp", "polynomial"],
)
def test_an_awkward_density_is_let_through(density, support, within):
    assert list(Model(density, support={x: support}, params={a: within}).declaration.params) == [a]


GAMMA = new_model("gamma").declaration


@settings(derandomize=True, max_examples=40, deadline=None, database=None)
@given(st.floats(0.2, 500), st.floats(1e-4, 1e4))
def test_quadrature_finds_the_mass_wherever_it_is(shape, rate):
    with np.errstate(all="ignore"):
        nodes, rule = ObservationDistribution(GAMMA, {a: np.float64(shape), b: np.float64(rate)}).atoms()
    assert rule.integrate(nodes[x] ** 2).value == pytest.approx(shape * (shape + 1) / rate**2, rel=1e-8)


@settings(derandomize=True, max_examples=40, deadline=None, database=None)
@given(st.floats(1e-4, 0.9))
def test_a_series_is_summed_within_its_error_however_slow(chance):
    geometric = Model(a * (1 - a) ** x, support={x: S.Naturals0}, params={a: UNIT}).declaration
    with np.errstate(all="ignore"):
        nodes, rule = ObservationDistribution(geometric, {a: np.float64(chance)}).atoms()
        mean = rule.integrate(nodes[x])
    assert not mean.diverges
    assert abs(mean.value - (1 - chance) / chance) < mean.error + 1e-11 * mean.value < 1e-4 * mean.value


def test_samples_follow_the_law_and_the_seed():
    point = Point({a: 0.7, b: 3.0}, {}, 5)
    sample = simulate(GAMMA, point, 2000, seed=1).sample[x]
    assert sample.shape == (2000, 5)
    assert stats.kstest(sample.ravel(), stats.gamma(0.7, scale=1 / 3).cdf).pvalue > 0.01
    assert np.array_equal(sample, simulate(GAMMA, point, 2000, seed=1).sample[x])


def test_a_chain_goes_on_from_its_start():
    chain = new_model("autoregression", phi=a).declaration
    sample = simulate(chain, Point({a: 0.5}, {u: [8.0]}, 3), 2000).sample
    assert sample[x].mean(axis=0) == pytest.approx([4, 2, 1], abs=0.1)
    assert np.array_equal(sample[u][:, 1:], sample[x][:, :-1])


def test_dependent_variables_are_drawn_together():
    pair = Model(gauss(x, 0, 1) * gauss(y, a * x, 1), support={x: R, y: R}, params={a: R}).declaration
    sample = simulate(pair, Point({a: 2.0}, {}, 2), 2000).sample
    assert np.cov(sample[x].ravel(), sample[y].ravel()).ravel() == pytest.approx([1, 2, 2, 5], rel=0.08)


@pytest.mark.parametrize(
    ("density", "support", "within", "words"),
    [
        (1 / a, Interval(-a, a), P, "integrates to 2 "),
        (1 / a, Range(a + 1), S.Naturals, "sums to"),
        (1 / a, Range(1, a + 1), P, "sums to"),
        (gauss(x, a, 1) + gauss(x, 500, Rational(1, 100)), R, R, "integrates to 2 "),
        (Piecewise((a * exp(-a * x), x < 900), (1, x < 901), (0, True)), P, Interval(1, 2), "integrates to 2 "),
    ],
)
def test_no_short_cut_lets_a_wrong_mass_through(density, support, within, words):
    with pytest.raises(ModelError, match=words):
        Model(density, support={x: support}, params={a: within})


def test_a_normal_density_with_a_minus_sign_is_refused():
    with pytest.raises(ModelError, match="is negative"):
        Model(-gauss(x, a, 1) * gauss(y, x, 1), support={x: R, y: R}, params={a: R})
    vector, mean = MatrixSymbol("x", 2, 1), MatrixSymbol("mu", 2, 1)
    with pytest.raises(ModelError, match="integrates to -1 "):
        Model(-exp(-((vector - mean).T * (vector - mean))[0] / 2) / (2 * pi), support={vector: R}, params={mean: R})
