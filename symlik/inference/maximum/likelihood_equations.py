"""Likelihood equations with no closed solution: uniqueness by concavity, and non-identifiability."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from itertools import combinations, combinations_with_replacement

from sympy import Abs, Expr, Mul, S, Symbol, log, polygamma

from symlik.algebra.calculus import derivative
from symlik.algebra.monotone import may_have_a_pole
from symlik.algebra.rational import factorise, is_zero, shortest
from symlik.algebra.signs import Sign, as_one_sum, eval_indicators, facts_of
from symlik.algebra.smoothness import is_smooth_in, jumps_in
from symlik.inference.derivatives import differentiate_sums
from symlik.inference.likelihood import log_density, score
from symlik.inference.maximum.elimination import Elimination, back_substitute, elimination_proof
from symlik.inference.maximum.problem import ProfileProblem
from symlik.inference.maximum.sum_forms import means_to_sums
from symlik.inference.regression_chain_rule import by_chain_rule, concavity_steps
from symlik.moments.observation.randomness import holds_observation
from symlik.proof.claims import (
    AllOf,
    BetweenEnds,
    Claim,
    Concave,
    FreeOf,
    Maximum,
    OneRoot,
    Relation,
    Stationary,
    Tends,
)
from symlik.proof.declaration import Declaration, once
from symlik.proof.matrices import has_matrices, is_matrix
from symlik.proof.nodes import LogLik, Partial, Total, at_observation
from symlik.proof.steps import Outcome, Proof, Step, Undecided, cite, phrase, say, signpost


def implicit_mle(route: Elimination, argue: Callable[..., list[Step]] | None = None) -> Proof:
    """`argue` may give other steps than those for scalars, on whether a solution is the maximum."""
    problem, model = route.problem, route.problem.model
    for parameter in problem.free:
        if model.params[parameter].discrete or (
            parameter in model.support_parameters and not _vanishes_at_support_ends(model)
        ):
            raise Undecided("maximum.no_rule", parameter=parameter)
        if not is_smooth_in(problem.objective, parameter):
            # A smooth factor that changes sign gives a term log|g|, which is no corner of the likelihood.
            unsigned = {log(size): log(size.args[0]) for size in problem.objective.atoms(Abs)}
            only_zeros = is_smooth_in(problem.objective.xreplace(unsigned), parameter)
            raise Undecided("maximum.two_sides" if only_zeros else "maximum.cornered", parameter=parameter)
    equations = _equations(problem)
    claim = Stationary(problem.head, equations)
    solved = tuple(Relation(p, "=", value) for p, value in back_substitute(route))
    statement = phrase(
        "maximum.implicit_reduced" if solved else "maximum.implicit", unknowns=problem.free, solved=solved
    )
    pairs = zip(problem.free, equations, strict=True)
    scores = AllOf(tuple(Relation(Partial(problem.head, p), "=", rate.left) for p, rate in pairs))
    profiled = [Maximum(model.log_lik, back_substitute(route))] if solved else []
    uniqueness = []
    with suppress(Undecided):
        uniqueness = (argue or _uniqueness)(problem, equations)
    steps = (
        say("maximum.set_to_zero", scores, *profiled, unknowns=problem.free),
        *(uniqueness or [signpost("maximum.compare_solutions")]),
        *_closed_ends(problem, scores),
    )
    proof = elimination_proof(route, Outcome.IMPLICIT, statement, claim, steps)
    if (by_chain_rule(model) or has_matrices(problem.objective)) and not solved:
        return replace(proof, uses=(*proof.uses, *(score(model, p) for p in problem.free)))
    return proof


def _vanishes_at_support_ends(model: Declaration) -> bool:
    """Whether the density is 0 at each moving end of the support, so that no maximum lies on an edge."""
    ends = [
        (x, end)
        for x, domain in model.support.items()
        for end in (domain.low, domain.high)
        if model.depends_on_parameters(end)
    ]
    return all(factorise(model.density.xreplace({x: end})) == 0 for x, end in ends)


def _equations(problem: ProfileProblem) -> tuple[Relation, ...]:
    model, found = problem.model, []
    for parameter in problem.free:
        if (
            not problem.solved
            and (by_chain_rule(model) or has_matrices(problem.objective))
            and isinstance(named := score(model, parameter).conclusion, Relation)
        ):
            found.append(Relation(named.right, "=", S.Zero))
            continue
        if not problem.solved and isinstance(whole := score(model, parameter).value, Total):
            found.append(Relation(whole, "=", S.Zero))
            continue
        if has_matrices(problem.objective):
            from symlik.inference.matrix_derivatives import shortest_gradient

            found.append(Relation(shortest_gradient(model, problem.objective, parameter), "=", S.Zero))
            continue
        rate = differentiate_sums(model, problem.objective, parameter)
        terms = (
            shortest(term, problem.facts.orient_signs(factorise(means_to_sums(model, term))))
            for term in rate.as_ordered_terms()
        )
        found.append(Relation(sum(terms, S.Zero), "=", S.Zero))
    return tuple(found)


def _uniqueness(problem: ProfileProblem, equations: tuple[Relation, ...]) -> list[Step]:
    """The steps that show that a root exists and is the global maximum, by monotonicity or concavity."""
    model, (first, *others) = problem.model, problem.free
    if not problem.solved and (steps := concavity_steps(model)):
        return steps
    if not others:
        rate = equations[0].left if problem.solved else differentiate_sums(model, problem.objective, first)
        if steps := _decreasing_score_steps(problem, first, rate):
            return steps
    term, pairs = log_density(model), list(combinations_with_replacement(model.params, 2))
    curvature = [derivative(derivative(term, p), q) for p, q in pairs]
    boxed = not any(domain.discrete or domain.symbols & model.params.keys() for domain in model.params.values())
    if boxed and not any(holds_observation(model, entry) for entry in curvature):
        hypotheses = [FreeOf(Partial(term, p, q), tuple(model.support)) for p, q in pairs]
        concave = Concave(model.log_lik, tuple(model.params))
        return [
            cite(
                "maximum.concave_by_information", concave, theorem="maximum.theorem_information", hypotheses=hypotheses
            )
        ]
    return []


def _closed_ends(problem: ProfileProblem, scores: Claim) -> list[Step]:
    """A reminder that the maximum need not be a root, where the set has ends."""
    domains = {p: problem.model.params[p] for p in problem.free}
    ended = tuple((p, d) for p, d in domains.items() if not ((d.low_open and d.high_open) or is_matrix(p)))
    return [say("maximum.or_an_end", scores, *(BetweenEnds(*span) for span in ended), spans=ended)] if ended else []


def _decreasing_score_steps(problem: ProfileProblem, parameter: Symbol, rate: Expr) -> list[Step]:
    model, facts, span = problem.model, problem.facts, problem.model.params[parameter]
    if may_have_a_pole(rate, parameter, facts):
        return []
    scaled = [S.One, parameter, parameter**2] if facts.positive(parameter) else [S.One]
    for weight in scaled:
        weighted = sum((weight * term for term in rate.as_ordered_terms()), S.Zero)
        second = differentiate_sums(model, weighted, parameter)
        if not _is_negative(problem, second):
            continue
        shown = Partial(problem.head, parameter, parameter) if weight == 1 else Partial(weighted, parameter)
        falls, value = Relation(shown, "<", S.Zero), Relation(shown, "=", second)
        steps = _trigamma_bounds(second)
        if weight == 1:
            steps.append(say("maximum.concave", falls, value, bend=value))
        else:
            product = Relation(weighted, "=", Mul(weight, rate, evaluate=False))
            steps.append(say("maximum.scaled_falls", falls, value, product, bend=value, weight=weight))
        ends = [problem.limit(weighted, parameter, span, upper) for upper in (False, True)]
        if ends[0] is not None and ends[1] is not None and facts.positive(ends[0]) and facts.positive(-ends[1]):
            limits = (
                Tends(weighted, parameter, span.low, 1, ends[0]),
                Tends(weighted, parameter, span.high, -1, ends[1]),
            )
            steps.append(say("maximum.crosses", OneRoot(rate, parameter), *limits, first=ends[0], last=ends[1]))
        return steps
    second, head = differentiate_sums(model, rate, parameter), Partial(problem.head, parameter, parameter)
    if span.discrete or jumps_in(rate, parameter) or not facts.nonnegative(-second):
        return []
    bend = Relation(head, "=", second)
    return [say("maximum.weakly_concave", Relation(head, "<=", S.Zero), bend, bend=bend)]


def _trigamma_bounds(second: Expr) -> list[Step]:
    """A reader cannot be expected to know the one inequality on which the sign of n/a - n psi'(a) rests."""
    nodes = [node for node in second.atoms(polygamma) if node.args[0] == 1 and not node.args[1].is_Add]
    if len(nodes) != 1 or not second.is_Add:
        return []
    return [say("maximum.trigamma", Relation(nodes[0], ">", 1 / nodes[0].args[1]))]


