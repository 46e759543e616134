"""Propose substitutions for an integral, and carry them out."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from sympy import Expr, Max, Mul, Pow, S, Symbol, asinh, log, sqrt

from symlik.algebra.analysis.asymptotics import known_limit
from symlik.algebra.analysis.expansion import as_term_and_sums
from symlik.algebra.analysis.scope import Scope
from symlik.algebra.analysis.term import Term, is_natural
from symlik.algebra.calculus import derivative
from symlik.algebra.monotone import may_have_a_pole, monotone_inverse
from symlik.algebra.rational import coefficients, factorise, is_zero, length, split_factors
from symlik.algebra.simplify import power_of, simplify, simplify_deep
from symlik.construct import add, multiply, substitute
from symlik.proof.nodes import map_args


class Substitution(NamedTuple):
    """The new variable is `scope.x`, and equals `forward`."""

    forward: Expr
    scope: Scope
    integrand: Expr


def _inner_parts(expr: Expr, scope: Scope, inside: bool = False) -> Iterator[Expr]:
    """What stands inside exponentials, roots, denominators and logarithms, and so cannot be multiplied out."""
    if not scope.varies(expr) or expr == scope.x:
        return
    if inside and isinstance(expr, Expr):
        scale, varying = split_factors(expr, scope.varies)
        yield scope.strict_sign(scale) * scale * varying if scope.strict_sign(scale) else varying
    if expr.is_Add or expr.is_Mul or (expr.is_Pow and is_natural(expr.exp)):
        for part in expr.args:
            yield from _inner_parts(part, scope, inside)
        return
    for argument in expr.args:
        if argument.is_Add and not scope.as_line(argument):
            for part in argument.args:
                yield from _inner_parts(part, scope, True)
        else:
            yield from _inner_parts(argument, scope, True)


def inner_candidates(expr: Expr, core: Term, scope: Scope) -> Iterator[Expr]:
    """Substitutions for the inner functions of the integrand, from the outside in."""
    x = scope.x
    if core.exponent.keys() == {x, x**2}:
        yield x + simplify(core.exponent[x] / (2 * core.exponent[x**2]), scope.outer)
    squares = {}
    for base, power in core.powers.items():
        parabola = coefficients(base, [x]) if base.is_Add else None
        if parabola and parabola.keys() - {(0,)} == {(1,), (2,)}:
            squares[x + factorise(parabola[1,] / (2 * parabola[2,]))] = power
    # On a finite range, the root of a completed square is a standard form.
    yield from (shift for shift, power in squares.items() if scope.finite and (power - S.Half).is_Integer)
    for part in sorted(dict.fromkeys(_inner_parts(expr, scope)), key=length, reverse=True):
        line = scope.as_line(part)
        if not line or line.intercept != 0:
            yield part
    yield from squares
    if _is_rational_in_root(core, scope):
        yield x**S.Half


def _is_rational_in_root(core: Term, scope: Scope) -> bool:
    """Whether the term is a ratio of polynomials times an odd power of the root of the variable."""
    x = scope.x
    whole = all(power.is_Integer and base.is_polynomial(x) for base, power in core.powers.items() if base != x)
    return whole and not core.exponent and (core.powers.get(x, S.Zero) - S.Half).is_Integer


def further_candidates(core: Term, scope: Scope) -> Iterator[Expr]:
    """Substitutions that move the ends to 0 and 1 or infinity, and then one for each base."""
    x, low, high = scope.x, scope.low, scope.high
    if low.is_infinite != high.is_infinite and low != 0:
        yield high - x if low.is_infinite else x - low
    if scope.finite and (low, high) != (0, 1):
        yield (x - low) / (high - low)
    yield from (base for base in core.powers if base != x)
    brackets = [base for base in core.powers if base.is_Add]
    if low == 0 and x in core.powers and len(brackets) == 1 and scope.as_line(brackets[0]):
        yield x / brackets[0]
    if (low, high) == (0, 1) and len(brackets) > 1:
        yield x / (1 - x)
    if high is S.Infinity and brackets and (low == 0 or scope.strict_sign(low) > 0):
        yield 1 / (1 + x) if low == 0 else low / x


def substitution_for(integrand: Expr, forward: Expr, scope: Scope) -> Substitution | None:
    t = scope.fresh_symbol(integrand, *("zutwvy" if scope.whole_line and scope.as_line(forward) else "tuwvyz"))
    plan = scope.cached((substitution_for, forward, t), lambda: _inverse_and_jacobian(forward, t, scope))
    if plan is None:
        return None
    backward, jacobian, moved = plan

    def rewritten(factor: Expr) -> Expr:
        return moved.cached(
            (Substitution, forward, factor), lambda: substitute(factor, {forward: t, scope.x: backward})
        )

    return Substitution(
        forward, moved, collect_powers(multiply(jacobian, *map(rewritten, Mul.make_args(integrand))), moved)
    )


def _inverse_and_jacobian(forward: Expr, t: Symbol, scope: Scope) -> tuple[Expr, Expr, Scope] | None:
    """The inverse function, its Jacobian and the new range."""
    if (found := monotone_inverse(forward, t, scope.x, scope.facts)) is None:
        return None
    backward, direction = found
    if (moved := _new_range(forward, t, direction, scope)) is None:
        return None
    jacobian = direction * derivative(backward, t)
    return backward, factorise(jacobian) if jacobian.is_Add else jacobian, moved


def _new_range(forward: Expr, t: Symbol, direction: int, scope: Scope) -> Scope | None:
    ends = [end for upper in (False, True) if (end := known_limit(forward, scope, upper)) is not None][::direction]
    if len(ends) < 2:
        return None
    return scope.with_variable(t, *(end if end.is_infinite else simplify(end, scope.outer) for end in ends))


def by_inner_derivative(integrand: Expr, forward: Expr, scope: Scope) -> Substitution | None:
    """For an integrand h(g(x)) g'(x), which needs no inverse of g."""
    slope, t = derivative(forward, scope.x), scope.fresh_symbol(integrand, *"tuwvyz")
    direction = scope.strict_sign(slope)
    if not direction or may_have_a_pole(forward, scope.x, scope.facts):
        return None
    rest = integrand.xreplace({forward: t}) / slope
    if scope.varies(rest):
        rest = simplify(rest, scope.facts.within(t, scope.facts.range_of(forward))).xreplace({forward: t})
    moved = None if scope.varies(rest) else _new_range(forward, t, direction, scope)
    return Substitution(forward, moved, collect_powers(direction * rest, moved)) if moved else None


