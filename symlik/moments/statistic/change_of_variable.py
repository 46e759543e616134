"""Find a statistic's moments by a change of variable y = g(x), in the model of y.

This turns a random walk into its independent increments, and the largest of x/z into the largest of a plain sample.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from sympy import Add, Expr, Symbol, log

from symlik.algebra.analysis.asymptotics import UnknownLimit, limit
from symlik.algebra.analysis.piecewise import branch_tests, select_branch
from symlik.algebra.analysis.scope import Scope
from symlik.algebra.calculus import derivative
from symlik.algebra.logs import expand_logs, split_powers
from symlik.algebra.monotone import invert, may_have_a_pole, solve_monotone
from symlik.algebra.rational import factorise, is_zero
from symlik.algebra.signs import facts_of
from symlik.algebra.simplify import factorise_deep, simplify, simplify_deep
from symlik.algebra.smoothness import JUMPS
from symlik.algebra.sums import expand_sums
from symlik.moments.partial_proof import PartialProof, ProofBuilder
from symlik.moments.statistic.aggregates import estimate_body, is_random, random_parts
from symlik.moments.statistic.rule_types import MomentKind, Prover
from symlik.proof.claims import Diverges, FreeOf, HasDensity, Relation, substituted
from symlik.proof.declaration import Declaration, once
from symlik.proof.derived_models import copy_model
from symlik.proof.domain import Domain
from symlik.proof.nodes import Aggregate, At, ExpectGiven, Total, contains_node, mentions
from symlik.proof.steps import Proof, phrase, say


class ChangeOfVariable(NamedTuple):
    inner: Declaration
    variable: Symbol
    back: Expr | None
    """The observation in terms of the new variable, where that is one formula."""
    lemma: Proof


def _turning_point(g: Expr, scope: Scope) -> Expr | None:
    """A point inside the range at which g may turn."""
    for gap in filter(scope.varies, (*branch_tests(g), *([g.base] if g.is_Pow and g.exp.is_even else []))):
        root = solve_monotone(gap, scope.x, scope.facts)
        if root and scope.precedes(scope.low, point := factorise(root[0])) and scope.precedes(point, scope.high):
            return point
    return None


def _smooth_formula(g: Expr, scope: Scope) -> Expr:
    test = next((test for test in branch_tests(g) if scope.strict_sign(test)), None)
    return g if test is None else _smooth_formula(select_branch(g, test, scope.strict_sign(test)), scope)


def _branch(model: Declaration, g: Expr, y: Symbol, scope: Scope) -> tuple[Expr, Expr, Domain] | None:
    """Where g is strictly monotone: the inverse, the density that it gives to y, and y's range."""
    g = split_powers(_smooth_formula(g, scope), scope.facts)
    slope = factorise(derivative(g, scope.x))
    side, whole = scope.strict_sign(slope), scope.domain.discrete
    if not side or may_have_a_pole(g, scope.x, scope.facts):
        return None
    if whole and not (slope**2 == 1 and scope.domain.integer and scope.outer.is_whole(factorise(g - slope * scope.x))):
        return None
    try:
        ends = [_at_end(g, scope, upper) for upper in (False, True)][::side]
    except UnknownLimit:
        return None
    span = Domain.whole(*ends) if whole else Domain(*ends)
    if (back := invert(g, y, scope.x, scope.facts)) is None:
        return None
    return back, model.density.xreplace({scope.x: back}) * side * derivative(back, y), span


def _at_end(g: Expr, scope: Scope, upper: bool) -> Expr:
    end = scope.high if upper else scope.low
    value = g.xreplace({scope.x: end}) if scope.domain.discrete and not end.is_infinite else limit(g, scope, upper)
    return value if value.is_infinite else simplify(value, scope.outer)


