"""Rewrite the sums in a likelihood: extract parameters, centre at the mean, and name long sums."""

from __future__ import annotations

from collections.abc import Sequence

from sympy import Add, Basic, Expr, Function, Mul, Pow, S, Symbol

from symlik.algebra.logs import expand_logs, split_powers
from symlik.algebra.rational import coefficients, factorise, length, shortest, split_factors
from symlik.algebra.signs import Facts, as_one_sum
from symlik.algebra.sums import expand_sums, keeps_its_sums, split_monomials, total, with_means
from symlik.construct import add, divide, multiply
from symlik.inference.derivatives import orient_brackets
from symlik.inference.naming import SUM_LETTERS
from symlik.proof.declaration import Declaration
from symlik.proof.matrices import has_matrices
from symlik.proof.nodes import (
    Aggregate,
    Indicator,
    Mean,
    Named,
    Total,
    contains_node,
    map_args,
    mentions,
    outermost,
    symbols_in,
    symbols_outside_aggregates,
)


def means_to_sums(model: Declaration, expr: Basic) -> Expr:
    """Write each outer mean as a sum over n, so that the algebra sees the two as one."""
    if isinstance(expr, Mean):
        return divide(total(model, expr.body), model.size_of(expr.body))
    return expr if isinstance(expr, Aggregate | Named) else map_args(expr, lambda part: means_to_sums(model, part))


def extract_parameter(model: Declaration, expr: Basic, parameter: Symbol, facts: Facts) -> Expr:
    """Move the parameter outside the sums where possible, without expanding the brackets that are free of it."""
    if parameter not in symbols_in(expr):
        return expr
    if not isinstance(expr, Total):
        return map_args(expr, lambda part: extract_parameter(model, part, parameter, facts))
    powers = coefficients(expr.body, [parameter])
    size = model.size_of(expr.body)
    if powers is not None:
        return add(*(multiply(parameter**k, named_total(model, weight, size)) for (k,), weight in powers.items()))
    pairs = split_monomials(model, split_powers(expand_logs(expr.body, facts), facts))
    if any(parameter in symbols_in(varying) for _, varying in pairs):
        return expr
    return add(*(constant * named_total(model, varying, size) for constant, varying in pairs))


def named_total(model: Declaration, term: Expr, size: Expr | None = None) -> Expr:
    """The sum over the sample, in closed form if it runs over the index alone, and named if it is centred."""
    scale, body = orient_brackets(model, term)
    whole = scale * total(model, body, size)
    if symbols_outside_aggregates(term) & model.varying == {model.index} and contains_node(whole, Total):
        closed = factorise(expand_sums(model, whole))
        return whole if contains_node(closed, Total) else closed
    return name_sums(model, whole)


def name_sums(model: Declaration, expr: Basic) -> Expr:
    """Give a letter to each sum that holds other statistics and no parameter."""
    if (
        isinstance(expr, Total)
        and not model.depends_on_parameters(expr)
        and contains_node(expr.body, (Aggregate, Named))
    ):
        return Named(_label(model, expr), expr)
    return expr if isinstance(expr, Aggregate | Named) else map_args(expr, lambda part: name_sums(model, part))


def _label(model: Declaration, node: Total) -> str:
    centred = [_centred_symbol(f.base if f.is_Pow and f.exp == 2 else f) for f in Mul.make_args(node.body)]
    letters = [s.name for s in centred if s is not None and len(s.name) == 1]
    if len(letters) == len(centred) and (model.covariates or model.previous or len(model.support) > 1):
        if len(letters) == 1 and node.body.is_Pow:
            return f"S_{letters[0] * 2}"
        if len(letters) == 2 and not any(factor.is_Pow for factor in node.body.args):
            return "S_" + "".join(sorted(letters, key=lambda letter: Symbol(letter) in model.support))
    return model.unused(*SUM_LETTERS).name  # `prepare_for_display` tells apart the sums that share it


def _centred_symbol(factor: Expr) -> Symbol | None:
    return next((s for s in factor.args if s.is_Symbol and factor == s - Mean(s)), None) if factor.is_Add else None


def abbreviate_means(model: Declaration, expr: Expr, parameter: Symbol) -> Expr:
    """With means for the plain sums, and a letter for a long mean that stands in several terms."""
    sums = list(outermost(expr, (Aggregate, Named)))
    long = [s for s in dict.fromkeys(sums) if isinstance(s, Total) and s.body.has(Function)]
    if not long:
        return expr if keeps_its_sums(model, expr) else shortest(factorise(with_means(model, expr)), expr)
    curved = any(part.base == parameter for part in expr.as_numer_denom()[0].atoms(Pow))
    if len(long) > 1 or not curved or model.depends_on_parameters(long[0]):
        return expr
    size = model.size_of(long[0].body)
    return factorise(expr.xreplace({long[0]: size * Named(model.unused("m", "w", "g").name, Mean(long[0].body))}))


