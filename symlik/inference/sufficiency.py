"""Sufficient statistics by factorisation, and the exponential-family form."""

from __future__ import annotations

from typing import NamedTuple

from sympy import Add, Expr, Mul, Rel, S, exp, log

from symlik.algebra.logs import combine_logs, expand_logs, split_powers
from symlik.algebra.rational import factorise, length, shortest, split_factors, split_terms
from symlik.algebra.signs import facts_of
from symlik.algebra.simplify import join_powers
from symlik.algebra.sums import over_sample, product, split_monomials, total
from symlik.inference.derivatives import orient_brackets
from symlik.inference.information.regularity import regularity
from symlik.inference.joint import as_column
from symlik.inference.likelihood import log_density, positivity_conditions
from symlik.inference.naming import numbered_labels
from symlik.inference.support_constraints import support_constraints_of
from symlik.moments.standard_facts import in_full_only
from symlik.proof.claims import AllOf, Relation, Sufficient
from symlik.proof.declaration import Declaration, once
from symlik.proof.nodes import Indicator, Named, Total, contains_node, mentions, symbols_outside_aggregates
from symlik.proof.steps import Outcome, Proof, Undecided, cite, closed, definition, phrase, say


class LogDensityParts(NamedTuple):
    """log f = sum of weight * statistic, plus `level`, plus `carrier`."""

    weights: dict[Expr, Expr]
    """For each function of the observation, the function of the parameters that multiplies it."""
    level: Expr
    """What holds parameters but nothing random."""
    carrier: Expr
    """What holds no parameter."""

    @property
    def exponent(self) -> Expr:
        return Add(*(weight * statistic for statistic, weight in self.weights.items()), self.level)


@once
def separate_log_density(model: Declaration) -> LogDensityParts:
    if positivity_conditions(model):
        raise Undecided("sufficiency.entangled")
    term = log_density(model)
    found = _separated(model, term) or _separated(model, expand_logs(term, facts_of(model), factor_sums=True))
    if found is None:
        raise Undecided("sufficiency.entangled")
    return found


def _separated(model: Declaration, term: Expr) -> LogDensityParts | None:
    facts = facts_of(model)
    carrier, rest = split_terms(term, model.depends_on_parameters)
    weights: dict[Expr, Expr] = {}
    level = S.Zero
    for weight, statistic in (pair for part in Add.make_args(rest) for pair in _pairs(model, part)):
        if symbols_outside_aggregates(statistic).isdisjoint(model.random):
            level += weight * statistic
        elif model.depends_on_parameters(statistic):
            return None
        else:
            weights[statistic] = weights.get(statistic, S.Zero) + weight
    kept: dict[Expr, Expr] = {}
    for statistic, weight in weights.items():
        constant, weight = split_terms(weight, model.depends_on_parameters)
        carrier += constant * statistic
        if not model.depends_on_parameters(short := facts.orient_signs(factorise(weight))):
            carrier += short * statistic
            continue
        # Statistics whose weights are proportional matter only through one combination.
        ratios = {other: factorise(short / other) for other in kept}
        shared = next((other for other, ratio in ratios.items() if not model.depends_on_parameters(ratio)), None)
        if shared is None:
            kept[shortest(weight, short)] = statistic
        else:
            kept[shared] += ratios[shared] * statistic
    constant, level = split_terms(level, model.depends_on_parameters)
    ordered = sorted(kept.items(), key=lambda pair: length(pair[1]))
    return LogDensityParts({statistic: weight for weight, statistic in ordered}, level, carrier + constant)


def _pairs(model: Declaration, term: Expr) -> list[tuple[Expr, Expr]]:
    """A bracket that holds no parameter stays whole, unless it is a line in the observation."""
    weight, statistic = split_factors(term, model.varies)
    if symbols_outside_aggregates(statistic).isdisjoint(model.random):
        return [(S.One, term)]
    if not model.depends_on_parameters(statistic) and not statistic.is_Add and not contains_node(statistic, Indicator):
        scale, body = orient_brackets(model, statistic)
        if not any(factor.is_Add for factor in Mul.make_args(body)):
            return [(weight * scale, body)]
    return split_monomials(model, term)


