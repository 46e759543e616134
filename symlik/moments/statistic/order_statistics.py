"""Find moments of order statistics from their densities, by symmetry, or by the memorylessness of exponential terms."""

from __future__ import annotations

from sympy import Basic, Expr, Gt, Le, Max, Min, Mod, Mul, Piecewise, S, Symbol, exp

from symlik.algebra.analysis.scope import Scope
from symlik.algebra.calculus import derivative
from symlik.algebra.function_field import terms_of
from symlik.algebra.gammas import gamma_of
from symlik.algebra.logs import split_powers
from symlik.algebra.rational import expanded, factorise, is_zero, shortest
from symlik.algebra.signs import Sign, facts_of, interior
from symlik.algebra.simplify import factorise_deep, is_undefined, join_powers, power_of, simplify
from symlik.algebra.sums import expand_sums, product
from symlik.laws import FAMILIES
from symlik.moments.observation import distribution_function, integral
from symlik.moments.observation.real_values import real_conditions
from symlik.moments.partial_proof import PartialProof, ProofBuilder, opaque
from symlik.moments.statistic.aggregates import dummy_variable, random_parts, split_random, unfold_random
from symlik.moments.statistic.laplace_transform import law_of_term, transform_variable
from symlik.moments.statistic.observation_lemmas import mean_lemma
from symlik.moments.statistic.sampling_distribution import SamplingLaw, conclude_law, conclude_named_law
from symlik.proof.claims import HasDistribution, HasJointDensity, Independent, Relation
from symlik.proof.declaration import Declaration, once
from symlik.proof.domain import POSITIVE, Domain
from symlik.proof.nodes import (
    Aggregate,
    Expect,
    Largest,
    Median,
    Prob,
    Prod,
    Ranked,
    Smallest,
    Total,
    is_inside_aggregate,
    map_args,
    mentions,
)
from symlik.proof.steps import Chain, say


def combine_extremes(model: Declaration, expr: Basic) -> Expr:
    """Write the larger of two sample maxima as one maximum, and so for minima."""
    expr = map_args(expr, lambda part: combine_extremes(model, part))
    if not isinstance(expr, Max | Min):
        return expr
    kind, bodies = Largest if isinstance(expr, Max) else Smallest, []
    for part in expr.args:
        scale, extreme = split_random(model, part)
        wanted = Sign.POSITIVE if isinstance(extreme, kind) else Sign.NEGATIVE
        if not isinstance(extreme, Largest | Smallest) or facts_of(model).sign(scale) is not wanted:
            return expr
        bodies.append(scale * extreme.body)
    return kind(expr.func(*bodies))


def extreme_of_two_values(model: Declaration, statistic: Expr) -> Expr | None:
    """A function of an extreme of two-valued observations turns on whether they all take the other value."""
    flat = unfold_random(model, statistic)
    parts = random_parts(model, flat)
    part = parts[0] if len(parts) == 1 else None
    if not isinstance(part, Largest | Smallest) or model.previous or part.body not in model.support:
        return None
    if len(values := model.support[part.body].values or ()) != 2:
        return None
    rare, usual = sorted(values, reverse=isinstance(part, Smallest))
    at_rare, at_usual = (flat.xreplace({part: value}) for value in (rare, usual))
    if is_undefined(at_rare - at_usual):
        return None
    return at_usual + (at_rare - at_usual) * Prod((part.body - usual) / (rare - usual))


def rank_of(model: Declaration, part: Aggregate) -> Expr | None:
    """The rank of an order statistic. That of a median holds only at an odd size."""
    if isinstance(part, Largest | Smallest):
        return model.n if isinstance(part, Largest) else S.One
    if isinstance(part, Median) and not model.n.is_even:
        return (model.n + 1) / 2
    return part.args[1] if isinstance(part, Ranked) else None


def multinomial(n: Expr, *counts: Expr) -> Expr:
    """The number of ways to divide the sample among single points and intervals with these counts."""
    return factorise(gamma_of(n + 1) / Mul(*(gamma_of(expanded(count + 1)) for count in counts)))


