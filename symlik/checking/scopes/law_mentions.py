"""Find the laws that a sentence names, as `Exp(θ)` or in words, and list what each may mean."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from symlik.checking.scopes.formulas import NAME, SQUARE, closing_bracket, split_outside_brackets
from symlik.laws import family_named
from symlik.laws.family import keyword_of
from symlik.laws.table import AMBIGUOUS, is_a_law

_IN_WORDS = {
    "negative binomial": r"negative[- ]binomial|負の二項",
    "beta-binomial": r"beta-binomial",
    "inverse gamma": r"inverse[- ]gamma|逆ガンマ",
    "inverse Gaussian": r"inverse[- ]gaussian",
    "lognormal": r"log-?normal(?:ly)?|対数正規",
    "Laplace": r"laplace(?!'| approx| transf)|double[- ]exponential|ラプラス",
    "Bernoulli": r"bernoulli|ベルヌーイ",
    "binomial": r"binomial(?! (?:theorem|coeff|expans|formula))|二項(?=分布)",
    "Poisson": r"poisson|ポ[アワ]ソン",
    "geometric": r"geometric(?:ally)?(?! (?:series|mean|sum|progr))|幾何(?=分布)",
    "normal": r"(?<!asymptotically )normal(?:ly)?(?! (?:equation|approx)|-(?:inverse-)?gamma)"
    r"|gaussian(?! integral)|正規(?=分布|母集団)",
    "exponential": r"exponential(?:ly(?= distr))?(?! (?:famil|function|series|form|of |term))|指数(?=分布)",
    "gamma": r"gamma(?! (?:function|integral))|ガンマ(?=分布)",
    "beta": r"beta(?! (?:function|integral))|ベータ(?=分布)",
    "uniform": r"uniform(?:ly(?= distr| on| over))?|一様(?=分布)",
    "Pareto": r"pareto|パレート",
    "Weibull": r"weibull|ワイブル",
    "Rayleigh": r"rayleigh|レイリー",
    "Cauchy": r"cauchy(?![-– ]+schwar)|コーシー(?=分布)",
    "": r"multinomial|dirichlet|hypergeometric|categorical|wishart|gumbel|von mises|logistic|probit"
    r"|normal-(?:inverse-)?gamma|多項分布",
}
_WORD = re.compile("|".join(rf"(?<![A-Za-z\\])({words})(?![A-Za-z])" for words in _IN_WORDS.values()), re.IGNORECASE)
_QUALIFIED = re.compile(
    r"(?i)(?:shifted|truncated|inflated|multivariate|bivariate|half|folded|skew|discrete|generali[sz]ed|two-parameter"
    r"|compound|log|多変量|切断|離散)[- $]*$"
)
_OF_PHI = re.compile(r"(?i)^(?=.*\$\\(?:var)?phi\b).*standard normal (?:dens|distribution function|cumul|[cp]\.?d\.?f)")
_OPERATOR = re.compile(r"\s*(?:[-+/*]|\^\{?\d|\\(?:cdot|times)(?![A-Za-z]))")
_CALL = re.compile(r"(?<![A-Za-z_^])(\\?[A-Za-z][A-Za-z-]*(?:\^\{?2\}?)?)[ $]*([(\[])")
_ROLES = {
    "mean": r"mean|expectation|expected value|平均|期待値",
    "variance": r"variance|分散",
    "sd": r"standard deviation|標準偏差",
    "precision": r"precision|精度",
    "rate": r"rate|intensity|率",
    "scale": r"scale|尺度",
    "shape": r"shape|形状",
    "location": r"location|位置",
    "p": r"probability(?: of success)?|確率",
    "": r"parameters?|パラメー[タター]+|母数|on|over|区間",
}
_ROLE = re.compile(
    "(?:" + "|".join(f"(?<![A-Za-z])({words})" for words in _ROLES.values()) + r")"
    r"(?: parameter| is| of| equal to| the interval|母数|パラメータ|が|は|を|\s)*"
    r"(?:\$(?P<value>[^$]+)\$(?:,? and \$(?P<second>[^$=~]+)\$)?|(?P<number>\d+(?:\.\d+)?|zero|one)\b)"
)
_ORDERS: dict[str, list[tuple[str, ...]]] = {
    "exponential": [("rate",), ("mean",)],
    "gamma": [("shape", "rate"), ("shape", "scale")],
    "Laplace": [("location", "scale"), ("location", "rate")],
    "Pareto": [("shape", "scale"), ("scale", "shape")],
    "Weibull": [("shape", "scale"), ("scale", "shape")],
}
_BY_ONE_LETTER = {"P": "Poisson", "pi": "Poisson", "E": "Exp", "G": "Geometric"}
LOOSELY_DEFINED = frozenset(
    ["Pareto", "Weibull", "Rayleigh", "negative binomial", "Pascal", "inverse gamma", "inverse Gaussian", "Gumbel"]
)
"""Authors give these more parametrisations than are listed here."""


class Parametrisation(NamedTuple):
    family: str
    arguments: tuple[tuple[str, str], ...]
    """Each keyword with its formula."""

    def __str__(self) -> str:
        return f"{self.family}({', '.join(f'{keyword}={value}' for keyword, value in self.arguments)})"


class LawMention(NamedTuple):
    start: int
    end: int
    family: str
    """Empty for a law that the table lacks."""
    meanings: tuple[Parametrisation, ...]
    """Empty if its arguments are not given."""
    follows_tilde: bool = False


def law_mentions(sentence: str, context: str) -> list[LawMention]:
    """`context` is the text around it, which may say what an argument means."""
    calls = list(_calls(sentence, context))
    found = list(calls)
    for word in _WORD.finditer(sentence):
        family = list(_IN_WORDS)[(word.lastindex or 1) - 1]
        if any(call.family == family or call.start <= word.start() < call.end for call in calls):
            continue
        if family == "normal" and _OF_PHI.search(sentence):
            continue
        if _QUALIFIED.search(sentence[: word.start()]) or _is_the_prior_of_a_pair(word):
            family = ""
        # Japanese puts the arguments before the name.
        stretch = sentence[word.end() :] if word[0].isascii() else sentence[: word.start()]
        meanings = _from_words(family, stretch, context) if family else ()
        if family == "normal" and re.search(r"(?i)(?:standard |標準)$", sentence[: word.start()]):
            meanings = (Parametrisation(family, (("mean", "0"), ("variance", "1"))),)
        found.append(LawMention(word.start(), word.end(), family, meanings))
    for tilde in re.finditer(r"~[ $]*", sentence):
        if not any(0 <= each.start - tilde.start() <= len(tilde[0]) + 1 for each in found):
            found.append(LawMention(tilde.end(), tilde.end(), "", ()))
    return [each._replace(follows_tilde=sentence[: each.start].rstrip(" $").endswith("~")) for each in sorted(found)]


def _is_the_prior_of_a_pair(word: re.Match[str]) -> bool:
    """In "the Poisson-gamma model", the gamma law is not that of the data."""
    text = word.string
    gaps = (text[min(word.end(), each.end()) : max(word.start(), each.start())] for each in _WORD.finditer(text))
    return word[0].lower() in ("gamma", "beta") and any(gap in ("-", "–", "--", " ") for gap in gaps)


def counted_by_i(law: Parametrisation) -> Parametrisation:
    """Where the size is N, a subscript n is the observation's index."""
    return law._replace(arguments=tuple((role, re.sub(r"_(?:n|\{n\})", "_i", value)) for role, value in law.arguments))


