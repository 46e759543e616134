"""What notes say."""

from dataclasses import replace

import pytest
from standard_models import new_model
from sympy import Rational, sin
from typeset import (
    chain,
    coin,
    count,
    flat,
    line,
    mu,
    normal,
    p,
    reading,
    shape,
    sigma,
    theta,
    uniform,
    x,
    z,
)

from symlik import DataError, Derivation, OutputError, time_limit
from symlik.derivation import run_derivation
from symlik.notes import Exercises, Latex, Notes
from symlik.proof.claims import Relation
from symlik.proof.nodes import Node


def test_the_usual_notes_follow_the_course():
    text = flat(coin.notes())
    found = [
        text.index(part)
        for part in (
            "be independent",
            "L(p) =",
            "ℓ(p) =",
            "ℓ′(p) =",
            "p̂ = X̄",
            "unbiased",
            "Var(p̂) = p(1 − p)/n",
            "is consistent",
            "Fisher information",
            "is efficient",
        )
    ]
    assert found == sorted(found)


@pytest.mark.parametrize(
    ("model", "sign", "definition"),
    [(coin, "x̄", "x̄ = (1/n) ∑ᵢ xᵢ"), (normal, " q ", " q = ∑ᵢ (xᵢ − x̄)²"), (uniform, "x₍ₙ₎", "x₍ₙ₎ = maxᵢ xᵢ")],
)
def test_a_sign_is_defined_where_it_first_appears(model, sign, definition):
    text = flat(model.notes(topics=["likelihood", "score", "mle"]))
    assert text.index(sign) == text.index(definition)


def test_special_functions_are_explained():
    assert "digamma function is ψ = Γ′/Γ" in flat(shape.notes(topics=["score"]))


def test_openings_state_the_kind_of_sample():
    assert "single observation" in flat(count.notes(topics=[]))
    assert "Markov chain" in flat(chain.notes(topics=[]))
    assert "zᵢ ∈ ℝ are given" in flat(line.notes(topics=[]))


def test_conditions_stand_in_the_statement():
    assert "Suppose that q > 0, which has probability 1 when n > 1. The likelihood has a unique global maximum" in flat(
        normal.notes(topics=["mle"])
    )


def test_a_lemma_is_given_once():
    estimator = coin.estimator(p)
    text = flat(Notes().add(estimator.variance(), estimator.consistency(), estimator.variance()))
    assert text.count("The variance is Var(p̂)") == 1


def test_rows_that_a_lemma_had_are_not_repeated():
    text = flat(count.notes(topics=["moments", "information"]))
    assert "As before, E[X] = mp" in text.partition("Fisher information")[2]


def test_a_hat_is_defined_again_for_another_model():
    waiting = new_model("exponential_mean")
    text = flat(Notes(detail="results").add(uniform.mle(), waiting.estimator(theta).variance()))
    assert text.index("θ̂ = X₍ₙ₎") < text.index("θ̂ = X̄") < text.index("θ²/n")


def test_levels_of_detail():
    full, usual, results = (flat(coin.notes(detail=detail)) for detail in ("full", "usual", "results"))
    assert len(full) > len(usual) > len(results)
    assert "Proof." not in results
    assert "p̂ = X̄" in results


def test_an_undecided_result_is_said_and_the_notes_go_on():
    stuck = uniform.estimator(sin(uniform.mean(sin(x)) + uniform.max(x)), of=theta).variance()
    text = flat(Notes().add(stuck, uniform.mle()))
    assert text.index("left undecided, because") < text.index("θ̂ = X₍ₙ₎")


def test_running_out_of_time_can_be_said_under_the_same_limit():
    def endless(model):
        while True:
            pass

    with time_limit(1e-4):
        late = run_derivation(coin.declaration, "score", p, endless)
        assert "time limit" in late.reason
        assert "time limit" in flat(late)


def _with_last_row(derivation, change):
    *steps, last = derivation.proof.steps
    claim = Relation(last.claim.left, "=", change(last.claim.right))
    return Derivation(replace(derivation.proof, steps=(*steps, replace(last, claim=claim))))


