"""Read the formulas of a declaration, whose letters have no roles yet."""

from __future__ import annotations

import re
from functools import lru_cache
from unicodedata import name as unicode_name

from sympy import Expr, Symbol

from symlik.laws.table import is_a_law
from symlik.reader import ReadError, commands
from symlik.reader.densities_and_sets import parse_density

LETTER = rf"(?:\\(?:var)?(?:{'|'.join(sorted(commands.GREEK))})(?![A-Za-z])|(?<![A-Za-z\\])[A-Za-z](?![A-Za-z]))"
SUBSCRIPT = r"(?:_(?:\{[^{}]*\}|\\[A-Za-z]+|[A-Za-z0-9]))"
NAME = rf"{LETTER}{SUBSCRIPT}?"
SMALL_L = r"(?:\\ell|(?<![A-Za-z\\])l)(?![A-Za-z])"
SQUARE = r"(?:\^2|\^\{2\})"
INDEX = r"_(?:[ijt]|\{[ijt]\})"
DOTS = r"(?:\\[lc]?dots[bc]?|\.\.\.|…)"

_GREEK_LETTERS = {
    letter: unicode_name(letter).split()[-1].lower().replace("lamda", "lambda") for letter in "αβγδεθλμνπρστφ"
}
_LAYOUT = re.compile(
    r"\\(?:label|tag)\*?\{[^{}]*\}|\\(?:begin|end)\{(?!d?cases)[A-Za-z]+\*?\}|(?<!\\)\\[,;:! ]"
    r"|\\(?:left|right|middle|[bB]igg?[lrm]?|nonumber|notag|allowbreak|space|displaystyle|textstyle|limits)(?![A-Za-z])"
)
_SIM = re.compile(
    r"\\(?:overset|stackrel|underset)\s*\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}\s*(?:\{\s*\\sim\s*\}|\\sim)"
    r"|\\sim(?![A-Za-z])(?:\s*[_^]\{(?:[^{}]|\{[^{}]*\})*\})?|∼"
)
_LABEL = r"\{(?:[^{}]|\{[^{}]*\}){0,100}\}"
_LABELLED_EQUALS = re.compile(rf"\\xlongequal{_LABEL}|\\(?:overset|stackrel){_LABEL}\{{=\}}")
_FONT = re.compile(
    r"\\(?P<font>math(?:rm|cal|sf|it|scr)|text(?:rm|sf|it|sc|normal)?|mbox|operatorname\*?)"
    r"(?:\s*\{(?P<braced>[^{}]*)\}|\s+(?P<bare>[A-Za-z]))|\{\s*\\(?:rm|cal|sf)\b(?P<switched>[^{}]*)\}"
)
_LETTERS = re.compile(rf"\\(?P<command>[A-Za-z]+)(?P<script>{SUBSCRIPT})?|(?P<word>[A-Za-z]+)(?P<sub>{SUBSCRIPT})?")
PREVIOUS = "prev"
"""The subscript that stands for t - 1."""
_LAG = re.compile(r"_\{\s*[ijt]\s*-\s*1\s*\}")
_VECTORS = re.compile(r"\\(?:mathbf|boldsymbol|bm|vec|top|intercal|langle|Sigma)(?![A-Za-z])|\^\{?T|'")
_FUNCTION = re.compile(
    rf"(?<![A-Za-z\\])(?:[fghwACFGILTZ]|\\(?:sigma|eta|psi|phi|mu)){SUBSCRIPT}?\(|[bc]\(\s*{NAME}\s*\)"
)


def without_layout(formula: str) -> str:
    """With no spacing, sizing or fonts. Words stand between commas."""

    def unwrapped(found: re.Match[str]) -> str:
        inside = found["braced"] or found["bare"] or found["switched"] or ""
        word = inside.strip()
        is_name = is_a_law(word) or commands.is_known(word) or len(word) == 1
        return f" {word}" if is_name and word not in ("if", "for", "and") else f" , {word} , "

    formula = re.sub(f"[{''.join(_GREEK_LETTERS)}]", lambda found: f"\\{_GREEK_LETTERS[found[0]]} ", formula)
    formula = re.sub(r"(?<=epsilon) *\\in(?= *(?:\\math[a-z]+\W*)?N)", r" \\sim ", formula)
    formula = formula.replace(r"\lbrace", r"\{").replace(r"\rbrace", r"\}").replace("...", r"\dots ")
    formula = re.sub(
        r"\\mathop\s*\{\s*\\sim\s*\}", r"\\sim", _LABELLED_EQUALS.sub("=", formula.replace("thicksim", "sim"))
    )
    formula = re.sub(r"_\{\s*i\s*\\in\s*(?:\[?[nN]\]?|1:[nN])\s*\}", "_i", formula)
    formula = _SIM.sub(" ~ ", _LAYOUT.sub(" ", formula.replace("$", " ").replace("~", " ")))
    formula = re.sub(r"\^\{\s*\(([ijn1-9mN])\)\s*\}", r"_\1", _FONT.sub(unwrapped, formula))
    formula = re.sub(rf"(?<![}}\w^_])\{{ ?({LETTER}) ?\}}(?=[_^])", r"\1", formula)
    formula = re.sub(r"(?<=_\{) +(\w) +(?=\})", r"\1", formula)
    formula = re.sub(r"(?<![A-Za-z\\])(?<!, )(for|where)(?![A-Za-z])", r" , \1 , ", formula)
    formula = re.sub(r"\\(?:mid|vert)(?![A-Za-z])", "|", formula)
    formula = re.sub(r"(?i)~(?:[\s,]*(?:i\.?i\.?d\.?|ind(?:ep)?\.?)[\s,]+)(?:(\w+)[\s,]*(?=\())?", r"~ \1", formula)
    formula = re.sub(r"(?<=~) *\\chi\^\{?2\}?_(?:\{([^{}]*)\}|(\w))", r" ChiSq(\1\2)", formula)
    return re.sub(r" ?([_^]) ?", r"\1", " ".join(formula.split())).strip(" .,;。、")


