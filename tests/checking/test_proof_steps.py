"""Steps that proofs take. Each letter is a display: verified, refuted, skipped or defined."""

import pytest

from symlik import check_document

SHAPE = r"Let $X \sim \mathrm{Gamma}(a, b)$. "
COUNTS = r"Let $X_1, \dots, X_n \sim \mathrm{Poisson}(\lambda)$. "
BELLS = r"Let $X_1, \dots, X_n \sim N(\mu, \sigma^2)$. "
UPDATE = r"Let $y \sim \mathrm{Bin}(n, \theta)$, with the prior $\theta \sim \mathrm{Beta}(a, b)$. "


def shown(*displays: str) -> str:
    return "".join(f"\n\\[ {display} \\]" for display in displays)


CASES = {
    "two displays outweigh the first": (SHAPE + shown("E[X] = ab", "V(X) = a/b^2", "E[X^2] = a(a+1)/b^2"), "rvv"),
    "and bind the next": (SHAPE + shown("E[X] = ab", "V(X) = a/b^2", "E[X] = a/b", "V(X) = ab^2"), "rvvr"),
    "one display does not outweigh another": (SHAPE + shown("E[X] = ab", "V(X) = a/b^2"), "vr"),
    "nothing outweighs the density": (
        SHAPE + shown(r"f(x) = \frac{x^{a-1} e^{-x/b}}{b^a \Gamma(a)}", "V(X) = a/b^2", "E[X] = a/b"),
        "vrr",
    ),
    "a posterior as its kernel": (UPDATE + shown(r"p(\theta \mid y) = \theta^{a+y-1} (1-\theta)^{b+n-y-1}"), "s"),
    "a posterior as the joint density": (UPDATE + shown(r"p(\theta \mid y) = p(y \mid \theta) p(\theta)"), "s"),
    "a wrong kernel": (UPDATE + shown(r"p(\theta \mid y) = \theta^{a+y} (1-\theta)^{b+n-y-1}"), "r"),
    "a wrong normaliser": (
        UPDATE + shown(r"p(\theta \mid y) = \frac{\theta^{a+y-1} (1-\theta)^{b+n-y-1}}{B(a, b)}"),
        "r",
    ),
    "a normal law by its deviation": (
        BELLS + shown(r"\bar X \sim N(\mu, \sigma/\sqrt{n})", r"\bar X \sim N(\mu, \sigma/n)"),
        "sr",
    ),
    "a false identity with the score's root": (
        BELLS + "We use the identity" + shown(r"\sum_i (x_i-\mu)^2 = \sum_i (x_i-\bar x)^2 + (\bar x-\mu)^2"),
        "r",
    ),
    "a lost product sign": (COUNTS + shown(r"L(\lambda) = e^{-n\lambda} \lambda^{n \bar x} / x_i!"), "r"),
    "a lost sum sign": (COUNTS + shown(r"\sum_i \log f(x_i) = x_i \log\lambda - \lambda - \log(x_i!)"), "r"),
    "the density of a logarithm": (
        r"Let $X \sim \mathrm{Gamma}(a, 1)$ and $Y = \log X$."
        + shown(r"E[Y] = \int_{-\infty}^\infty y f_Y(y) \, dy", r"E[Y] = \int_{-\infty}^\infty 2 y f_Y(y) \, dy"),
        "vr",
    ),
}


@pytest.mark.parametrize(("text", "expected"), CASES.values(), ids=CASES)
def test_verdicts(text: str, expected: str) -> None:
    report = check_document(text)
    assert "".join(display.result[0] for display in report.displays) == expected, "\n".join(report.lines())


def test_an_outweighed_display_is_told_which_lines_show_the_law() -> None:
    report = check_document(CASES["two displays outweigh the first"][0])
    assert report.displays[0].findings[0].message == "lines 3 and 4 show the parametrisation"
    assert "rate=b" in report.displays[0].model


def test_the_authors_hat_is_kept() -> None:
    text = COUNTS + r"Put $\hat\psi = \bar X^2$." + shown(r"E[\hat\psi] = \lambda^2")
    verdict = check_document(text).displays[0].findings[0].verdict
    assert verdict is not None
    assert "ψ\u0302" in verdict.read_as
