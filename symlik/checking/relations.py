"""Check one step of a chain, by its sign: equality, inequality, proportionality, rounding or a limit."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice
from typing import cast

from sympy import Add, Expr, Mul, Rational, S, Tuple, log

from symlik.checking.assumptions import Assumptions
from symlik.checking.compare import compare
from symlik.checking.explanations import SIDES
from symlik.checking.formulas import entries_of
from symlik.checking.kernels import compare_proportional, compare_up_to_constant, compare_with_constant, has_constant
from symlik.checking.limit_laws import check_asymptotic_spread, limit_in_probability
from symlik.checking.named_quantities import NAMED_QUANTITIES, has_named_quantity, resolve_named
from symlik.checking.supports import check_beyond_support, check_off_support
from symlik.checking.verdict import Counterexample, Status, Verdict, undecided, weakest
from symlik.numeric.equation_roots import indicator_of
from symlik.numeric.evaluator import NotEvaluable
from symlik.numeric.limits import check_limit
from symlik.numeric.trial_points import Inconclusive
from symlik.proof.claims import MIRRORED, Operator, Relation, Tends
from symlik.proof.declaration import Declaration
from symlik.proof.nodes import Aggregate, Density, Lik, LogLik, Partial, contains_node, mentions, symbols_in
from symlik.reader.formula_reader import PLUS_OR_MINUS
from symlik.reader.statements import Statement
from symlik.reader.tokens import spaced
from symlik.reader.vocabulary import FreeLetter

_NEGATED: dict[str, Operator] = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "!=": "=", "=": "!="}


@dataclass(frozen=True)
class ChainStep:
    """Two neighbouring sides of a statement such as `a = b <= c`, and the sign between them."""

    left: Expr
    right: Expr
    head: Expr | None
    """The first formula of its statement."""
    statement: Statement
    place: int
    """Among the statement's steps, from 0."""
    following: Statement | None

    @property
    def sign(self) -> str:
        return self.statement.signs[self.place].text.replace(":=", "=")

    @property
    def position(self) -> int:
        return self.statement.signs[self.place].start

    @property
    def relation(self) -> Relation:
        return Relation(self.left, cast(Operator, self.sign), self.right)

    @property
    def sides(self) -> Tuple:
        return Tuple(self.left, self.right)

    @property
    def alone(self) -> bool:
        return len(self.statement.signs) == 1

    @property
    def named(self) -> bool:
        """Whether it mentions a quantity of the model by name."""
        return has_named_quantity(self.left) or has_named_quantity(self.right)

    @property
    def states_derivative(self) -> bool:
        """Whether it gives a formula for a derivative, which must equal it and not just share its roots."""
        sides = self.left, self.right
        # With a plain formula's derivative on each side, a row may be an equation whose terms have been moved.
        balanced = self.alone and all(side.has(Partial) and not side.has(Lik, LogLik, Density) for side in sides)
        return 0 not in sides and any(side.has(Partial) for side in sides) and not balanced

    @property
    def after_arrow(self) -> bool:
        return bool(self.statement.arrow) and not self.place

    @property
    def has_next_statement(self) -> bool:
        return self.following is not None and bool(self.following.signs) and not self.following.is_side_remark

    @property
    def leads_to_arrow(self) -> bool:
        return self.following is not None and bool(self.following.arrow)

    def undecided(self, model: Declaration, reason: str) -> Verdict:
        return undecided(model, reason, self.relation)


def check_equal(assumed: Assumptions, left: Expr, right: Expr) -> Verdict:
    """The left side is taken as right, since the rows before have dealt with it."""
    if left.has(PLUS_OR_MINUS) and right.has(PLUS_OR_MINUS):
        cases = ([side.xreplace({PLUS_OR_MINUS: sign}) for side in (left, right)] for sign in (S.One, S.NegativeOne))
        if verdict := weakest(check_equal(assumed, *sides) for sides in cases):
            return replace(verdict, reading=Relation(left, "=", right))
    verdict = (compare_with_constant if has_constant(left) or has_constant(right) else compare)(assumed, right, left)
    verdict = _also_off_support(assumed, verdict, left, right)
    example, expected = verdict.counterexample, verdict.expected
    if example and example.finding == Counterexample.finding:
        example = replace(example, finding=SIDES)
    # A left side that is a plain formula needs no explaining.
    expected = (
        Relation(left, "=", expected)
        if expected is not None and has_named_quantity(left) and not has_named_quantity(expected)
        else None
    )
    return replace(verdict, reading=Relation(left, "=", right), expected=expected, counterexample=example)


def _also_off_support(assumed: Assumptions, verdict: Verdict, left: Expr, right: Expr) -> Verdict:
    outside = check_off_support(assumed, right, left) if verdict else None
    if verdict and outside is None:
        outside = check_beyond_support(assumed, right, left)
    return verdict if outside is None else outside


def check_inequality(assumed: Assumptions, relation: Relation) -> Verdict:
    sides = Tuple(relation.right, relation.left)
    signs = (S.One, S.NegativeOne) if sides.has(PLUS_OR_MINUS) else (PLUS_OR_MINUS,)
    cases = (sides.xreplace({PLUS_OR_MINUS: sign}) for sign in signs)
    verdict = weakest(compare(assumed, claim, truth, MIRRORED.get(relation.op, relation.op)) for claim, truth in cases)
    return replace(verdict.with_finding(SIDES), reading=relation, expected=None)


