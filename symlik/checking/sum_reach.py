r"""Tell whether a derivation shows that `\sum_i a_i + c` ends before c, as it usually does."""

from __future__ import annotations

from contextlib import suppress
from copy import copy

from sympy import Expr, S

from symlik.checking.assumptions import Assumptions
from symlik.checking.likelihood_equations import Equation, check_same_roots, parameters_in
from symlik.checking.relations import ChainStep, check_equal
from symlik.proof.nodes import is_one_formula
from symlik.reader import ReadError
from symlik.reader.ambiguous_readings import Reading
from symlik.reader.parsed_text import ParsedText
from symlik.reader.syntax import Syntax
from symlik.reader.tokens import Token


def shows_usual_reach(parsed: ParsedText, assumed: Assumptions, step: ChainStep) -> bool:
    """It does if it brackets a summand of several terms elsewhere, or goes on from the formula as it stands."""
    for side in (side for statement in parsed.statements for side in statement.sides if side):
        with suppress(ReadError):
            if any(map(_has_bracketed_summand, parsed.tree(side).walk())):
                return True
    return _is_carried_on(parsed, assumed, step)


def _has_bracketed_summand(node: Syntax) -> bool:
    """Brackets that a factor or a power would need anyway show nothing, and nor do those of a deviation x_i - m."""
    if node.kind != "term" or len(node.parts) != 2:
        return False
    operator, group = node.parts
    if not operator.is_operator("sum") or group.kind != "group" or group.text == "{}":
        return False
    inside = group.parts[0].core if group.parts and not group.scripted else group
    return inside.kind == "sum" and len(inside.parts[0].pieces) > 1


def _is_carried_on(parsed: ParsedText, assumed: Assumptions, step: ChainStep) -> bool:
    """Whether the next formula of the chain equals it, or the next equation has its roots."""
    statement, following = step.statement, step.following
    later = statement.sides[step.place + 2 :] if all(sign.text == "=" for sign in statement.signs) else []
    is_equation = following is not None and [sign.text for sign in following.signs[:1]] == ["="]
    if not later and following and is_equation and not following.sides[0]:
        later = following.sides[1:]
    after = _unambiguous(parsed, later[0]) if later else None
    if after is not None and after != 0:
        return bool(check_equal(assumed, step.right, after))
    if not (following and is_equation and following.arrow and S.Zero in (after, step.right)):
        return False
    formula = step.left if step.right == 0 else step.right
    left, right = (_unambiguous(parsed, side) for side in following.sides[:2])
    return (left is not None and right is not None) and any(
        check_same_roots(assumed, Equation(left, right, p), Equation(formula, S.Zero, p))
        for p in parameters_in(assumed.model, formula)[:1]
    )


def _unambiguous(parsed: ParsedText, side: list[Token]) -> Expr | None:
    parsed = copy(parsed)
    parsed.reading = Reading()
    with suppress(ReadError):
        value = parsed.formula(side) if side else None
        if is_one_formula(value) and not parsed.reading.offered:
            return value
    return None
