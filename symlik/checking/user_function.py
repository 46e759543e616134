"""Match the arguments of a user's Python function to a model's symbols, by its signature, and call it."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Collection, Mapping
from inspect import Parameter, signature
from typing import Any, TypeVar

import numpy as np
from sympy import Symbol

from symlik.checking.verdict import Verdict, undecided, undecided_on_error
from symlik.errors import SymlikError
from symlik.numeric.argument_names import preferred_names
from symlik.proof.declaration import Declaration
from symlik.time_limits import OutOfTimeError, bounded

T = TypeVar("T")


class CallError(Exception):
    """The user's function raised, or returned what is no number."""


class UserFunction:
    def __init__(
        self,
        function: Callable[..., Any],
        model: Declaration,
        names: Mapping[str, tuple[Symbol, str]],
        incidental: Collection[Symbol],
    ) -> None:
        """An option with a default, such as `n=100` steps, is left alone if its symbol is `incidental`."""
        preferred = {symbol: name for symbol, name in preferred_names(model).items() if symbol != model.index}
        self._function, parameters = function, parameters_of(function)
        self._arguments: dict[str, tuple[Symbol, str]] = {}
        for each in parameters:
            is_option = each.default is not Parameter.empty
            if each.kind is Parameter.VAR_KEYWORD:
                taken = self.symbols
                self._arguments |= {name: names[name] for symbol, name in preferred.items() if symbol not in taken}
            elif each.name in names and not (is_option and names[each.name][0] in incidental):
                self._arguments[each.name] = names[each.name]
            elif not is_option and each.kind is not Parameter.VAR_POSITIONAL:
                raise unknown_argument(each.name, preferred.values())
        by_position = (each.name for each in parameters if each.kind is Parameter.POSITIONAL_ONLY)
        self._positional = [name for name in by_position if name in self._arguments]

    @property
    def symbols(self) -> set[Symbol]:
        """Those that it takes."""
        return {symbol for symbol, _ in self._arguments.values()}

    def call(self, value_of: Callable[[Symbol, str], Any], convert: Callable[[Any], T]) -> T:
        """`value_of` takes a symbol and its key in `.at`. An error in the function or `convert` is a `CallError`."""
        arguments = {name: value_of(*meaning) for name, meaning in self._arguments.items()}
        positional = [arguments.pop(name) for name in self._positional]
        try:
            with warnings.catch_warnings(action="ignore"):
                return convert(self._function(*positional, **arguments))
        except Exception as error:
            raise CallError(f"the function raised {type(error).__name__}: {error}"[:200]) from error


def parameters_of(function: Callable[..., Any]) -> list[Parameter]:
    try:
        return list(signature(function).parameters.values())
    except ValueError:
        raise SymlikError(
            "the function has no signature: wrap it in a lambda whose arguments name the symbols"
        ) from None


def unknown_argument(name: str, known: Collection[str]) -> SymlikError:
    return SymlikError(
        f"the function's argument {name} is no symbol of the model, which has {', '.join(sorted(known))}. "
        "Rename it, or wrap the function in a lambda whose arguments have these names"
    )


def verdict_in_time(model: Declaration, decide: Callable[[], Verdict]) -> Verdict:
    """Undecided once the time limit has passed, since the function may never return."""
    try:
        with np.errstate(all="ignore"):
            return bounded(lambda: undecided_on_error(model, decide))
    except OutOfTimeError as late:
        return undecided(model, str(late))
