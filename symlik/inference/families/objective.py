"""The global maximum of an objective in families of parameters, one family at a time and the scalars last.

Where the objective is a sum over k of terms that each hold the members numbered k alone, one term goes to the scalar
rules. On a simplex, Gibbs's inequality gives the maximum of a weighted sum of logarithms.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from sympy import Add, Basic, Expr, S, Sum, Symbol, exp, log

from symlik.algebra.family_sums import (
    expand_index_sums,
    free_label,
    index_sum,
    normalise_sums,
    sample_sum,
    simplify_families,
)
from symlik.algebra.group_sample import GroupSample, common_weight
from symlik.algebra.logs import split_powers
from symlik.algebra.matrix.normal_form import simplify_matrix
from symlik.algebra.rational import collect_weights, expanded, factorise, shortest, split_factors, split_terms
from symlik.algebra.signs import as_one_sum, facts_of
from symlik.algebra.sums import with_means
from symlik.inference.families.pooled import with_scatter_matrix
from symlik.inference.m_estimation import maximise_objective
from symlik.inference.maximum.sum_forms import collect_by_parameter, extract_parameter, means_to_sums
from symlik.inference.traversal import map_record
from symlik.moments.standard_facts import in_brief_only, in_full_only
from symlik.proof.claims import Claim, FreeOf, Maximum, Relation
from symlik.proof.declaration import Declaration
from symlik.proof.derived_models import copy_model
from symlik.proof.domain import Domain
from symlik.proof.families import FamilyLetter, Member
from symlik.proof.family_formulas import (
    NamedMember,
    declared_indices,
    has_member_per_observation,
    index_limits,
    is_simplex,
    named_member,
    over_range,
    rebuilt,
    reindexed,
    sum_over,
    typical_member,
    unbound_symbols,
    with_mark,
    with_members,
)
from symlik.proof.matrices import MatrixLetter, has_matrices, substitute_matrices
from symlik.proof.named_functions import FunctionRole, named_function
from symlik.proof.nodes import (
    Aggregate,
    LogLik,
    Named,
    Total,
    contains_node,
    is_inside_aggregate,
    mentions,
    mle_of,
    outermost,
)
from symlik.proof.steps import Chain, Outcome, Step, Undecided, cite, definition, say

Head = Callable[..., Expr]


@dataclass
class FamilyMaximum:
    """The state of the search. `values` is keyed by scalars and by typical members, such as p_k."""

    model: Declaration
    objective: Expr
    """With the solved parameters at their values."""
    head: Head
    values: dict[Expr, Expr] = field(default_factory=dict)
    conditions: list[Relation] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    outcome: Outcome = Outcome.CLOSED
    """Implicit wherever the rules leave some parameters unsolved."""
    no_maximum: Claim | None = None

    @property
    def free(self) -> list[Symbol]:
        return [p for p in self.model.params if typical_member(self.model, p) not in self.values]

    @property
    def point(self) -> tuple[tuple[Expr, Expr], ...]:
        members = (typical_member(self.model, p) for p in self.model.params)
        return tuple((member, self.values[member]) for member in members if member in self.values)

    @property
    def conclusion(self) -> Claim:
        return self.no_maximum or Maximum(self.head(*self.model.params), self.point)

    def profile(self, others: Mapping[Expr, Expr] | None = None) -> Expr:
        """The head at the solved values, and at these of the other parameters."""
        moved = {key: value for key, value in (others or {}).items() if key != value}
        values = {key: with_members(value, moved) for key, value in self.values.items()} | moved
        return self.head(*(values.get(typical_member(self.model, p), p) for p in self.model.params))

    def settle(self, values: Mapping[Expr, Expr]) -> None:
        self.values = {key: with_members(value, values) for key, value in self.values.items()} | dict(values)


def maximise_over_families(model: Declaration, objective: Expr, head: Head) -> FamilyMaximum:
    """Maximise over `model.params` a formula in sums over the sample and over indices, such as the Q function of EM.

    The proof writes the objective as `head(*values)`, with a family's letter or a formula in its indices for each
    family. A weight is a factor that is proved not to be negative, and is best given as a `NamedMember`.
    """
    for p, domain in model.params.items():
        if any(isinstance(s, FamilyLetter) for s in (p, *domain.symbols)) and mentions(
            domain.low + domain.high, model.params
        ):
            raise Undecided("families.tied_sets")
    state = FamilyMaximum(model, normalise_sums(model, objective), head)
    families = [p for p in model.params if isinstance(p, FamilyLetter)]
    for letter in sorted(families, key=lambda p: not is_simplex(model, p)):
        if letter in state.free:
            (_on_simplex if is_simplex(model, letter) else _member_by_member)(state, letter)
    if not any(isinstance(p, FamilyLetter) for p in state.free) and state.free:
        _over_scalars(state)
    if state.free and state.outcome is Outcome.CLOSED:
        state.outcome = Outcome.IMPLICIT
    state.conditions = list(dict.fromkeys(state.conditions))
    return state


def typical_term(model: Declaration, part: Expr, letter: FamilyLetter) -> Expr | None:
    """The h_k of a part that is the sum of h_k over the family's indices, if h_k holds no other member of it."""
    indices, terms = declared_indices(model, letter), []
    for term in Add.make_args(part):
        front, node = split_factors(term, lambda factor: mentions(factor, [letter]))
        if isinstance(node, Sum) and (inner := split_terms(node.function, lambda t: contains_node(t, Sum))[1]) != 0:
            node = _as_one_sum(node) if mentions(inner, [letter]) else node
        members = {m for m in node.atoms(Member) if m.letter == letter}
        if not isinstance(node, Sum) or len(members) != 1 or not unbound_symbols(front).isdisjoint(indices):
            return None
        own = members.pop().indices
        if {tuple(limits) for limits in node.limits} != {(k, *r) for k, r in zip(own, letter.ranges, strict=True)}:
            return None
        body = reindexed(node.function, {k: new for k, new in zip(own, indices, strict=True) if k != new})
        terms += [front * piece for piece in Add.make_args(body)]
    return Add(*terms)


