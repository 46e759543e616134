"""Functions and connectives that few results hold."""

import pytest
from standard_models import model
from sympy import And, E, KroneckerDelta, Mod, Not, Or, cos, loggamma

from symlik.proof.nodes import Indicator
from symlik.render.formula import latex

declared = model("poisson").declaration
(lam,) = declared.params


@pytest.mark.parametrize(
    ("formula", "piece"),
    [
        (E, "e"),
        (cos(lam + 1), r"\cos(\lambda+1)"),
        (Mod(lam, 2), r"(\lambda\bmod2)"),
        (loggamma(lam), r"\log\Gamma(\lambda)"),
        (KroneckerDelta(lam, 1), r"\lambda=1"),
        (Indicator(Or(lam < 1, lam > 2)), r"\lambda>2\text{or}\lambda<1"),
        (Indicator(Not(And(lam > 1, lam**2 < 5))), r"\neg("),
    ],
)
def test_latex(formula, piece):
    assert piece in "".join(latex(declared, formula).split())
