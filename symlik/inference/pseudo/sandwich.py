"""What a pseudo-likelihood estimator aims at under the true model, and its sandwich variance."""

from __future__ import annotations

from dataclasses import dataclass, field

from sympy import Abs, Add, Basic, Expr, Max, Min, Mul, S, Symbol, sqrt

from symlik.algebra.calculus import derivative
from symlik.algebra.rational import is_zero, shortest, split_factors, tidy
from symlik.algebra.signs import facts_of, interior, settled
from symlik.algebra.sums import normal, over_sample, total
from symlik.inference.hypotheses.null import within
from symlik.inference.large_samples.estimator import lowest
from symlik.inference.matrices import bilinear, determinant, inverse
from symlik.inference.maximum.problem import jumps_in
from symlik.inference.pseudo.criterion import Criterion, maximised, pseudo_estimate
from symlik.moments.observation import expect
from symlik.moments.observation.scope import condition, finished, merged
from symlik.moments.observation.search import is_undefined
from symlik.proof.claims import AllOf, Relation, TendsToNormal
from symlik.proof.declaration import Declaration, once
from symlik.proof.nodes import Aggregate, Cov, Expect, Named, Square, Total, Var, mentions, rebuilt, symbols_in
from symlik.proof.steps import Chain, Outcome, Proof, Step, Undecided, closed, phrase, say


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
    kinks = term.atoms(Abs, Max, Min)
    if any(params[p].discrete or jumps_in(term, p) or any(p in symbols_in(kink) for kink in kinks) for p in params):
        raise Undecided("pseudo.not_smooth")
    return {p: derivative(term, p) for p in params}


def _starred(parameter: Symbol, value: Expr) -> Named:
    label = f"{parameter.root_name}_*^2" if isinstance(parameter, Square) else f"{parameter.name}_*"
    return Named(label if parameter.name.isalpha() or isinstance(parameter, Square) else f"{parameter.name}*", value)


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


@once
def _aim(model: Declaration, criterion: Criterion) -> tuple[dict[Symbol, Expr], _Means, tuple[Step, ...]]:
    """The values at which every estimating function has mean 0. A guess is kept only if that is proved of it."""
    scores, found = _scores(model, criterion), maximised(model, criterion)
    guesses = [{p: p for p in scores}] if scores.keys() <= model.params.keys() else []
    guesses += [None] if found.estimates else []  # type: ignore[list-item]
    for guess in guesses:
        values = guess or {p: _at_the_means(model, estimate) for p, estimate in found.estimates.items()}
        if any(map(is_undefined, values.values())):
            continue
        means, terms = _Means(model), [score.xreplace(values) for score in scores.values()]
        if all(is_zero(means.summed(means.of(term))) for term in terms):
            claims = tuple(Relation(Expect(over_sample(model, Total, term)), "=", S.Zero) for term in terms)
            shown = tuple((p, value) for p, value in values.items() if value != p)
            opening = say(
                "pseudo.estimating" + ("_at" if shown else "_true"), scores=tuple(scores.values()), values=shown
            )
            closing = say("pseudo.centred", claims[0] if len(claims) == 1 else AllOf(claims))
            return values, means, (opening, *means.steps, closing)
    raise Undecided("pseudo.no_target")


def _inside(model: Declaration, criterion: Criterion, values: dict[Symbol, Expr]) -> list[Relation]:
    facts, sets = facts_of(model), criterion.stand_in.params
    bounds = [b for p, v in values.items() for b in within(v, interior(sets[p]).mapped(lambda e: e.xreplace(values)))]
    if any(map(facts.refutes, bounds)):
        raise Undecided("pseudo.no_target")
    return [bound for bound in bounds if not facts.proves(bound)]


@once
def pseudo_true(model: Declaration, criterion: Criterion, parameter: Symbol) -> Proof:
    values, means, steps = _aim(model, criterion)
    value, name = values[parameter], _starred(parameter, values[parameter])
    conditions = merged((*means.conditions, *_inside(model, criterion, values)), facts_of(model))
    key = "pseudo.aims_true" if value == parameter else "pseudo.aims"
    statement = phrase(key, value=Relation(name, "=", value), parameter=parameter)
    return Proof(model, "pseudo_true", name, Outcome.CLOSED, statement, steps[-1].claim, value, conditions, steps)


