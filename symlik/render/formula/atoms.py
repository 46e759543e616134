"""Split LaTeX mathematics into atoms, for measuring, breaking and showing it in a terminal."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from functools import lru_cache

from symlik.render.characters import OPERATORS, RELATIONS

ACCENTS = {r"\bar": "\u0304", r"\overline": "\u0305", r"\hat": "\u0302", r"\tilde": "\u0303"}
ACCENTS |= {r"\widehat": ACCENTS[r"\hat"], r"\widetilde": ACCENTS[r"\tilde"]}
FRACTIONS = {r"\frac", r"\tfrac", r"\dfrac"}
WORDS = {r"\text", r"\mbox", r"\operatorname", r"\mathrm"}
FONTS = {r"\mathbf", r"\mathbb", r"\mathcal", r"\mathit", r"\boldsymbol", r"\ensuremath"}
SPACES = {r"\,": 0.17, r"\:": 0.22, r"\;": 0.28, r"\ ": 0.33, "~": 0.33, r"\!": -0.17, r"\quad": 1.0, r"\qquad": 2.0}
RELATION_NAMES = {"=", "<", ">", ":", r"\xrightarrow", *(f"\\{name}" for name in RELATIONS)}
OPERATOR_NAMES = {"+", "-", *(f"\\{name}" for name in OPERATORS)}
OPENING = {"(", "[", r"\{", r"\lvert", r"\lfloor", r"\lceil"}
CLOSING = {")", "]", r"\}", r"\rvert", r"\rfloor", r"\rceil"}

_ARGUMENTS = dict.fromkeys([*FRACTIONS, r"\binom"], 2) | dict.fromkeys(
    [*ACCENTS, *WORDS, *FONTS, r"\sqrt", r"\xrightarrow"], 1
)
_TOKEN = re.compile(r"\\(?:begin|end)\{[a-z*]+\}|\\[A-Za-z]+|\\.|.", re.DOTALL)
_SIZE = re.compile(r"\\([bB]igg?[lrm]?|left|right)")


@dataclass
class Atom:
    name: str
    """A character, a command, "{" for a group, or the `\\begin{...}` of an array."""
    start: int
    size: str = ""
    """The command, such as `\\biggl`, that sizes a bracket."""
    arguments: list[list[Atom]] = field(default_factory=list)
    above: list[Atom] = field(default_factory=list)
    below: list[Atom] = field(default_factory=list)


@lru_cache(maxsize=4096)
def atoms_of(latex: str) -> list[Atom]:
    tokens = [(match[0], match.start()) for match in _TOKEN.finditer(latex)][::-1]
    atoms = _run(tokens, keep_spaces=False)
    while tokens:
        atoms += _run(tokens, keep_spaces=False)
    return atoms


def cells_of(array: Atom) -> list[list[list[Atom]]]:
    rows: list[list[list[Atom]]] = [[[]]]
    for atom in array.arguments[0]:
        if atom.name == "\\\\":
            rows.append([[]])
        elif atom.name == "&":
            rows[-1].append([])
        else:
            rows[-1][-1].append(atom)
    return rows


def is_binary(atoms: list[Atom], position: int) -> bool:
    """Whether an operator stands between two operands, unlike the minus of (-x)."""
    if atoms[position].name not in OPERATOR_NAMES or position == 0:
        return False
    return atoms[position - 1].name not in OPENING | RELATION_NAMES | OPERATOR_NAMES | {",", ";"}


def _run(tokens: list[tuple[str, int]], keep_spaces: bool) -> list[Atom]:
    """The atoms up to the end of the present group."""
    atoms: list[Atom] = []
    while tokens:
        name, start = tokens[-1]
        if name == "}" or name.startswith(r"\end{"):
            tokens.pop()
            break
        if name.isspace():
            tokens.pop()
            atoms += [Atom(" ", start)] * keep_spaces
        elif name in ("^", "_"):
            tokens.pop()
            atoms = atoms or [Atom("{", start, arguments=[[]])]
            (atoms[-1].above if name == "^" else atoms[-1].below).extend(_argument(tokens, keep_spaces=False))
        else:
            atoms.append(_atom(tokens, keep_spaces))
    return atoms


def _atom(tokens: list[tuple[str, int]], keep_spaces: bool) -> Atom:
    name, start = tokens.pop()
    if _SIZE.fullmatch(name) and tokens:
        return Atom(tokens.pop()[0], start, size=name)
    if name == "{" or name.startswith(r"\begin{"):
        return Atom(name, start, arguments=[_run(tokens, keep_spaces)])
    return Atom(name, start, arguments=[_argument(tokens, name in WORDS) for _ in range(_ARGUMENTS.get(name, 0))])


def _argument(tokens: list[tuple[str, int]], keep_spaces: bool) -> list[Atom]:
    while tokens and tokens[-1][0].isspace():
        tokens.pop()
    if not tokens:
        return []
    atom = _atom(tokens, keep_spaces)
    return atom.arguments[0] if atom.name == "{" else [atom]
