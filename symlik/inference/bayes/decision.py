"""The Bayes rule under a loss: the action at which the slope of the posterior risk turns from negative to positive."""

from __future__ import annotations

from dataclasses import replace

from sympy import Abs, Add, Basic, Expr, Function, Max, Mul, Pow, S, Symbol, exp, expand, log

from symlik.algebra.analysis.piecewise import branch_tests, select_branches
from symlik.algebra.calculus import derivative
from symlik.algebra.logs import expand_logs
from symlik.algebra.monotone import invert
from symlik.algebra.rational import as_line, collect_weights, factorise, is_zero, shortest, split_factors
from symlik.algebra.signs import Facts, facts_of
from symlik.algebra.simplify import join_powers, simplify
from symlik.algebra.smoothness import JUMPS, KINKS
from symlik.inference.bayes import posterior
from symlik.inference.bayes.laws import parameter_law
from symlik.inference.bayes.prior import PriorSpecification
from symlik.inference.bayes.probabilities import cite_posterior, is_quantile, monotone_in
from symlik.inference.bayes.update import update
from symlik.inference.distributions.formulas import quantile_at
from symlik.inference.intervals.inversion import direction
from symlik.moments.partial_proof import ProofBuilder
from symlik.proof.claims import Relation, bound_relations, substituted
from symlik.proof.declaration import Declaration, once
from symlik.proof.derived_models import with_known
from symlik.proof.domain import POSITIVE, REALS, Domain
from symlik.proof.named_functions import FunctionRole, named_function
from symlik.proof.nodes import Estimate, Named, mentions, symbols_in
from symlik.proof.steps import Chain, Proof, Undecided, cite, definition, phrase, say

_ERROR = Symbol("size of error")
_KINKED = (*JUMPS, *KINKS)


def _kinks(loss: Expr, action: Symbol) -> list[Expr]:
    """The expressions in the action at whose zeros the loss changes its formula."""
    return [gap for gap in branch_tests(loss) if gap.has(action)]


def _actions(model: Declaration, loss: Expr, action: Symbol) -> Domain:
    """The whole line, unless the loss takes a logarithm, a root or a reciprocal of the action."""
    powers = (node for node in loss.atoms(Expr) if node.is_Pow and not (node.exp.is_Integer and node.exp > 0))
    inner, facts = (node.args[0] for node in (*powers, *loss.atoms(log))), facts_of(model).within(action, REALS)
    if not any(part.has(action) and not facts.positive(part) and not isinstance(part, Abs) for part in inner):
        return REALS
    domains = [domain for p, domain in model.params.items() if loss.has(p)]
    on_unit = len(domains) == 1 and (domains[0].low, domains[0].high) == (0, 1) and loss.has(1 - action)
    return Domain(S.Zero, S.One) if on_unit else POSITIVE


@once
def bayes_rule(model: Declaration, source: PriorSpecification, loss: Expr, action: Symbol) -> Proof:
    if refusal := posterior.improper_posterior_proof(model, source, "bayes_rule"):
        return refusal
    work = ProofBuilder(with_known(model, ((action, _actions(model, loss, action), action),)))
    lemma, region = posterior.density(model, source), update(model, source).region
    try:
        rule = (_by_quantile if _kinks(loss, action) else _by_moments)(work, model, source, loss, action)
    except Undecided:
        work = ProofBuilder(work.model)
        if (centre := _by_symmetry(work, model, source, loss, action)) is None:
            raise
        rule = centre
    gap = loss - loss.xreplace({action: rule})
    regret = named_function(FunctionRole.POSTERIOR_MEAN, region.node(gap * lemma.value), gap)
    claim = Relation(regret, ">=", S.Zero)
    work.add(say("bayes.least_risk", claim, Relation(loss, "=", gap + (loss - gap)), action=action))
    return work.proof("bayes_rule", rule, phrase("bayes.rule", loss=loss, rule=definition(rule)), claim, rule.body)


@once
def loss_target(model: Declaration, loss: Expr, action: Symbol) -> Expr:
    """What the loss estimates: the best action if the parameters were known."""
    if "families" in model.structure:
        from symlik.inference.families.bayes import squared_loss_target

        return squared_loss_target(model, loss, action)
    actions = _actions(model, loss, action)
    facts = facts_of(model).within(action, actions)
    if (parameter := _symmetric_about(model, loss, action)) is not None:
        return parameter
    if kinks := _kinks(loss, action):
        lines = [as_line(expand(gap), action) for gap in kinks]
        roots = {None if line is None else factorise(-line[0] / line[1]) for line in lines}
        target = roots.pop() if len(roots) == 1 else None
    else:
        slope, means, with_means = _separated_slope(model, loss, action, facts)
        root = _upcrossing(slope, action, with_means, [])
        target = simplify(expand_logs(root.xreplace(means), facts), facts)
    if target is None or not model.depends_on_parameters(target) or facts.unproved(bound_relations(target, actions)):
        raise Undecided("bayes.no_rule")
    return target


