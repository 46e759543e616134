"""What letters usually mean where a text leaves them to custom, or describes them only in words."""

from __future__ import annotations

import re
from collections.abc import Iterator

from symlik.checking.scopes.chains import chains_in, letters_in, sides_of, unspaced
from symlik.checking.scopes.formulas import NAME, as_latex, symbol_name
from symlik.checking.scopes.law_mentions import Parametrisation
from symlik.checking.scopes.specification import Specification
from symlik.reader.vocabulary import Vocabulary

_SQUARES = r"\sum_{{i=1}}^{n} ({a}_i - \bar{{{a}}})({b}_i - \bar{{{b}}})"
_CALL = re.compile(
    r"(?P<name>(?:\\?l(?:og|n))?\\?[A-Za-z]+)(?:[_^](?:\\?\w+))?(?:\((?P<first>[^|;]*?)(?P<rest>(?:[|;]|\\mid|\\vert).*)?\))?"
)
_NEW = r"_\{\s*[nN]\s*\+\s*1\s*\}|[_^](?:\{WORD\}|WORD)|\^\*|\^\{\*\}".replace(
    "WORD", r"(?:\\[a-z]+\{(?:new|pred|rep)\}|new|pred|rep)"
)
_LABELLED = re.compile(r"(?<![A-Za-z\\])([pf])_\{[^{}|]*(?:\||\\mid)([^{}]*)\}\(([^()|]*)\)")
_DATA = re.compile(r"(?<![A-Za-z\\])[xyXYD](?![A-Za-z])|[Dd]ata|\\math(?:bf|cal)[xyXYD]")


def usual_statistics(vocabulary: Vocabulary, display: str) -> Iterator[list[str]]:
    """Definitions of q, μ, s², S_xx and their kin, once for each divisor that authors use."""
    model = vocabulary.model
    if vocabulary.find("p") in model.params and "q" in letters_in(f"${display}$"):
        yield ["q = 1 - p"]
    columns = [s.name for s in (*model.covariates, *model.support) if len(s.name) == 1]
    for own in (name.upper() for name in columns[-1:] if re.search(r"\\mu|\\sigma", display)):
        labels = ("", f"_{own}", f"_{own.lower()}")
        yield [f for sub in labels for f in (rf"\mu{sub} = E[{own}]", rf"\sigma{sub}^2 = \mathrm{{Var}}({own})")]
    if model.n == 1 or not columns or not re.search(r"(?<![A-Za-z\\])[sSr]\s*[_^/}]", display):
        return
    n, y = str(model.n), columns[-1]
    sums = {a + b: _SQUARES.format(a=a, b=b, n=n) for a in columns[:2] for b in columns[:2]}
    for divisor in (f"{n}-1", n):
        found = [f"S_{{{case(pair)}}} = {formula}" for pair, formula in sums.items() for case in (str.lower, str.upper)]
        found += [rf"s_{{{pair}}} = \frac{{{formula}}}{{{divisor}}}" for pair, formula in sums.items()]
        if len(columns) == 2:
            cross, squares = sums["".join(columns)], " ".join(f"({sums[a + a]})" for a in columns)
            found += [rf"r_{{{''.join(columns)}}} = \frac{{{cross}}}{{\sqrt{{{squares}}}}}"]
        for letter in "sS":
            found += [rf"{letter}_{a}^2 = \frac{{{sums[a + a]}}}{{{divisor}}}" for a in columns[:2]]
            if len(columns) == 1:
                found += [rf"{letter}{sub}^2 = \frac{{{sums[y + y]}}}{{{divisor}}}" for sub in ("", f"_{n}")]
        yield found


def fitted_values(vocabulary: Vocabulary, stated: Specification | None, display: str) -> list[str]:
    """In a regression, the definitions of the fitted value, and then of the residual and its sum of squares."""
    law = stated.laws[0] if stated and vocabulary.model.covariates else None
    if not (stated and isinstance(law, Parametrisation) and re.search(r"RSS|SS[E_]|hat|e_", display)):
        return []
    names, y = {p.name for p in vocabulary.model.params}, stated.variable
    mean = re.sub(NAME, lambda found: with_hat(found[0]) if symbol_name(found[0]) in names else found[0], law[1][0][1])
    squares = [
        rf"{name} = \sum_i ({y}_i - \hat{{{y}}}_i)^2" for name in (r"\mathrm{RSS}", r"\mathrm{SSE}", "RSS", "SSE")
    ]
    residuals = [rf"{e}_i = {y}_i - \hat{{{y}}}_i" for e in ("e", r"\hat{\varepsilon}", r"\hat{\epsilon}", r"\hat{e}")]
    return [rf"\hat{{{y}}}_i = {mean}", *residuals, *squares] if law[1][0][0] == "mean" else []


