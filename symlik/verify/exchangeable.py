"""Test once the claims that differ only in which of a regression's coefficients, or which cells, they are about.

Where exchanging two coefficients together with their covariates, or two chances together with their cells, leaves the
model as it is, a claim is true exactly if its image is. The hundreds of entries of an information matrix then come
down to two.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import fields, replace
from typing import Any

from sympy import Add, Basic, Eq, MatrixBase, Mul, S, Symbol, ordered

from symlik.proof.claims import AllOf, Regular, Relation
from symlik.proof.declaration import Declaration, once
from symlik.proof.nodes import Density, Lik, LogLik, Maximiser, contains_node, map_args, symbols_in

_FEWEST, _MOST_NAMED = 6, 4

Pair = tuple[Symbol, Basic]
"""A parameter, and its covariate or the event that an observation falls in its cell."""


class _Unknown(Exception):
    """A part may refer to a parameter by its name or its place, which no exchange of symbols would follow."""


@once
def symmetry_of(model: Declaration) -> Symmetry | None:
    if model.structure or model.previous or model.latent or len(model.params) < _FEWEST - 1:
        return None
    return _among_coefficients(model) if model.covariates else _among_cells(model)


def _among_cells(model: Declaration) -> Symmetry | None:
    """Where each parameter is one cell's chance, a last cell has the rest, and the sets say only that."""
    (x, support), *others = model.support.items()
    chances = list(model.params)
    if others or support.values is None or len(support.values) != len(chances) + 1 or len(chances) < _FEWEST:
        return None
    first = replace(model.params[chances[0]], high=S.One)
    if first.low != 0 or first.discrete or first.low_open != first.high_open:
        return None
    if any(model.params[p] != replace(first, high=1 - Add(*chances[:k])) for k, p in enumerate(chances)):
        return None
    masses = {model.density.xreplace({x: value}): value for value in support.values}
    if masses.keys() != {*chances, 1 - Add(*chances)}:
        return None
    return Symmetry(model, [(p, Eq(x, masses[p], evaluate=False)) for p in chances], x)


def _among_coefficients(model: Declaration) -> Symmetry | None:
    in_sets = frozenset().union(*(domain.symbols for domain in model.domains.values()))
    products = (term.args[-2:] for term in ordered(model.density.atoms(Mul)))
    partner = {
        b: x
        for factors in products
        for b, x in (factors, factors[::-1])
        if b in model.params and x in model.covariates and in_sets.isdisjoint(factors)
    }
    pairs = [(b, partner[b]) for b in model.params if b in partner]

    def is_like_the_last(pair: Pair) -> bool:
        exchange = dict(zip((*pair, *pairs[-1]), (*pairs[-1], *pair), strict=True))
        same_sets = all(model.domains[old] == model.domains[new] for old, new in exchange.items())
        return same_sets and model.density.xreplace(exchange) == model.density

    alike = list(filter(is_like_the_last, pairs))
    return Symmetry(model, alike) if len({x for _, x in alike}) == len(alike) >= _FEWEST else None


class Symmetry:
    def __init__(self, model: Declaration, pairs: list[Pair], label: Symbol | None = None) -> None:
        """`label` is the variable whose values are the cells. A claim may only ask which of them it is."""
        self._label = label
        self._own_arguments = tuple(model.params), (*model.support, *model.params)
        self._pairs, self._place = pairs, {s: k for k, pair in enumerate(pairs) for s in pair}
        self._named: dict[Basic, tuple[int, ...]] = {}

    def representative(self, record: Any) -> Any:
        """The image of some claims in which the coefficients that they single out are the first ones."""
        try:
            named = list(dict.fromkeys(self._places(record)))
        except _Unknown:
            return record
        if len(named) > _MOST_NAMED:
            return record
        return self._image(record, self._moves([*named, *(k for k in range(len(self._pairs)) if k not in named)]))

    def _moves(self, order: list[int]) -> dict[Basic, Basic]:
        return {s: t for new, old in enumerate(order) for s, t in zip(self._pairs[old], self._pairs[new], strict=True)}

    def _places(self, part: Any) -> Iterator[int]:
        if isinstance(part, Relation | AllOf | Regular):
            part = tuple(getattr(part, field.name) for field in fields(part))
        if type(part) is tuple:
            for member in part:
                yield from self._places(member)
        elif isinstance(part, Basic) and not isinstance(part, MatrixBase) and not contains_node(part, Maximiser):
            if part not in self._named:
                self._named[part] = self._places_in_formula(part)
            yield from self._named[part]
        elif not isinstance(part, str | bool | None):
            raise _Unknown

    def _places_in_formula(self, formula: Basic) -> tuple[int, ...]:
        if formula in self._place:
            return (self._place[formula],)
        if formula.is_Equality and formula.lhs == self._label and formula.rhs.is_Number:
            return ()
        if formula == self._label:
            raise _Unknown
        if formula.is_Add and len(formula.args) >= len(self._pairs) and self._is_symmetric(formula):
            if self._label in symbols_in(formula):
                list(self._places(formula.args))  # it may yet hold the label's own value
            return ()
        if isinstance(formula, Lik | LogLik | Density):
            # Their arguments go by place. At the model's own symbols they are as symmetric as the density.
            if formula.args not in self._own_arguments:
                raise _Unknown
            return ()
        return tuple(dict.fromkeys(self._places(formula.args)))

    def _is_symmetric(self, formula: Basic) -> bool:
        """One exchange and one rotation generate every permutation."""
        first, second, *rest = range(len(self._pairs))
        orders = [second, first, *rest], [second, *rest, first]
        return all(formula.xreplace(self._moves(order)) == formula for order in orders)

    def _image(self, part: Any, moves: dict[Basic, Basic]) -> Any:
        if type(part) is tuple:
            return tuple(self._image(member, moves) for member in part)
        if isinstance(part, Relation | AllOf | Regular):
            return replace(part, **{f.name: self._image(getattr(part, f.name), moves) for f in fields(part)})
        if not isinstance(part, Basic) or not self._named[part]:
            return part
        return moves[part] if part in moves else map_args(part, lambda inner: self._image(inner, moves))
