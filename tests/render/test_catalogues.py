"""Every language says the same things."""

import re
import tomllib

import pytest
from typeset import coin, flat

from symlik.render.catalogue import GAP, PROSE

TRANSLATIONS = sorted(file for file in PROSE.glob("*/*.toml") if file.parent.name != "en")


def _gaps(entry):
    return {gap["braced"] or gap["name"] for gap in GAP.finditer(entry)}


@pytest.mark.parametrize("file", TRANSLATIONS, ids=lambda file: f"{file.parent.name}/{file.stem}")
def test_a_translation_has_the_english_keys_and_gaps(file):
    own, english = (tomllib.loads(f.read_text(encoding="utf-8")) for f in (file, PROSE / "en" / file.name))
    assert {key: _gaps(entry) for key, entry in own.items()} == {key: _gaps(entry) for key, entry in english.items()}


@pytest.mark.parametrize("file", sorted(PROSE.glob("*/*.toml")), ids=lambda file: f"{file.parent.name}/{file.stem}")
def test_mathematics_is_closed(file):
    for entry in tomllib.loads(file.read_text(encoding="utf-8")).values():
        assert entry.count("$") % 2 == 0, entry
        assert all(part.count("{") == part.count("}") for part in re.findall(r"\$(.*?)\$", entry)), entry


def test_a_third_language_needs_no_code(tmp_path):
    (tmp_path / "language.toml").write_text("code = 'de'\nand = ' und '")
    (tmp_path / "notes.toml").write_text("proposition = 'Satz'")
    assert "Satz 1. The likelihood" in flat(coin.notes(language=tmp_path, topics=["mle"]))
