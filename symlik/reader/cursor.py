"""A cursor over the pieces of one term, from which operators and functions take their operands."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

from sympy import Expr, S

from symlik.construct import multiply
from symlik.reader.errors import ReadError
from symlik.reader.syntax import Syntax

BRACKETS = ("()", "[]", r"\{\}", "{}")


class Factor(NamedTuple):
    value: Expr | None
    """None for an ellipsis."""
    joint: str
    """The operator before it: "*", "/" or nothing."""
    first: Syntax
    last: Syntax

    @property
    def multiplier(self) -> Expr:
        """What it multiplies the product by."""
        return S.One if self.value is None else 1 / self.value if self.joint == "/" else self.value


def multiply_factors(factors: Sequence[Factor]) -> Expr:
    return multiply(*(factor.multiplier for factor in factors))


class Cursor:
    def __init__(self, pieces: Sequence[Syntax]) -> None:
        self.pieces = pieces
        self.at = 0
        self.pushed_back: deque[Factor] = deque()
        """Factors that an operator read and found to lie outside its scope."""

    def peek(self, offset: int = 0) -> Syntax | None:
        return self.pieces[self.at + offset] if self.at + offset < len(self.pieces) else None

    def take(self) -> Syntax:
        self.at += 1
        return self.pieces[self.at - 1]

    @property
    def last(self) -> Syntax:
        return self.pieces[self.at - 1]

    def brackets(self, offset: int = 0) -> Syntax | None:
        """The next piece, if it could hold a function's arguments."""
        group = self.peek(offset)
        if group is None or group.kind != "group" or group.text not in BRACKETS or not group.parts:
            return None
        return group


def arguments_in(group: Syntax) -> Syntax:
    r"""What a function's brackets hold, also in `\log{(x)}`."""
    inside = group.parts[0].core
    wrapped = group.text == "{}" and inside.kind == "group" and inside.text in BRACKETS and not inside.scripted
    return inside.parts[0].core if wrapped and inside.parts else inside


def argument_groups(inside: Syntax) -> list[list[Syntax]]:
    """The arguments, in the groups that semicolons and bars separate."""
    found = [[inside.items[0]]]
    for joint, item in zip(inside.joints if inside.kind == "list" else (), inside.items[1:], strict=True):
        if joint not in (",", ";", "|", ":", "and"):
            raise ReadError("commas, semicolons or bars must part these arguments", item.start)
        if joint not in (",", "and"):
            found.append([])
        found[-1].append(item)
    return found


def all_arguments(inside: Syntax) -> list[Syntax]:
    return [item for section in argument_groups(inside) for item in section]
