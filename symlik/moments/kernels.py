"""Bring a density to the normal form of `laws/kernel.py`, whatever its spelling."""

from __future__ import annotations

from sympy import Abs, Add, Expr, Mul, S, Symbol, cosh, exp, log, sech, tanh

from symlik.algebra.gammas import GAMMA_FACTORS
from symlik.algebra.logs import expand_logs, log_of, split_powers
from symlik.algebra.rational import Line, as_line, coefficients, expanded, factorise, is_zero, split_factors
from symlik.algebra.signs import Facts, interior
from symlik.algebra.simplify import power_of, simplify
from symlik.construct import add, multiply
from symlik.laws.kernel import Kernel, NoMatch, Term
from symlik.proof.domain import Domain
from symlik.proof.nodes import Named, contains_node, map_args, symbols_outside_aggregates

_POWERS = {S.One: "x", S(2): "x^2", S.NegativeOne: "1/x"}


def kernel_of(function: Expr, x: Symbol, support: Domain, facts: Facts) -> Kernel:
    """Of a function that is nowhere negative. Raises `NoMatch` if it has a factor of a kind that no named law has."""
    reader = _KernelReader(x, support.discrete, facts.within(x, interior(support)))
    reader.factor(reader.plain(function), S.One)
    weights = {term: factorise(add(*parts)) for term, parts in reader.weights.items()}
    terms = {term: weight for term, weight in weights.items() if weight != 0}
    return Kernel(support.discrete, support.low, support.high, terms, simplify(multiply(*reader.ratios), facts))


def same_kernel(first: Kernel, second: Kernel, facts: Facts) -> bool:
    """Whether they are proved to be proportional, on the same support."""

    def equal(a: Expr, b: Expr) -> bool:
        return a == b or is_zero(a - b) or simplify(a - b, facts) == 0

    def is_in_second(term: Term, weight: Expr) -> bool:
        return any(
            kind == term[0] and all(map(equal, (*constants, other), (*term[1], weight)))
            for (kind, constants), other in second.terms.items()
        )

    return (
        len(first.terms) == len(second.terms)
        and all(map(equal, (first.low, first.high, first.ratio), (second.low, second.high, second.ratio)))
        and all(is_in_second(term, weight) for term, weight in first.terms.items())
    )