def families_in(sentence: str) -> set[str]:
    """Those that it names in words."""
    words = (word for word in _WORD.finditer(sentence) if not _is_the_prior_of_a_pair(word))
    return {list(_IN_WORDS)[(word.lastindex or 1) - 1] for word in words} - {""}


def _calls(sentence: str, context: str) -> Iterator[LawMention]:
    for call in _CALL.finditer(sentence):
        name, before = call[1].lstrip("\\"), sentence[: call.start()]
        if name == "n" and re.match(r"[^()]*,[^()]*\)[ $]*(?:population|distribution)", sentence[call.end() :]):
            name = "N"
        if name == "N" and (logarithm := re.search(r"(?<=~)\s*\\?(?:ln|log)\s*$", before)):
            name, before = "Lognormal", before[: logarithm.start()]
        after_tilde = before.rstrip(" $").endswith("~")
        end = closing_bracket(sentence, call.end())
        inside = re.sub(r", ([a-z]{2,}) , ?=", r"\1 =", sentence[call.end() : end].replace("$", ""))
        arguments = split_outside_brackets(inside, ",")
        if name.lower() in AMBIGUOUS and (after_tilde or "従" in sentence):
            trials = re.fullmatch(r"\d+|[nmNk]", arguments[0]) if arguments else None
            name = "Bernoulli" if len(arguments) == 1 else "Bin" if name == "B" and trials else "Beta"
        if after_tilde and len(arguments) == 1:
            name = _BY_ONE_LETTER.get(name, name)
        elif after_tilde and len(arguments) == 2 and name == "G":
            name = "Gamma"
        stands_alone = before.count("$") % 2 == 0 or before.rstrip().endswith("$")
        is_whole = stands_alone and (sentence[end + 1 :].lstrip().startswith("$") or before.count("$") % 2 == 0)
        is_function = name in ("t", "F", "exp") or call[1] in (r"\Gamma", r"\gamma", r"\beta") or len(name) == 1
        if not is_a_law(name) or re.search("[|;]", inside) or not (after_tilde or is_whole):
            continue
        if is_function and not after_tilde and not (name in "NU" and len(arguments) == 2):
            continue
        is_altered = _QUALIFIED.search(before) or (after_tilde and _OPERATOR.match(sentence, end + 1))
        family = "" if is_altered else family_named(name).name
        meanings = from_arguments(family, arguments, context) if family else ()
        yield LawMention(len(before), end + 1, family, meanings)


