"""Find moments of statistics of single observations, such as the indicator that the first is 0."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise

from sympy import Add, Expr, Max, Min, Mul, Rel, S

from symlik.moments.partial_proof import PartialProof, ProofBuilder
from symlik.moments.statistic.aggregates import (
    at_one_position,
    has_design,
    named_positions,
    unfold_random,
    unused_letters,
)
from symlik.moments.statistic.change_of_variable import from_other_sample
from symlik.moments.statistic.observation_lemmas import observation_lemma
from symlik.moments.statistic.polynomial import positions_exist
from symlik.moments.statistic.rule_types import MomentKind, Prover
from symlik.proof.claims import AllOf, HasDensity, Independent
from symlik.proof.declaration import Declaration, once
from symlik.proof.derived_models import copy_model
from symlik.proof.nodes import Largest, Nth, Smallest, Total, at_observation
from symlik.proof.steps import Chain, Phrase, Proof, Undecided, phrase, say

_MOST_VARIABLES = 3


def of_one_observation(model: Declaration, statistic: Expr, kind: MomentKind) -> PartialProof | None:
    """A function of one named observation has the moments of that function of any other."""
    flat = unfold_random(model, statistic)
    named = at_one_position(model, flat)
    if not (model.identical and isinstance(named, Nth)) or named == flat or has_design(model, named.body):
        return None
    work, lemma = ProofBuilder(model), observation_lemma(model, kind, named.body)
    work.conditions += positions_exist(model, [named])
    if (value := work.cite(lemma)) is None:
        return work.infinite("statistic.so_infinite", kind(statistic))
    chain = Chain(kind(statistic)).then("statistic.same_law", kind(named.body))
    return work.conclude(chain.then("statistic.by_lemma", value, lemma=lemma))


def by_subsample(model: Declaration, statistic: Expr, kind: MomentKind, prove: Prover) -> PartialProof | None:
    """A function of a few named observations, which are independent and identically distributed."""
    flat = unfold_random(model, statistic)
    places = named_positions(model, flat)
    if not model.identical or len(model.support) != 1 or has_design(model, flat) or not places or len(places) < 2:
        return None
    (x,) = model.support
    named = tuple(Nth(x, place) for place in places)
    flat = flat.xreplace({part: at_observation(part.body, {x: Nth(x, part.args[1])}) for part in flat.atoms(Nth)})
    for inner, form, statement in _restatements(model, flat, named):
        with suppress(Undecided):
            return from_other_sample(model, kind(statistic), _lemma(model, named, statement), prove(inner, kind, form))
    return None


def _restatements(model: Declaration, flat: Expr, named: Sequence[Nth]) -> Iterator[tuple[Declaration, Expr, Phrase]]:
    """As a statistic of a smaller sample, or else as a function of one observation with several variables."""
    (x,) = model.support
    whole = {Max(*named): Largest(x), Min(*named): Smallest(x)}
    by_sum = [{named[0]: Total(x) - Add(*named[1:])}]
    if len(named) == 2:  # the difference is the sum with the weights 1 and -1
        by_sum.append({named[0]: Total((3 - 2 * model.index) * x) + named[1]})
    gaps = {event: event.func(event.lhs - event.rhs, 0, evaluate=False) for event in flat.atoms(Rel)}
    for form in (flat.xreplace(gaps).xreplace(whole).xreplace(first) for first in by_sum):
        if not form.has(Nth):
            yield _subsample_model(model, len(named)), form, phrase("statistic.subsample", observations=tuple(named))
    if len(named) <= _MOST_VARIABLES:
        inner = _joint_model(model, len(named))
        statement = phrase("statistic.side_by_side", observations=tuple(named), variables=tuple(inner.support))
        yield inner, flat.xreplace(dict(zip(named, inner.support, strict=True))), statement


@once
def _subsample_model(model: Declaration, size: int) -> Declaration:
    return copy_model(model, n=S(size))


@once
def _joint_model(model: Declaration, count: int) -> Declaration:
    ((x, support),) = model.support.items()
    letters = unused_letters(model, count, "u", "v", "w", "y", "z")
    density = Mul(*(model.density.xreplace({x: letter}) for letter in letters))
    originals = {s: own for s, own in model.originals.items() if s != x} | {letter: letter for letter in letters}
    return copy_model(model, density=density, support=dict.fromkeys(letters, support), n=S.One, originals=originals)


@once
def _lemma(model: Declaration, named: tuple[Nth, ...], statement: Phrase) -> Proof:
    ((x, support),) = model.support.items()
    work = ProofBuilder(model)
    work.conditions += positions_exist(model, named)
    claim = AllOf(tuple(HasDensity(observation, x, model.density, support) for observation in named))
    apart = (Independent(first, second) for first, second in pairwise(named))
    work.add(say("statistic.by_the_model", claim, *apart))
    return work.lemma(named[0], statement, claim)
