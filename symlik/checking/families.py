"""Compare formulas about families in the models that have a letter for each member, at a few small sizes."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import Any

import numpy as np
from sympy import Basic, Expr, Product, Sum, Symbol, Tuple

from symlik.checking.assumptions import Assumptions
from symlik.checking.named_quantities import try_symbolic
from symlik.checking.sizes import FURTHER_SIZE, is_nonlinear_in
from symlik.checking.verdict import Status, Verdict, undecided, weakest
from symlik.inference.families.maximum import mle
from symlik.numeric.errors import NotEvaluable
from symlik.numeric.family_cases import lowered_claims
from symlik.numeric.family_lowering import FamilyLowering, Indices
from symlik.numeric.matrix.families import lowered_values
from symlik.proof.claims import Relation
from symlik.proof.declaration import Declaration
from symlik.proof.distribution_functions import QuantileFunction
from symlik.proof.families import FamilyLetter
from symlik.proof.family_formulas import (
    equals,
    free_indices,
    index_limits,
    over_range,
    rebuilt,
    reindexed,
    typical_member,
)
from symlik.proof.nodes import Aggregate, Estimate, Maximiser, Node, Prob, Prod, Total
from symlik.reader.families import InGroup
from symlik.reader.indices import BoundIndex, range_aggregate

Compare = Callable[[Assumptions, Expr, Expr], Verdict]


def compare_by_members(compare: Compare, assumed: Assumptions, claim: Expr, truth: Expr) -> Verdict:
    """What holds at small sizes is said to agree: only the same formula is proved at every size."""
    model, conditions = assumed.model, list(assumed.conditions)
    if any(part.has(InGroup) for part in (claim, truth)):
        return undecided(model, "an observation with two indices is outside its group's sum")
    if any(side.has(Prob) and side.has(QuantileFunction) for side in (claim, truth)):
        return undecided(model, "symlik cannot find the law of a pivot among groups")
    sides = [_with_estimates(model, side, conditions) for side in (claim, truth)]
    if any(isinstance(s, FamilyLetter) for s in _bare_symbols(Tuple(*sides))):
        return undecided(model, "the letter of a family needs an index here", claim)
    verdicts = []
    try:
        for lowering, at, own in family_cases(assumed.assuming(*conditions), sides):
            verdict = compare(own, *(_over_the_sample(lowering.model, lowering.formula(side, at)) for side in sides))
            if verdict.status is Status.REFUTED:
                return refuted_in_families(verdict, lowering, at, claim, sides[1])
            verdicts.append((lowering, verdict))
    except NotEvaluable as obstacle:
        return undecided(model, f"symlik cannot compute {obstacle}", claim)
    found = replace(combined_verdict(model, verdicts), reading=claim, expected=sides[1])
    return replace(found, status=Status.PROVED, reason="") if found and sides[0] == sides[1] else found


def combined_verdict(model: Declaration, verdicts: Sequence[tuple[FamilyLowering, Verdict]]) -> Verdict:
    """Of those that refute nothing."""
    if not verdicts:
        return undecided(model, "its conditions rule out the small sizes")
    found, sizes = weakest(own for _, own in verdicts), dict.fromkeys(own.describe({}) for own, _ in verdicts)
    if not found or not any(sizes):
        return Verdict(found.status, model, reason=found.reason)
    reason = ", ".join(filter(None, [found.reason, "with " + " and with ".join(sizes)]))
    return Verdict(Status.AGREES, model, reason=reason)


def _bare_symbols(expr: Basic) -> Iterator[Basic]:
    """Those outside every node, and so neither a member's letter nor an argument of a likelihood."""
    if expr.is_Symbol:
        yield expr
    elif not isinstance(expr, Node) or isinstance(expr, Aggregate):
        yield from (symbol for part in expr.args for symbol in _bare_symbols(part))


def _with_estimates(model: Declaration, expr: Basic, conditions: list[Relation]) -> Any:
    """With each hat as the formula that is derived for every size."""
    if not (isinstance(expr, Estimate) and isinstance(expr.body, Maximiser)):
        return rebuilt(expr, lambda part: _with_estimates(model, part, conditions))
    member = typical_member(model, next(p for p in model.params if p.name == expr.label))
    proof = try_symbolic(lambda: mle(model, member))
    if proof is None or proof.value is None:
        return expr
    conditions += proof.conditions
    pairs = dict(zip(getattr(member, "indices", ()), expr.args[3:], strict=False))
    # The sums of the formula would capture a label that stands as an index.
    picked = {k: own for k, own in pairs.items() if k != model.index and model.varies(own)}
    spare = {k: Symbol(f"{k}'''") for k in picked}
    value = reindexed(proof.value, {k: own for k, own in (pairs | spare).items() if k != own})
    for k, own in picked.items():
        value = over_range(Sum, equals(own, spare[k]) * value, [(spare[k], *index_limits(model, k)[1:])])
    return value


