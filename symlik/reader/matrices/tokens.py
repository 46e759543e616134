"""Respell norms, inner products and the names of matrix functions as terminals, before the lexer sees them."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence

from symlik.reader import commands
from symlik.reader.tokens import SPACE, Token, spaced

FUNCTIONS = {
    **dict.fromkeys(["tr", "Tr", "trace", "Trace"], "tr"),
    **dict.fromkeys(["det", "Det"], "det"),
    **dict.fromkeys(["diag", "Diag"], "diag"),
    **dict.fromkeys(["rank", "Rank", "rk"], "rank"),
    "inv": "inv",
}
_TERMINALS = {
    r"\lVert": ("OPEN", "‖"), r"\rVert": ("CLOSE", "‖"), r"\langle": ("OPEN", "⟨"), r"\rangle": ("CLOSE", "⟩"),
    "⟨": ("OPEN", "⟨"), "⟩": ("CLOSE", "⟩"), r"\odot": ("JOINT", "⊙"), r"\circ": ("JOINT", "⊙"), "⊙": ("JOINT", "⊙"),
    r"\lang": ("OPEN", "⟨"), r"\rang": ("CLOSE", "⟩"), "∎": ("STOP", "."), "□": ("STOP", "."),
    r"\vdots": ("DOTS", "…"), r"\ddots": ("DOTS", "…"), r"\succ": ("RELATION", ">"), r"\succeq": ("RELATION", ">="),
    r"\prec": ("RELATION", "<"), r"\preceq": ("RELATION", "<="), r"\bullet": ("JOINT", "*"),
    r"\centerdot": ("JOINT", "*"), r"\otimes": ("JOINT", "⊗"), r"\because": ("REMARK", "since"),
}  # fmt: skip
_DOUBLE_BARS = (r"\|", r"\Vert", "‖", "∥", r"\parallel")
_BARS = ("|", r"\vert", r"\lvert", r"\rvert")
_BOLD = (r"\mathbf", r"\boldsymbol", r"\bm", r"\pmb")
_SUM_LIMITS = re.compile(r" ?(?:\\limits)?_(?:\{ ?[a-z] ?=|[ij]\^\{?[nmNK])")
_GAPS = (SPACE, r"\quad", r"\qquad")
_WHOLE_ROW = re.compile(r"\{ ?([a-z]) ?,? ?(?:[*:.]|\\(?:cdot|ast|bullet)) ?\}")
_PSEUDO_INVERSE = re.compile(r"\{(?:\+|\\dagger)\}|\+|\\dagger")
_BASIS = re.compile(
    r"(?:(\{)|)(?P<phi>φ)(?(1)\})(?P<entry>_\{[jk]\})?\((?:x|\{x\})(?P<index>_\{[in]\}|\^\{\([in]\)\})?\)"
)
_BARE_FUNCTION = re.compile(r"(?:exp|log|ln)(?= ?(?:\\left|\\\{))")
_INITIALS = {name[0] for name in FUNCTIONS}
_SIGMA = "Σ"
"""The letter, until the lexer has run: it would take the word for a sum."""
_LONGEST_NAME = 12
ESTIMATE_LABELS = frozenset(["star", "ols", "ls", "lse", "gls", "wls", "ridge", "r", "rr", "opt", "map", "min"])
_NEXT = re.compile(r"\(?[tkrmns]\+1\)?|\(?new\)?")
_CURRENT = re.compile(r"\([tkrms]\)|\(?old\)?")


def respelled(tokens: Sequence[Token], text: str, knows_sigma: bool) -> list[Token]:
    """Tokens that have a terminal's kind pass through the lexer as they are."""
    out: list[Token] = []
    open_bars: list[set[str]] = [set()]
    place, texts = 0, [token.text for token in tokens]
    while place < len(tokens):
        token, ahead = tokens[place], texts[place + 1 : place + _LONGEST_NAME]
        before = tokens[place - 1].text if place else ""
        name, length = _function_name(token.text, ahead, before)
        is_double = token.text in _BARS and ahead[:1] != [] and ahead[0] in _BARS and "|" not in open_bars[-1]
        if name:
            out.append(Token(FUNCTIONS[name], token.start, tokens[place + length].end, "OPERATOR"))
        elif (
            token.text in "el"
            and not before[-1:].isalpha()
            and (word := _BARE_FUNCTION.match(token.text + "".join(ahead)))
        ):
            length = len(word[0]) - 1
            out.append(Token("\\" + word[0], token.start, tokens[place + length].end))
        elif token.text in _TERMINALS or (token.text in "<>" and before in (r"\left", r"\right")):
            kind, meaning = _TERMINALS.get(token.text) or _TERMINALS["⟨" if token.text == "<" else "⟩"]
            out.append(token._replace(text=meaning, kind=kind))
        elif token.text == r"\lvert" and not any(
            each.text in _BARS and each.text != token.text for each in tokens[place:]
        ):
            out.append(token._replace(text="|"))
        elif token.text in _DOUBLE_BARS or is_double:
            open_bars[-1] ^= {"‖"}
            length = int(is_double)
            out.append(Token("‖", token.start, tokens[place + length].end, "OPEN" if "‖" in open_bars[-1] else "CLOSE"))
        elif _is_sigma(token, ahead, text, knows_sigma):
            out.append(token._replace(text=_SIGMA, kind="NAME"))
        elif token.text in _BOLD and (word := re.match(r"\{([A-Za-z](?: ?[A-Za-z])+)\}", "".join(ahead))):
            length = 0 if commands.is_known(word[1]) or word[1] in commands.ACRONYMS else len(word[0])
            out += tokens[place + 2 : place + length] if length else [token]
        elif token.text == "[" and before in _GAPS and (tag := re.match(r"[A-Z]\.?\d+\]", "".join(ahead))):
            length = len(tag[0])
        elif token.text == "_" and (row := _WHOLE_ROW.match("".join(ahead))):
            length = ahead.index("}") + 1
            out += [token._replace(text=part) for part in ("_", row[1], "'")]
        elif token.text == "=" and ahead[:1] == [":"]:
            out.append(token)
            length = 1
        elif token.text == "^" and (mark := _PSEUDO_INVERSE.match("".join(ahead))):
            length = next(k for k in range(len(ahead) + 1) if "".join(ahead[:k]) == mark[0])
            out += _script("SUP", "pinv", token.start, tokens[place + length].end)
        elif token.text == "." and ahead[:1] == ["T"] and "\\" not in text:
            out += [token._replace(text=part) for part in ("^", "{", "T", "}")]
            length = 1
        elif token.text == "." and before not in (*_GAPS, r"\left", r"\right") and _is_a_factor(before, ahead):
            out.append(token._replace(text="*", kind="JOINT"))
        else:
            out.append(token._replace(text=SPACE) if token.text == "@" else token)
            _follow_brackets(token.text, open_bars)
        place += 1 + length
    return out


