"""The posterior's density and moments, and the marginal likelihood."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from sympy import Add, Expr, Mul, Symbol

from symlik.algebra.conditions import merge_conditions
from symlik.algebra.rational import expanded, shortest, split_factors
from symlik.algebra.signs import Facts
from symlik.algebra.simplify import join_powers, simplify
from symlik.inference.bayes.kernel import combine_exponentials
from symlik.inference.bayes.prior import PriorSpecification
from symlik.inference.bayes.shrinkage import weighted_average
from symlik.inference.bayes.update import ParameterRegion, normalising_constant, propriety_conditions, update
from symlik.inference.maximum.sum_forms import means_to_sums
from symlik.laws import Distribution
from symlik.moments.partial_proof import PartialProof
from symlik.moments.recognition import recognise
from symlik.moments.standard_facts import in_brief_only, in_full_only
from symlik.proof.claims import Diverges, FreeOf, IsDensityOf, Relation
from symlik.proof.declaration import Declaration, once
from symlik.proof.named_functions import FunctionRole, named_function
from symlik.proof.nodes import Named, mentions, outermost
from symlik.proof.steps import Chain, Outcome, Proof, Step, Undecided, closed, definition, phrase, row, say, signpost


def improper_posterior_proof(model: Declaration, source: PriorSpecification, kind: str) -> Proof | None:
    found = normalising_constant(model, source)
    if found.value is not None:
        return None
    state = update(model, source)
    claim = Diverges(state.region.node(state.kernel.formula))
    return Proof(
        model,
        kind,
        state.lemma.quantity,
        Outcome.NONEXISTENT,
        phrase("bayes.improper"),
        claim,
        conditions=propriety_conditions(model, source),
        steps=(signpost("bayes.normalise"), *found.steps),
        uses=(state.lemma,),
    )


def posterior_facts(model: Declaration, source: PriorSpecification) -> Facts:
    return update(model, source).region.facts.assuming(*propriety_conditions(model, source))


def expand_kernel_names(model: Declaration, source: PriorSpecification, value: Expr) -> Expr:
    """Replace the kernel's named coefficients by their formulas in the data."""
    names = {name: name.body for name in update(model, source).kernel.names}
    if not any(node in names for node in outermost(value, Named)):
        return value
    spelled, facts = value.xreplace(names), posterior_facts(model, source)
    lowest = simplify(means_to_sums(model, spelled), facts)
    opened = Mul(*(shortest(factor, expanded(factor)) if factor.is_Add else factor for factor in Mul.make_args(lowest)))
    return shortest(facts.orient_signs(opened), spelled)


def _normalise(kernel: Expr, whole: Expr, facts: Facts, moving: list[Symbol]) -> Expr:
    """Divide the kernel by its integral, simplifying the constant factor only."""
    constant, rest = split_factors(kernel, lambda factor: mentions(factor, moving))
    return (1 / whole if constant == 1 else simplify(constant / whole, facts)) * rest


def _law_of_kernel(kernel: Expr, parameter: Symbol, region: ParameterRegion, facts: Facts) -> Distribution | None:
    """A short list of values is best shown as it is."""
    span = region.spans[parameter]
    return recognise(kernel, parameter, span, facts) if span.values is None else None


@once
def posterior_law(model: Declaration, source: PriorSpecification) -> Distribution | None:
    """The named law of the only parameter, if the posterior is proper and has one."""
    if len(model.params) > 1:
        return None
    state, (parameter,) = update(model, source), model.params
    return _law_of_kernel(state.kernel.formula, parameter, state.region, posterior_facts(model, source))


def _read_off(
    model: Declaration, source: PriorSpecification, target: Expr, key: str, moment: Relation, steps: tuple[Step, ...]
) -> tuple[Step, ...]:
    """Cite the named posterior's mean or variance in place of the steps that derive it."""
    if key == "law.mean_of" and target.is_Pow and target.exp == 2 and target not in model.params:
        key, target = "law.second_moment_of", target.base
    if target not in model.params or (law := posterior_law(model, source)) is None:
        return steps
    named = IsDensityOf(density(model, source).value, target, law)
    return (
        *in_full_only(steps),
        *in_brief_only(row(key, moment, named, law=law).assuming(*update(model, source).edges)),
    )


def _written_out(model: Declaration, source: PriorSpecification, value: Expr) -> Chain:
    return Chain(value).then("bayes.write_out", expand_kernel_names(model, source, value))


