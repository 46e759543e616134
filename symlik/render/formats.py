"""The output formats. A new one needs a writer and a line in `FORMATS`."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from math import inf
from pathlib import Path

from symlik.errors import OutputError
from symlik.render.document import Document
from symlik.render.notation import choice
from symlik.render.writers import markdown, pdf, terminal
from symlik.render.writers.slides import SlideWriter
from symlik.render.writers.tex import FragmentWriter, TexWriter


@dataclass(frozen=True)
class Target:
    """Where a document goes."""

    path: Path
    environments: Mapping[str, str] = field(default_factory=dict)


Files = dict[Path, bytes]


@dataclass(frozen=True)
class Format:
    write: Callable[[Document, Target], Files]
    suffixes: tuple[str, ...]
    width: float
    """The line's width in ems, unless the author gives another."""


def _whole_tex(kind: type[TexWriter], source_of: Callable[..., str]) -> Callable[[Document, Target], Files]:
    def write(document: Document, target: Target) -> Files:
        writer = kind(document, target.path.stem)
        source = source_of(writer)
        if target.path.suffix.lower() == ".pdf":
            return {target.path: pdf.compiled(source, writer.images)}
        return _with_images(source, writer, target)

    return write


def _part_of_tex(kind: type[FragmentWriter]) -> Callable[[Document, Target], Files]:
    def write(document: Document, target: Target) -> Files:
        writer = kind(document, target.path.stem)
        writer.environments = target.environments
        return _with_images(writer.fragment(), writer, target)

    return write


def _with_images(source: str, writer: TexWriter, target: Target) -> Files:
    return {target.path: source.encode()} | {target.path.with_name(n): image for n, image in writer.images.items()}


def _html(document: Document, target: Target) -> Files:
    from symlik.render.writers import html

    return {target.path: html.write(document).encode()}


FORMATS = {
    "article": Format(_whole_tex(TexWriter, TexWriter.article), (".tex", ".pdf"), 45.5),
    "fragment": Format(_part_of_tex(FragmentWriter), (".tex",), 32.0),
    "beamer": Format(_whole_tex(SlideWriter, SlideWriter.presentation), (".tex", ".pdf"), 29.5),
    "frames": Format(_part_of_tex(SlideWriter), (".tex",), 29.5),
    "markdown": Format(lambda document, to: {to.path: (markdown.write(document) + "\n").encode()}, (".md", ".qmd"), 40),
    "html": Format(_html, (".html", ".htm"), 44.0),
    "text": Format(lambda document, to: {to.path: (terminal.write(document) + "\n\n").encode()}, (".txt",), inf),
}


def format_for(path: Path, name: str | None) -> Format:
    """The named format, or else the first that writes files with this suffix."""
    candidates = list(FORMATS.values()) if name is None else [FORMATS[choice("format", name, FORMATS)]]
    for candidate in candidates:
        if path.suffix.lower() in candidate.suffixes:
            return candidate
    suffixes = dict.fromkeys(suffix for candidate in candidates for suffix in candidate.suffixes)
    raise OutputError(f"the name {path} must end in one of {', '.join(suffixes)}")
