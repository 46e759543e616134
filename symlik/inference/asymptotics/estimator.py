"""The limiting law of the MLE, and by the delta method that of a function of it."""

from __future__ import annotations

from dataclasses import replace

from sympy import Expr, ImmutableMatrix, S, Symbol, sqrt

from symlik.algebra.analysis.piecewise import differentiability_conditions
from symlik.algebra.calculus import derivative
from symlik.algebra.conditions import as_inequality, merge_conditions
from symlik.algebra.rational import factorise, shortest
from symlik.algebra.signs import facts_of
from symlik.algebra.sums import simplify_shortest
from symlik.inference.asymptotics.normality import NOT_CLAIMED, Normality, by_lindeberg, normality
from symlik.inference.information.matrix import find_irregularity, information_entries, inverse_information
from symlik.inference.information.regularity import interior_conditions, regular_in, regularity
from symlik.inference.matrices import bilinear_form, rows_of
from symlik.inference.maximum import joint_mle
from symlik.inference.naming import name_result
from symlik.inference.plug_in import mle_values, unique_mle
from symlik.moments.standard_facts import in_brief_only, in_full_only
from symlik.proof.claims import AllOf, Claim, Relation, TendsToNormal
from symlik.proof.declaration import Declaration, once
from symlik.proof.explicit_matrices import unevaluated_determinant
from symlik.proof.nodes import Partial, evaluated_at, mle_of, symbols_in
from symlik.proof.steps import Chain, Outcome, Phrase, Proof, Step, Undecided, cite, phrase, say, signpost


@once
def joint_normality(model: Declaration) -> Normality:
    """Check the hypotheses of the limit theorems for the MLE and for tests, in all the parameters together."""
    if obstacle := find_irregularity(model):
        return Normality(obstacle=obstacle)
    found = [normality(model, p) for p in model.params]
    if refused := next((one for one in found if one.obstacle), None):
        return refused
    unique_mle(model)
    # Lyapunov's condition for each score does not give it for every combination of them.
    assumed = any(one.assumed for one in found) or not (
        model.identical or model.previous or model.samples or len(found) == 1
    )
    if assumed:
        return by_lindeberg(model.params)
    # A sentence that serves several parameters is said once, on the grounds of them all.
    steps: dict[tuple[Phrase, Claim | None], Step] = {}
    for step in (step for one in found for step in one.steps):
        earlier = steps.get((step.reason, step.claim))
        steps[step.reason, step.claim] = replace(step, grounds=(*earlier.grounds, *step.grounds)) if earlier else step
    return Normality(tuple(steps.values()))


def assumptions_phrase(model: Declaration) -> Phrase:
    """What a statement about the limit takes for granted, as a sentence."""
    design = "design" if joint_normality(model).assumed else "plain"
    root = "closed" if joint_mle(model).outcome is Outcome.CLOSED else "root"
    if model.samples and design == "plain":
        return phrase(f"samples.suppose_{root}")
    if design == "plain" and not interior_conditions(model):
        design = "open"
    return phrase(f"large_samples.suppose_{design}_{root}")


def _theorem(model: Declaration) -> tuple[Step, ...]:
    smooth = not any(regularity(model, p).has_kink for p in model.params)
    key = "large_samples.taylor" if smooth else "large_samples.quadratic_mean"
    regular = regular_in(model.params)
    invertible = Relation(
        unevaluated_determinant([[one.value for one in row] for row in information_entries(model)]), "!=", S.Zero
    )
    closing = cite(key, None, theorem="large_samples.theorem_normality", hypotheses=[regular, invertible])
    outline = (say("large_samples.score_first", regular), *joint_normality(model).steps, closing)
    if not (smooth and all(sample.identical for sample in model.samples or (model,))):
        return outline
    return (*in_full_only(outline), *in_brief_only(replace(closing, reason=phrase("large_samples.by_theorem"))))


def _slope(model: Declaration, target: Expr, parameter: Symbol) -> Expr:
    return shortest(slope := derivative(target, parameter), facts_of(model).orient_signs(factorise(slope)))


def _delta_method_step(model: Declaration, target: Expr, earlier: Proof, variance: Relation) -> Step:
    """The limit for a function of the parameters, from that for the parameters."""
    if target in model.params:
        return say("large_samples.component", variance, earlier=earlier)
    gradient = [Relation(Partial(target, p), "=", _slope(model, target, p)) for p in model.params]
    best = mle_values(model)
    plugged_in = Relation(target.xreplace(best), "=", evaluated_at(target, best))
    key = "large_samples.delta" if len(model.params) == 1 else "large_samples.delta_matrix"
    hypotheses = [*gradient, Relation(variance.right, ">", S.Zero), plugged_in]
    return cite(
        key,
        None,
        theorem="large_samples.theorem_delta",
        hypotheses=hypotheses,
        target=target,
        earlier=earlier,
        slope=gradient[0].right,
    )


