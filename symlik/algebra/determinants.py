"""Determinants and inverses of small matrices of scalars."""

from __future__ import annotations

from sympy import Expr, S
from sympy.utilities.iterables import connected_components

from symlik.algebra.rational import factorise, is_zero
from symlik.construct import add
from symlik.proof.explicit_matrices import Rows
from symlik.proof.steps import Undecided


def determinant(rows: Rows) -> Expr:
    """By Laplace's expansion, which grows as the factorial of the size unless most entries are 0."""
    if not rows:
        return S.One
    minors = (
        (k, entry, [[*row[:k], *row[k + 1 :]] for row in rows[1:]]) for k, entry in enumerate(rows[0]) if entry != 0
    )
    return add(*(entry * ((-1) ** k * determinant(minor)) for k, entry, minor in minors))


def explicit_inverse(rows: Rows) -> Rows:
    """By Gauss-Jordan elimination. A 2 x 2 inverse keeps its determinant as it is written."""
    size = len(rows)
    if size == 2 and not is_zero(whole := determinant(rows)):
        return [[rows[1][1] / whole, -rows[0][1] / whole], [-rows[1][0] / whole, rows[0][0] / whole]]
    table = [[*row, *(S(int(j == k)) for k in range(size))] for j, row in enumerate(rows)]
    for k in range(size):
        if (place := next((j for j in range(k, size) if not is_zero(table[j][k])), None)) is None:
            raise Undecided("information.singular")
        table[k], table[place] = table[place], table[k]
        table[k] = top = [entry / table[k][k] for entry in table[k]]
        for j in (j for j in range(size) if j != k):
            table[j] = [factorise(own - table[j][k] * above) for own, above in zip(table[j], top, strict=True)]
    return [row[size:] for row in table]


def linked_places(rows: Rows) -> list[list[int]]:
    """The rows and columns of each diagonal block, after reordering, of a symmetric matrix."""
    links = [(j, k) for j, row in enumerate(rows) for k, entry in enumerate(row) if entry != 0]
    return sorted(map(sorted, connected_components((range(len(rows)), links))))
