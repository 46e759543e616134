"""Rewrite a model with families, and its claims, in scalars at given sizes.

Each member becomes a symbol. A simplex becomes nested intervals, with its last member as 1 minus the others. Any
matrix nodes stay as they are.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields, replace
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

from sympy import (
    Add,
    And,
    Basic,
    Eq,
    Expr,
    Integer,
    Integral,
    Mul,
    Piecewise,
    Pow,
    Product,
    S,
    Sum,
    Symbol,
    Tuple,
    exp,
    log,
)

from symlik.errors import ModelError
from symlik.laws.family import Distribution
from symlik.numeric.constrained_points import ExtraDomains
from symlik.numeric.evaluator import COMPARISONS, NotEvaluable
from symlik.proof.claims import (
    AllOf,
    Claim,
    Relation,
    Sufficient,
)
from symlik.proof.declaration import Declaration, once
from symlik.proof.domain import Domain
from symlik.proof.families import FamilyLetter, Member
from symlik.proof.family_formulas import (
    FamilyIntegral,
    declared_indices,
    free_indices,
    is_simplex,
    over_range,
    parameter_key,
    rebuilt,
    split_selectors,
)
from symlik.proof.matrices import MatrixLetter, is_matrix
from symlik.proof.named_functions import is_named_function
from symlik.proof.nodes import (
    At,
    Density,
    Estimate,
    Expect,
    Indicator,
    Info,
    Lik,
    LogLik,
    Maximiser,
    Named,
    Nth,
    Partial,
    Prod,
    Square,
    Total,
    evaluated_at,
    mle_of,
    symbols_in,
)

Position = tuple[int, ...]
Indices = Mapping[Symbol, Expr]
Members = Mapping[FamilyLetter, Mapping[Position, Expr]]

_MOST_INTEGRALS = 2


class LoweredClaim(NamedTuple):
    """The arguments of a scalar test."""

    model: Declaration
    claim: Claim
    conditions: tuple[Relation, ...]
    over: ExtraDomains


@once
def family_lowering_at(
    model: Declaration, sizes: tuple[tuple[Symbol, Integer], ...], untied: bool = False
) -> FamilyLowering:
    return FamilyLowering(model, dict(sizes), untied)


class FamilyLowering:
    """One model at one size of each range."""

    def __init__(self, source: Declaration, sizes: Mapping[Symbol, Integer], untied: bool = False) -> None:
        """With `untied`, the last member of a simplex is a symbol too, for values that are known to sum to 1."""
        self.source, self.sizes, self.untied = source, dict(sizes), untied
        self.members: dict[FamilyLetter, dict[Position, Expr]] = {}
        self.columns: dict[FamilyLetter, Symbol] = {}
        """The families that have a member for each observation, and are taken as covariates."""
        self.symbols: dict[FamilyLetter, dict[Position, Symbol]] = {}
        """The members that vary freely."""
        self._sets: dict[Symbol, Domain] = {}
        self._formulas: dict[Any, Any] = {}
        for letter in (symbol for symbol in source.domains if isinstance(symbol, FamilyLetter)):
            self._add_family(letter)

    def _add_family(self, letter: FamilyLetter) -> None:
        domain = self.domain(self.source.domains[letter])
        if not all(end.xreplace(self.sizes).is_Integer for ends in letter.ranges for end in ends):
            self.columns[letter] = column = self._symbol(letter, ())
            self._sets[column] = domain
            return
        members, symbols = self.members.setdefault(letter, {}), self.symbols.setdefault(letter, {})
        *leading, last = (self._range(*ends) for ends in letter.ranges)
        tied = is_simplex(self.source, letter) and not self.untied
        domain = replace(domain, constraint=None) if is_simplex(self.source, letter) else domain
        for row in product(*leading):
            left = S.One
            for position in ((*row, k) for k in last):
                if tied and position[-1] == last[-1]:
                    members[position] = left
                    continue
                members[position] = symbols[position] = symbol = self._symbol(letter, position)
                self._sets[symbol] = replace(domain, high=left) if tied else domain
                left -= symbol if tied else 0

    def _symbol(self, letter: FamilyLetter, position: Position) -> Symbol:
        name = letter.root_name + (f"[{','.join(map(str, position))}]" if position else "")
        if letter.member_shape:
            plain = f"{letter.name}_{position[0]}"
            name = name if any(symbol.name == plain for symbol in self.source.domains) else plain
            rows, cols = (size.xreplace(self.sizes) for size in letter.member_shape)
            return MatrixLetter(name, rows, cols, letter.symmetric)
        return Symbol(name) if letter.name == letter.root_name else Square.of(name)

    def _range(self, low: Expr, high: Expr) -> range:
        return range(int(low.xreplace(self.sizes)), int(high.xreplace(self.sizes)) + 1)

    @cached_property
    def model(self) -> Declaration:
        source = self.source

        def sets(role: Mapping[Symbol, Domain]) -> dict[Symbol, Domain]:
            found: dict[Symbol, Domain] = {}
            for symbol, domain in role.items():
                if isinstance(symbol, FamilyLetter):
                    found |= {own: self._sets[own] for own in self.symbols.get(symbol, {}).values()}
                elif symbol not in self.sizes:
                    found[self.formula(symbol)] = self.domain(domain)
            return found

        originals = {self.formula(s): key for s, key in source.originals.items() if not isinstance(s, FamilyLetter)}
        originals |= {s: Symbol(s.root_name) ** 2 if isinstance(s, Square) else s for s in self._sets}
        covariates = sets(source.covariates) | {column: self._sets[column] for column in self.columns.values()}
        return replace(
            source, density=self.formula(source.density), support=sets(source.support), params=sets(source.params),
            known=sets(source.known), covariates=covariates, n=self.formula(source.n), originals=originals, where={},
            written=None, base=None, over={},
        )  # fmt: skip

    def require_members_exist(self) -> None:
        """Raise `ModelError` if an observation can pick a member that its family lacks."""
        source, domains = self.source, self.model.domains
        for member in () if source.density.has(Piecewise) else source.density.atoms(Member):
            for index, (low, high) in zip(member.indices, member.letter.ranges, strict=True):
                picking = sorted(symbols_in(index) & source.varying - {source.index}, key=str)
                if not picking or not symbols_in(index) <= {*picking, *self.sizes}:
                    continue
                allowed, listed = self._range(low, high), [domains[s].values or _ends(domains[s]) for s in picking]
                taken = (index.xreplace(self.sizes | dict(zip(picking, own, strict=True))) for own in product(*listed))
                if not all(domains[s].discrete for s in picking) or not all(
                    v.is_Integer and v.p in allowed for v in taken
                ):
                    raise ModelError(
                        f"{index} picks a member of {member.letter.root_name}, so its values must be whole numbers "
                        f"from {low} to {high}"
                    )

    def places(self, indices: Sequence[Symbol]) -> list[dict[Symbol, Expr]]:
        """Every value of these indices."""
        domains = self.source.domains
        ranges = (self._range(domains[k].low, domains[k].high) for k in indices)
        return [dict(zip(indices, map(Integer, place), strict=True)) for place in product(*ranges)]

    def describe(self, at: Indices) -> str:
        return ", ".join(f"{symbol} = {value}" for symbol, value in {**self.sizes, **at}.items())

    def domain(self, domain: Domain, at: Indices | None = None) -> Domain:
        lowered = domain.mapped(lambda end: self.formula(end, at))
        return Domain.whole(lowered.low, lowered.high) if lowered.integer and lowered != domain else lowered

    def claim(
        self, claim: Claim, conditions: Sequence[Relation], over: ExtraDomains, at: Indices
    ) -> LoweredClaim | None:
        """None if the conditions rule out these sizes."""
        lowered = self.conditions(conditions, at)
        if lowered is None:
            return None
        return LoweredClaim(self.model, self._record(claim, at), lowered, self._record(over, at))

    def conditions(self, conditions: Sequence[Relation], at: Indices) -> tuple[Relation, ...] | None:
        """A condition is on every member. A case that an equation in the data singles out is on the member `at`."""
        found = []
        for condition in conditions:
            defines = sets_every_member(condition)
            own = at if condition.op == "=" and not defines else {}
            for place in self.places([k for k in free_indices(self.source, *condition.sides) if k not in own]):
                lowered = self._record(condition, {**own, **place})
                gap = lowered.left - lowered.right
                if gap.is_Rational and not COMPARISONS[lowered.op](gap, 0):
                    return None
                if lowered.op == ">" and self._is_positive(gap):
                    continue  # the search for the edge of a condition that always holds is long
                if not gap.is_Rational and not (defines and lowered.left.is_Add):
                    found.append(lowered)
        return tuple(dict.fromkeys(found))

    def _is_positive(self, expr: Expr) -> bool:
        """By its form, as the sum of a component's responsibilities is."""
        if isinstance(expr, exp) or (expr.is_Number and expr > 0):
            return True
        if (own := self.model.domains.get(expr)) is not None:
            return bool(own.low == 0 and own.low_open and expr.is_commutative)
        if expr.is_Add and any(own.high_open and own.high - symbol == expr for symbol, own in self._sets.items()):
            return True
        parts = [expr.base] if expr.is_Pow else [expr.body] if isinstance(expr, Named | Total) else expr.args
        is_built = expr.is_Add or expr.is_Mul or isinstance(expr, Pow | Named | Total)
        return expr == S.Pi or (is_built and all(map(self._is_positive, parts)))

    def _record(self, record: Any, at: Indices) -> Any:
        if isinstance(record, Basic):
            return self.formula(record, at)
        if isinstance(record, Domain):
            return self.domain(record, at)
        if isinstance(record, Distribution):
            return Distribution(record.family, tuple(self.formula(part, at) for part in record.arguments))
        if isinstance(record, Sufficient):
            every = ((s, place) for s in record.statistics for place in self.places(free_indices(self.source, s)))
            statistics = tuple(self.formula(*pair) for pair in every)
            return Sufficient(statistics, self.formula(record.factor), self.formula(record.rest))
        if isinstance(record, Claim):
            lowered = replace(record, **{f.name: self._record(getattr(record, f.name), at) for f in fields(record)})  # type: ignore[arg-type,type-var]
            lasts = [last for part in vars(record).values() for last in self._last_members(part, at)]
            return AllOf((lowered, *lasts)) if lasts else lowered
        if not isinstance(record, tuple):
            return record
        parts: list[Any] = []
        for part in record:
            if is_assignment(part):
                parts += [pair for pair in self._assigned(part[0], part[1], at) if pair[0].is_Symbol]
            elif isinstance(part, FamilyLetter):
                parts += self.symbols[part].values()
            elif isinstance(part, Member):
                parts += [key for key, _ in self._assigned(part, S.Zero, at) if key.is_Symbol]
            elif isinstance(part, Relation):
                places = self.places(
                    [k for k in free_indices(self.source, *part.sides) if k not in at or sets_every_member(part)]
                )
                parts += [self._record(part, {**at, **place}) for place in places]
            else:
                parts.append(self._record(part, at))
        return tuple(parts)

    def _last_members(self, point: Any, at: Indices) -> list[Relation]:
        """The last member of a simplex is no symbol. Where a point fixes the others, its value is tested apart."""
        assigned = filter(is_assignment, point) if isinstance(point, tuple) else ()
        pairs = [pair for key, value in assigned if self._on_simplex(key) for pair in self._assigned(key, value, at)]
        fixed = {key: value for key, value in pairs if key.is_Symbol}
        lasts = [(key, value) for key, value in pairs if key not in fixed and isinstance(value, Expr)]
        return [Relation(evaluated_at(key, fixed), "=", v) for key, v in lasts if symbols_in(key) <= fixed.keys()]

    def _assigned(self, key: Expr, value: Any, at: Indices) -> Iterator[tuple[Expr, Any]]:
        """Each member with its value, over the indices that `at` leaves open."""
        position = self.source.index
        indices = key.indices if isinstance(key, Member) else ()
        # One member of a simplex cannot move alone.
        at = {k: number for k, number in at.items() if not (self._on_simplex(key) and k == indices[-1])}
        for place in self.places([k for k in indices if k in (*self.source.over, position) and k not in at]):
            own = {**at, **{k: number for k, number in place.items() if k != position}}
            lowered = self._record(value, own)
            yield self.formula(key, {**own, **place}), Nth(lowered, place[position]) if position in place else lowered

    def formula(self, expr: Basic, at: Indices | None = None, members: Members | None = None) -> Any:
        """`at` has values of the free indices, and `members` other values for whole families."""
        at = {k: value for k, value in at.items() if k in symbols_in(expr)} if at else {}
        if members is not None and members is not self.members:
            return self._lower(expr, at, members)
        key = expr, frozenset(at.items())
        if key not in self._formulas:
            self._formulas[key] = self._lower(expr, at, self.members)
        return self._formulas[key]

    def _lower(self, expr: Any, at: Indices, members: Members) -> Any:
        def lower(part: Basic) -> Any:
            return self.formula(part, at, members)

        if isinstance(expr, MatrixLetter):
            return MatrixLetter(expr.name, lower(expr.shape[0]), lower(expr.shape[1]), expr.symmetric)
        if expr.is_Symbol:
            return at.get(expr, self.sizes.get(expr, expr))
        if isinstance(expr, Member):
            indices = [lower(index) for index in expr.indices]
            if (column := self.columns.get(expr.letter)) is not None:
                return column if indices == [self.source.index] else Nth(column, indices[0])
            return _picked(members[expr.letter], indices)
        if isinstance(expr, Named):
            return self._name(expr, at, members)
        if isinstance(expr, Sum | Product):
            return self._expanded(expr, at, members)
        if (
            isinstance(expr, Total)
            and (split := split_selectors(self.source, expr.body))[0]
            and split[1].is_commutative
        ):
            # The term need not have a value outside its group.
            event = And(*(Eq(lower(own), lower(index), evaluate=False) for own, index in split[0].items()))
            inner = lower(split[1])
            return Total(lower(expr.body) if inner.is_Atom else Piecewise((inner, event), (0, True), evaluate=False))
        if isinstance(expr, Lik | LogLik | Density):
            return self._likelihood(expr, at, members)
        if isinstance(expr, Partial):
            return self._partial(expr, at, members)
        if isinstance(expr, Info) and not all(
            lower(part) in self.model.params and not self._on_simplex(part) for part in expr.args
        ):
            return -Expect(lower(Partial(self.source.log_lik, *expr.args)))
        if isinstance(expr, At):
            return self._at(expr, at, members)
        if isinstance(expr, FamilyIntegral):
            return self._integral(lower(expr.body), expr.args[1], at)
        return rebuilt(expr, lower)

    def _integral(self, body: Expr, over: Expr, at: Indices) -> Expr:
        own = tuple(self.formula(index, at) for index in over.indices) if isinstance(over, Member) else ()
        own = own[:-1] if self._on_simplex(over) else own
        symbols = [
            s for place, s in self.symbols.get(parameter_key(over), {(): over}).items() if place[: len(own)] == own
        ]
        for symbol in reversed(symbols):
            body = (self._sets.get(symbol) or self.domain(self.source.domains[symbol])).integral(body, symbol)
        if not symbols or _depth(body) > _MOST_INTEGRALS:
            raise NotEvaluable("an integral over so many members")
        return body

    def _on_simplex(self, parameter: Expr) -> bool:
        return isinstance(parameter, Member) and is_simplex(self.source, parameter.letter)

    def _name(self, name: Named, at: Indices, members: Members) -> Expr:
        if isinstance(name, Estimate) and isinstance(name.body, Maximiser) and len(name.args) > 3:
            letter = next(letter for letter in self.members if letter.name == name.label)
            best = {symbol: mle_of(symbol).body for symbol in self.symbols[letter].values()}
            return self.formula(Member(letter, *name.args[3:]), at).xreplace(best)
        body = self.formula(name.body, at, members)
        return Named(name.label, body, Tuple()) if is_named_function(name) else body

    def _expanded(self, node: Any, at: Indices, members: Members) -> Expr:
        *inner, (index, *ends) = node.limits
        body = over_range(type(node), node.function, inner)
        low, high = (self.formula(end, at) for end in ends)
        if not (low.is_Integer and high.is_Integer):
            return over_range(type(node), self.formula(body, at, members), [(index, low, high)])
        terms = (self.formula(body, {**at, index: Integer(k)}, members) for k in range(low, high + 1))
        return (Add if isinstance(node, Sum) else Mul)(*terms)

    def _family_values(self, letter: FamilyLetter, value: Expr, members: Members) -> Mapping[Position, Expr]:
        """Of a family's letter, or of a formula in the declared indices."""
        if isinstance(value, FamilyLetter):
            return members[value]
        indices, position = declared_indices(self.source, letter), self.source.index
        found = {}
        for place in self.members[letter]:
            at = dict(zip(indices, map(Integer, place), strict=True))
            observation = at.pop(position, None)
            lowered = self.formula(value, at, members)
            found[place] = lowered if observation is None else Nth(lowered, observation)
        return found

    def _likelihood(self, node: Expr, at: Indices, members: Members) -> Expr:
        source = self.source
        count = len(node.args) - len(source.params)
        observed = [self.formula(part, at, members) for part in node.args[:count]]
        families, scalars, arguments = dict(members), {}, []
        for parameter, value in zip(source.params, node.args[count:], strict=True):
            if isinstance(parameter, FamilyLetter):
                families[parameter] = own = self._family_values(parameter, value, members)
                arguments += [own[place] for place in self.symbols[parameter]]
            else:
                scalars[self.formula(parameter)] = self.formula(value, at, members)
                arguments.append(scalars[self.formula(parameter)])
        bound = [letter for letter in families if is_simplex(source, letter) or letter not in source.params]
        if all(families[letter] == self.members[letter] for letter in bound):
            return node.func(*observed, *arguments)
        # These values need not sum to 1, so the scalar model has no place for them.
        density = self._lower(source.density, {}, families)
        moved = {symbol: value for symbol, value in scalars.items() if symbol != value}
        if isinstance(node, Density):
            moved |= dict(zip(self.model.support, observed, strict=True))
        else:
            density = Prod(density) if isinstance(node, Lik) else Total(log(density, evaluate=False))
        return evaluated_at(density, moved)

    def _partial(self, node: Expr, at: Indices, members: Members) -> Expr:
        """A member that is no free symbol is moved alone, by a step that is then set to 0."""
        families, symbols, steps, scale = dict(members), [], {}, S.One
        for place, parameter in enumerate(node.args[1:], 1):
            if not isinstance(parameter, Member):
                symbols.append(self.formula(parameter))
                continue
            letter, indices = parameter.letter, [self.formula(index, at) for index in parameter.indices]
            if not all(index.is_Integer for index in indices):
                before, after = node.args[:place], node.args[place + 1 :]
                each = {own: Partial(*before, Member(letter, *own), *after) for own in members[letter]}
                return _picked({own: self._lower(part, at, members) for own, part in each.items()}, indices)
            position = tuple(map(int, indices))
            value = members[letter][position]
            if not is_simplex(self.source, letter) and members[letter] == self.members[letter]:
                symbols.append(value)
                continue
            step = Symbol(f"step {place}")
            # In proportion to a probability, a step stays above 0.
            unit = value if is_simplex(self.source, letter) else S.One
            families[letter] = {**families[letter], position: families[letter][position] + unit * step}
            symbols.append(step)
            steps[step], scale = S.Zero, scale * unit
        if not steps:
            return Partial(self.formula(node.body, at, members), *symbols)
        return evaluated_at(Partial(self._lower(node.body, at, families), *symbols), steps) / scale

    def _at(self, node: Expr, at: Indices, members: Members) -> Expr:
        values: dict[Symbol, Expr] = {}
        for key, value in node.pairs:
            if isinstance(key, FamilyLetter):
                own = self._family_values(key, value, members)
                values |= {symbol: own[place] for place, symbol in self.symbols[key].items()}
            else:
                values[self.formula(key, at)] = self.formula(value, at, members)
        return evaluated_at(self.formula(node.body, at, members), values)


