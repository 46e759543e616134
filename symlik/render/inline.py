"""A single proof for someone's document or notebook."""

from __future__ import annotations

from pathlib import Path

from symlik.proof.steps import Proof
from symlik.render.document import Style
from symlik.render.formats import FORMATS, Target
from symlik.render.text import document_of
from symlik.render.writers import markdown
from symlik.render.writers.tex import FragmentWriter


def latex(proof: Proof) -> str:
    return FragmentWriter(document_of(proof, Style(width=FORMATS["fragment"].width)), Target(Path(), {})).fragment()


def notebook(proof: Proof) -> str:
    """Markdown with mathematics."""
    return markdown.write(document_of(proof, Style(width=FORMATS["markdown"].width)))
