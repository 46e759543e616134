"""`Derivation.function`, and `.at` on long samples of floats."""

import inspect
import pickle

import mpmath
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import special, stats
from sympy import FiniteSet, Interval, MatrixSymbol, Range, Reals, erf, exp, oo, sqrt, symbols

from symlik import DataError, Model, NoResultError

a, b, x, y, z, mu, sigma = symbols("a b x y z mu sigma")
normal, counts, uniform = Model("X ~ N(mu, sigma^2)"), Model("X ~ Poisson(lambda)"), Model("X ~ U(0, theta)")
HEIGHTS = np.array([1.62, 1.75, 1.81, 1.58, 1.69])


def binary(chance):
    density = chance**y * (1 - chance) ** (1 - y)
    return Model(density, support={y: FiniteSet(0, 1)}, params={a: Reals, b: Reals}, covariates={z: Reals})


logistic = binary(1 / (1 + exp(-a - b * z)))


def test_it_takes_symbols_by_name_and_returns_a_float():
    function = counts.log_likelihood().function()
    assert list(inspect.signature(function).parameters) == ["x", "lam"]
    value = function(x=[2, 0, 3], lam=2.5)
    assert type(value) is float
    assert (
        value
        == function(**{"x": [2, 0, 3], "lambda": 2.5})
        == pytest.approx(stats.poisson(2.5).logpmf([2, 0, 3]).sum())
    )
    assert normal.estimator(mu).variance().function()(n=4, sigma=3) == 9 / 4
    assert normal.estimator(mu).variance().function()(n=4, sigma2=3) == 3 / 4


def test_vectors_matrices_and_grids_of_parameters():
    assert normal.mle().function()(x=HEIGHTS) == pytest.approx([HEIGHTS.mean(), HEIGHTS.var()])
    assert normal.information().function()(n=8, sigma=2) == pytest.approx(np.diag([2, 1 / 4]))
    means, spreads = np.array([[1.5], [1.7], [2.0]]), np.array([0.1, 0.4])
    grid = normal.log_likelihood().function()(x=HEIGHTS, mu=means, sigma=spreads)
    assert grid == pytest.approx(stats.norm(means[..., None], spreads[:, None]).logpdf(HEIGHTS).sum(axis=-1))
    assert normal.score().function()(x=HEIGHTS, mu=[1, 2, HEIGHTS.mean()], sigma=1).shape == (3, 2)


def test_it_keeps_its_digits_where_the_formula_would_lose_them():
    doses, deaths = np.array([-900.0, -40, 0.5, 40, 900, 900]), np.array([1, 1, 0, 0, 0, 1])
    values = {"y": deaths, "z": doses, "a": 0.0, "b": 1.0}
    assert logistic.log_likelihood().function()(**values) == pytest.approx(
        special.log_expit((2 * deaths - 1) * doses).sum(), rel=1e-11
    )
    assert logistic.score(b).function()(**values) == pytest.approx((deaths - special.expit(doses)) @ doses, rel=1e-11)
    probit = binary((1 + erf((a + b * z) / sqrt(2))) / 2).log_likelihood().function()
    assert probit(y=[1, 0], z=[-12, 9], a=0, b=1) == pytest.approx(special.log_ndtr([-12, -9]).sum(), rel=1e-11)
    assert normal.mle(sigma**2).function()(x=1e9 + np.arange(5.0)) == pytest.approx(2, rel=1e-11)
    flat = Model(a * exp(-a * x) / (1 - exp(-a)), support={x: Interval(0, 1)}, params={a: Interval.open(0, oo)})
    assert flat.variance(x).function()(a=[1e-9, 1e-13]) == pytest.approx(1 / 12, rel=1e-9)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: counts.score().function()(x=[1, 2]), "no value is given for lambda"),
        (lambda: counts.score().function()(x=[1, 2], rate=1), "rate is no symbol"),
        (lambda: counts.score().function()([1, 2], 1), "by name"),
        (lambda: counts.score().function()(x=[1, 2.5], lam=1), "2.5 in observation 2 lies outside"),
        (lambda: counts.score().function()(x=[1, 2], lam=[1, -1]), "-1 lies outside"),
        (lambda: counts.score().function()(x=[1, np.nan], lam=1), "value 2 is not"),
        (lambda: normal.mle(sigma**2).function()(x=[0.1, 0.1, 0.1]), "the result needs"),
        (lambda: uniform.mle().function()(x=[0, 0]), "the result needs"),
        (lambda: normal.score().function()(x=[1], mu=[1, 2], sigma=[1, 2, 3]), "do not broadcast"),
    ],
)
def test_bad_values_are_named(call, cause):
    with pytest.raises(DataError, match=cause):
        call()


