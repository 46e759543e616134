"""The laws of linear and quadratic forms in normal errors, and their independence (Cochran's theorem)."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

from sympy import Expr, Mul, S, Tuple

from symlik.algebra.conditions import as_inequality
from symlik.algebra.matrix.differentials import gradient, jacobian
from symlik.algebra.matrix.normal_form import (
    matrices_equal,
    matrix_terms,
    normal_form,
    scalar_normal_form,
    simplify_matrix,
)
from symlik.algebra.matrix.products import columns_in, rows_in
from symlik.algebra.matrix.quadratics import definite_where
from symlik.algebra.matrix.schur import block_product
from symlik.algebra.rational import expanded, factorise, shortest, split_terms
from symlik.inference.distributions.exact_law import ExactLaw, chi_squared_or_f
from symlik.inference.maximum import mle
from symlik.inference.properties.definition import EstimatorDefinition, with_estimators_conditions
from symlik.laws import FAMILIES
from symlik.moments.matrix.errors import Errors
from symlik.moments.matrix.isserlis import mean_of_polynomial
from symlik.moments.matrix.rules import (
    Polynomial,
    as_multiple,
    as_polynomial,
    covariance,
    form_matrix,
    inverses_exist,
    matrix_moment,
    moment_for_display,
)
from symlik.moments.partial_proof import ProofBuilder
from symlik.moments.statistic import moment_proof
from symlik.moments.statistic.aggregates import is_random, split_random_matrices
from symlik.moments.statistic.laplace_transform import transform_variable
from symlik.proof.attempt import unless_undecided
from symlik.proof.claims import HasDistribution, Independent, Relation
from symlik.proof.declaration import Declaration, once
from symlik.proof.derived_models import with_fewest_constants
from symlik.proof.domain import REALS, support_of
from symlik.proof.matrices import (
    Eye,
    Inverted,
    MatrixLetter,
    RankOf,
    Tr,
    Transposed,
    inverse,
    is_matrix,
    scalar_and_factors,
    scalar_of,
    substitute_matrices,
    transpose,
)
from symlik.proof.nodes import Estimate, Expect, Named, Var, mentions, mle_of, outermost
from symlik.proof.normal_theory_laws import WISHART
from symlik.proof.steps import Proof, Step, Undecided, cite, definition, phrase, say

COCHRAN = "statistic.theorem_cochran"
# Later results cite these from afar, so they are not running text.
_NUMBERED = {
    f"vectors.{key}" for key in ("cochran", "cochran_by_gradient", "wishart", "hotelling", "ratio_t", "ratio_f")
}


class Form(NamedTuple):
    """A statistic that is `shift + scale * law.statistic`."""

    law: ExactLaw
    scale: Expr = S.One
    shift: Expr = S.Zero
    source: Expr | None = None
    """A polynomial in the errors of which it is a function, if there is one."""

    @property
    def arguments(self) -> tuple[Expr, ...]:
        assert self.law.named is not None
        return self.law.named.arguments


def conclude_with_law(work: ProofBuilder, step: Step) -> ExactLaw:
    """With a last step that names a statistic's law."""
    claim, t = step.claim, transform_variable(work.model)
    assert isinstance(claim, HasDistribution)
    work.add(step)
    lemma = work.lemma(
        claim.statistic, phrase("vectors.has_law" if step.reason.key in _NUMBERED else "distribution.has_law"), claim
    )
    if is_matrix(claim.statistic):
        return ExactLaw(claim.statistic, t, S.NaN, REALS, lemma, claim.law)
    return ExactLaw(claim.statistic, t, claim.law.density(t), support_of(claim.law), lemma, claim.law)


def require_positive(work: ProofBuilder, value: Expr) -> None:
    """Suppose that a scalar is positive, or that a covariance matrix is definite."""
    facts = work.facts
    if is_matrix(value):
        found = definite_where(value, facts)
        weight, word = scalar_and_factors(value)
        bare = Mul(*word) if facts.positive(weight) else value
        work.conditions += [Relation(bare, ">", S.Zero)] if found is None else map(_untransposed, found)
    elif value == 0 or facts.nonnegative(-value):
        raise Undecided("vectors.degenerate")
    elif not facts.positive(value):
        work.conditions.append(as_inequality(value, ">", facts))


