"""Fit a display into a line's width: break wide rows, and move a long reason under its row."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from symlik.render.document import Display, Emphasis, Inline, Math, Reference
from symlik.render.formula.breaking import broken
from symlik.render.formula.width import TEXT, formula_width, text_width

_SMALL = 0.93
_GAP = 1.6
_INDENT = 2.0


class Line(NamedTuple):
    """`left & right && reason`. A line with a reason alone sets it under the row before."""

    left: str = ""
    right: str = ""
    reason: tuple[Inline, ...] = ()


def inline_width(pieces: Iterable[Inline]) -> float:
    return sum(map(_piece_width, pieces))


def _piece_width(piece: Inline) -> float:
    match piece:
        case str(text) | Emphasis(text):
            return text_width(text)
        case Math(latex):
            return formula_width(latex, TEXT)
        case Reference():
            return 1.8
    return text_width(piece.source)


def lines_of(display: Display, width: float) -> list[Line]:
    rights = [f"{row.sign} {row.right}{row.punctuation}".strip() for row in display.rows]
    left_width = max(formula_width(row.left) for row in display.rows)
    fits = left_width + max(map(formula_width, rights)) <= width
    widest_part = max(formula_width(line) for right in rights for line in broken(right, width - left_width - 1))
    stacked = not fits and (left_width > 0.3 * width or left_width + widest_part + 1 > width)
    left_width = 0 if stacked else left_width
    formulas: list[list[Line]] = []
    for row, right in zip(display.rows, rights, strict=True):
        if stacked and row.left:
            whole = broken(f"{row.left} {right}", width - 1)
            alone = len(display.rows) == 1 or all(other.left for other in display.rows)
            parts = whole if alone else [*broken(row.left, width - 1), *broken(right, width - 1)]
            formulas.append([Line("", parts[0]), *(Line("", rf"\quad {part}") for part in parts[1:])])
        else:
            parts = [right] if fits else broken(right, width - left_width - 1)
            first = Line(row.left, r"\quad " * stacked + parts[0])
            formulas.append([first, *(Line("", rf"\quad {part}") for part in parts[1:])])
    room = width - left_width - max(formula_width(line.right) for lines in formulas for line in lines) - _GAP
    beside = [_SMALL * inline_width(row.reason) <= room for row in display.rows]
    lines: list[Line] = []
    for row, own, near in zip(display.rows, formulas, beside, strict=True):
        if not row.reason or (near and 2 * sum(beside) >= len(beside)):
            lines += [*own[:-1], Line(own[-1].left, own[-1].right, row.reason)]
        else:
            lines += own
            lines += [Line(reason=part) for part in _wrapped(("(", *row.reason, ")"), width - left_width - _INDENT)]
    return _without_collisions(lines, width, left_width)


def _without_collisions(lines: list[Line], width: float, left_width: float) -> list[Line]:
    """A reason under its row widens the formula's column, so it may leave no room for those beside theirs."""
    under = max((_INDENT + _SMALL * inline_width(line.reason) for line in lines if not line.right), default=0)
    beside = max((_GAP + _SMALL * inline_width(line.reason) for line in lines if line.right and line.reason), default=0)
    if not under or not beside or left_width + under + beside <= width:
        return lines
    moved: list[Line] = []
    for line in lines:
        both = line.right and line.reason
        moved += [Line(line.left, line.right), Line(reason=("(", *line.reason, ")"))] if both else [line]
    return moved


def _wrapped(pieces: Sequence[Inline], width: float) -> list[tuple[Inline, ...]]:
    width /= _SMALL
    words: list[Inline] = []
    for piece in pieces:
        if isinstance(piece, str):
            words += re.findall(r"[!-~]+ *|.", piece)
        else:
            words += map(Math, broken(piece.latex, width - 1)) if isinstance(piece, Math) else [piece]
    lines: list[list[Inline]] = [[]]
    for word in words:
        if word != ")" and inline_width([*lines[-1], word]) > width - 0.5 and len(lines[-1]) > 1:
            lines.append([])
        lines[-1].append(word)
    return [tuple(line) for line in lines]
