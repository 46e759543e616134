"""The expectation of a function of one observation."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import islice, permutations

from sympy import Abs, Add, Expr, Heaviside, Mul, Piecewise, S, Symbol, ceiling, floor, log, sign

from symlik.algebra.analysis.scope import Scope
from symlik.algebra.conditions import Conditions, merged
from symlik.algebra.finishing import finished, is_undefined
from symlik.algebra.signs import Facts, facts_of
from symlik.moments.found import Found
from symlik.moments.observation.identity import by_the_identity
from symlik.moments.observation.integration import concluded, worked_out
from symlik.moments.observation.randomness import holds_observation, mean_node, weight_and_observed
from symlik.moments.observation.stein import by_steins_lemma
from symlik.moments.observation.working import Working
from symlik.proof.claims import Diverges, Relation
from symlik.proof.declaration import Declaration, once
from symlik.proof.domain import Domain
from symlik.proof.nodes import at_observation, loose_symbols, mentions, symbols_in
from symlik.proof.steps import Chain, Undecided, say

_MOST_ORDERS = 6
_MOST_WRITTEN_OUT = 4


def expect(model: Declaration, g: Expr, facts: Facts | None = None) -> Found:
    """E[g] for a function of the typical observation, given the past. `facts` may know of further symbols in g."""
    return _expect(model, S(g), facts or facts_of(model))


@once
def _expect(model: Declaration, g: Expr, facts: Facts) -> Found:
    if not holds_observation(model, g):
        return Found(g)
    if found := by_steins_lemma(model, g):
        return found
    # The identity spares a substitution. A polynomial needs none, and its own sum is the more familiar proof.
    listed = all(domain.values is not None for domain in model.support.values())
    if not listed and _degree(model, g) is None and (found := by_the_identity(model, g)):
        return found
    weights = _linear_parts(model, g)
    if list(weights.values()) == [1]:
        return _of_product(model, next(iter(weights)), facts)
    parts = [part for part in weights if part != 1]
    if len(parts) < 2:
        return _by_linearity(model, g, weights, facts)
    # Powers of the observation are shared between many questions. Anything else is best kept in one integral,
    # in which one substitution serves every term.
    ways = [partial(_by_linearity, model, g, weights, facts), partial(_of_product, model, g, facts)]
    first, second = ways if all(map(_is_simple, parts)) else reversed(ways)
    try:
        return first()
    except Undecided:
        return second()


def _is_simple(product: Expr) -> bool:
    bases = (factor.base if factor.is_Pow and factor.exp.is_Integer else factor for factor in Mul.make_args(product))
    return all(base.is_Symbol or (isinstance(base, log) and base.args[0].is_Symbol) for base in bases)


def _by_linearity(model: Declaration, g: Expr, weights: dict[Expr, Expr], facts: Facts) -> Found:
    found = {part: _of_product(model, part, facts) for part in weights if part != 1}
    mean, steps = mean_node(model), [step for part in found.values() for step in part.steps]
    conditions = merged((c for part in found.values() for c in part.conditions), facts)
    infinite = [part for part in found if found[part].value is None]
    if len(infinite) == 1 and facts.sign(weights[infinite[0]]).strict and not conditions:
        return Found(None, (), (*steps, say("expectation.one_infinite_part", Diverges(mean(g)), quantity=mean(g))))
    if infinite:
        raise Undecided("integral.no_rule", integral=mean(g))
    chain = Chain(mean(g))

    def with_means(means: dict[Expr, Expr]) -> Expr:
        """A linear function keeps the form that it was given in."""
        if means and all(part.is_Symbol for part in means) and _degree(model, g) == 1:
            return at_observation(g, means)
        return Add(*(weight * means.get(part, 1) for part, weight in weights.items()))

    chain.then("expectation.linearity", with_means({part: mean(part) for part in found}))
    inserted = with_means({part: found[part].value for part in found})
    chain.then("expectation.insert", inserted).then("integral.simplify", finished(inserted, facts))
    return Found(chain.last, conditions, (*steps, *chain.steps))


def _linear_parts(model: Declaration, g: Expr) -> dict[Expr, Expr]:
    """Each random product, with its constant weight. Powers of sums stay whole, as a substitution may want them."""
    weights: dict[Expr, Expr] = {}
    for term in Add.make_args(g):
        constant, random = weight_and_observed(model, term)
        for part, weight in _linear_parts(model, random).items() if random.is_Add else [(random, S.One)]:
            weights[part] = weights.get(part, 0) + constant * weight
    return {part: weight for part, weight in weights.items() if weight != 0} or {S.One: S.Zero}


@once
def _scope(model: Declaration, x: Symbol, facts: Facts) -> Scope:
    """One for all moments, so that the density is read once."""
    return Scope(x, model.support[x], facts)


@once
def _of_product(model: Declaration, g: Expr, facts: Facts) -> Found:
    try:
        if len(model.support) == 1:
            return _of_one_variable(model, g, facts)
        return _of_several_variables(model, g, facts)
    except Undecided:
        if found := by_the_identity(model, g):
            return found
        raise


def _of_one_variable(model: Declaration, g: Expr, facts: Facts) -> Found:
    scope, integrand = _scope(model, next(iter(model.support)), facts), g * model.density
    chain = Chain(mean_node(model)(g))
    if scope.domain.values is not None and (found := _over_listed_values(model, g, scope, chain)):
        return found
    working = worked_out(integrand, scope, chain.last)
    if isinstance(working, Found):
        return working
    found = concluded(chain.then("expectation.definition", scope.node(integrand)), working)
    return replace(found, conditions=_beyond_the_density(model, found.conditions, scope))


def _beyond_the_density(model: Declaration, conditions: Conditions, scope: Scope) -> Conditions:
    """Drop what the density itself needs of the previous observation: no step starts anywhere else."""
    on_the_past = [c for c in conditions if mentions(c.left - c.right, model.previous.values())]
    if not on_the_past:
        return conditions
    valid = scope.outer.assuming(*worked_out(model.density, scope, S.One).conditions)
    return tuple(c for c in conditions if c not in on_the_past or not valid.proves(c))


def _over_listed_values(model: Declaration, g: Expr, scope: Scope, chain: Chain) -> Found | None:
    masses = {point: scope.at(model.density, point) for point in scope.domain.values or ()}
    value = Add(*(scope.at(g, point) * mass for point, mass in masses.items() if mass != 0))
    if is_undefined(value) or value.has(S.ImaginaryUnit):
        return None
    heights = [scope.at(g, point) for point in masses]
    if 1 < len(masses) <= _MOST_WRITTEN_OUT and all(height.is_Rational for height in heights):
        products = (Mul(*pair, evaluate=False) for pair in zip(heights, masses.values(), strict=True))
        chain.then("expectation.weighted_values", Add(*products, evaluate=False)).then("integral.simplify", value)
    chain.then("expectation.weighted_values", value)
    for symbol, domain in model.domains.items():
        if symbol in model.varying and domain.values is not None and _in_an_exponent(chain.last, symbol):
            polynomial = _interpolated(chain.last, symbol, domain, scope.outer)
            chain.then("expectation.value_by_value", polynomial, variable=symbol)
    return Found(chain.then("integral.simplify", finished(chain.last, scope.outer)).last, (), tuple(chain.steps))


def _in_an_exponent(expr: Expr, symbol: Symbol) -> bool:
    return (expr.is_Pow and mentions(expr.exp, [symbol])) or any(_in_an_exponent(part, symbol) for part in expr.args)


def _interpolated(expr: Expr, symbol: Symbol, domain: Domain, facts: Facts) -> Expr:
    """The polynomial that agrees with the expression at each of the symbol's listed values."""
    scope, points = Scope(symbol, domain, facts), domain.values or ()
    return Add(
        *(
            finished(scope.at(expr, point), facts)
            * Mul(*((symbol - other) / (point - other) for other in points if other != point))
            for point in points
        )
    )


