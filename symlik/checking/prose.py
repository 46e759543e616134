"""Split the prose between displays into sentences, and detect by keywords what a sentence does."""

from __future__ import annotations

import re
from typing import NamedTuple

_LAW = (
    r"\\sim\b|\b(?:bernoulli|binomial|poisson|geometric|exponential|gamma|beta|normal|gaussian|uniform|pareto|laplace"
    r"|cauchy|weibull|rayleigh|lognormal|logistic|density|distribution|distributed|law|model)\b|分布"
)
_SUPPOSITION = r"\b(?:let|suppose|assume|consider|take|if|turn|replace|for|when)\b|とする|とき|場合|仮定"
_CHANGE = r"\b(?:now|next|instead|another|alternatively|contrast|different|finally|second)\b|次に|今度|代わりに|別の"
_HEADING = re.compile(
    r"\\(?:(?:sub)*section|chapter|paragraph|item|question)\b|\\begin\{|\b(?:Example|Problem|Exercise)\b"
)
_SENTENCE_END = re.compile(r"[.?!](?:\s|$)|。|．")
_LEVELS = {"chapter": 1, "section": 2, "subsection": 3, "subsubsection": 4, "paragraph": 5}
_EXAMPLES = r"(?:example|exercise|problem|question|exmp|exa?|exer|prob)"
_BOUNDARY = re.compile(
    r"\$[^$]*\$|\b(?:i\.i\.d|i\.e|e\.g|[pc]\.[dm]\.f|r\.v|w\.r\.t|m\.l\.e|cf|vs|resp|[Ee]q)\."
    rf"|\\(?P<level>{'|'.join(_LEVELS)})\b\*?(?:\s*\{{(?:[^{{}}]|\{{[^{{}}]*\}}){{0,200}}\}}|[^\n]*)"
    r"|\\(?P<edge>begin|end)\{(?P<environment>[A-Za-z]+)\*?\}|\\(?P<item>item|question|part)\b"
    r"|(?P<example>(?:^|(?<=\n))(?:[ *_{]|\\(?:noindent|textbf|bf|emph|medskip|bigskip)\b){0,12}"
    r"(?:(?:Example|Problem|Exercise|Question)\b(?: ?[\d.]+|[.:*}])|(?:例題?|問題?|演習) ?[\d.]+))"
    r"|(?P<stop>[.?!](?=[\s\\}*]|$)|。|．)"
)
_ESTIMATORS = re.compile(
    r"(?i)(?:restricted|residual|penali[sz]ed) maximum[- ]likelihood|\bREML\b|bessel\W*s? correction"
    r"|(?P<mle>maximum[- ]likelihood|\bm\.?l\.?e|likelihood (?:equation|function|is)|最尤)|method[- ]of[- ]moments?"
    r"|moments? method|(?:sample|population|theoretical|empirical) moments?|moment[- ]matching"
    r"|moments? estimat|bayes(?:ian)? (?:estimat|rule)|\b(?:MOM|MAP|U?MVUE)\b|a posteriori|rao.{1,3}blackwell"
    r"|posterior (?:mean|mode|median)|モーメント法|積率法|ベイズ推定量|不偏推定量|事後平均"
    r"|(?:an unbiased|another|alternative|corrected|shrinkage|ridge|second|competing"
    r"|(?:define|consider|propose) the) estimat"
)
_REFERENCE = re.compile(
    r"\\(?:eqref|label|[cC]?ref|cite[tp]?)\{[^{}$]{0,100}\}|(?<=\])\((?:https?:|\.{0,2}/|#)[^()\s$]{0,300}\)"
)
_LINK = re.compile(r"\[([^\[\]$]{1,100})\]\((?:https?:|\.{0,2}/|#)[^()\s$]{0,300}\)")
_LONGEST_SENTENCE = 2000
EXAMPLE_LEVEL = 6
"""Below every heading."""

