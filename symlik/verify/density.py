"""Check by quadrature that a density is non-negative with mass 1. What cannot be computed is let through."""

from __future__ import annotations

from contextlib import suppress
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from sympy import Abs, Add, Expr, Heaviside, Max, Min, Mul, Rel, S, Symbol, exp, sign

from symlik.construct import add, divide, multiply, negative, substitute, subtract
from symlik.errors import ModelError
from symlik.numeric.array_evaluator import ArrayEvaluator
from symlik.numeric.evaluator import NotEvaluable
from symlik.numeric.normal_observations import is_normal, is_normal_in_matrices, numeric_normal
from symlik.numeric.observation_distribution import (
    ObservationDistribution,
    WeightedNodes,
    has_mass_beyond_floats,
    mixture_components,
)
from symlik.numeric.point import Point
from symlik.numeric.quadrature import STEP, abscissas
from symlik.numeric.random_points import PointSampler, UniformGenerator, uniform_to_domain
from symlik.numeric.roots_and_modes import IntervalBatch, breakpoints
from symlik.proof.declaration import Declaration
from symlik.proof.domain import REALS, Domain
from symlik.proof.nodes import contains_node, symbols_in

_TOLERANCE = 1e-6
_TRIALS = 6
_CANDIDATES = 1024
_POSITIONS = 13
_FIRST_TERMS = 160
_FIRST_LOOK_NODES = 150_000
_TESTS = (Rel, Abs, sign, Heaviside, Max, Min)


class _MassCheck(NamedTuple):
    fine: bool
    fault: str | None = None


def check_density(model: Declaration) -> None:
    """Raise `ModelError` if the density is negative, or its mass is not 1, at some values in the declared sets."""
    if "families" in model.structure:
        from symlik.verify.families import check_family_density

        return check_family_density(check_density, model)
    if "matrices" in model.structure:
        return _check_at_small_dimensions(model)
    if _is_uniform(model) or _has_unit_mass_exactly(model):
        return None
    with np.errstate(all="ignore"):
        try:
            trials = _trial_values(model)
            doubtful = np.concatenate([_mass_errors(model, values) for values in trials])
            if not doubtful.any():
                return None
            rows = [_row(values, row) for values in trials for row in range(len(values[model.index]))]
            findings = {row: _check_mass(model, rows[row]) for row in _worth_examining(doubtful)}
        except (NotEvaluable, OverflowError):
            return None
    for row, finding in findings.items():
        if finding.fault:
            sometimes = bool(np.any(doubtful == 0)) or any(other.fine for other in findings.values())
            raise ModelError(_message(model, finding.fault, rows[row], sometimes))
    return None


def _is_uniform(model: Declaration) -> bool:
    """Whether the density is 1 over the support's length, which settles the matter at every value."""
    (x, domain), *others = model.support.items()
    if others or domain.values or x in symbols_in(model.density) or domain.low.is_infinite or domain.high.is_infinite:
        return False
    terms = (*Add.make_args(domain.low), *Add.make_args(domain.high)) if domain.integer else ()
    whole = all(term.is_Integer or model.domains.get(term, REALS).integer for term in terms)
    length = Add(domain.high, multiply(S.NegativeOne, domain.low), S(int(domain.integer)))
    return whole and multiply(model.density, length) == 1


def _has_unit_mass_exactly(model: Declaration) -> bool:
    """For a constant times one power of a positive x, or times exp(a + bx). Such a function has one sign."""
    (x, domain), *others = model.support.items()
    moving = [factor for factor in Mul.make_args(model.density) if x in symbols_in(factor)]
    if others or domain.discrete or domain.censored or len(moving) != 1:
        return False
    base, power = moving[0].as_base_exp()
    if base == x and power.is_Rational and power != -1 and (domain.low == 0 or _is_positive(model, domain.low)):
        rate = power + 1
        antiderivative, least = multiply(model.density, x, 1 / rate), S.Zero
    elif isinstance(moving[0], exp):
        terms = [term for term in Add.make_args(power) if x in symbols_in(term)]
        if not all(x in Mul.make_args(term) for term in terms):
            return False
        rate = add(*(divide(term, x) for term in terms))
        antiderivative, least = divide(model.density, rate), S.NegativeInfinity
    else:
        return False
    rises, falls = _is_positive(model, rate), _is_positive(model, negative(rate))
    if x in symbols_in(rate) or not (rises or falls):
        return False
    if (domain.low == least and falls) or (domain.high is S.Infinity and rises):
        return False
    ends = (domain.low, domain.high)
    low, high = (0 if end in (least, S.Infinity) else substitute(antiderivative, {x: end}) for end in ends)
    return subtract(high, low) == 1


