"""The maximum in one parameter, from where the score changes sign."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

from sympy import Expr, Max, Min, Mul, Piecewise, S, Symbol, sqrt

from symlik.algebra.logs import split_powers
from symlik.algebra.monotone import Polynomial, as_polynomial, inverse
from symlik.algebra.rational import coefficients, length, shortest, split_factors, tidy
from symlik.algebra.signs import Facts, Sign
from symlik.algebra.sums import with_means
from symlik.inference.likelihood import score, slope
from symlik.inference.maximum.forms import as_sums, freed, presented
from symlik.inference.maximum.problem import Escape, Finding, Flat, Peak, Problem
from symlik.moments.observation.scope import condition
from symlik.proof.claims import Equivalent, FreeOf, Maximum, Relation, SameSign
from symlik.proof.domain import Domain
from symlik.proof.nodes import Aggregate, Partial, mentions, outermost, symbols_in
from symlik.proof.steps import Chain, Proof, Step, row, say


class _Stuck(Exception):
    """The score's signs are not settled by this rule."""


def by_score(problem: Problem, parameter: Symbol, span: Domain) -> Finding | None:
    try:
        return _Line(problem, parameter, span, problem.facts_along(parameter, span)).examine()
    except _Stuck:
        return None


@dataclass
class _Line:
    """The objective along one parameter, and the proof as far as it has got."""

    problem: Problem
    parameter: Symbol
    span: Domain
    facts: Facts
    steps: list[Step] = field(default_factory=list)
    conditions: list[Relation] = field(default_factory=list)
    remarks: list[Step] = field(default_factory=list)
    uses: tuple[Proof, ...] = ()

    @property
    def rate(self) -> Expr:
        return Partial(self.problem.head, self.parameter)

    def moves(self, expr: Expr) -> bool:
        return self.parameter in symbols_in(expr)

    def examine(self) -> Finding:
        model, parameter = self.problem.model, self.parameter
        by_terms = slope(model, self.problem.objective, parameter)
        apart = freed(model, by_terms, parameter, self.facts)
        if any(map(self.moves, outermost(apart, Aggregate))):
            self._show_score(by_terms, by_terms, by_terms)
            return self._monotone(self.facts.sign(by_terms))
        factored = tidy(as_sums(model, apart))
        if factored == 0:
            flat = say("maximum.flat", FreeOf(self.problem.head, (parameter,)), parameter=parameter)
            return Flat(parameter, self.span, (flat,))
        factored = self.facts.oriented(shortest(tidy(with_means(model, factored)), factored))
        side, core = self._core(factored)
        self._show_score(by_terms, apart, factored)
        if not self.moves(core):
            if not self.facts.sign(core).one_sided:
                raise _Stuck
            side = 1 if self.facts.nonnegative(core) else -1
            self._require(side * core)
            return self._monotone(Sign.of(side))
        polynomial = as_polynomial(core, parameter, self.facts)
        if polynomial is None or polynomial.degree > 2:
            return self._monotone(self.facts.sign(core))
        if length(core) < length(factored):
            self.steps.append(say("maximum.same_sign", SameSign(self.rate, core), core=core, weight=side))
        return self._by_roots(core, polynomial)

    def _show_score(self, by_terms: Expr, apart: Expr, factored: Expr) -> None:
        problem, chain = self.problem, Chain(self.rate)
        if not problem.solved and not problem.model.params[self.parameter].discrete:
            known = score(problem.model, self.parameter)
            self.uses = (known,)
            if known.value == factored:
                self.steps.append(say("maximum.recall_score", Relation(self.rate, "=", factored)))
                return
            chain.then("maximum.the_score", known.value)
        else:
            chain.then("likelihood.differentiate", by_terms)
        if apart != by_terms:
            chain.then("maximum.expand_sums", apart, parameter=self.parameter)
        chain.then("likelihood.common_denominator" if chain.last.is_Add else "maximum.factorise", factored)
        self.steps += [say("maximum.derivative", parameter=self.parameter), *chain.steps]

    def _core(self, factored: Expr) -> tuple[Expr, Expr]:
        """A positive weight, and the factors that decide the sign."""
        factors = Mul.make_args(factored)
        signs = {factor: self.facts.quick_sign(factor) for factor in factors}
        unclear = [factor for factor in factors if not signs[factor].strict]
        for factor in unclear if len(unclear) > 1 else ():
            signs[factor] = self.facts.sign(factor)
        core, side = [], 1
        for factor, known in signs.items():
            below = factor.is_Pow and factor.exp.is_negative
            if below and not known.one_sided and self.moves(factor):
                raise _Stuck
            if known.strict:
                side *= 1 if known is Sign.POSITIVE else -1
            elif known.one_sided and len(unclear) > 1 and not self.moves(factor):
                turn = 1 if known in Sign.NONNEGATIVE else -1
                self._require(
                    turn * (factor.base if factor.is_Pow and factor.exp.is_Integer and factor.exp % 2 else factor)
                )
                side *= turn
            else:
                core.append(factor)
        return tidy(factored / Mul(side, *core)), Mul(side, *core)

    def _require(self, positive: Expr) -> Relation | None:
        """Make it a condition of the result that something is positive, unless it always is."""
        known = self.facts.sign(positive)
        if known is Sign.POSITIVE:
            return None
        if known in Sign.NONPOSITIVE:
            raise _Stuck
        model = self.problem.model
        shown = presented(model, self._free_of_parameters(positive, known), self.facts)
        needed = condition(shown, ">", self.facts)
        self.conditions.append(needed)
        return needed

    def _free_of_parameters(self, positive: Expr, known: Sign) -> Expr:
        """What is linear and never negative inside a parameter's range vanishes at all of it or at none."""
        _, positive = split_factors(tidy(positive), lambda factor: not self.facts.positive(factor))
        for other in self.problem.free:
            if other in symbols_in(positive) and known in Sign.NONNEGATIVE:
                line, ends = coefficients(positive, [other]), self.facts.range_of(other)
                if line and line.keys() <= {(0,), (1,)} and not ends.discrete:
                    positive = positive.xreplace({other: inside(ends)})
        return positive

    def _monotone(self, known: Sign) -> Finding:
        if not known.strict:
            raise _Stuck
        upper, parameter = known is Sign.POSITIVE, self.parameter
        end, is_open = (self.span.high, self.span.high_open) if upper else (self.span.low, self.span.low_open)
        claim = Relation(self.rate, ">" if upper else "<", S.Zero)
        self.steps.append(say("maximum.rises" if upper else "maximum.falls", claim, parameter=parameter))
        if is_open:
            unbounded = self.problem.limit(self.problem.objective, parameter, self.span, upper) is S.Infinity
            return Escape(parameter, end, -1 if upper else 1, unbounded, tuple(self.steps), tuple(self.conditions))
        return self._peak("maximum.at_largest" if upper else "maximum.at_smallest", end)

    def _peak(self, key: str, value: Expr, **terms: object) -> Peak:
        point = ((self.parameter, value),)
        last = say(key, Maximum(self.problem.head, point), parameter=self.parameter, value=value, **terms)
        return Peak(point, (*self.steps, last), tuple(self.conditions), tuple(self.remarks), self.uses)

    def _end_of_variable(self, polynomial: Polynomial, upper: bool) -> Expr:
        end = self.span.high if upper else self.span.low
        if polynomial.variable == self.parameter:
            return end
        if (found := self.problem.limit(polynomial.variable, self.parameter, self.span, upper)) is None:
            raise _Stuck
        return found

    def _at_end(self, polynomial: Polynomial, upper: bool) -> Expr:
        """Something with the sign that the core has at an end of the span."""
        end = self._end_of_variable(polynomial, upper)
        if end.is_infinite:
            return polynomial.terms[-1] * (1 if end is S.Infinity else -1) ** polynomial.degree
        return tidy(polynomial.at(end))

    def _by_roots(self, core: Expr, polynomial: Polynomial) -> Finding:
        first, last = self._at_end(polynomial, False), self._at_end(polynomial, True)
        at_first, at_last = self.facts.sign(first), self.facts.sign(last)
        lead = polynomial.terms[-1]
        if polynomial.degree == 1:
            falling = self.facts.sign(-lead * polynomial.direction)
            if at_first.strict and at_first is at_last:
                return self._monotone(at_first)
            if falling is Sign.NEGATIVE:
                return self._valley()
            self._require(-lead * polynomial.direction)
            root = -polynomial.terms[0] / lead
        else:
            # A parabola that is positive at the left end and opens downwards crosses zero once beyond it.
            opening = self.facts.sign(lead)
            starts_up, ends_down = at_first in Sign.NONNEGATIVE, at_last in Sign.NONPOSITIVE
            if not opening.one_sided or not (starts_up if opening in Sign.NONPOSITIVE else ends_down):
                raise _Stuck
            self._require(-lead if opening in Sign.NONPOSITIVE else lead)
            root = self._falling_root(polynomial)
        value = inverse(
            polynomial.variable,
            presented(self.problem.model, root, self.facts) if polynomial.degree == 1 else root,
            self.parameter,
            self.facts,
        )
        if value is None:
            raise _Stuck
        self._solve(core, polynomial, value)
        return self._placed(polynomial, value, first, last)

    def _falling_root(self, polynomial: Polynomial) -> Expr:
        model = self.problem.model
        c, b, a = polynomial.terms
        radical = split_powers(sqrt(self.facts.oriented(tidy(b**2 - 4 * a * c))), self.facts)
        scale, radical = split_factors(radical, lambda factor: factor.is_Pow and not factor.exp.is_Integer)
        above = tidy(-b / scale) - polynomial.direction * radical
        below = presented(model, 2 * a / scale, self.facts)
        return -above / -below if below.could_extract_minus_sign() else above / below

    def _solve(self, core: Expr, polynomial: Polynomial, value: Expr) -> None:
        parameter, zero = self.parameter, Relation(core, "=", S.Zero)
        if polynomial.degree == 2:
            self.steps.append(say("maximum.quadratic", variable=polynomial.variable, core=core))
        elif core not in (value - parameter, parameter - value):
            self.steps += [
                say("maximum.stationary"),
                row("maximum.drop_weight", Equivalent(Relation(self.rate, "=", S.Zero), zero, parameter)),
                row(
                    "maximum.solve_for",
                    Equivalent(zero, Relation(parameter, "=", value), parameter),
                    parameter=parameter,
                ),
            ]

    def _placed(self, polynomial: Polynomial, root: Expr, first: Expr, last: Expr) -> Peak:
        """The root if it lies in the span. Beyond a closed end that end is best; beyond an open one nothing is."""
        facts, value, touched = self.facts.assuming(*self.conditions), root, []
        for upper, inward in ((False, first), (True, -last)):
            end, is_open = (self.span.high, self.span.high_open) if upper else (self.span.low, self.span.low_open)
            known = facts.sign(inward)
            if known is Sign.POSITIVE or (
                self._end_of_variable(polynomial, upper).is_infinite and polynomial.degree == 1
            ):
                continue
            if is_open:
                self._remark_on_escape(self._require(inward), end, upper)
            elif known in Sign.NONNEGATIVE:
                touched.append(end)
            elif polynomial.variable == self.parameter or facts.sign(root).one_sided:
                value = (Min if upper else Max)(value, end, evaluate=False)
            else:
                # The root need not exist beyond this end, so the score's sign there decides.
                value = Piecewise((value, inward > 0), (end, True))
        if value.has(Piecewise) and not root.has(Piecewise):
            return self._peak("maximum.clipped", value, root=root, span=(self.parameter, self.span))
        self.steps.append(say("maximum.rises_then_falls", SameSign(self.rate, root - self.parameter), root=root))
        if value != root:
            return self._peak("maximum.clipped", value, root=root, span=(self.parameter, self.span))
        if touched:
            self.steps.append(say("maximum.may_touch", root=root, ends=tuple(touched)))
        return self._peak("maximum.at_root", root)

    def _remark_on_escape(self, needed: Relation | None, end: Expr, upper: bool) -> None:
        if needed is None or mentions(needed.left - needed.right, self.problem.free):
            return
        never_worse = self.facts.nonnegative((needed.left - needed.right) * (1 if needed.op == ">" else -1))
        broken = replace(needed, op="=" if never_worse else "<=" if needed.op == ">" else ">=")
        key = "maximum.escapes_when" if end.is_infinite else "maximum.excluded_end_when"
        self.remarks.append(say(key, case=broken, parameter=self.parameter, end=end))

    def _valley(self) -> Finding:
        """The score goes from - to +, so its root is a minimum and the maximum is at an end."""
        problem, span, parameter = self.problem, self.span, self.parameter
        self.steps.append(say("maximum.valley", parameter=parameter))
        for upper, end, is_open in ((False, span.low, span.low_open), (True, span.high, span.high_open)):
            if is_open and problem.limit(problem.objective, parameter, span, upper) is S.Infinity:
                return Escape(parameter, end, -1 if upper else 1, True, tuple(self.steps), tuple(self.conditions))
        if span.low_open or span.high_open:
            raise _Stuck
        return self._peak("maximum.better_end", better_of(problem, parameter, span.low, span.high, self.conditions))


def better_of(problem: Problem, parameter: Symbol, first: Expr, second: Expr, conditions: list[Relation]) -> Expr:
    """Whichever value gives the larger objective. That they don't tie is added to the conditions."""
    _, moving = problem.objective.as_independent(parameter, as_Add=True)
    at_first, at_second = (moving.xreplace({parameter: end}) for end in (first, second))
    conditions.append(Relation(at_first, "!=", at_second))
    return Piecewise((first, at_first > at_second), (second, True))


def inside(span: Domain) -> Expr:
    """A plain value strictly inside."""
    if span.low is S.NegativeInfinity:
        return S.Zero if span.high is S.Infinity else span.high - 1
    return span.low + 1 if span.high is S.Infinity else (span.low + span.high) / 2
