"""The letter by which each symbol of a model is printed. No two things share one."""

from __future__ import annotations

import re
import unicodedata
from typing import NamedTuple

from sympy import S, Symbol

from symlik.errors import OutputError
from symlik.proof.declaration import Declaration
from symlik.proof.nodes import Square, root_name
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
_WORD = r"\\?[^\W\d_]+"
_LATEX_NAME = re.compile(
    rf"(?:(?P<plain>{_WORD})|\\(?P<command>[a-z]+)(?:\{{(?P<inner>{_WORD})\}}|(?: |(?=\\))(?P<spaced>{_WORD})))"
    r"(?:_(?P<below>\\?[^\W_]+|\{[^{}]+\}|\{?\\[a-z]+\{\w+\}\}?))?"
    r"(?:\^(?P<above>[0-9*]|\{(?:[0-9*]+|\([0-9]+\))\}))?"
)
_ACCENTS = {name: name for name in ("hat", "tilde", "bar", "check", "breve")}
_ACCENTS |= {wide: accent for accent, wide in _WIDE_ACCENTS.items()}
_FONTS = ("mathbf", "mathcal", "mathit", "boldsymbol")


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
    superscript: str = ""

    def __str__(self) -> str:
        scripts = (("_", self.subscript), ("^", self.superscript))
        return self.base + "".join(script(mark, text) for mark, text in scripts if text)

    def raised(self, mark: str) -> Letter:
        return self._replace(superscript=mark + self.superscript)

    def at(self, position: str) -> Letter:
        return self._replace(subscript=",".join(filter(None, [self.subscript, position])))

    def accented(self, accent: str) -> Letter:
        if "{" in self.base:
            accent = _WIDE_ACCENTS.get(accent, accent)
        return self._replace(base=f"\\{accent}{{{self.base}}}")


def letter_of(name: str) -> Letter:
    """`theta_0` and `theta0` are a Greek letter with a subscript, and a name of several letters is upright."""
    if name in _COMMANDS:
        return Letter(f"\\{_COMMANDS[name]}")
    parts = _NAME.fullmatch(unicodedata.normalize("NFKC", name))
    if parts and (base := _single(parts[1])):
        return Letter(base, ",".join(map(_subscript, (parts[2] or parts[3] or "").split(","))))
    return _from_latex(name) or _upright(name)


def is_typeset_as_symbol(name: str) -> bool:
    """Whether the name is a word, or LaTeX for one letter with an accent and scripts."""
    return _NAME.fullmatch(name) is not None or _from_latex(name) is not None


def _from_latex(name: str) -> Letter | None:
    """A name such as `\\hat{\\beta}_{1}`. It is rebuilt from known parts, so no command of the user's reaches TeX."""
    name = name.strip().removeprefix("$").removesuffix("$")
    parts = _LATEX_NAME.fullmatch(re.sub(r"(\^(?:[0-9*]|\{[^{}]+\}))(_.+)", r"\2\1", name))
    if parts is None:
        return None
    word = parts["plain"] or parts["inner"] or parts["spaced"]
    base, command = _single(word.removeprefix("\\")), parts["command"]
    if command in ("mathrm", "text", "operatorname") and word.isalpha():
        letter = _upright(word)
    elif base is None or command not in (None, *_ACCENTS, *_FONTS):
        return None
    elif command in _FONTS:
        letter = Letter(f"\\{command}{{{base}}}")
    else:
        letter = Letter(base).accented(_ACCENTS[command]) if command else Letter(base)
    below = re.sub(r"\\(?:mathrm|text)\{(\w+)\}", r"\1", parts["below"] or "").strip("{}")
    words = [part.strip() for part in below.split(",")]
    if below and not all(re.fullmatch(r"[^\W_]+|\\(max|min)", word) or word[1:] in GREEK for word in words):
        return None
    subscript = ",".join(_subscript(word.removeprefix("\\")) for word in words)
    return Letter(letter.base, subscript, (parts["above"] or "").strip("{}"))


def _single(name: str) -> str | None:
    return f"\\{_COMMANDS[name]}" if name in _COMMANDS else name if len(name) == 1 and name.isascii() else None


def _subscript(text: str) -> str:
    plain = text.isascii() and (text.isdigit() or len(text) <= 2)
    return _single(text) or (text if plain or not text else _upright(text).base)


def _upright(name: str) -> Letter:
    text = escaped(name)
    simple = name.isascii() and r"\text" not in text and not re.search("[- ']", text)
    return Letter(f"\\mathrm{{{text}}}" if simple else f"\\text{{{text}}}")


