"""The expected Fisher information, and the Cramér–Rao bound."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from typing import Any

from sympy import Add, Expr, Mul, Pow, S, Symbol, exp

from symlik.algebra.calculus import derivative
from symlik.algebra.conditions import condition, merged
from symlik.algebra.finishing import finished
from symlik.algebra.rational import length, shortest, tidy
from symlik.algebra.signs import facts_of, settled
from symlik.algebra.sums import normal, over_sample, readable, total
from symlik.inference.regularity import Regularity, one_score, regularity
from symlik.inference.targets import smooth_where
from symlik.moments.found import Found
from symlik.moments.observation import expect, expected_total
from symlik.moments.observation.randomness import holds_observation, log_density_node, mean_node
from symlik.proof.claims import AllOf, Claim, Relation
from symlik.proof.declaration import Declaration, once
from symlik.proof.nodes import Det, Expect, Info, Moment, Partial, Total, loose_symbols, symbols_in
from symlik.proof.steps import Chain, Outcome, Phrase, Proof, Step, Undecided, closed, phrase, say

__all__ = ["cramer_rao", "information", "regularity"]

MOST_COUPLED = 5
"""Parameters whose block of the information matrix is inverted in symbols."""


def _irregular(model: Declaration, kind: str, quantity: Expr, why: Phrase, claim: Claim | None, **rest: Any) -> Proof:
    return Proof(model, kind, quantity, Outcome.IRREGULAR, phrase(f"information.no_{kind}", reason=why), claim, **rest)


@once
def information(model: Declaration, first: Symbol, second: Symbol) -> Proof:
    """One entry of the whole sample's information matrix."""
    quantity, verdicts = Info(first, second), [regularity(model, p) for p in dict.fromkeys((first, second))]
    for verdict in verdicts:
        if verdict.obstacle:
            return _irregular(model, "information", quantity, verdict.obstacle, verdict.evidence, steps=verdict.steps)
    p, q = sorted((first, second), key=list(model.params).index)
    mean, one = _of_one_observation(model, p, q, verdicts)
    if one.value is None:
        obstacle = phrase("information.infinite_variance")
        return _irregular(model, "information", quantity, obstacle, one.steps[-1].claim, steps=one.steps)
    if any(loose_symbols(c.left - c.right) & model.random for c in one.conditions):
        raise Undecided("integral.no_rule", integral=mean)
    whole = _of_the_sample(model, quantity, mean, one.value)
    conditions = [*(c for verdict in verdicts for c in verdict.conditions), *one.conditions, *whole.conditions]
    statement = phrase("information.statement" if first == second else "information.cross", first=first, second=second)
    steps = (*one.steps, say("information.whole_sample"), *whole.steps)
    return closed(
        model,
        "information",
        quantity,
        whole.value,
        statement,
        conditions=merged(conditions, facts_of(model)),
        steps=steps,
    )


def _of_one_observation(model: Declaration, p: Symbol, q: Symbol, verdicts: list[Regularity]) -> tuple[Expr, Found]:
    """One observation's share, as an expectation and as a value."""
    named = tuple(dict.fromkeys((p, q)))
    if all(_over_a_mixture(model, one_score(model, r)) for r in named):
        raise Undecided("information.mixture")
    if any(verdict.kinked for verdict in verdicts):
        return _by_the_scores(model, p, q, say("information.kinked", parameters=named))
    sizes = [len(domain.values or ()) for domain in model.support.values()]
    if sizes == [2] and not model.identical and not model.previous:
        return _of_two_values(model, p, q, say("information.two_values", parameters=named))
    if all(verdict.smooth for verdict in verdicts):
        with suppress(Undecided):
            mean, found = _by_curvature(model, p, q, say("information.smooth", parameters=named))
            if found.value is not None:
                return mean, found
    return _by_the_scores(model, p, q, say("information.by_scores", parameters=named))


def _over_a_mixture(model: Declaration, score: Expr) -> bool:
    """Whether it divides by a sum of unrelated exponentials. Every rule would be tried at length, and none applies."""
    if any(domain.values for domain in model.support.values()):
        return False
    for power in score.atoms(Pow):
        if power.base.is_Add and power.exp.is_negative:
            rates = [part.args[0] for part in power.base.atoms(exp) if holds_observation(model, part)]
            if any(not tidy(rate / rates[0]).is_number for rate in rates[1:]):
                return True
    return False


