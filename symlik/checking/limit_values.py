"""Find a limit: SymPy and simple rules propose its value, and values ever nearer the end confirm it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from sympy import Dummy, Expr, Integral, Limit, Pow, S, Tuple, limit
from sympy.core.function import PoleError

from symlik.algebra.signs import facts_of
from symlik.checking.assumptions import Assumptions
from symlik.checking.named_quantities import NAMED_QUANTITIES, on_the_support, resolve_named, try_symbolic
from symlik.numeric.evaluator import NotEvaluable
from symlik.numeric.limits import check_limit
from symlik.numeric.trial_points import Inconclusive
from symlik.proof.claims import Tends
from symlik.proof.nodes import Aggregate, Node, outermost, symbols_in
from symlik.reader.calculus_nodes import LimitAt, LimitFromAbove, LimitFromBelow

_POINTS = 16
_MIN_POINTS = 3


def without_limits(assumed: Assumptions, side: Expr, other_side: Expr) -> Expr | None:
    """The side with the value of each limit in its place, or None if one cannot be found."""
    values = {}
    for node in outermost(side, LimitAt):
        (body, variable, end), kind = node.args, node.func
        for domain in assumed.model.support.values() if len(assumed.model.support) == 1 else ():
            if end in (domain.low, domain.high) and (inside := on_the_support(assumed.model, body, variable)) != body:
                body, kind = inside, LimitFromAbove if end == domain.low else LimitFromBelow
        body, conditions = resolve_named(assumed.model, body)
        of_the_sample = variable == assumed.model.n and body.has(Aggregate, *assumed.model.varying)
        if of_the_sample or body.has(LimitAt, *NAMED_QUANTITIES):
            return None
        if any(variable in symbols_in(Tuple(*part.limits)) for part in body.atoms(Integral)):
            # Quadrature over a huge range finds nothing, so the end is put in and not approached.
            if variable in body.xreplace({part: part.function for part in body.atoms(Integral)}).free_symbols:
                return None
            values[node] = body.xreplace({variable: end})
            continue
        claimed = [resolve_named(assumed.model, other_side).expr] if node == side else []
        proposed = _proposals(assumed, kind(body, variable, end), claimed)
        there = assumed.assuming(*conditions)
        value = next((value for value in proposed if _is_limit(there, kind(body, variable, end), value)), None)
        if value is None:
            return None
        values[node] = value
    found = side.xreplace(values)
    return None if found.has(S.NaN) else found


def _proposals(assumed: Assumptions, node: Expr, claimed: list[Expr]) -> Iterator[Expr]:
    body, variable, end = node.args
    yield S.Zero
    yield from (value for value in claimed if not value.has(LimitAt, variable, *NAMED_QUANTITIES))
    if (found := try_symbolic(lambda: _sympy_limit(assumed, node), 0.1)) is not None:
        yield found
    if end.is_infinite:
        # SymPy cannot be told that a base lies between 0 and 1.
        yield body.xreplace({power: S.Zero for power in body.atoms(Pow) if variable in symbols_in(power.exp)})
    yield from (S.Infinity, S.NegativeInfinity)


def _sympy_limit(assumed: Assumptions, node: Expr) -> Expr | None:
    body, variable, end = node.args
    if body.has(Node):
        return None
    facts = facts_of(assumed.model).assuming(*assumed.conditions)
    others = sorted(symbols_in(node) - {variable}, key=str)
    signed = {s: Dummy(positive=True) if facts.nonnegative(s) else Dummy(real=True) for s in others}
    with suppress(NotImplementedError, PoleError, TypeError, ValueError):
        found = limit(body.xreplace(signed), variable, end.xreplace(signed), "+" if _sides(node)[0] > 0 else "-")
        plain = not found.has(Limit, S.ImaginaryUnit, S.Infinity, S.NegativeInfinity) and found.is_real is not False
        return found.xreplace({new: old for old, new in signed.items()}) if plain else None
    return None


def _sides(node: Expr) -> tuple[int, ...]:
    if isinstance(node, LimitFromAbove) or node.args[2] is S.NegativeInfinity:
        return (1,)
    return (-1,) if isinstance(node, LimitFromBelow) or node.args[2] is S.Infinity else (1, -1)


def _is_limit(assumed: Assumptions, node: Expr, value: Expr) -> bool:
    body, variable, end = node.args
    if value.has(variable, S.NaN, S.ComplexInfinity):
        return False
    # Powers of ten are all even, and (-1)^n must not seem to converge.
    bodies = [body, body.xreplace({variable: variable + 1})] if end.is_infinite else [body]
    claims = [Tends(each, variable, end, side, value) for each in bodies for side in _sides(node)]
    passed = 0
    with suppress(Inconclusive, NotEvaluable):
        for trial in islice(assumed.case.all_points(), _POINTS):
            found = [holds for holds, values, _ in (check_limit(claim, trial) for claim in claims) if values]
            if not all(found):
                return False
            passed += bool(found)
        return passed >= _MIN_POINTS
    return False
