"""Rewrite a model and its formulas at given dimensions, with a scalar symbol for each entry of a matrix letter.

Products, inverses and the like stay as they are, for `MatrixEvaluator`. A derivative or a moment that is a matrix
becomes derivatives and moments of scalars. Nothing is simplified.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cache, cached_property, lru_cache
from itertools import count
from typing import Any, TypeAlias

from sympy import (
    Add,
    Basic,
    Expr,
    Function,
    Mul,
    Piecewise,
    Pow,
    Product,
    S,
    Sum,
    Symbol,
    betainc,
    betainc_regularized,
)

from symlik.errors import ModelError
from symlik.numeric.errors import NotEvaluable
from symlik.numeric.evaluator import Evaluator
from symlik.numeric.matrix.linear_equations import solved_for_entries
from symlik.numeric.matrix.nodes import LeastEigenvalue, LeastEntry, RandomVector
from symlik.numeric.point import Point
from symlik.numeric.random_points import NarrowlyDrawn
from symlik.proof.claims import Relation
from symlik.proof.declaration import Declaration, once
from symlik.proof.domain import MOST_LISTED, POSITIVE, Domain
from symlik.proof.family_formulas import over_range
from symlik.proof.matrices import (
    Inverted,
    MatrixLetter,
    MatrixOf,
    Shape,
    Tr,
    Transposed,
    UnitVector,
    has_matrices,
    is_matrix,
    shape_of,
    shape_text,
)
from symlik.proof.nodes import (
    At,
    Cov,
    Density,
    Expect,
    ExpectGiven,
    Info,
    Lik,
    LogLik,
    Maximiser,
    Mean,
    Moment,
    Named,
    Nth,
    Partial,
    Total,
    Var,
    contains_node,
    expand_names,
    symbols_in,
)

Dimensions = tuple[tuple[Symbol, int], ...]
Vector: TypeAlias = Expr | None
"""What a matrix is multiplied by on one side: None where that side has length 1."""

BY_ENTRIES = (Partial, Moment, Info, Maximiser)
"""The nodes that only the evaluators of scalars compute."""
MOST_NESTED = 4
"""The most rows of a positive definite matrix whose set is given entry by entry."""
_MOST_ENTRIES = 10_000

_ALWAYS_EVALUATED = (Piecewise, betainc, betainc_regularized)


@once
def lowering_at(model: Declaration, dimensions: Dimensions) -> Lowering:
    return Lowering(model, dimensions)


class Lowering:
    """One model at one choice of its dimensions, among which the sample size may be."""

    def __init__(self, original: Declaration, dimensions: Dimensions) -> None:
        self.original, self.dimensions = original, dimensions
        self._lowered: dict[Basic, Any] = {symbol: S(size) for symbol, size in dimensions}
        self._directions = count()

    @cached_property
    def model(self) -> Declaration:
        model, sized = self.original, dict(self.dimensions)
        if not sized and "matrices" not in model.structure:
            return model
        known = {s: domain for s, domain in {**model.known, **model.over}.items() if s not in sized}
        before = [zip(self.symbols([x]), self.symbols([u]), strict=True) for x, u in model.previous.items()]
        return replace(
            model,
            density=self.formula(model.density),
            support=self.domains(model.support.items()),
            params=self.domains(model.params.items()),
            known=self.domains(known.items()),
            covariates=self.domains(model.covariates.items()),
            previous={x: u for pairs in before for x, u in pairs},
            n=self.formula(model.n),
            over={},
            where={},
            written=None,
            base=None,
            given=None,
        )

    @property
    def sizes(self) -> str:
        """Such as "d = 3, q = 2"."""
        return ", ".join(f"{symbol} = {size}" for symbol, size in self.dimensions)

    @cached_property
    def widest(self) -> int:
        """The most rows or columns of any of the model's letters."""
        sizes = (self.formula(size) for s in self.original.domains if is_matrix(s) for size in s.shape)
        return max((int(size) for size in sizes if size.is_Integer), default=0)

    @property
    def is_wide(self) -> bool:
        """Whether a dimension that is a number is too large for a look at each entry in turn."""
        numbers = (size for s in self.original.domains if is_matrix(s) for size in s.shape if size.is_Integer)
        return max(numbers, default=0) > MOST_NESTED

    def definiteness(self, sets: Iterable[tuple[Symbol, Domain]]) -> tuple[Relation, ...]:
        """What the sets of the entries leave unsaid."""
        definite = (self.formula(s) for s, domain in sets if domain.constraint == "positive_definite")
        return tuple(Relation(LeastEigenvalue(m), ">", S.Zero) for m in definite if m.args[0] > MOST_NESTED)

    def symbols(self, letters: Iterable[Expr]) -> tuple[Symbol, ...]:
        """The scalar symbols that stand for these letters."""
        parts = (self.formula(expand_names(letter)) for letter in letters)
        entries = (entry for part in parts for entry in (part.args[2:] if is_matrix(part) else [part]))
        return tuple(dict.fromkeys(entry for entry in entries if entry.is_Symbol))

    def domains(self, sets: Iterable[tuple[Symbol, Domain]]) -> dict[Symbol, Domain]:
        found: dict[Symbol, Domain] = {}
        for symbol, domain in sets:
            own = self.domain(domain)
            if not isinstance(symbol, MatrixLetter):
                found[symbol] = own
            elif domain.constraint == "positive_definite":
                found |= _positive_definite(self.formula(symbol))
            elif domain.constraint == "simplex":
                found |= _nested_intervals(self.formula(symbol))
            else:
                found |= dict.fromkeys(self.symbols([symbol]), own)
        return found

    def domain(self, domain: Domain) -> Domain:
        found = replace(domain.mapped(self.formula), constraint=None)
        return Domain.whole(found.low, found.high) if found.integer and found.values is None else found

    def size(self, size: Expr) -> int:
        if not (found := self.formula(size)).is_Integer:
            raise NotEvaluable(f"a matrix with {size} rows or columns")
        return int(found)

    def formula(self, expr: Basic) -> Any:
        if expr not in self._lowered:
            self._lowered[expr] = self._formula(expr)
        return self._lowered[expr]

    def projected(self, expr: Expr, shape: Shape | None = None, seed: int = 0) -> Expr:
        """u'Aw for two fixed columns in general position. A scalar stays as it is."""
        rows, cols = shape or shape_of(expr) or (S.One, S.One)
        return self.between(expr, self.direction(rows, 2 * seed), self.direction(cols, 2 * seed + 1))

    def direction(self, size: Expr, seed: int = 0) -> Vector:
        return None if size == 1 else RandomVector(seed, self.formula(size))

    def entries(self, expr: Expr, shape: Shape | None = None) -> list[Expr]:
        """Row by row."""
        rows, cols = (self._unit_vectors(size) for size in shape or shape_of(expr) or (S.One, S.One))
        if isinstance(expr, Var) or (isinstance(expr, Partial | Info) and expr.args[-2] == expr.args[-1]):  # symmetric
            return [self.between(expr, rows[min(j, k)], rows[max(j, k)]) for j, k in _places(len(rows), len(rows))]
        return [self.between(expr, u, w) for u in rows for w in cols]

    def relations(self, relation: Relation, entrywise: bool = False) -> tuple[Relation, ...]:
        """Scalar relations that together say the same. Shapes that do not fit raise a `ModelError`.

        An equation is projected, unless it is wanted `entrywise`, as it is where it has to be solved.
        """
        left, op, right = relation.left, relation.op, relation.right
        shape = common_shape(left, right)
        if op == "=" and isinstance(left, Inverted) and contains_node(left, BY_ENTRIES) and right != 0:
            # An inverse would need every entry of the information, where one combination of them will do.
            left, right = left.body, Inverted(right)
        if op == "=" and entrywise and (solved := self.solved(left, right)) is not None:
            return tuple(Relation(entry, "=", value) for entry, value in solved)
        if shape is None:
            return (Relation(self.formula(left), op, self.formula(right)),)
        if op == "=" and entrywise and all(self.formula(size).is_Integer for size in shape):
            pairs = zip(self.entries(left, shape), self.entries(right, shape), strict=True)
            # An equation is solved for its left side, if that is a symbol.
            ordered = ((b, a) if b.is_Symbol and not a.is_Symbol else (a, b) for a, b in pairs)
            return tuple(dict.fromkeys(Relation(a, "=", b) for a, b in ordered))
        if op in ("=", "!=") or shape == (1, 1):
            return (Relation(self.projected(left, shape), op, self.projected(right, shape)),)
        low, high = (left, right) if "<" in op else (right, left)
        gap = _sum([high, *([] if low == 0 else [_product([S.NegativeOne, low])])])
        above: Any = op.replace("<", ">")
        if shape[0] != shape[1]:
            return (Relation(LeastEntry(self.formula(gap)), above, S.Zero),)
        # Every entry of a Hessian is costly. Only the least eigenvalue can show that it is not singular.
        if (self.is_wide or "=" in op) and contains_node(gap, BY_ENTRIES):
            directions = [UnitVector(0, self.size(shape[0])), *(self.direction(shape[0], seed) for seed in (0, 1))]
            return tuple(Relation(self.between(gap, u, u), above, S.Zero) for u in directions)
        return (Relation(LeastEigenvalue(self.formula(gap)), above, S.Zero),)

    def solved(self, left: Expr, right: Expr) -> list[tuple[Symbol, Expr]] | None:
        """Entries of parameters in terms of the others, where a linear function of vectors has a value."""
        model, shape = self.original, common_shape(left, right)
        if left.is_Symbol or not (has_matrices(left) and model.depends_on_parameters(left)):
            return None
        pairs = zip(self.entries(left, shape), self.entries(right, shape), strict=True)
        gaps = tuple(_sum([a, _product([S.NegativeOne, b])]) for a, b in pairs)
        return solved_for_entries(gaps, tuple(self.model.params))

    def between(self, expr: Expr, u: Vector, w: Vector) -> Expr:
        """u'Aw, with the columns taken inside derivatives and moments, of which one then does for all the entries."""
        if not is_matrix(expr):
            return self.formula(expr)
        if (expr, u, w) not in self._lowered:
            found = self._inside(expr, u, w) if contains_node(expr, BY_ENTRIES) else None
            self._lowered[expr, u, w] = _bilinear(self.formula(expr), u, w) if found is None else found
        return self._lowered[expr, u, w]

    def value(self, expr: Expr, numbers: Evaluator, point: Point) -> Any:
        """At a point of the lowered model, in an evaluator's numbers: an array for a matrix, and else a number."""
        return (numbers.matrices if is_matrix(expr) else numbers).value(self.formula(expr), point)

    def at(self, body: Expr, pairs: Iterable[tuple[Expr, Expr]]) -> Expr:
        """A lowered body, with letters set to values that are yet to be lowered."""
        changed = [(expand_names(letter), value) for letter, value in pairs if letter != value]
        for letter, value in changed:
            common_shape(letter, value)
        parts = [part for letter, value in changed for part in (self.formula(letter), self._like(letter, value))]
        return At(body, *parts) if parts else body

    def _like(self, letter: Expr, value: Expr) -> Expr:
        return self.formula(value) if is_matrix(letter) else self.projected(value)

    def _formula(self, expr: Basic) -> Any:
        if isinstance(expr, MatrixLetter):
            return self._letter(expr)
        if not expr.args:
            return expr
        if isinstance(expr, Tr) and shape_of(expr.body) == (1, 1) and contains_node(expr, BY_ENTRIES):
            return self.between(expr.body, None, None)
        if isinstance(expr, At):
            return self.at(self.formula(expr.body), expr.pairs)
        if isinstance(expr, Lik | LogLik | Density) and any(map(is_matrix, letters := _arguments(self.original, expr))):
            return self.at(expr.func(*_arguments(self.model, expr)), zip(letters, expr.args, strict=True))
        if isinstance(expr, BY_ENTRIES) and is_matrix(expr):
            return MatrixOf(*map(self.size, shape_of(expr) or ()), *self.entries(expr))
        if isinstance(expr, Sum | Product) and (terms := written_out(expr, self.formula, MOST_LISTED)):
            return (_sum if isinstance(expr, Sum) else _product)([*map(self.formula, terms)])
        return with_parts(expr, [self.formula(part) for part in expr.args])

    def _letter(self, letter: MatrixLetter) -> Expr:
        rows, cols = map(self.size, letter.shape)
        if rows * cols > _MOST_ENTRIES:
            raise NotEvaluable(f"a claim about a matrix of {rows} × {cols} (with letters for its dimensions there is)")
        constraint = self.original.domains.get(letter, Domain()).constraint

        @cache
        def entry(row: int, col: int) -> Symbol:
            if letter.symmetric or constraint == "positive_definite":
                row, col = sorted((row, col))
            return Symbol(
                f"{letter.name}[{row + 1}]" if letter.shape[1] == 1 else f"{letter.name}[{row + 1},{col + 1}]"
            )

        entries: list[Expr] = [entry(*place) for place in _places(rows, cols)]
        if constraint == "simplex":
            length = rows if letter.shape[1] == 1 else cols
            for end in range(length - 1, len(entries), length):
                entries[end] = 1 - Add(*entries[end - length + 1 : end])
        return MatrixOf(rows, cols, *entries)

    def _unit_vectors(self, size: Expr) -> list[Vector]:
        return [None] if size == 1 else [UnitVector(k, self.size(size)) for k in range(self.size(size))]

    def _inside(self, expr: Expr, u: Vector, w: Vector) -> Expr | None:
        if expr.is_Add:
            return _sum([self.between(term, u, w) for term in expr.args])
        if expr.is_Mul:
            found = self._inside_product([factor for factor in expr.args if is_matrix(factor)], u, w)
            numbers = [self.formula(factor) for factor in expr.args if not is_matrix(factor)]
            return None if found is None else _product([*numbers, found])
        if isinstance(expr, Named):
            return self.between(expr.body, u, w)
        if isinstance(expr, Transposed):
            return self.between(expr.body, w, u)
        if isinstance(expr, Total | Mean | Nth | Expect | ExpectGiven):
            return expr.func(self.between(expr.body, u, w), *map(self.formula, expr.args[1:]))
        if isinstance(expr, At):
            return self.at(self.between(expr.body, u, w), expr.pairs)
        if isinstance(expr, Var | Cov):
            return Cov(self.between(expr.args[0], u, None), self.between(expr.args[-1], w, None))
        if isinstance(expr, Info):
            log_density = self.model.log_density_node
            scores = [self._along(log_density, letter, v, None) for letter, v in zip(expr.args, (u, w), strict=True)]
            return Expect(Total(_product(scores)))
        if isinstance(expr, Maximiser):
            letter = next(p for p in self.original.params if p.name == expr.args[0].name)
            found = {entry: Maximiser(entry.name) for entry in self.symbols([letter])}
            return _bilinear(substitute_unevaluated(self.formula(letter), found), u, w)
        return self._derivative(expr, u, w) if isinstance(expr, Partial) else None

    def _inside_product(self, factors: list[Expr], u: Vector, w: Vector) -> Expr | None:
        """In u'LARw, L'u and Rw are held as symbols, so that a derivative or a moment in A leaves them be."""
        if len(factors) == 1:
            return self.between(factors[0], u, w)
        shapes = [shape_of(factor) or (S.One, S.One) for factor in factors]
        if cut := next((k + 1 for k, shape in enumerate(shapes[:-1]) if shape[1] == 1), 0):
            return _product(
                [self.between(_product(factors[:cut]), u, None), self.between(_product(factors[cut:]), None, w)]
            )
        places = [k for k, factor in enumerate(factors) if contains_node(factor, BY_ENTRIES)]
        if len(places) != 1:
            return None
        (k,) = places
        sizes = [self.formula(size) for size in shapes[k]]
        if not all(size.is_Integer for size in sizes):
            return None
        if contains_node(factors[k], (Moment, Info)) and not self.is_wide:
            return None  # a difference in floats needs a direction of moderate length
        columns, held = [u, w], []
        for side, outer in enumerate(([*map(Transposed, reversed(factors[:k]))], factors[k + 1 :])):
            if outer:
                value = _product([*map(self.formula, outer), *([] if columns[side] is None else [columns[side]])])
                name = f"direction {next(self._directions)}"
                columns[side] = MatrixOf(sizes[side], 1, *(Symbol(f"{name} {j}") for j in range(sizes[side])))
                held += [columns[side], value]
        return At(self.between(factors[k], *columns), *held)

    def _derivative(self, node: Partial, u: Vector, w: Vector) -> Expr:
        shaped = [k for k, part in enumerate(node.args) if is_matrix(part)]
        sides: dict[int, tuple[Vector, Vector]] = {len(node.args) - 2: (u, None), len(node.args) - 1: (w, None)}
        if len(shaped) == 1 and shape_of(node) == shape_of(node.args[shaped[0]]):
            sides = {shaped[0]: (u, w)}
        if not sides.keys() >= set(shaped):
            raise NotEvaluable("a derivative with more than two indices")
        found = self.between(node.body, *sides.get(0, (None, None)))
        for k, letter in enumerate(node.args[1:], 1):
            found = self._along(found, letter, *sides.get(k, (None, None)))
        return found

    def _along(self, body: Expr, letter: Expr, u: Vector, w: Vector) -> Expr:
        """The derivative in the direction uw', made symmetric for a symmetric letter."""
        if not is_matrix(letter):
            return Partial(body, letter)
        entries = self.formula(expand_names(letter))
        if not (isinstance(entries, MatrixOf) and all(entry.is_Symbol for entry in entries.args[2:])):
            raise NotEvaluable(f"a derivative by {letter}, whose entries are not free")
        one = MatrixOf(1, 1, 1)
        direction = _product([one if u is None else u, one if w is None else Transposed(w)])
        if len(set(entries.args[2:])) < len(entries.args[2:]):
            direction = _product([S.Half, _sum([direction, Transposed(direction)])])
        step = Symbol(f"step {sum(s.name.startswith('step ') for s in symbols_in(body))}")
        return At(Partial(At(body, entries, _sum([entries, _product([step, direction])])), step), step, 0)


