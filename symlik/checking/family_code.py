"""Check a Python function against a result about families, as a function of the members at small sizes."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from importlib import import_module
from inspect import Parameter
from typing import Any

import numpy as np

from symlik.checking.assumptions import Assumptions
from symlik.checking.families import combined_verdict, family_cases, gathered_values, refuted_in_families
from symlik.checking.user_function import parameters_of, unknown_argument
from symlik.checking.verdict import Status, Verdict, undecided
from symlik.errors import SymlikError
from symlik.numeric.argument_names import argument_names
from symlik.numeric.family_lowering import FamilyLowering, Indices
from symlik.proof.declaration import Declaration
from symlik.proof.steps import Proof


def check_function(function: Callable[..., Any], proof: Proof, kernel: bool, at: Any) -> Verdict:
    """A function that takes no index returns the array of all members."""
    model, truth = proof.model, proof.value
    if truth is None:
        return undecided(model, f"the outcome is {proof.outcome}, with no formula to compare")
    if truth.is_Matrix:
        raise SymlikError("in a model with a family, a function is checked against one parameter's result: name it")
    wanted, verdicts = _arguments(model, function), []
    scalars = import_module(f"symlik.checking.{'matrices.' * ('matrices' in model.structure)}code")
    for lowering, place, own in family_cases(Assumptions.of(model, at).assuming(*proof.conditions), [truth]):
        value = lowering.formula(truth, place)
        lowered = replace(proof, model=own.model, quantity=value, value=value, conditions=own.conditions, uses=())
        fixed = {symbol.name: given for symbol, given in own.fixed} or None
        verdict = scalars.check_function(_by_members(function, wanted, lowering, place), lowered, kernel, fixed)
        if verdict.status is Status.REFUTED:
            return refuted_in_families(verdict, lowering, place, None, truth)
        verdicts.append((lowering, verdict))
    return combined_verdict(model, verdicts)


def _arguments(model: Declaration, function: Callable[..., Any]) -> dict[str, str]:
    """For each of its arguments, the key that `.at` takes."""
    names, parameters = argument_names(model), parameters_of(function)
    plain = [each for each in parameters if each.kind not in (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)]
    if stray := [each.name for each in plain if each.name not in names and each.default is Parameter.empty]:
        raise unknown_argument(stray[0], {symbol.name.removesuffix("^2") for symbol, _ in names.values()})
    return {each.name: names[each.name][1] for each in plain if each.name in names}


def _by_members(function: Callable[..., Any], wanted: dict[str, str], lowering: FamilyLowering, at: Indices) -> Any:
    source, names = lowering.source, argument_names(lowering.model)
    running = [k for k in source.over if k in at and k.name not in wanted.values()]

    def lowered(**given: Any) -> Any:
        values = {
            names[name][0].name: value ** (1 if names[name][1] == names[name][0].name else 2)
            for name, value in given.items()
        }
        values = gathered_values(lowering, at, values)
        values |= {name[:-2]: np.sqrt(np.array(value, float)) for name, value in values.items() if name.endswith("^2")}
        found = function(**{name: _as_argument(values[key]) for name, key in wanted.items()})
        return np.asarray(found)[tuple(int(at[k] - lowering.formula(source.over[k].low)) for k in running)]

    return lowered


def _as_argument(value: Any) -> Any:
    return np.array(value, float) if isinstance(value, list) else int(value) if hasattr(value, "is_Integer") else value
