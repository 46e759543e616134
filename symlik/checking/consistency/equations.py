"""Check that an equation holds where an earlier one does, at a root that is found numerically."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import product
from typing import NamedTuple

from symlik.checking.consistency.comparison import Comparison
from symlik.checking.consistency.links import Finding, Link
from symlik.checking.consistency.quantities import GIVEN_THE_DATA, LIKELIHOOD, LOG_LIKELIHOOD
from symlik.checking.consistency.repairs import repairs_of
from symlik.checking.consistency.sides import Side
from symlik.checking.consistency.stated import Expansion, Place, StatedFormulas
from symlik.checking.consistency.terms import (
    ZERO,
    Term,
    add,
    at,
    base_of,
    free_letters,
    function,
    has,
    is_parameter,
    letter,
    names_of,
    rewritten,
    walk,
    without_hat,
)
from symlik.numeric.errors import NotEvaluable
from symlik.reader.ambiguous_readings import Reading


class Equation(NamedTuple):
    gap: Term
    """It is 0."""
    place: Place
    left: Term | None = None
    """The side that a mere restatement of it would keep."""


def consequence(link: Link, equations: Sequence[Equation], may_refute: bool, is_implied: bool) -> Finding | None:
    """Whether a link holds at a root of one of the equations. Only the first can refute it.

    Unless an arrow says that it `is_implied`, another formula that is equated to 0 may be the next one of a system.
    """
    suspect = None
    for equation in equations:
        if equation.left == link.left.term and equation.left.kind != "letter":
            continue
        for left, right, comparison, gap in _at_roots(link, equation):
            if comparison.outcome(left, right).holds:
                return Finding(True, f"in floats, it follows from line {equation.place.line}")
            is_alike = names_of(add(left, right)) ^ names_of(gap) <= {link.stated.size.name}
            if may_refute and equation is equations[0] and is_alike and link.is_current(equation.place):
                suspect = suspect or (left, right, comparison)
    if suspect is None or link.is_open or link.left.excuses or link.right.excuses:
        return None
    left, right, comparison = suspect
    outcome = comparison.outcome(left, right, is_thorough=True)
    kept, changed = (right, left) if is_implied and right == ZERO else (left, right)
    for mended, slip in repairs_of(changed, link.stated.size, may_remove=True) if outcome.holds is False else ():
        if comparison.outcome(kept, mended).holds:
            return Finding(
                False, f"it does not follow from line {equations[0].place.line}", None, outcome.example, slip
            )
    return None


def likelihood_equation(stated: StatedFormulas, estimate: Term, place: Place) -> list[Equation]:
    """That which an estimate solves by custom, though the text may not show it."""
    hat, variable = base_of(estimate), _unhatted(estimate)
    if hat.kind != "letter" or not hat.name.startswith("hat "):
        return []
    objective = Term("call", LOG_LIKELIHOOD)
    known = stated.formulas.get(objective) or stated.formulas.get(Term("call", LIKELIHOOD))
    if hat.name.endswith("_MAP"):
        objective = function("log", Term("call", f"density {base_of(variable).name}{GIVEN_THE_DATA}", (variable,)))
    return [Equation(Term("derivative", "", (objective, base_of(variable))), known.place if known else place)]


def _at_roots(link: Link, equation: Equation) -> Iterator[tuple[Term, Term, Comparison, Term]]:
    """A hat only marks the solution. The other unknowns are free, or else at their own solutions."""
    left, right = (Side(tuple(map(_unhatted, side.readings))) for side in (link.left, link.right))
    earlier = replace(link, left=Side((_unhatted(equation.gap),)), right=Side((ZERO,)))
    for old, new in product(earlier.instances[:3], replace(link, left=left, right=right).instances[:4]):
        sides = add(new.left, new.right)
        if has(old.left, "unknown") or has(sides, "unknown", "derivative"):
            continue
        shared = (each for each in free_letters(old.left) & free_letters(sides) if each.name not in link.counts)
        unknowns = [each for each in shared if all(index.kind == "number" for index in each.parts)]
        for unknown in sorted(unknowns, key=lambda each: (each not in walk(new.left), not is_parameter(each), each))[
            :2
        ]:
            yield new.left, new.right, replace(link.plainly, equation=(old.left, unknown)), old.left
            gap, first, second = (_at_solutions(link.stated, each, unknown) for each in (old.left, new.left, new.right))
            if gap != old.left:
                yield first, second, replace(link.plainly, equation=(gap, unknown)), gap


def _at_solutions(stated: StatedFormulas, term: Term, unknown: Term) -> Term:
    for other in sorted(free_letters(term) - {unknown}):
        if known := stated.formulas.get(other._replace(name=f"hat {other.name}")):
            with suppress(NotEvaluable):
                term = at(term, other, Expansion(stated, Reading()).of(_unhatted(known.formulas[0])))
    return term


def _unhatted(term: Term) -> Term:
    def plain(part: Term) -> Term | None:
        return letter(without_hat(part.name).removesuffix("_MAP"), *part.parts) if part.kind == "letter" else None

    return rewritten(term, plain)
