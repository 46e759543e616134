"""A maximum at the edge of the support, and three estimators compared."""

from sympy import Interval, oo, symbols

from symlik import Model, Notes

x, theta = symbols("x theta")
uniform = Model(1 / theta, support={x: Interval(0, theta)}, params={theta: Interval.open(0, oo)})

corrected = uniform.estimator(theta).unbiased()
twice_the_mean = uniform.estimator(2 * uniform.mean(x), of=theta)

notes = Notes("The uniform model")
notes.section("The maximum likelihood estimator").model(uniform)
notes.section("Two unbiased estimators").add(corrected.compare(twice_the_mean))
