"""The density of the observed variables, by summing or integrating the latent ones out of the joint density."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import replace
from itertools import product
from typing import NamedTuple

from sympy import Add, Basic, Dummy, Eq, Expr, KroneckerDelta, Ne, Piecewise, Pow, Rel, S, Symbol, ordered

from symlik.algebra.analysis.scope import Scope
from symlik.algebra.rational import shortest
from symlik.algebra.signs import Facts, eval_indicators, facts_of
from symlik.algebra.simplify import join_powers
from symlik.errors import ModelError
from symlik.inference.bayes.kernel import combine_exponentials
from symlik.inference.traversal import map_record
from symlik.moments.observation import integral
from symlik.moments.partial_proof import PartialProof
from symlik.moments.recognition import recognise
from symlik.proof.claims import AllOf, IsDensityOf, Relation
from symlik.proof.declaration import Declaration, once
from symlik.proof.declare import declared_name
from symlik.proof.derived_models import copy_model
from symlik.proof.domain import REALS, Domain
from symlik.proof.families import FamilyLetter, Member
from symlik.proof.family_formulas import reindexed
from symlik.proof.latent import joint_density
from symlik.proof.matrices import Tr, is_matrix
from symlik.proof.nodes import Indicator, contains_node, evaluated_at, mentions, outermost, symbols_in
from symlik.proof.steps import Chain, Outcome, Proof, Step, Undecided, phrase, say, signpost

MOST_CLASSES = 24
_MOST_CELLS = 24

LatentValue = tuple[Expr, ...]


class Cell(NamedTuple):
    """Observations for which the joint density has one formula at each latent value."""

    where: Basic
    weight: Expr
    """1 for an observation in the cell, and 0 elsewhere."""
    parts: dict[LatentValue, Expr]
    """The joint density at each latent value at which it is not 0."""


def observed_model(complete: Declaration, names: set[str]) -> Declaration:
    """The model of what is seen. Where an integral has no closed form, its density holds that integral."""
    latent = {z for z in complete.support if declared_name(complete.originals[z]) in names}
    support = {x: domain for x, domain in complete.support.items() if x not in latent}
    if not support:
        raise ModelError("every variable is latent: list the observed ones under `support`")
    if bounded := [x for x, domain in support.items() if not domain.symbols.isdisjoint(latent)]:
        raise ModelError(
            f"the set of {bounded[0]} depends on a latent variable: give {bounded[0]} all its possible values, "
            "and let the latent variable's set mention it"
        )
    if complete.previous:
        raise ModelError("a latent variable belongs to one observation, so the model cannot also have `previous`")
    if absent := [z for z in latent if z not in symbols_in(complete.density) and not complete.support[z].symbols]:
        raise ModelError(f"the latent variable {absent[0]} does not appear in the density")
    originals = {s: written for s, written in complete.originals.items() if s not in latent}
    seen = copy_model(complete, density=complete.density, support=support, originals=originals, complete=complete)
    where = {s: name for s, name in complete.where.items() if not mentions(name, latent)}
    return copy_model(seen, density=marginal(seen).value, complete=complete, where=where, density_lemma=marginal_lemma)


@once
def joint_of(model: Declaration) -> Expr:
    """The density of the complete data, with all its cases in one form."""
    assert model.complete is not None
    joint = model.complete.density
    return joint.xreplace({d: Piecewise((1, Eq(*d.args[:2])), (0, True)) for d in joint.atoms(KroneckerDelta)})


def over_latent(model: Declaration, integrand: Expr) -> Expr:
    """The sum or the integral over all latent values, as it is written."""
    for z, domain in reversed(model.latent.items()):
        integrand = Scope(z, domain, facts_of(model)).node(integrand)
    return integrand


def is_class_label(model: Declaration) -> bool:
    """Whether the latent variable picks a member of a family, or a row of a matrix, out of any number of them."""
    if len(model.latent) != 1:
        return False
    (domain,), joint = model.latent.values(), joint_of(model)
    return domain in model.over.values() and (domain.values is None or contains_node(joint, Member | FamilyLetter))


def has_listed_values(model: Declaration) -> bool:
    return all(domain.values is not None for domain in model.latent.values()) and not is_class_label(model)


def cells_of(model: Declaration) -> tuple[Cell, ...]:
    """For latent variables with listed values: one cell, or one for each observed value that has its own formula."""
    values = list(product(*(domain.values or () for domain in model.latent.values())))
    if len(values) > MOST_CLASSES:
        raise ModelError(f"the latent variables take {len(values)} values, and the limit is {MOST_CLASSES}")
    joint = joint_of(model)
    parts = {value: _at(joint, dict(zip(model.latent, value, strict=True))) for value in values}
    tests = {test for part in parts.values() for test in part.atoms(Rel) if mentions(test, model.support)}
    tested = {test.canonical.lhs for test in tests}
    by_value = all(isinstance(test, Eq | Ne) and test.canonical.rhs.is_number for test in tests)
    y = next(iter(tested), None)
    if not by_value or len(tested) != 1 or y not in model.support or not model.support[y].discrete:
        return (Cell(S.true, S.One, _nonzero(parts)),)
    listed = model.support[y].values
    points = listed if listed and len(listed) <= _MOST_CELLS else sorted({test.canonical.rhs for test in tests})
    marks = {point: Eq(y, point, evaluate=False) for point in points}
    cells = [
        Cell(mark, Indicator(mark), _nonzero({value: _at(part, {y: point}) for value, part in parts.items()}))
        for point, mark in marks.items()
    ]
    if points is not listed:
        elsewhere = {test: S(isinstance(test, Ne)) for test in tests}
        rest = _nonzero({value: part.xreplace(elsewhere) for value, part in parts.items()})
        cells.append(Cell(S.true, 1 - Add(*map(Indicator, marks.values())), rest))
    return tuple(cells)


def by_cells(cells: tuple[Cell, ...], values: list[Expr]) -> Expr:
    """The formula that has each cell's value in that cell."""
    wheres = [*(cell.where for cell in cells[:-1]), S.true]
    return values[0] if len(cells) == 1 else Piecewise(*zip(values, wheres, strict=True))


