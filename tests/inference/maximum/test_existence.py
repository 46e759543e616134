"""A sample with no maximum gets no estimate, and nor does anything that is made from the estimate."""

import pytest
from standard_models import new_model
from sympy import (
    FiniteSet,
    Interval,
    Naturals,
    Naturals0,
    Range,
    Rational,
    Reals,
    exp,
    factorial,
    gamma,
    log,
    oo,
    symbols,
)

from symlik import DataError, Model

x, z, a, b = symbols("x z a b")
POSITIVE, HALF_LINE = Interval.open(0, oo), Interval(0, oo)
HALF = Rational(1, 2)

# The density, its support, the parameters, samples with no MLE, and one with its MLE of `a`.
MODELS = {
    "short uniform": (1 / a, Interval(0, a), {a: Interval.Lopen(0, 1)}, [[2], [0, 0]], [HALF, 1], 1),
    "uniform to twice": (1 / a, Interval(a, 2 * a), {a: POSITIVE}, [[1, 3], [-1], [0, 0]], [2, 4], 2),
    "symmetric uniform": (1 / (2 * a), Interval(-a, a), {a: POSITIVE}, [[0, 0]], [-3, 1], 3),
    "two ends": (1 / (b - a), Interval(a, b), {a: Reals, b: Interval.open(a, oo)}, [[1, 1]], [1, 2], 1),
    "power": (a * x ** (a - 1), Interval(0, 1), {a: Interval(1, oo)}, [[1, 1]], [exp(-HALF)], 2),
    "power at 0": (a * x ** (a - 1), Interval(0, 1), {a: POSITIVE}, [[1, 1], [0, HALF]], [exp(-2)], HALF),
    "exponential mean": (exp(-x / a) / a, HALF_LINE, {a: POSITIVE}, [[0, 0]], [0, 4], 2),
    "Rayleigh": (2 * x / a * exp(-(x**2) / a), HALF_LINE, {a: POSITIVE}, [[0, 2]], [1, 3], 5),
    "Pareto threshold": (a / x**2, Interval(a, oo), {a: POSITIVE}, [[-1, 2], [0, 2]], [3, 2], 2),
    "late threshold": (exp(a - x), Interval(a, oo), {a: Interval(1, oo)}, [[0, 2]], [1, 2], 1),
    "triangle": (2 * x / a**2, Interval(0, a), {a: POSITIVE}, [[0, 2]], [1, 2], 2),
    "few tickets": (1 / a, Range(1, a + 1), {a: Range(1, 6)}, [[7]], [5], 5),
    "tickets from": (HALF ** (x - a + 1), Range(a, oo), {a: Naturals}, [[0, 3]], [2, 3], 2),
    "no zeros": (x * a ** (x - 1) * (1 - a) ** 2, Naturals0, {a: Interval.open(0, 1)}, [[0, 6]], [3], HALF),
    "likelier power": (a * (1 - x) ** (a - 1), Interval(0, 1), {a: FiniteSet(2, 3)}, [[1, HALF]], [HALF], 2),
}


@pytest.mark.parametrize("name", MODELS)
def test_a_sample_with_no_maximum_is_refused(name):
    density, support, params, refused, sample, estimate = MODELS[name]
    model = Model(density, support={x: support}, params=params)
    assert model.mle(a).at({x: sample}) == estimate
    for derivation in (model.mle(), model.mle(a), model.mle(a**2 + 1)):
        for bad in refused:
            with pytest.raises(DataError, match=r"needs|no maximum"):
                derivation.at({x: bad})
    assert model.mle(a**2 + 1).verify()


def test_the_conditions_say_which_samples_are_possible():
    (possible, positive) = sorted(
        Model(1 / a, support={x: Interval(a, 2 * a)}, params={a: POSITIVE}).mle().conditions, key=str
    )
    assert {str(possible), str(positive)} == {"Largest(x) > 0", "2*Smallest(x) >= Largest(x)"}


def test_a_count_with_no_exposure_is_impossible():
    mass = (a * z) ** x * exp(-a * z) / factorial(x)
    mle = Model(mass, support={x: Naturals0}, params={a: POSITIVE}, covariates={z: HALF_LINE}).mle()
    assert mle.at({x: [0, 4], z: [0, 2]}) == 2
    assert [str(condition) for condition in mle.conditions][:1] == ["Smallest(z**x) > 0"]
    with pytest.raises(DataError, match="needs"):
        mle.at({x: [1, 4], z: [0, 2]})


@pytest.mark.parametrize(
    ("density", "support", "conditions"),
    [
        (2 * x / a**2, Interval(0, a), {"Smallest(x) > 0"}),
        (2 * x / a**2, Interval.Lopen(0, a), set()),
        (abs(x) / a**2, Interval(-a, a), {"Smallest(Abs(x)) > 0"}),
        (a**2 * x * exp(-a * x), HALF_LINE, {"Smallest(x) > 0"}),
        (a * exp(-a * x**HALF) / (2 * x**HALF), HALF_LINE, {"Smallest(x) > 0"}),
        (a * (a + 1) * x ** (a - 1) * (1 - x), Interval(0, 1), {"Smallest(x) > 0", "Largest(x) < 1"}),
        (x ** (a - 1) * exp(-x) / gamma(a), HALF_LINE, {"Smallest(x) > 0"}),
    ],
)
def test_the_conditions_leave_out_the_samples_whose_likelihood_is_the_same_at_every_parameter(
    density, support, conditions
):
    mle = Model(density, support={x: support}, params={a: POSITIVE}).mle()
    assert set(map(str, mle.conditions)) == conditions
    assert mle.verify()


def test_a_pseudo_likelihood_with_no_maximum_is_refused():
    model = Model(exp(-x / a) / a, support={x: HALF_LINE}, params={a: POSITIVE})
    estimate = model.pseudo(-log(a) - x**2 / a).estimate(a)
    assert estimate.at({x: [0, 2]}) == 2
    with pytest.raises(DataError, match="needs"):
        estimate.at({x: [0, 0]})


def test_results_that_rest_on_a_maximum_are_refused_with_it():
    uniform = new_model("uniform_scale", theta=a)
    for derivation in (uniform.posterior(exp(-a)).mode(), uniform.test({a: 1}).likelihood_ratio()):
        assert derivation.at({x: [0, HALF]}) > 0
        with pytest.raises(DataError, match=r"needs|no maximum"):
            derivation.at({x: [0, 0]})


def test_the_remark_on_no_maximum_holds_where_a_group_is_empty():
    rate = a**z * b ** (1 - z)
    mass = rate**x * exp(-a * z - b * (1 - z)) / factorial(x)
    model = Model(mass, support={x: Naturals0}, params={a: POSITIVE, b: POSITIVE}, covariates={z: FiniteSet(0, 1)})
    report = model.mle().verify()
    assert report, str(report)
