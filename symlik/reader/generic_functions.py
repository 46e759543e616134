"""Read a function that the text leaves arbitrary, such as g(x) or p(a | b), as one that satisfies no special identity.

An equation that holds for that function holds for any, as one that holds at random numbers holds at all.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from zlib import crc32

from sympy import Add, Expr, Rational, S

from symlik.proof.nodes import Named, Partial, evaluated_at, symbols_in
from symlik.reader.cursor import Cursor, argument_groups, arguments_in
from symlik.reader.errors import ReadError
from symlik.reader.formula_reader import FormulaReader
from symlik.reader.indices import BoundIndex
from symlik.reader.symbols import lookup_symbol
from symlik.reader.syntax import Syntax
from symlik.reader.vocabulary import FreeLetter

_PROBABILITIES = ("P", "bbP", "Prob")
_DENSITIES = (*_PROBABILITIES, "p", "q")
_FUNCTIONS = ("f", "g", "h", "u", "v", "F", "G", "H")


def read_generic_call(reader: FormulaReader, cursor: Cursor) -> Expr | None:
    """A conditional density is a ratio of joint ones, so that the product rule and Bayes's rule hold."""
    node, group, vocabulary = cursor.pieces[cursor.at], cursor.brackets(1), reader.vocabulary
    if "algebra" not in vocabulary.conventions or group is None or group.sub or node.sup or node.kind == "group":
        return None
    is_the_models = vocabulary.has_model and node.text in (*_PROBABILITIES, "p", "f", "F")
    if node.text not in (*_DENSITIES, *_FUNCTIONS) or is_the_models or vocabulary.find(node.text) is not None:
        return None
    first, *later = argument_groups(arguments_in(group))
    name = ("P" if node.text in _PROBABILITIES else node.text) + (f"_{node.sub.label()}" if node.sub else "")
    reader.reading.guess(f"{node.text} is any function")
    cursor.at += 2
    if (node.text in _DENSITIES or later) and not node.primes:
        given = [item for section in later for item in section]
        value = _joint(reader, name, node, [*first, *given]) / _joint(reader, name, node, given)
    else:
        point, others = reader.value(first[0]), [*map(reader.value, first[1:]), *_letters(reader, [node])]
        if later or (node.primes and len(first) > 1):
            raise ReadError("this prime may be a derivative by any argument", node.start)
        t = BoundIndex("t'")
        slope = (
            evaluated_at(Partial(_generic(name, [t, *others]), *[t] * node.primes), {t: point}) if node.primes else None
        )
        value = _generic(name, [point, *others]) if slope is None else slope
    return reader.apply_power(Named(name, value), group)


def _joint(reader: FormulaReader, name: str, node: Syntax, items: Sequence[Syntax]) -> Expr:
    events = {_spelling(part): part for item in items for part in item.items}
    letters = _letters(reader, [node, *(events[key] for key in sorted(events))])
    return _generic(f"{name}({sorted(events)})", letters) if items else S.One


def _spelling(node: Syntax) -> str:
    node = node.core
    scripts = (script and _spelling(script) for script in (node.sub, node.sup))
    return str((node.text, node.joints, node.primes, *scripts, *map(_spelling, node.parts)))


def _letters(reader: FormulaReader, nodes: Sequence[Syntax]) -> list[Expr]:
    """Whatever a sum, an integral or a derivative around it may vary."""

    def names(node: Syntax) -> Iterator[Syntax]:
        yield from [node.bare] if node.kind == "name" else []
        yield from [replace(node, sup=None)] if node.kind == "name" and node.sub else []
        yield from (name for part in (*node.parts, node.sub, node.sup) if part for name in names(part))

    values = (lookup_symbol(reader, name) for node in nodes for name in names(node))
    return [*dict.fromkeys([*(value for value in values if value is not None), *reader.model.params])]


def _generic(name: str, arguments: Sequence[Expr]) -> Expr:
    """Positive and smooth, with constants that the name fixes."""
    squares = (
        _constant(name, 2 * k + 1) * (value - _constant(name, 2 * k + 2)) ** 2 for k, value in enumerate(arguments)
    )
    return 1 / Add(1 + _constant(name, 0), *squares)


def _constant(name: str, place: int) -> Expr:
    return Rational(crc32(f"{place}{name}".encode()) % 9973 + 1, 10007)


def read_differential(reader: FormulaReader, cursor: Cursor) -> Expr | None:
    """Outside an integral, dx is any small number, and du follows from it by the chain rule."""
    sign, operand, vocabulary = cursor.pieces[cursor.at], cursor.peek(1), reader.vocabulary
    if not (vocabulary.in_document and sign.core.is_name("d") and operand and vocabulary.find("d") is None):
        return None
    if sign.scripted or operand.kind != "name" or operand.scripted or "\\int" in reader.source:
        return None
    value = reader.value(operand)
    cursor.at += 2
    reader.reading.guess("d marks a differential")
    letters = symbols_in(value) & reader.model.support.keys() or symbols_in(value)
    if len(letters) != 1 or not (
        isinstance(letter := next(iter(letters)), FreeLetter) or letter in reader.model.domains
    ):
        raise ReadError("the variable of this differential is not clear", sign.start)
    return (S.One if value == letter else Partial(value, letter)) * Named(f"d{letter}", _constant(f"d{letter}", 0))