def _at(formula: Expr, values: dict[Symbol, Expr]) -> Expr:
    return eval_indicators(formula.xreplace(values))


def _nonzero(parts: dict[LatentValue, Expr]) -> dict[LatentValue, Expr]:
    return {value: part for value, part in parts.items() if part != 0}


@once
def marginal(model: Declaration) -> PartialProof:
    """The observed density, with the steps that lead to it from the sum or the integral of the joint one."""
    if is_class_label(model):
        ((z, domain),) = model.latent.items()
        return PartialProof(domain.integral(reindexed(joint_of(model), {z: class_index(model)}), class_index(model)))
    if has_listed_values(model):
        cells = cells_of(model)
        return PartialProof(by_cells(cells, [Add(*cell.parts.values()) for cell in cells]))
    try:
        return integrate_out(joint_of(model), model.latent, model.support, facts_of(model))
    except Undecided:
        return PartialProof(over_latent(model, joint_of(model)))


def class_index(model: Declaration) -> Symbol:
    (domain,) = model.latent.values()
    return next(k for k, values in model.over.items() if values == domain)


def outside_traces(model: Declaration, formula: Expr, latent: Collection[Symbol]) -> Expr:
    """With a scalar latent variable taken out of products of vectors: |x - zw|^2 is a quadratic in z."""
    traces = [node for node in outermost(formula, Tr) if mentions(node, latent)]
    if not traces or any(map(is_matrix, latent)):
        return formula
    from symlik.algebra.matrix.normal_form import normal_form

    return formula.xreplace({node: normal_form(model, node) for node in traces})