@once
def sufficient(model: Declaration) -> Proof:
    if "matrices" in model.structure:
        from symlik.inference.matrix_sufficiency import sufficient_matrices

        return sufficient_matrices(model)
    parts, edges = separate_log_density(model), support_constraints_of(model)
    extremes = [side for edge in edges for side in (edge.left, edge.right) if mentions(side, model.random)]
    if any(map(model.depends_on_parameters, extremes)):
        raise Undecided("sufficiency.entangled")
    sums = {statistic: over_sample(model, Total, statistic) for statistic in parts.weights}
    values = list(dict.fromkeys([*sums.values(), *extremes]))
    if not values:
        raise Undecided("sufficiency.no_statistic")
    labels = numbered_labels(model, ("T", "S", "U"), len(values))
    names = {value: Named(label, value) for label, value in zip(labels, values, strict=True)}
    each = [(separate_log_density(sample), sample.n) for sample in model.samples or (model,)]
    exponent = Add(
        *(w * names[sums[t]] for t, w in parts.weights.items()), *(total(model, own.level, n) for own, n in each)
    )
    marks = (Rel(names.get(e.left, e.left), names.get(e.right, e.right), e.op, evaluate=False) for e in edges)
    through = Mul(_as_powers(model, exponent), *map(Indicator, marks))
    free = Mul(*(product(model, _exponential(model, own.carrier), n) for own, n in each))
    claim = Relation(model.lik, "=", Mul(through, free))
    steps = [say("sufficiency.separate", Relation(model.log_density_node, "=", parts.exponent + parts.carrier))]
    inside = Mul(*(Indicator(Rel(e.left, e.right, e.op, evaluate=False)) for e in edges))
    if edges:
        steps.append(say("sufficiency.edges", Relation(model.lik, "=", model.lik * inside), edges=edges))
    definitions = tuple(definition(name) for name in names.values())
    steps = [*in_full_only(steps), say("sufficiency.multiply", claim, *definitions, statistics=tuple(names.values()))]
    conclusion = Sufficient(tuple(names.values()), through, free)
    key = "sufficiency.only_through" if free == 1 else "sufficiency.factors"
    theorem = "sufficiency.theorem_factorization"
    steps.append(
        cite(key, conclusion, theorem=theorem, hypotheses=[claim], free=free, statistics=conclusion.statistics)
    )
    statement = phrase("sufficiency.one" if len(values) == 1 else "sufficiency.several", statistic=definitions)
    quantity = as_column(list(names.values()))
    return Proof(
        model, "sufficient", quantity, Outcome.CLOSED, statement, conclusion, as_column(values), steps=tuple(steps)
    )


def _as_powers(model: Declaration, exponent: Expr) -> Expr:
    """With a^T/b^T for the exponential of T (log a - log b), and each base once."""
    terms = []
    for term in Add.make_args(exponent):
        weight, bracket = split_factors(term, lambda factor: factor.is_Add and model.depends_on_parameters(factor))
        all_logs = bracket.is_Add and all(isinstance(part.as_coeff_Mul()[1], log) for part in bracket.args)
        terms += [weight * part for part in bracket.args] if all_logs else [term]
    powers = _exponential(model, Add(*terms))
    return powers if len(terms) == len(Add.make_args(exponent)) else join_powers(powers)


def _exponential(model: Declaration, logarithm: Expr) -> Expr:
    return split_powers(exp(logarithm, evaluate=False), facts_of(model)) if logarithm != 0 else S.One


@once
def exponential_family(model: Declaration) -> Proof:
    quantity = model.density_node
    for parameter in model.params:
        if parameter in model.support_parameters and (obstacle := regularity(model, parameter).obstacle):
            statement, kind = phrase("sufficiency.moving", parameter=parameter), "exponential_family"
            return Proof(model, kind, quantity, Outcome.NONEXISTENT, statement, obstacle.evidence)
    parts = separate_log_density(model)
    if not parts.weights:
        raise Undecided("sufficiency.no_statistic")
    labels = numbered_labels(model, ("eta", "xi", "zeta"), len(parts.weights))
    natural = [Named(label, weight) for label, weight in zip(labels, parts.weights.values(), strict=True)]
    normaliser = Named(model.unused("A", "B", "K").name, combine_logs(-parts.level))
    exponent = Add(*map(Mul, natural, parts.weights), -normaliser if parts.level != 0 else 0)
    carrier = _exponential(model, parts.carrier)
    value = Mul(carrier, exp(exponent, evaluate=False))
    definitions = [Relation(name, "=", name.body) for name in (*natural, normaliser) if name.body != 0]
    by_name = Relation(model.log_density_node, "=", exponent + parts.carrier)
    steps = (
        say("sufficiency.separate", Relation(model.log_density_node, "=", parts.exponent + parts.carrier)),
        say("sufficiency.read_off", AllOf(tuple(definitions)), by_name, terms=tuple(parts.weights)),
    )
    statement = phrase("sufficiency.family", definitions=tuple(definitions), natural=tuple(natural))
    return closed(model, "exponential_family", quantity, value, statement, steps=steps)
