"""M-estimation: maximise an objective by treating it as the log-likelihood of an auxiliary model."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from sympy import Basic, Expr, Symbol, exp

from symlik.inference.likelihood import log_likelihood
from symlik.inference.maximum import joint_mle
from symlik.inference.traversal import map_record
from symlik.moments.standard_facts import in_full_only
from symlik.proof.claims import Maximum, Relation
from symlik.proof.declaration import Declaration
from symlik.proof.nodes import Estimate, Lik, LogLik, Moment, Named, map_args
from symlik.proof.steps import Outcome, Proof, Step, Undecided


class MEstimate(NamedTuple):
    outcome: Outcome
    estimates: dict[Symbol, Estimate]
    """Empty unless the outcome is closed."""
    conditions: tuple[Relation, ...]
    steps: tuple[Step, ...]
    conclusion: Any
    uses: tuple[Proof, ...] = ()


def maximise_objective(
    auxiliary: Declaration, head: Callable[..., Expr], label: Callable[[Named], str] | None = None
) -> MEstimate:
    """Maximise the auxiliary model's log-likelihood, which the proof writes as `head(*values)`.

    Hats become tildes, and `label` may give other names to the proof's sums, so that none is mistaken for the MLE's.
    """

    def renamed(node: Basic) -> Any:
        if isinstance(node, Moment):
            # An expectation would be taken under the auxiliary model, which need not be a law at all.
            raise Undecided("pseudo.needs_a_law")
        node = map_args(node, renamed)
        if isinstance(node, Lik | LogLik):
            return head(*node.args) if isinstance(node, LogLik) else exp(head(*node.args), evaluate=False)
        if isinstance(node, Estimate):
            return Estimate(node.label, node.body, "tilde", *node.args[3:])
        return Named(label(node), node.body) if label and type(node) is Named else node

    def steps_of(proof: Proof) -> Sequence[Step]:
        """A maximum that is found by completing the square makes no use of the score."""
        return (
            in_full_only(proof.steps) if proof.kind == "score" and proof.quantity.args[-1] in squared else proof.steps
        )

    joint = joint_mle(auxiliary)
    squared = [dict(step.reason.terms)["parameter"] for step in joint.steps if step.reason.key == "maximum.square"]
    proofs = (proof for proof in joint.with_lemmas() if proof is not log_likelihood(auxiliary))
    # The information identity, too, holds only for a law.
    kept = (step for proof in proofs for step in steps_of(proof) if step.reason.key != "maximum.concave_by_information")
    steps = tuple(map_record(step, renamed) for step in kept)
    claim = map_record(joint.conclusion, renamed)
    point = claim.point if joint.outcome is Outcome.CLOSED and isinstance(claim, Maximum) else ()
    estimates = {p: Estimate(p.name, value, "tilde") for p, value in point}
    return MEstimate(joint.outcome, estimates, map_record(joint.conditions, renamed), steps, claim)
