r"""Spell out the quantities that a display names by a word alone, as `\text{Bias}^2` and `\text{Prior}` do."""

from __future__ import annotations

import re
from collections.abc import Iterator

from symlik.checking.scopes.formulas import as_latex
from symlik.reader.vocabulary import Vocabulary

_MEANINGS = {
    r"bias": r"\mathrm{Bias}(ESTIMATOR)",
    r"var|variance": r"\mathrm{Var}(SUBJECT)",
    r"mse|risk": r"\mathrm{MSE}(ESTIMATOR)",
    r"se|sd|standard error|standard deviation": r"\mathrm{SD}(SUBJECT)",
    r"mean|expectation|expected value": r"E[SUBJECT]",
    r"crl?b|cram\S+rao (?:lower )?bound": r"\frac{1}{I_n(PARAMETER)}",
    r"(?:fisher )?information": r"I(PARAMETER)",
    r"likelihood": r"L(PARAMETER)",
    r"log[- ]?likelihood": r"\ell(PARAMETER)",
    r"score": r"\ell'(PARAMETER)",
    r"prior": r"\pi(PARAMETER)",
    r"posterior": r"\pi(PARAMETER \mid D)",
    r"posterior mean": r"E[PARAMETER \mid D]",
    r"posterior variance": r"\mathrm{Var}(PARAMETER \mid D)",
    r"mle": r"\hat{PARAMETER}",
    r"map|(?:posterior )?mode": r"\hat{PARAMETER}_{MAP}",
}
_WORD = re.compile(
    r"(?<![_^])(?<![_^]\{)(?:\\(?:text\w*|mathrm|operatorname|mbox)\s*\{\s*([A-Za-z][^{}$]{1,30}?)\s*\}|(?<![A-Za-z\\{_^])([A-Za-z]{2,12}))"
    r"(?![A-Za-z])(?=\s*(?:\^\{?2\}?)?\s*(?:[-+=&,.}/]|\\\\|\\(?:times|cdot|propto|approx|[lg]eq?|end)\b|$))"
)
_ESTIMATOR = re.compile(
    r"\\(?:wide)?(?:hat|tilde|bar)\s*(?:\{\\?[A-Za-z]+\}|\\?[A-Za-z]+)(?:_(?:\w|\{(?:[^{}]|\{[^{}]*\})*\}))?"
)
_OF_AN_ESTIMATOR = re.compile(
    rf"(?<![A-Za-z\\])([RbB])(?:_\S+?)?\((?:\\[a-z]+\s*[,;]\s*)?({_ESTIMATOR.pattern})\s*(?:[,;]\s*\\?[a-z]+\s*)?\)"
)
"""Its risk or its bias."""


def spelled_out(display: str, last_display: str, vocabulary: Vocabulary) -> Iterator[str]:
    """A moment may be that of the latest estimator, of the MLE, of the observation or of the posterior."""
    model = vocabulary.model

    def meaning(found: re.Match[str]) -> str:
        word = (found[1] or found[2]).lower()
        return next((formula for words, formula in _MEANINGS.items() if re.fullmatch(words, word)), found[0])

    display = re.sub(r"\\(?:operatorname|mathop)\s*\{\s*(\\\w+\s*\{[A-Za-z ]+\})\s*\}", r"\1", display)
    text = _OF_AN_ESTIMATOR.sub(lambda call: rf"\mathrm{{{'MSE' if call[1] == 'R' else 'Bias'}}}({call[2]})", display)
    text = re.sub(r"(^|=)([\s&]*)[Jj](?:_n)?(?=\()", r"\1\2-\\ell''", text)
    if not model.params or (text := _WORD.sub(meaning, text)) == display:
        return
    parameter = ", ".join(as_latex(p.name) for p in model.params)
    estimators = [*_ESTIMATOR.findall(f"{display} {last_display}")[:1], rf"\hat{{{parameter}}}"]
    others = [*(x.name.upper() for x in model.support), *([rf"{parameter} \mid D"] if vocabulary.posterior else [])]
    subjects = estimators + others if "SUBJECT" in text and "ESTIMATOR" not in text else estimators
    text = text.replace("PARAMETER", parameter)
    yield from dict.fromkeys(text.replace("SUBJECT", each).replace("ESTIMATOR", each) for each in subjects)
