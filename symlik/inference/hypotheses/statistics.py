"""The Wald, score and likelihood-ratio statistics, each with its chi-square limit where that applies."""

from __future__ import annotations

from dataclasses import replace

from sympy import Add, Dummy, Expr, ImmutableMatrix, Mul, S, Symbol, factor_terms, log

from symlik.algebra.analysis.piecewise import differentiability_conditions
from symlik.algebra.calculus import derivative
from symlik.algebra.conditions import as_inequality, nonzero_conditions
from symlik.algebra.rational import as_line, expanded, factorise, is_zero, length, shortest, split_factors, split_terms
from symlik.algebra.signs import Facts, facts_of, interior
from symlik.algebra.simplify import is_undefined
from symlik.algebra.smoothness import jumps_in
from symlik.algebra.sums import expand_sums, proved_equal, simplify_shortest
from symlik.inference.asymptotics.estimator import assumptions_phrase, joint_normality
from symlik.inference.hypotheses.null import dimension, restricted_mle
from symlik.inference.information.matrix import find_irregularity, inverse_information
from symlik.inference.information.regularity import interior_conditions, regular_in, smooth_params
from symlik.inference.likelihood import log_likelihood, score
from symlik.inference.matrices import bilinear_form, inverse_matrix, rows_of
from symlik.inference.naming import NamedResult, name_result
from symlik.inference.plug_in import (
    Values,
    expand_estimates,
    mle_values,
    simplify_estimate,
    substitute_estimates,
    unique_mle,
)
from symlik.proof.claims import AllOf, Assignment, Relation, TendsToChiSquare, bounds_at, negated, substituted
from symlik.proof.declaration import Declaration, once
from symlik.proof.derived_models import base_model
from symlik.proof.matrices import has_matrices, is_matrix, substitute_matrices
from symlik.proof.nodes import (
    Aggregate,
    Estimate,
    LogLik,
    Maximiser,
    Named,
    Partial,
    Total,
    contains_node,
    evaluated_at,
    expand_names,
    mentions,
    outermost,
)
from symlik.proof.steps import Chain, Outcome, Proof, Step, Undecided, cite, formulas_in, phrase, say, signpost

_LONGEST_INSERTED = 70


def _nonzero_denominators(model: Declaration, value: Expr) -> list[Relation]:
    """The conditions for a statistic's denominators to be nonzero."""
    below = (f.base for term in Add.make_args(value) for f in Mul.make_args(term) if f.is_Pow and f.exp.is_negative)
    return [needed for base in below for needed in nonzero_conditions(base, facts_of(model))]


def _conditions_at(conditions: tuple[Relation, ...], values: Values) -> list[Relation]:
    return [c.mapped(lambda side: expand_estimates(substitute_estimates(side, values))) for c in conditions]


def chi_square_limit(model: Declaration, null: Assignment, statistic: Expr, *free: Symbol) -> Step:
    """The remark that gives the limit under the null, or says why none is claimed."""
    try:
        return _limit(model, null, statistic, len(free))
    except Undecided as stuck:
        reason = phrase("hypotheses.not_established") if formulas_in(stuck.reason) else stuck.reason
        return signpost("hypotheses.no_limit", reason=reason)


def _limit(model: Declaration, null: Assignment, statistic: Expr, free: int) -> Step:
    facts, fixed, whole = facts_of(model), dict(null), base_model(model)
    inside = bounds_at({p: interior(domain) for p, domain in model.params.items()}, fixed)
    if broken := next(filter(facts.refutes, inside), None):
        return say("hypotheses.no_limit", negated(broken), reason=phrase("hypotheses.on_the_edge"))
    if "matrices" in model.structure:
        return _limit_with_vectors(model, null, statistic, inside, free)
    if obstacle := joint_normality(whole).obstacle:
        return obstacle.remark("hypotheses.no_limit")
    asked = [c for c in inverse_information(whole).conditions if not c.symbols.isdisjoint(model.params)]
    asked += [
        c for _, value in null if model.depends_on_parameters(value) for c in differentiability_conditions(model, value)
    ]
    there = [substituted(c, fixed) for c in asked]
    for c in there:
        if facts.refutes(c) or is_zero(expand_sums(model, c.left - c.right)):
            singular = negated(c) if facts.refutes(c) else replace(c, op="=")
            return say("hypotheses.no_limit", singular, reason=phrase("hypotheses.singular_at_null"))
    # Where Lindeberg's condition is supposed, so is a design that keeps the information regular.
    provided = facts.unproved(inside if joint_normality(whole).assumed else [*inside, *there])
    step = cite(
        "hypotheses.chi_square_if" if provided else "hypotheses.chi_square",
        TendsToChiSquare(statistic, len(null), null),
        theorem="hypotheses.theorem_chi_square",
        hypotheses=[regular_in(model.params), *inside],
        supposing=assumptions_phrase(whole),
        statistic=statistic,
        provided=provided,
    )
    return step.assuming(*provided, *interior_conditions(model))


