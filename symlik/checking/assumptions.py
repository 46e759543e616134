"""The assumptions under which a user's claim is to hold, and the policy for drawing test points."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from sympy import Expr, S, Symbol

from symlik.checking.polynomial_moments import evaluate_without_quadrature
from symlik.numeric.constrained_points import ExtraDomains, FixedValues
from symlik.numeric.lags import whole_series
from symlik.numeric.point import REPEATS, Point
from symlik.numeric.trial_points import LARGEST_SAMPLE, ClaimCase, SearchPolicy
from symlik.numeric.user_values import by_name, exact_point, look_up_value
from symlik.proof.claims import Relation
from symlik.proof.declaration import Declaration
from symlik.proof.domain import Domain
from symlik.proof.translate import to_exact
from symlik.reader.names import EPSILON

DIGITS = 80
# Three decimals make ties and lucky agreements rare. People leave degenerate samples out of account.
POLICY = SearchPolicy(
    sizes=(3, 2, 5, 4, 1, 8),
    digits=(DIGITS, 200),
    points=48,
    suspects=24,
    boundaries="always",
    steps=1000,
    ties=False,
    real=True,
    accuracy=3e-5,
    failures=2,
    formulas=evaluate_without_quadrature,
)
_EPSILONS: ExtraDomains = ((EPSILON, Domain(S.Zero, S.One)),)
_LONGEST_LISTED = 10**6


@dataclass(frozen=True)
class Assumptions:
    """Where a claim is to hold."""

    model: Declaration
    conditions: tuple[Relation, ...] = ()
    fixed: FixedValues = ()
    """Values that the user gave: a number, or a tuple for a column."""
    substitutions: tuple[Expr, ...] = ()
    """Symbols and the formulas to put for them, in turn, as `At` takes them."""
    rounding: float = 0.0
    """The relative error of the claim's own numbers, where they are floats."""

    stated: tuple[Relation, ...] = ()
    """Those conditions that the author wrote. The others are what a derived value needs."""
    incomplete: bool = False
    """Whether the author wrote a condition that could not be read."""

    @staticmethod
    def of(model: Declaration, at: Any) -> Assumptions:
        if at is None:
            return Assumptions(model)
        if "families" in model.structure:
            return Assumptions(model, (), _with_families(model, by_name(at)))
        point = exact_point(model, at)
        columns = {s: tuple(column) for s, column in point.sample.items() if s != model.index}
        numbers = {s: value for s, value in point.values.items() if s.is_Symbol and s not in model.varying}
        return Assumptions(model, (), tuple(sorted((numbers | columns).items(), key=lambda pair: pair[0].name)))

    def assuming(self, *conditions: Relation) -> Assumptions:
        return replace(self, conditions=tuple(dict.fromkeys((*self.conditions, *conditions)))) if conditions else self

    def stating(self, *conditions: Relation) -> Assumptions:
        return replace(self.assuming(*conditions), stated=tuple(dict.fromkeys((*self.stated, *conditions))))

    def with_sample_of_one(self) -> Assumptions:
        return replace(self, fixed=((self.model.n, S.One),))

    def with_equations(self, *equations: Relation) -> Assumptions:
        """Chance never meets an equation, so one that gives the size, a parameter or a constant is put in."""
        model, assumed = self.model, self
        for equation in equations:
            left, right = equation.left, equation.right
            if left == model.n and right.is_Integer and 0 < right <= LARGEST_SAMPLE and not self.fixed:
                assumed = replace(assumed, fixed=((left, right),))
            elif left in model.sizes and model.samples:
                fixes = right.is_Integer and 0 < right <= LARGEST_SAMPLE and left not in dict(assumed.fixed)
                assumed = (
                    replace(assumed, fixed=(*assumed.fixed, (left, right))) if fixes else assumed.assuming(equation)
                )
            elif (left in model.params or left in model.known) and not model.varies(right):
                assumed = replace(assumed, substitutions=(*assumed.substitutions, left, right))
            else:
                assumed = assumed.assuming(equation)
        return assumed

    @property
    def case(self) -> ClaimCase:
        return ClaimCase(
            self.model, self.conditions, _EPSILONS, self.fixed, policy=POLICY._replace(rounding=self.rounding)
        )


def _with_families(model: Declaration, named: Mapping[str, Any]) -> FixedValues:
    """They are checked against their sets once the sizes are known."""
    from symlik.numeric.family_values import given_families

    def nested(value: Any, power: int) -> Any:
        value = value.tolist() if hasattr(value, "tolist") else value
        return tuple(nested(v, power) for v in value) if isinstance(value, list | tuple) else to_exact(value) ** power

    given = {s: found for s in model.domains if (found := look_up_value(named, s))} | given_families(model, named)
    return tuple((symbol, nested(*found)) for symbol, found in given.items())


def named_values(model: Declaration, point: Point, used: frozenset[Symbol]) -> dict[str, Any]:
    """What a reader needs to repeat a calculation, as `Derivation.at` takes it."""
    wanted = {*used, *map(model.observed, used)}
    values: dict[str, Expr | list[Expr]] = {}
    repeats = int(point.values.get(REPEATS, 1))
    repeats = repeats if repeats * point.size <= _LONGEST_LISTED else 1
    if model.n.is_Symbol and not model.samples and not wanted.isdisjoint({model.n, *model.varying}):
        values[model.n.name] = point.values[model.n]
    for symbol in (*model.support, *model.covariates, *model.known, *model.params, EPSILON):
        if symbol in wanted and symbol in model.varying:
            column = whole_series(model, point, symbol) * repeats
            values[symbol.name] = column[0] if model.n == 1 == len(column) else column
        elif symbol in wanted:
            values[symbol.name] = point.values[symbol]
    return values