def _is_a_factor(before: str, ahead: list[str]) -> bool:
    """After a full stop that an author multiplies with."""
    return ahead[:1] == [r"\Sigma"] and before != ""


def with_sigma_named(terminals: list[Token]) -> list[Token]:
    return [token._replace(text="Sigma") if token.text == _SIGMA else token for token in terminals]


def with_losses_named(terminals: list[Token]) -> list[Token]:
    """MSE is an operator only on an estimator. Elsewhere it names a loss."""
    ahead = ({each.kind for each in terminals[k + 2 : k + 4]} for k in range(len(terminals)))
    return [
        token._replace(kind="NAME")
        if token.text == "MSE" and token.kind == "OPERATOR" and "ACCENT" not in kinds
        else token
        for token, kinds in zip(terminals, ahead, strict=True)
    ]


def _initials(terminals: list[Token]) -> str:
    """One character for each terminal, so that a pattern's places are those of the terminals."""
    return "".join("φ" if token.text == "phi" else token.text if len(token.text) == 1 else "?" for token in terminals)


def with_features_named(terminals: list[Token]) -> list[Token]:
    """The basis functions phi(x_i) are one observation's covariates, phi_i."""
    out = list(terminals)
    for found in reversed([*_BASIS.finditer(_initials(terminals))]):
        entry, index = (terminals[slice(*found.span(k))] if found[k] else [] for k in ("entry", "index"))
        is_lowered = entry and index and index[0].kind == "SUB"
        scripts = [*index[:-1], *entry[2:]] if is_lowered else [*entry, *index]
        out[found.start() : found.end()] = [terminals[found.start("phi")], *scripts]
    return out


def with_entries_first(terminals: list[Token]) -> list[Token]:
    """x_j^{(i)} for x^{(i)}_j, in which the two indices keep their parts."""
    out = list(terminals)
    for found in re.finditer(r"(\^\{\(.\)\})_\{.\}", _initials(terminals)):
        start, middle, end = found.start(), found.end(1), found.end()
        out[start:end] = [*terminals[middle:end], *terminals[start:middle]]
    return out


