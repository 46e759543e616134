"""Regressions by the chain rule: the likelihood, score, Hessian, information and concavity, in the model's names."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations_with_replacement
from typing import Any

from sympy import Add, Expr, Mul, S, Symbol, erf, log

from symlik.algebra.abbreviations import abbreviations_of
from symlik.algebra.calculus import derivative
from symlik.algebra.logs import log_of
from symlik.algebra.monotone import may_have_a_pole
from symlik.algebra.rational import as_line, expanded, factorise, length, shortest, split_factors
from symlik.algebra.regression import MEAN, PREDICTOR, Regression, regression_of
from symlik.algebra.signs import Facts
from symlik.algebra.sums import reduce_binary, total
from symlik.proof.claims import Claim, Concave, Relation
from symlik.proof.declaration import Declaration, once
from symlik.proof.domain import REALS
from symlik.proof.matrices import MatrixLetter, is_matrix, scalar_of, transpose
from symlik.proof.nodes import Expect, Info, Named, Partial, Total, contains_node, expand_names, mentions
from symlik.proof.steps import Chain, Phrase, Proof, Step, cite, closed, phrase, say, signpost


@once
def by_chain_rule(model: Declaration) -> Regression | None:
    """The model as a regression, unless its log-density is quadratic in the predictor and needs no chain rule."""
    found = regression_of(model) if abbreviations_of(model) is None else None
    if found is None or (model.source and not model.structure and by_chain_rule(model.source) is None):
        return None
    curvature = factorise(found.slope(found.slope(found.log_density())))
    return found if mentions(curvature, (PREDICTOR, MEAN)) or not found.linear else None


def has_named_weights(model: Declaration) -> bool:
    """Whether the sums in the information have weights that would lose their names if they were multiplied out."""
    regression = by_chain_rule(model)
    form = regression and regression.residual_form(_observed(model))
    if not regression or not form or all(domain.values for domain in model.covariates.values()):
        return False
    return mentions(_expected_curvature(regression, form), (PREDICTOR, MEAN))


def in_names(
    model: Declaration,
    kind: str,
    quantity: Expr,
    named: Expr,
    value: Expr,
    statement: Phrase,
    steps: Sequence[Step],
    **rest: Any,
) -> Proof:
    """The conclusion keeps the names. The value, with which other proofs work, has none, and is tested against it."""
    if named == value:
        return closed(model, kind, quantity, value, statement, steps=tuple(steps), **rest)
    last = replace(steps[-1], grounds=(*steps[-1].grounds, Relation(named, "=", value)))
    return replace(closed(model, kind, quantity, named, statement, steps=(*steps[:-1], last), **rest), value=value)


def log_likelihood_chain(model: Declaration, regression: Regression) -> Chain:
    chain = Chain(model.log_lik).then("likelihood.log_rules", Total(regression.named(regression.log_density())))
    if regression.mean is not None and is_canonical(regression, model):
        direct = Total(regression.named(regression.log_density_in_predictor()))
        chain.then("regression.insert", direct, name=regression.mean)
    return chain


def _observed(model: Declaration) -> Symbol:
    return next(iter(model.support))


def is_canonical(regression: Regression, model: Declaration) -> bool:
    """Whether the predictor is the natural parameter, so that the log-density is simplest in it."""
    form = regression.residual_form(_observed(model))
    return form is not None and not mentions(form[0], (PREDICTOR, MEAN))


@once
def _slope(model: Declaration, regression: Regression) -> Expr:
    """The derivative of the log-density by the predictor."""
    if form := regression.residual_form(_observed(model)):
        residual = form[0] * (_observed(model) - form[1])
        # 1 - rate * y reads better than -rate * (y - 1/rate).
        return residual if form[1].as_numer_denom()[1].is_number else shortest(expanded(residual), residual)
    whole = regression.slope(regression.log_density())
    return shortest(regression.shortened(whole), whole)


def _summed(model: Declaration, regression: Regression, *factors: Expr) -> Expr:
    """One sum, with its constants outside, but for the one that belongs to a normal density."""
    if any(map(is_matrix, factors)):
        constant, weight = split_factors(regression.named(Mul(*filter(_is_scalar, factors))), model.varies)
        return constant * Total(Mul(weight, *filter(is_matrix, factors)))
    term = reduce_binary(model, regression.named(Mul(*factors)))
    has_density = contains_node(regression.link, erf)
    constant, varying = split_factors(term, lambda factor: model.varies(factor) or (has_density and factor.is_number))
    if varying.as_coeff_Mul()[0].is_negative:
        constant, varying = -constant, -varying
    return constant * Total(varying) if model.varies(varying) else total(model, term)


def _is_scalar(factor: Expr) -> bool:
    return not is_matrix(factor)


def _with_design(model: Declaration, chain: Chain) -> Chain:
    """End the chain with X'(y - p) for the sum of (y - p)x, or X'WX for that of w x x'."""
    if not is_matrix(chain.last):
        return chain
    from symlik.inference.matrix_derivatives import with_design

    return chain.then("matrix.notation", with_design(model, chain.last))


