"""The EM algorithm: the function Q, and the score by Fisher's identity."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from sympy import Add, Basic, Expr, IndexedBase, MatrixSymbol, S, Symbol, exp, log

from symlik.algebra.determinants import linked_places
from symlik.algebra.family_sums import sample_sum
from symlik.algebra.logs import drop_zero_cases
from symlik.algebra.rational import split_terms
from symlik.algebra.signs import interior
from symlik.algebra.sums import over_sample, total
from symlik.inference.derivatives import differentiate_sums
from symlik.inference.families import likelihood as family_likelihood
from symlik.inference.incomplete.censored_values import by_tail_moments
from symlik.inference.incomplete.conditional_moments import by_conditional_moments
from symlik.inference.incomplete.e_step import EStep
from symlik.inference.incomplete.marginal import has_listed_values, is_class_label, joint_of
from symlik.inference.incomplete.responsibilities import by_components, by_responsibilities
from symlik.inference.likelihood import log_likelihood, score
from symlik.inference.traversal import map_proof
from symlik.proof.declaration import Declaration, once
from symlik.proof.derived_models import copy_model
from symlik.proof.families import FamilyLetter
from symlik.proof.family_formulas import rebuilt, typical_member, with_members
from symlik.proof.latent import AllParameters, Stage, joint_density
from symlik.proof.matrices import MatrixLetter
from symlik.proof.named_functions import FunctionRole, named_function
from symlik.proof.nodes import (
    Indicator,
    LogLik,
    Mean,
    Named,
    Partial,
    Square,
    Total,
    map_args,
    mentions,
    root_name,
    symbols_in,
)
from symlik.proof.steps import Chain, Proof, Undecided, closed, phrase, signpost


@once
def e_step(model: Declaration) -> EStep:
    assert model.complete is not None
    if model.complete.support_parameters:
        raise Undecided("incomplete.moving_support")
    if is_class_label(model) and ("families" in model.structure or "matrices" not in model.structure):
        return by_components(model)
    if "families" in model.structure or is_class_label(model):
        raise Undecided("undecided.families")
    if not model.latent:
        return by_tail_moments(model)
    return by_responsibilities(model) if has_listed_values(model) else by_conditional_moments(model)


@once
def weighted_model(model: Declaration) -> Declaration:
    """The model with the E-step's weights as covariates, or as constants."""
    weights = e_step(model).weights.by_symbol
    varying = {symbol: weight.values for symbol, weight in weights.items() if model.varies(weight.name)}
    constant = {symbol: weight.values for symbol, weight in weights.items() if symbol not in varying}
    return copy_model(
        model,
        covariates=model.covariates | varying,
        known=model.known | constant,
        originals=model.originals | {symbol: symbol for symbol in weights},
    )


def _separate_groups(model: Declaration, term: Expr) -> list[list[Symbol]]:
    """The parameters that share a term of Q, or the end of a set, belong together."""
    links = [symbols_in(part) for part in Add.make_args(term)]
    links += [domain.symbols | {parameter} for parameter, domain in model.params.items()]
    order = list(model.params)
    shared = [[int(any({p, q} <= link for link in links)) for q in order] for p in order]
    return [[order[k] for k in block] for block in linked_places(shared)]


@once
def parts_of_q(model: Declaration) -> tuple[Declaration, ...]:
    """For each part of Q, the model whose log-likelihood it is."""
    step, models = e_step(model), []
    for group in _separate_groups(model, step.term):
        term = split_terms(step.term, partial(mentions, symbols=group))[1]
        params = {parameter: model.params[parameter] for parameter in group}
        models.append(copy_model(weighted_model(model), density=exp(term, evaluate=False), params=params))
    return tuple(models)


@once
def em_model(model: Declaration) -> Declaration:
    """The model in the free parameters, whose names end in `_new`. The current ones are known constants."""
    free = {parameter: _renamed(model, parameter) for parameter in model.params}
    moved = partial(_substituted, values=free)
    current = {parameter: interior(domain) for parameter, domain in model.params.items()}
    return copy_model(
        model,
        density=moved(model.density),
        params={free[parameter]: domain.mapped(moved) for parameter, domain in model.params.items()},
        known=model.known | current,
        originals=model.originals | {new: _as_written(model.originals[old], new) for old, new in free.items()},
        where={letter: name for letter, name in model.where.items() if isinstance(name.body, Indicator)},
        complete=model.complete,
        current={new: old for old, new in free.items()},
    )


def _renamed(model: Declaration, parameter: Symbol) -> Symbol:
    root = root_name(parameter)
    name = model.unused(f"{root}_new").name + parameter.name.removeprefix(root)
    if isinstance(parameter, MatrixLetter):
        return MatrixLetter(name, *parameter.shape, symmetric=parameter.symmetric)
    if isinstance(parameter, FamilyLetter):
        return parameter.renamed(name)
    return (Square if isinstance(parameter, Square) else Symbol)(name)


def _as_written(original: Expr, symbol: Symbol) -> Expr:
    if isinstance(original, MatrixSymbol):
        return MatrixSymbol(symbol.name, *original.shape)
    (base, power), name = original.as_base_exp(), symbol.name.removesuffix("^2")
    return (IndexedBase(name)[base.indices] if isinstance(symbol, FamilyLetter) else Symbol(name)) ** power


def free_parameters(model: Declaration) -> dict[Symbol, Symbol]:
    return {old: new for new, old in em_model(model).current.items()}


@once
def e_step_lemma(model: Declaration, home: Declaration) -> Proof:
    """The E-step as it is shown among results about `home`, where the parameters may be the current ones."""
    lemma = replace(e_step(model).lemma, model=home)
    return lemma if home.current else map_proof(lemma, _at_any_parameters)


