"""Notes introduce their letters, give each one meaning, and neither prove nor print a thing twice."""

import re
import runpy
import unicodedata
from pathlib import Path

import pytest
from scipy.stats import chi2, chi2_contingency
from sympy import FiniteSet, Interval, Naturals0, Reals, exp, oo, pi, sqrt, symbols

from symlik import Exercises, Model, Notes

x, p, c, mu = symbols("x p c mu")


def flat(thing):
    return " ".join(str(thing).split())


def test_a_ratio_of_gamma_functions_is_named_once_for_the_bias_and_the_variance():
    model = Model("X ~ Rayleigh(sigma)")
    text = flat(model.notes(topics=["moments"]))
    assert "Xᵢ² ∼ Exp(1/(2σ²))" in text
    assert text.count("Γ(n + 1/2)") == text.count("cₙ = Γ(n + 1/2)/(√n Γ(n))") == 1
    assert "Var(σ̂) = (1 − cₙ²)σ²" in text
    assert "E[(σ̂ − σ)²] = 2(1 − cₙ)σ²" in text
    assert "∫" not in text
    assert flat(model.notes(topics=["moments"], detail="full")).count(" ds") >= 1


def test_the_logarithm_of_a_lognormal_is_cited_as_normal():
    model = Model("X ~ LogN(mu, sigma^2)")
    text = flat(model.notes())
    assert "log Xᵢ ∼ N(μ, σ²)" in text
    assert "Its variance is Var(log Xᵢ) = σ²" in text
    assert "Laplace transform" not in text
    assert "exponential family" not in text
    assert "exponential family" in flat(model.notes(detail="full", topics=["moments"]))


def test_the_moments_of_a_gamma_sum_are_quoted_once():
    text = flat(Model("X ~ Exp(lambda)").notes(topics=["moments"]))
    assert text.count("Since λ̂ = n/T") == text.count("of each order") == text.count("(shape and rate)") == 1
    assert "E[λ̂] = nE[1/T]" in text


@pytest.mark.parametrize(
    ("rate", "identity"), [("c", "Γ(r)/k^r"), ("r", "Γ(k)/c^k"), ("v", "e^(−ck) dk"), ("b", "Γ(r)/c^r")]
)
def test_a_quoted_identity_avoids_the_letters_of_the_model(rate, identity):
    text = flat(Model(f"X ~ Exp({rate})").notes(topics=["moments"], detail="full"))
    assert identity.replace("^k", "ᵏ") in text.replace("^k", "ᵏ")


def test_powers_of_one_number_are_joined():
    text = flat(Model("X ~ Levy(c)").notes(topics=["moments"]))
    assert "nΓ(n/2 − 1)c/(2Γ(n/2))" in text


def test_the_score_is_not_copied_into_the_proof_of_the_maximum():
    model = Model(c * 2**c / (x + 2) ** (c + 1), support={x: Interval(0, oo)}, params={c: Interval.open(0, oo)})
    assert flat(model.notes(topics=["score", "mle"])).count("n log 2 + n/c") == 1


def test_a_model_is_shown_to_be_irregular_once():
    assert flat(Model("X ~ U(a, b)").notes(topics=["information"])).count("The model is not regular") == 1


def test_a_posterior_names_its_prior_and_defines_its_mode_once():
    posterior = Model("X ~ Geometric(p)").posterior("p ~ Beta(a, b)")
    text = flat(Notes().add(posterior, posterior.mode()))
    assert "Under the prior Beta(a, b)" in text
    assert "aₙ/(aₙ + bₙ)" in text
    assert "The posterior variance" in text
    assert text.count("p̃ =") == 1


def test_a_worked_posterior_gives_its_law_in_numbers():
    posterior = Model("X ~ Geometric(p)").posterior("p ~ Beta(a, b)")
    text = flat(Notes().example(posterior.mean(), {x: [3, 1, 4, 2, 6], "a": 2, "b": 2}))
    assert (
        "The posterior law of p is Beta(7, 13). The posterior mean is E[p | x] = aₙ/(aₙ + bₙ) = 7/(7 + 13) = 7/20"
        in text
    )


def test_a_prior_without_its_constant_is_not_called_a_density():
    text = flat(Notes().add(Model("X ~ Bernoulli(p)").posterior(p * (1 - p)).density()))
    assert "Under a prior proportional to p(1 − p)" in text