class Letters:
    def __init__(self, model: Declaration, notation: Notation) -> None:
        self.model, self._total = model, notation.total
        wanted = {symbol: notation.names.get(root_name(symbol), root_name(symbol)) for symbol in model.domains}
        chosen = {s: name for s, name in ((model.index, notation.index), (model.n, notation.size)) if name}
        if twice := [s for s, name in chosen.items() if notation.names.get(str(s), name) != name]:
            raise OutputError(f"the notation gives {twice[0]} two names")
        wanted |= chosen
        if model.n not in model.domains:
            wanted.pop(model.n, None)
        names = [*wanted.values(), *filter(None, [notation.total])]
        if repeated := [name for name in names if names.count(name) > 1]:
            raise OutputError(f"the notation gives the letter {repeated[0]} two meanings in one model")
        self.own: dict[Symbol, Letter] = {}
        reserved = [Letter(r"\pi")] if model.density.has(S.Pi) else []
        for symbol, name in wanted.items():
            letter = letter_of(name)
            twice_raised = letter.superscript and isinstance(symbol, Square)
            self.own[symbol] = _upright(name) if twice_raised or letter in [*self.own.values(), *reserved] else letter
        for free, current in model.current.items():
            self.own[free], self.own[current] = self.own[current], self.own[current].at(r"\mathrm{old}")
        shown = [letter for symbol, letter in self.own.items() if symbol not in model.previous.values()]
        self.taken = {letter.base for letter in shown} | set(filter(None, [notation.total]))
        self.taken |= {letter_of(root_name(z)).base for z in model.latent}
        self.indices = [str(self.own[model.index]), *(sign for sign in "jklrsuvw" if sign not in self.taken)]
        self._newly_taken = {letter for symbol, letter in self.own.items() if wanted[symbol] != root_name(symbol)}
        self._newly_taken |= {Letter(notation.total)} if notation.total else set()
        added = model.known.keys() - model.base.known.keys() if model.base and "matrices" in model.structure else ()
        self._added = {self.own[symbol] for symbol in added}
        """A question's own constants, which the lemmas about the model did not know to avoid."""
        self.renamed = {root_name(symbol) for symbol in model.domains} & notation.names.keys()
        """The keys of the notation's `names` that have been put to use."""
        self._names = {old: new for old, new in notation.names.items() if old not in self.renamed}
        self._newly_taken |= set(map(letter_of, self._names.values()))

    def of(self, symbol: Symbol) -> Letter:
        if symbol in self.own:
            return self.own[symbol]
        # A variable of integration is another symbol of the same name.
        for own, letter in self.own.items():
            if own.name == symbol.name:
                return letter.raised("2" if isinstance(own, Square) and not isinstance(symbol, Square) else "")
        return self.named(root_name(symbol))

    def named(self, name: str) -> Letter:
        """A proof's own symbol or label, which steps aside where the notation has taken its letter."""
        if name in self._names:
            return self._renamed(name)
        letter = letter_of(name)
        if letter in self._added:
            return capital if (capital := self.capital(letter)) != letter else letter.accented("tilde")
        return letter.accented("tilde") if letter in self._newly_taken else letter

    def _renamed(self, name: str) -> Letter:
        new = self._names[name]
        others = [self._names[other] for other in self.renamed & self._names.keys() - {name}]
        if letter_of(new) in [*self.own.values(), *map(letter_of, others)] or new == self._total:
            raise OutputError(f"the notation gives the letter {new} two meanings in one model")
        self.renamed.add(name)
        return letter_of(new)

    def capital(self, letter: Letter) -> Letter:
        """The random counterpart of a letter, or the letter itself where the capital means something else."""
        capital = letter.base.upper()
        if len(capital) != 1 or capital in self.taken or capital in "LI":
            return letter
        if capital in self._names and capital != letter.base:
            return self._renamed(capital).at(letter.subscript)
        # A capital that the notation has given to something else is not free.
        given_away = Letter(capital) in self._newly_taken and letter not in self._newly_taken
        return letter if given_away else letter._replace(base=capital)

    def random(self, name: str) -> Letter:
        """The letter of a statistic as a random variable."""
        capital = name[:1].upper() + name[1:]
        return self._renamed(capital) if capital in self._names else self.capital(self.named(name))

    def spare(self, number: int) -> str:
        """A letter for a part of a formula that is too wide to be written in place."""
        choices = [sign for sign in "abcghuvw" if sign not in self.taken] or ["Z"]
        rounds, place = divmod(number, len(choices))
        return choices[place] + str(rounds or "")

    def free(self, *choices: str) -> str:
        """The first of the usual letters for something that the model does not use."""
        return next((choice for choice in choices if choice not in self.taken), choices[-1])
