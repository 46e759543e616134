"""Bind and substitute written indices. x_j is `Nth(x, j)` until a sum over the whole sample absorbs j."""

from __future__ import annotations

from collections.abc import Iterator
from operator import attrgetter
from typing import Any

from sympy import Basic, Expr, Integer, Product, Sum, Symbol
from sympy.concrete.expr_with_limits import ExprWithLimits

from symlik.proof.declaration import Declaration
from symlik.proof.nodes import Aggregate, At, Moment, Nth, Prod, Total, at_observation, map_args, outermost, symbols_in
from symlik.proof.samples import own_size

ANY_INDEX = "?"
"""Among the bound letters, marks a sum whose index is not written."""


class BoundIndex(Symbol):
    """An index of summation or a variable of integration. It is never the model's symbol of the same name."""


def unbound_indices(expr: Basic, outside_moments: bool = False) -> list[BoundIndex]:
    """The bound letters that nothing in the expression binds, in alphabetical order."""

    def visit(node: Basic) -> Iterator[BoundIndex]:
        if isinstance(node, BoundIndex):
            yield node
        elif any(isinstance(symbol, BoundIndex) for symbol in symbols_in(node)):
            if outside_moments and isinstance(node, Moment):
                return
            own = node.variables if isinstance(node, ExprWithLimits) else ()
            own = node.args[1::2] if isinstance(node, At) else own
            yield from (letter for part in node.args for letter in visit(part) if letter not in own)

    return sorted(set(visit(expr)), key=attrgetter("name"))


def observation(model: Declaration, body: Expr, position: Expr) -> Expr:
    """The value of `body` at a position. In a chain, x_{t-1} is the previous observation at t."""
    if body == model.index:
        return position
    back = 1 - position if position.is_Integer else -position.as_coeff_Add()[0]
    if back in range(1, len(model.lags(body)) + 1):
        return observation(model, model.previous[body], position + 1)
    return body if model.n == 1 and (position == 1 or position.is_Symbol) else Nth(body, position)


def without_position(value: Expr) -> Expr:
    """x for x_j. Anything else stays as it is."""
    return value.body if isinstance(value, Nth) else value


def position_letters(expr: Basic) -> set[Symbol]:
    """The symbols in the subscripts of its observations."""
    return {symbol for part in outermost(expr, Nth) for symbol in symbols_in(part.args[1])}


def substitute_index(model: Declaration, expr: Basic, letter: BoundIndex, position: Expr) -> Any:
    """The expression with a position put for a letter."""
    if letter not in symbols_in(expr) or (isinstance(expr, ExprWithLimits) and letter in expr.variables):
        return expr
    if expr == letter:
        return position
    changed = map_args(expr, lambda part: substitute_index(model, part, letter, position))
    return observation(model, *changed.args) if isinstance(changed, Nth) else changed


def drop_index(model: Declaration, expr: Basic, letter: BoundIndex) -> Any | None:
    """The expression about the typical observation in place of the letter's, or None where it needs the letter."""

    def visit(node: Basic) -> Any:
        if letter not in symbols_in(node) or (isinstance(node, ExprWithLimits) and letter in node.variables):
            return node
        if node == letter:
            return model.index
        if isinstance(node, Nth) and node.args[1] == letter:
            return node.body
        return node if isinstance(node, Aggregate) else map_args(node, visit)

    result = visit(expr)
    return None if letter in unbound_indices(result) else result


def sample_aggregate(model: Declaration, kind: type[Aggregate], body: Expr, letter: BoundIndex | None) -> Expr | None:
    """The aggregate of a body, or None where that would hide another observation's index."""
    inside = body if letter is None else drop_index(model, body, letter)
    if (
        inside is None
        or unbound_indices(inside)
        or (model.samples and (own_size(inside) is None or model.index in symbols_in(inside)))
    ):
        return None
    return kind(inside)


def range_aggregate(
    model: Declaration, kind: type[Aggregate], body: Expr, letter: BoundIndex, low: Expr, high: Expr
) -> Expr:
    """A sum or product with any limits: an aggregate where it has one term for each observation."""
    if high in (0, 1) and str(low.as_coeff_Add()[1]) in ("n", "N"):
        low, high = high, low  # From n down to 1 has the same terms, and is not meant to be empty.
    positions = any(letter in symbols_in(node.args[1]) for node in outermost(body, Nth))
    if high - low + 1 == model.n and (low == 1 or positions):
        whole = sample_aggregate(model, kind, substitute_index(model, body, letter, letter + low - 1), letter)
        if whole is not None:
            return whole
    if low == 1 and high == model.n:
        body = at_observation(body, {x: observation(model, x, letter) for x in model.varying})
    return {Total: Sum, Prod: Product}[kind](body, (letter, low, high))


def resolve_free_indices(model: Declaration, expr: Basic) -> Any:
    """Settle the indices that nothing binds: one is the typical observation, and several are different ones."""
    letters = unbound_indices(expr)
    if len(letters) == 1 and (settled := drop_index(model, expr, letters[0])) is not None:
        return settled
    for number, letter in enumerate(letters, 1):
        expr = substitute_index(model, expr, letter, Integer(number))
    return expr
