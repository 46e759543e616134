"""Maximise over one parameter at a time, and put its best value back in: the profile likelihood."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice

from sympy import Add, Expr, Max, Min, Pow, S, Symbol, besseli, gamma, log

from symlik.algebra.logs import split_powers
from symlik.algebra.rational import factorise, length, shortest
from symlik.construct import add, substitute
from symlik.inference.likelihood import log_likelihood
from symlik.inference.maximum.coordinate import CoordinateProblem, RuleNotApplicable
from symlik.inference.maximum.discrete import by_enumeration, by_rounding, by_successive_ratios
from symlik.inference.maximum.elimination import Elimination
from symlik.inference.maximum.groups import by_group_means
from symlik.inference.maximum.median_and_angle import by_median, by_sinusoid
from symlik.inference.maximum.moment_matching import by_moment_matching
from symlik.inference.maximum.multiparameter import by_cell_counts, by_least_squares
from symlik.inference.maximum.problem import (
    PartialMaximum,
    Plateau,
    ProfileProblem,
    StageResult,
    Supremum,
    interior_point,
)
from symlik.inference.maximum.quadratic import by_quadratic
from symlik.inference.maximum.reparametrisation import by_reparametrisation
from symlik.inference.maximum.score_sign import by_score
from symlik.inference.maximum.small_samples import without_vanishing_sums
from symlik.inference.maximum.squares import completed_square
from symlik.inference.maximum.sum_forms import collect_by_parameter, means_to_sums, name_sums
from symlik.inference.support_constraints import support_constraints_of
from symlik.proof.claims import Relation
from symlik.proof.declaration import Declaration, once
from symlik.proof.matrices import has_matrices, is_matrix
from symlik.proof.nodes import Aggregate, Named, contains_node, map_args, mentions, mle_of, outermost, symbols_in
from symlik.proof.steps import say, signpost

# A new way to find a maximum goes into one of these. A rule for a block returns None where it does not
# apply, and a rule for one parameter raises `RuleNotApplicable`.
BLOCK_RULES = (by_group_means, by_least_squares, by_quadratic, by_cell_counts)
CONTINUOUS_RULES = (by_median, by_sinusoid, by_score)
DISCRETE_RULES = (by_enumeration, by_successive_ratios, by_rounding)

_MOST_TRIES = 60
_LONGEST_UNNAMED = 6
_LONGEST_STUDIED = 200


def whole_problem(model: Declaration) -> ProfileProblem:
    return ProfileProblem(model, log_likelihood(model).value, tuple(model.params), support_constraints_of(model))


@once
def best_elimination(model: Declaration) -> Elimination:
    """The first order of elimination that solves for every parameter, or else the one that solves for most."""
    start = whole_problem(model)
    best = Elimination(start)
    for route in islice(_eliminations_from(best, set()), _MOST_TRIES):
        if route.finished:
            return route
        if not _is_inside(route.problem, (Max, Min)):
            best = max(best, route, key=lambda r: (len(r.problem.solved), -length(r.problem.objective)))
    # No other way of writing the equations frees a parameter from a special function.
    if len(model.params) == 1 or has_matrices(start.objective) or _is_inside(best.problem, (gamma, besseli)):
        return best
    peak = by_moment_matching(start) or by_reparametrisation(start, best_elimination)
    return extended(Elimination(start), peak) if peak else best


def _is_inside(problem: ProfileProblem, kinds: tuple[type, ...]) -> bool:
    """Whether a free parameter stands inside a function of one of these kinds."""
    found = outermost(problem.objective, kinds) if contains_node(problem.objective, kinds) else ()
    return any(mentions(part, problem.free) for part in found)


def _eliminations_from(route: Elimination, visited: set[tuple[Symbol, ...]]) -> Iterator[Elimination]:
    for found in _stage_results(route.problem):
        if isinstance(found, PartialMaximum) and _is_intractable(route.problem, found):
            continue
        further = extended(route, found)
        # The profile over the same parameters is the same function, in whatever order they were solved.
        if further.is_global and (further.finished or further.problem.free not in visited):
            visited.add(further.problem.free)
            yield further
            if not further.finished and not _is_too_long(route.problem.objective, further.problem.objective):
                yield from _eliminations_from(further, visited)


def _is_too_long(objective: Expr, profile: Expr) -> bool:
    """Whether substitution made the profile so long that another order of elimination should be tried instead."""
    return length(profile) > max(_LONGEST_STUDIED, 4 * length(objective))


def _is_intractable(problem: ProfileProblem, peak: PartialMaximum) -> bool:
    """Whether a solution has free parameters inside a Max, a Min or the root of a sum, which no rule handles."""
    values = [value for _, value in peak.point if mentions(value, problem.free)]
    obstructions = [part for value in values for part in value.atoms(Max, Min) if not problem.edges]
    if len(problem.free) > 2:
        obstructions += [p for value in values for p in value.atoms(Pow) if p.base.is_Add and not p.exp.is_Integer]
    return any(mentions(knot, problem.free) for knot in obstructions)


def _stage_results(problem: ProfileProblem) -> Iterator[StageResult]:
    scalars = problem.free
    if has_matrices(problem.objective):
        from symlik.inference.maximum.matrix_rules import is_among_matrices, matrix_maxima

        yield from matrix_maxima(problem)
        scalars = tuple(p for p in scalars if not is_matrix(p) and not is_among_matrices(problem.objective, p))
    for block_rule in BLOCK_RULES if scalars == problem.free else ():
        if peak := block_rule(problem):
            yield peak
    for parameter in sorted(scalars, key=lambda p: _rank(problem, p)):
        if (span := problem.span(parameter)) is None:
            continue
        for rule in DISCRETE_RULES if span.discrete else CONTINUOUS_RULES:
            try:
                found = rule(CoordinateProblem.along(problem, parameter, span))
            except RuleNotApplicable:
                continue
            yield found
            break


def _rank(problem: ProfileProblem, parameter: Symbol) -> tuple[bool, bool, bool, int]:
    """The order of elimination: support parameters, an intercept, other parameters inside sums, then scales.

    Among equals, one that fewer samples share comes first.
    """
    sums = [node for node in outermost(problem.objective, Aggregate) if parameter in symbols_in(node)]
    alone = any(-parameter in part.args or parameter in part.args for node in sums for part in node.atoms(Add))
    shared = sum(parameter in sample.distribution_symbols for sample in problem.model.samples)
    unbounded = problem.model.params[parameter].low.is_infinite
    return parameter not in problem.model.support_parameters, not (alone and unbounded), not (sums or unbounded), shared


def extended(route: Elimination, found: StageResult) -> Elimination:
    problem, model = route.problem, route.problem.model
    settled = tuple(dict(found.point)) if isinstance(found, PartialMaximum) else (found.parameter,)
    free = tuple(p for p in problem.free if p not in settled)
    steps = [*route.steps, *([signpost("maximum.hold", held=free, varied=settled)] if free else []), *found.steps]
    if isinstance(found, PartialMaximum) and not has_matrices(problem.objective):
        named = found._replace(shown=found.shown or tuple(_short_values(model, found).items()))
        if square := completed_square(problem, named, partial(_in_sum, model, named, free)):
            # The identity begins with the sum that the stage before has left, so that profile need not be shown.
            again = len(route.steps) > 1 and route.steps[-2].reason.key == "maximum.square_least"
            found, steps = named, [*route.steps[: -1 if again else None], *square]
    if isinstance(found, Supremum):
        return Elimination(problem, (*route.findings, found), tuple(steps))
    edges = tuple(edge for edge in problem.edges if not edge.symbols.intersection(settled))
    if (
        free
        and (feasible := _feasibility_condition(problem, settled[0]))
        and not ProfileProblem(model, S.Zero, free, edges).facts.proves(feasible)
    ):
        edges += (feasible,)
        steps.append(say("maximum.room", feasible, parameter=settled[0]).assuming(*problem.edges))
    if isinstance(found, Plateau):
        # Any allowed value will do, and with a moving support not every value is allowed.
        any_value = {found.parameter: interior_point(found.span)}
        matters = found.parameter in symbols_in(problem.objective) or edges != problem.edges
        solved = (*problem.solved, *any_value.items()) if matters and free else problem.solved
        rest = replace(problem, objective=problem.objective.xreplace(any_value), free=free, edges=edges, solved=solved)
        return Elimination(rest, (*route.findings, found), tuple(steps))
    rest = ProfileProblem(
        model, S.Zero, free, edges, problem.solved + (found.shown or found.point), problem.assumed + found.conditions
    )
    if free:
        rest = replace(rest, objective=_profiled(problem, found, rest))
        steps.append(say("maximum.profile", Relation(rest.head, "=", rest.objective), remaining=free))
    return Elimination(rest, (*route.findings, found), tuple(steps))


def _feasibility_condition(problem: ProfileProblem, parameter: Symbol) -> Relation | None:
    """The condition on the other parameters for this one's interval to be nonempty."""
    span = problem.span(parameter)
    if not span or span.low.is_infinite or span.high.is_infinite or not mentions(span.high - span.low, problem.free):
        return None
    return Relation(span.low, "<" if span.low_open or span.high_open else "<=", span.high)


