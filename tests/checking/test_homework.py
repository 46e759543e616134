"""Habits of homework solutions. Each case is a model, a display with a gap, what makes it true, and a slip."""

import pytest

from symlik import check_document

WAITS = r"Let $X_1, \dots, X_n$ be exponential with rate $r$."
WAIT = r"Let $X$ be exponential with rate $r$."
COINS = r"Let $X_1, \dots, X_n \sim \mathrm{Bernoulli}(p)$."
COUNTS = r"Let $X_1, \dots, X_n \sim \mathrm{Poisson}(m)$."
COUNT = r"Let $X \sim \mathrm{Poisson}(m)$."
TRIALS = r"Let $X \sim \mathrm{Bin}(n, p)$."
BELLS = r"Let $X_1, \dots, X_n \sim N(\mu, \sigma^2)$."
BELL = r"Let $X \sim N(\mu, \sigma^2)$."
RANGE = r"Let $X_1, \dots, X_n \sim U(0, \theta)$."
UPDATE = r"Let $y \mid \theta \sim \mathrm{Bin}(n, \theta)$, with the prior $\theta \sim \mathrm{Beta}(a, b)$."

REFUTED = {
    "spacing and boxes": (WAITS, r"\fbox{$\hat r \enskip = \hskip 1em @/\bar x$} \eqno(3)", "1", "2"),
    "a starred equation": (WAIT, r"\EE[X] = @/r \quad (*)", "1", "2"),
    "a display that ends in a sign": (WAIT, r"E[X] = @/r =", "1", "2"),
    "a percentage": (WAIT, r"P(X > 1/r) = e^{-1} = @\%", "36.8", "63.2"),
    "n times the information": (WAITS, r"\frac{1}{nI(r)} = \frac{r^@}{n}", "2", "3"),
    "a threshold under a product": (WAITS, r"P(X_{(n)} \le x) = \prod_i P(X_i \le x) = (1 @ e^{-rx})^n", "-", "+"),
    "another threshold under a product": (WAITS, r"P(X_{(1)} > t) = \prod_{i=1}^n P(X_i > t) = e^{-@rt}", "n", "2"),
    "an integrand of several terms": ("", r"\int_0^1 3u^2 - 2u \, du = @", "0", "1"),
    "a differential that comes first": (WAIT, r"E[X] = \int_0^\infty dx \, @ r e^{-rx}", "x", "x^2"),
    "a bar after several terms": ("", r"\int_1^2 (1 + 2u) du = u + @ \Big|_1^2", "u^2", "u^3"),
    "a whole number that nothing declares": (WAIT, r"P(\lfloor X \rfloor = k) = e^{-rk}(1 @ e^{-r})", "-", "+"),
    "a positive part": (WAIT, r"E[(X - d)^+] = e^{@rd}/r", "-", "-2"),
    "a bar on F": (WAIT, r"\bar F(x) = e^{@rx}", "-", ""),
    "the slope of F": (WAIT, r"\frac{d}{dx} F(x) = @ e^{-rx}", "r", "r^2"),
    "a derivative's order in brackets": (WAIT, r"M_X^{(2)}(0) = @/r^2", "2", "1"),
    "a series with no upper limit": (COUNT, r"E[X] = \sum_{x=1} \frac{m^x e^{-m}}{@!}", "(x-1)", "x"),
    "a falling product": (TRIALS, r"P(X = k) = \frac{n(n-1)\cdots(n-k@)}{k!} p^k (1-p)^{n-k}", "+1", ""),
    "a coefficient with two scripts": (TRIALS, r"P(X = k) = C_n^k p^k (1-p)^{@}", "n-k", "n"),
    "a law in italics": (COINS, r"\sum X_i \sim Bin(n, @)", "p", "1-p"),
    "a chain of laws": (BELLS, r"\bar X \sim N(\mu, n\sigma^2/n^2) \sim N(\mu, \sigma^2/@)", "n", "2"),
    "the normal median": (BELL, r"\mathrm{median}(X) = @", r"\mu", r"\mu + \sigma"),
    "the inverse error function": (BELL, r"Q_X(u) = \mu + \sqrt2 \sigma \, \mathrm{erf}^{-1}(@)", "2u - 1", "u"),
    "a limit in probability": (WAITS, r"\hat r \xrightarrow{P} @", "r", "1/r"),
    "an approximate law": (WAITS, r"\hat r \approx N(r, @/n)", "r^2", "r^3"),
    "a double arrow to a law": (WAITS, r"\sqrt n (\hat r - r) \Rightarrow N(0, @)", "r^2", "r^3"),
    "the inverse information": (
        BELLS, r"I^{-1}(\mu, \sigma^2) = \begin{pmatrix} \sigma^2/n & 0 \\ 0 & @\sigma^4/n \end{pmatrix}", "2", "4",
    ),
    "bounds on every observation": (
        RANGE, r"L(\theta) = \begin{cases} \theta^{@} & 0 < x_1, \dots, x_n < \theta \\ 0 & \text{else} \end{cases}",
        "-n", "n",
    ),
    "the density of the largest": (RANGE, r"f_{(n)}(x) = n x^{@}/\theta^n", "n-1", "n"),
    "a primed variable of integration": (UPDATE, r"p(y) = \int_0^1 @ p(y | \theta') p(\theta') d\theta'", "", "2"),
    "a derivative of several terms": (
        WAITS, r"\frac{\partial}{\partial r} n \ln r - r \sum x_i = \frac nr @ \sum x_i", "-", "+",
    ),
    "an inverted definition": (WAIT, r"u = 1 - e^{-rx} \Leftrightarrow x = -\ln(1-u) @", "/ r", r"\cdot r"),
    "a constant found by an arrow": ("", r"1 = \int_0^1 c x^2 dx = c/3 \Rightarrow c = @", "3", "2"),
    "a pivot": (BELLS, r"\frac{\bar X @ \mu}{\sigma/\sqrt n} \sim N(0, 1)", "-", "+"),
    "a dotted tilde": (WAITS, r"\hat r \dot\sim N(r, @/n)", "r^2", "r^3"),
    "a variance that is called the sample's": (
        BELLS + " The sample variance has", r"\mathrm{Var}(S^2) = 2\sigma^4/(n @ 1)", "-", "+",
    ),
    "a named density below its support": (WAIT, r"F(x) = @\int_{-\infty}^x \mathrm{Exp}(z; r) dz", "", "2"),
    "a logarithm before N": (r"Let $X \sim \ln N(m, s^2)$.", r"\mathrm{median}(X) = e^{@}", "m", "m + s^2/2"),
    "a kernel that is named": (
        UPDATE, r"p(\theta | y) \propto \theta^{a+y-1} (1-\theta)^{b+n-y-1} \sim Beta(a + y, b + @)", "n-y", "n",
    ),
    "fractions that are joined": ("", r"\frac{a + y}{c + m} - \frac ym = \frac{am - cy}{@(c + m)}", "m", "c"),
    "an exponent in sized brackets": (BELL, r"E[e^X] = e^\left( \mu + \sigma^2/@ \right)", "2", "3"),
}  # fmt: skip
SKIPPED = {
    "a density by its name in R": (UPDATE, r"p(\theta | y) = \mathrm{dbeta}(\theta, a + y, b + @)", "n - y", "n"),
    "a series with dots": (COUNT, r"e^m = 1 + m + \frac{m^2}{@} + \cdots", "2!", "3!"),
    "equal terms with dots": (BELLS, r"\mathrm{Var}(\sum X_i) = @ + \dots + @", r"\sigma^2", r"\sigma"),
    "a standard normal Z": ("", r"P(Z > 1.96) = @", "0.025", "0.975"),
    "an unnamed normaliser": (UPDATE, r"p(\theta | y) = \frac{1}{Z} \theta^{a+y-1} (1-\theta)^{b+n-y@}", "-1", ""),
    "a prior's moment": (UPDATE, r"E[\theta] = @/(a + b)", "a", "b"),
    "a second sample": (COUNTS, r"\frac{f(x|m)}{f(y|m)} = m^{\sum x_i @ \sum y_i} \prod \frac{y_i!}{x_i!}", "-", "+"),
    "given a statistic's value": (COINS, r"E[X_1 \mid \sum X_i = t] = t/@", "n", "2"),
    "an estimated variance": (COINS, r"\widehat{\mathrm{Var}}(\hat p) = \hat p (1 @ \hat p)/n", "-", "+"),
    "a prime on a logarithm": (COINS, r"(\ln f(x; p))' = \frac{x}{p} - \frac{@}{1-p}", "1-x", "x"),
    "the sample's deviation": (BELLS, r"\frac{\bar X - \mu}{S/\sqrt n} \sim t_{@}", "n-1", "n"),
}  # fmt: skip
"""Their readings are guesses, which verify but do not refute."""


