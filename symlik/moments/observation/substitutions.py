"""Changes of variable, read off the integrand."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from sympy import Add, Expr, Mul, Pow, S, Symbol, acos, asin, atan, cos, exp, log, pi, sin, tan

from symlik.algebra.calculus import derivative
from symlik.algebra.logs import log_of
from symlik.algebra.rational import coefficients, length, split_factors, split_terms, tidy
from symlik.moments.observation.growth import Unclear, limit
from symlik.moments.observation.scope import Scope, finished
from symlik.moments.observation.terms import Term, as_term, factored, line, whole_power


@dataclass(frozen=True)
class Change:
    """The new variable is `scope.x`, and equals `forward`."""

    forward: Expr
    scope: Scope
    integrand: Expr


def inverse(g: Expr, value: Expr, scope: Scope) -> tuple[Expr, int] | None:
    """The x at which g has the value, and +1 if g rises or -1 if it falls; None unless g is seen to be monotone."""
    if g == scope.x:
        return value, 1
    step = _peeled(g, value, scope)
    if step is None or not step[2]:
        return None
    found = inverse(step[0], step[1], scope)
    return found and (found[0], found[1] * step[2])


def _peeled(g: Expr, value: Expr, scope: Scope) -> tuple[Expr, Expr, int] | None:
    """Undo the outermost operation: what it acts on, the value of that, and whether the operation rises."""
    if straight := line(g, scope):
        return scope.x, (value - straight[0]) / straight[1], scope.side(straight[1])
    if g.is_Add:
        constant, rest = split_terms(g, scope.varies)
        if constant != 0:
            return rest, value - constant, 1
        # A sum of logarithms, such as log x - log(1 - x), is the logarithm of a ratio.
        whole = as_term(exp(g, evaluate=False), scope)
        return None if whole.exponent else (whole.expr, exp(value), 1)
    if g.is_Mul:
        constant, rest = split_factors(g, scope.varies)
        return (rest, value / constant, scope.side(constant)) if constant != 1 else _ratio_of_lines(g, value, scope)
    if g.is_Pow and not scope.varies(g.exp):
        side = scope.side(g.base) if g.exp.is_Integer else 1
        flip = side**g.exp if side < 0 else 1
        return g.base, side * Pow(flip * value, 1 / g.exp, evaluate=not value.is_Mul), side * flip * scope.side(g.exp)
    if g.is_Pow and not scope.varies(g.base):
        return g.exp, log(value) / log_of(g.base, scope.outer), scope.side(g.base - 1)
    if isinstance(g, sin | cos):
        return _half_period(g, value, scope)
    undo = {exp: log, log: exp, atan: tan}.get(type(g))
    return undo and (g.args[0], undo(value), 1)


def _half_period(g: Expr, value: Expr, scope: Scope) -> tuple[Expr, Expr, int] | None:
    """The sine rises from -pi/2 to pi/2, and the cosine falls from 0 to pi."""
    angle = g.args[0]
    start, undo, direction = (-pi / 2, asin, 1) if isinstance(g, sin) else (S.Zero, acos, -1)
    ends = [angle.xreplace({scope.x: end}) for end in (scope.low, scope.high)] if scope.finite else []
    turns = [tidy((end - start) / pi) for end in ends]
    inside = ends and line(angle, scope) and all(turn.is_number and 0 <= turn <= 1 for turn in turns)
    return (angle, undo(value), direction) if inside else None


def _ratio_of_lines(g: Expr, value: Expr, scope: Scope) -> tuple[Expr, Expr, int] | None:
    denominator = Mul(*(1 / factor for factor in g.args if factor.is_Pow and factor.exp == -1))
    above, below = line(g * denominator, scope), line(denominator, scope)
    if not above or not below or not scope.side(denominator):
        return None
    (a, b), (c, d) = above, below
    return scope.x, (c * value - a) / (b - d * value), scope.side(b * c - a * d)


def _inner_parts(expr: Expr, scope: Scope, inside: bool = False) -> Iterator[Expr]:
    """What stands inside exponentials, roots, denominators and logarithms, and so cannot be multiplied out."""
    if not scope.varies(expr) or expr == scope.x:
        return
    if inside:
        scale, varying = split_factors(expr, scope.varies)
        yield (scope.side(scale) * scale or 1) * varying
    if expr.is_Add or expr.is_Mul or (expr.is_Pow and whole_power(expr.exp)):
        for part in expr.args:
            yield from _inner_parts(part, scope, inside)
        return
    for argument in expr.args:
        if argument.is_Add and not line(argument, scope):
            for part in argument.args:
                yield from _inner_parts(part, scope, True)
        else:
            yield from _inner_parts(argument, scope, True)


def inner_candidates(expr: Expr, core: Term, scope: Scope) -> Iterator[Expr]:
    """The functions that make the integrand hard, from the outside in."""
    x = scope.x
    if core.exponent.keys() == {x, x**2}:
        yield x + finished(core.exponent[x] / (2 * core.exponent[x**2]), scope.outer)
    for part in sorted(dict.fromkeys(_inner_parts(expr, scope)), key=length, reverse=True):
        straight = line(part, scope)
        if not straight or straight[0] != 0:
            yield part
    for base in core.powers:
        parabola = coefficients(base, [x]) if base.is_Add else None
        if parabola and parabola.keys() - {(0,)} == {(1,), (2,)}:
            yield x + tidy(parabola[1,] / (2 * parabola[2,]))


def further_candidates(core: Term, scope: Scope) -> Iterator[Expr]:
    """What moves the ends to 0 and 1 or infinity, and then each base."""
    x, low, high = scope.x, scope.low, scope.high
    if low.is_infinite != high.is_infinite and low != 0:
        yield high - x if low.is_infinite else x - low
    if scope.finite and (low, high) != (0, 1):
        yield (x - low) / (high - low)
    yield from (base for base in core.powers if base != x)
    brackets = [base for base in core.powers if base.is_Add]
    if low == 0 and x in core.powers and len(brackets) == 1 and line(brackets[0], scope):
        yield x / brackets[0]
    if (low, high) == (0, 1) and len(brackets) > 1:
        yield x / (1 - x)
    if high is S.Infinity and brackets and (low == 0 or scope.side(low) > 0):
        yield 1 / (1 + x) if low == 0 else low / x


def changed(integrand: Expr, forward: Expr, scope: Scope) -> Change | None:
    t = scope.fresh(integrand, *("zutwvy" if scope.whole_line and line(forward, scope) else "tuwvyz"))
    plan = scope.remembered((changed, forward, t), lambda: _plan(forward, t, scope))
    if plan is None:
        return None
    backward, stretch, moved = plan

    def rewritten(factor: Expr) -> Expr:
        return moved.remembered(
            (rewritten.__name__, forward, factor), lambda: factor.xreplace({forward: t, scope.x: backward})
        )

    return Change(forward, moved, plainly(Mul(stretch, *map(rewritten, Mul.make_args(integrand))), moved))


def _plan(forward: Expr, t: Symbol, scope: Scope) -> tuple[Expr, Expr, Scope] | None:
    found = inverse(forward, t, scope)
    moved = found and _new_range(forward, t, found[1], scope)
    if not found or not moved:
        return None
    stretch = found[1] * derivative(found[0], t)
    return found[0], tidy(stretch) if stretch.is_Add else stretch, moved


def _new_range(forward: Expr, t: Symbol, direction: int, scope: Scope) -> Scope | None:
    try:
        ends = [limit(forward, scope, upper) for upper in (False, True)][::direction]
    except Unclear:
        return None
    return scope.moved(t, *(end if end.is_infinite else finished(end, scope.outer) for end in ends))


def by_its_derivative(integrand: Expr, forward: Expr, scope: Scope) -> Change | None:
    """For an integrand h(g(x)) g'(x), which needs no inverse of g."""
    slope, t = derivative(forward, scope.x), scope.fresh(integrand, *"tuwvyz")
    direction = scope.side(slope)
    if not direction:
        return None
    rest = integrand.xreplace({forward: t}) / slope
    if scope.varies(rest):
        rest = finished(rest, scope.facts.within(t, scope.facts.range_of(forward))).xreplace({forward: t})
    moved = None if scope.varies(rest) else _new_range(forward, t, direction, scope)
    return Change(forward, moved, plainly(direction * rest, moved)) if moved else None


def composed_parts(expr: Expr, scope: Scope) -> Iterator[Expr]:
    """Each part other than x itself that something else is a function of."""
    for part in expr.args:
        if scope.varies(part) and not line(part, scope):
            if not expr.is_Mul or not (part.is_Pow or part.is_Add):
                yield split_factors(part, scope.varies)[1]
            yield from composed_parts(part, scope)


def plainly(integrand: Expr, scope: Scope) -> Expr:
    """With powers joined and the constant in lowest terms, but nothing multiplied out."""
    core, sums = factored(integrand, scope)
    brackets = (Add(*(finished(term.constant, scope.outer) * term.shape for term in parts)) for parts in sums)
    return Mul(finished(core.constant, scope.outer), core.shape, *brackets)
