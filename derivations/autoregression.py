"""Each observation is a multiple of the one before, plus noise."""

from sympy import Reals, exp, pi, sqrt, symbols

from symlik import Model

x, u, t, phi = symbols("x u t phi")
series = Model(
    exp(-((x - phi * u) ** 2) / 2) / sqrt(2 * pi), support={x: Reals}, params={phi: Reals}, previous={x: u}, index=t
)

notes = series.notes(title="An autoregression", topics=["likelihood", "log_likelihood", "score", "mle", "information"])