def result_of(model: str, display: str, gap: str) -> str:
    return check_document(rf"{model} \[ {display.replace('@', gap)} \]").displays[-1].result


@pytest.mark.parametrize(("model", "display", "right", "wrong"), REFUTED.values(), ids=REFUTED)
def test_a_slip_is_refuted(model: str, display: str, right: str, wrong: str) -> None:
    assert [result_of(model, display, gap) for gap in (right, wrong)] == ["verified", "refuted"]


@pytest.mark.parametrize(("model", "display", "right", "wrong"), SKIPPED.values(), ids=SKIPPED)
def test_a_guess_only_verifies(model: str, display: str, right: str, wrong: str) -> None:
    assert [result_of(model, display, gap) for gap in (right, wrong)] == ["verified", "skipped"]


def test_a_plain_hat_may_be_the_labelled_estimator() -> None:
    both = r"\hat a_{MM} = \bar X^2/v, \quad \hat b_{MM} = \hat a/\bar X = \bar X/v"
    model = r"Let $X_1, \dots, X_n$ be gamma with shape $a$ and rate $b$, and $v = \overline{X^2} - \bar X^2$."
    assert result_of(model, both, "") == "verified"


def test_the_slope_of_a_density_set_to_zero_is_no_likelihood_equation() -> None:
    assert result_of(BELL, r"f'(x) = 0 = -\frac{x - \mu}{\sigma^2} f(x)", "") == "verified"
