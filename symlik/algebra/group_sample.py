"""One group, or one weighted copy of the sample, as a scalar model of its own."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import reduce
from operator import and_
from typing import Any

from sympy import Basic, Expr, Mul, Product, S, Sum, Symbol, Tuple, sqrt

from symlik.algebra.family_sums import count_of, free_label
from symlik.algebra.rational import split_factors
from symlik.algebra.signs import facts_of
from symlik.proof.declaration import Declaration, once
from symlik.proof.domain import POSITIVE, REALS, Domain
from symlik.proof.families import FamilyLetter, Member
from symlik.proof.family_formulas import (
    NamedMember,
    Subsample,
    estimate_of,
    group_event,
    index_limits,
    named_member,
    rebuilt,
    split_selectors,
    unbound_symbols,
)
from symlik.proof.matrices import Eye, MatrixLetter, Stacked, is_matrix, shape_of
from symlik.proof.nodes import (
    Aggregate,
    Estimate,
    Largest,
    Mean,
    Median,
    Named,
    Prod,
    Smallest,
    Square,
    Total,
    mentions,
    symbols_in,
)
from symlik.proof.steps import Undecided


def common_weight(model: Declaration, body: Expr, indices: Sequence[Expr]) -> Expr:
    """The factors that every sum over the sample has, which say how much an observation counts for these indices."""

    def weights(node: Basic) -> Iterator[set[Expr]]:
        if isinstance(node, Total):
            yield {f for f in Mul.make_args(node.body) if mentions(f, indices) and not model.depends_on_parameters(f)}
        else:
            yield from (found for part in node.args for found in weights(part))

    shared = reduce(and_, [*weights(body)] or [set()])
    return Mul(*filter(facts_of(model).nonnegative, shared))


@once
def _scalar_model(model: Declaration, density: Expr, n: Expr, *roles: Any) -> Declaration:
    """One object for one law, so that its lemmas are proved once."""
    *sets, originals = map(dict, roles)
    return Declaration(density, *sets, {}, model.index, n, originals | model.originals)  # type: ignore[arg-type,call-arg]


class GroupSample:
    """`to_scalars` writes a formula about the group with the group as the whole sample. `from_scalars` undoes that.

    With the weight None, the group is the typical observation alone.
    """

    def __init__(self, model: Declaration, weight: Expr | None, indices: Sequence[Expr]) -> None:
        self.model, self.weight, self.indices = model, weight, tuple(indices)
        self.selectors, rest = split_selectors(model, S.One if weight is None else weight)
        self.is_subset = rest == 1
        if weight is None:
            self.size = self.n = S.One
        else:
            label = free_label(model, "N", "M", "C")
            self.size = count_of(model, self.selectors) if rest == 1 else named_member(label, Total(weight), indices)
            self.n = model.n if weight == 1 else Symbol(f"{label}_{self._subscript(indices)}")
        self.symbols: dict[Expr, Symbol] = {}
        self._sets: dict[Symbol, Domain] = {}
        self._labels: dict[Expr, str] = {}

    def _subscript(self, indices: Sequence[Expr]) -> str:
        return ",".join(str(index).replace("'", "") for index in indices)

    def to_scalars(self, expr: Basic) -> Any:
        model = self.model
        if expr in self.selectors:
            return self.to_scalars(self.selectors[expr])
        if self.weight is not None and expr in (self.size, Total(self.weight)):
            return self.n
        if isinstance(expr, Member):
            member = Member(expr.letter, *(self.selectors.get(index, index) for index in expr.indices))
            name = f"{member.letter.root_name}_{self._subscript(member.indices)}"
            domain = model.domains[member.letter].mapped(self.to_scalars)
            domain = domain if is_matrix(member) else replace(domain, constraint=None)
            return self._stand_in(member, name, domain, squared=member.letter.name != member.letter.root_name)
        if expr == model.n and self.n != expr:
            return self._stand_in(expr, "total size", Domain.whole(S.One, S.Infinity))
        if expr == model.index and self.weight != 1:
            return self._stand_in(expr, "position", Domain.whole(S.One, S.Infinity))
        if isinstance(expr, Sum | Product) and not mentions(expr, {*model.params, *model.random}):
            return self._stand_in(expr, "c", POSITIVE if facts_of(model).positive(expr) else REALS)
        if isinstance(expr, Named):
            return self.to_scalars(expr.body)
        if isinstance(expr, Total) and self.weight is not None:
            own = Mul.make_args(self.weight)
            rest, weight = split_factors(expr.body, lambda factor: factor in own)
            if weight == self.weight:
                return Total(self.to_scalars(rest))
        if isinstance(expr, Stacked) and self.is_subset and self.weight is not None:
            selectors, row = split_selectors(model, expr.body)
            if selectors == self.selectors:
                return Stacked(self.to_scalars(row), self.n)
        if isinstance(expr, Subsample) and expr.event == group_event(self.selectors):
            return rebuilt(expr.statistic, self.to_scalars)
        if isinstance(expr, Aggregate | Sum | Product):
            raise Undecided("families.not_separable")
        return rebuilt(expr, self.to_scalars)

    def _stand_in(self, node: Expr, name: str, domain: Domain, squared: bool = False) -> Symbol:
        if node not in self.symbols:
            taken = {symbol.name.removesuffix("^2") for symbol in (*self.model.domains, *self.symbols.values())}
            while name in taken:
                name += "0"
            symbol = Square.of(name) if squared else Symbol(name)
            if shape := shape_of(node):
                symbol = MatrixLetter(name, *shape, getattr(node, "symmetric", False))
            self.symbols[node] = symbol
            self._sets[symbol] = domain
        return self.symbols[node]

    def sampling_model(self, *formulas: Expr, unknown: Expr | None = None) -> Declaration:
        """The group's own law. It declares whatever these scalar formulas hold. `unknown` is its only parameter."""
        model, density = self.model, self.to_scalars(self.model.density)
        members = (node for node in self.symbols if isinstance(node, Member) and node.letter in model.params)
        own = [unknown] if unknown else [*members, *(p for p in model.params if not isinstance(p, FamilyLetter))]
        ends = Tuple(
            density, *(self.to_scalars(end) for domain in model.support.values() for end in (domain.low, domain.high))
        )
        return self.declaration(density, [p for p in own if mentions(ends, [self.to_scalars(p)])], *formulas)

    def declaration(self, density: Expr, unknowns: Sequence[Expr], *others: Expr) -> Declaration:
        """`density` and the `others` are in scalars. What is not among the `unknowns` is a constant or a covariate."""
        model = self.model

        def sets(role: Mapping[Symbol, Domain]) -> dict[Symbol, Domain]:
            kept = (s for s in role if not isinstance(s, FamilyLetter) and s not in self.selectors)
            return {s: role[s].mapped(self.to_scalars) for s in kept}

        support = sets(model.support)
        covariates = sets(model.covariates | {u: model.domains[u] for u in model.previous.values()})
        known = sets(model.known | model.params)
        for k in frozenset().union(*map(unbound_symbols, self.indices)):
            known.setdefault(k, Domain.whole(*index_limits(model, k)[1:]) if k != model.index else REALS)
        chosen = [self.to_scalars(unknown) for unknown in unknowns]
        for node, symbol in self.symbols.items():
            (covariates if self.weight is not None and model.varies(node) else known)[symbol] = self._sets[symbol]
        params = {symbol: known.pop(symbol) for symbol in chosen}
        used = symbols_in(Tuple(density, *others)).union(
            *(domain.symbols for domain in (*support.values(), *params.values()))
        )
        covariates = {s: domain for s, domain in covariates.items() if s in used}
        used |= set(model.dimensions) & {
            s for letter in used for size in shape_of(letter) or () for s in symbols_in(size)
        }
        for symbol in reversed([*model.domains]):
            used |= model.domains[symbol].symbols if symbol in used else set()
        known = {s: domain for s, domain in known.items() if s in used and s != model.index}
        if not self.is_subset:
            known[self.n] = POSITIVE  # a sum of weights need not be whole
        originals = {
            s: Symbol(s.root_name) ** 2 if isinstance(s, Square) else s for s in (*known, *params, *covariates)
        }
        sets_in_order = (tuple(role.items()) for role in (support, params, known, covariates, originals))
        return _scalar_model(model, density, self.n, *sets_in_order)

    def from_scalars(self, expr: Basic) -> Any:
        if expr.is_Symbol:
            shown = next((node for node, symbol in self.symbols.items() if symbol == expr), expr)
            return self.size if expr == self.n else shown
        if isinstance(expr, Estimate):
            member = next((node for node, symbol in self.symbols.items() if symbol.name == expr.label), None)
            value = self.from_scalars(expr.body)
            return Estimate(expr.label, value, expr.mark) if member is None else estimate_of(member, value)
        if isinstance(expr, Named) and len(expr.args) == 2:
            return self.named(expr.label, self.from_scalars(expr.body))
        if isinstance(expr, Eye) and expr.args[0] == self.n != self.model.n:
            raise Undecided("families.not_separable")
        if not isinstance(expr, Aggregate) or self.weight in (None, 1):
            return rebuilt(expr, self.from_scalars)
        body = self.from_scalars(expr.body)
        if isinstance(expr, Total):
            return Total(self.weight * body)
        if isinstance(expr, Mean):
            mean = Total(self.weight * body) / self.size
            return named_member(body.name, mean, self.indices, "bar") if type(body) in (Symbol, MatrixLetter) else mean
        if isinstance(expr, Stacked):
            # With rows of 0 for the other groups, X'X and X'y are the sums over this one.
            rows = Stacked(body * (self.weight if self.is_subset else sqrt(self.weight)), self.model.n)
            label = body.name.upper() if is_matrix(body) and body.is_Symbol else getattr(body, "name", "")
            return named_member(label, rows, self.indices) if body.is_Symbol else rows
        if isinstance(expr, Prod):
            return Prod(body**self.weight)
        if not (self.is_subset and isinstance(expr, Largest | Smallest | Median)):
            raise Undecided("families.not_separable")
        return Subsample(Tuple(type(expr)(body), group_event(self.selectors)))

    def named(self, label: str, definition: Expr) -> NamedMember:
        """No two formulas get one label."""
        if definition not in self._labels:
            spare = (self.model.unused("r", "w", "h", "v", besides=frozenset(self._labels.values())).name,)
            self._labels[definition] = next(name for name in (label, *spare) if name not in self._labels.values())
        return named_member(self._labels[definition], definition, self.indices)
