"""Check the claimed law of a statistic in matrices: a normal one by its moments, and any other by its arguments."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from sympy import Dummy, Expr, S, Symbol, Tuple

from symlik.algebra.matrix.differentials import jacobian
from symlik.checking.assumptions import Assumptions
from symlik.checking.matrices.closed_forms import with_closed_forms
from symlik.checking.matrices.compare import compare
from symlik.checking.matrices.free_letters import free_letters, free_sets, with_free_letters
from symlik.checking.named_quantities import has_named_quantity, try_symbolic
from symlik.checking.verdict import Status, Verdict, undecided, weakest
from symlik.laws import Distribution
from symlik.laws.relatives import relative
from symlik.numeric.normal_observations import is_normal
from symlik.proof.claims import Relation
from symlik.proof.declaration import Declaration
from symlik.proof.distribution_functions import NoncentralTCdf
from symlik.proof.domain import COUNTING
from symlik.proof.matrices import (
    MatrixLetter,
    Stacked,
    Tr,
    Transposed,
    inverse,
    is_matrix,
    scalar_of,
    substitute_matrices,
    transpose,
)
from symlik.proof.nodes import Expect, Mean, Nth, Total, Var, expand_names, mentions, symbols_in
from symlik.supported_questions import require_supported

if TYPE_CHECKING:
    from symlik.inference.distributions.exact_law import ExactLaw

WRONG_DEGREES = "the degrees of freedom are wrong"
_ANOTHER_LAW = "it has another law"
WRONG_LAWS = (WRONG_DEGREES, _ANOTHER_LAW)
_CENTRAL = {"noncentral chi-squared": "chi-squared", "noncentral F": "F", "noncentral t": "t"}


def check_normal(
    model: Declaration, equal: Callable[[Expr, Expr], Verdict], statistic: Expr, mean: Expr, covariance: Expr
) -> Verdict:
    """An affine function of normal observations is normal, so its first two moments settle the claim."""
    formula = with_closed_forms(model, statistic).expr
    if not (is_normal(model) and mentions(formula, model.random) and _is_affine(model, formula)):
        return undecided(model, "symlik cannot find the exact law of this", statistic)
    moments = {"mean": (mean, Expect(statistic)), "covariance": (covariance, Var(statistic))}
    verdicts = {name: equal(*pair) for name, pair in moments.items()}
    found = weakest(verdicts.values())
    wrong = [name for name, verdict in verdicts.items() if verdict is found and verdict.counterexample]
    return replace(found, reason=f"the {wrong[0]} is wrong", expected=None) if wrong else found


def check_named_law(assumed: Assumptions, statistic: Expr, claimed: Distribution, null: Expr | None = None) -> Verdict:
    """Any other law, such as a quadratic form's. `null` is what a linear hypothesis sets to 0, if one holds."""
    model = assumed.model
    unknown = undecided(model, "symlik cannot find the exact law of this", statistic)
    formula, conditions = with_closed_forms(model, statistic)
    if has_named_quantity(formula) or not mentions(formula, model.random):
        return unknown
    law = try_symbolic(lambda: _exact_law(model, formula), 1)
    if law is None or (own := _name_and_arguments(law)) is None:
        return unknown
    forms = [_with_noncentrality(claimed), own]
    if law.named is not None and forms[0][0] != own[0]:
        forms = [(each.name, each.arguments) for each in (relative(one, "same") or one for one in (claimed, law.named))]
    (name, written), (own_name, right) = forms
    if name != own_name:
        return replace(unknown, reason=f"its exact law is {law.name}, but this may be meant as an approximation")
    wider = with_free_letters(model, Tuple(formula, *written, *([] if null is None else [null])))
    assumed = replace(assumed, model=wider).assuming(*conditions, *law.lemma.conditions)
    right = tuple(expand_names(each) for each in right)
    if null is not None:
        if (restricted := try_symbolic(lambda: _restricted(wider, null), 1)) is None:
            return unknown
        assumed = assumed.assuming(*restricted[1])
        right = tuple(substitute_matrices(each, restricted[0]) for each in right)
    verdicts = [compare(assumed, *pair) for pair in zip(written, right, strict=True)]
    found, has_degrees = weakest(verdicts), name in (*_CENTRAL, "Wishart")
    if found.status is not Status.REFUTED:
        return replace(found, reading=statistic, expected=None)
    place = next(k for k, verdict in enumerate(verdicts) if verdict.status is Status.REFUTED)
    if not {*free_letters(model, *written)} <= dict(free_sets(model, formula)).keys():
        return replace(unknown, reason="the text does not say what the letters of this law are")
    if _may_be_at_one_size(wider, written, right, place):
        return replace(unknown, reason="it is not the law at every size, but the text may have fixed the sizes")
    if name == "Wishart" and place and compare(assumed, inverse(written[-1]), right[-1]):
        return replace(unknown, reason="it holds if the law takes a precision matrix, as some authors have it")
    if name in _CENTRAL and place == len(verdicts) - 1:
        if written[-1] == 0:
            return replace(unknown, reason="its law is noncentral, but this may be meant under a hypothesis")
        if any(compare(assumed, other, right[-1]) for other in (2 * written[-1], written[-1] ** 2)):
            return replace(unknown, reason="it holds if the noncentrality is halved or rooted, as some authors have it")
    is_degrees = has_degrees and place < len(verdicts) - 1
    found = verdicts[place].with_finding("an argument is {claimed}, and should be {right}")
    reason = WRONG_DEGREES if is_degrees else _ANOTHER_LAW
    return replace(found.about(statistic), reason=reason)


