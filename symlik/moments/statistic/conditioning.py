"""Find moments with several observed variables by marginalising, or by total expectation and total variance."""

from __future__ import annotations

from contextlib import suppress

from sympy import Expr, S, Symbol, sqrt

from symlik.algebra.signs import facts_of
from symlik.algebra.simplify import simplify
from symlik.moments.observation import integral
from symlik.moments.partial_proof import PartialProof, ProofBuilder
from symlik.moments.statistic.aggregates import estimate_body, is_random, simplify_moment, split_random, unfold_random
from symlik.moments.statistic.change_of_variable import from_other_sample
from symlik.moments.statistic.degenerate_samples import undefined_somewhere
from symlik.moments.statistic.polynomial import as_polynomial_in_sums
from symlik.moments.statistic.rule_types import MomentKind, Prover
from symlik.proof.claims import HasDensity, Relation
from symlik.proof.declaration import Declaration, once
from symlik.proof.derived_models import copy_model
from symlik.proof.nodes import Expect, Var, expand_names, mentions
from symlik.proof.steps import Chain, Proof, Undecided, phrase, say, signpost


def integrate_out_others(work: ProofBuilder, x: Symbol) -> Expr | None:
    """The marginal density of one observed variable."""
    model, density = work.model, work.model.density
    others = [y for y in model.domains if y in model.support and y != x]
    if not model.support[x].symbols.isdisjoint(others):
        return None
    if others:
        work.add(signpost("statistic.integrate_out", others=tuple(others)))
    for y in reversed(others):
        found = integral(density, y, model.support[y], facts_of(model))
        if found.value is None or found.conditions:
            return None
        density = work.take(found)
    return density


@once
def _marginal(model: Declaration, x: Symbol) -> tuple[Declaration, Proof] | None:
    """The model of one variable alone, and the lemma that gives its density."""
    work, own = ProofBuilder(model), model.support[x]
    if (density := integrate_out_others(work, x)) is None:
        return None
    claim, terms = HasDensity(x, x, density, own), {"statistic": x, "density": density}
    work.add(say("statistic.marginalise", claim, **terms))
    alone = copy_model(model, density=density, support={x: own})
    return alone, work.lemma(x, phrase("statistic.marginal", **terms), claim)


@once
def _conditional(model: Declaration, x: Symbol) -> tuple[Declaration, Proof] | None:
    """The conditional model, and the lemma that gives its density."""
    if (found := _marginal(model, x)) is None:
        return None
    alone, lemma = found
    others = {y: domain for y, domain in model.support.items() if y != x}
    density = simplify(model.density / alone.density, facts_of(model))
    claim = Relation(model.density / alone.density, "=", density)
    work = ProofBuilder(model, lemma)
    work.add(say("statistic.divide_by_marginal", claim, lemma=lemma))
    statement = phrase("statistic.conditional", given=x, others=tuple(others), density=density)
    inner = copy_model(model, density=density, support=others, covariates={**model.covariates, **alone.support})
    return inner, work.lemma(x, statement, claim)


def model_given(model: Declaration, x: Symbol) -> Declaration | None:
    """The model of the other variables, with this one as a covariate."""
    found = _conditional(model, x)
    return None if found is None else found[0]


def by_marginal(model: Declaration, statistic: Expr, kind: MomentKind, prove: Prover) -> PartialProof | None:
    present = model.observed_in(statistic)
    if len(model.support) == 1 or len(present) != 1 or (found := _marginal(model, present[0])) is None:
        return None
    return from_other_sample(model, kind(statistic), found[1], prove(found[0], kind, estimate_body(statistic)))


def by_conditioning(model: Declaration, statistic: Expr, kind: MomentKind, prove: Prover) -> PartialProof | None:
    present = model.observed_in(statistic)
    if len(present) < 2 or undefined_somewhere(model, statistic):
        return None
    # What stands below the line is best held fixed, so that the rest is a polynomial.
    below = expand_names(statistic).as_numer_denom()[1]
    for x in sorted(present, key=lambda x: not mentions(below, [x])):
        with suppress(Undecided):
            if (given := _conditional(model, x)) and (result := _by_tower_rule(model, statistic, kind, prove, *given)):
                return result
    return None


def _by_tower_rule(
    model: Declaration, statistic: Expr, kind: MomentKind, prove: Prover, inner: Declaration, lemma: Proof
) -> PartialProof | None:
    work, bare = ProofBuilder(model, lemma), estimate_body(statistic)
    # Where the conditional variance is not that of a polynomial, two moments of the whole are the shorter way.
    if kind is Var and as_polynomial_in_sums(inner, bare) is None:
        return None
    stages = [prove(inner, moment, bare) for moment in ((Expect,) if kind is Expect else (Expect, Var))]
    if any(is_random(model, c.left - c.right) for stage in stages for c in stage.conditions):
        return None
    if None in [work.cite(stage) for stage in stages]:
        return work.infinite("statistic.infinite_given", kind(statistic))
    mean = stages[0].value
    if kind is Expect and (factor := _factor_with_no_mean(model, inner, bare, prove)):
        work.cite(factor)
        return work.infinite("statistic.infinite_factor", Expect(statistic))
    if kind is Expect and not facts_of(model).sign(expand_names(statistic)).one_sided:
        # Signs may cancel given x although the whole has no mean, so the size of the spread must have one.
        variance = prove(inner, Var, bare).value
        size = None if variance is None else prove(model, Expect, sqrt(variance))
        if size is None or size.value is None:
            return None
        work.conditions += size.conditions
    parts = [(Expect, mean)] if kind is Expect else [(Expect, stages[1].value), (Var, mean)]
    values = [
        work.cite(prove(model, moment, part)) if is_random(model, part) else part if moment is Expect else S.Zero
        for moment, part in parts
    ]
    if None in values:
        return work.infinite("statistic.so_infinite", kind(statistic))
    chain = Chain(kind(statistic))
    key = "statistic.tower" if kind is Expect else "statistic.total_variance"
    chain.then(key, sum(moment(part) for moment, part in parts), lemmas=tuple(stages))
    chain.then("statistic.insert_and_collect", simplify_moment(model, sum(values), facts=work.facts))
    return work.conclude(chain)


def _factor_with_no_mean(model: Declaration, inner: Declaration, statistic: Expr, prove: Prover) -> Proof | None:
    """For two independent factors, the second not constant, the proof that the first has no mean."""
    own, other = split_random(inner, unfold_random(model, statistic))
    held = model.random - inner.random
    ends = (end for domain in inner.support.values() for end in (domain.low, domain.high))
    if not is_random(model, own) or any(mentions(part, held) for part in (other, inner.density, *ends)):
        return None
    if (first := prove(model, Expect, own)).value is not None:
        return None
    variance = prove(inner, Var, other).value
    return first if variance is None or facts_of(inner).positive(variance) else None
