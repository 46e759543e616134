"""Write a statistic in terms of the errors, which are the data less their mean."""

from __future__ import annotations

from typing import NamedTuple

from sympy import Basic, Expr, Mul, S, log

from symlik.algebra.logs import log_of
from symlik.algebra.matrix.normal_form import normal_form, simplify_matrix, with_stacked_rows
from symlik.algebra.matrix.products import columns_in, rows_in
from symlik.algebra.matrix.quadratics import as_quadratic
from symlik.algebra.rational import split_factors
from symlik.algebra.signs import facts_of
from symlik.laws import FAMILIES, Distribution
from symlik.moments.recognition import observation_law
from symlik.moments.statistic.aggregates import is_random
from symlik.moments.statistic.observation_lemmas import mean_lemma, variance_lemma
from symlik.proof.claims import Claim, HasDistribution, Relation
from symlik.proof.declaration import Declaration, once
from symlik.proof.domain import REALS
from symlik.proof.matrices import (
    DiagonalOf,
    Eye,
    MatrixLetter,
    MatrixOf,
    Stacked,
    Tr,
    inverse,
    is_matrix,
    scalar_and_factors,
    substitute_matrices,
    transpose,
)
from symlik.proof.nodes import Aggregate, Expect, Named, Total, Var, map_args, outermost
from symlik.proof.steps import Proof, Undecided


class Response(NamedTuple):
    """What is observed, or its logarithm if that is normal, with its mean and variance at one observation."""

    term: Expr
    mean: Expr
    variance: Expr
    law: Distribution | None
    """None unless it is normal."""
    lemmas: tuple[Proof, ...] = ()

    @property
    def claims(self) -> tuple[Claim, ...]:
        if self.law:
            return (HasDistribution(self.term, self.law),)
        return Relation(Expect(self.term), "=", self.mean), Relation(Var(self.term), "=", self.variance)


class Errors(NamedTuple):
    """A matrix with mean 0, in which the entries (i, a) and (j, b) have the covariance rows[i, j] columns[a, b]."""

    letter: MatrixLetter
    data: Expr
    mean: Expr
    rows: Expr
    columns: Expr
    response: Response
    name: Named

    @property
    def covariance(self) -> Expr | None:
        """Of errors that form one column."""
        return scalar_and_factors(self.columns)[0] * self.rows if columns_in(self.letter) == 1 else None

    def named(self, formula: Expr) -> Expr:
        return formula.xreplace({self.letter: self.name})


@once
def normal_law(model: Declaration) -> Distribution | None:
    """The law of the one observed variable, a scalar or a column, if it is normal."""
    (x, support), *others = model.support.items()
    if others or model.previous or support != REALS:
        return None
    if not is_matrix(x):
        law = observation_law(model)
        return law if law and law.name == "normal" else None
    form = as_quadratic(model, log_of(model.density, facts_of(model)), x) if columns_in(x) == 1 else None
    if form is None:
        return None
    return FAMILIES["normal"](form.solution(model), simplify_matrix(model, inverse(form.scale * form.left)))


@once
def response_of(model: Declaration, in_logarithms: bool = False) -> Response:
    x, *others = model.support
    if law := normal_law(model):
        return Response(x, S(law.mean), S(law.variance), law)
    if others or model.previous or is_matrix(x):
        raise Undecided("vectors.no_moments")
    if in_logarithms and (law := observation_law(model)) and law.name == "lognormal":
        return Response(log(x), law.arguments[0], law.arguments[1], FAMILIES["normal"](*law.arguments))
    mean, variance = mean_lemma(model, x), variance_lemma(model, x)
    if mean.value is None or variance.value is None:
        raise Undecided("distribution.infinite_part")
    return Response(x, mean.value, variance.value, None, (mean, variance))


def errors_for(model: Declaration, statistic: Expr) -> Errors:
    """Those of one observation, of the whole sample or, where each observation has its own design, of one sum."""
    response = response_of(model, statistic.has(*map(log, (x for x in model.support if not is_matrix(x)))))
    term, mean, variance = response[:3]
    if not is_matrix(term):
        variance *= Eye(1)
    if model.n == 1 or not any(is_random(model, part) for part in outermost(statistic, Aggregate)):
        data, centre = (part if is_matrix(term) else MatrixOf(1, 1, part) for part in (term, mean))
        return _errors(model, response, data, centre, variance, Eye(1))
    if model.varies(statistic):
        raise Undecided("statistic.loose", statistic=statistic)
    shared, own = split_factors(variance, model.varies)
    if is_matrix(own) or any(columns_in(x) != 1 for x in model.covariates):
        return _of_one_sum(model, response, statistic)
    rows = Eye(model.n) if own == 1 else DiagonalOf(own, model.n)
    centre = with_stacked_rows(model, Stacked(mean, model.n)) if mean != 0 else S.Zero
    return _errors(model, response, Stacked(term, model.n), centre, rows, shared)