def _untransposed(condition: Relation) -> Relation:
    is_turned = isinstance(condition.left, RankOf) and isinstance(condition.left.body, Transposed)
    return replace(condition, left=RankOf(condition.left.body.body)) if is_turned else condition


def normal_polynomial(model: Declaration, statistic: Expr) -> Polynomial:
    found = as_polynomial(with_fewest_constants(model, statistic), statistic)
    if found.errors.response.law is None:
        raise Undecided("vectors.needs_normal")
    if found.degree == 0:
        raise Undecided("distribution.constant", statistic=statistic)
    return found


def split_affine(model: Declaration, statistic: Expr) -> tuple[Expr, Expr, Expr]:
    """A fixed shift, a fixed scalar factor, and the rest. Statistics that differ only in these share their lemmas."""
    shift, random = split_terms(statistic, lambda term: is_random(model, term))
    scale, core = split_random_matrices(model, random)
    return shift, scale, core


def core_of(model: Declaration, statistic: Expr) -> Expr:
    """What is left when fixed shifts and factors are taken off, through any names that only add those."""
    multiple = as_multiple(model, core := split_affine(model, statistic)[2])
    return core_of(model, multiple[1]) if multiple else core


def ratio_of(model: Declaration, first: Expr, second: Expr) -> Expr | None:
    """The fixed scalar by which the second matrix has to be multiplied to give the first."""
    above, below = matrix_terms(model, first), matrix_terms(model, second)
    if not above or above.keys() != below.keys():
        return None
    word = next(iter(above))
    ratio = factorise(above[word] / below[word])
    return ratio if matrices_equal(model, first, ratio * second) else None


@once
def linear_form(model: Declaration, statistic: Expr) -> ExactLaw:
    """Of a scalar or a column that is affine in the errors."""
    if (whole := with_fewest_constants(model, statistic)) is not model:
        return linear_form(whole, statistic)
    if not isinstance(statistic, Named) and (inner := underlying_estimate(model, statistic)) != statistic:
        return _affine_image(model, statistic, inner)
    found = normal_polynomial(model, statistic)
    if found.degree != 1:
        raise Undecided("distribution.no_rule", statistic=statistic)
    work = ProofBuilder(model, found.lemma)
    if subject := _as_mle(model, statistic):
        own = {"expectation": moment_proof(model, Expect, statistic), "variance": moment_proof(model, Var, statistic)}
        mean, variance = (work.cite(with_estimators_conditions(model, kind, subject, own[kind])) for kind in own)
        key, lemmas = "vectors.affine_by_moments", tuple(work.uses[1:])
    else:
        mean = moment_for_display(model, found.parts.get(0, S.Zero), statistic)
        key, lemmas, variance = "vectors.affine", (), work.take(matrix_moment(model, statistic, Var))
    if not is_matrix(statistic):
        require_positive(work, S(variance))
    claim = HasDistribution(statistic, FAMILIES["normal"](mean, variance))
    return conclude_with_law(work, say(key, claim, lemma=found.lemma, lemmas=lemmas))


@once
def underlying_estimate(model: Declaration, statistic: Expr) -> Expr:
    """The one estimate of a column in which the statistic is affine, or else the statistic itself."""
    names = {name for name in outermost(statistic, Named) if is_random(model, name)}
    if len(names) != 1 or not is_matrix(inner := names.pop()) or columns_in(inner) != 1 or columns_in(statistic) != 1:
        return statistic
    formula = statistic.xreplace({inner: (letter := MatrixLetter("the estimate", rows_in(inner)))})
    slope = None if is_random(model, formula) else unless_undecided(jacobian, model, formula, letter)
    if slope is None or slope == 0 or mentions(slope, [letter]):
        return statistic
    return statistic if unless_undecided(linear_form, model, inner) is None else inner


