"""The wording of worked examples and of results for several parameters."""

import pytest
from typeset import coin, normal, reading

from symlik import Notes


def _assert_worded(add, english, japanese):
    for language, words in (("en", english), ("ja", japanese)):
        assert words.replace(" ", "") in "".join(str(add(Notes(language=language))).split())


@pytest.mark.parametrize(
    ("model", "data", "english", "japanese"),
    [
        (coin, {"x": [1] * 5 + [0] * 15}, "the values 0 and 1 occur 15 and 5 times", "度数はそれぞれ 15、5"),
        (reading, {"x": list(range(20)), "sigma": 2}, "There are n = 20 values of x", "x の値が n = 20 個ある"),
    ],
)
def test_a_long_sample_is_summarised(model, data, english, japanese):
    _assert_worded(lambda notes: notes.example(model, data, show=["estimate"]), english, japanese)


def test_the_cramer_rao_bound_is_put_to_numbers():
    bound, values = reading.cramer_rao(), {"sigma": 6, "n": 4, "mu": 0}
    _assert_worded(lambda notes: notes.example(bound, values), "bound is 9.", "下限は 9 である")


@pytest.mark.parametrize(
    ("question", "english"),
    [
        ("score", "The score vector is"),
        ("method_of_moments", "The method of moments gives"),
        ("observed_information", "The observed information matrix is"),
    ],
)
def test_a_result_for_all_parameters_is_stated_whole(question, english):
    derivation = getattr(normal, question)()
    assert english in " ".join(str(Notes(detail="results").add(derivation)).split())
