"""Give the names that no model explains the formulas that the text has equated them to."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial

from sympy import S

from symlik.checking.scopes.chains import chains_in, opens_with_a_sign, sides_of, unspaced
from symlik.reader import ReadError
from symlik.reader.formula_reader import CONSTANT
from symlik.reader.free_letters import impose_definition, parse_with_free_letters
from symlik.reader.names import EPSILON
from symlik.reader.parsed_text import ParsedText
from symlik.reader.vocabulary import Vocabulary
from symlik.time_limits import OutOfTimeError, bounded

_FONT = re.compile(r"\\(?:math(?:rm|it|sf)|text(?:rm)?|operatorname)")
_NAME = re.compile(
    r"(?P<name>(?:\\[A-Za-z]+?|[A-Za-z]|[A-Z]{2,5}c?)(?:_\\?\w+)?(?:\^-1)?)(?:\^2|(?P<call>\([\w\\,;|]+\)))?"
)
_OF_A_LAW = re.compile(r"(?:[EVPLpl]|\\(?:ell|pi|Pr))|\\(?:hat|bar|tilde|frac|sqrt|log|ln|exp|sum|math)\w*")
_RECIPROCAL = re.compile(r"\s*\\[dt]?frac\s*(?:\{1\}|1)\s*\{(.*)\}\s*")
_DEEPEST = 4


def impose_definitions(vocabulary: Vocabulary, display: str, earlier: Iterable[str], later: Iterable[str]) -> bool:
    """Return whether the display's own subject took a formula. It takes no later one, which may repeat its slip."""
    chains = [sides_of(chain) for chain in chains_in(display)]
    subjects = {name for sides in chains for name, *_ in _equations([sides[:2]])}
    stated = [
        *_equations([sides[1:] for sides in chains], functions_only=True),
        *_equations(_sides(earlier)),
        *(each for each in _equations(_sides(later)) if each[0] not in subjects),
    ]
    formulas = {name: (side, formula) for name, side, formula in reversed(stated)}
    needed: list[str] = []

    def visit(text: str, path: tuple[str, ...]) -> None:
        for name in (name for name in formulas if name not in (*needed, *path) and _mentions(text, name)):
            if len(path) < _DEEPEST:
                visit(formulas[name][1], (*path, name))
                needed.append(name)

    visit(display, ())
    # A function's own letters must be read before they take a value.
    needed = [name for name in needed if not _has_a_meaning(vocabulary, formulas[name][0])]
    vocabulary.conventions = {**vocabulary.conventions, "algebra": "plain"}
    for name in sorted(needed, key=lambda name: not name.endswith("(")):
        with suppress(ReadError, OutOfTimeError, ArithmeticError, TypeError, ValueError):
            bounded(partial(impose_definition, vocabulary, *formulas[name]))
    return not subjects.isdisjoint(needed)


def _has_a_meaning(vocabulary: Vocabulary, name: str) -> bool:
    with suppress(ReadError):
        value = (parse_with_free_letters if "(" in name else ParsedText)(vocabulary, name).only_formula()
        return value not in (CONSTANT, EPSILON, S.EulerGamma)
    return False


def _sides(formulas: Iterable[str]) -> list[list[str]]:
    return [sides_of(each) for each in formulas if not (opens_with_a_sign(each) or re.search("propto|approx", each))]


def _equations(chains: list[list[str]], functions_only: bool = False) -> Iterator[tuple[str, str, str]]:
    """Each name that stands alone before an equals sign: as looked for, as written, and its last formula."""
    for *sides, formula in filter(None, chains):
        for side in sides:
            if inverse := _RECIPROCAL.fullmatch(side):
                yield from _equations([[inverse[1], rf"\frac{{1}}{{{formula}}}"]], functions_only)
            found = _NAME.fullmatch(_plain(side))
            if found and not _OF_A_LAW.fullmatch(found["name"]) and (found["call"] or not functions_only):
                name = found["name"] + "(" * bool(found["call"])
                if not _mentions(formula, name):
                    yield name, side, formula


def _plain(text: str) -> str:
    return unspaced(_FONT.sub("", text))


def _mentions(text: str, name: str) -> bool:
    commands = re.sub(r"\\[A-Za-z]+", lambda found: found[0] * (found[0] in name), _FONT.sub("", text))
    return re.search(rf"{re.escape(name)}(?![_])", unspaced(commands)) is not None
