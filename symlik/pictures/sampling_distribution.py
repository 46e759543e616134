"""Plot an estimator's simulated sampling distribution beside its exact or normal approximate density."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from sympy import Expr, Symbol

from symlik.algebra.rational import split_factors
from symlik.errors import DataError
from symlik.moments.statistic.aggregates import unfold_random
from symlik.numeric.array_evaluator import ArrayEvaluator
from symlik.numeric.data_columns import constant_values
from symlik.numeric.float_helpers import float_to_term, run_in_floats
from symlik.numeric.given_arrays import RowLabeller, float_column, require_finite, require_in_sets
from symlik.numeric.point import Point
from symlik.numeric.samples import padded, size_at
from symlik.numeric.simulation import simulate
from symlik.numeric.user_values import by_name, look_up_value
from symlik.pictures.picture import BLUE, ORANGE, Label, Picture, axis_name, legend
from symlik.pictures.prior_posterior import NumericDensity
from symlik.proof.claims import AllOf, HasDensity, HasDistribution, Relation
from symlik.proof.declaration import Declaration
from symlik.proof.domain import support_of
from symlik.proof.nodes import expand_names, mentions
from symlik.proof.steps import Outcome, Proof, phrase
from symlik.proof.unfinished import require_finished

MOST_DRAWS = 10**8
_DRAWS_AT_A_TIME = 500_000
_BINS, _MOST_BARS = 50, 150


@dataclass(frozen=True)
class DerivedDistribution:
    kind: str
    """`exact` or `normal`."""
    abscissae: Any
    densities: Any
    masses: Any = None
    """The probability of each value, for a discrete law."""


def plot_sampling_distribution(
    statistic: Expr, mean: Proof, variance: Proof, values: Any, *, samples: int = 10_000, seed: int = 0
) -> Picture:
    """`values` gives the parameters, the known constants, and the size or the covariates, and a chain's start."""
    model = mean.model
    if not isinstance(seed, Integral):
        raise DataError(f"`seed` must be a whole number, not {seed!r}")
    require_finished(mean)
    require_finished(variance)

    def work() -> Picture:
        point = _true_point(model, by_name(values))
        if not isinstance(samples, Integral) or not 100 <= samples <= MOST_DRAWS // point.size:
            raise DataError(f"`samples` must be at least 100, with at most {MOST_DRAWS:,} observations in all")
        estimates = _simulate_estimates(model, statistic, point, samples, seed)
        finite = estimates[np.isfinite(estimates)]
        if not len(finite):
            raise DataError("the estimator has no finite value in any simulated sample")
        window = _window(finite)
        derived = _exact_distribution(model, statistic, (mean, variance), point) or _normal_approximation(
            mean, variance, point, window
        )
        at = tuple(
            Relation(s, "=", float_to_term(point.values[s], digits=12))
            for s in (*model.params, *model.known)
            if s not in model.sizes
        )
        beside = phrase(f"pictures.beside_{derived.kind if derived else 'nothing'}")
        lost = phrase("pictures.undefined", count=f"{samples - len(finite):,}") if len(finite) < samples else ""
        terms = {
            "samples": f"{samples:,}",
            "size": " + ".join(f"{size_at(n, point):,}" for n in model.sizes),
            "at": at,
            "beside": beside,
            "lost": lost,
        }
        return Picture(
            model,
            phrase("pictures.law", estimator=statistic, **terms),
            lambda axes, label: _draw(axes, label, model, statistic, finite, samples, window, derived),
        )

    return run_in_floats(work)


def _true_point(model: Declaration, named: dict[str, Any]) -> Point:
    columns: dict[Symbol, Any] = {}
    for symbol in (*model.covariates, *filter(model.lags, model.support)):
        found = look_up_value(named, symbol)
        if found is None:
            raise DataError(
                f"no {'values are' if symbol in model.covariates else 'starting value is'} given for {symbol}"
            )
        column = columns[symbol] = float_column(found[0], symbol) ** found[1]
        if symbol in model.previous:
            if len(columns.pop(symbol)) < model.order:
                raise DataError(f"{symbol} needs {model.order} starting values, the earliest first")
            columns |= {u: column[model.order - lag :][:1] for lag, u in enumerate(model.lags(symbol), 1)}
    sizes = {sample.n: _size(sample, columns, named) for sample in model.samples or (model,)}
    size, others = max(sizes.values()), [s for s in (*model.params, *model.known) if s not in sizes]
    constants = constant_values(others, named) | {n: np.float64(rows) for n, rows in (sizes | {model.n: size}).items()}
    columns |= {z: padded(columns[z], size) for z in model.covariates}
    columns[model.index] = np.arange(1.0, size + 1)
    point = Point(constants | columns, columns, int(size))
    require_finite(model, point)
    require_in_sets(model, point, rows=RowLabeller())
    return Point(constants, columns, int(size))


def _size(model: Declaration, columns: dict[Symbol, Any], named: dict[str, Any]) -> int:
    sizes = {len(columns[z]) for z in model.covariates}
    if not model.n.is_Symbol or not sizes or model.n.name in named:
        sizes.add(constant_values([model.n], named)[model.n] if model.n.is_Symbol else int(model.n))
    size = sizes.pop()
    if sizes or size < 1 or size % 1 or size > MOST_DRAWS // 100:
        raise DataError(
            f"the sample size must be one whole number from 1 to {MOST_DRAWS // 100:,}, for all covariates too"
        )
    return int(size)


