"""Bound an atom by interval rules on the ranges of its arguments."""

from __future__ import annotations

from dataclasses import replace
from fractions import Fraction

from sympy import (
    Abs,
    Expr,
    Heaviside,
    Max,
    Min,
    Pow,
    Product,
    Rational,
    RisingFactorial,
    S,
    Sum,
    atan,
    besseli,
    besselk,
    beta,
    binomial,
    cos,
    cosh,
    erf,
    erfc,
    expint,
    factorial,
    gamma,
    harmonic,
    log,
    lowergamma,
    pi,
    polygamma,
    polylog,
    sech,
    sign,
    sin,
    sinh,
    tanh,
    uppergamma,
    zeta,
)

from symlik.algebra.matrix.definiteness import sign_of_matrix_function
from symlik.algebra.positivity import Sign, SignProver
from symlik.construct import add, multiply
from symlik.proof.distribution_functions import ChiSquaredCdf
from symlik.proof.domain import POSITIVE, REALS, Domain
from symlik.proof.families import Member
from symlik.proof.matrices import DetOf, RankOf, Tr
from symlik.proof.nodes import Aggregate, Indicator, Named, Prob, Prod, Total, Var
from symlik.proof.special_functions import Hyper

_UNIT = Domain(S.Zero, S.One, False, False)
_NONNEGATIVE = Domain(S.Zero, low_open=False)
_FIXED_RANGES: dict[type, Domain] = {
    Indicator: _UNIT,
    Heaviside: _UNIT,
    Prob: _UNIT,
    Var: _NONNEGATIVE,
    cos: Domain(S.NegativeOne, S.One, False, False),
    sin: Domain(S.NegativeOne, S.One, False, False),
    cosh: Domain(S.One, low_open=False),
    sech: Domain(S.Zero, S.One, True, False),
    erfc: Domain(S.Zero, S(2)),
}
_ODD_AND_BOUNDED = {tanh: S.One, erf: S.One, sinh: S.Infinity}


def range_of_sign(known: Sign, bound: Expr = S.Infinity) -> Domain:
    strict = Sign.ZERO not in known
    low, low_open = (-bound, True) if Sign.NEGATIVE in known else (S.Zero, strict)
    high, high_open = (bound, True) if Sign.POSITIVE in known else (S.Zero, strict)
    return Domain(low, high, low_open, high_open)


def range_of_atom(atom: Expr, facts: SignProver) -> Domain:
    kind = type(atom)
    if atom is pi or (atom.is_number and atom.is_comparable):
        # Rational ends that enclose the number: close enough to order it, short enough to compute with.
        near = Fraction(f"{float(atom):.7e}")
        low, high = (Rational(*(near + side * abs(near) / 10**6).as_integer_ratio()) for side in (-1, 1))
        return Domain(low, high) if near else REALS
    if kind in _FIXED_RANGES:
        return _FIXED_RANGES[kind]
    if kind in _ODD_AND_BOUNDED:
        return range_of_sign(facts.sign(atom.args[0]), _ODD_AND_BOUNDED[kind])
    if atom.is_Pow:
        return _range_of_power(atom.base, atom.exp, facts)
    if isinstance(atom, Aggregate):
        return _range_of_aggregate(atom, facts)
    if kind in (Tr, DetOf, RankOf):
        return range_of_sign(sign_of_matrix_function(atom, facts))
    if kind is Sum and all(facts.nonnegative(high - low) for _, low, high in atom.limits):
        return range_of_sign(known) if (known := facts.sign(atom.function)).one_sided else REALS
    if isinstance(atom, Member):
        ends = replace(facts.model.domains[atom.letter], constraint=None)
        return ends if ends.discrete else replace(ends, low_open=True, high_open=True)
    if kind is Product and (known := facts.sign(atom.function)) in Sign.NONNEGATIVE:
        return range_of_sign(known | Sign.POSITIVE)
    if isinstance(atom, Named):
        return range_of_sign(facts.sign(atom.body))
    if kind is atan:
        return range_of_sign(facts.sign(atom.args[0]), pi / 2)
    if kind is log:
        return range_of_sign(facts.sign(add(atom.args[0], -1)))
    if kind is Abs:
        return range_of_sign(facts.sign(atom.args[0]).raised(2))
    if kind is sign:
        return replace(range_of_sign(facts.sign(atom.args[0]), S.One), low_open=False, high_open=False)
    if kind in (Max, Min):
        # One part has to serve as the bound: a number, unless another is known to be of the right sign.
        end = min(atom.args, key=lambda part: 1 if part.is_number else 0 if facts.nonnegative(part) else 2)
        if kind is Min and all(map(facts.positive, atom.args)):
            return Domain(S.Zero, end, True, False)
        return Domain(low=end, low_open=False) if kind is Max else Domain(high=end, high_open=False)
    return _range_of_special_function(atom, facts)


