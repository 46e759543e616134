"""Find the exact law of a statistic: by a rule that gives it, or as a function of a part whose law a rule gives."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace

from sympy import And, Basic, Eq, Expr, Heaviside, KroneckerDelta, Not, Piecewise, S, exp, log

from symlik.algebra.logs import expand_logs
from symlik.algebra.rational import factorise
from symlik.algebra.signs import Sign, facts_of
from symlik.algebra.sums import expand_sums
from symlik.inference.distributions.events import chance_of
from symlik.inference.distributions.exact_law import ExactLaw, conclude_named, from_lemma, where_defined
from symlik.inference.distributions.observations import law_of_variable
from symlik.inference.distributions.order_statistics import (
    extreme_of_independent,
    order_statistic,
    ratio_of_ranks,
    spacing,
)
from symlik.inference.distributions.ratios import inner_parts, of_independent_pair, replace_part
from symlik.inference.distributions.sums import LawFinder, normal_combination, sum_of_terms
from symlik.inference.distributions.transformations import law_of_function
from symlik.laws import FAMILIES
from symlik.moments.partial_proof import PartialProof, ProofBuilder
from symlik.moments.statistic.aggregates import has_design, has_nested_parts, is_random, random_parts, unfold_random
from symlik.moments.statistic.laplace_transform import transform_variable
from symlik.moments.statistic.residuals import in_residuals
from symlik.moments.statistic.samples import in_joined_model, in_sample
from symlik.moments.statistic.sampling_distribution import as_function_of_sum
from symlik.proof.attempt import by_first_rule, unless_undecided
from symlik.proof.claims import Relation
from symlik.proof.declaration import Declaration, once
from symlik.proof.matrices import DetOf, Tr, has_matrices, is_matrix
from symlik.proof.nodes import (
    Indicator,
    Median,
    Named,
    Nth,
    Prod,
    Total,
    contains_node,
    expand_names,
    map_args,
    outermost,
)
from symlik.proof.steps import Undecided

Rule = Callable[[Declaration, Expr, LawFinder], ExactLaw | None]


@once
def exact_law(model: Declaration, statistic: Expr) -> ExactLaw:
    """The law at every sample size that its lemma's conditions allow. Raises `Undecided`."""
    if model.previous:
        raise Undecided("distribution.dependent")
    if not is_random(model, statistic):
        raise Undecided("distribution.constant", statistic=statistic)
    if model.varies(statistic) and random_parts(model, statistic):
        raise Undecided("statistic.loose", statistic=statistic)
    if _needs_normal_theory(model, statistic):
        from symlik.inference.normal_theory.laws import normal_theory_law

        return normal_theory_law(model, statistic)
    if (law := find_law(model, statistic)) is None:
        raise (
            Undecided("censoring.atoms") if model.has_atoms else Undecided("distribution.no_rule", statistic=statistic)
        )
    return replace(law, lemma=where_defined(law.lemma, statistic))


def _needs_normal_theory(model: Declaration, statistic: Expr) -> bool:
    """A function of one scalar observation goes by the scalar rules, whatever its parameters are."""
    if "matrices" not in model.structure:
        return False
    if any(map(is_matrix, (statistic, *model.support))):
        return True
    from symlik.moments.matrix.errors import normal_law

    in_vectors = any(is_random(model, part) for part in outermost(statistic, (Tr, DetOf)))
    return in_vectors or bool(random_parts(model, statistic) and normal_law(model))


def probability(model: Declaration, event: Basic) -> PartialProof:
    return chance_of(model, event, find_law)


def with_indicators(model: Declaration, expr: Basic) -> Expr:
    """Each step function of the data, written with `Indicator`."""
    if not is_random(model, expr):
        return expr
    if isinstance(expr, Piecewise) and not any(is_random(model, value) for value, _ in expr.args):
        last = expr.args[-1].expr if expr.args[-1].cond is S.true else S.Zero
        whole, earlier = last, S.true
        for value, where in expr.args:
            if value != last:
                whole += (value - last) * Indicator(And(earlier, where))
            earlier = And(earlier, Not(where))
        return whole
    if isinstance(expr, KroneckerDelta):
        return Indicator(Eq(*expr.args[:2]))
    if isinstance(expr, Heaviside) and (expr.args[1] in (0, 1) or not any(d.discrete for d in model.support.values())):
        return Indicator(expr.args[0] >= 0 if expr.args[1] == 1 else expr.args[0] > 0)
    return map_args(expr, lambda part: with_indicators(model, part))


def _plain(model: Declaration, statistic: Expr) -> Expr:
    """Without names, means, step functions and products over the sample."""
    flat = with_indicators(model, unfold_random(model, statistic))
    products = [part for part in random_parts(model, flat) if isinstance(part, Prod)]
    positive = (part for part in products if facts_of(model).sign(part.body) is Sign.POSITIVE)
    return flat.xreplace({part: exp(Total(log(part.body))) for part in positive})


