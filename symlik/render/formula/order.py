"""The order in which terms and factors are read, and the way round that a difference is written."""

from __future__ import annotations

import re
from functools import cache, cached_property, cmp_to_key, lru_cache
from typing import Any

from mpmath import iv
from sympy import Add, Basic, Expr, Integral, Mul, Product, S, Sum, binomial, exp, factorial, gamma, log, loggamma

from symlik.proof.declaration import Declaration
from symlik.proof.families import Member
from symlik.proof.matrices import Eye, is_matrix
from symlik.proof.named_functions import FunctionRole, is_named_function
from symlik.proof.nodes import (
    Aggregate,
    Estimate,
    Indicator,
    Mean,
    Moment,
    Named,
    Partial,
    Prod,
    Square,
    Total,
    contains_node,
    outermost,
    symbols_in,
    symbols_outside_aggregates,
)

LARGE_OPERATORS = (Total, Prod, Sum, Product, Integral)
_ANYTHING = iv.mpf(["-inf", "inf"])


def flattened(expr: Expr, kind: type[Expr]) -> list[Expr]:
    """The parts of a sum or product, through any nesting that was left unevaluated."""
    return [leaf for part in expr.args for leaf in flattened(part, kind)] if isinstance(expr, kind) else [expr]


def is_negative(term: Expr) -> bool:
    """Whether the term is written with a minus sign."""
    return sum(map(_is_negative_number, flattened(term, Mul))) % 2 == 1


def _is_negative_number(factor: Expr) -> bool:
    return factor.p < 0 if factor.is_Rational else bool(factor.is_Number and factor.is_extended_negative)


def negate_term(term: Expr) -> Expr:
    """Minus the term, with nothing multiplied out."""
    if term.is_Number:
        return -term
    if term.is_Add:
        return Add(*map(negate_term, term.args), evaluate=False)
    factors = flattened(term, Mul)
    first = next((k for k, factor in enumerate(factors) if factor.is_Number), None)
    factors = [S.NegativeOne, *factors] if first is None else [-factors[first], *factors[:first], *factors[first + 1 :]]
    return Mul(*(factor for factor in factors if factor is not S.One), evaluate=False)


def is_sample_variance(expr: Expr) -> bool:
    """Whether it is named S^2, so that its root prints as S."""
    return type(expr) is Named and expr.label in ("S^2", "s^2")


def was_arranged(total: Expr) -> bool:
    """Whether the terms stand in an order that someone chose, and not in SymPy's own."""
    terms = [term for term in total.args if not term.is_Number]
    return terms != sorted(terms, key=cmp_to_key(Basic.compare)) or any(t.is_Number for t in total.args[1:])


@lru_cache(maxsize=1 << 12)
def printed_size(expr: Basic) -> int:
    return 1 if isinstance(expr, Named) else 1 + sum(map(printed_size, expr.args))


def _padded(label: str) -> str:
    """So that n_9 sorts before n_10."""
    return re.sub("[0-9]+", lambda digits: digits[0].zfill(3), label)


def _is_letter(expr: Basic) -> bool:
    return bool(expr.is_Symbol) or (isinstance(expr, Named | Aggregate | Member) and not isinstance(expr, Total | Prod))


def _degree(term: Expr) -> int | None:
    """That of a monomial in letters, and None for anything else."""
    degree = 0
    for factor in flattened(term, Mul):
        base, power = factor.args if factor.is_Pow else (factor, S.One)
        if _is_letter(base) and power.is_Integer and power > 0:
            degree += int(power)
        elif not factor.is_Number:
            return None
    return degree


def _is_mean_of(first: Expr, second: Expr) -> bool:
    mean, term = (part.as_coeff_Mul()[1] for part in (first, second))
    mean = mean.body if isinstance(mean, Estimate) else mean
    return (isinstance(mean, Mean) and mean.body == term) or Total(term) in Mul.make_args(mean)


def _is_centre(term: Expr) -> bool:
    """A normal posterior's mean, from which a variable's distance is measured."""
    name = term.as_coeff_Mul()[1]
    return type(name) is Named and name.label == "m_n"


def _before_sums(terms: list[Expr]) -> list[Expr]:
    """What is added after a sum over the sample could be read as part of it, so it goes in front, with any number."""
    is_sum = [any(isinstance(factor, Total) for factor in flattened(term, Mul)) for term in terms]
    if not any(is_sum) or all(is_sum[k] or is_negative(term) for k, term in enumerate(terms)):
        return terms
    first = is_sum.index(True)
    stays = [k >= first and (is_sum[k] or (is_negative(t) and not t.is_Number)) for k, t in enumerate(terms)]
    return [terms[k] for k in sorted(range(len(terms)), key=stays.__getitem__)]


