"""The formulas that differ from a given one by a single slip of the pen."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from itertools import islice

from symlik.checking.consistency.terms import (
    BINDERS,
    ONE,
    TWO,
    Term,
    add,
    free_letters,
    multiply,
    negative,
    number,
    power,
    reciprocal,
    walk,
)

_MOST_REPAIRS = 400
Repair = tuple[Term, str]
"""With the slip that it mends."""


def repairs_of(formula: Term, size: Term, may_remove: bool) -> Iterator[Repair]:
    """A part may have been dropped for a good reason, so only the later side of a step `may_remove` one."""
    uses = Counter(each for each in walk(formula) if each.kind == "letter" and each.name not in "ij")
    repeated = [each for each, count in sorted(uses.items()) if count > 1]

    def changes(term: Term, role: str) -> Iterator[Repair]:
        is_whole = role not in ("multiply", "reciprocal", "negative", "base")
        if is_whole:
            yield negative(term), "a sign is wrong"
            for factor, name in ((TWO, "2"), (size, size.name)):
                yield multiply(factor, term), f"a factor {name} is missing"
                yield multiply(reciprocal(factor), term), f"a divisor {name} is missing"
        if role == "exponent" or (term.kind == "letter" and role != "base"):
            yield from ((add(term, step), "a term 1 is missing or too many") for step in (ONE, negative(ONE)))
        if term.kind == "number" and term.name.isdigit():
            near = {int(term.name) + step for step in (-1, 1, -2, 2)} - {0, -1, -2}
            yield from ((number(each), f"{term.name} should be {each}") for each in sorted(near))
        if role in ("multiply", "reciprocal") and term.kind != "number":
            yield reciprocal(term), "a factor is on the wrong side of the bar"
            yield power(term, TWO), "a square is missing"
            yield power(term, size), f"a power {size.name} is missing"
        if may_remove and role in ("multiply", "add"):
            yield (
                ONE if role == "multiply" else number(0),
                f"a {'factor' if role == 'multiply' else 'term'} is too many",
            )
        if may_remove and term in repeated:
            others = sorted(each for each in free_letters(formula) if each != term and each.name not in "ij")
            yield from ((each, f"{term.name} stands for {each.name}") for each in others)
        if term.kind in ("letter", "call", "moment"):
            return
        for place, part in enumerate(term.parts[: 1 if term.kind in (*BINDERS, "derivative") else None]):
            inner = ("base", "exponent")[place] if term.kind == "power" else term.kind
            for changed, slip in changes(part, inner) if term.name != "indicator" else ():
                yield term._replace(parts=(*term.parts[:place], changed, *term.parts[place + 1 :])), slip

    return islice(changes(formula, "side"), _MOST_REPAIRS)
