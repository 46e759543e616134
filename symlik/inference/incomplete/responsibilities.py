"""The E-step for listed latent values, or for any number of components: the responsibilities, by Bayes's theorem."""

from __future__ import annotations

from functools import partial

from sympy import Add, And, Eq, Expr, Mul, Or, Piecewise, S, Symbol, log, piecewise_exclusive, piecewise_fold
from sympy.logic.boolalg import Boolean

from symlik.algebra.family_sums import free_label, normalise_sums
from symlik.algebra.logs import drop_zero_cases
from symlik.algebra.rational import factorise, shortest
from symlik.algebra.signs import facts_of
from symlik.inference.distributions.exact_law import ExactLaw
from symlik.inference.families.likelihood import log_of_product
from symlik.inference.incomplete.e_step import EStep, Weight, Weights
from symlik.inference.incomplete.marginal import (
    Cell,
    LatentValue,
    by_cells,
    cells_of,
    class_index,
    joint_of,
    marginal_lemma,
)
from symlik.inference.likelihood import log_density, positivity_conditions
from symlik.laws import FAMILIES
from symlik.proof.claims import AllOf, Relation
from symlik.proof.declaration import Declaration
from symlik.proof.derived_models import copy_model
from symlik.proof.domain import Domain
from symlik.proof.family_formulas import named_member, reindexed, sum_over
from symlik.proof.latent import Unobserved, given_observed, joint_density
from symlik.proof.nodes import Indicator, evaluated_at
from symlik.proof.steps import Outcome, Proof, Step, Undecided, cite, definition, phrase

_SHARE = Domain(S.Zero, S.One)
_CLOSED_SHARE = Domain(S.Zero, S.One, False, False)


def by_responsibilities(model: Declaration) -> EStep:
    cells, weights = cells_of(model), Weights(model)
    if len(cells) == 1:
        shares = [_for_each_observation(cells[0], weights)]
    else:
        shares = [_in_cell(cell, weights) for cell in cells]
    term = Add(*(t for cell, own in zip(cells, shares, strict=True) for t in _weighted_logs(model, cell, own)))
    values = list(dict.fromkeys(sorted(value for cell in cells for value in cell.parts)))
    chances = {value: by_cells(cells, [own.get(value, S.Zero) for own in shares]) for value in values}
    chances = {value: chance.xreplace(weights.names) for value, chance in chances.items()}
    if not weights.by_symbol:
        raise Undecided("incomplete.nothing_missing")
    found = [Relation(_chance(model, value), "=", chance) for value, chance in chances.items()]
    lemma = _lemma(model, found[-1:] if len(found) == 2 and len(cells) > 1 else found, weights, len(cells) > 1)
    unobserved = tuple(Unobserved(z.name) for z in model.latent)
    partition = tuple(weights.by_symbol) if len(cells) == 1 else ()
    return EStep(lemma, _law(model, chances, lemma), weights, term, partial(_mean_of, model), unobserved, partition)


def _for_each_observation(cell: Cell, weights: Weights) -> dict[LatentValue, Expr]:
    joint = {value: joint_density(part, "old", *value) for value, part in cell.parts.items()}
    values = _CLOSED_SHARE if any(drop_zero_cases(part)[1] for part in cell.parts.values()) else _SHARE
    letter = next(r for r in ("r", "gamma", "h") if all(s.name.partition("_")[0] != r for s in weights.model.domains))
    plain = all(part.is_Integer and part >= 0 for value in joint for part in value)
    labels = [",".join(map(str, value)) if plain else str(number) for number, value in enumerate(joint, 1)]
    return {
        value: weights.add(joint[value] / Add(*joint.values()), values, f"{letter}_{label}")
        for value, label in zip(joint, labels, strict=True)
    }


def _in_cell(cell: Cell, weights: Weights) -> dict[LatentValue, Expr]:
    """The first value has what the others leave, so a cell with one value needs no weight."""
    (first, *others), whole = cell.parts or [()], Add(*cell.parts.values())
    shares = {}
    for value in others:
        ratio = cell.parts[value] / whole
        ratio = shortest(ratio, facts_of(weights.model).orient_signs(factorise(ratio)))
        shares[value] = weights.add(ratio, _SHARE, "r", "s", "u")
    return {first: 1 - Add(*shares.values()), **shares} if cell.parts else {}


def _weighted_logs(model: Declaration, cell: Cell, shares: dict[LatentValue, Expr]) -> list[Expr]:
    """A term that every value has needs no weight, as the weights add up to 1."""
    logs = {}
    for value, part in cell.parts.items():
        component = copy_model(model, density=part)
        if positivity_conditions(component):
            raise Undecided("incomplete.moving_support")
        logs[value] = set(Add.make_args(log_density(component).replace(log, _log_of_primitive)))
    shared = set.intersection(*logs.values()) if logs else set()
    own = (Mul(cell.weight, shares[value], term) for value, terms in logs.items() for term in terms - shared)
    return [*(_within(cell, term) for term in shared), *own]


