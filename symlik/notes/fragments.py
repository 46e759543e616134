"""Cut a draft into files: one for each result with its proof, and one for its formula alone."""

from __future__ import annotations

from collections import Counter

from symlik.notes.draft import Draft, Mark
from symlik.render.document import Document, Heading
from symlik.render.formats import Files, Format, Target
from symlik.render.formula import latex


def fragments(draft: Draft, format: Format, folder: Target) -> Files:
    """The author's text goes with the result that follows it, and headings are left to their document."""
    files: Files = {}
    start, taken, suffix = 0, Counter[str](), format.suffixes[0]
    for name, end, proof in [*draft.marks, Mark("closing", len(draft.exposition.blocks))]:
        blocks = [block for block in draft.exposition.blocks[start:end] if not isinstance(block, Heading)]
        start = end
        # Some file systems do not tell upper from lower case.
        taken[name.lower()] += 1
        name += f"-{taken[name.lower()]}" if taken[name.lower()] > 1 else ""
        if blocks:
            files |= format.write(Document(blocks, draft.style), folder._replace(path=folder.path / f"{name}{suffix}"))
        if proof and proof.value is not None and not proof.value.is_Boolean and suffix == ".tex":
            formula = latex(proof.model, proof.value, draft.style.notation)
            files[folder.path / f"{name}-formula.tex"] = f"{formula}%\n".encode()
    return files
