"""The points at which a claim is tested, and the comparison of two sides at one of them, at rising precision."""

from __future__ import annotations

import random
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
from mpmath.libmp import NoConvergence
from sympy import Abs, Add, Basic, Expr, Function, Mul, Rational, S, Symbol

from symlik.numeric.array_evaluator import point_in_floats
from symlik.numeric.cancellation import has_lost_limit, has_noisy_tail
from symlik.numeric.constrained_points import (
    ConstrainedBatch,
    ExtraDomains,
    FixedValues,
    decimal_batch,
    draw_constrained,
    filter_by_conditions,
    solve_equalities,
)
from symlik.numeric.evaluator import COMPARISONS, NotEvaluable
from symlik.numeric.float_evaluator import FloatEvaluator
from symlik.numeric.moments import ACCEPTED_RELATIVE_ERROR
from symlik.numeric.mpmath_evaluator import ClosedFormLookup, Divergent, MpmathEvaluator, power_of_ten
from symlik.numeric.observation_distribution import has_mass_beyond_floats
from symlik.numeric.point import APPROXIMATE_NODES, REPEATS, Point
from symlik.numeric.random_points import point_at
from symlik.numeric.samples import padded, size_at
from symlik.proof.claims import Relation
from symlik.proof.declaration import Declaration, once
from symlik.proof.matrices import has_matrices
from symlik.proof.nodes import (
    Aggregate,
    Largest,
    Lik,
    LogLik,
    Partial,
    Prob,
    Smallest,
    contains_node,
    outermost,
    symbols_in,
    symbols_outside_aggregates,
)

if TYPE_CHECKING:
    from symlik.numeric.matrix.lowering import Lowering

MPMATH_ERRORS = (ArithmeticError, ValueError, NoConvergence)
"""What mpmath raises off a formula's domain. Any other error is a bug, and is left to show."""
LARGEST_SAMPLE = 2000

_MARGIN = 0.05
_MOST_WIDE_POINTS = 8
# So large a mean comes from a tail past the last node, where the terms still grow as if it diverged.
_HUGE = 1e20
# Enough for a difference of terms near 1 to keep its digits down to the least float.
_SETTLING_DIGITS = (350, 400)
_TAIL_DIGITS = 120
_MEASURED_OR_NOT = (*APPROXIMATE_NODES, Function)


class Refuted(Exception):
    """A claim is false. The message gives the point and the values."""


class Inconclusive(Exception):
    """A claim was neither confirmed nor refuted. The message says why."""


class SearchPolicy(NamedTuple):
    """How hard to look, and what counts as a failure. The defaults are the verifier's."""

    sizes: tuple[int, ...] = ()
    """Of the ordinary samples. With none, they are 1, 2, 3 and one that is enough for the parameters."""
    digits: tuple[int, ...] = (30, 70, 300)
    """The precisions, each used if the one before leaves a doubt."""
    points: int = 1
    """How many points are judged to many digits though floats find no fault with them."""
    suspects: int = 6
    """How many points of a boundary batch are judged to many digits, of those that floats find fault with."""
    boundaries: Literal["never", "unless smooth", "always"] = "unless smooth"
    """When to look at the ends of sets and at kinks. An equation of smooth sides seldom fails there alone."""
    steps: int = 0
    """If not 0, drawn values are decimals, and multiples of its inverse."""
    ties: bool = True
    """Whether a tie refutes a strict inequality, and a sample of probability 0 refutes anything."""
    real: bool = False
    """Whether a point counts only if every part of both sides is real and finite there."""
    accuracy: float = 0.2
    """The relative error within which a measured value may confirm an equation."""
    failures: int = 1
    """At how many points a measured relation must fail."""
    rounding: float = 0.0
    """The relative error of the numbers in the claim itself, where they are floats."""
    formulas: ClosedFormLookup | None = None
    lowering: Lowering | None = None
    """For a case that was made from one with matrices, what turns that one's formulas into this one's."""


