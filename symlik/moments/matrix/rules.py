"""The mean and the variance of a statistic with matrices: as a polynomial in the errors, or by coordinates."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

from sympy import Add, Basic, Expr, Mul, S

from symlik.algebra.matrix.coordinates import Coordinates, coordinates_of, entry_in, independence_lemma
from symlik.algebra.matrix.differentials import hessian, jacobian
from symlik.algebra.matrix.normal_form import (
    factor_matrix,
    in_matrix_notation,
    matrix_terms,
    normal_form,
    simplify_matrix,
)
from symlik.algebra.matrix.products import columns_in, rows_in
from symlik.algebra.matrix.quadratics import definite_where
from symlik.algebra.matrix.schur import block_product
from symlik.algebra.rational import factorise, shortest
from symlik.algebra.signs import facts_of
from symlik.moments.matrix.errors import Errors, errors_for, in_errors
from symlik.moments.matrix.isserlis import by_degree, mean_of_polynomial
from symlik.moments.partial_proof import PartialProof, ProofBuilder
from symlik.moments.statistic.aggregates import is_random, split_random_matrices
from symlik.moments.statistic.rule_types import MomentKind
from symlik.proof.claims import Relation
from symlik.proof.declaration import Declaration, once
from symlik.proof.matrices import (
    DetOf,
    Eye,
    Inverted,
    Stacked,
    Tr,
    UnitVector,
    is_matrix,
    scalar_and_factors,
    scalar_of,
    transpose,
)
from symlik.proof.nodes import Aggregate, Expect, Named, Var, expand_names
from symlik.proof.steps import Chain, Phrase, Proof, Undecided, definition, phrase, say


class Polynomial(NamedTuple):
    """A statistic in terms of the errors' letter."""

    errors: Errors
    parts: dict[int, Expr]
    """The terms of each degree, in normal form."""
    shown: Expr
    lemma: Proof
    """That the statistic is `shown`, or the same of the statistic of which it is a multiple."""

    @property
    def form(self) -> Expr:
        return Add(*self.parts.values())

    @property
    def degree(self) -> int:
        return max(self.parts, default=0)


def fixed_inverses(model: Declaration, expr: Basic) -> Iterator[Inverted]:
    """The inner ones come first."""
    for part in expr.args:
        yield from fixed_inverses(model, part)
    if isinstance(expr, Inverted) and not is_random(model, expr):
        yield expr


def inverses_exist(model: Declaration, statistic: Expr) -> list[Relation]:
    needs: list[Relation] = []
    for node in dict.fromkeys(fixed_inverses(model, expand_names(statistic))):
        found = definite_where(node.body, facts_of(model).assuming(*needs))
        needs += [Relation(DetOf(node.body), "!=", S.Zero)] if found is None else found
    return [*needs, *entries_exist(model, statistic)]


def entries_exist(model: Declaration, statistic: Expr) -> tuple[Relation, ...]:
    """That each vector is long enough for the entry that is taken from it."""
    places = (unit.args for unit in sorted(expand_names(statistic).atoms(UnitVector), key=str))
    present = (Relation(size, ">", place) for place, size in places if place.is_Integer)
    return facts_of(model).unproved(present)


def moment_for_display(model: Declaration, value: Expr, statistic: Expr) -> Expr:
    """A normal form, factored, and with the inverses as the statistic spells them."""
    spellings = {}
    for node in dict.fromkeys(fixed_inverses(model, expand_names(statistic))):
        (word, weight), *others = matrix_terms(model, node).items()
        if not others and len(word) == 1 and isinstance(word[0], Inverted):
            spellings[word[0]] = node / weight
    plain = in_matrix_notation(model, value.xreplace(spellings))
    return factor_matrix(model, plain) if is_matrix(plain) else _oriented(model, shortest(factorise(plain), plain))