@once
def sandwich(model: Declaration, criterion: Criterion, parameter: Symbol) -> Proof:
    aim, values, facts = pseudo_true(model, criterion, parameter), _aim(model, criterion)[0], facts_of(model)
    scores, means = _scores(model, criterion), _Means(model)
    params, there = list(scores), [score.xreplace(values) for score in scores.values()]
    bread, meat = (model.unused(*letters).name for letters in (("H", "A", "D"), ("J", "B", "K")))
    names: dict[tuple[str, int, int], Expr] = {}
    steps = [say("pseudo.linearise", bread=Symbol(bread), meat=Symbol(meat))]
    for j, k in ((j, k) for j in range(len(params)) for k in range(j, len(params))):
        bend = -derivative(scores[params[j]], params[k]).xreplace(values)
        spread = Var(there[j]) if j == k else Cov(there[j], there[k])
        shares = {bread: (Expect(bend), means.of(bend)), meat: (spread, _covariance(means, there[j], there[k]))}
        for letter, (node, share) in shares.items():
            label, whole = letter if len(params) == 1 else f"{letter}_{j + 1}{k + 1}", _added(means, share)
            names[letter, j, k] = names[letter, k, j] = Named(label, whole) if whole != 0 else S.Zero
            definition = model.n * node if model.identical else over_sample(model, Total, node)
            key = "pseudo.bread" if letter == bread else "pseudo.meat"
            means.steps.append(say(key, Relation(definition, "=", whole), name=Symbol(label)))
    h, j_ = (
        [[names[letter, j, k] for k in range(len(params))] for j in range(len(params))] for letter in (bread, meat)
    )
    row = inverse(h)[params.index(parameter)]
    quantity = Named(model.unused("V", "W", "U").name, bilinear(row, j_, row))
    spelled = {name: name.body for name in names.values() if name != 0}
    chain = Chain(quantity).then("large_samples.definition", quantity.body)
    chain.then("pseudo.insert", quantity.body.xreplace(spelled))
    chain.then("integral.simplify", shortest(lowest(model, chain.last), chain.last))
    size = lowest(model, determinant(h).xreplace(spelled))
    if size == 0:
        raise Undecided("pseudo.no_target")
    regular = [] if facts.proves(Relation(size, "!=", S.Zero)) else [condition(size, "!=", facts)]
    fresh = (step for step in means.steps if step not in aim.steps)
    return closed(
        model, "sandwich", quantity, chain.last, phrase("pseudo.sandwich", parameter=parameter),
        conditions=merged((*aim.conditions, *means.conditions, *regular), facts),
        steps=(*steps, *fresh, say("bayes.so"), *chain.steps), uses=(aim,),
        remarks=_limit(model, criterion, parameter, chain.last),
    )  # fmt: skip


def _covariance(means: _Means, first: Expr, second: Expr) -> Expr:
    """Constant factors and terms are taken out first, so that a design's weights stay as they are written."""
    model, parts = means.model, []
    (x, domain), *others = model.support.items()
    if not others and not model.identical and len(domain.values or ()) == 2:
        low, high = ({x: value} for value in domain.values or ())
        jumps = (tidy(score.xreplace(high) - score.xreplace(low)) for score in (first, second))
        if (slope := derivative(first, x)) == derivative(second, x) and not mentions(slope, [x]):
            jumps = (slope * (high[x] - low[x]) for _ in range(2))
        return Mul(*jumps, *(settled(model.density.xreplace(point)) for point in (low, high)))
    for score in (first, second):
        scale, rest = split_factors(score, lambda factor: mentions(factor, model.support))
        parts.append((scale, Add(*(term for term in Add.make_args(rest) if mentions(term, model.support)))))
    (a, u), (b, v) = parts
    value = means.of(u * v) - means.of(u) * means.of(v)
    return a * b * shortest(finished(value, facts_of(model)), value)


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
