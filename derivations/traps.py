"""Four models in which setting the score to zero gives the wrong answer, or none."""

from sympy import Interval, Reals, exp, oo, pi, sqrt, symbols

from symlik import Model, Notes

x, theta, mu, sigma = symbols("x theta mu sigma")


def bell(mean, spread):
    return exp(-((x - mean) ** 2) / (2 * spread**2)) / (spread * sqrt(2 * pi))


restricted = Model(bell(mu, 1), support={x: Reals}, params={mu: Interval(0, oo)})
flat = Model(1, support={x: Interval(theta, theta + 1)}, params={theta: Reals})
valley = Model(1 / (theta - theta**2), support={x: Interval(theta**2, theta)}, params={theta: Interval.open(0, 1)})
mixture = Model(
    bell(0, 1) / 2 + bell(mu, sigma) / 2, support={x: Reals}, params={mu: Reals, sigma: Interval.open(0, oo)}
)

notes = Notes("Where the score misleads")
notes.section("A root outside the set").model(restricted, ["log_likelihood", "mle"])
notes.section("Many maxima").model(flat, ["likelihood", "mle"])
notes.section("A root that is a minimum").model(valley, ["likelihood", "mle"])
notes.section("No maximum").model(mixture, ["mle"])
