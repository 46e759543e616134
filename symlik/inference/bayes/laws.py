"""The posterior law of one parameter, and the predictive law of a further observation."""

from __future__ import annotations

from dataclasses import replace

from sympy import Expr, Max, Min, Mul, S, Symbol, beta, gamma, sqrt

from symlik.algebra.gammas import with_betas
from symlik.algebra.rational import as_line, factorise, shortest
from symlik.algebra.signs import Facts, interior
from symlik.algebra.simplify import join_powers, simplify, simplify_argument
from symlik.inference.bayes import posterior
from symlik.inference.bayes.kernel import combine_exponentials
from symlik.inference.bayes.prior import PriorSpecification
from symlik.inference.bayes.update import ParameterRegion, normalising_constant, propriety_conditions, update
from symlik.inference.distributions.exact_law import ExactLaw, Transformation
from symlik.laws import FAMILIES, Distribution
from symlik.laws.kernel import NoMatch
from symlik.moments.kernels import kernel_of
from symlik.moments.recognition import observation_law, recognise
from symlik.moments.standard_facts import in_full_only
from symlik.proof.claims import HasDistribution, IsDensityOf, Relation, bound_relations
from symlik.proof.declaration import Declaration, once
from symlik.proof.derived_models import with_known
from symlik.proof.domain import REALS, Domain
from symlik.proof.named_functions import FunctionRole, named_function
from symlik.proof.nodes import Named, Nth, at_observation
from symlik.proof.steps import Chain, Proof, Step, Undecided, closed, definition, phrase, say, signpost


def conditions_on_data(proof: Proof) -> tuple[Relation, ...]:
    """Without the bounds on the parameters, which a law holds in its support."""
    return tuple(c for c in proof.conditions if c.symbols.isdisjoint(proof.model.params))


@once
def parameter_law(model: Declaration, source: PriorSpecification, parameter: Symbol) -> ExactLaw | Proof:
    """With the other parameters integrated out. Where the posterior is improper, the proof of that."""
    lemma = posterior.density(model, source, *([parameter] if len(model.params) > 1 else []))
    if lemma.value is None:
        return lemma
    t, span = model.point_letter, update(model, source).region.spans[parameter]
    claims = (claim for step in lemma.steps for claim in step.claims)
    named = next((c.law for c in claims if isinstance(c, IsDensityOf) and c.density == lemma.value), None)
    law = ExactLaw(parameter, t, lemma.value.xreplace({parameter: t}), span, lemma, named)
    if named or not (student := _as_student(law, posterior.posterior_facts(model, source))):
        return law
    law, step = student
    statement = phrase("bayes.student_posterior", parameter=parameter, **dict(step.reason.terms))
    return replace(law, lemma=replace(lemma, statement=statement, steps=(step,), uses=(lemma,)))


def _as_student(law: ExactLaw, facts: Facts) -> tuple[ExactLaw, Step] | None:
    """A density on the line that is a power of a quadratic is a shifted and scaled t."""
    t = law.variable
    if law.support != REALS:
        return None
    try:
        kernel = kernel_of(law.density, t, law.support, facts)
        linear, constant = kernel.constants("quadratic")
    except (NoMatch, Undecided):
        return None
    if len(kernel.terms) != 1:
        return None
    degrees, centre = (simplify_argument(part, facts) for part in (-2 * kernel.weight("quadratic") - 1, -linear / 2))
    scale = sqrt(simplify((constant - centre**2) / degrees, facts))
    model, student = law.lemma.model, FAMILIES["t"](degrees)
    scale = Named(model.unused("s", "c", "k").name, scale)
    forward, standard = centre + scale * t, (law.statistic - centre) / scale
    claim = IsDensityOf(scale * law.at(law.density, forward), t, student)
    centred, terms = Relation(law.at(forward, S.Zero), "=", centre), {"centre": centre, "scale": definition(scale)}
    step = say("bayes.student", claim, centred, law=student, **terms).ranging(t, REALS)
    source = ExactLaw(standard, t, student.density(t), REALS, law.lemma, student)
    change = Transformation(source, forward, (t - centre) / scale, rising=True)
    return replace(law, transformation=change, other_name="t"), step


def _widest_support(model: Declaration, support: Domain, region: ParameterRegion) -> Domain:
    """The union of an observation's supports, over the parameters that the posterior allows."""

    def furthest(end: Expr, upwards: bool) -> Expr:
        moving = [p for p in model.params if end.has(p)]
        if not moving:
            return end
        line = as_line(end, moving[0]) if len(moving) == 1 else None
        if line is None or not line[1].is_number or not region.spans[moving[0]].symbols.isdisjoint(model.params):
            raise Undecided("bayes.no_region")
        span = region.spans[moving[0]]
        return end.xreplace({moving[0]: span.high if bool(line[1] > 0) == upwards else span.low})

    if not model.support_parameters:
        return support
    low, high = furthest(support.low, upwards=False), furthest(support.high, upwards=True)
    return Domain.whole(low, high) if support.integer else Domain(low, high)


