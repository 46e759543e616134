"""Record the calculation of one integral as rows, each a reason and a formula."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Self

from sympy import Expr, Symbol

from symlik.algebra.analysis.scope import Scope
from symlik.algebra.conditions import Conditions
from symlik.construct import add, multiply
from symlik.proof.claims import Relation
from symlik.proof.domain import Domain
from symlik.proof.steps import Chain, Phrase, Step, Undecided, phrase


class Identity(NamedTuple):
    """An equation that holds throughout an integral's range, and tests a formula that a reason prints."""

    relation: Relation
    variable: Symbol
    domain: Domain

    @classmethod
    def on(cls, scope: Scope, left: Expr, right: Expr) -> Self:
        return cls(Relation(scope.bind(left), "=", scope.bind(right)), scope.bind(scope.x), scope.domain)

    def add_to_grounds(self, step: Step) -> Step:
        return replace(step, grounds=(*step.grounds, self.relation)).ranging(self.variable, self.domain)


class CalculationRow(NamedTuple):
    reason: Phrase
    form: Expr
    identity: Identity | None = None


class Calculation(NamedTuple):
    rows: tuple[CalculationRow, ...]
    """Each reason, and the form that it leads to. The last form is the value."""
    conditions: Conditions = ()

    @property
    def value(self) -> Expr:
        return self.rows[-1].form

    def preceded_by(self, reason: Phrase, form: Expr, identity: Identity | None = None) -> Calculation:
        """With one more row in front."""
        return self._replace(rows=(CalculationRow(reason, form, identity), *self.rows))

    def mapped(self, change: Callable[[Expr], Expr]) -> Calculation:
        return self._replace(rows=tuple(row._replace(form=change(row.form)) for row in self.rows))

    def append_to(self, chain: Chain) -> Chain:
        for reason, form, identity in self.rows:
            moves = form != chain.last
            chain.then(reason.key, form, **dict(reason.terms))
            if moves and identity:
                chain.steps[-1] = identity.add_to_grounds(chain.steps[-1])
        return chain


def by_rule(key: str, value: Expr, conditions: Conditions = (), /, **terms: Any) -> Calculation:
    return Calculation((CalculationRow(phrase(key, **terms), value),), conditions)


def sum_calculations(
    reason: Phrase, parts: Sequence[tuple[Expr, Expr, Calculation]], constant: Expr | int = 0
) -> Calculation:
    """Add up parts, each a weight, an integral and its calculation. Parts with the same next reason share a row."""
    forms = [node for _, node, _ in parts]
    pending = [list(calculation.rows) for _, _, calculation in parts]

    def whole() -> Expr:
        return add(constant, *(multiply(weight, form) for (weight, _, _), form in zip(parts, forms, strict=True)))

    rows = [CalculationRow(reason, whole())]
    while any(pending):
        leading = max(pending, key=len)[0]
        for k, left in enumerate(pending):
            if left and left[0].reason == leading.reason:
                forms[k] = left.pop(0).form
        rows.append(leading._replace(form=whole()))
    return Calculation(tuple(rows), tuple(c for _, _, calculation in parts for c in calculation.conditions))


def degree_too_high(limit: int) -> Undecided:
    return Undecided("integral.too_high", most=str(limit))
