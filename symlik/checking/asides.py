"""What a text says beside its formulas: "for n > 2", "where t = ...", "i = 1, ..., n"."""

from __future__ import annotations

from contextlib import suppress
from itertools import pairwise
from typing import cast

from sympy import Expr

from symlik.checking.points import Setting
from symlik.checking.resolve import resolved
from symlik.proof.claims import Operator, Relation
from symlik.reader import ReadError
from symlik.reader.layout import Statement, statements
from symlik.reader.reading import Reading

INEQUALITIES = frozenset(["<", "<=", ">", ">=", "!="])
_JOINING_WORDS = ("", "and", "so", "hence", "thus", "therefore", "while", "but", "then")


def without_asides(reading: Reading, setting: Setting) -> tuple[list[Statement], Setting]:
    """The statements that assert something. Definitions go into the vocabulary, and conditions into the setting."""
    kept: list[Statement] = []
    for statement in _without_ranges(reading.statements):
        inner = _unbracketed(statement) if statement.aside else statement
        signs = {sign.text for sign in inner.signs}
        if not statement.aside or not kept:
            kept.append(statement)
        elif signs and signs <= INEQUALITIES:
            setting = setting.assuming(*_conditions(reading, inner))
        elif signs == {"in"} or _defines(reading, inner):
            continue
        elif inner is statement and statement.words.strip(" ,").lower() in _JOINING_WORDS:
            kept.append(statement)
    return kept, setting


def _without_ranges(found: list[Statement]) -> list[Statement]:
    """Drop `i = 1, 2, ..., n`, which its commas have cut into pieces."""
    kept: list[Statement] = []
    after_dots = False
    for statement in found:
        bare = statement.aside and not statement.signs
        dots = bare and [token.kind for token in statement.sides[0]] == ["DOTS"]
        if dots:
            while len(kept) > 1 and kept[-1].aside and not kept.pop().signs:
                pass
        elif not (bare and after_dots):
            kept.append(statement)
        after_dots = dots
    return kept


def _unbracketed(statement: Statement) -> Statement:
    side = statement.sides[0]
    if statement.signs or len(side) < 5 or (side[0].text, side[-1].text) != ("(", ")"):
        return statement
    inner = statements(side[1:-1])
    return inner[0] if inner and inner[0].signs else statement


def _conditions(reading: Reading, statement: Statement) -> list[Relation]:
    """One that cannot be read is left out, so that the formula is held to more, not less."""
    model = reading.vocabulary.model
    with suppress(ReadError):
        sides = [reading.formula(side) for side in statement.sides]
        if all(isinstance(side, Expr) and not side.is_Matrix for side in sides):
            pairs = pairwise(resolved(model, side).expr for side in sides)
            signs = (cast(Operator, sign.text) for sign in statement.signs)
            return [Relation(left, sign, right) for (left, right), sign in zip(pairs, signs, strict=True)]
    return []


def _defines(reading: Reading, statement: Statement) -> bool:
    if len(statement.signs) != 1 or statement.signs[0].text not in ("=", ":="):
        return False
    with suppress(ReadError):
        return reading.define(statement.sides[0], reading.formula(statement.sides[1]))
    return False
