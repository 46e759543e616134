"""Find polynomial moments of a normal density by Stein's lemma.

Then E[(X - m) h(X)] = v E[h'(X)], which lowers the degree and never touches the normalising constant.
"""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

from sympy import Dummy, Expr, S

from symlik.algebra.calculus import derivative
from symlik.algebra.determinants import determinant, explicit_inverse
from symlik.algebra.logs import log_of
from symlik.algebra.rational import coefficients, factorise, shortest
from symlik.algebra.signs import facts_of
from symlik.algebra.simplify import simplify
from symlik.construct import add, multiply, negative, substitute, subtract
from symlik.laws.table import FAMILIES
from symlik.moments.observation.randomness import holds_observation, mean_node, split_observed
from symlik.moments.partial_proof import PartialProof, opaque
from symlik.moments.standard_facts import in_brief_only, in_full_only, observation_claim
from symlik.proof.claims import AllOf, HasDistribution, Relation
from symlik.proof.declaration import Declaration, once
from symlik.proof.domain import REALS
from symlik.proof.nodes import Expect, Partial
from symlik.proof.steps import Chain, Step, say

_HIGHEST_DEGREE = 24

Powers = tuple[int, ...]


class _NormalMoments(NamedTuple):
    centre: list[Expr]
    covariance: list[list[Expr]]
    steps: tuple[Step, ...]


def quadratic_log_density(model: Declaration) -> Expr | None:
    """The terms that hold the observed variables, if they make those jointly normal."""
    if any(domain != REALS for domain in model.support.values()):
        return None
    logarithm = log_of(split_observed(model, model.density)[1], facts_of(model))
    found = coefficients(logarithm, list(model.support), lambda part: holds_observation(model, part))
    return None if not found or any(min(powers) < 0 or sum(powers) > 2 for powers in found) else logarithm


@once
def _normal_moments(model: Declaration) -> _NormalMoments | None:
    variables, facts = list(model.support), facts_of(model)
    if len(variables) > 2 or (logarithm := quadratic_log_density(model)) is None:
        return None
    slopes = [derivative(logarithm, x) for x in variables]
    precision = [[factorise(negative(derivative(slope, x))) for x in variables] for slope in slopes]
    if not facts.positive(precision[0][0]) or not facts.positive(factorise(determinant(precision))):
        return None
    variance = [[facts.orient_signs(factorise(entry)) for entry in line] for line in explicit_inverse(precision)]
    at_zero = [substitute(slope, dict.fromkeys(variables, S.Zero)) for slope in slopes]
    sums = [add(*map(multiply, line, at_zero)) for line in variance]
    centre = [shortest(whole, factorise(whole)) for whole in sums]
    deviations = list(map(subtract, variables, centre))
    stated = [
        Relation(Partial(model.log_density_node, x), "=", negative(add(*map(multiply, line, deviations))))
        for x, line in zip(variables, precision, strict=True)
    ]
    mean, h = mean_node(model), model.unused("h", "w", "r")
    moments = [Relation(mean(x), "=", m) for x, m in zip(variables, centre, strict=True)]
    moments += [
        Relation(mean(deviations[j] * deviations[k]), "=", variance[j][k])
        for j in range(len(variables))
        for k in range(j, len(variables))
    ]
    if len(variables) == 1:
        key = "expectation.by_parts_unit" if variance[0][0] == 1 else "expectation.by_parts"
        slope = Relation(stated[0].right, "=", -opaque(deviations[0]) / opaque(variance[0][0]))
        opening = say(key, stated[0], slope, deviation=deviations[0], spread=variance[0][0], h=h, x=variables[0])
        return _NormalMoments(
            centre, variance, (opening, say("expectation.by_parts_first", AllOf(tuple(moments)), h=h))
        )
    opening = say("expectation.by_parts_pair", AllOf(tuple(stated)), h=h)
    return _NormalMoments(centre, variance, (opening, say("expectation.by_parts_solved", AllOf(tuple(moments)), h=h)))


def by_steins_lemma(model: Declaration, g: Expr) -> PartialProof | None:
    """E[g] for a polynomial g; None for another g, or another kind of density."""
    normal = _normal_moments(model)
    if normal is None:
        return None
    shifts = [Dummy() for _ in model.support]
    centred = substitute(g, dict(zip(model.support, map(add, normal.centre, shifts), strict=True)))
    weights = coefficients(centred, shifts)
    if weights is None or any(min(powers) < 0 or sum(powers) > _HIGHEST_DEGREE for powers in weights):
        return None

    @cache
    def moment(powers: Powers) -> Expr:
        if not any(powers):
            return S.One
        first = next(j for j, power in enumerate(powers) if power)
        rest = _lowered(powers, first)
        return add(*(n * normal.covariance[first][k] * moment(_lowered(rest, k)) for k, n in enumerate(rest) if n))

    def node(powers: Powers) -> Expr:
        factors = ((x - m) ** power for x, m, power in zip(model.support, normal.centre, powers, strict=True))
        return mean_node(model)(multiply(*factors)) if any(powers) else S.One

    higher = [Relation(node(powers), "=", moment(powers)) for powers in weights if sum(powers) > 2]
    steps = [*normal.steps, *(say("expectation.by_parts_again", claim) for claim in higher)]
    if named := observation_claim(model):
        (x,), (centre,), ((variance,),) = model.support, normal.centre, normal.covariance
        facts = [Relation(Expect(x), "=", centre)] if (1,) in weights else []
        facts += [Relation(node((2,)), "=", variance)] if (2,) in weights else []
        facts += higher
        claim = facts[0] if len(facts) == 1 else AllOf(tuple(facts))
        sentence = say("law.mean" if g == x else "law.normal_moments", claim, named, law=named.law)
        steps = [*in_full_only(steps), *in_brief_only(sentence)] if facts else steps
    elif len(shifts) == 2 and normal.covariance[0][1] == 0 and not (higher or model.previous):
        spreads = (line[k] for k, line in enumerate(normal.covariance))
        laws = tuple(map(HasDistribution, model.support, map(FAMILIES["normal"], normal.centre, spreads)))
        sentence = say("expectation.independent_normals", AllOf(laws), *normal.steps[-1].claims, laws=laws)
        steps = [*in_full_only(steps), *in_brief_only(sentence)]
    inserted = add(*(multiply(weight, moment(powers)) for powers, weight in weights.items()))
    value = simplify(inserted, facts_of(model))
    chain = Chain(mean_node(model)(g))
    if g not in model.support and list(weights.values()) != [1]:
        chain.then(
            "expectation.about_the_mean", add(*(multiply(weight, node(powers)) for powers, weight in weights.items()))
        )
        chain.then("expectation.insert", inserted).then("integral.simplify", value)
    return PartialProof(value, (), (*steps, *chain.steps))


def _lowered(powers: Powers, place: int) -> Powers:
    return tuple(power - (k == place) for k, power in enumerate(powers))
