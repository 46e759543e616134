"""Test whether two equations have the same solutions, by finding their roots numerically on sample data."""

from __future__ import annotations

from sympy import Expr, S, Symbol

from symlik.checking.assumptions import Assumptions, named_values
from symlik.checking.compare import from_mpmath
from symlik.checking.named_quantities import resolve_named
from symlik.checking.verdict import Counterexample, Status, Verdict, plain_text, undecided
from symlik.numeric.equation_roots import compare_roots
from symlik.numeric.evaluator import NotEvaluable
from symlik.numeric.trial_points import Inconclusive
from symlik.proof.claims import Relation
from symlik.proof.domain import REALS
from symlik.proof.nodes import Info, Maximiser, Moment, symbols_in
from symlik.reader.formula_reader import PLUS_OR_MINUS

_SIZES = (5, 4, 7, 6, 9)
_MIN_SAMPLES = 3
_TOO_FEW = "too few samples were found at which the equations have a solution"


def same_solutions(assumed: Assumptions, new: Expr, old: Expr, unknown: Symbol, old_name: str) -> Verdict:
    """Compare `new = 0` with `old = 0`, inside the parameter set."""
    model = assumed.model
    (new, first), (old, second) = (resolve_named(model, _product_over_signs(gap)) for gap in (new, old))
    if new in (old, -old):
        return Verdict(Status.PROVED, model)
    if new.has(Maximiser, Moment, Info) or old.has(Maximiser, Moment, Info):
        return undecided(model, "symlik cannot solve an equation whose terms have no formula")
    case = assumed.assuming(*first, *second).case
    case = case._replace(policy=case.policy._replace(sizes=_SIZES))
    before, after = Relation(old, "=", S.Zero), Relation(new, "=", S.Zero)
    try:
        roots = compare_roots(before, after, unknown, case, model.params[unknown])
        if not roots.trial and roots.shared < _MIN_SAMPLES and model.params[unknown] != REALS:
            # Where the set holds no roots, look everywhere, but only for roots that are lost.
            roots = compare_roots(before, after, unknown, case, REALS, both_ways=False)
    except NotEvaluable as stuck:
        return undecided(model, f"symlik cannot solve an equation that holds {stuck}")
    except Inconclusive:
        return undecided(model, _TOO_FEW)
    if roots.trial:
        solved, unsolved = (old_name, "this one") if roots.solves_first else ("this equation", old_name)
        finding = f"{plain_text(model, unknown)} = {{right}} solves {solved} and not {unsolved}"
        values = named_values(model, roots.trial.exact(), (symbols_in(new) | symbols_in(old)) - {unknown})
        example = Counterexample(values, from_mpmath(roots.value), from_mpmath(roots.value), finding)
        return Verdict(Status.REFUTED, model, counterexample=example, reason="the solutions differ")
    if roots.shared < _MIN_SAMPLES:
        return undecided(model, _TOO_FEW)
    return Verdict(Status.AGREES, model, reason=f"the same solutions for {roots.shared} samples")


def _product_over_signs(gap: Expr) -> Expr:
    if not gap.has(PLUS_OR_MINUS):
        return gap
    return gap.xreplace({PLUS_OR_MINUS: S.One}) * gap.xreplace({PLUS_OR_MINUS: S.NegativeOne})
