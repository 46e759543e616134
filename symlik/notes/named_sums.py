"""One letter for a sum over the sample, kept from the first result that names it or finds its law."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from sympy import Basic, Expr, S

from symlik.inference.traversal import formulas_of
from symlik.proof.claims import HasDistribution
from symlik.proof.declaration import Declaration
from symlik.proof.nodes import Aggregate, Named, Total, contains_node, map_args, mentions, outermost
from symlik.proof.steps import Proof
from symlik.render.formula.order import printed_size

_LETTERS = ("T", "S", "U", "G", "W", "K", "M")


class _Line(NamedTuple):
    """slope * total + intercept."""

    total: Total
    slope: Expr
    intercept: Expr


class NamedSum:
    """That of a model with one parameter. Calling it writes a formula in the letter."""

    def __init__(self, model: Declaration, besides: Expr | None) -> None:
        """`besides` is a sum to which the author has given a letter."""
        self._model, self._besides = model, besides
        self.name: Named | None = None
        self._line: _Line | None = None

    def look_in(self, proof: Proof) -> None:
        if self.name is not None or self._model.structure or len(self._model.params) > 1 or self._model.n == 1:
            return
        for statistic in self._candidates(proof):
            if (line := self._as_line(statistic)) and line.total != self._besides and line.slope**2 == 1:
                body = line.slope * line.total + line.intercept
                self.name, self._line = Named(self._model.unused(*_LETTERS).name, body), line
                return

    def _candidates(self, proof: Proof) -> Iterator[Expr]:
        lemmas = [lemma for lemma in proof.with_lemmas() if lemma.model.density == self._model.density]
        for lemma in lemmas:
            if isinstance(law := lemma.conclusion, HasDistribution) and not _is_plain_sum(law.statistic):
                yield law.statistic
        for lemma in lemmas:
            shown = tuple(step for step in lemma.steps if step.only != "full")
            names = (name for part in formulas_of((lemma.quantity, shown)) for name in outermost(part, Named))
            yield from (name.body for name in names if type(name) is Named and name.label in _LETTERS)

    def _as_line(self, statistic: Expr) -> _Line | None:
        """With the constant terms and factors outside the sum."""
        model, (intercept, rest) = self._model, statistic.as_independent(Total, as_Add=True)
        outer, total = rest.as_coeff_Mul()
        if not isinstance(total, Total) or contains_node(intercept + total.body, (Aggregate, Named)):
            return None
        if model.depends_on_parameters(statistic) or not mentions(total, model.random):
            return None
        constant, term = total.body.as_independent(*model.varying, as_Add=True)
        inner, term = term.as_coeff_Mul()
        return _Line(Total(term), outer * inner, intercept + outer * model.n * constant)

    def __call__(self, formula: Basic) -> Basic:
        if self._line is None or not contains_node(formula, (Total, Named)):
            return formula
        named = self._in_name(formula)
        return named if self._line.intercept is S.Zero or printed_size(named) <= printed_size(formula) else formula

    def _in_name(self, formula: Basic) -> Basic:
        assert self.name is not None
        assert self._line is not None
        if type(formula) is Named and formula.label in _LETTERS:
            if self._as_line(formula.body) == self._line:
                return self.name
            spare = self._model.unused(*_LETTERS[2:], besides=frozenset([self.name.label]))
            return Named(spare.name, formula.body) if formula.label == self.name.label else formula
        if isinstance(formula, Total) and (line := self._as_line(formula)) and line.total == self._line.total:
            return line.slope * self._line.slope * (self.name - self._line.intercept) + line.intercept
        return formula if isinstance(formula, Named | Aggregate) else map_args(formula, self._in_name)


def _is_plain_sum(statistic: Expr) -> bool:
    return isinstance(statistic, Total) and statistic.body.is_Symbol