def test_the_t_pivot_is_written_in_means_and_concluded_in_its_proof():
    model = Model("X ~ N(mu, sigma^2)")
    mean, n = model.mean(x), model.n
    text = flat(Notes().add(model.law(sqrt(n) * (mean - mu) / sqrt(model.sum((x - mean) ** 2) / (n - 1)))))
    assert len(re.findall(r"\(1/n\) ∑", text)) == 1
    assert text.count("∼ tₙ₋₁") == text.count("Suppose that n > 1") == 2
    assert "√n (X̄ − μ)/√(" in text


def test_a_normal_posterior_shows_the_quadratic_whose_square_is_completed():
    model = Model("X ~ N(mu, 4)")
    text = flat(Notes().add(model.posterior("mu ~ N(m, v)").density()))
    assert "(8π)^(−n/2)" in text
    assert "(n/4 + 1/v)" in text
    assert "To complete the square" in text
    assert "∑ᵢ xᵢ²" not in text


def test_the_transform_of_a_sum_is_shown():
    model = Model("X ~ Beta(theta, 1)")
    assert "−log Xᵢ ∼ Exp(θ). These terms are independent" in flat(model.notes(topics=["moments"]))
    text = flat(model.notes(topics=["moments"], detail="full"))
    assert "has the transform (θ/(t + θ))ⁿ" in text
    assert "B(" not in text


def test_a_deviation_is_the_term_less_its_mean():
    assert "q = ∑ᵢ (log xᵢ − μ̂)²" in flat(Model("X ~ LogN(mu, sigma^2)").notes(topics=["mle"]))


def test_a_geometric_law_from_zero_has_its_own_name():
    failures = Model(p * (1 - p) ** x, support={x: Naturals0}, params={p: Interval.open(0, 1)})
    assert "Geometric₀(p)" in flat(Notes().model(failures, []))


def test_a_second_moment_by_the_same_rules_is_one_row():
    text = flat(Model("X ~ U(a, b)").notes(topics=["moments"]))
    assert text.count(" dt") == 1
    assert "Var(b̂) = n(b − a)²/((n + 1)²(n + 2))" in text


def test_questions_undecided_for_one_reason_share_a_paragraph():
    paragraphs = map(flat, str(Model("X ~ Laplace(mu, b)").notes(topics=["moments", "consistency"])).split("\n\n"))
    same = [paragraph for paragraph in paragraphs if "no closed form" in paragraph]
    assert len(same) == 1
    assert "We do not derive Var(μ̂) and E[b̂]" in same[0]
    assert "the consistency of μ̂ and b̂" in same[0]


def test_a_second_sandwich_variance_has_its_own_symbol():
    waits = Model("X ~ Exp(mean=mu)")
    others = Model("X ~ N(mu, 1)"), Model("X ~ Exp(rate=mu)")
    text = flat(Notes().add(*(waits.pseudo(other).sandwich() for other in others)))
    assert "V₂ =" in text


def test_a_best_estimator_that_is_the_mle_keeps_its_symbol():
    normal = Model("X ~ N(mu, sigma^2)")
    text = flat(normal.notes(topics=["mle", "best_unbiased"]))
    assert "(UMVUE) of μ is μ̂ = X̄" in text
    assert "μ̃" not in text
    assert "The UMVUE of σ² is σ̃² = Q/(n − 1)" in text
    assert "together minimal sufficient and complete" in text


def test_a_best_estimator_and_an_interval_are_written_in_the_sum():
    text = flat(Model("X ~ Rayleigh(sigma)").notes(topics=["best_unbiased", "exact_intervals"]))
    assert "cₙ = Γ(n + 1/2)/(√n Γ(n))" in text
    assert "σ̃ = (1/cₙ)√(T/(2n))" in text
    assert "from √(T/χ₂ₙ²(α/2))" in text
    assert "shifting" not in text.lower()


def test_an_interval_does_not_find_the_moments_of_the_mle_again():
    text = flat(Model("X ~ LogN(mu, sigma^2)").notes(topics=["mle", "moments", "exact_intervals"]))
    assert "∑ᵢ log Xᵢ ∼ N(nμ, nσ²)" in text
    assert "Lemma" not in text


