"""The likelihood, the score and the information, gathered member by member."""

from __future__ import annotations

from sympy import Add, Expr, Mul, Pow, Product, S, Sum, exp, log

from symlik.algebra.family_sums import (
    join_sums,
    normalise_sums,
    partial_derivative,
    sample_sum,
    selectors_of,
    simplify_families,
)
from symlik.algebra.logs import combine_logs, log_of, split_powers
from symlik.algebra.rational import length, split_factors
from symlik.algebra.signs import facts_of
from symlik.algebra.smoothness import is_smooth_in, jumps_in
from symlik.algebra.sums import over_sample
from symlik.inference.likelihood import density_lemmas, positivity_conditions
from symlik.inference.support_constraints import support_constraints_of
from symlik.proof.claims import InSupportWhen
from symlik.proof.declaration import Declaration, once
from symlik.proof.families import Member
from symlik.proof.family_formulas import has_member_per_observation, over_range, parameter_key, typical_member
from symlik.proof.nodes import Partial, Prod, Total, contains_node
from symlik.proof.special_functions import with_normal_cdf
from symlik.proof.steps import Chain, Proof, Undecided, closed, phrase, say, signpost


def log_of_product(model: Declaration, product: Expr) -> Expr:
    """As a sum, with a product over an index turned into a sum over it."""
    facts = facts_of(model)
    plain, products = split_factors(split_powers(product, facts), lambda f: isinstance(f.as_base_exp()[0], Product))
    terms = [combine_logs(log_of(plain, facts))]
    for factor in Mul.make_args(products) if products != 1 else ():
        node, power = factor.as_base_exp()
        if not facts.nonnegative(node.function):
            raise Undecided("families.sign_of_factor")
        terms.append(power * over_range(Sum, log_of_product(model, node.function), node.limits))
    return Add(*terms)


@once
def log_density(model: Declaration) -> Expr:
    if positivity_conditions(model):
        raise Undecided("maximum.hidden_zeros")
    return normalise_sums(model, log_of_product(model, with_normal_cdf(model.density)))


@once
def log_likelihood(model: Declaration) -> Proof:
    term, chain = log_density(model), Chain(model.log_lik)
    whole = over_sample(model, Total, log(model.density, evaluate=False))
    chain.then("likelihood.single" if model.n == 1 else "likelihood.log_of_product", whole, minor=True)
    chain.then("likelihood.log_rules", over_sample(model, Total, term))
    chain.then("families.by_group" if selectors_of(model) else "likelihood.sum_terms", sample_sum(model, term))
    return closed(
        model, "log_likelihood", model.log_lik, chain.last, phrase("likelihood.log_statement"),
        conditions=support_constraints_of(model), steps=(signpost("likelihood.log_opening"), *chain.steps),
        uses=density_lemmas(model),
    )  # fmt: skip


def exp_of_sum(model: Declaration, exponent: Expr) -> Expr:
    """As a product of powers, with a sum of logarithms over an index turned into a product over it."""
    factors = []
    for term in Add.make_args(exponent):
        weight, node = split_factors(term, lambda factor: isinstance(factor, Sum | log))
        if isinstance(node, log):
            factors.append(Pow(node.args[0], weight))
        elif isinstance(node, Sum) and contains_node(node, log):
            inner = Add(*(weight * part for part in Add.make_args(node.function)))
            factors.append(over_range(Product, exp_of_sum(model, inner), node.limits))
        else:
            own, whole = split_factors(term, lambda factor: isinstance(factor, Total) and isinstance(factor.body, log))
            factors.append(Pow(Prod(whole.body.args[0]), own) if isinstance(whole, Total) else exp(term))
    return Mul(*factors)


@once
def likelihood(model: Declaration) -> Proof:
    edges, chain = support_constraints_of(model), Chain(model.lik)
    key = "single" if model.n == 1 else "chain_rule" if model.previous else "independence"
    chain.then(f"likelihood.{key}", over_sample(model, Prod, model.density))
    collected = exp_of_sum(model, log_likelihood(model).value)
    if model.n != 1 and not any(contains_node(part, log) for part in collected.atoms(exp)):
        chain.then("families.collect" if selectors_of(model) else "likelihood.collect", collected)
    opening = say("likelihood.on_edges", InSupportWhen(edges), edges=edges) if edges else signpost("likelihood.opening")
    statement = phrase("likelihood.statement")
    return closed(
        model, "likelihood", model.lik, chain.last, statement, conditions=edges, steps=(opening, *chain.steps)
    )


def require_smooth(model: Declaration, *parameters: Expr, kinks: bool = False) -> None:
    for parameter in parameters:
        letter = parameter_key(parameter)
        smooth = not jumps_in(model.density, letter) if kinks else is_smooth_in(model.density, letter)
        if model.params[letter].discrete or not smooth:
            raise Undecided("families.no_derivative", parameter=parameter)
        if has_member_per_observation(model, letter) and parameter != typical_member(model, letter):
            raise Undecided("families.no_derivative", parameter=parameter)


def derivative_forms(model: Declaration, expr: Expr, parameter: Expr) -> tuple[Expr, Expr]:
    """The derivative term by term, and then in its shortest form."""
    by_terms = join_sums(partial_derivative(model, expr, parameter))
    short = simplify_families(model, by_terms)
    return by_terms, short if length(short) < length(by_terms) else by_terms


@once
def score(model: Declaration, parameter: Expr) -> Proof:
    parameter = typical_member(model, parameter)
    require_smooth(model, parameter, kinks=True)
    whole, quantity = log_likelihood(model), Partial(model.log_lik, parameter)
    by_terms, short = derivative_forms(model, whole.value, parameter)
    key = "families.own_terms" if isinstance(parameter, Member) else "likelihood.differentiate"
    chain = Chain(quantity).then(key, by_terms, parameter=parameter).then("integral.simplify", short)
    steps = (signpost("families.score_opening"), *chain.steps)
    statement = phrase("likelihood.score_statement", parameter=parameter)
    return closed(model, "score", quantity, short, statement, conditions=whole.conditions, steps=steps, uses=(whole,))


@once
def observed_information(model: Declaration, first: Expr, second: Expr) -> Proof:
    first, second = typical_member(model, first), typical_member(model, second)
    require_smooth(model, first, second)
    if any(parameter_key(p) in model.support_parameters for p in (first, second)):
        raise Undecided("families.moving_support")
    # The score of one observation's own member is no sum over the sample, so it is taken last.
    inner, outer = sorted((first, second), key=lambda p: has_member_per_observation(model, parameter_key(p)))
    rate, quantity = score(model, inner), -Partial(model.log_lik, first, second)
    by_terms, short = derivative_forms(model, -S(rate.value), outer)
    chain = Chain(quantity).then("large_samples.differentiate_score", by_terms, parameter=outer)
    steps = (signpost("large_samples.observed_opening"), *chain.then("integral.simplify", short).steps)
    key = "large_samples.observed" if first == second else "large_samples.observed_cross"
    return closed(
        model, "observed_information", quantity, short, phrase(key, first=first, second=second),
        conditions=rate.conditions, steps=steps, uses=(rate,),
    )  # fmt: skip