def _oriented(model: Declaration, value: Expr) -> Expr:
    """With n - d, which is positive where the estimators exist, and not -(d - n)."""
    number, rest = value.as_coeff_Mul()
    bracket = next((f for f in Mul.make_args(rest) if f.is_Add and -model.n in f.args), None)
    return Mul(-number, -bracket, rest / bracket) if number < 0 and bracket is not None else value


def form_matrix(model: Declaration, errors: Errors, quadratic: Expr, statistic: Expr) -> Expr | None:
    """The symmetric A of a scalar e'Ae, where the errors form one column."""
    if is_matrix(quadratic) or errors.covariance is None:
        return None
    return moment_for_display(
        model, normal_form(model, hessian(model, quadratic, errors.letter, errors.letter) / 2), statistic
    )


def _shown(model: Declaration, errors: Errors, degree: int, part: Expr, statistic: Expr) -> Expr:
    if degree == 2 and (matrix := form_matrix(model, errors, part, statistic)) is not None:
        return simplify_matrix(model, scalar_of(transpose(errors.letter) * matrix * errors.letter))
    return moment_for_display(model, part, statistic)


def _about(errors: Errors) -> Phrase:
    response = errors.response
    kind = "one" if not isinstance(errors.data, Aggregate) else "sample" if isinstance(errors.data, Stacked) else "sum"
    return phrase(f"vectors.errors_of_{kind}", errors=definition(errors.name), facts=response.claims)


def as_multiple(model: Declaration, statistic: Expr) -> tuple[Expr, Named] | None:
    """A statistic that is a fixed multiple of a named one, whose lemmas then serve for both."""
    body = statistic.body if isinstance(statistic, Named) else statistic
    weight, core = split_random_matrices(model, body)
    return (weight, core) if isinstance(core, Named) and core != statistic and is_random(model, core) else None


@once
def as_polynomial(model: Declaration, statistic: Expr) -> Polynomial:
    if (multiple := as_multiple(model, statistic)) and not multiple[0].has(Inverted, UnitVector):
        weight, (errors, own, shown, lemma) = multiple[0], as_polynomial(model, multiple[1])
        return Polynomial(
            errors, {k: normal_form(model, weight * part) for k, part in own.items()}, weight * shown, lemma
        )
    errors = errors_for(model, statistic)
    if (parts := by_degree(model, errors, in_errors(model, errors, statistic))) is None:
        raise Undecided("vectors.not_polynomial", statistic=statistic)
    shown = errors.named(Add(*(_shown(model, errors, *part, statistic) for part in parts.items())))
    work, claim = ProofBuilder(model, *errors.response.lemmas), Relation(statistic, "=", shown)
    work.conditions += inverses_exist(model, statistic)
    inserted = Relation(errors.data, "=", errors.mean + errors.name)
    work.add(say("vectors.insert", claim, inserted, *errors.response.claims, about=_about(errors), data=inserted))
    statement = phrase("vectors.in_errors", errors=definition(errors.name))
    return Polynomial(errors, parts, shown, work.lemma(statistic, statement, claim))


def matrix_moment(model: Declaration, statistic: Expr, kind: MomentKind) -> PartialProof:
    if kind is Var and columns_in(statistic) != 1:
        raise Undecided("vectors.no_covariance", statistic=statistic)
    found = as_polynomial(model, statistic)
    work = ProofBuilder(model, found.lemma)
    chain = Chain(kind(statistic)).then("statistic.by_lemma", kind(found.shown), lemma=found.lemma)
    (_mean if kind is Expect else _variance)(model, statistic, found, chain)
    return work.conclude(chain)


def _rule(found: Polynomial, degree: int) -> str:
    if degree > 2:
        return "vectors.isserlis"
    if degree < 2:
        return "vectors.mean_zero"
    return "vectors.second_moments" if found.errors.covariance is None else "vectors.outer_product"


