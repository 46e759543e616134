"""The law of what is recorded under censoring, and of what is seen under truncation."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from typing import Any

from sympy import And, Basic, Eq, Expr, Ge, Gt, Integral, Le, Lt, Mul, Piecewise, Pow, S, Sum, Symbol

from symlik.algebra.names import with_names
from symlik.algebra.rational import length
from symlik.algebra.regression import regression_of
from symlik.algebra.signs import facts_of, interior
from symlik.algebra.simplify import join_powers, simplify
from symlik.errors import ModelError
from symlik.inference.incomplete.bounds import KEYWORDS, Bounds, place_in_support, proves_order
from symlik.inference.incomplete.marginal import (
    LatentValue,
    cells_of,
    has_listed_values,
    is_class_label,
    joint_of,
    observed_model,
)
from symlik.inference.incomplete.tails import (
    at_observed_value,
    between,
    censored_tail,
    mass_of,
    over_part,
)
from symlik.inference.likelihood import density_lemmas
from symlik.moments.observation import integral
from symlik.proof.claims import Claim, Relation
from symlik.proof.declaration import Declaration, once
from symlik.proof.declare import declared_name
from symlik.proof.derived_models import copy_model
from symlik.proof.domain import Domain, Side
from symlik.proof.latent import joint_density
from symlik.proof.nodes import Density, Indicator, Named, evaluated_at, mentions
from symlik.proof.steps import Chain, Outcome, Proof, Step, Undecided, phrase, say
from symlik.proof.translate import to_public


def bounds_of(model: Declaration) -> Bounds:
    """Those at which the model is censored."""
    return {side: support.end(side) for support in model.support.values() for side in support.censored}


def at_bound(y: Symbol, side: Side, bound: Expr) -> Basic:
    """That the observation is censored on this side."""
    return (Le if side == "low" else Ge)(y, bound, evaluate=False)


def is_exact(y: Symbol, bounds: Bounds) -> Indicator:
    """1 for an observation that is not censored."""
    return Indicator(And(*((Gt if side == "low" else Lt)(y, bound, evaluate=False) for side, bound in bounds.items())))


def censored_model(model: Declaration, bounds: Bounds) -> Declaration:
    """To censor twice is to censor at the inner bounds."""
    if earlier := bounds_of(model):
        bounds, model = earlier | _inner(model, bounds), _source(model)
    model, bounds = place_in_support(model, "censored", bounds)
    if not bounds:
        return model
    ((y, support),) = model.support.items()
    recorded = replace(_within(support, bounds), censored=tuple(side for side in KEYWORDS if side in bounds))
    # With listed values, the rules would count each value by itself, and lose the count of those that are censored.
    recorded = replace(recorded, values=None) if recorded.integer else recorded
    if (seen := _censored_mixture(model, bounds, recorded)) is None:
        density, lemma = _recorded_density(model, bounds), censoring_lemma
        seen = copy_model(model, density=density, support={y: recorded}, complete=model, density_lemma=lemma)
    name = model.unused("delta", "d", "epsilon")
    return _with_names(seen, model, {name: Named(name.name, is_exact(y, bounds))})


def truncated_model(model: Declaration, bounds: Bounds) -> Declaration:
    """Truncation within a censoring bound removes what was censored there. Truncation beyond one removes nothing."""
    if earlier := bounds_of(model):
        inner = _inner(model, bounds)
        place_in_support(model, "truncated", inner)  # a bound past the opposite end is refused in the user's own terms
        left = {side: bound for side, bound in earlier.items() if side not in inner}
        return censored_model(truncated_model(_source(model), inner), left)
    model, bounds = place_in_support(model, "truncated", bounds)
    if not bounds:
        return model
    ((y, support),) = model.support.items()
    part, whole = _within(support, bounds), _source(model) if model.source else model
    density = _cancelled(whole, whole.density / mass_of(whole, part).value, part)
    seen = copy_model(whole, density=density, support={y: part}, density_lemma=truncation_lemma)
    if absent := [str(seen.originals[p]) for p in seen.params if p not in seen.distribution_symbols]:
        raise ModelError(f"the truncated law does not depend on {absent[0]}: declare it `known`, or give it a value")
    return _with_names(seen, whole, {})


def _source(model: Declaration) -> Declaration:
    """With the sets as they have been declared or narrowed since."""
    if model.source is None:
        raise ModelError("this model was derived from a censored one, and cannot be censored or truncated again")
    originals = model.source.originals | model.originals
    return copy_model(
        model.source, params=model.params, known=model.known, covariates=model.covariates, originals=originals
    )


def _inner(model: Declaration, bounds: Bounds) -> Bounds:
    """Those that lie within the model's own bounds of censoring."""
    kept = dict(bounds)
    for side, earlier in bounds_of(model).items():
        if side in bounds and proves_order(model, side, bounds[side], earlier):
            del kept[side]
        elif side in bounds and not proves_order(model, side, earlier, bounds[side], strictly=True):
            first, second = (to_public(model, end) for end in (earlier, bounds[side]))
            raise ModelError(
                f"the model is censored {KEYWORDS[side]} {first} already, and it is not seen whether {second} is less "
                "or more: declare sets that order the two, or give one bound"
            )
    return kept


