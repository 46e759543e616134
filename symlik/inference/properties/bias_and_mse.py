"""Bias, mean squared error, bias correction, and the comparison of two estimators."""

from __future__ import annotations

from dataclasses import replace

from sympy import Expr, Poly, S

from symlik.algebra.conditions import as_inequality
from symlik.algebra.rational import as_line, factorise, shortest, split_factors, split_terms
from symlik.algebra.signs import Sign
from symlik.algebra.sums import shortest_form
from symlik.inference.properties.definition import EstimatorDefinition, without_failing_ends
from symlik.inference.properties.estimator_moments import estimator_moment
from symlik.moments.partial_proof import PartialProof, ProofBuilder, as_proof
from symlik.moments.statistic.aggregates import estimate_body, simplify_moment
from symlik.moments.statistic.rules import expectation
from symlik.proof.claims import Relation, negated
from symlik.proof.declaration import Declaration, once
from symlik.proof.matrices import Tr, has_matrices, is_matrix, scalar_and_factors, scalar_of, shape_of, squared_norm
from symlik.proof.nodes import Estimate, Expect, Var, symbols_in
from symlik.proof.steps import Chain, Proof, Undecided, phrase, say

_LARGEST_SIZE = 1000
_SIGN_NAMES = {">": "positive", "<": "negative", ">=": "nonnegative", "<=": "nonpositive"}


def bias_of(subject: EstimatorDefinition) -> Expr:
    return Expect(subject.statistic) - subject.target


def mse_of(subject: EstimatorDefinition) -> Expr:
    return Expect(squared_norm(subject.statistic - subject.target))


def simplify_property(work: ProofBuilder, value: Expr, statistic: Expr) -> Expr:
    """`simplify_moment`, or its counterpart for a formula in matrices."""
    if not has_matrices(value):
        return simplify_moment(work.model, value, statistic, work.facts)
    from symlik.algebra.matrix.normal_form import normal_form
    from symlik.moments.matrix.rules import moment_for_display

    return moment_for_display(work.model, normal_form(work.model, value), statistic)


@once
def bias(model: Declaration, subject: EstimatorDefinition) -> Proof:
    work, quantity, earlier = ProofBuilder(model), bias_of(subject), estimator_moment(model, "expectation", subject)
    if (mean := work.cite(earlier)) is None:
        infinite = work.infinite("statistic.so_infinite", Expect(subject.statistic))
        return replace(as_proof(model, "bias", Expect(subject.statistic), infinite), quantity=quantity)
    value = simplify_property(work, mean - subject.target, subject.statistic)
    less_bias = Relation(mean - value, "=", subject.target)
    chain = Chain(quantity).then("statistic.by_lemma", mean - subject.target, "=", less_bias, lemma=earlier)
    work.add(*chain.then("statistic.simplify", shortest(value, chain.last)).steps)
    known = work.facts.sign(value)
    key = {Sign.ZERO: "unbiased", Sign.POSITIVE: "biased_up", Sign.NEGATIVE: "biased_down"}.get(known, "biased")
    statement = phrase(f"estimator.{key}", estimator=subject.statistic, target=subject.target)
    return without_failing_ends(as_proof(model, "bias", quantity, work.result(chain.last), statement))


@once
def mse(model: Declaration, subject: EstimatorDefinition) -> Proof:
    work, quantity = ProofBuilder(model), mse_of(subject)
    if is_matrix(subject.statistic):
        return as_proof(
            model, "mse", quantity, _squared_length(work, subject), phrase("vectors.mse", estimator=subject.statistic)
        )
    if (variance := work.cite(estimator_moment(model, "variance", subject))) is None:
        return as_proof(model, "mse", quantity, work.infinite("estimator.infinite_error", quantity))
    offset = S(work.cite(bias(model, subject)))
    chain = Chain(quantity).then("estimator.decompose", Var(subject.statistic) + bias_of(subject) ** 2)
    whole = chain.then("estimator.by_both", variance + offset**2, lemmas=tuple(work.uses)).last
    if offset != 0:
        chain.then("statistic.simplify", shortest(simplify_property(work, whole, subject.statistic), whole))
    statement = phrase("estimator.mse", estimator=subject.statistic)
    return without_failing_ends(as_proof(model, "mse", quantity, work.conclude(chain), statement))


