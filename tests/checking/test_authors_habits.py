"""Ways of writing that other people's notes use. Each letter is a display: verified, refuted, skipped or defined."""

import pytest

from symlik import check_document

WAITS = r"Let $X_1, \dots, X_n \sim \mathrm{Exp}(\lambda)$ with rate $\lambda$. "
COUNTS = r"Let $X_1, \dots, X_n \sim \mathrm{Poiss}(\mu)$. "
MEAN = r"Let $X_1, \dots, X_n \sim N(\mu, 1)$, with the prior $\mu \sim N(m, \tau^2)$. "
RANGE = r"Let $X_1, \dots, X_n \sim U(0, \theta)$. "
FLAT = r" \[ \mu \mid x \sim N(\bar x, 1/n) \]"

CASES = {
    "a solution rewritten in a chain": (WAITS + r"Solving, \[ \lambda = n/\sum x_i = 1/\bar x \]", "v"),
    "a slip in rewriting a solution": (WAITS + r"Solving, \[ \lambda = n/\sum x_i = \bar x \]", "r"),
    "a chain that may be another estimate": (WAITS + r"\[ \lambda = 2n/\sum x_i = 2/\bar x \]", "s"),
    "a count's range as an inequality": (
        r"The pmf is \[ f(x; q) = (1-q) q^{x-1}, \quad x \ge 1, 0 < q < 1. \] \[ E[X] = 1/(1-q) \] \[ E[X] = 1/q \]",
        "dvr",
    ),
    "dots with no comma": (
        r"The pmf is \[ f(x; a) = a^x e^{-a}/x! \mbox{ for } x = 0,1,2... \mbox{ and } a > 0 \] \[ E[X] = a \]",
        "dv",
    ),
    "the law of no parameter": (
        r"Let $X \sim \mathrm{Exp}(1)$. \[ F(x) = 1 - e^{-x} \] \[ P(X > x) = e^{-x} \] \[ F(x) = 1 - e^{-2x} \]",
        "vvr",
    ),
    "the standard normal law": (r"Let $X \sim N(0, 1)$. \[ F(x) = \Phi(x) \]", "v"),
    "a claim under a density": (r"The density is \[ f(x) = 2x, \quad 0 < x < 1 \\ E[X] = 1/3 \]", "r"),
    "information with the variable below": (COUNTS + r"\[ I_X(\mu) = n/\mu \] \[ I_X(\mu) = n/\mu^2 \]", "vr"),
    "a mean square with no outer brackets": (
        COUNTS + r"\[ E(\bar X - \mu)^2 = \mu/n \] \[ E(\bar X - \mu)^2 = \mu \]",
        "vr",
    ),
    "the error of a statistic": (COUNTS + r"\[ \mathrm{MSE}(\bar X) = \mu/n \] \[ \mathrm{MSE}(\bar X) = \mu \]", "vs"),
    "a generating function": (COUNTS + r"\[ M_X(t) = e^{\mu(e^t - 1)} \] \[ M_X(t) = e^{\mu e^t} \]", "vr"),
    "a moment equation past an unread name": (WAITS + r"\[ 1/\lambda = m_1' = \bar x \]", "s"),
    "a hat after sample moments": (RANGE + r"Match the first sample moment. \[ \hat\theta = 2\bar X \]", "v"),
    "a hat that is offered": (
        RANGE + r"Take the following estimator: \[ \hat\theta = 2\bar X \] \[ E[\hat\theta] = \theta \]",
        "ss",
    ),
    "a hat that is derived": (
        WAITS + r"The derivative vanishes at the following estimator: \[ \hat\lambda = \bar X \]",
        "r",
    ),
    "a wrong claim of no bias": (WAITS + r"It is unbiased: \[ E[\hat\lambda] = \lambda \]", "r"),
    "a question": (WAITS + r"We ask whether \[ E[\hat\lambda] = \lambda \]", "s"),
    "a claim after a condition": (WAITS + r"So if $n > 1$, \[ E[\hat\lambda] = \lambda \]", "r"),
    "L for a loss": (
        WAITS + r"The loss is \[ L(\lambda) = (\lambda - \bar x)^2 \] so \[ L'(\lambda) = 2(\lambda - \bar x) \]",
        "sv",
    ),
    "a density of another family": (
        COUNTS + r"\[ \hat\mu = \bar x \] Gaps have the density \[ f(x; \mu) = \mu e^{-\mu x}, \quad x > 0, \] "
        r"so \[ \hat\mu = 1/\bar x_n \]",
        "vdv",
    ),
    "the wrong density for a name": (COUNTS + r"So \[ f(x; \mu) = \mu e^{-\mu x}, \quad x > 0 \]", "r"),
    "a sample and its prior in one sentence": (
        r"Let $X_1, \dots, X_n$ be Bernoulli$(q)$ and the prior $q \sim \mathrm{Beta}(a, b)$. "
        r"\[ E[q \mid x] = (a + \sum x_i)/(a + b + n) \]",
        "v",
    ),
    "a law left out": (r"\[ x \sim \]", "s"),
    "a flat prior in quotation marks": (MEAN + 'With a "flat" improper prior we get' + FLAT, "v"),
    "a vague prior": (
        MEAN + r"\[ E[\mu \mid x] = (n\bar x + m/\tau^2)/(n + 1/\tau^2) \] A vague prior gives" + FLAT,
        "vs",
    ),
    "the same prior": (MEAN + "We get" + FLAT, "r"),
    "a listed sample beside its law": (
        r"Let \[ y = \lbrace y_1, \ldots, y_n \rbrace, \quad y_i \sim N(\mu, 1). \] \[ \hat\mu = \bar y \]",
        "dv",
    ),
    "a remark beside a law": (
        r"\begin{align} Y &\sim N(a, 1) && \text{whose mean = } a \end{align} \[ EY = a \]",
        "dv",
    ),
    "the law's name after its density": (
        r"The pmf is \[ P(X = x) = q^x (1-q)^{1-x}, \quad x \in \{0, 1\}. \] For data $x_1, \dots, x_n$ from a "
        r"Bernoulli law, \[ \hat q = \bar x \]",
        "dv",
    ),
    "an unread density that may be new": (
        WAITS + r"\[ f(x; \lambda) = \lambda^x e^{-\lambda} w(x) \] \[ \hat\lambda = \bar x \]",
        "sv",
    ),
    "a law named without its parameter": (
        r"Let $Y_1, \dots, Y_n$ be a sample from a Poisson distribution. "
        r"\[ L(\theta) = \prod_i e^{-\theta} \theta^{y_i}/y_i! \] \[ \hat\theta = 1/\bar y \]",
        "vr",
    ),
    "a guessed parameter refutes nothing": (
        r"Let $Y_1, \dots, Y_n$ be a sample from a Poisson distribution. \[ \hat\theta = \log \bar y \]",
        "s",
    ),
    "the Bayes estimator as the posterior mean": (
        WAITS + r"Take the prior $\lambda \sim \mathrm{Gamma}(a, b)$ with rate $b$. "
        r"\[ \hat\lambda_{B} = E[\lambda \mid x] \] \[ \hat\lambda_{B} = (a + n)/(b + \sum x_i) \]",
        "dv",
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_a_way_of_writing(name):
    text, expected = CASES[name]
    report = check_document(text)
    assert "".join(display.result[0] for display in report.displays) == expected, str(report)
