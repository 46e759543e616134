"""Fit a model with families: by its derived formulas at any size, or else by a search over a few members."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from sympy import Expr, Integer, Symbol

from symlik.algebra.family_sums import partial_derivative
from symlik.algebra.smoothness import is_smooth_in
from symlik.errors import DataError, SymlikError
from symlik.fitting.array_fit import MOST_ROWS_SHOWN, MOST_WITH_ERRORS, ArrayFit
from symlik.fitting.class_names import numbered
from symlik.fitting.data_used import Source
from symlik.fitting.estimates import Interval
from symlik.fitting.maximum_result import FitStatus, MaximumResult, proved_not_attained
from symlik.fitting.mixtures import fit_mixture
from symlik.fitting.multistart import beside_derived
from symlik.fitting.printed_table import wald_table
from symlik.fitting.result import Fit
from symlik.inference.families.likelihood import log_likelihood
from symlik.inference.families.maximum import joint_mle
from symlik.inference.joint import entries
from symlik.numeric.data_columns import Sample, Vector, match_heading, named_columns, read_sample
from symlik.numeric.family_arrays import FamilyArrays, family_floats, first_broken
from symlik.numeric.family_lowering import FamilyLowering, family_lowering_at
from symlik.numeric.family_values import asks_for_an_observation, dimensions_from_labels, family_dimensions
from symlik.numeric.float_helpers import run_in_floats
from symlik.numeric.given_arrays import require_in_sets
from symlik.numeric.point import Point
from symlik.numeric.user_values import by_name
from symlik.proof.attempt import attempt
from symlik.proof.declaration import Declaration
from symlik.proof.derived_models import copy_model
from symlik.proof.families import FamilyLetter, Member
from symlik.proof.family_formulas import has_member_per_observation, is_simplex, primed, public_key, typical_member
from symlik.proof.nodes import Median, contains_node
from symlik.proof.steps import Outcome, phrase
from symlik.proof.tables_and_figures import Table
from symlik.proof.translate import parameter_named

MOST_SEARCHED = 64
"""How many parameters a numerical search takes."""

Search = Callable[[Declaration, Sample], MaximumResult]


@dataclass(frozen=True, eq=False, repr=False)
class FamilyFit(ArrayFit):
    """A family's estimates are one array, under its letter. `covariance` has a row for each member."""

    search: Search

    @cached_property
    def members(self) -> list[Expr]:
        """Every parameter, in the order of `covariance`."""
        found = []
        for p, shape in _shapes(self.model, self.sample).items():
            lows = [int(_number(self.sample, low)) for low, _ in p.ranges] if shape else []
            found += [Member(p, *np.add(lows, place).tolist()) for place in np.ndindex(shape)] if shape else [p]
        return found

    def _inverse_information(self) -> Vector:
        return _inverse_information(self.model, self.sample, self.optimum.theta)

    def wald_interval(self, parameter: Any, level: float | None = None) -> Interval | None:
        place = self.members.index(self._member(parameter))
        error = float(np.sqrt(np.maximum(self._covariance[place, place], 0)))
        return self.wald_ends(float(self.optimum.theta[place]), error, level)

    def profile_interval(self, parameter: Any, level: float | None = None) -> Interval | None:
        """None for the last member of a simplex, in a mixture, and with too many parameters to search over."""
        member = self._member(parameter)
        if len(self.members) > MOST_SEARCHED or self.model.latent:
            return None
        symbol = _lowering(self.model, self.sample).formula(member)
        return self._scalar_fit.profile_interval(symbol.name, level) if symbol.is_Symbol else None

    def exact_interval(self, parameter: Any, level: float | None = None) -> Interval | None:
        self._member(parameter)
        return None

    def plot(self, *parameters: Any, level: float | None = None) -> Any:
        raise SymlikError("the likelihood of a model with a family is not drawn: declare its few members as scalars")

    @cached_property
    def exhibit(self) -> Table:
        if not self.status.has_estimates:
            return wald_table(self, ())
        members, theta = self.members, self.optimum.theta
        shown = [k for k, p in enumerate(members) if k < MOST_ROWS_SHOWN or not isinstance(p, Member)]
        variances = self._covariance.diagonal() if len(members) <= MOST_WITH_ERRORS else np.nan * theta
        rows = [(members[k], float(theta[k]), float(np.sqrt(np.maximum(variances[k], 0)))) for k in shown]
        left_out = len(members) - len(shown)
        remarks = [phrase("families.rows_left_out", count=str(left_out))] if left_out else []
        return wald_table(self, rows, *remarks)

    def _member(self, given: Any) -> Expr:
        if (member := parameter_named(self.model, given)) not in self.members:
            raise SymlikError(f"an interval is for one parameter, and {given} is none: pick a member by its number")
        return member

    def _split(self, theta: Vector) -> dict[Symbol, Any]:
        return _split(self.model, self.sample, theta)

    def _errors(self) -> dict[Symbol, Any]:
        return self._split(np.sqrt(np.maximum(self._covariance.diagonal(), 0)))

    def _keyed(self, values: dict[Symbol, Any]) -> dict[Expr, Any]:
        return {public_key(self.model, p): own if own.ndim else float(own) for p, own in values.items()}

    @cached_property
    def _scalar_fit(self) -> Fit:
        lowering = _lowering(self.model, self.sample)
        sample = _lowered_sample(lowering, self.sample)
        return Fit(
            lowering.model, sample, run_in_floats(lambda: self.search(lowering.model, sample)), self.level, self.source
        )


