"""A wrong sign or a wrong rewrite here would become a wrong proof, so both are tried on random formulas."""

import random

import mpmath
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sympy import Interval, Rational, S, exp, gamma, log, oo, sqrt, symbols

from symlik import Model
from symlik.algebra.calculus import derivative
from symlik.algebra.logs import expand_logs, split_powers
from symlik.algebra.rational import expanded, factorise
from symlik.algebra.signs import Sign, facts_of
from symlik.algebra.sums import expand_sums, proved_equal
from symlik.numeric.mpmath_evaluator import MpmathEvaluator
from symlik.numeric.point import Point
from symlik.proof.claims import Relation
from symlik.proof.nodes import Mean, Total

x, p, a, m, n = symbols("x p a m n")
MODEL = Model(
    a * exp(-a * x), support={x: Interval.open(0, oo)}, params={a: Interval.open(0, oo)},
    known={p: Interval(0, 1), m: S.Reals},
).declaration  # fmt: skip
FACTS = facts_of(MODEL)

LEAVES = [p, a, m, n, 1 - p, S.One, S(2), Rational(-1, 2), Total(x), Mean(x**2), Total((x - m) ** 2), Total(log(x * a))]
LEAVES += [sqrt(a), sqrt(a + p), exp(m), exp(-a), log(p), log(1 + a), gamma(a), gamma(a + 1), a**p, p**n]


def combined(parts):
    pairs = st.tuples(parts, parts)
    return st.one_of(
        pairs.map(lambda t: t[0] + t[1]),
        pairs.map(lambda t: t[0] - t[1]),
        pairs.map(lambda t: t[0] * t[1]),
        parts.map(lambda e: e**2),
        parts.map(lambda e: 1 / (1 + e**2)),
    )


FORMULAS = st.recursive(st.sampled_from(LEAVES), combined, max_leaves=6)
QUICK = settings(derandomize=True, deadline=None, max_examples=150, database=None)


def points(count):
    draw, mp = random.Random(7), MpmathEvaluator(MODEL).mp
    for size in (1 + k % 3 for k in range(count)):
        values = {p: draw.random(), a: draw.lognormvariate(0, 1.5), m: draw.gauss(0, 2), n: size}
        sample = [mp.mpf(draw.lognormvariate(0, 1.5)) for _ in range(size)]
        yield Point({s: mp.mpf(v) for s, v in values.items()}, {x: sample}, size)


@QUICK
@given(FORMULAS)
def test_rewriting_keeps_the_value(formula):
    forms = [factorise(formula), expanded(formula), FACTS.orient_signs(factorise(formula)), expand_sums(MODEL, formula)]
    forms += [split_powers(expand_logs(formula, FACTS, factor_sums=True), FACTS)]
    arithmetic = MpmathEvaluator(MODEL, 80)
    for point in points(2):
        point = point.moved({s: arithmetic.mp.mpf(v) for s, v in point.values.items()})
        point = Point(point.values, {x: [arithmetic.mp.mpf(v) for v in point.sample[x]]}, point.size)
        wanted = arithmetic.value(formula, point)
        for form in forms:
            assert mpmath.almosteq(arithmetic.value(form, point), wanted, 1e-20, 1e-40), form


@QUICK
@given(FORMULAS)
def test_a_proved_sign_is_the_sign_at_every_point(formula):
    proved = FACTS.sign(formula)
    for point in points(25):
        value = MpmathEvaluator(MODEL).value(formula, point)
        assert abs(value) < 1e-30 or Sign.of(value) in proved


@QUICK
@given(FORMULAS)
def test_derivatives_match_differences(formula):
    arithmetic, point = MpmathEvaluator(MODEL), next(points(1))
    wanted = arithmetic.mp.diff(lambda v: arithmetic.value(formula, point.moved({a: v})), point.values[a])
    assert mpmath.almosteq(arithmetic.value(derivative(formula, a), point), wanted, 1e-15, 1e-25)


@pytest.mark.parametrize(
    ("formula", "sign"),
    [
        (1 - p**2, Sign.POSITIVE),
        (n * Total(x**2) - Total(x) ** 2, Sign.NONNEGATIVE),
        (sqrt(m**2 + 4 * a) - m, Sign.POSITIVE),
        (log(p) - log(1 + a), Sign.NEGATIVE),
        (Mean(x) - p, Sign.UNKNOWN),
    ],
)
def test_signs_that_proofs_need(formula, sign):
    assert FACTS.sign(formula) is sign


def test_same_tells_equal_sums_from_unequal_ones():
    squares = Total((x - Mean(x)) ** 2)
    assert proved_equal(MODEL, squares, Total(x**2) - n * Mean(x) ** 2)
    assert not proved_equal(MODEL, squares, Total(x**2) - Mean(x) ** 2)


def test_two_sums_that_bound_each_other_still_have_signs():
    first, second = Total(log(x)), Total(log(1 + x))
    facts = FACTS.assuming(Relation(first, "<", second), Relation(second, "<", 2 * first + 1))
    assert facts.sign(second - first) is Sign.POSITIVE
    assert facts.sign(first + 3 * second + m) is Sign.UNKNOWN
    assert Sign.POSITIVE in facts.sign(first)


def test_a_fraction_with_an_enormous_power_is_joined_without_evaluating_it():
    u, v = symbols("u v")
    joined = factorise((u**10**8 - v) / (u + v) + 1 / (u - v))
    assert joined.subs({u: 1, v: 3}) == -1