def _within(support: Domain, bounds: Bounds) -> Domain:
    return between(support, bounds.get("low", support.low), bounds.get("high", support.high))


def _recorded_density(model: Declaration, bounds: Bounds) -> Expr:
    ((y, support),) = model.support.items()
    exact = is_exact(y, bounds)
    masses = {side: mass_of(model, censored_tail(support, side, bound)).value for side, bound in bounds.items()}
    first = bounds["low"] + 1 if "low" in bounds else support.low
    last = bounds["high"] - 1 if "high" in bounds else support.high
    # Where only one count is exact, its probability is a constant, which the rules for a maximum can use.
    within = at_observed_value(model, model.density, first) if support.integer and first == last else model.density
    if len(bounds) == 2:
        tails = (Pow(masses[side], Indicator(at_bound(y, side, bound))) for side, bound in bounds.items())
        return Mul(Pow(within, exact), *tails)
    ((side, mass),) = masses.items()
    if found := _hazard(model, side):
        return Pow(found[0], exact) * found[1]
    return Pow(within, exact) * Pow(mass, 1 - exact)


@once
def _hazard(model: Declaration, side: Side) -> tuple[Expr, Expr] | None:
    """h(y) and S(y), where S is a factor of the density. Then all observations add to one total."""
    ((y, support),), t, facts = model.support.items(), model.point_letter, facts_of(model)
    if support.values is not None:
        return None
    with suppress(Undecided):
        tail = integral(at_observed_value(model, model.density, t), t, censored_tail(support, side, y), facts)
        if tail.value is not None and not tail.value.is_Add and not facts.unproved(tail.conditions):
            hazard = simplify(model.density / tail.value, facts)
            bases = (factor.as_base_exp()[0] for factor in Mul.make_args(tail.value) if mentions(factor, [y]))
            if length(hazard) < length(model.density) and all(
                base is S.Exp1 or model.density.has(base) for base in bases
            ):
                return hazard, join_powers(tail.value) if support.integer else tail.value
    return None


@once
def _components(model: Declaration) -> dict[LatentValue, Declaration]:
    """The joint density at each listed latent value, as a model. Of other latent variables, one serves all."""
    if not model.latent or any(not domain.symbols.isdisjoint(model.support) for domain in model.latent.values()):
        return {}
    if has_listed_values(model):
        cell, *others = cells_of(model)
        return {} if others else {value: copy_model(model, density=part) for value, part in cell.parts.items()}
    return {(): copy_model(model, density=joint_of(model), covariates=model.covariates | model.latent)}


def _censored_mixture(model: Declaration, bounds: Bounds, recorded: Domain) -> Declaration | None:
    """The latent variables stay the missing data, and each component is censored. None if that has no closed form."""
    if not (parts := _components(model)):
        return None
    cases = ((_recorded_density(part, bounds), And(*map(Eq, model.latent, value))) for value, part in parts.items())
    joint = Piecewise(*cases, (0, True))
    assert model.complete is not None
    support = model.complete.support | dict.fromkeys(model.support, recorded)
    originals = model.complete.originals | model.originals
    complete = copy_model(model, density=joint, support=support, originals=originals, density_lemma=_components_lemma)
    seen = observed_model(complete, {declared_name(originals[z]) for z in model.latent})
    is_closed = is_class_label(seen) or has_listed_values(seen) or not seen.density.has(Integral, Sum)
    return seen if is_closed else None


def _cancelled(model: Declaration, density: Expr, part: Domain) -> Expr:
    """The quotient in lowest terms, if a parameter drops out of it, as the least value of a Pareto law does."""
    with suppress(Undecided):
        plain = simplify(density, facts_of(model).within(next(iter(model.support)), interior(part)))
        if plain.free_symbols < density.free_symbols:
            return plain
    return density


