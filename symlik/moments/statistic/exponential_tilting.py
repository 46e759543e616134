"""Find the Laplace transform of a natural statistic by exponential tilting, with no integral."""

from __future__ import annotations

from typing import NamedTuple

from sympy import Add, Expr, S, Symbol, exp

from symlik.algebra.calculus import derivative
from symlik.algebra.logs import combine_logs, expand_logs, log_of
from symlik.algebra.monotone import invert
from symlik.algebra.rational import factorise, is_zero
from symlik.algebra.signs import facts_of
from symlik.algebra.simplify import exp_of, simplify
from symlik.algebra.sums import expand_sums, split_monomials
from symlik.moments.partial_proof import PartialProof, opaque
from symlik.moments.statistic.aggregates import collect_random
from symlik.proof.claims import Relation
from symlik.proof.declaration import Declaration, once
from symlik.proof.domain import POSITIVE
from symlik.proof.nodes import At, Expect, mentions
from symlik.proof.steps import say


class ExponentialFamily(NamedTuple):
    """The log-density is natural * term - cumulant, plus what is free of the parameter."""

    parameter: Symbol
    natural: Expr
    cumulant: Expr


@once
def _monomials(model: Declaration, expr: Expr) -> dict[Expr, Expr]:
    return collect_random(model, split_monomials(model, expand_sums(model, expr)))


def log_density_terms(model: Declaration) -> dict[Expr, Expr]:
    """The coefficient of each random monomial, and of 1."""
    return _monomials(model, log_of(model.density, facts_of(model)))


@once
def variables_are_independent(model: Declaration) -> bool:
    """Whether the density is a product of one factor for each observed variable, on a product of sets."""
    if any(not domain.symbols.isdisjoint(model.support) for domain in model.support.values()):
        return False
    return all(sum(mentions(core, [x]) for x in model.support) < 2 for core in log_density_terms(model))


@once
def exponential_family_of(model: Declaration, term: Expr) -> ExponentialFamily | None:
    whole, own = log_density_terms(model), _monomials(model, term)
    lead = next((core for core in own if core != 1 and not is_zero(own[core])), None)
    if lead not in whole:
        return None
    natural = whole[lead] / own[lead]
    rest = {core: whole.get(core, S.Zero) - natural * own.get(core, S.Zero) for core in {**whole, **own}}
    for p in model.params:
        if p in model.support_parameters or mentions(term, [p]) or is_zero(derivative(natural, p)):
            continue
        if all(core == 1 or (not mentions(core, [p]) and is_zero(derivative(c, p))) for core, c in rest.items()):
            moving = Add(*(part for part in Add.make_args(rest.get(S.One, S.Zero)) if mentions(part, [p])))
            return ExponentialFamily(p, natural, -moving)
    return None


class Tilt(NamedTuple):
    parameter: Symbol
    moved: Expr
    transform: Expr


def tilt(model: Declaration, term: Expr, t: Symbol) -> Tilt | None:
    """Only where the moved parameter stays in its set for every t > 0."""
    facts = facts_of(model).within(t, POSITIVE)
    if (family := exponential_family_of(model, term)) is None:
        return None
    p, natural = family.parameter, combine_logs(factorise(family.natural))
    if model.params[p].discrete or not facts.sign(factorise(derivative(natural, p))).strict:
        return None
    conditions: list[Relation] = []
    moved = invert(natural, natural - t, p, facts, conditions)
    if moved is None or conditions or not facts.contains(facts.range_of(p), moved := simplify(moved, facts)):
        return None
    gap = expand_logs(family.cumulant.xreplace({p: moved}) - family.cumulant, facts)
    return Tilt(p, moved, simplify(exp_of(gap, facts), facts))


def tilting_identity(model: Declaration, factor: Expr, tilted: Tilt) -> Relation:
    """The factor times the density is a multiple of the density at the moved parameter."""
    moved = At(model.density, tilted.parameter, tilted.moved)
    return Relation(opaque(factor) * model.density, "=", tilted.transform * moved)


def tilted_transform(model: Declaration, term: Expr, t: Symbol) -> PartialProof | None:
    """E[exp(-t term)] with no integral."""
    if (tilted := tilt(model, term, t)) is None:
        return None
    p, moved, value = tilted
    factor = exp(-t * term)
    product = Relation(factor * model.density, "=", value * model.density.xreplace({p: moved}))
    identity = tilting_identity(model, factor, tilted)
    steps = (
        say("statistic.tilted", product, identity, parameter=p, moved=moved, factor=factor),
        say("statistic.tilted_mass", Relation(Expect(factor), "=", value)),
    )
    return PartialProof(value, (), steps)
