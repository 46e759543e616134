"""Read the arrays that a user gives for families, and evaluate a result at them in exact arithmetic."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import product
from math import prod
from typing import Any

import numpy as np
from sympy import Add, Basic, Expr, ImmutableMatrix, Integer, MatrixBase, Mul, S, Sum, Symbol

from symlik.errors import DataError
from symlik.numeric.adaptive_precision import evaluate_accurately, is_broken
from symlik.numeric.evaluator import MissingValue
from symlik.numeric.family_evaluator import MOST_MEMBERS, FamilyEvaluator
from symlik.numeric.point import Point
from symlik.numeric.result_errors import as_data_errors, require_defined, require_sample
from symlik.numeric.user_values import (
    column_values,
    describe_domain,
    exact_point,
    given_as_float,
    given_numbers,
    is_float,
    look_up_value,
    number_to_power,
)
from symlik.proof.claims import Relation
from symlik.proof.declaration import Declaration
from symlik.proof.families import FamilyLetter, Member
from symlik.proof.family_formulas import free_indices, is_count, is_simplex, public_key, split_selectors
from symlik.proof.nodes import Estimate, Named, Total, symbols_in
from symlik.proof.steps import Proof
from symlik.proof.translate import public_relation

# Probabilities that were typed or computed as floats miss 1 by a few units in the last place.
_SIMPLEX_TOLERANCE = 1e-9


def given_families(model: Declaration, named: Mapping[str, Any]) -> dict[FamilyLetter, tuple[Any, int]]:
    """Each family's array, and the power to raise it to: s may be given for s^2."""
    found = {}
    for letter in (symbol for symbol in model.domains if isinstance(symbol, FamilyLetter)):
        written, power = model.originals[letter].as_base_exp()
        spellings = {letter.root_name: int(power), str(written): int(power), letter.name: 1, f"{written}^2": 1}
        spellings.setdefault(str(public_key(model, letter)).replace("**", "^"), 1)
        if name := next((name for name in spellings if name in named), None):
            given = named[name]
            given = given.tolist() if isinstance(given, MatrixBase) else given
            array = np.array(given, dtype=object)
            if letter.member_shape:
                if array.ndim - (letter.member_shape[1] != 1) not in (2, 3) or not array.size:
                    raise DataError(f"{letter} needs an array whose first axis runs over its members")
                found[letter] = array, 1
                continue
            array = array.ravel() if len(letter.ranges) == 1 and array.shape[1:] == (1,) else array
            if array.ndim != len(letter.ranges) or not array.size or any(np.ndim(entry) for entry in array.flat):
                wanted = "a list of numbers" if len(letter.ranges) == 1 else f"an array with {len(letter.ranges)} axes"
                raise DataError(f"{letter.root_name} is a family, so it needs {wanted}, one for each member")
            found[letter] = array, spellings[name]
    return found


def family_dimensions(model: Declaration, named: Mapping[str, Any]) -> dict[Symbol, Integer]:
    """The sizes that are given, or that the arrays imply."""
    sizes = given_numbers(named, [*model.dimensions, *model.n.free_symbols])
    for symbol, size in sizes.items():
        if not size.is_Integer or size < 1:
            raise DataError(f"{symbol} must be a positive whole number, not {size}")
    sources = {symbol: f"{symbol} is {size}" for symbol, size in sizes.items()}
    for letter, (array, _) in given_families(model, named).items():
        for (low, high), length in zip(letter.ranges, array.shape, strict=False):
            count, has = high - low + 1, f"{letter.root_name} has the shape {' × '.join(map(str, array.shape))}"
            left = count.xreplace(sizes)
            if left.is_number and left != length:
                reasons = [sources[s] for s in sorted(symbols_in(count), key=str)] or [f"its index has {left} values"]
                raise DataError(f"the sizes disagree: {has}, and {', '.join(reasons)}")
            for symbol in left.free_symbols if (left - Add(*left.free_symbols)).is_Integer else ():
                if len(left.free_symbols) == 1:
                    sizes[symbol], sources[symbol] = Integer(length) - (left - symbol), has
    if prod(int(size) for symbol, size in sizes.items() if symbol != model.n) > MOST_MEMBERS:
        raise DataError(f"a family would have more than {MOST_MEMBERS} members, which is the limit")
    return sizes


