"""The likelihood, its logarithm, its kernel and the score."""

from __future__ import annotations

from collections.abc import Callable
from itertools import product as tuples_of
from math import prod

from sympy import (
    Abs,
    Add,
    Basic,
    Eq,
    Expr,
    Function,
    Heaviside,
    KroneckerDelta,
    Mul,
    Piecewise,
    S,
    Symbol,
    exp,
    factor_terms,
    log,
)

from symlik.algebra.abbreviations import abbreviate, abbreviations_of
from symlik.algebra.calculus import derivative
from symlik.algebra.logs import combine_logs, drop_zero_cases, log_of, split_powers
from symlik.algebra.names import WrittenDensity, written_density
from symlik.algebra.rational import collect_weights, factorise, length, shortest, split_factors, split_terms
from symlik.algebra.signs import as_one_sum, eval_indicators, facts_of
from symlik.algebra.simplify import simplify
from symlik.algebra.sums import keeps_its_sums, over_sample, product, total, with_means
from symlik.construct import add, multiply, raise_to, unevaluated
from symlik.inference.derivatives import differentiate_sums, factor_out_minus
from symlik.inference.regression_chain_rule import (
    by_chain_rule,
    in_names,
    is_canonical,
    log_likelihood_chain,
    score_steps,
)
from symlik.inference.support_constraints import support_constraints_of
from symlik.proof.claims import FreeOf, InSupportWhen, Relation
from symlik.proof.declaration import Declaration, once
from symlik.proof.derived_models import base_model
from symlik.proof.matrices import DetOf, Inverted, has_matrices
from symlik.proof.nodes import (
    Aggregate,
    Indicator,
    Mean,
    Named,
    Partial,
    Prod,
    Total,
    at_observation,
    contains_node,
    expand_names,
    mentions,
    outermost,
    symbols_in,
    symbols_outside_aggregates,
)
from symlik.proof.special_functions import with_normal_cdf
from symlik.proof.steps import Chain, Outcome, Proof, Undecided, closed, phrase, say, signpost

_MOST_CELLS = 16
_CASES = (Piecewise, KroneckerDelta, Heaviside)


@once
def _on_support(model: Declaration) -> tuple[Expr, list[Basic]]:
    density = model.density
    if contains_node(density, (DetOf, Inverted)):
        from symlik.algebra.matrix.normal_form import simplify_matrix

        density = simplify_matrix(model, density)
    return drop_zero_cases(split_powers(with_normal_cdf(density), facts_of(model)))


def density_factors(model: Declaration) -> tuple[Expr, ...]:
    """Where the density is not 0 by cases, with each power split as far as the signs allow."""
    return Mul.make_args(_on_support(model)[0])


def positivity_conditions(model: Declaration) -> tuple[Relation, ...]:
    """What `log_density` needs of the parameters, if they decide where the density is 0 inside its support."""
    if not any(map(model.depends_on_parameters, _on_support(model)[1])):
        return ()
    if model.samples:
        raise Undecided("maximum.hidden_zeros")
    return (Relation(over_sample(model, Prod, model.density), ">", S.Zero),)


@once
def log_density(model: Declaration) -> Expr:
    """log f for the typical observation where f > 0, split into as many terms as the signs allow."""
    if "matrices" in model.structure:
        from symlik.algebra.matrix.coordinates import coordinates_of

        if (found := coordinates_of(model)) and not positivity_conditions(found.one):
            return found.summed(log_density(found.one))
    split = log_of(_on_support(model)[0], facts_of(model))
    terms = (_expand_over_cells(model, _with_indicators(model, term)) for term in Add.make_args(split))
    return combine_logs(add(*terms))


