"""Check that a claimed likelihood is 0 off the support, which a comparison on the support cannot show."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from sympy import Abs, Basic, Expr, Rel, S, Symbol, sign

from symlik.checking.assumptions import DIGITS, Assumptions, named_values
from symlik.checking.compare import compare, from_mpmath
from symlik.checking.named_quantities import NAMED_QUANTITIES
from symlik.checking.verdict import Counterexample, Status, Verdict, undecided
from symlik.numeric.decide_relation import decide
from symlik.numeric.evaluator import NotEvaluable
from symlik.numeric.trial_points import MPMATH_ERRORS, Inconclusive
from symlik.proof.claims import Relation
from symlik.proof.declaration import Declaration
from symlik.proof.nodes import (
    At,
    Density,
    Largest,
    Lik,
    Mean,
    Moment,
    Nth,
    Prob,
    Prod,
    Smallest,
    Total,
    contains_node,
    mentions,
    outermost,
)
from symlik.reader.formula_reader import CONSTANT


def check_off_support(assumed: Assumptions, claim: Expr, truth: Expr) -> Verdict | None:
    """A refutation, if the author says where the support ends and only one side is 0 somewhere."""
    model, sides = assumed.model, [side.xreplace({CONSTANT: S.One}) for side in (claim, truth)]
    if not (model.support_parameters and _mention_the_support(assumed, sides)):
        return None
    nonzero = [Abs(sign(side, evaluate=False), evaluate=False) for side in sides]
    with suppress(Inconclusive, NotEvaluable, *MPMATH_ERRORS):
        case = assumed.case._replace(off_support=True)
        if failure := decide(Relation(nonzero[0], "=", nonzero[1]), case, case.policy._replace(points=2)).failure:
            numbers, point = failure.trial.precise(DIGITS)
            values = named_values(model, failure.trial.exact(), frozenset(model.domains))
            claimed, right = (from_mpmath(numbers.real(side, point)) for side in sides)
            example = Counterexample(values, claimed, right)
            return Verdict(Status.REFUTED, model, claim, counterexample=example, slip="the support ends elsewhere")
    return None


def check_beyond_support(assumed: Assumptions, claim: Expr, truth: Expr) -> Verdict | None:
    """A verdict against a law whose pieces, indicator or stated range are wrong past an end of the support."""
    model = assumed.model
    is_a_law = isinstance(truth, Density) or (isinstance(truth, At) and isinstance(truth.args[0], Prob))
    if not (is_a_law or isinstance(truth, Lik)) or len(model.support) > 1 or model.previous:
        return None
    if any(symbol != model.n for symbol, _ in assumed.fixed):
        return None
    ((x, domain),) = model.support.items()
    if is_a_law and not any(mentions(part, {x}) for part in truth.args[isinstance(truth, At) :]):
        return None
    ranges = [c for c in assumed.stated if mentions(c.left - c.right, {x})]
    switches = [(part.lhs, part.rhs) for part in outermost(claim, (Moment, Rel)) if part.is_Relational]
    stated, written = _thresholds(x, [(c.left, c.right) for c in ranges]), _thresholds(x, switches)
    for side, step in (("low", -1), ("high", 1)):
        # At a bound of censoring, an indicator tells the atom from the rest, and not where the support ends.
        if (end := getattr(domain, side)).is_infinite or side in domain.censored:
            continue
        distances = [step * (threshold - end) for threshold in (*stated, *written)]
        past = [distance for distance in distances if distance.is_number and distance > 0]
        if not past and (end not in written or not is_a_law):
            continue
        value = end + step * (1 if domain.discrete or not past else min(*past, 2) / S(2))
        point = {
            part: value for each in (claim, truth, *(c.left - c.right for c in ranges)) for part in _forms(x, each)
        }
        if any(Rel(c.left.xreplace(point), c.right.xreplace(point), c.op) is S.false for c in ranges):
            continue
        elsewhere = replace(assumed, conditions=tuple(c for c in assumed.conditions if c not in ranges), stated=())
        slip = f"it is wrong beyond the support, as at {x} = {value}"
        if not is_a_law:
            one = claim.replace(lambda part: isinstance(part, Prod | Total | Mean), lambda part: part.body)
            if compare(elsewhere, one.xreplace(point), S.Zero):
                continue
            return undecided(model, f"it seems not to be 0 at {x} = {value}", claim)
        # Inside the probability, x is the random variable and stays.
        kept = truth.args[:1] if isinstance(truth, At) else ()
        there = truth.func(*kept, *(arg.xreplace(point) for arg in truth.args[len(kept) :]))
        verdict = compare(elsewhere, claim.xreplace(point), there)
        example = verdict.counterexample
        if example and example.right is not S.NaN and (past or example.claimed is not S.NaN):
            return replace(verdict, slip=slip)
    return None


def _forms(x: Symbol, expr: Expr) -> list[Expr]:
    """The variable, and each observation or extreme of it that the formula holds."""
    return [x, *(part for part in expr.atoms(Nth, Smallest, Largest) if part.body == x)]


def _thresholds(x: Symbol, comparisons: list[tuple[Expr, Expr]]) -> list[Expr]:
    """What the variable is compared with."""
    pairs = [pair for sides in comparisons for pair in (sides, sides[::-1])]
    return [other for side, other in pairs if side in _forms(x, side) and not mentions(other, {x})]


def _mention_the_support(assumed: Assumptions, sides: list[Expr]) -> bool:
    """Each side by an indicator or by naming L or f; or one by its name, and the other by a condition."""
    model = assumed.model
    if not all(isinstance(part, Lik | Density) for side in sides for part in outermost(side, NAMED_QUANTITIES)):
        return False
    named = [contains_node(side, (Lik, Density)) for side in sides]
    written = [any(_is_support_boundary(model, relation) for relation in outermost(side, Rel)) for side in sides]
    if any(written):
        return all(map(max, named, written))
    return any(named) and any(_is_support_boundary(model, c.left - c.right) for c in assumed.conditions)


def _is_support_boundary(model: Declaration, relation: Basic) -> bool:
    return mentions(relation, model.support_parameters) and mentions(relation, model.random)