def test_a_result_with_no_formula_has_no_function():
    with pytest.raises(NoResultError):
        logistic.mle().function()


def test_at_takes_a_long_sample_of_floats_in_floats():
    rng = np.random.default_rng(0)
    doses, deaths = rng.normal(size=150_000), rng.integers(2, size=150_000)
    weights = special.expit(0.3 + 0.5 * doses) * special.expit(-0.3 - 0.5 * doses)
    design = np.array([np.ones(len(doses)), doses])
    found = logistic.observed_information().at({y: deaths, z: doses, a: 0.3, b: 0.5})
    assert np.array(found, dtype=float) == pytest.approx((design * weights) @ design.T, rel=1e-9)
    with pytest.raises(DataError, match="the result needs"):
        normal.mle(sigma**2).at({x: [0.1] * 500})


@settings(max_examples=15, derandomize=True, deadline=None)
@given(st.integers(0, 7), st.integers(-2, 3), st.integers(0, 99))
def test_every_digit_that_at_shows_is_right(shift, spread, seed):
    draws = 10.0**shift + 10.0**spread * np.random.default_rng(seed).normal(size=210)
    sample = np.array([float(f"{value:.10g}") for value in draws])
    with mpmath.workdps(80):
        typed = [mpmath.mpf(repr(value)) for value in sample.tolist()]
        mean = mpmath.fsum(typed) / len(typed)
        variance = mpmath.fsum((value - mean) ** 2 for value in typed) / len(typed)
    if variance:
        found = normal.mle(sigma**2).at({x: sample})
        digits = min(15, mpmath.libmp.prec_to_dps(found._prec))
        assert digits >= 10
        assert float(found) == pytest.approx(float(variance), rel=2 * 10.0**-digits, abs=0)


def many_coefficients():
    """A logistic model's score and information as functions, and their arguments for a design and coefficients."""
    slopes, columns = symbols("b0:4"), symbols("z1:4")
    chance = 1 / (1 + exp(-slopes[0] - sum(slope * column for slope, column in zip(slopes[1:], columns, strict=True))))
    sets = {"params": dict.fromkeys(slopes, Reals), "covariates": dict.fromkeys(columns, Reals)}
    model = Model(chance**y * (1 - chance) ** (1 - y), support={y: FiniteSet(0, 1)}, **sets)

    def named(design, beta):
        return {s.name: value for s, value in zip((*slopes, *columns), (*beta, *design.T[1:]), strict=True)}

    return model.score().function(), model.observed_information().function(), named


def test_the_sums_of_a_long_regression_are_those_of_the_matrix_formulas():
    (score, information, named), rng = many_coefficients(), np.random.default_rng(0)
    design, beta = np.column_stack([np.ones(3001), rng.normal(size=(3001, 3))]), np.array([0.3, -1, 0.5, 0.2])
    design[::2, 2], design[1::2, 3] = 0, 0
    chances, responses = special.expit(design @ beta), rng.integers(0, 2, 3001)
    np.testing.assert_allclose(score(y=responses, **named(design, beta)), design.T @ (responses - chances), rtol=1e-10)
    expected = (design.T * chances * (1 - chances)) @ design
    np.testing.assert_allclose(information(**named(design, beta)), expected, rtol=1e-10)
    np.testing.assert_allclose(information(**named(design, beta) | {"b0": [1, 0.3]})[1], expected, rtol=1e-10)


def test_weights_that_cancel_in_floats_keep_their_digits_in_a_long_regression():
    (_, information, named), rng = many_coefficients(), np.random.default_rng(1)
    design, beta = np.column_stack([np.ones(1100), rng.integers(1, 3, size=(1100, 3))]), np.array([35, 1, 0.5, 0.25])
    weights = special.expit(design @ beta) * special.expit(-design @ beta)
    np.testing.assert_allclose(information(**named(design, beta)), (design.T * weights) @ design, rtol=1e-8)