def _with_indicators(model: Declaration, term: Expr) -> Expr:
    """Rewrite deltas, steps, cases or polynomials that count observations as indicators 1{x = k}."""
    weight, moving = split_factors(term, model.depends_on_parameters)
    if moving == 1 or not model.varies(weight):
        return term
    listed = _listed_variables(model, weight)
    stepped = contains_node(weight, (KroneckerDelta, Heaviside, Piecewise))
    few = listed.keys() == symbols_in(weight) and prod(map(len, listed.values())) <= _MOST_CELLS
    is_polynomial_count = any(len(values) > 2 for values in listed.values()) and not weight.has(Abs)
    if few and model.index not in listed and (stepped or is_polynomial_count):
        cells = [dict(zip(listed, cell, strict=True)) for cell in tuples_of(*listed.values())]
        heights = [eval_indicators(at_observation(weight, cell)) for cell in cells]
        if all(height.is_Rational for height in heights) and (stepped or len(set(heights) - {S.Zero}) == 1):
            marks = (multiply(*(_cell_indicator(s, value, listed[s]) for s, value in cell.items())) for cell in cells)
            return add(*(multiply(multiply(height, mark), moving) for height, mark in zip(heights, marks, strict=True)))
    if not stepped:
        return term
    return (
        weight.xreplace({part: _as_indicator(model, part) for part in weight.atoms(KroneckerDelta, Piecewise)}) * moving
    )


def _listed_variables(model: Declaration, expr: Expr) -> dict[Symbol, tuple[Expr, ...]]:
    varying = symbols_outside_aggregates(expr) & model.varying
    return {
        s: domain.values for s, domain in model.domains.items() if domain.values and s in varying and s.is_commutative
    }


def _as_indicator(model: Declaration, step: Expr) -> Expr:
    if isinstance(step, KroneckerDelta):
        return Indicator(Eq(*sorted(step.args, key=model.varies, reverse=True), evaluate=False))
    (value, where), *others = step.args
    if len(others) == 1 and others[0].cond == S.true and value.is_Number and others[0].expr.is_Number:
        return others[0].expr + (value - others[0].expr) * Indicator(where)
    return step


def _expand_over_cells(model: Declaration, term: Expr) -> Expr:
    """Free the parameters from a logarithm that holds variables of few values: log f = sum of 1{x = k} log f(k)."""
    if not any(model.depends_on_parameters(part) for part in outermost(term, log)):
        return term
    weight, logarithm = split_factors(term, lambda factor: isinstance(factor, log))
    listed = _listed_variables(model, logarithm)
    if not isinstance(logarithm, log) or listed.keys().isdisjoint(model.random):
        return term
    if prod(map(len, listed.values())) > _MOST_CELLS or model.index in listed:
        return term
    facts, terms = facts_of(model), []
    for cell in tuples_of(*listed.values()):
        height = eval_indicators(at_observation(logarithm.args[0], dict(zip(listed, cell, strict=True))))
        if height == 0 or height.has(S.NaN, S.ComplexInfinity):
            return term
        marks = (_cell_indicator(symbol, value, listed[symbol]) for symbol, value in zip(listed, cell, strict=True))
        terms.append(multiply(weight, *marks, log_of(facts.orient_signs(shortest(height, factorise(height))), facts)))
    return add(*terms)


def _cell_indicator(symbol: Symbol, value: Expr, values: tuple[Expr, ...]) -> Expr:
    if values == (0, 1):
        return symbol if value == 1 else 1 - symbol
    return Indicator(Eq(symbol, value, evaluate=False))


@once
def likelihood(model: Declaration) -> Proof:
    edges, density = support_constraints_of(model), model.density
    chain = Chain(model.lik)
    if model.n == 1:
        chain.then("likelihood.single", over_sample(model, Prod, density))
    elif model.samples:
        chain.then(
            "likelihood.independence",
            multiply(
                *(Prod(one.density) if model.varies(one.density) else one.density**one.n for one in model.samples)
            ),
        )
        chain.then("likelihood.collect", _product_of_samples(model))
    else:
        chain.then("likelihood.chain_rule" if model.previous else "likelihood.independence", Prod(density))
        factored = _as_product(model)
        if contains_node(factored, Indicator) or density.is_Add:
            chain.then("likelihood.as_powers", Prod(factored))
        whole = multiply(*(_exponent_by_mean(model, factor) for factor in Mul.make_args(product(model, factored))))
        chain.then("likelihood.collect" if model.varies(density) else "likelihood.equal_factors", whole)
        chain.then("likelihood.counts", _name_counts(model, chain.last))
    opening = say("likelihood.on_edges", InSupportWhen(edges), edges=edges) if edges else signpost("likelihood.opening")
    statement = phrase("likelihood.statement")
    shown = _likelihood_in_names(model) or chain
    steps = (opening, *shown.steps)
    rest = {"conditions": edges, "uses": density_lemmas(model)}
    return in_names(model, "likelihood", model.lik, shown.last, chain.last, statement, steps, **rest)


