"""The MLE of all the parameters, of one, and by invariance of a function of them."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import replace

from sympy import Expr, Piecewise, S, Symbol

from symlik.algebra.conditions import as_inequality
from symlik.algebra.rational import factorise
from symlik.algebra.signs import facts_with_ends
from symlik.algebra.smoothness import domain_conditions
from symlik.inference.joint import as_one_column, component_proof
from symlik.inference.likelihood import log_likelihood, positivity_conditions
from symlik.inference.maximum.elimination import Elimination, back_substitute, elimination_proof
from symlik.inference.maximum.existence import add_existence_conditions, for_possible_samples
from symlik.inference.maximum.likelihood_equations import implicit_mle, unidentified_parameters
from symlik.inference.maximum.no_unique_maximum import never_attained, non_unique_mle, unattained_supremum
from symlik.inference.maximum.problem import PartialMaximum, ProfileProblem, open_end_conditions
from symlik.inference.maximum.profile import best_elimination, extended, whole_problem
from symlik.inference.maximum.small_samples import are_unsatisfiable
from symlik.inference.maximum.sum_forms import display_form
from symlik.inference.maximum.unbounded import unbounded_path
from symlik.inference.regression_chain_rule import names_of
from symlik.proof.attempt import unless_undecided
from symlik.proof.claims import AllOf, Maximum, Relation
from symlik.proof.declaration import Declaration, once
from symlik.proof.matrices import has_matrices, is_matrix
from symlik.proof.nodes import evaluated_at, mentions, mle_of, symbols_in
from symlik.proof.steps import Outcome, Proof, Undecided, cite, closed, phrase, say


@once
def joint_mle(model: Declaration) -> Proof:
    """The MLE of all the parameters together. The proofs for single parameters cite this one."""
    if positivity_conditions(model):
        raise Undecided("maximum.hidden_zeros")
    route = _route(model)
    if route.escape:
        return unattained_supremum(route, route.escape)
    if route.finished:
        return never_attained(route) if are_unsatisfiable(model, route.conditions) else _attained_maximum(route)
    if has_matrices(route.problem.objective):
        from symlik.inference.maximum.matrix_equations import matrix_equations

        return matrix_equations(route if determined_estimates(model) else Elimination(whole_problem(model)))
    if found := unbounded_path(model):
        claim, steps = found
        return elimination_proof(
            Elimination(route.problem), Outcome.NONEXISTENT, phrase("maximum.unbounded"), claim, steps=steps
        )
    if lost := [p for p in route.problem.free if p in unidentified_parameters(model)]:
        alike, step = unidentified_parameters(model)[lost[0]]
        statement = phrase("maximum.not_identified", parameters=tuple(unidentified_parameters(model)))
        return elimination_proof(Elimination(route.problem), Outcome.NOT_UNIQUE, statement, alike, steps=(step,))
    if any(map(model.varies, names_of(model))) and not determined_estimates(model):
        # Solving for some of the parameters would only hide the names that the equations share.
        route = Elimination(whole_problem(model))
    return implicit_mle(route)


@once
def _route(model: Declaration) -> Elimination:
    problem = whole_problem(model) if "matrices" in model.structure else None
    return (
        extended(Elimination(problem), peak)
        if problem and (peak := _by_coordinates(problem))
        else best_elimination(model)
    )


def _by_coordinates(problem: ProfileProblem) -> PartialMaximum | None:
    """Where the coordinates are independent and share no parameter, each is a scalar problem."""
    from symlik.algebra.matrix.coordinates import coordinates_of, independence_lemma

    model, found = problem.model, coordinates_of(problem.model)
    if found is None or not all(map(is_matrix, model.params)):
        return None
    lemma = unless_undecided(joint_mle, found.one)
    if lemma is None or lemma.outcome is not Outcome.CLOSED or not isinstance(lemma.conclusion, Maximum):
        return None
    best = dict(lemma.conclusion.point)
    point = tuple((p, found.column(best[found.letters[p]])) for p in model.params)
    step = say("matrix.each_maximum", Maximum(problem.head, point), lemma=lemma)
    return PartialMaximum(point, (step,), found.everywhere(lemma.conditions), uses=(independence_lemma(model), lemma))


@once
def determined_estimates(model: Declaration) -> dict[Symbol, Expr]:
    """The parameters whose best value is the same whatever the unsolved ones are."""
    return {p: value for p, value in back_substitute(_route(model)) if not model.depends_on_parameters(value)}


@once
def mle(model: Declaration, parameter: Symbol) -> Proof:
    joint, route = joint_mle(model), _route(model)
    if len(model.params) == 1:
        return joint
    value = determined_estimates(model).get(parameter)
    # Then the joint proof is about other parameters alone, and does not hold the route's steps.
    apart = joint.outcome is Outcome.NOT_UNIQUE and not route.finished
    if value is None or joint.outcome is Outcome.NONEXISTENT:
        if apart and parameter not in dict(joint.statement.terms).get("parameters", ()):
            raise Undecided("maximum.beside_confounded", parameter=parameter)
        return component_proof(
            joint, mle_of(parameter), phrase(f"maximum.part_{joint.outcome}", estimator=mle_of(parameter))
        )
    own = estimate_from_joint(joint, parameter, mle_of(parameter, value), value)
    if joint.outcome is not Outcome.CLOSED:
        conditions = for_possible_samples(model, route.conditions)
        own = replace(own, conclusion=Maximum(model.log_lik, back_substitute(route)), conditions=conditions)
    return replace(own, steps=route.steps, uses=(log_likelihood(model),)) if apart else own


def estimate_from_joint(joint: Proof, parameter: Expr, estimate: Expr, value: Expr) -> Proof:
    """One parameter's formula, which stands even where the others have no unique estimate."""
    key = "maximum.part" if joint.outcome is Outcome.CLOSED else "maximum.part_if_exists"
    statement = phrase(key, estimator=Relation(estimate, "=", value), parameter=parameter)
    return replace(component_proof(joint, estimate, statement), outcome=Outcome.CLOSED, value=value)


