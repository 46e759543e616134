"""Laws for the variables of a general theorem. What holds for one with no symmetry or special value holds for all."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from itertools import product

from sympy import Add, Expr, Interval, Mul, Poly, Range, Rational, S, Symbol, exp, sqrt, symbols

from symlik.checking.scopes.chains import unspaced
from symlik.proof.declaration import Declaration
from symlik.proof.declare import declare

_VARIABLE = re.compile(r"(?<![A-Za-z\\])[XYZ](?![A-Za-z])|(?<=[a-z\d])[XYZ]|(?<=[XYZ])[XYZ]")
_INDEPENDENT = re.compile(r"(?i)(?<!not )independen|\\perp|独立")
_GREEK_NAME = re.compile(r"(\\(?:mu|sigma|rho))(?:\^\{?\d\}?)?(_\{\w+\}|_\w|)")
_NEEDS_A_LINE = re.compile(
    r"'|partial|\\frac\{\W*(?:mathrm\W)?d|\\int(?:\\limits)?\s*(?:_(?:\{[^{}]*\}|\S)\s*)?\^(?!\W*infty)|\\int(?:\\limits)?\s*_\{?[0a-z]"
)
"""An integral over all of a variable's values needs none: it may be taken as a sum."""
_WEIGHTS = (4211, 353, 739, 557, 197, 89, 941, 131, 283, 61, 431, 673)
_LOW, _HIGH = -1, 2


def arbitrary_laws(display: str, definitions: list[str], lead: str) -> Iterator[Declaration]:
    """For up to three variables, which are independent only if the words before the display say so."""
    defined = {formula.partition("=")[0].strip() for formula in definitions}
    names = tuple(sorted({name.lower() for name in {*_VARIABLE.findall(" ".join([display, *definitions]))} - defined}))
    is_discrete = not _NEEDS_A_LINE.search(display)
    if 0 < len(names) <= 2 + is_discrete and not re.search(r"[XYZ]\}?_|\\(?:bar|overline|hat)", display):
        yield _polynomial_law(names, is_discrete, False)
        if len(names) == 2 and _INDEPENDENT.search(lead):
            yield _polynomial_law(names, is_discrete, True)


def moment_letters(capitals: str, display: str) -> list[tuple[str, str]]:
    """The display's names for these variables' means, variances and correlation, with their formulas."""
    found = {
        name: formula
        for own in capitals
        for sub in (f"_{own}", f"_{own.lower()}", *([""] if own == capitals[0] else []))
        for name, formula in ((rf"\mu{sub}", f"E[{own}]"), (rf"\sigma{sub}", rf"\sqrt{{\mathrm{{Var}}({own})}}"))
    }
    pair = ", ".join(capitals)
    for sub in (f"_{{{capitals}}}", f"_{{{capitals.lower()}}}") if len(capitals) == 2 else ():
        found |= {rf"\sigma{sub}": rf"\mathrm{{Cov}}({pair})"}
        found |= dict.fromkeys([rf"\rho{sub}", r"\rho"], rf"\mathrm{{Corr}}({pair})")
    written = {unspaced(f"{name}{sub}") for name, sub in _GREEK_NAME.findall(display)}
    return [(name, formula) for name, formula in found.items() if unspaced(name) in written]


@cache
def _polynomial_law(names: tuple[str, ...], is_discrete: bool, is_independent: bool) -> Declaration:
    variables = symbols(names)

    def polynomial(letters: tuple[Symbol, ...], first: int) -> Expr:
        powers = product(range(3 if len(letters) < 3 else 2), repeat=len(letters))
        return Add(*(w * Mul(*map(pow, letters, own)) for w, own in zip(_WEIGHTS[first:], powers, strict=False)))

    def mass(power: int) -> Expr:
        if is_discrete:
            return S(sum(k**power for k in range(_LOW, _HIGH + 1)))
        return Rational(_HIGH ** (power + 1) - _LOW ** (power + 1), power + 1)

    factors = (polynomial((x,), 3 * k) for k, x in enumerate(variables))
    kernel = Mul(*factors) if is_independent else polynomial(variables, 0)
    total = sum(weight * Mul(*map(mass, powers)) for powers, weight in Poly(kernel, *variables).terms())
    values = Range(_LOW, _HIGH + 1) if is_discrete else Interval.open(_LOW, _HIGH)
    # A declaration needs a parameter, which is then taken out again.
    tilt = Symbol("tilt")
    model = declare(kernel * tilt, dict.fromkeys(variables, values), {tilt: Interval(1, 2)}, None, None, None, None, 1)
    originals = {x: model.originals[x] for x in model.support}
    return replace(model, density=model.density.xreplace({tilt: 1 / total}), params={}, originals=originals)


def bivariate_normal(text: str) -> Declaration | None:
    """In the letters that the text uses, if it names that law."""
    label = re.search(r"\\sigma(?:\^\{?2\}?)?_\{?([Xx1])", text)
    if not (label and re.search(r"(?i)bivariate (?:normal|gaussian)|jointly (?:normal|gaussian)|[2二]変量正規", text)):
        return None
    is_numbered = re.search(r"[Xx]_\{?2", text) is not None and not re.search(r"(?<![A-Za-z\\])Y", text)
    return _bivariate_normal(("x_1", "x_2") if is_numbered else ("x", "y"), {"X": "XY", "x": "xy", "1": "12"}[label[1]])


@cache
def _bivariate_normal(names: tuple[str, str], labels: str) -> Declaration:
    variables, rho = symbols(names), Symbol("rho")
    means, scales = ([Symbol(f"{letter}_{label}") for label in labels] for letter in ("mu", "sigma"))
    u, v = ((x - mean) / scale for x, mean, scale in zip(variables, means, scales, strict=True))
    density = exp(-(u**2 - 2 * rho * u * v + v**2) / (2 * (1 - rho**2))) / (2 * S.Pi * Mul(*scales) * sqrt(1 - rho**2))
    params = dict.fromkeys(means, S.Reals) | dict.fromkeys(scales, Interval.open(0, S.Infinity))
    params[rho] = Interval.open(-1, 1)
    return declare(density, dict.fromkeys(variables, S.Reals), params, None, None, None, None, 1)
