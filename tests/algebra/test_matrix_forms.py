"""Each form of a random matrix formula has that formula's value, and each gradient is its derivative."""

import random

import pytest
from sympy import Interval, MatrixSymbol, Mul, Reals, S, exp, log, oo, symbols

from symlik import Model, PositiveDefinite
from symlik.algebra.matrix.differentials import gradient, hessian
from symlik.algebra.matrix.normal_form import (
    factor_matrix,
    matrices_equal,
    normal_form,
    simplify_matrix,
    with_sample_sums,
    with_stacked_rows,
)
from symlik.algebra.signs import Sign, facts_of
from symlik.proof.claims import AllOf, Relation
from symlik.proof.matrices import DetOf, DiagonalOf, Eye, RankOf, Stacked, inverse, scalar_of, shape_of
from symlik.proof.matrices import transpose as T
from symlik.proof.nodes import Mean, Partial, Total
from symlik.verify import ClaimStatus
from symlik.verify.proofs import check_claim

d, q, y, w, eta, lam, one = (*symbols("d q y w eta lam"), S.One)


def declared():
    x, beta, positive = MatrixSymbol("x", d, 1), MatrixSymbol("beta", d, 1), Interval.open(0, oo)
    known = {MatrixSymbol("A", d, d): Reals, MatrixSymbol("B", d, q): Reals, MatrixSymbol("V", d, d): PositiveDefinite}
    sets = {"params": {beta: Reals}, "covariates": {x: Reals, w: positive}, "known": known | {lam: positive}}
    return Model("Y ~ N(eta, 1)", where={eta: x.T * beta}, **sets).declaration


MODEL = declared()
n, (beta,), (x, _) = MODEL.n, MODEL.params, MODEL.covariates
A, B, V = (letter for letter in MODEL.known if letter.name in "ABV")
X, Y, W = Stacked(x, n), Stacked(y, n), DiagonalOf(w, n)
FULL_RANK = (Relation(RankOf(X), "=", d),)
INVERTIBLE = [V, T(X) * X, T(X) * W * X + lam * Eye(d), V + B * T(B), 2 * lam * V * V]
FIXED = [A, B, V, beta, X, Y, W, Mean(x), Stacked(one, n), *INVERTIBLE, *map(inverse, INVERTIBLE)]


def matrix(source, rows, columns, depth, varies=False):
    """A random formula of this shape."""
    letters = [*FIXED, *[x] * 6 * varies]
    fitting = [each for letter in letters for each in (letter, T(letter)) if shape_of(each) == (rows, columns)]
    kind = source.choice("+**cts" if depth > 0 else "l" if fitting else "*")
    if kind == "l":
        return source.choice(fitting)
    if kind == "*":
        inner = source.choice([d, d, one, q, n] if depth > 0 else [d])
        sides = (rows, inner), (inner, columns)
        return Mul(*(matrix(source, *shape, depth - 1, varies) for shape in sides))
    first = matrix(source, *((columns, rows) if kind == "t" else (rows, columns)), depth - 1, varies or kind == "s")
    if kind == "+":
        return first - 2 * matrix(source, rows, columns, depth - 1, varies) / 3
    return T(first) if kind == "t" else Total(first) if kind == "s" else scalar(source, depth - 1, varies) * first


def scalar(source, depth, varies=False):
    if depth <= 0:
        return source.choice([lam, -one, *[y, w, y - scalar_of(T(x) * beta)] * varies])
    size = source.choice([one, d])
    return scalar_of(matrix(source, size, size, depth, varies))


def holds(*relations):
    result = check_claim(MODEL, AllOf(relations), FULL_RANK)
    assert result.status is ClaimStatus.PASSED, (result, relations)


@pytest.mark.parametrize("seed", range(25))
def test_every_form_has_the_same_value(seed):
    source = random.Random(seed)
    formula = matrix(source, d, source.choice([d, q, one]), 3)
    forms = [
        form(MODEL, formula)
        for form in (normal_form, simplify_matrix, with_stacked_rows, with_sample_sums, factor_matrix)
    ]
    holds(*(Relation(formula, "=", form) for form in {*forms, with_stacked_rows(MODEL, formula, beta)}))


@pytest.mark.parametrize("seed", range(8))
def test_gradients_are_derivatives(seed):
    source = random.Random(seed)
    formula = scalar(source, 2) * log(DetOf(V + beta * T(beta))) + Total(exp(scalar(source, 1, varies=True) / 50))
    rates = [Relation(Partial(formula, letter), "=", gradient(MODEL, formula, letter)) for letter in (beta, A, V)]
    holds(*rates, Relation(Partial(formula, beta, beta), "=", hessian(MODEL, formula, beta, beta)))


def test_equal_formulas_are_proved_equal_and_others_are_not():
    residual_maker = Eye(n) - X * inverse(T(X) * X) * T(X)
    assert matrices_equal(MODEL, residual_maker * T(residual_maker), residual_maker)
    assert matrices_equal(MODEL, scalar_of(residual_maker), n - d)
    assert matrices_equal(MODEL, Total(w * x * T(x)), T(X) * W * X)
    assert not matrices_equal(MODEL, A * V, V * A)
    assert not matrices_equal(MODEL, A, T(A))


@pytest.mark.parametrize(
    ("formula", "sign"),
    [
        (T(X) * W * X, Sign.NONNEGATIVE),
        (T(X) * X + lam * Eye(d), Sign.POSITIVE),
        (-inverse(V), Sign.NEGATIVE),
        (A * V * T(A), Sign.NONNEGATIVE),
        (A * V * A, Sign.UNKNOWN),
        (V - T(X) * X, Sign.UNKNOWN),
        (V * T(X) * X, Sign.UNKNOWN),
        (scalar_of(V * T(X) * X), Sign.NONNEGATIVE),
    ],
)
def test_definiteness(formula, sign):
    assert facts_of(MODEL).sign(formula) is sign
