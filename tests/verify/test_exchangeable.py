"""Claims about many scalar coefficients, or many cells, which are tested through their images."""

from dataclasses import replace
from functools import cache
from itertools import combinations_with_replacement
from operator import mul

import pytest
from models import multinomial
from sympy import Add, Eq, Interval, Reals, oo, symbols

from symlik import Model
from symlik.proof.claims import Relation
from symlik.proof.domain import REALS
from symlik.proof.nodes import Expect, Indicator, Info, LogLik, Partial, Total
from symlik.verify.proofs import check_claim
from symlik.verify.report import ClaimStatus

B, X, eta = symbols("b1:13"), symbols("x1:13"), symbols("eta")


@cache
def regression(law, first=Reals):
    where = {eta: Add(*(b * x for b, x in zip(B, X, strict=True)))}
    return Model(law, where=where, params=dict.fromkeys(B, Reals), covariates=dict.fromkeys(X, Reals) | {X[0]: first})


def status(model, *relation):
    return check_claim(model.declaration, Relation(*relation)).status


def test_the_bound_of_a_long_count_regression_is_verified():
    report = regression("Y ~ Poisson(exp(eta))").cramer_rao(B[7]).verify()
    assert report
    assert not report.unchecked


@pytest.mark.parametrize(
    ("value", "expected"),
    [(X[9] * X[4], ClaimStatus.PASSED), (X[9] * X[5], ClaimStatus.FAILED), (X[0] * X[1], ClaimStatus.FAILED)],
)
def test_an_entry_with_another_covariate_fails(value, expected):
    assert status(regression("Y ~ N(eta, 1)"), Info(B[9], B[4]), "=", Total(value)) is expected


def test_arguments_out_of_order_are_not_taken_for_the_parameters():
    swapped = LogLik(B[1], B[0], *B[2:])
    assert (
        status(regression("Y ~ N(eta, 1)"), Partial(swapped, B[0]), "=", Partial(LogLik(*B), B[0]))
        is ClaimStatus.FAILED
    )


def test_a_covariate_with_a_set_of_its_own_stands_for_no_other():
    model = regression("Y ~ N(eta, 1)", Interval.open(0, oo))
    assert status(model, Total(X[0]), ">", 0 * eta) is ClaimStatus.PASSED
    assert status(model, Total(X[5]), ">", 0 * eta) is ClaimStatus.FAILED


@pytest.mark.parametrize(
    ("mixed", "sign", "expected"),
    [(2, -1, ClaimStatus.PASSED), (2, 1, ClaimStatus.FAILED), (1, -1, ClaimStatus.FAILED)],
)
def test_a_long_quadratic_form_in_the_hessian(mixed, sign, expected):
    model, v = regression("Y ~ N(eta, 1)").declaration, symbols("v1:8")
    pairs = combinations_with_replacement(range(7), 2)
    form = Add(*((1 if j == k else mixed) * v[j] * v[k] * Partial(LogLik(*B), B[j], B[k]) for j, k in pairs))
    claim = Relation(form, "=", sign * Total(Add(*(v[j] * X[j] for j in range(7))) ** 2))
    assert check_claim(model, claim, (), tuple((step, REALS) for step in v)).status is expected


def test_long_likelihood_equations_are_verified_and_a_wrong_one_is_not():
    model = Model(
        "Y ~ Poisson(exp(eta))",
        where={eta: Add(*map(mul, B[:6], X))},
        params=dict.fromkeys(B[:6], Reals),
        covariates=dict.fromkeys(X[:6], Reals),
    )
    claim = model.mle().proof.conclusion
    first, *others = claim.equations
    slipped = replace(claim, equations=(Relation(first.left + 1, "=", first.right), *others))
    assert check_claim(model.declaration, claim).status is ClaimStatus.PASSED
    assert check_claim(model.declaration, slipped).status is not ClaimStatus.PASSED


P, x, n = symbols("p1:30"), *symbols("x n")
REST = 1 - Add(*P)


@cache
def cells():
    return Model(**multinomial(30))


def test_the_information_of_many_cells_is_verified():
    entry = cells().information(P[20], P[28])
    assert entry.result.equals(n / REST)
    assert entry.verify()


@pytest.mark.parametrize(
    ("left", "right", "expected"),
    [
        (Info(P[9], P[9]), n / P[9] + n / REST, ClaimStatus.PASSED),
        (Info(P[9], P[9]), n / P[8] + n / REST, ClaimStatus.FAILED),
        (Expect(Indicator(Eq(x, 10))), P[9], ClaimStatus.PASSED),
        (Expect(Indicator(Eq(x, 10))), P[10], ClaimStatus.FAILED),
        (Expect(Indicator(Eq(x, 30))), P[28], ClaimStatus.FAILED),
        # These would be true of the first cell, in place of the tenth.
        (Expect(x * Indicator(Eq(x, 10))), P[9], ClaimStatus.FAILED),
        (Expect(Indicator(x < 2)), P[9], ClaimStatus.FAILED),
    ],
)
def test_a_claim_about_another_cell_fails(left, right, expected):
    assert status(cells(), left, "=", right) is expected
