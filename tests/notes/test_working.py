"""Notes show the step that a student needs: numbers put in, the likelihood ratio, the predictive integral."""

import random
import re

import pytest
from sympy import Interval, Rational, Reals, exp, oo, symbols
from sympy.parsing.sympy_parser import parse_expr

from symlik import Exercises, Model, Notes

x, theta, lam, mu, alpha = symbols("x theta lambda mu alpha")
positive = Interval.open(0, oo)
waiting, power_law = Model("X ~ Exp(lambda)"), Model("X ~ Beta(theta, 1)")
shifted = Model(exp(theta - x), support={x: Interval(theta, oo)}, params={theta: positive})


def flat(thing):
    return " ".join(str(thing).split())


@pytest.mark.parametrize("seed", range(6))
def test_the_arithmetic_that_an_example_shows_gives_its_result(seed):
    draw = random.Random(seed)
    model = [waiting, power_law, Model("X ~ U(0, theta)")][seed % 3]
    text = flat(Notes().example(model, {x: [draw.randint(5, 95) / 100 for _ in range(draw.randint(5, 9))]}))
    rows = re.findall(r"[=≈] ([-−0-9.×/() ²+]*[×/][-−0-9.×/() ²+]*?) [=≈] (\d+\.\d+)", text)
    assert rows
    for working, result in rows:
        value = parse_expr(working.translate(str.maketrans({"−": "-", "×": "*", "²": "**2"})))
        assert float(value) == pytest.approx(float(result), rel=0.01)


def test_a_worked_test_shows_its_statistic_its_critical_value_and_its_tail():
    region = Model("X ~ N(mu, 4)").test(mu <= 10).region(0.05)
    text = flat(Notes().example(region, {x: [11, 12, 13, 12]}))
    assert "10 + 2 × 1.645/√4 ≈ 11.6" in text
    assert "P(X̄ ≥ 12) = 1 − Φ(2) ≈ 0.0228" in text


def test_a_standard_error_rests_on_the_variance_that_the_notes_have_derived():
    notes = waiting.notes(topics=["mle", "limit_law"]).example(waiting, {x: [1, 2, 3, 2]})
    assert "large-sample variance of λ̂ is λ̂²/n = 0.5²/4 = 0.0625" in flat(notes)


def test_a_sum_keeps_its_letter_once_its_law_is_found():
    text = flat(power_law.notes(topics=["mle", "moments", "exact_intervals"]))
    before, _, after = text.partition("T = −∑ᵢ log Xᵢ ∼ Gamma(n, θ)")
    assert "θ̂ = −n/(∑ᵢ log Xᵢ)" in before
    assert "2θT ∼ χ₂ₙ²" in after
    assert "∑" not in after


def test_a_sum_and_its_negative_do_not_share_a_letter():
    text = flat(power_law.notes(topics=["sufficiency", "tests"]))
    assert "T = ∑ᵢ log Xᵢ is sufficient" in text
    assert "U = −T" in text
    assert "rejects when U <" in text


@pytest.mark.parametrize(
    ("test", "ratio"),
    [
        (lambda: Model("X ~ Poisson(lambda)").test(lam <= 1), "L(λ₂)/L(λ₁) = (λ₂/λ₁)^T e^(n(λ₁−λ₂))"),
        (lambda: Model("X ~ Beta(1, theta)").test({theta: 1}, against={theta: 2}), "L(2)/L(1) = 2ⁿe^(−T)"),
        (lambda: shifted.test(theta <= 1), "ratio is 0"),
    ],
)
def test_the_likelihood_ratio_is_displayed(test, ratio):
    assert ratio in flat(Notes().add(test().region(0.05)))


def test_power_is_found_by_standardising():
    text = flat(Notes().add(Model("X ~ N(mu, 1)").test(mu <= 0).power(alpha)))
    assert "= P(√n (X̄ − μ) > z(α) − √n μ)" in text
    assert "= 1 − Φ(z(α) − √n μ)" in text


def test_two_critical_values_are_given_by_their_equations():
    text = flat(Notes().add(waiting.test({lam: 1}).region(alpha)))
    assert "found numerically from two equations" in text
    assert "min{" not in text


def test_the_predictive_integral_is_worked_and_stated_once():
    predictive = waiting.posterior("lambda ~ Gamma(a, b)").predictive()
    text = flat(Notes().add(predictive.density(symbols("y"))))
    assert "(bₙ^aₙ/Γ(aₙ)) ∫₀^∞ λ^aₙ e^(−λ(bₙ+t)) dλ" in text
    assert "gamma integral" in text
    assert "read off" not in text


