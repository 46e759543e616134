"""Write files whole or not at all, and never over someone's own work."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Mapping
from pathlib import Path

from symlik.errors import OutputError

_MARKUP = (".html", ".htm", ".md", ".qmd", ".svg")
_STAMP_WITHIN = 120  # bytes of the end
_STAMP = re.compile(rb"(?:% |<!-- )Written by symlik, checksum ([0-9a-f]{12})(?: -->)?\r?\n")


def _checksum(contents: bytes) -> bytes:
    """Blind to line endings, which version control may change."""
    return hashlib.sha256(contents.replace(b"\r\n", b"\n")).hexdigest()[:12].encode()


def stamped(path: Path, contents: bytes) -> bytes:
    """With a closing comment in the file's format, by which symlik knows the file as its own and unedited."""
    stamp = b"Written by symlik, checksum " + _checksum(contents)
    line = b"<!-- " + stamp + b" -->\n" if path.suffix.lower() in _MARKUP else b"% " + stamp + b"\n"
    # LuaTeX includes a PDF only if it ends with the place of its index.
    body, mark, end = contents.rpartition(b"startxref") if contents.startswith(b"%PDF") else (contents, b"", b"")
    return body + line + mark + end


def check_folder(folder: Path) -> None:
    """Raise unless files can be made in the folder, which need not exist yet."""
    try:
        nearest = next(place for place in (folder.resolve(), *folder.resolve().parents) if place.exists())
    except OSError as error:
        raise _cannot_write(folder, error) from None
    if not nearest.is_dir() or not os.access(nearest, os.W_OK | os.X_OK):
        fault = "read-only" if nearest.is_dir() else "not a folder"
        raise OutputError(f"files cannot be written in {nearest}, which is {fault}")


def check_destination(path: Path, *, overwrite: bool = False) -> None:
    """Raise unless the file may be written. A caller with long work ahead asks this first."""
    try:
        check_folder(path.resolve().parent)
        if path.exists() and not path.is_file():
            raise OutputError(f"{path} is not a regular file")
        if path.exists() and not overwrite:
            _check_ownership(path, path.read_bytes())
    except OSError as error:
        raise _cannot_write(path, error) from None


def _check_ownership(path: Path, present: bytes) -> None:
    stamp = _STAMP.search(present, max(len(present) - _STAMP_WITHIN, 0))
    if stamp and stamp[1] == _checksum(present[: stamp.start()] + present[stamp.end() :]):
        return
    fault = "was edited after symlik wrote it" if b"Written by symlik" in present else "was not written by symlik"
    raise OutputError(f"{path} {fault}; choose another name, or allow it with overwrite=True (--overwrite)")


def _cannot_write(path: Path, error: OSError) -> OutputError:
    return OutputError(f"{path} cannot be written: {error.strerror}")


def write_files(files: Mapping[Path, bytes], *, overwrite: bool = False) -> list[Path]:
    """Write those that differ from what is there, and return their paths. All are checked before any is replaced."""
    drafts: dict[Path, Path] = {}
    path = Path()
    try:
        for path, contents in files.items():
            target, contents = path.resolve(), stamped(path, contents)
            if target.is_file() and target.read_bytes() == contents:
                continue
            check_destination(path, overwrite=overwrite)
            target.parent.mkdir(parents=True, exist_ok=True)
            draft = target.with_name(f".symlik-{os.urandom(6).hex()}")
            with draft.open("xb") as stream:
                drafts[path] = draft
                stream.write(contents)
        for path, draft in drafts.items():
            os.replace(draft, path.resolve())
    except OSError as error:
        raise _cannot_write(path, error) from None
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)
    return list(drafts)
