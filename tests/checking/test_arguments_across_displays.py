"""Arguments that run over several displays, and models that a text gives only in part.

Each letter is a display: verified, refuted, skipped or defined.
"""

import pytest

from symlik import check_document

WAITS = r"Let $X_1, \dots, X_n \sim \mathrm{Exp}(\lambda)$ with rate $\lambda$. "
RANGE = r"Let $X_1, \dots, X_n \sim U(0, \theta)$. "
POWER = r"A sample $X_1, \dots, X_n$ has the density $f(x) = \theta x^{\theta - 1}$, $0 < x < 1$. "
SHAPES = r"Let $X_1, \dots, X_n$ be gamma with shape $a$ and rate $b$. Use the method of moments, with "
COUNTS = r"Let $X_1, \dots, X_n \sim \mathrm{Poisson}(\mu)$, and $\mu \sim \mathrm{Gamma}(a_0, b_0)$ with rate $b_0$. "
ANY_LAW = r"Take a random sample $X_1, \dots, X_n$ with mean $m$ and variance $\sigma^2$. "
COIN = r"Let $X_1, \dots, X_n \sim \mathrm{Bernoulli}(p)$ and $p \sim \mathrm{Beta}(a, b)$. "
HEADS = r"Let $X \mid p \sim \mathrm{Bin}(n, p)$ and $p \sim \mathrm{Beta}(a, b)$. "
LINE = r"Fit $Y \approx a + bX$ by least squares. "

