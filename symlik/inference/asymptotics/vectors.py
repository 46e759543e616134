"""The limiting law of the MLE in a model with vectors."""

from __future__ import annotations

from sympy import Expr, S, sqrt

from symlik.algebra.matrix.normal_form import simplify_matrix
from symlik.algebra.signs import facts_of
from symlik.inference.information.block_inverse import inverse_information_of
from symlik.inference.information.regularity import regular_in
from symlik.inference.naming import name_result
from symlik.inference.plug_in import mle_values, unique_mle
from symlik.proof.claims import Relation, TendsToNormal
from symlik.proof.declaration import Declaration
from symlik.proof.matrices import entry_of, is_matrix
from symlik.proof.steps import Outcome, Phrase, Proof, Undecided, cite, phrase, signpost


def limit_assumptions(model: Declaration) -> Phrase:
    """What a limit takes for granted. Observations that differ in law need a condition on the design."""
    if not model.n.is_Symbol or model.previous:
        raise Undecided("large_samples.dependent" if model.previous else "large_samples.fixed_size")
    root = "closed" if unique_mle(model).outcome is Outcome.CLOSED else "root"
    return phrase(f"large_samples.suppose_{'plain' if model.identical else 'design'}_{root}")


def vector_limit_law(model: Declaration, target: Expr) -> Proof:
    assumed, found = limit_assumptions(model), inverse_information_of(model, target)
    value, estimator = found.chain.last, target.xreplace(mle_values(model))
    if value == 0:
        raise Undecided("large_samples.no_variance")
    error, result = estimator - target, name_result(model.unused("V", "W", "U").name, found.definition, found.chain)
    if model.identical:
        claim = TendsToNormal(sqrt(model.n) * error, simplify_matrix(model, model.n * value))
    elif is_matrix(target):
        claim = TendsToNormal(entry_of(error, S.Zero) / sqrt(entry_of(result.name, S.Zero, S.Zero)), S.One)
    else:
        claim = TendsToNormal(error / sqrt(value), S.One)
    positive = () if is_matrix(target) else facts_of(model).unproved([Relation(value, ">", S.Zero)])
    theorem = cite(
        "matrix.normal_limit", None, theorem="large_samples.theorem_normality", hypotheses=[regular_in(model.params)]
    )
    key = (
        "large_samples.limit_law"
        if not is_matrix(target)
        else "matrix.limit_law"
        if model.identical
        else "matrix.design_law"
    )
    statement = phrase(key, supposing=assumed, estimator=estimator, target=target, variance=result.display)
    return Proof(
        model, "limit_law", result.name, Outcome.CLOSED, statement, claim, value, (*found.conditions, *positive),
        (theorem, signpost("large_samples.so_variance"), *result.steps), (unique_mle(model), *found.lemmas),
    )  # fmt: skip
