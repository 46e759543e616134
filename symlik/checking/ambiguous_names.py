"""Choose between the two usual meanings of a name, such as f(x), from the other sides of its statement."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import pairwise
from typing import Any

from sympy import Basic, Eq, Expr, Integral, Sum, Symbol, log

from symlik.checking.likelihood_equations import without_idle_at
from symlik.proof.declaration import Declaration
from symlik.proof.nodes import (
    Aggregate,
    At,
    Density,
    Lik,
    LogLik,
    Maximiser,
    Moment,
    Partial,
    Prob,
    Prod,
    evaluated_at,
    is_one_formula,
    mentions,
    mle_of,
    outermost,
)
from symlik.reader import ReadError
from symlik.reader.parsed_text import ParsedText
from symlik.reader.tokens import Token, has_index_subscript

_LIKELIHOODS = frozenset(["L", "calL", "ell", "l", "LL", "S", "U"])


def disambiguate(parsed: ParsedText, written: list[list[Token]], sides: list[Any]) -> list[Any]:
    """The sides, each in the sense that the others call for. One that stays in doubt becomes a `ReadError`."""
    places = [place for place, side in enumerate(sides) if is_one_formula(side)]
    tokens, formulas = [written[place] for place in places], [sides[place] for place in places]
    for convention in (_hats_as_variables, _density_as_joint, _likelihood_as_single, _refuse_ambiguous_moments):
        formulas = convention(parsed, tokens, formulas)
    meant = dict(zip(places, formulas, strict=True))
    return [meant.get(place, side) for place, side in enumerate(sides)]


def _hats_as_variables(parsed: ParsedText, written: list[list[Token]], sides: list[Expr]) -> list[Expr]:
    """In a derivative by the estimate, the hat may only name the variable, as the other sides show."""
    model = parsed.vocabulary.model
    by_estimate = [_is_by_an_estimate(tokens) for tokens in written]
    others = [side for side, marked in zip(sides, by_estimate, strict=True) if not marked]
    plain = [p for p in model.params if any(mentions(side, {p}) for side in others)]
    unhatted = [p for p in plain if not any(side.has(mle_of(p)) for side in others)]
    derivatives = [part for side in sides for part in outermost(side, Partial)]
    formulas = [side for side in others if side != 0]
    # At the estimate a first derivative is 0, as any multiple of it is, so its formula is held to every value.
    spelled_out = (
        len(derivative.args) == 2 and side.has(mle_of(derivative.args[1]))
        for side in formulas
        for derivative in derivatives
    )
    if any(by_estimate) and formulas and all(spelled_out):
        return [_as_variables(side, model.params) for side in sides]
    return (
        [_as_variables(side, unhatted) if side.has(Partial) else side for side in sides] if any(by_estimate) else sides
    )


def _as_variables(side: Expr, params: Iterable[Symbol]) -> Expr:
    """With these parameters in place of their estimates."""
    side = side.xreplace({mle_of(p): p for p in params})
    return without_idle_at(side)


def _is_by_an_estimate(tokens: list[Token]) -> bool:
    shown = [token for token in tokens if token.text != "{"]
    return any(sign.text in ("partial", "d") and mark.text == "hat" for sign, mark in pairwise(shown))


def _density_as_joint(parsed: ParsedText, written: list[list[Token]], sides: list[Expr]) -> list[Expr]:
    """f(x) is the whole sample's density, and SE is taken at the MLE, where the statement is about the sample."""
    model = parsed.vocabulary.model
    meant = [_whole_sample_form(parsed, tokens, side) for tokens, side in zip(written, sides, strict=True)]
    about_the_sample = any(new == old and _is_of_the_sample(old) for new, old in zip(meant, sides, strict=True))
    return meant if about_the_sample and not any(map(model.varies, meant)) else sides


