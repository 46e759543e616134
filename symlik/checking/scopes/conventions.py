"""What the prose says of a display: the meaning of L and I, its assumptions, and letters defined after it."""

from __future__ import annotations

import re
from itertools import product, takewhile

from symlik.checking.prose import Sentence, ends_a_sentence, formulas_in, sentences, words_of
from symlik.checking.scopes.chains import chains_in
from symlik.checking.scopes.formulas import SMALL_L
from symlik.checking.scopes.scope import Scope
from symlik.checking.sources import Fragment

_CAPITAL_L = r"(?:\\math(?:cal|scr)\s*\{?L\}?|(?<![A-Za-z])L(?![A-Za-z]))"
_LOGARITHM = r"(?:log[- ]?likelihood(?: function)?|対数尤度(?:関数)?)"
_LIKELIHOOD = r"(?:(?<!log[- ])(?<!log)likelihood(?: function)?|(?<!対数)尤度(?:関数)?)"
_BARE_I = re.compile(r"(?<![A-Za-z\\])[nN]?I\}?(?![A-Za-z]|_\{?[1n])")
_QUANTILE = re.compile(r"(?<![A-Za-z\\])(?:[zZtF]|\\chi\^\{?2\}?)(?:_|\s*(?:\\[a-z]+)?\()|\\chi_")
_OF_ONE = re.compile(
    r"(?i)\b(?:(?:one|single|each|per|an individual) (?:observation|trial|draw|data point|sample)"
    r"|unit information)|(?:1|一)\s*[つ個]?の?観測|あたり"
)
_OF_ALL = re.compile(r"(?i)\b(?:(?:whole|entire|full|the) sample|total|all \w* ?observations)|標本全体")
_WHERE = re.compile(
    r"(?i)^[\s,.]*(?:(?:where|with|in which|here|writing)\b|ただし|ここで)|である[。、．，]\s*(?:ただし|ここで)"
)
_CONDITION = re.compile(r"[<>≤≥]|\\(?:[lg]eq?|in|neq?)(?![A-Za-z])")
_ASSUMES = re.compile(
    r"(?i)\b(?:for|if|when|whenever|suppose|assume|assuming|provided|let|where|with|given)\b|とき|ならば|とする|に対し|ただし"
)
_STANDING = re.compile(r"\b(?:[Ss]uppose|[Aa]ssume|Let|Throughout)\b|と(?:仮定)?する")
_TOPICS = {
    "survival": re.compile(r"(?i)surviv|hazard|censor|reliability|生存|ハザード|打ち?切"),
    "entropy": re.compile(r"(?i)(?<!cross.)entropy|エントロピー"),
    "generating": re.compile(r"(?i)generating function|\bm\.?g\.?f|母関数"),
}
"""Subjects that give a meaning to letters such as S, H and M."""
_NEGATED = re.compile(
    rf"\s*(?:\\(?:begin|label)\{{[^}}]*\}}\s*)*{SMALL_L}[^=]{{0,40}}=[\s&]*-\s*\\l(?:og|n)\W*(?:{_CAPITAL_L}|[fp][_(])"
)
_SCRIPT_L = r"\\math(?:cal|scr)\s*(?:\{L\}|L)"
_EITHER_L = re.compile(rf"({_SCRIPT_L})|(?<![A-Za-z\\])(L)(?=\s*(?:[(_'=]|\\left|\}}\s*\{{))")
_L_AS_LOG_OF_L = re.compile(rf"({_CAPITAL_L})[^=]{{0,40}}=[\s&]*\\l(?:og|n)(?:\\left|[\s(\[{{]|\\,)*({_CAPITAL_L})")
_TAKES_A_CASE = re.compile(r"(?i)\b(?:set|setting|plug\w*|substitut\w+|take|taking|put\w*|choos\w+|example)\b|代入")
_GIVES_A_NUMBER = re.compile(r"[^=]*=(?:\\[dt]?frac|[-\d\s/.{}])+")
_MOST_PREMISES = 8


