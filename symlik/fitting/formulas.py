"""The log-likelihood, score and Hessian as numerically stable expressions."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from sympy import (
    Abs,
    Add,
    Basic,
    Expr,
    Function,
    Heaviside,
    Max,
    Min,
    Mul,
    Piecewise,
    RisingFactorial,
    S,
    Symbol,
    binomial,
    ceiling,
    cos,
    exp,
    factorial,
    floor,
    gamma,
    log,
    loggamma,
    sign,
    sin,
)

from symlik.algebra.calculus import derivative
from symlik.algebra.gammas import GAMMA_FACTORS
from symlik.algebra.logs import log_of
from symlik.algebra.rational import collect_weights, split_factors
from symlik.algebra.signs import facts_of
from symlik.algebra.sums import expand_sums
from symlik.numeric.tails import as_normal_tail
from symlik.proof.declaration import Declaration, once
from symlik.proof.nodes import Aggregate, Total, map_args, mentions, outermost, symbols_in

_KINKED = (Abs, Max, Min, sign, floor, ceiling, Heaviside)


class Softplus(Function):
    """log(1 + exp(t)) as one function, so that neither it nor its derivatives overflow."""

    def fdiff(self, argindex: int = 1) -> Expr:
        return Expit(*self.args)


class Expit(Function):
    """1/(1 + exp(-t))."""

    def fdiff(self, argindex: int = 1) -> Expr:
        return self * Expit(-self.args[0])


@dataclass(frozen=True, eq=False)
class Formulas:
    model: Declaration
    log_likelihood: Expr

    @cached_property
    def continuous(self) -> tuple[Symbol, ...]:
        return tuple(p for p, domain in self.model.params.items() if not domain.discrete)

    @cached_property
    def score(self) -> tuple[Expr, ...]:
        return tuple(derivative(self.log_likelihood, p) for p in self.continuous)

    @cached_property
    def hessian(self) -> tuple[Expr, ...]:
        """The upper triangle, row by row."""
        rows = enumerate(self.score)
        return tuple(_without_deltas(derivative(slope, q)) for k, slope in rows for q in self.continuous[k:])

    @cached_property
    def sufficient(self) -> bool:
        """Whether the data enter only through aggregates that hold no parameter."""
        return not any(map(self.model.depends_on_parameters, outermost(self.log_likelihood, Aggregate)))


@once
def stable_log_density(model: Declaration) -> Expr:
    rest, cases = split_factors(model.density, lambda factor: factor.has(Piecewise))
    terms = [_log_by_cases(model, factor) for factor in Mul.make_args(cases) if factor != 1]
    return _computable(model, Add(log_of(rest, facts_of(model)), *terms))


@once
def termwise_formulas(model: Declaration) -> Formulas:
    """Constants stand outside the sums, but nothing is multiplied out, so that x - mu loses no digits."""
    weights = collect_weights(split_factors(term, model.varies) for term in Add.make_args(stable_log_density(model)))
    return Formulas(model, Add(*(weight * Total(varying) for varying, weight in weights.items())))


@once
def sufficient_formulas(model: Declaration) -> Formulas | None:
    """Multiplied out into sufficient statistics, if that frees every sum of the parameters."""
    formulas = Formulas(model, _computable(model, expand_sums(model, Total(stable_log_density(model)))))
    return formulas if formulas.sufficient else None


@once
def nonsmooth_parameters(model: Declaration) -> frozenset[Symbol]:
    """The parameters in which the density may have a kink or a jump."""

    def within(node: Basic) -> frozenset[Symbol]:
        if isinstance(node, _KINKED) or node.is_Relational:
            return symbols_in(node)
        return frozenset().union(*map(within, node.args))

    return within(stable_log_density(model)).intersection(model.params)


@once
def is_mixture(model: Declaration) -> bool:
    """Whether the density adds up several parts that move with the data, which makes for many local maxima."""
    sums = (node.args[0] for node in outermost(stable_log_density(model), log) if node.args[0].is_Add)
    return any(model.depends_on_parameters(inside) and sum(map(model.varies, inside.args)) > 1 for inside in sums)


@once
def frequency_parameters(model: Declaration) -> frozenset[Symbol]:
    """The parameters that multiply the data or the index inside a wave, and so have a peak for every beat."""
    terms = (term for wave in stable_log_density(model).atoms(sin, cos) for term in Add.make_args(wave.args[0]))
    return frozenset(p for term in terms if model.varies(term) for p in symbols_in(term) if p in model.params)


@once
def phase_parameters(model: Declaration) -> frozenset[Symbol]:
    """The other parameters inside a wave."""
    inside = (symbols_in(wave) for wave in stable_log_density(model).atoms(sin, cos))
    return frozenset().union(*inside).intersection(model.params) - frequency_parameters(model)


@once
def has_uncancelled_gamma(model: Declaration) -> bool:
    """Whether a gamma function of a continuous parameter stands with none that could cancel it."""
    moving = termwise_formulas(model).continuous
    stems = Counter(part.args[0].as_coeff_Add()[1] for part in stable_log_density(model).atoms(loggamma))
    return any(count == 1 and mentions(stem, moving) for stem, count in stems.items())


def _log_by_cases(model: Declaration, factor: Expr) -> Expr:
    if not isinstance(factor, Piecewise):
        return log(factor, evaluate=False)
    cases = [(S.NegativeInfinity if value == 0 else _log_of_case(model, value), where) for value, where in factor.args]
    return Piecewise(*cases, (S.NegativeInfinity, True))


def _log_of_case(model: Declaration, value: Expr) -> Expr:
    """A power with a continuous parameter in its exponent is real only for a positive base, so its logarithm splits."""
    continuous = [p for p, domain in model.params.items() if not domain.discrete]
    rest, powers = split_factors(value, lambda factor: factor.is_Pow and mentions(factor.exp, continuous))
    terms = (power.exp * log(power.base) for power in Mul.make_args(powers) if power != 1)
    return Add(log_of(rest, facts_of(model)), *terms)


def _computable(model: Declaration, expr: Basic) -> Any:
    expr = map_args(expr, lambda part: _computable(model, part))
    if not isinstance(expr, log):
        return as_normal_tail(expr) if expr.is_Add else expr
    return (model.varies(expr) and _as_softplus(expr.args[0])) or _in_log_gammas(model, expr)


def _as_softplus(inside: Expr) -> Expr | None:
    """The logarithm of 1 + exp(t), or of 1 less a logistic function in either of its spellings."""
    for growth in inside.atoms(exp) if inside.is_Add else ():
        (t,) = growth.args
        if inside == 1 + growth:
            return Softplus(t)
        if inside in (1 - growth / (1 + growth), 1 - 1 / (1 + growth)):
            return -Softplus(t if inside == 1 - growth / (1 + growth) else -t)
    return None


def _in_log_gammas(model: Declaration, logarithm: Expr) -> Expr:
    """Written out, the terms show how many digits their difference loses."""
    inside = logarithm.args[0]
    if not isinstance(inside, gamma | factorial | RisingFactorial | binomial):
        return logarithm
    if isinstance(inside, binomial) and facts_of(model).nonnegative(-inside.args[0]):
        return logarithm
    gammas = GAMMA_FACTORS[type(inside)](*inside.args)
    return Add(*(power * loggamma(argument, evaluate=False) for argument, power in gammas))


def _without_deltas(expr: Basic) -> Any:
    """The second derivative of a maximum holds a Dirac delta, which is 0 away from the kink."""
    return S.Zero if type(expr).__name__ == "DiracDelta" else map_args(expr, _without_deltas)