def negate_relation(relation: Relation) -> Relation:
    return replace(relation, op=_NEGATED[relation.op])


def check_implication(
    assumed: Assumptions, before: Sequence[Relation], arrow: str, after: Sequence[Relation]
) -> Verdict:
    """An inequality that is said to follow from another, or to be the same as it."""
    conclusion, premise = (Mul(*map(indicator_of, relations)) for relations in (after, before))
    verdict = compare(assumed, conclusion, premise, "=" if arrow == "⇔" else ">=")
    if example := verdict.counterexample:
        holds, fails = ("this row", "the one before") if example.claimed else ("the row before", "this one")
        verdict = verdict.with_finding(f"{holds} holds and {fails} does not")
    return verdict.about(after[-1])


def check_matrices(assumed: Assumptions, step: ChainStep) -> Verdict:
    first, second = entries_of(step.left), entries_of(step.right)
    if step.sign != "=" or len(first) != len(second):
        return undecided(assumed.model, "symlik only equates matrices of one size", step.right)
    return weakest(check_equal(assumed, *pair) for pair in zip(first, second, strict=True))


def check_approximate(assumed: Assumptions, step: ChainStep) -> Verdict:
    """Proportionality, rounding and limits."""
    model, left, sign, right = assumed.model, step.left, step.sign, step.right
    if sign == "∝" and (letter := _varying_letter(model, step)) is not None:
        verdict = compare(assumed, *(Partial(side, letter) / side for side in (right, left)))
        return replace(verdict, reading=right, reason=f"up to a factor that holds no {letter}")
    if sign == "∝":
        return _check_proportional(assumed, left, right)
    is_constant = sign == "→" and not mentions(resolve_named(model, right).expr, {*model.random, model.n})
    if is_constant and (limit := limit_in_probability(model, left)) is not None:
        verdict = compare(assumed, right, limit).with_finding("the limit in probability is {right}, and not {claimed}")
        if verdict or model.depends_on_parameters(resolve_named(model, right).expr):
            return replace(verdict, reason=verdict.reason or "by the law of large numbers")
    if sign == "≈" and (asymptotic := check_asymptotic_spread(assumed, left, right)):
        return asymptotic
    held = False
    with suppress(Inconclusive, NotEvaluable):
        held = rounds_to(assumed, step) if sign == "≈" else sign == "→" and _converges(assumed, left, right)
    if held:
        return Verdict(Status.AGREES, model, right, reason="as rounded" if sign == "≈" else "as the sample grows")
    return undecided(model, f"symlik cannot confirm this use of {sign}", right)


def _varying_letter(model: Declaration, step: ChainStep) -> Expr | None:
    """With no parameter in it, a kernel is in the first argument of the chain's density, or else in θ or x."""
    letters = {s.name: s for s in step.left.atoms(FreeLetter) & step.right.atoms(FreeLetter) if type(s) is FreeLetter}
    if model.params or has_named_quantity(step.sides):
        return None
    first = spaced(step.statement.sides[0])
    argument = re.match(r"\w+ (?:_ \{ [^{}]* \} )?\( (\w+) [|;)]", first)
    name = argument[1] if argument and not first.startswith("exp") else "theta" if "theta" in letters else "x"
    return letters.get(name)


def _check_proportional(assumed: Assumptions, left: Expr, right: Expr) -> Verdict:
    if isinstance(left, Density) and not (verdict := compare_proportional(assumed, right, left)):
        # A density's kernel drops the factors that hold no observation, and keeps those that do.
        return compare_proportional(assumed, right, left, in_data=True) or verdict
    if isinstance(left, Lik | Density):
        return _also_off_support(assumed, compare_proportional(assumed, right, left), left, right)
    verdict = compare_up_to_constant(assumed, right, left, factor=True)
    if verdict or not any(isinstance(term, LogLik | log) for term in Add.make_args(left)):
        return verdict
    # Of a logarithm, "proportional" is said loosely: terms may be dropped as well as factors.
    derivatives = (
        compare_up_to_constant(assumed, Partial(right, p), Partial(left, p), True) for p in assumed.model.params
    )
    loose = compare_up_to_constant(assumed, right, left)
    return loose if loose or not all(derivatives) else replace(loose, status=Status.UNDECIDED, counterexample=None)


def rounds_to(assumed: Assumptions, step: ChainStep) -> bool:
    numbers = [token.text for token in step.statement.sides[step.place + 1] if token.kind == "NUMBER"]
    if len(numbers) != 1 or not step.right.is_Rational:
        return False
    half = Rational(1, 2 * 10 ** len(numbers[0].partition(".")[2]))
    return bool(compare(assumed, (step.left - step.right) ** 2, half**2, "<="))


def _converges(assumed: Assumptions, left: Expr, right: Expr) -> bool:
    model = assumed.model
    left, right = resolve_named(model, left).expr, resolve_named(model, right).expr
    if model.n not in symbols_in(left) or contains_node(left - right, (Aggregate, *NAMED_QUANTITIES)):
        return False
    limit = Tends(left, model.n, S.Infinity, -1, right)
    return all(check_limit(limit, trial)[0] for trial in islice(assumed.case.all_points(), 4))
