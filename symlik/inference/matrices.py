"""Small symmetric matrices of formulas."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from sympy import Add, Expr, ImmutableMatrix, Mul, S

from symlik.algebra.rational import is_zero
from symlik.proof.steps import Proof, Undecided

Rows = Sequence[Sequence[Expr]]

MOST_ROWS = 5


def rows_of(proof: Proof) -> list[list[Expr]]:
    """Of a result that is a matrix."""
    return ImmutableMatrix(proof.value).tolist()


def determinant(rows: Rows) -> Expr:
    if not rows:
        return S.One
    return Add(*(entry * cofactor(rows, 0, k) for k, entry in enumerate(rows[0]) if entry != 0))


def cofactor(rows: Rows, row: int, column: int) -> Expr:
    minor = [[entry for k, entry in enumerate(line) if k != column] for j, line in enumerate(rows) if j != row]
    return (-1) ** (row + column) * determinant(minor)


def inverse(rows: Rows, finish: Callable[[Expr], Expr] = S) -> list[list[Expr]]:
    """By cofactors. `finish` brings each entry into the form that is wanted."""
    if len(rows) > MOST_ROWS:
        raise Undecided("information.too_many", most=str(MOST_ROWS))
    size, places = determinant(rows), range(len(rows))
    if is_zero(size):
        raise Undecided("information.singular")
    return [[finish(cofactor(rows, k, j) / size) for k in places] for j in places]


def bilinear(left: Sequence[Expr], rows: Rows, right: Sequence[Expr]) -> Expr:
    return Add(*(Mul(a, rows[j][k], b) for j, a in enumerate(left) for k, b in enumerate(right)))
