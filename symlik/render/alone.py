"""One proof or one table by itself, for a terminal, a notebook or someone's document."""

from __future__ import annotations

from zlib import crc32

from sympy import Tuple

from symlik.proof.exhibits import Table
from symlik.proof.steps import Proof
from symlik.render.document import Document, Style
from symlik.render.exposition import Audit, Exposition
from symlik.render.formats import FORMATS
from symlik.render.formula import latex


def derivation(proof: Proof, format: str, audit: Audit) -> str:
    exposition = Exposition(FORMATS[format].fitted(Style()))
    # Several of these may end up in one document, where their labels must differ.
    subject = latex(proof.model, Tuple(proof.model.density, proof.quantity))
    exposition.name = f"{crc32(f'{proof.kind} {subject}'.encode()):08x}"
    exposition.result(proof, lambda proof: audit)
    return FORMATS[format].text(Document(exposition.blocks, exposition.style))


def table(exhibit: Table, format: str) -> str:
    exposition = Exposition(FORMATS[format].fitted(Style()))
    exposition.exhibit(exhibit)
    return FORMATS[format].text(Document(exposition.blocks, exposition.style))