def _affine_image(model: Declaration, statistic: Expr, inner: Expr) -> ExactLaw:
    source, letter = linear_form(model, inner), MatrixLetter("the estimate", rows_in(inner))
    formula, (mean, variance) = statistic.xreplace({inner: letter}), Form(source).arguments
    work, slope = ProofBuilder(model, source.lemma), jacobian(model, formula, letter)
    work.conditions += inverses_exist(model, statistic)
    variance = simplify_matrix(model, block_product(slope, variance, transpose(slope)))
    if not is_matrix(statistic):
        require_positive(work, variance)
    claim = HasDistribution(
        statistic, FAMILIES["normal"](simplify_matrix(model, substitute_matrices(formula, {letter: mean})), variance)
    )
    return conclude_with_law(work, say("vectors.affine_image", claim, lemma=source.lemma, source=inner))


def _as_mle(model: Declaration, statistic: Expr) -> EstimatorDefinition | None:
    """So that notes which have its moments do not derive them again."""
    if not isinstance(statistic, Estimate):
        return None
    for parameter in (p for p in model.params if p.name == statistic.label):
        origin = unless_undecided(mle, model, parameter)
        if origin and origin.value is not None and mle_of(parameter, origin.value) == statistic:
            return EstimatorDefinition(statistic, parameter, origin)
    return None


def _crossed(model: Declaration, errors: Errors, first: Expr, second: Expr) -> Expr:
    """The inner product of two scalars' gradients in the errors, under the errors' covariance."""
    left, right = (gradient(model, form, errors.letter) for form in (first, second))
    return normal_form(model, scalar_of(transpose(left) * errors.rows * right * errors.columns))


@once
def chi_squared_form(model: Declaration, statistic: Expr) -> Form:
    """A scalar T of degree 2 is c plus k times a chi-squared variable just if its crossed gradient is 4k(T - c)."""
    if (whole := with_fewest_constants(model, statistic)) is not model:
        return chi_squared_form(whole, statistic)
    found = normal_polynomial(model, statistic)
    errors, stuck = found.errors, Undecided("vectors.no_projection", statistic=statistic)
    if found.degree != 2 or (mean := mean_of_polynomial(model, errors, found.parts[2])) == 0:
        raise stuck
    scale = factorise(covariance(model, errors, found.parts[2], found.parts[2]) / (2 * mean))
    crossed, constant = _crossed(model, errors, found.form, found.form), found.parts.get(0, S.Zero)
    shift = factorise(found.form - crossed / (4 * scale))
    if mentions(shift, [errors.letter]):
        raise stuck
    work, degrees = ProofBuilder(model, found.lemma), expanded(factorise(mean / scale))
    require_positive(work, degrees)
    if not work.facts.sign(scale).strict:
        require_positive(work, scale)
    law = chi_squared_or_f(model, degrees, moment_for_display(model, factorise((constant - shift) / scale), statistic))
    shift, scale = (moment_for_display(model, part, statistic) for part in (shift, scale))
    claim, terms = HasDistribution((statistic - shift) / scale, law), dict[str, Any](lemma=found.lemma)
    if (matrix := form_matrix(model, errors, found.parts[2], statistic)) is not None:
        key, (projection, grounds) = "vectors.cochran", _projection(model, matrix * errors.covariance, scale, degrees)
        terms |= {"product": grounds[0].right, "name": definition(projection), "square": grounds[1]}
    else:
        rate = errors.named(moment_for_display(model, gradient(model, found.form, errors.letter), statistic))
        length = scalar_of(transpose(rate) * simplify_matrix(model, errors.rows * rate * errors.columns))
        pure = errors.named(moment_for_display(model, found.parts[2], statistic)) if len(found.parts) > 1 else statistic
        grounds = Relation(length, "=", 4 * scale * (statistic - shift)), Relation(Expect(pure) / scale, "=", degrees)
        key, terms["square"] = "vectors.cochran_by_gradient", grounds[0]
    step = cite(key, claim, theorem=COCHRAN, hypotheses=grounds, rank=grounds[-1], **terms)
    return Form(conclude_with_law(work, step), scale, shift, statistic)


