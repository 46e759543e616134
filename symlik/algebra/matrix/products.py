"""Matrix formulas as linear combinations of non-commuting products, with transposes, inverses and traces reduced."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any

from sympy import Add, Basic, Expr, KroneckerDelta, Mul, S, Sum, Symbol

from symlik.algebra.rational import expanded, factorise, is_zero, shortest, split_factors
from symlik.algebra.signs import facts_with_ends
from symlik.proof.declaration import Declaration
from symlik.proof.matrices import (
    DetOf,
    DiagonalOf,
    Eye,
    Inverted,
    MatrixOf,
    RankOf,
    Tr,
    Transposed,
    UnitVector,
    has_matrices,
    is_increment,
    is_matrix,
    scalar_and_factors,
    shape_of,
)
from symlik.proof.nodes import Aggregate, Estimate, Info, Named, Node, Prod, Var, contains_node, map_args, mentions
from symlik.proof.steps import Undecided

Word = tuple[Expr, ...]
"""The factors of a product, in order. The empty word is the identity."""
Terms = dict[Word, Expr]
"""The scalar coefficient of each word."""

_MOST_TERMS = 2000


def rows_in(matrix: Expr) -> Expr:
    return (shape_of(matrix) or (S.One, S.One))[0]


def columns_in(matrix: Expr) -> Expr:
    return (shape_of(matrix) or (S.One, S.One))[1]


def added(parts: Iterable[Terms]) -> Terms:
    weights: dict[Word, list[Expr]] = {}
    for terms in parts:
        for word, weight in terms.items():
            weights.setdefault(word, []).append(weight)
    if len(weights) > _MOST_TERMS:
        raise Undecided("algebra.too_large", most=str(_MOST_TERMS))
    sums = {word: own[0] if len(own) == 1 else _collected(word, Add(*own)) for word, own in weights.items()}
    return {word: weight for word, weight in sums.items() if weight != 0}


def _collected(word: Word, weight: Expr) -> Expr:
    """A scalar formula keeps its terms apart."""
    return shortest(factorise(weight), weight) if word else S.Zero if is_zero(weight) else weight


def scaled(terms: Terms, scale: Expr) -> Terms:
    return {word: scale * weight for word, weight in terms.items()} if scale != 0 else {}


def written(terms: Terms, rows: Expr) -> Expr:
    return Add(*(Mul(weight, *(word or (Eye(rows),))) for word, weight in terms.items()))


@lru_cache(maxsize=1 << 13)
def _spelling(expr: Basic) -> tuple[Any, ...]:
    """A key that orders formulas in the same way in every run."""
    return type(expr).__name__, "" if expr.args else str(expr), tuple(map(_spelling, expr.args))


class Products:
    """Reads formulas into `Terms`. Every rule holds wherever the inverses in the formula exist.

    With `expand`, brackets are multiplied out and names unfolded. Otherwise each is one factor, unless it holds
    `unknown`. Sums over the sample are left to a subclass.
    """

    def __init__(self, model: Declaration, expand: bool, unknown: Symbol | None = None) -> None:
        self.model, self.expand, self.unknown = model, expand, unknown
        self.facts = facts_with_ends(model)
        self._scalars: dict[Basic, Expr] = {}
        self._matrices: dict[Expr, Terms] = {}
        self._reduced: dict[Word, Terms] = {}
        self._symmetric: dict[Expr, bool] = {}

    def rewritten(self, expr: Basic) -> Expr:
        return written(self.matrix(expr), rows_in(expr)) if is_matrix(expr) else self.scalar(expr)

    def opens(self, expr: Basic) -> bool:
        return self.expand or (self.unknown is not None and mentions(expr, [self.unknown]))

    def scalar(self, expr: Basic) -> Expr:
        if expr not in self._scalars:
            self._scalars[expr] = self._scalar(expr) if expr.args else expr
        return self._scalars[expr]

    def matrix(self, expr: Expr) -> Terms:
        if expr not in self._matrices:
            self._matrices[expr] = self._matrix(expr) if expr != 0 else {}
        return self._matrices[expr]

    def _scalar(self, expr: Basic) -> Expr:
        if isinstance(expr, Named):
            return self.scalar(expr.body) if self.opens(expr) else expr
        if isinstance(expr, Tr):
            return self.trace(self.matrix(expr.body), rows_in(expr.body))
        if isinstance(expr, DetOf):
            return self.determinant(self.factor(expr.body), rows_in(expr.body))
        if isinstance(expr, Node) and not isinstance(expr, RankOf | Aggregate):
            return expr
        return map_args(expr, self.rewritten) if self.expand or has_matrices(expr) else expr

    def _matrix(self, expr: Expr) -> Terms:
        if expr.is_Add:
            return added(map(self.matrix, expr.args))
        if isinstance(expr, Eye):
            return {(): S.One}
        if isinstance(expr, Named) and self.opens(expr):
            return self.matrix(expr.body)
        if isinstance(expr, Transposed):
            return self.transposed(self.factor(expr.body))
        if isinstance(expr, Inverted):
            return self.inverse(self.factor(expr.body), rows_in(expr))
        if isinstance(expr, MatrixOf) and expr.args[0] == expr.args[1] == 1:
            return scaled({(): S.One}, self.scalar(expr.args[2]))
        weight, factors = scalar_and_factors(expr)
        if factors == [expr]:
            return self.reduced((expr,))
        return scaled(self.product(*map(self.factor, factors)), self.scalar(weight))

    def factor(self, expr: Expr) -> Terms:
        """As one factor of a product: a sum is a bracket, unless it is to be multiplied out."""
        return self.bracket(self.matrix(expr), rows_in(expr))

    def bracket(self, terms: Terms, rows: Expr) -> Terms:
        if self.expand or len(terms) < 2:
            return terms
        if self.unknown is not None and mentions(written(terms, rows), [self.unknown]):
            return self._grouped(terms, rows)
        flipped = self.transposed(terms)
        columns = next((columns_in(word[-1]) for word in terms if word), rows)
        if columns != 1 and (rows == 1 or _transposes(flipped) < _transposes(terms)):
            return self.transposed(self._signed_bracket(flipped, columns))
        return self._signed_bracket(terms, rows)

    def _signed_bracket(self, terms: Terms, rows: Expr) -> Terms:
        """x - mu for both it and 2 mu - 2x, and I - H for H - I."""

        def precedence(word: Word) -> tuple[Any, ...]:
            rank, is_outer = self._rank(Mul(terms[word], *word)), 1 in map(columns_in, word[:-1])
            return bool(word) or not terms[word].is_Number, is_outer, rank == 3, rank, len(word), self._key(word)

        shared = set.intersection(*(set(Mul.make_args(weight.as_coeff_Mul()[1])) for weight in terms.values()))
        number = terms[min(terms, key=precedence)].as_coeff_Mul()[0] * Mul(*filter(self.facts.positive, shared))
        return {(written(scaled(terms, 1 / number), rows),): number}

    def _grouped(self, terms: Terms, rows: Expr) -> Terms:
        """(a + b) + (A + B)u for a + b + Au + Bu, where u is the unknown."""
        groups: dict[tuple[Word, Expr], Terms] = {}
        tails = {word[1:]: c for word, c in terms.items() if word[1:] and word[0] == self.unknown}
        if len(tails) > 1 and not mentions(written(tails, rows), [self.unknown]):  # and A(u + v) for Au + Av
            joined = self.product({(self.unknown,): S.One}, self.bracket(tails, columns_in(self.unknown)))
            terms = {word: c for word, c in terms.items() if word[:1] != (self.unknown,) or not word[1:]} | joined
        for word, weight in (pair for own in terms.items() for pair in self._with_unknown_last(*own)):
            place = next((k for k, factor in enumerate(word) if self.opens(factor)), len(word))
            fixed, moving = weight.as_independent(self.unknown, as_Add=False)
            group = groups.setdefault((word[place:], moving), {})
            group[word[:place]] = group.get(word[:place], S.Zero) + fixed
        return added(
            scaled(self.product(self.bracket(before, rows), {after: S.One}), moving)
            for (after, moving), before in groups.items()
        )

    def _with_unknown_last(self, word: Word, weight: Expr) -> Iterator[tuple[Word, Expr]]:
        """A column times the scalar a'u is the matrix (column a') times the unknown u."""
        for term in Add.make_args(expanded(weight)) if word and columns_in(word[-1]) == 1 else [weight]:
            fixed, moving = split_factors(term, self.opens)
            inner = tuple(scalar_and_factors(moving.body)[1]) if isinstance(moving, Tr) and word else ()
            turn = next((own for own in (inner, self.flipped(inner)) if own[-1:] == (self.unknown,)), ())
            linear = (
                turn and rows_in(turn[0]) == columns_in(word[-1]) == 1 and not any(map(self.opens, word + turn[:-1]))
            )
            yield (word + turn, fixed) if linear else (word, term)

    def product(self, *factors: Terms) -> Terms:
        whole: Terms = {(): S.One}
        for terms in factors:
            whole = added(scaled(self.reduced(u + v), a * b) for u, a in whole.items() for v, b in terms.items())
        return whole

    def transposed(self, terms: Terms) -> Terms:
        return added(scaled(self.reduced(self.flipped(word)), weight) for word, weight in terms.items())

    def flipped(self, word: Word) -> Word:
        return tuple(
            f.body if isinstance(f, Transposed) else f if self.is_symmetric(f) else Transposed(f) for f in word[::-1]
        )

    def is_symmetric(self, factor: Expr) -> bool:
        if factor not in self._symmetric:
            self._symmetric[factor] = rows_in(factor) == columns_in(factor) and self._is_symmetric(factor)
        return self._symmetric[factor]

    def _is_symmetric(self, factor: Expr) -> bool:
        if factor.is_Symbol:
            return bool(factor.symmetric)
        if isinstance(factor, DiagonalOf | Var | Info):
            return not isinstance(factor, Info) or factor.args[0] == factor.args[1]
        if isinstance(factor, MatrixOf):
            size, entries = int(factor.args[0]), factor.args[2:]
            return all(entries[j * size + k] == entries[k * size + j] for j in range(size) for k in range(j))
        body = factor if factor.is_Add else factor.args[1] if isinstance(factor, Named) else factor.args[0]
        if not is_matrix(body) or shape_of(body) != shape_of(factor):
            return False
        terms = self.matrix(body)
        return not added([terms, scaled(self.transposed(terms), S.NegativeOne)])

    def inverse(self, terms: Terms, size: Expr) -> Terms:
        if not terms:
            raise Undecided("matrix.singular")
        if len(terms) > 1:
            lead = self._leading(terms)
            scale = S.One if lead is None else terms[lead]
            return self._inverted({word: factorise(weight / scale) for word, weight in terms.items()}, size, scale)
        ((word, weight),) = terms.items()
        if len(word) == 1 and isinstance(word[0], Inverted):
            return scaled(self.factor(word[0].body), 1 / weight)
        if len(word) == 1 and isinstance(word[0], Transposed):
            return self.transposed(self.inverse({(word[0].body,): weight}, size))
        if len(word) == 1 and isinstance(word[0], DiagonalOf):
            return scaled(self.matrix(DiagonalOf(1 / word[0].body, size)), 1 / weight)
        if pieces := _square_pieces(word, size):
            return scaled(self.product(*(self.inverse({piece: S.One}, size) for piece in pieces[::-1])), 1 / weight)
        return self._inverted({word: S.One}, size, weight) if word else {(): 1 / weight}

    def _inverted(self, terms: Terms, size: Expr, scale: Expr) -> Terms:
        return {(Inverted(written(terms, size)),): 1 / scale}

    def _leading(self, terms: Terms) -> Word | None:
        """The word of a sum that cancels against its inverse. No other word holds it, so that cancelling ends."""
        usable = [
            word
            for word, weight in terms.items()
            if word
            and self.facts.sign(weight).strict
            and not any(_holds(other, word) for other in terms if other != word)
        ]
        plain = [word for word in usable if all(columns_in(factor) != 1 for factor in word)]
        return min(
            plain or usable, key=lambda word: (self._rank(Mul(*word)), -len(word), self._key(word)), default=None
        )

    def determinant(self, terms: Terms, size: Expr) -> Expr:
        if len(terms) != 1:
            return DetOf(written(terms, size)) if terms else S.Zero
        ((word, weight),) = terms.items()
        if pieces := _square_pieces(word, size):
            return weight**size * Mul(*(self.determinant({piece: S.One}, size) for piece in pieces))
        if len(word) == 1 and isinstance(word[0], Inverted | Transposed):
            inner = self.determinant(self.factor(word[0].body), size)
            return weight**size * (1 / inner if isinstance(word[0], Inverted) else inner)
        if len(word) == 1 and isinstance(word[0], DiagonalOf):
            return weight**size * Prod(word[0].body)
        return weight**size * (DetOf(Mul(*word)) if word else S.One)

    def trace(self, terms: Terms, size: Expr) -> Expr:
        return Add(*(weight * self._trace(word, size) for word, weight in terms.items()))

    def _trace(self, word: Word, size: Expr) -> Expr:
        if not word:
            return size
        if len(word) == 1 and word[0].is_Add:
            return self.trace(self.matrix(word[0]), size)
        if len(word) == 1 and isinstance(word[0], Sum):
            return Sum(self.trace(self.matrix(word[0].function), size), *word[0].limits)
        for k, factor in enumerate(word):
            # A sum of outer products under a trace is a sum of inner products.
            if factor.is_Add and rows_in(factor) != 1 != columns_in(factor):
                terms = self.matrix(factor)
                if all(1 in map(columns_in, own) for own in terms):
                    return self.trace(self.product({word[:k]: S.One}, terms, {word[k + 1 :]: S.One}), size)
        turns = [word[k:] + word[:k] for k in range(len(word))]
        for turn in sorted(turns, key=lambda turn: rows_in(turn[0]) != 1):
            if (terms := self.reduced(turn)) != {turn: S.One}:
                return self.trace(terms, rows_in(turn[0]))
        return self._trace_of_reduced([*turns, *map(self.flipped, turns)])

    def _trace_of_reduced(self, spellings: list[Word]) -> Expr:
        def preference(word: Word) -> tuple[Any, ...]:
            opens_with_inverse = isinstance(word[0], Inverted)
            last = not is_increment(word[-1])
            return last, not opens_with_inverse, rows_in(word[0]) == self.model.n, _transposes([word]), self._key(word)

        return Tr(Mul(*min(spellings, key=preference)))

    def reduced(self, word: Word) -> Terms:
        if word not in self._reduced:
            self._reduced[word] = next(self._reductions(word), {word: S.One})
        return self._reduced[word]

    def _reductions(self, word: Word) -> Iterator[Terms]:
        for start, end, value in self.replacements(word):
            yield added(scaled(self.reduced(word[:start] + w + word[end:]), c) for w, c in value.items())
        # Between two places where the dimension is 1 stands a scalar.
        places = [k for k, size in enumerate([*map(rows_in, word), *map(columns_in, word[-1:])]) if size == 1]
        if len(places) > 1:
            inner = word[places[0] : places[1]]
            value = self._trace_of_reduced([inner, self.flipped(inner)])
            yield scaled(self.reduced(word[: places[0]] + word[places[1] :]), value)

    def replacements(self, word: Word) -> Iterator[tuple[int, int, Terms]]:
        """Runs of factors that have a simpler value: where each starts and ends, and that value."""
        for k, factor in enumerate(word):
            if isinstance(factor.body if isinstance(factor, Transposed) else factor, Inverted):
                yield from self._cancellations(word, k)
            if k and isinstance(word[k - 1], Transposed) and columns_in(factor) == 1:
                entry = _entry(word[k - 1].body, factor)
                if (entry := _entry(factor, word[k - 1].body) if entry is None else entry) is not None:
                    yield k - 1, k + 1, scaled({(): S.One}, self.scalar(entry))

    def _cancellations(self, word: Word, k: int) -> Iterator[tuple[int, int, Terms]]:
        factor = word[k]
        turned = isinstance(factor, Transposed)
        body = (factor.body if turned else factor).body
        terms = self.transposed(self.factor(body)) if turned else self.factor(body)
        if (lead := next(iter(terms)) if len(terms) == 1 else self._leading(terms)) is None:
            return
        for start, end in ((k, k + 1 + len(lead)), (k - len(lead), k + 1)):
            if start >= 0 and word[start:end] == ((factor, *lead) if start == k else (*lead, factor)):
                others = {(factor, *w) if start == k else (*w, factor): -c for w, c in terms.items() if w != lead}
                yield start, end, scaled({(): S.One, **others}, 1 / terms[lead])

    def _rank(self, expr: Expr) -> int:
        """The order in which textbooks write things: observations, covariates, constants, parameters."""
        model, plain = self.model, expr.body if isinstance(expr, Transposed) else expr
        if isinstance(plain, UnitVector) or is_increment(plain):
            return -1 if isinstance(plain, UnitVector) else 6
        if model.depends_on_parameters(expr):
            return 5
        if contains_node(expr, Estimate):
            return 4
        if not mentions(expr, model.varying):
            return 3
        return 2 if not mentions(expr, model.random) else 0 if model.varies(expr) or rows_in(expr) == model.n else 1

    def _key(self, word: Word) -> tuple[Any, ...]:
        return tuple((self._rank(factor), _spelling(factor)) for factor in word)


def _transposes(words: Iterable[Word]) -> int:
    return sum(isinstance(factor, Transposed) for word in words for factor in word)


def _holds(word: Word, run: Word) -> bool:
    return any(word[k : k + len(run)] == run for k in range(len(word)))


def _square_pieces(word: Word, size: Expr) -> list[Word]:
    """The word without a square factor at one end, and that factor, in their order; or else nothing."""
    if len(word) > 1 and columns_in(word[0]) == size:
        return [word[:1], word[1:]]
    return [word[:-1], word[-1:]] if len(word) > 1 and rows_in(word[-1]) == size else []


def _entry(unit: Expr, column: Expr) -> Expr | None:
    """What a unit vector picks from an explicit column."""
    if not isinstance(unit, UnitVector):
        return None
    if isinstance(column, UnitVector):
        return KroneckerDelta(unit.args[0], column.args[0])
    return column.args[2 + int(unit.args[0])] if isinstance(column, MatrixOf) and unit.args[0].is_Integer else None