def _is_positive(model: Declaration, product: Expr) -> bool:
    """Whether it is a positive number times powers of symbols whose sets hold only positive numbers."""
    number, rest = product.as_coeff_Mul(rational=True)
    sets = [model.domains.get(factor.as_base_exp()[0], REALS) for factor in Mul.make_args(rest) if factor != 1]
    return number.p > 0 and all(d.low.is_Rational and (d.low.p > 0 or (d.low.p == 0 and d.low_open)) for d in sets)


def _check_at_small_dimensions(model: Declaration) -> None:
    from symlik.numeric.matrix.cases import lowerings_for_density

    with suppress(NotEvaluable):
        for lowering in lowerings_for_density(model):
            try:
                check_density(lowering.model)
            except ModelError as error:
                raise ModelError(f"with {lowering.sizes}, {error}" if lowering.sizes else str(error)) from None


def _worth_examining(doubts: Any) -> list[int]:
    """The first few doubtful trials, and those whose mass looked farthest from 1."""
    doubtful = np.flatnonzero(doubts)
    worst = doubtful[np.argsort(-doubts[doubtful], kind="stable")]
    return list(dict.fromkeys([*doubtful[:_TRIALS].tolist(), *worst[:_TRIALS].tolist()]))


def _trial_values(model: Declaration) -> list[dict[Symbol, Any]]:
    """Batches of values of all that the law depends on: a few spread over each set, and then the model's cases."""
    arrays, count = ArrayEvaluator(model), 4 * _TRIALS
    size = 3 if model.n.is_Symbol else min(3, int(model.n))
    values = _at_one_position(PointSampler(model, size, count, _AntitheticUniforms()))
    simple = sum(domain.values is None for domain in model.support.values()) < 2
    kept = np.flatnonzero(_domains_nonempty(arrays, values))[: _TRIALS if simple else 2]
    if not kept.size:
        raise NotEvaluable("no values were found at which the support holds anything")
    batches = [{s: value[kept] for s, value in values.items()}]
    cases, chosen = _discrete_cases(arrays)
    length = 32 if len(model.support) == 1 else len(kept)
    for start in range(0, min(len(chosen), 12 * length), length):
        batches.append({s: value[chosen[start : start + length]] for s, value in cases.items()})
    return batches


def _at_one_position(sampler: PointSampler) -> dict[Symbol, Any]:
    batch, count = sampler.constants(), sampler.count
    chosen = np.arange(count), np.arange(count) % batch.size
    zeros = np.zeros((count, batch.size))
    return {s: (value + zeros)[chosen] for s, value in batch.values.items()}