def _may_be_at_one_size(model: Declaration, written: Sequence[Expr], right: Sequence[Expr], place: int) -> bool:
    """Whether the argument may be right at some value of a size that the claim lacks, as n - 2 is for n - p."""
    if is_matrix(written[place]) or is_matrix(right[place]):
        return False
    sizes = {model.n, *(s for s, domain in model.known.items() if domain == COUNTING)}
    lacking = sizes & symbols_in(right[place]) - symbols_in(Tuple(*written))
    gap = (written[place] - right[place]).xreplace({s: Dummy(positive=True) for s in lacking})
    return bool(lacking) and not gap.is_nonzero and symbols_in(written[place]) & sizes <= symbols_in(right[place])


def _exact_law(model: Declaration, formula: Expr) -> ExactLaw:
    from symlik.inference.distributions.questions import statistic_law

    require_supported(model, "law_density")
    return statistic_law(with_free_letters(model, formula), formula)


def _name_and_arguments(law: ExactLaw) -> tuple[str, tuple[Expr, ...]] | None:
    """The noncentral t is in no table, and is known by its distribution function."""
    if isinstance(law.cdf, NoncentralTCdf) and law.cdf.args[0] == law.variable:
        return "noncentral t", law.cdf.args[1:]
    return None if law.named is None else _with_noncentrality(law.named)


def _with_noncentrality(law: Distribution) -> tuple[str, tuple[Expr, ...]]:
    """A central law is the noncentral one at 0."""
    name = next((name for name, central in _CENTRAL.items() if central == law.name), None)
    return (name, (*law.arguments, S.Zero)) if name else (law.name, law.arguments)


def _restricted(model: Declaration, null: Expr) -> tuple[dict[Symbol, Expr], list[Relation]] | None:
    """The projection of a vector parameter on the solutions of `null = 0`. It runs over them all."""
    held = model.parameters_in(null)
    if len(held) != 1 or not isinstance(letter := held[0], MatrixLetter) or mentions(null, model.varying):
        return None
    slope = jacobian(model, null, letter)
    if mentions(slope, [letter]):
        return None
    gram = slope * transpose(slope) if is_matrix(null) else scalar_of(slope * transpose(slope))
    return {letter: letter - transpose(slope) * inverse(gram) * null}, [Relation(gram, ">", S.Zero)]


def _is_affine(model: Declaration, formula: Expr) -> bool:
    random = [part for part in formula.args if mentions(part, model.random)]
    if has_named_quantity(formula):
        return False
    is_linear = formula.is_Add or isinstance(formula, Total | Mean | Nth | Stacked | Tr | Transposed)
    return (not random or is_linear or (formula.is_Mul and len(random) == 1)) and all(
        _is_affine(model, part) for part in random
    )
