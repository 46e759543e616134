"""Check a derivation in matrices row by row, telling an identity from a definition and from an equation to solve."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import pairwise, zip_longest
from typing import Any, Literal, NamedTuple

from sympy import Basic, Expr, Mul, S, Tuple, log

from symlik.checking.assumptions import Assumptions
from symlik.checking.kernels import has_constant
from symlik.checking.matrices import laws
from symlik.checking.matrices.closed_forms import with_closed_forms
from symlik.checking.matrices.compare import MISFIT, compare, compare_up_to_constant, fitted_together
from symlik.checking.matrices.data import assumed_at
from symlik.checking.matrices.equations import (
    MatrixEquation,
    check_follows,
    solution_of,
    stationary_equation,
    without_hats,
)
from symlik.checking.matrices.free_letters import free_letters
from symlik.checking.matrices.mistakes import has_plain_slip
from symlik.checking.named_quantities import has_named_quantity
from symlik.checking.side_conditions import INEQUALITIES, attach_side_conditions, unless_conditional
from symlik.checking.step_checker import StepResult
from symlik.checking.verdict import Status, Verdict, strongest, undecided, undecided_on_error
from symlik.proof.claims import MIRRORED, Relation
from symlik.proof.matrices import is_matrix, shape_of, transpose
from symlik.proof.nodes import (
    Density,
    Estimate,
    Info,
    Lik,
    LogLik,
    Maximiser,
    Moment,
    Named,
    Partial,
    evaluated_at,
    mle_of,
    outermost,
    symbols_in,
)
from symlik.reader import ReadError
from symlik.reader.ambiguous_readings import Reading
from symlik.reader.formula_reader import CONSTANT
from symlik.reader.matrices.calls import Optimum
from symlik.reader.matrices.shapes import Blocks, ShapeError, Shapes
from symlik.reader.matrices.statistics import written_normal_density
from symlik.reader.matrices.text import MOST_READINGS, MatrixText, Name, each_reading
from symlik.reader.matrices.vocabulary import MatrixVocabulary
from symlik.reader.statements import Statement
from symlik.reader.tokens import Token
from symlik.time_limits import OutOfTimeError, bounded

_OPERATORS = ("E", "bbE", "V", "bbV", "P", "bbP", "N")
_DATA = ("D", "data")
_MOST_EQUATIONS = 4

Found = Verdict | ReadError | None
"""None for a definition or a premise."""


class StepSides(NamedTuple):
    """Two neighbouring sides of a statement, under one reading."""

    left: Expr
    right: Expr
    statement: Statement
    place: int
    name: Name | None
    """The left side, if it opens the statement and is a mere name."""
    is_derivative: bool
    """Whether its chain of equalities holds a derivative."""

    @property
    def sign(self) -> str:
        return self.statement.signs[self.place].text.replace(":=", "=")

    @property
    def alone(self) -> bool:
        return len(self.statement.signs) == 1 and bool(self.statement.sides[0])

    @property
    def sides(self) -> Tuple:
        return Tuple(self.left, self.right)


@dataclass
class Progress:
    """What one statement leaves for the next."""

    equations: list[MatrixEquation] = field(default_factory=list)
    """Those set up so far, and the derivatives that may yet be set to 0. The newest is first."""
    solving: int = 0
    """How many more statements may still be rows of the newest equation."""

    def record(self, equation: MatrixEquation, is_stated: bool) -> None:
        self.equations = [equation, *self.equations][:_MOST_EQUATIONS]
        self.solving = 2 * is_stated


class MatrixStepChecker:
    """Checks one text, in which every row is a claim. A document's prose needs `DisplayChecker`."""

    def __init__(
        self, vocabulary: MatrixVocabulary, text: str, at: Any = None, progress: Progress | None = None
    ) -> None:
        self.vocabulary, self.model, self.text, self.at = vocabulary, vocabulary.model, text, at
        self.progress = progress or Progress()
        self.assumed = Assumptions(self.model)
        self.remarks: list[Statement] = []
        """Those that the text has set beside its claims, as conditions or definitions."""

    def results(self) -> list[StepResult]:
        """If time runs out, the last result says so."""
        done: list[StepResult] = []
        try:
            bounded(lambda: done.extend(self._results()))
        except OutOfTimeError as late:
            row, position = (done[-1].row + 1, done[-1].position) if done else (1, 0)
            done.append(StepResult(row, position, undecided(self.model, str(late))))
        return done

    def _results(self) -> Iterator[StepResult]:
        self.parsed = MatrixText(self.vocabulary, self.text)
        asserted = attach_side_conditions(self.parsed, assumed_at(self.model, self.at))
        claims = [each.statement for each in asserted]
        self.remarks = [each for each in self.parsed.statements if each.is_side_remark and each not in claims]
        last: list[Token] = []
        is_derivative = False
        for (statement, self.assumed), following in zip_longest(asserted, asserted[1:]):
            written = [statement.sides[0] or last, *statement.sides[1:]]
            has_derivative = any(token.text in ("partial", "nabla", "d") for side in written for token in side)
            is_derivative = has_derivative or (is_derivative and not statement.sides[0])
            self.progress.solving -= bool(statement.sides[0] and self.progress.solving)
            if not statement.signs and not (following and not following.statement.sides[0]):
                yield StepResult(0, statement.start, self.lone_formula(written[0]))
            is_premise, outcomes = self.is_premise(statement), list[Found]()
            for place, (sign, row) in enumerate(zip(statement.signs, statement.rows, strict=True)):
                check = partial(self._check, statement, place, written, is_derivative)
                found = None if is_premise and not place else undecided_on_error(self.model, check)
                outcomes.append(found)
                yield StepResult(row, sign.start, found)
            last = written[0] if {sign.text for sign in statement.signs} == {"~"} else written[-1]
            self.finish(statement, outcomes)

    def is_premise(self, statement: Statement) -> bool:
        return False

    def finish(self, statement: Statement, outcomes: list[Found]) -> None:
        """Called after each statement."""

    def lone_formula(self, side: list[Token]) -> Found:
        return ReadError("a formula with no relation asserts nothing", side[0].start, text=self.text)

    def readings(self, *sides: Sequence[Token]) -> Iterator[list[Expr] | ReadError]:
        """The sides' values under each reading, or what keeps them from having any."""
        seen = []
        for self.parsed.reading in each_reading():
            try:
                if not all(sides):
                    raise ReadError("nothing stands on one side of this sign", 0, text=self.text)
                values: list[Expr] | ReadError = [self.parsed.formula(side) for side in sides]
            except ReadError as error:
                values = error
            seen.append(values)
            yield from [] if values in seen[:-1] else [values]
        if len(seen) == MOST_READINGS:
            yield ReadError("it can be read in too many ways", 0, text=self.text)
        self.parsed.reading = Reading()

    def _check(self, statement: Statement, place: int, written: list[list[Token]], is_derivative: bool) -> Found:
        sign = statement.signs[place].text
        name = (
            self.parsed.name(statement.sides[0]) if statement.sides[0] and not place and sign in ("=", ":=") else None
        )
        if sign == "=" and not place and (law := self.as_a_prior(statement)):
            return self.check_parameter_law(*law) or None
        if sign == "=" and not place and (found := self._check_bayesian_density(statement)) is not False:
            return found
        if name and self.is_new(name, statement):
            return self.define(name, statement)
        if sign == "~":
            while place and statement.signs[place - 1].text == "~":
                written, place = [*written[:place], *written[place + 1 :]], place - 1
            return self._check_law(*written[place : place + 2])
        if sign == "=" and place and statement.signs[place - 1].text == "=":
            # In a = ? = c, it is a that c is compared with.
            sides = (side for side in (written[place], written[place - 1]) if any(self.readable(side)))
            written = [*written[:place], next(sides, written[place]), *written[place + 1 :]]
        failed, errors = list[tuple[StepSides, Verdict]](), list[ReadError]()
        for values in self.readings(*written[place : place + 2]):
            if isinstance(values, ReadError):
                errors.append(values)
                continue
            with suppress(ShapeError):
                values = fitted_together(self.model, *values)
            step = StepSides(values[0], values[1], statement, place, name, is_derivative)
            if verdict := self._check_relation(step):
                return self.accept(step, verdict)
            failed.append((step, verdict))
        failed.sort(key=lambda pair: (pair[1].reason.startswith(MISFIT), pair[1].status is Status.REFUTED))
        for step, verdict in failed:
            is_equation = step.sign == "=" and not verdict.reason.startswith(MISFIT)
            if is_equation and (solved := self._check_as_equation(step)) is not False:
                if solved is None or solved:
                    return solved and self.accept(step, solved)
                failed[0] = (step, solved) if verdict is failed[0][1] else failed[0]
        if not failed:
            return self.unread(errors, statement, place, written, name)
        step, verdict = failed[0]
        self._note_derivative(step)
        is_whole = all(isinstance(error, ShapeError) or "too many" not in error.problem for error in errors)
        return self.reject(step, unless_conditional(self.assumed, verdict), is_whole)

    def readable(self, *sides: Sequence[Token]) -> Iterator[list[Expr]]:
        return (values for values in self.readings(*sides) if not isinstance(values, ReadError))

    def as_a_prior(self, statement: Statement) -> tuple[list[Token], Sequence[list[Token]]] | None:
        """The subject and the arguments of `p(w) = N(w | m, S)`, for a parameter w."""
        left = [token for token in statement.sides[0] if token.text not in "{}"]
        arguments = normal_arguments(without_point(statement.sides[1]))
        is_density = len(left) > 3 and left[0].text in ("p", "P", "f", "pi") and left[1].text == "("
        letter = self.vocabulary.find(left[2].text) if is_density else None
        has_data = any(self.vocabulary.find(t.text) in self.model.support or t.text in _DATA for t in left[3:])
        return (left[2:3], arguments) if arguments and letter in self.model.params and not has_data else None

    def _check_bayesian_density(self, statement: Statement) -> Found | Literal[False]:
        """`p(w, t) = ...` gives a joint prior, and `p(w | y) = N(w | m, S)` is a claim about the posterior."""
        left, vocabulary, model = statement.sides[0], self.vocabulary, self.model
        if len(left) < 4 or left[0].text not in ("p", "P", "f", "pi") or left[1].text != "(" or left[-1].text != ")":
            return False
        inside = [token for token in left[2:-1] if token.text not in "{}"]
        values = [vocabulary.find(token.text) for token in inside if token.kind == "NAME"]
        if not values or values[0] not in model.params:
            return False
        if any(token.text == "|" for token in inside):
            arguments = normal_arguments(without_point(statement.sides[1]))
            return self.check_parameter_law(inside, arguments) if arguments and inside[1].text == "|" else False
        owners = [next((p for p in model.params if p in symbols_in(value)), None) for value in filter(None, values)]
        if None in owners or len(owners) < len(values) or values[0] in vocabulary.priors:
            return False
        for found in self.readable(statement.sides[1]):
            if not is_matrix(found[0]) and not has_named_quantity(found[0]):
                if not symbols_in(found[0]).isdisjoint(model.support):
                    return False  # No prior depends on the response.
                vocabulary.priors = {**vocabulary.priors, **dict.fromkeys(owners, S.One), values[0]: found[0]}
                return None
        return False

    def is_new(self, name: Name, statement: Statement) -> bool:
        """Whether the left side has no meaning yet."""
        if name.letter in _OPERATORS and name.arguments:
            return False
        if name.letter in ("p", "P", "f", "pi") and self.vocabulary.priors and name.arguments:
            return False
        if name.key in self.vocabulary.defined or (name.letter, name.sub) in self.vocabulary.defined:
            return False
        return not any(self.readable(statement.sides[0]))

    def define(self, name: Name, statement: Statement) -> Found:
        """By the first later side that can be read. A minimiser is defined where its equation is linear."""
        first_error = None
        for place, side in enumerate(statement.sides[1:], 1):
            if statement.sides[place + 1 :] and (other := self.parsed.name(side)) and not any(self.readable(side)):
                # A second name for the same formula.
                self.define(other, replace(statement, sides=statement.sides[place:], signs=statement.signs[place:]))
            for values in self.readings(side):
                if isinstance(values, ReadError):
                    first_error = first_error or values
                elif self.parsed.define(statement.sides[0], self._solved(values[0]), redefine=True):
                    return None if side is statement.sides[1] else first_error
        return first_error or ReadError("symlik cannot take this as a definition", statement.start, text=self.text)

    def _solved(self, value: Expr) -> Expr:
        if not isinstance(value, Optimum):
            return value
        self.progress.record(equation := stationary_equation(*value.args), is_stated=False)
        return value if (solution := solution_of(self.model, equation)) is None else solution

    def accept(self, step: StepSides, verdict: Verdict) -> Found:
        self._note_derivative(step)
        return verdict

    def reject(self, step: StepSides, verdict: Verdict, has_every_reading: bool) -> Found:
        return verdict

    def unread(
        self, errors: list[ReadError], statement: Statement, place: int, written: list[list[Token]], name: Name | None
    ) -> Found:
        if all(isinstance(error, ShapeError) for error in errors):
            return Verdict(Status.REFUTED, self.model, reason=f"{MISFIT}: {errors[0].problem}")
        return errors[0]

    def _note_derivative(self, step: StepSides) -> None:
        """The formula for a first derivative, right or wrong, is what a later row sets to 0."""
        left = without_hats(self.model, step.left)
        by = [part.args[1] for part in outermost(left, Partial) if len(part.args) == 2]
        if step.right != 0 and step.sign == "=" and (by or (step.is_derivative and self.progress.equations)):
            unknown = by[0] if by else self.progress.equations[0].unknown
            if not any(len(part.args) > 2 for part in outermost(left, Partial)):
                self.progress.record(
                    MatrixEquation(without_hats(self.model, step.right), S.Zero, unknown), is_stated=False
                )

    def _check_relation(self, step: StepSides) -> Verdict:
        model, left, right = self.model, step.left, step.right
        if isinstance(left, Optimum) or isinstance(right, Optimum):
            return self._check_optimum(step)
        if step.sign == "∝" or has_constant(step.sides):
            return self.check_up_to_constant(step)
        if step.sign in INEQUALITIES:
            verdict = compare(self.assumed, right, left, MIRRORED.get(step.sign, "!="))
            return replace(verdict, reading=Relation(left, step.sign, right), expected=None)  # type: ignore[arg-type]
        if step.sign != "=":
            return self.undecided(step, f"symlik cannot confirm this use of {step.sign}")
        if right != 0 and _is_by_an_estimate(step.statement.sides[step.place]):
            # At the estimate a first derivative is 0, as any multiple of it is, so the hat only names the variable.
            left, right = without_hats(model, left), without_hats(model, right)
        return self.check_equal(left, right)

    def check_equal(self, left: Expr, right: Expr) -> Verdict:
        """The left side is taken as right, since the rows before have dealt with it."""
        verdict = compare(self.assumed, right, left)
        if isinstance(left, Blocks) or isinstance(right, Blocks):
            return verdict
        expected = verdict.expected
        is_news = expected is not None and has_named_quantity(left) and not has_named_quantity(expected)
        verdict = verdict.with_finding("the right side is {claimed}, and the left side is {right}")
        reading = None if verdict.reason.startswith(MISFIT) else Relation(left, "=", right)
        return replace(verdict, reading=reading, expected=Relation(left, "=", expected) if is_news else None)

    def check_up_to_constant(self, step: StepSides, letters: list[Any] | None = None) -> Verdict:
        letters = list(self.vocabulary.priors or self.model.params) if letters is None else letters
        is_factor = step.sign == "∝" or isinstance(step.left, Lik | Density)
        is_factor |= any(side.is_Mul and CONSTANT in Mul.make_args(side) for side in step.sides)
        verdict = compare_up_to_constant(self.assumed, step.right, step.left, letters, is_factor)
        if not verdict and step.sign == "∝" and step.left.has(LogLik):
            return compare_up_to_constant(self.assumed, step.right, step.left, letters) or self.undecided(
                step, "it may hold up to both a term and a factor"
            )
        return verdict

    def _check_optimum(self, step: StepSides) -> Verdict:
        """Optimisers are compared by their first-order conditions."""
        optimum, other = (step.left, step.right) if isinstance(step.left, Optimum) else (step.right, step.left)
        equation = stationary_equation(*optimum.args)
        self.progress.record(equation, is_stated=False)
        sides = stationary_equation(*other.args)[:2] if isinstance(other, Optimum) else (equation.unknown, other)
        if other == mle_of(equation.unknown):
            sides = stationary_equation(self.model.log_lik, equation.unknown)[:2]
        verdict = check_follows(self.assumed, *sides, equation) if step.sign == "=" else None
        if verdict is None:
            return self.undecided(step, "symlik cannot find this optimum")
        return replace(verdict, reading=None, reason="by the first-order conditions" if verdict else verdict.reason)

    def _check_as_equation(self, step: StepSides) -> Any:
        """A verdict; None if it sets a derivative to 0; False if it is no equation to solve."""
        model = self.model
        if step.sides.has(Optimum, Moment, Info, Blocks):
            return False
        hats = {hat.label for hat in outermost(step.sides, Estimate)}
        bare = _outside_estimates(step.sides)
        if not step.sides.has(Partial) and any(p.name in hats for p in bare & model.params.keys()):
            return False  # It relates an estimate to its target, and the two must not be confused.
        if any(each.label == "epsilon" for each in outermost(step.sides, Named)) and not step.sides.has(Partial):
            return False  # The errors belong to the true coefficients, which are no unknown.
        left, right = (without_hats(model, side) for side in step.sides)
        derivatives = list(outermost(Tuple(left, right), Partial))
        if derivatives and 0 in (left, right) and len(derivatives[0].args) == 2:
            self.progress.record(MatrixEquation(left, right, derivatives[0].args[1]), is_stated=True)
            is_score = Tuple(left, right).has(Lik, LogLik) and len(derivatives) == 1
            return (
                Verdict(Status.PROVED, model, Relation(left, "=", right))
                if is_score and not self.vocabulary.in_document
                else None
            )
        if not (step.alone or 0 in (left, right) or step.name) or has_named_quantity(Tuple(left, right)):
            return False
        refuted: Any = False
        for number, old in enumerate(self.equations()):
            verdict = check_follows(self.assumed, left, right, old)
            if verdict:
                self.progress.record(MatrixEquation(left, right, old.unknown), is_stated=True)
                return replace(verdict, reading=Relation(step.left, "=", step.right))
            is_false = verdict is not None and verdict.counterexample and not number
            if verdict is not None and is_false and (self._goes_on(step, old) or has_plain_slip(verdict)):
                refuted = replace(verdict, reading=Relation(step.left, "=", step.right), expected=None)
                refuted, unknown = replace(refuted, reason="the solutions differ"), old.unknown
        if (at_the_mle := self._check_at_the_mle(left, right)) is not None:
            return replace(at_the_mle, reading=Relation(step.left, "=", step.right))
        if refuted is not False:
            self.progress.record(MatrixEquation(left, right, unknown), is_stated=True)
        return refuted

    def _goes_on(self, step: StepSides, old: MatrixEquation) -> bool:
        """Whether it is the next row of an equation that is being solved."""
        sides = (without_hats(self.model, side) for side in (step.sides, Tuple(*old)))
        new_letters, old_letters = ({s.name for s in symbols_in(with_closed_forms(self.model, s).expr)} for s in sides)
        ignored = {str(size) for size in (self.model.n, *self.model.dimensions)}
        if self.progress.solving:
            return self.is_solving(step) and new_letters <= old_letters | ignored
        return self.is_solving(step) and new_letters | ignored == old_letters | ignored

    def is_solving(self, step: StepSides) -> bool:
        is_next = self.progress.solving or step.statement.arrow or (step.place and step.is_derivative)
        return bool(is_next and self.progress.equations)

    def equations(self) -> Iterator[MatrixEquation]:
        """Those that a row may follow from: the text's own, and then the likelihood equations."""
        yield from self.progress.equations
        yield from (stationary_equation(self.model.log_lik, p) for p in self.model.params)

    def _check_at_the_mle(self, left: Expr, right: Expr) -> Verdict | None:
        """A row that solves for one parameter may have the others at their estimates."""
        model, gap = self.model, left - right
        candidates = [each.unknown for each in self.progress.equations[:1]] or filter(is_matrix, model.params)
        fitting = (p for p in candidates if shape_of(gap) in (shape_of(p), shape_of(transpose(p))))
        unknown = next((p for p in fitting if p in model.params and p in symbols_in(gap)), None)
        if unknown is None:
            return None
        hats = {p: mle_of(p) for p in model.params}
        sides = [with_closed_forms(model, evaluated_at(side, hats)).expr for side in (left, right)]
        if Tuple(*sides).has(Maximiser):
            return None
        if not (verdict := compare(self.assumed, *(evaluated_at(side, hats) for side in (left, right)))):
            return None
        self.progress.record(MatrixEquation(left, right, unknown), is_stated=True)
        return replace(verdict, status=Status.AGREES, reason="the MLE solves it")

    def _check_law(self, subject: list[Token], law: list[Token]) -> Found:
        arguments = normal_arguments(law)
        if arguments and subject and (of_a_parameter := self.check_parameter_law(subject, arguments)) is not False:
            return of_a_parameter
        subject = given_fixed(subject, self.vocabulary)
        found: list[Verdict | ReadError] = []
        for values in self.readings(subject, *arguments) if arguments else ():
            if isinstance(values, ReadError):
                found.append(values)
            elif verdict := laws.check_normal(self.model, self.check_moment, *values):
                return verdict
            else:
                found.append(verdict)
        found = found or list(self._named_laws(subject, law))
        verdicts = [each for each in found if isinstance(each, Verdict)]
        return self.law_verdict(strongest(verdicts), subject) if verdicts else found[0]

    def _named_laws(self, subject: list[Token], law: list[Token]) -> Iterator[Verdict | ReadError]:
        """The verdict under each reading of the statistic and the law together, until one holds."""
        nulls, seen = [None, *self.null_hypotheses()], []
        for self.parsed.reading in each_reading():
            try:
                if not (subject and law):
                    raise ReadError("nothing stands on one side of this sign", 0, text=self.text)
                statistic, claimed = self.parsed.formula(subject), self.parsed.law(law)
            except ReadError as error:
                yield error
                continue
            for null in nulls if (statistic, claimed) not in seen else ():
                yield (verdict := laws.check_named_law(self.assumed, statistic, claimed, null))
                if verdict:
                    self.parsed.reading = Reading()
                    return
            seen.append((statistic, claimed))
        self.parsed.reading = Reading()

    def null_hypotheses(self) -> list[Expr]:
        """What is 0 under the hypothesis that the text has made here."""
        return []

    def check_parameter_law(self, subject: list[Token], arguments: Sequence[list[Token]]) -> Found | Literal[False]:
        """A normal law for a parameter is its prior or, given the data, a claim about its posterior."""
        vocabulary, model = self.vocabulary, self.model
        subject = [token for token in subject if token.text not in "{}"] or subject
        letter, *given = (vocabulary.find(token.text) for token in subject)
        if letter not in model.params or (len(subject) > 1 and subject[1].text != "|"):
            return False
        is_posterior = not model.support.keys().isdisjoint(given) or any(token.text in _DATA for token in subject)
        found: Found = None
        for values in self.readings(*arguments):
            try:
                shapes = Shapes(model)
                shapes.adopt(Tuple(*values) if isinstance(values, list) else Tuple())
                density = (
                    shapes.finished(written_normal_density(shapes, letter, *values))
                    if isinstance(values, list)
                    else None
                )
            except ReadError as error:
                values, density = error, None
            if density is not None and not is_posterior:
                vocabulary.priors = {**vocabulary.priors, letter: density}
                return None
            if density is not None and letter in vocabulary.priors:
                joint = model.log_lik + log(vocabulary.priors[letter], evaluate=False)
                verdict = compare_up_to_constant(self.assumed, log(density, evaluate=False), joint, [letter])
                if not verdict and {s.name for s in free_letters(model, density)} - {
                    s.name for s in free_letters(model, joint)
                }:
                    return ReadError("the text has not yet said what these letters are", subject[0].start)
                square = (s for s in free_letters(model, joint) if is_matrix(s) and s.shape[0] == s.shape[1])
                if not verdict and not all(s.symmetric for s in square):
                    return ReadError("the text does not say that the prior's matrices are symmetric", subject[0].start)
                return self.law_verdict(
                    replace(verdict, reading=None, reason="" if verdict else verdict.reason), subject
                )
            found = found or (values if isinstance(values, ReadError) else None)
        return found or ReadError(
            "a posterior needs a prior, and symlik has read none", subject[0].start, text=self.text
        )

    def check_moment(self, claim: Expr, truth: Expr) -> Verdict:
        return compare(self.assumed, claim, truth)

    def law_verdict(self, verdict: Verdict, subject: list[Token]) -> Verdict:
        return verdict

    def undecided(self, step: StepSides, reason: str) -> Verdict:
        shown = (
            step.sign == "=" and not step.sides.has(Optimum, Blocks) and is_matrix(step.left) == is_matrix(step.right)
        )
        return undecided(self.model, reason, Relation(step.left, "=", step.right) if shown else None)