def _discrete_cases(arrays: ArrayEvaluator) -> tuple[dict[Symbol, Any], list[int]]:
    """Many values, and the rows that are needed to meet each listed value and each side of each threshold.

    The listed values are also met in every combination, as far as the first rows reach.
    """
    model = arrays.model
    given = model.distribution_symbols - model.support.keys()
    listed = [s for s, domain in model.domains.items() if s in given and domain.discrete]
    tests = model.density.atoms(*_TESTS) if contains_node(model.density, _TESTS) else ()
    corners = [c for test in tests for c in breakpoints(test)[:1] if symbols_in(c) and symbols_in(c) <= given]
    if not listed and not corners:
        return {}, []
    uniforms, count = UniformGenerator(1), _CANDIDATES
    half, place = np.arange(count)[:, None] < count // 2, 1

    def in_turn(symbol: Symbol, domain: Domain, drawn: Any, point: Point) -> Any:
        """Count through the listed values, with one digit for each symbol."""
        nonlocal place
        members = _members(domain) if symbol in listed else []
        if not members:
            return drawn
        digits, place = np.arange(count)[:, None] // place % len(members), min(place * len(members), count)
        return np.where(half, np.array(members)[digits], drawn)

    size = min(_POSITIONS, int(model.n)) if model.n.is_Integer else _POSITIONS
    # Far values serve only to cross a threshold, so they come last.
    reach = np.where(np.arange(count) < 3 * count // 4, 1.0, 1 + 4 * uniforms(count))[:, None]
    values = _at_one_position(PointSampler(model, size, count, uniforms, reach, in_turn))
    usable = np.flatnonzero(_domains_nonempty(arrays, values))
    moderate = usable[usable < 3 * count // 4]
    sides = [np.sign(arrays.value(corner, Point(values, {}, size))) for corner in sorted(corners, key=str)]
    members = [np.where(np.isin(values[s], _members(model.domains[s]) or values[s]), values[s], np.inf) for s in listed]

    def firsts(columns: list[Any], rows: Any) -> list[int]:
        return sorted(rows[np.unique(np.array(columns)[:, rows], axis=1, return_index=True)[1]].tolist())

    chosen = [row for side in sides for row in firsts([side], usable)]
    chosen += [row for member in members for row in firsts([member], moderate)]
    chosen += firsts([*members, *sides], moderate)[: 8 * _TRIALS]
    return values, list(dict.fromkeys(chosen))


def _members(domain: Domain) -> list[float]:
    """All of a short set with numbers for ends, and of a longer one, those at its ends."""
    if domain.values is not None:
        return domain.float_values
    if domain.symbols:
        return []
    low, high = float(domain.low), float(domain.high)
    near = 12 if high - low < 24 else 4
    found = {end + way * k for end, way in ((low, 1), (high, -1)) for k in range(near)}
    return sorted(value for value in found if np.isfinite(value) and low <= value <= high) or [-1.0, 0.0, 1.0]


def _domains_nonempty(arrays: ArrayEvaluator, values: dict[Symbol, Any]) -> Any:
    """Where no set is empty."""
    model, point = arrays.model, Point(values, {}, 1)

    def holds_some(domain: Domain) -> Any:
        if not domain.symbols or not domain.symbols <= values.keys():
            return True
        return arrays.value(domain.low, point) <= arrays.value(domain.high, point)

    return reduce(np.logical_and, map(holds_some, model.domains.values()), np.isfinite(values[model.index]))


class _AntitheticUniforms(UniformGenerator):
    """Neighbouring trials lie on opposite sides of each set's middle."""

    def __call__(self, *shape: int) -> Any:
        u = super().__call__(*shape)
        u[1::2] = 1 - u[::2]
        return u


def _row(values: dict[Symbol, Any], row: int) -> dict[Symbol, Any]:
    return {symbol: value[row] for symbol, value in values.items()}


def _mass_errors(model: Declaration, values: dict[Symbol, Any]) -> Any:
    """The quick look that most models get no further than: 0 where all is well, and else how far off the mass is."""
    zeros = np.zeros(values[model.index].shape)
    if is_normal_in_matrices(model) or (len(model.support) > 1 and is_normal(model)):
        law = numeric_normal(model, values)
        miss = np.abs(law.sign * np.exp(law.log_mass) - 1)
        if (miss < _TOLERANCE).all() or is_normal_in_matrices(model):
            return np.where(miss < _TOLERANCE, zeros, np.where(miss == miss, miss, 1.0))
    elif _has_unit_mass_on_fixed_nodes(model, values):
        return zeros
    step = STEP if len(model.support) == 1 else 3 * STEP
    weights = ObservationDistribution(model, values, _FIRST_LOOK_NODES).atoms(step=step).rule.weights
    tolerance = _TOLERANCE if len(model.support) == 1 else 1e-3
    miss = np.abs(weights.sum(axis=0) - 1) - np.minimum(weights.min(axis=0), 0)
    return np.where(miss < tolerance, zeros, np.where(miss == miss, miss, 1.0))


def _has_unit_mass_on_fixed_nodes(model: Declaration, values: dict[Symbol, Any]) -> bool:
    """A smooth density with one peak needs no search for it, at the moderate values that are tried."""
    (x, domain), *others = model.support.items()
    is_rough = domain.values is None and (contains_node(model.density, _TESTS) or mixture_components(model.density))
    if others or is_rough or (domain.integer and domain.low.is_infinite):
        return False
    arrays = ArrayEvaluator(model)
    nodes, log_weights = _fixed_nodes(domain, IntervalBatch(*arrays.ends(domain, Point(values, {}, 1))))
    size, sign = arrays.log_and_sign(model.density, Point({**values, x: nodes}, {}, 1))
    terms = np.where(log_weights > -np.inf, sign * np.exp(size + log_weights), 0.0)
    if domain.integer and not terms[_FIRST_TERMS:].sum() < _TOLERANCE / 10:
        return False
    return bool(terms.min() >= 0 and np.abs(terms.sum(axis=0) - 1).max() < _TOLERANCE)


def _fixed_nodes(domain: Domain, interval: IntervalBatch) -> tuple[Any, Any]:
    """With the logarithms of their weights. After a series' first terms, each node stands for those up to the next."""
    if domain.values is not None:
        return np.array(domain.float_values)[:, None], np.zeros((len(domain.values), 1))
    if domain.integer:
        steps = np.concatenate([np.arange(_FIRST_TERMS), np.floor(_FIRST_TERMS * 1.5 ** np.arange(44))])[:, None]
        nodes = np.ceil(interval.low - 1e-9) + steps[:-1]
        inside = nodes <= interval.high + 1e-9
        return np.where(inside, nodes, nodes[:1]), np.where(inside, np.log(steps[1:] - steps[:-1]), -np.inf)
    u, increments, _ = abscissas(STEP / 2, -4.5, 4.5)
    nodes, log_slopes = interval.from_real_line(u[:, None])
    weights = increments[:, None] * ((interval.high - interval.low) / 4 if all(interval.bounded) else 1)
    return nodes, np.where((interval.low < nodes) & (nodes < interval.high), log_slopes + np.log(weights), -np.inf)


def _check_mass(model: Declaration, values: dict[Symbol, Any]) -> _MassCheck:
    if is_normal_in_matrices(model):
        normal = numeric_normal(model, values)
        total = "infinity" if np.isnan(normal.log_mass) else f"{float(normal.sign * np.exp(normal.log_mass)):.6g}"
        return _MassCheck(False, f"integrates to {total} over its support, not to 1")
    law = ObservationDistribution(model, values)
    steps = (STEP / 2, STEP / 16) if len(model.support) == 1 else (STEP, STEP / 2)
    first, second = (law.atoms(step=step) for step in steps)
    if fault := _bad_value(law, second):
        return _MassCheck(False, fault)
    rough, mass = first.rule.integrate(1.0), second.rule.integrate(1.0)
    verb = "sums" if model.discrete else "integrates"
    if abs(mass.value - 1) < _TOLERANCE:
        return _MassCheck(True)
    if rough.diverges and mass.diverges and mass.value > 2:
        return _MassCheck(False, f"{verb} to infinity over its support, not to 1")
    if mass.value < 1 and has_mass_beyond_floats(model, values):
        return _MassCheck(False)
    # Nodes that miss the mass find almost none, and disagree on how little.
    doubt = 100 * (mass.error + abs(mass.value - rough.value))
    if mass.value > doubt and abs(mass.value - 1) > _TOLERANCE + doubt:
        return _MassCheck(False, f"{verb} to {mass.value:.6g} over its support, not to 1")
    return _MassCheck(False)


def _bad_value(law: ObservationDistribution, atoms: WeightedNodes) -> str | None:
    """Where the density is plainly negative, or is not a real number over the middle of its support."""
    weights = np.nan_to_num(atoms.rule.weights)
    if weights.clip(max=0).sum() < -_TOLERANCE:
        worst = weights.argmin()
        return f"is negative at {_listed({x: nodes[worst] for x, nodes in atoms.nodes.items()})}"
    if len(law.variables) > 1:
        return None
    (x,) = law.variables
    trials = uniform_to_domain(law.arrays, law.model.support[x], np.linspace(0.05, 0.95, 10), law.point({}))
    point = law.point({x: trials})
    undefined = np.isnan(law.arrays.density(point)) & np.isnan(law.arrays.value(law.model.density, point))
    return f"is not a real number at {_listed({x: trials[undefined.argmax()]})}" if undefined.sum() > 1 else None


def _listed(values: dict[Symbol, Any]) -> str:
    return ", ".join(f"{symbol} = {value:.4g}" for symbol, value in values.items())


def _message(model: Declaration, fault: str, values: dict[Symbol, Any], sometimes: bool) -> str:
    shown = {symbol: value for symbol, value in values.items() if symbol in model.distribution_symbols}
    advice = (
        "It is a density at other values, so a declared set may be wider than where the formula is valid"
        if sometimes
        else "Check the formula, its normalising constant and the support"
    )
    return f"the density {fault}{f', when {_listed(shown)}' if shown else ''}. {advice}"
