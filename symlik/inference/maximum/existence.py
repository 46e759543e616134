"""Conditions for the MLE to exist: the sample is possible, and lies off the ends of the support."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace

from sympy import Abs, Add, Expr, Max, Min, Mul, Piecewise, Product, S, Sum, Symbol, ceiling, floor

from symlik.algebra.conditions import as_inequality
from symlik.algebra.logs import branches
from symlik.algebra.rational import as_line, factorise
from symlik.algebra.signs import Facts, Sign, facts_of
from symlik.algebra.smoothness import domain_conditions
from symlik.algebra.sums import over_sample
from symlik.inference.likelihood import density_factors
from symlik.inference.maximum.problem import effective_domain
from symlik.inference.support_constraints import support_constraints_of
from symlik.proof.claims import MIRRORED, Operator, Relation, bounds_at
from symlik.proof.declaration import Declaration, once
from symlik.proof.families import Member
from symlik.proof.matrices import has_matrices
from symlik.proof.nodes import Largest, Smallest, Total, contains_node, outermost


@once
def possible_sample_conditions(model: Declaration) -> dict[Relation, Relation]:
    """What keeps the likelihood from being 0, or infinite, at all parameters alike. Almost every sample meets them.

    Each comes with the same condition on the typical observation.
    """
    found = {}
    for sample in model.samples or (model,):
        for typical in _factors_off_zero(sample):
            extreme = Smallest if typical.op == ">" else Largest
            found[replace(typical, left=over_sample(sample, extreme, typical.left))] = typical
        for cases in (factor for factor in Mul.make_args(sample.density) if isinstance(factor, Piecewise)):
            if (nowhere := Add(*(where for where, value in branches(cases) if value == 0))) != 0:
                found[Relation(over_sample(sample, Total, nowhere), "<", S.One)] = Relation(nowhere, "<", S.One)
    return found


def _factors_off_zero(model: Declaration) -> Iterator[Relation]:
    """For each base in the density that holds no parameter, and is not shown to stay off 0 on the closed support."""
    facts = facts_of(model)
    closed = Facts(model, {**facts.ranges, **{s: model.domains[s] for s in model.varying}}, facts.given)
    for factor in density_factors(model):
        base, power = factor.args if factor.is_Pow else (factor, S.One)
        if not model.varies(base) or model.depends_on_parameters(base) or contains_node(base, (Sum, Product, Member)):
            continue
        if has_matrices(base) or Sign.ZERO not in (sign := closed.sign(base)):
            continue
        size = base if sign in Sign.NONNEGATIVE else -base if sign in Sign.NONPOSITIVE else Abs(base)
        is_count = model.varies(power) and not model.depends_on_parameters(power) and closed.nonnegative(power)
        size = size**power if is_count and not closed.positive(power) else size  # 0^0 is 1
        usual = as_inequality(size, ">", closed)
        yield Relation(size, ">", S.Zero) if model.varies(usual.right) else usual


def for_possible_samples(model: Declaration, conditions: tuple[Relation, ...]) -> tuple[Relation, ...]:
    """With the conditions for a sample to be possible, in place of those that follow from them."""
    needed = possible_sample_conditions(model)
    if not needed:
        return conditions
    known = _unconditional_facts(model).assuming(*needed.values(), *needed)
    return (*needed, *(c for c in conditions if c not in needed and not known.proves(c)))


def add_existence_conditions(
    model: Declaration, values: Mapping[Symbol, Expr], conditions: tuple[Relation, ...], facts: Facts
) -> tuple[Relation, ...]:
    """The conditions, and what the proof took for granted by its `facts`: a possible sample, off the support's ends."""
    given = {s: domain for s, domain in model.domains.items() if s not in model.params}
    closed = any(not d.discrete and not (d.low_open and d.high_open) for d in given.values())
    if not closed and not model.support_parameters:
        return conditions
    kept = list(conditions)
    known = _unconditional_facts(model).assuming(*kept)
    for needed in _requirements(model, values, facts):
        op, gap = needed.op, needed.left - needed.right
        op, gap = (MIRRORED[op], -gap) if "<" in op else (op, gap)
        # A condition with cases or rounding in it could not be read. A value is still refused where it fails.
        if gap.has(Piecewise, floor, ceiling) or _proves(known, gap, op):
            continue
        if op == "!=" and (sign := known.sign(gap)).one_sided and sign:
            op, gap = ">", gap if known.nonnegative(gap) else -gap
        if model.varies(gap) and model.n != 1:
            if op == "!=":
                continue
            gap = over_sample(model, Smallest, gap)
        written = as_inequality(gap, op, known)
        if written.symbols and written not in kept and not known.proves(written):
            kept.append(written)
            known = known.assuming(written)
    return tuple(kept)


def _proves(facts: Facts, gap: Expr, op: Operator) -> bool:
    """`gap op 0`. Where the gap grows with a maximum, any one of its arguments will do."""
    if facts.proves(Relation(gap, op, S.Zero)):
        return True
    for corner in outermost(gap, (Max, Min)) if op != "!=" else ():
        line = as_line(gap, corner)
        helps = line is not None and facts.positive(line.slope if isinstance(corner, Max) else -line.slope)
        if helps and any(_proves(facts, gap.xreplace({corner: part}), op) for part in corner.args):
            return True
    return False


def _requirements(model: Declaration, values: Mapping[Symbol, Expr], facts: Facts) -> Iterator[Relation]:
    """That the formulas have values, that these lie in their sets, and that their support holds the sample."""
    for parameter, value in values.items():
        bounds = bounds_at({parameter: effective_domain(model, parameter)}, values)
        # What the facts do not prove was settled by the rule that found the value, and its conditions cover it.
        yield from (c for c in domain_conditions(value) if facts.proves(c))
        yield from (bound for bound in bounds if parameter in model.support_parameters or facts.proves(bound))
    for edge in support_constraints_of(model):
        yield Relation(factorise((edge.right - edge.left).xreplace(values)), MIRRORED[edge.op], S.Zero)


def _unconditional_facts(model: Declaration) -> Facts:
    """Values may lie on closed ends, and observations beyond those that the parameters move."""
    ranges = {s: domain for s, domain in model.domains.items() if s not in model.params}
    for x, domain in model.support.items():
        ranges[x] = whole = domain.without(model.params)
        if model.n != 1 and not model.varies(whole.low) and not model.varies(whole.high):
            ranges[Smallest(x)], ranges[Largest(x)] = whole, replace(whole, low=Smallest(x), low_open=False)
    return Facts(model, ranges, {})
