import random
from operator import sub, truediv

import pytest
from sympy import Abs, Add, Float, I, Integer, Mul, Pow, Rational, S, Symbol, exp, gamma, log, oo, pi, sqrt, symbols

from symlik.construct import add, divide, logarithm, multiply, raise_to, rebuild, substitute, subtract
from symlik.proof.nodes import Total

x, y, n = symbols("x y n")
BASES = [
    x,
    y,
    x + y,
    1 - x,
    2 * x,
    x * y,
    log(x),
    log(2),
    exp(x),
    gamma(x),
    Abs(x),
    Total(x),
    sqrt(x),
    1 + pi,
    pi,
    S.Exp1,
]
BASES += [
    Symbol("z", positive=True),
    Symbol("A", commutative=False),
    Integer(2),
    Integer(1),
    Rational(-1, 3),
    Float(1.5),
    I,
    x + oo,
]
EXPONENTS = [*map(S, (1, 1, 1, -1, -1, 2, -2, 0)), S.Half, -S.Half, n, -n, 1 - n, x * n, 1 / log(x), 2 * log(y), pi]
EXPONENTS += [-((log(x) - y) ** 2) / n, n + log(y) ** 2, log(x) * log(y) ** 2]


@pytest.mark.parametrize("exponent", dict.fromkeys(EXPONENTS), ids=str)
def test_a_power_is_sympys(exponent):
    assert [raise_to(base, exponent) for base in BASES] == [Pow(base, exponent) for base in BASES]
    assert [rebuild(exp(x), [base * exponent]) for base in BASES] == [exp(base * exponent) for base in BASES]


def test_a_root_of_a_power_is_sympys():
    pairs = [
        (base**k, root) for base in (x, BASES[16]) for k in (-3, -2, -1, 2, 3) for root in (S.Half, -S.Half, S(2) / 3)
    ]
    assert [raise_to(*pair) for pair in pairs] == [Pow(*pair) for pair in pairs]
    assert [multiply(Pow(*pair), x, pair[0]) for pair in pairs] == [Mul(Pow(*pair), x, pair[0]) for pair in pairs]


def test_a_product_is_sympys():
    draw = random.Random(0)
    for _ in range(3000):
        bases = draw.choice([[x, S(2), S(6), pi], BASES[:4], BASES[:15], BASES])
        factors = [Pow(draw.choice(bases), draw.choice(EXPONENTS)) for _ in range(draw.randrange(5))]
        factors += draw.choice([[], [], [S.Zero], [S(-2)], [S.Half, 2 * y]])
        assert multiply(*factors) == Mul(*factors), factors


def test_nested_arithmetic_is_sympys():
    draw = random.Random(1)
    operations = [(add, Add), (add, Add), (multiply, Mul), (subtract, sub), (divide, truediv)]
    for _ in range(60):
        numbers = [S.Zero, S.NegativeOne, S(2), S.Half]
        pool = [*numbers, *draw.choice([BASES[:4], BASES[:15], BASES]), Mul(2, x + y, evaluate=False)]
        for _ in range(40):
            ours, theirs = draw.choice(operations)
            first, second, exponent = draw.choice(pool), draw.choice(pool), draw.choice(EXPONENTS)
            found = theirs(first, second)
            power = Pow(found, exponent)
            assert (ours(first, second), raise_to(found, exponent)) == (found, power), (theirs, first, second, exponent)
            assert add(found, first, 1, -second) == Add(found, first, 1, -second)
            pool += [formula for formula in (found, power) if len(str(formula)) < 30]


@pytest.mark.parametrize("value", [S.Zero, S.One, x, 1 - x, 2 * n, log(n), 1 / x], ids=str)
def test_a_substitution_is_sympys(value):
    formulas = [exp(-((x - y) ** 2) / (2 * n)) / sqrt(n), y**x * (1 - y) ** (1 - x), x * y / gamma(y + 1), exp(x * y)]
    assert [substitute(f, {y: value}) for f in formulas] == [f.xreplace({y: value}) for f in formulas]


def test_a_logarithm_is_sympys():
    arguments = [Pow(base, exponent) for base in [*BASES, exp(Abs(x)), -x] for exponent in EXPONENTS]
    assert [logarithm(argument) for argument in arguments] == [log(argument) for argument in arguments]
    assert logarithm(x).nargs == log(y).nargs
    assert logarithm(x).diff(x) == 1 / x