@once
def density(model: Declaration, source: PriorSpecification, parameter: Symbol | None = None) -> Proof:
    """The joint posterior density, or the marginal one of a parameter."""
    if refusal := improper_posterior_proof(model, source, "posterior_density"):
        return refusal
    state, whole, facts = update(model, source), normalising_constant(model, source), posterior_facts(model, source)
    if parameter is None:
        value = _normalise(state.kernel.formula, whole.value, facts, list(model.params))
        steps: tuple[Step, ...] = (
            signpost("bayes.normalise"),
            *whole.steps,
            say("bayes.divide", Relation(state.lemma.quantity, "=", value)),
        )
        conditions = (*state.edges, *propriety_conditions(model, source))
        statement = phrase("bayes.density")
        if law := posterior_law(model, source):
            (only,) = model.params
            named = say("bayes.known_kernel", IsDensityOf(value, only, law), law=law)
            steps = (*in_full_only(steps), *in_brief_only(named))
            statement = phrase("bayes.named_density", parameter=only, law=law)
        return closed(
            model, "posterior_density", state.lemma.quantity, value, statement,
            conditions=tuple(dict.fromkeys(conditions)), steps=steps, uses=(state.lemma,),
        )  # fmt: skip
    joint = density(model, source)
    found = state.region.integral(state.kernel.formula, [parameter], propriety_conditions(model, source))
    if found.value is None:
        raise Undecided("bayes.no_region")
    quantity = named_function(
        FunctionRole.POSTERIOR, state.region.node(_named_density(model, source), [parameter]), parameter
    )
    others = tuple(p for p in model.params if p != parameter)
    own = (c for c in joint.conditions if not mentions(c.left - c.right, others))
    value = _normalise(found.value, whole.value, facts, [parameter])
    steps = (
        signpost("bayes.integrate_out", others=others),
        *found.steps,
        say("bayes.divide", Relation(quantity, "=", value)),
    )
    statement = phrase("bayes.density_of", parameter=parameter)
    if law := _law_of_kernel(found.value, parameter, state.region, facts.assuming(*found.conditions)):
        steps += (say("bayes.known_density", IsDensityOf(value, parameter, law), law=law),)
        statement = phrase("bayes.named_density_of", parameter=parameter, law=law)
    return closed(
        model, "posterior_density", quantity, value, statement,
        conditions=(*own, *found.conditions), steps=steps, uses=(joint,),
    )  # fmt: skip


def _named_density(model: Declaration, source: PriorSpecification) -> Expr:
    """The posterior density by name, standing for the formula that has been proved."""
    return named_function(FunctionRole.POSTERIOR, density(model, source).value, *model.params)


def _absolutely_convergent_integral(
    region: ParameterRegion, target: Expr, kernel: Expr, given: tuple[Relation, ...]
) -> PartialProof:
    """The integral of the target times the kernel. An inner integral can cancel to 0 although there is no mean."""
    weighted = join_powers(target, kernel)
    if len(region.spans) == 1 or region.facts.sign(target).one_sided:
        return region.integral(weighted, given=given)
    others = [p for p in region.spans if not mentions(target, [p])]
    last = region.with_first(others)
    if list(last.spans)[:-1] == others:
        with suppress(Undecided):
            return last.integral(weighted, given=given)
    square = region.integral(join_powers(target**2, kernel), given=given)
    if square.value is None:
        raise Undecided("bayes.not_absolutely", target=target)
    found = region.integral(weighted, given=given)
    return found._replace(conditions=(*found.conditions, *square.conditions))


@once
def mean(model: Declaration, source: PriorSpecification, target: Expr) -> Proof:
    if refusal := improper_posterior_proof(model, source, "posterior_mean"):
        return refusal
    state, whole, given = (
        update(model, source),
        normalising_constant(model, source),
        propriety_conditions(model, source),
    )
    region, kernel = state.region, state.kernel.formula
    weighted = join_powers(target, kernel)
    quantity = named_function(FunctionRole.POSTERIOR_MEAN, region.node(target * _named_density(model, source)), target)
    found = _absolutely_convergent_integral(region, target, kernel, given)
    conditions = merge_conditions((*given, *found.conditions), region.facts)
    opening = say("bayes.weighted", Relation(weighted / kernel, "=", target), target=target)
    steps, uses = (opening, *found.steps), (density(model, source),)
    if found.value is None:
        statement = phrase("bayes.no_mean", target=target)
        claim = Diverges(region.node(weighted))
        return Proof(
            model, "posterior_mean", quantity, Outcome.INFINITE, statement, claim, None, conditions, steps, uses
        )
    chain = Chain(quantity).then("bayes.ratio", region.node(weighted) / region.node(kernel))
    chain.then("bayes.insert_integrals", simplify(found.value / whole.value, region.facts.assuming(*conditions)))
    steps += (signpost("bayes.so"), *chain.steps)
    if target not in model.params or not posterior_law(model, source):
        direct = Chain(quantity)
        region.integrate_in_rows(direct, "bayes.against_density", weighted / whole.value, conditions)
        if direct.steps:
            steps = (*in_full_only(steps), *in_brief_only(*direct.then("integral.simplify", chain.last).steps))
    steps = _read_off(model, source, target, "law.mean_of", Relation(quantity, "=", chain.last), steps)
    chain = _written_out(model, source, chain.last)
    steps += tuple(chain.steps)
    statement = phrase("bayes.mean", target=target)
    return closed(
        model, "posterior_mean", quantity, chain.last, statement, conditions=conditions, steps=steps, uses=uses,
        remarks=weighted_average(model, source, target, quantity, chain.last, conditions),
    )  # fmt: skip