def inner_radicands(integrand: Expr, scope: Scope) -> list[Expr]:
    """Each quadratic whose root stands inside a function or a sum, counting the 1 + w^2 of an arsinh(w)."""
    found = [1 + node.args[0] ** 2 for node in integrand.atoms(asinh) if scope.as_line(node.args[0])]
    for factor in Mul.make_args(integrand):
        inside = factor.base if factor.is_Pow and factor.exp.is_Rational else factor
        found += [node.base for node in inside.atoms(Pow) if node.base.is_Add and (node.exp - S.Half).is_Integer]
    return sorted({square for square in found if scope.varies(square)}, key=str)


def euler_substitution(integrand: Expr, square: Expr, scope: Scope) -> Substitution | None:
    """Write the quadratic as a multiple of 1 + w^2. In u = w + sqrt(1 + w^2), both w and the root are rational."""
    x, facts, parts = scope.x, scope.outer, coefficients(square, [scope.x])
    if not parts or not {(2,)} <= parts.keys() <= {(0,), (1,), (2,)}:
        return None
    centre = simplify(-parts.get((1,), S.Zero) / (2 * parts[2,]), facts)
    least = simplify(square.xreplace({x: centre}), facts)
    if not (facts.positive(parts[2,]) and facts.positive(least)):
        return None
    width, u = power_of(simplify(least / parts[2,], facts), S.Half, facts), scope.fresh_symbol(integrand, *"utwvyz")
    w, cosh_of_log = (x - centre) / width, (u + 1 / u) / 2
    forward = w + sqrt(1 + w**2)

    def rewritten(node: Expr) -> Expr:
        if not scope.varies(node):
            return node
        if node == x:
            return centre + width * (u - 1 / u) / 2
        if isinstance(node, asinh) and (side := factorise(node.args[0] / w)) in (1, -1):
            return side * log(u)
        if node.is_Pow and node.base.is_Add and not scope.varies(ratio := factorise(node.base / square)):
            return power_of(ratio * least, node.exp, facts) * cosh_of_log ** (2 * node.exp)
        return map_args(node, rewritten)

    ends = [
        Max(end, 0) if end.is_infinite else simplify(forward.xreplace({x: end}), facts)
        for end in (scope.low, scope.high)
    ]
    moved = scope.with_variable(u, *ends)
    return Substitution(forward, moved, collect_powers(rewritten(integrand) * width * cosh_of_log / u, moved))


def onto_half_line(integrand: Expr, term: Term, scope: Scope) -> Substitution | None:
    """For a beta kernel on (a, b) over a further polynomial. In u = (x - a)/(b - x), only u has a fractional power."""
    x, ends = scope.x, (scope.low, scope.high)
    if not scope.finite or term.exponent or not all(base.is_polynomial(x) for base in term.powers):
        return None
    roots = {base: {end for end in ends if is_zero(base.xreplace({x: end}))} for base in term.powers}
    singular = {end for base, power in term.powers.items() if not power.is_Integer for end in roots[base]}
    if len(singular) < 2 or all(roots[base] or is_natural(power) for base, power in term.powers.items()):
        return None
    u = scope.fresh_symbol(integrand, *"utwvyz")
    moved, backward = scope.with_variable(u, S.Zero, S.Infinity), (scope.low + scope.high * u) / (1 + u)
    rewritten = simplify_deep(integrand.xreplace({x: backward}) * derivative(backward, u), moved.facts)
    return Substitution((x - scope.low) / (scope.high - x), moved, collect_powers(rewritten, moved))


def composed_parts(expr: Expr, scope: Scope) -> Iterator[Expr]:
    """Each part other than x itself that something else is a function of."""
    for part in expr.args:
        if scope.varies(part) and not scope.as_line(part):
            if not expr.is_Mul or not (part.is_Pow or part.is_Add):
                yield split_factors(part, scope.varies)[1]
            yield from composed_parts(part, scope)


def collect_powers(integrand: Expr, scope: Scope) -> Expr:
    """Join powers and simplify the constants, without multiplying anything out."""
    core, sums = as_term_and_sums(integrand, scope)
    brackets = (add(*(simplify(term.constant, scope.outer) * term.shape for term in parts)) for parts in sums)
    return multiply(simplify(core.constant, scope.outer), core.shape, *brackets)