def fit_families(
    model: Declaration, data: Any, known: Any, labels: Any, source: Source, level: float, local: bool, search: Search
) -> FamilyFit:
    given = named_columns(model, data)
    coded, keys = numbered(model, given)
    if coded:
        data = {name: column for name, column in given.items() if match_heading(model, name) in (None, name)} | coded
    sample, inferred = _read(model, data, known, labels, source.frequencies)
    found = _by_formulas(model, sample)
    if found and not found.status.has_estimates and model.latent and not local:
        found = found.with_remarks(phrase("fit.try_local"))
    elif not found or (not found.status.has_estimates and model.latent):
        found = fit_mixture(model, sample, local, found) or beside_derived(_by_search(model, sample, search), found)
    remarks = (phrase("families.size_from_labels", size=symbol, value=size) for symbol, size in inferred.items())
    return FamilyFit(model, sample, found.with_remarks(*keys, *remarks), level, source, search)


def _read(
    model: Declaration, data: Any, known: Any, labels: Any, frequencies: str | None
) -> tuple[Sample, dict[Symbol, Integer]]:
    """The sample, whose constants include dimensions and known families, and the dimensions that the labels gave."""
    apart = {} if known is None else by_name(known)
    named = ({} if hasattr(data, "columns") else by_name(data)) | apart
    named = {name: value for name, value in named.items() if name not in {p.name for p in model.params}}
    structural = [s for s in model.known if isinstance(s, FamilyLetter) or s in model.dimensions]
    names = {name for s in structural for name in (s.name, s.name.removesuffix("^2"))}
    sets = {
        role: {s: d.without(structural) for s, d in getattr(model, role).items() if s not in structural}
        for role in ("support", "covariates", "known")
    }
    scalars = {name: value for name, value in apart.items() if name not in names}
    sample = read_sample(copy_model(model, params={}, over={}, **sets), data, scalars or None, labels, frequencies)
    sizes = family_dimensions(model, named | {str(model.n): sample.size})
    from_labels = dimensions_from_labels(model, {s.name: [column.max()] for s, column in sample.columns.items()})
    inferred = {symbol: size for symbol, size in from_labels.items() if symbol not in sizes}
    constants = sample.constants | {symbol: np.float64(size) for symbol, size in (sizes | inferred).items()}
    constants |= family_floats(model, named, structural, Point(constants, {}, 0))
    if absent := next((symbol for symbol in structural if symbol not in constants), None):
        raise DataError(f"no value is given for the known constant {absent}: use --known (known=)")
    sample = replace(sample, constants=constants)
    require_in_sets(model, sample.point({}), sample.columns, sample.row_name)
    return sample, inferred