def family_cases(assumed: Assumptions, sides: list[Expr]) -> Iterator[tuple[FamilyLowering, Indices, Assumptions]]:
    model, fixed = assumed.model, dict(assumed.fixed)

    def lowered(
        lowering: FamilyLowering, at: Indices, own: Assumptions
    ) -> Iterator[tuple[FamilyLowering, Indices, Assumptions]]:
        conditions, stated = (lowering.conditions(c, at) for c in (assumed.conditions, assumed.stated))
        if conditions is not None and stated is not None:
            put = tuple(lowering.formula(part, at) for part in assumed.substitutions)
            rest = {"rounding": assumed.rounding, "incomplete": assumed.incomplete}
            yield lowering, at, replace(own, conditions=conditions, stated=stated, substitutions=put, **rest)  # type: ignore[arg-type]

    if fixed.keys() - {model.n}:
        lowering, values = lowered_values(model, {symbol.name: value for symbol, value in fixed.items()}, untied=False)
        own = _at_values(lowering, values)
        for place in lowering.places(free_indices(model, *sides)):
            if all(fixed.get(k, number) == number for k, number in place.items()):
                yield from lowered(lowering, place, own)
        return
    claim = Relation(sides[0], "=", sides[-1])
    cases = lowered_claims(model, claim, assumed.conditions)
    if "matrices" not in model.structure and is_nonlinear_in([*model.dimensions, *model.over], *sides):
        cases = chain(cases, islice(lowered_claims(model, claim, assumed.conditions, least=FURTHER_SIZE), 1))
    for lowering, instances in cases:
        if any(lowering.sizes.get(symbol, size) != size for symbol, size in fixed.items()):
            continue
        for at, _ in instances:
            kept = tuple(pair for pair in assumed.fixed if pair[0] not in lowering.sizes)
            yield from lowered(lowering, at, Assumptions(lowering.model, fixed=kept))


def _at_values(lowering: FamilyLowering, values: Mapping[str, Any]) -> Assumptions:
    model = lowering.model
    if "matrices" in model.structure:
        from symlik.checking.matrices.data import assumed_at

        return assumed_at(model, values)
    return Assumptions.of(model, values)


def _over_the_sample(model: Declaration, expr: Basic) -> Any:
    """Once the classes are numbers, a written sum from 1 to n is an aggregate."""
    expr = rebuilt(expr, lambda part: _over_the_sample(model, part))
    if isinstance(expr, Sum | Product) and len(expr.limits) == 1 and isinstance(expr.limits[0][0], BoundIndex):
        return range_aggregate(model, Total if isinstance(expr, Sum) else Prod, expr.function, *expr.limits[0])
    return expr


def refuted_in_families(
    verdict: Verdict, lowering: FamilyLowering, at: Indices, claim: Expr | None, truth: Expr
) -> Verdict:
    """With the counterexample's members gathered into lists, as `Derivation.at` takes them."""
    example = verdict.counterexample and verdict.counterexample.simplified()
    if example:
        example = replace(example, values=gathered_values(lowering, at, example.values), simpler=None)
    return Verdict(Status.REFUTED, lowering.source, claim, truth, example, verdict.slip, verdict.reason)


def gathered_values(lowering: FamilyLowering, at: Indices, values: Mapping[str, Any]) -> dict[str, Any]:
    """A family of which some member has no value keeps the names of those that have."""
    found = {symbol.name: size for symbol, size in {**lowering.sizes, **at}.items()} | dict(values)
    for letter, members in lowering.members.items():
        symbols: list[Symbol] = list(lowering.symbols[letter].values())
        if all(symbol.name in values for symbol in symbols):
            given = {symbol: found.pop(symbol.name) for symbol in symbols}
            entries = [given[member] if member.is_Symbol else member.xreplace(given) for member in members.values()]
            sizes = [int(lowering.formula(high - low + 1)) for low, high in letter.ranges]
            table = np.array(entries, dtype=object)
            found[letter.name] = table.reshape(*sizes, *table.shape[1:]).tolist()
    return found