def _gradient(regression: Regression, coefficient: Symbol) -> Relation:
    return Relation(Partial(regression.predictor, coefficient), "=", regression.gradient(coefficient))


def _link_rows(regression: Regression, coefficient: Symbol) -> list[Step]:
    """The derivative of the mean."""
    inner = Partial(regression.predictor, coefficient)
    raw = derivative(regression.link, PREDICTOR)
    raw = shortest(raw, regression.facts.orient_signs(factorise(raw)))
    chain = Chain(Partial(regression.mean, coefficient)).then("regression.chain_rule", regression.named(raw) * inner)
    return chain.then(
        "regression.definition", regression.named(regression.link_slope) * inner, name=regression.mean
    ).steps


def score_steps(model: Declaration, regression: Regression, parameter: Symbol) -> tuple[Expr, tuple[Step, ...]]:
    """The score for a coefficient. The chain rule is shown for the first, and the others follow it."""
    quantity, gradient = Partial(model.log_lik, parameter), _gradient(regression, parameter)
    value = _summed(model, regression, _slope(model, regression), gradient.right)
    if parameter != regression.coefficients[0]:
        same = Chain(quantity).then("regression.gradient", value, "=", gradient, gradient=gradient)
        return _with_design(model, same).last, (signpost("regression.likewise", parameter=parameter), *same.steps)
    chain, steps, inner = Chain(quantity), list[Step](), gradient.left
    term = regression.log_density() if regression.mean is None else _score_term(model, regression)
    if mentions(term, [MEAN]):
        steps = [signpost("regression.link_opening"), *_link_rows(regression, parameter)]
        outer, through = derivative(term, MEAN), Partial(regression.mean, parameter)
        chain.then("regression.chain_rule", Total(regression.named(outer) * through))
        if outer.is_Add and length(joined := _over_one_denominator(model, regression, outer)) <= length(outer):
            chain.then("likelihood.common_denominator", Total(regression.named(joined) * through))
        key = "regression.insert_derivative"
    else:
        chain.then("regression.chain_rule", Total(regression.named(derivative(term, PREDICTOR)) * inner))
        key = "regression.definition" if mentions(_slope(model, regression), [MEAN]) else "maximum.factorise"
    named = {"name": regression.mean or parameter} if key != "maximum.factorise" else {}
    chain.then(key, Total(regression.named(_slope(model, regression)) * inner), **named)
    chain.then("regression.gradient", value, "=", gradient, gradient=gradient)
    opening = "likelihood.score_opening" if len(model.params) == 1 else "likelihood.score_for"
    return _with_design(model, chain).last, (*steps, signpost(opening, parameter=parameter), *chain.steps)


def _over_one_denominator(model: Declaration, regression: Regression, expr: Expr) -> Expr:
    above, below = factorise(expr).as_numer_denom()
    line = as_line(above, _observed(model))
    if line is None:
        return expr
    return regression.facts.orient_signs(factorise(line.slope / below)) * (_observed(model) - factorise(line.root))


