"""Notes gather related results, state nothing twice, and honour the author's names and assumptions."""

import re
import subprocess

import pytest
from sympy import Interval, Reals, oo, sqrt, symbols
from typeset import require

from symlik import Exercises, Model, ModelError, Notes, OutputError

x, z, a, b, mu, sigma, theta, lam = symbols("x z a b mu sigma theta lambda")
positive = Interval.open(0, oo)
normal, uniform, waiting = Model("X ~ N(mu, sigma^2)"), Model("X ~ U(0, theta)"), Model("X ~ Exp(lambda)")
line = Model("Y ~ N(a + b*z, sigma^2)", params={a: Reals, b: Reals, sigma**2: positive}, covariates={z: Reals})
pareto = Model(theta / x ** (theta + 1), support={x: Interval(1, oo)}, params={theta: positive})
sample_variance = normal.sum((x - normal.mean(x)) ** 2) / (normal.n - 1)


def flat(thing):
    return " ".join(str(thing).split())


TWO_PARAMETERS = [(Model(law), 2) for law in ("X ~ Laplace(mu, b)", "X ~ U(a, b)", "X ~ Pareto(a, b)")]


@pytest.mark.parametrize(
    ("model", "budget"), [(normal, 2), (line, 4), (uniform, 2), (waiting, 2), (pareto, 2), *TWO_PARAMETERS]
)
def test_the_usual_notes_are_short(model, budget, tmp_path):
    require("pdflatex")
    require("pdftotext")
    path = model.notes().save(tmp_path / "notes.pdf")
    text = subprocess.run(["pdftotext", path, "-"], capture_output=True, text=True, check=True).stdout
    assert 1 <= text.count("\f") <= budget


def test_related_results_are_parts_of_one_proposition():
    text = flat(normal.notes())
    assert len(re.findall(r"Proof\.", text)) == 3
    for finding in (
        "E[σ̂²] = (n − 1)σ²/n, so its bias is −σ²/n",
        "Var(σ̂²) = 2(n − 1)σ⁴/n²",
        "σ²/n for μ and 2σ⁴/n for σ²",
    ):
        assert finding in text
    assert "Iₙ(μ, σ²) = [n/σ², 0; 0, n/(2σ⁴)]" in text
    assert text.count("Chebyshev") == text.count("The support does not depend") == 1


def test_a_part_keeps_the_condition_that_it_alone_needs():
    text = flat(waiting.notes(topics=["moments"]))
    assert "(a) Suppose that n > 1. The estimator λ̂ is biased upwards" in text
    assert "(b) Suppose that n > 2. The variance and the mean squared error are Var(λ̂)" in text


def test_the_parts_are_in_japanese_too():
    text = flat(line.notes(language="ja"))
    assert "(c)" in text
    assert not re.search("[A-Za-z]{3} [A-Za-z]{3,} [A-Za-z]{3}", text)


def test_each_gathered_result_keeps_its_label_and_its_fragment(tmp_path):
    notes = uniform.notes(name="u")
    for kind in ("expectation", "bias", "variance", "mse", "consistency"):
        assert rf"\label{{symlik:u:{kind}}}" in notes.as_text("fragment")
    assert {"u-expectation.tex", "u-variance.tex", "u-mse.tex"} <= {
        path.name for path in notes.save_fragments(tmp_path)
    }


def test_powers_of_one_letter_are_joined():
    model = Model(theta * x ** (theta - 1), support={x: Interval.open(0, 1)}, params={theta: positive})
    assert "θxᵢ^θ" in flat(Notes().model(model, ()).text(x * model.declaration.density))


def test_a_square_leaves_a_root_only_if_it_is_never_negative():
    assert "λ̂ ± zλ̂/√n" in flat(waiting.wald_interval(lam))
    assert "√(μ²/n)" in flat(Notes().model(normal, ()).text(sqrt(mu**2 / normal.n)))


def test_two_variances_have_two_symbols():
    text = flat(Notes().add(waiting.limit_law(lam), waiting.limit_law(1 / lam)))
    assert "V = λ²/n" in text
    assert "V₂ = 1/(nλ²)" in text


def test_an_example_ends_in_decimals():
    text = flat(Notes().example(Model("X ~ Bernoulli(p)"), {x: [1, 0, 0]}))
    assert text.endswith("we estimate p as 0.333 (standard error 0.272).")


@pytest.mark.parametrize(("name", "shown"), [("S^2", "S²"), ("S^2_n", "Sₙ²"), (r"\tilde\tau", "τ̃")])
def test_an_estimator_goes_by_its_name(name, shown):
    variance = normal.estimator(sample_variance, of=sigma**2, name=name).variance()
    assert f"Var({shown}) = 2σ⁴/(n − 1)" in flat(variance)
    assert variance.verify()


