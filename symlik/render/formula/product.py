"""Arrange a product for print: its sign, numerator and denominator. The value never changes."""

from __future__ import annotations

from decimal import Context, Decimal, Inexact
from typing import NamedTuple

from sympy import Add, Expr, Integer, Mul, Pow, S, multiplicity, primerange, sign, sin

from symlik.proof.declaration import Declaration
from symlik.proof.families import is_declared_square
from symlik.proof.nodes import Estimate, Largest, Mean, Node, Prod, Smallest, Total, contains_node, symbols_in
from symlik.render.formula.order import Order, flattened, is_negative, is_sample_variance, negate_term

_LONG = 10**15
_SHORTEST_DECIMAL = 10**5
_MOST_PLACES = 24
_LONGEST_POWER_MULTIPLIED_OUT = 10**4
_LARGEST_PRIME_TRIED = 100


class Root(Node):
    """`Root(radicand)`: a square root that SymPy cannot split."""


class Digits(Node):
    """`Digits(text)`: a positive rational number, written exactly as a decimal."""


class Quotient(NamedTuple):
    negative: bool
    above: list[Expr]
    below: list[Expr]


def power(base: Expr, exponent: Expr) -> Expr:
    return base if exponent is S.One else Pow(base, exponent, evaluate=False)


def product(factors: list[Expr]) -> Expr:
    return Mul(*factors, evaluate=False)


def as_powers(number: int) -> list[Expr]:
    """The size of a long number as a product of powers, where that is much shorter: 2^50, not its 16 digits."""
    rest, powers = abs(number), list[Expr]()
    if rest < _LONG:
        return []
    for prime in primerange(_LARGEST_PRIME_TRIED):
        times = multiplicity(prime, rest)
        if prime**times > _LONGEST_POWER_MULTIPLIED_OUT:
            powers.append(power(Integer(prime), Integer(times)))
            rest //= prime**times
    return [Integer(rest), *powers] if powers and rest**2 < abs(number) else []


def _as_decimal(numerator: int, denominator: int) -> Digits | None:
    """A float becomes a fraction of two long numbers, which reads better as the decimal that was typed."""
    if min(numerator, denominator) < _SHORTEST_DECIMAL or 10**_MOST_PLACES % denominator:
        return None
    exact = Context(prec=_MOST_PLACES, traps=[])
    decimal = exact.divide(Decimal(numerator), Decimal(denominator))
    return None if exact.flags[Inexact] else Digits(f"{decimal:f}")


def as_quotient(expr: Expr, order: Order) -> Quotient:
    factors = _with_exponent_of_pi(_with_powers_of_numbers_joined(flattened(expr, Mul)))
    negative = is_negative(expr)
    above: list[Expr] = []
    below: list[Expr] = []
    for factor in factors:
        if factor.is_Rational and (decimal := _as_decimal(abs(factor.p), factor.q)):
            above.append(decimal)
        elif factor.is_Rational and (decimal := _as_decimal(factor.q, abs(factor.p))):
            below.append(decimal)
        elif factor.is_Rational:
            above += as_powers(factor.p) or [Integer(abs(factor.p))]
            below += as_powers(factor.q) or [Integer(factor.q)]
        elif factor.is_Number:
            above.append(abs(factor))
        elif factor.is_Pow and (_is_divisor(factor.exp) or _is_bracket_below(factor)):
            inverse = power(factor.base, negate_term(factor.exp))
            signed = any(part.is_Number and (part < 0 or not part.is_Integer) for part in flattened(inverse, Mul))
            below += [inverse] if signed else flattened(inverse, Mul)
        else:
            above.append(factor)
    for side in (above, below):
        for position, factor in enumerate(side):
            base, exponent = factor.args if factor.is_Pow else (factor, S.One)
            if base.is_Add and exponent.is_Integer and order.is_backwards(base, negative or exponent.is_even):
                side[position] = power(negate_term(base), exponent)
                negative ^= bool(exponent.is_odd)
            elif (turned := _odd_function_turned(factor, order)) is not None:
                side[position], negative = turned, not negative
    above, below = _with_exponents_added(above), _with_exponents_added(below)
    _take_squares_from_roots(above, below, order)
    _join_roots(above, below)
    above, below = (
        [factor for factor in _joined_powers(side, order.model) if factor is not S.One] for side in (above, below)
    )
    return Quotient(negative, order.factors(above), order.factors(below))


