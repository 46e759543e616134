"""Quadrature rules with few nodes that are exact for a statistic which is a polynomial in sums over the sample."""

from __future__ import annotations

from collections import Counter
from functools import reduce
from typing import Any

import numpy as np
from sympy import Add, Basic, Expr, Mul, log

from symlik.numeric.quadrature import QuadratureRule
from symlik.numeric.special import log_gamma
from symlik.proof.declaration import Declaration, once
from symlik.proof.matrices import DiagonalOf, MatrixOf, Stacked, Tr, Transposed, is_matrix
from symlik.proof.nodes import (
    Aggregate,
    At,
    Density,
    ExpectGiven,
    Lik,
    LogLik,
    Maximiser,
    Mean,
    Moment,
    Named,
    Nth,
    Partial,
    Total,
    symbols_in,
)

Monomial = frozenset[tuple[Expr, int]]
MonomialBasis = frozenset[Monomial]
"""As a function of any one observation, a statistic is a linear combination of these products of powers."""

CONSTANT: MonomialBasis = frozenset([frozenset()])
LINEAR_NODES = (Total, Mean, Nth, Named, Tr, Transposed, Stacked, DiagonalOf)
"""Each is linear in its body."""
_MOST_MONOMIALS = 80


@once
def has_free_data(model: Declaration, expr: Basic) -> bool:
    if isinstance(expr, Moment) and not isinstance(expr, ExpectGiven):
        return False
    own = expr in model.random or isinstance(expr, Lik | LogLik | Maximiser)
    return own or any(has_free_data(model, part) for part in expr.args)


@once
def uses_sample(model: Declaration, expr: Basic) -> bool:
    """Whether the value is random through more than the typical observation."""
    if not has_free_data(model, expr):
        return False
    return isinstance(expr, Aggregate | Lik | LogLik | Maximiser) or any(uses_sample(model, a) for a in expr.args)


def multiply_bases(first: MonomialBasis | None, second: MonomialBasis | None) -> MonomialBasis | None:
    if first is None or second is None:
        return None
    products = frozenset(frozenset((Counter(dict(a)) + Counter(dict(b))).items()) for a in first for b in second)
    return products if len(products) <= _MOST_MONOMIALS else None


@once
def monomial_basis(model: Declaration, expr: Expr) -> MonomialBasis | None:
    """None for a statistic that is no such polynomial."""
    if not has_free_data(model, expr):
        return CONSTANT
    if isinstance(expr, LINEAR_NODES):
        return monomial_basis(model, expr.body)
    core = expr
    while isinstance(core, Partial | At) and not any(has_free_data(model, part) for part in core.args[1:]):
        core = core.body
    if isinstance(core, LogLik) and not any(has_free_data(model, part) for part in core.args):
        return _linear_basis(expr.xreplace({core: log(Density(*model.support, *core.args), evaluate=False)}))
    # Taken apart, a bounded ratio would give powers that have no mean.
    if not (uses_sample(model, expr) or _is_polynomial(model, expr) or is_matrix(expr)):
        return _linear_basis(expr)
    if expr.is_Symbol:
        return _linear_basis(expr)
    if expr.is_Add or isinstance(expr, MatrixOf):
        spans = [monomial_basis(model, term) for term in expr.args]
        return None if None in spans else frozenset().union(*filter(None, spans))
    if expr.is_Mul or (expr.is_Pow and expr.exp.is_Integer and expr.exp.p > 0):
        factors = expr.args if expr.is_Mul else [expr.base] * min(expr.exp.p, _MOST_MONOMIALS)
        return reduce(multiply_bases, (monomial_basis(model, factor) for factor in factors))
    return None


def degree_in_counts(model: Declaration, expr: Basic) -> int:
    """For a statistic that has a `monomial_basis`: at most how many sums over the sample any term multiplies."""
    if not uses_sample(model, expr):
        return 0
    degrees = [degree_in_counts(model, part) for part in expr.args]
    if expr.is_Pow or expr.is_Mul:
        return sum(degrees) * (expr.exp.p if expr.is_Pow else 1)
    return max(degrees) + isinstance(expr, Aggregate | LogLik)


def _linear_basis(atom: Expr) -> MonomialBasis:
    return CONSTANT | {frozenset([(atom, 1)])}


def _is_polynomial(model: Declaration, expr: Expr) -> bool:
    if expr.is_Symbol or symbols_in(expr).isdisjoint(model.random):
        return True
    if expr.is_Pow:
        return expr.exp.is_Integer and expr.exp.p > 0 and _is_polynomial(model, expr.base)
    return isinstance(expr, Add | Mul | Tr | Transposed | MatrixOf) and all(
        _is_polynomial(model, part) for part in expr.args
    )


def compress_rule(rule: QuadratureRule, functions: Any) -> tuple[list[int], QuadratureRule] | None:
    """A few of a rule's nodes, with weights that give each function (a column of values) the same integral.

    None if one of the integrals is not accurate to begin with.
    """
    whole = rule.integrate(functions)
    if not np.all(whole.error <= 1e-3 * whole.size):
        return None
    scale = np.where(whole.size > 0, whole.size, 1.0)
    terms = rule.scaled(functions).weights / scale
    chosen: list[int] = []
    left = terms.copy()
    for _ in range(terms.shape[1]):
        lengths = np.einsum("jk,jk->j", left, left)
        best = int(lengths.argmax())
        if lengths[best] < 1e-29:
            break
        chosen.append(best)
        left -= np.outer(left @ left[best] / lengths[best], left[best])
    rim = (terms * (rule.depth == 0)).sum(axis=0)
    targets = np.stack([terms.sum(axis=0), rule.scaled(functions).coarse.sum(axis=0) / scale + 8 * rim], axis=1)
    weights = np.linalg.lstsq(terms[chosen].T, targets, rcond=1e-14)[0] * rule.weights[chosen]
    return chosen, QuadratureRule.complete(weights[:, :1], weights[:, 1:])


def multinomial_weights(counts: Any, size: int, chances: Any) -> Any:
    """Weights for every way to share some blocks among a few values, with a column for each column of chances.

    If a block is one observation, these are multinomial probabilities. Longer blocks are equal, the first value takes
    what they leave of the sample, and the weights match the factorial moments up to the number of blocks.
    """
    blocks = int(counts[0].sum())
    if blocks == size:
        orders = log_gamma(np.float64(size + 1)) - log_gamma(counts + 1.0).sum(axis=1, keepdims=True)
        powers = counts[:, :, None]
        logs = np.where(powers > 0, powers * np.log(np.abs(chances)), 0.0).sum(axis=1)
        return np.prod(np.sign(chances) ** powers, axis=1) * np.exp(orders + logs)
    orders = counts[:, 1:]

    def falling(number: Any) -> Any:
        return np.cumprod([np.ones_like(number), *(number - k for k in range(blocks))], axis=0)

    factors = (falling(float(size // blocks) * own)[own] for own in orders.T)
    table = reduce(np.multiply, factors, 1 / falling(float(size))[orders.sum(axis=1), None])
    mass = chances.sum(axis=0)
    return mass * np.linalg.solve(table, np.prod((chances[1:] / mass) ** orders[:, :, None], axis=1))
