"""Read a formula at small sizes: a sum is written out, and each member of a family is a scalar letter of its own."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import product, takewhile
from typing import Any

from sympy import Add, Expr, Mul, S, Symbol, Tuple, exp, factorial, gamma, log, sqrt

from symlik.proof.matrices import Eye, Inverted, MatrixOf, Transposed, is_matrix, transpose
from symlik.proof.nodes import Named, Partial, expand_names
from symlik.reader import products
from symlik.reader.ambiguous_readings import Ambiguity, Reading
from symlik.reader.cursor import Cursor, arguments_in
from symlik.reader.errors import ReadError
from symlik.reader.formula_reader import CONSTANT, FormulaReader, TermReader
from symlik.reader.indexed.moments import mean_over_classes, mean_over_counts, mean_over_errors
from symlik.reader.indexed.notation import (
    DENSITIES,
    DOT,
    Definition,
    IndexedNotation,
    Side,
    WrittenMember,
    bayes_factors,
    limits_of,
    member_of,
    members_in,
    nodes_in,
)
from symlik.reader.matrices import derivatives, factors, statistics
from symlik.reader.matrices.matrix_reader import MatrixReader
from symlik.reader.matrices.shapes import Shapes
from symlik.reader.matrices.vocabulary import NO_MODEL, MatrixVocabulary
from symlik.reader.syntax import Syntax

DATA = frozenset("xyYXtzn")
_SAMPLE_SIZES = "NnmMT"
_MOST_LETTERS = 6000
_COMPARISONS = {"=": int.__eq__, "!=": int.__ne__, "<": int.__lt__, ">": int.__gt__, "<=": int.__le__, ">=": int.__ge__}
_NO_LETTERS = frozenset(["E", "bbE", "bbP", "bbN", "bbR", "H", "Var", "Cov", "top", "at", "infty", "otherwise"])
_FUNCTIONS = ("Gamma", "N", *DENSITIES)
_MOMENTS = {"E": "E", "bbE": "E", "Var": "Var", "V": "Var", "bbV": "Var", "Cov": "Cov"}
_CLASS = "[class is]"
_OBJECTIVES = frozenset(["L", "calL", "ell", "J", "Q"])


class Entry(Symbol):
    """One number of a family, named as `mu_{2,1}`."""

    @classmethod
    def of(cls, letter: str, indices: Sequence[int]) -> Entry:
        return cls(f"{letter}_{{{','.join(map(str, indices))}}}" if indices else letter)

    @property
    def letter(self) -> str:
        return str(self.name.partition("_{")[0])

    @property
    def indices(self) -> list[str]:
        return [index for index in self.name.partition("_{")[2][:-1].split(",") if index]


class IndexedReader(MatrixReader):
    """`trial` is 0 or 1, and chooses the sizes. Free indices are all 1 if `are_equal`, and else count up."""

    def __init__(self, notation: IndexedNotation, reading: Reading, trial: int, are_equal: bool = False) -> None:
        vocabulary = MatrixVocabulary(NO_MODEL)
        super().__init__(vocabulary, "", _TERM_READER, reading, Shapes(NO_MODEL))
        self.notation, self.trial, self.are_equal = notation, trial, are_equal
        self.at: dict[str, int] = {}
        """The values of the indices that a sum or a definition binds."""
        self.free: dict[str, int] = {}
        self.free_ranges: dict[str, Syntax | None] = {}
        self.prefixes: dict[str, int] = {}
        """In p(x_i), the i that goes before the indices of x in the definition of p(x)."""
        self.expanding: list[tuple[str, int]] = []
        self.estimated: set[str] = set()
        self.seen: set[str] = set()
        """The letters read so far, with those that cancel."""
        self.count = 0
        self.in_moment = self.has_moment = False

    def read(self, side: Side) -> Expr:
        before, self.source = self.source, side.source
        try:
            return self.shapes.finished(self.value(side.tree))
        finally:
            self.source = before

    @contextmanager
    def binding(self, values: dict[str, int]) -> Iterator[None]:
        before, self.at = self.at, self.at | values
        try:
            yield
        finally:
            self.at = before

    def size(self, last: Syntax | str | None) -> int:
        """Sizes differ from letter to letter and from trial to trial, so that one cannot pass for another."""
        if isinstance(last, Syntax):
            value = self.value(last)
            if not (value.is_Integer and 0 <= value <= 12):
                raise ReadError("symlik cannot tell the range of this index", last.start)
            return int(value)
        sizes = [letter for letter, count in self.notation.sizes.items() if not count]
        if last in ("d", "D") or (last == "p" and self.notation.vectors):
            return 2 + self.trial
        last = last or next((each for each in sizes if each in "KCk"), "K")
        group = [each for each in sizes if (each in _SAMPLE_SIZES) == (last in _SAMPLE_SIZES) and each not in "dD"]
        rank = group.index(last) % 3 if last in group else 0
        return 4 + self.trial + rank if last in _SAMPLE_SIZES else ((3, 2, 4), (2, 4, 3))[self.trial][rank]

    def index(self, written: str, last: Syntax | None = None) -> int:
        if written.isdigit():
            return int(written)
        if written in self.at:
            return self.at[written]
        if "_" in written:
            if self.is_random_class(written[0]):
                raise ReadError("symlik does not find the moment of a letter whose index is random")
            return self.label(self.index(written[2:]), last)
        if written in self.notation.sizes:
            return self.size(written)
        if written not in self.free:
            self.free_ranges[written] = last = last or self.notation.ranges.get(written)
            self.free[written] = 1 if self.are_equal else len(self.free) % max(self.size(last), 1) + 1
        return self.free[written]

    def is_random_class(self, letter: str) -> bool:
        return self.in_moment and self.notation.classes is not None and letter.lower() == self.notation.classes[0]

    def label(self, observation: int, last: Syntax | None) -> int:
        """The class of an observation. Every class has one, and the first has the most."""
        return (observation - 1) % self.size(last) + 1

    def holds(self, relation: Syntax) -> bool:
        """A comparison of indices."""
        relation = relation.core
        sides = [part.core for part in relation.parts] if relation.kind == "relation" else []
        if not sides or not set(relation.joints) <= _COMPARISONS.keys() or not all(map(self.is_index, sides)):
            raise ReadError("symlik reads only a comparison of indices here", relation.start)
        values = [self.index(side.text) for side in sides]
        return all(_COMPARISONS[sign](*values[k : k + 2]) for k, sign in enumerate(relation.joints))

    def is_index(self, node: Syntax) -> bool:
        is_letter = node.kind == "name" and len(node.text) == 1 and (node.text, 1) not in self.notation.usual
        return not node.scripted and (is_letter or (node.kind == "number" and node.text.isdigit()))

    def indicator(self, relation: Syntax) -> Expr:
        """That of `y_i = k` is the member (i, k) of a family of its own."""
        relation = relation.core
        member = member_of(relation.parts[0].core) if relation.joints == ("=",) else None
        if member is None or self.is_index(relation.parts[0].core) or not self.is_index(relation.parts[1].core):
            return S(int(self.holds(relation)))
        if self.is_random_class(member.letter) and len(member.indices) == 1:
            return Entry.of(_CLASS, [*map(self.index, (*member.indices, relation.parts[1].core.text))])
        if member.letter in self.notation.labels and len(member.indices) == 1:
            value = relation.parts[1].core.text
            return S(
                int(self.label(self.index(member.indices[0]), self.notation.ranges.get(value)) == self.index(value))
            )
        return Entry.of(f"[{member.letter} is]", [*map(self.index, (*member.indices, relation.parts[1].core.text))])

    def _array(self, node: Syntax) -> Expr:
        cells = node.parts[0].items
        if node.text != "casescases" or len(cells) % 2:
            return super()._array(node)
        for value, where in zip(cells[::2], cells[1::2], strict=True):
            if where.core.is_name("otherwise") or self.holds(where):
                return self.value(value)
        raise ReadError("these cases leave one out", node.start)

    def _sum(self, node: Syntax) -> Expr:
        bodies = [part.unsigned for part in node.parts]
        place = next((k for k, body in enumerate(bodies[:-1]) if body.core.kind == "dots"), None)
        if place is None:
            return super()._sum(node)
        terms = self._listed([node.parts[place + 1]], [self.value(part) for part in node.parts[:place]], Add)
        return Add(terms, *map(self.value, node.parts[place + 2 :]))

    def product(self, pieces: Sequence[Syntax]) -> Expr:
        place = next((k for k, piece in enumerate(pieces[:-1]) if piece.kind == "dots"), None)
        if not place:
            return super().product(pieces)
        head, tail = ([p for p in part if p.text != "*"] for part in (pieces[:place], pieces[place + 1 :]))
        return self._listed(tail, [super(IndexedReader, self).product([piece]) for piece in head], Mul)

    def listed(self, items: Sequence[Syntax]) -> Sequence[Expr]:
        """The values of `a_1, ..., a_K`."""
        if len(items) < 3 or items[-2].core.kind != "dots":
            return [self.value(item) for item in items]
        return self._listed(items[-1:], [self.value(item) for item in items[:-2]], Tuple).args

    def _listed(self, last: Sequence[Syntax], before: list[Expr], kind: Any) -> Expr:
        """The terms of `a_1 + a_2 + ... + a_K`, with what stands before them."""
        ends = [index for part in last for member in members_in(part) for index in member.indices if index not in "ij"]
        ends = [each for each in ends if each in self.notation.sizes] or ends
        ends = ends or [name for part in last for node in nodes_in(part) if node.sub for name in node.sub.names()]
        if not ends or ends[0].isdigit():
            raise ReadError("symlik cannot tell what these dots stand for", last[0].start if last else 0)
        self.notation.sizes.setdefault(ends[0], 0)
        terms = []
        for value in range(1, self.size(ends[0]) + 1):
            with self.binding({ends[0]: value}):
                terms.append(self.product(last) if kind is Mul else self.value(last[0]))
        if terms[0] not in before:
            raise ReadError("symlik cannot tell what these dots stand for", last[0].start)
        first = before.index(terms[0])
        if before[first:] != terms[: len(before) - first] and len(before) - first <= len(terms):
            raise ReadError("the terms before these dots do not follow the last one's pattern", last[0].start)
        return kind(*before[:first], *terms)

    def derivative(self, body: Expr, by: list[Expr], node: Syntax) -> Expr | None:
        for variable in reversed(by):
            plain = variable.body if isinstance(variable, Transposed | Inverted) else variable
            root = plain.base if plain.is_Pow and plain.exp == 2 else plain
            if not all(isinstance(part, Entry | Named) for part in scalar_entries(root)):
                raise ReadError("symlik differentiates only by a letter", node.start)
            if body.free_symbols and not any(map(body.has, scalar_entries(root))) and isinstance(body, Entry):
                raise ReadError(f"the text does not say how {body.letter} depends on this letter", node.start)
            if is_matrix(body) and is_matrix(root) and not all(map(self.shapes.is_column, (body, root))):
                raise ReadError("this derivative has more than two indices, so it is no matrix", node.start)
            is_gradient = not is_matrix(body)
            body = Partial(body, root) / (1 if root is plain else 2 * root)
            body = -plain * body * plain if isinstance(variable, Inverted) else body
            body = transpose(body) if isinstance(variable, Transposed) and is_gradient else body
        return body


def scalar_entries(value: Expr) -> Sequence[Expr]:
    return value.args[2:] if isinstance(value, MatrixOf) else [value]


def _read_factor(reader: FormulaReader, cursor: Cursor) -> Expr:
    assert isinstance(reader, IndexedReader)
    start = cursor.at
    with reader.nested(cursor.pieces[start]):
        for special in (
            derivatives.read_derivative,
            statistics.read_normal_density,
            _read_large_operator,
            _read_moment,
            _read_call,
            _read_letter,
        ):
            if (value := special(reader, cursor)) is not None:
                return value
            cursor.at = start
    node = products.strip_braces(cursor.pieces[start])
    if node.kind in ("name", "accent") or node.text in ("int", "max", "min", "E", "Var", "Cov", "lim"):
        raise ReadError(f"symlik does not read {reader.written(node)} beside indexed letters", node.start)
    return factors.read_factor(reader, cursor)


def _read_large_operator(reader: IndexedReader, cursor: Cursor) -> Expr | None:
    node = cursor.take()
    if not node.is_operator("sum", "prod"):
        return None
    (letters, low, condition), rest = limits_of(node), list(cursor.pieces[cursor.at :])
    if not letters:
        written = {index for piece in rest for m in members_in(piece) for index in m.indices if index.isalpha()}
        letters = sorted(written - reader.at.keys() - reader.free.keys())
        if len(letters) != 1:
            raise ReadError("this needs its index", node.start)
    again = (k for k, piece in enumerate(rest) if piece.text in ("sum", "prod") and limits_of(piece)[0] == letters)
    rest = rest[: next(again, len(rest))]
    uses = [k for k, piece in enumerate(rest) if _has_index(piece, letters)]
    rest = rest[: uses[-1] + 1] if uses and node.text == "prod" else rest
    while rest and (rest[-1].kind == "joint" or (rest[-1].kind == "operator" and len(rest) > 1)):
        rest.pop()
    if not rest:
        raise ReadError(f"{reader.written(node)} has nothing to act on", node.start)
    cursor.at += len(rest)
    ends: list[Syntax | str | None] = [node.sup or _range_in(reader, rest, letter) for letter in letters]
    if condition and not node.sup and not all(reader.is_index(side.core) for side in condition.parts):
        ends = [next((each for each in reader.notation.sizes if each in _SAMPLE_SIZES), "n")] * len(letters)
    terms = []
    for values in product(*(range(reader.size(low) if low else 1, reader.size(end) + 1) for end in ends)):
        with reader.binding(dict(zip(letters, values, strict=True))), reader.nested(node, *letters):
            weight = reader.indicator(condition) if condition else S.One
            if weight != 0:
                term = reader.product(rest)
                terms.append(weight * term if node.text == "sum" else term**weight)
    if node.text == "prod" and any(map(is_matrix, terms)):
        raise ReadError("symlik does not read a product of matrices over an index", node.start)
    return Add(*terms) if node.text == "sum" else Mul(*terms)


def _has_index(node: Syntax, letters: Sequence[str]) -> bool:
    """Outside the sums that bind these letters anew."""
    member = member_of(node)
    written = (
        [member.letter, *(index[-1] for index in member.indices)]
        if member
        else [*(node.sub.names() if node.sub else ())]
    )
    parts = takewhile(lambda part: part.text not in ("sum", "prod") or limits_of(part)[0] != letters, node.parts)
    inner = (_has_index(part, letters) for part in (*parts, *filter(None, [node.sup])))
    return not set(written).isdisjoint(letters) or any(inner)


def _range_in(reader: IndexedReader, pieces: Sequence[Syntax], letter: str) -> Syntax | None:
    """That of the place at which the letter stands, or else its own."""
    notation = reader.notation
    for member in (member for piece in pieces for member in members_in(piece) if letter in member.indices):
        last = notation.places.get((member.letter, len(member.indices), member.indices.index(letter)))
        if last is not None and not last.sub:
            return last
    return notation.ranges.get(letter)


def _read_moment(reader: IndexedReader, cursor: Cursor) -> Expr | None:
    node, notation = products.strip_braces(cursor.take()), reader.notation
    group, name = node.parts[0] if node.kind == "call" else cursor.brackets(), _MOMENTS.get(node.text)
    if (
        not (name and group and group.parts and (notation.counts or notation.response or notation.classes))
        or node.scripted
    ):
        return None
    inside = arguments_in(group)
    if set(inside.joints) - {","} or len(inside.items) != 1 + (name == "Cov") or (group.sup and group.text == "()"):
        return None
    cursor.at += node.kind != "call"
    before, reader.in_moment, reader.has_moment = reader.in_moment, True, True
    try:
        values = [expand_names(reader.value(item)) for item in inside.items]
    finally:
        reader.in_moment = before
    means = [_mean(reader, value, node) for value in values]
    value = means[0] if name == "E" else _mean(reader, values[0] * values[-1], node) - means[0] * means[-1]
    return reader.apply_power(value, group)


def _mean(reader: IndexedReader, body: Expr, node: Syntax) -> Expr:
    if body.is_number:  # as the sum of squares of a group of one is
        return body
    notation, found = reader.notation, None
    entries = sorted(body.atoms(Entry), key=str)
    if notation.counts and not is_matrix(body):
        letter, total, share = notation.counts
        counts = [entry for entry in entries if entry.letter.lower() == letter.lower() and len(entry.indices) == 1]
        if all(entry in counts or entry.letter in (total, share) for entry in entries):
            trials = S(reader.size(total)) if total in notation.sizes else Entry(total)
            shares = [Entry.of(share, [int(count.indices[0])]) for count in counts]
            found = mean_over_counts(body, counts, trials, shares) if len(set(shares)) == len(shares) else None
    elif notation.classes and not is_matrix(body):
        share = notation.classes[1]
        own = {e: (e.indices[0], Entry.of(share, [int(e.indices[1])])) for e in entries if e.letter == _CLASS}
        if own and all(entry in own or entry.letter == share for entry in entries):
            found = mean_over_classes(body, own)
    elif notation.response and not is_matrix(body):
        (letter, count), mean = notation.response
        errors = {}
        for entry in (e for e in entries if e.letter.lower() == letter.lower() and len(e.indices) == count):
            with reader.binding(dict(zip(mean.indices, map(int, entry.indices), strict=True))):
                # A variable and its observed value have one error.
                errors[entry] = expand_names(reader.read(mean.value)) + Entry.of(letter, [*map(int, entry.indices)])
        letters = sorted({Entry.of(letter, [*map(int, entry.indices)]) for entry in errors}, key=str)
        found = mean_over_errors(body.xreplace(errors), letters, Entry("sigma")) if errors else None
    if found is None:
        raise ReadError("symlik finds moments in index notation only of low polynomials in the data", node.start)
    return found


def _read_call(reader: IndexedReader, cursor: Cursor) -> Expr | None:
    """An indicator, the softmax, a named law's density, or a density that the text has given."""
    node = products.strip_braces(cursor.take())
    if node.is_name("indicator", "I", "bbI") and node.sub:
        inside = node.sub.core.parts[0] if node.sub.core.kind == "group" else node.sub
        return reader.indicator(inside) if inside.core.kind == "relation" else None
    if node.kind == "group" and node.text == "[]" and node.parts and node.parts[0].core.kind == "relation":
        return reader.indicator(node.parts[0])
    following = cursor.peek()
    if node.text == "log" and not node.scripted and following and cursor.brackets(1) and following.is_name(*_FUNCTIONS):
        return log(reader.factor(cursor), evaluate=False)
    cells = node.parts[0].core if node.kind == "group" and node.parts else node
    if cells.kind == "list" and len(set(cells.joints)) == 1 and cells.items[-2].core.kind == "dots":
        listed = reader.listed(cells.items)
        if any(map(is_matrix, listed)):
            raise ReadError("symlik reads a list only of numbers", node.start)
        column = MatrixOf(len(listed), 1, *listed)
        return column if cells.joints[0] == "," else reader.with_scripts(column, node)
    if node.kind == "binom" and node.parts[1].core.kind == "list":
        counts = reader.listed(node.parts[1].items)
        return reader.apply_power(factorial(reader.value(node.parts[0])) / Mul(*map(factorial, counts)), node)
    group = node.parts[0] if node.kind == "call" else cursor.brackets()
    if group is None and node.text.lower() == "softmax" and following and following.kind == "group":
        group = Syntax("group", "()", following.start, following.end, (following,))
    if group is None or node.sub or node.primes or not group.parts:
        return None
    cursor.at += node.kind != "call"
    inside, name = arguments_in(group), node.text.lower()
    if node.text in ("indicator", "I", "bbI", "1", "delta") and inside.kind == "relation":
        return reader.indicator(inside)
    if node.text == "Gamma" and inside.kind != "list":
        return reader.apply_power(gamma(reader.value(inside)), node, group)
    if name == "softmax" or (node.text == "sigma" and group.sub):
        scores = _entries(reader, reader.value(inside), node)
        is_joint = name == "softmax" or reader.reading.choose(Ambiguity("range", "sigma"), (True, False))
        shares = [exp(score) / (Add(*map(exp, scores)) if is_joint else 1 + exp(score)) for score in scores]
        if group.sub:
            return reader.apply_power(shares[(reader.index(group.sub.label()) - 1) % len(shares)], group)
        return reader.with_scripts(MatrixOf(len(shares), 1, *shares), group)
    if name in ("dir", "dirichlet", "mult", "multi", "multinomial", "cat") and inside.joints[:1] in ((";",), ("|",)):
        point, *_, given = (_entries(reader, reader.value(item), node) for item in (inside.items[0], inside.items[-1]))
        pairs = list(zip(point, given, strict=False))
        if name.startswith("dir"):
            return gamma(Add(*given)) * Mul(*(p ** (a - 1) / gamma(a) for p, a in pairs))
        ways = factorial(Add(*point)) / Mul(*map(factorial, point)) if name != "cat" else S.One
        return ways * Mul(*(p**count for count, p in pairs))
    if node.kind == inside.kind == "name" and group.sub:
        raise ReadError(f"{node.text} may be a function, and the text gives no formula for it", node.start)
    if node.text not in DENSITIES or inside.kind in ("sum", "signed"):
        return None
    text, indices, indexed = reader.notation.signature(node.text, group)
    definitions, values = reader.notation.definitions, [*map(reader.index, indices)]
    if (text, len(indices)) in definitions:
        return reader.apply_power(_expanded(reader, (text, len(indices)), values, node), group)
    if reader.notation.is_posterior(text):
        return CONSTANT * Mul(*(_expanded(reader, key, [], node) for key in bayes_factors(text)))
    # The parameters after the bar are often left off, or written as one letter.
    start, _, after_the_bar = text.partition("|")
    alike = [key[0] for key in definitions if key[0].startswith(f"{start}|") and key[1] <= len(indices)]
    text = alike[0] if len(alike) == 1 and after_the_bar in (" )", " theta)") and start[2] in "xy" else text
    if (text, len(indices)) in definitions:
        return reader.apply_power(_expanded(reader, (text, len(indices)), values, node), group)
    if (text, len(indices) - 1) not in definitions:
        raise ReadError(f"the text gives no formula for {reader.written(node, group)}", node.start)
    before, reader.prefixes = reader.prefixes, dict.fromkeys(indexed, values[0])
    try:
        return reader.apply_power(_expanded(reader, (text, len(indices) - 1), values[1:], node), group)
    finally:
        reader.prefixes = before


