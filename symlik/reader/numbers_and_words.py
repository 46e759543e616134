"""Lex a run of digits as a number, and a run of letters as one word or as separate letters."""

from __future__ import annotations

import re
from decimal import Decimal

from symlik.laws.table import is_a_law
from symlik.reader import commands
from symlik.reader.errors import ReadError
from symlik.reader.lexer_protocol import Lexer
from symlik.reader.size_limits import MAX_TYPED_DIGITS
from symlik.reader.tokens import Token, TokenStream

_SCIENTIFIC = re.compile(r"(\d+(\.\d+)?|\.\d+)([eE][-+]?\d{1,3}(?!\d))?")
_LONGEST_WORD = 40
_BARE_WORDS = ("for", "where", "and", "otherwise", "when", "since", "with")


def lex_number(lexer: Lexer, first: Token, stream: TokenStream, single: bool) -> None:
    text, end = first.text, first.end
    if not single:
        length = 0
        while length <= MAX_TYPED_DIGITS and stream.ahead(length) and stream.ahead(length) in "0123456789.eE+-":
            length += 1
        found = _SCIENTIFIC.match(text + "".join(map(stream.ahead, range(length))))
        if found and not lexer.plain and re.fullmatch(r"([2-9]|\d\d+)e[-+]\d+", found[0]):
            readings = rf"{found[1]} \times 10^{{{found[3][1:]}}}", f"{found[1]} e {found[3][1]} {found[3][2:]}"
            raise ReadError("this e may mark a power of ten, or be Euler's number", first.start, readings)
        text = found[0] if found else text
        for _ in text[1:]:
            end = stream.take().end
    if stream.ahead() == r"\%" and not single:
        text, end = format(Decimal(text).scaleb(-2), "f"), stream.take().end
    if len(text) > MAX_TYPED_DIGITS:
        raise ReadError(f"the number has more than {MAX_TYPED_DIGITS} digits, which is the limit", first.start)
    lexer.emit("NUMBER", text, first, end)


def lex_letters(lexer: Lexer, first: Token, stream: TokenStream, single: bool) -> None:
    """A whole run is one word if the model or the reader knows it; else each letter stands alone."""
    before = stream.tokens[stream.at - 2] if stream.at > 1 else None
    inside_run = before is not None and before.text.isalpha() and before.end == first.start
    run = [first.text]
    while not single and len(run) < _LONGEST_WORD and _is_word_part(stream.ahead(len(run) - 1)):
        run.append(stream.ahead(len(run) - 1))
    if "".join(run) in ("frac", "dfrac", "tfrac") and stream.ahead(len(run) - 1) == "{":
        lexer.emit("NAME", "frac", first, [stream.take() for _ in run[1:]][-1].end)
        return
    if "".join(run) in _BARE_WORDS and not (inside_run or lexer.plain or all(map(lexer.declared, run))):
        end = [stream.take() for _ in run[1:]][-1].end
        lexer.emit("REMARK", "".join(run), first, end)
        return
    is_called = stream.ahead(len(run) - 1) in ("(", r"\left") and len(run) > 2 and not inside_run
    if is_called and first.text.isupper() and not commands.is_known(name := "".join(run)) and is_a_law(name):
        lexer.emit("NAME", name, first, [stream.take() for _ in run[1:]][-1].end)
        return
    for length in range(len(run), 1, -1):
        word = "".join(run[:length])
        # Python's lambda_ is a word only where no subscript follows.
        is_cut = word.endswith("_") and (length < len(run) or stream.ahead(length - 1) == "{")
        whole = not is_cut and (length == len(run) or not run[length].isalpha())
        if whole and _is_word(lexer, word, inside_run):
            end = [stream.take() for _ in range(length - 1)][-1].end
            lexer.word(word, first._replace(end=end), stream, bare=True)
            return
    # In lnL and logx, the function has run into its argument.
    for word in ("log", "ln", "exp"):
        if "".join(run).startswith(word) and not all(letter == "e" or lexer.declared(letter) for letter in word):
            end = [stream.take() for _ in word[1:]][-1].end
            lexer.word(word, first._replace(end=end), stream, bare=True)
            return
    lexer.emit("NAME", first.text, first)


def _is_word(lexer: Lexer, word: str, inside_run: bool) -> bool:
    if lexer.declared(word):
        return lexer.plain or word.isalpha()
    if word in commands.ACRONYMS and not (inside_run or all(map(lexer.declared, word))):
        return True
    if (not lexer.plain or word == "se") and all(letter == "e" or lexer.declared(letter) for letter in word):
        return False
    if inside_run:
        return word in ("log", "ln", "exp", "Var", "Cov")
    return commands.is_known(word) or (word[-3:] in ("bar", "hat") and lexer.declared(word[:-3].removesuffix("_")))


def _is_word_part(text: str) -> bool:
    return text.isalnum() or text == "_"