def common_shape(left: Expr, right: Expr) -> Shape | None:
    """That of two sides. A plain 0 has any shape, and a scalar may stand for a 1 x 1 matrix."""
    first, second = shape_of(left), shape_of(right)
    if first != second and S.Zero not in (left, right) and (first or (1, 1)) != (second or (1, 1)):
        raise ModelError(f"one side is {shape_text(first)} and the other is {shape_text(second)}")
    return first or second


def written_out(node: Any, sized: Callable[[Expr], Expr], most: int) -> list[Expr] | None:
    """The terms of a sum or a product, if `sized` makes numbers of its limits."""
    *inner, (letter, *ends) = node.limits
    low, high = map(sized, ends)
    if not (low.is_Integer and high.is_Integer and high - low < most):
        return None
    body = over_range(type(node), node.function, inner)
    return [substitute_unevaluated(body, {letter: S(k)}) for k in range(low, high + 1)]


def substitute_unevaluated(expr: Basic, values: Mapping[Symbol, Expr]) -> Any:
    """Put values for free symbols, in the shapes of letters too, and simplify nothing but numbers."""
    if isinstance(expr, MatrixLetter) and expr not in values:
        rows, cols = (size.xreplace(values) for size in expr.shape)
        return MatrixLetter(expr.name, rows, cols, expr.symmetric)
    if not expr.args:
        return values.get(expr, expr)
    if isinstance(expr, Sum | Product):
        bound = {limit[0] for limit in expr.limits}
        values = {symbol: value for symbol, value in values.items() if symbol not in bound}
    return with_parts(expr, [substitute_unevaluated(part, values) for part in expr.args])


