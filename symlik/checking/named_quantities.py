"""Substitute closed forms for named quantities: l, L, I, MLEs, derivatives and moments."""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple, TypeVar

from sympy import (
    And,
    Basic,
    Eq,
    Expr,
    Ge,
    Gt,
    Integral,
    Le,
    Lt,
    Max,
    Mul,
    Piecewise,
    Product,
    RisingFactorial,
    S,
    Sum,
    Symbol,
    Tuple,
)

from symlik.algebra.calculus import derivative
from symlik.algebra.signs import facts_of
from symlik.errors import internal_error
from symlik.moments.partial_proof import PartialProof
from symlik.proof.claims import Relation
from symlik.proof.declaration import Declaration, once
from symlik.proof.distribution_functions import QuantileFunction
from symlik.proof.domain import Domain
from symlik.proof.nodes import (
    Aggregate,
    At,
    Cov,
    Density,
    Expect,
    ExpectGiven,
    Indicator,
    Info,
    Lik,
    LogLik,
    Maximiser,
    Moment,
    Named,
    Nth,
    Partial,
    Prob,
    Prod,
    Total,
    Var,
    contains_node,
    expand_names,
    map_args,
    mentions,
    outermost,
    symbols_in,
    symbols_outside_aggregates,
)
from symlik.proof.steps import Proof, Undecided
from symlik.proof.translate import parameter_named
from symlik.reader.calculus_nodes import LimitAt
from symlik.reader.formula_reader import conjunction
from symlik.reader.indices import unbound_indices, without_position
from symlik.time_limits import OutOfTimeError, allowed_seconds, bounded

T = TypeVar("T")

NAMED_QUANTITIES = (Lik, LogLik, Density, Info, Moment, Partial, Maximiser)
"""The nodes that stand for a quantity of the model, and not for a formula."""
_ENGINE_SHARE = 0.3


class ResolvedFormula(NamedTuple):
    expr: Any
    """A node stays where the engine has no formula for it, and is then computed numerically."""
    conditions: tuple[Relation, ...] = ()


def has_named_quantity(expr: Basic) -> bool:
    """Whether it holds a quantity of the model by name."""
    return contains_node(expr, NAMED_QUANTITIES)


def try_symbolic(work: Callable[[], T], share: float = _ENGINE_SHARE) -> T | None:
    """A symbolic result, or None if algebra is stuck, or needs more than this share of the time limit."""
    try:
        return bounded(work, share * allowed_seconds())
    except (Undecided, OutOfTimeError):
        return None
    except (ArithmeticError, NotImplementedError, TypeError, ValueError) as error:
        internal_error(error)
        return None


@once
def resolve_named(model: Declaration, expr: Basic) -> ResolvedFormula:
    conditions: list[Relation] = []

    def visit(node: Basic) -> Any:
        if isinstance(node, Named):
            return visit(node.body)
        if isinstance(node, At) and isinstance(node.body, Prob) and node.has(QuantileFunction):
            event = node.body.body.xreplace(dict(node.pairs))
            if (exact := _by_the_exact_law(model, event)) is not None:
                conditions.extend(exact.conditions)
                return visit(exact.value)
        if isinstance(node, At) and (density := _density_of_a_statistic(model, node)) is not None:
            conditions.extend(density.conditions)
            return visit(density.value)
        node = map_args(_restrict_to_support(model, node) if isinstance(node, Integral | Sum) else node, visit)
        if isinstance(node, Prob) and model.n.is_Symbol and not model.samples:
            last = max((part.args[1] for part in outermost(node, Nth) if part.args[1].is_Integer), default=S.One)
            conditions.extend([Relation(model.n, ">=", last)] if last > 1 else [])
        if isinstance(node, Product):
            return _as_rising_factorials(node)
        found = _closed_form(model, node) if isinstance(node, (*NAMED_QUANTITIES, At, Integral, Sum)) else None
        if found is None:
            return node
        conditions.extend(found.conditions)
        return S.Infinity if found.value is None else visit(found.value)

    value = visit(expr)
    plain = (Relation(visit(c.left), c.op, visit(c.right)) for c in dict.fromkeys(list(conditions)))
    return ResolvedFormula(value, tuple(plain))


