"""A straight line with normal errors."""

from sympy import Interval, Reals, exp, oo, pi, sqrt, symbols

from symlik import Model, Notes

x, y, alpha, beta, sigma = symbols("x y alpha beta sigma")
line = Model(
    exp(-((y - alpha - beta * x) ** 2) / (2 * sigma**2)) / sqrt(2 * pi * sigma**2),
    support={y: Reals},
    params={alpha: Reals, beta: Reals, sigma**2: Interval.open(0, oo)},
    covariates={x: Reals},
)

notes = Notes("Simple linear regression").model(line, ["log_likelihood", "mle", "moments"])
notes.example(line, {x: [0, 1, 2, 3], y: [1, 2, 5, 6]}, show=["estimate"])
