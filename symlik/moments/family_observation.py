"""The mean of a function of one observation, by conditioning on its class or its component."""

from __future__ import annotations

from sympy import Add, Expr, Mul, Product, S, Sum, Symbol

from symlik.algebra.family_sums import index_sum, normalise_sums, same_index, selectors_of
from symlik.algebra.rational import expanded, split_factors
from symlik.moments.observation import expect
from symlik.moments.partial_proof import PartialProof, ProofBuilder
from symlik.proof.declaration import Declaration, once
from symlik.proof.derived_models import copy_model
from symlik.proof.families import Member
from symlik.proof.family_formulas import is_simplex, primed, rebuilt, reindexed, split_selectors
from symlik.proof.nodes import Indicator, at_observation, contains_node, mentions, symbols_in
from symlik.proof.steps import Undecided


def class_labels(model: Declaration) -> list[Symbol]:
    """The observed variables that pick a class."""
    return [x for x in model.support if any(mentions(selector, [x]) for selector in selectors_of(model))]


def has_classes(model: Declaration) -> bool:
    """Whether the class or the component of an observation is random."""
    return bool(class_labels(model)) or contains_node(model.density, (Sum, Product))


@once
def density_by_label(model: Declaration) -> Expr:
    """With p_y for the product over k of p_k^1{y = k}."""

    def picked(factor: Expr) -> Expr:
        if not isinstance(factor, Product) or len(factor.limits) > 1:
            return factor
        base, power = normalise_sums(model, factor.function).as_base_exp()
        selectors, rest = split_selectors(model, power)
        if rest != 1 or list(selectors.values()) != list(factor.variables):
            return factor
        return reindexed(base, {k: selector for selector, k in selectors.items()})

    return Mul(*map(picked, Mul.make_args(model.density)))


@once
def observation_mean(model: Declaration, term: Expr) -> PartialProof:
    """Given the past, in a chain. It has no steps."""
    observed = list(model.support)
    fixed, own = split_factors(term, lambda factor: mentions(factor, observed))
    if own == 1:
        return PartialProof(term)
    if fixed != 1:
        found = observation_mean(model, own)
        return found._replace(value=Add(*(fixed * part for part in Add.make_args(found.value))))
    density, labels = density_by_label(model), class_labels(model)
    if isinstance(density, Sum) and not labels:
        return _over_components(model, density, term)
    if contains_node(density, (Sum, Product)) and len(labels) < len(observed):
        raise Undecided("families.no_moment", statistic=term)
    chance, rest = (density, S.One) if len(labels) == len(observed) else _split_chances(model, density)
    if labels and rest != 1 and (_over_labels(model, chance, labels) != 1 or not mentions(chance, labels)):
        raise Undecided("families.no_moment", statistic=term)
    found = _given_class(model, rest if labels else density, labels, term)
    return found._replace(value=_over_labels(model, chance * found.value, labels) if labels else found.value)


def mean_by_terms(work: ProofBuilder, formula: Expr) -> Expr:
    """Of a formula in one observation, multiplied out."""
    return Add(*(work.take(observation_mean(work.model, term)) for term in Add.make_args(expanded(formula))))


def _split_chances(model: Declaration, density: Expr) -> tuple[Expr, Expr]:
    return split_factors(density, lambda f: not (isinstance(f, Member) and is_simplex(model, f.letter)))


def _given_class(model: Declaration, density: Expr, labels: list[Symbol], term: Expr) -> PartialProof:
    support = {x: domain for x, domain in model.support.items() if x not in labels}
    fixed, own = split_factors(term, lambda factor: mentions(factor, support))
    if own == 1:
        return PartialProof(term)
    given = {x: model.domains[x] for x in (*labels, *model.previous.values())}
    found = expect(
        copy_model(model, density=density, support=support, covariates=model.covariates | given, previous={}), own
    )
    if found.value is None or any(mentions(c.left - c.right, labels) for c in found.conditions):
        raise Undecided("families.no_moment", statistic=term)
    return PartialProof(fixed * found.value, found.conditions)


def _over_components(model: Declaration, density: Sum, term: Expr) -> PartialProof:
    chance, component = _split_chances(model, density.function)
    if mentions(term, density.variables) or index_sum(model, chance, density.limits) != 1:
        raise Undecided("families.no_moment", statistic=term)
    # The weights sum to 1 whatever they are, so each component has mass 1.
    found = _given_class(model, component, [], term)
    return found._replace(value=index_sum(model, chance * found.value, density.limits))


def _over_labels(model: Declaration, term: Expr, labels: list[Symbol]) -> Expr:
    def decided(part: Expr) -> Expr:
        if isinstance(part, Indicator) and part.body.is_Equality and not model.varies(part):
            return same_index(*part.body.args)
        return S(int(bool(part.body))) if isinstance(part, Indicator) and not part.body.args else rebuilt(part, decided)

    for label in reversed(labels):
        domain = model.support[label]
        stem = next((k for k, own in model.over.items() if own.high - own.low == domain.high - domain.low), None)
        if stem is None:
            raise Undecided("families.no_moment", statistic=term)
        k, span = primed(stem, symbols_in(term)), model.over[stem]
        there = decided(at_observation(term, {label: k + domain.low - span.low}))
        term = index_sum(model, there, [(k, span.low, span.high)])
    return term