class ClaimCase(NamedTuple):
    """The case in which a claim is made."""

    model: Declaration
    conditions: tuple[Relation, ...] = ()
    over: ExtraDomains = ()
    fixed: FixedValues = ()
    off_support: bool = False
    """Whether the claim also speaks of samples that lie outside the support."""
    policy: SearchPolicy = SearchPolicy()

    def batches(self, sizes: Sequence[int] | None = None) -> list[ConstrainedBatch]:
        """Points that meet the conditions: a batch for each of a few sample sizes, smallest first by default."""
        return list(self._each_batch(sizes))

    def _each_batch(self, sizes: Sequence[int] | None) -> Iterator[ConstrainedBatch]:
        """Drawn one by one, since most false claims fail at the first point."""
        spare: Sequence[int] = []
        if not self.size.is_Symbol:
            sizes = [int(self.size)]
        elif sizes is None:
            enough = len(self.model.params) + 3
            sizes, spare = self.policy.sizes or [1, 2, 3, enough], [enough + 1, enough + 2, 2 * enough + 3, 40]
            spare = [] if self.policy.lowering else spare
        count = 0
        for batch in filter(None, map(self.batch_of_size, sizes)):
            count += 1
            yield batch
        for size in dict.fromkeys([*spare, *self._sizes_allowed()]) if spare and count < 2 else ():
            if count < 2 and size not in sizes and (extra := self.batch_of_size(size)):
                count += 1
                yield extra
        if not count:
            raise Inconclusive("no point was found that meets its conditions")

    @property
    def size(self) -> Expr:
        """That of the sample: a symbol, unless the model or the case fixes it."""
        sizes = [S(dict(self.fixed).get(n, n)) for n in self.model.sizes] if self.fixed else self.model.sizes
        return max(sizes) if all(n.is_Integer for n in sizes) else self.model.n

    @property
    def is_wide(self) -> bool:
        """Whether its matrices have so many entries that each point is costly."""
        return bool(self.policy.lowering and self.policy.lowering.is_wide)

    @property
    def plain_conditions(self) -> tuple[Relation, ...]:
        """Those that need no measuring. The others are tried at each point."""
        return tuple(c for c in self.conditions if not needs_quadrature(c))

    def needs_lowering(self, formulas: Iterable[Basic] = ()) -> bool:
        """Whether there are matrices, whose dimensions must be chosen before any point can be drawn."""
        own = (*(symbol for symbol, _ in self.over), *(side for c in self.conditions for side in c.sides))
        found = "matrices" in self.model.structure or any(map(has_matrices, (*formulas, *own)))
        return found and self.policy.lowering is None

    def first_points(self, each: int = 1, sizes: Sequence[int] | None = None) -> Iterator[TrialPoint]:
        """The first points of each batch, which are the moderate ones."""
        for found in self.batches(sizes):
            yield from (TrialPoint(self, found, row) for row in range(min(each, found.batch.count)))

    def all_points(self, sizes: Sequence[int] | None = None) -> Iterator[TrialPoint]:
        """Every point, with the sizes in turn, so that the first few already have several."""
        batches = []
        for found in self._each_batch(sizes):
            batches.append(found)
            yield from [TrialPoint(self, found, 0)] if found.batch.count else []
        for row in range(1, max(found.batch.count for found in batches)):
            yield from (TrialPoint(self, found, row) for found in batches if row < found.batch.count)

    def without(self, symbol: Symbol) -> ClaimCase:
        """For a claim in which the symbol moves freely."""
        return self._replace(conditions=tuple(c for c in self.conditions if symbol not in c.symbols))

    def meeting_conditions(self, batch: Point) -> ConstrainedBatch:
        return ConstrainedBatch(filter_by_conditions(FloatEvaluator(self.model), batch, self.plain_conditions))

    def batch_of_size(self, size: int) -> ConstrainedBatch | None:
        most = _MOST_WIDE_POINTS if self.is_wide else None
        return _cached_batch(self.model, size, self.plain_conditions, self.over, self.fixed, self.policy.steps, most)

    def _sizes_allowed(self) -> list[int]:
        """The least that conditions such as n > 100 leave."""
        model, sizes = self.model, np.arange(1.0, LARGEST_SAMPLE + 1)
        for condition in self.plain_conditions:
            if set() < condition.symbols <= {*model.sizes} and not condition.contains_node(Aggregate):
                sizes = sizes[FloatEvaluator(model).holds(condition, Point(dict.fromkeys(model.sizes, sizes), {}, 1))]
        # The shortest of several samples has at least half the rows.
        return [int(size) * (1 + bool(model.samples)) for size in sizes[:2]]


