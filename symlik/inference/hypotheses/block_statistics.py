"""The Wald, score and likelihood-ratio statistics in a model with vectors or matrices, as chains of equalities."""

from __future__ import annotations

from typing import NamedTuple

from sympy import Add, Expr, Mul, S, factor_terms, log

from symlik.algebra.matrix.normal_form import in_matrix_notation, matrices_equal, normal_form, simplify_matrix
from symlik.algebra.matrix.quadratics import as_quadratic
from symlik.algebra.matrix.schur import block_inverse_form, block_quadratic_form, schur_complement
from symlik.algebra.rational import factorise, length, shortest, split_factors
from symlik.inference.information import cramer_rao
from symlik.inference.information.block_inverse import linked_blocks, pivots_invertible_where
from symlik.inference.likelihood import log_likelihood, score
from symlik.inference.plug_in import Values
from symlik.proof.claims import Assignment, Relation
from symlik.proof.declaration import Declaration
from symlik.proof.derived_models import base_model
from symlik.proof.matrices import inverse, is_matrix, substitute_matrices
from symlik.proof.nodes import Estimate, Maximiser, Partial, evaluated_at, mentions
from symlik.proof.steps import Chain, Proof, Undecided

_LONGEST_WRITTEN_OUT = 6


class Statistic(NamedTuple):
    definition: Expr
    chain: Chain
    conditions: tuple[Relation, ...]
    lemmas: tuple[Proof, ...]


def _at(model: Declaration, expr: Expr, point: Values) -> Expr:
    """A short estimate, such as a mean, is written out."""
    short = {
        p: value.body
        if isinstance(value, Estimate)
        and is_matrix(p)
        and length(value.body) <= _LONGEST_WRITTEN_OUT
        and not value.has(Maximiser)
        else value
        for p, value in point.items()
    }
    return simplify_matrix(model, substitute_matrices(expr, short))


def _conditions_at(model: Declaration, conditions: tuple[Relation, ...], point: Values) -> tuple[Relation, ...]:
    return tuple(c.mapped(lambda side: _at(model, side, point)) for c in conditions)


def wald_statistic(model: Declaration, null: Assignment, best: Values) -> Statistic:
    if any(p not in model.params or model.depends_on_parameters(value) for p, value in null):
        return _wald_of_function(model, null, best)
    blocks, fixed = linked_blocks(base_model(model), dict(null)), dict(null)
    count = len(blocks.parameters) - len(null)
    gaps = [p - fixed[p] for p in blocks.parameters[count:]]
    named, found = (schur_complement(model, rows, count) for rows in (blocks.names, blocks.values))
    if any(row[place] == 0 for place, row in enumerate(found.blocks)):  # the others leave no information about it
        raise Undecided("hypotheses.undefined")
    definition = evaluated_at(block_quadratic_form(named.blocks, gaps), best)
    chain = Chain(definition).then(
        "hypotheses.insert_estimates", _at(model, block_quadratic_form(found.blocks, gaps), best)
    )
    conditions = _conditions_at(model, (*blocks.conditions, *pivots_invertible_where(model, found.pivots)), best)
    return Statistic(definition, chain, conditions, blocks.lemmas)


def _wald_of_function(model: Declaration, null: Assignment, best: Values) -> Statistic:
    """The variance that the information gives a function of the parameters is its Cramér-Rao bound."""
    (target, value), *others = null
    if model.depends_on_parameters(value):
        target, value = target - value, S.Zero
    if others or (bound := cramer_rao(model, target)).value is None:
        raise Undecided("vectors.several_blocks" if others else "matrix.irregular")
    named, found = (block_quadratic_form([[inverse(part)]], [target - value]) for part in (bound.quantity, bound.value))
    chain = Chain(definition := evaluated_at(named, best)).then("hypotheses.insert_estimates", _at(model, found, best))
    conditions = _conditions_at(model, (*bound.conditions, *pivots_invertible_where(model, [bound.value])), best)
    return Statistic(definition, chain, conditions, (bound,))


def score_statistic(model: Declaration, null: Assignment, point: Values) -> Statistic:
    whole = base_model(model)
    scores = {p: score(whole, p) for p in model.params}
    rates = {p: _at(model, proof.value, point) for p, proof in scores.items()}
    tied = any(model.depends_on_parameters(value) for _, value in null)
    moving = [p for p in model.params if p in dict(null) or tied or not matrices_equal(model, rates[p], S.Zero)]
    blocks = linked_blocks(whole, moving)
    named = [Partial(model.log_lik, p) if p in moving else S.Zero for p in blocks.parameters]
    definition = evaluated_at(block_inverse_form(model, blocks.names, named)[0], point)
    there = [[_at(model, block, point) for block in row] for row in blocks.values]
    value, pivots = block_inverse_form(model, there, [rates[p] if p in moving else S.Zero for p in blocks.parameters])
    conditions = (*_conditions_at(model, blocks.conditions, point), *pivots_invertible_where(model, pivots))
    chain = Chain(definition).then("hypotheses.insert_score", value)
    return Statistic(definition, chain, conditions, (*(scores[p] for p in moving), *blocks.lemmas))


def twice_the_gain(model: Declaration, best: Values, point: Values) -> Expr:
    """2(l(best) - l(point)), with the differences of logarithms as logarithms of ratios."""
    whole, (first, *others) = log_likelihood(base_model(model)).value, model.params
    if not others and not best[first].has(Maximiser) and (form := as_quadratic(model, whole, first)):
        is_peak = matrices_equal(model, best[first], form.solution(model))
        if is_peak:
            return 2 * form.drop(_at(model, first, best) - point[first])
    logs, rest = [], []
    for term in filter(model.depends_on_parameters, Add.make_args(whole)):
        weight, logarithm = split_factors(term, lambda factor: isinstance(factor, log))
        if isinstance(logarithm, log) and not model.depends_on_parameters(weight):
            ratio = _at(model, logarithm.args[0], best) / _at(model, logarithm.args[0], point)
            side = -1 if weight.could_extract_minus_sign() else 1
            logs.append(
                Mul(*factor_terms(2 * side * weight).as_coeff_Mul(), log(ratio**side, evaluate=ratio.is_number))
            )
        else:
            rest += [2 * _height(model, term, best), -2 * _height(model, term, point)]
    return Add(*logs, shortest(Add(*rest), factorise(Add(*rest))))


def _height(model: Declaration, term: Expr, point: Values) -> Expr:
    """A sum of squares over its own estimate of the variance is a constant."""
    plain = in_matrix_notation(model, _at(model, term, point))
    if plain.has(Maximiser):
        return plain
    reduced = factorise(normal_form(model, plain))
    return plain if mentions(reduced, model.varying) else reduced
