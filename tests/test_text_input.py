"""Models, questions and data that are typed without SymPy."""

import numpy as np
import pandas as pd
import pytest
from sympy import Rational, exp, sqrt, symbols

from symlik import DataError, Exercises, Model, ModelError, Notes, ReadError, check

theta, lam, n, sigma = symbols("theta lambda n sigma")
counts = Model("X ~ Poisson(lambda)")


@pytest.mark.filterwarnings("ignore:the support")
@pytest.mark.parametrize(
    ("support", "inside", "outside"),
    [
        ("0 < x <= theta", 2, 0),
        (r"0 \le x \lt \theta", 0, 2),
        ("theta ≥ x > 0", 2, 0),
        ("x in [0, theta)", 0, 2),
        ({"x": "(0, theta]"}, 2, 0),
        ({"x": "0 < x <= theta"}, 2, 0),
    ],
)
def test_each_end_of_a_set_is_open_or_closed_as_typed(support, inside, outside):
    likelihood = Model("1/theta", support=support, params="0 < theta").likelihood()
    assert likelihood.at({"x": [inside], "theta": 2}) == Rational(1, 2)
    with pytest.raises(DataError, match="outside"):
        likelihood.at({"x": [outside], "theta": 2})


def test_a_list_of_values_is_a_discrete_set():
    assert Model("t^x e^(-t)/x!", support="x = 0, 1, ...", params=["t > 0"]).mle().at([1, 2, 6]) == 3


def test_a_name_alone_has_the_laws_set_or_else_the_real_line():
    assert Model("X ~ N(mu, sigma^2)", known="sigma").information().result == n / sigma**2
    line = Model("Y ~ N(m, sigma^2)", where="m = a + b x", params="a, b", covariates="x")
    assert line.mle("b").at({"x": [-1, 0, 1], "y": [5, 0, 1]}) == -2


def test_a_constant_with_one_value_is_not_asked_for_again():
    fit = Model("X ~ N(mu, sigma^2)", known="sigma = 2").fit([1, 2, 3, 6])
    assert (fit.estimates["mu"], fit.standard_errors["mu"]) == pytest.approx((3, 1))


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"params": "a > 0, b > 0"}, "semicolons"),
        ({"params": "0 < a > 1"}, "a name and its set"),
        ({"params": "a > 0; a < 1"}, "declares a twice"),
        ({"params": "b > 0"}, "a, in .* is not declared"),
        ({"where": "m"}, "a name and its formula"),
    ],
)
def test_a_mistake_names_its_cause(changes, cause):
    with pytest.raises(ModelError, match=cause):
        Model("a e^(-a x)", **{"support": "x > 0", "params": "a > 0", **changes})


def test_questions_take_text():
    assert counts.probability("X = 0").result == exp(-lam)
    assert counts.probability(r"0 < \sum_{i=1}^n X_i \le 1").result == n * lam * exp(-n * lam)
    assert counts.estimator("2 xbar", of="lambda", name="T").bias().result == lam
    assert counts.mle("exp(-lambda)").at([1, 3]) == exp(-2)
    assert counts.test("lambda <= 1").p_value().at([1]) == 1 - exp(-1)
    assert Model("X ~ N(mu, sigma^2)").mle("sigma").at([0, 0, 3]) == sqrt(2)
    with pytest.raises(ModelError, match="must be a formula in the observations"):
        counts.expectation("E[X]")


@pytest.mark.parametrize("sample", [[1, 2, 6], np.array([1, 2, 6]), pd.Series([1, 2, 6], list("abc"), name="calls")])
def test_one_variables_sample_needs_no_name(sample):
    assert counts.mle().at(sample) == 3
    assert counts.fit(sample).estimates["lambda"] == pytest.approx(3)
    assert "λ̂ = 3" in str(Notes().example(counts, sample))


def test_a_series_that_is_labelled_by_symbols_gives_their_values():
    assert counts.information().at(pd.Series({"lambda": 2, "n": 6})) == 3


def test_sigma_as_a_variance_gets_a_warning():
    with pytest.warns(UserWarning, match="is its variance") as caught:
        Model("X ~ Normal(mu, sigma)")
    assert caught[0].filename == __file__


def test_a_property_asked_of_a_derivation_gets_a_hint():
    with pytest.raises(AttributeError, match=r"model.estimator\(\).bias\(\)"):
        counts.mle().bias()


def test_latex_in_plain_text_gets_a_warning():
    with pytest.warns(UserWarning, match="Latex"):
        Notes().text(r"Note that $\hat\theta$ is unbiased.")


def test_a_missing_sample_size_is_reported_where_the_question_is_asked():
    with pytest.raises(DataError, match="needed for n"):
        Exercises().ask_numbers(counts, {"lambda": 2})


def test_a_question_may_bring_letters_of_its_own():
    waits = Model("X ~ Exp(lambda)")
    assert waits.probability("X > c", known="c > 0").at({"c": 2, "lambda": 1}) == exp(-2)
    assert waits.posterior("lambda^(a - 1)", known="a > 0").mean().at({"x": [1, 3], "a": 1}) == Rational(3, 4)
    for null in ("lambda = lambda_0", {"lambda": "lambda_0"}):
        assert waits.test(null).wald().at({"x": [1, 3], "lambda_0": 1}) == 2
    with pytest.raises(ModelError, match="c is not declared"):
        waits.probability("X > c")


def test_a_constant_with_one_value_is_filled_in_but_not_overruled():
    information = Model("X ~ N(mu, sigma^2)", known="sigma^2 = 4").information()
    assert information.at({"n": 8}) == 2
    with pytest.raises(DataError, match="outside"):
        information.at({"n": 8, "sigma": 3})


def test_an_open_end_that_moves_gets_a_warning():
    with pytest.warns(UserWarning, match="leaves out theta") as caught:
        assert Model("e^(theta - x)", support="theta < x", params="theta").mle().outcome == "nonexistent"
    assert caught[0].filename == __file__


def test_a_subscript_on_lambda_is_no_factor():
    assert check("lambda_/n", counts.estimator().variance())
    with pytest.raises(ReadError, match="lambda_1"):
        check("lambda_1/n", counts.estimator().variance())
