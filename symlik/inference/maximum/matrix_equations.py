"""Likelihood equations in vectors or matrices: concavity by the Hessian, and Newton's step."""

from __future__ import annotations

from dataclasses import replace

from sympy import Add, Expr, Mul, S, Sum, Symbol, exp, log

from symlik.algebra.matrix.differentials import gradient
from symlik.algebra.matrix.normal_form import matrices_equal
from symlik.algebra.matrix.quadratics import definite_where
from symlik.algebra.matrix.schur import block_product
from symlik.algebra.rational import factorise, split_factors
from symlik.algebra.signs import facts_of
from symlik.inference.likelihood import log_density, score
from symlik.inference.matrix_derivatives import negative_hessian
from symlik.inference.maximum.elimination import Elimination, elimination_proof
from symlik.inference.maximum.likelihood_equations import implicit_mle
from symlik.inference.maximum.matrix_rules import declared_facts
from symlik.inference.maximum.problem import ProfileProblem
from symlik.inference.regression_chain_rule import (
    by_chain_rule,
    concavity_steps,
    hessian_in_names,
    is_concave_in_predictor,
)
from symlik.proof.claims import Concave, Relation
from symlik.proof.declaration import Declaration
from symlik.proof.domain import REALS
from symlik.proof.matrices import MatrixLetter, UnitVector, inverse, is_matrix, scalar_and_factors, scalar_of, transpose
from symlik.proof.nodes import Largest, Named, Partial, Smallest, contains_node
from symlik.proof.steps import Outcome, Proof, Step, Undecided, phrase, say, signpost
from symlik.proof.translate_matrices import ones


def matrix_equations(route: Elimination) -> Proof:
    problem, model = route.problem, route.problem.model
    for parameter in problem.free:
        if model.params[parameter].constraint == "simplex":
            raise Undecided("maximum.no_rule", parameter=parameter)
    if shifted := {p: step for p in problem.free if not problem.solved and (step := _common_shift(model, p))}:
        steps, first = (*_log_sum_exp_steps(problem), *shifted.values()), next(iter(shifted))
        statement = phrase("maximum.not_identified", parameters=tuple(shifted))
        claim = Relation(block_product(transpose(ones(first.shape[0])), Partial(model.log_lik, first)), "=", S.Zero)
        proof = elimination_proof(route, Outcome.NOT_UNIQUE, statement, claim, steps)
        return replace(proof, uses=(*proof.uses, *(score(model, p) for p in shifted)))
    proof = replace(implicit_mle(route, _concavity), remarks=_separation(model))
    if proof.steps[-1].reason.key == "matrix.newton_then":
        rows = [step.claim for step in proof.steps if step.in_chain and isinstance(step.claim, Relation)]
        hessian = Relation(Partial(model.log_lik, *2 * problem.free), "=", -rows[-1].right)
        return replace(proof, statement=phrase("matrix.implicit", hessian=hessian, unknowns=problem.free))
    return proof


def _common_shift(model: Declaration, parameter: Symbol) -> Step | None:
    """That adding the same row to every row changes nothing, where the gradient's rows add up to 0."""
    term = log_density(model)
    if not is_matrix(parameter) or model.params[parameter] != REALS or not contains_node(term, UnitVector):
        return None
    rows, columns = parameter.shape
    parts = [scalar_and_factors(part) for part in Add.make_args(gradient(model, term, parameter))]
    leading = [word[0].function if isinstance(word[0], Sum) else word[0] for _, word in parts if word]
    if len(leading) < len(parts) or not all(
        [type(f) for f in scalar_and_factors(lead)[1]] == [UnitVector] for lead in leading
    ):
        return None
    summed = []
    for (weight, word), lead in zip(parts, leading, strict=True):
        own = scalar_and_factors(lead)[0]
        summed.append(Mul(weight, Sum(own, *word[0].limits) if isinstance(word[0], Sum) else own, *word[1:]))
    if not matrices_equal(model, Add(*summed), S.Zero):
        return None
    letter = model.unused("c", "v", "u").name
    shift = Symbol(letter) if columns == 1 else MatrixLetter(letter, columns)
    moved = model.log_lik.xreplace({parameter: parameter + ones(rows) * transpose(shift)})
    return say("matrix.common_shift", Relation(moved, "=", model.log_lik), parameter=parameter, shift=shift).ranging(
        shift, REALS
    )


def _log_sum_exp_steps(problem: ProfileProblem) -> list[Step]:
    """That the log-likelihood is concave, where it is linear but for logarithms of sums of exponentials."""
    model, facts = problem.model, declared_facts(problem)

    def is_linear(expr: Expr) -> bool:
        return not any(model.depends_on_parameters(gradient(model, expr, p)) for p in model.params)

    def is_log_convex(expr: Expr) -> bool:
        if expr.is_Add or expr.is_Mul or isinstance(expr, Sum):
            return all(map(is_log_convex, [expr.function] if isinstance(expr, Sum) else expr.args))
        return (
            is_linear(expr.args[0])
            if isinstance(expr, exp)
            else facts.positive(expr) and not model.depends_on_parameters(expr)
        )

    terms = (split_factors(term, model.depends_on_parameters) for term in Add.make_args(log_density(model)))
    curved = [(weight, part) for weight, part in terms if not is_linear(part)]
    if not curved or model.has_linked_parameters:
        return []
    if not all(facts.nonnegative(-w) and isinstance(part, log) and is_log_convex(part.args[0]) for w, part in curved):
        return []
    return [say("matrix.log_sum_exp", Concave(model.log_lik, tuple(model.params)))]


