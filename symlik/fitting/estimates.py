"""The numbers of a fit: estimates, standard errors and intervals."""

from __future__ import annotations

import math
import warnings
from dataclasses import dataclass, fields
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
from sympy import Expr, Symbol

from symlik.errors import NoResultError, SymlikError
from symlik.fitting.data_used import Source
from symlik.fitting.high_precision import PreciseLogLikelihood
from symlik.fitting.log_likelihood import SampleLogLikelihood
from symlik.fitting.maximum_result import FitStatus, MaximumResult
from symlik.fitting.profile import Profile, likelihood_ratio_cutoff, profile_interval_ends
from symlik.fitting.sample_evaluator import CachingEvaluator
from symlik.numeric.data_columns import Sample, Vector
from symlik.numeric.float_helpers import run_in_floats
from symlik.proof.declaration import Declaration
from symlik.proof.translate import parameter_named

Interval = tuple[float, float]
# The rounding error, for each row, above which the log-likelihood is computed again with so many digits.
_MOST_ROUNDING, _DIGITS = 1e-6, 60


def checked_level(level: Any) -> float:
    if not isinstance(level, Real) or not 0 < float(level) < 1:
        raise SymlikError(f"a level must lie between 0 and 1, such as 0.95, not {level!r}")
    return float(level)


class ByParameter(dict[Expr, Any]):
    """Keyed by the declared symbols, whose names serve as keys too."""

    def __missing__(self, name: Any) -> Any:
        for key, value in self.items():
            if str(name).replace("^", "**") in (str(key), str(key).partition("[")[0] if key.is_Indexed else None):
                return value
        raise KeyError(f"{name} is none of {', '.join(map(str, self))}")


@dataclass(frozen=True, eq=False, repr=False)
class Estimates:
    """Estimates with their errors, or the reason why there are none. Dictionaries are keyed as `params` is."""

    model: Declaration
    sample: Sample
    finding: MaximumResult
    level: float
    source: Source

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @property
    def status(self) -> FitStatus:
        return self.finding.status

    @property
    def closed_form(self) -> bool:
        """Whether the estimates came from derived formulas, and not from a search."""
        return self.finding.closed

    @property
    def proved(self) -> bool:
        """Whether a derivation shows the maximum to be global, or that there is none. A search proves neither."""
        return self.finding.proved

    @property
    def reason(self) -> str:
        """In words, whatever is out of the ordinary about this fit."""
        from symlik.render import text

        return " ".join(text.sentence(self.model, remark) for remark in self.finding.remarks)

    @property
    def estimates(self) -> dict[Expr, float]:
        """Raises where no maximum exists or none was reached, and warns where it is one of several."""
        pairs = zip(self.model.params.items(), self._reported_theta().tolist(), strict=True)
        return ByParameter({self.model.originals[p]: int(v) if domain.integer else v for (p, domain), v in pairs})

    def _reported_theta(self) -> Vector:
        theta = self.optimum.theta
        if self.status is FitStatus.NOT_UNIQUE:
            warnings.warn(self.reason, stacklevel=3)
        return theta + 0.0  # not -0.0

    @cached_property
    def log_likelihood(self) -> float:
        """At the estimates, constants included."""
        optimum = self.optimum
        if optimum.error <= _MOST_ROUNDING * self.sample.rows + 1e-12 * abs(optimum.value):
            return float(optimum.value)
        surface = SampleLogLikelihood.of(self.model, self.sample)
        value = run_in_floats(lambda: PreciseLogLikelihood(surface, _DIGITS).value(optimum.theta))
        if not np.isfinite(value):
            raise NoResultError("rounding errors hide the value of the log-likelihood: shift or rescale the data")
        return value

    @property
    def covariance(self) -> Vector:
        """The inverse of the observed information, in the order of `params`. NaN where there is no Wald error."""
        found = self.optimum.covariance
        return np.full((len(self.model.params),) * 2, np.nan) if found is None else found.copy()

    @property
    def standard_errors(self) -> dict[Expr, float | None]:
        """None for a parameter on an edge or at a kink, and for a discrete one."""
        errors = zip(self.model.params, np.sqrt(self.covariance.diagonal()).tolist(), strict=True)
        return ByParameter({self.model.originals[p]: None if np.isnan(error) else error for p, error in errors})

    def wald_interval(self, parameter: Any, level: float | None = None) -> Interval | None:
        """The estimate, give or take so many standard errors. It may reach outside the parameter's set."""
        symbol = parameter_named(self.model, parameter)
        error = self.standard_errors[self.model.originals[symbol]]
        return self.wald_ends(self.value_of(symbol), np.nan if error is None else error, level)

    def wald_ends(self, centre: Any, error: Any, level: float | None = None) -> tuple[Any, Any] | None:
        """Of one estimate or an array of them. None if every error is NaN."""
        reach = math.sqrt(2 * likelihood_ratio_cutoff(self.level_or_own(level))) * error
        return None if np.isnan(reach).all() else (centre - reach, centre + reach)

    def profile_interval(self, parameter: Any, level: float | None = None) -> Interval | None:
        """The values that a likelihood-ratio test accepts.

        None where the estimate rests against an observation, or the profile cannot be followed.
        """
        symbol, drop = parameter_named(self.model, parameter), likelihood_ratio_cutoff(self.level_or_own(level))
        if symbol in self.optimum.at_data or self.optimum.ill_conditioned:
            return None
        profile = run_in_floats(lambda: self.profile(symbol))
        ends = run_in_floats(lambda: profile_interval_ends(profile, drop))
        return None if np.isnan(ends).any() or any(map(profile.did_not_converge, ends)) else ends

    def exact_interval(self, parameter: Any, level: float | None = None) -> Interval | None:
        """The derived interval with equal tails, at these data. None where there is none."""
        from symlik.fitting.exact_intervals import exact_ends

        symbol, chosen = parameter_named(self.model, parameter), self.level_or_own(level)
        if self.finding.ill_conditioned:
            return None
        return run_in_floats(lambda: exact_ends(self.model, self.sample, symbol, chosen))

    def __repr__(self) -> str:
        pairs = zip(self.model.params, self.finding.theta, strict=True) if self.status.has_estimates else ()
        return f"<Fit {self.status}{''.join(f', {self.model.originals[p]} = {value:.6g}' for p, value in pairs)}>"

    @property
    def optimum(self) -> MaximumResult:
        if not self.status.has_estimates:
            raise NoResultError(f"there are no estimates. {self.reason}")
        return self.finding

    def value_of(self, parameter: Symbol) -> float:
        return float(self.optimum.theta[list(self.model.params).index(parameter)])

    def level_or_own(self, level: float | None) -> float:
        return self.level if level is None else checked_level(level)

    def profile(self, *parameters: Symbol) -> Profile:
        return Profile(self._surface, CachingEvaluator(self.model, self.sample), self.optimum, parameters)

    @cached_property
    def _surface(self) -> SampleLogLikelihood:
        return SampleLogLikelihood.of(self.model, self.sample).reduced_near(self.optimum.theta)
