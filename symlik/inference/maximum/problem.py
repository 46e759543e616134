"""A profile-likelihood maximisation problem, its feasible intervals, and the outcomes of one stage."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from sympy import Expr, Max, Min, S, Symbol, ceiling, floor

from symlik.algebra.analysis.asymptotics import known_limit
from symlik.algebra.analysis.scope import Scope
from symlik.algebra.monotone import solve_monotone
from symlik.algebra.rational import expanded
from symlik.algebra.signs import Facts, Sign, facts_of, interior
from symlik.construct import substitute
from symlik.proof.claims import Assignment, Relation, bound_relations
from symlik.proof.declaration import Declaration, once
from symlik.proof.domain import REALS, Domain
from symlik.proof.nodes import Largest, LogLik, Smallest, is_inside_aggregate, mentions
from symlik.proof.steps import Proof, Step


class PartialMaximum(NamedTuple):
    """The maximisers of some parameters, as functions of the rest."""

    point: Assignment
    steps: tuple[Step, ...]
    conditions: tuple[Relation, ...] = ()
    remarks: tuple[Step, ...] = ()
    uses: tuple[Proof, ...] = ()
    shown: Assignment = ()
    """The point with names for its long parts, for use inside later sums."""
    profile: Expr | None = None
    """The objective at the point, where the rule has worked it out."""


class Plateau(NamedTuple):
    """An interval of one parameter over which the objective is constant."""

    parameter: Symbol
    span: Domain
    steps: tuple[Step, ...]


class Supremum(NamedTuple):
    """A supremum that is approached, but not attained, at an excluded end of one parameter's interval."""

    parameter: Symbol
    end: Expr
    side: int
    unbounded: bool
    steps: tuple[Step, ...]
    conditions: tuple[Relation, ...] = ()


StageResult = PartialMaximum | Plateau | Supremum


@dataclass(frozen=True)
class ProfileProblem:
    model: Declaration
    objective: Expr
    """The log-likelihood, with the parameters solved so far at their best values."""
    free: tuple[Symbol, ...]
    edges: tuple[Relation, ...]
    """What the data ask of the free parameters."""
    solved: Assignment = ()
    """In the order of solving. A value may hold parameters solved later."""
    assumed: tuple[Relation, ...] = ()

    @cached_property
    def head(self) -> Expr:
        values: list[Expr] = list(self.model.params)
        for parameter, best in self.solved:
            values = [value.xreplace({parameter: best}) if mentions(value, [parameter]) else value for value in values]
        return LogLik(*values)

    @cached_property
    def _declared_facts(self) -> Facts:
        return data_facts(self.model).assuming(*self.assumed)

    @cached_property
    def facts(self) -> Facts:
        """With each free parameter inside what its set and the data allow."""
        facts, placed = self._declared_facts, set[Symbol]()
        for parameter in self.free:
            if any(parameter in edge.symbols for edge in self.edges):
                span = self._span(
                    parameter, [e for e in self.edges if not mentions(_slack(e), {*self.free} - placed - {parameter})]
                )
                facts = facts.within(parameter, interior(span)) if span else facts
            placed.add(parameter)
        return facts

    def facts_along(self, parameter: Symbol, span: Domain) -> Facts:
        if not any(parameter in edge.symbols for edge in self.edges) or not span.symbols.isdisjoint(self.free):
            return self.facts
        return self.facts.within(parameter, interior(span))

    def unconstrained(self) -> list[Symbol]:
        """The free parameters that are declared on the whole line, and do not move the support."""
        return [p for p in self.free if self.model.params[p] == REALS and p not in self.model.support_parameters]

    def span(self, parameter: Symbol) -> Domain | None:
        """The values that the parameter may take, given the others; None if they are no plain interval."""
        if any(parameter in self.model.params[other].symbols for other in self.free):
            return None
        return self._span(parameter, list(self.edges), self.facts if self.model.params[parameter].symbols else None)

    def _span(self, parameter: Symbol, edges: list[Relation], facts: Facts | None = None) -> Domain | None:
        declared, facts = effective_domain(self.model, parameter), facts or self._declared_facts
        span = declared
        for edge in edges:
            if parameter not in edge.symbols:
                continue
            # Where an end cannot reach every observation, solving for the parameter gives a false bound.
            side_conditions: list[Relation] = []
            if is_inside_aggregate(parameter, _slack(edge)):
                return None
            found = solve_monotone(_slack(edge), parameter, facts, side_conditions)
            if found is None or side_conditions:
                return None
            bound, strict = expanded(found[0]), edge.op == "<"
            if span.integer:
                bound, strict = self._rounded(bound, found[1], strict), False
            if (narrower := _narrowed(span, declared, bound, strict, found[1], facts)) is None:
                return None
            span = narrower
        return span

    def _rounded(self, bound: Expr, inward: int, strict: bool) -> Expr:
        if facts_of(self.model).is_whole(bound):
            return bound + inward if strict else bound
        if strict:
            return (floor if inward > 0 else ceiling)(bound) + inward
        return (ceiling if inward > 0 else floor)(bound)

    def limit(self, expr: Expr, parameter: Symbol, span: Domain, upper: bool) -> Expr | None:
        # Limits are taken outside the sums, and would treat one that holds the parameter as a constant.
        if is_inside_aggregate(parameter, expr):
            return None
        return known_limit(expr, Scope(parameter, replace(span, integer=False, values=None), self.facts), upper)


