"""No closed form: the equations are reduced to one, and solved numerically."""

from sympy import Interval, exp, gamma, oo, symbols

from symlik import Model, Notes

x, alpha, beta = symbols("x alpha beta")
positive = Interval.open(0, oo)
density = beta**alpha * x ** (alpha - 1) * exp(-beta * x) / gamma(alpha)
rainfall = Model(density, support={x: positive}, params={alpha: positive, beta: positive})

notes = Notes("The gamma model").model(rainfall, ["log_likelihood", "score", "mle", "information"])
notes.add(rainfall.fit({x: [1.2, 0.4, 3.1, 2.2, 0.9, 1.7, 4.0, 1.1]}))
