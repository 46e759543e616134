"""Prove the signs of expressions from the declared sets and further assumptions."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace
from functools import reduce
from operator import mul

from sympy import Abs, Expr, Max, Min, Mul, Piecewise, S, Symbol, ceiling, exp, floor, log

from symlik.algebra.bounds import range_of_atom
from symlik.algebra.matrix.definiteness import definiteness
from symlik.algebra.positivity import Sign, SlackField
from symlik.algebra.rational import as_line, factorise, length
from symlik.algebra.sign_rules import SIGN_RULES, as_one_sum, deeply_nested, eval_indicators, sign_of_linear
from symlik.construct import add, multiply, negative, raise_to, subtract
from symlik.proof.claims import Relation, bound_relations
from symlik.proof.declaration import Declaration, once
from symlik.proof.domain import REALS, Domain
from symlik.proof.nodes import (
    Aggregate,
    Indicator,
    Mean,
    Median,
    Named,
    Total,
    contains_node,
    is_one_formula,
    mentions,
    outermost,
    symbols_in,
    symbols_outside_aggregates,
)
from symlik.proof.steps import Undecided

__all__ = ["Facts", "Sign", "as_one_sum", "eval_indicators", "facts_of", "interior"]

_MAX_DEPTH = 5
_MOST_TRIES = 24
_LONGEST = 150
_SIGN_OF_GAP = {
    ">": Sign.POSITIVE,
    ">=": Sign.NONNEGATIVE,
    "<": Sign.NEGATIVE,
    "<=": Sign.NONPOSITIVE,
    "=": Sign.ZERO,
    "!=": Sign.NONZERO,
}


def _gap(relation: Relation) -> Expr:
    left, right = relation.sides
    return subtract(left, right) if is_one_formula(left) and is_one_formula(right) else left - right


def interior(domain: Domain) -> Domain:
    """Without the ends that have no probability."""
    if domain.discrete or (domain.low_open and domain.high_open and not domain.censored):
        return domain
    return replace(domain, low_open="low" not in domain.censored, high_open="high" not in domain.censored)


@once
def facts_of(model: Declaration) -> Facts:
    """Continuous symbols lie inside their sets, and no set is empty."""
    facts = Facts(model, {symbol: interior(domain) for symbol, domain in model.domains.items()}, {})
    for domain in model.support.values():
        if domain.symbols and not domain.low.is_infinite and not domain.high.is_infinite:
            spans = Relation(domain.high, ">=" if domain.discrete else ">", domain.low)
            if not model.varies(domain.high - domain.low) and not facts.proves(spans):
                facts = facts.assuming(spans)
    return facts


def facts_with_ends(model: Declaration) -> Facts:
    """Each symbol may also lie on a closed end of its set."""
    return Facts(model, model.domains, {})


class Facts:
    """Ranges of atoms and signs of expressions that are taken as given. Each answer is proved, or it is UNKNOWN."""

    def __init__(self, model: Declaration, ranges: Mapping[Expr, Domain], given: Mapping[Expr, Sign]) -> None:
        self.model, self.ranges, self.given = model, ranges, given
        self._signs: dict[tuple[Expr, int], Sign] = {}
        self._tries = 0
        self._derived_ranges: dict[Expr, Domain] = {}

    def within(self, atom: Expr, domain: Domain) -> Facts:
        return Facts(self.model, {**self.ranges, atom: domain}, self.given)

    def assuming(self, *relations: Relation) -> Facts:
        facts = self
        for relation in relations:
            gap, known = _gap(relation), _SIGN_OF_GAP[relation.op]
            narrowed = facts._narrow_range(gap, known) if gap.is_commutative else {}
            facts = Facts(facts.model, {**facts.ranges, **narrowed}, {**facts.given, gap: known, negative(gap): -known})
        return facts

    def range_of(self, atom: Expr) -> Domain:
        if (found := self.ranges.get(atom) or self._derived_ranges.get(atom)) is None:
            found = self._derived_ranges[atom] = range_of_atom(atom, self) if atom.args or atom.is_number else REALS
        return found

    def positive(self, expr: Expr) -> bool:
        return self.sign(expr) is Sign.POSITIVE

    def nonnegative(self, expr: Expr) -> bool:
        return self.sign(expr) in Sign.NONNEGATIVE

    def proves(self, relation: Relation) -> bool:
        return self.sign(_gap(relation)) in _SIGN_OF_GAP[relation.op]

    def is_whole(self, expr: Expr) -> bool:
        """Whether it is seen to be a whole number throughout."""
        if expr.is_Add or expr.is_Mul or isinstance(expr, Abs | Max | Min):
            return all(map(self.is_whole, expr.args))
        if isinstance(expr, Aggregate | Named):
            return not isinstance(expr, Mean | Median) and self.is_whole(expr.body)
        return bool(
            expr.is_Integer
            or isinstance(expr, Indicator | floor | ceiling)
            or (expr.is_Symbol and self.range_of(expr).integer)
        )

    def may_be_whole(self, power: Expr) -> bool:
        """Only such a power has a real value at a negative base, so any other shows that its base is positive."""
        symbols = symbols_in(power)
        return all(self.range_of(symbol).discrete for symbol in symbols) if symbols else bool(power.is_Integer)

    def unproved(self, relations: Iterable[Relation]) -> tuple[Relation, ...]:
        return tuple(relation for relation in relations if not self.proves(relation))

    def contains(self, domain: Domain, value: Expr) -> bool | None:
        """Whether the value is in the set. None where neither that nor its opposite is proved."""
        is_whole = domain.integer and self.is_whole(value)
        is_listed = is_whole or not domain.discrete or value in (domain.values or ())
        # A whole number above 0 is at least 1, which no range would show.
        ends = Domain(domain.low - 1, domain.high + 1) if is_whole else domain
        if is_listed and all(map(self.proves, bound_relations(value, ends))):
            return True
        outside = (value.is_number and not is_listed) or any(map(self.refutes, bound_relations(value, domain)))
        return False if outside else None

    def refutes(self, relation: Relation) -> bool:
        return not self.sign(_gap(relation)) & _SIGN_OF_GAP[relation.op]

    def sign(self, expr: Expr, depth: int = 0) -> Sign:
        """The signs that the expression can have where it is defined. `depth` counts the sign rules that led here.

        Of a square matrix, they are those of its quadratic form.
        """
        expr = expr if isinstance(expr, Expr) else S(expr)
        if expr.is_Number:
            return Sign.UNKNOWN if expr is S.NaN else Sign.of(expr.p if expr.is_Rational else float(expr))
        if expr.is_Add and expr.args[0].is_Number and expr.args[0].is_infinite:
            return self.sign(expr.args[0])
        key = expr, depth
        if (found := self._signs.get(key)) is None:
            found = self._by_structure(expr, depth) & self.given.get(expr, Sign.UNKNOWN) or Sign.UNKNOWN
            self._signs[key] = found
        return found

    def without_signed_factors(self, expr: Expr) -> Expr:
        """An expression of the same sign, with 1 or -1 for each factor whose sign is known."""
        return multiply(*(self.sign(factor).direction or factor for factor in Mul.make_args(factorise(expr))))

    def quick_sign(self, expr: Expr) -> Sign:
        """From the ranges alone, for an expression that is expected to change sign."""
        return self.sign(expr, _MAX_DEPTH)

    def orient_signs(self, expr: Expr) -> Expr:
        """Turn each bracket so that it is positive where that is known: p(1 - p), not -p(p - 1)."""
        if expr.is_Add:
            return add(*map(self.orient_signs, expr.args))
        number, rest = expr.as_coeff_Mul()
        factors, spare = list(Mul.make_args(rest)), None
        for k, factor in enumerate(factors):
            base, power = factor.args if factor.is_Pow else (factor, S.One)
            if base.is_Add and power.is_Integer:
                # A numerator that sets the data against a parameter, as a score's does, is expected to change sign.
                contrasts = (
                    power.p > 0 and contains_node(base, (Total, Mean)) and self.model.depends_on_parameters(base)
                )
                known = self.quick_sign(base) if contrasts else self.sign(base, _MAX_DEPTH - 2)
                if known in Sign.NONPOSITIVE:
                    factors[k], number = raise_to(negative(base), power), -number if power.p % 2 else number
                elif not known.one_sided and power % 2 and (spare is None or power > 0):
                    spare = k, base, power
        if number < 0 and spare:
            k, base, power = spare
            factors[k], number = raise_to(negative(base), power), -number
        return multiply(number, *factors)

    def _narrow_range(self, gap: Expr, known: Sign) -> dict[Expr, Domain]:
        """Read a linear inequality as a new end for the last atom in it that it is sure to narrow."""
        if not known.one_sided or known is Sign.ZERO:
            return {}
        order = list(self.ranges)
        atoms = sorted((s for s in symbols_outside_aggregates(gap) if s in self.ranges), key=order.index)
        atoms += outermost(gap, (Aggregate, Named))
        for atom in reversed(atoms):
            line = as_line(gap, atom)
            if line is None or not self.sign(line.slope).strict:
                continue
            end, old = line.root, self.range_of(atom)
            if self._bounds_depend_on(end, atom):
                continue
            inward = 1 if known * self.sign(line.slope) in Sign.NONNEGATIVE else -1
            side, strict = "low" if inward == 1 else "high", known.strict
            if old.integer and end.is_Rational:
                end, strict = inward * ((inward * end).floor() + 1 if strict else (inward * end).ceiling()), False
            if getattr(old, side).is_infinite or self.nonnegative(inward * (end - getattr(old, side))):
                if getattr(old, side) == end and not strict:
                    return {}
                return {atom: replace(old, values=None, **{side: end, f"{side}_open": strict})}
        return {}

    def _bounds_depend_on(self, expr: Expr, atom: Expr) -> bool:
        """Whether bounding the expression leads to the atom, which then cannot take it as a bound."""
        pending, seen = [expr], set()
        while pending:
            part = pending.pop()
            if part == atom:
                return True
            if part not in seen:
                seen.add(part)
                ends = self.ranges.get(part)
                pending += [*part.args, *((ends.low, ends.high) if ends else ())]
        return False

    def _by_structure(self, expr: Expr, depth: int) -> Sign:
        if expr.is_commutative is False:
            return definiteness(expr, self)
        if expr.is_Mul:
            return reduce(mul, (self.sign(factor, depth) for factor in expr.args))
        if expr.is_Pow and expr.exp.is_Integer:
            return self.sign(expr.base, depth).raised(int(expr.exp))
        if isinstance(expr, exp) or (expr.is_Pow and self.sign(expr.base, depth) is Sign.POSITIVE):
            return Sign.POSITIVE
        if expr.is_Pow and not expr.exp.is_Rational and self.sign(expr.base, depth) is Sign.NEGATIVE:
            times, counter = expr.exp.as_coeff_Mul()
            even = (times / 2).is_Integer and self.ranges.get(counter, REALS).integer
            return Sign.POSITIVE if even else Sign.NONZERO
        if expr.is_Pow and self.is_whole(expr.exp / 2) and not self.sign(expr.base, depth).one_sided:
            return Sign.NONNEGATIVE
        if isinstance(expr, Piecewise):
            return Sign(sum({bit.value for value, _ in expr.args for bit in self.sign(value, depth)}))
        if isinstance(expr, Max) and any(self.sign(part, depth) is Sign.POSITIVE for part in expr.args):
            return Sign.POSITIVE
        if expr.is_Add:
            return self._of_sum(expr, depth)
        ends = self.range_of(expr)
        above = self.sign(ends.low, depth) + (Sign.POSITIVE if ends.low_open else Sign.NONNEGATIVE)
        below = self.sign(ends.high, depth) + (Sign.NEGATIVE if ends.high_open else Sign.NONPOSITIVE)
        return above & below

    def _is_unbounded_both_ways(self, expr: Expr) -> bool:
        """Whether one term alone holds an unbounded symbol, as a plain factor. It saves searching for a proof."""
        for term in expr.args:
            for factor in Mul.make_args(term):
                symbol = factor.body if isinstance(factor, Mean | Total) else factor
                if self.ranges.get(symbol) != REALS or (factor in self.ranges and factor != symbol):
                    continue
                seen = (
                    symbols_in if symbol != factor or symbol not in self.model.varying else symbols_outside_aggregates
                )
                alone = sum(symbol in seen(part) for other in expr.args for part in Mul.make_args(other)) == 1
                if alone and not any(symbol in domain.symbols for domain in self.ranges.values()):
                    return not any(symbol in seen(gap) for gap in self.given)
        return False

    def _are_independent(self, atoms: Collection[Expr]) -> bool:
        """Whether nothing is known of them beyond their ranges, so that no rule could add to what those show."""
        seen: set[Symbol] = set()
        for atom in atoms:
            inner = atom.args[0] if isinstance(atom, Total | Mean | log) else atom
            if not inner.is_Symbol or inner in seen or self.range_of(inner).values not in (None, (0, 1)):
                return False
            if isinstance(atom, Aggregate) and not self.range_of(inner).symbols.isdisjoint(self.model.varying):
                return False
            seen.add(inner)
        return sum(isinstance(atom, log) for atom in atoms) < 2 and not any(mentions(g, seen) for g in self.given)

    def _as_distance_to_an_end(self, expr: Expr) -> Sign | None:
        """The commonest brackets, such as 1 - p and x - theta, need no algebra."""
        for first, second in (expr.args, expr.args[::-1]) if len(expr.args) == 2 else ():
            less = multiply(S.NegativeOne, second)
            above, below = self.ranges.get(first, REALS), self.ranges.get(less, REALS)
            if above.low == less or below.high == first:
                strict = (above.low == less and above.low_open) or (below.high == first and below.high_open)
                return Sign.POSITIVE if strict else Sign.NONNEGATIVE
        return None

    def _of_sum(self, expr: Expr, depth: int) -> Sign:
        known = sum((self.sign(term, depth) for term in expr.args), Sign.ZERO)
        if not known.strict and self.given and self.model.samples:  # half of n1 + n2 - 2, which no range narrows
            known &= self.given.get(expr.primitive()[1], Sign.UNKNOWN)
        if known.strict:
            return known
        if room := self._as_distance_to_an_end(expr):
            return known & room
        if not symbols_in(expr).isdisjoint(deeply_nested(self.model)):
            return known & sign_of_linear(expr, self.ranges)
        try:
            if self._is_unbounded_both_ways(expr):
                return known
            field = SlackField(self.range_of)
            known &= field.solve(lambda field: field.sign(expr))
            if not known.one_sided and self._are_independent(field.placed) and field.changes_sign(expr):
                return known
            self._tries = 0 if depth == 0 else self._tries + 1
            worth_trying = depth < _MAX_DEPTH and self._tries < _MOST_TRIES and length(expr) < _LONGEST
            for tactic in SIGN_RULES if worth_trying else ():
                if known.one_sided:
                    break
                for found in tactic(self, expr, lambda part: self.sign(part, depth + 1)):
                    known &= found
        except (Undecided, ZeroDivisionError):
            pass
        return known