def _density_of_a_statistic(model: Declaration, node: At) -> PartialProof | None:
    """From its exact law. As the slope of a probability, it would take a quadrature at each point."""
    from symlik.inference.distributions.questions import statistic_law

    slope, (variable, point, *others) = node.body, node.args[1:]
    event = slope.body.body if isinstance(slope, Partial) and isinstance(slope.body, Prob) else None
    if others or not isinstance(event, Le) or (event.rhs, *slope.args[1:]) != (variable, variable):
        return None
    law = try_symbolic(lambda: statistic_law(model, expand_names(event.lhs)))
    if law is None or law.discrete:
        return None
    density, ends = law.at(law.density, point), ((law.support.low, point), (point, law.support.high))
    inside = [Lt(*pair, evaluate=False) for pair in ends if not (pair[0].is_infinite or pair[1].is_infinite)]
    value = Piecewise((density, conjunction(inside)), (0, True), evaluate=False) if inside else density
    return PartialProof(value, law.lemma.conditions)


def _as_rising_factorials(product: Expr) -> Expr:
    """A product of factors k + c that is as long as a series' index could not be multiplied out term by term."""
    (k, low, high), *others = product.limits
    powers = [factor.as_base_exp() for factor in Mul.make_args(product.function)]
    if others or not unbound_indices(high) or any(k in symbols_in(Tuple(base - k, power)) for base, power in powers):
        return product
    return Mul(*(RisingFactorial(base - k + low, high - low + 1, evaluate=False) ** power for base, power in powers))


@once
def _closed_form(model: Declaration, node: Expr) -> PartialProof | None:
    if isinstance(node, Lik | LogLik | Density):
        return _likelihood(model, node)
    if isinstance(node, At):
        values = dict(node.pairs)
        stays = isinstance(node, LimitAt) or has_named_quantity(node.body) or "families" in model.structure
        return None if stays else PartialProof(node.body.xreplace(values))
    if isinstance(node, ExpectGiven) and len(node.args) > 1:
        return _conditional_mean(model, *node.args)
    if isinstance(node, Integral | Sum):
        return try_symbolic(lambda: _integral(model, node))
    if isinstance(node, Partial):
        return try_symbolic(lambda: _derivative(model, node))
    return try_symbolic(lambda: _moment(model, node) if isinstance(node, Moment) else _information_or_mle(model, node))


def _conditional_mean(model: Declaration, body: Expr, given: Basic) -> PartialProof | None:
    """Given an event it is a ratio of plain moments, which can be computed even where they have no formula."""
    from symlik.inference.distributions.conditioning import conditional_mean

    if not isinstance(given, Expr):
        both = Prob(conjunction([body.body, given])) if isinstance(body, Indicator) else Expect(body * Indicator(given))
        return PartialProof(both / Prob(given))
    if any(has_named_quantity(part) or unbound_indices(part) for part in (body, given)):
        return None
    proof = try_symbolic(lambda: conditional_mean(model, body, given))
    return None if proof is None or proof.value is None else PartialProof(proof.value, proof.conditions)


def _likelihood(model: Declaration, node: Expr) -> PartialProof | None:
    from symlik.inference.likelihood import log_density

    symbols = [*model.support, *model.params] if isinstance(node, Density) else list(model.params)
    moved = {symbol: value for symbol, value in zip(symbols, node.args, strict=True) if symbol != value}
    if not model.support_parameters.isdisjoint(moved):
        return None  # The sample may lie outside the support there, which only the evaluator sees.
    if isinstance(node, Density):
        return PartialProof(model.density.xreplace(moved)) if _is_in_support(model, moved) else None
    if model.samples:
        return None
    term = model.density if isinstance(node, Lik) else log_density(model)
    term = term.xreplace(moved)
    return PartialProof(term if model.n == 1 else Prod(term) if isinstance(node, Lik) else Total(term))


