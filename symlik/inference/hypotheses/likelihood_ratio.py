"""The ratio of the likelihoods at two points, written as a textbook writes it: in powers of ratios."""

from __future__ import annotations

from collections.abc import Mapping
from typing import NamedTuple

from sympy import Add, Expr, Mul, Pow, S, Symbol, exp, log

from symlik.algebra.rational import factorise, shortest, split_factors
from symlik.algebra.signs import Facts
from symlik.algebra.sums import total
from symlik.inference.sufficiency import separate_log_density
from symlik.proof.claims import Relation
from symlik.proof.declaration import Declaration
from symlik.proof.domain import Domain
from symlik.proof.nodes import Square
from symlik.proof.steps import Step

Values = Mapping[Symbol, Expr]


class TwoValues(NamedTuple):
    """Letters for any two values of a parameter, the first of them the smaller."""

    first: Symbol
    second: Symbol
    sets: tuple[Domain, Domain]

    @staticmethod
    def of(model: Declaration, parameter: Symbol) -> TwoValues | None:
        is_square, whole = isinstance(parameter, Square), model.params[parameter]
        stem = parameter.root_name if isinstance(parameter, Square) else parameter.name
        names = [f"{stem}_{k}" for k in (1, 2)]
        if not stem.isalpha() or whole.discrete or any(model.unused(name).name != name for name in names):
            return None
        first, second = map(Square.of if is_square else Symbol, names)
        return TwoValues(first, second, (Domain(whole.low, whole.high), Domain(first, whole.high)))

    @property
    def order(self) -> Relation:
        return Relation(self.first, "<", self.second)

    def facts(self, facts: Facts) -> Facts:
        return facts.within(self.first, self.sets[0]).within(self.second, self.sets[1])

    def ranged(self, step: Step) -> Step:
        return step.ranging(self.second, self.sets[1]).ranging(self.first, self.sets[0])


class Ratio(NamedTuple):
    equation: Relation
    growth: Relation | None = None
    """The base against 1, or the coefficient in the exponent against 0, unless that is seen at a glance."""


def likelihood_ratio(
    model: Declaration, first: Values, second: Values, facts: Facts, statistic: Expr = S.Zero,
    weight: Expr = S.Zero, rises: bool = True,
) -> Ratio:  # fmt: skip
    """Where the log-likelihood has the data only in `weight * statistic`, and in terms with no parameter."""
    level, op = total(model, separate_log_density(model).level), ">" if rises else "<"
    powers, rest = _in_powers(level, first, second, facts)
    own, gap = _in_powers(weight, first, second, facts)
    if own and gap == 0 and all(power.is_Integer for _, power in own):
        base = facts.orient_signs(factorise(Mul(*(base**power for base, power in own))))
        moving, growth = Pow(base, statistic, evaluate=False), Relation(base, op, S.One)  # type: ignore[arg-type]
    else:
        gap = facts.orient_signs(_change(weight, first, second))
        moving, growth = exp(gap * statistic), Relation(gap, op, S.Zero)  # type: ignore[arg-type]
    value = Mul(*(Pow(base, power) for base, power in powers), exp(rest), moving)
    equation = Relation(model.lik.xreplace(second) / model.lik.xreplace(first), "=", value)
    return Ratio(equation, None if growth.left.is_number else growth)


def _change(function: Expr, first: Values, second: Values) -> Expr:
    gap = function.xreplace(second) - function.xreplace(first)
    return shortest(gap, factorise(gap))


def _in_powers(logarithm: Expr, first: Values, second: Values, facts: Facts) -> tuple[list[tuple[Expr, Expr]], Expr]:
    """The bases and exponents that the change in its logarithms gives, and the change in its other terms."""
    powers, others = [], []
    for term in Add.make_args(logarithm):
        power, inner = split_factors(term, lambda factor: isinstance(factor, log) and factor.has(*first))
        if isinstance(inner, log) and not power.has(*first):
            above, below = (inner.args[0].xreplace(point) for point in (second, first))
            turned = power.could_extract_minus_sign()
            base = facts.orient_signs(factorise(below / above if turned else above / below))
            powers.append((base, -power if turned else power))
        else:
            others.append(term)
    return powers, _change(Add(*others), first, second)