@once
def change_variable(model: Declaration, g: Expr) -> ChangeOfVariable | None:
    if len(model.support) != 1 or contains_node(g, JUMPS):
        return None
    ((x, support),) = model.support.items()
    scope, y = Scope(x, support, facts_of(model)), model.unused("y", "w", "v")
    point = None if support.discrete else _turning_point(g, scope)
    parts = [scope] if point is None else [scope.part(scope.low, point), scope.part(point, scope.high)]
    branches = [branch for part in parts if (branch := _branch(model, g, y, part))]
    if len(branches) < len(parts):
        return None
    span = branches[0][2]
    if any(
        a != b and not is_zero(a - b) for *_, own in branches for a, b in ((own.low, span.low), (own.high, span.high))
    ):
        return None
    facts = facts_of(model).within(y, span)
    density = simplify_deep(Add(*(branch[1] for branch in branches)), facts)
    if any(is_random(model, part) for part in (density, span.low, span.high)):
        return None
    originals = {s: own for s, own in model.originals.items() if s not in model.random} | {y: y}
    inner = copy_model(model, density=density, support={y: span}, previous={}, originals=originals)
    work, claim = ProofBuilder(model), HasDensity(g, y, density, span)
    terms = {"variable": y, "statistic": g, "density": density, "range": (y, span)}
    key = "statistic.relabel" if span.discrete else "statistic.jacobian"
    inverses = tuple(branch[0] for branch in branches)
    undone = (Relation(At(g, x, back), "=", y) for back in inverses)
    work.add(say(key, claim, *undone, old=x, inverses=inverses, **terms).ranging(y, span))
    if model.previous:
        bounded = ExpectGiven(1 / (1 + (g - 1) ** 2))
        work.add(say("statistic.free_of_past", FreeOf(bounded, tuple(model.previous.values()))))
    lemma = work.lemma(g, phrase("statistic.new_sample", letter=Symbol(y.name.upper()), **terms), claim)
    return ChangeOfVariable(inner, y, branches[0][0] if len(branches) == 1 else None, lemma)


def _candidates(model: Declaration, statistic: Expr) -> Iterator[Expr]:
    """The arguments of innermost aggregates other than sums; in a chain, the usual increments."""

    def innermost(expr: Expr) -> Iterator[Aggregate]:
        for part in random_parts(model, expr):
            yield from innermost(part.body) if random_parts(model, part.body) else [part]

    parts = list(innermost(statistic))
    if not model.previous:
        yield from (part.body for part in parts if part.func is not Total and not part.body.is_Symbol)
        return
    for u, (x, _) in model.lagged.items():
        for body in (part.body for part in parts if mentions(part.body, [x]) and mentions(part.body, [u])):
            yield from (body.base, body) if body.is_Pow and body.exp.is_Integer else (body,)
        yield from (x - u, x / u, log(x / u))


def _restated(model: Declaration, statistic: Expr, g: Expr, change: ChangeOfVariable) -> Expr | None:
    """The statistic in the new variable alone."""
    form = statistic.xreplace({g: change.variable})
    if is_random(model, form) and change.back is not None:
        facts = facts_of(model).within(change.variable, change.inner.support[change.variable])
        form = expand_logs(form.xreplace(dict.fromkeys(model.support, change.back)), facts)
    if is_random(model, form):
        both = copy_model(model, support={**model.support, **change.inner.support})
        form = factorise_deep(expand_sums(both, form))
    return None if is_random(model, form) else form


def by_change_of_variable(model: Declaration, statistic: Expr, kind: MomentKind, prove: Prover) -> PartialProof | None:
    bare = estimate_body(statistic)
    candidates = dict.fromkeys(_candidates(model, bare))
    for g in candidates:
        change = change_variable(model, g)
        if change is None or (form := _restated(model, bare, g, change)) is None:
            continue
        # A change that leaves as many functions behind could be undone by the next, without end.
        if not model.previous and len(set(_candidates(change.inner, form))) >= len(candidates):
            continue
        return from_other_sample(model, kind(statistic), change.lemma, prove(change.inner, kind, form))
    return None


def cite_at_size(work: ProofBuilder, sample: Proof, lemma: Proof, size: Expr | None) -> Expr | None:
    """The value that `lemma` found in the model of another sample, which may have another size."""
    own = {} if size is None else {lemma.model.n: size}
    work.cite(sample)
    work.uses.append(lemma)
    work.conditions += [substituted(c, own) for c in lemma.conditions]
    return None if lemma.value is None else lemma.value.xreplace(own)


def from_other_sample(
    model: Declaration, quantity: Expr, sample: Proof, lemma: Proof, size: Expr | None = None
) -> PartialProof:
    work = ProofBuilder(model)
    value = cite_at_size(work, sample, lemma, size)
    claim = Diverges(quantity) if value is None else Relation(quantity, "=", value)
    work.add(say("statistic.in_new_sample", claim, statistic=quantity.body, lemma=sample, result=lemma))
    if value is None:
        return work.infinite("statistic.so_infinite", quantity)
    return work.result(value)