@pytest.mark.parametrize("name", [r"\input{notes}", "S$ %", "", 2, "X", "mu"])
def test_a_name_is_one_free_symbol(name):
    with pytest.raises(ModelError, match="name"):
        normal.estimator(sample_variance, of=sigma**2, name=name)


def test_a_name_cannot_take_the_symbol_of_the_mle():
    twice = uniform.estimator(2 * uniform.mean(x), of=theta, name=r"\hat\theta")
    with pytest.raises(OutputError, match="another meaning"):
        str(Notes().add(uniform.mle(), twice.variance()))


def test_an_assumed_result_is_stated_without_its_proof_or_lemmas():
    largest = uniform.estimator(theta)
    text = flat(Notes().assume(largest.expectation(), largest.variance()).add(largest.mse()))
    assert text.count("Proof") == 1
    assert "E[θ̂] = nθ/(n + 1). (We take this as known.)" in text
    assert "∫" not in text


def test_only_a_derivation_can_be_assumed():
    with pytest.raises(OutputError, match="Derivation"):
        Notes().assume(uniform)


def test_questions_are_parts_and_give_no_answer_away():
    corrected = uniform.estimator(theta).unbiased()
    sheet = Exercises().model(uniform).ask(uniform.mle()).ask(uniform.estimator(theta).expectation())
    sheet.exercise("Now remove the bias.").ask(corrected.variance())
    questions = flat(sheet.questions())
    assert "(b) Find E[θ̂]. Exercise 2. Now remove the bias. Let θ̃ be the unbiased estimator" in questions
    assert "₍ₙ₎" not in questions
    solutions = flat(sheet.solutions())
    assert "The likelihood is 0 unless x₍ₙ₎ ≤ θ" in solutions
    assert "Exercise 1(b)" in solutions


def test_a_question_on_a_function_of_the_mle_does_not_print_its_formula():
    sheet = Exercises().model(waiting).ask(waiting.mle(1 / lam)).ask(waiting.estimator(1 / lam).variance())
    assert "X̄" not in flat(sheet.ask(waiting.wald_interval(lam)).questions())


def test_a_restricted_mle_cites_the_argument_that_is_already_there():
    region = normal.test({mu: 0}).region(0.05)
    text = flat(Notes().model(normal, ["mle"]).add(region))
    assert "the argument of Proposition 1" in text
    assert text.count("This has the sign of") == 1
    assert "Write Λ" not in text


@pytest.mark.parametrize(
    ("null", "choice"),
    [(lam <= 2, "least integer for which P(T > c)"), (lam >= 2, "greatest integer for which P(T < c)")],
)
def test_a_discrete_critical_value_is_defined_by_its_tail(null, choice):
    text = flat(Notes().add(Model("X ~ Poisson(lambda)").test(null).region(0.05)))
    assert f"{choice} ≤ 0.05 when λ = 2" in text
    assert "Γ" not in text


def test_the_sandwich_finds_its_two_matrices_once():
    working = Model("X ~ Laplace(a, b)").pseudo(normal)
    text = flat(Notes().add(working.sandwich(mu), working.sandwich(sigma**2)))
    assert text.count("For H₁₁ we need") == 1
    assert "Write J" not in text


def test_a_named_estimator_shares_the_law_of_the_mle():
    own = normal.estimator(sample_variance, of=sigma**2, name="S^2")
    text = flat(Notes().add(normal.estimator(sigma**2).variance(), own.variance()))
    assert text.count("By Fisher") == 1


def test_examples_on_the_same_measurements_run_on_in_decimals():
    data = {x: [1.2, 0.8, 2.5]}
    text = flat(Notes().example(waiting, data).example(waiting.exact_interval(lam), data))
    assert text.count("Example") == text.count("observations are") == 1
    assert "x̄ = 1.5" in text
    assert "λ̂ = 1/x̄ = 1/1.5 ≈ 0.667" in text


def test_a_solution_states_the_density_that_it_integrates():
    sheet = Exercises("Sheet")
    sheet.model(uniform)
    sheet.ask(uniform.estimator(theta).mse())
    text = flat(sheet.solutions(1))
    assert "has the density" in text.partition("Solution.")[2]
    assert "The bias is" in text


def test_the_monotone_ratio_of_a_moving_support_is_proved_in_whole_sentences():
    text = flat(Notes().add(uniform.test(theta <= 1).region(0.05)))
    assert "positive where x₍ₙ₎ ≤ θ₁, and there their ratio is the constant L(θ₂)/L(θ₁) = (θ₁/θ₂)ⁿ. Beyond" in text


def test_the_special_cases_of_an_interval_stand_apart():
    text = flat(Notes().add(Model("X ~ Bernoulli(a)").exact_interval(a, 0.95)))
    assert "the lower end is 0 if T = 0" in text
    assert "otherwise" not in text
