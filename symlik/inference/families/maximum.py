"""The MLE in a model with families: of all the parameters, of one, and of a function of them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

from sympy import Add, Basic, Eq, Expr, Piecewise, S, Sum, Symbol, log

from symlik.algebra.conditions import as_inequality
from symlik.algebra.family_sums import index_sum, normalise_sums, simplify_families, without_primes
from symlik.algebra.rational import expanded, factorise, is_zero, shortest, split_factors
from symlik.algebra.signs import facts_of
from symlik.algebra.smoothness import domain_conditions
from symlik.inference.families.likelihood import log_density, log_likelihood, require_smooth, score
from symlik.inference.families.objective import FamilyMaximum, maximise_over_families
from symlik.inference.joint import as_column, component_proof
from symlik.inference.maximum.estimators import by_invariance, estimate_from_joint, require_closed
from symlik.inference.maximum.problem import interior_point
from symlik.inference.maximum.unbounded import unbounded_path
from symlik.proof.claims import AllOf, Maximum, NoMaximum, Relation, Stationary
from symlik.proof.declaration import Declaration, once
from symlik.proof.derived_models import copy_model
from symlik.proof.domain import POSITIVE, REALS
from symlik.proof.families import FamilyLetter, Member
from symlik.proof.family_formulas import (
    estimate_of,
    has_member_per_observation,
    index_limits,
    is_simplex,
    parameter_key,
    rebuilt,
    reindexed,
    typical_member,
    with_members,
)
from symlik.proof.nodes import LogLik, contains_node, mentions, outermost
from symlik.proof.steps import Outcome, Proof, Step, Undecided, phrase, say, signpost


@once
def _search(model: Declaration) -> FamilyMaximum:
    return maximise_over_families(model, log_likelihood(model).value, LogLik)


def determined_estimates(model: Declaration) -> dict[Expr, Expr]:
    """The parameters whose best value is the same whatever the unsolved ones are."""
    return {p: value for p, value in _search(model).point if not model.depends_on_parameters(value)}


@once
def joint_mle(model: Declaration) -> Proof:
    found, members = _search(model), [typical_member(model, p) for p in model.params]
    proof = Proof(
        model, "mle", as_column([estimate_of(p) for p in members]), found.outcome, phrase("families.no_maximum"),
        found.conclusion, None, tuple(found.conditions), tuple(found.steps), (log_likelihood(model),),
    )  # fmt: skip
    if found.outcome is Outcome.NONEXISTENT:
        return proof
    if found.outcome is Outcome.IMPLICIT and "matrices" in model.structure:
        raise Undecided("families.may_be_unbounded")
    if found.outcome is Outcome.IMPLICIT:
        return _unbounded(model, proof) or _unidentified(model, proof) or _implicit(model, proof)
    estimates = tuple(Relation(estimate_of(p, value), "=", value) for p, value in found.point)
    key, shown = ("maximum.one", estimates[0]) if len(estimates) == 1 else ("maximum.several", estimates)
    quantity, value = (as_column([estimate.sides[side] for estimate in estimates]) for side in (0, 1))
    return replace(proof, quantity=quantity, value=value, statement=phrase(key, estimator=shown))


def _collapsing_component(model: Declaration) -> tuple[NoMaximum, Relation, tuple[Step, ...]] | None:
    """That a mixture's likelihood is unbounded, the condition that it has at least two components, and the steps.

    With equal weights and the other components all alike, the density is within constant factors of a mixture of two,
    for which the scalar rule finds the path.
    """
    front, node = split_factors(model.density, lambda factor: isinstance(factor, Sum))
    weights = [p for p in model.params if isinstance(p, FamilyLetter) and is_simplex(model, p)]
    if not isinstance(node, Sum) or len(node.limits) != 1 or len(weights) != 1 or "matrices" in model.structure:
        return None
    weight, ((bound, low, high),) = typical_member(model, weights[0]), node.limits
    k, count = weight.indices[0], high - low + 1
    own = {typical_member(model, p): p for p in model.params if isinstance(p, FamilyLetter) and p != weight.letter}
    letters = {member: Symbol(f"{p.name}_k") for member, p in own.items()}
    component = (front * reindexed(node.function, {bound: k}) / weight).xreplace(letters)
    if component.has(k) or contains_node(component, Member | Sum) or any(model.params[p].symbols for p in own.values()):
        return None
    rest = {member: interior_point(model.params[p]) for member, p in own.items()}
    params = {p: domain for p, domain in model.params.items() if not isinstance(p, FamilyLetter)}
    params |= {letters[member]: model.params[p] for member, p in own.items()}
    pair = (component + component.xreplace({letters[member]: value for member, value in rest.items()})) / 2
    originals = model.originals | {letter: letter for letter in letters.values()}
    if not (found := unbounded_path(copy_model(model, density=pair, params=params, over={}, originals=originals))):
        return None
    spike = dict(found[0].path)
    first = {member: spike[letters[member]] for member in own}
    shared: dict[Expr, Expr] = {weight: 1 / count, **{p: spike[p] for p in model.params if p in spike}}
    if any(value.has(found[0].variable) for value in shared.values()):
        return None
    path = shared | {member: Piecewise((first[member], Eq(k, low)), (rest[member], True)) for member in own}
    claim = replace(found[0], objective=model.log_lik, path=tuple(path.items()))
    named = tuple((reindexed(member, {k: low}), value) for member, value in first.items())
    opening = say(
        "families.spike_path", claim, shared=tuple(shared.items()), first=named, rest=tuple(rest.items()),
        variable=claim.variable,
    )  # fmt: skip
    return claim, Relation(count, ">=", S(2)), (opening, say("families.spike_sum", claim, variable=claim.variable))


def _unbounded(model: Declaration, proof: Proof) -> Proof | None:
    if (found := _collapsing_component(model)) is None:
        return None
    claim, several, steps = found
    if several.left == 1:
        return None
    return replace(
        proof, outcome=Outcome.NONEXISTENT, conclusion=claim, conditions=tuple(facts_of(model).unproved([several])),
        steps=steps, statement=phrase("maximum.unbounded"),
    )  # fmt: skip


def _moves(model: Declaration) -> Iterator[dict[Expr, Expr]]:
    """Shifts and changes of scale that keep the parameters in their sets, of one or two of them."""
    for domain in (REALS, POSITIVE):
        able = [typical_member(model, p) for p, own in model.params.items() if own == domain]
        moved = {p: (p + 1, p - 1) if domain == REALS else (2 * p, p / 2) for p in able}
        yield from ({p: moved[p][0]} for p in able)
        yield from ({p: moved[p][0], q: other} for p, q in combinations(able, 2) for other in reversed(moved[q]))


def _multiplies_density(model: Declaration, move: dict[Expr, Expr], factor: int) -> bool:
    def normal(expr: Basic) -> Expr:
        expr = rebuilt(expr, normal)
        if isinstance(expr, Sum):
            return index_sum(model, factorise(expr.function), expr.limits)
        return expanded(expr) if isinstance(expr, Add) else expr

    return is_zero(normal(with_members(model.density, move)) - factor * normal(model.density))


@once
def _invariance(model: Declaration) -> dict[Expr, Expr] | None:
    """A change of the parameters that leaves the density as it is."""
    return next((move for move in _moves(model) if _multiplies_density(model, move, 1)), None)


def _unidentified(model: Declaration, proof: Proof) -> Proof | None:
    if (move := None if model.support_parameters else _invariance(model)) is None:
        return None
    claim = Relation(LogLik(*(move.get(typical_member(model, p), p) for p in model.params)), "=", model.log_lik)
    return replace(
        proof, outcome=Outcome.NOT_UNIQUE, conclusion=claim, conditions=(), steps=(say("families.invariant", claim),),
        statement=phrase("maximum.not_identified", parameters=tuple(move)),
    )  # fmt: skip


def _implicit(model: Declaration, proof: Proof) -> Proof:
    settled = determined_estimates(model)
    unknowns = [member for p in model.params if (member := typical_member(model, p)) not in settled]
    require_smooth(model, *unknowns)
    # A component of a mixture can close in on one observation.
    mixed = [node for node in outermost(log_density(model), log) if contains_node(node, Sum) and not model.discrete]
    spreads = [p for p in unknowns if isinstance(p, Member) and model.params[p.letter] == POSITIVE]
    if model.support_parameters or any(mentions(node, [p.letter]) for node in mixed for p in spreads):
        raise Undecided("families.may_be_unbounded")
    scores = [score(model, p) for p in unknowns]
    equations = tuple(
        Relation(rate.value, "=", _multiplier(model, p, rate.value)) for p, rate in zip(unknowns, scores, strict=True)
    )
    slopes = AllOf(tuple(Relation(rate.quantity, "=", rate.value) for rate in scores))
    key = "families.lagrange" if any(is_simplex(model, parameter_key(p)) for p in unknowns) else "maximum.set_to_zero"
    steps = (say(key, slopes, unknowns=tuple(unknowns)), signpost("maximum.compare_solutions"))
    return replace(
        proof, conclusion=Stationary(model.log_lik, equations), conditions=(), steps=steps, uses=(*proof.uses, *scores),
        statement=phrase("maximum.implicit", unknowns=tuple(unknowns)),
    )  # fmt: skip


def _multiplier(model: Declaration, parameter: Expr, rate: Expr) -> Expr:
    """On a simplex the scores are all equal, and so equal to their mean under p."""
    if not is_simplex(model, parameter_key(parameter)):
        return S.Zero
    if len(parameter.indices) == 1 and _multiplies_density(model, {parameter: 2 * parameter}, 2):
        return model.n
    limits = [index_limits(model, parameter.indices[-1])]
    return without_primes(
        model, simplify_families(model, index_sum(model, parameter * rate, limits)), frozenset(parameter.indices)
    )


@once
def mle(model: Declaration, parameter: Expr) -> Proof:
    parameter, joint, found = typical_member(model, parameter), joint_mle(model), _search(model)
    if len(model.params) == 1:
        return joint
    value = None if joint.outcome is Outcome.NONEXISTENT else determined_estimates(model).get(parameter)
    if value is None:
        if joint.outcome is Outcome.NOT_UNIQUE and parameter not in (_invariance(model) or ()):
            raise Undecided("maximum.beside_confounded", parameter=parameter)
        statement = phrase(f"maximum.part_{joint.outcome}", estimator=estimate_of(parameter))
        return component_proof(joint, estimate_of(parameter), statement)
    own = estimate_from_joint(joint, parameter, estimate_of(parameter, value), value)
    if joint.outcome is Outcome.CLOSED:
        return own
    conclusion, conditions = Maximum(model.log_lik, found.point), tuple(found.conditions)
    return replace(own, conclusion=conclusion, conditions=conditions, steps=tuple(found.steps), uses=joint.uses[:1])


def require_no_numbered_observation(model: Declaration, target: Expr) -> None:
    """The estimate of m_i is a formula in the typical observation, which has no index to put a number for."""
    for member in sorted(target.atoms(Member), key=str):
        if has_member_per_observation(model, member.letter) and model.index not in member.indices:
            raise Undecided("families.numbered", parameter=member, typical=typical_member(model, member.letter))


@once
def mle_of_function(model: Declaration, target: Expr) -> Proof:
    """By invariance. Any one member, such as p_2, is a function of the family."""
    members = [typical_member(model, p) for p in model.params if mentions(target, [p])]
    if target in members:
        return mle(model, target)
    if not members or mentions(target, model.varying):
        raise Undecided("maximum.not_a_function", target=target)
    require_no_numbered_observation(model, target)
    parts = {p: mle(model, p) for p in members}
    require_closed(parts.values())
    plugged = with_members(target, {p: proof.quantity for p, proof in parts.items()})
    value = normalise_sums(model, with_members(target, values := {p: proof.value for p, proof in parts.items()}))
    facts = facts_of(model).assuming(*(c for proof in parts.values() for c in proof.conditions))
    asked = () if contains_node(target, Sum) else domain_conditions(target)
    needs = (
        as_inequality(with_members(c.left, values), c.op, facts) for c in asked if model.depends_on_parameters(c.left)
    )
    shown = Relation(plugged, "=", shortest(value, simplify_families(model, value))), Relation(target, "=", target)
    return by_invariance(model, target, tuple(parts.values()), plugged, facts.unproved(needs), *shown)
