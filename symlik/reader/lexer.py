"""TeX's tokens to the grammar's terminals: typography goes, words are found, and every argument gets its braces."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

from symlik.reader import typography, words
from symlik.reader.errors import ReadError, UnknownNameError
from symlik.reader.limits import MOST_DEPTH, MOST_DIGITS
from symlik.reader.scan import Stream, Tok, joined

ENDS_OPERAND = frozenset(["NUMBER", "NAME", "CLOSE", "BANG", "PRIME"])
_NUMBER = re.compile(r"(\d+(\.\d+)?|\.\d+)")
_PLAIN_NUMBER = re.compile(_NUMBER.pattern + r"([eE][-+]?\d{1,3}(?!\d))?")
_LONGEST_WORD = 40


def lex(tokens: Sequence[Tok], declared: Callable[[str], bool]) -> list[Tok]:
    """`declared` tells whether a word is one of the model's names. Text with no command or brace is plain."""
    plain = not any(token.text[0] in "\\{" and token.end - token.start >= len(token.text) for token in tokens)
    lexer = Lexer(declared, plain)
    lexer.run(Stream(tokens))
    return lexer.out


class Lexer:
    def __init__(self, declared: Callable[[str], bool], plain: bool) -> None:
        self.declared = declared
        self.plain = plain
        self.out: list[Tok] = []
        self.depth = 0

    def emit(self, kind: str, text: str, at: Tok, end: int | None = None) -> None:
        self.out.append(Tok(text, at.start, at.end if end is None else end, kind))

    def run(self, stream: Stream) -> None:
        while stream:
            self.step(stream)

    def step(self, stream: Stream, single: bool = False) -> None:
        """Read one token with its arguments. As a command's `single` argument, `12` is only the 1."""
        self.depth += 1
        token = stream.take()
        if self.depth > MOST_DEPTH:
            raise ReadError(f"the formula is nested more than {MOST_DEPTH} deep, which is the limit", token.start)
        text = token.text
        if text in words.SILENT:
            pass
        elif text.isascii() and (text.isdigit() or (text == "." and stream.ahead().isdigit() and not single)):
            self.number(token, stream, single)
        elif text.isalpha():
            self.letters(token, stream, single)
        elif text in ("^", "_", "**"):
            self.script(token, stream)
        elif text == "{" and stream.accept("}"):
            if stream.peek() in ("^", "_"):
                self.braced([], token)
        elif text in ("|", r"\vert"):
            self.emit("BAR", "|", token)
        elif text == ".":
            self.emit("STOP", text, token)
        elif text in words.TERMINALS:
            self.emit(*words.TERMINALS[text], token)
            if text == "\\\\" and stream.ahead() in ("[", "*"):
                self.row_spacing(stream)
        elif text[0] == "\\":
            self.command(token, stream)
        else:
            raise ReadError(f"the character {text!r} has no meaning here", token.start)
        self.depth -= 1

    def row_spacing(self, stream: Stream) -> None:
        found = re.match(r"\*?(\[[-\d. ]*(pt|ex|em|mm|cm|in|\\\w+)\])?", "".join(map(stream.ahead, range(12))))
        left = len(found[0]) if found else 0
        while left > 0:
            left -= len(stream.take().text)

    def number(self, first: Tok, stream: Stream, single: bool) -> None:
        text, end = first.text, first.end
        if not single:
            length = 0
            while length <= MOST_DIGITS and stream.ahead(length) and stream.ahead(length) in "0123456789.eE+-":
                length += 1
            found = (_PLAIN_NUMBER if self.plain else _NUMBER).match(text + "".join(map(stream.ahead, range(length))))
            text = found[0] if found else text
            for _ in text[1:]:
                end = stream.take().end
        if len(text) > MOST_DIGITS:
            raise ReadError(f"the number has more than {MOST_DIGITS} digits, which is the limit", first.start)
        self.emit("NUMBER", text, first, end)

    def letters(self, first: Tok, stream: Stream, single: bool) -> None:
        """A whole run is one word if the model or the reader knows it; else each letter stands alone."""
        before = stream.tokens[stream.at - 2] if stream.at > 1 else None
        inside_run = before is not None and before.text.isalpha() and before.end == first.start
        run = [first.text]
        while not single and len(run) < _LONGEST_WORD and _is_word_part(stream.ahead(len(run) - 1)):
            run.append(stream.ahead(len(run) - 1))
        for length in range(len(run), 1, -1):
            word = "".join(run[:length])
            whole = length == len(run) or not run[length].isalpha()
            if whole and self.is_word(word, inside_run):
                end = [stream.take() for _ in range(length - 1)][-1].end
                self.word(word, first._replace(end=end), stream, bare=True)
                return
        self.emit("NAME", first.text, first)

    def is_word(self, word: str, inside_run: bool) -> bool:
        if self.declared(word):
            return self.plain or word.isalpha()
        if (not self.plain or word == "se") and all(letter == "e" or self.declared(letter) for letter in word):
            return False
        if inside_run:
            return word in ("log", "ln", "exp", "Var", "Cov")
        return words.is_known(word) or (word[-3:] in ("bar", "hat") and self.declared(word[:-3].removesuffix("_")))

    def word(self, word: str, at: Tok, stream: Stream, bare: bool = False) -> None:
        if self.declared(word) and at.text[0] != "\\":
            self.emit("NAME", word, at)
        elif word in words.OPERATORS and not self.declared(word):
            called = bare and stream.ahead() == "("
            self.emit("CALLED" if called else "OPERATOR", words.OPERATORS[word], at)
        elif bare and not words.is_known(word):
            self.emit("ACCENT", word[-3:], at)
            self.emit("NAME", word[:-3].removesuffix("_"), at)
        else:
            self.emit("NAME", words.OTHER_WORDS.get(word) or words.SAME_LETTER.get(word, word), at)

    def script(self, token: Tok, stream: Stream) -> None:
        if token.text != "_" and (primes := _primes(stream)):
            for _ in range(primes):
                self.emit("PRIME", "'", token)
            return
        self.emit("SUB" if token.text == "_" else "SUP", token.text, token)
        if stream.peek() in ("*", r"\ast", r"\star") or joined(stream.tokens[stream.at : stream.at + 3]) == "{*}":
            self.emit("NAME", "*", stream.argument(token)[0])
        elif stream.ahead() != "{" and (self.plain or token.text == "**" or stream.ahead() in ("(", "-")):
            self.plain_script(token, stream)
        else:
            digit = stream.ahead().isdigit()
            self.argument(token, stream)
            if digit and (stream.ahead().isdigit() or (stream.ahead() == "." and stream.ahead(1).isdigit())):
                whole = f"{token.text}{{{self.out[-2].text}{stream.ahead()}…}}"
                readings = whole, f"{token.text}{{{self.out[-2].text}}} {stream.ahead()}…"
                raise ReadError("TeX sets only the first digit as the script", token.start, readings)

    def plain_script(self, token: Tok, stream: Stream) -> None:
        """As in `x**-2`, `x^(a + 1)` and `p**x_i`."""
        self.emit("OPEN", "{", token)
        if stream.ahead() in ("-", "+"):
            self.step(stream)
        if not stream.peek():
            raise ReadError(f"{token.text} lacks an argument", token.start)
        self.step(stream)
        if (
            self.out[-1].kind == "CALLED"
            or (self.out[-1].text == "gamma" and stream.ahead() == "(")
            or (token.text != "_" and self.out[-1].kind == "NAME" and stream.ahead() in ("_", "["))
        ):
            self.step(stream)
        open_brackets = int(self.out[-1].kind == "OPEN")
        while open_brackets and stream:
            first = len(self.out)
            self.step(stream)
            open_brackets += sum((new.kind == "OPEN") - (new.kind == "CLOSE") for new in self.out[first:])
        self.emit("CLOSE", "}", self.out[-1])

    def argument(self, command: Tok, stream: Stream) -> None:
        if stream.peek() in ("", "}", "^", "_", "&", "\\\\"):
            raise ReadError(f"{command.text} lacks an argument", command.start)
        self.emit("OPEN", "{", stream.tokens[stream.at])
        if stream.ahead() == "{":
            self.run(Stream(stream.argument(command)))
        else:
            self.step(stream, single=True)
        self.emit("CLOSE", "}", stream.tokens[stream.at - 1])

    def command(self, token: Tok, stream: Stream) -> None:
        text, name = token.text, token.text[1:]
        if text in words.TWO_ARGUMENTS:
            self.emit("FRACTION", words.TWO_ARGUMENTS[text], token)
            self.argument(token, stream)
            self.argument(token, stream)
        elif text in words.ACCENTS:
            self.emit("ACCENT", words.ACCENTS[text], token)
            self.argument(token, stream)
        elif name == "sqrt":
            self.emit("FRACTION", "root", token)
            self.braced(stream.optional() or [token._replace(text="2")], token)
            self.argument(token, stream)
        elif text in words.FONTS or text in words.TEXT:
            typography.font(self, token, stream)
        elif text in words.SIZES:
            typography.sized(self, token, stream)
        elif words.is_known(name):
            self.word(name, token, stream)
        elif name in ("E", "R", "N", "Z"):
            self.emit("NAME", f"bb{name}", token)
        elif name in ("begin", "end"):
            typography.environment(self, token, stream)
        elif not typography.decoration(self, token, stream):
            raise UnknownNameError(f"the command {text} is not one that symlik reads", token.start)

    def braced(self, tokens: list[Tok], at: Tok) -> None:
        self.emit("OPEN", "{", at)
        self.run(Stream(tokens))
        self.emit("CLOSE", "}", at)


def _is_word_part(text: str) -> bool:
    return text.isalnum() or text == "_"


def _primes(stream: Stream) -> int:
    r"""Take a superscript that is only primes, as in `^\prime` and `^{\prime\prime}`, and count them."""
    if stream.accept(r"\prime"):
        return 1
    count = 0
    while stream.ahead() == "{" and stream.ahead(count + 1) in (r"\prime", "'"):
        count += 1
    if not count or stream.ahead(count + 1) != "}":
        return 0
    stream.at += count + 2
    return count
