"""The nodes of matrix formulas, and their shapes.

Sums and products are SymPy's own, of non-commuting factors: `is_commutative` is False exactly for a matrix value.
A plain 0 is the zero matrix of any shape. An inverse is never a negative power, since SymPy would turn (X'X)^-1 into
a product of inverses that do not exist.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import lru_cache
from itertools import pairwise
from typing import Any, Self

from sympy import Add, Basic, Expr, Mul, S, Sum, Symbol

from symlik.errors import ModelError
from symlik.proof.families import Member
from symlik.proof.nodes import (
    Aggregate,
    Cov,
    Info,
    Maximiser,
    Mean,
    Named,
    Node,
    Partial,
    Total,
    Var,
    map_args,
    mentions,
)

Shape = tuple[Expr, Expr]


class MatrixLetter(Symbol):
    """A vector or a matrix. Its `Domain` is that of each entry."""

    __slots__ = ("shape", "symmetric")
    is_commutative = False
    shape: Shape
    symmetric: bool

    def __new__(cls, name: str, rows: Any, cols: Any = 1, symmetric: bool = False) -> Self:
        letter = Symbol.__xnew__(cls, name, commutative=False)
        letter.shape, letter.symmetric = (S(rows), S(cols)), symmetric
        return letter

    def __getnewargs_ex__(self) -> tuple[tuple[Any, ...], dict[str, Any]]:
        return (self.name, *self.shape, self.symmetric), {}

    def _hashable_content(self) -> tuple[Any, ...]:
        return (self.name, *self.shape, self.symmetric)


def increment(letter: MatrixLetter) -> MatrixLetter:
    """dA: any change in a matrix that keeps its shape and its symmetry."""
    return MatrixLetter(f"d {letter.name}", *letter.shape, letter.symmetric)


def is_increment(expr: Basic) -> bool:
    return isinstance(expr, MatrixLetter) and expr.name.startswith("d ")


class Differential(Named):
    """`Differential("d", definition, body)`: prints as d(body), and is defined as a derivative along an increment."""

    def _sympystr(self, printer: Any) -> str:
        """SymPy would take it for its own class of this name."""
        return f"d({printer._print(self.args[2])})"


class MatrixNode(Node):
    def __new__(cls, *parts: Any) -> Self:
        node = super().__new__(cls, *parts)
        node.is_commutative = False  # on the class, it would contradict the assumptions that `Node` leaves open
        return node


class Transposed(MatrixNode):
    pass


class Inverted(MatrixNode):
    pass


class SquareRootOf(MatrixNode):
    """The symmetric square root of a positive definite matrix."""


class Eye(MatrixNode):
    """`Eye(size)`: the identity matrix."""


class UnitVector(MatrixNode):
    """`UnitVector(position, size)`: the column with a 1 at this position, counted from 0."""


class MatrixOf(MatrixNode):
    """`MatrixOf(rows, cols, *entries)`: a matrix given row by row."""


class Stacked(Aggregate, MatrixNode):
    """`Stacked(body, n)`: row i is the transpose of a column, or a scalar, at observation i."""


class DiagonalOf(Aggregate, MatrixNode):
    """`DiagonalOf(body, n)`: the diagonal matrix of a scalar's values at the observations."""


class Tr(Node):
    """The trace, and so the one entry of a 1 x 1 product."""


class DetOf(Node):
    """The determinant."""


class RankOf(Node):
    """The rank."""


def is_matrix(expr: Basic) -> bool:
    return expr.is_commutative is False and isinstance(expr, Expr) and not expr.is_Matrix


def is_column(expr: Expr) -> bool:
    return (shape := shape_of(expr)) is not None and shape[1] == 1


@lru_cache(maxsize=1 << 13)
def has_matrices(expr: Basic) -> bool:
    """Whether a matrix stands anywhere in the expression."""
    return is_matrix(expr) or any(map(has_matrices, expr.args))


def scalar_and_factors(product: Expr) -> tuple[Expr, list[Expr]]:
    """The scalar coefficient of a product, and its matrix factors in order, with powers written out."""
    scalars, factors = list[Expr](), list[Expr]()
    for factor in Mul.make_args(product):
        if not is_matrix(factor):
            scalars.append(factor)
        elif factor.is_Pow and factor.exp.is_Integer and factor.exp > 0:
            factors += [factor.base] * int(factor.exp)
        else:
            factors.append(factor)
    return Mul(*scalars), factors


def transpose(matrix: Expr) -> Expr:
    """Products are reversed. A sum stays whole, as in (x - mu)'."""
    if (
        not is_matrix(matrix)
        or isinstance(matrix, Eye | DiagonalOf | SquareRootOf)
        or getattr(matrix, "symmetric", False)
    ):
        return matrix
    if isinstance(matrix, Transposed):
        return matrix.body
    if isinstance(matrix, Inverted):
        return Inverted(transpose(matrix.body))
    if isinstance(matrix, MatrixOf) and matrix.args[0] == matrix.args[1] == 1:
        return matrix
    if matrix.is_Add and Add(*map(transpose, matrix.args)) == matrix:
        return matrix
    scalar, factors = scalar_and_factors(matrix)
    if factors == [matrix]:
        return Transposed(matrix)
    return Mul(scalar, *map(transpose, reversed(factors)))