def _entries(reader: IndexedReader, column: Expr, node: Syntax) -> list[Expr]:
    if isinstance(column, Named):
        return _entries(reader, column.body, node)
    if column.is_Add:
        return [Add(*row) for row in zip(*(_entries(reader, term, node) for term in column.args), strict=False)]
    if not isinstance(column, MatrixOf):
        raise ReadError(f"{reader.written(node)} needs a vector whose entries the text shows", node.start)
    return list(scalar_entries(column))


def _read_letter(reader: IndexedReader, cursor: Cursor) -> Expr | None:
    node, notation = cursor.take(), reader.notation
    member = member_of(node)
    reader.count += 1
    if reader.count > _MOST_LETTERS:
        raise ReadError("this has too many terms to write out", node.start)
    if member is None or (member.letter in _NO_LETTERS and member.key not in notation.definitions):
        return None
    if member.key == ("e", 0) and member.scripts.sup:
        return reader.apply_power(S.Exp1, member.scripts)
    if member.scripts.primes and not notation.vectors:
        raise ReadError("this prime may be a derivative or another index", node.start)
    if not all(map(str.isalnum, filter(None, [member.label]))) or (
        member.label and node.sub and any(p.sub for p in node.sub.pieces)
    ):
        raise ReadError("symlik reads only letters and numbers as indices", node.start)
    own, group = notation.definitions.get(member.key), cursor.brackets()
    is_function = (
        (own and own.arguments) or (member.letter in _OBJECTIVES and not member.indices) or member.key[0] == "ell"
    )
    if group and is_function and not member.scripts.scripted and (names := argument_letters(group)) is not None:
        if own and own.arguments and not names <= own.arguments | {"theta", "Theta"} and "theta" not in own.arguments:
            raise ReadError(f"{member.letter} was defined with other arguments", node.start)
        reader.estimated |= {each.letter for each in members_in(group) if each.mark == "hat"}
        return reader.with_scripts(_member(reader, member, node), cursor.take())
    is_inverse = node.sup is not None and reader.source[node.sup.start : node.sup.end].strip("{ }") == "-1"
    is_plain = is_inverse or not member.scripts.scripted
    if group and group.text == "()" and is_plain and not own and _may_be_a_function(member, group):
        raise ReadError(f"{member.letter} may be a function, and the text does not say which", node.start)
    return reader.with_scripts(_member(reader, member, node), member.scripts)