def _range_of_special_function(atom: Expr, facts: SignProver) -> Domain:
    kind = type(atom)
    if kind in (gamma, beta, lowergamma) and all(map(facts.positive, atom.args)):
        return POSITIVE
    if kind is ChiSquaredCdf and all(map(facts.positive, atom.args)):
        return Domain(S.Zero, S.One)
    if kind in (uppergamma, expint, besselk) and facts.positive(atom.args[1]):
        return POSITIVE
    if kind is RisingFactorial and facts.positive(atom.args[0]) and facts.positive(atom.args[0] + atom.args[1]):
        return POSITIVE
    if kind is harmonic and facts.positive(atom.args[0]) and facts.is_whole(atom.args[0]):
        return Domain(S.One, low_open=False)
    if kind is polylog and facts.positive(atom.args[1]) and facts.positive(1 - atom.args[1]):
        return POSITIVE
    if kind is Hyper and _is_positive_series(atom, facts):
        return POSITIVE
    if kind is factorial and facts.positive(add(atom.args[0], 1)):
        return POSITIVE
    if kind is binomial and facts.positive(atom.args[1] + 1) and facts.positive(atom.args[0] - atom.args[1] + 1):
        return POSITIVE if facts.positive(atom.args[0] + 1) else REALS
    if kind is besseli and facts.positive(atom.args[1]):
        return POSITIVE if facts.nonnegative(atom.args[0] + 1) or facts.is_whole(atom.args[0]) else REALS
    if kind is zeta and all(map(facts.positive, (atom.args[0] - 1, *atom.args[1:]))):
        return POSITIVE
    if kind is polygamma and atom.args[0] == 0 and facts.positive(atom.args[1]):
        return Domain(high=log(atom.args[1], evaluate=False))
    if kind is polygamma and atom.args[0].is_Integer and atom.args[0] > 0 and facts.positive(atom.args[1]):
        order, argument = atom.args
        # The series sum 1/(a + k)^2 exceeds the integral under it.
        return Domain(1 / argument) if order == 1 else POSITIVE if order % 2 else Domain(high=S.Zero)
    return REALS


def _is_positive_series(atom: Expr, facts: SignProver) -> bool:
    """Whether a hypergeometric function is positive, by its terms or by Euler's integral."""
    upper, lower, z = Hyper.grouped(*atom.args)
    converges = len(upper) <= len(lower) or (len(upper) == len(lower) + 1 and facts.positive(1 - z))
    if not converges:
        return False
    if facts.nonnegative(z) and all(map(facts.positive, (*upper, *lower))):
        return True
    return len(lower) == 1 and any(facts.positive(a) and facts.positive(lower[0] - a) for a in upper)


def _range_of_power(base: Expr, exponent: Expr, facts: SignProver) -> Domain:
    of_base = facts.sign(base)
    if of_base not in Sign.NONNEGATIVE:
        if exponent.is_Rational and exponent.q % 2 == 0:
            return _NONNEGATIVE
        if base.is_Rational and base >= -1 and exponent.is_Symbol and facts.positive(exponent):
            return Domain(base, base**2, False, False)
        if base is S.NegativeOne:
            return _FIXED_RANGES[cos]
        return REALS
    of_exponent = facts.sign(exponent)
    if of_exponent is Sign.POSITIVE and not base.is_number and not (base.is_Add or base.is_Mul):
        ends = facts.range_of(base)
        if facts.nonnegative(ends.low) and (ends.low != 0 or ends.high is not S.Infinity):
            low = S.Zero if ends.low == 0 else Pow(ends.low, exponent)
            high = S.Infinity if ends.high is S.Infinity else Pow(ends.high, exponent)
            return Domain(low, high, ends.low_open, ends.high_open)
    above_one = facts.sign(base - 1) * of_exponent if of_exponent.one_sided else Sign.UNKNOWN
    if above_one in Sign.NONNEGATIVE:
        if base.is_Integer and exponent.is_Symbol and (least := facts.range_of(exponent).low).is_Integer:
            return Domain(base**least, low_open=False)
        return Domain(S.One, low_open=above_one.strict)
    high = S.One if above_one in Sign.NONPOSITIVE else S.Infinity
    return Domain(S.Zero, high, of_base.strict, above_one.strict or high is S.Infinity)


def _range_of_aggregate(atom: Aggregate, facts: SignProver) -> Domain:
    body, model = atom.body, facts.model
    if isinstance(atom, Prod):
        return range_of_sign(known) if (known := facts.sign(body)) in Sign.NONNEGATIVE else REALS
    ends = range_of_sign(facts.sign(body))
    if body.is_Symbol or isinstance(body, Indicator):
        own = facts.range_of(body)
        if not model.varies(own.low):
            ends = replace(ends, low=own.low, low_open=own.low_open)
        if not model.varies(own.high):
            ends = replace(ends, high=own.high, high_open=own.high_open)
    if isinstance(atom, Total):
        return ends.mapped(lambda end: end if end.is_infinite else multiply(end, model.size_of(body)))
    return ends
