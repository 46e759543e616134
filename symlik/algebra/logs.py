"""Expand and combine logarithms and powers of products, splitting off only factors of known sign."""

from __future__ import annotations

from itertools import combinations

from sympy import (
    Abs,
    Add,
    And,
    Basic,
    Expr,
    Mul,
    Or,
    Piecewise,
    Pow,
    Product,
    S,
    Sum,
    beta,
    exp,
    gamma,
    log,
    loggamma,
    sign,
)

from symlik.algebra.gammas import GAMMA_FACTORS
from symlik.algebra.polynomials import prime_powers
from symlik.algebra.rational import factorise, split_factors
from symlik.algebra.signs import Facts, Sign
from symlik.construct import add, multiply, raise_to, unevaluated
from symlik.proof.matrices import has_matrices
from symlik.proof.nodes import Indicator, Prod, Total, map_args


def log_of(expr: Expr, facts: Facts, factor_sums: bool = False) -> Expr:
    """The logarithm as a sum. With `factor_sums`, equal logarithms come out alike.

    A `Piecewise` that is 0 in some case stays whole under its logarithm, which is infinite there.
    """
    if isinstance(expr, exp):
        return expr.args[0]
    if expr.is_Rational and expr > 0 and factor_sums and max(expr.p, expr.q) < 10**9:
        return add(*(k * log(prime) for prime, k in prime_powers(expr).items()))
    if expr.is_Rational:
        return S.Zero if expr == 1 else -log_of(1 / expr, facts) if expr.p == 1 else _plain_log(expr)
    if expr.is_Mul and (opposite := -expr).is_Pow and opposite.exp.is_Integer and opposite.exp % 2:
        return _distribute(opposite.exp, log_of(-opposite.base, facts, factor_sums))
    if expr.is_Mul:
        known, unknown = _split_by_known_sign(expr, facts)
        if known:
            return add(*(log_of(factor, facts, factor_sums) for factor in known), _plain_log(unknown))
    if expr.is_Pow:
        of_base = facts.sign(expr.base)
        if of_base not in Sign.NONNEGATIVE and expr.exp.is_Integer and expr.exp % 2 == 0:
            size = -expr.base if of_base in Sign.NONPOSITIVE else Abs(expr.base, evaluate=False)
            return _distribute(expr.exp, log_of(size, facts, factor_sums))
        # Only a positive base has a positive odd power, or a real power for every exponent.
        if of_base in Sign.NONNEGATIVE or expr.exp.is_Rational or not facts.may_be_whole(expr.exp):
            return _distribute(expr.exp, log_of(expr.base, facts, factor_sums))
    if isinstance(expr, Abs) and facts.nonnegative(expr.args[0]):
        return log_of(expr.args[0], facts, factor_sums)
    if isinstance(expr, Piecewise) and not drop_zero_cases(expr)[1]:
        return add(*(weight * log_of(value, facts, factor_sums) for weight, value in branches(expr)))
    if isinstance(expr, Prod) and facts.nonnegative(expr.body):
        return Total(log_of(expr.body, facts, factor_sums))
    if isinstance(expr, Product) and has_matrices(expr) and facts.nonnegative(expr.function):
        return add(*(Sum(term, *expr.limits) for term in Add.make_args(log_of(expr.function, facts, factor_sums))))
    if isinstance(expr, beta) and all(map(facts.positive, expr.args)):
        return add(*(power * _plain_log(gamma(argument)) for argument, power in GAMMA_FACTORS[beta](*expr.args)))
    if expr.is_Add and (factor_sums or _is_polynomial(expr)):
        factored = facts.orient_signs(factorise(expr))
        if factored.is_Add and (factor_sums or factored.primitive()[0].q > 1):
            number, rest = factored.primitive()
            return log_of(number, facts, True) + _plain_log(rest)
        if not factored.is_Add and facts.sign(factored).one_sided:
            known, unknown = _split_by_known_sign(factored, facts)
            return add(
                *(log_of(factor, facts, factor_sums and factor.is_Rational) for factor in known), _plain_log(unknown)
            )
    return _plain_log(expr)


