"""Read calls of the functions that a text defines, as J(theta) and h(x_i), and minimisers and differentials."""

from __future__ import annotations

import re
from itertools import pairwise

from sympy import Add, Expr, Symbol

from symlik.proof.matrices import Differential, MatrixLetter, Stacked, increment, is_matrix
from symlik.proof.nodes import (
    At,
    Estimate,
    Info,
    Lik,
    LogLik,
    Maximiser,
    Moment,
    Named,
    Node,
    Partial,
    evaluated_at,
    symbols_in,
)
from symlik.reader.cursor import Cursor, all_arguments, arguments_in
from symlik.reader.errors import ReadError
from symlik.reader.matrices.derivatives import derivative_by
from symlik.reader.matrices.matrix_reader import MatrixReader
from symlik.reader.matrices.vocabulary import LOGISTIC
from symlik.reader.syntax import Syntax

_STEP = Symbol("the step")
_UPRIGHT = re.compile(r"\\(?:mathrm|operatorname|text|rm)\s*\{?\s*$")


class Optimum(Node):
    """`Optimum(objective, letter)`: the value of the letter at which the objective is least, or greatest."""

    shaped_by = slice(1, 2)


def read_call(reader: MatrixReader, cursor: Cursor) -> Expr | None:
    """With no brackets, a function is at its own arguments. A named number may be given the letters that it holds."""
    node, group, vocabulary = cursor.take(), cursor.brackets(), reader.vocabulary
    is_logistic = node.is_operator("expit") and group is not None
    is_mean = node.text == "E" and not node.sub and group is not None and group.text == "[]"
    if is_mean or (not is_logistic and (node.kind != "name" or node.text in reader.bound)):
        return None
    label = node.sub_label
    found = LOGISTIC if is_logistic else vocabulary.defined.get((f"{node.text}()", label))
    found = vocabulary.defined.get((f"{node.text}()", "")) if found is None and _names_letters(reader, node) else found
    if found is None:
        return _named_with_arguments(reader, node, cursor)
    value, *own = found.args
    if node.sup and group and node.sup.label().startswith("-"):
        raise ReadError("this may be the inverse function or the reciprocal", node.sup.start)
    if group is None and (vocabulary.find(node.text, label) is not None or found is LOGISTIC):
        return None
    if node.primes and not (is_matrix(value) and group is None):
        variables = [each for each in own if each.is_Symbol and each not in reader.model.covariates]
        if len(variables) != 1:
            raise ReadError("the derivative must name its variable", node.start)
        value = derivative_by(reader, value, variables * node.primes, node)
    if group is None:
        return (
            reader.apply_power(value, node)
            if node.primes and not is_matrix(value)
            else reader.with_scripts(value, node)
        )
    written = _arguments(reader, cursor.take())
    if len(written) != len(own) and node.text in ("p", "P", "f") and {"|", ";"} & {*arguments_in(group).joints}:
        return None  # It is the density of something else.
    if len(written) != len(own):
        own = [_letter_meant(each, [*own, *symbols_in(value)]) for each in written]
    return reader.with_scripts(reader.apply_power(_applied(reader, value, own, written, node), node), group)


def _names_letters(reader: MatrixReader, node: Syntax) -> bool:
    """The subscript of h_theta only recalls the parameter."""
    return node.sub is not None and node.sub.kind != "number" and reader.vocabulary.find(node.sub.label()) is not None


def _arguments(reader: MatrixReader, group: Syntax) -> list[Expr]:
    return [reader.value(item) for item in all_arguments(arguments_in(group))]


def _letter_meant(argument: Expr, letters: list[Expr]) -> Expr:
    """The letter of which an argument is the estimate, or else the argument itself."""
    name = argument.label if isinstance(argument, Estimate) else None
    return next((each for each in letters if each.is_Symbol and each.name == name), argument)


def _named_with_arguments(reader: MatrixReader, node: Syntax, cursor: Cursor) -> Expr | None:
    value, group = reader.vocabulary.find(node.text), cursor.brackets()
    if not isinstance(value, Named) or node.scripted or group is None or group.text != "()":
        return None
    if not all(item.core.kind in ("name", "accent") and not item.core.primes for item in arguments_in(group).items):
        return None
    written = _arguments(reader, cursor.take())
    own = [_letter_meant(each, [*symbols_in(value)]) for each in written]
    if not any(each in symbols_in(value) for each in own):
        return None
    return reader.with_scripts(_applied(reader, value, own, written, node), group)


def _applied(reader: MatrixReader, value: Expr, own: list[Expr], written: list[Expr], node: Syntax) -> Expr:
    """A function of a number or of one observation acts on each row of a stack."""
    shapes, moved, by_rows = reader.shapes, dict[Symbol, Expr](), False
    for old, new in ((shapes.resolved(a), shapes.resolved(b)) for a, b in zip(own, written, strict=True)):
        if old == new:
            continue
        symbol, power = old.as_base_exp()
        if isinstance(new, Stacked) and (new.body == old or shapes.of(new.body) == shapes.of(old)):
            new, by_rows = new.body, True
        elif not is_matrix(old) and shapes.runs_over_sample(new):
            new, by_rows = shapes.row(new), True
        if not symbol.is_Symbol or not shapes.match(old, new):
            raise ReadError(f"{node.text} was defined with other arguments", node.start)
        moved[shapes.resolved(symbol)] = new if power == 1 else new ** (1 / power)
    value = shapes.resolved(value)
    if moved and value.has(Partial, Moment, Info, At, Maximiser):
        value = evaluated_at(value, moved)
    elif moved:
        value = _substituted(value, moved)
    return reader.stacked(value) if by_rows else value


def _substituted(value: Expr, moved: dict[Symbol, Expr]) -> Expr:
    """A name whose letters change is no longer what its label says."""
    while stale := {part: part.body for part in value.atoms(Named) if not symbols_in(part).isdisjoint(moved)}:
        value = value.xreplace(stale)
    return value.xreplace(moved)


def read_differential(reader: MatrixReader, cursor: Cursor) -> Expr | None:
    """The letters that move are those whose own differentials the text shows, or else the parameters."""
    node = cursor.take()
    if not _is_differential_sign(reader, node) or not cursor.peek():
        return None
    body = reader.factor(cursor)
    if isinstance(body, MatrixLetter):
        return increment(body)
    tokens = reader.vocabulary.terminals(reader.source)
    shown = {b.text for a, b in pairwise(tokens) if a.text == "d"}
    held = sorted((s for s in symbols_in(body) if isinstance(s, MatrixLetter)), key=str)
    moving = [s for s in held if s.name in shown] or [s for s in held if s in reader.model.params]
    if not moving or (body.has(Lik, LogLik) and not shown & {s.name for s in moving} and len(moving) > 1):
        raise ReadError("symlik cannot tell which letters move in this differential", node.start)
    moved = evaluated_at(body, {letter: Add(letter, _STEP * increment(letter)) for letter in moving})
    return Differential("d", At(Partial(moved, _STEP), _STEP, 0), body)


def _is_differential_sign(reader: MatrixReader, node: Syntax) -> bool:
    if not node.is_name("d") or node.scripted:
        return False
    opens_the_text = bool(re.match(r"(?:\\begin\{\w+\*?\}|[\s&])*d\b(?!\s*[=_^])", reader.source))
    return bool(_UPRIGHT.search(reader.source[max(node.start - 16, 0) : node.start])) or (
        opens_the_text and reader.vocabulary.find("d") is None
    )