def _simulate_estimates(model: Declaration, statistic: Expr, point: Point, samples: int, seed: int) -> Any:
    batch, found = max(1, _DRAWS_AT_A_TIME // point.size), []
    for done in range(0, samples, batch):
        drawn = simulate(model, point, min(batch, samples - done), seed * MOST_DRAWS + done)
        estimates = ArrayEvaluator(model).value(statistic, drawn.with_observation(drawn.sample))
        found.append(np.broadcast_to(estimates, (min(batch, samples - done), 1)).ravel())
    return np.concatenate(found)


def _window(estimates: Any) -> tuple[float, float]:
    low, first, third, high = np.quantile(estimates, [0.001, 0.25, 0.75, 0.999])
    reach = 5 * (third - first) or np.inf
    low, high = max(low, first - reach), min(high, third + reach)
    margin = 0.08 * (high - low) or 0.5
    return low - margin, high + margin


def _laws(model: Declaration, proofs: Sequence[Proof]) -> Iterator[HasDensity]:
    for proof in (lemma for whole in proofs for lemma in whole.with_lemmas() if lemma.model is model):
        claims = (proof.conclusion, *(step.claim for step in proof.steps if not step.given))
        for claim in (part for whole in claims for part in (whole.claims if isinstance(whole, AllOf) else [whole])):
            if isinstance(claim, HasDistribution):
                variable = model.unused("s")
                yield HasDensity(claim.statistic, variable, claim.law.density(variable), support_of(claim.law))
            elif isinstance(claim, HasDensity):
                yield claim


def _exact_distribution(
    model: Declaration, statistic: Expr, proofs: Sequence[Proof], point: Point
) -> DerivedDistribution | None:
    """From the derived law of the estimator, or of a statistic of which it is a monotone function."""

    whole = unfold_random(model, expand_names(statistic))
    for law in _laws(model, proofs):
        unit, core = split_factors(law.statistic, lambda factor: mentions(factor, model.support))
        function = whole.xreplace({unfold_random(model, expand_names(core)): law.variable / unit})
        curve = NumericDensity(model, law.density, law.variable, law.support, point)
        quantiles = None if mentions(function, model.random) else curve.quantiles()
        if quantiles is None:
            continue
        margin = 0.3 * (quantiles.high - quantiles.low)
        grid = curve.grid(quantiles.low - margin, quantiles.high + margin)
        grid = grid[curve.contains(grid)]
        abscissae = np.ravel(ArrayEvaluator(model).value(function, point.with_observation({law.variable: grid})))
        grid, abscissae = grid[np.isfinite(abscissae)], abscissae[np.isfinite(abscissae)]
        if len(grid) > 1 and len(np.unique(np.sign(np.diff(abscissae)))) == 1:
            heights = curve.pdf(grid)
            densities = heights / np.abs(np.gradient(abscissae, grid))
            return DerivedDistribution("exact", abscissae, densities, heights if law.support.discrete else None)
    return None


def _normal_approximation(
    mean: Proof, variance: Proof, point: Point, window: tuple[float, float]
) -> DerivedDistribution | None:
    arithmetic = ArrayEvaluator(mean.model)
    for proof in (mean, variance):
        binding = (c for c in proof.conditions if not mentions(c.left - c.right, mean.model.random))
        if proof.outcome is not Outcome.CLOSED or not all(np.all(arithmetic.holds(c, point)) for c in binding):
            return None
    centre, spread = (np.asarray(arithmetic.value(proof.value, point)).item() for proof in (mean, variance))
    if not (np.isfinite(centre) and 0 < spread < np.inf):
        return None
    abscissae = np.linspace(*window, 400)
    return DerivedDistribution(
        "normal", abscissae, np.exp(-((abscissae - centre) ** 2) / (2 * spread)) / np.sqrt(2 * np.pi * spread)
    )


def _draw(
    axes: Axes,
    label: Label,
    model: Declaration,
    statistic: Expr,
    estimates: Any,
    samples: int,
    window: tuple[float, float],
    derived: DerivedDistribution | None,
) -> None:
    seen = estimates[(window[0] <= estimates) & (estimates <= window[1])]
    resolution = 1e-9 * (window[1] - window[0])
    values, counts = np.unique(np.round((seen - window[0]) / resolution) * resolution + window[0], return_counts=True)
    gaps = np.diff(values) if len(values) > 1 else np.array([0.1])
    lattice = (
        np.allclose(gaps / gaps.min(), np.round(gaps / gaps.min()), atol=1e-4, rtol=0) and len(values) < len(seen) / 4
    )
    bars = len(values) <= _MOST_BARS and (lattice or derived is None or derived.masses is not None)
    style: dict[str, Any] = {"color": BLUE, "alpha": 0.35, "label": label("simulated")}
    if bars:
        frequencies = counts / samples
        axes.bar(values, frequencies, max(0.8 * gaps.min(), 0.004 * (window[1] - window[0])), **style)
    else:
        # On a lattice, each bin must hold equally many of its points.
        width = (window[1] - window[0]) / _BINS
        width = gaps.min() * max(1, round(width / gaps.min())) if lattice else width
        edges = np.arange(values[0] - lattice * gaps.min() / 2, values[-1] + width, width)
        edges = edges if lattice else np.linspace(seen.min(), seen.max(), _BINS + 1)
        frequencies = np.histogram(seen, edges)[0] / samples / np.diff(edges)
        axes.stairs(frequencies, edges, fill=True, **style)
    top = frequencies.max()
    if derived:
        dots = bars and derived.masses is not None
        heights = derived.masses if dots else derived.densities * (gaps.min() if bars else 1)
        marks = "o" if dots else "-" if derived.kind == "exact" else "--"
        axes.plot(derived.abscissae, heights, marks, color=ORANGE, markersize=3.5, label=label(derived.kind))
        top = max(top, min(heights.max(), 1.5 * top))
    name = label("probability" if bars else "density")
    axes.set(xlabel=axis_name(model, statistic), ylabel=name, xlim=window, ylim=(0, 1.08 * top))
    legend(axes)
