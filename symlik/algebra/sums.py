"""Expand sums and products over the sample by linearity, and choose their shortest form."""

from __future__ import annotations

from functools import partial

from sympy import Add, Basic, Eq, Expr, Mul, Piecewise, S, exp, log

from symlik.algebra.function_field import base_and_exponent, terms_of
from symlik.algebra.gammas import rewrite_as_gamma
from symlik.algebra.index_sums import power_sum
from symlik.algebra.logs import branches, expand_logs, split_powers
from symlik.algebra.rational import collect_weights, factorise, is_zero, shortest, split_factors, split_terms
from symlik.algebra.signs import as_one_sum, eval_indicators, facts_of
from symlik.algebra.simplify import simplify
from symlik.construct import add, divide, multiply, raise_to
from symlik.proof.declaration import Declaration, once
from symlik.proof.matrices import is_matrix
from symlik.proof.nodes import (
    Aggregate,
    Indicator,
    Largest,
    Mean,
    Median,
    Moment,
    Named,
    Node,
    Nth,
    Prod,
    Smallest,
    Total,
    at_observation,
    contains_node,
    map_args,
    outermost,
    symbols_in,
    symbols_outside_aggregates,
)


def over_sample(model: Declaration, kind: type[Aggregate], body: Expr) -> Expr:
    """An aggregate as it stands, except that a sample of one needs none, and several samples need one each."""
    if model.samples and model.sample_of(body) is None and kind is Total:
        constant, terms = split_factors(body, model.varies)
        return constant * add(*(total(model, term) for term in Add.make_args(terms)))
    return at_observation(body, {model.index: S.One}) if model.n == 1 else kind(body)


def total(model: Declaration, term: Expr, size: Expr | None = None) -> Expr:
    """The sum over the sample, term by term and with constants outside. No product or power is multiplied out.

    Among several samples, a term that may be constant needs its sample's `size`.
    """
    if model.n == 1 or is_matrix(term):
        return over_sample(model, Total, term)
    parts, size = [], size or model.size_of(term)
    for part in Add.make_args(term):
        constant, varying = split_factors(reduce_binary(model, part), model.varies)
        if varying == 1:
            parts.append(multiply(size, constant))
        else:
            parts.append(multiply(constant, total(model, varying) if varying.is_Add else _closed_sum(model, varying)))
    return add(*parts)


def reduce_binary(model: Declaration, term: Expr) -> Expr:
    """A covariate g that is 0 or 1 has g^2 = g, (1 - g)^2 = 1 - g and g(1 - g) = 0."""
    for g in (g for g, domain in model.covariates.items() if domain.values == (0, 1)):
        others, own = split_factors(term, partial(_is_polynomial_in, g))
        if own.is_Pow or own.is_Mul:
            at_0, at_1 = (own.xreplace({g: S(value)}) for value in (0, 1))
            term = multiply(others, at_1, g) if at_0 == 0 else multiply(others, at_0, 1 - g) if at_1 == 0 else term
    return term


def _is_polynomial_in(symbol: Expr, factor: Expr) -> bool:
    return symbols_in(factor) == {symbol} and not contains_node(factor, Node) and bool(factor.is_polynomial(symbol))


def _closed_sum(model: Declaration, body: Expr) -> Expr:
    if symbols_outside_aggregates(body) & model.varying == {model.index}:
        closed = power_sum(body, model.index, model.n, facts_of(model))
        if closed is not None:
            return closed
    return Total(body)


def product(model: Declaration, term: Expr, size: Expr | None = None) -> Expr:
    """The product over the sample of a term that is not negative, with exponents added."""
    if model.n == 1:
        return over_sample(model, Prod, term)
    facts, factors, exponents, rest = facts_of(model), [], [], []
    size = size or model.size_of(term)
    for factor in Mul.make_args(term):
        if not model.varies(factor):
            factors.append(split_powers(raise_to(factor, size), facts))
        elif isinstance(factor, exp):
            exponents.append(factor.args[0])
        elif factor.is_Pow and not model.varies(factor.base):
            factors.append(raise_to(factor.base, total(model, factor.exp)))
        elif factor.is_Pow and not model.varies(factor.exp) and facts.nonnegative(factor.base):
            factors.append(raise_to(Prod(factor.base), factor.exp))
        else:
            rest.append(factor)
    return multiply(*factors, exp(total(model, add(*exponents), size)), Prod(multiply(*rest)) if rest else 1)


