"""A single table for a terminal or a notebook."""

from symlik.proof.exhibits import Table
from symlik.render import alone


def plain(table: Table) -> str:
    return alone.table(table, "text")


def markdown(table: Table) -> str:
    return alone.table(table, "markdown")