def test_an_unbiased_estimator_is_called_unbiased_once():
    estimate = waiting.estimator(lam)
    notes = Notes().add(estimate.unbiased()).add(estimate.compare(estimate.unbiased()))
    assert "E[λ̃] = λ" not in flat(notes)
    assert "its mean squared error is its variance" in flat(notes)


def test_an_exact_law_comes_before_its_derivation():
    text = flat(Model("X ~ U(0, theta)").notes(topics=["exact_laws"]))
    assert text.index("The statistic θ̂ has the density") < text.index("Differentiating shows")


@pytest.mark.parametrize(("model", "remark"), [(waiting, "is improper"), (Model("X ~ Bernoulli(p)"), "Beta(1/2, 1/2)")])
def test_jeffreys_prior_is_named_or_called_improper(model, remark):
    assert remark in flat(Notes().add(model.jeffreys()))


def test_the_delta_method_names_its_function():
    text = flat(power_law.notes(topics=["relative_efficiency"]))
    assert "g(u) = u/(1 − u)" in text
    assert "Since e < 1, the estimator θ̃ needs more observations" in text


def test_a_comparison_is_solved_for_the_sample_size():
    uniform = Model("X ~ U(0, theta)")
    by_moments = uniform.estimator(uniform.method_of_moments(theta))
    assert "exactly when n > 2" in flat(Notes().add(uniform.estimator(theta).compare(by_moments)))


def test_a_slope_has_its_moments_derived_once():
    a, b, sigma = symbols("a b sigma")
    sets = {a: Reals, b: Reals, sigma**2: positive}
    line = Model("Y ~ N(a + b*x, sigma^2)", params=sets, covariates={x: Reals})
    assert "Lemma" not in flat(line.notes(topics=["mle", "moments"]).add(line.exact_interval(b)))


def test_a_line_is_printed_over_its_divisor_and_its_likelihood_is_concave():
    muons = Model((1 + theta * x) / 2, support={x: Interval(-1, 1)}, params={theta: Interval(-1, 1)})
    text = flat(muons.notes(topics=["mle"]))
    assert "f(x; θ) = (θx + 1)/2" in text
    assert "is concave, and any solution is a global maximum" in text


def test_a_level_with_a_letter_does_not_prove_the_posterior_again():
    belief = waiting.posterior("lambda ~ Gamma(a, b)")
    assert flat(Notes().add(belief).add(belief.credible_interval(lam, 1 - alpha))).count("Bayes's theorem") == 1


def test_completeness_of_an_extreme_shows_its_integral():
    assert "∫_θ^∞ g(t) e^(−nt) dt = 0" in flat(shifted.notes(topics=["best_unbiased"]))


@pytest.mark.parametrize("given_before", [False, True])
def test_two_estimators_keep_their_symbols_in_a_comparison(given_before):
    uniform = Model("X ~ U(0, theta)")
    by_moments, best = uniform.estimator(uniform.method_of_moments(theta)), uniform.umvue(theta)
    text = flat(Notes().add(*[by_moments, best] * given_before).add(by_moments.compare(best)))
    assert "θ̃ = 2X̄" in text
    assert "θ̃₂ = (n + 1)X₍ₙ₎/n" in text
    assert "Var(θ̃) − Var(θ̃₂) = (n − 1)θ²/(3n(n + 2))" in text
    assert "θ̃₃" not in text


def test_an_example_takes_an_estimator_and_names_its_method():
    example = Notes().example(waiting.estimator(lam).unbiased(), {x: [1, 2, 3, 2]})
    assert "The unbiased estimate is" in flat(example)


def test_a_question_states_its_prior_once_and_withholds_the_sufficient_statistic():
    belief, sheet = waiting.posterior("lambda ~ Gamma(a, b)"), Exercises().model(waiting)
    for asked in (waiting.sufficient(), waiting.complete(), belief.density(), belief.mean()):
        sheet.ask(asked)
    text = flat(sheet.questions())
    assert text.count("Give λ the prior Gamma(a, b)") == 1
    assert "∑" not in text


def test_the_logarithm_of_a_root_is_taken_before_a_profile_is_differentiated():
    text = flat(Model("X ~ Weibull(k, lambda)").notes(topics=["mle"]))
    assert "n/k + ∑ᵢ log xᵢ − (n ∑ᵢ xᵢ^k log xᵢ)/(∑ᵢ xᵢ^k) = 0" in text


