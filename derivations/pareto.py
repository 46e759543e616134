"""Incomes above an unknown threshold: one maximum at an edge, and one at a root."""

from sympy import Interval, oo, symbols

from symlik import Model

x, k, alpha = symbols("x k alpha")
positive = Interval.open(0, oo)
incomes = Model(
    alpha * k**alpha / x ** (alpha + 1), support={x: Interval(k, oo)}, params={k: positive, alpha: positive}
)

notes = incomes.notes(title="The Pareto model", topics=["likelihood", "log_likelihood", "mle", "moments"])
