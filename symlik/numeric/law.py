"""The law of an observation, and samples from it, computed from the density alone."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from functools import lru_cache, partial
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from sympy import Expr, Function, Mul, Symbol

from symlik.numeric.arrays import Arrays
from symlik.numeric.draws import Uniforms, place_in
from symlik.numeric.evaluator import NotEvaluable
from symlik.numeric.landmarks import Function as Curve
from symlik.numeric.landmarks import Stretch, switches
from symlik.numeric.point import Point
from symlik.numeric.quadrature import STEP, Grid, Rule, lay_grid, listed_grid
from symlik.proof.declaration import Declaration
from symlik.proof.nodes import symbols_in

MOST_NODES = 6_000_000
_NODES_PER_STEP = 24
# A marginal only guides where nodes are laid, so it can be rough.
_MARGINAL_STEP = 0.25

Values = Mapping[Symbol, Any]


class TooLarge(NotEvaluable):
    """A rule would need more nodes than is reasonable."""


class Atoms(NamedTuple):
    """A law as weighted points, which run along the first axis: E g(X) is `rule.integrate(g(nodes))`."""

    nodes: dict[Symbol, Any]
    rule: Rule


class Law:
    """Of one observation, given `values`: parameters, knowns and, if it has them, covariates, index and past.

    Values may be arrays, which makes this a batch of laws. Callers set `numpy.errstate`.
    """

    def __init__(self, model: Declaration, values: Values, most_nodes: int = MOST_NODES) -> None:
        self.model, self.arrays, self.most_nodes = model, Arrays(model), most_nodes
        self.variables = [symbol for symbol in model.domains if symbol in model.support]
        self.values = {s: value for s, value in values.items() if s in model.law_symbols and s not in model.support}
        self.batch = _shape(self.values)
        self._anchors: dict[Symbol, Any] = {}
        self.groups = self._independent_groups() if len(self.variables) > 1 else [self.variables]

    def log_density(self, observed: Values) -> Any:
        """The logarithm of the density's size. The support is not consulted."""
        return self.arrays.log_and_sign(self.model.density, Point({**self.values, **observed}, {}, 1))[0]

    def atoms(self, kinks: Sequence[Curve] = (), step: float = STEP) -> Atoms:
        """A quadrature rule whose weights hold the density.

        `kinks` are functions of a mapping from the observed variables to values. The rule is split where they change
        sign, which suits it to integrands with a kink or a pole there.
        """
        nodes: dict[Symbol, Any] = {}
        rule = Rule(1.0, 1.0, np.inf)
        if sum(not domain.discrete for domain in self.model.support.values()) > 2:
            step = max(step, 2 * STEP)
        for done, x in enumerate(self.variables):
            grid = self._grid(x, nodes, step, kinks, ndim=len(self.batch) + done)
            if np.size(rule.weights) * len(grid.nodes) > self.most_nodes:
                raise TooLarge("a rule for all the observed variables")
            nodes[x], rule = grid.nodes, rule.nesting(grid.rule)
        size, sign = self.arrays.log_and_sign(self.model.density, Point({**self.values, **nodes}, {}, 1))
        rule = rule.scaled(sign * np.exp(size))
        shape = np.broadcast_shapes(rule.weights.shape, self.batch)

        def flat(values: Any) -> Any:
            return np.broadcast_to(values, shape).reshape(-1, *shape[len(self.variables) :])

        return Atoms({x: flat(values) for x, values in nodes.items()}, rule.mapped(flat))

    def draw(self, uniforms: Sequence[Any], weighted: bool = False) -> tuple[dict[Symbol, Any], Any]:
        """Observations from uniform numbers, an array for each of `variables`, by inverting tables of the law.

        The second result is the logarithm of the density over that of the tables. It is close to 0, and as a weight
        it removes the tables' error. A caller that says it is `weighted` gets fewer and rougher tables.
        """
        drawn: dict[Symbol, Any] = {}
        log_table = 0.0
        for x, u in zip(self.variables, uniforms, strict=True):
            group = self._group(x)
            given, members = {y: drawn[y] for y in group if y in drawn}, None
            if (
                weighted
                and len(given) == math.prod(self.batch) == 1
                and not given.keys() & self.model.support[x].symbols
            ):
                ((y, values),) = given.items()
                shared, members = np.unique(_rounded(values), return_inverse=True)
                given, members = {y: shared[:, None]}, members.reshape(values.shape)
            tables = math.prod(_shape({**self.values, **given}))
            step = STEP if x != group[-1] else STEP / 16 if tables <= 16 else STEP / 2 if tables <= 256 else STEP
            grid = self._grid(x, given, step, ndim=u.ndim)
            drawn[x], log_height = _inverted(grid, u, self.model.support[x].discrete, members)
            log_table = log_table + log_height
        return drawn, self.log_density(drawn) - log_table

    def _group(self, x: Symbol) -> list[Symbol]:
        return next(group for group in self.groups if x in group)

    def _independent_groups(self) -> list[list[Symbol]]:
        """Two variables are apart if their sets are, and the log-density is additive in them at a few points."""
        trials = Uniforms()(2, len(self.variables), 6, *(1,) * len(self.batch))
        first: dict[Symbol, Any] = {}
        second: dict[Symbol, Any] = {}
        for observed, shares in zip((first, second), trials, strict=True):
            for x, u in zip(self.variables, shares, strict=True):
                observed[x] = place_in(self.arrays, self.model.support[x], u, Point({**self.values, **observed}, {}, 1))
        self._anchors = {x: values[0] for x, values in first.items()}
        groups, base = [[x] for x in self.variables], self.log_density(first)
        alone = {x: self.log_density({**first, x: second[x]}) for x in self.variables}
        for x, y in combinations(self.variables, 2):
            mixed = self.log_density({**first, x: second[x], y: second[y]}) + base - alone[x] - alone[y]
            if x in self.model.support[y].symbols or not np.all(np.abs(mixed) < 1e-10 * (1 + np.abs(base))):
                joined = [z for z in self.variables if any(z in g and (x in g or y in g) for g in groups)]
                groups = [group for group in groups if group[0] not in joined] + [joined]
        return groups

    def _grid(self, x: Symbol, earlier: Values, step: float, kinks: Sequence[Curve] = (), ndim: int = 0) -> Grid:
        """Nodes for one variable given those before it, with the later ones that depend on it integrated out."""
        group, domain = self._group(x), self.model.support[x]
        later = group[group.index(x) + 1 :]
        held = {**self._anchors, **{y: values for y, values in earlier.items() if y in group}}
        around = {**held, **earlier} if kinks else held
        batch = _shape({**self.values, **around})
        batch = (1,) * (ndim - len(batch)) + batch
        length = len(domain.values) if domain.values else 16 if domain.integer else _NODES_PER_STEP / step
        if math.prod(batch) * length > self.most_nodes:
            raise TooLarge("a rule for variables that depend on one another")

        def at(values: Any) -> Point:
            return Point({**self.values, **held, x: values}, {}, 1)

        def log_size(values: Any) -> Any:
            if not later:
                return self.log_density({**held, x: values})
            inner = self._grid(later[0], {**held, x: values}, _MARGINAL_STEP, ndim=values.ndim)
            top = inner.log_sizes.max(axis=0)
            total = inner.rule.scaled(np.exp(inner.log_sizes - top)).weights.sum(axis=0)
            return np.where(top > -np.inf, top + np.log(total), -np.inf)

        stretch = Stretch(self.arrays.value(domain.low, at(None)), self.arrays.value(domain.high, at(None)), batch)
        if domain.values is not None:
            return listed_grid(log_size, stretch.spread(stretch.upright([float(v) for v in domain.values])))

        def own(parts: Sequence[Expr]) -> list[Expr]:
            return [part for part in parts if x in symbols_in(part) and symbols_in(part).isdisjoint(later)]

        ends = [self.model.support[y].high - self.model.support[y].low for y in later]
        corners = own([*switches(self.model.density), *(found for end in ends for found in (end, *switches(end)))])
        cuts = [partial(lambda e, values: self.arrays.value(e, at(values)), corner) for corner in corners]
        cuts += [partial(lambda kink, values: kink({**around, x: values}), kink) for kink in kinks]
        terms = own(_components(self.model.density))
        bumps = [partial(lambda e, values: self.arrays.log_and_sign(e, at(values))[0], term) for term in terms]
        return lay_grid(log_size, stretch, domain.integer, kinks=cuts, bumps=bumps, step=step)