class _KernelReader:
    """Collects the logarithm of the absolute value, so the sign of a factor never matters."""

    def __init__(self, x: Symbol, discrete: bool, facts: Facts) -> None:
        self.x, self.discrete, self.facts = x, discrete, facts
        self.weights: dict[Term, list[Expr]] = {}
        self.ratios: list[Expr] = []

    def moves(self, expr: Expr) -> bool:
        return self.x in symbols_outside_aggregates(expr)

    def plain(self, expr: Expr) -> Expr:
        """With no name or hyperbolic function around the variable."""
        if not self.moves(expr) or not contains_node(expr, (Named, cosh, sech, tanh)):
            return expr
        if isinstance(expr, Named):
            return self.plain(expr.body)
        expr = map_args(expr, self.plain)
        return expr.rewrite(exp) if isinstance(expr, cosh | sech | tanh) else expr

    def add(self, kind: str, weight: Expr, *constants: Expr) -> None:
        if self.moves(weight):
            raise NoMatch
        self.weights.setdefault((kind, tuple(map(factorise, constants))), []).append(weight)

    def line(self, expr: Expr) -> Line:
        line = as_line(expr, self.x)
        if line is None:
            raise NoMatch
        return line

    def factor(self, base: Expr, power: Expr) -> None:
        if not self.moves(base):
            if self.moves(power):
                self.constant_base(base, power)
        elif base.is_Mul and not self.moves(power):
            for part in base.args:
                self.factor(part, power)
        elif base.is_Pow:
            self.factor(base.base, base.exp * power)
        elif isinstance(base, exp):
            self.exponent(base.args[0] * power)
        elif self.moves(power):
            self.exponent(power * log_of(base, self.facts))
        elif isinstance(base, Abs):
            self.factor(base.args[0], power)
        elif type(base) in GAMMA_FACTORS:
            for argument, times in GAMMA_FACTORS[type(base)](*base.args):
                self.gamma(expanded(argument), times * power)
        else:
            self.bracket(base, power)

    def constant_base(self, base: Expr, power: Expr) -> None:
        if self.discrete:
            self.ratios.append(power_of(base, self.line(power).slope, self.facts))
        elif self.facts.positive(base):
            self.exponent(power * log_of(base, self.facts))
        else:
            raise NoMatch

    def gamma(self, argument: Expr, power: Expr) -> None:
        if self.moves(argument):
            line = self.line(argument)
            if line.slope not in (1, -1):
                raise NoMatch
            self.add("rising" if line.slope == 1 else "falling", power, line.intercept)

    def bracket(self, base: Expr, power: Expr) -> None:
        if not (base.is_Add or base == self.x):
            raise NoMatch
        found = coefficients(base, [self.x]) or {}
        degree = max(found, default=(0,))[0]
        if degree == 1 and min(found) >= (0,):
            self.linear(factorise(found.get((0,), S.Zero) / found[1,]), power)
        elif not (factored := factorise(base)).is_Add and split_factors(factored, self.moves)[1] != base:
            self.factor(factored, power)
        elif degree == 2 and min(found) >= (0,):
            self.add("quadratic", power, *(found.get((k,), S.Zero) / found[2,] for k in (1, 0)))
        else:
            self.two_exponentials(base, power)

    def linear(self, shift: Expr, power: Expr) -> None:
        """x + shift. On whole numbers, it is a ratio of gamma functions."""
        if not self.discrete:
            self.add("log", power) if shift == 0 else self.add("linear", power, shift)
            return
        argument = self.x + shift if self.facts.positive(self.x + shift) else -self.x - shift
        if not self.facts.positive(argument):
            raise NoMatch
        self.gamma(argument + 1, power)
        self.gamma(argument, -power)

    def exponential(self, term: Expr) -> tuple[Expr, Expr]:
        """The c and r of c exp(rx)."""
        constant, moving = split_factors(term, self.moves)
        factors = Mul.make_args(moving) if moving != 1 else ()
        if not all(isinstance(factor, exp) for factor in factors):
            raise NoMatch
        lines = [self.line(factor.args[0]) for factor in factors]
        return constant * exp(add(*(line.intercept for line in lines))), add(*(line.slope for line in lines))

    def two_exponentials(self, base: Expr, power: Expr) -> None:
        terms = Add.make_args(expanded(base))
        if len(terms) != 2:
            raise NoMatch
        (a, r), (b, s) = map(self.exponential, terms)
        if not self.facts.positive(r - s):
            (a, r), (b, s) = (b, s), (a, r)
        self.exponent(power * r * self.x)
        self.add("softplus", power, s - r, b / a)

    def exponent(self, exponent: Expr) -> None:
        polynomial = coefficients(exponent, [self.x])
        if polynomial is not None:
            terms = [(weight, self.x**k) for (k,), weight in polynomial.items()]
        else:
            spread = expanded(split_powers(expand_logs(exponent, self.facts), self.facts))
            terms = [split_factors(term, self.moves) for term in Add.make_args(spread)]
        for weight, function in terms:
            if function != 1:
                self.term(weight, function)

    def term(self, weight: Expr, function: Expr) -> None:
        """One term of the exponent."""
        x = self.x
        parts = [factor.as_base_exp() for factor in Mul.make_args(function)]
        if function == x and self.discrete:
            self.ratios.append(exp(weight))
        elif all(base == x and not self.moves(power) for base, power in parts):
            power = factorise(add(*(power for _, power in parts)))
            self.add(_POWERS.get(power, "x^p"), weight, power)
        elif isinstance(function, log):
            self.factor(function.args[0], weight)
        elif parts == [(log(x), 2)]:
            self.add("log^2", weight)
        elif isinstance(function, Abs):
            line = self.line(function.args[0])
            self.add("abs", weight * split_powers(Abs(line.slope), self.facts), line.root)
        else:
            constant, rate = self.exponential(function)
            self.add("exp", weight * constant, rate)