SUPPOSES = re.compile(
    r"(?i)\b(?:let|suppos\w+|assum\w+|consider|take|model\w*|observe|sample|drawn|i\.?i\.?d|independent\w*|given)\b"
    r"|とする|仮定|標本|独立|考える|モデル"
)
CONCLUDES = re.compile(
    r"(?i)\b(?:then|so|hence|thus|therefore|follows that|show that|implies|approximately|asymptotically"
    r"|converges?|tends?|posterior|limit\w*)\b|よって|したがって|ゆえに|事後|近似|漸近"
)
RECALLS = re.compile(r"(?i)\b(?:if|recall|since|because|hint|note that|fact|whereas|unlike)\b|ならば")
MATCHES_MOMENTS = re.compile(
    r"(?i)method[- ]of[- ]moments?|moments?[- ](?:method|matching|estimat)|\b(?:MOM|MME)\b|sample moment"
    r"|(?:match|equat)\w+ (?:\w+ ){0,3}(?:moments?|means?)\b|モーメント法|積率法"
)
NAMES_A_PRIOR = re.compile(r"(?i)\bpriors?\b|a priori|事前")
ALTERS_THE_SAMPLE = re.compile(
    r"(?i)\b(?:censor\w*|truncat\w+|mixtures?|latent|missing|unobserved|only (?:observe|record|know|see)\w*"
    r"|(?:observe|record)\w* only|dependent|correlat\w+|markov|without replacement|zero-inflated|misspecif\w+"
    r"|(?:never|not) (?:recorded|reported)|rounded (?:down|up|to (?:the nearest )?(?:integer|whole)\w*)"
    r"|(?:two|second|both) (?:independent )?(?:samples?|groups)|penali[sz]\w+|reparamet\w+)\b|打ち切|切断|混合|潜在"
)
IS_GENERAL = re.compile(
    r"(?i)\b(?:in general|general(?:ly)?|(?:any|every|an arbitrary|a regular) (?:\w+ )?(?:model|estimator|distribution"
    r"|density|random variable)|is (?:called|said to be)|we say|definition)\b|一般に|という"
)


class Sentence(NamedTuple):
    text: str
    level: int = 0
    """For a heading, or the start of an example, its depth from 1."""
    environment: str = ""
    """The environment that it opens, or with a leading slash closes. `item` is for an item of a list."""


def sentences(prose: str) -> list[Sentence]:
    """The last is unfinished, and may be empty."""
    found, start, prose = list[Sentence](), 0, _REFERENCE.sub(" ", _LINK.sub(r"\1", prose))
    for mark in _BOUNDARY.finditer(prose):
        if mark.lastgroup is None:
            continue
        found.append(Sentence(prose[start : mark.end() if mark["stop"] else mark.start()][-_LONGEST_SENTENCE:]))
        start, name = mark.end(), (mark["environment"] or "").lower()
        if mark["level"] or mark["example"] or (mark["edge"] == "begin" and re.fullmatch(_EXAMPLES, name)):
            found.append(Sentence(mark[0], _LEVELS.get(mark["level"], EXAMPLE_LEVEL)))
        elif mark["edge"] == "end" and re.fullmatch(_EXAMPLES, name):
            found.append(Sentence(mark[0], environment="/example"))
        elif not mark["stop"]:
            found.append(Sentence(mark[0], environment="/" * (mark["edge"] == "end") + (name or "item")))
    return [*(each for each in found if each.text.strip()), Sentence(prose[start:][-_LONGEST_SENTENCE:])]


def formulas_in(sentence: str) -> list[str]:
    return sentence.split("$")[1::2]


def as_inline(display: str) -> str:
    """As a formula of running text, for the functions that read sentences."""
    return f"${display.replace('$', ' ')}$"


def words_of(sentence: str) -> str:
    return " ".join(" ".join(sentence.split("$")[::2]).split())


def names_another_estimator(words: str) -> bool | None:
    """Whether a hat now marks an estimator other than the MLE. None if the words name no estimator."""
    found = list(_ESTIMATORS.finditer(words))
    return not found[-1]["mle"] if found else None


def may_start_a_topic(prose: str) -> bool:
    """Whether it has a heading, names a law, or says that something changes."""
    return bool(_HEADING.search(prose) or re.search(f"{_LAW}|{_CHANGE}", prose, re.IGNORECASE))


def changes_the_model(prose: str) -> bool:
    """Whether a sentence says so, as "Now let the counts be Poisson" does."""
    return any(
        all(re.search(words, sentence, re.IGNORECASE) for words in (_CHANGE, _SUPPOSITION, _LAW))
        for sentence in _SENTENCE_END.split(re.sub(r"\\(?!sim\b)[A-Za-z]+", " ", prose).replace("i.i.d.", ""))
    )


def ends_a_sentence(display: str) -> bool:
    return re.sub(r"\\(?:end|label|tag)\{[^}]*\}|\\qedhere|\s", "", display).endswith((".", "。", "．"))


def continues_a_sentence(display: str, prose: str) -> bool:
    """Whether these words carry on the sentence that holds the display before them."""
    return prose.lstrip()[:1].islower() and not ends_a_sentence(display) and not _SENTENCE_END.search(prose)