def closing_bracket(text: str, start: int) -> int:
    """The place of the one that closes a bracket opened before `start`, or the text's length if none does."""
    depth = 1
    for place in range(start, len(text)):
        depth += (text[place] in "([") - (text[place] in ")]")
        if not depth:
            return place
    return len(text)


def split_outside_brackets(text: str, separator: str = r",|;|\\q?quad|\\\\") -> list[str]:
    parts, depth, start = [], 0, 0
    for found in re.finditer(rf"(?P<open>[(\[{{]|\\begin)|(?P<close>[)\]}}]|\\end)|{separator}", text):
        depth += bool(found["open"]) - bool(found["close"])
        if not found.lastgroup and depth <= 0:
            parts.append(text[start : found.start()])
            start = found.end()
    return [part.strip(" .&") for part in (*parts, text[start:]) if part.strip(" .&")]


def symbol_name(written: str) -> str:
    r"""`\sigma_{0}^2` is sigma_0, and `x_i` is x."""
    bare = re.sub(rf"{SQUARE}|{INDEX}", "", written.strip())
    letter, _, script = re.sub(r"[\\{} ]", "", bare).partition("_")
    return commands.SAME_LETTER.get(letter, letter) + (f"_{script}" if script else "")


def as_latex(name: str) -> str:
    return f"\\{name}" if name.removesuffix("^2").partition("_")[0] in commands.GREEK else name


def indexed_names(formula: str) -> set[str]:
    """The letters that carry an observation's index."""
    return {symbol_name(name) for name in re.findall(rf"([A-Za-z]|\\[A-Za-z]+){INDEX}", formula)}


def names_in(formula: str) -> list[str]:
    names = []
    text = re.sub(rf"{INDEX}|\\(?:begin|end)\{{\w+\}}", " ", _LAG.sub(f"_{{{PREVIOUS}}}", formula))
    for found in _LETTERS.finditer(text):
        following = text[found.end() :].lstrip()[:1]
        if command := found["command"]:
            is_letter = commands.SAME_LETTER.get(command, command) in commands.GREEK - {"pi", "Gamma", "Phi"}
            is_letter &= command + following != "varphi("  # the standard normal density
            names += [symbol_name(found[0])] if is_letter else []
        elif len(word := found["word"]) == 1 or not commands.is_known(word):
            if len(word) > 3:
                raise ReadError(f"symlik does not read the word {word} in a formula")
            letters = [*word[:-1], *([] if word[-1] + following in ("e^", "B(") else [word[-1] + (found["sub"] or "")])]
            names += map(symbol_name, letters)
    return list(dict.fromkeys(names))


@lru_cache(maxsize=1024)
def read_formula(formula: str, wide_slash: bool = False) -> Expr:
    """In plain symbols, with the observations' index dropped."""
    formula = _LAG.sub(f"_{{{PREVIOUS}}}", formula)
    if _VECTORS.search(formula) or re.search(r"_\{[^{}]*(?:[ijt][^{}A-Za-z]|[^{}A-Za-z][ijt]|ij)[^{}]*\}", formula):
        raise ReadError("symlik does not yet read vectors or several indices in a model")
    if call := _FUNCTION.search(formula):
        raise ReadError(f"the model does not say what {call[0].partition('(')[0]} is")
    if re.fullmatch(rf"\s*(?:{NAME}{SQUARE}?|{LETTER}{SQUARE}{SUBSCRIPT})\s*", formula):
        return Symbol(symbol_name(formula)) ** (2 if re.search(SQUARE, formula) else 1)
    return parse_density(re.sub(INDEX, " ", formula), names_in(formula), wide_slash)
