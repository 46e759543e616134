"""Check that an equation follows from earlier ones: solve those for their unknowns, and substitute."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from sympy import Abs, Dummy, Expr, Function, Integral, S, Sum, Symbol, Tuple, exp, log, solve

from symlik.algebra.sums import expand_sums
from symlik.checking.assumptions import Assumptions
from symlik.checking.compare import compare
from symlik.checking.likelihood_equations import remove_hats
from symlik.checking.named_quantities import has_named_quantity, resolve_named, try_symbolic
from symlik.checking.verdict import Status, Verdict
from symlik.proof.claims import Relation
from symlik.proof.declaration import Declaration
from symlik.proof.nodes import Aggregate, Expect, Mean, Node, Total, Var, outermost, symbols_in
from symlik.reader.free_letters import with_free_letters_of
from symlik.reader.vocabulary import FreeColumn, FreeLetter, without_accents

_MOST_ROOTS = 4
_MOST_OPERATIONS = 60
_SOLVING_SHARE = 0.05

Solution = dict[Symbol, Expr]


def in_unknowns(model: Declaration, expr: Expr) -> Expr:
    """A plain formula, in which a hat is only a name for the solution."""
    return without_accents(resolve_named(model, remove_hats(model, expr)).expr)


def unknowns_in(model: Declaration, expr: Expr) -> list[Symbol]:
    """The parameters come first, and then Greek letters, since a text solves for those."""
    found = (
        s for s in symbols_in(expr) if s in model.params or (isinstance(s, FreeLetter) and type(s) is not FreeColumn)
    )
    return sorted(found, key=lambda s: (s not in model.params, len(s.name.partition("_")[0]) == 1, s.name))


def check_consequence(
    assumed: Assumptions, new: Relation, premises: Sequence[Expr], letters: Collection[Symbol] = ()
) -> Verdict | None:
    """Each premise is a formula that equals 0. Of several roots the text may take any. None if nothing is solved.

    With `letters`, the premises only define those, and the parameters stay free.
    """
    sides = (new.left, new.right)
    left, right = (resolve_named(assumed.model, s).expr if letters else in_unknowns(assumed.model, s) for s in sides)
    if has_named_quantity(left - right):
        return None
    model = with_free_letters_of(assumed.model, Tuple(left, right, *premises))
    assumed, verdict = replace(assumed, model=model), None
    for solution in islice(_solutions(assumed, premises, symbols_in(left - right), {}, letters), _MOST_ROOTS):
        if solution.keys() & symbols_in(Tuple(left, right)):
            verdict = compare(assumed, right.xreplace(solution), left.xreplace(solution))
            verdict = replace(verdict, reading=new, expected=None)
            if verdict:
                return replace(verdict, status=Status.AGREES, reason="it follows from the equations before it")
    return verdict


def _solutions(
    assumed: Assumptions,
    premises: Sequence[Expr],
    wanted: frozenset[Symbol],
    found: Solution,
    letters: Collection[Symbol],
) -> Iterator[Solution]:
    """By elimination. A premise that says nothing new, or that cannot be solved, is passed over."""
    if not premises:
        yield found
        return
    model, gap = assumed.model, premises[0].xreplace(found)
    unknowns = [s for s in unknowns_in(model, gap) if s in letters or not letters]
    if unknowns and not (found and compare(assumed, gap, S.Zero)):
        # A letter that the conclusion lacks has to be eliminated.
        for unknown in sorted(unknowns, key=lambda s: s in wanted or s in model.params)[:3]:
            if values := roots(model, gap, unknown):
                for value in values:
                    known = {key: each.xreplace({unknown: value}) for key, each in found.items()}
                    yield from _solutions(assumed, premises[1:], wanted, known | {unknown: value}, letters)
                return
    yield from _solutions(assumed, premises[1:], wanted, found, letters)


def roots(model: Declaration, gap: Expr, unknown: Symbol) -> list[Expr]:
    """The real formulas for the unknown that SymPy proposes, and that are then found to make the gap 0."""

    def proposed() -> list[Expr]:
        is_inside = any(unknown in symbols_in(part) for part in outermost(gap, Aggregate))
        formula = expand_sums(model, gap) if is_inside else gap
        masks = {part: Dummy() for part in outermost(formula, Node)}
        if formula.count_ops() > _MOST_OPERATIONS or any(unknown in symbols_in(part) for part in masks):
            return []
        # SymPy has no inverse for a special function, and takes seconds to say so or to go through cases.
        opaque = (part for part in formula.atoms(Function, Integral, Sum) if not isinstance(part, exp | log | Abs))
        if any(part.has(unknown) for part in opaque):
            return []
        try:
            values = solve(formula.xreplace(masks), unknown, check=False, simplify=False, cubics=False, quartics=False)
        except NotImplementedError:
            return []
        unmasked = {mask: part for part, mask in masks.items()}
        return [value.xreplace(unmasked) for value in values if value.is_Atom or not value.has(S.ImaginaryUnit)]

    values = try_symbolic(proposed, _SOLVING_SHARE) or []
    finite = (value for value in values[:_MOST_ROOTS] if not value.has(S.ComplexInfinity, S.NaN, S.Infinity))
    return [value for value in finite if value != 0 and _solves(model, gap, unknown, value)]


def _solves(model: Declaration, gap: Expr, unknown: Symbol, value: Expr) -> bool:
    there = gap.xreplace({unknown: value})
    return not there.has(S.ComplexInfinity, S.NaN) and bool(compare(Assumptions(model), there + 1, S.One))


def moment_equations(model: Declaration) -> Iterator[list[Expr]]:
    """The usual systems of the method of moments, the first moments first. A variance may have either divisor."""
    if len(model.support) != 1 or not model.identical or len(model.params) > 2:
        return
    (x,) = model.support
    first, second = (Expect(x**k) - (x**k if model.n == 1 else Mean(x**k)) for k in (1, 2))
    unbiased = [] if model.n == 1 else [Var(x) - Total((x - Mean(x)) ** 2) / (model.n - 1)]
    systems = [[first], [second]] if len(model.params) == 1 else [[first, each] for each in (second, *unbiased)]
    for system in systems:
        gaps = [resolve_named(model, gap).expr for gap in system]
        if all(model.depends_on_parameters(gap) and not has_named_quantity(gap) for gap in gaps):
            yield gaps