@once
def find_law(model: Declaration, statistic: Expr) -> ExactLaw | None:
    if model.previous:
        return None
    if _needs_normal_theory(model, statistic):
        return unless_undecided(exact_law, model, statistic)
    if (sample := model.sample_of(statistic)) is not None:
        law = find_law(sample, in_sample(sample, statistic))
        return law and replace(law, statistic=statistic, lemma=in_joined_model(model, law.lemma))
    # The residuals about a column of coefficients are known only as they are written.
    if has_matrices(statistic) and (law := unless_undecided(of_independent_pair, model, statistic, find_law)):
        return law
    if contains_node(statistic, Named) and (law := unless_undecided(_of_named_residuals, model, statistic)):
        return law
    flat = _plain(model, statistic)
    if not (model.varies(flat) or model.has_atoms) and (
        law := unless_undecided(normal_combination, model, statistic, find_law)
    ):
        return law
    if has_matrices(statistic):
        return None
    for core, g in as_functions(model, flat):
        with suppress(Undecided):
            if (source := _by_a_rule(model, core)) and (law := law_of_function(source, g, statistic)):
                return law
    return None


def _of_named_residuals(model: Declaration, statistic: Expr) -> ExactLaw | None:
    """A function of a residual sum of squares alone, which keeps its name and the lemma that its moments cite."""
    found = None if model.varies(statistic) or model.has_atoms else in_residuals(model, statistic)
    if found is None or is_random(model, found[1]):
        return None
    source = from_lemma(found[0])
    return law_of_function(source, found[1].xreplace({found[0].variable: source.variable}), statistic)


def as_functions(model: Declaration, flat: Expr) -> Iterator[tuple[Expr, Expr]]:
    """Parts of the statistic that hold all its randomness, each with the statistic as a function of it."""
    t = transform_variable(model)
    forms = [flat]
    if model.n == 2 and (sums := [part for part in random_parts(model, flat) if isinstance(part, Total | Median)]):
        pairs = {
            p: (Nth(p.body, 1) + Nth(p.body, 2)) / (1 + isinstance(p, Median))
            for p in sums
            if not random_parts(model, p.body)
        }
        forms.append(flat.xreplace(pairs))
    for form in _spellings(model, forms):
        parts = model.observed_in(form) if model.varies(form) else random_parts(model, form)
        indicators = [part for part in form.atoms(Indicator) if is_random(model, part)]
        inner = [*inner_parts(form, lambda part: is_random(model, part))]
        # A pivot is taken whole, so that its constants are not removed and then put back.
        inner = inner if has_nested_parts(model, form) else inner[::-1]
        for core in dict.fromkeys(
            [*(indicators if len(indicators) == 1 else ()), *(parts if len(parts) == 1 else ()), *inner]
        ):
            if not is_random(model, g := replace_part(form, core, t)):
                yield core, g


def _spellings(model: Declaration, forms: list[Expr]) -> Iterator[Expr]:
    yield from forms
    flat = forms[0]
    with suppress(Undecided):
        if not model.varies(flat) and (found := as_function_of_sum(model, flat)) and found[1] != flat:
            yield found[1]
        if (lowest := factorise(expand_sums(model, expand_logs(expand_names(flat), facts_of(model))))) != flat:
            yield lowest


@once
def _by_a_rule(model: Declaration, statistic: Expr) -> ExactLaw | None:
    if model.has_atoms:
        # The other rules take the law for a density. A count of events needs only their probability.
        counts = isinstance(statistic, Total) and isinstance(statistic.body, Indicator)
        return by_first_rule((sum_of_terms if counts else _of_indicator,), model, statistic, find_law)
    if statistic in model.support:
        return law_of_variable(model, statistic)
    return by_first_rule(_ACROSS_SAMPLES if model.samples else _RULES, model, statistic, find_law)


def _of_indicator(model: Declaration, statistic: Expr, find: LawFinder) -> ExactLaw | None:
    if not isinstance(statistic, Indicator):
        return None
    work = ProofBuilder(model)
    chance = work.take(probability(model, statistic.body))
    return conclude_named(work, "distribution.hence", statistic, FAMILIES["Bernoulli"](chance))


def _of_named_observation(model: Declaration, statistic: Expr, find: LawFinder) -> ExactLaw | None:
    """One observation has the law of any other."""
    if not isinstance(statistic, Nth) or not model.identical or random_parts(model, statistic.body):
        return None
    if has_design(model, statistic.body) or (law := find(model, statistic.body)) is None:
        return None
    place = statistic.args[1]
    present = facts_of(model).unproved([Relation(model.n, ">=", place), Relation(place, ">=", S.One)])
    if (same := law_of_function(law, law.variable, statistic)) is None or not present:
        return same
    return replace(same, lemma=replace(same.lemma, conditions=(*same.lemma.conditions, *present)))


_ACROSS_SAMPLES: tuple[Rule, ...] = (_of_indicator, normal_combination, extreme_of_independent, of_independent_pair)
_RULES: tuple[Rule, ...] = (
    _of_indicator,
    _of_named_observation,
    normal_combination,
    sum_of_terms,
    order_statistic,
    spacing,
    ratio_of_ranks,
    of_independent_pair,
)