@once
def expand_sums(model: Declaration, expr: Expr) -> Expr:
    """Unfold names, split logarithms and powers, and leave one monomial in each sum. Nothing is factorised."""
    facts = facts_of(model)

    def walk(node: Basic) -> Expr:
        if is_matrix(node):
            return node
        if isinstance(node, Named):
            return walk(node.body)
        if isinstance(node, Total | Mean):
            whole = _monomial_sums(model, walk(node.body), model.size_of(node.body))
            return divide(whole, model.size_of(node.body)) if isinstance(node, Mean) else whole
        node = map_args(node, walk)
        if isinstance(node, log):
            split = expand_logs(node, facts, factor_sums=True)
            return _expand_inner_sums(model, split) if contains_node(node, Prod) else split
        if isinstance(node, Prod):
            return _expand_inner_sums(model, product(model, node.body))
        if isinstance(node, Aggregate) and model.n == 1:
            return over_sample(model, type(node), node.body)
        if isinstance(node, Largest | Smallest | Median | Nth):
            return _constants_outside(model, node)
        return split_powers(node, facts) if not (node.is_Add or node.is_Mul) and node.args else node

    return walk(expr)


def _expand_inner_sums(model: Declaration, expr: Basic) -> Expr:
    if isinstance(expr, Total):
        return _monomial_sums(model, expr.body, model.size_of(expr.body))
    return map_args(expr, lambda part: _expand_inner_sums(model, part))


def _constants_outside(model: Declaration, node: Aggregate) -> Expr:
    shift, varying = split_terms(node.body, model.varies)
    scale, body = split_factors(varying, model.varies)
    known = facts_of(model).sign(scale)
    if varying == 0 or not (known.strict or isinstance(node, Median | Nth)):
        return node if varying != 0 else shift
    kind = type(node)
    if not facts_of(model).positive(scale):
        kind = {Largest: Smallest, Smallest: Largest}.get(kind, kind)
    return shift + scale * kind(body, *node.args[1:])


def _monomial_sums(model: Declaration, body: Expr, size: Expr) -> Expr:
    if model.n == 1:
        return over_sample(model, Total, body)
    weights = collect_weights(split_monomials(model, body))
    return add(*(multiply(weight, size if part == 1 else _closed_sum(model, part)) for part, weight in weights.items()))


def split_monomials(model: Declaration, body: Expr, relabel: bool = True) -> list[tuple[Expr, Expr]]:
    """Multiply out into pairs of a constant and a monomial in what varies. The constants stay as they are."""
    pairs = []
    for constant, varying in _multiplied_out(model, body):
        simpler = _reduce_on_finite_support(model, varying) if relabel else varying
        if simpler == varying:
            pairs.append((constant, varying))
        else:
            pairs += [(constant * c, v) for c, v in split_monomials(model, simpler, relabel=False)]
    return pairs


def _multiplied_out(model: Declaration, expr: Expr) -> list[tuple[Expr, Expr]]:
    if not model.varies(expr):
        return [(expr, S.One)]
    if expr.is_Add:
        constant, varying = split_terms(expr, model.varies)
        pairs = [pair for term in Add.make_args(varying) for pair in _multiplied_out(model, term)]
        return [*pairs, (constant, S.One)] if constant != 0 else pairs
    if expr.is_Mul or (expr.is_Pow and expr.base.is_Add and expr.exp.is_Integer and expr.exp > 1):
        whole = {S.One: S.One}
        for factor in expr.args if expr.is_Mul else [expr.base] * int(expr.exp):
            pairs = []
            for constant, varying in _multiplied_out(model, factor):
                for monomial, weight in whole.items():
                    extra, merged = split_factors(multiply(monomial, varying), model.varies)
                    pairs.append((multiply(weight, constant, extra), merged))
            whole = collect_weights(pairs)
        return [(weight, _combine_powers(model, monomial)) for monomial, weight in whole.items() if weight != 0]
    if isinstance(expr, Piecewise):
        return _multiplied_out(model, add(*(weight * value for weight, value in branches(expr))))
    if isinstance(expr, exp) or (expr.is_Pow and not expr.exp.is_Number):
        base, exponent = base_and_exponent(expr)
        if not model.varies(base) and base != 0:
            fixed, moving = split_terms(add(*terms_of(exponent)), model.varies)
            return [(raise_to(base, fixed), _combine_powers(model, raise_to(base, moving)))]
    return [(S.One, expr)]


