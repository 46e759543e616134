"""Read a series' term as a hypergeometric one: a polynomial, a geometric factor and a ratio of gamma functions."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from sympy import Expr, S, factorial, gamma

from symlik.algebra.analysis.scope import Scope
from symlik.algebra.analysis.term import Term, is_natural
from symlik.algebra.function_field import LARGEST_POWER
from symlik.algebra.gammas import GAMMA_FACTORS
from symlik.algebra.rational import coefficients, factorise
from symlik.algebra.simplify import canonical, exp_of
from symlik.construct import add, multiply, raise_to
from symlik.moments.observation.calculation import degree_too_high

_LONGEST_SHIFT = 30

Gamma = tuple[int, Expr]
"""gamma(slope * k + offset), where the slope is 1 or -1."""


@dataclass
class Summand:
    """constant * polynomial * ratio^k * (gammas above)/(gammas below) * product of (k + offset)^power."""

    constant: Expr = S.One
    polynomial: Expr = S.One
    ratio: Expr = S.One
    above: list[Gamma] = field(default_factory=list)
    below: list[Gamma] = field(default_factory=list)
    powers: dict[Expr, Expr] = field(default_factory=dict)

    @property
    def kind(self) -> tuple[object, ...]:
        """Summands of one kind add by their polynomials."""
        return self.ratio, tuple(self.above), tuple(self.below), tuple(self.powers.items())

    def shifted(self, k: Expr, by: Expr) -> Summand:
        """The same terms, counted from `by`."""
        above, below = ([(slope, offset + slope * by) for slope, offset in side] for side in (self.above, self.below))
        powers = {offset + by: power for offset, power in self.powers.items()}
        polynomial = self.polynomial.xreplace({k: k + by})
        return Summand(multiply(self.constant, raise_to(self.ratio, by)), polynomial, self.ratio, above, below, powers)

    def weight(self, k: Expr) -> Expr:
        """All but the constant and the polynomial."""
        above, below = (
            multiply(*(_gamma_or_factorial(slope * k + offset, slope < 0) for slope, offset in side))
            for side in (self.above, self.below)
        )
        powers = (raise_to(k + offset, power) for offset, power in self.powers.items())
        return multiply(raise_to(self.ratio, k), above, raise_to(below, -1), *powers)

    def by_degree(self, k: Expr) -> list[Expr]:
        """The polynomial's coefficients, from the constant up."""
        found = coefficients(self.polynomial, [k])
        if found is None:
            raise degree_too_high(LARGEST_POWER)
        return [found.get((degree,), S.Zero) for degree in range(max(found, default=(0,))[0] + 1)]


def _gamma_or_factorial(argument: Expr, counts: bool = False) -> Expr:
    """As a factorial where that is how it is usually seen."""
    if argument.is_Rational:
        return gamma(argument)
    number = argument.as_coeff_Add()[0]
    if counts or (number.is_Integer and number > 0):
        return factorial(argument - 1, evaluate=False)
    return gamma(argument, evaluate=False)


def summand_of(term: Term, scope: Scope) -> Summand | None:
    """None if the term has a factor of another kind."""
    k = scope.x
    if not term.exponent.keys() <= {k}:
        return None
    found = Summand(term.constant, ratio=exp_of(term.exponent[k], scope.outer) if term.exponent else S.One)
    for base, power in term.powers.items():
        if not _absorb_factor(found, base, power, scope):
            return None
    found.ratio = scope.outer.orient_signs(factorise(found.ratio))
    _cancel_gammas(found, scope)
    _absorb_denominators(found, scope)
    return found


def _absorb_factor(found: Summand, base: Expr, power: Expr, scope: Scope) -> bool:
    if base == scope.x and is_natural(power):
        found.polynomial *= base**power
    elif line := scope.as_line(base):
        if not power.is_Integer and scope.strict_sign(line.slope) <= 0:
            return False
        offset = factorise(line.intercept / line.slope)
        found.constant *= line.slope**power
        found.powers[offset] = found.powers.get(offset, 0) + power
    elif base.is_Pow and not scope.varies(base.base) and (line := scope.as_line(base.exp)):
        found.constant *= base.base ** (line.intercept * power)
        found.ratio *= base.base ** (line.slope * power)
    elif type(base) in GAMMA_FACTORS and power.is_Integer:
        return all(
            _absorb_gamma(found, a, side * int(power), scope) for a, side in GAMMA_FACTORS[type(base)](*base.args)
        )
    else:
        return False
    return True


def _absorb_gamma(found: Summand, argument: Expr, power: int, scope: Scope) -> bool:
    if not scope.varies(argument):
        found.constant *= _gamma_or_factorial(argument) ** power
        return True
    line = scope.as_line(argument)
    if line is None or line.slope not in (-1, 1):
        return False
    (found.above if power > 0 else found.below).extend([(int(line.slope), canonical(line.intercept))] * abs(power))
    return True


def _integer_difference(first: Expr, second: Expr) -> int | None:
    gap = canonical(first - second)
    return int(gap) if gap.is_Integer and abs(gap) <= _LONGEST_SHIFT else None


def _cancel_gammas(found: Summand, scope: Scope) -> None:
    """A ratio of gammas a whole number apart is a polynomial, or one over a polynomial."""
    for upper in list(found.above):
        for lower in found.below:
            gap = _integer_difference(upper[1], lower[1]) if upper[0] == lower[0] else None
            if gap is None or (gap < 0 and upper[0] < 0):
                continue
            found.above.remove(upper)
            found.below.remove(lower)
            found.polynomial *= multiply(*(lower[0] * scope.x + lower[1] + j for j in range(gap)))
            for j in range(-gap):
                found.powers[upper[1] + j] = found.powers.get(upper[1] + j, 0) - 1
            break


def _absorb_denominators(found: Summand, scope: Scope) -> None:
    """(k + 1) k! is (k + 1)!, and a gamma function above the line cancels a factor of its own."""
    k = scope.x
    for offset in sorted(found.powers, key=lambda offset: offset.as_coeff_Add()[0]):
        for side, direction in ((found.below, 1), (found.above, -1)):
            for place, (slope, own) in enumerate(side):
                if slope != 1 or not is_natural(-found.powers[offset]):
                    continue
                if (gap := _integer_difference(offset, own)) is None or (gap >= 0) != (direction > 0):
                    continue
                skipped = range(gap) if direction > 0 else range(gap + 1, 0)
                found.polynomial *= multiply(*(k + own + j for j in skipped))
                side[place] = (1, offset + int(direction > 0))
                found.powers[offset] += 1
    found.powers = {offset: power for offset, power in found.powers.items() if power != 0}


def summands(parts: list[Term], scope: Scope) -> list[Summand] | None:
    groups: dict[object, list[Summand]] = {}
    for term in parts:
        if (found := summand_of(term, scope)) is None:
            return None
        groups.setdefault(found.kind, []).append(found)
    return [
        replace(group[0], polynomial=add(*(s.constant / group[0].constant * s.polynomial for s in group)))
        if len(group) > 1
        else group[0]
        for group in groups.values()
    ]
