import pickle
import threading
from fractions import Fraction
from functools import reduce

import pytest
from sympy import (
    Eq,
    FiniteSet,
    Function,
    Heaviside,
    I,
    IndexedBase,
    Intersection,
    Interval,
    Matrix,
    Piecewise,
    Range,
    Rational,
    S,
    Sum,
    Symbol,
    Tuple,
    Union,
    binomial,
    exp,
    factorial,
    latex,
    log,
    oo,
    pi,
    sin,
    sqrt,
    symbols,
)

import symlik
from symlik import DataError, Model, ModelError, NoResultError, SymlikError

x, p, n, i, t, mu, sigma, theta = symbols("x p n i t mu sigma theta")
POSITIVE = Interval.open(0, oo)
COIN = p**x * (1 - p) ** (1 - x)


def coin(**changes):
    return Model(**{"density": COIN, "support": {x: FiniteSet(0, 1)}, "params": {p: Interval(0, 1)}, **changes})


def normal():
    density = exp(-((x - mu) ** 2) / (2 * sigma**2)) / sqrt(2 * pi * sigma**2)
    return Model(density, support={x: S.Reals}, params={mu: S.Reals, sigma**2: POSITIVE})


def test_results_come_back_in_the_users_symbols():
    model = coin()
    assert model.mle(p).result == Sum(IndexedBase(x)[i], (i, 1, n)) / n == model.mean(x)
    assert model.estimator(p).variance().result == p * (1 - p) / n


def test_symbols_keep_their_assumptions():
    rate, wait = Symbol("lambda", positive=True), Symbol("w", positive=True)
    model = Model(rate * exp(-rate * wait), support={wait: POSITIVE}, params={rate: POSITIVE})
    assert model.information(rate, rate).result == n / rate**2
    assert model.mle("lambda").at({"w": [1, 3]}) == Rational(1, 2)


def test_n_as_the_number_of_trials_moves_the_sample_size_to_another_letter():
    density = binomial(n, t) * p**t * (1 - p) ** (n - t)
    sets = {"support": {t: Range(0, n + 1)}, "params": {p: Interval(0, 1)}, "known": {n: S.Naturals}}
    assert Model(density, **sets, size=1).mle(p).result == t / n
    several = Model(density, **sets)
    assert several.n != n
    assert several.mle(p).at({t: [1, 2, 6], n: 10}) == Rational(3, 10)


def test_floats_are_read_as_typed():
    model = Model(exp(-0.5 * (x - mu) ** 2) / (2 * pi) ** 0.5, support={x: S.Reals}, params={mu: S.Reals})
    assert model.information(mu).result == n


@pytest.mark.parametrize(
    ("density", "support"),
    [
        (Piecewise((1 / theta, (x >= 0) & (x <= theta)), (0, True)), S.Reals),
        (Piecewise((0, x > theta), (1 / theta, True)), Interval(0, oo)),
        (Heaviside(theta - x) / theta, Interval(0, oo)),
    ],
)
def test_a_support_written_into_the_density_is_found(density, support):
    assert Model(density, support={x: support}, params={theta: POSITIVE}).mle(theta).at({x: [1, 4, 2]}) == 4


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"density": 2 * COIN}, "2"),
        ({"density": COIN * exp(mu)}, "mu is not declared"),
        ({"params": {p: Interval(0, 1), mu: S.Reals}}, "mu appears in neither"),
        ({"density": "p**x", "support": {}}, "names a law"),
        ({"density": Function("g")(x, p)}, "no definition"),
        ({"params": {}}, "empty"),
        ({"params": [p]}, "must be a dict"),
        ({"params": {2 * p: Interval(0, 1)}}, "must be a SymPy symbol"),
        ({"params": {p: Union(Interval(0, 0.2), Interval(0.5, 1))}}, "not one that symlik takes"),
        ({"known": {p: S.Reals}}, "more than once"),
        ({"size": 0}, "positive whole number"),
        ({"density": COIN * (1 + p) ** 10**9}, "exponent beyond"),
        ({"density": COIN * S.NaN}, "not a real number"),
        ({"known": dict.fromkeys(symbols("c:300"), S.Reals)}, "the limit is"),
    ],
)
def test_a_bad_declaration_names_its_cause(changes, cause):
    with pytest.raises(ModelError, match=cause):
        coin(**changes)


def test_deep_nesting_is_refused():
    density = COIN
    for _ in range(60):
        density = log(1 + density, evaluate=False)
    with pytest.raises(ModelError, match="nested"):
        coin(density=density)


def test_an_observation_beyond_a_fixed_size_is_refused():
    draws = IndexedBase(x)
    with pytest.raises(ModelError, match="no observation x\\[2\\]"):
        coin(size=1).variance(draws[2] - draws[1])


def test_asking_about_a_stranger_lists_the_parameters():
    with pytest.raises(ModelError, match=r"mu, sigma\*\*2"):
        normal().score(theta)


def test_at_is_exact_and_takes_names_symbols_and_spare_keys():
    variance = normal().mle(sigma**2)
    assert variance.at({"x": [160, 170], "spare": "ignored"}) == 25
    assert variance.at({x: [Fraction(1, 2), 1]}) == Rational(1, 16)
    assert float(variance.at({x: [0.1, 0.3]})) == pytest.approx(0.01)
    information = normal().information(mu, mu)
    assert information.at({sigma: 2, "n": 8}) == information.at({sigma**2: 4, n: 8}) == 2


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({x: [3, 3, 3]}, "needs"),
        ({x: []}, "empty"),
        ({}, "no sample"),
        ({x: [1, float("nan")]}, "finite number"),
        ({x: [1, "2"]}, "finite number"),
        ({x: [1, 2], n: 3}, "disagree"),
        ({x: {0: 5.0, 1: 7.0}}, "list or an array, not a dict"),
        ({x: {5, 7}}, "list or an array, not a set"),
        ({x: range(100_001)}, "the limit here"),
    ],
)
def test_at_refuses_with_the_cause(values, cause):
    with pytest.raises(DataError, match=cause):
        normal().mle(sigma**2).at(values)


