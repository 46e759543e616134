"""Regularity conditions: whether the density may be differentiated under the integral sign."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

from sympy import (
    Abs,
    Add,
    Basic,
    Expr,
    Mul,
    Piecewise,
    Pow,
    S,
    Symbol,
    atan,
    besseli,
    beta,
    binomial,
    cos,
    cosh,
    erf,
    erfc,
    exp,
    factorial,
    floor,
    gamma,
    log,
    sech,
    sin,
    sinh,
    tanh,
)

from symlik.algebra.analysis.piecewise import branch_tests, select_branch
from symlik.algebra.analysis.scope import Scope
from symlik.algebra.calculus import derivative
from symlik.algebra.conditions import as_inequality
from symlik.algebra.logs import drop_zero_cases, log_of, split_powers
from symlik.algebra.monotone import monotone_inverse
from symlik.algebra.rational import split_factors
from symlik.algebra.signs import Sign, facts_of
from symlik.algebra.simplify import is_undefined, simplify
from symlik.construct import add, multiply, unevaluated
from symlik.inference.irregularity import Irregularity
from symlik.moments.observation.randomness import holds_observation
from symlik.proof.claims import AllOf, Regular, Relation, off_closed_ends
from symlik.proof.declaration import Declaration, once
from symlik.proof.nodes import Partial, evaluated_at, symbols_in
from symlik.proof.steps import Step, Undecided, cite, phrase, say

# Smooth wherever they are defined. A `Piecewise` is judged by its switches.
_ELEMENTARY = (exp, log, sin, cos, atan, sinh, cosh, tanh, sech)
_ANALYTIC = (*_ELEMENTARY, erf, erfc, gamma, factorial, binomial, beta, besseli, Piecewise)


class Regularity(NamedTuple):
    obstacle: Irregularity | None = None
    """Why the model is not regular in the parameter; None if it is."""
    has_kink: bool = False
    """Whether the first derivative jumps, so that the second says nothing about the information."""
    conditions: tuple[Relation, ...] = ()


def regular_in(parameters: Iterable[Symbol]) -> AllOf:
    """The hypothesis that the theorems on the score share."""
    return AllOf(tuple(map(Regular, parameters)))


def interior_conditions(model: Declaration) -> tuple[Relation, ...]:
    """What keeps the parameters off the closed ends of their sets, which the algebra takes for granted."""
    return tuple(bound for p, domain in model.params.items() for bound in off_closed_ends(p, domain))


@once
def _density(model: Declaration) -> Expr:
    """The density with the root of a square as an absolute value, so that its kink is seen."""
    roots = [node for node in model.density.atoms(Pow) if not node.exp.is_Integer and not node.base.is_Atom]
    corners = {node: split for node in roots if (split := split_powers(node, facts_of(model))).has(Abs)}
    return model.density.xreplace(corners) if corners else model.density


@once
def _log_density(model: Declaration) -> Expr:
    """The log-density with its polynomials unfactored, as that is how the density's own integral knows them."""
    facts = facts_of(model)

    def is_bracket(factor: Expr) -> bool:
        base = factor.as_base_exp()[0]
        return bool(base.is_Add) and holds_observation(model, base) and facts.positive(base)

    rest, brackets = split_factors(drop_zero_cases(_density(model))[0], is_bracket)
    powers = (factor.as_base_exp() for factor in Mul.make_args(brackets) if factor != 1)
    return add(log_of(rest, facts), *(multiply(power, unevaluated(log, base)) for base, power in powers))


@once
def observation_score(model: Declaration, parameter: Symbol) -> Expr:
    """The derivative of one observation's log-density."""
    score = derivative(_log_density(model), parameter)
    return add(*map(_without_common_numbers, Add.make_args(score)))


def _without_common_numbers(term: Expr) -> Expr:
    """SymPy writes the derivative of a square as 2x - 2m, and then does not cancel the 2."""
    pairs = (factor.primitive() if factor.is_Add else (factor,) for factor in Mul.make_args(term))
    return multiply(*(part for pair in pairs for part in pair))


