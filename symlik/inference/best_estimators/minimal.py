"""A minimal sufficient statistic, by the ratio of two samples' likelihoods."""

from __future__ import annotations

from sympy import Abs, Add, Expr, Max, Min, S, Symbol, log

from symlik.algebra.calculus import derivative
from symlik.algebra.logs import expand_logs
from symlik.algebra.monotone import slope_direction
from symlik.algebra.rational import as_line, collect_weights, expanded, factorise, is_zero, split_factors
from symlik.algebra.signs import facts_of
from symlik.inference.best_estimators.dependence import is_analytic, nonzero_minor
from symlik.inference.best_estimators.moving_ends import ParameterBound, parameter_bounds
from symlik.inference.joint import as_column, entries
from symlik.inference.likelihood import log_density, positivity_conditions
from symlik.inference.naming import numbered_labels
from symlik.inference.sufficiency import separate_log_density, sufficient
from symlik.moments.partial_proof import ProofBuilder
from symlik.proof.claims import AllOf, Claim, FreeOf, NotIdenticallyZero, Relation
from symlik.proof.declaration import Declaration, once
from symlik.proof.domain import REALS
from symlik.proof.nodes import Named, OrderStatistics, Partial, mentions
from symlik.proof.steps import Proof, Undecided, cite, phrase, say


@once
def minimal_sufficient(model: Declaration) -> Proof:
    try:
        factorised = sufficient(model)
    except Undecided:
        if (found := _order_statistics(model)) is None:
            raise
        return found
    work, weights = ProofBuilder(model, factorised), tuple(separate_log_density(model).weights.values())
    bounds, names = parameter_bounds(model), entries(factorised.quantity)
    grounds: list[Claim] = [claim for bound in bounds for claim in bound.claims]
    if bounds:
        edges = tuple(bound.edge for bound in bounds)
        work.add(say("best.same_zeros", AllOf(tuple(grounds)), edges=edges))
    if weights:
        if (minor := nonzero_minor(work, weights, len(weights))) is None:
            raise Undecided("best.dependent_weights")
        key = "best.ratio_one" if len(weights) == 1 else "best.ratio_several"
        work.add(say(key, minor, lemma=factorised, weights=weights, statistics=names[: len(weights)]))
        grounds.append(minor)
    revealed = _revealed_by_zeros(bounds)
    if [*revealed] != [bound.extreme for bound in bounds]:
        labels = numbered_labels(model, ("M", "R"), len(revealed))
        names = (*names[: len(weights)], *map(Named, labels, revealed))
    definitions = tuple(Relation(name, "=", name.body) for name in names)
    conclusion = AllOf((*definitions, *grounds))
    work.add(cite("best.criterion", conclusion, theorem="best.theorem_minimal", hypotheses=grounds, statistics=names))
    statement = phrase("best.minimal_one" if len(names) == 1 else "best.minimal_several", statistic=definitions)
    value = as_column([name.body for name in names])
    return work.proof("minimal_sufficient", as_column(names), statement, conclusion, value)


def _revealed_by_zeros(bounds: tuple[ParameterBound, ...]) -> list[Expr]:
    """Of several bounds on one side of a parameter, its own set's among them, only the tightest can be seen."""
    groups: dict[tuple[Symbol, int], list[ParameterBound]] = {}
    for bound in bounds:
        groups.setdefault((bound.parameter, bound.side), []).append(bound)
    revealed = []
    for (_, side), group in groups.items():
        binds = any(bound.always_binds for bound in group)
        values = [*(bound.value for bound in group), *([] if binds else [group[0].limit])]
        if len(values) > 1 and not all(as_line(bound.value, bound.extreme) for bound in group):
            raise Undecided("best.ends")
        revealed.append(group[0].extreme if len(values) == 1 else (Max if side > 0 else Min)(*values, evaluate=False))
    return revealed


