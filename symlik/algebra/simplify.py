"""Simplify values that hold roots, logarithms, exponentials and gamma functions.

docs/architecture.md lists the normal forms, and says which is for what.
"""

from __future__ import annotations

from contextlib import suppress
from functools import lru_cache

from sympy import Abs, Add, Basic, Expr, Mul, Piecewise, Pow, S, exp, factorial, gamma, log, reduced

from symlik.algebra.function_field import base_and_exponent, terms_of
from symlik.algebra.gammas import rewrite_as_gamma
from symlik.algebra.logs import expand_logs, split_powers
from symlik.algebra.rational import expanded, factorise, is_arithmetic, length, shortest, split_factors, split_terms
from symlik.algebra.signs import Facts
from symlik.construct import add, exponential, multiply, raise_to
from symlik.proof.matrices import DetOf, Tr
from symlik.proof.nodes import Aggregate, InverseCdf, Named, contains_node, map_args, outermost, symbols_in
from symlik.proof.steps import Undecided

_LONGEST_TO_EXPAND = 400


def simplify(value: Expr, facts: Facts) -> Expr:
    """In lowest terms, with each bracket turned positive where its sign is known."""
    if _is_rational(value):
        return facts.orient_signs(factorise(value)) if value.args else value
    if contains_node(value, (gamma, factorial)):
        value = rewrite_as_gamma(value, but=(factorial,))
    if (proper := _with_proper_fractions(value)) != value:
        return shortest(_in_lowest_terms(value, facts), _in_lowest_terms(proper, facts))
    return _in_lowest_terms(value, facts)


def simplify_if_shorter(value: Expr, facts: Facts) -> Expr:
    """As it is written, if that is no longer or it has cases. For a formula that a reader has just seen."""
    if contains_node(value, (Piecewise, InverseCdf)) or not value.args:
        return value
    with suppress(Undecided):
        return shortest(value, simplify(value, facts))
    return value


def simplify_argument(argument: Expr, facts: Facts) -> Expr:
    """Factored or multiplied out, whichever is shorter. For the argument of a named law."""
    simple = simplify(argument, facts)
    return shortest(simple, expanded(simple)) if symbols_in(simple) and simple.args else simple


def simplify_deep(value: Expr, facts: Facts) -> Expr:
    """Inside functions too, as a density needs after a change of variable."""
    return simplify(factorise_deep(expand_logs(value, facts)), facts)


def _in_lowest_terms(value: Expr, facts: Facts) -> Expr:
    lowest = factorise(split_powers(expand_logs(_factorise_radicands(value), facts), facts))
    if not (exponentials := list(outermost(lowest, exp))):
        return facts.orient_signs(lowest)
    if len(exponentials) > 1 and length(lowest) < _LONGEST_TO_EXPAND:
        lowest = shortest(lowest, expanded(lowest))
    sums = (node for node in outermost(lowest, exp) if node.args[0].is_Add)
    joined = {node: exp(short) for node in sums if length(short := factorise(node.args[0])) < length(node.args[0])}
    return facts.orient_signs(lowest.xreplace(joined))


@lru_cache(maxsize=1 << 12)
def _is_rational(expr: Expr) -> bool:
    return not expr.args or (is_arithmetic(expr) and all(map(_is_rational, expr.args)))


@lru_cache(maxsize=1 << 12)
def _with_proper_fractions(expr: Basic) -> Expr:
    """Divide out each exponent and gamma function's argument, to show those that differ by a whole number."""
    if not expr.args or isinstance(expr, Aggregate | Named):
        return expr
    expr = map_args(expr, _with_proper_fractions)
    if isinstance(expr, gamma):
        return map_args(expr, _long_division)
    return raise_to(expr.base, power) if expr.is_Pow and (power := _long_division(expr.exp)) != expr.exp else expr


def _long_division(fraction: Expr) -> Expr:
    """As a quotient and a remainder, where there is a sum below the line: c/(c - a) is 1 + a/(c - a)."""
    if not _is_rational(fraction) or not any(node.base.is_Add and node.exp < 0 for node in fraction.atoms(Pow)):
        return fraction
    above, below = factorise(fraction).as_numer_denom()
    if below.is_number:
        return above / below
    if below.could_extract_minus_sign():
        above, below = -above, -below
    quotients, remainder = reduced(above, [below], *sorted(symbols_in(above) | symbols_in(below), key=str))
    return add(*quotients, *(term / below for term in Add.make_args(remainder)))


