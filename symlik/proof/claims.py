"""What a step can assert. The verifier has a numerical test for each kind.

A claim holds for every sample size, every sample in the support and all parameters inside their sets, as far as
its step's `given` and its proof's `conditions` allow.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Literal

from sympy import Basic, Expr, Rel, Symbol

from symlik.laws.family import Distribution
from symlik.proof.domain import Domain
from symlik.proof.nodes import contains_node, symbols_in

Operator = Literal["=", "!=", "<", "<=", ">", ">="]
Assignment = tuple[tuple[Symbol, Expr], ...]


class Claim:
    """The base of all claims, which are frozen dataclasses."""


@dataclass(frozen=True)
class Relation(Claim):
    """Two sides, kept apart because SymPy's relations evaluate. It also serves as a condition."""

    left: Expr
    op: Operator
    right: Expr

    @property
    def symbols(self) -> frozenset[Symbol]:
        return symbols_in(self.left) | symbols_in(self.right)

    @property
    def sides(self) -> tuple[Expr, Expr]:
        return self.left, self.right

    def mapped(self, change: Callable[[Expr], Expr]) -> Relation:
        return Relation(change(self.left), self.op, change(self.right))

    def contains_node(self, kind: type | tuple[type, ...]) -> bool:
        return contains_node(self.left, kind) or contains_node(self.right, kind)


def substituted(relation: Relation, values: Mapping[Symbol, Expr]) -> Relation:
    return Relation(relation.left.xreplace(values), relation.op, relation.right.xreplace(values))


def as_relation(test: Basic) -> Relation:
    return Relation(test.lhs, "=" if test.rel_op == "==" else test.rel_op, test.rhs)


def as_relational(relation: Relation) -> Basic:
    """SymPy's own, which may evaluate to true or false."""
    return Rel(relation.left, relation.right, "==" if relation.op == "=" else relation.op)


MIRRORED: dict[str, Operator] = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
"""An inequality's sign when its sides change places."""


def negated(relation: Relation) -> Relation:
    opposite: dict[Operator, Operator] = {"=": "!=", "!=": "=", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}
    return Relation(relation.left, opposite[relation.op], relation.right)


def bound_relations(value: Expr, domain: Domain) -> tuple[Relation, ...]:
    """What each finite end of a set asks of a value. That it be whole, or one of a list, is not among them."""
    above = Relation(value, ">" if domain.low_open else ">=", domain.low)
    below = Relation(value, "<" if domain.high_open else "<=", domain.high)
    return tuple(relation for relation in (above, below) if not relation.right.is_infinite)


def off_closed_ends(symbol: Symbol, domain: Domain) -> list[Relation]:
    """The strict inequalities that keep a continuous symbol off the closed ends of its set."""
    closed = () if domain.discrete else (b for b in bound_relations(symbol, domain) if "=" in b.op)
    return [Relation(symbol, ">" if bound.op == ">=" else "<", bound.right) for bound in closed]


def bounds_at(sets: Mapping[Symbol, Domain], point: Mapping[Symbol, Expr]) -> tuple[Relation, ...]:
    """The inequalities that put a point in these sets, whose ends may mention its other coordinates."""
    return tuple(
        substituted(bound, point) for symbol, domain in sets.items() for bound in bound_relations(symbol, domain)
    )


@dataclass(frozen=True)
class Equivalent(Claim):
    """Two relations hold for the same values of the unknown."""

    first: Relation
    second: Relation
    unknown: Symbol


@dataclass(frozen=True)
class SameSign(Claim):
    first: Expr
    second: Expr


@dataclass(frozen=True)
class FreeOf(Claim):
    """The value does not change with these symbols."""

    expr: Expr
    symbols: tuple[Symbol, ...]


@dataclass(frozen=True)
class Tends(Claim):
    """A limit, which may be infinite. `side` is +1 from above and -1 from below."""

    expr: Expr
    variable: Symbol
    to: Expr
    side: int
    limit: Expr


@dataclass(frozen=True)
class Maximum(Claim):
    """The point is a global maximiser, over those of its parameters' values that the sets and the data allow.

    Parameters that the point does not name are held at any value.
    """

    objective: Expr
    point: Assignment


@dataclass(frozen=True)
class Minimum(Claim):
    """The point is a global minimiser over all real values: the parameters' sets do not bind it."""

    objective: Expr
    point: Assignment


@dataclass(frozen=True)
class ManyMaxima(Claim):
    """Two different points are both global maximisers. Other symbols in them, if any, are held at any value."""

    objective: Expr
    first: Assignment
    second: Assignment


@dataclass(frozen=True)
class MaximumOnSet(Claim):
    """The point is a global maximiser wherever the parameters of `spans`, which its values may mention, lie in them."""

    objective: Expr
    point: Assignment
    spans: tuple[tuple[Symbol, Domain], ...]


@dataclass(frozen=True)
class Concave(Claim):
    """In these parameters together, over their sets."""

    objective: Expr
    parameters: tuple[Symbol, ...]


@dataclass(frozen=True)
class BetweenEnds(Claim):
    """The value does not pass either end of the set."""

    value: Expr
    span: Domain