def roles_in(text: str) -> Iterator[tuple[str, str]]:
    """The pairs in "mean $a$ and variance $b$", each without its range."""
    for role, words in _ROLES.items():
        said = (
            rf"\$({NAME}{SQUARE}?)[^$,]*\$ ?(?:(?:is|denotes|being) (?:the|its|an?) (?:unknown |known )?|は)(?:{words})"
        )
        yield from ((role, value) for value in re.findall(rf"{said}(?! ?\$)", text) if role)
    for found in _ROLE.finditer(text):
        role = next(role for role, word in zip(_ROLES, found.groups(), strict=False) if word)
        number = {"zero": "0", "one": "1"}.get(found["number"], found["number"])
        for value in filter(None, (found["value"], found["second"] if not role else None, number)):
            value = re.sub(r"^[-\d\s]+(?:<|\\leq?)|(?<=\w) ?\([^(),]*(?:[<>]|\\in\b).*\)$", "", value)
            yield role, re.split(r"[<>]|\\(?:in|[lg]eq?)(?![A-Za-z])", value)[0].strip()


def _from_words(family: str, stretch: str, context: str) -> tuple[Parametrisation, ...]:
    pairs = list(roles_in(stretch))
    member = family_named(family)
    keywords = [keyword_of(symbol) for symbol in (*member.parameters, *(c.symbol for c in member.conventions))]
    named = {role: value for role, value in reversed(pairs) if role in keywords}
    plain = [part for role, value in pairs if not role for part in split_outside_brackets(_unbracketed(value), ",")]
    if len(named) == len(member.parameters) and family != "geometric":
        return (Parametrisation(family, tuple((role, named[role]) for role in keywords if role in named)),)
    if family == "Bernoulli":
        plain = plain or [value for role, value in pairs if role == "mean"]
    if family == "binomial" and (trials := re.search(r"\$([^$]+)\$ (?:independent )?trials", context)):
        plain = plain or [trials[1]]
    arguments = [*plain, *([named["p"]] if "p" in named else [])]
    return from_arguments(family, arguments, context)


