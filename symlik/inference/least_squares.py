"""Unconstrained least squares: minimise the squared distance between the observations and their means."""

from __future__ import annotations

from dataclasses import replace

from sympy import Add, Expr, S, Symbol, exp

from symlik.algebra.monotone import solve_monotone
from symlik.algebra.rational import as_line, factorise, is_zero, length, shortest, split_factors, split_terms
from symlik.algebra.signs import facts_of
from symlik.algebra.smoothness import jumps_in
from symlik.algebra.sums import over_sample, total
from symlik.inference.joint import as_one_column, component_proof
from symlik.inference.likelihood import log_likelihood
from symlik.inference.m_estimation import maximise_objective
from symlik.inference.maximum.normal_equations import as_sum_of_squares, linear_fit
from symlik.inference.maximum.sum_forms import display_form
from symlik.moments.observation import expect
from symlik.moments.statistic.observation_lemmas import mean_lemma
from symlik.proof.claims import Assignment, Minimum, Relation
from symlik.proof.declaration import Declaration, once
from symlik.proof.derived_models import copy_model
from symlik.proof.domain import REALS
from symlik.proof.matrices import has_matrices, is_matrix
from symlik.proof.named_functions import FunctionRole, named_function
from symlik.proof.nodes import Estimate, ExpectGiven, Mean, Named, Partial, Total, symbols_in
from symlik.proof.steps import Chain, Outcome, Proof, Step, Undecided, closed, phrase, say, signpost


@once
def least_squares(model: Declaration, parameter: Symbol) -> Proof:
    joint = _joint_least_squares(model)
    point = dict(joint.conclusion.point)  # type: ignore[union-attr]
    if parameter not in point:
        raise Undecided("least_squares.not_in_mean", parameter=parameter)
    if len(point) == 1:
        return joint
    estimate = _estimate(parameter, point[parameter])
    statement = phrase("least_squares.part", parameter=parameter, estimator=Relation(estimate, "=", estimate.body))
    return replace(component_proof(joint, estimate, statement), value=estimate.body)


def _estimate(parameter: Symbol, formula: Expr) -> Estimate:
    return Estimate(parameter.name, formula, "tilde")


def _mean(model: Declaration) -> Proof:
    if len(model.support) > 1 or any(map(is_matrix, model.support)):
        raise Undecided("least_squares.several_observed")
    (x,) = model.support
    if not model.previous:
        return mean_lemma(model, x)
    found = expect(model, x)
    if found.value is None:
        raise Undecided("least_squares.no_mean")
    statement = phrase("least_squares.mean")
    return closed(
        model, "lemma", ExpectGiven(x), found.value, statement, conditions=found.conditions, steps=found.steps
    )


def _as_declared(model: Declaration, mean: Expr) -> Expr:
    """The mean as the density spells it, if it is in there."""
    spellings = sorted((part for part in model.density.atoms(Add) if symbols_in(part) == symbols_in(mean)), key=str)
    return next((part for part in spellings if length(part) <= length(mean) and is_zero(part - mean)), mean)


@once
def _joint_least_squares(model: Declaration) -> Proof:
    (x, *_), mean = model.support, _mean(model)
    if mean.value is None:
        raise Undecided("least_squares.no_mean")
    unknowns = model.parameters_in(mean.value)
    if not unknowns:
        raise Undecided("least_squares.constant_mean")
    residual = x - _as_declared(model, mean.value)
    squares = over_sample(model, Total, residual**2)
    if has_matrices(residual):
        solve = _solve_with_matrices
    else:
        solve = _solve_one_coefficient if len(unknowns) == 1 and as_line(residual, unknowns[0]) else _solve_general
    point, steps, conditions = solve(model, residual, unknowns)
    estimates = tuple(Relation(_estimate(p, value), "=", value) for p, value in point)
    opening = say(
        "least_squares.objective", Minimum(squares, point), *estimates, squares=squares, unknowns=tuple(unknowns)
    )
    one = len(point) == 1
    statement = phrase(
        "least_squares.one" if one else "least_squares.several",
        estimator=estimates[0] if one else as_one_column(estimates),
    )
    return Proof(
        model, "least_squares", estimates[0].left, Outcome.CLOSED, statement, Minimum(squares, point), point[0][1],
        (*mean.conditions, *conditions), (opening, *steps), (mean,),
    )  # fmt: skip


Solution = tuple[Assignment, tuple[Step, ...], tuple[Relation, ...]]


def _minimum_claim(model: Declaration, residual: Expr, point: Assignment) -> Minimum:
    return Minimum(over_sample(model, Total, residual**2), point)


