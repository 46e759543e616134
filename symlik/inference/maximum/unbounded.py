"""Prove a likelihood unbounded, along a path on which the density concentrates at one observation."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice, product

from sympy import Add, Expr, S, Symbol, exp, log

from symlik.algebra.analysis.asymptotics import Asymptotics, LeadingTerm, UnknownLimit
from symlik.algebra.analysis.scope import Scope
from symlik.algebra.logs import expand_logs
from symlik.algebra.monotone import solve_monotone
from symlik.algebra.rational import split_terms
from symlik.algebra.signs import Facts, interior
from symlik.algebra.sums import over_sample
from symlik.inference.likelihood import log_density
from symlik.inference.maximum.problem import interior_point
from symlik.inference.support_constraints import support_constraints_of
from symlik.proof.claims import NoMaximum, Relation, Tends
from symlik.proof.declaration import Declaration
from symlik.proof.domain import POSITIVE, REALS, Domain
from symlik.proof.nodes import Density, Largest, Nth, Smallest, symbols_in
from symlik.proof.steps import Step, Undecided, say

_MOST_PATHS = 48
_SMALL = Domain(S.Zero, S.One / 3)


def unbounded_path(model: Declaration) -> tuple[NoMaximum, tuple[Step, ...]] | None:
    """Find a path on which one observation's log-density tends to infinity faster than the others' fall."""
    if (
        len(model.support) != 1
        or not model.identical
        or model.discrete
        or any(d.discrete for d in model.params.values())
    ):
        return None
    (x,) = model.support
    epsilon, anchor, gap = model.unused("epsilon", "delta"), model.unused("m", "s", "c"), model.unused("d", "g")
    ranges = {s: interior(d) for s, d in model.known.items()} | {anchor: _observation_range(model, x), gap: POSITIVE}
    facts = Facts(model, ranges | {epsilon: _SMALL}, {})
    # Near an edge the terms grow like logarithms, so there the approach is measured in 1/log(1/epsilon).
    slowly = {log(epsilon): -1 / epsilon, epsilon: exp(-1 / epsilon)} if model.support_parameters else {}

    def term(path: dict[Symbol, Expr], at: Expr) -> Expr:
        return expand_logs(log_density(model).xreplace(path | {x: at}).xreplace(slowly), facts)

    for chosen, others, path in islice(_paths(model, x, epsilon, anchor, gap), _MOST_PATHS):
        approach = Asymptotics(Scope(epsilon, _SMALL, facts), upper=False)
        try:
            gain = approach.growth(term(path, anchor))
            if approach.trend(gain) <= 0 or approach.strict_sign(gain.constant) < 0:
                continue
            if not all(_is_dominated(approach, term(path, other), gain) for other in others):
                continue
        except (UnknownLimit, Undecided):
            continue
        along = tuple((p, path[p].xreplace({anchor: chosen})) for p in model.params)
        claim = NoMaximum(model.log_lik, along, epsilon, S.Zero, 1, unbounded=True)
        own = Tends(log(Density(chosen, *dict(along).values()), evaluate=False), epsilon, S.Zero, 1, S.Infinity)
        return claim, (
            say("maximum.spike_path", claim, path=along, variable=epsilon),
            say("maximum.spike_gain", own, chosen=chosen, variable=epsilon).ranging(epsilon, _SMALL),
            say("maximum.spike_others", claim),
        )
    return None


def _observation_range(model: Declaration, x: Symbol) -> Domain:
    support = interior(model.support[x])
    if not any(map(model.depends_on_parameters, (support.low, support.high))):
        return support
    return POSITIVE if Facts(model, {s: interior(d) for s, d in model.domains.items()}, {}).positive(x) else REALS


def _is_dominated(approach: Asymptotics, term: Expr, gain: LeadingTerm) -> bool:
    """Whether another observation's term stays bounded below, or falls more slowly than the gain rises."""
    for part in Add.make_args(term):
        if isinstance(part, log) and part.args[0].is_Add:
            # In a mixture, any one component that the path leaves alone is a floor.
            floor, moving = split_terms(part.args[0], lambda piece: approach.x in symbols_in(piece))
            facts = approach.far.outer.within(approach.x, _SMALL)
            if facts.positive(floor) and facts.nonnegative(moving):
                continue
        loss = approach.growth(part)
        falls = approach.trend(loss) > 0 and not approach.far.outer.positive(loss.constant)
        if (
            falls
            and approach.trend(LeadingTerm(S.One, loss.power - gain.power, loss.logs - gain.logs, loss.rapid)) >= 0
        ):
            return False
    return True


def _paths(
    model: Declaration, x: Symbol, epsilon: Symbol, anchor: Symbol, gap: Symbol
) -> Iterator[tuple[Expr, list[Expr], dict[Symbol, Expr]]]:
    """Candidate paths: the chosen observation, the forms of any other, and each parameter along the path."""
    if model.has_linked_parameters:
        return
    edges = support_constraints_of(model)
    if len(edges) == 1 and len(model.support_parameters) == 1:
        (moving,) = model.support_parameters
        lower = model.depends_on_parameters(model.support[x].low)
        inward, end = (1, model.support[x].low) if lower else (-1, model.support[x].high)
        place = _value_near_observation(model, moving, end - anchor + inward * epsilon, inward, epsilon, anchor)
        if place is not None and not (model.depends_on_parameters(model.support[x].high) and lower):
            rest = [p for p in model.params if p != moving]
            for values in product(*(_trial_values(model.params[p], epsilon) for p in rest)):
                path = {moving: place, **dict(zip(rest, values, strict=True))}
                yield over_sample(model, Smallest if lower else Largest, x), [anchor + inward * (gap - epsilon)], path
    elif not edges and model.density.has(Add):
        located = [p for p, domain in model.params.items() if interior(domain) in (REALS, interior(model.support[x]))]
        scales = [p for p, domain in model.params.items() if domain.low == 0]
        for location, scale in product(located, scales):
            if location != scale:
                path = {p: interior_point(domain) for p, domain in model.params.items()} | {
                    location: anchor,
                    scale: epsilon,
                }
                yield x if model.n == 1 else Nth(x, 1), [anchor + gap, anchor - gap], path


def _value_near_observation(
    model: Declaration, parameter: Symbol, gap: Expr, inward: int, epsilon: Symbol, anchor: Symbol
) -> Expr | None:
    """The value that brings the support's end up to an observation, if the parameter's set always reaches so far."""
    (x,), domain, side_conditions = model.support, interior(model.params[parameter]), list[Relation]()
    facts = Facts(model, {parameter: domain, anchor: _observation_range(model, x)}, {})
    if (found := solve_monotone(gap, parameter, facts)) is None:
        return None
    touching, ahead = solve_monotone(gap.xreplace({epsilon: 0}), parameter, facts, side_conditions), found[1] * inward
    end = domain.high if ahead > 0 else domain.low
    reaches = touching and not side_conditions and (end.is_infinite or facts.nonnegative(ahead * (end - touching[0])))
    return found[0] if reaches else None


def _trial_values(domain: Domain, epsilon: Symbol) -> list[Expr]:
    if domain.low == 0 and domain.high is S.Infinity:
        return [S.One, S.Half, -log(epsilon), log(epsilon) ** 2]
    return [interior_point(domain)]