def _order_statistics(model: Declaration) -> Proof | None:
    """For a log-density with one term that does not separate, whose kinks or poles show each observation."""
    if not model.identical or len(model.support) != 1 or model.discrete:
        return None
    if any(model.depends_on_parameters(c.left - c.right) for c in positivity_conditions(model)):
        return None
    (x,) = model.support
    whole = expand_logs(log_density(model), facts_of(model))
    for parameter in (p for p, values in model.params.items() if not values.discrete):
        terms = [term for term in Add.make_args(whole) if mentions(term, [x]) and mentions(term, [parameter])]
        mixed = [term for term in terms if not _is_bilinear(term, x, parameter)]
        if len(mixed) != 1:
            continue
        work = ProofBuilder(model)
        scale, core = split_factors(mixed[0], lambda part: mentions(part, [x]))
        if mentions(scale, [parameter]) or not work.facts.sign(scale).strict:
            continue
        work.add(say("best.log_density", Relation(model.log_density_node, "=", whole)))
        term = _shown_by_kinks(work, core, parameter) or _shown_by_roots(work, core, parameter)
        others = any(mentions(part, [x]) and model.depends_on_parameters(part) for part in (whole - mixed[0]).args)
        if term is None or (
            term != x and (others or model.support_parameters or len(terms) > 1 or len(model.params) > 1)
        ):
            continue
        grounds = [claim for step in work.steps for claim in step.claims]
        work.add(cite("best.criterion_order", None, theorem="best.theorem_minimal", hypotheses=grounds))
        ordered = OrderStatistics(term) if model.n != 1 else term
        statement = phrase("best.minimal_order", statistic=ordered)
        return work.proof("minimal_sufficient", ordered, statement, AllOf(tuple(grounds)), ordered)
    return None


def _is_bilinear(term: Expr, x: Symbol, parameter: Symbol) -> bool:
    return not mentions(factorise(derivative(derivative(term, x), parameter)), [x, parameter]) and not term.has(Abs)


def _shift_claim(inner: Expr, x: Symbol, parameter: Symbol) -> Relation | None:
    """That it is a function of x minus the parameter."""
    if not is_zero(derivative(inner, x) + derivative(inner, parameter)):
        return None
    return Relation(Partial(inner, x), "=", -Partial(inner, parameter))


def _shown_by_kinks(work: ProofBuilder, core: Expr, parameter: Symbol) -> Expr | None:
    (x,) = work.model.support
    if not isinstance(core, Abs) or work.model.params[parameter] != REALS or work.model.support_parameters:
        return None
    if core.args[0] not in (x - parameter, parameter - x) or not (claim := _shift_claim(core.args[0], x, parameter)):
        return None
    work.add(say("best.kinks", claim, parameter=parameter))
    return x


def _shown_by_roots(work: ProofBuilder, core: Expr, parameter: Symbol) -> Expr | None:
    model, facts = work.model, work.facts
    (x,) = model.support
    if not isinstance(core, log):
        return None
    inner = core.args[0]
    if inner.is_polynomial(x, parameter) and (claim := _shift_claim(inner, x, parameter)):
        if not facts.sign(inner.as_poly(x).LC()).strict:
            return None
        work.add(say("best.shifted_roots", claim, factor=inner, parameter=parameter))
        return x
    # The factor is a(theta) + b(theta) s(x), after division by a function of x if need be.
    terms = Add.make_args(expanded(inner).expand(power_exp=True, mul=True))
    groups = collect_weights(split_factors(term, lambda factor: mentions(factor, [x])) for term in terms)
    constant = groups.pop(S.One, S.Zero)
    if len(groups) != 1 or constant == 0:
        return None
    ((part, weight),) = groups.items()
    root = factorise(constant / weight)
    if mentions(part, [parameter]) or not is_analytic(model, root) or is_zero(derivative(root, parameter)):
        return None
    if not facts.sign(split_factors(root, model.depends_on_parameters)[0]).strict:
        return None
    monotone = slope_direction(part, x, facts)
    if not monotone and model.depends_on_parameters(part):
        return None
    line, moves = Relation(inner, "=", weight * (root + part)), NotIdenticallyZero(Partial(root, parameter))
    work.add(say("best.linear_roots", line, moves, FreeOf(part, (parameter,)), root=root, term=part))
    return x if monotone else part