def _as_one_sum(node: Sum) -> Expr:
    """The double sum that a sum of multiples of inner sums is."""
    parts = [split_factors(term, lambda factor: isinstance(factor, Sum)) for term in Add.make_args(node.function)]
    if not all(isinstance(inner, Sum) and inner.limits == parts[0][1].limits for _, inner in parts):
        return node
    body = Add(*(front * term for front, inner in parts for term in Add.make_args(inner.function)))
    return over_range(Sum, body, [*parts[0][1].limits, *node.limits])


def split_objective(objective: Expr, letters: Sequence[Symbol]) -> tuple[Expr, Expr]:
    """The terms that hold none of the letters, and those that hold some. A sum over an index is split likewise."""
    rest, own = list[Expr](), list[Expr]()
    for term in Add.make_args(objective):
        front, node = split_factors(term, lambda factor: isinstance(factor, Sum))
        if isinstance(node, Sum) and not mentions(front, letters):
            halves = split_terms(node.function, lambda part: mentions(part, letters))
            for parts, half in zip((rest, own), halves, strict=True):
                parts.append(front * over_range(Sum, half, node.limits) if half != 0 else S.Zero)
        else:
            (own if mentions(term, letters) else rest).append(term)
    return Add(*rest), Add(*own)


def _on_simplex(state: FamilyMaximum, letter: FamilyLetter) -> None:
    model, (rest, part) = state.model, split_objective(state.objective, [letter])
    member, term = typical_member(model, letter), typical_term(model, part, letter)
    count = None if term is None else shortest(factorise(term / log(member)), expanded(term / log(member)))
    if count is None or model.depends_on_parameters(count):
        return
    *rows, last = (index_limits(model, k) for k in member.indices)
    facts, size = facts_of(model), simplify_families(model, index_sum(model, count, [last]))
    share = count / size
    state.conditions += facts.unproved([Relation(count, ">=", S.Zero), Relation(size, ">", S.Zero)])

    def summed(body: Expr) -> Expr:
        return over_range(Sum, body, [last])

    chain = Chain(summed(count * log(member)) - summed(count * log(share)))
    chain.then("families.one_logarithm", summed(count * log(member / share)))
    chain.then("families.tangent", summed(count * (member / share - 1)), "<=")
    chain.then("families.sums_to_one", S.Zero, "=", Relation(summed(count), "=", size))
    only = FreeOf(state.profile() - part, (letter,))
    opening = say("families.simplex_rows" if rows else "families.simplex", only, part=part, family=letter)
    best = Maximum(state.profile(), ((member, share),))
    state.steps += [
        opening,
        *(step.assuming(Relation(count, ">", S.Zero)) for step in chain.steps),
        say("families.gibbs", best, Relation(count, ">=", S.Zero), parameter=member, value=share, count=count),
    ]
    state.settle({member: share})
    state.objective = rest + over_range(Sum, count * log(share), [last, *reversed(rows)])