def _mean(model: Declaration, statistic: Expr, found: Polynomial, chain: Chain) -> None:
    errors, key = found.errors, _rule(found, found.degree)
    value = moment_for_display(model, mean_of_polynomial(model, errors, found.form), statistic)
    if found.degree == 2 and (matrix := form_matrix(model, errors, found.parts[2], statistic)) is not None:
        constant = moment_for_display(model, found.parts.get(0, S.Zero), statistic)
        chain.then("vectors.mean_of_form", constant + _trace(model, matrix * errors.covariance))
        key = "matrix.cyclic" if statistic.has(Inverted) else "statistic.simplify"
    chain.then(key, value)


def _trace(model: Declaration, product: Expr) -> Expr:
    """Not yet evaluated."""
    weight, matrix = simplify_matrix(model, product).as_independent(*product.atoms(Stacked, Inverted), as_Add=False)
    return (
        weight * Tr(matrix)
        if not is_matrix(weight) and is_matrix(matrix)
        else scalar_of(simplify_matrix(model, product))
    )


def covariance(model: Declaration, errors: Errors, first: Expr, second: Expr) -> Expr:
    """Of two scalars or columns that are polynomials in the errors, in normal form."""
    left, right = (form - mean_of_polynomial(model, errors, form) for form in (first, second))
    return mean_of_polynomial(model, errors, normal_form(model, left * transpose(right)))


def _brackets(product: Expr) -> int:
    return sum(factor.is_Add for factor in scalar_and_factors(product)[1])


def _variance(model: Declaration, statistic: Expr, found: Polynomial, chain: Chain) -> None:
    errors, key = found.errors, _rule(found, 2 * found.degree)
    random = found.form - found.parts.get(0, S.Zero)
    value = moment_for_display(model, covariance(model, errors, random, random), statistic)
    if found.degree == 1 and (spread := errors.covariance) is not None:
        slope = moment_for_display(model, normal_form(model, jacobian(model, random, errors.letter)), statistic)
        product = block_product(slope, spread, transpose(slope)) if not is_matrix(value) else None
        chain.then("vectors.linear_map", Mul(slope, spread, transpose(slope)) if product is None else product)
        key = "statistic.simplify"
        if is_matrix(value) and _brackets(value) > _brackets(slope) + _brackets(spread):  # as for ridge regression
            weight, word = scalar_and_factors(spread)
            value = Mul(weight, slope, *(factor for factor in word if not isinstance(factor, Eye)), transpose(slope))
    elif found.parts.keys() - {0} == {2} and (matrix := form_matrix(model, errors, random, statistic)) is not None:
        product = simplify_matrix(model, matrix * errors.covariance)
        chain.then("vectors.variance_of_form", 2 * scalar_of(product * product))
        key = "statistic.simplify"
    chain.then(key, value)


def from_one_coordinate(
    model: Declaration, found: Coordinates, lemma: Proof, key: str, claim: Relation
) -> PartialProof:
    uses = (independence_lemma(model), lemma)
    return PartialProof(claim.right, found.everywhere(lemma.conditions), (say(key, claim, lemma=lemma),), uses)


def moment_by_coordinates(
    model: Declaration, statistic: Expr, kind: MomentKind, prove: Callable[..., Proof]
) -> PartialProof | None:
    """Of a column whose entry k holds coordinate k alone, or of a scalar that holds one coordinate."""
    if (found := coordinates_of(model)) is None or columns_in(statistic) != 1:
        return None
    lift: Callable[[Expr], Expr]
    if is_matrix(statistic):
        own = found.to_scalars(entry_in(statistic, found.index)) if rows_in(statistic) == found.size else None
        lift, key = (found.column, "matrix.each_entry") if kind is Expect else (found.diagonal, "matrix.each_variance")
    else:
        places = [unit.args[0] for unit in sorted(statistic.atoms(UnitVector), key=str)] or [S.Zero]
        place, own = next(
            ((k, own) for k in places if (own := found.to_scalars(statistic, k)) is not None), (None, None)
        )
        lift, key = (lambda value: found.from_scalars(value, place)), "matrix.read_entries"
    if own is None or (lemma := prove(found.one, kind, own)).value is None:
        return None
    return from_one_coordinate(model, found, lemma, key, Relation(kind(statistic), "=", lift(lemma.value)))