def with_hat(name: str) -> str:
    letter, mark, script = name.partition("_")
    return rf"\hat{{{letter}}}{mark}{script} "


def usual_meanings(vocabulary: Vocabulary, display: str) -> Iterator[str]:
    """The display with the model's own quantity in place of a left side such as `p(y | mu, tau)` or `pi_J(theta)`."""
    model, chains = vocabulary.model, chains_in(display)
    written = sides_of(chains[0])[:1] if chains and model.params else []
    plain = re.sub(r"\\(?:math(?:rm|cal|bb)|text|operatorname)", "", unspaced(written[0])) if written else ""
    call = _CALL.fullmatch(plain)
    if (
        call is None
        or written[0] not in display
        or re.search(r"[-+/\d]|frac", re.sub(r"[_^]\w", "", call["first"] or ""))
    ):
        return
    name = re.sub(r"^\\?l(?:og|n)", "", call["name"])
    if name not in ("p", "P", "Pr", r"\Pr", "f", "g", "L", r"\pi"):
        return
    parameters = ", ".join(as_latex(p.name) for p in model.params)
    variable, is_of_data = next(iter(model.support)).name, call["first"] is None or _DATA.search(call["first"])
    if name == "L" or is_of_data:
        meanings = [f"L({parameters})", *([] if name == "L" else [f"f({variable}; {parameters})"])]
    elif vocabulary.posterior:
        meanings = [rf"\pi({parameters} \mid D)" if _DATA.search(call["rest"] or "") else rf"\pi({parameters})"]
    else:
        meanings = []
    for meaning in meanings:
        parts = re.split(rf"(?<![A-Za-z\\]){re.escape(written[0])}(?![A-Za-z])", display)
        yield ((r" \log " if name != call["name"] else " ") + meaning).join(parts)


def without_labels(display: str) -> str:
    """`p_{θ | X}(θ)` as `p(θ | x)`."""
    return _LABELLED.sub(
        lambda found: f"{found[1]}({found[3]} | {found[2].replace('X', 'x').replace('Y', 'y')})", display
    )


def with_a_new_observation(vocabulary: Vocabulary, display: str) -> str | None:
    """The display with a spare letter for the next observation, if it has one or is about a value given the data."""
    own = "|".join(f"{x.name}|{x.name.upper()}" for x in vocabulary.model.support)
    spare = next((s for s in "uvwz" if vocabulary.find(s) is None and not re.search(rf"\b{s}\b", display)), None)
    if not (vocabulary.posterior and spare and re.search(r"\||\\mid|\\vert", display)):
        return None
    new = rf"\\(?:wide)?tilde\s*(?:\{{(?:{own})\}}|(?:{own})(?![A-Za-z]))|(?<![A-Za-z\\])(?:{own})(?:{_NEW})"
    return re.sub(new, f" {spare}", display)


def with_a_normaliser(display: str, letters: set[str]) -> str | None:
    """A density or a likelihood whose first factor, its one unknown letter or a `c(x)`, is made a constant."""
    if not re.match(r"[^=]*(?:\\pi|\\ell|(?<![A-Za-z\\])[fpLlP])\}?(?:_\S+)?\s*(?:\\left)?\([^=]*=", display):
        return None
    plain = "".join(name for name in letters if name in "ckKAZN") if len(letters) == 1 else ""
    factor = r"[chkK]\s*\((?:[^()\\]|\\[lc]?dots)*\)" + (rf"|{plain}(?![A-Za-z_(^!])" if plain else "")
    text = re.sub(
        rf"(=[\s&]*)(?:{factor}|\\[dt]?frac\{{1\}}\{{(?:{factor})\}})(?!\s*[-+])", r"\1 \\mathrm{const} ", display
    )
    return text if text != display else None
