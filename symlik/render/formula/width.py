"""How wide TeX will set a formula or a text, in ems of Computer Modern. The estimates err on the wide side."""

from __future__ import annotations

from functools import lru_cache

from symlik.render.characters import GREEK, SYMBOLS, is_double_width
from symlik.render.formula.atoms import (
    ACCENTS,
    CLOSING,
    FONTS,
    FRACTIONS,
    OPENING,
    RELATION_NAMES,
    SPACES,
    WORDS,
    Atom,
    Atoms,
    atoms_of,
    cells_of,
    is_binary,
)

DISPLAY, TEXT, SCRIPT = 0, 1, 2
# Small sizes of a font are wider in proportion than its 7/10 of the height.
_SCRIPT_SCALE = 0.83
_WIDEST_CHARACTER = 1.4


def _table(widths: dict[str, float]) -> dict[str, float]:
    return {sign: width for signs, width in widths.items() for sign in signs}


_ITALIC = _table({
    "il": 0.35, "t": 0.37, "bcejoqrs": 0.49, "adgpvyz": 0.53, "fhknux": 0.6, "w": 0.75, "m": 0.88,
    "IJS": 0.68, "MW": 1.09, "HKNX": 0.92, "0123456789/*": 0.5, ".!|'": 0.29, ",;": 0.45, "()": 0.39, "[]": 0.28,
    "+-=<>": 0.78,
})  # fmt: skip
_ROMAN = _table(
    {"ijl.,;:'![]": 0.29, " f()I-": 0.36, "rst": 0.4, "cez": 0.45, "agovxy0123456789": 0.53, "w": 0.73, "mMW": 0.9}
)
_COMMANDS = {r"\iff": 2.2, r"\implies": 2.2, r"\to": 1.0, r"\xrightarrow": 1.2, r"\infty": 1.0, r"\dots": 1.35,
             r"\cdots": 1.35, r"\ldots": 1.35, r"\cdot": 0.28, r"\mid": 0.28, r"\Prob": 0.85}  # fmt: skip
_BRACKETS = {"big": 0.58, "Big": 0.67, "bigg": 0.75, "Bigg": 0.81}
_LARGE = {r"\sum": (1.45, 1.06), r"\prod": (1.28, 0.95), r"\int": (1.0, 0.67)}
_LIMITS_BELOW = {r"\sum", r"\prod", r"\lim", r"\max", r"\min", r"\sup"}


@lru_cache(maxsize=4096)
def formula_width(latex: str, style: int = DISPLAY) -> float:
    return sum(atom_widths(atoms_of(latex), style))


def is_wider(latex: str, limit: float, style: int = DISPLAY) -> bool:
    """Most formulas are too short to need measuring."""
    return len(latex) * _WIDEST_CHARACTER > limit and formula_width(latex, style) > limit


def text_width(text: str) -> float:
    return sum(map(_letter_width, text))


def atom_widths(atoms: Atoms, style: int) -> list[float]:
    """Each atom's width, with the space around it."""
    widths = []
    for position, atom in enumerate(atoms):
        width = _with_scripts(atom, style)
        if style != SCRIPT:
            width += 0.56 if atom.name in RELATION_NAMES else 0.45 if is_binary(atoms, position) else 0
        widths.append(width)
    return widths


@lru_cache(maxsize=1024)
def _letter_width(sign: str) -> float:
    if is_double_width(sign):
        return 1.0
    return _ROMAN.get(sign, 0.76 if sign.isupper() or not sign.isascii() else 0.56)


def _width(atoms: Atoms, style: int) -> float:
    return sum(atom_widths(atoms, style))


def _smaller(atoms: Atoms, style: int) -> float:
    return _width(atoms, SCRIPT) * (_SCRIPT_SCALE if style != SCRIPT else 0.87)


def _with_scripts(atom: Atom, style: int) -> float:
    nucleus = _nucleus(atom, style)
    if not atom.above and not atom.below:
        return nucleus
    scripts = max(_smaller(atom.above, style), _smaller(atom.below, style))
    if style == DISPLAY and atom.name in _LIMITS_BELOW:
        return max(nucleus, scripts + 0.33)
    return nucleus + scripts + 0.05


def _nucleus(atom: Atom, style: int) -> float:
    name = atom.name
    if atom.size:
        return _BRACKETS.get(atom.size[1:].rstrip("lrm"), 0.9)
    if name in _ITALIC:
        return _ITALIC[name]
    if name in FRACTIONS or name == r"\binom":
        full = name == r"\dfrac" or (style == DISPLAY and name != r"\tfrac")
        inner = max(_width(part, TEXT) if full else _smaller(part, style) for part in atom.arguments)
        return inner + (1.5 if name == r"\binom" else 0.24)
    if name in WORDS:
        return sum(_letter_width(part.name[-1]) for part in atom.arguments[0]) + 0.33 * (name == r"\operatorname")
    if name in ACCENTS or name in FONTS or name in ("{", r"\sqrt"):
        return _width(atom.arguments[0], style) + (name == r"\sqrt") + 0.08 * (name in FONTS)
    if name.startswith(r"\begin"):
        rows = [[_width(cell, TEXT) for cell in row] for row in cells_of(atom)]
        columns = max(map(len, rows))
        return sum(max(row[k] for row in rows if k < len(row)) for k in range(columns)) + columns + 0.8
    if name in _LARGE:
        return _LARGE[name][style != DISPLAY] + 0.33
    if not name.startswith("\\"):
        return 0.84 if name else 0
    if name in SPACES or name in _COMMANDS:
        return SPACES.get(name) or _COMMANDS[name]
    if name in OPENING | CLOSING or (len(name) == 2 and not name[1].isalpha()):
        return 0.5
    if name[1:] in SYMBOLS:
        return 0.62 if name[1:] in GREEK and name[1].islower() else 0.78
    return text_width(name[1:]) + 0.25
