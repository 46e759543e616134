"""The order in which the rules are tried. Each returns None where it does not apply."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial

from sympy import Expr, S

from symlik.algebra.rational import shortest
from symlik.algebra.sums import normal
from symlik.moments.statistic.forms import is_random, random_parts, settled
from symlik.moments.statistic.law import function_of_one_sum
from symlik.moments.statistic.linear import linear_mean, linear_variance, squared_deviations
from symlik.moments.statistic.polynomial import polynomial_mean
from symlik.moments.statistic.residuals import by_residuals
from symlik.moments.statistic.result import Result, Work, as_proof
from symlik.moments.statistic.single import mean_lemma, variance_lemma
from symlik.proof.claims import Relation
from symlik.proof.declaration import Declaration, once
from symlik.proof.nodes import Cov, Expect, Var, at_observation, loose_symbols, unfold
from symlik.proof.steps import Chain, Proof, Undecided, phrase, row

Rule = Callable[[Declaration, Expr], Result | None]


@once
def expectation(model: Declaration, statistic: Expr) -> Result:
    """The exact mean at every sample size. Raises `Undecided`."""
    return _first(model, Expect, statistic, _mean_rules)


@once
def variance(model: Declaration, statistic: Expr) -> Result:
    return _first(model, Var, statistic, _variance_rules)


def _mean_rules() -> Iterable[Rule]:
    yield linear_mean
    yield squared_deviations
    yield partial(by_residuals, solve=expectation)
    yield polynomial_mean
    yield partial(function_of_one_sum, solve=expectation)


def _variance_rules() -> Iterable[Rule]:
    yield linear_variance
    yield _from_two_moments


def _first(
    model: Declaration, kind: type[Expect | Var], statistic: Expr, rules: Callable[[], Iterable[Rule]]
) -> Result:
    quantity = kind(statistic)
    if not is_random(model, statistic):
        value = unfold(statistic) if kind is Expect else S.Zero
        return Result(value, (), (row("statistic.constant", Relation(quantity, "=", value)),))
    stuck = Undecided("statistic.no_rule", statistic=statistic)
    if model.previous:
        raise stuck
    if not random_parts(model, statistic) or model.n == 1:
        return _of_one_observation(model, kind, statistic)
    if not loose_symbols(statistic).isdisjoint(model.random):
        raise Undecided("statistic.loose", statistic=statistic)
    reasons = []
    for rule in rules():
        try:
            if result := rule(model, statistic):
                return result
        except Undecided as reason:
            reasons.append(reason)
    raise reasons[0] if reasons else stuck


def _of_one_observation(model: Declaration, kind: type[Expect | Var], statistic: Expr) -> Result:
    g = normal(model, statistic) if random_parts(model, statistic) else unfold(statistic)
    work, lemma = Work(model), (mean_lemma if kind is Expect else variance_lemma)(model, g)
    if g == statistic:
        return Result(lemma.value, lemma.conditions, lemma.steps, lemma.uses)
    if (value := work.cite(lemma)) is None:
        return work.infinite("statistic.so_infinite", kind(statistic))
    chain = Chain(kind(statistic)).then("statistic.definition", kind(g)).then("statistic.by_lemma", value, lemma=lemma)
    if model.n == 1:
        chain.then("statistic.simplify", at_observation(value, {model.index: S.One}))
    work.add(*chain.steps)
    return work.result(chain.last)


@once
def moment_proof(model: Declaration, kind: type[Expect | Var], statistic: Expr) -> Proof:
    """The mean or the variance, as a proposition that later proofs cite."""
    name, solve = ("expectation", expectation) if kind is Expect else ("variance", variance)
    statement = phrase(f"statistic.{name}", statistic=statistic)
    return as_proof(model, name, kind(statistic), solve(model, statistic), statement)


def _from_two_moments(model: Declaration, statistic: Expr) -> Result:
    work, first = Work(model), moment_proof(model, Expect, statistic)
    if (mean := work.cite(first)) is None:
        return work.infinite("statistic.no_mean_no_variance", Var(statistic))
    square = work.take(expectation(model, statistic**2))
    work.steps = [step for step in work.steps if step not in first.steps]
    if square is None:
        return work.infinite("statistic.no_square_no_variance", Var(statistic))
    chain = Chain(Var(statistic)).then("statistic.variance_formula", Expect(statistic**2) - Expect(statistic) ** 2)
    gap = chain.then("statistic.insert_mean", square - mean**2, lemma=first).last
    work.add(*chain.then("statistic.simplify", shortest(settled(model, gap, statistic, work.facts), gap)).steps)
    return work.result(chain.last)


@once
def covariance(model: Declaration, first: Expr, second: Expr) -> Result:
    """By polarisation, which keeps a pair of linear statistics linear."""
    work, quantity = Work(model), Cov(first, second)
    both, left, right = (work.take(variance(model, part)) for part in (first + second, first, second))
    if both is None or left is None or right is None:
        raise Undecided("statistic.no_covariance", quantity=quantity)
    chain = Chain(quantity).then("statistic.polarise", (Var(first + second) - Var(first) - Var(second)) / 2)
    work.add(*chain.then("statistic.insert_and_collect", settled(model, (both - left - right) / 2, first)).steps)
    return work.result(chain.last)