def dimensions_from_labels(model: Declaration, named: Mapping[str, Any]) -> dict[Symbol, Integer]:
    """The least sizes that hold the labels in the data."""
    sizes: dict[Symbol, Integer] = {}
    for variable, domain in {**model.support, **model.covariates}.items():
        dimension = next(iter(symbols_in(domain.high)), None)
        if (
            dimension in model.dimensions
            and (domain.high - dimension).is_Integer
            and (found := look_up_value(named, variable))
        ):
            with suppress(TypeError, ValueError, OverflowError):
                least = Integer(int(max(column_values(found[0], variable)))) - (domain.high - dimension)
                sizes[dimension] = max(sizes.get(dimension, S.One), min(least, Integer(MOST_MEMBERS)))
    return sizes


def needs_dimensions(model: Declaration, expr: Basic) -> bool:
    """Whether further groups, all empty, could change the value."""
    if isinstance(expr, Sum):
        factors = (factor.body if isinstance(factor, Named) else factor for factor in Mul.make_args(expr.function))
        picked = {k for f in factors if isinstance(f, Total) for k in split_selectors(model, f.body)[0].values()}
        return not picked.issuperset(expr.variables) or needs_dimensions(model, expr.function)
    return expr in model.dimensions or any(needs_dimensions(model, part) for part in expr.args)


def _require_members(model: Declaration, quantity: Basic, sizes: Mapping[Symbol, Integer]) -> None:
    """A question about p[5] has no answer where there are four classes."""
    letters = {letter.name: letter for letter in model.params if isinstance(letter, FamilyLetter)}
    asked = [(member.letter, member.indices) for member in quantity.atoms(Member)]
    asked += [(letters[node.label], node.args[3:]) for node in quantity.atoms(Estimate) if node.label in letters]
    for letter, indices in asked:
        for index, (_, high) in zip(indices, letter.ranges, strict=False):
            if index.is_Integer and (last := high.xreplace(sizes)).is_Integer and index > last:
                raise DataError(f"{letter.root_name} has no member {index}, since {high} is {last}")


def sizes_for(proof: Proof, formula: Basic, named: Mapping[str, Any]) -> dict[Symbol, Integer]:
    """Those that are given. Where the value does not depend on them, the labels may give the rest."""
    model = proof.model
    sizes = family_dimensions(model, named)
    _require_members(model, proof.quantity, sizes)
    if any(k.name not in named for k in free_indices(model, formula)) or needs_dimensions(model, formula):
        return sizes
    least = dimensions_from_labels(model, named)
    for k, number in given_numbers(named, model.over).items():
        if (high := model.over[k].high) in model.dimensions and number.is_Integer:
            least[high] = max(least.get(high, S.One), min(number, Integer(MOST_MEMBERS)))
    return least | sizes


