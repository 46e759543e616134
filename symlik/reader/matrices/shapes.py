"""Fit the shapes of a formula together: settle open sizes, and take 1 x 1 products as scalars."""

from __future__ import annotations

from itertools import pairwise

from sympy import Add, Basic, Expr, Mul, S, Sum, Symbol

from symlik.errors import ModelError
from symlik.proof.declaration import Declaration
from symlik.proof.matrices import (
    DetOf,
    DiagonalOf,
    Inverted,
    MatrixLetter,
    RankOf,
    Shape,
    SquareRootOf,
    Stacked,
    Tr,
    Transposed,
    UnitVector,
    has_matrices,
    inverse,
    is_matrix,
    scalar_and_factors,
    scalar_of,
    shape_of,
    transpose,
)
from symlik.proof.nodes import Aggregate, Named, Node, map_args, symbols_in
from symlik.reader.errors import ReadError
from symlik.reader.indices import BoundIndex

_SQUARE_ONLY = {Tr: "a trace", DetOf: "a determinant", Inverted: "an inverse", SquareRootOf: "a square root"}
_POSITION = BoundIndex("k'")


class ShapeError(ReadError):
    """Shapes do not fit, so the formula has no value."""

    is_between_declared = False
    """Whether the two factors that clash hold only the model's letters."""

    def with_text(self, text: str) -> ReadError:
        located = ShapeError(self.problem, self.position, self.readings, text)
        located.is_between_declared = self.is_between_declared
        return located


class Blocks(Node):
    """`Blocks(rows, cols, *blocks)`: a partitioned matrix, row by row. It is compared block by block."""


class OpenSize(Symbol):
    """A size that is not written, as that of a bare I. It takes the value that the formula needs."""


class EntryIndex(Symbol):
    """The j of beta_j, where no sum binds it: any position in the vector."""


def open_shape(name: str) -> Shape:
    name = name.removeprefix("d ")
    return OpenSize(f"rows of {name}"), OpenSize(f"columns of {name}")


