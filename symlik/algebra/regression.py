"""The structure of a regression: a predictor, the mean that it determines, and the log-density in terms of each."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

from sympy import Add, Basic, Expr, Piecewise, S, Symbol, log

from symlik.algebra.calculus import derivative
from symlik.algebra.linear_predictor import (
    in_mean,
    join_exponentials,
    linear_parts,
    linear_predictors,
    solve_link,
    with_predictor,
)
from symlik.algebra.logs import combine_logs, log_of, split_powers
from symlik.algebra.rational import as_line, expanded, factorise, is_zero, length, shortest, split_factors
from symlik.algebra.signs import Facts, eval_indicators, facts_of
from symlik.algebra.smoothness import JUMPS, KINKS, is_smooth_in
from symlik.construct import substitute
from symlik.proof.declaration import Declaration, once
from symlik.proof.domain import POSITIVE, REALS, Domain
from symlik.proof.matrices import Tr, has_matrices, is_matrix
from symlik.proof.nodes import (
    Aggregate,
    Named,
    contains_node,
    expand_names,
    map_args,
    mentions,
    outermost,
    symbols_in,
)
from symlik.proof.special_functions import with_normal_cdf

PREDICTOR, MEAN = Symbol("the predictor"), Symbol("the mean")
"""They stand for the two names in the algebra, where a name has to be a symbol."""

_LONGEST_DENSITY = 400


@dataclass(frozen=True, eq=False)
class Regression:
    """Its formulas are in `PREDICTOR` and `MEAN`, until `named` writes them for a proof."""

    predictor: Named
    coefficients: tuple[Symbol, ...]
    """The parameters that enter the density through the predictor, and in no other way."""
    linear: bool
    mean: Named | None
    """A function of the predictor through which it enters the density: a mean or a probability."""
    link: Expr
    """That function, or else the predictor itself."""
    density: Expr
    """In the mean, if there is one."""
    facts: Facts

    def named(self, formula: Expr) -> Expr:
        return substitute(formula, {PREDICTOR: self.predictor, MEAN: self.mean or MEAN})

    def unfolded(self, formula: Expr) -> Expr:
        return substitute(formula, {MEAN: self.link})

    def gradient(self, coefficient: Symbol) -> Expr:
        if has_matrices(self.predictor):
            from symlik.algebra.matrix.differentials import gradient

            return gradient(self.facts.model, expand_names(self.predictor), coefficient)
        return derivative(self.predictor.body, coefficient)

    def shortened(self, formula: Expr) -> Expr:
        """The shortest form that is found, in the mean where that helps."""
        whole = join_exponentials(self.unfolded(formula))
        forms = [self.facts.orient_signs(factorise(form)) for form in (formula, whole)]
        if self.mean is not None and (link := solve_link(self.link, MEAN, [PREDICTOR], self.facts)):
            forms.insert(0, in_mean(whole, link, self.facts))
        return shortest(*forms)

    def slope(self, formula: Expr) -> Expr:
        """The derivative by the predictor, by the chain rule."""
        return derivative(formula, PREDICTOR) + derivative(formula, MEAN) * self.link_slope

    @property
    def link_slope(self) -> Expr:
        return self.shortened(derivative(self.link, PREDICTOR))

    def log_density(self) -> Expr:
        return combine_logs(log_of(split_powers(self.density, self.facts), self.facts))

    def log_density_in_predictor(self) -> Expr:
        def lowest_logs(expr: Basic) -> Expr:
            if isinstance(expr, log) and mentions(expr, [PREDICTOR]):
                return log_of(self.facts.orient_signs(factorise(join_exponentials(expr.args[0]))), self.facts)
            return map_args(expr, lowest_logs)

        whole = lowest_logs(self.unfolded(self.log_density()))
        return shortest(whole, expanded(whole))

    def residual_form(self, observed: Symbol) -> tuple[Expr, Expr] | None:
        """The weight and the centre, if the derivative by the predictor is weight * (observed - centre)."""
        above, below = factorise(self.slope(self.log_density())).as_numer_denom()
        line = as_line(above, observed)
        if line is None or observed in symbols_in(below):
            return None
        return self.shortened(line.slope / below), self.shortened(line.root)


@once
def regression_of(model: Declaration) -> Regression | None:
    """The user's names are kept. A linear predictor and a mean that have none are given one."""
    fixed = model.varying - model.random
    if model.n == 1 or model.previous or len(model.support) > 1 or not mentions(model.density, fixed):
        return None
    if length(model.density) > _LONGEST_DENSITY or contains_node(model.density, Aggregate):
        return None
    return _through_scalars(model) if any(map(is_matrix, model.params)) else _regression(model)


