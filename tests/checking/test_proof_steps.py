"""Steps that proofs take. Each letter is a display: verified, refuted, skipped or defined."""

import pytest

from symlik import check_document

SHAPE = r"Let $X \sim \mathrm{Gamma}(a, b)$. "
COUNTS = r"Let $X_1, \dots, X_n \sim \mathrm{Poisson}(\lambda)$. "
BELLS = r"Let $X_1, \dots, X_n \sim N(\mu, \sigma^2)$. "
UPDATE = r"Let $y \sim \mathrm{Bin}(n, \theta)$, with the prior $\theta \sim \mathrm{Beta}(a, b)$. "

BELL = r"Let $X \sim N(\mu, \sigma^2)$. "
WAIT = r"Let $X$ be exponential with rate $\lambda$. "
SLOPE = r"Let $X \sim \mathrm{Gamma}(a, b)$ with rate $b$. \[ f'(x) = \left(\frac{a-1}{x} - b\right) f(x) \] "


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
    "solving for the mode": (
        SLOPE
        + "At its root"
        + shown(r"(a - 1) = b x \iff x = (a-1)/b", r"f(x) = \frac{b (a-1)^{a-1} e^{1-a}}{\Gamma(a)}"),
        "vvv",
    ),
    "a wrong mode": (SLOPE + "Setting it to zero gives" + shown("x = a/b"), "vr"),
    "a false slope that vanishes at the mode": (SLOPE + shown(r"f'(x) = (a - 1 - bx) f(x)"), "vr"),
    "points of inflection": (
        BELL
        + shown(r"f''(x) = \frac{(x-\mu)^2 - \sigma^2}{\sigma^4} f(x)")
        + "The second derivative is zero at"
        + shown(r"x_{1,2} = \mu \pm \sigma")
        + "The second derivative is zero at"
        + shown(r"x_{1,2} = \mu \pm 2\sigma"),
        "vvr",
    ),
    "differentials": (
        WAIT + r"Put $u = \lambda x$." + shown(r"f(x) \, dx = e^{-u} \, du", r"f(x) \, dx = \lambda e^{-u} \, du"),
        "vs",
    ),
    "the characteristic function": (
        BELL
        + "Its characteristic function is"
        + shown(
            r"\varphi_X(t) = E[e^{itX}] = e^{i \mu t - \sigma^2 t^2/2}", r"\varphi_X(t) = e^{i \mu t + \sigma^2 t^2/2}"
        ),
        "vr",
    ),
    "a derivative of any order": (
        WAIT + shown(r"M_X^{(k)}(0) = k!/\lambda^k", r"M_X^{(k)}(0) = k/\lambda^k"),
        "vs",
    ),
    "a sum over the listed values": (
        r"Let $X \sim \mathrm{Poisson}(r)$."
        + shown(r"E[X^2] = \sum_k x_k^2 \, p(x_k) = r + r^2", r"E[X] = \sum_j x_j P(X = x_j)"),
        "vv",
    ),
    "a range from an earlier sentence": (
        r"Here $a > 0$. Nothing else is needed. Therefore" + shown(r"\sqrt{a^2} = a"),
        "v",
    ),
    "algebra in capitals": (shown(r"A t^2 + B t = A (t + \frac{B}{2A})^2 - \frac{B^2}{4A}"), "v"),
    "but not among matrices": ("For matrices," + shown("A B C = B A C"), "s"),
    "letters that earlier displays give": (
        shown("u = a + b", "w = a - b", "u w = a^2 - b^2", "u w = a^2 + b^2"),
        "ssvr",
    ),
    "a formula that is only said again": (shown("u = a + b") + "Much later," + shown("u = a + b"), "ss"),
    "a function with a label": (
        BELL + shown(r"K_{\mathrm{two}}(\mu, \sigma) = \mu^2 + \sigma^2", r"E[X^2] = K_{\mathrm{two}}(\mu, \sigma)"),
        "dv",
    ),
    "an inverse function": (BELL + r"Put $Z = (X - \mu)/\sigma$." + shown(r"X = h^{-1}(Z) = \mu + \sigma Z"), "v"),
    "the rules of probability": (
        shown(
            r"P(A \mid B) = \frac{P(B \mid A) P(A)}{P(B)}",
            r"P(A \mid B) = \frac{P(B \mid A) P(B)}{P(A)}",
            "P(A, B) = P(A) P(B)",
        ),
        "vss",
    ),
    "the rules of calculus": (
        shown(
            r"\frac{d}{dx} \log g(x) = \frac{g'(x)}{g(x)}",
            r"\frac{d}{dx} g(x)^2 = 2 g(x)",
            r"\sum_{i=1}^3 g(a_i) = 3 g(a_1)",
        ),
        "vss",
    ),
    "the tower rule, for any law": (shown(r"E[E[Y \mid X]] = E[Y]", r"E[E[Y \mid X]] = E[X]"), "vs"),
    "a general theorem by integrals": (shown(r"E[cX] = \int c x f(x) \, dx = c E[X]"), "v"),
    "independence only where it is said": (
        shown("E[XY] = E[X] E[Y]") + "If they are independent," + shown("E[XY] = E[X] E[Y]"),
        "sv",
    ),
    "one law shows no inequality": (shown(r"P(X > 5) \le P(X > 6)", r"E[X \mid Y] < 3"), "ss"),
    "the usual names of moments": (shown(r"E[XY] = \mu_X \mu_Y + \rho \sigma_X \sigma_Y"), "v"),
    "a wrong sign in a general theorem": (shown(r"V(X - Y) = V(X) + V(Y) + 2 \mathrm{Cov}(X, Y)"), "r"),
    "a missing term may be zero": (shown("V(X + Y) = V(X) + V(Y)", "V(X + Y) = V(X - Y)"), "ss"),
    "a wrong sign in plain algebra": (shown(r"A t^2 + B t = A (t + \frac{B}{2A})^2 + \frac{B^2}{4A}"), "r"),
    "joint entropy": (
        "For the entropy," + shown(r"I(X; Y) = H(Y) - H(Y \mid X)", r"H(X, Y) = H(Y) - H(X \mid Y)"),
        "vs",
    ),
    "the algebra of events": (
        shown(
            r"P(A \cup B) = 1 - P(A^c \cap B^c)",
            r"P(A \cup B) = P(A) + P(B) + P(A \cap B)",
            r"P(A \cup B) = P(A) + P(B)",
        ),
        "vss",
    ),
    "a marginal density": (shown(r"\int p(u \mid w) p(w) \, dw = p(u)", r"\int p(u \mid w) p(w) \, dw = p(u)^2"), "vs"),
    "a product of two bells": (
        shown(r"e^{-(x-a)^2} e^{-x^2} \propto e^{-2(x - a/2)^2}", r"e^{-(x-a)^2} e^{-x^2} \propto e^{-2(x - a)^2}"),
        "vs",
    ),
    "a conditional normal law": (
        r"Let $(X, Y)$ be bivariate normal."
        + shown(
            r"E[X \mid Y = y] = \mu_X + \rho \frac{\sigma_X}{\sigma_Y} (y - \mu_Y)",
            r"V(X \mid Y = y) = \sigma_X^2 (1 + \rho^2)",
        ),
        "vr",
    ),
    "moments over the prior": (
        UPDATE + shown(r"E[y] = E[E[y \mid \theta]] = \frac{n a}{a + b}", r"E[y^2] = \frac{n b}{a + b}"),
        "vs",
    ),
    "the standardised variable": (BELL + shown(r"E[X^2] = E[(\mu + \sigma Z)^2]"), "v"),
    "a law that is rewritten": (
        BELLS
        + shown(
            r"\bar X \sim N(\mu, n\sigma^2/n^2) = N(\mu, \sigma^2/n)",
            r"\bar X \sim N(\mu, n\sigma^2/n^2) = N(\mu, \sigma^2)",
        ),
        "vr",
    ),
    "a mean by its tail": (
        WAIT + shown(r"E[X] = \int_0^\infty P(X > t) \, dt", r"E[X] = \int_0^\infty 2 (1 - F(t)) \, dt"),
        "vr",
    ),
    "an integral whose end grows": (
        shown(
            r"\lim_{c \to \infty} \int_0^c e^{-x^2} dx = \sqrt\pi/2", r"\lim_{c \to \infty} \int_0^c e^{-x^2} dx = 0"
        ),
        "vr",
    ),
    "signs as they print": (
        WAIT
        + shown(
            r"<x^2> - <x>^2 = 1/\lambda^2",
            r"P(X > 2 \lvert X > 1) = e^{-\lambda}",
            r"E[X] + -1/\lambda = 0",
            r"\sum_{k \ge 0}^{} 2^{-k} = 2",
        ),
        "vvvv",
    ),
    "an integral with no differential": (WAIT + shown(r"E[X] = \int_0^\infty x \lambda e^{-\lambda x}"), "v"),
    "slopes of distribution functions": (
        WAIT + shown(r"\partial_x F(x) = e^{-\lambda x}", r"\Phi''(z) = -z \Phi'(z)"),
        "rv",
    ),
    "a derivative by a defined letter": (WAIT + r"Put $u = \lambda x$." + shown(r"\frac{dx}{du} = 1/\lambda"), "v"),
    "cumulants": (WAIT + "The cumulant generating function is" + shown(r"K_X(t) = -\log(1 - t/\lambda)"), "v"),
    "a hypothesis that follows its statistic": (
        BELLS
        + shown(r"\sqrt{n} (\bar X - m)/\sigma \sim N(0, 1)")
        + "under the null hypothesis"
        + shown(r"H_0: \mu = m ."),
        "vs",
    ),
    "a letter that is given by its reciprocal": (
        BELL + shown(r"\frac{1}{w} = \frac{1}{\sigma^2} + 1", r"w (1 + V(X)) = \sigma^2"),
        "sv",
    ),
    "abbreviations": (shown(r"\mathrm{IC} = 2k - 2u", r"\mathrm{IC}/2 + u = k"), "sv"),
    "limits at the ends of the support": (
        WAIT
        + shown(r"\lim_{x \to \infty} F(x) = 1", r"\lim_{x \to 0} f(x) = \lambda", r"\lim_{x \to 0} f(x) = 1/\lambda"),
        "vvr",
    ),
    "the normal quantile": (BELL + shown(r"F^{-1}(u) = \mu + \sigma \Phi^{-1}(u)"), "v"),
    "a function of any variable": ("Put $Y = 3X$." + shown("V(Y) = 9 V(X)", r"E[g(X)] = \sum_x g(x) f_X(x)"), "vv"),
    "the correlation in a regression": (
        r"Let $y_i = a + b x_i + \varepsilon_i$ with $\varepsilon_i \sim N(0, \sigma^2)$."
        + shown(r"\hat b \, s_x = r_{xy} s_y", r"\sum_i \hat{\varepsilon}_i = 0"),
        "vv",
    ),
    "sides that are meant to differ by a sign": (shown("e^{x - a} = e^{x + a}", "u = a + b", "2u = 2a - 2b"), "sss"),
    "a mistake that the text warns of": ("It is wrong to write" + shown("V(X - Y) = V(X) - V(Y) - 2 Cov(X, Y)"), "s"),
    "another equation after the slope": (SLOPE + "The score for $b$ is zero at" + shown("x = a/b"), "vv"),
    "the characteristic function of something else": (
        BELLS + "The characteristic function of the sum is" + shown(r"\phi(t) = e^{i n \mu t - n \sigma^2 t^2/2}"),
        "s",
    ),
    "a bare letter for the total": (COUNTS + shown(r"\ell'(\lambda) = x/\lambda - n"), "v"),
    "a marginal density under the letter f": (
        UPDATE + shown(r"\binom{n}{y} \frac{B(a + y, b + n - y)}{B(a, b)} = f_Y(y)"),
        "v",
    ),
    "double integrals over whole sets": (
        "The mutual information is" + shown(r"I(X; Y) = H(Y) + \int \int p(x, y) \log p(y \mid x) \, dx \, dy"),
        "v",
    ),
    "an arbitrary function under a divergent sum": (
        shown(r"\sum_{m=1}^\infty m \, p(E) = \sum_{m=1}^\infty m/2^{m-1}"),
        "s",
    ),
    "a range for a parameter that the density hides": (
        r"Let $X \sim \mathrm{Beta}(a, b)$. If $b < 1$, then" + shown(r"\lim_{x \to 1} f(x) = \infty"),
        "v",
    ),
    "a total beside its terms": (COUNTS + shown(r"V(X) = V(X_1) + \dots + V(X_n)", r"V(X) = n \lambda"), "vr"),
    "a law that a word changes": (
        "Let $X$ have a discrete uniform distribution:" + shown(r"X \sim U(a, b)", "V(X) = ((b - a + 1)^2 - 1)/12"),
        "ds",
    ),
    "a definition with nothing in it": (shown("u = ", "u^2 = w"), "ss"),
    "a sum or product that counts down": (
        shown(r"\sum_{i=n}^1 i = n(n+1)/2", r"\sum_{i=n-1}^0 2^i = 2^n - 1", r"\prod_{i=n}^1 i = (n-1)!"),
        "vvr",
    ),
    "a moment under the law in its subscript": (
        shown(
            r"E_{z \sim N(m, s^2)}[z^2] = m^2 + s^2",
            r"E[k - x]_{\mathrm{Bin}(k, w)} = k - kw",
            r"\mathrm{Var}_{y \sim \mathrm{Poisson}(b)}[3y] = 3b",
            r"\mathrm{Var}_{x \sim N(m, 1)}[\bar x] = 1/n",
        ),
        "vvrs",
    ),
    "a value that is put in only afterwards": (
        r"Let $X \sim N(\mu, \sigma^2)$. Its distribution function is"
        + shown(r"F_X(x) = \Phi((x - \mu)/\sigma)")
        + "so the inverse CDF is"
        + shown(r"x = \mu - \sigma \Phi^{-1}(p)")
        + "Setting $p = 1/2$ gives"
        + shown(r"\mathrm{median}(X) = \mu"),
        "vsv",
    ),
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
