"""Read a function that the text leaves arbitrary, such as g(x) or p(a | b), as one that satisfies no special identity.

An equation that holds for that function holds for any, as one that holds at random numbers holds at all.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import compress, product
from zlib import crc32

from sympy import Add, Expr, Mul, Rational, S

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
_EVENTS, _COMPONENTS = "ABCD", 3
_FUNCTIONS = ("f", "g", "h", "u", "v", "F", "G", "H")


def read_generic_call(reader: FormulaReader, cursor: Cursor) -> Expr | None:
    """A conditional density is a ratio of joint ones, so that the product rule and Bayes's rule hold."""
    node, group, vocabulary = cursor.pieces[cursor.at], cursor.brackets(1), reader.vocabulary
    if "algebra" not in vocabulary.conventions or group is None or group.sub or node.sup or node.kind == "group":
        return None
    is_the_models = vocabulary.has_model and node.text in (*_PROBABILITIES, "p", "f", "F")
    if node.text not in (*_DENSITIES, *_FUNCTIONS) or is_the_models or vocabulary.find(node.text) is not None:
        return None
    if node.text in _PROBABILITIES and (chance := _of_lettered_events(arguments_in(group))) is not None:
        reader.reading.guess("the events are any events")
        cursor.at += 2
        return reader.apply_power(Named("P", chance), group)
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
    """A mixture of laws under which the arguments are independent, so that each marginal is of the same family."""
    shift = Add(*(_constant(name, k) * letter for k, letter in enumerate(_letters(reader, [node]))))
    events = {_spelling(item): item.core for item in items}

    def factor(key: str, item: Syntax) -> Expr:
        if item.kind != "name" or item.scripted or not item.text.islower() or item.text == "data":
            return _generic(key, [*_letters(reader, [item]), shift])
        return 1 / (S.Pi * (1 + (reader.value(item) - 2 * _constant(key, 0) - shift) ** 2))

    parts = ([factor(f"{name}{k}{key}", item) for key, item in events.items()] for k in range(_COMPONENTS))
    return Add(*(Mul(*factors) for factors in parts)) / _COMPONENTS


def _outcomes_in(
    events: Sequence[Syntax], joint: str, outcomes: Sequence[frozenset[str]]
) -> list[frozenset[str]] | None:
    """The outcomes in a union or an intersection of lettered events. Each outcome lists the events that occur."""
    found = []
    for event in (each.core for each in events):
        is_complement = event.primes == 1 or (event.sup is not None and event.sup.label() in ("c", "C", "complement"))
        if event.kind == "name" and event.text in tuple(_EVENTS) and not event.sub and is_complement == event.scripted:
            inside: list[frozenset[str]] | None = [each for each in outcomes if event.text in each]
        elif event.kind == "list" and len({joint.replace(",", "and") for joint in event.joints}) == 1:
            inside = _outcomes_in(event.parts, event.joints[0], outcomes)
        elif event.kind in ("group", "accent") and event.text in ("()", "bar") and event.parts:
            inside, is_complement = _outcomes_in(event.parts, ",", outcomes), is_complement != (event.text == "bar")
        else:
            return None
        if inside is None:
            return None
        found.append({*outcomes} - {*inside} if is_complement else {*inside})
    return [each for each in outcomes if (any if joint == "or" else all)(each in own for own in found)]


def _of_lettered_events(inside: Syntax) -> Expr | None:
    """Each way in which the events A to D can occur together has a weight of its own."""
    outcomes = [frozenset(compress(_EVENTS, bits)) for bits in product((0, 1), repeat=len(_EVENTS))]
    bar = inside.joints.index("|") + 1 if inside.kind == "list" and "|" in inside.joints else len(inside.items)

    def within(start: int, end: int, given: list[frozenset[str]] | None) -> list[frozenset[str]] | None:
        joints = {joint.replace(",", "and") for joint in inside.joints[start : end - 1]} or {"and"}
        is_clear = given is not None and joints in ({"and"}, {"or"})
        return _outcomes_in(inside.items[start:end], joints.pop(), given or []) if is_clear else None

    given = within(bar, len(inside.items), outcomes)
    if not given or (both := within(0, bar, given)) is None:
        return None
    top, bottom = (Add(*(_constant(str(sorted(each)), 0) for each in part)) for part in (both, given))
    return top / bottom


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