def test_what_holds_for_two_samples_is_said_once():
    two = Model.join(Model("X ~ N(a, sigma^2)"), Model("Y ~ N(b, sigma^2)"))
    notes = two.notes(topics=["score", "mle"]).add(two.estimator(symbols("a") - symbols("b")).variance())
    notes.example(two, {"x": [1.5, 2, 4.25], "y": [1, 3]}, show=["estimate"])
    text = flat(notes)
    assert "ℓ(a, b, σ²)" in text
    assert text.count("has the density") == text.count("the cross term vanishes") == 1
    assert "E[Xᵢ] = a. Its variance is Var(Xᵢ) = σ². The mean of" in text
    assert "The observations are x = (1.50, 2.00, 4.25) and y = (1, 3)." in text


def test_a_posterior_is_stated_once_and_keeps_its_names():
    belief = Model("X ~ Geometric(p)").posterior("p ~ Beta(a, b)")
    data = {x: [3, 1, 4, 2, 6, 1, 2, 5], "a": 2, "b": 3}
    notes = Notes().add(belief, belief.mode(p), belief.predictive())
    text = flat(notes.example(belief.mean(p), data).example(belief.credible_interval(p, 0.95), data))
    assert text.count("Beta(10, 19)") == 1
    assert "π(p | x) ∝ p^(a−1) (1 − p)^(b−1) × pⁿ(1 − p)^(n(x̄−1))" in text
    assert "p̃ = (aₙ − 1)/(aₙ + bₙ − 2)" in text
    assert "takes the value t ∈ {1, 2, 3, …} with probability" in text


def test_a_bracket_that_cannot_be_negative_leads_its_power_and_leaves_its_root():
    model = Model((c + 1) * x**c, support={x: Interval.open(0, 1)}, params={c: Interval.open(-1, oo)})
    text = flat(Notes().model(model, []).add(model.wald_interval(c)))
    assert "f(x; c) = (c + 1)x^c" in text
    assert "z(ĉ + 1)/√n" in unicodedata.normalize("NFC", text)


def test_a_sheet_opens_an_exercise_with_its_own_model_and_says_what_to_estimate():
    counts, waits = Model("X ~ Poisson(mu)"), Model("X ~ Exp(c)")
    sheet = Exercises().model(counts).ask(counts.mle()).ask_numbers(counts, {mu: 3, "n": 5})
    sheet.model(waits).ask(waits.score()).exercise().ask(waits.information())
    text = flat(sheet.questions())
    assert text.startswith("Exercise 1. Let X₁")
    assert "Estimate μ by maximum likelihood. Give the standard error of the estimate. Let X₁" in text
    assert "Exercise 2. Find the score" in text
    assert "no such formula" not in text
    assert "Its variance" in flat(Exercises().ask(counts.estimator(mu).variance()).solutions())


def test_a_heading_promises_only_what_was_asked():
    text = flat(Model("X ~ Poisson(mu)").notes(topics=["mle", "consistency"]))
    assert "Consistency ---" in text
    assert "Bias" not in text


def test_the_law_and_the_mean_of_an_extreme_are_found_once():
    model = Model(2 * c**2 / x**3, support={x: Interval(c, oo)}, params={c: Interval.open(0, oo)})
    text = flat(model.notes(topics=["moments", "best_unbiased", "exact_intervals"]))
    assert "P(Xᵢ ≤ t) = 1 − c²/t²" in text
    assert "By the density of X₍₁₎, X₍₁₎ ∼ Pareto(2n, c)" in text
    assert "= (2n − 1)X₍₁₎/(2n)" in text
    assert "By linearity, with Proposition 2(a), E[c̃] = c" in text
    assert "Lemma" not in text


def test_a_shifted_exponential_is_known_by_its_density():
    model = Model(exp((mu - x) / c) / c, support={x: Interval(mu, oo)}, params={mu: Reals, c: Interval.open(0, oo)})
    text = flat(model.notes(topics=["moments"]))
    assert "Xᵢ − μ is exponential with rate 1/c" in text
    assert "X₍₁₎ − μ ∼ Exp(n/c)" in text
    assert "Var(μ̂) = Var(X₍₁₎ − μ)" in text
    assert "transform" not in text


