"""The M-step: maximise each separate part of Q as an M-estimator. Then the ascent, by Jensen's inequality."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from sympy import Add, Basic, Expr, Integer, S, log

from symlik.algebra.rational import length, split_terms
from symlik.algebra.sums import over_sample
from symlik.inference.families.likelihood import derivative_forms, require_smooth
from symlik.inference.families.objective import citing_gibbs, maximise_over_families
from symlik.inference.incomplete import em
from symlik.inference.incomplete.marginal import is_class_label
from symlik.inference.joint import as_column, component_proof
from symlik.inference.likelihood import log_likelihood
from symlik.inference.m_estimation import MEstimate, maximise_objective
from symlik.inference.naming import SUM_LETTERS
from symlik.inference.traversal import map_record
from symlik.proof.claims import AllOf, Assignment, Claim, FreeOf, Maximum, Relation, Stationary
from symlik.proof.declaration import Declaration, once
from symlik.proof.family_formulas import (
    estimate_of,
    is_simplex,
    parameter_key,
    reindexed,
    typical_member,
    with_mark,
)
from symlik.proof.matrices import increment, is_matrix
from symlik.proof.named_functions import FunctionRole, named_function
from symlik.proof.nodes import Estimate, Maximiser, Named, Total, map_args, mentions
from symlik.proof.steps import Chain, Outcome, Proof, Step, Undecided, definition, phrase, say, signpost


def _part_of_q(auxiliary: Declaration, number: int | None, *values: Expr) -> Expr:
    """A part with no number is the whole."""
    moved = dict(zip(auxiliary.params, values, strict=True))
    whole = over_sample(auxiliary, Total, auxiliary.density.args[0].xreplace(moved))
    if number is None:
        return named_function(FunctionRole.OBJECTIVE, whole, *values)
    return named_function(FunctionRole.PART_OF_OBJECTIVE, whole, Integer(number), *values)


def _is_one_part(model: Declaration) -> bool:
    constant = split_terms(em.e_step(model).term, model.depends_on_parameters)[0]
    return len(em.parts_of_q(model)) == 1 and constant == 0


def _numbered(number: int, name: Named) -> str:
    """Each part has its own sums of squares."""
    return f"{name.label}_{number}" if name.label in SUM_LETTERS else name.label


def _as_update(model: Declaration, formula: Basic) -> Any:
    """With the weights' names, the free parameters, and the mark of an update on each estimate."""
    names = {old.name: new.name for old, new in em.free_parameters(model).items()}
    changes = {increment(old): increment(new) for old, new in em.free_parameters(model).items() if is_matrix(old)}

    def marked(node: Basic) -> Any:
        node = changes[node] if node in changes else map_args(node, marked)
        if isinstance(node, Maximiser):
            raise Undecided("incomplete.no_maximum")
        return Estimate(names.get(node.label, node.label), node.body, "new") if isinstance(node, Estimate) else node

    return em.with_weights(model, marked(formula))


@once
def _maximised(model: Declaration) -> tuple[tuple[Relation, MEstimate], ...]:
    """Each part of Q written out, with what the rules for a maximum make of it."""
    if is_class_label(model):
        return (_over_families(model),)
    auxiliaries, results = em.parts_of_q(model), []
    for number, auxiliary in enumerate(auxiliaries, 1):
        head = partial(_part_of_q, auxiliary, None if _is_one_part(model) else number)
        found = maximise_objective(auxiliary, head, partial(_numbered, number) if len(auxiliaries) > 1 else None)
        if found.outcome not in (Outcome.CLOSED, Outcome.IMPLICIT):
            raise Undecided("incomplete.no_maximum")
        change, free = partial(_as_update, model), em.free_parameters(model)
        estimates = {free[parameter]: change(estimate) for parameter, estimate in found.estimates.items()}
        conditions = tuple(condition for condition in found.conditions if condition.symbols)
        parts = (map_record(part, change) for part in (conditions, found.steps, found.conclusion))
        written = Relation(head(*auxiliary.params), "=", log_likelihood(auxiliary).value)
        results.append((written.mapped(change), MEstimate(found.outcome, estimates, *parts)))
    return tuple(results)


