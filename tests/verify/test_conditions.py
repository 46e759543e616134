"""A result with one of its conditions taken away."""

from dataclasses import replace

import pytest
from standard_models import new_model
from sympy import Interval, S, exp, oo, symbols

from symlik import Model
from symlik.proof.claims import Relation
from symlik.proof.nodes import Largest
from symlik.verify import verify

x, a = symbols("x a")
POSITIVE = Interval.open(0, oo)
waiting = new_model("exponential_rate", lam=a)
uniform = new_model("uniform_scale", theta=a)


@pytest.mark.parametrize("ask", [lambda: waiting.estimator(a).expectation(), uniform.log_likelihood])
def test_a_result_without_its_condition_fails(ask):
    proof = ask().proof
    assert verify(proof)
    assert any("a condition is missing" in check.detail for check in verify(replace(proof, conditions=())).failed)


@pytest.mark.parametrize(
    ("density", "end"),
    [(2 * x / a**2, a), (a**2 * x * exp(-a * x), oo), (a * exp(-a * x**S.Half) / (2 * x**S.Half), oo)],
)
def test_an_mle_fails_if_it_allows_a_sample_at_a_zero_or_pole_of_the_density(density, end):
    proof = Model(density, support={x: Interval(0, end)}, params={a: POSITIVE}).mle().proof
    too_weak = replace(proof, conditions=(Relation(Largest(x), ">", S.Zero),))
    assert any("the likelihood is 0 or infinite" in check.detail for check in verify(too_weak).failed)
