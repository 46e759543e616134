"""Read a null hypothesis and its alternative, each given as a dict or as a relation."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from sympy import And, Basic, Expr, Matrix, MatrixSymbol, Reals, S, Symbol
from sympy.core.relational import Relational

from symlik.algebra.matrix.normal_form import normal_form
from symlik.algebra.monotone import solve_monotone
from symlik.algebra.rational import expanded, split_terms
from symlik.algebra.signs import facts_of
from symlik.errors import ModelError
from symlik.inference.hypotheses.free_parameters import eliminate_free
from symlik.inference.hypotheses.null import read_null
from symlik.proof.claims import MIRRORED, Assignment, HasSize, Operator, Relation, as_relation, negated
from symlik.proof.declaration import Declaration
from symlik.proof.declare import Sets
from symlik.proof.derived_models import read_constants, with_known
from symlik.proof.domain import REALS
from symlik.proof.matrices import MatrixOf, scalar_and_factors, shape_of, shape_text
from symlik.proof.nodes import Square, mentions, symbols_in
from symlik.proof.steps import Phrase, phrase
from symlik.proof.translate import public_relation, symbol_table, to_exact, to_internal, to_plain_symbols, to_public

_SIDES = {"=": 0, "!=": 0, ">": 1, ">=": 1, "<": -1, "<=": -1}


class Hypotheses(NamedTuple):
    boundary: Assignment
    """The null's equations, or the end of its inequality."""
    null: tuple[Relation, ...]
    alternative: tuple[Relation, ...]
    """Empty for all that a null of several equations leaves."""
    side: int
    """1 or -1 if the alternative lies above or below the null in its one parameter, and else 0."""
    conditions: tuple[Relation, ...] = ()
    """What puts the alternative on that side, where the declared sets leave it open."""

    @property
    def has_equations(self) -> bool:
        return all(part.op == "=" for part in self.null)

    @property
    def against_all_else(self) -> bool:
        return self.alternative in ((), (negated(self.null[0]),))

    @property
    def on_boundary(self) -> tuple[Relation, ...]:
        return tuple(Relation(p, "=", value) for p, value in self.boundary)

    @property
    def alternative_point(self) -> dict[Expr, Expr]:
        return {part.left: part.right for part in self.alternative if part.op == "="}

    @property
    def in_words(self) -> Phrase:
        key = "tests.against" if self.alternative else "tests.against_all"
        return phrase(key, null=self.null, alternative=self.alternative)

    def size(self, region: Basic, level: Expr, attained: bool) -> HasSize:
        return HasSize(region, self.boundary, self.null, self.alternative, level, attained)


def read_hypotheses(
    model: Declaration, null: Any, against: Any, known: Sets | None, free: Sets | None = None
) -> tuple[Declaration, Hypotheses]:
    """The model with the hypotheses' own symbols as known constants, and the two hypotheses."""
    model = with_known(model, read_constants(model, known))
    if free:
        null = eliminate_free(model, null, free)
    model, boundary, op = _read(model, null)
    if op == "!=":
        raise ModelError(f"{null} cannot be a null hypothesis: give an equation or an inequality")
    parts = tuple(Relation(p, op, value) for p, value in boundary)
    if _SIDES[op] and _only_side(model, boundary) == _SIDES[op] and "=" in op:
        raise ModelError(f"{null} holds for every value of the parameter, and leaves no alternative")
    rest = (negated(parts[0]),) if len(parts) == 1 else ()
    if against is None:
        return model, Hypotheses(boundary, parts, rest, -_SIDES[op] or _only_side(model, boundary))
    model, point, other = _read(model, against)
    if dict(point).keys() != dict(boundary).keys():
        raise ModelError("`against` must be about the same parameters as the null hypothesis")
    alternative = tuple(Relation(p, other, value) for p, value in point)
    if alternative == rest:
        return model, Hypotheses(boundary, parts, rest, -_SIDES[op] or _only_side(model, boundary))
    shown = ", ".join(str(public_relation(model, part)) for part in alternative)
    overlap = ModelError(f"the alternative {shown} overlaps the null hypothesis")
    if other == "!=" or alternative == parts or _SIDES[op] * _SIDES[other] > 0:
        raise overlap
    if len(parts) > 1:
        return model, Hypotheses(boundary, parts, alternative, 0)
    facts, start, end = facts_of(model), boundary[0][1], point[0][1]
    side = -_SIDES[op] or _SIDES[other] or (-1 if facts.nonnegative(start - end) else 1)
    apart = Relation(end, ">" if "=" in op and "=" in other else ">=", start)
    apart = apart if side > 0 else Relation(start, apart.op, end)
    if facts.refutes(apart):
        raise overlap
    return model, Hypotheses(boundary, parts, alternative, side, facts.unproved([apart]))


def _only_side(model: Declaration, boundary: Assignment) -> int:
    """A value at an end of the parameter's set has alternatives on one side alone."""
    (parameter, value), *others = boundary
    domain = model.params.get(parameter, REALS)
    return 0 if others else 1 if value == domain.low else -1 if value == domain.high else 0


