"""A null hypothesis in a model with families: reading it, counting what it restricts, and the MLE under it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import combinations
from typing import Any, NamedTuple

from sympy import Add, And, Basic, Eq, Expr, Indexed, S, Symbol

from symlik.algebra.rational import as_line, factorise, is_zero
from symlik.algebra.signs import facts_of, facts_with_ends, interior
from symlik.errors import ModelError
from symlik.inference.families.likelihood import log_likelihood
from symlik.inference.families.maximum import joint_mle
from symlik.inference.families.objective import citing_gibbs
from symlik.inference.hypotheses.null import dimension
from symlik.inference.joint import as_column, entries
from symlik.inference.traversal import map_proof
from symlik.proof.claims import Relation, bound_relations
from symlik.proof.declaration import Declaration, once
from symlik.proof.declare import Sets, declared_name, internal_symbol
from symlik.proof.derived_models import copy_model, read_constants, with_known
from symlik.proof.families import FamilyLetter, Member
from symlik.proof.family_formulas import (
    NamedMember,
    free_indices,
    is_simplex,
    parameter_key,
    range_size,
    rebuilt,
    reindexed,
    typical_member,
    with_members,
)
from symlik.proof.matrices import shape_of, shape_text
from symlik.proof.nodes import Estimate, Named, mentions, outermost
from symlik.proof.steps import Outcome, Proof, Undecided, phrase, say
from symlik.proof.translate import parameter_named, symbol_table, to_exact, to_internal, to_public


class FamilyNull(NamedTuple):
    values: tuple[tuple[Expr, Expr], ...]
    """For scalars and typical members, or else for single members."""
    free: tuple[Symbol, ...]
    """Its own parameters. The tested model has them among its constants."""

    @property
    def equations(self) -> tuple[Relation, ...]:
        return tuple(Relation(p, "=", value) for p, value in self.values)


def read_family_null(
    model: Declaration, null: Any, known: Sets | None, free: Sets | None
) -> tuple[Declaration, FamilyNull]:
    """The model with the null's symbols as constants, and the null."""
    model = with_known(model, read_constants(model, known))
    own = read_constants(model, free, "free")
    model = with_known(model, own)
    pairs = list(null.items() if isinstance(null, Mapping) else _equations(model, null))
    if not pairs:
        raise ModelError("a null hypothesis is a dict from parameters to their values, such as {m[k]: 0}")
    values: dict[Expr, Expr] = {}
    for key, given in pairs:
        parameter, value = parameter_named(model, key), to_exact(given)
        model = _with_fresh_letter(model, parameter, value)
        value = to_internal(model, value)
        if value != 0 and shape_of(value) != shape_of(parameter):
            shapes = (shape_text(shape_of(side)) for side in (parameter, value))
            raise ModelError("the null gives {}, which is {}, a value that is {}".format(key, *shapes))
        typical = typical_member(model, parameter_key(parameter))
        if isinstance(parameter, Member) and len(set(parameter.indices) & model.over.keys()) == len(parameter.indices):
            parameter, value = typical, reindexed(value, dict(zip(parameter.indices, typical.indices, strict=True)))
        _require_new(model, parameter, values)
        values[parameter] = value
    _require_room_on_simplex(model, values)
    for parameter, value in values.items():
        whole = [parameter_key(p) for p in values if p == typical_member(model, parameter_key(p))]
        loose = set(free_indices(model, value)) - set(free_indices(model, parameter))
        if (
            not isinstance(value, Expr)
            or mentions(value, {*whole, *model.varying, model.n})
            or loose
            or value.has(*values)
        ):
            raise ModelError(
                "a null value may hold the indices of its own member, known constants, the symbols under `free`, and "
                "the parameters that the null leaves alone. "
                "That all members are equal is {m[k]: m_0} with free={m_0: ...}"
            )
        if facts_of(model).contains(model.params[parameter_key(parameter)], value) is False:
            raise ModelError(f"the null puts {model.originals[parameter_key(parameter)]} outside its set")
    if unused := [written for symbol, _, written in own if not any(mentions(v, [symbol]) for v in values.values())]:
        raise ModelError(f"{unused[0]} is declared in `free`, but the null hypothesis does not mention it")
    _require_countable(model, list(values.values()), [symbol for symbol, _, _ in own])
    return model, FamilyNull(tuple(values.items()), tuple(symbol for symbol, _, _ in own))


