"""The log-likelihood of a mixture of K components, whose score and Hessian come from those of one component.

They are the identities of Fisher and Louis, so the algebra is the same at any K.
"""

from __future__ import annotations

from copy import copy
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from sympy import Expr, Mul, Symbol

from symlik.algebra.calculus import derivative
from symlik.fitting.formulas import nonsmooth_parameters, stable_log_density
from symlik.fitting.transforms import IntervalTransform
from symlik.numeric.array_evaluator import ArrayEvaluator
from symlik.numeric.data_columns import Sample, Vector
from symlik.numeric.matrix.sample_evaluator import SampleEvaluator
from symlik.proof.declaration import Declaration, once
from symlik.proof.derived_models import copy_model
from symlik.proof.families import FamilyLetter, Member
from symlik.proof.family_formulas import is_simplex


class Component(NamedTuple):
    model: Declaration
    """Of one component, with a symbol for each member that the label picks."""
    label: Symbol
    symbols: dict[Symbol, Symbol]
    """For each of the mixture's parameters and known families, apart from the weights."""
    weights: Symbol | None
    slopes: dict[Symbol, Expr]
    curvatures: dict[tuple[Symbol, Symbol], Expr]


@once
def component_of(model: Declaration) -> Component | None:
    """None unless one latent label picks every member, and the density is smooth in them."""
    if model.complete is None or len(model.latent) != 1 or model.previous or model.support_parameters:
        return None
    (label,), joint = model.latent, model.complete.density
    members = joint.atoms(Member)
    if (
        not members
        or any(member.indices != (label,) for member in members)
        or model.latent[label].symbols & model.varying
    ):
        return None
    shares = [
        m for m in Mul.make_args(joint) if m in members and m.letter in model.params and is_simplex(model, m.letter)
    ]
    weights, rest = (shares[0].letter, joint / shares[0]) if shares else (None, joint)
    symbols = {member.letter: Symbol(f"member {member.letter.name}") for member in rest.atoms(Member)}
    symbols |= {p: p for p in model.params if not isinstance(p, FamilyLetter)}
    if weights in symbols or model.params.keys() - {*symbols, weights}:
        return None
    params = {symbols[p]: domain for p, domain in model.params.items() if p != weights}
    if not params or any(d.discrete or d.constraint or d.symbols & model.params.keys() for d in params.values()):
        return None
    known = {symbols.get(s, s): domain for s, domain in model.known.items()} | {label: model.latent[label]}
    density = rest.xreplace({member: symbols[member.letter] for member in rest.atoms(Member)})
    one = copy_model(model, density=density, params=params, known=known, over={})
    if nonsmooth_parameters(one):
        return None
    slopes = {a: derivative(stable_log_density(one), a) for a in params}
    return Component(
        one, label, symbols, weights, slopes, {(a, b): derivative(slopes[a], b) for a in params for b in params}
    )