class Opaque(Node):
    """Nothing can evaluate it."""


def test_a_proof_with_a_wrong_step_is_left_out():
    wrong = _with_last_row(coin.score(), lambda side: 2 * side)
    text = flat(Notes().add(wrong))
    assert text == "The result on ℓ′(p) is left out, because a step of its proof failed the numerical check."
    with pytest.raises(OutputError, match="failed"):
        str(Notes().text("So ", wrong))


@pytest.mark.parametrize("show", [str, Derivation.latex, Derivation._repr_markdown_])
def test_a_derivation_by_itself_is_verified_before_it_is_shown(show):
    shown = " ".join(show(_with_last_row(coin.score(), lambda side: 2 * side)).split())
    assert "failed the numerical check" in shown
    assert "1 − p" not in shown.replace("-", "−")


def test_a_step_that_cannot_be_checked_is_named():
    text = flat(Notes().add(_with_last_row(coin.score(), Opaque)))
    assert "Opaque" in text.partition("each step but for")[2]


def test_a_conclusion_that_cannot_be_checked_is_left_out():
    proof = coin.score().proof
    vague = replace(proof, conclusion=Relation(proof.quantity, "=", Opaque(proof.value)))
    assert "could not be checked" in flat(Notes().add(Derivation(vague)))


def test_notes_that_run_out_of_time_say_so():
    assert "time limit ran out" in flat(normal.notes(seconds=1e-9))


def test_own_words_take_formulas_and_results():
    notes = Notes().model(coin, []).text("At ", 1 - p, ", ", coin.estimator(p).variance(), Latex(r" and $\mu$."))
    assert flat(notes).endswith("At 1 − p, p(1 − p)/n and μ.")


@pytest.mark.parametrize(
    ("subject", "data", "show", "wanted"),
    [
        (coin, {x: [1] * 49 + [0] * 31}, ["likelihood"], "L(p) = p⁴⁹(1 − p)³¹"),
        (coin, {x: [1] * 49 + [0] * 31}, ["stationary"], "0 at p = 0, p = 49/80 and p = 1"),
        (coin, {x: [1] * 49 + [0] * 31}, ["estimate"], "p̂ = 49/80 = 0.6125"),
        (coin, {x: [1] * 49 + [0] * 31}, ["error"], "≈ 0.0545"),
        (coin, {x: [1] * 18 + [0] * 12}, ["score"], "18/p − 12/(1 − p) = 0"),
        (coin, {x: [0, 1, 1], p: 0.5}, ["score"], "2/p − 1/(1 − p) = 0"),
        (normal, {x: [1000.1, 1000.25, 1000.6]}, ["estimate"], "μ̂ ≈ 1000.3"),
        (normal, {x: [-1, -2]}, ["estimate"], "x = (−1, −2)"),
        # The estimate 7/6 makes the chain explode, and the MLE then has no normal limit.
        (chain, {x: [1, 2, 1, 3], sigma: 1}, ["error"], "≈ 0.363. This is only a guide"),
        (count, {x: 18, "m": 30}, ["likelihood"], "L(p) = C(30, 18)p¹⁸(1 − p)¹²"),
        (count, {x: 2}, ["likelihood"], "C(m, 2)p²(1 − p)^(m−2)"),
        (normal, {x: [1, 2]}, ["likelihood"], "(1/(2πσ²)) exp(−((1 − μ)² + (2 − μ)²)/(2σ²))"),
        (normal, {x: [160, 170]}, ["estimate"], "μ̂ = 165 and σ̂² = q/n = 50/2 = 25"),
        (reading, {x: [165, 170], sigma: 1}, ["estimate"], "μ̂ = 335/2 = 167.5"),
        (reading, {x: [165, 170], sigma: 1}, ["error"], "1/√2 ≈ 0.707"),
        (line, {x: [1, 3, 6], z: [0, 1, 2]}, ["estimate"], "b̂ = S_zx/S_zz = 5/2"),
    ],
)
def test_worked_example(subject, data, show, wanted):
    assert wanted in flat(Notes().example(subject, data, show=show))


