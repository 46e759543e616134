"""Substitute closed forms for likelihoods, MLEs and derivatives. What has none is left to be computed at numbers."""

from __future__ import annotations

from typing import Any

from sympy import Add, Basic, Expr, log

from symlik.algebra.calculus import derivative
from symlik.algebra.matrix.differentials import differential, gradient, hessian, read_jacobian
from symlik.checking.matrices.free_letters import with_free_letters
from symlik.checking.named_quantities import ResolvedFormula, has_named_quantity, resolve_named, try_symbolic
from symlik.proof.claims import Relation
from symlik.proof.declaration import Declaration, once
from symlik.proof.distribution_functions import QuantileFunction
from symlik.proof.matrices import MatrixLetter, increment, is_column, is_matrix
from symlik.proof.nodes import At, Density, Lik, LogLik, Maximiser, Named, Partial, Prob, expand_names, map_args
from symlik.supported_questions import require_supported


@once
def with_closed_forms(model: Declaration, expr: Basic) -> ResolvedFormula:
    conditions: list[Relation] = []

    def visit(node: Basic) -> Any:
        if isinstance(node, Named):
            return visit(node.body)
        if isinstance(node, log) and isinstance(node.args[0], Lik):
            return visit(LogLik(*node.args[0].args))
        if isinstance(node, log) and node.args[0].is_Mul and node.has(Lik):
            return Add(*(visit(log(factor, evaluate=False)) for factor in node.args[0].args))
        node = map_args(node, visit)
        if isinstance(node, Partial) and not has_named_quantity(node.body):
            found = try_symbolic(lambda: _derivative(model, node))
            return node if found is None else found
        if isinstance(node, At) and not has_named_quantity(node.body):
            return node.body.xreplace(dict(node.pairs))
        if isinstance(node, Prob) and node.has(QuantileFunction) and (own := _by_the_exact_law(model, node)):
            conditions.extend(own.conditions)
            return own.expr
        if isinstance(node, Lik | LogLik | Density | Maximiser) and (own := _from_the_engine(model, node)):
            conditions.extend(own.conditions)
            return own.expr
        return node

    return ResolvedFormula(visit(expr), tuple(dict.fromkeys(conditions)))


def _from_the_engine(model: Declaration, node: Expr) -> ResolvedFormula | None:
    def resolve() -> ResolvedFormula:
        require_supported(model, "mle" if isinstance(node, Maximiser) else "log_likelihood")
        return resolve_named(model, node)

    return try_symbolic(resolve, 1)


def _by_the_exact_law(model: Declaration, node: Prob) -> ResolvedFormula | None:
    from symlik.inference.distributions.questions import probability_proof

    if has_named_quantity(node.body):
        return None
    proof = try_symbolic(lambda: probability_proof(with_free_letters(model, node), node.body), 1)
    return (
        None if proof is None or proof.value is None else ResolvedFormula(expand_names(proof.value), proof.conditions)
    )


def _derivative(model: Declaration, node: Partial) -> Expr | None:
    body, *by = node.args
    if not any(map(is_matrix, by)):
        for letter in by:
            body = derivative(body, letter)
        return body
    if not is_matrix(body):
        return gradient(model, body, *by) if len(by) == 1 else hessian(model, body, *by)
    letter = by[0]
    if len(by) > 1 or not isinstance(letter, MatrixLetter) or not is_column(letter):
        return None
    return read_jacobian(model, differential(body, letter), increment(letter))
