"""What symlik prints must read back as itself."""

import random

from hypothesis import assume, example, given, settings
from hypothesis import strategies as st
from standard_models import model
from sympy import Abs, Add, Mul, Pow, Rational, S, binomial, exp, factorial, gamma, log, polygamma, sqrt

from symlik.checking.assumptions import Assumptions
from symlik.checking.compare import compare
from symlik.proof.nodes import (
    Expect,
    Indicator,
    Info,
    Largest,
    Mean,
    Median,
    Nth,
    Partial,
    Prod,
    Smallest,
    Total,
    Var,
    mle_of,
)
from symlik.reader import read
from symlik.render.formula import latex


def formula_of(declared, source, depth):
    params, varying = list(declared.params), sorted(declared.varying - {declared.index}, key=str)
    observed, n = next(iter(declared.support)), declared.n
    if depth == 0:
        named = [
            declared.log_lik,
            Partial(declared.log_lik, params[0]),
            Info(params[0], params[-1]),
            mle_of(params[-1]),
        ]
        named += [Nth(observed, 1), Var(Mean(observed)), Expect(observed**2)] * (not declared.previous)
        numbers = [S(2), S(-1), S(3), Rational(1, 2), Rational(-4, 7), S.Pi, n]
        return source.choice(source.choice([numbers, params, varying, named]))
    a, b, c = (formula_of(declared, source, source.randrange(depth)) for _ in range(3))
    forms = [
        lambda: a + b,
        lambda: a * b,
        lambda: a / b,
        lambda: Add(a, Mul(-1, b - c, evaluate=False), evaluate=False),
        lambda: Pow(a, source.choice([2, -1, -2, Rational(1, 2), Rational(-3, 2), n])),
        lambda: source.choice([log, exp, gamma, factorial, Abs])(a, evaluate=False),
        lambda: sqrt(a),
        lambda: binomial(a + n, b, evaluate=False),
        lambda: polygamma(source.randrange(4), a, evaluate=False),
        lambda: a * Indicator(observed > params[0]),
        lambda: source.choice([Total, Mean])(source.choice(varying) * a) * b,
        lambda: source.choice([Largest, Smallest])((source.choice(varying) + 7) * a) * b,
        lambda: source.choice([Total, Mean, Prod, Largest, Smallest, Median])(source.choice(varying) + a) * b,
    ]
    return source.choice(forms)()


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(st.sampled_from(["exponential_rate", "regression", "autoregression"]), st.integers(), st.booleans())
@example("autoregression", 280, False)  # pi before a bracket
@example("autoregression", 1162, True)  # a divisor under an extreme
@example("regression", 4701, True)  # an entry of the information before a bracket
def test_latex_reads_back_with_the_same_value(name, seed, inline):
    declared = model(name).declaration
    formula = formula_of(declared, random.Random(seed), 3)
    assume(not formula.has(S.NaN, S.ComplexInfinity, S.ImaginaryUnit, S.Infinity, -S.Infinity))
    assume(compare(Assumptions(declared), formula + 1, formula).status == "refuted")  # It has a real value.
    assume(compare(Assumptions(declared), formula + 1, formula, ">"))  # It has one at enough points.
    assume(compare(Assumptions(declared), formula, formula).status == "proved")
    text = latex(declared, formula, inline=inline)
    verdict = compare(Assumptions(declared), read(declared, text), formula)
    assert verdict, f"{text}\n{verdict}"