def _may_be_a_function(member: WrittenMember, group: Syntax) -> bool:
    is_usual = member.letter in ("sigma", "g", "h", "phi", "psi", "Phi", "B", "F") and not member.indices
    return is_usual or arguments_in(group).kind in ("list", "relation", "name")


def argument_letters(group: Syntax) -> frozenset[str] | None:
    """Of a function's brackets that hold only letters."""
    items = [item.core for item in arguments_in(group).items if item.core.kind != "dots"]
    members = [member_of(item) for item in items]
    return frozenset(member.letter for member in members if member) if all(members) and group.text != "{}" else None


def _member(reader: IndexedReader, member: WrittenMember, node: Syntax) -> Expr:
    notation, letter, count = reader.notation, member.letter, len(member.indices)
    if DOT in member.indices or (member.mark == "bar" and member.key not in notation.definitions):
        return _mean_or_total(reader, member, node)
    if not count and not member.mark and not member.label and letter in reader.at | reader.free:
        return S(reader.index(letter))
    values = [reader.index(each, notation.places.get((letter, count, k))) for k, each in enumerate(member.indices)]
    if letter in reader.prefixes:
        values, member = [reader.prefixes[letter], *values], member._replace(indices=("i", *member.indices))
    if reader.in_moment and member.mark == "hat" and member.key not in notation.definitions:
        if member.key not in notation.estimates:
            raise ReadError(f"the text gives no formula for {reader.written(node)}", node.start)
        return _expanded(reader, member.key, values, node)
    if member.mark == "hat" and letter not in DATA and not any(key[0] == member.key[0] for key in notation.definitions):
        reader.estimated.add(letter)
        member = member._replace(mark="")
    return _at(reader, member, values, node)


