"""Write a statistic as a function of its random aggregates, and simplify its moments."""

from __future__ import annotations

from collections.abc import Iterable

from sympy import Basic, Expr, Pow, S, Symbol

from symlik.algebra.function_field import terms_of
from symlik.algebra.logs import expand_logs, split_powers
from symlik.algebra.rational import coefficients, collect_weights, factorise, shortest, split_factors
from symlik.algebra.signs import Facts, facts_of
from symlik.algebra.simplify import simplify
from symlik.algebra.smoothness import denominators
from symlik.algebra.sums import expand_sums, shortest_form
from symlik.construct import add, multiply
from symlik.proof.declaration import Declaration, once
from symlik.proof.explicit_matrices import entries_in
from symlik.proof.matrices import Tr, has_matrices, is_matrix
from symlik.proof.nodes import (
    Aggregate,
    Estimate,
    Mean,
    Named,
    Nth,
    Total,
    contains_node,
    map_args,
    mentions,
    outermost,
)


def is_random(model: Declaration, expr: Basic) -> bool:
    return mentions(expr, model.random)


def has_design(model: Declaration, expr: Basic) -> bool:
    """Whether it holds a covariate or the index."""
    return mentions(expr, model.varying - model.random)


def random_parts(model: Declaration, expr: Basic) -> list[Aggregate]:
    """The outermost random aggregates, each one time."""
    return [part for part in dict.fromkeys(outermost(expr, Aggregate)) if is_random(model, part)]


def are_flat(model: Declaration, parts: Iterable[Expr], *kinds: type[Aggregate]) -> bool:
    """Whether each is an aggregate of one of the kinds, with no random aggregate inside it."""
    return all(isinstance(part, kinds) and not random_parts(model, part.body) for part in parts)


def has_nested_parts(model: Declaration, expr: Basic) -> bool:
    """Whether one random aggregate stands inside another."""
    return not are_flat(model, random_parts(model, expr), Aggregate)


def split_random(model: Declaration, term: Expr) -> tuple[Expr, Expr]:
    return split_factors(term, lambda factor: is_random(model, factor))


def split_random_matrices(model: Declaration, term: Expr) -> tuple[Expr, Expr]:
    """A fixed number, and the rest. Matrices keep their order."""
    return split_factors(term, lambda factor: is_matrix(factor) or is_random(model, factor))


def collect_random(model: Declaration, pairs: list[tuple[Expr, Expr]]) -> dict[Expr, Expr]:
    """From pairs of a constant and a term, the total weight of each random product."""
    split = ((factor, *split_random(model, body)) for factor, body in pairs)
    return collect_weights((factor * weight, core) for factor, weight, core in split)


def expand_random(model: Declaration, expr: Expr, facts: Facts) -> dict[Expr, Expr]:
    """Multiplied out, with logarithms and powers split: each random product, and its weight."""
    return collect_weights(
        split_random(model, term) for term in terms_of(split_powers(expand_logs(expr, facts), facts))
    )


def unused_letters(model: Declaration, count: int, *wanted: str) -> list[Symbol]:
    letters: list[Symbol] = []
    while len(letters) < count:
        letters.append(model.unused(*wanted, besides=frozenset(letter.name for letter in letters)))
    return letters


def dummy_variable(model: Declaration) -> Symbol:
    return model.unused("s", "t", "v", "w", "r")


@once
def unfold_random(model: Declaration, expr: Basic) -> Expr:
    """Write out random names and matrix products, and random means as sums. What is fixed stays as it is."""
    if not is_random(model, expr):
        return expr
    if isinstance(expr, Named):
        return unfold_random(model, expr.body)
    if isinstance(expr, Tr) and not model.structure and not model.previous:
        rows = entries_in(expr.body)
        return add(*(row[k] for k, row in enumerate(rows)))
    expr = map_args(expr, lambda part: unfold_random(model, part))
    return Total(expr.body) / model.size_of(expr.body) if isinstance(expr, Mean) else expr


@once
def flatten_sums(model: Declaration, expr: Basic) -> Expr:
    """Unfold, and move each random aggregate out of a sum that is a polynomial in it."""

    def walk(node: Basic) -> Expr:
        node = map_args(node, walk) if is_random(model, node) else node
        inner = random_parts(model, node.body) if isinstance(node, Total) else []
        terms = coefficients(node.body, inner) if inner else None
        if terms is None:
            return node
        return add(*(_sum_of(model, body) * multiply(*map(pow, inner, powers)) for powers, body in terms.items()))

    return walk(unfold_random(model, expr))


def named_positions(model: Declaration, expr: Basic) -> list[Expr] | None:
    """The positions of the single observations in it; None if anything else in it is random."""
    parts = random_parts(model, expr)
    if not are_flat(model, parts, Nth):
        return None
    return sorted({part.args[1] for part in parts}, key=lambda place: place.sort_key())


def at_one_position(model: Declaration, expr: Basic) -> Expr:
    """Write each function of one named observation as that observation's value of the function.

    A polynomial stays as it is, since the rule for polynomials in sums and single observations takes it.
    """
    if not is_random(model, expr) or isinstance(expr, Aggregate):
        return expr
    polynomial = expr.is_Add or expr.is_Mul or (expr.is_Pow and expr.exp.is_Integer and expr.exp > 0)
    places = named_positions(model, expr)
    if not isinstance(expr, Expr) or places is None or len(places) != 1:
        return map_args(expr, lambda part: at_one_position(model, part)) if polynomial else expr
    own = {part: part.body for part in outermost(expr, Nth) if part.args[1] == places[0]}
    plain = polynomial and all(at_one_position(model, part) == part for part in expr.args)
    return expr if plain else Nth(expr.xreplace(own), places[0])


def _sum_of(model: Declaration, body: Expr) -> Expr:
    constant, varying = split_factors(body, model.varies)
    return constant * (Total(varying) if is_random(model, varying) else factorise(expand_sums(model, Total(varying))))


def estimate_body(statistic: Expr) -> Expr:
    return statistic.body if isinstance(statistic, Estimate) else statistic


def in_monomials(model: Declaration, expr: Expr) -> Expr:
    return expand_sums(model, unfold_random(model, expr) if has_matrices(expr) else expr)


def simplify_moment(model: Declaration, value: Expr, statistic: Expr = S.Zero, facts: Facts | None = None) -> Expr:
    """A moment in lowest terms, written with the statistic's own fixed names where they shorten it."""
    facts = facts or facts_of(model)
    if not contains_node(value, Aggregate):
        return simplify(value, facts)
    lowest = simplify(in_monomials(model, value), facts)
    if not contains_node(lowest, Aggregate):
        return lowest
    whole = unfold_random(model, statistic)
    names = [name for name in dict.fromkeys(outermost(whole, Named)) if not is_random(model, name)]
    forms = [shortest_form(model, lowest)]
    for below in (name for name in names if name in denominators(whole)):
        above = factorise(lowest * in_monomials(model, below))
        forms.append(shortest_form(model, above) / below)
    return shortest(*forms)


def divides_by_data(model: Declaration, expr: Expr) -> bool:
    return any(random_parts(model, node.base) for node in expr.atoms(Pow) if node.exp.is_Integer and node.exp < 0)
