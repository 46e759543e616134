import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from outcomes import verified, why_undecided
from scipy import stats
from standard_models import POSITIVE, a, b, c, lam, model, mu, p, sigma, theta, w, x, y
from statsmodels.stats.proportion import proportion_confint, proportions_ztest
from sympy import Eq, FiniteSet, Interval, Piecewise, Rational, oo, symbols

from symlik import DataError, Model, ModelError, check

mu_0, p_0, sigma_0, q = symbols("mu_0 p_0 sigma_0 q")
HEADS = [1] * 49 + [0] * 31
READINGS = [2.1, 0.4, 3.3, 1.9, -0.2, 2.8]


def claims_a_limit(derivation):
    return "hypotheses.chi_square" in [step.rule for step in derivation.steps]


def test_a_proportion_agrees_with_statsmodels_and_scipy():
    null, values = model("coin").test({p: p_0}), {x: HEADS, p_0: 0.5}
    assert float(verified(null.wald()).at(values)) == pytest.approx(proportions_ztest(49, 80, 0.5)[0] ** 2)
    assert float(verified(null.score()).at(values)) == pytest.approx(stats.chisquare([49, 31]).statistic)
    expected = stats.power_divergence([49, 31], lambda_="log-likelihood").statistic
    assert float(verified(null.likelihood_ratio()).at(values)) == pytest.approx(expected)
    assert all(map(claims_a_limit, (null.wald(), null.score(), null.likelihood_ratio())))


@settings(derandomize=True, max_examples=25, deadline=None)
@given(st.lists(st.integers(-20, 20), min_size=3, max_size=8, unique=True), st.integers(-5, 5))
def test_with_an_unknown_variance_all_three_are_functions_of_students_t(data, value):
    null, values, size = model("normal").test({mu: mu_0}), {x: data, mu_0: value}, len(data)
    ratio = stats.ttest_1samp(data, value).statistic ** 2 / (size - 1)
    assert float(null.wald().at(values)) == pytest.approx(size * ratio)
    assert float(null.score().at(values)) == pytest.approx(size * ratio / (1 + ratio))
    assert float(null.likelihood_ratio().at(values)) == pytest.approx(size * np.log1p(ratio))


def test_a_slope_agrees_with_statsmodels():
    design = [0, 1, 2, 3, 4, 6]
    full, flat = sm.OLS(READINGS, sm.add_constant(design)).fit(), sm.OLS(READINGS, np.ones(6)).fit()
    null, values = model("line").test({b: 0}), {x: READINGS, w: design}
    assert float(verified(null.likelihood_ratio()).at(values)) == pytest.approx(full.compare_lr_test(flat)[0])
    assert float(verified(null.score()).at(values)) == pytest.approx(full.compare_lm_test(flat)[0])


def test_a_null_may_tie_two_parameters_or_fix_several():
    first, second = np.array([1.0, 2.5, 0.5]), np.array([3.0, 4.0, 6.5])
    apart = sum(stats.expon.logpdf(sample, scale=sample.mean()).sum() for sample in (first, second))
    together = stats.expon.logpdf([first, second], scale=np.mean([first, second])).sum()
    tied = verified(model("two_samples").test({a: b}).likelihood_ratio())
    assert float(tied.at({x: first, y: second})) == pytest.approx(2 * (apart - together))

    both = model("normal").test({mu: 0, sigma**2: sigma_0**2})
    best, null = stats.norm.logpdf(READINGS, *stats.norm.fit(READINGS)), stats.norm.logpdf(READINGS, 0, 2)
    assert float(verified(both.likelihood_ratio()).at({x: READINGS, sigma_0: 2})) == pytest.approx(2 * sum(best - null))
    assert both.degrees_of_freedom == 2
    assert verified(both.wald()).outcome == verified(both.score()).outcome == "closed"


def test_a_null_that_moves_another_parameters_set():
    cells = Piecewise((p, Eq(x, 1)), (q, Eq(x, 2)), (1 - p - q, True))
    die = Model(cells, support={x: FiniteSet(1, 2, 3)}, params={p: Interval(0, 1), q: Interval(0, 1 - p)})
    null, data = die.test({p: Rational(1, 2)}), {x: [1, 2, 2, 3, 3, 3]}
    assert list(verified(null.mle()).at(data)) == [Rational(1, 2), Rational(1, 5)]
    assert float(verified(null.score()).at(data)) == pytest.approx(stats.chisquare([1, 5]).statistic)


def test_the_score_test_needs_no_formula_for_the_full_mle():
    null = model("gamma").test({a: 1})
    assert verified(null.score()).outcome == "closed"
    assert verified(null.wald()).outcome == verified(null.likelihood_ratio()).outcome == "implicit"
    assert "no formula for the best value" in why_undecided(model("gamma").test({b: 1}).score())


def test_no_chi_square_limit_on_an_edge_or_in_an_irregular_model():
    on_edge = verified(model("nonnegative_mean").test({mu: 0}).likelihood_ratio())
    assert not claims_a_limit(on_edge)
    assert "edge" in str(on_edge)
    uniform = model("uniform_scale").test({theta: 4})
    assert float(verified(uniform.likelihood_ratio()).at({x: [1, 2]})) == pytest.approx(4 * np.log(2))
    assert not claims_a_limit(uniform.likelihood_ratio())
    assert uniform.wald().outcome == uniform.score().outcome == "irregular"
    assert not claims_a_limit(verified(model("weather", y=x).test({theta: Rational(1, 2)}).score()))


def test_intervals_agree_with_statsmodels_and_the_numerical_fit():
    z, coin = stats.norm.ppf(0.975), model("coin")
    ends = verified(coin.wald_interval()).at({x: HEADS, "z": z})
    assert [float(end) for end in ends] == pytest.approx(proportion_confint(49, 80))
    with pytest.raises(DataError, match="needs"):
        coin.wald_interval().at({x: [0, 0], "z": z})
    deviance = verified(model("normal").profile_interval(mu))
    for end in model("normal").fit({x: READINGS}).profile_interval(mu):
        assert float(deviance.at({x: READINGS, mu_0: end})) == pytest.approx(z**2, rel=1e-5)


def test_a_statistic_can_be_checked():
    statistic = model("poisson").test({lam: c}).score()
    assert check(r"\frac{n (\bar x - c)^2}{c}", statistic)
    assert check(r"\frac{n (\bar x - c)^2}{\bar x}", statistic).status == "refuted"


@pytest.mark.parametrize(
    ("null", "known", "message"),
    [
        ({}, None, "is a dict"),
        ({theta: 0}, None, "not a parameter"),
        ({p: 2}, None, "lies outside"),
        ({p: oo}, None, "finite"),
        ({p: x}, None, "may mention only"),
        ({p: p / 2}, None, "may mention only"),
        ({p: [1, 2]}, None, "not list"),
        ({p: 1 / (1 + c)}, None, "not declared"),
        ({p: c}, {x: POSITIVE}, "already has a role"),
    ],
)
def test_a_bad_null_is_named(null, known, message):
    with pytest.raises(ModelError, match=message):
        model("coin").test(null, known=known)
