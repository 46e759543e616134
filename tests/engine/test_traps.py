"""Questions on which a rule's unstated assumption would give a wrong answer."""

import pytest
from sympy import (
    Abs,
    FiniteSet,
    IndexedBase,
    Integers,
    Interval,
    Naturals0,
    Piecewise,
    Range,
    Rational,
    Reals,
    S,
    cos,
    exp,
    factorial,
    floor,
    gamma,
    log,
    oo,
    pi,
    sign,
    sinh,
    sqrt,
    symbols,
)

from symlik import DataError, Model

x, y, z, u, t, a, b, theta = symbols("x y z u t a b theta")
X = IndexedBase("x")
POSITIVE, UNIT, TWO = Interval.open(0, oo), Interval.open(0, 1), FiniteSet(0, 1)


def one(density, support=Reals, values=Reals, **options):
    return Model(density, support={x: support}, params={theta: values}, **options)


def bell(mean):
    return exp(-((x - mean) ** 2) / 2) / sqrt(2 * pi)


def peak(centre):
    return exp(-Abs(x - centre)) / 2


def declined(derivation):
    return derivation.outcome == "undecided" and "internal error" not in derivation.reason


@pytest.fixture(scope="module")
def normal():
    return one(bell(theta))


@pytest.fixture(scope="module")
def coin():
    return one(theta**x * (1 - theta) ** (1 - x), TWO, UNIT)


@pytest.fixture(scope="module")
def trinomial():
    density, sets = a**x * b**y * (1 - a - b) ** (1 - x - y), {a: UNIT, b: Interval.open(0, 1 - a)}
    return Model(density, support={x: TWO, y: Range(0, 2 - x)}, params=sets)


def test_a_future_observation_is_not_counted_in_the_mean(normal):
    n, mean = normal.n, normal.mean(x)
    assert normal.variance(X[n] - mean).at({"n": 4, theta: 0}) == Rational(3, 4)
    assert all(declined(normal.variance(X[place] - mean)) for place in (n + 1, 0, -1))


def test_a_change_point_does_not_make_the_level_unidentified():
    density = bell(Piecewise((a, z <= theta), (0, True)))
    model = Model(density, support={x: Reals}, params={theta: Reals, a: Reals}, covariates={z: Reals})
    assert declined(model.mle(a))


def test_a_whole_location_that_is_almost_surely_unique_is_not_called_ambiguous():
    assert declined(one(S.One, Interval(theta, theta + 1), Integers).mle())


@pytest.mark.parametrize(
    ("centre", "values", "best"),
    [(sqrt(theta), Interval(0, oo), Rational(1, 4)), (1 / theta, Interval(1, oo), 2), (exp(theta), Reals, -log(2))],
)
@pytest.mark.parametrize("method", ["mle", "least_squares"])
def test_a_centre_is_matched_only_to_values_that_it_takes(centre, values, best, method):
    estimate = getattr(one(peak(centre), values=values), method)(theta)
    assert estimate.at({x: [0, Rational(1, 2), 1]}) == best
    with pytest.raises(DataError):
        estimate.at({x: [-3, -2, -1]})


def test_a_moment_equation_is_not_solved_by_squaring_a_negative_mean():
    estimate = one(bell(sqrt(theta)), values=POSITIVE).method_of_moments(theta)
    assert estimate.at({x: [1, 3]}) == 4
    with pytest.raises(DataError):
        estimate.at({x: [-1, -3]})


@pytest.mark.parametrize("depth", [sqrt(theta), 1 / theta, exp(theta)])
def test_an_end_that_cannot_reach_every_observation_gives_no_bound(depth):
    assert declined(one(exp(-x - depth), Interval(-depth, oo), Interval(1, oo)).mle())


def test_an_end_that_reaches_every_observation_is_inverted():
    assert one(1 / sqrt(theta), Interval(0, sqrt(theta)), POSITIVE).mle().at({x: [1, 3]}) == 9


def test_a_prior_is_not_cut_across_a_pole(normal):
    assert declined(normal.posterior(Piecewise((1, 1 / theta < 1), (0, True))).mean())


def test_a_term_of_a_chain_needs_more_than_a_mean_given_the_past():
    ar = one(bell(theta * u), previous={x: u})
    assert declined(ar.expectation(ar.sum(x / u)))
    assert ar.expectation(ar.sum(cos(x - theta * u))).result == ar.n * exp(-S.Half)
    family = one((theta * u) ** x * exp(-theta * u) / factorial(x), Naturals0, POSITIVE, previous={x: u})
    assert declined(family.expectation(family.sum(x / u)))


def test_a_condition_that_the_first_position_breaks_is_no_condition():
    model = one(theta**t * x ** (t - 1) * exp(-theta * x) / gamma(t), POSITIVE, POSITIVE, index=t)
    assert declined(model.expectation(model.sum(1 / x)))


