"""The likelihood-ratio, score and Wald statistics in a model with families, with their degrees of freedom."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import partial

from sympy import Add, Basic, Expr, S, Sum, log

from symlik.algebra.conditions import as_inequality
from symlik.algebra.family_sums import (
    count_of,
    free_label,
    index_sum,
    normalise_sums,
    simplify_families,
    simplify_through_names,
)
from symlik.algebra.rational import factorise, is_zero, shortest, split_factors
from symlik.algebra.signs import facts_of, interior
from symlik.inference.families.information import (
    diagonal_information,
    information,
    inside_sets,
    inverse_form,
    variance_bound,
)
from symlik.inference.families.likelihood import log_likelihood, require_smooth, score
from symlik.inference.families.maximum import joint_mle
from symlik.inference.families.null import FamilyNull, degrees_of_freedom, is_about_whole_families, null_point
from symlik.inference.joint import entries
from symlik.inference.naming import NamedResult, name_result
from symlik.inference.plug_in import expand_estimates
from symlik.proof.claims import Relation, TendsToChiSquare
from symlik.proof.declaration import Declaration, once
from symlik.proof.derived_models import base_model
from symlik.proof.family_formulas import (
    NamedMember,
    has_member_per_observation,
    is_count,
    is_simplex,
    named_member,
    over_range,
    parameter_key,
    rebuilt,
    split_selectors,
    sum_over,
    typical_member,
    with_members,
)
from symlik.proof.nodes import LogLik, Named, Total, evaluated_at, mentions, outermost
from symlik.proof.steps import Chain, Outcome, Proof, Step, Undecided, cite, phrase, say, signpost

ParameterValues = Mapping[Expr, Expr]


def mle_point(model: Declaration) -> tuple[dict[Expr, Expr], Proof]:
    joint = joint_mle(base_model(model))
    if joint.outcome is not Outcome.CLOSED:
        raise Undecided("families.no_estimates")
    return dict(zip((typical_member(model, p) for p in model.params), entries(joint.quantity), strict=True)), joint


def shortest_at(model: Declaration, expr: Expr, point: ParameterValues) -> Expr:
    """In its shortest form, with the sums that the point has named under their names."""
    plain = {p: expand_estimates(value) for p, value in point.items()}
    names = {n.body: n for value in plain.values() for n in outermost(value, Named) if not is_count(model, n)}
    forms = (normalise_sums(model, with_members(expr, values)).xreplace(names) for values in (plain, point))
    return shortest(*(simplify_families(model, expand_estimates(form)) for form in forms))


def _difference(model: Declaration, expr: Expr, best: ParameterValues, null: ParameterValues) -> tuple[Expr, Expr]:
    """The change between two points in the terms with a logarithm, each as that of a ratio; and the other terms."""
    logarithms, rest = [], []
    for term in Add.make_args(expr):
        weight, moving = split_factors(term, model.depends_on_parameters)
        if isinstance(moving, Sum):
            own, others = _difference(model, moving.function, best, null)
            logarithms.append(weight * index_sum(model, own, moving.limits))
            rest.append(weight * index_sum(model, others, moving.limits))
        elif isinstance(moving, log):
            above, below = (expand_estimates(with_members(moving.args[0], point)) for point in (best, null))
            side = -1 if weight.could_extract_minus_sign() else 1
            logarithms.append(side * weight * log(facts_of(model).orient_signs(factorise(above / below) ** side)))
        elif moving != 1:
            rest.append(term)
    return Add(*logarithms), Add(*rest)


def _test_proof(
    model: Declaration,
    kind: str,
    null: FamilyNull,
    idea: Step,
    result: NamedResult,
    conditions: list[Relation],
    *uses: Proof,
) -> Proof:
    if result.name.has(S.NaN, S.ComplexInfinity):
        raise Undecided("hypotheses.undefined")

    statement = phrase(f"hypotheses.{kind}", null=null.equations, display=result.display)

    steps, needed = (idea, *result.steps), facts_of(model).unproved(dict.fromkeys(conditions))
    parts = (result.name.body, needed, steps, uses, (_chi_square_limit(model, null, result.name),))
    return Proof(model, kind, result.name, Outcome.CLOSED, statement, result.conclusion, *parts)


def _chi_square_limit(model: Declaration, null: FamilyNull, statistic: Expr) -> Step:
    members, degrees = [typical_member(model, p) for p in model.params], degrees_of_freedom(model, null)
    case = (*null.equations, *inside_sets(model, *members))
    try:
        require_smooth(model, *members)
        regular = not model.support_parameters and not any(has_member_per_observation(model, p) for p in model.params)
    except Undecided:
        regular = False
    on_edge = any(facts_of(model).refutes(c.mapped(partial(with_members, values=dict(null.values)))) for c in case)
    if not regular or on_edge or not model.n.is_Symbol:
        return say("families.no_limit", null.equations[0], *null.equations[1:]).assuming(*null.equations)
    key = "families.chi_square" if model.identical else "families.chi_square_of_groups"
    positive = Relation(degrees, ">", S.Zero)
    claim = TendsToChiSquare(statistic, degrees, null.values)
    step = cite(
        key, claim, theorem="hypotheses.theorem_chi_square", hypotheses=[positive, *null.equations], degrees=degrees
    )
    return step.assuming(*case, positive)


@once
def likelihood_ratio_test(model: Declaration, null: FamilyNull) -> Proof:
    (best, joint), restricted, whole = mle_point(model), null_point(model, null), log_likelihood(base_model(model))
    definition = 2 * (LogLik(*best.values()) - LogLik(*restricted.values.values()))
    logarithms, rest = _difference(model, whole.value, best, restricted.values)
    rest = simplify_through_names(model, shortest_at(model, rest, best) - shortest_at(model, rest, restricted.values))
    chain = Chain(definition).then("families.insert", Add(*(2 * term for term in Add.make_args(logarithms))) + 2 * rest)
    possible = [
        c.mapped(partial(with_members, values=restricted.values)) for c in whole.conditions if not restricted.uses
    ]
    conditions = [*joint.conditions, *restricted.conditions, *possible]
    idea = signpost("families.ratio_idea")
    result = name_result(model.unused("Lambda", "D", "G").name, definition, chain)
    return _test_proof(model, "likelihood_ratio_test", null, idea, result, conditions, whole, joint, *restricted.uses)


def _at_point(expr: Expr, point: ParameterValues) -> Expr:
    return evaluated_at(expr, {parameter_key(p): value for p, value in point.items()})


def inside_at(model: Declaration, point: ParameterValues, weights: Iterable[Expr] = ()) -> list[Relation]:
    """That the point is off the edges, and the information there is positive."""
    facts = facts_of(model)
    gaps = ((c.left - c.right) * (1 if ">" in c.op else -1) for c in inside_sets(model, *point))
    needed = [as_inequality(expand_estimates(with_members(gap, point)), ">", facts) for gap in gaps]
    return [*needed, *(as_inequality(w, ">", facts) for w in weights if not facts.assuming(*needed).positive(w))]


def _with_group_means(model: Declaration, expr: Basic) -> Expr:
    if isinstance(expr, Total):
        selectors, term = split_selectors(model, expr.body)
        if selectors and term in model.support:
            size = count_of(model, selectors)
            return size * named_member(term.name, expr / size, selectors.values(), "bar")
    return expr if isinstance(expr, Named) else rebuilt(expr, partial(_with_group_means, model))


def _term_by_term(model: Declaration, form: Expr, point: ParameterValues) -> Expr:
    """Its value at the point, with each square kept whole."""
    if isinstance(form, Sum):
        return index_sum(model, _term_by_term(model, form.function, point), form.limits)
    if form.is_Add:
        return Add(*(_term_by_term(model, term, point) for term in form.args))
    value = shortest_at(model, form, point)
    return facts_of(model).orient_signs(shortest(factorise(_with_group_means(model, value)), factorise(value)))


@once
def score_test(model: Declaration, null: FamilyNull) -> Proof:
    whole, restricted = base_model(model), null_point(model, null)
    point, weights = restricted.values, diagonal_information(whole)
    # A parameter that the null leaves alone has been maximised over, so its score is 0 along its set.
    scores = {p: score(whole, p) for p in weights if any(mentions(q + v, [parameter_key(p)]) for q, v in null.values)}
    slopes = {p: proof.quantity for p, proof in scores.items()}
    definition = _at_point(inverse_form(model, slopes, weights, label=free_label(model, "c", "a")), point)
    form = inverse_form(
        model, {p: S(proof.value) for p, proof in scores.items()}, weights, partial(simplify_families, model)
    )
    pearson = Add(
        *(_as_pearsons(model, term, null, point) or _term_by_term(model, term, point) for term in Add.make_args(form))
    )
    is_pearsons = any(_as_pearsons(model, term, null, point) for term in Add.make_args(form))
    chain = Chain(definition).then("families.insert_score", _at_point(form, point))
    chain.then("families.expected_counts" if is_pearsons else "families.insert", pearson)
    conditions = [
        *restricted.conditions,
        *inside_at(model, point, (shortest_at(model, weights[p], point) for p in scores)),
    ]

    lemmas = () if model.previous else (information(whole, p, p) for p in scores)
    uses = (*restricted.uses, *scores.values(), *lemmas)
    idea = signpost("families.score_idea_chain" if model.previous else "families.score_idea")
    result = name_result(model.unused("R", "U", "V").name, definition, chain)
    return _test_proof(model, "score_test", null, idea, result, conditions, *uses)


def _as_pearsons(model: Declaration, form: Expr, null: FamilyNull, point: ParameterValues) -> Expr | None:
    """The sum of (o - e)^2/e, if the form is that, where e is the count that the null leads one to expect."""
    for p, _ in null.values if isinstance(form, Sum) else ():
        counts = (n for n in form.atoms(NamedMember) if is_count(model, n) and n.indices == getattr(p, "indices", None))
        for count in counts if is_simplex(model, parameter_key(p)) else ():
            expected = index_sum(model, count, form.limits[:1]) * p
            term = shortest_at(model, form.function, {q: value for q, value in point.items() if q != p})
            if is_zero(term - (count - expected) ** 2 / expected):
                name = named_member(
                    free_label(model, "e", "m", "c"), expand_estimates(expected / p * point[p]), p.indices
                )
                return over_range(Sum, (count - name) ** 2 / name, form.limits)
    return None


@once
def wald_test(model: Declaration, null: FamilyNull) -> Proof:
    (best, joint), whole = mle_point(model), base_model(model)
    weights, ((first, value), *others) = diagonal_information(whole), null.values
    if not is_about_whole_families(model, null) and not others and degrees_of_freedom(model, null) == 1:
        general = (first - value) ** 2 / variance_bound(whole, first - value)
    elif (
        not null.free
        and is_about_whole_families(model, null)
        and not any(model.depends_on_parameters(v) for _, v in null.values)
    ):
        general = Add(*(_over_members(model, p, weights[p] * (p - v) ** 2) for p, v in null.values))
    elif null.free == (value,) and value.is_Symbol and not others and not is_simplex(model, parameter_key(first)):
        if interior(model.known[value]) != interior(model.params[parameter_key(first)]):
            raise Undecided("families.no_wald")
        weight = weights[first]
        centre = Named(
            model.unused("c", "a", "w").name,
            shortest_at(model, _over_members(model, first, weight * first) / _over_members(model, first, weight), best),
        )
        general = _over_members(model, first, weight * (first - centre) ** 2)
    else:
        raise Undecided("families.no_wald")
    definition = with_members(general, best)
    chain = Chain(definition).then("families.insert", _term_by_term(model, general, best))
    conditions = [*joint.conditions, *inside_at(model, best)]
    idea = signpost("families.wald_idea")
    result = name_result(model.unused("W", "U", "V").name, definition, chain)
    return _test_proof(model, "wald_test", null, idea, result, conditions, joint)


def _over_members(model: Declaration, parameter: Expr, body: Expr) -> Expr:
    return sum_over(model, body, getattr(parameter, "indices", ()))
