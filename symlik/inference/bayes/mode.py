"""The posterior mode of one parameter, by the first-derivative test on the log-density."""

from __future__ import annotations

from dataclasses import replace

from sympy import Add, Expr, Mul, S, Symbol, log, sqrt

from symlik.algebra.calculus import derivative
from symlik.algebra.conditions import as_inequality
from symlik.algebra.logs import log_of, split_powers
from symlik.algebra.monotone import may_have_a_pole
from symlik.algebra.rational import coefficients, factorise, split_factors
from symlik.algebra.signs import Facts, Sign, interior
from symlik.algebra.simplify import simplify
from symlik.algebra.smoothness import is_smooth_in
from symlik.inference.bayes.posterior import density, expand_kernel_names, posterior_facts
from symlik.inference.bayes.prior import PriorSpecification
from symlik.inference.bayes.update import update
from symlik.inference.maximum.problem import open_end_conditions
from symlik.proof.claims import Maximum, OneRoot, Relation, SameSign
from symlik.proof.declaration import Declaration, once
from symlik.proof.domain import Domain
from symlik.proof.named_functions import FunctionRole, named_function
from symlik.proof.nodes import Estimate, Partial, evaluated_at, symbols_in
from symlik.proof.steps import Outcome, Proof, Undecided, phrase, say


@once
def mode(model: Declaration, source: PriorSpecification, parameter: Symbol) -> Proof:
    """The mode of one parameter's marginal posterior density."""
    alone = len(model.params) == 1
    lemma = density(model, source) if alone else density(model, source, parameter)
    if lemma.value is None:
        return lemma
    state = update(model, source)
    span = state.region.spans[parameter]
    facts = posterior_facts(model, source).within(parameter, replace(interior(span), integer=False, values=None))
    _, shape = split_factors(lemma.value, lambda factor: parameter in symbols_in(factor))
    if not is_smooth_in(shape, parameter) or may_have_a_pole(shape, parameter, facts):
        raise Undecided("bayes.no_mode", parameter=parameter)
    curve = named_function(FunctionRole.POSTERIOR, lemma.value, parameter)
    rate = Partial(log(curve, evaluate=False), parameter)
    slope = derivative(log_of(split_powers(shape, facts), facts), parameter)
    inside = [c for c in lemma.conditions if model.depends_on_parameters(c.left - c.right)]
    steps = [say("bayes.log_slope", Relation(rate, "=", slope)).assuming(*inside)]
    known, needed = facts.sign(slope), list[Relation]()
    if known.strict:
        upper = known is Sign.POSITIVE
        value, is_open = (span.high, span.high_open) if upper else (span.low, span.low_open)
        if is_open:
            raise Undecided("bayes.mode_escapes", parameter=parameter, end=value)
        needed += facts.unproved(open_end_conditions(model, parameter, value))
        sign = Relation(slope, ">" if upper else "<", S.Zero)
        steps.append(say("bayes.rises" if upper else "bayes.falls", sign).assuming(*inside))
    elif span.discrete:
        raise Undecided("bayes.no_mode", parameter=parameter)
    else:
        core = facts.without_signed_factors(slope)
        value, needed = _downcrossing(core, parameter, span, facts)
        core = _by_powers(core, parameter)
        steps.append(say("bayes.same_sign", SameSign(slope, core), core=core).assuming(*inside))
        vanishes = Relation(evaluated_at(core, {parameter: value}), "=", S.Zero)
        crosses = say("bayes.crosses", OneRoot(core, parameter), vanishes, root=value).assuming(*inside)
        steps.append(crosses if span == model.params[parameter] else crosses.ranging(parameter, interior(span)))
    shown, value = value, expand_kernel_names(model, source, value)
    estimate = Estimate(parameter.name, shown, "tilde")
    claim = Maximum(state.product if alone else curve, ((parameter, shown),))
    statement = phrase("bayes.mode", mode=estimate, value=shown)
    conditions = (*(c for c in lemma.conditions if c not in inside), *needed)
    return Proof(
        model, "posterior_mode", estimate, Outcome.CLOSED, statement, claim, value, conditions, tuple(steps), (lemma,)
    )


def _by_powers(polynomial: Expr, parameter: Symbol) -> Expr:
    """With each power of the parameter written once."""
    powers = coefficients(polynomial, [parameter])
    if not powers:
        return polynomial
    signs = {k: -1 if k and weight.could_extract_minus_sign() else 1 for (k,), weight in powers.items()}
    return Add(*(Mul(signs[k], signs[k] * weight, parameter**k) for (k,), weight in powers.items()))


def _downcrossing(core: Expr, parameter: Symbol, span: Domain, facts: Facts) -> tuple[Expr, list[Relation]]:
    """A line or a parabola that is positive at the lower end and negative at the upper has one root between them."""
    powers = coefficients(core, [parameter])
    if not powers or not powers.keys() <= {(0,), (1,), (2,)} or powers.keys() == {(0,)}:
        raise Undecided("bayes.no_mode", parameter=parameter)
    c, b, a = (powers.get((k,), S.Zero) for k in range(3))
    if a != 0 and not facts.sign(a).strict:
        raise Undecided("bayes.no_mode", parameter=parameter)
    needed: list[Relation] = []
    for end, side in ((span.low, 1), (span.high, -1)):
        height = factorise(
            side * ((a if a != 0 else -side * b) if end.is_infinite else core.xreplace({parameter: end}))
        )
        if facts.assuming(*needed).nonnegative(-height):
            raise Undecided("bayes.no_mode", parameter=parameter)
        needed += [] if facts.positive(height) else [as_inequality(height, ">", facts)]
    root = (
        simplify(-c / b, facts)
        if a == 0
        else facts.orient_signs(factorise((-b - sqrt(factorise(b**2 - 4 * a * c))) / (2 * a)))
    )
    return root, list(dict.fromkeys(needed))