def _over_families(model: Declaration) -> tuple[Relation, MEstimate]:
    home, whole = em.em_model(model), em.expected_log_likelihood(model).value
    members = [typical_member(home, parameter) for parameter in home.params]

    def head(*values: Expr) -> Expr:
        moved = {key: v for key, p, v in zip(members, home.params, values, strict=True) if v not in (p, key)}
        return (
            named_function(FunctionRole.OBJECTIVE, em.q_of(model, "", moved).body, *values) if moved else em.q_of(model)
        )

    marked = partial(with_mark, mark="new")
    found = maximise_over_families(home, whole, head)
    if found.outcome not in (Outcome.CLOSED, Outcome.IMPLICIT):
        raise Undecided("incomplete.no_maximum")
    point = tuple((key, value) for key, value in found.point if not home.depends_on_parameters(value))
    estimates = {key: marked(estimate_of(key, value)) for key, value in point}
    claim: Claim = found.conclusion
    if unsolved := [key for key in members if key not in estimates]:
        if any(is_simplex(home, parameter_key(key)) for key in unsolved):
            raise Undecided("incomplete.no_maximum")
        require_smooth(home, *unsolved)
        slopes = (derivative_forms(home, whole, key)[1] for key in unsolved)
        claim = Stationary(em.q_of(model), tuple(Relation(slope, "=", S.Zero) for slope in slopes))
    parts = (map_record(part, marked) for part in (tuple(found.conditions), citing_gibbs(found.steps), claim))
    return Relation(em.q_of(model), "=", whole), MEstimate(found.outcome, estimates, *parts)


def _steps(model: Declaration, chosen: list[tuple[Relation, MEstimate]]) -> list[Step]:
    """A part whose proof only repeats an earlier one, with other weights, gives just its result."""
    parts, home = [written for written, _ in _maximised(model)], em.em_model(model)
    rest = FreeOf(em.q_of(model) - Add(*(part.left for part in parts)), tuple(home.params))
    shown = AllOf(tuple(written for written, _ in chosen))
    if is_class_label(model) or _is_one_part(model):
        steps = [signpost("incomplete.as_likelihood")]
    elif len(parts) == 1:
        steps = [say("incomplete.one_part", shown, rest)]
    else:
        steps = [say("incomplete.separate" if len(chosen) == len(parts) else "incomplete.own_part", shown, rest)]
    patterns = set()
    for written, found in chosen:
        pattern = (length(written.right), *(step.reason.key for step in found.steps))
        if pattern in patterns and found.outcome is Outcome.CLOSED:
            estimates = tuple(map(definition, found.estimates.values()))
            steps += [replace(step, only="full") for step in found.steps]
            likewise = say("incomplete.likewise", found.conclusion, part=written.left, updates=estimates)
            steps.append(replace(likewise, only="brief"))
        else:
            steps += [
                *([say("incomplete.next_part", written, part=written.left)] if len(chosen) > 1 else []),
                *found.steps,
            ]
        patterns.add(pattern)
    return steps


def _proof(model: Declaration, chosen: list[tuple[Relation, MEstimate]]) -> Proof:
    home, objective = em.em_model(model), em.q_of(model)
    found = {key: estimate for _, own in chosen for key, estimate in own.estimates.items()}
    estimates = {key: found[key] for p in home.params if (key := typical_member(home, p)) in found}
    shown = tuple(map(definition, estimates.values()))
    rest: dict[str, Any] = {
        "conditions": tuple(dict.fromkeys(c for _, own in chosen for c in own.conditions)),
        "steps": tuple(_steps(model, chosen)),
        "uses": (em.expected_log_likelihood(model),),
    }
    if unsolved := tuple(own.conclusion for _, own in chosen if own.outcome is Outcome.IMPLICIT):
        key = "incomplete.partly_implicit" if shown else "incomplete.implicit"
        statement = phrase(key, updates=shown, objective=objective, display=AllOf(unsolved))
        if shown:
            rest["steps"] += (say("incomplete.solved", Maximum(objective, tuple(estimates.items())), updates=shown),)
        return Proof(home, "em_update", objective, Outcome.IMPLICIT, statement, AllOf(unsolved), **rest)
    statement = phrase("incomplete.update", updates=shown, objective=objective)
    quantity, value = (as_column([update.sides[side] for update in shown]) for side in (0, 1))
    claim = Maximum(objective, _point(estimates))
    return Proof(home, "em_update", quantity, Outcome.CLOSED, statement, claim, value, **rest)


