"""Fit a model with both families and matrices, as the model that has a letter for each member."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sympy import Add, Basic, Expr, Mul, Symbol, exp

from symlik.algebra.family_sums import selectors_of
from symlik.errors import DataError, SymlikError
from symlik.fitting.matrices.data import Reader
from symlik.fitting.matrices.entries import Entries
from symlik.fitting.matrices.mixtures import fit_vector_mixture
from symlik.fitting.matrices.result import MatrixFit
from symlik.fitting.matrices.search import by_newton, find_maximum, surface_of
from symlik.fitting.matrices.surface import Surface
from symlik.fitting.maximum_result import FitStatus, MaximumResult
from symlik.inference.families.likelihood import log_density
from symlik.inference.families.maximum import joint_mle
from symlik.inference.joint import entries
from symlik.numeric.data_columns import Sample
from symlik.numeric.family_lowering import FamilyLowering
from symlik.numeric.family_values import family_dimensions, given_families
from symlik.numeric.float_helpers import run_in_floats
from symlik.numeric.given_arrays import require_finite, require_in_sets
from symlik.numeric.matrix.families import lowered_values, members_at
from symlik.numeric.matrix.user_arrays import array_point
from symlik.numeric.user_values import by_name
from symlik.proof.attempt import attempt
from symlik.proof.declaration import Declaration, once
from symlik.proof.derived_models import copy_model
from symlik.proof.families import FamilyLetter, Member
from symlik.proof.family_formulas import equals, is_simplex, parameter_key, public_key
from symlik.proof.matrices import MatrixLetter, entry_of
from symlik.proof.nodes import symbols_in
from symlik.proof.steps import Outcome
from symlik.proof.translate import parameter_named


@dataclass(frozen=True, eq=False, repr=False)
class VectorFamilyFit(MatrixFit):
    """A family's estimates are one array, whose first axis runs over its members."""

    lowering: FamilyLowering

    def _keyed(self, values: dict[Symbol, Any]) -> dict[Expr, Any]:
        source, found = self.lowering.source, {}
        for p in source.params:
            parts = [np.asarray(values[letter]) for letter in _letters(self.lowering, p)]
            parts = [part[:, 0] if part.shape[1:] == (1,) else part for part in parts]
            whole = parts[0]
            if isinstance(p, FamilyLetter) and not is_simplex(source, p):
                whole = np.reshape(parts, (*_sizes(self.lowering, p), *whole.shape))
            found[public_key(source, p)] = whole if whole.ndim else float(whole)
        return found

    def _label(self, letter: Symbol, place: tuple[int, ...]) -> Any:
        """A simplex's members are counted as its family's are, and not from 0."""
        source = self.lowering.source
        for p in (p for p in source.params if is_simplex(source, p) and letter in _letters(self.lowering, p)):
            return Member(p, *(low + k for (low, _), k in zip(p.ranges, place, strict=False)))
        return super()._label(letter, place)

    def _named(self, given: Any) -> tuple[Symbol, Any]:
        if given in self.model.params:
            return given, ()
        member = parameter_named(self.lowering.source, given)
        indices, letter = getattr(member, "indices", ()), parameter_key(member)
        if not all(index.is_Integer for index in indices):
            raise SymlikError(f"an interval is for one member, and {given} is none: pick it by its number")
        if not is_simplex(self.lowering.source, letter):
            return self.lowering.formula(member), ()
        place = [int(index - low) for index, (low, _) in zip(indices, letter.ranges, strict=True)]
        return _letters(self.lowering, letter)[0], (*place, 0)[:2]


def _sizes(lowering: FamilyLowering, family: FamilyLetter) -> list[int]:
    return [int(lowering.formula(high - low + 1)) for low, high in family.ranges]


def _letters(lowering: FamilyLowering, parameter: Symbol) -> list[Symbol]:
    """A simplex is one matrix, so that the search keeps its sum."""
    if not isinstance(parameter, FamilyLetter):
        return [lowering.formula(parameter)]
    if is_simplex(lowering.source, parameter):
        rows, cols, *_ = *_sizes(lowering, parameter), 1
        return [MatrixLetter(parameter.name, rows, cols)]
    return list(lowering.symbols[parameter].values())


def _by_class(lowering: FamilyLowering) -> Expr:
    """The log-density as a sum over the labels' values, so that no label stands inside an inverse."""
    source = lowering.source
    labels = sorted(symbols_in(Add(*selectors_of(source))) & source.varying, key=str)
    terms = []
    for place in lowering.places(labels):
        own = lowering.formula(log_density(source), place)
        terms += [Mul(*map(equals, place, place.values()), term) for term in Add.make_args(own)]
    return Add(*terms)


@once
def _fitted_model(source: Declaration, lowering: FamilyLowering) -> Declaration:
    model, params, picked = lowering.model, dict[Symbol, Any](), dict[Symbol, Expr]()
    for p, domain in source.params.items():
        letters = _letters(lowering, p)
        params |= {letter: model.params.get(letter, domain) for letter in letters}
        if is_simplex(source, p):
            places = zip(lowering.symbols[p].values(), np.ndindex(*_sizes(lowering, p)), strict=True)
            picked |= {symbol: entry_of(letters[0], *place) for symbol, place in places}
    originals = {letter: letter for letter in params} | model.originals
    return copy_model(
        model, density=exp(_by_class(lowering).xreplace(picked), evaluate=False), params=params, originals=originals
    )


