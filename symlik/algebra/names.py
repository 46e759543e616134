"""Put a model's names back into a formula: those of `where`, and a regression's predictor and mean."""

from __future__ import annotations

from typing import NamedTuple

from sympy import Add, Basic, Expr, Mul, S, Symbol, exp

from symlik.algebra.linear_predictor import in_mean, join_exponentials, linear_parts, solve_link, with_predictor
from symlik.algebra.rational import is_arithmetic, length, shortest
from symlik.algebra.regression import MEAN, positive_range
from symlik.algebra.signs import Facts, facts_of
from symlik.proof.declaration import Declaration, once
from symlik.proof.matrices import has_matrices, is_matrix
from symlik.proof.nodes import Named, expand_names, map_args, mentions, outermost, symbols_in

_LONGEST_REWRITTEN = 200


@once
def with_names(model: Declaration, formula: Basic, names: tuple[Named, ...]) -> Basic:
    """`names` lists each after those in its definition. A formula that has one of them already is left as it is."""
    if any(node in names for node in outermost(formula, Named)):
        return formula
    if formula == model.density and model.written is not None:
        return model.written
    for k, name in enumerate(names):
        formula = _with_name(
            model, formula, name, with_names(model, name.body, names[:k]) if name.body != model.density else name.body
        )
    return formula


def _with_name(model: Declaration, formula: Basic, name: Named, body: Expr) -> Basic:
    unknowns = model.parameters_in(name)
    if not symbols_in(name) <= symbols_in(formula):
        return formula
    if body.is_Add and not mentions(body, model.random) and linear_parts(body, unknowns):
        named = with_predictor(formula, body, unknowns, name)
        return (
            named
            if named != formula
            else _where_shorter(formula, with_predictor(join_exponentials(formula), body, unknowns, name))
        )
    link, facts = _link(model, body)

    def put(node: Basic, outermost_arithmetic: bool = True) -> Basic:
        if isinstance(node, Named) or not node.args or not symbols_in(name) <= symbols_in(node):
            return node
        if node == body:
            return name
        if is_matrix(node):
            return map_args(node, put)
        arithmetic = is_arithmetic(node)
        by_parts = _matched(map_args(node, lambda part: put(part, not arithmetic)), name, body)
        if (
            link
            and outermost_arithmetic
            and (arithmetic or isinstance(node, exp))
            and length(node) < _LONGEST_REWRITTEN
        ):
            solved = in_mean(node, link, facts)
            # 1 + exp(t) reads better than the reciprocal of 1 - p.
            if mentions(solved, [MEAN]) and not (solved.is_Pow and solved.exp == -1 and node.is_Add):
                return shortest(by_parts, map_args(solved, put).xreplace({MEAN: name}))
        return by_parts

    return put(formula)


def _where_shorter(formula: Basic, named: Basic) -> Basic:
    return named if list(outermost(named, Named)) != list(outermost(formula, Named)) else formula


@once
def _link(model: Declaration, body: Expr) -> tuple[tuple[Expr, Expr] | None, Facts]:
    facts = facts_of(model).within(MEAN, positive_range(expand_names(body), facts_of(model)))
    return solve_link(body, MEAN, model.params, facts), facts


def _matched(node: Basic, name: Named, body: Expr) -> Basic:
    """With the name for a power of its definition, or for those of the terms or factors that make it up."""
    if node.is_Pow and body.is_Pow and node.base == body.base and (times := node.exp / body.exp).is_Integer:
        return name**times
    if node.is_Mul and body.is_Mul:
        number, rest = body.as_coeff_Mul()
        for power in (S.One, S.NegativeOne, S(2), S(-2)):
            own = set(Mul.make_args(rest**power))
            if own <= set(node.args) and (named := Mul(*(set(node.args) - own), (name / number) ** power)):
                return shortest(node, named)
    if node.is_Add and body.is_Add:
        for turn in (1, -1):
            if set(Add.make_args(turn * body.as_coeff_Add()[1])) <= set(node.args):
                return shortest(node, node - turn * body + turn * name)
    return node


class WrittenDensity(NamedTuple):
    """The density as the user wrote it, with a symbol for each name, so that the algebra leaves the names whole."""

    density: Expr
    names: dict[Symbol, Named]
    facts: Facts


@once
def written_density(model: Declaration) -> WrittenDensity | None:
    """For names that are functions of the parameters alone, as in a reparametrised sample."""
    used = list(dict.fromkeys(outermost(model.written, Named))) if model.written is not None else []
    if (
        not used
        or has_matrices(model.density)
        or model.written is None
        or any(mentions(name, model.varying) for name in used)
    ):
        return None
    names, facts = {Symbol(name.label): name for name in used}, facts_of(model)
    for symbol, name in names.items():
        facts = facts.within(symbol, positive_range(expand_names(name), facts))
    return WrittenDensity(model.written.xreplace({name: symbol for symbol, name in names.items()}), names, facts)
