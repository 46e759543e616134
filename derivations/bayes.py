"""Posteriors: conjugate, flat and improper priors, empirical Bayes, and a hierarchical model."""

from sympy import FiniteSet, Interval, Naturals0, Reals, exp, factorial, oo, pi, sqrt, symbols

from symlik import Latex, Model, Notes

x, p, lam, alpha, beta, theta, mu, sigma, tau = symbols("x p lam alpha beta theta mu sigma tau")
positive = Interval.open(0, oo)
shapes = {alpha: positive, beta: positive}

coin = Model(p**x * (1 - p) ** (1 - x), support={x: FiniteSet(0, 1)}, params={p: Interval(0, 1)})
counts = Model(lam**x * exp(-lam) / factorial(x), support={x: Naturals0}, params={lam: positive})
readings = Model(
    exp(-((x - theta) ** 2) / (2 * sigma**2)) / sqrt(2 * pi * sigma**2),
    support={x: Reals},
    params={theta: Reals},
    known={sigma: positive},
)

notes = Notes("Bayes")
notes.section("A conjugate prior")
notes.model(coin, ["likelihood"])
belief = coin.posterior(p ** (alpha - 1) * (1 - p) ** (beta - 1), known=shapes)
notes.add(belief.density(), belief.mean(), belief.variance(), belief.mode(), belief.marginal_likelihood())
tosses = {x: [1] * 18 + [0] * 12, alpha: 2, beta: 2}
notes.example(belief.mean(), tosses, "There are 18 heads in 30 tosses.")
notes.add(belief.plot(tosses))

notes.section("A flat prior")
notes.model(readings, ["likelihood"])
flat = readings.posterior("flat")
notes.add(flat.density(), flat.mean())

notes.section("Empirical Bayes")
notes.text(
    "Now each reading has its own mean. ",
    Latex(r"These are drawn from a normal law with an unknown centre $\mu$ and a known standard deviation $\tau$. "),
    "We first look at one reading alone.",
)
groups = readings.hierarchy(exp(-((theta - mu) ** 2) / (2 * tau**2)), params={mu: Reals}, known={tau: positive})
notes.add(groups.unit().mean(), groups.unit().variance(), groups.marginal_density())
notes.text("All the readings together tell us about the centre, through this marginal law.")
notes.model(groups.marginal(), ["likelihood", "log_likelihood", "score", "mle"])
notes.add(groups.empirical_bayes())

notes.section("A flat prior on the centre")
notes.text("The estimate stays the same, but its variance now includes the doubt about the centre.")
notes.add(groups.mean("flat"), groups.variance("flat"))

notes.section("Empirical Bayes for counts")
notes.model(counts, [])
notes.text("Now each count has its own rate, drawn from a gamma law. We look at one count alone.")
rates = counts.hierarchy(lam ** (alpha - 1) * exp(-beta * lam), params=shapes)
notes.add(rates.marginal_density())
notes.text("The hyperparameters have no closed estimates, so we fit them to twelve made-up counts.")
notes.add(rates.marginal().fit({x: [0, 1, 0, 4, 2, 9, 0, 3, 1, 6, 0, 2]}))