def _require_new(model: Declaration, parameter: Expr, earlier: Iterable[Expr]) -> None:
    """Each equation fixes members that no other does."""
    written, indices = to_public(model, parameter), getattr(parameter, "indices", ())
    if any(index not in model.over and mentions(index, model.over) for index in indices):
        raise ModelError(f"a null gives values to single members or to all, and {written} is neither")
    for other in (p for p in earlier if parameter_key(p) == parameter_key(parameter)):
        pairs = zip(indices, getattr(other, "indices", ()), strict=True)
        if all(first == second or first in model.over or second in model.over for first, second in pairs):
            raise ModelError(
                f"the null gives {written} more than one value: put a different member on the left of each equation"
            )


def _require_room_on_simplex(model: Declaration, values: Mapping[Expr, Expr]) -> None:
    """Single members leave the rest of their row to make up the sum."""
    rows: dict[tuple[Any, ...], list[Expr]] = {}
    for p, value in values.items():
        if is_simplex(model, parameter_key(p)) and p.indices[-1] not in model.over:
            rows.setdefault((p.letter, *p.indices[:-1]), []).append(value)
    for (letter, *_), given in rows.items():
        low, high = letter.ranges[-1]
        if (Add(*given) - 1).is_positive:
            raise ModelError(f"the null gives members of {letter} values that sum to more than 1")
        if len(given) == high - low + 1:
            raise ModelError(f"the members of {letter} sum to 1, so the last equation adds nothing: leave it out")


def _require_countable(model: Declaration, values: list[Expr], free: list[Symbol]) -> None:
    """Each free parameter gives back a degree of freedom, so it must vary continuously and not offset another."""
    if discrete := [model.originals[symbol] for symbol in free if model.known[symbol].discrete]:
        raise ModelError(f"{discrete[0]} is `free`, so its set must be an interval")
    members = [typical_member(model, s) for s in free if not model.known[s].constraint]
    for p, q in combinations([member for member in members if not shape_of(member)], 2):
        for move in ({p: p + 1, q: q - 1}, {p: p + 1, q: q + 1}, {p: 2 * p, q: q / 2}, {p: 2 * p, q: 2 * q}):
            if all(is_zero(with_members(value, move) - value) for value in values):
                first, second = (model.originals[parameter_key(member)] for member in (p, q))
                raise ModelError(f"the null does not tell {first} from {second}, which are both `free`: fix one")


def _equations(model: Declaration, null: Any) -> Iterable[tuple[Any, Any]]:
    for part in And.make_args(null) if isinstance(null, And | Eq) else [None]:
        if not isinstance(part, Eq):
            raise ModelError("in a model with a family, a null is a dict such as {m[k]: 0}, or an equation in Eq")
        if isinstance(part.lhs, Indexed | Symbol):
            yield part.args
            continue
        gap = to_internal(model, part.lhs - part.rhs)
        unknowns = sorted((p for p in outermost(gap, (Member, Symbol)) if parameter_key(p) in model.params), key=str)
        if not unknowns or (line := as_line(gap, unknowns[0])) is None or not line.slope.is_number:
            raise ModelError(f"{part} could not be solved for one of the parameters")
        yield to_public(model, unknowns[0]), to_public(model, line.root)


def _with_fresh_letter(model: Declaration, parameter: Expr, value: Expr) -> Declaration:
    """A value that is a new letter, or a new family, is a known constant with the parameter's set."""
    base, power = value.as_base_exp() if isinstance(value, Expr) else (value, 1)
    if not isinstance(base, Symbol | Indexed) or power not in (1, 2) or declared_name(value) in symbol_table(model):
        return model
    domain = model.params[parameter_key(parameter)].without(model.params)
    domain = domain if isinstance(base, Indexed) and domain.constraint else interior(replace(domain, constraint=None))
    return with_known(model, ((internal_symbol(value, None, model.over), domain, value),))


def is_about_whole_families(model: Declaration, null: FamilyNull) -> bool:
    return all(p == typical_member(model, parameter_key(p)) for p, _ in null.values)