def samples_from(model: Declaration, point: Point, uniforms: Any, weighted: bool = False) -> tuple[Point, Any]:
    """Samples from uniform numbers of shape `(observed variables, count, size)`, and each one's log-weight.

    See `simulate` for the point and `Law.draw` for the weights.
    """
    _, count, size = uniforms.shape
    fixed = {s: np.asarray(point.sample[s], dtype=float) for s in model.covariates}
    fixed[model.index] = np.arange(1.0, size + 1)
    past = {u: np.asarray(point.sample[u], dtype=float)[..., :1] for u in model.previous.values()}
    values = {**point.values, model.n: np.float64(size)}
    linked = len(Law(model, {**values, **fixed, **past}).groups) < len(model.support)
    # A table for each observation of each sample is large, so those are made a position at a time.
    width = 1 if past or (linked and not (weighted and can_pool(model))) else size if model.identical else 256
    blocks, log_weights = [], np.zeros((count, 1))
    for start in range(0, size, width):
        here = slice(start, start + width)
        law = Law(model, {**values, **{s: column[..., here] for s, column in fixed.items()}, **past})
        drawn, log_ratios = law.draw(uniforms[:, :, here], weighted)
        blocks.append({**drawn, **{u: np.broadcast_to(before, (count, 1)) for u, before in past.items()}})
        past = {u: drawn[x] for x, u in model.previous.items()}
        log_weights += log_ratios.sum(axis=1, keepdims=True)
    sample = {s: np.concatenate([block[s] for block in blocks], axis=1) for s in blocks[0]}
    return Point({s: v for s, v in values.items() if s not in model.varying}, {**sample, **fixed}, size), log_weights


