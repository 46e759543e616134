"""The law of a sum: of normal terms with any weights, of terms whose laws add, and by convolution."""

from __future__ import annotations

from collections.abc import Callable
from itertools import pairwise

from sympy import Add, Expr, Piecewise, S

from symlik.algebra.rational import as_line, factorise, is_zero, linear_weights, split_terms
from symlik.algebra.signs import facts_of
from symlik.algebra.simplify import simplify_argument
from symlik.algebra.sums import total, with_means
from symlik.inference.distributions.exact_law import (
    ExactLaw,
    conclude_density,
    conclude_named,
    from_lemma,
    where_defined,
)
from symlik.inference.distributions.formulas import standardised
from symlik.inference.distributions.transformations import law_of_function
from symlik.laws import FAMILIES, Distribution, relative
from symlik.moments.observation import integral
from symlik.moments.observation.stein import quadratic_log_density
from symlik.moments.partial_proof import ProofBuilder
from symlik.moments.statistic import moment_proof
from symlik.moments.statistic.aggregates import (
    are_flat,
    dummy_variable,
    in_monomials,
    is_random,
    random_parts,
    simplify_moment,
    split_random,
)
from symlik.moments.statistic.sampling_distribution import law_of_sum
from symlik.proof.attempt import unless_undecided
from symlik.proof.claims import Relation
from symlik.proof.declaration import Declaration
from symlik.proof.matrices import has_matrices
from symlik.proof.nodes import Expect, Nth, Total, Var

LawFinder = Callable[[Declaration, Expr], ExactLaw | None]
"""How a rule asks for the law of a simpler statistic."""


def normal_combination(model: Declaration, statistic: Expr, find: LawFinder) -> ExactLaw | None:
    """A linear combination of jointly normal terms is normal, so its two moments fix its law."""
    flat = in_monomials(model, statistic)
    loose = model.varies(flat)
    parts = list(model.support) if loose else random_parts(model, flat)
    if not (loose or are_flat(model, parts, Total, Nth)) or linear_weights(flat, parts) is None:
        return None
    cores = set(parts) if loose else {split_random(model, part.body)[1] for part in parts}
    if model.identical and len(model.support) == 1 and len(parts) == 1 and isinstance(parts[0], Total):
        return None  # that normal laws add is the shorter proof
    shift, moving = split_terms(statistic, lambda term: is_random(model, term))
    if shift != 0 and not loose and (centred := normal_combination(model, moving, find)):
        return law_of_function(centred, centred.variable + shift, statistic)
    work = ProofBuilder(model)
    if not (cores <= model.support.keys() and quadratic_log_density(model) is not None):
        law = find(model, next(iter(cores))) if len(cores) == 1 and not loose else None
        if law is None or law.name != "normal":
            return None
        work.cite(law.lemma)
    shown = with_means(model, statistic) if model.samples else statistic
    lemmas = tuple(where_defined(moment_proof(model, kind, shown), statistic) for kind in (Expect, Var))
    mean, variance = map(work.cite, lemmas)
    if mean is None or variance is None or variance == 0:
        return None
    # No rule finds the sign of a sum of an inverse's entries, so the condition must be about that sum itself.
    spread = work.facts.without_signed_factors(variance) if has_matrices(variance) else variance
    work.conditions.append(Relation(spread if spread.is_Add else variance, ">", S.Zero))
    return conclude_named(work, "distribution.normal", statistic, FAMILIES["normal"](mean, variance), lemmas=lemmas)


def _added(law: Distribution, model: Declaration, copies: Expr) -> Distribution | None:
    """The law of a sum of independent terms. Arguments that differ by observation must be those that add."""
    if not any(map(model.varies, law.arguments)):
        found = relative(law, "sum", copies)
        return found and found.family(*(simplify_argument(value, facts_of(model)) for value in found.arguments))
    pairs = [
        (symbol in law.family.adds, value) for symbol, value in zip(law.family.parameters, law.arguments, strict=True)
    ]
    if copies != model.n or any(model.varies(value) and not adds for adds, value in pairs):
        return None
    return law.family(*(simplify_moment(model, total(model, value)) if adds else value for adds, value in pairs))


def _count_of_terms(model: Declaration, statistic: Expr) -> tuple[Expr, Expr, Expr] | None:
    """For a sum of one term over the sample, over some observations or over all the others: it, how many, the last."""
    parts = random_parts(model, statistic)
    weights = linear_weights(statistic, parts)
    if not weights or len({part.body for part in parts}) != 1 or not are_flat(model, parts, Total, Nth):
        return None
    term, places = parts[0].body, [part.args[1] for part in parts if isinstance(part, Nth)]
    whole = Total(term) in parts
    wanted = {part: -1 if whole and isinstance(part, Nth) else 1 for part in parts}
    if weights != wanted or (places and not (model.identical and all(place.is_Integer for place in places))):
        return None
    copies = model.n - len(places) if whole else S(len(places))
    return term, copies, max(places, default=S.One)


