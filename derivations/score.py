"""The law of the score, and the limits, tests and intervals that follow from it."""

from sympy import Interval, Naturals0, Reals, exp, factorial, oo, pi, sqrt, symbols

from symlik import Model, Notes

x, lam, lam_0, mu, mu_0, sigma = symbols("x lam lam_0 mu mu_0 sigma")
positive = Interval.open(0, oo)

counts = Model(lam**x * exp(-lam) / factorial(x), support={x: Naturals0}, params={lam: Interval(0, oo)})
normal = Model(
    exp(-((x - mu) ** 2) / (2 * sigma**2)) / sqrt(2 * pi * sigma**2),
    support={x: Reals},
    params={mu: Reals, sigma**2: positive},
)

notes = Notes("The score in large samples")
notes.section("The law of the score")
notes.model(counts, ["log_likelihood", "score", "sufficiency", "score_law"])
notes.add(counts.observed_information(lam))

notes.section("The law of the estimator")
notes.add(counts.limit_law(lam))
notes.text("The chance of a count of zero is a function of the rate.")
notes.add(counts.limit_law(exp(-lam)), counts.wald_interval(lam))

notes.section("Three tests")
rate = counts.test({lam: lam_0})
notes.add(rate.wald(), rate.score(), rate.likelihood_ratio())
notes.example(rate.score(), {x: [2, 0, 3, 1, 4], lam_0: 1}, "Five counts are compared with a rate of 1.")

notes.section("A nuisance parameter")
notes.model(normal, ["log_likelihood", "mle"])
notes.add(normal.test({mu: mu_0}).likelihood_ratio())
