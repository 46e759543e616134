"""Quadratic functions of a vector or a matrix: the normal equations, their solution, and the rank that it needs."""

from __future__ import annotations

from typing import NamedTuple

from sympy import Add, Expr, Mul, S, Symbol

from symlik.algebra.matrix.definiteness import congruence, definiteness
from symlik.algebra.matrix.differentials import gradient, hessian
from symlik.algebra.matrix.normal_form import factor_matrix, in_matrix_notation, simplify_matrix, with_sample_sums
from symlik.algebra.matrix.products import columns_in, rows_in
from symlik.algebra.rational import expanded, factorise, shortest, split_factors
from symlik.algebra.signs import Facts, Sign, facts_with_ends
from symlik.algebra.smoothness import is_smooth_in
from symlik.algebra.sums import with_means
from symlik.proof.claims import Relation
from symlik.proof.declaration import Declaration, once
from symlik.proof.matrices import (
    Eye,
    RankOf,
    inverse,
    is_matrix,
    scalar_and_factors,
    scalar_of,
    substitute_matrices,
    transpose,
)
from symlik.proof.nodes import Mean, Total, mentions, outermost
from symlik.proof.steps import Undecided


class Quadratic(NamedTuple):
    """A function of B whose gradient is scale * (side - left * B * right). A missing matrix is the number 1."""

    scale: Expr
    left: Expr
    right: Expr
    side: Expr

    def equation(self, unknown: Expr) -> Relation:
        return Relation(self.left * unknown * self.right, "=", self.side)

    def solution(self, model: Declaration) -> Expr:
        if not is_matrix(self.side) and not is_matrix(self.left):
            found = Add(*(factorise(term / self.left) for term in Add.make_args(expanded(self.side))))
            return shortest(Add(*(factorise(with_means(model, term)) for term in Add.make_args(found))), found)
        found = simplify_matrix(model, inverse(self.left) * self.side * inverse(self.right))
        if model.n.is_Symbol and not mentions(self.left, model.varying):  # an intercept reads best in means
            sums = (node for node in outermost(found, Total) if node.body.is_Symbol)
            found = found.xreplace({node: model.n * Mean(node.body) for node in sums})
        return factor_matrix(model, found)

    def drop(self, gap: Expr) -> Expr:
        """How far the function lies below its stationary value, at this distance from the solution."""
        return self.scale * scalar_of(self.right * transpose(gap) * self.left * gap) / 2


@once
def as_quadratic(model: Declaration, expr: Expr, unknown: Symbol) -> Quadratic | None:
    """None unless the gradient is a constant less one product that holds the unknown."""
    if not is_smooth_in(expr, unknown):  # |b| and a step have no curvature either
        return None
    notation = in_matrix_notation if is_matrix(unknown) else with_sample_sums
    try:
        rate = gradient(model, expr, unknown)
        sides = _coefficients(model, rate, unknown) if columns_in(unknown) != 1 else None
        left, right = sides or (-hessian(model, expr, unknown, unknown), S.One)
    except Undecided:
        return None
    left = notation(model, left)
    if left == 0 or mentions(left, [unknown]) or mentions(right, [unknown]):
        return None
    side = notation(model, substitute_matrices(rate, {unknown: S.Zero}))
    scale = _scale(model, left)
    left, side = (simplify_matrix(model, Add(*(term / scale for term in Add.make_args(part)))) for part in (left, side))
    return Quadratic(scale, left, right, factor_matrix(model, side) if is_matrix(side) else side)


def _scale(model: Declaration, matrix: Expr) -> Expr:
    """The coefficient of the term that holds the data, if it is positive."""
    term = max(Add.make_args(matrix), key=lambda term: (mentions(term, model.varying), len(Mul.make_args(term))))
    facts = facts_with_ends(model)
    fixed = split_factors(scalar_and_factors(term)[0], lambda factor: not mentions(factor, model.varying))[1]
    return Mul(*(f for f in Mul.make_args(factorise(fixed)) if facts.positive(f)))


def _coefficients(model: Declaration, rate: Expr, unknown: Symbol) -> tuple[Expr, Expr] | None:
    """The L and the R of a gradient C - LBR."""
    pairs = []
    for term in Add.make_args(in_matrix_notation(model, rate, unknown)):
        weight, word = scalar_and_factors(term)
        if mentions(term, [unknown]):
            if unknown not in word:
                return None
            k = word.index(unknown)
            pairs.append((-weight, word[:k], word[k + 1 :]))

    def joined(side: int, size: Expr) -> Expr:
        from_words = (pair[0] * Mul(*pair[side] or [Eye(size)]) for pair in pairs)
        return Add(*from_words)

    if len({tuple(after) for _, _, after in pairs}) == 1:
        return joined(1, rows_in(unknown)), Mul(*pairs[0][2])
    if len({tuple(before) for _, before, _ in pairs}) == 1:
        return Mul(*pairs[0][1] or [Eye(rows_in(unknown))]), joined(2, columns_in(unknown))
    return None


def definite_where(matrix: Expr, facts: Facts) -> tuple[Relation, ...] | None:
    """What makes a semidefinite matrix definite: for X'WX, that X has full column rank. None if it may be neither."""
    known = facts.sign(matrix)
    if known is Sign.POSITIVE or known not in Sign.NONNEGATIVE:
        return () if known is Sign.POSITIVE else None
    weight, word = scalar_and_factors(matrix)
    unsure = split_factors(weight, lambda factor: not facts.positive(factor))[1]
    if unsure != 1 and word:
        others = definite_where(matrix / unsure, facts)
        return None if others is None else (Relation(unsure, ">", S.Zero), *others)
    middle, outer = congruence(word, facts)
    inside = definiteness(Mul(*middle), facts) if middle else Sign.POSITIVE
    if outer and inside is Sign.POSITIVE:
        return (Relation(RankOf(Mul(*outer)), "=", columns_in(matrix)),)
    return (Relation(Mul(*word) if word else unsure, ">", S.Zero),)
