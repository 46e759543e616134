"""Find moments of an exponential family's natural statistic by differentiating under the integral.

Where the derivative of log f is a T(x) + b, with T free of the parameter, the density is an exponential family in it.
Differentiating E[h] under the integral then gives E[h (a T + b)], and so each moment of T from the one before.
"""

from __future__ import annotations

from sympy import Expr, S, Symbol

from symlik.algebra.analysis.piecewise import branch_tests
from symlik.algebra.calculus import derivative
from symlik.algebra.logs import expand_logs, log_of
from symlik.algebra.rational import coefficients, collect_weights, factorise, is_zero
from symlik.algebra.signs import facts_of
from symlik.algebra.simplify import simplify
from symlik.algebra.sums import split_monomials
from symlik.construct import add, divide, multiply
from symlik.moments.observation.randomness import mean_node, split_observed
from symlik.moments.partial_proof import PartialProof, opaque
from symlik.proof.claims import Relation
from symlik.proof.declaration import Declaration, once
from symlik.proof.families import FamilyLetter
from symlik.proof.nodes import Partial, mentions, symbols_in
from symlik.proof.steps import row, say

_HIGHEST_POWER = 8


@once
def exponential_families(model: Declaration) -> list[tuple[Symbol, Expr, Expr, Expr]]:
    """Each parameter, with its T, a and b."""
    facts, families = facts_of(model), []
    fixed = frozenset().union(
        *(d.symbols for d in model.support.values()), *map(symbols_in, branch_tests(model.density))
    )
    for parameter, domain in {**model.params, **model.known}.items():
        if domain.discrete or parameter in fixed or not parameter.is_commutative or isinstance(parameter, FamilyLetter):
            continue
        terms = split_monomials(model, derivative(log_of(model.density, facts), parameter), relabel=False)
        weights = collect_weights(split_observed(model, multiply(constant, varying)) for constant, varying in terms)
        offset = factorise(weights.pop(S.One, S.Zero))
        weights = {part: weight for part, weight in weights.items() if not is_zero(weight)}
        if weights and facts.sign(scale := factorise(next(iter(weights.values())))).strict:
            statistic = add(*(multiply(factorise(divide(weight, scale)), part) for part, weight in weights.items()))
            if parameter not in symbols_in(statistic):
                families.append((parameter, statistic, scale, offset))
    return families


def by_score_identity(model: Declaration, g: Expr) -> PartialProof | None:
    """E[g] for a polynomial g in some parameter's T."""
    facts, mean = facts_of(model), mean_node(model)
    for parameter, statistic, scale, offset in exponential_families(model):
        weights = _as_polynomial(model, expand_logs(g, facts), statistic)
        if weights is None:
            continue
        score = scale * statistic + offset
        family = Relation(Partial(model.log_density_node, parameter), "=", scale * opaque(statistic) + offset)
        centred = Relation(mean(score), "=", S.Zero)
        steps = [say("expectation.identity", centred, family, parameter=parameter, statistic=statistic)]
        moments = [S.One]
        for power in range(1, max(weights) + 1):
            moments.append(simplify((derivative(moments[-1], parameter) - offset * moments[-1]) / scale, facts))
            claim = Relation(mean(statistic**power), "=", moments[-1])
            slope, product = Partial(mean(statistic ** (power - 1)), parameter), mean(statistic ** (power - 1) * score)
            again = say(
                "expectation.identity_again", claim, Relation(slope, "=", product), slope=slope, product=product
            )
            steps.append(again if power > 1 else say("expectation.hence", claim))
        value = simplify(add(*(weight * moments[power] for power, weight in weights.items())), facts)
        if g != statistic ** max(weights):
            steps.append(row("expectation.linearity", Relation(mean(g), "=", value)))
        return PartialProof(value, (), tuple(steps))
    return None


def _as_polynomial(model: Declaration, g: Expr, statistic: Expr) -> dict[int, Expr] | None:
    if not statistic.is_Add and not statistic.is_Mul:
        found = coefficients(g, [statistic], lambda part: mentions(part, model.support))
        if found and 0 <= min(found)[0] <= max(found)[0] <= _HIGHEST_POWER:
            return {power: weight for (power,), weight in found.items()}
    _, power = split_observed(model, g)[1].as_base_exp()
    power = int(power) if power.is_Integer and 0 < power <= _HIGHEST_POWER else 1
    weight = factorise(g / statistic**power)
    return None if mentions(weight, model.support) else {power: weight}
