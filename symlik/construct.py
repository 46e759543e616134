"""Build the sums, products and powers that SymPy would, without its search for special cases where there are none.

`Add`, `Mul` and `Pow` ask each part whether it is zero, infinite or imaginary. Of a plain symbol nothing is known, and
finding that out takes most of the time.
"""

from __future__ import annotations

from collections.abc import Mapping
from functools import lru_cache
from operator import is_
from typing import Any

from sympy import Add, Basic, Expr, Mul, Pow, Rational, S, exp, log
from sympy.core.basic import ordering_of_classes

_Kind = tuple[Expr, Expr]
"""A base, and an exponent without its coefficient. SymPy joins the powers that agree in both."""
_ZERO, _ONE, _MINUS_ONE = S.Zero, S.One, S.NegativeOne
_SURD = _ONE, S.Half
_NARGS = {log: log.nargs, exp: exp.nargs}
_RANKS = {name: rank for rank, name in reversed(list(enumerate(ordering_of_classes)))}


@lru_cache(maxsize=1 << 12, typed=True)
def add(*terms: Any) -> Expr:
    """`Add(*terms)`."""
    given = [term for term in map(_as_sympy, terms) if term is not _ZERO]
    if len(given) == 1 and isinstance(given[0], Expr):
        return given[0]
    number, parts = _ZERO, dict[Expr, Expr]()
    for term in given:
        if not isinstance(term, Expr):
            return Add(*terms)
        for part in term.args if type(term) is Add else (term,):
            if part.is_Rational:
                number = part if number is _ZERO else number + part
            elif (rest := _without_coefficient(part)) is None:
                return Add(*terms)
            elif (earlier := parts.pop(rest, None)) is None:
                parts[rest] = part
            elif (weight := earlier.as_coeff_Mul()[0] + part.as_coeff_Mul()[0]) is not _ZERO:
                parts[rest] = _joined(Mul, weight, _ONE, Mul.make_args(rest))
    return _joined(Add, number, _ZERO, sorted(parts.values(), key=_place) if len(parts) > 1 else parts.values())


@lru_cache(maxsize=1 << 12, typed=True)
def multiply(*factors: Any) -> Expr:
    """`Mul(*factors)`."""
    given = [factor for factor in map(_as_sympy, factors) if factor is not _ONE]
    if len(given) == 1 and isinstance(given[0], Expr):
        return given[0]
    number, powers = _ONE, dict[_Kind, Expr]()
    for factor in given:
        if not isinstance(factor, Expr):
            return Mul(*factors)
        for part in factor.args if type(factor) is Mul else (factor,):
            if part.is_Rational:
                number = part if number is _ONE else number * part
            elif (kind := _kind_of(part)) is None:
                return Mul(*factors)
            elif (earlier := powers.pop(kind, None)) is None:
                powers[kind] = part
            elif kind[1] is not _ONE or not _keeps_its_powers(kind[0]):
                return Mul(*factors)
            elif exponent := earlier.as_base_exp()[1] + part.as_base_exp()[1]:
                powers[kind] = raise_to(kind[0], exponent)
    parts = sorted(powers.values(), key=_place) if len(powers) > 1 else list(powers.values())
    if number is _ZERO:
        return number if all(map(_is_ordinary, given)) else Mul(*factors)
    if number is not _ONE and len(parts) == 1 and parts[0].is_Add:  # the number is distributed over the sum
        inner = (part for term in parts[0].args for part in Mul.make_args(term) if not part.is_Rational)
        if any(map(_is_grouped, (*given, *parts[0].args))) or not all(map(_kind_of, inner)):
            return Mul(*factors)
        return add(*(multiply(number, term) for term in parts[0].args))
    return _joined(Mul, number, _ONE, parts)