def test_one_statistic_has_one_spelling():
    t = symbols("t")
    exposure = Model("Y ~ Poisson(c*t)", covariates={t: Interval.open(0, oo)}, params={c: Interval.open(0, oo)})
    assert not re.search("ȳ|t̄", flat(exposure.notes()))
    assert "mean(" not in flat(Model("X ~ Rayleigh(sigma)").notes(topics=["score", "mle", "best_unbiased"]))


def test_the_moment_equations_are_solved_once_for_all_the_parameters():
    text = flat(Model("X ~ Gamma(a, b)").notes(topics=["method_of_moments"]))
    assert text.count("method of moments gives") == text.count("Equating") == 1


def test_an_end_of_the_range_is_told_by_the_data():
    text = flat(Model("X ~ Geometric(p)").notes(topics=["mle"]))
    assert "If x̄ = 1, the root is the boundary point 1" in text


def test_a_limit_law_is_given_once_for_its_relative_efficiency():
    text = flat(Model("X ~ Laplace(0, b)").notes(topics=["limit_law", "relative_efficiency"]))
    assert text.count("→d N(0, b²)") == 1
    assert "e = 4/5" in text


def test_a_chi_squared_point_is_linked_to_the_gamma_law():
    text = flat(Model("X ~ Exp(mean=mu)").notes(topics=["tests"]))
    assert "2T/μ ∼ χ₂ₙ²" in text


def test_a_test_statistic_that_is_the_mean_gets_no_second_letter():
    null = Model("X ~ N(mu, 100)").test(mu <= 150)
    text = flat(Notes().add(null.region(0.05), null.p_value()).example(null.region(0.05), {x: [120, 340, 95]}))
    assert "rejects when X̄ >" in text
    assert not re.search(r"\bT\b", text)
    assert text.count("Karlin–Rubin theorem") == text.count("x̄ = 185") == 1


@pytest.mark.parametrize(("rate", "decision"), [(1.5, "we reject"), (2, "we do not reject")])
def test_a_worked_large_sample_test_ends_in_its_decision(rate, decision):
    null, counts = Model("X ~ Poisson(c)").test({c: rate}), [4, 1, 3, 2, 5, 3]
    text = flat(Notes().example(null.score(), {x: counts}))
    chance = chi2.sf(6 * (3 - rate) ** 2 / rate, 1)
    assert f"p-value of {chance:#.3g}, so at the 5% level {decision}" in text


def test_a_worked_interval_gives_its_tabulated_points():
    text = flat(Notes().example(Model("X ~ Exp(c)").exact_interval(c, 0.95), {x: [1.5, 0.5, 4]}))
    assert f"χ₆²(0.025) ≈ {chi2.isf(0.025, 6):.3g}" in text


def test_the_law_of_a_shifted_minimum_is_derived_once():
    model = Model(exp(mu - x), support={x: Interval(mu, oo)}, params={mu: Reals})
    text = flat(model.notes(topics=["exact_laws", "moments", "exact_intervals"]))
    assert text.count("P(X₍₁₎ > t)") == text.count("X₍₁₎ − μ ∼ Exp(n)") == 1
    assert "Lemma" not in text


def test_a_nameless_model_is_not_proved_as_a_lemma():
    half_normal = sqrt(2 / (pi * c)) * exp(-(x**2) / (2 * c))
    model = Model(half_normal, support={x: Interval.open(0, oo)}, params={c: Interval.open(0, oo)})
    for text in (flat(model.notes(topics=["exact_intervals"])), flat(model.exact_interval(c))):
        assert "Xᵢ² ∼ Gamma(1/2, 1/(2c))" in text
        assert "By the model" not in text


def test_a_bounded_prior_is_named_and_its_family_defined():
    text = flat(Notes().add(Model("X ~ U(0, theta)").posterior("theta ~ Pareto(a, b)")))
    assert "(a) Under the prior Pareto(a, b)" in text
    assert "The Pareto(r, c) law has the density rc^r t^(−r−1) for t ≥ c" in text
    assert "(b) The posterior mean" in text


def test_a_ratio_of_gamma_sums_is_scaled_to_chi_squared_in_free_letters():
    two = Model.join(Model("X ~ Exp(mean=a)"), Model("Y ~ Exp(mean=b)"))
    text = flat(Notes().model(two, []).add(two.exact_interval(symbols("a") / symbols("b"))))
    assert "times twice its rate is chi-squared" in text
    assert "F_(a,b)" not in text


