"""Solve the normal equations in scalar coefficients: two of them by a formula, and more in matrix notation."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from sympy import Add, Expr, Matrix, Mul, S, Symbol

from symlik.algebra.determinants import determinant
from symlik.algebra.matrix.design import Design
from symlik.algebra.rational import is_zero, linear_weights
from symlik.algebra.sums import split_monomials
from symlik.inference.maximum.sum_forms import named_total
from symlik.proof.claims import AllOf, Assignment, Relation
from symlik.proof.declaration import Declaration
from symlik.proof.explicit_matrices import Rows, column_of, matrix_of
from symlik.proof.matrices import DetOf, Inverted, Stacked, Tr, Transposed, entry_of
from symlik.proof.nodes import Estimate, Named, Partial, Total, mentions
from symlik.proof.steps import Step, definition, say


class LinearFit(NamedTuple):
    point: Assignment
    """Empty if the equations never have one solution."""
    regular: Relation
    """What makes it the only one."""
    in_matrices: tuple[Step, ...] = ()
    equations: tuple[Relation, ...] = ()

    def steps(self, estimates: Mapping[Symbol, Expr]) -> tuple[Step, ...]:
        """As far as the solution, whose parts go by these names."""
        if self.in_matrices:
            return self.in_matrices
        equations = AllOf(tuple(Relation(e.left.xreplace(estimates), "=", e.right) for e in self.equations))
        solution = AllOf(tuple(map(definition, estimates.values())))
        solving = say("maximum.cramer", solution, self.regular, determinant=self.regular.left)
        return say("maximum.normal_equations", equations), solving


_SINGULAR = LinearFit((), Relation(S.Zero, ">", S.Zero))


class SumOfSquares(NamedTuple):
    """The sum of weight * (response - the features times the unknowns)^2."""

    whole: Expr
    features: tuple[Expr, ...]
    response: Expr
    weight: Expr


def as_sum_of_squares(
    model: Declaration, residual: Expr, weight: Expr, unknowns: Sequence[Symbol]
) -> SumOfSquares | None:
    line = linear_weights(residual, unknowns)
    if line is None:
        return None
    response = line.get(S.One, S.Zero)
    observed = [term for term in Add.make_args(response) if mentions(term, model.support)]
    side = -1 if len(unknowns) > 2 and observed and all(term.could_extract_minus_sign() for term in observed) else 1
    features = tuple(-side * line.get(unknown, S.Zero) for unknown in unknowns)
    return SumOfSquares(Total(weight * residual**2), features, side * response, weight)


def linear_fit(model: Declaration, squares: SumOfSquares, unknowns: Sequence[Symbol], mark: str = "hat") -> LinearFit:
    """Minimise the sum of squares. `mark` is that of the estimates."""
    _, features, response, weight = squares
    if _are_dependent(model, features):
        return _SINGULAR
    if len(unknowns) > 2 and not model.samples:
        return _with_design(model, squares, unknowns, mark)
    n = model.size_of(squares.whole.body)
    gram = [[named_total(model, weight * first * second, n) for second in features] for first in features]
    sides = [named_total(model, Mul(weight, feature, response), n) for feature in features]
    return solve_equations(model, gram, sides, unknowns, mark)


def _coefficients(model: Declaration, unknowns: Sequence[Symbol]) -> Named:
    return Named(model.unused("beta", "theta", "gamma").name, column_of(unknowns))


def _solved(name: Named, matrix: Expr, side: Expr, mark: str) -> tuple[Estimate, Assignment]:
    best = Estimate(name.label, Inverted(matrix) * side, mark)
    return best, tuple((unknown, entry_of(best, S(k))) for k, unknown in enumerate(name.body.args[2:]))


def _with_design(model: Declaration, squares: SumOfSquares, unknowns: Sequence[Symbol], mark: str) -> LinearFit:
    design, name = Design.of(model, squares.features, squares.weight), _coefficients(model, unknowns)
    responses = Stacked(squares.response, model.n)
    best, point = _solved(name, design.gram, design.cross(responses), mark)

    def norm(column: Expr) -> Expr:
        return Tr(Transposed(column) * design.weights * column)

    residual, gap = responses - design.matrix * name, name - best
    whole, equation = norm(residual), Relation(design.gram * best, "=", design.cross(responses))
    square = norm(responses - design.matrix * best) + Tr(Transposed(gap) * design.gram * gap)
    steps = (
        say(
            "matrix.stack",
            Relation(squares.whole, "=", whole),
            row=definition(design.matrix.body),
            name=definition(name),
        ),
        say("matrix.squares_gradient", Relation(Partial(whole, name), "=", -2 * design.cross(residual))),
        say(
            "matrix.solve_by_rank",
            definition(best),
            equation,
            Relation(design.gram, ">", S.Zero),
            equation=equation,
            rank=design.full_rank,
            matrices=design.gram,
        ),
        say("matrix.cross_term", Relation(whole, "=", square)),
    )
    return LinearFit(point, design.full_rank, steps)


def penalised_fit(
    model: Declaration, squares: SumOfSquares, penalty: Rows, shift: Sequence[Expr], unknowns: Sequence[Symbol]
) -> LinearFit:
    """Solve (X'WX + P)b = X'Wy + shift."""
    design = Design.of(model, squares.features, squares.weight)
    matrix = design.gram + Named(model.unused("P", "D", "R").name, matrix_of(penalty))
    side = design.cross(Stacked(squares.response, model.n)) + (column_of(shift) if any(e != 0 for e in shift) else 0)
    return _in_matrices(_coefficients(model, unknowns), matrix, side, "hat")


def _in_matrices(name: Named, matrix: Expr, side: Expr, mark: str) -> LinearFit:
    best, point = _solved(name, matrix, side, mark)
    equation, regular = Relation(matrix * best, "=", side), Relation(matrix, ">", S.Zero)
    step = say(
        "matrix.solve_for_all",
        definition(best),
        equation,
        regular,
        equation=equation,
        matrices=matrix,
        unknowns=name.body.args[2:],
    )
    return LinearFit(point, Relation(DetOf(matrix), ">", S.Zero), (step,))


def solve_equations(
    model: Declaration, gram: Rows, sides: Sequence[Expr], unknowns: Sequence[Symbol], mark: str = "hat"
) -> LinearFit:
    """Linear equations whose matrix is symmetric and positive semidefinite."""
    if len(unknowns) > 2:
        matrix = Named(model.unused("G", "A", "M").name, matrix_of(gram))
        return _in_matrices(_coefficients(model, unknowns), matrix, column_of(sides), mark)
    size = determinant(gram)
    regular = Relation(size, ">", S.Zero)
    if is_zero(size):
        return _SINGULAR
    above = (
        sides if len(sides) == 1 else [sides[j] * gram[1 - j][1 - j] - gram[j][1 - j] * sides[1 - j] for j in (0, 1)]
    )
    equations = (Relation(Add(*map(Mul, row, unknowns)), "=", side) for row, side in zip(gram, sides, strict=True))
    point = tuple((unknown, top / size) for unknown, top in zip(unknowns, above, strict=True))
    return LinearFit(point, regular, equations=tuple(equations))


def _are_dependent(model: Declaration, columns: Sequence[Expr]) -> bool:
    """Whether in every design some combination of the columns is 0, as with 1, z and 1 - z."""
    if model.n.is_Integer and model.n < len(columns):
        return True
    parts = [split_monomials(model, column) for column in columns]
    monomials = list(dict.fromkeys(monomial for pairs in parts for _, monomial in pairs))
    if len(monomials) == sum(map(len, parts)):
        return False
    rows = [[Add(*(weight for weight, own in pairs if own == monomial)) for monomial in monomials] for pairs in parts]
    return Matrix(rows).rank(iszerofunc=is_zero) < len(columns)