def _at_any_parameters(formula: Basic) -> Basic:
    return _substituted(formula, {AllParameters("old"): AllParameters("")})


def with_weights(model: Declaration, formula: Basic) -> Any:
    """From the weights' symbols and the plain parameters to the weights' names and the free parameters."""
    step = e_step(model)
    names = step.weights.names
    sizes = {Total(r): Named(_size_label(model, r), Total(names[r])) for r in step.partition if model.n != 1}
    if sizes:
        means = {Mean(r): Total(r) / model.n for r in step.partition}
        formula = _with_sample_size(model, formula.xreplace({Total(Add(*step.partition)): model.n, **means}), [*sizes])
    return _substituted(formula, {**free_parameters(model), **names, **sizes})


def _substituted(formula: Basic, values: Mapping[Basic, Basic]) -> Any:
    return values[formula] if formula in values else rebuilt(formula, lambda part: _substituted(part, values))


def _size_label(model: Declaration, responsibility: Symbol) -> str:
    return model.unused(f"{model.n if model.n.is_Symbol else 'n'}_{responsibility.name.partition('_')[2]}").name


def _with_sample_size(model: Declaration, formula: Basic, sizes: list[Expr]) -> Any:
    """The classes' expected sizes add up to n."""
    formula = map_args(formula, lambda part: _with_sample_size(model, part, sizes))
    for weight in (term / sizes[0] for term in formula.args) if formula.is_Add else ():
        terms = [weight * size for size in sizes]
        if not weight.has(sizes[0]) and set(terms) <= set(formula.args):
            return Add(weight * model.n, *(term for term in formula.args if term not in terms))
    return formula


def q_of(model: Declaration, stage: Stage = "", values: Mapping[Expr, Expr] | None = None) -> Named:
    """Q at these values of the free parameters. A family has its value under its typical member, such as p_k."""
    whole = with_weights(model, over_sample(model, Total, e_step(model).term))
    return named_function(FunctionRole.OBJECTIVE, with_members(whole, values or {}), AllParameters(stage))


def log_likelihood_of(model: Declaration, stage: Stage, values: Mapping[Expr, Expr] | None = None) -> Named:
    home = em_model(model)
    point = ((values or {}).get(typical_member(home, parameter), parameter) for parameter in home.params)
    return named_function(FunctionRole.LOG_LIKELIHOOD, LogLik(*point), AllParameters(stage))


def current_values(model: Declaration) -> dict[Expr, Expr]:
    home = em_model(model)
    return {typical_member(home, new): typical_member(home, old) for new, old in home.current.items()}


def named_joint(model: Declaration, stage: Stage) -> tuple[Expr, Named]:
    """The joint density at the free or the current parameters, where it is not 0, and its name."""
    joint = drop_zero_cases(joint_of(model))[0]
    joint = joint if stage == "old" else _substituted(joint, free_parameters(model))
    return joint, joint_density(S.One, stage, *e_step(model).unobserved)


@once
def expected_log_likelihood(model: Declaration) -> Proof:
    """Q, from its definition as a conditional mean."""
    step, home, (joint, name) = e_step(model), em_model(model), named_joint(model, "")
    mean = step.mean(log(joint, evaluate=False), log(name, evaluate=False))
    chain = Chain(q_of(model)).then("incomplete.definition_of_q", over_sample(model, Total, mean))
    if is_class_label(model):
        chain.then("incomplete.average", q_of(model).body)
        chain.then("likelihood.sum_terms", sample_sum(home, with_weights(model, step.term)))
    else:
        constant = total(weighted_model(model), split_terms(step.term, model.depends_on_parameters)[0])
        whole = Add(*(log_likelihood(part).value for part in parts_of_q(model)), constant)
        chain.then("incomplete.average", with_weights(model, whole))
    steps, uses = (signpost("incomplete.q_opening"), *chain.steps), (e_step_lemma(model, home),)
    return closed(home, "em_q", q_of(model), chain.last, phrase("incomplete.q"), steps=steps, uses=uses)


@once
def observed_score(model: Declaration, parameter: Expr) -> Proof:
    """Where the density is a sum over classes, the score is the conditional mean of the complete-data score."""
    if "families" in model.structure:
        parameter = typical_member(model, parameter)
        family_likelihood.require_smooth(model, parameter, kinks=True)
        home = em_model(model)
        slope = family_likelihood.derivative_forms(
            home, expected_log_likelihood(model).value, with_weights(model, parameter)
        )
        return _by_fishers_identity(model, parameter, _substituted(slope[1], home.current))
    direct = score(model, parameter)
    with suppress(Undecided):
        if direct.value is not None and has_listed_values(model) and (step := e_step(model)).partition:
            weighted = weighted_model(model)
            slope = differentiate_sums(weighted, total(weighted, step.term), parameter)
            return _by_fishers_identity(model, parameter, slope.xreplace(step.weights.names))
    return direct


def _by_fishers_identity(model: Declaration, parameter: Expr, value: Expr) -> Proof:
    (joint, name), quantity = named_joint(model, "old"), Partial(model.log_lik, parameter)
    slope, printed = (Partial(log(density, evaluate=False), parameter) for density in (joint, name))
    mean = e_step(model).mean(slope, printed)
    chain = Chain(quantity).then("incomplete.fisher", over_sample(model, Total, mean))
    chain.then("incomplete.average_slope", value)
    steps = (signpost("likelihood.score_for", parameter=parameter), *chain.steps)
    statement = phrase("likelihood.score_statement", parameter=parameter)
    proof = closed(model, "score", quantity, value, statement, steps=steps, uses=(e_step_lemma(model, model),))
    return map_proof(proof, _at_any_parameters)