def with_parts(expr: Basic, parts: Sequence[Any]) -> Any:
    """The node over new parts. SymPy would take long to try to simplify it."""
    if all(new is old or new == old for new, old in zip(parts, expr.args, strict=True)):
        return expr
    lazy = isinstance(expr, Add | Mul | Pow | Function) and not isinstance(expr, _ALWAYS_EVALUATED)
    if lazy and not all(part.is_Number for part in parts):
        if type(expr) in (Add, Mul):
            return expr._from_args(parts)
        return expr.func(*parts, evaluate=False)
    return expr.func(*parts)


def _arguments(model: Declaration, node: Expr) -> list[Symbol]:
    return [*(model.support if isinstance(node, Density) else ()), *model.params]


def _sum(terms: Sequence[Expr]) -> Expr:
    return Add._from_args(terms)


def _product(factors: Sequence[Expr]) -> Expr:
    return Mul._from_args(factors)


def _bilinear(matrix: Expr, u: Vector, w: Vector) -> Expr:
    if isinstance(matrix, MatrixOf) and all(vector is None or type(vector) is UnitVector for vector in (u, w)):
        row, col = (0 if vector is None else vector.args[0] for vector in (u, w))
        return matrix.args[2 + row * matrix.args[1] + col]
    return Tr(_product([*([] if u is None else [Transposed(u)]), matrix, *([] if w is None else [w])]))