def _with_names(model: Declaration, source: Declaration, own: dict[Symbol, Named]) -> Declaration:
    """The source's names stay. Its linear predictor gets one, as it now stands in more places."""
    where, regression = dict(source.where), regression_of(source)
    if regression and regression.linear and not (where or source.structure):
        where[Symbol(regression.predictor.label)] = regression.predictor
    written = with_names(model, model.density, (*where.values(), *own.values()))
    return copy_model(model, source=source, where=where | own, written=None if written == model.density else written)


def _mass_steps(whole: Declaration, part: Domain, key: str, named: bool, *grounds: Claim, **terms: Any) -> list[Step]:
    """A sentence, and the rows from the integral of the true density to its value."""
    found, t = mass_of(whole, part), whole.point_letter
    first = written = over_part(whole, whole.density, part)
    if named and (part.integer or not part.discrete):
        first = part.integral(joint_density(at_observed_value(whole, whole.density, t), "", t), t)
    rows = [*Chain(first).then("censoring.insert_density", written, minor=bool(found.steps)).steps, *found.steps]
    claim = Relation(first, "=", found.value)
    if rows and rows[0].in_chain:
        return [say(key, claim, *grounds, **terms), *rows]
    return [*rows, say(f"{key}_is", claim, *grounds, mass=found.value, **terms)]


def _seen_steps(model: Declaration) -> list[Step]:
    assert model.source is not None
    (part,) = model.support.values()
    return _mass_steps(model.source, part, "censoring.mass_seen", True)


@once
def censoring_lemma(model: Declaration) -> Proof:
    """That a value at a bound has the probability of all that lies beyond it."""
    whole, bounds, steps = model.source, bounds_of(model), list[Step]()
    assert whole is not None
    ((y, support),) = whole.support.items()
    if whole.source:
        total = Relation(over_part(whole, whole.density, support), "=", S.One)
        steps += [*_seen_steps(whole), say("censoring.divide_first", total)]
    for side, bound in bounds.items():
        tail = censored_tail(support, side, bound)
        atom = Relation(Density(bound, *model.params), "=", mass_of(whole, tail).value)
        steps += _mass_steps(whole, tail, f"censoring.mass_{side}", not whole.source, atom, bound=bound)
    quantity = Density(y, *model.params)
    claim, exact = Relation(quantity, "=", model.written or model.density), is_exact(y, bounds)
    within = Relation(exact * quantity, "=", exact * whole.density)
    by_hazard = len(bounds) == 1 and _hazard(whole, next(iter(bounds))) is not None
    steps.append(say("censoring.by_hazard" if by_hazard else "censoring.together", claim, within))
    statement = phrase("censoring.density")
    return Proof(
        model,
        "marginal",
        quantity,
        Outcome.CLOSED,
        statement,
        claim,
        None,
        (),
        tuple(steps),
        density_lemmas(whole.source or whole),
    )


@once
def _components_lemma(model: Declaration) -> Proof:
    """That the joint density of a censored mixture is, at a bound, the component's probability beyond it."""
    whole, steps, joint = model.source, list[Step](), joint_of(model)
    assert whole is not None
    ((y, support),) = whole.support.items()
    for value, component in _components(whole).items():
        label = dict(zip(model.latent, value, strict=False))
        free = [(z, domain) for z, domain in model.latent.items() if z not in label]
        for side, bound in bounds_of(model).items():
            tail = censored_tail(support, side, bound)
            atom = Relation(evaluated_at(joint, {y: bound, **label}), "=", mass_of(component, tail).value)
            key = f"censoring.{'next_' if steps else ''}component"
            steps += (
                replace(step, over=(*free, *step.over)) for step in _mass_steps(component, tail, key, False, atom)
            )
    statement, claim = phrase("censoring.components"), steps[0].claims[0]
    return Proof(model, "marginal", Density(y, *model.params), Outcome.CLOSED, statement, claim, steps=tuple(steps))


@once
def truncation_lemma(model: Declaration) -> Proof:
    """That the density is the whole law's, over the probability of being seen."""
    assert model.source is not None
    ((y, part),) = model.support.items()
    quantity = Density(y, *model.params)
    claim = Relation(quantity, "=", model.written or model.density)
    quotient = Relation(quantity * mass_of(model.source, part).value, "=", model.source.density)
    steps = (*_seen_steps(model), say("censoring.divide", claim, quotient))
    statement, uses = phrase("censoring.truncated_density"), density_lemmas(model.source)
    return Proof(model, "marginal", quantity, Outcome.CLOSED, statement, claim, None, (), steps, uses)