def simulate(model: Declaration, point: Point, count: int, seed: int = 0) -> Point:
    """`count` samples of `point.size` observations from the model, for `Arrays`: each column is `(count, size)`.

    `point.values` gives parameters and knowns as floats. `point.sample` gives the covariates' columns and, for each
    `previous` symbol, a column whose first entry starts the chain.
    """
    with np.errstate(all="ignore"):
        return samples_from(model, point, Uniforms(seed)(len(model.support), count, point.size))[0]


def can_pool(model: Declaration) -> bool:
    """Whether weighted draws of the second of two observed variables can share their tables."""
    apart = all(domain.symbols.isdisjoint(model.support) for domain in model.support.values())
    return model.identical and apart and len(model.support) == 2


def _rounded(values: Any) -> Any:
    """To six binary digits, which leaves small counts as they are."""
    mantissa, exponent = np.frexp(values)
    return np.ldexp(np.trunc(64 * mantissa) / 64, exponent)


def _shape(values: Values) -> tuple[int, ...]:
    return np.broadcast_shapes(*map(np.shape, values.values()))


@lru_cache(maxsize=256)
def _components(density: Expr) -> list[Expr]:
    """The density with one term kept of a sum in it: each part of a mixture may have a narrow peak of its own."""
    found = []
    for factor in (factor for factor in Mul.make_args(density) if factor.is_Add):
        for term in factor.args:
            if any(isinstance(f, Function) or (f.is_Pow and not f.base.is_Symbol) for f in Mul.make_args(term)):
                found += [Mul(*(term if f is factor else f for f in Mul.make_args(density))), *_components(term)]
    return found


def _inverted(grid: Grid, u: Any, discrete: bool, members: Any = None) -> tuple[Any, Any]:
    """The quantiles of a table, which is flat between its nodes, and the logarithm of its height there.

    `members` says which table of the batch each uniform number goes to, if not the one that it lines up with.
    """
    heights = np.exp(grid.log_sizes - grid.log_sizes.max(axis=0))
    nodes, masses = grid.nodes, np.nan_to_num(grid.rule.scaled(heights).weights)
    if not discrete:
        widths = np.diff(nodes, axis=0)
        masses = (masses[:-1] + masses[1:]) / 2 * (widths > 0)
        heights = masses / widths
    total = masses.sum(axis=0)
    if not np.all(total > 0):
        raise NotEvaluable("a law with no mass")
    # Shifting each table by its number lets one search serve the whole batch.
    length, numbers = len(masses), np.arange(total.size).reshape(total.shape)
    levels = (masses.cumsum(axis=0) / total + numbers).reshape(length, -1)
    members = numbers if members is None else members
    total = total.ravel()[members]
    cell = np.searchsorted(levels.T.ravel(), u + members) - members * length
    where = np.clip(cell, 0, length - 1), np.broadcast_to(members, cell.shape)

    def read(table: Any) -> Any:
        return np.broadcast_to(table, masses.shape).reshape(length, -1)[where]

    log_height = np.log(read(heights) / total)
    if discrete:
        chosen = read(nodes)
        return np.where(read(grid.rule.weights) == 1, chosen, np.round(chosen)), log_height
    unused = np.clip((levels[where] - members - u) * total / read(masses), 1e-9, 1 - 1e-9)
    return read(nodes[1:]) - unused * read(widths), log_height
