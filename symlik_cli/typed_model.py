"""A model declared by options, in LaTeX or plain text."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from symlik_cli.common import Mistake

if TYPE_CHECKING:
    from symlik import Model

_ROLES = {"support": "--support", "params": "--param", "known": "--known", "covariates": "--covariate"}
MODEL_FLAGS = _ROLES | {"where": "--where", "index": "--index", "previous": "--previous", "size": "--size"}
_LAW = re.compile(r"\S\s*(?:[~∼]|\\sim(?![A-Za-z]))")
_OPTIONS = {
    "density": click.option("--density", metavar="FORMULA", help="That of one observation, as in 'p^x (1-p)^{1-x}'."),
    "support": click.option(
        "--support", multiple=True, metavar="'X in SET'", help="An observed variable, as in 'x in {0, 1}'."
    ),
    "params": click.option(
        "--param",
        "params",
        multiple=True,
        metavar="'P in SET'",
        help="A parameter, as in '0 <= p <= 1'.",
    ),
    "known": click.option("--known", multiple=True, metavar="'C in SET'", help="A known constant."),
    "covariates": click.option(
        "--covariate", "covariates", multiple=True, metavar="'Z in SET'", help="A value for each observation."
    ),
    "where": click.option(
        "--where", multiple=True, metavar="'M = FORMULA'", help="A named quantity, as in 'm = a + b z'."
    ),
    "index": click.option("--index", metavar="LETTER", help="The observation's position, if the density uses it."),
    "previous": click.option(
        "--previous", multiple=True, metavar="X=U[,V]", help="U is the observation before X, and V the one before U."
    ),
    "size": click.option("--size", type=click.IntRange(min=1), help="A fixed number of observations."),
}


class FileOrLaw(click.Path):
    """The path of a model file, or else the text of a law such as X ~ Poisson(lambda)."""

    def __init__(self) -> None:
        super().__init__(exists=True, dir_okay=False, path_type=Path)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        is_law = isinstance(value, str) and _LAW.search(value) and not (value.endswith(".py") or os.path.exists(value))
        if not is_law and isinstance(value, str) and not value.endswith(".py") and not os.path.exists(value):
            example = value if re.fullmatch(r"\w+\(.*\)", value) else "Poisson(lambda)"
            self.fail(f"there is no file {value!r}. A law needs its variable, as in 'X ~ {example}'.", param, ctx)
        return value if is_law else super().convert(value, param, ctx)


def model_options(command: Any) -> Any:
    for option in reversed(_OPTIONS.values()):
        command = option(command)
    return command


def law_options(command: Any) -> Any:
    """For a command that has its own --known."""
    for name in reversed(_OPTIONS):
        command = command if name == "known" else _OPTIONS[name](command)
    return command


def typed_model(options: dict[str, Any], law: str | None = None) -> Model:
    """From the law if there is one, and else from --density."""
    from symlik import Model

    for role in ("support", "params"):
        if not options[role] and law is None:
            raise Mistake(f"--density needs at least one {_ROLES[role]}, as in {_ROLES[role]} 'x in [0, 1]'")
    previous = {x.strip(): before.split(",") for x, _, before in (text.partition("=") for text in options["previous"])}
    if len(previous) < len(options["previous"]):
        raise Mistake("--previous names one variable twice")
    given = {name: options[name] or None for name in MODEL_FLAGS} | {"previous": previous or None}
    return Model(law or options["density"].replace("~", " "), **given)
