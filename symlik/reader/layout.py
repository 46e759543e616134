"""Rows and relations: how a display falls into statements, before any of its formulas is read."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from symlik.reader.lexer import ENDS_OPERAND
from symlik.reader.scan import Tok

_STARTS_OPERAND = frozenset(["NUMBER", "NAME", "OPERATOR", "CALLED", "OPEN", "ACCENT", "FRACTION", "BAR", "BLANK"])
_ARRAYS = ("matrix", "determinant", "cases")


@dataclass
class Statement:
    """Formulas joined by relations. It may be one formula alone."""

    sides: list[list[Tok]] = field(default_factory=lambda: [[]])
    """The first is empty where the statement continues the one before."""
    signs: list[Tok] = field(default_factory=list)
    rows: list[int] = field(default_factory=list)
    """The row of each sign, from 1."""
    arrow: str = ""
    """The arrow that leads to it."""
    aside: bool = False
    """Whether it follows another statement in its row, after a comma, a gap or words: `n > 2`, `where t = ...`."""
    words: str = ""
    """The remark just before it."""


def statements(tokens: Sequence[Tok]) -> list[Statement]:
    """Rows are counted as they are written. With only one, each relation counts as a row."""
    found = [Statement()]
    rows = [row for row in _rows(tokens) if row]
    depth = 0
    for number, row in enumerate(rows, 1):
        kept = _without_reason(row)
        content = [token for token in kept if token.kind not in ("BREAK", "REMARK")]
        if content and not depth and content[0].kind in _STARTS_OPERAND | {"SIGN"} and _is_complete(found[-1]):
            # A row that starts with a sign and has no relation goes on with the formula above.
            if any(token.kind == "RELATION" for token in _outside_brackets(content)) or (
                content[0].kind != "SIGN" and content[0].kind != "OPEN"
            ):
                found.append(Statement())
        depth = _add_row(found, kept, number, depth)
    found = [statement for statement in found if statement.signs or statement.sides[0]]
    if len(rows) == 1:
        links = [s for s in found if not s.aside or s.signs]
        by_statement = any(s.arrow for s in links)
        count = 0
        for statement in links:
            for place in range(len(statement.rows)):
                count += not (by_statement and place)
                statement.rows[place] = count
    return found


def _add_row(found: list[Statement], row: list[Tok], number: int, depth: int) -> int:
    started = False
    for place, token in enumerate(row):
        current, side = found[-1], found[-1].sides[-1]
        if token.kind in ("BREAK", "REMARK", "STOP") or (token.kind == "SEPARATOR" and token.text != "|" and not depth):
            following = next((t for t in row[place + 1 :] if t.kind not in ("BREAK", "REMARK", "STOP")), None)
            ended = _is_complete(current) and started
            if following is None or following.kind in ("RELATION", "ARROW", "CLOSE"):
                continue
            if depth or not ended:
                # Inside a formula, words or a stop between two operands would change its meaning if dropped.
                if token.kind != "BREAK" and (
                    token.kind == "SEPARATOR" or (ended and following.kind in _STARTS_OPERAND)
                ):
                    side.append(token)
                elif token.kind == "REMARK" and not side and not current.signs:
                    current.words += token.text
            elif token.kind != "BREAK" or (following.kind in _STARTS_OPERAND and _has_relation(row[place:])):
                if token.kind != "REMARK" or following.kind in _STARTS_OPERAND or _has_relation(row[place:]):
                    found.append(Statement(aside=True, words=token.text if token.kind == "REMARK" else ""))
        elif token.kind == "ARROW" and not depth:
            found.append(Statement(arrow=token.text))
        elif token.kind == "RELATION" and not depth:
            if not started and current.aside:
                found.append(Statement())
            found[-1].signs.append(token)
            found[-1].rows.append(number)
            found[-1].sides.append([])
            started = True
        else:
            depth = max(0, depth + (token.kind == "OPEN") - (token.kind == "CLOSE"))
            side.append(token)
            started = True
    return depth


def _is_complete(statement: Statement) -> bool:
    side = statement.sides[-1]
    return bool(side) and side[-1].kind in ENDS_OPERAND | {"BAR", "BLANK"}


def _has_relation(rest: Sequence[Tok]) -> bool:
    """A gap parts two statements only if what follows is one: otherwise it is just space in a product."""
    return any(token.kind == "RELATION" for token in rest)


def _outside_brackets(tokens: Sequence[Tok]) -> Iterator[Tok]:
    depth = 0
    for token in tokens:
        depth += (token.kind == "OPEN") - (token.kind == "CLOSE")
        if depth <= 0:
            yield token


def _rows(tokens: Sequence[Tok]) -> list[list[Tok]]:
    """Split at each row's end. Inside a matrix, the breaks become separators instead."""
    rows: list[list[Tok]] = [[]]
    arrays: list[str] = []
    for token in tokens:
        row = rows[-1]
        if token.text in _ARRAYS and token.kind == "OPEN":
            arrays.append(token.text)
        elif token.text in _ARRAYS and token.kind == "CLOSE" and arrays:
            arrays.pop()
            while row[-1].kind in ("SEPARATOR", "STOP"):
                row.pop()
        elif arrays and token.kind == "BREAK" and token.text != "gap":
            while row[-1].kind in ("SEPARATOR", "STOP"):
                row.pop()
            token = token._replace(kind="SEPARATOR")
        elif arrays and token.kind == "REMARK":
            if not token.text.lower().startswith(("otherwise", "else")):
                continue
            token = token._replace(kind="NAME", text="otherwise")
        if token.kind == "BREAK" and token.text == "row":
            rows.append([])
        else:
            row.append(token)
    return rows


def _without_reason(row: list[Tok]) -> list[Tok]:
    """Drop the column of reasons, which `&&` starts once the row has some mathematics after a relation."""
    said = False
    for place, token in enumerate(row):
        if said and [t.text for t in row[place : place + 2]] == ["&", "&"]:
            following = row[place + 2 : place + 3]
            if not following or following[0].kind not in ("RELATION", "ARROW", "SIGN"):
                return row[:place]
        said = token.kind in ENDS_OPERAND | {"STOP", "SEPARATOR", "BAR"} or (said and token.kind == "BREAK")
    return row
