"""A likelihood with kinks, whose maximum is at the median."""

from sympy import Abs, Interval, Reals, exp, oo, symbols

from symlik import Model, Notes

x, mu, b = symbols("x mu b")
errors = Model(exp(-Abs(x - mu) / b) / (2 * b), support={x: Reals}, params={mu: Reals, b: Interval.open(0, oo)})

notes = Notes("The Laplace model").model(errors, ["log_likelihood", "mle", "information"])
notes.add(errors.estimator(mu).expectation())
notes.example(errors, {x: [2, 3, 5, 6, 40]}, "One wild value hardly moves the median.", show=["estimate"])
