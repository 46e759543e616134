"""Differentiate formulas that hold sums over the sample, with every symbol real."""

from __future__ import annotations

from functools import lru_cache

from sympy import (
    Abs,
    Derivative,
    Dummy,
    Expr,
    FallingFactorial,
    Piecewise,
    RisingFactorial,
    S,
    Sum,
    Symbol,
    exp,
    gamma,
    log,
    loggamma,
    meijerg,
    polygamma,
    sign,
)

from symlik.algebra.gammas import GAMMA_FACTORS
from symlik.construct import add, logarithm, multiply, raise_to
from symlik.proof.distribution_functions import ChiSquaredCdf
from symlik.proof.matrices import (
    DetOf,
    DiagonalOf,
    Inverted,
    MatrixOf,
    Stacked,
    Tr,
    Transposed,
    inverse,
    scalar_of,
    transpose,
)
from symlik.proof.nodes import Indicator, Mean, Named, Node, Nth, Prod, Total, symbols_in
from symlik.proof.samples import with_body
from symlik.proof.special_functions import UNNAMED_DERIVATIVES, Differentiated, FlatFunction
from symlik.proof.steps import Undecided


@lru_cache(maxsize=1 << 12)
def derivative(expr: Expr, symbol: Symbol) -> Expr:
    """The derivative wherever there is one: kinks and jumps are ignored."""
    if symbol not in symbols_in(expr):
        return S.Zero
    if not symbol.is_commutative:
        raise Undecided("algebra.no_derivative", expr=expr, symbol=symbol)
    if expr == symbol:
        return S.One
    if expr.is_Add:
        return add(*(derivative(term, symbol) for term in expr.args))
    if expr.is_Mul:
        factors = expr.args
        return add(
            *(
                multiply(*factors[:k], derivative(factor, symbol), *factors[k + 1 :])
                for k, factor in enumerate(factors)
                if symbol in symbols_in(factor)
            )
        )
    if expr.is_Pow and not expr.is_commutative:
        base, rest = expr.base, raise_to(expr.base, expr.exp - 1)
        return derivative(base, symbol) * rest + base * derivative(rest, symbol)
    if isinstance(expr, Sum) and not any(symbol in symbols_in(limit) for limit in expr.limits):
        inner = derivative(expr.function, symbol)
        return inner if inner == 0 else Sum(inner, *expr.limits)
    if expr.is_Pow:
        base, power = expr.args
        moves = symbol in symbols_in(base)
        by_base = multiply(power, raise_to(base, add(power, -1)), derivative(base, symbol)) if moves else 0
        return (
            by_base + multiply(expr, logarithm(base), derivative(power, symbol))
            if symbol in symbols_in(power)
            else by_base
        )
    if isinstance(expr, Indicator | sign):
        return S.Zero
    if isinstance(expr, Node):
        return _node_derivative(expr, symbol)
    if isinstance(expr, Piecewise):
        return Piecewise(*((derivative(value, symbol), where) for value, where in expr.args))
    if isinstance(expr, log):
        return _log_derivative(expr.args[0], symbol)
    if isinstance(expr, RisingFactorial | FallingFactorial):
        return expr * _log_derivative(expr, symbol)
    moving = [k for k, part in enumerate(expr.args) if symbol in symbols_in(part)]
    return add(*(multiply(_partial_derivative(expr, k), derivative(expr.args[k], symbol)) for k in moving))


def _node_derivative(node: Node, symbol: Symbol) -> Expr:
    if isinstance(node, Named):
        return derivative(node.body, symbol)
    if isinstance(node, Total | Mean | Nth):
        inner = derivative(node.body, symbol)
        return inner if inner == 0 and not node.is_commutative else with_body(node, inner)
    if isinstance(node, Prod):
        return node * with_body(Total(node.body), _log_derivative(node.body, symbol))
    if isinstance(node, MatrixOf):
        return MatrixOf(*node.args[:2], *(derivative(entry, symbol) for entry in node.args[2:]))
    if not isinstance(node, Tr | Transposed | Inverted | DetOf | Stacked | DiagonalOf):
        raise Undecided("algebra.no_derivative", expr=node, symbol=symbol)
    inner = derivative(node.body, symbol)
    if isinstance(node, Inverted | DetOf):
        return -node * inner * node if isinstance(node, Inverted) else node * scalar_of(inverse(node.body) * inner)
    if isinstance(node, Tr | Transposed) or inner == 0:
        return scalar_of(inner) if isinstance(node, Tr) else transpose(inner)
    return node.func(inner, *node.args[1:])


def _log_derivative(inside: Expr, symbol: Symbol) -> Expr:
    if isinstance(inside, Abs):
        return _log_derivative(inside.args[0], symbol)
    if type(inside) in GAMMA_FACTORS:
        gammas = GAMMA_FACTORS[type(inside)](*inside.args)
        return add(*(power * _digamma(argument) * derivative(argument, symbol) for argument, power in gammas))
    return multiply(derivative(inside, symbol), raise_to(inside, S.NegativeOne))


def _digamma(argument: Expr) -> Expr:
    return polygamma(0, argument, evaluate=False)


def _partial_derivative(function: Expr, position: int) -> Expr:
    argument = function.args[position]
    if isinstance(function, exp):
        return function
    if isinstance(function, Abs):
        return sign(argument, evaluate=False)
    if isinstance(function, loggamma):
        return _digamma(argument)
    if isinstance(function, polygamma) and position == 1:
        return polygamma(function.args[0] + 1, argument, evaluate=False)
    if isinstance(function, ChiSquaredCdf) and position == 0:
        half = function.args[1] / 2
        return (argument / 2) ** (half - 1) * exp(-argument / 2) / (2 * gamma(half))
    if isinstance(function, FlatFunction):
        return function.fdiff(position + 1)
    if not function.is_Function and not hasattr(function, "fdiff"):
        raise Undecided("algebra.no_derivative", expr=function, symbol=argument)
    stand_ins = [part if part.is_number else Dummy(real=True) for part in function.args]
    slope = function.func(*stand_ins).diff(stand_ins[position])
    if not slope.has(Derivative, meijerg):
        return slope.xreplace(dict(zip(stand_ins, function.args, strict=True)))
    if isinstance(function, UNNAMED_DERIVATIVES):
        return Differentiated.of(function).fdiff_by(position)
    raise Undecided("algebra.no_derivative", expr=function, symbol=argument)