class Conventions:
    """Whether L is the logarithm holds for a whole document, and whether I is for one observation for a scope."""

    def __init__(self) -> None:
        self.stated: dict[str, str] = {}
        self._script_is_log: bool | None = None

    def with_ell(self, words: str, display: str) -> str:
        """Once a plain and a script L are told apart as ℒ = log L, or the reverse, write ℓ for the logarithm."""
        for found in filter(None, map(_L_AS_LOG_OF_L.search, [*formulas_in(words), display])):
            if (found[1] == "L") != (found[2] == "L"):
                self._script_is_log = found[1] != "L"
        if self._script_is_log is None:
            return display
        ell = r"\ell" if self._script_is_log else "l"  # no longer than what it replaces, so that lines are kept
        return _EITHER_L.sub(
            lambda found: ell.ljust(len(found[0])) if bool(found[1]) == self._script_is_log else found[0], display
        )

    def read(self, before: list[Sentence]) -> None:
        for sentence in before:
            self._note(sentence.text)
            self.stated |= {topic: "named" for topic, words in _TOPICS.items() if words.search(sentence.text)}

    def _note(self, text: str, display: str = "") -> None:
        if any(map(_NEGATED.match, [display, *formulas_in(text)])):
            self.stated["sign"] = "negative"
        for key, letter in (("L", _CAPITAL_L), ("ell", SMALL_L)):
            for meaning, words in (("log", _LOGARITHM), ("plain", _LIKELIHOOD)):
                formula = rf"\${letter}(?:_n)?(?:\([^$()]*\))?\$"
                said = rf"{formula} ?(?:for|be|is|denotes?|を|は) ?(?:the )?{words}|{words}(?:,| by| as|を)? ?{formula}"
                heads = re.match(rf"\s*(?:\\(?:begin|label)\{{[^}}]*\}}\s*)*{letter}(?:_n)?\s*[(=&]", display)
                # A product that is called the log-likelihood is a slip in the words, and no convention.
                fits = (r"\prod" not in display) if meaning == "log" else key == "L" or r"\prod" in display
                is_alone = not re.search(_LIKELIHOOD if meaning == "log" else r"(?i)\blog|対数", words_of(text))
                if re.search(said, text) or (
                    heads and fits and is_alone and key not in self.stated and re.search(words, text)
                ):
                    self.stated[key] = meaning

    def open_for(self, display: str, before: list[Sentence], scope: Scope) -> list[dict[str, str]]:
        """The conventions under which to try a display, the usual one first."""
        lead = before[-1].text
        self._note(lead, display)
        options = {key: [meaning] for key, meaning in self.stated.items()}
        if re.match(rf"\s*{SMALL_L}[^=]{{0,30}}=\s*\\prod", display) and not re.search(r"(?i)log|対数", lead + display):
            self.stated.setdefault("ell", "plain")
            options["ell"] = [self.stated["ell"]]
        capital, small = re.search(_CAPITAL_L, display), re.search(SMALL_L, display)
        # `\ell = L` is wrong under either convention.
        if capital and not small and "L" not in options and not re.search(rf"\\(?:log|ln)\s*\(?{_CAPITAL_L}", display):
            options["L"] = ["plain", "log"]
        if small and not capital and "ell" not in options and not re.search(_LOGARITHM, lead):
            options["ell"] = ["log", "plain"]
        if _QUANTILE.search(display):
            options["quantiles"] = ["tabulated"]
        if _BARE_I.search(display):
            said = [
                words for words in (words_of(each.text) for each in before[-2:]) if re.search("nformation|情報", words)
            ]
            one, whole = (bool(said and pattern.search(said[-1])) for pattern in (_OF_ONE, _OF_ALL))
            if one != whole:
                scope.information = "one" if one else "sample"
            options["I"] = [scope.information] if scope.information and not scope.doubt else ["sample", "one"]
        return [dict(zip(options, values, strict=True)) for values in product(*options.values())]

    def is_unusual(self, convention: dict[str, str]) -> bool:
        """A swap of L and ℓ that the text has not stated may as well be a slip: it excuses, but verifies nothing."""
        return any(
            convention.get(key) == other and key not in self.stated for key, other in (("L", "log"), ("ell", "plain"))
        )


def definitions_after(after: list[Sentence]) -> list[str]:
    """The equations of "where W = ...", the last first, since each may use the next."""
    clause = next((each.text for each in after[:2] if _WHERE.search(each.text) and not each.level), "")
    if after[0].text != clause and len(words_of(after[0].text)) > 8:
        return []
    clause = re.split(r"\b(?:so|then|hence|thus|which|gives)\b", clause)[0]
    return [formula for formula in formulas_in(clause) if "=" in formula][::-1] * 2


def later_formulas(following: str, later: list[Fragment]) -> list[str]:
    """Those of the next displays and of the prose between them, up to the next heading, but for special cases."""
    formulas: list[str] = []
    for words, shown in [(each.prose, each.text) for each in later] or [(following, "")]:
        kept = list(takewhile(lambda sentence: not sentence.level, said := sentences(words)))
        formulas += [
            formula
            for sentence in kept
            for formula in formulas_in(sentence.text)
            if not (_GIVES_A_NUMBER.fullmatch(formula) and _TAKES_A_CASE.search(sentence.text))
        ]
        if len(kept) < len(said):
            break
        formulas += chains_in(shown)
    return formulas


def premises_in(before: list[Sentence], display: str, after: list[Sentence], scope: Scope) -> list[str]:
    """The conditions of the display's own sentence, and those that the text has supposed from some point on."""
    for sentence in before:
        if sentence.environment in ("/proof", "item") or sentence.level:
            scope.supposed = []
        elif _STANDING.search(words_of(sentence.text)):
            scope.supposed = [*scope.supposed, *_conditions(sentence.text)][-_MOST_PREMISES:]
    own = _conditions(before[-1].text) if _ASSUMES.search(words_of(before[-1].text)) else []
    following = words_of(after[0].text).lstrip(", ")
    if not ends_a_sentence(display) and _ASSUMES.match(following) and not following[:1].isupper():
        own += _conditions(after[0].text)
    return list(dict.fromkeys([*scope.premises, *scope.supposed, *own]))


def _conditions(sentence: str) -> list[str]:
    return [formula for formula in formulas_in(sentence) if _CONDITION.search(formula) and r"\sim" not in formula]