def _read(model: Declaration, given: Any) -> tuple[Declaration, Assignment, Operator]:
    if "matrices" in model.structure and (found := _read_restrictions(model, given)):
        return found
    if isinstance(given, Mapping):
        return *read_null(model, given, None), "="
    parts = given.args if isinstance(given, And) else (given,)
    if not all(isinstance(part, Relational) for part in parts):
        raise ModelError(
            "a hypothesis is a dict from parameters to their values, such as {mu: 0}, or a relation, such as mu <= 0. "
            "Write an equation as Eq(mu, 0), since Python's == compares formulas"
        )
    solved = [_solved(model, part) for part in parts]
    values = {parameter: value for parameter, _, value in solved}
    if len(parts) > 1 and (len(values) < len(parts) or any(op != "=" for _, op, _ in solved)):
        raise ModelError(f"a hypothesis is one inequality, or an equation for each of some parameters, and not {given}")
    (model, point), op = read_null(model, values, None), solved[0][1]
    if op in ("<", ">") and _only_side(model, point) == -_SIDES[op]:
        raise ModelError(f"{given} holds for no value of the parameter")
    return model, point, op


def _read_restrictions(model: Declaration, given: Any) -> tuple[Declaration, Assignment, Operator] | None:
    """A hypothesis that speaks of vectors. None where it is about scalars, or gives parameters their values."""
    if given is S.false:
        raise ModelError(
            "the hypothesis is False as SymPy reads it. If it sets a matrix equal to a number, "
            "write {C*beta: 0}, or put a matrix of the same shape on each side of Eq"
        )
    parts = given.args if isinstance(given, And) else (given,)
    if isinstance(given, Mapping):
        sides: list[tuple[Any, Operator, Any]] = [(key, "=", value) for key, value in given.items()]
    elif all(isinstance(part, Relational) for part in parts):
        sides = [(part.lhs, as_relation(part).op, part.rhs) for part in parts]
    else:
        return None
    if not any(
        isinstance(side, Basic) and side.has(MatrixSymbol) for left, _, right in sides for side in (left, right)
    ):
        return None
    whole = {model.originals[p] for p in model.params}
    if all(isinstance(left, str) or left in whole for left, _, _ in sides) and {op for _, op, _ in sides} == {"="}:
        return *read_null(model, {left: right for left, _, right in sides}, None), "="
    found = []
    for side in sides:
        model, target, op, value = _read_restriction(model, *side)
        found.append((target, value))
        if op != "=" and len(sides) > 1:
            raise ModelError(f"a hypothesis is one inequality, or several equations, and not {given}")
    _require_independent(model, [target for target, _ in found])
    return model, tuple(found), op


def _solved(model: Declaration, relation: Relational) -> tuple[Symbol, Any, Expr]:
    """The relation with a parameter alone on its left. The value is in the user's symbols."""
    op = as_relation(relation).op
    table = symbol_table(model)
    left, right = (to_plain_symbols(side, table) for side in relation.args)
    for own, other, written, sign in (
        (left, right, relation.rhs, op),
        (right, left, relation.lhs, MIRRORED.get(op, op)),
    ):
        if own in model.params and not mentions(other, [own]):
            return own, sign, written
        # A new letter opposite a standard deviation is one too.
        if isinstance(own**2, Square) and own**2 in model.params and other.is_Symbol and other.name not in table:
            return own**2, sign, written**2
    gap = left - right
    for parameter in model.parameters_in(gap):
        needs: list[Relation] = []
        if (found := solve_monotone(gap, parameter, facts_of(model), needs)) and not needs:
            return parameter, op if found[1] > 0 else MIRRORED.get(op, op), S(to_public(model, found[0]))
    names = model.parameter_list
    raise ModelError(f"{relation} could not be solved for one of the parameters: {names}")


def _read_restriction(
    model: Declaration, left: Any, op: Operator, right: Any
) -> tuple[Declaration, Expr, Operator, Expr]:
    """With the parameters on the left. A new letter that stands alone on a side is a known constant."""
    left, right = (side.as_immutable() if hasattr(side, "as_immutable") else to_exact(side) for side in (left, right))
    new = [s for s in (left, right) if isinstance(s, Symbol | MatrixSymbol) and s.name not in symbol_table(model)]
    model = with_known(model, read_constants(model, dict.fromkeys(new, Reals)))
    first, second = (to_internal(model, side) for side in (left, right))
    if not (isinstance(first, Expr) and isinstance(second, Expr)) or mentions(first - second, model.random):
        raise ModelError(f"a hypothesis compares formulas in the parameters and constants, and not {left} with {right}")
    if shape_of(first) != shape_of(second) and S.Zero not in (first, second):
        raise ModelError(f"{left} is {shape_text(shape_of(first))}, and {right} is {shape_text(shape_of(second))}")
    if not model.depends_on_parameters(first):
        first, second, op = second, first, MIRRORED.get(op, op)
    constant, target = split_terms(first - second, model.depends_on_parameters)
    if target == 0 or model.varies(first - second):
        raise ModelError(f"the comparison of {left} with {right} must hold a parameter, and nothing that is observed")
    if shape_of(target) and op not in ("=", "!="):
        raise ModelError(f"an inequality is about one number, and {left} is {shape_text(shape_of(target))}")
    return model, target, op, -constant


def _require_independent(model: Declaration, targets: Sequence[Expr]) -> None:
    """Each equation counts as a degree of freedom. Where that rests on constants, the results carry a condition."""
    rows = [expanded(normal_form(model, target)).as_coefficients_dict() for target in targets if not shape_of(target)]
    terms = list(dict.fromkeys(term for row in rows for term in row))
    tables = [Matrix(len(rows), len(terms), [row.get(term, 0) for row in rows for term in terms])]
    for first in (scalar_and_factors(target)[1][0] for target in targets if shape_of(target)):
        if isinstance(first, MatrixOf) and not symbols_in(first):
            tables.append(Matrix(*first.args[:2], first.args[2:]))
    if any(table.rank() < table.rows for table in tables):
        raise ModelError("the equations are linearly dependent, so one of them repeats or contradicts the others")
