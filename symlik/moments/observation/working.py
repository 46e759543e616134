"""The rows that lead from one integral to its value."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from sympy import Add, Expr

from symlik.algebra.conditions import Conditions
from symlik.proof.steps import Chain, Phrase, Undecided, phrase

Row = tuple[Phrase, Expr]


class Working(NamedTuple):
    rows: tuple[Row, ...]
    """Each reason, and the form that it leads to. The last form is the value."""
    conditions: Conditions = ()

    @property
    def value(self) -> Expr:
        return self.rows[-1][1]

    def after(self, reason: Phrase, form: Expr, conditions: Conditions = ()) -> Working:
        """With one more row in front."""
        return Working(((reason, form), *self.rows), (*conditions, *self.conditions))

    def onto(self, chain: Chain) -> Chain:
        for reason, form in self.rows:
            chain.then(reason.key, form, **dict(reason.terms))
        return chain


def by(key: str, value: Expr, conditions: Conditions = (), /, **terms: Any) -> Working:
    return Working(((phrase(key, **terms), value),), conditions)


def combined(reason: Phrase, parts: Sequence[tuple[Expr, Expr, Working]], constant: Expr | int = 0) -> Working:
    """A sum of parts, each a weight, an integral and its working. Parts that go on for one reason share a row."""
    forms = [node for _, node, _ in parts]
    pending = [list(working.rows) for _, _, working in parts]

    def whole() -> Expr:
        return Add(constant, *(weight * form for (weight, _, _), form in zip(parts, forms, strict=True)))

    rows = [(reason, whole())]
    while any(pending):
        next_reason = max(pending, key=len)[0][0]
        for k, left in enumerate(pending):
            if left and left[0][0] == next_reason:
                forms[k] = left.pop(0)[1]
        rows.append((next_reason, whole()))
    return Working(tuple(rows), tuple(c for _, _, working in parts for c in working.conditions))


def too_high(limit: int) -> Undecided:
    return Undecided("integral.too_high", most=str(limit))