def density_lemmas(model: Declaration) -> tuple[Proof, ...]:
    return (model.density_lemma(base_model(model)),) if model.density_lemma else ()


def _product_of_samples(model: Declaration) -> Expr:
    """With one power of each base that the samples share."""
    powers = collect_weights(
        factor.as_base_exp()[::-1]
        for sample in model.samples
        for factor in Mul.make_args(product(model, _as_product(sample), sample.n))
    )
    return multiply(*(base**power for base, power in powers.items()))


def _plainly_written(model: Declaration) -> WrittenDensity | None:
    """The density in the user's names, if it is a product with no cases."""
    written = written_density(model)
    if written is None or model.n == 1 or model.previous or model.samples:
        return None
    return None if written.density.is_Add or contains_node(written.density, _CASES) else written


def _likelihood_in_names(model: Declaration) -> Chain | None:
    if regression := by_chain_rule(model):
        return Chain(model.lik).then("likelihood.independence", Prod(regression.named(regression.density)))
    if (written := _plainly_written(model)) is None:
        return None
    whole = product(model, split_powers(written.density, written.facts).xreplace(written.names))
    collected = multiply(*(_exponent_by_mean(model, factor) for factor in Mul.make_args(whole)))
    chain = Chain(model.lik).then("likelihood.independence", Prod(written.density.xreplace(written.names)))
    return chain.then("likelihood.collect" if model.varies(model.density) else "likelihood.equal_factors", collected)


def _log_likelihood_in_names(model: Declaration) -> Chain | None:
    if positivity_conditions(model):
        return None
    if regression := by_chain_rule(model):
        return log_likelihood_chain(model, regression)
    if (written := _plainly_written(model)) is None:
        return None
    term = combine_logs(log_of(split_powers(written.density, written.facts), written.facts)).xreplace(written.names)
    chain = Chain(model.log_lik).then("likelihood.log_rules", Total(term))
    return chain.then("likelihood.sum_terms", _group_terms(model, total(model, term)))


def _through_names(model: Declaration, parameter: Symbol) -> Chain | None:
    """The first row of the score, by the chain rule through each name that holds the parameter."""
    written, named = _plainly_written(model), _log_likelihood_in_names(model)
    if written is None or named is None or by_chain_rule(model):
        return None
    whole = named.last.xreplace({name: symbol for symbol, name in written.names.items()})
    inner = {symbol: Partial(name, parameter) for symbol, name in written.names.items() if mentions(name, [parameter])}
    if not inner:
        return None
    terms = (differentiate_sums(model, whole, symbol).xreplace(written.names) * rate for symbol, rate in inner.items())
    direct = differentiate_sums(model, whole, parameter).xreplace(written.names)
    return Chain(Partial(model.log_lik, parameter)).then("regression.chain_rule", add(*terms, direct))


def _count_as_mean(model: Declaration, count: Expr) -> Expr:
    """n(1 - xbar) for n - sum x, in a one-parameter model of one variable."""
    simple = len(model.params) == 1 and model.identical and model.n.is_Symbol
    if not simple or set(outermost(count, Aggregate)) != {Total(x) for x in model.support}:
        return count
    return facts_of(model).orient_signs(factorise(with_means(model, count)))


def _exponent_by_mean(model: Declaration, factor: Expr) -> Expr:
    return raise_to(factor.base, _count_as_mean(model, factor.exp)) if factor.is_Pow else factor


def _as_product(model: Declaration) -> Expr:
    """The density as a product of powers, so that exponents can be added."""
    facts = facts_of(model)
    density = with_normal_cdf(model.density)
    whole = split_powers(density, facts) if model.varies(density) else density
    sums = (f for f in Mul.make_args(whole) if isinstance(f, Add | Piecewise))
    if positivity_conditions(model) or not any(model.varies(f) and model.depends_on_parameters(f) for f in sums):
        return whole
    return split_powers(exp(log_density(model), evaluate=False), facts)