def collect_by_parameter(model: Declaration, expr: Basic, free: Sequence[Symbol]) -> Expr:
    """Collect each bracket inside a sum by parameter: x - xbar - b(z - zbar)."""
    if isinstance(expr, Named) or not contains_node(expr, Aggregate):
        return expr
    if expr.is_Add and model.varies(expr) and mentions(expr, free):
        line = coefficients(expr, free)
        if line is not None:
            weights = {
                powers: orient_brackets(model, shortest(weight, factorise(weight))) for powers, weight in line.items()
            }
            return add(*(multiply(*weights[ks], *(p**k for p, k in zip(free, ks, strict=True))) for ks in line))
    return map_args(expr, lambda part: collect_by_parameter(model, part, free))


def display_form(model: Declaration, expr: Expr, facts: Facts) -> Expr:
    """The shortest form that is found, with means where they help."""
    if not expr.args:
        return expr
    if has_matrices(expr) and has_matrices(
        expr.xreplace(dict.fromkeys((n for n in outermost(expr, Named) if n.is_commutative), model.n))
    ):
        from symlik.algebra.matrix.normal_form import shortest_matrix_form

        return shortest_matrix_form(model, expr)
    plain = factorise(means_to_sums(model, expr))
    forms = [plain]
    sums = set(outermost(plain, (Aggregate, Named)))
    if any(_is_count(node) for node in sums):
        counts = {node.body: node for node in sums if _is_count(node)}
        forms += [
            multiply(*(shortest(f, factorise(expand_sums(model, f)).xreplace(counts)) for f in Mul.make_args(plain)))
        ]
    elif not any(isinstance(node, Named) for node in sums) and (len(sums) > 1 or model.covariates or model.previous):
        forms.insert(0, multiply(*(_merge_sums(model, factor) for factor in Mul.make_args(plain))))
        forms += _recentred(model, plain)
    best = shortest(*(_by_means(model, form) for form in forms))
    unknowns = model.parameters_in(best)
    line = coefficients(best, unknowns) if unknowns else None
    if line and len(line) > 1:
        parts = (
            multiply(_by_means(model, factorise(means_to_sums(model, c))), *map(Pow, unknowns, ks))
            for ks, c in line.items()
        )
        best = shortest(add(*parts), best)
    elif not best.is_Add:
        best = shortest(best, _divided_through(best))
    return facts.orient_signs(best)


def _is_count(node: Expr) -> bool:
    return isinstance(node, Named) and isinstance(node.body, Total) and isinstance(node.body.body, Indicator)


def _by_means(model: Declaration, expr: Expr) -> Expr:
    """Means in place of sums, if the sample size then goes. A bar over a long term is not worth a mere factor n."""
    if (sample := model.sample_of(expr)) is not None:
        return _by_means(sample, expr)
    if model.samples:
        return shortest(factorise(with_means(model, expr)), expr)
    if (model.n.is_Symbol and model.n not in symbols_in(expr)) or keeps_its_sums(model, expr):
        return expr
    means = factorise(with_means(model, expr))
    if not model.n.is_Symbol or contains_node(means, Named):
        return shortest(expr, means)
    over_n = any(
        f.is_Pow and f.base == model.n and f.exp.is_negative for t in Add.make_args(expr) for f in Mul.make_args(t)
    )
    long_terms = any(not node.body.is_Symbol for node in outermost(means, Mean))
    return expr if model.n in symbols_in(means) or (long_terms and not over_n) else means


def _divided_through(expr: Expr) -> Expr:
    scale, bracket = split_factors(expr, lambda factor: factor.is_Add)
    return add(*(scale * term for term in Add.make_args(bracket))) if not scale.is_Number else expr


def _merge_sums(model: Declaration, factor: Expr) -> Expr:
    """Join the sums in a bracket into one, if the terms then cancel."""
    base, power = factor.args if factor.is_Pow else (factor, S.One)
    if not base.is_Add or model.depends_on_parameters(base) or (term := as_one_sum(model, base)) is None:
        return factor
    scale, body = split_factors(factorise(term), model.varies)
    turn, body = orient_brackets(model, body)
    return (
        shortest(
            scale * turn * (Total(body) if body.is_Add else named_total(model, body)),
            base,
            factorise(expand_sums(model, base)),
        )
        ** power
        if contains_node(base, Total)
        else factor
    )


def _recentred(model: Declaration, expr: Expr) -> list[Expr]:
    """With the sum of squares about the mean in place of the raw one, where that removes the plain sum."""
    sums = list(dict.fromkeys(outermost(expr, Total)))
    for node in sums:
        if (
            node.body.is_Pow
            and node.body.exp == 2
            and Total(node.body.base) in sums
            and not model.depends_on_parameters(node)
        ):
            f, n = node.body.base, model.size_of(node.body)
            centred = Total((f - Mean(f)) ** 2)
            rewritten = factorise(expr.xreplace({node: centred + Total(f) ** 2 / n}))
            if length(rewritten.xreplace({centred: n})) < length(expr) - 4:
                return [name_sums(model, rewritten)]
    return []
