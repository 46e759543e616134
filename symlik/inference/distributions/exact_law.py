"""The record of a random variable's law, and the lemma that states it."""

from __future__ import annotations

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from sympy import Expr, S, Symbol

from symlik.algebra.rational import factorise
from symlik.algebra.signs import Facts, facts_of
from symlik.algebra.simplify import is_undefined
from symlik.algebra.smoothness import denominators
from symlik.laws import FAMILIES, Distribution, relative
from symlik.moments.partial_proof import ProofBuilder
from symlik.moments.recognition import recognise
from symlik.moments.statistic.aggregates import is_random, unfold_random
from symlik.moments.statistic.laplace_transform import transform_variable
from symlik.moments.statistic.sampling_distribution import SamplingLaw
from symlik.proof.claims import Claim, HasDensity, HasDistribution, Relation, off_closed_ends
from symlik.proof.declaration import Declaration
from symlik.proof.domain import Domain, support_of
from symlik.proof.nodes import Named, mentions
from symlik.proof.normal_theory_laws import NONCENTRAL_CHI_SQUARED, NONCENTRAL_F
from symlik.proof.steps import Proof, phrase, say


class Transformation(NamedTuple):
    """A strictly monotone function of another variable. Both formulas are in the law's own letter."""

    source: ExactLaw
    forward: Expr
    backward: Expr
    rising: bool


@dataclass(frozen=True)
class ExactLaw:
    """Where `cdf` or `quantile` is None, `formulas.py` finds it from the name, the transformation or the density."""

    statistic: Expr
    variable: Symbol
    density: Expr
    """In `variable`, on the support. For a discrete law, the mass function."""
    support: Domain
    """For a function of a count, whose values need not be whole, the least interval that holds them."""
    lemma: Proof
    named: Distribution | None = None
    transformation: Transformation | None = None
    cdf: Expr | None = None
    """In `variable`, on the support."""
    quantile: Expr | None = None
    """In the table's symbol `LEVEL`."""
    other_name: str | None = None
    """For a law that has a name and no entry in the table."""

    @property
    def discrete(self) -> bool:
        return self.support.discrete or (self.transformation is not None and self.transformation.source.discrete)

    @property
    def name(self) -> str | None:
        return self.named.name if self.named else self.other_name

    @property
    def facts(self) -> Facts:
        return facts_of(self.lemma.model).assuming(*self.lemma.conditions)

    @property
    def as_gamma(self) -> Distribution | None:
        wider = self.named and (relative(self.named, "same") or self.named)
        return wider if wider and wider.name == "gamma" else None

    def is_free_of(self, symbols: Collection[Symbol]) -> bool:
        """Whether the law is seen not to change with these symbols. Free of the parameters, it is a pivot's."""
        parts = self.named.arguments if self.named else (self.density, self.support.low, self.support.high)
        return not any(mentions(part, symbols) for part in parts)

    def at(self, formula: Expr, point: Expr) -> Expr:
        return formula.xreplace({self.variable: S(point)})


def where_defined(lemma: Proof, statistic: Expr) -> Proof:
    """With the conditions that keep the statistic random and each fixed divisor, such as a sum of covariates, off 0."""
    model = lemma.model
    divisors = denominators(unfold_random(model, statistic))
    fixed = (part for part in sorted(divisors, key=str) if not is_random(model, part) and not model.varies(part))
    facts = facts_of(model).assuming(*lemma.conditions)
    needed = facts.unproved(Relation(part, ">" if facts.nonnegative(part) else "!=", S.Zero) for part in fixed)
    needed = (*needed, *(bound for bound in _off_degenerate_ends(model, statistic) if bound not in lemma.conditions))
    return replace(lemma, conditions=(*lemma.conditions, *needed)) if needed else lemma


def _off_degenerate_ends(model: Declaration, statistic: Expr) -> Iterator[Relation]:
    """The rules work inside each set. At a closed end, as p = 0 is for pX, the statistic may be constant or 0/0."""
    formula = unfold_random(model, statistic)
    for symbol, domain in {**model.params, **model.known}.items():
        for bound in off_closed_ends(symbol, domain) if mentions(formula, [symbol]) else ():
            there = formula.xreplace({symbol: bound.right})
            if is_undefined(there) or not is_random(model, factorise(there)):
                yield bound


def simplest_member(law: Distribution) -> Distribution:
    """The same law under the name that a textbook would give it."""
    first, *others = law.arguments
    if law.name == "gamma" and others[0] == S.Half:
        return FAMILIES["chi-squared"](2 * first)
    narrower = {"gamma": "exponential", "binomial": "Bernoulli", "Pascal": "geometric"}.get(law.name)
    return FAMILIES[narrower](*others) if narrower and first == 1 else law


def chi_squared_or_f(model: Declaration, degrees: Expr, noncentrality: Expr, below: Expr | None = None) -> Distribution:
    """The law of a normal sum of squares, or the F law if it is divided by one with the degrees of freedom `below`."""
    sizes = (degrees,) if below is None else (degrees, below)
    if noncentrality == 0:
        return FAMILIES["chi-squared" if below is None else "F"](*sizes)
    if not isinstance(noncentrality, Named):
        noncentrality = Named(model.unused("delta", "lambda", "kappa").name, noncentrality)
    return (NONCENTRAL_CHI_SQUARED if below is None else NONCENTRAL_F)(*sizes, noncentrality)


def conclude_named(
    work: ProofBuilder, key: str, statistic: Expr, law: Distribution, *grounds: Claim, **terms: Any
) -> ExactLaw:
    """Conclude with the step `key`, which names the statistic's law."""
    law, t = simplest_member(law), transform_variable(work.model)
    claim = HasDistribution(statistic, law)
    work.add(say(key, claim, *grounds, law=phrase("distribution.named", fact=claim), **terms))
    lemma = work.lemma(statistic, phrase("distribution.has_law"), claim)
    return ExactLaw(statistic, t, law.density(t), support_of(law), lemma, law)


def conclude_density(
    work: ProofBuilder, key: str, statistic: Expr, density: Expr, support: Domain, *grounds: Claim, **terms: Any
) -> ExactLaw:
    """Conclude with the step `key`, which gives the statistic's density, or its law's name if it has one."""
    t = transform_variable(work.model)
    if (named := recognise(density, t, support, work.facts)) is not None:
        return replace(conclude_named(work, key, statistic, named, *grounds, **terms), support=support)
    claim = HasDensity(statistic, t, density, support)
    own = {"statistic": statistic, "density": density, "range": (t, support)}
    law = phrase("distribution.mass" if support.discrete else "distribution.density", **own)
    work.add(say(key, claim, *grounds, law=law, **terms))
    statement = phrase("statistic.has_mass" if support.discrete else "statistic.has_density", **own)
    return ExactLaw(statistic, t, density, support, work.lemma(statistic, statement, claim))


def from_lemma(law: SamplingLaw) -> ExactLaw:
    """The law of a statistic whose density a lemma gives, with its name if it has one."""
    statistic, variable, density, support, lemma, *_ = law
    work, t = ProofBuilder(lemma.model, lemma), transform_variable(lemma.model)
    density = density.xreplace({variable: t})
    if (named := recognise(density, t, support, work.facts)) is None:
        return ExactLaw(statistic, t, density, support, lemma)
    if lemma.conclusion == HasDistribution(statistic, simplest_member(named)):
        return ExactLaw(statistic, t, density, support, lemma, simplest_member(named))
    return conclude_named(work, "distribution.by_lemma", statistic, named, lemma=lemma)