def _projection(model: Declaration, product: Expr, scale: Expr, rank: Expr) -> tuple[Named, tuple[Relation, ...]]:
    """That a product is `scale` times an idempotent matrix of this trace."""
    name = Named(
        model.unused("P", "M", "R").name, moment_for_display(model, normal_form(model, product / scale), product)
    )
    return name, (Relation(product, "=", scale * name), Relation(name**2, "=", name), Relation(Tr(name), "=", rank))


@once
def wishart_form(model: Declaration, statistic: Expr) -> ExactLaw:
    """Of LU'AUL', where U holds the errors and A times the covariance of its rows is a multiple of a projection."""
    if (whole := with_fewest_constants(model, statistic)) is not model:
        return wishart_form(whole, statistic)
    if (multiple := as_multiple(model, statistic)) is not None:
        weight, source = multiple[0], wishart_form(model, multiple[1])
        require_positive(work := ProofBuilder(model, source.lemma), weight)
        claim = HasDistribution(statistic, WISHART(Form(source).arguments[0], weight * Form(source).arguments[1]))
        return conclude_with_law(work, say("vectors.multiple", claim, lemma=source.lemma, source=source.statistic))
    found = normal_polynomial(model, statistic)
    errors, stuck = found.errors, Undecided("vectors.no_projection", statistic=statistic)
    if found.degree == 1:
        raise Undecided("vectors.no_covariance", statistic=statistic)
    letter, sides, middle = errors.letter, set(), S.Zero
    for word, weight in matrix_terms(model, found.form).items():
        places = [k for k, factor in enumerate(word) if mentions(factor, [letter])]
        if mentions(weight, [letter]) or [word[k] for k in places] != [Transposed(letter), letter]:
            raise stuck
        sides.add((Mul(*word[: places[0]]), Mul(*word[places[1] + 1 :])))
        middle += weight * Mul(*word[places[0] + 1 : places[1]] or [Eye(rows_in(letter))])
    (left, right), *others = sides
    product = middle * errors.rows
    symmetric = matrices_equal(model, left, transpose(right)) and matrices_equal(model, middle, transpose(middle))
    if others or not symmetric or (scale := ratio_of(model, product * product, product)) is None:
        raise stuck
    work, degrees = ProofBuilder(model, found.lemma), expanded(scalar_normal_form(model, scalar_of(product) / scale))
    require_positive(work, degrees)
    require_positive(work, scale)
    spread = moment_for_display(model, normal_form(model, scale * left * errors.columns * right), statistic)
    name, grounds = _projection(model, product, scale, degrees)
    terms = {"product": grounds[0].right, "name": definition(name), "square": grounds[1], "rank": grounds[2]}
    claim = HasDistribution(statistic, WISHART(degrees, spread))
    return conclude_with_law(
        work, cite("vectors.wishart", claim, theorem=COCHRAN, hypotheses=grounds, lemma=found.lemma, **terms)
    )


@once
def independence(model: Declaration, first: Expr, second: Expr) -> Proof:
    """Two polynomials of degree 1 or 2 are independent if their gradients are orthogonal whatever the errors."""
    if (whole := with_fewest_constants(model, Tuple(first, second))) is not model:
        return independence(whole, first, second)
    both = [normal_polynomial(model, part) for part in (first, second)]
    errors, stuck = both[0].errors, Undecided("vectors.not_independent", first=first, second=second)
    if both[1].errors[:5] != errors[:5] or max(one.degree for one in both) > 2:
        raise stuck
    scalars = [
        normal_form(model, Tr(Transposed(MatrixLetter(f"direction {k}", rows_in(part), columns_in(part))) * one.form))
        if is_matrix(part)
        else one.form
        for k, (part, one) in enumerate(zip((first, second), both, strict=True))
    ]
    if not matrices_equal(model, _crossed(model, errors, *scalars), S.Zero):
        raise stuck
    work, claim = ProofBuilder(model, *(one.lemma for one in both)), Independent(first, second)
    left, right = (_coefficient(model, one, part) for one, part in zip(both, (first, second), strict=True))
    terms: dict[str, Any] = {"theorem": COCHRAN, "lemmas": tuple(dict.fromkeys(work.uses))}
    if left is None or right is None:
        work.add(cite("vectors.orthogonal", claim, hypotheses=errors.response.claims, **terms))
    else:
        rows = S.One if isinstance(errors.rows, Eye) else errors.rows
        zero = Relation(left * rows * transpose(right), "=", S.Zero)
        work.add(cite("vectors.orthogonal_since", claim, hypotheses=[zero], zero=zero, **terms))
    return work.proof("independence", first, phrase("vectors.independent", first=first, second=second), claim, S.true)