def _is_in_support(model: Declaration, moved: dict[Symbol, Expr], besides: Collection[Symbol] = ()) -> bool:
    """Whether the density's formula holds at these values. Where that is not sure, the evaluator decides."""
    own = {x: without_position(value) for x, value in moved.items()}
    rows = {value.args[1] if isinstance(value, Nth) else None for x, value in moved.items() if own[x] == x}
    for x, domain in model.support.items():
        value, there = own.get(x, x), domain.mapped(lambda end: end.xreplace(own))
        if x in besides or (value == x and there == domain and (len(rows) < 2 or not domain.symbols & model.varying)):
            continue
        if domain.discrete and not (domain.integer and (value.is_Integer or (value - x).is_Integer)):
            return False
        if not (_is_at_most(model, there.low, value) and _is_at_most(model, value, there.high)):
            return False
    return True


def _is_at_most(model: Declaration, low: Expr, high: Expr) -> bool:
    if low is S.NegativeInfinity or high is S.Infinity or low == high:
        return True
    gap = high - low
    gap = gap.xreplace({part: part.body for part in outermost(gap, Nth)}) if len({*outermost(gap, Nth)}) == 1 else gap
    plain = symbols_in(gap) <= model.domains.keys() and not gap.has(S.Infinity, S.NegativeInfinity)
    return plain and bool(try_symbolic(lambda: facts_of(model).nonnegative(gap)))


def _range_of(model: Declaration, x: Symbol, moved: dict[Symbol, Expr]) -> tuple[Domain, list[Symbol]]:
    """Where x lies with the other variables held, and those of them that it bounds: 0 < y < x puts x above y."""
    domain, others = model.support[x].mapped(lambda end: end.xreplace(moved)), list[Symbol]()
    for y, own in model.support.items():
        value = moved.get(y, y)
        if without_position(value) != y or own.discrete != domain.discrete:
            continue
        if own.high == x and own.low.is_number and _is_at_most(model, domain.low, value):
            domain, others = replace(domain, low=value), [*others, y]
        elif own.low == x and own.high.is_number and _is_at_most(model, value, domain.high):
            domain, others = replace(domain, high=value), [*others, y]
    return domain, others


def _with_mass_function(model: Declaration, body: Expr, letter: Symbol) -> Expr:
    """With f(k) for P(X = k), which would otherwise be a series of its own in each term."""
    if len(model.support) != 1 or not (model.discrete and model.identical):
        return body
    chance, mass = Prob(Eq(*model.support, letter, evaluate=False)), Density(letter, *model.params)
    at_letter = (f for f in outermost(body, At) if f.args[2:] == (letter,))
    same = [f for f in at_letter if f.body == Prob(Eq(*model.support, f.args[1], evaluate=False))]
    return body.xreplace(dict.fromkeys([chance, *same], mass))


def _with_distribution_function(model: Declaration, body: Expr, letter: Symbol, low: Expr, high: Expr) -> Expr:
    """With formulas for P(T <= t) and P(T > t), where t runs inside T's support. Each would else be a quadrature."""
    from symlik.inference.distributions.formulas import cdf_on_support
    from symlik.inference.distributions.questions import statistic_law

    def formula(event: Basic, point: Symbol) -> Expr | None:
        if not isinstance(event, Le | Lt | Ge | Gt) or event.rhs != point or point in symbols_in(event.lhs):
            return None
        law = statistic_law(model, expand_names(event.lhs))
        is_inside = _is_at_most(model, law.support.low, low) and _is_at_most(model, high, law.support.high)
        if law.discrete or law.lemma.conditions or not is_inside:
            return None
        below = law.at(cdf_on_support(law), letter)
        return below if isinstance(event, Le | Lt) else 1 - below

    found = {}
    for part in outermost(body, (At, Prob)):
        chance, point = part.args[:2] if isinstance(part, At) and part.args[2:] == (letter,) else (part, letter)
        if isinstance(chance, Prob) and (value := try_symbolic(partial(formula, chance.body, point), 0.1)) is not None:
            found[part] = value
    return body.xreplace(found)