@once
def _law_of_rank(model: Declaration, part: Aggregate) -> SamplingLaw | None:
    """Of observations that share a continuous support but not a law, only an extreme's law is found."""
    ((x, support),) = model.support.items()
    work, t, n, rank = ProofBuilder(model), transform_variable(model), model.n, rank_of(model, part)
    shared = not support.discrete and support.symbols.isdisjoint(model.varying)
    if not (model.identical or (shared and isinstance(part, Largest | Smallest))):
        return None
    below = work.take(distribution_function(model, t))
    if below is None or rank is None or (support.discrete and rank not in (1, n)):
        return None
    if isinstance(below, Piecewise) and rank not in (1, n) and n.is_Symbol:
        return None  # each branch would give an incomplete beta function
    facts = facts_of(model).within(t, interior(support))
    above = facts.orient_signs(factorise(1 - below))
    if rank in (1, n):
        side, chance, way = (Le, below, 1) if rank == n else (Gt, above, -1)
        chain, each = Chain(Prob(side(part, t, evaluate=False))), Prob(side(x, t, evaluate=False))
        whole = power_of(chance, n, facts) if model.identical else expand_sums(model, product(model, chance))
        if is_inside_aggregate(t, whole):
            return None
        chain.then("statistic.all_of_them", each**n if model.identical else Prod(each))
        whole = exp(factorise(whole.args[0])) if isinstance(whole, exp) else whole
        work.add(*(step.ranging(t, support) for step in chain.then("statistic.from_above", whole).steps))
        if rank == 1 and (rate := _exponential_rate(whole, t, support)) is not None:
            excess, law = part - support.low, FAMILIES["exponential"](rate)
            work.add(say("statistic.exponential_tail", HasDistribution(excess, law)))
            return conclude_named_law(work, excess, law)
    if not model.identical:
        return conclude_law(work, "statistic.differentiate", part, t, factorise(way * derivative(whole, t)), support)
    if support.discrete:
        mass = way * (whole - whole.xreplace({t: t - 1}))
        return conclude_law(work, "statistic.difference", part, t, simplify(mass, facts), support)
    ways = n if rank in (1, n) else multinomial(n, rank - 1, n - rank)
    density = (
        ways * power_of(below, rank - 1, facts) * power_of(above, n - rank, facts) * model.density.xreplace({x: t})
    )
    if isinstance(part, Median) and n.is_Symbol:
        work.conditions.append(Relation(Mod(n, 2), "=", S.One))
    elif rank not in (1, n):
        work.conditions.append(Relation(n, ">=", rank))
    key = "statistic.differentiate" if rank in (1, n) else "statistic.order_density"
    density = join_powers(density, exponentials=True)
    # A root of a product, as in 1/sqrt(t theta), hides powers that the other factors have too.
    density = shortest(density, join_powers(split_powers(density, facts), exponentials=True))
    return conclude_law(work, key, part, t, density, support)


def _exponential_rate(tail: Expr, t: Symbol, support: Domain) -> Expr | None:
    """The r for which the tail is exp(-r(t - low)), from the lower end of a half-line on."""
    if not isinstance(tail, exp) or support.discrete or support.low.is_infinite or support.high is not S.Infinity:
        return None
    rate = factorise(tail.args[0] / (support.low - t))
    return None if mentions(rate, [t]) else rate


def in_one_rank(model: Declaration, statistic: Expr) -> tuple[SamplingLaw, Expr] | None:
    """The law of the one order statistic in it, or of that less a constant, and the statistic in the law's variable."""
    flat = unfold_random(model, statistic)
    parts = random_parts(model, flat)
    if len(model.support) != 1 or len(parts) != 1 or parts[0].body not in model.support or not rank_of(model, parts[0]):
        return None
    law = _law_of_rank(model, parts[0])
    return None if law is None else (law, flat.xreplace({parts[0]: law.variable + parts[0] - law.statistic}))