def _symmetric_about(model: Declaration, loss: Expr, action: Symbol) -> Symbol | None:
    """The parameter, if the loss is a strictly rising function of its distance from the action."""
    parameter, *others = (p for p in model.params if loss.has(p))
    facts = facts_of(model).within(_ERROR, POSITIVE)
    if others or any(not is_zero(gap.xreplace({action: parameter})) for gap in _kinks(loss, action)):
        return None
    try:
        below, above = (_on_one_side(loss.xreplace({action: parameter + side * _ERROR}), facts) for side in (-1, 1))
    except Undecided:
        return None
    if model.depends_on_parameters(above) or not is_zero(above - below):
        return None
    return parameter if direction(above, _ERROR, facts) == 1 else None


def _by_symmetry(
    work: ProofBuilder, model: Declaration, source: PriorSpecification, loss: Expr, action: Symbol
) -> Named | None:
    """Anderson's theorem, for a normal posterior and a loss that is bounded or grows like a power."""
    parameter, facts = _symmetric_about(model, loss, action), facts_of(work.model)
    growing = (node for node in loss.atoms(Function, Pow) if node.has(action) and not isinstance(node, (log, *_KINKED)))
    if parameter is None or not all(_grows_slowly(node, action, facts) for node in growing):
        return None
    law = parameter_law(model, source, parameter)
    if isinstance(law, Proof) or law.named is None or law.name != "normal":
        return None
    cite_posterior(work, law.lemma)
    rule = _named_rule(model, loss, action, posterior.expand_kernel_names(model, source, law.named.arguments[0]))
    mirrored = Relation(law.at(law.density, parameter), "=", law.at(law.density, 2 * rule - parameter))
    even = Relation(loss, "=", loss.xreplace({action: 2 * parameter - action}))
    further = Relation(loss.xreplace({action: 2 * action - parameter}), ">=", loss)
    terms = {"parameter": parameter, "action": action, "rule": rule, "lemma": law.lemma}
    work.add(
        cite("bayes.symmetric", None, theorem="bayes.theorem_anderson", hypotheses=[mirrored, even, further], **terms)
    )
    return rule


def _grows_slowly(node: Expr, action: Symbol, facts: Facts) -> bool:
    return facts.nonnegative(-node.args[0]) if isinstance(node, exp) else node.is_Pow and not node.exp.has(action)


def _named_rule(model: Declaration, loss: Expr, action: Symbol, value: Expr) -> Named:
    target = loss_target(model, loss, action)
    return Estimate((target if isinstance(target, Symbol) else action).name, value, "tilde")


def _separated_slope(
    model: Declaration, loss: Expr, action: Symbol, facts: Facts
) -> tuple[Expr, dict[Symbol, Expr], Facts]:
    """The slope in the action, as linear in new symbols that stand for functions of the parameters."""
    terms = Add.make_args(expand(derivative(expand_logs(loss, facts), action)))
    parts = collect_weights(split_factors(_factors(term), lambda factor: factor.has(action)) for term in terms)
    if any(map(model.depends_on_parameters, parts)):
        raise Undecided("bayes.no_rule")
    slope, symbols = S.Zero, dict[Expr, Symbol]()
    for own, rest in parts.items():
        for term in Add.make_args(_factors(rest)):
            constant, function = split_factors(term, model.depends_on_parameters)
            if facts.nonnegative(-function):
                constant, function = -constant, -function
            function = facts.orient_signs(function)
            if function != 1 and function not in symbols:
                symbols[function] = Symbol(f"mean {len(symbols)}")
                facts = facts.within(symbols[function], POSITIVE if facts.positive(function) else REALS)
            slope += constant * own * symbols.get(function, S.One)
    return slope, {symbol: function for function, symbol in symbols.items()}, facts


def _factors(term: Expr) -> Expr:
    """Factorised, with each exponential left whole."""
    others, exponentials = split_factors(term, lambda factor: factor.has(exp))
    return factorise(others) * exponentials


def _upcrossing(slope: Expr, action: Symbol, facts: Facts, needs: list[Relation]) -> Expr:
    """The point below which the slope is negative, and above which it is positive."""
    core = facts.without_signed_factors(slope)
    for form in (slope, core, expand(core)):
        curvature = derivative(form, action)
        if direction(form, action, facts) == 1:
            own = []
        elif facts.nonnegative(curvature):
            own = [
                Relation(f.as_base_exp()[0], "!=", S.Zero) for f in Mul.make_args(curvature) if not facts.positive(f)
            ]
        else:
            continue
        if not any(action in c.symbols for c in own) and (root := invert(form, S.Zero, action, facts, own)) is not None:
            needs += facts.unproved((*own, *bound_relations(root, facts.range_of(action))))
            return root
    raise Undecided("bayes.no_rule")


