"""Proofs and phrases as plain text."""

from __future__ import annotations

from typing import Any
from zlib import crc32

from symlik.proof.declaration import Declaration
from symlik.proof.steps import Proof, Step
from symlik.render.document import Document, Style
from symlik.render.exposition import Exposition
from symlik.render.narration import Narrator
from symlik.render.phrases import Phraser
from symlik.render.writers import terminal

TERMINAL = Style(slashes=True)


def sentence(model: Declaration, term: Any) -> str:
    """A phrase, or any term of one, on one line."""
    return terminal.one_line(Phraser(model, TERMINAL).line(term))


def statement(proof: Proof) -> str:
    return terminal.one_line(Narrator(proof.model, TERMINAL).statement(proof).pieces)


def reason(proof: Proof, step: Step) -> str:
    return terminal.one_line(Phraser(proof.model, TERMINAL).line(step.reason, step.claim))


def claim(proof: Proof, step: Step) -> str:
    return "" if step.claim is None else sentence(proof.model, step.claim)


def document_of(proof: Proof, style: Style) -> Document:
    exposition = Exposition(style)
    # Several of these may end up in one document, where their labels must differ.
    exposition.prefix = f"symlik:{crc32(str((proof.model.density, proof.kind, proof.quantity)).encode()):08x}"
    exposition.result(proof)
    return Document(exposition.blocks, style)


def derivation(proof: Proof) -> str:
    return terminal.write(document_of(proof, TERMINAL))
