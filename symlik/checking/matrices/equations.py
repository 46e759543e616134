"""Check that an equation in a vector or a matrix keeps the solution of an earlier one."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from sympy import Expr, S, Tuple

from symlik.algebra.matrix.normal_form import simplify_matrix
from symlik.checking.assumptions import Assumptions
from symlik.checking.likelihood_equations import without_idle_at
from symlik.checking.matrices.closed_forms import with_closed_forms
from symlik.checking.matrices.compare import compare, fitted_together
from symlik.checking.named_quantities import has_named_quantity, try_symbolic
from symlik.checking.verdict import Status, Verdict
from symlik.proof.declaration import Declaration
from symlik.proof.matrices import inverse, is_column, is_matrix, scalar_of, shape_of, transpose
from symlik.proof.nodes import At, Estimate, Partial, mentions, outermost, symbols_in
from symlik.reader.matrices.derivatives import estimated_letter
from symlik.reader.matrices.shapes import ShapeError


class MatrixEquation(NamedTuple):
    left: Expr
    right: Expr
    unknown: Expr


def without_hats(model: Declaration, expr: Expr, only: str | None = None) -> Expr:
    """While an equation is being solved, a hat is only a name for its solution."""
    hats = (hat for hat in outermost(expr, Estimate) if only in (None, hat.label))
    plain = expr.xreplace({hat: estimated_letter(model, hat) for hat in hats})
    return without_idle_at(plain)


def stationary_equation(objective: Expr, letter: Expr) -> MatrixEquation:
    return MatrixEquation(Partial(objective, letter), S.Zero, letter)


def solution_of(model: Declaration, equation: MatrixEquation) -> Expr | None:
    """That of a square linear system in a column."""
    unknown = equation.unknown
    gap = _gap(model, equation.left, equation.right, unknown)
    if gap is None or has_named_quantity(gap) or not is_column(unknown):
        return None
    slope = with_closed_forms(model, Partial(gap, unknown)).expr
    slope = try_symbolic(lambda: simplify_matrix(model, slope))
    if slope is None or not is_matrix(slope) or mentions(slope, [unknown]):
        return None
    return -inverse(slope) * gap.xreplace({unknown: S.Zero}).replace(_is_of_zero, lambda _: S.Zero)


def _is_of_zero(node: Expr) -> bool:
    return type(node).__name__ in ("Tr", "Transposed", "Total", "Mean", "Stacked") and node.args[0] == 0


def _gap(model: Declaration, left: Expr, right: Expr, unknown: Expr) -> Expr | None:
    """The difference of the sides, if it or its transpose has the unknown's shape."""
    gap = with_closed_forms(model, left).expr - with_closed_forms(model, right).expr
    return next((each for each in (gap, transpose(gap)) if each != 0 and shape_of(each) == shape_of(unknown)), None)


def check_follows(assumed: Assumptions, left: Expr, right: Expr, old: MatrixEquation) -> Verdict | None:
    """Whether `left = right` holds at the old equation's solution. None if it is no equation in that unknown."""
    model = assumed.model
    try:
        left, right, *rest = fitted_together(model, left, right, *old)
        old = MatrixEquation(*rest)
    except ShapeError:
        return None
    new_gap, old_gap = (_gap(model, *sides, old.unknown) for sides in ((left, right), old[:2]))
    if new_gap is None or old_gap is None or not mentions(new_gap, [old.unknown]):
        return None
    verdict = None
    for verdict in _tests(assumed, MatrixEquation(left, right, old.unknown), old, new_gap, old_gap):
        if verdict:
            return replace(verdict, status=Status.AGREES, reason="it has the solution of the equation before it")
    return verdict


def _tests(
    assumed: Assumptions, new: MatrixEquation, old: MatrixEquation, new_gap: Expr, old_gap: Expr
) -> Iterator[Verdict]:
    """Only the last can refute."""
    model, unknown = assumed.model, old.unknown
    if is_matrix(unknown):
        # Equality in the Cauchy-Schwarz inequality: one gap is a multiple of the other.
        inner, first, second = (scalar_of(transpose(a) * b) for a, b in _pairs(new_gap, old_gap))
        if multiple := compare(assumed, inner**2, first * second):
            yield multiple
    if (solution := solution_of(model, old)) is not None:
        sides = (new.left, new.right) if new.right == 0 else (new.right, new.left)
        verdict = compare(assumed, *(At(side, unknown, solution) for side in sides))
        yield verdict if new.left != unknown else compare(assumed, new.right, solution)
        return
    for alone, value in (new[:2], new[1::-1]):
        if alone == unknown and unknown not in symbols_in(Tuple(value)):
            verdict = compare(assumed, *(At(side, unknown, value) for side in old[:2]))
            yield replace(verdict.with_finding("it does not solve the equation before it"), diagnose=None)


def _pairs(first: Expr, second: Expr) -> list[tuple[Expr, Expr]]:
    return [(first, second), (first, first), (second, second)]
