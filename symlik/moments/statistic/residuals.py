"""Sums of squared residuals of normal observations: scaled chi-squares, independent of the fitted coefficients."""

from __future__ import annotations

from dataclasses import dataclass

from sympy import Basic, Expr, S

from symlik.algebra.field import terms_of
from symlik.algebra.rational import coefficients, is_zero, split_factors, tidy
from symlik.algebra.signs import facts_of
from symlik.algebra.sums import normal
from symlik.moments.statistic.forms import (
    dummy_variable,
    in_monomials,
    is_random,
    random_parts,
    weight_and_core,
    without_determinants,
)
from symlik.moments.statistic.law import Law, established, with_independent_part
from symlik.moments.statistic.result import Result, Solver, Work
from symlik.moments.statistic.transform import Shape, gamma_kernel, gaussian_kernel, shape_of
from symlik.proof.claims import AllOf, Independent, Relation
from symlik.proof.declaration import Declaration, once
from symlik.proof.nodes import Aggregate, Det, Estimate, Named, Total, mentions, rebuilt
from symlik.proof.steps import say


@dataclass(frozen=True)
class Regression:
    """The least-squares fit of a normal term on the features in which its mean is linear."""

    shape: Shape
    features: tuple[Expr, ...]
    scores: tuple[Expr, ...]
    """The weighted sum of each feature times the term. The fitted coefficients are functions of these."""
    squares: Expr
    """The weighted sum of the term's squares."""
    residual: Expr
    scale: Expr
    """The variance at weight 1."""


@once
def regression_of(model: Declaration, y: Expr) -> Regression | None:
    shape = shape_of(model, y)
    if shape is None or shape.kernel is not gaussian_kernel or shape.term != y:
        return None
    scale, spread = split_factors(shape.size, model.varies)
    groups: dict[Expr, Expr] = {}
    for term in terms_of(shape.shift):
        feature, coefficient = split_factors(term, model.has_params)
        groups[coefficient] = groups.get(coefficient, S.Zero) + feature
    offset = groups.pop(S.One, S.Zero)
    features = tuple(dict.fromkeys(split_factors(tidy(feature), model.varies)[1] for feature in groups.values()))
    if not features or any(map(model.varies, groups)):
        return None
    scores = tuple(normal(model, Total(feature * (y - offset) / spread)) for feature in features)
    gram = [[normal(model, Total(first * second / spread)) for second in features] for first in features]
    size = without_determinants(Det(*(entry for row in gram for entry in row)))
    if is_zero(size):
        return None
    # By the Schur complement, the bordered determinant over the Gram determinant is minus the explained part.
    bordered = [entry for row, score in zip(gram, scores, strict=True) for entry in (*row, score)]
    residual = (
        normal(model, Total((y - offset) ** 2 / spread)) + without_determinants(Det(*bordered, *scores, 0)) / size
    )
    squares = random_parts(model, normal(model, Total(y**2 / spread)))
    return Regression(shape, features, scores, squares[0], residual, scale) if len(squares) == 1 else None


@once
def _residual_law(model: Declaration, y: Expr, statistic: Expr, multiple: Expr) -> Law:
    fit, work, s = regression_of(model, y), Work(model), dummy_variable(model)
    assert fit is not None
    count, scale = S(len(fit.features)), tidy(multiple * fit.scale)
    work.cite(fit.shape.lemma)
    work.conditions.append(Relation(model.n, ">", count))
    work.add(say("statistic.normal_terms", statistic=y, mean=fit.shape.shift, spread=fit.shape.size))
    key = "statistic.fisher" if fit.features == (1,) else "statistic.cochran"
    apart = AllOf(tuple(Independent(statistic, score) for score in fit.scores))
    terms = {"features": fit.features, "scores": fit.scores, "freedom": model.n - count}
    work.add(say(key, apart, statistic=statistic, estimator=statistic / scale, **terms))
    density, support = gamma_kernel((model.n - count) / 2, 1 / (2 * scale), s, facts_of(model))
    return established(work, "statistic.rescaled", statistic, s, density, support)


class _Rewriter:
    """Puts the law's variable for each part of a statistic that holds the residual sum of squares."""

    def __init__(self, model: Declaration, fit: Regression) -> None:
        self.model, self.fit, self.variable = model, fit, dummy_variable(model)
        self.first: tuple[Expr, Expr] | None = None
        """What the variable stands for, and what multiple of the residual sum that is."""

    def holds_squares(self, expr: Basic) -> bool:
        return is_random(self.model, expr) and self.fit.squares in random_parts(self.model, normal(self.model, expr))

    def rewritten(self, node: Basic) -> Expr:
        if not is_random(self.model, node):
            return node
        if isinstance(node, Estimate):
            return self.rewritten(node.body)
        if not isinstance(node, Aggregate | Named):
            inner = rebuilt(node, self.rewritten)
            if not node.is_Add or not self.holds_squares(inner):
                return inner
        line = coefficients(in_monomials(self.model, node), [self.fit.squares])
        if not line or (1,) not in line or line.keys() - {(0,), (1,)} or is_random(self.model, line[1,]):
            return node if isinstance(node, Aggregate | Named) else inner
        unit = coefficients(self.fit.residual, [self.fit.squares]) or {}
        multiple = tidy(line[1,] / unit[1,])
        rest = line.get((0,), S.Zero) - multiple * unit.get((0,), S.Zero)
        exact = is_zero(rest)
        if not exact and not node.is_Add:
            return node
        if self.first is None:
            named = exact and facts_of(self.model).positive(multiple)
            self.first = (node, multiple) if named else (self.fit.residual, S.One)
        return multiple / self.first[1] * self.variable + (0 if exact else tidy(rest))


def by_residuals(model: Declaration, statistic: Expr, solve: Solver) -> Result | None:
    sums = random_parts(model, in_monomials(model, statistic))
    cores = list(dict.fromkeys(weight_and_core(model, part.body)[1] for part in sums))
    y = next((core for core in cores if core**2 in cores), None)
    if y is None or len(cores) != 2 or not all(isinstance(part, Total) for part in sums):
        return None
    if (fit := regression_of(model, y)) is None:
        return None
    rewriter = _Rewriter(model, fit)
    form = rewriter.rewritten(statistic)
    # Only a score that is one sum is, by itself, independent of the residuals.
    fitted = [parts[0] for score in fit.scores if len(parts := random_parts(model, score)) == 1]
    if rewriter.first is None or not mentions(form, [rewriter.variable]):
        return None
    if any(part not in fitted for part in random_parts(model, in_monomials(model, form))):
        return None
    return with_independent_part(Work(model), statistic, _residual_law(model, y, *rewriter.first), form, solve)
