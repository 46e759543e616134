"""Find what a sentence says of a model: its variable, its density, its size and its known constants."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from symlik.checking.prose import formulas_in
from symlik.checking.scopes.formulas import (
    DOTS,
    INDEX,
    LETTER,
    NAME,
    SQUARE,
    SUBSCRIPT,
    split_outside_brackets,
    symbol_name,
    without_layout,
)
from symlik.checking.scopes.ranges import Condition, conditions_in
from symlik.checking.scopes.specification import Density
from symlik.laws.table import is_a_law

_SAMPLE = (
    rf"(?P<letter>{LETTER})_\{{?1\}}?[ ,$]+"
    rf"(?:(?P=letter)_\{{?\d\}}?[ ,$]+)*(?:{DOTS}[ ,$]*)?(?P=letter)_\{{?(?P<size>\w+)\}}?"
)
_SUBJECT = re.compile(rf"(?:{_SAMPLE}|(?P<one>{NAME}{SQUARE}?))")
_BEFORE_TILDE = re.compile(
    rf"(?:^|[$,;:&]|quad|\\\\)[ &]*{_SUBJECT.pattern}\s*(?:\|(?P<given>[^~$]*))?[ $&,]*(?:i\.?i\.?d\.?[ $,]*)?~[ $]*$"
)
_PARTNERS = re.compile(
    r"\$ ?(?P<letters>[U-Z](?:(?:, ?|\$, \$|\$,? and \$)[U-Z]){1,2}) ?"
    r"(?:~|\$ (?:be|are|have|each|both)\b[^$]{0,70})\$? ?$"
)
_DENSITY = re.compile(
    rf"(?:(?P<name>[fpgq]|\\pi|\\?Pr)(?P<label>{SUBSCRIPT})?\s*\(\s*(?P<point>{NAME}{SQUARE}?)\s*(?P<rest>[;|,][^()]*)?\)"
    rf"|(?:P|\\Pr|\\mathbb\s*\{{?P\}}?){SUBSCRIPT}?\s*[(\[]\s*(?P<variable>[A-Z]){SUBSCRIPT}?\s*=\s*"
    rf"(?P<value>[a-z]{SUBSCRIPT}?)\s*(?:[;|][^()]*)?[)\]])[\s&]*(?P<sign>:?=|\\propto)[\s&]*"
)
_PLAIN_LAW = re.compile(
    r"(?:(?<![A-Za-z])[A-Za-zα-ω](?: ?\| ?[a-zα-ω])? ?∼ ?|(?=\w{1,20} ?\([^()]{0,30}[α-ω]))"
    r"([A-Za-z]{1,20}) ?\([^()]{1,40}\)"
)
"""A law that is typed in Unicode, with no dollars."""
_EXPECTATION = re.compile(
    r"[\s&]*(?:\\mathb[bf]\s*)?\{?E\}?\s*[(\[]\s*(?P<variable>[A-Z])(?P<power>\^\{?\d\}?)?\s*[)\]][\s&]*="
)
_END = r"\{[^{}]*\}|\\[a-z]+|\w"
_SERIES = re.compile(rf"\\sum_\{{(?P<point>[a-z]) ?= ?(?P<low>\d)\}}\^(?P<high>{_END})(?P<body>.+)")
_INTEGRAL = re.compile(rf"\\int_(?P<low>{_END})\^(?P<high>{_END})(?P<body>.+?)d ?(?P<point>[a-z])")
_CDF = re.compile(r"[\s&]*F(?=[_ (])")
_AT_MOST = re.compile(r"^[\s&]*P\s*\(\s*[A-Z](?:_\{?[i1]\}?)?\s*\\leq?(?![a-z])\s*(?=[a-z]\s*[|;)])")
_CASES = re.compile(r"\\begin\{d?cases\}(.*?)(?:&|\\q?quad)(.*?)\\\\\s*0[\s,.]*(?:&|\\q?quad).*?\\end\{d?cases\}")
_INDICATOR = re.compile(
    r"(?:\\cdot\s*)?(?:\\(?:math(?:bf|bb|bbm|ds)|boldsymbol|bm)\s*\{?[1I]\}?|(?<![A-Za-z\\])I|1(?=_|\\\{))\s*"
    rf"(?:_\{{\s*(?P<set>[(\[][^()\[\]]*[)\]])\s*\}}\s*\(\s*{NAME}\s*\)"
    rf"|_?\{{?(?:\\\{{|[(\[{{])(?P<event>[^()\[\]{{}}]*?)(?:\\\}}|[)\]}}])\}}?)\s*$"
)
_LINK = re.compile(
    rf"(?:(?P<plain>{NAME})|\\?(?P<link>logit|log|ln)\s*\(?\s*(?P<linked>{NAME})\s*\)?"
    rf"|\\(?:log|ln)\s*\(?\s*\\[dt]?frac\s*\{{(?P<odds>{NAME})\}}\s*\{{\s*1\s*-\s*(?P=odds)\s*\}}\s*\)?)"
    r"[\s&]*=[\s&]*(?P<value>[^=]+)(?:=.*)?"
)
_ERROR = rf"(?:\\(?:var)?epsilon|(?<![A-Za-z\\])[eu])(?:{INDEX})?"
_REGRESSION = re.compile(rf"(?P<variable>[A-Za-z])(?:{INDEX})?[\s&]*=[\s&]*(?P<mean>[^=]+)\+\s*(?P<error>{_ERROR})")
_FORMULAS = r"((?:\$[^$]+\$(?:[ ,、と]|and)*)+)"
_KNOWN = re.compile(
    rf"(?<!un)(?:known|既知の)(?: (?!and|but|unknown)[a-z]+){{0,2}}\s*(?:分散|平均|定数)?\s*(\$[^$]+\$)"
    rf"|{_FORMULAS}\(?(?:(?:is|are|be|a|assumed|to|both|fixed|and|being) )*"
    rf"(?:known\b(?! (?:variance|mean|\$))|[はがを]既知)"
)
_UNKNOWN = re.compile(
    rf"unknown(?: [a-z]+){{0,2}} (\$[^$]+\$)|{_FORMULAS}(?:(?:is|are|both|also) )*(?:unknown|[はがも]未知)"
)


class Subject(NamedTuple):
    """What a law is given to."""

    written: str
    size: str = ""
    given: str = ""

    @property
    def name(self) -> str:
        return symbol_name(re.sub(r"(?<=^[A-Z])_\{?1\}?$|(?<=^[xy])_\{?n\}?$", "", self.written))


class StatedDensity(NamedTuple):
    density: Density
    variable: str
    """The letter that labels it, if any."""
    conditions: list[Condition]
    given: str
    """What follows its argument in the brackets."""
    is_pi: bool


def normalised(sentence: str) -> str:
    pieces = sentence.split("$")
    pieces[::2] = (
        _PLAIN_LAW.sub(lambda found: f"${found[0]}$" if is_a_law(found[1]) else found[0], words)
        for words in pieces[::2]
    )
    pieces = "$".join(pieces).split("$")
    for place, piece in enumerate(pieces):
        words = re.sub(r"\\(?:emph|text[a-z]+)\b|\\ |[~{}*]|\s+", " ", piece)
        pieces[place] = without_layout(piece) if place % 2 else re.sub(" +", " ", words)
    return "$".join(pieces)


def subject_before_tilde(text: str) -> Subject | None:
    found = _BEFORE_TILDE.search(text[-200:])
    return Subject(found["letter"] or found["one"], found["size"] or "", found["given"] or "") if found else None


def names_the_data(given: str, variable: str) -> bool:
    letters = f"xyXYD{variable[:1]}{variable[:1].upper()}"
    return re.search(rf"(?<![A-Za-z\\])(?:[{letters}]|[Dd]ata)(?![A-Za-z])", given) is not None


def partners_before(text: str) -> list[str]:
    """The variables of "X, Y ~" and of "$X$ and $Y$ are independent", which then share a law."""
    found = _PARTNERS.search(text[-120:])
    return [letter.lower() for letter in re.findall("[A-Z]", found["letters"])] if found else []


def subjects_in(sentence: str) -> list[Subject]:
    """The samples that it lists, and then the formulas that are one letter."""
    samples = [Subject(found["letter"], found["size"]) for found in re.finditer(_SAMPLE, sentence)]
    letters = (re.fullmatch(rf"({NAME}{SQUARE}?)(?: ?\\in\b.*)?", each) for each in formulas_in(sentence))
    return [*samples, *(Subject(found[1]) for found in letters if found)]


def sample_size(variable: str, text: str) -> str | None:
    """The letter for the size, or "" if the text shows a sample but not its size, or None if it shows none."""
    for sample in re.finditer(_SAMPLE, text):
        if symbol_name(sample["letter"]).lower() == variable.lower() and re.fullmatch(r"[A-Za-z]|\d+", sample["size"]):
            return sample["size"]
    letter = f"(?:(?<![A-Za-z])|(?<=_[ijn]))[{variable[0].lower()}{variable[0].upper()}]"
    unindexed = rf"\\prod(?![A-Za-z])\s*[^_\s][^$=]*{letter}(?![A-Za-z])"
    marked = rf"{letter}_\{{?[ijnt1(]|\\(?:bar|overline)\s*\{{?{letter}|{unindexed}"
    if not re.search(rf"{marked}|random sample|i\.?i\.?d|標本", text):
        return None
    size = re.search(
        rf"_\{{\s*[ijknt]\s*=\s*1\s*\}}\^\{{?([nmNMT])\b"
        rf"|[ijn]\s*=\s*1\s*,[ 2,]*{DOTS}[ ,]*([A-Za-z])\b|size \$([A-Za-z])\$",
        text,
    )
    return size[size.lastindex or 0] if size else ""


def index_letter(variable: str, text: str) -> str:
    found = re.search(rf"(?i)(?<![A-Za-z\\]){re.escape(variable)}_\{{?([jt])(?![A-Za-z])", text)
    return found[1] if found and found[1] != variable else ""


def stated_density(formula: str) -> StatedDensity | None:
    """`f(x; θ) = ...` with its ranges, which may stand in `cases` or in an indicator."""
    formula = _CASES.sub(r"\1, \2", formula).strip(" &")
    head = _DENSITY.match(formula)
    parts = split_outside_brackets(formula[head.end() :]) if head else []
    if not head or not parts:
        return None
    point = symbol_name(head["point"] or head["value"])
    body, conditions = split_outside_brackets(parts[0], "=")[-1:], conditions_in(", ".join(parts[1:]))
    if not body:
        return None
    if indicator := _INDICATOR.search(body[0]):
        conditions = [*conditions_in(indicator["event"] or rf"{point} \in {indicator['set']}"), *conditions]
        body = [body[0][: indicator.start()]]
    label = re.match(r"_\{?([A-Z])", head["label"] or "")
    joint = re.match(rf"((?:,\s*[a-z](?:{INDEX})?\s*)+)[;|]|(,\s*y\s*)$", head["rest"] or "")
    others = tuple(map(symbol_name, split_outside_brackets(joint[1] or joint[2]))) if joint else ()
    density = Density(body[0].strip(), point, head["sign"] != r"\propto", others, is_mass=bool(head["variable"]))
    density = density._replace(letter=head["name"]) if head["name"] in ("g", "q") else density
    variable = head["variable"] or (label[1] if label else "")
    return StatedDensity(density, variable, conditions, head["rest"] or "", head["name"] == r"\pi")


def stated_distribution_function(formula: str) -> StatedDensity | None:
    """`F(x; θ) = ...`, whose `cases` may list the pieces that are 0 and 1."""
    formula = _AT_MOST.sub(r"F(", formula, count=1)
    if not (head := _CDF.match(formula)):
        return None
    rest = formula[head.end() :]
    if cases := re.search(r"\\begin\{d?cases\}(.*?)\\end\{d?cases\}", rest):
        pieces = [row for row in cases[1].split("\\\\") if not re.match(r"\s*(?:[01][\s,.]*&|$)", row)]
        if len(pieces) != 1:
            return None
        rest = rest[: cases.start()] + pieces[0].replace("&", ",") + rest[cases.end() :]
    found = stated_density("f" + rest)
    return found and found._replace(density=found.density._replace(is_cumulative=True))


def densities_in_expectation(formula: str) -> Iterator[StatedDensity]:
    """The weight in `E[X] = Σ k p(k)` or in `E[X²] = ∫ x² f(x) dx`, where it is written out."""
    head = _EXPECTATION.match(formula)
    for side in split_outside_brackets(formula[head.end() :].replace("&", " "), r"=|\\\\")[:2] if head else ():
        series, integral = _SERIES.fullmatch(side), _INTEGRAL.fullmatch(side)
        if not (head and (found := series or integral)) or re.search(r"[PEfp](?:_\S+)?\}?\s*\((?!1)", found["body"]):
            continue
        point, low, high = found["point"], *(found[end].strip("{+} ") for end in ("low", "high"))
        ranges = [f"{low} < {point} < {high}"]
        if series:
            # The sum may leave out the term for 0, which vanishes.
            last = "" if "inf" in high else f", {high}"
            ranges = [rf"{point} = {first}, {first + 1}, \dots{last}" for first in dict.fromkeys([int(low), 0])]
        density = Density(rf"\frac{{{found['body']}}}{{{point}{head['power'] or ''}}}", point)
        yield from (StatedDensity(density, head["variable"], conditions_in(each), "", False) for each in ranges)


def states_the_density(display: str) -> bool:
    """Whether it gives a formula for f(x; θ)."""
    found = stated_density(without_layout(display))
    return found is not None and not found.is_pi and found.density.point in tuple("xyk")


def links_in(text: str) -> Iterator[tuple[str, str]]:
    """Each `p_i = ...`, `log λ_i = ...` and `logit(p_i) = ...`, solved for its letter."""
    for part in (part for formula in formulas_in(text) for part in split_outside_brackets(formula)):
        found = _LINK.fullmatch(part)
        if found and re.search(INDEX, written := found["plain"] or found["linked"] or found["odds"]):
            value = found["value"]
            if not found["plain"]:
                value = rf"\exp({value})" if found["link"] in ("log", "ln") else rf"1/(1 + \exp(-({value})))"
            yield symbol_name(written), value


def regression_in(formula: str) -> tuple[str, str, str] | None:
    """The response, the mean and the error of `y_i = a + b x_i + ε_i`."""
    found = next(filter(None, map(_REGRESSION.fullmatch, split_outside_brackets(formula))), None)
    return (found["variable"], found["mean"].strip(), symbol_name(found["error"])) if found else None


def known_letters(text: str) -> tuple[set[str], set[str]]:
    """Those that are said to be known, and those that are said to be unknown."""

    def letters(pattern: re.Pattern[str]) -> set[str]:
        formulas = [each for found in pattern.finditer(text) for each in formulas_in(found[1] or found[2])]
        heads = [re.match(NAME, part) for formula in formulas for part in split_outside_brackets(formula)]
        return {symbol_name(head[0]) for head in heads if head}

    known = letters(_KNOWN)
    return known, letters(_UNKNOWN) - known
