"""Lex fonts, sizes, boxes and environments, keeping only what affects the mathematics."""

from __future__ import annotations

import re

from symlik.reader import commands
from symlik.reader.errors import ReadError
from symlik.reader.lexer_protocol import ENDS_OPERAND, Lexer
from symlik.reader.tokens import SPACE, Token, TokenStream, join_tokens

_MATH_SHIFTS = ("$", r"\(", r"\)")
_LABEL = re.compile(r"\(?\w{1,3}(\.\d+)?\)")
_WIDE_SPACE = re.compile(
    r"(\\q?quad|\\hfill|\\hspace\*?\{[^{}]*\}|((\\[,;:]|\\enspace|~) *){2}| {3}|(\\[lc]?dots *){2})(\\[,;:]|[~ ])*$"
)
_EQUATION_NUMBER = re.compile(
    r"((?:\d+(?:\.\d+)*[a-d']?|(?:\*|\\star|\\ast|\\dagger)+)\))"
    r" *[.,]? *(?:$|\\\\|\\end|\\\]|\$|\\nonumber|\\notag|\\label)"
)
_CONDITION = re.compile(r",? ?(for( all| any| every)?|if|when|whenever|where|with|at|given|provided|and|so|hence|thus)")
_JOINING = re.compile(r"[ ,.]*(and)?")
# Equal in law, up to a constant, nearly, or under a hypothesis.
_OTHER_EQUALITY = re.compile(r"[dDcCa+.]|\+[cC]|law|dist|const|\\cdot|H_?\w")
_LONGEST_CONDITION = 80
_LABELLED_SIGNS = {
    "xrightarrow": ("RELATION", "→"),
    "xlongequal": ("RELATION", "="),
    "xRightarrow": ("ARROW", "⇒"),
    "xLeftrightarrow": ("ARROW", "⇔"),
}
_WITH_UNBRACED_ARGUMENT = dict.fromkeys(
    ("hskip", "kern", "mkern", "mskip"), r" ?-?[\d.]+ ?(?:pt|e[mx]|mu|[cm]m|in)"
) | {"eqno": r" ?\{?\([\w.*]+\)\}?"}
_VECTOR_MARKS = (r"\rightharpoonup", r"\rightarrow", r"\to")
_STACKED_ACCENTS = {r"\wedge": "hat", r"\land": "hat", r"\frown": "hat", r"\sim": "tilde", "-": "bar", r"\_": "bar"}


def lex_environment(lexer: Lexer, token: Token, stream: TokenStream) -> None:
    name = join_tokens(stream.argument(token)).removesuffix("*")
    if name in commands.ARRAYS:
        lexer.emit("OPEN" if token.text == r"\begin" else "CLOSE", commands.ARRAYS[name], token)
    elif name not in commands.ENVIRONMENTS:
        raise ReadError(f"the environment {name} is not one that symlik reads", token.start)
    elif token.text == r"\begin":
        if stream.ahead() == "[" and stream.ahead(1) in set("tbc") and stream.ahead(2) == "]":
            stream.optional()
        if name in ("array", "alignat", "alignedat"):
            stream.argument(token)
        opener = next((each.text for each in reversed(lexer.out) if each.text != "{"), "")
        if opener in ("(", "[", "|") and _has_rows(stream):
            raise ReadError(r"rows in brackets may be a matrix or a coefficient: write pmatrix or \binom", token.start)


def _has_rows(stream: TokenStream) -> bool:
    """Whether the environment breaks a row other than at a sign, as one long formula would."""
    texts = [token.text for token in stream.tokens[stream.at :] if token.text not in (SPACE, "{", "}", "&")]
    inside = texts[: texts.index(r"\end")] if r"\end" in texts else texts
    triples = zip(inside, inside[1:], inside[2:], strict=False)
    return any(mark == "\\\\" and not {before, after} & {"+", r"\times"} for before, mark, after in triples)


def skip_equation_number(lexer: Lexer, stream: TokenStream) -> bool:
    r"""After an opening bracket, take the rest of a number that is set off at a row's end, as in `\qquad (2.1)`."""
    if not (stream.ahead().isdigit() or stream.ahead() in ("*", "**", r"\star", r"\ast", r"\dagger")):
        return False
    found = _EQUATION_NUMBER.match("".join(map(stream.ahead, range(20))))
    earlier = stream.tokens[max(0, stream.at - 20) : stream.at - 1]
    # A control space is a SPACE of two characters, and a run of blanks is a longer one.
    space = "".join(
        "~" * min(2, part.end - part.start - 1) + SPACE if part.text == SPACE else part.text for part in earlier
    )
    last = next((token for token in reversed(lexer.out) if token.text not in ("gap", "&")), None)
    if not (found and _WIDE_SPACE.search(space) and last and last.kind in ENDS_OPERAND | {"STOP", "SEPARATOR", "BAR"}):
        return False
    while stream.take().text != ")":
        pass
    return True