def sum_of_terms(model: Declaration, statistic: Expr, find: LawFinder) -> ExactLaw | None:
    if (counted := _count_of_terms(model, statistic)) is None:
        return None
    term, copies, last = counted
    if (one := find(model, term)) is not None and (found := _of_named_terms(statistic, one, copies, last)):
        return found
    if statistic != Total(term) or (known := law_of_sum(model, term)) is None:
        return None
    own, whole = known
    source = from_lemma(own)
    return law_of_function(source, whole.xreplace({own.variable: source.variable}), statistic)


def _of_named_terms(statistic: Expr, one: ExactLaw, copies: Expr, last: Expr) -> ExactLaw | None:
    """Each term has a law that adds, perhaps after a shift and a change of scale."""
    model, t = one.lemma.model, one.variable
    work = ProofBuilder(model, one.lemma)
    work.conditions += [Relation(model.n, ">=", last), Relation(copies, ">", S.Zero)]
    forms = [(one.named, S.Zero, S.One)] if one.named else []
    if (change := one.transformation) and change.source.named and (line := as_line(change.forward, t)):
        forms.append((change.source.named, line.intercept, line.slope))
    if len(values := one.support.values or ()) == 2:
        forms.append((FAMILIES["Bernoulli"](one.at(one.density, values[1])), values[0], values[1] - values[0]))
    if not forms and (standard := standardised(one)):
        forms.append(standard)
    for law, shift, scale in forms:
        if model.varies(shift) or model.varies(scale) or (added := _added(law, model, copies)) is None:
            continue
        plain = (statistic - copies * shift) / scale
        source = conclude_named(work, "distribution.adds", plain, added, lemma=one.lemma)
        return law_of_function(source, copies * shift + scale * t, statistic)
    return None


def convolution(work: ProofBuilder, statistic: Expr, first: ExactLaw, second: ExactLaw) -> ExactLaw | None:
    """The law of the sum of two independent variables."""
    lemmas = (first.lemma, second.lemma)
    if (named := law_of_independent_sum(first.named, second.named)) is not None:
        return conclude_named(work, "distribution.add_two", statistic, named, lemmas=lemmas)
    one, other, t, s = first.support, second.support, first.variable, dummy_variable(work.model)
    if first.discrete != second.discrete or (first.discrete and not (one.integer and other.integer)):
        return None
    low, high = _added_ends(one.low, other.low), _added_ends(one.high, other.high)
    support = one.between(low, high)
    # The ends of the integral change where an end of one support meets an end of the other.
    corners = [
        c
        for c in dict.fromkeys((_added_ends(one.low, other.high), _added_ends(one.high, other.low)))
        if c.is_finite is not False and c is not S.NaN
    ]
    if len(corners) == 2 and not work.facts.nonnegative(corners[1] - corners[0]):
        corners.reverse()
        if not work.facts.nonnegative(corners[1] - corners[0]):
            return None
    pieces = []
    for start, end in pairwise([low, *corners, high]):
        facts = work.facts.within(t, one.between(start, end))
        own_low = other.high.is_infinite or (not one.low.is_infinite and facts.nonnegative(one.low - t + other.high))
        own_high = other.low.is_infinite or (not one.high.is_infinite and facts.nonnegative(t - other.low - one.high))
        ends = one.low if own_low else t - other.high, one.high if own_high else t - other.low
        span = one.between(*ends)
        integrand = first.at(first.density, s) * second.at(second.density, t - s)
        found = unless_undecided(integral, integrand, s, span, facts)
        if found is None or found.value is None or any(t in condition.symbols for condition in found.conditions):
            return None
        work.conditions += found.conditions
        pieces.append((found.value, True if end == high else t < end))
    return conclude_density(work, "distribution.convolve", statistic, Piecewise(*pieces), support, lemmas=lemmas)


def _added_ends(*ends: Expr) -> Expr:
    """SymPy leaves oo + 5n as it is, since n might be infinite."""
    return Add(*([end for end in ends if end.is_infinite] or ends))


def law_of_independent_sum(first: Distribution | None, second: Distribution | None) -> Distribution | None:
    """The law of the sum, if both lie in a family whose members add."""
    if first is None or second is None:
        return None
    first, second = (relative(law, "same") or law for law in (first, second))
    triples = list(zip(first.family.parameters, first.arguments, second.arguments, strict=False))
    adds = first.family.adds
    if first.family != second.family or not adds or not all(s in adds or is_zero(a - b) for s, a, b in triples):
        return None
    return first.family(*(factorise(Add(a, b)) if symbol in adds else a for symbol, a, b in triples))
