"""Factor the likelihood times the prior into a constant and a kernel, completing squares where possible."""

from __future__ import annotations

from dataclasses import dataclass, field
from itertools import product as tuples_of

from sympy import Add, Expr, Heaviside, KroneckerDelta, Mul, Piecewise, Pow, S, Symbol, exp, log

from symlik.algebra.logs import expand_logs, log_of, split_powers
from symlik.algebra.rational import (
    coefficients,
    collect_weights,
    expanded,
    factorise,
    length,
    shortest,
    split_factors,
    split_terms,
)
from symlik.algebra.signs import Facts
from symlik.algebra.sums import expand_sums
from symlik.inference.likelihood import log_likelihood, positivity_conditions
from symlik.inference.maximum.sum_forms import display_form, extract_parameter, means_to_sums
from symlik.proof.declaration import Declaration
from symlik.proof.derived_models import base_model
from symlik.proof.nodes import Aggregate, Named, Prod, Total, outermost, symbols_in
from symlik.proof.steps import Undecided

_LONGEST_UNNAMED = 5

Weights = dict[Expr, Expr]
"""For each function of the parameters in a sum, its coefficient."""


@dataclass
class FactoredKernel:
    model: Declaration
    facts: Facts
    constant: Expr = S.One
    formula: Expr = S.One
    names: list[Named] = field(default_factory=list)
    squared: list[Symbol] = field(default_factory=list)
    """The parameters in which a square was completed, in that order."""

    def plain(self, weight: Expr) -> Expr:
        """In sums, as the rules for updating a prior are written."""
        weight = means_to_sums(self.model, weight)
        return self.facts.orient_signs(shortest(expanded(weight), factorise(weight), weight))

    def named(self, value: Expr, *letters: str) -> Expr:
        model = self.model
        if (length(value) <= _LONGEST_UNNAMED and not value.is_Add) or model.depends_on_parameters(value):
            return value
        mark = model.n if model.n.is_Symbol and not model.samples else 1
        taken = frozenset(name.label for name in self.names)
        label = model.unused(*(f"{letter}_{mark}" for letter in (*letters, *"cdfgh")), besides=taken).name
        self.names.append(Named(label, value))
        return self.names[-1]


def factor_kernel(model: Declaration, prior: Expr, facts: Facts) -> FactoredKernel:
    if positivity_conditions(model):
        raise Undecided("bayes.entangled")
    # A factor given by cases may be 0 in some of them, so it has no logarithm and stays as it is.
    smooth, by_cases = split_factors(prior, lambda factor: factor.has(Piecewise, Heaviside, KroneckerDelta))
    whole = log_likelihood(base_model(model)).value + log_of(split_powers(smooth, facts), facts)
    whole = Add(*(expand_logs(t, facts) if model.depends_on_parameters(t) else t for t in Add.make_args(whole)))
    for parameter in model.params:
        whole = extract_parameter(model, whole, parameter, facts)
    finite = all(domain.values is not None for domain in model.params.values())
    if any(map(model.depends_on_parameters, outermost(whole, Aggregate))) and not finite:
        raise Undecided("bayes.entangled")
    kernel, weights, factors = FactoredKernel(model, facts), _collected(model, whole), list[Expr]()
    for parameter in model.params:
        weights = _complete_square(kernel, weights, parameter, factors)
    kernel.constant = _exponential(model, weights.pop(S.One, S.Zero), facts)
    exponents = []
    for function in sorted(weights, key=lambda f: (not isinstance(f, log), length(f), str(f))):
        weight = weights[function]
        if isinstance(function, log):
            factors.append(Pow(function.args[0], _exponent(kernel, weight, function.args[0])))
        else:
            falls = facts.nonnegative(-weight) or (facts.nonnegative(function) and not facts.nonnegative(weight))
            sign = -1 if falls else 1
            exponents.append(sign * kernel.named(kernel.plain(sign * weight), "b") * function)
    kernel.formula = Mul(*factors, exp(Add(*exponents)), by_cases)
    return kernel


