"""Displays that no model settles are checked against the document's own earlier equations."""

import random

import pytest

from symlik import check_document


def shown(*displays):
    return " ".join(rf"\[ {display} \]" for display in displays)


def results(text):
    return "".join(display.result[0] for display in check_document(text).displays)


SPEEDS = r"\mathrm{LogLik}(b) = \sum_{i=1}^n \log(2 v_i) - n \log b - \sum_{i=1}^n v_i^2 / b"
SLOPE = r"\frac{d}{db} \mathrm{LogLik}(b) = -\frac{n}{b} + \frac{1}{b^2} \sum_{i=1}^n v_i^2"
LINK = r"Let $q = 1/(1 + e^{-u})$ and $u = a w + c$. " + shown(r"Cost = -y \log q - (1 - y) \log(1 - q)")
COUNTS = shown(
    r"p(x_1, \dots, x_n \mid \kappa) \propto \kappa^{\sum x_i} e^{-n\kappa}",
    r"p(\kappa) \propto \kappa^{a-1} e^{-b\kappa}",
)
POSTERIOR = r"p(\kappa \mid \text{data}) \propto \kappa^{a + \sum x_i - 1} e^{-(b + n)\kappa}"
ODDS = r"\begin{align*} z &= \log\frac{Q}{1 - Q} \\ e^z (1 - Q) &= Q \\ Q &= %s \end{align*}"

