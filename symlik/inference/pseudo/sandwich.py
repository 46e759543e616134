"""What a pseudo-likelihood estimator aims at under the true model, and its sandwich variance."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import combinations, combinations_with_replacement

from sympy import Basic, Expr, Mul, S, Symbol, sqrt

from symlik.algebra.calculus import derivative
from symlik.algebra.conditions import merged
from symlik.algebra.finishing import finished, is_undefined
from symlik.algebra.rational import is_zero, length, shortest, split_factors, tidy
from symlik.algebra.signs import facts_of, interior, settled
from symlik.algebra.sums import normal, over_sample, total
from symlik.inference.formulas import lowest, nonzero
from symlik.inference.matrices import Rows, bilinear, determinant, inverse
from symlik.inference.naming import lettered, trial_letter
from symlik.inference.pseudo.criterion import Criterion, maximised, pseudo_estimate
from symlik.inference.smoothness import is_smooth_in, jumps_in
from symlik.moments.observation import expect
from symlik.proof.claims import AllOf, Relation, TendsToNormal, between_ends
from symlik.proof.declaration import Declaration, once
from symlik.proof.nodes import (
    Aggregate,
    Cov,
    Expect,
    Named,
    Square,
    Total,
    Var,
    mentions,
    outermost,
    rebuilt,
    unfold,
)
from symlik.proof.steps import Chain, Outcome, Proof, Step, Undecided, phrase, say

_LONGEST_UNNAMED = 4


@dataclass
class _Means:
    """Takes expectations under the true model, and keeps the steps and conditions that they need."""

    model: Declaration
    steps: list[Step] = field(default_factory=list)
    conditions: list[Relation] = field(default_factory=list)

    def of(self, term: Expr) -> Expr:
        found = expect(self.model, term)
        if found.value is None or any(self.model.varies(c.left - c.right) for c in found.conditions):
            raise Undecided("pseudo.no_moment", quantity=Expect(term))
        self.steps += [step for step in found.steps if step not in self.steps]
        self.conditions += found.conditions
        return found.value

    def summed(self, share: Expr) -> Expr:
        whole = total(self.model, share)
        return shortest(lowest(self.model, normal(self.model, whole)), whole)


def _scores(model: Declaration, criterion: Criterion) -> dict[Symbol, Expr]:
    if model.previous:
        raise Undecided("pseudo.dependent")
    term, params = criterion.term, criterion.stand_in.params
    if any(params[p].discrete or not is_smooth_in(term, p) for p in params):
        raise Undecided("pseudo.not_smooth")
    slopes = {p: derivative(term, p) for p in params}
    return {p: shortest(slope, facts_of(model).oriented(tidy(slope))) for p, slope in slopes.items()}


def _named(model: Declaration, values: dict[Symbol, Expr]) -> dict[Symbol, Expr]:
    """A long pseudo-true value goes by the parameter's letter with a 0."""
    names: dict[Symbol, Expr] = {}
    for parameter, value in values.items():
        taken = frozenset(name.label for name in names.values() if isinstance(name, Named))
        letter = trial_letter(model, parameter, taken).name
        label = f"{letter}^2" if isinstance(parameter, Square) else letter
        names[parameter] = value if length(value) <= _LONGEST_UNNAMED else Named(label, value)
    return names


def _at_the_means(model: Declaration, formula: Expr) -> Expr:
    """The formula with each sum over the sample replaced by its expectation."""
    means = _Means(model)

    def walk(node: Basic) -> Expr:
        if not mentions(node, model.random):
            return node
        if isinstance(node, Total):
            return total(model, means.of(node.body))
        if isinstance(node, Aggregate):
            raise Undecided("pseudo.no_target")
        return means.of(node) if node.is_Symbol else rebuilt(node, walk)

    return lowest(model, normal(model, walk(normal(model, formula))))