def _by_curvature(model: Declaration, p: Symbol, q: Symbol, opening: Step) -> tuple[Expr, Found]:
    score = one_score(model, p)
    curvature = derivative(score, q)
    chain = Chain(Partial(log_density_node(model), p, q))
    chain.then("information.differentiate", Partial(score, q), parameter=p)
    chain.then("information.differentiate_again" if p == q else "information.differentiate", curvature, parameter=q)
    found = expect(model, curvature)
    value = None if found.value is None else facts_of(model).oriented(tidy(-found.value))
    signpost = [say("information.its_mean")] if found.steps and found.steps[0].in_chain else []
    mean = mean_node(model)(curvature) if found.steps else curvature
    return -mean, Found(value, found.conditions, (opening, *chain.steps, *signpost, *found.steps))


def _by_the_scores(model: Declaration, p: Symbol, q: Symbol, opening: Step) -> tuple[Expr, Found]:
    scores = {r: shortest(one_score(model, r), finished(one_score(model, r), facts_of(model))) for r in (p, q)}
    stated = (
        say("information.one_score", Relation(Partial(log_density_node(model), r), "=", score), parameter=r)
        for r, score in scores.items()
    )
    product = scores[p] * scores[q]
    found = expect(model, product)
    return mean_node(model)(product), Found(found.value, found.conditions, (opening, *stated, *found.steps))


def _of_two_values(model: Declaration, p: Symbol, q: Symbol, opening: Step) -> tuple[Expr, Found]:
    """Keeps the probability in the form that the user gave it, which a design would lose in lowest terms."""
    ((x, domain),) = model.support.items()
    masses = [settled(model.density.xreplace({x: value})) for value in domain.values or ()]
    slopes = [shortest(slope := derivative(masses[1], r), finished(slope, facts_of(model))) for r in (p, q)]
    mean = mean_node(model)(Partial(log_density_node(model), p) * Partial(log_density_node(model), q))
    chain = Chain(mean)
    chain.then("expectation.weighted_values", Add(*(Mul(*slopes) / mass for mass in masses)))
    value = chain.then("information.opposite", Mul(*slopes) / Mul(*masses)).last
    if 3 * length(lowest := finished(value, facts_of(model))) < 2 * length(value):
        chain.then("integral.simplify", lowest)
    return mean, Found(chain.last, (), (opening, *chain.steps))


def _of_the_sample(model: Declaration, quantity: Expr, mean: Expr, share: Expr) -> Found:
    chain, insert = Chain(quantity), "information.insert" if mean.has(Moment) else "integral.simplify"
    if model.identical:
        chain.then("information.one" if model.n == 1 else "information.identical", model.n * mean)
        return Found(chain.then(insert, model.n * share).last, (), tuple(chain.steps))
    if model.previous:
        chain.then("information.given_past", Expect(Total(mean)))
    else:
        chain.then("information.independent", over_sample(model, Total, mean))
    if loose_symbols(share) & model.random:
        found = expected_total(model, share)
        chain.then(insert, Expect(Total(share)))
        return Found(found.value, found.conditions, (*chain.steps, *found.steps))
    chain.then(insert, over_sample(model, Total, share))
    whole = total(model, share)
    if any(domain.values is not None for domain in model.covariates.values()):
        whole = shortest(whole, finished(normal(model, whole), facts_of(model)))
    return Found(chain.then("information.add_up", whole).last, (), tuple(chain.steps))


@once
def cramer_rao(model: Declaration, target: Expr) -> Proof:
    """The least variance that an unbiased estimator of a function of the parameters can have."""
    moving = [p for p in model.params if p in symbols_in(target)]
    for parameter in model.params:
        verdict = regularity(model, parameter)
        if verdict.obstacle:
            lemma = information(model, parameter, parameter)
            return _irregular(
                model, "cramer_rao", 1 / lemma.quantity, verdict.obstacle, verdict.evidence, uses=(lemma,)
            )
    block, lemmas = _coupled(model, moving)
    slopes = [Partial(target, p) if block == [p] != [target] else derivative(target, p) for p in block]
    quantity = _quadratic_form(slopes, [[_entry(model, p, q).quantity for q in block] for p in block], Det)
    if broken := next((lemma for lemma in lemmas if lemma.value is None), None):
        obstacle = dict(broken.statement.terms)["reason"]
        return _irregular(model, "cramer_rao", quantity, obstacle, broken.conclusion, uses=(broken,))
    return _bound(model, target, block, quantity, lemmas)


