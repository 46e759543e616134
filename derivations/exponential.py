"""Waiting times: the moments of 1/mean come from the law of the sum."""

from sympy import Interval, Symbol, exp, oo

from symlik import Model, Notes

x, rate = Symbol("x"), Symbol("lambda")
positive = Interval.open(0, oo)
waiting = Model(rate * exp(-rate * x), support={x: positive}, params={rate: positive})

notes = Notes("Exponential waiting times").model(waiting)
notes.add(waiting.estimator(rate).unbiased().variance())
notes.example(waiting, {x: [3, 1, 4, 2, 5]}, "Five buses took 3, 1, 4, 2 and 5 minutes to come.")
