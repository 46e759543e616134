r"""Respell a claim about a parameter's law, such as `p \mid x \sim \mathrm{Beta}(a, b)`, as one about densities."""

from __future__ import annotations

from dataclasses import replace
from itertools import takewhile

from symlik.laws.table import is_a_law
from symlik.reader.statements import Statement
from symlik.reader.tokens import Token
from symlik.reader.vocabulary import Vocabulary

_DENSITIES = ("pi", "p", "f", "P")


def with_densities(vocabulary: Vocabulary, statement: Statement) -> Statement:
    """`t | x ~ Law(a)` and `pi(t | x) = Law(a)` become `pi(t | x) = Law(t; a)`."""
    first = statement.sides[0]
    is_density = len(first) > 3 and first[0].text in _DENSITIES and (first[1].text, first[-1].text) == ("(", ")")
    are_laws = [_is_bare_law(side, sign.text) for side, sign in zip(statement.sides[1:], statement.signs, strict=True)]
    if vocabulary.posterior and is_density and not any(are_laws):
        # Between a density and a formula, some authors write ~ for "is proportional to".
        signs = [sign._replace(text="∝") if sign.text == "~" else sign for sign in statement.signs]
        statement = replace(statement, signs=signs)
    if not (first and statement.signs and (any(are_laws) or statement.signs[0].text == "∝")):
        return statement
    inside = first[2:-1] if is_density else first
    point = list(takewhile(lambda token: token.kind not in ("SEPARATOR", "BAR"), inside))
    value = vocabulary.find(point[0].text) if point else None
    is_parameter = value is not None and vocabulary.parameter(value) is not None and vocabulary.posterior is not None
    if not (is_density or (is_parameter and statement.signs[0].text in "~∝" and len(point) < len(inside))):
        return statement

    def spelled(text: str, kind: str, at: Token) -> Token:
        return Token(text, at.start, at.start, kind)

    if not is_density:
        first = [
            spelled("pi", "NAME", first[0]),
            spelled("(", "OPEN", first[0]),
            *first,
            Token(")", first[-1].end, first[-1].end, "CLOSE"),
        ]
    later = [
        [*side[:2], *point, spelled(";", "SEPARATOR", side[1]), *side[2:]] if is_law else side
        for side, is_law in zip(statement.sides[1:], are_laws, strict=True)
    ]
    # After a kernel, "~" names the law to whose density it is proportional.
    tilde = "∝" if any(sign.text == "∝" for sign in statement.signs) else "="
    signs = [sign._replace(text=tilde) if sign.text == "~" else sign for sign in statement.signs]
    return replace(statement, sides=[first, *later], signs=signs)


def _is_bare_law(side: list[Token], sign: str) -> bool:
    """Whether it is a law's name and its arguments, with no point and nothing after them."""
    if (
        len(side) < 4
        or side[1].text != "("
        or not is_a_law(side[0].text)
        or (side[0].text == "exp" and sign != "~")
        or (len(side[0].text) == 1 and side[0].text != "N")
    ):
        return False
    depth, commas = 0, 0
    for token in side[1:-1]:
        depth += token.nesting
        commas += depth == 1 and token.text == ","
        if not depth or (depth == 1 and token.text in (";", "|")):
            return False
    return commas > 0 or side[0].text.lower() != "gamma"
