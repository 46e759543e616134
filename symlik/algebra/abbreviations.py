"""Abbreviate what a density repeats: a ratio r raised to the index, and a time-varying parameter theta_t."""

from __future__ import annotations

from typing import NamedTuple

from sympy import Add, Basic, Expr, Mul, Pow, S, Symbol

from symlik.algebra.function_field import terms_of
from symlik.algebra.rational import as_line, factorise, is_arithmetic, length, shortest, split_factors
from symlik.algebra.signs import facts_of
from symlik.proof.declaration import Declaration, once
from symlik.proof.nodes import Estimate, Named, Node, map_args, mentions, symbols_in, symbols_outside_aggregates

_SHORTEST_LINK = 11
_HIGHEST_POWER = 8


class Abbreviations(NamedTuple):
    ratio: Named
    link: Named | None
    solved: dict[Symbol, Expr]
    """A parameter in terms of the link."""


@once
def abbreviations_of(model: Declaration) -> Abbreviations | None:
    if not mentions(model.density, [model.index]):
        return None
    bases = {p.base for p in model.density.atoms(Pow) if p.exp == model.index and p.base.is_Rational}
    if len(bases) != 1 or bases <= {S.NegativeOne} or model.n == 1:
        return None
    ratio = Named(model.unused("r", "rho", "w").name, bases.pop())
    brackets = (part for part in model.density.atoms(Add) if model.index in symbols_outside_aggregates(part))
    links = [
        b
        for b in brackets
        if model.depends_on_parameters(b) and not mentions(b, model.random) and length(b) >= _SHORTEST_LINK
    ]
    for link in sorted(links, key=lambda part: (part.as_coeff_Add()[1].could_extract_minus_sign(), str(part))):
        for parameter in model.params:
            if (line := as_line(link, parameter)) and line.intercept != 0:
                # The printers add the index to a name that differs by observation.
                label = parameter.name.partition("_")[0]
                named = Named(label, link.xreplace({ratio.body**model.index: ratio**model.index}))
                return Abbreviations(ratio, named, {parameter: (named - line.intercept) / line.slope})
    return Abbreviations(ratio, None, {})


@once
def abbreviate(model: Declaration, expr: Basic) -> Expr:
    """Use the abbreviations wherever they shorten the expression."""
    names = abbreviations_of(model)
    if names is None or model.index not in symbols_in(expr) or expr in (names.link, names.ratio):
        return expr
    if isinstance(expr, Named) and not isinstance(expr, Estimate) and not model.depends_on_parameters(expr):
        return Named(expr.label, abbreviate(model, expr.body))
    by_parts = map_args(expr, lambda part: abbreviate(model, part))
    if not (expr.is_Add or expr.is_Mul or expr.is_Pow) or model.index not in symbols_outside_aggregates(expr):
        return by_parts
    opaque = _abbreviate_arguments(model, expr)
    forms = [_in_ratio(model, opaque, names.ratio)]
    if names.link is not None and mentions(expr, names.solved):
        forms.append(_in_ratio(model, _substitute_outside_nodes(opaque, names.solved), names.ratio))
    facts = facts_of(model)
    found = [facts.orient_signs(form) for form in forms if form is not None]
    return shortest(*found, by_parts) if expr.is_Pow else shortest(by_parts, *found)


def _abbreviate_arguments(model: Declaration, expr: Basic) -> Expr:
    """Shorten inside functions and nodes, and leave the arithmetic around them as it is."""
    if is_arithmetic(expr):
        return map_args(expr, lambda part: _abbreviate_arguments(model, part))
    return expr if expr.is_Pow and expr.base.is_Rational else map_args(expr, lambda part: abbreviate(model, part))


def _substitute_outside_nodes(expr: Basic, values: dict[Symbol, Expr]) -> Expr:
    if isinstance(expr, Node) or expr.is_Function:
        return expr
    return values.get(expr) or map_args(expr, lambda part: _substitute_outside_nodes(part, values))


def _in_ratio(model: Declaration, expr: Expr, ratio: Named) -> Expr | None:
    """With each number that is raised to a multiple of the index written as a power of the ratio, if all can be."""
    exponents = {ratio.body**k: k * model.index for k in range(-_HIGHEST_POWER, _HIGHEST_POWER + 1)}

    def is_geometric(factor: Expr) -> bool:
        return bool(factor.is_Pow and factor.base.is_Rational and (factor.exp / model.index).is_Integer)

    def by_ratio(polynomial: Expr, scale: Expr) -> Expr | None:
        terms = []
        for term in terms_of(polynomial):
            rest, powers = split_factors(term, is_geometric)
            if (base := _base_of(model, powers) / scale) not in exponents:
                return None
            terms.append(rest * ratio ** exponents[base])
        return Add(*terms)

    # The numerator and the denominator may share a power, such as 6^t, that alone is no power of the ratio.
    above, below = factorise(expr).as_numer_denom()
    scale = _base_of(model, split_factors(terms_of(below)[0], is_geometric)[1])
    above, below = by_ratio(above, scale), by_ratio(below, scale)
    return None if above is None or below is None else factorise(above / below)


def _base_of(model: Declaration, powers: Expr) -> Expr:
    return Mul(*(power.base ** (power.exp / model.index) for power in Mul.make_args(powers) if power != 1))