@lru_cache(maxsize=1 << 12, typed=True)
def raise_to(base: Any, exponent: Any) -> Expr:
    """`Pow(base, exponent)`."""
    base, exponent = _as_sympy(base), _as_sympy(exponent)
    if not (isinstance(base, Expr) and isinstance(exponent, Expr)):
        return Pow(base, exponent)
    if exponent is _ONE or (base is _ONE and _is_ordinary(exponent)):
        return base
    if _stays(base, exponent):
        return _node(Pow, base, exponent)
    if exponent is _MINUS_ONE and base.is_Rational and base.p:
        return Rational(base.q, base.p)
    if exponent.is_Integer and exponent.p:
        if type(base) is Mul and not _is_grouped(base) and all(map(_takes_whole_powers, base.args)):
            return multiply(*(raise_to(factor, exponent) for factor in base.args))
        if type(base) is exp and _takes_whole_powers(base):
            return exponential(multiply(base.args[0], exponent))
        if type(base) is Pow and _takes_whole_powers(base):
            return raise_to(base.base, multiply(base.exp, exponent))
    return Pow(base, exponent)


def negative(term: Expr) -> Expr:
    """`-term`."""
    return -term if term.is_Mul or term.is_Number or not term.is_commutative else multiply(_MINUS_ONE, term)


def subtract(first: Any, second: Any) -> Expr:
    """`first - second`, for scalars."""
    return add(first, negative(_as_sympy(second)))


def divide(first: Any, second: Any) -> Expr:
    """`first / second`, for scalars."""
    return multiply(first, raise_to(second, _MINUS_ONE))


def unevaluated(function: type[log | exp], argument: Expr) -> Expr:
    """`function(argument, evaluate=False)`, which would build the set of its numbers of arguments anew."""
    node = Expr.__new__(function, argument)
    node.nargs = _NARGS[function]
    return node


def logarithm(argument: Expr) -> Expr:
    """`log(argument)`."""
    stays = _is_ordinary(argument) and not argument.is_number and type(argument) is not exp
    return unevaluated(log, argument) if stays else log(argument)


def exponential(argument: Expr) -> Expr:
    """`exp(argument)`."""
    return unevaluated(exp, argument) if _stays_in_exp(argument) else exp(argument)


def rebuild(expr: Basic, parts: list[Basic]) -> Basic:
    """`expr.func(*parts)`."""
    build = _BUILDERS.get(type(expr))
    if build and len(parts) == len(expr.args) and all(isinstance(part, Expr) for part in parts):
        return build(*parts) if build is not logarithm or len(parts) == 1 else log(*parts)
    return expr.func(*parts)


_BUILDERS: dict[type, Any] = {Add: add, Mul: multiply, Pow: raise_to, exp: exponential, log: logarithm}


def substitute(expr: Basic, values: Mapping[Basic, Any]) -> Basic:
    """`expr.xreplace(values)`."""
    if type(expr) not in _BUILDERS or expr in values:
        return expr.xreplace(values)
    parts = [substitute(part, values) for part in expr.args]
    return expr if all(map(is_, parts, expr.args)) else rebuild(expr, parts)


def _as_sympy(value: Any) -> Any:
    return S(value) if type(value) is int else value


def _node(kind: type[Add | Mul | Pow], *parts: Expr) -> Expr:
    node = Basic.__new__(kind, *parts)
    node.is_commutative = True
    return node


def _joined(kind: type[Add | Mul], number: Expr, identity: Expr, parts: Any) -> Expr:
    """The sum or the product of a number and of parts that are in order."""
    every = (*parts,) if number is identity and parts else (number, *parts)
    return every[0] if len(every) == 1 else _node(kind, *every)


@lru_cache(maxsize=1 << 13)
def _place(expr: Basic) -> tuple[Any, ...]:
    """A key that sorts as `Basic.compare` does."""
    name, content = type(expr).__name__, expr._hashable_content()
    parts = [Basic(*part) if isinstance(part, frozenset) else part for part in content]
    keys = [_place(part) if isinstance(part, Basic) else part for part in parts]
    return _RANKS.get(name, len(ordering_of_classes)), name, len(content), *keys