def _whole_sample_form(parsed: ParsedText, tokens: list[Token], side: Expr) -> Expr:
    model, count = parsed.vocabulary.model, len(parsed.vocabulary.model.support)
    if any(token.text == "SE" for token in tokens):
        return evaluated_at(side, {p: mle_of(p) for p in model.params})
    # Some write L(theta; x_i) for the likelihood of all the x_i.
    names_likelihood = any(token.text in _LIKELIHOODS for token in tokens) and _names_the_data(parsed, tokens)
    if model.n == 1 or (_has_index(parsed, tokens) and not names_likelihood):
        return side
    loose = list(outermost(side, (Density, Aggregate, Moment, Integral, Sum)))
    joint = [f for f in loose if isinstance(f, Density) and f.args[:count] == tuple(model.support)]
    others = [f for f in outermost(side, (At, Aggregate, Moment, Integral, Sum)) if _is_a_density(model, f)]
    return side.xreplace({f: Lik(*f.args[count:]) for f in joint} | {f: Prod(f) for f in others})


def _is_a_density(model: Declaration, part: Basic) -> bool:
    """A marginal density, or P(X = x)."""
    if isinstance(part, At):
        return isinstance(part.body, Prob) and isinstance(part.body.body, Eq) and part.args[2] in model.support
    return isinstance(part, Integral | Sum) and isinstance(part.function, Density) and model.varies(part)


def _is_of_the_sample(side: Expr) -> bool:
    kinds = (Aggregate, Lik, LogLik, Maximiser)
    return any(isinstance(part, kinds) for part in outermost(side, (Moment, *kinds)))


def _likelihood_as_single(parsed: ParsedText, written: list[list[Token]], sides: list[Expr]) -> list[Expr]:
    """l(theta; x) is about one observation where the other sides are about a plain x, and not about the sample."""
    model = parsed.vocabulary.model
    if model.n == 1 or not any(map(model.varies, sides)) or any(side.has(Aggregate, model.n) for side in sides):
        return sides
    if any(_has_index(parsed, tokens) for tokens in written):
        return sides
    meant = []
    for tokens, side in zip(written, sides, strict=True):
        densities = {part: Density(*model.support, *part.args) for part in outermost(side, (Lik, LogLik))}
        terms = {part: log(f, evaluate=False) if isinstance(part, LogLik) else f for part, f in densities.items()}
        meant.append(side.xreplace(terms) if _names_the_data(parsed, tokens) else side)
    return meant


def _refuse_ambiguous_moments(parsed: ParsedText, written: list[list[Token]], sides: list[Expr]) -> list[Any]:
    """E[X] is taken at fixed parameters, but beside a formula in the prior's constants it may average over them."""
    model = parsed.vocabulary.model
    constants = model.known.keys() - model.distribution_symbols
    if (
        "marginal" in parsed.vocabulary.conventions
        or not parsed.vocabulary.posterior
        or not any(mentions(s, constants) and not model.depends_on_parameters(s) for s in sides)
    ):
        return sides
    problem = "this moment may be under the sampling model or under the prior too"
    return [
        ReadError(problem, tokens[0].start, text=parsed.text) if tokens and _may_be_marginal(tokens, side) else side
        for tokens, side in zip(written, sides, strict=True)
    ]


def _may_be_marginal(tokens: list[Token], side: Expr) -> bool:
    is_bare = all(token.kind not in ("SEPARATOR", "BAR") for token in tokens)
    return isinstance(side, Moment) or (isinstance(side, Density) and is_bare)


def _has_index(parsed: ParsedText, tokens: list[Token]) -> bool:
    column, support = parsed.vocabulary.column, parsed.vocabulary.model.support
    on_a_function = has_index_subscript(tokens)
    on_a_function &= not any(token.kind == "OPERATOR" and token.text in ("sum", "prod") for token in tokens)
    return on_a_function or any(b.kind == "SUB" and column(a.text) in support for a, b in pairwise(tokens))


def _names_the_data(parsed: ParsedText, tokens: list[Token]) -> bool:
    """Whether an observed variable stands in a list of arguments."""
    column, support = parsed.vocabulary.column, parsed.vocabulary.model.support
    return any(token.kind == "SEPARATOR" for token in tokens) and any(column(t.text) in support for t in tokens)