def regression_functions(law, mean, vector):
    """The score and the information on a design and coefficients, with an offset t in the predictor."""
    t, d = symbols("t d")
    row, slopes = (MatrixSymbol(name, d, 1) for name in ("x", "beta")) if vector else symbols(["x0:3", "b0:3"])
    line = (row.T * slopes)[0] if vector else sum(slope * column for slope, column in zip(slopes, row, strict=True))
    sets = {
        "params": dict.fromkeys([slopes] if vector else slopes, Reals),
        "covariates": dict.fromkeys([row, t] if vector else [*row, t], Reals),
    }
    model = Model(f"Y ~ {law}(a)", where={a: mean, b: line + t}, **sets)

    def on_arrays(function):
        def call(design, beta, **others):
            if vector:
                return function(x=design, beta=beta, **others)
            return function(**dict(zip(map(str, (*row, *slopes)), (*design.T, *beta), strict=True)), **others)

        return call

    return [on_arrays(pickle.loads(pickle.dumps(q.function()))) for q in (model.score(), model.observed_information())]


@pytest.mark.parametrize("vector", [True, False])
@pytest.mark.parametrize(
    ("law", "mean", "inverse_link", "variance"),
    [("Bernoulli", 1 / (1 + exp(-b)), special.expit, lambda m: m * (1 - m)), ("Poisson", exp(b), np.exp, lambda m: m)],
)
def test_a_regression_keeps_its_checks_and_leaves_its_arguments_alone(law, mean, inverse_link, variance, vector):
    (score, information), rng = regression_functions(law, mean, vector), np.random.default_rng(2)
    design, beta, offset = rng.normal(size=(12_345, 3)), np.array([0.4, -0.3, 0.1]), rng.normal(size=12_345)
    data, means = {"y": rng.integers(0, 2, 12_345) * 1.0, "t": offset}, inverse_link(design @ beta + offset)
    for array in (design, beta, *data.values()):
        array.flags.writeable = False
    np.testing.assert_allclose(score(design, beta, **data), (data["y"] - means) @ design, rtol=1e-10)
    np.testing.assert_allclose(information(design, beta, **data), (design.T * variance(means)) @ design, rtol=1e-10)
    for _ in range(7):
        beta = beta + np.linalg.solve(information(design, beta, **data), score(design, beta, **data))
    assert np.abs((data["y"] - inverse_link(design @ beta + offset)) @ design).max() < 1e-9
    spoilt = np.arange(12_345) == 77
    for change, cause in [
        ({"y": np.where(spoilt, 0.5, data["y"])}, "y = 0.5 in observation 78 lies outside"),
        ({"y": np.where(spoilt, -1, data["y"])}, "y = -1 in observation 78 lies outside"),
        ({"y": np.ma.array(data["y"], mask=spoilt)}, "78"),
        ({"y": data["y"][:1]}, "the sizes disagree"),
        ({"design": np.where(spoilt[:, None], -np.inf, design)}, "78"),
        ({"t": np.where(spoilt, -np.inf, offset)}, "78"),
        ({"beta": [1, np.nan, 1]}, "missing|finite"),
    ]:
        with pytest.raises(DataError, match=cause):
            score(**{"design": design, "beta": beta, **data, **change})


def test_the_score_of_a_separated_group_keeps_its_digits():
    (score, _, named), group = many_coefficients(), np.arange(1200) % 2
    design = np.column_stack([np.ones(1200), group, np.arange(1200) % 3, np.arange(1200) % 5])
    found = score(y=np.maximum(group, np.arange(1200) % 7 > 2), **named(design, [0, 33, 0, 0]))
    assert found[1] == pytest.approx(600 * special.expit(-33), rel=1e-8, abs=0)


def test_one_symbol_under_two_names_is_refused_with_families_too():
    groups = Model("Y ~ N(mu_g, sigma^2)", covariates={symbols("g"): Range(1, symbols("K") + 1)})
    with pytest.raises(DataError, match="two names"):
        groups.log_likelihood().function()(y=[1, 2], g=[1, 2], mu=[0, 1], sigma=1, sigma2=4)


def test_a_design_of_several_blocks_gives_the_sums_over_all_rows():
    (score, information), rng = regression_functions("Poisson", exp(b), vector=True), np.random.default_rng(3)
    design, beta, offset = rng.normal(size=(30_001, 40)), rng.normal(size=40) / 10, rng.normal(size=30_001)
    data, means = {"y": rng.integers(0, 5, 30_001), "t": offset}, np.exp(design @ beta + offset)
    np.testing.assert_allclose(score(design, beta, **data), (data["y"] - means) @ design, rtol=1e-9)
    np.testing.assert_allclose(information(design, beta, **data), (design.T * means) @ design, rtol=1e-9)
