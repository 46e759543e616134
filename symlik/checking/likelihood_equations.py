"""Check equations solved row by row: the first is a likelihood equation, and each later one keeps its roots."""

from __future__ import annotations

from dataclasses import dataclass, replace

from sympy import Expr, Product, Sum, Symbol, Tuple

from symlik.checking.assumptions import Assumptions
from symlik.checking.compare import compare
from symlik.checking.named_quantities import NAMED_QUANTITIES, resolve_named
from symlik.checking.solution_sets import same_solutions
from symlik.checking.verdict import Status, Verdict, strongest
from symlik.proof.claims import Relation
from symlik.proof.declaration import Declaration
from symlik.proof.nodes import At, Maximiser, Nth, Partial, evaluated_at, mle_of, outermost, symbols_in


@dataclass(frozen=True)
class Equation:
    left: Expr
    right: Expr
    unknown: Symbol

    @property
    def gap(self) -> Expr:
        return self.left - self.right


def remove_hats(model: Declaration, expr: Expr, only: Symbol | None = None) -> Expr:
    """While an equation is being solved, a hat is only a name for its solution."""
    return expr.xreplace({mle_of(p): p for p in model.params if only in (None, p)})


def without_idle_at(expr: Expr) -> Expr:
    """Once the hats are gone, a value at the estimate sets each parameter to itself."""
    return expr.xreplace({at: at.body for at in outermost(expr, At) if at.args[1::2] == at.args[2::2]})


def parameters_in(model: Declaration, expr: Expr) -> list[Symbol]:
    used = symbols_in(remove_hats(model, expr))
    return [p for p in model.params if p in used]


def could_be_solved(model: Declaration, *sides: Expr) -> bool:
    """Whether the sides hold a parameter, and name no quantity but an estimate or a slope in a parameter."""
    named = [part for side in sides for part in outermost(side, NAMED_QUANTITIES)]
    derivatives = all(
        isinstance(part, Maximiser)
        or (isinstance(part, Partial) and len(part.args) == 2 and part.args[1] not in model.random)
        for part in named
    )
    return derivatives and any(parameters_in(model, side) for side in sides)


def check_likelihood_equation(
    assumed: Assumptions, left: Expr, right: Expr, goal: Expr | None
) -> tuple[Verdict, Equation]:
    """Whether this is the score set to zero, for the parameter that the rows go on to solve for or else for any."""
    model, assumed = assumed.model, _fix_sample_size(assumed, left - right)
    named = [part.args[1] for part in outermost(left - right, Partial)]
    present = parameters_in(model, Tuple(left, right)) or list(model.params)
    aimed = parameters_in(model, goal) if goal is not None else []
    candidates = [p for p in dict.fromkeys([*named, *aimed[:1], *present]) if p in present]
    found = []
    for p in candidates[:1] if named else candidates:
        score, equation = Equation(Partial(model.log_lik, p), left - left, p), Equation(left, right, p)
        verdict = check_same_roots(assumed, equation, score, "the likelihood equation")
        found.append(
            (replace(verdict, expected=Relation(resolve_named(model, score.left).expr, "=", score.right)), equation)
        )
        if verdict:
            break
    best = strongest(verdict for verdict, _ in found)
    return next(pair for pair in found if pair[0] is best)


def _fix_sample_size(assumed: Assumptions, expr: Expr) -> Assumptions:
    """A sum over the first three observations is a likelihood's for a sample of three."""
    sums = [part for part in expr.atoms(Sum, Product) if part.has(Nth)]
    sizes = {part.limits[-1][2] for part in sums}
    if len(sizes) != 1 or assumed.fixed or not assumed.model.n.is_Symbol or not (size := sizes.pop()).is_Integer:
        return assumed
    return assumed.with_equations(Relation(assumed.model.n, "=", size))


def check_same_roots(assumed: Assumptions, new: Equation, old: Equation, old_name: str = "the row before") -> Verdict:
    """The other parameters may be free, or at their MLEs once the new row has put them there."""
    model, unknown = assumed.model, old.unknown
    gaps = [remove_hats(model, equation.gap) for equation in (new, old)]
    verdict = same_solutions(assumed, gaps[0], gaps[1], unknown, old_name)
    others = [p for p in model.params if p != unknown]
    written = symbols_in(remove_hats(model, new.gap, unknown))
    # A parameter that is absent from the new row, or hatted in it, may have been given its MLE.
    settled = [p for p in others if p not in written and p in symbols_in(gaps[0]) | symbols_in(gaps[1])]
    if not verdict and settled:
        values = {p: Maximiser(p.name) for p in settled}
        again = same_solutions(assumed, evaluated_at(gaps[0], values), evaluated_at(gaps[1], values), unknown, old_name)
        if again.status is Status.UNDECIDED:
            # The MLE has no formula, so all that can be asked is that the fitted one solves the row.
            hats = {p: mle_of(p) for p in model.params}
            solved = compare(assumed, evaluated_at(new.left, hats), evaluated_at(new.right, hats))
            again = Verdict(Status.AGREES, model, reason="the fitted maximum solves it") if solved else again
        if again or (again.counterexample and new.gap.has(*map(mle_of, settled))):
            verdict = again
    return replace(verdict, reading=Relation(new.left, "=", new.right))
