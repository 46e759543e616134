"""Recognise a density, or a kernel, as a law of the table.

The support and the kinds of term screen the families. Each that is left proposes arguments, which count only if they
are proved to lie in their sets and its density at them is proved proportional to the given one.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from sympy import Expr, S, Symbol

from symlik.algebra.rational import length
from symlik.algebra.signs import Facts, eval_indicators, facts_of
from symlik.algebra.simplify import is_undefined, simplify, simplify_argument
from symlik.laws import FAMILIES, Distribution
from symlik.laws.kernel import Kernel, KernelForm, NoMatch
from symlik.laws.table import KERNEL_FORMS
from symlik.moments.kernels import kernel_of, same_kernel
from symlik.proof.declaration import Declaration, once
from symlik.proof.domain import Domain, domain_of, support_of
from symlik.proof.matrices import is_matrix
from symlik.proof.nodes import at_observation, is_inside_aggregate
from symlik.proof.steps import Undecided


@once
def observation_law(model: Declaration) -> Distribution | None:
    """The law of the one observed variable. Its arguments may hold covariates and the previous observation."""
    return _law_of_density(model, model.density)


def stated_law(model: Declaration) -> Distribution | None:
    """The same, with the author's names for quantities in its arguments."""
    law = observation_law(model)
    return law if law is None or model.written is None else _law_of_density(model, model.written) or law


def _law_of_density(model: Declaration, density: Expr) -> Distribution | None:
    if len(model.support) != 1 or model.has_atoms or any(map(is_matrix, model.support)):
        return None
    ((x, support),) = model.support.items()
    if support.values == (0, 1):
        chance = eval_indicators(at_observation(density, {x: S.One}))
        return None if is_undefined(chance) else FAMILIES["Bernoulli"](chance)
    return recognise(density, x, support, facts_of(model))


def recognise(kernel: Expr, variable: Symbol, support: Domain, facts: Facts) -> Distribution | None:
    """The law whose density is proportional to the kernel on the support; of several, the shortest to write."""
    if support.discrete and not support.integer:
        return None
    if variable not in facts.model.varying and is_inside_aggregate(variable, kernel):
        return None
    forms = {n: form for n, form in KERNEL_FORMS.items() if form.may_hold(support.discrete, support.low, support.high)}
    with suppress(NoMatch, Undecided):
        if support.values == (0, 1):
            failure, success = (at_observation(kernel, {variable: S(k)}) for k in (0, 1))
            chance = simplify(success / (failure + success), facts)
            return None if is_undefined(chance) else FAMILIES["Bernoulli"](chance)
        if forms:
            return next(_confirmed(kernel_of(kernel, variable, support, facts), forms, variable, facts), None)
    return None


def _confirmed(kernel: Kernel, forms: dict[str, KernelForm], x: Symbol, facts: Facts) -> Iterator[Distribution]:
    """The shortest first."""
    for name, arguments in sorted(_proposed(kernel, forms, facts), key=lambda pair: sum(map(length, pair[1]))):
        with suppress(NoMatch, Undecided):
            law = FAMILIES[name](*arguments)
            if is_proper(law, facts) and same_kernel(
                kernel, kernel_of(law.kernel(x), x, support_of(law), facts), facts
            ):
                yield law


def _proposed(kernel: Kernel, forms: dict[str, KernelForm], facts: Facts) -> Iterator[tuple[str, list[Expr]]]:
    kinds = {kind for kind, _ in kernel.terms}
    for name, form in forms.items():
        if not kinds <= set(form.kinds.split()):
            continue
        with suppress(NoMatch, Undecided):
            proposed = [S(argument) for argument in form.arguments(kernel)]
            # No law has only zeros for arguments, and building its entry to find that out takes milliseconds.
            if not any(map(is_undefined, proposed)) and any(argument != 0 for argument in proposed):
                yield name, [simplify_argument(argument, facts) for argument in proposed]


def is_proper(law: Distribution, facts: Facts) -> bool:
    """Whether each argument is proved to lie in its set."""
    for values, argument in zip(law.family.parameters.values(), law.arguments, strict=True):
        if values is S.Naturals and law.name == "binomial":
            values = S.Naturals0  # a count that is split in two may be 0, and no trials still have a law
        # A set with symbols is that of an end of a support, which is not empty.
        if is_undefined(argument) or not (
            values.free_symbols or facts.contains(domain_of(values, law.name, S), argument)
        ):
            return False
    return True
