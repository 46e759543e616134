"""Estimators that maximise another objective over families: a penalised likelihood, or minus a sum of squares."""

from __future__ import annotations

from functools import partial

from sympy import Expr

from symlik.algebra.family_sums import sample_sum
from symlik.inference.families.likelihood import log_likelihood
from symlik.inference.families.maximum import require_no_numbered_observation
from symlik.inference.families.objective import maximise_over_families, named_objective
from symlik.inference.pseudo import Criterion
from symlik.inference.traversal import map_record
from symlik.moments.family_observation import observation_mean
from symlik.moments.partial_proof import ProofBuilder
from symlik.proof.claims import AllOf, Relation
from symlik.proof.declaration import Declaration, once
from symlik.proof.derived_models import copy_model
from symlik.proof.domain import REALS
from symlik.proof.family_formulas import estimate_of, parameter_key, with_mark, with_members
from symlik.proof.nodes import Expect, mentions
from symlik.proof.steps import Outcome, Proof, Undecided, definition, phrase, say


@once
def pseudo_estimate(model: Declaration, criterion: Criterion, parameter: Expr) -> Proof:
    if criterion.is_density:
        raise Undecided("undecided.families")
    objective = log_likelihood(criterion.auxiliary).value
    return _maximiser(ProofBuilder(model), criterion.auxiliary, objective, parameter, "pseudo_estimate", "pseudo")


@once
def least_squares(model: Declaration, parameter: Expr) -> Proof:
    (y, *others), work = model.support, ProofBuilder(model)
    if others or model.previous:
        raise Undecided("least_squares.several_observed")
    mean = work.take(observation_mean(model, y))
    if not mentions(mean, [parameter_key(parameter)]):
        raise Undecided("least_squares.not_in_mean", parameter=parameter)
    if any(own != REALS for p, own in model.params.items() if mentions(mean, [p])):
        raise Undecided("families.bounded_means")
    work.add(say("least_squares.mean", Relation(Expect(y), "=", mean)))
    unknowns = copy_model(model, params={p: own for p, own in model.params.items() if mentions(mean, [p])})
    return _maximiser(work, unknowns, -sample_sum(model, (y - mean) ** 2), parameter, "least_squares", "least_squares")


def _maximiser(work: ProofBuilder, home: Declaration, objective: Expr, parameter: Expr, kind: str, topic: str) -> Proof:
    head = partial(named_objective, home, objective)
    require_no_numbered_observation(home, parameter)
    best = maximise_over_families(home, objective, head)
    if best.outcome is not Outcome.CLOSED:
        raise Undecided("pseudo.no_maximum")
    work.conditions += best.conditions
    marked = partial(with_mark, mark="tilde")
    work.add(say("pseudo.objective", definition(head(*home.params))), *map_record(tuple(best.steps), marked))
    value = marked(with_members(parameter, best.values))
    name = estimate_of(parameter, value, "tilde")
    statement = phrase(f"{topic}.part", parameter=parameter, estimator=definition(name))
    return work.proof(kind, name, statement, AllOf((best.conclusion, definition(name))), value)
