"""Write the parts of handout.tex, its slides and its exercise sheets. Run it in this folder: python build.py"""

from sympy import FiniteSet, Interval, Rational, Reals, S, exp, factorial, pi, sqrt, symbols

from symlik import Model
from symlik.notes import Exercises, Notation, Notes

y, z, theta, lam, mu, sigma, beta = symbols("y z theta lambda mu sigma beta")
positive = Interval.open(0, S.Infinity)

coin = Model(theta**y * (1 - theta) ** (1 - y), support={y: FiniteSet(0, 1)}, params={theta: Interval(0, 1)})
calls = Model(lam**y * exp(-lam) / factorial(y), support={y: S.Naturals0}, params={lam: Interval(0, S.Infinity)})
heights = Model(
    exp(-((y - mu) ** 2) / (2 * sigma**2)) / sqrt(2 * pi * sigma**2),
    support={y: Reals},
    params={mu: Reals, sigma**2: positive},
)
waits = Model(1 / theta, support={y: Interval(0, theta)}, params={theta: positive})
spring = Model(
    exp(-((y - beta * z) ** 2) / 2) / sqrt(2 * pi), support={y: Reals}, params={beta: Reals}, covariates={z: Reals}
)

ours = Notation(
    log_likelihood="log L", log="ln", expectation="blackboard()", estimator="star", sums="sum", index="k", size="N"
)
basics = ["likelihood", "log_likelihood", "score", "mle"]

notes = Notes(notation=ours, call={"proposition": "Theorem"})
notes.model(coin, [*basics, "moments", "consistency", "information", "efficiency"], name="coin")
notes.example(coin, {y: [1] * 49 + [0] * 31}, show=["likelihood", "stationary", "estimate", "error"])
notes.model(calls, [*basics[1:], "moments"], name="calls")
notes.example(calls, {y: [2, 0, 3, 1, 4]})
notes.model(heights, ["log_likelihood", "mle"], name="heights").add(heights.estimator(sigma**2).bias())
notes.example(heights, {y: [160, 170]}, show=["estimate"])
notes.model(waits, ["likelihood", "mle", "moments"], name="waits")
notes.model(spring, [*basics[1:]], name="spring")
notes.example(spring, {y: [2.1, 3.9, 6.2], z: [1, 2, 3]})
notes.save_fragments(
    "parts",
    environments={"proposition": "thm", "lemma": "lem", "proof": "proof", "example": "ex", "remark": "rem"},
    width=35,
)

slides = Notes(notation=ours).section("Tossing a coin").model(coin, [*basics, "moments"], name="coin")
slides.save("parts/coin-frames.tex", format="frames")

sheet = Exercises("Likelihood: sheet 1", author="Statistics 2", notation=ours, seed=2)
sheet.model(calls).ask(calls.score()).ask(calls.mle()).ask(calls.estimator(lam).variance())
sheet.ask_numbers(calls, {lam: Rational(5, 2), "n": 10})
sheet.model(heights).ask_numbers(heights, {mu: 170, sigma: 6, "n": 5}, show=["estimate"])
sheet.save("parts/sheet.tex", "parts/solutions.tex", variants=2)
