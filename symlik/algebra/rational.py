"""Factorise and expand rational functions, and extract polynomial coefficients."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple, TypeVar

from sympy import Add, Basic, Expr, Mul, S

from symlik.algebra.function_field import LARGEST_POWER, FunctionField, terms_of
from symlik.construct import add, divide, multiply, negative, raise_to
from symlik.proof.nodes import Mean, Named, Total, mentions

Part = TypeVar("Part")
Coefficients = dict[tuple[int, ...], Expr]


@lru_cache(maxsize=1 << 12)
def factorise(expr: Expr) -> Expr:
    """One fraction in lowest terms, factored."""
    if not expr.args or _is_product_of_atoms(expr) or _is_sum_of_atoms(expr):
        return expr

    def rewrite(field: FunctionField) -> Expr:
        fraction = field.read(expr)
        if field.has_radicals:
            # Before factoring, or sqrt(a)**2 - 1 would split into two brackets.
            lowered = field.write(fraction)
            if field.reducible and lowered != expr:
                return factorise(lowered)
        return field.write(field.factor(fraction))

    try:
        return FunctionField().solve(rewrite)
    except ZeroDivisionError:
        return S.NaN


def _is_product_of_atoms(expr: Expr) -> bool:
    return all(
        not part.args or isinstance(part, Total | Mean) or (part.is_Pow and part.base.is_Symbol and part.exp.is_Integer)
        for part in Mul.make_args(expr)
    )


def _is_sum_of_atoms(expr: Expr) -> bool:
    """Such as 1 - p. A number that came out of it would be multiplied in again."""
    if not (expr.is_Add and expr.is_commutative):
        return False
    parts = [term.as_coeff_Mul(rational=True)[1] for term in expr.args]
    are_atoms = all(part is S.One or part.is_Symbol or isinstance(part, Total | Mean) for part in parts)
    return are_atoms and expr == add(*expr.args)


def is_arithmetic(node: Basic) -> bool:
    return bool(node.is_Add or node.is_Mul or (node.is_Pow and node.exp.is_Integer))


def is_zero(expr: Expr) -> bool:
    """Whether it is proved to be identically 0."""
    if not expr.args:
        return expr == 0

    def vanishes(field: FunctionField) -> bool | None:
        if not field.read(expr).number:
            return True
        return None if field.has_radicals else False

    try:
        answer = FunctionField().solve(vanishes)
    except ZeroDivisionError:
        return False
    return factorise(expr) == 0 if answer is None else answer


def expanded(expr: Expr) -> Expr:
    """A sum of products, with nothing left to multiply out above the line."""
    return add(*terms_of(expr))


def coefficients(expr: Expr, atoms: Sequence[Expr], holds: Callable[[Expr], bool] | None = None) -> Coefficients | None:
    """As a polynomial in the atoms, negative powers allowed; None if it isn't one.

    The coefficients are not multiplied out. `holds` may say which parts are to count as holding an atom.
    """
    place = {atom: k for k, atom in enumerate(atoms)}
    constant = (0,) * len(atoms)

    are_symbols = all(atom.is_Symbol for atom in atoms)

    def contains(part: Basic) -> bool:
        return mentions(part, place) if are_symbols else part in place or any(map(contains, part.args))

    def read(part: Expr) -> Coefficients | None:
        if part in place:
            return {tuple(int(k == place[part]) for k in range(len(atoms))): S.One}
        if not (holds or contains)(part):
            return {constant: part}
        if part.is_Pow and part.exp.is_Integer and abs(part.exp) <= LARGEST_POWER:
            base = read(part.base)
            if base is not None and len(base) == 1:
                return {tuple(k * part.exp.p for k in powers): raise_to(c, part.exp) for powers, c in base.items()}
            return None if base is None or part.exp < 0 else _product([base] * int(part.exp))
        if not (part.is_Add or part.is_Mul):
            return None
        parts = []
        for argument in part.args:
            if (found := read(argument)) is None:
                return None
            parts.append(found)
        return _product(parts) if part.is_Mul else _sum((c, k) for found in parts for k, c in found.items())

    return read(S(expr))


def linear_weights(
    expr: Expr, atoms: Sequence[Expr], holds: Callable[[Expr], bool] | None = None
) -> dict[Expr, Expr] | None:
    """The weight of each atom that it holds, and under the key 1 the rest; None unless it is linear in the atoms."""
    terms = coefficients(expr, atoms, holds) if atoms else None
    if terms is None or any(min(powers) < 0 or sum(powers) > 1 for powers in terms):
        return None
    return {atoms[powers.index(1)] if any(powers) else S.One: weight for powers, weight in terms.items()}


class Line(NamedTuple):
    intercept: Expr
    slope: Expr

    def at(self, value: Expr) -> Expr:
        return self.intercept + self.slope * value

    @property
    def root(self) -> Expr:
        return divide(negative(self.intercept), self.slope)


def as_line(expr: Expr, atom: Expr) -> Line | None:
    """As a + b * atom, where b is not 0 as written; None for any other expression."""
    found = coefficients(expr, [atom])
    return Line(found.get((0,), S.Zero), found[1,]) if found and found.keys() - {(0,)} == {(1,)} else None


def collect_weights(pairs: Iterable[tuple[Expr, Part]]) -> dict[Part, Expr]:
    """From pairs of a weight and a part, the total weight of each part."""
    weights: dict[Part, list[Expr]] = {}
    for weight, part in pairs:
        weights.setdefault(part, []).append(weight)
    return {part: add(*own) for part, own in weights.items()}


def _sum(terms: Iterable[tuple[Expr, tuple[int, ...]]]) -> Coefficients:
    return {powers: weight for powers, weight in collect_weights(terms).items() if weight != 0}


def _product(parts: list[Coefficients]) -> Coefficients:
    whole = parts[0]
    for part in parts[1:]:
        whole = _sum(
            (multiply(a, b), tuple(map(operator.add, j, k))) for j, a in whole.items() for k, b in part.items()
        )
    return whole


def split_factors(expr: Expr, chosen: Callable[[Expr], bool]) -> tuple[Expr, Expr]:
    """The product of the factors that are not chosen, and of those that are."""
    factors = Mul.make_args(expr)
    picked = [factor for factor in factors if chosen(factor)]
    if len(picked) in (0, len(factors)):
        return (S.One, expr) if picked else (expr, S.One)
    return multiply(*(factor for factor in factors if factor not in picked)), multiply(*picked)


def split_terms(expr: Expr, chosen: Callable[[Expr], bool]) -> tuple[Expr, Expr]:
    """The sum of the terms that are not chosen, and of those that are."""
    terms = Add.make_args(expr)
    picked = [term for term in terms if chosen(term)]
    return add(*(term for term in terms if term not in picked)), add(*picked)


@lru_cache(maxsize=1 << 12)
def length(expr: Basic) -> int:
    """Estimate the printed length, to choose among equal forms."""
    if not expr.args or isinstance(expr, Named):
        return 0 if expr is S.NegativeOne else 2
    own = 0 if expr.is_Mul or expr.is_Pow or isinstance(expr, Mean) else len(expr.args) - 1 if expr.is_Add else 2
    return own + sum(map(length, expr.args)) + 2 * (expr.is_Add and S.NegativeOne in expr.args)


def shortest(*forms: Expr) -> Expr:
    """The first of the forms with the least `length`."""
    return min(forms, key=length)
