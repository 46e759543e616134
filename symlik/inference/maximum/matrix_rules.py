"""Maximise over a vector or a matrix: a concave quadratic, and a log-determinant with a trace."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from sympy import Add, Basic, Expr, Mul, S, Symbol, log

from symlik.algebra.matrix.differentials import gradient
from symlik.algebra.matrix.normal_form import collect_by_unknown, factor_matrix, in_matrix_notation, simplify_matrix
from symlik.algebra.matrix.quadratics import Quadratic, as_quadratic, definite_where
from symlik.algebra.rational import factorise, length, split_factors, split_terms
from symlik.algebra.signs import Facts, interior
from symlik.algebra.smoothness import is_smooth_in
from symlik.inference.likelihood import log_likelihood, score
from symlik.inference.matrix_derivatives import gradient_steps
from symlik.inference.maximum.problem import PartialMaximum, ProfileProblem
from symlik.inference.naming import SUM_LETTERS
from symlik.proof.claims import Maximum, Relation
from symlik.proof.declaration import Declaration
from symlik.proof.domain import REALS
from symlik.proof.matrices import (
    DetOf,
    Inverted,
    MatrixLetter,
    RankOf,
    Tr,
    has_matrices,
    inverse,
    is_matrix,
    scalar_and_factors,
    scalar_of,
    substitute_matrices,
    transpose,
)
from symlik.proof.nodes import (
    Estimate,
    Mean,
    Named,
    Partial,
    Total,
    contains_node,
    evaluated_at,
    map_args,
    mentions,
    mle_of,
    outermost,
)
from symlik.proof.steps import Proof, Step, Undecided, cite, definition, say

_LONGEST_UNNAMED = 6


def matrix_maxima(problem: ProfileProblem) -> Iterator[PartialMaximum]:
    """An intercept goes first, so that the rest is centred, and a covariance matrix last."""
    for parameter in sorted(problem.free, key=lambda p: (is_matrix(p), getattr(p, "symmetric", False))):
        domain = problem.model.params[parameter]
        if parameter in problem.model.support_parameters or not is_among_matrices(problem.objective, parameter):
            continue
        rule = by_log_determinant if domain.constraint == "positive_definite" else by_concave_quadratic
        if peak := rule(problem, parameter) or by_determinant_lemma(problem, parameter):
            yield peak


def is_among_matrices(objective: Expr, parameter: Symbol) -> bool:
    """Whether it stands among matrices, where the rules for scalars cannot reach it."""
    parts = outermost(objective, (Tr, DetOf, Total))
    return any(has_matrices(part) and mentions(part, [parameter]) for part in parts)


def declared_facts(problem: ProfileProblem) -> Facts:
    """A known weight may be 0, where its set allows that."""
    model = problem.model
    ranges = {s: interior(domain) if s in model.params else domain for s, domain in model.domains.items()}
    return Facts(model, ranges, {}).assuming(*problem.assumed)


def by_concave_quadratic(problem: ProfileProblem, unknown: Symbol) -> PartialMaximum | None:
    model, facts = problem.model, declared_facts(problem)
    if problem.span(unknown) != REALS or (form := as_quadratic(model, problem.objective, unknown)) is None:
        return None
    needs = [definite_where(matrix, facts) for matrix in (form.left, form.right)]
    if needs[0] is None or needs[1] is None:
        return None
    value = form.solution(model)
    if any(mentions(node, problem.free) for node in value.atoms(Inverted) if not node.body.is_Symbol):
        return None  # no rule could maximise the profile
    is_named = not model.depends_on_parameters(value) and length(value) > _LONGEST_UNNAMED
    shown = mle_of(unknown, value) if is_named else value
    steps, uses = _gradient(problem, unknown)
    steps += completed_matrix_square(problem.head, unknown, form, shown, (*needs[0], *needs[1]))
    steps.append(say("matrix.square_least", Maximum(problem.head, ((unknown, shown),)), parameter=unknown, value=shown))
    profile = _profile(problem, unknown, shown)
    conditions = (*needs[0], *needs[1])
    return PartialMaximum(((unknown, value),), tuple(steps), conditions, (), uses, ((unknown, shown),), profile)


def completed_matrix_square(
    head: Expr, unknown: Symbol, form: Quadratic, solution: Expr, needs: tuple[Relation, ...]
) -> list[Step]:
    """From the gradient to the identity that shows the solution to be the one maximum."""
    definite = tuple(Relation(matrix, ">", S.Zero) for matrix in (form.left, form.right) if not matrix.is_number)
    rate = Relation(Partial(head, unknown), "=", form.scale * (form.side - form.left * unknown * form.right))
    identity = Relation(head, "=", head.xreplace({unknown: solution}) - form.drop(unknown - solution))
    if isinstance(solution, Estimate) and definite:
        equation, rank = form.equation(solution), tuple(c for c in needs if isinstance(c.left, RankOf))
        found = say(
            "matrix.solve_both" if len(definite) > 1 else "matrix.solve_by_rank" if rank else "matrix.solve",
            definition(solution),
            equation,
            rate,
            *definite,
            equation=equation,
            rank=rank,
            matrices=tuple(c.left for c in definite),
        )
    else:
        stationary = Relation(evaluated_at(rate.right, {unknown: solution}), "=", S.Zero)
        found = say("matrix.vanishes", stationary, rate, *definite, parameter=unknown, value=solution)
    return [found, say("matrix.square", identity, parameter=unknown)]


def _gradient(problem: ProfileProblem, unknown: Symbol) -> tuple[list[Step], tuple[Proof, ...]]:
    if problem.solved:
        return list(gradient_steps(problem.model, problem.head, problem.objective, unknown).steps), ()
    known = score(problem.model, unknown)
    return [say("maximum.recall_score", Relation(known.quantity, "=", known.value))], (known,)


def _profile(problem: ProfileProblem, solved: Symbol, value: Expr) -> Expr:
    """With a letter for each sum of squared residuals."""
    model = problem.model
    taken = {node.label for node in problem.objective.atoms(Named)}
    names: dict[Basic, Named] = {}

    def named(expr: Basic) -> Expr:
        if not isinstance(expr, Tr | Total | Named | DetOf):
            return map_args(expr, named)
        if (
            isinstance(expr, Named | DetOf)
            or model.depends_on_parameters(expr)
            or not contains_node(expr, (Estimate, Mean))
        ):
            return expr
        if expr not in names:
            besides = frozenset([*taken, *(name.label for name in names.values())])
            names[expr] = Named(model.unused(*SUM_LETTERS, besides=besides).name, expr)
        return names[expr]

    objective, values = problem.objective, {solved: value}
    for earlier, formula in reversed(problem.solved):
        best = simplify_matrix(model, substitute_matrices(formula, values))
        values[earlier] = best if isinstance(formula, Estimate) else mle_of(earlier, best)
    if problem.solved and not any(map(model.depends_on_parameters, values.values())):
        objective = log_likelihood(model).value  # in the estimates' names, the residual is as short as it was
    objective = Add(
        *(in_matrix_notation(model, term) for term in Add.make_args(substitute_matrices(objective, values)))
    )
    for other in (p for p in problem.free if p != solved and is_matrix(p) and not p.symmetric):
        objective = collect_by_unknown(model, objective, other)
    return named(objective)


def by_log_determinant(problem: ProfileProblem, unknown: Symbol) -> PartialMaximum | None:
    """For w (log det P - tr PC), where the precision P is the unknown or its inverse."""
    model, facts = problem.model, declared_facts(problem)
    assert isinstance(unknown, MatrixLetter)
    rest, moving = split_terms(problem.objective, lambda term: mentions(term, [unknown]))
    if not is_smooth_in(moving, unknown):
        return None
    size = log(DetOf(unknown), evaluate=False)
    traces, logs = split_terms(moving, lambda term: size in Mul.make_args(term))
    is_covariance = traces.has(Inverted(unknown))
    weight = factorise(Add(*(term / size for term in Add.make_args(logs)))) * (-1 if is_covariance else 1)
    precision = inverse(unknown) if is_covariance else unknown
    letter = MatrixLetter("the precision", *unknown.shape, symmetric=True)
    try:
        slope = gradient(model, traces.xreplace({precision: letter}), letter)
    except Undecided:
        return None
    if (
        slope == 0
        or mentions(slope + letter * weight, [unknown])
        or mentions(slope, [letter])
        or not facts.positive(weight)
    ):
        return None
    spread = factor_matrix(model, Add(*(-term / weight for term in Add.make_args(slope))))
    name = Named(model.unused("C", "S", "M").name, spread)
    best = name if is_covariance else inverse(name)
    objective = weight * ((-size if is_covariance else size) - scalar_of(precision * name))
    head, at_best = problem.head, problem.head.xreplace({unknown: best})
    gap = scalar_of(precision * name) - log(DetOf(precision * name), evaluate=False) - unknown.shape[0]
    found = gradient_steps(model, head, Add(rest, *(weight * term for term in (objective / weight).args)), unknown)
    definite, stationary = (
        Relation(name, ">", S.Zero),
        Relation(evaluated_at(found.value, {unknown: best}), "=", S.Zero),
    )
    steps = (
        say("matrix.scatter", Relation(head, "=", rest + objective), name=definition(name)),
        *found.steps,
        say("matrix.vanishes", stationary, parameter=unknown, value=best),
        say("matrix.compare", Relation(at_best - head, "=", weight * gap)),
        cite(
            "matrix.eigenvalues", Relation(gap, ">=", S.Zero), theorem="matrix.theorem_spectral", hypotheses=[definite],
            product=precision * name,
        ),
        say("matrix.equality", Maximum(head, ((unknown, best),)), parameter=unknown, value=best),
    )  # fmt: skip
    if model.depends_on_parameters(name) and (parts := _about_the_mean(model, name)):
        steps = (
            say("matrix.about_the_mean", Relation(name, "=", parts.whole), definite, name=definition(parts.centred)),
            *steps,
        )
        definite = Relation(parts.centred, ">", S.Zero)
    profile = rest - weight * log(DetOf(name), evaluate=False) - weight * unknown.shape[0]
    value = spread if is_covariance else simplify_matrix(model, inverse(spread))
    return PartialMaximum(
        ((unknown, value),), steps, facts.unproved([definite]), shown=((unknown, best),), profile=profile
    )


class _AboutTheMean(NamedTuple):
    centred: Named
    gap: Expr

    @property
    def whole(self) -> Expr:
        return self.centred + self.gap * transpose(self.gap)


def _about_the_mean(model: Declaration, spread: Named) -> _AboutTheMean | None:
    """A mean of outer products (x - m)(x - m)' is that about the sample mean, plus one outer product."""
    scale, (whole, *others) = scalar_and_factors(spread.body)
    word = scalar_and_factors(whole.body)[1] if isinstance(whole, Total) and not others else []
    if scale != 1 / model.n or len(word) != 2 or whole.body != word[0] * transpose(word[0]):
        return None
    shift, observed = split_terms(word[0], model.varies)
    if not observed.is_Symbol:
        return None
    centred = observed - Mean(observed)
    letter = model.unused("S", "G", "M", besides=frozenset([spread.label])).name
    return _AboutTheMean(Named(letter, Total(centred * transpose(centred)) / model.n), Mean(observed) + shift)


