"""The information matrix, and its inverse."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from functools import partial
from itertools import combinations_with_replacement

from sympy import Expr, ImmutableMatrix, S, Symbol

from symlik.algebra.conditions import Conditions, merge_conditions, nonzero_conditions
from symlik.algebra.determinants import determinant, linked_places
from symlik.algebra.matrix.design import Design
from symlik.algebra.rational import factorise, is_zero, split_factors
from symlik.algebra.regression import regression_of
from symlik.algebra.signs import as_one_sum, facts_of
from symlik.algebra.sums import expand_sums, proved_equal, simplify_shortest, total
from symlik.inference.information.entry import information
from symlik.inference.information.regularity import regularity
from symlik.inference.irregularity import Irregularity
from symlik.inference.matrices import MOST_EXPANDED, inverse_matrix, is_written_out, named_matrix, submatrix
from symlik.inference.regression_chain_rule import has_named_weights
from symlik.proof.claims import Relation
from symlik.proof.declaration import Declaration, once
from symlik.proof.explicit_matrices import Rows
from symlik.proof.matrices import DetOf
from symlik.proof.steps import Proof, Undecided, closed, phrase


def information_entry(model: Declaration, p: Symbol, q: Symbol) -> Proof:
    """One entry of the information matrix: the same proof for either order."""
    return information(model, *sorted((p, q), key=list(model.params).index))


def information_entries(model: Declaration, block: Collection[Symbol] | None = None) -> list[list[Proof]]:
    """The block of the information matrix for these parameters, or the whole."""
    chosen = model.params if block is None else block
    return [[information_entry(model, p, q) for q in chosen] for p in chosen]


def find_irregularity(model: Declaration) -> Irregularity | None:
    """Why there is no information matrix, if there is none."""
    for parameter in model.params:
        if obstacle := regularity(model, parameter).obstacle:
            return obstacle
    return next(
        (Irregularity.from_proof(one) for row in information_entries(model) for one in row if one.value is None), None
    )


def invertible_where(model: Declaration, block: Sequence[Symbol]) -> Conditions | None:
    """What makes the information about these parameters invertible; None if it never is."""
    rows, facts = _values(model, block), facts_of(model)
    small, conditions = list[int](), list[Relation]()
    for places in linked_places(rows):
        if is_written_out(own := submatrix(rows, places)):
            small += places
        elif len(own) <= MOST_EXPANDED and is_zero(expand_sums(model, determinant(own))):
            return None
        elif (found := _as_gram(model, tuple(block[k] for k in places))) and facts.positive(found[0] * found[1].weight):
            conditions.append(found[1].full_rank)
        else:
            conditions.append(Relation(DetOf(named_matrix(model, own)), "!=", S.Zero))
    whole = determinant(submatrix(rows, sorted(small)))
    size = factorise(expand_sums(model, whole))
    if size != 0 and has_named_weights(model):
        size = factorise(whole)
    return None if size == 0 else (*conditions, *nonzero_conditions(size, facts))


def _values(model: Declaration, block: Sequence[Symbol]) -> Rows:
    return [[one.value for one in row] for row in information_entries(model, block)]


@once
def _as_gram(model: Declaration, block: tuple[Symbol, ...]) -> tuple[Expr, Design] | None:
    """The c and the X of an information cX'WX, where the rows of X are the gradients of a linear predictor."""
    regression, rows = regression_of(model), _values(model, block)
    if regression is None or not regression.linear or not set(block) <= set(regression.coefficients) or model.samples:
        return None
    features = [regression.gradient(p) for p in block]
    place = next((k for k, feature in enumerate(features) if model.varies(feature)), 0)
    if (term := as_one_sum(model, rows[place][place])) is None:
        return None
    scale, weight = split_factors(term / features[place] ** 2, model.varies)
    pairs = combinations_with_replacement(range(len(block)), 2)
    if all(proved_equal(model, rows[j][k], scale * total(model, weight * features[j] * features[k])) for j, k in pairs):
        return scale, Design.of(model, features, weight)
    return None


def inverse_entries(model: Declaration, block: Sequence[Symbol]) -> tuple[Rows, Rows]:
    """The inverse of the information about these parameters: in its entries' names, and as formulas."""
    lemmas = information_entries(model, block)

    def as_matrix(places: Sequence[int]) -> Expr | None:
        found = _as_gram(model, tuple(block[k] for k in places))
        return found and found[0] * found[1].gram

    names = inverse_matrix(model, [[one.quantity if one.value != 0 else S.Zero for one in row] for row in lemmas])
    return names, inverse_matrix(model, _values(model, block), partial(simplify_shortest, model), as_matrix)


@once
def inverse_information(model: Declaration) -> Proof:
    """The inverse of the information matrix, for a model in which `find_irregularity` finds nothing."""
    if (invertible := invertible_where(model, list(model.params))) is None:
        raise Undecided("information.singular")
    names, values = inverse_entries(model, list(model.params))
    uses = tuple(dict.fromkeys(one for row in information_entries(model) for one in row))
    conditions = merge_conditions([*(c for one in uses for c in one.conditions), *invertible], facts_of(model))
    quantity, statement = ImmutableMatrix(names), phrase("large_samples.inverse")
    return closed(model, "lemma", quantity, ImmutableMatrix(values), statement, conditions=conditions, uses=uses)
