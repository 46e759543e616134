"""Look up the model's symbols, and read indexed observations and order statistics."""

from __future__ import annotations

import re

from sympy import Expr

from symlik.proof.nodes import Largest, Ranked, Smallest, symbols_in
from symlik.reader import operators
from symlik.reader.commands import VECTOR_NOTATION
from symlik.reader.errors import ReadError, UnknownSymbolError
from symlik.reader.formula_reader import FormulaReader
from symlik.reader.indices import ANY_INDEX, BoundIndex, observation
from symlik.reader.syntax import Syntax
from symlik.reader.vocabulary import FreeLetter


def unknown_name_error(reader: FormulaReader, node: Syntax) -> ReadError:
    if node.is_name("frac"):
        return ReadError(r"the text lacks the backslash of \frac", node.start)
    if node.is_name("s", "S") and not node.sub and node.sup:
        readings = (r"\frac{1}{n} \sum (x_i - \bar{x})^2", r"\frac{1}{n-1} \sum (x_i - \bar{x})^2")
        return UnknownSymbolError(f"{node.text}^2 is ambiguous, as authors differ on its divisor", node.start, readings)
    if VECTOR_NOTATION.search(reader.source):
        return UnknownSymbolError(f"{reader.written(node)} has no meaning here, and may be a vector", node.start)
    if not reader.vocabulary.has_model:
        return UnknownSymbolError(f"{reader.written(node)} has no meaning, as no model is declared here", node.start)
    known = ", ".join(s.name for s in reader.model.originals if not isinstance(s, FreeLetter))
    return UnknownSymbolError(f"{reader.written(node)} is not a symbol of the model, which has {known}", node.start)


def lookup_symbol(reader: FormulaReader, node: Syntax) -> Expr | None:
    """What a name means with its subscript, if the model or a sum around it gives it a meaning."""
    value = _meaning(reader, node)
    if value is None or value.is_Atom or not reader.bound:
        return value
    # A limit or an integral also moves its letter inside the formulas that other letters stand for.
    return value.xreplace({FreeLetter(letter): BoundIndex(letter) for letter in reader.bound})


def _meaning(reader: FormulaReader, node: Syntax) -> Expr | None:
    model, name, find = reader.model, node.text, reader.vocabulary.find
    if node.sub is None:
        value, in_bare_sum = find(name), ANY_INDEX in reader.bound
        if in_bare_sum and (column := reader.vocabulary.column(name)) is not None:
            value = column
        position = value == model.n or (value in model.known and model.known[value].integer and not in_bare_sum)
        counts = reader.in_subscript and len(name) == 1 and name.islower() and not position
        if name in reader.bound or (counts and name != "n") or value == model.index:
            return BoundIndex(name)
        if value is None and name == model.index.name and in_bare_sum:
            return BoundIndex(name)
        # Beside one count, such as X ~ B(10, p), a text's n is more likely the trials than 1.
        is_size = model.n.is_Integer and not (model.n == 1 and reader.vocabulary.in_document)
        return model.n if value is None and name == "n" and is_size else value
    if (value := find(name, node.sub.label())) is not None:
        return value
    if re.fullmatch(r"(?!max$|min$)[A-Za-z]{3,}", node.sub.label()) and node.sub.core.kind in ("name", "term"):
        return None  # A word is a label, and no index.
    if (split := _split_subscript(reader, name, node.sub)) is not None:
        return read_observation(reader, *split)
    value = reader.vocabulary.column(name)
    return None if value is None else read_observation(reader, value, node.sub)


def _split_subscript(reader: FormulaReader, name: str, sub: Syntax) -> tuple[Expr, Syntax] | None:
    """x_{1i}, x_{i1} and x_{1,i} are observation i of x_1."""
    parts = sub.items if len(sub.items) > 1 else sub.pieces
    if len(parts) > 1:
        for own, position in ((parts[:-1], parts[-1]), (parts[1:], parts[0])):
            value = reader.vocabulary.find(name, "".join(part.label() for part in own))
            if value is not None and reader.model.varies(value):
                return value, position
    return None


def read_observation(reader: FormulaReader, body: Expr, sub: Syntax) -> Expr:
    """x_i, or the order statistic x_(i), also spelled x_{i:n}."""
    model, node = reader.model, sub.core
    if node.is_operator("max", "min") and not node.scripted:
        return operators.AGGREGATES[node.text](body)
    if reader.vocabulary.in_document and re.fullmatch(r"1 ?[/,] ?2", reader.written(node)):
        return body  # The two roots of a quadratic equation.
    colon = node.kind == "list" and node.joints == (":",)
    ranked = colon or (node.kind == "group" and node.text == "()" and not node.scripted)
    with reader.nested(sub, subscript=True):
        position = reader.value(node.parts[0] if colon else node)
    numbers = {s for s in symbols_in(position) if not isinstance(s, BoundIndex)} <= {model.n, *model.known}
    lowest = 1 if ranked else 1 - len(model.lags(body))
    beyond = (position - model.n).is_Number and position - model.n > 0
    if position.is_Mul and len(position.atoms(BoundIndex)) > 1:
        raise ReadError("the model's observations have one index", node.start)
    if not numbers or beyond or (position.is_number and not (position.is_Integer and position >= lowest)):
        raise ReadError(f"the sample has no observation {reader.written(node)}", node.start)
    if model.n == 1 and not (position.is_number or position.atoms(BoundIndex)):
        raise ReadError(f"the model has one observation, and so none numbered {reader.written(node)}", node.start)
    reader.positions.add(position)
    if not ranked:
        return observation(model, body, position)
    return Largest(body) if position == model.n else Smallest(body) if position == 1 else Ranked(body, position)