def _at(reader: IndexedReader, member: WrittenMember, values: list[int], node: Syntax) -> Expr:
    notation, (name, _), count = reader.notation, member.key, len(values)
    key, definitions = (name, count), notation.definitions
    if name + ("_" if count else "") in notation.sizes and (key not in definitions if count else name not in reader.at):
        return S(2 + (sum(values) + reader.trial) % 3 if count else reader.size(name))
    if key in definitions and key not in reader.expanding:
        is_weight = notation.may_be_fixed and count == 2 and name != "joint"
        if not is_weight or reader.reading.choose(Ambiguity("parameter", name), ("fixed", "defined")) == "defined":
            return _expanded(reader, key, values, node)
    if (name, count - 1) in definitions and (name, count - 1) not in reader.expanding and count:
        whole = _expanded(reader, (name, count - 1), values[:-1], node)
        if is_matrix(whole):
            entries = _entries(reader, whole, node)
            return entries[(values[-1] - 1) % len(entries)]
    if key == ("ell", 0) and (whole_key := next((k for k in (("L", 0), ("calL", 0)) if k in definitions), None)):
        return log(_expanded(reader, whole_key, [], node), evaluate=False)
    if key == ("MLL", 0) and ("ell", 0) in definitions:
        value = _expanded(reader, ("ell", 0), [], node)
        reader.estimated |= {entry.letter for entry in value.atoms(Entry)} - DATA
        return value
    if name in _OBJECTIVES and not count:
        raise ReadError(f"the text gives no formula for {reader.written(node)}", node.start)
    if key == ("delta", 2):
        return S(int(values[0] == values[1]))
    if key == ("pi", 0) and (
        ("pi", 1) not in notation.usual or "2" in reader.source[max(node.start - 3, 0) : node.start]
    ):
        return S.Pi
    if key in (("const", 0), ("Const", 0), ("C", 0)):
        return CONSTANT
    is_exponent = reader.source[: node.start].endswith(("pi)^{", r"pi)^{\frac{"))
    if (name in ("d", "D") or is_exponent) and not count and notation.vectors:
        return S(reader.size("d"))
    if name in ("I", "bbI"):
        return Eye(reader.size("d"))
    if name == "Sigma" and count < 2:
        side = range(1, reader.size("d") + 1)
        return MatrixOf(len(side), len(side), *(Entry.of(name, [*values, *sorted(at)]) for at in product(side, side)))
    has_entries = (member.letter, count + 1) in notation.usual and name not in ("n", "N", "lambda")
    has_entries &= (member.letter, count + 1) not in notation.vectors
    is_vector = (member.letter, count) in notation.vectors
    if is_vector or (has_entries and reader.reading.choose(Ambiguity("shape", str(key)), (not count, bool(count)))):
        last = notation.places.get((member.letter, count + 1, count)) if has_entries else None
        size = reader.size(last if last or (has_entries and not is_vector) or (name, count + 1) in definitions else "d")
        if not has_entries and (name, count + 1) not in definitions:
            reader.seen.add(name)
            return MatrixOf(size, 1, *(Entry.of(name, [*values, 0, k + 1]) for k in range(size)))
        return MatrixOf(size, 1, *(_at(reader, member, [*values, k + 1], node) for k in range(size)))
    reader.seen.add(name)
    return Entry.of(name, values)


