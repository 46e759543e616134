"""Differentials of matrix formulas, and the gradients and Hessians that are read off from them."""

from __future__ import annotations

from sympy import Add, Expr, Mul, S, Sum, Symbol

from symlik.algebra.calculus import derivative
from symlik.algebra.matrix.normal_form import simplify_matrix
from symlik.algebra.matrix.products import columns_in, rows_in
from symlik.algebra.rational import split_factors
from symlik.proof.declaration import Declaration, once
from symlik.proof.matrices import (
    Differential,
    Eye,
    MatrixLetter,
    Tr,
    Transposed,
    increment,
    is_matrix,
    scalar_and_factors,
    scalar_of,
    transpose,
)
from symlik.proof.nodes import At, Mean, Partial, Total, mentions
from symlik.proof.steps import Undecided

_STEP = Symbol("the step")


def differential(expr: Expr, letter: MatrixLetter) -> Expr:
    """The part of the change in a scalar or a matrix that is linear in the increment of one letter."""
    try:
        rate = derivative(expr.xreplace({letter: letter + _STEP * increment(letter)}), _STEP)
    except Undecided:
        raise Undecided("algebra.no_derivative", expr=expr, symbol=letter) from None
    return rate.xreplace({_STEP: S.Zero})


def differential_node(expr: Expr, letter: MatrixLetter) -> Differential:
    """The same, left to be worked out."""
    moved = At(expr, letter, letter + _STEP * increment(letter))
    return Differential("d", At(Partial(moved, _STEP), _STEP, 0), expr)


@once
def gradient(model: Declaration, expr: Expr, letter: Symbol) -> Expr:
    """The G of the letter's shape with df = tr(G' dA), symmetric if A is. For a scalar letter, the derivative."""
    if not isinstance(letter, MatrixLetter):
        return simplify_matrix(model, derivative(expr, letter))
    return read_gradient(model, differential(expr, letter), increment(letter))


@once
def hessian(model: Declaration, expr: Expr, first: Symbol, second: Symbol) -> Expr:
    """The second derivatives by two columns or scalars: a row for each entry of the first."""
    if columns_in(first) != 1 or columns_in(second) != 1:
        raise Undecided("matrix.no_hessian", parameter=first if columns_in(first) != 1 else second)
    return jacobian(model, gradient(model, expr, first), second)


def jacobian(model: Declaration, expr: Expr, letter: Symbol) -> Expr:
    """The derivatives of a column or a scalar: a column for each entry of the letter."""
    if not is_matrix(expr) or not isinstance(letter, MatrixLetter):
        return simplify_matrix(
            model, transpose(gradient(model, expr, letter)) if is_matrix(letter) else derivative(expr, letter)
        )
    return simplify_matrix(model, read_jacobian(model, differential(expr, letter), increment(letter)))


def read_gradient(model: Declaration, linear: Expr, change: MatrixLetter) -> Expr:
    """The G in tr(G' dA), for a scalar that is linear in dA."""
    found = _coefficient(model, linear, change)
    if change.symmetric:
        found = Add(*(part / 2 for term in Add.make_args(found) for part in (term, transpose(term))))
    return simplify_matrix(model, found)


def _coefficient(model: Declaration, linear: Expr, change: MatrixLetter) -> Expr:
    if linear == 0:
        return linear
    if linear.is_Add:
        return Add(*(_coefficient(model, term, change) for term in linear.args))
    if isinstance(linear, Total | Mean | Sum):
        inner = _coefficient(model, linear.args[0], change)
        return Add(*(linear.func(term, *linear.args[1:]) for term in Add.make_args(inner) if term != 0))
    weight, moving = split_factors(linear, lambda factor: mentions(factor, [change]))
    if weight != 1 and not moving.is_Mul:
        return Add(*(weight * term for term in Add.make_args(_coefficient(model, moving, change))))
    if isinstance(linear, Tr):
        weight, factors = scalar_and_factors(linear.body)
        for k, factor in enumerate(factors):
            if factor in (change, Transposed(change)):
                rest = Mul(*factors[k + 1 :], *factors[:k]) if len(factors) > 1 else Eye(rows_in(change))
                return weight * (transpose(rest) if factor == change else rest)
        if (opened := simplify_matrix(model, linear, change)) != linear:
            return _coefficient(model, opened, change)
        for k, factor in enumerate(factors):
            is_captured = isinstance(factor, Sum) and not linear.free_symbols.isdisjoint(factor.variables)
            if isinstance(factor, Total | Mean | Sum) and mentions(factor, [change]) and not is_captured:
                inner = simplify_matrix(
                    model, scalar_of(Mul(weight, *factors[:k], factor.args[0], *factors[k + 1 :])), change
                )
                return _coefficient(model, factor.func(inner, *factor.args[1:]), change)
    raise Undecided("matrix.no_gradient")


def read_jacobian(model: Declaration, linear: Expr, change: MatrixLetter) -> Expr:
    """The J in J du, for a column that is linear in the column du."""
    if linear == 0 or linear == change:
        return S.Zero if linear == 0 else Eye(rows_in(change))
    if linear.is_Add:
        return Add(*(read_jacobian(model, term, change) for term in linear.args))
    if isinstance(linear, Total | Mean | Sum):
        inner = simplify_matrix(model, read_jacobian(model, linear.args[0], change))
        return linear.func(inner, *linear.args[1:]) if is_matrix(inner) else inner
    weight, factors = scalar_and_factors(linear)
    if mentions(weight, [change]):
        return Mul(*factors, transpose(_coefficient(model, weight, change)))
    if factors != [linear] and mentions(factors[-1], [change]):
        return Mul(weight, *factors[:-1], read_jacobian(model, factors[-1], change))
    if (opened := simplify_matrix(model, linear, change)) != linear:
        return read_jacobian(model, opened, change)
    raise Undecided("matrix.no_gradient")
