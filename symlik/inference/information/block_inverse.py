"""The inverse information of a model with vectors, by Schur complements, and the Cramér–Rao bound."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from sympy import Expr, S, Symbol

from symlik.algebra.analysis.piecewise import differentiability_conditions
from symlik.algebra.matrix.differentials import gradient, jacobian
from symlik.algebra.matrix.normal_form import factor_matrix
from symlik.algebra.matrix.products import columns_in
from symlik.algebra.matrix.quadratics import definite_where
from symlik.algebra.matrix.schur import Blocks, block_inverse_form
from symlik.algebra.rational import factorise, split_factors
from symlik.algebra.signs import facts_of
from symlik.algebra.smoothness import require_no_jumps
from symlik.inference.information.blocks import orthogonality
from symlik.inference.information.matrix import information_entry
from symlik.inference.information.regularity import interior_conditions, regular_in
from symlik.proof.claims import Relation
from symlik.proof.declaration import Declaration, once
from symlik.proof.matrices import is_matrix, transpose
from symlik.proof.nodes import Info, Partial
from symlik.proof.steps import Chain, Proof, Undecided, cite, closed, phrase


class InformationBlocks(NamedTuple):
    parameters: tuple[Symbol, ...]
    names: Blocks
    values: Blocks
    lemmas: tuple[Proof, ...]

    @property
    def conditions(self) -> tuple[Relation, ...]:
        return tuple(dict.fromkeys(c for lemma in self.lemmas for c in lemma.conditions))


def linked_blocks(model: Declaration, chosen: Iterable[Symbol], in_names: bool = False) -> InformationBlocks:
    """The information about these parameters, which come last, and about those that it links to them."""
    linked, lemmas = list(chosen), dict[Proof, None]()
    for p in linked:
        for q in model.params:
            if columns_in(q) != 1 and q not in linked and (apart := orthogonality(model, p, q)):
                lemmas[apart] = None
                continue
            lemmas[entry := information_entry(model, p, q)] = None
            if entry.value is None:
                raise Undecided("matrix.irregular")
            if entry.value != 0 and q not in linked:
                linked.append(q)
    if tied := [p for p in linked if model.params[p].constraint == "simplex"]:
        raise Undecided("matrix.on_simplex", parameter=tied[0])
    linked.reverse()

    def value(p: Symbol, q: Symbol) -> Expr:
        entry = information_entry(model, p, q)
        block = entry.conclusion.right if in_names and isinstance(entry.conclusion, Relation) else entry.value
        return block if entry.quantity == Info(p, q) else transpose(block)

    names = [[Info(p, q) if value(p, q) != 0 else S.Zero for q in linked] for p in linked]
    return InformationBlocks(tuple(linked), names, [[value(p, q) for q in linked] for p in linked], tuple(lemmas))


def pivots_invertible_where(model: Declaration, pivots: Iterable[Expr]) -> tuple[Relation, ...]:
    """A block of the information, or a Schur complement in it, is semidefinite whether or not its form shows that."""
    needs = ((definite_where(pivot, facts_of(model)), pivot) for pivot in pivots)
    return tuple(c for found, pivot in needs for c in ((_definite(model, pivot),) if found is None else found))


def _definite(model: Declaration, pivot: Expr) -> Relation:
    whole = factor_matrix(model, pivot) if is_matrix(pivot) else factorise(pivot)
    rest = split_factors(whole, lambda factor: is_matrix(factor) or not facts_of(model).positive(factor))[1]
    return Relation(rest, ">", S.Zero)


class InverseForm(NamedTuple):
    chain: Chain
    """From the definition to the value."""
    definition: Expr
    conditions: tuple[Relation, ...]
    lemmas: tuple[Proof, ...]


@once
def inverse_information_of(model: Declaration, target: Expr) -> InverseForm:
    """G'I^-1 G, where G holds the derivatives of a scalar or a column."""
    if columns_in(target) != 1:
        raise Undecided("matrix.no_hessian", parameter=target)
    require_no_jumps(model, target)
    blocks = linked_blocks(model, model.parameters_in(target), in_names=True)
    column = [transpose(jacobian(model, target, p)) for p in blocks.parameters]
    definition = block_inverse_form(model, blocks.names, column)[0]
    value, pivots = block_inverse_form(model, blocks.values, column)
    smooth = () if is_matrix(target) else differentiability_conditions(model, target)
    conditions = (*blocks.conditions, *pivots_invertible_where(model, pivots), *smooth, *interior_conditions(model))
    chain = Chain(definition).then("information.bound_insert", value)
    return InverseForm(chain, definition, tuple(dict.fromkeys(conditions)), blocks.lemmas)


def block_cramer_rao(model: Declaration, target: Expr) -> Proof:
    found = inverse_information_of(model, target)
    held = model.parameters_in(target)
    slopes = (
        Relation(
            Partial(target, p), "=", jacobian(model, target, p) if is_matrix(target) else gradient(model, target, p)
        )
        for p in held
    )
    opening = cite(
        "matrix.bound_theorem",
        None,
        theorem="information.theorem_cramer_rao",
        hypotheses=[regular_in(model.params), *slopes],
    )
    statement = phrase(
        "matrix.bound" if is_matrix(target) else "information.bound", target=target, bound=found.chain.last
    )
    return closed(
        model, "cramer_rao", found.definition, found.chain.last, statement, conditions=found.conditions,
        steps=(opening, *found.chain.steps), uses=found.lemmas,
    )  # fmt: skip