@lru_cache(maxsize=1 << 12)
def _factorise_radicands(expr: Expr) -> Expr:
    """Put what stands under a root or in an exponential in one form, so that a normalising constant cancels."""
    if not expr.args or isinstance(expr, Aggregate | Named):
        return expr
    expr = map_args(expr, _factorise_radicands)
    if expr.is_Pow and expr.base.is_Add and not expr.exp.is_Integer:
        number, rest = factorise(expr.base).primitive()
        return multiply(raise_to(number, expr.exp), raise_to(rest, expr.exp))
    if isinstance(expr, exp) and any(not power.exp.is_Integer for power in outermost(expr.args[0], Pow)):
        return exp(add(*map(factorise, terms_of(expr.args[0]))))
    return expr


def factorise_deep(expr: Basic) -> Expr:
    """Factorise the expression, the argument of each function and the base of each root."""

    def inside(node: Basic) -> Expr:
        if isinstance(node, Aggregate | Named | Tr | DetOf):
            return node
        return map_args(node, inside if is_arithmetic(node) else factorise_deep)

    return factorise(inside(expr)) if isinstance(expr, Expr) else expr


def canonical(constant: Expr) -> Expr:
    """Normalise an exponent or coefficient, so that equal ones compare equal."""
    if not constant.args or all(not part.as_coeff_Mul()[1].args for part in Add.make_args(constant)):
        return constant
    lowest = factorise(constant)
    return lowest if any(f.is_Pow and f.base.is_Add for f in Mul.make_args(lowest)) else expanded(lowest)


def power_of(base: Expr, exponent: Expr, facts: Facts) -> Expr:
    """Raise to a power, split by known signs. SymPy's own queries each factor, in vain for plain symbols."""
    if base is S.One:
        return base
    if exponent.is_Integer or not base.args:
        return raise_to(base, exponent)
    return split_powers(Pow(base, exponent, evaluate=False), facts)


def exp_of(exponent: Expr, facts: Facts) -> Expr:
    """Exponentiate, with exp(c log b) as b^c. SymPy's own exponential searches its argument for such terms, slowly."""
    plain, logs = split_terms(expanded(exponent), lambda term: any(isinstance(f, log) for f in Mul.make_args(term)))
    return multiply(exponential(plain), split_powers(exp(logs, evaluate=False), facts) if logs != 0 else 1)


def join_powers(*factors: Expr, exponentials: bool = False) -> Expr:
    """Their product, with each base one time and its exponents added, as a kernel is written.

    `exponentials` are joined only on request, since a completed square would be multiplied out.
    """
    exponents: dict[Expr, list[Expr]] = {}
    for part in (part for factor in factors for part in Mul.make_args(factor)):
        base, exponent = base_and_exponent(part) if exponentials or part.is_Pow else (part, S.One)
        exponents.setdefault(base, []).append(exponent)
    return multiply(*(base ** (own[0] if len(own) == 1 else expanded(add(*own))) for base, own in exponents.items()))


def with_one_exponential(term: Expr) -> Expr:
    rest, growth = split_factors(term, lambda factor: isinstance(factor, exp) or factor is exp(1))
    if growth == 1:
        return term
    return multiply(rest, exp(factorise(add(*(factor.as_base_exp()[1] for factor in Mul.make_args(growth))))))


def is_undefined(value: Expr) -> bool:
    return value.has(S.NaN, S.ComplexInfinity, S.Infinity, S.NegativeInfinity)


def is_infinite(value: Expr, facts: Facts) -> bool:
    """Whether a division by 0, or the like, has reached the outside: 1/(1 + 1/0) is not infinite."""
    if value.is_Add or value.is_Mul or isinstance(value, Abs):
        return any(is_infinite(part, facts) for part in value.args)
    if value.is_Pow:
        return is_infinite(value.base, facts) and facts.positive(value.exp)
    return value in (S.ComplexInfinity, S.Infinity, S.NegativeInfinity)