def branches(piecewise: Piecewise) -> list[tuple[Expr, Expr]]:
    """Each branch's indicator and value."""
    found, earlier = list[tuple[Expr, Expr]](), list[Basic]()
    for value, where in piecewise.args:
        if where is S.true:
            weight = 1 - add(*(weight for weight, _ in found))
        else:
            overlapping = [other for other in earlier if not _exclusive(where, other)]
            cases = Or.make_args(where)
            apart = not overlapping and all(_exclusive(a, b) for a, b in combinations(cases, 2))
            weight = add(*map(Indicator, cases)) if apart else Indicator(And(where, *(~other for other in overlapping)))
        found.append((weight, value))
        earlier.append(where)
    return found


def _exclusive(first: Basic, second: Basic) -> bool:
    return all(
        a.is_Equality and b.is_Equality and a.lhs == b.lhs and (a.rhs - b.rhs).is_nonzero is True
        for a in Or.make_args(first)
        for b in Or.make_args(second)
    )


def _plain_log(expr: Expr) -> Expr:
    number, rest = expr.as_coeff_Mul(rational=True)
    stays = not expr.is_number or (rest is S.Pi and number.p > 0) or (expr.is_Rational and expr.p > expr.q)
    return unevaluated(log, expr) if stays else S.Zero if expr is S.One else log(expr)


def _distribute(weight: Expr, logarithm: Expr) -> Expr:
    return add(*(multiply(weight, term) for term in Add.make_args(logarithm)))


def _is_polynomial(expr: Expr) -> bool:
    factors = (factor for term in expr.args for factor in Mul.make_args(term))
    return all(f.is_Atom or (f.is_Pow and f.base.is_Symbol and f.exp.is_Integer and f.exp > 0) for f in factors)


def _split_by_known_sign(product: Expr, facts: Facts) -> tuple[list[Expr], Expr]:
    """The factors of known sign, each turned positive, and the product of the rest."""
    known, unknown = [], []
    for factor in Mul.make_args(product):
        found = facts.sign(factor)
        if found in Sign.NONNEGATIVE:
            known.append(factor)
        elif found in Sign.NONPOSITIVE:
            known.append(raise_to(-factor.base, factor.exp) if factor.is_Pow and factor.exp.is_Integer else -factor)
            unknown.append(S.NegativeOne)
        else:
            unknown.append(factor)
    known = [factor for factor in known if factor != 1]
    # -log(x), for x < 1, is its own only positive factor.
    return ([], product) if known == [product] else (known, multiply(*unknown))


def expand_logs(expr: Basic, facts: Facts, factor_sums: bool = False) -> Expr:
    """Split every logarithm in the expression."""
    if isinstance(expr, log):
        return log_of(expand_logs(expr.args[0], facts, factor_sums), facts, factor_sums)
    expr = map_args(expr, lambda part: expand_logs(part, facts, factor_sums))
    return _plain_log(gamma(expr.args[0])) if isinstance(expr, loggamma) else expr


def drop_zero_cases(expr: Expr) -> tuple[Expr, list[Basic]]:
    """Put 1 for each case in which a factor is 0, and list the conditions that select those cases.

    The result equals the expression only where that is not 0, as a density is on its support.
    """
    if isinstance(expr, Piecewise):
        cases, conditions = [], []
        for value, where in expr.args:
            nonzero, inner = drop_zero_cases(value)
            cases.append((S.One if value == 0 else nonzero, where))
            if value == 0 or inner:
                conditions += [*inner, *(case.cond for case in expr.args)]
        return (Piecewise(*cases, evaluate=False) if conditions else expr), conditions
    factors = expr.args if expr.is_Mul else expr.args[:1] if expr.is_Pow or isinstance(expr, Abs | Prod) else ()
    parts = [drop_zero_cases(factor) for factor in factors]
    conditions = [condition for _, inner in parts for condition in inner]
    return (expr.func(*(part for part, _ in parts), *expr.args[len(parts) :]) if conditions else expr), conditions