def on_the_support(model: Declaration, body: Expr, letter: Symbol) -> Expr:
    """With formulas for f and F at a letter that stays inside the one continuous variable's support."""
    ((x, domain),) = model.support.items()
    if domain.discrete or not model.identical:
        return body
    body = body.xreplace({Density(letter, *model.params): model.density.xreplace({x: letter})})
    return _with_distribution_function(model, body, letter, domain.low, domain.high)


def _restrict_to_support(model: Declaration, node: Expr) -> Expr:
    """Cut an integral or sum against the density down to the support, where the density has its formula."""
    (letter, low, high), *others = node.limits
    body, symbols = _with_mass_function(model, node.function, letter), [*model.support, *model.params]
    body = _with_distribution_function(model, body, letter, low, high)
    for density in dict.fromkeys(outermost(body, Density)) if not others else ():
        moved = {symbol: value for symbol, value in zip(symbols, density.args, strict=True) if symbol != value}
        x = next((x for x in model.support if moved.get(x) == letter), None)
        if x is None or (model.support[x].discrete and not (model.support[x].integer and isinstance(node, Sum))):
            continue
        domain, bounded_by_it = _range_of(model, x, moved)
        is_factor = density in Mul.make_args(body) and (domain.discrete or isinstance(node, Integral))
        start = low if _is_at_most(model, domain.low, low) else None
        end = high if _is_at_most(model, high, domain.high) else None
        start = domain.low if start is None and is_factor and _is_at_most(model, low, domain.low) else start
        end = domain.high if end is None and is_factor and _is_at_most(model, domain.high, high) else end
        if start is None or end is None or not _is_in_support(model, moved, besides={x, *bounded_by_it}):
            continue
        if (start, end) == (low, high) or _is_at_most(model, start, end):
            body, low, high = body.xreplace({density: model.density.xreplace(moved)}), start, end
    return node if body == node.function else node.func(body, (letter, low, high))


def _derivative(model: Declaration, node: Expr) -> PartialProof | None:
    value, *by = node.args
    if has_named_quantity(value) or not all(symbol.is_Symbol for symbol in by):
        return None
    if not model.varying.isdisjoint(by) and contains_node(value, Aggregate):
        return None
    for symbol in by:
        value = derivative(value, symbol)
    return PartialProof(value)


def _integral(model: Declaration, node: Expr) -> PartialProof | None:
    """A finite sum is left to be added up."""
    from symlik.moments.observation import integral

    (variable, low, high), *others = node.limits
    finite = isinstance(node, Sum) and not high.is_infinite
    if finite or others or unbound_indices(node) or node.has(Aggregate, *NAMED_QUANTITIES):
        return None
    if not (low is S.NegativeInfinity or high is S.Infinity or facts_of(model).nonnegative(high - low)):
        return None
    domain = Domain.whole(low, high) if isinstance(node, Sum) else Domain(low, high)
    found = integral(node.function, variable, domain, facts_of(model))
    if found.value is not None:
        return found
    # Unless the integrand is positive, it may have no value at all, or diverge downwards.
    bases = (factor.as_base_exp()[0] for factor in Mul.make_args(node.function))
    is_positive = all(facts_of(model).nonnegative(low if base == variable else base) for base in bases)
    return found if is_positive and not found.conditions else None


def _information_or_mle(model: Declaration, node: Expr) -> PartialProof | None:
    proof: Proof
    if isinstance(node, Info):
        from symlik.inference.information import information

        proof = information(model, *node.args)
    else:
        from symlik.inference.maximum import mle

        proof = mle(model, parameter_named(model, node.args[0].name))
    return None if proof.value is None else PartialProof(proof.value, proof.conditions)


