"""Split text into TeX tokens, each with its offsets in the source."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from symlik.reader.braced_arrays import with_cases
from symlik.reader.errors import ReadError
from symlik.reader.size_limits import MAX_FORMULA_LENGTH


class Token(NamedTuple):
    """A command, one character or a run of spaces; or, after `lexer.py`, one terminal of the grammar."""

    text: str
    start: int
    end: int
    kind: str = ""

    @property
    def nesting(self) -> int:
        """What it adds to the depth of brackets."""
        return (self.kind == "OPEN") - (self.kind == "CLOSE")


SPACE = " "
_TOKEN = re.compile(r"\\[a-zA-Z]+|\\.|%[^\n]*|\s+|\*\*|\.\.\.|<=>|<=|>=|==>|=>|==|!=(?=\s)(?<=\s..)|:=|.", re.DOTALL)
_SIGNS = {
    **dict.fromkeys("−–", "-"),
    **dict.fromkeys("·⋅∙•", r"\cdot"),
    **dict.fromkeys("Σ∑", r"\sum"),
    **dict.fromkeys("Π∏", r"\prod"),
    **dict.fromkeys("…⋯", r"\dots"),
    **dict.fromkeys("′’", "'"),
    **dict.fromkeys("⇒⟹", r"\implies"),
    **dict.fromkeys("⇔⟺", r"\iff"),
    **dict.fromkeys("≤⩽", r"\le"),
    **dict.fromkeys("≥⩾", r"\ge"),
    **dict.fromkeys("⁄∕", "/"),
    "×": r"\times", "∗": "*", "÷": r"\div", "±": r"\pm", "∓": r"\mp", "≠": r"\ne", "≈": r"\approx", "∝": r"\propto",
    "∂": r"\partial", "∇": r"\nabla", "√": r"\surd", "∞": r"\infty", "∫": r"\int", "∈": r"\in", "ℓ": r"\ell",
    "∩": r"\cap", "∪": r"\cup", "∀": r"\forall", "⊤": r"\top",
    "∴": r"\therefore", "→": r"\to", "∣": r"\mid", "″": "''", "≡": "=", "ℝ": r"\mathbb R", "ℕ": r"\mathbb N",
    "ℤ": r"\mathbb Z", "𝟙": r"\mathbb 1", "...": r"\dots", "<=": r"\le", ">=": r"\ge", "==": "=", "!=": r"\ne",
    "=>": r"\implies", "==>": r"\implies", "<=>": r"\iff", ":=": r"\coloneqq",
}  # fmt: skip
_ACCENTS = {"\u0302": r"\hat", "\u0303": r"\tilde", "\u0304": r"\bar", "\u0305": r"\bar"}
_SCRIPTS = {"<super>": "^", "<sub>": "_"}


def tokenize(text: str) -> list[Token]:
    """The tokens of a text, without comments, and with Unicode mathematics spelled as LaTeX."""
    if len(text) > MAX_FORMULA_LENGTH:
        raise ReadError(f"the text has {len(text)} characters, and the limit is {MAX_FORMULA_LENGTH}")
    tokens: list[Token] = []
    for script, matches in groupby(_TOKEN.finditer(with_cases(text)), lambda match: _script(match[0])):
        run = list(matches)
        if script:
            tokens += _latex_tokens(script + "{", run[0].start(), run[0].start())
        for match in run:
            _append(tokens, match)
        if script:
            tokens.append(Token("}", run[-1].end(), run[-1].end()))
    return tokens


def _append(tokens: list[Token], match: re.Match[str]) -> None:
    text, (start, end) = match[0], match.span()
    if text.isspace() or text[1:].isspace():
        tokens.append(Token(SPACE, start, end))
    elif text[0] == "%":
        if "\\" not in match.string:
            raise ReadError("% starts a comment in LaTeX, and means nothing in plain text", start)
    elif text in _SIGNS:
        tokens += _latex_tokens(_SIGNS[text], start, end)
    elif text.isascii() or len(text) > 1:
        tokens.append(Token(text, start, end))
    else:
        for character in unicodedata.normalize("NFKD", text) if text not in "½⅓¼¾⅔" else _fraction(text):
            if character in _ACCENTS and tokens:
                tokens.insert(-1, tokens[-1]._replace(text=_ACCENTS[character]))
            else:
                tokens += _latex_tokens(_SIGNS.get(character) or _greek(character), start, end)


def _fraction(character: str) -> str:
    return "{" + unicodedata.normalize("NFKD", character) + "}"


def _latex_tokens(latex: str, start: int, end: int) -> Iterator[Token]:
    return (Token(text, start, end) for text in _TOKEN.findall(latex))


def _script(text: str) -> str:
    return "" if text.isascii() or len(text) > 1 else _SCRIPTS.get(unicodedata.decomposition(text).split(" ")[0], "")


def _greek(character: str) -> str:
    found = re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (\w+)", unicodedata.name(character, ""))
    if not found:
        return character
    name = found[2].lower().replace("lamda", "lambda")
    return "\\" + (name if found[1] == "SMALL" else name.title())


class TokenStream:
    """Tokens, read from left to right as TeX reads them."""

    def __init__(self, tokens: Sequence[Token]) -> None:
        self.tokens = tokens
        self.at = 0

    def __bool__(self) -> bool:
        return self.at < len(self.tokens)

    def take(self) -> Token:
        self.at += 1
        return self.tokens[self.at - 1]

    def ahead(self, offset: int = 0) -> str:
        """The text of a coming token, or "" past the end."""
        return self.tokens[self.at + offset].text if self.at + offset < len(self.tokens) else ""

    def peek(self) -> str:
        """Pass over spaces, and give the text of the next token."""
        while self.ahead() == SPACE:
            self.at += 1
        return self.ahead()

    def accept(self, text: str) -> bool:
        found = self.peek() == text
        self.at += found
        return found

    def argument(self, command: Token) -> list[Token]:
        """One token, or what a pair of braces holds."""
        if self.peek() in ("", "}"):
            raise ReadError(f"{command.text} lacks an argument", command.start)
        return self.until("}", self.take()) if self.ahead() == "{" else [self.take()]

    def optional(self) -> list[Token] | None:
        return self.until("]", self.take()) if self.peek() == "[" else None

    def until(self, closer: str, opener: Token) -> list[Token]:
        """Take the tokens before the first `closer` outside braces, and the closer too."""
        first, depth = self.at, 0
        while self:
            text = self.take().text
            if text == closer and depth == 0:
                return list(self.tokens[first : self.at - 1])
            depth += (text == "{") - (text == "}")
        raise ReadError(f"this {opener.text} is never closed", opener.start)


def join_tokens(tokens: Sequence[Token]) -> str:
    return "".join(token.text for token in tokens).strip()


def spaced(tokens: Sequence[Token]) -> str:
    """Their texts with a space between each two, for a regular expression to match."""
    return " ".join(token.text for token in tokens)


def has_index_subscript(tokens: Sequence[Token]) -> bool:
    """Whether a subscript starts with i or j."""
    return any(mark.kind == "SUB" and index.text in ("i", "j") for mark, index in zip(tokens, tokens[2:], strict=False))
