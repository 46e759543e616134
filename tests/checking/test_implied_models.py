"""Models that a text only implies, and more notation. Each letter is a display: verified, refuted, skipped, defined."""

import pytest

from symlik import check_document

WAITS = r"Let $X_1, \dots, X_n \sim \mathrm{Exp}(\lambda)$ with rate $\lambda$. "
COUNTS = r"Let $X_1, \dots, X_n \sim \mathrm{Poisson}(\mu)$. "
CDF = r"A sample $X_1, \dots, X_n$ has the distribution function "

CASES = {
    "a distribution function": (
        CDF + r"\[ F(x) = 1 - x^{-a}, \quad x > 1. \] \[ f(x) = a x^{-a-1} \] \[ \hat a = n/\sum \log x_i \]"
        r"\[ f(x) = a x^{-a} \]",
        "dvvr",
    ),
    "a distribution function in pieces": (
        CDF + r"\[ F(x) = \begin{cases} 0 & x < 0 \\ x^a & 0 \le x \le 1 \\ 1 & x > 1 \end{cases} \]"
        r"\[ E[X_1] = a/(a + 1) \]",
        "dv",
    ),
    "a distribution function that is off by a constant": (CDF + r"\[ F(x) = 2 - e^{-ax}, \quad x > 0 \]", "s"),
    "successes in trials": (
        r"We see 7 successes in 10 trials, each with chance $p$. \[ L(p) = p^7 (1-p)^3 \] \[ \hat p = 7/10 \]"
        r"\[ \hat p = 3/10 \]",
        "vvs",
    ),
    "heads and tails": (r"A coin shows 2 heads and 5 tails. \[ L(p) = \binom{7}{2} p^2 (1-p)^5 \]", "v"),
    "a supremum": (
        WAITS + r"\[ \sup_\lambda L(\lambda) = \bar x^{-n} e^{-n} \] \[ \max_\lambda \ell(\lambda) = -n \log \bar x \]",
        "vr",
    ),
    "a restricted supremum": (WAITS + r"\[ \sup_{\lambda \in \Theta_0} L(\lambda) = e^{-n \bar x} \]", "s"),
    "a maximiser": (
        WAITS + r"\[ \hat\lambda = \arg\max_\lambda \log L(\lambda) = 1/\bar x \]"
        r"\[ \operatorname{argmax}_{\lambda \in \Theta} L(\lambda) = \bar x \]",
        "vr",
    ),
    "primed hyperparameters": (
        WAITS + r"Take the prior $\lambda \sim \mathrm{Gamma}(a, b)$ with rate $b$. "
        r"Put $a' = a + n$ and $b' = b + \sum x_i$. \[ E[\lambda \mid x] = a'/b' \] \[ E[\lambda \mid x] = b'/a' \]",
        "vr",
    ),
    "a likelihood in a new parameter": (
        WAITS + r"Let $m = 1/\lambda$. \[ L(m) = m^{-n} e^{-\sum x_i/m} \] \[ L(m) = m^{-n} e^{\sum x_i/m} \]"
        r"\[ \ell'(m) = -n/m + \sum x_i/m^2 \]",
        "vrs",
    ),
    "the physics package": (
        WAITS + r"\[ \pdv{\ell}{\lambda} = n \qty(1/\lambda - \bar x) \] \[ \dv[2]{\ell}{\lambda} = n/\lambda^2 \]"
        r"\[ \dv{\lambda} \qty{\lambda^2} = 2\lambda \] \[ \int_0^\infty \lambda e^{-\lambda t} \dd{t} = 1 \]",
        "vrvv",
    ),
    "a parameter that has a law": (
        WAITS
        + r"Let $\lambda$ have a $\text{gamma}(a, b)$ distribution. \[ E[\lambda \mid x] = (a + n)/(b + \sum x_i) \]",
        "v",
    ),
    "a prior by its named density, with the update below": (
        r"Let $y \sim \mathrm{Bin}(n, q)$. Assume the prior \[ p(q) = \mathrm{Bet}(q; a_0, b_0). \] Then"
        r"\[ p(q \mid y) = \mathrm{Bet}(q; a_n, b_n) \] where \[ a_n = a_0 + y, \quad b_n = b_0 + n - y. \]"
        r"\[ E[q \mid y] = a_n/b_n \]",
        "dvdr",
    ),
    "an estimate put into the next derivative": (
        r"Let $X_1, \dots, X_n \sim N(\mu, v)$ with variance $v$. \[ \partial \ell/\partial v"
        r" = -n/(2v) + \sum (x_i - \mu)^2/(2v^2) = -n/(2v) + \sum (x_i - \bar x)^2/(2v^2) \]",
        "s",
    ),
    "a likelihood at the observed count": (
        r"Let $X \sim B(6, q)$. The prior is $\pi(q) \sim \mathrm{Beta}(a, b)$."
        r"\[ \pi(q \mid x) \propto \pi(q) f(x = 2 \mid q) \] \[ E[q \mid x] = (a + x)/(a + b + 6) \]",
        "sv",
    ),
    "n beside a count with numbered trials": (r"Let $X \sim \mathrm{Bin}(6, q)$. \[ E[X] = nq \]", "s"),
    "an estimator with a letter below": (COUNTS + r"\[ T_B = \bar X + 1 \] \[ E[T_B] = \mu \]", "dr"),
    "a product after a slash": (
        r"Let $X_1, \dots, X_n \sim N(0, \sigma^2)$. \[ f(x) = e^{-x^2/2\sigma^2}/\sqrt{2\pi\sigma^2} \]"
        r"\[ \hat\sigma^2 = 1/n \sum x_i^2 \] \[ f(x) = e^{-x^2/3\sigma^2}/\sqrt{2\pi\sigma^2} \]",
        "vvr",
    ),
    "a definition with a product after a slash": (COUNTS + r"\[ t = 1/n \sum x_i \] \[ \hat\mu = t \]", "sv"),
    "a density with a product after a slash": (
        r"The density is \[ f(x; a) = x e^{-x^2/2a}/a, \quad x > 0. \] \[ E[X^2] = 2a \]",
        "dv",
    ),
    "an equation with a product after a slash": (
        COUNTS + r"\[ 1/\mu \sum x_i - n = 0 \implies \sum x_i = n\mu \implies \hat\mu = \bar x \]",
        "v",
    ),
    "a law of a product after a slash": (
        r"Let $X_1, \dots, X_n \sim N(\mu, \sigma^2)$. \[ (\bar X - \mu)/\sigma \sqrt{n} \sim N(0, 1) \]",
        "s",
    ),
    "a letter redefined with a product after a slash": (
        COUNTS + r"Let $t = \sum x_i$. \[ t = 1/n \sum x_i \] \[ \hat\mu = t \]",
        "sv",
    ),
    "a distribution function that may be a count's": (
        CDF + r"\[ F(x) = 1 - (1 - p)^x, \quad 0 < p < 1 \] \[ E[X_1] = 1/p \]",
        "ss",
    ),
    "a bare X after counts": (
        r"We see 7 heads in 10 tosses with chance $p$. \[ L(p) = p^{\sum x_i} (1-p)^{n - \sum x_i} \] \[ E[X] = np \]",
        "vs",
    ),
    "a penalised maximiser": (WAITS + r"\[ \arg\max_\lambda \ell(\lambda) - \lambda = n/(1 + \sum x_i) \]", "v"),
    "a primed moment": (WAITS + r"\[ \mu_2' = E[X^2] = 2/\lambda^2 \] \[ \mu'_2 = 2/\lambda^2 \]", "vv"),
}


@pytest.mark.parametrize("name", CASES)
def test_a_way_of_writing(name):
    text, expected = CASES[name]
    report = check_document(text)
    assert "".join(display.result[0] for display in report.displays) == expected, str(report)


def test_backticks_protect_mathematics_only_where_all_of_it_has_them():
    page = "Let `$X_1, \\dots, X_n$` be i.i.d. Poisson(`$m$`), with mean `$m$`.\n\n`$$E[X_1] = 2m$$`\n"
    assert [display.result for display in check_document(page, format="markdown").displays] == ["refuted"]
    assert not check_document(page + "Here $m > 0$.", format="markdown").displays
