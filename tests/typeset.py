"""Models and TeX helpers for the tests of formulas and documents."""

import os
import re
import shutil
import subprocess

import pytest
from sympy import FiniteSet, Interval, Range, Reals, S, binomial, exp, gamma, pi, sqrt, symbols

from symlik import Model

x, z, u, p, a, b, m, mu, sigma, theta, phi = symbols("x z u p a b m mu sigma theta phi")
POSITIVE = Interval.open(0, S.Infinity)


def bell(mean):
    return exp(-((x - mean) ** 2) / (2 * sigma**2)) / sqrt(2 * pi * sigma**2)


coin = Model(p**x * (1 - p) ** (1 - x), support={x: FiniteSet(0, 1)}, params={p: Interval(0, 1)})
count = Model(
    binomial(m, x) * p**x * (1 - p) ** (m - x),
    support={x: Range(0, m + 1)},
    params={p: Interval(0, 1)},
    known={m: S.Naturals},
    size=1,
)
normal = Model(bell(mu), support={x: Reals}, params={mu: Reals, sigma**2: POSITIVE})
reading = Model(bell(mu), support={x: Reals}, params={mu: Reals}, known={sigma: POSITIVE})
uniform = Model(1 / theta, support={x: Interval(0, theta)}, params={theta: POSITIVE})
line = Model(
    bell(a + b * z), support={x: Reals}, params={a: Reals, b: Reals, sigma**2: POSITIVE}, covariates={z: Reals}
)
chain = Model(bell(phi * u), support={x: Reals}, params={phi: Reals}, known={sigma: POSITIVE}, previous={x: u})
shape = Model(x ** (a - 1) * exp(-x) / gamma(a), support={x: POSITIVE}, params={a: POSITIVE})


def require(program, *files):
    """Skip where TeX or one of its files is missing, but never in CI."""
    missing = [program] if shutil.which(program) is None else []
    missing = missing or [f for f in files if subprocess.run(["kpsewhich", f], capture_output=True).returncode]
    if missing:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{missing[0]} is not installed")


def compile_cleanly(source, engine="pdflatex", runs=1):
    """Fail on an error, and on anything that runs into a margin or off a slide. Returns the log."""
    require(engine)
    for _ in range(runs):
        command = [engine, "-no-shell-escape", "-interaction=nonstopmode", "-halt-on-error", source.name]
        run = subprocess.run(command, cwd=source.parent, capture_output=True, errors="replace", timeout=300)
    assert run.returncode == 0, run.stdout[-1500:]
    assert not re.findall(r"Overfull.*", run.stdout)
    return run.stdout


def text_of(pdf):
    require("pdftotext")
    return " ".join(subprocess.run(["pdftotext", pdf, "-"], capture_output=True, text=True).stdout.split())


def flat(notes):
    return " ".join(str(notes).split())
