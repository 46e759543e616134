"""The `symlik` command. It stands outside the `symlik` package so that `--help` need not import SymPy."""

from importlib import import_module
from importlib.util import find_spec

import click

from symlik_cli.plumbing import Commands


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="symlik-engine")
def main() -> None:
    """From a density to checked lecture notes."""


for _name in ("derive", "check", "fit"):
    if find_spec(f"symlik_cli.{_name}"):
        main.add_command(getattr(import_module(f"symlik_cli.{_name}"), _name))