def _entry(model: Declaration, p: Symbol, q: Symbol) -> Proof:
    return information(model, *sorted((p, q), key=list(model.params).index))


def _coupled(model: Declaration, moving: list[Symbol]) -> tuple[list[Symbol], tuple[Proof, ...]]:
    """The parameters that nonzero entries link to these, and the entries that were read. The rest do not matter."""
    block, lemmas = list(moving), dict[Proof, None]()
    for p in block:
        for q in model.params:
            lemmas[entry := _entry(model, p, q)] = None
            block += [q] if entry.value != 0 and q not in block else []
    if len(block) > MOST_COUPLED:
        raise Undecided("information.too_many", most=str(MOST_COUPLED))
    return [p for p in model.params if p in block], tuple(lemmas)


def _determinant(*entries: Expr) -> Expr:
    side = round(len(entries) ** 0.5)
    matrix = [list(entries[start : start + side]) for start in range(0, len(entries), side)]
    return Add(
        *((-1) ** k * entry * _minor(matrix, 0, k, _determinant) for k, entry in enumerate(matrix[0]) if entry != 0)
    )


def _minor(matrix: list[list[Expr]], row: int | None, column: int | None, determinant: Callable[..., Expr]) -> Expr:
    entries = [entry for j, line in enumerate(matrix) for k, entry in enumerate(line) if j != row and k != column]
    return Mul(*entries) if len(entries) < 2 else determinant(*entries)


def _quadratic_form(slopes: list[Expr], matrix: list[list[Expr]], determinant: Callable[..., Expr]) -> Expr:
    """The gradient, times the inverse matrix, times the gradient: by cofactors."""
    pairs = [(j, k) for j in range(len(slopes)) for k in range(j, len(slopes)) if slopes[j] * slopes[k] != 0]
    weights = ((1 + (j != k)) * (-1) ** (j + k) * slopes[j] * slopes[k] for j, k in pairs)
    cofactors = (_minor(matrix, j, k, determinant) for j, k in pairs)
    return Add(*map(Mul, weights, cofactors)) / _minor(matrix, None, None, determinant) if pairs else S.Zero


def _bound(model: Declaration, target: Expr, block: list[Symbol], quantity: Expr, lemmas: tuple[Proof, ...]) -> Proof:
    facts = facts_of(model)
    matrix = [[_entry(model, p, q).value for q in block] for p in block]
    size = tidy(normal(model, _minor(matrix, None, None, _determinant)))
    if size == 0:
        node = _minor([[_entry(model, p, q).quantity for q in block] for p in block], None, None, Det)
        singular = Relation(node, "=", S.Zero)
        step, obstacle = say("information.determinant", singular), phrase("information.singular")
        return _irregular(model, "cramer_rao", quantity, obstacle, singular, steps=(step,), uses=lemmas)
    smooth, slopes = smooth_where(model, target), [derivative(target, p) for p in block]
    key = "information.bound_theorem" if len(model.params) == 1 else "information.bound_theorem_matrix"
    steps = [say(key, target=target, g=model.unused("g", "d", "w"))]
    gradient = tuple(Relation(Partial(target, p), "=", slope) for p, slope in zip(block, slopes, strict=True))
    steps += [say("information.gradient", AllOf(gradient))] if len(block) > 1 and target not in block else []
    steps += [say("information.block", parameters=tuple(block))] if 0 < len(block) < len(model.params) else []
    chain = Chain(quantity).then("information.bound_insert", _quadratic_form(slopes, matrix, _determinant))
    value = chain.then("integral.simplify", readable(model, finished(chain.last, facts))).last
    steps += chain.steps
    if block == [target]:
        steps = [say("information.uncoupled", target=target)] if len(model.params) > 1 else []
        steps.append(say("information.bound_reciprocal", Relation(quantity, "=", value)))
    conditions = [c for lemma in lemmas for c in lemma.conditions] + smooth
    conditions += [] if facts.proves(Relation(size, "!=", S.Zero)) else [condition(size, "!=", facts)]
    statement = phrase("information.bound", target=target, bound=value)
    rest = {"conditions": merged(conditions, facts), "steps": tuple(steps), "uses": lemmas}
    return closed(model, "cramer_rao", quantity, value, statement, **rest)
