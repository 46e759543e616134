"""An estimator's definition, and the conditions under which the formulas for its moments hold."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

from sympy import Expr, S, Symbol

from symlik.algebra.conditions import merge_conditions
from symlik.algebra.rational import as_line, factorise
from symlik.algebra.signs import facts_of
from symlik.algebra.sums import expand_sums
from symlik.construct import substitute
from symlik.inference.information.regularity import interior_conditions
from symlik.inference.maximum.existence import possible_sample_conditions
from symlik.inference.maximum.problem import data_facts
from symlik.moments.statistic.aggregates import is_random
from symlik.proof.attempt import why_undecided
from symlik.proof.claims import Relation
from symlik.proof.declaration import Declaration, once
from symlik.proof.nodes import Mean, Total, mentions
from symlik.proof.steps import Proof, Step, Undecided, say


class EstimatorDefinition(NamedTuple):
    statistic: Expr
    """The estimator under its name."""
    target: Expr
    origin: Proof | None = None
    """The proof that gave the formula, unless the user proposed it."""
    uncorrected: EstimatorDefinition | None = None
    """The estimator that this one is a linear function of, if it was made by removing a bias."""


def require_formula(subject: EstimatorDefinition) -> None:
    origin = subject.origin
    if origin is None or origin.value is not None:
        return
    if reason := why_undecided(origin):
        raise Undecided("estimator.origin_undecided", estimator=subject.statistic, reason=reason)
    raise Undecided(f"estimator.origin_{origin.outcome}", estimator=subject.statistic)


@once
def with_estimators_conditions(model: Declaration, kind: str, subject: EstimatorDefinition, proof: Proof) -> Proof:
    """From a moment of its formula to that of an estimator. Only conditions on the design carry over."""
    assert subject.origin is not None
    on_data = tuple(c for c in subject.origin.conditions if is_random(model, c.left - c.right))
    fixed = [c for c in subject.origin.conditions if c not in on_data]
    fixed += conditions_for_every_sample(model, subject)
    remarked = kind == "expectation" and subject.origin.kind != "bayes_rule"
    doubtful = tuple(c for c in on_data if remarked and not _almost_sure(model, c))
    proof = replace(
        proof,
        kind=kind,
        conditions=merge_conditions((*fixed, *proof.conditions), facts_of(model)),
        uses=(subject.origin, *proof.uses),
        remarks=(_only_where(model, subject, subject.origin, doubtful),) if doubtful else (),
    )
    return without_failing_ends(proof)


def conditions_for_every_sample(model: Declaration, subject: EstimatorDefinition) -> list[Relation]:
    """Conditions on the constants under which a Bayes rule has its formula whatever the sample."""
    if subject.origin is None or subject.origin.kind != "bayes_rule":
        return []
    found = []
    for condition in subject.origin.conditions:
        if is_random(model, condition.left - condition.right) and not _almost_sure(model, condition):
            if (worst := _at_worst_sample(model, condition)) is None:
                raise Undecided("bayes.some_samples", estimator=subject.statistic, needs=(condition,))
            found.append(worst)
    return found


def _at_worst_sample(model: Declaration, condition: Relation) -> Relation | None:
    """An inequality that is linear in the sum of the observations is tightest with all at one end of the support."""
    if len(model.support) != 1 or condition.op not in (">", ">=", "<", "<="):
        return None
    ((x, support),) = model.support.items()
    facts, total = facts_of(model), Symbol("sample total")
    gap = expand_sums(model, condition.left - condition.right)
    gap = gap.xreplace({Total(x): total, Mean(x): total / model.n})
    if is_random(model, gap) or (line := as_line(gap, total)) is None:
        return None
    slope = line[1] if ">" in condition.op else -line[1]
    end = support.low if facts.positive(slope) else support.high if facts.positive(-slope) else None
    if end is None or end.is_infinite or model.varies(end) or model.depends_on_parameters(end):
        return None
    worst = Relation(factorise(line[0] + line[1] * model.n * end), condition.op, S.Zero)
    return None if facts.refutes(worst) else worst


def _only_where(model: Declaration, subject: EstimatorDefinition, origin: Proof, needs: tuple[Relation, ...]) -> Step:
    own = origin.conclusion if origin.model is model else None
    claim = own or Relation(subject.statistic, "=", origin.value)
    return say("estimator.all_samples", claim, needs=needs).assuming(*origin.conditions)


def _almost_sure(model: Declaration, condition: Relation) -> bool:
    """With continuous data, a quantity that cannot be negative is 0 only on a set of no probability."""
    if condition in possible_sample_conditions(model):
        return True
    if any(domain.discrete for domain in model.support.values()):
        return False
    weak = {">": ">=", "<": "<="}.get(condition.op)
    return condition.op == "!=" or (weak is not None and data_facts(model).proves(replace(condition, op=weak)))  # type: ignore[arg-type]


def without_failing_ends(proof: Proof) -> Proof:
    """The rules work inside the set. At an end, as p = 1 is for a geometric law, the formula may be 0/0."""
    model, value = proof.model, proof.value
    needed = []
    for inside in interior_conditions(model):
        parameter, end = inside.sides
        if value is None:
            fails = _loses_support(model, parameter, end)
        else:
            fails = mentions(value, [parameter]) and substitute(value, {parameter: end}).has(S.NaN, S.ComplexInfinity)
        if fails and not any(_excludes(model, condition, parameter, end) for condition in proof.conditions):
            needed.append(inside)
    return replace(proof, conditions=(*proof.conditions, *needed)) if needed else proof


def _excludes(model: Declaration, condition: Relation, parameter: Symbol, end: Expr) -> bool:
    gap = (condition.left - condition.right).xreplace({parameter: end})
    return not gap.has(S.NaN, S.ComplexInfinity) and facts_of(model).refutes(Relation(gap, condition.op, S.Zero))


def _loses_support(model: Declaration, parameter: Symbol, end: Expr) -> bool:
    """Whether the density may then vanish where a moment diverges: at a listed value, or at an end of the support."""
    for x, domain in model.support.items():
        places = domain.values or (domain.low, domain.high, *([domain.low + 1] if domain.integer else []))
        finite = (place for place in places if not place.is_infinite)
        if any(model.density.xreplace({x: place}).xreplace({parameter: end}) == 0 for place in finite):
            return True
    return False
