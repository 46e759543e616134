"""Compare two formulas: refute their relation at a point, prove it by algebra, or test it at random points."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from itertools import chain, islice
from typing import Any

from sympy import Expr, Float, Product, S, Sum, Tuple

from symlik.algebra.sums import proved_equal
from symlik.checking.assumptions import DIGITS, Assumptions, named_values
from symlik.checking.common_mistakes import ValuesAtPoint, diagnose_mistake
from symlik.checking.limit_values import without_limits
from symlik.checking.named_quantities import has_named_quantity, resolve_named, try_symbolic
from symlik.checking.stated_ranges import condition_left_out, diverges_somewhere
from symlik.checking.verdict import Counterexample, Status, Verdict, plain_text, undecided
from symlik.numeric.decide_relation import Decision, PointResult, decide, differentiated_by
from symlik.numeric.evaluator import MissingValue, NotEvaluable
from symlik.numeric.float_evaluator import FloatEvaluator
from symlik.numeric.point import Point
from symlik.numeric.random_points import in_domains
from symlik.numeric.trial_points import MPMATH_ERRORS, Inconclusive, TrialPoint, needs_quadrature
from symlik.proof.claims import Operator, Relation
from symlik.proof.nodes import Aggregate, At, Maximiser, contains_node, symbols_in
from symlik.proof.samples import ROWS
from symlik.reader.arithmetic import longest_number_bits
from symlik.reader.calculus_nodes import LimitAt

STATED_RANGE = "the stated range"
"""In the reason of a claim that holds on only part of it."""

_MIN_POINTS = 3
_PROOF_SHARE = 0.1
_GUARD_DIGITS = 15
_DIAGNOSIS_POINTS = 18
_LARGE_SIZES = (10**2, 10**4, 10**8)
_NO_POINT = "no point was found at which both sides have a value"


class Comparison:
    """`claim op truth`. Where the truth is undefined a point does not count."""

    def __init__(self, assumed: Assumptions, claim: Expr, truth: Expr, op: Operator = "=") -> None:
        model = assumed.model
        self.model, self.written = model, (claim, truth)
        sides = (At(side, *assumed.substitutions) if assumed.substitutions else side for side in (claim, truth))
        (self.claim, first), (self.truth, second) = (resolve_named(model, side) for side in sides)
        self.relation = Relation(self.claim, op, self.truth)
        self.assumed = assumed.assuming(*first, *second)
        case = self.assumed.case
        longest = longest_number_bits(self.claim)
        digits = tuple(each + 100 * (longest // 100) for each in case.policy.digits)
        self.case = case._replace(policy=case.policy._replace(digits=digits))

    def verdict(self) -> Verdict:
        if ROWS in self.relation.symbols:
            return self._verdict(Status.UNDECIDED, "there are several samples, and it does not say which is meant")
        verdict = self._where_both_have_a_value()
        if verdict and self.assumed.stated:
            if needed := condition_left_out(self.assumed, self.assumed.conditions):
                reason = f"symlik finds this value only for {plain_text(self.model, needed)}"
                return self._verdict(Status.UNDECIDED, f"{reason}, and {STATED_RANGE} is wider")
            with suppress(Inconclusive):
                if needs_quadrature(self.relation) and diverges_somewhere(self.case, self.claim, self.truth):
                    return self._verdict(Status.UNDECIDED, f"it seems to diverge on part of {STATED_RANGE}")
        if verdict.status is Status.AGREES and self._fails_for_large_samples():
            return self._verdict(Status.UNDECIDED, f"it holds for small {self.model.n}, and fails for large")
        return verdict

    def _fails_for_large_samples(self) -> bool:
        """An inequality with no data in it can be tried at sizes that no drawn sample has."""
        n, relations = self.model.n, [self.relation, *self.case.conditions]
        if self.relation.op in ("=", "!=") or n not in self.relation.symbols or self.case.fixed:
            return False
        formulas = Tuple(*(side for relation in relations for side in relation.sides))
        if formulas.has(*self.model.varying, Aggregate, Sum, Product) or has_named_quantity(formulas):
            return False
        for size in _LARGE_SIZES:
            scaled = {n: size * n}
            relation, *conditions = (
                Relation(r.left.xreplace(scaled), r.op, r.right.xreplace(scaled)) for r in relations
            )
            with suppress(Inconclusive):
                case = self.case._replace(conditions=tuple(conditions))
                if decide(relation, case, case.policy._replace(points=_MIN_POINTS)).failure:
                    return True
        return False

    def _where_both_have_a_value(self) -> Verdict:
        if not self.model.varying.isdisjoint(differentiated_by(self.relation)):
            return self._proved_or_undecided("symlik cannot compute a derivative by the data")
        try:
            if self._outside_the_support():
                # The engine's formula for L holds on the support alone.
                self.relation = Relation(self.written[0], self.relation.op, self.written[1])
            first = decide(self.relation, self.case, self.case.policy._replace(points=_MIN_POINTS, boundaries="never"))
            if first.holds and self._proved():
                return self._verdict(Status.PROVED)
            return self._from_decision(first if first.failure else decide(self.relation, self.case))
        except MissingValue as missing:
            return self._proved_or_undecided(f"it holds {missing.args[0]}, which has no one value")
        except Inconclusive:
            return self._proved_or_undecided(_NO_POINT)

    def _outside_the_support(self) -> bool:
        if not (self.model.support_parameters and self.case.conditions):
            return False
        return not in_domains(FloatEvaluator(self.model), self.case.batches()[0].batch, {}).any()

    def _from_decision(self, decision: Decision) -> Verdict:
        defined, op = [*decision.passes, *decision.ties], self.relation.op
        if decision.failure:
            return self._refuted(decision.failure)
        if decision.doubts:
            return self._verdict(Status.UNDECIDED, "it failed at one point, where a value is known only roughly")
        if len(decision.undefined) >= _MIN_POINTS and not defined:
            return self._refuted(decision.undefined[0])
        if len(defined) < _MIN_POINTS:
            reason = "the values could not be computed accurately enough to tell" if decision.rough else _NO_POINT
            reason = f"symlik cannot compute {decision.obstacle}" if decision.obstacle else reason
            return self._verdict(Status.UNDECIDED, reason) if decision.undefined else self._proved_or_undecided(reason)
        if not decision.passes:
            return self._refuted(decision.ties[0])
        digits = "5 digits or more" if decision.rough else f"{self.case.policy.digits[0] - _GUARD_DIGITS} digits"
        digits = "floating-point accuracy" if self.case.policy.rounding and not decision.rough else digits
        left_out = f"; it has no real value at {len(decision.undefined)} others" if decision.undefined else ""
        accuracy = f", to {digits}" if op == "=" else ""
        return self._verdict(Status.AGREES, f"at {len(defined)} points{accuracy}{left_out}")

    def _proved(self) -> bool:
        if self.relation.op not in ("=", "<=", ">=") or self.relation.left is not self.claim:
            return False
        return self.claim == self.truth or bool(
            try_symbolic(lambda: proved_equal(self.model, self.claim, self.truth), _PROOF_SHARE)
        )

    def _proved_or_undecided(self, reason: str) -> Verdict:
        return self._verdict(Status.PROVED) if self._proved() else self._verdict(Status.UNDECIDED, reason)

    def _verdict(self, status: Status, reason: str = "") -> Verdict:
        return Verdict(status, self.model, self.written[0], self.truth, reason=reason)

    def _refuted(self, failure: PointResult) -> Verdict:
        found = replace(self._verdict(Status.REFUTED), counterexample=(example := self._counterexample(failure)))
        if failure.sides.rough or self.relation.contains_node(Maximiser):
            return found

        @cache
        def simplest() -> PointResult:
            return failure if failure.sides.left is None else next(self._round_counterexamples(), failure)

        def diagnose() -> str:
            # A diagnosis must correct the point that failed, and many others besides.
            trial = simplest().trial
            values = list(self._values_at(chain([trial], islice(self.case.all_points(), _DIAGNOSIS_POINTS))))
            return diagnose_mistake(trial.precise(DIGITS)[0], self.claim, self.truth, values)

        example = replace(example, simpler=lambda: self._counterexample(simplest()))
        return replace(found, counterexample=example, diagnose=diagnose if self.relation.op == "=" else None)

    def _counterexample(self, failure: PointResult) -> Counterexample:
        trial, sides = failure
        return Counterexample(self._values(trial.exact()), from_mpmath(sides.left), from_mpmath(sides.right))

    def _round_counterexamples(self) -> Iterator[PointResult]:
        """Halves and tenths make a counterexample easy to work by hand."""
        for size, steps in ((2, 2), (2, 10), (3, 2), (3, 10)):
            policy = self.case.policy._replace(sizes=(size,), steps=steps, points=4, boundaries="never")
            with suppress(Inconclusive):
                if (failure := decide(self.relation, self.case, policy).failure) and not failure.sides.rough:
                    yield failure

    def _values_at(self, trials: Iterator[TrialPoint]) -> Iterator[ValuesAtPoint]:
        """Unconfirmed, and so cheap: they serve only to diagnose a mistake."""
        for trial in trials:
            with suppress(*MPMATH_ERRORS, NotEvaluable):
                if trial.in_case():
                    numbers, point = trial.precise(DIGITS)
                    values = ValuesAtPoint(point, numbers.real(self.claim, point), numbers.real(self.truth, point))
                    if numbers.rough:
                        return
                    yield values

    def _values(self, point: Point) -> dict[str, Any]:
        sides = (self.claim, self.truth)
        used = symbols_in(self.claim) | symbols_in(self.truth)
        if any(has_named_quantity(side) for side in sides):
            used |= frozenset(self.model.domains)
        if any(contains_node(side, Aggregate) for side in sides):
            used |= {*self.model.sizes}
        values = named_values(self.model, point, used)
        if self.model.n != 1 and any(map(self.model.varies, sides)):
            values[self.model.index.name] = point.values[self.model.index]
        return values


def from_mpmath(value: Any) -> Expr:
    """Convert an mpmath number. None stands for no real value."""
    if value is None:
        return S.NaN
    return Float(value._mpf_, value.context.dps - _GUARD_DIGITS) if value.context.isfinite(value) else S(float(value))


def compare(assumed: Assumptions, claim: Expr, truth: Expr, op: Operator = "=") -> Verdict:
    if "families" in assumed.model.structure:
        from symlik.checking.families import compare_by_members

        return compare_by_members(partial(compare, op=op), assumed, claim, truth)
    if not (contains_node(claim, LimitAt) or contains_node(truth, LimitAt)):
        return Comparison(assumed, claim, truth, op).verdict()
    sides = without_limits(assumed, claim, truth), without_limits(assumed, truth, claim)
    if sides[0] is None or sides[1] is None:
        return undecided(assumed.model, "symlik cannot find this limit", claim)
    verdict = replace(Comparison(assumed, sides[0], sides[1], op).verdict(), reading=claim)
    return replace(verdict, status=Status.AGREES, reason="near the limit") if verdict else verdict