def test_the_root_of_a_negative_statistic_has_no_moment():
    below = one(theta * exp(theta * x), Interval(-oo, 0), POSITIVE)
    assert declined(below.expectation(sqrt(below.mean(x))))
    assert declined(one((1 + theta * x) / 2, FiniteSet(-1, 1), UNIT).expectation(sqrt(x)))


def test_the_bound_needs_the_derivative_of_its_target(normal):
    assert declined(normal.cramer_rao(sign(theta)))
    assert normal.cramer_rao(Abs(theta)).at({"n": 4, theta: -1}) == Rational(1, 4)
    with pytest.raises(DataError):
        normal.cramer_rao(Abs(theta)).at({"n": 4, theta: 0})


def test_no_estimator_aims_at_a_trough(normal):
    assert declined(normal.pseudo((x - theta) ** 2).pseudo_true())
    assert declined(normal.pseudo(-cos(x - theta)).sandwich())
    assert float(normal.pseudo(cos(x - theta)).sandwich().at({"n": 1, theta: 0})) == pytest.approx(float(sinh(1)))


def test_the_extremes_of_a_fair_coin(coin):
    fair = {"n": 3, theta: S.Half}
    assert coin.expectation(coin.max(x)).at(fair) == Rational(7, 8)
    assert coin.variance(coin.min(x)).at(fair) == Rational(7, 64)


def test_no_step_takes_a_mean_for_a_function_of_two_values(coin):
    mean = coin.expectation(coin.mean(x) - X[1])
    assert mean.result == 0
    assert mean.verify()


def test_a_null_may_equate_parameters_whose_sets_are_linked(trinomial):
    null, data = trinomial.test({a: b}), {x: [1, 1, 1, 0, 0, 0], y: [0, 0, 0, 1, 0, 0]}
    assert null.score().at(data) == 1  # McNemar's (3 - 1)^2/(3 + 1)
    assert float(null.likelihood_ratio().at(data)) == pytest.approx(float(6 * log(S(3) / 2) - 2 * log(2)))


def test_a_score_test_of_independence_holds_no_power_of_zero():
    chance = a * u + b * (1 - u)
    chain = Model(chance**x * (1 - chance) ** (1 - x), support={x: TWO}, params={a: UNIT, b: UNIT}, previous={x: u})
    assert not chain.test({a: b}).score().result.has(S.Zero**chain.n)


def test_hard_statistics_are_declined_without_a_fault(normal):
    assert declined(normal.estimator(floor(theta)).bias())
    timed = one(theta * t * exp(-theta * t * x), POSITIVE, POSITIVE, index=t)
    assert declined(timed.variance(timed.min(x / theta) - timed.min(x)))


@pytest.mark.parametrize(("tosses", "mean"), [([1], Rational(5, 6)), ([1, 1], Rational(9, 10)), ([1, 0], S.Half)])
def test_a_coin_that_may_have_two_heads(tosses, mean):
    for size in (None, len(tosses)):
        model = one(theta**x * (1 - theta) ** (1 - x), TWO, FiniteSet(S.Half, 1), size=size)
        assert model.posterior("flat").mean().at({x: tosses}) == mean


def test_a_statistic_that_is_never_finite_has_no_variance(coin):
    assert coin.variance(log(coin.sum(Piecewise((1, x > 1), (0, True))))).outcome == "infinite"


def test_a_posterior_with_an_incomplete_gamma_of_negative_order_verifies():
    end, draw = symbols("end draw")
    uniform = Model(1 / end, support={draw: Interval(0, end)}, params={end: Interval.open(0, oo)})
    assert uniform.posterior(exp(-end)).mean().verify()


def test_the_information_of_a_mixture_is_declined_with_that_reason():
    rate, wait = symbols("rate wait")
    density = rate * exp(-rate * wait) / 2 + exp(-wait) / 2
    found = Model(density, support={wait: Interval(0, oo)}, params={rate: Interval.open(0, oo)}).information()
    assert found.outcome == "undecided"
    assert "mixture" in found.reason


def test_a_density_with_its_mass_beyond_all_floats_is_accepted():
    shape, size = symbols("shape size")
    density = 1 / (shape * size * (1 + log(size)) ** (1 + 1 / shape))
    model = Model(density, support={size: Interval(1, oo)}, params={shape: Interval.open(5, oo)})
    assert model.score().at({size: [1], shape: 8}) == Rational(-1, 8)


def test_a_moment_verifies_just_inside_its_convergence_condition():
    rate, shape, wait = symbols("rate shape wait")
    density = rate**shape * (wait - 1) ** (shape - 1) * exp(-rate * (wait - 1)) / gamma(shape)
    positive = Interval.open(0, oo)
    model = Model(density, support={wait: Interval.open(1, oo)}, params={rate: positive}, known={shape: positive})
    assert model.estimator(rate).variance().verify()
