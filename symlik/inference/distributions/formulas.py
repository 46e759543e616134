"""The density, distribution function and quantile of a law, at any point: off the support too."""

from __future__ import annotations

from contextlib import suppress
from functools import partial

from sympy import Abs, Add, Expr, Piecewise, Rel, S, Symbol, betainc_regularized, ceiling, exp, floor, sqrt

from symlik.algebra.conditions import first_case, indicator
from symlik.algebra.monotone import invert
from symlik.algebra.rational import as_line, factorise
from symlik.algebra.signs import Facts, interior
from symlik.algebra.simplify import join_powers, simplify_if_shorter
from symlik.inference.distributions.exact_law import ExactLaw
from symlik.laws import Distribution
from symlik.laws.family import LEVEL
from symlik.moments.observation import integral
from symlik.moments.recognition import recognise
from symlik.proof import distribution_functions as tabulated
from symlik.proof.claims import Operator, Relation, as_relation, as_relational, negated
from symlik.proof.declaration import Declaration, once
from symlik.proof.domain import Domain
from symlik.proof.nodes import InverseCdf, Prob, contains_node, mentions, symbols_in
from symlik.proof.steps import Undecided

_UNIT = Domain(S.Zero, S.One)
_TABULATED_CDFS = {
    "t": tabulated.TCdf,
    "chi-squared": tabulated.ChiSquaredCdf,
    "F": tabulated.FCdf,
    "noncentral chi-squared": tabulated.NoncentralChiSquaredCdf,
    "noncentral F": tabulated.NoncentralFCdf,
}
_MOST_TERMS_WRITTEN = 6


def _beyond(point: Expr, support: Domain) -> tuple[Relation, Relation]:
    low: Operator = "<=" if support.low_open else "<"
    high: Operator = ">=" if support.high_open else ">"
    return Relation(point, low, support.low), Relation(point, high, support.high)


def density_at(law: ExactLaw, point: Expr, facts: Facts) -> Expr:
    support, change = law.support, law.transformation
    outside = [(where, S.Zero) for where in _beyond(point, support)]
    if law.discrete and not support.discrete and change:
        outside = [] if as_line(change.backward, law.variable) else outside
        return first_case(outside, lambda: density_at(change.source, _back(law, point, facts), facts), facts)
    if support.values is not None and not support.integer:
        listed = ((Relation(point, "=", value), law.at(law.density, value)) for value in support.values)
        return first_case(listed, lambda: S.Zero, facts)
    if support.integer and not facts.is_whole(point):
        outside.append((Relation(point, "!=", floor(point)), S.Zero))
    return first_case(outside, lambda: join_powers(_decided(law.at(law.density, point), facts)), facts)


def chance_below(law: ExactLaw, point: Expr, facts: Facts, strictly: bool = False) -> Expr:
    """P(T <= point), or P(T < point)."""
    support, change = law.support, law.transformation
    if point.is_infinite:
        return S.One if point is S.Infinity else S.Zero
    if law.discrete and not support.discrete and change:

        def through_the_count() -> Expr:
            below = chance_below(change.source, _back(law, point, facts), facts, strictly == change.rising)
            return below if change.rising else 1 - below

        ends = zip(_beyond(point, support), (S.Zero, S.One), strict=True)
        return first_case(() if as_line(change.backward, law.variable) else ends, through_the_count, facts)
    if support.values is not None and not support.integer:
        tests = ((value, as_relational(Relation(value, "<" if strictly else "<=", point))) for value in support.values)
        return Add(*(law.at(law.density, value) * indicator(test) for value, test in tests))
    if support.integer:
        whole = facts.is_whole(point)
        point = point - int(strictly) if whole else ceiling(point) - 1 if strictly else floor(point)
    cases = [
        (Relation(point, "<" if support.integer else "<=", support.low), S.Zero),
        (Relation(point, ">=", support.high), S.One),
    ]
    return first_case(cases, lambda: _cdf_inside(law, point, facts), facts)


def _back(law: ExactLaw, point: Expr, facts: Facts) -> Expr:
    assert law.transformation is not None
    return simplify_if_shorter(law.at(law.transformation.backward, point), facts)


