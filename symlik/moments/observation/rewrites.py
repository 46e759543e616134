"""Rewrite an integrand by product-to-sum formulas, factoring or partial fractions."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

from sympy import Add, Expr, Mul, Pow, S, apart, cos, sin
from sympy.polys.polyerrors import BasePolynomialError

from symlik.algebra.analysis.scope import Scope
from symlik.algebra.analysis.term import Term, is_natural
from symlik.algebra.rational import coefficients, expanded, factorise, length
from symlik.algebra.simplify import canonical
from symlik.moments.observation.integrand import as_sinusoid
from symlik.moments.observation.substitutions import Substitution, collect_powers, substitution_for

_LONGEST_FRACTION = 150


def rewritings(term: Term, scope: Scope) -> Iterator[tuple[str, Expr]]:
    """Each other form of the term, with the catalogue key of its reason."""
    for key, rewrite in (
        ("integral.product_to_sum", product_to_sum),
        ("integral.factor", _factorise_bases),
        ("integral.partial_fractions", _partial_fractions),
    ):
        if (form := rewrite(term, scope)) is not None:
            yield key, form


def _without(term: Term, bases: list[Expr]) -> Expr:
    return replace(term, powers={base: power for base, power in term.powers.items() if base not in bases}).expr


def has_several_sinusoids(term: Term, scope: Scope) -> bool:
    powers = [power for base, power in term.powers.items() if as_sinusoid(base, scope)]
    return all(map(is_natural, powers)) and sum(powers) > 1


def product_to_sum(term: Term, scope: Scope) -> Expr | None:
    if not has_several_sinusoids(term, scope):
        return None
    bases = [base for base in term.powers if as_sinusoid(base, scope)]
    waves = {S.One: S.One}
    for factor in (base for base in bases for _ in range(term.powers[base])):
        product = Add(*(weight * part for wave, weight in waves.items() for part in _times(wave, factor)))
        waves = dict(product.as_coefficients_dict())
    return _without(term, bases) * Add(*(weight * wave for wave, weight in waves.items()))


def _times(first: Expr, second: Expr) -> list[Expr]:
    if not isinstance(first, cos | sin):
        return [first * second]
    if isinstance(first, cos) and isinstance(second, sin):
        first, second = second, first
    plus, minus = expanded(first.args[0] + second.args[0]), expanded(first.args[0] - second.args[0])
    if type(first) is not type(second):
        return [sin(plus) / 2, sin(minus) / 2]
    return [cos(minus) / 2, (1 if isinstance(first, cos) else -1) * cos(plus) / 2]


def _factorise_bases(term: Term, scope: Scope) -> Expr | None:
    products = {base: factorise(base) for base in term.powers if base.is_Add and not scope.as_line(base)}

    def count(product: Expr) -> int:
        factors = (factor.as_base_exp() for factor in Mul.make_args(product))
        return sum(power for base, power in factors if base.is_Add and scope.varies(base) and power.is_Integer)

    bases = [base for base, product in products.items() if count(product) > 1]
    if not bases:
        return None
    return _without(term, bases) * Mul(*(Pow(scope.facts.orient_signs(products[b]), term.powers[b]) for b in bases))


def _partial_fractions(term: Term, scope: Scope) -> Expr | None:
    bases = [base for base, power in term.powers.items() if power.is_Integer and coefficients(base, [scope.x])]
    fraction = Mul(*(base ** term.powers[base] for base in bases))
    has_pole = any(base.is_Add and term.powers[base] < 0 for base in bases)
    if len(bases) < 2 or length(fraction) > _LONGEST_FRACTION or not has_pole:
        return None
    # With a power of x between -1 and 0 left outside, each part converges at infinity.
    power = term.powers.get(scope.x, S.Zero)
    whole = scope.x ** power.ceiling() if scope.half_line and power.is_Rational and power.q > 1 and power > 0 else 1
    try:
        parts = apart(fraction * whole, scope.x)
    except (BasePolynomialError, NotImplementedError):
        return None
    return Mul(_without(term, bases) / whole, parts) if parts.is_Add else None


def centre_between_roots(integrand: Expr, term: Term, scope: Scope) -> Substitution | None:
    """Centre the variable between the roots of two linear factors: (m - t)^a (m + t)^a is (m^2 - t^2)^a."""
    lines = {
        base: found for base, power in term.powers.items() if not power.is_Integer and (found := scope.as_line(base))
    }
    for first, second in combinations(lines, 2):
        gap = canonical(term.powers[first] - term.powers[second])
        if not gap.is_Integer:
            continue
        forward = scope.x + factorise(-(lines[first].root + lines[second].root) / 2)
        shared = term.powers[second if gap > 0 else first]
        rest = collect_powers(integrand / (first**shared * second**shared), scope)
        if change := substitution_for(rest, forward, scope):
            backward = {scope.x: change.scope.x - (forward - scope.x)}
            joined = expanded((first * second).xreplace(backward))
            return change._replace(integrand=change.integrand * joined**shared)
    return None
