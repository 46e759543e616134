"""The worked models give whole notes, with the course's results in them."""

import re
import runpy
import subprocess
from functools import cache
from pathlib import Path

import pytest
from typeset import require

FILES = sorted((Path(__file__).parents[1] / "derivations").glob("*.py"))


@cache
def document(name):
    return runpy.run_path(str(FILES[0].with_stem(name)))["notes"]


@cache
def notes_of(name):
    return " ".join(str(document(name)).split())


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
        (
            "course",
            [
                "Var(S²) = 2σ⁴/(n − 1)",
                "T ≈ √8 × (10.35 − 10)/0.4036 ≈ 2.453",
                "[10.01, 10.69]",
                "(1 − 1/n)^T",
                "γ ≈ 0.0363",
                "[10.01, 10.46]",
            ],
        ),
        ("categorical", ["U ≈ 0.470", "0.925", "U ≈ 5.83", "Pearson's statistic"]),
        ("anova", ["F = 8.05", "[1.64, 6.36]", "inconsistent"]),
        ("two_samples", ["(Sₓₓ + S_yy)/(m + n)", "0.0406", "0.473", "1296/259"]),
        ("linear_model", ["E[σ̂²] = σ²(n − k)/n", "β̂ ∼ N(β, σ²(XᵀX)⁻¹)", "β̂ and Q are independent"]),
        ("ridge", ["−λ(XᵀX + λIₖ)⁻¹β", "predictive law"]),
        ("multivariate_normal", ["Cov(μ̂) = Σ/n", "Wishart", "Hotelling"]),
        ("weather", ["92/37", "1134767/136900"]),
    ],
)
def test_the_worked_numbers_appear(name, results):
    assert [result for result in results if result not in notes_of(name)] == []


@pytest.mark.parametrize("name", ["normal", "mixture", "linear_model"])
def test_markdown_compiles_with_plain_pandoc(name, tmp_path):
    require("pandoc")
    require("pdflatex")
    source = document(name).save(tmp_path / "notes.md")
    run = subprocess.run(["pandoc", source, "-o", tmp_path / "notes.pdf"], capture_output=True, text=True)
    assert (run.returncode, run.stderr) == (0, "")


def test_the_course_keeps_to_its_page_budget(tmp_path):
    """A textbook needs 3.6 such pages for these three sections, and the notes may take one more."""
    require("pdflatex")
    require("pdftotext")
    path = document("course").save(tmp_path / "course.pdf")
    boxes = subprocess.run(["pdftotext", "-bbox", path, "-"], capture_output=True, text=True, check=True).stdout
    pages, top, bottom = boxes.split("<page ")[1:], 19 * 72 / 25.4, (297 - 23) * 72 / 25.4
    end = max(y for y in map(float, re.findall(r'yMax="([\d.]+)"', pages[-1])) if y < bottom + 5)
    assert len(pages) - 1 + (end - top) / (bottom - top) <= 4.6
    source = document("course").as_text("article")
    assert r"\documentclass[10pt]{article}" in source
    assert "a4paper,hmargin=24mm,top=19mm,bottom=23mm" in source