def by_determinant_lemma(problem: ProfileProblem, unknown: Symbol) -> PartialMaximum | None:
    """For -w log det(S + rr'), which falls as r'S^-1 r grows, where r is linear in the unknown."""
    model, facts = problem.model, declared_facts(problem)
    weight, size = split_factors(
        split_terms(problem.objective, lambda term: mentions(term, [unknown]))[1], lambda f: mentions(f, [unknown])
    )
    spread = size.args[0].body if isinstance(size, log) and isinstance(size.args[0], DetOf) else None
    if not isinstance(spread, Named) or problem.free != (unknown,) or problem.span(unknown) != REALS:
        return None
    if not facts.positive(-weight) or (parts := _about_the_mean(model, spread)) is None:
        return None
    distance = scalar_of(transpose(parts.gap) * inverse(parts.centred) * parts.gap)
    if (form := as_quadratic(model, -distance, unknown)) is None or form.right != 1:
        return None
    if (needs := definite_where(form.left, facts)) is None:
        return None
    best = mle_of(unknown, value := form.solution(model))
    lemma = Relation(DetOf(spread), "=", DetOf(parts.centred) * (1 + distance))
    square = Relation(distance, "=", distance.xreplace({unknown: best}) + form.drop(unknown - best))
    steps = (
        cite(
            "matrix.determinant_lemma",
            lemma,
            theorem="matrix.theorem_determinant",
            hypotheses=[Relation(parts.centred, ">", S.Zero)],
        ),
        say("matrix.distance", square, estimator=definition(best)),
        say("matrix.distance_least", Maximum(problem.head, ((unknown, best),)), parameter=unknown, value=best),
    )
    return PartialMaximum(((unknown, value),), steps, needs, shown=((unknown, best),))