def citing_gibbs(steps: Iterable[Step]) -> tuple[Step, ...]:
    """For a maximum that is not the point of its section: the inequality is named, and proved only in full detail."""
    found, pending = list[Step](), list[Step]()
    for step in steps:
        (pending if pending or step.reason.key.startswith("families.simplex") else found).append(step)
        if step.reason.key == "families.gibbs":
            opening, terms = pending[0], dict(pending[0].reason.terms) | dict(step.reason.terms)
            theorem, grounds = "families.theorem_gibbs", (*step.grounds, *opening.claims)
            cited = cite("families.by_gibbs", step.claim, theorem=theorem, hypotheses=grounds, **terms)
            found, pending = [*found, *in_full_only(pending), *in_brief_only(cited)], []
    return tuple(found)


def _member_by_member(state: FamilyMaximum, letter: FamilyLetter) -> None:
    model, indices = state.model, declared_indices(state.model, letter)
    block = [p for p in state.free if isinstance(p, FamilyLetter) and declared_indices(model, p) == indices]
    block = [p for p in block if not is_simplex(model, p)]
    (rest, part), members = split_objective(state.objective, block), [typical_member(model, p) for p in block]
    own = has_member_per_observation(model, letter)
    term = _own_term(model, part) if own else _block_term(model, part, block)
    if term is None or any(m.letter in model.params and m not in members for m in term.atoms(Member)):
        return
    if model.support_parameters - set(block) and model.support_parameters & set(block):
        return
    group = GroupSample(model, None if own else common_weight(model, term, indices), indices)
    try:
        scalar_term = group.to_scalars(term)
    except Undecided:
        return
    auxiliary = _with_objective(group.declaration(scalar_term, members), scalar_term)

    def head(*values: Expr) -> Expr:
        return named_member("ell", term.xreplace(dict(zip(members, values, strict=True))), indices, arguments=values)

    def from_scalars(node: Basic) -> Any:
        return _replace_heads(group.from_scalars(node), head)

    found = maximise_objective(auxiliary, LogLik)
    if found.outcome is Outcome.IMPLICIT:
        return
    if found.outcome is not Outcome.CLOSED:
        raise Undecided("families.member_without_maximum", parameters=tuple(members))
    scalars = [p for p in state.free if p in auxiliary.known]
    best = {symbol: _linear_in(auxiliary, estimate.body, scalars) for symbol, estimate in found.estimates.items()}
    steps = map_record(_told_once(found.steps), from_scalars)
    if model.support_parameters:
        # Only the whole likelihood knows that it is 0 where an observation falls outside the support.
        steps = map_record(
            steps,
            lambda claim: replace(
                claim, objective=state.profile(dict(zip(members, claim.objective.arguments, strict=True)))
            ),
            Maximum,
        )
    values = {member: group.from_scalars(best[group.symbols[member]]) for member in members}
    name = head(*members)
    whole = Total(name) if own else sum_over(model, name, indices)
    only = FreeOf(state.profile() - whole, tuple(block))
    state.conditions += [
        *facts_of(model).unproved([Relation(group.size, ">", S.Zero)]),
        *map_record(found.conditions, from_scalars),
    ]
    state.steps += [
        say("families.separable", definition(name), only, whole=whole, parameters=tuple(members)),
        *steps,
    ]
    state.settle(values)
    if state.free:
        left = group.from_scalars(_at_best(auxiliary, scalar_term, best, scalars))
        left = sample_sum(model, left) if own else index_sum(model, left, whole.limits)
        state.objective = normalise_sums(model, rest) + left


