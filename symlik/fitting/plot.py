"""The likelihood of a fit: a curve for one parameter, and contours for two."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator
from scipy.interpolate import RectBivariateSpline
from sympy import Symbol

from symlik.errors import ModelError, NoResultError
from symlik.fitting.estimates import Estimates
from symlik.fitting.printed_table import percent
from symlik.fitting.profile import Profile, likelihood_ratio_cutoff, profile_interval_ends
from symlik.fitting.transforms import marginal_range
from symlik.pictures.picture import BLUE, GREY, ORANGE, Label, Picture, axis_name, legend
from symlik.proof.steps import phrase

# A curve is followed down to a likelihood of about a three-hundredth of the highest.
_DEPTH = 5.7
# Points along an axis, where each is one evaluation and where each is a fit of the other parameters.
_CURVE, _PROFILED_CURVE, _GRID, _PROFILED_GRID = 400, 80, 90, 21
_TINT = 0.16
_INNER_LEVEL, _OUTER_LEVEL = 0.5, 0.99


def likelihood_picture(fit: Estimates, parameters: tuple[Symbol, ...], level: float) -> Picture:
    if len(set(parameters)) != len(parameters) or len(parameters) > 2:
        names = fit.model.parameter_list
        raise ModelError(f"a picture shows one parameter or two different ones: choose among {names}")
    if fit.optimum.ill_conditioned:
        raise NoResultError(f"the likelihood cannot be drawn. {fit.reason}")
    return _curve(fit, parameters[0], level) if len(parameters) == 1 else _contours(fit, parameters, level)


def _curve(fit: Estimates, parameter: Symbol, level: float) -> Picture:
    model, estimate = fit.model, fit.value_of(parameter)
    profiled, discrete = len(model.params) > 1, model.params[parameter].discrete
    interval = fit.profile_interval(parameter, level)
    count = _PROFILED_CURVE if profiled else _CURVE
    values = _axis(
        fit, parameter, max(_DEPTH, likelihood_ratio_cutoff(level) + 1), count, marked=[estimate, *(interval or ())]
    )
    heights = np.exp(_heights(fit.profile(parameter), values[:, None]) - fit.log_likelihood)

    def draw(axes: Axes, label: Label) -> None:
        axes.plot(values, heights, "o" if discrete else "-", color=BLUE, markersize=3, clip_on=False)
        axes.vlines(estimate, 0, 1, color=ORANGE, linewidth=1)
        axes.plot(estimate, 1, "o", color=ORANGE, label=label("maximum"), clip_on=False, zorder=3)
        if interval:
            within = (interval[0] <= values) & (values <= interval[1])
            name = label("interval", level=percent(level))
            axes.fill_between(values, heights, where=within, color=BLUE, alpha=0.18, linewidth=0, label=name)
            axes.axhline(np.exp(-likelihood_ratio_cutoff(level)), color=GREY, linestyle=":", linewidth=1)
        if discrete:
            axes.xaxis.set_major_locator(MaxNLocator("auto", integer=True))
        name = label("profile_likelihood" if profiled else "likelihood")
        axes.set(xlabel=axis_name(model, parameter), ylabel=name, ylim=(0, 1.05), xmargin=0)
        legend(axes)

    band = phrase("pictures.band", level=percent(level)) if interval else phrase("pictures.no_band")
    return Picture(
        model, phrase("pictures.profile_curve" if profiled else "pictures.curve", parameter=parameter, band=band), draw
    )


def _contours(fit: Estimates, parameters: tuple[Symbol, ...], level: float) -> Picture:
    model, estimates = fit.model, [fit.value_of(p) for p in parameters]
    profiled = len(model.params) > 2
    levels = sorted({_INNER_LEVEL, level, _OUTER_LEVEL})
    drops = [likelihood_ratio_cutoff(each, 2) for each in levels]
    count = _PROFILED_GRID if profiled else _GRID
    across, up = (
        _axis(fit, p, 1.15 * drops[-1], count, marked=([fit.value_of(p)] if p in fit.optimum.at_data else []))
        for p in parameters
    )
    grid = np.stack(np.meshgrid(across, up), axis=-1)
    falls = fit.log_likelihood - _heights(fit.profile(*parameters), grid.reshape(-1, 2)).reshape(grid.shape[:2])
    if profiled and np.isfinite(falls).all() and not any(model.params[p].discrete for p in parameters):
        smooth = RectBivariateSpline(up, across, falls)
        across, up = (np.linspace(axis[0], axis[-1], _GRID) for axis in (across, up))
        falls = smooth(up, across)
    # The root of the fall is nearly linear, so contours interpolate well on a coarse grid.
    distances, radii = np.ma.masked_invalid(np.sqrt(np.maximum(falls, 0))), np.sqrt(drops)
    regular = fit.optimum.at_data == ()
    names = [percent(each) if regular else f"{1 - each:.3g}" for each in levels]

    def draw(axes: Axes, label: Label) -> None:
        for count, (radius, name) in enumerate(zip(radii, names, strict=True)):
            axes.contourf(across, up, distances, [-1, radius], colors=[BLUE], alpha=_TINT)
            # The key has the shade of all the regions that overlap there.
            axes.fill([], [], color=BLUE, alpha=1 - (1 - _TINT) ** (len(radii) - count), linewidth=0, label=name)
        axes.contour(across, up, distances, radii, colors=[BLUE], linewidths=1)
        axes.plot(*estimates, "o", color=ORANGE, label=label("maximum"), clip_on=False, zorder=3)
        axes.set(xlabel=axis_name(model, parameters[0]), ylabel=axis_name(model, parameters[1]))
        legend(axes)

    meaning = phrase("pictures.regions" if regular else "pictures.ratios")
    words = phrase(
        "pictures.profile_contours" if profiled else "pictures.contours", parameters=parameters, meaning=meaning
    )
    return Picture(model, words, draw, height=3.8)


def _axis(fit: Estimates, parameter: Symbol, depth: float, count: int, marked: list[float]) -> Any:
    """Values around the estimate, out to where the profile has fallen so far. The marked ones are among them."""
    profile, estimate, domain = fit.profile(parameter), fit.value_of(parameter), fit.model.params[parameter]
    if domain.values is not None:
        return np.array(domain.float_values)
    ends = profile_interval_ends(profile, depth)
    # A likelihood with a long tail, or one that levels off, would leave no room for its peak.
    shoulders = [abs(end - estimate) for end in profile_interval_ends(profile, 0.5) if 0 < abs(end - estimate) < np.inf]
    reach = 3.5 * depth * min(shoulders, default=max(abs(estimate), 1.0))
    low, high = np.clip(ends, estimate - reach, estimate + reach)
    margin = 0.08 * (high - low) or 1.0
    span = marginal_range(profile.data, parameter, {})
    if parameter not in fit.optimum.at_data:
        low, high = max(low - margin, span.low), min(high + margin, span.high)
    else:
        # The jump to 0 is worth seeing.
        low, high = low - margin, high + margin
        marked = [*marked, *(estimate + side * 1e-6 * margin for side in (-1, 1))]
    values = np.concatenate([np.linspace(low, high, count), [value for value in marked if low <= value <= high]])
    return np.unique(values.round() if domain.integer else values)


def _heights(profile: Profile, points: Any) -> Any:
    """From the estimate outwards, so that each fit can start from a neighbour's."""
    if len(profile.parameters) == len(profile.data.model.params):
        return profile.on_grid(points)
    centre = profile.optimum.theta[profile.positions]
    heights = np.empty(len(points))
    for k in np.argsort(np.abs((points - centre) / (np.ptp(points, axis=0) + 1e-300)).sum(axis=1), kind="stable"):
        heights[k] = profile(*points[k].tolist()).value
    return heights