@once
def _curvature(model: Declaration, regression: Regression) -> Expr:
    """Minus the second derivative of the log-density by the predictor."""
    y = _observed(model)
    if form := regression.residual_form(y):
        weight, centre = form
        change = regression.shortened(regression.slope(weight))
        apart = _expected_curvature(regression, form) - change * (y - centre)
        forms = [regression.shortened(apart), apart]
        if not mentions(term := regression.log_density(), [PREDICTOR]):
            rate, bend = derivative(term, MEAN), regression.shortened(regression.slope(regression.link_slope))
            joined = _over_one_denominator(model, regression, rate)
            forms.append(-derivative(rate, MEAN) * regression.link_slope**2 - joined * bend)
        return shortest(*forms)
    whole = -regression.slope(_slope(model, regression))
    return shortest(regression.shortened(whole), whole)


def _expected_curvature(regression: Regression, form: tuple[Expr, Expr]) -> Expr:
    return regression.shortened(form[0] * regression.slope(form[1]))


def hessian_in_names(model: Declaration, first: Symbol, second: Symbol) -> Chain | None:
    """An entry of the observed information, for two coefficients of a linear predictor."""
    regression = by_chain_rule(model)
    if regression is None or not regression.linear or not {first, second} <= set(regression.coefficients):
        return None
    outer, inner = regression.gradient(first), regression.gradient(second)
    value = _summed(model, regression, _curvature(model, regression), outer, transpose(inner))
    chain = Chain(-Partial(model.log_lik, first, second))
    rate = Partial(regression.named(_slope(model, regression)), second)
    chain.then("large_samples.differentiate_score", -Total(outer * transpose(rate)), parameter=second)
    if regression.mean is None:
        return _with_design(model, chain.then("regression.chain_rule", value))
    link = Relation(Partial(regression.mean, second), "=", regression.named(regression.link_slope) * inner)
    return _with_design(model, chain.then("regression.chain_rule_with", value, "=", link, gradient=link))


def information_in_names(
    model: Declaration, first: Symbol, second: Symbol, regular: Claim, conditions: tuple[Relation, ...]
) -> Proof | None:
    """An entry of the expected information, where the score is a multiple of the residual."""
    regression = by_chain_rule(model)
    if regression is None or not {first, second} <= set(regression.coefficients):
        return None
    if (form := regression.residual_form(_observed(model))) is None:
        return None
    gradients = regression.gradient(first), regression.gradient(second)
    value = _summed(model, regression, _expected_curvature(regression, form), gradients[0], transpose(gradients[1]))
    y, (weight, centre) = _observed(model), map(regression.named, form)
    quantity, centred = Info(first, second), Relation(Expect(y), "=", centre)
    chain = Chain(quantity)
    chain.then("regression.product_rule", Total(weight * gradients[0] * transpose(Partial(centre, second))))
    slope = Relation(
        Partial(centre, second), "=", regression.named(regression.shortened(regression.slope(form[1]))) * gradients[1]
    )
    value = _with_design(model, chain.then("regression.gradient", value, "=", slope, gradient=slope)).last
    residual = Relation(Expect(y - centre), "=", S.Zero)
    opening = cite(
        "regression.information", centred, theorem="information.theorem_identity", hypotheses=[regular, residual],
        residual=Expect(y - centre),
    )  # fmt: skip
    statement = phrase("information.statement" if first == second else "information.cross", first=first, second=second)
    steps = (opening, *chain.steps)
    return in_names(model, "information", quantity, value, expand_names(value), statement, steps, conditions=conditions)


def concavity_steps(model: Declaration) -> list[Step]:
    """That the log-likelihood is concave, where all its parameters are coefficients of a linear predictor."""
    regression = by_chain_rule(model)
    if regression is None or not regression.linear or len(regression.coefficients) < len(model.params):
        return []
    if model.has_linked_parameters:
        return []
    concave = Concave(model.log_lik, regression.coefficients)
    if is_concave_in_predictor(model):
        return _negative_hessian_steps(model, regression, concave)
    return _log_concave_link_steps(regression, concave)


def is_concave_in_predictor(model: Declaration) -> bool:
    if (regression := by_chain_rule(model)) is None:
        return False
    curvature, facts = _curvature(model, regression), regression.facts
    return facts.nonnegative(curvature) and not may_have_a_pole(regression.unfolded(curvature), PREDICTOR, facts)


