"""Plot a prior and its posterior, over a range found from their quantiles by quadrature."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from sympy import Expr, Symbol

from symlik.errors import NoResultError
from symlik.numeric.array_evaluator import ArrayEvaluator
from symlik.numeric.data_columns import constant_values, read_sample
from symlik.numeric.float_helpers import run_in_floats
from symlik.numeric.point import Point
from symlik.numeric.quadrature import STEP, quadrature_grid
from symlik.numeric.roots_and_modes import IntervalBatch
from symlik.numeric.user_values import by_name
from symlik.pictures.picture import BLUE, GREY, Label, Picture, axis_name, legend
from symlik.proof.declaration import Declaration
from symlik.proof.domain import Domain
from symlik.proof.nodes import symbols_in
from symlik.proof.steps import phrase

_POINTS = 500
_TAIL = 0.002


@dataclass(frozen=True)
class DensitySummary:
    """A density's whole mass, and four of its quantiles."""

    log_mass: float
    low: float
    first_quartile: float
    third_quartile: float
    high: float

    @property
    def window(self) -> tuple[float, float]:
        """All but the far tails, and less where they are heavy."""
        reach = 6 * (self.third_quartile - self.first_quartile) or np.inf
        return max(self.low, self.first_quartile - reach), min(self.high, self.third_quartile + reach)


@dataclass(frozen=True)
class NumericDensity:
    """A density, or a mass function, whose other symbols have their values at `point`."""

    model: Declaration
    density: Expr
    variable: Symbol
    domain: Domain
    point: Point

    def log_pdf(self, values: Any) -> Any:
        logarithm = ArrayEvaluator(self.model).log_and_sign(
            self.density, self.point.with_observation({self.variable: values})
        )[0]
        return np.broadcast_to(logarithm, np.broadcast_shapes(np.shape(logarithm), np.shape(values)))

    def pdf(self, values: Any, log_mass: float = 0.0) -> Any:
        return np.where(self.contains(values), np.exp(self.log_pdf(values) - log_mass), 0.0)

    def contains(self, values: Any) -> Any:
        return ArrayEvaluator(self.model).contains(self.domain, values, self.point)

    @property
    def ends(self) -> tuple[float, float]:
        low, high = map(np.asarray, ArrayEvaluator(self.model).ends(self.domain, self.point))
        return low.item(), high.item()

    def quantiles(self) -> DensitySummary | None:
        """None if the mass is not finite."""
        domain, interval = self.domain, IntervalBatch(np.float64(self.ends[0]), np.float64(self.ends[1]))
        grid = quadrature_grid(self.log_pdf, interval, domain.integer, listed=domain.float_values, step=STEP / 4)
        top = np.where(grid.rule.weights != 0, grid.log_sizes, -np.inf).max()
        masses = grid.rule.scaled(np.exp(grid.log_sizes - top))
        whole = masses.integrate(1.0)
        if whole.diverges or not whole.error < 0.01 * whole.value:
            return None
        shares = masses.weights.cumsum() / whole.value
        return DensitySummary(
            top + np.log(whole.value), *grid.nodes[np.searchsorted(shares, [_TAIL, 0.25, 0.75, 1 - _TAIL])]
        )

    def grid(self, low: float, high: float) -> Any:
        if self.domain.values is not None:
            return np.array([float(value) for value in self.domain.values if low <= value <= high])
        values = np.linspace(max(low, self.ends[0]), min(high, self.ends[1]), _POINTS)
        return np.unique(values.round()) if self.domain.integer else values


def prior_and_posterior(
    model: Declaration, prior: Expr, posterior: Expr, variable: Symbol, domain: Domain, values: Any
) -> Picture:
    """Both densities may lack their constants. `values` gives the data and every other symbol that they mention."""

    def work() -> Picture:
        point = _point(model, (symbols_in(prior) | symbols_in(posterior) | domain.symbols) - {variable}, values)
        return _overlay(*(NumericDensity(model, density, variable, domain, point) for density in (prior, posterior)))

    return run_in_floats(work)


def _point(model: Declaration, symbols: frozenset[Symbol], values: Any) -> Point:
    point = read_sample(model, values).point({}) if symbols & model.random else Point({}, {}, 0)
    missing = sorted(symbols - point.values.keys(), key=str)
    return point.moved(constant_values(missing, by_name(values)))


def _overlay(prior: NumericDensity, posterior: NumericDensity) -> Picture:
    model, before, after = prior.model, prior.quantiles(), posterior.quantiles()
    if after is None:
        raise NoResultError("the posterior has no finite mass at these values, so there is no density to draw")
    low, high = after.window
    width = high - low
    if before:
        # A vague prior must not squeeze the posterior into a line.
        low, high = np.clip(
            [min(low, before.window[0]), max(high, before.window[1])], low - 2 * width, high + 2 * width
        )
    grid = posterior.grid(low - 0.1 * width, high + 0.1 * width)
    posterior_density = posterior.pdf(grid, after.log_mass)
    peak = np.quantile(posterior_density[np.isfinite(posterior_density)], 1.0 if posterior.domain.discrete else 0.995)
    middle = np.array([(after.first_quartile + after.third_quartile) / 2])
    prior_density = prior.pdf(grid, before.log_mass if before else prior.log_pdf(middle)[0] - np.log(peak / 4))
    top = max(peak, np.quantile(prior_density[np.isfinite(prior_density)], 1.0 if posterior.domain.discrete else 0.97))

    def draw(axes: Axes, label: Label) -> None:
        discrete = posterior.domain.discrete
        shown = [
            np.where(curve.contains(grid), y, np.nan)
            for curve, y in ((prior, prior_density), (posterior, posterior_density))
        ]
        name = label("prior" if before else "improper_prior")
        axes.plot(grid, shown[0], "s" if discrete else "--", color=GREY, markersize=4, fillstyle="none", label=name)
        axes.plot(grid, shown[1], "o" if discrete else "-", color=BLUE, markersize=4, label=label("posterior"))
        if not discrete:
            axes.fill_between(grid, shown[1], color=BLUE, alpha=0.18, linewidth=0)
        name = label("probability" if discrete else "density")
        axes.set(xlabel=axis_name(model, prior.variable), ylabel=name, ylim=(0, 1.1 * top), xmargin=0.03 * discrete)
        legend(axes)

    return Picture(model, phrase("pictures.bayes" if before else "pictures.improper", parameter=prior.variable), draw)