def _linear_in(model: Declaration, value: Expr, scalars: Sequence[Symbol]) -> Expr:
    """With the scalar parameters outside the sums, as in ybar - b zbar."""
    if has_matrices(value) or not any(is_inside_aggregate(p, value) for p in scalars):
        return value
    return expanded(with_means(model, _extracted(model, means_to_sums(model, value), scalars)))


def _told_once(steps: Sequence[Step]) -> tuple[Step, ...]:
    """The scalar proof derives the score as a lemma, and then quotes it. Here one derivation is enough."""
    keys = [step.reason.key for step in steps]
    renamed = {"likelihood.score_opening": "maximum.derivative", "likelihood.score_for": "maximum.derivative"}
    if "maximum.recall_score" in keys and keys[0] == "matrix.differential":
        end, place = (
            next(k for k, key in enumerate(keys) if key.startswith("matrix.read")),
            keys.index("maximum.recall_score"),
        )
        steps = [*steps[end + 1 : place], *steps[: end + 1], *steps[place + 1 :]] if end < place else steps
    if "maximum.the_score" in keys:
        steps = steps[next(k for k, key in enumerate(keys) if key not in renamed and not steps[k].in_chain) :]
        renamed["maximum.the_score"] = "likelihood.differentiate"
    return tuple(replace(s, reason=replace(s.reason, key=renamed.get(s.reason.key, s.reason.key))) for s in steps)


def _replace_heads(expr: Basic, head: Head) -> Any:
    expr = rebuilt(expr, lambda part: _replace_heads(part, head))
    return head(*expr.args) if isinstance(expr, LogLik) else expr


def _block_term(model: Declaration, part: Expr, block: Sequence[FamilyLetter]) -> Expr | None:
    terms = [typical_term(model, t, next(p for p in block if mentions(t, [p]))) for t in Add.make_args(part)]
    return None if None in terms else Add(*terms)


def _own_term(model: Declaration, part: Expr) -> Expr | None:
    """One observation's term, of a sum over the sample."""
    term = as_one_sum(model, part)
    return None if term is None or contains_node(term, Aggregate) else term


def _with_objective(model: Declaration, objective: Expr) -> Declaration:
    """The model whose log-likelihood is the objective."""
    term = objective if model.n == 1 else as_one_sum(model, objective)
    if term is None:
        term = Add(*(part / model.n for part in Add.make_args(objective)))
    # With one power of each base, a closed end such as p = 0 keeps its density.
    halves = (split_factors(part, lambda f: f.is_Add and contains_node(f, log)) for part in Add.make_args(term))
    parts = [front * part for front, bracket in halves for part in Add.make_args(bracket)]
    weights = collect_weights(split_factors(part, lambda f: isinstance(f, log)) for part in parts)
    exponent = Add(*(weight * logarithm for logarithm, weight in weights.items()))
    return copy_model(model, density=split_powers(exp(exponent, evaluate=False), facts_of(model)))


def _at_best(model: Declaration, objective: Expr, best: Mapping[Symbol, Expr], scalars: Sequence[Symbol]) -> Expr:
    """The maximum of one term, with the scalar parameters outside its sums wherever they can be."""
    facts, terms = facts_of(model), []
    long = {
        p: mle_of(p, value) for p, value in best.items() if contains_node(value, Named) and not mentions(value, scalars)
    }
    if has_matrices(objective):
        return simplify_matrix(model, substitute_matrices(objective, {**best, **long}))
    for term in Add.make_args(objective):
        inside = {p: name for p, name in long.items() if is_inside_aggregate(p, term)}
        term = collect_by_parameter(model, term.xreplace({**best, **inside}), scalars)
        for scalar in scalars:
            term = extract_parameter(model, term, scalar, facts)
        terms.append(shortest(term, facts.orient_signs(factorise(means_to_sums(model, term)))))
    whole = Add(*terms)
    if model.n != 1:
        return whole
    by_weight: dict[Expr, Expr] = {}
    for term in Add.make_args(whole):
        weight, data = split_factors(term, model.varies)
        number, weight = weight.as_coeff_Mul()
        by_weight[weight] = by_weight.get(weight, S.Zero) + number * data
    return Add(*(weight * shortest(data, factorise(data)) for weight, data in by_weight.items()))