def _limit_with_vectors(
    model: Declaration, null: Assignment, statistic: Expr, inside: tuple[Relation, ...], free: int
) -> Step:
    from symlik.inference.asymptotics.vectors import limit_assumptions

    whole = base_model(model)
    if not set(model.params) <= set(smooth_params(whole)) or any(model.depends_on_parameters(v) for _, v in null):
        raise Undecided("hypotheses.not_established")
    # The information is invertible where a concave log-likelihood has one maximum, and else that is supposed.
    if model.identical and unique_mle(model).outcome is not Outcome.CLOSED:
        raise Undecided("hypotheses.not_established")
    provided = facts_of(model).unproved(inside)
    degrees = dimension(model, dict(null)) - free
    claim = TendsToChiSquare(statistic, int(degrees) if degrees.is_Integer else degrees, null)
    key = "hypotheses.chi_square_if" if provided else "hypotheses.chi_square"
    if free:
        if provided or claim.degrees == 0:
            raise Undecided("hypotheses.not_established")
        key = "hypotheses.chi_square_multiple"
        provided = facts_of(model).unproved([Relation(S(claim.degrees), ">", S.Zero)])
    step = cite(
        key, claim,
        theorem="hypotheses.theorem_chi_square", hypotheses=[regular_in(model.params), *inside],
        supposing=limit_assumptions(whole), statistic=statistic, provided=provided,
    )  # fmt: skip
    return step.assuming(*provided, *(c for c in unique_mle(model).conditions if c.symbols.isdisjoint(model.random)))


def _block_test(model: Declaration, kind: str, letters: tuple[str, ...], null: Assignment) -> Proof:
    """The Wald or the score test in a model with vectors."""
    from symlik.inference.hypotheses.block_statistics import score_statistic, wald_statistic

    if kind == "wald_test":
        fit, point = unique_mle(model), dict(null)
        found = wald_statistic(model, null, mle_values(base_model(model)))
    else:
        fit = restricted_mle(model, null)
        point = dict(zip(model.params, ImmutableMatrix(fit.value), strict=True))
        found = score_statistic(model, null, point)
    result = name_result(model.unused(*letters).name, found.definition, found.chain)
    return _test_proof(
        model, kind, null, point, result, [*fit.conditions, *found.conditions], *_lemmas(fit), *found.lemmas
    )


def _test_proof(
    model: Declaration,
    kind: str,
    null: Assignment,
    point: Values,
    result: NamedResult,
    conditions: list[Relation],
    *uses: Proof,
    free: tuple[Symbol, ...] = (),
) -> Proof:
    implicit = result.name.has(Maximiser)
    shown = tuple((p, v) if p in model.params else phrase("vectors.equation", left=p, right=v) for p, v in null)
    statement = phrase(
        f"hypotheses.{kind}_implicit" if implicit else f"hypotheses.{kind}", null=shown, display=result.display
    )
    outcome, value = (Outcome.IMPLICIT, None) if implicit else (Outcome.CLOSED, result.name.body)
    # The point at which a statistic is taken, or from which it measures, is one at which the null holds.
    point = {p: value for p, value in point.items() if p in model.params or p in free}
    on_null = (
        Relation(evaluated_at(p, point), "=", value if value == 0 and is_matrix(p) else evaluated_at(value, point))
        for p, value in null
        if point
    )
    limit = chi_square_limit(model, null, result.name, *free)
    if limit.claims and any(p not in model.params for p, _ in null):
        limit = limit.assuming(*(c for c in conditions if c.symbols.isdisjoint({*model.random, *model.params})))
    steps = (
        say(f"hypotheses.{kind}_idea", Relation(result.name, "=", result.conclusion.left), *on_null),
        *result.steps,
    )
    needed = drop_implied_conditions(model, conditions)
    return Proof(model, kind, result.name, outcome, statement, result.conclusion, value, needed, steps, uses, (limit,))


