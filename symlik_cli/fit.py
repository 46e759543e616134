"""`symlik fit`."""

from __future__ import annotations

from pathlib import Path

import click

from symlik_cli.plumbing import EXISTING_FILE, load_model, model_option


def _constants(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> dict[str, float]:
    try:
        return {name.strip(): float(value) for name, value in (pair.split("=") for pair in given)}
    except ValueError:
        raise click.BadParameter("write each as NAME=NUMBER, such as m=10") from None


@click.command()
@click.argument("file", type=EXISTING_FILE)
@click.argument("data", type=EXISTING_FILE)
@model_option
@click.option("--known", multiple=True, metavar="NAME=NUMBER", callback=_constants, help="A known constant's value.")
@click.option("--level", default=0.95, show_default=True, help="The level of the intervals.")
@click.option("--local", is_flag=True, help="Accept a local maximum where there is no global one.")
@click.option("--decimal", type=click.Choice([".", ","]), help="The decimal mark, if the numbers leave it in doubt.")
@click.option("--encoding", help="The data's encoding, if it is not UTF-8.")
def fit(
    file: Path,
    data: Path,
    model_name: str | None,
    known: dict[str, float],
    level: float,
    local: bool,
    decimal: str | None,
    encoding: str | None,
) -> None:
    """Fit the model in FILE to the CSV file DATA.

    The columns are headed by the names of the model's variables. The exit status is 1 if there is no estimate.
    """
    model = load_model(file, model_name)
    found = model.fit(data, known=known, level=level, local=local, decimal=decimal, encoding=encoding)
    click.echo(str(found))
    if not found.status.has_estimates:
        raise click.exceptions.Exit(1)