def _unbracketed(value: str) -> str:
    is_list = value[:1] in "([" and closing_bracket(value, 1) == len(value) - 1
    return value[1:-1] if is_list else value


def from_arguments(family: str, arguments: list[str], context: str) -> tuple[Parametrisation, ...]:
    own = tuple(map(keyword_of, family_named(family).parameters))
    if len(arguments) != len(own):
        return ()
    if family in ("geometric", "negative binomial"):
        return _waiting_times(family, arguments, context)
    # After "α = 0.25" the text goes on in the letter, and after "θ = τ" in the value.
    arguments = [
        re.sub(rf"^({NAME}{SQUARE}?) ?=(?: ?[\d.]+$|(.*))", lambda m: m[2] or m[1], each) for each in arguments
    ]
    keyed = [re.fullmatch(r"(?:[\s,]*([a-z]{2,})[\s,]*=)?(.*)", argument) for argument in arguments]
    arguments = [found[2].strip() for found in keyed if found]
    orders = _spreads(own[0], arguments[1]) if family in ("normal", "lognormal") else _ORDERS.get(family, [own])
    said = {(role, value.replace(" ", "")) for role, value in roles_in(context)}
    said |= {(found[1], found[2].replace(" ", "")) for found in keyed if found and found[1]}
    last = arguments[-1].replace(" ", "")
    if family == "exponential":
        said |= {("mean", value) for role, value in said if role == "scale"}
        said |= {("rate", last)} if {("mean", f"1/{last}"), ("mean", rf"\frac{{1}}{{{last}}}")} & said else set()
        said |= {("mean", last)} if {("rate", f"1/{last}"), ("rate", rf"\frac{{1}}{{{last}}}")} & said else set()
    if family in ("normal", "lognormal"):
        orders = [(own[0], role) for role in ("variance", "sd", "precision") if (role, last) in said] or orders
    fixed = [order for order in orders if (order[-1], last) in said]
    worded = [order for order in orders if order[-1] != "mean" and re.search(rf"\b{order[-1]}\b", context)]
    orders = fixed or (worded if family == "gamma" else []) or orders
    return tuple(Parametrisation(family, tuple(zip(order, arguments, strict=True))) for order in orders)


def _spreads(first: str, second: str) -> list[tuple[str, ...]]:
    """What the second argument of a normal law may be."""
    if re.search(rf"{SQUARE}|\^\{{-1\}}", second) or second == "1":
        roles = ["variance"]
    elif re.search(r"\\sigma|\\sqrt", second):
        roles = ["sd", "variance"]
    elif "/" in second or "frac" in second:
        roles = ["variance"]
    else:
        roles = ["variance", "precision" if re.search(r"\\tau|\\lambda", second) else "sd"]
    return [(first, role) for role in roles]


def _waiting_times(family: str, arguments: list[str], context: str) -> tuple[Parametrisation, ...]:
    """The law may count the trials or only the failures."""
    pairs = (("successes", arguments[0] if len(arguments) > 1 else "1"), ("p", arguments[-1]))
    failures = Parametrisation("negative binomial", pairs)
    trials = Parametrisation(family, pairs[1:]) if family == "geometric" else Parametrisation("Pascal", pairs)
    from_zero = re.search(r"number of failures|failures before|失敗.{0,3}回数|[={] ?0, ?1,", context)
    from_one = re.search(r"number of (?:trials|tosses|attempts)|試行回数|(?<![ij] )(?<![ij])[={] ?1, ?2,", context)
    return (
        (failures,) if from_zero and not from_one else (trials,) if from_one and not from_zero else (trials, failures)
    )


def qualified_families(text: str) -> set[str]:
    """Those that a word changes, as "discrete" does the uniform law, whose symbol may then mean the changed one."""
    marks = (found for found in _WORD.finditer(text) if _QUALIFIED.search(text[: found.start()]))
    return {family for found in marks for family, word in zip(_IN_WORDS, found.groups(), strict=False) if word}
