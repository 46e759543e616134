"""The mean and variance of a function of one observation, as lemmas that many proofs share."""

from __future__ import annotations

from sympy import Expr

from symlik.moments.observation import expect
from symlik.moments.observation.scope import finished
from symlik.moments.statistic.result import Result, Work, as_proof
from symlik.proof.declaration import Declaration, once
from symlik.proof.nodes import Expect, Var
from symlik.proof.steps import Chain, Proof, phrase


@once
def mean_lemma(model: Declaration, g: Expr) -> Proof:
    return as_proof(model, "lemma", Expect(g), expect(model, g), phrase("statistic.one_mean"))


@once
def variance_lemma(model: Declaration, g: Expr) -> Proof:
    return as_proof(model, "lemma", Var(g), _variance(model, g), phrase("statistic.one_variance"))


def _variance(model: Declaration, g: Expr) -> Result:
    work, first = Work(model), mean_lemma(model, g)
    mean = work.cite(first)
    if mean is None:
        return work.infinite("statistic.no_mean_no_variance", Var(g))
    work.take(square := expect(model, g**2))
    work.steps = [step for step in work.steps if step not in first.steps]
    if square.value is None:
        return work.infinite("statistic.no_square_no_variance", Var(g))
    chain = Chain(Var(g)).then("statistic.variance_formula", Expect(g**2) - Expect(g) ** 2)
    chain.then("statistic.insert", square.value - mean**2).then("statistic.simplify", finished(chain.last, work.facts))
    work.add(*chain.steps)
    return work.result(chain.last)