def _slack(edge: Relation) -> Expr:
    return edge.right - edge.left


def _narrowed(span: Domain, declared: Domain, bound: Expr, strict: bool, inward: int, facts: Facts) -> Domain | None:
    """Where the data decide which of two ends is the tighter, the end is open if the data's own bound is strict."""
    side = "low" if inward > 0 else "high"
    old, was_open = getattr(span, side), getattr(span, f"{side}_open")
    gain = Sign.POSITIVE if old.is_infinite else facts.sign(inward * (bound - old))
    if gain in Sign.NONPOSITIVE and not (strict and gain is not Sign.NEGATIVE):
        return span
    if span.discrete and not span.integer:
        return None  # a bound from the data is not one of the listed values
    if gain not in Sign.NONNEGATIVE or (Sign.ZERO in gain and was_open and not strict):
        if was_open != strict and old != getattr(declared, side):
            return None
        tighter = Max if inward > 0 else Min
        bound = tighter(*(old.args if isinstance(old, tighter) else [old]), bound, evaluate=False)
    return replace(span, values=None, **{side: bound, f"{side}_open": strict})


@once
def effective_domain(model: Declaration, parameter: Symbol) -> Domain:
    """The declared set, less a closed end at which there is no density, such as sigma = 0."""
    domain = model.params[parameter]
    if domain.discrete:
        return domain

    def collapses(end: Expr) -> bool:
        density = substitute(model.density, {parameter: end})
        return density == 0 or density.has(S.NaN, S.ComplexInfinity, S.Infinity)

    low_open, high_open = domain.low_open or collapses(domain.low), domain.high_open or collapses(domain.high)
    return replace(domain, low_open=low_open, high_open=high_open)


@once
def data_facts(model: Declaration) -> Facts:
    """The data are given and the parameters vary, so no observation's range may rest on a parameter."""
    declared = facts_of(model)
    if not model.support_parameters:
        return declared
    ranges: dict[Expr, Domain] = {symbol: interior(domain) for symbol, domain in model.domains.items()}
    for x, domain in model.support.items():
        hull = ranges[x] = _hull(model, interior(domain), declared)
        if model.n == 1 or model.varies(domain.low) or model.varies(domain.high):
            continue
        ranges[Smallest(x)] = ranges[Largest(x)] = hull
        if model.depends_on_parameters(domain.low):
            ranges[x] = ranges[Largest(x)] = replace(hull, low=Smallest(x), low_open=False)
        if model.depends_on_parameters(domain.high):
            ranges[x] = replace(ranges[x], high=Largest(x), high_open=False)
    return Facts(model, ranges, {})


def _hull(model: Declaration, support: Domain, facts: Facts) -> Domain:
    """A range that holds an observation whatever the parameters are."""
    ends = [end for domain in model.params.values() for end in (domain.low, domain.high)]
    candidates = [
        end
        for end in (*ends, S.One, S.Zero, S.NegativeOne)
        if not end.is_infinite and not model.depends_on_parameters(end)
    ]
    hull = support
    for side, inward in (("low", 1), ("high", -1)):
        end = getattr(support, side)
        if model.depends_on_parameters(end):
            best = getattr(REALS, side)
            for mark in candidates:
                if facts.nonnegative(inward * (end - mark)) and (
                    best.is_infinite or facts.positive(inward * (mark - best))
                ):
                    best = mark
            hull = replace(hull, **{side: best, f"{side}_open": best.is_infinite or not support.discrete})
    return hull


def open_end_conditions(model: Declaration, parameter: Symbol, value: Expr) -> list[Relation]:
    """What keeps a value from being an open end of the set that was merged with a bound from the data."""
    merged_ends = {end for corner in value.atoms(Max, Min) for end in corner.args}
    return [b for b in bound_relations(value, model.params[parameter]) if b.op in ("<", ">") and b.right in merged_ends]


def interior_point(span: Domain) -> Expr:
    """A simple point of the interior."""
    if span.low is S.NegativeInfinity:
        return S.Zero if span.high is S.Infinity else span.high - 1
    return span.low + 1 if span.high is S.Infinity else (span.low + span.high) / 2