def lex_decoration(lexer: Lexer, token: Token, stream: TokenStream) -> bool:
    """Keep the mathematics of a command that boxes, colours or labels it."""
    name = token.text[1:]
    if name in ("mathopen", "mathclose"):
        lexer.run(TokenStream(stream.argument(token) if stream.peek() == "{" else []))
    elif token.text in commands.IGNORED_WITH_ARGUMENT:
        stream.accept("*")
        stream.argument(token)
    elif name in _WITH_UNBRACED_ARGUMENT:
        found = re.match(_WITH_UNBRACED_ARGUMENT[name], "".join(map(stream.ahead, range(16))))
        stream.at += len(found[0]) if found else 0
    elif name in ("overset", "stackrel", "underset"):
        _lex_overset(lexer, token, stream.argument(token), stream.argument(token))
    elif name in _LABELLED_SIGNS:
        stream.optional()
        stream.argument(token)
        lexer.emit(*_LABELLED_SIGNS[name], token)
    elif name == "cancelto":
        stream.argument(token)
        lex_decoration(lexer, token._replace(text=r"\cancel"), stream)
    elif name in ("underbrace", "overbrace", "cancel", "bcancel", "xcancel"):
        first = len(lexer.out)
        lexer.argument(token, stream)
        # These show how far they reach, as brackets do and bare braces do not.
        if any(new.kind == "SIGN" for new in lexer.out[first:]):
            lexer.out[first], lexer.out[-1] = lexer.out[first]._replace(text="("), lexer.out[-1]._replace(text=")")
        elif [new.kind for new in lexer.out[first + 1 : -1]] == ["RELATION"]:
            lexer.out[first:] = lexer.out[first + 1 : -1]
        if name.endswith("brace") and stream.accept("_" if name == "underbrace" else "^"):
            label = stream.argument(token)
            if len(label) == 1 and label[0].text in commands.TEXT | commands.FONTS:
                stream.argument(token)
    elif name in ("textcolor", "colorbox") or token.text in commands.WRAPPERS:
        if "color" in name:
            stream.argument(token)
        first = len(lexer.out)
        lexer.argument(token, stream)
        if any(new.kind in ("RELATION", "ARROW", "BREAK") for new in lexer.out[first:]):
            lexer.out[first:] = lexer.out[first + 1 : -1]
    else:
        return False
    return True


def lex_font(lexer: Lexer, token: Token, stream: TokenStream) -> None:
    earlier = stream.tokens[max(0, stream.at - 3) : stream.at - 1]
    after_space = any(
        part.text in (r"\;", "~") or (part.text == SPACE and part.end - part.start == 2) for part in earlier
    )
    stream.accept("*")
    if token.text in commands.FONTS and stream.peek() in (*commands.ACCENTS, *commands.FONTS):
        return  # MathJax passes over a font that is followed by an accent or by another font.
    inside = stream.argument(token)
    at = Token(SPACE, token.start, stream.tokens[stream.at - 1].end)
    word = "".join(part.text for part in inside if part.text not in commands.IGNORED | commands.FONTS | {"{", "}"})
    word = word.replace(r"\_", "_")
    if word in ("V", "C") and (rest := _rest_of_word(stream, "ar" if word == "V" else "ov")):
        lexer.word(word + rest, at, stream)
    elif word == "1" and token.text not in commands.TEXT:
        lexer.emit("NAME", "indicator", at)
    elif word in set("EPVIRNZ") and token.text in (r"\mathbb", r"\Bbb", r"\mathds"):
        lexer.emit("NAME", f"bb{word}", at)
    elif word in set("LI") and token.text in (r"\mathcal", r"\mathscr"):
        lexer.emit("NAME", f"cal{word}", at)
    elif token.text in commands.TEXT:
        _lex_text(lexer, inside, word, at, stream, after_space)
    elif len(word) > 1 and re.fullmatch(r"(?!(ln|log)L$)[A-Za-z]\w*\.?", word):
        lexer.word(word, at, stream)
    else:
        lexer.run(TokenStream(inside))


def _lex_text(lexer: Lexer, inside: list[Token], word: str, at: Token, stream: TokenStream, after_space: bool) -> None:
    r"""What `\text` holds is a name, mathematics or a remark. `word` is its letters, with no spaces."""
    text = join_tokens(inside)
    spaced = text != "".join(part.text for part in inside)
    before = [last.kind for last in lexer.out[-2:]]
    set_off = after_space or not before or before[-1] in ("BREAK", "SEPARATOR", "STOP", "ARROW", "REMARK")
    acts = stream.ahead() in ("(", "[", "^", "_", r"\left")
    is_name = word == text and word.isascii() and word.isalpha() and word.lower() not in commands.PROSE
    if any(part.text in _MATH_SHIFTS for part in inside):
        _text_with_mathematics(lexer, inside, at)
    elif lexer.declared(word) or commands.is_known(word) or (word and before in (["SUB", "OPEN"], ["SUP", "OPEN"])):
        if (_is_formula(lexer, text) and not word.isalnum()) or word.isdigit():
            lexer.run(TokenStream(inside))
        else:
            lexer.word(word, at, stream)
    elif is_name and (len(word) == 1 or (not spaced and (acts or not set_off))):
        lexer.word(word, at, stream)
    elif _is_formula(lexer, text) and not ((spaced or set_off) and _LABEL.fullmatch(text)):
        lexer.run(TokenStream(inside))
    else:
        lexer.emit("REMARK", text, at)