@once
def mle_of_function(model: Declaration, target: Expr) -> Proof:
    """The MLE of a function of the parameters, by invariance."""
    parts = {p: mle(model, p) for p in model.params if p in symbols_in(target)}
    if not parts or model.varies(target) or mentions(target, model.support):
        raise Undecided("maximum.not_a_function", target=target)
    require_closed(parts.values())
    plugged = target.xreplace({p: proof.quantity for p, proof in parts.items()})
    values, facts = {p: proof.value for p, proof in parts.items()}, _route(model).problem.facts
    value = display_form(model, target.xreplace(values), facts)
    # An estimate may lie on a closed end of its set, where the target need not be defined.
    asked = facts_with_ends(model).unproved(domain_conditions(target))
    defined = (
        as_inequality(c.left.xreplace(values), c.op, facts) for c in asked if model.depends_on_parameters(c.left)
    )
    inserted = Relation(evaluated_at(target, {p: proof.quantity for p, proof in parts.items()}), "=", value)
    return by_invariance(model, target, tuple(parts.values()), plugged, facts.unproved(defined), inserted)


def _attained_maximum(route: Elimination) -> Proof:
    model = route.problem.model
    point = tuple(determined_estimates(model).items())
    if len(point) < len(model.params):
        return non_unique_mle(route, determined_estimates(model))
    estimates = tuple(Relation(mle_of(p, value), "=", value) for p, value in point)
    key = "maximum.one" if len(point) == 1 else "maximum.several"
    statement = phrase(key, estimator=estimates[0] if len(point) == 1 else as_one_column(estimates))
    back = tuple(
        e
        for e, (p, value) in zip(estimates, point, strict=True)
        if dict(route.problem.solved).get(p, value) not in (value, e.left) and not getattr(p, "symmetric", False)
    )
    steps = (say("maximum.put_back", AllOf(back) if len(back) > 1 else back[0]),) if back else ()
    proof = elimination_proof(route, Outcome.CLOSED, statement, Maximum(model.log_lik, point), steps, point)
    off_ends = (c for p, value in point if p in model.support_parameters for c in open_end_conditions(model, p, value))
    conditions = (
        *proof.conditions,
        *_positive_width_conditions(route, dict(point)),
        *route.problem.facts.unproved(off_ends),
    )
    conditions = add_existence_conditions(model, dict(point), tuple(dict.fromkeys(conditions)), route.problem.facts)
    return replace(proof, conditions=for_possible_samples(model, conditions))


def _positive_width_conditions(route: Elimination, values: dict[Symbol, Expr]) -> Iterator[Relation]:
    """Require a support of positive width: as it shrinks to a point the likelihood is unbounded."""
    model, facts = route.problem.model, route.problem.facts
    for domain in model.support.values():
        width = domain.high - domain.low
        if (
            not domain.discrete
            and not width.has(S.Infinity)
            and model.depends_on_parameters(width)
            and not model.varies(width)
        ):
            width = factorise(width.xreplace(values))
            if not facts.positive(width) and not width.has(Piecewise):
                yield as_inequality(width, ">", facts)


def require_closed(parts: Iterable[Proof]) -> None:
    for proof in parts:
        if proof.outcome is not Outcome.CLOSED:
            many = proof.outcome is Outcome.NOT_UNIQUE
            raise Undecided("maximum.no_invariance_many" if many else "maximum.no_invariance", estimator=proof.quantity)


def by_invariance(
    model: Declaration,
    target: Expr,
    parts: tuple[Proof, ...],
    plugged: Expr,
    needs: Iterable[Relation],
    *shown: Relation,
) -> Proof:
    """`plugged` is the target at the parts' estimates, and the first of the relations `shown` gives its formula."""
    inserted, *grounds = shown
    maxima = [*dict.fromkeys(proof.conclusion for proof in parts if proof.conclusion), *grounds]
    step = cite("maximum.invariance", inserted, theorem="maximum.theorem_invariance", hypotheses=maxima, target=target)
    conditions = tuple(dict.fromkeys((*(c for proof in parts for c in proof.conditions), *needs)))
    statement = phrase("maximum.of_function", target=target, estimator=Relation(plugged, "=", inserted.right))
    return closed(model, "mle", plugged, inserted.right, statement, conditions=conditions, steps=(step,), uses=parts)