def combine_logs(expr: Expr) -> Expr:
    """Join c log 2 + c log pi + c log v into c log(2 pi v): numbers, and with them one symbol under a root."""
    groups: dict[Expr, list[Expr]] = {}
    others = []
    for term in Add.make_args(expr):
        weight, logarithm = split_factors(term, lambda factor: isinstance(factor, log))
        if isinstance(logarithm, log) and logarithm.args[0].is_Atom:
            groups.setdefault(weight, []).append(logarithm.args[0])
        else:
            others.append(term)
    for weight, arguments in _with_numbers_beside_pi(groups).items():
        symbols = [argument for argument in arguments if argument.is_Symbol]
        if len(symbols) == 1 and not weight.as_coeff_Mul()[0].is_Integer:
            symbols = []
        joined = multiply(*(argument for argument in arguments if argument not in symbols))
        others += [multiply(weight, _plain_log(argument)) for argument in (joined, *symbols)]
    return add(*others)


def _with_numbers_beside_pi(groups: dict[Expr, list[Expr]]) -> dict[Expr, list[Expr]]:
    """So that c log pi - c log 2 + 2c log 4 is c log(8 pi)."""
    if (weight := next((weight for weight, arguments in groups.items() if S.Pi in arguments), None)) is None:
        return groups
    joined = {weight: list(groups[weight])}
    for other, arguments in groups.items():
        if other != weight:
            power = other / weight
            moved = [argument for argument in arguments if argument.is_Integer and power.is_Integer and abs(power) < 9]
            joined[weight] += [argument**power for argument in moved]
            joined[other] = [argument for argument in arguments if argument not in moved]
    return joined


def split_powers(expr: Basic, facts: Facts) -> Expr:
    """Write (ab)^c as a^c b^c and (a^b)^c as a^(bc) where the signs allow, and drop bars around a known sign."""
    expr = map_args(expr, lambda part: split_powers(part, facts))
    if expr.is_Pow and expr.base is S.Zero and facts.positive(expr.exp):
        return S.Zero
    if isinstance(expr, Abs | sign) and (known := facts.sign(expr.args[0])).one_sided:
        side = -1 if Sign.NEGATIVE in known else 1
        if isinstance(expr, Abs) or known.strict:
            return side * expr.args[0] if isinstance(expr, Abs) else S(side)
    if isinstance(expr, Abs) and expr.args[0].is_Mul:
        known_factors, unknown = _split_by_known_sign(expr.args[0], facts)
        return multiply(*known_factors) * Abs(unknown) if known_factors else expr
    if isinstance(expr, exp) and any(isinstance(f, log) for t in Add.make_args(expr.args[0]) for f in Mul.make_args(t)):
        return multiply(*(_exponential(term, facts) for term in Add.make_args(expr.args[0])))
    if expr.is_Pow and not expr.exp.is_Integer and isinstance(expr.base, Mul | Pow | exp):
        return _power(expr.base, expr.exp, facts)
    return expr


def _exponential(term: Expr, facts: Facts) -> Expr:
    """exp(c log b) is b^c."""
    weight, logarithm = split_factors(term, lambda factor: isinstance(factor, log))
    return _power(logarithm.args[0], weight, facts) if isinstance(logarithm, log) else exp(term)


def _power(base: Expr, exponent: Expr, facts: Facts) -> Expr:
    if base.is_Mul:
        known, unknown = _split_by_known_sign(base, facts)
        if known:
            rest = unknown if unknown == 1 else raise_to(unknown, exponent)
            return multiply(*(_power(factor, exponent, facts) for factor in known), rest)
    if isinstance(base, exp):
        return exp(base.args[0] * exponent)
    if base.is_Pow:
        of_base = facts.sign(base.base)
        if of_base in Sign.NONNEGATIVE:
            return _power(base.base, base.exp * exponent, facts)
        if base.exp.is_Integer and base.exp % 2 == 0:
            return raise_to(-base.base if of_base in Sign.NONPOSITIVE else Abs(base.base), base.exp * exponent)
    return raise_to(base, exponent)