@pytest.mark.parametrize("column", [iter([1.0, 2.0]), (1.0, 2.0), Tuple(1.0, 2.0), Matrix([1.0, 2.0])])
def test_at_takes_any_sequence_and_floats_give_a_float(column):
    mean = normal().mle(mu).at({x: column})
    assert mean.is_Float
    assert float(mean) == 1.5


def test_at_rounds_a_value_that_is_too_long_to_write_exactly():
    power = Model(t * x ** (t - 1), support={x: Interval.open(0, 1)}, params={t: POSITIVE})
    value = power.likelihood().at({x: [Rational(1, 10)], t: 10**9 + 1})
    assert float(log(value) / log(10)) == pytest.approx(9 - 10**9, abs=1e-3)


def nested(depth):
    return reduce(lambda inner, _: sin(inner, evaluate=False), range(depth), x)


@pytest.mark.parametrize(
    ("formula", "cause"),
    [(x ** (10**9), "exponent beyond"), (nested(3000), "nested more than"), (x * S.NaN, "not a real"), (I * x, "real")],
    ids=["exponent", "nesting", "nan", "imaginary"],
)
@pytest.mark.parametrize("call", ["expectation", "mean", "mle", "posterior"])
def test_every_formula_is_screened(call, formula, cause):
    with pytest.raises(ModelError, match=cause):
        getattr(coin(), call)(formula)


def test_a_huge_fixed_size_is_refused():
    with pytest.raises(ModelError, match="`size` is beyond"):
        coin(size=10**9)


@pytest.mark.parametrize("support", [Intersection(Interval(1, theta), S.Integers), Range(1, theta + 1)])
def test_whole_numbers_up_to_a_parameter_can_be_written_either_way(support):
    tanks = Model(1 / theta, support={x: support}, params={theta: S.Naturals})
    assert tanks.mle(theta).at({x: [3, 9, 4]}) == 9


def test_a_long_python_range_is_a_run_of_whole_numbers():
    trials = 10**6
    density = binomial(trials, x) * p**x * (1 - p) ** (trials - x)
    assert coin(density=density, support={x: range(trials + 1)}).mle(p).at({x: [250_000]}) == Rational(1, 4)


def test_at_names_a_value_outside_its_set():
    with pytest.raises(DataError, match=r"x = 2 \(observation 3\)"):
        coin().mle(p).at({x: [0, 1, 2]})
    with pytest.raises(DataError, match="p = 2 lies outside"):
        coin().log_likelihood().at({x: [0, 1], p: 2})


def test_zero_log_zero_is_zero():
    assert coin().log_likelihood().at({x: [0, 0], p: 0}) == 0


def test_an_outcome_with_no_formula_says_why():
    flat = Model(1, support={x: Interval(theta, theta + 1)}, params={theta: S.Reals}).mle(theta)
    with pytest.raises(NoResultError, match="not unique"):
        _ = flat.result


def test_a_derivation_is_computed_once_and_pickles():
    model = normal()
    assert model.mle(mu) is model.mle("mu")
    assert pickle.loads(pickle.dumps(model.mle(sigma**2))).at({x: [1, 3]}) == 1
    assert pickle.loads(pickle.dumps(model)).mle(mu).result == model.mle(mu).result


def test_a_derivation_shows_in_a_terminal_and_a_notebook():
    found = coin().mle(p)
    assert "p̂ = X̄" in str(found)
    assert r"\hat{p} = \bar{X}" in found._repr_markdown_()
    assert r"\hat{p} = \bar{X}" in found._repr_latex_()


def slow_question(answers):
    rate = Symbol("rate")
    model = Model(rate**x * exp(-rate) / factorial(x), support={x: S.Naturals0}, params={rate: POSITIVE})
    with symlik.time_limit(1e-4):
        answers.append(model.variance(model.mean(x) ** 4))
    answers.append(model.variance(model.mean(x)).result == rate / n)


@pytest.mark.parametrize("in_a_thread", [False, True])
def test_running_out_of_time_is_undecided_and_spoils_nothing(in_a_thread):
    answers = []
    worker = threading.Thread(target=slow_question, args=(answers,))
    if in_a_thread:
        worker.start()
        worker.join()
    else:
        worker.run()
    assert answers[0].outcome == "undecided"
    assert "time limit" in answers[0].reason
    assert answers[1]
    for watcher in (thread for thread in threading.enumerate() if thread.name == "symlik time limit"):
        watcher.join(30)
        assert not watcher.is_alive()


def test_a_time_limit_must_be_positive():
    with pytest.raises(SymlikError, match="positive number"), symlik.time_limit(0):
        pass


@pytest.mark.parametrize("sample", [(0, 0, 2), (2, 2, 0), (1, 2, 2), (0, 1, 0)])
def test_counts_inside_a_results_cases_stay_inside_their_sums(sample):
    masses = Piecewise((t / 4, Eq(x, 0)), (Rational(1, 4), Eq(x, 1)), ((3 - t) / 4, Eq(x, 2)))
    result = Model(masses, support={x: Range(3)}, params={t: FiniteSet(1, 2)}).mle().result
    data = {IndexedBase(x)[k + 1]: value for k, value in enumerate(sample)}
    assert result.subs(n, 3).doit().subs(data) == (2 if sample.count(0) > sample.count(2) else 1)


def test_sympy_typesets_an_extreme():
    assert latex(coin().max(x)) == r"\operatorname{max}\left(x\right)"
