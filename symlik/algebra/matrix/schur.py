"""Schur complements of a symmetric matrix of blocks, some of which may be scalars."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

from sympy import Add, Expr, Mul, S

from symlik.algebra.matrix.normal_form import simplify_matrix
from symlik.proof.declaration import Declaration
from symlik.proof.matrices import inverse, scalar_of, shape_of, transpose

Blocks = Sequence[Sequence[Expr]]


class Complement(NamedTuple):
    blocks: Blocks
    pivots: tuple[Expr, ...]
    """The blocks that were inverted."""


def block_product(*factors: Expr) -> Expr:
    """A 1 x 1 product is a scalar."""
    whole = Mul(*factors)
    return scalar_of(whole) if shape_of(whole) == (1, 1) else whole


def schur_complement(model: Declaration, blocks: Blocks, count: int) -> Complement:
    """Eliminate the first `count` rows and columns of blocks."""
    pivots = []
    for _ in range(count):
        (pivot, *top), *rest = blocks
        pivots.append(pivot)
        blocks = [
            [
                simplify_matrix(model, own - block_product(row[0], inverse(pivot), above))
                for own, above in zip(row[1:], top, strict=True)
            ]
            for row in rest
        ]
    return Complement(blocks, tuple(pivots))


def block_inverse_form(model: Declaration, blocks: Blocks, column: Sequence[Expr]) -> tuple[Expr, tuple[Expr, ...]]:
    """v'M^-1 v, and the blocks that have to be invertible. Those where v is 0 are eliminated first."""
    order = sorted(range(len(column)), key=lambda k: column[k] != 0)
    bordered = [[*(blocks[j][k] for k in order), column[j]] for j in order]
    found = schur_complement(model, [*bordered, [*(transpose(column[k]) for k in order), S.Zero]], len(column))
    return simplify_matrix(model, -found.blocks[0][0]), found.pivots


def block_quadratic_form(blocks: Blocks, column: Sequence[Expr]) -> Expr:
    terms = ((j, k) for j in range(len(column)) for k in range(j, len(column)))
    return Add(*((1 if j == k else 2) * block_product(transpose(column[j]), blocks[j][k], column[k]) for j, k in terms))