def _expanded(reader: IndexedReader, key: tuple[str, int], values: Sequence[int], node: Syntax) -> Expr:
    if key in reader.expanding:
        raise ReadError("this is defined by itself", node.start)
    own: Definition = reader.notation.definitions.get(key) or reader.notation.estimates[key]
    before = reader.at, reader.bound
    reader.at, reader.bound = dict(zip(own.indices, values, strict=True)), []
    reader.expanding.append(key)
    try:
        value = reader.read(own.value)
    except ReadError as error:
        raise ReadError(f"{reader.written(node)} has a definition that symlik cannot read: {error.problem}") from None
    finally:
        reader.at, reader.bound = before
        reader.expanding.pop()
    named = Named(Entry.of(key[0], values).name, sqrt(value) if own.is_square else value)
    return value if value.is_number and not own.is_square else named


def _mean_or_total(reader: IndexedReader, member: WrittenMember, node: Syntax) -> Expr:
    """Over the indices that are left out, or that have a dot in their place."""
    notation = reader.notation
    counts = [count for letter, count in notation.usual if letter == member.letter and count >= len(member.indices)]
    if not counts or (DOT not in member.indices and max(counts) == len(member.indices)):
        raise ReadError(f"symlik cannot tell what {reader.written(node)} runs over", node.start)
    usual = notation.usual[member.letter, len(member.indices) if DOT in member.indices else max(counts)]
    written = [*member.indices, *[DOT] * (len(usual) - len(member.indices))]
    if DOT not in member.indices and set(member.indices) <= set(usual):
        written = [index if index in member.indices else DOT for index in usual]
    rows: list[list[int]] = [[]]
    for place, index in enumerate(written):
        last = notation.places.get((member.letter, len(usual), place)) or notation.ranges.get(usual[place])
        longer = []
        for row in rows:
            chosen = [] if index == DOT else [reader.index(index, last)]
            with reader.binding(dict(zip(usual, row, strict=False))):
                longer += [[*row, value] for value in chosen or range(1, reader.size(last) + 1)]
        rows = longer
    plain = member._replace(mark="", indices=usual)
    return Add(*(_at(reader, plain, row, node) for row in rows)) / (len(rows) if member.mark == "bar" else 1)


_TERM_READER = TermReader(products.read_product, products.read_factors, _read_factor)