def _over_scalars(state: FamilyMaximum) -> None:
    model = state.model
    free = [p for p in state.free if mentions(state.objective, [p]) or p in model.support_parameters]
    objective, scatters = state.objective, dict[Symbol, Named]()
    for covariance in (p for p in free if getattr(p, "symmetric", False)):
        if pooled := with_scatter_matrix(model, objective, covariance):
            letter = MatrixLetter(pooled[1].label, covariance.shape[0], covariance.shape[0], symmetric=True)
            objective, scatters[letter] = pooled[0].xreplace({pooled[1]: letter}), pooled[1]
    objective = _with_named_sums(model, _scalars_outside(model, objective, free), free)
    if not free or any(mentions(node, free) for node in outermost(objective, Sum)):
        return
    solved = {p: domain for p, domain in model.params.items() if p not in free}
    auxiliary = copy_model(
        model, params={p: model.params[p] for p in free}, previous={},
        known=model.known | solved | dict.fromkeys(scatters, Domain(constraint="positive_definite")),
        covariates=model.covariates | {u: model.domains[u] for u in model.previous.values()},
        support={x: domain.without(solved) for x, domain in model.support.items()},
    )  # fmt: skip
    found = maximise_objective(
        _with_objective(auxiliary, objective), lambda *values: state.profile(dict(zip(free, values, strict=True)))
    )
    if found.outcome is Outcome.NOT_UNIQUE:
        raise Undecided("families.member_without_maximum", parameters=tuple(free))
    if found.outcome is Outcome.IMPLICIT:
        return

    def shown(node: Basic) -> Any:
        return with_mark(node.xreplace(scatters), "hat")

    if state.values:
        profile = Relation(state.profile(), "=", shown(objective))
        state.steps.append(say("maximum.profile", profile, remaining=tuple(free)))
    state.steps += map_record(_told_once(found.steps), shown)
    state.conditions += [*(Relation(w, ">", S.Zero) for w in scatters.values()), *map_record(found.conditions, shown)]
    if found.outcome is Outcome.NONEXISTENT:
        state.outcome, state.no_maximum = found.outcome, found.conclusion
    state.settle({p: shown(estimate.body) for p, estimate in found.estimates.items()})


def _scalars_outside(model: Declaration, objective: Expr, free: Sequence[Symbol]) -> Expr:
    inside = any(mentions(node, free) for node in outermost(objective, Sum))
    constant, moving = split_terms(objective, lambda term: mentions(term, free))
    if not inside:
        return objective
    return constant + expand_index_sums(model, _extracted(model, moving, free))


def _extracted(model: Declaration, expr: Basic, free: Sequence[Symbol]) -> Any:
    for parameter in free:
        expr = extract_parameter(model, expr, parameter, facts_of(model))
    return expr


def _with_named_sums(model: Declaration, objective: Expr, free: Sequence[Symbol]) -> Expr:
    """A letter for each sum over an index, and one for all the terms that are free of the parameters."""
    constant, moving = split_terms(objective, lambda term: mentions(term, free))
    labels: dict[Expr, Expr] = {}
    for node in dict.fromkeys(outermost(moving, (Sum, Named, Aggregate))):
        if isinstance(node, Sum) and not mentions(node, free):
            own = node.function.label if isinstance(node.function, NamedMember) else ""
            spare = [name for name in ("S", "T", "U", "V", "H", "G") if name not in {n.label for n in labels.values()}]
            labels[node] = Named(own if "_" in own else free_label(model, *spare or [f"S_{len(labels)}"]), node)
    if contains_node(constant, Sum):
        constant = Named(free_label(model, "c", "b", "a"), constant)
    return constant + moving.xreplace(labels)


def named_objective(model: Declaration, objective: Expr, *values: Expr) -> Expr:
    """The objective as a named function, at these values of the parameters."""
    moved = {typical_member(model, p): value for p, value in zip(model.params, values, strict=True) if p != value}
    return named_function(FunctionRole.OBJECTIVE, with_members(objective, moved), *values)
