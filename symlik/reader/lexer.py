"""Convert TeX tokens to the grammar's terminals: drop typography, find words, and brace every argument."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence

from symlik.reader import commands, numbers_and_words, physics_package, scripts, typography
from symlik.reader.brackets import with_usual_signs
from symlik.reader.errors import ReadError, UnknownNameError
from symlik.reader.size_limits import MAX_NESTING
from symlik.reader.tokens import Token, TokenStream


def lex(tokens: Sequence[Token], declared: Callable[[str], bool]) -> list[Token]:
    """`declared` tells whether a word is one of the model's names. Text with no command or brace is plain."""
    plain = not any(token.text[0] in "\\{" and token.end - token.start >= len(token.text) for token in tokens)
    lexer = _Lexer(declared, plain)
    lexer.run(TokenStream(tokens))
    return with_usual_signs(lexer.out)


class _Lexer:
    def __init__(self, declared: Callable[[str], bool], plain: bool) -> None:
        self.declared = declared
        self.plain = plain
        self.out: list[Token] = []
        self.depth = 0

    def emit(self, kind: str, text: str, at: Token, end: int | None = None) -> None:
        self.out.append(Token(text, at.start, at.end if end is None else end, kind))

    def run(self, stream: TokenStream) -> None:
        while stream:
            self.step(stream)

    def step(self, stream: TokenStream, single: bool = False) -> None:
        """Read one token with its arguments. As a command's `single` argument, `12` is only the 1."""
        self.depth += 1
        token = stream.take()
        if self.depth > MAX_NESTING:
            raise ReadError(f"the formula is nested more than {MAX_NESTING} deep, which is the limit", token.start)
        text = token.text
        if token.kind:
            self.out.append(token)
        elif text in commands.IGNORED or (text == "(" and typography.skip_equation_number(self, stream)):
            pass
        elif text.isascii() and (text.isdigit() or (text == "." and stream.ahead().isdigit() and not single)):
            numbers_and_words.lex_number(self, token, stream, single)
        elif text.isalpha():
            numbers_and_words.lex_letters(self, token, stream, single)
        elif text == r"\_" and stream.ahead() == "{":
            scripts.lex_script(self, token._replace(text="_"), stream)  # escaped from Markdown's italics
        elif text in ("^", "_", "**"):
            scripts.lex_script(self, token, stream)
        elif text == "{" and stream.accept("}"):
            if stream.peek() in ("^", "_"):
                self.braced([], token)
        elif text in ("|", r"\vert"):
            self.emit("BAR", "|", token)
        elif text == "." and self._is_a_times_sign(stream):
            self.emit("JOINT", "*", token)
        elif text == ".":
            self.emit("STOP", text, token)
        elif text in commands.TERMINALS:
            self.emit(*commands.TERMINALS[text], token)
            if text == "\\\\" and stream.ahead() in ("[", "*"):
                self.row_spacing(stream)
        elif text[0] == "\\":
            self.command(token, stream)
        else:
            raise ReadError(f"the character {text!r} has no meaning here", token.start)
        self.depth -= 1

    def _is_a_times_sign(self, stream: TokenStream) -> bool:
        """Some authors multiply with a full stop. It can be nothing else before a fraction, a logarithm or a letter."""
        following = stream.ahead(stream.ahead() == " ")
        is_factor = following in commands.TWO_ARGUMENTS or following[1:] in (*commands.GREEK, "log", "ln", "exp")
        is_tight = stream.ahead() == "(" or (stream.ahead().isalpha() and bool(self.out) and self.out[-1].text == ")")
        after_factor = bool(self.out) and self.out[-1].kind in ("NAME", "CLOSE")
        return (
            after_factor
            and not self.plain
            and (is_tight or (is_factor and (following == stream.ahead() or "frac" in following)))
        )

    def row_spacing(self, stream: TokenStream) -> None:
        found = re.match(r"\*?(\[[-\d. ]*(pt|ex|em|mm|cm|in|\\\w+)\])?", "".join(map(stream.ahead, range(12))))
        left = len(found[0]) if found else 0
        while left > 0:
            left -= len(stream.take().text)

    def word(self, word: str, at: Token, stream: TokenStream, bare: bool = False) -> None:
        if self.declared(word) and at.text[0] != "\\":
            self.emit("NAME", word, at)
        elif word in commands.OPERATORS and not self.declared(word):
            called = bare and stream.ahead() == "("
            self.emit("CALLED" if called else "OPERATOR", commands.OPERATORS[word], at)
        elif bare and not (commands.is_known(word) or word in commands.ACRONYMS):
            self.emit("ACCENT", word[-3:], at)
            self.emit("NAME", word[:-3].removesuffix("_"), at)
        else:
            self.emit("NAME", commands.OTHER_WORDS.get(word) or commands.SAME_LETTER.get(word, word), at)

    def argument(self, command: Token, stream: TokenStream) -> None:
        if stream.peek() in ("", "}", "^", "_", "&", "\\\\"):
            raise ReadError(f"{command.text} lacks an argument", command.start)
        self.emit("OPEN", "{", stream.tokens[stream.at])
        if stream.ahead() == "{":
            self.run(TokenStream(stream.argument(command)))
        else:
            self.step(stream, single=True)
        self.emit("CLOSE", "}", stream.tokens[stream.at - 1])

    def command(self, token: Token, stream: TokenStream) -> None:
        text, name = token.text, token.text[1:]
        if text in commands.TWO_ARGUMENTS:
            self.emit("FRACTION", commands.TWO_ARGUMENTS[text], token)
            self.argument(token, stream)
            self.argument(token, stream)
        elif text == r"\dot" and (stream.peek() == r"\sim" or "".join(map(stream.ahead, range(3))) == r"{\sim}"):
            self.run(TokenStream(stream.argument(token)))
        elif text in commands.ACCENTS:
            self.emit("ACCENT", commands.ACCENTS[text], token)
            self.argument(token, stream)
        elif name == "sqrt":
            self.emit("FRACTION", "root", token)
            self.braced(stream.optional() or [token._replace(text="2")], token)
            self.argument(token, stream)
        elif text in commands.FONTS or text in commands.TEXT:
            typography.lex_font(self, token, stream)
        elif text in commands.SIZES:
            typography.lex_sized_delimiter(self, token, stream)
        elif (standard := physics_package.expand_command(token, stream)) is not None:
            self.run(TokenStream(standard))
        elif commands.is_known(name):
            self.word(name, token, stream)
        elif name in commands.USUAL_MACROS:
            self.emit("NAME", commands.USUAL_MACROS[name], token)
        elif name in ("begin", "end"):
            typography.lex_environment(self, token, stream)
        elif not typography.lex_decoration(self, token, stream):
            raise UnknownNameError(f"the command {text} is not one that symlik reads", token.start)

    def braced(self, tokens: list[Token], at: Token) -> None:
        self.emit("OPEN", "{", at)
        self.run(TokenStream(tokens))
        self.emit("CLOSE", "}", at)