def _is_no_peak(model: Declaration, scores: dict[Symbol, Expr], values: dict[Symbol, Expr]) -> bool:
    """The estimating equations hold at a trough or a saddle of the expected objective too. No maximiser aims there."""

    def bend(p: Symbol, q: Symbol) -> Expr:
        return total(model, _Means(model).of(derivative(scores[p], q).xreplace(values)))

    facts = facts_of(model)
    try:
        if any(facts.positive(bend(p, p)) for p in scores):
            return True
        return any(facts.positive(bend(p, q) ** 2 - bend(p, p) * bend(q, q)) for p, q in combinations(scores, 2))
    except Undecided:
        return False


@once
def _aim(model: Declaration, criterion: Criterion) -> tuple[dict[Symbol, Expr], _Means, tuple[Step, ...]]:
    """The values at which every estimating function has mean 0. A guess is kept only if that is proved of it."""
    scores, found = _scores(model, criterion), maximised(model, criterion)
    if found.outcome is Outcome.NONEXISTENT:
        raise Undecided("pseudo.no_peak")
    guesses = [{p: p for p in scores}] if scores.keys() <= model.params.keys() else []
    guesses += [None] if found.estimates else []  # type: ignore[list-item]
    for guess in guesses:
        values = guess or {p: _at_the_means(model, estimate) for p, estimate in found.estimates.items()}
        if any(map(is_undefined, values.values())):
            continue
        names = _named(model, values)
        means, terms = _Means(model), [score.xreplace(names) for score in scores.values()]
        if all(is_zero(normal(model, total(model, means.of(term)))) for term in terms):
            if not found.estimates and _is_no_peak(model, scores, values):
                raise Undecided("pseudo.no_peak")
            claims = tuple(Relation(Expect(over_sample(model, Total, term)), "=", S.Zero) for term in terms)
            shown = tuple(Relation(p if v == values[p] else v, "=", values[p]) for p, v in names.items() if v != p)
            opening = say(
                "pseudo.estimating" + ("_at" if shown else "_true"), scores=tuple(scores.values()), values=shown
            )
            closing = say("pseudo.centred", claims[0] if len(claims) == 1 else AllOf(claims))
            return values, means, (opening, *means.steps, closing)
    raise Undecided("pseudo.no_target")


def _inside(model: Declaration, criterion: Criterion, values: dict[Symbol, Expr]) -> tuple[Relation, ...]:
    facts, sets = facts_of(model), criterion.stand_in.params
    bounds = [
        b for p, v in values.items() for b in between_ends(v, interior(sets[p]).mapped(lambda e: e.xreplace(values)))
    ]
    if any(map(facts.refutes, bounds)):
        raise Undecided("pseudo.no_target")
    return facts.unproved(bounds)


@once
def pseudo_true(model: Declaration, criterion: Criterion, parameter: Symbol) -> Proof:
    values, means, steps = _aim(model, criterion)
    value = values[parameter]
    conditions = merged((*means.conditions, *_inside(model, criterion, values)), facts_of(model))
    key = "pseudo.aims_true" if value == parameter else "pseudo.aims"
    statement = phrase(key, value=value, parameter=parameter)
    name = Named(trial_letter(model, parameter).name, value)
    return Proof(model, "pseudo_true", name, Outcome.CLOSED, statement, steps[-1].claim, value, conditions, steps)


def _matrix(means: _Means, letter: str, size: int, key: str, entry: Callable[[int, int], tuple[Expr, Expr]]) -> Rows:
    """A symmetric matrix of sums. `entry` gives one observation's share, as a moment and as a formula."""
    model, names = means.model, {}
    for j, k in combinations_with_replacement(range(size), 2):
        label = letter if size == 1 else f"{letter}_{j + 1}{k + 1}"
        means.steps.append(say(f"pseudo.find_{key}", name=Symbol(label)))
        moment, share = entry(j, k)
        whole = _added(means, share)
        definition = model.n * moment if model.identical else over_sample(model, Total, moment)
        name = Named(label, whole)
        means.steps.append(say(f"pseudo.{key}", Relation(definition, "=", whole), name=Symbol(label)))
        names[j, k] = names[k, j] = name if whole != 0 else S.Zero
    return [[names[j, k] for k in range(size)] for j in range(size)]