def _depth(expr: Basic) -> int:
    return isinstance(expr, Integral) + max(map(_depth, expr.args), default=0)


def _ends(domain: Domain) -> tuple[Expr, Expr]:
    return domain.low, domain.high


def _picked(values: Mapping[Position, Expr], indices: Sequence[Expr]) -> Expr:
    """The member that the indices name: one case for each value of those that are not numbers."""
    cases = [
        (value, And(*(Eq(index, k, evaluate=False) for index, k in zip(indices, position, strict=True) if index != k)))
        for position, value in values.items()
        if all(index == k or not index.is_number for index, k in zip(indices, position, strict=True))
    ]
    if not cases:
        raise NotEvaluable(f"the member {tuple(indices)}, which lies outside its family")
    if len(cases) > 1 and is_matrix(cases[0][0]):
        return Add(*(Indicator(where) * value for value, where in cases))
    return Piecewise(*cases[:-1], (cases[-1][0], True), evaluate=False) if len(cases) > 1 else cases[0][0]


def sets_every_member(part: Any) -> bool:
    """Whether it gives every member a value, as a null hypothesis does."""
    return isinstance(part, Relation) and part.op == "=" and isinstance(part.left, Member)


def is_assignment(part: Any) -> bool:
    return isinstance(part, tuple) and len(part) == 2 and isinstance(part[0], Symbol | Member)