def _profiled(problem: ProfileProblem, peak: PartialMaximum, rest: ProfileProblem) -> Expr:
    if peak.profile is not None:
        return peak.profile
    model, values = problem.model, dict(peak.point)

    def put(expr: Expr) -> Expr:
        if not mentions(expr, values):
            return expr
        if isinstance(expr, Aggregate):
            return _in_sum(model, peak, rest.free, expr)
        return values[expr] if expr.is_Symbol else map_args(expr, put)

    terms = []
    for term in Add.make_args(problem.objective):
        if mentions(term, values):
            term = put(term)
            roots = (node for node in term.atoms(log) if node.args[0].is_Pow and not node.args[0].exp.is_Number)
            term = term.xreplace(
                {node: node.args[0].exp * log(base) for node in roots if rest.facts.positive(base := node.args[0].base)}
            )
            term = shortest(
                term, rest.facts.orient_signs(factorise(means_to_sums(model, split_powers(term, rest.facts))))
            )
        terms.append(term)
    return without_vanishing_sums(model, add(*terms))


def _short_values(model: Declaration, peak: PartialMaximum) -> dict[Symbol, Expr]:
    return {p: mle_of(p, value) if _needs_name(model, value) else value for p, value in peak.point} | dict(peak.shown)


def _in_sum(model: Declaration, peak: PartialMaximum, free: tuple[Symbol, ...], whole: Expr) -> Expr:
    """A sum over the sample, with the peak's values put in."""
    return name_sums(model, collect_by_parameter(model, substitute(whole, _short_values(model, peak)), free))


def _needs_name(model: Declaration, value: Expr) -> bool:
    return not model.depends_on_parameters(value) and (length(value) > _LONGEST_UNNAMED or contains_node(value, Named))
