"""The method of moments: set the sample's moments equal to the model's, and solve for the parameters."""

from __future__ import annotations

from collections.abc import Iterator

from sympy import Dummy, Expr, S, Symbol, sqrt

from symlik.algebra.monotone import as_monotone_polynomial, invert
from symlik.algebra.rational import expanded, factorise, is_zero, shortest
from symlik.algebra.signs import Facts, facts_of
from symlik.algebra.simplify import simplify
from symlik.algebra.smoothness import domain_conditions
from symlik.algebra.sums import expand_sums, over_sample, shortest_form, total
from symlik.moments.partial_proof import ProofBuilder, as_proof
from symlik.moments.statistic.observation_lemmas import mean_lemma
from symlik.proof.claims import AllOf, Relation, Solves, substituted
from symlik.proof.declaration import Declaration, once
from symlik.proof.domain import POSITIVE
from symlik.proof.nodes import Estimate, Expect, Mean, Total, mentions, outermost
from symlik.proof.steps import Proof, Undecided, phrase, say

_SPARE_ORDERS = 2
"""A moment may hold no new parameter, as the odd ones of a symmetric law do."""


def _monomials(model: Declaration) -> Iterator[Expr]:
    observed = list(model.support)
    for order in range(1, len(model.params) + _SPARE_ORDERS + 1):
        yield from (x**order for x in observed)
        if order == 2:
            yield from (x * y for k, x in enumerate(observed) for y in observed[:k])


def _root(gap: Expr, unknown: Symbol, facts: Facts, solution: dict[Symbol, Expr], needs: list[Relation]) -> Expr | None:
    """The only solution, where the equation is quadratic, or linear in a monotone function of the unknown."""
    for form in (gap, factorise(gap).as_numer_denom()[0], facts.without_signed_factors(gap)):
        line = as_monotone_polynomial(form, unknown, facts) if mentions(form, [unknown]) else None
        if line is not None and line.degree == 1:
            # Undoing a whole power solves the equation wherever the result is real. Squaring a root need not.
            side_conditions = None if line.variable.is_rational_function(unknown) else needs
            return invert(line.variable, factorise(-line.terms[0] / line.terms[1]), unknown, facts, side_conditions)
        if line is not None and line.degree == 2 and line.variable == unknown:
            return _admissible_root(line.terms, unknown, facts, solution)
    return None


def _admissible_root(terms: list[Expr], unknown: Symbol, facts: Facts, solution: dict[Symbol, Expr]) -> Expr | None:
    """The root that is left when the other breaks a parameter's set or empties the support."""
    model, (c, b, a) = facts.model, terms
    centre, spread = factorise(-b / (2 * a)), factorise((b**2 - 4 * a * c) / (4 * a**2))
    if facts.positive(unknown) and facts.positive(-a * c):
        return centre + sqrt(spread)
    offset = Dummy()
    gaps = [p - own.low for p, own in model.params.items()] + [own.high - p for p, own in model.params.items()]
    gaps = [
        gap
        for gap in gaps + [own.high - own.low for own in model.support.values()]
        if not gap.has(S.Infinity, -S.Infinity)
    ]
    inside = facts.within(offset, POSITIVE)
    sides = [
        side
        for side in (1, -1)
        if not any(
            inside.positive(-factorise(gap.xreplace(solution).xreplace({unknown: centre + side * offset})))
            for gap in gaps
        )
    ]
    return centre + sides[0] * sqrt(spread) if len(sides) == 1 else None


def _vanishes_on_ties(model: Declaration, statistic: Expr) -> bool:
    flat = expand_sums(model, statistic)
    return is_zero(flat.xreplace({part: model.n * part.body for part in outermost(flat, Total)}))


def _may_fail(model: Declaration, condition: Relation) -> bool:
    """Whether samples that break it can have positive probability. A spread is never negative, but is 0 at n = 1."""
    if not mentions(condition.left, model.random):
        return False
    if _vanishes_on_ties(model, condition.left):
        return condition.op != ">="
    if any(domain.discrete for domain in model.support.values()):
        return True
    return condition.op != "!=" and not facts_of(model).nonnegative(condition.left)


@once
def _solve_moment_equations(model: Declaration) -> tuple[dict[Symbol, Expr], ProofBuilder]:
    if model.previous:
        raise Undecided("estimator.moments_of_chain")
    work, facts, solution, equations = ProofBuilder(model), facts_of(model), dict[Symbol, Expr](), []
    needs: list[Relation] = []
    stages: list[tuple[Relation, Relation]] = []
    for g in _monomials(model):
        if len(solution) == len(model.params):
            break
        if (lemma := mean_lemma(model, g)).value is None:
            raise Undecided("estimator.moment_infinite", quantity=lemma.quantity)
        equation = Relation(over_sample(model, Mean, g), "=", factorise(total(model, lemma.value) / model.n))
        gap = factorise((equation.right - equation.left).xreplace(solution))
        if not model.depends_on_parameters(gap) or is_zero(expand_sums(model, gap)):
            continue
        roots = ((p, _root(gap, p, facts, solution, needs)) for p in model.params if p not in solution)
        p, root = next(((p, root) for p, root in roots if root is not None), (None, None))
        if root is None:
            raise Undecided("estimator.moments_unsolved", equation=equation)
        work.cite(lemma)
        equations.append(equation)
        inserted = simplify(equation.right.xreplace(solution), facts)
        stages.append((Relation(equation.left, "=", shortest(inserted, expanded(inserted))), Relation(p, "=", root)))
        solution = {q: value.xreplace({p: root}) for q, value in solution.items()} | {p: root}
    if len(solution) < len(model.params):
        raise Undecided("estimator.moments_too_few")
    solution = {p: shortest_form(model, shortest(simplify(value, facts), value)) for p, value in solution.items()}
    work.conditions += [substituted(c, solution) for c in needs]
    work.conditions += (c for value in solution.values() for c in domain_conditions(value) if _may_fail(model, c))
    moments = (Relation(Expect(equation.left), "=", equation.right) for equation in equations)
    solves = Solves(tuple(equations), tuple(solution.items()))
    work.add(say("estimator.equate_moments", solves, *moments, equations=tuple(equations)))
    named = {p: Estimate(p.name, value, "tilde") for p, value in solution.items()}
    matched = tuple(Relation(equation.right.xreplace(named), "=", equation.left) for equation in equations)
    if len(stages) == 2 and model.depends_on_parameters(stages[0][1].right):
        (_, first), (second, last) = stages
        last = Relation(last.left, "=", solution[last.left])
        by_stages = Solves((first, second, last), solves.point)
        work.add(say("estimator.first_equation", by_stages, solution=first, equation=second, next=last))
        work.add(say("estimator.substitute_back", AllOf(matched)))
    else:
        work.add(say("estimator.moment_matched", AllOf(matched), parameters=tuple(model.params)))
    return solution, work


@once
def method_of_moments(model: Declaration, parameter: Symbol) -> Proof:
    """Match the lowest moments that fix every parameter. The estimate need not lie in the parameter's set."""
    solution, work = _solve_moment_equations(model)
    name, statement = Estimate(parameter.name, solution[parameter], "tilde"), phrase("estimator.by_moments")
    return as_proof(model, "method_of_moments", name, work.result(S(solution[parameter])), statement)