def _lemmas(restricted: Proof) -> tuple[Proof, ...]:
    return (restricted,) if restricted.steps else ()


@once
def wald_test(model: Declaration, null: Assignment) -> Proof:
    if "matrices" in model.structure:
        return _block_test(model, "wald_test", ("W", "U", "V"), null)
    if obstacle := find_irregularity(base_model(model)):
        return obstacle.refusal(model, "wald_test", model.log_lik, "hypotheses.no_information")
    joint, matrix, best = unique_mle(model), inverse_information(base_model(model)), mle_values(base_model(model))
    gaps = [p - value for p, value in null]
    if discontinuous := next((value for _, value in null if any(jumps_in(value, p) for p in model.params)), None):
        raise Undecided("large_samples.target_jumps", target=discontinuous)
    jacobian = [[derivative(gap, p) for p in model.params] for gap in gaps]

    def form(rows: list[list[Expr]]) -> Expr:
        return bilinear_form(
            gaps, inverse_matrix(model, [[bilinear_form(a, rows, b) for b in jacobian] for a in jacobian]), gaps
        )

    definition = evaluated_at(form(matrix.quantity.tolist()), best)
    chain = Chain(definition)
    general = form(rows_of(matrix))
    chain.then(
        "hypotheses.insert_estimates", substitute_estimates(shortest(general, simplify_shortest(model, general)), best)
    )
    chain.then("integral.simplify", simplify_estimate(model, chain.last, facts_of(model).assuming(*joint.conditions)))
    conditions = [*joint.conditions, *information_conditions_at(model, matrix.conditions, best)]
    result = name_result(model.unused("W", "U", "V").name, definition, chain)
    return _test_proof(model, "wald_test", null, dict(null), result, conditions, joint, *matrix.uses)


def information_conditions_at(
    model: Declaration, conditions: tuple[Relation, ...], point: Values, *fixed: Symbol
) -> list[Relation]:
    """What it takes to use the information at a point: its own conditions, and that no estimate is on an edge."""
    inside = (bound for bound in interior_conditions(model) if bound.left not in fixed)
    return _conditions_at(tuple(dict.fromkeys((*conditions, *inside))), point)


def drop_implied_conditions(model: Declaration, conditions: list[Relation]) -> tuple[Relation, ...]:
    """Drop each condition that the earlier ones imply."""
    facts, kept = facts_of(model), list[Relation]()
    for wanted in conditions:
        if facts.refutes(wanted):
            raise Undecided("hypotheses.undefined")
        if not facts.assuming(*kept).proves(wanted) and not any(_exceeds(model, wanted, k) for k in kept):
            kept.append(wanted)
    return tuple(dict.fromkeys(_in_the_data(model, condition) for condition in kept))


def _in_the_data(model: Declaration, condition: Relation) -> Relation:
    """Write 3/(xbar + 3) < 1 as xbar > 0."""
    if condition.op not in ("<", ">") or model.structure or not mentions(condition.left, model.random):
        return condition
    gap = condition.left - condition.right if condition.op == ">" else condition.right - condition.left
    solved = as_inequality(gap, ">", facts_of(model))
    return (
        solved
        if length(solved.left) + length(solved.right) <= length(condition.left) + length(condition.right)
        else condition
    )


