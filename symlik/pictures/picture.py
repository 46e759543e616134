"""A picture, and how it becomes bytes. No global state of Matplotlib is read or left changed."""

from __future__ import annotations

import io
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas
from matplotlib.font_manager import fontManager
from sympy import Basic

from symlik.errors import OutputError
from symlik.proof.declaration import Declaration
from symlik.proof.exhibits import Figure
from symlik.proof.steps import Phrase
from symlik.render import formula, text
from symlik.render.catalogue import ENGLISH, GAP, Catalogue
from symlik.render.files import write_files

# From Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, ORANGE, GREY = "#0072B2", "#D55E00", "#555555"

Label = Callable[..., str]
"""The words for a key of `pictures.toml`, with its gaps filled."""

_FONT = "STIXGeneral"
_STYLE = {
    "font.family": _FONT,
    "mathtext.fontset": "stix",
    "font.size": 11,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.use_mathtext": True,
    "legend.frameon": False,
    "pdf.fonttype": 42,
    "svg.hashsalt": "symlik",
}
# With no date, the same picture is the same file.
_METADATA: dict[str, dict[str, Any]] = {
    "pdf": {"Creator": "symlik", "CreationDate": None},
    "svg": {"Creator": "symlik", "Date": None},
    "png": {"Software": "symlik"},
}
# Matplotlib's settings belong to the process, so one picture is drawn at a time.
_drawing = threading.RLock()


@dataclass(frozen=True, repr=False)
class Picture:
    model: Declaration
    words: Phrase
    paint: Callable[[Axes, Label], None]
    height: float = 3.2

    @property
    def caption(self) -> str:
        return text.sentence(self.model, self.words)

    @property
    def exhibit(self) -> Figure:
        """For `Notes.add`."""
        return Figure(self.model, self.words, self.image)

    def draw(self, axes: Axes) -> None:
        """On Matplotlib axes of your own."""
        self.paint(axes, partial(_label, ENGLISH))

    def image(self, kind: str, words: Catalogue = ENGLISH) -> bytes:
        """As "pdf", "svg" or "png". The labels are in English unless one of the language's fonts is installed."""
        if kind not in _METADATA:
            raise OutputError(f"a picture is written as {', '.join(_METADATA)}, not as {kind!r}")
        written = io.BytesIO()
        installed = set(fontManager.get_font_names())
        font = next((name for name in words["pictures.fonts"].split(", ") if name in installed), None)
        # Type 42 cannot hold the outlines of most CJK fonts.
        lettering = {"font.family": [_FONT, font], "pdf.fonttype": 3} if font not in (None, _FONT) else {}
        with _drawing, style.context(["default", _STYLE, lettering]):
            canvas = Canvas(figsize=(5, self.height), layout="constrained")
            self.paint(canvas.add_subplot(), partial(_label, words if font else ENGLISH))
            canvas.savefig(written, format=kind, dpi=150, metadata=_METADATA[kind])
        return written.getvalue()

    def save(self, path: str | PathLike[str], *, overwrite: bool = False) -> Path:
        """In the format that the file's ending names."""
        target = Path(path)
        write_files({target: self.image(target.suffix.lower().removeprefix("."))}, overwrite=overwrite)
        return target

    def _repr_png_(self) -> tuple[bytes, dict[str, int]]:
        return self.image("png"), {"width": 500}

    def __repr__(self) -> str:
        return f"<Picture: {self.caption}>"


def _label(words: Catalogue, key: str, /, **terms: str) -> str:
    return GAP.sub(lambda gap: terms[gap["braced"] or gap["name"]], words[f"pictures.{key}"]).replace("$", r"\$")


def axis_name(model: Declaration, expr: Basic) -> str:
    """Typeset, if Matplotlib knows the LaTeX; it knows only a part."""
    from matplotlib.mathtext import MathTextParser

    latex = f"${formula.latex(model, expr, inline=True, random=True)}$"
    try:
        with _drawing:
            MathTextParser("path").parse(latex)
    except ValueError:
        return formula.plain(model, expr, random=True).replace("$", r"\$")
    return latex


def legend(axes: Axes) -> None:
    """Above the axes, where it can hide nothing."""
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1.0), ncols=4, columnspacing=1.4, handlelength=1.6)