def fit_vector_families(
    model: Declaration, data: Any, known: Any, read: Reader, level: float, local: bool
) -> VectorFamilyFit:
    if len(model.latent) > 1 or (model.latent and model.previous):
        raise DataError("a mixture with vectors is fitted only if it has one latent label and is no chain")
    if any(len(p.ranges) > 2 for p in model.params if isinstance(p, FamilyLetter)):
        raise DataError("beside vectors, a family with more than two indices is not fitted")
    apart = {} if known is None else by_name(known)
    constants = {s: own for s, own in model.known.items() if not isinstance(s, FamilyLetter)}
    reading = copy_model(model, params={}, known=constants)
    named = (by_name(data) if isinstance(data, dict) else {}) | apart
    arrays = given_families(copy_model(model, params={}), named)
    families = {s.name if power == 1 else s.root_name: array for s, (array, power) in arrays.items()}
    if absent := next((s for s in model.known if s not in constants and s not in arrays), None):
        raise DataError(f"no value is given for the known constant {absent}: use --known (known=)")
    names = {name for s in arrays for name in (s.name, s.root_name, str(public_key(model, s)))}
    apart = {name: value for name, value in apart.items() if name not in names}
    apart |= {s.name: int(size) for s, size in family_dimensions(model, families).items()}
    sample, source, headings, remarks = read(reading, data, apart)
    named = families | {
        s.name: int(v) if s in model.dimensions else v for s, v in sample.constants.items() if s != model.n
    }
    lowering, values = lowered_values(model, named)
    fitted = _fitted_model(model, lowering)
    point = array_point(fitted, values)
    require_finite(fitted, point, fitted.known)
    require_in_sets(fitted, point, fitted.known)
    surface = run_in_floats(lambda: surface_of(fitted, replace(sample, constants={**point.values, **sample.constants})))
    if model.latent:
        surface = Surface(surface.entries, surface.sample)
        found = run_in_floats(lambda: _as_mixture(lowering, surface, named, local))
    else:
        found = run_in_floats(lambda: _by_formulas(lowering, surface, sample, named) or find_maximum(surface, local))
    found = found.with_remarks(*remarks)
    return VectorFamilyFit(fitted, surface.sample, found, level, source, headings, lowering)


def _as_mixture(lowering: FamilyLowering, surface: Surface, named: dict[str, Any], local: bool) -> MaximumResult:
    model, whole = lowering.source, lowering.source.complete or lowering.source
    ((label, labels),), seen = model.latent.items(), lowered_values(whole, named)[0]
    low, high = (int(lowering.formula(end)) for end in (labels.low, labels.high))
    fitted = _fitted_model(whole, seen)

    def complete(sample: Sample, places: Any) -> tuple[Surface, Callable[[], Any]]:
        sample = replace(sample, columns=sample.columns | {label: low + 1.0 * places})
        sample = replace(sample, constants=sample.constants | {model.n: np.float64(sample.rows)})
        own = Surface(Entries(fitted, sample.constants), sample)

        def maximiser() -> Any:
            with suppress(DataError):  # a part is too small
                found = _by_formulas(seen, own, sample, named) or by_newton(own)[0]
                return found.theta if found.status.has_estimates else None
            return None

        return own, maximiser

    def stands_alone(expr: Basic) -> bool:
        return expr == label or (not isinstance(expr, Member) and any(map(stands_alone, expr.args)))

    first = [_letters(lowering, p)[0] for p in model.params if isinstance(p, FamilyLetter) and not is_simplex(model, p)]
    alike = not (stands_alone(whole.density) or any(isinstance(s, FamilyLetter) for s in model.known))
    return fit_vector_mixture(surface, complete, high - low + 1, first, alike, local)


def _by_formulas(
    lowering: FamilyLowering, surface: Surface, sample: Sample, named: dict[str, Any]
) -> MaximumResult | None:
    model = lowering.source
    proof = attempt(model, "mle", model.log_lik, lambda: joint_mle(model))
    if proof.outcome is not Outcome.CLOSED or proof.value is None or sample.counts is not None or model.previous:
        return None
    named = named | {x.name: sample.columns[x] for x in (*model.support, *model.covariates)}
    values = {}
    for turn, (p, formula) in enumerate(zip(model.params, entries(proof.value), strict=True)):
        table, letters = (
            members_at(model, formula, () if turn else proof.conditions, named, False),
            _letters(lowering, p),
        )
        for letter, part in zip(letters, np.reshape(table, (len(letters), -1)), strict=True):
            values[letter] = part.reshape(np.shape(surface.entries.places[letter]))
    theta = surface.entries.joined(values)
    height = surface.value(surface.coordinates(theta))
    return MaximumResult(FitStatus.MAXIMUM, theta, height, closed=True, proved=True) if np.isfinite(height) else None