def _cdf_inside(law: ExactLaw, point: Expr, facts: Facts) -> Expr:
    """Where a count has only a few values up to the point, their masses are the plainer formula."""
    low = law.support.low
    few = law.support.integer and low.is_Integer and point.is_Integer and point - low < _MOST_TERMS_WRITTEN
    if few and law.cdf is None and (law.named is None or law.named.family.cdf is None or point == low):
        return Add(*(law.at(law.density, k) for k in range(low, point + 1)))
    if law.support.integer:
        facts = (
            facts.assuming(Relation(point, "<", law.support.high)) if law.support.high.is_finite is not False else facts
        )
    if law.named and law.name == "Poisson" and point.is_Integer and point >= _MOST_TERMS_WRITTEN:
        # SymPy would write out the incomplete gamma function, term by term.
        return 1 - tabulated.ChiSquaredCdf(2 * law.named.arguments[0], 2 * point + 2)
    return _decided(law.at(cdf_on_support(law), point), facts)


def _decided(formula: Expr, facts: Facts) -> Expr:
    """Without the outer cases that the facts decide."""
    if isinstance(formula, Piecewise) and formula.args[-1].cond is S.true:
        *cases, (last, _) = formula.args
        if all(where.is_Relational for _, where in cases):
            return first_case(((as_relation(where), value) for value, where in cases), lambda: last, facts)
    return simplify_if_shorter(formula, facts)


def beta_cdf(a: Expr, b: Expr, point: Expr) -> Expr:
    if b == 1:
        return point**a
    return 1 - factorise(1 - point) ** b if a == 1 else betainc_regularized(a, b, 0, point)


def beta_quantile(a: Expr, b: Expr, level: Expr) -> Expr:
    if b == 1:
        return level ** (1 / a)
    return 1 - (1 - level) ** (1 / b) if a == 1 else tabulated.BetaQuantile(level, a, b)


def named_cdf(law: Distribution, point: Expr) -> Expr | None:
    if law.name == "gamma" and not (law.arguments[0].is_Integer and law.arguments[0] <= _MOST_TERMS_WRITTEN):
        return tabulated.ChiSquaredCdf(2 * law.arguments[1] * point, 2 * law.arguments[0])
    if law.name in _TABULATED_CDFS:
        return _TABULATED_CDFS[law.name](point, *law.arguments)
    return beta_cdf(law.arguments[0], law.arguments[1], point) if law.name == "beta" else law.cdf(point)


def named_quantile(law: Distribution, level: Expr) -> Expr | None:
    first, second = law.arguments[0], law.arguments[-1]
    match law.name:
        case "normal":
            return first + sqrt(second) * tabulated.NormalQuantile(level)
        case "lognormal":
            return exp(first + sqrt(second) * tabulated.NormalQuantile(level))
        case "chi-squared":
            return tabulated.ChiSquaredQuantile(level, first)
        case "gamma":
            return tabulated.ChiSquaredQuantile(level, 2 * first) / (2 * second)
        case "inverse gamma":
            return 2 * second / tabulated.ChiSquaredQuantile(1 - level, 2 * first)
        case "t":
            return tabulated.TQuantile(level, first)
        case "F":
            return tabulated.FQuantile(level, first, second)
        case "beta":
            return beta_quantile(first, second, level)
    return law.quantile(level)


def standardised(law: ExactLaw) -> tuple[Distribution, Expr, Expr] | None:
    """A named law, with the shift and the scale that give this one, whose support does not start at 0 or end at 1."""
    low, high, t = law.support.low, law.support.high, law.variable
    if law.discrete or low.is_infinite or (low == 0 and high.is_infinite):
        return None
    scale, span = (S.One, Domain(S.Zero)) if high.is_infinite else (high - low, _UNIT)
    named = recognise(law.at(law.density, low + scale * t), t, span, law.facts)
    return None if named is None else (named, low, scale)


def cdf_on_support(law: ExactLaw) -> Expr:
    return _cdf_on_support(law.lemma.model, law)


