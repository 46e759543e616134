"""The posterior under a prior that is a product over a family: a Dirichlet law on a simplex, or one law to a group."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from sympy import Add, Expr, Mul, Product, S, Sum, Symbol, gamma, log, sqrt

from symlik.algebra.family_sums import (
    free_label,
    index_sum,
    join_sums,
    nested_sum,
    normalise_sums,
    partial_derivative,
    same_index,
    simplify_families,
    without_primes,
)
from symlik.algebra.group_sample import GroupSample, common_weight
from symlik.algebra.logs import split_powers
from symlik.algebra.rational import coefficients, expanded, factorise, shortest, split_factors
from symlik.algebra.signs import facts_of
from symlik.algebra.smoothness import is_smooth_in
from symlik.inference.bayes import laws, posterior
from symlik.inference.bayes.prior import Prior, PriorSpecification
from symlik.inference.bayes.probabilities import interval_of_law
from symlik.inference.distributions.exact_law import ExactLaw
from symlik.inference.families.information import diagonal_information
from symlik.inference.families.likelihood import exp_of_sum, likelihood, log_likelihood, log_of_product
from symlik.inference.families.objective import maximise_over_families, named_objective, split_objective, typical_term
from symlik.laws import FAMILIES, Distribution
from symlik.moments.family_observation import class_labels, density_by_label
from symlik.moments.partial_proof import ProofBuilder, as_proof
from symlik.proof.claims import AllOf, FreeOf, IsDensityOf, Relation
from symlik.proof.declaration import Declaration, once
from symlik.proof.derived_models import base_model, copy_model, with_known
from symlik.proof.domain import REALS, support_of
from symlik.proof.families import FamilyLetter, Member
from symlik.proof.family_formulas import (
    FamilyIntegral,
    estimate_of,
    has_member_per_observation,
    index_limits,
    is_count,
    is_simplex,
    named_member,
    over_range,
    parameter_key,
    primed,
    reindexed,
    typical_member,
    unbound_symbols,
    with_members,
)
from symlik.proof.named_functions import FunctionRole, named_function
from symlik.proof.nodes import Named, expand_names, mentions
from symlik.proof.steps import Outcome, Proof, Undecided, cite, definition, phrase, say


class MemberPosterior(NamedTuple):
    """Each formula is in the declared indices. Different groups, and different rows of a simplex, are independent."""

    member: Expr
    """Or a scalar parameter that is independent of the families."""
    density: Expr
    """That of the member, or of its row on a simplex."""
    law: Distribution | None
    """That of the member alone."""
    moment: Callable[[ProofBuilder, str], Expr]
    """Gives the "mean" or the "variance", and cites what proves it."""
    lemma: Proof
    shape: Expr | None = None
    """Of a Dirichlet law."""

    @property
    def claim(self) -> Relation:
        return Relation(self.lemma.quantity, "=", self.density)


def _indices(member: Expr) -> tuple[Symbol, ...]:
    return tuple(member.indices) if isinstance(member, Member) else ()


def _limits(model: Declaration, member: Expr) -> list[tuple[Symbol, Expr, Expr]]:
    return [index_limits(model, k) for k in reversed(_indices(member))]


@once
def _prior(model: Declaration, source: PriorSpecification) -> Expr:
    if isinstance(source, Prior):
        if source.edges or not facts_of(model).nonnegative(source.formula):
            raise Undecided("bayes.prior_sign", prior=source.formula)
        return source.formula
    # With a diagonal information, Jeffreys's prior is the product of the roots of its entries.
    (member, entry), *others = diagonal_information(base_model(model)).items()
    own = split_factors(factorise(entry), model.depends_on_parameters)[1]
    if (
        others
        or model.previous
        or not isinstance(member, Member)
        or (is_simplex(model, member.letter) and own != 1 / member)
    ):
        raise Undecided("families.no_posterior")
    return over_range(Product, split_powers(sqrt(own), facts_of(model)), _limits(model, member))


def _product(model: Declaration, source: PriorSpecification) -> Expr:
    return model.lik * named_function(FunctionRole.PRIOR, _prior(model, source), *model.params)


@once
def _posteriors(model: Declaration, source: PriorSpecification) -> dict[Symbol, MemberPosterior]:
    if any(has_member_per_observation(model, p) for p in model.params):
        raise Undecided("families.no_posterior")
    log_prior = normalise_sums(model, log_of_product(model, _prior(model, source)))
    return {p: _posterior_of(model, source, p, log_prior) for p in model.params}


def _posterior_of(model: Declaration, source: PriorSpecification, letter: Symbol, log_prior: Expr) -> MemberPosterior:
    member, wholes = typical_member(model, letter), (log_likelihood(base_model(model)).value, log_prior)
    parts = [split_objective(whole, [letter])[1] for whole in wholes]
    terms = [typical_term(model, part, letter) if part != 0 and member != letter else part for part in parts]
    if None in terms or mentions(Add(*terms), model.params.keys() - {letter}) or model.support_parameters - {letter}:
        raise Undecided("families.no_posterior")
    if member == letter:
        return _of_scalar(model, source, letter, parts[1])
    if is_simplex(model, letter):
        return _dirichlet(model, source, member, Add(*terms))
    return _of_each_group(model, source, member, *terms)


def _conditional(model: Declaration, source: PriorSpecification, member: Expr, weight: Expr = S.One) -> Expr:
    """The integral of the likelihood times the prior over the member, or its row, with the others held."""
    return FamilyIntegral(weight * _product(model, source), member)


def _dirichlet(model: Declaration, source: PriorSpecification, member: Member, term: Expr) -> MemberPosterior:
    power, (last, *rows), work = expanded(term / log(member)), _limits(model, member), ProofBuilder(model)
    if model.depends_on_parameters(power):
        raise Undecided("families.no_posterior")
    shape = named_member(free_label(model, "a", "b", "c"), power + 1, member.indices)
    whole, kernel = over_range(Sum, shape, [last]), over_range(Product, member ** (shape - 1), [last])
    density = gamma(whole) * kernel / over_range(Product, gamma(shape), [last])
    product, prior = _product(model, source), _prior(model, source)
    name = named_function(
        FunctionRole.POSTERIOR, product / _conditional(model, source, member), member if rows else member.letter
    )
    work.uses.append(likelihood(base_model(model)))
    # `at` excuses an empty class that is not asked about, so a bare count here goes under the shape's name.
    work.conditions += facts_of(model).unproved(
        [Relation(shape if is_count(model, shape.body) else shape.body, ">", S.Zero)]
    )
    gathers = FreeOf(product / over_range(Product, kernel, rows), (member.letter,))
    claim, given = Relation(name, "=", density), Relation(product / model.lik, "=", prior)
    work.add(
        cite(
            "families.bayes",
            gathers,
            theorem="bayes.theorem_bayes",
            hypotheses=[given],
            kernel=over_range(Product, kernel, rows),
            family=member.letter,
        ),
        cite(
            "families.dirichlet_kernel",
            claim,
            theorem="families.theorem_dirichlet",
            hypotheses=[Relation(shape, ">", S.Zero)],
        ),
    )
    key = "families.dirichlet_rows" if rows else "families.dirichlet"
    statement = phrase(key, prior=given, family=member.letter, shape=definition(shape))
    size = simplify_families(model, index_sum(model, shape.body, [last]))
    law = FAMILIES["beta"](shape.body, size - shape.body)

    def moment(work: ProofBuilder, kind: str) -> Expr:
        return shape.body / size if kind == "mean" else shape.body * (size - shape.body) / (size**2 * (size + 1))

    lemma = work.lemma(name, statement, claim)
    if len(model.params) == 1 and not rows:
        lemma = replace(lemma, kind="posterior_density", value=density)
    return MemberPosterior(member, density, law, moment, lemma, shape.body)


def _of_each_group(
    model: Declaration, source: PriorSpecification, member: Member, data: Expr, prior: Expr
) -> MemberPosterior:
    group = GroupSample(model, common_weight(model, data, member.indices), member.indices)
    if not group.selectors:
        raise Undecided("families.no_posterior")
    own = Prior(group.to_scalars(exp_of_sum(model, prior)))
    return _by_scalar_rules(source, member, group, group.sampling_model(own.formula, unknown=member), own)


def _of_scalar(model: Declaration, source: PriorSpecification, parameter: Symbol, prior: Expr) -> MemberPosterior:
    """From the law of the variables that no family bears on, given the others."""
    families = [s for s in model.domains if isinstance(s, FamilyLetter)]
    density, rest = split_factors(model.density, lambda factor: mentions(factor, families))
    given = model.observed_in(rest)
    is_tied = any(mentions(end, model.params) for domain in model.params.values() for end in (domain.low, domain.high))
    if model.previous or is_tied or mentions(rest, [parameter]) or len(given) == len(model.support):
        raise Undecided("families.no_posterior")
    whole = GroupSample(model, S.One, ())
    own = Prior(whole.to_scalars(exp_of_sum(model, prior)))
    sample = whole.declaration(whole.to_scalars(density), [parameter], own.formula)
    support = {x: domain for x, domain in sample.support.items() if x not in given}
    covariates = sample.covariates | {x: sample.support[x] for x in given if mentions(density, [x])}
    return _by_scalar_rules(source, parameter, whole, copy_model(sample, support=support, covariates=covariates), own)


def _by_scalar_rules(
    source: PriorSpecification, member: Expr, group: GroupSample, sample: Declaration, own: Prior
) -> MemberPosterior:
    work = ProofBuilder(model := group.model)
    occupied = [Relation(group.size, ">", S.Zero)] if group.selectors else []

    def cited(work: ProofBuilder, lemma: Proof) -> Expr:
        if lemma.value is None:
            raise Undecided("families.no_posterior")
        work.uses.append(lemma)
        work.conditions += [
            *occupied,
            *(c.mapped(expand_names).mapped(group.from_scalars) for c in laws.conditions_on_data(lemma)),
        ]
        return group.from_scalars(expand_names(lemma.value))

    lemma, product = posterior.density(sample, own), _product(model, source)
    if laws.conditions_on_data(lemma) != lemma.conditions:
        raise Undecided("families.no_posterior")
    density, named = cited(work, lemma), posterior.posterior_law(sample, own)
    name = named_function(FunctionRole.POSTERIOR, product / _conditional(model, source, member), member)
    claim = Relation(name, "=", density)
    if occupied:
        work.add(say("families.one_group_posterior", claim, *occupied, size=group.size, lemma=lemma))
    else:
        work.add(say("families.own_factor", claim, parameter=member, lemma=lemma))
    statement = phrase("families.independent_members" if occupied else "families.independent_scalar", parameter=member)
    law = named and Distribution(
        named.family, tuple(group.from_scalars(expand_names(part)) for part in named.arguments)
    )

    def moment(work: ProofBuilder, kind: str) -> Expr:
        return cited(work, getattr(posterior, kind)(sample, own, group.to_scalars(member)))

    return MemberPosterior(member, density, law, moment, work.lemma(name, statement, claim))


def _builder(model: Declaration, source: PriorSpecification, target: Expr | None = None) -> ProofBuilder:
    """The whole posterior must be proper, whatever the question is about."""
    work = ProofBuilder(model)
    for letter, found in _posteriors(model, source).items():
        work.conditions += found.lemma.conditions
        work.uses += [found.lemma] if target is None or mentions(target, [letter]) else []
    return work


def _at(found: MemberPosterior, formula: Expr, member: Expr) -> Expr:
    return with_members(member, {found.member: formula})


@once
def density(model: Declaration, source: PriorSpecification, parameter: Expr | None = None) -> Proof:
    found = _posteriors(model, source)
    if parameter is not None and parameter != typical_member(model, parameter_key(parameter)):
        raise Undecided("families.no_posterior")
    parts = list(found.values()) if parameter is None else [found[parameter_key(parameter)]]
    work, letters = _builder(model, source, parameter), tuple(parameter_key(part.member) for part in parts)
    value = Mul(
        *(over_range(Product, part.density, _limits(model, part.member)[part.shape is not None :]) for part in parts)
    )
    name = named_function(FunctionRole.POSTERIOR, value, *letters)
    if parts[0].lemma.kind == "posterior_density":
        return parts[0].lemma
    claim = FreeOf(name / _product(model, source), letters)
    work.add(say("families.multiply", claim, *(part.claim for part in parts)))
    return work.proof("posterior_density", name, phrase("families.density", display=definition(name)), claim, value)


def _posterior_mean(model: Declaration, source: PriorSpecification, target: Expr) -> Expr:
    """By its definition, as a ratio of integrals over the members that it holds."""
    members = {m for m in target.atoms(Member) if m.letter in model.params}
    members |= {p for p in model.params if not isinstance(p, FamilyLetter) and mentions(target, [p])}
    lone = len(members) == 1 and not target.has(Sum, Product)
    above = below = _product(model, source)
    above *= target
    for over in members if lone else sorted({*map(parameter_key, members)}, key=str):
        above, below = FamilyIntegral(above, over), FamilyIntegral(below, over)
    return above / below


def _covariances(
    work: ProofBuilder, source: PriorSpecification, taken: frozenset[Symbol]
) -> Iterator[tuple[Member, Member, Callable[[], Expr]]]:
    """For each family, two members with indices of their own, and what gives their covariance."""
    for found in _posteriors(work.model, source).values():
        if not isinstance(found.member, Member):
            yield found.member, found.member, partial(found.moment, work, "variance")
            continue
        first = Member(found.member.letter, *(primed(k, taken) for k in found.member.indices))
        second = Member(first.letter, *(primed(k, {*taken, *first.indices}) for k in first.indices))

        def covariance(found: MemberPosterior = found, first: Member = first, second: Member = second) -> Expr:
            *rows, same = map(same_index, first.indices, second.indices)
            if found.shape is None:
                return Mul(*rows, same, _at(found, found.moment(work, "variance"), first))
            one, other = (_at(found, found.moment(work, "mean"), member) for member in (first, second))
            return Mul(*rows, one, same - other) / (factorise(_at(found, found.shape, first) / one) + 1)

        yield first, second, covariance


def _quadratic(
    work: ProofBuilder, source: PriorSpecification, target: Expr, weight: Callable[[Member, Member], Expr]
) -> Expr:
    """The sum, over all pairs of members, of their weight times their covariance."""
    model, terms = work.model, []
    if not all(is_smooth_in(target, letter) for letter in model.params):
        raise Undecided("families.no_posterior_moment", target=target)
    for first, second, covariance in _covariances(work, source, unbound_symbols(target)):
        if (own := weight(first, second)) != 0:
            if model.depends_on_parameters(own):
                raise Undecided("families.no_posterior_moment", target=target)
            terms.append(nested_sum(model, own * covariance(), [*_limits(model, second), *_limits(model, first)]))
    return Add(*terms)


@once
def mean(model: Declaration, source: PriorSpecification, target: Expr) -> Proof:
    """Of a polynomial of degree at most 2: its value at the means, plus half its curvature times the covariances."""
    work, found = _builder(model, source, target), _posteriors(model, source)
    means = {own.member: own.moment(work, "mean") for letter, own in found.items() if mentions(target, [letter])}

    def curvature(first: Member, second: Member) -> Expr:
        return partial_derivative(model, partial_derivative(model, target, first), second) / 2

    value = normalise_sums(model, with_members(target, means)) + _quadratic(work, source, target, curvature)
    quantity = named_function(FunctionRole.POSTERIOR_MEAN, _posterior_mean(model, source, target), target)
    return _moment_proof(work, "mean", quantity, value, target)


@once
def variance(model: Declaration, source: PriorSpecification, target: Expr) -> Proof:
    work, found = _builder(model, source, target), _posteriors(model, source)

    def slopes(first: Member, second: Member) -> Expr:
        return partial_derivative(model, target, first) * partial_derivative(model, target, second)

    if isinstance(target, Member):
        value = _at(found[target.letter], found[target.letter].moment(work, "variance"), target)
    else:
        value = _quadratic(work, source, target, slopes)
    spread = _posterior_mean(model, source, target**2) - _posterior_mean(model, source, target) ** 2
    return _moment_proof(
        work, "variance", named_function(FunctionRole.POSTERIOR_VARIANCE, spread, target), value, target
    )


def _prior_size(model: Declaration, node: Sum) -> Named | None:
    """The sum of a prior's parameters alpha_1, ..., alpha_K is alpha_0."""
    member, ((k, *ends), *others) = node.function, node.limits
    if others or not isinstance(member, Member) or member.letter not in model.known or tuple(member.indices) != (k,):
        return None
    label = f"{member.letter.name}_0"
    is_free = ends[0] == 1 and label.isidentifier() and free_label(model, label) == label
    return Named(label, without_primes(model, node)) if is_free and (*ends,) == member.letter.ranges[0] else None


