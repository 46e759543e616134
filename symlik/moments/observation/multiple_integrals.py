"""Find a mean over several observed variables: as an iterated integral, in polar coordinates, or along the boundary.

If h is homogeneous of degree d > -2 about a point, it is the divergence of h r/(d + 2), where r leads from the point.
So by the divergence theorem its integral over a region is one along the boundary.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from itertools import islice, permutations

from sympy import Add, Dummy, Expr, Heaviside, Mul, Piecewise, Pow, S, Symbol, ceiling, floor, ordered, pi, sign, sqrt

from symlik.algebra.analysis.piecewise import branch_tests
from symlik.algebra.analysis.scope import Scope
from symlik.algebra.calculus import derivative
from symlik.algebra.conditions import merge_conditions
from symlik.algebra.logs import split_powers
from symlik.algebra.rational import coefficients, factorise, is_zero
from symlik.algebra.signs import Facts
from symlik.algebra.simplify import factorise_deep, simplify
from symlik.moments.observation.integration import calculate, integral
from symlik.moments.observation.randomness import holds_observation, mean_node, scope_of
from symlik.moments.partial_proof import PartialProof, ProofBuilder
from symlik.proof.claims import Relation
from symlik.proof.declaration import Declaration
from symlik.proof.domain import POSITIVE, REALS, Domain
from symlik.proof.nodes import at_observation, symbols_in
from symlik.proof.steps import Chain, say


def integration_orders(model: Declaration) -> Iterator[tuple[Symbol, ...]]:
    """Innermost first. No variable is integrated out while the range of a later one still mentions it."""
    by_ease = sorted(model.support, key=lambda x: model.support[x].values is not None)[::-1]
    for order in islice(permutations(by_ease), 720):
        if all(model.support[x].symbols.isdisjoint(order[:k]) for k, x in enumerate(order)):
            yield order


def iterated_mean(model: Declaration, g: Expr, order: tuple[Symbol, ...], facts: Facts) -> PartialProof:
    scopes = [scope_of(model, x, facts) for x in order]

    def enclosed(inner: Expr, done: int) -> Expr:
        for scope in scopes[done:]:
            inner = scope.node(inner)
        return inner

    quantity, integrand = mean_node(model)(g), g * model.density
    chain, conditions = Chain(quantity).then("expectation.definition", enclosed(integrand, 0)), list[Relation]()
    for done, scope in enumerate(scopes, 1):
        calculation = calculate(integrand, scope, quantity)
        if isinstance(calculation, PartialProof):
            return PartialProof(None, merge_conditions(conditions, facts), (*chain.steps, *calculation.steps))
        if any(holds_observation(model, c.left - c.right) for c in calculation.conditions):
            raise scope.no_rule(integrand)
        calculation.mapped(partial(enclosed, done=done)).append_to(chain)
        integrand, conditions = calculation.value, [*conditions, *calculation.conditions]
    spared = tuple(dict.fromkeys(c for c in conditions if _by_continuity(model, c, integrand)))
    steps = tuple(chain.steps)
    if spared:
        steps += (
            say("expectation.by_continuity", Relation(quantity, "=", integrand), needed=spared).assuming(*spared),
        )
    return PartialProof(integrand, merge_conditions((c for c in conditions if c not in spared), facts), steps)


def _by_continuity(model: Declaration, condition: Relation, value: Expr) -> bool:
    """A finite sum is continuous, so a point that a geometric sum left out is no exception to a polynomial value."""
    smooth = {p for p, domain in model.params.items() if not domain.discrete and p not in model.support_parameters}
    finite = all(d.discrete and not (d.high - d.low).has(S.Infinity) for d in model.support.values())
    if condition.op != "!=" or not finite or not symbols_in(condition.left - condition.right) <= smooth:
        return False
    return bool(value.is_polynomial(*smooth)) and not model.density.has(Piecewise, Heaviside, sign, floor, ceiling)


Centre = dict[Symbol, Expr]


def in_polar_coordinates(model: Declaration, g: Expr, facts: Facts) -> PartialProof | None:
    """E[g] on the whole plane, where g times the density depends only on a distance that g holds."""
    if list(model.support.values()) != [REALS, REALS]:
        return None
    (x, y), integrand = model.support, g * model.density
    roots = (node.base for node in ordered(g.atoms(Pow)) if not node.exp.is_Integer)
    if (centre := next(filter(None, (_centre(square, [x, y], facts) for square in roots)), None)) is None:
        return None
    inner, outer = scope_of(model, y, facts), scope_of(model, x, facts)
    r = inner.fresh_symbol(integrand, "r", "s")
    on_circle = factorise_deep(at_observation(integrand, {y: centre[y] + sqrt(r**2 - (x - centre[x]) ** 2)}))
    # That half circle stands for the other one only if the integrand is symmetric.
    mirrored = at_observation(integrand, {y: 2 * centre[y] - y})
    if holds_observation(model, on_circle) or factorise_deep(mirrored) != factorise_deep(integrand):
        return None
    work, radial = ProofBuilder(model), Scope(r, POSITIVE, facts)
    along = split_powers(2 * pi * r * on_circle, radial.facts)
    chain = Chain(mean_node(model)(g)).then("expectation.definition", outer.node(inner.node(integrand)))
    work.add(*chain.then("expectation.polar", radial.node(along)).steps)
    value = work.take(integral(along, r, POSITIVE, facts))
    return None if value is None else work.result(value)


def by_divergence_theorem(model: Declaration, g: Expr, facts: Facts) -> PartialProof | None:
    """E[g] where g times the density is a polynomial times odd powers of a distance, on a bounded region."""
    scopes = [scope_of(model, x, facts) for x in next(integration_orders(model), ())]
    if len(scopes) != 2 or any(
        s.domain.discrete or not s.finite or branch_tests(s.low) or branch_tests(s.high) for s in scopes
    ):
        return None
    (inner, outer), integrand = scopes, g * model.density
    roots = [node for node in integrand.atoms(Pow) if not node.exp.is_Integer and holds_observation(model, node)]
    if len({root.base for root in roots}) != 1 or not all((2 * root.exp).is_Integer for root in roots):
        return None
    if (centre := _centre(roots[0].base, [inner.x, outer.x], facts)) is None:
        return None
    if (field := _divide_by_degree(integrand, roots, centre)) is None:
        return None
    work, nodes, values = ProofBuilder(model), [], []
    for along, scope in _boundary_fluxes(field, centre, inner, outer):
        if (value := work.take(integral(along, scope.x, scope.domain, facts))) is None:
            return None
        nodes.append(scope.node(along))
        values.append(value)
    chain = Chain(mean_node(model)(g)).then("expectation.definition", outer.node(inner.node(integrand)))
    chain.then("expectation.along_the_boundary", Add(*nodes))
    return work.conclude(chain.then("expectation.insert_integrals", simplify(Add(*values), facts)))


def _centre(square: Expr, variables: list[Symbol], facts: Facts) -> Centre | None:
    """The point from which a(x - x0)^2 + b(y - y0)^2 measures."""
    parts = coefficients(square, variables) or {}
    if not {(2, 0), (0, 2)} <= parts.keys() <= {(2, 0), (0, 2), (1, 0), (0, 1), (0, 0)}:
        return None
    if not (facts.positive(parts[2, 0]) and facts.positive(parts[0, 2])):
        return None
    places = (-parts.get((1, 0), S.Zero) / (2 * parts[2, 0]), -parts.get((0, 1), S.Zero) / (2 * parts[0, 2]))
    centre = dict(zip(variables, map(factorise, places), strict=True))
    return centre if is_zero(at_observation(square, centre)) else None


def _divide_by_degree(integrand: Expr, roots: list[Pow], centre: Centre) -> Expr | None:
    """Each homogeneous part divided by its degree plus 2."""
    distance, shifts = Dummy(), [Dummy() for _ in centre]
    moved = {x: place + shift for (x, place), shift in zip(centre.items(), shifts, strict=True)}
    named = integrand.xreplace({root: distance ** (2 * root.exp) for root in roots} | {roots[0].base: distance**2})
    parts = coefficients(at_observation(named, moved), [*shifts, distance])
    if parts is None or any(min(powers[:2]) < 0 or sum(powers) <= -2 for powers in parts):
        return None
    bases = [*(x - place for x, place in centre.items()), sqrt(roots[0].base)]
    return Add(*(weight / (sum(powers) + 2) * Mul(*map(Pow, bases, powers)) for powers, weight in parts.items()))


def _boundary_fluxes(field: Expr, centre: Centre, inner: Scope, outer: Scope) -> Iterator[tuple[Expr, Scope]]:
    """The outward flux through each edge, as an integrand and its range. It is 0 in line with the centre."""
    x, y = outer.x, inner.x
    for side, curve in ((1, inner.high), (-1, inner.low)):
        flux = factorise(curve - centre[y] - (x - centre[x]) * derivative(curve, x))
        if flux != 0:
            yield side * flux * at_observation(field, {y: curve}), outer
    for side, end in ((1, outer.high), (-1, outer.low)):
        low, high = (simplify(outer.at(curve, end), outer.outer) for curve in (inner.low, inner.high))
        if not is_zero(end - centre[x]) and not is_zero(high - low):
            yield side * (end - centre[x]) * at_observation(field, {x: end}), Scope(y, Domain(low, high), outer.outer)