def _squared_length(work: ProofBuilder, subject: EstimatorDefinition) -> PartialProof:
    """The mean squared length of the error, which for a matrix is the sum over all entries."""
    model, statistic = work.model, subject.statistic
    offset = S(work.cite(bias(model, subject)))
    if (shape_of(statistic) or ())[1:] != (1,):
        return work.result(work.take(expectation(model, mse_of(subject).body)))
    variance = S(work.cite(estimator_moment(model, "variance", subject)))
    chain = Chain(mse_of(subject)).then(
        "vectors.decompose", Tr(Var(statistic)) + squared_norm(bias(model, subject).quantity)
    )
    return work.conclude(
        chain.then("estimator.by_both", scalar_of(variance) + squared_norm(offset), lemmas=tuple(work.uses))
    )


def _corrected_name(biased: Expr, formula: Expr) -> Expr:
    """The tilde is free only if the biased estimator wears a hat."""
    return (
        Estimate(biased.label, formula, "tilde") if isinstance(biased, Estimate) and biased.mark == "hat" else formula
    )


@once
def correction(model: Declaration, subject: EstimatorDefinition) -> Proof:
    """The unbiased estimator (T - a)/b, where E[T] = a + b target and neither a nor b holds a parameter."""
    work, earlier = ProofBuilder(model), estimator_moment(model, "expectation", subject)
    if (mean := work.cite(earlier)) is None:
        raise Undecided("estimator.no_mean", estimator=subject.statistic)
    shift, scale = _as_line(model, mean, subject)
    if Sign.ZERO in work.facts.sign(scale):
        work.conditions.append(as_inequality(scale, ">" if work.facts.nonnegative(scale) else "!=", work.facts))
    formula = (estimate_body(subject.statistic) - shift) / scale
    formula = formula if has_matrices(formula) else shortest_form(model, formula)
    name = _corrected_name(subject.statistic, formula)
    scaled = (subject.statistic - shift) / scale
    same = [Relation(name, "=", scaled)] if name != formula and not has_matrices(formula) else []
    chain = Chain(Expect(name)).then("statistic.linearity", (Expect(subject.statistic) - shift) / scale, "=", *same)
    work.add(*chain.then("statistic.by_lemma", subject.target, lemma=earlier).steps)
    statement = phrase(
        "estimator.corrected" if name != formula else "estimator.corrected_formula",
        estimator=formula,
        biased=subject.statistic,
        target=subject.target,
    )
    if same and scaled != subject.statistic:
        statement = phrase(
            "estimator.corrected_from", name=name, scaled=scaled, defined=(name,), **dict(statement.terms)
        )
    return as_proof(model, "correction", name, work.result(formula), statement)


def _as_line(model: Declaration, mean: Expr, subject: EstimatorDefinition) -> tuple[Expr, Expr]:
    if is_matrix(subject.target):
        scale, factors = scalar_and_factors(mean)
        if factors != [subject.target] or model.depends_on_parameters(scale):
            raise Undecided("estimator.no_correction", estimator=subject.statistic, target=subject.target)
        return S.Zero, scale
    if not model.depends_on_parameters(scale := factorise(mean / subject.target)) and scale != 0:
        return S.Zero, scale
    moving = split_factors(split_terms(subject.target, model.depends_on_parameters)[1], model.depends_on_parameters)[1]
    line, own = as_line(mean, moving), as_line(subject.target, moving)
    if line and own:
        scale = factorise(line.slope / own.slope)
        shift = factorise(mean - scale * subject.target)
        if scale != 0 and not model.depends_on_parameters(scale) and not model.depends_on_parameters(shift):
            return shift, scale
    raise Undecided("estimator.no_correction", estimator=subject.statistic, target=subject.target)


