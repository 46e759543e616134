"""Quantities that a model names with `where`."""

import numpy as np
import pytest
from scipy import stats
from sympy import Interval, Reals, exp, oo, symbols

from symlik import Model, ModelError, check

x, y, z, a, b, m, p, eta, sigma, theta = symbols("x y z a b m p eta sigma theta")
LINE = {"params": {a: Reals, b: Reals}, "covariates": {z: Reals}}
LOGIT = {p: 1 / (1 + exp(-eta)), eta: a + b * z}
DATA = {y: [0, 1, 1], z: [-1.0, 0.5, 2.0], a: 0.2, b: 0.7}
PREDICTOR = 0.2 + 0.7 * np.array(DATA[z])


def test_results_have_the_names_unfolded():
    found = Model("Y ~ Bernoulli(p)", where=LOGIT, **LINE).log_likelihood()
    assert not found.result.has(p, eta)
    assert float(found.at(DATA)) == pytest.approx(stats.bernoulli(stats.logistic.cdf(PREDICTOR)).logpmf(DATA[y]).sum())


def test_a_named_variance():
    found = Model("Y ~ N(0, sigma^2)", where={sigma**2: exp(a + b * z)}, **LINE).log_likelihood()
    assert float(found.at(DATA)) == pytest.approx(stats.norm(0, np.exp(PREDICTOR / 2)).logpdf(DATA[y]).sum())


def test_a_name_in_a_set_and_in_a_question():
    model = Model(1 / m, support={x: Interval(0, m)}, params={theta: Interval.open(0, oo)}, where={m: 2 * theta})
    assert float(model.mle(m).at({x: [1, 5, 2]})) == 5
    assert model.expectation(x / m).result * 2 == 1


def test_the_checker_reads_the_names():
    model = Model("Y ~ Bernoulli(p)", where=LOGIT, **LINE)
    assert check(r"\sum_{i=1}^n (y_i - p_i) z_i", model.score(b))
    assert check(r"\sum_{i=1}^n (y_i - \eta_i) z_i", model.score(b)).status == "refuted"


@pytest.mark.parametrize(
    ("where", "cause"),
    [
        ({p: 1 / (1 + exp(-eta)), eta: a + b * z * p}, "circular"),
        ({p: p + a + b}, "circular: p needs p"),
        ({**LOGIT, m: a}, "defines m, which neither"),
        ({**LOGIT, a: 2}, "a is defined in `where`"),
        ({**LOGIT, eta: a + b * z + m}, "m is not declared"),
        ({p: [a + b]}, "SymPy expression"),
        ([p], "must be a dict"),
    ],
)
def test_a_bad_definition_is_refused(where, cause):
    with pytest.raises(ModelError, match=cause):
        Model("Y ~ Bernoulli(p)", where=where, **LINE)