class Shapes:
    """What the formulas of one text have shown of their open sizes."""

    def __init__(self, model: Declaration) -> None:
        self.model = model
        self.sizes: dict[Expr, Expr] = {}
        self._fitted: set[Basic] = set()

    def size(self, size: Expr) -> Expr:
        while size in self.sizes:
            size = self.sizes[size]
        return size

    def unify(self, first: Expr, second: Expr) -> bool:
        """An open size never becomes 1, which would make a formula in matrices one in numbers."""
        first, second = self.size(first), self.size(second)
        if first == second:
            return True
        if isinstance(second, OpenSize):
            first, second = second, first
        if not isinstance(first, OpenSize) or second == 1:
            return False
        self.sizes[first] = second
        return True

    def adopt(self, expr: Basic) -> None:
        """Take over what an earlier formula has settled of its free letters' sizes."""
        for letter in symbols_in(expr):
            if isinstance(letter, MatrixLetter) and letter not in self.model.domains:
                for own, settled in zip(open_shape(letter.name), letter.shape, strict=True):
                    self.unify(own, settled)

    def resolved(self, expr: Basic) -> Expr:
        """With each open size as far as it is settled."""
        changes: dict[Basic, Basic] = {}
        for symbol in symbols_in(expr) if self.sizes else ():
            if symbol in self.sizes:
                changes[symbol] = self.size(symbol)
            elif isinstance(symbol, MatrixLetter) and any(size in self.sizes for size in symbol.shape):
                rows, cols = map(self.size, symbol.shape)
                changes[symbol] = MatrixLetter(symbol.name, rows, cols, symbol.symmetric)
        return expr.xreplace(changes) if changes else expr

    def of(self, expr: Expr, at: int = 0) -> Shape | None:
        try:
            return shape_of(self.resolved(expr)) if is_matrix(expr) else None
        except ModelError as error:
            raise ReadError(str(error), at) from None

    def text(self, expr: Expr) -> str:
        sizes = ["any" if isinstance(size, OpenSize) else str(size) for size in self.of(expr) or ()]
        return " × ".join(sizes) or "a scalar"

    def is_column(self, expr: Expr) -> bool:
        return (shape := self.of(expr)) is not None and shape[1] == 1

    def runs_over_sample(self, expr: Expr) -> bool:
        """Whether it is a column with an entry for each observation."""
        return self.model.n != 1 and self.of(expr) == (self.model.n, S.One)

    def match(self, first: Expr, second: Expr) -> bool:
        """Whether they have one shape, or can be given one. A plain 0 has any."""
        if first is S.Zero or second is S.Zero:
            return True
        shapes = self.of(first), self.of(second)
        if shapes[0] is None or shapes[1] is None:
            return shapes[0] == shapes[1]
        return all(map(self.unify, shapes[0], shapes[1]))

    def fitted(self, expr: Expr, at: int) -> Expr:
        """The formula, once every sum and product in it fits. A 1 x 1 value becomes a scalar."""
        if expr.is_Symbol or isinstance(expr, Named) or expr in self._fitted or not has_matrices(expr):
            return expr
        if expr.is_Mul:
            scalar, factors = scalar_and_factors(expr)
            scalars = [self.fitted(part, at) for part in Mul.make_args(scalar)]
            value = self.product([*scalars, *(self.fitted(part, at) for part in factors)], at)
        elif expr.is_Add:
            value = self._sum([self.fitted(term, at) for term in expr.args], at)
        elif expr.is_Pow:
            value = self._power(self.fitted(expr.base, at), self.fitted(expr.exp, at), at)
        elif isinstance(expr, Tr | DetOf | Inverted | Transposed):
            value = self.apply(type(expr), self.fitted(expr.body, at), at)
        else:
            value = map_args(expr, lambda part: self.fitted(part, at))
            value = self._from_one(value)
            self._fit_range(value)
            if value.is_Function and any(map(is_matrix, value.args)) and not value.is_Piecewise:
                value = self.entry_by_entry(value, str(value.func), at)
            elif isinstance(value, Aggregate) and is_matrix(value.body) and not is_matrix(value):
                raise ReadError("only a sum or a mean of matrices can be taken over the sample", at)
        value = scalar_of(value) if self.of(value, at) == (1, 1) else value
        self._fitted.add(value)
        return value

    def _from_one(self, node: Expr) -> Expr:
        """A sum of entries from 0 to p runs over the whole vector, and so does one up to the rank."""
        if not isinstance(node, Sum):
            return node
        letter, low, high = node.limits[0]
        is_to_the_rank = low == 1 and (isinstance(high, RankOf) or (str(high) == "r" and self.model.covariates))
        if not (low == 0 or is_to_the_rank) or high.is_number or (low == 0 and self.model.n in symbols_in(high)):
            return node
        units = {unit for unit in node.atoms(UnitVector) if unit.args[0] == letter - 1}
        is_only_an_index = letter not in symbols_in(node.function.xreplace(dict.fromkeys(units, UnitVector(0, 2))))
        for first, second in pairwise(sorted(units, key=str)):
            self.unify(first.args[1], second.args[1])
        sizes = {self.size(unit.args[1]) for unit in units}
        return (
            Sum(node.function, (letter, 1, *sizes), *node.limits[1:]) if is_only_an_index and len(sizes) == 1 else node
        )

    def _fit_range(self, node: Expr) -> None:
        """A sum over a vector's entries shows its length."""
        ranges = [(letter, high) for letter, low, high in node.limits if low == 1] if isinstance(node, Sum) else []
        for letter, high in [(self.model.index, self.model.n)] if isinstance(node, Aggregate) else ranges:
            for unit in node.atoms(UnitVector):
                if unit.args[0] == letter - 1:
                    self.unify(unit.args[1], high)

    def product(self, factors: list[Expr], at: int) -> Expr:
        scalar, rest = scalar_and_factors(Mul(*factors))
        chain: list[Expr] = []
        for place, factor in enumerate(rest):
            if chain and not self._conforms(chain[-1], factor):
                # In x'b x and A x'b, the inner product is a number.
                if (start := self._start_of_scalar(chain)) is not None:
                    number, others = chain[start:], [*chain[:start], *rest[place:]]
                elif (end := self._end_of_scalar(rest, place)) is not None:
                    number, others = rest[place:end], [*chain, *rest[end:]]
                else:
                    error = self._misfit(Mul(*chain), factor, at)
                    if isinstance(error, ShapeError):
                        held = symbols_in(chain[-1]) | symbols_in(factor)
                        error.is_between_declared = held <= {*self.model.domains, self.model.n, self.model.index}
                    raise error
                return self.product([scalar, scalar_of(self.product(number, at)), *others], at)
            chain.append(factor)
        value = Mul(scalar, *chain)
        return scalar_of(value) if self.of(value, at) == (1, 1) else value

    def _conforms(self, left: Expr, right: Expr) -> bool:
        return self.unify(self._sizes(left)[1], self._sizes(right)[0])

    def _sizes(self, matrix: Expr) -> Shape:
        return self.of(matrix) or (S.One, S.One)

    def _start_of_scalar(self, chain: list[Expr]) -> int | None:
        starts = (k for k in reversed(range(len(chain))) if self._sizes(chain[k])[0] == 1)
        return next(starts, None) if self._sizes(chain[-1])[1] == 1 else None

    def _end_of_scalar(self, factors: list[Expr], start: int) -> int | None:
        ends = (k + 1 for k in range(start, len(factors)) if self._sizes(factors[k])[1] == 1)
        return next(ends, None) if self._sizes(factors[start])[0] == 1 else None

    def _misfit(self, left: Expr, right: Expr, at: int) -> ReadError:
        problem = f"a factor that is {self.text(left)} cannot multiply one that is {self.text(right)}"
        # Authors do multiply two columns of data entry by entry.
        is_entrywise = self.runs_over_sample(left) and self.runs_over_sample(right)
        is_entrywise &= not (left.is_Mul or right.is_Mul or left == right)
        return (ReadError if is_entrywise else ShapeError)(problem, at)

    def _sum(self, terms: list[Expr], at: int) -> Expr:
        first = next(filter(is_matrix, terms), None)
        if first is None:
            return Add(*terms)
        if self.runs_over_sample(first):
            # As in y - ybar and 1 - p, a number stands for a column of that number.
            ones = Stacked(1, self.model.n)
            terms = [term if is_matrix(term) or self.model.varies(term) else term * ones for term in terms]
        for term in terms:
            if not self.match(first, term):
                raise ShapeError(f"a term that is {self.text(first)} is added to one that is {self.text(term)}", at)
        return Add(*terms)

    def _power(self, base: Expr, exponent: Expr, at: int) -> Expr:
        if is_matrix(exponent) or self.runs_over_sample(base):
            return self.entry_by_entry(base**exponent, "a power", at)
        return self.power(base, exponent, at) if is_matrix(base) else base**exponent

    def power(self, matrix: Expr, exponent: Expr, at: int) -> Expr:
        if abs(exponent) == S.Half and not self.is_column(matrix):
            matrix, exponent = self.apply(SquareRootOf, matrix, at), 2 * exponent
        if not (exponent.is_Integer and 0 < abs(exponent) <= 8):
            raise ReadError("symlik reads only small whole powers of a matrix, and its square root", at)
        if self.is_column(matrix):
            raise ReadError(f"a column that is {self.text(matrix)} has no power: write a norm or a transpose", at)
        base = self.apply(Inverted, matrix, at) if exponent < 0 else matrix
        return self.product([base] * abs(int(exponent)), at)

    def apply(self, kind: type[Expr], value: Expr, at: int) -> Expr:
        """A transpose, a trace, a determinant or an inverse."""
        if kind is Transposed:
            return transpose(value)
        if (shape := self.of(value, at)) and not self.unify(*shape):
            raise ShapeError(f"{_SQUARE_ONLY[kind]} needs a square matrix, and this one is {self.text(value)}", at)
        if kind is Inverted and value is S.Zero:
            raise ReadError("this divides by zero", at)
        if kind in (DetOf, SquareRootOf):
            return kind(value) if shape else value
        return inverse(value) if kind is Inverted else scalar_of(value)

    def entry_by_entry(self, call: Expr, name: str, at: int) -> Expr:
        """A function of columns over the sample, as exp(X b) is."""
        if misfit := [part for part in call.args if is_matrix(part) and not self.runs_over_sample(part)]:
            raise ReadError(f"{name} takes a number, and is given a matrix that is {self.text(misfit[0])}", at)
        return Stacked(call.func(*(self.row(part) if is_matrix(part) else part for part in call.args)), self.model.n)

    def row(self, matrix: Expr) -> Expr:
        """The typical observation's row, of a matrix that has a row for each. It is a scalar if it has one entry."""
        scalar, (first, *rest) = scalar_and_factors(matrix)
        if isinstance(first, Stacked):
            own = transpose(first.body)
        elif isinstance(first, DiagonalOf) and rest:
            own, rest = first.body * self.row(Mul(*rest)), []
        elif isinstance(first, Named):
            own = self.row(first.body)
        elif first.is_Add:
            own = Add(*map(self.row, first.args))
        else:
            own = Transposed(UnitVector(self.model.index - 1, self.model.n)) * first
        return self.product([scalar, own, *rest], 0)

    def finished(self, expr: Basic) -> Expr:
        """In the nodes that the rest of symlik knows: a column of ones is stacked only over the sample."""

        def visit(node: Basic) -> Expr:
            if isinstance(node, Stacked) and node.args[1] != self.model.n:
                return node.body * Sum(UnitVector(_POSITION, node.args[1]), (_POSITION, 0, node.args[1] - 1))
            return map_args(node, visit) if has_matrices(node) else node

        return visit(self.resolved(expr))


def diagonal_part(matrix: Expr, size: Expr) -> Expr:
    """The diagonal matrix of a column's entries, or of a square matrix's diagonal."""
    unit = UnitVector(_POSITION, size)
    entry = Tr(Transposed(unit) * matrix * (1 if (shape_of(matrix) or (1, 1))[1] == 1 else unit))
    return Sum(entry * unit * Transposed(unit), (_POSITION, 0, size - 1))
