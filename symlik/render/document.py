"""A document in no format yet. Text is a plain `str`, which every writer escapes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from math import inf

from symlik.render.catalogue import ENGLISH, Catalogue
from symlik.render.notation import STANDARD, Notation


@dataclass(frozen=True)
class Math:
    latex: str


@dataclass(frozen=True)
class Emphasis:
    text: str


@dataclass(frozen=True)
class Reference:
    label: str
    number: str


@dataclass(frozen=True)
class Latex:
    """The author's own LaTeX, which is not escaped. Other formats typeset its `$...$` and show the rest as text."""

    source: str


Inline = str | Math | Emphasis | Reference | Latex


@dataclass(frozen=True)
class Row:
    """A row with no left side continues the one before."""

    left: str
    sign: str
    right: str
    reason: tuple[Inline, ...] = ()
    punctuation: str = ""


@dataclass(frozen=True)
class Display:
    rows: tuple[Row, ...]


Piece = Inline | Display


@dataclass(frozen=True)
class Paragraph:
    pieces: tuple[Piece, ...]


@dataclass(frozen=True)
class Heading:
    words: tuple[Inline, ...]
    level: int = 1


@dataclass(frozen=True)
class Passage:
    """A proposition, lemma, proof, example, remark, exercise or solution."""

    kind: str
    paragraphs: tuple[Paragraph, ...]
    number: str = ""
    label: str = ""


@dataclass(frozen=True)
class Grid:
    """A table whose first row holds the headings."""

    rows: tuple[tuple[tuple[Inline, ...], ...], ...]


@dataclass(frozen=True)
class Picture:
    image: Callable[[str], bytes]
    caption: tuple[Inline, ...]


Block = Paragraph | Heading | Passage | Grid | Picture


@dataclass(frozen=True)
class Style:
    notation: Notation = STANDARD
    words: Catalogue = ENGLISH
    detail: str = "usual"
    width: float = inf
    """That of a line, in ems."""
    slashes: bool = False
    """Whether even displayed formulas must stay on one line, as in a terminal."""


@dataclass(frozen=True)
class Document:
    blocks: Sequence[Block]
    style: Style = field(default_factory=Style)
    title: tuple[Inline, ...] = ()
    byline: tuple[tuple[Inline, ...], ...] = ()