def _moment_proof(work: ProofBuilder, kind: str, quantity: Expr, value: Expr, target: Expr) -> Proof:
    value = without_primes(work.model, shortest(value, simplify_families(work.model, value)))
    value = value.xreplace({node: name for node in value.atoms(Sum) if (name := _prior_size(work.model, node))})
    work.add(say("families.read_off", Relation(quantity, "=", value), lemmas=tuple(dict.fromkeys(work.uses))))
    return as_proof(
        work.model, f"posterior_{kind}", quantity, work.result(value), phrase(f"bayes.{kind}", target=target)
    )


@once
def mode(model: Declaration, source: PriorSpecification, parameter: Expr) -> Proof:
    """Of the whole family's density."""
    work, found = _builder(model, source, parameter), _posteriors(model, source)[parameter_key(parameter)]
    whole = log_likelihood(base_model(model))
    objective = join_sums(whole.value + normalise_sums(model, log_of_product(model, _prior(model, source))))

    head = partial(named_objective, model, objective)
    best = maximise_over_families(model, objective, head)
    if best.outcome is not Outcome.CLOSED:
        raise Undecided("families.no_posterior")
    work.conditions += best.conditions
    constant = FreeOf(head(*model.params) - log(_product(model, source), evaluate=False), tuple(model.params))
    work.add(say("families.log_posterior", definition(head(*model.params)), constant), *best.steps)
    value = _at(found, best.values[found.member], parameter)
    name = estimate_of(parameter, value, "tilde")
    at_mode = Relation(name, "=", value)
    return work.proof(
        "posterior_mode", name, phrase("families.mode", estimator=at_mode), AllOf((best.conclusion, at_mode)), value
    )


