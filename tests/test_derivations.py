"""The worked models give whole notes, with the course's results in them."""

import runpy
from functools import cache
from pathlib import Path

import pytest

FILES = sorted((Path(__file__).parents[1] / "derivations").glob("*.py"))


@cache
def notes_of(name):
    return " ".join(str(runpy.run_path(str(FILES[0].with_stem(name)))["notes"]).split())


@pytest.mark.parametrize("name", [file.stem for file in FILES])
def test_nothing_is_left_out_or_unchecked(name):
    text = notes_of(name)
    assert "Proof" in text
    for apology in ("is left out", "could not be checked", "internal error", "time limit"):
        assert apology not in text


@pytest.mark.parametrize(
    ("name", "results"),
    [
        ("bernoulli", ["49/80", "3/5", "0.0545", "Chebyshev", "Cramér–Rao"]),
        ("normal", ["165", "25", "335/2"]),
        ("weather", ["92/37", "1134767/136900"]),
    ],
)
def test_the_worked_numbers_appear(name, results):
    assert [result for result in results if result not in notes_of(name)] == []