def _with_powers_of_numbers_joined(factors: list[Expr]) -> list[Expr]:
    """Write 2^(-n/2) 2^(n/2 - 1) as 1/2."""
    powers = [f for f in factors if f.is_Pow and f.base.is_Integer and f.base > 1 and symbols_in(f.exp)]
    for base in dict.fromkeys(factor.base for factor in powers):
        own = [factor for factor in powers if factor.base == base]
        exponent = Add(*(factor.exp for factor in own))
        if len(own) > 1 and exponent.is_Integer:
            numbers = [factor for factor in factors if factor.is_Rational]
            factors = [Mul(base**exponent, *numbers), *(f for f in factors if f not in own and not f.is_Rational)]
    return factors


def _with_exponent_of_pi(factors: list[Expr]) -> list[Expr]:
    """Write 2^(n/2) pi^(-n/2)/4^n as 8^(-n/2) pi^(-n/2), which is then one power."""
    powers = [factor for factor in factors if factor.is_Pow and not factor.exp.is_Number]
    exponent = next((factor.exp for factor in powers if factor.base is S.Pi), None)
    if exponent is None:
        return factors
    own = [f for f in powers if f.base.is_Rational and f.base > 0 and (f.exp / exponent).is_Integer]
    base = Mul(*(factor.base ** (factor.exp / exponent) for factor in own))
    if not base.is_Integer or not 1 < base <= _LONGEST_POWER_MULTIPLIED_OUT:
        return factors
    return [power(base, exponent), *(factor for factor in factors if factor not in own)]


def _with_exponents_added(side: list[Expr]) -> list[Expr]:
    """Write x x^(a - 1) as x^a. SymPy adds the exponents of one letter only where they are multiples of each other."""
    exponents: dict[Expr, list[Expr]] = {}
    for factor in side:
        base, exponent = factor.args if factor.is_Pow else (factor, S.One)
        exponents.setdefault(base, []).append(exponent)
    symbolic = [base for base, own in exponents.items() if len(own) > 1 and any(map(symbols_in, own))]
    totals = {base: Add(*exponents[base]) for base in symbolic if not base.is_Number}
    rest = [factor for factor in side if (factor.base if factor.is_Pow else factor) not in totals]
    return rest + [power(base, total) for base, total in totals.items() if total != 0]


def _take_squares_from_roots(above: list[Expr], below: list[Expr], order: Order) -> None:
    """Write the root of a^2/n as a over the root of n, where a cannot be negative."""
    roots = [(side, factor) for side in (above, below) for factor in side if factor.is_Pow and factor.exp is S.Half]
    for side, root in roots:
        factors = flattened(root.base, Mul)
        squares = [
            f
            for f in factors
            if f.is_Pow and f.exp.is_Integer and f.exp.is_even and _never_negative(f.base, order.model)
        ]
        if not squares and not _is_reciprocal_size(factors, order.model):
            continue
        other = below if side is above else above
        side.remove(root)
        for square in squares:
            (side if square.exp > 0 else other).append(power(square.base, abs(square.exp) / 2))
        rest = [factor for factor in factors if factor not in squares]
        if rest and all(map(_is_reciprocal, rest)):
            other.append(power(product([1 / factor if factor.is_Number else factor.base for factor in rest]), S.Half))
        elif rest:
            side.append(Root(product(rest)))


def _is_reciprocal(factor: Expr) -> bool:
    return bool(factor.p == 1 if factor.is_Rational else factor.is_Pow and factor.exp is S.NegativeOne)


def _is_reciprocal_size(factors: list[Expr], model: Declaration) -> bool:
    return (
        len(factors) == 1 and factors[0].is_Pow and factors[0].exp is S.NegativeOne and factors[0].base in model.sizes
    )