def _concavity(problem: ProfileProblem, _: tuple[Relation, ...]) -> list[Step]:
    model, (first, *others) = problem.model, problem.free
    if problem.solved:
        return []
    steps, facts = concavity_steps(model), declared_facts(problem)
    if others or not is_matrix(first) or first.shape[1] != 1:
        return steps or _log_sum_exp_steps(problem) or _for_fixed_others(problem)
    named = hessian_in_names(model, first, first) if steps else None
    curvature = named.last if named else negative_hessian(model, problem.objective, first, first)
    hessian = Relation(Partial(problem.head, first, first), "=", -curvature)
    needs = definite_where(curvature, facts if not named else facts_of(model))
    if not steps and needs is None and not (steps := _log_sum_exp_steps(problem)):
        return []
    if not steps:
        sign = Relation(curvature, ">=" if needs else ">", S.Zero)
        steps = [say("matrix.semidefinite" if needs else "matrix.definite", Concave(problem.head, (first,)), sign)]
    if needs is None:
        needs = (Relation(curvature, ">", S.Zero),)
    newton = _newton_step(model, first, curvature, needs)
    place = next((k for k, step in enumerate(steps) if step.reason.key == "matrix.quadratic_form"), None)
    if named is None or place is None:
        return [say("matrix.hessian", hessian), *steps, newton]
    *before, form, concave = steps
    concave = replace(concave, reason=replace(concave.reason, key="regression.concave"))
    strict = say("matrix.strictly", Relation(curvature, ">", S.Zero), rank=needs, direction=form.over[0][0])
    newton = replace(newton, reason=replace(newton.reason, key="matrix.newton_then"))
    return [*before, signpost("matrix.hessian_rows"), *named.steps, form, concave, strict.assuming(*needs), newton]


def _for_fixed_others(problem: ProfileProblem) -> list[Step]:
    """Concavity and Newton's step in the coefficients of a regression alone, beside a shape or a dispersion."""
    model, regression = problem.model, by_chain_rule(problem.model)
    first, *more = regression.coefficients if regression else problem.free
    if more or not is_matrix(first) or (named := hessian_in_names(model, first, first)) is None:
        return []
    if not is_concave_in_predictor(model) or (needs := definite_where(named.last, facts_of(model))) is None:
        return []
    held = tuple(p for p in problem.free if p != first)
    concave = say(
        "matrix.concave_given", Concave(model.log_lik, (first,)), Relation(named.last, ">=", S.Zero), held=held,
        parameter=first,
    )  # fmt: skip
    newton = _newton_step(model, first, named.last, needs)
    newton = replace(newton, reason=replace(newton.reason, key="matrix.newton_block")) if needs else newton
    return [
        signpost("matrix.hessian_block", parameter=first), *named.steps, concave, newton,
        signpost("maximum.compare_solutions"),
    ]  # fmt: skip


def _separation(model: Declaration) -> tuple[Step, ...]:
    """For two outcomes, of which one gains and the other loses by a larger predictor."""
    regression, (y, domain), (parameter, *others) = (
        by_chain_rule(model),
        next(iter(model.support.items())),
        model.params,
    )
    if regression is None or not regression.linear or others or len(domain.values or ()) != 2:
        return ()
    (low, high), rate = domain.values or (), regression.slope(regression.log_density())
    signs = [regression.facts.sign(factorise(rate.xreplace({y: value}))).direction for value in (low, high)]
    if model.params[parameter] != REALS or not is_matrix(parameter) or signs[0] * signs[1] != -1:
        return ()
    direction = MatrixLetter(model.unused("v", "u", "w").name, *parameter.shape)
    side = signs[1] * (2 * y - low - high) / (high - low)
    margin = side * scalar_of(transpose(regression.gradient(parameter)) * direction)
    apart = Relation(Smallest(margin), ">=", S.Zero)
    rising = Relation(scalar_of(transpose(direction) * Partial(model.log_lik, parameter)), ">", S.Zero)
    step = say("matrix.separation", rising, direction=direction, apart=apart).ranging(direction, REALS)
    return (step.assuming(apart, Relation(Largest(margin), ">", S.Zero)),)


def _newton_step(model: Declaration, parameter: Symbol, curvature: Expr, needs: tuple[Relation, ...]) -> Step:
    rate = score(model, parameter).conclusion
    assert isinstance(rate, Relation)
    move = inverse(curvature) * rate.right
    linearised = Relation(
        Partial(model.log_lik, parameter) + Partial(model.log_lik, parameter, parameter) * move, "=", S.Zero
    )
    new = Named(f"{parameter.name}_new", parameter + move)
    key = "matrix.newton_if" if needs else "matrix.newton"
    return say(key, Relation(new, "=", new.body), linearised, rank=needs, parameter=parameter).assuming(*needs)
