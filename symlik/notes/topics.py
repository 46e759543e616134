"""What notes on a model say, topic by topic. A new topic is a function and a line in `TOPICS`.

Each function yields derivations, and derives one only when the one before has been written.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import combinations
from typing import NamedTuple

from sympy import MatrixSymbol

from symlik.derivation import Derivation
from symlik.estimator import Estimator
from symlik.inference.naming import trial_letter
from symlik.model import Model
from symlik.proof.matrices import is_matrix, shape_of
from symlik.proof.nodes import Square
from symlik.proof.steps import Outcome
from symlik.proof.unfinished import why_unfinished


class Topic(NamedTuple):
    heading: str
    """Its key in `heading.toml`."""
    derive: Callable[[Model], Iterator[Derivation]]


def _parameters(model: Model) -> list[str]:
    return [parameter.name for parameter in model.declaration.params]


def _if_unfinished(derivation: Derivation) -> Iterator[Derivation]:
    """A result that only decides what to derive is shown if it was stopped, or the notes would lack a part unsaid."""
    if why_unfinished(derivation.proof):
        yield derivation


def _estimators(model: Model) -> Iterator[Estimator]:
    """The MLEs that have a formula."""
    if model.mle().outcome is Outcome.CLOSED:
        yield from map(model.estimator, _parameters(model))


def _likelihood(model: Model) -> Iterator[Derivation]:
    yield model.likelihood()


def _log_likelihood(model: Model) -> Iterator[Derivation]:
    yield model.log_likelihood()


def _kernel(model: Model) -> Iterator[Derivation]:
    yield model.kernel()


def _score(model: Model) -> Iterator[Derivation]:
    yield from map(model.score, _parameters(model))


def _mle(model: Model) -> Iterator[Derivation]:
    yield model.mle()


def _least_squares(model: Model) -> Iterator[Derivation]:
    yield model.least_squares()


def _method_of_moments(model: Model) -> Iterator[Derivation]:
    yield model.method_of_moments()


def moments_of(estimator: Estimator) -> Iterator[Derivation]:
    """Each step is taken only where the one before gave a formula."""
    yield (expectation := estimator.expectation())
    if expectation.outcome is not Outcome.CLOSED:
        return
    yield (bias := estimator.bias())
    if (shape_of(estimator.statistic) or (1, 1))[1] != 1:  # its covariances have four indices
        return
    yield (variance := estimator.variance())
    if variance.outcome is Outcome.CLOSED and bias.proof.value not in (0, None):
        yield estimator.mse()


def consistency_of(estimator: Estimator) -> Iterator[Derivation]:
    if estimator.model.grows:
        yield estimator.consistency()


def _moments(model: Model) -> Iterator[Derivation]:
    yield from _if_unfinished(model.mle())
    for estimator in _estimators(model):
        yield from moments_of(estimator)


def _consistency(model: Model) -> Iterator[Derivation]:
    yield from _if_unfinished(model.mle())
    for estimator in _estimators(model):
        yield from consistency_of(estimator)


def _exact_laws(model: Model) -> Iterator[Derivation]:
    """With vectors, also that an estimator of a mean is independent of that of a variance."""
    yield from _if_unfinished(model.mle())
    estimators = [*_estimators(model)]
    yield from (estimator.law() for estimator in estimators)
    for first, second in combinations(estimators, 2) if "matrices" in model.declaration.structure else ():
        if (found := model.independence(first, second)).outcome is Outcome.CLOSED or why_unfinished(found.proof):
            yield found


def _information(model: Model) -> Iterator[Derivation]:
    whole = model.information()
    if whole.outcome is Outcome.CLOSED or len(_parameters(model)) == 1:
        yield whole
    else:
        yield from _if_unfinished(whole)
        entries = [model.information(parameter) for parameter in _parameters(model)]
        # One parameter is enough to show that the model is not regular, and then no entry bounds a variance.
        yield from [entry for entry in entries if entry.outcome is Outcome.IRREGULAR][:1] or entries


def _efficiency(model: Model) -> Iterator[Derivation]:
    if model.information().outcome is not Outcome.CLOSED:
        yield from _if_unfinished(model.information())
        return
    yield from map(model.cramer_rao, _parameters(model))
    yield from _if_unfinished(model.mle())
    for estimator in _estimators(model):
        yield from _if_unfinished(estimator.bias())
        if estimator.bias().proof.value == 0:
            yield from _if_unfinished(estimator.variance())
            if estimator.variance().outcome is Outcome.CLOSED:
                yield estimator.efficiency()


def _sufficiency(model: Model) -> Iterator[Derivation]:
    yield model.sufficient()
    if model.sufficient().outcome is Outcome.CLOSED and not model.declaration.support_parameters:
        yield model.exponential_family()


def _best_unbiased(model: Model) -> Iterator[Derivation]:
    yield model.minimal_sufficient()
    if model.sufficient().outcome is not Outcome.CLOSED:
        return
    yield model.complete()
    if model.complete().proof.value:
        yield from (model.umvue(parameter).derivation for parameter in _parameters(model))


def _score_law(model: Model) -> Iterator[Derivation]:
    for parameter in _parameters(model):
        yield model.score_mean(parameter)
        if model.score_mean(parameter).outcome is Outcome.CLOSED:
            yield model.score_variance(parameter)
            yield model.score_law(parameter)


def _limit_law(model: Model) -> Iterator[Derivation]:
    yield model.limit_law()


def _relative_efficiency(model: Model) -> Iterator[Derivation]:
    for parameter in _parameters(model):
        yield (moments := model.method_of_moments(parameter))
        if moments.outcome is Outcome.CLOSED:
            estimator, best = model.estimator(moments), model.estimator(parameter)
            yield estimator.limit_law()
            if estimator.limit_law().outcome is best.limit_law().outcome is Outcome.CLOSED:
                yield estimator.relative_efficiency(best)


def _intervals(model: Model) -> Iterator[Derivation]:
    for parameter in _parameters(model):
        yield model.wald_interval(parameter)
        if model.limit_law(parameter).outcome is Outcome.CLOSED:
            yield model.profile_interval(parameter)


def _tests(model: Model) -> Iterator[Derivation]:
    """One-sided for a single parameter, where a test may be uniformly most powerful, and else two-sided."""
    declared = model.declaration
    for parameter in declared.params:
        value = trial_letter(declared, parameter) ** (1 + isinstance(parameter, Square))
        written = declared.originals[parameter]
        if is_matrix(parameter):
            null = model.test({written: MatrixSymbol(value.name, *written.shape)})
        else:
            null = model.test(written <= value if len(declared.params) == 1 else {written: value})
        level = declared.unused("alpha", "gamma", "epsilon")
        yield (region := null.region(level))
        if region.outcome is Outcome.CLOSED:
            yield null.power(level)


def _exact_intervals(model: Model) -> Iterator[Derivation]:
    level = 1 - model.declaration.unused("alpha", "gamma", "epsilon")
    for parameter in _parameters(model):
        yield model.exact_interval(parameter, level)


def _em(model: Model) -> Iterator[Derivation]:
    """The MLE comes last, and only if there is more to say of it than that it solves the likelihood equations."""
    em = model.em()
    yield em.update()
    if em.update().outcome is not Outcome.UNDECIDED:
        yield em.ascent()
    if model.mle().outcome in (Outcome.CLOSED, Outcome.NONEXISTENT, Outcome.NOT_UNIQUE):
        yield model.mle()


TOPICS: dict[str, Topic] = {
    "likelihood": Topic("likelihood", _likelihood),
    "log_likelihood": Topic("likelihood", _log_likelihood),
    "kernel": Topic("likelihood", _kernel),
    "score": Topic("likelihood", _score),
    "mle": Topic("mle", _mle),
    "em": Topic("em", _em),
    "least_squares": Topic("other_estimators", _least_squares),
    "method_of_moments": Topic("other_estimators", _method_of_moments),
    "moments": Topic("properties", _moments),
    "consistency": Topic("properties", _consistency),
    "exact_laws": Topic("exact_laws", _exact_laws),
    "information": Topic("information", _information),
    "efficiency": Topic("information", _efficiency),
    "sufficiency": Topic("sufficiency", _sufficiency),
    "tests": Topic("tests", _tests),
    "exact_intervals": Topic("exact_intervals", _exact_intervals),
    "best_unbiased": Topic("sufficiency", _best_unbiased),
    "score_law": Topic("large_samples", _score_law),
    "limit_law": Topic("large_samples", _limit_law),
    "relative_efficiency": Topic("large_samples", _relative_efficiency),
    "intervals": Topic("large_samples", _intervals),
}

USUAL = ("likelihood", "log_likelihood", "score", "mle", "moments", "consistency", "information", "efficiency")
USUAL_WITH_CENSORING = ("likelihood", "log_likelihood", "score", "mle", "consistency", "information")
USUAL_WITH_LATENT = ("log_likelihood", "em")
