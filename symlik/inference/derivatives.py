"""Differentiate sums over the sample, and arrange the result as a textbook would."""

from __future__ import annotations

from sympy import Add, Expr, Mul, S, Symbol

from symlik.algebra.calculus import derivative
from symlik.algebra.rational import length
from symlik.algebra.signs import facts_of
from symlik.algebra.sums import total
from symlik.construct import add, divide, multiply, negative, raise_to
from symlik.moments.observation.randomness import holds_observation
from symlik.proof.declaration import Declaration, once
from symlik.proof.nodes import Aggregate, Mean, Named, Total, map_args


@once
def differentiate_sums(model: Declaration, objective: Expr, parameter: Symbol) -> Expr:
    """The derivative, with constants outside each sum and each bracket led by its observation."""
    found = _sums_tidied(model, derivative(objective, parameter))
    turned = ((term, factor_out_minus(term)) for term in Add.make_args(found))
    return add(*(term if new is term else facts_of(model).orient_signs(new) for term, new in turned))


def _sums_tidied(model: Declaration, expr: Expr) -> Expr:
    if not isinstance(expr, Total | Mean):
        return expr if isinstance(expr, Aggregate | Named) else map_args(expr, lambda part: _sums_tidied(model, part))
    if not model.depends_on_parameters(expr.body) and expr.body.is_Symbol:
        return expr
    size = model.size_of(expr.body)
    if (
        expr.body.is_Add
        and model.depends_on_parameters(expr.body)
        and all(len(Mul.make_args(t)) <= 3 for t in expr.body.args)
    ):
        scale, body = orient_brackets(model, expr.body)
        whole = multiply(scale, Total(body)) if _is_residual(model, body) else total(model, expr.body)
    else:
        whole = add(*(total(model, multiply(*orient_brackets(model, term)), size) for term in Add.make_args(expr.body)))
    return whole / size if isinstance(expr, Mean) else whole


def _is_residual(model: Declaration, body: Expr) -> bool:
    return sum(holds_observation(model, term) for term in Add.make_args(body)) == 1


def orient_brackets(model: Declaration, term: Expr) -> tuple[Expr, Expr]:
    """Factor a number out of each bracket so that it begins with an observation: -2 and x - mu for 2 mu - 2x."""
    scale, factors = S.One, []
    for factor in Mul.make_args(term):
        base, power = factor.args if factor.is_Pow and factor.exp.is_Integer else (factor, S.One)
        if base.is_Add and power > 0 and model.varies(base):
            leads = [t for t in base.args if holds_observation(model, t)]
            lead = (leads or [t for t in base.args if model.varies(t)])[0].as_coeff_Mul()[0]
            known = facts_of(model).quick_sign(base)
            if known.one_sided:
                lead = abs(lead) if facts_of(model).nonnegative(base) else -abs(lead)
            turned = add(*(divide(part, lead) for part in base.args))
            if length(turned) <= length(base):
                scale, factor = scale * lead**power, raise_to(turned, power)
        factors.append(factor)
    return scale, multiply(*factors)


def factor_out_minus(term: Expr) -> Expr:
    """-(a + b)c for (-a - b)c."""
    factors = list(Mul.make_args(term))
    for k, factor in enumerate(factors):
        if len(factors) > 1 and factor.is_Add and all(part.as_coeff_Mul()[0] < 0 for part in factor.args):
            return multiply(-1, negative(factor), *factors[:k], *factors[k + 1 :])
    return term
