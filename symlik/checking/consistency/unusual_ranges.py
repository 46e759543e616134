"""Letters are drawn from their usual ranges. Tell when a range that the text states may change a link's truth."""

from __future__ import annotations

import re
from collections.abc import Iterable

from symlik.checking.consistency.terms import INFINITY, Term, free_letters, walk
from symlik.checking.prose import formulas_in
from symlik.checking.scopes.ranges import Condition, conditions_in
from symlik.checking.scopes.statements import normalised

_USUAL_SET = re.compile(r"[(\[]\s*0\s*,\s*(?:1|\+?\s*\\infty)\s*[)\]]|.*(?:\\\{|N|\+).*")
_IN_PIECES = frozenset(["abs", "max", "min", "indicator", "cases"])
_OF_POSITIVES = frozenset(["sqrt", "log"])


class UnusualRanges:
    def __init__(self) -> None:
        self.may_be_negative: dict[str, bool] = {}
        """For each letter that has such a range."""

    def note(self, text: str) -> None:
        for formula in formulas_in(normalised(text)):
            conditions = conditions_in(formula)
            for name in {each.name for each in conditions}:
                own = [each for each in conditions if each.name == name]
                if not _is_usual(name, own):
                    lows = [each.text for each in own if each.kind == "low"]
                    self.may_be_negative[_base(name)] = not lows or "-" in lows[0]

    def bear_on(self, sides: Iterable[Term], is_inequality: bool) -> bool:
        """An identity between smooth formulas holds in any range, if it holds in one."""
        sides = list(sides)
        ranged = {_base(each.name) for side in sides for each in free_letters(side)} & self.may_be_negative.keys()
        parts = [each for side in sides for each in walk(side)]
        may_be_negative = any(self.may_be_negative[name] for name in ranged)
        return bool(ranged) and (
            is_inequality
            or INFINITY in parts
            or any(each.kind == "integral" or each.name in _IN_PIECES for each in parts)
            or (may_be_negative and any(_needs_a_positive(each, ranged) for each in parts))
        )


def _is_usual(name: str, conditions: list[Condition]) -> bool:
    """Above 0 with any upper end, or a count from some number on."""
    kinds = {each.kind: each.text.strip() for each in reversed(conditions)}
    if "set" in kinds:
        return bool(_USUAL_SET.fullmatch(kinds["set"]))
    return kinds.get("low") == "0" or (name in ("n", "N", "i", "j") and "low" in kinds)


def _needs_a_positive(term: Term, names: set[str]) -> bool:
    is_a_root = term.kind == "power" and not (term.parts[1].kind == "number" and term.parts[1].name.isdigit())
    if not (is_a_root or (term.kind != "letter" and term.name in _OF_POSITIVES)):
        return False
    return any(_base(each.name) in names for each in free_letters(term.parts[0]))


def _base(name: str) -> str:
    return name.partition("_")[0].lower()
