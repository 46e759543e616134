"""A law in place of the model file."""

import pytest
from click.testing import CliRunner

from symlik_cli import main

LINE = ["--param", "a in R", "--param", "b in R", "--covariate", "z in R"]


def run(*arguments):
    found = CliRunner().invoke(main, [str(argument) for argument in arguments])
    return found.exit_code, " ".join(found.output.split())


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["X ~ Poisson(lambda)"], "λ̂ = X̄"),
        ([r"X \sim N(\mu, \sigma^2)", "--known", "sigma in (0, oo)"], "(MLE) is μ̂ = X̄"),
        (["Y ~ Bernoulli(p)", "--where", "p = 1/(1 + exp(-eta))", "--where", "eta = a + b z", *LINE], "zᵢ(yᵢ − pᵢ)"),
        (["Y_i ~ Bernoulli(p_i)", "--where", r"p_i = \Phi(a + b z_i)", *LINE], "φ(ηᵢ)"),
        (["Y ~ N(m, sigma^2)", "--where", "m = 2 sigma", "--topic", "score"], "m = 2σ"),
    ],
)
def test_derive_takes_a_law(arguments, expected):
    status, text = run("derive", *arguments, "--topic", "mle")
    assert (status, expected in text) == (0, True), text


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["X ~ Poison(lambda)"], "Poisson"),
        (["X ~ Poisson(m)", "--where", "m"], "(--where) takes"),
        (["X ~ Poisson(m)", "--where", "m = a", "--where", "m = b"], "twice"),
        (["X ~ Poisson(m)", "--where", "m = a m", "--param", "a in R"], "circular"),
        (["X ~ Poisson(m)", "--density", "1"], "Give either"),
        (["Poisson(m)"], "as in 'X ~ Poisson(m)'"),
        (["Y ~ Poisson(exp(a + b*z))"], "--covariate"),
        (["no~such.py"], "does not exist"),
    ],
)
def test_a_mistake_is_named(arguments, cause):
    status, text = run("derive", *arguments)
    assert (status, cause in text) == (2, True), text


@pytest.mark.parametrize(
    ("arguments", "data", "expected"),
    [
        (["X ~ Poisson(lambda)"], "x\n1\n4\n2\n3\n", "2.50"),
        (["--density=t e^(-t x)", "--support", "x > 0", "--param", "t > 0"], "x\n1\n7\n", "0.250"),
        (["X ~ Poisson(m)", "--columns", "x=calls, daily"], '"calls, daily"\n1\n4\n', "2.50"),
        (["X ~ Bin(m, p)", "--known", "m=10"], "x\n3\n4\n", "0.350"),
        (["X ~ N(mu, sigma^2)", "--known", "sigma=0.5"], "x\n1\n2\n3\n6\n", "0.250"),
        (["Y ~ Poisson(m)", "--where", "m = exp(a + b z)", *LINE], "y,z\n1,0\n1,0\n2,1\n4,1\n", "1.099"),
    ],
)
def test_fit_takes_a_law(arguments, data, expected, tmp_path):
    (tmp_path / "data.csv").write_text(data)
    status, text = run("fit", arguments[0], tmp_path / "data.csv", *arguments[1:])
    assert (status, expected[:3] in text) == (0, True), text
