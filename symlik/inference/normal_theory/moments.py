"""Moments of statistics that are no polynomials in the errors, from the laws of the forms that they hold."""

from __future__ import annotations

from sympy import Expr, Mul, gamma

from symlik.algebra.matrix.normal_form import simplify_matrix
from symlik.algebra.matrix.products import rows_in
from symlik.algebra.rational import expanded, factorise
from symlik.inference.distributions.exact_law import ExactLaw
from symlik.inference.normal_theory.forms import Form, require_positive, wishart_form
from symlik.inference.normal_theory.laws import in_forms, normal_theory_law
from symlik.moments.partial_proof import PartialProof, ProofBuilder
from symlik.moments.statistic.aggregates import split_random_matrices
from symlik.proof.claims import Relation
from symlik.proof.declaration import Declaration
from symlik.proof.matrices import DetOf, Inverted, inverse, scalar_and_factors
from symlik.proof.nodes import Expect, Named
from symlik.proof.steps import cite


def as_function_of_law(model: Declaration, statistic: Expr) -> tuple[ExactLaw, Expr]:
    """The law of a scalar, and the statistic in that law's variable."""
    formula, forms = in_forms(model, statistic)
    if len(forms) != 1:
        law = normal_theory_law(model, statistic)
        return law, law.variable
    ((symbol, form),) = forms.items()
    return form.law, formula.xreplace({symbol: form.law.variable})


def wishart_mean(model: Declaration, statistic: Expr) -> PartialProof | None:
    """Of a fixed multiple of a Wishart matrix's inverse, or of its determinant."""
    body = statistic.body if isinstance(statistic, Named) else statistic
    weight, node = split_random_matrices(model, body)
    if not isinstance(node, Inverted | DetOf):
        return None
    law = wishart_form(model, node.body)
    work, (degrees, scale), size = ProofBuilder(model, law.lemma), Form(law).arguments, rows_in(node.body)
    require_positive(work, scale)
    require_positive(work, spare := expanded(degrees - size + (1 if isinstance(node, DetOf) else -1)))
    if isinstance(node, DetOf):
        unit, word = scalar_and_factors(scale)
        value = weight * unit**size * DetOf(Mul(*word)) * gamma(degrees + 1) / gamma(spare)
    else:
        value = simplify_matrix(model, factorise(weight / spare) * inverse(scale))
    key = "vectors.wishart_determinant" if isinstance(node, DetOf) else "vectors.wishart_inverse"
    claim = Relation(Expect(statistic), "=", value)
    hypotheses = [law.lemma.conclusion] if law.lemma.conclusion else []
    work.add(cite(key, claim, theorem="vectors.theorem_moments", hypotheses=hypotheses, lemma=law.lemma))
    return work.result(value)