@once
def marginal_likelihood(model: Declaration, source: PriorSpecification) -> Proof:
    """For probabilities alone, as a ratio of Dirichlet integrals."""
    work, found = _builder(model, source), _posteriors(model, source)
    prior, factors = _prior(model, source), []
    if any(own.shape is None for own in found.values()) or len(class_labels(model)) < len(model.support):
        raise Undecided("families.no_posterior")
    above, below = _product(model, source), prior
    for letter, own in found.items():
        last, *rows = _limits(model, own.member)
        start = Add(*(term for term in Add.make_args(own.shape) if not mentions(term, model.varying)))
        work.conditions += facts_of(model).unproved([Relation(start, ">", S.Zero)])
        sizes = [gamma(simplify_families(model, index_sum(model, shape, [last]))) for shape in (start, own.shape)]
        factors.append(
            over_range(
                Product, sizes[0] / sizes[1] * over_range(Product, gamma(own.shape) / gamma(start), [last]), rows
            )
        )
        above, below = FamilyIntegral(above, letter), FamilyIntegral(below, letter)
    if not all(isinstance(factor, Member) for factor in Mul.make_args(density_by_label(model))):
        raise Undecided("families.no_posterior")
    quantity = named_function(FunctionRole.MARGINAL, above / below)
    claim = Relation(quantity, "=", Mul(*factors))
    work.add(
        cite(
            "families.marginal",
            claim,
            theorem="families.theorem_dirichlet",
            hypotheses=[own.claim for own in found.values()],
        )
    )
    return work.proof("marginal_likelihood", quantity, phrase("families.marginal_statement"), claim, claim.right)


