"""A single table for a terminal or a notebook."""

from __future__ import annotations

from symlik.proof.exhibits import Table
from symlik.render.document import Document, Style
from symlik.render.exposition import Exposition
from symlik.render.text import TERMINAL
from symlik.render.writers import markdown as markdown_writer
from symlik.render.writers import terminal


def plain(table: Table) -> str:
    return terminal.write(_document(table, TERMINAL))


def markdown(table: Table) -> str:
    return markdown_writer.write(_document(table, Style()))


def _document(table: Table, style: Style) -> Document:
    exposition = Exposition(style)
    exposition.exhibit(table)
    return Document(exposition.blocks, style)
