"""Maximise over many samples at a time, by random search and then Newton's method.

This is the verifier's maximiser. The only other is in `fitting/`, which the checker calls too. They stay apart because
that one uses the engine's symbolic derivatives, which the verifier must not trust, and works on one long sample.
Here, candidates run along a new first axis.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
from sympy import Expr, Symbol

from symlik.numeric.array_evaluator import ArrayEvaluator
from symlik.numeric.float_helpers import finite_or_zero
from symlik.numeric.point import Point
from symlik.numeric.random_points import UniformGenerator, uniform_to_domain
from symlik.numeric.roots_and_modes import take_along_first_axis
from symlik.proof.claims import Relation
from symlik.proof.domain import REALS
from symlik.proof.named_functions import FunctionRole, is_named_function
from symlik.proof.nodes import Lik, LogLik, symbols_in

ParameterValues = dict[Symbol, Any]

_CANDIDATES = 64
_MOST_ENTRIES = 3_000_000


class BatchMaximiser:
    """For the greatest value of an objective over some symbols, the rest held where the point has them."""

    def __init__(
        self,
        floats: ArrayEvaluator,
        objective: Expr,
        symbols: Sequence[Symbol],
        point: Point,
        conditions: Sequence[Relation] = (),
        bound: bool = True,
    ) -> None:
        self.floats, self.objective, self.point, self.uniforms = floats, objective, point, UniformGenerator(7)
        model = floats.model
        self.symbols = [s for s in dict.fromkeys([*model.domains, *symbols]) if s in symbols]
        self.shape = np.broadcast_shapes(*((*np.shape(c)[:-1], 1) for c in point.sample.values()))
        # A parameter that was profiled out no longer has a value, so it bounds nothing.
        absent = frozenset(model.params) - symbols_in(objective) - set(symbols)
        self.sets = {s: d.without(absent) for s, d in model.params.items() if s not in absent and bound}
        # The likelihood itself is 0 outside the support, and a working objective takes no notice of it.
        waived = isinstance(objective, Lik | LogLik) or is_named_function(objective, FunctionRole.OBJECTIVE)
        self.support = {x: d.without(absent) for x, d in model.support.items() if bound and not waived and d.symbols}
        self.conditions = [c for c in conditions if not c.symbols.isdisjoint(symbols)]

    def is_feasible(self, place: ParameterValues) -> Any:
        point, permitted = self.point.moved(place), np.ones(self.shape, dtype=bool)
        for symbol, domain in self.sets.items():
            permitted = permitted & self.floats.contains(domain, point.values[symbol], point)
        for x, domain in self.support.items():
            permitted = permitted & self.floats.contains_sample(domain, x, point)
        return permitted

    def objective_at(self, place: ParameterValues) -> Any:
        """The objective, and minus infinity where it is undefined or the place is not allowed."""
        point, permitted = self.point.moved(place), self.is_feasible(place)
        for condition in self.conditions:
            permitted = permitted & self.floats.holds(condition, point)
        heights = self.floats.value(self.objective, point)
        heights = np.where(permitted & (heights < np.inf), heights, -np.inf)
        return np.broadcast_to(heights, np.broadcast_shapes(heights.shape, *map(np.shape, place.values())))

    def random_search(self, start: ParameterValues, rounds: int) -> tuple[ParameterValues, Any]:
        """The best place that random jumps of every length find, and its height."""
        best, top = {s: np.broadcast_to(start[s], self.shape) for s in self.symbols}, self.objective_at(start)
        for _ in range(rounds):
            best, top = self._better(best, top, self._candidates(best))
        return best, top

    def newton(self, best: ParameterValues, top: Any) -> tuple[ParameterValues, Any]:
        """Newton's method. The second result tells where it settled on a smooth maximum inside the sets."""
        count = len(self.symbols)
        unit, along_first_axis = np.eye(count), (-1,) + (1,) * len(self.shape)
        corners = [a * unit[j] + b * unit[k] for j, k, a, b in product(range(count), range(count), (1, -1), (1, -1))]
        moves, lengths = np.array(corners).T, (0.3 ** np.arange(6)).reshape(along_first_axis)
        for _ in range(25):
            steps = {s: 1e-4 * self.floats.step_scale(s, self.point.moved(best)) for s in self.symbols}
            around = {s: best[s] + steps[s] * moves[j].reshape(along_first_axis) for j, s in enumerate(self.symbols)}
            f = np.moveaxis(self.objective_at(around), 0, -1).reshape(*self.shape, count, count, 4)
            hessian = finite_or_zero((f[..., 1] + f[..., 2] - f[..., 0] - f[..., 3]) / 4)
            gradient = np.diagonal(f[..., 0] - f[..., 3], axis1=-2, axis2=-1) / 4
            curvatures, axes = np.linalg.eigh(hessian)
            along = np.einsum("...jk,...j->...k", axes, gradient) / np.abs(curvatures)
            move = np.einsum("...jk,...k->...j", axes, along)
            ahead = {s: best[s] + lengths * steps[s] * move[..., j] for j, s in enumerate(self.symbols)}
            before = top
            best, top = self._better(best, top, ahead)
            small = np.abs(move).max(axis=-1) < 1e-2
            if np.all(small | (top == before)):
                break
        definite = curvatures.min(axis=-1) > 1e-13 * (1 + np.abs(top))
        return best, small & definite & (curvatures.max(axis=-1) < 1e-5 * (self.point.size + np.abs(top)))

    def _better(self, best: ParameterValues, top: Any, candidates: ParameterValues) -> tuple[ParameterValues, Any]:
        heights = self.objective_at(candidates)
        winner = heights.argmax(axis=0)
        gains = take_along_first_axis(heights, winner) > top
        return {s: np.where(gains, take_along_first_axis(candidates[s], winner), best[s]) for s in best}, np.fmax(
            heights.max(axis=0), top
        )

    def _candidates(self, best: ParameterValues) -> ParameterValues:
        shape, candidates = (_CANDIDATES, *self.shape), dict[Symbol, Any]()
        length = 10 ** (6 * self.uniforms(*shape) - 5)
        # With many symbols, one far jump among them would spoil nearly every candidate.
        far = min(1, 3 / len(self.symbols))
        for symbol in self.symbols:
            domain, point = self.sets.get(symbol, REALS), self.point.moved({**best, **candidates})
            kind, share = self.uniforms(2, *shape)
            jump = length * (np.abs(best[symbol]) + 0.1) * (2 * share - 1)
            jump = np.sign(jump) * np.ceil(np.abs(jump)) if domain.integer else jump
            data = np.broadcast_to(point.sample[next(iter(self.floats.model.support))], (*self.shape[:-1], point.size))
            options = [
                (0.12 * far, uniform_to_domain(self.floats, domain, share, point, 3.0)),
                (0.15 * far, self.floats.value(domain.low, point)),
                (0.18 * far, self.floats.value(domain.high, point)),
                (0.22 * far, np.take_along_axis(data[None], (share * point.size).astype(int), axis=-1)),
                (0.22 + 0.5 * (1 - 1 / len(self.symbols)), best[symbol]),
            ]
            candidates[symbol] = best[symbol] + jump
            for upto, option in reversed(options):
                candidates[symbol] = np.where(kind < upto, option, candidates[symbol])
        return candidates


def numerical_maximiser(floats: ArrayEvaluator, point: Point, objective: Expr | None = None) -> ParameterValues:
    """The parameters that maximise the log-likelihood, or another objective; NaN with no smooth inner maximum."""
    objective = floats.model.log_lik if objective is None else objective
    key = numerical_maximiser, objective
    if key not in point.aggregates:
        symbols = floats.model.parameters_in(objective)
        search = BatchMaximiser(floats, objective, symbols, point)
        rounds = min(6, _MOST_ENTRIES // (_CANDIDATES * point.size * int(np.prod(search.shape))))
        best, settled = search.newton(*search.random_search({s: point.values[s] for s in symbols}, rounds))
        point.aggregates[key] = {s: np.where(settled, values, np.nan) for s, values in best.items()}
    return point.aggregates[key]