# One letter a display: verified, refuted, skipped or defined. A dot is any but refuted.
CASES = {
    "a derivative of the author's own function": (shown(SPEEDS, SLOPE), ".v"),
    "a slip in it": (shown(SPEEDS, SLOPE.replace("b^2", "b^3")), ".r"),
    "its root": (shown(SPEEDS, SLOPE) + "Solving," + shown(r"\hat b = \frac1n \sum_{i=1}^n v_i^2"), ".vv"),
    "a slip in its root": (shown(SPEEDS, SLOPE) + "Solving," + shown(r"\hat b = \frac2n \sum_{i=1}^n v_i^2"), ".vr"),
    "its curvature": (shown(SPEEDS, r"\mathrm{LogLik}''(b) = n/b^2 - 2 \sum_{i=1}^n v_i^2 / b^3"), ".v"),
    "the chain rule through defined letters": (
        LINK
        + shown(
            r"\frac{\partial Cost}{\partial w} = "
            r"\frac{\partial Cost}{\partial q} \frac{\partial q}{\partial u} a = (q - y) a"
        ),
        ".v",
    ),
    "a slip in the chain rule": (LINK + shown(r"\frac{\partial Cost}{\partial w} = (q + y) a"), ".r"),
    "a posterior from displayed kernels": (COUNTS + shown(POSTERIOR), "..v"),
    "a slip in that posterior": (COUNTS + shown(POSTERIOR.replace("b + n", "b - n")), "..r"),
    "its law and its mean": (
        COUNTS
        + shown(r"\kappa \mid x_1, \dots, x_n \sim \mathrm{Gamma}(a + \sum x_i, b + n)")
        + shown(r"E[\kappa \mid \text{data}] = \frac{a + \sum x_i}{b + n}"),
        "..vv",
    ),
    "a kernel is no density": (COUNTS + shown(POSTERIOR.replace(r"\propto", "=")), "..s"),
    "an equation that is rearranged": (shown(ODDS % r"\frac{e^z}{1 + e^z}"), "v"),
    "a slip in rearranging": (shown(ODDS % r"\frac{e^z}{1 - e^z}"), "r"),
    "algebra after a name with no meaning": (
        shown(r"M_W(2t) = (1 - 2 c t)^{-k} (1 - 2 c t)^{-k} = (1 - 2 c t)^{-2k}"),
        "v",
    ),
    "under a law, that name is a claim": (
        r"Let $X \sim \mathrm{Zipf}(c)$." + shown(r"M_X(t) = (1 - c t)^{-k} (1 - c t)^{-k} = (1 - c t)^{-2k}"),
        "s",
    ),
    "a formula that is only repeated": (shown(r"M_W(t) = e^{c t}", r"M_W(t) = e^{c t}"), "ss"),
    "the rules of probability": (
        shown(r"P(A \mid B) P(B) = P(B \mid A) P(A)", r"p(y) = \int p(y \mid z) p(z) dz", r"p(u, w) = p(u) p(w)"),
        "vvs",
    ),
    "a wrong divisor in Bayes' rule": (shown(r"P(A \mid B) = \frac{P(B \mid A) P(A)}{P(A)}"), "s"),
    "moments that the text has given": (
        shown(r"E[W] = 2/c", r"E[W^2] = 6/c^2", r"\mathrm{Var}(3W) = 18/c^2", r"E[(W - 1)^2] = 6/c^2 + 4/c + 1"),
        "..vr",
    ),
    "a total and its terms": (shown(r"E[X] = np", r"E[X_i] = p", r"\sum_i E[X_i] = np"), "..v"),
    "a name that the next example uses again": (
        shown(r"h(t) = t^2 + c") + "Suppose instead that it falls." + shown(r"h(t) = -t^2 + c", r"h'(t) = -2t"),
        "..v",
    ),
    "terms that a log-likelihood drops": (
        shown(
            r"\mathrm{Lik}(b) = \prod_{i=1}^n 2 v_i b^{-1} e^{-v_i^2/b}", r"\ell(b) = -n \log b - \sum_{i=1}^n v_i^2/b"
        ),
        "..",
    ),
    "what holds for binary data": (shown(r"R(c) = \sum_i (y_i - c)^2 = \sum_i y_i - 2c \sum_i y_i + n c^2"), "."),
    "a function is no factor": (shown(r"\frac{d}{dx} g(x)^2 = 2 g(x)"), "s"),
    "matrices do not commute": (shown("K = A B = B A"), "s"),
    "an unknown command spoils one side": (
        shown(r"\begin{align*} a &= \mine{b} \\ (a + 1)^2 &= a^2 + 2a + 1 \end{align*}"),
        "s",
    ),
    "a likelihood does not verify itself": (
        "The likelihood is"
        + shown(
            r"L(\theta) = \prod_i \theta (1 - \theta)^{x_i}", r"L(\theta) \propto \theta^n (1 + \theta)^{\sum x_i}"
        ),
        "sr",
    ),
    "a posterior's law is a claim beside its prior's": (
        r"Let $Y \sim \mathrm{Bin}(n, p)$."
        + shown(r"p \sim \mathrm{Beta}(a, b) \implies p \mid y \sim \mathrm{Beta}(a + y, b + n - y)")
        + shown(r"p \sim \mathrm{Beta}(a, b) \implies p \mid y \sim \mathrm{Beta}(a + y, b + n + y)"),
        "vr",
    ),
    "a reason is no factor": (
        "Let $X_1, \\dots, X_n$ be i.i.d. with mean $\\mu$ and variance $\\sigma^2$."
        + shown(r"\begin{align*} E[\sum X_i] &= \sum E[X_i] \quad \because X_i \text{ add} \\ &= n\mu \end{align*}"),
        "v",
    ),
    "a maximiser": (shown(r"\arg\max_q k \log q + (N - k) \log(1 - q) = k/N", r"\arg\min_q (q - k)^2 = 2k"), "vs"),
    "the law of a function of the observation": (
        r"Let $V_1, \dots, V_n$ have density $f(v; b) = 2v e^{-v^2/b}/b$, $v > 0$. Since $V^2$ is exponential with "
        r"mean $b$," + shown(r"E[\hat b] = 2b"),
        "r",
    ),
    "a convention is no new model": (
        r"Let $X_1, \dots, X_n$ be Poisson($\mu$). Here the gamma distribution has shape $a$ and rate $b$."
        + shown(r"E[\bar X] = 2\mu"),
        "r",
    ),
    "a moment varies with its constants": (shown(r"r(a) = E[a^2] + E[b]", r"r(a) - r(m) = 0"), ".s"),
    "a lost backslash makes no product with 0": (shown(r"a - a = E[(X - a)^2] \ geq0"), "s"),
    "the law of a variable that the text has not defined": (
        r"Let $X$ be exponential with rate $\lambda$." + shown(r"F_W(w) = 1 - e^{-\lambda \sqrt w}"),
        "s",
    ),
    "a slip in the law of one that it has": (
        r"Let $X$ be exponential with rate $\lambda$, and $W = X^2$." + shown(r"F_W(w) = 1 - e^{-2\lambda \sqrt w}"),
        "r",
    ),
    "the prior in a pair's name is not the data's law": (
        r"\section{The gamma-Poisson model}" + shown(r"E[X] = \alpha/\beta", r"Var(X) = \alpha(\beta + 1)/\beta^2"),
        "..",
    ),
    "a total mass of 1 does not show that the last section's model still holds": (
        r"\section{Ends} Let $X_1, \dots, X_n$ be uniform on $(0, \theta)$. \section{Powers}"
        + shown(r"\int_{-\infty}^\infty f(x) dx = \theta \int_0^1 x^{\theta - 1} dx", r"E[X] = \theta/(\theta + 1)"),
        "..",
    ),
    "a bold indicator gives a density's range": (
        r"Let $X$ have the density" + shown(r"f_a(x) = a x^{a-1} \boldsymbol{1}_{(0,1)}(x)", r"E[X] = a/(a + 2)"),
        "dr",
    ),
    "a slip in clearing fractions": (shown(r"a/q - b/(1 - q) = 0", r"\implies (1 - q) a + q b = 0"), ".r"),
    "the next equation of a system": (shown("a q - b = 0", "a q + b = 0"), "ss"),
    "a total that is called T is no transpose": (
        r"Let $X_1, \dots, X_n$ be Poisson($\mu$), and $T = \sum_i X_i$. For $\mu_1 < \mu_2$,"
        + shown(r"L(\mu_2)/L(\mu_1) = (\mu_2/\mu_1)^T e^{n(\mu_1 - \mu_2)}"),
        "v",
    ),
    "two statements that a sign joins are no chain": (
        r"Let $X$ be Poisson($\mu$)." + shown(r"E[X] = \mu \land E[X^2] = \mu + \mu^2"),
        ".",
    ),
    "a root of a negative letter": ("For $a < 0$," + shown(r"G(a) = \sqrt{a^2}", "G(a) = a"), ".s"),
    "an integral that diverges in the stated range": (
        "Let $a < 0$. It is constant." + shown(r"G(a) = \int_0^\infty e^{-a t} dt", "G(a) = 1/a"),
        ".s",
    ),
    "a range beside the formula": (shown("G(a) = |a|", r"G'(a) = 1, \quad a < 0"), ".s"),
    "a range after an inequality": (shown("G(a) = a^3", "G''(a) = 6a > 0") + "for $a < 0$.", ".s"),
    "a smooth identity holds in any range": ("Let $b > 2$." + shown(SPEEDS, SLOPE), ".v"),
    "trials that turn out to be counted": (
        r"The data $Y$ is the sum of $n$ independent Bernoulli trials with probability $\theta$. "
        r"Therefore $Y \sim \mathrm{Bin}(n, \theta)$." + shown(r"E[Y] = n\theta"),
        "v",
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_verdicts(name):
    text, expected = CASES[name]
    found = results(text)
    assert len(found) == len(expected), found
    assert all(got == wanted or (wanted == "." and got != "r") for got, wanted in zip(found, expected, strict=True)), (
        found
    )


def test_a_refutation_names_the_line_and_the_slip():
    (message,) = check_document(LINK + "\n" + shown(r"\frac{\partial Cost}{\partial w} = (q + y) a")).lines()[-1:]
    assert "it does not agree with line 1" in message
    assert "a sign is wrong" in message
    assert "counterexample: at a = " in message


def test_a_formula_on_a_markdown_line_of_its_own_is_a_display_unless_a_sentence_runs_through_it():
    listed = "* Expanding:\n  $(a + 1)^2 = a^2 + 2a + 1$\n  $(a - 1)^2 = a^2 + 2a + 1$\n"
    wrapped = "We know that\n$(a - 1)^2 = a^2 + 2a + 1$\nis false.\n"
    assert [each.result for each in check_document(listed, format="markdown").displays] == ["verified", "refuted"]
    assert not check_document(wrapped, format="markdown").displays


@pytest.mark.parametrize("seed", range(8))
def test_the_derivative_of_a_random_function_is_verified_and_a_changed_one_is_refuted(seed):
    draw = random.Random(seed)
    a, b, k = draw.randint(2, 9), draw.randint(2, 9), draw.randint(3, 6)
    function = rf"Gain(c) = {a} \sum_i u_i \log c - {b} n c^{k}"
    slope = rf"Gain'(c) = \frac{{{a}}}{{c}} \sum_i u_i - {b * k} n c^{{%d}}"
    assert results(shown(function, slope % (k - 1)))[1] == "v"
    assert results(shown(function, slope % k))[1] == "r"
