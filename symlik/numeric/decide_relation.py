"""Decide whether a relation holds by searching for a counterexample, for the verifier and the checker.

Floats screen whole batches of points, and only evaluation to many digits confirms or refutes.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np
from sympy import Abs, Add, Expr, Heaviside, Mod, Mul, S, Symbol, ceiling, floor, sign

from symlik.numeric.boundary_points import (
    FLOAT_ERRORS,
    BoundaryPoints,
    gaps_to_support_ends,
    is_about_singularity,
    relation_breakpoints,
)
from symlik.numeric.cancellation import is_lost_in_floats
from symlik.numeric.constrained_points import ConstrainedBatch, with_swapped_parameters
from symlik.numeric.evaluator import COMPARISONS, MissingValue, NotEvaluable
from symlik.numeric.float_evaluator import FloatEvaluator, derivative_order
from symlik.numeric.point import APPROXIMATE_NODES, Point
from symlik.numeric.random_points import point_at
from symlik.numeric.trial_points import ClaimCase, Inconclusive, SearchPolicy, Sides, TrialPoint, needs_quadrature
from symlik.proof.claims import Relation
from symlik.proof.matrices import Tr, is_matrix
from symlik.proof.nodes import At, Maximiser, Partial, Prob, Smallest, contains_node, mentions, outermost

_SUSPECT = 1e-5
_SUSPECT_AT_A_BOUNDARY = 1e-9
_AGREEMENT = {0: 1e-11, 1: 1e-8, 2: 1e-6}
"""The relative gap that floats leave between equal sides, by the order of their derivatives."""
_OFFSETS = (0.3, 1e-3, 1e-7, 1e-11, 0.0)
_STEPPED = (floor, ceiling, Mod)
_MOST_APPROXIMATE_POINTS = 8
_MOST_EVALUATION_ERRORS = 16
_MOST_SCREENED_MOMENTS = 200
# Sizes, effort and points of each size. In a longer sample the reciprocal of a sum has the higher moments that make
# an error bar honest.
_ATTEMPTS = (((12,), 1, 1), ((2, 3), 1, 3), ((8,), 2, 1), ((16,), 2, 1), (None, 1, 4), (None, 2, 1), ((32,), 2, 1))


class PointResult(NamedTuple):
    trial: TrialPoint
    sides: Sides


@dataclass
class Decision:
    """The relation fails at a point, holds wherever it could be told, or neither is known."""

    failure: PointResult | None = None
    passes: list[PointResult] = field(default_factory=list)
    ties: list[PointResult] = field(default_factory=list)
    """Where a strict inequality has equal sides, and the policy lets that pass."""
    undefined: list[PointResult] = field(default_factory=list)
    """Where the right side has a real value and the left has none."""
    doubts: list[PointResult] = field(default_factory=list)
    """Where a measured relation failed, if that was at too few points to refute it."""
    obstacle: NotEvaluable | None = None
    """What could not be computed, at the last point where something could not."""
    rough: bool = False
    """Whether any value was measured in floats."""

    @property
    def holds(self) -> bool | None:
        return False if self.failure else True if self.passes and not self.doubts else None


class _StopSearch(Exception):
    """No further point is needed."""


def decide(relation: Relation, case: ClaimCase, policy: SearchPolicy | None = None) -> Decision:
    """Raises `Inconclusive` if the case has no points, and `MissingValue` if a symbol has no set."""
    case = case if policy is None else case._replace(policy=policy)
    if case.needs_lowering(relation.sides):
        return _decide_at_small_dimensions(relation, case)
    judge = _CounterexampleSearch(relation, case)
    with np.errstate(all="ignore"), suppress(_StopSearch):
        if needs_quadrature(relation):
            judge.with_quadrature()
        else:
            judge.without_quadrature()
    return judge.decision


def _decide_at_small_dimensions(relation: Relation, case: ClaimCase) -> Decision:
    """Its points are those of the lowered cases. Shapes that do not fit raise a `ModelError`."""
    from symlik.numeric.matrix.cases import lowered_cases

    whole, confirmed = Decision(), False
    try:
        cases = lowered_cases(case, relation.sides)
        parts = [(each, part) for each in cases for part in each.lowering.relations(relation)]
    except MissingValue:
        raise
    except NotEvaluable as obstacle:
        return Decision(obstacle=obstacle)
    for each, part in parts:
        found = decide(part, each.case)
        for name in ("passes", "ties", "undefined", "doubts"):
            getattr(whole, name).extend(getattr(found, name))
        whole.failure, whole.obstacle = found.failure, found.obstacle or whole.obstacle
        whole.rough |= found.rough
        confirmed |= bool(found.passes) and each.is_telling(cases)
        if found.failure:
            break
    return whole if confirmed else replace(whole, passes=[])


def _terms_of(side: Expr) -> list[Expr]:
    if isinstance(side, At | Tr):
        return [side.func(term, *side.args[1:]) for term in _terms_of(side.body)]
    sums = [k for k, factor in enumerate(side.args) if side.is_Mul and is_matrix(factor) and len(_terms_of(factor)) > 1]
    if sums:
        before, after = side.args[: sums[0]], side.args[sums[0] + 1 :]
        return [Mul(*before, term, *after, evaluate=False) for term in _terms_of(side.args[sums[0]])]
    return list(Add.make_args(side))


class _CounterexampleSearch:
    def __init__(self, relation: Relation, case: ClaimCase) -> None:
        self.relation, self.case, self.policy, self.model = relation, case, case.policy, case.model
        self.decision, self.boundaries = Decision(), BoundaryPoints(relation, case)
        self._tried: dict[tuple[Point, int, int], bool] = {}
        self._obstacles = 0

    def without_quadrature(self) -> None:
        if self.policy.boundaries == "never":
            return self._try_ordinary_points()
        batches, fallback = self.case.batches(), []
        if self.case.is_wide and self.policy.points == 1 and all(map(self._is_clear_in_floats, batches)):
            return self.decision.passes.append(PointResult(TrialPoint(self.case, batches[-1], 0), Sides()))
        *shorter, longest = sorted(batches, key=lambda found: found.batch.size)
        first, *others = self.boundaries.long_samples(longest)
        for found in (first, *reversed(shorter), *others, *self._off_the_support(longest)):
            scores = self._violation(found.batch)
            scores = 1.0 * (np.arange(found.batch.count) < 2) if scores is None else scores
            most = 1 if self.decision.passes and self.relation.op == "=" else 2
            for row in np.argsort(-scores, kind="stable")[:most].tolist():
                if scores[row] > _SUSPECT:
                    self._try(TrialPoint(self.case, found, row))
            fallback += [TrialPoint(self.case, found, row) for row in np.flatnonzero(scores >= 0)[:3].tolist()]
        if not self.decision.passes:
            any(map(self._try, fallback))
        self._try_ordinary_points()
        if not self.case.is_wide and (self.policy.boundaries == "always" or not self._is_smooth_equation()):
            for found in self._boundary_batches([*shorter[:1], longest]):
                self._screen(found)
        return None

    def with_quadrature(self) -> None:
        """A formula that is wrong in n may be right for one observation, so a longer sample is sought too."""
        decision, batches = self.decision, sorted(self.case.batches(), key=lambda found: found.batch.size)
        for trial in self._representative_points(batches):
            self._try(trial)
        if self.policy.points > 1:
            self._try_ordinary_points()
        sizes = [passed.trial.found.batch.size for passed in decision.passes]
        if max(sizes, default=0) < min(2, batches[-1].batch.size) and (self.policy.points == 1 or decision.rough):
            for wanted, effort, each in _ATTEMPTS[1:2] if sizes else [*_ATTEMPTS, ((8,), 2, 12)]:
                with suppress(Inconclusive):
                    if any(self._try(trial, effort) for trial in self.case.first_points(each, wanted)):
                        break
        if self.policy.boundaries != "never" and decision.passes:
            self._quadrature_boundaries(batches)

    def _representative_points(self, batches: list[ConstrainedBatch]) -> Iterator[TrialPoint]:
        """A point for each size, and where the sample is smallest, those with the least and greatest constants.

        Moments that exist only for some parameters fail to at one of those two.
        """
        batch, model = batches[0].batch, self.model
        totals = np.sum([batch.values[s][:24, 0] for s in (*model.params, *model.known)], axis=0)
        yield from (TrialPoint(self.case, batches[0], int(row)) for row in (totals.argmin(), totals.argmax()))
        costly = sum(d.values is None for d in model.support.values()) * (1 + bool(model.previous)) > 1
        larger = batches[1:2] if costly and not model.samples else batches[1:][:1] + batches[2:][-1:]
        yield from (TrialPoint(self.case, found, 0) for found in larger)

    def _quadrature_boundaries(self, batches: list[ConstrainedBatch]) -> None:
        """Each point is costly. A pole of a moment's formula is where a condition is most likely to be missing."""
        boundaries, decision = self.boundaries, self.decision
        kinks = relation_breakpoints(self.relation, self.case)
        poles = [pole for pole in relation_breakpoints(self.relation, self.case, poles=True) if not pole.is_Symbol]
        constant = [pole for pole in poles if not mentions(pole, self.model.random)]
        beside = boundaries.around(batches[0], constant, (0.25,), count=1, inner=True)
        for row in range(min(beside.batch.count, self.policy.suspects)):
            # Where a denominator has only underflowed or cancelled, there is no pole, and quadrature is no judge.
            if not any(is_lost_in_floats(self.model, pole, point_at(beside.batch, row)) for pole in constant):
                self._try(TrialPoint(self.case, beside, row))
        longer = boundaries.sizes_around(batches[0], kinks, 64 if decision.rough else 300)
        for found in longer if decision.rough else [*longer, *boundaries.of_sizes([30])]:
            self._try(TrialPoint(self.case, found, 0))
        if self.relation.op == "=" or not (decision.rough or self.policy.points > 1):
            return
        # A bound is nearest to failing in the smallest samples, whose moments are also the cheapest.
        for found in batches[:2]:
            if found.batch.size <= 1 + 2 * self.model.discrete and self.policy.boundaries == "always":
                beside = boundaries.around(found, poles, (1e-2,), count=24, inner=True)
                beside = beside.select(slice(_MOST_SCREENED_MOMENTS))
                for start in (found, beside):
                    self._screen(start)
                with suppress(*FLOAT_ERRORS):
                    self._screen(boundaries.random_ascent(beside if beside.batch.count else found, self._excess, 12))

    def _boundary_batches(self, bases: list[ConstrainedBatch]) -> Iterator[ConstrainedBatch]:
        relation, boundaries = self.relation, self.boundaries
        kinks = relation_breakpoints(relation, self.case, poles=relation.op != "=")
        kinks += [c.left - c.right for c in self.case.plain_conditions if c.op not in ("=", "!=")]
        kinks = [kink for kink in kinks if not is_about_singularity(kink)]
        for found in bases:
            if found is bases[-1] or self.policy.boundaries == "always":
                yield boundaries.ends(found)
            yield boundaries.around(found, [kink for kink in kinks if not kink.is_Symbol], _OFFSETS)
        if not (boundaries.repeatable or self.policy.lowering):
            yield from boundaries.sizes_around(bases[0], [*kinks, relation.left - relation.right])
            yield from boundaries.of_sizes([400])
        with suppress(*FLOAT_ERRORS):
            if not relation.symbols.isdisjoint(self.model.support):
                yield from boundaries.mixtures()
            # The sign of a product gives a search nothing to climb.
            if relation.op not in ("=", "!=") and len(self._terms()) > 1:
                yield from (boundaries.random_ascent(found, self._excess) for found in bases)

    def _off_the_support(self, found: ConstrainedBatch) -> list[ConstrainedBatch]:
        if not self.case.off_support or self.case.fixed:
            return []
        with suppress(*FLOAT_ERRORS):
            return [self.case.meeting_conditions(with_swapped_parameters(self.model, found.batch))]
        return []

    def _is_smooth_equation(self) -> bool:
        stepped = self.relation.contains_node(_STEPPED)
        return self.relation.op == "=" and not stepped and not relation_breakpoints(self.relation, self.case)

    def _try_ordinary_points(self) -> None:
        """Judge ordinary points until the policy has enough."""
        decision, points, tries = self.decision, self.policy.points, 0
        fitted = self.relation.contains_node(Maximiser)
        for trial in islice(self.case.all_points(), 4 * max(points, 3)):
            wanted = min(points, _MOST_APPROXIMATE_POINTS) if decision.rough or fitted else points
            if (len(decision.passes) >= wanted and not decision.doubts) or tries >= 3 * _MOST_APPROXIMATE_POINTS:
                return
            self._try(trial)
            tries += decision.rough or fitted

    def _screen(self, found: ConstrainedBatch) -> None:
        """Far out, most suspects are only rounding. So the mildest are judged, and a spread of the others."""
        scores, most = self._violation(found.batch), self.policy.suspects
        if scores is None:
            suspects = np.arange(found.batch.count)[: None if found.batch.size < 20 else 2]
        else:
            suspects = np.flatnonzero(scores > _SUSPECT_AT_A_BOUNDARY)
        if len(suspects) > most:
            spread = np.linspace(most // 3, len(suspects) - 1, most - most // 3).astype(int)
            suspects = np.concatenate([suspects[: most // 3], suspects[spread]])
        for row in suspects[: 2 if found.batch.size > 100 else None].tolist():
            self._try(TrialPoint(self.case, found, row))

    def _in_floats(self, formulas: Any, batch: Point) -> list[Any]:
        floats, zeros = FloatEvaluator(self.model), np.zeros((batch.count, 1))
        return [(floats.value(formula, batch) + zeros)[:, 0] for formula in formulas]

    def _terms(self) -> list[Expr]:
        return [term for side in self.relation.sides if side != 0 for term in Add.make_args(side)]

    def _is_clear_in_floats(self, found: ConstrainedBatch) -> bool:
        """Whether it holds at every point, beyond doubt. Large matrices take too long in mpmath for every step."""
        relation = self.relation
        with suppress(*FLOAT_ERRORS):
            left, right, *terms = self._in_floats(
                [*relation.sides, *chain(*map(_terms_of, relation.sides))], found.batch
            )
            gaps = np.where(left == right, 0.0, (left - right) / sum(map(np.abs, terms)))
            if relation.op != "=":
                return bool(
                    np.all(
                        COMPARISONS[relation.op](gaps, 0) & (np.abs(gaps) > _SUSPECT) & (np.abs(left - right) > 1e-8)
                    )
                )
            allowed = _AGREEMENT.get(max(map(derivative_order, relation.sides)), 0.0)
            return bool(
                np.median(np.abs(gaps)) <= allowed
                and np.abs(gaps).max() <= 100 * allowed
                and np.isfinite(left).all()
                and left.all()
            )
        return False

    def _excess(self, batch: Point) -> Any:
        """By how much an inequality fails, relative to its terms. It is negative where it holds."""
        left, right, *terms = self._in_floats([*self.relation.sides, *self._terms()], batch)
        return (left - right if "<" in self.relation.op else right - left) / sum(map(np.abs, terms))

    def _violation(self, batch: Point) -> Any:
        """For each point, how far floats make the relation from holding: -1 where neither side is defined."""
        relation = self.relation
        try:
            left, right = self._in_floats(relation.sides, batch) if batch.count else np.zeros((2, 0))
        except FLOAT_ERRORS:
            return None
        scale = 1.0 if S.Zero in relation.sides else np.abs(left) + np.abs(right)
        gaps = np.where(left == right, 0.0, np.fmin(np.abs(left - right) / scale, 1.0))
        if relation.op != "=":
            strict = relation.op not in ("<=", ">=")
            gaps = np.where(COMPARISONS[relation.op](left, right), 0.0, gaps + 2 * _SUSPECT * strict)
        undefined = np.isnan(left), np.isnan(right)
        return np.where(undefined[0] & undefined[1], -1, np.where(undefined[0] | undefined[1], 1.5 * _SUSPECT, gaps))

    def _try(self, trial: TrialPoint, effort: int = 1) -> bool:
        """Whether the relation holds at the point. What is found is recorded."""
        key = trial.found.batch, trial.row, effort
        if key not in self._tried:
            try:
                self._tried[key] = self._record(trial, effort)
            except MissingValue:
                raise
            except NotEvaluable as obstacle:
                self._tried[key], self.decision.obstacle = False, obstacle
                self._obstacles += 1
                if self._obstacles > _MOST_EVALUATION_ERRORS and not self.decision.passes:
                    raise _StopSearch from None
        return self._tried[key]

    def _record(self, trial: TrialPoint, effort: int) -> bool:
        decision, policy = self.decision, self.policy
        if policy.points > 1 and not trial.in_case():
            return False
        holds, sides = trial.judge(self.relation, effort)
        seen = PointResult(trial, sides)
        decision.rough |= sides.rough
        if sides.rough and policy.real and self._may_not_exist(trial):
            return False
        if holds:
            decision.passes.append(seen)
        elif holds is None:
            if sides.left is None and sides.right is not None and not sides.rough:
                decision.undefined.append(seen)
        elif sides.tied and not policy.ties:
            decision.ties.append(seen)
        elif trial.refutes(self.relation, sides) and not self._is_exempt(seen):
            decision.doubts.append(seen)
            if not sides.rough or len(decision.doubts) >= policy.failures:
                decision.failure = seen
                raise _StopSearch
        return bool(holds)

    def _may_not_exist(self, trial: TrialPoint) -> bool:
        """Quadrature cannot always see that a moment fails to exist, as many do in the smallest samples."""
        nodes = [node for side in self.relation.sides for node in outermost(side, APPROXIMATE_NODES)]
        return trial.found.batch.size < 3 and self.case.size.is_Symbol and not all(isinstance(n, Prob) for n in nodes)

    def _is_exempt(self, failure: PointResult) -> bool:
        """Whether the point lies exactly on a boundary about which the claim says nothing."""
        model, trial = self.model, failure.trial
        edges = [*relation_breakpoints(self.relation, self.case, poles=True), *gaps_to_support_ends(model)]
        # A derivative has no value on a kink.
        symbols = differentiated_by(self.relation)
        exempt = [edge for edge in edges if mentions(edge, symbols)]
        if not self.policy.ties:
            # A sample lies on a kink with probability 0, and the sign of 0 is a convention.
            continuous = {s for s, domain in model.domains.items() if not domain.discrete}
            signed = self.relation.contains_node((sign, Heaviside))
            free = [edge for edge in edges if mentions(edge, continuous - dict(self.case.fixed).keys())]
            exempt += [edge for edge in free if signed or mentions(edge, continuous & model.random)]
        else:
            # A proof's steps are made for parameters inside their sets.
            sets = [(p, d) for p, d in model.params.items() if not d.discrete]
            exempt += [p - end for p, d in sets for end in (d.low, d.high) if not end.is_infinite]
        edges = [edge for edge in exempt if not contains_node(edge, APPROXIMATE_NODES)]
        # A case that is stated by an equation may be just such a boundary.
        for edge in edges if all(c.op != "=" for c in self.case.conditions) else ():
            with suppress(NotEvaluable):
                distance = Smallest(Abs(edge, evaluate=False))
                if trial.judge(Relation(distance, "=", S.Zero))[0] and not trial.vanishes_nearby(distance):
                    return True
        return False


def differentiated_by(relation: Relation) -> set[Symbol]:
    """The variables of its derivatives."""
    slopes = (node for side in relation.sides if contains_node(side, Partial) for node in side.atoms(Partial))
    return {symbol for slope in slopes for symbol in slope.args[1:]}
