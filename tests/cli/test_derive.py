"""`symlik derive`."""

import os
import subprocess
import sys

import pytest
from click.testing import CliRunner

from symlik_cli import main

COIN = """
from sympy import FiniteSet, Interval, symbols
from symlik import Model
x, p = symbols("x p")
coin = Model(p**x * (1 - p)**(1 - x), support={x: FiniteSet(0, 1)}, params={p: Interval(0, 1)})
"""
TYPED = ["--density", r"\lambda e^{-\lambda x}", "--support", "x in (0, oo)", "--param", r"\lambda \in (0, \infty)"]


@pytest.fixture
def derive(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments, source=COIN):
        (tmp_path / "coin.py").write_text(source)
        return CliRunner().invoke(main, ["derive", *arguments], catch_exceptions=False)

    return run


def test_help_imports_no_sympy():
    run = subprocess.run(
        [sys.executable, "-X", "importtime", "-c", "from symlik_cli import main; main()", "--help"],
        capture_output=True,
        text=True,
    )
    assert "derive" in run.stdout
    assert "sympy" not in run.stderr


def test_a_file_of_models_gets_the_usual_notes(derive, tmp_path):
    assert derive("coin.py", "-o", "out/coin.tex").exit_code == 0
    assert r"\hat{p} = \bar{X}" in (tmp_path / "out" / "coin.tex").read_text()


def test_a_file_can_compose_its_own_notes_and_options_restyle_them(derive):
    source = COIN + "notes = coin.notes(title='Mine', topics=['mle'])"
    result = derive("coin.py", "--notation", "estimator=star", "--detail", "results", source=source)
    assert result.stdout.startswith("Mine")
    assert "p* = X̄" in result.stdout
    assert "Proof" not in result.stdout


def test_fragments_are_named_after_the_model(derive, tmp_path):
    derive("coin.py", "--fragments", "parts", "--topic", "mle", "--environment", "proposition=thm")
    assert r"\begin{thm}\label{symlik:coin:mle}" in (tmp_path / "parts" / "coin-mle.tex").read_text()
    assert (
        ": 0." in derive("coin.py", "--fragments", "parts", "--topic", "mle", "--environment", "proposition=thm").stderr
    )


def test_a_typed_density_needs_no_python(derive):
    assert "λ̂ = 1/X̄" in derive(*TYPED, "--topic", "mle").stdout
    plain = ["--density", "exp(-x^2/(2*sigma^2))/sqrt(2*pi*sigma^2)", "--support", "x in Reals"]
    assert "σ̂² = (1/n) ∑ᵢ Xᵢ²" in derive(*plain, "--param", "sigma^2 in (0, oo)", "--topic", "mle").stdout


@pytest.mark.parametrize(
    ("arguments", "source", "cause"),
    [
        ([], COIN, "either FILE.py or --density"),
        (["coin.py"], "a = 1", "declares no model"),
        (["coin.py"], "a = (", "coin.py:1"),
        (["coin.py"], "\n1/0", "coin.py:2: ZeroDivisionError"),
        (["coin.py"], COIN.replace("p**x", "2 * p**x"), "coin.py:5: ModelError"),
        (["coin.py", "--model", "die"], COIN, "no model called die"),
        (["coin.py", "-o", "coin.py"], COIN, "must end in"),
        (["coin.py", "--notation", "log=lg"], COIN, "'log', 'ln'"),
        (["coin.py", "--notation", "hat=1"], COIN, "no choice hat"),
        ([*TYPED, "--param", "lambda in (1, 2)"], COIN, "declares lambda twice"),
        (["coin.py", "--size", "7"], COIN, "--size goes with --density"),
        (["coin.py", "--known", "c in Reals"], COIN, "--known goes with --density"),
        ([*TYPED, "--model", "coin"], COIN, "--model chooses"),
        (["coin.py", "--width", "0"], COIN, "--width needs a file"),
        (["coin.py", "--overwrite"], COIN, "--overwrite needs a file"),
        (["coin.py", "--fragments", "parts", "--title", "A"], COIN, "no title"),
        (["coin.py", "-o", "a.html", "--environment", "proof=pf"], COIN, "only to the format fragment"),
        (["coin.py", "-o", "a.html", "-o", "b.tex"], COIN, "--output is given twice"),
        (["coin.py", "--notation", "log=ln", "--notation", "log=log"], COIN, "two values"),
        (TYPED[:4], COIN, "--param"),
        ([*TYPED[:5], "lambda is positive"], COIN, "a name and its set"),
        (["--density", "x (", *TYPED[2:]], COIN, "Error"),
    ],
)
def test_a_mistake_gets_a_message_and_status_2(derive, arguments, source, cause):
    result = derive(*arguments, source=source)
    assert result.exit_code == 2
    assert cause in result.stderr


def test_output_and_messages_are_utf_8_under_a_windows_code_page():
    command = [sys.executable, "-m", "symlik", "derive", *TYPED, "--topic", "score", "--title", "θ", "--detail"]
    settings = os.environ | {"PYTHONIOENCODING": "cp1252"}
    printed, refused = (subprocess.run([*command, d], capture_output=True, env=settings) for d in ("results", "λ"))
    assert "ℓ′(λ)" in printed.stdout.decode()
    assert "not 'λ'" in refused.stderr.decode()