def _solved_for_size(model: Declaration, condition: Relation) -> Relation:
    """Write (n - 1)(n - 2) > 0 as n > 2, where the whole numbers that meet it run on from one of them."""
    gap, n = condition.left - condition.right, model.n
    gap = gap if ">" in condition.op else -gap
    if symbols_in(gap) != {n} or not gap.is_polynomial(n) or condition.left == n:
        return condition
    last = max([0, *(int(root) for root in Poly(gap, n).real_roots())]) + 1
    holds = [bool(gap.xreplace({n: S(size)}) > 0) for size in range(1, last + 1)] if last < _LARGEST_SIZE else []
    if len(set(holds)) < 2 or holds not in (sorted(holds), sorted(holds, reverse=True)):
        return condition
    return Relation(n, ">" if holds[-1] else "<=", S(holds.index(holds[-1])))


def _cite_error(work: ProofBuilder, subject: EstimatorDefinition) -> Proof:
    """The mean squared error, or in its place the variance of an unbiased estimator."""
    error = mse(work.model, subject)
    if error.value is not None and not is_matrix(subject.statistic) and bias(work.model, subject).value == 0:
        work.cite(bias(work.model, subject))
        work.conditions += error.conditions
        error = estimator_moment(work.model, "variance", subject)
    work.cite(error)
    return error


@once
def comparison(model: Declaration, first: EstimatorDefinition, second: EstimatorDefinition) -> Proof:
    """The first estimator's mean squared error minus the second's."""
    work, quantity = ProofBuilder(model), mse_of(first) - mse_of(second)
    errors = [_cite_error(work, subject) for subject in (first, second)]
    for subject, error in zip((first, second), errors, strict=True):
        if error.value is None:
            raise Undecided("estimator.no_error", estimator=subject.statistic)
    unbiased = tuple(error.quantity.body for error in errors if error.kind == "variance")
    shown = errors[0].quantity - errors[1].quantity if len(unbiased) == 2 else quantity
    if unbiased:
        same = Relation(quantity, "=", errors[0].quantity - errors[1].quantity)
        work.add(say(f"estimator.error_is_variance{'_both' * (len(unbiased) - 1)}", same, statistics=unbiased))
    chain = Chain(shown).then("estimator.by_both", errors[0].value - errors[1].value, lemmas=tuple(errors))  # type: ignore[operator]
    gap = chain.then("statistic.simplify", simplify_property(work, chain.last, first.statistic)).last
    work.add(*chain.steps)
    terms = {"display": Relation(shown, "=", gap)}
    known, pair = work.facts.sign(gap), {"first": first.statistic, "second": second.statistic}
    if known is Sign.ZERO:
        statement = phrase("estimator.equally_good", **pair)
    elif known.one_sided:
        better, worse = pair.values() if known in Sign.NONPOSITIVE else reversed(pair.values())
        op = ("<" if known in Sign.NONPOSITIVE else ">") + ("" if known.strict else "=")
        work.add(say(f"estimator.gap_{_SIGN_NAMES[op]}", Relation(gap, op, S.Zero)))  # type: ignore[arg-type]
        statement = phrase(
            "estimator.better" if known.strict else "estimator.no_worse", better=better, worse=worse, **terms
        )
    else:
        when = _solved_for_size(model, as_inequality(-gap, ">", work.facts))
        for case, claim in ((when, Relation(gap, "<", S.Zero)), (negated(when), Relation(gap, ">=", S.Zero))):
            work.add(replace(say("estimator.gap_where", claim, case=case).assuming(case), minor=True))
        statement = phrase("estimator.depends", when=when, **pair, **terms)
    return as_proof(model, "comparison", quantity, work.result(gap), statement)