def _number(sample: Sample, expr: Expr) -> Expr:
    return expr.xreplace({s: Integer(int(sample.constants[s])) for s in expr.free_symbols})


def _shapes(model: Declaration, sample: Sample) -> dict[Any, tuple[int, ...]]:
    return {
        p: tuple(int(_number(sample, high - low + 1)) for low, high in getattr(p, "ranges", ())) for p in model.params
    }


def _split(model: Declaration, sample: Sample, flat: Vector) -> dict[Symbol, Any]:
    shapes = _shapes(model, sample)
    parts = np.split(flat, np.cumsum([int(np.prod(shape)) for shape in shapes.values()])[:-1])
    return {p: part.reshape(shape) for (p, shape), part in zip(shapes.items(), parts, strict=True)}


def _arrays(model: Declaration, sample: Sample, theta: Vector | None = None) -> FamilyArrays:
    values = sample.constants | ({} if theta is None else _split(model, sample, theta))
    return FamilyArrays(model, Point(values, sample.columns, sample.rows), sample.counts)


def _family_indices(model: Declaration, member: Expr) -> list[Symbol]:
    return [k for k in getattr(member, "indices", ()) if k != model.index]


def _by_formulas(model: Declaration, sample: Sample) -> MaximumResult | None:
    proof, arrays = attempt(model, "mle", model.log_lik, lambda: joint_mle(model)), _arrays(model, sample)
    if proof.outcome not in (Outcome.CLOSED, Outcome.NONEXISTENT):
        return None
    if broken := first_broken(arrays, proof.conditions):
        if not asks_for_an_observation(model, broken[0]):
            return None
        member = ", ".join(f"{k} = {number}" for k, number in broken[1].items())
        raise DataError(f"the estimates need an observation in each group, and there is none with {member}")
    if proof.value is None:
        return proved_not_attained(proof.statement)
    if sample.counts is not None and contains_node(proof.value, Median):
        return None
    pairs = zip(model.params, entries(proof.value), strict=True)
    tables = []
    for p, formula in pairs:
        table = arrays.table(formula, _family_indices(model, typical_member(model, p)))
        tables.append(np.broadcast_to(table, sample.rows) if has_member_per_observation(model, p) else table)
    theta = np.concatenate([np.ravel(table) for table in tables])
    height = float(_arrays(model, sample, theta).table(log_likelihood(model).value, []))
    if not np.isfinite([height, *theta]).all():
        return None
    status = (
        FitStatus.EDGE if model.support_parameters or _on_an_edge(model, sample, theta).any() else FitStatus.MAXIMUM
    )
    return MaximumResult(status, theta, height, closed=True, proved=True)


def _on_an_edge(model: Declaration, sample: Sample, theta: Vector) -> Any:
    arrays = _arrays(model, sample, theta)
    ends = {p: arrays.ends(domain, arrays.point) for p, domain in model.params.items()}
    return np.concatenate([np.ravel(np.isin(values, ends[p])) for p, values in _split(model, sample, theta).items()])


def _inverse_information(model: Declaration, sample: Sample, theta: Vector) -> Vector:
    """Within the directions in which each simplex keeps its sum, and with the members on an edge held there."""
    from scipy.linalg import null_space

    covariance, sizes = np.full((len(theta),) * 2, np.nan), [int(np.prod(s)) for s in _shapes(model, sample).values()]
    irregular = [
        p in model.support_parameters or d.discrete or not is_smooth_in(model.density, p)
        for p, d in model.params.items()
    ]
    moving = ~_on_an_edge(model, sample, theta) & ~np.repeat(irregular, sizes)
    if not moving.any():
        return covariance
    arrays, pairs = _arrays(model, sample, theta), list(zip(model.params, sizes, irregular, strict=True))
    rows = [
        [np.zeros((a, b)) if p_out or q_out else _hessian_block(arrays, p, q) for q, b, q_out in pairs]
        for p, a, p_out in pairs
    ]
    information = -np.block(rows)[np.ix_(moving, moving)]
    scale = 1 / np.sqrt(np.abs(information.diagonal()))
    sums = np.array([*_simplex_rows(model, sample, len(theta))]).reshape(-1, len(theta))[:, moving] * scale
    basis = scale[:, None] * (null_space(sums) if len(sums) else np.eye(len(scale)))
    with suppress(np.linalg.LinAlgError):
        covariance[np.ix_(moving, moving)] = basis @ np.linalg.solve(basis.T @ information @ basis, basis.T)
    return covariance


