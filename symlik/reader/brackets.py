"""Pair the brackets, and classify each vertical bar as an absolute value, "given" or "evaluated at"."""

from __future__ import annotations

from collections.abc import Sequence

from symlik.reader.errors import ReadError
from symlik.reader.lexer_protocol import ENDS_OPERAND
from symlik.reader.size_limits import MAX_NESTING
from symlik.reader.tokens import Token


def pair_brackets(tokens: Sequence[Token]) -> list[Token]:
    """The same formula with no `BAR` or `BLANK` left, and every bracket closed."""
    out: list[Token] = []
    opened: list[Token] = []
    is_mid_open = False
    for place, token in enumerate(tokens):
        after_operand = bool(out) and out[-1].kind in ENDS_OPERAND
        in_bars = bool(opened) and opened[-1].text == "|"
        if (token.kind, token.text) == ("SEPARATOR", "|") and (is_mid_open or not out or out[-1].text in ("*", "=")):
            # Nothing can be given here, so \mid is a bar of an absolute value.
            token, is_mid_open = token._replace(kind="BAR"), not is_mid_open
        if token.text == "|" and token.kind in ("BAR", "CLOSE") and not (in_bars and after_operand):
            following = tokens[place + 1] if place + 1 < len(tokens) else None
            if following and following.kind == "SUB":
                if opened and opened[-1].kind == "BLANK":
                    opened.pop()
                    out.append(token._replace(kind="CLOSE", text="}"))
                token = token._replace(kind="NAME", text="at")
            elif token.kind == "BAR":
                doubled = following is not None and following.text == "|" and following.kind != "CLOSE"
                given = after_operand and (doubled or not _closed_later(tokens, place))
                given |= (
                    bool(out)
                    and (out[-1].kind, out[-1].text) == ("SEPARATOR", "|")
                    and not _closed_later(tokens, place)
                )
                token = token._replace(kind="SEPARATOR" if given else "OPEN")
        elif token.kind == "BAR":
            token = token._replace(kind="CLOSE")
        if token.kind == "BLANK":
            # A blank delimiter matters only before an evaluation bar; others just let a bracket span two rows.
            if token.text == "open" and _evaluated_later(tokens, place):
                opened.append(token)
                out.append(token._replace(kind="OPEN", text="{"))
            continue
        if token.kind == "OPEN":
            opened.append(token)
            if len(opened) > MAX_NESTING:
                raise ReadError(f"the formula is nested more than {MAX_NESTING} deep, which is the limit", token.start)
        elif token.kind == "CLOSE":
            if not opened:
                raise ReadError(f"the text has a stray bracket: this {token.text} closes no bracket", token.start)
            opened.pop()
        elif token.kind in ("SUB", "SUP") and (not out or out[-1].kind in ("OPEN", "SIGN", "JOINT", "RELATION")):
            out += [token._replace(kind="OPEN", text="{"), token._replace(kind="CLOSE", text="}")]
        out.append(token)
    if opened:
        raise ReadError(f"the text has a stray bracket: this {opened[-1].text} is never closed", opened[-1].start)
    return out


def _closed_later(tokens: Sequence[Token], place: int) -> bool:
    depth = 0
    for later in range(place + 1, len(tokens)):
        kind = tokens[later].kind
        depth += (kind == "OPEN") - (kind == "CLOSE")
        if depth < 0 or (depth == 0 and kind == "BAR"):
            return depth == 0
    return False


def _evaluated_later(tokens: Sequence[Token], place: int) -> bool:
    depth = 0
    for later in range(place + 1, len(tokens) - 1):
        token = tokens[later]
        depth += token.nesting
        if depth < 0 or (depth == 0 and token.kind == "BLANK"):
            return token.text == "|" and tokens[later + 1].kind == "SUB"
    return False


def with_usual_signs(tokens: Sequence[Token]) -> list[Token]:
    r"""Respell what prints as something else: `<x>` as angle brackets, a lone `\lvert` as a bar, `+ -` as one sign."""
    out: list[Token] = []
    angles, texts = 0, [token.text for token in tokens]
    has_closer = any(token.text == "|" and token.kind != "OPEN" for token in tokens)
    for place, token in enumerate(tokens):
        before = out[-1] if out else None
        has_no_operand = before is None or before.kind in ("SIGN", "JOINT") or before.text in ("=", "(", "[")
        if token.text == "<" and has_no_operand and texts[place:].count(">") > angles:
            token, angles = token._replace(kind="OPEN", text="⟨"), angles + 1
        elif token.text == ">" and angles:
            token, angles = token._replace(kind="CLOSE", text="⟩"), angles - 1
        elif (token.kind, token.text) == ("OPEN", "|") and not has_closer:
            token = token._replace(kind="BAR")
        elif token.kind == "SIGN" and token.text != "+" and before and (before.kind, before.text) == ("SIGN", "+"):
            out.pop()
        out.append(token)
        if [each.text for each in out[-3:]] in (["^", "{", "}"], ["_", "{", "}"]):
            del out[-3:]
    return out