def with_squares_as_symbols(
    joint: Expr, latent: Collection[Symbol], facts: Facts
) -> tuple[Expr, Facts, dict[Symbol, Expr]]:
    """Hide each square such as (y - mu)^2 that holds no latent variable, or integrating would multiply it out."""
    opened = outside_traces(facts.model, joint, latent)
    squares = (part for part in joint.atoms(Pow) if part.base.is_Add and part.exp == 2)
    parts = ordered(set(squares if opened == joint else outermost(opened, Tr)))
    hidden = {Dummy("d"): part for part in parts if not mentions(part, latent)}
    for symbol, part in hidden.items():
        facts = facts.within(symbol, Domain(S.Zero, low_open=False) if facts.nonnegative(part) else REALS)
    return opened.xreplace({part: symbol for symbol, part in hidden.items()}), facts, hidden


def integrate_out(
    joint: Expr, latent: dict[Symbol, Domain], observed: dict[Symbol, Domain], facts: Facts
) -> PartialProof:
    """One variable at a time, from the last. The result is written as a named law's density where it is one."""
    value, facts, squares = with_squares_as_symbols(joint, latent, facts)
    left, steps = list(latent.items()), list[Step]()
    while left:
        (z, domain), outer = left.pop(), facts
        for other, values in left:
            outer = Scope(other, values, outer).facts
        found = integral(value, z, domain, outer)
        if found.value is None or outer.unproved(found.conditions):
            raise Scope(z, domain, outer).no_rule(value.xreplace(squares))
        value = found.value
        steps += [replace(step, over=(*left, *step.over)) for step in found.steps]
    steps = list(map_record(tuple(steps), lambda formula: formula.xreplace(squares)))
    joined = shortest(value, join_powers(combine_exponentials(facts.model, value)))
    joined, ((y, support), *others) = joined.xreplace(squares), observed.items()
    law = None if others else recognise(joined, y, support, facts)
    chain = Chain(value.xreplace(squares)).then(
        "integral.simplify", shortest(law.density(y), joined) if law else joined
    )
    named = [say("bayes.known_density", IsDensityOf(chain.last, y, law), law=law)] if law else []
    return PartialProof(chain.last, steps=(*steps, *chain.steps, *named))


@once
def marginal_lemma(model: Declaration) -> Proof:
    """That the model's density is the sum, or the integral, of the joint density."""
    quantity, joint = model.density_node, joint_of(model)
    latent = (class_index(model),) if is_class_label(model) else tuple(model.latent)
    named = joint_density(reindexed(joint, dict(zip(model.latent, latent, strict=True))), "", *latent)
    steps: tuple[Step, ...]
    if has_listed_values(model) and len(cells := cells_of(model)) == 1:
        parts = [joint_density(part, "", *value) for value, part in cells[0].parts.items()]
        own = (evaluated_at(joint, dict(zip(model.latent, value, strict=True))) for value in cells[0].parts)
        claims = AllOf(tuple(Relation(part, "=", part.body) for part in parts))
        same = (Relation(part, "=", there) for part, there in zip(parts, own, strict=True))
        total = Relation(quantity, "=", Add(*parts))
        steps = (say("incomplete.parts", claims, *same), say("incomplete.add_parts", total))
    else:
        whole = over_latent(model, named)
        if is_class_label(model):
            whole = model.over[latent[0]].integral(named, latent[0])
        key = "incomplete.sum_out" if all(d.discrete for d in model.latent.values()) else "incomplete.integrate_out"
        chain, rows = Chain(quantity).then(key, whole), marginal(model).steps
        if rows and rows[0].in_chain and isinstance(first := rows[0].claim, Relation) and len(model.latent) == 1:
            chain.then("incomplete.insert_joint", first.left, minor=True)
        elif not rows:
            chain.then("incomplete.insert_joint", model.density)
        steps = (signpost("incomplete.observed_opening"), *chain.steps, *rows)
    claim = Relation(quantity, "=", model.density)
    assert model.complete is not None
    uses = (model.complete.density_lemma(model),) if model.complete.density_lemma else ()
    statement = phrase("incomplete.marginal")
    return Proof(model, "marginal", quantity, Outcome.CLOSED, statement, claim, None, (), steps, uses)
