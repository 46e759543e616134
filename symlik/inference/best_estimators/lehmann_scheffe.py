"""The Rao-Blackwell improvement of an estimator, and the UMVUE by the Lehmann-Scheffé theorem."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from sympy import Expr, Mul, Piecewise, S, Symbol

from symlik.algebra.logs import split_powers
from symlik.algebra.rational import as_line, factorise, is_zero, linear_weights, shortest
from symlik.algebra.signs import facts_of
from symlik.inference.best_estimators.completeness import complete_sufficient
from symlik.inference.best_estimators.dependence import holds_for_all_parameters, is_function_of
from symlik.inference.best_estimators.unbiased import obstacle_to_unbiasedness, unbiased_function, with_powers_joined
from symlik.inference.distributions.conditioning import conditional_mean
from symlik.inference.distributions.rules import with_indicators
from symlik.inference.joint import entries
from symlik.inference.properties.definition import EstimatorDefinition, require_formula
from symlik.inference.properties.estimator_moments import estimator_moment
from symlik.inference.sufficiency import sufficient
from symlik.moments.partial_proof import ProofBuilder
from symlik.moments.statistic.aggregates import estimate_body, is_random, random_parts, unfold_random
from symlik.proof.claims import AllOf, FunctionOf, Relation
from symlik.proof.declaration import Declaration, once
from symlik.proof.named_functions import UNKNOWN
from symlik.proof.nodes import (
    Estimate,
    Expect,
    Largest,
    Mean,
    Named,
    Nth,
    Smallest,
    Total,
    expand_names,
    mentions,
    outermost,
)
from symlik.proof.steps import Outcome, Proof, Undecided, cite, definition, phrase, say


def estimator_name(model: Declaration, target: Expr, formula: Expr, besides: Expr = S.Zero) -> Estimate:
    taken = frozenset(name.label for name in besides.atoms(Estimate) if name.mark == "tilde")
    own = isinstance(target, Symbol) and target.name not in taken
    letter = target if own else model.unused(*(("delta",) if taken else ("theta", "tau", "psi")), besides=taken)
    return Estimate(letter.name, formula, "tilde")


@once
def umvue(model: Declaration, target: Expr) -> Proof:
    if (obstacle := obstacle_to_unbiasedness(model, target)) is not None:
        statement, name = phrase("best.none_unbiased", target=target), estimator_name(model, target, UNKNOWN)
        return Proof(model, "umvue", name, Outcome.NONEXISTENT, statement, obstacle.claim, steps=(obstacle,))
    work = ProofBuilder(model, complete_sufficient(model))
    formula = work.take(unbiased_function(model, target))
    return _by_lehmann_scheffe(work, estimator_name(model, target, formula), target)


def _by_lehmann_scheffe(work: ProofBuilder, name: Estimate, target: Expr) -> Proof:
    lemma = complete_sufficient(work.model)
    statistics, unbiased = entries(lemma.quantity), Relation(Expect(name.body), "=", target)
    hypotheses = [unbiased, FunctionOf((name.body,), statistics)]
    terms = {"estimator": name, "statistics": statistics, "lemma": lemma}
    work.add(
        cite("best.lehmann_scheffe", definition(name), theorem="best.theorem_umvue", hypotheses=hypotheses, **terms)
    )
    shown = Relation(name, "=", _in_names(work, name.body, statistics))
    work.steps = [
        replace(step, claim=replace(step.claim, left=Expect(name)))
        if isinstance(step.claim, Relation) and step.claim.left == unbiased.left
        else step
        for step in work.steps
    ]
    statement = phrase("best.umvue", target=target, estimator=shown)
    return work.proof("umvue", name, statement, AllOf((shown, unbiased)), name.body)


def _in_names(work: ProofBuilder, formula: Expr, statistics: tuple[Expr, ...]) -> Expr:
    """With each named sum by its name, and for a mean too where that is shorter."""
    sums = {one.body: one for one in statistics if isinstance(one, Named) and isinstance(one.body, Total)}
    means = {Mean(total.body): name / work.model.size_of(total.body) for total, name in sums.items()}
    named = formula.xreplace(sums)
    below = [name for name in sums.values() if 1 / name in Mul.make_args(named)]
    if below and (line := as_line(named * below[0], below[0])) and line.slope != 0 != line.intercept:
        return factorise(line.slope) + facts_of(work.model).orient_signs(factorise(line.intercept / below[0]))
    if means.keys().isdisjoint(outermost(named, (Mean, Named))) or named.has(Piecewise):
        return named
    return shortest(named, split_powers(named.xreplace(means), work.facts))


@once
def rao_blackwell(model: Declaration, subject: EstimatorDefinition) -> Proof:
    require_formula(subject)
    work, factorised, crude = ProofBuilder(model), sufficient(model), estimate_body(subject.statistic)
    work.cite(factorised)
    if subject.origin is not None:
        work.conditions += [c for c in subject.origin.conditions if not is_random(model, c.left - c.right)]
    names = entries(factorised.quantity)
    formula = _conditional_mean(work, subject, names)
    name = estimator_name(model, subject.target, formula, subject.statistic)
    same_mean = Relation(Expect(formula), "=", Expect(crude))
    hypotheses = [factorised.conclusion, FunctionOf((formula,), names)]
    terms = {"estimator": name, "statistics": names}
    with suppress(Undecided):
        mean = estimator_moment(model, "expectation", subject)
        if mean.value is None:
            return replace(mean, kind="rao_blackwell")
        work.conditions += mean.conditions
        hypotheses.append(same_mean)
        if holds_for_all_parameters(mean) and is_zero(mean.value - subject.target):
            work.cite(complete_sufficient(model))
            unbiased = Relation(Expect(with_indicators(model, crude)), "=", subject.target)
            key, terms = "best.rao_blackwell_unbiased", {"statistics": names}
            work.add(cite(key, unbiased, theorem="best.theorem_rao_blackwell", hypotheses=hypotheses, **terms))  # type: ignore[arg-type]
            best = _by_lehmann_scheffe(work, name, subject.target)
            start = subject.statistic if isinstance(subject.statistic, Estimate) else with_indicators(model, crude)
            words = phrase("best.improved_to_umvue", statistic=start, **dict(best.statement.terms))
            last = replace(best.steps[-1], grounds=(*best.steps[-1].grounds, Relation(subject.statistic, "=", crude)))
            return replace(best, statement=words, steps=(*best.steps[:-1], last))
    key = "best.rao_blackwell"
    work.add(cite(key, definition(name), theorem="best.theorem_rao_blackwell", hypotheses=hypotheses, **terms))  # type: ignore[arg-type]
    statement = phrase("best.improved", statistic=crude, estimator=definition(name))
    conclusion = AllOf((definition(name), FunctionOf((formula,), names)))
    return work.proof("rao_blackwell", name, statement, conclusion, formula)


def _conditional_mean(work: ProofBuilder, subject: EstimatorDefinition, names: tuple[Expr, ...]) -> Expr:
    model, crude, statistics = work.model, estimate_body(subject.statistic), tuple(map(expand_names, names))
    if is_function_of(model, crude, statistics):
        work.add(say("best.already_function", FunctionOf((crude,), names), estimator=crude, statistics=names))
        return crude
    with suppress(Undecided):
        lemma = conditional_mean(model, with_indicators(model, crude), statistics[0]) if len(names) == 1 else None
        if lemma and lemma.conclusion and not model.depends_on_parameters(lemma.value):
            formula = with_powers_joined(work.cite(lemma), work.facts)
            work.add(say("best.condition", Relation(lemma.quantity, "=", _in_names(work, formula, names)), lemma=lemma))
            return formula
    with suppress(Undecided):
        if (formula := _given_both_extremes(work, crude, statistics)) is not None:
            return formula
    # Given a complete statistic, only one function of it has the estimator's mean.
    work.cite(complete_sufficient(model))
    if (mean := work.cite(estimator_moment(model, "expectation", subject))) is None:
        raise Undecided("estimator.no_mean", estimator=subject.statistic)
    formula = work.take(unbiased_function(model, mean)) if model.depends_on_parameters(mean) else mean
    agree = Relation(Expect(formula), "=", Expect(crude))
    work.add(say("best.by_uniqueness", agree, FunctionOf((formula,), names), statistics=names, estimator=formula))
    return formula


def _given_both_extremes(work: ProofBuilder, crude: Expr, statistics: tuple[Expr, ...]) -> Expr | None:
    """Of a line in the observations, under a flat density: those between the extremes are uniform there."""
    model, x = work.model, next(iter(work.model.support))
    if set(statistics) != {Smallest(x), Largest(x)} or model.discrete or not model.identical:
        return None
    flat, midrange = unfold_random(model, crude), (Smallest(x) + Largest(x)) / 2
    parts = [part for part in random_parts(model, flat) if part not in statistics]
    if mentions(model.density, [x]) or any(not isinstance(p, Total | Nth) or p.body != x for p in parts):
        return None
    if not linear_weights(flat, parts):
        return None
    work.conditions += [Relation(model.n, ">=", part.args[1]) for part in parts if isinstance(part, Nth)]
    formula = flat.xreplace({part: midrange * (model.n if isinstance(part, Total) else 1) for part in parts})
    orthogonal = (Relation(Expect(formula * s), "=", Expect(crude * s)) for s in (S.One, *statistics))
    work.add(say("best.between_extremes", AllOf(tuple(orthogonal)), estimator=formula))
    return formula