def _with_one_kink(model: Declaration, density: Expr, t: Symbol) -> Expr:
    """Name the extreme of the data and the prior's bound, so that the density has one case on each side of it."""
    for node in density.atoms(Max, Min):
        if t in node.args and len(node.args) > 2:
            others = node.func(*(part for part in node.args if part != t))
            name = Named(model.unused("M", "K").name, others)
            return density.xreplace({node: node.func(t, name, evaluate=False), others: name})
    return density


def _with_bases_joined(density: Expr) -> Expr:
    """With 1/(b + 1) for 1 - b/(b + 1)."""
    sums = (power.base for power in Mul.make_args(density) if power.is_Pow and power.base.is_Add)
    return density.xreplace({base: shortest(base, factorise(base)) for base in sums})


def _normal_error(model: Declaration, source: PriorSpecification) -> tuple[Symbol, Distribution] | None:
    """The parameter and the error's law, where an observation is their sum and both are normal."""
    laws = observation_law(model), posterior.posterior_law(model, source)
    if not all(law and law.name == "normal" for law in laws) or laws[0] is None:
        return None
    mean, variance = laws[0].arguments
    return (mean, FAMILIES["normal"](0, variance)) if mean in model.params and not variance.has(mean) else None


@once
def predictive_law(model: Declaration, source: PriorSpecification) -> ExactLaw | Proof:
    """The density of one observation, averaged over the posterior."""
    if refusal := posterior.improper_posterior_proof(model, source, "posterior_predictive"):
        return refusal
    if not model.identical or len(model.support) > 1:
        raise Undecided("bayes.no_further")
    ((x, own),), t = model.support.items(), model.point_letter
    state, given = update(model, source), propriety_conditions(model, source)
    support = _widest_support(model, own, state.region)
    if not support.symbols.isdisjoint(model.varying):
        raise Undecided("bayes.no_region")
    wider = with_known(model, ((t, support, t),))
    bounds = (b for b in bound_relations(t, own) if model.depends_on_parameters(b.right))
    edges = [Relation(b.right, "<=", b.left) if ">" in b.op else Relation(b.left, "<=", b.right) for b in bounds]
    region = ParameterRegion.cut_by(wider, (*state.edges, *edges)).with_first(state.kernel.squared)
    facts = region.facts.assuming(*given)
    ends = ((s.low, s.high) for s in region.spans.values() if not s.low.is_infinite and not s.high.is_infinite)
    if edges and not all(facts.within(t, interior(support)).nonnegative(high - low) for low, high in ends):
        raise Undecided("bayes.no_region")
    if model.has_atoms:
        raise Undecided("censoring.atoms")
    one, lemma = at_observation(model.density, {x: t}), posterior.density(model, source)
    weighted = combine_exponentials(wider, join_powers(one, state.kernel.formula))
    found = region.integral(weighted, given=given)
    if found.value is None or any(t in c.symbols for c in facts.unproved(found.conditions)):
        raise Undecided("bayes.no_predictive")
    constant = normalising_constant(model, source).value
    value = found.value / constant
    named = recognise(value, t, support, facts)
    value = _with_bases_joined(named.density(t)) if named else join_powers(simplify(value, facts))
    value = _with_one_kink(model, value, t)
    average = region.node(one * named_function(FunctionRole.POSTERIOR, lemma.value, *model.params))
    quantity = named_function(FunctionRole.POSTERIOR, average, t)
    chain = Chain(quantity).then("bayes.average_mass" if own.discrete else "bayes.average_density", average)
    region.integrate_in_rows(chain, "bayes.insert_densities", weighted / constant, given)
    last, shown = "bayes.standard_form" if named else "integral.simplify", value
    if len(chain.steps) > 1 and len(value.atoms(gamma)) > 2 and (below := with_betas(constant)).has(beta):
        last, shown = "bayes.as_betas", with_betas(chain.last * constant) / below
    chain.then(last if len(chain.steps) > 1 else "bayes.integrate_kernel", shown)
    working = in_full_only(found.steps)
    steps = (signpost("bayes.further", value=t, parameters=tuple(model.params)), *working, *chain.steps)
    conditions = tuple(dict.fromkeys((*given, *facts.unproved(found.conditions))))
    statement = phrase("bayes.predictive_mass" if own.discrete else "bayes.predictive", value=t, range=(t, support))
    proof = closed(
        wider, "posterior_predictive", quantity, shown, statement, conditions=conditions, steps=steps, uses=(lemma,)
    )
    law = ExactLaw(Nth(x, model.n + 1), t, value, support, proof, named)
    if named:
        step = say("bayes.known_density", IsDensityOf(value, t, named), law=named)
        statement = phrase("bayes.named_predictive", law=named)
        if error := _normal_error(model, source):
            noise = HasDistribution(x - error[0], error[1])
            brief = say(
                "bayes.normal_sum", IsDensityOf(value, t, named), noise, error=error[1], law=named, parameter=error[0]
            )
            steps, step = in_full_only((*steps, step)), replace(brief, only="brief")
    elif student := _as_student(law, facts):
        law, step = student
        step, statement = replace(step, over=()), phrase("bayes.student_predictive", **dict(step.reason.terms))
    else:
        return law
    return replace(law, lemma=replace(proof, statement=statement, steps=(*steps, step)))