def _combine_powers(model: Declaration, monomial: Expr) -> Expr:
    """Write r^t s^(2t) as (r s^2)^t for numbers r and s, and join exponentials."""
    if model.index not in symbols_outside_aggregates(monomial) and not any(
        isinstance(f, exp) for f in Mul.make_args(monomial)
    ):
        return monomial
    ratio, exponents, others = S.One, [], []
    for factor in Mul.make_args(monomial):
        if factor.is_Pow and factor.base.is_Rational and (times := factor.exp / model.index).is_Integer:
            ratio *= factor.base**times
        elif isinstance(factor, exp):
            exponents.append(factor.args[0])
        else:
            others.append(factor)
    return multiply(raise_to(ratio, model.index), exp(add(*exponents)), *others)


@once
def _reduce_on_finite_support(model: Declaration, monomial: Expr) -> Expr:
    """Any function of a two-valued variable is a line, and indicators are written one for each value but the last."""
    if contains_node(monomial, Moment):  # E[X] is no function of the value that X takes
        return monomial
    for factor in Mul.make_args(monomial) if monomial.is_Mul else ():
        test = factor.body if isinstance(factor, Indicator) else None
        if test is not None and test.is_Equality and test.lhs in model.varying and test.rhs.is_number:
            # Beside 1{x = k}, x is k.
            at_k = eval_indicators(at_observation(monomial / factor, {test.lhs: test.rhs}))
            monomial = monomial if at_k.has(S.NaN, S.ComplexInfinity) else factor * at_k
            break
    for symbol, domain in model.domains.items():
        values = domain.values if symbol.is_commutative else None
        if values is None or symbol not in model.varying or symbol not in symbols_outside_aggregates(monomial):
            continue
        others, own = split_factors(monomial, partial(_stands_outside, symbol))
        if own == symbol or (len(values) != 2 and not contains_node(own, Indicator)) or symbol == model.index:
            continue
        heights = [eval_indicators(at_observation(own, {symbol: value})) for value in values]
        if any(height.has(S.NaN, S.ComplexInfinity) for height in heights):
            continue
        if len(values) == 2:
            own = heights[0] + (heights[1] - heights[0]) * (symbol - values[0]) / (values[1] - values[0])
        else:
            steps = zip(values[:-1], heights, strict=False)
            own = heights[-1] + add(*((h - heights[-1]) * Indicator(Eq(symbol, v, evaluate=False)) for v, h in steps))
        monomial = add(*(others * term for term in Add.make_args(own)))
    return monomial


def proved_equal(model: Declaration, first: Expr, second: Expr) -> bool:
    """True only if the two are proved equal for every sample."""
    gap = S(first) - S(second)
    if gap == 0 or is_zero(gap):
        return True
    gap = expand_sums(model, rewrite_as_gamma(gap))
    if is_zero(gap):
        return True
    term = as_one_sum(model, gap)
    if term is None and model.varies(gap):
        term = add(*(constant * varying for constant, varying in split_monomials(model, gap)))
    return term is not None and is_zero(term)


def with_means(model: Declaration, expr: Basic) -> Expr:
    """Write each sum as n times a mean."""
    if isinstance(expr, Total):
        return multiply(model.size_of(expr.body), Mean(expr.body))
    return expr if isinstance(expr, Named | Aggregate) else map_args(expr, lambda part: with_means(model, part))


def keeps_its_sums(model: Declaration, expr: Expr) -> bool:
    """Whether bars would only respell its sums: no sample size cancels, or no sum is of a plain variable."""
    sums = list(outermost(expr, (Total, Mean, Named)))
    if model.samples or not sums or not all(isinstance(one, Total) for one in sums):
        return False
    lacks_size = model.n.is_Symbol and model.n not in symbols_in(expr)
    return lacks_size or not any(one.body.is_Symbol for one in sums)


def shortest_form(model: Declaration, expr: Expr) -> Expr:
    """The shortest of the factorised form, the form in means, and the form with sums expanded."""
    if not expr.args:
        return expr
    forms = [factorise(expr), expr]
    sums = list(outermost(expr, (Aggregate, Named)))
    if any(isinstance(s, Total) and s.body.is_Symbol for s in sums) and not keeps_its_sums(model, expr):
        forms.insert(0, factorise(with_means(model, expr)))
    if len(set(sums)) > 1:
        forms.append(factorise(expand_sums(model, expr)))
    return facts_of(model).orient_signs(shortest(*forms))


def simplify_shortest(model: Declaration, expr: Expr) -> Expr:
    """For printing a formula in the parameters."""
    return shortest_form(model, simplify(expr, facts_of(model)))


def _stands_outside(symbol: Expr, factor: Expr) -> bool:
    return symbol in symbols_outside_aggregates(factor)
