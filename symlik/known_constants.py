"""The keyword `known=`, by which any question declares constants of its own, such as a cut-off."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import wraps
from inspect import Parameter, signature
from typing import Any, TypeVar

from sympy import Basic

from symlik.errors import ModelError
from symlik.proof.declaration import Declaration
from symlik.proof.declare import Sets
from symlik.proof.derived_models import read_constants, with_known
from symlik.proof.translate import parameter_named

T = TypeVar("T")


def declaring(model: Declaration, known: Sets | None) -> Declaration:
    """The model with these further constants. One that an earlier question declared in the same set may be repeated."""
    known = known_sets(model, known)
    if known and model.base is not None and isinstance(known, dict):
        earlier = {model.originals[symbol]: domain for symbol, domain in model.known.items()}
        known = {
            written: values
            for written, values in known.items()
            if written not in earlier or read_constants(model.base, {written: values})[0][1] != earlier[written]
        }
    return with_known(model, read_constants(model, known))


def holds_text(given: Any) -> bool:
    if given is None or isinstance(given, Basic | int):  # a first test for an abstract class is slow
        return False
    if isinstance(given, list | tuple):
        return any(map(holds_text, given))
    return holds_text([*given, *given.values()]) if isinstance(given, dict | Mapping) else isinstance(given, str)


def known_sets(model: Declaration, known: Any) -> Any:
    if not holds_text(known):
        return known
    from symlik.text_input import read_known

    return read_known(model, known)


def read_text(model: Declaration | None, given: Any) -> Any:
    """Text as a formula or an event. A parameter's name, and what is no text, stay as they are."""
    if not isinstance(given, str) or model is None:
        return given
    with suppress(ModelError):
        parameter_named(model, given)
        return given
    from symlik.text_input import read_argument

    return read_argument(model, given)


def accepts_known(question: Callable[..., T]) -> Callable[..., T]:
    """Give a method the keyword `known`. It is then called on `self._with_known(known)`.

    Formulas that come as text are read.
    """

    @wraps(question)
    def asked(self: Any, /, *arguments: Any, known: Sets | None = None, **keywords: Any) -> T:
        subject = self if known is None else self._with_known(known)
        model = getattr(subject, "declaration", None) or getattr(subject, "model", None)
        keywords = {key: given if key == "name" else read_text(model, given) for key, given in keywords.items()}
        return question(subject, *(read_text(model, given) for given in arguments), **keywords)

    own = signature(question)
    keyword = Parameter("known", Parameter.KEYWORD_ONLY, default=None, annotation="Sets | None")
    parameters = sorted([*own.parameters.values(), keyword], key=lambda parameter: parameter.kind)
    asked.__signature__ = own.replace(parameters=parameters)  # type: ignore[attr-defined]
    return asked
