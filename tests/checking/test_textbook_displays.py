"""Limit laws, conditional moments, gradients and the reach of a sum, as other authors write them."""

import pytest

from symlik import Model, check_document, check_steps

POISSON = r"Let $X_1, \dots, X_n$ be independent $\mathrm{Poisson}(\lambda)$. "
NORMAL = r"Let $X_1, \dots, X_n$ be independent $N(\mu, \sigma^2)$. "
WAITS = r"Let $X_1, \dots, X_n$ be exponential with rate $\theta$. "
TO = r"\xrightarrow{d}"
VARIANCE = r"\frac{1}{n-1}\sum_i (X_i - \bar X)^2"
GRADIENT = (
    r"\nabla \ell = \begin{pmatrix} %s \\ -\frac{n}{2\sigma^2} + \frac{\sum (x_i-\mu)^2}{2\sigma^4} \end{pmatrix}"
)


@pytest.mark.parametrize(
    ("lead", "display", "result"),
    [
        (WAITS, rf"\sqrt n (\hat\theta - \theta) {TO} N(0, \theta^2)", "verified"),
        (WAITS, rf"\sqrt n (\hat\theta - \theta) {TO} N(0, 1/\theta^2)", "refuted"),
        (WAITS, rf"\sqrt n (\bar X - \theta) {TO} N(0, 1/\theta^2)", "refuted"),
        (WAITS, rf"\hat\theta {TO} N(\theta, \theta^2/n)", "skipped"),
        (POISSON, rf"\sqrt n (\sqrt{{\bar X}} - \sqrt\lambda) {TO} N(0, 1/4)", "verified"),
        (POISSON, rf"\frac{{\bar X - \lambda}}{{\sqrt{{\bar X/n}}}} {TO} N(0, 1)", "verified"),
        (POISSON, r"\frac{\sum X_i - n\lambda}{\sqrt{n\lambda}} \to N(0, 1)", "verified"),
        (POISSON, rf"\sqrt n (\bar X - 1) {TO} N(0, 1)", "skipped"),
        (POISSON, rf"\sqrt n (\bar X - \lambda) + n^{{3/2}} (\bar X - \lambda)^3 {TO} N(0, \lambda)", "skipped"),
        (NORMAL, rf"\sqrt n ({VARIANCE} - \sigma^2) {TO} N(0, 2\sigma^4)", "verified"),
        (NORMAL, rf"\sqrt n ({VARIANCE} - \sigma^2) {TO} N(0, 3\sigma^4)", "refuted"),
        (NORMAL, rf"\sqrt n (\bar X - \mu) {TO} N(0, \sigma)", "refuted"),
        (POISSON, rf"\sqrt n (\bar X - \lambda) {TO} N(0, \sqrt\lambda)", "verified"),
        (NORMAL, rf"\sqrt n |\bar X - \mu| {TO} N(0, \sigma^2)", "skipped"),
        (NORMAL, GRADIENT % r"n(\bar x - \mu)/\sigma^2", "verified"),
        (NORMAL, GRADIENT % r"n(\bar x + \mu)/\sigma^2", "refuted"),
        (NORMAL, r"\nabla \ell = \begin{pmatrix} 0 \\ 0 \end{pmatrix}", "skipped"),
        (POISSON, r"E[z^{X_1}] = e^{\lambda(z - 1)}", "verified"),
        (POISSON, r"E[X_1 \mid \sum_i X_i] = \bar X", "verified"),
        (POISSON, r"E[X_1 \mid \sum_i X_i] = 2\bar X", "refuted"),
        (WAITS, r"E[X_1 \mid X_1 > 1] = 1 + 1/\theta", "verified"),
    ],
)
def test_a_display(lead, display, result):
    report = check_document(rf"{lead} Then \[ {display} \]")
    assert [each.result for each in report.displays] == [result], str(report)


def test_a_statistic_with_a_null_value_is_defined_and_then_checked():
    text = POISSON + r"The score statistic is \[ R = n(\bar x - \lambda_0)^2/\lambda_0. \] Indeed \[ R = %s. \]"
    for formula, result in ((r"\ell'(\lambda_0)^2/I_n(\lambda_0)", "verified"), (r"\ell'(\lambda_0)^2", "refuted")):
        assert [each.result for each in check_document(text % formula).displays] == ["defined", result]


def test_a_letter_from_an_earlier_model_refutes_only_a_wrong_sign():
    text = (
        POISSON + r"Put $q = \sum_i x_i^2$. \[ \hat\lambda = \bar x \]" + NORMAL + r"\[ \sum_i (x_i - \bar x)^2 = %s \]"
    )
    assert check_document(text % r"q - n\bar x^2").displays[-1].result == "verified"
    assert check_document(text % r"q - \bar x^2").displays[-1].result == "skipped"
    assert check_document(text % r"q + n\bar x^2").displays[-1].result == "refuted"  # But for one sign, it holds.


@pytest.mark.parametrize(
    ("rows", "first_wrong"),
    [
        (r"\ell'(\lambda) = \sum x_i/\lambda - 1", None),
        (r"\ell'(\lambda) &= \sum x_i/\lambda - 1 \\ &= (n\bar x - n\lambda)/\lambda", None),
        (r"\ell'(\lambda) &= \sum x_i/\lambda - 1 \\ &= (n\bar x - \lambda)/\lambda", 1),
        (r"\ell'(\lambda) &= \sum (x_i/\lambda - 1) \\ &= \sum x_i/\lambda - 1", 2),
        (r"\sum x_i/\lambda - 1 &= 0 \\ \implies \hat\lambda &= \sum x_i", 1),
    ],
)
def test_a_lost_n_is_refuted_where_the_rows_show_how_far_the_sum_reaches(rows, first_wrong):
    report = check_steps(rows, Model("X ~ Poisson(lambda)"))
    assert not report
    assert report.first_wrong == first_wrong


def test_a_variable_in_lower_case_is_held_fixed():
    text = r"""Let $(X_1, Y_1), \dots, (X_n, Y_n)$ be i.i.d. with the density
    \[ f(x, y; \theta) = \theta x e^{-x(\theta + y)} \] for $x > 0$ and $y > 0$. Then \[ E[x_i^2 Y_i] = %s \]"""
    assert check_document(text % "x_i").displays[-1].result == "verified"
    assert check_document(text % "2x_i").displays[-1].result == "refuted"


def test_a_letter_with_constants_may_take_a_new_meaning():
    text = NORMAL + r"\[ Y = aX_1 + b \] \[ E[Y] = a\mu + b \] Next, \[ Y = aX_2 - b \] \[ E[Y] = a\mu - b \]"
    assert [each.result for each in check_document(text).displays] == ["defined", "verified", "skipped", "verified"]
