"""The forms of a formula that holds matrices: one for comparing, and others for printing."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import takewhile

from sympy import Add, Dummy, Expr, Mul, S, Symbol

from symlik.algebra.logs import expand_logs, split_powers
from symlik.algebra.matrix.products import Terms, Word, columns_in, rows_in, written
from symlik.algebra.matrix.sample_sums import Notation, SampleSums
from symlik.algebra.rational import factorise, is_zero, shortest, split_factors
from symlik.algebra.signs import facts_of
from symlik.proof.declaration import Declaration, once
from symlik.proof.matrices import is_matrix
from symlik.proof.nodes import Named, map_args, mentions


@once
def rewriter(model: Declaration, expand: bool, notation: Notation, unknown: Symbol | None) -> SampleSums:
    return SampleSums(model, expand, notation, unknown)


def normal_form(model: Declaration, expr: Expr) -> Expr:
    """Names unfolded, brackets multiplied out, inverses cancelled, and sums over the sample as X'WX."""
    return rewriter(model, True, "stacked", None).rewritten(S(expr))


def scalar_normal_form(model: Declaration, value: Expr) -> Expr:
    """Of a fixed scalar."""
    return factorise(normal_form(model, value))


def matrix_terms(model: Declaration, matrix: Expr) -> Terms:
    """The normal form of a matrix, as the coefficient of each product."""
    return rewriter(model, True, "stacked", None).matrix(S(matrix))


def simplify_matrix(model: Declaration, expr: Expr, unknown: Symbol | None = None) -> Expr:
    """Inverses cancelled and constants outside sums. Names and brackets stay, unless they hold `unknown`."""
    return rewriter(model, False, "either", unknown).rewritten(S(expr))


def with_stacked_rows(model: Declaration, expr: Expr, unknown: Symbol | None = None) -> Expr:
    """As `simplify_matrix`, with sums over the sample as products: X'(y - Xb) for the sum of (y - x'b)x."""
    return rewriter(model, False, "stacked", unknown).rewritten(S(expr))


def with_sample_sums(model: Declaration, expr: Expr) -> Expr:
    """As `simplify_matrix`, with X'WX as the sum of w x x'."""
    return rewriter(model, False, "sums", None).rewritten(S(expr))


def in_matrix_notation(model: Declaration, expr: Expr, unknown: Symbol | None = None) -> Expr:
    """With the design matrix if the model has a column of covariates, and otherwise with sums."""
    return (with_stacked_rows if has_design_matrix(model) else simplify_matrix)(model, expr, unknown)


def multiplied_out(model: Declaration, expr: Expr) -> Expr:
    """The normal form, in the notation of `in_matrix_notation`."""
    return rewriter(model, True, "stacked" if has_design_matrix(model) else "sums", None).rewritten(S(expr))


def has_design_matrix(model: Declaration) -> bool:
    return any(is_matrix(x) and columns_in(x) == 1 for x in model.covariates)


def collect_by_unknown(model: Declaration, expr: Expr, unknown: Symbol) -> Expr:
    """With the terms of each bracket collected by the unknown: (y - Hy) - (Z - HZ)b."""
    if not mentions(expr, [unknown]) or isinstance(expr, Named):
        return expr
    if expr.is_Add and is_matrix(expr):
        return written(rewriter(model, False, "either", unknown).factor(expr), rows_in(expr))
    return map_args(expr, lambda part: collect_by_unknown(model, part, unknown))


def shortest_matrix_form(model: Declaration, expr: Expr) -> Expr:
    """Of a matrix, or of a scalar that holds matrices."""
    plain = simplify_matrix(model, expr)
    return shortest(plain, factor_matrix(model, plain) if is_matrix(plain) else factorise(plain))


def matrices_equal(model: Declaration, first: Expr, second: Expr) -> bool:
    """True only if two matrices, or two scalars that hold matrices, are proved equal wherever both are defined."""
    gap, facts = S(first) - S(second), facts_of(model)
    weights = matrix_terms(model, gap).values() if is_matrix(gap) else [normal_form(model, gap)]
    return all(is_zero(weight) or is_zero(expand_logs(split_powers(weight, facts), facts, True)) for weight in weights)


def common_start(words: Sequence[Word]) -> Word:
    return tuple(factors[0] for factors in takewhile(lambda f: len(set(f)) == 1, zip(*words, strict=False)))


def factor_matrix(model: Declaration, matrix: Expr) -> Expr:
    """A sum of matrices, with what its terms share taken out on the left and on the right."""
    terms = rewriter(model, False, "either", None).matrix(matrix)
    if len(terms) < 2:
        return written({word: shortest(factorise(weight), weight) for word, weight in terms.items()}, rows_in(matrix))
    before = common_start(list(terms))
    after = common_start([word[len(before) :][::-1] for word in terms])[::-1]
    marks = [Dummy() for _ in terms]
    whole = factorise(Add(*(weight * mark for weight, mark in zip(terms.values(), marks, strict=True))))
    scale = split_factors(whole, lambda factor: mentions(factor, marks))[0]
    inner = {word[len(before) : len(word) - len(after)]: factorise(weight / scale) for word, weight in terms.items()}
    size = columns_in(before[-1]) if before else rows_in(matrix)
    return simplify_matrix(model, Mul(scale, *before, written(inner, size), *after))