CASES = {
    "a moment equation, solved": (
        POWER + r"By the method of moments, \[ \frac{\theta}{\theta + 1} = \bar X \] \[ \theta (1 - \bar X) = \bar X \]"
        r"\[ \hat\theta = \frac{\bar X}{1 - \bar X} \]",
        "vvv",
    ),
    "a moment equation, solved wrongly": (
        POWER + r"By the method of moments, \[ \frac{\theta}{\theta + 1} = \bar X. \] Solving,"
        r"\[ \hat\theta = \frac{\bar X}{1 + \bar X} \]",
        "vr",
    ),
    "a wrong moment equation": (POWER + r"By the method of moments, \[ \frac{\theta}{\theta + 2} = \bar X \]", "s"),
    "two moment equations": (
        SHAPES + r"$v = \frac1n \sum (X_i - \bar X)^2$. \[ \hat b = \bar X / v \] \[ \hat a = \bar X / v^2 \]",
        "vs",
    ),
    "a labelled estimator": (RANGE + r"\[ \hat\theta_{MM} = 2\bar X \] \[ \hat\theta_{MoM} = 3\bar X \]", "vr"),
    "a proposed estimator": (
        RANGE + r"Consider $\hat\theta = 3\bar X$. \[ E[\hat\theta] = 3\theta/2 \] \[ E[\hat\theta] = \theta \]"
        r"The MLE has \[ E[\hat\theta] = n\theta/(n + 1) \]",
        "vrv",
    ),
    "equations with no model": (r"\[ (u + v) w = u \] \[ v = u(1/w - 1) \] \[ v = u(1/w + 1) \]", "svs"),
    "an assertion that is only repeated": (r"\[ 2u = v^2 + 1 \] \[ 2u = 1 + v^2 \]", "ss"),
    "a false link that holds at the root": (
        WAITS + r"\[ n/\lambda - \sum x_i = 0 \] \[ \ell'(\lambda) = n/\lambda - n\bar x = 2n/\lambda - 2n\bar x \]",
        "vr",
    ),
    "a letter that an equation defines": (
        POWER
        + r"Write $g^n = \prod x_i$. \[ L(\theta) = \theta^n g^{n\theta - n} \] \[ L(\theta) = \theta^n g^\theta \]",
        "vr",
    ),
    "letters that are defined later": (
        COUNTS + r"\[ \pi(\mu \mid x) \propto \mu^{a_n - 1} e^{-b_n \mu} \] Its constants are"
        r"\[ a_n = a_0 + n \bar x, \quad b_n = b_0 + n \]",
        "vd",
    ),
    "a product before the prior": (
        COUNTS + r"\[ \pi(\mu \mid x) \propto \prod_i \left( \frac{1}{x_i!} \right) \mu^{n \bar x + a_0 - 1}"
        r"e^{-(n + b_0)\mu} \]",
        "v",
    ),
    "rounding along a chain": (r"\[ 1/\log 3 = 1/1.099 = 0.9102 \] \[ 1/\log 3 = 1/1.099 = 0.9202 \]", "vr"),
    "quantities named by words": (
        RANGE + r"\[ \mathrm{MSE}(\hat\theta) = \text{Var} + \text{Bias}^2 \] \[ \text{Bias} = -\theta/(n + 1) \]"
        r"\[ \text{Bias} = \theta/(n + 1) \]",
        "vvs",
    ),
    "a fact quoted in another letter": (r"Let $y_1, \dots, y_n \sim \mathrm{Poisson}(\mu)$. \[ E[X] = \mu \]", "v"),
    "the score of one observation": (
        WAITS + r"\[ U(\lambda) = \frac{\partial}{\partial\lambda} \log f(X; \lambda) = 1/\lambda - X \]"
        r"\[ I(\lambda) = \mathrm{Var}(U(\lambda)) = \mathrm{Var}(X) \] \[ I(\lambda) = 1/\lambda^2 \]",
        "vvv",
    ),
    "a derivative with its point after it": (
        WAITS + r"\[ \frac{d\ell}{d\lambda}(\lambda) = n/\lambda - n\bar x \]"
        r"\[ \frac{d^2\ell}{d\lambda^2}(\hat\lambda) = -n\bar x^2 \]",
        "vv",
    ),
    "the law of the MLE": (RANGE + r"\[ f_{\hat\theta}(t) = n t^{n-1}/\theta^n, \quad 0 < t < \theta \]", "v"),
    "a logarithm with no brackets": (
        r"Let $X \sim N(0, \sigma^2)$. \[ \ell(\sigma^2) = -\frac12 \log 2\pi\sigma^2 - \frac{x^2}{2\sigma^2} \]"
        r"\[ \ell(\sigma^2) = \frac12 \log 2\pi\sigma^2 - \frac{x^2}{2\sigma^2} \]",
        "vr",
    ),
    "maximisers": (
        WAITS
        + r"\[ \hat\lambda = \arg\max_\lambda L(\lambda) = \arg\min_\lambda \lambda\bar x - \log\lambda = 1/\bar x \]"
        r"\[ \hat\lambda = \arg\max_\lambda \log\lambda - 2\lambda\bar x \]"
        r"\[ \hat\lambda = \arg\min_\lambda \log\lambda - \lambda\bar x \]",
        "vrs",
    ),
    "a likelihood with no model": (
        r"The likelihood is \[ L(\theta) = \theta^s (1 - \theta)^{m - s} \]"
        r"\[ \ell'(\theta) = s/\theta - (m - s)/(1 - \theta) \] \[ \hat\theta = s/m \] \[ \hat\theta = m/s \]"
        r"\[ E[\hat\theta] = \theta \]",
        "svvrs",
    ),
    "a likelihood whose term is a density": (
        r"The likelihood is \[ L(\beta) = \beta^{2n} \prod_i t_i e^{-\beta t_i} \] \[ I_n(\beta) = 2n/\beta^2 \]",
        "sv",
    ),
    "a law that only a heading names": (
        r"\section{The Poisson case} \[ I_n(\lambda) = n/\lambda \] \[ E[\bar X] = 2\lambda \]",
        "vr",
    ),
    "a population with a mean and a variance": (
        ANY_LAW + r"\[ \mathrm{Var}(\bar X) = \sigma^2/n \] \[ E[\bar X^2] = m^2 + \sigma^2 \] \[ \hat m = \bar X \]",
        "vrs",
    ),
    "what needs a normal population": (ANY_LAW + r"\[ E[(X_1 - m)^3] = 0 \]", "s"),
    "a model that does not outlast the next": (
        r"\section{Waits}" + WAITS + r"\section{Counts} \subsection{Set-up} Let $X \sim \mathrm{Poisson}(\lambda)$."
        r"\subsection{Step 1: the mean} \[ E[X] = \lambda \] \[ E[X] = 1/\lambda \]",
        "vr",
    ),
    "a display that goes on from the last": (
        WAITS + r"\[ \ell(\lambda) = \sum (\log\lambda - \lambda x_i) \] \[ = n\log\lambda - n\lambda\bar x \]"
        r"\[ = n\log\lambda - \lambda\bar x \]",
        "vvr",
    ),
    "a letter for the observed count": (
        HEADS + r"\[ p \mid X = k \sim \mathrm{Beta}(a + k, b + n - k) \] \[ E[p \mid X = k] = (a + k)/(a + b + n) \]"
        r"\[ p \mid x \sim \mathrm{Beta}(a + x, b + n) \]",
        "vvr",
    ),
    "the next observation": (
        COIN + r"\[ P(X_{n+1} = 1 \mid D) = \int_0^1 p \, \pi(p \mid D) \, dp = \frac{a + \sum x_i}{a + b + n} \]"
        r"\[ P(X_{n+1} = 1 \mid D) = \frac{b + \sum x_i}{a + b + n} \]",
        "vr",
    ),
    "a predictive mass function": (
        r"Let $Y \sim \mathrm{Poisson}(\mu)$ and $\mu \sim \mathrm{Exp}(1)$."
        r"\[ p(\tilde y \mid y) = \frac{(y + \tilde y)!}{y! \, \tilde y!} (2/3)^{y + 1} 3^{-\tilde y} \]",
        "v",
    ),
    "identities for any joint law": (
        r"\[ E[(\hat\theta - \theta)^2] = \mathrm{Var}(\hat\theta) + \mathrm{Bias}(\hat\theta)^2 \]"
        r"\[ \mathrm{Var}(X - Y) = \mathrm{Var}(X) + \mathrm{Var}(Y) - 2 \mathrm{Cov}(X, Y) \] \[ E[XY] = E[X] E[Y] \]",
        "vvs",
    ),
    "identities for any sample": (
        r"\[ \mathrm{Var}(\bar X) = \sigma^2/n \] \[ \mathrm{Var}(\bar X) = \sigma^2 \]",
        "vr",
    ),
    "a line with no law of errors": (
        LINE + r"\[ \hat b = S_{xy}/S_{xx} \] \[ \hat a = \bar y - \hat b \bar x \] \[ E[\hat b] = b \]"
        r"\[ \hat\sigma^2 = \frac1n \sum (y_i - \hat a - \hat b x_i)^2 \]",
        "vvvs",
    ),
    "a wrong sign in a slope that vanishes": (
        r"Let $y = a + b x + \varepsilon$ with $\varepsilon_i \sim N(0, 1)$, "
        r"and $Q = \sum (y_i - \hat a - \hat b x_i)^2$."
        r"\[ \frac{\partial Q}{\partial{\hat a}} = 2 \sum (y_i - \hat a - \hat b x_i) \]",
        "r",
    ),
    "a sample variance that is left to custom": (
        r"Let $X_1, \dots, X_n \sim N(\mu, \sigma^2)$. \[ E[S^2] = \sigma^2 \] \[ E[S^2] = 2\sigma^2 \]",
        "vr",
    ),
    "a left side with the author's marks": (
        COIN + r"\[ \pi_0(p) \propto p^{a-1} (1-p)^{b-1} \] \[ \pi_0(p) \propto p^{a} (1-p)^{b-1} \]",
        "vr",
    ),
    "a name that only a display explains": (
        r"\[ p(u, v) = (u + v)^2 \] \[ p(u, v) = u^2 + 2uv + v^2 \] \[ p(u, v) = u^2 + v^2 \]",
        "svs",
    ),
    "the factors of a factorisation": (
        WAITS + r"\[ L(\lambda) = \lambda^n e^{-\lambda \sum x_i} = g(T, \lambda) \, h(x) \]",
        "v",
    ),
    "an objective's slope, set to zero": (
        r"\[ \frac{d}{dw} \sum (y_i - w x_i)^2 = -2 \sum x_i (y_i - w x_i) = 0 \]"
        r"\[ w = \frac{\sum x_i y_i}{\sum x_i^2} \]",
        "vv",
    ),
    "a law that is typed in Unicode": (r"Suppose y|θ ∼ Poisson(θ). \[ E[y] = \theta \]", "v"),
}


def test_doubled_dollars_in_running_text_are_inline():
    page = "Let $$X$$ be exponential with rate $$r$$, and $$m = 1/r$$.\n\n$$E[X] = m$$\n"
    assert [display.result for display in check_document(page, format="markdown").displays] == ["verified"]


@pytest.mark.parametrize("name", CASES)
def test_an_argument(name):
    text, expected = CASES[name]
    report = check_document(text)
    assert "".join(display.result[0] for display in report.displays) == expected, str(report)