def _orders(model: Declaration) -> Iterator[tuple[Symbol, ...]]:
    """Innermost first. No variable is integrated out while the range of a later one still mentions it."""
    by_ease = sorted(model.support, key=lambda x: model.support[x].values is not None)[::-1]
    for order in islice(permutations(by_ease), 720):
        if all(model.support[x].symbols.isdisjoint(order[:k]) for k, x in enumerate(order)):
            yield order


def _of_several_variables(model: Declaration, g: Expr, facts: Facts) -> Found:
    stuck = Undecided("expectation.no_order", quantity=mean_node(model)(g))
    for order in islice(_orders(model), _MOST_ORDERS):
        try:
            found = _iterated(model, g, order, facts)
        except Undecided:
            continue
        listed = all(domain.values is not None for domain in model.support.values())
        if found.value is None or listed or facts.sign(g).one_sided:
            return found
        return _if_absolutely_convergent(model, g, found, facts)
    raise stuck


def _iterated(model: Declaration, g: Expr, order: tuple[Symbol, ...], facts: Facts) -> Found:
    scopes = [_scope(model, x, facts) for x in order]

    def enclosed(inner: Expr, done: int) -> Expr:
        for scope in scopes[done:]:
            inner = scope.node(inner)
        return inner

    quantity, integrand = mean_node(model)(g), g * model.density
    chain, conditions = Chain(quantity).then("expectation.definition", enclosed(integrand, 0)), list[Relation]()
    for done, scope in enumerate(scopes, 1):
        working = worked_out(integrand, scope, quantity)
        if isinstance(working, Found):
            return Found(None, merged(conditions, facts), (*chain.steps, *working.steps))
        if any(holds_observation(model, c.left - c.right) for c in working.conditions):
            raise scope.no_rule(integrand)
        Working(tuple((reason, enclosed(form, done)) for reason, form in working.rows)).onto(chain)
        integrand, conditions = working.value, [*conditions, *working.conditions]
    spared = tuple(dict.fromkeys(c for c in conditions if _by_continuity(model, c, integrand)))
    steps = (*chain.steps, *([say("expectation.by_continuity", needed=spared)] if spared else []))
    return Found(integrand, merged((c for c in conditions if c not in spared), facts), steps)


