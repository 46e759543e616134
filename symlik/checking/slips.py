"""Name the mistake in a refuted formula. A common slip is named only if undoing it mends the value."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from sympy import Expr, Mul, Symbol, sqrt

from symlik.checking.numbers import Undefined
from symlik.checking.verdict import printed
from symlik.numeric.evaluator import NotEvaluable
from symlik.proof.nodes import Square, Total, symbols_in

if TYPE_CHECKING:
    from symlik.checking.compare import Comparison, Trial

_LARGEST_DENOMINATOR = 64


def slip_in(comparison: Comparison, trials: list[Trial]) -> str:
    """The trials' points are in the comparison's own numbers."""
    model, mp = comparison.model, comparison.numbers.mp
    if model.n != 1 and model.varies(comparison.claim) and not model.varies(comparison.truth):
        return "it is about one observation, and the whole sample is needed"
    trials = [trial for trial in trials if mp.isfinite(trial.claimed) and mp.isfinite(trial.right)]
    if len(trials) < 3:
        return ""

    def mends(value: Callable[[Trial], Any]) -> bool:
        with suppress(Undefined, ArithmeticError, NotEvaluable):
            return all(abs(value(trial) - trial.right) <= 1e-40 * abs(trial.right) + 1e-70 for trial in trials)
        return False

    for mended, slip in _of_the_value(comparison, trials):
        if mends(mended):
            return slip
    for formula, describe in _of_the_formula(comparison):
        if mends(lambda trial, formula=formula: comparison.numbers.real(formula, trial.point)):  # type: ignore[misc]
            return describe()
    return _by_a_constant(comparison, trials)


def _of_the_value(comparison: Comparison, trials: list[Trial]) -> Iterator[tuple[Callable[[Trial], Any], str]]:
    mp, n = comparison.numbers.mp, comparison.model.n
    yield lambda t: -t.claimed, "the sign is wrong"
    if n != 1:
        yield (
            lambda t: t.claimed * t.point.size,
            f"a factor {n} is missing, as for one observation in place of the sample",
        )
        yield lambda t: t.claimed / t.point.size, f"it is {n} times too large"
    ratio = next((t.claimed / t.right for t in trials if t.right and 1e-6 < abs(t.claimed / t.right) < 1e6), None)
    if ratio is not None:
        factor = Fraction(float(ratio)).limit_denominator(_LARGEST_DENOMINATOR)
        shown = factor if abs(factor - float(ratio)) < 1e-12 else mp.nstr(ratio, 8)
        yield lambda t: t.claimed / ratio, f"a constant factor: it is {shown} times the right value"
    yield lambda t: 1 / t.claimed, "it is the reciprocal of the right value"
    yield lambda t: mp.sqrt(t.claimed), "it is the square of the right value"
    yield lambda t: t.claimed**2, "it is the square root of the right value"
    yield lambda t: mp.log(t.claimed), "the logarithm has not been taken"
    yield lambda t: mp.exp(min(t.claimed, 1e9) if t.claimed > -1e9 else 0), "it is the logarithm of the right value"
    if n.is_Symbol:
        for shift, other in ((-1, f"{n} − 1"), (1, f"{n} + 1")):
            yield lambda t, k=shift: t.claimed * t.point.size / (t.point.size + k), f"{n} and {other} are mixed up"  # type: ignore[misc]
            yield lambda t, k=shift: t.claimed * (t.point.size + k) / t.point.size, f"{n} and {other} are mixed up"  # type: ignore[misc]


def _of_the_formula(comparison: Comparison) -> Iterator[tuple[Expr, Callable[[], str]]]:
    model, claim = comparison.model, comparison.claim
    used = symbols_in(claim)
    if model.n in used:
        yield claim.xreplace({model.n: model.n - 1}), lambda: f"{model.n} stands for {model.n} − 1"
        yield claim.xreplace({model.n: model.n + 1}), lambda: f"{model.n} stands for {model.n} + 1"
    for symbol in (s for s in (*model.params, *model.known) if s in used):
        for changed, wrong, right in _powers(symbol):
            yield (
                claim.xreplace({symbol: changed}),
                lambda a=wrong, b=right: f"{printed(model, a)} stands for {printed(model, b)}",
            )  # type: ignore[misc]
    for term, without in _terms(claim):
        yield without(-term), lambda t=term: f"the term {printed(model, t)} has the wrong sign"  # type: ignore[misc]
        if model.n != 1:
            yield without(model.n * term), lambda t=term: f"the term {printed(model, t)} is not summed over the sample"  # type: ignore[misc]


def _powers(symbol: Symbol) -> list[tuple[Expr, Expr, Expr]]:
    """What to put for the symbol, what was written, and what was meant."""
    if not symbol.name.startswith(("sigma", "tau", "s")):
        return []
    root, square = (sqrt(symbol), symbol) if isinstance(symbol, Square) else (symbol, symbol**2)
    return [(symbol**2, root, square), (sqrt(symbol), square, root)]


def _terms(claim: Expr) -> Iterator[tuple[Expr, Callable[[Expr], Expr]]]:
    """Each term of the outer sums, with a way to put another in its place."""
    inner = [part.body if isinstance(part, Total) else part for part in Mul.make_args(claim)]
    for whole in (part for part in inner if part.is_Add and len(part.args) <= 6):
        for term in whole.args:
            yield term, lambda new, a=whole, t=term: claim.xreplace({a: a - t + new})  # type: ignore[misc]


def _by_a_constant(comparison: Comparison, trials: list[Trial]) -> str:
    model, numbers = comparison.model, comparison.numbers
    if not model.has_params(comparison.truth) or symbols_in(comparison.truth).isdisjoint(model.support):
        return ""
    sums = ratios = True
    for trial in trials:
        moved = trial.point.moved({p: trial.point.values[p] * (1 + 2**-20) for p in model.params})
        try:
            claimed, right = numbers.real(comparison.claim, moved), numbers.real(comparison.truth, moved)
        except (Undefined, OverflowError, NotEvaluable):
            return ""
        sums &= abs(claimed - trial.claimed - right + trial.right) <= 1e-40 * (abs(right) + abs(claimed))
        ratios &= abs(claimed * trial.right - right * trial.claimed) <= 1e-40 * abs(claimed * right)
    if not (sums or ratios):
        return ""
    return f"it is off by a {'term' if sums else 'factor'} that holds no parameter, as a kernel is"
