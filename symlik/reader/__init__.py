"""LaTeX and plain text to formulas. docs/reading.md has the notation; nothing that is read is ever run as code.

The stages are `scan`, `macros`, `lexer`, `layout`, `brackets`, `syntax` (Lark) and `meaning`; `reading` runs them.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from symlik.proof.declaration import Declaration
from symlik.reader.declarations import read_density, read_set
from symlik.reader.errors import ReadError
from symlik.reader.reading import Reading
from symlik.reader.vocabulary import Vocabulary

__all__ = ["ReadError", "Reading", "Vocabulary", "read", "read_density", "read_set"]


def read(model: Declaration, text: str, notation: Mapping[str, str] | None = None) -> Any:
    """One formula about a model, in symlik's nodes."""
    return Reading(Vocabulary(model, notation), text).only_formula()