def _through_scalars(model: Declaration) -> Regression | None:
    """A product x'b of two columns is taken for one covariate times one coefficient, and then put back."""
    from symlik.algebra.matrix.differentials import gradient

    if any(map(is_matrix, model.support)):
        return None
    facts, params, covariates = (
        facts_of(model),
        {p: d for p, d in model.params.items() if not is_matrix(p)},
        dict(model.covariates),
    )
    there, back, letters = dict[Expr, Expr](), dict[Expr, Expr](), dict[Symbol, Symbol]()
    for k, product in enumerate(dict.fromkeys(outermost(model.density, Tr))):
        held = model.parameters_in(product)
        if not held:
            continue
        if len(held) > 1 or held[0] in letters.values() or not is_matrix(held[0]) or held[0].shape[1] != 1:
            return None
        if (
            mentions(product, model.random)
            or not model.varies(product)
            or mentions(gradient(model, product, held[0]), held)
        ):
            return None
        z, b = Symbol(f"covariate {k}"), Symbol(f"coefficient {k}")
        covariates[z] = params[b] = POSITIVE if facts.positive(product) else REALS
        there[product], back[z], back[b], letters[b] = z * b, S.One, product, held[0]
    density, unused = model.density.xreplace(there), [p for p in model.params if is_matrix(p)]
    if mentions(density, unused):
        return None
    where = {s: name.xreplace(there) for s, name in model.where.items() if not is_matrix(name)}
    written = model.written and model.written.xreplace(there)
    known = model.known | {p: model.params[p] for p in unused}  # so that no name takes their letters
    scalars = replace(
        model, density=density, params=params, covariates=covariates, known=known, where=where, written=written
    )
    if (found := _regression(scalars, Add(*there.values()))) is None:
        return None
    for symbol in (PREDICTOR, MEAN):
        facts = facts.within(symbol, found.facts.range_of(symbol))
    coefficients = {letters.get(p, p) for p in found.coefficients}
    return (
        replace(
            found,
            predictor=found.predictor.xreplace(back),
            coefficients=tuple(p for p in model.params if p in coefficients),
            mean=found.mean and found.mean.xreplace(back),
            facts=facts,
        )
        if not mentions(found.density, back)
        else None
    )


def _regression(model: Declaration, *candidates: Expr) -> Regression | None:
    for predictor, linear in _predictors(model, *candidates):
        body = expand_names(predictor)
        coefficients = tuple(p for p in model.params if p in symbols_in(body))
        if not model.support_parameters.isdisjoint(coefficients) or any(model.params[p].discrete for p in coefficients):
            continue

        def put(formula: Expr, predictor: Named = predictor, body: Expr = body, linear: bool = linear) -> Expr:
            formula = with_normal_cdf(expand_names(formula.xreplace({predictor: PREDICTOR})))
            return with_predictor(join_exponentials(formula), body, model.params, PREDICTOR) if linear else formula

        written = model.written or model.density
        density = put(written)
        if mentions(density, coefficients) or not is_smooth_in(density, PREDICTOR) or body.has(*JUMPS, *KINKS):
            continue
        facts = facts_of(model).within(PREDICTOR, positive_range(body, facts_of(model)))
        for name in reversed(model.where.values()):
            link, in_name = put(name), put(written.xreplace({name: MEAN}))
            if link != PREDICTOR and _is_link(model, link) and not mentions(in_name, [PREDICTOR]):
                link = shortest(link, factorise(link))
                facts = facts.within(MEAN, positive_range(link, facts))
                return Regression(predictor, coefficients, linear, name, link, in_name, facts)
        return _with_own_mean(model, Regression(predictor, coefficients, linear, None, PREDICTOR, density, facts))
    return None


def _predictors(model: Declaration, *candidates: Expr) -> Iterator[tuple[Named, bool]]:
    """Each with whether it is linear in the parameters."""
    own = [
        name
        for name in model.where.values()
        if model.varies(name) and model.depends_on_parameters(name) and not mentions(name, model.random)
    ]
    linear = [name for name in own if linear_parts(expand_names(name), model.params)]
    yield from ((name, True) for name in reversed(linear))
    letter = model.unused("eta", "xi", "zeta").name
    found = sorted(dict.fromkeys(linear_predictors(model, join_exponentials(model.density))), key=_minus_signs)
    yield from ((Named(letter, body), True) for body in (*found, *candidates))
    yield from ((name, False) for name in own if name not in linear)


def _minus_signs(body: Expr) -> int:
    return sum(bool(term.as_coeff_Mul()[0].is_negative) for term in Add.make_args(body))


def _is_link(model: Declaration, link: Expr) -> bool:
    return mentions(link, [PREDICTOR]) and not mentions(link, {*model.params, *model.random})


def positive_range(formula: Expr, facts: Facts) -> Domain:
    if not facts.positive(formula):
        return REALS
    return Domain(S.Zero, S.One if facts.positive(factorise(1 - formula)) else S.Infinity, True, True)


def _with_own_mean(model: Declaration, plain: Regression) -> Regression:
    """Name the chance of a 1, or the mean of an exponential family."""
    ((y, domain),) = model.support.items()
    if domain.values == (0, 1):
        link = eval_indicators(plain.density.xreplace({y: S.One}))
        link, density = shortest(link, factorise(link)), MEAN**y * (1 - MEAN) ** (1 - y)
        if not is_zero(link + eval_indicators(plain.density.xreplace({y: S.Zero})) - 1):
            return plain
    elif not contains_node(plain.density, Piecewise) and (form := plain.residual_form(y)):
        share = split_factors(form[1], lambda factor: PREDICTOR in symbols_in(factor))[1]
        link, density = share if positive_range(share, plain.facts).high == 1 else form[1], plain.density
    else:
        return plain
    if link == PREDICTOR or not _is_link(model, link):
        return plain
    span = positive_range(link, plain.facts)
    letter = model.unused(*(("p", "pi") if span.high == 1 or domain.values == (0, 1) else ("mu", "lambda", "m")))
    mean, facts = Named(letter.name, plain.named(link)), plain.facts.within(MEAN, span)
    return Regression(plain.predictor, plain.coefficients, plain.linear, mean, link, density, facts)
