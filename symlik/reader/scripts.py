"""Lex a subscript or a superscript, and decide where it ends, in LaTeX and in plain text."""

from __future__ import annotations

import re
from itertools import takewhile

from symlik.reader import commands
from symlik.reader.errors import ReadError
from symlik.reader.lexer_protocol import Lexer
from symlik.reader.tokens import SPACE, Token, TokenStream, join_tokens


def lex_script(lexer: Lexer, token: Token, stream: TokenStream) -> None:
    if lexer.out and lexer.out[-1].text in ("→", "~"):
        stream.argument(token)  # The mode of convergence, or "iid".
        return
    if token.text != "_" and (primes := _primes(stream)):
        for _ in range(primes):
            lexer.emit("PRIME", "'", token)
        return
    lexer.emit("SUB" if token.text == "_" else "SUP", token.text, token)
    if stream.peek() in ("*", r"\ast", r"\star") or join_tokens(stream.tokens[stream.at : stream.at + 3]) == "{*}":
        lexer.emit("NAME", "*", stream.argument(token)[0])
    elif token.text == "^" and (side := _side_of_a_limit(lexer, stream)):
        lexer.emit("NAME", side, token)
    elif not lexer.plain and lexer.out[-2:-1] and lexer.out[-2].text in ")]" and _is_a_lone_plus(stream):
        lexer.emit("NAME", "+", stream.argument(token)[0])
    elif stream.ahead() != "{" and (lexer.plain or token.text == "**" or stream.ahead() in ("(", "-", r"\left")):
        _plain_script(lexer, token, stream)
    else:
        digit = stream.ahead().isdigit()
        lexer.argument(token, stream)
        if digit and (stream.ahead().isdigit() or (stream.ahead() == "." and stream.ahead(1).isdigit())):
            whole = f"{token.text}{{{lexer.out[-2].text}{stream.ahead()}…}}"
            readings = whole, f"{token.text}{{{lexer.out[-2].text}}} {stream.ahead()}…"
            raise ReadError("TeX sets only the first digit as the script", token.start, readings)


def _is_a_lone_plus(stream: TokenStream) -> bool:
    return stream.ahead() == "+" or "".join(map(stream.ahead, range(3))) == "{+}"


def _side_of_a_limit(lexer: Lexer, stream: TokenStream) -> str:
    r"""Take the sign of `\to 0^+`."""
    found = re.match(r"([-+])(?= ?$)|\{([-+])\}", "".join(map(stream.ahead, range(3))))
    if not found or all(token.text != "→" for token in lexer.out[-4:]):
        return ""
    stream.at += len(found[0])
    return "above" if "+" in found[0] else "below"


def _plain_script(lexer: Lexer, token: Token, stream: TokenStream) -> None:
    """As in `x**-2`, `x^(a + 1)` and `p**x_i`."""
    lexer.emit("OPEN", "{", token)
    signed = stream.ahead() in ("-", "+")
    if signed:
        lexer.step(stream)
    if not stream.peek():
        raise ReadError(f"{token.text} lacks an argument", token.start)
    lexer.step(stream)
    if (
        lexer.out[-1].kind == "CALLED"
        or (lexer.out[-1].text == "gamma" and stream.ahead() == "(")
        or (token.text != "_" and lexer.out[-1].kind == "NAME" and stream.ahead() in ("_", "["))
    ):
        lexer.step(stream)
    open_brackets = int(lexer.out[-1].kind == "OPEN")
    while open_brackets and stream:
        first = len(lexer.out)
        lexer.step(stream)
        open_brackets += sum(new.nesting for new in lexer.out[first:])
    runs_on = stream.ahead().isalpha() or stream.ahead()[1:] in commands.GREEK
    if signed and runs_on and lexer.out[-1].kind == "NAME":
        readings = f"{token.text}{{-ab}}", f"{token.text}{{-a}} b"
        raise ReadError("the exponent may or may not cover the next letter", token.start, readings)
    lexer.emit("CLOSE", "}", lexer.out[-1])


def _primes(stream: TokenStream) -> int:
    r"""Take a superscript that is only primes, as in `^\prime` and `^{\prime\prime}`, and count them."""
    if stream.accept(r"\prime"):
        return 1
    inside = list(takewhile((r"\prime", "'", SPACE).__contains__, map(stream.ahead, range(1, 12))))
    count = len(inside) - inside.count(SPACE)
    if not count or (stream.ahead(), stream.ahead(len(inside) + 1)) != ("{", "}"):
        return 0
    stream.at += len(inside) + 2
    return count
