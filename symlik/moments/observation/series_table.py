"""Match a sum against the table of standard series, shifting its index where needed."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

from sympy import (
    Abs,
    Dummy,
    Expr,
    Mul,
    S,
    besseli,
    binomial,
    exp,
    factorial,
    harmonic,
    log,
    polylog,
    sqrt,
    zeta,
)
from sympy.functions.combinatorial.numbers import stirling

from symlik.algebra.analysis.expansion import expand_terms
from symlik.algebra.analysis.scope import Scope
from symlik.algebra.analysis.term import is_natural
from symlik.algebra.calculus import derivative
from symlik.algebra.conditions import Conditions
from symlik.algebra.gammas import gamma_of
from symlik.algebra.index_sums import power_sum
from symlik.algebra.rational import factorise, split_factors
from symlik.algebra.simplify import canonical, power_of, simplify
from symlik.construct import add, divide, multiply, raise_to, subtract
from symlik.moments.observation.calculation import Calculation, by_rule, sum_calculations
from symlik.moments.observation.summand import Gamma, Summand, summands
from symlik.proof.claims import Relation
from symlik.proof.steps import phrase

_MOST_MISSING = 30


def sum_series(summand: Summand, scope: Scope) -> Calculation | None:
    """The sum over the scope's range, which starts at a finite point; None if it is no standard series."""
    plain = not summand.above and not summand.below
    if plain and not summand.powers and scope.finite:
        return _finite_geometric(summand, scope)
    if scope.finite and summand.powers:
        return _harmonic(summand, scope) if plain and len(summand.powers) == 1 and summand.ratio == 1 else None
    if plain and len(summand.powers) == 1:
        return _power_series(summand, scope)
    if not all(is_natural(-power) for power in summand.powers.values()):
        return None
    # 1/(k + c) is gamma(k + c)/gamma(k + c + 1), and neighbours in such a product cancel.
    above, below = list(summand.above), list(summand.below)
    for offset in (offset for offset, power in summand.powers.items() for _ in range(-power)):
        for own, other, entry in ((above, below, (1, offset)), (below, above, (1, offset + 1))):
            if entry in other:
                other.remove(entry)
            else:
                own.append(entry)
    return _hypergeometric(replace(summand, above=above, below=below, powers={}), scope)


def _finite_geometric(summand: Summand, scope: Scope) -> Calculation | None:
    k, ratio = scope.x, summand.ratio
    conditions = () if ratio == 1 else scope.needs_nonzero(ratio - 1)
    from_one, count = summand.shifted(k, scope.low - 1), scope.high - scope.low + 1
    facts, parts = scope.outer.assuming(*conditions), []
    if conditions:
        facts = facts.assuming(replace(conditions[0], left=ratio, right=S.One))
    for degree, weight in enumerate(from_one.by_degree(k)):
        if (value := power_sum(k**degree * raise_to(ratio, k), k, count, facts)) is None:
            return None
        parts.append(weight * value)
    key = "integral.power_sums" if ratio == 1 else "integral.finite_geometric"
    return by_rule(key, from_one.constant * add(*parts), conditions)


def _harmonic(summand: Summand, scope: Scope) -> Calculation | None:
    """Finitely many terms j^s in j = k + offset, by generalized harmonic numbers."""
    ((offset, power),) = summand.powers.items()
    k, facts = scope.x, scope.outer
    start, end = canonical(scope.low + offset), canonical(scope.high + offset)
    if start == 0 and facts.positive(power):
        start = S.One
    if not (facts.is_whole(start) and facts.positive(start)):
        return None

    def up_to(last: Expr, exponent: Expr) -> Expr:
        """Ends that are a few terms apart share one harmonic number, so that a difference cancels."""
        gap, rest = last.as_coeff_Add()
        if abs(gap) > _MOST_MISSING or not facts.nonnegative(rest):
            gap, rest = S.Zero, last
        more = add(*((rest + j) ** exponent for j in range(1, gap + 1)))
        fewer = add(*((rest - j) ** exponent for j in range(-gap)))
        orders = () if exponent == -1 else (-exponent,)
        return more - fewer + (0 if rest == 0 else harmonic(rest, *orders, evaluate=False))

    def whole(exponent: Expr) -> Expr:
        if exponent.is_Integer and exponent >= 0 and (own := power_sum(k**exponent, k, k, facts)) is not None:
            return own.xreplace({k: end}) - own.xreplace({k: start - 1})
        return up_to(end, exponent) - up_to(start - 1, exponent)

    moved = summand.shifted(k, -offset)
    parts = (weight * whole(canonical(power + degree)) for degree, weight in enumerate(moved.by_degree(k)))
    return by_rule("integral.harmonic", moved.constant * add(*parts))