def _hessian_block(arrays: FamilyArrays, p: Symbol, q: Symbol) -> Any:
    model = arrays.model
    if has_member_per_observation(model, p) and not has_member_per_observation(model, q):
        return _hessian_block(arrays, q, p).T
    first, second = typical_member(model, p), typical_member(model, q)
    if _family_indices(model, second):
        second = Member(q, *(primed(k, [k]) for k in second.indices))
    entry = partial_derivative(model, partial_derivative(model, log_likelihood(model).value, first), second)
    table = arrays.table(entry, [*_family_indices(model, first), *_family_indices(model, second)])
    if has_member_per_observation(model, q):
        table = table if model.varies(entry) else np.repeat(table[..., None], arrays.point.size, axis=-1)
    return np.diag(table) if has_member_per_observation(model, p) else table.reshape(arrays.point.values[p].size, -1)


def _simplex_rows(model: Declaration, sample: Sample, size: int) -> Iterator[Any]:
    """For each sum that is 1, which parameters it holds."""
    for p, places in _split(model, sample, np.arange(float(size))).items():
        for row in places.reshape(-1, places.shape[-1]) if is_simplex(model, p) else ():
            yield np.isin(np.arange(size), row)


def _lowering(model: Declaration, sample: Sample) -> FamilyLowering:
    per_observation = model.n.is_Symbol and any(has_member_per_observation(model, s) for s in model.domains)
    sized = (*model.dimensions, model.n) if per_observation else model.dimensions
    return family_lowering_at(model, tuple((s, _number(sample, s)) for s in sized))


def _lowered_sample(lowering: FamilyLowering, sample: Sample) -> Sample:
    constants = {s: value for s, value in sample.constants.items() if not isinstance(s, FamilyLetter)}
    for letter in lowering.members.keys() & sample.constants.keys():
        given = dict(zip(lowering.members[letter], sample.constants[letter].flat, strict=True))
        constants |= {symbol: given[place] for place, symbol in lowering.symbols[letter].items()}
    return replace(sample, constants=constants)


def _by_search(model: Declaration, sample: Sample, search: Search) -> MaximumResult:
    """On the scalar model that has a symbol for each member."""
    sizes = [s for s in model.domains if isinstance(s, FamilyLetter) and s in model.known]
    count = sum(int(np.prod(shape)) for shape in _shapes(model, sample).values())
    if count > MOST_SEARCHED or any(sample.constants[s].size > MOST_WITH_ERRORS for s in sizes):
        raise DataError(
            f"no formula gives the estimates at these data, and a search takes at most {MOST_SEARCHED} parameters "
            f"and {MOST_WITH_ERRORS} known members: there are {count} parameters"
        )
    lowering = _lowering(model, sample)
    # The proof that integrates a latent label out is about the family, and not about its members.
    scalars = copy_model(lowering.model, complete=None, density_lemma=None) if model.latent else lowering.model
    found, free = search(scalars, _lowered_sample(lowering, sample)), list(lowering.model.params)
    if not found.status.has_estimates:
        return found
    members = [m for p in model.params for m in (lowering.members[p].values() if p in lowering.members else [p])]
    slopes = np.array([[member.coeff(symbol) for symbol in free] for member in members], dtype=float)
    theta = slopes @ found.theta + [float(member.as_coeff_Add()[0]) for member in members]
    covariance = found.covariance
    if covariance is not None:
        unknown = np.abs(slopes) @ np.isnan(covariance.diagonal()) > 0
        covariance = np.where(unknown | unknown[:, None], np.nan, slopes @ np.nan_to_num(covariance) @ slopes.T)
    return replace(found, theta=theta, covariance=covariance, closed=False)
