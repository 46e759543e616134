"""Words that qualify a display, such as "dropping constants", and the formula that they make of it."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise
from operator import eq
from typing import NamedTuple

from symlik.checking.prose import Sentence, formulas_in, words_of
from symlik.checking.scopes.formulas import NAME, SMALL_L, SQUARE, as_latex, symbol_name, without_layout
from symlik.checking.scopes.scope import Scope
from symlik.checking.scopes.specification import Density, Specification, letter_names_in, letters_of_model
from symlik.checking.scopes.statements import stated_density

_START = r"\s*(?:\\(?:begin|label)\{[^}]*\}\s*)*"
_CAPITAL_L = r"(?:\\mathcal\s*\{?L\}?|L)"
_ARGUMENTS = r"(?:_n)?\s*(?:\([^=]*\))?[\s&]*"
_LOGARITHM = re.compile(rf"{_START}(?:\\ell|l|\\(?:log|ln)\s*{_CAPITAL_L}){_ARGUMENTS}=\s*&?")
_LIKELIHOOD = re.compile(rf"{_START}{_CAPITAL_L}{_ARGUMENTS}(?==)")
_L_OF_A_LETTER = re.compile(rf"{_START}{_CAPITAL_L}\s*\(\s*([a-z])\s*\)")
_WORDS = {
    "kernel": r"(?:drop|ignor|omit|discard|neglect)\w* [^.]{0,40}(?:constant|term|factor)|up to an? [^.]{0,20}constant"
    r"|apart from [^.]{0,20}constant|定数[項倍]?を(?:除|無視|省)",
    "multiple": r"(?:negative|minus the|average|mean|normali[sz]ed|scaled) log[- ]?likelihood|負の対数尤度|平均対数尤度"
    r"|^\W*for (?:a single|one) observation",
    "observed": r"observed (?:fisher )?information|観測(?:フィッシャー)?情報",
}
_LARGE_SAMPLE = re.compile(r"(?i)asymptotic|approximate|large[- ]sample|delta method|漸近|近似")
_TO_AN_ORDER = re.compile(
    r"(?i)\bto (?:the )?(?:first|second|leading|lowest)[- ]order|(?:up to|ignoring|neglecting) (?:\w+ ){0,2}"
    r"(?:terms of order|order terms|bias)|^\W*roughly,|\bbootstrap|[1一]次近似"
)
_MOMENT = re.compile(r"\W*(?:(?:begin\W+\w+|math[a-z]+|operatorname|text)\W+)*(?:[EPV]|Var|Pr)(?![A-Za-z])")
_GIVEN_AN_EVENT = re.compile(
    r"(?:(?i:\b(?:given|given that|condition\w+ on|if|when))\s+\$(?:\\bar\s*\{?)?[XYZ][^$=~]*(?:[<>]|\\[lg]eq?\b)"
    r"|(?i:\bafter (?:cent(?:e?r)|standardi[sz])ing))"
)
_SUPPOSES_A_CASE = re.compile(r"(?i)\b(?:for|if|when|with|take|taking|set|setting|put|let|suppose|case)\b|とき|場合")
_VALUE = re.compile(rf"\s*{NAME}{SQUARE}?\s*=\s*-?\d+(?:[./]\d+)?\s*")
_CALL = re.compile(r"\s*(?:[fpLl]|\\ell)\s*\((?:[^();|]*(?:[;|]|\\mid))?([^();|]*)\)")
_COUNTS = {"two": "2", "three": "3", "four": "4", "five": "5", "ten": "10"}
_COUNT = rf"\$?(\d+|{'|'.join(_COUNTS)})\b\$?"
_SIZE = re.compile(rf"(?i)\b{_COUNT} observations|samples? of (?:size )?{_COUNT}")
_END = re.compile(r"(?:\\(?:end|label|tag)\{[^}]*\}|[\s.,;。])*\Z")
_LONGEST_END = 200
_NEW_ROW = re.compile(r"[.,]?\s?\\\\(?![\s&]*(?:[-+=<>]|\\(?:propto|approx|times|cdot|quad)|$))")
"""The end of a statement that the next row does not go on with."""
_DEFINES_A_HAT = re.compile(rf"{_START}&?\{{?\\(?:wide)?hat(?:[^=()]|\(\w\))*=")
_ANOTHER_ESTIMATE = re.compile(
    r"(?i)bias|bessel|sample variance|smoothing|pseudo-?counts?|least[- ]squares|shrink|\b(?:mode|median|moments?)\b"
    r"|\b(?:following|natural|simple|naive|new|possible|modified|adjusted|an) estimat|\b(?:defin|propos)e|不偏"
)
_MAXIMISES = re.compile(r"(?i)likelihood|\bm\.?l\.?e|\bML\b|maximi[sz]|deriv|differenti|\bscore|\bzero|最尤|尤度")
_CONDITION = re.compile(
    r"(?i)(?:\b(?:if|iff|whether|unless|when|whenever|provided(?: that)?|requires?(?: that)?)[\s,:]*$"
    r"|\b(?:unbiased|efficient|consistent)\W* (?:if|when)\b)"
)
_LOSS = re.compile(r"(?i)\b(?:loss|cost|objective|risk|cross[- ]entropy|lagrangian|NLL)\b|損失")
_SMALL_L_CALL = re.compile(SMALL_L + r"(?:_\w|_\{\w+\})?'*(?:\s*\([^()]*\))?")
_SCORE_IN = re.compile(r"(?:\\ell|L)[^{}=]*\}\s*\{\s*(?:\\partial|d)\s*(\\[a-z]+|[a-z])\s*\}")
_LAW_OF = re.compile(r"(?<![A-Za-z\\])[fFp]_\{?([A-Z])\}?\s*(?:\\left\s*)?\(")
_SHOWS_L = re.compile(r"\\ell|(?<![A-Za-z\\])[lL](?![A-Za-z])")


class Rewording(NamedTuple):
    text: str
    excuse: str = ""
    """If there is one, a rewording that is not refuted excuses the display, but does not verify it."""


def note_qualifications(sentences: list[Sentence], scope: Scope) -> None:
    """They hold for the rest of the scope, since an author says such a thing once."""
    for words in (words_of(sentence.text) for sentence in sentences[-2:]):
        scope.qualifications |= {kind for kind, pattern in _WORDS.items() if re.search(pattern, words, re.IGNORECASE)}
    goes_on = re.match(r"(?i)\W*(?:then|so|hence|thus|we (?:get|have|find))\b|\W*$", sentences[-1].text)
    leading = (each.text for each in sentences[-2 if goes_on else -1 :])
    scope.case = [equation for text in leading if _SUPPOSES_A_CASE.search(text) for equation in _values_in(text)]
    scope.case += [equation for each in sentences[-3:] for equation in _fixed_arguments(each.text, scope)]


def _fixed_arguments(text: str, scope: Scope) -> Iterator[str]:
    """The value of the parameter whose place a number takes in f(x; a, 1) or L(a, 1)."""
    names = (p.name.partition("^") for p in scope.open[0].vocabulary.model.params if scope.open[0].name)
    params = [as_latex(letter) + sign + power for letter, sign, power in names]
    for found in filter(None, map(_CALL.match, formulas_in(text))):
        arguments = [argument.strip() for argument in found[1].split(",")]
        if len(arguments) == len(params) and any(map(eq, params, arguments)):
            yield from filter(_VALUE.fullmatch, map("{} = {}".format, params, arguments))


def _values_in(text: str) -> list[str]:
    counts = ((found[1] or found[2]).lower() for found in _SIZE.finditer(text))
    sizes = [f"n = {_COUNTS.get(count, count)}" for count in counts]
    return [*filter(_VALUE.fullmatch, formulas_in(text)), *sizes]


def with_minus_l(display: str) -> str:
    """For a text that defines its l as minus the log-likelihood."""
    return _SMALL_L_CALL.sub(r"(-\g<0>)", display)


def _when(display: str, equations: list[str]) -> str:
    """With the equations as a condition on each of its statements."""
    end = next(_END.finditer(display, max(len(display) - _LONGEST_END, 0))).start()
    rows = () if re.search("matrix|cases", display) else _NEW_ROW.finditer(display, 0, end)
    cuts = [0, *(row.start() for row in rows), end, len(display)]
    condition = r" \quad \text{when } " + r" \text{ and } ".join(equations)
    return condition.join(display[start:stop] for start, stop in pairwise(cuts))


def rewordings(display: str, scope: Scope) -> Iterator[Rewording]:
    if "kernel" in scope.qualifications and (head := _LOGARITHM.match(display)):
        rest = display[head.end() :]
        yield Rewording(display[: head.end()] + re.sub(r"=\s*&?", r"\g<0> \\text{const} + ", rest))
        yield Rewording(display[: head.end()] + r" \text{const} + " + rest)
    if "kernel" in scope.qualifications and _LIKELIHOOD.match(display):
        yield Rewording(display.replace("=", r"\propto "))
    if "multiple" in scope.qualifications and _SHOWS_L.search(display):
        yield Rewording(display.replace("=", r"\propto ", 1), "it holds for a multiple of the log-likelihood")
    if scope.case:
        yield Rewording(in_the_case := _when(display, scope.case))
        yield Rewording(in_the_case, "it is false in general, but the text takes a special case")
    if scope.hypothesis:
        yield Rewording(_when(display, [scope.hypothesis]), "it is false in general, but may be meant under the null")
    if "observed" in scope.qualifications:
        yield Rewording(re.sub(r"(?:\\mathcal\s*\{I\}|(?<![A-Za-z\\])I)(?:_n)?(?=\()", r"-\\ell''", display, count=1))


def _moment_excuse(display: str, lead: Sentence) -> str:
    """Why a false moment may be meant as an approximation, or for part of the population. Empty if it is not."""
    if _MOMENT.match(display) and _TO_AN_ORDER.search(lead.text):
        return "it is not exact, but the text speaks of an approximation"
    if _MOMENT.match(display) and _GIVEN_AN_EVENT.search(lead.text) and not re.search(r"\\mid|\|", display):
        return "it is false under the model, but the text conditions on an event or transforms the sample"
    is_moment = re.search(r"(?i)var|\bV\b|\bse\b", display.partition("=")[0]) and _LARGE_SAMPLE.search(lead.text)
    return "it is false at finite n, but the text speaks of large samples" if is_moment else ""


def excuse_in_the_lead(display: str, lead: Sentence, scope: Scope) -> str:
    """Why a false display may be no claim about the model. A new meaning of a hat or of L holds for the scope."""
    words = words_of(lead.text)
    if not _MAXIMISES.search(words):
        scope.has_other_estimator |= bool(_DEFINES_A_HAT.match(display) and _ANOTHER_ESTIMATE.search(words))
        if _LOSS.search(words) and _SHOWS_L.search(display.partition("=")[0]):
            scope.qualifications.add("loss")
    if "loss" in scope.qualifications and _SHOWS_L.search(display) and not re.search(r"(?i)likelihood|尤度", words):
        return "it is false for the likelihood, but the letter may name the text's loss"
    if "counts" in scope.qualifications and re.search(r"(?<![A-Za-z\\])[Xx](?![A-Za-z_])", display):
        return "it is false as symlik reads X, which may be one trial or the number of successes"
    if _CONDITION.search(words) and not lead.text.rstrip(" \n,:").endswith("$"):
        return "it does not always hold, but the text states it as a condition"
    at = _L_OF_A_LETTER.match(display)
    is_unknown = at and all(each.vocabulary.find(at[1]) is None for each in scope.readings)
    if at and is_unknown and not _MAXIMISES.search(words):
        return f"it is false for the likelihood, but {at[1]} is no parameter, and L may be another function"
    by = _SCORE_IN.search(display)
    if by and all(each.vocabulary.find(symbol_name(by[1])) is None for each in scope.readings):
        return "it differentiates the likelihood by a letter that the model lacks"
    if _is_another_density(display, scope):
        return "it is not the model's density, but its letters may be another variable or parameter"
    return _moment_excuse(display, lead)


def _is_of_an_unknown_variable(display: str, stated: Specification, scope: Scope) -> bool:
    """Such as F_Y after a law for X, where nothing that symlik has read says what Y is."""
    own = {each.variable for each in stated.samples}
    return any(
        letter.lower() not in own and not any((letter, "") in each.vocabulary.defined for each in scope.readings)
        for letter in _LAW_OF.findall(display)
    )


def _is_another_density(display: str, scope: Scope) -> bool:
    """After a law for Y, f(x) may be the density of a function of Y. After f(x; τ), f(x; σ) may be in other terms."""
    found = stated_density(without_layout(display))
    if scope.stated and _is_of_an_unknown_variable(display, scope.stated, scope):
        return True
    if not (found and scope.stated):
        return False
    given, own = (
        {name.partition("_")[0] for name in names}
        for names in (letter_names_in(found.given), letters_of_model(scope.stated))
    )
    if given and given.isdisjoint(own) and own.isdisjoint(letter_names_in(found.density.formula)):
        return True
    if found.variable or isinstance(scope.stated.laws[0], Density):
        return False
    return len({found.density.point, scope.stated.variable} & {*"uvwxyz"}) == 2
