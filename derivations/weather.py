"""What was the weather on day 0? Least squares and maximum likelihood give different answers."""

from sympy import FiniteSet, Interval, Rational, symbols

from symlik import Latex, Model, Notes

y, u, t, p, q, theta = symbols("y u t p q theta_0")
sunny = Rational(4, 7) + (theta - Rational(4, 7)) * Rational(-1, 6) ** t
day = {y: FiniteSet(0, 1)}

independent = Model(sunny**y * (1 - sunny) ** (1 - y), support=day, params={theta: Interval(0, 1)}, index=t)
chain = Model(
    (p**y * (1 - p) ** (1 - y)) ** u * (q**y * (1 - q) ** (1 - y)) ** (1 - u),
    support=day,
    params={p: Interval(0, 1), q: Interval(0, 1)},
    previous={y: u},
    index=t,
)
least_squares = independent.least_squares(theta)
estimator = independent.estimator(least_squares, of=theta)

notes = Notes("The weather's initial state")
notes.text(
    "A sunny day is followed by another with probability 1/2, and a rainy day by a sunny one with probability 2/3. "
    "We first treat the days as independent, each with the chance of sun that these rules give it."
)
notes.section("Maximum likelihood")
notes.model(independent, ["likelihood", "log_likelihood", "score", "mle", "information"])

notes.section("Least squares")
notes.add(least_squares, estimator.expectation(), estimator.variance())
notes.example(least_squares, {y: [1, 0]}, "The first day is sunny and the second is not.")
notes.example(estimator.variance(), {theta: Rational(3, 10), y: [1, 0]})

notes.section("Why they differ")
notes.text(
    Latex(r"Both methods set a weighted sum of the errors $y_t - \theta_t$ to $0$. "),
    Latex(r"Least squares weights them by $r^t$; the score also divides each by $\theta_t(1 - \theta_t)$. "),
    "That divisor changes from day to day, so it cannot be cancelled, and the two equations have different roots. ",
    "Least squares also ignores the parameter set, as the example shows. ",
    "The likelihood is maximized within that set, here at one of its ends.",
)
notes.add(independent.fit({y: [1, 0]}))

notes.section("The true chain")
notes.text(
    "The days are not in fact independent. Given the weather on day 0, the two chances of sun, "
    "after sun and after rain, can themselves be estimated."
)
notes.model(chain, ["likelihood", "log_likelihood", "score", "mle"])
