"""Compare two matrix formulas, at small and unequal dimensions, for every value of their free letters."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import chain, count, product
from typing import Any

import numpy as np
from sympy import Expr, S, Symbol, Tuple

from symlik.algebra.matrix.normal_form import matrices_equal
from symlik.checking.assumptions import Assumptions
from symlik.checking.compare import from_mpmath
from symlik.checking.matrices.closed_forms import with_closed_forms
from symlik.checking.matrices.free_letters import free_letters, free_sets
from symlik.checking.matrices.mistakes import corrections
from symlik.checking.named_quantities import has_named_quantity, try_symbolic
from symlik.checking.sizes import FURTHER_SIZE, is_nonlinear_in
from symlik.checking.verdict import Counterexample, Status, Verdict, plain_text, undecided, weakest
from symlik.errors import ModelError
from symlik.numeric.decide_relation import Decision, PointResult, decide
from symlik.numeric.evaluator import MissingValue, NotEvaluable
from symlik.numeric.trial_points import MPMATH_ERRORS, ClaimCase, Inconclusive, SearchPolicy, TrialPoint
from symlik.proof.claims import Operator, Relation
from symlik.proof.declaration import Declaration
from symlik.proof.domain import COUNTING
from symlik.proof.matrices import MatrixLetter, entry_of, is_matrix, shape_of
from symlik.proof.nodes import Aggregate, At, Partial, contains_node, mentions, symbols_in
from symlik.reader.formula_reader import CONSTANT
from symlik.reader.matrices.shapes import Blocks, OpenSize, ShapeError, Shapes
from symlik.reader.vocabulary import FreeLetter

MISFIT = "the shapes do not fit"
_DIGITS = 40
_POLICY = SearchPolicy(
    digits=(_DIGITS, 90), points=2, boundaries="never", steps=1000, ties=False, real=True, accuracy=3e-5, failures=2
)
_MOST_CORRECTIONS = 160


@dataclass(frozen=True)
class EntryCounterexample(Counterexample):
    """Its values are those of the entry at which two matrices differ most."""

    entry: str = ""

    def __str__(self) -> str:
        return f"{super().__str__()}, in {self.entry}"


def fitted_together(model: Declaration, *sides: Expr, same_shape: bool = True) -> list[Expr]:
    """With the open sizes that each settles for the others. Sides of two shapes raise a `ShapeError`."""
    shapes = Shapes(model)
    for side in sides:
        shapes.adopt(side)
    if same_shape and not shapes.match(*sides[:2]):
        raise ShapeError(f"one side is {shapes.text(sides[0])} and the other is {shapes.text(sides[1])}")
    return [shapes.finished(side) for side in sides]


def compare(assumed: Assumptions, claim: Expr, truth: Expr, op: Operator = "=") -> Verdict:
    """`claim op truth`. Between square matrices, an inequality is about definiteness."""
    if "families" in assumed.model.structure:
        from symlik.checking.families import compare_by_members

        return compare_by_members(partial(compare, op=op), assumed, claim, truth)
    model = assumed.model
    claim, truth = (S.Zero if isinstance(side, At) and side.body == 0 else side for side in (claim, truth))
    if isinstance(claim, Blocks) or isinstance(truth, Blocks):
        if type(claim) is not type(truth) or claim.args[:2] != truth.args[:2] or op != "=":
            return undecided(model, "symlik compares blocks only with blocks of the same layout")
        return weakest(compare(assumed, *pair, op) for pair in zip(claim.args[2:], truth.args[2:], strict=True))
    if assumed.fixed and (entries := _entries_at_fixed_sizes(assumed, claim, truth)):
        return replace(weakest(compare(assumed, *pair, op) for pair in entries), reading=claim, expected=None)
    try:
        claim, truth = with_sizes_named(model, fitted_together(model, claim, truth))
        return _Comparison(assumed, claim, truth, op).verdict()
    except (ShapeError, ModelError) as error:
        problem = error.problem if isinstance(error, ShapeError) else str(error)
        return Verdict(Status.REFUTED, model, claim, reason=f"{MISFIT}: {problem}")
    except NotEvaluable as obstacle:
        return undecided(model, f"symlik cannot compute {obstacle}", claim)


def compare_up_to_constant(
    assumed: Assumptions, claim: Expr, truth: Expr, letters: list[Symbol], factor: bool = False
) -> Verdict:
    """Up to a term, or a factor, that holds none of these letters: the gradients are compared."""
    if "families" in assumed.model.structure:
        from symlik.checking.families import compare_by_members

        return compare_by_members(
            lambda own, left, right: compare_up_to_constant(own, left, right, list(own.model.params), factor),
            assumed,
            claim,
            truth,
        )
    model = assumed.model
    plain = [side.xreplace({CONSTANT: S.One}) for side in fitted_together(model, claim, truth)]
    held = [s for s in letters if any(mentions(with_closed_forms(model, side).expr, [s]) for side in plain)]
    if not held or is_matrix(claim):
        return undecided(model, "symlik cannot tell what the constant is free of", claim)
    pairs = ([Partial(side, s) / (side if factor else 1) for side in plain] for s in held)
    found = weakest(compare(assumed, first, second) for first, second in pairs)
    found = found.with_finding("an entry of its gradient is {claimed}, and the right one is {right}")
    allowance = (
        f"up to a {'factor' if factor else 'term'} that holds no {', '.join(plain_text(model, s) for s in held)}"
    )
    return replace(found, reading=claim, expected=None, diagnose=None, reason=allowance if found else found.reason)


def _entries_at_fixed_sizes(assumed: Assumptions, claim: Expr, truth: Expr) -> list[tuple[Expr, Expr]]:
    """The pairs of entries, where one side is written out and the other has the sizes that the data give it."""
    sizes = {symbol: value for symbol, value in assumed.fixed if not isinstance(value, tuple)}
    with suppress(ModelError):
        shapes = [shape_of(side) or (S.Zero, S.Zero) for side in (claim, truth)]
        rows, cols = given = tuple(size.xreplace(sizes) for size in shapes[0])
        if (
            shapes[0] != shapes[1]
            and given == tuple(size.xreplace(sizes) for size in shapes[1])
            and (rows * cols).is_Integer
        ):
            places = product(map(S, range(rows)), map(S, range(cols)))
            return [(entry_of(claim, *place), entry_of(truth, *place)) for place in places]
    return []


def with_sizes_named(model: Declaration, sides: list[Expr]) -> list[Expr]:
    """Give each open size a letter of its own."""
    used = symbols_in(Tuple(*sides))
    sizes = used.union(*(symbols_in(size) for s in used if isinstance(s, MatrixLetter) for size in s.shape))
    taken = {s.name for s in (*sizes, *model.domains)}
    names = (name for name in chain("kmqrs", (f"k_{j}" for j in count(1))) if name not in taken)
    shapes = Shapes(model)
    for size in sorted((s for s in sizes if isinstance(s, OpenSize)), key=str):
        shapes.unify(size, FreeLetter(next(names)))
    return [shapes.finished(side) for side in sides]


class _Comparison:
    def __init__(self, assumed: Assumptions, claim: Expr, truth: Expr, op: Operator) -> None:
        model = self.model = assumed.model
        self.written, self.other_side = claim, truth
        (self.claim, first), (self.truth, second) = (with_closed_forms(model, side) for side in (claim, truth))
        self.relation = Relation(self.claim, op, self.truth)
        conditions = assumed.assuming(*first, *second).conditions
        policy = _POLICY._replace(rounding=assumed.rounding, points=2 if op == "=" else 4)
        sides = (side for each in (self.relation, *first, *second) for side in each.sides)
        self.case = ClaimCase(model, conditions, free_sets(model, *sides), assumed.fixed, policy=policy)

    def verdict(self) -> Verdict:
        if self.relation.op == "=" and self.claim == self.truth:
            return self._verdict(Status.PROVED)
        try:
            decision = decide(self.relation, self.case)
        except MissingValue as missing:
            return self._verdict(Status.UNDECIDED, f"it holds {missing.args[0]}, which has no one value")
        except Inconclusive:
            decision = Decision()
        if decision.failure:
            return self._refuted(decision.failure)
        if decision.doubts or len(decision.passes) < 2:
            reason = "no point was found at which both sides have an accurate value"
            return self._verdict(
                Status.UNDECIDED, f"symlik cannot compute {decision.obstacle}" if decision.obstacle else reason
            )
        is_plain = self.relation.op == "=" and not has_named_quantity(Tuple(self.claim, self.truth))
        if is_plain and try_symbolic(lambda: matrices_equal(self.model, self.claim, self.truth), 0.02):
            return self._verdict(Status.PROVED)
        if failure := self._failure_further_out():
            return self._refuted(failure)
        digits = "5 digits or more" if decision.rough else f"{_DIGITS - 15} digits"
        accuracy = f", to {digits}" if self.relation.op == "=" and not self.case.policy.rounding else ""
        return self._verdict(Status.AGREES, f"at {len(decision.passes)} points in small dimensions{accuracy}")

    def _failure_further_out(self) -> PointResult | None:
        sizes = (size for size in self.model.dimensions if size not in dict(self.case.fixed))
        curved = (size for size in sizes if is_nonlinear_in([size], self.claim, self.truth))
        for size, value in product(curved, (FURTHER_SIZE, 1)):
            with suppress(Inconclusive):
                case = self.case._replace(fixed=(*self.case.fixed, (size, S(value))))
                if failure := decide(self.relation, case).failure:
                    return failure
        return None

    def _verdict(self, status: Status, reason: str = "") -> Verdict:
        return Verdict(status, self.model, self.written, self.truth, reason=reason)

    def _refuted(self, failure: PointResult) -> Verdict:
        example = self._counterexample(failure)
        found = replace(self._verdict(Status.REFUTED), counterexample=example)
        if self.relation.op != "=":
            return found
        if not failure.sides.rough:
            example = replace(example, simpler=lambda: self._counterexample(next(self._round_failures(), failure)))
        tolerance = 1e-6 if failure.sides.rough else 1e-20
        return replace(found, counterexample=example, diagnose=cache(lambda: self._slip(failure.trial, tolerance)))

    def _round_failures(self) -> Iterator[PointResult]:
        """Halves in two dimensions make a counterexample easy to work by hand."""
        counts = [s for s, domain in self.case.over if domain == COUNTING]
        fixed = self.case.fixed or tuple((size, S(2)) for size in (*self.model.dimensions, *counts))
        for steps in (2, 10):
            with suppress(Inconclusive):
                case = self.case._replace(fixed=fixed, policy=self.case.policy._replace(steps=steps))
                if (failure := decide(self.relation, case).failure) and not failure.sides.rough:
                    yield failure

    def _counterexample(self, failure: PointResult) -> Counterexample:
        trial, sides = failure
        both = Tuple(self.claim, self.truth)
        used = symbols_in(both) | (frozenset(self.model.domains) if has_named_quantity(both) else frozenset())
        values = values_at(trial, used | ({self.model.n} if contains_node(both, Aggregate) else set()))
        plain = Counterexample(values, from_mpmath(sides.left), from_mpmath(sides.right))
        if not (is_matrix(self.claim) or is_matrix(self.truth)):
            return plain
        with suppress(*MPMATH_ERRORS, NotEvaluable):
            if self.relation.op == "=":
                claimed, right = np.broadcast_arrays(*(_value(trial, side) for side in (self.claim, self.truth)))
                place = np.unravel_index(np.abs(claimed - right).argmax(), claimed.shape)
                pair = from_mpmath(claimed[place]), from_mpmath(right[place])
                return EntryCounterexample(values, *pair, entry=entry_name(place, claimed.shape))
        return replace(plain, finding="it fails")

    def _slip(self, trial: TrialPoint, tolerance: float) -> str:
        """The first correction that gives the right value at the point that failed, and then everywhere."""
        right = _value(trial, self.truth)

        def ratio(formula: Expr) -> Any:
            claimed = _value(trial, formula)
            return np.ravel(claimed)[0] / np.ravel(right)[0]

        candidates = corrections(self.model, self.written, ratio)
        for _, (corrected, slip, *shown) in zip(range(_MOST_CORRECTIONS), candidates, strict=False):
            with suppress(*MPMATH_ERRORS, NotEvaluable, ModelError, Inconclusive):
                plain = with_closed_forms(self.model, corrected).expr
                if shape_of(plain) != shape_of(self.truth):
                    continue
                close = np.abs(_value(trial, plain) - right).max() <= tolerance * np.abs(right).max()
                if close and decide(Relation(plain, "=", self.truth), self.case).holds:
                    # Sides that differ only in a sign may state a symmetry, as |a + b| = |a - b| does.
                    kind = str if corrected == self.other_side else type(slip)
                    return kind(slip.format(*(plain_text(self.model, part) for part in shown)))
        return ""


def _value(trial: TrialPoint, formula: Expr) -> Any:
    numbers, point = trial.precise(_DIGITS)
    lowering = trial.case.policy.lowering
    with np.errstate(all="ignore"):
        found = lowering.value(formula, numbers, point) if lowering else numbers.value(formula, point)
    return np.atleast_2d(np.asarray(found, object))


def entry_name(place: tuple[Any, ...], shape: tuple[int, ...]) -> str:
    positions = [str(position + 1) for position, size in zip(place, shape, strict=True) if size > 1] or ["1"]
    return f"entry {positions[0]}" if len(positions) == 1 else f"entry ({', '.join(positions)})"


def values_at(trial: TrialPoint, used: frozenset[Symbol]) -> dict[str, Any]:
    """As `Derivation.at` takes them: a vector variable has a row for each observation."""
    lowering, point = trial.case.policy.lowering, trial.exact()
    if lowering is None:
        return {s.name: point.values[s] for s in sorted(used, key=str) if s in point.values}
    model = lowering.original

    def value(letter: Symbol, known: Any) -> Any:
        lowered = lowering.formula(letter)
        if not is_matrix(letter):
            return lowered.xreplace(known)
        rows, cols, *entries = (S(part).xreplace(known) for part in lowered.args)
        return entries if cols == 1 else [entries[row * cols : (row + 1) * cols] for row in range(rows)]

    found: dict[str, Any] = {size.name: S(given) for size, given in lowering.dimensions if size in used}
    if model.n.is_Symbol and not used.isdisjoint({model.n, *model.varying}):
        found[model.n.name] = S(point.size)
    own = (*model.support, *model.covariates, *model.known, *model.params)
    for letter in (s for s in (*own, *free_letters(model, *used)) if s in used and s.name not in found):
        rows = [value(letter, point.row(k).values) for k in range(point.size)] if letter in model.varying else []
        found[letter.name] = rows if rows and model.n != 1 else value(letter, point.values)
    return found