def _exceeds(model: Declaration, wanted: Relation, known: Relation) -> bool:
    """Whether a statistic is positive because it is at least a positive one, or that one's share of n."""
    if not all(c.op == ">" and c.right == 0 and mentions(c.left, model.random) for c in (wanted, known)):
        return False
    if has_matrices(wanted.left) or has_matrices(known.left):
        return False
    gaps = (expand_sums(model, expand_names(wanted.left - known.left / size)) for size in (1, *model.sizes))
    return any(facts_of(model).nonnegative(factorise(gap)) for gap in gaps)


@once
def score_test(model: Declaration, null: Assignment) -> Proof:
    if "matrices" in model.structure:
        return _block_test(model, "score_test", ("R", "S", "U"), null)
    if obstacle := find_irregularity(base_model(model)):
        return obstacle.refusal(model, "score_test", model.log_lik, "hypotheses.no_information")
    restricted, matrix = restricted_mle(model, null), inverse_information(base_model(model))
    point = dict(zip(model.params, ImmutableMatrix(restricted.value), strict=True))
    scores = {p: score(base_model(model), p) for p in model.params}
    score_values = {p: substitute_estimates(proof.value, point) for p, proof in scores.items()}
    if any(map(is_undefined, score_values.values())):
        raise Undecided("hypotheses.undefined")
    score_values = {p: S.Zero if is_zero(expand_sums(model, rate)) else rate for p, rate in score_values.items()}
    named = [Partial(model.log_lik, p) if rate != 0 else S.Zero for p, rate in score_values.items()]
    definition = evaluated_at(bilinear_form(named, matrix.quantity.tolist(), named), point)
    chain = Chain(definition)
    # A chain that the null makes independent forgets its start at once.
    forgotten = {S.Zero**model.n: S.Zero}
    there = [[substitute_estimates(entry, point).xreplace(forgotten) for entry in row] for row in rows_of(matrix)]
    chain.then(
        "hypotheses.insert_score", bilinear_form(list(score_values.values()), there, list(score_values.values()))
    )
    chain.then(
        "integral.simplify", simplify_estimate(model, chain.last, facts_of(model).assuming(*restricted.conditions))
    )
    if model.samples and chain.last.is_Add:  # the pooled estimate stays only below the line
        above, below = factorise(chain.last).as_numer_denom()
        pooled = facts_of(model).assuming(*restricted.conditions).orient_signs(factorise(expand_names(above)) / below)
        chain.then("integral.simplify", shortest(chain.last, pooled))
    usable = information_conditions_at(model, matrix.conditions, point, *dict(null))
    conditions = [*restricted.conditions]
    conditions += [substituted(c, forgotten) for c in usable]
    conditions += _nonzero_denominators(model, chain.last)
    uses = (*_lemmas(restricted), *(scores[p] for p, rate in score_values.items() if rate != 0), *matrix.uses)
    result = name_result(model.unused("R", "S", "U").name, definition, chain)
    proof = _test_proof(model, "score_test", null, point, result, conditions, *uses)
    vanishing = tuple(p for p, rate in score_values.items() if rate == 0)
    vanish = AllOf(tuple(Relation(evaluated_at(scores[p].value, point), "=", S.Zero) for p in vanishing))
    note = (say("hypotheses.scores_vanish", vanish, parameters=vanishing),) if vanishing else ()
    return replace(proof, steps=(proof.steps[0], *note, *proof.steps[1:]))


