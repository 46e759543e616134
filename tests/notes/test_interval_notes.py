"""Exact intervals in notes, examples and exercises."""

from sympy import Interval, symbols

from symlik import Exercises, Model, Notes

x, mu, lam, alpha = symbols("x mu lambda alpha")


def words(document):
    return " ".join(str(document).split())


def test_a_worked_interval_ends_in_decimals():
    strokes = {x: [10.4, 9.8, 10.9, 10.1, 10.6, 10.3, 9.9, 10.8]}
    example = Notes().example(Model("X ~ N(mu, sigma^2)").exact_interval(mu, 0.95), strokes)
    assert words(example).endswith("for μ is 10.35 ± 2.365 × 0.4036/√8, or approximately [10.01, 10.69].")


def test_an_exercise_asks_for_the_interval_and_solves_it():
    sheet = Exercises().ask(Model("X ~ Exp(lambda)").exact_interval(lam, 1 - alpha))
    assert "Find an exact confidence interval for λ" in words(sheet.questions())
    assert "pivot" not in words(sheet.questions())
    assert "pivot" in words(sheet.solutions())


def test_a_symbolic_level_takes_a_value_in_an_example():
    interval = Model("X ~ Exp(lambda)").exact_interval(lam, 1 - alpha)
    # The ends are -log(0.95) and -log(0.05).
    assert words(Notes().example(interval, {x: [1], alpha: 0.1})).endswith("[0.0513, 3.00].")


def test_the_topic_gives_each_parameter_its_interval():
    text = words(Model("X ~ N(mu, sigma^2)").notes(topics=["exact_intervals"]))
    assert text.count("exact confidence interval") == 2
    assert text.count("By Fisher's theorem") == 1


def test_an_infinite_end_is_worked():
    p = symbols("p")
    odds = Model("X ~ Bernoulli(p)").exact_interval(p / (1 - p), 0.9)
    assert words(Notes().example(odds, {x: [1]})).endswith("[0.0526, ∞].")


def test_a_worked_interval_says_what_the_parameter_set_leaves_of_it():
    interval = Model("X ~ U(0, mu)", params={mu: Interval.Lopen(0, 1)}).exact_interval(mu, 0.95)
    assert f"leaves [{0.9 / 0.975**0.5:.4f}, 1]" in words(Notes().example(interval, {x: [0.2, 0.9]}))
    assert "holds no value that μ may take" in words(Notes().example(interval, {x: [0.2, 0.999]}))