@once
def parameter_law(model: Declaration, source: PriorSpecification, parameter: Expr) -> ExactLaw:
    work, found = _builder(model, source, parameter), _posteriors(model, source)[parameter_key(parameter)]
    if found.law is None or found.law.variance is None:
        raise Undecided("families.no_posterior")
    law = Distribution(found.law.family, tuple(_at(found, part, parameter) for part in found.law.arguments))
    t = model.point_letter
    work.conditions += facts_of(model).unproved(
        Relation(high, ">", low) for low, high in (parameter.letter.ranges[-1:] if found.shape is not None else ())
    )
    claim = IsDensityOf(law.density(t), t, law)
    moments = [Relation(_posterior_mean(model, source, parameter), "=", law.mean)]
    moments.append(Relation(_posterior_mean(model, source, parameter**2), "=", S(law.variance) + S(law.mean) ** 2))
    key, theorem = (
        ("beta", "families.theorem_dirichlet") if found.shape is not None else ("named", "bayes.theorem_bayes")
    )
    work.add(
        cite(f"families.member_{key}", claim, theorem=theorem, hypotheses=moments, law=law, lemma=found.lemma).ranging(
            t, support_of(law)
        )
    )
    lemma = work.proof(
        "posterior_density",
        law.density(t),
        phrase("families.member_law", parameter=parameter, law=law),
        claim,
        law.density(t),
    )
    return ExactLaw(parameter, t, law.density(t), support_of(law), lemma, law)