@once
def _cached_batch(
    model: Declaration,
    size: int,
    conditions: tuple[Relation, ...],
    over: ExtraDomains,
    fixed: FixedValues,
    steps: int,
    most: int | None,
) -> ConstrainedBatch | None:
    if not steps:
        found = draw_constrained(FloatEvaluator(model), size, conditions, over)
    else:
        found = ConstrainedBatch(decimal_batch(model, size, over, fixed, steps))
        # Not every condition that a user can write has a value in floats. Each is tried again to many digits.
        with suppress(NotEvaluable, ValueError, TypeError):
            found = ConstrainedBatch(filter_by_conditions(FloatEvaluator(model), found.batch, conditions))
            if not found.batch.count and all(symbol == model.n for symbol, _ in fixed):
                found = draw_constrained(FloatEvaluator(model), size, conditions, over)
    return (found.select(slice(most)) if most else found) if found.batch.count else None


@lru_cache(maxsize=1 << 13)
def _decimal(number: Callable[[str], Any], value: float) -> Any:
    return number(repr(value))


def needs_quadrature(relation: Relation) -> bool:
    return relation.contains_node(APPROXIMATE_NODES)


@once
def _for_all_observations(model: Declaration, condition: Relation) -> Relation:
    """A condition on the typical observation, as one on the observation that comes nearest to breaking it."""
    if needs_quadrature(condition) or not any(map(model.varies, condition.sides)):
        return condition
    gap = Add(condition.left, Mul(-1, condition.right, evaluate=False), evaluate=False)
    gap = Abs(gap, evaluate=False) if condition.op in ("=", "!=") else gap
    return Relation((Largest if condition.op in ("=", "<", "<=") else Smallest)(gap), condition.op, S.Zero)


def _as_impossibility(relation: Relation) -> Relation | None:
    """That an event is certain, said of its complement: no float tells 1 - 1e-50 from 1."""
    event, one = relation.sides if relation.op in ("=", ">=") else relation.sides[::-1]
    event, one = (one, event) if event is S.One and relation.op == "=" else (event, one)
    is_certain = isinstance(event, Prob) and one is S.One and relation.op in ("=", "<=", ">=")
    return Relation(Prob(~event.body), "=", S.Zero) if is_certain else None


class Sides(NamedTuple):
    """A relation's two values at a point. None stands for a side with no finite, real value."""

    left: Any = None
    right: Any = None
    tied: bool = False
    rough: bool = False
    """Whether a node was measured in floats."""

    def __str__(self) -> str:
        left, right = ("no finite value" if side is None else side.context.nstr(side, 9) for side in self[:2])
        return f"the sides are {left} and {right}"


