"""A density that has no name, and whose score is a quadratic."""

from sympy import Interval, oo, symbols

from symlik import Model

x, theta = symbols("x theta")
tapered = Model(
    theta * (theta + 1) * x ** (theta - 1) * (1 - x),
    support={x: Interval.open(0, 1)},
    params={theta: Interval.open(0, oo)},
)

topics = ["log_likelihood", "score", "mle", "information", "method_of_moments"]
notes = tapered.notes(title="A density from an examination", topics=topics)
