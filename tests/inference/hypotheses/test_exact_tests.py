"""Rejection regions, p-values and power, against SciPy."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import optimize, stats
from sympy import Eq, Interval, Ne, Range, Rational, Reals, S, exp, oo, pi, symbols

from symlik import DataError, Model, ModelError, Notes
from symlik.derivation import Derivation

x, y, z, a, b, m, p, lam, mu, mu_0, mu_1, sigma, theta, alpha = symbols(
    "x y z a b m p lambda mu mu_0 mu_1 sigma theta alpha"
)
positive = Interval.open(0, oo)
HEIGHTS = [4.1, 5.6, 3.2, 6.3, 4.9, 5.2]
WAITS = [0.4, 1.3, 2.9, 0.7, 1.1]
SHARES = [0.2, 0.9, 0.7, 0.85, 0.6]
LINE = {z: [1, 2, 3, 5, 8, 9], y: [2.3, 2.1, 3.9, 4.2, 7.4, 6.6]}


def nameless(density, support, values=positive, **options):
    return Model(density, support={x: support}, params={theta: values}, **options)


normal = Model("X ~ N(mu, sigma^2)")
normal_mean = Model("X ~ N(mu, sigma^2)", known={sigma: positive})
coin, poisson, exponential = Model("X ~ Bernoulli(p)"), Model("X ~ Poisson(lambda)"), Model("X ~ Exp(lambda)")
regression = Model(
    "Y ~ N(m, sigma^2)", where={m: a + b * z}, params={a: Reals, b: Reals, sigma**2: positive}, covariates={z: Reals}
)
cubic = nameless(3 * x**2 / theta**3, Interval(0, theta))

# The model, the null, the alternative, the data, the p-value, other parameters, and the power there at 5%.
CASES = {
    "two normal means": (
        normal_mean, {mu: 6}, {mu: 5}, {x: HEIGHTS, sigma: 2}, stats.norm(6, 2 / 6**0.5).cdf(np.mean(HEIGHTS)),
        {"n": 4, mu: 5, sigma: 2}, stats.norm(5).cdf(stats.norm(6).ppf(0.05)),
    ),
    "t": (
        normal, Eq(mu, 4), Ne(mu, 4), {x: HEIGHTS}, stats.ttest_1samp(HEIGHTS, 4).pvalue,
        {"n": 4, mu: 5, sigma: 2}, 1 - np.diff(stats.nct(3, 1).cdf(stats.t(3).interval(0.95)))[0],
    ),
    "lower t": (
        normal, mu >= 6, None, {x: HEIGHTS}, stats.ttest_1samp(HEIGHTS, 6, alternative="less").pvalue,
        {"n": 4, mu: 5, sigma: 2}, stats.nct(3, -1).cdf(stats.t(3).ppf(0.05)),
    ),
    "standard deviation": (
        normal, sigma <= 2, None, {x: HEIGHTS}, stats.chi2(5).sf(6 * np.var(HEIGHTS) / 4),
        {"n": 6, sigma: 3}, stats.chi2(5, scale=9).sf(stats.chi2(5, scale=4).isf(0.05)),
    ),
    "mean of a wait": (
        exponential, 1 / lam <= 1, None, {x: WAITS}, stats.gamma(5).sf(sum(WAITS)),
        {"n": 5, lam: 0.5}, stats.gamma(5, scale=2).sf(stats.gamma(5).isf(0.05)),
    ),
    "power density": (
        nameless(theta * x ** (theta - 1), Interval.open(0, 1)), theta <= 1, None, {x: SHARES},
        stats.gamma(5).cdf(-np.log(SHARES).sum()), {"n": 5, theta: 2}, stats.gamma(5).cdf(2 * stats.gamma(5).ppf(0.05)),
    ),
    "moving upper end": (
        cubic, theta >= 4, None, {x: WAITS}, (2.9 / 4) ** 15, {"n": 2, theta: 3}, 0.05 * (4 / 3) ** 6,
    ),
    "moving lower end, both sides": (
        nameless(theta / x**2, Interval(theta, oo)), {theta: 0.3}, None, {x: WAITS}, (0.3 / 0.4) ** 5,
        {"n": 2, theta: 0.15}, 1 - 0.95 / 4,
    ),
    "one logistic value": (
        nameless(exp(x - theta) / (1 + exp(x - theta)) ** 2, Reals, Reals, size=1), theta <= 0, None, {x: [2]},
        stats.logistic.sf(2), {theta: 1}, stats.logistic(1).sf(stats.logistic.isf(0.05)),
    ),
    "one triangular value": (
        nameless(2 * (theta - x) / theta**2, Interval(0, theta), size=1), theta <= 1, None, {x: [0.9]}, 0.01,
        {theta: 2}, stats.triang(0, 0, 2).sf(stats.triang(0).isf(0.05)),
    ),
    "counts": (
        poisson, lam <= 1, None, {x: [2, 0, 3, 1, 5]}, stats.poisson(5).sf(10),
        {"n": 10, lam: 2}, stats.poisson(20).sf(15),
    ),
    "few failures": (
        nameless((1 - theta) * theta**x, S.Naturals0, Interval.open(0, 1)), theta >= 0.7, None, {x: [0, 1, 0, 2]},
        stats.nbinom(4, 0.3).cdf(3), {"n": 4, theta: 0.3}, stats.nbinom(4, 0.7).cdf(stats.nbinom(4, 0.3).ppf(0.05) - 1),
    ),
    "serial numbers": (
        nameless(1 / theta, Range(1, theta + 1), S.Naturals), theta <= 40, None, {x: [3, 39]}, 1 - (38 / 40) ** 2,
        {"n": 2, theta: 50}, 1 - (39 / 50) ** 2,
    ),
}  # fmt: skip


@pytest.mark.parametrize(("model", "null", "against", "data", "p_value", "at", "power"), CASES.values(), ids=CASES)
def test_the_p_value_the_region_and_the_power(model, null, against, data, p_value, at, power):
    test = model.test(null, against=against)
    assert float(test.p_value().at(data)) == pytest.approx(p_value, rel=1e-9)
    assert float(test.power(0.05).at(at)) == pytest.approx(power, rel=1e-8)
    region = test.region(alpha)
    assert [bool(region.at({**data, alpha: p_value * share})) for share in (0.999, 1.001)] == [False, True]
    for derivation in (test.p_value(), test.power(0.05)):
        report = derivation.verify()
        assert report
        assert not report.unchecked


def test_a_two_sided_test_of_a_variance_has_equal_ratios_and_not_equal_tails():
    observed, law = 6 * np.var(HEIGHTS) / 4, stats.chi2(5)
    partner = optimize.brentq(lambda t: t - observed - 6 * np.log(t / observed), 6, 100)
    found = normal.test({sigma**2: 4}).p_value().at({x: HEIGHTS})
    assert float(found) == pytest.approx(law.cdf(observed) + law.sf(partner), rel=1e-9)


def test_the_critical_values_for_a_rate():
    law = stats.gamma(5)
    low = optimize.brentq(lambda t: (u := law.isf(0.05 - law.cdf(t))) - t - 5 * np.log(u / t), 0.5, law.ppf(0.049))
    high = law.isf(0.05 - law.cdf(low))
    power = exponential.test({lam: 1}).power(0.05)
    assert float(power.at({"n": 5, lam: 2})) == pytest.approx(law.cdf(2 * low) + law.sf(2 * high), rel=1e-8)
    assert power.verify()


def test_a_slope_and_a_contrast():
    fit = stats.linregress(LINE[z], LINE[y])
    assert float(regression.test({b: 0}).p_value().at(LINE)) == pytest.approx(fit.pvalue)
    shifted = stats.linregress(np.array(LINE[z]) - 1, LINE[y])
    t = (shifted.intercept - 1) / shifted.intercept_stderr
    assert float(regression.test(Eq(a + b, 1)).p_value().at(LINE)) == pytest.approx(2 * stats.t(4).sf(abs(t)))


@pytest.mark.parametrize(("null", "sample"), [(p >= 0.5, [0] * 5), (p <= 0.5, [1] * 5)])
def test_a_tail_that_is_exactly_the_level_is_rejected(null, sample):
    assert coin.test(null).region(Rational(1, 32)).at({x: sample})
    assert not coin.test(null).region(Rational(1, 33)).at({x: sample})


def test_a_long_sample():
    sample = np.random.default_rng(0).normal(0.2, 1, 500)
    test = normal.test({mu: 0})
    assert float(test.p_value().at({x: sample})) == pytest.approx(stats.ttest_1samp(sample, 0).pvalue)
    assert test.region(0.05).at({x: sample}) in (True, S.true)
    assert test.region(0.05).at({x: sample - sample.mean() + 0.01}) in (False, S.false)


def test_the_side_of_a_symbolic_alternative_is_a_condition():
    region = normal_mean.test({mu: mu_0}, against={mu: mu_1}).region(0.05)
    assert region.at({x: HEIGHTS, sigma: 1, mu_0: 0, mu_1: 1})
    with pytest.raises(DataError, match="mu_1 > mu_0"):
        region.at({x: HEIGHTS, sigma: 1, mu_0: 0, mu_1: -1})


@pytest.mark.parametrize("change", [{"level": Rational(1, 16)}, {"null": "other side"}])
def test_a_wrong_size_is_refuted(change):
    test = exponential.test(lam <= 1)
    proof = test.region(0.05).proof
    change = {"null": test.hypotheses.alternative} if "null" in change else change
    wrong = replace(proof, conclusion=replace(proof.conclusion, **change), statement=proof.uses[0].statement)
    assert "the sides are" in Derivation(wrong).verify().failed[0].detail


def test_without_a_monotone_ratio_the_large_sample_tests_are_named():
    cauchy = nameless(1 / (pi * (1 + (x - theta) ** 2)), Reals, Reals, size=1)
    reason = cauchy.test(theta <= 0).region(0.05).reason
    assert "monotone" in reason
    assert "large-sample" in reason


def test_a_two_sided_statistic_is_not_given_for_one_side():
    assert "null hypothesis of equations" in normal.test(mu <= 0).likelihood_ratio().reason


@pytest.mark.parametrize(
    ("null", "against", "message"),
    [
        (mu <= 1, mu > 0, "overlaps"),
        (mu <= 1, {mu: 1}, "overlaps"),
        ({mu: 1}, {mu: 1}, "overlaps"),
        (mu <= 1, mu < 0, "overlaps"),
        (mu <= 1, sigma > 1, "same parameters"),
        (Ne(mu, 0), None, "cannot be a null"),
        (mu == 0, None, "Eq"),
        ((mu > 0) & (mu < 1), None, "one inequality"),
        (mu**2 <= 1, None, "could not be solved"),
    ],
)
def test_bad_hypotheses(null, against, message):
    with pytest.raises(ModelError, match=message):
        normal.test(null, against=against)


@pytest.mark.parametrize("level", [0, 1, 5, -0.1, mu, x])
def test_bad_levels(level):
    with pytest.raises(ModelError, match="level"):
        normal.test({mu: 0}).region(level)


@pytest.mark.parametrize(("count", "decision"), [(17, "we reject"), (15, "we do not reject")])
def test_a_worked_test_ends_with_the_decision_and_its_p_value(count, decision):
    notes = Notes().example(poisson.test(lam <= 1).region(0.05), {x: [count] + [0] * 9})
    text = " ".join(str(notes).split())
    assert "0.0363" in text
    p_value = stats.poisson(10).sf(count - 1)
    assert text.endswith(f"{decision} λ ≤ 1. The p-value is P(T ≥ {count}) ≈ {p_value:.4f}.")


def test_the_power_curve():
    from matplotlib.figure import Figure

    axes = Figure().add_subplot()
    normal_mean.test(mu <= 0).plot_power(0.05, {"n": 4, sigma: 2}).draw(axes)
    grid, powers = axes.lines[0].get_data()
    assert powers == pytest.approx(stats.norm(grid).sf(stats.norm.isf(0.05)), abs=1e-9)
    assert powers[0] < 0.01 < 0.98 < powers[-1]
    with pytest.raises(DataError, match="sigma"):
        normal_mean.test(mu <= 0).plot_power(0.05, {"n": 4})


def test_a_null_on_the_edge_of_the_set():
    closed = Model("X ~ Bernoulli(p)", params={p: Interval(0, 1)})
    power = closed.test({p: 0}).power(0.05)
    assert float(power.at({"n": 3, p: 0.3})) == pytest.approx(1 - 0.7**3)
    assert not power.verify().unchecked
    with pytest.raises(ModelError, match="no alternative"):
        closed.test(p <= 1)


@pytest.mark.parametrize("model", [exponential, poisson], ids=["continuous", "discrete"])
def test_the_wrong_tail_is_refuted(model):
    proof, other = (model.test({lam: 2}, against={lam: value}).region(0.2).proof for value in (1, 3))
    conclusion = replace(proof.conclusion, alternative=other.conclusion.alternative)
    wrong = replace(proof, conclusion=conclusion, statement=proof.uses[0].statement)
    assert "the sides are" in Derivation(wrong).verify().failed[0].detail


def test_a_wrong_power_with_searched_critical_values_is_refuted():
    proof = exponential.test({lam: 1}).power(0.05).proof
    conclusion = replace(proof.conclusion, right=Rational(11, 10) * proof.value)
    assert "the sides are" in Derivation(replace(proof, conclusion=conclusion)).verify().failed[0].detail


def test_a_one_sided_t_test_is_named_for_the_signed_root():
    test = Model("X ~ N(mu, sigma^2)").test(mu <= 0)
    for derivation in (test.region(0.7), test.p_value()):
        assert "signed likelihood-ratio test" in " ".join(derivation.reason.split())