class TrialPoint(NamedTuple):
    """One point of a batch."""

    case: ClaimCase
    found: ConstrainedBatch
    row: int

    @property
    def model(self) -> Declaration:
        return self.case.model

    def in_floats(self) -> Point:
        return point_at(self.found.batch, self.row)

    def precise(self, digits: int, effort: int = 1, sticky: bool = False) -> tuple[MpmathEvaluator, Point]:
        """An mpmath evaluator and this point in its numbers. They are cached, since steps share sides and moments."""
        policy, kept = self.case.policy, self.found.batch.aggregates.setdefault(MpmathEvaluator, {})
        key = (int(self.row), digits, effort, policy.real, policy.formulas, bool(policy.steps), threading.get_ident())
        if sticky or key not in kept:
            arithmetic = MpmathEvaluator(self.model, digits, effort, policy.formulas, sticky, policy.real)
            point = self._point(arithmetic.mp.mpf, lambda number: arithmetic.value(number, Point({}, {}, 1)))
            point = solve_equalities(
                arithmetic, arithmetic.snap_to_listed_values(point), self.found.solved, 6 + digits // 60
            )
            if sticky:
                arithmetic.reset()
                return arithmetic, point
            kept[key] = arithmetic, point
        kept[key][0].reset()
        return kept[key]

    def settled(self, compute: Callable[[MpmathEvaluator, Point], Any], first: Any) -> Any:
        """A value that more digits leave as it is, given its `first` at few. Raises `ValueError` if there is none.

        Terms that cancel, as those of a tail probability do, can leave few digits or none of a low precision.
        """
        value = first
        for digits in _SETTLING_DIGITS:
            earlier, value = value, compute(*self.precise(digits, sticky=True))
            if value == earlier or abs(value - earlier) <= 1e-15 * abs(value):
                return value
        if not float(abs(earlier) + abs(value)):
            return 0 * value
        raise ValueError("the terms cancel beyond the greatest precision")

    def exact(self) -> Point:
        """The point in SymPy's numbers."""
        return self._point(Rational, S)

    def require(self, relation: Relation, effort: int = 1) -> bool | None:
        """True if the relation holds here and None if that cannot be told; raises `Refuted` if it does not."""
        holds, sides = self.judge(relation, effort)
        if holds is False and self.refutes(relation, sides):
            raise self.refutation(str(sides), relation.left, relation.right)
        return holds or None

    def refutes(self, relation: Relation, sides: Sides) -> bool:
        """Whether a failure here is the relation's, and not that of the point or of the quadrature."""
        if not self.in_case() or ((sides.left is None or sides.right is None) and self._near_a_strict_bound()):
            return False
        if not sides.rough:
            return True
        if any(has_lost_limit(self.model, side, self.in_floats()) for side in relation.sides):
            return False
        point = point_in_floats(self.in_floats())
        return not has_mass_beyond_floats(self.model, {**point.values, **point.sample})

    def in_case(self) -> bool:
        """Whether the conditions hold to many digits, since rounding can make a float seem to meet one."""
        return all(self.judge(_for_all_observations(self.model, c))[0] for c in self.case.conditions)

    def judge(self, relation: Relation, effort: int = 1) -> tuple[bool | None, Sides]:
        """Whether it holds, and the two values."""
        if impossible := _as_impossibility(relation):
            holds, sides = self.judge(impossible, effort)
            if holds is not True:
                left, right = (None if side is None else 1 - side for side in sides[:2])
                return holds, sides._replace(left=left, right=right)
        try:
            holds, sides = (
                self._compare_approximate(relation, effort) if needs_quadrature(relation) else (None, Sides())
            )
            if not sides.rough:
                return self._compare_exact(relation, sides)
            doubtful = holds is False or (holds is None and self.case.policy.accuracy < ACCEPTED_RELATIVE_ERROR)
            return self._compare_approximate(relation, 2) if doubtful and effort == 1 else (holds, sides)
        except MPMATH_ERRORS:
            return None, Sides()

    def vanishes_nearby(self, expr: Expr) -> bool:
        """Whether it is 0 all around this point, and not only on a boundary through it."""
        arithmetic, point = self.precise(self.case.policy.digits[0])
        with suppress(*MPMATH_ERRORS):
            # Rounding leaves far less than a true shift does.
            return bool(abs(arithmetic.value(expr, self._perturbed(point, 1e-6, 1.0))) < 1e-22)
        return False

    def refutation(self, what: str, *formulas: Basic) -> Refuted:
        model, point = self.model, self.in_floats()
        used = frozenset().union(*map(symbols_in, formulas))
        if any(contains_node(formula, (Lik, LogLik, *APPROXIMATE_NODES)) for formula in formulas):
            used |= {*model.params, *model.known, *model.covariates}
            used |= model.random if any(contains_node(formula, (Lik, LogLik)) for formula in formulas) else set()
        typical = frozenset().union(*map(symbols_outside_aggregates, formulas)) & model.varying
        shown = [f"{n} = {point.values[n]:.0f}" for n in dict.fromkeys(model.sizes) if n.is_Symbol]
        shown += [f"{model.index} = {point.values[model.index]:g}"] if typical else []
        for symbol, value in point.values.items():
            if symbol in used and symbol not in (*model.sizes, model.index):
                rows = size_at(model.size_of(symbol), point) if symbol in point.sample else 1
                column = point.sample.get(symbol, [value])[: min(rows, 12)]
                numbers = ", ".join(f"{entry:.6g}" for entry in column)
                shown.append(f"{symbol} = ({numbers})" if len(column) > 1 else f"{symbol} = {numbers}")
        if point.values.get(REPEATS, 1) > 1 and used & model.varying:
            shown.append("the sample repeated")
        return Refuted(f"{what}, at {', '.join(shown)}" if shown else what)

    def _point(self, from_float: Callable[[Any], Any], from_sympy: Callable[[Expr], Any]) -> Point:
        decimal = self.case.policy.steps
        point = point_at(self.found.batch, self.row, partial(_decimal, from_float) if decimal else from_float)
        values, sample = dict(point.values), dict(point.sample)
        for symbol, given in self.case.fixed:
            if symbol in sample:
                sample[symbol] = padded([from_sympy(entry) for entry in given], point.size)
                values[symbol] = sample[symbol][int(values[self.model.index]) - 1]
            else:
                values[symbol] = from_sympy(given)
        return Point(values, sample, point.size)

    def _near_a_strict_bound(self) -> bool:
        """Just inside a convergence condition, an integral converges too slowly to tell from one that does not."""
        for condition in self.case.plain_conditions:
            left, right, *_ = self.judge(condition)[1]
            if condition.op in ("<", ">") and abs(left - right) < _MARGIN * max(abs(left), abs(right)):
                return True
        return False

    def _sides(self, relation: Relation, arithmetic: MpmathEvaluator, point: Point) -> tuple[Any, Any]:
        point = point.moved({}) if needs_quadrature(relation) else point
        if self.case.policy.real:
            right = arithmetic.real(relation.right, point)
            try:
                return arithmetic.real(relation.left, point), right
            except (ZeroDivisionError, ValueError):
                return None, right
        left, right = (arithmetic.value(side, point) for side in relation.sides)
        if left != left or right != right or (left.imag and right.imag):
            raise ValueError
        return left, right

    def _compare_exact(self, relation: Relation, first: Sides) -> tuple[bool | None, Sides]:
        """A gap is real if it stays the same with more digits, so no absolute tolerance is needed.

        `first` has the sides at the lowest precision, if they are already known.
        """
        op, policy, earlier = relation.op, self.case.policy, None
        for digits in policy.digits:
            arithmetic, point = self.precise(digits, sticky=digits == policy.digits[-1])
            known = earlier is None and first.left is not None and not (first.left.imag or first.right.imag)
            left, right = first[:2] if known else self._sides(relation, arithmetic, point)
            if arithmetic.rough or left is None:
                return None, Sides(left, right, rough=arithmetic.rough)
            gap = 0 if left == right else left - right
            tiny = abs(gap) < min(abs(left), abs(right)) * power_of_ten(arithmetic.mp, 8 - digits)
            vanishes = not gap or tiny or (earlier and abs(gap) < 1e-12 * abs(earlier))
            if policy.rounding and not vanishes:
                vanishes = abs(gap) <= self._rounding_error(relation, arithmetic, point) < np.inf
            steady = not vanishes and earlier and (gap == earlier or abs(gap - earlier) < 1e-6 * abs(gap))
            if op == "=" and self.case.fixed and not (left or right) and (apart := self._unless_both_zero(relation)):
                return False, apart
            near_zero = vanishes and op == "=" and not tiny and not policy.rounding
            if vanishes and op in ("=", "<=", ">=") and not (near_zero and self._hides_a_tail(relation, digits)):
                return True, Sides(left, right, tied=True)
            # A gap this small may be rounding about 0, as a singular determinant is, so more digits must confirm it.
            clear = steady or (not vanishes and earlier is None and abs(gap) > 1e-15)
            if clear and op not in ("=", "!="):
                arithmetic.require_real(gap)
            if clear and op != "=" and COMPARISONS[op](gap, 0):
                return True, Sides(left, right)
            earlier = gap
        # A gap that has only shrunk may be a true one, which rounding hid before.
        last_digits = not gap or tiny or arithmetic.mp.mag(gap) < -0.8 * arithmetic.mp.prec
        tied = bool(last_digits and vanishes and abs(left) < np.inf and not arithmetic.absorbed)
        if steady and last_digits and arithmetic.absorbed and not (left and right):
            # The side that is 0 lost a term in a sum, which may have been all of its value.
            return None, Sides(left, right)
        # Far out, even hundreds of digits can lose a small value whole, most of all in a difference quotient.
        sides = (relation.left, left), (relation.right, right)
        lost = tied or any(not value and contains_node(side, Partial) for side, value in sides)
        return (False if (steady or tied) and (not lost or self._is_moderate()) else None), Sides(left, right, tied)

    def _hides_a_tail(self, relation: Relation, digits: int) -> bool:
        """Whether sides that come to 0 have lost a term on the way, as 1 - F(t) does far out."""
        if not relation.contains_node(Function):
            return False
        arithmetic, point = self.precise(digits, sticky=True)
        with suppress(*MPMATH_ERRORS):
            arithmetic.gap(relation, point)
        return arithmetic.absorbed

    def _unless_both_zero(self, relation: Relation) -> Sides | None:
        """At values that a user gives, a far tail may round to 0. These are the sides, if more digits part them."""
        with suppress(*MPMATH_ERRORS):
            values = (partial(lambda side, numbers, at: numbers.real(side, at), side) for side in relation.sides)
            left, right = (self.settled(value, 0) for value in values)
            if abs(left - right) > 1e-6 * abs(right):
                return Sides(left, right)
        return None

    def _is_moderate(self) -> bool:
        model, batch = self.model, self.found.batch
        parts = {**batch.values, **batch.sample}
        sizes = np.abs(
            np.hstack([parts[s][self.row] for s in parts if s not in (model.n, *model.sizes, model.index, REPEATS)])
        )
        return bool(sizes.max() < 20 and sizes[sizes > 0].min(initial=1) > 1e-3)

    def _rounding_error(self, relation: Relation, arithmetic: MpmathEvaluator, point: Point) -> Any:
        """How far a floating-point computation may be off: in each term, and through each continuous input."""
        share = self.case.policy.rounding
        terms = [term for side in relation.sides for term in Add.make_args(side)]
        error = share * sum(abs(arithmetic.value(term, point)) for term in terms)
        near = self._perturbed(point, share / 100)
        with suppress(*MPMATH_ERRORS):
            shift = abs(arithmetic.real(relation.right, near) - arithmetic.real(relation.right, point))
            # A greater shift is a jump, and no rounding.
            error += shift if shift < 1e6 * share else 0
        return error

    def _perturbed(self, point: Point, share: float, floor: float = 0.0) -> Point:
        """Each continuous value moves at random by up to a share of its size, or of `floor` if it is 0."""
        source, domains = random.Random(0), self.model.domains

        def moved(symbol: Symbol, value: Any) -> Any:
            continuous = symbol in domains and not domains[symbol].discrete
            return value + (value or floor) * share * source.uniform(-1, 1) if continuous else value

        sample = {s: [moved(s, entry) for entry in column] for s, column in point.sample.items()}
        near = Point({s: moved(s, value) for s, value in point.values.items()}, sample, point.size)
        return self._with_atoms_kept(point, near) if self.model.has_atoms else near

    def _with_atoms_kept(self, point: Point, near: Point) -> Point:
        """A censored value is no chance tie with its bound: it moves only as the bound does."""
        arithmetic, values, sample = self.precise(self.case.policy.digits[0])[0], dict(near.values), dict(near.sample)
        for y, end in ((y, domain.end(side)) for y, domain in self.model.support.items() for side in domain.atoms):
            if y in values and point.values[y] == arithmetic.value(end, point):
                values[y] = arithmetic.value(end, near)
            for k, entry in enumerate(point.sample.get(y, ())):
                if entry == arithmetic.value(end, point.row(k)):
                    sample[y][k] = arithmetic.value(end, near.row(k))
        return Point(values, sample, near.size)

    def _compare_approximate(self, relation: Relation, effort: int) -> tuple[bool | None, Sides]:
        policy = self.case.policy
        # Beside a measured tail, a formula for one may cancel as far as the least value that is measured.
        mixed = (side for side in relation.sides if contains_node(side, APPROXIMATE_NODES))
        in_doubt = effort > 1 and any(isinstance(f, Function) for e in mixed for f in outermost(e, _MEASURED_OR_NOT))
        arithmetic, point = self.precise(_TAIL_DIGITS if in_doubt else policy.digits[0], effort)
        closed: dict[Expr, Any] = {}

        def side(expr: Expr) -> Any:
            def value(numbers: MpmathEvaluator, place: Point) -> Any:
                return (numbers.real if policy.real else numbers.value)(expr, place)

            if not contains_node(expr, APPROXIMATE_NODES):
                if expr not in closed:
                    first = value(arithmetic, point)
                    closed[expr] = arithmetic.mp.convert(self.settled(value, first)) if effort > 1 else first
                return closed[expr]
            try:
                return value(arithmetic, point.moved({}))
            except Divergent:
                if policy.real or has_noisy_tail(self.case.model, expr, point_at(self.found.batch, self.row)):
                    raise NotEvaluable("a moment or integral that may be infinite") from None
                return None

        try:
            left, right = side(relation.left), side(relation.right)
        except (ZeroDivisionError, ValueError):
            return None, Sides(rough=arithmetic.rough)
        sides = Sides(left, right, rough=arithmetic.rough or left is None or right is None)
        if not sides.rough:
            return None, sides if left == left and right == right else Sides()
        if left is None or right is None:
            other = right if left is None else left
            if other is None or relation.op != "=" or other != other or _HUGE < abs(other) < np.inf:
                return None, sides
            return bool(abs(other) == np.inf), sides
        if relation.op not in ("=", "!="):
            arithmetic.require_real(left, right)
        gap, scale = left - right, max(abs(left), abs(right))
        if not abs(gap) < np.inf:
            return (COMPARISONS[relation.op](left, right) or None), sides
        if relation.op == "=" and abs(gap) <= 1e-9 * max(scale, 1e-3 * arithmetic.largest):
            return (None if arithmetic.unresolved and not (scale or arithmetic.largest) else True), sides
        arithmetic.perturbation = random.Random(0)
        tolerance = 1.5 * max(abs(side(relation.left) - side(relation.right) - gap) for _ in range(4)) + 1e-12 * scale
        if abs(gap) > tolerance:
            if relation.op == "=" and not (left and right) and abs(gap) < (1e-9 if policy.lowering else 1e-24):
                # A projection, or a statistic that is squared, may vanish by cancelling, in floats. What is left then
                # changes with the last digits.
                near = self._perturbed(point, 1e-10)
                again = arithmetic.value(relation.left, near) - arithmetic.value(relation.right, near)
                if abs(again - gap) > abs(gap) / 100:
                    return None, sides
            return bool(relation.op != "=" and COMPARISONS[relation.op](gap, 0)), sides
        if policy.accuracy >= ACCEPTED_RELATIVE_ERROR or not (left and right):
            scale = max(scale, arithmetic.largest)
        return (True if tolerance <= policy.accuracy * scale and relation.op in ("=", "<=", ">=") else None), sides