def bessel_generating_function(summand: Expr, scope: Scope) -> Calculation | None:
    """A polynomial, times r^k, times I_k(z), over all whole numbers. Without the polynomial it is exp(z(r + 1/r)/2)."""
    rest, bessel = split_factors(summand, lambda factor: isinstance(factor, besseli) and scope.varies(factor))
    if not isinstance(bessel, besseli) or scope.varies(bessel.argument):
        return None
    order = scope.as_line(bessel.order.args[0] if isinstance(bessel.order, Abs) else bessel.order)
    if order is None or order.slope not in (1, -1) or not scope.outer.is_whole(order.intercept):
        return None
    k, r, values, conditions = scope.x, Dummy(), [], list[Relation]()
    for part in summands(expand_terms(rest, scope), scope) or ():
        if part.above or part.below or part.powers:
            return None
        moved, generating = part.shifted(k, order.root), exp(bessel.argument * (r + 1 / r) / 2)
        for weight in moved.by_degree(k):
            values.append(moved.constant * weight * generating.xreplace({r: part.ratio}))
            generating = r * derivative(generating, r)
        conditions += scope.needs_nonzero(part.ratio)
    return by_rule("integral.bessel_generating", add(*values), tuple(conditions)) if values else None


def _convergence_conditions(ratio: Expr, scope: Scope) -> Conditions:
    return scope.needs_positive(1 - ratio, 1 + ratio)


def _power_series(summand: Summand, scope: Scope) -> Calculation | None:
    """Terms z^j / j^s in j = k + offset."""
    ((offset, power),) = summand.powers.items()
    k, z, start = scope.x, summand.ratio, scope.low + offset
    if scope.strict_sign(start) <= 0 or not (z == 1 or (start.is_Integer and start <= _MOST_MISSING)):
        return None
    moved = summand.shifted(k, -offset)
    orders = {canonical(-power - degree): weight for degree, weight in enumerate(moved.by_degree(k)) if weight != 0}
    if z == 1:
        conditions = scope.needs_positive(*(order - 1 for order in orders))
        values = (zeta(s, evaluate=s.is_Integer) if start == 1 else zeta(s, start, evaluate=False) for s in orders)
        return by_rule("integral.zeta", moved.constant * add(*map(Mul, orders.values(), values)), conditions)

    def whole(order: Expr) -> Expr:
        if not order.is_Integer or order > 1:
            return polylog(order, z, evaluate=False)
        if order == 1:
            return -log(factorise(1 - z))
        parts = (stirling(-order, r) * gamma_of(S(r + 1)) * z**r / (1 - z) ** (r + 1) for r in range(1 - order))
        return add(*parts) - int(order == 0)

    parts = [weight * (whole(s) - add(*(z**j / S(j) ** s for j in range(1, start)))) for s, weight in orders.items()]
    key = "integral.logarithmic_series" if power == -1 else "integral.polylogarithm_series"
    return by_rule(key, moved.constant * add(*parts), _convergence_conditions(z, scope))


def _hypergeometric(summand: Summand, scope: Scope) -> Calculation | None:
    """Count from where the factorial below the line is 0!, and take off the terms that the range lacks."""
    k = scope.x
    gaps = [(canonical(scope.low + offset - 1), offset) for slope, offset in summand.below if slope == 1]
    # Where a factorial below the line is that of a negative number the term is 0, so the range may overshoot.
    finite = all(scope.strict_sign(slope * scope.x + offset) > 0 for slope, offset in summand.above)
    least = -_MOST_MISSING if finite else 0
    gaps = [(gap, offset) for gap, offset in gaps if gap.is_Integer and least <= gap <= _MOST_MISSING]
    if gaps:
        missing, offset = min(gaps, key=lambda pair: pair[0])
    else:
        missing, offset = 0, 1 - scope.low
        summand = replace(summand, above=[*summand.above, (1, offset)], below=[*summand.below, (1, offset)])
    moved = summand.shifted(k, 1 - offset)
    moved.below.remove((1, S.One))
    last = [own - 1 for slope, own in moved.below if slope == -1]
    surplus = [canonical(end - (scope.high + offset - 1)) for end in last] if scope.finite else [S.Zero]
    beyond = next((gap for gap in surplus if gap.is_Integer and least <= gap <= _MOST_MISSING), None)
    family = _FAMILIES.get(_pattern(moved.above, moved.below))
    if beyond is None or family is None or (last and not scope.finite):
        return None
    end = scope.high + offset - 1 + beyond if scope.finite else S.Infinity

    def term_at(point: Expr) -> Expr:
        return moved.constant * moved.polynomial.xreplace({k: point}) * _over_factorial(moved, point)

    lacking = add(*(term_at(S(j)) for j in range(missing)), *(term_at(end - j) for j in range(beyond)))
    if lacking.has(S.NaN, S.ComplexInfinity):
        return None
    parts = []
    for order, weight in enumerate(_in_falling_factorials(moved.by_degree(k))):
        if weight != 0:
            # k(k - 1)...(k - r + 1)/k! is 1/(k - r)!, so the series starts again r terms later.
            later = moved.shifted(k, S(order))
            calculation = family(later, scope)
            if calculation is None:
                return None
            weight, term = multiply(weight, later.constant), _over_factorial(later, k)
            if family is _binomial and scope.strict_sign(later.ratio) > 0:
                weight, term = multiply(weight, calculation.value), _binomial_mass(later, scope)
                calculation = by_rule("integral.binomial_theorem", S.One)
            node = scope.part(S.Zero, end - order).node(term)
            parts.append((simplify(weight, scope.outer), node, calculation))
    falling = len(moved.by_degree(k)) > 1
    reason = "integral.falling_factorials" if falling else "integral.standard_series"
    return sum_calculations(phrase("integral.complete_series" if lacking != 0 else reason, k=k), parts, -lacking)


