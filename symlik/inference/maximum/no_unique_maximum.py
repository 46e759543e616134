"""Proofs that the MLE does not exist or is not unique."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from itertools import takewhile

from sympy import Expr, Max, Min, Piecewise, S, Symbol

from symlik.inference.derivatives import differentiate_sums
from symlik.inference.likelihood import log_likelihood
from symlik.inference.maximum.elimination import Elimination, back_substitute, elimination_proof
from symlik.inference.maximum.existence import possible_sample_conditions
from symlik.inference.maximum.problem import Plateau, Supremum, interior_point
from symlik.proof.claims import ManyMaxima, MaximumOnSet, NoMaximum, Relation
from symlik.proof.domain import Domain
from symlik.proof.nodes import mentions
from symlik.proof.steps import Outcome, Proof, Undecided, phrase, say

_ABOUT_THE_ROOT = ("maximum.stationary", "maximum.rises_then_falls", "maximum.rises_to_root", "maximum.changes_at")


def non_unique_mle(route: Elimination, settled: Mapping[Symbol, Expr]) -> Proof:
    model = route.problem.model
    flats = [found for found in route.findings if isinstance(found, Plateau) and found.parameter not in settled]
    spans = {flat.parameter: flat.span.mapped(lambda end: end.xreplace(settled)) for flat in flats}
    for flat in flats:
        # Another parameter's best value may have closed the stretch to a point, on some samples or on all.
        if mentions(flat.span.high - flat.span.low, settled) and any(
            value.has(Max, Min, Piecewise) for value in settled.values()
        ):
            raise Undecided("maximum.no_rule", parameter=flat.parameter)
    first, second = dict[Symbol, Expr](), dict[Symbol, Expr]()
    for parameter, span in reversed(spans.items()):
        here = span.mapped(lambda end: end.xreplace(first))
        first[parameter] = here.low if span.discrete and not here.low.is_infinite else interior_point(here)
        there = span.mapped(lambda end: end.xreplace(second))
        second[parameter] = _second_point(there)
    claim = ManyMaxima(model.log_lik, back_substitute(route, first), back_substitute(route, second))
    throughout = MaximumOnSet(model.log_lik, back_substitute(route, {p: p for p in spans}), tuple(spans.items()))
    proof = elimination_proof(route, Outcome.NOT_UNIQUE, phrase("maximum.many", spans=throughout.spans), claim)
    last = replace(proof.steps[-1], grounds=(*proof.steps[-1].grounds, throughout))
    proof = replace(proof, steps=(*proof.steps[:-1], last))
    widths = [
        Relation(s.low, "<", s.high)
        for s in spans.values()
        if s.discrete and s.symbols and not model.depends_on_parameters(s.high - s.low)
    ]
    widths = [width for width in widths if not (width.right - width.left).is_infinite]
    if widths and not model.discrete:
        # Continuous data may leave room for two whole numbers only with probability 0.
        raise Undecided("maximum.no_rule", parameter=flats[0].parameter)
    return replace(proof, conditions=(*proof.conditions, *widths))


def _second_point(span: Domain) -> Expr:
    if span.high is S.Infinity:
        return interior_point(span) + 1
    return span.high if span.discrete else (interior_point(span) + span.high) / 2


def unattained_supremum(route: Elimination, escape: Supremum) -> Proof:
    key = "maximum.unbounded_towards" if escape.unbounded else "maximum.unattained"
    statement = phrase(key, parameter=escape.parameter, end=escape.end)
    model = route.problem.model
    variable = model.unused("s", "t", "u")
    path = back_substitute(route, {escape.parameter: variable})
    claim = NoMaximum(model.log_lik, path, variable, escape.end, escape.side, escape.unbounded)
    closing = say("maximum.no_best", claim, parameter=escape.parameter, end=escape.end)
    return elimination_proof(route, Outcome.NONEXISTENT, statement, claim, (closing,))


def never_attained(route: Elimination) -> Proof:
    """Every possible sample puts the root at, or beyond, an end that the set leaves out."""
    model = route.problem.model
    if len(model.params) > 1:
        raise Undecided("maximum.never_met", conditions=route.conditions)
    (parameter,) = model.params
    domain, variable = model.params[parameter], model.unused("s", "t", "u")
    start = interior_point(domain)
    uphill = differentiate_sums(model, log_likelihood(model).value, parameter).xreplace({parameter: start}) > 0

    def towards(end: Expr, outward: int) -> Expr:
        return start + outward / variable if end.is_infinite else end + (start - end) * variable

    path = Piecewise((towards(domain.high, 1), uphill), (towards(domain.low, -1), True))
    claim = NoMaximum(model.log_lik, ((parameter, path),), variable, S.Zero, 1, False)
    statement = phrase("maximum.never_inside", span=(parameter, domain))
    unconditional = takewhile(lambda step: step.reason.key not in _ABOUT_THE_ROOT, route.steps)
    steps = (*unconditional, say("maximum.always_outside", claim, span=(parameter, domain)))
    proof = elimination_proof(route, Outcome.NONEXISTENT, statement, claim)
    return replace(proof, conditions=tuple(possible_sample_conditions(model)), steps=steps)