@once
def log_likelihood(model: Declaration) -> Proof:
    edges, term = support_constraints_of(model) + positivity_conditions(model), log_density(model)
    chain = _log_likelihood_of_samples(model) if model.samples else _log_likelihood_of_one(model, term)
    if has_matrices(term):
        from symlik.inference.matrix_derivatives import with_matrix_products

        with_matrix_products(model, chain)
    shown = _log_likelihood_in_names(model) or chain
    opening = signpost("likelihood.log_where_positive" if edges else "likelihood.log_opening")
    statement, steps = phrase("likelihood.log_statement"), (opening, *shown.steps)
    rest = {"conditions": edges, "uses": density_lemmas(model)}
    return in_names(model, "log_likelihood", model.log_lik, shown.last, chain.last, statement, steps, **rest)


def _log_likelihood_of_one(model: Declaration, term: Expr) -> Chain:
    chain = Chain(model.log_lik)
    chain.then(
        "likelihood.single" if model.n == 1 else "likelihood.log_of_product",
        over_sample(model, Total, unevaluated(log, model.density)),
        minor=True,
    )
    if model.varies(term):
        chain.then("likelihood.log_rules", over_sample(model, Total, term))
    chain.then(
        "likelihood.sum_terms" if model.varies(term) else "likelihood.equal_terms",
        _group_terms(model, total(model, term)),
    )
    return chain.then("likelihood.counts", _name_counts(model, chain.last))


def _log_likelihood_of_samples(model: Declaration) -> Chain:
    terms = [(log_density(sample), sample.n) for sample in model.samples]
    chain = Chain(model.log_lik)
    chain.then("likelihood.log_rules", add(*(Total(term) if model.varies(term) else n * term for term, n in terms)))
    return chain.then("likelihood.sum_terms", _group_terms(model, add(*(total(model, *pair) for pair in terms))))


def _name_counts(model: Declaration, whole: Expr) -> Expr:
    """Write n_k for the number of observations equal to k, and n_jk for a two-state chain's steps from j to k."""
    letter, names = model.n if model.n.is_Symbol else "n", {}
    for x, before in model.previous.items() if len(model.random) == 2 else ():
        for j, k in tuples_of((0, 1), repeat=2) if model.support[x].values == (0, 1) else ():
            steps = Total(_cell_indicator(before, j, (0, 1)) * _cell_indicator(x, k, (0, 1)))
            names[steps] = Named(model.unused(f"{letter}_{j}{k}").name, steps)
    for node in outermost(whole, Total) if len(model.support) == 1 else ():
        test = node.body.body if isinstance(node.body, Indicator) else S.true
        if test.is_Equality and test.lhs in model.support and test.rhs.is_Integer and test.rhs >= 0:
            names[node] = Named(model.unused(f"{letter}_{test.rhs}").name, node)
    return whole.xreplace(names)


def _group_terms(model: Declaration, whole: Expr) -> Expr:
    """Join terms that share the same logarithm or sum, and draw a common minus sign out of each bracket."""
    groups: dict[Expr, list[Expr]] = {}
    for term in Add.make_args(whole):
        weight, shared = split_factors(
            term, lambda factor: isinstance(factor, log) and model.depends_on_parameters(factor)
        )
        groups.setdefault(shared if shared != 1 else term, []).append(weight if shared != 1 else S.One)
    joined = []
    for shared, weights in groups.items():
        weight = shortest(add(*weights), factorise(add(*weights))) if len(weights) > 1 else weights[0]
        parts = (
            factor_terms(weight).as_coeff_Mul() if model.samples and shared != 1 else (_count_as_mean(model, weight),)
        )
        joined.append(multiply(*parts, shared))
    if any(contains_node(term, Mean) for term in joined):
        joined = [term.xreplace({Total(x): model.n * Mean(x) for x in model.support}) for term in joined]
    return add(*map(factor_out_minus, joined))


@once
def kernel(model: Declaration, log_likelihood_of: Callable[[Declaration], Proof] = log_likelihood) -> Proof:
    whole = log_likelihood_of(model)
    dropped, kept = split_terms(_separate_constants(model, whole.value), model.depends_on_parameters)
    name = Named(model.unused("k", "h", "g").name, kept)
    steps = [say("likelihood.kernel_whole", Relation(model.log_lik, "=", kept))]
    if dropped != 0:
        rest = Relation(model.log_lik - kept, "=", dropped)
        steps = [say("likelihood.kernel_drops", FreeOf(rest.left, tuple(model.params)), rest, dropped=dropped)]
        if kept + dropped != whole.value:
            steps.insert(0, say("likelihood.kernel_split", Relation(model.log_lik, "=", kept + dropped)))
    statement = phrase("likelihood.kernel_statement")
    return closed(
        model, "kernel", name, kept, statement, conditions=whole.conditions, steps=tuple(steps), uses=(whole,)
    )


