"""Run the derived updates of EM from a starting point, and tabulate the iterations."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from sympy import Symbol

from symlik.derivation import Derivation
from symlik.errors import DataError, OutputError
from symlik.numeric.argument_names import argument_names
from symlik.numeric.user_values import by_name
from symlik.proof.declaration import Declaration
from symlik.proof.family_formulas import public_key
from symlik.proof.nodes import root_name
from symlik.proof.steps import phrase
from symlik.proof.tables_and_figures import Table
from symlik.render.table_display import TableDisplay

MOST_STEPS = 10_000
_FIRST_ROWS_SHOWN = 8


@dataclass(frozen=True, repr=False)
class Iterations(TableDisplay):
    """The start comes first in each list."""

    model: Declaration
    path: tuple[dict[Any, Any], ...]
    """The parameters' values after each step, under the keys that declared them."""
    log_likelihoods: tuple[float, ...]
    formulas: tuple[Derivation, ...]

    @property
    def estimates(self) -> dict[Any, Any]:
        return self.path[-1]

    @property
    def exhibit(self) -> Table:
        """The table, for `Notes.add`. Of a long run it has the first steps and the last."""
        if failed := [formula for formula in self.formulas if not formula.verify()]:
            raise OutputError(f"the iterations rest on a formula that did not pass its check: {failed[0].verify()}")
        shown = [*range(min(len(self.path) - 1, _FIRST_ROWS_SHOWN)), len(self.path) - 1]
        rows = tuple((str(k), *map(_digits, (*self.path[k].values(), self.log_likelihoods[k]))) for k in shown)
        headings = (phrase("incomplete.heading_step"), *self.model.params, phrase("incomplete.heading_height"))
        return Table(self.model, phrase("incomplete.iterations"), headings, rows)

    def __repr__(self) -> str:
        return f"<Iterations: {len(self.path) - 1} steps, to the log-likelihood {self.log_likelihoods[-1]:.6g}>"


def _digits(value: Any) -> str:
    if np.ndim(value):
        return f"({', '.join(map(_digits, value))})"
    return (f"{value:.4f}" if 1e-2 <= abs(value) < 1e7 or value == 0 else f"{value:.3e}").replace("-", "−")


def iterate(
    model: Declaration, updates: Mapping[Symbol, Derivation], height: Derivation, values: Any, steps: int
) -> Iterations:
    if not isinstance(steps, int) or isinstance(steps, bool) or not 0 <= steps <= MOST_STEPS:
        raise DataError(f"`steps` must be a whole number from 0 to {MOST_STEPS}, not {steps!r}")
    stems = {str(public_key(model, p)): p.name for p in model.params if getattr(p, "member_shape", None)}
    given = {stems.get(name, name): value for name, value in by_name(values).items()}
    current = {parameter: _start(given, parameter) for parameter in model.params}
    names = {root_name(parameter) for parameter in model.params}
    fixed = {name: value for name, value in given.items() if name not in names}
    log_likelihood, steppers = _by_keys(model, height), {p: _by_keys(model, update) for p, update in updates.items()}
    path, heights = [], []
    while True:
        here = fixed | {parameter.name: value for parameter, value in current.items()}
        path.append({public_key(model, parameter): value for parameter, value in current.items()})
        heights.append(float(log_likelihood(here)))
        if len(path) > steps:
            return Iterations(model, tuple(path), tuple(heights), (height, *updates.values()))
        try:
            current = {p: _in_floats(update(here), current[p]) for p, update in steppers.items()}
        except DataError as error:
            raise DataError(f"step {len(path)} of the algorithm cannot be taken: {error}") from None


def _by_keys(model: Declaration, derivation: Derivation) -> Callable[[Mapping[str, Any]], Any]:
    """Its NumPy function, which here takes the keys of `.at`."""
    function, names = derivation.function(), {key: name for name, (_, key) in argument_names(model).items()}
    return lambda values: function(**{names.get(key, key): value for key, value in values.items()})


def _start(given: Mapping[str, Any], parameter: Symbol) -> Any:
    name = parameter.name if parameter.name in given else root_name(parameter)
    if name not in given:
        raise DataError(f"no starting value is given for {parameter}")
    try:
        return _in_floats(given[name], given[name]) ** (1 if name == parameter.name else 2)
    except (TypeError, ValueError):
        raise DataError(f"the start of {parameter} must be made of numbers, not {given[name]!r:.60}") from None


def _in_floats(value: Any, like: Any) -> Any:
    numbers = np.array(value, dtype=float).reshape(np.shape(like))
    return numbers if numbers.ndim else float(numbers)