@once
def likelihood_ratio_test(model: Declaration, null: Assignment, *free: Symbol) -> Proof:
    joint, restricted, whole = unique_mle(model), restricted_mle(model, null, *free), log_likelihood(base_model(model))
    best, point = mle_values(base_model(model)), dict(zip(model.params, ImmutableMatrix(restricted.value), strict=True))
    possible = _conditions_at(whole.conditions, point)
    facts = facts_of(model).assuming(*joint.conditions, *restricted.conditions, *possible)
    definition = 2 * (LogLik(*best.values()) - LogLik(*point.values()))
    chain = Chain(definition)
    put = substitute_matrices if has_matrices(whole.value) else _at_estimates
    gap = Add(*(2 * (put(term, best) - put(term, point)) for term in Add.make_args(whole.value)))
    if is_undefined(gap):
        raise Undecided("hypotheses.undefined")
    is_long = length(gap) > _LONGEST_INSERTED and not has_matrices(whole.value)
    chain.then("hypotheses.insert_likelihood", gap, minor=is_long)
    if has_matrices(whole.value):
        from symlik.inference.hypotheses.block_statistics import twice_the_gain

        chain.then("hypotheses.cancel", twice_the_gain(model, best, point))
    else:
        key = "hypotheses.insert_and_cancel" if is_long else "hypotheses.cancel"
        chain.then(key, shortest(_by_logarithms(model, whole.value, best, point, facts), gap))
        chain.then("hypotheses.by_estimate", _without_statistic(model, chain.last, best, facts))
    arguments = (
        node.args[0] for node in outermost(chain.last, log) if not model.varies(node) and not has_matrices(node)
    )
    positive = [as_inequality(a, ">", facts) for a in map(expand_estimates, arguments) if not facts.positive(a)]
    conditions = [*joint.conditions, *restricted.conditions, *possible, *positive]
    uses = (whole, joint, *_lemmas(restricted))
    result = name_result(model.unused("Lambda", "D", "G").name, definition, chain)
    fitted = {s: node for s in free for node in outermost(restricted.value, Estimate) if node.label == s.name}
    return _test_proof(model, "likelihood_ratio_test", null, point | fitted, result, conditions, *uses, free=free)


def _without_statistic(model: Declaration, ratio: Expr, best: Values, facts: Facts) -> Expr:
    """In the only MLE, where the ratio holds both that and the sum from which it is found."""
    (estimate, *others), sums = best.values(), set(outermost(ratio, (Aggregate, Named)))
    if others or not isinstance(estimate, Estimate) or len(sums) != 2 or estimate not in sums or model.structure:
        return ratio
    (statistic,) = sums - {estimate}
    unknown, value = Dummy(), Dummy()
    formula = expand_sums(model, estimate.body).xreplace({statistic: unknown})
    line = as_line(factorise(formula - value).as_numer_denom()[0], unknown)
    if line is None or contains_node(formula, Aggregate) or not isinstance(statistic, Total):
        return ratio
    logarithms, rest = split_terms(ratio, lambda term: term.has(statistic))
    if rest.has(log):
        return ratio
    solved = factorise(rest.xreplace({statistic: line.root.xreplace({value: estimate})}))
    return logarithms + solved if facts.positive(expand_estimates(estimate)) else ratio


def _at_estimates(term: Expr, values: Values) -> Expr:
    """Entries of a column of estimates keep their names, and so does a sum of squares about them."""
    if not any(map(has_matrices, values.values())):
        return substitute_estimates(term, values)
    sums = {name.body: name for value in values.values() for name in value.atoms(Named) if isinstance(name.body, Total)}
    return expand_names(term).xreplace(values).xreplace(sums)


def _by_logarithms(model: Declaration, whole: Expr, best: Values, point: Values, facts: Facts) -> Expr:
    """Twice the difference at two points, with each difference of logarithms as that of a ratio."""
    weights: dict[Expr, Expr] = {}
    others = []
    for term in Add.make_args(whole):
        weight, logarithm = split_factors(term, lambda factor: isinstance(factor, log))
        if not isinstance(logarithm, log) or model.depends_on_parameters(weight):
            others.append(2 * (_at_estimates(term, best) - _at_estimates(term, point)))
            continue
        ratio = substitute_estimates(logarithm.args[0], best) / substitute_estimates(logarithm.args[0], point)
        sides = ((known, side) for known in weights for side in (1, -1) if proved_equal(model, known, ratio**side))
        ratio, side = next(sides, (ratio, 1))
        weights[ratio] = weights.get(ratio, S.Zero) + 2 * side * weight
    terms = []
    for ratio, weight in weights.items():
        side = -1 if facts.nonnegative(-weight) else 1
        inside = simplify_estimate(model, ratio**side, facts)
        terms.append(Mul(*factor_terms(side * weight).as_coeff_Mul(), log(inside, evaluate=inside.is_number)))
    rest = simplify_estimate(model, Add(*others), facts)
    return Add(*terms, shortest(rest, expanded(rest)))