def test_a_corrected_scale_is_consistent_and_its_factor_is_worked_before_it_is_used():
    rayleigh = Model("X ~ Rayleigh(sigma)")
    assert rayleigh.estimator("sigma").unbiased().consistency().verify()
    text = flat(rayleigh.notes(topics=["mle", "moments"]).example(rayleigh, {x: [4.2, 7.9, 5.5]}))
    assert text.index("cₙ = Γ(3.5)") < text.index("The estimated variance")


def test_conditioning_recovers_the_best_estimator_under_its_symbol():
    crude = shifted.estimator("xbar - 1", of=theta)
    text = flat(shifted.notes(topics=["best_unbiased"]).add(crude.rao_blackwell().derivation))
    assert "on the sufficient statistic gives θ̃ = " in text
    assert "Each observation is the extreme with probability 1/n" in text


def test_a_solution_compares_a_variance_with_the_bound_in_words():
    counts = Model("X ~ Poisson(lambda)")
    sheet = Exercises().model(counts).ask(counts.estimator(lam).efficiency())
    assert "Compare the bound with the variance" in flat(sheet.solutions())


def test_the_density_of_a_maximum_has_its_powers_collected():
    model = Model("1/(2 sqrt(theta x))", support="0 < x <= theta", params="theta > 0")
    text = flat(model.notes(topics=["mle", "moments"]))
    assert "has the density nt^(n/2−1) θ^(−n/2)/2" in text


def test_a_predictive_law_under_a_beta_prior_is_a_ratio_of_beta_functions():
    law = Model("X ~ Geometric(p)").posterior("p ~ Beta(a, b)").predictive()
    assert "= B(aₙ + 1, bₙ + t − 1)/B(aₙ, bₙ)" in flat(Notes().add(law))
    # The posterior is Beta(4, 5), and E[p(1 - p)] = 4 * 5/(9 * 10).
    assert law.density("k").at({"x": [3, 1], "a": 2, "b": 3, "k": 2}) == Rational(2, 9)


def test_a_question_says_what_its_answer_needs_of_the_sample_size():
    waiting = Model("X ~ Exp(lambda)")
    sheet = Exercises().model(waiting).ask(waiting.estimator(lam).variance())
    assert "Assume that n > 2." in flat(sheet.questions())


def test_a_question_that_compares_two_estimators_gives_neither_formula():
    corrected = shifted.estimator(theta).unbiased()
    by_moments = shifted.estimator(shifted.method_of_moments(theta))
    for first, second in ((corrected, by_moments), (by_moments, corrected)):
        text = flat(Exercises().model(shifted).ask(first.compare(second)).questions())
        assert "method of moments" in text or "method-of-moments" in text
        assert "constant scale and shift" in text
        assert "X₍₁₎" not in text
        assert "X̄" not in text


def test_the_best_estimator_of_a_high_power_is_a_ratio_of_binomial_coefficients():
    best = Model("X ~ Bin(4, p)").umvue("(1 - p)^4").derivation
    assert "C(4n − 4, T)/C(4n, T)" in flat(Notes().add(best))
    # Of the 8 places, the first 4 must miss both faulty items.
    assert best.at({"x": [0, 2]}) == Rational(4 * 3, 8 * 7)
    assert Model("X ~ Bernoulli(p)").umvue("p^3").derivation.at({"x": [1, 1, 1]}) == 1
    assert "θ̃ = (T − 2)(T − 1)T/n³" in flat(Notes().add(Model("X ~ Poisson(lambda)").umvue("lambda^3").derivation))


def test_a_recalled_moment_starts_its_own_sentence():
    speeds = Model("sqrt(2/pi) x^2 e^(-x^2/(2 theta))/theta^(3/2)", support="x > 0", params="theta > 0")
    by_moments = speeds.estimator(speeds.method_of_moments("theta"))
    text = flat(speeds.notes(topics=["moments"]).add(by_moments.limit_law()))
    assert "As before" in text
    assert ", As before" not in text


def test_the_variance_of_a_proportion_comes_from_that_of_its_count():
    text = flat(Model("T ~ Bin(20, p)", size=1).notes(topics=["moments"]))
    assert "Var(T/20) = Var(T)/400 = p(1 − p)/20" in text
    assert "Its variance" not in text


def test_a_second_moment_is_read_off_a_named_posterior():
    text = flat(Notes().add(Model("X ~ Poisson(lambda)").posterior("lambda ~ Gamma(a, b)").mean("lambda^2")))
    assert "plus its squared mean" in text
    assert "∫" not in text
