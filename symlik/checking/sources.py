"""Find the mathematics of a LaTeX or Markdown file, in one pass."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

_DISPLAYS = r"(?:equation|align|alignat|flalign|gather|multline|eqnarray|displaymath|dmath|IEEEeqnarray|empheq)\*?"
_VERBATIM = r"(?:verbatim|Verbatim|lstlisting|minted|comment|tikzpicture)\*?"
_COMMON = (
    rf"\\begin\s*\{{(?P<environment>{_DISPLAYS})\}}|(?P<display>\$\$|\\\[)|(?P<inline>\$|\\\()"
    r"|(?P<macro>\\(?:(?:re)?newcommand|providecommand|def|DeclareMathOperator|DeclarePairedDelimiter)(?![A-Za-z]))"
)
_LATEX = re.compile(
    rf"(?P<comment>%[^\n]*)|\\begin\{{(?P<verbatim>{_VERBATIM})\}}|\\verb\*?(?P<quote>[^A-Za-z\s*])"
    rf"|\\(?:input|include)\s*\{{(?P<file>[^{{}}\n]{{1,200}})\}}|(?P<last>\\end\{{document\}})|{_COMMON}|\\.",
    re.DOTALL,
)
_MARKDOWN = re.compile(
    rf"(?P<html><!--)|^ {{0,3}}(?P<fence>`{{3,}}|~{{3,}})(?P<language>[^\n]*)|(?P<quote>`+)|{_COMMON}|\\.",
    re.DOTALL | re.MULTILINE,
)
_CLOSERS = {"$$": "$$", "\\[": "\\]", "$": "$", "\\(": "\\)"}
_DIRECTIVE = re.compile(r"[%\s]*symlik:\s*(.*?)\s*$", re.DOTALL)
_LONGEST_INLINE = 1000


class Piece(NamedTuple):
    kind: Literal["display", "inline", "macro", "directive", "file", "unclosed"]
    start: int
    text: str
    """For a macro, the text from its start on, as far as a definition may reach."""


def pieces(source: str, markdown: bool) -> Iterator[Piece]:
    pattern, place = _MARKDOWN if markdown else _LATEX, 0
    missing: set[str] = set()

    def end_of(closer: str, start: int) -> int:
        """A closer that is absent is not sought again, which keeps the time linear."""
        end = -1 if closer in missing else source.find(closer, start)
        missing.update([closer] * (end < 0))
        return end

    while found := pattern.search(source, place):
        place, kind = found.end(), found.lastgroup
        if kind == "last":
            return
        if kind in ("environment", "display"):
            closer = _CLOSERS.get(found[0]) or f"\\end{{{found['environment']}}}"
            if (end := end_of(closer, place)) < 0:
                yield Piece("unclosed", found.start(), found[0])
                continue
            start = place if kind == "display" else found.start()
            place = end + len(closer)
            yield Piece("display", start, source[start : end if kind == "display" else place])
        elif kind == "inline":
            closer = _CLOSERS[found[0]]
            end = source.find(closer, place, place + _LONGEST_INLINE)
            # In Markdown a dollar may be money: mathematics has no space just inside its dollars.
            money = markdown and closer == "$" and (source[place : place + 1].isspace() or source[end - 1].isspace())
            if end >= 0 and not money and "\n\n" not in source[place:end]:
                yield Piece("inline", place, source[place:end])
                place = end + len(closer)
        elif kind == "macro":
            yield Piece("macro", found.start(), text := _definition(source, found.start()))
            place = found.start() + len(text)
        elif kind == "file":
            yield Piece("file", found.start(), found["file"])
        elif kind is not None:
            closer = _closer_of_text(found, kind)
            end = end_of(closer, place)
            inside = found[0] if kind == "comment" else source[place : max(end, place)]
            if kind in ("comment", "html") and (directive := _DIRECTIVE.match(inside)):
                yield Piece("directive", found.start(), directive[1])
            elif kind == "language" and found[kind].strip() in ("math", "{math}"):
                yield Piece("display", place, inside)
            place = end + len(closer) if end >= 0 else place


def _closer_of_text(found: re.Match[str], kind: str) -> str:
    """What ends a comment, or text that is quoted as it stands."""
    if kind == "language":
        return "\n" + found["fence"]
    return {"comment": "", "html": "-->", "verbatim": f"\\end{{{found[kind]}}}", "quote": found[kind]}[kind]


def _definition(source: str, start: int) -> str:
    """A definition ends where its brackets are closed and no further bracket follows."""
    depth = 0
    for token in re.finditer(r"\\.|[{}]", source[start : start + 2 * _LONGEST_INLINE], re.DOTALL):
        depth += (token[0] == "{") - (token[0] == "}")
        end = start + token.end()
        if token[0] == "}" and depth <= 0 and not source[end : end + 80].lstrip().startswith(("{", "[")):
            return source[start:end]
    return source[start : start + 1]