def _moment(model: Declaration, node: Expr) -> PartialProof | None:
    if any(has_named_quantity(part) for part in node.args):
        return None
    if isinstance(node, Prob):
        if node.has(QuantileFunction) and (exact := _by_the_exact_law(model, node.body)) is not None:
            return exact
        events = _independent_events(model, node.body)
        return (
            PartialProof(Mul(*map(Prob, events))) if len(events) > 1 else _moment(model, Expect(Indicator(node.body)))
        )
    if not mentions(node, model.random):
        return PartialProof(S.Zero if isinstance(node, Var | Cov) else node.body)
    if model.previous and not isinstance(node, ExpectGiven):
        return (
            None
            if unbound_indices(node) or node.has(Sum, Product) or model.varies(node)
            else _statistic_moment(model, node)
        )
    picked = {part for part in outermost(node, Aggregate) if mentions(part, model.random)}
    loose = not symbols_outside_aggregates(node).isdisjoint(model.random)
    if not picked:
        return None if unbound_indices(node) else _observation_moment(model, node)
    positions = {part.args[1] if isinstance(part, Nth) else None for part in picked}
    if None not in positions and len(positions) == 1 and not model.varies(node):
        found = _closed_form(model, node.xreplace({part: part.body for part in picked}))
        if found is None or found.value is None or not model.varies(found.value):
            return found
        return found._replace(value=Nth(found.value, *positions))
    names_observations = loose or positions != {None} or node.has(Sum, Product) or unbound_indices(node)
    return None if names_observations else _statistic_moment(model, node)


def _by_the_exact_law(model: Declaration, event: Basic) -> PartialProof | None:
    from symlik.inference.distributions.questions import probability_proof

    proof = try_symbolic(lambda: probability_proof(model, expand_names(event)))
    if proof is not None and proof.value is not None:
        return PartialProof(proof.value, proof.conditions)
    ends = [part for part in And.make_args(event) if isinstance(part, Le | Lt | Ge | Gt)]
    if (
        len(event.args) != 2
        or len(ends) != 2
        or not any(a.gts == b.lts and mentions(a.gts, model.random) for a, b in (ends, ends[::-1]))
    ):
        return None
    # Two opposite half-lines cover the line, or else do not meet.
    first, second = (_by_the_exact_law(model, end) for end in ends)
    if first is None or second is None or first.value is None or second.value is None:
        return None
    return PartialProof(Max(0, first.value + second.value - 1), (*first.conditions, *second.conditions))


def _independent_events(model: Declaration, event: Basic) -> list[Basic]:
    """An event's parts, if each is about one numbered observation."""
    groups: dict[Expr, list[Basic]] = {}
    for part in And.make_args(event):
        positions = {each.args[1] if isinstance(each, Nth) else S.NaN for each in outermost(part, Aggregate)}
        numbered = len(positions) == 1 and all(position.is_Integer for position in positions)
        if model.previous or not numbered or model.varies(part):
            return [event]
        groups.setdefault(positions.pop(), []).append(part)
    return [And(*parts, evaluate=False) if len(parts) > 1 else parts[0] for parts in groups.values()]


def _observation_moment(model: Declaration, node: Expr) -> PartialProof | None:
    from symlik.moments.observation import expect

    if isinstance(node, Expect | ExpectGiven):
        return expect(model, node.body)
    first, second = node.args[0], node.args[-1]
    joint, left, right = (expect(model, part) for part in (first * second, first, second))
    if joint.value is None or left.value is None or right.value is None:
        return joint if isinstance(node, Var) and joint.value is None else None
    return PartialProof(
        joint.value - left.value * right.value, (*joint.conditions, *left.conditions, *right.conditions)
    )


def _statistic_moment(model: Declaration, node: Expr) -> PartialProof | None:
    from symlik.moments.statistic import expectation, variance

    if isinstance(node, Expect | Var):
        return (expectation if isinstance(node, Expect) else variance)(model, node.body)
    if not isinstance(node, Cov):
        return None
    first, second = node.args
    both, left, right = (variance(model, part) for part in (first + second, first, second))
    if both.value is None or left.value is None or right.value is None:
        return None
    return PartialProof(
        (both.value - left.value - right.value) / 2, (*both.conditions, *left.conditions, *right.conditions)
    )
