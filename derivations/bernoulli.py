"""Tossing a coin, and counting sunny days."""

from sympy import FiniteSet, Interval, symbols

from symlik import Model, Notes

x, p = symbols("x p")
coin = Model(p**x * (1 - p) ** (1 - x), support={x: FiniteSet(0, 1)}, params={p: Interval(0, 1)})

notes = Notes("The Bernoulli model").model(coin)
notes.example(
    coin,
    {x: [1] * 49 + [0] * 31},
    "A coin shows heads in 49 of 80 tosses.",
    show=["likelihood", "stationary", "estimate", "error"],
)
notes.example(coin, {x: [1] * 18 + [0] * 12}, "Of 30 days, 18 were sunny.", show=["score", "estimate"])