def _separate_constants(model: Declaration, whole: Expr) -> Expr:
    """Undo the gathering that hides a constant beside a parameter: log(2 pi v), or (a + 1) times a sum."""
    facts, terms = facts_of(model), []
    for term in Add.make_args(whole):
        weight, moving = split_factors(term, model.depends_on_parameters)
        if isinstance(moving, log):
            moving = log_of(moving.args[0], facts)
        constant, rest = split_terms(moving, model.depends_on_parameters)
        terms += [weight * part for part in (*Add.make_args(constant), rest)]
    dropped, kept = split_terms(add(*terms), model.depends_on_parameters)
    return combine_logs(dropped) + kept


@once
def score(model: Declaration, parameter: Symbol) -> Proof:
    whole, quantity = log_likelihood(model), Partial(model.log_lik, parameter)
    if model.params[parameter].discrete:
        claim = Relation(model.log_lik, "=", whole.value)
        statement = phrase("likelihood.no_score", parameter=parameter)
        return Proof(
            model, "score", quantity, Outcome.IRREGULAR, statement, claim, conditions=whole.conditions, uses=(whole,)
        )
    statement = phrase("likelihood.score_statement", parameter=parameter)
    regression = by_chain_rule(model)
    in_predictor = regression is not None and parameter in regression.coefficients
    if has_matrices(whole.value):
        from symlik.inference.matrix_derivatives import gradient_steps, shortest_gradient

        by_terms = shortest_gradient(model, whole.value, parameter)
        if not in_predictor:
            steps = gradient_steps(model, model.log_lik, whole.value, parameter).steps
            return closed(
                model, "score", quantity, by_terms, statement, conditions=whole.conditions, steps=steps, uses=(whole,)
            )
    else:
        by_terms = differentiate_sums(model, whole.value, parameter)
    if regression and in_predictor:
        named, steps = score_steps(model, regression, parameter)
        first = regression.coefficients[0]
        uses = (whole,) if parameter == first else (score(model, first),)
        # A residual over a small variance would lose all its digits in the tails.
        value = expand_names(named) if is_canonical(regression, model) else by_terms
        return in_names(
            model, "score", quantity, named, value, statement, steps, conditions=whole.conditions, uses=uses
        )
    through = _through_names(model, parameter)
    chain = Chain(quantity).then("likelihood.differentiate", by_terms)
    if by_terms.is_Add and not any(model.depends_on_parameters(part) for part in outermost(by_terms, Aggregate)):
        is_long = any(s.body.has(Function) for s in outermost(by_terms, Total))
        barred = [] if is_long or keeps_its_sums(model, by_terms) else [with_means(model, by_terms)]
        joined = facts_of(model).orient_signs(shortest(*map(factorise, (*barred, by_terms))))
        if length(joined) <= length(by_terms) + 2 and any(
            f.is_Pow and f.exp.is_negative for f in Mul.make_args(joined)
        ):
            chain.then("likelihood.common_denominator", joined)
    elif abbreviations_of(model) and (term := as_one_sum(model, by_terms)) is not None:
        joined = Total(abbreviate(model, term))
        chain.then("likelihood.common_denominator", shortest(by_terms, joined))
    if through:
        rates = tuple(
            Relation(rate, "=", simplify(derivative(expand_names(rate.body), parameter), facts_of(model)))
            for rate in dict.fromkeys(outermost(through.last, Partial))
        )
        chain = through.then("regression.gradient", chain.last, "=", *rates, gradient=rates)
    key = "likelihood.score_opening" if len(model.params) == 1 else "likelihood.score_for"
    steps = (signpost(key, parameter=parameter), *chain.steps)
    return closed(
        model, "score", quantity, chain.last, statement, conditions=whole.conditions, steps=steps, uses=(whole,)
    )