def with_labels_lowered(terminals: list[Token], column: Callable[[str], object]) -> list[Token]:
    """Make a label such as ^{OLS}, ^* or ^{(t+1)} a subscript in small letters. The current iterate has none."""
    out: list[Token] = []
    place, labelled = 0, -1
    iterates = set(re.findall(r"(\w+) _ \{ ([tkrms]) \+ 1 \}", spaced(terminals)))
    while place < len(terminals):
        token, place = terminals[place], place + 1
        if token.kind not in ("SUB", "SUP") or not out:
            out.append(token)
            continue
        ahead = terminals[place : place + _LONGEST_NAME]
        length = 1 if ahead and ahead[0].text != "{" else next((k + 1 for k, t in enumerate(ahead) if t.text == "}"), 0)
        inside = [each for each in ahead[:length] if each.text not in "{}"]
        mark = inside.pop() if len(inside) > 1 and inside[-1].text in ("T", "top") and token.kind == "SUP" else None
        word = "".join(each.text for each in inside).replace("*", "star").lower().removesuffix("^")
        letter = next((each for each in out[:-4:-1] if each.text not in "{}"), token)
        is_label = (word in ESTIMATE_LABELS and (len(word) > 1 or token.kind == "SUB")) or word in ("ml", "mle")
        letter = out[-5] if labelled == len(out) and len(out) > 4 and out[-5].kind == "NAME" else letter
        is_named = letter.kind == "NAME" and letter.text != "e" and column(letter.text) is None
        is_named |= (letter.text, word) == ("x", "star")
        is_current = _CURRENT.fullmatch(word) or (token.kind == "SUB" and (letter.text, word) in iterates)
        if not (ahead and is_named and (is_label or is_current or _NEXT.fullmatch(word))):
            out.append(token)
            continue
        place, end = place + length, ahead[length - 1].end
        if is_label and labelled == len(out) and out[-2].text == "star":
            del out[-4:]  # Beside another label, a star only says that it is an optimum.
        if not is_current and labelled != len(out):
            out += _script("SUB", word if is_label else "new", token.start, end)
            labelled = len(out)
        out += _script("SUP", "T", token.start, end) if mark else []
    return out


def with_one_transpose(side: Sequence[Token]) -> Iterator[tuple[Token, list[Token]]]:
    """Each letter or closing bracket, and the side in which that is transposed once more."""
    for place, token in enumerate(side):
        if token.text == ")" or (token.kind == "NAME" and token.text not in ("T", "top")):
            if side[place + 1 : place + 2] and side[place + 1].kind == "PRIME":
                yield token, [*side[: place + 1], *side[place + 2 :]]
            else:
                yield token, [*side[: place + 1], token._replace(text="'", kind="PRIME"), *side[place + 1 :]]


def _script(kind: str, word: str, start: int, end: int) -> list[Token]:
    parts = (("_" if kind == "SUB" else "^", kind), ("{", "OPEN"), (word, "NAME"), ("}", "CLOSE"))
    return [Token(text, start, end, own) for text, own in parts]


def optimisation_in(side: Sequence[Token]) -> tuple[str, Sequence[Token], Sequence[Token]]:
    """Whether a side opens with `arg` min or a plain `min`; the variable; and the objective, which is all the rest."""
    words = ""
    for place, token in enumerate(side[:10]):
        words += token.text.replace(" ", "") if token.text not in "{}" else ""
        rest = side[place + 1 :]
        rest = rest[1:] if rest and rest[0].text == "}" else rest
        if not (found := re.fullmatch(r"(arg)?(?:min|max)(?:imi[sz]e)?", words)) or not rest:
            continue
        if rest[0].kind != "SUB":
            return ("arg", (), rest) if found[1] else ("", (), side)
        depth, end = 0, 0
        while end == 0 or (depth and end + 1 < len(rest)):
            end += 1
            depth += rest[end].nesting
        under = rest[2:end]
        under = under[: next((k for k, each in enumerate(under) if each.text == "in"), len(under))]
        if [each.text for each in under] not in (["i"], ["j"]):
            return found[1] or "optimum", under, rest[end + 1 :]
    return "", (), side


def _follow_brackets(text: str, open_bars: list[set[str]]) -> None:
    if text in ("(", "[", "{", r"\{"):
        open_bars.append(set())
    elif text in (")", "]", "}", r"\}") and len(open_bars) > 1:
        open_bars.pop()
    elif text in _BARS:
        open_bars[-1] ^= {"|"}


def _function_name(first: str, ahead: list[str], before: str) -> tuple[str, int]:
    """The name that starts here, and how many further tokens it takes."""
    if first[0] == "\\" and first[1:] in FUNCTIONS:
        return first[1:], 0
    if first in commands.FONTS or first in commands.TEXT:
        found = re.match(r" ?\{ ?([A-Za-z]+) ?\}", "".join(ahead))
        return (found[1], len(found[0])) if found and found[1] in FUNCTIONS else ("", 0)
    if first in _INITIALS and not (len(before) == 1 and before.isalpha()):
        found = re.match(r"([A-Za-z]+)(?= ?(?:[(\[}]|\\left|\\[bB]ig|\\\{)|(?<=det)[ \\])", first + "".join(ahead))
        found = found if found and found[1] in FUNCTIONS else re.match(r"([tT]r)(?= ?[A-Z\\])", first + "".join(ahead))
        return (found[1], len(found[1]) - 1) if found else ("", 0)
    return "", 0


def _is_sigma(token: Token, ahead: list[str], text: str, knows_sigma: bool) -> bool:
    if token.text in (r"\Sigma", r"\varSigma"):
        return not _SUM_LIMITS.match("".join(ahead))
    return knows_sigma and token.text == r"\sum" and text[token.start : token.end] == _SIGMA and ahead[:1] != ["_"]
