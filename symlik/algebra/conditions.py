"""State and merge the inequalities that a result needs beyond the declared sets."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from sympy import Basic, Expr, Mul, Piecewise, S

from symlik.algebra.rational import expanded, factorise, shortest, split_terms
from symlik.algebra.signs import Facts, Sign
from symlik.proof.claims import Operator, Relation, as_relational
from symlik.proof.nodes import Indicator
from symlik.proof.steps import Undecided

Conditions = tuple[Relation, ...]


class Unsatisfiable(Undecided):
    """A necessary condition, such as that for convergence, is false, so no other rule is worth trying."""

    def __init__(self) -> None:
        super().__init__("integral.unbounded_part")


def as_inequality(quantity: Expr, op: Operator, facts: Facts) -> Relation:
    """Write `quantity op 0` in its usual form: n > 2, and not (n - 2)/n > 0."""
    factors = Mul.make_args(factorise(quantity))
    rest = Mul(*(factor for factor in factors if not facts.sign(factor).strict))
    if op != "!=" and sum(facts.sign(factor) is Sign.NEGATIVE for factor in factors) % 2:
        rest = -rest
    left, below = split_terms(shortest(rest, expanded(rest)).primitive()[1], lambda term: term.as_coeff_Mul()[0] < 0)
    if below == 0 and left.is_Add and (number := left.as_coeff_Add()[0]):
        left, below = left - number, number
    if left.is_number:
        return Relation(-below, {">": "<", ">=": "<="}.get(op, op), left)  # type: ignore[arg-type]
    return Relation(left, op, -below)


def nonzero_conditions(quantity: Expr, facts: Facts) -> Conditions:
    """The condition that it is not 0, unless it never is."""
    return (as_inequality(quantity, "!=", facts),) if Sign.ZERO in facts.sign(quantity) else ()


def merge_conditions(conditions: Iterable[Relation], facts: Facts) -> Conditions:
    """Drop the conditions that another implies. Raises `Unsatisfiable` if they contradict one another."""
    kept = list(dict.fromkeys(conditions))
    for candidate in list(kept) if len(kept) > 1 else ():
        others = [facts.assuming(other) for other in kept if other != candidate]
        if any(known.refutes(candidate) for known in others):
            raise Unsatisfiable
        if any(known.proves(candidate) for known in others):
            kept.remove(candidate)
    return tuple(kept)


def first_case(cases: Iterable[tuple[Relation, Expr]], otherwise: Callable[[], Expr], facts: Facts) -> Expr:
    """The first case that holds. Those that the facts decide are left out, and the last is built only if needed."""
    kept: list[tuple[Expr, Basic]] = []
    for where, value in cases:
        if where.right.is_infinite or (test := as_relational(where)) is S.false or facts.refutes(where):
            continue
        if test is S.true or facts.proves(where):
            return Piecewise(*kept, (value, True))
        kept.append((value, test))
    return Piecewise(*kept, (otherwise(), True))


def indicator(test: Basic) -> Expr:
    return S.One if test is S.true else S.Zero if test is S.false else Indicator(test)
