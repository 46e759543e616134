"""Sums over the sample in matrix formulas: constants move outside, and the sum of x x' is X'X."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal, NamedTuple

from sympy import Add, Basic, Expr, Mul, S, Sum, Symbol

from symlik.algebra.matrix.products import Products, Terms, Word, added, columns_in, rows_in, scaled, written
from symlik.algebra.rational import split_factors
from symlik.algebra.sums import over_sample, split_monomials, total
from symlik.proof.declaration import Declaration
from symlik.proof.domain import REALS
from symlik.proof.matrices import DiagonalOf, Stacked, Tr, Transposed, has_matrices, is_matrix, scalar_and_factors
from symlik.proof.nodes import Mean, Total, at_observation, mentions, symbols_outside_aggregates

Notation = Literal["stacked", "sums", "either"]
_ONE: Terms = {(): S.One}


def _is_mean(term: Expr) -> bool:
    return isinstance(term.as_coeff_Mul()[1], Mean)


class LinearImage(NamedTuple):
    """The column `matrix * value`, of which only the value differs by observation. It may be a scalar."""

    matrix: Word
    value: Expr


class SampleSums(Products):
    """`notation` says how a sum of products is written: as X'WX, as the sum of w x x', or as it came."""

    def __init__(self, model: Declaration, expand: bool, notation: Notation, unknown: Symbol | None = None) -> None:
        super().__init__(model, expand, unknown)
        self.notation = "either" if model.n == 1 else notation

    def _scalar(self, expr: Basic) -> Expr:
        if isinstance(expr, Total | Mean) and (self.opens(expr) or (isinstance(expr, Total) and has_matrices(expr))):
            whole = self.trace(self._summed(scaled(_ONE, self.scalar(expr.body))), S.One)
            return whole / self.model.n if isinstance(expr, Mean) else whole
        if isinstance(expr, Tr) and isinstance(expr.body, DiagonalOf):
            return self.scalar(Total(expr.body.body))
        return expr if isinstance(expr, Mean) else super()._scalar(expr)

    def _matrix(self, expr: Expr) -> Terms:
        if isinstance(expr, Total) or (isinstance(expr, Mean) and self.opens(expr)):
            body = self.matrix(expr.body)
            is_residual = expr.body.is_Add and not all(map(self.model.varies, expr.body.args))
            whole = self._summed(self.bracket(body, rows_in(expr)) if is_residual else body)
            return scaled(whole, 1 / self.model.n) if isinstance(expr, Mean) else whole
        if isinstance(expr, Stacked):
            return self._stacked(expr.body)
        if isinstance(expr, DiagonalOf):
            return added(scaled(self._diagonal(part), c) for c, part in self._monomials(self.scalar(expr.body)))
        if isinstance(expr, Sum):
            return added(self._over_index(word, c, expr.limits) for word, c in self.matrix(expr.function).items())
        return super()._matrix(expr)

    def bracket(self, terms: Terms, rows: Expr) -> Terms:
        columns = [columns_in(word[-1]) for word in terms if word]
        if self.notation == "sums" and self.model.n.is_Symbol and self.model.n in (rows, *columns):
            return terms
        return super().bracket(terms, rows)

    def _monomials(self, weight: Expr) -> list[tuple[Expr, Expr]]:
        """Pairs of a constant and what differs by observation."""
        if self.expand or (self.opens(weight) and self.notation != "stacked"):
            return split_monomials(self.model, weight, relabel=False)
        numbers, factors = zip(*map(self._led, Mul.make_args(weight)), strict=True)
        constant, varying = split_factors(Mul(*factors), self.model.varies)
        return [(Mul(constant, *numbers), varying)]

    def _led(self, factor: Expr) -> tuple[Expr, Expr]:
        """-2 and y - m for 2m - 2y, so that a residual has one spelling."""
        base, power = factor.args if factor.is_Pow and factor.exp.is_Integer else (factor, S.One)
        leads = (
            [t for t in base.args if self.model.varies(t) and mentions(t, self.model.support)] if base.is_Add else []
        )
        if base.is_Add and power > 0 and not leads:
            leads = [t for t in base.args if self.model.varies(t)] if any(map(_is_mean, base.args)) else []
        if base.is_Add and power > 0 and self.model.covariates.get(base + 1, REALS).values == (0, 1):
            return S.NegativeOne**power, (-base) ** power
        if len(leads) != 1 or power < 0:
            return S.One, factor
        number = leads[0].as_coeff_Mul()[0]
        return number**power, Add(*(term / number for term in base.args)) ** power

    def _over_index(self, word: Word, weight: Expr, limits: tuple[Basic, ...]) -> Terms:
        indices = [limit.args[0] for limit in limits]
        constant, moving = split_factors(weight, lambda factor: bool(factor.free_symbols.intersection(indices)))
        places = [k for k, factor in enumerate(word) if factor.free_symbols.intersection(indices)]
        if not places:
            return {word: constant * Sum(moving, *limits)}
        inner = Sum(Mul(moving, *word[places[0] : places[-1] + 1]), *limits)
        return scaled(self.reduced((*word[: places[0]], inner, *word[places[-1] + 1 :])), constant)

    def _summed(self, terms: Terms) -> Terms:
        if self.model.n == 1:
            return {word: over_sample(self.model, Total, weight) for word, weight in terms.items()}
        return added(
            scaled(self._sum_of(word, varying), constant)
            for word, weight in terms.items()
            for part in ((weight,) if word else Add.make_args(weight))
            for constant, varying in self._monomials(part)
        )

    def _sum_of(self, word: Word, weight: Expr) -> Terms:
        if word and (within := self._within_class(Mul(*word), weight)) is not None:
            return self._summed(scaled(self.matrix(within), weight))
        places = [k for k, factor in enumerate(word) if self.model.varies(factor)]
        if any(1 not in (rows_in(word[k]), columns_in(word[k])) for k in places):
            inner = Total(Mul(weight, *word[places[0] : places[-1] + 1]))
            return self.reduced((*word[: places[0]], inner, *word[places[-1] + 1 :]))
        if not places:
            return scaled({word: S.One}, self._scalar_sum(weight))
        cut = next((k + 1 for k, factor in enumerate(word) if columns_in(factor) == 1), 0)
        column, row = word[:cut], self.flipped(word[cut:])
        left, right = (LinearImage(w[:-1], w[-1]) if w and self.model.varies(w[-1]) else None for w in (column, row))
        before, after = () if left else column, () if right else word[cut:]
        if left is None or right is None:
            other, weight = self._linear_factor(weight)
            left, right = left or other, right or other
        return self.product({before: S.One}, self._cross(left, weight, right), {after: S.One})

    def _within_class(self, product: Expr, weight: Expr) -> Expr | None:
        """A label g that is 0 or 1 is 1 wherever it has the weight g, and 0 wherever it has the weight 1 - g."""
        for g in symbols_outside_aggregates(product) & symbols_outside_aggregates(weight) & self.model.varying:
            if not is_matrix(g) and self.model.domains[g].values == (0, 1):
                for value in (S.Zero, S.One):
                    found = at_observation(product, {g: value})
                    if at_observation(weight, {g: 1 - value}) == 0 and not found.has(Transposed(0)):
                        return found
        return None

    def _scalar_sum(self, weight: Expr) -> Expr:
        if weight.is_Add:
            return self.trace(self._summed({(): weight}), S.One)
        if any(columns_in(letter) != 1 for letter in symbols_outside_aggregates(weight) & self.model.varying):
            return self._sum_with_matrix_rows(weight)
        for factor in Mul.make_args(weight):
            word = tuple(scalar_and_factors(factor.body)[1]) if isinstance(factor, Tr) else ()
            if len(word) > 1 and rows_in(word[0]) == 1 and self._varying_places(word) == [0, len(word) - 1]:
                outer = self._cross(
                    LinearImage((), word[-1]), weight / factor, LinearImage((), self.flipped(word[:1])[0])
                )
                if len(word) > 2 or self.notation == "stacked":
                    return self.trace(self.product({word[1:-1]: S.One}, outer), columns_in(word[0]))
        left, rest = self._linear_factor(weight)
        right, rest = self._linear_factor(rest)
        if not any(side and (side.matrix or has_matrices(side.value)) for side in (left, right)):
            return total(self.model, weight)
        return self.trace(self._cross(left, rest, right), S.One)

    def _sum_with_matrix_rows(self, weight: Expr) -> Expr:
        """Where a whole matrix differs by observation, only the constants at the ends of a product can be taken out."""
        rest, product = split_factors(weight, lambda factor: isinstance(factor, Tr))
        if not (self.expand and isinstance(product, Tr)):
            return total(self.model, weight)
        word = tuple(scalar_and_factors(product.body)[1])
        first, *_, last = 2 * self._varying_places(word)
        if (first, last) == (0, len(word) - 1):
            return total(self.model, weight)
        inner = Total(Mul(rest, *word[first : last + 1]))
        return self.trace(self.reduced((*word[:first], inner, *word[last + 1 :])), rows_in(word[0]))

    def _varying_places(self, word: Word) -> list[int]:
        return [k for k, factor in enumerate(word) if self.model.varies(factor)]

    def _linear_factor(self, weight: Expr) -> tuple[LinearImage | None, Expr]:
        """A factor that is linear in one observed column or, for stacking, a residual; and the other factors."""
        bases = [f.base if f.is_Pow and f.exp.is_Integer and f.exp > 0 else f for f in Mul.make_args(weight)]
        for base in bases:
            word = tuple(scalar_and_factors(base.body)[1]) if isinstance(base, Tr) else ()
            for turn in (word, self.flipped(word)) if len(word) > 1 and rows_in(word[0]) == 1 else ():
                if self._varying_places(turn) == [len(turn) - 1]:
                    return LinearImage(turn[:-1], turn[-1]), weight / base
        for base in bases if self.notation == "stacked" and not self.expand else ():
            if base.is_Add and mentions(base, self.model.random):
                return LinearImage((), base), weight / base
        return None, weight

    def _cross(self, left: LinearImage | None, weight: Expr, right: LinearImage | None) -> Terms:
        """The sum of weight * left * right', where a missing column is the number 1."""
        first, second = (side.value if side else S.One for side in (left, right))
        if self.notation != "stacked":
            middle = self._as_sum(first, weight, second)
        elif left and right:
            middle = self.product(self.transposed(self._rows(first)), self._diagonal(weight), self._rows(second))
        else:
            middle = self.product(self.transposed(self._rows(first if left else second)), self._column(weight))
            middle = middle if left else self.transposed(middle)
        before, after = left.matrix if left else (), self.flipped(right.matrix) if right else ()
        return self.product({before: S.One}, middle, {after: S.One})

    def _as_sum(self, first: Expr, weight: Expr, second: Expr) -> Terms:
        if not is_matrix(second):
            if not is_matrix(first):
                return scaled(_ONE, total(self.model, first * weight * second))
            if first.is_Symbol and weight * second == 1:
                return self.product({(Mean(first),): self.model.n})
            return self.reduced((Total(weight * second * first),))
        if not is_matrix(first) or self._key((second,)) < self._key((first,)):
            return self.transposed(self._as_sum(second, weight, first))
        return self.reduced((Total(Mul(weight, first, *self.flipped((second,)))),))

    def _rows(self, value: Expr) -> Terms:
        return self.factor(Stacked(value, self.model.n))

    def _diagonal(self, weight: Expr) -> Terms:
        return _ONE if weight == 1 else {(DiagonalOf(weight, self.model.n),): S.One}

    def _stacked(self, body: Expr) -> Terms:
        n = self.model.n
        if not is_matrix(body):
            parts = (pair for part in Add.make_args(self.scalar(body)) for pair in self._monomials(part))
            return added(scaled(self._column(varying), constant) for constant, varying in parts)
        found = []
        for word, weight in self.matrix(body).items():
            for constant, varying in self._monomials(weight):
                places = self._varying_places(word)
                if not places:
                    rows = self.product(self._column(varying), {self.flipped(word): S.One})
                elif places == [len(word) - 1]:
                    own = self._rows(word[-1]) if word[-1].is_Add else {(Stacked(word[-1], n),): S.One}
                    rows = self.product(self._diagonal(varying), own, {self.flipped(word[:-1]): S.One})
                else:
                    rows = {(Stacked(written({word: varying}, S.One), n),): S.One}
                found.append(scaled(rows, constant))
        return added(found)

    def _column(self, weight: Expr) -> Terms:
        """The values of a scalar product at the observations, with what is random in the last factor."""
        if weight.is_Add:
            return self._rows(weight)
        linear, rest = self._linear_factor(weight)
        if linear:
            return self.product(self._diagonal(rest), self._rows(linear.value), {self.flipped(linear.matrix): S.One})
        fixed, random = split_factors(weight, lambda factor: mentions(factor, self.model.random))
        if fixed == 1 or random == 1:
            return {(Stacked(weight, self.model.n),): S.One}
        return {(DiagonalOf(fixed, self.model.n), Stacked(random, self.model.n)): S.One}

    def replacements(self, word: Word) -> Iterator[tuple[int, int, Terms]]:
        yield from super().replacements(word)
        for k in range(len(word) - 1):
            if isinstance(word[k], DiagonalOf) and isinstance(word[k + 1], DiagonalOf):
                yield k, k + 2, self.matrix(DiagonalOf(word[k].body * word[k + 1].body, self.model.n))
            elif (merged := self._weighted_column(word[k], word[k + 1])) is not None:
                yield k, k + 2, merged
            elif isinstance(word[k], Transposed) and (merged := self._weighted_column(word[k + 1], word[k].body)):
                yield k, k + 2, self.transposed(merged)
        for k, factor in enumerate(word[:-1]):
            end = k + 2 + isinstance(word[k + 1], DiagonalOf)
            last = word[end - 1] if end <= len(word) else None
            if isinstance(factor, Transposed) and isinstance(factor.body, Stacked) and isinstance(last, Stacked):
                sides, weight = (factor.body.body, last.body), word[k + 1].body if end == k + 3 else S.One
                scalars, is_mean = not any(map(is_matrix, sides)), weight == 1 and S.One in sides
                if self.notation == "sums" or (scalars if self.expand else is_mean):
                    yield k, end, self._as_sum(sides[0], weight, sides[1])

    def _weighted_column(self, diagonal: Expr, column: Expr) -> Terms | None:
        """The one spelling of a diagonal matrix times a column of scalars, if this is not it."""
        if not (self.expand and isinstance(diagonal, DiagonalOf) and isinstance(column, Stacked)):
            return None
        random = self.model.random
        if is_matrix(column.body) or (mentions(column, random) and not mentions(diagonal, random)):
            return None
        return self._stacked(diagonal.body * column.body)
