"""Read the formulas of one text as matrices, and learn the names that it defines."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

from sympy import Basic, Expr, Mul, Sum, Tuple

from symlik.laws import Distribution
from symlik.proof.matrices import DiagonalOf, UnitVector, has_matrices, inverse, is_matrix, transpose
from symlik.proof.nodes import Density, Estimate, Info, Lik, LogLik, Maximiser, Mean, Moment, Named, Partial, symbols_in
from symlik.reader import arithmetic
from symlik.reader.ambiguous_readings import Ambiguity, Reading
from symlik.reader.cursor import all_arguments, arguments_in
from symlik.reader.errors import ReadError
from symlik.reader.indices import BoundIndex, resolve_free_indices
from symlik.reader.matrices.calls import Optimum
from symlik.reader.matrices.factors import TERM_READER
from symlik.reader.matrices.laws import read_law
from symlik.reader.matrices.matrix_reader import MatrixReader
from symlik.reader.matrices.shapes import Blocks, EntryIndex, Shapes
from symlik.reader.matrices.tokens import ESTIMATE_LABELS, optimisation_in
from symlik.reader.matrices.vocabulary import MatrixVocabulary
from symlik.reader.parsed_text import ParsedText
from symlik.reader.products import strip_braces
from symlik.reader.statements import Statement
from symlik.reader.syntax import Syntax
from symlik.reader.tokens import Token
from symlik.reader.vocabulary import FreeLetter, NameKey

MOST_READINGS = 24
_INDICES = ("i", "j", "t", "n", "(i)", "()(i)")


def each_reading() -> Iterator[Reading]:
    """The usual reading, then those that differ in more and more places. Each must be used before the next is drawn."""
    waiting, seen = [Reading()], [dict[Ambiguity, Any]()]
    for reading in islice(waiting, MOST_READINGS):
        yield reading
        for ambiguity, options in reading.offered.items():
            for taken in ({**reading.taken, ambiguity: option} for option in options[1:]):
                if ambiguity not in reading.taken and taken not in seen:
                    seen.append(taken)
                    waiting.append(Reading(taken))


class Name(NamedTuple):
    """A left side that could be given a meaning."""

    letter: str
    mark: str = ""
    sub: str = ""
    is_square: bool = False
    arguments: tuple[Syntax, ...] = ()
    is_inverse: bool = False

    @property
    def label(self) -> str:
        return self.mark + self.letter

    @property
    def key(self) -> NameKey:
        return self.label + "()" * bool(self.arguments), self.sub


class MatrixText(ParsedText):
    vocabulary: MatrixVocabulary

    def __init__(self, vocabulary: MatrixVocabulary, text: str) -> None:
        super().__init__(vocabulary, text)
        self.statements = _with_whole_conditions(self.statements)

    def formula(self, side: Sequence[Token]) -> Any:
        """A scalar or a matrix, whose shapes fit. Sizes that the formula does not settle stay open."""
        reader = self._reader()
        operator, under, body = optimisation_in(side)
        tree = self.tree(body)
        with self._locating_errors():
            value = resolve_free_indices(self.vocabulary.model, reader.value(tree))
            value = _with_scalars_in_blocks(value, tree.start)
            if operator:
                letter = reader.value(self.tree(under)) if under else self._sole_unknown(value, tree)
                letter = next(
                    (p for p in self.vocabulary.model.params if p.name == getattr(letter, "label", "")), letter
                )
                if not letter.is_Symbol or is_matrix(value):
                    raise ReadError("symlik optimises only a number, and over one letter", tree.start)
                value = Optimum(value, letter) if operator == "arg" else value
            return reader.shapes.finished(arithmetic.require_real(value, tree.start))

    def law(self, side: Sequence[Token]) -> Distribution:
        """A named law, under the reading at hand."""
        reader, tree = self._reader(), self.tree(side)
        with self._locating_errors():
            law = read_law(reader, tree)
            return law.family(*map(reader.shapes.finished, law.arguments))

    def _sole_unknown(self, objective: Expr, tree: Syntax) -> Expr:
        held = self.vocabulary.model.parameters_in(objective)
        if len(held) != 1:
            raise ReadError("the optimum must name its variable", tree.start)
        return held[0]

    def condition(self, statement: Statement) -> Basic:
        """Only a condition on numbers can be assumed."""
        event = super().condition(statement)
        if has_matrices(event) or event.has(Moment, Estimate, Partial):
            raise ReadError("symlik does not read this as a condition", statement.start, text=self.text)
        return event

    def name(self, side: Sequence[Token]) -> Name | None:
        """A letter with its accent, its label and its arguments, if the side is no more than that."""
        try:
            first, *rest = map(strip_braces, self.tree(side).pieces)
        except ReadError:
            return None
        under = first.parts[0].core if first.kind == "accent" else first
        sub, sup = first.sub or under.sub, first.sup or under.sup
        label, power = sub.label() if sub else "", sup.label() if sup else ""
        if under.kind != "name" or first.primes or under.primes or under.text in ("top", "indicator"):
            return None
        if power in _INDICES[-2:] and not label:
            label, power = "i", ""
        is_call = len(rest) == 1 and rest[0].text == "()" and bool(rest[0].parts) and not rest[0].scripted
        is_inverse = power == "-(1)" and under.text[0].isupper() and not rest
        if (power not in ("", "2") and not is_inverse) or (rest and not is_call):
            return None
        items = [item.core for item in all_arguments(arguments_in(rest[0]))] if rest else []
        if any(item.kind not in ("name", "accent") for item in items):
            return None
        mark = first.text if first is not under else ""
        arguments = () if mark or label in ESTIMATE_LABELS else tuple(items)
        return Name(under.text, mark, label, power == "2", arguments, is_inverse)

    def define(self, name: Sequence[Token], value: Expr, redefine: bool = False, in_document: bool = False) -> bool:
        """Let a letter or a function that the model lacks stand for a value."""
        found, vocabulary, model = self.name(name), self.vocabulary, self.vocabulary.model
        if found is None or not isinstance(value, Expr) or value.is_number or value.has(Optimum, Blocks):
            return False
        if value.has(Lik) and not is_matrix(value) and (vocabulary.free_shapes or {}).get(found.letter) == "matrix":
            return False  # Its L is a Cholesky factor.
        is_plain = not (found.arguments or found.mark or found.sub or found.is_inverse)
        if is_plain and any(isinstance(s, FreeLetter) and s.name == found.letter for s in symbols_in(value)):
            return False
        if found.is_inverse:
            shapes = Shapes(model)
            shapes.adopt(value)
            if not (is_matrix(value) and shapes.unify(*shapes.of(value) or (1, 0))):
                return False
            value = inverse(shapes.finished(value))
        if value.has(EntryIndex):
            found, value = found._replace(sub=""), _from_entries(value, found.sub)
            if value is None:
                return False
        if not redefine and self._has_a_value(name):
            return False
        if found.arguments:
            return self._define_function(found, value, redefine)
        per_observation = model.varies(value) and model.n != 1
        if found.sub in ("ii", "jj") and per_observation and not is_matrix(value):
            found, value = found._replace(sub=""), DiagonalOf(value, model.n)
        elif found.sub in _INDICES and per_observation:
            found = found._replace(sub="")
        elif found.sub in ("i", "j", "ij", "jk", "ii", "jj"):
            return False
        is_declared = vocabulary.is_declared(*found.key)
        if is_declared or (found.key in vocabulary.defined and not redefine) or (found.is_square and is_matrix(value)):
            return False
        label = "_".join(filter(None, [found.letter, found.sub])) + "^2" * found.is_square
        if found.mark in ("hat", "tilde"):
            named: Expr = Estimate(found.letter + "^2" * found.is_square, value, found.mark)
        else:
            named = Named(label, value) if not found.mark else value
        vocabulary.defines(found.key[0], named, found.sub, found.is_square)
        vocabulary.defined.pop((f"{found.letter}()", found.sub), None)
        return True

    def _has_a_value(self, name: Sequence[Token]) -> bool:
        """Whether it is a quantity of the model, as an MLE or a likelihood is."""
        try:
            return self.formula(name).has(Maximiser, Lik, LogLik, Density, Info, Moment, Mean)
        except ReadError:
            return False

    def _define_function(self, name: Name, value: Expr, redefine: bool) -> bool:
        vocabulary, reader = self.vocabulary, self._reader()
        if (name.key in vocabulary.defined and not redefine) or name.is_square:
            return False
        reader.shapes.adopt(value)
        try:
            own = [resolve_free_indices(vocabulary.model, reader.value(item)) for item in name.arguments]
        except ReadError:
            return False
        function: Basic = reader.shapes.finished(Tuple(value, *own))
        is_declared = vocabulary.find(name.letter) in vocabulary.model.domains.keys() - vocabulary.model.varying
        if (is_declared and name.letter != "sigma") or all(
            symbols_in(a).isdisjoint(symbols_in(function.args[0])) for a in function.args[1:]
        ):
            return False
        recalls_a_letter = vocabulary.find(name.sub) in vocabulary.model.params
        vocabulary.defined[name.key[0], "" if recalls_a_letter else name.sub] = function
        vocabulary.defined.pop((name.letter, name.sub), None)
        return True

    def _reader(self) -> MatrixReader:
        shapes = Shapes(self.vocabulary.model)
        for value in self.vocabulary.defined.values():
            shapes.adopt(value)
        return MatrixReader(self.vocabulary, self.text, TERM_READER, self.reading, shapes)


def _with_whole_conditions(statements: list[Statement]) -> list[Statement]:
    """The commas of `b | s, y ~ N(m, V)` part no statements."""
    found: list[Statement] = []
    for statement in statements:
        last = found[-1] if found else None
        if last and not last.signs and statement.is_side_remark and [t.text for t in last.sides[0]].count("|") == 1:
            comma = last.sides[0][-1]._replace(text=",", kind="SEPARATOR")
            sides = [[*last.sides[0], comma, *statement.sides[0]], *statement.sides[1:]]
            found[-1] = replace(last, sides=sides, signs=statement.signs, rows=statement.rows)
        else:
            found.append(statement)
    return found


def _with_scalars_in_blocks(value: Expr, at: int) -> Expr:
    if not value.has(Blocks):
        return value
    scalar, rest = value.as_independent(Blocks, as_Add=False)
    if not isinstance(rest, Blocks) or is_matrix(scalar) or any(part.has(Blocks) for part in rest.args):
        raise ReadError("a matrix of blocks may only stand alone, or be multiplied by a number", at)
    return Blocks(*rest.args[:2], *(scalar * block for block in rest.args[2:]))


def _from_entries(entry: Expr, indices: str) -> Expr | None:
    """The vector or the matrix whose entry at these indices is given."""
    letters = [EntryIndex(index) for index in indices]
    sizes = {letter: unit.args[1] for unit in entry.atoms(UnitVector) for letter in unit.args[0].atoms(EntryIndex)}
    if is_matrix(entry) or sorted(map(str, sizes)) != sorted(indices):
        return None
    bound = {letter: BoundIndex(f"{letter}'") for letter in letters}
    column, *row = (UnitVector(bound[letter] - 1, sizes[letter]) for letter in letters)
    value = Mul(entry.xreplace(bound), column, *map(transpose, row))
    for letter in letters:
        value = Sum(value, (bound[letter], 1, sizes[letter]))
    return value