def _exponent(kernel: FactoredKernel, weight: Expr, base: Expr) -> Expr:
    """As the standard densities write it: a - 1, or -a - 1 where the power falls."""
    weight = kernel.plain(weight)
    if len(symbols_in(weight)) < 2:
        return weight
    if kernel.facts.nonnegative(-weight - 1) or _is_negative_sum(weight + 1):
        shift = int(base.is_Symbol)
        return -kernel.named(kernel.plain(-weight - shift), "a", "b") - shift
    return kernel.named(kernel.plain(weight + 1), "a", "b") - 1


def _is_negative_sum(expr: Expr) -> bool:
    return all(term.is_number or term.as_coeff_Mul()[0] < 0 for term in Add.make_args(expanded(expr)))


def _collected(model: Declaration, expr: Expr) -> Weights:
    weights = collect_weights(_terms(model, expr))
    return {function: weight for function, weight in weights.items() if function == 1 or factorise(weight) != 0}


def _terms(model: Declaration, expr: Expr) -> list[tuple[Expr, Expr]]:
    if not model.depends_on_parameters(expr):
        return [(expr, S.One)]
    if expr.is_Add:
        constant, rest = split_terms(expr, model.depends_on_parameters)
        return [(constant, S.One), *(pair for term in Add.make_args(rest) for pair in _terms(model, term))]
    if expr.is_Mul or (expr.is_Pow and expr.base.is_Add and expr.exp == 2):
        choices = tuples_of(*(_terms(model, part) for part in (expr.args if expr.is_Mul else [expr.base] * 2)))
        return [(Mul(*(w for w, _ in choice)), Mul(*(f for _, f in choice))) for choice in choices]
    return [(S.One, expr)]


def _complete_square(kernel: FactoredKernel, weights: Weights, parameter: Symbol, factors: list[Expr]) -> Weights:
    """Complete the square, if the sum is a quadratic in the parameter. Returns what is left of the sum."""
    model, facts = kernel.model, kernel.facts
    own = Add(*(weight * function for function, weight in weights.items() if parameter in symbols_in(function)))
    powers = coefficients(own, [parameter])
    if not powers or powers.keys() != {(1,), (2,)}:
        return weights
    constant, scale = split_factors(factorise(means_to_sums(model, -2 * powers[2,])), model.depends_on_parameters)
    centre = facts.orient_signs(factorise(means_to_sums(model, -powers[1,] / (2 * powers[2,]))))
    shown = kernel.named(shortest(centre, display_form(model, centre, facts)), "m", "c")
    spread = kernel.named(1 / constant, "v", "w")
    factors.append(exp(-scale * (parameter - shown) ** 2 / (2 * spread)))
    kernel.squared.append(parameter)
    rest = Add(*(weight * function for function, weight in weights.items() if parameter not in symbols_in(function)))
    left = _collected(model, rest + constant * scale * centre**2 / 2)
    return {function: _display_weight(model, weight, facts) for function, weight in left.items()}


def _display_weight(model: Declaration, weight: Expr, facts: Facts) -> Expr:
    rational, logarithms = split_terms(weight, lambda term: term.has(log))
    return display_form(model, factorise(expand_sums(model, rational)), facts) + logarithms


def _exponential(model: Declaration, logarithm: Expr, facts: Facts) -> Expr:
    """Exponentiate, writing a sum of logarithms as a product."""
    factors, rest = [], []
    spread = (Add.make_args(expanded(term)) if term.has(log) else (term,) for term in Add.make_args(logarithm))
    for term in (term for terms in spread for term in terms):
        weight, inner = split_factors(term, lambda f: isinstance(f, Total) and isinstance(f.body, log))
        if isinstance(inner, Total):
            factors.append(Prod(inner.body.args[0]) ** weight)
        else:
            rest.append(term)
    whole = Add(*rest)
    return combine_exponentials(
        model, Mul(*factors, split_powers(exp(whole, evaluate=False), facts) if whole != 0 else 1)
    )


def combine_exponentials(model: Declaration, product: Expr) -> Expr:
    others, own = split_factors(product, lambda factor: isinstance(factor, exp))
    if not own.is_Mul:
        return product
    exponent = Add(*(factor.args[0] for factor in own.args))
    return others * exp(shortest(exponent, factorise(means_to_sums(model, exponent))))
