"""The Wald interval as a formula, and the inequality that defines the profile-likelihood interval."""

from __future__ import annotations

from dataclasses import replace

from sympy import Expr, ImmutableMatrix, Mul, Symbol, sqrt

from symlik.algebra.signs import facts_of
from symlik.inference.asymptotics.estimator import assumptions_phrase, joint_normality, limit_law
from symlik.inference.asymptotics.normality import NOT_CLAIMED
from symlik.inference.hypotheses.null import null_value_domain
from symlik.inference.hypotheses.statistics import (
    drop_implied_conditions,
    information_conditions_at,
    likelihood_ratio_test,
)
from symlik.inference.information.regularity import regular_in
from symlik.inference.maximum import joint_mle
from symlik.inference.naming import trial_letter
from symlik.inference.plug_in import mle_values, simplify_estimate, substitute_estimates
from symlik.proof.claims import IntervalCovers, RegionCovers, Relation
from symlik.proof.declaration import Declaration, once
from symlik.proof.derived_models import with_known
from symlik.proof.domain import POSITIVE
from symlik.proof.nodes import Maximiser, Named, Square, evaluated_at
from symlik.proof.steps import Outcome, Proof, Undecided, cite, closed, phrase, say, signpost


def _with_quantile(model: Declaration) -> tuple[Declaration, Symbol]:
    z = model.unused("z", "c", "q")
    return with_known(model, ((z, POSITIVE, z),)), z


def _level(model: Declaration) -> Symbol:
    return model.unused("alpha", "delta", "epsilon")


@once
def wald_interval(model: Declaration, target: Expr) -> Proof:
    """The Wald interval: the column of its two ends, in terms of the normal quantile."""
    law = limit_law(model, target)
    if law.value is None:
        return replace(law, kind="wald_interval")
    best, joint, (wider, z) = mle_values(model), joint_mle(model), _with_quantile(model)
    facts = facts_of(model).assuming(*joint.conditions)
    centre, variance = (
        simplify_estimate(model, substitute_estimates(part, best), facts) for part in (target, law.value)
    )
    root = sqrt(variance, evaluate=False)
    error = Named(model.unused("s", "e", "d").name, root)
    defined = evaluated_at(sqrt(law.quantity, evaluate=False), best)
    quantity = ImmutableMatrix([target.xreplace(best) + side * z * defined for side in (-1, 1)])
    value = ImmutableMatrix([centre + side * z * root for side in (-1, 1)])
    estimator, margin = target.xreplace(best), Mul(z, root, evaluate=False)
    hypotheses = [regular_in(model.params), Relation(estimator, "=", centre), Relation(margin, "=", z * error)]
    steps = (
        say("hypotheses.standard_error", Relation(error, "=", root), Relation(defined, "=", error), earlier=law),
        cite(
            "hypotheses.slutsky",
            IntervalCovers(centre, margin, target, z),
            theorem="hypotheses.theorem_slutsky",
            hypotheses=hypotheses,
            estimator=estimator,
            target=target,
            error=error,
            z=z,
        ),
    )
    conditions = drop_implied_conditions(
        model, [*joint.conditions, *law.conditions, *information_conditions_at(model, law.conditions, best)]
    )
    statement = phrase(
        "hypotheses.wald_interval",
        level=_level(model),
        target=target,
        z=z,
        centre=centre,
        margin=margin,
        root=root,
        supposing=assumptions_phrase(model),
    )
    proof = closed(wider, "wald_interval", quantity, value, statement, conditions=conditions, steps=steps, uses=(law,))
    return replace(proof, outcome=Outcome.IMPLICIT, value=None) if value.has(Maximiser) else proof


@once
def profile_interval(model: Declaration, parameter: Symbol) -> Proof:
    """Invert the likelihood-ratio test. The value is its statistic at a trial value of the parameter."""
    if obstacle := joint_normality(model).obstacle:
        return obstacle.refusal(model, "profile_interval", model.log_lik, NOT_CLAIMED)
    square = isinstance(parameter, Square)
    letter = trial_letter(model, parameter)
    trial = Square.of(letter.name) if square else letter
    wider, z = _with_quantile(
        with_known(model, ((trial, null_value_domain(model, parameter), letter**2 if square else letter),))
    )
    ratio = likelihood_ratio_test(wider, ((parameter, trial),))
    (limit,) = ratio.remarks
    if limit.theorem is None:
        raise Undecided.because(dict(limit.reason.terms)["reason"])
    bound = Relation(ratio.conclusion.right, "<=", z**2)  # type: ignore[union-attr]
    statement = phrase(
        "hypotheses.profile_interval",
        kind=phrase("hypotheses.by_ratio" if len(model.params) == 1 else "hypotheses.by_profile"),
        level=_level(model),
        parameter=parameter,
        trial=trial,
        z=z,
        bound=bound,
        supposing=assumptions_phrase(model),
    )
    covers = say("hypotheses.invert_test", RegionCovers(bound, z, ((parameter, trial),)), trial=trial, z=z)
    steps = (
        signpost("hypotheses.test_each_value", parameter=parameter, trial=trial),
        *ratio.steps,
        limit,
        covers.assuming(*limit.given),
    )
    return replace(ratio, kind="profile_interval", statement=statement, steps=steps, remarks=())
