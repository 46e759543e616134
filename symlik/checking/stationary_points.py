"""Check the rows that solve f'(x) = 0 for a mode, or f''(x) = 0 for a point of inflection, at the true roots."""

from __future__ import annotations

import re
from dataclasses import replace
from itertools import islice

from sympy import Expr, S, Symbol, Tuple, expand_log, log, solve, together

from symlik.algebra.calculus import derivative
from symlik.checking.assumptions import Assumptions
from symlik.checking.compare import compare
from symlik.checking.named_quantities import has_named_quantity, resolve_named, try_symbolic
from symlik.checking.relations import ChainStep
from symlik.checking.verdict import Status, Verdict, strongest, weakest
from symlik.proof.claims import Relation
from symlik.proof.declaration import Declaration, once
from symlik.proof.nodes import Aggregate, symbols_in
from symlik.reader.formula_reader import PLUS_OR_MINUS
from symlik.reader.parsed_text import ParsedText
from symlik.reader.vocabulary import FreeLetter

_SLOPE = r"(?<![A-Za-z])[fp](?:_\S+?)?'|(?:d|partial)\}?\s*(?:\^\{?2\}?)?\s*X(?:\^\{?2\}?)?\}"
_INFLECTION = re.compile(
    r"(?i)infle[cx]|curvature|second deri\w+(?: \S+){0,3} (?:zero|vanish)|roots? of the second|f\S*''\S*\s*=\s*0"
)
_VANISHES = re.compile(r"(?i)\b(?:roots?|zero|vanish\w*)\b|= ?0\$")
_ZERO = re.compile(r"=\s*&?\s*0(?![.\d])")
_ANOTHER_EQUATION = re.compile(r"(?i)score|likelihood|\bmle\b|estimat|moment")
_MOST_FORMULAS = 12


def check_at_the_root(parsed: ParsedText, assumed: Assumptions, step: ChainStep, prose: str) -> Verdict | None:
    """None unless the text differentiates the density, and the row is about one value of its argument."""
    model, vocabulary = assumed.model, parsed.vocabulary
    if not vocabulary.has_model or len(model.support) != 1 or model.discrete or not model.identical:
        return None
    (x,) = model.support
    slope = re.compile(_SLOPE.replace("X", re.escape(x.name)))
    if not any(map(slope.search, [parsed.text, *islice(vocabulary.formulas, _MOST_FORMULAS)])):
        return None
    left, right = sides = Tuple(*(resolve_named(model, side).expr for side in step.sides))
    is_link = step.place or not step.statement.sides[0]
    if has_named_quantity(sides) or sides.has(Aggregate, FreeLetter) or x not in symbols_in(sides):
        return None
    if x in symbols_in(right) and (is_link or step.named) and left != 0:
        return None  # It rewrites a formula, and must hold everywhere.
    before = " ".join([*islice(vocabulary.formulas, 1), parsed.text[: step.position]])
    order = 2 if _INFLECTION.search(f"{prose} {before} {parsed.text}") else 1
    verdict = _at_the_roots(assumed, x, sides, order)
    if verdict is None or verdict.status is Status.UNDECIDED:
        return None
    verdict = verdict.about(step.relation)
    if verdict:
        return replace(verdict, status=Status.AGREES, reason="where the density's derivative is 0")
    is_solving = (_VANISHES.search(prose) or _ZERO.search(before)) and not _ANOTHER_EQUATION.search(prose)
    has_its_letters = symbols_in(Tuple(x, *_stationary_points(model, x, order))) <= symbols_in(sides)
    if not (is_solving and has_its_letters) or _at_the_roots(assumed, x, sides, 3 - order):
        return None
    finding = "where the density's derivative is 0, the left side is {right} and the right side is {claimed}"
    return verdict.with_finding(finding)


def _at_the_roots(assumed: Assumptions, x: Symbol, sides: Tuple, order: int) -> Verdict | None:
    """Under each sign of a ±, the sides must agree at some root that lies in the support."""
    domain, roots = assumed.model.support[x], _stationary_points(assumed.model, x, order)

    def at(root: Expr, sign: Expr) -> Verdict:
        ends = (pair for pair in ((domain.low, root), (root, domain.high)) if not S(pair[1] - pair[0]).is_infinite)
        inside = assumed.assuming(*(Relation(low, "<", high) for low, high in ends if (high - low).free_symbols))
        left, right = sides.xreplace({x: root, PLUS_OR_MINUS: sign})
        return compare(inside, right, left)

    signs = (S.One, S.NegativeOne) if sides.has(PLUS_OR_MINUS) else (S.One,)
    return weakest(strongest(at(root, sign) for root in roots) for sign in signs) if roots else None


@once
def _stationary_points(model: Declaration, x: Symbol, order: int) -> list[Expr]:
    def roots() -> list[Expr]:
        slope = derivative(expand_log(log(model.density), force=True), x)
        top = together(slope if order == 1 else derivative(slope, x) + slope**2).as_numer_denom()[0]
        return [
            root for root in solve(top, x, check=False, cubics=False, quartics=False) if not root.has(S.ImaginaryUnit)
        ]

    return try_symbolic(roots, 0.1) or []