def degrees_of_freedom(model: Declaration, null: FamilyNull) -> Expr:
    def restricted(p: Expr) -> Expr:
        whole, members = dimension(model, [parameter_key(p)]), typical_member(model, parameter_key(p))
        if p == members:
            return whole
        each = whole / range_size(model, members.indices) if shape_of(p) else S.One
        count = each * range_size(model, free_indices(model, p))
        # The last entry of a whole row follows from the others.
        is_row = is_simplex(model, parameter_key(p)) and p.indices[-1] in model.over.keys() - set(p.indices[:-1])
        return count - count / range_size(model, p.indices[-1:]) if is_row else count

    return factorise(Add(*(restricted(p) for p, _ in null.values)) - dimension(model, null.free))


@once
def restricted_model(model: Declaration, null: FamilyNull) -> Declaration:
    """The families that the null replaces stay as constants that nothing uses, so that their ranges stay declared."""
    if not is_about_whole_families(model, null):
        raise Undecided("families.single_members")
    values, fixed = dict(null.values), {parameter_key(p) for p, _ in null.values}
    params = {s: model.known[s] for s in null.free} | {p: own for p, own in model.params.items() if p not in fixed}
    known = {s: own for s, own in model.known.items() if s not in null.free}
    known |= {p: model.params[p] for p in fixed if isinstance(p, FamilyLetter)}
    support = {x: own.mapped(lambda end: with_members(end, values)) for x, own in model.support.items()}
    return copy_model(model, density=with_members(model.density, values), support=support, params=params, known=known)


def _under_null(expr: Basic) -> Any:
    """With tildes for hats, and a 0 on each name of a sum, so that none is mistaken for the MLE's."""
    expr = rebuilt(expr, _under_null)
    if isinstance(expr, Estimate):
        return Estimate(expr.label, expr.body, "tilde", *expr.args[3:])
    counts = isinstance(expr, NamedMember) and (expr.accent or expr.arguments or expr.label.isupper())
    if isinstance(expr, Named) and not counts:
        return type(expr)(expr.label + (",0" if "_" in expr.label else "_0"), *expr.args[1:])
    return expr


class NullPoint(NamedTuple):
    values: dict[Expr, Expr]
    """Of each parameter of the tested model."""
    conditions: tuple[Relation, ...] = ()
    uses: tuple[Proof, ...] = ()


@once
def null_point(model: Declaration, null: FamilyNull) -> NullPoint:
    """Where the likelihood is highest under the null."""
    restricted, values = restricted_model(model, null), dict(null.values)
    if not restricted.params:
        return NullPoint(values, _within_sets(model, null, restricted, {}))
    joint, own = joint_mle(restricted), [typical_member(restricted, p) for p in restricted.params]
    if joint.outcome is not Outcome.CLOSED:
        raise Undecided("hypotheses.no_restricted", nuisance=tuple(own))
    shown = tuple(Relation(name, "=", name.body) for name in entries(joint.quantity))
    whole = log_likelihood(restricted)
    opening = say("families.restrict", Relation(restricted.log_lik, "=", whole.value)).assuming(*whole.conditions)
    lemma = replace(
        joint,
        kind="lemma",
        statement=phrase("families.restricted", estimator=shown),
        steps=(opening, *citing_gibbs(joint.steps)),
        uses=(),
    )
    lemma = map_proof(lemma, _under_null)
    best = dict(zip(own, entries(lemma.quantity), strict=True))
    members = (typical_member(model, p) for p in model.params)
    conditions = (*lemma.conditions, *_within_sets(model, null, restricted, best))
    return NullPoint({p: with_members(values.get(p, p), best) for p in members}, conditions, (lemma,))


def _within_sets(
    model: Declaration, null: FamilyNull, restricted: Declaration, best: Mapping[Expr, Expr]
) -> tuple[Relation, ...]:
    """The null's symbols may range wider than the parameters that they give values to."""
    sets = ((value, model.params[parameter_key(p)]) for p, value in null.values)
    bounds = [c for value, domain in sets if not domain.constraint for c in bound_relations(value, domain)]
    facts = facts_with_ends(restricted)
    return tuple(c.mapped(lambda side: with_members(side, best)) for c in facts.unproved(bounds))


@once
def restricted_mle(model: Declaration, null: FamilyNull) -> Proof:
    found = null_point(model, null)
    point = as_column(list(found.values.values()))
    statement = phrase("families.null_point" if found.uses else "families.simple", point=point)
    return Proof(
        model, "restricted_mle", point, Outcome.CLOSED, statement, Relation(point, "=", point), point, found.conditions,
        uses=found.uses,
    )  # fmt: skip