def _negative_hessian_steps(model: Declaration, regression: Regression, concave: Concave) -> list[Step]:
    weight, first = regression.named(_curvature(model, regression)), regression.coefficients[0]
    letter = model.unused("v", "u", "w").name
    direction = {p: model.unused(f"{letter}_{k}") for k, p in enumerate(regression.coefficients, 1)}
    for p in filter(is_matrix, direction):
        direction[p] = MatrixLetter(direction[p].name if len(direction) > 1 else letter, *p.shape)
    pairs = list(combinations_with_replacement(regression.coefficients, 2))
    blocks = (
        (1 if p == q else 2) * transpose(direction[p]) * Partial(model.log_lik, p, q) * direction[q] for p, q in pairs
    )
    form = Add(*map(scalar_of, blocks))
    line = Add(*(scalar_of(transpose(regression.gradient(p)) * direction[p]) for p in direction))
    # On a closed end of its set, an observation may carry no weight.
    strict = Facts(model, {**regression.facts.ranges, **model.domains}, {}).positive(_curvature(model, regression))
    positive, claim = Relation(weight, ">" if strict else ">=", S.Zero), Relation(form, "=", -Total(weight * line**2))
    if len(direction) == 1 and not is_matrix(first):
        claim = Relation(Partial(model.log_lik, first, first), "=", -Total(weight * regression.gradient(first) ** 2))
        step = say("regression.second_derivative", claim)
    else:
        step = say(
            "regression.hessian" if not any(map(is_matrix, direction)) else "matrix.quadratic_form",
            claim,
            direction=tuple(direction.values()),
        )
        for symbol in direction.values():
            step = step.ranging(symbol, REALS)
    key = "regression.strictly_concave" if strict else "regression.concave"
    steps = [
        step,
        say(key, concave, positive, _gradient(regression, first), positive=positive, name=regression.predictor),
    ]
    if regression.mean is None or mentions(_score_term(model, regression), [MEAN]):
        return steps
    return [signpost("regression.link_opening"), *_link_rows(regression, first), *steps]


def _score_term(model: Declaration, regression: Regression) -> Expr:
    return regression.log_density_in_predictor() if is_canonical(regression, model) else regression.log_density()


def _log_concave_link_steps(regression: Regression, concave: Concave) -> list[Step]:
    """For successes and failures whose chance is a distribution function with a log-concave density."""
    facts, link, first = regression.facts, regression.link, regression.coefficients[0]
    counts = as_line(factorise(MEAN * (1 - MEAN) * derivative(regression.log_density(), MEAN)), MEAN)
    if counts is None or mentions(regression.density, [PREDICTOR]) or mentions(counts.slope, [MEAN]):
        return []
    if not (facts.nonnegative(counts.at(S.Zero)) and facts.nonnegative(-expanded(counts.at(S.One)))):
        return []
    slope = derivative(link, PREDICTOR)
    ends = [link.xreplace({PREDICTOR: end}) for end in (S.NegativeInfinity, S.Infinity)]
    if ends not in ([0, 1], [1, 0]) or not facts.positive(slope := slope * (ends[1] - ends[0])):
        return []
    bend = factorise(derivative(derivative(log_of(slope, facts), PREDICTOR), PREDICTOR))
    if not facts.positive(-bend):
        return []
    density, squared = regression.named(slope), regression.gradient(first) * transpose(regression.gradient(first))
    value = Relation(Partial(log(density, evaluate=False), first, first), "=", regression.named(bend) * squared)
    rate = Relation(Partial(regression.mean, first), "=", (ends[1] - ends[0]) * density * regression.gradient(first))
    hypotheses = [rate, value, Relation(value.right, "<=", S.Zero)]
    terms = {"name": regression.mean, "predictor": regression.predictor, "density": density, "bend": value}
    return [
        cite("regression.log_concave", concave, theorem="regression.theorem_prekopa", hypotheses=hypotheses, **terms)
    ]


def names_of(model: Declaration) -> tuple[Named, ...]:
    """All that the model's proofs use, each after those in its definition."""
    regression = by_chain_rule(model)
    own = (regression.predictor, regression.mean) if regression else ()
    labels = {name.label for name in own if name is not None}
    given = [name for name in model.where.values() if name.label not in labels and name.body.args]
    inner = [name for name in given if regression and name in regression.predictor.atoms(Named)]
    return (*inner, *(name for name in own if name is not None), *(name for name in given if name not in inner))
