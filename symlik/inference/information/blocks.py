"""A block of the expected information in a model with vectors: the mean of minus the Hessian."""

from __future__ import annotations

from collections.abc import Callable

from sympy import Add, Expr, Mul, S, Symbol

from symlik.algebra.matrix.coordinates import coordinates_of
from symlik.algebra.matrix.differentials import differential, differential_node, gradient, hessian
from symlik.algebra.matrix.normal_form import in_matrix_notation, normal_form, simplify_matrix
from symlik.algebra.matrix.products import columns_in
from symlik.algebra.rational import factorise, shortest
from symlik.algebra.sums import over_sample, total
from symlik.inference.information.entry import information_statement
from symlik.inference.information.regularity import cite_information_identity, regular_in, smooth_params
from symlik.inference.likelihood import log_density
from symlik.inference.matrix_derivatives import with_increment
from symlik.moments.matrix.errors import normal_law
from symlik.moments.matrix.rules import from_one_coordinate
from symlik.moments.observation import expect
from symlik.moments.partial_proof import PartialProof, as_proof
from symlik.moments.statistic.rules import expectation
from symlik.proof.claims import Relation
from symlik.proof.declaration import Declaration, once
from symlik.proof.matrices import MatrixLetter, is_matrix, scalar_and_factors, transpose
from symlik.proof.nodes import Expect, Info, Partial, Total, mentions
from symlik.proof.steps import Chain, Outcome, Proof, Step, Undecided, cite, closed, phrase, say, signpost


def information_block(
    model: Declaration,
    first: Symbol,
    second: Symbol,
    conditions: tuple[Relation, ...],
    has_kink: bool,
    prove: Callable[..., Proof],
) -> Proof:
    named, quantity = tuple(dict.fromkeys((first, second))), Info(first, second)
    if has_kink or not set(named) <= set(smooth_params(model)):
        raise Undecided("information.no_derivative", parameter=first)
    statement = information_statement(first, second)
    if (apart := _by_coordinates(model, first, second, prove)) is not None:
        return as_proof(model, "information", quantity, apart, statement)
    curvature = hessian(model, log_density(model), first, second)
    one = Chain(head := Partial(model.log_density_node, first, second))
    rate = Partial(gradient(model, log_density(model), first), second)
    one.then("information.differentiate", rate if is_matrix(first) else transpose(rate), parameter=first)
    one.then(
        "information.differentiate_again" if first == second else "information.differentiate",
        curvature,
        parameter=second,
    )
    found = _mean(model, curvature) if mentions(curvature, model.random) else PartialProof(curvature)
    if found.value is None:
        raise Undecided("integral.no_rule", integral=Expect(curvature))
    chain = Chain(quantity).then("likelihood.independence", over_sample(model, Total, -Expect(head)))
    chain.then("information.insert", over_sample(model, Total, -found.value) if found.value != 0 else S.Zero)
    whole = in_matrix_notation(model, chain.last)
    chain.then(
        "information.add_up", whole if is_matrix(whole) else shortest(factorise(total(model, -found.value)), whole)
    )
    opening = cite_information_identity(model)
    lead = [signpost("information.its_mean")] if found.steps and found.steps[0].in_chain else []
    steps = (opening, *one.steps, *lead, *found.steps, signpost("information.whole_sample"), *chain.steps)
    needs = tuple(dict.fromkeys((*conditions, *found.conditions)))
    return closed(model, "information", quantity, chain.last, statement, conditions=needs, steps=steps, uses=found.uses)


@once
def orthogonality(model: Declaration, column: Symbol, matrix: Symbol) -> Proof | None:
    """That no entry of a matrix shares information with a column: its score changes by a linear form in the error."""
    law, x = normal_law(model), next(iter(model.support))
    if law is None or columns_in(column) != 1 or not isinstance(x, MatrixLetter) or not is_matrix(matrix):
        return None
    rate, mean = gradient(model, log_density(model), column), law.arguments[0]
    change = simplify_matrix(model, differential(rate, matrix))
    if (
        mentions(normal_form(model, differential(change, x)), [x])
        or normal_form(model, change.xreplace({x: mean})) != 0
    ):
        return None
    moved = Relation(differential_node(Partial(model.log_density_node, column), matrix), "=", change)
    centred, smooth = Relation(Expect(change), "=", S.Zero), regular_in((column, matrix))
    steps = (
        say("matrix.score_moves", moved, parameter=column, other=matrix),
        cite("matrix.centred", centred, theorem="information.theorem_identity", hypotheses=[smooth]),
    )
    statement = phrase("matrix.orthogonal", parameter=column, other=matrix)
    claim = Relation(Expect(moved.left), "=", S.Zero)
    return Proof(model, "lemma", claim.left, Outcome.CLOSED, statement, claim, steps=with_increment(steps, matrix))


def _by_coordinates(
    model: Declaration, first: Symbol, second: Symbol, prove: Callable[..., Proof]
) -> PartialProof | None:
    if (found := coordinates_of(model)) is None or not (is_matrix(first) and is_matrix(second)):
        return None
    if (lemma := prove(found.one, found.letters[first], found.letters[second])).value is None:
        raise Undecided("matrix.irregular")
    claim = Relation(Info(first, second), "=", found.diagonal(lemma.value))
    return from_one_coordinate(model, found, lemma, "matrix.each_information", claim)


def _mean(model: Declaration, term: Expr) -> PartialProof:
    """Of one observation's term."""
    if model.previous:
        raise Undecided("undecided.matrices")
    if any(map(is_matrix, model.support)):
        return expectation(model, term)
    parts, conditions, steps = [], list[Relation](), list[Step]()
    for part in Add.make_args(term) if is_matrix(term) else [term]:
        weight, word = scalar_and_factors(part)
        if any(mentions(factor, model.random) for factor in word):
            raise Undecided("undecided.matrices")
        found = expect(model, weight)
        if found.value is None:
            return found
        parts.append(Mul(found.value, *word))
        conditions += found.conditions
        steps += found.steps
    return PartialProof(Add(*parts), tuple(conditions), tuple(dict.fromkeys(steps)))
