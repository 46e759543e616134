"""Notes on groups and mixtures cite what a textbook cites, and prove it in full detail."""

import pytest
from sympy import IndexedBase, Reals, symbols

from symlik import Model, Notes

k, c = symbols("k c")
m = IndexedBase("m")
groups = Model("Y ~ N(m_g, sigma^2)", covariates="g = 1, ..., K")


def text_of(result, detail="usual"):
    assert result.verify()
    return " ".join(str(Notes(detail=detail).add(result)).split())


@pytest.mark.parametrize(
    ("ask", "cited", "derived"),
    [
        (lambda: groups.estimator(m[k]).variance(), "each has the variance σ²", "a sample of size Nₖ"),
        (lambda: groups.estimator("sigma^2").expectation(), "The mean of that law gives", "a sample of size Nₖ"),
        (lambda: groups.exact_interval(m[2] - m[1]), "linear in independent normal", "invariance"),
        (
            lambda: groups.test({m[k]: c}, free={c: Reals}).p_value(),
            "least squares leaves",
            "Under the null hypothesis, the log-likelihood",
        ),
        (
            lambda: Model("Z ~ Categorical(w); Y ~ Poisson(m_Z)", latent="z").em().update(),
            "By Gibbs's inequality",
            "one logarithm",
        ),
    ],
)
def test_a_standard_step_is_cited_unless_all_are_asked_for(ask, cited, derived):
    usual, full = text_of(ask()), text_of(ask(), "full")
    assert (cited in usual, derived in usual) == (True, False)
    assert (cited in full, derived in full) == (False, True)


def test_a_moment_that_is_not_standard_keeps_its_lemma():
    waits = Model("Y ~ Exp(m_g)", covariates="g = 1, ..., K")
    assert "a sample of size Nₖ" in text_of(waits.estimator(m[k]).expectation())
