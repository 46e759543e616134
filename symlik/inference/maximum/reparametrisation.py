"""Maximise under an order restriction such as b >= a, by reparametrising to the difference or the ratio."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace

from sympy import Expr, S, Symbol

from symlik.algebra.signs import facts_with_ends
from symlik.inference.maximum.elimination import Elimination, back_substitute, elimination_proof
from symlik.inference.maximum.problem import PartialMaximum, ProfileProblem
from symlik.proof.claims import Maximum, Relation
from symlik.proof.declaration import Declaration
from symlik.proof.derived_models import copy_model
from symlik.proof.domain import Domain
from symlik.proof.nodes import Named, mle_of
from symlik.proof.steps import Outcome, Proof, definition, phrase, say


def by_reparametrisation(problem: ProfileProblem, solve: Callable[[Declaration], Elimination]) -> PartialMaximum | None:
    """Reparametrise to a fixed set, so that the one-parameter rules can reach an active restriction."""
    model, gap = problem.model, problem.model.unused("delta", "gamma", "c")
    for parameter, formula, domain in () if problem.edges else _reparametrisations(problem, gap):
        others = {p: own for p, own in model.params.items() if p != parameter}
        new_model = copy_model(
            model,
            density=model.density.xreplace({parameter: formula}),
            params=others | {gap: domain},
            originals=model.originals | {gap: gap},
        )
        route = solve(new_model)
        best = dict(back_substitute(route)) if route.finished and not route.escape else {}
        if len(best) == len(model.params) and not any(map(new_model.depends_on_parameters, best.values())):
            name = Named(parameter.name, formula)
            same_law = Relation(model.density.xreplace({parameter: name}), "=", new_model.density)
            lemma = _lemma(route, best, definition(name), same_law, (gap, domain))
            best[parameter] = formula.xreplace({p: mle_of(p, value) for p, value in best.items()})
            point = tuple((p, best[p]) for p in model.params)
            step = say("maximum.traded_back", Maximum(problem.head, point), lemma=lemma, parameter=parameter)
            return PartialMaximum(point, (step,), route.conditions, uses=(lemma,))
    return None


def _reparametrisations(problem: ProfileProblem, gap: Symbol) -> Iterator[tuple[Symbol, Expr, Domain]]:
    """Each bounded parameter, its formula in the new parameter, and the new parameter's set."""
    model = problem.model
    for parameter, domain in model.params.items():
        ends = [end for end in (domain.low, domain.high) if model.depends_on_parameters(end)]
        if len(ends) != 1 or domain.discrete or problem.span(parameter) is None:
            continue
        (bound,) = ends
        other = domain.high if bound == domain.low else domain.low
        if other.is_infinite:
            yield parameter, bound + gap, _with_end(domain, bound, S.Zero)
        if other in (0, S.Infinity) and facts_with_ends(model).positive(bound):
            yield parameter, bound * gap, _with_end(domain, bound, S.One)


def _with_end(domain: Domain, old: Expr, new: Expr) -> Domain:
    return domain.mapped(lambda end: new if end == old else end)


def _lemma(
    route: Elimination,
    best: dict[Symbol, Expr],
    substitution: Relation,
    same_law: Relation,
    span: tuple[Symbol, Domain],
) -> Proof:
    """The whole proof in the new parameters, from their log-likelihood on."""
    new_model, point = route.problem.model, tuple(best.items())
    estimates = tuple(Relation(mle_of(p, value), "=", value) for p, value in point)
    statement = phrase("maximum.traded", trade=substitution, span=span, estimator=estimates)
    proof = elimination_proof(route, Outcome.CLOSED, statement, Maximum(new_model.log_lik, point), point=point)
    *steps, last = (step for part in proof.with_lemmas() for step in part.steps)
    last = replace(last, grounds=(*last.grounds, same_law))
    return replace(proof, kind="lemma", steps=(*steps, last), uses=(), remarks=())