def normal_arguments(law: list[Token]) -> tuple[list[Token], list[Token]] | None:
    """The mean and the covariance of `N(m, S)` or `N_p(m, S)`."""
    opener = next((k for k, token in enumerate(law) if token.text in ("(", "[")), 0)
    name = "".join(token.text for token in law[:opener] if token.text not in "{}").partition("_")[0]
    depth, commas = 0, []
    for place, token in enumerate(law[opener:], opener):
        depth += token.nesting
        commas += [place] if depth == 1 and token.text in (",", ";", "|") else []
        if not depth and place < len(law) - 1:
            return None
    if not re.fullmatch(r"(?i)(?:bb|mv|multi(?:variate)?)?(?:n|norm(?:al)?|gauss(?:ian)?)", name) or len(commas) != 1:
        return None
    return law[opener + 1 : commas[0]], law[commas[0] + 1 : -1]


def without_point(law: list[Token]) -> list[Token]:
    """`N(m, S)` for `N(x | m, S)`."""
    bar = next((k for k, token in enumerate(law) if token.text in ("|", ";")), None)
    opener = next((k for k, token in enumerate(law) if token.text == "("), 0)
    return law if bar is None else [*law[: opener + 1], *law[bar + 1 :]]


def given_fixed(subject: list[Token], vocabulary: MatrixVocabulary) -> list[Token]:
    """Without a bar after which only covariates and parameters stand."""
    bars = [k for k, token in enumerate(subject) if token.text == "|"]
    given = (
        [vocabulary.find(token.text) for token in subject[bars[0] :] if token.kind == "NAME"] if len(bars) == 1 else []
    )
    fixed = {*vocabulary.model.domains} - vocabulary.model.random
    is_fixed = given and all(value is not None and symbols_in(value) <= fixed for value in given)
    return subject[: bars[0]] if is_fixed else subject


def _outside_estimates(node: Basic) -> set[Basic]:
    if isinstance(node, Estimate):
        return set()
    return {node} if node.is_Symbol else set().union(*map(_outside_estimates, node.args))


def _is_by_an_estimate(tokens: list[Token]) -> bool:
    plain = (token.text for token in tokens if token.text not in "{}_")
    return any(sign in ("partial", "d", "nabla") and mark == "hat" for sign, mark in pairwise(plain))