class MixtureSurface:
    """Its coordinates are unbounded: logarithms, logits, and the weights' log-odds against the last."""

    def __init__(self, model: Declaration, component: Component, sample: Sample) -> None:
        self.model, self.component, self.sample = model, component, sample
        arrays, point = ArrayEvaluator(model), sample.point({})
        low, high = arrays.ends(model.latent[component.label], point)
        self.labels, self.size = np.arange(low, high + 1), 0
        self.places: dict[Symbol, Any] = {}
        """The position of each parameter, in each component. The last weight has one past the end."""
        for p in sorted(model.params, key=lambda p: p == component.weights):
            count = len(self.labels) if isinstance(p, FamilyLetter) else 1
            self.places[p], self.size = self.size + np.arange(len(self.labels)) % count, self.size + count
        self.size -= component.weights is not None
        self.spans = {
            p: IntervalTransform(*arrays.ends(d, point)) for p, d in model.params.items() if p != component.weights
        }
        self.memberships: Vector | None = None
        """If they are given, the surface is that of the complete data, as in the M step of EM."""
        self._last: tuple[Vector, Any] | None = None

    def on(self, sample: Sample, memberships: Vector | None = None) -> MixtureSurface:
        found = copy(self)
        found.sample, found.memberships, found._last = sample, memberships, None
        return found

    def member(self, parameter: Symbol, u: Vector) -> tuple[Any, ...]:
        """Its value in each component, and the first two derivatives of that by its coordinate."""
        t, span = u[self.places[parameter], None], self.spans[parameter]
        return span.value_at(t), *span.rates(t)

    def log_weights(self, u: Vector) -> Vector:
        if self.component.weights is None:
            return np.zeros(len(self.labels))
        odds = np.append(u, 0.0)[self.places[self.component.weights]]
        return odds - np.logaddexp.reduce(odds)

    def terms(self, u: Vector) -> Vector:
        """The logarithm of the joint density, with a row for each component."""
        return self._at(u)[2]

    def value(self, u: Vector) -> float:
        terms = self.terms(u)
        rows = _log_sum(terms) if self.memberships is None else _weighted(self.memberships, terms).sum(axis=0)
        value = float(rows.sum() if self.sample.counts is None else rows @ self.sample.counts)
        return value if np.isfinite(value) else -np.inf

    def derivatives(self, u: Vector) -> tuple[Vector, Vector]:
        (arrays, point, terms), component = self._at(u), self.component
        counts = np.ones(self.sample.rows) if self.sample.counts is None else self.sample.counts
        shares = np.exp(terms - _log_sum(terms)) if self.memberships is None else self.memberships
        members, own = {p: self.member(p, u) for p in self.spans}, component.symbols
        plain = {p: arrays.value(component.slopes[own[p]], point) for p in members}
        slopes = {p: plain[p] * members[p][1] for p in members} | dict.fromkeys(self.places.keys() - members, 1.0)
        weighted = {p: _weighted(shares, slopes[p]) for p in self.places}
        scores, hessian = np.zeros((self.size + 1, self.sample.rows)), np.zeros((self.size + 1, self.size + 1))
        for p, places in self.places.items():
            scores[np.unique(places)] = weighted[p] if isinstance(p, FamilyLetter) else weighted[p].sum(axis=0)
        for p, q in product(self.places, repeat=2):
            bend: Any = slopes[p] * slopes[q] if self.memberships is None else 0.0
            if p in members and q in members:
                bend = bend + arrays.value(component.curvatures[own[p], own[q]], point) * (
                    members[p][1] * members[q][1]
                )
                bend = bend + plain[p] * members[p][2] if p == q else bend
            np.add.at(hessian, (self.places[p], self.places[q]), _weighted(shares, bend) @ counts)
        score = scores @ counts
        if self.memberships is None:
            hessian -= (scores * counts) @ scores.T
        if component.weights is not None:
            weights, places, total = (
                np.exp(self.log_weights(u)),
                self.places[component.weights],
                shares.sum(axis=0) @ counts,
            )
            score[places] -= total * weights
            hessian[np.ix_(places, places)] -= total * (np.diag(weights) - np.outer(weights, weights))
        return score[:-1], hessian[:-1, :-1]

    def _at(self, u: Vector) -> Any:
        if self._last is None or not np.array_equal(self._last[0], u):
            component, constants = self.component, self.sample.constants
            values = {own: constants[s][:, None] for s, own in component.symbols.items() if s in constants}
            values |= {component.symbols[p]: self.member(p, u)[0] for p in self.spans}
            arrays, point = (
                SampleEvaluator(component.model),
                self.sample.point(values | {component.label: self.labels[:, None]}),
            )
            terms = arrays.value(stable_log_density(component.model), point) + self.log_weights(u)[:, None]
            self._last = u.copy(), (arrays, point, np.broadcast_to(terms, (len(self.labels), self.sample.rows)))
        return self._last[1]


def _log_sum(terms: Vector) -> Vector:
    top = terms.max(axis=0)
    return top + np.log(np.exp(terms - top).sum(axis=0))


def _weighted(shares: Vector, values: Any) -> Vector:
    """Where a component has no share, its formulas may overflow."""
    found = shares * values
    return found if np.isfinite(found.sum()) else np.where(shares > 0, found, 0.0)