def _by_continuity(model: Declaration, condition: Relation, value: Expr) -> bool:
    """A finite sum is continuous, so a point that a geometric sum left out is no exception to a polynomial value."""
    smooth = {p for p, domain in model.params.items() if not domain.discrete and p not in model.edge_params}
    finite = all(d.discrete and not (d.high - d.low).has(S.Infinity) for d in model.support.values())
    if condition.op != "!=" or not finite or not symbols_in(condition.left - condition.right) <= smooth:
        return False
    return bool(value.is_polynomial(*smooth)) and not model.density.has(Piecewise, Heaviside, sign, floor, ceiling)


def _if_absolutely_convergent(model: Declaration, g: Expr, found: Found, facts: Facts) -> Found:
    """An inner integral can cancel to 0 although E|g| is infinite, so that must be ruled out."""
    steps = (say("expectation.any_order"), *found.steps)
    if _dominated(model, g, facts):
        return replace(found, steps=steps)
    size = _of_product(model, Abs(g, evaluate=False), facts)
    if size.value is None:
        quantity = mean_node(model)(g)
        return Found(None, (), (*size.steps, say("expectation.not_absolutely", Diverges(quantity), quantity=quantity)))
    return Found(found.value, merged((*found.conditions, *size.conditions), facts), steps)


def _dominated(model: Declaration, g: Expr, facts: Facts) -> bool:
    """Whether E|g| is finite by way of a larger moment, which is cheaper as it has no kink."""
    degree = _degree(model, g)
    bounds = [g**2] if degree is None else [x ** (degree + degree % 2) for x in model.support if x in loose_symbols(g)]
    try:
        moments = (_expect(model, bound, facts) for bound in bounds)
        return all(moment.value is not None and not moment.conditions for moment in moments)
    except Undecided:
        return False


def _degree(model: Declaration, expr: Expr) -> int | None:
    """As a polynomial in the observed variables."""
    if expr in model.support or not holds_observation(model, expr):
        return int(expr in model.support)
    power = expr.is_Pow and expr.exp.is_Integer and expr.exp > 0
    parts = [expr.base] * int(expr.exp) if power else expr.args if expr.is_Add or expr.is_Mul else [None]
    degrees = [degree for part in parts if part is not None and (degree := _degree(model, part)) is not None]
    return None if len(degrees) < len(parts) else max(degrees) if expr.is_Add else sum(degrees)