def in_kernel_names(proof: Proof) -> Expr:
    """A moment's value before the kernel's names were written out."""
    last = proof.steps[-1]
    return last.claim.left if last.reason.key == "bayes.write_out" else proof.value  # type: ignore[union-attr]


@once
def variance(model: Declaration, source: PriorSpecification, target: Expr) -> Proof:
    if refusal := improper_posterior_proof(model, source, "posterior_variance"):
        return refusal
    first = mean(model, source, target)
    second = first if first.value is None else mean(model, source, target**2)
    if second.value is None:
        statement = phrase("bayes.no_variance", target=target)
        uses = second.uses if second is first else (first,)
        return replace(second, kind="posterior_variance", statement=statement, uses=uses)
    region = update(model, source).region
    quantity = named_function(
        FunctionRole.POSTERIOR_VARIANCE,
        region.node((target - first.value) ** 2 * _named_density(model, source)),
        target,
    )
    conditions = merge_conditions((*first.conditions, *second.conditions), region.facts)
    chain = Chain(quantity).then("bayes.by_moments", Add(second.quantity, -(first.quantity**2)))
    chain.then("bayes.insert_moments", in_kernel_names(second) - in_kernel_names(first) ** 2)
    chain.then("integral.simplify", simplify(chain.last, region.facts.assuming(*conditions)))
    of_square = (step for step in second.steps if step.reason.key != "bayes.write_out")
    steps = (*of_square, signpost("bayes.subtract"), *chain.steps)
    steps = _read_off(model, source, target, "law.variance_of", Relation(quantity, "=", chain.last), steps)
    chain = _written_out(model, source, chain.last)
    steps += tuple(chain.steps)
    statement = phrase("bayes.variance", target=target)
    return closed(
        model, "posterior_variance", quantity, chain.last, statement, conditions=conditions, steps=steps, uses=(first,)
    )


@once
def marginal_likelihood(model: Declaration, source: PriorSpecification) -> Proof:
    """A proper prior is normalised first. An improper one is taken as it is written."""
    state, whole = update(model, source), normalising_constant(model, source)
    if refusal := improper_posterior_proof(model, source, "marginal_likelihood"):
        return replace(refusal, outcome=Outcome.INFINITE)
    before = ParameterRegion.cut_by(model, state.prior.edges).with_first(state.kernel.squared)
    weight = before.integral(state.prior.formula)
    scale = 1 if weight.value is None else weight.value
    product = state.product if scale == 1 else model.lik * state.prior.formula
    joint, prior_mass = state.region.node(product), before.node(state.prior.formula)
    quantity = named_function(FunctionRole.MARGINAL, joint if scale == 1 else joint / prior_mass)
    chain = Chain(quantity).then("large_samples.definition", quantity.body)
    chain.then("bayes.insert_integrals", state.kernel.constant * whole.value / scale)
    forms = chain.last, simplify(chain.last, posterior_facts(model, source))
    chain.then("integral.simplify", shortest(*(combine_exponentials(model, form) for form in forms)))
    if weight.value is None:
        opening = say("bayes.prior_improper", Diverges(prior_mass))
    else:
        opening = say("bayes.prior_mass", definition(quantity))
    proportional = FreeOf(state.product / state.kernel.formula, tuple(model.params))
    to_kernel = say("bayes.kernel_mass", proportional).assuming(*state.edges)
    normalising = (opening, *weight.steps)
    if weight.value == 1:
        normalising = (
            *in_full_only(normalising),
            *in_brief_only(say("bayes.prior_is_normalised", definition(quantity))),
        )
    steps = (*normalising, to_kernel, *whole.steps, signpost("bayes.so"), *chain.steps)
    statement = phrase("bayes.marginal_improper" if weight.value is None else "bayes.marginal")
    conditions = tuple(dict.fromkeys((*propriety_conditions(model, source), *weight.conditions)))
    return closed(
        model, "marginal_likelihood", quantity, chain.last, statement, conditions=conditions, steps=steps,
        uses=(state.lemma,),
    )  # fmt: skip
