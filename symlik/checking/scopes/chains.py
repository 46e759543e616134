"""Cut a display into its sides as text, so that one display can lend a side or a definition to another."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable

from symlik.checking.scopes.formulas import NAME, SQUARE, split_outside_brackets, without_layout

_WRAPPING = re.compile(
    r"\\(?:begin|end)\{(?:align|split|equation|gather|eqnarray|multline)\w*\*?\}|\\(?:label|tag)\{[^{}]*\}"
    r"|\\(?:nonumber|notag|displaystyle)(?![A-Za-z])|(?<=\\\\)\[\d+pt\]"
)
_SIGNS = r":?=|\\(?:propto|approx|equiv)(?![A-Za-z])"
_PAUSES = r"(?<!\\),|\\q?quad|\\text\{\s*and\s*\}|\\(?:Rightarrow|implies|iff)(?![A-Za-z])"
_TRAILING = re.compile(r"(?:\\[\\,;: ]|[\s.,&])+\Z|\A(?:\\[\\,;: ]|[\s&])+")
_MOST_NESTED = 3
_LONGEST = 4000


def unspaced(formula: str) -> str:
    return re.sub(r"[\s{}&:]|\\[,;!]|\\(?:left|right)(?![A-Za-z])", "", formula)


def letters_in(text: str) -> set[str]:
    """The Latin letters that stand alone in its words, or anywhere in its formulas."""
    pieces = re.sub(
        r"\\(?:label|eqref|ref|mathrm|text|begin|end)\{[^{}]{2,}\}|\\[A-Za-z]+|\]\([^()]*\)", " ", text
    ).split("$")
    return {*re.findall(r"(?<![A-Za-z'])[A-Za-z](?![A-Za-z])", " ".join(pieces[::2])), *"".join(pieces[1::2])}


def chains_in(display: str) -> list[str]:
    """Its statements. A row that starts with a sign, or has none, goes on with the one above."""
    chains: list[str] = []
    for row in split_outside_brackets(_WRAPPING.sub(" ", display[:_LONGEST]), r"\\\\"):
        first, *others = split_outside_brackets(row, _PAUSES) or [""]
        sides = split_outside_brackets(f"@{first}@", _SIGNS)
        if chains and (len(sides) == 1 or not sides[0].strip("@& ")):
            chains[-1] += f" {first}"
        else:
            chains.append(first)
        chains += others
    return chains


def keeping(display: str, is_kept: Callable[[str], bool]) -> str:
    """With blanks for its other statements, so that every position stays. Empty if none is kept."""
    plain, kept, start, keeps = _WRAPPING.sub(lambda found: " " * len(found[0]), display), "", 0, False
    for piece in split_outside_brackets(plain, r"(?<!\\)[,;]|\\q?quad|\\\\|&&"):
        place = plain.index(piece, start)
        goes_on = re.match(rf"[\s&]*(?:{_SIGNS}|[-+]|\\(?:thick)?sim|\\times|\\cdot)", piece)
        keeps = keeps if goes_on else bool(piece.strip()) and is_kept(without_layout(piece))
        gap = plain[start:place] if keeps and kept.strip() else " " * (place - start)
        kept, start = kept + gap + (piece if keeps else " " * len(piece)), place + len(piece)
    return kept if kept.strip() else ""


def sides_of(chain: str) -> list[str]:
    return [_TRAILING.sub("", side) for side in split_outside_brackets(chain, _SIGNS)]


def opens_with_a_sign(display: str) -> bool:
    return re.match(rf"[\s&]*(?:{_SIGNS})", _WRAPPING.sub(" ", display[:_LONGEST])) is not None


def last_side(display: str) -> str:
    """What a display that opens with a sign goes on from. Nothing, if this one holds several statements."""
    chains = [chain for chain in chains_in(display) if not chain.startswith(r"\text")]
    sides = sides_of(chains[0]) if len(chains) == 1 and len(display) < _LONGEST else []
    return sides[-1].replace("&", " ") if sides and "\\begin" not in sides[-1] else ""


def definitions_for(display: str, formulas: Iterable[str]) -> list[str]:
    """The equations whose left sides stand in the display, after those that they need in turn."""
    named = {}
    for formula in formulas:
        sides = sides_of(formula) if "=" in formula and not opens_with_a_sign(formula) else []
        if len(sides) > 1:
            named[formula] = re.sub(r"^([sS](?:_\w)?)\^2$", r"\1", unspaced(sides[0]))
        if len(sides) == 2 and re.fullmatch(rf"{NAME}{SQUARE}?", sides[1]) and "(" in sides[0].replace("[", "("):
            named[f"{sides[1]} = {sides[0]}"] = unspaced(sides[1])
    found, wanted = list[str](), unspaced(display)
    for _ in range(_MOST_NESTED):
        new = [f for f, name in named.items() if f not in found and 0 < len(name) < 20 and name in wanted]
        found, wanted = [*new[::-1], *found], unspaced("".join(formula.partition("=")[2] for formula in new))
    return found
