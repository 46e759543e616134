"""Read the density and the sets that declare a model, before the model exists."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from sympy import Expr, FiniteSet, Interval, Range, S, Set, Symbol

from symlik.proof.declaration import Declaration
from symlik.proof.domain import REALS
from symlik.proof.nodes import Node, is_one_formula, symbols_in
from symlik.proof.translate import to_public
from symlik.reader.errors import ReadError
from symlik.reader.parsed_text import ParsedText
from symlik.reader.syntax import Syntax
from symlik.reader.tokens import Token
from symlik.reader.vocabulary import Vocabulary

_POSITIVE = Interval.open(0, S.Infinity)
_NAMED_SETS = {
    **dict.fromkeys(["R", "Reals", "reals", "real"], S.Reals),
    **dict.fromkeys(["Z", "Integers", "integers"], S.Integers),
    **dict.fromkeys(["Naturals", "N+", "Z+", "N1", "Z>0"], S.Naturals),
    **dict.fromkeys(["Naturals0", "N0", "Z>=0", "Zge0", "Zgeq0"], S.Naturals0),
    **dict.fromkeys(["positive", "R+", "R>0"], _POSITIVE),
    **dict.fromkeys(["nonnegative", "R>=0", "Rge0", "Rgeq0"], Interval(0, S.Infinity)),
}
_SYMPY_BRACKETS = {
    "Interval.open": "()",
    "Interval.Lopen": "(]",
    "Interval.Ropen": "[)",
    "Interval": "[]",
    "FiniteSet": "{}",
}


def parse_density(text: str, names: Iterable[str], wide_slash: bool = False) -> Expr:
    """With `wide_slash`, a/bc is a/(bc), and otherwise it is refused."""
    parsed = _parse_without_model(text, names)
    parsed.reading.offers_slashes = wide_slash
    first = parsed.statements[0] if len(parsed.statements) == 1 else None
    headed = first is not None and [sign.text for sign in first.signs] == ["="]
    return _to_sympy(parsed, first.sides[1] if first and headed else parsed.only_side())


def parse_set(text: str, names: Iterable[str]) -> Set:
    word = "".join(filter(lambda character: character not in "\\{}_^$ ", str(text))).replace("mathbb", "")
    word = word.translate(str.maketrans("ℝℕℤ₀₊⁺", "RNZ0++"))
    if word in _NAMED_SETS:
        return _NAMED_SETS[word]
    if word == "N":
        raise ReadError("authors differ on whether N holds 0", 0, ("{0, 1, ...}", "{1, 2, ...}"), text)
    head, _, rest = str(text).strip().partition("(")
    counted = head == "Range"
    if rest.endswith(")") and (counted or head in _SYMPY_BRACKETS):
        text = rest[:-1].join(_SYMPY_BRACKETS.get(head, "[]"))
    parsed = _parse_without_model(text, names)
    side = parsed.only_side()
    group = parsed.tree(side)
    group = group.parts[0] if group.kind == "term" and len(group.parts) == 1 else group
    items = group.parts[0].items if group.kind == "group" and group.parts and not group.scripted else ()
    values = [None if item.core.kind == "dots" else _to_sympy(parsed, _tokens_of(item, side)) for item in items]
    found = _build_set(group.text, values, counted)
    if found is None:
        raise ReadError(
            "a set is written as (0, 1], {0, 1}, {0, 1, ..., m}, {1, 2, ...} or Reals", group.start, text=text
        )
    return found


def _build_set(brackets: str, values: list[Any], counted: bool) -> Set | None:
    if not values:
        return None
    if brackets in ("()", "(]", "[)", "[]") and len(values) == 2 and None not in values:
        low, high = values
        return Range(low, high) if counted else Interval(low, high, brackets[0] == "(", brackets[1] == ")")
    if brackets not in ("{}", r"\{\}"):
        return None
    if None not in values:
        return FiniteSet(*values)
    first, last = values[: values.index(None)], values[values.index(None) + 1 :]
    if not first or len(last) > 1 or None in last or any(value - first[0] != k for k, value in enumerate(first)):
        return None
    if any(end.is_number and not end.is_Integer for end in (first[0], *last)):
        return None
    if not last and first[0] in (0, 1):
        return S.Naturals if first[0] else S.Naturals0
    return Range(first[0], last[0] + 1 if last else S.Infinity)


def _tokens_of(item: Syntax, side: list[Token]) -> list[Token]:
    return [token for token in side[1:-1] if item.start <= token.start and token.end <= item.end]


def _parse_without_model(text: str, names: Iterable[str]) -> ParsedText:
    """To the reader, the names are the known constants of a model that has nothing else."""
    symbols = [Symbol(str(name).removesuffix("**2").removesuffix("^2")) for name in names]
    index, size = Symbol("no index"), Symbol("no size")
    known, originals = dict.fromkeys(symbols, REALS), {symbol: symbol for symbol in symbols}
    return ParsedText(Vocabulary(Declaration(S.One, {}, {}, known, {}, {}, index, size, originals)), text)


def _to_sympy(parsed: ParsedText, side: list[Token]) -> Expr:
    model = parsed.vocabulary.model
    value = to_public(model, parsed.formula(side))
    if not is_one_formula(value) or value.has(Node) or not symbols_in(value) <= model.known.keys():
        known = ", ".join(map(str, model.known))
        raise ReadError(
            f"only numbers, functions and the declared symbols ({known}) may stand here", 0, text=parsed.text
        )
    return _reevaluate(value)


def _reevaluate(expr: Any) -> Any:
    """As SymPy would have built it."""
    return expr.func(*map(_reevaluate, expr.args)) if expr.args else expr
