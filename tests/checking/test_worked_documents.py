"""Worked numbers, censored lifetimes, summaries of a law, and slips that only a later display shows."""

import pytest

from symlik import check_document

WAITS = r"Let $X_1, \dots, X_n$ be exponential with rate $\lambda$. "
LIFETIMES = r"Lifetimes are exponential with rate $\lambda$, and some are censored. "
COUNTS = r"Let $X_1, \dots, X_n \sim \mathrm{Poisson}(\mu)$. "
GAMMA_PRIOR = r"Take the prior $\mu \sim \mathrm{Gamma}(a, b)$, where $b$ is the rate. "
ONE_WAIT = r"Let $X$ be exponential with rate $\lambda$. "

CASES = {
    "numbers for letters": (r"\[ z = \frac{\bar x - m}{s/\sqrt n} = \frac{52 - 50}{6/\sqrt{36}} = 2 \]", "v"),
    "a slip in the arithmetic after them": (r"\[ z = \frac{\bar x - m}{s} = \frac{52 - 50}{4} = 2 \]", "r"),
    "numbers that the text gave": (r"Here $s = 6$ and $n = 9$. \[ s/\sqrt n = 2 \] \[ s/\sqrt n = 5/\sqrt 9 \]", "vs"),
    "a name in words for a number": (
        r"\[ \text{Half width} = 2 \times 1.5 = 3 \] \[ 10 + \text{Half width} = 13 \]",
        "vv",
    ),
    "the rounded ends of an interval": (
        r"\[ (7 - 1.234, 7 + 1.234) = (5.77, 8.23) \] \[ (7 - 1.234, 7 + 1.234) = (5.77, 8.53) \]",
        "vr",
    ),
    "a letter that heads a chain": (r"\[ w = (a + b)^2 = a^2 + 2ab + b^2 \]", "v"),
    "censored lifetimes": (
        LIFETIMES + r"\[ L(\lambda) = \prod_i f(t_i; \lambda)^{\delta_i} S(t_i; \lambda)^{1 - \delta_i}"
        r" = \prod_i \lambda^{\delta_i} e^{-\lambda t_i} \] Let $d = \sum \delta_i$ and $T_{all} = \sum t_i$."
        r"\[ \frac{d\ell}{d\lambda} = d/\lambda - T_{all} \] \[ \hat\lambda = d/T_{all} \]"
        r"\[ \hat\lambda = n/T_{all} \]",
        "vvvr",
    ),
    "an indicator of censoring, and not of the event": (
        LIFETIMES + r"\[ L(\lambda) = \prod_i \lambda^{1 - \delta_i} e^{-\lambda t_i} \]",
        "s",
    ),
    "survival and hazard": (
        ONE_WAIT + r"Its survival and hazard are \[ S(t) = e^{-\lambda t} \] \[ h(t) = f(t)/S(t) = \lambda \]"
        r"\[ S(t) = e^{-t/\lambda} \]",
        "vvr",
    ),
    "entropy, median and skewness": (
        ONE_WAIT + r"The entropy is \[ h(X) = 1 - \log\lambda \] \[ \mathrm{median}(X) = \log(2)/\lambda \]"
        r"\[ \mathrm{Skew}(X) = 2 \] \[ h(X) = 1 + \log\lambda \]",
        "vvvr",
    ),
    "a generating function's derivatives": (
        ONE_WAIT + r"The moment generating function gives \[ M''(0) = 2/\lambda^2 \] \[ M'(0) = \lambda \]",
        "vr",
    ),
    "a case defines no letter": (
        ONE_WAIT + r"If $t = \lambda$, it diverges. For $t < \lambda$, \[ M_X(t) = \lambda/(\lambda - t) \]",
        "v",
    ),
    "the prior of a new parameter": (
        COUNTS + GAMMA_PRIOR + r"Let $\phi = 1/\mu$. \[ p(\phi) \propto \phi^{-a-1} e^{-b/\phi} \]"
        r"\[ p(\phi) \propto \phi^{1-a} e^{-b/\phi} \]",
        "vr",
    ),
    "a factor that is dropped after another": (
        COUNTS + r"\[ L(\mu) \propto 2^n \mu^{n \bar x} e^{-n\mu} = \mu^{n \bar x} e^{-n\mu} \]",
        "v",
    ),
    "an underlined sample": (WAITS + r"\[ f(\underline{x} \mid \lambda) = \lambda^n e^{-\lambda \sum x_i} \]", "v"),
    "braces after a sum": (WAITS + r"\[ \ell(\lambda) = \sum_i{\log\lambda - \lambda x_i} \]", "v"),
    "an estimated information": (WAITS + r"\[ \widehat{I_n(\lambda)} = n \bar x^2 \]", "v"),
    "a slip in a section's first display": (
        rf"\section{{Counts}} {COUNTS} \section{{Bayesian inference}} {GAMMA_PRIOR}"
        r"\[ \pi(\mu \mid x) \propto \mu^{a + \sum x_i} e^{-(b + n)\mu} \]",
        "r",
    ),
    "a slip that the next display shows": (
        rf"\section{{Counts}} {COUNTS} \section{{Going on}} \[ \ell'(\mu) = \sum x_i/\mu + n \]"
        r"\[ \ell''(\mu) = -\sum x_i/\mu^2 \]",
        "rv",
    ),
    "a density with no arguments": (
        ONE_WAIT
        + r"\[ \frac{\partial \log f}{\partial \lambda} = 1/\lambda - x \] \[ \log f = \log\lambda + \lambda x \]",
        "vr",
    ),
    "a sized bar of a condition": (
        ONE_WAIT + r"\[ E\left.\left\{ X^2 \right| \lambda \right\} = 2/\lambda^2 \]"
        r"\[ E\left( X \left| \lambda \right. \right) = 1/\lambda \]",
        "vv",
    ),
    "risk and bias by their letters": (COUNTS + r"\[ R(\mu, \hat\mu) = \mu/n \] \[ b(\hat\mu) = 0 \]", "vv"),
    "a likelihood ratio by its letter": (
        COUNTS + r"Put $\hat\mu_0 = \mu_0$. \[ \Lambda(x) = L(\hat\mu_0)/L(\hat\mu) \]"
        r"\[ \log\Lambda(x) = n \bar x \log(\mu_0/\bar x) - n(\mu_0 - \bar x) \]",
        "dv",
    ),
    "a law in words, before a definition": (r"Let $X$ be uniform on $(0, 2)$ and $Y = X^2$. \[ E[Y] = 4/3 \]", "v"),
    "a mean with its range in brackets": (r"Let $X$ be Poisson with mean $m \ (m > 0)$. \[ E[X^2] = m + m^2 \]", "v"),
    "a function that is no density": (
        r"Let $X \sim \mathcal{P}(\mu)$. Let $g(x) = x^2$. \[ E[g(X)] = \mu + \mu^2 \]"
        r"\[ D(X) = \mu \] \[ D(X) = 2\mu \]",
        "vvr",
    ),
    "a law that only an expectation shows": (
        r"\[ E[Y] = \int_0^\infty y r e^{-ry} dy \xlongequal{u = ry} 1/r \] \[ E[Y^2] = 2/r^2 \] \[ E[Y^2] = 1/r^2 \]",
        "vvr",
    ),
    "a series that shows it": (r"\[ E[N] = \sum_{j=1}^\infin j (1 - q)^{j-1} q = 1/q \]", "v"),
    "a weight that is no density": (r"\[ E[Y] = \int_0^\infty y e^{-ry} dy = 1/r^2 \]", "s"),
    "a letter for the observed information": (
        WAITS + r"\[ J(\lambda) = -\ell''(\lambda) = n/\lambda^2 \] \[ J(\hat\lambda) = n \bar x^2 \]",
        "vv",
    ),
    "an inequality in free letters, rearranged": (
        r"\[ a^{k+1} \le k a^k \iff a \le k \] \[ a^{k+1} \le k a^k \iff a \ge k \]",
        "vs",
    ),
    "the best unbiased estimator": (
        WAITS + r"\[ \hat\lambda_{UMVUE} = (n - 1)/\sum x_i \] \[ \hat\lambda_{UMVUE} = n/\sum x_i \]",
        "vr",
    ),
    "a hypothesis of equal means": (r"The null hypothesis is \[ m_1 = m_2 = m_3 = \dots = m_n \]", "s"),
    "a second density that is defined": (
        r"The density is \[ f(x) := 2x, \quad 0 < x < 1 \] or else \[ f(x) := 2 - 2x, \quad 0 < x < 1 \]"
        r"\[ E[X] = 1/3 \]",
        "ddv",
    ),
    "a derivative that is written at the estimate": (
        WAITS + r"\[ \frac{d\ell}{d\lambda} = n/\hat\lambda - \sum x_i = 0 \]",
        "v",
    ),
    "a law with its letters in a heading": (
        r"\section{Weibull($k, b$)} \[ \ell(k, b) = n \log k - nk \log b + (k - 1) \sum \log x_i - \sum (x_i/b)^k \]",
        "v",
    ),
    "a capital for a threshold": (
        ONE_WAIT + r"\[ E[X \mid X > T] \underbrace{=}_{T > 0} T + 1/\lambda \] \[ E[XY] = Y/\lambda \]",
        "vs",
    ),
    "limits in the observation's letter": (ONE_WAIT + r"\[ \left[ -e^{-\lambda x} \right]_0^\infty = 1 \]", "v"),
    "a statistic of data in a table": (COUNTS + r"\[ \hat\mu = \bar x = \frac{1 + 2 + 6}{3} = 3 \]", "v"),
    "the posterior mean, by its label": (
        COUNTS + GAMMA_PRIOR + r"The posterior mean is \[ \hat\mu_{Bayes} = (a + \sum x_i)/(b - n) \]"
        r"Under absolute loss, \[ \hat\mu_{Bayes} = (a + \sum x_i - 1/3)/(b + n) \]",
        "rs",
    ),
    "a moment equation that a label explains": (
        WAITS + r"\[ 1/\lambda = \bar X \implies \hat\lambda_{MM} = 1/\bar X \]",
        "v",
    ),
    "an abbreviation for a quantity": (ONE_WAIT + r"\[ \mathrm{MS}(X) = E[X^2] = 2/\lambda^2 \]", "v"),
    "a condition in a density's label": (
        COUNTS + GAMMA_PRIOR + r"\[ p_{\mu | X}(\mu) \propto \mu^{a + \sum x_i - 1} e^{-(b + n)\mu} \]",
        "v",
    ),
    "a label is no prose": (
        COUNTS + r"\section{A gamma prior}\label{sec:uniform-prior} Let $\mu \sim \mathrm{Gamma}(a, b)$, with rate $b$."
        r" \[ E[\mu \mid x] = (a + \sum x_i)/(b + n) \]",
        "v",
    ),
    "a second density in the running text": (
        r"A lifetime has density $f(x; b) = b e^{-bx}$ for $x > 0$. \[ E[X] = 1/b \]"
        r" A length has density $f(x; b) = 3x^2/b^3$ for $0 < x < b$. \[ E[X] = 3b/4 \] \[ E[X^2] = b^2/5 \]",
        "vvr",
    ),
    "a differential that a missing preamble defines": (
        COUNTS + r"\[ \frac{\d\ell}{\d\mu} = \sum x_i/\mu - n \] \[ \int_0^1 x \,\d x = 1/2 \]",
        "vv",
    ),
    "Bayes's rule at one observed count": (
        r"Let $X \mid q \sim \mathrm{Bin}(3, q)$, with the prior $q \sim U(0, 1)$."
        r" \[ \pi(q \mid x = 2) = \frac{\pi(q) f(x = 2 \mid q)}{f(x = 2)} = 12 q^2 (1 - q) \]"
        r" \[ \pi(q \mid x = 2) = 12 q (1 - q)^2 \]",
        "vr",
    ),
    "a general formula shows no sample": (
        r"Let $X \sim \mathrm{Bin}(n, p)$. \[ E[X] = np \] \[ V[X] = np(1 - p) \]"
        r" One maximises $\sum_i \log f(x_i; \theta)$. \[ \hat p = x/n \]",
        "vvv",
    ),
    "a log-likelihood without its constant, and with a wrong one": (
        COUNTS + r"\[ \ell(\mu) = \sum x_i \log\mu - n\mu \]"
        r" \[ \ell(\mu) = \sum x_i \log\mu - n\mu + \sum \log x_i! \]",
        "sr",
    ),
    "a total that is defined just before the law": (
        r"Put $S = \sum_i X_i$. " + COUNTS + r"\[ L(a)/L(b) = (a/b)^S e^{-n(a - b)} \]",
        "v",
    ),
    "a second sample of another size": (
        r"Let $X_1, \dots, X_m \sim \mathrm{Poisson}(\mu)$. \[ \frac{d}{db} \sum_{i=1}^n (y_i \log b - b)"
        r" = \frac1b \sum_{i=1}^n y_i - n = n(\bar y - b)/b \]",
        "v",
    ),
    "a false display that nothing ties to the model": (
        rf"\section{{Counts}} {COUNTS} \section{{Going on}} \[ \ell'(\mu) = n/\mu - \sum x_i \]",
        "s",
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_a_worked_document(name):
    text, expected = CASES[name]
    report = check_document(text)
    assert "".join(display.result[0] for display in report.displays) == expected, str(report)


def test_markdown_escapes_and_labels_are_no_mathematics():
    page = COUNTS + "\n\n$$\n\\hat\\mu = \\frac1n \\sum\\_{i=1}^n x\\_i (\\#eq:mean)\n$$\n"
    assert check_document(page, format="markdown")


def test_the_words_of_a_link_are_prose():
    page = "Let $X$ be [exponential](./laws.md) with [mean](./mean.md) $m$.\n\n$$E[X] = 1/m$$\n"
    assert check_document(page, format="markdown").count("refuted") == 1


@pytest.mark.parametrize("fence", ["::: example", "::: {#exm-waits}", "::: {.exercise}"])
def test_a_fenced_example_may_leave_the_model(fence):
    page = f"{COUNTS}\n\n$$E[X_1] = \\mu$$\n\n{fence}\nWe find\n\n$$E[X_1] = 1/\\mu$$\n:::\n"
    assert [display.result for display in check_document(page, format="markdown").displays] == ["verified", "skipped"]
