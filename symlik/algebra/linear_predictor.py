"""Find the linear predictor of a regression, and rewrite formulas in it and in the mean."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator
from functools import lru_cache

from sympy import Add, Basic, Expr, Mul, Pow, S, Symbol, cosh, exp, sinh, tanh

from symlik.algebra.rational import (
    as_line,
    factorise,
    is_arithmetic,
    is_zero,
    length,
    linear_weights,
    shortest,
)
from symlik.algebra.signs import Facts
from symlik.proof.declaration import Declaration
from symlik.proof.domain import REALS
from symlik.proof.nodes import Aggregate, Named, Node, contains_node, map_args, mentions, symbols_in


def linear_parts(expr: Expr, unknowns: Collection[Symbol]) -> dict[Expr, Expr] | None:
    """The slope for each unknown that it holds, and under 1 the rest; None unless it is linear in them."""
    order = [unknown for unknown in unknowns if unknown in symbols_in(expr)]
    return linear_weights(expr, order)


def linear_predictors(model: Declaration, expr: Basic) -> Iterator[Expr]:
    """The sums in a formula that are linear in the parameters, hold covariates, and hold no observation."""
    if expr.is_Add:
        terms = [t for t in expr.args if not mentions(t, model.random) and linear_parts(t, model.params)]
        if len(terms) > 1 and model.varies(Add(*terms)) and not contains_node(Add(*terms), Aggregate):
            whole = Add(*terms)
            first = next(t for p in model.params for t in terms if p in symbols_in(t))
            scale = first.as_independent(*model.params, *model.varying, as_Add=False)[0]
            yield Add(*(term / scale for term in whole.args)) if scale.is_number else whole
    elif expr.is_Function and len(expr.args) == 1:
        # A regression through the origin has one term, and is told from a rate by its unrestricted coefficient.
        term = Mul(*(f for f in Mul.make_args(expr.args[0]) if not f.is_number and not mentions(f, model.random)))
        own = model.parameters_in(term)
        if term.is_Mul and [model.params[p] for p in own] == [REALS] and model.varies(term) and linear_parts(term, own):
            yield term
    for part in expr.args:
        yield from linear_predictors(model, part)


def join_exponentials(expr: Basic) -> Expr:
    """Write exp(a) exp(bz) as one exponential, and hyperbolic functions by exponentials."""
    if isinstance(expr, Node):
        return expr
    expr = map_args(expr, join_exponentials)
    if isinstance(expr, tanh | sinh | cosh):
        return expr.rewrite(exp, deep=False)
    powers = [factor for factor in Mul.make_args(expr) if isinstance(factor, exp)] if expr.is_Mul else []
    if len(powers) < 2:
        return expr
    return Mul(*(factor for factor in expr.args if factor not in powers), exp(Add(*(p.args[0] for p in powers))))


def with_predictor(expr: Basic, predictor: Expr, unknowns: Collection[Symbol], name: Expr) -> Expr:
    """Put the name for each multiple of a predictor that is linear in the unknowns."""
    return _naming(predictor, tuple(unknowns), name)(expr)


@lru_cache(maxsize=16)
def _naming(predictor: Expr, unknowns: tuple[Symbol, ...], name: Expr) -> Callable[[Basic], Expr]:
    """It remembers the parts that it has rewritten, since one residual recurs in every entry of an information."""
    own = linear_parts(predictor, unknowns) or {}
    held = [unknown for unknown in own if unknown != 1]

    @lru_cache(maxsize=256)
    def put(node: Basic) -> Expr:
        if isinstance(node, Named) or not all(unknown in symbols_in(node) for unknown in held):
            return node
        if node.is_commutative and (node.is_Add or (node.is_Mul and predictor.is_Mul and linear_parts(node, held))):
            terms = [term for term in Add.make_args(node) if linear_parts(term, held)]
            parts = linear_parts(Add(*terms), held) or {}
            scale = factorise(parts.get(held[0], S.Zero) / own[held[0]])
            divides = any(
                power.exp.is_negative and symbols_in(power.base) & symbols_in(predictor) for power in scale.atoms(Pow)
            )
            if scale != 0 and not divides and all(is_zero(parts.get(u, S.Zero) - scale * own[u]) for u in held):
                shift = parts.get(S.One, S.Zero) - scale * own.get(S.One, S.Zero)
                rest = Add(*(put(term) for term in Add.make_args(node) if term not in terms))
                return scale * name + shortest(rest + shift, rest + factorise(shift))
        return map_args(node, put)

    return put


def solve_link(mean: Expr, name: Expr, unknowns: Collection[Symbol], facts: Facts) -> tuple[Expr, Expr] | None:
    """The one function of the unknowns in which the mean is a ratio of lines, and its value in terms of the name."""
    atoms = {atom for atom in _functions_in(mean) if mentions(atom, unknowns)}
    for atom in sorted(atoms, key=lambda atom: (length(atom), str(atom))):
        letter = Symbol("link atom")
        above, below = factorise(_put_for(mean, atom, letter)).as_numer_denom()
        line = as_line(above - name * below, letter)
        if line and len(atoms) == sum(_put_for(other, atom, letter) != other for other in atoms):
            value = factorise(line.root)
            if facts.sign(value.as_numer_denom()[1]).strict:
                return atom, value
    return None


def in_mean(expr: Expr, link: tuple[Expr, Expr], facts: Facts) -> Expr:
    """In lowest terms, with the function that `solve_link` found replaced by its value."""
    return facts.orient_signs(factorise(_put_for(expr, *link)))


def _functions_in(expr: Basic) -> Iterator[Expr]:
    if is_arithmetic(expr):
        for part in expr.args:
            yield from _functions_in(part)
    elif expr.args and not isinstance(expr, Node):
        yield expr


def _put_for(expr: Basic, atom: Expr, value: Expr) -> Expr:
    """In the arithmetic alone. An exponential also stands for its whole powers."""
    if expr == atom:
        return value
    if isinstance(expr, exp) and isinstance(atom, exp):
        if (ratio := factorise(expr.args[0] / atom.args[0])).is_Integer:
            return value**ratio
        ratios = {term: factorise(term / atom.args[0]) for term in Add.make_args(expr.args[0])}
        if whole := {term: ratio for term, ratio in ratios.items() if ratio.is_Integer}:
            return value ** Add(*whole.values()) * exp(expr.args[0] - Add(*whole))
    return map_args(expr, lambda part: _put_for(part, atom, value)) if is_arithmetic(expr) else expr
