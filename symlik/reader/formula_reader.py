"""Translate a syntax tree into symlik's nodes, by recursive descent. Products are left to a `TermReader`."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from fractions import Fraction
from itertools import takewhile
from math import isqrt
from typing import Any, NamedTuple

from sympy import And, Basic, Expr, Or, Piecewise, Rational, Rel, S, Symbol

from symlik.construct import add, multiply
from symlik.proof.matrices import DetOf, MatrixOf
from symlik.proof.nodes import Node
from symlik.reader import arithmetic, ellipsis, sum_scope
from symlik.reader.ambiguous_readings import Ambiguity, Reading
from symlik.reader.cursor import BRACKETS, Cursor, Factor
from symlik.reader.errors import ReadError
from symlik.reader.indices import ANY_INDEX, BoundIndex, unbound_indices, without_position
from symlik.reader.size_limits import MAX_NESTING
from symlik.reader.syntax import Syntax
from symlik.reader.vocabulary import Vocabulary

PLUS_OR_MINUS = Symbol("±")
"""Stands for both 1 and -1."""
CONSTANT = Symbol("const")
"""An unnamed term that holds no parameter."""
_SIGNS = {"+": S.One, "-": S.NegativeOne, "±": PLUS_OR_MINUS, "∓": -PLUS_OR_MINUS}
_FUNCTION_BRACKETS = {"||": "Abs", "⌊⌋": "floor", "⌈⌉": "ceiling"}


class Array(Node):
    """`Array(number of rows, *entries)`: a vector or matrix, until the whole formula is read."""


class TermReader(NamedTuple):
    """The functions of `products.py`. They are passed in, since they read their own parts with a `FormulaReader`."""

    product: Callable[[FormulaReader, Sequence[Syntax]], Expr]
    factors: Callable[[FormulaReader, Cursor], list[Factor]]
    factor: Callable[[FormulaReader, Cursor], Expr]


class FormulaReader:
    """Reads one formula."""

    def __init__(self, vocabulary: Vocabulary, source: str, terms: TermReader, reading: Reading) -> None:
        self.reading = reading
        self._terms = terms
        self.vocabulary = vocabulary
        self.model = vocabulary.model
        self.source = source
        self.bound: list[str] = []
        """The letters of the sums and integrals around the present place."""
        self.in_subscript = False
        self.summed: list[tuple[BoundIndex, Syntax]] = []
        """The index of each sum read so far."""
        self.positions: set[Expr] = set()
        """The subscripts of the observations read so far."""
        self._depth = 0

    def product(self, pieces: Sequence[Syntax]) -> Expr:
        return self._terms.product(self, pieces)

    def factors(self, cursor: Cursor) -> list[Factor]:
        return self._terms.factors(self, cursor)

    def factor(self, cursor: Cursor) -> Expr:
        return self._terms.factor(self, cursor)

    def written(self, first: Syntax, last: Syntax | None = None) -> str:
        return " ".join(self.source[first.start : (last or first).end].split())

    @contextmanager
    def nested(self, node: Syntax, *letters: str, subscript: bool | None = None) -> Iterator[None]:
        before = self.bound, self.in_subscript, self._depth
        self.bound, self._depth = [*self.bound, *letters], self._depth + 1
        self.in_subscript = self.in_subscript if subscript is None else subscript
        try:
            if self._depth > MAX_NESTING:
                raise ReadError(f"the formula is nested more than {MAX_NESTING} deep, which is the limit", node.start)
            yield
        finally:
            self.bound, self.in_subscript, self._depth = before

    def value(self, node: Syntax) -> Expr:
        node = node.core
        if node.kind in ("list", "relation"):
            found = "a list" if node.kind == "list" else "a relation"
            raise ReadError(f"this is {found}, where one value is needed", node.start)
        if node.kind == "sum":
            return self._sum(node)
        if node.kind == "signed":
            if node.text != "+":
                self.refuse_unseen_brackets(node.parts[0])
            return multiply(_SIGNS[node.text], self.value(node.parts[0]))
        return self.product(node.pieces)

    def refuse_unseen_brackets(self, node: Syntax) -> None:
        """Braces around a sum group it for the typist, but the page shows none."""
        if (inside := node.bare.core).kind == "sum":
            readings = f"({self.written(inside)})", f"{self.written(inside)} with no braces"
            raise ReadError("braces do not print, so this sum is ambiguous", node.start, readings)

    def event(self, node: Syntax, side_values: Mapping[Syntax, Expr] = {}) -> Basic:
        """Relations such as `0 < x <= t`, all of which hold. `side_values` gives the values of some of their sides."""
        joints = set(node.core.joints if node.core.kind == "list" else ())
        if not (joints <= {",", "and"} or joints == {"or"}):
            raise ReadError('conditions are joined by commas and "and", or else by "or"', node.start)
        relations = []
        for item in node.items:
            item = item.core
            if item.kind == "group" and item.text in BRACKETS and item.parts and not item.scripted:
                relations.append(self.event(item.parts[0], side_values))
                continue
            if item.kind == "relation" and item.joints == ("in",):
                relations.append(self.membership(self.value(item.parts[0]), item.parts[1]))
                continue
            if item.kind != "relation" or not set(item.joints) <= {"=", "!=", "<", "<=", ">", ">="}:
                raise ReadError("a condition such as x > 0 is needed here", item.start)
            sides = [side_values.get(side) or self.value(side) for side in item.parts]
            if len(sides) == 3 and self.model.varies(sides[0]) and "/" in self.written(item.parts[1]):
                raise ReadError(r'this slash may mean "given": write \mid, or two conditions', item.start)
            links = zip(sides, item.joints, sides[1:], strict=False)
            relations.append(conjunction([_build_relation(*link, item.start) for link in links]))
        return Or(*relations, evaluate=False) if joints == {"or"} else conjunction(relations)

    def membership(self, member: Expr, interval: Syntax) -> Basic:
        node = interval.core
        ends = node.parts[0].items if node.kind == "group" and node.parts else ()
        if node.text == r"\{\}" and len(ends) > 1 and ends[0].core.kind == "number" and not node.scripted:
            return self._whole_number_range(member, [end.core for end in ends])
        if len(ends) != 2 or node.text not in ("()", "(]", "[)", "[]") or node.scripted:
            raise ReadError("an interval such as (0, 1] is needed here", node.start)
        low = _build_relation(self.value(ends[0]), "<" if node.text[0] == "(" else "<=", member, node.start)
        high = _build_relation(member, "<" if node.text[1] == ")" else "<=", self.value(ends[1]), node.start)
        return And(low, high, evaluate=False)

    def _whole_number_range(self, member: Expr, items: Sequence[Syntax]) -> Basic:
        """The bounds that {0, 1, ..., m} sets to a whole number."""
        listed = [self.value(item) for item in takewhile(lambda item: item.kind != "dots", items)]
        domain = self.model.domains.get(without_position(member))
        if not (domain and domain.integer) or any(value != listed[0] + k for k, value in enumerate(listed)):
            raise ReadError("an interval such as (0, 1] is needed here", items[0].start)
        bounds = [(listed[0], member), *([] if items[-1].kind == "dots" else [(member, self.value(items[-1]))])]
        return conjunction([_build_relation(low, "<=", high, items[0].start) for low, high in bounds])

    def data_column(self, node: Syntax) -> Expr | None:
        """The variable that a letter names, with or without an index."""
        node = node.core
        if node.kind != "name":
            return None
        # Beside a column theta_t, a parameter may be called theta_0.
        if node.sub and self.vocabulary.find(node.text, node.sub.label()) in self.model.params:
            return None
        own = self.vocabulary.column(node.text, node.sub.label()) if node.sub else None
        return self.vocabulary.column(node.text) if own is None else own

    def without_value(self, node: Syntax) -> Syntax:
        """The X of `X = x`."""
        node = node.core
        left, right = (node.parts[0].core, node.parts[1].core) if node.joints == ("=",) else (node, node)
        return left if self.data_column(left) is not None and left.label().lower() == right.label().lower() else node

    def abbreviates_the_sample(self, node: Syntax) -> bool:
        """`D`, `data`, or `x_{1:n}`. Outside a text with a prior, the last is the smallest observation."""
        node = node.core
        if node.is_name("D", "data") and not node.scripted:
            return self.vocabulary.find(node.text) is None
        if node.sup_label == "n" and not node.sub and self.vocabulary.posterior and self.model.n != 1:
            # Only among a function's arguments is this asked, where x^n is the sequence and no power.
            return [self.data_column(node)] == list(self.model.support)
        ranged = node.sub is not None and node.sub.core.joints == (":",) and node.sub.label() == "1n" and not node.sup
        return ranged and bool(self.vocabulary.posterior) and [self.data_column(node)] == list(self.model.support)

    def is_the_sample(self, items: Sequence[Syntax]) -> bool:
        """Whether these arguments are `x`, or `X_1, ..., X_n`."""
        if len(items) == 1 and self.abbreviates_the_sample(items[0]):
            return True
        letters = [self.without_value(item) for item in items if item.core.kind != "dots"]
        columns = [self.data_column(letter) for letter in letters]
        if not letters or None in columns or not self.model.support.keys() <= set(columns):
            return False
        if any(letter.sup or letter.primes for letter in letters):
            return False
        if len(letters) == len(items):
            return not any(a.sub and self.vocabulary.column(a.text, a.sub.label()) is None for a in letters)
        first, last = letters[0].sub_label, letters[-1].sub_label
        return first in ("0", "1") and last in ("n", str(self.model.n))

    def apply_power(self, base: Expr, *nodes: Syntax | None) -> Expr:
        """Raise the base to each node's superscript. A power may stand on a function's name or on its brackets."""
        for node in nodes:
            if node and node.sup:
                self._refuse_label(base, node.sup)
                base = arithmetic.power(base, self.value(node.sup), node.start)
        return base

    def _refuse_label(self, base: Expr, sup: Syntax) -> None:
        """The superscripts of theta^{(2)}, x^i and x^T are seldom powers."""
        script = sup.core
        inside = script.parts[0].core if script.text in ("()", "[]") and script.parts else None
        if inside and base is not S.Exp1 and self.source[sup.start : sup.start + 1] not in "^*":
            counter = inside.kind == "name" and not inside.scripted and self.data_column(inside) is None
            if (counter and not self.model.depends_on_parameters(self.value(inside))) or inside.kind == "number":
                raise ReadError("a superscript in brackets may be a label, a derivative or a power", sup.start)
        is_column = base in self.model.varying - {self.model.index} and self.model.n != 1
        if is_column and script.is_name("i", "j") and not script.scripted:
            readings = f"{base}_{script.text}", f"({base}_{script.text})^{script.text}"
            raise ReadError("this superscript may be an index", sup.start, readings)
        if script.is_name("T") and self.model.varies(base) and not unbound_indices(base):
            raise ReadError("this may be a transpose or a power", sup.start)

    def atom(self, node: Syntax) -> Expr:
        """A piece that acts on nothing after it, without its scripts."""
        if node.kind == "number":
            ratio = (int(node.text), 1) if node.text.isdecimal() else Fraction(node.text).as_integer_ratio()
            return arithmetic.require_real(Rational(*ratio), node.start)
        if node.kind == "group":
            return self._group(node)
        if node.kind == "negated":
            return _SIGNS[node.text] * self.value(node.parts[0])
        if node.kind == "factorial":
            return arithmetic.apply_function("factorial", [self.value(node.parts[0])], node.start)
        if node.kind not in ("frac", "binom", "root"):
            raise ReadError(f"{self.written(node)} cannot stand here", node.start)
        first, second = map(self.value, node.parts)
        if node.kind == "frac":
            return arithmetic.quotient(first, second, node.start)
        if node.kind == "binom":
            return arithmetic.apply_function("binomial", [first, second], node.start)
        return arithmetic.power(second, arithmetic.quotient(S.One, first, node.start), node.start)

    def _group(self, node: Syntax) -> Expr:
        if not node.parts:
            raise ReadError("these brackets are empty", node.start)
        inside = node.parts[0]
        if node.text in ("matrixmatrix", "determinantdeterminant", "casescases"):
            return self._array(node)
        doubled = node.text == "||" == inside.core.text and not inside.core.scripted
        if doubled and self.model.n != 1 and self.model.varies(self.value(inside)):
            raise ReadError("this may be the norm of the whole sample: write it as a sum", node.start)
        if node.text in _FUNCTION_BRACKETS:
            return arithmetic.apply_function(_FUNCTION_BRACKETS[node.text], [self.value(inside)], node.start)
        if node.text not in BRACKETS:
            raise ReadError("these brackets do not match", node.start)
        if inside.kind == "list" and set(inside.joints) == {","} and node.text != "{}":
            return Array(len(inside.parts), *map(self.value, inside.parts))
        return self.value(inside)

    def _array(self, node: Syntax) -> Expr:
        inside = node.parts[0]
        if inside.kind == "list" and not set(inside.joints) <= {"row", "&", ","}:
            raise ReadError("a cell holds one value or one condition", node.start)
        rows = inside.rows
        if any(len(row) < 2 if node.text == "casescases" else len(row) != len(rows[0]) for row in rows):
            raise ReadError("the rows differ in length", node.start)
        if node.text == "casescases":
            return Piecewise(*((self.value(value), self._case(where)) for value, *where in rows), evaluate=False)
        entries = [self.value(cell) for row in rows for cell in row]
        if node.text == "matrixmatrix":
            return Array(len(rows), *entries)
        if isqrt(len(entries)) ** 2 != len(entries) or len(rows) != len(rows[0]):
            raise ReadError("a determinant needs a square matrix", node.start)
        return DetOf(MatrixOf(len(rows), len(rows), *entries))

    def _case(self, where: list[Syntax]) -> Any:
        return S.true if where[0].core.is_name("otherwise") else conjunction([self.event(cell) for cell in where])

    def _sum(self, node: Syntax) -> Expr:
        terms: list[Expr | None] = []
        first_sum = len(self.summed)
        for part in sum_scope.with_brackets(node.parts, self.bound, self.reading, self.vocabulary.in_document):
            if part.unsigned.core.kind == "dots":
                following = next((each for each in node.parts if each.start > part.start), None)
                if part.text == "-" and following and following.text != "-":
                    raise ReadError("the signs before and after the dots differ", part.start)
                terms.append(None)
                continue
            earlier = self.summed[first_sum:]
            terms.append(term := self.value(part))
            self._refuse_stray_index(term, part, earlier)
        if self.vocabulary.in_document and None in terms and (sums := ellipsis.guess_sum(self.model, terms)):
            self.reading.guess("the dots continue the simplest pattern")
            return self.reading.choose(Ambiguity("range", f"dots {node.start}"), sums)
        return add(*ellipsis.expand_in_sum(self.model, terms, node))

    def _refuse_stray_index(self, term: Expr, part: Syntax, earlier: list[tuple[BoundIndex, Syntax]]) -> None:
        """In `sum a_i + b_i` the sum has ended before b_i, though it was surely meant to cover it."""
        stray = unbound_indices(term, outside_moments=True) if earlier and not self.in_subscript else []
        for letter, operator in earlier:
            if letter in stray and letter.name not in self.bound and ANY_INDEX not in self.bound:
                readings = (f"{self.written(operator)} (… {self.written(part)})", f"a sum of its own for {letter}")
                raise ReadError(f"the index {letter} stands after its sum has ended", part.start, readings)


def conjunction(events: Sequence[Basic]) -> Basic:
    parts = list(dict.fromkeys(part for event in events for part in And.make_args(event)))
    return parts[0] if len(parts) == 1 else And(*parts, evaluate=False)


def _build_relation(left: Expr, sign: str, right: Expr, at: int) -> Basic:
    if left.is_number and right.is_number:
        raise ReadError("a condition must be about a symbol", at)
    left, right = arithmetic.require_real(left, at), arithmetic.require_real(right, at)
    return Rel(left, right, "==" if sign == "=" else sign, evaluate=False)
