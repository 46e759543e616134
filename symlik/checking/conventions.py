"""Names with two usual meanings, between which the other sides of a statement decide."""

from __future__ import annotations

from itertools import pairwise
from typing import Any

from sympy import Expr, Integral, Sum

from symlik.proof.declaration import Declaration
from symlik.proof.nodes import Aggregate, Density, Lik, LogLik, Maximiser, Moment, mle_of, outermost, taken_at
from symlik.reader.reading import Reading
from symlik.reader.scan import Tok


def as_meant(reading: Reading, written: list[list[Tok]], sides: list[Any]) -> list[Any]:
    """f(x) is the whole sample's density, and SE is taken at the MLE, where the statement is about the sample."""
    model = reading.vocabulary.model
    meant = [
        _other_meaning(reading, tokens, side) if isinstance(side, Expr) else side
        for tokens, side in zip(written, sides, strict=True)
    ]
    formulas = [(new, old) for new, old in zip(meant, sides, strict=True) if isinstance(old, Expr)]
    about_the_sample = any(new == old and _is_of_the_sample(model, old) for new, old in formulas)
    return meant if about_the_sample and not any(model.varies(new) for new, _ in formulas) else sides


def _other_meaning(reading: Reading, tokens: list[Tok], side: Expr) -> Expr:
    model, find = reading.vocabulary.model, reading.vocabulary.find
    if any(token.text == "SE" for token in tokens) and not side.is_Matrix:
        return taken_at(side, {p: mle_of(p) for p in model.params})
    if model.n == 1 or any(b.kind == "SUB" and find(a.text) in model.support for a, b in pairwise(tokens)):
        return side
    count = len(model.support)
    loose = (part for part in outermost(side, (Density, Aggregate, Moment, Integral, Sum)) if isinstance(part, Density))
    return side.xreplace({f: Lik(*f.args[count:]) for f in loose if f.args[:count] == tuple(model.support)})


def _is_of_the_sample(model: Declaration, side: Expr) -> bool:
    kinds = (Aggregate, Lik, LogLik, Maximiser)
    return any(isinstance(part, kinds) for part in outermost(side, (Moment, *kinds)))