@lru_cache(maxsize=64)
def _places(rows: int, cols: int) -> list[tuple[int, int]]:
    return [(row, col) for row in range(rows) for col in range(cols)]


@lru_cache(maxsize=64)
def _positive_definite(matrix: MatrixOf) -> dict[Symbol, Domain]:
    """Nested intervals for the entries: a matrix is positive definite when its partial correlations lie in (-1, 1)."""
    side, entries = int(matrix.args[0]), matrix.args[2:]
    found = dict.fromkeys(entries[:: side + 1], POSITIVE)
    if side > MOST_NESTED:
        # Those intervals would be long formulas. The draws are diagonally dominant, and a condition does the rest.
        small = NarrowlyDrawn(drawn_from=Domain(-S.One / side, S.One / side))
        return dict.fromkeys(entries, small) | dict.fromkeys(
            found, NarrowlyDrawn(S.Zero, drawn_from=Domain(S.One, S(4)))
        )
    explained = {(row, col): S.Zero for row, col in _places(side, side) if row <= col}
    for done in range(side - 1):
        partial = {(row, col): entries[row * side + col] - part for (row, col), part in explained.items()}
        for col in range(done + 1, side):
            centre, radius = explained[done, col], Pow(partial[done, done] * partial[col, col], S.Half, evaluate=False)
            ends = (_sum([centre, _product([sign, radius])]) for sign in (S.NegativeOne, S.One))
            found[entries[done * side + col]] = Domain(*ends)
        for row, col in explained:
            if done < row and done < side - 2:
                explained[row, col] += partial[done, row] * partial[done, col] / partial[done, done]
    return found


def _nested_intervals(matrix: MatrixOf) -> dict[Symbol, Domain]:
    """Each free entry of a simplex is at most what those before it leave."""
    found, left = {}, S.One
    for entry in matrix.args[2:]:
        if entry.is_Symbol:
            found[entry] = Domain(S.Zero, left, False, False)
        left = left - entry if entry.is_Symbol else S.One
    return found