def _point(estimates: Mapping[Expr, Estimate]) -> Assignment:
    return tuple((key, estimate.body) for key, estimate in estimates.items())


@once
def m_step(model: Declaration) -> Proof:
    """The update of all the parameters together."""
    return _proof(model, list(_maximised(model)))


@once
def update(model: Declaration, parameter: Expr) -> Proof:
    """One parameter's part of the joint update. It has a formula even if other parts of Q have none."""
    joint, asked = m_step(model), em.with_weights(model, typical_member(model, parameter))
    key = typical_member(em.em_model(model), parameter_key(asked))
    written, found = next(pair for pair in _maximised(model) if mentions(pair[0].left, [parameter_key(asked)]))
    whole = joint if joint.outcome is Outcome.CLOSED else _proof(model, [(written, found)])
    if key not in found.estimates or whole.quantity == found.estimates[key]:
        return whole
    estimate = found.estimates[key]
    claim: Claim = Maximum(written.left, _point(found.estimates))
    if asked != key:
        estimate = reindexed(estimate, dict(zip(key.indices, asked.indices, strict=True)))
        claim = AllOf((claim, definition(estimate)))
    statement = phrase("incomplete.part", parameter=asked, updates=definition(estimate))
    proof = component_proof(whole, estimate, statement)
    return replace(proof, outcome=Outcome.CLOSED, value=estimate.body, conclusion=claim, conditions=found.conditions)


@once
def ascent(model: Declaration) -> Proof:
    """That the log-likelihood gains at least as much as Q does, so that no step of the algorithm lowers it."""
    step, home, current = em.e_step(model), em.em_model(model), em.current_values(model)
    (free, free_name), (old, old_name) = em.named_joint(model, ""), em.named_joint(model, "old")
    ratio, printed = free / old, free_name / old_name
    before = em.log_likelihood_of(model, "old", current)
    gain = em.log_likelihood_of(model, "") - before
    chain = Chain(gain)
    chain.then("incomplete.ratio", over_sample(model, Total, log(step.mean(ratio, printed), evaluate=False)))
    logs = step.mean(log(ratio, evaluate=False), log(printed, evaluate=False))
    chain.then("incomplete.jensen", over_sample(model, Total, logs), ">=")
    chain.then("incomplete.definition_of_q", em.q_of(model) - em.q_of(model, "old", current))
    bound = Relation(gain, ">=", chain.last)
    steps, uses = [signpost("incomplete.for_any"), *chain.steps], (em.expected_log_likelihood(model),)
    joint = m_step(model)
    if not isinstance(joint.conclusion, Maximum):
        statement = phrase("incomplete.ascent_bound")
        return Proof(home, "em_ascent", gain, Outcome.CLOSED, statement, bound, None, (), tuple(steps), uses)
    best = dict(joint.conclusion.point)
    higher = Relation(em.q_of(model, "new", best), ">=", em.q_of(model, "old", current))
    claim = Relation(em.log_likelihood_of(model, "new", best), ">=", before)
    steps.append(say("incomplete.at_update", higher, update=joint))
    statement = phrase("incomplete.ascent")
    return Proof(
        home, "em_ascent", gain, Outcome.CLOSED, statement, claim, None, joint.conditions, tuple(steps), (joint,)
    )