@once
def predictive_law(model: Declaration, source: PriorSpecification) -> ExactLaw:
    """Of a further class label: each class has its posterior mean as its probability."""
    member, t = density_by_label(model), model.point_letter
    if not isinstance(member, Member) or list(member.indices) != list(model.support):
        raise Undecided("families.no_posterior")
    found, (support,) = _posteriors(model, source)[member.letter], model.support.values()
    lemma = mean(model, source, found.member)
    work, mass = ProofBuilder(model, lemma), reindexed(lemma.value, {found.member.indices[0]: t})
    claim = Relation(lemma.quantity, "=", lemma.value)
    work.add(say("families.predictive", claim, lemma=lemma))
    proof = work.proof(
        "posterior_density",
        lemma.quantity,
        phrase("families.predictive_law", index=found.member.indices[0]),
        claim,
        lemma.value,
    )
    return ExactLaw(t, t, mass, support, proof)


@once
def credible_interval(model: Declaration, source: PriorSpecification, target: Expr, level: Expr) -> Proof:
    if parameter_key(target) not in model.params:
        raise Undecided("bayes.not_monotone", target=target)
    return interval_of_law(model, parameter_law(model, source, target), target, target, 1, level)


@once
def squared_loss_target(model: Declaration, loss: Expr, action: Symbol) -> Expr:
    """The t of a loss c (t - a)^2, with c a positive number."""
    powers = coefficients(loss, [action], lambda part: mentions(part, [action]))
    if powers is None or not powers.keys() <= {(0,), (1,), (2,)} or not powers.get((2,), S.Zero).is_positive:
        raise Undecided("families.squared_loss")
    return factorise(-powers.get((1,), S.Zero) / (2 * powers[2,]))


@once
def bayes_rule(model: Declaration, source: PriorSpecification, loss: Expr, action: Symbol) -> Proof:
    target, work = squared_loss_target(model, loss, action), ProofBuilder(with_known(model, ((action, REALS, action),)))
    value = S(work.cite(lemma := mean(model, source, target)))
    is_member = isinstance(target, Member)
    rule = estimate_of(target, value, "tilde") if is_member else Named(free_label(model, "d", "T"), value)
    gap = loss - loss.xreplace({action: rule})
    regret = named_function(FunctionRole.POSTERIOR_MEAN, _posterior_mean(model, source, gap), gap)
    claim = Relation(regret, "=", factorise(expanded(loss).coeff(action, 2)) * (action - rule) ** 2)
    work.add(say("families.least_risk", claim, action=action, rule=rule, lemma=lemma))
    return work.proof("bayes_rule", rule, phrase("bayes.rule", loss=loss, rule=definition(rule)), claim, value)