def _solve_one_coefficient(model: Declaration, residual: Expr, unknowns: list[Symbol]) -> Solution:
    """The mean is a + (parameter - c) w, with c as the density writes it."""
    (parameter,), facts = unknowns, facts_of(model)
    shifts = (part for part in residual.atoms(Add) if parameter in part.args and not model.varies(part))
    shifted = min(shifts, key=str, default=parameter)
    line = as_line(residual, shifted)
    if line is None or any(map(model.depends_on_parameters, line)):
        shifted, line = parameter, as_line(residual, parameter)
    weight, response = -line.slope, line.intercept  # type: ignore[union-attr]
    scale, direction = split_factors(weight, model.varies)
    size = total(model, direction**2)
    if model.varies(direction) and model.n != 1:
        size = Named(model.unused("A", "D", "W").name, Total(direction**2))
    cross = over_sample(model, Total, direction * response) if direction != 1 else total(model, response)
    rate = Chain(Partial(over_sample(model, Total, residual**2), parameter))
    rate.then("least_squares.chain_rule", -2 * scale * over_sample(model, Total, direction * residual))
    rate.then("least_squares.collect", 2 * scale**2 * size * shifted - 2 * scale * cross, parameter=parameter)
    root = parameter - shifted + cross / (scale * size)
    root = root if isinstance(size, Named) else display_form(model, root, facts)
    conditions = facts.unproved([Relation(scale**2 * size, ">", S.Zero)])
    steps = (
        signpost("least_squares.derivative"),
        *rate.steps,
        say(
            "least_squares.parabola",
            _minimum_claim(model, residual, ((parameter, root),)),
            parameter=parameter,
            root=root,
        ),
    )
    return ((parameter, root),), steps, conditions


def _solve_with_matrices(model: Declaration, residual: Expr, unknowns: list[Symbol]) -> Solution:
    """By the rules for maxima, applied to minus the sum of squares."""

    def head(*values: Expr) -> Expr:
        moved = residual.xreplace(dict(zip(unknowns, values, strict=True)))
        return named_function(FunctionRole.OBJECTIVE, -over_sample(model, Total, moved**2), *values)

    auxiliary = copy_model(model, density=exp(-(residual**2), evaluate=False), params=dict.fromkeys(unknowns, REALS))
    found = maximise_objective(auxiliary, head)
    if found.outcome is not Outcome.CLOSED:
        raise Undecided("least_squares.not_linear", unknowns=tuple(unknowns))
    opening = say("matrix.least_squares", Relation(head(*unknowns), "=", log_likelihood(auxiliary).value))
    return tuple((p, name.body) for p, name in found.estimates.items()), (opening, *found.steps), found.conditions


def _solve_general(model: Declaration, residual: Expr, unknowns: list[Symbol]) -> Solution:
    facts = facts_of(model)
    if squares := as_sum_of_squares(model, residual, S.One, unknowns):
        fit = linear_fit(model, squares, unknowns, "tilde")
        if not fit.point:
            raise Undecided("least_squares.confounded", unknowns=tuple(unknowns))
        solving = fit.steps({p: _estimate(p, value) for p, value in fit.point})
        return (
            fit.point,
            (
                *solving,
                say(
                    "matrix.entries" if fit.in_matrices else "maximum.convex",
                    _minimum_claim(model, residual, fit.point),
                ),
            ),
            facts.unproved([fit.regular]),
        )
    minus_mean, x = split_terms(residual, model.varies)
    average = over_sample(model, Mean, x)
    needs: list[Relation] = []
    found = solve_monotone(average + minus_mean, unknowns[0], facts, needs) if len(unknowns) == 1 else None
    if found is None or model.depends_on_parameters(x) or jumps_in(minus_mean, unknowns[0]):
        raise Undecided("least_squares.not_linear", unknowns=tuple(unknowns))
    root = facts.orient_signs(shortest(found[0], factorise(found[0])))
    split = over_sample(model, Total, (x - average) ** 2) + model.n * (average + minus_mean) ** 2
    steps = (
        say("least_squares.about_the_mean", Relation(over_sample(model, Total, residual**2), "=", split)),
        say(
            "least_squares.match",
            Relation(-minus_mean.xreplace({unknowns[0]: root}), "=", average),
            _minimum_claim(model, residual, ((unknowns[0], root),)),
            parameter=unknowns[0],
            root=root,
        ),
    )
    return ((unknowns[0], root),), steps, tuple(needs)