class Order:
    def __init__(self, model: Declaration, lettered: Expr | None = None) -> None:
        """`lettered` is a sum that the notation prints as one letter."""
        self.model, self._lettered = model, lettered
        declared = [model.n, *model.support, *model.previous.values(), *model.covariates, *model.known, *model.params]
        self.rank = {symbol: position for position, symbol in enumerate(declared)}
        self._term_key, self._factor_key = cache(self._term_key_anew), cache(self._factor_key_anew)
        self._bounds = cache(self._bounds_anew)

    def terms(self, total: Expr) -> list[Expr]:
        terms = _before_sums(self._by_role(total))
        if is_matrix(total):  # X'X + lambda I
            terms.sort(key=lambda term: term.is_Mul and isinstance(term.args[-1], Eye))
        return terms

    def _by_role(self, total: Expr) -> list[Expr]:
        """Data before parameters, high powers first, and a number last unless something intricate follows."""
        terms = flattened(total, Add)
        numbers = [term for term in terms if term.is_Number]
        rest = sorted((term for term in terms if not term.is_Number), key=self._term_key)
        if all(type(term) is Named for term in rest) and len({term.label.partition("_")[2] for term in rest}) == 1:
            rest.sort(key=lambda term: _padded(term.label))  # a_n + b_n, whichever of them holds the data
        if len(rest) == 2 and _is_mean_of(*rest):
            rest.reverse()  # a deviation is the term less its mean
        if (
            len(rest) == 2
            and _is_centre(rest[0])
            and rest[1].as_coeff_Mul()[1].is_Symbol
            and any(map(is_negative, rest))
        ):
            return rest[::-1] + numbers
        if len(rest) == 2 and rest[1] in self.model.params and rest[0] == 1 / self.model.n:
            rest.reverse()  # a parameter and then its bias
        intricate = (k for k, term in enumerate(rest) if _degree(term) is None and not isinstance(term, Total))
        place = next(intricate, len(rest))
        return [*rest[:place], *numbers, *rest[place:]]

    def factors(self, factors: list[Expr]) -> list[Expr]:
        if len(factors) < 2:
            return factors
        ordered = sorted(factors, key=self._factor_key)
        # A constant in brackets goes before a power that varies by observation: (a + 1) x^a.
        first = next((k for k, factor in enumerate(ordered) if self._is_varying_power(factor)), len(ordered))
        brackets = [
            factor for factor in ordered[first:] if factor.is_Add and not symbols_in(factor) & self.model.varying
        ]
        ordered = [*ordered[:first], *brackets, *(factor for factor in ordered[first:] if factor not in brackets)]
        # So does a name plus a number, before a power with that name in its exponent: a(a + 1) b^a.
        for place, power in enumerate(ordered):
            names = set(outermost(power.exp, Named)) if power.is_Pow else ()
            if own := [f for f in ordered[place:] if f.is_Add and f.as_coeff_Add()[1] in names]:
                return [*ordered[:place], *own, *(factor for factor in ordered[place:] if factor not in own)]
        return ordered

    def _is_varying_power(self, factor: Expr) -> bool:
        symbolic = factor.is_Pow and factor.base.is_Symbol and not factor.exp.is_Number
        return bool(symbolic and symbols_outside_aggregates(factor) & self.model.varying)

    def is_backwards(self, total: Expr, free_to_turn: bool) -> bool:
        """Whether a bracket reads better negated: it is never positive, or it puts a parameter before the data."""
        terms = self._by_role(total)
        if not any(map(is_negative, terms)) or all(map(is_negative, terms)):
            return is_negative(terms[0])
        if not symbols_in(total):
            return False
        single = self._per_observation(total)
        if (backwards := self._gaps_to_ends.get(frozenset(flattened(single, Add)))) is not None:
            return backwards
        bounds = self._bounds(single)
        if bounds.b <= 0 or bounds.a >= 0:
            return bool(bounds.b <= 0)
        comes_first = any(map(_is_centre, terms[1:])) or not symbols_in(terms[0]).isdisjoint(self.model.random)
        return free_to_turn and is_negative(terms[0]) and comes_first

    @cached_property
    def _gaps_to_ends(self) -> dict[frozenset[Expr], bool]:
        """The terms of m - x and of x - m, where x runs up to m, and whether they are the wrong way round."""
        gaps = [
            inward * (value - end)
            for symbol, domain in self.model.support.items()
            for end, inward in ((domain.low, 1), (domain.high, -1))
            if symbols_in(end)
            for value in (symbol, Mean(symbol))
        ]
        return {frozenset(Add.make_args(sign * gap)): sign < 0 for gap in gaps for sign in (1, -1)}

    def _per_observation(self, total: Expr) -> Expr:
        """n - sum(x) has the sign of 1 - mean(x), whose bounds are known."""
        means = {node: self.model.n * Mean(node.body) for node in outermost(total, Total)}
        return Add(*(term.xreplace(means) / self.model.n for term in total.args)) if means else total

    def _ranks(self, expr: Basic) -> list[tuple[int, str]]:
        """Names in the order of the alphabet, and symbols in that of their declaration."""
        if names := [(len(self.rank), _padded(named.label)) for named in outermost(expr, Named)]:
            return sorted(names)
        return sorted((self.rank.get(symbol, len(self.rank)), symbol.name) for symbol in symbols_in(expr))

    def _term_key_anew(self, term: Expr) -> Any:
        symbols, degree = symbols_in(term), _degree(term)
        last_parameter = max((self.rank[p] for p in self.model.params if p in symbols), default=-1)
        observed = not symbols.isdisjoint(self.model.random)
        shape: Any = (
            (0, not symbols_outside_aggregates(term) & self.model.random, not observed, -degree)
            if degree
            else (1, printed_size(term))
        )
        if last_parameter < 0:
            shape = (isinstance(term, Total), not observed, *shape)
        return last_parameter, shape, self._ranks(term)

    def _factor_key_anew(self, factor: Expr) -> Any:
        base, power = factor.args if factor.is_Pow else (factor, S.One)
        symbols = symbols_in(base)
        role = 2 if self.model.depends_on_parameters(base) else 1 if symbols & self.model.varying else 0
        if base == self._lettered:
            group = 4
        elif isinstance(base, LARGE_OPERATORS):
            group = 13
        elif is_named_function(base, FunctionRole.POSTERIOR):
            group = 12  # the weight of an integral
        elif isinstance(base, Moment | Partial) or (is_sample_variance(base) and power is S.Half):
            group = 12
        elif isinstance(base, log | loggamma):
            group = 11 if symbols or factor is base else 1
        elif isinstance(base, Indicator):
            group = 10
        elif isinstance(base, exp):
            group = 9
        elif isinstance(base, binomial) or (isinstance(base, gamma) and role < 2 and outermost(base, Named)):
            group = 3
        elif not symbols and power.is_Integer:
            group = 0 if base.is_Number else 1
        elif symbols == {self.model.n} and power.is_Integer and not isinstance(base, factorial):
            group = 2
        elif not power.is_Integer and power.is_Rational and not isinstance(base, Square):
            group = 7
        elif type(base) is Named and base.label == "T" and power.is_Integer and contains_node(base, Total):
            group, role = 6, 3  # a sum follows its coefficient, under a letter too
        elif type(base) is Named and role == 2 and self.model.varies(base) and power.is_Integer:
            group = 6  # beside its own complement, as in z p(1 - p)
        elif _is_letter(base) or not symbols:
            # A coefficient stands before the observation or covariate that it multiplies, as in b z_i.
            plain_statistic = symbols & self.model.random and not (isinstance(base, Mean) and base.body.args)
            after_coefficients = role == 1 and (base in self.model.varying or not plain_statistic)
            group, role = (4 if power.is_Rational else 5), 3 if after_coefficients else role
        else:
            group = 6 if base.is_Add else 8
        return group, role, printed_size(base), self._ranks(base), [int(t) for t in base.args if t.is_Integer]

    def _bounds_anew(self, expr: Expr) -> Any:
        """An interval that holds every value. A loose one costs only elegance, since negating twice changes nothing."""
        if expr.is_Number:
            return iv.mpf(float(expr))
        if _is_letter(expr) and not expr.is_Symbol:
            return self._bounds(expr.body)
        if expr in self.model.domains:
            domain = self.model.domains[expr]
            low = -iv.inf if symbols_in(domain.low) else float(domain.low)
            return iv.mpf([low, iv.inf if symbols_in(domain.high) else float(domain.high)])
        if expr.is_Add:
            return sum(map(self._bounds, expr.args))
        if expr.is_Mul:
            return iv.fprod(map(self._bounds, expr.args))
        if expr.is_Pow and expr.exp.is_Integer and expr.exp > 0:
            return self._bounds(expr.base) ** int(expr.exp)
        return iv.exp(self._bounds(expr.args[0])) if isinstance(expr, exp) else _ANYTHING
