"""Successive elimination of parameters: back-substitute the solutions, and assemble the proof."""

from __future__ import annotations

from typing import NamedTuple

from sympy import Expr, Max, Min, Piecewise, Symbol

from symlik.algebra.rational import is_zero, length
from symlik.algebra.signs import Facts
from symlik.construct import substitute
from symlik.inference.joint import as_column
from symlik.inference.likelihood import log_likelihood
from symlik.inference.maximum.existence import for_possible_samples
from symlik.inference.maximum.problem import PartialMaximum, Plateau, ProfileProblem, StageResult, Supremum
from symlik.inference.maximum.sum_forms import display_form
from symlik.proof.claims import Assignment, Claim, Relation
from symlik.proof.declaration import Declaration
from symlik.proof.nodes import Estimate, Named, contains_node, mentions, mle_of
from symlik.proof.steps import Outcome, Phrase, Proof, Step

_LONGEST_WRITTEN_OUT = 8


class Elimination(NamedTuple):
    """The state after some parameters have been maximised out, in one order."""

    problem: ProfileProblem
    findings: tuple[StageResult, ...] = ()
    steps: tuple[Step, ...] = ()

    @property
    def finished(self) -> bool:
        return not self.problem.free or self.escape is not None

    @property
    def escape(self) -> Supremum | None:
        return next((found for found in self.findings if isinstance(found, Supremum)), None)

    @property
    def conditions(self) -> tuple[Relation, ...]:
        return tuple(
            dict.fromkeys(c for found in self.findings if not isinstance(found, Plateau) for c in found.conditions)
        )

    @property
    def is_global(self) -> bool:
        """A condition on a parameter would leave some of its values out of the comparison."""
        return all(c.symbols.isdisjoint(self.problem.model.params) for c in self.conditions)


def elimination_proof(
    route: Elimination,
    outcome: Outcome,
    statement: Phrase,
    claim: Claim,
    steps: tuple[Step, ...] = (),
    point: Assignment = (),
) -> Proof:
    model, values = route.problem.model, dict(point)
    quantity = as_column([mle_of(p, values.get(p)) for p in model.params])
    value = as_column([values[p] for p in model.params]) if point else None
    peaks = [found for found in route.findings if isinstance(found, PartialMaximum)]
    uses = (log_likelihood(model), *(proof for peak in peaks for proof in peak.uses))
    remarks = tuple(dict.fromkeys(remark for peak in peaks for remark in peak.remarks)) if point else ()
    steps = (*_applicable_steps(route), *steps)
    conditions = for_possible_samples(model, route.conditions)
    return Proof(model, "mle", quantity, outcome, statement, claim, value, conditions, steps, uses, remarks)


def _applicable_steps(route: Elimination) -> list[Step]:
    """The steps, less those about a case that a later parameter's condition has ruled out."""
    facts = route.problem.facts
    return [step for step in route.steps if not (route.conditions and any(map(facts.refutes, step.given)))]


def back_substitute(route: Elimination, chosen: dict[Symbol, Expr] | None = None) -> Assignment:
    """Back-substitute, to give each solved parameter in terms of the data and the unsolved parameters."""
    model, facts = route.problem.model, route.problem.facts
    values, short = dict(chosen or {}), dict(chosen or {})
    for found in reversed(route.findings):
        if isinstance(found, Plateau) and found.parameter not in values:
            low, high = (
                _substitute_shortest(end, values, values, model, facts) for end in (found.span.low, found.span.high)
            )
            if not low.is_infinite and is_zero(high - low):
                values[found.parameter] = short[found.parameter] = low
        for parameter, value in found.point if isinstance(found, PartialMaximum) else ():
            values[parameter] = value = _substitute_shortest(value, values, short, model, facts)
            named = length(value) > _LONGEST_WRITTEN_OUT or contains_node(value, Named)
            short[parameter] = mle_of(parameter, value) if named and not model.depends_on_parameters(value) else value
    return tuple((p, values[p]) for p in model.params if p in values)


def _substitute_shortest(
    value: Expr, values: dict[Symbol, Expr], short: dict[Symbol, Expr], model: Declaration, facts: Facts
) -> Expr:
    if not mentions(value, values):
        return value
    written_out = substitute(value, values)
    by_name = substitute(value, short)
    if not written_out.has(Piecewise, Max, Min) and length(written_out) < 200:
        written_out = display_form(model, written_out, facts)
    if contains_node(written_out, Named) and not contains_node(by_name, Estimate):
        return written_out
    return written_out if length(written_out) <= length(by_name) else by_name