def _uses(model: Declaration) -> tuple[Proof, ...]:
    return (joint_mle(model), *inverse_information(model).uses)


@once
def limit_law(model: Declaration, target: Expr) -> Proof:
    """Asymptotic normality of the MLE of a target. The value is the approximate variance at the sample's size."""
    if "matrices" in model.structure:
        from symlik.inference.asymptotics.vectors import vector_limit_law

        return vector_limit_law(model, target)
    name = model.unused("V", "W", "U").name
    if obstacle := joint_normality(model).obstacle:
        return obstacle.refusal(model, "limit_law", Symbol(name), NOT_CLAIMED)
    matrix, facts = inverse_information(model), facts_of(model)
    smooth, derivatives = differentiability_conditions(model, target), [_slope(model, target, p) for p in model.params]
    named = [S.One if target == p else Partial(target, p) if p in symbols_in(target) else S.Zero for p in model.params]
    definition = bilinear_form(named, matrix.quantity.tolist(), named)
    chain = Chain(definition).then("information.bound_insert", bilinear_form(derivatives, rows_of(matrix), derivatives))
    value = chain.then("integral.simplify", simplify_shortest(model, chain.last)).last
    if value == 0:
        raise Undecided("large_samples.no_variance")
    by = "definition_by_theorem" if target in model.params else "definition_by_delta"
    result, (first, *others) = name_result(name, definition, chain, by), model.params
    if target == first and not others:
        steps, uses = _theorem(model), _uses(model)
    else:
        earlier = joint_limit_law(model) if others else limit_law(model, first)
        steps, uses = (_delta_method_step(model, target, earlier, result.conclusion),), (earlier,)
    steps += (signpost("large_samples.so_variance"), *result.steps)
    estimator = target.xreplace(mle_values(model))
    conditions = [*matrix.conditions, *smooth]
    if model.identical:
        claim = TendsToNormal(sqrt(model.n) * (estimator - target), simplify_shortest(model, model.n * value))
    else:
        claim = TendsToNormal((estimator - target) / sqrt(value), S.One)
    if target not in model.params and not facts.positive(value):
        conditions.append(as_inequality(value, "!=", facts))
    terms = {
        "supposing": assumptions_phrase(model),
        "estimator": estimator,
        "target": target,
        "variance": result.display,
    }
    statement = phrase("large_samples.limit_law", **terms, interior=interior_conditions(model))
    needs = tuple(dict.fromkeys((*merge_conditions(conditions, facts), *interior_conditions(model))))
    return Proof(model, "limit_law", result.name, Outcome.CLOSED, statement, claim, value, needs, steps, uses)


@once
def joint_limit_law(model: Declaration) -> Proof:
    """Joint asymptotic normality of the MLE. The value is the approximate covariance matrix."""
    if "matrices" in model.structure:
        raise Undecided("matrix.name_one")
    if obstacle := joint_normality(model).obstacle:
        return obstacle.refusal(model, "limit_law", ImmutableMatrix([mle_of(p) for p in model.params]), NOT_CLAIMED)
    matrix = inverse_information(model)
    claim: Claim
    errors = [estimate - p for p, estimate in mle_values(model).items()]
    if model.identical:
        limit = ImmutableMatrix(rows_of(matrix)).applyfunc(lambda entry: simplify_shortest(model, model.n * entry))
        claim = TendsToNormal(ImmutableMatrix([sqrt(model.n) * error for error in errors]), limit)
    else:
        claim = AllOf(tuple(TendsToNormal(e / sqrt(rows_of(matrix)[k][k]), S.One) for k, e in enumerate(errors)))
    statement = phrase(
        "large_samples.joint_limit" if model.identical else "large_samples.joint_law",
        supposing=assumptions_phrase(model),
        matrix=matrix.value,
        interior=interior_conditions(model),
    )
    inverted = say("large_samples.invert", Relation(matrix.quantity, "=", matrix.value))
    briefly = replace(inverted, reason=phrase("large_samples.invert_stated"))
    closing = (*in_full_only([inverted]), *in_brief_only(briefly)) if model.identical else (inverted,)
    steps = (*_theorem(model), *closing)
    needs = tuple(dict.fromkeys((*matrix.conditions, *interior_conditions(model))))
    return replace(
        matrix,
        kind="limit_law",
        statement=statement,
        conclusion=claim,
        conditions=needs,
        steps=steps,
        uses=_uses(model),
    )
