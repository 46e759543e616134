"""Results that need an interior parameter say so, and signs and squares survive the algebra."""

import pytest
from standard_models import new_model
from sympy import Interval, Naturals0, Rational, Reals, exp, factorial, oo, pi, sqrt, symbols

from symlik import DataError, Model

x, y, mu, sigma, p, a, b, c = symbols("x y mu sigma p a b c")
POSITIVE, NEGATIVE = Interval.open(0, oo), Interval.open(-oo, 0)
bell = exp(-((x - mu) ** 2) / (2 * sigma**2)) / sqrt(2 * pi * sigma**2)
bounded = new_model("nonnegative_mean")
coin = new_model("coin")


@pytest.mark.parametrize(
    ("ask", "value"),
    [
        (lambda: bounded.limit_law(mu), Rational(1, 4)),
        (lambda: bounded.limit_law(3 * mu), Rational(9, 4)),
        (lambda: bounded.cramer_rao(mu), Rational(1, 4)),
        (lambda: bounded.score_law(mu), 4),
        (lambda: bounded.score_variance(mu), 4),
    ],
)
def test_a_result_for_interior_values_is_refused_on_the_edge(ask, value):
    assert ask().at({mu: 1, "n": 4}) == value
    with pytest.raises(DataError, match="mu > 0"):
        ask().at({mu: 0, "n": 4})


def test_the_score_is_not_said_to_have_mean_zero_for_a_certain_outcome():
    # At p = 0 every observation is 0, and the score is -n.
    with pytest.raises(DataError, match="p > 0"):
        coin.score_mean(p).at({p: 0, "n": 4})


def test_a_nuisance_parameter_must_be_interior_too():
    model = Model(bell, support={x: Reals}, params={mu: Interval(0, oo), sigma**2: POSITIVE})
    assert model.limit_law(sigma**2).at({sigma: 1, "n": 4}) == Rational(1, 2)
    for law in (model.limit_law(sigma**2), model.limit_law()):
        with pytest.raises(DataError, match="mu > 0"):
            law.at({mu: 0, sigma: 1, "n": 4})


def test_intervals_state_what_their_level_rests_on():
    for interval in (coin.wald_interval(p), coin.profile_interval(p)):
        assert "For 0 < p < 1, its level tends to 1 − α" in interval.reason


def test_a_null_that_may_lie_on_the_edge_has_its_limit_only_inside():
    mass = exp(-a - b) * a**x * b**y / (factorial(x) * factorial(y))
    counts = Model(mass, support={x: Naturals0, y: Naturals0}, params={a: Interval(0, oo), b: POSITIVE})
    remark = counts.test({a: c}, known={c: Reals}).wald().steps[-1].reason
    assert "provided that c > 0" in remark


@pytest.mark.parametrize(("rate", "known"), [(-a, {}), (c * a, {c: NEGATIVE}), (-(a**3), {})])
def test_jeffreys_prior_is_positive_for_a_negative_parameter(rate, known):
    prior = Model(rate * exp(-rate * x), support={x: POSITIVE}, params={a: NEGATIVE}, known=known).jeffreys()
    # The information is proportional to 1/a^2.
    assert prior.at({a: -1}) == 2 * prior.at({a: -2}) > 0
    assert prior.verify()


def test_a_squared_parameter_is_typeset_as_the_variable_of_an_integral():
    model = new_model("normal")
    latex = model.posterior(1 / sigma**2).density(mu).latex()
    assert r"t = 1/\sigma^2" in latex
    assert "textasciicircum" not in latex