@lru_cache(maxsize=1 << 12)
def _without_coefficient(term: Expr) -> Expr | None:
    """What SymPy collects a term by. None unless a sum leaves the term as it is when there is no like one."""
    if type(term) is not Mul:
        return term if _kind_of(term) and not term.is_Add else None
    first, *others = term.args
    if not term.is_commutative or any(part.is_Number for part in others):
        return None
    if not first.is_Number:
        return term
    if not first.is_Rational or first is _ZERO or first is _ONE:
        return None
    return _node(Mul, *others) if len(others) > 1 else _without_coefficient(others[0]) if not others[0].is_Mul else None


def _takes_whole_powers(factor: Expr) -> bool:
    """Whether a whole power of it only multiplies its exponent."""
    return bool(factor.p) if factor.is_Rational else _kind_of(factor) not in (None, _SURD)


@lru_cache(maxsize=1 << 12)
def _kind_of(factor: Expr) -> _Kind | None:
    """None unless a product leaves the factor as it is when no other is of its kind."""
    if not factor.is_Pow and type(factor) is not exp:
        return (factor, S.One) if _keeps_its_powers(factor) else None
    base, exponent = factor.base, factor.exp
    if base.is_Integer and base.p > 1 and exponent is S.Half:
        return _SURD if Pow(base, exponent) == factor else None
    stays = _stays(base, exponent) if factor.is_Pow else _stays_in_exp(exponent)
    return (base, exponent.as_coeff_Mul()[1]) if stays else None


def _stays(base: Expr, exponent: Expr) -> bool:
    """Whether SymPy leaves this power as it is. It takes milliseconds to decide so of (x^2)^(1/2)."""
    if base.is_Pow and base.base.is_Symbol and base.exp.is_Integer and _is_ordinary(base):
        return bool(exponent.is_Rational and exponent.q > 1 and base.exp.p not in (0, 1))
    return _keeps_its_powers(base) and _is_plain_exponent(exponent)


@lru_cache(maxsize=1 << 12)
def _keeps_its_powers(base: Expr) -> bool:
    """Whether SymPy has no rule for the powers of this base."""
    kind = type(base)
    if kind is Add:
        return _is_ordinary(base) and not base.is_number
    ruled = kind._eval_power is not Expr._eval_power or kind.as_base_exp is not Expr.as_base_exp
    return not ruled and base.is_commutative is True and (base is S.Pi or bool(base.args) or _is_ordinary(base))


@lru_cache(maxsize=1 << 12)
def _is_plain_exponent(exponent: Expr) -> bool:
    if exponent.is_Rational:
        return exponent is not S.Zero and exponent is not S.One
    return _is_ordinary(exponent) and not exponent.is_number and not exponent.has(log) and not _is_grouped(exponent)


@lru_cache(maxsize=1 << 12)
def _stays_in_exp(exponent: Expr) -> bool:
    """SymPy takes a logarithm out of an exponential, but not its square."""
    factors = (factor for term in Add.make_args(exponent) for factor in Mul.make_args(term))
    others = (factor for factor in factors if not (factor.is_Pow and factor.exp.is_Integer and factor.exp.p > 1))
    is_plain = _is_ordinary(exponent) and not exponent.is_number and not _is_grouped(exponent)
    return is_plain and not any(factor.has(log) for factor in others if factor.args)


def _is_grouped(expr: Expr) -> bool:
    """Whether it is a number times a sum, which SymPy would multiply out."""
    return bool(expr.is_Mul and len(expr.args) == 2 and expr.args[0].is_Number and expr.args[1].is_Add)


@lru_cache(maxsize=1 << 12)
def _is_ordinary(expr: Basic) -> bool:
    """Whether it is a scalar that is made of rationals, pi and symbols with no assumptions."""
    if expr.is_Symbol:
        return expr.is_commutative is True and len(expr.assumptions0) == 1
    if not expr.args:
        return expr.is_Rational or expr is S.Pi or not isinstance(expr, Expr)
    return expr.is_commutative is True and all(map(_is_ordinary, expr.args))
