"""The MLE of a regression on one covariate that is 0 or 1: each group's fitted mean is its sample mean."""

from __future__ import annotations

from sympy import Add, Expr, Matrix, S, log

from symlik.algebra.analysis.asymptotics import known_limit
from symlik.algebra.analysis.scope import Scope
from symlik.algebra.calculus import derivative
from symlik.algebra.linear_predictor import solve_link
from symlik.algebra.monotone import invert, may_have_a_pole
from symlik.algebra.rational import factorise
from symlik.algebra.regression import MEAN, PREDICTOR, Regression
from symlik.algebra.signs import Facts
from symlik.inference.likelihood import score
from symlik.inference.maximum.problem import PartialMaximum, ProfileProblem
from symlik.inference.regression_chain_rule import by_chain_rule
from symlik.proof.claims import AllOf, Maximum, Relation, bound_relations
from symlik.proof.domain import REALS, Domain
from symlik.proof.nodes import Named, Partial, Total, expand_names, mentions, mle_of, symbols_in
from symlik.proof.steps import say


def by_group_means(problem: ProfileProblem) -> PartialMaximum | None:
    model, regression = problem.model, by_chain_rule(problem.model)
    if regression is None or not regression.linear or problem.solved or problem.edges:
        return None
    unknowns, (y,) = regression.coefficients, model.support
    g, *others = symbols_in(model.density) & (model.varying - model.random)
    if (
        others
        or model.domains[g].values != (0, 1)
        or mentions(regression.density, [g])
        or mentions(regression.link, [g])
    ):
        return None
    if len(unknowns) != 2 or list(model.params.values()) != [REALS] * 2 or not (form := regression.residual_form(y)):
        return None
    weight, centre = map(regression.unfolded, form)
    levels = [expand_names(regression.predictor).xreplace({g: S(k)}) for k in (0, 1)]
    slopes = Matrix([[derivative(level, p) for p in unknowns] for level in levels])
    if slopes.free_symbols or slopes.det() == 0 or not (solved := _inverse_link(regression, weight, centre)):
        return None
    (predictor, low, high), solver = solved, slopes.inv()
    letter = model.n.name if model.n.is_Symbol else "n"
    sizes = [Named(model.unused(f"{letter}_{k}").name, Total(mark)) for k, mark in enumerate((1 - g, g))]
    means = [
        Named(model.unused(f"m_{k}", f"w_{k}").name, Total(mark * y) / sizes[k]) for k, mark in enumerate((1 - g, g))
    ]
    origin = dict.fromkeys(unknowns, S.Zero)
    shifted = [predictor.xreplace({MEAN: means[k]}) - levels[k].xreplace(origin) for k in (0, 1)]
    point = tuple(zip(unknowns, solver * Matrix(shifted), strict=True))
    rates = tuple(
        Relation(
            Add(*(solver[j, k] * Partial(model.log_lik, p) for j, p in enumerate(unknowns))),
            "=",
            (sizes[k] * weight * (means[k] - centre)).xreplace({PREDICTOR: levels[k]}),
        )
        for k in (0, 1)
    )
    estimates = {p: mle_of(p, value) for p, value in point}
    fitted = tuple(Relation(centre.xreplace({PREDICTOR: levels[k].xreplace(estimates)}), "=", means[k]) for k in (0, 1))
    at_levels = Relation(regression.predictor, "=", levels[0] * (1 - g) + levels[1] * g)
    steps = (
        say("maximum.groups", AllOf(rates), at_levels, first=levels[0], second=levels[1], covariate=g),
        say("maximum.group_means", AllOf(fitted), Maximum(model.log_lik, point)),
    )
    inside = (bound for mean in means for bound in bound_relations(mean, Domain(low, high, True, True)))
    conditions = (*(Relation(size, ">", S.Zero) for size in sizes), *inside)
    return PartialMaximum(point, steps, conditions, uses=tuple(score(model, p) for p in unknowns))


def _inverse_link(regression: Regression, weight: Expr, centre: Expr) -> tuple[Expr, Expr, Expr] | None:
    """The predictor in terms of the mean, and the ends of the mean's range, if the score falls through 0 there."""
    facts = regression.facts.within(PREDICTOR, REALS)
    slope = facts.sign(factorise(derivative(centre, PREDICTOR)))
    if not slope.strict or facts.sign(weight) is not slope or may_have_a_pole(weight * centre, PREDICTOR, facts):
        return None
    ends = [known_limit(centre, Scope(PREDICTOR, REALS, facts), upper) for upper in (False, True)]
    if None in ends:
        return None
    low, high = ends if facts.positive(weight) else ends[::-1]
    inner = facts.within(MEAN, Domain(low, high, True, True))
    atom, value = solve_link(centre, MEAN, [PREDICTOR], inner) or (centre, MEAN)
    predictor = invert(atom, inner.orient_signs(value), PREDICTOR, inner)
    return None if predictor is None else (_without_minus_log(predictor, inner), low, high)


def _without_minus_log(value: Expr, facts: Facts) -> Expr:
    """log(p/(1 - p)) for -log((1 - p)/p)."""
    return (
        log(facts.orient_signs(1 / (-value).args[0])) if isinstance(-value, log) and (-value).args[0].is_Mul else value
    )