def _by_moments(
    work: ProofBuilder, model: Declaration, source: PriorSpecification, loss: Expr, action: Symbol
) -> Named:
    """For a loss whose slope is a sum of products of a function of the action and one of the parameters."""
    facts, needs = facts_of(work.model), list[Relation]()
    slope, functions, facts = _separated_slope(model, loss, action, facts)
    root = _upcrossing(slope, action, facts, needs)
    lemmas = {symbol: posterior.mean(model, source, function) for symbol, function in functions.items()}
    for lemma in lemmas.values():
        if work.cite(lemma) is None:
            raise Undecided("bayes.risk_infinite", quantity=lemma.quantity)
    names, values = ({s: getattr(lemma, part) for s, lemma in lemmas.items()} for part in ("quantity", "value"))
    work.conditions += (substituted(c, values) for c in needs)
    value = root.xreplace(values)
    rule = _named_rule(model, loss, action, value if root.is_Symbol else simplify(value, work.facts))
    rate, density = derivative(loss, action), posterior.density(model, source).value
    mean_rate = named_function(FunctionRole.POSTERIOR_MEAN, update(model, source).region.node(rate * density), rate)
    by_name, at_values = slope.xreplace(names), slope.xreplace(values)
    crosses = Relation(at_values * (action - rule), ">=", S.Zero)
    chain = Chain(rule).then("bayes.root_of_slope", root.xreplace(names))
    in_names = root.xreplace({symbol: posterior.in_kernel_names(lemma) for symbol, lemma in lemmas.items()})
    chain.then("bayes.insert_moments", shortest(simplify(in_names, work.facts), in_names))
    chain.then("bayes.write_out", rule.body)
    work.add(
        say("bayes.risk_slope", Relation(mean_rate, "=", by_name), action=action),
        say("bayes.risk_turns", crosses, action=action),
        *chain.steps,
    )
    return rule


def _on_one_side(expr: Basic, facts: Facts) -> Expr:
    """With each absolute value and each case decided by the facts."""

    def side(gap: Expr) -> int:
        if not (found := facts.sign(factorise(expand(gap))).direction):
            raise Undecided("bayes.no_rule")
        return found

    return select_branches(expr, side)


def _by_quantile(
    work: ProofBuilder, model: Declaration, source: PriorSpecification, loss: Expr, action: Symbol
) -> Named:
    """For a loss that is linear on each side of its target. A weight in the parameters joins the prior."""
    target, error = loss_target(model, loss, action), _ERROR
    facts = facts_of(model).within(error, POSITIVE)
    sides = (_on_one_side(loss.xreplace({action: target + side * error}), facts) for side in (-1, 1))
    under, over = (factorise(expand(side) / error) for side in sides)
    level, weight = factorise(under / (under + over)), split_factors(under, model.depends_on_parameters)[1]
    if error in symbols_in(under) | symbols_in(over) or mentions(level, model.params) or under.has(*_KINKED):
        raise Undecided("bayes.no_rule")
    if not (facts.positive(under) and facts.positive(over)):
        raise Undecided("bayes.costs_not_positive", under=under, over=over)
    weight = facts.orient_signs(weight if facts.positive(weight) else -weight)
    cite_posterior(work, posterior.density(model, source))
    if weight != 1:
        prior = update(model, source).prior
        source = replace(prior, formula=join_powers(weight, prior.formula))
        work.add(say("bayes.weight_joins", Relation(weight, ">=", S.Zero), weight=weight))
    law, parameter, side = monotone_in(model, source, target)
    if isinstance(law, Proof):
        raise Undecided("bayes.risk_infinite", quantity=weight)
    cite_posterior(work, law.lemma)
    own = level if side == 1 else 1 - level
    point = quantile_at(law, own, work.facts)
    rule = _named_rule(model, loss, action, target.xreplace({parameter: point}))
    costs = Relation(loss, "=", under * Max(target - action, 0) + over * Max(action - target, 0))
    share = Relation(level, "=", Mul(under, 1 / (under + over), evaluate=False))
    first, *others = is_quantile(law, rule if target == parameter else point, own, work.facts)
    work.add(
        say("bayes.linear_costs", costs, share, target=target, level=level, action=action),
        say("distribution.read_off", first, *others, lemma=law.lemma),
    )
    return rule
