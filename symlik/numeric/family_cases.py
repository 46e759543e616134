"""Choose the small sizes, and the members, at which a claim about families is tested."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from sympy import (
    Basic,
    Integer,
    S,
    Symbol,
)

from symlik.laws.family import Distribution
from symlik.numeric.constrained_points import ExtraDomains
from symlik.numeric.family_lowering import (
    FamilyLowering,
    Indices,
    LoweredClaim,
    family_lowering_at,
    is_assignment,
    sets_every_member,
)
from symlik.proof.claims import (
    AllOf,
    Claim,
    HasDistribution,
    Relation,
    Tends,
    TendsInProbability,
    TendsToNormal,
)
from symlik.proof.declaration import Declaration
from symlik.proof.domain import Domain
from symlik.proof.families import Member
from symlik.proof.family_formulas import (
    NamedMember,
    free_indices,
    has_member_per_observation,
)
from symlik.proof.nodes import (
    Aggregate,
    At,
    Density,
    Info,
    Lik,
    LogLik,
    Maximiser,
    Partial,
    contains_node,
    symbols_in,
)

_ABOUT_THE_SAMPLE = (Aggregate, Lik, LogLik, Info, Maximiser)
_ABOUT_PARAMETERS = (Partial, Info, Lik, LogLik, Density, At, Maximiser)


def lowered_claims(
    model: Declaration, claim: Claim, conditions: tuple[Relation, ...] = (), over: ExtraDomains = (), least: int = 2
) -> Iterator[tuple[FamilyLowering, Sequence[tuple[Indices, LoweredClaim]]]]:
    """For each choice of sizes that the conditions allow, the claim at some members of each free index."""
    about_values = isinstance(claim, Relation | Tends | TendsInProbability | TendsToNormal | HasDistribution)
    any_size = about_values and not any(contains_node(part, _ABOUT_PARAMETERS) for part in _formulas(claim))
    choices = small_lowerings(model, any_size, max(least, _largest_member(model, AllOf((claim, *conditions)))))
    if model.n in choices[0].sizes and not any(contains_node(part, _ABOUT_THE_SAMPLE) for part in _formulas(claim)):
        # The claim is about one observation and its own members.
        choices = [family_lowering_at(model, tuple((own.sizes | {model.n: S.One}).items())) for own in choices[:1]]
    for lowering in choices:
        places = lowering.places(free_indices(model, *_formulas(claim)))
        # The last member of a simplex is a case apart, and two indices must be tried both equal and unequal.
        chosen = places[-1:] if lowering is choices[0] else []
        middle = [] if "matrices" in model.structure else places[1:-1][-1:]
        chosen += places[:-1][:1] + middle if lowering is choices[-1] else []
        chosen = chosen or places
        instances = [(at, lowering.claim(claim, conditions, over, at)) for at in chosen]
        if found := [(at, instance) for at, instance in instances if instance]:
            yield lowering, found


def small_lowerings(model: Declaration, any_size: bool = False, least: int = 2) -> list[FamilyLowering]:
    """At sizes 2 and 3, which differ between dimensions. With `any_size`, a member per observation is a covariate."""
    ends = [end for domain in model.over.values() for end in (domain.low, domain.high)]
    dimensions = [symbol for symbol in model.known if any(symbol in symbols_in(end) for end in ends)]
    per_observation = [s for s in model.domains if has_member_per_observation(model, s)]
    if model.n.is_Symbol and any(len(s.ranges) > 1 or (s in model.params and not any_size) for s in per_observation):
        dimensions.append(model.n)

    def size(symbol: Symbol, larger: int) -> Integer:
        domain = model.domains[symbol]
        wanted = max(least, int(domain.low) if domain.low.is_Integer else 2) + larger
        return Integer(min(wanted, int(domain.high)) if domain.high.is_Integer else wanted)

    choices = (tuple((s, size(s, (turn + place) % 2)) for place, s in enumerate(dimensions)) for turn in (0, 1))
    return [family_lowering_at(model, sizes) for sizes in dict.fromkeys(choices)]


def _largest_member(model: Declaration, claim: Claim) -> int:
    """A size at which each member that a number picks exists."""
    numbers = [S(2)]
    for formula in (model.density, *_formulas(claim, with_definitions=True)):
        numbers += [
            index + 1 - low
            for m in formula.atoms(Member)
            for index, (low, _) in zip(m.indices, m.letter.ranges, strict=True)
        ]
        numbers += [index for name in formula.atoms(NamedMember) for index in name.indices]
    return int(max(number for number in numbers if number.is_Integer))


def _formulas(record: Any, with_definitions: bool = False) -> Iterator[Basic]:
    """Those whose free indices the whole claim shares. A list of members, values or relations has its own."""
    if isinstance(record, Basic):
        yield record
    elif isinstance(record, Domain):
        yield from (record.low, record.high)
    elif isinstance(record, Distribution):
        yield from record.arguments
    elif isinstance(record, Claim):
        for part in vars(record).values():
            yield from _formulas(part, with_definitions)
    elif isinstance(record, tuple):
        for part in record:
            if is_assignment(part):
                yield from () if isinstance(part[0], Member) else _formulas(part[1])
            elif not isinstance(part, Member) and (with_definitions or not sets_every_member(part)):
                yield from _formulas(part, with_definitions)
