"""What a text says beside its formulas: "for n > 2", "where t = ...", "i = 1, ..., n", "and so ..."."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import NamedTuple

from sympy import And

from symlik.checking.points import Setting
from symlik.checking.resolve import is_named, resolved
from symlik.proof.claims import Relation
from symlik.reader import ReadError
from symlik.reader.layout import Statement, statements
from symlik.reader.reading import Reading

INEQUALITIES = frozenset(["<", "<=", ">", ">=", "!="])
_CASE = re.compile(r"\b(iff?|when|whenever|for|at|on|under|given|provided|assuming|where|with)\b|とき|場合|ただし")
_REASON = re.compile(r"\b(since|because|as|by|using|from|recall|unless|let|put|set(ting)?|substitut\w+)\b|より")
_CONSEQUENCE = re.compile(r"\b(so|hence|thus|therefore|then|gives|yields|implies)\b|よって|ゆえに|したがって")
_JOINING = re.compile(r"[ ,]*(and|or|but|while)?[ ,]*")


class Asserted(NamedTuple):
    statement: Statement
    setting: Setting


def asserted(reading: Reading, setting: Setting) -> list[Asserted]:
    """The statements that assert something, each with what the text assumes of it. Definitions are learned.

    An inequality beside a row is assumed throughout, and an equation such as "when p = 1/2" only in its own chain.
    """
    found = _without_ranges(reading.statements)
    kept: list[tuple[Statement, list[Relation]]] = []
    words = ""
    for statement, following in zip(found, [*found[1:], None], strict=False):
        if not statement.aside or not kept:
            continues = bool(kept) and not statement.sides[0]
            kept.append((statement, kept[-1][1] if continues else []))
            words = ""
            continue
        inner = _unbracketed(statement)
        if _defines(reading, inner):
            continue
        relations = _relations(reading, inner)
        named = any(is_named(side) for relation in relations for side in (relation.left, relation.right))
        joined = _JOINING.fullmatch(statement.words.lower())
        words = words if joined and not named else statement.words.lower()
        signs = {sign.text for sign in inner.signs}
        in_margin = inner is not statement or (not joined and following is not None and not following.sides[0])
        remark = bool(_CASE.search(words) or _REASON.search(words) or in_margin)
        follows = bool(_CONSEQUENCE.search(words))
        if signs and signs <= INEQUALITIES | {"in"} and (remark or not (named or follows)):
            setting = setting.assuming(*(_resolved(setting, relation) for relation in relations))
        elif not remark and (joined or relations or (signs and follows)):
            kept.append((statement, []))
        elif _CASE.search(words) or (inner is not statement and not words):
            kept[-1][1].extend(_resolved(setting, r) for r in relations if r.left.is_Symbol or r.right.is_number)
    return [Asserted(statement, setting.in_the_case(*case)) for statement, case in kept]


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


def _relations(reading: Reading, statement: Statement) -> list[Relation]:
    """What cannot be read is left out, so that the formula is held to more, not less."""
    with suppress(ReadError):
        parts = And.make_args(reading.condition(statement))
        return [Relation(r.lhs, r.rel_op.replace("==", "="), r.rhs) for r in parts if r.is_Relational]
    return []


def _resolved(setting: Setting, relation: Relation) -> Relation:
    left, right = (resolved(setting.model, side).expr for side in (relation.left, relation.right))
    return Relation(left, relation.op, right)


def _defines(reading: Reading, statement: Statement) -> bool:
    if len(statement.signs) != 1 or statement.signs[0].text not in ("=", ":="):
        return False
    with suppress(ReadError):
        return reading.define(statement.sides[0], reading.formula(statement.sides[1]))
    return False
