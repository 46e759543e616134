"""A normal sample, with the variance unknown and then known."""

from sympy import Interval, Reals, exp, oo, pi, sqrt, symbols

from symlik import Model, Notes

x, mu, sigma = symbols("x mu sigma")
positive = Interval.open(0, oo)
density = exp(-((x - mu) ** 2) / (2 * sigma**2)) / sqrt(2 * pi * sigma**2)

normal = Model(density, support={x: Reals}, params={mu: Reals, sigma**2: positive})
readings = Model(density, support={x: Reals}, params={mu: Reals}, known={sigma: positive})

notes = Notes("The normal model")
notes.section("Mean and variance unknown").model(normal).add(normal.mle(sigma))
notes.example(normal, {x: [1, 2]}, show=["likelihood"])
notes.example(normal, {x: [160, 170]}, "Two people are 160 cm and 170 cm tall.", show=["estimate"])

notes.section("The variance known").model(readings, ["log_likelihood", "kernel", "mle", "moments"])
notes.example(readings, {x: [165, 170], sigma: 1}, "One person is measured twice, with an error of known size.")
