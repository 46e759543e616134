"""Write files whole or not at all, and never over someone's own work."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Mapping
from pathlib import Path

from symlik.errors import OutputError

_MARKUP = (".html", ".htm", ".md", ".qmd", ".svg")
_STAMP = re.compile(rb"(?:% |<!-- )Written by symlik, checksum ([0-9a-f]{12})(?: -->)?\r?\n\Z")


def _checksum(contents: bytes) -> bytes:
    """Blind to line endings, which version control may change."""
    return hashlib.sha256(contents.replace(b"\r\n", b"\n")).hexdigest()[:12].encode()


def stamped(path: Path, contents: bytes) -> bytes:
    """With a last line, a comment in the file's format, by which symlik knows the file as its own and unedited."""
    stamp = b"Written by symlik, checksum " + _checksum(contents)
    return contents + (b"<!-- " + stamp + b" -->\n" if path.suffix.lower() in _MARKUP else b"% " + stamp + b"\n")


def _check_ownership(path: Path, present: bytes) -> None:
    stamp = _STAMP.search(present, max(len(present) - 80, 0))
    if stamp and stamp[1] == _checksum(present[: stamp.start()]):
        return
    fault = "was edited after symlik wrote it" if b"Written by symlik" in present else "was not written by symlik"
    raise OutputError(f"{path} {fault}; choose another name, or allow it with overwrite=True (--overwrite)")


def write_files(files: Mapping[Path, bytes], *, overwrite: bool = False) -> list[Path]:
    """Write those that differ from what is there, and return their paths. All are checked before any is replaced."""
    drafts: dict[Path, Path] = {}
    path = Path()
    try:
        for path, contents in files.items():
            target, contents = path.resolve(), stamped(path, contents)
            if target.exists():
                if not target.is_file():
                    raise OutputError(f"{path} is not a regular file")
                if (present := target.read_bytes()) == contents:
                    continue
                if not overwrite:
                    _check_ownership(path, present)
            target.parent.mkdir(parents=True, exist_ok=True)
            draft = target.with_name(f".symlik-{os.urandom(6).hex()}")
            with draft.open("xb") as stream:
                drafts[path] = draft
                stream.write(contents)
        for path, draft in drafts.items():
            os.replace(draft, path.resolve())
    except OSError as error:
        raise OutputError(f"{path} cannot be written: {error.strerror}") from None
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)
    return list(drafts)
