"""Models that the tests of fitting and of pictures share."""

from sympy import Abs, FiniteSet, Interval, Range, Rational, S, binomial, exp, factorial, gamma, oo, pi, sqrt, symbols

from symlik import Model

x, y, z, t, a, b, m, p, w, mu, sigma = symbols("x y z t a b m p w mu sigma")
REAL, POSITIVE, UNIT, COUNT, BINARY = S.Reals, Interval.open(0, oo), Interval(0, 1), S.Naturals0, FiniteSet(0, 1)


def bell(centre, spread):
    return exp(-((x - centre) ** 2) / (2 * spread**2)) / sqrt(2 * pi * spread**2)


def of_x(density, support, params, **options):
    return Model(density, support={x: support}, params=params, **options)


def coin_with(chance, params, **options):
    return of_x(chance**x * (1 - chance) ** (1 - x), BINARY, params, **options)


coin = coin_with(p, {p: UNIT})
counts = of_x(binomial(m, x) * p**x * (1 - p) ** (m - x), Range(0, m + 1), {p: UNIT}, known={m: S.Naturals})
normal = of_x(bell(mu, sigma), REAL, {mu: REAL, sigma**2: POSITIVE})
line = of_x(bell(a + b * z, sigma), REAL, {a: REAL, b: REAL, sigma**2: POSITIVE}, covariates={z: REAL})
waiting = of_x(a * exp(-a * x), POSITIVE, {a: POSITIVE})
uniform = of_x(1 / b, Interval(0, b), {b: POSITIVE})
gamma_law = of_x(x ** (a - 1) * exp(-x / b) / (gamma(a) * b**a), POSITIVE, {a: POSITIVE, b: POSITIVE})
gumbel = of_x(exp(-(x - a) / b - exp(-(x - a) / b)) / b, REAL, {a: REAL, b: POSITIVE})
cauchy = of_x(1 / (pi * (1 + (x - a) ** 2)), REAL, {a: REAL})
laplace = of_x(exp(-Abs(x - a) / b) / (2 * b), REAL, {a: REAL, b: POSITIVE})
logit = of_x(exp(x * (a + b * z)) / (1 + exp(a + b * z)), BINARY, {a: REAL, b: REAL}, covariates={z: REAL})
overdispersed = of_x(
    gamma(x + a) / (gamma(a) * factorial(x)) * a**a * mu**x / (a + mu) ** (a + x), COUNT, {mu: POSITIVE, a: POSITIVE}
)
weather = coin_with(Rational(4, 7) + (p - Rational(4, 7)) * Rational(-1, 6) ** t, {p: UNIT}, index=t)