def _coefficient(model: Declaration, found: Polynomial, statistic: Expr) -> Expr | None:
    """The B of m + Be, or the A of m + e'Ae, for a column e of errors."""
    errors = found.errors
    if errors.covariance is None or len(found.parts.keys() - {0}) > 1 or columns_in(statistic) != 1:
        return None
    if found.degree == 2:
        return form_matrix(model, errors, found.parts[2], statistic)
    return moment_for_display(model, normal_form(model, jacobian(model, found.parts[1], errors.letter)), statistic)


def standardised_form(model: Declaration, statistic: Expr) -> Form | None:
    """Of u'Mu for a normal column u, where M inverts its covariance or an independent Wishart estimate of that."""
    word = scalar_and_factors(statistic.body)[1] if isinstance(statistic, Tr) else []
    for size in range(len(word) // 2, 0, -1):
        column, middle = Mul(*word[-size:]), Mul(*word[size:-size])
        if columns_in(column) != 1 or not matrices_equal(model, Mul(*word[:size]), transpose(column)):
            continue
        if is_random(model, column) and (found := unless_undecided(_standardised, model, statistic, column, middle)):
            return found
    return None


@once
def _standardised(model: Declaration, statistic: Expr, column: Expr, middle: Expr) -> Form | None:
    shift, factor, core = split_affine(model, column)
    normal = linear_form(model, core)
    assert normal.named is not None
    mean, spread = (
        simplify_matrix(model, shift + factor * normal.named.arguments[0]),
        factor**2 * normal.named.arguments[1],
    )
    work, size = ProofBuilder(model, normal.lemma), rows_in(column)
    if matrices_equal(model, mean, S.Zero):
        mean = S.Zero
    estimate = wishart_form(model, middle.body) if isinstance(middle, Inverted) and is_random(model, middle) else None
    if estimate is not None and estimate.named is not None:
        scale = ratio_of(model, spread, estimate.named.arguments[1])
    elif isinstance(middle, Inverted):
        scale = ratio_of(model, spread, middle.body)
    else:
        scale = None if is_random(model, middle) else ratio_of(model, middle * spread, Eye(size))
    if scale is None:
        return None
    require_positive(work, spread)
    require_positive(work, scale)
    distance = scalar_of(transpose(mean) * inverse(spread) * mean) if mean != 0 else S.Zero
    distance = shortest(distance, simplify_matrix(model, distance))
    normality = HasDistribution(column, FAMILIES["normal"](mean, spread))
    if estimate is None or estimate.named is None:
        claim = HasDistribution(statistic / scale, chi_squared_or_f(model, size, distance))
        step = say("vectors.standardised", claim, normality, lemma=normal.lemma, law=normality)
        return Form(conclude_with_law(work, step), scale, source=underlying_estimate(model, core))
    below = expanded(estimate.named.arguments[0] - size + 1)
    require_positive(work, below)
    apart = independence(model, underlying_estimate(model, core), core_of(model, middle.body))
    work.cite(estimate.lemma)
    work.cite(apart)
    scale = scale * size / below
    claim = HasDistribution(statistic / scale, chi_squared_or_f(model, size, distance, below))
    hypotheses = [normality, *(lemma.conclusion for lemma in (estimate.lemma, apart) if lemma.conclusion)]
    terms = {"lemmas": (normal.lemma, estimate.lemma, apart), "law": normality}
    step = cite("vectors.hotelling", claim, theorem="vectors.theorem_hotelling", hypotheses=hypotheses, **terms)
    return Form(conclude_with_law(work, step), scale)