def _is_formula(lexer: Lexer, text: str) -> bool:
    """Whether text such as `(1-p)` or `log L` holds no word of prose, and no abbreviation such as `i.e.`."""
    if text in set("+-=/!|<>*()[]"):
        return True
    if not text.isascii() or not re.search(r"\w", text) or re.search(r"[A-Za-z]\.|:", text):
        return False
    found = re.findall(r"[A-Za-z]{2,}", text)
    return all(lexer.declared(word) or commands.is_known(word) for word in found)


def _text_with_mathematics(lexer: Lexer, inside: list[Token], at: Token) -> None:
    r"""`\text{$b$}` is b, and `\text{for $n > 2$}` is a condition. Other prose stays one remark."""
    parts: list[list[Token]] = [[]]
    for token in inside:
        if token.text in _MATH_SHIFTS:
            parts.append([])
        else:
            parts[-1].append(token)
    prose = [join_tokens(part) for part in parts[::2]]
    relates = any(commands.TERMINALS.get(token.text, ("",))[0] == "RELATION" for part in parts[1::2] for token in part)
    if not re.search(r"\w", "".join(prose)):
        lexer.run(TokenStream(inside))
    elif relates and _CONDITION.fullmatch(prose[0]) and all(map(_JOINING.fullmatch, prose[1:])):
        for place, part in enumerate(parts):
            if place % 2:
                lexer.run(TokenStream(part))
            elif join_tokens(part):
                lexer.emit("REMARK", join_tokens(part), part[0], part[-1].end)
    else:
        lexer.emit("REMARK", join_tokens(inside), at)


def _lex_overset(lexer: Lexer, token: Token, label: list[Token], base: list[Token]) -> None:
    r"""What `\overset` and `\underset` add is a limit of an operator, an accent on a letter, or a note on a sign."""
    first, below = len(lexer.out), token.text == r"\underset"
    note = "".join(part.text for part in label if part.text not in commands.TEXT | commands.FONTS | {"{", "}", SPACE})
    lexer.run(TokenStream(base))
    kind = lexer.out[first].kind if len(lexer.out) > first else ""
    if kind == "OPERATOR":
        lexer.emit(*(("SUB", "_") if below else ("SUP", "^")), token)
        lexer.braced(label, token)
    elif kind == "RELATION" and lexer.out[first].text == "=" and _OTHER_EQUALITY.fullmatch(note):
        raise ReadError("this mark changes what the equals sign says", token.start)
    elif kind not in ("RELATION", "ARROW") and note and not below and note not in _VECTOR_MARKS:
        if note not in _STACKED_ACCENTS:
            raise ReadError("this mark above a symbol is not one that symlik reads", token.start)
        del lexer.out[first:]
        lexer.emit("ACCENT", _STACKED_ACCENTS[note], token)
        lexer.braced(base, token)


def lex_sized_delimiter(lexer: Lexer, token: Token, stream: TokenStream) -> None:
    """Only a bar needs its size, which may tell whether it opens or closes."""
    opens, closes = token.text.endswith(("left", "l")), token.text.endswith(("right", "r"))
    if stream.peek() == ".":
        stream.take()
        if opens or closes:
            lexer.emit("BLANK", "open" if opens else "close", token)
    elif stream.ahead() in ("|", r"\vert", r"\rvert") and (opens or closes):
        end = stream.take().end
        kind = "BAR" if _is_a_sized_given(lexer, stream, opens) else "OPEN" if opens else "CLOSE"
        lexer.emit(kind, "|", token, end)


def _is_a_sized_given(lexer: Lexer, stream: TokenStream, opens: bool) -> bool:
    r"""The bar of a condition is sized as `\left. a \right| b` or `a \left| b \right.`, with a blank for a partner."""
    if opens:
        rest = "".join(token.text for token in stream.tokens[stream.at : stream.at + _LONGEST_CONDITION])
        return re.match(r"(?:(?!\\left|\\right).)*\\right\s*\.", rest) is not None
    bars = sum(token.nesting for token in lexer.out if token.text == "|")
    return bars <= 0 and stream.peek() not in ("_", "^") and any(token.kind == "BLANK" for token in lexer.out)


def _rest_of_word(stream: TokenStream, rest: str) -> str:
    r"""Take the `ar` of `\mathbb{V}ar` or `\mathbb{V}\mathrm{ar}`."""
    length = 5 if stream.ahead() in commands.FONTS | commands.TEXT else 2
    if "".join(map(stream.ahead, range(length))).removesuffix("}").rpartition("{")[2] != rest:
        return ""
    stream.at += length
    return rest
