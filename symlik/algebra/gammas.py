"""Rewrite factorials, binomial coefficients and beta functions as ratios of gamma functions."""

from __future__ import annotations

from collections.abc import Callable
from itertools import permutations

from sympy import Basic, Expr, FallingFactorial, Mul, RisingFactorial, beta, binomial, factorial, gamma

from symlik.proof.nodes import map_args

GAMMA_FACTORS: dict[type, Callable[..., list[tuple[Expr, int]]]] = {
    gamma: lambda a: [(a, 1)],
    factorial: lambda a: [(a + 1, 1)],
    binomial: lambda a, b: [(a + 1, 1), (b + 1, -1), (a - b + 1, -1)],
    beta: lambda a, b: [(a, 1), (b, 1), (a + b, -1)],
    RisingFactorial: lambda a, k: [(a + k, 1), (a, -1)],
    FallingFactorial: lambda a, k: [(a + 1, 1), (a - k + 1, -1)],
}
"""The arguments of the gamma functions that make up each function, with their powers."""


def gamma_of(argument: Expr) -> Expr:
    return gamma(argument, evaluate=argument.is_Rational)


def rewrite_as_gamma(expr: Basic, but: tuple[type, ...] = ()) -> Expr:
    """Rewrite every such function, except the kinds in `but`."""
    expr = map_args(expr, lambda part: rewrite_as_gamma(part, but))
    if type(expr) not in GAMMA_FACTORS or isinstance(expr, (gamma, *but)):
        return expr
    return Mul(*(gamma_of(argument) ** power for argument, power in GAMMA_FACTORS[type(expr)](*expr.args)))


def with_betas(product: Expr) -> Expr:
    """Write each Gamma(a) Gamma(b)/Gamma(a + b), or its reciprocal, with the beta function."""
    powers = dict(factor.as_base_exp() for factor in Mul.make_args(product))
    calls = [call for call, power in powers.items() if isinstance(call, gamma) and power in (1, -1)]
    for first, second, whole in permutations(calls, 3):
        (a,), (b,), power = first.args, second.args, powers[first]
        if powers[second] == power == -powers[whole] and (a + b - whole.args[0]).expand() == 0:
            return with_betas(product * (whole / (first * second)) ** power) * beta(a, b, evaluate=False) ** power
    return product