def _is_negative(problem: ProfileProblem, second: Expr) -> bool:
    """Two sums that may each be 0 cannot both be, if every observation adds to one of them."""
    model, facts = problem.model, problem.facts
    known = facts.sign(second)
    if known is not Sign.NONPOSITIVE or (term := as_one_sum(model, second)) is None:
        return known is Sign.NEGATIVE
    return any(
        domain.values
        and all(facts.positive(-eval_indicators(at_observation(term, {x: value}))) for value in domain.values)
        for x, domain in model.support.items()
    )


@once
def unidentified_parameters(model: Declaration) -> dict[Symbol, tuple[Claim, Step]]:
    """The parameters that are not identifiable, each with the claim that shows it."""
    found: dict[Symbol, tuple[Claim, Step]] = {}
    term, facts = log_density(model), facts_of(model)
    smooth = [p for p, domain in model.params.items() if not domain.discrete and p not in model.support_parameters]
    smooth = [p for p in smooth if not is_matrix(p)]
    # Where the density jumps with a parameter, the derivative does not show all that the parameter does.
    for p, q in combinations((p for p in smooth if not jumps_in(model.density, p)), 2):
        below = derivative(term, q)
        ratio = factorise(derivative(term, p) / below) if not is_zero(below) else S.NaN
        if ratio is not S.NaN and not model.varies(ratio):
            claim = Relation(Partial(model.log_lik, p), "=", facts.orient_signs(ratio) * Partial(model.log_lik, q))
            for parameter in (p, q):
                found.setdefault(parameter, (claim, say("maximum.confounded", claim, first=p, second=q)))
    for p in smooth:
        domain = model.params[p]
        if domain.low == -domain.high and is_zero(term - term.xreplace({p: -p})):
            claim = Relation(LogLik(*(-other if other == p else other for other in model.params)), "=", model.log_lik)
            found.setdefault(p, (claim, say("maximum.mirrored", claim, parameter=p)))
    return found
