"""Markdown with `$` mathematics, as Quarto and Jupyter read it."""

from __future__ import annotations

import re
from base64 import b64encode
from collections.abc import Iterable

from symlik.render.characters import IN_MATH, is_in_greek, printable
from symlik.render.document import (
    Block,
    Display,
    Document,
    Emphasis,
    Grid,
    Heading,
    Inline,
    Math,
    Paragraph,
    Passage,
    Picture,
    Reference,
    Style,
    without_latex,
)
from symlik.render.formats import Files, Target
from symlik.render.layout import Line, lines_of

# Pandoc takes no dollar sign before a digit for the end of a formula, so the digits go inside.
_SIGN = f"[{re.escape(''.join(sign for sign in IN_MATH if not sign.isascii()))}]"
_SPACED = {"^": "{{}}{}", "_": "{{}}{}", "\\": "{} "}
_SIGNS = re.compile(rf"{_SIGN}(?:{_SIGN}|\.?\d)*")


def markdown_escaped(text: str) -> str:
    text = re.sub(r"([\\`*_\[\]#$|~^@{}])", r"\\\1", printable(text))
    text = re.sub(r"(?<=-)-", r"\\-", text)  # Pandoc would make a dash of two hyphens
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def _words(text: str) -> str:
    """With signs such as − and σ² as mathematics, because Pandoc makes its PDF with pdfLaTeX."""

    def formula(run: re.Match[str]) -> str:
        parts = (IN_MATH.get(sign, sign) for sign in run[0])
        return "\0" + "".join(_SPACED.get(part[0], "{}").format(part) for part in parts).strip() + "\0"

    return markdown_escaped(text) if is_in_greek(text) else _SIGNS.sub(formula, markdown_escaped(text))


def _math(latex: str, style: Style) -> str:
    """With a space after each <, which a browser could take for the start of a tag."""
    return re.sub(r"<(?=\S)", "< ", style.notation.expanded(latex).strip())


def _inline(pieces: Iterable[Inline], style: Style) -> str:
    text = ""
    for piece in without_latex(pieces):
        match piece:
            case Math(latex):
                text += f"\0{_math(latex, style)}\0"
            case Emphasis(words):
                text += f"*{_words(words)}*"
            case Reference(_, number):
                text += number
            case str():
                text += _words(piece)
    text = text.replace("\0\0", " ").replace("\0", "$")  # two formulas that touch become one
    # At the start of a line these would make a list.
    return re.sub(r"^(\d+|\(?\w(?=[.)] ))([.)])|^([-+=:])", lambda m: f"{m[1] or ''}\\{m[2] or m[3]}", text.strip())


def _reason(pieces: Iterable[Inline], style: Style) -> str:
    """Mathematics stays outside `\\text`, where a dollar sign would end the display."""
    parts = []
    for piece in without_latex(pieces):
        words = piece.number if isinstance(piece, Reference) else piece.text if isinstance(piece, Emphasis) else piece
        safe = "" if isinstance(words, Math) else re.sub(r"[\\{}$%&#_^~<>]", " ", printable(words))
        parts.append(
            f"{{\\textstyle {_math(words.latex, style)}}}" if isinstance(words, Math) else f"\\text{{{safe}\0}}"
        )
    return "".join(parts).replace("\0}\\text{", "").replace("\0", "")


def _line(line: Line, style: Style) -> str:
    if not line.right:
        return f"&\\qquad {_reason(line.reason, style)}"
    formula = f"{_math(line.left, style)} &{_math(line.right, style)}".strip()
    return f"{formula} && {_reason(line.reason, style)}" if line.reason else formula


def _display(display: Display, style: Style) -> str:
    lines = lines_of(display, style.width)
    if len(lines) == 1 and not lines[0].reason:
        return f"$$\n{_math(f'{lines[0].left} {lines[0].right}', style)}\n$$"
    return "$$\n\\begin{aligned}\n" + " \\\\\n".join(_line(line, style) for line in lines) + "\n\\end{aligned}\n$$"


def _paragraph(paragraph: Paragraph, style: Style) -> str:
    runs = (_display(run, style) if isinstance(run, Display) else _inline(run, style) for run in paragraph.runs())
    return "\n\n".join(filter(None, runs))


def _with_end_mark(proof: str) -> str:
    """Inside a display that ends the proof, or the mark would stand on a line of its own."""
    closing = re.search(r"(\n\\end\{aligned\})?\n\$\$\Z", proof)
    if closing:
        return rf"{proof[: closing.start()]} \quad \blacksquare{closing[0]}"
    return rf"{proof} $\blacksquare$"  # pdfLaTeX, which Pandoc runs, has no character for it


def _block(block: Block, style: Style) -> str:
    match block:
        case Heading(words, level):
            return f"{'#' * (level + 1)} {_inline(words, style)}"
        case Passage(kind, paragraphs):
            stars, text = "*" if kind == "proof" else "**", "\n\n".join(_paragraph(p, style) for p in paragraphs)
            text = _with_end_mark(text) if kind == "proof" else text
            gap = "\n\n" if text.startswith("$$") else " "
            return f"{stars}{markdown_escaped(block.title(style))}{stars}{gap}{text}"
        case Grid(rows):
            cells = [[_inline(cell, style) for cell in row] for row in rows]
            head, *rest = ("| " + " | ".join(row) + " |" for row in cells)
            # Pandoc shares out the line by the dashes. A heading may wrap, and an entry should not.
            longest = (
                max(len(text.replace("$", "")) + 1 for text in ("", *own[0].split(), *own[1:]))
                for own in zip(*cells, strict=True)
            )
            first, *others = ("-" * size for size in longest)
            return "\n".join([head, f"| :{first} |" + "".join(f" {dashes}: |" for dashes in others), *rest])
        case Picture(image, caption):
            return f"![](data:image/png;base64,{b64encode(image('png')).decode()})\n\n{_inline(caption, style)}"
    return _paragraph(block, style)


def page(document: Document, target: Target) -> Files:
    style = document.style
    head = [f"# {_inline(document.title, style)}"] if document.title else []
    head += [_inline(line, style) for line in document.byline]
    parts = [*head, *(_block(block, style) for block in document.blocks)]
    return {target.path: "".join(f"{part}\n\n" for part in parts).encode()}
