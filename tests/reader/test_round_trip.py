"""What symlik prints must read back as itself."""

from checked_models import model
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from sympy import Abs, Add, Mul, Pow, Rational, S, binomial, exp, factorial, gamma, log, polygamma, sqrt

from symlik.checking.compare import compare
from symlik.checking.points import Setting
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


def formulas(declared):
    params, varying = list(declared.params), sorted(declared.varying - {declared.index}, key=str)
    numbers = st.sampled_from([S(2), S(-1), S(3), Rational(1, 2), Rational(-4, 7), S.Pi, declared.n])
    observed = next(iter(declared.support))
    named = [declared.log_lik, Partial(declared.log_lik, params[0]), Info(params[0], params[-1]), mle_of(params[-1])]
    named += [Nth(observed, 1), Var(Mean(observed)), Expect(observed**2)] * (not declared.previous)

    def grown(inner):
        return st.one_of(
            st.builds(Add, inner, inner),
            st.builds(Mul, inner, inner),
            st.builds(lambda a, b: a / b, inner, inner),
            st.builds(lambda a, b, c: Add(a, Mul(-1, b - c, evaluate=False), evaluate=False), inner, inner, inner),
            st.builds(Pow, inner, st.sampled_from([2, -1, -2, Rational(1, 2), Rational(-3, 2), declared.n])),
            st.builds(lambda f, a: f(a), st.sampled_from([log, exp, sqrt, gamma, factorial]), inner),
            st.builds(lambda a: Abs(a, evaluate=False), inner),
            st.builds(lambda a, b: binomial(a + declared.n, b, evaluate=False), inner, inner),
            st.builds(lambda k, a: polygamma(k, a, evaluate=False), st.integers(0, 3), inner),
            st.builds(lambda a: a * Indicator(observed > params[0]), inner),
            st.builds(
                lambda kind, x, a: kind(x * a if kind is not Prod else x + a),
                st.sampled_from([Total, Total, Mean, Mean, Prod, Largest, Smallest, Median]),
                st.sampled_from(varying),
                inner,
            ),
        )

    leaves = st.one_of(numbers, st.sampled_from(params + varying), st.sampled_from(params + varying + named))
    return st.tuples(st.just(declared), st.recursive(leaves, grown, max_leaves=7))


MODELS = [model(name).declaration for name in ("exponential_rate", "regression", "autoregression")]


@settings(max_examples=250, derandomize=True, deadline=None, database=None)
@given(st.one_of(*map(formulas, MODELS)), st.booleans())
def test_latex_reads_back_with_the_same_value(case, inline):
    declared, formula = case
    assume(not formula.has(S.NaN, S.ComplexInfinity, S.ImaginaryUnit, S.Infinity, -S.Infinity))
    assume(compare(Setting(declared), formula, formula + 1).status == "refuted")
    text = latex(declared, formula, inline=inline)
    verdict = compare(Setting(declared), read(declared, text), formula)
    assert verdict, f"{text}\n{verdict}"
