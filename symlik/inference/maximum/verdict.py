"""From the route through the parameters to a proposition about each of them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile

from sympy import Abs, Expr, ImmutableMatrix, Max, Min, Piecewise, S, Symbol

from symlik.algebra.rational import is_zero, length, tidy
from symlik.algebra.signs import Facts
from symlik.inference.likelihood import log_likelihood, score
from symlik.inference.maximum.forms import presented
from symlik.inference.maximum.implicit import closed_ends, confounded, equations, uniqueness
from symlik.inference.maximum.problem import Escape, Flat, Peak, Problem, inside, jumps_in
from symlik.inference.maximum.profile import Route, best_route, never_met
from symlik.inference.maximum.unbounded import spike
from symlik.moments.observation.scope import condition
from symlik.proof.claims import AllOf, Assignment, Claim, ManyMaxima, Maximum, NoMaximum, Relation, Stationary
from symlik.proof.declaration import Declaration, once
from symlik.proof.domain import Domain
from symlik.proof.nodes import Estimate, Named, mentions, mle_of, outermost, symbols_in
from symlik.proof.steps import Outcome, Phrase, Proof, Step, Undecided, phrase, say

_LONGEST_WRITTEN_OUT = 8
_ABOUT_THE_ROOT = ("maximum.stationary", "maximum.rises_then_falls", "maximum.changes_at")


@once
def joint_mle(model: Declaration) -> Proof:
    """All the parameters together. The proofs for single parameters cite this one."""
    route = best_route(model)
    if route.escape:
        return _escaping(route, route.escape)
    if route.finished:
        return _unattained(route) if never_met(model, route.conditions) else _attained(route)
    if found := spike(model):
        claim, steps = found
        return _proof(Route(route.problem), Outcome.NONEXISTENT, phrase("maximum.unbounded"), claim, steps=steps)
    if lost := [p for p in route.problem.free if p in confounded(model)]:
        claim, step = confounded(model)[lost[0]]
        statement = phrase("maximum.not_identified", parameters=tuple(confounded(model)))
        return _proof(Route(route.problem), Outcome.NOT_UNIQUE, statement, claim, steps=(step,))
    return _implicit(route)


@once
def mle(model: Declaration, parameter: Symbol) -> Proof:
    joint = joint_mle(model)
    if len(model.params) == 1:
        return joint
    value = _settled(model).get(parameter)
    if value is None or joint.outcome is Outcome.NONEXISTENT:
        quantity = mle_of(parameter)
        if (
            joint.outcome is Outcome.NOT_UNIQUE
            and not best_route(model).finished
            and parameter not in confounded(model)
        ):
            raise Undecided("maximum.beside_confounded", parameter=parameter)
        return replace(
            joint,
            quantity=quantity,
            steps=(),
            remarks=(),
            uses=(joint,),
            statement=phrase(f"maximum.part_{joint.outcome}", estimator=quantity),
        )
    route, estimate = best_route(model), mle_of(parameter, value)
    whole = joint.outcome is Outcome.CLOSED
    claim = joint.conclusion if whole else Maximum(model.log_lik, _solved_point(route))
    statement = phrase(
        "maximum.part" if whole else "maximum.part_if_exists",
        estimator=Relation(estimate, "=", value),
        parameter=parameter,
    )
    uses = (
        (joint,) if whole or joint.steps == route.steps or joint.outcome is Outcome.IMPLICIT or route.finished else ()
    )
    steps = () if uses else route.steps
    return Proof(
        model,
        "mle",
        estimate,
        Outcome.CLOSED,
        statement,
        claim,
        value,
        joint.conditions if whole else route.conditions,
        steps,
        uses or (log_likelihood(model),),
    )


@once
def mle_of_function(model: Declaration, target: Expr) -> Proof:
    """By invariance."""
    parts = {p: mle(model, p) for p in model.params if p in symbols_in(target)}
    if not parts or model.varies(target) or mentions(target, model.support):
        raise Undecided("maximum.not_a_function", target=target)
    for proof in parts.values():
        if proof.outcome is not Outcome.CLOSED:
            raise Undecided("maximum.no_invariance", estimator=proof.quantity)
    plugged = target.xreplace({p: proof.quantity for p, proof in parts.items()})
    value = presented(
        model, target.xreplace({p: proof.value for p, proof in parts.items()}), best_route(model).problem.facts
    )
    conditions = tuple(dict.fromkeys(c for proof in parts.values() for c in proof.conditions))
    claim = Relation(plugged, "=", value)
    steps = (say("maximum.invariance", target=target),)
    statement = phrase("maximum.of_function", target=target)
    return Proof(
        model, "mle", plugged, Outcome.CLOSED, statement, claim, value, conditions, steps, tuple(parts.values())
    )


def _proof(
    route: Route,
    outcome: Outcome,
    statement: Phrase,
    claim: Claim,
    steps: tuple[Step, ...] = (),
    point: Assignment = (),
) -> Proof:
    model, values = route.problem.model, dict(point)
    estimates = [mle_of(p, values.get(p)) for p in model.params]
    quantity = estimates[0] if len(estimates) == 1 else ImmutableMatrix(estimates)
    value = (
        None if not point else point[0][1] if len(point) == 1 else ImmutableMatrix([values[p] for p in model.params])
    )
    peaks = [found for found in route.findings if isinstance(found, Peak)]
    uses = (log_likelihood(model), *(proof for peak in peaks for proof in peak.uses))
    remarks = tuple(dict.fromkeys(remark for peak in peaks for remark in peak.remarks)) if point else ()
    return Proof(
        model,
        "mle",
        quantity,
        outcome,
        statement,
        claim,
        value,
        route.conditions,
        (*route.steps, *steps),
        uses,
        remarks,
    )


def _solved_point(route: Route, chosen: dict[Symbol, Expr] | None = None) -> Assignment:
    """Each solved parameter in terms of the data and of whatever is left, last solved first put back."""
    model, facts = route.problem.model, route.problem.facts
    values, short = dict(chosen or {}), dict(chosen or {})
    for found in reversed(route.findings):
        if isinstance(found, Flat) and found.parameter not in values:
            low, high = (_put(end, values, values, model, facts) for end in (found.span.low, found.span.high))
            if not low.is_infinite and is_zero(high - low):
                values[found.parameter] = short[found.parameter] = low
        for parameter, value in found.point if isinstance(found, Peak) else ():
            values[parameter] = value = _put(value, values, short, model, facts)
            named = length(value) > _LONGEST_WRITTEN_OUT or any(outermost(value, Named))
            short[parameter] = mle_of(parameter, value) if named and not model.has_params(value) else value
    return tuple((p, values[p]) for p in model.params if p in values)


def _put(value: Expr, values: dict[Symbol, Expr], short: dict[Symbol, Expr], model: Declaration, facts: Facts) -> Expr:
    if not mentions(value, values):
        return value
    written_out = value.xreplace(values)
    by_name = value.xreplace(short)
    if not written_out.has(Piecewise, Max, Min) and length(written_out) < 200:
        written_out = presented(model, written_out, facts)
    if any(outermost(written_out, Named)) and not any(outermost(by_name, Estimate)):
        return written_out
    return written_out if length(written_out) <= length(by_name) else by_name


@once
def _settled(model: Declaration) -> dict[Symbol, Expr]:
    """The parameters whose best value is the same whatever the unsolved ones are."""
    return {p: value for p, value in _solved_point(best_route(model)) if not model.has_params(value)}


def _attained(route: Route) -> Proof:
    model = route.problem.model
    point = tuple(_settled(model).items())
    if len(point) < len(model.params):
        return _flat(route)
    estimates = tuple(Relation(mle_of(p, value), "=", value) for p, value in point)
    key = "maximum.one" if len(point) == 1 else "maximum.several"
    statement = phrase(key, estimator=estimates[0] if len(point) == 1 else estimates)
    back = tuple(
        e
        for e, (p, value) in zip(estimates, point, strict=True)
        if dict(route.problem.solved).get(p, value) not in (value, e.left)
    )
    steps = (say("maximum.put_back", AllOf(back) if len(back) > 1 else back[0]),) if back else ()
    proof = _proof(route, Outcome.CLOSED, statement, Maximum(model.log_lik, point), steps, point)
    return replace(proof, conditions=tuple(dict.fromkeys((*proof.conditions, *_some_width(route, dict(point))))))


def _some_width(route: Route, values: dict[Symbol, Expr]) -> Iterator[Relation]:
    """On a support shrunk to a point there is no density, and the likelihood grows without bound on the way."""
    model, facts = route.problem.model, route.problem.facts
    for domain in model.support.values():
        width = domain.high - domain.low
        if not domain.discrete and not width.has(S.Infinity) and model.has_params(width) and not model.varies(width):
            width = tidy(width.xreplace(values))
            if not facts.positive(width) and not width.has(Piecewise):
                yield condition(width, ">", facts)


def _flat(route: Route) -> Proof:
    model, settled = route.problem.model, _settled(route.problem.model)
    flats = [found for found in route.findings if isinstance(found, Flat) and found.parameter not in settled]
    spans = {flat.parameter: flat.span.mapped(lambda end: end.xreplace(settled)) for flat in flats}
    first, second = {}, {}
    for parameter, span in reversed(spans.items()):
        here = span.mapped(lambda end: end.xreplace(first))
        first[parameter] = here.low if span.discrete and not here.low.is_infinite else inside(here)
        there = span.mapped(lambda end: end.xreplace(second))
        second[parameter] = _another(there)
    claim = ManyMaxima(model.log_lik, _solved_point(route, first), _solved_point(route, second))
    proof = _proof(route, Outcome.NOT_UNIQUE, phrase("maximum.many", spans=tuple(spans.items())), claim)
    widths = [
        Relation(s.low, "<", s.high)
        for s in spans.values()
        if s.discrete and s.symbols and not model.has_params(s.high - s.low)
    ]
    return replace(proof, conditions=(*proof.conditions, *(w for w in widths if not (w.right - w.left).is_infinite)))


def _another(span: Domain) -> Expr:
    if span.high is S.Infinity:
        return inside(span) + 1
    return span.high if span.discrete else (inside(span) + span.high) / 2


def _no_maximum(route: Route, escape: Escape) -> NoMaximum:
    model = route.problem.model
    variable = model.unused("s", "t", "u")
    path = _solved_point(route, {escape.parameter: variable})
    return NoMaximum(model.log_lik, path, variable, escape.end, escape.side, escape.unbounded)


def _escaping(route: Route, escape: Escape) -> Proof:
    key = "maximum.unbounded_towards" if escape.unbounded else "maximum.unattained"
    statement = phrase(key, parameter=escape.parameter, end=escape.end)
    closing = say("maximum.no_best", parameter=escape.parameter, end=escape.end)
    return _proof(route, Outcome.NONEXISTENT, statement, _no_maximum(route, escape), (closing,))


def _unattained(route: Route) -> Proof:
    """Every possible sample puts the root at, or beyond, an end that the set leaves out."""
    model = route.problem.model
    if len(model.params) > 1:
        raise Undecided("maximum.never_met", conditions=route.conditions)
    (parameter,) = model.params
    domain, variable = model.params[parameter], model.unused("s", "t", "u")
    start = inside(domain)
    uphill = score(model, parameter).value.xreplace({parameter: start}) > 0

    def towards(end: Expr, outward: int) -> Expr:
        return start + outward / variable if end.is_infinite else end + (start - end) * variable

    path = Piecewise((towards(domain.high, 1), uphill), (towards(domain.low, -1), True))
    claim = NoMaximum(model.log_lik, ((parameter, path),), variable, S.Zero, 1, False)
    statement = phrase("maximum.never_inside", span=(parameter, domain))
    unconditional = takewhile(lambda step: step.reason.key not in _ABOUT_THE_ROOT, route.steps)
    steps = (*unconditional, say("maximum.always_outside", needed=route.conditions, span=(parameter, domain)))
    return replace(_proof(route, Outcome.NONEXISTENT, statement, claim), conditions=(), steps=steps)


def _as_far_as_known(problem: Problem, rates: tuple[Relation, ...]) -> list[Step]:
    try:
        return uniqueness(problem, rates)
    except Undecided:
        return [say("maximum.compare_solutions")]


def _fades_at_edges(model: Declaration) -> bool:
    """Whether the density is 0 at each moving end of the support, so that no maximum lies on an edge."""
    ends = [
        (x, end) for x, domain in model.support.items() for end in (domain.low, domain.high) if model.has_params(end)
    ]
    return all(tidy(model.density.xreplace({x: end})) == 0 for x, end in ends)


def _implicit(route: Route) -> Proof:
    problem, model = route.problem, route.problem.model
    for parameter in problem.free:
        if model.params[parameter].discrete or (parameter in model.edge_params and not _fades_at_edges(model)):
            raise Undecided("maximum.no_rule", parameter=parameter)
        kinks = problem.objective.atoms(Abs, Max, Min)
        if jumps_in(problem.objective, parameter) or any(parameter in symbols_in(kink) for kink in kinks):
            raise Undecided("maximum.kinked", parameter=parameter)
    rates = equations(problem)
    claim = Stationary(problem.head, rates)
    solved = tuple(
        Relation(mle_of(p), "=", v.xreplace({q: mle_of(q) for q in problem.free})) for p, v in _solved_point(route)
    )
    statement = phrase(
        "maximum.implicit_reduced" if solved else "maximum.implicit", unknowns=problem.free, solved=solved
    )
    steps = (
        say("maximum.set_to_zero", unknowns=problem.free),
        *_as_far_as_known(problem, rates),
        *closed_ends(problem),
    )
    return _proof(route, Outcome.IMPLICIT, statement, claim, steps)
