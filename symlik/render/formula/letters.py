"""The letter by which each symbol of a model is printed. No two things share one."""

from __future__ import annotations

import re
import unicodedata
from typing import NamedTuple

from sympy import S, Symbol

from symlik.errors import OutputError
from symlik.proof.declaration import Declaration
from symlik.proof.nodes import Square
from symlik.render.characters import GREEK, escaped
from symlik.render.notation import Notation

_COMMANDS = (
    {name: name for name in GREEK}
    | {sign: name for name, sign in GREEK.items()}
    | {"lam": "lambda", "lamda": "lambda", "lambda_": "lambda", "eps": "varepsilon", "epsilon": "varepsilon"}
)
_WIDE_ACCENTS = {"bar": "overline", "hat": "widehat", "tilde": "widetilde"}
_RUNNING_ON = re.compile(r"(\\[A-Za-z]+)\0(?=[A-Za-z])")
_NAME = re.compile(r"([^\W\d_]+)(?:_([^\W_]+(?:,[^\W_]+)*)|(\d+))?")


def script(mark: str, text: str) -> str:
    """A subscript or superscript, in braces unless it is one character."""
    return f"{mark}{text}" if len(text) == 1 else f"{mark}{{{text}}}"


def juxtaposed(*pieces: str) -> str:
    """Join pieces of LaTeX, with a space only where a command would run into a letter."""
    return _RUNNING_ON.sub(lambda command: command[1] + " ", "\0".join(filter(None, pieces))).replace("\0", "")


class Letter(NamedTuple):
    """A base with its subscript, kept apart because accents cover the base only."""

    base: str
    subscript: str = ""

    def __str__(self) -> str:
        return self.base + (script("_", self.subscript) if self.subscript else "")

    def at(self, position: str) -> Letter:
        return self._replace(subscript=",".join(filter(None, [self.subscript, position])))

    def accented(self, accent: str) -> Letter:
        if "{" in self.base:
            accent = _WIDE_ACCENTS[accent]
        return self._replace(base=f"\\{accent}{{{self.base}}}")


def letter_of(name: str) -> Letter:
    """`theta_0` and `theta0` are a Greek letter with a subscript, and a name of several letters is upright."""
    if name in _COMMANDS:
        return Letter(f"\\{_COMMANDS[name]}")
    parts = _NAME.fullmatch(unicodedata.normalize("NFKC", name))
    if parts and (base := _single(parts[1])):
        return Letter(base, ",".join(map(_subscript, (parts[2] or parts[3] or "").split(","))))
    return _upright(name)


def _single(name: str) -> str | None:
    return f"\\{_COMMANDS[name]}" if name in _COMMANDS else name if len(name) == 1 and name.isascii() else None


def _subscript(text: str) -> str:
    plain = text.isascii() and (text.isdigit() or len(text) <= 2)
    return _single(text) or (text if plain or not text else _upright(text).base)


def _upright(name: str) -> Letter:
    text = escaped(name)
    simple = name.isascii() and r"\text" not in text and not re.search("[- ']", text)
    return Letter(f"\\mathrm{{{text}}}" if simple else f"\\text{{{text}}}")


def root_name(symbol: Symbol) -> str:
    return symbol.root_name if isinstance(symbol, Square) else symbol.name


class Letters:
    def __init__(self, model: Declaration, notation: Notation) -> None:
        self.model = model
        wanted = {symbol: notation.names.get(root_name(symbol), root_name(symbol)) for symbol in model.domains}
        wanted |= {s: name for s, name in ((model.index, notation.index), (model.n, notation.size)) if name}
        if model.n not in model.domains:
            wanted.pop(model.n, None)
        names = [*wanted.values(), *filter(None, [notation.total])]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise OutputError(f"the notation gives the letter {repeated[0]} two meanings in one model")
        self.own: dict[Symbol, Letter] = {}
        reserved = [Letter(r"\pi")] * model.density.has(S.Pi)
        for symbol, name in wanted.items():
            letter = letter_of(name)
            self.own[symbol] = _upright(name) if letter in [*self.own.values(), *reserved] else letter
        shown = [letter for symbol, letter in self.own.items() if symbol not in model.previous.values()]
        self.taken = {letter.base for letter in shown} | set(filter(None, [notation.total]))
        self.indices = [str(self.own[model.index]), *(sign for sign in "jklrsuvw" if sign not in self.taken)]
        self._newly_taken = {letter for symbol, letter in self.own.items() if wanted[symbol] != root_name(symbol)}
        self._newly_taken |= {Letter(notation.total)} if notation.total else set()

    def of(self, symbol: Symbol) -> Letter:
        return self.own.get(symbol) or self.named(root_name(symbol))

    def named(self, name: str) -> Letter:
        """A proof's own symbol or label, which steps aside where the notation has taken its letter."""
        letter = letter_of(name)
        return letter.accented("tilde") if letter in self._newly_taken else letter

    def capital(self, letter: Letter) -> Letter:
        """The random counterpart of a letter, or the letter itself where the capital means something else."""
        capital = letter.base.upper()
        free = len(capital) == 1 and capital not in self.taken and capital not in "LI"
        return letter._replace(base=capital) if free else letter

    def spare(self, number: int) -> str:
        """A letter for a part of a formula that is too wide to be written in place."""
        choices = [sign for sign in "abcghuvw" if sign not in self.taken] or ["Z"]
        rounds, place = divmod(number, len(choices))
        return choices[place] + str(rounds or "")

    def free(self, *choices: str) -> str:
        """The first of the usual letters for something that the model does not use."""
        return next((choice for choice in choices if choice not in self.taken), choices[-1])