@once
def regularity(model: Declaration, parameter: Symbol) -> Regularity:
    if model.params[parameter].discrete:
        values = model.params[parameter].values
        off_the_set = multiply(*(parameter - value for value in values)) if values else parameter - floor(parameter)
        step = say("information.no_limit", Relation(off_the_set, "=", S.Zero), parameter=parameter)
        return Regularity(Irregularity(phrase("information.discrete", parameter=parameter), (step,)))
    if parameter in model.support_parameters:
        reason = phrase("information.moving_support", parameter=parameter)
        return Regularity(Irregularity(reason, _moving_end(model, parameter)))
    facts = facts_of(model)
    moving = [s for s in branch_tests(_density(model)) if parameter in symbols_in(s) and not facts.sign(s).strict]
    for switch in moving:
        if jump := _jump(model, _density(model), switch, parameter):
            key = "information.moving_jump" if jump.reason.key == "information.jump" else "information.moving_support"
            return Regularity(Irregularity(phrase(key, parameter=parameter), (jump,)))
    corners = tuple(as_inequality(switch, "!=", facts) for switch in moving if not holds_observation(model, switch))
    if any(model.varies(corner.left - corner.right) for corner in corners):
        raise Undecided("information.no_derivative", parameter=parameter)
    return Regularity(has_kink=len(corners) < len(moving), conditions=corners)


@once
def smooth_params(model: Declaration) -> tuple[Symbol, ...]:
    """Those that leave the support alone, and in which the second derivative is seen to exist throughout it."""
    fixed = (p for p, domain in model.params.items() if not domain.discrete and p not in model.support_parameters)
    return tuple(p for p in fixed if _smooth(model, model.density, p))


def _smooth(model: Declaration, expr: Basic, parameter: Symbol) -> bool:
    if not expr.args or parameter not in symbols_in(expr) or not holds_observation(model, expr):
        return True
    if (
        expr.is_Pow
        and not expr.exp.is_Integer
        and holds_observation(model, expr.base)
        and parameter in symbols_in(expr.base)
    ):
        if not facts_of(model).positive(expr.base) and not model.discrete:
            return False
    elif expr.is_Function and not isinstance(expr, _ANALYTIC):
        return False
    return all(_smooth(model, part, parameter) for part in expr.args)


def _moving_end(model: Declaration, parameter: Symbol) -> tuple[Step, ...]:
    facts = facts_of(model)
    ends = ((x, end) for x, domain in model.support.items() for end in (domain.high, domain.low))
    x, end = next((x, end) for x, end in ends if parameter in symbols_in(end))
    speed = Relation(Partial(end, parameter), "=", derivative(end, parameter))
    key = "information.end_is_parameter" if end == parameter else "information.end_moves"
    steps = [say(key, speed, variable=x, end=end, parameter=parameter)]
    score = observation_score(model, parameter)
    if not holds_observation(model, score) and Sign.ZERO not in facts.sign(score := simplify(score, facts)):
        claim = Relation(Partial(model.log_density_node, parameter), "=", score)
        steps.append(say("information.score_not_centred", claim, Relation(score, "!=", S.Zero)))
    return tuple(steps)


def _jump(model: Declaration, density: Expr, switch: Expr, parameter: Symbol) -> Step | None:
    """The step that shows the density's jump where the switch is 0; None if the two sides meet."""
    facts = facts_of(model)
    variable = next((x for x in model.support if x in symbols_in(switch)), parameter)
    sides = [select_branch(density, switch, side) for side in (-1, 1)]
    if 0 in sides and holds_observation(model, switch):
        speed = Relation(Partial(switch, parameter), "=", derivative(switch, parameter))
        return say("information.zero_beyond", speed, switch=switch, parameter=parameter)
    if inner := branch_tests(switch):
        cases = ((select_branch(density, inner[0], side), select_branch(switch, inner[0], side)) for side in (-1, 1))
        if any(_jump(model, *case, parameter) for case in cases):
            # The jump may lie outside the case in which it was found.
            raise Undecided("information.no_derivative", parameter=parameter)
        return None
    scope = Scope(variable, model.domains[variable], facts)
    found = None if scope.domain.discrete else monotone_inverse(switch, S.Zero, scope.x, scope.facts)
    if found is not None:
        left, right = (side.xreplace({variable: found[0]}) for side in sides)
        if left == right or (gap := simplify(right - left, facts)) == 0:
            return None
        # A rational function in lowest terms vanishes at isolated values only.
        mostly_nonzero = all(f.is_rational_function() or facts.sign(f).strict for f in Mul.make_args(gap))
        if mostly_nonzero and not is_undefined(gap):
            place = Relation(evaluated_at(switch, {variable: found[0]}), "=", S.Zero)
            return say("information.jump", Relation(right - left, "=", gap), place, variable=variable, point=found[0])
    raise Undecided("information.no_derivative", parameter=parameter)


def cite_information_identity(model: Declaration) -> Step:
    """The information is minus the mean of the second derivative, in the parameters in which the model is smooth."""
    smooth = smooth_params(model)
    theorem = "information.theorem_identity"
    return cite("information.smooth", None, theorem=theorem, hypotheses=[regular_in(smooth)], parameters=smooth)