def members_exactly(proof: Proof, formula: Basic, named: dict[str, Any]) -> Any:
    """At the member that the values pick. Otherwise, the column or the matrix of all members."""
    model, sizes = proof.model, sizes_for(proof, formula, named)
    running = [k for k in free_indices(model, formula) if k.name not in named]
    named |= {symbol.name: size for symbol, size in sizes.items()}
    used = symbols_in(formula).union(*(condition.symbols for condition in proof.conditions))
    point = _point(model, named, used, sizes)
    require_sample(model, formula, point)
    exactly = not any(_has_floats(model, named, symbol) for symbol in used)
    with as_data_errors(model):
        _require_conditions(model, proof.conditions, point, formula)
        places = _places(model, running, point)
        if model.n != 1 and model.varies(formula):
            places = [place.row(position) for place in places for position in _positions(model, named, point)]
        results = [evaluate_accurately(model, formula, place, exactly) for place in places]
    require_defined(model, formula, results)
    if len(results) == 1 and not running:
        return results[0]
    if formula.is_Matrix or len(running) > 2 or not isinstance(formula, Expr):
        raise DataError(f"pick a member by a value of {', '.join(map(str, running or [model.index]))}")
    columns = len(_places(model, running[1:], point))
    return ImmutableMatrix(len(results) // columns, columns, results)


def _positions(model: Declaration, named: Mapping[str, Any], point: Point) -> Sequence[int]:
    picked = given_numbers(named, [model.index]).get(model.index)
    if picked is not None and not (picked.is_Integer and 1 <= picked <= point.size):
        raise DataError(f"a sample of {point.size} has no observation {picked}")
    return range(point.size) if picked is None else [int(picked) - 1]


def _point(model: Declaration, named: Mapping[str, Any], used: Iterable[Symbol], sizes: Mapping[Symbol, Expr]) -> Point:
    scalars = {symbol for symbol in (*used, *model.over, *sizes) if not isinstance(symbol, FamilyLetter)}
    point, families = exact_point(model, named, scalars), {}
    for letter, (array, power) in given_families(model, named).items():
        if letter not in used:
            continue
        starts = [low.xreplace(sizes) for low, _ in letter.ranges]
        members = {
            tuple(start + k for start, k in zip(starts, place, strict=True)): number_to_power(
                array[place], power, Symbol(letter.root_name)
            )
            for place in np.ndindex(array.shape)
        }
        _require_in_set(model, letter, members, point)
        require_on_simplex(model, letter, np.array([*members.values()]).reshape(array.shape))
        families[letter] = members
    return point.moved(families)


def _require_in_set(model: Declaration, letter: FamilyLetter, members: Mapping[Any, Expr], point: Point) -> None:
    domain, arithmetic = model.domains[letter], FamilyEvaluator(model)
    known_part = domain.settled_by(point.values)
    for place, member in members.items():
        if not arithmetic.contains(known_part, member, point):
            written = model.originals[letter].as_base_exp()
            raise DataError(
                f"{written[0].base[place] ** written[1]} = {member} lies outside {describe_domain(model, domain)}"
            )


def require_on_simplex(model: Declaration, letter: FamilyLetter, members: Any) -> None:
    for row, whole in np.ndenumerate(members.sum(axis=-1)) if is_simplex(model, letter) else ():
        if abs(whole - 1) > _SIMPLEX_TOLERANCE:
            numbers = ", ".join(str(low + k) for (low, _), k in zip(letter.ranges, row, strict=False))
            where = f"row {numbers} of {letter}" if row else str(letter)
            raise DataError(f"{where} lies on a simplex, so it must sum to 1, and it sums to {float(whole):.10g}")


def _places(model: Declaration, indices: Sequence[Symbol], point: Point) -> list[Point]:
    ends = (FamilyEvaluator(model).ends(model.over[k], point) for k in indices)
    places = product(*(map(Integer, range(low, high + 1)) for low, high in ends))
    return [point.moved(dict(zip(indices, place, strict=True))) for place in places]


def _require_conditions(model: Declaration, conditions: Sequence[Relation], point: Point, formula: Basic) -> None:
    """Each holds for every member. An empty group is allowed if it is not the one asked about, and changes nothing."""
    waived: set[tuple[Any, ...]] = set()
    own, unaffected = free_indices(model, formula), not needs_dimensions(model, formula)
    for condition in sorted(conditions, key=lambda c: not asks_for_an_observation(model, c)):
        indices = free_indices(model, *condition.sides)
        for place in _broken_at(model, condition, indices, point):
            member = tuple((k, place.values[k]) for k in indices)
            chosen = [point.values.get(k, number) == number for k, number in member if k in own]
            if unaffected and not (chosen and all(chosen)) and asks_for_an_observation(model, condition):
                waived.add(member)
            if member in waived:
                continue
            at = ", ".join(f"{k} = {number}" for k, number in member)
            if asks_for_an_observation(model, condition):
                raise DataError(f"the result needs an observation in each group, and there is none with {at}")
            needs = public_relation(model, condition)
            raise DataError(f"the result needs {needs}, which these values break" + (f" at {at}" if at else ""))


def _broken_at(model: Declaration, condition: Relation, indices: Sequence[Symbol], point: Point) -> Iterator[Point]:
    # A formula free of the data is stated for the samples that meet the condition.
    if not (condition.symbols & model.varying) - {model.index} <= point.sample.keys():
        return
    with suppress(MissingValue):
        places = _places(model, indices, point)
        if model.n != 1 and any(map(model.varies, condition.sides)):
            places = [place.row(position) for place in places for position in range(point.size)]
        yield from (place for place in places if is_broken(model, condition, place))


def asks_for_an_observation(model: Declaration, condition: Relation) -> bool:
    return (
        condition.op == ">"
        and condition.right == 0
        and is_count(model, condition.left)
        and bool(free_indices(model, condition.left))
    )


def _has_floats(model: Declaration, named: Mapping[str, Any], symbol: Symbol) -> bool:
    if isinstance(symbol, FamilyLetter):
        return any(map(is_float, given_families(model, named).get(symbol, (np.empty(0),))[0].flat))
    return symbol in model.domains and not model.domains[symbol].discrete and given_as_float(model, named, symbol)