def of_two_ranks(model: Declaration, statistic: Expr) -> PartialProof | None:
    """The mean of a product of functions of two order statistics, from their joint density."""
    flat = unfold_random(model, statistic)
    parts = random_parts(model, flat)
    if len(model.support) != 1 or any(part.body not in model.support or not rank_of(model, part) for part in parts):
        return None
    if not model.identical or len(parts) != 2 or len(terms_of(flat)) != 1:
        return None
    ((x, support),) = model.support.items()
    work, s, t, n = ProofBuilder(model), dummy_variable(model), transform_variable(model), model.n
    ranked = [(part, S(rank_of(model, part))) for part in parts]
    (low, first), (high, second) = ranked if facts_of(model).nonnegative(ranked[1][1] - ranked[0][1]) else ranked[::-1]
    if support.discrete or Median in (low.func, high.func) or first == second:
        return None
    if (below := work.take(distribution_function(model, t))) is None:
        return None
    work.conditions += [Relation(second, ">", first), Relation(n, ">=", second)]
    outer, span = work.facts.within(t, interior(support)), Domain(support.low, t)
    facts = outer.within(s, span)
    at_s = below.xreplace({t: s})
    intervals = {at_s: first - 1, below - at_s: second - first - 1, 1 - below: n - second}
    chances = (power_of(facts.orient_signs(factorise(chance)), count, facts) for chance, count in intervals.items())
    joint = Mul(
        multinomial(n, *intervals.values()), *chances, *(model.density.xreplace({x: point}) for point in (s, t))
    )
    function = flat.xreplace({low: s, high: t})
    work.conditions += real_conditions(function, joint, [Scope(s, span, outer), Scope(t, support, work.facts)])
    integrand = function * joint
    inside = integral(integrand, s, span, outer)
    if inside.value is None or any(t in c.symbols for c in inside.conditions):
        return None
    work.conditions += inside.conditions
    claim = HasJointDensity((low, high), (s, t), joint, (span, support))
    work.add(say("statistic.joint_ranks", claim, low=low, high=high, density=joint, first=s, second=t))
    whole = Scope(t, support, work.facts)
    chain = Chain(Expect(statistic)).then("statistic.definition", whole.node(span.integral(integrand, s)))
    work.add(*chain.then("statistic.inner_integral", whole.node(inside.value), variable=s).steps)
    value = work.take(integral(inside.value, t, support, work.facts))
    return work.infinite("statistic.so_infinite", Expect(statistic)) if value is None else work.result(value)


def by_symmetry(model: Declaration, statistic: Expr) -> PartialProof | None:
    """The median of a symmetric law that has a mean."""
    median = unfold_random(model, statistic)
    if not (model.identical and isinstance(median, Median) and [median.body] == list(model.support)):
        return None
    work, x = ProofBuilder(model), median.body
    if (centre := work.cite(mean_lemma(model, x))) is None:
        return None
    support, mirrored = model.support[x], model.density.xreplace({x: 2 * centre - x})
    centred = Scope(x, support, facts_of(model)).is_symmetric_about(centre)
    contiguous = support.values is None or support.integer
    if not (centred and contiguous and is_zero(factorise_deep(mirrored) - factorise_deep(model.density))):
        return None
    symmetric, mean = Relation(mirrored, "=", model.density), Relation(Expect(statistic), "=", centre)
    work.add(say("statistic.symmetric", symmetric, mean, centre=centre, statistic=median))
    work.add(say("statistic.centre_is_mean", mean))
    return work.result(centre)


@once
def _law_of_spacings(model: Declaration, g: Expr, extreme: Aggregate) -> tuple[SamplingLaw, Expr] | None:
    """The law of the excesses over the least term, and the sum of g in the law's variable and the extreme."""
    term_law, x, s = law_of_term(model, g), extreme.body, dummy_variable(model)
    if term_law is None or term_law.family != "gamma" or term_law.size != 1:
        return None
    rising = Sign.POSITIVE if isinstance(extreme, Smallest) else Sign.NEGATIVE
    if facts_of(model).sign(factorise(derivative(term_law.term, x))) is not rising:
        return None
    work, least = ProofBuilder(model), term_law.term.xreplace({x: extreme})
    excess = Total(term_law.term - least)
    work.conditions += [*term_law.lemma.conditions, Relation(model.n, ">", S.One)]
    terms = {"statistic": term_law.term - term_law.shift, "rate": term_law.rate, "extreme": extreme, "excess": excess}
    t = transform_variable(model)
    exponential = Relation(
        Expect(exp(-t * opaque(terms["statistic"]))), "=", term_law.transform(term_law.member(S.One), S.Zero)
    )
    step = say("statistic.memoryless", Independent(excess, extreme), exponential, **terms)
    work.add(step.ranging(t, POSITIVE))
    gamma = term_law.member(model.n - 1)
    work.add(say("statistic.sum_of_exponentials", HasDistribution(excess, gamma)))
    law = conclude_named_law(work, excess, gamma)
    return law, (1 if term_law.term == g else -1) * (s + model.n * least)


def in_spacings(model: Declaration, statistic: Expr) -> tuple[SamplingLaw, Expr] | None:
    """The law of the total excess over an extreme, and the statistic in its variable and in that extreme."""
    flat = expand_sums(model, statistic)
    parts = sorted(random_parts(model, flat), key=lambda part: not isinstance(part, Total))
    if not model.identical or len(model.support) != 1 or len(parts) != 2:
        return None
    whole, extreme = parts
    if not (isinstance(whole, Total) and isinstance(extreme, Largest | Smallest) and extreme.body in model.support):
        return None
    if random_parts(model, whole.body) or (found := _law_of_spacings(model, whole.body, extreme)) is None:
        return None
    return found[0], factorise_deep(flat.xreplace({whole: found[1]}))