def test_an_example_refuses_bad_data():
    with pytest.raises(DataError, match="outside"):
        Notes().example(coin, {x: [0, 2]})
    with pytest.raises(DataError, match="breaks"):
        str(Notes().example(normal, {x: [3, 3]}))
    with pytest.raises(DataError, match="needs values"):
        str(Notes().example(coin, {}))


def _sheet(seed=0):
    sheet = Exercises("Sheet", seed=seed).model(normal).ask(normal.score(mu))
    return sheet.ask_numbers(normal, {mu: 170, sigma: 6, "n": 5}, show=["estimate"])


def _observations(text):
    return [Rational(value) for value in text.split("x = (")[1].split(")")[0].split(",")]


def test_solutions_answer_the_questions_and_questions_give_nothing_away():
    questions, solutions = flat(_sheet().questions()), flat(_sheet().solutions())
    data = _observations(questions)
    mean = sum(data) / 5
    assert data == _observations(solutions)
    assert f"μ̂ = {mean}" in solutions
    assert (100 * sum((value - mean) ** 2 for value in data) / 5).is_Integer
    assert "Solution" not in questions
    assert "μ̂" not in questions


@pytest.mark.parametrize(
    ("derivation", "question"),
    [
        (lambda: coin.cramer_rao(p / (1 - p)), "bound for unbiased estimators of p/(1 − p)."),
        (lambda: coin.estimator(p).efficiency(), "Does the variance of p̂ attain the Cramér–Rao bound?"),
        (lambda: coin.estimator(coin.mean(x) / 2, of=p).variance(), "p̃ = X̄/2."),
        (lambda: coin.score_mean(p), "Find the mean of the score for p."),
    ],
)
def test_a_question_says_what_it_asks(derivation, question):
    assert flat(Exercises().ask(derivation()).questions()).endswith(question)


def test_a_solution_does_not_cite_itself():
    assert "by Exercise 1" not in flat(Exercises().ask(coin.estimator(p).variance()).solutions())


def test_variants_differ_and_a_seed_repeats():
    sheet = _sheet()
    variants = [_observations(flat(sheet.questions(k))) for k in (1, 2, 3)]
    assert len(set(map(tuple, variants))) == 3
    assert _observations(flat(_sheet().questions(3))) == variants[2]
    assert _observations(flat(_sheet(seed=1).questions(1))) != variants[0]


def test_a_variant_does_not_depend_on_which_others_were_written():
    def sheet():
        return Exercises(seed=1).ask_numbers(coin, {p: 0.5, "n": 6})

    whole = sheet()
    assert [flat(whole.solutions(k)) for k in (1, 2, 3)] == [flat(sheet().solutions(k)) for k in (1, 2, 3)]
    assert flat(whole.solutions(2).restyled(detail="full")).startswith("Solutions, Variant 2")


@pytest.mark.parametrize(
    ("mistake", "cause"),
    [
        (lambda: Notes(detail="all"), "`detail` must be one of"),
        (lambda: Notes(language="xx"), "en or ja"),
        (lambda: Notes(3), "must be a str"),
        (lambda: coin.notes(topics=["mel"]), "`topics` must be one of"),
        (lambda: coin.notes(name="../up"), "only letters"),
        (lambda: Notes().add("words"), r"\.text"),
        (lambda: str(Notes().text(p)), "before any model"),
        (lambda: Exercises().save("a.tex", "a.tex"), "two different files"),
    ],
)
def test_mistakes_are_named(mistake, cause):
    with pytest.raises(OutputError, match=cause):
        mistake()


def test_a_derivation_prints_for_terminals_documents_and_notebooks():
    score = coin.score()
    assert "n(x̄ − p)/(p(1 − p))" in str(score)
    assert r"\frac{n(\bar{x} - p)}{p(1 - p)}" in score.latex()
    assert r"\why" not in score.latex()
    assert "$$" in coin.notes()._repr_markdown_()
    assert "Exercise 1" in Exercises().ask(score)._repr_markdown_()
    # A notebook typesets only the mathematics in what it is given as LaTeX.
    assert "\\" not in "".join(coin.mle()._repr_latex_().split("$")[::2])
