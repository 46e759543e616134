"""How far a true step shows that the text is about a model."""

from __future__ import annotations

from sympy import Integral, Sum, Tuple

from symlik.checking.document_steps import WRONG_SOLUTION
from symlik.checking.named_quantities import has_named_quantity
from symlik.checking.step_checker import StepResult
from symlik.checking.verdict import Verdict
from symlik.proof.claims import Relation
from symlik.proof.named_functions import is_named_function
from symlik.proof.nodes import Aggregate, Density, Lik, LogLik, Named, symbols_in


def confirms_the_model(outcome: StepResult) -> bool:
    """A true formula for a named quantity does, and mere algebra does not."""
    read = outcome.found.reading if isinstance(outcome.found, Verdict) and outcome.found else None
    if not isinstance(read, Relation) or _is_a_total_mass(read):
        return False
    left, right = (has_named_quantity(side) or is_named_function(side) for side in (read.left, read.right))
    return left != right


def _is_a_total_mass(read: Relation) -> bool:
    """Every density sums to 1."""
    return any(
        isinstance(side, (Integral, Sum))
        and isinstance(side.function, Density)
        and all(len(limit) == 3 and limit[1].is_number and limit[2].is_number for limit in side.limits)
        for side in (read.left, read.right)
    )


def confirms_the_likelihood(outcome: StepResult) -> bool:
    read = outcome.found.reading if isinstance(outcome.found, Verdict) else None
    return isinstance(read, Relation) and confirms_the_model(outcome) and read.left.has(Lik, LogLik)


def is_a_proportion(outcome: StepResult) -> bool:
    """Such a verdict keeps only the kernel, and not the quantity that it is said to be of."""
    return isinstance(outcome.found, Verdict) and not isinstance(outcome.found.reading, Relation)


def is_a_wrong_solution(outcome: StepResult) -> bool:
    """Whether it is refuted by the text's own equation, whichever estimator that gives."""
    return isinstance(outcome.found, Verdict) and outcome.found.reason == WRONG_SOLUTION


def holds_for_many_models(outcome: StepResult) -> bool:
    """That the mean is the parameter, or the estimate the sample mean, tells little of which model is meant."""
    verdict = outcome.found
    if not (isinstance(verdict, Verdict) and isinstance(verdict.reading, Relation)):
        return True
    formula = verdict.reading.right
    return any(
        (part.body if isinstance(part, Aggregate) else part).is_Atom for part in (formula, formula * verdict.model.n)
    )


def needs_the_model(sides: Tuple) -> bool:
    """A step between two plain formulas in the same several letters is false whatever the model."""
    left, right = map(symbols_in, sides)
    return bool(has_named_quantity(sides) or sides.has(Named, Aggregate) or left != right or len(left) < 2)
