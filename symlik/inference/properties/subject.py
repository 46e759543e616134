"""An estimator with its target, and its mean and variance."""

from __future__ import annotations

from dataclasses import dataclass, replace

from sympy import Expr

from symlik.algebra.signs import facts_of
from symlik.moments.observation.scope import merged
from symlik.moments.statistic import moment_proof
from symlik.moments.statistic.forms import is_random
from symlik.proof.attempt import why_undecided
from symlik.proof.claims import Relation
from symlik.proof.declaration import Declaration, once
from symlik.proof.nodes import Expect, Var
from symlik.proof.steps import Proof, Undecided, say


@dataclass(frozen=True)
class Subject:
    statistic: Expr
    """The estimator under its name."""
    target: Expr
    origin: Proof | None = None
    """The proof that gave the formula, unless the user proposed it."""


def moment(model: Declaration, kind: str, formula: Expr) -> Proof:
    """The `expectation` or `variance` of any formula in the data."""
    return moment_proof(model, Expect if kind == "expectation" else Var, formula)


def require_formula(subject: Subject) -> None:
    origin = subject.origin
    if origin is None or origin.value is not None:
        return
    if reason := why_undecided(origin):
        raise Undecided("estimator.origin_undecided", estimator=subject.statistic, reason=reason)
    raise Undecided(f"estimator.origin_{origin.outcome}", estimator=subject.statistic)


@once
def estimator_moment(model: Declaration, kind: str, subject: Subject) -> Proof:
    """Of the estimator's formula over all samples. Conditions on the design carry over, and those on the data don't."""
    require_formula(subject)
    proof = moment(model, kind, subject.statistic)
    if subject.origin is None:
        return proof
    on_data = tuple(c for c in subject.origin.conditions if is_random(model, c.left - c.right))
    fixed = [c for c in subject.origin.conditions if c not in on_data]
    mean = moment(model, "expectation", subject.statistic) if kind == "variance" and proof.uses else None
    # The variance must cite the very proof that is printed for the mean.
    own = estimator_moment(model, "expectation", subject) if mean in proof.uses else None
    doubtful = tuple(c for c in on_data if not _almost_sure(model, c))
    remarks = (say("estimator.all_samples", needs=doubtful),) if doubtful and kind == "expectation" else ()
    return replace(
        _citing(proof, mean, own) if mean and own else proof,
        conditions=merged((*fixed, *proof.conditions), facts_of(model)),
        uses=(subject.origin, *(own if own and used is mean else used for used in proof.uses)),
        remarks=remarks,
    )


def _citing(proof: Proof, old: Proof, new: Proof) -> Proof:
    steps = []
    for step in proof.steps:
        terms = tuple((name, new if term is old else term) for name, term in step.reason.terms)
        steps.append(replace(step, reason=replace(step.reason, terms=terms)))
    return replace(proof, steps=tuple(steps))


def _almost_sure(model: Declaration, condition: Relation) -> bool:
    """With continuous data, a quantity that cannot be negative is 0 only on a set of no probability."""
    if any(domain.discrete for domain in model.support.values()):
        return False
    weak = {">": ">=", "<": "<="}.get(condition.op)
    return condition.op == "!=" or (weak is not None and facts_of(model).proves(replace(condition, op=weak)))  # type: ignore[arg-type]
