r"""Check the step of a worked example that puts numbers for letters, as `\sigma/\sqrt n = 5/\sqrt{64}` does."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from typing import NamedTuple

from symlik.reader import ReadError
from symlik.reader.statements import split_statements
from symlik.reader.tokens import Token
from symlik.reader.vocabulary import Vocabulary

_OF_BRACKETS = frozenset(["P", "bbP", "Prob", "E", "bbE", "V", "Var", "Cov", "SE", "SD", "MSE", "Bias"])
_SQUARE = ["^", "{", "2", "}"]


class FormulaInNumbers(NamedTuple):
    tokens: list[Token]
    """The formula, in numbers."""
    is_given: bool
    """Whether the text has given every value before, so that the step itself supplies none."""


def is_numerical(side: Sequence[Token]) -> bool:
    names = (t for t in side if t.kind in ("NAME", "ACCENT", "REMARK", "DOTS") or t.text in _OF_BRACKETS)
    return any(token.kind == "NUMBER" for token in side) and all(t.text in ("e", "pi", "Phi") for t in names)


def stated_numbers(vocabulary: Vocabulary, formulas: Sequence[str]) -> dict[str, str]:
    """The value of each name that a chain has equated to a number. The first formula is the latest."""
    numbers: dict[str, str] = {}
    for formula in formulas:
        with suppress(ReadError):
            for statement in split_statements(vocabulary.terminals(formula)):
                *names, last = statement.sides
                is_equation = all(sign.text in ("=", "≈", ":=") for sign in statement.signs)
                if is_equation and len(values := list(_numbers(last))) == 1 and len(last) == 1 + (last[0].text == "-"):
                    for name in names:
                        numbers.setdefault(_key(name), values[0])
    return numbers


def substitutions(left: list[Token], right: list[Token], given: Mapping[str, str]) -> Iterator[FormulaInNumbers]:
    """The left side at the text's values, or else at the right side's numbers in their order."""
    written = list(_numbers(right))
    for with_squares in (False, True):
        spans = list(_operands(left, with_squares))
        names = {span: _key(left[slice(*span)]) for span in spans if left[span[0]].kind != "NUMBER"}
        values = {name: given[name] for name in names.values() if name in given}
        is_given = len(values) == len(set(names.values()))
        if not is_given and len(spans) == len(written):
            for span, number in zip(spans, written, strict=True):
                if span in names:
                    values.setdefault(names[span], number)
        if names and len(values) == len(set(names.values())):
            tokens = list(left)
            for (start, end), name in reversed(names.items()):
                tokens[start:end] = _in_brackets(values[name], left[start])
            yield FormulaInNumbers(tokens, is_given)


def is_one_operand(side: list[Token]) -> bool:
    return list(_operands(side, True)) == [(0, len(side))]


def _key(name: Sequence[Token]) -> str:
    return " ".join(token.text for token in name if token.text not in "{}")


def _numbers(side: Sequence[Token]) -> Iterator[str]:
    """A minus sign belongs to a number that stands alone, or alone in round brackets."""
    for place, token in enumerate(side):
        around = "".join(each.text for each in (*side[max(place - 2, 0) : place], *side[place + 1 : place + 2]))
        if token.kind == "NUMBER":
            yield "-" * (around == "(-)" or (around == "-" and place == 1 == len(side) - 1)) + token.text


def _in_brackets(number: str, at: Token) -> list[Token]:
    digits = at._replace(kind="NUMBER", text=number.lstrip("-"))
    sign = [at._replace(kind="SIGN", text="-")] if Fraction(number) < 0 else []
    return [at._replace(kind="OPEN", text="("), *sign, digits, at._replace(kind="CLOSE", text=")")]


def _operands(side: list[Token], with_squares: bool) -> Iterator[tuple[int, int]]:
    """Where each number and each name starts and ends. A sum over the sample is one name, and so is a moment."""
    place = 0
    while place < len(side):
        end = place + 1 if side[place].kind == "NUMBER" else _end_of_name(side, place, with_squares)
        if end > place:
            yield place, end
        place = max(end, place + 1)


def _end_of_name(side: list[Token], place: int, with_squares: bool) -> int:
    token, end = side[place], place + 1
    if token.kind == "ACCENT":
        end = _after_group(side, end)
    elif token.text in ("e", "pi", "Phi") or not (
        token.kind in ("NAME", "REMARK") or token.text in {"sum", *_OF_BRACKETS}
    ):
        return place
    while end < len(side) and (side[end].kind == "SUB" or (side[end].kind == "SUP" and token.text == "sum")):
        end = _after_group(side, end + 1)
    if token.text == "sum":
        while end < len(side) and (side[end].kind == "NAME" or side[end].text == "("):
            end = max(_end_of_name(side, end, True), _after_group(side, end))
    elif token.text in _OF_BRACKETS and end < len(side) and side[end].kind == "OPEN":
        end = _after_group(side, end)
    is_squared = [each.text for each in side[end : end + 4]] == _SQUARE
    return end + 4 * (is_squared and (with_squares or token.text == "sum"))


def _after_group(side: list[Token], place: int) -> int:
    depth = 0
    for end in range(place, len(side)):
        depth += side[end].nesting
        if depth <= 0:
            return end + 1
    return len(side)