def _log_of_primitive(argument: Expr) -> Expr:
    """log(1 - p) - log 4, where SymPy has multiplied the quarter in."""
    number, rest = argument.primitive()
    return log(number) + log(rest, evaluate=False) if argument.is_Add and number != 1 else log(argument, evaluate=False)


def _within(cell: Cell, term: Expr) -> Expr:
    """A term that is 0 in the other cells, as y is at y = 0, needs no indicator."""
    others = [mark.body for mark in cell.weight.atoms(Indicator)] if cell.where == S.true else []
    vanishes = others and all(term.xreplace({mark.lhs: mark.rhs}).doit() == 0 for mark in others)
    return term if vanishes else cell.weight * term


def _mean_of(model: Declaration, formula: Expr) -> Expr:
    """A value that cannot go with the observation adds nothing, though the formula may be undefined there."""
    cells, joint, terms = cells_of(model), joint_of(model), []
    for value in dict.fromkeys(value for cell in cells for value in cell.parts):
        mass = joint.xreplace(point := dict(zip(model.latent, value, strict=True)))
        term = mass * formula.xreplace(point)
        terms.append(Piecewise((term, _where_positive(mass)), (0, True), evaluate=False))
    return Add(*terms) / model.density


def _where_positive(mass: Expr) -> Boolean:
    cases = piecewise_fold(mass)
    if not isinstance(cases, Piecewise):
        return S.true
    return Or(*(where for value, where in piecewise_exclusive(cases, skip_nan=True).args if value != 0))


def _chance(model: Declaration, value: LatentValue) -> Expr:
    pairs = dict(zip(model.latent, value, strict=True))
    event = And(*(Eq(Unobserved(z.name), point, evaluate=False) for z, point in pairs.items()))
    return given_observed(evaluated_at(joint_of(model), pairs) / model.density, event)


def _lemma(model: Declaration, found: list[Relation], weights: Weights, in_cells: bool) -> Proof:
    definitions = tuple(map(definition, weights.names.values()))
    claim = AllOf(tuple(found))
    possible = Relation(model.density, ">", S.Zero)
    key = "incomplete.by_cells" if in_cells else "incomplete.responsibilities"
    steps: tuple[Step, ...] = (
        cite(key, claim, theorem="bayes.theorem_bayes", hypotheses=[possible], definitions=definitions),
    )
    statement = phrase("incomplete.e_step_listed", definitions=definitions)
    uses = (marginal_lemma(model),)
    return Proof(model, "e_step", found[-1].left, Outcome.CLOSED, statement, claim, None, (), steps, uses)


def _law(model: Declaration, chances: dict[LatentValue, Expr], lemma: Proof) -> ExactLaw | None:
    (z, domain), *others = model.latent.items()
    if others:
        return None
    t: Symbol = model.point_letter
    cases = [(chance, Eq(t, value)) for (value,), chance in chances.items()]
    named = FAMILIES["Bernoulli"](chances.get((S.One,), S.Zero)) if domain.values == (0, 1) else None
    return ExactLaw(Unobserved(z.name), t, Piecewise(*cases, (0, True)), domain, lemma, named)


def by_components(model: Declaration) -> EStep:
    ((z, classes),), k = model.latent.items(), class_index(model)
    other = model.unused("j", "l", "h")
    part, each = (joint_density(reindexed(joint_of(model), {z: index}), "old", index) for index in (k, other))
    share = named_member(free_label(model, "r", "gamma", "h"), part / classes.integral(each, other), [k])
    symbol, weights = Symbol(share.label), Weights(model)
    weights.by_symbol[symbol] = Weight(share, Domain(S.Zero, S.One))
    term = sum_over(model, symbol * normalise_sums(model, log_of_product(model, part.body)), [k])
    variable = Unobserved(z.name)
    chance = given_observed(part.body / model.density, Eq(variable, k, evaluate=False))
    lemma = _lemma(model, [Relation(chance, "=", share)], weights, in_cells=False)
    t = model.point_letter
    law = ExactLaw(variable, t, reindexed(share, {k: t}), classes, lemma)
    return EStep(lemma, law, weights, term, partial(_mean_over_classes, model), (variable,))


def _mean_over_classes(model: Declaration, formula: Expr) -> Expr:
    ((z, classes),), other = model.latent.items(), model.unused("j", "l", "h")
    return classes.integral(reindexed(joint_of(model) * formula, {z: other}), other) / model.density
