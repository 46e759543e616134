"""Check a step between two maximisers, such as argmax L = argmax log L, by the signs of their objectives' slopes."""

from __future__ import annotations

from dataclasses import replace

from sympy import Expr, Symbol, sign

from symlik.checking.assumptions import Assumptions
from symlik.checking.compare import compare
from symlik.checking.solution_sets import same_solutions
from symlik.checking.verdict import Status, Verdict, undecided
from symlik.proof.nodes import Maximiser, Named, Partial, symbols_in
from symlik.reader.calculus_nodes import Argmax
from symlik.reader.vocabulary import FreeLetter


def check_maximisers(assumed: Assumptions, left: Expr, right: Expr) -> Verdict | None:
    """One side may be an estimate or a formula. None if that side is only a new name."""
    model, (other, own) = assumed.model, (left, right) if isinstance(right, Argmax) else (right, left)
    objective, *letters = own.args
    unknown = undecided(model, "symlik cannot tell whether the maximisers are the same", objective)
    if isinstance(other, FreeLetter) and other not in letters and other is left:
        return None
    if isinstance(other, Argmax):
        rivals = [other.args[0]] if set(other.args[1:]) == set(letters) else []
    else:
        is_the_mle = other.as_base_exp()[0].has(Maximiser) or (other in model.params and other is left)
        is_a_value = len(letters) == 1 and letters[0] not in symbols_in(other) and not is_the_mle
        rivals = [model.log_lik] if is_the_mle else [-((letters[0] - other) ** 2)] if is_a_value else []
    for rival in rivals:
        if _rise_together(assumed, objective, rival, letters):
            return Verdict(Status.AGREES, model, objective, reason="the two objectives rise and fall together")
        is_judged = len(letters) == 1 and letters[0] in model.params and not isinstance(other, Named)
        is_judged |= rival == model.log_lik and letters == list(model.params)[:2] and len(letters) == 1
        if is_judged and symbols_in(objective) <= {*model.params, *model.known, *model.varying, model.n} - {
            *objective.atoms(FreeLetter)
        }:
            own_slope, other_slope = (Partial(g, letters[0]) for g in (objective, rival))
            roots = same_solutions(assumed, own_slope, other_slope, letters[0], "the other side")
            if roots.status is Status.REFUTED:
                return replace(roots, reading=objective, reason="the objectives are stationary at different points")
    return unknown


def _rise_together(assumed: Assumptions, first: Expr, second: Expr, letters: list[Symbol]) -> bool:
    """Whether the gradients point the same way everywhere, as those of a function and of its logarithm do."""
    slopes = [(Partial(first, letter), Partial(second, letter)) for letter in letters]
    (a, b), *others = slopes
    signs = sign(a, evaluate=False), sign(b, evaluate=False)
    is_flat = compare(assumed, a + 1, a - a + 1)
    return bool(compare(assumed, *signs) and not is_flat and all(compare(assumed, a * d, b * c) for c, d in others))
