"""A document in no format yet. Text is a plain `str`, which every writer escapes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import inf
from typing import NamedTuple

from symlik.render.catalogue import ENGLISH, Catalogue
from symlik.render.notation import STANDARD, Notation


class Math(NamedTuple):
    latex: str


class Emphasis(NamedTuple):
    text: str


class Reference(NamedTuple):
    label: str
    number: str


@dataclass(frozen=True)
class Latex:
    """The author's own LaTeX, which is not escaped. Other formats typeset its `$...$` and show the rest as text."""

    source: str


Inline = str | Math | Emphasis | Reference | Latex


class Row(NamedTuple):
    """A row with no left side continues the one before."""

    left: str
    sign: str
    right: str
    reason: tuple[Inline, ...] = ()
    punctuation: str = ""


class Display(NamedTuple):
    rows: tuple[Row, ...]


Piece = Inline | Display


class Paragraph(NamedTuple):
    pieces: tuple[Piece, ...]


class Heading(NamedTuple):
    words: tuple[Inline, ...]
    level: int = 1


class Passage(NamedTuple):
    """A proposition, lemma, proof, example, remark, exercise or solution."""

    kind: str
    paragraphs: tuple[Paragraph, ...]
    number: str = ""
    label: str = ""


class Grid(NamedTuple):
    """A table whose first row holds the headings."""

    rows: tuple[tuple[tuple[Inline, ...], ...], ...]


class Picture(NamedTuple):
    image: Callable[[str], bytes]
    caption: tuple[Inline, ...]


Block = Paragraph | Heading | Passage | Grid | Picture


class Style(NamedTuple):
    notation: Notation = STANDARD
    words: Catalogue = ENGLISH
    detail: str = "usual"
    width: float = inf
    """That of a line, in ems."""
    slashes: bool = False
    """Whether even displayed formulas must stay on one line, as in a terminal."""


class Document(NamedTuple):
    blocks: Sequence[Block]
    style: Style = Style()
    title: tuple[Inline, ...] = ()
    byline: tuple[tuple[Inline, ...], ...] = ()