@dataclass(frozen=True)
class InSupportWhen(Claim):
    """Every observation lies in the support exactly when all of these hold, whatever else is assumed."""

    edges: tuple[Relation, ...]


@dataclass(frozen=True)
class NoMaximum(Claim):
    """Along the path the objective rises towards a supremum that no allowed point reaches.

    The path gives parameters in terms of `variable`, which tends to `to` from `side`. It may leave a parameter out,
    which is then held at any value.
    """

    objective: Expr
    path: Assignment
    variable: Symbol
    to: Expr
    side: int
    unbounded: bool


@dataclass(frozen=True)
class Stationary(Claim):
    """Wherever the objective has a maximum inside the parameter set, these equations hold."""

    objective: Expr
    equations: tuple[Relation, ...]


@dataclass(frozen=True)
class OneRoot(Claim):
    """The expression changes sign exactly once, from + to -, as the parameter crosses its set."""

    expr: Expr
    parameter: Symbol


@dataclass(frozen=True)
class Diverges(Claim):
    """A `Moment`, or a SymPy `Integral` or `Sum`, has no finite value."""

    expr: Expr


@dataclass(frozen=True)
class HasDensity(Claim):
    """A statistic has this density (or mass function, on a discrete support), written in `variable`."""

    statistic: Expr
    variable: Symbol
    density: Expr
    support: Domain


@dataclass(frozen=True)
class HasDistribution(Claim):
    """A statistic, or an observed variable, has this named law."""

    statistic: Expr
    law: Distribution


@dataclass(frozen=True)
class IsDensityOf(Claim):
    """A function of `variable`, such as a posterior density, is the density or mass function of this named law."""

    density: Expr
    variable: Symbol
    law: Distribution


@dataclass(frozen=True)
class HasJointDensity(Claim):
    """Several statistics have this joint density. The support of a variable may mention those after it."""

    statistics: tuple[Expr, ...]
    variables: tuple[Symbol, ...]
    density: Expr
    supports: tuple[Domain, ...]


@dataclass(frozen=True)
class InfiniteAt(Claim):
    """The value is infinite at this point. An observed variable has its value at every observation."""

    expr: Expr
    point: Assignment


@dataclass(frozen=True)
class Independent(Claim):
    first: Expr
    second: Expr


@dataclass(frozen=True)
class TendsInProbability(Claim):
    """As the sample grows."""

    statistic: Expr
    limit: Expr


@dataclass(frozen=True)
class TendsToNormal(Claim):
    """As the sample grows, the statistic's law tends to the normal with mean 0 and this variance."""

    statistic: Expr
    variance: Expr


@dataclass(frozen=True)
class TendsToChiSquare(Claim):
    """As the sample grows, where the parameters have the values of `null`, which may mention the other parameters."""

    statistic: Expr
    degrees: int | Expr
    null: Assignment


@dataclass(frozen=True)
class Regular(Claim):
    """The parameter is continuous and does not move the support, and one observation's score for it has mean 0."""

    parameter: Symbol


@dataclass(frozen=True)
class Sufficient(Claim):
    """The likelihood is `factor`, a function of the statistics and the parameters, times a parameter-free `rest`."""

    statistics: tuple[Expr, ...]
    factor: Expr
    rest: Expr


@dataclass(frozen=True)
class FunctionOf(Claim):
    """The formulas hold no parameter, and depend on the observations through the statistics alone."""

    formulas: tuple[Expr, ...]
    statistics: tuple[Expr, ...]


@dataclass(frozen=True)
class NotIdenticallyZero(Claim):
    """At every sample size, it differs from 0 for some sample and parameters."""

    expr: Expr


@dataclass(frozen=True)
class IntervalCovers(Claim):
    """As the sample grows, the chance that centre ± margin holds the target tends to P(|Z| <= quantile)."""

    centre: Expr
    margin: Expr
    target: Expr
    quantile: Symbol


@dataclass(frozen=True)
class Covers(Claim):
    """At every sample size, the target falls beyond each end with chance (1 - level)/2: exactly, or else at most."""

    low: Expr
    target: Expr
    high: Expr
    level: Expr
    exactly: bool
    roots: tuple[Expr, ...] = ()
    """If given, the ends are these roots of the tail equations. A bound on the tails holds for wider ends too."""


@dataclass(frozen=True)
class HasCoverage(Claim):
    """The interval holds the target with chance `level`, exactly or else at least, however its tails are shared."""

    interval: Covers


@dataclass(frozen=True)
class RegionCovers(Claim):
    """Where the parameters have the values of `null`, the chance of the inequality tends to P(|Z| <= quantile)."""

    region: Relation
    quantile: Symbol
    null: Assignment


@dataclass(frozen=True)
class HasSize(Claim):
    """Under the null the event has a chance of at most the level: if `attained`, of just that on its boundary.

    Under an alternative on one side, the chance is at least that on the boundary.
    """

    region: Basic
    boundary: Assignment
    null: tuple[Relation, ...]
    alternative: tuple[Relation, ...]
    level: Expr
    attained: bool


@dataclass(frozen=True)
class Solves(Claim):
    """The equations hold at the point."""

    equations: tuple[Relation, ...]
    point: Assignment


@dataclass(frozen=True)
class AllOf(Claim):
    claims: tuple[Claim, ...]
