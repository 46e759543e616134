"""Gradients and Hessians of a log-likelihood that holds matrices, with the steps that find them by differentials."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import NamedTuple

from sympy import Add, Basic, Expr, Mul, S, Sum, Symbol

from symlik.algebra.matrix.differentials import differential, differential_node, gradient, hessian
from symlik.algebra.matrix.normal_form import factor_matrix, in_matrix_notation, simplify_matrix
from symlik.algebra.rational import factorise, shortest, split_factors
from symlik.algebra.signs import facts_of
from symlik.algebra.sums import over_sample
from symlik.proof.claims import Relation
from symlik.proof.declaration import Declaration, once
from symlik.proof.domain import REALS
from symlik.proof.matrices import (
    DetOf,
    DiagonalOf,
    Inverted,
    MatrixLetter,
    Stacked,
    Tr,
    Transposed,
    has_matrices,
    increment,
    is_matrix,
    scalar_and_factors,
    scalar_of,
    transpose,
)
from symlik.proof.nodes import Named, Partial, Total, contains_node, mentions, outermost
from symlik.proof.steps import Chain, Phrase, Step, phrase, say, signpost


class Derived(NamedTuple):
    value: Expr
    steps: tuple[Step, ...]


def is_nonpolynomial_in(model: Declaration, expr: Basic, letter: Symbol) -> bool:
    """Whether the letter stands with an observation inside a function, so that no matrix product gives the sum."""
    if not mentions(expr, [letter]):
        return False
    is_function = expr.is_Function or (expr.is_Pow and not (expr.exp.is_Integer and expr.exp > 0))
    return (is_function and model.varies(expr)) or any(is_nonpolynomial_in(model, part, letter) for part in expr.args)


def with_matrix_products(model: Declaration, chain: Chain) -> None:
    """Continue a chain with its sums of quadratic forms as norms and traces."""
    terms = Add.make_args(chain.last)
    curved = [term for term in terms if any(is_nonpolynomial_in(model, term, p) for p in model.params)]
    if not curved:
        whole = Add(*(in_matrix_notation(model, term) if has_matrices(term) else term for term in terms))
        chain.then("matrix.notation" if contains_node(whole, Stacked) or model.n == 1 else "matrix.trace", whole)


def with_design(model: Declaration, whole: Expr) -> Expr:
    """A multiple of a sum of columns or of outer products, with the design matrix. Weights get a letter."""
    scale, (total, *_) = scalar_and_factors(whole)
    weight, word = scalar_and_factors(total.body)
    if not all((factor.body if isinstance(factor, Transposed) else factor).is_Symbol for factor in word):
        return whole
    weight, residual = split_factors(weight, lambda factor: len(word) == 1 and mentions(factor, model.support))
    if not (weight == 1 or weight.is_Symbol or isinstance(weight, Named)):
        weight = Named(model.unused(*(("w", "v", "h") if len(word) == 2 else ("a", "g", "c"))).name, weight)
    if not all(
        term.as_coeff_Mul()[1].is_Symbol or isinstance(term.as_coeff_Mul()[1], Named) or term.is_Number
        for term in Add.make_args(residual)
    ):
        weight, residual = S.One, Named(model.unused("r", "u", "e").name, scalar_and_factors(total.body)[0])
    if len(word) == 1 and residual == 1:
        weight, residual = residual, weight
    left = (
        Transposed(Stacked(word[0], model.n))
        if not isinstance(word[0], Transposed)
        else transpose(Stacked(residual, model.n))
    )
    right = Stacked(word[-1].body, model.n) if isinstance(word[-1], Transposed) else Stacked(residual, model.n)
    return Mul(scale, left, S.One if weight == 1 else DiagonalOf(weight, model.n), right)


def with_increment(steps: Iterable[Step], letter: MatrixLetter) -> tuple[Step, ...]:
    return tuple(step.ranging(increment(letter), REALS) if step.claims else step for step in steps)


def gradient_steps(model: Declaration, head: Expr, objective: Expr, letter: Symbol) -> Derived:
    """`head` names the objective. A vector's or a matrix's gradient is read off from the differential."""
    value = shortest_gradient(model, objective, letter)
    if not isinstance(letter, MatrixLetter):
        chain = Chain(Partial(head, letter)).then("likelihood.differentiate", value)
        return Derived(value, (signpost("maximum.derivative", parameter=letter), *chain.steps))
    change, chain = increment(letter), Chain(differential_node(head, letter))
    parts = [split_factors(term, lambda factor: mentions(factor, [letter])) for term in Add.make_args(objective)]
    moving = [(weight, part) for weight, part in parts if part != 1]
    chain.then("matrix.linearity", Add(*(w * _differential_of(part, letter) for w, part in moving)), parameter=letter)
    worked = Add(*(weight * _worked_out(model, part, letter) for weight, part in moving))
    chain.then("matrix.rules", worked, rules=_rules_used(objective, letter))
    inner = value if letter.symmetric else transpose(value)
    if simplify_matrix(model, scalar_of(inner * change)) != worked or worked.is_Add:
        chain.then(
            "matrix.collect" if letter.shape[1] == 1 else "matrix.cyclic", scalar_of(inner * change), change=change
        )
    key = (
        "matrix.read_column" if letter.shape[1] == 1 else "matrix.read_symmetric" if letter.symmetric else "matrix.read"
    )
    steps = (signpost("matrix.differential", parameter=letter), *with_increment(chain.steps, letter))
    return Derived(value, (*steps, say(key, Relation(Partial(head, letter), "=", value), change=change)))


def _differential_of(part: Expr, letter: MatrixLetter) -> Expr:
    return Total(differential_node(part.body, letter)) if isinstance(part, Total) else differential_node(part, letter)


def _worked_out(model: Declaration, part: Expr, letter: MatrixLetter) -> Expr:
    if isinstance(part, Total):
        return Total(simplify_matrix(model, differential(part.body, letter)))
    return simplify_matrix(model, differential(part, letter))


def _rules_used(objective: Expr, letter: MatrixLetter) -> tuple[Phrase, ...]:
    def holds(kind: type) -> list[Expr]:
        return [node for node in objective.atoms(kind) if mentions(node, [letter])]

    words = [scalar_and_factors(node.body)[1] for node in holds(Tr)]
    twice = [word for word in words if sum(mentions(factor, [letter]) for factor in word) > 1]
    norms = [word for word in twice if len(word) == 2 and word[0] == Transposed(word[1])]
    inner = any(mentions(node, [letter]) for word in words for factor in word for node in outermost(factor, Total))
    used = {"log_det": holds(DetOf), "inverse": holds(Inverted), "norm": norms, "product": inner or twice != norms}
    return tuple(phrase(f"matrix.rule_{name}") for name, found in used.items() if found) or (
        phrase("regression.chain_rule"),
    )


@once
def shortest_gradient(model: Declaration, objective: Expr, letter: Symbol) -> Expr:
    if is_nonpolynomial_in(model, objective, letter):
        return _by_observation(model, objective, lambda term: gradient(model, term, letter))
    return gradient(model, objective, letter)


@once
def negative_hessian(model: Declaration, objective: Expr, first: Symbol, second: Symbol) -> Expr:
    if is_nonpolynomial_in(model, objective, first) or is_nonpolynomial_in(model, objective, second):
        return _by_observation(
            model, objective, lambda term: simplify_matrix(model, -hessian(model, term, first, second))
        )
    return in_matrix_notation(model, -hessian(model, objective, first, second))


def split_sums(objective: Expr) -> tuple[Expr, Expr]:
    """A term whose sum over the sample is part of the objective, and the rest."""
    inside, outside = [], []
    for term in Add.make_args(objective):
        weight, whole = split_factors(term, lambda factor: isinstance(factor, Total))
        if isinstance(whole, Total):
            inside.append(weight * whole.body)
        else:
            outside.append(term)
    return Add(*inside), Add(*outside)


def _by_observation(model: Declaration, objective: Expr, derive: Callable[[Expr], Expr]) -> Expr:
    """With the terms of one observation under one sum."""
    inside, outside = split_sums(objective)
    term = derive(inside)
    if is_matrix(term):
        term = factor_matrix(model, _with_weighted_mean(model, term))
    else:
        term = shortest(term, facts_of(model).orient_signs(factorise(term)))
    return (over_sample(model, Total, term) if term != 0 else term) + derive(outside)


def _with_weighted_mean(model: Declaration, matrix: Expr) -> Expr:
    """Name a sum of w_k e_k over the sum of the w_k: the column of probabilities in a softmax."""
    terms = []
    for term in Add.make_args(matrix):
        for whole in (node for node in term.atoms(Sum) if is_matrix(node)):
            weight = Sum(scalar_and_factors(whole.function)[0], *whole.limits)
            if 1 / weight in Mul.make_args(term):
                term = (term * weight).xreplace({whole: Named(model.unused("p", "pi").name, whole / weight)})
        terms.append(term)
    return Add(*terms)