def _never_negative(base: Expr, model: Declaration) -> bool:
    """For a symbol, an MLE, or a mean or an extreme of a symbol, plus a number: by the symbol's set."""
    shift, base = base.as_coeff_Add()
    if isinstance(base, Estimate) and base.mark == "hat":
        base = next((parameter for parameter in model.params if parameter.name == base.label), base)
    elif isinstance(base, Mean | Largest | Smallest) or (isinstance(base, Total) and shift == 0):
        base = base.body
    domain = model.domains.get(base)
    return domain is not None and bool((domain.low + shift).is_nonnegative)


def _odd_function_turned(factor: Expr, order: Order) -> Expr | None:
    """Minus the factor, where that puts the data first: sin(x - mu) for sin(mu - x), and so for a sum of such."""
    if isinstance(factor, Total):
        body = _odd_function_turned(factor.body, order)
        return None if body is None else Total(body)
    if isinstance(factor, sign | sin) and factor.args[0].is_Add and order.is_backwards(factor.args[0], True):
        return factor.func(negate_term(factor.args[0]), evaluate=False)
    return None


def _is_divisor(exponent: Expr) -> bool:
    """x^-2, x^-1/2 and x^-n go below the line, but x^(-n/2) and x^(-1/a) stay above it."""
    if exponent.is_Rational or not is_negative(exponent):
        return is_negative(exponent)
    return all(factor.is_Integer or factor.is_Symbol for factor in flattened(exponent, Mul))


def _is_bracket_below(factor: Expr) -> bool:
    """As (x + 1)^(-a - 1) is."""
    return bool(isinstance(factor.base, Add | Prod) and factor.exp.is_Add and all(map(is_negative, factor.exp.args)))


def _take_radicands(side: list[Expr]) -> list[Expr]:
    roots = [factor for factor in side if factor.is_Pow and factor.exp is S.Half]
    roots = [root for root in roots if not is_sample_variance(root.base)]
    if all(is_declared_square(root.base) for root in roots):
        return []
    for root in roots:
        side.remove(root)
    return [root.base for root in roots]


def _join_roots(above: list[Expr], below: list[Expr]) -> None:
    """Undo SymPy's splitting of radicals, which makes sqrt(2)/(2 sqrt(pi)) of 1/sqrt(2 pi)."""
    for root in [factor for factor in above if factor.is_Pow and factor.exp is S.Half and factor.base.is_Integer]:
        multiples = [k for k, factor in enumerate(below) if factor.is_Integer and factor % root.base == 0]
        if multiples and root.base > 0:
            below[multiples[0]] //= root.base
            above.remove(root)
            below.append(root)
    upper, lower = _take_radicands(above), _take_radicands(below)
    if upper and any(part.is_Mul and contains_node(part, Total) for part in lower):
        # A standard error stays under its own root, as in the t statistic.
        above.append(Root(product(upper)))
        below.append(Root(product(lower)))
    elif upper:
        above.append(Root(product([*upper, *(power(base, S.NegativeOne) for base in lower)])))
    elif lower:
        below.append(Root(product(lower)))


def _joined_powers(side: list[Expr], model: Declaration) -> list[Expr]:
    """Write (2 pi sigma^2)^(-n/2) as one power. Only positive bases may be joined."""
    bases: dict[Expr, list[Expr]] = {}
    rest = []
    for factor in side:
        joins = factor.is_Pow and not factor.exp.is_Number
        beside_number = joins and factor.exp == model.n and any(f.is_Pow and f.base.is_Integer for f in side)
        is_parameter = beside_number and factor.base in model.params and _never_negative(factor.base, model)
        if is_parameter or (
            joins and (is_declared_square(factor.base) or (factor.base.is_number and factor.base.is_positive))
        ):
            bases.setdefault(factor.exp, []).append(factor.base)
        else:
            rest.append(factor)
    return rest + [power(product(joined), exponent) for exponent, joined in bases.items()]