@once
def sandwich(model: Declaration, criterion: Criterion, parameter: Symbol) -> Proof:
    aim, facts = pseudo_true(model, criterion, parameter), facts_of(model)
    scores, means, values = _scores(model, criterion), _Means(model), _named(model, _aim(model, criterion)[0])
    params, there = list(scores), [score.xreplace(values) for score in scores.values()]

    def slope(j: int, k: int) -> tuple[Expr, Expr]:
        bend = -derivative(scores[params[j]], params[k])
        bend = shortest(bend, facts.oriented(tidy(bend))).xreplace(values)
        return Expect(bend), means.of(bend)

    def spread(j: int, k: int) -> tuple[Expr, Expr]:
        return Var(there[j]) if j == k else Cov(there[j], there[k]), _covariance(means, there[j], there[k])

    h, j = model.unused("H", "A", "D"), model.unused("J", "B", "K")
    bread, meat = (
        _matrix(means, h.name, len(params), "bread", slope),
        _matrix(means, j.name, len(params), "meat", spread),
    )
    row = inverse(bread)[params.index(parameter)]
    definition = bilinear(row, meat, row)
    chain = Chain(definition).then("pseudo.insert", _spelled(definition))
    chain.then("integral.simplify", shortest(lowest(model, unfold(chain.last)), unfold(chain.last)))
    size = lowest(model, unfold(determinant(bread)))
    if size == 0:
        raise Undecided("pseudo.no_target")
    result = lettered(model.unused("V", "W", "U").name, definition, chain)
    fresh = (step for step in means.steps if step not in aim.steps)
    steps = (say("pseudo.linearise", bread=h, meat=j), *fresh, say("bayes.so"), *result.steps)
    return Proof(
        model, "sandwich", result.name, Outcome.CLOSED,
        phrase("pseudo.sandwich", parameter=parameter, display=result.display), result.conclusion, chain.last,
        merged((*aim.conditions, *means.conditions, *nonzero(size, facts)), facts), steps, (aim,),
        _limit(model, criterion, parameter, chain.last),
    )  # fmt: skip


def _spelled(formula: Expr) -> Expr:
    return formula.xreplace({name: name.body for name in outermost(formula, Named)})


def _covariance(means: _Means, first: Expr, second: Expr) -> Expr:
    """Constants are taken out first, so that they and a design's weights stay as they are written."""
    model, facts = means.model, facts_of(means.model)
    (x, domain), *others = model.support.items()
    slopes = [shortest(slope, tidy(slope)) for slope in (derivative(score, x) for score in (first, second))]
    if others or any(mentions(slope, [x]) for slope in slopes) or jumps_in(first + second, x):
        return finished(means.of(first * second) - means.of(first) * means.of(second), facts)
    if len(domain.values or ()) == 2:
        low, high = domain.values or ()
        return Mul(*slopes, (high - low) ** 2, *(settled(model.density.xreplace({x: v})) for v in (low, high)))
    return Mul(*slopes, finished(means.of(x**2) - means.of(x) ** 2, facts))


def _added(means: _Means, share: Expr) -> Expr:
    model = means.model
    if not model.varies(share):
        return lowest(model, model.n * share)
    constant, varying = split_factors(share, model.varies)
    return shortest(means.summed(share), constant * over_sample(model, Total, varying))


def _limit(model: Declaration, criterion: Criterion, parameter: Symbol, variance: Expr) -> tuple[Step, ...]:
    """The normal limit is stated only for a formula in independent observations with one law and one criterion."""
    estimate, value = pseudo_estimate(model, criterion, parameter), _aim(model, criterion)[0][parameter]
    fixed_term = not mentions(criterion.term, {model.n, *model.varying - model.support.keys()})
    if not (model.identical and model.n.is_Symbol and fixed_term and estimate.value is not None):
        return (say("pseudo.no_limit"),)
    claim = TendsToNormal(sqrt(model.n) * (estimate.quantity - value), lowest(model, model.n * variance))
    return (say("pseudo.limit", claim),)
