"""Search depth first for substitutions and rewritings that lead to standard integrals or series."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial, reduce

from sympy import Abs, Add, Expr, Pow, S, besselk

from symlik.algebra.analysis.expansion import as_term_and_sums, expand_terms
from symlik.algebra.analysis.piecewise import Piece, split_at_breakpoint
from symlik.algebra.analysis.scope import Scope
from symlik.algebra.analysis.term import Term, is_natural, multiply_out
from symlik.algebra.conditions import Conditions, Unsatisfiable
from symlik.algebra.rational import length, split_factors
from symlik.algebra.simplify import is_undefined, simplify
from symlik.construct import multiply
from symlik.moments.observation.calculation import Calculation, CalculationRow, Identity, by_rule, sum_calculations
from symlik.moments.observation.convergence import converges
from symlik.moments.observation.fourier_series import sum_fourier_series
from symlik.moments.observation.integral_table import standard_integral
from symlik.moments.observation.integrand import NO_SINUSOID, Sinusoid, as_sinusoid
from symlik.moments.observation.rewrites import centre_between_roots, has_several_sinusoids, product_to_sum, rewritings
from symlik.moments.observation.series_table import bessel_generating_function, sum_series
from symlik.moments.observation.substitutions import (
    Substitution,
    by_inner_derivative,
    collect_powers,
    composed_parts,
    euler_substitution,
    further_candidates,
    inner_candidates,
    inner_radicands,
    onto_half_line,
    substitution_for,
)
from symlik.moments.observation.summand import summands
from symlik.moments.partial_proof import opaque
from symlik.proof.nodes import At, Partial, symbols_in
from symlik.proof.steps import Undecided, phrase

MOST_MOVES = 4
"""Substitutions and rewritings in a row."""
SEARCH_BUDGET = 300
"""The total length of the integrands from which a move may lead nowhere. A short one allows about twenty such."""

_MOST_TERMS_MIRRORED = 12

Move = Callable[[], Calculation | None]


class RuleSearch:
    """Each dead end takes from `budget` the length of its integrand, which is about what it cost."""

    def __init__(self, budget: int) -> None:
        self.budget = budget

    def solve(self, integrand: Expr, scope: Scope, moves: int = MOST_MOVES) -> Calculation:
        """Raises `Undecided`. The value is not yet in lowest terms."""
        if integrand == 0:
            return by_rule("integral.zero", S.Zero)
        if scope.domain.values is not None or (scope.domain.discrete and scope.low == scope.high):
            return self._value_by_value(integrand, scope)
        if scope.domain.discrete and scope.whole_line and (found := bessel_generating_function(integrand, scope)):
            return found
        if split := split_at_breakpoint(integrand, scope):
            return self._by_symmetry_at_kink(split[0], scope, moves) or self._in_pieces(*split, moves)
        return self._series(integrand, scope) if scope.domain.discrete else self._integral(integrand, scope, moves)

    def _value_by_value(self, summand: Expr, scope: Scope) -> Calculation:
        value = Add(*(scope.at(summand, point) for point in scope.domain.values or (scope.low,)))
        if is_undefined(value):
            raise Unsatisfiable
        return by_rule("integral.written_out", value)

    def _in_pieces(self, pieces: list[Piece], conditions: Conditions, moves: int) -> Calculation:
        cleared = [(*without_zero_powers(part, scope), scope) for part, scope in pieces]
        pieces = [(part, scope) for part, _, scope in cleared]
        conditions += tuple(c for _, needed, _ in cleared for c in needed)
        parts = [(S.One, scope.node(part), self.solve(part, scope, moves)) for part, scope in pieces if part != 0]
        (opening, first), written = pieces[0], [scope for part, scope in pieces if part != 0]
        reason = phrase("integral.one_formula")
        if len(pieces) > 1 and written:
            # A piece that is 0 is not written, so the point is named as an end of one that is.
            point = first.high if opening != 0 else written[0].low
            reason = phrase("integral.split", variable=first.bind(first.x), point=point)
        whole = sum_calculations(reason, parts)
        return whole._replace(conditions=conditions + whole.conditions)

    def _series(self, summand: Expr, scope: Scope) -> Calculation:
        if scope.whole_line:
            halves = [(summand, scope.part(scope.low, S.NegativeOne)), (summand, scope.part(S.Zero, scope.high))]
            return self._in_pieces(halves, (), 0)
        if scope.low.is_infinite:
            mirrored, turned = scope.part(-scope.high, S.Infinity), summand.xreplace({scope.x: -scope.x})
            reason = phrase("integral.mirror", variable=scope.bind(scope.x))
            return self._series(turned, mirrored).preceded_by(reason, mirrored.node(turned))
        parts = expand_terms(summand, scope)
        if any(_may_divide_by_zero(term, scope) for term in parts):
            raise scope.no_rule(summand)
        if any(has_several_sinusoids(term, scope) for term in parts):
            form = Add(
                *(product_to_sum(term, scope) if has_several_sinusoids(term, scope) else term.expr for term in parts)
            )
            return self._series(form, scope).preceded_by(phrase("integral.product_to_sum"), scope.node(form))
        if scope.finite and _counts_down(parts, scope):
            form = collect_powers(summand.xreplace({scope.x: scope.low + scope.high - scope.x}), scope)
            return self._series(form, scope).preceded_by(phrase("integral.backwards"), scope.node(form))
        series = []
        for wave, own in _group_by_sinusoid(parts, scope).items():
            if (found := summands(own, scope)) is None:
                raise scope.no_rule(summand)
            for part in found:
                calculation = sum_series(part, scope) if wave is NO_SINUSOID else sum_fourier_series(part, wave, scope)
                if calculation is None:
                    raise scope.no_rule(summand)
                term = reduce(multiply, (part.constant, part.polynomial, part.weight(scope.x), wave.at(scope.x)))
                series.append((S.One, scope.node(term), calculation))
        return series[0][2] if len(series) == 1 else sum_calculations(phrase("integral.term_by_term"), series)

    def _integral(self, integrand: Expr, scope: Scope, moves: int) -> Calculation:
        core, sums = as_term_and_sums(integrand, scope)
        standard = standard_integral(core, scope)
        if standard and not sums:
            return standard().mapped(lambda form: multiply(core.constant, form))
        options = self._moves(integrand, core, not sums, scope, moves) if moves and not standard else iter(())
        for move in options:
            try:
                if (found := move()) is not None:
                    return found
            except Unsatisfiable:
                raise
            except Undecided:
                self.budget -= length(integrand)
                if self.budget < 0:
                    break
        if not sums or self.budget < 0:
            raise scope.no_rule(integrand)
        weighted = [_constant_and_integrand(term, scope) for term in multiply_out(core, sums)]
        parts = [(weight, scope.node(part), self._integral(part, scope, moves)) for weight, part in weighted]
        return sum_calculations(phrase("integral.term_by_term"), parts)

    def _moves(self, integrand: Expr, core: Term, single: bool, scope: Scope, moves: int) -> Iterator[Move]:
        """Most promising first. Some apply only to a single term, and wait until the integrand is multiplied out."""

        def substitution(method: Callable[..., Substitution | None], argument: Expr | Term) -> Move:
            return lambda: self._substituted(integrand, method(integrand, argument, scope), scope, moves)

        _, core_factors = split_factors(integrand, lambda factor: not _is_whole_power_of_sum(factor))
        inner = list(dict.fromkeys(inner_candidates(core_factors, core, scope)))
        if scope.is_symmetric_about(S.Zero):
            yield partial(self._without_odd_terms, integrand, scope, moves)
        yield substitution(onto_half_line, core)
        yield substitution(centre_between_roots, core)
        by_inverse = [substitution(substitution_for, forward) for forward in inner]
        by_euler = [substitution(euler_substitution, square) for square in inner_radicands(integrand, scope)]
        # On part of the line, the root itself may be monotone, and is then the simpler variable.
        yield from [*by_euler, *by_inverse] if scope.whole_line else [*by_inverse, *by_euler]
        if scope.strict_sign(scope.low) < 0 < scope.strict_sign(scope.high) and not has_several_sinusoids(core, scope):
            yield partial(self._fold_at_zero, integrand, scope, moves)
        yield from (
            substitution(by_inner_derivative, part) for part in dict.fromkeys(composed_parts(core_factors, scope))
        )
        if single:
            yield from (partial(self._rewritten, key, form, scope, moves) for key, form in rewritings(core, scope))
            further = dict.fromkeys(further_candidates(core, scope))
            yield from (substitution(substitution_for, forward) for forward in further if forward not in inner)

    def _substituted(
        self, integrand: Expr, change: Substitution | None, scope: Scope, moves: int
    ) -> Calculation | None:
        if change is None:
            return None
        reason = phrase("integral.substitute", new=change.scope.x, old=scope.bind(change.forward))
        calculation = self.solve(change.integrand, change.scope, moves - 1)
        jacobian = Abs(Partial(change.forward, scope.x), evaluate=False)
        identity = Identity.on(scope, integrand, At(change.integrand, change.scope.x, change.forward) * jacobian)
        return calculation.preceded_by(reason, change.scope.node(change.integrand), identity)

    def _rewritten(self, key: str, form: Expr, scope: Scope, moves: int) -> Calculation | None:
        try:
            return self.solve(form, scope, moves - 1).preceded_by(phrase(key), scope.node(form))
        except Unsatisfiable:
            # The parts may diverge although their sum does not.
            raise scope.no_rule(form) from None

    def _without_odd_terms(self, integrand: Expr, scope: Scope, moves: int) -> Calculation | None:
        """On a range that is symmetric about 0, they add nothing if they are integrable."""
        x, right = scope.x, scope.part(S.Zero, scope.high)
        terms = expand_terms(integrand, scope)

        def vanishes(shape: Expr) -> bool:
            mirrored = collect_powers(shape.xreplace({x: -x}), scope)
            return mirrored == -collect_powers(shape, scope) and converges(shape, right)

        if not any(term.powers.get(x, S.Zero).is_odd for term in terms) or len(terms) > _MOST_TERMS_MIRRORED:
            return None
        kept = [term.expr for term in terms if not vanishes(term.shape)]
        if len(kept) == len(terms):
            return None
        if not kept:
            return by_rule("integral.odd_and_finite", S.Zero, point=S.Zero)
        rest = collect_powers(Add(*kept), scope) if len(kept) == 1 else Add(*kept)
        return self.solve(rest, scope, moves).preceded_by(phrase("integral.odd_terms"), scope.node(rest))

    def _fold_at_zero(self, integrand: Expr, scope: Scope, moves: int) -> Calculation:
        """Reflect the negative half of the range onto the positive numbers."""
        x, right, left = scope.x, scope.part(S.Zero, scope.high), scope.part(S.Zero, -scope.low)
        mirrored = integrand.xreplace({x: -x})
        if scope.is_symmetric_about(S.Zero) and (found := self._by_symmetry(integrand, integrand, right, moves)):
            return found
        parts = [
            (S.One, side.node(part), self.solve(part, side, moves))
            for part, side in ((mirrored, left), (integrand, right))
        ]
        return sum_calculations(phrase("integral.fold", variable=x), parts)

    def _by_symmetry_at_kink(self, pieces: list[Piece], scope: Scope, moves: int) -> Calculation | None:
        if scope.domain.discrete or len(pieces) != 2:
            return None
        (below, _), (above, right) = pieces
        if right.outer is not scope.outer or not scope.is_symmetric_about(right.low):
            return None
        return self._by_symmetry(above, below, right, moves)

    def _by_symmetry(self, upper: Expr, lower: Expr, right: Scope, moves: int) -> Calculation | None:
        """Double one half of an even integrand, or cancel the halves of an odd one."""
        x = right.x
        own, other = collect_powers(upper, right), collect_powers(lower.xreplace({x: 2 * right.low - x}), right)
        if own == other:
            half = own if right.low == 0 else upper
            reason = phrase("integral.even", point=right.low)
            return sum_calculations(reason, [(S(2), right.node(half), self.solve(half, right, moves))])
        if own == -other:
            # An odd function's integral is 0 only if it converges.
            conditions = () if converges(upper, right) else self.solve(upper, right, moves).conditions
            odd = Identity.on(right, At(lower, x, 2 * opaque(right.low) - x), -upper)
            return Calculation(
                (CalculationRow(phrase("integral.odd_and_finite", point=right.low), S.Zero, odd),), conditions
            )
        return None


def _constant_and_integrand(term: Term, scope: Scope) -> tuple[Expr, Expr]:
    """A normalising Bessel function stays under the integral, which without it is too small to test in floats."""
    outside, inside = split_factors(simplify(term.constant, scope.outer), lambda factor: factor.has(besselk))
    return outside, inside * term.shape


def _is_whole_power_of_sum(factor: Expr) -> bool:
    return bool(factor.is_Add or (factor.is_Pow and factor.base.is_Add and is_natural(factor.exp)))


def _may_divide_by_zero(term: Term, scope: Scope) -> bool:
    def harmless(base: Expr, power: Expr) -> bool:
        return is_natural(power) or (scope.facts.nonnegative(base) and scope.outer.positive(power))

    return not all(
        scope.strict_sign(base) for base, e in term.powers.items() if not harmless(base, e) and scope.as_line(base)
    )


def _counts_down(parts: list[Term], scope: Scope) -> bool:
    """Whether there are linear factors that cannot be multiplied out, and all of them are decreasing."""
    lines = [scope.as_line(base) for term in parts for base, power in term.powers.items() if not is_natural(power)]
    return bool(lines) and all(line and scope.strict_sign(line.slope) < 0 for line in lines)


def _group_by_sinusoid(parts: list[Term], scope: Scope) -> dict[Sinusoid, list[Term]]:
    """The terms without their sine or cosine, sorted by it."""
    groups: dict[Sinusoid, list[Term]] = {}
    for term in parts:
        waves = {base: wave for base, power in term.powers.items() if power == 1 and (wave := as_sinusoid(base, scope))}
        rest = {base: power for base, power in term.powers.items() if base not in waves}
        wave, own = (waves.popitem()[1], replace(term, powers=rest)) if len(waves) == 1 else (NO_SINUSOID, term)
        groups.setdefault(wave, []).append(own)
    return groups


def without_zero_powers(expr: Expr, scope: Scope) -> tuple[Expr, Conditions]:
    """Write 0 for a power of 0 such as 0^(n - 1), on the condition that its exponent is positive."""
    model = scope.outer.model
    powers = [node for node in expr.atoms(Pow) if node.base == 0 and symbols_in(node) <= {model.n, *model.known}]
    powers = [node for node in powers if not scope.varies(node) and not scope.outer.nonnegative(-node.exp)]
    if not powers:
        return expr, ()
    return expr.xreplace(dict.fromkeys(powers, S.Zero)), scope.needs_positive(*sorted((p.exp for p in powers), key=str))
