"""Split a display into statements, at its rows and relation signs, before any formula is parsed."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise, zip_longest

from symlik.reader.lexer_protocol import ENDS_OPERAND
from symlik.reader.tokens import Token, spaced

_STARTS_OPERAND = frozenset(["NUMBER", "NAME", "OPERATOR", "CALLED", "OPEN", "ACCENT", "FRACTION", "BAR", "BLANK"])
_PAUSES = ("BREAK", "REMARK", "STOP")
# These stay for the parser to refuse: dropping one would change the meaning.
_MEANINGFUL = re.compile(
    r"(?i)(negative|twice|half|over|otherwise|else)\.?|(minus|plus|times|(divided|multiplied) by|squared|cubed)\b.*"
)
_UP_TO = re.compile(r"(?i)[(, ]*up to\b.*")
_REASON = re.compile(r"(?i)[(\[]|(by|since|because|as|using|from|for|if|when|where|so|then|thus|hence|and|or|i\.e)\b")
_CASE_WORDS = re.compile(r"(?i)[ ,.;]*(if|for|when|where|のとき|の場合)?[ ,.;]*")
_CONNECTIVES = {"and": "and", "or": "or", "given": "|", "given that": "|"}
_FOR_ALL = re.compile(r",? ?for (?:all|every|each)(?: \$?([a-z])\$?)?")
_ARRAYS = ("matrix", "determinant", "cases")


@dataclass
class Statement:
    """Formulas joined by relations. It may be one formula alone."""

    sides: list[list[Token]] = field(default_factory=lambda: [[]])
    """The first is empty where the statement continues the one before."""
    signs: list[Token] = field(default_factory=list)
    rows: list[int] = field(default_factory=list)
    """The row of each sign, from 1."""
    arrow: str = ""
    """The arrow that leads to it."""
    is_side_remark: bool = False
    """Whether it follows another statement in its row, after a comma, a gap or words: `n > 2`, `where t = ...`."""
    words: str = ""
    """The remark that sets it off, or else the `&` if it has a column of its own."""

    @property
    def complete(self) -> bool:
        return bool(self.sides[-1]) and self.sides[-1][-1].kind in ENDS_OPERAND | {"BAR", "BLANK", "DOTS"}

    @property
    def start(self) -> int:
        return (self.sides[0] or self.signs)[0].start


def split_statements(tokens: Sequence[Token]) -> list[Statement]:
    """Rows are counted as they are written. With only one, each relation sign counts as a row."""
    found = [Statement()]
    rows = [row for row in _split_rows(_mark_implications(_strip_outer_braces(tokens))) if row]
    depth = 0
    for number, row in enumerate(rows, 1):
        # A bracket that was left open must not swallow the rows that follow.
        if row[0].text == "&" and len(row) > 1 and row[1].kind == "RELATION":
            depth = 0
        kept = _interpret_words(_without_reason(_without_bracketed_remarks(row)), depth)
        kept = _without_repeated_sign(kept, found[-1])
        if not depth and _starts_statement(kept, found[-1]):
            found.append(Statement())
        depth = _add_row(found, kept, number, depth)
    if len(found[-1].signs) > 1 and found[-1].signs[-1].text == "=" and not found[-1].sides[-1]:
        del found[-1].sides[-1], found[-1].signs[-1], found[-1].rows[-1]  # The next display goes on from it.
    found = [statement for statement in found if statement.signs or statement.sides[0]]
    if len(rows) == 1:
        count, by_statement = 0, any(statement.arrow for statement in found)
        for statement in found:
            for place in range(len(statement.rows)):
                count += not (by_statement and place) and not statement.is_side_remark
                statement.rows[place] = count
    return found


def _strip_outer_braces(tokens: Sequence[Token]) -> Sequence[Token]:
    r"""Braces around a whole statement, as in `{\Large a = b}`, only set its size."""
    closer = next(_outside_brackets(tokens), None)
    if not (closer and tokens[0].text == "{" and closer.text == "}"):
        return tokens
    place = next(k for k, token in enumerate(tokens) if token is closer)
    relates = any(token.kind == "RELATION" for token in _outside_brackets(tokens[1:place]))
    return [*tokens[1:place], *tokens[place + 1 :]] if relates else tokens


def _interpret_words(row: list[Token], depth: int) -> list[Token]:
    """Words join events inside brackets, and are a left side where they stand alone before a relation."""
    said = [token for token in row if token.kind != "BREAK"]
    is_side = len(said) > 1 and (said[0].kind, said[1].kind) == ("REMARK", "RELATION")
    kept: list[Token] = []
    for token in row:
        depth += token.nesting
        if token.kind != "REMARK":
            kept.append(token)
        elif is_side and token is said[0] and re.fullmatch(r"[A-Za-z][-\w ]*", token.text):
            kept.append(token if _REASON.match(token.text) else token._replace(kind="NAME"))
        elif depth > 0 and token.text in _CONNECTIVES:
            kept.append(token._replace(kind="SEPARATOR", text=_CONNECTIVES[token.text]))
        elif depth > 0 and (every := _FOR_ALL.fullmatch(token.text)):
            while kept and (kept[-1].text == "," or kept[-1].kind == "BREAK"):
                kept.pop()
            kept.append(token._replace(kind="SEPARATOR", text="all"))
            kept += [token._replace(kind="NAME", text=letter) for letter in every.groups() if letter]
        else:
            kept.append(token)
    return kept


def _mark_implications(tokens: Sequence[Token]) -> list[Token]:
    """Once something is set to 0, an arrow that leads to an equation is no limit."""
    found, solving = list(tokens), False
    signs = [place for place, token in enumerate(tokens) if token.kind == "RELATION" or token.text == "row"]
    for place, following in pairwise(signs):
        if solving and (tokens[place].text, tokens[following].text) == ("→", "="):
            found[place] = tokens[place]._replace(kind="ARROW", text="⇒")
        solving |= tokens[place].text == "=" and tokens[place + 1].text == "0"
    for place, token in enumerate(tokens[:-2]):
        is_first = place and (not signs or place < signs[0])
        if token.text == "⇒" and is_first and (tokens[place + 1].text, tokens[place + 2].text) == ("N", "("):
            found[place] = token._replace(kind="RELATION", text="→")  # Convergence in law.
    return found


def _without_repeated_sign(row: list[Token], current: Statement) -> list[Token]:
    """Some authors end a row with a sign, and start the next with it again."""
    first = next((token for token in row if token.kind not in _PAUSES), None)
    before = current.sides[-1] or current.signs
    repeated = first and before and first.kind in ("SIGN", "JOINT", "RELATION") and first.text == before[-1].text
    return [token for token in row if token is not first] if repeated else row


def _starts_statement(whole: list[Token], current: Statement) -> bool:
    """A row with no relation that is indented, or starts with a sign or a bracket, goes on with the formula above."""
    row = [token for token in whole if token.kind not in _PAUSES]
    if not row or not current.complete:
        return False
    if row[0].kind not in _STARTS_OPERAND | {"SIGN"}:
        return current.is_side_remark
    indented = any(token.text == "gap" for token in whole[:2]) and all(token.kind != "REMARK" for token in whole)
    goes_on = indented or row[0].kind in ("SIGN", "OPEN")
    return not goes_on or any(token.kind == "RELATION" for token in _outside_brackets(row))


def _add_row(found: list[Statement], row: list[Token], number: int, depth: int) -> int:
    pause: list[Token] = []
    started = False
    last_relation = max((token.start for token in row if token.kind == "RELATION"), default=-1)
    for place, token in enumerate(row):
        pauses = token.kind in _PAUSES and not _is_meaningful(token, found[-1])
        parts = token.kind == "SEPARATOR" and token.text in ",;" and not depth
        if pauses or (parts and (found[-1].is_side_remark or not _is_inside_a_number(row, place))):
            pause.append(token)
            continue
        remarks = [mark for mark in pause if mark.kind == "REMARK"]
        awaited = not found[-1].complete and bool(found[-1].signs or found[-1].sides[-1] or token.kind == "JOINT")
        if remarks and (token.kind in ("SUB", "SUP", "PRIME", "BANG") or (started and (depth or awaited))):
            # Words in brackets, or where a value is needed, are part of the formula.
            found[-1].sides[-1] += remarks
        elif pause and started and found[-1].complete and token.kind not in ("RELATION", "ARROW", "CLOSE"):
            _split_after_pause(found, pause, token, depth, token.start <= last_relation)
        pause, started = [], True
        if token.kind == "ARROW" and not depth:
            found.append(Statement(arrow=token.text))
        elif token.kind == "RELATION" and not depth:
            found[-1].signs.append(token)
            found[-1].rows.append(number)
            found[-1].sides.append([])
        else:
            depth = max(0, depth + token.nesting)
            found[-1].sides[-1].append(token)
    return depth


def _is_meaningful(token: Token, current: Statement) -> bool:
    equates = bool(current.signs) and current.signs[-1].text == "="
    return bool(_MEANINGFUL.fullmatch(token.text) or (equates and _UP_TO.fullmatch(token.text)))


def _is_inside_a_number(row: list[Token], place: int) -> bool:
    """The comma of 1,000 and of 0,5."""
    if not 0 < place < len(row) - 1:
        return False
    before, comma, after = row[place - 1 : place + 2]
    return before.kind == after.kind == "NUMBER" and before.end == comma.start and comma.end == after.start


def _split_after_pause(
    found: list[Statement], pause: list[Token], token: Token, depth: int, before_relation: bool
) -> None:
    """Space, punctuation or words have followed a whole formula. Does the next token go on with it?"""
    words = [mark for mark in pause if mark.kind == "REMARK"]
    stops = [mark for mark in pause if mark.kind in ("STOP", "SEPARATOR")]
    gap = any(mark.kind == "BREAK" and (mark.text == "gap" or found[-1].signs) for mark in pause)
    operand = token.kind in _STARTS_OPERAND | {"DOTS"}
    if depth:
        parted = False
    elif words:
        parted = (operand or before_relation) and bool(gap or stops or before_relation)
    else:
        parted = any(mark.kind == "SEPARATOR" for mark in stops) or (gap and operand and before_relation)
    if parted:
        column = "&" if any(mark.text == "&" for mark in pause) else ""
        found.append(Statement(is_side_remark=True, words=spaced(words) or column))
    elif stops or (words and operand):
        # Dropping it could change the meaning, so it stays for the parser to refuse.
        found[-1].sides[-1].append((stops or words)[0])


def _without_bracketed_remarks(row: list[Token]) -> list[Token]:
    """Drop brackets that open with words, as in "(since n > 1)", unless they may be a factor or an argument."""
    kept: list[Token] = []
    depth = 0
    for token, following in zip_longest(row, row[1:]):
        opens = token.text in "([" and token.kind == "OPEN" and following and following.kind == "REMARK"
        set_off = not kept or kept[-1].kind in (*_PAUSES, "SEPARATOR")
        if depth:
            depth += token.nesting
        elif opens and following and (set_off or _REASON.match(following.text)):
            depth = 1
            if _UP_TO.fullmatch(following.text):
                kept.append(following._replace(text=f"({following.text})"))
        else:
            kept.append(token)
    return kept if not depth else row


def _outside_brackets(tokens: Sequence[Token]) -> Iterator[Token]:
    depth = 0
    for token in tokens:
        depth += token.nesting
        if depth <= 0:
            yield token


def _split_rows(tokens: Sequence[Token]) -> list[list[Token]]:
    """Split at each row's end. Inside a matrix, the breaks become separators instead."""
    rows: list[list[Token]] = [[]]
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
            if token.text.lower().startswith(("otherwise", "else", "o.w", "o/w")):
                token = token._replace(kind="NAME", text="otherwise")
            elif _CASE_WORDS.fullmatch(token.text):
                continue
        if token.kind == "BREAK" and token.text == "row":
            rows.append([])
        else:
            row.append(token)
    return rows


def _without_reason(row: list[Token]) -> list[Token]:
    """Drop the column of reasons, which `&&` starts once the row has some mathematics after a relation."""
    said = False
    for place, token in enumerate(row):
        if said and token.text == "&" and [t.text for t in row[place : place + 2]] == ["&", "&"]:
            following = row[place + 2 : place + 3]
            # A reason has no alignment point of its own, as the second equation of `a &= b && c &= d` has.
            aligned = any(mark.text == "&" and sign.kind == "RELATION" for mark, sign in pairwise(row[place + 2 :]))
            if not following or not (aligned or following[0].kind in ("RELATION", "ARROW", "SIGN")):
                return row[:place]
        said = token.kind in ENDS_OPERAND | {"STOP", "SEPARATOR", "BAR"} or (said and token.kind == "BREAK")
    return row
