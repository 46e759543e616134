"""`symlik fit`."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from symlik_cli.common import EXISTING_FILE, load_model, model_option
from symlik_cli.typed_model import MODEL_FLAGS, FileOrLaw, law_options, typed_model


def _constants(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> dict[str, float]:
    try:
        constants = {name.strip(): float(value) for name, value in (pair.split("=") for pair in given)}
    except ValueError:
        raise click.BadParameter("write each as NAME=NUMBER, such as m=10") from None
    if len(constants) < len(given):
        raise click.BadParameter("give each constant once")
    return constants


def _columns(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> dict[str, list[str]] | None:
    groups = {name.strip(): headings.split(",") for name, _, headings in (pair.partition("=") for pair in given)}
    if not all("=" in pair for pair in given):
        raise click.BadParameter("write each as NAME=HEADING,HEADING, such as x=1,age,dose")
    if len(groups) < len(given):
        raise click.BadParameter("give each variable once")
    return groups or None


def _rows(context: click.Context, option: click.Parameter, given: str | None) -> tuple[int, int] | None:
    if given is None:
        return None
    try:
        first, last = map(int, given.split("-"))
    except ValueError:
        raise click.BadParameter("write the first and the last row as in 2-40") from None
    return first, last


@click.command()
@click.argument("sources", metavar="[FILE | LAW]", type=FileOrLaw(), nargs=-1)
@click.argument("data", type=EXISTING_FILE)
@model_option
@click.option("--known", multiple=True, metavar="NAME=NUMBER", callback=_constants, help="A known constant's value.")
@click.option(
    "--columns", multiple=True, metavar="NAME=A,B", callback=_columns, help="A variable's heading, or a vector's."
)
@click.option("--frequencies", metavar="COLUMN", help="The column that says how often each row was observed.")
@click.option("--level", default=0.95, show_default=True, help="The level of the intervals.")
@click.option("--local", is_flag=True, help="Accept a local maximum where there is no global one.")
@click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark, if the numbers leave it in doubt.")
@click.option("--encoding", help="The data's encoding, if it is not UTF-8.")
@click.option("--sheet", metavar="NAME", help="The sheet of a workbook, if several have the model's columns.")
@click.option("--rows", metavar="FIRST-LAST", callback=_rows, help="The rows of the file that hold the observations.")
@law_options
def fit(sources: tuple[Path | str, ...], data: Path, model_name: str | None, **options: Any) -> None:
    """Fit the model in FILE, or a LAW such as 'X ~ Poisson(lambda)', to DATA, a CSV file or a workbook.

    With neither, give --density, --support and --param. Columns are headed by the names of the model's variables.
    The exit status is 1 if there is no estimate.
    """
    declared = {name: options.pop(name) for name in (*MODEL_FLAGS, "density") if name != "known"}
    if len(sources) != (declared["density"] is None):
        raise click.UsageError("Before DATA, give one FILE.py, one law such as 'X ~ Poisson(lambda)', or --density.")
    if not isinstance(source := next(iter(sources), None), Path):
        if model_name is not None:
            raise click.UsageError("--model chooses among the models of a file, and does not go with a law.")
        model = typed_model({**declared, "known": {c: {value} for c, value in options["known"].items()}}, source)
    elif given := [MODEL_FLAGS[name] for name, value in declared.items() if value]:
        raise click.UsageError(f"{given[0]} goes with a law. The models of {source} are declared in that file.")
    else:
        model = load_model(source, model_name)
    if options["columns"] and "matrices" not in model.declaration.structure:  # a comma is then part of the heading
        options["columns"] = {name: ",".join(parts) for name, parts in options["columns"].items()}
    found = model.fit(data, **options)
    click.echo(str(found))
    if not found.status.has_estimates:
        raise click.exceptions.Exit(1)