@once
def _cdf_on_support(model: Declaration, law: ExactLaw) -> Expr:
    t, change = law.variable, law.transformation
    if law.named and (found := named_cdf(law.named, t)) is not None:
        return found
    if law.cdf is not None:
        return law.cdf
    if change and not law.discrete:
        below = law.at(cdf_on_support(change.source), change.backward)
        return simplify_if_shorter(below if change.rising else 1 - below, law.facts.within(t, interior(law.support)))
    if change:
        below = chance_below(change.source, change.backward, law.facts.within(t, law.support), not change.rising)
        return below if change.rising else 1 - below
    if (standard := standardised(law)) and (found := named_cdf(standard[0], (t - standard[1]) / standard[2])):
        return found
    return _integrated(model, law, law.facts.within(t, interior(law.support)))


def _integrated(model: Declaration, law: ExactLaw, facts: Facts, depth: int = 0) -> Expr:
    """The integral of the density up to the variable, with a case on each side of a kink."""
    t, support = law.variable, law.support
    u = model.unused("u", "v", "w", "r", besides=frozenset([t.name]))
    below, density = Domain(support.low, t, support.low_open, False, support.integer), law.at(law.density, u)
    with suppress(Undecided):
        found = integral(density, u, below, facts)
        kink = next((c for c in found.conditions if t in c.symbols), None)
        if found.value is not None and not facts.unproved(found.conditions):
            return found.value
        if kink is not None and depth < 2 and kink.op not in ("=", "!="):
            other = Relation(kink.left, "<" if ">" in kink.op else ">", kink.right)
            beyond, before = (_integrated(model, law, facts.assuming(c), depth + 1) for c in (kink, other))
            return Piecewise((before, as_relational(negated(kink))), (beyond, True))
    if support.integer and not support.low.is_infinite:
        return below.integral(density, u)
    raise Undecided("distribution.no_cdf", statistic=law.statistic)


def quantile_at(law: ExactLaw, level: Expr, facts: Facts) -> Expr:
    """The least point at which the distribution function reaches the level."""
    change, support = law.transformation, law.support
    if law.named and (found := named_quantile(law.named, level)) is not None:
        return simplify_if_shorter(found, facts)
    if law.quantile is not None:
        return law.quantile.xreplace({LEVEL: level})
    if change and (change.rising or not law.discrete):
        inner = quantile_at(change.source, level if change.rising else 1 - level, facts)
        return simplify_if_shorter(law.at(change.forward, inner), facts)
    if change:
        # The count's greatest value whose upper tail reaches the level: P(-S <= v) rises with v.
        v, source = _search_letter(level, facts), change.source.support
        negative = Domain.whole(-source.high, -source.low)
        tail = 1 - chance_below(change.source, -v, facts.within(v, negative), strictly=True)
        return law.at(change.forward, -InverseCdf(tail, v, level, negative.low, negative.high, 1))
    if support.values is not None and not support.integer:
        reached = ((Relation(chance_below(law, value, facts), ">=", level), value) for value in support.values[:-1])
        return first_case(reached, partial(S, support.high), facts)
    if (standard := standardised(law)) and (found := named_quantile(standard[0], level)) is not None:
        return simplify_if_shorter(standard[1] + standard[2] * found, facts)
    v = _search_letter(level, facts)
    below = law.at(cdf_on_support(law), v)
    if not law.discrete and not contains_node(below, (Piecewise, Abs)):
        inside = facts.within(v, interior(support)).within(LEVEL, _UNIT)
        if (root := invert(below, LEVEL, v, inside)) is not None and not mentions(root, [v]):
            return simplify_if_shorter(root, inside).xreplace({LEVEL: level})
    return InverseCdf(below, v, level, support.low, support.high, int(support.integer))


def _search_letter(level: Expr, facts: Facts) -> Symbol:
    return facts.model.unused("t", "v", "w", "r", besides=frozenset(s.name for s in symbols_in(level)))


def at_most(statistic: Expr, point: Expr) -> Expr:
    return Prob(Rel(statistic, point, "<=", evaluate=False))
