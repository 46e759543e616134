"""Maximising a likelihood that is not the true one."""

from sympy import FiniteSet, Interval, Rational, Reals, exp, gamma, log, oo, pi, sqrt, symbols

from symlik import Latex, Model, Notes

x, y, t, a, b, c, p, theta, mu = symbols("x y t a b c p theta_0 mu")
positive = Interval.open(0, oo)

sunny = Rational(4, 7) + (theta - Rational(4, 7)) * Rational(-1, 6) ** t
weather = Model(
    sunny**y * (1 - sunny) ** (1 - y), support={y: FiniteSet(0, 1)}, params={theta: Interval(0, 1)}, index=t
)
as_normal = Model(exp(-((y - sunny) ** 2) / 2) / sqrt(2 * pi), support={y: Reals}, params={theta: Reals}, index=t)

waits = Model(b**a * x ** (a - 1) * exp(-b * x) / gamma(a), support={x: positive}, params={a: positive, b: positive})
as_exponential = Model(exp(-x / mu) / mu, support={x: positive}, params={mu: positive})

coin = Model(p**x * (1 - p) ** (1 - x), support={x: FiniteSet(0, 1)}, params={p: Interval(0, 1)})
smoothed = coin.sum(x * log(p) + (1 - x) * log(1 - p)) + c * log(p) + c * log(1 - p)

notes = Notes("Pseudo-likelihood")
notes.section("The weather, as if it were normal")
notes.model(weather, [])
working = weather.pseudo(as_normal)
notes.add(working.estimate(), working.bias(), working.sandwich())
notes.text("More days hardly help, since the chain soon forgets its start.")
notes.add(weather.limit_law(theta))

notes.section("Gamma waiting times, as if they were exponential")
notes.model(waits, [])
working = waits.pseudo(as_exponential)
notes.add(working.estimate(), working.sandwich())

notes.section("A smoothed likelihood")
notes.model(coin, [])
notes.text(Latex("We add $c > 0$ imaginary heads, and as many tails."))
working = coin.pseudo(smoothed, known={c: positive})
notes.add(working.estimate(), working.bias(), working.sandwich())