def test_a_normal_quantile_is_an_upper_point_at_any_level():
    assert "X̄ ± z(α/2)/√n" in flat(Model("X ~ N(mu, 1)").notes(topics=["exact_intervals"]))


def test_a_regression_keeps_its_names_in_exact_laws_and_intervals():
    b, sigma, z = symbols("b sigma z")
    line = Model("Y ~ N(b*z, sigma^2)", params={b: Reals, sigma**2: Interval.open(0, oo)}, covariates={z: Reals})
    text = flat(line.notes(topics=["mle", "moments", "exact_laws", "exact_intervals"]))
    assert text.count("Cochran") == 1
    assert "Lemma" not in text
    assert "≠ 0" not in text
    assert "∑ⱼ" not in text


def test_a_posterior_is_worked_by_its_law_and_its_mean():
    belief = Model("X ~ Gamma(2, c)").posterior("c ~ Gamma(a, b)")
    text = flat(Notes().example(belief, {x: [3, 1, 5], "a": 2, "b": 3}))
    assert text.endswith("Gamma(8, 12) (shape and rate). The posterior mean is E[c | x] = aₙ/bₙ = 8/12 = 2/3 ≈ 0.667.")
    assert "/(bₙ + t)^(aₙ+2)" in flat(Notes().add(belief.predictive()))


def test_a_condition_on_an_estimate_is_written_in_the_data():
    text = flat(Notes().add(Model("X ~ NB(3, p)").test({p: 0.5}).wald()))
    assert "Suppose that x̄ > 0" in text
    assert "(x̄ + 3) < 1" not in text


def test_a_law_of_matrices_is_not_given_the_density_of_a_number():
    text = flat(runpy.run_path(str(Path(__file__).parents[2] / "derivations/multivariate_normal.py"))["notes"])
    assert "Σ̂ ∼ Wₙ₋₁(Σ/n)" in text
    assert "law has the density" not in text


def test_two_proportions_are_maximised_once_and_tested_by_the_pooled_statistic():
    two = Model.join(Model("X ~ Bernoulli(p_1)", size=symbols("m")), Model("Y ~ Bernoulli(p_2)", size=symbols("n")))
    test = two.test({"p_1": symbols("p_2")})
    data = {"x": [1] * 30 + [0] * 20, "y": [1] * 24 + [0] * 36}
    text = flat(Notes().model(two, ["mle"]).add(test.score()).example(test.score(), data))
    assert "the same argument gives p₂ = y\u0304" in text
    assert "R = mn(x̄ − y\u0304)²/(p̃₂(m + n)(1 − p̃₂))" in text
    assert "Among the m = 50 values of x, 0 and 1 occur 20 and 30 times." in text
    assert f"≈ {chi2_contingency([[30, 20], [24, 36]], correction=False).statistic:.2f}" in text


def test_a_standard_mean_is_quoted_without_a_proof():
    model = Model("X ~ LogNormal(mu, sigma^2)")
    assert flat(Notes().add(model.expectation(x))).count("Proof") == 0


def test_the_density_of_a_maximum_is_not_restated_as_a_lemma():
    model = Model(2 * x / c**2, support={x: Interval(0, c)}, params={c: Interval.open(0, oo)})
    text = flat(model.notes(topics=["mle", "exact_laws"]))
    assert "X₍ₙ₎ has the density 2nt²ⁿ⁻¹/c²ⁿ" in text
    assert "Lemma" not in text


def test_a_relative_efficiency_divides_named_variances():
    topics = ["limit_law", "intervals", "method_of_moments", "relative_efficiency"]
    text = flat(Model("X ~ Beta(c, 1)").notes(topics=topics))
    assert "e = V/V₂ = c(c + 2)/(c + 1)²" in text
    assert text.count("Large samples") == 1
    assert text.index("each value c₀ of c in turn as the null hypothesis") < text.index("under the null")


def test_an_absolute_value_is_kept_where_it_counts_observations():
    density = (p / 2) ** abs(x) * (1 - p) ** (1 - abs(x))
    model = Model(density, support={x: FiniteSet(-1, 0, 1)}, params={p: Interval.open(0, 1)})
    assert "1{" not in flat(model.notes(topics=["log_likelihood", "mle", "moments"]))
    assert model.mle().at({x: [-1, 0, 0, 1, 1]}) * 5 == 3