def inverse(matrix: Expr) -> Expr:
    scalar, factors = scalar_and_factors(matrix)
    if not factors:
        return 1 / matrix
    rest = Mul(*factors)
    if isinstance(rest, Eye):
        return rest / scalar
    return (rest.body if isinstance(rest, Inverted) else Inverted(rest)) / scalar


def scalar_of(matrix: Expr) -> Expr:
    """The trace, with scalar factors taken out. A scalar is returned as it is."""
    if not is_matrix(matrix):
        return matrix
    if matrix.is_Add:
        return Add(*map(scalar_of, matrix.args))
    scalar, factors = scalar_and_factors(matrix)
    rest = Mul(*factors)
    if isinstance(rest, MatrixOf) and rest.args[0] == rest.args[1] == 1:
        return scalar * rest.args[2]
    return scalar * (rest.args[0] if isinstance(rest, Eye) else Tr(rest))


def squared_norm(value: Expr) -> Expr:
    """The sum of the squares of the entries."""
    return scalar_of(transpose(value) * value)


def entry_of(matrix: Expr, row: Expr, column: Expr = S.Zero) -> Expr:
    """Rows and columns are counted from 0, and from the end if negative."""
    rows, cols = shape_of(matrix) or (S.One, S.One)
    row, column = (place + size if S(place).is_negative else place for place, size in ((row, rows), (column, cols)))
    left = S.One if rows == 1 else Transposed(UnitVector(row, rows))
    return scalar_of(left * matrix * (S.One if cols == 1 else UnitVector(column, cols)))


def substitute_matrices(expr: Basic, values: Mapping[Symbol, Expr]) -> Any:
    """As `xreplace`, for values among which the zero matrix may be."""
    if expr in values or not mentions(expr, values):
        return values.get(expr, expr)
    expr = map_args(expr, lambda part: substitute_matrices(part, values))
    return S.Zero if isinstance(expr, Tr | Transposed | Stacked | Total | Mean | Sum) and expr.args[0] == 0 else expr


def shape_text(shape: Shape | None) -> str:
    return "a scalar" if shape is None else f"{shape[0]} × {shape[1]}"


@lru_cache(maxsize=1 << 13)
def shape_of(expr: Basic) -> Shape | None:
    """Rows and columns, or None for a scalar. Shapes that do not fit, anywhere inside, raise a `ModelError`."""
    if isinstance(expr, MatrixLetter):
        return expr.shape
    if isinstance(expr, Member):
        return expr.letter.member_shape
    shapes = [shape_of(part) for part in expr.args]
    if isinstance(expr, Tr | DetOf | Inverted) or (expr.is_Pow and shapes[0]):
        _require_square(expr, shapes[0])
    if expr.is_Add:
        if other := [shape for shape in shapes if shape != shapes[0]]:
            raise ModelError(f"the terms of a sum are {shape_text(shapes[0])} and {shape_text(other[0])}")
        return shapes[0]
    if expr.is_Mul:
        return _product_shape([shape for shape in shapes if shape])
    if expr.is_Function and any(shapes) and not expr.is_Piecewise:
        raise ModelError(f"{expr.func} takes scalars, and is given {shape_text(next(filter(None, shapes)))}")
    return _node_shape(expr, shapes) if is_matrix(expr) else None


def _require_square(expr: Basic, shape: Shape | None) -> None:
    if shape and shape[0] != shape[1]:
        taken = {Tr: "a trace", DetOf: "a determinant", Inverted: "an inverse"}.get(type(expr), "a power")
        raise ModelError(f"{taken} needs a square matrix, and is given one that is {shape_text(shape)}")


def _product_shape(shapes: list[Shape]) -> Shape | None:
    for left, right in pairwise(shapes):
        if left[1] != right[0]:
            raise ModelError(f"a {shape_text(left)} matrix cannot multiply one that is {shape_text(right)}")
    return (shapes[0][0], shapes[-1][1]) if shapes else None


def _node_shape(expr: Basic, shapes: list[Shape | None]) -> Shape | None:
    def length(shape: Shape | None) -> Expr:
        if shape and shape[1] != 1:
            raise ModelError(f"expected a column, not a matrix that is {shape_text(shape)}")
        return shape[0] if shape else S.One

    parts = expr.args
    if isinstance(expr, Transposed):
        return shapes[0] and (shapes[0][1], shapes[0][0])
    if isinstance(expr, Eye | DiagonalOf):
        return parts[-1], parts[-1]
    if isinstance(expr, UnitVector):
        return parts[1], S.One
    if isinstance(expr, MatrixOf | Maximiser):
        return parts[:2] if isinstance(expr, MatrixOf) else parts[1:]
    if isinstance(expr, Stacked):
        return parts[1], length(shapes[0])
    if isinstance(expr, Var | Cov | Info):
        return length(shapes[0]), length(shapes[-1])
    if isinstance(expr, Partial):
        found = [shape for shape in shapes if shape]
        if len(found) == 1 and (len(parts) == 2 or shapes[0] or found[0][1] != 1):
            return found[0]
        return length(shapes[-2]), length(shapes[-1])
    if isinstance(expr, Sum):
        return shapes[0]
    return shape_of(expr.body) if isinstance(expr, Node) else next(filter(None, shapes), None)
