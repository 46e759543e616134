"""One count of successes: t of n."""

from sympy import Interval, Naturals, Range, binomial, symbols

from symlik import Model, Notes

t, n, p = symbols("t n p")
count = Model(
    binomial(n, t) * p**t * (1 - p) ** (n - t),
    support={t: Range(0, n + 1)},
    params={p: Interval(0, 1)},
    known={n: Naturals},
    size=1,
)

notes = Notes("One binomial count").model(count)
notes.example(count, {t: 2}, "Suppose that there were two successes.", show=["likelihood"])
notes.example(count, {t: 18, n: 30}, "Of 30 days, 18 were sunny.", show=["likelihood", "estimate", "error"])