def _errors(model: Declaration, response: Response, data: Expr, mean: Expr, rows: Expr, columns: Expr) -> Errors:
    letter = MatrixLetter("the errors", rows_in(data), columns_in(data))
    label = model.unused(*(("varepsilon", "e", "u") if columns_in(data) == 1 else ("U", "Z", "V"))).name
    return Errors(letter, data, mean, rows, columns, response, Named(label, data - mean))


def _of_one_sum(model: Declaration, response: Response, statistic: Expr) -> Errors:
    whole, *others = {part for part in outermost(normal_form(model, statistic), Aggregate) if is_random(model, part)}
    weight, word = scalar_and_factors(whole.body)
    if others or not isinstance(whole, Total) or word[-1:] != [response.term]:
        raise Undecided("vectors.not_polynomial", statistic=statistic)
    if is_random(model, factor := Mul(weight, *word[:-1])):
        raise Undecided("vectors.not_polynomial", statistic=statistic)
    mean = simplify_matrix(model, Total(factor * response.mean)) if response.mean != 0 else S.Zero
    spread = simplify_matrix(model, Total(factor * response.variance * transpose(factor)))
    return _errors(model, response, whole, mean, spread, Eye(1))


@once
def in_errors(model: Declaration, errors: Errors, expr: Expr) -> Expr:
    """The normal form, with the mean plus the errors' letter in place of the data."""
    return normal_form(model, _inserted(model, errors, expr))


def _inserted(model: Declaration, errors: Errors, expr: Basic) -> Expr:
    """Inner statistics go first, so that each is short before it is multiplied out."""
    if not is_random(model, expr):
        return expr
    if isinstance(expr, Named):
        return in_errors(model, errors, expr.body)
    if model.n == 1 and isinstance(expr, Aggregate):
        return _inserted(model, errors, expr.body) if is_matrix(expr) == is_matrix(expr.body) else _not_polynomial(expr)
    if isinstance(expr, Aggregate):
        return _for_data(model, errors, normal_form(model, map_args(expr, lambda e: _inside(model, errors, e))))
    if expr == errors.response.term and not isinstance(errors.data, Aggregate):
        return errors.mean + errors.letter if is_matrix(expr) else errors.response.mean + Tr(errors.letter)
    return (
        _rebuilt(expr, [_inserted(model, errors, part) for part in expr.args]) if expr.args else _not_polynomial(expr)
    )


def _inside(model: Declaration, errors: Errors, expr: Basic) -> Expr:
    if not model.varies(expr):
        return _inserted(model, errors, expr)
    return _rebuilt(expr, [_inside(model, errors, part) for part in expr.args]) if expr.args else expr


def _rebuilt(expr: Basic, parts: list[Expr]) -> Expr:
    """As `map_args`, where a part may have become the zero matrix."""
    if is_matrix(expr.args[0]) and parts[0] == 0:
        return substitute_matrices(expr.func(*expr.args[:1], *parts[1:]), {expr.args[0]: S.Zero})
    return expr.func(*parts)


def _for_data(model: Declaration, errors: Errors, expr: Basic) -> Expr:
    """In a normal form the data are stacked, or else scalars in sums of their first two powers."""
    if not is_random(model, expr):
        return expr
    data, term = errors.mean + errors.letter, errors.response.term
    if expr == errors.data:
        return data
    if not isinstance(expr, Aggregate):
        return map_args(expr, lambda part: _for_data(model, errors, part)) if expr.args else _not_polynomial(expr)
    weight, power = split_factors(expr.body, lambda factor: is_random(model, factor))
    if not isinstance(expr, Total) or is_matrix(term) or is_matrix(expr) or power not in (term, term**2):
        return _not_polynomial(expr)
    if power == term:
        return Tr(transpose(Stacked(weight, model.n)) * data)
    return Tr(transpose(data) * (1 if weight == 1 else DiagonalOf(weight, model.n)) * data)


def _not_polynomial(part: Basic) -> Expr:
    raise Undecided("vectors.not_polynomial", statistic=part)
