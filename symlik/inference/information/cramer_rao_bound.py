"""The Cramér–Rao bound."""

from __future__ import annotations

from dataclasses import replace

from sympy import Expr, S, Symbol

from symlik.algebra.analysis.piecewise import differentiability_conditions
from symlik.algebra.calculus import derivative
from symlik.algebra.conditions import merge_conditions
from symlik.algebra.determinants import determinant
from symlik.algebra.rational import shortest
from symlik.algebra.signs import facts_of
from symlik.algebra.sums import simplify_shortest
from symlik.inference.information.entry import information
from symlik.inference.information.matrix import (
    information_entries,
    information_entry,
    inverse_entries,
    invertible_where,
)
from symlik.inference.information.regularity import interior_conditions, regular_in, regularity
from symlik.inference.irregularity import Irregularity
from symlik.inference.matrices import bilinear_form, inverse_matrix, two_by_two_form
from symlik.inference.regression_chain_rule import has_named_weights
from symlik.proof.claims import AllOf, Relation
from symlik.proof.declaration import Declaration, once
from symlik.proof.explicit_matrices import unevaluated_determinant
from symlik.proof.nodes import Partial
from symlik.proof.steps import Chain, Proof, Step, cite, closed, phrase, say


@once
def cramer_rao(model: Declaration, target: Expr) -> Proof:
    """The least variance that an unbiased estimator of a function of the parameters can have."""
    for parameter in model.params:
        if regularity(model, parameter).obstacle:
            lemma = information(model, parameter, parameter)
            return _no_bound(model, 1 / lemma.quantity, lemma)
    if "matrices" in model.structure:
        from symlik.inference.information.block_inverse import block_cramer_rao

        return block_cramer_rao(model, target)
    block, lemmas = _nonorthogonal_block(model, model.parameters_in(target))
    derivatives = [Partial(target, p) if block == [p] != [target] else derivative(target, p) for p in block]
    names = [[one.quantity for one in row] for row in information_entries(model, block)]
    if len(block) > 2:
        quantity = bilinear_form(derivatives, inverse_matrix(model, names), derivatives)
    else:
        quantity = two_by_two_form(derivatives, names, unevaluated_determinant(names))
    if broken := next((lemma for lemma in lemmas if lemma.value is None), None):
        return _no_bound(model, quantity, broken)
    if (invertible := invertible_where(model, block)) is None:
        step = say("information.determinant", Relation(unevaluated_determinant(names), "=", S.Zero))
        singular = Irregularity(phrase("information.singular"), (step,))
        return replace(singular.refusal(model, "cramer_rao", quantity, "information.no_cramer_rao"), uses=lemmas)
    conditions = [
        *(c for lemma in lemmas for c in lemma.conditions),
        *differentiability_conditions(model, target),
        *invertible,
    ]
    value, steps = _evaluate_bound(model, target, block, quantity)
    statement = phrase("information.bound", target=target, bound=value)
    needs = tuple(dict.fromkeys((*merge_conditions(conditions, facts_of(model)), *interior_conditions(model))))
    return closed(model, "cramer_rao", quantity, value, statement, conditions=needs, steps=steps, uses=lemmas)


def _no_bound(model: Declaration, quantity: Expr, lemma: Proof) -> Proof:
    refusal = Irregularity.from_proof(lemma).refusal(model, "cramer_rao", quantity, "information.no_cramer_rao")
    return replace(refusal, steps=(), uses=(lemma,))


def _nonorthogonal_block(model: Declaration, moving: list[Symbol]) -> tuple[list[Symbol], tuple[Proof, ...]]:
    """The parameters that nonzero entries link to these, and the entries that were read. The rest do not matter."""
    block, lemmas = list(moving), dict[Proof, None]()
    for p in block:
        for q in model.params:
            lemmas[one := information_entry(model, p, q)] = None
            if one.value != 0 and q not in block:
                block.append(q)
    return [p for p in model.params if p in block], tuple(lemmas)


def _evaluate_bound(
    model: Declaration, target: Expr, block: list[Symbol], quantity: Expr
) -> tuple[Expr, tuple[Step, ...]]:
    derivatives = [derivative(target, p) for p in block]
    if len(block) > 2:
        inserted = bilinear_form(derivatives, inverse_entries(model, block)[1], derivatives)
    else:
        rows = [[one.value for one in row] for row in information_entries(model, block)]
        inserted = two_by_two_form(derivatives, rows, determinant(rows))
    value = inserted if has_named_weights(model) and len(block) > 1 else simplify_shortest(model, inserted)
    if len(model.params) == 1 and block != [target]:
        value = shortest(inserted, value)
    theorem, regular = "information.theorem_cramer_rao", regular_in(block or model.params)
    links = (information_entry(model, p, q).quantity for p in block for q in model.params if q not in block)
    unlinked = AllOf(tuple(Relation(link, "=", S.Zero) for link in links))
    if block == [target]:
        steps = [say("information.uncoupled", unlinked, target=target)] if unlinked.claims else []
        bound = cite(
            "information.bound_reciprocal", Relation(quantity, "=", value), theorem=theorem, hypotheses=[regular]
        )
        return value, (*steps, bound)
    key = "information.bound_theorem" if len(model.params) == 1 else "information.bound_theorem_matrix"
    gradient = tuple(Relation(Partial(target, p), "=", derivative(target, p)) for p in block or model.params)
    steps = [
        cite(key, None, theorem=theorem, hypotheses=[regular, *gradient], target=target, g=model.unused("g", "d", "w"))
    ]
    if len(block) > 1 and target not in block:
        steps.append(say("information.gradient", AllOf(gradient)))
    if unlinked.claims:
        steps.append(say("information.block", unlinked, parameters=tuple(block)))
    chain = Chain(quantity).then("information.bound_insert", inserted).then("integral.simplify", value)
    return value, (*steps, *chain.steps)