def _over_factorial(summand: Summand, k: Expr) -> Expr:
    return replace(summand, below=[*summand.below, (1, S.One)]).weight(k)


def _in_falling_factorials(weights: list[Expr]) -> list[Expr]:
    return [add(*(multiply(stirling(d, r), weight) for d, weight in enumerate(weights))) for r in range(len(weights))]


def _pattern(above: list[Gamma], below: list[Gamma]) -> tuple[tuple[int, ...], ...]:
    return tuple(tuple(sorted(slope for slope, _ in side)) for side in (above, below))


def _offsets(side: list[Gamma]) -> list[Expr]:
    return [offset for _, offset in sorted(side, key=lambda entry: entry[0])]


# Each family is the sum over k = 0, 1, ... of ratio^k / k! times its gammas.


def _exponential(summand: Summand, scope: Scope) -> Calculation:
    return by_rule("integral.exponential_series", exp(summand.ratio))


def _negative_binomial(summand: Summand, scope: Scope) -> Calculation:
    (r,) = _offsets(summand.above)
    value = multiply(gamma_of(r), power_of(simplify(1 - summand.ratio, scope.outer), -r, scope.outer))
    key = "integral.geometric_series" if r == 1 else "integral.negative_binomial_series"
    return by_rule(key, value, scope.needs_positive(r) + _convergence_conditions(summand.ratio, scope))


def _binomial(summand: Summand, scope: Scope) -> Calculation:
    (size,) = _offsets(summand.below)
    value = power_of(simplify(1 + summand.ratio, scope.outer), size - 1, scope.outer)
    return by_rule("integral.binomial_theorem", divide(value, factorial(size - 1, evaluate=size.is_Integer)))


def _binomial_mass(summand: Summand, scope: Scope) -> Expr:
    """The same terms scaled to add up to 1, which is how a reader knows them."""
    k, size = scope.x, _offsets(summand.below)[0] - 1
    hit, miss = (simplify(share / (1 + summand.ratio), scope.outer) for share in (summand.ratio, 1))
    return multiply(binomial(size, k, evaluate=False), raise_to(hit, k), raise_to(miss, subtract(size, k)))


def _bessel(summand: Summand, scope: Scope) -> Calculation | None:
    (order,), z = _offsets(summand.below), summand.ratio
    if scope.strict_sign(z) <= 0:
        return None
    return by_rule("integral.bessel_series", z ** ((1 - order) / 2) * besseli(order - 1, 2 * sqrt(z), evaluate=False))


def _gauss(summand: Summand, scope: Scope) -> Calculation | None:
    (a, b), (c,) = _offsets(summand.above), _offsets(summand.below)
    if summand.ratio != 1:
        return None
    excess = canonical(c - a - b)
    value = gamma_of(a) * gamma_of(b) * gamma_of(excess) / (gamma_of(canonical(c - a)) * gamma_of(canonical(c - b)))
    return by_rule("integral.gauss_sum", value, scope.needs_positive(a, b, excess))


def _vandermonde(summand: Summand, scope: Scope) -> Calculation | None:
    a, b, c = _offsets(summand.below)
    if summand.ratio != 1:
        return None
    value = 1 / multiply(*(gamma_of(canonical(argument)) for argument in (a, b, a + c - 1, b + c - 1)))
    whole = canonical(a + b + c - 2)
    return by_rule("integral.vandermonde", gamma_of(whole) * value, scope.needs_positive(whole))


def _rising_vandermonde(summand: Summand, scope: Scope) -> Calculation | None:
    (top, a), (size,) = _offsets(summand.above), _offsets(summand.below)
    if summand.ratio != 1:
        return None
    b = canonical(top - size + 1)
    value = gamma_of(a) * gamma_of(b) * gamma_of(canonical(a + top)) / (gamma_of(size) * gamma_of(canonical(a + b)))
    return by_rule("integral.vandermonde", value, scope.needs_positive(a, b))


_FAMILIES: dict[tuple[tuple[int, ...], ...], Callable[[Summand, Scope], Calculation | None]] = {
    ((), ()): _exponential,
    ((1,), ()): _negative_binomial,
    ((), (-1,)): _binomial,
    ((), (1,)): _bessel,
    ((1, 1), (1,)): _gauss,
    ((), (-1, -1, 1)): _vandermonde,
    ((-1, 1), (-1,)): _rising_vandermonde,
}
